/* The stencil kind of matrix: its life and its planes. */
#include "mat/stencil/inside.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const MatKind stencil_kind;

Stencil *mat_stencil(Mat A) {
  return A->kind == &stencil_kind ? A->data : NULL;
}

PetscErrorCode stencil_plane_write(Stencil *stencil, int term, Place on, double **plane) {
  StencilStore *store = stencil->inside->store;
  Buffer *buffer = &stencil->plane[term];
  if (!buffer->bytes && store->spares)
    *buffer = store->spare[--store->spares];
  else if (!buffer->bytes)
    PetscCall(buffer_create(buffer, on, (size_t)stencil->nodes * sizeof(double)));
  store->version++;
  store->open[term] = NULL;
  *plane = buffer_write(buffer, on);
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_plane_update(Stencil *stencil, int term, Place on, double **plane) {
  const bool is_new = !stencil_plane_read(stencil, term, on);
  PetscCall(stencil_plane_write(stencil, term, on, plane));
  if (is_new)
    memory_zero(on, *plane, stencil->plane[term].bytes);
  return PETSC_SUCCESS;
}

void stencil_plane_drop(Stencil *stencil, int term) {
  StencilStore *store = stencil->inside->store;
  if (stencil->plane[term].bytes)
    store->spare[store->spares++] = stencil->plane[term];
  stencil->plane[term] = (Buffer){0};
  store->version++;
  store->open[term] = NULL;
}

static PetscErrorCode stencil_assemble(Mat A) {
  const Stencil *stencil = A->data;
  StencilStore *store = stencil->inside->store;
  store->version++;
  return PetscArrayzero(store->open, stencil_terms(&stencil->shape));
}

PetscErrorCode mat_stencil_changed(Mat A) {
  PetscCall(stencil_assemble(A));
  return mat_changed(A);
}

static PetscErrorCode store_create(int terms, StencilStore **store) {
  PetscCall(PetscNew(store));
  PetscCall(PetscCalloc1(terms, &(*store)->plane));
  PetscCall(PetscCalloc1(terms, &(*store)->spare));
  return PetscCalloc1(terms, &(*store)->open);
}

static PetscErrorCode store_release(int terms, StencilStore *store) {
  if (--store->references > 0)
    return PETSC_SUCCESS;
  for (int t = 0; t < terms; t++)
    buffer_destroy(&store->plane[t]);
  for (int s = 0; s < store->spares; s++)
    buffer_destroy(&store->spare[s]);
  PetscCall(box_product_destroy(&store->product[false]));
  PetscCall(box_product_destroy(&store->product[true]));
  PetscCall(PetscFree(store->plane));
  PetscCall(PetscFree(store->spare));
  PetscCall(PetscFree(store->open));
  return PetscFree(store);
}

static PetscErrorCode index_points(const StencilShape *shape, StencilInside *inside) {
  int *reach = inside->reach;
  for (int axis = 0; axis < 3; axis++) {
    for (int p = 0; p < shape->points; p++)
      reach[axis] = PetscMax(reach[axis], abs(shape->offset[p][axis]));
    inside->aliased |= shape->periodic[axis] && shape->grid_size[axis] <= 2 * reach[axis];
    if (axis == 0 || reach[axis] > 0 || shape->grid_size[axis] > 1)
      inside->axes = axis + 1;
  }
  inside->has_width_one = !inside->aliased;
  for (int axis = 0; axis < inside->axes; axis++)
    inside->has_width_one &= reach[axis] == 1;
  const int span[3] = {2 * reach[0] + 1, 2 * reach[1] + 1, 2 * reach[2] + 1};
  const int offsets = span[0] * span[1] * span[2];
  PetscCall(PetscMalloc1(shape->points, &inside->distance));
  PetscCall(PetscMalloc1(offsets, &inside->point_at));
  memset(inside->point_at, -1, (size_t)offsets * sizeof(int));
  for (int p = 0; p < shape->points; p++) {
    const int *offset = shape->offset[p];
    inside->distance[p] = (offset[2] * shape->size[1] + offset[1]) * shape->size[0] + offset[0];
    inside->point_at[offsets / 2 + (offset[2] * span[1] + offset[1]) * span[0] + offset[0]] = p;
  }
  inside->centre = inside->point_at[offsets / 2];
  return PETSC_SUCCESS;
}

/* A stencil with no rim yet. It uses the planes of `store`, or new ones if that is NULL. */
static PetscErrorCode stencil_create(const StencilShape *shape, StencilStore *store,
                                     Stencil **made) {
  PetscCall(PetscNew(made));
  Stencil *stencil = *made;
  stencil->shape = *shape;
  stencil->nodes = shape->size[0] * shape->size[1] * shape->size[2];
  PetscCall(PetscMalloc1(shape->points, &stencil->shape.offset));
  PetscCall(PetscArraycpy(stencil->shape.offset, shape->offset, shape->points));
  if (!store)
    PetscCall(store_create(stencil_terms(shape), &store));
  store->references++;
  stencil->plane = store->plane;
  PetscCall(PetscNew(&stencil->inside));
  stencil->inside->store = store;
  return index_points(shape, stencil->inside);
}

/* Collective. Finishes a stencil that has its rim, for the matrix A. */
static PetscErrorCode stencil_connect(Stencil *stencil, Mat A) {
  const int fields = stencil->shape.fields;
  stencil->place = A->place;
  for (int g = 0; g < stencil->ghosts; g++)
    stencil->inside->wraps |= layout_owns(&A->rows, stencil->ghost_node[g] * fields);
  stencil->inside->ghost_values.bytes = (size_t)stencil->ghosts * fields * sizeof(double);
  return layout_create_halo(A->object.comm, &A->rows, fields, stencil->ghosts, stencil->ghost_node,
                            &stencil->halo);
}

static PetscErrorCode create_with_store(MPI_Comm comm, MatType type, const StencilShape *shape,
                                        NodeNumberFn number, const void *context,
                                        StencilStore *store, Mat *A) {
  const int local = shape->fields * shape->size[0] * shape->size[1] * shape->size[2];
  Layout rows;
  Stencil *stencil;
  PetscCall(layout_create(comm, local, PETSC_DECIDE, shape->fields, &rows));
  const PetscErrorCode code = mat_create_kind(comm, &stencil_kind, NULL, type, &rows, &rows, A);
  layout_destroy(&rows);
  PetscCall(code);
  PetscCall(stencil_create(shape, store, &stencil));
  (*A)->data = stencil;
  PetscCall(stencil_find_rim(stencil, number, context));
  return stencil_connect(stencil, *A);
}

PetscErrorCode mat_create_stencil(MPI_Comm comm, MatType type, const StencilShape *shape,
                                  NodeNumberFn number, const void *context, Mat *A) {
  PetscCheck((double)shape->points * shape->fields * shape->fields < INT_MAX / 2, comm,
             PETSC_ERR_ARG_OUTOFRANGE, "A stencil of %d points and %d fields has too many terms",
             shape->points, shape->fields);
  return create_with_store(comm, type, shape, number, context, NULL, A);
}

static PetscErrorCode stencil_destroy(Mat A) {
  Stencil *stencil = A->data;
  if (!stencil)
    return PETSC_SUCCESS;
  StencilInside *inside = stencil->inside;
  PetscCall(store_release(stencil_terms(&stencil->shape), inside->store));
  PetscCall(halo_destroy(&stencil->halo));
  buffer_destroy(&stencil->rim);
  buffer_destroy(&inside->ghost_values);
  buffer_destroy(&inside->rim_by_ghost);
  buffer_destroy(&inside->plane_table);
  PetscCall(PetscFree(inside->distance));
  PetscCall(PetscFree(inside->point_at));
  PetscCall(PetscFree(inside));
  PetscCall(PetscFree(stencil->ghost_node));
  PetscCall(PetscFree(stencil->shape.offset));
  return PetscFree(A->data);
}

static PetscInt number_in_box(const void *context, const PetscInt position[3]) {
  const int *size = context;
  return (position[2] * size[1] + position[1]) * size[0] + position[0];
}

/* The block is the same planes, on a grid that ends where the box does. */
static PetscErrorCode stencil_diagonal_block(Mat A, Mat *block) {
  const Stencil *stencil = A->data;
  if (*block)
    return mat_changed(*block);
  StencilShape shape = stencil->shape;
  for (int axis = 0; axis < 3; axis++) {
    shape.periodic[axis] &= shape.size[axis] == shape.grid_size[axis];
    shape.mirror[axis] = false;
    shape.start[axis] = 0;
    shape.grid_size[axis] = shape.size[axis];
  }
  const MatType type =
      A->place == ON_HOST && A->family == MAT_BAIJ ? MATBAIJ : mat_type_for(A->place);
  return create_with_store(PETSC_COMM_SELF, type, &shape, number_in_box, shape.size,
                           stencil->inside->store, block);
}

static PetscErrorCode stencil_duplicate(Mat A, bool values, Mat B) {
  Stencil *from = A->data;
  Stencil *to;
  PetscCall(stencil_create(&from->shape, NULL, &to));
  B->data = to;
  to->links = from->links;
  to->ghosts = from->ghosts;
  PetscCall(
      buffer_create_from(&to->rim, ON_HOST, from->rim.bytes, buffer_read(&from->rim, ON_HOST)));
  PetscCall(PetscMalloc1(to->ghosts, &to->ghost_node));
  PetscCall(PetscArraycpy(to->ghost_node, from->ghost_node, to->ghosts));
  PetscCall(stencil_connect(to, B));
  return values ? stencil_combine_terms(to, 0, 1, from) : PETSC_SUCCESS;
}

static const MatKind stencil_kind = {
    .name = "stencil",
    .multiply = stencil_multiply,
    .multiply_transpose = stencil_multiply_transpose,
    .get_diagonal = stencil_get_diagonal,
    .export_csr = stencil_export_csr,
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
    .destroy = stencil_destroy,
};
