#pragma once

#include <krillkernel.h>

/* For the diagonal D of an inverse Hessian. The first kernel gives `squares`, y.D y and s.inv(D) s,
   with which the second updates D. */
typedef struct {
  double *diagonal;
  const double *s;
  const double *y;
  double sy;
  double squares[2];
} DiagonalUpdateArgs;
extern const KrillKernel secant_weighted_squares;
extern const KrillKernel secant_update_diagonal;

/* diagonal = factor x^2, where that is not 0. */
typedef struct {
  double *diagonal;
  const double *x;
  double factor;
} ScaleLikeArgs;
extern const KrillKernel secant_scale_like;
