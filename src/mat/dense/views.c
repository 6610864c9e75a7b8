/* Views of a dense matrix that share its storage: a column, or a range of rows and columns. */
#include "mat/dense/private.h"

static PetscErrorCode check_column(Mat A, PetscInt column) {
  CHECK_DENSE(A);
  PetscCheck(column >= 0 && column < A->columns.global, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Column %" PetscInt_FMT " is out of range: the matrix has %" PetscInt_FMT, column,
             A->columns.global);
  return PETSC_SUCCESS;
}

static double *entry_at(Mat A, DenseArray array, PetscInt row, PetscInt column) {
  return dense_of(A)->values.bytes ? array.at + column * array.leading + row : NULL;
}

/* The program's own array is viewed where it is, or each change would be downloaded. */
static Place side_of_views(Mat A) {
  return dense_is_shared(A) ? ON_HOST : A->vec_place;
}

PetscErrorCode MatDenseGetColumn(Mat A, PetscInt column, PetscScalar *values[]) {
  PetscCall(check_column(A, column));
  PetscCall(MatDenseGetArray(A, values));
  *values = entry_at(A, (DenseArray){*values, dense_of(A)->leading}, 0, column);
  return PETSC_SUCCESS;
}

PetscErrorCode MatDenseRestoreColumn(Mat A, PetscScalar *values[]) {
  return MatDenseRestoreArray(A, values);
}

static PetscErrorCode lend_column(Mat A, PetscInt column, bool writable, Vec *v) {
  PetscCall(check_column(A, column));
  CHECK_POINTER(v);
  Dense *dense = A->data;
  PetscCheck(!dense->column_is_out, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Column %" PetscInt_FMT " of the matrix is still out: restore it first",
             dense->column_index);
  if (dense->column && dense->column->place != A->vec_place)
    PetscCall(VecDestroy(&dense->column));
  if (!dense->column)
    PetscCall(vec_create_like(A->object.comm, &A->rows, A->vec_place, &dense->column));
  const Place on = side_of_views(A);
  PetscCall(buffer_prepare(&dense->values, on, true));
  const double *values = entry_at(A, writable ? dense_update(A, on) : dense_read(A, on), 0, column);
  /* The vendor's libraries need 16-byte alignment. */
  dense->column_is_copy = on == ON_DEVICE && (uintptr_t)values % 16 != 0;
  if (dense->column_is_copy)
    memory_copy(on, vec_write(dense->column, on), on, values, A->rows.local * sizeof *values);
  else
    PetscCall((on == ON_HOST ? VecPlaceArray : VecCUDAPlaceArray)(dense->column, values));
  dense->column_is_out = true;
  dense->column_is_writable = writable;
  dense->column_index = column;
  *v = dense->column;
  return writable ? PETSC_SUCCESS : VecLockReadPush(*v);
}

static PetscErrorCode take_back_column(Mat A, Vec *v) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  PetscCheck(dense->column_is_out, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "No column of the matrix is out: each Restore needs its own MatDenseGetColumnVec");
  if (!dense->column_is_writable)
    PetscCall(VecLockReadPop(dense->column));
  PetscCall(vec_end_loans(dense->column));
  const Place on = dense->column->buffer.borrowed[ON_HOST] ? ON_HOST : ON_DEVICE;
  PetscCall(VecResetArray(dense->column));
  dense->column_is_out = false;
  GIVE(v, NULL);
  if (!dense->column_is_writable)
    return PETSC_SUCCESS;
  double *values = entry_at(A, dense_update(A, on), 0, dense->column_index);
  if (dense->column_is_copy)
    memory_copy(on, values, on, vec_read(dense->column, on), A->rows.local * sizeof *values);
  return dense_end_write(A);
}

#define DEFINE_COLUMN_VIEW(get, restore, writable)                                                 \
  PetscErrorCode get(Mat A, PetscInt column, Vec *v) {                                             \
    return lend_column(A, column, writable, v);                                                    \
  }                                                                                                \
  PetscErrorCode restore(Mat A, UNUSED PetscInt column, Vec *v) {                                  \
    return take_back_column(A, v);                                                                 \
  }

DEFINE_COLUMN_VIEW(MatDenseGetColumnVec, MatDenseRestoreColumnVec, true)
DEFINE_COLUMN_VIEW(MatDenseGetColumnVecWrite, MatDenseRestoreColumnVecWrite, true)
DEFINE_COLUMN_VIEW(MatDenseGetColumnVecRead, MatDenseRestoreColumnVecRead, false)

/* Each rank keeps what it owns of the indices from *begin to end - 1. */
static PetscErrorCode clip_layout(Mat A, int side, PetscInt *begin, PetscInt end, Layout *part) {
  const Layout *whole = mat_layout(A, side);
  *begin = *begin == PETSC_DECIDE ? 0 : *begin;
  end = end == PETSC_DECIDE ? whole->global : end;
  PetscCheck(*begin >= 0 && *begin <= end && end <= whole->global, A->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE,
             "%s %" PetscInt_FMT " to %" PetscInt_FMT
             " are out of range: the matrix has %" PetscInt_FMT,
             side == ROWS ? "Rows" : "Columns", *begin, end - 1, whole->global);
  SCRATCH(PetscInt, size, whole->ranks);
  for (int rank = 0; rank < whole->ranks; rank++)
    size[rank] =
        PetscMax(PetscMin(end, whole->range[rank + 1]) - PetscMax(*begin, whole->range[rank]), 0);
  return layout_create_known(A->object.comm, size, 1, part);
}

PetscErrorCode MatDenseGetSubMatrix(Mat A, PetscInt first_row, PetscInt end_row,
                                    PetscInt first_column, PetscInt end_column, Mat *sub) {
  CHECK_DENSE(A);
  CHECK_POINTER(sub);
  Dense *dense = A->data;
  PetscCheck(!dense->submatrix, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "A submatrix is still out: call MatDenseRestoreSubMatrix first");
  SCOPED_BY(layout_destroy) Layout rows = {0};
  SCOPED_BY(layout_destroy) Layout columns = {0};
  TEMPORARY(Mat, made);
  PetscCall(clip_layout(A, ROWS, &first_row, end_row, &rows));
  PetscCall(clip_layout(A, COLUMNS, &first_column, end_column, &columns));
  PetscCall(mat_create_kind(A->object.comm, NULL, NULL,
                            A->place == ON_DEVICE ? MATDENSECUDA : MATDENSE, &rows, &columns,
                            &made));
  const Place on = side_of_views(A);
  PetscCall(buffer_prepare(&dense->values, on, true));
  const DenseArray array = dense_update(A, on);
  double *values = rows.local && columns.global
                       ? entry_at(A, array, PetscMax(first_row - A->rows.first, 0), first_column)
                       : NULL;
  PetscCall(dense_create_on(made, on, values, array.leading));
  made->vec_place = A->vec_place;
  *sub = made;
  return object_assign(&dense->submatrix, made);
}

PetscErrorCode MatDenseRestoreSubMatrix(Mat A, Mat *sub) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  PetscCheck(dense->submatrix, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "No submatrix is out: each Restore needs its own MatDenseGetSubMatrix");
  Buffer *view = &dense_of(dense->submatrix)->values;
  for (Place on = ON_HOST; on <= ON_DEVICE; on++) {
    if (view->borrowed[on]) {
      buffer_read(view, on);
      buffer_update(&dense->values, on);
    }
  }
  GIVE(sub, NULL);
  PetscCall(MatDestroy(&dense->submatrix));
  return dense_end_write(A);
}
