/* When a solve ends: the test on the method's own norm, and the check on the true residual. */
#include "ksp/ksp.h"
#include "sys/report.h"

PetscErrorCode KSPConvergedDefault(KSP ksp, __attribute__((unused)) PetscInt iteration,
                                   PetscReal norm, KSPConvergedReason *reason,
                                   __attribute__((unused)) void *context) {
  /* The default follows the system's scale, so that a tiny b is not taken for zero. */
  const double atol = ksp->atol_given ? ksp->atol : ksp->atol * ksp->scale;
  *reason = KSP_CONVERGED_ITERATING;
  if (!isfinite(norm))
    *reason = KSP_DIVERGED_NANORINF;
  else if (norm <= (ksp->going_on ? ksp->ceiling : fmax(ksp->rtol * ksp->reference, atol)))
    *reason = norm < atol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
  else if (!ksp->watch && norm > ksp->first_norm &&
           norm / ksp->dtol >= fmax(ksp->reference, ksp->first_norm))
    *reason = KSP_DIVERGED_DTOL;
  ksp->by_tolerance = *reason > 0;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPConvergedSkip(KSP ksp, PetscInt iteration, __attribute__((unused)) PetscReal norm,
                                KSPConvergedReason *reason, __attribute__((unused)) void *context) {
  *reason = iteration >= ksp->max_it ? KSP_CONVERGED_ITS : KSP_CONVERGED_ITERATING;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPConvergedDefaultCreate(void **context) {
  CHECK_POINTER(context);
  *context = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPConvergedDefaultDestroy(__attribute__((unused)) void *context) {
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_monitor(KSP ksp) {
  if (ksp->history.norms)
    PetscCall(history_record(&ksp->history, ksp->norm, 0));
  CALL_EACH(KSPMonitorFn, ksp->monitors, ksp, ksp->iterations, ksp->norm);
  if (ksp->outermost)
    progress_update(ksp, ksp->iterations, ksp->norm);
  return PETSC_SUCCESS;
}

static PetscErrorCode test(KSP ksp, bool may_be_last) {
  const bool has_norm = ksp->norm_type != KSP_NORM_NONE;
  if (!isfinite(ksp->norm))
    ksp->reason = KSP_DIVERGED_NANORINF;
  else if (ksp->test)
    CALL_EACH(KSPConvergenceTestFn, ksp->test, ksp, ksp->iterations, ksp->norm, &ksp->reason);
  else if (has_norm)
    PetscCall(KSPConvergedDefault(ksp, ksp->iterations, ksp->norm, &ksp->reason, NULL));
  if (!ksp->reason && ksp->norm == 0)
    ksp->reason = KSP_CONVERGED_ATOL; /* no method can go on from here */
  if (!ksp->reason && may_be_last && ksp->iterations >= ksp->max_it)
    ksp->reason = has_norm ? KSP_DIVERGED_ITS : KSP_CONVERGED_ITS;
  return PETSC_SUCCESS;
}

/* Inner products of very large or very small vectors leave the range of a double, so such a solve
   is stopped before its first iteration, to be scaled. */
static PetscErrorCode look_at_scale(KSP ksp, double norm) {
  double size = fmax(norm, ksp->b_norm);
  if (is_moderate(size) || ksp->rescalings == 2)
    return PETSC_SUCCESS;
  if (!can_divide_by(size))
    PetscCall(VecNorm(ksp->b, NORM_2, &size));
  if (can_divide_by(size) && !is_moderate(size)) {
    ksp->rescale_by = ldexp(1, PetscClipInterval(ilogb(size), -1000, 1000));
    ksp->reason = KSP_DIVERGED_NULL;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_begin(KSP ksp, double norm) {
  if (!ksp->begun)
    PetscCall(look_at_scale(ksp, norm));
  if (ksp->reason)
    return PETSC_SUCCESS;
  ksp->norm = norm * ksp->scale;
  if (ksp->shortfall > 0) {
    ksp->first_norm = ksp->norm;
    ksp->ceiling = ksp->norm / ksp->shortfall;
    ksp->strictness /= ksp->shortfall;
    ksp->shortfall = 0;
  }
  if (!ksp->begun) {
    ksp->begun = true;
    ksp->first_norm = ksp->norm;
    ksp->reference = ksp->b_norm > 0 ? ksp->b_norm * ksp->scale : ksp->norm;
    PetscCall(ksp_monitor(ksp));
  }
  return test(ksp, true);
}

static PetscErrorCode advance(KSP ksp, double norm, bool may_be_last) {
  ksp->iterations++;
  ksp->norm = norm * ksp->scale;
  PetscCall(ksp_monitor(ksp));
  return test(ksp, may_be_last);
}

PetscErrorCode ksp_step(KSP ksp, double norm) {
  PetscCall(advance(ksp, norm, true));
  return ksp->watch && !ksp->reason ? ksp->watch(ksp) : PETSC_SUCCESS;
}

PetscErrorCode ksp_half_step(KSP ksp, double norm) {
  PetscCall(advance(ksp, norm, false));
  ksp->iterations -= !ksp->reason;
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_break_down(KSP ksp, double divisor, KSPConvergedReason reason) {
  ksp->reason = isfinite(divisor) ? reason : KSP_DIVERGED_NANORINF;
  return PETSC_SUCCESS;
}

/* Whether a solve is one application of an exact inverse of A. */
static bool is_direct(KSP ksp) {
  PC pc = ksp->pc;
  if (ksp->method != &ksp_preonly || pc->A != pc->P || !pc_is_current(pc))
    return false;
  while (pc->method->delegate && pc->method->delegate(pc))
    pc = pc->method->delegate(pc);
  return pc->method->direct;
}

/* The norms of b - A x, less its part in an attached null space, and of b. */
static PetscErrorCode true_residual(KSP ksp, Vec *r, double *norm, double *b_norm) {
  double squares[2];
  PetscCall(ksp_spare_residual(ksp, r));
  PetscCall(ksp_residual(ksp, ksp->x, *r));
  if (ksp->left_null_space || (ksp->null_space && !ksp->method->least_squares))
    PetscCall(
        MatNullSpaceRemove(ksp->left_null_space ? ksp->left_null_space : ksp->null_space, *r));
  PetscCall(vec_dots(2, (Vec[]){*r, ksp->b}, (Vec[]){*r, ksp->b}, squares));
  PetscCall(vec_norm_from_square(*r, squares[0], norm));
  return vec_norm_from_square(ksp->b, squares[1], b_norm);
}

static PetscErrorCode norm_of_normal(KSP ksp, Vec r, double *norm) {
  PetscCall(ksp_work(ksp, 1));
  PetscCall(mat_multiply(ksp->A, !ksp->transpose, r, ksp->work.at[0]));
  return VecNorm(ksp->work.at[0], NORM_2, norm);
}

/* By what factor the true residual exceeds what may be called converged. */
static PetscErrorCode find_excess(KSP ksp, double share, double *excess) {
  Vec r;
  double norm, b_norm;
  PetscCall(true_residual(ksp, &r, &norm, &b_norm));
  const double size = b_norm > 0 ? b_norm : ksp->first_true_norm / ksp->scale;
  const double atol = ksp->atol_given ? ksp->atol / ksp->scale : ksp->atol * size;
  *excess = norm == 0 ? 0 : norm / fmax(atol, share * size);
  ksp->true_ratio = norm / size;
  if (*excess > 1 && ksp->method->least_squares) {
    PetscCall(norm_of_normal(ksp, r, &norm));
    PetscCall(norm_of_normal(ksp, ksp->b, &b_norm));
    *excess =
        norm == 0 ? 0 : fmin(*excess, norm / fmax(ksp->atol_given ? atol : 0, share * b_norm));
  }
  if (*excess <= 1)
    ksp->true_ratio = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_finite(KSP ksp) {
  double norm;
  PetscCall(VecNorm(ksp->x, NORM_2, &norm));
  if (!isfinite(norm * ksp->scale))
    ksp->reason = KSP_DIVERGED_NANORINF;
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_run_truthfully(KSP ksp, double share) {
  double excess, least_excess = INFINITY;
  if (!ksp->zero_guess && !ksp->begun) {
    Vec r;
    double b_norm;
    PetscCall(VecNorm(ksp->b, NORM_2, &b_norm));
    if (b_norm == 0)
      PetscCall(true_residual(ksp, &r, &ksp->first_true_norm, &b_norm));
  }
  PetscCall(ksp_run(ksp));
  for (int setbacks = 0; ksp->reason > 0;) {
    const bool claims_solution = ksp->by_tolerance || is_direct(ksp);
    if (ksp->scale != 1 || !claims_solution)
      PetscCall(check_finite(ksp));
    if (!claims_solution || ksp->reason < 0)
      break;
    PetscCall(find_excess(ksp, share, &excess));
    if (excess <= 1)
      break;
    setbacks += !(excess < least_excess / 2);
    least_excess = fmin(least_excess, excess);
    if (!isfinite(ksp->true_ratio) || setbacks == (ksp->true_ratio <= sqrt(ksp->rtol) ? 1 : 3))
      return ksp_break_down(ksp, ksp->true_ratio, KSP_DIVERGED_BREAKDOWN);
    /* Aim just inside the limit; if that has failed before, well inside. */
    ksp->shortfall = excess * (ksp->going_on ? 10 : 1.01);
    ksp->going_on = true;
    ksp->zero_guess = false;
    PetscCall(ksp_run(ksp));
  }
  return PETSC_SUCCESS;
}
