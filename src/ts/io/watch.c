/* Watching a march for the failures that no single step shows.

   Without an estimate of the error, nothing rejects a step that blows up. So the solution's norm is
   taken every few steps. Growth alone proves nothing, for the equations may ask for it. But they
   give d ln|u| / dt = (u . u') / (u . u), so a norm that goes on growing much faster than that is
   the method's doing.

   With an estimate, an explicit method survives a stiff problem, with steps of about 2 / (fastest
   rate) however slowly the solution changes. That is worth a notice, and is a failure only if the
   march can never end. */
#include "comm/comm.h"
#include "sys/report.h"
#include "ts/io/io.h"

enum {
  DEFAULT_CHECK_INTERVAL = 16,
  LEAST_UNSTABLE_STEPS = 3,
  MOST_IDLE_STEPS = 1000,
  FIRST_LOOK_FOR_STIFFNESS = 1000,
  STEPS_BEFORE_GIVING_UP = 100000
};
static const double suspicious_growth = 1e3;
static const double least_growth_per_step = 1.0001;
/* A singularity shows as such growth, with steps that have fallen to this share of the time gone.
 */
static const double explosive_share = 1e-5;
static const double beyond_all_units = 1e60;
static const double controlled_size = 10; /* in absolute tolerances */
static const double many_steps = 1e5;
static const double hopeless_steps = 1e9;

/* The norm's past. It outlasts a solve if the next one goes on from the same state. */
typedef struct {
  double first_norm;
  double given_non_finite; /* entries of the initial state, as under a mask */
  double checked_time;
  double least_norm;  /* since growth was last explained; never 0 */
  bool is_suspicious; /* so each step is looked at */
  int unstable_steps;
  double unstable_growth;
  double last_growth;
  uint64_t final_state; /* of ts->u, after the last solve */
} Growth;

/* What is known of the present solve. */
typedef struct {
  bool has_begun;
  double first_time;
  PetscInt first_step;
  int idle_steps;
  double largest;   /* entry of the solution so far, until that is clearly above the default atol */
  double next_look; /* the count of steps at which to look for stiffness */
  double looked_time;
  double looked_dt; /* the mean since the look before, if the problem was stiff then; else 0 */
} Observations;

typedef struct Watch {
  PetscInt interval;
  Growth growth;
  Observations seen;
} Watch;

static PetscErrorCode provide(TS ts) {
  if (ts->watch)
    return PETSC_SUCCESS;
  PetscCall(PetscNew(&ts->watch));
  ts->watch->interval = DEFAULT_CHECK_INTERVAL;
  return PETSC_SUCCESS;
}

PetscErrorCode watch_options(TS ts) {
  PetscCall(provide(ts));
  return option_int(ts, "-ts_check_interval",
                    "Steps between looks for a blow-up; 0 for no looks, also for stiffness",
                    &ts->watch->interval, NULL);
}

static bool checks_norm(TS ts) {
  return ts->watch->interval > 0 && !ts_is_adaptive(ts);
}

PetscErrorCode watch_begin(TS ts) {
  PetscCall(provide(ts));
  ts->watch->seen = (Observations){.has_begun = true,
                                   .first_time = ts->run.time,
                                   .first_step = ts->run.steps,
                                   .next_look = FIRST_LOOK_FOR_STIFFNESS,
                                   .looked_time = ts->run.time};
  Growth *past = &ts->watch->growth;
  bool is_new = past->final_state != ts->u->object.state || past->checked_time != ts->run.time ||
                !past->least_norm;
  PetscCall(comm_any(ts->object.comm, &is_new));
  if (ts->watch->interval <= 0 || !is_new)
    return PETSC_SUCCESS;
  double norm;
  PetscCall(VecNorm(ts->u, NORM_2, &norm));
  *past = (Growth){
      .first_norm = norm, .checked_time = ts->run.time, .least_norm = norm > 0 ? norm : INFINITY};
  if (!isfinite(norm))
    PetscCall(find_non_finite(ts, ts->u, &past->given_non_finite, NULL));
  if (past->given_non_finite == (double)ts->u->layout.global)
    past->given_non_finite = 0;
  return PETSC_SUCCESS;
}

