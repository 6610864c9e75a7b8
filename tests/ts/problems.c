#include "problems.h"

enum { UNKNOWNS = 3 };

/* f = rate * udot + stiff * (the term with k) + rest * (the other terms) */
static PetscErrorCode evaluate(March *march, double t, Vec u, Vec udot, double stiff, double rest,
                               Vec f) {
  PetscInt first, end;
  const double *x;
  double *y;
  march->evaluations++;
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayRead(u, &x));
  PetscCall(VecGetArrayWrite(f, &y));
  for (PetscInt i = first; i < end; i++) {
    const double s = sin(t + i), v = x[i - first];
    y[i - first] =
        -stiff * march->stiffness * (v - s) + rest * (cos(t + i) - (v * v * v - s * s * s));
  }
  PetscCall(VecRestoreArrayWrite(f, &y));
  PetscCall(VecRestoreArrayRead(u, &x));
  return udot ? VecAXPY(f, 1, udot) : PETSC_SUCCESS;
}

static PetscErrorCode differentiate(March *march, Vec u, double shift, double stiff, double rest,
                                    Mat P) {
  PetscInt first, end;
  const double *x;
  march->jacobians++;
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayRead(u, &x));
  for (PetscInt i = first; i < end; i++)
    PetscCall(MatSetValue(P, i, i,
                          shift - stiff * march->stiffness - 3 * rest * PetscSqr(x[i - first]),
                          INSERT_VALUES));
  PetscCall(VecRestoreArrayRead(u, &x));
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode rhs(TS ts, double t, Vec u, Vec g, void *context) {
  (void)ts;
  March *march = context;
  return evaluate(march, t, u, NULL, march->form == AS_RHS, 1, g);
}

static PetscErrorCode implicit(TS ts, double t, Vec u, Vec udot, Vec f, void *context) {
  (void)ts;
  March *march = context;
  return evaluate(march, t, u, udot, -1, -(march->form == AS_IMPLICIT), f);
}

static PetscErrorCode rhs_jacobian(TS ts, double t, Vec u, Mat A, Mat P, void *context) {
  (void)ts, (void)t, (void)A;
  March *march = context;
  return differentiate(march, u, 0, march->form == AS_RHS, 1, P);
}

static PetscErrorCode implicit_jacobian(TS ts, double t, Vec u, Vec udot, double shift, Mat A,
                                        Mat P, void *context) {
  (void)ts, (void)t, (void)udot, (void)A;
  March *march = context;
  return differentiate(march, u, shift, -1, -(march->form == AS_IMPLICIT), P);
}

static PetscErrorCode exact(TS ts, double t, Vec u, void *context) {
  (void)ts, (void)context;
  PetscInt first, end;
  double *x;
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayWrite(u, &x));
  for (PetscInt i = first; i < end; i++)
    x[i - first] = sin(t + i);
  return VecRestoreArrayWrite(u, &x);
}

void march_destroy(March *march) {
  PetscCallVoid(TSDestroy(&march->ts));
  PetscCallVoid(VecDestroy(&march->u));
}

PetscErrorCode march_create(March *march, Form form, bool with_jacobians, const char *options) {
  march->form = form;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &march->u));
  PetscCall(VecSetSizes(march->u, PETSC_DECIDE, UNKNOWNS));
  PetscCall(VecSetFromOptions(march->u));
  PetscCall(exact(NULL, 0, march->u, NULL));
  PetscCall(TSCreate(PETSC_COMM_WORLD, &march->ts));
  TS ts = march->ts;
  if (form != AS_IMPLICIT)
    PetscCall(TSSetRHSFunction(ts, NULL, rhs, march));
  if (form != AS_RHS)
    PetscCall(TSSetIFunction(ts, NULL, implicit, march));
  if (form != AS_IMPLICIT && with_jacobians)
    PetscCall(TSSetRHSJacobian(ts, NULL, NULL, rhs_jacobian, march));
  if (form != AS_RHS && with_jacobians)
    PetscCall(TSSetIJacobian(ts, NULL, NULL, implicit_jacobian, march));
  PetscCall(TSSetSolutionFunction(ts, exact, NULL));
  PetscCall(TSSetSolution(ts, march->u));
  PetscCall(TSSetMaxTime(ts, 1));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(PetscOptionsInsertString(NULL, options));
  return TSSetFromOptions(ts);
}

PetscErrorCode march_error(Vec u, double t, double *error) {
  TEMPORARY(Vec, gap);
  PetscCall(VecDuplicate(u, &gap));
  PetscCall(exact(NULL, t, gap, NULL));
  PetscCall(VecAXPY(gap, -1, u));
  return VecNorm(gap, NORM_INFINITY, error);
}

PetscErrorCode observed_order(Form form, const char *options, double dt, double *order) {
  double error[2];
  for (int k = 0; k < 2; k++) {
    MARCH(march);
    TSAdapt adapt;
    PetscCall(march_create(&march, form, true, options));
    PetscCall(TSGetAdapt(march.ts, &adapt));
    PetscCall(TSAdaptSetType(adapt, TSADAPTNONE));
    PetscCall(TSSetTimeStep(march.ts, dt / (1 + k)));
    PetscCall(TSSolve(march.ts, NULL));
    PetscCall(march_error(march.u, 1, &error[k]));
  }
  *order = log2(error[0] / error[1]);
  return PETSC_SUCCESS;
}
