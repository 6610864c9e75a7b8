/* The loop over steps, with the program's hooks, and the tests that end it. */
#include "sys/report.h"
#include "ts/io/io.h"

static PetscErrorCode call_hook(TS ts, PetscErrorCode (*hook)(TS)) {
  CHECK_TS(ts);
  return hook ? hook(ts) : PETSC_SUCCESS;
}

PetscErrorCode TSPreStep(TS ts) {
  return call_hook(ts, ts ? ts->pre_step : NULL);
}

PetscErrorCode TSPostStep(TS ts) {
  return call_hook(ts, ts ? ts->post_step : NULL);
}

static void test_for_end(TS ts) {
  TSRun *run = &ts->run;
  if (run->reason)
    return;
  if (run->time >= ts->settings.max_time)
    run->reason = TS_CONVERGED_TIME;
  else if (run->steps >= ts->settings.max_steps ||
           run->steps - run->first_step >= ts->settings.run_steps)
    run->reason = TS_CONVERGED_ITS;
}

static PetscErrorCode start(TS ts) {
  TSRun *run = &ts->run;
  PetscCall(TSSetUp(ts));
  run->reason = TS_CONVERGED_ITERATING;
  if (run->steps == 0) {
    run->rejections = run->solve_failures = 0;
    run->nonlinear_iterations = run->linear_iterations = 0;
  }
  run->restart = true; /* the program may have changed its equations' data */
  SolveStart start;
  PetscCall(checkpoint_enter(ts, &start));
  run->first_step = run->steps;
  PetscCall(watch_begin(ts));
  watch_show_progress(ts);
  ts_fit_step(ts);
  test_for_end(ts);
  return start == SOLVE_BEGINS ? TSMonitor(ts, run->steps, run->time, ts->u) : PETSC_SUCCESS;
}

/* A step, and all that follows it. A hook may take it back, which leaves nothing to show. */
static PetscErrorCode take_step(TS ts) {
  TSRun *run = &ts->run;
  PetscCall(TSPreStep(ts));
  if (run->reason)
    return PETSC_SUCCESS;
  PetscCall(TSStep(ts));
  if (run->reason < 0)
    return PETSC_SUCCESS;
  PetscCall(call_hook(ts, ts->post_evaluate));
  if (run->can_roll_back)
    PetscCall(TSPostStep(ts));
  if (!run->can_roll_back)
    return PETSC_SUCCESS;
  test_for_end(ts);
  PetscCall(TSMonitor(ts, run->steps, run->time, ts->u));
  watch_show_progress(ts);
  return checkpoint_after_step(ts); /* all that is carried to the next step is final */
}

static PetscErrorCode march(TS ts) {
  PetscCall(start(ts));
  while (!ts->run.reason)
    PetscCall(take_step(ts));
  return watch_end(ts);
}

PetscErrorCode TSSolve(TS ts, Vec u) {
  CHECK_TS(ts);
  if (u)
    PetscCall(TSSetSolution(ts, u));
  const PetscErrorCode code = march(ts);
  progress_end(ts);
  checkpoint_leave(ts);
  PetscCall(code);
  ts->run.solve_time = ts->run.time;
  return ts_view_outcome(ts);
}
