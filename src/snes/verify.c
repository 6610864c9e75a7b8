/* The verdict on a nonlinear solve, whatever the units of its equations.

   PETSc's test, |F(x)| <= rtol |F(x0)|, sees only the equations with the largest units. So when a
   method that has a Jacobian passes it, the criterion of solver/criterion.h must hold too:

       |W F(x)| <= tolerance |W F(x0)|,  or W F(x) is no more than rounding error,

   where W equilibrates the rows of the last Jacobian. If it does not, the solve goes on with the
   norm gain |W F| in place of |F|, in its tests, line searches and monitors; the gain keeps the
   first norm as it was. A solve also turns to that norm when its steps fail and its rows are badly
   scaled, since the linear solver's small errors in large equations then look like a worse x.

   The stage of a time stepper goes on in the same way while that helps. But once it has met PETSc's
   test it does not fail, for its guess is often right to within the noise of its function. */
#include "snes/snes.h"

/* A linear solve to PETSc's default of 1e-5 can raise |F| once the row norms are about this far
   apart. */
static const double badly_scaled = 1e4;

static bool is_verified(SNES snes) {
  return snes->method->uses_jacobian && snes->method->step && !snes->inner && !snes->test &&
         !snes_is_left_preconditioned(snes) &&
         (snes->settings.schedule == SNES_NORM_ALWAYS ||
          snes->settings.schedule == SNES_NORM_DEFAULT);
}

PetscErrorCode snes_verify_begin(SNES snes) {
  if (!is_verified(snes))
    return VecDestroy(&snes->setup.first_f);
  PetscCall(PROVIDE_ALL(snes->setup.y, &snes->setup.first_f));
  return VecCopy(snes->f, snes->setup.first_f);
}

PetscErrorCode snes_norm(SNES snes, Vec f, double *norm) {
  return snes->run.weights ? weighted_norm(snes->run.weights, f, norm) : VecNorm(f, NORM_2, norm);
}

PetscErrorCode snes_weigh(SNES snes, Vec v) {
  return snes->run.weights ? VecPointwiseMult(v, v, snes->run.weights) : PETSC_SUCCESS;
}

/* Whether the residual is no more than what a change in the last few digits of x makes. */
static PetscErrorCode is_rounding_error(SNES snes, bool *small) {
  Vec near = snes->setup.work[0];
  Vec change = snes->setup.work[1];
  double noise;
  PetscCall(vec_fill_noise(near, 1));
  PetscCall(VecPointwiseMult(near, near, snes->x));
  PetscCall(VecAYPX(near, 1e-11, snes->x));
  PetscCall(snes_residual(snes, near, change));
  PetscCall(VecAXPY(change, -1, snes->f));
  PetscCall(snes_norm(snes, change, &noise));
  *small = isfinite(noise) && snes->run.fnorm <= noise;
  return PETSC_SUCCESS;
}

PetscErrorCode snes_residual_is_small(SNES snes, bool may_be_rounding, bool *small) {
  *small = snes->run.fnorm <= sqrt(fmax(snes->settings.limit.rtol, 1e-8)) * snes->run.first_fnorm;
  *small |= snes->stage_callbacks && may_be_rounding && isfinite(snes->run.fnorm);
  return *small || !may_be_rounding || snes->inner ? PETSC_SUCCESS : is_rounding_error(snes, small);
}

PetscErrorCode snes_has_reached_rounding(SNES snes, bool *reached) {
  enum { IDLE_STEPS = 5 }; /* a choice: each look costs an evaluation */
  SNESRun *run = &snes->run;
  const bool is_least = run->iteration == 0 || run->fnorm < run->least_fnorm;
  run->least_fnorm = is_least ? run->fnorm : run->least_fnorm;
  run->idle_steps = is_least ? 0 : run->idle_steps + 1;
  *reached = false;
  return is_least || run->idle_steps % IDLE_STEPS ? PETSC_SUCCESS
                                                  : is_rounding_error(snes, reached);
}

/* Whether there is a Jacobian to take weights from, and they are not yet in use. */
static bool can_equilibrate(SNES snes) {
  return snes->setup.first_f && !snes->run.weights && snes->settings.jacobian_lag.age > 0 &&
         snes->A->assembled && snes->run.f_is_current && isfinite(snes->run.fnorm);
}

/* The linear solver has just found the same weights, as a rule. */
static PetscErrorCode find_weights(SNES snes, const Equilibration **rows) {
  *rows = &snes->ksp->setup.rows;
  const Place on = snes->A->vec_place == ON_DEVICE ? ON_DEVICE : snes->setup.y->place;
  return equilibration_update(&snes->ksp->setup.rows, snes->A, snes->P, false, on);
}

