/* -pc_type auto: runs the solver that choice.c names until it converges or is given up, and then
   the next. The one that worked is kept for later solves. The PC hands its work to the chosen one.
 */
#include "auto/linear.h"
#include "auto/verify.h"
#include "base/choices.h"
#include "ksp/pc/factor/factor.h"

typedef struct {
  Plan plan;
  char description[200];
  const char *outcomes[SOLVERS]; /* of those that were given up */
  bool exhausted;                /* the last solve failed, which says nothing about the next */
  uint64_t solved_setup;         /* the PC's count of set-ups at the last solve */
  PC chosen;
  SolverIndex made_for;    /* the solver for which `chosen` was made */
  const KSPMethod *method; /* that the KSP last ran */
} Auto;

static SolverIndex present(const Auto *state) {
  return (SolverIndex)state->plan.at;
}

/* The type that works on each rank's block, or on the whole matrix. */
static PCType inner_type(const Auto *state, SolverIndex solver) {
  PCType type = auto_solvers[solver].pc;
  return strcmp(type, PCJACOBI) == 0 && state->plan.has_diagonal == 0 ? PCNONE : type;
}

static bool is_incomplete(SolverIndex solver) {
  return solver == CG_ICC || solver == BCGS_ILU || solver == BCGS_FILLED_ILU || solver == GMRES_ILU;
}

static bool has_blocks(PC pc, SolverIndex solver) {
  return is_incomplete(solver) && pc->object.ranks > 1;
}

static PCType outer_type(PC pc, const Auto *state, SolverIndex solver) {
  if (!has_blocks(pc, solver))
    return inner_type(state, solver);
  return auto_solvers[solver].fill ? PCASM : PCBJACOBI;
}

static PetscErrorCode shape_factors(PC pc, SolverIndex solver) {
  PetscCall(PCSetType(pc, auto_solvers[solver].pc));
  PetscCall(PCFactorSetLevels(pc, auto_solvers[solver].fill));
  return PCFactorSetShiftType(pc,
                              solver == CG_ICC ? MAT_SHIFT_POSITIVE_DEFINITE : MAT_SHIFT_NONZERO);
}

/* What the next two functions set. */
static const char *const schur_options[] = {
    "pc_fieldsplit_detect_saddle_point",   "pc_fieldsplit_type schur",
    "pc_fieldsplit_schur_fact_type upper", "pc_fieldsplit_schur_precondition selfp",
    "fieldsplit_ksp_type preonly",         "fieldsplit_0_pc_type gamg",
    "fieldsplit_1_pc_type jacobi",         NULL};

static PetscErrorCode shape_schur(PC pc) {
  PetscCall(PCFieldSplitSetDetectSaddlePoint(pc, PETSC_TRUE));
  PetscCall(PCFieldSplitSetType(pc, PC_COMPOSITE_SCHUR));
  PetscCall(PCFieldSplitSetSchurFactType(pc, PC_FIELDSPLIT_SCHUR_FACT_UPPER));
  return PCFieldSplitSetSchurPre(pc, PC_FIELDSPLIT_SCHUR_PRE_SELFP, NULL);
}

static PetscErrorCode shape_splits(PC pc) {
  PetscInt count;
  KSP *solvers;
  PetscCall(PCFieldSplitGetSubKSP(pc, &count, &solvers));
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(KSPSetType(solvers[k], KSPPREONLY));
    PetscCall(PCSetType(solvers[k]->pc, k ? PCJACOBI : PCGAMG));
  }
  return PetscFree(solvers);
}

/* The chosen PC has this one's prefix, so the user's options for that type reach it. */
static PetscErrorCode create_chosen(PC pc, Auto *state) {
  const SolverIndex solver = state->made_for = present(state);
  PetscCall(PCDestroy(&state->chosen));
  PetscCall(PCCreate(pc->object.comm, &state->chosen));
  PC chosen = state->chosen;
  PetscCall(PCSetOptionsPrefix(chosen, pc->object.prefix));
  chosen->object.tab_level = pc->object.tab_level;
  chosen->only_double = pc->only_double;
  chosen->from_options = chosen->options_due = pc->from_options;
  PetscCall(PCSetType(chosen, outer_type(pc, state, solver)));
  if (is_incomplete(solver) && !has_blocks(pc, solver))
    PetscCall(shape_factors(chosen, solver));
  if (solver == PINNED_DIRECT)
    PetscCall(PCFactorSetShiftType(chosen, MAT_SHIFT_NONZERO));
  if (solver == MINRES_JACOBI)
    PetscCall(PCJacobiSetUseAbs(chosen, PETSC_TRUE));
  if (solver == GMRES_SCHUR)
    PetscCall(shape_schur(chosen));
  if (!pc->coordinates.values)
    return PETSC_SUCCESS;
  return PCSetCoordinates(chosen, pc->coordinates.dimension, pc->coordinates.nodes,
                          pc->coordinates.values);
}

