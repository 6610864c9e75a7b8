/* Inexact Newton's method with a line search, with or without bounds, and its single step:

       solve J y = F(x) to the relative tolerance eta,    x -= lambda y.

   The forcing term eta is -ksp_rtol or, with -snes_ksp_ew, one of Eisenstat and Walker's choices:

       1. eta = | |F| - |F_last - J_last y_last| | / |F_last|
       2. eta = gamma (|F| / |F_last|)^alpha

   each kept from falling much faster than the last. Choice 3 is the second, kept from solving more
   exactly than the nonlinear tolerance needs.

   Eisenstat and Walker, SIAM J. Sci. Comput. 17 (1996); see the KINSOL guide, "Mathematical
   Considerations". */
#include "snes/snes.h"
#include "sys/report.h"

static double forcing_term(SNES snes) {
  const Forcing *ew = &snes->settings.forcing;
  if (snes->run.iteration == 0)
    return fmin(ew->first, ew->most);
  double eta = ew->gamma * pow(snes->run.fnorm / snes->run.last_step.fnorm, ew->alpha);
  double guard = ew->gamma * pow(snes->run.last_step.eta, ew->alpha);
  if (ew->version == 1) {
    eta = fabs(snes->run.fnorm - snes->run.last_step.linear_norm) / snes->run.last_step.fnorm;
    guard = pow(snes->run.last_step.eta, ew->alpha2);
  }
  if (guard > ew->threshold || ew->version == 3)
    eta = fmax(eta, guard);
  if (ew->version == 3)
    eta = fmin(ew->first, fmax(eta, ew->gamma * snes->settings.limit.rtol * snes->run.first_fnorm /
                                        snes->run.fnorm));
  return fmin(eta, ew->most);
}

/* A stage's Krylov method may meet its own test where the true residual does not. Newton's method
   judges such a step itself. A single solve fails if it has left a tenth of its residual, unless
   that is negligible beside the state; otherwise the march goes on as in PETSc, with a notice. */
