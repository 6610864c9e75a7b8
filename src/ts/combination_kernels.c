#include "ts/combination_kernels.h"

typedef struct {
  double y, e;
} Entry;

KRILL_INLINE Entry complete_entry(const CompletionArgs *args, ptrdiff_t i, int count, int writes) {
  Entry entry = {writes ? args->b[0] * args->x[0][i] : args->x[0][i], args->d[0] * args->x[0][i]};
  for (int k = 1; k < count; k++) {
    if (writes)
      entry.y += args->b[k] * args->x[k][i];
    entry.e += args->d[k] * args->x[k][i];
  }
  if (writes)
    args->y[i] = entry.y;
  return entry;
}

KRILL_INLINE double tolerance_of(Entry entry, double atol, double rtol) {
  const double size = fabs(entry.y), other_size = fabs(entry.y + entry.e);
  return atol + rtol * (size > other_size ? size : other_size);
}

/* The last term is NaN unless y and e are finite. */
KRILL_INLINE double weighted_error(Entry entry, double tolerance) {
  return entry.e / tolerance + 0 * (entry.y + entry.e);
}

KRILL_INLINE double any_weighted_error(const CompletionArgs *args, ptrdiff_t i, double *counted) {
  const Entry entry = complete_entry(args, i, args->count, args->y != NULL);
  const double tolerance = tolerance_of(entry, args->atols ? args->atols[i] : args->atol,
                                        args->rtols ? args->rtols[i] : args->rtol);
  const int counts = tolerance > 0 && fabs(entry.y) >= args->ignored_size &&
                     fabs(entry.y + entry.e) >= args->ignored_size;
  *counted += counts;
  return weighted_error(entry, counts ? tolerance : HUGE_VAL);
}

KRILL_MAX_KERNEL(error_largest, CompletionArgs, 1) {
  double counted = 0;
  KRILL_RESULT(0) = KrillLarger(KRILL_RESULT(0), fabs(any_weighted_error(args, i, &counted)));
}

KRILL_SUM_KERNEL(error_squares, CompletionArgs, 2) {
  const double error = any_weighted_error(args, i, &KRILL_RESULT(1));
  KRILL_RESULT(0) += error * error;
}

#define UNROLLED_KERNEL(name, n, writes)                                                           \
  KRILL_SUM_KERNEL(name, CompletionArgs, 1) {                                                      \
    const Entry entry = complete_entry(args, i, n, writes);                                        \
    const double error = weighted_error(entry, tolerance_of(entry, args->atol, args->rtol));       \
    KRILL_RESULT(0) += error * error;                                                              \
  }

#define UNROLLED_KERNELS(n)                                                                        \
  UNROLLED_KERNEL(complete_##n, n, 1)                                                              \
  UNROLLED_KERNEL(estimate_##n, n, 0)

UNROLLED_KERNELS(2)
UNROLLED_KERNELS(3)
UNROLLED_KERNELS(4)
UNROLLED_KERNELS(5)
UNROLLED_KERNELS(6)
UNROLLED_KERNELS(7)
UNROLLED_KERNELS(8)
UNROLLED_KERNELS(9)
