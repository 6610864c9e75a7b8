/* Products of any operator with a dense matrix. */
#include "base/blas.h"
#include "mat/dense/private.h"
#include "sparse/spmm.h"

static double *column_of(DenseArray array, size_t column) {
  return PetscSafePointerPlusOffset(array.at, column * array.leading);
}

/* C = op(A) B on the host, where C is m x n and k is the inner dimension. */
static void gemm(bool transpose, int m, int n, int k, DenseArray A, DenseArray B, DenseArray C) {
  if (m && n)
    cblas_dgemm(CblasColMajor, transpose ? CblasTrans : CblasNoTrans, CblasNoTrans, m, n, k, 1,
                A.at, (int)PetscMax(A.leading, 1), B.at, (int)PetscMax(B.leading, 1), 0, C.at,
                (int)C.leading);
  log_work(ON_HOST, 2.0 * m * n * k, 8.0 * ((double)m * k + (double)k * n + (double)m * n));
}

static void copy_rows(int rows, int columns, DenseArray from, PetscInt from_row, DenseArray to,
                      PetscInt to_row) {
  for (int j = 0; j < columns && rows; j++)
    memcpy(column_of(to, j) + to_row, column_of(from, j) + from_row, rows * sizeof(double));
}

/* On several ranks, each holds all rows of the factor or result that fits A's columns. */
static PetscErrorCode dense_times_dense(Mat A, bool transpose, Mat X, Mat Y) {
  const int rows = A->rows.local, inner = (int)A->columns.global, width = (int)X->columns.global;
  const bool is_spread = A->object.ranks > 1;
  const DenseArray a = dense_read(A, ON_HOST), x = dense_read(X, ON_HOST);
  const DenseArray y = dense_write(Y, ON_HOST);
  int count;
  PetscCall(PetscMPIIntCast(is_spread ? (PetscInt64)inner * width : 0, &count));
  SCRATCH_ZEROS(double, all, count);
  const DenseArray whole = {all, inner};
  if (transpose)
    gemm(true, inner, width, rows, a, x, is_spread ? whole : y);
  else if (is_spread)
    copy_rows(X->rows.local, width, x, 0, whole, X->rows.first);
  if (is_spread)
    PetscCall(comm_sum(A->object.comm, count, all));
  if (!transpose)
    gemm(false, rows, width, inner, a, is_spread ? whole : x, y);
  else if (is_spread)
    copy_rows(Y->rows.local, width, whole, Y->rows.first, y, 0);
  return PETSC_SUCCESS;
}

void dense_get_column(Mat A, PetscInt j, Vec v) {
  const Place on = v->place;
  memory_copy(on, vec_write(v, on), on, column_of(dense_read(A, on), j),
              A->rows.local * sizeof(double));
}

void dense_set_column(Mat A, PetscInt j, Vec v) {
  const Place on = v->place;
  memory_copy(on, column_of(dense_update(A, on), j), on, vec_read(v, on),
              A->rows.local * sizeof(double));
}

static PetscErrorCode by_columns(Mat A, bool transpose, Mat X, Mat Y) {
  TEMPORARY(Vec, in);
  TEMPORARY(Vec, out);
  PetscCall(transpose ? MatCreateVecs(A, &out, &in) : MatCreateVecs(A, &in, &out));
  (void)dense_write(Y, out->place); /* its old entries need not travel */
  for (PetscInt j = 0; j < X->columns.global; j++) {
    dense_get_column(X, j, in);
    PetscCall(mat_multiply(A, transpose, in, out));
    dense_set_column(Y, j, out);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode by_panels(Mat A, Mat X, Mat Y) {
  PetscCall(buffer_prepare(&dense_of(X)->values, A->place, true));
  PetscCall(buffer_prepare(&dense_of(Y)->values, A->place, false));
  const DenseArray x = dense_read(X, A->place), y = dense_write(Y, A->place);
  for (PetscInt first = 0; first < X->columns.global; first += MOST_SPMM_COLUMNS) {
    Spmm product = {.columns = (int)PetscMin(X->columns.global - first, MOST_SPMM_COLUMNS)};
    for (int c = 0; c < product.columns; c++) {
      product.x[c] = column_of(x, first + c);
      product.y[c] = column_of(y, first + c);
    }
    PetscCall(A->kind->multiply_dense(A, &product));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_multiply_dense(Mat A, bool transpose, Mat X, Mat Y) {
  if (A->family == MAT_DENSE && A->place == ON_HOST)
    PetscCall(dense_times_dense(A, transpose, X, Y));
  else if (A->kind->multiply_dense && !transpose)
    PetscCall(by_panels(A, X, Y));
  else
    PetscCall(by_columns(A, transpose, X, Y));
  return dense_end_write(Y);
}

PetscErrorCode mat_multiply_many(Mat A, int count, const Vec x[], const Vec y[]) {
  if (count == 1 || !A->kind->multiply_dense) {
    for (int k = 0; k < count; k++)
      PetscCall(mat_multiply(A, false, x[k], y[k]));
    return PETSC_SUCCESS;
  }
  LOG_EVENT("MatMatMultNum");
  for (int first = 0; first < count; first += MOST_SPMM_COLUMNS) {
    Spmm product = {.columns = PetscMin(count - first, MOST_SPMM_COLUMNS)};
    for (int c = 0; c < product.columns; c++) {
      PLACE_FOLLOWS(A, A->place, x[first + c], y[first + c]);
      product.x[c] = vec_read(x[first + c], A->place);
      product.y[c] = vec_write(y[first + c], A->place);
    }
    PetscCall(A->kind->multiply_dense(A, &product));
  }
  return PETSC_SUCCESS;
}