static PetscErrorCode shape_blocks(PC chosen, SolverIndex solver) {
  PetscInt count;
  KSP *solvers;
  PetscCall((chosen->method == &pc_asm ? PCASMGetSubKSP : PCBJacobiGetSubKSP)(chosen, &count, NULL,
                                                                              &solvers));
  for (PetscInt k = 0; k < count; k++)
    PetscCall(shape_factors(solvers[k]->pc, solver));
  return PETSC_SUCCESS;
}

/* Runs the symbolic phase of a factorisation, which tells what the numeric one would cost. */
static PetscErrorCode weigh_factors(PC pc, Auto *state, const Situation *now, bool *pay) {
  Plan *plan = &state->plan;
  double flops, rival;
  PetscCall(lu_forecast(state->chosen, &flops));
  const double work = auto_factorization_work(pc, plan, flops);
  plan->of[DIRECT].setup = fmax(plan->of[DIRECT].setup, work);
  plan->of[PINNED_DIRECT].setup = fmax(plan->of[PINNED_DIRECT].setup, 2 * work);
  (void)auto_cheapest(plan, now, present(state), &rival);
  *pay = work <= rival;
  return PETSC_SUCCESS;
}

/* Leaves *refusal NULL if the preconditioner is ready. */
static PetscErrorCode build_chosen(PC pc, Auto *state, const Situation *now, const char **refusal) {
  const SolverIndex solver = present(state);
  const bool is_new = !state->chosen || !auto_share_pc(solver, state->made_for) ||
                      (solver == MINRES_JACOBI) != (state->made_for == MINRES_JACOBI);
  bool pays = true;
  if (is_new)
    PetscCall(create_chosen(pc, state));
  PC chosen = state->chosen;
  chosen->rediscretize = pc->rediscretize;
  chosen->frozen = false;
  PetscCall(PCSetDM(chosen, pc->dm ? pc->dm : (DM)pc->P->grid));
  PetscCall(PCSetOperators(chosen, pc->A, pc->P));
  if (is_new && is_factorization(solver) && state->plan.of[solver].setup > 0)
    PetscCall(weigh_factors(pc, state, now, &pays));
  *refusal = "its factors would cost more";
  if (!pays)
    return PCDestroy(&state->chosen);
  PetscCall(pc->renewing ? pc_renew(chosen) : pc_setup(chosen));
  if (is_new && has_blocks(pc, solver))
    PetscCall(shape_blocks(chosen, solver));
  if (is_new && solver == GMRES_SCHUR && !chosen->built.failed)
    PetscCall(shape_splits(chosen));
  PetscCall(PCSetUpOnBlocks(chosen));
  *refusal = chosen->built.failed ? "its set-up failed" : NULL;
  for (SolverIndex twin = 0; twin < SOLVERS && *refusal; twin++) {
    if (auto_share_pc(solver, twin))
      state->plan.of[twin].iterations = INFINITY;
  }
  return PETSC_SUCCESS;
}

/* Makes the cheapest solver but `except` the present one. Returns false if there is none. */
static bool choose(Auto *state, const Situation *now, SolverIndex except) {
  double work;
  const SolverIndex next = auto_cheapest(&state->plan, now, except, &work);
  if (next == SOLVERS)
    return false;
  lasting_choices += next != present(state);
  state->plan.at = next;
  return true;
}

/* Builds the present solver's preconditioner or, failing that, the cheapest that can be built. */
static PetscErrorCode build_first_that_works(PC pc, Auto *state, double iterations_left) {
  const Situation now = {SOLVERS, iterations_left};
  const char *refusal;
  do {
    PetscCall(build_chosen(pc, state, &now, &refusal));
    state->outcomes[present(state)] = refusal;
  } while (refusal && choose(state, &now, present(state)));
  pc->failure = PC_NOERROR;
  pc->built.failed = state->chosen->built.failed;
  pc->built.keeps_old_parts = state->chosen->built.keeps_old_parts;
  if (pc->built.failed)
    pc_fail(pc, state->chosen->failure, "%s", state->chosen->cause);
  return PETSC_SUCCESS;
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Auto *state = pc->data;
  const double iterations_left = pc->is_outermost ? DEFAULT_MAX_IT : -1;
  /* Without a chosen PC, a plan has come from a checkpoint. */
  if (state->plan.work_per_flop == 0 || (new_pattern && state->chosen) || state->exhausted) {
    state->exhausted = false;
    lasting_choices++;
    PetscCall(PetscArrayzero(state->outcomes, SOLVERS));
    PetscCall(auto_plan(pc, &state->plan, state->description, sizeof state->description));
    (void)choose(state, &(Situation){SOLVERS, iterations_left}, SOLVERS);
  }
  return build_first_that_works(pc, state, iterations_left);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  PC chosen = ((Auto *)pc->data)->chosen;
  chosen->frozen = pc->reuse || pc->frozen;
  chosen->failure = PC_NOERROR;
  PetscCall(pc_apply(chosen, transpose, r, z));
  if (chosen->failure)
    pc_fail(pc, chosen->failure, "%s", chosen->cause);
  return PETSC_SUCCESS;
}

