/* The adaptor, which judges each attempt and chooses the next step. An attempt's error e is
   measured so that 1 is just allowed, and grows as dt^k. The type basic accepts e <= 1, and takes

       dt_next = dt safety e^(-1/k).

   The type dsp passes the last three errors and the last two ratios r of steps through a filter,

       r = e^(-beta_1/k) e_1^(-beta_2/k) e_2^(-beta_3/k) r_1^(-alpha_1) r_2^(-alpha_2),

   takes dt_next = dt (1 + atan(r - 1)), and rejects an attempt if that is below safety^2 dt. It
   follows Söderlind's digital filters; see PETSc's manual page TSADAPTDSP. */
#include "ts/adapt.h"
#include "ts/io/io.h"

const char *adapt_type(TSAdapt adapt) {
  TS ts = adapt->ts;
  const TSMethod *method = ts->method;
  if (adapt->object.type)
    return adapt->object.type;
  if (method == &ts_pseudo)
    return TSADAPTTSPSEUDO;
  return method && method->adapts && method->has_estimate(ts) ? TSADAPTBASIC : TSADAPTNONE;
}

bool ts_is_adaptive(TS ts) {
  const TSMethod *method = ts->method;
  return method && method->has_estimate && method->has_estimate(ts) &&
         !adapt_is(ts->adapt, TSADAPTNONE);
}

double adapt_most_factor(TSAdapt adapt) {
  const TSMethod *method = adapt->ts->method;
  const double usual = method && method->most_growth > 0 ? method->most_growth : 10;
  return adapt->most_factor > 0 ? adapt->most_factor : usual;
}

static double basic_factor(TSAdapt adapt, const Attempt *attempt, bool *is_accurate) {
  *is_accurate = attempt->error <= 1;
  const double caution = !*is_accurate && attempt->retries > 0 ? adapt->reject_safety : 1;
  return caution * adapt->safety * pow(attempt->error, -1.0 / attempt->order);
}

static void forget_errors(TSAdapt adapt) {
  adapt->errors[0] = adapt->errors[1] = adapt->ratios[0] = adapt->ratios[1] = 1;
}

static double filtered_factor(TSAdapt adapt, const Attempt *attempt, bool *is_accurate) {
  const Filter *filter = &adapt->filter;
  if (adapt->ts->run.restart)
    forget_errors(adapt);
  const double error = PetscClipInterval(attempt->error, DBL_EPSILON, 1 / DBL_EPSILON);
  double ratio = pow(error, -filter->beta[0] / attempt->order);
  for (int k = 0; k < 2; k++)
    ratio *= pow(adapt->errors[k], -filter->beta[k + 1] / attempt->order) *
             pow(adapt->ratios[k], -filter->alpha[k]);
  ratio = 1 + atan(ratio - 1);
  *is_accurate = ratio >= PetscSqr(adapt->safety);
  if (*is_accurate) {
    adapt->errors[1] = adapt->errors[0];
    adapt->ratios[1] = adapt->ratios[0];
    adapt->errors[0] = error;
    adapt->ratios[0] = ratio;
    return ratio;
  }
  /* After two rejections, the earlier steps say nothing of this one. */
  if (attempt->retries > 0)
    forget_errors(adapt);
  return attempt->retries > 0 ? adapt->reject_safety * ratio : ratio;
}

/* A step at this limit is accepted whatever its error, so the default must stay far below the time
   scale of a march, however short that is. */
static double shortest_step(TS ts) {
  const double scale = fmax(fabs(ts->run.time), fabs(ts->settings.max_time));
  const double least = ts->adapt->dt_min;
  return least == DEFAULT_DT_MIN ? fmin(least, 1e-14 * scale) : least;
}

