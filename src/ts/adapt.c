/* The adaptor, which judges each attempt and chooses the next step. */
#include "ts/io/io.h"

const ObjectClass adapt_class = {"TSAdapt", NULL, NULL};

PetscErrorCode adapt_create(TS ts, TSAdapt *adapt) {
  PetscCall(object_create(ts->object.comm, &adapt_class, sizeof **adapt, adapt));
  (*adapt)->ts = ts;
  (*adapt)->dt_min = 1e-20;
  (*adapt)->dt_max = 1e20;
  return object_adopt(ts, *adapt, "");
}

static const char *const type_names[] = {TSADAPTNONE, TSADAPTBASIC, NULL};

PetscErrorCode TSAdaptSetType(TSAdapt adapt, TSAdaptType type) {
  CHECK_OBJECT(adapt, adapt_class);
  CHECK_POINTER(type);
  int k;
  PetscCall(type_lookup(adapt->object.comm, "TSAdapt type", type, type_names, &k));
  adapt->object.type = type_names[k];
  return PETSC_SUCCESS;
}

GETTER(TSAdaptGetType, TSAdapt, adapt_class, TSAdaptType,
       object.type ? self->object.type : type_names[ts_is_adaptive(self->ts)])

PetscErrorCode TSAdaptSetStepLimits(TSAdapt adapt, PetscReal least, PetscReal most) {
  CHECK_OBJECT(adapt, adapt_class);
  PetscCall(take_tolerance("dt_min", least, 1e-20, &adapt->dt_min));
  return take_tolerance("dt_max", most, 1e20, &adapt->dt_max);
}

PetscErrorCode TSAdaptGetStepLimits(TSAdapt adapt, PetscReal *least, PetscReal *most) {
  CHECK_OBJECT(adapt, adapt_class);
  GIVE(least, adapt->dt_min);
  GIVE(most, adapt->dt_max);
  return PETSC_SUCCESS;
}

PetscErrorCode adapt_options(TSAdapt adapt) {
  const char *type = NULL;
  PetscCall(
      option_string(adapt, "-ts_adapt_type", "How steps are chosen: none or basic", &type, NULL));
  return type ? TSAdaptSetType(adapt, type) : PETSC_SUCCESS;
}

bool ts_is_adaptive(TS ts) {
  const TSMethod *method = ts->method;
  const char *type = ts->adapt->object.type;
  return method && method->has_estimate && method->has_estimate(ts) &&
         (type ? type != type_names[0] : method->adapts);
}

PetscErrorCode adapt_choose(TS ts, double *dt) {
  Attempt *attempt = &ts->attempt;
  if (!ts_has_failed(ts) && isnan(attempt->error))
    attempt->outcome = ATTEMPT_NOT_FINITE;
  if (attempt->outcome == ATTEMPT_NOT_FINITE && watch_allows_non_finite(ts))
    attempt->outcome = ATTEMPT_OK;
  if (ts_has_failed(ts)) {
    *dt = 0.25 * ts->run.dt;
    return PETSC_SUCCESS;
  }
  if (!attempt->wants_error || attempt->error < 0)
    return PETSC_SUCCESS;
  double safety = 0.9;
  if (attempt->error > 1 && attempt->retries > 0)
    safety *= 0.5;
  if (attempt->error > 1 && ts->run.dt > (1 + 1e-8) * ts->adapt->dt_min)
    attempt->outcome = ATTEMPT_INACCURATE;
  const double factor = safety * pow(attempt->error, -1.0 / attempt->order);
  *dt = ts->run.dt * PetscClipInterval(factor, 0.1, 10);
  *dt = PetscClipInterval(*dt, ts->adapt->dt_min, ts->adapt->dt_max);
  return PETSC_SUCCESS;
}
