/* A solver's life cycle, its type and its parts. */
#include "snes/snes.h"

#define NAME(name) #name,
#define METHOD(name) &snes_##name,

Registry snes_types = {
    .kind = "SNES type", .names = {SNES_METHODS(NAME)}, .methods = {SNES_METHODS(METHOD)}};

PetscErrorCode SNESRegister(const char name[], PetscErrorCode (*create)(SNES)) {
  return registry_add(&snes_types, name, (PetscVoidFn *)create);
}

static PetscErrorCode reset_method(SNES snes) {
  snes->setup.is_set_up = false;
  return snes->method && snes->method->reset ? snes->method->reset(snes) : PETSC_SUCCESS;
}

PetscErrorCode SNESSetType(SNES snes, SNESType type) {
  CHECK_SNES(snes);
  CHECK_POINTER(type);
  int k;
  PetscCall(type_lookup(snes->object.comm, snes_types.kind, type, snes_types.names, &k));
  if (snes->object.type == snes_types.names[k])
    return PETSC_SUCCESS;
  PetscCall(reset_method(snes));
  snes->method = snes_types.create[k] ? &snes_shell : snes_types.methods[k];
  PetscCall(type_data_renew(snes->method->data_bytes, snes->method->defaults, &snes->data));
  PetscCall(SNESSetTolerances(snes, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT,
                              PETSC_CURRENT));
  if (snes_types.create[k])
    PetscCall(((PetscErrorCode(*)(SNES))snes_types.create[k])(snes));
  snes->object.type = snes_types.names[k];
  return PETSC_SUCCESS;
}

SNES_GETTER(SNESGetType, SNESType, object.type)

