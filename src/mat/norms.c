/* Norms of a matrix, of its rows, and of its difference from another. Each is taken on the side
   where the entries are. */
#include "mat/private.h"
#include "vec/vec_kernels.h"

PetscErrorCode mat_measure_rows(Mat A, Place on, bool largest, double *size) {
  MatArrays arrays;
  PetscCall(mat_get_arrays(A, on, &arrays));
  for (int which = 0; which < (arrays.entries[1] ? 2 : 1); which++)
    PetscCall(launch(on, &size_rows, A->rows.local,
                     &(RowSizeArgs){arrays.part[which], size, largest, which}));
  return PETSC_SUCCESS;
}

/* Adds the magnitudes in each row to `size`, or keeps their largest there. A NaN prevails.
   Unlike the kernel, it takes several entries of a row at once. */
KRILL_VECTORIZED static void measure_rows(const Csr *A, bool largest, double *size) {
  for (int i = 0; i < A->rows && csr_entries(A); i++) {
    const double *value = A->value + A->start[i];
    const int length = csr_row_length(A, i);
    double sum = size[i];
    double most = size[i];
#pragma omp simd reduction(+ : sum) reduction(max : most)
    for (int k = 0; k < length; k++) {
      sum += fabs(value[k]);
      most = PetscMax(most, fabs(value[k]));
    }
    size[i] = largest && !isnan(sum) ? most : sum;
  }
}

static PetscErrorCode measure(Mat A, Place on, bool largest, double *size) {
  if (on == ON_DEVICE)
    return mat_measure_rows(A, on, largest, size);
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(PetscArrayzero(size, A->rows.local));
  measure_rows(&csr->diagonal, largest, size);
  measure_rows(&csr->off_diagonal, largest, size);
  return PETSC_SUCCESS;
}

/* `columns` is on the host. */
static PetscErrorCode locate_largest(Mat A, Place on, const double *largest, PetscInt *columns) {
  SCOPED_BY(buffer_destroy) Buffer ghost = {0};
  SCOPED_BY(buffer_destroy) Buffer found = {0};
  LargestColumnArgs args = {.largest = largest};
  PetscCall(mat_get_global_rows(A, on, &ghost, &args.A));
  buffer_borrow(&found, ON_HOST, A->rows.local * sizeof(PetscInt), columns);
  PetscCall(buffer_prepare(&found, on, false));
  args.column = buffer_write(&found, on);
  PetscCall(launch(on, &find_largest_column, A->rows.local, &args));
  return buffer_prepare(&found, ON_HOST, true);
}

PetscErrorCode MatGetRowMaxAbs(Mat A, Vec largest, PetscInt columns[]) {
  CHECK_MAT(A);
  CHECK_VEC_WRITABLE(largest);
  CHECK_FITS_SIDE(largest, A, ROWS);
  const Place on = mat_entries_side(A);
  PetscCall(vec_prepare(largest, on, false));
  double *value = vec_write(largest, on);
  PetscCall(measure(A, on, true, value));
  if (columns)
    PetscCall(locate_largest(A, on, value, columns));
  return vec_refresh_held_arrays(largest);
}

/* Collective. One of the vectors' reductions over all entries, and those of Y if that is not NULL.
 */
static PetscErrorCode reduce_entries(MPI_Comm comm, Place on, const KrillKernel *kernel, double a,
                                     const MatArrays *X, const MatArrays *Y, double *result) {
  double part[2];
  for (int which = 0; which < 2; which++) {
    const VecArgs args = {.x = X->part[which].value, .y = Y ? Y->part[which].value : NULL, .a = a};
    PetscCall(launch_reduction(X->entries[which] ? on : ON_HOST, kernel, X->entries[which], &args,
                               &part[which]));
  }
  *result = kernel->maximum ? KrillLarger(part[0], part[1]) : part[0] + part[1];
  return (kernel->maximum ? comm_max : comm_sum)(comm, 1, result);
}

static PetscErrorCode frobenius_norm(Mat A, Place on, double *norm) {
  MatArrays arrays;
  double sum;
  PetscCall(mat_get_arrays(A, on, &arrays));
  PetscCall(reduce_entries(A->object.comm, on, &vec_sum_squares, 1, &arrays, NULL, &sum));
  const double scale = scale_for_squares(sum);
  if (scale != 1)
    PetscCall(reduce_entries(A->object.comm, on, &vec_sum_squares, scale, &arrays, NULL, &sum));
  *norm = sqrt(sum) / scale;
  return PETSC_SUCCESS;
}

/* Collective. The largest sum of magnitudes in a row, or a column. */
static PetscErrorCode largest_sum(Mat A, Place on, int side, double *largest) {
  const int count = mat_layout(A, side)->local;
  SCOPED_BY(buffer_destroy) Buffer sums = {0};
  PetscCall(buffer_create(&sums, on, count * sizeof(double)));
  double *sum = buffer_write(&sums, on);
  PetscCall(side == ROWS ? measure(A, on, false, sum)
                         : mat_fold_columns(A, on, (ColumnFold){FOLD_MAGNITUDES, 1}, sum));
  PetscCall(launch_reduction(on, &vec_largest_size, count, &(VecArgs){.x = sum}, largest));
  *largest = KrillLarger(*largest, 0);
  return comm_max(A->object.comm, 1, largest);
}

