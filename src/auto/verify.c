/* The true-residual restart, which drives every outermost linear solve:

     1. Run one pass of the method, as PETSc would: it stops on its own norm.
     2. Judge x (judge.c). If it is accepted, go to 4.
     3. Restart from x, testing the equilibrated residual |W r| if the method can, and go to 2.
        For a direct solver this is iterative refinement. Fail once restarts stop helping.
     4. If the plain residual |r| is too large, or a field with tiny values is not yet resolved,
        give those rows more weight and go through 2 and 3 once more.

   A pass that tests the plain residual |r| of badly scaled rows may stall or diverge instead of
   stopping. It is then judged and restarted in the same way. So is one whose preconditioner has
   worn out (wear.h), after a new set-up. */
#include "auto/verify.h"
#include "auto/judge.h"
#include "auto/wear.h"
#include <float.h>

/* Row norms further apart than this may keep a method that tests |r| from converging. It is a
   choice: above the factor of 8 to 12 between the Dirichlet and interior rows of a Laplacian. */
static const double badly_scaled = 100;

enum {
  STALL_WINDOW = 100, /* iterations that must halve the norm: over three cycles of GMRES(30) */
  MOST_SETBACKS = 3   /* restarts that do not halve the true residual */
};

typedef struct {
  KSP ksp;
  VerifyPolicy *policy;
  KSPPass pass;             /* the next one, or the one that has just run */
  KSPConvergedReason claim; /* with which a pass last met its own test, if any has */
  bool reweighted;          /* in step 4 */
  double growth;            /* of |W b|, through the weights of step 4 */
  bool must_finish;         /* x is refused unless step 4 succeeds */
  double guess_norm;        /* |r| of the guess, if the tolerance is relative to that */
  KSPWatchFn *watch;        /* over the progress of the pass; may be NULL */
  Progress progress;
  bool stalled;     /* the last pass was ended by watch_for_stall */
  double reduction; /* of the residual, that was asked for */
  double tolerance; /* the same with its slack */
  Judgement judgement;
} Verifier;

bool progress_is_due(Progress *progress, KSP ksp, int window) {
  const PetscInt spent = ksp->run.iterations - ksp->run.pass_start;
  if (spent == 1) /* the first iteration often raises the residual */
    progress->best = progress->earlier_best = ksp->run.norm;
  else if ((spent - 1) % window == 0)
    progress->earlier_best = progress->best;
  progress->best = fmin(progress->best, ksp->run.norm);
  return spent % window == 0;
}

/* Whether a solve is one application of an exact inverse of A. */
static bool is_direct(KSP ksp) {
  return ksp->method == &ksp_preonly && pc_is_exact_inverse(ksp->pc);
}

/* A product by finite differences is not quite linear, so its true residual means little, and the
   nonlinear solver is the judge. */
static bool is_checked(KSP ksp) {
  return !ksp->run.request.owner_judges || mat_has_entries(ksp->run.A);
}

static bool has_iterations_left(KSP ksp) {
  return ksp->run.iterations < ksp->settings.max_it;
}

static bool is_restart(const Verifier *v) {
  return v->pass.reduction > 0;
}

/* Whether the method tests |r| itself, in the units of the equations. */
static bool tests_plain_residual(const Verifier *v) {
  KSP ksp = v->ksp;
  return ksp->setup.norm_type == KSP_NORM_UNPRECONDITIONED && !v->pass.weights &&
         !ksp->method->least_squares && !ksp->test;
}

static PetscErrorCode update_weights(const Verifier *v) {
  return v->reweighted ? PETSC_SUCCESS : judge_update_weights(v->ksp);
}

