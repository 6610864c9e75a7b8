/* A stepper's life cycle, its type and its parts. */
#include "ts/adapt.h"
#include "ts/io/io.h"

#define NAME(name) #name,
#define METHOD(name) &ts_##name,

Registry ts_types = {
    .kind = "TS type", .names = {TS_METHODS(NAME)}, .methods = {TS_METHODS(METHOD)}};

PetscErrorCode ts_unset(TS ts) {
  ts->setup.is_set_up = ts->setup.mass_is_checked = false;
  ts->run.restart = true;
  ts->run.can_roll_back = false;
  ts->attempt.stage = (Stage){0};
  if (ts->method && ts->method->reset)
    PetscCall(ts->method->reset(ts));
  return vec_list_clear(&ts->setup.work);
}

PetscErrorCode ts_check_type(TS ts, const TSMethod *method, const char *name) {
  CHECK_TS(ts);
  PetscCheck(ts->method == method, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The TS type must be %s", name);
  return PETSC_SUCCESS;
}

PetscErrorCode ts_work(TS ts, int count) {
  return vec_list_grow(&ts->setup.work, ts->u, ts->u->place, count);
}

PetscErrorCode TSSetType(TS ts, TSType type) {
  CHECK_TS(ts);
  CHECK_POINTER(type);
  int k;
  PetscCall(type_lookup(ts->object.comm, ts_types.kind, type, ts_types.names, &k));
  if (ts->object.type == ts_types.names[k])
    return PETSC_SUCCESS;
  PetscCall(ts_unset(ts));
  ts->method = ts_types.methods[k];
  ts->object.type = ts_types.names[k];
  PetscCall(type_data_renew(ts->method->data_bytes, ts->method->defaults, &ts->data));
  return ts_offer_solver(ts);
}

PetscErrorCode ts_choose_type(TS ts) {
  return ts->method ? PETSC_SUCCESS
                    : TSSetType(ts, ts_equations(ts)->implicit.call ? TSBEULER : TSEULER);
}

TS_GETTER(TSGetType, TSType, object.type)

static bool solves_once(TS ts) {
  return (ts->method && ts->method->solves_once) || ts->settings.problem_type == TS_LINEAR;
}

static PetscErrorCode set_default_solver(TS ts) {
  if (ts->snes->method && ts->snes->method != ts->default_solver)
    return PETSC_SUCCESS;
  PetscCall(SNESSetType(ts->snes, solves_once(ts) ? SNESKSPONLY : SNESNEWTONLS));
  ts->default_solver = ts->snes->method;
  return PETSC_SUCCESS;
}

PetscErrorCode ts_choose_solver(TS ts) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  return set_default_solver(ts);
}

PetscErrorCode ts_offer_solver(TS ts) {
  return ts->snes && (solves_once(ts) || ts->default_solver) ? set_default_solver(ts)
                                                             : PETSC_SUCCESS;
}

