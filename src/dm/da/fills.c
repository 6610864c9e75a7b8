/* DMDASetBlockFills. A grid matrix has every coupling of two fields, which is wasteful for many
   species that each meet only a few others. Those get a general matrix, with just their pattern. */
#include "dm/da/grid_matrix.h"
#include "mat/split.h"
#include <string.h>

/* With a larger share of the couplings, a grid matrix is kept for its speed. It is a choice. */
static const double most_kept = 0.25;

static size_t square_size(DM da) {
  return (size_t)da->grid->fill_fields * da->grid->fill_fields;
}

PetscErrorCode DMDASetBlockFills(DM da, const PetscInt *same_node, const PetscInt *other_nodes) {
  CHECK_DMDA(da);
  da->grid->fill_fields = da->grid->fields;
  const size_t size = square_size(da);
  PetscCall(PetscFree(da->grid->fills));
  PetscCall(PetscMalloc1(2 * size, &da->grid->fills));
  for (size_t k = 0; k < size; k++) {
    da->grid->fills[k] = !same_node || same_node[k] || k % (da->grid->fields + 1) == 0;
    da->grid->fills[size + k] = !other_nodes || other_nodes[k];
  }
  return PETSC_SUCCESS;
}

PetscErrorCode fills_inherit(DM from, DM to) {
  to->grid->fill_fields = from->grid->fill_fields;
  PetscCall(PetscMalloc1(2 * square_size(from), &to->grid->fills));
  return PetscArraycpy(to->grid->fills, from->grid->fills, 2 * square_size(from));
}

/* The positions that a node's stencil may reach, from the node. */
static Box reach(DM da) {
  Box box = {.size = {1, 1, 1}};
  for (int axis = 0; axis < da->dimension; axis++) {
    box.start[axis] = -da->grid->width;
    box.size[axis] = 2 * da->grid->width + 1;
  }
  return box;
}

bool fills_are_sparse(DM da) {
  if (da->grid->fill_fields != da->grid->fields || !strcasestr(da->mat_type, MATAIJ) ||
      strcasestr(da->mat_type, MATBAIJ) ||
      (da->asked_mat_type && strcasestr(da->asked_mat_type, MATSBAIJ)))
    return false;
  const Box box = reach(da);
  const size_t size = square_size(da);
  const int neighbours = da->grid->stencil == DMDA_STENCIL_STAR
                             ? 2 * da->grid->width * da->dimension
                             : box_nodes(&box) - 1;
  double kept = 0;
  for (size_t k = 0; k < size; k++)
    kept += da->grid->fills[k] + neighbours * da->grid->fills[size + k];
  return kept < most_kept * (double)size * (1 + neighbours);
}

/* Lists the nodes that the stencil of owned node n reaches, after that node itself. */
static int list_stencil(DM da, const Box *box, int n, PetscInt *node) {
  PetscInt centre[3], offset[3], at[3];
  int count = 0;
  box_position(&da->grid->owned, n, centre);
  node[count++] = dmda_node_number(da, centre);
  for (int k = 0; k < box_nodes(box); k++) {
    int moved = 0;
    bool exists = true;
    box_position(box, k, offset);
    for (int axis = 0; axis < 3; axis++) {
      moved += offset[axis] != 0;
      at[axis] = dmda_axis_image(da, axis, centre[axis] + offset[axis]);
      exists &= at[axis] >= 0;
    }
    if (exists && (moved == 1 || (moved > 1 && da->grid->stencil == DMDA_STENCIL_BOX)))
      node[count++] = dmda_node_number(da, at);
  }
  return count;
}

PetscErrorCode fills_set_pattern(DM da, Mat A) {
  const int fields = da->grid->fields;
  const Box box = reach(da);
  SCRATCH(PetscInt, node, box_nodes(&box));
  SCRATCH(PetscInt, column, (size_t)box_nodes(&box) * fields);
  SCRATCH_ZEROS(double, zeros, (size_t)box_nodes(&box) * fields);
  for (int n = 0; n < box_nodes(&da->grid->owned); n++) {
    const int nodes = list_stencil(da, &box, n, node);
    for (int field = 0; field < fields; field++) {
      const PetscInt row = node[0] * fields + field;
      PetscInt count = 0;
      for (int k = 0; k < nodes; k++) {
        const bool *couples = da->grid->fills + (k ? square_size(da) : 0) + (size_t)field * fields;
        for (int other = 0; other < fields; other++) {
          column[count] = node[k] * fields + other;
          count += couples[other];
        }
      }
      PetscCall(MatSetValues(A, 1, &row, count, column, zeros, INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode fills_copy_values(Mat from, Mat J) {
  const SplitCsr *csr;
  PetscCall(mat_begin_values(J, &csr));
  if (!csr)
    return MatCopy(from, J, DIFFERENT_NONZERO_PATTERN);
  const int longest = from->kind->longest_row(from);
  SCRATCH(PetscInt, column, longest);
  SCRATCH(double, value, longest);
  for (int i = 0; i < J->rows.local; i++) {
    int count;
    PetscCall(from->kind->get_row(from, i, &count, column, value));
    for (int which = 0; which < 2; which++) {
      const Csr *part = split_part(csr, which);
      for (int k = part->start[i], at = 0; k < part->start[i + 1]; k++) {
        const PetscInt wanted = split_column(csr, &J->columns, which, k);
        while (at < count && column[at] < wanted)
          at++;
        part->value[k] = at < count && column[at] == wanted ? value[at] : 0;
      }
    }
  }
  return mat_end_values(J);
}
