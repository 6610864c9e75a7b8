/* Pseudo-transient continuation, on u' = -atan(u - 3), where Newton's method diverges from 0. */
#include "../harness.h"
#include <petscts.h>

static PetscErrorCode relax(TS ts, double t, Vec u, Vec g, void *context) {
  (void)ts, (void)t, (void)context;
  PetscInt n;
  double *x;
  PetscCall(VecCopy(u, g));
  PetscCall(VecGetLocalSize(g, &n));
  PetscCall(VecGetArray(g, &x));
  for (PetscInt i = 0; i < n; i++)
    x[i] = -atan(x[i] - 3);
  return VecRestoreArray(g, &x);
}

static PetscErrorCode create(const char *options, TS *ts) {
  TEMPORARY(Vec, u);
  PetscCall(VecCreate(PETSC_COMM_WORLD, &u));
  PetscCall(VecSetSizes(u, PETSC_DECIDE, 2));
  PetscCall(VecSetFromOptions(u));
  PetscCall(TSCreate(PETSC_COMM_WORLD, ts));
  PetscCall(TSSetType(*ts, TSPSEUDO));
  PetscCall(TSSetSolution(*ts, u));
  PetscCall(TSSetRHSFunction(*ts, NULL, relax, NULL));
  PetscCall(TSSetTimeStep(*ts, 0.5));
  PetscCall(TSSetMaxSteps(*ts, 30));
  PetscCall(PetscOptionsInsertString(NULL, options));
  return TSSetFromOptions(*ts);
}

static PetscErrorCode expect_steady(TS ts, TSConvergedReason reason, double tolerance) {
  Vec u;
  double sum;
  PetscCall(TSSolve(ts, NULL));
  EXPECT_GIVES(TSGetConvergedReason, ts, TSConvergedReason, reason);
  PetscCall(TSGetSolution(ts, &u));
  PetscCall(VecSum(u, &sum));
  EXPECT_CLOSE(sum, 6, tolerance);
  return PETSC_SUCCESS;
}

TEST(pseudo_finds_the_steady_state_under_either_control) {
  TEMPORARY(TS, by_residual);
  TEMPORARY(TS, by_defect);
  PetscCall(create("-ts_pseudo_frtol 1e-6", &by_residual));
  PetscCall(TSPseudoSetTimeStep(by_residual, TSPseudoTimeStepDefault, NULL));
  PetscCall(expect_steady(by_residual, TS_CONVERGED_PSEUDO_FRTOL, 1e-6));
  PetscCall(create("-ts_pseudo_control defect -ts_dt 0.01 -ts_pseudo_fatol 1e-4 -ts_max_steps 100",
                   &by_defect));
  PetscCall(expect_steady(by_defect, TS_CONVERGED_PSEUDO_FATOL, 1e-4));
  return PETSC_SUCCESS;
}

/* The state after a linearly implicit step. */
static double after(double u, double dt) {
  return u - atan(u - 3) / (1 / dt + 1 / (1 + PetscSqr(u - 3)));
}

static PetscErrorCode expect_next_step(TS ts, double expected) {
  double dt;
  PetscCall(TSStep(ts));
  PetscCall(TSGetTimeStep(ts, &dt));
  EXPECT_CLOSE(dt, expected, 1e-5);
  return PETSC_SUCCESS;
}

static PetscErrorCode give_step(TS ts, double *dt, void *given) {
  (void)ts;
  *dt = *(double *)given;
  return PETSC_SUCCESS;
}

static PetscErrorCode refuse_long(TS ts, Vec u, void *context, double *dt, PetscBool *is_good) {
  (void)ts, (void)u, (void)context;
  *is_good = *dt < 1;
  *dt = 0.125;
  return PETSC_SUCCESS;
}

TEST(the_pseudo_time_step_follows_its_rule) {
  TEMPORARY(TS, ts);
  const double u1 = after(0, 0.5), u2 = after(u1, 0.75), dt = 1.125 * atan(u1 - 3) / atan(u2 - 3);
  double given = 7, before, now;
  PetscCall(create("", &ts));
  PetscCall(TSPseudoSetTimeStepIncrement(ts, 1.5));
  PetscCall(expect_next_step(ts, 0.75));
  PetscCall(expect_next_step(ts, dt));
  PetscCall(TSPseudoIncrementDtFromInitialDt(ts));
  PetscCall(expect_next_step(ts, 0.75 * atan(u1 - 3) / atan(after(u2, dt) - 3)));
  PetscCall(TSPseudoSetMaxTimeStep(ts, 0.01));
  PetscCall(expect_next_step(ts, 0.01));
  PetscCall(TSPseudoSetTimeStep(ts, give_step, &given));
  PetscCall(expect_next_step(ts, 7));
  PetscCall(TSPseudoSetVerifyTimeStep(ts, refuse_long, NULL));
  PetscCall(TSStep(ts));
  PetscCall(TSGetPrevTime(ts, &before));
  PetscCall(TSGetTime(ts, &now));
  EXPECT_CLOSE(now - before, 0.125, 1e-12);
  return PETSC_SUCCESS;
}
