/* The loop over steps, with the program's hooks, and the tests that end it. */
#include "sys/report.h"
#include "ts/adapt.h"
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
  if (run->steps >= ts->settings.max_steps ||
      run->steps - run->first_step >= ts->settings.run_steps)
    run->reason = TS_CONVERGED_ITS;
  else if (run->time >= ts->settings.max_time)
    run->reason = TS_CONVERGED_TIME;
}

static PetscErrorCode check_settings(TS ts) {
  const TSSettings *settings = &ts->settings;
  PetscCheck(settings->max_time < PETSC_MAX_REAL || settings->max_steps < PETSC_INT_MAX ||
                 settings->run_steps < PETSC_INT_MAX || ts->events || ts->method == &ts_pseudo,
             ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Nothing ends the march: call TSSetMaxTime() or TSSetMaxSteps(), or give -ts_max_time "
             "or -ts_max_steps");
  PetscCheck(ts->run.wanted_dt >= 0 || settings->max_time >= ts->run.time, ts->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE,
             "Time runs only forward, so no step of %g leads from %g to %g. March in the time "
             "s = -t, with the sign of u' changed",
             ts->run.wanted_dt, ts->run.time, settings->max_time);
  if (!ts_is_adaptive(ts) && !adapt_is(ts->adapt, TSADAPTNONE) && ts->method != &ts_pseudo)
    notice(NOTICE_FIXED_STEPS,
           "the time steps are fixed, although the adaptor is %s: this scheme of the type %s has "
           "no estimate of its error.",
           adapt_type(ts->adapt), ts->object.type);
  return PETSC_SUCCESS;
}

static PetscErrorCode start(TS ts) {
  TSRun *run = &ts->run;
  PetscCall(TSSetUp(ts));
  PetscCall(check_settings(ts));
  run->reason = TS_CONVERGED_ITERATING;
  if (run->steps == 0) {
    run->rejections = run->solve_failures = 0;
    run->nonlinear_iterations = run->linear_iterations = 0;
    run->first_dt = run->wanted_dt;
  }
  /* The program may have changed its equations' data, which leaves only earlier states valid. */
  run->restart |= run->steps == 0 || !ts->method->carries_only_states;
  ts->setup.matrix.is_constant = false;
  events_begin(ts);
  SolveStart start;
  PetscCall(checkpoint_enter(ts, &start));
  run->first_step = run->steps;
  PetscCall(watch_begin(ts));
  watch_show_progress(ts);
  run->dt = run->wanted_dt;
  if (start == SOLVE_RESUMES)
    ts_fit_step(ts);
  ts_clip_step(ts);
  PetscCall(evaluations_record(ts));
  test_for_end(ts);
  if (start == SOLVE_RESUMES && run->reason)
    PetscCall(checkpoint_after_step(ts)); /* so that no older file stands for this run */
  return start == SOLVE_BEGINS ? TSMonitor(ts, run->steps, run->time, ts->u) : PETSC_SUCCESS;
}

PetscErrorCode ts_step_and_evaluate(TS ts) {
  PetscCall(TSStep(ts));
  return ts->run.reason < 0 ? PETSC_SUCCESS : call_hook(ts, ts->post_evaluate);
}

/* Goes back from the end of the last step to the final time. Monitors see that as step -1. */
static PetscErrorCode interpolate_to_end(TS ts) {
  TSRun *run = &ts->run;
  const double end = ts->settings.max_time;
  if (ts->settings.final_time != TS_EXACTFINALTIME_INTERPOLATE || run->reason <= 0 ||
      !run->can_roll_back || !(run->previous_time <= end && end < run->time))
    return PETSC_SUCCESS;
  TEMPORARY(Vec, u);
  PetscCall(VecDuplicate(ts->u, &u));
  PetscCall(TSInterpolate(ts, end, u));
  PetscCall(VecCopy(u, ts->u));
  PetscCall(TSSetTime(ts, end));
  run->can_roll_back = false;
  return TSMonitor(ts, -1, end, ts->u);
}

/* A step, and all that follows it. A hook may take it back, which leaves nothing to show. */
static PetscErrorCode take_step(TS ts) {
  TSRun *run = &ts->run;
  PetscCall(TSPreStep(ts));
  test_for_end(ts);
  if (run->reason)
    return PETSC_SUCCESS;
  PetscCall(events_before_step(ts));
  PetscCall(ts_step_and_evaluate(ts));
  if (ts_step_stands(ts))
    PetscCall(events_after_step(ts));
  if (ts_step_stands(ts))
    PetscCall(TSPostStep(ts));
  if (!ts_step_stands(ts))
    return PETSC_SUCCESS;
  PetscCall(evaluations_record(ts));
  test_for_end(ts);
  PetscCall(TSMonitor(ts, run->steps, run->time, ts->u));
  test_for_end(ts); /* a monitor may have lowered a limit */
  PetscCall(interpolate_to_end(ts));
  watch_show_progress(ts);
  return checkpoint_after_step(ts); /* all that is carried to the next step is final */
}

static PetscErrorCode march(TS ts) {
  PetscCall(start(ts));
  PetscErrorCode code = PETSC_SUCCESS;
  while (!ts->run.reason && !code)
    code = take_step(ts);
  PetscCall(ts_return_storage(ts)); /* the program may look at a failed march too */
  PetscCall(code);
  return watch_end(ts);
}

PetscErrorCode TSSolve(TS ts, Vec u) {
  CHECK_TS(ts);
  if (u)
    PetscCall(TSSetSolution(ts, u));
  ts->run.is_solving = true;
  const PetscErrorCode code = march(ts);
  ts->run.is_solving = false;
  progress_end(ts);
  checkpoint_leave(ts);
  PetscCall(code);
  ts->run.solve_time = ts->run.time;
  return ts_view_outcome(ts);
}
