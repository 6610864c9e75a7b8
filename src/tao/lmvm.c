/* Limited-memory BFGS with bounds, by two-metric projection:

       x = P(x - alpha Z H Z g)

   H approximates the inverse Hessian (solver/quasi_newton.c), P projects onto the bounds, and Z
   zeroes the unknowns that are pressed against one. H learns only from those that have moved, so it
   approximates the inverse of their own Hessian. Without bounds, P and Z are the identity.

   The first H is 2 |f| / |g|^2, which is exact for a round bowl whose least value is 0.

   Liu and Nocedal (1989), and Bertsekas (1982). */
#include "comm/comm.h"
#include "tao/tao.h"
#include "tao/tao_kernels.h"

PetscErrorCode tao_evaluate(Tao tao) {
  if (tao->setup.lower) {
    PetscCall(VecPointwiseMax(tao->x, tao->x, tao->setup.lower));
    PetscCall(VecPointwiseMin(tao->x, tao->x, tao->setup.upper));
  }
  tao->run.evaluations++;
  return TaoComputeObjectiveAndGradient(tao, tao->x, &tao->run.f, tao->g);
}

PetscErrorCode tao_run_kernel(Tao tao, const KrillKernel *kernel, Vec out, double *sums) {
  const TaoSetup *setup = &tao->setup;
  const Place on = tao->x->place;
  BoundedArgs args = {vec_read(setup->lower, on),
                      vec_read(setup->upper, on),
                      vec_read(tao->x, on),
                      vec_read(tao->g, on),
                      vec_read(setup->last_x, on),
                      vec_read(setup->last_g, on),
                      .direction = vec_read(setup->direction, on)};
  args.out = out ? vec_update(out, on) : NULL;
  if (!sums)
    return launch(on, kernel, tao->x->layout.local, &args);
  PetscCall(launch_reduction(on, kernel, tao->x->layout.local, &args, sums));
  return comm_sum(tao->object.comm, kernel->results, sums);
}

static Vec free_gradient(Tao tao) {
  return tao->setup.lower ? tao->setup.free_g : tao->g;
}

PetscErrorCode tao_measure(Tao tao) {
  if (tao->setup.lower)
    PetscCall(tao_run_kernel(tao, &tao_free_gradient, tao->setup.free_g, NULL));
  return VecNorm(free_gradient(tao), NORM_2, &tao->run.gnorm);
}

PetscErrorCode tao_sensitivity(Tao tao, double *norm) {
  PetscCall(VecPointwiseMult(tao->setup.direction, tao->x, free_gradient(tao)));
  return VecNorm(tao->setup.direction, NORM_2, norm);
}

/* Makes the next step change the most sensitive unknowns by a tenth of themselves. */
static PetscErrorCode rescale(Tao tao) {
  double sensitivity;
  tao->run.rescale_is_due = false;
  tao->run.rescaled_f = tao->run.f;
  tao->run.idle_steps = 0;
  PetscCall(tao_sensitivity(tao, &sensitivity));
  return quasi_newton_scale_like(&tao->H, tao->x, 0.1 / sensitivity);
}

static PetscErrorCode restart(Tao tao) {
  const double gnorm = tao->run.gnorm;
  double length = 2 * fabs(tao->run.f) / gnorm, xnorm;
  PetscCall(VecNorm(tao->x, NORM_2, &xnorm));
  /* An f near 0 says nothing of how far the minimum is. */
  if (!(length > 1e-8 * xnorm))
    length = xnorm > 0 ? 0.01 * xnorm : 1;
  quasi_newton_restart(&tao->H, length / gnorm);
  return PETSC_SUCCESS;
}

static PetscErrorCode descend(Tao tao, bool *found) {
  Vec d = tao->setup.direction;
  double fall;
  PetscCall(quasi_newton_apply(&tao->H, free_gradient(tao), d));
  PetscCall(tao->setup.lower ? tao_run_kernel(tao, &tao_free_direction, d, &fall)
                             : VecDot(tao->g, d, &fall));
  *found = false;
  return fall > 0 && isfinite(fall) ? tao_search(tao, -fall, found) : PETSC_SUCCESS;
}

static PetscErrorCode learn_from_step(Tao tao) {
  Vec s, y;
  PetscCall(quasi_newton_next_pair(&tao->H, tao->setup.direction, &s, &y));
  PetscCall(VecWAXPY(s, -1, tao->setup.last_x, tao->x));
  PetscCall(tao->setup.lower ? tao_run_kernel(tao, &tao_gradient_change, y, NULL)
                             : VecWAXPY(y, -1, tao->setup.last_g, tao->g));
  return quasi_newton_update(&tao->H);
}

PetscErrorCode tao_step(Tao tao) {
  bool found;
  PetscCall(tao->run.iteration == 0 ? restart(tao) : learn_from_step(tao));
  if (tao->run.rescale_is_due)
    PetscCall(rescale(tao));
  PetscCall(VecCopy(tao->x, tao->setup.last_x));
  PetscCall(VecCopy(tao->g, tao->setup.last_g));
  PetscCall(descend(tao, &found));
  if (!found && tao->H.count > 0) { /* the pairs may be to blame */
    tao->H.count = 0;
    PetscCall(descend(tao, &found));
  }
  if (found)
    return tao_measure(tao);
  tao->run.reason = tao->run.evaluations >= tao->settings.max_funcs ? TAO_DIVERGED_MAXFCN
                                                                    : TAO_DIVERGED_LS_FAILURE;
  return PETSC_SUCCESS;
}