static void follow_error(TS ts) {
  TSAdapt adapt = ts->adapt;
  Attempt *attempt = &ts->attempt;
  TSRun *run = &ts->run;
  bool is_accurate;
  const double factor =
      (adapt_is(adapt, TSADAPTDSP) ? filtered_factor : basic_factor)(adapt, attempt, &is_accurate);
  if (!is_accurate && !adapt->always_accept && run->dt > (1 + 1e-8) * shortest_step(ts))
    attempt->outcome = ATTEMPT_INACCURATE;
  const double most = adapt->steps_to_wait > 0 ? 1 : adapt_most_factor(adapt);
  double dt = run->dt * PetscClipInterval(factor, adapt->least_factor, most);
  /* A step that was cut short for an output time is no reason to go on with short ones. */
  if (factor > most && ts->evaluations && !ts->method->most_growth)
    dt = fmax(dt, run->wanted_dt);
  run->wanted_dt = PetscClipInterval(dt, shortest_step(ts), adapt->dt_max);
}

void adapt_choose(TS ts) {
  TSAdapt adapt = ts->adapt;
  Attempt *attempt = &ts->attempt;
  if (!ts_has_failed(ts) && isnan(attempt->error))
    attempt->outcome = ATTEMPT_NOT_FINITE;
  if (attempt->outcome == ATTEMPT_NOT_FINITE && watch_allows_non_finite(ts))
    attempt->outcome = ATTEMPT_OK;
  if (attempt->outcome == ATTEMPT_SOLVE_FAILED)
    adapt->steps_to_wait = adapt->increase_delay;
  if (ts_has_failed(ts))
    ts->run.wanted_dt =
        attempt->retry_dt > 0 ? attempt->retry_dt : adapt->failure_factor * ts->run.dt;
  else if (attempt->wants_error && attempt->error >= 0)
    follow_error(ts);
  if (!ts_has_failed(ts) && adapt->steps_to_wait > 0)
    adapt->steps_to_wait--;
}

void adapt_carry(TSAdapt adapt, CarriedList *list) {
  if (adapt->increase_delay > 0)
    CARRY(list, "adapt_steps_to_wait", &adapt->steps_to_wait, 1);
  if (adapt_is(adapt, TSADAPTDSP)) {
    CARRY(list, "adapt_errors", adapt->errors, 2);
    CARRY(list, "adapt_ratios", adapt->ratios, 2);
  }
}

static PetscErrorCode show_failed_stage(TS ts, PetscViewer viewer) {
  const TSRun *run = &ts->run;
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "%*sTSAdapt %s step %3" PetscInt_FMT " stage rejected t=%-11g+%10.3e, ",
      2 * ts->adapt->object.tab_level, "", adapt_type(ts->adapt), run->steps, run->time,
      ts->attempt.dt));
  if (ts->attempt.outcome == ATTEMPT_SOLVE_FAILED)
    PetscCall(PetscViewerASCIIPrintf(viewer, "SNES solve failure %s",
                                     SNESConvergedReasons[ts->snes->run.reason]));
  else
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s",
                                     ts->attempt.outcome == ATTEMPT_NOT_FINITE
                                         ? "NaN or Inf"
                                         : "rejected by TSSetFunctionDomainError()"));
  return run->reason < 0 ? PetscViewerASCIIPrintf(viewer, ", stopping solve\n")
                         : PetscViewerASCIIPrintf(viewer, ", retrying with dt=%-10.3e\n", run->dt);
}

PetscErrorCode adapt_monitor(TS ts) {
  PetscViewer viewer = ts->adapt->monitor;
  const Attempt *attempt = &ts->attempt;
  const TSRun *run = &ts->run;
  const bool stands = !ts_has_failed(ts);
  if (!viewer)
    return PETSC_SUCCESS;
  if (!stands && attempt->outcome != ATTEMPT_INACCURATE)
    return show_failed_stage(ts, viewer);
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "%*sTSAdapt %s %s 0:%s step %3" PetscInt_FMT " %s t=%-11g+%10.3e dt=%-10.3e",
      2 * ts->adapt->object.tab_level, "", adapt_type(ts->adapt), ts->object.type,
      attempt->scheme ? attempt->scheme : "", run->steps - stands, stands ? "accepted" : "rejected",
      stands ? run->previous_time : run->time, attempt->dt, run->dt));
  if (attempt->wants_error && attempt->error >= 0)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, " wlte=%5.3g  wltea=   -1 wlter=   -1", attempt->error));
  return PetscViewerASCIIPrintf(viewer, "\n");
}
