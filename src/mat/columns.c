/* A matrix's columns, and their sums and norms. Those are taken on the side where the entries are.
 */
#include "mat/private.h"

/* Folds the columns of one part. The device takes the rows of the transposed pattern, since sums
   that are scattered by many threads would not repeat bit for bit. */
static PetscErrorCode fold_part(Mat A, Place on, int which, int columns, ColumnFold fold,
                                double *result) {
  MatArrays arrays;
  PetscCall(mat_get_arrays(A, on, &arrays));
  const CsrArrays part = arrays.part[which];
  if (on == ON_HOST || !arrays.entries[which]) {
    memory_zero(on, result, columns * sizeof *result);
    for (int k = 0, entries = arrays.entries[which]; k < entries; k++)
      result[part.column[k]] = fold_entry(fold, result[part.column[k]], part.value[k]);
    return PETSC_SUCCESS;
  }
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  Sparsity transposed;
  FoldColumnsArgs args = {.value = part.value, .fold = fold, .result = result};
  PetscCall(mat_get_blocks(A, &blocks));
  PetscCall(
      sparsity_transpose_on_device(blocks.block[which]->pattern, &transposed, &args.position));
  args.start = buffer_read(&transposed->start, ON_DEVICE);
  return launch(ON_DEVICE, &fold_columns, columns, &args);
}

PetscErrorCode mat_fold_columns(Mat A, Place on, ColumnFold fold, double *result) {
  SCOPED_BY(buffer_destroy) Buffer of_ghosts = {0};
  int ghosts;
  Halo halo;
  PetscCall(fold_part(A, on, 0, A->columns.local, fold, result));
  PetscCall(mat_get_ghost_columns(A, &ghosts, &(const PetscInt *){NULL}));
  PetscCall(buffer_create(&of_ghosts, on, ghosts * sizeof(double)));
  PetscCall(fold_part(A, on, 1, ghosts, fold, buffer_write(&of_ghosts, on)));
  PetscCall(mat_get_halo(A, &halo));
  PetscCall(halo_begin(halo, HALO_TO_OWNERS, on, buffer_read(&of_ghosts, on)));
  return halo_end(halo, fold.what == FOLD_LARGEST ? MAX_VALUES : ADD_VALUES, result);
}

/* Collective. The columns of a dense matrix are vectors already. For FOLD_SQUARES this gives the
   2-norms. */
