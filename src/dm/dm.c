/* The DM as an object: its life cycle, type, options and placement. */
#include "base/text.h"
#include "dm/private.h"
#include "sys/options.h"
#include "sys/viewer.h"
#include <string.h>

const char *const DMBoundaryTypes[] = {"NONE",  "GHOSTED",        "MIRROR",       "PERIODIC",
                                       "TWIST", "DMBoundaryType", "DM_BOUNDARY_", NULL};

static const DMMethod no_type;

static PetscErrorCode drop_type(DM dm) {
  PetscCall(dm_drop_work_vectors(dm, true));
  if (dm->method->destroy)
    PetscCall(dm->method->destroy(dm));
  dm->method = &no_type;
  dm->object.type = NULL;
  return PetscFree(dm->data);
}

static PetscErrorCode release(PetscObject object) {
  DM dm = (DM)object;
  if (dm->destroy_context && dm->context)
    PetscCall(dm->destroy_context(&dm->context));
  PetscCall(dm_destroy_slots(dm));
  PetscCall(dm_destroy_hooks(dm));
  PetscCall(drop_type(dm));
  return PetscFree(dm->asked_mat_type);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return DMView((DM)object, viewer);
}

const ObjectClass dm_class = {.name = "DM", .release = release, .view = view};

PetscErrorCode DMCreate(MPI_Comm comm, DM *dm) {
  CHECK_POINTER(dm);
  PetscCall(object_create(comm, &dm_class, sizeof **dm, dm));
  (*dm)->method = &no_type;
  (*dm)->vec_type = VECSTANDARD;
  (*dm)->mat_type = MATAIJ;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDestroy(DM *dm) {
  return object_destroy(&dm_class, dm);
}

#define NAME(name) #name,
#define METHOD(name) &dm_##name,

PetscErrorCode DMSetType(DM dm, DMType type) {
  static const char *const names[] = {DM_METHODS(NAME) NULL};
  static const DMMethod *const methods[] = {DM_METHODS(METHOD)};
  CHECK_DM(dm);
  int index;
  PetscCall(type_lookup(dm->object.comm, "DM type", type, names, &index));
  const DMMethod *method = methods[index];
  if (dm->object.type == method->name)
    return PETSC_SUCCESS;
  PetscCheck(!dm->is_set_up, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The type of dm cannot change after DMSetUp()");
  PetscCall(drop_type(dm));
  PetscCall(PetscCalloc(method->data_bytes, &dm->data));
  dm->method = method;
  dm->object.type = method->name;
  return method->create ? method->create(dm) : PETSC_SUCCESS;
}

DM_GETTER(DMGetType, CHECK_DM, DMType, dm->object.type)
PREFIX_FUNCTIONS(DM, dm_class)
DM_GETTER(DMGetDimension, CHECK_DM, PetscInt, dm->dimension)
ALIAS(DMGetCoordinateDim, DMGetDimension);
DM_GETTER(DMGetRefineLevel, CHECK_DM, PetscInt, dm->refine_level)
DM_GETTER(DMGetCoarsenLevel, CHECK_DM, PetscInt, dm->coarsen_level)
DM_GETTER(DMGetVecType, CHECK_DM, VecType, dm->vec_type)
DM_GETTER(DMGetMatType, CHECK_DM, MatType, dm->mat_type)
SETTER(DMSetRefineLevel, DM, dm_class, PetscInt, refine_level)
SETTER(DMSetApplicationContext, DM, dm_class, void *, context)
SETTER(DMSetApplicationContextDestroy, DM, dm_class, PetscCtxDestroyFn *, destroy_context)

PetscErrorCode DMSetDimension(DM dm, PetscInt dimension) {
  CHECK_DM(dm);
  PetscCheck(dimension >= 1 && dimension <= 3, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument dimension is %" PetscInt_FMT ", but must be 1, 2 or 3", dimension);
  PetscCheck(!dm->is_set_up || dimension == dm->dimension, dm->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "Call DMSetDimension() before DMSetUp()");
  dm->dimension = (int)dimension;
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetApplicationContext(DM dm, void *context) {
  CHECK_DM(dm);
  CHECK_POINTER(context);
  *(void **)context = dm->context;
  return PETSC_SUCCESS;
}

static bool names_device_matrix(MatType type) {
  return strcasestr(type, "cusparse") || strcasestr(type, "cuda");
}

/* Derives the one placement, and types that agree with it, from what was asked for. */
static PetscErrorCode derive_placement(DM dm) {
  const char *asked = dm->asked_mat_type ? dm->asked_mat_type : MATAIJ;
  const Place before = dm->place;
  dm->place = dm->wants_device || names_device_matrix(asked) ? ON_DEVICE : ON_HOST;
  dm->vec_type = dm->place == ON_DEVICE ? VECCUDA : VECSTANDARD;
  dm->mat_type = asked;
  if (dm->place == ON_DEVICE && !names_device_matrix(asked) && strcasecmp(asked, MATSHELL) != 0 &&
      strcasecmp(asked, MATNEST) != 0)
    dm->mat_type = strcasestr(asked, "dense") ? MATDENSECUDA : MATAIJCUSPARSE;
  return dm->place == before ? PETSC_SUCCESS : dm_drop_work_vectors(dm, false);
}

PetscErrorCode DMSetVecType(DM dm, VecType type) {
  CHECK_DM(dm);
  CHECK_POINTER(type);
  Place place;
  PetscCall(vec_type_place(dm->object.comm, type, &place));
  dm->wants_device = place == ON_DEVICE;
  return derive_placement(dm);
}

PetscErrorCode DMSetMatType(DM dm, MatType type) {
  CHECK_DM(dm);
  CHECK_POINTER(type);
  TEMPORARY(Mat, trial); /* so that a wrong name, or a missing GPU, is reported before any work */
  PetscCall(MatCreate(dm->object.comm, &trial));
  if (strcasecmp(type, MATNEST) != 0) /* which only a DMComposite makes */
    PetscCall(MatSetType(trial, type));
  PetscCall(string_join(&dm->asked_mat_type, type, NULL));
  /* A later host matrix type must not strand the device vectors made in between. */
  dm->wants_device |= names_device_matrix(dm->asked_mat_type);
  return derive_placement(dm);
}

static PetscErrorCode read_type_options(DM dm) {
  const char *vec[2] = {NULL, NULL};
  const char *mat[2] = {NULL, NULL};
  PetscCall(option_string(dm, "-vec_type", "Type of vectors", &vec[0], NULL));
  PetscCall(option_string(dm, "-mat_type", "Type of matrices", &mat[0], NULL));
  PetscCall(option_string(dm, "-dm_vec_type", "Type of a DM's vectors", &vec[1], NULL));
  PetscCall(option_string(dm, "-dm_mat_type", "Type of a DM's matrices", &mat[1], NULL));
  if (vec[0])
    PetscCall(DMSetVecType(dm, vec[0]));
  const bool on_device = vec[0] && dm->wants_device;
  if (vec[1])
    PetscCall(DMSetVecType(dm, vec[1]));
  dm->wants_device |= on_device;
  for (int n = 0; n < 2; n++) {
    if (mat[n])
      PetscCall(DMSetMatType(dm, mat[n]));
  }
  return derive_placement(dm);
}

PetscErrorCode DMSetFromOptions(DM dm) {
  CHECK_DM(dm);
  PetscCall(read_type_options(dm));
  return dm->method->options && !dm->is_set_up ? dm->method->options(dm) : PETSC_SUCCESS;
}

PetscErrorCode DMSetUp(DM dm) {
  CHECK_DM(dm);
  if (dm->is_set_up || !dm->method->setup)
    return PETSC_SUCCESS;
  PetscCall(dm->method->setup(dm));
  dm->is_set_up = true;
  return option_view(dm, "-dm_view", "Shows a DM when it has been set up", dm);
}

static PetscErrorCode view_as_text(DM dm, PetscViewer viewer) {
  /* In an HDF5 file, each vector carries its grid. */
  if (viewer_shows_nothing(viewer) || viewer->kind == VIEWER_HDF5)
    return PETSC_SUCCESS;
  PetscCheck(viewer->kind == VIEWER_ASCII, dm->object.comm, PETSC_ERR_SUP,
             "A DM can only be viewed as text. To save a grid with its values, view a vector");
  PetscCall(viewer_print_header(viewer, dm));
  return dm->is_set_up && dm->method->view ? dm->method->view(dm, viewer) : PETSC_SUCCESS;
}

PetscErrorCode DMView(DM dm, PetscViewer viewer) {
  CHECK_DM(dm);
  PetscCall(viewer_prepare(dm, &viewer));
  return WHOLE_OBJECT(viewer, dm, view_as_text(dm, viewer));
}

PetscErrorCode DMViewFromOptions(DM dm, PetscObject prefix_from, const char name[]) {
  CHECK_DM(dm);
  return PetscObjectViewFromOptions(&dm->object, prefix_from, name);
}

PetscErrorCode dm_create_like(DM from, DM *like) {
  PetscCall(DMCreate(from->object.comm, like));
  DM to = *like;
  if (from->object.type)
    PetscCall(DMSetType(to, from->object.type));
  PetscCall(DMSetOptionsPrefix(to, from->object.prefix));
  to->dimension = from->dimension;
  to->refine_level = from->refine_level;
  to->coarsen_level = from->coarsen_level;
  to->context = from->context;
  to->wants_device = from->wants_device;
  PetscCall(PetscStrallocpy(from->asked_mat_type, &to->asked_mat_type));
  return derive_placement(to);
}

PetscErrorCode DMClone(DM dm, DM *clone) {
  CHECK_DM(dm);
  CHECK_POINTER(clone);
  return dm->method->clone ? dm->method->clone(dm, clone) : dm_create_like(dm, clone);
}
