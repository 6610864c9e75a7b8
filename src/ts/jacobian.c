/* The Jacobians of F and G, and the matrix of a stage, J = shift dF/du' + dF/du - dG/du.

   The matrices of dG/du belong to the program, and are never shifted or scaled. Where they are also
   what the SNES was given, it gets duplicates. */
#include "ts/ts.h"

PetscErrorCode TSSetRHSJacobian(TS ts, Mat A, Mat P, TSRHSJacobianFn *jacobian, void *ctx) {
  Equations *equations;
  SNES snes;
  PetscCall(ts_edit_equations(ts, &equations));
  CHECK_PART(ts, A, mat_class);
  CHECK_PART(ts, P, mat_class);
  KEEP(equations->rhs_jacobian, jacobian, ctx);
  if (A)
    PetscCall(object_assign(&ts->rhs_A, A));
  if (P)
    PetscCall(object_assign(&ts->rhs_P, P));
  PetscCall(TSGetSNES(ts, &snes));
  return equations->implicit_jacobian.call ? PETSC_SUCCESS
                                           : SNESSetJacobian(snes, A, P, NULL, NULL);
}

PetscErrorCode TSSetIJacobian(TS ts, Mat A, Mat P, TSIJacobianFn *jacobian, void *ctx) {
  Equations *equations;
  SNES snes;
  PetscCall(ts_edit_equations(ts, &equations));
  KEEP(equations->implicit_jacobian, jacobian, ctx);
  PetscCall(TSGetSNES(ts, &snes));
  return SNESSetJacobian(snes, A, P, SNESTSFormJacobian, ts);
}

PetscErrorCode TSRHSJacobianSetReuse(TS ts, PetscBool reuse) {
  (void)reuse;
  CHECK_TS(ts);
  return PETSC_SUCCESS;
}

