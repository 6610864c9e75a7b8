/* Zeroing rows and columns, as for boundary conditions. */
#include "mat/general/general.h"

/* Marks this rank's rows among those that all ranks name. Negative ones are skipped. */
static PetscErrorCode mark_rows(Mat A, PetscInt count, const PetscInt *rows, bool **marked) {
  for (PetscInt k = 0; k < count; k++)
    PetscCheck(rows[k] < A->rows.global, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Row %" PetscInt_FMT " is out of range: the matrix has %" PetscInt_FMT, rows[k],
               A->rows.global);
  MatEntries named = {0};
  for (PetscInt k = 0; k < count; k++) {
    if (rows[k] >= 0)
      PetscCall(entries_append(&named, rows[k], 0, 0));
  }
  PetscCall(entries_route(A->object.comm, &A->rows, &named));
  PetscCall(PetscCalloc1(A->rows.local, marked));
  for (size_t k = 0; k < named.count; k++)
    (*marked)[named.entry[k].row - A->rows.first] = true;
  return entries_destroy(&named);
}

/* Zeroes the marked columns, moves what they contribute to b, and marks the rows that change. */
static PetscErrorCode zero_columns(Mat A, const SplitCsr *csr, const bool *marked, const double *x,
                                   double *b, bool *changed) {
  bool *ghost_marked;
  double *ghost_x = NULL;
  PetscCall(mat_column_values(A, marked, sizeof *marked, &ghost_marked));
  if (x)
    PetscCall(mat_column_values(A, x, sizeof *x, &ghost_x));
  for (int which = 0; which < 2; which++) {
    const Csr part = *split_part(csr, which);
    const bool *fixed = which ? ghost_marked : marked;
    const double *known = which ? ghost_x : x;
    for (int i = 0; i < part.rows && csr_entries(&part); i++) {
      for (int k = part.start[i]; k < part.start[i + 1]; k++) {
        if (!fixed[part.column[k]])
          continue;
        if (x && !marked[i])
          b[i] -= part.value[k] * known[part.column[k]];
        part.value[k] = 0;
        changed[i] = true;
      }
    }
  }
  return PetscFree2(ghost_marked, ghost_x);
}

/* As in PETSc, zeroed rows of a plain sparse matrix leave its pattern, unless it is to be kept. */
static PetscErrorCode drop_rows(Mat A, const bool *marked, bool keep_diagonal) {
  bool any = false;
  for (int i = 0; i < A->rows.local; i++)
    any |= marked[i] && split_row_length(&A->csr, i) > keep_diagonal;
  if (!any || A->option[MAT_KEEP_NONZERO_PATTERN] || A->option[MAT_NEW_NONZERO_LOCATION_ERR] ||
      !A->option[MAT_NEW_NONZERO_LOCATIONS] || A->grid || A->coordinates)
    return PETSC_SUCCESS;
  PetscCall(general_unshare(A, true));
  csr_drop_zeros(&A->csr.diagonal,
                 keep_diagonal ? A->rows.first - A->columns.first : A->columns.local, marked);
  csr_drop_zeros(&A->csr.off_diagonal, A->csr.off_diagonal.columns, marked);
  return split_trim_ghosts(&A->csr);
}

static PetscErrorCode zero_marked(Mat A, bool columns, const bool *marked, double diagonal,
                                  const double *x, double *b) {
  const SplitCsr *csr;
  bool *changed;
  PetscCall(mat_edit_begin(A, &csr));
  PetscCall(PetscMalloc1(A->rows.local, &changed));
  PetscCall(PetscArraycpy(changed, marked, A->rows.local));
  if (columns)
    PetscCall(zero_columns(A, csr, marked, x, b, changed));
  for (int i = 0; i < A->rows.local; i++) {
    for (int which = 0; which < 2 && marked[i]; which++) {
      const Csr *part = split_part(csr, which);
      PetscCall(PetscArrayzero(part->value + part->start[i], part->start[i + 1] - part->start[i]));
    }
  }
  if (!columns && A->kind == &general_kind && A->family == MAT_AIJ)
    PetscCall(drop_rows(A, marked, diagonal != 0));
  PetscCall(mat_edit_end(A, changed));
  PetscCall(PetscFree(changed));
  return diagonal != 0 ? mat_set_diagonal(A, &diagonal, 0, marked, false) : PETSC_SUCCESS;
}

