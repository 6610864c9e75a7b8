/* Events: the times at which one of the program's indicators g_i(t, u) reaches zero.

   A step over which an indicator changes sign is taken back, and taken again with another length,
   until it ends within the indicator's tolerance of zero. So the state at an event is as accurate
   as that after any step. The lengths come from regula falsi with the Illinois rule: if one end of
   the bracket stays twice, its value is halved. Bisection takes over where that is slow, as it is
   for an indicator that jumps. */
#include "comm/comm.h"
#include "sys/report.h"
#include "ts/ts.h"

static const double default_tolerance = 1e-6;

typedef PetscErrorCode IndicatorFn(TS, PetscReal, Vec, PetscReal[], void *);
typedef PetscErrorCode PostEventFn(TS, PetscInt, PetscInt[], PetscReal, Vec, PetscBool, void *);

typedef struct {
  int direction;
  bool terminates;
  double tolerance;
  bool has_left_zero;
  double before; /* at the start of the step */
  double low;    /* at the ends of the bracket */
  double high;
} Indicator;

/* The indicators are this rank's. */
typedef struct Events {
  PetscInt count;
  Indicator *indicator;
  double *value;   /* from the last call of `indicate` */
  PetscInt *fired; /* for `handle` */
  IndicatorFn *indicate;
  PostEventFn *handle;
  void *context;
  double least_dt;
  double first_dt; /* after an event; negative for the steps that were planned */
  double second_dt;
  bool monitors;

  double time; /* and state, to which `before` belongs */
  uint64_t state;
  double resume_time; /* where the step would have ended that an event cut short */
  bool second_is_due;
  int tries; /* to locate the present event */
} Events;

typedef enum { NOTHING, AT_ZERO, CROSSED } Finding;

static int sign_of(const Indicator *g, double value) {
  return (value > 0 && value >= g->tolerance) - (value < 0 && value <= -g->tolerance);
}

/* What has happened between these two values, in a direction that counts. */
static Finding finding_of(const Indicator *g, double from, double to) {
  const int start = sign_of(g, from), end = sign_of(g, to);
  if (start == 0 || end == start || g->direction == start)
    return NOTHING;
  return end == 0 ? AT_ZERO : CROSSED;
}

static PetscErrorCode indicate(TS ts, double t, Vec u) {
  const Events *events = ts->events;
  /* An indicator only reads, even if it asks for a writable array. */
  const bool is_known = ts->u->object.state == ts->run.known_state;
  PetscCall(events->indicate(ts, t, u, events->value, events->context));
  if (is_known)
    ts->run.known_state = ts->u->object.state;
  return PETSC_SUCCESS;
}

/* An indicator in small units may never leave the default tolerance, and so has no events. */
static void check_scale(Indicator *g, PetscInt index, double value) {
  g->has_left_zero |= sign_of(g, g->before) || sign_of(g, value);
  if (!g->has_left_zero && g->tolerance == default_tolerance && g->before * value < 0)
    notice(NOTICE_TINY_INDICATOR,
           "event indicator %" PetscInt_FMT
           " went from %.1e to %.1e. That is no event, because it has "
           "never exceeded the default -ts_event_tol of %g. Lower that, or scale the indicator.",
           index, g->before, value, default_tolerance);
}

/* Collective. Evaluates the indicators at the end of the step, and gives the gravest finding. */
static PetscErrorCode examine(TS ts, Finding *finding) {
  const Events *events = ts->events;
  double gravest = NOTHING;
  PetscCall(indicate(ts, ts->run.time, ts->u));
  for (PetscInt i = 0; i < events->count && !isnan(gravest); i++) {
    Indicator *g = &events->indicator[i];
    check_scale(g, i, events->value[i]);
    gravest =
        isnan(events->value[i]) ? NAN : fmax(gravest, finding_of(g, g->before, events->value[i]));
  }
  PetscCall(comm_max(ts->object.comm, 1, &gravest));
  PetscCheck(!isnan(gravest), ts->object.comm, PETSC_ERR_FP,
             "An event's indicator is NaN at time %g", ts->run.time);
  *finding = (Finding)gravest;
  return PETSC_SUCCESS;
}

static void start_from_values(TS ts) {
  Events *events = ts->events;
  for (PetscInt i = 0; i < events->count; i++)
    events->indicator[i].before = events->value[i];
  events->time = ts->run.time;
  events->state = ts->u->object.state;
}

PetscErrorCode events_before_step(TS ts) {
  if (!ts->events)
    return PETSC_SUCCESS;
  bool is_stale = ts->events->time != ts->run.time || ts->events->state != ts->u->object.state;
  PetscCall(comm_any(ts->object.comm, &is_stale));
  if (is_stale) {
    PetscCall(indicate(ts, ts->run.time, ts->u));
    start_from_values(ts);
  }
  return PETSC_SUCCESS;
}