/* With b = 0, or on request, the tolerance is relative to the residual of the guess. */
static PetscErrorCode measure_guess(Verifier *v) {
  KSP ksp = v->ksp;
  double b_norm = 0, norm;
  Vec r;
  if (!ksp->settings.relative_to_first)
    PetscCall(VecNorm(ksp->run.b, NORM_2, &b_norm));
  if (b_norm != 0)
    return PETSC_SUCCESS;
  PetscCall(judge_update_weights(ksp));
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(ksp_residual(ksp, ksp->run.x, r));
  PetscCall(weighted_norm(ksp->setup.rows.weights, r, &norm));
  ksp->run.true_residual.of_guess = norm * ksp->run.scale;
  PetscCall(VecNorm(r, NORM_2, &norm));
  v->guess_norm = norm * ksp->run.scale;
  return PETSC_SUCCESS;
}

/* Makes the next pass test gain |W r|. The gain turns `weighted` into `plain`, so that monitors go
   on from the norm that they began with. */
static void equilibrate(Verifier *v, double plain, double weighted) {
  const double gain = plain / weighted;
  v->pass.gain = gain > 0 && isfinite(gain) ? gain : 1;
  v->pass.weights = v->ksp->method->least_squares ? NULL : v->ksp->setup.rows.weights;
}

static PetscErrorCode equilibrate_first_pass(Verifier *v) {
  KSP ksp = v->ksp;
  double plain, weighted;
  PetscCall(update_weights(v));
  PetscCall(VecNorm(ksp->run.b, NORM_2, &plain));
  PetscCall(weighted_norm(ksp->setup.rows.weights, ksp->run.b, &weighted));
  equilibrate(v, plain, weighted);
  return PETSC_SUCCESS;
}

/* Prepares a pass that lowers |W r| / |W b| to `goal`, or to its floor. */
static void prepare_restart(Verifier *v, double goal, bool from_zero) {
  KSP ksp = v->ksp;
  const Verdict *verdict = &v->judgement.verdict;
  double reduction =
      from_zero ? fmax(goal, DBL_EPSILON) : fmax(goal, verdict->floor / 5) / verdict->residual;
  if (ksp->method->least_squares)
    reduction = fmax(reduction, fmax(goal, DBL_EPSILON) / v->judgement.least_squares_residual);
  /* Aim just inside the goal; if that has failed before, well inside. */
  v->pass.reduction = PetscClipInterval(reduction, DBL_MIN, 1) * (is_restart(v) ? 0.1 : 0.99);
  ksp->run.zero_guess = from_zero;
  equilibrate(v, ksp->run.reference / ksp->run.scale, verdict->reference);
}

/* Ends a pass that has stalled, if a verdict or a restart may help. */
static PetscErrorCode watch_for_stall(KSP ksp, void *verifier) {
  Verifier *v = verifier;
  if (!progress_is_due(&v->progress, ksp, STALL_WINDOW) ||
      v->progress.best < v->progress.earlier_best / 2)
    return PETSC_SUCCESS;
  PetscCall(update_weights(v));
  v->stalled = is_restart(v) || ksp->setup.rows.spread > badly_scaled;
  ksp->run.reason = v->stalled ? KSP_DIVERGED_ITS : KSP_CONVERGED_ITERATING;
  return PETSC_SUCCESS;
}

/* Going on with a new preconditioner takes a restart from the true residual. */
static bool can_renew(KSP ksp) {
  return wear_is_possible(ksp) && is_checked(ksp) && !ksp->test &&
         ksp->setup.norm_type != KSP_NORM_NONE;
}

static PetscErrorCode watch_pass(KSP ksp, void *verifier) {
  Verifier *v = verifier;
  if (can_renew(ksp) && wear_stops_pass(ksp))
    ksp->run.reason = KSP_DIVERGED_ITS;
  else if (v->watch)
    PetscCall(v->watch(ksp, v->policy->watch ? v->policy->watch_context : v));
  return PETSC_SUCCESS;
}

