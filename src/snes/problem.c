/* The user's callbacks: keeping them, and calling them. */
#include "comm/comm.h"
#include "snes/snes.h"

static const DMSlotKey nonlinear_problem = {sizeof(Problem)};

const Problem *snes_problem(SNES snes) {
  static const Problem none;
  const Problem *problem =
      dm_slot(snes->stage_callbacks ? snes->stage_callbacks : snes->dm, &nonlinear_problem);
  return problem ? problem : &none;
}

PetscErrorCode problem_edit(DM dm, Problem **problem) {
  CHECK_OBJECT(dm, dm_class);
  return dm_slot_edit(dm, &nonlinear_problem, problem);
}

static PetscErrorCode edit(SNES snes, Problem **problem) {
  DM dm;
  PetscCall(SNESGetDM(snes, &dm));
  return problem_edit(snes->stage_callbacks ? snes->stage_callbacks : dm, problem);
}

PetscErrorCode SNESSetFunction(SNES snes, Vec f, SNESFunctionFn *function, void *ctx) {
  Problem *problem;
  PetscCall(edit(snes, &problem));
  if (f) {
    CHECK_VEC(f);
    CHECK_SAME_COMM(snes, f);
    PetscCall(object_assign(&snes->f, f));
  }
  KEEP(problem->function, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode SNESGetFunction(SNES snes, Vec *f, SNESFunctionFn **function, void *ctx) {
  CHECK_SNES(snes);
  if (f && !snes->f && (snes->x || snes->b))
    PetscCall(VecDuplicate(snes->x ? snes->x : snes->b, &snes->f));
  if (f && !snes->f && DM_CAN(snes->dm, create_global_vector))
    PetscCall(DMCreateGlobalVector(snes->dm, &snes->f));
  GIVE(f, snes->f);
  TELL(snes_problem(snes)->function, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode SNESSetJacobian(SNES snes, Mat A, Mat P, SNESJacobianFn *jacobian, void *ctx) {
  Problem *problem;
  PetscCall(edit(snes, &problem));
  CHECK_PART(snes, A, mat_class);
  CHECK_PART(snes, P, mat_class);
  if (A)
    PetscCall(object_assign(&snes->A, A));
  if (P && P != snes->P) {
    PetscCall(object_assign(&snes->P, P));
    PetscCall(MatFDColoringDestroy(&snes->setup.coloring));
    snes->settings.jacobian_lag.age = 0;
    snes->setup.has_no_pattern = false;
  }
  KEEP(problem->jacobian, jacobian, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode SNESGetJacobian(SNES snes, Mat *A, Mat *P, SNESJacobianFn **jacobian, void *ctx) {
  CHECK_SNES(snes);
  GIVE(A, snes->A);
  GIVE(P, snes->P);
  TELL(snes_problem(snes)->jacobian, jacobian, ctx);
  return PETSC_SUCCESS;
}

#define SET_AND_GET(Name, Function, callback)                                                      \
  PetscErrorCode SNESSet##Name(SNES snes, Function *function, void *ctx) {                         \
    Problem *problem;                                                                              \
    PetscCall(edit(snes, &problem));                                                               \
    KEEP(problem->callback, function, ctx);                                                        \
    return PETSC_SUCCESS;                                                                          \
  }                                                                                                \
  PetscErrorCode SNESGet##Name(SNES snes, Function **function, void *ctx) {                        \
    CHECK_SNES(snes);                                                                              \
    TELL(snes_problem(snes)->callback, function, ctx);                                             \
    return PETSC_SUCCESS;                                                                          \
  }
SET_AND_GET(Objective, SNESObjectiveFn, objective)
SET_AND_GET(NGS, SNESNGSFn, sweep)

PetscErrorCode SNESSetPicard(SNES snes, Vec f, SNESFunctionFn *b, Mat A, Mat P,
                             SNESJacobianFn *matrix, void *ctx) {
  PetscCall(SNESSetFunction(snes, f, SNESPicardComputeFunction, ctx));
  PetscCall(SNESSetJacobian(snes, A, P, SNESPicardComputeJacobian, ctx));
  Problem *problem;
  PetscCall(edit(snes, &problem));
  KEEP(problem->picard_rhs, b, ctx);
  KEEP(problem->picard_matrix, matrix, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode SNESPicardComputeJacobian(SNES snes, Vec x, Mat A, Mat P, void *ctx) {
  (void)ctx;
  CHECK_SNES(snes);
  const Problem *problem = snes_problem(snes);
  PetscCheck(problem->picard_matrix.call, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Picard iteration needs a matrix: call SNESSetPicard() or DMDASNESSetPicardLocal()");
  return problem->picard_matrix.call(snes, x, A, P, problem->picard_matrix.context);
}

/* F(x) = A(x) x - b(x). A(x) goes into a matrix of its own, so that a line search's trial points do
   not overwrite the Jacobian. */
PetscErrorCode SNESPicardComputeFunction(SNES snes, Vec x, Vec f, void *ctx) {
  CHECK_SNES(snes);
  if (!snes->setup.picard && DM_CAN(snes->dm, create_matrix))
    PetscCall(DMCreateMatrix(snes->dm, &snes->setup.picard));
  if (!snes->setup.picard)
    PetscCall(snes_create_matrix(snes, x, &snes->setup.picard));
  if (snes->setup.picard->assembled)
    PetscCall(MatZeroEntries(snes->setup.picard));
  PetscCall(SNESPicardComputeJacobian(snes, x, snes->setup.picard, snes->setup.picard, ctx));
  const Problem *problem = snes_problem(snes);
  if (!problem->picard_rhs.call)
    return MatMult(snes->setup.picard, x, f);
  PetscCall(problem->picard_rhs.call(snes, x, f, problem->picard_rhs.context));
  PetscCall(VecScale(f, -1));
  return MatMultAdd(snes->setup.picard, x, f, f);
}

PetscErrorCode SNESSetComputeInitialGuess(SNES snes, SNESInitialGuessFn *guess, void *ctx) {
  CHECK_SNES(snes);
  KEEP(snes->guess, guess, ctx);
  return PETSC_SUCCESS;
}

SNES_SETTER(SNESSetUpdate, SNESUpdateFn *, update)

PetscErrorCode SNESSetApplicationContext(SNES snes, void *ctx) {
  CHECK_SNES(snes);
  snes->user_context = ctx;
  snes->context_given = ctx;
  return PETSC_SUCCESS;
}

CONTEXT_GETTER(SNESGetApplicationContext, SNES, snes_class, self->user_context)

bool snes_share_problem(SNES snes, SNES inner) {
  if (!inner->context_given && !inner->compute_context)
    inner->user_context = snes->user_context;
  return inner->dm == snes->dm && inner->user_context == snes->user_context;
}

PetscErrorCode SNESSetComputeApplicationContext(SNES snes, PetscErrorCode (*compute)(SNES, void *),
                                                PetscCtxDestroyFn *destroy) {
  CHECK_SNES(snes);
  snes->compute_context = compute;
  snes->destroy_context = destroy;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESSetFunctionDomainError(SNES snes) {
  CHECK_SNES(snes);
  snes->run.outside_domain = true;
  return PETSC_SUCCESS;
}

ALIAS(SNESSetObjectiveDomainError, SNESSetFunctionDomainError);
ALIAS(SNESSetJacobianDomainError, SNESSetFunctionDomainError);

bool snes_has_point_function(SNES snes) {
  return !snes_problem(snes)->function.call && dmda_has_point_function(snes->dm, POINT_STEADY);
}

PetscErrorCode snes_function(void *solver, Vec x, Vec f, void *unused) {
  (void)unused;
  SNES snes = solver;
  const Problem *problem = snes_problem(snes);
  LOG_EVENT("SNESFunctionEval");
  snes->run.outside_domain = false;
  if (snes_has_point_function(snes)) {
    PetscCall(KrillDMDAComputePointFunction(snes->dm, x, f));
  } else {
    PetscCheck(problem->function.call, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
               "The SNES has no function: call SNESSetFunction() or DMDASNESSetFunctionLocal()");
    PetscCall(VecLockReadPush(x));
    const PetscErrorCode code = problem->function.call(snes, x, f, problem->function.context);
    PetscCall(VecLockReadPop(x));
    PetscCall(code);
    CHECK_VEC(f);
  }
  /* The other ranks learn of it through the norm, at no cost to solves that stay inside. */
  if (snes->run.outside_domain)
    PetscCall(VecSet(f, INFINITY));
  return snes->b ? VecAXPY(f, -1, snes->b) : PETSC_SUCCESS;
}

PetscErrorCode SNESComputeFunction(SNES snes, Vec x, Vec f) {
  CHECK_SNES(snes);
  CHECK_VEC(x);
  CHECK_VEC_WRITABLE(f);
  CHECK_DISTINCT(x, f);
  snes->run.evaluations++;
  return snes_function(snes, x, f, NULL);
}

PetscErrorCode SNESComputeObjective(SNES snes, Vec x, PetscReal *value) {
  CHECK_SNES(snes);
  CHECK_VEC(x);
  CHECK_POINTER(value);
  const Problem *problem = snes_problem(snes);
  PetscCheck(problem->objective.call, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The SNES has no objective: call SNESSetObjective()");
  LOG_EVENT("SNESObjectiveEval");
  snes->run.outside_domain = false;
  PetscCall(problem->objective.call(snes, x, value, problem->objective.context));
  PetscCall(comm_any(snes->object.comm, &snes->run.outside_domain));
  double work = 0;
  if (snes->b)
    PetscCall(VecDot(snes->b, x, &work));
  *value = snes->run.outside_domain ? HUGE_VAL : *value - work;
  return PETSC_SUCCESS;
}

/* The gradient of the objective g by central finite differences, with h = 1e-4 (1 + |x_i|):

       f_i = (g(x - 2h e_i) - 8 g(x - h e_i) + 8 g(x + h e_i) - g(x + 2h e_i)) / (12 h).

   They are of fourth order, so that f is accurate enough for a finite-difference Jacobian. */
PetscErrorCode SNESObjectiveComputeFunctionDefaultFD(SNES snes, Vec x, Vec f, void *ctx) {
  static const double shift[] = {-2, -1, 1, 2}, weight[] = {1, -8, 8, -1};
  SNESObjectiveFn *objective;
  TEMPORARY(Vec, moved);
  PetscCall(SNESGetObjective(snes, &objective, &ctx));
  PetscCheck(objective, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There is no objective to difference: call SNESSetObjective()");
  PetscCall(VecDuplicate(x, &moved));
  PetscCall(VecSet(f, 0));
  for (PetscInt k = 0; k < 4 * x->layout.global; k++) {
    const bool mine = layout_owns(&x->layout, k / 4);
    const PetscInt i = k / 4 - x->layout.first;
    const double h = mine ? 1e-4 * (1 + fabs(vec_read(x, ON_HOST)[i])) : 0;
    double value;
    PetscCall(VecCopy(x, moved));
    double *entry = vec_update(moved, ON_HOST);
    if (mine)
      entry[i] += shift[k % 4] * h;
    PetscCall(objective(snes, moved, &value, ctx));
    if (mine)
      vec_update(f, ON_HOST)[i] += weight[k % 4] * value / (12 * h);
  }
  return vec_refresh_held_arrays(f);
}

PetscErrorCode SNESComputeNGS(SNES snes, Vec b, Vec x) {
  CHECK_SNES(snes);
  CHECK_VEC_WRITABLE(x);
  const Problem *problem = snes_problem(snes);
  PetscCheck(problem->sweep.call, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The SNES has no Gauss-Seidel function: call SNESSetNGS()");
  LOG_EVENT("SNESNGSEval");
  return problem->sweep.call(snes, x, b, problem->sweep.context);
}

bool snes_is_left_preconditioned(SNES snes) {
  return snes->npc && snes->settings.npc_side == PC_LEFT && !snes->method->applies_left_npc;
}

bool snes_has_objective(SNES snes) {
  return snes_problem(snes)->objective.call && !snes_is_left_preconditioned(snes) &&
         !bounds_are_soft(snes);
}

PetscErrorCode snes_residual(SNES snes, Vec x, Vec f) {
  if (!snes_is_left_preconditioned(snes))
    return SNESComputeFunction(snes, x, f);
  PetscCall(VecCopy(x, f));
  PetscCall(snes_inner_solve(snes, snes->npc, snes->b, f, NULL));
  return VecAYPX(f, -1, x);
}

PetscErrorCode snes_evaluate(SNES snes, Vec x, Vec f, double *fnorm) {
  PetscCall(bounds_project(snes, x));
  PetscCall(snes_residual(snes, x, f));
  return snes->lower ? bounds_norm(snes, x, f, fnorm) : snes_norm(snes, f, fnorm);
}
