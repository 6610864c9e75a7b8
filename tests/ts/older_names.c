/* Callbacks that are cast to the older names of their types, on u' + u = -2 u. */
#include "harness.h"
#include <petsc.h>

static PetscErrorCode implicit_part(DMDALocalInfo *info, PETSC_UNUSED double t, double *u,
                                    double *rate, double *f, PETSC_UNUSED void *context) {
  for (PetscInt i = info->xs; i < info->xs + info->xm; i++)
    f[i] = rate[i] + u[i];
  return PETSC_SUCCESS;
}

static PetscErrorCode explicit_part(DMDALocalInfo *info, PETSC_UNUSED double t, double *u,
                                    double *g, PETSC_UNUSED void *context) {
  for (PetscInt i = info->xs; i < info->xs + info->xm; i++)
    g[i] = -2 * u[i];
  return PETSC_SUCCESS;
}

static PetscErrorCode set_diagonal(Mat P, double value) {
  PetscCall(MatZeroEntries(P));
  return MatShift(P, value);
}

static PetscErrorCode implicit_jacobian(PETSC_UNUSED DMDALocalInfo *info, PETSC_UNUSED double t,
                                        PETSC_UNUSED double *u, PETSC_UNUSED double *rate,
                                        double shift, PETSC_UNUSED Mat A, Mat P,
                                        PETSC_UNUSED void *context) {
  return set_diagonal(P, shift + 1);
}

static PetscErrorCode explicit_jacobian(PETSC_UNUSED DMDALocalInfo *info, PETSC_UNUSED double t,
                                        PETSC_UNUSED double *u, PETSC_UNUSED Mat A, Mat P,
                                        PETSC_UNUSED void *context) {
  return set_diagonal(P, -2);
}

TEST(a_theta_step_takes_callbacks_under_their_older_type_names) {
  for (int on_grid = 0; on_grid < 2; on_grid++) {
    TEMPORARY(DM, da);
    TEMPORARY(TS, ts);
    TEMPORARY(Vec, u);
    TEMPORARY(Vec, f);
    TEMPORARY(Mat, A);
    TSType type;
    TSConvergedReason reason;
    double sum;
    PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 8, 1, 1, NULL, &da));
    PetscCall(DMSetFromOptions(da));
    PetscCall(DMSetUp(da));
    PetscCall(DMCreateGlobalVector(da, &u));
    PetscCall(VecDuplicate(u, &f));
    PetscCall(VecSet(u, 1));
    PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
    if (on_grid) {
      PetscCall(TSSetDM(ts, da));
      PetscCall(
          DMDATSSetIFunctionLocal(da, INSERT_VALUES, (DMDATSIFunctionLocal)implicit_part, NULL));
      PetscCall(DMDATSSetIJacobianLocal(da, (DMDATSIJacobianLocal)implicit_jacobian, NULL));
      PetscCall(DMDATSSetRHSFunctionLocal(da, INSERT_VALUES, (DMDATSRHSFunctionLocal)explicit_part,
                                          NULL));
      PetscCall(DMDATSSetRHSJacobianLocal(da, (DMDATSRHSJacobianLocal)explicit_jacobian, NULL));
    } else {
      PetscCall(DMCreateMatrix(da, &A));
      PetscCall(set_diagonal(A, -3));
      PetscCall(TSSetRHSFunction(ts, NULL, (TSRHSFunction)TSComputeRHSFunctionLinear, NULL));
      PetscCall(TSSetRHSJacobian(ts, A, A, (TSRHSJacobian)TSComputeRHSJacobianConstant, NULL));
    }
    PetscCall(PetscOptionsInsertString(
        NULL,
        "-my_ts_type theta -my_ts_dt 0.1 -my_ts_max_steps 1 -my_ts_exact_final_time stepover"));
    PetscCall(TSSetOptionsPrefix(ts, "my_"));
    PetscCall(TSSetFromOptions(ts));
    PetscCall(TSGetType(ts, &type));
    PetscCall(TSThetaSetTheta(ts, 0.75));
    EXPECT_GIVES(TSThetaGetTheta, ts, double, 0.75);
    PetscCall(TSSetSolution(ts, u));
    PetscCall(TSSetUp(ts));
    PetscCall(TSComputeIFunction(ts, 0, u, u, f, PETSC_FALSE));
    PetscCall(VecSum(f, &sum));
    EXPECT_CLOSE(sum, 8 * 4, 1e-14);
    PetscCall(TSSolve(ts, u));
    PetscCall(TSGetConvergedReason(ts, &reason));
    EXPECT(!strcmp(type, TSTHETA) && !strcmp(TSConvergedReasons[reason], "CONVERGED_ITS"));
    PetscCall(VecSum(u, &sum));
    EXPECT_CLOSE(sum / 8, (1 - 0.25 * 0.3) / (1 + 0.75 * 0.3), 1e-9);
  }
  return PETSC_SUCCESS;
}
