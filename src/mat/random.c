/* MatSetRandom. The numbers are drawn on the host, in the order that PETSc draws them for dense and
   aij matrices. */
#include "mat/dense.h"
#include "mat/private.h"

static PetscErrorCode fill_dense(Mat A, PetscRandom random) {
  const DenseArray array = dense_write(A, ON_HOST);
  for (PetscInt j = 0; j < A->columns.global && A->rows.local; j++)
    PetscCall(PetscRandomGetValues(random, A->rows.local, array.at + j * array.leading));
  return dense_end_write(A);
}

/* An sbaij matrix mirrors its upper triangle. */
static PetscErrorCode set_entry(Mat A, PetscInt row, PetscInt column, PetscRandom random) {
  double value;
  if (A->family == MAT_SBAIJ && column < row)
    return PETSC_SUCCESS;
  PetscCall(PetscRandomGetValue(random, &value));
  if (A->family == MAT_SBAIJ && column / A->rows.block == row / A->rows.block)
    PetscCall(MatSetValue(A, column, row, value, INSERT_VALUES));
  return MatSetValue(A, row, column, value, INSERT_VALUES);
}

static PetscErrorCode fill_pattern(Mat A, PetscRandom random) {
  const SplitCsr *csr;
  SCOPED_BY(split_csr_destroy) SplitCsr copy = {0};
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(split_copy(csr, &copy));
  PetscCall(mat_release_csr(A));
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(&copy, which);
    for (int i = 0; i < part->rows; i++) {
      for (int k = part->start[i]; k < part->start[i + 1]; k++)
        PetscCall(
            set_entry(A, A->rows.first + i, split_column(&copy, &A->columns, which, k), random));
    }
  }
  return PETSC_SUCCESS;
}

/* The columns have a generator of their own, since the program's may have any interval. */
static PetscErrorCode fill_reserved(Mat A, PetscRandom random) {
  enum { WITHOUT_PREALLOCATION = 5 };
  TEMPORARY(PetscRandom, positions);
  SCRATCH(int, count, A->rows.local);
  double seed;
  PetscCall(PetscRandomGetValue(random, &seed));
  PetscCall(PetscRandomCreate(PETSC_COMM_SELF, &positions));
  PetscCall(PetscRandomSetSeed(positions, (PetscInt64)ldexp(frexp(seed, &(int){0}), 50)));
  PetscCall(PetscRandomSeed(positions));
  const int *reserved = general_reserved(A);
  for (int i = 0; i < A->rows.local; i++)
    count[i] = reserved ? reserved[i] : WITHOUT_PREALLOCATION;
  for (int i = 0; i < A->rows.local && A->columns.global; i++) {
    for (int k = 0; k < count[i]; k++) {
      double where;
      PetscCall(PetscRandomGetValue(positions, &where));
      const PetscInt column = (PetscInt)(where * (double)A->columns.global);
      PetscCall(set_entry(A, A->rows.first + i, column, random));
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetRandom(Mat A, PetscRandom random) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(A->family != MAT_OTHER, A->object.comm, PETSC_ERR_SUP,
             "MatSetRandom needs a sparse or a dense matrix, not one of type %s", A->object.type);
  LOG_EVENT("MatSetRandom");
  TEMPORARY(PetscRandom, own);
  if (!random) {
    PetscCall(PetscRandomCreate(A->object.comm, &own));
    PetscCall(PetscRandomSetFromOptions(own));
    random = own;
  }
  bool has_pattern = A->assemblies || A->touched || !A->kind->reserve;
  PetscCall(comm_any(A->object.comm, &has_pattern));
  if (has_pattern)
    CHECK_MAT(A);
  if (A->family == MAT_DENSE)
    return fill_dense(A, random);
  PetscCall(has_pattern ? fill_pattern(A, random) : fill_reserved(A, random));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}
