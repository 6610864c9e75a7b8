/* The forward Euler method, of order 1:  u_next = u + dt G(t, u). */
#include "ts/ts.h"

static PetscErrorCode step(TS ts) {
  const double t = ts->run.time;
  Vec next = ts->setup.next, slope = ts->setup.work.at[0];
  bool is_finite;
  PetscCall(ts_stage_begin(ts, t));
  PetscCall(ts_slope(ts, t, ts->u, slope));
  Combination sum = combination_of(ts->u);
  combination_add(&sum, ts->run.dt, slope);
  PetscCall(combination_evaluate(&sum, next, &is_finite));
  if (!is_finite)
    ts->attempt.outcome = ATTEMPT_NOT_FINITE;
  return ts_stage_end(ts, t, 0, &next);
}

/* The slope has a vector of its own, in which entries that a callback never writes stay zero. */
static PetscErrorCode setup(TS ts) {
  return ts_work(ts, 1);
}

const TSMethod ts_euler = {.setup = setup, .step = step};
