/* The identity of a distributed matrix's sparsity pattern, and what hangs on it. */
#include "mat/private.h"
#include "sparse/sparsity.h"

uint64_t mat_pattern_id(Mat A) {
  (void)mat_state(A);
  return A->pattern_id;
}

PetscErrorCode mat_get_pattern(Mat A, MatPattern **pattern) {
  (void)mat_state(A);
  if (!A->pattern) {
    PetscCall(PetscNew(&A->pattern));
    A->pattern->references = 1;
  }
  *pattern = A->pattern;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_new_pattern(Mat A) {
  MatPattern *old = A->pattern;
  A->pattern = NULL;
  A->part_has_grown = false;
  A->pattern_id = new_pattern_id();
  if (!old || --old->references > 0)
    return PETSC_SUCCESS;
  PetscCall(halo_destroy(&old->halo));
  PetscCall(attachments_destroy(&old->attachments));
  return PetscFree(old);
}

PetscErrorCode mat_share_pattern(Mat from, Mat to) {
  /* Until a final assembly, one rank may have entries that the others have not heard of. */
  if (!from->assembled)
    return PETSC_SUCCESS;
  to->part_has_grown = from->part_has_grown;
  PetscCall(mat_get_pattern(from, &to->pattern));
  to->pattern->references++;
  to->pattern_id = from->pattern_id;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_pattern_attachments(Mat A, Attachments **list) {
  MatPattern *pattern;
  PetscCall(mat_get_pattern(A, &pattern));
  *list = &pattern->attachments;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_get_halo(Mat A, Halo *halo) {
  MatPattern *pattern;
  PetscCall(mat_get_pattern(A, &pattern));
  if (!pattern->halo) {
    int ghosts;
    const PetscInt *column;
    PetscCall(mat_get_ghost_columns(A, &ghosts, &column));
    PetscCall(layout_create_halo(A->object.comm, &A->columns, 1, ghosts, column, &pattern->halo));
  }
  *halo = pattern->halo;
  return PETSC_SUCCESS;
}