/* A restart that is `patient` goes on however slowly it converges. */
static PetscErrorCode run_pass(Verifier *v, bool patient) {
  KSP ksp = v->ksp;
  PetscCall(ksp_choose_norm_and_side(ksp, is_restart(v)));
  /* The norms of conjugate gradients may stand still for long, and a restart would set it back. */
  const bool may_stall = !ksp->method->symmetric && !ksp->method->least_squares && !ksp->test &&
                         (tests_plain_residual(v) || (v->claim && !patient));
  v->pass.ignores_dtol = v->policy->watch;
  v->watch = v->policy->watch ? v->policy->watch : may_stall ? watch_for_stall : NULL;
  v->pass.watch = watch_pass;
  v->pass.watch_context = v;
  v->stalled = ksp->run.true_residual.is_known = false;
  PetscCall(ksp_run_pass(ksp, &v->pass));
  wear_record(ksp);
  return PETSC_SUCCESS;
}

static PetscErrorCode check_finite(KSP ksp) {
  double norm;
  PetscCall(VecNorm(ksp->run.x, NORM_2, &norm));
  if (!isfinite(norm * ksp->run.scale))
    ksp->run.reason = KSP_DIVERGED_NANORINF;
  return PETSC_SUCCESS;
}

typedef enum {
  STANDS,  /* the method's own reason does, with no verdict */
  CLAIMED, /* the method says that x solves the system */
  WORN,    /* it failed with a preconditioner that a new set-up may improve */
  MISLED,  /* it failed, and the units of the equations may be to blame */
  GIVEN_UP /* it failed otherwise, but x may be good: the tolerance may be below the floor */
} PassOutcome;

static PetscErrorCode classify_pass(Verifier *v, PassOutcome *outcome) {
  KSP ksp = v->ksp;
  const KSPConvergedReason reason = ksp->run.reason;
  *outcome = STANDS;
  if (reason > 0) {
    const bool claims =
        is_checked(ksp) && (ksp->run.by_tolerance || ksp->settings.strict || is_direct(ksp));
    if (ksp->run.scale != 1 || !claims)
      PetscCall(check_finite(ksp));
    *outcome = claims && ksp->run.reason > 0 ? CLAIMED : STANDS;
    return PETSC_SUCCESS;
  }
  if (can_renew(ksp) && has_iterations_left(ksp)) {
    *outcome = WORN;
    return PETSC_SUCCESS;
  }
  const bool stopped_early =
      has_iterations_left(ksp) && (reason == KSP_DIVERGED_ITS || reason == KSP_DIVERGED_DTOL ||
                                   reason == KSP_DIVERGED_BREAKDOWN);
  if (v->claim || (stopped_early && v->policy->watch))
    *outcome = GIVEN_UP;
  if (stopped_early && tests_plain_residual(v)) {
    PetscCall(update_weights(v));
    *outcome = ksp->setup.rows.spread > badly_scaled ? MISLED : *outcome;
  }
  return PETSC_SUCCESS;
}

/* A method earns slack by meeting its own test. A Newton step gets more, since the nonlinear solver
   tests the outcome: a forcing term of sqrt(rtol) still converges fast. */
static double tolerance_due(const Verifier *v) {
  if (!v->claim || v->policy->strict)
    return v->reduction;
  return v->ksp->run.request.owner_judges ? fmax(v->reduction, sqrt(v->reduction))
                                          : tolerance_with_slack(v->reduction);
}

static PetscErrorCode judge(Verifier *v) {
  KSP ksp = v->ksp;
  PetscCall(judge_asked_reduction(ksp, &v->reduction));
  v->tolerance = tolerance_due(v);
  if (v->reweighted) /* so that the limit on |W r| stays what it was */
    v->tolerance /= v->growth;
  PetscCall(update_weights(v));
  PetscCall(judge_solution(ksp, v->tolerance, v->claim, &v->judgement));
  if (v->judgement.verdict.accepted)
    ksp->run.reason = v->claim ? v->claim : KSP_CONVERGED_RTOL;
  return PETSC_SUCCESS;
}

