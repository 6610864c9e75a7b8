/* One application of the preconditioner: for direct solves, and for blocks of a block method. */
#include "ksp/ksp.h"

static PetscErrorCode monitor(KSP ksp) {
  PetscCall(ksp_work(ksp, 1));
  PetscCall(ksp_residual(ksp, ksp->run.x, ksp->setup.work.at[0]));
  PetscCall(VecNorm(ksp->setup.work.at[0], NORM_2, &ksp->run.norm));
  return ksp_monitor(ksp);
}

static PetscErrorCode solve(KSP ksp) {
  if (ksp->run.request.head_start > 0 && ksp->run.pass.reduction == 0) {
    ksp->run.reason = KSP_CONVERGED_ITS; /* KSPMatSolve has applied it */
    return PETSC_SUCCESS;
  }
  const bool monitored = ksp->monitors || ksp->history.norms;
  if (monitored && ksp->run.iterations == 0) {
    if (ksp->run.zero_guess)
      PetscCall(VecZeroEntries(ksp->run.x));
    PetscCall(monitor(ksp));
  }
  if (ksp->run.zero_guess) {
    PetscCall(ksp_precondition(ksp, ksp->run.b, ksp->run.x));
  } else {
    PetscCall(ksp_work(ksp, 2));
    PetscCall(ksp_residual(ksp, ksp->run.x, ksp->setup.work.at[0]));
    PetscCall(
        ksp_add_preconditioned(ksp, ksp->setup.work.at[0], ksp->run.x, ksp->setup.work.at[1]));
  }
  ksp->run.iterations++;
  ksp->run.reason = KSP_CONVERGED_ITS;
  return monitored ? monitor(ksp) : PETSC_SUCCESS;
}

const KSPMethod ksp_preonly = {.name = KSPPREONLY, .overwrites = true, .solve = solve};
