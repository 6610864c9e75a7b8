/* -pc_type lsc: the least-squares commutator, for a Schur complement whose A11 is zero. With a
   diagonal Q and the Laplacian L = A10 inv(Q) A01,

       z = inv(L) A10 inv(Q) A00 inv(Q) A01 inv(L) r.

   Q is the identity, or the diagonal of A00 or of a mass matrix. Source: the manual page PCLSC of
   PETSc, which cites Elman, Howle, Shadid, Shuttleworth and Tuminaro (2006). */
#include "ksp/ksp.h"

typedef struct {
  bool scales;
  KSP solver;   /* for L */
  Mat L;        /* NULL if the program gives it */
  Vec inverse;  /* of Q; NULL for the identity */
  Vec first[2]; /* fit A00 */
  Vec second;   /* fits S */
} Lsc;

/* A matrix that the program has composed with either operator, or NULL. */
static PetscErrorCode find_composed(PC pc, const char *name, Mat *found) {
  PetscCall(PetscObjectQuery(&pc->P->object, name, (PetscObject *)found));
  return *found ? PETSC_SUCCESS : PetscObjectQuery(&pc->A->object, name, (PetscObject *)found);
}

static PetscErrorCode find_scaling(PC pc, Lsc *lsc, Mat P00) {
  Mat Q;
  PetscCall(find_composed(pc, "LSC_Qscale", &Q));
  PetscCall(PROVIDE_ALL(lsc->first[0], &lsc->inverse));
  PetscCall(MatGetDiagonal(Q ? Q : P00, lsc->inverse));
  return VecReciprocal(lsc->inverse);
}

static PetscErrorCode form_laplacian(PC pc, Lsc *lsc, Mat A01, Mat A10) {
  TEMPORARY(Mat, scaled);
  TEMPORARY(Mat, product);
  if (lsc->inverse) {
    PetscCall(MatConvert(A01, mat_type_for(A01->place), MAT_INITIAL_MATRIX, &scaled));
    PetscCall(MatDiagonalScale(scaled, lsc->inverse, NULL));
  }
  PetscCall(MatMatMult(A10, scaled ? scaled : A01, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &product));
  PetscCall(lsc->L ? MatCopy(product, lsc->L, UNKNOWN_NONZERO_PATTERN)
                   : object_assign(&lsc->L, product));
  return MatSetNullSpace(lsc->L, pc->A->null_space);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  Lsc *lsc = pc->data;
  Mat P00, A01, A10, L, P;
  PetscCall(MatSchurComplementGetSubMatrices(pc->A, NULL, &P00, &A01, &A10, NULL));
  const bool is_new = !lsc->solver;
  if (is_new)
    PetscCall(pc_inner_create(pc, pc->object.comm, "lsc_", &lsc->solver));
  if (!lsc->second) {
    PetscCall(MatCreateVecs(P00, &lsc->first[0], &lsc->first[1]));
    PetscCall(MatCreateVecs(pc->A, &lsc->second, NULL));
  }
  if (lsc->scales)
    PetscCall(find_scaling(pc, lsc, P00));
  PetscCall(find_composed(pc, "LSC_L", &L));
  PetscCall(find_composed(pc, "LSC_Lp", &P));
  if (!L && !P) {
    PetscCall(form_laplacian(pc, lsc, A01, A10));
    L = lsc->L;
  }
  return pc_inner_connect(pc, lsc->solver, L, P, is_new);
}

static PetscErrorCode setup_inner(PC pc) {
  return pc_inner_setup(pc, ((Lsc *)pc->data)->solver);
}

static PetscErrorCode divide(const Lsc *lsc, Vec v) {
  return lsc->inverse ? VecPointwiseMult(v, v, lsc->inverse) : PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  const Lsc *lsc = pc->data;
  Mat A00, A01, A10;
  PetscCall(MatSchurComplementGetSubMatrices(pc->A, &A00, NULL, &A01, &A10, NULL));
  PetscCall(pc_inner_apply(pc, lsc->solver, transpose, r, z));
  PetscCall(mat_multiply(transpose ? A10 : A01, transpose, z, lsc->first[0]));
  PetscCall(divide(lsc, lsc->first[0]));
  PetscCall(mat_multiply(A00, transpose, lsc->first[0], lsc->first[1]));
  PetscCall(divide(lsc, lsc->first[1]));
  PetscCall(mat_multiply(transpose ? A01 : A10, transpose, lsc->first[1], lsc->second));
  return pc_inner_apply(pc, lsc->solver, transpose, lsc->second, z);
}

static PetscErrorCode options(PC pc) {
  Lsc *lsc = pc->data;
  bool scales = lsc->scales;
  PetscCall(option_bool(pc, "-pc_lsc_scale_diag", "Scale by the diagonal of A00 or a mass matrix",
                        &scales, NULL));
  return CHANGE(pc, lsc->scales, scales);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Lsc *lsc = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "KSP solver for L = A10 %sA01\n",
                                   lsc->scales ? "inv(Q) " : ""));
  return lsc->solver ? pc_inner_view(pc, lsc->solver, viewer) : PETSC_SUCCESS;
}

static PetscErrorCode reset(PC pc) {
  Lsc *lsc = pc->data;
  return DESTROY_ALL(&lsc->solver, &lsc->L, &lsc->inverse, &lsc->first[0], &lsc->first[1],
                     &lsc->second);
}

const PCMethod pc_lsc = {
    .name = PCLSC,
    .data_bytes = sizeof(Lsc),
    .options = options,
    .setup = setup,
    .setup_inner = setup_inner,
    .apply = apply,
    .view = view,
    .reset = reset,
};
