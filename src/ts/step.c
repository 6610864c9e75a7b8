/* One step: the attempts at it, taking it back, and the states within it. */
#include "base/sort.h"
#include "ts/io/io.h"

/* Whether nothing but the vector knows where its entries are. */
static bool owns_its_storage(Vec x) {
  return !x->owner && !x->placed && !x->loans.count && !x->locks && !x->local_form &&
         !x->insert_mode && !x->buffer.borrowed[ON_HOST] && !x->buffer.borrowed[ON_DEVICE];
}

PetscErrorCode vec_exchange(Vec x, Vec y) {
  if (!owns_its_storage(x) || !owns_its_storage(y) || x->place != y->place)
    return VecSwap(x, y);
  SWAP(x->buffer, y->buffer);
  x->object.state++;
  y->object.state++;
  return PETSC_SUCCESS;
}

/* Two times that differ by no more than this are the same. */
static double time_slack(TS ts, double t) {
  return fmin(8 * DBL_EPSILON * fmax(fabs(t), fabs(ts->run.time)), 0.01 * fabs(ts->run.dt));
}

/* The next time on which a step must end, or infinity. */
static double next_stop(TS ts) {
  const TSExactFinalTimeOption option = ts->settings.final_time;
  const bool matches =
      option == TS_EXACTFINALTIME_MATCHSTEP || option == TS_EXACTFINALTIME_UNSPECIFIED;
  return matches ? ts->settings.max_time : HUGE_VAL;
}

void ts_fit_step(TS ts) {
  TSRun *run = &ts->run;
  const double left = next_stop(ts) - run->time, wanted = run->wanted_dt;
  run->dt = wanted;
  if (!(left > 0 && wanted > 0) || fabs(left - wanted * round(left / wanted)) <= time_slack(ts, 0))
    return;
  /* A sliver of a last step is avoided by a slightly longer one, or by two equal ones. */
  if (left < 1.01 * wanted)
    run->dt = left;
  else if (left < 2 * wanted)
    run->dt = left / 2;
}

/* A compensated sum (Kahan), so that a million steps of 0.001 end at 1000. */
static void advance_time(TS ts) {
  TSRun *run = &ts->run;
  const double step = run->dt + run->time_rounding;
  run->previous_time = run->time;
  run->previous_dt = run->dt;
  run->time += step;
  run->time_rounding = step - (run->time - run->previous_time);
  const double stop = fmin(next_stop(ts), ts->settings.max_time);
  if (fabs(run->time - stop) <= 2 * time_slack(ts, run->previous_time)) {
    run->time = stop;
    run->time_rounding = 0;
  }
}

static PetscErrorCode accept(TS ts) {
  TSRun *run = &ts->run;
  PetscCall(vec_exchange(ts->u, ts->setup.next));
  advance_time(ts);
  run->steps++;
  run->can_roll_back = true;
  ts->setup.has_slopes = false;
  if (ts->method->accept)
    PetscCall(ts->method->accept(ts));
  run->restart = false;
  run->known_state = ts->u->object.state;
  return PETSC_SUCCESS;
}

/* Counts a failed attempt, and sets a reason if there is to be no other. Unless the program has set
   a limit, a failed solve is tried again only where the steps are not the program's own. */
static void count_failure(TS ts) {
  TSRun *run = &ts->run;
  const PetscInt given = ts->settings.max_solve_failures;
  const PetscInt most_failures = given >= 0 ? given : ts_is_adaptive(ts) ? PETSC_INT_MAX : 1;
  const bool solve_failed = ts->attempt.outcome == ATTEMPT_SOLVE_FAILED;
  run->rejections++;
  if (solve_failed && ++run->solve_failures >= most_failures)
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
  run->can_roll_back = false;
  for (int retries = 0; run->reason >= 0; retries++) {
    ts->attempt = (Attempt){.wants_error = ts_is_adaptive(ts), .error = -1, .retries = retries};
    PetscCall(ts->method->step(ts));
    PetscCall(ts_check_domain(ts, run->time + run->dt, ts->setup.next));
    PetscCall(adapt_choose(ts, &run->wanted_dt));
    if (!ts_has_failed(ts)) {
      PetscCall(accept(ts));
      ts_fit_step(ts);
      return PETSC_SUCCESS;
    }
    count_failure(ts);
    if (run->reason >= 0)
      ts_fit_step(ts);
  }
  run->wanted_dt = run->dt;
  return ts_report_failure(ts);
}

PetscErrorCode TSRollBack(TS ts) {
  CHECK_TS(ts);
  TSRun *run = &ts->run;
  PetscCheck(run->can_roll_back, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There is no step to take back: TSRollBack() undoes only the last one");
  PetscCall(vec_exchange(ts->u, ts_previous(ts)));
  if (ts->method->roll_back)
    PetscCall(ts->method->roll_back(ts));
  else
    run->restart = true;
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
  return PETSC_SUCCESS;
}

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
  if (ts->method->carry)
    ts->method->carry(ts, list);
}

void ts_adopt_carried(TS ts) {
  ts->run.known_state = ts->u->object.state;
  ts->run.known_edition = ts_equations(ts)->edition;
  ts->run.can_roll_back = false;
}
