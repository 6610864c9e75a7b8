/* A solve from start to end: checks, set-up, the method, and the report. */
#include "ksp/ksp.h"
#include "sys/report.h"

static int solves_running;

static bool supports(const KSPMethod *method, PCSide side, KSPNormType norm) {
  if (norm == KSP_NORM_NONE || norm == KSP_NORM_DEFAULT)
    return method->norms[side] || method == &ksp_preonly;
  return method->norms[side] & (1U << norm);
}

static bool has_own_driver(PC pc) {
  return pc->method && pc->method->drive;
}

PetscErrorCode ksp_choose_norm_and_side(KSP ksp, bool prefers_true_norm) {
  const KSPMethod *method = ksp->method;
  KSPNormType norm = method == &ksp_preonly ? KSP_NORM_NONE : ksp->settings.asked_norm;
  PCSide side = ksp->settings.asked_side;
  if ((prefers_true_norm || has_own_driver(ksp->pc)) && norm == KSP_NORM_DEFAULT &&
      side == PC_SIDE_DEFAULT &&
      (method->norms[PC_LEFT] | method->norms[PC_RIGHT]) & UNPRECONDITIONED)
    norm = KSP_NORM_UNPRECONDITIONED;
  if (side == PC_SIDE_DEFAULT)
    side = supports(method, method->side, norm) ? method->side : PC_RIGHT - method->side;
  PetscCheck(side != PC_SYMMETRIC && supports(method, side, norm), ksp->object.comm, PETSC_ERR_SUP,
             "KSP type %s does not support side %s with norm type %s: leave out -ksp_pc_side or "
             "-ksp_norm_type, or choose another method",
             method->name, PCSides[ksp->settings.asked_side], KSPNormTypes[norm]);
  ksp->setup.side = side;
  ksp->setup.norm_type =
      norm == KSP_NORM_DEFAULT ? (KSPNormType)__builtin_ctz(method->norms[side]) : norm;
  return PETSC_SUCCESS;
}

