/* Views of distributed matrices by nodes. */
#include "ksp/pc/factor/pattern.h"
#include "ksp/pc/gamg/gamg.h"

PetscErrorCode numbering_create(PetscInt first, int own, int count, PetscInt *others,
                                Numbering *numbering) {
  PetscInt kept = 0;
  for (int k = 0; k < count; k++) {
    const PetscInt index = others[k];
    if (index >= 0 && (index < first || index >= first + own) &&
        (kept == 0 || others[kept - 1] != index))
      others[kept++] = index;
  }
  PetscCall(PetscSortRemoveDupsInt(&kept, others));
  *numbering = (Numbering){.first = first, .own = own, .count = own + (int)kept};
  PetscCall(PetscMalloc1(numbering->count, &numbering->global));
  for (int k = 0; k < numbering->count; k++)
    numbering->global[k] = k < own ? first + k : others[k - own];
  return PETSC_SUCCESS;
}

int numbering_find(const Numbering *numbering, PetscInt global) {
  const int own = numbering->own;
  PetscInt at = global - numbering->first;
  if (at >= 0 && at < own)
    return (int)at;
  (void)PetscFindInt(global, numbering->count - own, numbering->global + own, &at);
  return own + (int)at;
}

/* A view of rows that consist of full blocks. With blocks of one entry, it is A itself. */
static PetscErrorCode view_blocks(const Csr *A, int height, int width, Csr *B) {
  *B = *A;
  if (height * width == 1)
    return PETSC_SUCCESS;
  PetscCall(block_pattern(A, height, width, B));
  B->value = A->value;
  return PETSC_SUCCESS;
}

/* Fills A's blocks up with zeros. Its column j is unknown place[j] % size of node place[j] / size,
   or has place j if that is NULL. */
static PetscErrorCode pad_blocks(const Csr *A, int size, const int *place, int columns, Csr *B) {
  int *slot;
  *B = (Csr){.rows = A->rows / size, .columns = columns};
  PetscCall(PetscCalloc2(B->rows + 1, &B->start, columns, &slot));
  PetscCall(PetscMalloc1(csr_entries(A), &B->column));
  for (int i = 0, next = 0; i < B->rows; i++) {
    for (int k = A->start[i * size]; k < A->start[(i + 1) * size]; k++) {
      const int node = (place ? place[A->column[k]] : A->column[k]) / size;
      if (slot[node] != i + 1)
        B->column[next++] = node;
      slot[node] = i + 1;
    }
    B->start[i + 1] = next;
  }
  PetscCall(PetscCalloc1((size_t)csr_entries(B) * size * size, &B->value));
  for (int row = 0; row < A->rows; row++) {
    const int i = row / size;
    for (int k = B->start[i]; k < B->start[i + 1]; k++)
      slot[B->column[k]] = k;
    for (int k = A->start[row]; k < A->start[row + 1]; k++) {
      const int j = place ? place[A->column[k]] : A->column[k];
      const Block block = block_at(B, i, slot[j / size], size, size);
      block.value[row % size * block.stride + j % size] = A->value[k];
    }
  }
  return PetscFree(slot);
}

PetscErrorCode node_halo_create(MPI_Comm comm, const Layout *layout, int size, int width, int count,
                                const PetscInt *node, Halo *halo) {
  int *owner;
  int *index;
  PetscCall(PetscMalloc2(count, &owner, count, &index));
  for (int k = 0; k < count; k++) {
    owner[k] = layout_owner(layout, node[k] * size);
    index[k] = (int)(node[k] - layout->range[owner[k]] / size);
  }
  PetscCall(halo_create(comm, width, count, owner, index, NULL, halo));
  return PetscFree2(owner, index);
}

