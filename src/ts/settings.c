/* A stepper's settings, by call and by option, and what it tells of its state. */
#include "ts/io/io.h"

PetscErrorCode TSSetTime(TS ts, PetscReal t) {
  CHECK_TS(ts);
  PetscCheck(isfinite(t), ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The time must be finite, but is %g", t);
  if (t == ts->run.time)
    return PETSC_SUCCESS;
  ts->run.time = t;
  ts->run.time_rounding = 0;
  ts->run.restart = true;
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetTimeStep(TS ts, PetscReal dt) {
  CHECK_TS(ts);
  PetscCheck(!isnan(dt), ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE, "The time step is NaN");
  ts->run.wanted_dt = dt;
  /* Only forward Euler can change the step in progress, as a callback may ask for its stability. */
  if (ts->attempt.is_running && ts->method != &ts_euler)
    return PETSC_SUCCESS;
  ts->run.dt = dt;
  if (ts->attempt.is_running)
    ts_clip_step(ts);
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetStepNumber(TS ts, PetscInt steps) {
  CHECK_TS(ts);
  PetscCheck(steps >= 0, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The step number must not be negative, but is %" PetscInt_FMT, steps);
  ts->run.steps = steps;
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetMaxTime(TS ts, PetscReal t) {
  CHECK_TS(ts);
  PetscCheck(!isnan(t), ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE, "The final time is NaN");
  ts->settings.max_time = t == PETSC_DETERMINE ? PETSC_MAX_REAL : t;
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetMaxSteps(TS ts, PetscInt steps) {
  CHECK_TS(ts);
  return take_limit("on steps", steps, PETSC_INT_MAX, &ts->settings.max_steps);
}

PetscErrorCode TSSetRunSteps(TS ts, PetscInt steps) {
  CHECK_TS(ts);
  return take_limit("on the steps of a run", steps, PETSC_INT_MAX, &ts->settings.run_steps);
}

PetscErrorCode TSSetDuration(TS ts, PetscInt steps, PetscReal t) {
  PetscCall(TSSetMaxSteps(ts, steps < 0 ? PETSC_CURRENT : steps));
  return t == PETSC_DEFAULT ? PETSC_SUCCESS : TSSetMaxTime(ts, t);
}

PetscErrorCode TSSetInitialTimeStep(TS ts, PetscReal t, PetscReal dt) {
  PetscCall(TSSetTime(ts, t));
  return TSSetTimeStep(ts, dt);
}

PetscErrorCode TSSetMaxStepRejections(TS ts, PetscInt count) {
  CHECK_TS(ts);
  return take_limit("on rejections", count, PETSC_INT_MAX, &ts->settings.max_rejections);
}

PetscErrorCode TSSetMaxSNESFailures(TS ts, PetscInt count) {
  CHECK_TS(ts);
  return take_limit("on failed solves", count, PETSC_INT_MAX, &ts->settings.max_solve_failures);
}

PetscErrorCode TSSetTolerances(TS ts, PetscReal atol, Vec vatol, PetscReal rtol, Vec vrtol) {
  CHECK_TS(ts);
  CHECK_PART(ts, vatol, vec_class);
  CHECK_PART(ts, vrtol, vec_class);
  ErrorWeights *tolerances = &ts->settings.tolerances;
  PetscCall(take_tolerance("atol", atol, 1e-4, &tolerances->atol));
  PetscCall(take_tolerance("rtol", rtol, 1e-4, &tolerances->rtol));
  ts->settings.atol_is_given |= atol >= 0;
  if (vatol)
    PetscCall(object_assign(&tolerances->atols, vatol));
  return vrtol ? object_assign(&tolerances->rtols, vrtol) : PETSC_SUCCESS;
}

PetscErrorCode TSGetTolerances(TS ts, PetscReal *atol, Vec *vatol, PetscReal *rtol, Vec *vrtol) {
  CHECK_TS(ts);
  GIVE(atol, ts->settings.tolerances.atol);
  GIVE(vatol, ts->settings.tolerances.atols);
  GIVE(rtol, ts->settings.tolerances.rtol);
  GIVE(vrtol, ts->settings.tolerances.rtols);
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetProblemType(TS ts, TSProblemType type) {
  CHECK_TS(ts);
  CHECK_ENUM(type, TS_LINEAR, TS_NONLINEAR);
  ts->settings.problem_type = type;
  return ts->setup.is_set_up && ts->method->is_implicit ? ts_choose_solver(ts)
                                                        : ts_offer_solver(ts);
}

typedef PetscErrorCode StepHook(TS);
typedef PetscErrorCode PreStageHook(TS, PetscReal);
typedef PetscErrorCode PostStageHook(TS, PetscReal, PetscInt, Vec *);
typedef PetscErrorCode DomainCheck(TS, PetscReal, Vec, PetscBool *);
TS_SETTER(TSSetPreStep, StepHook *, pre_step)
TS_SETTER(TSSetPreStage, PreStageHook *, pre_stage)
TS_SETTER(TSSetPostStage, PostStageHook *, post_stage)
TS_SETTER(TSSetPostEvaluate, StepHook *, post_evaluate)
TS_SETTER(TSSetPostStep, StepHook *, post_step)
TS_SETTER(TSSetFunctionDomainError, DomainCheck *, domain_check)
TS_SETTER(TSSetApplicationContext, void *, user_context)
CONTEXT_GETTER(TSGetApplicationContext, TS, ts_class, self->user_context)
TS_SETTER(KrillTSSetConstantJacobian, PetscBool, settings.has_constant_jacobian)
TS_SETTER(TSSetErrorIfStepFails, PetscBool, settings.error_if_step_fails)
ENUM_SETTER(TSSetEquationType, TS, ts_class, TSEquationType, settings.equation_type,
            TS_EQ_UNSPECIFIED, TS_EQ_DAE_IMPLICIT_INDEXHI)
ENUM_SETTER(TSSetExactFinalTime, TS, ts_class, TSExactFinalTimeOption, settings.final_time,
            TS_EXACTFINALTIME_UNSPECIFIED, TS_EXACTFINALTIME_MATCHSTEP)
ENUM_SETTER(TSSetConvergedReason, TS, ts_class, TSConvergedReason, run.reason,
            TS_DIVERGED_STEP_REJECTED, TS_CONVERGED_PSEUDO_FRTOL)
TS_GETTER(TSGetEquationType, TSEquationType, settings.equation_type)
TS_GETTER(TSGetExactFinalTime, TSExactFinalTimeOption, settings.final_time)
TS_GETTER(TSGetProblemType, TSProblemType, settings.problem_type)
TS_GETTER(TSGetMaxTime, PetscReal, settings.max_time)
TS_GETTER(TSGetMaxSteps, PetscInt, settings.max_steps)
TS_GETTER(TSGetRunSteps, PetscInt, settings.run_steps)
TS_GETTER(TSGetTime, PetscReal, run.time)
TS_GETTER(TSGetPrevTime, PetscReal, run.previous_time)
TS_GETTER(TSGetSolveTime, PetscReal, run.solve_time)
TS_GETTER(TSGetTimeStep, PetscReal, run.dt)
TS_GETTER(TSGetStepNumber, PetscInt, run.steps)
ALIAS(TSGetTimeStepNumber, TSGetStepNumber);
TS_GETTER(TSGetSNESIterations, PetscInt, run.nonlinear_iterations)
TS_GETTER(TSGetKSPIterations, PetscInt, run.linear_iterations)
TS_GETTER(TSGetStepRejections, PetscInt, run.rejections)
TS_GETTER(TSGetSNESFailures, PetscInt, run.solve_failures)

const char *const TSExactFinalTimeOptions[] = {
    "UNSPECIFIED",        "STEPOVER", "INTERPOLATE", "MATCHSTEP", "TSExactFinalTimeOption",
    "TS_EXACTFINALTIME_", NULL};

static PetscErrorCode time_options(TS ts) {
  TSSettings *settings = &ts->settings;
  double time = ts->run.time, dt = ts->run.wanted_dt, end = settings->max_time;
  PetscInt steps = PETSC_CURRENT, run_steps = PETSC_CURRENT;
  PetscCall(option_real(ts, "-ts_init_time", "The initial time", &time, NULL));
  PetscCall(option_real(ts, "-ts_dt", "Another name for -ts_time_step", &dt, NULL));
  PetscCall(option_real(ts, "-ts_time_step", "The step, or the first one", &dt, NULL));
  PetscCall(TSSetInitialTimeStep(ts, time, dt));
  PetscCall(option_real(ts, "-ts_final_time", "The old name of -ts_max_time", &end, NULL));
  PetscCall(option_real(ts, "-ts_max_time", "The final time", &end, NULL));
  PetscCall(TSSetMaxTime(ts, end));
  PetscCall(option_int(ts, "-ts_max_steps", "Stop at this step number", &steps, NULL));
  PetscCall(TSSetMaxSteps(ts, steps));
  PetscCall(option_int(ts, "-ts_run_steps", "Most steps of one TSSolve()", &run_steps, NULL));
  PetscCall(TSSetRunSteps(ts, run_steps));
  return option_enum(ts, "-ts_exact_final_time", "What the last step does about the final time",
                     TSExactFinalTimeOptions, &settings->final_time, NULL);
}

static PetscErrorCode failure_options(TS ts) {
  PetscInt rejections = PETSC_CURRENT, failures = PETSC_CURRENT;
  PetscCall(option_int(ts, "-ts_max_reject", "The old name of -ts_max_step_rejections", &rejections,
                       NULL));
  PetscCall(option_int(ts, "-ts_max_step_rejections", "Most retries of one step; -1 for no limit",
                       &rejections, NULL));
  PetscCall(TSSetMaxStepRejections(ts, rejections));
  PetscCall(option_int(ts, "-ts_max_snes_failures",
                       "Fail at this many failed stage solves; -1 for no limit", &failures, NULL));
  PetscCall(TSSetMaxSNESFailures(ts, failures));
  return option_bool(ts, "-ts_error_if_step_fails", "Raise an error if a step fails for good",
                     &ts->settings.error_if_step_fails, NULL);
}

PetscErrorCode ts_solver_options(TS ts) {
  bool by_colors = false;
  ts->solver_options_are_due = false;
  PetscCall(ts_choose_solver(ts));
  PetscCall(option_bool(ts, "-ts_fd_color", "Make the stages' Jacobians by coloured differences",
                        &by_colors, NULL));
  if (by_colors)
    PetscCall(TSSetIJacobian(ts, NULL, NULL, TSComputeIJacobianDefaultColor, NULL));
  PetscCall(option_bool(ts, "-ts_constant_jacobian",
                        "The Jacobians depend neither on the time nor on the state",
                        &ts->settings.has_constant_jacobian, NULL));
  return SNESSetFromOptions(ts->snes);
}

PetscErrorCode TSSetFromOptions(TS ts) {
  CHECK_TS(ts);
  const char *type;
  PetscCall(option_type(ts, "-ts_type", "The time-stepping method", &ts_types, &type));
  PetscCall(type ? TSSetType(ts, type) : ts_choose_type(ts));
  PetscCall(time_options(ts));
  PetscCall(evaluations_options(ts));
  PetscCall(failure_options(ts));
  double atol = PETSC_CURRENT, rtol = PETSC_CURRENT;
  PetscCall(option_real(ts, "-ts_atol", "Absolute tolerance for a step's error", &atol, NULL));
  PetscCall(option_real(ts, "-ts_rtol", "Relative tolerance for a step's error", &rtol, NULL));
  PetscCall(TSSetTolerances(ts, atol, NULL, rtol, NULL));
  PetscCall(adapt_options(ts->adapt));
  PetscCall(ts_monitor_options(ts));
  PetscCall(solution_monitor_options(ts));
  PetscCall(checkpoint_options(ts));
  PetscCall(watch_options(ts));
  if (ts->method->options)
    PetscCall(ts->method->options(ts));
  ts->solver_options_are_due = true;
  return ts->method->is_implicit ? ts_solver_options(ts) : PETSC_SUCCESS;
}
