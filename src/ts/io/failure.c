/* Saying why a march failed, where, and what to try. */
#include "sys/report.h"
#include "ts/io/io.h"

const char implicit_cure[] = "use an implicit method: -ts_type bdf, -ts_type rosw or -ts_type "
                             "arkimex -ts_arkimex_fully_implicit";

PetscErrorCode ts_fail(TS ts, const char *format, ...) {
  SCOPED Text text = {0};
  if (ts->run.reason >= 0)
    ts->run.reason = TS_DIVERGED_STEP_REJECTED;
  PetscCall(text_append(&text, "Time stepping failed (%s): ", TSConvergedReasons[ts->run.reason]));
  PetscCall(WITH_ARGUMENTS(format, text_append_list(&text, format, arguments)));
  progress_erase();
  PetscCheck(!ts->settings.error_if_step_fails, ts->object.comm, PETSC_ERR_NOT_CONVERGED, "%s",
             text.data);
  return failure_record(ts, "%s", text.data);
}

/* Says nothing unless the solution is racing to infinity. */
static PetscErrorCode explain_singularity(TS ts, Text *text) {
  double largest;
  PetscCall(VecNorm(ts->u, NORM_INFINITY, &largest));
  if (!watch_has_exploded(ts, largest))
    return PETSC_SUCCESS;
  RowName place;
  PetscCall(name_largest(ts, ts->u, place));
  PetscCall(
      text_append(text, " The solution blows up: it has reached %.1e in %s.", largest, place));
  if (!ts_is_adaptive(ts) && !ts->method->is_implicit)
    PetscCall(text_append(text,
                          " The steps may be unstable: lower -ts_time_step, let -ts_type rk "
                          "choose it, or, if the problem is stiff, %s.",
                          implicit_cure));
  return text_append(text, " If the equations have no solution beyond this time, stop earlier, or "
                           "check their signs there.");
}

/* `other` is the state at the other end of the last step, or of the last attempt. */
static PetscErrorCode explain_short_steps(TS ts, Vec other, Text *text) {
  RowName place;
  PetscCall(name_fastest_change(ts, other, place));
  PetscCall(text_append(text,
                        " The solution changes fastest in %s. Look there for a jump or a "
                        "singularity in the equations",
                        place));
  if (ts->method->is_implicit && ts->run.steps == 0)
    PetscCall(text_append(text, ", and see that the initial state meets their constraints"));
  PetscCall(text_append(text, ". Or loosen -ts_rtol and -ts_atol"));
  if (ts->attempt.retries >= ts->settings.max_rejections)
    PetscCall(text_append(text, ", lower -ts_time_step, raise -ts_max_step_rejections"));
  return text_append(text, "%s%s.", ts->method->is_implicit ? "" : ", or ",
                     ts->method->is_implicit ? "" : implicit_cure);
}

PetscErrorCode ts_fail_as_vanishing(TS ts) {
  SCOPED Text cause = {0};
  PetscCall(explain_singularity(ts, &cause));
  if (!cause.length)
    PetscCall(explain_short_steps(ts, ts_previous(ts), &cause));
  return ts_fail(ts,
                 "at time %g, step %" PetscInt_FMT ", the step has shrunk to %.1e, which no longer "
                 "moves the time.%s",
                 ts->run.time, ts->run.steps, ts->run.previous_dt, cause.data);
}

static PetscErrorCode explain_non_finite(TS ts, Text *text) {
  RowName place;
  double count;
  PetscCall(find_non_finite(ts, ts->u, &count, place));
  if (count > 0)
    return text_append(text, " The state from which it starts has NaN or Inf in %s.", place);
  TEMPORARY(Vec, zero);
  TEMPORARY(Vec, f);
  PetscCall(VecDuplicate(ts->u, &zero));
  PetscCall(VecDuplicate(ts->u, &f));
  PetscCall(VecSet(zero, 0));
  PetscCall(ts_residual(ts, ts->run.time, ts->u, zero, f, false));
  PetscCall(find_non_finite(ts, f, &count, place));
  if (count == 0)
    PetscCall(find_non_finite(ts, ts->setup.next, &count, place));
  return text_append(
      text,
      " It gives NaN or Inf%s%s. Check the function there for a division by zero, or "
      "a root or logarithm of a negative number.",
      *place ? " in " : "", place);
}

static PetscErrorCode explain_failed_solve(TS ts, Text *text) {
  SNES snes = ts->snes;
  PetscCall(text_append(text, " Its nonlinear solve ends with %s. ",
                        SNESConvergedReasons[snes->run.reason]));
  PetscCall(snes_explain_failure(snes, text));
  const bool is_final = snes->run.reason == SNES_DIVERGED_FUNCTION_NANORINF ||
                        snes->run.reason == SNES_DIVERGED_LINEAR_SOLVE;
  if (!is_final && snes->f) {
    RowName place;
    PetscCall(name_largest(ts, snes->f, place));
    PetscCall(text_append(text, " The residual is largest in %s.", place));
  }
  return ts->attempt.retries || ts_is_adaptive(ts)
             ? PETSC_SUCCESS
             : text_append(text, " Lower -ts_time_step, or allow retries with shorter steps by "
                                 "-ts_max_snes_failures unlimited.");
}

/* Says nothing unless even the last attempt was far too long for an explicit method. */
static PetscErrorCode explain_stiffness(TS ts, Text *text) {
  RowName place;
  double rate = 0;
  if (has_explicit_part(ts) && ts->attempt.outcome != ATTEMPT_SOLVE_FAILED)
    PetscCall(find_fastest_rate(ts, &rate, place));
  if (!(rate * fabs(ts->run.dt) > 2))
    return PETSC_SUCCESS;
  return text_append(text,
                     " The problem is stiff: it has a time scale of %.1e in %s. Lower "
                     "-ts_time_step to that, or %s.",
                     1 / rate, place, implicit_cure);
}

static PetscErrorCode explain_attempt(TS ts, Text *text) {
  switch (ts->attempt.outcome) {
  case ATTEMPT_SOLVE_FAILED:
    return explain_failed_solve(ts, text);
  case ATTEMPT_OUTSIDE_DOMAIN:
    return text_append(text, " The program says that it leaves the domain of the equations. Check "
                             "them, or tighten -ts_atol and -ts_rtol.");
  case ATTEMPT_NOT_FINITE:
    return explain_non_finite(ts, text);
  default:
    return explain_short_steps(ts, ts->setup.next, text);
  }
}

PetscErrorCode ts_report_failure(TS ts) {
  SCOPED Text cause = {0};
  PetscCall(explain_singularity(ts, &cause));
  if (!cause.length)
    PetscCall(explain_stiffness(ts, &cause));
  if (!cause.length)
    PetscCall(explain_attempt(ts, &cause));
  if (!ts->attempt.retries)
    return ts_fail(ts, "at time %g, step %" PetscInt_FMT ", a step of %g fails.%s", ts->run.time,
                   ts->run.steps, ts->run.dt, cause.data);
  return ts_fail(ts,
                 "at time %g, step %" PetscInt_FMT ", the step has shrunk to %.1e in %d tries, and "
                 "still fails.%s",
                 ts->run.time, ts->run.steps, ts->run.dt, ts->attempt.retries + 1, cause.data);
}
