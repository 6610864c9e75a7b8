/* Zeroing rows and columns, as for Dirichlet boundary conditions. */
#include "base/sort.h"
#include "mat/private.h"

/* Lists, in ascending order, this rank's rows among those that all name. Negative ones are skipped.
 */
static PetscErrorCode find_own_rows(Mat A, PetscInt count, const PetscInt *rows, int *own_count,
                                    int **own) {
  PetscCall(mat_check_indices(A, ROWS, count, rows));
  SCOPED_BY(entries_destroy) MatEntries named = {0};
  for (PetscInt k = 0; k < count; k++) {
    if (rows[k] >= 0)
      PetscCall(entries_append(&named, rows[k], 0, 0));
  }
  PetscCall(entries_route(A->object.comm, &A->rows, &named));
  PetscCall(PetscMalloc1(named.count, own));
  int *row = *own;
  for (size_t k = 0; k < named.count; k++)
    row[k] = (int)(named.entry[k].row - A->rows.first);
  sort_ints(named.count, row);
  *own_count = 0;
  for (size_t k = 0; k < named.count; k++) {
    if (k == 0 || row[k] != row[k - 1])
      row[(*own_count)++] = row[k];
  }
  return PETSC_SUCCESS;
}

/* Zeroes the columns of these rows, and moves what they contribute to b. */
static PetscErrorCode zero_columns(Mat A, int count, const int *row, bool has_x, const double *x,
                                   double *b) {
  SCRATCH_ZEROS(bool, marked, A->rows.local);
  SCOPED bool *ghost_marked = NULL;
  SCOPED double *ghost_x = NULL;
  for (int r = 0; r < count; r++)
    marked[row[r]] = true;
  PetscCall(mat_column_values(A, marked, sizeof *marked, &ghost_marked));
  if (has_x)
    PetscCall(mat_column_values(A, x, sizeof *x, &ghost_x));
  const SplitCsr *csr;
  const bool is_copy = !A->kind->view_csr;
  PetscCall(mat_get_csr(A, &csr));
  for (int which = 0; which < 2; which++) {
    const Csr part = *split_part(csr, which);
    const bool *fixed = which ? ghost_marked : marked;
    const double *known = which ? ghost_x : x;
    for (int k = 0, i = 0, entries = csr_entries(&part); k < entries; k++) {
      if (!fixed[part.column[k]])
        continue;
      while (part.start[i + 1] <= k)
        i++;
      if (has_x && !marked[i])
        b[i] -= part.value[k] * known[part.column[k]];
      part.value[k] = 0;
      if (is_copy)
        PetscCall(mat_set_entry(A, i, split_column(csr, &A->columns, which, k), 0, false));
    }
  }
  PetscCall(mat_release_csr(A));
  return is_copy ? mat_finish(A, false) : PETSC_SUCCESS;
}

/* As in PETSc, the zeroed entries of an aij matrix leave its pattern, unless an option keeps them.
 */
static bool drops_zeros(Mat A) {
  return A->family == MAT_AIJ && !A->whole && !A->option[MAT_KEEP_NONZERO_PATTERN] &&
         !A->option[MAT_NEW_NONZERO_LOCATION_ERR] && A->option[MAT_NEW_NONZERO_LOCATIONS] &&
         !A->grid;
}

/* For a kind that stores a SplitCsr. */
static PetscErrorCode zero_stored_rows(Mat A, const ZeroedRows *zeroed) {
  const int count = zeroed->count, *row = zeroed->row;
  const double diagonal = zeroed->diagonal;
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  bool has_zeros = false;
  for (int r = 0; r < count; r++) {
    for (int which = 0; which < 2; which++) {
      const Csr *part = split_part(csr, which);
      PetscCall(PetscArrayzero(part->value + part->start[row[r]], csr_row_length(part, row[r])));
    }
    const int length = split_row_length(csr, row[r]);
    has_zeros |= length > 1 ||
                 (length == 1 &&
                  (diagonal == 0 || !split_find(csr, &A->columns, row[r], A->rows.first + row[r])));
    if (diagonal != 0 && A->rows.first + row[r] < A->columns.global)
      PetscCall(mat_set_entry(A, row[r], A->rows.first + row[r], diagonal, false));
  }
  if (has_zeros && zeroed->drops_zeros)
    PetscCall(A->kind->remove_zeros(A, count, row));
  return mat_finish(A, false);
}

static PetscErrorCode zero_on_host(Mat A, const ZeroedRows *zeroed) {
  const int count = zeroed->count, *row = zeroed->row;
  PetscCall(mat_make_settable(A));
  const double *x = zeroed->x ? vec_read(zeroed->x, ON_HOST) : NULL;
  double *b = zeroed->x ? vec_update(zeroed->b, ON_HOST) : NULL;
  if (zeroed->columns)
    PetscCall(zero_columns(A, count, row, zeroed->x, x, b));
  PetscCall(A->kind->zero_rows ? A->kind->zero_rows(A, count, row, zeroed->diagonal)
                               : zero_stored_rows(A, zeroed));
  return launch(ON_HOST, &fix_right_side, zeroed->x ? count : 0,
                &(FixRowsArgs){row, b, x, zeroed->diagonal});
}