static PC delegate(PC pc) {
  return ((Auto *)pc->data)->chosen;
}

static bool is_diagonal(PC pc, Vec *diagonal, double *scale) {
  PC chosen = delegate(pc);
  return chosen->method->is_diagonal && chosen->method->is_diagonal(chosen, diagonal, scale);
}

static double *numbers(PC pc, int *count) {
  *count = sizeof(Plan) / sizeof(double);
  return (double *)&((Auto *)pc->data)->plan;
}

static void write_options(PC pc, const Auto *state, SolverIndex solver, const KSPMethod *method,
                          char *text, size_t size) {
  const Solver *choice = &auto_solvers[solver];
  const char *prefix = prefix_of(pc);
  const char *inner = has_blocks(pc, solver) ? "sub_" : "";
  (void)snprintf(text, size, "-%sksp_type %s", prefix, method->name);
  if (method == &ksp_gmres && choice->restart > 30)
    append_text(text, size, " -%sksp_gmres_restart %d", prefix, choice->restart);
  if ((method->norms[PC_LEFT] | method->norms[PC_RIGHT]) & UNPRECONDITIONED)
    append_text(text, size, " -%sksp_norm_type unpreconditioned", prefix);
  append_text(text, size, " -%spc_type %s", prefix, outer_type(pc, state, solver));
  if (inner[0])
    append_text(text, size, " -%ssub_pc_type %s", prefix, choice->pc);
  if (solver == MINRES_JACOBI)
    append_text(text, size, " -%spc_jacobi_abs", prefix);
  for (int k = 0; solver == GMRES_SCHUR && schur_options[k]; k++)
    append_text(text, size, " -%s%s", prefix, schur_options[k]);
  if (choice->fill)
    append_text(text, size, " -%s%spc_factor_levels %d", prefix, inner, choice->fill);
  if (choice->shift)
    append_text(text, size, " -%s%spc_factor_shift_type %s", prefix, inner,
                solver == CG_ICC ? "positive_definite" : "nonzero");
}

PetscErrorCode KrillKSPDescribe(KSP ksp, char text[], size_t size) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(text);
  PetscCheck(size > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The text needs room");
  PC pc = ksp->pc;
  const Auto *state = pc_data(pc, &pc_auto);
  if (state && state->chosen) {
    write_options(pc, state, present(state), ksp->method, text, size);
    return PETSC_SUCCESS;
  }
  (void)snprintf(text, size, "-%sksp_type %s", prefix_of(pc), ksp->object.type);
  if (pc->method)
    append_text(text, size, " -%spc_type %s", prefix_of(pc), pc->object.type);
  return PETSC_SUCCESS;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Auto *state = pc->data;
  const Solver *last = &auto_solvers[present(state)];
  char text[600];
  if (!state->chosen)
    return PETSC_SUCCESS;
  if (*state->description)
    PetscCall(PetscViewerASCIIPrintf(viewer, "the operator: %s\n", state->description));
  for (SolverIndex solver = 0; solver < SOLVERS; solver++) {
    if (!state->outcomes[solver] || solver == present(state))
      continue;
    write_options(pc, state, solver, auto_solvers[solver].method, text, sizeof text);
    PetscCall(PetscViewerASCIIPrintf(viewer, "gave up (%s): %s\n", state->outcomes[solver], text));
  }
  write_options(pc, state, present(state), state->method ? state->method : last->method, text,
                sizeof text);
  PetscCall(PetscViewerASCIIPrintf(viewer, "chose, because %s: %s\n", last->why, text));
  return PCView(state->chosen, viewer);
}

static PetscErrorCode reset(PC pc) {
  Auto *state = pc->data;
  state->plan.work_per_flop = 0;
  return PCDestroy(&state->chosen);
}

static Situation situation(KSP ksp, const Auto *state) {
  return (Situation){ksp->pc->built.failed ? SOLVERS : present(state),
                     (double)(ksp->settings.max_it - ksp->run.iterations)};
}

static PetscErrorCode switch_solver(KSP ksp, Auto *state) {
  PetscCall(ksp_release_work(ksp));
  PetscCall(build_first_that_works(ksp->pc, state, situation(ksp, state).iterations_left));
  ksp->pc->built.count++;
  return PETSC_SUCCESS;
}

