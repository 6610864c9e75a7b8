/* -pc_type auto: tries the solvers of a plan in turn, each until it converges, fails or stalls. The
   one that worked is kept for later solves. The PC hands its work to the chosen one. */
#include "auto/linear.h"
#include "auto/verify.h"
#include "base/choices.h"
#include <float.h>

typedef struct {
  Plan plan;
  int at;
  const char *outcomes[MAX_CHOICES]; /* of the choices before `at` */
  bool exhausted; /* the last solve failed, which says nothing about the next system */
  PC chosen;
  const KSPMethod *method; /* that the KSP last ran */
} Auto;

static const Choice *present(const Auto *state) {
  return &state->plan.choices[state->at];
}

static bool has_next(const Auto *state) {
  return state->at + 1 < state->plan.count;
}

static PetscErrorCode shape_factors(PC pc, const Choice *choice) {
  PetscCall(PCSetType(pc, PCILU));
  PetscCall(PCFactorSetLevels(pc, choice->fill));
  return PCFactorSetShiftType(pc, MAT_SHIFT_NONZERO);
}

/* The chosen PC has this one's prefix, so the user's options for that type reach it. */
static PetscErrorCode create_chosen(PC pc, Auto *state) {
  const Choice *choice = present(state);
  PetscCall(PCDestroy(&state->chosen));
  PetscCall(PCCreate(pc->object.comm, &state->chosen));
  PC chosen = state->chosen;
  PetscCall(PCSetOptionsPrefix(chosen, pc->object.prefix));
  chosen->object.tab_level = pc->object.tab_level;
  chosen->only_double = pc->only_double;
  chosen->from_options = chosen->options_due = pc->from_options;
  PetscCall(PCSetType(chosen, choice->pc));
  if (chosen->method == &pc_ilu)
    PetscCall(shape_factors(chosen, choice));
  else if (chosen->method == &pc_lu && choice->shift)
    PetscCall(PCFactorSetShiftType(chosen, MAT_SHIFT_NONZERO));
  if (!pc->coordinates.values)
    return PETSC_SUCCESS;
  return PCSetCoordinates(chosen, pc->coordinates.dimension, pc->coordinates.nodes,
                          pc->coordinates.values);
}

static PetscErrorCode build_chosen(PC pc, Auto *state) {
  const bool is_new = !state->chosen || strcmp(state->chosen->object.type, present(state)->pc) != 0;
  if (is_new)
    PetscCall(create_chosen(pc, state));
  PC chosen = state->chosen;
  chosen->rediscretize = pc->rediscretize;
  chosen->frozen = false;
  PetscCall(PCSetDM(chosen, pc->dm ? pc->dm : (DM)pc->P->grid));
  PetscCall(PCSetOperators(chosen, pc->A, pc->P));
  PetscCall(pc->renewing ? pc_renew(chosen) : pc_setup(chosen));
  if (is_new && chosen->method == &pc_asm) {
    PetscInt count;
    KSP *solvers;
    PetscCall(PCASMGetSubKSP(chosen, &count, NULL, &solvers));
    for (PetscInt k = 0; k < count; k++)
      PetscCall(shape_factors(solvers[k]->pc, present(state)));
  }
  return PCSetUpOnBlocks(chosen);
}

