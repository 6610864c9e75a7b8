/* Whether a KSP's x counts as a solution: the criterion of solver/criterion.h, and what it needs
   beyond that for null spaces, nearly singular matrices and least-squares problems. */
#include "auto/judge.h"

/* The largest relative change in x that rounding errors may cause. It was tried on singular rods,
   which fail, and on a beam with a condition number of 1e13, which passes (tests/ksp/units.c). */
static const double most_sensitivity = 0.03;
/* The same if B is inexact, and so gives only a rough estimate, for an x that the criterion finds
   too large or that its method gave up on. Such an x is then excused only by its units. */
static const double most_sensitivity_if_large = 1e-4;
/* The largest share of the energy x . b that rounding errors may have. It is a choice: in a
   singular system the share is about 1. */
static const double most_uncertain_energy = 0.1;
/* With less noise than this, the sensitivity is not worth three applications of B. */
static const double harmless_noise = 1e-7;

PetscErrorCode judge_update_weights(KSP ksp) {
  return equilibration_update(&ksp->setup.rows, ksp->run.A, ksp->pc->P, ksp->run.transpose,
                              ksp->setup.place);
}

Candidate judge_candidate(KSP ksp, Vec r, double tolerance) {
  const KSPRun *run = &ksp->run;
  return (Candidate){.A = run->A,
                     .transpose = run->transpose,
                     .weights = ksp->setup.rows.weights,
                     .b = run->b,
                     .x = run->x,
                     .r = r,
                     .tolerance = tolerance,
                     .least_reference = run->true_residual.of_guess / run->scale};
}

PetscErrorCode judge_asked_reduction(KSP ksp, double *reduction) {
  const KSPSettings *settings = &ksp->settings;
  double reference = ksp->run.reference;
  *reduction = settings->rtol;
  if (!settings->atol_given || settings->atol == 0)
    return PETSC_SUCCESS;
  if (!ksp->run.begun)
    PetscCall(VecNorm(ksp->run.b, NORM_2, &reference));
  if (reference > 0)
    *reduction = fmax(settings->rtol, settings->atol / reference);
  return PETSC_SUCCESS;
}

/* For a definite A, an error e changes x along itself by the factor x . e / x . b. That needs no
   preconditioner, so it sees a null vector to which a weak one is blind. */
static PetscErrorCode check_energy(KSP ksp, Vec r, Vec rounding, Verdict *verdict) {
  double dots[3];
  PetscCall(VecMDot(ksp->run.x, 3, (Vec[]){ksp->run.b, r, rounding}, dots));
  verdict->too_large = fmax(fabs(dots[1]), fabs(dots[2])) > most_uncertain_energy * fabs(dots[0]);
  return PETSC_SUCCESS;
}

/* A singular matrix can give a huge x whose residual is at the floor of rounding. So does a slender
   beam, or a system whose unknowns have very different units. They differ in how far rounding
   errors move x, which |B e| / |B b| estimates for an error e and the preconditioner B. */
static PetscErrorCode check_sensitivity(KSP ksp, bool is_claimed, Vec r, Vec rounding,
                                        Verdict *verdict) {
  TEMPORARY(Vec, z);
  const Vec inputs[] = {ksp->run.b, r, rounding};
  double norms[3];
  PetscCall(ksp_provide(ksp, ksp->run.x, &z));
  for (int k = 0; k < 3; k++) {
    PetscCall(pc_apply(ksp->pc, ksp->run.transpose, inputs[k], z));
    if (ksp->run.null_space)
      PetscCall(MatNullSpaceRemove(ksp->run.null_space, z));
    PetscCall(VecNorm(z, NORM_2, &norms[k]));
  }
  const bool is_exact = pc_is_exact_inverse(ksp->pc);
  const bool is_rough = (verdict->too_large || !is_claimed) && !is_exact;
  const double most = is_rough ? most_sensitivity_if_large : most_sensitivity;
  verdict->too_large = !(fmax(norms[1], norms[2]) <= most * norms[0]);
  if (!verdict->too_large && !is_exact && ksp->method->symmetric && ksp->method != &ksp_minres)
    PetscCall(check_energy(ksp, r, rounding, verdict));
  verdict->accepted = !verdict->too_large;
  return PETSC_SUCCESS;
}