static PetscErrorCode attempt(KSP ksp, Auto *state, VerifyPolicy *policy, Trial *trial) {
  const Solver *solver = &auto_solvers[present(state)];
  const Situation now = situation(ksp, state);
  if (!ksp->settings.type_given) {
    PetscCall(ksp_set_method(ksp, solver->method));
    if (solver->restart)
      PetscCall(KSPGMRESSetRestart(ksp, solver->restart));
  }
  state->method = ksp->method;
  *trial = auto_begin_trial(ksp, &state->plan, &now);
  policy->watch = isfinite(trial->budget) || trial->cycle ? auto_watch : NULL;
  policy->watch_context = trial;
  return solve_and_verify(ksp, policy);
}

/* The best x so far. */
typedef struct {
  Vec x; /* NULL for zero; in the program's units */
  double residual;
} Start;

static PetscErrorCode keep_as_start(KSP ksp, Start *start) {
  PetscCall(ksp_provide(ksp, ksp->run.x, &ksp->setup.guess_copy));
  start->x = ksp->setup.guess_copy;
  return VecAXPBY(start->x, ksp->run.scale, 0, ksp->run.x);
}

/* Only a solver that was merely slow leaves a sound x. A tolerance that is relative to the guess
   would move with it. */
static PetscErrorCode keep_progress(KSP ksp, Start *start) {
  const TrueResidual *found = &ksp->run.true_residual;
  if (ksp->run.reason != KSP_DIVERGED_ITS || !found->is_known || found->of_guess != 0 ||
      found->verdict.too_large || !(found->verdict.residual < start->residual / 2))
    return PETSC_SUCCESS;
  start->residual = found->verdict.residual;
  return keep_as_start(ksp, start);
}

static PetscErrorCode start_again(KSP ksp, const Start *start) {
  ksp->run.zero_guess = !start->x;
  ksp->run.begun = false;
  ksp->run.strictness = 1;
  return start->x ? VecAXPBY(ksp->run.x, 1 / ksp->run.scale, 0, start->x) : PETSC_SUCCESS;
}

static PetscErrorCode is_hopeless(KSP ksp, bool is_first_failure, bool *hopeless) {
  *hopeless = ksp->run.iterations >= ksp->settings.max_it;
  if (*hopeless || !is_first_failure)
    return PETSC_SUCCESS;
  PetscCall(ksp_data_is_bad(ksp, hopeless));
  return *hopeless ? PETSC_SUCCESS : auto_proves_no_solution(ksp, hopeless);
}

static PetscErrorCode drive(KSP ksp) {
  PC pc = ksp->pc;
  Auto *state = pc->data;
  VerifyPolicy policy = {.strict = true, .equilibrated = ksp->run.request.equilibrated};
  Start start = {.residual = 1};
  Trial trial;
  /* One application of a choice that may be inexact would solve nothing. */
  ksp->settings.type_given = ksp->settings.type_given && ksp->method != &ksp_preonly;
  if (state->exhausted)
    PetscCall(setup(pc, true));
  const bool has_new_values = state->solved_setup != pc->built.count;
  Situation now = situation(ksp, state);
  if (now.built != SOLVERS && choose(state, &now, SOLVERS) && present(state) != now.built)
    PetscCall(switch_solver(ksp, state));
  if (!ksp->run.zero_guess)
    PetscCall(keep_as_start(ksp, &start));
  PetscCall(attempt(ksp, state, &policy, &trial));
  /* A program may allow few iterations on purpose, and that says nothing against the solver. */
  if (ksp->run.reason < 0 && ksp->run.iterations >= ksp->settings.max_it)
    return PETSC_SUCCESS;
  for (bool is_first = true; ksp->run.reason < 0; is_first = false) {
    bool hopeless;
    const bool was_slow = ksp->run.reason == KSP_DIVERGED_ITS;
    PetscCall(is_hopeless(ksp, is_first, &hopeless));
    auto_learn_from_failure(ksp, &trial, &state->plan);
    state->outcomes[present(state)] = was_slow ? "too slow" : KSPConvergedReasons[ksp->run.reason];
    now = situation(ksp, state);
    if (hopeless || !choose(state, &now, present(state)))
      break;
    PetscCall(keep_progress(ksp, &start));
    PetscCall(switch_solver(ksp, state));
    PetscCall(start_again(ksp, &start));
    PetscCall(attempt(ksp, state, &policy, &trial));
  }
  state->exhausted = ksp->run.reason < 0;
  state->solved_setup = pc->built.count;
  if (ksp->run.reason > 0)
    auto_learn_from_success(ksp, &trial, has_new_values, &state->plan);
  return PETSC_SUCCESS;
}

const PCMethod pc_auto = {
    .name = PCAUTO,
    .data_bytes = sizeof(Auto),
    .setup = setup,
    .apply = apply,
    .is_diagonal = is_diagonal,
    .delegate = delegate,
    .numbers = numbers,
    .drive = drive,
    .view = view,
    .reset = reset,
};
