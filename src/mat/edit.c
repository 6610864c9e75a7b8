/* Changes to a matrix in place. */
#include "mat/general/general.h"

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

PetscErrorCode mat_make_settable(Mat A) {
  PetscCheck(A->kind != &nest_kind && !transpose_source(A), A->object.comm, PETSC_ERR_SUP,
             "The entries of a %s cannot be changed in this way: change the matrices that it is "
             "made of, or use MatConvert",
             A->object.type);
  return A->kind->set_row ? PETSC_SUCCESS : mat_make_general(A);
}

PetscErrorCode mat_edit_begin(Mat A, const SplitCsr **csr) {
  PetscCall(mat_make_settable(A));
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
    PetscCall(mat_make_settable(A));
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
    split_scale(csr, factor);
    PetscCall(mat_edit_end(A, NULL));
  }
  return changed_symmetrically(A, symmetric);
}

PetscErrorCode mat_set_diagonal(Mat A, const double *value, int stride, const bool *chosen,
                                bool add) {
  PetscCall(mat_make_settable(A));
  const int *at;
  PetscCall(general_find_diagonal(A, &at));
  double *stored = A->csr.diagonal.value;
  for (int i = 0; i < A->rows.local; i++) {
    const PetscInt column = A->rows.first + i;
    if (column >= A->columns.global || (chosen && !chosen[i]))
      continue;
    const double given = value[(size_t)i * stride];
    if (at && at[i] >= 0)
      stored[at[i]] = add ? stored[at[i]] + given : given;
    else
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
  PetscCall(A->kind->shift ? A->kind->shift(A, shift) : mat_set_diagonal(A, &shift, 0, NULL, true));
  return changed_symmetrically(A, symmetric);
}

PetscErrorCode MatDiagonalSet(Mat A, Vec diagonal, InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  CHECK_VEC(diagonal);
  CHECK_VEC_FITS(diagonal, A, &A->rows, "the rows of the matrix");
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The mode must be INSERT_VALUES or ADD_VALUES");
  /* Values that were set before are assembled along with these. */
  if (A->family != MAT_OTHER) {
    PetscCall(MatAssemblyBegin(A, MAT_FLUSH_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FLUSH_ASSEMBLY));
  }
  const bool symmetric = A->symmetric == PETSC_BOOL3_TRUE && (A->assembled || !A->assemblies);
  bool done = false;
  if (A->kind->set_diagonal)
    PetscCall(A->kind->set_diagonal(A, diagonal, mode == ADD_VALUES, &done));
  if (!done)
    PetscCall(mat_set_diagonal(A, vec_read(diagonal, ON_HOST), 1, NULL, mode == ADD_VALUES));
  else if (!A->assembled)
    PetscCall(mat_finish(A, false));
  return symmetric ? changed_symmetrically(A, PETSC_BOOL3_TRUE) : mat_changed(A);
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
  if (A->kind->diagonal_scale) {
    PetscCall(A->kind->diagonal_scale(A, left, right));
    return mat_changed(A);
  }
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
  PetscBool symmetric = X->symmetric == PETSC_BOOL3_TRUE;
  if (Y->family == MAT_SBAIJ) {
    PetscCall(MatIsSymmetric(X, 0, &symmetric));
    PetscCheck(symmetric, Y->object.comm, PETSC_ERR_ARG_WRONG,
               "An sbaij matrix can take only the entries of a symmetric one");
  }
  if (!symmetric && !Y->option[MAT_SYMMETRY_ETERNAL])
    Y->symmetric = PETSC_BOOL3_UNKNOWN;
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
  PetscCall(mat_make_settable(Y));
  if (beta == 0 && Y->kind != &general_kind)
    PetscCall(MatZeroEntries(Y));
  PetscCall(Y->kind == &general_kind ? general_combine(Y, beta, alpha, X)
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
  (void)structure;
  CHECK_MAT(from);
  CHECK_MAT_SET_UP(to);
  if (to->insert_mode != NOT_SET_VALUES)
    CHECK_MAT(to);
  PetscCall(mat_check_same_shape(from, to));
  if (from == to)
    return PETSC_SUCCESS;
  LOG_EVENT("MatCopy");

  return combine(to, 0, 1, from);
}
