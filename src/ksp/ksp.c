/* The KSP object and its settings. */
#include "ksp/ksp.h"
#include "sys/report.h"

static const double default_atol = 1e-50;

static const char *const norm_names[] = {"DEFAULT",          "NONE",    "PRECONDITIONED",
                                         "UNPRECONDITIONED", "NATURAL", "KSPNormType",
                                         "KSP_NORM_",        NULL};
const char *const *const KSPNormTypes = norm_names - KSP_NORM_DEFAULT;

/* clang-format off */
static const char *const reason_names[] = {
    "DIVERGED_USER", "DIVERGED_PC_FAILED", "DIVERGED_INDEFINITE_MAT", "DIVERGED_NANORINF",
    "DIVERGED_INDEFINITE_PC", "DIVERGED_NONSYMMETRIC", "DIVERGED_BREAKDOWN_BICG",
    "DIVERGED_BREAKDOWN", "DIVERGED_DTOL", "DIVERGED_ITS", "DIVERGED_NULL", "",
    "CONVERGED_ITERATING", "CONVERGED_RTOL_NORMAL_EQUATIONS", "CONVERGED_RTOL", "CONVERGED_ATOL",
    "CONVERGED_ITS", "CONVERGED_NEG_CURVE", "CONVERGED_STEP_LENGTH", "CONVERGED_HAPPY_BREAKDOWN",
    "CONVERGED_USER", "CONVERGED_ATOL_NORMAL_EQUATIONS", "KSPConvergedReason", "KSP_", NULL};
/* clang-format on */
const char *const *const KSPConvergedReasons = reason_names - KSP_DIVERGED_USER;

static PetscErrorCode drop_system(KSP ksp) {
  PetscCall(ksp_release_work(ksp));
  PetscCall(DESTROY_ALL(&ksp->setup.rhs_copy, &ksp->setup.guess_copy, &ksp->setup.given_b,
                        &ksp->setup.given_x));
  PetscCall(equilibration_clear(&ksp->setup.rows));
  ksp->run.b = ksp->run.x = NULL;
  ksp->grid.operators_due = ksp->grid.guess_due = true;
  return PETSC_SUCCESS;
}

static PetscErrorCode let_go_of_pc(KSP ksp) {
  if (ksp->pc && ksp->pc->rediscretize.context == ksp)
    ksp->pc->rediscretize = (Rediscretization){0};
  return PCDestroy(&ksp->pc);
}

static PetscErrorCode release(PetscObject object) {
  KSP ksp = (KSP)object;
  PetscCall(drop_system(ksp));
  PetscCall(PetscFree(ksp->data));
  PetscCall(callbacks_clear(&ksp->monitors));
  PetscCall(callbacks_clear(&ksp->reason_views));
  PetscCall(callbacks_clear(&ksp->reports));
  PetscCall(callbacks_clear(&ksp->test));
  PetscCall(history_free(&ksp->history));
  return let_go_of_pc(ksp);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return KSPView((KSP)object, viewer);
}

const ObjectClass ksp_class = {.name = "KSP", .release = release, .view = view};

