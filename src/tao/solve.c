/* Set-up, the loop over steps, and the tests that end it.

   The default tolerances, |g| <= 1e-8 and |g| <= 1e-8 |f|, depend on the units of f and x: a misfit
   of 1e-20, or unknowns in pascals, meet them at the guess. And |g| does not see an unknown whose
   units make its gradient tiny. So they end a solve only if two measures have fallen to
   `least_fall`:

       |g|, beside its first value,
       the norm of the x_i g_i, beside the larger of its first value and the fall of f.

   If not, the solve goes on until both have fallen by the tolerance itself, or no step lowers f. A
   tolerance that the program has set stands as it is. */
#include "sys/report.h"
#include "tao/tao.h"

/* Steps in a row that lower neither f beyond its rounding nor the least |g|. It is a choice. */
enum { MOST_IDLE_STEPS = 30 };
static const double least_fall = 1e-4; /* as for a nonlinear solve that stalls */
/* After this fall, what is left of a gradient is taken for rounding errors. */
static const double full_fall = 1e-12;
static const double full_fall_of_differences = 1e-8;

static PetscErrorCode fit_vectors(Tao tao) {
  TaoSetup *setup = &tao->setup;
  Vec x = tao->x, old = setup->direction;
  if (old && (!layout_equal(&old->layout, &x->layout) || old->place != x->place)) {
    PetscCall(tao_release_setup(tao));
    if (tao->g->object.references == 1)
      PetscCall(VecDestroy(&tao->g));
  }
  PetscCall(PROVIDE_ALL(x, &tao->g, &setup->direction, &setup->last_x, &setup->last_g));
  CHECK_VEC_FITS(tao->g, x, &x->layout, "the solution");
  PetscCheck(tao->g != x, tao->object.comm, PETSC_ERR_ARG_IDN,
             "The gradient's vector must not be the solution");
  return PETSC_SUCCESS;
}

PetscErrorCode tao_release_setup(Tao tao) {
  TaoSetup *setup = &tao->setup;
  PetscCall(quasi_newton_reset(&tao->H));
  return DESTROY_ALL(&setup->last_x, &setup->last_g, &setup->direction, &setup->free_g,
                     &setup->lower, &setup->upper, &setup->usual_x);
}

static PetscErrorCode take_bound(Tao tao, Vec bound, double none, Vec *kept) {
  if (!bound) {
    PetscCall(VecDuplicate(tao->x, kept));
    return VecSet(*kept, none);
  }
  CHECK_VEC_FITS(bound, tao->x, &tao->x->layout, "the solution");
  return object_assign(kept, bound);
}

static PetscErrorCode set_up_bounds(Tao tao) {
  TaoSetup *setup = &tao->setup;
  PetscCall(DESTROY_ALL(&setup->lower, &setup->upper));
  if (!tao->lower && !tao->upper && !tao->bounds.call)
    return PETSC_SUCCESS;
  PetscCall(take_bound(tao, tao->lower, PETSC_NINFINITY, &setup->lower));
  PetscCall(take_bound(tao, tao->upper, PETSC_INFINITY, &setup->upper));
  if (tao->bounds.call)
    PetscCall(tao->bounds.call(tao, setup->lower, setup->upper, tao->bounds.context));
  PetscCall(PROVIDE_ALL(tao->x, &setup->free_g));
  return bounds_check_order(setup->lower, setup->upper, setup->free_g);
}