/* Applies the criterion to b - A x, less its part in `outside_range` if that is not NULL. */
static PetscErrorCode judge_residual(KSP ksp, double tolerance, bool is_claimed,
                                     MatNullSpace outside_range, Verdict *verdict) {
  TEMPORARY(Vec, rounding);
  Vec r;
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(ksp_residual(ksp, ksp->run.x, r));
  if (outside_range)
    PetscCall(MatNullSpaceRemove(outside_range, r));
  const Candidate candidate = judge_candidate(ksp, r, tolerance);
  PetscCall(criterion_judge(&candidate, verdict, &rounding));
  const bool is_doubtful = verdict->is_small && verdict->noise > fmax(tolerance, harmless_noise) &&
                           candidate.least_reference == 0 && !ksp->method->least_squares;
  return is_doubtful ? check_sensitivity(ksp, is_claimed, r, rounding, verdict) : PETSC_SUCCESS;
}

/* The scaling of the rows is part of a least-squares problem, so its solution is judged without W.
   Either r is orthogonal to the columns of A, and |C A' r| / |r| is small, where C equilibrates the
   columns; or A is rectangular and |r| / |b| is small. Gives the smaller of the two ratios. */
static PetscErrorCode least_squares_residual(KSP ksp, double *ratio) {
  SCOPED_BY(equilibration_clear) Equilibration columns = {0};
  const KSPRun *run = &ksp->run;
  Vec r;
  double r_norm, b_norm, normal;
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(ksp_work(ksp, 1));
  Vec projections = ksp->setup.work.at[0];
  PetscCall(ksp_residual(ksp, run->x, r));
  PetscCall(VecNorm(r, NORM_2, &r_norm));
  PetscCall(VecNorm(run->b, NORM_2, &b_norm));
  PetscCall(mat_multiply(run->A, !run->transpose, r, projections));
  PetscCall(equilibration_update(&columns, run->A, NULL, !run->transpose, ksp->setup.place));
  PetscCall(weighted_norm(columns.weights, projections, &normal));
  *ratio = normal / r_norm;
  if (run->A->rows.global != run->A->columns.global)
    *ratio = fmin(*ratio, r_norm / b_norm);
  return PETSC_SUCCESS;
}

PetscErrorCode judge_solution(KSP ksp, double tolerance, bool is_claimed, Judgement *judgement) {
  KSPRun *run = &ksp->run;
  Verdict *verdict = &judgement->verdict;
  MatNullSpace outside_range = run->left_null_space;
  if (!outside_range && !ksp->method->least_squares)
    outside_range = run->null_space; /* which is the same if A is symmetric */
  PetscCall(judge_residual(ksp, tolerance, is_claimed, outside_range, verdict));
  /* The projection spreads the rounding errors of large rows over small ones. */
  if (!verdict->accepted && outside_range) {
    Verdict whole;
    PetscCall(judge_residual(ksp, tolerance, is_claimed, NULL, &whole));
    *verdict = whole.accepted ? whole : *verdict;
  }
  run->true_residual.is_known = true;
  run->true_residual.verdict = *verdict;
  if (verdict->accepted || !ksp->method->least_squares)
    return PETSC_SUCCESS;
  PetscCall(least_squares_residual(ksp, &judgement->least_squares_residual));
  verdict->accepted = run->reason == KSP_CONVERGED_ATOL_NORMAL_EQUATIONS ||
                      judgement->least_squares_residual <= sqrt(fmax(tolerance, 1e-14));
  return PETSC_SUCCESS;
}

PetscErrorCode KrillKSPGetTrueResidual(KSP ksp, PetscReal *residual, PetscBool *solved) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(ksp->run.x && !ksp->run.solving && ksp->run.A == ksp->pc->A, ksp->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "The KSP has no solution to judge: call KSPSolve first");
  if (!ksp->run.true_residual.is_known) {
    Judgement judgement;
    double reduction;
    PetscCall(judge_update_weights(ksp));
    PetscCall(judge_asked_reduction(ksp, &reduction));
    PetscCall(judge_solution(ksp, reduction, ksp->run.reason > 0, &judgement));
  }
  GIVE(residual, ksp->run.true_residual.verdict.residual);
  GIVE(solved, (PetscBool)ksp->run.true_residual.verdict.accepted);
  return PETSC_SUCCESS;
}