static PetscErrorCode create_matrix(TS ts, Vec u, Mat *A) {
  if (DM_CAN(ts->dm, create_matrix))
    return DMCreateMatrix(ts->dm, A);
  PetscCheck(u, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The TS cannot make a matrix before it has a solution vector or a DM");
  return snes_create_matrix(ts->snes, u, A);
}

/* Makes sure of both matrices of a pair, of which the program may have given one or none. */
static PetscErrorCode provide_pair(TS ts, Vec u, Mat *A, Mat *P) {
  if (!*P && *A && !mat_is_matrix_free(*A))
    PetscCall(object_assign(P, *A));
  if (!*P)
    PetscCall(create_matrix(ts, u, P));
  return *A ? PETSC_SUCCESS : object_assign(A, *P);
}

PetscErrorCode TSGetRHSJacobian(TS ts, Mat *A, Mat *P, TSRHSJacobianFn **jacobian, void *ctx) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  if (A || P)
    PetscCall(provide_pair(ts, ts->u, &ts->rhs_A, &ts->rhs_P));
  GIVE(A, ts->rhs_A);
  GIVE(P, ts->rhs_P);
  TELL(ts_equations(ts)->rhs_jacobian, jacobian, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TSGetIJacobian(TS ts, Mat *A, Mat *P, TSIJacobianFn **jacobian, void *ctx) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  if (A || P)
    PetscCall(provide_pair(ts, ts->u, &snes->A, &snes->P));
  TELL(ts_equations(ts)->implicit_jacobian, jacobian, ctx);
  return SNESGetJacobian(snes, A, P, NULL, NULL);
}

PetscErrorCode TSComputeRHSJacobian(TS ts, PetscReal t, Vec u, Mat A, Mat P) {
  CHECK_TS(ts);
  CHECK_VEC(u);
  CHECK_OBJECT(A, mat_class);
  const Equations *equations = ts_equations(ts);
  PetscCheck(equations->rhs_jacobian.call, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The TS has no Jacobian of its right-hand side: call TSSetRHSJacobian()");
  LOG_EVENT("TSJacobianEval");
  return equations->rhs_jacobian.call(ts, t, u, A, P ? P : A, equations->rhs_jacobian.context);
}

PetscErrorCode TSComputeRHSFunctionLinear(TS ts, PetscReal t, Vec u, Vec g, void *ctx) {
  (void)ctx;
  Mat A, P;
  PetscCall(TSGetRHSJacobian(ts, &A, &P, NULL, NULL));
  PetscCall(TSComputeRHSJacobian(ts, t, u, A, P));
  return MatMult(A, u, g);
}

PetscErrorCode TSComputeRHSJacobianConstant(TS ts, PetscReal t, Vec u, Mat A, Mat P, void *ctx) {
  (void)t, (void)u, (void)A, (void)P, (void)ctx;
  CHECK_TS(ts);
  return PETSC_SUCCESS;
}

PetscErrorCode TSComputeIFunctionLinear(TS ts, PetscReal t, Vec u, Vec udot, Vec f, void *ctx) {
  (void)ctx;
  Mat A, P;
  PetscCall(TSGetIJacobian(ts, &A, &P, NULL, NULL));
  PetscCall(TSComputeIJacobian(ts, t, u, udot, 1, A, P, PETSC_TRUE));
  return MatMult(A, udot, f);
}

/* Calls `apply` on each different matrix of a pair that is not made by differences. */
#define EACH_OF_PAIR(A, P, M, X, XA, XP, apply)                                                    \
  for (int k_ = 0; k_ < ((A) == (P) ? 1 : 2); k_++) {                                              \
    Mat M = k_ ? (A) : (P);                                                                        \
    __attribute__((unused)) Mat X = k_ ? (XA) : (XP);                                              \
    if (!mat_is_matrix_free(M))                                                                    \
      PetscCall(apply);                                                                            \
  }

/* J = shift I */
static PetscErrorCode set_to_shift(Mat J, double shift) {
  PetscCall(MatZeroEntries(J));
  PetscCall(MatAssemblyBegin(J, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(J, MAT_FINAL_ASSEMBLY));
  return MatShift(J, shift);
}

/* J = shift I - G */
static PetscErrorCode set_shifted(Mat J, double shift, Mat G) {
  PetscCall(MatCopy(G, J, SAME_NONZERO_PATTERN));
  PetscCall(MatScale(J, -1));
  return MatShift(J, shift);
}

PetscErrorCode TSComputeIJacobian(TS ts, PetscReal t, Vec u, Vec udot, PetscReal shift, Mat A,
                                  Mat P, PetscBool imex) {
  CHECK_TS(ts);
  CHECK_VEC(u);
  CHECK_OBJECT(A, mat_class);
  P = P ? P : A;
  const Equations *equations = ts_equations(ts);
  const bool with_rhs = !imex && equations->rhs_jacobian.call;
  const bool with_implicit = equations->implicit_jacobian.call;
  PetscCheck(with_rhs || with_implicit || !equations->implicit.call, ts->object.comm,
             PETSC_ERR_ARG_WRONGSTATE,
             "The TS has no Jacobian: call TSSetIJacobian() or TSSetRHSJacobian()");
  if (with_implicit) {
    LOG_EVENT("TSJacobianEval");
    PetscCall(equations->implicit_jacobian.call(ts, t, u, udot, shift, A, P,
                                                equations->implicit_jacobian.context));
  }
  if (!with_rhs) {
    if (!with_implicit)
      EACH_OF_PAIR(A, P, J, G, NULL, NULL, set_to_shift(J, shift));
    return PETSC_SUCCESS;
  }
  TEMPORARY(Mat, coarse);
  const bool is_coarse = ts->u && u->layout.global != ts->u->layout.global;
  PetscCall(is_coarse ? create_matrix(ts, u, &coarse)
                      : provide_pair(ts, u, &ts->rhs_A, &ts->rhs_P));
  Mat GA = is_coarse ? coarse : ts->rhs_A, GP = is_coarse ? coarse : ts->rhs_P;
  PetscCall(TSComputeRHSJacobian(ts, t, u, GA, GP));
  EACH_OF_PAIR(A, P, J, G, GA, GP,
               with_implicit ? MatAXPY(J, -1, G, UNKNOWN_NONZERO_PATTERN)
                             : set_shifted(J, shift, G));
  return PETSC_SUCCESS;
}

/* Whether the callbacks give the stage's matrix. Without dG/du, that of F stands for F - G. */
bool ts_has_jacobian(TS ts) {
  const Equations *equations = ts_equations(ts);
  if (equations->implicit_jacobian.call)
    return equations->implicit_jacobian.call != TSComputeIJacobianDefaultColor;
  return !equations->implicit.call && (ts->attempt.stage.imex || equations->rhs_jacobian.call);
}

PetscErrorCode TSComputeIJacobianDefaultColor(TS ts, PetscReal t, Vec u, Vec udot, PetscReal shift,
                                              Mat A, Mat P, void *ctx) {
  (void)t, (void)udot, (void)shift;
  CHECK_TS(ts);
  return SNESComputeJacobianDefaultColor(ts->snes, u, A, P, ctx);
}

PetscErrorCode ts_prepare_jacobian(TS ts, Vec u) {
  SNES snes = ts->snes;
  if (!ts->rhs_P || snes->P != ts->rhs_P || !ts_equations(ts)->rhs_jacobian.call)
    return PETSC_SUCCESS;
  TEMPORARY(Mat, P);
  PetscCall(TSComputeRHSJacobian(ts, ts->attempt.stage.time, u, ts->rhs_A, ts->rhs_P));
  PetscCall(MatDuplicate(ts->rhs_P, MAT_COPY_VALUES, &P));
  return SNESSetJacobian(snes, snes->A == snes->P ? P : NULL, P, NULL, NULL);
}