PetscErrorCode KSPCreate(MPI_Comm comm, KSP *ksp) {
  CHECK_POINTER(ksp);
  PetscCall(object_create(comm, &ksp_class, sizeof **ksp, ksp));
  (*ksp)->settings.asked_norm = KSP_NORM_DEFAULT;
  (*ksp)->settings.asked_side = PC_SIDE_DEFAULT;
  (*ksp)->run.scale = 1;
  (*ksp)->settings.batch_size = PETSC_DECIDE;
  PetscCall(
      KSPSetTolerances(*ksp, PETSC_DETERMINE, PETSC_DETERMINE, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(PCCreate(comm, &(*ksp)->pc));
  return ksp_set_method(*ksp, &ksp_gmres);
}

PetscErrorCode KSPReset(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(drop_system(ksp));
  return PCReset(ksp->pc);
}

PetscErrorCode KSPDestroy(KSP *ksp) {
  return object_destroy(&ksp_class, ksp);
}

static PetscErrorCode tolerances_from_options(KSP ksp) {
  double rtol = ksp->settings.rtol, atol = ksp->settings.atol, dtol = ksp->settings.dtol;
  PetscInt max_it = ksp->settings.max_it;
  bool rtol_given, max_it_given;
  PetscCall(option_real(ksp, "-ksp_rtol", "Stop when the residual norm has fallen by this factor",
                        &rtol, &rtol_given));
  PetscCall(
      option_real(ksp, "-ksp_atol", "Stop when the residual norm is below this", &atol, NULL));
  PetscCall(option_real(ksp, "-ksp_divtol", "Fail when the residual norm has grown by this factor",
                        &dtol, NULL));
  PetscCall(option_int(ksp, "-ksp_max_it", "The most iterations", &max_it, &max_it_given));
  PetscCall(option_bool(ksp, "-ksp_converged_use_initial_residual_norm",
                        "Make -ksp_rtol relative to the first residual, not to b",
                        &ksp->settings.relative_to_first, NULL));
  PetscCall(option_bool(ksp, "-ksp_strict", "Hold the true residual to -ksp_rtol, with no slack",
                        &ksp->settings.strict, NULL));
  return KSPSetTolerances(ksp, rtol_given ? rtol : PETSC_CURRENT, atol, dtol,
                          max_it_given ? max_it : PETSC_CURRENT);
}

PetscErrorCode KSPSetFromOptions(KSP ksp) {
  static const char *const tests[] = {"default", "skip", NULL};
  CHECK_OBJECT(ksp, ksp_class);
  const char *type;
  bool given;
  int test = 0;
  PetscCall(option_type(ksp, "-ksp_type", "The Krylov method", &ksp_types, &type));
  if (type)
    PetscCall(KSPSetType(ksp, type));
  PetscCall(tolerances_from_options(ksp));
  PetscCall(option_choice(ksp, "-ksp_convergence_test", "Whether to test the tolerances", tests,
                          &test, &given));
  if (given)
    PetscCall(
        KSPSetConvergenceTest(ksp, test ? KSPConvergedSkip : KSPConvergedDefault, NULL, NULL));
  PetscCall(option_enum(ksp, "-ksp_norm_type", "The norm that is tested", KSPNormTypes,
                        &ksp->settings.asked_norm, NULL));
  PetscCall(option_enum(ksp, "-ksp_pc_side", "The side of the preconditioner", PCSides,
                        &ksp->settings.asked_side, NULL));
  PetscCall(option_bool(ksp, "-ksp_initial_guess_nonzero", "Start from the contents of x",
                        &ksp->settings.nonzero_guess, NULL));
  PetscCall(option_bool(ksp, "-ksp_error_if_not_converged", "Raise an error when a solve fails",
                        &ksp->settings.raise_on_failure, NULL));
  PetscInt batch = ksp->settings.batch_size;
  PetscCall(option_int(ksp, "-ksp_matsolve_batch_size",
                       "The most columns that KSPMatSolve works on at once", &batch, NULL));
  PetscCall(KSPSetMatSolveBatchSize(ksp, batch));
  PetscCall(ksp_output_from_options(ksp));
  if (ksp->method->options)
    PetscCall(ksp->method->options(ksp));
  if (ksp->borrows_pc)
    return PETSC_SUCCESS;
  PetscCall(option_bool(ksp, "-ksp_reuse_preconditioner",
                        "Keep the preconditioner when the matrix changes", &ksp->pc->reuse, NULL));
  return PCSetFromOptions(ksp->pc);
}

PetscErrorCode KSPSetOptionsPrefix(KSP ksp, const char prefix[]) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(PCSetOptionsPrefix(ksp->pc, prefix));
  return PetscObjectSetOptionsPrefix(&ksp->object, prefix);
}

PetscErrorCode KSPAppendOptionsPrefix(KSP ksp, const char prefix[]) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(PCAppendOptionsPrefix(ksp->pc, prefix));
  return PetscObjectAppendOptionsPrefix(&ksp->object, prefix);
}

PetscErrorCode KSPSetPC(KSP ksp, PC pc) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_OBJECT(pc, pc_class);
  CHECK_SAME_COMM(ksp, pc);
  if (ksp->pc == pc)
    return PETSC_SUCCESS;
  ksp->setup.seen[0] = 0;
  PetscCall(let_go_of_pc(ksp));
  return object_assign(&ksp->pc, pc);
}

PetscErrorCode KSPSetOperators(KSP ksp, Mat A, Mat P) {
  CHECK_OBJECT(ksp, ksp_class);
  ksp->grid.operators_due = ksp->grid.guess_due = true;
  return PCSetOperators(ksp->pc, A, P);
}

PetscErrorCode KSPGetOperators(KSP ksp, Mat *A, Mat *P) {
  CHECK_OBJECT(ksp, ksp_class);
  return PCGetOperators(ksp->pc, A, P);
}

