/* One step: the attempts at it, taking it back, and the states within it. */
#include "comm/comm.h"
#include "ts/adapt.h"
#include "ts/io/io.h"
#include "ts/methods/first_slope.h"

/* Two times that differ by no more than this are the same. */
static double time_slack(TS ts, double t) {
  return fmin(8 * DBL_EPSILON * fmax(fabs(t), fabs(ts->run.time)), 0.01 * fabs(ts->run.dt));
}

/* The next time on which a step must end, or infinity. */
static double next_stop(TS ts) {
  const TSExactFinalTimeOption option = ts->settings.final_time;
  const bool matches = option == TS_EXACTFINALTIME_MATCHSTEP ||
                       (option == TS_EXACTFINALTIME_UNSPECIFIED && ts->run.is_solving);
  const double end =
      matches && ts->run.time < ts->settings.max_time ? ts->settings.max_time : HUGE_VAL;
  return fmin(end, fmin(evaluations_next(ts), events_next_stop(ts)));
}

void ts_clip_step(TS ts) {
  const double stop = next_stop(ts), left = stop - ts->run.time;
  if (ts->run.dt > left + time_slack(ts, stop))
    ts->run.dt = left;
}

void ts_fit_step(TS ts) {
  TSRun *run = &ts->run;
  const double stop = next_stop(ts), left = stop - run->time, wanted = run->wanted_dt;
  /* As in PETSc, a march of fixed steps that has ended shows its last. */
  if (run->time == ts->settings.max_time && run->dt == run->previous_dt && !ts->evaluations &&
      adapt_is(ts->adapt, TSADAPTNONE) && run->is_solving)
    return;
  run->dt = wanted;
  const double steps = round(left / wanted);
  if (!(wanted > 0) || (steps >= 1 && fabs(left - wanted * steps) <= time_slack(ts, stop)))
    return;
  /* A sliver of a last step is avoided by a slightly longer one, or by two equal ones. */
  if (left < (ts->attempt.outcome == ATTEMPT_OK ? 1.01 : 1) * wanted)
    run->dt = left;
  else if (left < 2 * wanted)
    run->dt = left / 2;
}

bool ts_gives_result(TS ts) {
  return ts->run.time + 1.001 * ts->run.dt >= fmin(ts->settings.max_time, evaluations_next(ts));
}

/* A compensated sum (Kahan), so that a million steps of 0.001 end at 1000. */
static void advance_time(TS ts) {
  TSRun *run = &ts->run;
  const double step = run->dt + run->time_rounding,
               stops[] = {next_stop(ts), ts->settings.max_time};
  run->previous_time = run->time;
  run->previous_dt = run->dt;
  run->time += step;
  run->time_rounding = step - (run->time - run->previous_time);
  for (int k = 0; k < 2; k++) {
    if (fabs(run->time - stops[k]) <= 2 * time_slack(ts, run->previous_time)) {
      run->time = stops[k];
      run->time_rounding = 0;
    }
  }
}

static PetscErrorCode accept(TS ts) {
  TSRun *run = &ts->run;
  PetscCall(ts_exchange_solution(ts));
  advance_time(ts);
  run->steps++;
  run->can_roll_back = true;
  ts->setup.has_slopes = false;
  if (ts->method->accept)
    PetscCall(ts->method->accept(ts));
  run->was_restart = run->restart;
  run->restart = false;
  run->known_state = ts->u->object.state;
  return PETSC_SUCCESS;
}

PetscInt ts_most_solve_failures(TS ts) {
  const PetscInt given = ts->settings.max_solve_failures;
  const bool chooses_steps = ts_is_adaptive(ts) || adapt_is(ts->adapt, TSADAPTTSPSEUDO);
  return given >= 0 ? given : chooses_steps ? PETSC_INT_MAX : 1;
}

/* A lagged matrix has the shift of a longer step, and would fail each shorter one all the more. */
static void end_lags(SNES snes) {
  Lag *const lags[] = {&snes->settings.jacobian_lag, &snes->settings.preconditioner_lag};
  for (int k = 0; k < 2; k++)
    lags[k]->age = lags[k]->every > 1 ? 0 : lags[k]->age;
}

/* Counts a failed attempt, and sets a reason if there is to be no other. */
static void count_failure(TS ts) {
  TSRun *run = &ts->run;
  const PetscInt given = ts->settings.max_solve_failures;
  const bool solve_failed = ts->attempt.outcome == ATTEMPT_SOLVE_FAILED;
  run->rejections++;
  if (ts->snes)
    end_lags(ts->snes);
  if (solve_failed && ++run->solve_failures >= ts_most_solve_failures(ts))
    run->reason = TS_DIVERGED_NONLINEAR_SOLVE;
  else if (ts->attempt.retries >= ts->settings.max_rejections ||
           run->time + run->wanted_dt == run->time)
    run->reason =
        solve_failed && given < 0 ? TS_DIVERGED_NONLINEAR_SOLVE : TS_DIVERGED_STEP_REJECTED;
}

