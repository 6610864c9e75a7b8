/* The backward differentiation formulas, and algebraic constraints under the implicit methods. */
#include "problems.h"

TEST(bdf_has_its_orders_with_fixed_steps) {
  EACH_CASE(k, 6) {
    const int expected = k + 1;
    char options[128];
    double order;
    PetscCall(PetscSNPrintf(options, sizeof options,
                            "-ts_type bdf -ts_bdf_order %d -snes_rtol 1e-12", expected));
    PetscCall(observed_order((Form)((expected + test_ranks) % 3), options, 0.04, &order));
    EXPECT_CLOSE(order - expected, 0, 0.3);
  }
  return PETSC_SUCCESS;
}

TEST(higher_orders_of_bdf_meet_a_tolerance_in_fewer_steps) {
  PetscInt last_steps = PETSC_INT_MAX;
  EACH_CASE(k, 3) {
    const PetscInt order = k + 2;
    MARCH(march);
    PetscInt steps;
    double error;
    march.stiffness = 100;
    PetscCall(march_create(&march, AS_IMPLICIT, true, "-ts_type bdf -ts_rtol 1e-6 -ts_atol 1e-6"));
    PetscCall(TSBDFSetOrder(march.ts, order));
    EXPECT_GIVES(TSBDFGetOrder, march.ts, PetscInt, order);
    PetscCall(TSSolve(march.ts, NULL));
    PetscCall(march_error(march.u, 1, &error));
    PetscCall(TSGetStepNumber(march.ts, &steps));
    EXPECT(error < 5e-6 && steps < last_steps);
    last_steps = steps;
    EXPECT_ERROR(TSBDFSetOrder(march.ts, 7), "from 1 to 6");
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode take_back_every_other(TS ts) {
  static int calls;
  return calls++ % 2 ? PETSC_SUCCESS : TSRollBack(ts);
}

/* Either would cost bdf its order, if it made the method start again. */
TEST(bdf_keeps_its_history_over_a_roll_back_and_a_new_solve) {
  double errors[3];
  for (int k = 0; k < 3; k++) {
    MARCH(march);
    PetscCall(march_create(&march, AS_RHS, true, "-ts_type bdf -ts_adapt_type none"));
    PetscCall(TSSetPostStep(march.ts, k == 1 ? take_back_every_other : NULL));
    PetscCall(TSSetRunSteps(march.ts, k == 2 ? 1 : 10));
    EXPECT_GIVES(TSGetRunSteps, march.ts, PetscInt, k == 2 ? 1 : 10);
    for (int solves = 0; solves < (k == 2 ? 10 : 1); solves++)
      PetscCall(TSSolve(march.ts, NULL));
    EXPECT_GIVES(TSGetTime, march.ts, double, 1);
    PetscCall(march_error(march.u, 1, &errors[k]));
    EXPECT_CLOSE(errors[k], errors[0], 1e-10);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode touch_on_one_rank(TS ts) {
  Vec u;
  double *entries;
  PetscCall(TSGetSolution(ts, &u));
  if (test_rank > 0)
    return PETSC_SUCCESS;
  PetscCall(VecGetArray(u, &entries));
  return VecRestoreArray(u, &entries);
}

TEST(all_ranks_restart_if_one_writes_the_solution) {
  MARCH(march);
  PetscCall(march_create(&march, AS_RHS, true,
                         "-ts_type bdf -ts_adapt_type none -ts_max_steps 3 -snes_type ksponly"));
  PetscCall(TSSetPostStep(march.ts, touch_on_one_rank));
  PetscCall(TSSolve(march.ts, NULL));
  EXPECT_GIVES(TSGetSNESIterations, march.ts, PetscInt, 6);
  return PETSC_SUCCESS;
}

/* y' = -z and 0 = z - y^2, so y = 1 / (1 + t). */
static PetscErrorCode constrained(TS ts, double t, Vec u, Vec udot, Vec f, void *context) {
  (void)ts, (void)t, (void)context;
  const double *x, *rate;
  double *r;
  PetscCall(VecGetArrayRead(u, &x));
  PetscCall(VecGetArrayRead(udot, &rate));
  PetscCall(VecGetArrayWrite(f, &r));
  r[0] = rate[0] + x[1];
  r[1] = x[1] - x[0] * x[0];
  PetscCall(VecRestoreArrayWrite(f, &r));
  PetscCall(VecRestoreArrayRead(udot, &rate));
  return VecRestoreArrayRead(u, &x);
}

static PetscErrorCode constrained_error(const char *options, double dt, double z, double *error) {
  TEMPORARY(TS, ts);
  TEMPORARY(Vec, u);
  double end[2];
  PetscCall(VecCreate(PETSC_COMM_SELF, &u));
  PetscCall(VecSetSizes(u, 2, 2));
  PetscCall(VecSetFromOptions(u));
  PetscCall(VecSetValues(u, 2, (PetscInt[]){0, 1}, (double[]){1, z}, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(u));
  PetscCall(VecAssemblyEnd(u));
  PetscCall(TSCreate(PETSC_COMM_SELF, &ts));
  PetscCall(TSSetIFunction(ts, NULL, constrained, NULL));
  PetscCall(TSSetEquationType(ts, TS_EQ_DAE_IMPLICIT_INDEX1));
  EXPECT_GIVES(TSGetEquationType, ts, TSEquationType, TS_EQ_DAE_IMPLICIT_INDEX1);
  PetscCall(TSSetInitialTimeStep(ts, 0, dt));
  PetscCall(TSSetDuration(ts, 1000, 1));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(TSSetFromOptions(ts));
  PetscCall(TSSolve(ts, u));
  PetscCall(VecGetValues(u, 2, (PetscInt[]){0, 1}, end));
  *error = fabs(end[0] - 0.5) + fabs(end[1] - 0.25);
  return PETSC_SUCCESS;
}

TEST(implicit_methods_keep_their_orders_on_a_dae_of_index_1) {
  static const char *const methods[] = {"-ts_type beuler", "-ts_type cn",
                                        "-ts_type bdf -ts_bdf_order 3 -ts_adapt_type none",
                                        "-ts_type bdf -ts_bdf_order 4 -ts_adapt_type none"};
  for (int k = test_rank; k < 4; k += test_ranks) {
    double coarse, fine;
    PetscCall(constrained_error(methods[k], 0.025, 1, &coarse));
    PetscCall(constrained_error(methods[k], 0.0125, 1, &fine));
    EXPECT_CLOSE(log2(coarse / fine) - (k + 1), 0, 0.3);
  }
  return PETSC_SUCCESS;
}

TEST(an_explicit_method_refuses_constraints) {
  double error;
  EXPECT_ERROR(constrained_error("-ts_type rk", 0.1, 1, &error), "without a time derivative");
  return PETSC_SUCCESS;
}

TEST(adaptive_bdf_starts_from_a_state_that_breaks_the_constraint) {
  double error;
  PetscCall(constrained_error("-ts_type bdf -ts_bdf_order 3 -ts_rtol 1e-6 -ts_atol 1e-6", 0.01, 5,
                              &error));
  EXPECT(error < 1e-4);
  return PETSC_SUCCESS;
}