static PetscErrorCode find_operators(KSP ksp) {
  PetscCall(ksp_operators_from_dm(ksp));
  PetscCheck(ksp->pc->A, ksp->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The KSP has no matrix: call KSPSetOperators, or KSPSetDM and KSPSetComputeOperators");
  ksp->pc->is_outermost = !ksp->inner;
  Mat A = ksp->pc->A;
  CHECK_MAT(A);
  PetscCheck(ksp->method->least_squares || layout_equal(&A->rows, &A->columns) ||
                 (has_own_driver(ksp->pc) && !ksp->settings.type_given),
             ksp->object.comm, PETSC_ERR_ARG_SIZ,
             "KSP type %s needs a square matrix whose rows and columns are split alike, but this "
             "one is %" PetscInt_FMT " by %" PetscInt_FMT "; -ksp_type lsqr takes any shape",
             ksp->method->name, A->rows.global, A->columns.global);
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetUp(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  LOG_EVENT("KSPSetUp");
  PetscCall(find_operators(ksp));
  PetscCall(ksp_choose_norm_and_side(ksp, false));
  return ksp->inner ? pc_setup(ksp->pc) : PCSetUp(ksp->pc);
}

PetscErrorCode KSPSetUpOnBlocks(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  return PCSetUpOnBlocks(ksp->pc);
}

static PetscErrorCode set_up_method(KSP ksp) {
  const uint64_t now[] = {ksp->pc->built.count, ksp->run.A->object.id, mat_state(ksp->run.A)};
  if (now[0] == ksp->setup.seen[0] &&
      (ksp->pc->frozen || (now[1] == ksp->setup.seen[1] && now[2] == ksp->setup.seen[2])))
    return PETSC_SUCCESS;
  PetscCall(ksp->method->setup(ksp));
  return PetscArraycpy(ksp->setup.seen, now, 3);
}

/* Makes ksp->run.b a vector that may be changed. */
static PetscErrorCode copy_rhs(KSP ksp) {
  Vec given = ksp->run.b;
  PetscCall(ksp_provide(ksp, given, &ksp->setup.rhs_copy));
  ksp->run.b = ksp->setup.rhs_copy;
  return VecCopy(given, ksp->run.b);
}

static PetscErrorCode rescale(KSP ksp) {
  PetscCall(copy_rhs(ksp));
  PetscCall(VecScale(ksp->run.b, 1 / ksp->run.rescale_by));
  PetscCall(VecScale(ksp->run.x, 1 / ksp->run.rescale_by));
  ksp->run.scale *= ksp->run.rescale_by;
  ksp->run.rescale_by = 0;
  ksp->run.rescalings++;
  return PETSC_SUCCESS;
}

/* With a zero guess the first residual is b; otherwise the tolerance needs its norm. */
static PetscErrorCode measure_rhs(KSP ksp) {
  Vec z = NULL;
  ksp->run.b_norm = 0;
  if (ksp->run.zero_guess || ksp->setup.norm_type == KSP_NORM_NONE ||
      ksp->settings.relative_to_first)
    return PETSC_SUCCESS;
  if (ksp->setup.norm_type != KSP_NORM_UNPRECONDITIONED) {
    PetscCall(ksp_spare_residual(ksp, &z));
    PetscCall(ksp_precondition(ksp, ksp->run.b, z));
  }
  return ksp_measure(ksp, ksp->run.b, z, &ksp->run.b_norm);
}

static PetscErrorCode run_method(KSP ksp) {
  PC pc = ksp->pc;
  PetscCall(ksp_choose_norm_and_side(ksp, ksp->run.pass.reduction > 0));
  ksp->run.reason = KSP_DIVERGED_PC_FAILED;
  if (pc->built.failed)
    return PETSC_SUCCESS;
  pc->failure = PC_NOERROR;
  if (ksp->method->setup)
    PetscCall(set_up_method(ksp));
  do {
    if (ksp->run.rescale_by != 0)
      PetscCall(rescale(ksp));
    if (ksp->run.zero_guess && !ksp->method->overwrites)
      PetscCall(VecZeroEntries(ksp->run.x));
    if (!ksp->run.begun)
      PetscCall(measure_rhs(ksp));
    ksp->run.reason = KSP_CONVERGED_ITERATING;
    ksp->run.by_tolerance = false;
    ksp->run.solving = ksp->pc->in_use = true;
    const PetscErrorCode status = ksp->method->solve(ksp);
    ksp->run.solving = ksp->pc->in_use = false;
    PetscCall(status);
  } while (ksp->run.rescale_by != 0);
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_run_pass(KSP ksp, const KSPPass *pass) {
  ksp->run.pass = *pass;
  ksp->run.pass_start = ksp->run.iterations;
  ksp->run.pass_begun = false;
  const PetscErrorCode status = run_method(ksp);
  ksp->run.pass = (KSPPass){0};
  return status;
}

/* Keeps the work vectors if they fit b and x, and takes references to those. */
static PetscErrorCode fit_setup(KSP ksp, Vec b, Vec x) {
  KSPSetup *setup = &ksp->setup;
  const Place place = ksp->pc->A->vec_place == ON_DEVICE ? ON_DEVICE : x->place;
  const uint64_t layout = x->layout.signature + 3 * b->layout.signature;
  if (place != setup->place || layout != setup->work_layout) {
    PetscCall(ksp_release_work(ksp));
    PetscCall(DESTROY_ALL(&setup->rhs_copy, &setup->guess_copy));
  }
  setup->place = place;
  setup->work_layout = layout;
  if (setup->given_b != b)
    PetscCall(object_assign(&setup->given_b, b));
  return setup->given_x != x ? object_assign(&setup->given_x, x) : PETSC_SUCCESS;
}

static PetscErrorCode start(KSP ksp, KSPRequest request, bool transpose, Vec b, Vec x) {
  Mat A = ksp->pc->A;
  PetscCall(fit_setup(ksp, b, x));
  ksp->run = (KSPRun){.request = request,
                      .A = A,
                      .b = b,
                      .x = x,
                      .null_space = transpose ? A->transpose_null_space : A->null_space,
                      .left_null_space = transpose ? A->null_space : A->transpose_null_space,
                      .transpose = transpose,
                      .zero_guess = !ksp->settings.nonzero_guess && request.head_start == 0,
                      .iterations = request.head_start,
                      .outermost = !ksp->inner && !request.owner_reports && solves_running == 0,
                      .scale = 1,
                      .strictness = 1};
  ksp->cause[0] = 0;
  if (ksp->history.resets)
    ksp->history.count = 0;
  MatNullSpace outside_range = ksp->run.left_null_space;
  if (b == x || outside_range)
    PetscCall(copy_rhs(ksp));
  return outside_range ? MatNullSpaceRemove(outside_range, ksp->run.b) : PETSC_SUCCESS;
}

PetscErrorCode ksp_start_resumable(KSP ksp, Vec b, Vec x) {
  PetscCall(ksp_choose_norm_and_side(ksp, false));
  PetscCall(start(ksp, (KSPRequest){.owner_reports = true}, false, b, x));
  return ksp->run.zero_guess ? VecZeroEntries(x) : measure_rhs(ksp);
}

static PetscErrorCode drive(KSP ksp) {
  LOG_EVENT("KSPSolve");
  return has_own_driver(ksp->pc) ? ksp->pc->method->drive(ksp) : ksp_default_driver(ksp);
}

static PetscErrorCode finish(KSP ksp) {
  PC pc = ksp->pc;
  /* A preconditioner that fails on one rank gives Inf there, and so a NaN norm everywhere. */
  if (ksp->run.reason == KSP_DIVERGED_NANORINF || (ksp->run.reason < 0 && !ksp->inner) ||
      ksp->settings.raise_on_failure)
    PetscCall(pc_agree_on_failure(pc));
  if (pc->failure && (ksp->inner || ksp->run.reason < 0))
    ksp->run.reason = KSP_DIVERGED_PC_FAILED;
  if (pc->built.failed && !ksp->settings.nonzero_guess && ksp->setup.given_b != ksp->run.x)
    return VecSet(ksp->run.x, INFINITY);
  if (ksp->run.scale != 1) {
    PetscCall(VecScale(ksp->run.x, ksp->run.scale));
    PetscCall(VecScale(ksp->run.b, ksp->run.scale));
    ksp->run.scale = 1;
  }
  if (ksp->run.null_space && ksp->setup.side == PC_RIGHT && !ksp->settings.nonzero_guess)
    PetscCall(MatNullSpaceRemove(ksp->run.null_space, ksp->run.x));
  return PETSC_SUCCESS;
}

static PetscErrorCode report(KSP ksp) {
  const bool at_limit = ksp->run.reason == KSP_DIVERGED_ITS;
  const bool raises =
      ksp->run.reason < 0 && ksp->settings.raise_on_failure && !(ksp->inner && at_limit);
  const bool records =
      ksp->run.reason < 0 && ksp->run.outermost && !(at_limit && ksp->settings.max_it_given);
  const char *text = NULL;
  if (raises || records)
    PetscCall(ksp_explain_failure(ksp, &text));
  if (records && !raises)
    PetscCall(failure_record(ksp, "%s", text));
  CALL_EACH(KSPConvergedReasonViewFn, ksp->reason_views, ksp);
  CALL_EACH(KSPConvergedReasonViewFn, ksp->reports, ksp);
  PetscCheck(!raises, ksp->object.comm, PETSC_ERR_NOT_CONVERGED, "%s", text);
  return PETSC_SUCCESS;
}

static PetscErrorCode solve(KSP ksp, KSPRequest request, bool transpose, Vec b, Vec x) {
  PetscCall(PCSetUpOnBlocks(ksp->pc));
  PetscCall(start(ksp, request, transpose, b, x));
  solves_running++;
  const PetscErrorCode status = ksp->inner ? run_method(ksp) : drive(ksp);
  solves_running--;
  if (ksp->run.outermost)
    progress_end(ksp);
  PetscCall(status);
  ksp->total_iterations += PetscMin(ksp->run.iterations, PETSC_INT_MAX - ksp->total_iterations);
  PetscCall(finish(ksp));
  PetscCall(vec_refresh_held_arrays(x));
  return report(ksp);
}

PetscErrorCode ksp_solve(KSP ksp, bool transpose, Vec b, Vec x) {
  return solve(ksp, (KSPRequest){0}, transpose, b, x);
}

PetscErrorCode ksp_check_and_solve(KSP ksp, KSPRequest request, bool transpose, Vec b, Vec x) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(!ksp->run.solving, ksp->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The KSP is in the middle of a solve: a callback needs a KSP of its own");
  PetscCall(ksp_vectors_from_dm(ksp, &b, &x));
  PetscCall(find_operators(ksp));
  Mat A = ksp->pc->A;
  CHECK_VEC(b);
  CHECK_VEC_WRITABLE(x);
  CHECK_VEC_FITS(transpose ? x : b, A, &A->rows, "the rows of the KSP's matrix");
  CHECK_VEC_FITS(transpose ? b : x, A, &A->columns, "the columns of the KSP's matrix");
  return solve(ksp, request, transpose, b, x);
}

PetscErrorCode KSPSolve(KSP ksp, Vec b, Vec x) {
  return ksp_check_and_solve(ksp, (KSPRequest){0}, false, b, x);
}

PetscErrorCode ksp_solve_for_owner(KSP ksp, KSPRequest request, Vec b, Vec x) {
  return ksp_check_and_solve(ksp, request, false, b, x);
}

PetscErrorCode KSPSolveTranspose(KSP ksp, Vec b, Vec x) {
  return ksp_check_and_solve(ksp, (KSPRequest){0}, true, b, x);
}

static PetscErrorCode check_can_build(KSP ksp, Vec into, const Vec *result) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(ksp->run.x, ksp->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The KSP has no iterate yet: call KSPSolve first");
  PetscCheck(into || result, ksp->object.comm, PETSC_ERR_ARG_NULL, "Give a vector, or ask for one");
  return PETSC_SUCCESS;
}

PetscErrorCode KSPBuildSolution(KSP ksp, Vec into, Vec *x) {
  PetscCall(check_can_build(ksp, into, x));
  PetscCheck(into != ksp->run.x || !ksp->run.solving, ksp->object.comm, PETSC_ERR_ARG_IDN,
             "During a solve the iterate cannot be built in the solution vector itself");
  if (!into) {
    PetscCall(ksp_provide(ksp, ksp->run.x, &ksp->setup.iterate));
    into = ksp->setup.iterate;
  }
  PetscCall(VecCopy(ksp->run.x, into));
  if (ksp->run.solving && ksp->method->add_pending)
    PetscCall(ksp->method->add_pending(ksp, into));
  GIVE(x, into);
  return ksp->run.scale == 1 ? PETSC_SUCCESS : VecScale(into, ksp->run.scale);
}

PetscErrorCode KSPBuildResidual(KSP ksp, Vec work, Vec into, Vec *r) {
  Vec x;
  PetscCall(check_can_build(ksp, into, r));
  PetscCall(KSPBuildSolution(ksp, work, &x));
  if (!into)
    PetscCall(VecDuplicate(ksp->run.b, &into));
  GIVE(r, into);
  PetscCall(ksp->run.transpose ? MatMultTranspose(ksp->pc->A, x, into)
                               : MatMult(ksp->pc->A, x, into));
  return VecAXPBY(into, ksp->run.scale, -1, ksp->run.b);
}