/* A state that the program has changed voids all history, and new equations the slopes. */
static void notice_changes(TS ts) {
  TSRun *run = &ts->run;
  const PetscInt edition = ts_equations(ts)->edition;
  run->restart |= ts->u->object.state != run->known_state ||
                  (edition != run->known_edition && !ts->method->carries_only_states);
  run->known_edition = edition;
}

/* An explicit method takes dF/du' to be the identity, and would solve other equations if not. */
static PetscErrorCode check_mass(TS ts) {
  if (ts->method->is_implicit || ts->setup.mass_is_checked || !ts_equations(ts)->implicit.call)
    return PETSC_SUCCESS;
  MassKind mass;
  double remainder = 0;
  PetscCall(classify_mass(ts, &mass));
  if (mass != MASS_IDENTITY) /* NaN says nothing of the mass, and is reported as NaN */
    PetscCall(VecNorm(ts->setup.next, NORM_2, &remainder));
  PetscCheck(mass == MASS_IDENTITY || isnan(remainder), ts->object.comm, PETSC_ERR_SUP,
             "The TS type %s is explicit, but the implicit function has %s: %s", ts->object.type,
             mass == MASS_SELECTION ? "equations without a time derivative" : "a mass matrix",
             implicit_cure);
  ts->setup.mass_is_checked = true;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_tolerances(TS ts) {
  const ErrorWeights *weights = &ts->settings.tolerances;
  PetscCheck(weights->atols || weights->rtols || weights->atol > 0 || weights->rtol > 0,
             ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "No step can meet -ts_atol and -ts_rtol if both are zero");
  if (weights->atols)
    CHECK_VEC_FITS(weights->atols, ts->u, &ts->u->layout, "the solution");
  if (weights->rtols)
    CHECK_VEC_FITS(weights->rtols, ts->u, &ts->u->layout, "the solution");
  return PETSC_SUCCESS;
}

static PetscErrorCode run_method(TS ts, int retries, bool refuses_reuse) {
  ts->attempt = (Attempt){.is_running = true,
                          .wants_error = ts_is_adaptive(ts),
                          .error = -1,
                          .retries = retries,
                          .refuses_reuse = refuses_reuse};
  const PetscErrorCode code = ts->method->step(ts);
  ts->attempt.is_running = false;
  ts->attempt.dt = ts->run.dt;
  return code;
}

static PetscErrorCode attempt_step(TS ts, int retries) {
  const TSRun *run = &ts->run;
  PetscCheck(run->dt > 0 && isfinite(run->dt), ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The time step must be positive and finite, but is %g at time %g", run->dt, run->time);
  PetscCall(run_method(ts, retries, false));
  /* A failure counts only if it is plain Newton's, from the method's own guesses. */
  if (ts->attempt.outcome == ATTEMPT_SOLVE_FAILED && ts->attempt.kept.was_used)
    PetscCall(run_method(ts, retries, true));
  PetscCall(ts_check_domain(ts, run->time + run->dt, ts->setup.next));
  adapt_choose(ts);
  return PETSC_SUCCESS;
}

PetscErrorCode TSStep(TS ts) {
  PetscCall(TSSetUp(ts));
  CHECK_VEC_WRITABLE(ts->u);
  LOG_EVENT("TSStep");
  TSRun *run = &ts->run;
  run->reason = TS_CONVERGED_ITERATING;
  PetscCall(checkpoint_refuse(ts));
  PetscCall(watch_last_step(ts));
  if (run->reason < 0)
    return PETSC_SUCCESS;
  notice_changes(ts);
  if (ts->method->carry) /* the program may have written on one rank only */
    PetscCall(comm_any(ts->object.comm, &run->restart));
  run->can_roll_back = run->was_rolled_back = false;
  PetscCall(check_mass(ts));
  if (ts_is_adaptive(ts))
    PetscCall(check_tolerances(ts));
  ts_clip_step(ts);
  for (int retries = 0; run->reason >= 0; retries++) {
    PetscCall(attempt_step(ts, retries));
    if (ts_has_failed(ts))
      count_failure(ts);
    else
      PetscCall(accept(ts));
    if (run->reason >= 0)
      ts_fit_step(ts);
    PetscCall(adapt_monitor(ts));
    if (!ts_has_failed(ts))
      return PETSC_SUCCESS;
  }
  run->wanted_dt = run->dt;
  return ts_report_failure(ts);
}

PetscErrorCode TSRollBack(TS ts) {
  CHECK_TS(ts);
  TSRun *run = &ts->run;
  PetscCheck(run->can_roll_back, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There is no step to take back: TSRollBack() undoes only the last one");
  PetscCall(ts_exchange_solution(ts));
  if (ts->method->roll_back)
    PetscCall(ts->method->roll_back(ts));
  run->restart |= run->was_restart || !ts->method->roll_back;
  run->reason = run->reason > TS_CONVERGED_EVENT ? TS_CONVERGED_ITERATING : run->reason;
  run->was_rolled_back = true;
  run->time = run->previous_time;
  run->time_rounding = 0;
  run->dt = run->wanted_dt = run->previous_dt;
  run->steps--;
  run->can_roll_back = false;
  run->known_state = ts->u->object.state;
  return PETSC_SUCCESS;
}

PetscErrorCode TSRestartStep(TS ts) {
  CHECK_TS(ts);
  ts->run.restart = true;
  ts->setup.matrix.is_constant = false;
  return PETSC_SUCCESS;
}

TS_GETTER(TSGetStepRollBack, PetscBool, run.was_rolled_back)

PetscErrorCode ts_interpolate_hermite(TS ts, double t, Vec u) {
  const TSRun *run = &ts->run;
  const double h = run->previous_dt, s = (t - run->previous_time) / h;
  const bool is_cubic = !ts_equations(ts)->implicit.call && !ts->method->is_implicit;
  Vec *slope = ts->setup.slopes;
  if (is_cubic && !ts->setup.has_slopes) {
    PetscCall(PROVIDE_ALL(ts->u, &slope[0], &slope[1]));
    PetscCall(ts_slope(ts, run->previous_time, ts_previous(ts), slope[0]));
    PetscCall(ts_slope(ts, run->time, ts->u, slope[1]));
    ts->setup.has_slopes = true;
  }
  const double weight = is_cubic ? s * s * (3 - 2 * s) : s;
  Combination sum = {0};
  combination_add(&sum, 1 - weight, ts_previous(ts));
  combination_add(&sum, weight, ts->u);
  combination_add(&sum, is_cubic ? h * s * (1 - s) * (1 - s) : 0, slope[0]);
  combination_add(&sum, is_cubic ? h * s * s * (s - 1) : 0, slope[1]);
  return combination_evaluate(&sum, u, NULL);
}

PetscErrorCode TSInterpolate(TS ts, PetscReal t, Vec u) {
  CHECK_TS(ts);
  CHECK_VEC_WRITABLE(u);
  const TSRun *run = &ts->run;
  if (ts->u && t == run->time)
    return VecCopy(ts->u, u);
  PetscCheck(run->can_roll_back, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "TSInterpolate() needs a step that has just been taken");
  const double share = (t - run->previous_time) / run->previous_dt;
  PetscCheck(share >= -1e-6 && share <= 1 + 1e-6, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The time %g is not within the last step, from %g to %g", t, run->previous_time,
             run->time);
  CHECK_SAME_LAYOUT(u, ts->u);
  CHECK_DISTINCT(u, ts->u);
  PetscCall((ts->method->interpolate ? ts->method->interpolate : ts_interpolate_hermite)(ts, t, u));
  return vec_refresh_held_arrays(u);
}

void ts_list_carried(TS ts, CarriedList *list) {
  TSRun *run = &ts->run;
  notice_changes(ts);
  list->count = 0;
  CARRY(list, "solution", &ts->u, 1);
#define CARRY_FIELD(field) CARRY(list, #field, &run->field, 1)
  CARRY_FIELD(steps);
  CARRY_FIELD(time);
  CARRY_FIELD(time_rounding);
  CARRY_FIELD(dt);
  CARRY_FIELD(wanted_dt);
  CARRY_FIELD(previous_time);
  CARRY_FIELD(previous_dt);
  CARRY_FIELD(restart);
  CARRY_FIELD(rejections);
  CARRY_FIELD(solve_failures);
  CARRY_FIELD(nonlinear_iterations);
  CARRY_FIELD(linear_iterations);
  adapt_carry(ts->adapt, list);
  events_carry(ts, list);
  if (ts->method->carry)
    ts->method->carry(ts, list);
}

void ts_adopt_carried(TS ts) {
  ts->run.known_state = ts->u->object.state;
  ts->run.known_edition = ts_equations(ts)->edition;
  ts->run.can_roll_back = false;
}
