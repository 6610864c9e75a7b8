#include "tao/tao_kernels.h"

/* Whether a step along -along would take x out of its bounds. */
KRILL_INLINE int is_pressed(double x, double lower, double upper, double along) {
  return ((x <= lower) & (along > 0)) | ((x >= upper) & (along < 0));
}

KRILL_KERNEL(tao_free_gradient, BoundedArgs) {
  const double g = args->g[i];
  args->out[i] = is_pressed(args->x[i], args->lower[i], args->upper[i], g) ? 0.0 : g;
}

KRILL_SUM_KERNEL(tao_free_direction, BoundedArgs, 1) {
  const double x = args->x[i], lower = args->lower[i], upper = args->upper[i];
  const double g = args->g[i], d = args->out[i];
  const double kept = (is_pressed(x, lower, upper, g) | is_pressed(x, lower, upper, d)) ? 0.0 : d;
  args->out[i] = kept;
  KRILL_RESULT(0) += kept * g;
}

KRILL_KERNEL(tao_gradient_change, BoundedArgs) {
  const double change = args->g[i] - args->last_g[i];
  args->out[i] = args->x[i] == args->last_x[i] ? 0.0 : change;
}

KRILL_SUM_KERNEL(tao_path_slopes, BoundedArgs, 4) {
  const double d = args->direction[i], moved = args->x[i] - args->last_x[i];
  const double stopped = is_pressed(args->x[i], args->lower[i], args->upper[i], d) ? 1.0 : 0.0;
  KRILL_RESULT(0) += (1 - stopped) * d * args->g[i];
  KRILL_RESULT(1) += stopped;
  KRILL_RESULT(2) += moved * args->last_g[i];
  KRILL_RESULT(3) += moved * args->g[i];
}