PetscErrorCode MatNorm(Mat A, NormType type, PetscReal *norm) {
  CHECK_MAT(A);
  CHECK_POINTER(norm);
  PetscErrorCode (*user)(Mat, NormType, PetscReal *) = mat_user_operation(A, MATOP_NORM);
  if (user)
    return user(A, type, norm);
  PetscCheck(type == NORM_1 || type == NORM_INFINITY || type == NORM_FROBENIUS, A->object.comm,
             PETSC_ERR_SUP, "The norm of a matrix must be NORM_1, NORM_INFINITY or NORM_FROBENIUS");
  LOG_EVENT("MatNorm");
  const Place on = mat_entries_side(A);
  if (type == NORM_FROBENIUS)
    return frobenius_norm(A, on, norm);
  return largest_sum(A, on, type == NORM_1 ? COLUMNS : ROWS, norm);
}

/* Collective. Whether no entry of A - B exceeds the tolerance. */
static PetscErrorCode within(MPI_Comm comm, const SplitCsr *A, const SplitCsr *B, double tolerance,
                             PetscBool *close) {
  bool unlike = tolerance != 0 || !split_same_pattern(A, B);
  double error;
  PetscCall(comm_any(comm, &unlike));
  if (unlike) {
    SCOPED_BY(split_csr_destroy) SplitCsr difference = {0};
    SplitCsr negated;
    PetscCall(split_copy(A, &difference));
    PetscCall(split_copy(B, &negated));
    PetscCall(split_update(&negated, 0, -1, B));
    PetscCall(split_absorb(&difference, &negated));
    const MatArrays arrays = split_arrays(&difference);
    PetscCall(reduce_entries(comm, ON_HOST, &vec_largest_size, 1, &arrays, NULL, &error));
  } else {
    const MatArrays arrays[] = {split_arrays(A), split_arrays(B)};
    PetscCall(reduce_entries(comm, ON_HOST, &vec_count_unequal, 1, &arrays[0], &arrays[1], &error));
  }
  *close = error <= tolerance;
  return PETSC_SUCCESS;
}

/* The same for two general matrices of the device. */
static PetscErrorCode within_on_device(Mat A, Mat B, double tolerance, PetscBool *close) {
  MPI_Comm comm = A->object.comm;
  MatArrays arrays[2];
  bool alike = false;
  double error;
  if (tolerance == 0)
    PetscCall(general_compare_patterns(A, B, &alike));
  bool unlike = !alike;
  PetscCall(comm_any(comm, &unlike));
  if (unlike) {
    TEMPORARY(Mat, difference);
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &difference));
    PetscCall(MatAXPY(difference, -1, B, UNKNOWN_NONZERO_PATTERN));
    PetscCall(mat_get_arrays(difference, ON_DEVICE, arrays));
    PetscCall(reduce_entries(comm, ON_DEVICE, &vec_largest_size, 1, arrays, NULL, &error));
  } else {
    PetscCall(mat_get_arrays(A, ON_DEVICE, &arrays[0]));
    PetscCall(mat_get_arrays(B, ON_DEVICE, &arrays[1]));
    PetscCall(
        reduce_entries(comm, ON_DEVICE, &vec_count_unequal, 1, &arrays[0], &arrays[1], &error));
  }
  *close = error <= tolerance;
  return PETSC_SUCCESS;
}

PetscErrorCode MatEqual(Mat A, Mat B, PetscBool *equal) {
  CHECK_MAT(A);
  CHECK_MAT(B);
  CHECK_POINTER(equal);
  PetscCall(mat_check_same_shape(A, B));
  Place on[2];
  PetscCall(mat_agree_on_side(A, &on[0]));
  PetscCall(mat_agree_on_side(B, &on[1]));
  if (on[0] == ON_DEVICE && on[1] == ON_DEVICE)
    return within_on_device(A, B, 0, equal);
  const SplitCsr *csr[2];
  PetscCall(mat_get_csr(A, &csr[0]));
  PetscCall(mat_get_csr(B, &csr[1]));
  return within(A->object.comm, csr[0], csr[1], 0, equal);
}

PetscErrorCode MatIsSymmetric(Mat A, PetscReal tolerance, PetscBool *symmetric) {
  CHECK_MAT(A);
  CHECK_POINTER(symmetric);
  *symmetric = A->symmetric == PETSC_BOOL3_TRUE;
  if (*symmetric || !layout_equal(&A->rows, &A->columns))
    return PETSC_SUCCESS;
  Place on;
  PetscCall(mat_agree_on_side(A, &on));
  if (on == ON_DEVICE) {
    TEMPORARY(Mat, T);
    PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &T));
    return within_on_device(A, T, tolerance, symmetric);
  }
  SCOPED_BY(split_csr_destroy) SplitCsr transposed = {0};
  PetscCall(split_transpose(A, &transposed));
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  return within(A->object.comm, csr, &transposed, tolerance, symmetric);
}
