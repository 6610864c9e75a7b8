/* A march that goes wrong says when, where and why; one that only looks so is left alone. */
#include "../harness.h"
#include <petscdmda.h>
#include <petscts.h>

/* On a grid of 8 points, u' = 0 everywhere but at point 5, where it is rate(t, u). */
typedef double Rate(double t, double u);
enum { POINTS = 8, SPECIAL = 5 };

static PetscErrorCode rhs(TS ts, double t, Vec u, Vec g, void *context) {
  (void)ts;
  Rate *rate = *(Rate **)context;
  PetscInt first, end;
  const double *x;
  double *slope;
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayRead(u, &x));
  PetscCall(VecGetArrayWrite(g, &slope));
  for (PetscInt i = first; i < end; i++)
    slope[i - first] = i == SPECIAL ? rate(t, x[i - first]) : 0;
  PetscCall(VecRestoreArrayRead(u, &x));
  return VecRestoreArrayWrite(g, &slope);
}

/* From u = 1, but for `at_zero` at point 0, in `solves` equal parts of the time. */
static PetscErrorCode march_from(double at_zero, int solves, Rate *rate, const char *options) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, u);
  TEMPORARY(TS, ts);
  double end;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, POINTS, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateGlobalVector(da, &u));
  PetscCall(VecSet(u, 1));
  PetscCall(VecSetValue(u, 0, at_zero, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(u));
  PetscCall(VecAssemblyEnd(u));
  PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
  PetscCall(TSSetDM(ts, da));
  PetscCall(TSSetRHSFunction(ts, NULL, rhs, (void *)&rate));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(TSSetFromOptions(ts));
  PetscCall(TSGetMaxTime(ts, &end));
  for (int solve = 1; solve <= solves; solve++) {
    PetscCall(TSSetMaxTime(ts, end * solve / solves));
    PetscCall(TSSolve(ts, u));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode march(Rate *rate, const char *options) {
  return march_from(1, 1, rate, options);
}

#define RATE(name, formula)                                                                        \
  static double name(double t, double u) {                                                         \
    (void)t, (void)u;                                                                              \
    return formula;                                                                                \
  }
RATE(decay, -30 * u)
RATE(violent_decay, -1e20 * u)
RATE(growth, 30 * u)
RATE(square, u *u)
RATE(root, sqrt(1 - t))
RATE(pulse, t > 0.45 && t < 0.55 ? 1e12 : 0)
RATE(jump, t > 0.5 ? 1e30 : 0)

TEST(unstable_steps_are_named_with_their_limit) {
  const char *options = "-ts_type euler -ts_time_step 0.1 -ts_max_time 5";
  EXPECT_ERROR(march(decay, options), "row 5 (grid point (5)");
  EXPECT_ERROR(march(decay, options), "Lower -ts_time_step to below about 6.7e-02");
  EXPECT_ERROR(march_from(1, 50, decay, options), "is unstable");
  EXPECT_ERROR(march(decay, "-ts_max_time 1.4"), "is unstable");
  EXPECT_ERROR(march(decay, "-ts_type rk -ts_rk_type 4 -ts_max_time 10"), "is unstable");
  EXPECT_ERROR(march(decay, "-ts_type euler -ts_time_step 0.068 -ts_max_time 50"), "is unstable");
  return march(decay, "-ts_check_interval 0");
}

TEST(growth_that_the_equations_ask_for_is_no_failure) {
  PetscCall(march(growth, "-ts_type euler -ts_time_step 0.1 -ts_max_time 5"));
  PetscCall(march(pulse, "-ts_max_time 0.6"));
  PetscCall(march(pulse, "-ts_max_time 3"));
  return march(growth, "-ts_type rk -ts_rk_type 4 -ts_max_time 5");
}

TEST(entries_that_are_masked_by_nan_are_no_failure) {
  PetscCall(march_from(NAN, 1, decay, "-ts_type euler -ts_time_step 0.01 -ts_max_time 0.2"));
  EXPECT_ERROR(march_from(NAN, 1, root, "-ts_time_step 0.3 -ts_max_time 3"), "NaN or Inf in 2 of");
  EXPECT_ERROR(march_from(NAN, 1, decay, "-ts_type rk"), "starts has NaN or Inf in row 0");
  return PETSC_SUCCESS;
}

TEST(steps_that_shrink_to_nothing_are_explained) {
  EXPECT_ERROR(march(square, "-ts_type rk -ts_max_time 2"), "blows up");
  EXPECT_ERROR(march(root, ""), "at time 1");
  EXPECT_ERROR(march(root, ""), "gives NaN or Inf in row 5");
  EXPECT_ERROR(march(jump, ""), "changes fastest in row 5");
  EXPECT_ERROR(march(violent_decay, ""), "stiff: it has a time scale of 1.0e-20 in row 5");
  EXPECT_ERROR(march(square, "-ts_type euler -ts_max_time 5"), "blows up");
  EXPECT_ERROR(march(root, "-ts_type beuler"), "residual has NaN or Inf in row 5");
  EXPECT_ERROR(march(square, "-ts_time_step 0.3"), "residual is largest in row 5");
  return PETSC_SUCCESS;
}
