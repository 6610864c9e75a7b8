/* The KSP object and its settings. */
#include "ksp/ksp.h"
#include "sys/report.h"

static const double default_rtol = 1e-5, default_atol = 1e-50, default_dtol = 1e4;
static const PetscInt default_max_it = 10000;

static const char *const norm_names[] = {"DEFAULT",          "NONE",    "PRECONDITIONED",
                                         "UNPRECONDITIONED", "NATURAL", "KSPNormType",
                                         "KSP_NORM_",        NULL};
const char *const *const KSPNormTypes = norm_names - KSP_NORM_DEFAULT;

static const char *const reason_names[] = {"DIVERGED_USER",
                                           "DIVERGED_PC_FAILED",
                                           "DIVERGED_INDEFINITE_MAT",
                                           "DIVERGED_NANORINF",
                                           "DIVERGED_INDEFINITE_PC",
                                           "DIVERGED_NONSYMMETRIC",
                                           "DIVERGED_BREAKDOWN_BICG",
                                           "DIVERGED_BREAKDOWN",
                                           "DIVERGED_DTOL",
                                           "DIVERGED_ITS",
                                           "DIVERGED_NULL",
                                           "",
                                           "CONVERGED_ITERATING",
                                           "CONVERGED_RTOL_NORMAL_EQUATIONS",
                                           "CONVERGED_RTOL",
                                           "CONVERGED_ATOL",
                                           "CONVERGED_ITS",
                                           "CONVERGED_NEG_CURVE",
                                           "CONVERGED_STEP_LENGTH",
                                           "CONVERGED_HAPPY_BREAKDOWN",
                                           "CONVERGED_USER",
                                           "CONVERGED_ATOL_NORMAL_EQUATIONS",
                                           "KSPConvergedReason",
                                           "KSP_",
                                           NULL};
const char *const *const KSPConvergedReasons = reason_names - KSP_DIVERGED_USER;

static PetscErrorCode drop_system(KSP ksp) {
  PetscCall(ksp_release_work(ksp));
  PetscCall(vec_list_clear(&ksp->rhs_copy));
  PetscCall(vec_list_clear(&ksp->guess_copy));
  PetscCall(VecDestroy(&ksp->given_b));
  PetscCall(VecDestroy(&ksp->given_x));
  ksp->b = ksp->x = NULL;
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
  PetscCall(ksp_set_method(ksp, NULL));
  PetscCall(callbacks_clear(&ksp->monitors));
  PetscCall(callbacks_clear(&ksp->reason_views));
  PetscCall(callbacks_clear(&ksp->reports));
  if (ksp->test.destroy)
    PetscCall(ksp->test.destroy(&ksp->test.context));
  if (ksp->history.owned)
    PetscCall(PetscFree(ksp->history.norms));
  return let_go_of_pc(ksp);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return KSPView((KSP)object, viewer);
}

const ObjectClass ksp_class = {.name = "KSP", .release = release, .view = view};

PetscErrorCode KSPCreate(MPI_Comm comm, KSP *ksp) {
  CHECK_POINTER(ksp);
  PetscCall(object_create(comm, &ksp_class, sizeof **ksp, ksp));
  (*ksp)->asked_norm = KSP_NORM_DEFAULT;
  (*ksp)->asked_side = PC_SIDE_DEFAULT;
  (*ksp)->scale = 1;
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

PetscErrorCode KSPGetType(KSP ksp, KSPType *type) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(type);
  *type = ksp->object.type;
  return PETSC_SUCCESS;
}

static PetscErrorCode tolerances_from_options(KSP ksp) {
  double rtol = ksp->rtol, atol = ksp->atol, dtol = ksp->dtol;
  PetscInt max_it = ksp->max_it;
  bool atol_given, max_it_given;
  PetscCall(option_real(ksp, "-ksp_rtol", "Stop when the residual norm has fallen by this factor",
                        &rtol, NULL));
  PetscCall(option_real(ksp, "-ksp_atol", "Stop when the residual norm is below this", &atol,
                        &atol_given));
  PetscCall(option_real(ksp, "-ksp_divtol", "Fail when the residual norm has grown by this factor",
                        &dtol, NULL));
  PetscCall(option_int(ksp, "-ksp_max_it", "The most iterations", &max_it, &max_it_given));
  PetscCall(option_bool(ksp, "-ksp_converged_use_initial_residual_norm",
                        "Make -ksp_rtol relative to the first residual, not to b",
                        &ksp->relative_to_first, NULL));
  return KSPSetTolerances(ksp, rtol, atol_given ? atol : PETSC_CURRENT, dtol,
                          max_it_given ? max_it : PETSC_CURRENT);
}

