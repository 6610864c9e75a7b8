/* The passes of a minimisation within bounds. */
#pragma once

#include <krillkernel.h>

typedef struct {
  const double *lower;
  const double *upper;
  const double *x;
  const double *g;
  const double *last_x;
  const double *last_g;
  const double *direction;
  double *out;
} BoundedArgs;

/* out = g, but 0 where that presses x against a bound. */
extern const KrillKernel tao_free_gradient;
/* Zeroes the direction `out` where g or the direction itself presses x against a bound, and gives
   its product with g. */
extern const KrillKernel tao_free_direction;
/* out = g - last_g where x has moved, and 0 elsewhere. */
extern const KrillKernel tao_gradient_change;
/* For x on the projected path, gives g . direction over the unknowns that are still moving, the
   number that have stopped, and the products of x - last_x with last_g and with g. */
extern const KrillKernel tao_path_slopes;
