/* The parts of a matrix: sequential matrices that stand for one rank's diagonal or off-diagonal
   block. A change to a part is a change to the whole.

   One rank may change its part while the others know nothing of it. Its storage follows at once,
   so products with vectors are right. The whole's state and pattern id must be alike on all ranks,
   so they wait for the next assembly or mat_agree_on_parts(). */
#include "mat/private.h"

PetscErrorCode mat_drop_part(Mat *part) {
  if (*part)
    (*part)->whole = NULL;
  return MatDestroy(part);
}

PetscErrorCode mat_check_not_part(Mat A) {
  PetscCheck(!A->whole, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "This block of a %s matrix%s cannot get a new sparsity pattern in this way: change "
             "the whole matrix, or a duplicate of the block",
             A->whole->object.type, A->whole->grid ? " of a grid" : "");
  return PETSC_SUCCESS;
}

/* For a block that is only a copy. */
static PetscErrorCode write_back(Mat block, Mat whole) {
  if (!whole->kind->set_row) {
    whole->block_from = (MatStamp){0};
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP,
            "The diagonal block of a matrix of type %s is a copy, and cannot be changed: change "
            "the whole matrix, or a duplicate of the block",
            whole->object.type);
  }
  const SplitCsr *csr;
  PetscCall(mat_get_csr(block, &csr));
  const Csr *own = &csr->diagonal;
  for (int i = 0; i < own->rows; i++) {
    for (int k = own->start[i]; k < own->start[i + 1]; k++)
      PetscCall(
          mat_set_entry(whole, i, whole->columns.first + own->column[k], own->value[k], false));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_part_changed(Mat part) {
  Mat whole = part->whole;
  if (!whole->kind->diagonal_block)
    PetscCall(write_back(part, whole));
  whole->exported_from = (MatStamp){0};
  if (whole->object.ranks == 1)
    mat_record_change(whole);
  else
    whole->part_has_changed = true;
  return PETSC_SUCCESS;
}

/* These also take in the matrices that A is made of. */

static uint64_t count_lenders(Mat A) {
  return (A->kind && A->kind->view_csr) + mat_sum_over_inner(A, count_lenders);
}

static uint64_t count_changed_parts(Mat A) {
  return A->part_has_changed + mat_sum_over_inner(A, count_changed_parts);
}

static uint64_t count_grown_parts(Mat A) {
  return A->part_has_grown + mat_sum_over_inner(A, count_grown_parts);
}

static uint64_t record_changed_parts(Mat A) {
  A->part_has_changed = false;
  if (A->kind && A->kind->view_csr)
    mat_record_change(A);
  return mat_sum_over_inner(A, record_changed_parts);
}

static uint64_t record_grown_parts(Mat A) {
  if (A->kind && A->kind->view_csr)
    PetscCallAbort(PETSC_COMM_SELF, mat_new_pattern(A));
  return mat_sum_over_inner(A, record_grown_parts);
}

PetscErrorCode mat_agree_on_parts(Mat A) {
  if (A->object.ranks == 1 || !count_lenders(A))
    return PETSC_SUCCESS;
  enum { CHANGED = 1, GROWN = 2 };
  int seen = (count_changed_parts(A) ? CHANGED : 0) | (count_grown_parts(A) ? GROWN : 0);
  PetscCall(comm_allreduce(A->object.comm, &seen, 1, MPI_INT, MPI_BOR));
  if (seen & GROWN)
    record_grown_parts(A);
  if (seen)
    record_changed_parts(A);
  return PETSC_SUCCESS;
}

static PetscErrorCode update_block(Mat A) {
  if (A->kind->diagonal_block) {
    PetscCall(A->kind->diagonal_block(A, &A->block));
    A->block->object.state++;
    return PETSC_SUCCESS;
  }
  const SplitCsr *csr;
  SCOPED_BY(csr_destroy) Csr copy = {0};
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(csr_copy(&csr->diagonal, &copy));
  return mat_block_from_csr(A, &copy, &A->block);
}

PetscErrorCode MatGetDiagonalBlock(Mat A, Mat *block) {
  CHECK_MAT(A);
  CHECK_POINTER(block);
  if (A->object.ranks == 1) {
    *block = A;
    return PETSC_SUCCESS;
  }
  const bool may_have_changed = A->kind->refresh_export && A->kind->refresh_export(A, 0, 0, NULL);
  if (!A->block || !mat_has_stamp(A, A->block_from) || may_have_changed) {
    /* This is no change to pass on. */
    if (A->block)
      A->block->whole = NULL;
    PetscCall(update_block(A));
    A->block->whole = A;
    A->block_from = mat_stamp(A);
    A->block->vec_place = A->vec_place;
    mat_inherit_symmetry(A, A->block);
    /* An entry that is set in the block must reach both triangles. */
    if (A->family == MAT_SBAIJ) {
      A->block->family = MAT_SBAIJ;
      mat_name_type(A->block);
    }
  }
  *block = A->block;
  return PETSC_SUCCESS;
}