/* Newton's method can use any step that halves the residual, and judges the outcome itself. */
static bool serves_newton(const Verifier *v) {
  const Verdict *verdict = &v->judgement.verdict;
  return v->ksp->run.request.owner_judges && !v->policy->strict && v->claim &&
         !verdict->too_large && verdict->residual < 0.5;
}

/* Ends a solve whose x is not accepted. */
static PetscErrorCode refuse(const Verifier *v) {
  KSPRun *run = &v->ksp->run;
  const Verdict *verdict = &v->judgement.verdict;
  run->true_residual.refutes_method = v->claim && !serves_newton(v);
  if (serves_newton(v))
    run->reason = v->claim;
  else if (run->reason > 0)
    run->reason = isfinite(verdict->residual) ? KSP_DIVERGED_BREAKDOWN : KSP_DIVERGED_NANORINF;
  return PETSC_SUCCESS;
}

/* Steps 1 to 3. */
static PetscErrorCode run_until_accepted(Verifier *v) {
  KSP ksp = v->ksp;
  const Verdict *verdict = &v->judgement.verdict;
  const bool began_at_zero = ksp->run.zero_guess;
  double least_residual = INFINITY;
  bool patient = false;
  for (int setbacks = 0;;) {
    PassOutcome outcome;
    PetscCall(run_pass(v, patient));
    PetscCall(classify_pass(v, &outcome));
    if (outcome == STANDS)
      return PETSC_SUCCESS;
    if (outcome == CLAIMED)
      v->claim = ksp->run.reason;
    PetscCall(judge(v));
    if (verdict->accepted)
      return PETSC_SUCCESS;

    if (outcome == WORN && (began_at_zero || isfinite(verdict->residual))) {
      PetscCall(pc_renew(ksp->pc));
      prepare_restart(v, v->reduction, began_at_zero && !(verdict->residual < 1));
      continue;
    }
    /* A pass that saw only the rows with large units may have ruined the others. */
    const bool was_blind = tests_plain_residual(v) && ksp->setup.rows.spread > badly_scaled;
    const bool from_zero =
        was_blind && began_at_zero && (verdict->too_large || !(verdict->residual < 1));
    const bool is_hopeless = !from_zero && (verdict->too_large || !isfinite(verdict->residual));
    /* A slow restart may finish, unless an inexact x will do. */
    const bool will_do = v->reweighted && !v->must_finish;
    patient = outcome == GIVEN_UP && v->stalled && !will_do && !serves_newton(v);
    setbacks += !(verdict->residual < least_residual / 2);
    least_residual = from_zero ? INFINITY : fmin(least_residual, verdict->residual);
    if ((outcome == GIVEN_UP && !patient) || is_hopeless || setbacks == MOST_SETBACKS ||
        !has_iterations_left(ksp))
      return refuse(v);
    v->policy->equilibrated |= was_blind;
    /* A method that was blind has yet to meet the tolerance itself, so it gets no slack. */
    prepare_restart(v, v->policy->equilibrated ? fmin(v->reduction, v->tolerance) : v->tolerance,
                    from_zero);
  }
}

/* Steps 2 and 3. */
static PetscErrorCode judge_and_go_on(Verifier *v) {
  PetscCall(judge(v));
  if (v->judgement.verdict.accepted)
    return PETSC_SUCCESS;
  if (!has_iterations_left(v->ksp) || !isfinite(v->judgement.verdict.residual))
    return refuse(v);
  prepare_restart(v, v->must_finish ? v->tolerance : fmin(v->reduction, v->tolerance), false);
  return run_until_accepted(v);
}

/* Gives the plain residual the weight that makes it meet its limit, if it does not yet. That is the
   criterion's loose one, or the tolerance itself for a caller who asked about |r|. */
