/* Changes to a matrix in place. */
#include "mat/general.h"

PetscErrorCode mat_set_rows(Mat A, double alpha, const SplitCsr *csr, const bool *chosen,
                            bool add) {
  const int longest = split_longest_row(csr);
  PetscInt *column;
  double *value;
  PetscCall(PetscMalloc2(longest, &column, longest, &value));
  for (int i = 0; i < A->rows.local; i++) {
    if (chosen && !chosen[i])
      continue;
    const int count = split_get_row(csr, A->columns.first, i, column, value);
    for (int k = 0; k < count && alpha != 1; k++)
      value[k] *= alpha;
    PetscCall(mat_set_row(A, i, count, column, value, add));
  }
  return PetscFree2(column, value);
}

/* Makes sure that entries of A can be set. */
static PetscErrorCode make_settable(Mat A) {
  PetscCheck(
      A->kind != &nest_kind, A->object.comm, PETSC_ERR_SUP,
      "The entries of a nest cannot be changed in this way: change its blocks, or use MatConvert");
  return A->kind->set_row ? PETSC_SUCCESS : mat_make_general(A);
}

PetscErrorCode mat_edit_begin(Mat A, const SplitCsr **csr) {
  PetscCall(make_settable(A));
  return mat_get_csr(A, csr);
}

PetscErrorCode mat_edit_end(Mat A, const bool *changed) {
  if (A->kind != &general_kind) {
    PetscCall(mat_set_rows(A, 1, &A->csr, changed, false));
    PetscCall(mat_release_csr(A));
  }
  return mat_finish(A, false);
}

PetscErrorCode MatZeroEntries(Mat A) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(A->insert_mode == NOT_SET_VALUES && !A->assembling, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE,
             "Cannot zero a matrix whose values have been set but not assembled: call "
             "MatAssemblyBegin and MatAssemblyEnd first");
  LOG_EVENT("MatZeroEntries");
  if (!A->kind->zero)
    PetscCall(mat_make_general(A));
  PetscCall(A->kind->zero(A));
  return mat_changed(A);
}

/* Records a change that keeps a symmetric matrix symmetric. */
static PetscErrorCode changed_symmetrically(Mat A, PetscBool3 symmetric) {
  PetscCall(mat_changed(A));
  A->symmetric = symmetric;
  return PETSC_SUCCESS;
}

PetscErrorCode MatScale(Mat A, PetscScalar factor) {
  CHECK_MAT(A);
  LOG_EVENT("MatScale");
  const PetscBool3 symmetric = A->symmetric;
  if (A->kind->scale) {
    PetscCall(A->kind->scale(A, factor));
  } else {
    const SplitCsr *csr;
    PetscCall(mat_edit_begin(A, &csr));
    for (int which = 0; which < 2; which++) {
      double *value = split_part(csr, which)->value;
      const int entries = csr_entries(split_part(csr, which));
#pragma omp simd
      for (int k = 0; k < entries; k++)
        value[k] *= factor;
      log_work(ON_HOST, entries, 16.0 * entries);
    }
    PetscCall(mat_edit_end(A, NULL));
  }
  return changed_symmetrically(A, symmetric);
}

/* Sets diagonal entry i to value[i * stride], in the marked rows or in all. */
static PetscErrorCode set_diagonal(Mat A, const double *value, int stride, const bool *chosen,
                                   bool add) {
  PetscCall(make_settable(A));
  for (int i = 0; i < A->rows.local; i++) {
    const PetscInt column = A->rows.first + i;
    if (column < A->columns.global && (!chosen || chosen[i]))
      PetscCall(mat_set_row(A, i, 1, &column, &value[(size_t)i * stride], add));
  }
  return mat_finish(A, add);
}

PetscErrorCode MatShift(Mat A, PetscScalar shift) {
  CHECK_MAT(A);
  if (shift == 0)
    return PETSC_SUCCESS;
  LOG_EVENT("MatShift");
  const PetscBool3 symmetric = A->symmetric;
  PetscCall(A->kind->shift ? A->kind->shift(A, shift) : set_diagonal(A, &shift, 0, NULL, true));
  return changed_symmetrically(A, symmetric);
}

PetscErrorCode MatDiagonalSet(Mat A, Vec diagonal, InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  CHECK_VEC(diagonal);
  CHECK_VEC_FITS(diagonal, A, &A->rows, "the rows of the matrix");
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The mode must be INSERT_VALUES or ADD_VALUES");
  if (A->kind == &shell_kind)
    return shell_diagonal_set(A, diagonal, mode);
  if (A->kind == &nest_kind)
    return nest_diagonal_set(A, diagonal, mode);
  /* Values that were set before are assembled along with these. */
  PetscCall(MatAssemblyBegin(A, MAT_FLUSH_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FLUSH_ASSEMBLY));
  return set_diagonal(A, vec_read(diagonal, ON_HOST), 1, NULL, mode == ADD_VALUES);
}