/* Takes the last step again with another length, and finds nothing if it then does not stand. */
static PetscErrorCode retake(TS ts, double dt, Finding *finding) {
  *finding = NOTHING;
  PetscCall(TSRollBack(ts));
  PetscCall(TSSetTimeStep(ts, dt));
  PetscCall(ts_step_and_evaluate(ts));
  return ts_step_stands(ts) ? examine(ts, finding) : PETSC_SUCCESS;
}

/* An indicator that starts a step at zero, as after its own event, may leave and come back within
   the step, like a ball that bounces. If the interpolant shows that, the step is cut in between. */
static PetscErrorCode find_excursion(TS ts, double *dt) {
  Events *events = ts->events;
  bool is_possible = false, found = false;
  *dt = 0;
  for (PetscInt i = 0; i < events->count; i++) {
    Indicator *g = &events->indicator[i];
    g->high = events->value[i];
    is_possible |= sign_of(g, g->before) == 0 && finding_of(g, -g->high, g->high) == CROSSED;
  }
  PetscCall(comm_any(ts->object.comm, &is_possible));
  if (!is_possible)
    return PETSC_SUCCESS;
  TEMPORARY(Vec, between);
  PetscCall(VecDuplicate(ts->u, &between));
  for (int share = 2; share <= 512 && !found; share *= 4) {
    const double t = ts->run.previous_time + ts->run.previous_dt / share;
    PetscCall(TSInterpolate(ts, t, between));
    PetscCall(indicate(ts, t, between));
    for (PetscInt i = 0; i < events->count; i++) {
      const Indicator *g = &events->indicator[i];
      found |= sign_of(g, g->before) == 0 && finding_of(g, events->value[i], g->high) == CROSSED;
    }
    PetscCall(comm_any(ts->object.comm, &found));
    *dt = found ? ts->run.previous_dt / share : 0;
  }
  for (PetscInt i = 0; i < events->count; i++)
    events->value[i] = events->indicator[i].high;
  return PETSC_SUCCESS;
}

/* Two lengths of the step, of which only the longer crosses a zero. */
typedef struct {
  double low, high;
  double low_weight, high_weight; /* of the values there */
  bool high_moved_last;
} Bracket;

static void open_from_start(TS ts, Bracket *bracket) {
  for (PetscInt i = 0; i < ts->events->count; i++)
    ts->events->indicator[i].low = ts->events->indicator[i].before;
  *bracket = (Bracket){.low_weight = 1};
}

static void narrow(TS ts, Bracket *bracket, bool has_crossed) {
  const Events *events = ts->events;
  for (PetscInt i = 0; i < events->count; i++)
    *(has_crossed ? &events->indicator[i].high : &events->indicator[i].low) = events->value[i];
  *(has_crossed ? &bracket->high : &bracket->low) = ts->run.previous_dt;
  *(has_crossed ? &bracket->high_weight : &bracket->low_weight) = 1;
  if (has_crossed == bracket->high_moved_last)
    *(has_crossed ? &bracket->low_weight : &bracket->high_weight) /= 2;
  bracket->high_moved_last = has_crossed;
}

/* Collective. The earliest zero of the secants, as a share of the bracket. */
static PetscErrorCode earliest_zero(TS ts, const Bracket *bracket, double *share) {
  const Events *events = ts->events;
  double rest = 0;
  for (PetscInt i = 0; i < events->count; i++) {
    const Indicator *g = &events->indicator[i];
    const double low = bracket->low_weight * g->low, high = bracket->high_weight * g->high;
    if (finding_of(g, g->before, g->high) == CROSSED)
      rest = fmax(rest, high / (high - low));
  }
  PetscCall(comm_max(ts->object.comm, 1, &rest));
  *share = rest > 0 && rest < 1 ? 1 - rest : 0.5;
  return PETSC_SUCCESS;
}

static PetscErrorCode show_bracket(TS ts, const Bracket *bracket, double dt) {
  const Events *events = ts->events;
  const double start = ts->run.previous_time;
  for (PetscInt i = 0; i < events->count; i++) {
    const Indicator *g = &events->indicator[i];
    if (finding_of(g, g->before, g->high) == CROSSED)
      PetscCall(PetscSynchronizedPrintf(
          ts->object.comm,
          "[%d] TSEvent: iter %d - Event %" PetscInt_FMT
          " refining the bracket with sign change [%g - %g], next stepping to %g\n",
          ts->object.rank, events->tries, i, start + bracket->low, start + bracket->high,
          start + dt));
  }
  return PetscSynchronizedFlush(ts->object.comm, PETSC_STDOUT);
}