/* Builds the present choice, or the first after it whose set-up succeeds. */
static PetscErrorCode build_first_that_works(PC pc, Auto *state) {
  PetscCall(build_chosen(pc, state));
  while (state->chosen->built.failed && has_next(state)) {
    state->outcomes[state->at++] = "its set-up failed";
    PetscCall(build_chosen(pc, state));
  }
  pc->failure = PC_NOERROR;
  pc->built.failed = state->chosen->built.failed;
  pc->built.keeps_old_parts = state->chosen->built.keeps_old_parts;
  if (pc->built.failed)
    pc_fail(pc, state->chosen->failure, "%s", state->chosen->cause);
  return PETSC_SUCCESS;
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Auto *state = pc->data;
  if (new_pattern || state->exhausted) {
    state->at = 0;
    state->exhausted = false;
    lasting_choices++;
    PetscCall(auto_plan(pc, &state->plan));
  }
  return build_first_that_works(pc, state);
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

static void write_options(PC pc, const Choice *choice, const KSPMethod *method, char *text,
                          size_t size) {
  const char *prefix = prefix_of(pc);
  const char *inner = strcmp(choice->pc, PCASM) == 0 ? "sub_" : "";
  (void)snprintf(text, size, "-%sksp_type %s", prefix, method->name);
  if (method == &ksp_gmres && choice->restart != 30)
    append_text(text, size, " -%sksp_gmres_restart %d", prefix, choice->restart);
  if ((method->norms[PC_LEFT] | method->norms[PC_RIGHT]) & UNPRECONDITIONED)
    append_text(text, size, " -%sksp_norm_type unpreconditioned", prefix);
  append_text(text, size, " -%spc_type %s", prefix, choice->pc);
  if (inner[0])
    append_text(text, size, " -%ssub_pc_type ilu", prefix);
  if (choice->fill)
    append_text(text, size, " -%s%spc_factor_levels %d", prefix, inner, choice->fill);
  if (choice->shift)
    append_text(text, size, " -%s%spc_factor_shift_type nonzero", prefix, inner);
}

PetscErrorCode KrillKSPDescribe(KSP ksp, char text[], size_t size) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(text);
  PetscCheck(size > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The text needs room");
  PC pc = ksp->pc;
  const Auto *state = pc_data(pc, &pc_auto);
  if (state && state->chosen) {
    write_options(pc, present(state), ksp->method, text, size);
    return PETSC_SUCCESS;
  }
  (void)snprintf(text, size, "-%sksp_type %s", prefix_of(pc), ksp->object.type);
  if (pc->method)
    append_text(text, size, " -%spc_type %s", prefix_of(pc), pc->object.type);
  return PETSC_SUCCESS;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Auto *state = pc->data;
  char text[600];
  if (!state->chosen)
    return PETSC_SUCCESS;
  PetscCall(PetscViewerASCIIPrintf(viewer, "the operator: %s\n", state->plan.description));
  for (int k = 0; k < state->at; k++) {
    write_options(pc, &state->plan.choices[k], state->plan.choices[k].method, text, sizeof text);
    PetscCall(PetscViewerASCIIPrintf(viewer, "gave up (%s): %s\n", state->outcomes[k], text));
  }
  write_options(pc, present(state), state->method ? state->method : present(state)->method, text,
                sizeof text);
  PetscCall(PetscViewerASCIIPrintf(viewer, "chose, because %s: %s\n", present(state)->why, text));
  return PCView(state->chosen, viewer);
}

static PetscErrorCode reset(PC pc) {
  return PCDestroy(&((Auto *)pc->data)->chosen);
}

/* Every so often, extrapolates the latest rate of convergence, and gives the choice up if it would
   take over twice its budget. The last choice minimises the residual, and goes on for as long as a
   whole cycle gains anything. */
static PetscErrorCode watch(KSP ksp, void *context) {
  const Auto *state = ksp->pc->data;
  const KSPSettings *settings = &ksp->settings;
  Progress *progress = context;
  const int budget = present(state)->budget, window = present(state)->window;
  if (!progress_is_due(progress, ksp, window))
    return PETSC_SUCCESS;
  const PetscInt spent = ksp->run.iterations - ksp->run.pass_start;
  const double target = fmax(fmax(settings->rtol, DBL_EPSILON) * ksp->run.reference,
                             settings->atol_given ? settings->atol : 0);
  const double best = progress->best, earlier = progress->earlier_best;
  const double needed = window * log(best / target) / log(earlier / best);
  if (has_next(state) && (spent >= 2 * (PetscInt)budget || !(spent + needed <= 2 * budget)))
    ksp->run.reason = KSP_DIVERGED_ITS;
  if (!has_next(state) && best > 0.9999 * earlier)
    ksp->run.reason = KSP_DIVERGED_BREAKDOWN;
  return PETSC_SUCCESS;
}

static PetscErrorCode attempt(KSP ksp, Auto *state, VerifyPolicy *policy) {
  if (!ksp->settings.type_given) {
    PetscCall(ksp_set_method(ksp, present(state)->method));
    PetscCall(KSPGMRESSetRestart(ksp, present(state)->restart));
  }
  state->method = ksp->method;
  /* The program's own method may stand still for long and yet converge. */
  const bool watched = has_next(state) || (!ksp->settings.type_given && present(state)->window > 0);
  policy->watch = watched ? watch : NULL;
  return solve_and_verify(ksp, policy);
}

static PetscErrorCode escalate(KSP ksp, Auto *state, Vec guess) {
  const bool stalled = ksp->run.reason == KSP_DIVERGED_ITS;
  state->outcomes[state->at++] = stalled ? "too slow" : KSPConvergedReasons[ksp->run.reason];
  PetscCall(ksp_release_work(ksp));
  PetscCall(build_first_that_works(ksp->pc, state));
  ksp->pc->built.count++;
  ksp->run.zero_guess = !guess;
  ksp->run.begun = false;
  ksp->run.strictness = 1;
  return guess ? VecAXPBY(ksp->run.x, 1 / ksp->run.scale, 0, guess) : PETSC_SUCCESS;
}

static PetscErrorCode drive(KSP ksp) {
  Auto *state = ksp->pc->data;
  Progress progress;
  VerifyPolicy policy = {
      .strict = true, .equilibrated = ksp->run.request.equilibrated, .watch_context = &progress};
  bool hopeless = false;
  /* One application of a choice that may be inexact would solve nothing. */
  ksp->settings.type_given = ksp->settings.type_given && ksp->method != &ksp_preonly;
  if (state->exhausted)
    PetscCall(setup(ksp->pc, true));
  if (!ksp->run.zero_guess) {
    PetscCall(ksp_provide(ksp, ksp->run.x, &ksp->setup.guess_copy));
    PetscCall(VecCopy(ksp->run.x, ksp->setup.guess_copy));
  }
  Vec guess = ksp->run.zero_guess ? NULL : ksp->setup.guess_copy;
  PetscCall(attempt(ksp, state, &policy));
  if (ksp->run.reason < 0)
    PetscCall(ksp_data_is_bad(ksp, &hopeless));
  while (ksp->run.reason < 0 && !hopeless && has_next(state) &&
         ksp->run.iterations < ksp->settings.max_it) {
    PetscCall(escalate(ksp, state, guess));
    PetscCall(attempt(ksp, state, &policy));
  }
  state->exhausted = ksp->run.reason < 0 && state->at > 0;
  return PETSC_SUCCESS;
}

const PCMethod pc_auto = {
    .name = PCAUTO,
    .data_bytes = sizeof(Auto),
    .setup = setup,
    .apply = apply,
    .is_diagonal = is_diagonal,
    .delegate = delegate,
    .drive = drive,
    .view = view,
    .reset = reset,
};