PetscErrorCode MatDiagonalScale(Mat A, Vec left, Vec right) {
  CHECK_MAT(A);
  if (left) {
    CHECK_VEC(left);
    CHECK_VEC_FITS(left, A, &A->rows, "the rows of the matrix");
  }
  if (right) {
    CHECK_VEC(right);
    CHECK_VEC_FITS(right, A, &A->columns, "the columns of the matrix");
  }
  PetscCheck(A->family != MAT_SBAIJ || left == right, A->object.comm, PETSC_ERR_ARG_WRONG,
             "An sbaij matrix stays symmetric, so left and right must be the same vector");
  LOG_EVENT("MatScale");
  if (left != right)
    A->symmetric = A->spd = PETSC_BOOL3_UNKNOWN;
  if (A->kind == &shell_kind)
    return shell_diagonal_scale(A, left, right);
  if (A->kind == &nest_kind)
    return nest_diagonal_scale(A, left, right);
  const SplitCsr *csr;
  PetscCall(mat_edit_begin(A, &csr));
  const double *by_row = left ? vec_read(left, ON_HOST) : NULL;
  const double *own = right ? vec_read(right, ON_HOST) : NULL;
  double *ghosts = NULL;
  if (right)
    PetscCall(mat_column_values(A, own, sizeof *own, &ghosts));
  for (int which = 0; which < 2; which++) {
    const Csr part = *split_part(csr, which);
    const double *by_column = which ? ghosts : own;
    for (int i = 0; i < part.rows && csr_entries(&part); i++) {
      const double factor = by_row ? by_row[i] : 1;
      for (int k = part.start[i]; k < part.start[i + 1]; k++)
        part.value[k] *= by_column ? factor * by_column[part.column[k]] : factor;
    }
  }
  PetscCall(PetscFree(ghosts));
  return mat_edit_end(A, NULL);
}

/* Y = beta Y + alpha X, where beta is 0 or 1. */
static PetscErrorCode combine(Mat Y, double beta, double alpha, Mat X) {
  bool done = false;
  if (Y->kind == X->kind && Y->kind->combine)
    PetscCall(Y->kind->combine(Y, beta, alpha, X, &done));
  if (done) {
    Y->assembled = true;
    return mat_changed(Y);
  }
  if (Y->kind == &shell_kind && beta == 1)
    return shell_add(Y, alpha, X);
  const SplitCsr *csr;
  PetscCall(mat_get_csr(X, &csr));
  PetscCall(make_settable(Y));
  if (beta == 0)
    PetscCall(MatZeroEntries(Y));
  PetscCall(Y->kind == &general_kind ? general_add(Y, alpha, csr)
                                     : mat_set_rows(Y, alpha, csr, NULL, true));
  return mat_finish(Y, true);
}

PetscErrorCode MatAXPY(Mat Y, PetscScalar a, Mat X, MatStructure structure) {
  (void)structure;
  CHECK_MAT(Y);
  CHECK_MAT(X);
  PetscCall(mat_check_same_shape(Y, X));
  if (X == Y)
    return MatScale(Y, 1 + a);
  LOG_EVENT("MatAXPY");
  return combine(Y, 1, a, X);
}

PetscErrorCode MatAYPX(Mat Y, PetscScalar a, Mat X, MatStructure structure) {
  CHECK_MAT(Y);
  CHECK_MAT(X);
  PetscCall(mat_check_same_shape(Y, X));
  if (X == Y)
    return MatScale(Y, 1 + a);
  PetscCall(MatScale(Y, a));
  return MatAXPY(Y, 1, X, structure);
}

PetscErrorCode MatCopy(Mat from, Mat to, MatStructure structure) {
  CHECK_MAT(from);
  CHECK_MAT_SET_UP(to);
  PetscCall(mat_check_same_shape(from, to));
  if (from == to)
    return PETSC_SUCCESS;
  LOG_EVENT("MatCopy");
  PetscErrorCode (*user)(Mat, Mat, MatStructure) = (void *)shell_function(from, MATOP_COPY);
  if (user)
    return shell_copy(from, to, structure);
  return combine(to, 0, 1, from);
}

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
  const SplitCsr *csr;
  bool *marked;
  bool *changed;
  PetscCall(mat_edit_begin(A, &csr));
  PetscCall(mark_rows(A, count, rows, &marked));
  PetscCall(PetscMalloc1(A->rows.local, &changed));
  PetscCall(PetscArraycpy(changed, marked, A->rows.local));
  const double *known = x && b ? vec_read(x, ON_HOST) : NULL;
  double *right_side = x && b ? vec_update(b, ON_HOST) : NULL;
  if (columns)
    PetscCall(zero_columns(A, csr, marked, known, right_side, changed));
  else
    A->symmetric = A->spd = PETSC_BOOL3_UNKNOWN;
  for (int i = 0; i < A->rows.local; i++) {
    for (int which = 0; which < 2 && marked[i]; which++) {
      const Csr *part = split_part(csr, which);
      PetscCall(PetscArrayzero(part->value + part->start[i], part->start[i + 1] - part->start[i]));
    }
    if (marked[i] && known)
      right_side[i] = diagonal * known[i];
  }
  if (x && b)
    vec_settle(b);
  if (!columns && A->kind == &general_kind && A->family == MAT_AIJ)
    PetscCall(drop_rows(A, marked, diagonal != 0));
  PetscCall(mat_edit_end(A, changed));
  if (diagonal != 0)
    PetscCall(set_diagonal(A, &diagonal, 0, marked, false));
  return PetscFree2(marked, changed);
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
