/* The diagonal preconditioners: none, z = r, and Jacobi's, z_i = r_i / p_ii, with 1 in place of a
   zero p_ii. Its other types put the row's 1-norm, largest magnitude or sum in place of p_ii. */
#include "base/fast_path.h"
#include "ksp/krylov_kernels.h"
#include "ksp/ksp.h"

static PetscErrorCode copy(__attribute__((unused)) PC pc, __attribute__((unused)) bool transpose,
                           Vec r, Vec z) {
  return VecCopy(r, z);
}

static bool is_identity(__attribute__((unused)) PC pc, Vec *diagonal, double *scale) {
  *diagonal = NULL;
  *scale = 1;
  return true;
}

const PCMethod pc_none = {.name = PCNONE, .apply = copy, .is_diagonal = is_identity};

const char *const PCJacobiTypes[] = {"DIAGONAL",     "ROWL1",      "ROWMAX", "ROWSUM",
                                     "PCJacobiType", "PC_JACOBI_", NULL};

typedef struct {
  PCJacobiType type;
  double off_diagonal_weight;
  bool absolute;
  Vec inverse;
  /* 1 / p_ii if that is the same for all of this rank's rows; else 0. Not reading `inverse` then
     takes CG to 0.78 to 0.91 of its time on 125,000 to 250,000 rows, and gains nothing on 10^6. */
  double constant;
} Jacobi;

static PetscErrorCode add_off_diagonal(PC pc, Vec d) {
  TEMPORARY(Mat, general);
  TEMPORARY(Vec, norms);
  Mat P = pc->P;
  if (!P->kind->row_norms) {
    PetscCall(MatConvert(P, mat_type_for(P->vec_place), MAT_INITIAL_MATRIX, &general));
    P = general;
  }
  PetscCall(VecDuplicate(d, &norms));
  PetscCall(P->kind->row_norms(P, norms));
  const RowL1Args args = {vec_update(d, d->place), vec_read(norms, d->place),
                          ((Jacobi *)pc->data)->off_diagonal_weight};
  return launch(d->place, &widen_diagonal, d->layout.local, &args);
}

static PetscErrorCode find_divisors(PC pc, PCJacobiType type, Vec d) {
  if (type == PC_JACOBI_ROWMAX)
    return MatGetRowMaxAbs(pc->P, d, NULL);
  if (type == PC_JACOBI_ROWSUM)
    return MatGetRowSum(pc->P, d);
  PetscCall(MatGetDiagonal(pc->P, d));
  return type == PC_JACOBI_ROWL1 ? add_off_diagonal(pc, d) : PETSC_SUCCESS;
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  Jacobi *jacobi = pc->data;
  if (!jacobi->inverse)
    PetscCall(MatCreateVecs(pc->P, NULL, &jacobi->inverse));
  Vec d = jacobi->inverse;
  PetscCall(find_divisors(pc, jacobi->type, d));
  const InvertArgs args = {vec_update(d, d->place), jacobi->absolute};
  double bounds[2]; /* the largest inverse, and minus the smallest */
  PetscCall(launch_reduction(d->place, &invert_diagonal, d->layout.local, &args, bounds));
  jacobi->constant = bounds[0] == -bounds[1] && fast_path("jacobi_constant", true) ? bounds[0] : 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, __attribute__((unused)) bool transpose, Vec r, Vec z) {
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
  bool absolute = jacobi->absolute;
  PetscCall(option_bool(pc, "-pc_jacobi_abs", "Drop the diagonal's signs", &absolute, NULL));
  PCJacobiType type = jacobi->type;
  PetscCall(option_enum(pc, "-pc_jacobi_type", "Divide by the diagonal, rowl1, rowmax or rowsum",
                        PCJacobiTypes, &type, NULL));
  PetscCall(PCJacobiSetType(pc, type));
  double weight = jacobi->off_diagonal_weight;
  PetscCall(option_real(pc, "-pc_jacobi_rowl1_scale",
                        "The weight of the entries off the diagonal in rowl1", &weight, NULL));
  PetscCall(PCJacobiSetRowl1Scale(pc, weight));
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
    .defaults = &(const Jacobi){.off_diagonal_weight = 1},
    .options = options,
    .setup = setup,
    .apply = apply,
    .is_diagonal = is_diagonal,
    .view = view,
    .reset = reset,
};

PetscErrorCode PCCreate_Jacobi(PC pc) {
  CHECK_OBJECT(pc, pc_class);
  return pc_set_method(pc, &pc_jacobi);
}

PetscErrorCode PCJacobiSetUseAbs(PC pc, PetscBool use) {
  CHECK_OBJECT(pc, pc_class);
  Jacobi *jacobi = pc_data(pc, &pc_jacobi);
  if (!jacobi || jacobi->absolute == use)
    return PETSC_SUCCESS;
  jacobi->absolute = use;
  return pc_invalidate(pc);
}

PC_GETTER(PCJacobiGetUseAbs, pc_jacobi, Jacobi, PetscBool, absolute)
PC_GETTER(PCJacobiGetType, pc_jacobi, Jacobi, PCJacobiType, type)
PC_GETTER(PCJacobiGetRowl1Scale, pc_jacobi, Jacobi, PetscReal, off_diagonal_weight)

PetscErrorCode PCJacobiSetType(PC pc, PCJacobiType type) {
  TO_SET(Jacobi, jacobi, pc, pc_data(pc, &pc_jacobi));
  CHECK_ENUM(type, PC_JACOBI_DIAGONAL, PC_JACOBI_ROWSUM);
  return CHANGE(pc, jacobi->type, type);
}

PetscErrorCode PCJacobiSetRowl1Scale(PC pc, PetscReal scale) {
  TO_SET(Jacobi, jacobi, pc, pc_data(pc, &pc_jacobi));
  PetscCheck(scale >= 0 && scale <= 1, pc->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The weight of rowl1 must be from 0 to 1, not %g", scale);
  return CHANGE(pc, jacobi->off_diagonal_weight, scale);
}
