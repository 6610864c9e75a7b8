/* A DMDA's matrices. Sparse ones are the grid matrices of the stencil layer. */
#include "dm/da/grid_matrix.h"
#include <string.h>

static PetscErrorCode number_mat(Mat A) {
  DM da = (DM)A->grid;
  ISLocalToGlobalMapping mapping;
  PetscCall(DMGetLocalToGlobalMapping(da, &mapping));
  PetscCall(MatSetLocalToGlobalMapping(A, mapping, mapping));
  const PetscInt size[3] = {da->grid->ghosted.size[0], da->grid->ghosted.size[1],
                            da->grid->ghosted.size[2]};
  return MatSetStencil(A, da->dimension, size, da->grid->ghosted.start, da->grid->fields);
}

static const MatHooks grid_hooks = {.number = number_mat, .view = dmda_view_mat};

PetscErrorCode dmda_describe(DM da, PartitionedGrid *grid) {
  const Layout *layout;
  PetscCall(dmda_get_layout(da, &layout));
  *grid = (PartitionedGrid){.dimension = da->dimension,
                            .fields = da->grid->fields,
                            .stencil_width = da->grid->width,
                            .cell_centered = da->grid->interpolation == DMDA_Q0,
                            .owned = da->grid->owned,
                            .layout = *layout,
                            .place = da->place};
  for (int axis = 0; axis < 3; axis++) {
    grid->nodes[axis] = da->grid->nodes[axis];
    grid->periodic[axis] = da->grid->boundary[axis] == DM_BOUNDARY_PERIODIC;
    grid->mirror[axis] = da->grid->boundary[axis] == DM_BOUNDARY_MIRROR;
    grid->ranks[axis] = da->grid->ranks[axis];
    grid->start[axis] = da->grid->start[axis];
  }
  return PETSC_SUCCESS;
}

static bool is_sparse(MatType type) {
  return strcasestr(type, "aij") || strcasestr(type, "sell");
}

MatType dmda_sparse_type(DM da) {
  return is_sparse(da->mat_type) ? da->mat_type : mat_type_for(da->place);
}

PetscErrorCode dmda_adopt_matrix(DM da, Mat A) {
  A->vec_place = da->place;
  /* The device has no symmetric type, but a program that asked for one sets only a triangle. */
  if (da->asked_mat_type && strcasestr(da->asked_mat_type, MATSBAIJ))
    A->family = MAT_SBAIJ;
  return mat_set_grid(A, da, &grid_hooks);
}

PetscErrorCode dmda_create_stencil_matrix(DM da, DMDAStencilType stencil, const int width[3],
                                          Mat *A) {
  PartitionedGrid grid;
  PetscCall(dmda_describe(da, &grid));
  PetscCall(mat_create_stencil(da->object.comm, dmda_sparse_type(da), &grid,
                               stencil == DMDA_STENCIL_STAR, width, A));
  return dmda_adopt_matrix(da, *A);
}

static PetscErrorCode create_own_stencil_matrix(DM da, Mat *A) {
  return dmda_create_stencil_matrix(da, da->grid->stencil,
                                    (int[]){da->grid->width, da->grid->width, da->grid->width}, A);
}

PetscErrorCode dmda_create_matrix(DM dm, Mat *A) {
  LOG_EVENT("DMCreateMat");
  CHECK_GRID(dm);
  CHECK_POINTER(A);
  if (is_sparse(dm->mat_type) && !fills_are_sparse(dm)) {
    PetscCall(create_own_stencil_matrix(dm, A));
    return mat_show_assembled(*A);
  }
  const PetscInt rows = box_nodes(&dm->grid->owned) * dm->grid->fields;
  PetscCall(MatCreate(dm->object.comm, A));
  PetscCall(MatSetSizes(*A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, dm->grid->fields));
  PetscCall(MatSetType(*A, dm->mat_type));
  PetscCall(MatSetUp(*A));
  if (fills_are_sparse(dm))
    PetscCall(fills_set_pattern(dm, *A));
  (*A)->vec_place = dm->place;
  return mat_set_grid(*A, dm, &grid_hooks);
}

static bool has_own_stencil(DM da, Mat J) {
  const Stencil *stencil = mat_stencil(J);
  if (!stencil || stencil->shape.fields != da->grid->fields || !J->assembled)
    return false;
  int points = 1;
  for (int axis = 0; axis < da->dimension; axis++) {
    if (stencil->shape.grid_size[axis] != da->grid->nodes[axis] ||
        stencil->shape.periodic[axis] != (da->grid->boundary[axis] == DM_BOUNDARY_PERIODIC))
      return false;
    points += 2 * da->grid->width * (da->grid->stencil == DMDA_STENCIL_STAR ? 1 : points);
  }
  return stencil->shape.points == points &&
         stencil->shape.offset[0][da->dimension - 1] == -da->grid->width;
}

PetscErrorCode dmda_jacobian_begin(DM da, Mat J, Mat *target) {
  CHECK_OBJECT(J, mat_class);
  PetscCall(MatSetUp(J));
  const Layout *layout;
  PetscCall(dmda_get_layout(da, &layout));
  PetscCheck(layout_equal(&J->rows, layout) && layout_equal(&J->columns, layout), da->object.comm,
             PETSC_ERR_ARG_INCOMP,
             "The Jacobian's rows and columns are not those of the grid: make it with "
             "DMCreateMatrix()");
  return has_own_stencil(da, J) ? object_assign(target, J) : create_own_stencil_matrix(da, target);
}

PetscErrorCode dmda_jacobian_end(Mat J, Mat target) {
  PetscCall(mat_stencil_changed(target));
  if (dm_is_grid((DM)J->grid) && fills_are_sparse((DM)J->grid) && target != J)
    PetscCall(fills_copy_values(target, J));
  else if (target != J)
    PetscCall(MatCopy(target, J, DIFFERENT_NONZERO_PATTERN));
  return mat_show_assembled(J);
}
