/* The Jacobians of F and G, and the matrix of a stage, J = shift dF/du' + dF/du - dG/du.

   The matrices of dG/du, and a constant mass matrix, belong to the program, and are never shifted
   or scaled. Where they are also what the SNES was given, it gets stand-ins. */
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
  if (A || P)
    PetscCall(MatDestroy(&ts->mass));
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
  P = P ? P : A;
  /* Within one attempt, the matrix of a linear problem depends on nothing but the time. */
  RhsMatrix *last = &ts->attempt.rhs_matrix;
  if (ts->settings.problem_type == TS_LINEAR && ts->attempt.is_running && last->time == t &&
      mat_has_stamp(A, last->A) && mat_has_stamp(P, last->P))
    return PETSC_SUCCESS;
  LOG_EVENT("TSJacobianEval");
  ts->run.rhs_calls.jacobian++;
  PetscCall(equations->rhs_jacobian.call(ts, t, u, A, P, equations->rhs_jacobian.context));
  *last = (RhsMatrix){t, mat_stamp(A), mat_stamp(P)};
  return PETSC_SUCCESS;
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

static PetscErrorCode assemble(Mat A) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode zero_product(Mat A, Vec x, Vec y) {
  (void)A, (void)x;
  return VecSet(y, 0);
}

static PetscErrorCode zero_diagonal(Mat A, Vec diagonal) {
  return zero_product(A, NULL, diagonal);
}

/* A matrix that can hold a multiple of the program's, plus a shift. For one without entries it is a
   shell of zeros, to which that one is then added. */