PetscErrorCode TaoSetUp(Tao tao) {
  CHECK_TAO(tao);
  PetscCheck(tao->x, tao->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The Tao has no guess: call TaoSetSolution first");
  CHECK_VEC_WRITABLE(tao->x);
  PetscCall(fit_vectors(tao));
  PetscCall(VecDestroy(&tao->setup.usual_x));
  return set_up_bounds(tao);
}

static bool is_clearly_below(double f, double other) {
  return f + objective_noise * fabs(f) < other;
}

/* Whether each of the two measures has fallen to this share. */
static PetscErrorCode compare_with_guess(Tao tao, double share, bool *plain, bool *relative) {
  const TaoRun *run = &tao->run;
  double sensitivity;
  PetscCall(tao_sensitivity(tao, &sensitivity));
  *plain = run->gnorm <= share * run->first_gnorm;
  *relative = sensitivity <= share * fmax(run->first_sensitivity, run->first_f - run->f);
  return PETSC_SUCCESS;
}

/* For a reason that a default tolerance gives. */
static PetscErrorCode verify(Tao tao, TaoConvergedReason reason) {
  TaoRun *run = &tao->run;
  bool plain, relative;
  PetscCall(
      compare_with_guess(tao, run->withheld ? USUAL_TOLERANCE : least_fall, &plain, &relative));
  if (plain && relative)
    run->reason = reason;
  else
    run->withheld = reason;
  run->rescale_is_due = plain && !relative && is_clearly_below(run->f, run->rescaled_f);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoDefaultConvergenceTest(Tao tao, __attribute__((unused)) void *unused) {
  CHECK_TAO(tao);
  const TaoSettings *limit = &tao->settings;
  TaoRun *run = &tao->run;
  const bool absolute = run->gnorm <= limit->gatol;
  const bool relative = run->gnorm <= limit->grtol * fabs(run->f);
  if (run->reason)
    return PETSC_SUCCESS;
  if (run->f <= limit->fmin)
    run->reason = TAO_CONVERGED_MINF;
  else if (absolute && limit->gatol_given)
    run->reason = TAO_CONVERGED_GATOL;
  else if (relative && limit->grtol_given)
    run->reason = TAO_CONVERGED_GRTOL;
  else if (absolute || relative)
    PetscCall(verify(tao, absolute ? TAO_CONVERGED_GATOL : TAO_CONVERGED_GRTOL));
  if (!run->reason && run->gnorm <= limit->gttol * run->first_gnorm)
    run->reason = TAO_CONVERGED_GTTOL;
  return PETSC_SUCCESS;
}

/* Monitors and tests the present iterate. */
static PetscErrorCode judge(Tao tao) {
  TaoRun *run = &tao->run;
  if (!isfinite(run->f) || !isfinite(run->gnorm))
    run->reason = TAO_DIVERGED_NAN;
  progress_update(tao, run->iteration, run->gnorm);
  CALL_EACH(TaoWatchFn, tao->monitors, tao);
  if (!run->reason && run->is_unbounded && run->f > tao->settings.fmin)
    run->reason = TAO_DIVERGED_LS_FAILURE;
  if (!run->reason)
    PetscCall(tao->test.call ? tao->test.call(tao, tao->test.context)
                             : TaoDefaultConvergenceTest(tao, NULL));
  if (run->reason)
    return PETSC_SUCCESS;
  if (run->gnorm == 0)
    run->reason = TAO_CONVERGED_GATOL;
  else if (run->evaluations >= tao->settings.max_funcs)
    run->reason = TAO_DIVERGED_MAXFCN;
  else if (run->iteration >= tao->settings.max_it)
    run->reason = TAO_DIVERGED_MAXITS;
  return PETSC_SUCCESS;
}

/* A solve that went on past a default tolerance has converged if it could do no better. So has
   one whose units put the default tolerances below the rounding errors of the gradient. */
static PetscErrorCode review_failure(Tao tao) {
  TaoRun *run = &tao->run;
  const bool at_limit = run->reason == TAO_DIVERGED_MAXITS || run->reason == TAO_DIVERGED_MAXFCN;
  bool plain, relative;
  PetscCall(compare_with_guess(tao, least_fall, &plain, &relative));
  run->has_fallen = plain && relative;
  const bool is_small =
      plain || run->gnorm <= fmax(tao->settings.gatol, tao->settings.grtol * fabs(run->f));
  const bool is_stuck = run->reason == TAO_DIVERGED_LS_FAILURE && !run->is_unbounded;
  PetscCall(compare_with_guess(tao, tao->setup.usual_x ? full_fall_of_differences : full_fall,
                               &plain, &relative));
  if (run->withheld && ((is_stuck && is_small) || (at_limit && run->has_fallen)))
    run->reason = run->withheld;
  else if (is_stuck && plain && relative && !tao->settings.gatol_given &&
           !tao->settings.grtol_given)
    run->reason = TAO_CONVERGED_STEPTOL;
  return PETSC_SUCCESS;
}

/* Before a solve ends for want of a step, tries whether the unknowns' units are to blame. */
static PetscErrorCode take_step(Tao tao) {
  TaoRun *run = &tao->run;
  bool plain, relative;
  if (run->idle_steps < MOST_IDLE_STEPS)
    PetscCall(tao_step(tao));
  else
    run->reason = TAO_DIVERGED_LS_FAILURE;
  if (run->reason != TAO_DIVERGED_LS_FAILURE || !is_clearly_below(run->f, run->rescaled_f))
    return PETSC_SUCCESS;
  PetscCall(compare_with_guess(tao, least_fall, &plain, &relative));
  if (relative)
    return PETSC_SUCCESS;
  run->reason = TAO_CONTINUE_ITERATING;
  run->rescale_is_due = true;
  return tao_step(tao);
}

static PetscErrorCode iterate(Tao tao) {
  LOG_EVENT("TaoSolve");
  TaoRun *run = &tao->run;
  *run = (TaoRun){.reason = TAO_CONTINUE_ITERATING, .rescaled_f = INFINITY};
  PetscCall(tao_evaluate(tao));
  PetscCall(tao_measure(tao));
  run->first_gnorm = run->least_gnorm = run->gnorm;
  run->first_f = run->f;
  PetscCall(tao_sensitivity(tao, &run->first_sensitivity));
  PetscCall(judge(tao));
  while (!run->reason) {
    const double last_f = run->f;
    PetscCall(take_step(tao));
    if (run->reason)
      break;
    run->iteration++;
    run->idle_steps =
        is_clearly_below(run->f, last_f) || run->gnorm < run->least_gnorm ? 0 : run->idle_steps + 1;
    run->least_gnorm = fmin(run->least_gnorm, run->gnorm);
    PetscCall(judge(tao));
  }
  return run->reason < 0 ? review_failure(tao) : PETSC_SUCCESS;
}

PetscErrorCode TaoSolve(Tao tao) {
  PetscCall(TaoSetUp(tao));
  const PetscErrorCode status = iterate(tao);
  progress_end(tao);
  PetscCall(status);
  PetscCall(vec_refresh_held_arrays(tao->x));
  return tao_report(tao);
}
