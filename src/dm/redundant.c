/* DMRedundant: unknowns that one rank owns, and that are ghosts on all others. They are the same on
   every level, and may all couple with each other. */
#include "dm/private.h"
#include "mat/mat.h"
#include <petscdmredundant.h>

typedef struct {
  int owner;
  PetscInt size;
  Layout layout[2]; /* of global vectors, and of local ones */
  VecScatter to_all;
  ISLocalToGlobalMapping mapping;
} Redundant;

static PetscErrorCode check_redundant(DM dm) {
  CHECK_DM(dm);
  PetscCheck(dm->method == &dm_redundant, dm->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument dm is not a DMRedundant: make it with DMRedundantCreate()");
  return PETSC_SUCCESS;
}

PetscErrorCode DMRedundantSetSize(DM dm, PetscMPIInt owner, PetscInt size) {
  PetscCall(check_redundant(dm));
  PetscCheck(size >= 0, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE, "Argument size is negative");
  PetscCheck(owner >= 0 && owner < dm->object.ranks, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument owner is %d, but the ranks are 0 to %d", owner, dm->object.ranks - 1);
  PetscCheck(!dm->is_set_up, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Call DMRedundantSetSize() before DMSetUp()");
  *(Redundant *)dm->data = (Redundant){.owner = owner, .size = size};
  return PETSC_SUCCESS;
}

PetscErrorCode DMRedundantGetSize(DM dm, PetscMPIInt *owner, PetscInt *size) {
  PetscCall(check_redundant(dm));
  GIVE(owner, ((Redundant *)dm->data)->owner);
  GIVE(size, ((Redundant *)dm->data)->size);
  return PETSC_SUCCESS;
}

PetscErrorCode DMRedundantCreate(MPI_Comm comm, PetscMPIInt owner, PetscInt size, DM *dm) {
  PetscCall(DMCreate(comm, dm));
  PetscCall(DMSetType(*dm, DMREDUNDANT));
  PetscCall(DMRedundantSetSize(*dm, owner, size));
  return DMSetUp(*dm);
}

static PetscErrorCode setup(DM dm) {
  Redundant *self = dm->data;
  TEMPORARY(Vec, model);
  TEMPORARY(IS, all);
  PetscCall(layout_create(dm->object.comm, dm->object.rank == self->owner ? self->size : 0,
                          self->size, 1, &self->layout[false]));
  PetscCall(layout_create_known(PETSC_COMM_SELF, &self->size, 1, &self->layout[true]));
  PetscCall(vec_create_like(dm->object.comm, &self->layout[false], dm->place, &model));
  PetscCall(VecScatterCreateToAll(model, &self->to_all, NULL));
  PetscCall(ISCreateStride(dm->object.comm, self->size, 0, 1, &all));
  return ISLocalToGlobalMappingCreateIS(all, &self->mapping);
}

static PetscErrorCode destroy(DM dm) {
  Redundant *self = dm->data;
  layout_destroy(&self->layout[false]);
  layout_destroy(&self->layout[true]);
  return DESTROY_ALL(&self->to_all, &self->mapping);
}

static PetscErrorCode view(DM dm, PetscViewer viewer) {
  const Redundant *self = dm->data;
  return PetscViewerASCIIPrintf(viewer, "redundant: rank=%d N=%" PetscInt_FMT "\n", self->owner,
                                self->size);
}

static PetscErrorCode get_layout(DM dm, const Layout **layout) {
  *layout = &((Redundant *)dm->data)->layout[false];
  return DMSetUp(dm);
}

static PetscErrorCode get_mapping(DM dm, ISLocalToGlobalMapping *mapping) {
  PetscCall(DMSetUp(dm));
  *mapping = ((Redundant *)dm->data)->mapping;
  return PETSC_SUCCESS;
}

static PetscErrorCode create_global_vector(DM dm, Vec *global) {
  PetscCall(DMSetUp(dm));
  return vec_create_like(dm->object.comm, &((Redundant *)dm->data)->layout[false], dm->place,
                         global);
}

static PetscErrorCode create_local_vector(DM dm, Vec *local) {
  PetscCall(DMSetUp(dm));
  return vec_create_like(PETSC_COMM_SELF, &((Redundant *)dm->data)->layout[true], dm->place, local);
}

/* The identity, or else a full matrix of zeros. */
static PetscErrorCode create_filled(DM dm, MatType type, bool identity, Mat *A) {
  const Layout *rows;
  PetscCall(get_layout(dm, &rows));
  PetscCall(dm_create_empty_matrix(dm, rows, rows, type, A));
  for (int i = 0; i < rows->local; i++) {
    for (int j = identity ? i : 0; j < (identity ? i + 1 : rows->local); j++)
      PetscCall(MatSetValue(*A, i, j, identity, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode create_matrix(DM dm, Mat *A) {
  PetscCall(create_filled(dm, dm->mat_type, false, A));
  return dm_adopt_matrix(dm, *A);
}

static PetscErrorCode create_coloring(DM dm, ISColoringType type, ISColoring *coloring) {
  const Redundant *self = dm->data;
  PetscCall(DMSetUp(dm));
  PetscCheck(self->size <= IS_COLORING_MAX, dm->object.comm, PETSC_ERR_SUP,
             "The DMRedundant needs %" PetscInt_FMT " colours, more than %d", self->size,
             IS_COLORING_MAX);
  const int count = self->layout[type == IS_COLORING_LOCAL].local;
  SCRATCH(ISColoringValue, color, count);
  for (int i = 0; i < count; i++)
    color[i] = (ISColoringValue)i;
  PetscCall(
      ISColoringCreate(dm->object.comm, self->size, count, color, PETSC_COPY_VALUES, coloring));
  return ISColoringSetType(*coloring, type);
}

static PetscErrorCode global_to_local(DM dm, Vec global, InsertMode mode, Vec local) {
  PetscCall(DMSetUp(dm));
  return vec_scatter(((Redundant *)dm->data)->to_all, global, local, mode, SCATTER_FORWARD);
}

/* Only the owner's values are inserted, but every rank's are added. */
static PetscErrorCode local_to_global(DM dm, Vec local, InsertMode mode, Vec global) {
  PetscCall(DMSetUp(dm));
  return vec_scatter(((Redundant *)dm->data)->to_all, local, global, mode,
                     mode == INSERT_VALUES ? SCATTER_REVERSE_LOCAL : SCATTER_REVERSE);
}

static PetscErrorCode local_to_local(DM dm, Vec from, InsertMode mode, Vec to) {
  TEMPORARY(Vec, global);
  PetscCall(create_global_vector(dm, &global));
  PetscCall(local_to_global(dm, from, INSERT_VALUES, global));
  return global_to_local(dm, global, mode, to);
}

static PetscErrorCode clone(DM dm, DM *made) {
  const Redundant *self = dm->data;
  PetscCall(dm_create_like(dm, made));
  PetscCall(DMRedundantSetSize(*made, self->owner, self->size));
  return DMSetUp(*made);
}

static PetscErrorCode other_level(DM dm, PETSC_UNUSED MPI_Comm comm, DM *made) {
  return clone(dm, made);
}

static PetscErrorCode create_identity(DM coarse, DM fine, Mat *identity) {
  const Redundant *self = coarse->data;
  PetscCall(check_redundant(fine));
  PetscCheck(self->owner == ((Redundant *)fine->data)->owner &&
                 self->size == ((Redundant *)fine->data)->size,
             coarse->object.comm, PETSC_ERR_ARG_INCOMP,
             "The two DMRedundant differ in owner or size");
  return create_filled(coarse, mat_type_for(coarse->place), true, identity);
}

static PetscErrorCode create_interpolation(DM coarse, DM fine, Mat *P, Vec *scale) {
  PetscCall(create_identity(coarse, fine, P));
  return scale ? DMCreateInterpolationScale(coarse, fine, *P, scale) : PETSC_SUCCESS;
}

const DMMethod dm_redundant = {
    .name = DMREDUNDANT,
    .data_bytes = sizeof(Redundant),
    .setup = setup,
    .clone = clone,
    .view = view,
    .destroy = destroy,
    .create_global_vector = create_global_vector,
    .create_local_vector = create_local_vector,
    .create_matrix = create_matrix,
    .create_coloring = create_coloring,
    .get_mapping = get_mapping,
    .get_layout = get_layout,
    .vector_hooks = &(const VecHooks){.number = dm_number_vector},
    .global_to_local = {global_to_local, dm_update_is_done},
    .local_to_global = {local_to_global, dm_update_is_done},
    .local_to_local = {local_to_local, dm_update_is_done},
    .refine = other_level,
    .coarsen = other_level,
    .create_interpolation = create_interpolation,
    .create_injection = create_identity,
};