static PetscErrorCode variant_from_options(KSP ksp) {
  PetscCall(option_enum(ksp, "-ksp_norm_type", "The norm that is tested", KSPNormTypes,
                        &ksp->asked_norm, NULL));
  return option_enum(ksp, "-ksp_pc_side", "The side of the preconditioner", PCSides,
                     &ksp->asked_side, NULL);
}

PetscErrorCode KSPSetFromOptions(KSP ksp) {
  static const char *const tests[] = {"default", "skip", NULL};
  CHECK_OBJECT(ksp, ksp_class);
  const char *type = ksp->object.type;
  bool given;
  int test = 0;
  PetscCall(option_string(ksp, "-ksp_type",
                          "The Krylov method: gmres, fgmres, cg, pipecg, bcgs, minres, gcr, tfqmr, "
                          "lsqr, richardson, chebyshev or preonly",
                          &type, &given));
  if (given)
    PetscCall(KSPSetType(ksp, type));
  PetscCall(tolerances_from_options(ksp));
  PetscCall(option_choice(ksp, "-ksp_convergence_test", "Whether to test the tolerances", tests,
                          &test, &given));
  if (given)
    PetscCall(
        KSPSetConvergenceTest(ksp, test ? KSPConvergedSkip : KSPConvergedDefault, NULL, NULL));
  PetscCall(variant_from_options(ksp));
  PetscCall(option_bool(ksp, "-ksp_initial_guess_nonzero", "Start from the contents of x",
                        &ksp->nonzero_guess, NULL));
  PetscCall(option_bool(ksp, "-ksp_error_if_not_converged", "Raise an error when a solve fails",
                        &ksp->raise_on_failure, NULL));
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

PetscErrorCode KSPGetOptionsPrefix(KSP ksp, const char *prefix[]) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(prefix);
  *prefix = ksp->object.prefix;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetPC(KSP ksp, PC *pc) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(pc);
  *pc = ksp->pc;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetPC(KSP ksp, PC pc) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_OBJECT(pc, pc_class);
  CHECK_SAME_COMM(ksp, pc);
  if (ksp->pc == pc)
    return PETSC_SUCCESS;
  ksp->seen[0] = 0;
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

PetscErrorCode KSPSetReusePreconditioner(KSP ksp, PetscBool reuse) {
  CHECK_OBJECT(ksp, ksp_class);
  return PCSetReusePreconditioner(ksp->pc, reuse);
}

PetscErrorCode KSPGetReusePreconditioner(KSP ksp, PetscBool *reuse) {
  CHECK_OBJECT(ksp, ksp_class);
  return PCGetReusePreconditioner(ksp->pc, reuse);
}

PetscErrorCode KSPSetApplicationContext(KSP ksp, void *context) {
  CHECK_OBJECT(ksp, ksp_class);
  ksp->user_context = context;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetApplicationContext(KSP ksp, void *context) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(context);
  *(void **)context = ksp->user_context;
  return PETSC_SUCCESS;
}

static double tolerance(double asked, double present, double standard) {
  if (asked == PETSC_CURRENT)
    return present;
  return asked == PETSC_DETERMINE ? standard : asked;
}

PetscErrorCode KSPSetTolerances(KSP ksp, PetscReal rtol, PetscReal atol, PetscReal dtol,
                                PetscInt max_it) {
  CHECK_OBJECT(ksp, ksp_class);
  MPI_Comm comm = ksp->object.comm;
  const double relative = tolerance(rtol, ksp->rtol, default_rtol);
  const double absolute = tolerance(atol, ksp->atol, default_atol);
  const double growth =
      dtol == PETSC_UNLIMITED ? PETSC_MAX_REAL : tolerance(dtol, ksp->dtol, default_dtol);
  PetscCheck(relative >= 0 && relative < 1, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The relative tolerance must be at least 0 and below 1, not %g", rtol);
  PetscCheck(absolute >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The absolute tolerance must be at least 0, not %g", atol);
  PetscCheck(growth >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The divergence tolerance must be at least 0, not %g", dtol);
  PetscCheck(max_it >= 0 || max_it == PETSC_CURRENT || max_it == PETSC_DETERMINE ||
                 max_it == PETSC_UNLIMITED,
             comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The iteration limit must be at least 0, not %" PetscInt_FMT, max_it);
  ksp->rtol = relative;
  ksp->atol = absolute;
  ksp->dtol = growth;
  ksp->atol_given = absolute != default_atol;
  if (max_it != PETSC_CURRENT) {
    ksp->max_it_given = max_it >= 0;
    ksp->max_it = max_it == PETSC_UNLIMITED ? PETSC_INT_MAX : max_it >= 0 ? max_it : default_max_it;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetTolerances(KSP ksp, PetscReal *rtol, PetscReal *atol, PetscReal *dtol,
                                PetscInt *max_it) {
  CHECK_OBJECT(ksp, ksp_class);
  if (rtol)
    *rtol = ksp->rtol;
  if (atol)
    *atol = ksp->atol;
  if (dtol)
    *dtol = ksp->dtol;
  if (max_it)
    *max_it = ksp->max_it;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetNormType(KSP ksp, KSPNormType type) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_ENUM(type, KSP_NORM_DEFAULT, KSP_NORM_NATURAL);
  ksp->asked_norm = type;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetNormType(KSP ksp, KSPNormType *type) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(type);
  PetscCall(ksp_settle_variant(ksp));
  *type = ksp->norm_type;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetPCSide(KSP ksp, PCSide side) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_ENUM(side, PC_SIDE_DEFAULT, PC_SYMMETRIC);
  ksp->asked_side = side;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetPCSide(KSP ksp, PCSide *side) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(side);
  PetscCall(ksp_settle_variant(ksp));
  *side = ksp->side;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetInitialGuessNonzero(KSP ksp, PetscBool nonzero) {
  CHECK_OBJECT(ksp, ksp_class);
  ksp->nonzero_guess = nonzero;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetInitialGuessNonzero(KSP ksp, PetscBool *nonzero) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(nonzero);
  *nonzero = ksp->nonzero_guess;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetErrorIfNotConverged(KSP ksp, PetscBool raise) {
  CHECK_OBJECT(ksp, ksp_class);
  ksp->raise_on_failure = raise;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetErrorIfNotConverged(KSP ksp, PetscBool *raise) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(raise);
  *raise = ksp->raise_on_failure;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPSetConvergenceTest(KSP ksp, KSPConvergenceTestFn *test, void *context,
                                     PetscCtxDestroyFn *destroy) {
  CHECK_OBJECT(ksp, ksp_class);
  if (ksp->test.destroy)
    PetscCall(ksp->test.destroy(&ksp->test.context));
  ksp->test = (Callback){
      .test = test == KSPConvergedDefault ? NULL : test, .context = context, .destroy = destroy};
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetConvergenceTest(KSP ksp, KSPConvergenceTestFn **test, void *context,
                                     PetscCtxDestroyFn **destroy) {
  CHECK_OBJECT(ksp, ksp_class);
  if (test)
    *test = ksp->test.test ? ksp->test.test : KSPConvergedDefault;
  if (context)
    *(void **)context = ksp->test.context;
  if (destroy)
    *destroy = ksp->test.destroy;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPConvergedDefaultSetUIRNorm(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  ksp->relative_to_first = true;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetConvergedReason(KSP ksp, KSPConvergedReason *reason) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(reason);
  if (ksp->reason < 0)
    failure_acknowledge(ksp);
  *reason = ksp->reason;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetConvergedReasonString(KSP ksp, const char *reason[]) {
  KSPConvergedReason code;
  CHECK_POINTER(reason);
  PetscCall(KSPGetConvergedReason(ksp, &code));
  *reason = KSPConvergedReasons[code];
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetIterationNumber(KSP ksp, PetscInt *iterations) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(iterations);
  *iterations = ksp->iterations;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetResidualNorm(KSP ksp, PetscReal *norm) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(norm);
  *norm = ksp->norm;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetRhs(KSP ksp, Vec *b) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(b);
  *b = ksp->given_b;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGetSolution(KSP ksp, Vec *x) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(x);
  *x = ksp->given_x;
  return PETSC_SUCCESS;
}