bool watch_allows_non_finite(TS ts) {
  return !ts_is_adaptive(ts) &&
         (ts->watch->interval <= 0 || ts->watch->growth.given_non_finite > 0);
}

bool watch_has_exploded(TS ts, double largest) {
  const double first = ts->watch->growth.first_norm;
  const double growth = first > 0 ? largest / first : 0;
  const double gone = fabs(ts->run.time - ts->watch->seen.first_time);
  return largest > beyond_all_units || growth > 1 / DBL_EPSILON ||
         (growth > suspicious_growth && fabs(ts->run.previous_dt) < explosive_share * gone);
}

static PetscErrorCode measure(TS ts, double *norm, bool *is_finite) {
  double count = 0;
  PetscCall(VecNorm(ts->u, NORM_2, norm));
  if (!isfinite(*norm))
    PetscCall(find_non_finite(ts, ts->u, &count, NULL));
  *is_finite = count <= ts->watch->growth.given_non_finite;
  return PETSC_SUCCESS;
}

static PetscErrorCode fail_as_not_finite(TS ts) {
  RowName place;
  double count;
  SCOPED Text text = {0};
  PetscCall(find_non_finite(ts, ts->u, &count, place));
  PetscCall(text_append(&text,
                        "the solution blew up after time %g. At time %g, step %" PetscInt_FMT
                        ", it has NaN or Inf in %.0f of its entries, around %s.",
                        ts->watch->growth.checked_time, ts->run.time, ts->run.steps, count, place));
  if (ts->watch->interval > 1)
    PetscCall(text_append(&text, " -ts_check_interval 1 finds the first such step."));
  PetscCall(text_append(&text, " Check the function there, and lower -ts_time_step from %g",
                        ts->run.previous_dt));
  if (!ts->method->is_implicit)
    PetscCall(text_append(&text, ", or %s", implicit_cure));
  return ts_fail(ts, "%s.", text.data);
}

/* Only while the growth is steady are the equations near enough to linear to give a limit. */
static PetscErrorCode fail_as_unstable(TS ts, bool is_steady) {
  RowName place;
  double rate = 0;
  double largest;
  char limit[64] = "";
  if (is_steady)
    PetscCall(find_fastest_rate(ts, &rate, place));
  PetscCall(name_largest(ts, ts->u, place));
  PetscCall(VecNorm(ts->u, NORM_INFINITY, &largest));
  if (rate * fabs(ts->run.previous_dt) > 2)
    PetscCall(PetscSNPrintf(limit, sizeof limit, " to below about %.1e", 2 / rate));
  return ts_fail(
      ts,
      "the solution blew up, because a step of %g is unstable for this explicit method. "
      "At time %g, step %" PetscInt_FMT ", it has reached %.1e in %s, and grows although "
      "the equations do not make it. Lower -ts_time_step%s, let -ts_type rk choose it, "
      "or, if the problem is stiff, %s.",
      ts->run.previous_dt, ts->run.time, ts->run.steps, largest, place, limit, implicit_cure);
}

typedef struct {
  double factor;   /* by which it has raised the norm, or 0 if the equations explain that */
  bool overshoots; /* the equations would undo all of the solution in half a step */
} LastStep;

/* Looks at the last step only if the norm has grown a lot. */
static PetscErrorCode judge_last_step(TS ts, double norm, LastStep *step) {
  const Growth *past = &ts->watch->growth;
  *step = (LastStep){0};
  if (ts->method->is_implicit || ts->post_stage || !ts->run.can_roll_back || !can_divide_by(norm) ||
      !(past->is_suspicious || norm >= suspicious_growth * past->least_norm))
    return PETSC_SUCCESS;
  bool is_programs = ts->u->object.state != ts->run.known_state;
  double before;
  PetscCall(comm_any(ts->object.comm, &is_programs));
  PetscCall(VecNorm(ts_previous(ts), NORM_2, &before));
  if (is_programs || !(before > 0 && norm > least_growth_per_step * before))
    return PETSC_SUCCESS;
  TEMPORARY(Vec, slope);
  double along;
  PetscCall(VecDuplicate(ts->u, &slope));
  PetscCall(ts_slope(ts, ts->run.time, ts->u, slope));
  PetscCall(VecScale(slope, 1 / norm));
  PetscCall(VecDot(ts->u, slope, &along));
  const double wanted = ts->run.previous_dt * along / norm; /* change of ln|u| in a step */
  step->factor = wanted < 0.1 * fmin(log(norm / before), 1) ? norm / before : 0;
  step->overshoots = wanted < -2 && ts->run.steps >= LEAST_UNSTABLE_STEPS;
  return PETSC_SUCCESS;
}

