/* Diagonal preconditioners: none, and Jacobi's. */
#include "ksp/krylov_kernels.h"
#include "ksp/ksp.h"

static PetscErrorCode copy(__attribute__((unused)) PC pc, Vec r, Vec z) {
  return VecCopy(r, z);
}

static bool is_identity(__attribute__((unused)) PC pc, Vec *diagonal, double *scale) {
  *diagonal = NULL;
  *scale = 1;
  return true;
}

const PCMethod pc_none = {
    .name = PCNONE, .apply = copy, .apply_transpose = copy, .is_diagonal = is_identity};

typedef struct {
  PCJacobiType type;
  bool absolute;
  Vec inverse;
  double constant; /* all of this rank's inverse, if that does not vary; else 0 */
} Jacobi;

const char *const PCJacobiTypes[] = {"DIAGONAL",     "ROWL1",      "ROWMAX", "ROWSUM",
                                     "PCJacobiType", "PC_JACOBI_", NULL};

static double sum_of_magnitudes(const Csr *A, int row) {
  double sum = 0;
  for (int k = A->start[row]; k < A->start[row + 1]; k++)
    sum += fabs(A->value[k]);
  return sum;
}

/* Each row's 1-norm, with the sign of its diagonal entry. */
static PetscErrorCode get_row_norms(Mat P, Vec norms) {
  const SplitCsr *csr;
  PetscCall(MatGetDiagonal(P, norms));
  PetscCall(mat_get_csr(P, &csr));
  double *norm = vec_update(norms, ON_HOST);
  for (int row = 0; row < P->rows.local; row++) {
    const double sum =
        sum_of_magnitudes(&csr->diagonal, row) + sum_of_magnitudes(&csr->off_diagonal, row);
    norm[row] = copysign(sum, norm[row]);
  }
  return mat_release_csr(P);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  Jacobi *jacobi = pc->data;
  if (!jacobi->inverse)
    PetscCall(MatCreateVecs(pc->P, NULL, &jacobi->inverse));
  Vec d = jacobi->inverse;
  if (jacobi->type == PC_JACOBI_DIAGONAL)
    PetscCall(MatGetDiagonal(pc->P, d));
  else if (jacobi->type == PC_JACOBI_ROWL1)
    PetscCall(get_row_norms(pc->P, d));
  else if (jacobi->type == PC_JACOBI_ROWMAX)
    PetscCall(MatGetRowMaxAbs(pc->P, d, NULL));
  else
    PetscCall(MatGetRowSum(pc->P, d));
  const InvertArgs args = {vec_update(d, d->place), jacobi->absolute};
  double bounds[2];
  PetscCall(launch_reduction(d->place, &invert_diagonal, d->layout.local, &args, bounds));
  jacobi->constant = bounds[0] == -bounds[1] ? bounds[0] : 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, Vec r, Vec z) {
  const Jacobi *jacobi = pc->data;
  if (jacobi->constant != 0)
    return VecAXPBY(z, jacobi->constant, 0, r);
  return VecPointwiseMult(z, jacobi->inverse, r);
}

static bool is_diagonal(PC pc, Vec *diagonal, double *scale) {
  const Jacobi *jacobi = pc->data;
  *diagonal = jacobi->constant != 0 ? NULL : jacobi->inverse;
  *scale = jacobi->constant != 0 ? jacobi->constant : 1;
  return true;
}

static PetscErrorCode options(PC pc) {
  Jacobi *jacobi = pc->data;
  PCJacobiType type = jacobi->type;
  bool absolute = jacobi->absolute;
  PetscCall(option_enum(pc, "-pc_jacobi_type", "What stands for the diagonal", PCJacobiTypes, &type, NULL));
  PetscCall(option_bool(pc, "-pc_jacobi_abs", "Drop the diagonal's signs", &absolute, NULL));
  PetscCall(PCJacobiSetType(pc, type));
  return PCJacobiSetUseAbs(pc, absolute);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Jacobi *jacobi = pc->data;
  return PetscViewerASCIIPrintf(viewer, "type %s%s\n", PCJacobiTypes[jacobi->type],
                                jacobi->absolute ? ", using absolute value of entries" : "");
}

static PetscErrorCode reset(PC pc) {
  return VecDestroy(&((Jacobi *)pc->data)->inverse);
}

const PCMethod pc_jacobi = {
    .name = PCJACOBI,
    .data_bytes = sizeof(Jacobi),
    .options = options,
    .setup = setup,
    .apply = apply,
    .apply_transpose = apply,
    .is_diagonal = is_diagonal,
    .view = view,
    .reset = reset,
};

PetscErrorCode PCCreate_Jacobi(PC pc) {
  CHECK_OBJECT(pc, pc_class);
  return pc_set_method(pc, &pc_jacobi);
}

PetscErrorCode PCJacobiSetType(PC pc, PCJacobiType type) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_ENUM(type, PC_JACOBI_DIAGONAL, PC_JACOBI_ROWSUM);
  Jacobi *jacobi = pc_data(pc, &pc_jacobi);
  if (!jacobi || jacobi->type == type)
    return PETSC_SUCCESS;
  jacobi->type = type;
  return pc_invalidate(pc);
}

PetscErrorCode PCJacobiSetUseAbs(PC pc, PetscBool use) {
  CHECK_OBJECT(pc, pc_class);
  Jacobi *jacobi = pc_data(pc, &pc_jacobi);
  if (!jacobi || jacobi->absolute == use)
    return PETSC_SUCCESS;
  jacobi->absolute = use;
  return pc_invalidate(pc);
}

PetscErrorCode PCJacobiGetType(PC pc, PCJacobiType *type) {
  PetscCall(pc_check_type(pc, &pc_jacobi));
  CHECK_POINTER(type);
  *type = ((const Jacobi *)pc->data)->type;
  return PETSC_SUCCESS;
}

PetscErrorCode PCJacobiGetUseAbs(PC pc, PetscBool *use) {
  PetscCall(pc_check_type(pc, &pc_jacobi));
  CHECK_POINTER(use);
  *use = ((const Jacobi *)pc->data)->absolute;
  return PETSC_SUCCESS;
}
