/* Small kernels of the Mat interface. */
#pragma once

#include <krillkernel.h>

typedef struct {
  const double *x;
  const double *y;
} ProductDotArgs;
extern const KrillKernel product_dot;

/* y = b, or zero if b is NULL. */
typedef struct {
  const double *b;
  double *y;
} ProductStartArgs;
extern const KrillKernel product_start;
