/* The forward Euler method, of order 1:  u_next = u + dt G(t, u). */
#include "ts/ts.h"

static PetscErrorCode step(TS ts) {
  const double t = ts->run.time;
  Vec next = ts->setup.next;
  bool is_finite;
  PetscCall(ts_stage_begin(ts, t));
  PetscCall(ts_slope(ts, t, ts->u, next));
  Combination sum = combination_of(ts->u);
  combination_add(&sum, ts->run.dt, next);
  PetscCall(combination_evaluate(&sum, next, &is_finite));
  if (!is_finite)
    ts->attempt.outcome = ATTEMPT_NOT_FINITE;
  return ts_stage_end(ts, t, 0, &next);
}

const TSMethod ts_euler = {.step = step};