static PetscErrorCode create_stand_in(Mat given, Mat *J) {
  if (mat_has_entries(given)) {
    PetscCall(MatDuplicate(given, MAT_COPY_VALUES, J));
    PetscCall(MatSetOption(*J, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(MatSetOption(*J, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
    PetscCall(MatShift(*J, 1)); /* so that its pattern has the diagonal */
    return MatSetNearNullSpace(*J, given->near_null_space);
  }
  PetscBool is_shell, has_diagonal;
  void *context = NULL; /* a shell preconditioner may ask for it */
  PetscCall(PetscObjectTypeCompare(&given->object, MATSHELL, &is_shell));
  if (is_shell)
    PetscCall(MatShellGetContext(given, &context));
  const Layout *rows = &given->rows;
  PetscCall(MatCreateShell(given->object.comm, rows->local, rows->local, rows->global, rows->global,
                           context, J));
  (*J)->vec_place = given->vec_place;
  PetscCall(MatShellSetOperation(*J, MATOP_MULT, zero_product));
  PetscCall(MatShellSetOperation(*J, MATOP_MULT_TRANSPOSE, zero_product));
  PetscCall(MatHasOperation(given, MATOP_GET_DIAGONAL, &has_diagonal));
  return has_diagonal ? MatShellSetOperation(*J, MATOP_GET_DIAGONAL, zero_diagonal) : PETSC_SUCCESS;
}

/* The assembly of a shell makes it forget what has been added to it. */
static PetscErrorCode clear(Mat J) {
  if (!J->assembled)
    return PETSC_SUCCESS;
  return mat_has_entries(J) ? MatZeroEntries(J) : assemble(J);
}

/* J = shift I + factor X */
static PetscErrorCode set_shifted(Mat J, double shift, double factor, Mat X) {
  if (J->assembled && !mat_has_entries(J)) {
    PetscCall(clear(J));
    PetscCall(MatAXPY(J, factor, X, UNKNOWN_NONZERO_PATTERN));
  } else {
    PetscCall(MatCopy(X, J, UNKNOWN_NONZERO_PATTERN));
    PetscCall(MatScale(J, factor));
  }
  return MatShift(J, shift);
}

static bool has_constant_mass(TS ts) {
  return ts_equations(ts)->implicit_jacobian.call == TSComputeIJacobianConstant;
}

/* Sets the matrix of TSSetIJacobian() aside as the mass matrix or, if a callback fills that matrix,
   makes another. */
static PetscErrorCode provide_mass(TS ts) {
  Mat A, P;
  if (ts->mass)
    return PETSC_SUCCESS;
  PetscCall(TSGetIJacobian(ts, &A, &P, NULL, NULL));
  Mat given = mat_is_matrix_free(A) ? P : A;
  if (!has_constant_mass(ts))
    return mat_has_entries(given) && given->assembled
               ? MatDuplicate(given, MAT_DO_NOT_COPY_VALUES, &ts->mass)
               : PETSC_SUCCESS;
  TEMPORARY(Mat, J);
  PetscCall(object_assign(&ts->mass, given));
  PetscCall(create_stand_in(given, &J));
  return SNESSetJacobian(ts->snes, A == given ? J : NULL, P == given ? J : NULL, NULL, NULL);
}

PetscErrorCode TSComputeIFunctionLinear(TS ts, PetscReal t, Vec u, Vec udot, Vec f, void *ctx) {
  (void)ctx;
  CHECK_TS(ts);
  PetscCall(provide_mass(ts));
  Mat M = ts->mass ? ts->mass : ts->snes->A;
  if (!has_constant_mass(ts))
    PetscCall(TSComputeIJacobian(ts, t, u, udot, 1, M, ts->mass ? M : ts->snes->P, PETSC_TRUE));
  return MatMult(M, udot, f);
}

/* Calls `apply` with J as each different matrix of a pair that is not made by differences. */
#define EACH_OF_PAIR(A, P, J, apply)                                                               \
  for (int k_ = 0; k_ < ((A) == (P) ? 1 : 2); k_++) {                                              \
    Mat J = k_ ? (A) : (P);                                                                        \
    if (!mat_is_matrix_free(J))                                                                    \
      PetscCall(apply);                                                                            \
  }

/* J = shift I */
static PetscErrorCode set_to_shift(Mat J, double shift) {
  PetscCall(J->assembled ? clear(J) : assemble(J));
  return MatShift(J, shift);
}

PetscErrorCode TSComputeIJacobianConstant(TS ts, PetscReal t, Vec u, Vec udot, PetscReal shift,
                                          Mat A, Mat P, void *ctx) {
  (void)t, (void)u, (void)udot, (void)ctx;
  CHECK_TS(ts);
  PetscCall(provide_mass(ts));
  EACH_OF_PAIR(A, P, J, set_shifted(J, 0, shift, ts->mass));
  return PETSC_SUCCESS;
}

/* The program wants the shifted Jacobian in its matrix for dG/du, so that moves to a copy. */
static PetscErrorCode move_rhs_matrix(TS ts, double t, Vec u, Mat J) {
  if ((J != ts->rhs_A && J != ts->rhs_P) || mat_is_matrix_free(J))
    return PETSC_SUCCESS;
  TEMPORARY(Mat, copy);
  PetscCall(provide_pair(ts, u, &ts->rhs_A, &ts->rhs_P));
  if (!J->assembled)
    PetscCall(TSComputeRHSJacobian(ts, t, u, ts->rhs_A, ts->rhs_P));
  PetscCall(MatDuplicate(J, MAT_COPY_VALUES, &copy));
  if (J == ts->rhs_A)
    PetscCall(object_assign(&ts->rhs_A, copy));
  return J == ts->rhs_P ? object_assign(&ts->rhs_P, copy) : PETSC_SUCCESS;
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
  if (with_rhs)
    EACH_OF_PAIR(A, P, J, move_rhs_matrix(ts, t, u, J));
  /* The callback will not overwrite those entries that only dG/du has. */
  if (with_implicit && with_rhs)
    EACH_OF_PAIR(A, P, J, clear(J));
  if (with_implicit) {
    LOG_EVENT("TSJacobianEval");
    ts->run.implicit_calls.jacobian++;
    PetscCall(equations->implicit_jacobian.call(ts, t, u, udot, shift, A, P,
                                                equations->implicit_jacobian.context));
  }
  if (!with_rhs) {
    if (!with_implicit)
      EACH_OF_PAIR(A, P, J, set_to_shift(J, shift));
    return PETSC_SUCCESS;
  }
  TEMPORARY(Mat, coarse);
  const bool is_coarse = ts->u && u->layout.global != ts->u->layout.global;
  PetscCall(is_coarse ? create_matrix(ts, u, &coarse)
                      : provide_pair(ts, u, &ts->rhs_A, &ts->rhs_P));
  Mat GA = is_coarse ? coarse : ts->rhs_A, GP = is_coarse ? coarse : ts->rhs_P;
  PetscCall(TSComputeRHSJacobian(ts, t, u, GA, GP));
  GA = mat_is_matrix_free(GA) ? GP : GA;
  EACH_OF_PAIR(A, P, J,
               with_implicit ? MatAXPY(J, -1, J == P ? GP : GA, UNKNOWN_NONZERO_PATTERN)
                             : set_shifted(J, shift, -1, J == P ? GP : GA));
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
  (void)t, (void)udot, (void)shift, (void)ctx;
  CHECK_TS(ts);
  return snes_difference_jacobian(ts->snes, u, A, P);
}

PetscErrorCode ts_prepare_jacobian(TS ts, Vec u) {
  SNES snes = ts->snes;
  if (has_constant_mass(ts))
    PetscCall(provide_mass(ts));
  const bool shares_A = snes->A && snes->A == ts->rhs_A && !mat_is_matrix_free(snes->A);
  const bool shares_P = snes->P && snes->P == ts->rhs_P && !mat_is_matrix_free(snes->P);
  const bool needs_none = snes->settings.matrix_free && !snes->settings.matrix_free_operator;
  if (!(shares_A || shares_P) || needs_none || !ts_equations(ts)->rhs_jacobian.call)
    return PETSC_SUCCESS;
  PetscCall(provide_pair(ts, u, &ts->rhs_A, &ts->rhs_P));
  if (!ts->rhs_A->assembled || !ts->rhs_P->assembled)
    PetscCall(TSComputeRHSJacobian(ts, ts->attempt.stage.time, u, ts->rhs_A, ts->rhs_P));
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, P);
  if (shares_P)
    PetscCall(create_stand_in(ts->rhs_P, &P));
  if (shares_A)
    PetscCall(snes->A == snes->P ? object_assign(&A, P) : create_stand_in(ts->rhs_A, &A));
  return SNESSetJacobian(snes, A, P, NULL, NULL);
}