static PetscErrorCode judge_stage_solve(SNES snes, bool *is_usable) {
  KSPRun *run = &snes->ksp->run;
  TrueResidual *checked = &run->true_residual;
  const Verdict *verdict = &checked->verdict;
  if (!checked->refutes_method && !(*is_usable && checked->is_known && !verdict->accepted))
    return PETSC_SUCCESS;
  *is_usable = isfinite(verdict->residual);
  if (!*is_usable || snes->method != &snes_ksponly)
    return PETSC_SUCCESS;
  double size;
  PetscCall(VecNorm(snes->x, NORM_2, &size));
  *is_usable = verdict->is_small || verdict->residual < 0.1 ||
               verdict->residual * verdict->reference * run->scale < 1e-8 * size;
  if (*is_usable) {
    notice(NOTICE_INEXACT_STAGE,
           "time stepping goes on, but may be inaccurate: a stage's linear solve has left a true "
           "relative residual of %.1e. Try another preconditioner.",
           verdict->residual);
  } else {
    checked->refutes_method = true;
    run->reason = KSP_DIVERGED_BREAKDOWN;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode snes_solve_jacobian(SNES snes, Vec r, Vec z) {
  KSP ksp = snes->ksp;
  const Forcing *ew = &snes->settings.forcing;
  if (ew->on) {
    snes->run.last_step.eta = forcing_term(snes);
    snes->run.last_step.fnorm = snes->run.fnorm;
    ksp->settings.rtol = snes->run.last_step.eta;
  }
  const KSPRequest request = {.owner_reports = true,
                              .owner_judges = snes->method != &snes_ksponly || snes->step_is_judged,
                              .equilibrated = snes->run.weights};
  const double rtol = ksp->settings.rtol;
  ksp->settings.rtol = fmax(rtol, snes->run.enough_rtol);
  const PetscErrorCode code = ksp_solve_for_owner(ksp, request, r, z);
  ksp->settings.rtol = snes->run.enough_rtol > rtol ? rtol : ksp->settings.rtol;
  PetscCall(code);
  snes->run.linear_iterations += ksp->run.iterations;
  snes->run.step_linear_iterations += ksp->run.iterations;
  bool is_usable = ksp->run.reason > 0;
  if (snes->stage_callbacks)
    PetscCall(judge_stage_solve(snes, &is_usable));
  if (!is_usable && ++snes->run.linear_failures >= snes->settings.max_linear_failures)
    snes->run.reason = SNES_DIVERGED_LINEAR_SOLVE;
  if (ew->on && ew->version == 1) {
    PetscCall(MatResidual(ksp->pc->A, r, z, snes->setup.work[1]));
    PetscCall(snes_norm(snes, snes->setup.work[1], &snes->run.last_step.linear_norm));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode snes_linear_solve(SNES snes) {
  if (snes->lower)
    PetscCall(bounds_reduce(snes));
  return snes_solve_jacobian(snes, snes->lower ? snes->setup.reduced.rhs : snes->f, snes->setup.y);
}

PetscErrorCode snes_newton_direction(SNES snes) {
  PetscCall(snes_refresh(snes));
  if (!snes->run.reason)
    PetscCall(snes_linearize(snes));
  return snes->run.reason ? PETSC_SUCCESS : snes_linear_solve(snes);
}

PetscErrorCode snes_search(SNES snes) {
  SNESLineSearch search;
  PetscCall(SNESGetLineSearch(snes, &search));
  PetscCall(SNESLineSearchApply(search, snes->x, snes->f, &snes->run.fnorm, snes->setup.y));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  if (search->reason == SNES_LINESEARCH_SUCCEEDED)
    return search->lambda < 0.01 * search->damping ? snes_try_equilibrated(snes, &(bool){false})
                                                   : PETSC_SUCCESS;
  if (!isfinite(snes->run.fnorm))
    return snes_refresh(snes);
  if (search->reason == SNES_LINESEARCH_FAILED_FUNCTION)
    snes->run.reason = SNES_DIVERGED_FUNCTION_COUNT;
  if (search->reason == SNES_LINESEARCH_FAILED_FUNCTION_DOMAIN)
    snes->run.reason = SNES_DIVERGED_FUNCTION_DOMAIN;
  if (snes->run.reason)
    return PETSC_SUCCESS;
  const bool enough = ++snes->run.step_failures >= snes->settings.max_step_failures;
  return snes_stall(snes, enough ? SNES_DIVERGED_LINE_SEARCH : SNES_CONVERGED_ITERATING);
}

static PetscErrorCode newton_step(SNES snes) {
  PetscCall(snes_newton_direction(snes));
  return snes->run.reason ? PETSC_SUCCESS : snes_search(snes);
}

#define NEWTON                                                                                     \
  { .uses_jacobian = true, .takes_bounds = true, .search = SNESLINESEARCHBT, .step = newton_step }
const SNESMethod snes_newtonls = NEWTON, snes_vinewtonrsls = NEWTON, snes_vinewtonssls = NEWTON;

/* The new residual is computed only for those who watch. */
static PetscErrorCode solve_once(SNES snes) {
  PetscCall(snes_refresh(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  PetscCall(snes_observe(snes));
  PetscCall(snes_update(snes));
  PetscCall(snes_newton_direction(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  PetscCall(VecAXPY(snes->x, -1, snes->setup.y));
  snes->run.f_is_current = false;
  snes->run.iteration = 1;
  snes->run.reason = SNES_CONVERGED_ITS;
  if (!snes->monitors)
    return PETSC_SUCCESS;
  PetscCall(VecNorm(snes->x, NORM_2, &snes->run.xnorm));
  PetscCall(VecNorm(snes->setup.y, NORM_2, &snes->run.ynorm));
  PetscCall(snes_refresh(snes));
  return snes_observe(snes);
}

const SNESMethod snes_ksponly = {.uses_jacobian = true, .solve = solve_once};
