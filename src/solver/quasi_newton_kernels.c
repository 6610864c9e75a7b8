#include "solver/quasi_newton_kernels.h"

KRILL_SUM_KERNEL(secant_weighted_squares, DiagonalUpdateArgs, 2) {
  KRILL_RESULT(0) += args->y[i] * args->diagonal[i] * args->y[i];
  KRILL_RESULT(1) += args->s[i] / args->diagonal[i] * args->s[i];
}

/* The share of the old entry that is left is 0 if s lies along one axis, so it is kept positive. */
KRILL_KERNEL(secant_update_diagonal, DiagonalUpdateArgs) {
  const double d = args->diagonal[i], s = args->s[i], y = args->y[i];
  const double left = KrillLarger(1 - s / d * s / args->squares[1], 1e-8);
  args->diagonal[i] = d * (args->sy / (args->squares[0] * left + y * d * y));
}

KRILL_KERNEL(secant_scale_like, ScaleLikeArgs) {
  const double old = args->diagonal[i], wanted = args->factor * args->x[i] * args->x[i];
  args->diagonal[i] = wanted > 0 ? wanted : old;
}
