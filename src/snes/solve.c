/* Set-up, the loop over steps, and the tests that end it. */
#include "comm/comm.h"
#include "snes/snes.h"
#include "sys/report.h"

static bool is_outermost(SNES snes) {
  return !snes->inner && !snes->stage_callbacks;
}

static PetscErrorCode setup_npc(SNES snes) {
  SNES npc = snes->npc;
  if (!snes_problem(npc)->function.call)
    PetscCall(object_assign(&npc->stage_callbacks, snes->stage_callbacks));
  if (npc->dm != snes->dm && !snes_problem(npc)->function.call)
    PetscCall(SNESSetDM(npc, snes->dm));
  snes_share_problem(snes, npc);
  if (!npc->x)
    PetscCall(SNESSetSolution(npc, snes->x ? snes->x : snes->f));
  /* Without a grid, only the program's matrix knows the pattern. */
  if (!npc->P && !dm_is_grid(snes->dm) && snes->P && snes->P->assembled && mat_has_entries(snes->P))
    PetscCall(MatDuplicate(snes->P, MAT_COPY_VALUES, &npc->P));
  return SNESSetUp(npc);
}

PetscErrorCode SNESSetUp(SNES snes) {
  CHECK_SNES(snes);
  if (snes->setup.is_set_up)
    return PETSC_SUCCESS;
  LOG_EVENT("SNESSetUp");
  DM dm;
  Vec f;
  if (!snes->method)
    PetscCall(SNESSetType(snes, SNESNEWTONLS));
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(SNESGetFunction(snes, &f, NULL, NULL));
  PetscCheck(f, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The SNES does not know its size: give it a vector with SNESSetFunction(), or a DM");
  PetscCall(PROVIDE_ALL(snes->x ? snes->x : f, &snes->setup.y, &snes->setup.work[0],
                        &snes->setup.work[1], &snes->setup.work[2]));
  if (snes->compute_context && !snes->user_context)
    PetscCall(snes->compute_context(snes, &snes->user_context));
  PetscCall(bounds_setup(snes));
  if (snes->npc)
    PetscCall(setup_npc(snes));
  if (snes->method->uses_jacobian)
    PetscCall(snes_setup_matrices(snes));
  if (snes->method->setup)
    PetscCall(snes->method->setup(snes));
  snes->setup.is_set_up = true;
  return PETSC_SUCCESS;
}

PetscErrorCode snes_stall(SNES snes, SNESConvergedReason failure) {
  bool small = false;
  if (snes->run.ynorm < snes->settings.limit.stol * snes->run.xnorm)
    PetscCall(snes_residual_is_small(snes, true, &small));
  snes->run.reason = small ? SNES_CONVERGED_SNORM_RELATIVE : failure;
  bool turned = false;
  if (!small)
    PetscCall(snes_try_equilibrated(snes, &turned));
  if (turned)
    snes->run.reason = SNES_CONVERGED_ITERATING;
  return snes_verify(snes);
}

PetscErrorCode SNESConvergedDefault(SNES snes, PetscInt step, PetscReal xnorm, PetscReal ynorm,
                                    PetscReal fnorm, SNESConvergedReason *reason, void *ctx) {
  (void)ctx;
  CHECK_SNES(snes);
  CHECK_POINTER(reason);
  const Tolerances *limit = &snes->settings.limit;
  if (step == 0)
    snes->run.first_fnorm = fnorm;
  *reason = SNES_CONVERGED_ITERATING;
  if (!isfinite(fnorm)) {
    *reason = SNES_DIVERGED_FUNCTION_NANORINF;
  } else if (fnorm <= limit->atol && (step > 0 || !snes->settings.force_iteration)) {
    *reason = SNES_CONVERGED_FNORM_ABS;
  } else if (step > 0 && fnorm <= limit->rtol * snes->run.first_fnorm) {
    *reason = SNES_CONVERGED_FNORM_RELATIVE;
  } else if (snes->run.evaluations >= limit->max_funcs) {
    *reason = SNES_DIVERGED_FUNCTION_COUNT;
  } else if (step > 0 && ynorm < limit->stol * xnorm) {
    bool small;
    PetscCall(snes_residual_is_small(snes, fnorm > 0.5 * snes->run.last_fnorm, &small));
    *reason = small ? SNES_CONVERGED_SNORM_RELATIVE : SNES_CONVERGED_ITERATING;
    snes->run.met_plain_test |= !small && snes->stage_callbacks;
  } else if (step > 0 && snes->settings.divtol > 0 &&
             fnorm > snes->settings.divtol * snes->run.first_fnorm) {
    *reason = SNES_DIVERGED_DTOL;
  }
  bool reached = false;
  if (!*reason && snes->method && snes->method->stops_at_rounding && limit->stol > 0 &&
      !snes->inner)
    PetscCall(snes_has_reached_rounding(snes, &reached));
  *reason = reached ? SNES_CONVERGED_SNORM_RELATIVE : *reason;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESConvergedSkip(SNES snes, PetscInt step, PetscReal xnorm, PetscReal ynorm,
                                 PetscReal fnorm, SNESConvergedReason *reason, void *ctx) {
  (void)xnorm, (void)ynorm, (void)ctx;
  CHECK_SNES(snes);
  CHECK_POINTER(reason);
  *reason = step >= snes->settings.limit.max_it ? SNES_CONVERGED_ITS : SNES_CONVERGED_ITERATING;
  if (!isfinite(fnorm))
    *reason = SNES_DIVERGED_FUNCTION_NANORINF;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESSetConvergenceTest(SNES snes, SNESConvergenceTestFn *test, void *ctx,
                                      PetscCtxDestroyFn *destroy) {
  CHECK_SNES(snes);
  PetscCall(callbacks_clear(&snes->test));
  return callback_add(&snes->test, (PetscVoidFn *)(test ? test : SNESConvergedSkip), ctx, destroy);
}

PetscErrorCode snes_refresh(SNES snes) {
  if (!snes->run.f_is_current)
    PetscCall(snes_evaluate(snes, snes->x, snes->f, &snes->run.fnorm));
  snes->run.f_is_current = true;
  if (isfinite(snes->run.fnorm))
    return PETSC_SUCCESS;
  PetscCall(comm_any(snes->object.comm, &snes->run.outside_domain));
  snes->run.reason =
      snes->run.outside_domain ? SNES_DIVERGED_FUNCTION_DOMAIN : SNES_DIVERGED_FUNCTION_NANORINF;
  return PETSC_SUCCESS;
}

PetscErrorCode snes_accept(SNES snes, double fnorm) {
  snes->run.fnorm = fnorm;
  PetscCall(VecCopy(snes->setup.work[0], snes->x));
  return VecCopy(snes->setup.work[1], snes->f);
}

PetscErrorCode snes_observe(SNES snes) {
  PetscCall(history_record(&snes->history, snes->run.fnorm, snes->run.step_linear_iterations));
  snes->run.step_linear_iterations = 0;
  if (is_outermost(snes))
    progress_update(snes, snes->run.iteration, snes->run.fnorm);
  return SNESMonitor(snes, snes->run.iteration, snes->run.fnorm);
}

/* Monitors and tests the present iterate, as far as the schedule of norms asks. */
static PetscErrorCode judge(SNES snes) {
  const SNESNormSchedule schedule = snes->settings.schedule;
  const bool always = schedule == SNES_NORM_ALWAYS || schedule == SNES_NORM_DEFAULT;
  const bool first = snes->run.iteration == 0;
  const bool last = snes->run.iteration >= snes->settings.limit.max_it;
  const bool due = always || ((first || last) && schedule == SNES_NORM_INITIAL_FINAL_ONLY) ||
                   (first && schedule == SNES_NORM_INITIAL_ONLY) ||
                   (last && schedule == SNES_NORM_FINAL_ONLY && !snes->inner);
  if (due || snes->monitors)
    PetscCall(snes_refresh(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  if (first) {
    snes->run.first_fnorm = snes->run.fnorm;
    PetscCall(snes_verify_begin(snes));
  }
  if (always) {
    SNESConvergedReason reason = SNES_CONVERGED_ITERATING;
    const Callback *own = snes->test;
    SNESConvergenceTestFn *test =
        own ? (SNESConvergenceTestFn *)own->function : SNESConvergedDefault;
    PetscCall(test(snes, snes->run.iteration, snes->run.xnorm, snes->run.ynorm, snes->run.fnorm,
                   &reason, own ? own->context : NULL));
    snes->run.reason = reason ? reason : snes->run.reason;
    PetscCall(snes_verify(snes));
  }
  if (!snes->run.reason && last) {
    snes->run.reason = always ? SNES_DIVERGED_MAX_IT : SNES_CONVERGED_ITS;
    PetscCall(snes_verify(snes));
  }
  snes->run.last_fnorm = snes->run.fnorm;
  return snes->run.f_is_current ? snes_observe(snes) : PETSC_SUCCESS;
}

PetscErrorCode snes_update(SNES snes) {
  if (!snes->update)
    return PETSC_SUCCESS;
  snes->run.f_is_current = false;
  return snes->update(snes, snes->run.iteration);
}

static PetscErrorCode take_step(SNES snes) {
  PetscCall(snes_update(snes));
  if (snes->npc && snes->settings.npc_side != PC_LEFT && !snes->method->applies_right_npc)
    PetscCall(snes_improve(snes, snes->npc));
  return snes->run.reason ? PETSC_SUCCESS : snes->method->step(snes);
}

static PetscErrorCode iterate(SNES snes) {
  PetscCall(judge(snes));
  while (!snes->run.reason) {
    PetscCall(take_step(snes));
    if (snes->run.reason < 0)
      PetscCall(snes_verify(snes));
    if (snes->run.reason)
      break;
    snes->run.iteration++;
    PetscCall(judge(snes));
  }
  return PETSC_SUCCESS;
}

/* x - N(x) also vanishes where N is stuck, so F itself must have fallen. */
static PetscErrorCode iterate_and_verify(SNES snes) {
  double first;
  PetscCall(snes_function(snes, snes->x, snes->setup.work[0], NULL));
  PetscCall(VecNorm(snes->setup.work[0], NORM_2, &first));
  PetscCall(iterate(snes));
  if (snes->run.reason <= 0 || snes->run.reason >= SNES_CONVERGED_ITS)
    return PETSC_SUCCESS;
  const double preconditioned = snes->run.fnorm;
  SNES npc = snes->npc;
  bool small = false;
  snes->npc = NULL;
  snes->run.f_is_current = false;
  snes->run.first_fnorm = first;
  PetscErrorCode status = snes_refresh(snes);
  if (!status)
    status = snes_residual_is_small(snes, true, &small);
  snes->npc = npc;
  PetscCall(status);
  if (!small && snes->run.fnorm > fmax(snes->settings.limit.atol, 1e4 * preconditioned))
    snes->run.reason = SNES_DIVERGED_INNER;
  return PETSC_SUCCESS;
}

/* One solve on one grid. `f` is the first residual, or NULL. */
static PetscErrorCode solve(SNES snes, Vec f) {
  PetscCall(SNESSetUp(snes));
  CHECK_VEC_FITS(snes->x, snes->f, &snes->f->layout, "the function's vector");
  PetscCheck(snes->x != snes->f && snes->b != snes->f, snes->object.comm, PETSC_ERR_ARG_IDN,
             "The vector given to SNESSetFunction() must be neither the solution nor b");
  LOG_EVENT("SNESSolve");
  PetscCall(VecDestroy(&snes->run.weights));
  snes->run = (SNESRun){.reason = SNES_CONVERGED_ITERATING};
  snes->run.f_is_current = f && !snes_is_left_preconditioned(snes) && !snes->lower;
  if (snes->run.f_is_current) {
    PetscCall(VecCopy(f, snes->f));
    PetscCall(VecNorm(f, NORM_2, &snes->run.fnorm));
  }
  if (snes->history.resets)
    snes->history.count = 0;
  if (snes->method->solve)
    PetscCall(snes->method->solve(snes));
  else if (snes_is_left_preconditioned(snes) && !snes->inner)
    PetscCall(iterate_and_verify(snes));
  else
    PetscCall(iterate(snes));
  if (is_outermost(snes))
    progress_end(snes);
  if (is_outermost(snes) || snes->settings.error_if_not_converged)
    PetscCall(snes_report_failure(snes));
  return snes_view_outcome(snes);
}

PetscErrorCode snes_inner_solve(SNES snes, SNES inner, Vec b, Vec x, Vec f) {
  snes_share_problem(snes, inner);
  PetscCall(object_assign(&inner->x, x));
  PetscCall(object_assign(&inner->b, b));
  PetscCall(solve(inner, f));
  snes->run.linear_iterations += inner->run.linear_iterations;
  const SNESConvergedReason reason = inner->run.reason;
  if (reason < 0 && reason != SNES_DIVERGED_MAX_IT && reason != SNES_DIVERGED_LINE_SEARCH &&
      reason != SNES_DIVERGED_TR_DELTA)
    snes->run.reason = SNES_DIVERGED_INNER;
  return PETSC_SUCCESS;
}

PetscErrorCode snes_take_residual(SNES snes, SNES inner, bool applies) {
  /* A local function is not told which solver calls it, and reports its domain to the outer one. */
  if (applies)
    PetscCall(comm_any(snes->object.comm, &snes->run.outside_domain));
  snes->run.f_is_current = applies && !snes->run.outside_domain;
  snes->run.fnorm = inner->run.fnorm;
  return snes->run.f_is_current ? VecCopy(inner->f, snes->f) : PETSC_SUCCESS;
}

PetscErrorCode snes_improve(SNES snes, SNES inner) {
  const bool same_problem = snes_share_problem(snes, inner);
  PetscCall(snes_inner_solve(snes, inner, snes->b, snes->x,
                             snes->run.f_is_current && same_problem ? snes->f : NULL));
  return snes_take_residual(snes, inner,
                            inner->run.f_is_current && same_problem && !snes->lower &&
                                !snes_is_left_preconditioned(inner));
}

/* Moves the solver, with its solution, to the next finer grid. */
static PetscErrorCode refine(SNES snes) {
  TEMPORARY(DM, fine);
  TEMPORARY(Mat, interpolation);
  Vec x;
  PetscCall(DMRefine(snes->dm, snes->object.comm, &fine));
  PetscCall(DMCreateInterpolation(snes->dm, fine, &interpolation, NULL));
  PetscCall(DMCreateGlobalVector(fine, &x));
  PetscCall(MatMult(interpolation, snes->x, x));
  PetscCall(DMInterpolate(snes->dm, interpolation, fine));
  PetscCall(SNESReset(snes));
  snes->x = x;
  return SNESSetDM(snes, fine);
}

static void indent(SNES snes, PetscInt tabs) {
  void *const parts[] = {snes, snes->ksp, snes->search, snes->npc};
  for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
    if (parts[k])
      ((PetscObject)parts[k])->tab_level += (int)tabs;
}

static PetscErrorCode solve_on_coarser_grids(SNES snes) {
  PetscCheck(
      DM_CAN(snes->dm, refine) && !snes->b && (snes->compute_bounds || !snes->lower),
      snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
      "Grid sequencing needs a DMDA or another DM that can be refined, and no right-hand side "
      "or bounds given as vectors");

  for (PetscInt left = snes->settings.grid_sequence; left > 0; left--) {
    indent(snes, left);
    const PetscErrorCode status = solve(snes, NULL);
    indent(snes, -left);
    PetscCall(status);
    if (snes->run.reason < 0)
      break;
    PetscCall(refine(snes));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode SNESSolve(SNES snes, Vec b, Vec x) {
  CHECK_SNES(snes);
  if (!x && !snes->x && DM_CAN(snes->dm, create_global_vector))
    PetscCall(DMCreateGlobalVector(snes->dm, &snes->x));
  x = x ? x : snes->x;
  CHECK_VEC_WRITABLE(x);
  CHECK_SAME_COMM(snes, x);
  if (b) {
    CHECK_VEC(b);
    CHECK_DISTINCT(b, x);
    CHECK_SAME_LAYOUT(b, x);
  }
  PetscCall(object_assign(&snes->x, x));
  PetscCall(object_assign(&snes->b, b));
  PetscCall(SNESSetUp(snes));
  if (snes->guess.call)
    PetscCall(snes->guess.call(snes, x, snes->guess.context));
  snes->run.reason = SNES_CONVERGED_ITERATING;
  if (snes->settings.grid_sequence > 0)
    PetscCall(solve_on_coarser_grids(snes));
  if (snes->run.reason >= 0)
    PetscCall(solve(snes, NULL));
  PetscCall(vec_refresh_held_arrays(snes->x));
  PetscCall(vec_refresh_held_arrays(snes->f));
  PetscCall(option_view(snes, "-snes_view", "Describe the solver after each solve", snes));
  return option_view(snes, "-snes_view_solution", "View the solution after each solve", snes->x);
}