static PetscErrorCode zero_by_kind(Mat A, const bool *marked, double diagonal) {
  int *row;
  int count = 0;
  PetscCall(PetscMalloc1(A->rows.local, &row));
  for (int i = 0; i < A->rows.local; i++) {
    row[count] = i;
    count += marked[i];
  }
  PetscCall(A->kind->zero_rows(A, count, row, diagonal));
  PetscCall(PetscFree(row));
  return mat_changed(A);
}

static PetscErrorCode zero_rows(Mat A, bool columns, PetscInt count, const PetscInt *rows,
                                double diagonal, Vec x, Vec b) {
  CHECK_MAT(A);
  if (count > 0)
    CHECK_POINTER(rows);
  if (columns || (x && b))
    PetscCall(mat_check_square(A, columns ? "MatZeroRowsColumns" : "MatZeroRows with x and b"));
  PetscCheck(columns || A->family != MAT_SBAIJ, A->object.comm, PETSC_ERR_SUP,
             "An sbaij matrix stays symmetric: use MatZeroRowsColumns");
  if (x && b) {
    CHECK_VEC(x);
    CHECK_VEC_WRITABLE(b);
    CHECK_VEC_FITS(x, A, &A->columns, "the columns of the matrix");
    CHECK_VEC_FITS(b, A, &A->rows, "the rows of the matrix");
  }
  LOG_EVENT("MatZeroRows");
  bool *marked;
  PetscCall(mat_make_settable(A));
  PetscCall(mark_rows(A, count, rows, &marked));
  const double *known = x && b ? vec_read(x, ON_HOST) : NULL;
  double *right_side = x && b ? vec_update(b, ON_HOST) : NULL;
  const bool symmetric = columns && A->symmetric == PETSC_BOOL3_TRUE;
  const bool spd = columns && A->spd == PETSC_BOOL3_TRUE && diagonal > 0;
  PetscCall(!columns && A->kind->zero_rows
                ? zero_by_kind(A, marked, diagonal)
                : zero_marked(A, columns, marked, diagonal, known, right_side));
  A->symmetric = symmetric ? PETSC_BOOL3_TRUE : PETSC_BOOL3_UNKNOWN;
  A->spd = spd ? PETSC_BOOL3_TRUE : PETSC_BOOL3_UNKNOWN;
  for (int i = 0; known && i < A->rows.local; i++)
    right_side[i] = marked[i] ? diagonal * known[i] : right_side[i];
  if (x && b)
    vec_settle(b);
  return PetscFree(marked);
}

/* The same for rows given by local indices or, if there are none, by grid points. */
static PetscErrorCode zero_translated(Mat A, bool columns, PetscInt count, const PetscInt *local,
                                      const MatStencil *points, double diagonal, Vec x, Vec b) {
  CHECK_MAT(A);
  PetscCheck(count == 0 || (count > 0 && (local || points)), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Argument rows must hold the %" PetscInt_FMT " rows", count);
  PetscCall(mat_number(A));
  PetscInt *rows;
  PetscCall(PetscMalloc1(count, &rows));
  PetscErrorCode status =
      local ? ISLocalToGlobalMappingApply(A->mapping[ROWS], count, local, rows) : PETSC_SUCCESS;
  for (PetscInt k = 0; points && k < count && !status; k++)
    status = mat_grid_index(A, &points[k], points[k].c, false, &rows[k]);
  if (!status)
    status = zero_rows(A, columns, count, rows, diagonal, x, b);
  PetscCall(PetscFree(rows));
  return status;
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
