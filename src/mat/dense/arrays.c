/* The storage of a dense matrix, and the program's access to it as an array. */
#include "base/sort.h"
#include "mat/dense/private.h"
#include "sys/report.h"

PetscErrorCode dense_check(Mat A) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(A->family == MAT_DENSE, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The matrix must be dense, not of type %s: use MatConvert", A->object.type);
  return PETSC_SUCCESS;
}

PetscErrorCode MatMPIDenseSetPreallocation(Mat A, PetscScalar data[]) {
  CHECK_OBJECT(A, mat_class);
  if (A->family != MAT_DENSE)
    return PETSC_SUCCESS;
  PetscCall(MatGetOwnershipRange(A, NULL, NULL));
  if (A->kind && !data)
    return PETSC_SUCCESS;
  const size_t leading = A->kind ? dense_of(A)->leading : (size_t)A->rows.local;
  PetscCall(mat_drop_kind(A));
  A->object.state++;
  return dense_create_on(A, ON_HOST, data, leading);
}

PetscErrorCode MatSeqDenseSetPreallocation(Mat A, PetscScalar data[]) {
  CHECK_OBJECT(A, mat_class);
  return A->object.ranks == 1 ? MatMPIDenseSetPreallocation(A, data) : PETSC_SUCCESS;
}

PetscErrorCode MatCreateDenseFromVecType(MPI_Comm comm, VecType type, PetscInt m, PetscInt n,
                                         PetscInt M, PetscInt N, PetscInt leading,
                                         PetscScalar *data, Mat *A) {
  CHECK_POINTER(A);
  TEMPORARY(Mat, made);
  Place place;
  PetscCall(vec_type_place(comm, type, &place));
  PetscCall(MatCreate(comm, &made));
  PetscCall(MatSetSizes(made, m, n, M, N));
  PetscCall(MatSetType(made, place == ON_DEVICE ? MATDENSECUDA : MATDENSE));
  PetscCall(MatGetOwnershipRange(made, NULL, NULL));
  const Place side = data && device_owns(data) ? ON_DEVICE : ON_HOST;
  PetscCall(dense_create_on(made, side, data, made->rows.local));
  PetscCall(MatDenseSetLDA(made, leading > 0 ? leading : made->rows.local));
  *A = NULL;
  return object_assign(A, made);
}

CHECKED_GETTER(MatDenseGetLDA, Mat, A, CHECK_DENSE(A), PetscInt, (PetscInt)dense_of(A)->leading)

/* Moves the matrix's own values to storage with another distance between columns. */
static PetscErrorCode spread_columns(Mat A, size_t leading) {
  Dense *dense = A->data;
  SCOPED_BY(buffer_destroy) Buffer spread = {0};
  PetscCall(buffer_create(&spread, A->place, dense_bytes(A, leading)));
  double *to = buffer_write(&spread, A->place);
  const DenseArray from = dense_read(A, A->place);
  memory_zero(A->place, to, spread.bytes);
  for (PetscInt j = 0; j < A->columns.global && A->rows.local; j++)
    memory_copy(A->place, to + j * leading, A->place, from.at + j * from.leading,
                A->rows.local * sizeof *to);
  SWAP(dense->values, spread);
  return PETSC_SUCCESS;
}

PetscErrorCode MatDenseSetLDA(Mat A, PetscInt leading) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  PetscCheck(leading >= A->rows.local && leading == (int)leading, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE,
             "The leading dimension %" PetscInt_FMT " cannot hold this rank's %d rows", leading,
             A->rows.local);
  if ((size_t)leading == dense->leading)
    return PETSC_SUCCESS;
  PetscCheck(!dense->readers && !dense->writers && !dense->column_is_out && !dense->submatrix,
             PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "The leading dimension cannot change while an array, column or submatrix is out");
  const Place side = dense->values.borrowed[ON_HOST] ? ON_HOST : ON_DEVICE;
  if (dense->values.borrowed[side]) {
    void *array = buffer_update(&dense->values, side);
    buffer_destroy(&dense->values);
    buffer_borrow(&dense->values, side, dense_bytes(A, leading), array);
  } else {
    PetscCall(spread_columns(A, leading));
  }
  dense->leading = leading;
  return mat_release_csr(A);
}

PetscErrorCode MatDensePlaceArray(Mat A, const PetscScalar array[]) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  CHECK_ARRAY(array, dense->values.bytes);
  PetscCheck(!dense->is_placed, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "The matrix has a placed array already: call MatDenseResetArray first");
  dense->is_placed = true;
  dense->own = dense->values;
  dense->own_leading = dense->leading;
  buffer_borrow(&dense->values, ON_HOST, dense->own.bytes, (void *)array);
  return mat_changed(A);
}

PetscErrorCode MatDenseResetArray(Mat A) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  if (!dense->is_placed)
    return PETSC_SUCCESS;
  dense->is_placed = false;
  dense->leading = dense->own_leading;
  SWAP(dense->values, dense->own);
  buffer_destroy(&dense->own);
  return mat_changed(A);
}

PetscErrorCode MatDenseGetArrayRead(Mat A, const PetscScalar *array[]) {
  CHECK_DENSE(A);
  CHECK_POINTER(array);
  Dense *dense = A->data;
  dense->was_lent = true;
  dense->readers++;
  *array = buffer_read(&dense->values, ON_HOST);
  return PETSC_SUCCESS;
}

PetscErrorCode MatDenseRestoreArrayRead(Mat A, const PetscScalar *array[]) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  dense->readers -= dense->readers > 0;
  GIVE(array, NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode MatDenseGetArray(Mat A, PetscScalar *array[]) {
  const char *site = take_call_site();
  CHECK_DENSE(A);
  CHECK_POINTER(array);
  Dense *dense = A->data;
  dense->was_lent = true;
  *array = buffer_update(&dense->values, ON_HOST);
  if (dense->writers++ == 0) {
    dense->site = site;
    dense->fingerprint = 0;
  }
  return PETSC_SUCCESS;
}

/* A second Restore says that the program has written through the pointer again. */
PetscErrorCode MatDenseRestoreArray(Mat A, PetscScalar *array[]) {
  CHECK_DENSE(A);
  Dense *dense = A->data;
  dense->writers -= dense->writers > 0;
  buffer_update(&dense->values, ON_HOST);
  GIVE(array, NULL);
  return mat_changed(A);
}