static PetscErrorCode zero_rows(Mat A, bool columns, PetscInt count, const PetscInt *rows,
                                double diagonal, Vec x, Vec b) {
  CHECK_MAT(A);
  PetscCheck(count == 0 || (count > 0 && rows), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Argument rows must hold the %" PetscInt_FMT " rows", count);
  if (columns || (x && b))
    PetscCall(mat_check_square(A, columns ? "MatZeroRowsColumns" : "MatZeroRows with x and b"));
  PetscCheck(columns || A->family != MAT_SBAIJ, A->object.comm, PETSC_ERR_SUP,
             "An sbaij matrix stays symmetric: use MatZeroRowsColumns");
  if (x && b) {
    CHECK_VEC(x);
    CHECK_VEC_WRITABLE(b);
    CHECK_FITS_SIDE(x, A, COLUMNS);
    CHECK_FITS_SIDE(b, A, ROWS);
  }
  LOG_EVENT("MatZeroRows");
  SCOPED int *row = NULL;
  ZeroedRows zeroed = {.columns = columns,
                       .drops_zeros = !columns && drops_zeros(A),
                       .diagonal = diagonal,
                       .x = b ? x : NULL,
                       .b = b};
  PetscCall(find_own_rows(A, count, rows, &zeroed.count, &row));
  zeroed.row = row;
  const bool symmetric = columns && A->symmetric == PETSC_BOOL3_TRUE;
  const bool spd = columns && A->spd == PETSC_BOOL3_TRUE && diagonal > 0;
  Place on = ON_HOST;
  if (diagonal == 0 || layout_equal(&A->rows, &A->columns))
    PetscCall(mat_agree_on_side(A, &on));
  PetscCall(on == ON_DEVICE ? general_zero_rows_on_device(A, &zeroed) : zero_on_host(A, &zeroed));
  PetscCall(mat_changed(A));
  A->symmetric = symmetric ? PETSC_BOOL3_TRUE : PETSC_BOOL3_UNKNOWN;
  A->spd = spd ? PETSC_BOOL3_TRUE : PETSC_BOOL3_UNKNOWN;
  if (x && b)
    PetscCall(vec_refresh_held_arrays(b));
  return PETSC_SUCCESS;
}

/* The same for rows given by local indices or, if there are none, by grid points. */
static PetscErrorCode zero_translated(Mat A, bool columns, PetscInt count, const PetscInt *local,
                                      const MatStencil *points, double diagonal, Vec x, Vec b) {
  CHECK_MAT(A);
  PetscCall(mat_number(A));
  SCRATCH(PetscInt, rows, PetscMax(count, 0));
  if (local)
    PetscCall(ISLocalToGlobalMappingApply(A->mapping[ROWS], count, local, rows));
  for (PetscInt k = 0; points && k < count; k++)
    PetscCall(mat_grid_index(A, &points[k], false, &rows[k]));
  return zero_rows(A, columns, count, local || points ? rows : NULL, diagonal, x, b);
}

static PetscErrorCode zero_set(Mat A, bool columns, IS rows, double diagonal, Vec x, Vec b) {
  CHECK_IS(rows);
  const PetscInt *index;
  PetscCall(ISGetIndices(rows, &index));
  PetscCall(zero_rows(A, columns, rows->layout.local, index, diagonal, x, b));
  return ISRestoreIndices(rows, &index);
}

PetscErrorCode MatZeroRows(Mat A, PetscInt count, const PetscInt rows[], PetscScalar diagonal,
                           Vec x, Vec b) {
  return zero_rows(A, false, count, rows, diagonal, x, b);
}

PetscErrorCode MatZeroRowsLocal(Mat A, PetscInt count, const PetscInt rows[], PetscScalar diagonal,
                                Vec x, Vec b) {
  return zero_translated(A, false, count, rows, NULL, diagonal, x, b);
}

PetscErrorCode MatZeroRowsIS(Mat A, IS rows, PetscScalar diagonal, Vec x, Vec b) {
  return zero_set(A, false, rows, diagonal, x, b);
}

PetscErrorCode MatZeroRowsStencil(Mat A, PetscInt count, const MatStencil rows[],
                                  PetscScalar diagonal, Vec x, Vec b) {
  return zero_translated(A, false, count, NULL, rows, diagonal, x, b);
}

PetscErrorCode MatZeroRowsColumns(Mat A, PetscInt count, const PetscInt rows[],
                                  PetscScalar diagonal, Vec x, Vec b) {
  return zero_rows(A, true, count, rows, diagonal, x, b);
}

PetscErrorCode MatZeroRowsColumnsLocal(Mat A, PetscInt count, const PetscInt rows[],
                                       PetscScalar diagonal, Vec x, Vec b) {
  return zero_translated(A, true, count, rows, NULL, diagonal, x, b);
}

PetscErrorCode MatZeroRowsColumnsIS(Mat A, IS rows, PetscScalar diagonal, Vec x, Vec b) {
  return zero_set(A, true, rows, diagonal, x, b);
}

PetscErrorCode MatZeroRowsColumnsStencil(Mat A, PetscInt count, const MatStencil rows[],
                                         PetscScalar diagonal, Vec x, Vec b) {
  return zero_translated(A, true, count, NULL, rows, diagonal, x, b);
}
