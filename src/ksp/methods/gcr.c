/* Restarted generalised conjugate residuals (Eisenstat, Elman and Schultz 1983). The preconditioner
   may change between iterations, and x and r are always at hand. */
#include "ksp/ksp.h"

enum { DIRECTIONS, IMAGES }; /* s, and A s, which are orthonormal */

typedef struct {
  PetscInt restart;
  double *h;
} Gcr;

static PetscErrorCode solve(KSP ksp) {
  Gcr *gcr = ksp->data;
  double norm, length, step;
  PetscCall(ksp_work(ksp, 1));
  Vec r = ksp->work.at[0];
  PetscCall(ksp_begin_sided(ksp, r, NULL, &norm));
  for (int k = 0; !ksp->reason; k = (int)((k + 1) % gcr->restart)) {
    PetscCall(GROW(gcr->h, k + 1));
    PetscCall(vec_list_grow(&ksp->basis[DIRECTIONS], ksp->x, ksp->place, k + 1));
    PetscCall(vec_list_grow(&ksp->basis[IMAGES], ksp->x, ksp->place, k + 1));
    Vec *s = ksp->basis[DIRECTIONS].at;
    Vec *v = ksp->basis[IMAGES].at;
    PetscCall(ksp_precondition(ksp, r, s[k]));
    PetscCall(ksp_multiply(ksp, s[k], v[k]));
    PetscCall(vec_orthogonalize(v[k], k, v, gcr->h, &length));
    if (!can_divide_by(length))
      return ksp_break_down(ksp, length, KSP_DIVERGED_BREAKDOWN);
    for (int i = 0; i < k; i++)
      gcr->h[i] /= -length;
    PetscCall(VecMAXPBY(s[k], k, gcr->h, 1 / length, s));
    PetscCall(VecScale(v[k], 1 / length));
    PetscCall(vec_orthogonalize(r, 1, &v[k], &step, &norm));
    PetscCall(VecAXPY(ksp->x, step, s[k]));
    PetscCall(ksp_step(ksp, norm));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode options(KSP ksp) {
  PetscInt restart = ((Gcr *)ksp->data)->restart;
  PetscCall(option_int(ksp, "-ksp_gcr_restart", "Iterations between restarts", &restart, NULL));
  return KSPGCRSetRestart(ksp, restart);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  const Gcr *gcr = ksp->data;
  return PetscViewerASCIIPrintf(viewer, "restart = %" PetscInt_FMT "\n", gcr->restart);
}

static PetscErrorCode reset(KSP ksp) {
  return PetscFree(((Gcr *)ksp->data)->h);
}

const KSPMethod ksp_gcr = {
    .name = KSPGCR,
    .data_bytes = sizeof(Gcr),
    .norms = {[PC_RIGHT] = UNPRECONDITIONED},
    .side = PC_RIGHT,
    .defaults = &(const Gcr){.restart = 30},
    .options = options,
    .solve = solve,
    .view = view,
    .reset = reset,
};

PetscErrorCode KSPGCRSetRestart(KSP ksp, PetscInt restart) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(restart >= 1, ksp->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The restart length must be at least 1, not %" PetscInt_FMT, restart);
  Gcr *gcr = ksp_data(ksp, &ksp_gcr);
  if (gcr)
    gcr->restart = restart;
  return PETSC_SUCCESS;
}
