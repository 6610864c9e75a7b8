/* A preconditioner applied to all columns of a dense matrix. */
#include "ksp/ksp.h"
#include "mat/dense.h"

static PetscErrorCode check_dense(Mat A, Mat X, const char *name, const Layout *rows) {
  PetscCall(object_check(X, &mat_class, name));
  PetscCall(object_check_same_comm(A, X, "1", name));
  PetscCall(MatGetOwnershipRange(X, NULL, NULL));
  PetscCheck(X->family == MAT_DENSE, A->object.comm, PETSC_ERR_ARG_WRONG,
             "The %s must be a dense matrix, but has type %s: use MatCreateDense or MatConvert",
             name, X->object.type);
  PetscCheck(layout_equal(&X->rows, rows), A->object.comm, PETSC_ERR_ARG_SIZ,
             "The %s has %" PetscInt_FMT " rows, but needs %" PetscInt_FMT
             ", split as the operator's are",
             name, X->rows.global, rows->global);
  return PETSC_SUCCESS;
}

PetscErrorCode pc_check_columns(Mat A, bool transpose, Mat In, Mat Out) {
  PetscCall(check_dense(A, In, "input", transpose ? &A->columns : &A->rows));
  PetscCall(check_dense(A, Out, "result", transpose ? &A->rows : &A->columns));
  PetscCheck(In != Out, A->object.comm, PETSC_ERR_ARG_IDN,
             "The input and the result must be different matrices");
  PetscCheck(In->columns.global == Out->columns.global, A->object.comm, PETSC_ERR_ARG_SIZ,
             "The input has %" PetscInt_FMT " columns, but the result has %" PetscInt_FMT,
             In->columns.global, Out->columns.global);
  return PETSC_SUCCESS;
}

PetscErrorCode pc_apply_columns(PC pc, bool transpose, Mat R, Mat Z) {
  TEMPORARY(Vec, r);
  TEMPORARY(Vec, z);
  PetscCall(transpose ? MatCreateVecs(pc->P, &r, &z) : MatCreateVecs(pc->P, &z, &r));
  for (PetscInt j = 0; j < R->columns.global; j++) {
    dense_get_column(R, j, r);
    PetscCall(pc_apply(pc, transpose, r, z));
    dense_set_column(Z, j, z);
  }
  return dense_end_write(Z);
}

static PetscErrorCode fill_with_infinity(Mat Y) {
  TEMPORARY(Vec, infinite);
  PetscCall(MatCreateVecs(Y, NULL, &infinite));
  PetscCall(VecSet(infinite, INFINITY));
  for (PetscInt j = 0; j < Y->columns.global; j++)
    dense_set_column(Y, j, infinite);
  return dense_end_write(Y);
}

static PetscErrorCode apply_many(PC pc, bool transpose, Mat X, Mat Y) {
  PetscCall(PCSetUpOnBlocks(pc));
  PetscCall(pc_check_columns(pc->P, transpose, X, Y));
  LOG_EVENT("PCMatApply");
  if (!pc->built.failed) {
    pc->failure = PC_NOERROR;
    PetscCall(
        (pc->method->apply_many ? pc->method->apply_many : pc_apply_columns)(pc, transpose, X, Y));
    PetscCall(pc_agree_on_failure(pc));
  }
  return pc->failure ? fill_with_infinity(Y) : PETSC_SUCCESS;
}

PetscErrorCode PCMatApply(PC pc, Mat X, Mat Y) {
  return apply_many(pc, false, X, Y);
}

PetscErrorCode PCMatApplyTranspose(PC pc, Mat X, Mat Y) {
  return apply_many(pc, true, X, Y);
}