PetscErrorCode KSPSetTolerances(KSP ksp, PetscReal rtol, PetscReal atol, PetscReal dtol,
                                PetscInt max_it) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(!(rtol >= 1), ksp->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The tolerance rtol must be below 1, but is %g", rtol);
  PetscCall(take_tolerance("rtol", rtol, DEFAULT_RTOL, &ksp->settings.rtol));
  if (rtol != PETSC_CURRENT)
    ksp->settings.rtol_given = rtol >= 0;
  PetscCall(take_tolerance("atol", atol, default_atol, &ksp->settings.atol));
  ksp->settings.atol_given = ksp->settings.atol != default_atol;
  PetscCall(take_tolerance("dtol", dtol == PETSC_UNLIMITED ? PETSC_MAX_REAL : dtol, 1e4,
                           &ksp->settings.dtol));
  PetscCall(take_limit("max_it", max_it, DEFAULT_MAX_IT, &ksp->settings.max_it));
  if (max_it != PETSC_CURRENT)
    ksp->settings.max_it_given = max_it >= 0;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetTolerances(KSP ksp, PetscReal *rtol, PetscReal *atol, PetscReal *dtol,
                                PetscInt *max_it) {
  CHECK_OBJECT(ksp, ksp_class);
  GIVE(rtol, ksp->settings.rtol);
  GIVE(atol, ksp->settings.atol);
  GIVE(dtol, ksp->settings.dtol);
  GIVE(max_it, ksp->settings.max_it);
  return PETSC_SUCCESS;
}

static PetscErrorCode check_and_choose(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  return ksp_choose_norm_and_side(ksp, false);
}

#define CHOOSE(ksp) PetscCall(check_and_choose(ksp))
CHECKED_GETTER(KSPGetNormType, KSP, ksp, CHOOSE(ksp), KSPNormType, ksp->setup.norm_type)
CHECKED_GETTER(KSPGetPCSide, KSP, ksp, CHOOSE(ksp), PCSide, ksp->setup.side)

PetscErrorCode KSPSetConvergenceTest(KSP ksp, KSPConvergenceTestFn *test, void *context,
                                     PetscCtxDestroyFn *destroy) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(callbacks_clear(&ksp->test));
  if (!test || (test == KSPConvergedDefault && !context))
    return PETSC_SUCCESS;
  return callback_add(&ksp->test, (PetscVoidFn *)test, context, destroy);
}

PetscErrorCode KSPGetConvergenceTest(KSP ksp, KSPConvergenceTestFn **test, void *context,
                                     PetscCtxDestroyFn **destroy) {
  CHECK_OBJECT(ksp, ksp_class);
  GIVE(test, ksp->test ? (KSPConvergenceTestFn *)ksp->test->function : KSPConvergedDefault);
  GIVE((void **)context, ksp->test ? ksp->test->context : NULL);
  GIVE(destroy, ksp->test ? ksp->test->destroy : NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode KSPConvergedDefaultSetUIRNorm(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  ksp->settings.relative_to_first = true;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetMatSolveBatchSize(KSP ksp, PetscInt columns) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(columns > 0 || columns == PETSC_DECIDE, ksp->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The batch size must be positive or PETSC_DECIDE, not %" PetscInt_FMT, columns);
  ksp->settings.batch_size = columns;
  return PETSC_SUCCESS;
}

REASON_GETTERS(KSP, ksp_class)

/* Programs take NULL as leave to choose a default of their own. */
static bool is_undecided(KSP ksp) {
  return ksp->method == &ksp_gmres && !ksp->settings.type_given && !ksp->inner &&
         !ksp->pc->from_options && !ksp->pc->built.count;
}

CHECKED_GETTER(KSPGetType, KSP, ksp, CHECK_OBJECT(ksp, ksp_class), KSPType,
               is_undecided(ksp) ? NULL : ksp->object.type)
KSP_GETTER(KSPGetOptionsPrefix, const char *, object.prefix)
KSP_GETTER(KSPGetPC, PC, pc)
KSP_SETTER(KSPSetReusePreconditioner, PetscBool, pc->reuse)
KSP_GETTER(KSPGetReusePreconditioner, PetscBool, pc->reuse)
KSP_SETTER(KSPSetApplicationContext, void *, user_context)
CONTEXT_GETTER(KSPGetApplicationContext, KSP, ksp_class, self->user_context)
KSP_SETTER(KrillKSPSetStrict, PetscBool, settings.strict)
KSP_SETTER(KSPSetInitialGuessNonzero, PetscBool, settings.nonzero_guess)
KSP_GETTER(KSPGetInitialGuessNonzero, PetscBool, settings.nonzero_guess)
KSP_SETTER(KSPSetErrorIfNotConverged, PetscBool, settings.raise_on_failure)
KSP_GETTER(KSPGetErrorIfNotConverged, PetscBool, settings.raise_on_failure)
KSP_GETTER(KSPGetIterationNumber, PetscInt, run.iterations)
KSP_GETTER(KSPGetTotalIterations, PetscInt, total_iterations)
KSP_GETTER(KSPGetMatSolveBatchSize, PetscInt, settings.batch_size)
KSP_GETTER(KSPGetResidualNorm, PetscReal, run.norm)
KSP_GETTER(KSPGetRhs, Vec, setup.given_b)
KSP_GETTER(KSPGetSolution, Vec, setup.given_x)

ENUM_SETTER(KSPSetNormType, KSP, ksp_class, KSPNormType, settings.asked_norm, KSP_NORM_DEFAULT,
            KSP_NORM_NATURAL)
ENUM_SETTER(KSPSetPCSide, KSP, ksp_class, PCSide, settings.asked_side, PC_SIDE_DEFAULT,
            PC_SYMMETRIC)