PetscErrorCode nodal_create(Mat A, int size, Nodal *nodal) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  *nodal = (Nodal){.A = A, .size = size, .nodes = A->rows.local / size};
  const int columns = csr->off_diagonal.columns;
  int *place;
  PetscCall(PetscMalloc2(columns, &nodal->ghost, columns, &place));
  for (int j = 0; j < columns; j++) {
    const PetscInt node = csr->ghost_column[j] / size;
    if (nodal->ghosts == 0 || nodal->ghost[nodal->ghosts - 1] != node)
      nodal->ghost[nodal->ghosts++] = node;
    place[j] = (nodal->ghosts - 1) * size + (int)(csr->ghost_column[j] % size);
  }
  for (int p = 0; p < 2; p++) {
    const Csr *part = p ? &csr->off_diagonal : &csr->diagonal;
    const int nodes = p ? nodal->ghosts : nodal->nodes;
    nodal->owned[p] = size > 1 && (part->columns != nodes * size || !has_full_blocks(part, size));
    PetscCall(nodal->owned[p] ? pad_blocks(part, size, p ? place : NULL, nodes, &nodal->part[p])
                              : view_blocks(part, size, size, &nodal->part[p]));
  }
  PetscCall(PetscFree(place));
  return node_halo_create(A->object.comm, &A->rows, size, 1, nodal->ghosts, nodal->ghost,
                          &nodal->halo);
}

PetscErrorCode nodal_destroy(Nodal *nodal) {
  for (int p = 0; p < 2 && nodal->size > 1; p++) {
    PetscCall(PetscFree2(nodal->part[p].start, nodal->part[p].column));
    if (nodal->owned[p])
      PetscCall(PetscFree(nodal->part[p].value));
  }
  PetscCall(PetscFree(nodal->ghost));
  PetscCall(halo_destroy(&nodal->halo));
  return mat_release_csr(nodal->A);
}

static PetscErrorCode fetch_ghost_rows(const Nodal *A, Mat P, GlobalCsr *rows) {
  PetscInt *wanted;
  PetscCall(PetscMalloc1(A->ghosts * A->size, &wanted));
  for (int k = 0; k < A->ghosts * A->size; k++)
    wanted[k] = A->ghost[k / A->size] * A->size + k % A->size;
  PetscCall(mat_fetch_rows(P, A->ghosts * A->size, wanted, rows));
  return PetscFree(wanted);
}

/* P's entries in other ranks' columns and, below them, its rows for A's ghosts. */
static PetscErrorCode collect_rest(const Nodal *A, Mat P, Numbering *nodes, Csr *rest) {
  const int width = P->columns.block;
  const SplitCsr *csr;
  GlobalCsr fetched;
  PetscCall(mat_get_csr(P, &csr));
  PetscCall(fetch_ghost_rows(A, P, &fetched));
  const Csr *off = &csr->off_diagonal;
  const int near = csr_entries(off);
  const int entries = near + fetched.start[fetched.rows];
  PetscInt *column;
  PetscInt *node;
  PetscCall(PetscMalloc2(entries, &column, entries, &node));
  for (int k = 0; k < entries; k++) {
    column[k] = k < near ? csr->ghost_column[off->column[k]] : fetched.column[k - near];
    node[k] = column[k] / width;
  }
  PetscCall(
      numbering_create(P->columns.first / width, P->columns.local / width, entries, node, nodes));
  PetscCall(csr_create(off->rows + fetched.rows, nodes->count * width, entries, rest));
  PetscCall(PetscArraycpy(rest->start, off->start, off->rows));
  for (int i = 0; i <= fetched.rows; i++)
    rest->start[off->rows + i] = near + fetched.start[i];
  for (int k = 0; k < entries; k++) {
    rest->column[k] = numbering_find(nodes, column[k] / width) * width + (int)(column[k] % width);
    rest->value[k] = k < near ? off->value[k] : fetched.value[k - near];
  }
  PetscCall(PetscFree2(column, node));
  return global_csr_destroy(&fetched);
}

PetscErrorCode spread_create(const Nodal *A, Mat P, Spread *spread) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(P, &csr));
  *spread = (Spread){.P = P, .width = P->columns.block};
  PetscCall(collect_rest(A, P, &spread->columns, &spread->rest));
  PetscCall(view_blocks(&csr->diagonal, A->size, spread->width, &spread->part[0]));
  return view_blocks(&spread->rest, A->size, spread->width, &spread->part[1]);
}

PetscErrorCode spread_destroy(Spread *spread) {
  const bool views_have_indices = spread->part[1].start != spread->rest.start;
  for (int p = 0; p < 2 && views_have_indices; p++)
    PetscCall(PetscFree2(spread->part[p].start, spread->part[p].column));
  PetscCall(csr_destroy(&spread->rest));
  return PetscFree(spread->columns.global);
}
