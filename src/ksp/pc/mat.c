/* -pc_type mat: z = P r, for a program whose matrix P is the preconditioner itself. If P
   holds factors, z = P^-1 r. */
#include "ksp/ksp.h"
#include "ksp/pc/factor/factor.h"
#include "mat/dense.h"

typedef struct {
  MatOperation operation;
} Applied;

static bool is_transposed(PC pc, bool transpose) {
  return transpose != (((Applied *)pc->data)->operation == MATOP_MULT_TRANSPOSE);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  if (mat_holds_factors(pc->P))
    return (is_transposed(pc, transpose) ? MatSolveTranspose : MatSolve)(pc->P, r, z);
  return mat_multiply(pc->P, is_transposed(pc, transpose), r, z);
}

static PetscErrorCode apply_many(PC pc, bool transpose, Mat R, Mat Z) {
  if (mat_holds_factors(pc->P))
    return (is_transposed(pc, transpose) ? MatMatSolveTranspose : MatMatSolve)(pc->P, R, Z);
  return mat_multiply_dense(pc->P, is_transposed(pc, transpose), R, Z);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  return PetscViewerASCIIPrintf(viewer, "PCApply() == Mat%s%s()\n",
                                pc->P && mat_holds_factors(pc->P) ? "Solve" : "Mult",
                                is_transposed(pc, false) ? "Transpose" : "");
}

const PCMethod pc_mat = {
    .name = PCMAT,
    .data_bytes = sizeof(Applied),
    .defaults = &(const Applied){MATOP_MULT},
    .apply = apply,
    .apply_many = apply_many,
    .view = view,
};

PetscErrorCode PCMatSetApplyOperation(PC pc, MatOperation operation) {
  TO_SET(Applied, applied, pc, pc_data(pc, &pc_mat));
  PetscCheck(operation == MATOP_MULT || operation == MATOP_MULT_TRANSPOSE, pc->object.comm,
             PETSC_ERR_ARG_INCOMP, "The PC type mat applies MATOP_MULT or MATOP_MULT_TRANSPOSE");
  return CHANGE(pc, applied->operation, operation);
}

PC_GETTER(PCMatGetApplyOperation, pc_mat, Applied, MatOperation, operation)