static PetscErrorCode weigh_plain_residual(Verifier *v, const Candidate *candidate) {
  KSP ksp = v->ksp;
  const double scale = ksp->run.scale, share = fmax(v->reduction, sqrt(v->reduction));
  const double atol = ksp->settings.atol_given ? ksp->settings.atol / scale : 0;
  double squares[2], norm, reference;
  PetscCall(vec_dots(2, (Vec[]){candidate->r, candidate->b}, (Vec[]){candidate->r, candidate->b},
                     squares));
  PetscCall(vec_norm_from_square(candidate->r, squares[0], &norm));
  PetscCall(vec_norm_from_square(candidate->b, squares[1], &reference));
  reference = fmax(reference, v->guess_norm / scale);
  double limit = fmax(share * reference, atol);
  if (norm > limit) {
    double driven;
    PetscCall(criterion_plain_reference(candidate, &driven));
    limit = fmax(limit, share * driven);
  }
  v->must_finish = norm > limit;
  if ((v->policy->strict || v->policy->equilibrated) && !ksp->run.request.owner_judges)
    limit = fmax(v->tolerance * reference, atol);
  if (!(norm > limit))
    return PETSC_SUCCESS;
  v->reweighted = true;
  const double share_of_limit = limit > 0 ? v->tolerance / limit : 1 / reference;
  return equilibration_raise(&ksp->setup.rows, v->judgement.verdict.reference * share_of_limit);
}

/* Step 4. A field's sources may be mere rounding errors, and a tight limit on |r| may be out of
   reach, so only the criterion's loose limit can fail the solve. */
static PetscErrorCode resolve_light_rows(Verifier *v) {
  KSP ksp = v->ksp;
  Vec r;
  PetscCall(ksp_spare_residual(ksp, &r)); /* which holds the residual that was accepted */
  const Candidate candidate = judge_candidate(ksp, r, v->tolerance);
  PetscCall(weigh_plain_residual(v, &candidate));
  bool has_light_field = false;
  if (!v->must_finish && !is_direct(ksp) && !ksp->run.request.owner_judges &&
      v->reduction == ksp->settings.rtol)
    PetscCall(criterion_weigh_fields(&candidate, &v->judgement.verdict, &ksp->setup.rows,
                                     &has_light_field));
  if (has_light_field) {
    v->reweighted = true;
    /* No other solver would take over from a pass that is given up here, since x is accepted. */
    v->policy->watch = NULL;
  }
  if (!v->reweighted)
    return PETSC_SUCCESS;
  double reference;
  PetscCall(weighted_norm(ksp->setup.rows.weights, ksp->run.b, &reference));
  v->growth = fmax(1, reference / v->judgement.verdict.reference);
  v->claim = ksp->run.reason;
  PetscCall(judge_and_go_on(v));
  if (v->must_finish && !v->judgement.verdict.accepted)
    return PETSC_SUCCESS;
  v->reweighted = false;
  return judge_and_go_on(v);
}

PetscErrorCode solve_and_verify(KSP ksp, VerifyPolicy *policy) {
  Verifier v = {.ksp = ksp, .policy = policy};
  ksp->run.true_residual = (TrueResidual){0};
  if (wear_is_due(ksp))
    PetscCall(pc_renew(ksp->pc));
  if (!ksp->run.zero_guess && is_checked(ksp))
    PetscCall(measure_guess(&v));
  if (policy->equilibrated)
    PetscCall(equilibrate_first_pass(&v));
  PetscCall(run_until_accepted(&v));
  const bool is_final = !v.judgement.verdict.accepted || ksp->method->least_squares;
  return is_final ? PETSC_SUCCESS : resolve_light_rows(&v);
}

PetscErrorCode ksp_default_driver(KSP ksp) {
  VerifyPolicy policy = {.strict = ksp->settings.strict,
                         .equilibrated = ksp->run.request.equilibrated};
  return solve_and_verify(ksp, &policy);
}
