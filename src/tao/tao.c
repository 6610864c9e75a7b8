/* A minimiser's life cycle, its problem and its settings. */
#include "tao/tao.h"

static const char *const types[] = {TAOLMVM, TAOBLMVM, NULL};
const char *const tao_scalings[] = {"none", "scalar", "diagonal", NULL};

static PetscErrorCode release(PetscObject object) {
  Tao tao = (Tao)object;
  PetscCall(tao_release_setup(tao));
  PetscCall(callbacks_clear(&tao->monitors));
  return DESTROY_ALL(&tao->search, &tao->x, &tao->g, &tao->lower, &tao->upper);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return TaoView((Tao)object, viewer);
}

const ObjectClass tao_class = {"Tao", release, view};

PetscErrorCode TaoCreate(MPI_Comm comm, Tao *tao) {
  CHECK_POINTER(tao);
  PetscCall(object_create(comm, &tao_class, sizeof **tao, tao));
  (*tao)->object.type = types[0];
  (*tao)->H = (QuasiNewton){SECANT_BFGS, SCALING_DIAGONAL, .capacity = 5};
  (*tao)->settings.fmin = PETSC_NINFINITY;
  PetscCall(TaoSetTolerances(*tao, PETSC_DETERMINE, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(TaoSetMaximumIterations(*tao, PETSC_DETERMINE));
  PetscCall(TaoSetMaximumFunctionEvaluations(*tao, PETSC_DETERMINE));
  return tao_search_create(*tao, &(*tao)->search);
}

PetscErrorCode TaoDestroy(Tao *tao) {
  return object_destroy(&tao_class, tao);
}

PetscErrorCode TaoSetType(Tao tao, TaoType type) {
  CHECK_TAO(tao);
  int k;
  PetscCall(type_lookup(tao->object.comm, "Tao type", type, types, &k));
  tao->object.type = types[k];
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetOptionsPrefix(Tao tao, const char prefix[]) {
  CHECK_TAO(tao);
  PetscCall(PetscObjectSetOptionsPrefix(&tao->object, prefix));
  return TaoAppendOptionsPrefix(tao, "");
}

PetscErrorCode TaoAppendOptionsPrefix(Tao tao, const char prefix[]) {
  CHECK_TAO(tao);
  PetscCall(PetscObjectAppendOptionsPrefix(&tao->object, prefix));
  return PetscObjectSetOptionsPrefix(&tao->search->object, tao->object.prefix);
}

TAO_GETTER(TaoGetType, TaoType, object.type)
TAO_GETTER(TaoGetOptionsPrefix, const char *, object.prefix)
TAO_GETTER(TaoGetSolution, Vec, x)
TAO_GETTER(TaoGetLineSearch, TaoLineSearch, search)
TAO_GETTER(TaoGetFunctionLowerBound, PetscReal, settings.fmin)
TAO_GETTER(TaoGetMaximumIterations, PetscInt, settings.max_it)
TAO_GETTER(TaoGetMaximumFunctionEvaluations, PetscInt, settings.max_funcs)
TAO_GETTER(TaoGetIterationNumber, PetscInt, run.iteration)
TAO_GETTER(TaoGetCurrentFunctionEvaluations, PetscInt, run.evaluations)
TAO_GETTER(TaoGetResidualNorm, PetscReal, run.gnorm)
CHECKED_GETTER(TaoGetKSP, Tao, tao, CHECK_TAO(tao), KSP, NULL)
SETTER(TaoSetFunctionLowerBound, Tao, tao_class, PetscReal, settings.fmin)
SETTER(TaoSetApplicationContext, Tao, tao_class, void *, user_context)
CONTEXT_GETTER(TaoGetApplicationContext, Tao, tao_class, self->user_context)

PetscErrorCode TaoSetSolution(Tao tao, Vec x) {
  CHECK_TAO(tao);
  CHECK_PART(tao, x, vec_class);
  return object_assign(&tao->x, x);
}

static PetscErrorCode take_gradient_vector(Tao tao, Vec g) {
  CHECK_TAO(tao);
  CHECK_PART(tao, g, vec_class);
  return g ? object_assign(&tao->g, g) : PETSC_SUCCESS;
}

PetscErrorCode TaoSetObjectiveAndGradient(Tao tao, Vec g, TaoBothFn *function, void *ctx) {
  PetscCall(take_gradient_vector(tao, g));
  KEEP(tao->both, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetGradient(Tao tao, Vec g, TaoGradientFn *function, void *ctx) {
  PetscCall(take_gradient_vector(tao, g));
  KEEP(tao->gradient, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoGetGradient(Tao tao, Vec *g, TaoGradientFn **function, void *ctx) {
  CHECK_TAO(tao);
  GIVE(g, tao->g);
  TELL(tao->gradient, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetObjective(Tao tao, TaoObjectiveFn *function, void *ctx) {
  CHECK_TAO(tao);
  KEEP(tao->objective, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetHessian(Tao tao, Mat H, Mat P,
                             PetscErrorCode (*function)(Tao, Vec, Mat, Mat, void *), void *ctx) {
  (void)function, (void)ctx;
  CHECK_TAO(tao);
  CHECK_PART(tao, H, mat_class);
  CHECK_PART(tao, P, mat_class);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoComputeObjective(Tao tao, Vec x, PetscReal *f) {
  CHECK_TAO(tao);
  CHECK_VEC(x);
  CHECK_POINTER(f);
  PetscCall(vec_refresh_held_arrays(x));
  if (tao->objective.call)
    return tao->objective.call(tao, x, f, tao->objective.context);
  PetscCheck(tao->both.call, tao->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The Tao has no objective: call TaoSetObjective or TaoSetObjectiveAndGradient");
  TEMPORARY(Vec, unused);
  PetscCall(VecDuplicate(x, &unused));
  return tao->both.call(tao, x, f, unused, tao->both.context);
}

PetscErrorCode TaoComputeObjectiveAndGradient(Tao tao, Vec x, PetscReal *f, Vec g) {
  CHECK_TAO(tao);
  CHECK_VEC(x);
  CHECK_POINTER(f);
  CHECK_VEC_WRITABLE(g);
  LOG_EVENT("TaoObjGradEval");
  PetscCall(vec_refresh_held_arrays(x));
  if (tao->settings.uses_differences) {
    PetscCall(TaoComputeObjective(tao, x, f));
    return TaoDefaultComputeGradient(tao, x, g, NULL);
  }
  if (tao->both.call)
    return tao->both.call(tao, x, f, g, tao->both.context);
  PetscCheck(
      tao->objective.call && tao->gradient.call, tao->object.comm, PETSC_ERR_ARG_WRONGSTATE,
      "The Tao needs the objective and its gradient: call TaoSetObjectiveAndGradient, or both "
      "TaoSetObjective and TaoSetGradient, or give -tao_fd_gradient");
  PetscCall(tao->objective.call(tao, x, f, tao->objective.context));
  return tao->gradient.call(tao, x, g, tao->gradient.context);
}

PetscErrorCode TaoSetVariableBounds(Tao tao, Vec lower, Vec upper) {
  CHECK_TAO(tao);
  CHECK_PART(tao, lower, vec_class);
  CHECK_PART(tao, upper, vec_class);
  PetscCall(object_assign(&tao->lower, lower));
  return object_assign(&tao->upper, upper);
}

PetscErrorCode TaoSetVariableBoundsRoutine(Tao tao, TaoGradientFn *function, void *ctx) {
  CHECK_TAO(tao);
  SET_CALLBACK(tao->bounds, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoGetVariableBounds(Tao tao, Vec *lower, Vec *upper) {
  CHECK_TAO(tao);
  GIVE(lower, tao->lower || !tao->bounds.call ? tao->lower : tao->setup.lower);
  GIVE(upper, tao->upper || !tao->bounds.call ? tao->upper : tao->setup.upper);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetConvergenceTest(Tao tao, TaoWatchFn *test, void *ctx) {
  CHECK_TAO(tao);
  SET_CALLBACK(tao->test, test, ctx);
  return PETSC_SUCCESS;
}

/* Whether a setting is the program's own after it has given this value. */
static bool is_given(double value, bool was) {
  return value == PETSC_CURRENT ? was : value != PETSC_DETERMINE;
}

PetscErrorCode TaoSetTolerances(Tao tao, PetscReal gatol, PetscReal grtol, PetscReal gttol) {
  CHECK_TAO(tao);
  TaoSettings asked = tao->settings;
  PetscCall(take_tolerance("gatol", gatol, USUAL_TOLERANCE, &asked.gatol));
  PetscCall(take_tolerance("grtol", grtol, USUAL_TOLERANCE, &asked.grtol));
  PetscCall(take_tolerance("gttol", gttol, 0, &asked.gttol));
  asked.gatol_given = is_given(gatol, asked.gatol_given);
  asked.grtol_given = is_given(grtol, asked.grtol_given);
  tao->settings = asked;
  return PETSC_SUCCESS;
}

PetscErrorCode TaoGetTolerances(Tao tao, PetscReal *gatol, PetscReal *grtol, PetscReal *gttol) {
  CHECK_TAO(tao);
  GIVE(gatol, tao->settings.gatol);
  GIVE(grtol, tao->settings.grtol);
  GIVE(gttol, tao->settings.gttol);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetMaximumIterations(Tao tao, PetscInt count) {
  CHECK_TAO(tao);
  PetscCall(take_limit("of iterations", count, 2000, &tao->settings.max_it));
  tao->settings.max_it_given = is_given((double)count, tao->settings.max_it_given);
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetMaximumFunctionEvaluations(Tao tao, PetscInt count) {
  CHECK_TAO(tao);
  PetscCall(take_limit("of evaluations", count, 4000, &tao->settings.max_funcs));
  tao->settings.max_funcs_given = is_given((double)count, tao->settings.max_funcs_given);
  return PETSC_SUCCESS;
}

static PetscErrorCode stopping_options(Tao tao) {
  double gatol = PETSC_CURRENT, grtol = PETSC_CURRENT, gttol = PETSC_CURRENT;
  PetscInt max_it = PETSC_CURRENT, max_funcs = PETSC_CURRENT;
  PetscCall(option_real(tao, "-tao_gatol", "Stop at this norm of the gradient", &gatol, NULL));
  PetscCall(option_real(tao, "-tao_grtol", "Stop at this ratio of that norm to the objective",
                        &grtol, NULL));
  PetscCall(option_real(tao, "-tao_gttol", "Stop when that norm has fallen by this factor", &gttol,
                        NULL));
  PetscCall(option_real(tao, "-tao_fmin", "Stop at this value of the objective",
                        &tao->settings.fmin, NULL));
  PetscCall(option_int(tao, "-tao_max_it", "Most steps", &max_it, NULL));
  PetscCall(
      option_int(tao, "-tao_max_funcs", "Most evaluations of the objective", &max_funcs, NULL));
  PetscCall(TaoSetTolerances(tao, gatol, grtol, gttol));
  PetscCall(TaoSetMaximumIterations(tao, max_it));
  return TaoSetMaximumFunctionEvaluations(tao, max_funcs);
}

static PetscErrorCode memory_options(Tao tao) {
  PetscInt capacity = tao->H.capacity;
  int scaling = tao->H.scaling;
  if (tao->object.type == types[0]) {
    PetscCall(option_int(tao, "-tao_lmvm_mat_lmvm_hist_size", "Steps that lmvm remembers",
                         &capacity, NULL));
    PetscCall(option_choice(tao, "-tao_lmvm_mat_lmvm_scale_type",
                            "What the updates of lmvm start from", tao_scalings, &scaling, NULL));
  } else {
    PetscCall(option_int(tao, "-tao_blmvm_mat_lmvm_hist_size", "Steps that blmvm remembers",
                         &capacity, NULL));
    PetscCall(option_choice(tao, "-tao_blmvm_mat_lmvm_scale_type",
                            "What the updates of blmvm start from", tao_scalings, &scaling, NULL));
  }
  PetscCheck(capacity >= 0 && capacity < MOST_SECANT_PAIRS, tao->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE, "-tao_%s_mat_lmvm_hist_size must be from 0 to %d",
             tao->object.type, MOST_SECANT_PAIRS - 1);
  tao->H.capacity = capacity;
  tao->H.scaling = (SecantScaling)scaling;
  return PETSC_SUCCESS;
}

PetscErrorCode TaoSetFromOptions(Tao tao) {
  CHECK_TAO(tao);
  const char *type = tao->object.type;
  PetscCall(option_string(tao, "-tao_type", "The method: lmvm or blmvm", &type, NULL));
  PetscCall(TaoSetType(tao, type));
  PetscCall(stopping_options(tao));
  PetscCall(memory_options(tao));
  PetscCall(option_bool(tao, "-tao_fd_gradient", "Find the gradient by central differences",
                        &tao->settings.uses_differences, NULL));
  PetscCall(option_real(tao, "-tao_fd_delta",
                        "The step of -tao_fd_gradient, if it is not to follow each unknown's size",
                        &tao->settings.difference_step, NULL));
  PetscCall(tao_monitor_options(tao));
  return TaoLineSearchSetFromOptions(tao->search);
}
