/* The DMDA's method table, with its life cycle and its smallest functions. */
#include "dm/da/coarsening.h"
#include "dm/da/private.h"

PetscErrorCode dm_check_dmda(DM dm, const char *argument) {
  PetscCall(object_check(dm, &dm_class, argument));
  PetscCheck(dm_is_grid(dm), dm->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument %s has no grid: make it with DMDACreate1d(), 2d() or 3d()", argument);
  return PETSC_SUCCESS;
}

PetscErrorCode dm_check_grid(DM dm, const char *argument) {
  PetscCall(dm_check_dmda(dm, argument));
  PetscCheck(dm->is_set_up, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Argument %s is not set up: call DMSetUp() first", argument);
  return PETSC_SUCCESS;
}

static PetscErrorCode create(DM da) {
  da->grid->fields = 1;
  da->grid->stencil = DMDA_STENCIL_BOX;
  da->grid->interpolation = DMDA_Q1;
  da->grid->element = DMDA_ELEMENT_Q1;
  for (int axis = 0; axis < 3; axis++) {
    da->grid->nodes[axis] = -1;
    da->grid->ranks[axis] = PETSC_DECIDE;
    da->grid->refine_factor[axis] = 2;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy(DM da) {
  PetscCall(shared_drop(da->grid->point_function));
  PetscCall(coordinates_destroy(da));
  PetscCall(dmda_destroy_views(da));
  for (int is_local = 0; is_local < 2; is_local++) {
    layout_destroy(&da->grid->layout[is_local]);
    PetscCall(halo_destroy(&da->grid->ghost_halo[is_local]));
  }
  PetscCall(DESTROY_ALL(&da->grid->mapping, &da->grid->ao, &da->grid->to_natural,
                        &da->grid->coordinate_dm));
  for (int axis = 0; axis < 3; axis++)
    PetscCall(PetscFree2(da->grid->count[axis], da->grid->start[axis]));
  for (int field = 0; da->grid->field_names && field < da->grid->fields; field++)
    PetscCall(PetscFree(da->grid->field_names[field]));
  return PetscFree4(da->grid->fills, da->grid->field_names, da->grid->elements, da->grid->coloring);
}

static PetscErrorCode create_global_vector(DM dm, Vec *global) {
  CHECK_GRID(dm);
  return dmda_create_unbound(dm, false, global);
}

static PetscErrorCode create_local_vector(DM dm, Vec *local) {
  CHECK_GRID(dm);
  return dmda_create_unbound(dm, true, local);
}

static int block_size(DM da) {
  return da->grid->fields;
}

static PetscErrorCode describe_row(DM da, PetscInt row, char *text, size_t size) {
  const int field = (int)(row % da->grid->fields);
  PetscInt at[3];
  char point[80];
  int used = 0;
  dmda_node_position(da, row / da->grid->fields, at);
  for (int axis = 0; axis < da->dimension; axis++)
    used +=
        snprintf(point + used, sizeof point - used, "%s%" PetscInt_FMT, axis ? ", " : "", at[axis]);
  if (da->grid->field_names[field])
    return PetscSNPrintf(text, size, "grid point (%s), field %s", point,
                         da->grid->field_names[field]);
  return PetscSNPrintf(text, size, "grid point (%s), field %d", point, field);
}

const DMMethod dm_da = {
    .name = DMDA,
    .data_bytes = sizeof(struct Grid),
    .create = create,
    .options = dmda_options,
    .setup = dmda_partition,
    .clone = dmda_clone,
    .view = dmda_view,
    .destroy = destroy,
    .create_global_vector = create_global_vector,
    .create_local_vector = create_local_vector,
    .create_matrix = dmda_create_matrix,
    .create_coloring = dmda_create_coloring,
    .get_mapping = dmda_get_mapping,
    .get_layout = dmda_get_layout,
    .vector_hooks = &(const VecHooks){dmda_view_vec, dmda_load_vec, dm_number_vector},
    .global_to_local = {dmda_global_to_local_begin, dmda_global_to_local_end},
    .local_to_global = {dmda_local_to_global_begin, dmda_local_to_global_end},
    .local_to_local = {dmda_local_to_local_begin, dmda_local_to_local_end},
    .refine = dmda_refine,
    .coarsen = dmda_coarsen,
    .create_interpolation = dmda_create_interpolation,
    .create_injection = dmda_create_injection,
    .inject = grid_inject,
    .max_coarsenings = dmda_max_coarsenings,
    .multigrid = &dmda_multigrid,
    .create_field_decomposition = dmda_create_field_decomposition,
    .create_sub_dm = dmda_create_sub_dm,
    .block_size = block_size,
    .describe_row = describe_row,
};
