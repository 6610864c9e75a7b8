#include "snes/snes_kernels.h"

KRILL_KERNEL(snes_find_free, FreeArgs) {
  const double x = args->x[i];
  const double f = args->f[i];
  const int held = ((x <= args->lower[i]) & (f > 0)) | ((x >= args->upper[i]) & (f < 0));
  args->out[i] = held ? 0.0 : 1.0;
}

/* a + b - sqrt(a^2 + b^2) without cancellation, and its derivatives. An infinite a gives b. */
KRILL_INLINE double fischer_burmeister(double a, double b, double *by_a, double *by_b) {
  a = a > 1e300 ? 1e300 : a;
  const double r = hypot(a, b);
  *by_a = 1 - (r > 0 ? a / r : 0.5);
  *by_b = 1 - (r > 0 ? b / r : 0.5);
  return a + b > 0 ? b * (2 * a / (a + b + r)) : a + b - r;
}

KRILL_KERNEL(snes_semismooth, SemismoothArgs) {
  const double c = args->weight ? args->gain / args->weight[i] : 1, x = args->x[i];
  double by_room, by_f, by_height, by_inner;
  const double inner = -fischer_burmeister(c * (args->upper[i] - x), -args->f[i], &by_room, &by_f);
  args->out[i] = fischer_burmeister(c * (x - args->lower[i]), inner, &by_height, &by_inner);
  if (args->by_f) {
    args->by_f[i] = by_inner * by_f;
    args->by_x[i] = c * (by_height + by_inner * by_room);
  }
}

KRILL_KERNEL(snes_perturb, PerturbArgs) {
  KrillPointStep step = args->step;
  step.size = args->color[i] == args->which ? step.size : 0.0;
  args->out[i] = args->x[i] + KrillPointStepAt_(&step, args->x[i]);
}

/* The quotient is never skipped, since a division behind a branch does not vectorise. */
KRILL_KERNEL(snes_secant, SecantArgs) {
  const double change = args->moved_f[i] - args->f[i];
  const double step = args->moved[i] - args->x[i];
  args->x[i] -= args->f[i] * step / (((step != 0) & (change != 0)) ? change : HUGE_VAL);
}

KRILL_KERNEL(snes_flag_nonlinear_rows, NonlinearRowsArgs) {
  const double first = args->after[i] - args->before[i];
  const double second = args->after[i] - 2 * args->middle[i] + args->before[i];
  const double noise = 1e-11 * fabs(first) + 1e-14 * fabs(args->middle[i]);
  args->flag[i] = fabs(second) <= noise ? 0.0 : 1.0;
}
