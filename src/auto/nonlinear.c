/* -snes_type auto. It starts from the solution on coarser grids (sequence.c), and takes inexact
   Newton steps with multigrid. Where those fail, or are cut short again and again, it turns to
   pseudo-transient continuation (ts/methods/pseudo.c) of M x' = -F(x), where the mass matrix M is
   the Jacobian's diagonal. Its steps follow the defect, and so grow into Newton's again near a
   solution. If that fails too, plain Newton's method starts again from the program's guess. */
#include "snes/snes_kernels.h"
#include "ts/methods/pseudo.h"

/* These are choices, tried on the driven cavity with Grashof numbers up to 1e6. */
enum {
  FEW_UNKNOWNS = 1000,            /* for which -pc_type auto takes LU in place of multigrid */
  MOST_MULTIGRID_ITERATIONS = 60, /* after which multigrid counts as failed */
  MOST_SHORT_STEPS = 8,           /* of Newton's, in a row, before continuation takes over */
  MOST_TRIES = 12,                /* for one time step */
  LAST_STEPS = 50                 /* that are kept for plain Newton's method */
};
static const double first_inverse_dt = 0.03;

typedef struct {
  PetscBool3 wants_sequence; /* -snes_auto_sequence; unknown if it was not given */
  bool tried_sequence;
  Sequence sequence;
  bool picks_solver; /* the program left the preconditioner to us */
  bool multigrid;
  double contraction; /* of the residual in the last step */
  double inverse_dt;  /* 1 / dt; 0 in Newton's steps */
  int short_steps;    /* Newton's, in a row */
  PetscInt pseudo_steps;
  bool plain; /* all else has failed, and Newton's method has started again from `guess` */
  Vec guess;
  Vec nonlinear_rows; /* 1 in the equations that are not linear, else 0 */
  Vec mass;           /* over dt */
  TS continuation;
  double new_fnorm; /* of the residual in work[1] */
} Auto;

const Sequence *auto_sequence(SNES snes) {
  return &((const Auto *)snes->data)->sequence;
}

void auto_ask_for_sequence(SNES snes) {
  ((Auto *)snes->data)->wants_sequence = PETSC_BOOL3_TRUE;
}

static PetscErrorCode options(SNES snes) {
  Auto *state = snes->data;
  bool sequence = state->wants_sequence == PETSC_BOOL3_TRUE, given;
  PetscCall(option_bool(snes, "-snes_auto_sequence",
                        "Call the function on coarser grids, for a first guess (the default for a "
                        "point function)",
                        &sequence, &given));
  if (given)
    state->wants_sequence = sequence ? PETSC_BOOL3_TRUE : PETSC_BOOL3_FALSE;
  return PETSC_SUCCESS;
}

static PetscErrorCode setup(SNES snes) {
  Auto *state = snes->data;
  KSP ksp = snes->ksp;
  PC pc = ksp->pc;
  state->picks_solver |= !pc->object.type;
  if (!state->picks_solver)
    return PETSC_SUCCESS;
  state->multigrid = dm_is_grid(snes->dm) && snes->f->layout.global > FEW_UNKNOWNS;
  if (state->multigrid && !ksp->settings.type_given)
    PetscCall(KSPSetType(ksp, KSPFGMRES));
  if (state->multigrid && !ksp->settings.max_it_given)
    ksp->settings.max_it = MOST_MULTIGRID_ITERATIONS;
  PetscCall(PCSetType(pc, state->multigrid ? PCMG : PCAUTO));
  /* On convective flow, full cycles take a third of the iterations of V cycles. */
  bool given;
  PetscCall(PetscOptionsHasName(NULL, pc->object.prefix, "-pc_mg_type", &given));
  return state->multigrid && !given ? PCMGSetType(pc, PC_MG_FULL) : PETSC_SUCCESS;
}

/* The share of the present residual that would end the solve. */
static double goal(SNES snes) {
  return fmax(snes->settings.limit.rtol * snes->run.first_fnorm, snes->settings.limit.atol) /
         snes->run.fnorm;
}