/* After a step that has crossed a zero: makes the step end on it, or just beyond a jump. If the
   adaptor shortens one of the tries, and that ends before the zero, it stands as a plain step. */
static PetscErrorCode locate(TS ts, Finding *finding) {
  Events *events = ts->events;
  const double whole = ts->run.previous_dt;
  const double resolution =
      fmax(events->least_dt, fmax(1e-10 * whole, 8 * DBL_EPSILON * fabs(ts->run.time)));
  Bracket bracket;
  open_from_start(ts, &bracket);
  double earlier_width = whole;
  while (*finding != AT_ZERO) {
    narrow(ts, &bracket, *finding == CROSSED);
    const double width = bracket.high - bracket.low;
    if (width <= resolution)
      return *finding == CROSSED ? PETSC_SUCCESS : retake(ts, bracket.high, finding);
    double share = 0.5;
    if (events->tries % 4 != 3 || width < earlier_width / 4)
      PetscCall(earliest_zero(ts, &bracket, &share));
    earlier_width = events->tries % 4 == 3 ? width : earlier_width;
    const double dt =
        bracket.low + PetscClipInterval(share * width, resolution / 2, width - resolution / 2);
    if (events->monitors)
      PetscCall(show_bracket(ts, &bracket, dt));
    events->tries++;
    PetscCall(retake(ts, dt, finding));
    if (!ts_step_stands(ts) || (ts->attempt.retries > 0 && *finding == NOTHING))
      break;
    if (ts->run.previous_dt <= bracket.low) /* and has crossed all the same */
      open_from_start(ts, &bracket);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode fire(TS ts) {
  Events *events = ts->events;
  TSRun *run = &ts->run;
  PetscInt count = 0;
  bool terminates = false;
  for (PetscInt i = 0; i < events->count; i++) {
    const Indicator *g = &events->indicator[i];
    if (finding_of(g, g->before, events->value[i]) == NOTHING)
      continue;
    events->fired[count++] = i;
    terminates |= g->terminates;
    if (events->monitors)
      PetscCall(PetscSynchronizedPrintf(ts->object.comm,
                                        "[%d] TSEvent: iter %d - Event %" PetscInt_FMT
                                        " zero crossing located at time %g (tol=%g)\n",
                                        ts->object.rank, events->tries, i, run->time,
                                        g->tolerance));
  }
  if (events->monitors)
    PetscCall(PetscSynchronizedFlush(ts->object.comm, PETSC_STDOUT));
  PetscCall(comm_any(ts->object.comm, &terminates));
  if (terminates)
    run->reason = TS_CONVERGED_EVENT;
  if (!events->handle)
    return PETSC_SUCCESS;
  PetscCall(TSRestartStep(ts)); /* the equations may jump */
  return events->handle(ts, count, events->fired, run->time, ts->u, PETSC_TRUE, events->context);
}

/* Has the program handle the events that the step ends on, and chooses the steps after them. */
static PetscErrorCode fire_and_go_on(TS ts, double planned_end, double planned_dt) {
  TSRun *run = &ts->run;
  PetscCall(TSSetTimeStep(ts, planned_dt));
  PetscCall(fire(ts));
  Events *events = ts->events; /* the handler may have set others */
  events->time = NAN;
  events->second_is_due = events->second_dt > 0;
  if (events->first_dt > 0)
    run->wanted_dt = events->first_dt;
  else if (run->wanted_dt == planned_dt && planned_end - run->time > 1e-3 * planned_dt)
    events->resume_time = planned_end;
  return PETSC_SUCCESS;
}

PetscErrorCode events_after_step(TS ts) {
  Events *events = ts->events;
  TSRun *run = &ts->run;
  if (!events || isnan(events->time))
    return PETSC_SUCCESS;
  if (events->second_is_due)
    run->wanted_dt = events->second_dt;
  events->second_is_due = false;
  events->tries = 0;
  const double planned_end = run->time, planned_dt = run->wanted_dt;
  Finding finding;
  double dt;
  PetscCall(examine(ts, &finding));
  /* What lies beyond a final time that the solution will be taken back to must not happen. */
  if (finding != NOTHING && ts->settings.final_time == TS_EXACTFINALTIME_INTERPOLATE &&
      run->time > ts->settings.max_time)
    PetscCall(retake(ts, ts->settings.max_time - run->previous_time, &finding));
  if (!ts_step_stands(ts))
    return PETSC_SUCCESS;
  PetscCall(find_excursion(ts, &dt));
  if (dt > 0)
    PetscCall(retake(ts, dt, &finding));
  if (finding == CROSSED)
    PetscCall(locate(ts, &finding));
  if (!ts_step_stands(ts))
    return PETSC_SUCCESS;
  if (finding != NOTHING) {
    PetscCall(fire_and_go_on(ts, planned_end, planned_dt));
  } else {
    start_from_values(ts);
    if (run->time != planned_end && !ts->attempt.retries) {
      run->wanted_dt = planned_dt;
      events->resume_time = planned_end;
    }
  }
  ts_fit_step(ts);
  return PETSC_SUCCESS;
}

void events_begin(TS ts) {
  if (!ts->events)
    return;
  ts->events->time = NAN;
  if (ts->run.steps == 0) {
    ts->events->resume_time = -PETSC_MAX_REAL;
    ts->events->second_is_due = false;
  }
}

double events_next_stop(TS ts) {
  return ts->events && ts->events->resume_time > ts->run.time ? ts->events->resume_time : HUGE_VAL;
}

void events_carry(TS ts, CarriedList *list) {
  if (!ts->events)
    return;
  CARRY(list, "event_resume_time", &ts->events->resume_time, 1);
  CARRY(list, "event_second_step_is_due", &ts->events->second_is_due, 1);
}

PetscErrorCode events_destroy(TS ts) {
  SCOPED Events *events = ts->events;
  ts->events = NULL;
  return events ? PetscFree3(events->indicator, events->value, events->fired) : PETSC_SUCCESS;
}

static PetscErrorCode check_has_events(TS ts) {
  CHECK_TS(ts);
  PetscCheck(ts->events, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The TS has no events: call TSSetEventHandler() first");
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetEventTolerances(TS ts, PetscReal tolerance, PetscReal each[]) {
  PetscCall(check_has_events(ts));
  for (PetscInt i = 0; i < ts->events->count; i++) {
    double *own = &ts->events->indicator[i].tolerance;
    PetscCall(take_tolerance("of an event", each ? each[i] : tolerance, *own, own));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode take_step_after_event(double given, double *dt) {
  PetscCheck(given > 0 || given == PETSC_DECIDE, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A step after an event must be positive or PETSC_DECIDE, but is %g", given);
  *dt = given;
  return PETSC_SUCCESS;
}

PetscErrorCode TSSetPostEventStep(TS ts, PetscReal dt) {
  PetscCall(check_has_events(ts));
  return take_step_after_event(dt, &ts->events->first_dt);
}

PetscErrorCode TSSetPostEventSecondStep(TS ts, PetscReal dt) {
  PetscCall(check_has_events(ts));
  return take_step_after_event(dt, &ts->events->second_dt);
}

TS_GETTER(TSGetNumEvents, PetscInt, events ? self->events->count : 0)

static PetscErrorCode options(TS ts) {
  double tolerance = default_tolerance, first = PETSC_DECIDE, second = PETSC_DECIDE;
  PetscCall(option_real(ts, "-ts_event_tol", "An event's indicator is zero if it is below this",
                        &tolerance, NULL));
  PetscCall(TSSetEventTolerances(ts, tolerance, NULL));
  PetscCall(
      option_real(ts, "-ts_event_post_event_step", "The first step after an event", &first, NULL));
  PetscCall(TSSetPostEventStep(ts, first));
  PetscCall(option_real(ts, "-ts_event_post_event_second_step", "The second step after an event",
                        &second, NULL));
  PetscCall(TSSetPostEventSecondStep(ts, second));
  PetscCall(option_real(ts, "-ts_event_dt_min", "Locate an event no more closely than this time",
                        &ts->events->least_dt, NULL));
  return option_bool(ts, "-ts_event_monitor", "Print how each event is located",
                     &ts->events->monitors, NULL);
}

PetscErrorCode TSSetEventHandler(TS ts, PetscInt count, PetscInt direction[], PetscBool terminate[],
                                 IndicatorFn *indicator, PostEventFn *handler, void *ctx) {
  CHECK_TS(ts);
  CHECK_POINTER(indicator);
  PetscCheck(count == 0 || (count > 0 && direction && terminate), PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONG,
             "Events need a count that is not negative, and for each a direction and a flag");
  PetscCall(events_destroy(ts));
  PetscCall(PetscNew(&ts->events));
  Events *events = ts->events;
  *events = (Events){.indicate = indicator,
                     .handle = handler,
                     .context = ctx,
                     .time = NAN,
                     .resume_time = -PETSC_MAX_REAL};
  PetscCall(PetscCalloc3(count, &events->indicator, count, &events->value, count, &events->fired));
  events->count = count;
  for (PetscInt i = 0; i < count; i++)
    events->indicator[i] =
        (Indicator){.direction = PetscSign(direction[i]), .terminates = terminate[i]};
  return options(ts);
}
