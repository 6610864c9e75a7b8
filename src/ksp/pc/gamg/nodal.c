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
  while (numbering->below < kept && others[numbering->below] < first)
    numbering->below++;
  PetscCall(PetscMalloc1(numbering->count, &numbering->global));
  for (int k = 0; k < kept; k++)
    numbering->global[k < numbering->below ? k : k + own] = others[k];
  for (int k = 0; k < own; k++)
    numbering->global[numbering->below + k] = first + k;
  return PETSC_SUCCESS;
}

int numbering_find(const Numbering *numbering, PetscInt global) {
  PetscInt at = global - numbering->first;
  if (at >= 0 && at < numbering->own)
    return numbering->below + (int)at;
  (void)PetscFindInt(global, numbering->count, numbering->global, &at);
  return (int)at;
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

/* Appends the values of a node's rows, which consist of full blocks, and returns how many blocks.
 */
static inline int copy_blocks(const int *start, const double *value, int height, int width,
                              double *to) {
  const int blocks = width == 1 ? start[1] - start[0] : (start[1] - start[0]) / width;
  if (height == 1) {
    for (int k = start[0]; k < start[1]; k++)
      *to++ = value[k];
    return blocks;
  }
  for (int k = 0; k < blocks; k++) {
    for (int r = 0; r < height; r++) {
      for (int c = 0; c < width; c++)
        *to++ = value[start[r] + k * width + c];
    }
  }
  return blocks;
}

static PetscErrorCode fetch_ghost_rows(const Nodal *A, Mat P, GlobalCsr *rows) {
  PetscInt *wanted;
  PetscCall(PetscMalloc1(A->ghosts * A->size, &wanted));
  for (int k = 0; k < A->ghosts * A->size; k++)
    wanted[k] = A->ghost[k / A->size] * A->size + k % A->size;
  PetscCall(mat_fetch_rows(P, A->ghosts * A->size, wanted, rows));
  return PetscFree(wanted);
}

PetscErrorCode spread_create(const Nodal *A, Mat P, Spread *spread) {
  const int height = A->size;
  const int width = P->columns.block;
  const size_t area = (size_t)height * width;
  const SplitCsr *csr;
  GlobalCsr fetched;
  PetscCall(mat_get_csr(P, &csr));
  PetscCall(fetch_ghost_rows(A, P, &fetched));
  const Csr *own = &csr->diagonal;
  const Csr *off = &csr->off_diagonal;
  const int fetched_entries = fetched.start[fetched.rows];

  *spread = (Spread){.P = P, .width = width};
  Numbering *columns = &spread->columns;
  PetscInt *others;
  PetscCall(PetscMalloc1(off->columns + fetched_entries, &others));
  for (int k = 0; k < off->columns + fetched_entries; k++)
    others[k] =
        (k < off->columns ? csr->ghost_column[k] : fetched.column[k - off->columns]) / width;
  PetscCall(numbering_create(P->columns.first / width, P->columns.local / width,
                             off->columns + fetched_entries, others, columns));
  PetscCall(PetscFree(others));

  Csr *rows = &spread->rows;
  const size_t values = (size_t)csr_entries(own) + csr_entries(off) + fetched_entries;
  *rows = (Csr){.rows = A->nodes + A->ghosts, .columns = columns->count};
  PetscCall(PetscMalloc3(rows->rows + 1, &rows->start, values / area, &rows->column, values,
                         &rows->value));
  rows->start[0] = 0;
  for (int i = 0, next = 0; i < rows->rows; i++) {
    const bool local = i < A->nodes;
    const int *start = local ? own->start + i * height : fetched.start + (i - A->nodes) * height;
    int blocks = copy_blocks(start, local ? own->value : fetched.value, height, width,
                             rows->value + next * area);
    for (int k = *start; blocks > 0; blocks--, k += width) {
      rows->column[next++] = !local       ? numbering_find(columns, fetched.column[k] / width)
                             : width == 1 ? columns->below + own->column[k]
                                          : columns->below + own->column[k] / width;
    }
    if (local) {
      start = off->start + i * height;
      blocks = copy_blocks(start, off->value, height, width, rows->value + next * area);
      for (int k = *start; blocks > 0; blocks--, k += width)
        rows->column[next++] = numbering_find(columns, csr->ghost_column[off->column[k]] / width);
    }
    rows->start[i + 1] = next;
  }
  return global_csr_destroy(&fetched);
}

PetscErrorCode spread_destroy(Spread *spread) {
  PetscCall(csr_destroy(&spread->rows));
  return PetscFree(spread->columns.global);
}