/* Just tight enough to keep up with Newton's convergence, and no tighter than the goal needs. */
static double forcing_term(SNES snes, const Auto *state) {
  const double expected = PetscSqr(state->contraction);
  return fmin(state->plain ? 1e-5 : 0.1, fmax(fmin(0.01, expected), 0.5 * goal(snes)));
}

/* Solves with the Jacobian as it stands. After a failure an old preconditioner is rebuilt; if
   multigrid still fails, the KSP chooses from then on. */
static PetscErrorCode solve_linear(SNES snes, Auto *state) {
  KSP ksp = snes->ksp;
  if (!ksp->settings.rtol_given)
    ksp->settings.rtol = forcing_term(snes, state);
  PetscCall(snes_linear_solve(snes));
  while (ksp->run.reason < 0 && state->multigrid) {
    if (!ksp->pc->reuse) {
      state->multigrid = false;
      ksp->settings.max_it = ksp->settings.max_it_given ? ksp->settings.max_it : DEFAULT_MAX_IT;
      PetscCall(PCSetType(ksp->pc, PCAUTO));
    }
    snes->run.reason = SNES_CONVERGED_ITERATING;
    snes->run.linear_failures--;
    PetscCall(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
    PetscCall(snes_linear_solve(snes));
  }
  return PETSC_SUCCESS;
}

/* Fast convergence means that the Jacobian hardly changes. The old preconditioner then serves, and
   so does the old Jacobian if one more step like the last reaches the goal. */
static PetscErrorCode linearize(SNES snes, Auto *state) {
  const bool is_converging =
      state->multigrid && !state->plain && state->inverse_dt == 0 && state->contraction < 0.1;
  if (!(is_converging && 10 * state->contraction < goal(snes) && snes->A == snes->P &&
        !snes->lower))
    PetscCall(snes_linearize(snes));
  if (state->picks_solver && snes->settings.preconditioner_lag.every == 1)
    PetscCall(KSPSetReusePreconditioner(snes->ksp, is_converging));
  return PETSC_SUCCESS;
}

/* Linear equations have no second difference along a random step. */
static PetscErrorCode find_nonlinear_rows(SNES snes, Auto *state) {
  Vec point = snes->setup.work[0];
  Vec before = snes->setup.work[1];
  Vec step = snes->setup.work[2];
  double size;
  PetscCall(PROVIDE_ALL(step, &state->mass, &state->nonlinear_rows));
  PetscCall(VecNorm(snes->x, NORM_INFINITY, &size));
  PetscCall(vec_fill_noise(step, 1));
  PetscCall(VecScale(step, size > 0 ? 0.01 * size : 0.01));
  PetscCall(VecWAXPY(point, -1, step, snes->x));
  PetscCall(snes_function(snes, point, before, NULL));
  PetscCall(VecWAXPY(point, 1, step, snes->x));
  PetscCall(snes_function(snes, point, step, NULL));
  const Place on = step->place;
  const NonlinearRowsArgs args = {vec_write(state->nonlinear_rows, on), vec_read(before, on),
                                  vec_read(snes->f, on), vec_read(step, on)};
  return launch(on, &snes_flag_nonlinear_rows, step->layout.local, &args);
}

/* The mass matrix over the time step is the Jacobian's diagonal over dt. Linear
   equations, such as boundary conditions and constraints, get none until the steps are very short,
   because a lag in them can make a steady state unstable (Coffey, Kelley and Keyes, 2003). */
static PetscErrorCode find_mass(SNES snes, Auto *state) {
  if (!state->nonlinear_rows)
    PetscCall(find_nonlinear_rows(snes, state));
  PetscCall(MatGetDiagonal(snes->P, snes->setup.work[2]));
  PetscCall(VecAXPBY(state->mass, fmin(state->inverse_dt, 1), 0, state->nonlinear_rows));
  PetscCall(VecShift(state->mass, fmax(state->inverse_dt - 1, 0)));
  return VecPointwiseMult(state->mass, state->mass, snes->setup.work[2]);
}

static PetscErrorCode add_mass(SNES snes, const Auto *state, double sign) {
  PetscCall(VecAXPBY(snes->setup.work[2], sign, 0, state->mass));
  if (snes->A != snes->P)
    PetscCall(MatDiagonalSet(snes->A, snes->setup.work[2], ADD_VALUES));
  return MatDiagonalSet(snes->P, snes->setup.work[2], ADD_VALUES);
}

/* The equations of the continuation, in the solver's norm. It leaves F in work[1]. */
static PetscErrorCode transient_residual(TS ts, double t, Vec x, Vec rate, Vec r, void *solver) {
  (void)t;
  SNES snes = solver;
  Auto *state = snes->data;
  Vec f = x == snes->x ? snes->f : snes->setup.work[1];
  if (x != snes->x)
    PetscCall(snes_evaluate(snes, x, f, &state->new_fnorm));
  PetscCall(VecPointwiseMult(r, state->mass, rate));
  PetscCall(VecAYPX(r, ts->run.dt, f));
  return snes_weigh(snes, r);
}

/* The Jacobian is at hand, and so only its diagonal changes from one try to the next. */
static PetscErrorCode solve_shifted(TS ts, Vec next, bool *solved, void *solver) {
  SNES snes = solver;
  Auto *state = snes->data;
  state->inverse_dt = 1 / ts->run.dt;
  if (state->picks_solver)
    PetscCall(KSPSetReusePreconditioner(snes->ksp, PETSC_FALSE));
  PetscCall(find_mass(snes, state));
  PetscCall(add_mass(snes, state, 1));
  PetscCall(solve_linear(snes, state));
  PetscCall(add_mass(snes, state, -1));
  snes->run.reason = SNES_CONVERGED_ITERATING;
  *solved = snes->ksp->run.reason > 0;
  return VecWAXPY(next, -1, snes->setup.y, snes->x);
}

static PetscErrorCode pseudo_step(SNES snes, Auto *state) {
  if (!state->continuation)
    PetscCall(pseudo_create(snes->object.comm, transient_residual, solve_shifted, snes,
                            &state->continuation));
  TS ts = state->continuation;
  TSConvergedReason reason;
  PetscCall(TSSetSolution(ts, snes->x));
  PetscCall(TSSetMaxStepRejections(ts, MOST_TRIES - 1));
  PetscCall(TSSetInitialTimeStep(ts, 0, 1 / state->inverse_dt));
  PetscCall(TSRestartStep(ts));
  PetscCall(TSStep(ts));
  PetscCall(TSGetConvergedReason(ts, &reason));
  state->inverse_dt = 1 / ts->run.dt;
  if (reason < 0) {
    snes->run.reason =
        snes->ksp->run.reason < 0 ? SNES_DIVERGED_LINEAR_SOLVE : SNES_DIVERGED_LINE_SEARCH;
    return PETSC_SUCCESS;
  }
  state->pseudo_steps++;
  snes->run.xnorm = 0; /* A short step in time says nothing of the error. */
  snes->run.fnorm = state->new_fnorm;
  return VecCopy(snes->setup.work[1], snes->f);
}

/* Where Newton's step fails or is cut short again and again, continuation takes over. */
static PetscErrorCode newton_step(SNES snes, Auto *state) {
  SNESLineSearch search;
  PetscCall(SNESGetLineSearch(snes, &search));
  PetscCall(solve_linear(snes, state));
  if (state->plain || !mat_has_entries(snes->A) || snes->lower || snes_is_left_preconditioned(snes))
    return snes->run.reason ? PETSC_SUCCESS : snes_search(snes);
  const double min_lambda = search->min_lambda;
  search->min_lambda = 0.01;
  const PetscErrorCode status = snes->run.reason ? PETSC_SUCCESS : snes_search(snes);
  search->min_lambda = min_lambda;
  PetscCall(status);
  const bool failed = snes->run.reason < 0 && snes->run.reason != SNES_DIVERGED_FUNCTION_COUNT &&
                      isfinite(snes->run.fnorm);
  state->short_steps = search->lambda < 0.3 * search->damping ? state->short_steps + 1 : 0;
  if (failed || state->short_steps >= MOST_SHORT_STEPS)
    state->inverse_dt = first_inverse_dt;
  if (!failed)
    return PETSC_SUCCESS;
  snes->run.reason = SNES_CONVERGED_ITERATING;
  return pseudo_step(snes, state);
}

static PetscErrorCode start_from_coarser_grids(SNES snes, Auto *state) {
  state->tried_sequence = true;
  PetscCall(
      guess_from_coarser_grid(snes, state->wants_sequence == PETSC_BOOL3_TRUE, &state->sequence));
  if (!snes->is_guide)
    return PETSC_SUCCESS;
  if (state->sequence.needless)
    snes->run.reason = SNES_CONVERGED_ITS;
  /* A guide need only be as good as the next interpolation keeps it. */
  if (state->sequence.grids > 0)
    snes->settings.limit.rtol = 0.1 * snes->run.fnorm / snes->run.first_fnorm;
  return PETSC_SUCCESS;
}

static PetscErrorCode start(SNES snes, Auto *state) {
  state->inverse_dt = 0;
  state->contraction = 1;
  state->short_steps = 0;
  state->pseudo_steps = 0;
  state->plain = false;
  PetscCall(PROVIDE_ALL(snes->x, &state->guess));
  PetscCall(VecCopy(snes->x, state->guess));
  if (!state->tried_sequence && state->wants_sequence != PETSC_BOOL3_FALSE)
    PetscCall(start_from_coarser_grids(snes, state));
  return snes->run.reason ? PETSC_SUCCESS : snes_refresh(snes);
}

/* So that nothing fails here that newtonls solves, it gets the last of the steps. */
static PetscErrorCode fall_back_if_lost(SNES snes, Auto *state) {
  const bool lost = snes->run.reason < 0 || snes->run.fnorm > 1e4 * snes->run.first_fnorm ||
                    (state->pseudo_steps > LAST_STEPS &&
                     snes->run.iteration >= snes->settings.limit.max_it - LAST_STEPS);
  if (!lost || state->plain || snes->is_guide || snes->run.reason == SNES_DIVERGED_FUNCTION_COUNT)
    return PETSC_SUCCESS;
  state->plain = true;
  state->inverse_dt = 0;
  snes->run.reason = SNES_CONVERGED_ITERATING;
  snes->run.f_is_current = false;
  snes->run.xnorm = 0;
  return VecCopy(state->guess, snes->x);
}

static PetscErrorCode step(SNES snes) {
  Auto *state = snes->data;
  PetscCall(snes_refresh(snes));
  if (snes->run.iteration == 0 && !snes->run.reason)
    PetscCall(start(snes, state));
  const double fnorm = snes->run.fnorm;
  if (!snes->run.reason)
    PetscCall(linearize(snes, state));
  if (!snes->run.reason)
    PetscCall(state->inverse_dt > 0 ? pseudo_step(snes, state) : newton_step(snes, state));
  state->contraction = snes->run.fnorm / fnorm;
  if (state->contraction < 0.01 && state->inverse_dt > 0) {
    state->inverse_dt = 0;
    state->contraction = 0.1;
  }
  return state->guess ? fall_back_if_lost(snes, state) : PETSC_SUCCESS;
}

static PetscErrorCode view(SNES snes, PetscViewer viewer) {
  const Auto *state = snes->data;
  return PetscViewerASCIIPrintf(
      viewer, "first guess from %d coarser grids; %" PetscInt_FMT " pseudo-transient steps\n",
      state->sequence.grids, state->pseudo_steps);
}

static PetscErrorCode reset(SNES snes) {
  Auto *state = snes->data;
  return DESTROY_ALL(&state->guess, &state->nonlinear_rows, &state->mass, &state->continuation);
}

const SNESMethod snes_auto = {.data_bytes = sizeof(Auto),
                              .defaults = &(const Auto){.wants_sequence = PETSC_BOOL3_UNKNOWN},
                              .uses_jacobian = true,
                              .takes_bounds = true,
                              .search = SNESLINESEARCHBT,
                              .max_it = 500,
                              .options = options,
                              .setup = setup,
                              .step = step,
                              .view = view,
                              .reset = reset};
