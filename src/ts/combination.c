#include "ts/combination.h"

#include "comm/comm.h"

Combination combination_of(Vec x) {
  return (Combination){1, {1}, {x}};
}

/* The position of x among the terms, where it is added with a factor of zero if need be. */
static int term_of(Combination *sum, Vec x) {
  int k = 0;
  while (k < sum->count && sum->vector[k] != x)
    k++;
  if (k == sum->count) {
    sum->vector[k] = x;
    sum->factor[k] = 0;
    sum->count++;
  }
  return k;
}

void combination_add(Combination *sum, double factor, Vec x) {
  if (factor != 0)
    sum->factor[term_of(sum, x)] += factor;
}

void combination_add_all(Combination *sum, double factor, const Combination *terms) {
  for (int k = 0; k < terms->count; k++)
    combination_add(sum, factor * terms->factor[k], terms->vector[k]);
}

PetscErrorCode combination_evaluate(const Combination *sum, Vec y, bool *is_finite) {
  Combination others = {0};
  double own_factor = 0;
  for (int k = 0; k < sum->count; k++) {
    if (sum->vector[k] == y)
      own_factor = sum->factor[k];
    else
      combination_add(&others, sum->factor[k], sum->vector[k]);
  }
  double norm = 0;
  PetscCall(vec_combine_norm(y, own_factor, others.count, others.factor, others.vector,
                             is_finite ? &norm : NULL));
  GIVE(is_finite, isfinite(norm));
  return PETSC_SUCCESS;
}

static const KrillKernel *completion_kernel(const CompletionArgs *args, NormType type) {
  static const KrillKernel *const unrolled[2][UNROLLED_TERMS - 1] = {
      {&estimate_2, &estimate_3, &estimate_4, &estimate_5, &estimate_6, &estimate_7, &estimate_8,
       &estimate_9},
      {&complete_2, &complete_3, &complete_4, &complete_5, &complete_6, &complete_7, &complete_8,
       &complete_9}};
  if (type == NORM_INFINITY)
    return &error_largest;
  const bool all_count = !args->atols && !args->rtols && args->atol > 0 && args->ignored_size <= 0;
  if (!all_count || args->count < 2 || args->count > UNROLLED_TERMS)
    return &error_squares;
  return unrolled[args->y != NULL][args->count - 2];
}

PetscErrorCode combination_complete(const Combination *solution, const Combination *error,
                                    const ErrorWeights *weights, Vec y, double *norm) {
  LOG_EVENT("TSErrorNorm");
  CompletionArgs args = {
      .atol = weights->atol, .rtol = weights->rtol, .ignored_size = weights->ignored_size};
  Combination terms = solution ? *solution : combination_of(y);
  for (int k = 0; k < error->count; k++)
    args.d[term_of(&terms, error->vector[k])] = error->factor[k];
  const Place on = y->place;
  args.count = terms.count;
  for (int k = 0; k < terms.count; k++) {
    PLACE_FOLLOWS(y, on, terms.vector[k]);
    args.b[k] = terms.factor[k];
    args.x[k] = vec_read(terms.vector[k], on);
  }
  args.atols = weights->atols ? vec_read(weights->atols, on) : NULL;
  args.rtols = weights->rtols ? vec_read(weights->rtols, on) : NULL;
  args.y = solution ? vec_write(y, on) : NULL;

  const double length = y->layout.local;
  double results[2] = {0, length}; /* not every kernel counts the entries */
  log_work(on, (4 * terms.count + 7) * length,
           (terms.count + (solution != NULL)) * length * sizeof(double));
  PetscCall(launch_reduction(on, completion_kernel(&args, weights->type), y->layout.local, &args,
                             results));
  if (weights->type == NORM_INFINITY) {
    PetscCall(comm_max(y->object.comm, 1, results));
    *norm = KrillLarger(results[0], 0);
  } else {
    PetscCall(comm_sum(y->object.comm, 2, results));
    *norm = sqrt(results[0] / PetscMax(results[1], 1));
  }
  return solution ? vec_refresh_held_arrays(y) : PETSC_SUCCESS;
}