/* |W F(x)| / |W F(x0)|, and the gain that keeps the first norm. */
static PetscErrorCode measure(SNES snes, Vec weights, double *ratio, double *gain) {
  double first, now;
  PetscCall(weighted_norm(weights, snes->setup.first_f, &first));
  snes->run.weights = weights;
  snes->run.gain = 1;
  const PetscErrorCode status = snes->lower ? bounds_norm(snes, snes->x, snes->f, &now)
                                            : weighted_norm(weights, snes->f, &now);
  snes->run.weights = NULL;
  PetscCall(status);
  *ratio = now == 0 ? 0 : now / first;
  *gain = snes->run.first_fnorm / first;
  return PETSC_SUCCESS;
}

static PetscErrorCode turn_to_weights(SNES snes, Vec weights, double ratio, double gain) {
  PetscCall(VecDuplicate(weights, &snes->run.weights));
  PetscCall(VecAXPBY(snes->run.weights, gain, 0, weights));
  snes->run.gain = gain;
  snes->run.fnorm = ratio * snes->run.first_fnorm;
  snes->run.last_fnorm = INFINITY;
  return PETSC_SUCCESS;
}

PetscErrorCode snes_try_equilibrated(SNES snes, bool *turned) {
  const Equilibration *rows;
  double ratio, gain;
  *turned = false;
  if (!can_equilibrate(snes) || snes_has_objective(snes))
    return PETSC_SUCCESS;
  PetscCall(find_weights(snes, &rows));
  if (!(rows->spread > badly_scaled))
    return PETSC_SUCCESS;
  PetscCall(measure(snes, rows->weights, &ratio, &gain));
  *turned = can_divide_by(gain) && isfinite(ratio);
  return *turned ? turn_to_weights(snes, rows->weights, ratio, gain) : PETSC_SUCCESS;
}

static PetscErrorCode verify_convergence(SNES snes) {
  const Equilibration *rows;
  double ratio, gain;
  PetscCall(find_weights(snes, &rows));
  PetscCall(measure(snes, rows->weights, &ratio, &gain));
  if (ratio <= tolerance_with_slack(snes->settings.limit.rtol) || !can_divide_by(gain) ||
      !isfinite(ratio))
    return PETSC_SUCCESS;
  const double plain_norm = snes->run.fnorm;
  bool small = false;
  PetscCall(turn_to_weights(snes, rows->weights, ratio, gain));
  PetscCall(snes->run.reason == SNES_CONVERGED_SNORM_RELATIVE && !snes->stage_callbacks
                ? snes_residual_is_small(snes, true, &small)
                : is_rounding_error(snes, &small));
  if (small) {
    snes->run.fnorm = plain_norm;
    return VecDestroy(&snes->run.weights);
  }
  snes->run.met_plain_test = true;
  snes->run.reason = SNES_CONVERGED_ITERATING;
  return PETSC_SUCCESS;
}

PetscErrorCode snes_verify(SNES snes) {
  const SNESConvergedReason reason = snes->run.reason;
  bool withdrawn = false;
  if (reason == SNES_CONVERGED_FNORM_RELATIVE || reason == SNES_CONVERGED_SNORM_RELATIVE)
    return can_equilibrate(snes) ? verify_convergence(snes) : PETSC_SUCCESS;
  if (reason == SNES_DIVERGED_DTOL)
    PetscCall(snes_try_equilibrated(snes, &withdrawn));
  if (withdrawn && snes->run.fnorm <= snes->settings.divtol * snes->run.first_fnorm)
    snes->run.reason = SNES_CONVERGED_ITERATING;
  if (!reason && snes->run.met_plain_test) {
    bool small;
    PetscCall(is_rounding_error(snes, &small));
    small |= snes->stage_callbacks && snes->run.fnorm > 0.9 * snes->run.last_fnorm;
    snes->run.reason = small ? SNES_CONVERGED_FNORM_RELATIVE : reason;
  }
  /* The steps after the plain test have ended early, but may have come close enough. */
  if (reason < 0 && snes->run.met_plain_test && snes->run.f_is_current) {
    bool small;
    PetscCall(snes_residual_is_small(snes, true, &small));
    snes->run.reason = small ? SNES_CONVERGED_FNORM_RELATIVE : reason;
  }
  return PETSC_SUCCESS;
}