static PetscErrorCode measure_dense(Mat A, FoldKind what, double *all) {
  const NormType type = what == FOLD_SQUARES ? NORM_2 : what == FOLD_LARGEST ? NORM_MAX : NORM_1;
  for (PetscInt j = 0; j < A->columns.global; j++) {
    Vec column;
    PetscCall(MatDenseGetColumnVecRead(A, j, &column));
    PetscCall(what == FOLD_VALUES ? VecSum(column, &all[j]) : VecNorm(column, type, &all[j]));
    PetscCall(MatDenseRestoreColumnVecRead(A, j, &column));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_square_columns(Mat A, Vec squares) {
  if (A->family == MAT_DENSE) {
    SCRATCH(double, norm, A->columns.global);
    PetscCall(measure_dense(A, FOLD_SQUARES, norm));
    PetscCall(
        PetscArraycpy(vec_write(squares, ON_HOST), norm + A->columns.first, A->columns.local));
    return VecPointwiseMult(squares, squares, squares);
  }
  const Place on = mat_entries_side(A);
  PetscCall(vec_prepare(squares, on, false));
  return mat_fold_columns(A, on, (ColumnFold){FOLD_SQUARES, 1}, vec_write(squares, on));
}

/* Collective. Gives every rank the results for all columns, on the host. */
static PetscErrorCode fold_for_all(Mat A, ColumnFold fold, double *all) {
  const Place on = mat_entries_side(A);
  const PetscInt count = A->columns.global;
  PetscCheck(count == (int)count, A->object.comm, PETSC_ERR_INT_OVERFLOW,
             "A number for each of %" PetscInt_FMT " columns is too much for one rank", count);
  SCOPED_BY(buffer_destroy) Buffer own = {0};
  PetscCall(buffer_create(&own, on, A->columns.local * sizeof *all));
  PetscCall(mat_fold_columns(A, on, fold, buffer_write(&own, on)));
  PetscCall(buffer_prepare(&own, ON_HOST, true));
  PetscCall(PetscArrayzero(all, count));
  PetscCall(PetscArraycpy(all + A->columns.first, (const double *)buffer_read(&own, ON_HOST),
                          A->columns.local));
  PetscCall(mat_release_csr(A));
  return comm_sum(A->object.comm, (int)count, all);
}

/* Where squares overflow or underflow, a power of two brings them into range. */
static PetscErrorCode euclidean_norms(Mat A, double *norm) {
  const PetscInt count = A->columns.global;
  SCRATCH(double, sum, count);
  PetscCall(fold_for_all(A, (ColumnFold){FOLD_SQUARES, 1}, sum));
  static const double scales[] = {1, 0x1p-600, 0x1p600};
  for (int s = 0; s < 3; s++) {
    SCOPED double *scaled = NULL;
    for (PetscInt j = 0; j < count; j++) {
      if (scale_for_squares(sum[j]) != scales[s])
        continue;
      if (s && !scaled) {
        PetscCall(PetscMalloc1(count, &scaled));
        PetscCall(fold_for_all(A, (ColumnFold){FOLD_SQUARES, scales[s]}, scaled));
      }
      norm[j] = sqrt(s ? scaled[j] : sum[j]) / scales[s];
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode measure_columns(Mat A, FoldKind what, double *result) {
  CHECK_MAT(A);
  CHECK_ARRAY(result, A->columns.global);
  if (A->family == MAT_DENSE)
    return measure_dense(A, what, result);
  return what == FOLD_SQUARES ? euclidean_norms(A, result)
                              : fold_for_all(A, (ColumnFold){what, 1}, result);
}

PetscErrorCode MatGetColumnNorms(Mat A, NormType type, PetscReal norms[]) {
  PetscCheck(type == NORM_1 || type == NORM_2 || type == NORM_FROBENIUS || type == NORM_INFINITY,
             PETSC_COMM_SELF, PETSC_ERR_SUP,
             "The norm of a column must be NORM_1, NORM_2 or NORM_INFINITY");
  return measure_columns(A,
                         type == NORM_1          ? FOLD_MAGNITUDES
                         : type == NORM_INFINITY ? FOLD_LARGEST
                                                 : FOLD_SQUARES,
                         norms);
}

PetscErrorCode MatGetColumnSums(Mat A, PetscScalar sums[]) {
  return measure_columns(A, FOLD_VALUES, sums);
}

PetscErrorCode MatGetColumnMeans(Mat A, PetscScalar means[]) {
  PetscCall(MatGetColumnSums(A, means));
  for (PetscInt j = 0; j < A->columns.global; j++)
    means[j] /= (double)A->rows.global;
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetColumnVector(Mat A, Vec v, PetscInt column) {
  CHECK_MAT(A);
  PetscCheck(column >= 0 && column < A->columns.global, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Column %" PetscInt_FMT " is out of range: the matrix has %" PetscInt_FMT, column,
             A->columns.global);
  if (A->family == MAT_DENSE) {
    Vec stored;
    PetscCall(MatDenseGetColumnVecRead(A, column, &stored));
    const PetscErrorCode failure = VecCopy(stored, v);
    PetscCall(MatDenseRestoreColumnVecRead(A, column, &stored));
    return failure;
  }
  TEMPORARY(Vec, unit);
  PetscCall(MatCreateVecs(A, &unit, NULL));
  if (layout_owns(&A->columns, column))
    vec_update(unit, ON_HOST)[column - A->columns.first] = 1;
  return MatMult(A, unit, v);
}
