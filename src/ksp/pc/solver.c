/* -pc_type ksp: a whole solver as a preconditioner. The PC's data is that KSP. */
#include "ksp/ksp.h"

PetscErrorCode PCKSPGetKSP(PC pc, KSP *ksp) {
  PetscCall(pc_check_type(pc, &pc_ksp));
  CHECK_POINTER(ksp);
  KSP *solver = pc->data;
  if (!*solver) {
    PetscCall(pc_inner_create(pc, pc->object.comm, "ksp_", solver));
    PetscCall(KSPSetType(*solver, KSPGMRES));
  }
  *ksp = *solver;
  return PETSC_SUCCESS;
}

PetscErrorCode PCKSPSetKSP(PC pc, KSP ksp) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_SAME_COMM(pc, ksp);
  if (pc->method != &pc_ksp)
    return PETSC_SUCCESS;
  PetscCall(pc_invalidate(pc));
  return object_assign(pc->data, ksp);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  KSP solver;
  PetscCall(PCKSPGetKSP(pc, &solver));
  PetscCall(PCSetDM(solver->pc, pc->dm));
  solver->pc->rediscretize = pc->rediscretize;
  return KSPSetOperators(solver, pc->use_A ? pc->A : pc->P, pc->P);
}

static PetscErrorCode setup_inner(PC pc) {
  return pc_inner_setup(pc, *(KSP *)pc->data);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  KSP solver = *(KSP *)pc->data;
  if (solver->nonzero_guess)
    PetscCall(VecZeroEntries(z));
  return pc_inner_solve(pc, solver, transpose, r, z);
}

static PetscErrorCode options(PC pc) {
  KSP solver;
  PetscCall(PCKSPGetKSP(pc, &solver));
  if (pc->P)
    PetscCall(setup(pc, true));
  return KSPSetFromOptions(solver);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  KSP solver;
  PetscCall(PCKSPGetKSP(pc, &solver));
  PetscCall(PetscViewerASCIIPrintf(viewer, "KSP and PC on KSP preconditioner follow\n"));
  return pc_inner_view(pc, solver, viewer);
}

static PetscErrorCode destroy(PC pc) {
  return KSPDestroy(pc->data);
}

const PCMethod pc_ksp = {
    .name = PCKSP,
    .data_bytes = sizeof(KSP),
    .options = options,
    .setup = setup,
    .setup_inner = setup_inner,
    .apply = apply,
    .view = view,
    .destroy = destroy,
};
