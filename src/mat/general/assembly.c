/* Assembly of a general matrix: single entries and whole rows, and the making of the new pattern.
   element.c has the third path, for elements.

   Measured on the 5-point Laplacian of 300^2 nodes, whole rows take a third to a quarter of the
   time of single entries, which alone would be slower than PETSc in a reassembly. */
#include "base/fast_path.h"
#include "mat/general/private.h"

PetscErrorCode general_reserve(Mat A, int block, PetscInt each_row, const PetscInt *per_row) {
  return pool_reserve(&general_of(A)->pool, A->rows.local, A->columns.local, block, each_row,
                      per_row);
}

const int *general_reserved(Mat A) {
  return general_of(A)->pool.reserved;
}

PetscErrorCode general_begin_setting(Mat A) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  general_of(A)->by_rows = general_of(A)->by_elements = PETSC_BOOL3_UNKNOWN;
  return PETSC_SUCCESS;
}

PetscErrorCode general_add_rows(Mat A, SplitCsr *more) {
  const SplitCsr *old = general_view(A);
  SCOPED_BY(split_csr_destroy) SplitCsr sum = {0};
  if (csr_entries(&more->diagonal)) {
    PetscCall(csr_add(&old->diagonal, 1, &more->diagonal, &sum.diagonal));
    PetscCall(general_replace_block(A, DIAGONAL, &sum));
  }
  if (csr_entries(&more->off_diagonal)) {
    const bool is_first = !csr_entries(&old->off_diagonal);
    if (!is_first)
      PetscCall(split_add_off_diagonals(old, more, &sum));
    PetscCall(general_replace_block(A, OFF_DIAGONAL, is_first ? more : &sum));
  }
  return split_csr_destroy(more);
}

static PetscErrorCode merge_new_entries(Mat A) {
  General *general = A->data;
  SCOPED_BY(split_csr_destroy) SplitCsr rows = {0};
  if (general->pool.row) {
    const int tile = general->tile;
    PetscCall(pool_close(&general->pool, A->columns.local, &rows.diagonal));
    PetscCall(general_replace_block(A, DIAGONAL, &rows));
    general->tile = tile > 1 ? tile : 0;
  }
  if (!general->fresh.count)
    return PETSC_SUCCESS;
  PetscCall(split_from_entries(&A->rows, &A->columns, &general->fresh, general->adding, &rows));
  if (general->drop_zeros)
    PetscCall(split_drop_zeros(&rows, A->rows.first - A->columns.first, A->rows.local, NULL));
  general->drop_zeros = false;
  return general_add_rows(A, &rows);
}

PetscErrorCode general_merge_new_entries(Mat A) {
  return mat_irreversible(A, merge_new_entries(A));
}

PetscErrorCode general_prepare(Mat A, bool add) {
  General *general = A->data;
  if (add != general->adding && general->fresh.count)
    PetscCall(general_merge_new_entries(A));
  general->adding = add;
  if (!general->pool.row && A->assemblies == 0 && csr_entries(&general->rows.diagonal) == 0)
    PetscCall(pool_open(&general->pool, A->rows.local));
  return PETSC_SUCCESS;
}

/* An entry of O, or one that needs more room. */
static __attribute__((noinline)) PetscErrorCode
set_other_entry(Mat A, int row, PetscInt column, double value, bool add, bool *missing) {
  General *general = A->data;
  RowPool *pool = &general->pool;
  PetscCall(general_prepare(A, add));
  if (layout_owns(&A->columns, column)) {
    if (!missing && pool->row && pool->row[row].length == pool->row[row].capacity)
      PetscCall(pool_widen(pool, row, pool->row[row].length + 1));
    if (general_set_quickly(A, row, (int)(column - A->columns.first), value, add, !missing))
      return PETSC_SUCCESS;
  } else {
    double *stored = split_find(&general->rows, &A->columns, row, column);
    if (stored) {
      *stored = add ? *stored + value : value;
      return PETSC_SUCCESS;
    }
  }
  if (missing) {
    *missing = true;
    /* An entry of the same assembly may be waiting in the list, for this zero to replace. */
    if (add || !general->fresh.count || !mat_ignores_entry(A, A->rows.first + row, column, value))
      return PETSC_SUCCESS;
    general->drop_zeros = true;
  }
  return entries_append(&general->fresh, A->rows.first + row, column, value);
}

PetscErrorCode general_set_entry(Mat A, int row, PetscInt column, double value, bool add,
                                 bool *missing) {
  if (layout_owns(&A->columns, column) &&
      general_set_quickly(A, row, (int)(column - A->columns.first), value, add, !missing))
    return PETSC_SUCCESS;
  return set_other_entry(A, row, column, value, add, missing);
}

