/* The stencil kind of matrix: its creation, its coefficient arrays and its method table. */
#include "stencil/private.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const MatKind stencil_kind;

Stencil *mat_stencil(Mat A) {
  return A->kind == &stencil_kind ? A->data : NULL;
}

PetscErrorCode stencil_array_write(Stencil *stencil, int entry, Place on, double **array) {
  StencilValues *values = stencil->values;
  Buffer *buffer = &stencil->coefficients[entry];
  if (buffer->bytes) {
    PetscCall(buffer_prepare(buffer, on, false));
  } else if (values->spares) {
    PetscCall(buffer_prepare(&values->spare[values->spares - 1], on, false));
    *buffer = values->spare[--values->spares];
  } else {
    PetscCall(buffer_create(buffer, on, (size_t)stencil->nodes * sizeof(double)));
  }
  values->stamp.state++;
  values->open[entry] = NULL;
  *array = buffer_write(buffer, on);
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_array_update(Stencil *stencil, int entry, Place on, double **array) {
  const bool is_new = !stencil_has_array(stencil, entry);
  if (!is_new)
    PetscCall(buffer_prepare(&stencil->coefficients[entry], on, true));
  PetscCall(stencil_array_write(stencil, entry, on, array));
  if (is_new)
    memory_zero(on, *array, stencil->coefficients[entry].bytes);
  return PETSC_SUCCESS;
}

void stencil_array_drop(Stencil *stencil, int entry) {
  StencilValues *values = stencil->values;
  if (stencil_has_array(stencil, entry))
    values->spare[values->spares++] = stencil->coefficients[entry];
  stencil->coefficients[entry] = (Buffer){0};
  values->stamp.state++;
  values->open[entry] = NULL;
}

static PetscErrorCode stencil_assemble(Mat A) {
  const Stencil *stencil = A->data;
  stencil->values->stamp.state++;
  return PetscArrayzero(stencil->values->open, stencil_entries(&stencil->shape));
}

PetscErrorCode mat_stencil_changed(Mat A) {
  PetscCall(stencil_assemble(A));
  return mat_changed(A);
}

static PetscErrorCode create_values(Mat A, Stencil *stencil) {
  const int entries = stencil_entries(&stencil->shape);
  PetscCall(PetscNew(&stencil->values));
  StencilValues *values = stencil->values;
  values->references = 1;
  values->stamp = (MatStamp){.id = A->object.id, .state = 1};
  return PetscCalloc3(entries, &values->coefficients, entries, &values->spare, entries,
                      &values->open);
}

static PetscErrorCode release_values(int entries, StencilValues *values) {
  if (!values || --values->references > 0)
    return PETSC_SUCCESS;
  for (int entry = 0; values->coefficients && entry < entries; entry++)
    buffer_destroy(&values->coefficients[entry]);
  for (int s = 0; s < values->spares; s++)
    buffer_destroy(&values->spare[s]);
  for (Place on = ON_HOST; on <= ON_DEVICE; on++) {
    PetscCall(spmv_plan_destroy(&values->spmv[on][false]));
    PetscCall(spmv_plan_destroy(&values->spmv[on][true]));
    buffer_destroy(&values->addresses[on]);
  }
  PetscCall(PetscFree3(values->coefficients, values->spare, values->open));
  return PetscFree(values);
}

int stencil_find_point(const Stencil *stencil, const int offset[3]) {
  int slot = 0;
  for (int axis = 2; axis >= 0; axis--) {
    const int reach = stencil->reach[axis];
    if (abs(offset[axis]) > reach)
      return -1;
    slot = slot * (2 * reach + 1) + offset[axis] + reach;
  }
  return stencil->point_at[slot];
}

/* Fills in what follows from the shape. */
static PetscErrorCode index_points(Stencil *stencil) {
  const StencilShape *shape = &stencil->shape;
  int *reach = stencil->reach;
  for (int axis = 0; axis < 3; axis++) {
    for (int p = 0; p < shape->points; p++)
      reach[axis] = PetscMax(reach[axis], abs(shape->offset[p][axis]));
    stencil->aliased |= shape->periodic[axis] && shape->grid_size[axis] <= 2 * reach[axis];
    if (axis == 0 || reach[axis] > 0 || shape->grid_size[axis] > 1)
      stencil->axes = axis + 1;
  }
  stencil->has_width_one = !stencil->aliased;
  for (int axis = 0; axis < stencil->axes; axis++)
    stencil->has_width_one &= reach[axis] == 1;
  stencil->sets_interior_quickly =
      stencil->has_width_one && stencil->axes > 1 && fast_path("stencil_set_interior", true);
  const int span[3] = {2 * reach[0] + 1, 2 * reach[1] + 1, 2 * reach[2] + 1};
  const int offsets = span[0] * span[1] * span[2];
  PetscCall(PetscMalloc2(shape->points, &stencil->distance, offsets, &stencil->point_at));
  memset(stencil->point_at, -1, (size_t)offsets * sizeof(int));
  for (int p = 0; p < shape->points; p++) {
    stencil->distance[p] = node_at(shape->size, shape->offset[p]);
    stencil->point_at[offsets / 2 + node_at(span, shape->offset[p])] = p;
  }
  stencil->center = stencil->point_at[offsets / 2];
  return PETSC_SUCCESS;
}

/* Gives A a stencil without its off-process couplings. It shares `values`, unless that is NULL. */
static PetscErrorCode stencil_create(const StencilShape *shape, StencilValues *values, Mat A) {
  Stencil *stencil;
  PetscCall(PetscNew(&stencil));
  A->data = stencil;
  stencil->shape = *shape;
  stencil->shape.offset = NULL;
  stencil->nodes = shape->size[0] * shape->size[1] * shape->size[2];
  stencil->values = values;
  if (values)
    values->references++;
  else
    PetscCall(create_values(A, stencil));
  stencil->coefficients = stencil->values->coefficients;
  PetscCall(PetscMalloc1(shape->points, &stencil->shape.offset));
  PetscCall(PetscArraycpy(stencil->shape.offset, shape->offset, shape->points));
  return index_points(stencil);
}

static PetscErrorCode stencil_destroy(Mat A) {
  Stencil *stencil = A->data;
  if (!stencil)
    return PETSC_SUCCESS;
  PetscCall(release_values(stencil_entries(&stencil->shape), stencil->values));
  PetscCall(off_process_release(&stencil->off_process));
  PetscCall(PetscFree2(stencil->distance, stencil->point_at));
  PetscCall(PetscFree(stencil->shape.offset));
  return PetscFree(A->data);
}

static PetscErrorCode create_matrix(MPI_Comm comm, MatType type, const PartitionedGrid *grid,
                                    int points, int (*offset)[3], StencilValues *values, Mat *A) {
  StencilShape shape = {.fields = grid->fields, .points = points, .offset = offset};
  for (int axis = 0; axis < 3; axis++) {
    shape.size[axis] = grid->owned.size[axis];
    shape.start[axis] = grid->owned.start[axis];
    shape.grid_size[axis] = grid->nodes[axis];
    shape.periodic[axis] = grid->periodic[axis];
    shape.mirror[axis] = grid->mirror[axis];
  }
  TEMPORARY(Mat, made);
  PetscCall(mat_create_kind(comm, &stencil_kind, NULL, type, &grid->layout, &grid->layout, &made));
  PetscCall(stencil_create(&shape, values, made));
  PetscCall(off_process_create(made->object.comm, grid, made->data));
  *A = NULL;
  return object_assign(A, made);
}

PetscErrorCode mat_create_stencil(MPI_Comm comm, MatType type, const PartitionedGrid *grid,
                                  bool is_star, const int width[3], Mat *A) {
  Box offsets;
  for (int axis = 0; axis < 3; axis++) {
    offsets.start[axis] = axis < grid->dimension ? -width[axis] : 0;
    offsets.size[axis] = 1 - 2 * (int)offsets.start[axis];
  }
  SCOPED int(*offset)[3] = NULL;
  PetscCall(PetscMalloc1(box_nodes(&offsets), &offset));
  int points = 0;
  for (int n = 0; n < box_nodes(&offsets); n++) {
    PetscInt at[3];
    box_position(&offsets, n, at);
    for (int axis = 0; axis < 3; axis++)
      offset[points][axis] = (int)at[axis];
    points += !is_star || !!at[0] + !!at[1] + !!at[2] <= 1;
  }
  PetscCheck((double)points * grid->fields * grid->fields < INT_MAX / 2, comm,
             PETSC_ERR_ARG_OUTOFRANGE, "A stencil of %d points and %d fields has too many entries",
             points, grid->fields);
  return create_matrix(comm, type, grid, points, offset, NULL, A);
}

/* The block has the same coefficient arrays, on a grid of one rank that ends where the box does. */
static PetscErrorCode stencil_diagonal_block(Mat A, Mat *block) {
  if (*block)
    return mat_changed(*block);
  const Stencil *stencil = A->data;
  const StencilShape *shape = &stencil->shape;
  PetscInt range[3][2] = {{0}};
  SCOPED_BY(layout_destroy) Layout layout = {0};
  PetscCall(layout_create(PETSC_COMM_SELF, A->rows.local, PETSC_DECIDE, shape->fields, &layout));
  PartitionedGrid box = {.dimension = stencil->axes, .fields = shape->fields, .layout = layout};
  for (int axis = 0; axis < 3; axis++) {
    box.nodes[axis] = range[axis][1] = box.owned.size[axis] = shape->size[axis];
    box.periodic[axis] = shape->periodic[axis] && shape->size[axis] == shape->grid_size[axis];
    box.ranks[axis] = 1;
    box.start[axis] = range[axis];
  }
  const MatType type =
      A->place == ON_HOST && A->family == MAT_BAIJ ? MATBAIJ : mat_type_for(A->place);
  return create_matrix(PETSC_COMM_SELF, type, &box, shape->points, shape->offset, stencil->values,
                       block);
}

static PetscErrorCode stencil_duplicate(Mat A, bool copies_values, Mat B) {
  const Stencil *from = A->data;
  PetscCall(stencil_create(&from->shape, NULL, B));
  Stencil *to = B->data;
  to->off_process = off_process_share(from->off_process);
  return copies_values ? stencil_combine_arrays(B->place, to, 0, 1, from) : PETSC_SUCCESS;
}

/* Nothing has to move: the arrays are mirrored buffers, and each side has its own caches. */
static PetscErrorCode stencil_set_place(Mat A, Place place) {
  (void)A;
  (void)place;
  return PETSC_SUCCESS;
}

static double stencil_count_entries(Mat A) {
  const Stencil *stencil = A->data;
  const StencilShape *shape = &stencil->shape;
  double couplings = stencil->off_process->count;
  for (int p = 0; p < shape->points; p++) {
    double nodes = 1;
    for (int axis = 0; axis < 3; axis++)
      nodes *= PetscMax(shape->size[axis] - abs(shape->offset[p][axis]), 0);
    couplings += nodes;
  }
  return stencil->aliased ? -1 : couplings * shape->fields * shape->fields;
}

static const MatKind stencil_kind = {
    .name = "stencil",
    .multiply = stencil_multiply,
    .multiply_transpose = stencil_multiply_transpose,
    .multiply_dense = stencil_multiply_dense,
    .get_diagonal = stencil_get_diagonal,
    .row_norms = stencil_row_norms,
    .export_csr = stencil_export_csr,
    .get_row = stencil_get_row,
    .longest_row = stencil_longest_row,
    .set_place = stencil_set_place,
    .set_row = stencil_set_row,
    .set_stencil_row = stencil_set_stencil_row,
    .assemble = stencil_assemble,
    .zero = stencil_zero,
    .scale = stencil_scale,
    .shift = stencil_shift,
    .set_diagonal = stencil_set_diagonal,
    .diagonal_scale = stencil_diagonal_scale,
    .zero_rows = stencil_zero_rows,
    .point_blocks = stencil_point_blocks,
    .duplicate = stencil_duplicate,
    .combine = stencil_combine,
    .diagonal_block = stencil_diagonal_block,
    .count_entries = stencil_count_entries,
    .destroy = stencil_destroy,
};