PetscErrorCode watch_is_sound(TS ts, bool *is_sound) {
  double norm;
  LastStep step;
  *is_sound = true;
  if (!checks_norm(ts))
    return PETSC_SUCCESS;
  PetscCall(measure(ts, &norm, is_sound));
  PetscCall(judge_last_step(ts, norm, &step));
  *is_sound &= !step.overshoots;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_norm(TS ts, bool is_last) {
  Growth *past = &ts->watch->growth;
  double norm;
  bool is_finite;
  LastStep step;
  PetscCall(measure(ts, &norm, &is_finite));
  if (!is_finite)
    return fail_as_not_finite(ts);
  past->checked_time = ts->run.time;
  PetscCall(judge_last_step(ts, norm, &step));
  if (can_divide_by(norm) && (norm < past->least_norm || past->is_suspicious ||
                              norm >= suspicious_growth * past->least_norm))
    past->least_norm = norm;
  /* The first such step may be a jump from next to nothing, so its growth does not count. */
  past->unstable_growth = past->is_suspicious ? past->unstable_growth * step.factor : 1;
  past->unstable_steps = past->is_suspicious ? past->unstable_steps + 1 : 1;
  past->is_suspicious = step.factor > 0;
  const bool is_steady = past->unstable_steps > 1 && step.factor < 1.5 * past->last_growth;
  past->last_growth = step.factor;
  const bool has_gone_on =
      past->unstable_steps >= LEAST_UNSTABLE_STEPS && past->unstable_growth > suspicious_growth;
  return has_gone_on || (is_last && step.overshoots) ? fail_as_unstable(ts, is_steady)
                                                     : PETSC_SUCCESS;
}

static PetscErrorCode check_time_moves(TS ts) {
  Observations *seen = &ts->watch->seen;
  const double resolution = DBL_EPSILON * fabs(ts->run.time);
  seen->idle_steps = fabs(ts->run.previous_dt) < resolution ? seen->idle_steps + 1 : 0;
  if (seen->idle_steps < MOST_IDLE_STEPS || !ts_is_adaptive(ts) || ts->watch->interval <= 0)
    return PETSC_SUCCESS;
  return ts_fail_as_vanishing(ts);
}

static double steps_left(TS ts, double dt) {
  return fabs(ts->settings.max_time - ts->run.time) / dt;
}

/* Whether only the final time can end the march, and not a limit, an event or the program. */
static bool runs_to_final_time(TS ts) {
  return (double)ts->settings.max_steps - (double)ts->run.steps > hopeless_steps &&
         (double)ts->settings.run_steps > hopeless_steps && !ts_shows_steps(ts);
}

/* The looks come at 1000, 2000, 4000, ... steps. */
static bool is_time_to_look(TS ts, PetscInt steps) {
  return ts->watch->interval > 0 && has_explicit_part(ts) &&
         (double)steps >= ts->watch->seen.next_look;
}

static PetscErrorCode look_for_stiffness(TS ts, double steps) {
  Observations *seen = &ts->watch->seen;
  const double since = steps > FIRST_LOOK_FOR_STIFFNESS ? steps / 2 : steps;
  const double dt = fabs(ts->run.time - seen->looked_time) / since;
  const double earlier_dt = seen->looked_dt;
  seen->next_look = 2 * steps;
  seen->looked_time = ts->run.time;
  seen->looked_dt = 0;
  if (!(steps_left(ts, dt) > many_steps) || ts->settings.max_time >= PETSC_MAX_REAL)
    return PETSC_SUCCESS;
  RowName place;
  double rate;
  PetscCall(find_fastest_rate(ts, &rate, place));
  if (!(rate * dt > 1))
    return PETSC_SUCCESS;
  seen->looked_dt = dt;
  SCOPED Text text = {0};
  PetscCall(
      text_append(&text,
                  "the problem is stiff. At time %g, a time scale of %.1e in %s holds the "
                  "explicit method to steps of %.1e, so %.1e more would be needed. For longer "
                  "steps, %s.",
                  ts->run.time, 1 / rate, place, dt, steps_left(ts, dt), implicit_cure));
  if (steps >= STEPS_BEFORE_GIVING_UP && steps_left(ts, dt) > hopeless_steps &&
      dt < 1.1 * earlier_dt && runs_to_final_time(ts))
    return ts_fail(ts, "%s", text.data);
  notice(NOTICE_STIFF, "%s", text.data);
  return PETSC_SUCCESS;
}

/* The default absolute tolerance suits unknowns of order 1, and lets tiny ones have any error. */
static bool may_be_uncontrolled(TS ts) {
  const ErrorWeights *tolerances = &ts->settings.tolerances;
  return ts->watch->seen.largest < controlled_size * tolerances->atol && ts_is_adaptive(ts) &&
         !ts->settings.atol_is_given && !tolerances->atols;
}

static PetscErrorCode note_size(TS ts) {
  double size = 0;
  if (may_be_uncontrolled(ts))
    PetscCall(VecNorm(ts->u, NORM_INFINITY, &size));
  ts->watch->seen.largest = fmax(ts->watch->seen.largest, size);
  return PETSC_SUCCESS;
}

static PetscErrorCode check_size(TS ts) {
  PetscCall(note_size(ts));
  const double largest = ts->watch->seen.largest;
  if (may_be_uncontrolled(ts) && largest > 0)
    notice(NOTICE_TINY_SOLUTION,
           "the solution never exceeded %.1e, so the default -ts_atol of %g has not controlled its "
           "error. Set it to the error that you can accept.",
           largest, ts->settings.tolerances.atol);
  return PETSC_SUCCESS;
}

/* How much of the solve is done, by whichever of its limits comes first. */
static double share_done(TS ts, double steps) {
  const Observations *seen = &ts->watch->seen;
  const double most_steps = fmin((double)ts->settings.max_steps - (double)seen->first_step,
                                 (double)ts->settings.run_steps);
  const double span = ts->settings.max_time - seen->first_time;
  return fmax(most_steps < hopeless_steps ? steps / most_steps : 0,
              ts->settings.max_time < PETSC_MAX_REAL ? (ts->run.time - seen->first_time) / span
                                                     : 0);
}

void watch_show_progress(TS ts) {
  const PetscInt steps = ts->run.steps - ts->watch->seen.first_step;
  progress_update_time(ts, ts->run.steps, ts->run.time, ts->run.previous_dt,
                       share_done(ts, (double)steps));
}

PetscErrorCode watch_last_step(TS ts) {
  const Watch *watch = ts->watch;
  /* A program with a loop of its own may begin anew at any step. */
  if (!watch || !watch->seen.has_begun || ts->run.steps < watch->seen.first_step)
    return watch_begin(ts);
  const PetscInt steps = ts->run.steps - watch->seen.first_step;
  PetscCall(note_size(ts));
  if (!ts->run.can_roll_back || !steps)
    return PETSC_SUCCESS;
  if (checks_norm(ts)) {
    /* A step that is far too long shows at once, so the first ones are looked at more often. */
    const bool is_due =
        steps < watch->interval ? !(steps & (steps - 1)) : steps % watch->interval == 0;
    return is_due || watch->growth.is_suspicious ? check_norm(ts, false) : PETSC_SUCCESS;
  }
  if (is_time_to_look(ts, steps))
    PetscCall(look_for_stiffness(ts, (double)steps));
  return ts->run.reason < 0 ? PETSC_SUCCESS : check_time_moves(ts);
}

PetscErrorCode watch_end(TS ts) {
  Observations *seen = &ts->watch->seen;
  const PetscInt steps = ts->run.steps - seen->first_step;
  seen->has_begun = false;
  if (ts->run.reason < 0 || !steps)
    return PETSC_SUCCESS;
  ts->watch->growth.final_state = ts->u->object.state;
  if (checks_norm(ts))
    return check_norm(ts, true);
  PetscCall(check_size(ts));
  return ts->run.reason == TS_CONVERGED_ITS && is_time_to_look(ts, steps)
             ? look_for_stiffness(ts, (double)steps)
             : PETSC_SUCCESS;
}
