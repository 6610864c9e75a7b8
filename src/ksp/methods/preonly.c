/* One application of the preconditioner: for direct solves, and for blocks of a block method. */
#include "ksp/ksp.h"

static PetscErrorCode monitor(KSP ksp) {
  PetscCall(ksp_work(ksp, 1));
  PetscCall(ksp_residual(ksp, ksp->x, ksp->work.at[0]));
  PetscCall(VecNorm(ksp->work.at[0], NORM_2, &ksp->norm));
  return ksp_monitor(ksp);
}

static PetscErrorCode solve(KSP ksp) {
  const bool monitored = ksp->monitors || ksp->history.norms;
  if (monitored && ksp->iterations == 0) {
    if (ksp->zero_guess)
      PetscCall(VecZeroEntries(ksp->x));
    PetscCall(monitor(ksp));
  }
  if (ksp->zero_guess) {
    PetscCall(ksp_precondition(ksp, ksp->b, ksp->x));
  } else {
    PetscCall(ksp_work(ksp, 2));
    PetscCall(ksp_residual(ksp, ksp->x, ksp->work.at[0]));
    PetscCall(ksp_add_preconditioned(ksp, ksp->work.at[0], ksp->x, ksp->work.at[1]));
  }
  ksp->iterations++;
  ksp->reason = KSP_CONVERGED_ITS;
  return monitored ? monitor(ksp) : PETSC_SUCCESS;
}

const KSPMethod ksp_preonly = {.name = KSPPREONLY, .overwrites = true, .solve = solve};
