/* Views of distributed matrices by nodes. */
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

/* Groups A's entries into full blocks. Its column j is unknown place[j] % size of node
   place[j] / size. */
static PetscErrorCode group_entries(const Csr *A, int size, const int *place, int columns, Csr *B) {
  const size_t area = (size_t)size * size;
  int *slot;
  *B = (Csr){.rows = A->rows / size, .columns = columns};
  PetscCall(PetscCalloc2(B->rows + 1, &B->start, columns, &slot));
  PetscCall(PetscMalloc1(csr_entries(A), &B->column));
  int *node;
  int *field;
  PetscCall(PetscMalloc2(A->columns, &node, A->columns, &field));
  for (int j = 0; j < A->columns; j++) {
    node[j] = (place ? place[j] : j) / size;
    field[j] = (place ? place[j] : j) % size;
  }
  for (int i = 0, next = 0; i < B->rows; i++) {
    for (int k = A->start[i * size]; k < A->start[(i + 1) * size]; k++) {
      const int j = node[A->column[k]];
      B->column[next] = j;
      next += slot[j] != i + 1;
      slot[j] = i + 1;
    }
    B->start[i + 1] = next;
  }
  PetscCall(PetscMalloc1(csr_entries(B) * area, &B->value));
  for (int i = 0; i < B->rows; i++) {
    for (int k = B->start[i]; k < B->start[i + 1]; k++)
      slot[B->column[k]] = k;
    PetscCall(
        PetscArrayzero(B->value + B->start[i] * area, (B->start[i + 1] - B->start[i]) * area));
    for (int r = 0; r < size; r++) {
      double *row = B->value + (size_t)r * size;
      for (int k = A->start[i * size + r]; k < A->start[i * size + r + 1]; k++)
        row[slot[node[A->column[k]]] * area + field[A->column[k]]] = A->value[k];
    }
  }
  return PetscFree3(slot, node, field);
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
  if (size == 1) {
    nodal->part[0] = csr->diagonal;
    nodal->part[1] = csr->off_diagonal;
  } else {
    PetscCall(group_entries(&csr->diagonal, size, NULL, nodal->nodes, &nodal->part[0]));
    PetscCall(group_entries(&csr->off_diagonal, size, place, nodal->ghosts, &nodal->part[1]));
  }
  PetscCall(PetscFree(place));
  return node_halo_create(A->object.comm, &A->rows, size, 1, nodal->ghosts, nodal->ghost,
                          &nodal->halo);
}

PetscErrorCode nodal_destroy(Nodal *nodal) {
  for (int p = 0; p < 2 && nodal->size > 1; p++)
    PetscCall(csr_destroy(&nodal->part[p]));
  PetscCall(PetscFree(nodal->ghost));
  PetscCall(halo_destroy(&nodal->halo));
  return mat_release_csr(nodal->A);
}

/* Regroups rows of points that consist of full blocks. */
static PetscErrorCode regroup(const Csr *A, int height, int width, Csr *B) {
  const int entries = csr_entries(A);
  *B = (Csr){.rows = A->rows / height, .columns = A->columns / width};
  PetscCall(PetscMalloc3(B->rows + 1, &B->start, entries / (height * width), &B->column, entries,
                         &B->value));
  B->start[0] = 0;
  double *to = B->value;
  for (int i = 0, next = 0; i < B->rows; i++) {
    const int *start = A->start + (size_t)i * height;
    for (int k = 0; k < start[1] - start[0]; k += width) {
      B->column[next++] = A->column[*start + k] / width;
      for (int r = 0; r < height; r++) {
        for (int c = 0; c < width; c++)
          *to++ = A->value[start[r] + k + c];
      }
    }
    B->start[i + 1] = next;
  }
  return PETSC_SUCCESS;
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
  Csr rest;
  PetscCall(mat_get_csr(P, &csr));
  *spread =
      (Spread){.P = P, .width = P->columns.block, .borrowed = A->size * P->columns.block == 1};
  PetscCall(collect_rest(A, P, &spread->columns, &rest));
  if (spread->borrowed) {
    spread->part[0] = csr->diagonal;
    spread->part[1] = rest;
    return PETSC_SUCCESS;
  }
  PetscCall(regroup(&csr->diagonal, A->size, spread->width, &spread->part[0]));
  PetscCall(regroup(&rest, A->size, spread->width, &spread->part[1]));
  return csr_destroy(&rest);
}

PetscErrorCode spread_destroy(Spread *spread) {
  if (!spread->borrowed)
    PetscCall(csr_destroy(&spread->part[0]));
  PetscCall(csr_destroy(&spread->part[1]));
  return PetscFree(spread->columns.global);
}
