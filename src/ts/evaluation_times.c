/* The times at which the program wants the solution. A step ends on each, and a copy is kept. */
#include "ts/ts.h"

typedef struct Evaluations {
  PetscInt count;
  double *times; /* ascending */
  PetscInt reached;
  double *reached_times;
  Vec *solutions; /* those past `reached` are NULL or spare */
} Evaluations;

/* Times that a program sums up, such as 3 * 0.1 and 0.3, differ in their last digits. */
static bool is_before(double a, double b) {
  return a < b - 16 * DBL_EPSILON * fmin(fabs(a), fabs(b));
}

/* The position of the first time that is not before t. */
static PetscInt position_of(const Evaluations *wanted, double t) {
  PetscInt low = 0, high = wanted->count;
  while (low < high) {
    const PetscInt middle = (low + high) / 2;
    if (is_before(wanted->times[middle], t))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

double evaluations_next(TS ts) {
  const Evaluations *wanted = ts->evaluations;
  const double end = ts->settings.max_time;
  if (!wanted)
    return HUGE_VAL;
  for (PetscInt k = position_of(wanted, ts->run.time); k < wanted->count; k++) {
    const double t = wanted->times[k];
    if (is_before(ts->run.time, t))
      return is_before(t, end) || is_before(end, t) ? t : end;
  }
  return HUGE_VAL;
}

PetscErrorCode evaluations_record(TS ts) {
  Evaluations *wanted = ts->evaluations;
  const double t = ts->run.time;
  if (!wanted)
    return PETSC_SUCCESS;
  while (wanted->reached > 0 && !is_before(wanted->reached_times[wanted->reached - 1], t))
    wanted->reached--; /* the march has gone back */
  for (PetscInt k = position_of(wanted, t); k < wanted->count && !is_before(t, wanted->times[k]);
       k++) {
    Vec *copy = &wanted->solutions[wanted->reached];
    PetscCall(VecDestroy(copy)); /* the program may still hold it */
    PetscCall(VecDuplicate(ts->u, copy));
    PetscCall(VecCopy(ts->u, *copy));
    wanted->reached_times[wanted->reached++] = wanted->times[k];
  }
  return PETSC_SUCCESS;
}

PetscErrorCode evaluations_reserve(TS ts, PetscInt count, double **times, Vec **solutions) {
  Evaluations *wanted = ts->evaluations;
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(VecDestroy(&wanted->solutions[k]));
    PetscCall(VecDuplicate(ts->u, &wanted->solutions[k]));
  }
  wanted->reached = count;
  *times = wanted->reached_times;
  *solutions = wanted->solutions;
  return PETSC_SUCCESS;
}

PetscErrorCode evaluations_destroy(TS ts) {
  SCOPED Evaluations *wanted = ts->evaluations;
  ts->evaluations = NULL;
  if (!wanted)
    return PETSC_SUCCESS;
  for (PetscInt k = 0; k < wanted->count; k++)
    PetscCall(VecDestroy(&wanted->solutions[k]));
  return PetscFree3(wanted->times, wanted->reached_times, wanted->solutions);
}

PetscErrorCode TSSetEvaluationTimes(TS ts, PetscInt count, const PetscReal times[]) {
  CHECK_TS(ts);
  if (count <= 0)
    return evaluations_destroy(ts);
  CHECK_POINTER(times);
  SCRATCH(double, sorted, count); /* `times` may be our own */
  for (PetscInt k = 0; k < count; k++) {
    PetscCheck(isfinite(times[k]), ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
               "Evaluation time %" PetscInt_FMT " is not finite", k);
    sorted[k] = times[k];
  }
  PetscCall(PetscSortReal(count, sorted));
  PetscCall(evaluations_destroy(ts));
  PetscCall(PetscNew(&ts->evaluations));
  Evaluations *wanted = ts->evaluations;
  PetscCall(PetscCalloc2(count, &wanted->reached_times, count, &wanted->solutions));
  wanted->times = sorted;
  wanted->count = count;
  sorted = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetTimeSpan(TS ts, PetscInt count, const PetscReal times[]) {
  CHECK_TS(ts);
  PetscCheck(count >= 2, ts->object.comm, PETSC_ERR_ARG_SIZ,
             "A time span needs at least its first and its last time");
  PetscCall(TSSetEvaluationTimes(ts, count, times));
  PetscCall(TSSetTime(ts, ts->evaluations->times[0]));
  ts->settings.max_time = ts->evaluations->times[count - 1];
  return PETSC_SUCCESS;
}

static const Evaluations *evaluations_of(TS ts) {
  static const Evaluations none;
  return ts->evaluations ? ts->evaluations : &none;
}

PetscErrorCode TSGetEvaluationTimes(TS ts, PetscInt *count, const PetscReal *times[]) {
  CHECK_TS(ts);
  GIVE(count, evaluations_of(ts)->count);
  GIVE(times, evaluations_of(ts)->times);
  return PETSC_SUCCESS;
}
ALIAS(TSGetTimeSpan, TSGetEvaluationTimes);

PetscErrorCode TSGetEvaluationSolutions(TS ts, PetscInt *count, const PetscReal *times[],
                                        Vec *solutions[]) {
  CHECK_TS(ts);
  GIVE(count, evaluations_of(ts)->reached);
  GIVE(times, evaluations_of(ts)->reached_times);
  GIVE(solutions, evaluations_of(ts)->solutions);
  return PETSC_SUCCESS;
}

PetscErrorCode TSGetTimeSpanSolutions(TS ts, PetscInt *count, Vec *solutions[]) {
  return TSGetEvaluationSolutions(ts, count, NULL, solutions);
}

PetscErrorCode evaluations_options(TS ts) {
  enum { MOST_TIMES = 10000 };
  SCRATCH(double, times, MOST_TIMES);
  PetscInt count = MOST_TIMES;
  PetscCall(option_reals(
      ts, "-ts_time_span",
      "The initial time, times at which the solution is kept, and the final time", times, &count));
  if (count)
    PetscCall(TSSetTimeSpan(ts, count, times));
  count = MOST_TIMES;
  PetscCall(
      option_reals(ts, "-ts_eval_times", "Times at which the solution is kept", times, &count));
  return count ? TSSetEvaluationTimes(ts, count, times) : PETSC_SUCCESS;
}