PetscErrorCode SNESReset(SNES snes) {
  CHECK_SNES(snes);
  if (snes->compute_context && snes->destroy_context && snes->user_context)
    PetscCall(snes->destroy_context(&snes->user_context));
  if (snes->compute_context)
    snes->user_context = NULL;
  PetscCall(reset_method(snes));
  PetscCall(bounds_reset(snes));
  if (snes->npc && snes->npc->object.references == 1)
    PetscCall(SNESReset(snes->npc));
  if (snes->ksp && snes->ksp->pc)
    snes->ksp->pc->rediscretize = (Rediscretization){0};
  if (snes->ksp && snes->ksp->object.references == 1)
    PetscCall(KSPReset(snes->ksp));
  if (snes->search)
    PetscCall(VecDestroy(&snes->search->last_y));
  PetscCall(DESTROY_ALL(&snes->x, &snes->b, &snes->f, &snes->setup.y, &snes->setup.work[0],
                        &snes->setup.work[1], &snes->setup.work[2], &snes->A, &snes->P,
                        &snes->setup.picard, &snes->setup.coloring, &snes->setup.first_f,
                        &snes->run.weights));
  snes->setup.has_no_pattern = false;
  snes->settings.jacobian_lag.age = 0;
  snes->settings.preconditioner_lag.age = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode release(PetscObject object) {
  SNES snes = (SNES)object;
  PetscCall(SNESReset(snes));
  PetscCall(DESTROY_ALL(&snes->npc, &snes->ksp, &snes->dm, &snes->stage_callbacks, &snes->search));
  PetscCall(callbacks_clear(&snes->test));
  PetscCall(callbacks_clear(&snes->monitors));
  PetscCall(callbacks_clear(&snes->reason_views));
  PetscCall(history_free(&snes->history));
  return PetscFree(snes->data);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return SNESView((SNES)object, viewer);
}

const ObjectClass snes_class = {"SNES", release, view};

PetscErrorCode SNESCreate(MPI_Comm comm, SNES *snes) {
  CHECK_POINTER(snes);
  PetscCall(object_create(comm, &snes_class, sizeof **snes, snes));
  const double golden = (1 + sqrt(5)) / 2;
  **snes = (struct _p_SNES){.object = (*snes)->object,
                            .settings.npc_side = PC_SIDE_DEFAULT,
                            .settings.differencing = default_differencing,
                            .settings.jacobian_lag.every = 1,
                            .settings.preconditioner_lag.every = 1,
                            .settings.forcing = {.version = 2,
                                                 .first = 0.3,
                                                 .most = 0.9,
                                                 .gamma = 1,
                                                 .alpha = golden,
                                                 .alpha2 = golden,
                                                 .threshold = 0.1},
                            .settings.divtol = 1e4,
                            .settings.max_step_failures = 1,
                            .settings.max_linear_failures = 1,
                            .settings.schedule = SNES_NORM_ALWAYS,
                            .settings.point_limit = {.atol = DBL_EPSILON,
                                                     .rtol = 1e-5,
                                                     .stol = 1000 * DBL_EPSILON,
                                                     .max_it = 50},
                            .settings.sweeps = 1};
  return SNESSetTolerances(*snes, PETSC_DETERMINE, PETSC_DETERMINE, PETSC_DETERMINE,
                           PETSC_DETERMINE, PETSC_DETERMINE);
}

PetscErrorCode SNESDestroy(SNES *snes) {
  return object_destroy(&snes_class, snes);
}

PetscErrorCode snes_inner_create(SNES snes, DM dm, const char *suffix, SNES *inner) {
  PetscCall(SNESCreate(snes->object.comm, inner));
  PetscCall(object_adopt(snes, *inner, suffix));
  (*inner)->inner = true;
  PetscCall(object_assign(&(*inner)->stage_callbacks, snes->stage_callbacks));
  (*inner)->user_context = snes->user_context;
  (*inner)->settings.differencing = snes->settings.differencing;
  return dm ? SNESSetDM(*inner, dm) : PETSC_SUCCESS;
}

PetscErrorCode SNESSetOptionsPrefix(SNES snes, const char prefix[]) {
  CHECK_SNES(snes);
  PetscCall(PetscObjectSetOptionsPrefix(&snes->object, prefix));
  return SNESAppendOptionsPrefix(snes, "");
}

PetscErrorCode SNESAppendOptionsPrefix(SNES snes, const char prefix[]) {
  CHECK_SNES(snes);
  PetscCall(PetscObjectAppendOptionsPrefix(&snes->object, prefix));
  if (snes->ksp)
    PetscCall(KSPSetOptionsPrefix(snes->ksp, snes->object.prefix));
  if (snes->npc) {
    PetscCall(SNESSetOptionsPrefix(snes->npc, snes->object.prefix));
    PetscCall(SNESAppendOptionsPrefix(snes->npc, "npc_"));
  }
  return PETSC_SUCCESS;
}

SNES_GETTER(SNESGetOptionsPrefix, const char *, object.prefix)

/* The KSP sees the grid, for multigrid and field splits, but gets its operators from us. */
static PetscErrorCode show_grid_to_ksp(SNES snes) {
  if (!snes->ksp || !(DM_CAN(snes->dm, coarsen) || DM_CAN(snes->dm, create_field_decomposition)))
    return PETSC_SUCCESS;
  PetscCall(KSPSetDM(snes->ksp, snes->dm));
  return KSPSetDMActive(snes->ksp, KSP_DMACTIVE_ALL, PETSC_FALSE);
}

PetscErrorCode SNESSetDM(SNES snes, DM dm) {
  CHECK_SNES(snes);
  CHECK_OBJECT(dm, dm_class);
  CHECK_SAME_COMM(snes, dm);
  if (snes->dm)
    PetscCall(dm_share_slots(snes->dm, dm));
  PetscCall(object_assign(&snes->dm, dm));
  snes->setup.is_set_up = false;
  if (snes->npc)
    PetscCall(SNESSetDM(snes->npc, dm));
  return show_grid_to_ksp(snes);
}

PetscErrorCode SNESGetDM(SNES snes, DM *dm) {
  CHECK_SNES(snes);
  CHECK_POINTER(dm);
  if (!snes->dm)
    PetscCall(DMShellCreate(snes->object.comm, &snes->dm));
  *dm = snes->dm;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESGetKSP(SNES snes, KSP *ksp) {
  CHECK_SNES(snes);
  CHECK_POINTER(ksp);
  if (!snes->ksp) {
    PetscCall(KSPCreate(snes->object.comm, &snes->ksp));
    PetscCall(object_adopt(snes, snes->ksp, ""));
    PetscCall(object_adopt(snes, snes->ksp->pc, ""));
    PetscCall(show_grid_to_ksp(snes));
  }
  *ksp = snes->ksp;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESGetLineSearch(SNES snes, SNESLineSearch *search) {
  CHECK_SNES(snes);
  CHECK_POINTER(search);
  if (!snes->search)
    PetscCall(search_create(snes, &snes->search));
  *search = snes->search;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESSetNPC(SNES snes, SNES npc) {
  CHECK_SNES(snes);
  CHECK_SNES(npc);
  CHECK_SAME_COMM(snes, npc);
  PetscCheck(npc != snes, snes->object.comm, PETSC_ERR_ARG_IDN,
             "A SNES cannot be its own preconditioner");
  npc->inner = true;
  snes->setup.is_set_up = false;
  return object_assign(&snes->npc, npc);
}

PetscErrorCode SNESGetNPC(SNES snes, SNES *npc) {
  CHECK_SNES(snes);
  CHECK_POINTER(npc);
  if (!snes->npc) {
    PetscCall(snes_inner_create(snes, snes->dm, "npc_", &snes->npc));
    PetscCall(SNESSetTolerances(snes->npc, 0, 0, 0, 1, PETSC_CURRENT));
    snes->npc->settings.schedule = SNES_NORM_FINAL_ONLY;
    snes->setup.is_set_up = false;
  }
  *npc = snes->npc;
  return PETSC_SUCCESS;
}

SNES_GETTER(SNESHasNPC, PetscBool, npc != NULL)
SNES_GETTER(SNESGetNPCSide, PCSide, settings.npc_side == PC_LEFT ? PC_LEFT : PC_RIGHT)

PetscErrorCode SNESSetNPCSide(SNES snes, PCSide side) {
  CHECK_SNES(snes);
  PetscCheck(side != PC_SYMMETRIC, snes->object.comm, PETSC_ERR_ARG_WRONG,
             "A nonlinear preconditioner goes on the left or on the right");
  snes->settings.npc_side = side;
  return PETSC_SUCCESS;
}