static PetscErrorCode fill_empty_row(Mat A, int row, int count, const PetscInt *column,
                                     const double *value, bool add, bool *done) {
  RowPool *pool = &general_of(A)->pool;
  const PetscInt first = A->columns.first;
  const size_t owned = A->columns.local;
  if (count > pool->row[row].capacity && pool->row[row].capacity == 0)
    PetscCall(pool_widen(pool, row, count));
  if (count > pool->row[row].capacity)
    return PETSC_SUCCESS;
  const OwnRow own = general_row(A, row);
  bool ascending = true;
  for (int k = 0, last = -1; k < count; last = own.column[k++]) {
    if ((size_t)column[k] - first >= owned)
      return PETSC_SUCCESS;
    own.column[k] = (int)(column[k] - first);
    own.value[k] = value[k];
    ascending &= last < own.column[k];
  }
  if (!ascending)
    PetscCall(tidy_row(&count, own.column, own.value, add));
  pool->row[row].length = count;
  general_of(A)->tile = 1;
  *done = true;
  return PETSC_SUCCESS;
}

PetscErrorCode general_set_whole_row(Mat A, int row, int count, const PetscInt *column,
                                     const double *value, bool add, bool *done) {
  General *general = A->data;
  if (PetscUnlikely(general->by_rows == PETSC_BOOL3_UNKNOWN))
    general->by_rows = fast_path("assembly_row", true) ? PETSC_BOOL3_TRUE : PETSC_BOOL3_FALSE;
  if (general->by_rows == PETSC_BOOL3_FALSE || count >= LONG_ROW)
    return PETSC_SUCCESS;
  const PetscInt first = A->columns.first;
  const OwnRow own = general_row(A, row);
  if (own.length == count) {
    PetscInt differences = 0;
    for (int k = 0; k < count; k++)
      differences |= (own.column[k] + first) ^ column[k];
    for (int k = 0; k < count && !differences; k++)
      own.value[k] = add ? own.value[k] + value[k] : value[k];
    *done = !differences;
  } else if (own.length == 0 && general_of(A)->pool.row && !A->option[MAT_IGNORE_ZERO_ENTRIES]) {
    PetscCall(fill_empty_row(A, row, count, column, value, add, done));
  }
  return PETSC_SUCCESS;
}

bool blocks_are_whole(const Csr *part, const PetscInt *ghost, int row, int height, int width) {
  const int *column = part->column + part->start[row];
  const int length = csr_row_length(part, row);
  bool whole = length % width == 0;
  for (int k = 0; whole && k < length; k += width) {
    const PetscInt first = ghost ? ghost[column[k]] : column[k];
    const PetscInt last = ghost ? ghost[column[k + width - 1]] : column[k + width - 1];
    whole = first % width == 0 && last == first + width - 1;
  }
  return whole && rows_are_alike(part, row, height);
}

/* Adds zeros to the pattern wherever a block is incomplete. */
static PetscErrorCode complete_blocks(Mat A) {
  const int height = A->rows.block;
  const int width = A->columns.block;
  const bool tiled = general_of(A)->tile == height && height == width;
  const SplitCsr *csr = general_view(A);
  SCOPED_BY(entries_destroy) MatEntries zeros = {0};
  for (int which = tiled; which < 2; which++) {
    const Csr *part = split_part(csr, which);
    const PetscInt *ghost = which ? csr->ghost_column : NULL;
    for (int row = 0; row < part->rows && csr_entries(part); row += height) {
      if (blocks_are_whole(part, ghost, row, height, width))
        continue;
      PetscInt last = -1;
      for (int k = part->start[row]; k < part->start[row + height]; k++) {
        const PetscInt column = split_column(csr, &A->columns, which, k);
        const PetscInt first = column - column % width;
        for (int entry = 0; first != last && entry < height * width; entry++)
          PetscCall(entries_append(&zeros, A->rows.first + row + entry / width,
                                   first + entry % width, 0));
        last = first;
      }
    }
  }
  if (zeros.count) {
    SCOPED_BY(split_csr_destroy) SplitCsr more = {0};
    PetscCall(split_from_entries(&A->rows, &A->columns, &zeros, true, &more));
    PetscCall(general_add_rows(A, &more));
  }
  general_of(A)->tile = height == width && height <= LARGEST_TILE ? height : 1;
  general_of(A)->completed_blocks = height * width;
  return PETSC_SUCCESS;
}

PetscErrorCode general_assemble(Mat A) {
  General *general = A->data;
  general_take_in(A);
  PetscCall(general_merge_new_entries(A));
  const int block = A->rows.block * A->columns.block;
  if ((A->family == MAT_BAIJ || A->family == MAT_SBAIJ) && block > 1 &&
      general->completed_blocks != block)
    PetscCall(complete_blocks(A));
  bool is_new = general->new_pattern || A->part_has_grown;
  PetscCall(comm_any(A->object.comm, &is_new));
  general->new_pattern = false;
  return is_new ? mat_new_pattern(A) : PETSC_SUCCESS;
}