PetscErrorCode TSSetUp(TS ts) {
  CHECK_TS(ts);
  if (ts->setup.is_set_up)
    return PETSC_SUCCESS;
  if (!ts->u && DM_CAN(ts->dm, create_global_vector) && ts->dm->method != &dm_shell)
    PetscCall(DMCreateGlobalVector(ts->dm, &ts->u));
  PetscCheck(ts->u, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The TS has no initial state: call TSSetSolution(), or pass a vector to TSSolve()");
  PetscCall(ts_choose_type(ts));
  PetscCall(PROVIDE_ALL(ts->u, &ts->setup.next));
  if (ts->method->is_implicit)
    PetscCall(ts->solver_options_are_due ? ts_solver_options(ts) : ts_choose_solver(ts));
  if (ts->method->setup)
    PetscCall(ts->method->setup(ts));
  ts->setup.is_set_up = true;
  return PETSC_SUCCESS;
}

static PetscErrorCode free_work_space(TS ts) {
  TSSetup *setup = &ts->setup;
  PetscCall(ts_unset(ts));
  PetscCall(linear_reset(ts));
  setup->is_displaced = false;
  return DESTROY_ALL(&setup->next, &setup->udot, &setup->g, &setup->unknown, &setup->slopes[0],
                     &setup->slopes[1], &setup->rhs_differences);
}

PetscErrorCode TSSetSolution(TS ts, Vec u) {
  CHECK_TS(ts);
  CHECK_VEC(u);
  CHECK_SAME_COMM(ts, u);
  if (u == ts->u)
    return PETSC_SUCCESS;
  if (ts->u && (!layout_equal(&u->layout, &ts->u->layout) || u->place != ts->u->place))
    PetscCall(free_work_space(ts));
  ts->run.restart = true;
  ts->attempt.stage = (Stage){0};
  return object_assign(&ts->u, u);
}

TS_GETTER(TSGetSolution, Vec, u)

PetscErrorCode TSGetSolutionComponents(TS ts, PetscInt *count, Vec *u) {
  CHECK_TS(ts);
  CHECK_POINTER(count);
  PetscCheck(!u, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The method carries no further solutions");
  *count = 0;
  return PETSC_SUCCESS;
}

PetscErrorCode TSGetTimeError(TS ts, PetscInt which, Vec *error) {
  (void)which;
  CHECK_TS(ts);
  CHECK_POINTER(error);
  return VecSet(*error, 0);
}

PetscErrorCode TSReset(TS ts) {
  CHECK_TS(ts);
  PetscCall(free_work_space(ts));
  PetscCall(linearizations_destroy(ts));
  if (ts->snes)
    PetscCall(SNESReset(ts->snes));
  ErrorWeights *tolerances = &ts->settings.tolerances;
  return DESTROY_ALL(&ts->u, &ts->rhs_A, &ts->rhs_P, &ts->mass, &tolerances->atols,
                     &tolerances->rtols);
}

static PetscErrorCode release(PetscObject object) {
  TS ts = (TS)object;
  PetscCall(TSReset(ts));
  PetscCall(DESTROY_ALL(&ts->snes, &ts->adapt, &ts->dm));
  PetscCall(callbacks_clear(&ts->monitors));
  PetscCall(events_destroy(ts));
  PetscCall(evaluations_destroy(ts));
  PetscCall(checkpoint_destroy(ts));
  return PetscFree2(ts->watch, ts->data);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return TSView((TS)object, viewer);
}

const ObjectClass ts_class = {"TS", release, view};

PetscErrorCode TSCreate(MPI_Comm comm, TS *ts) {
  CHECK_POINTER(ts);
  PetscCall(object_create(comm, &ts_class, sizeof **ts, ts));
  (*ts)->settings =
      (TSSettings){.max_time = PETSC_MAX_REAL,
                   .max_steps = PETSC_INT_MAX,
                   .run_steps = PETSC_INT_MAX,
                   .problem_type = TS_NONLINEAR,
                   .equation_type = TS_EQ_UNSPECIFIED,
                   .tolerances = {.atol = 1e-4, .rtol = 1e-4, .type = NORM_2, .ignored_size = -1},
                   .max_rejections = 10,
                   .max_solve_failures = -1,
                   .error_if_step_fails = true};
  (*ts)->run = (TSRun){.dt = 0.1, .wanted_dt = 0.1, .restart = true};
  return adapt_create(*ts, &(*ts)->adapt);
}

PetscErrorCode TSDestroy(TS *ts) {
  return object_destroy(&ts_class, ts);
}

PetscErrorCode TSSetOptionsPrefix(TS ts, const char prefix[]) {
  CHECK_TS(ts);
  PetscCall(PetscObjectSetOptionsPrefix(&ts->object, prefix));
  return TSAppendOptionsPrefix(ts, "");
}

PetscErrorCode TSAppendOptionsPrefix(TS ts, const char prefix[]) {
  CHECK_TS(ts);
  PetscCall(PetscObjectAppendOptionsPrefix(&ts->object, prefix));
  PetscCall(PetscObjectSetOptionsPrefix(&ts->adapt->object, ts->object.prefix));
  return ts->snes ? SNESSetOptionsPrefix(ts->snes, ts->object.prefix) : PETSC_SUCCESS;
}

TS_GETTER(TSGetOptionsPrefix, const char *, object.prefix)
TS_GETTER(TSGetAdapt, TSAdapt, adapt)

PetscErrorCode TSSetDM(TS ts, DM dm) {
  CHECK_TS(ts);
  CHECK_DM(dm);
  CHECK_SAME_COMM(ts, dm);
  if (ts->dm)
    PetscCall(dm_share_slots(ts->dm, dm));
  PetscCall(object_assign(&ts->dm, dm));
  return ts->snes ? SNESSetDM(ts->snes, dm) : PETSC_SUCCESS;
}

PetscErrorCode TSGetDM(TS ts, DM *dm) {
  CHECK_TS(ts);
  CHECK_POINTER(dm);
  if (!ts->dm)
    PetscCall(DMShellCreate(ts->object.comm, &ts->dm));
  *dm = ts->dm;
  return PETSC_SUCCESS;
}

PetscErrorCode TSGetSNES(TS ts, SNES *snes) {
  DM dm;
  PetscCall(TSGetDM(ts, &dm));
  CHECK_POINTER(snes);
  if (!ts->snes) {
    PetscCall(SNESCreate(ts->object.comm, &ts->snes));
    PetscCall(object_adopt(ts, ts->snes, ""));
    PetscCall(DMShellCreate(ts->object.comm, &ts->snes->stage_callbacks));
    PetscCall(SNESSetDM(ts->snes, dm));
    PetscCall(SNESSetFunction(ts->snes, NULL, SNESTSFormFunction, ts));
    PetscCall(SNESSetJacobian(ts->snes, NULL, NULL, SNESTSFormJacobian, ts));
    PetscCall(ts_offer_solver(ts));
  }
  *snes = ts->snes;
  return PETSC_SUCCESS;
}

PetscErrorCode TSGetKSP(TS ts, KSP *ksp) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  return SNESGetKSP(snes, ksp);
}

PetscErrorCode TSVISetVariableBounds(TS ts, Vec lower, Vec upper) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  return SNESVISetVariableBounds(snes, lower, upper);
}
