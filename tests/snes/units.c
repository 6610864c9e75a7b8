/* The verdict on a nonlinear solve does not depend on the units of its equations, and the linear
   solver's settings are treated as PETSc treats them. */
#include "problems.h"

typedef struct {
  Cubic cubic;
  Vec factors;
} Scaled;

static PetscErrorCode scaled_function(SNES snes, Vec x, Vec f, void *context) {
  Scaled *scaled = context;
  PetscCall(cubic_function(snes, x, f, &scaled->cubic));
  return VecPointwiseMult(f, f, scaled->factors);
}

static PetscErrorCode scaled_jacobian(SNES snes, Vec x, Mat A, Mat P, void *context) {
  Scaled *scaled = context;
  PetscCall(cubic_jacobian(snes, x, A, P, &scaled->cubic));
  return MatDiagonalScale(P, scaled->factors, NULL);
}

static PetscErrorCode scale_at_random(Scaled *scaled, unsigned seed) {
  Cubic *cubic = &scaled->cubic;
  PetscInt first, end;
  PetscScalar *factor;
  PetscCall(VecDuplicate(cubic->b, &scaled->factors));
  PetscCall(VecGetOwnershipRange(scaled->factors, &first, &end));
  PetscCall(VecGetArray(scaled->factors, &factor));
  for (PetscInt row = first; row < end; row++)
    factor[row - first] = pow(10, round(12 * test_random(seed, seed % 2 ? row : row / 10)));
  PetscCall(VecRestoreArray(scaled->factors, &factor));
  PetscCall(VecPointwiseMult(cubic->b, cubic->b, scaled->factors));
  PetscCall(SNESSetFunction(cubic->snes, NULL, scaled_function, scaled));
  PetscCall(SNESSetJacobian(cubic->snes, NULL, NULL, scaled_jacobian, scaled));
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_in_random_units(void) {
  enum { SIZE = 40 };
  for (unsigned seed = 0; seed < (test_on_device ? 2U : 6U); seed++) {
    Scaled scaled;
    Cubic *cubic = &scaled.cubic;
    PetscCall(cubic_create(SIZE, "", cubic));
    PetscCall(scale_at_random(&scaled, seed));
    PetscCall(cubic_solve(cubic));
    PetscCall(VecDestroy(&scaled.factors));
    PetscCall(cubic_destroy(cubic));
  }
  return PETSC_SUCCESS;
}

TEST(newton_is_as_accurate_in_any_units) {
  static const char *const options[] = {
      "",
      "-snes_type auto",
      "-snes_type newtontr -snes_tr_delta0 10",
      "-snes_linesearch_type basic",
      "-ksp_type fgmres -snes_ksp_ew",
      "-ksp_type preonly -pc_type lu",
      "-snes_mf_operator",
      "-snes_type qn -snes_qn_type broyden -snes_qn_scale_type jacobian",
      NULL};
  return for_each_options(options, solve_in_random_units);
}

/* Scaling the equations leaves the solution within bounds as it is. */
TEST(bounded_solves_are_as_accurate_in_any_units) {
  for (unsigned seed = 0; seed < 4; seed++) {
    Scaled scaled;
    Cubic *cubic = &scaled.cubic;
    TEMPORARY(Vec, lower);
    TEMPORARY(Vec, upper);
    PetscCall(cubic_create(20, "", cubic));
    PetscCall(VecDuplicate(cubic->b, &lower));
    PetscCall(VecDuplicate(cubic->b, &upper));
    PetscCall(VecSet(lower, -0.2));
    PetscCall(VecSet(upper, seed % 2 ? 0.3 : INFINITY));
    PetscCall(SNESVISetVariableBounds(cubic->snes, lower, upper));
    PetscCall(SNESSolve(cubic->snes, cubic->b, cubic->x));
    PetscCall(VecCopy(cubic->x, cubic->exact));
    PetscCall(SNESSetType(cubic->snes, SNESVINEWTONSSLS));
    PetscCall(scale_at_random(&scaled, seed));
    PetscCall(cubic_solve(cubic));
    PetscCall(VecDestroy(&scaled.factors));
    PetscCall(cubic_destroy(cubic));
  }
  return PETSC_SUCCESS;
}

/* Once the large rows are solved, the others may hold nothing but rounding errors. */
TEST(newton_stops_when_the_small_rows_are_at_their_floor) {
  Scaled scaled;
  Cubic *cubic = &scaled.cubic;
  PetscInt steps;
  PetscCall(cubic_create(20, "-snes_stol 0 -snes_linesearch_type basic -pc_type lu", cubic));
  PetscCall(VecDuplicate(cubic->b, &scaled.factors));
  PetscCall(VecSet(scaled.factors, 1));
  PetscCall(SNESSetFunction(cubic->snes, NULL, scaled_function, &scaled));
  PetscCall(SNESSetJacobian(cubic->snes, NULL, NULL, scaled_jacobian, &scaled));
  PetscCall(VecCopy(cubic->exact, cubic->x));
  PetscCall(VecScale(cubic->x, 1 + 1e-12));
  PetscCall(VecSetValue(scaled.factors, 0, 1e30, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(scaled.factors));
  PetscCall(VecAssemblyEnd(scaled.factors));
  PetscCall(VecPointwiseMult(cubic->b, cubic->b, scaled.factors));
  PetscCall(SNESSolve(cubic->snes, cubic->b, cubic->x));
  PetscCall(SNESGetIterationNumber(cubic->snes, &steps));
  EXPECT(steps <= 3);
  PetscCall(VecDestroy(&scaled.factors));
  return cubic_destroy(cubic);
}

/* Steady advection and diffusion with van Leer's limiter, whose kinks make a differenced product
   nonlinear. The first rank holds all unknowns. */
enum { CELLS = 20 };
static const double diffusion = 0.01 * (CELLS - 1);

static double limited_flux(const double *u, int i) {
  const double behind = i > 0 ? u[i] - u[i - 1] : 0, ahead = u[i + 1] - u[i];
  return u[i] + (behind * ahead > 0 ? behind * ahead / (behind + ahead) : 0);
}

static PetscErrorCode limited_function(SNES snes, Vec x, Vec residual, void *context) {
  (void)snes, (void)context;
  const double *u;
  double *f;
  PetscCall(VecGetArrayRead(x, &u));
  PetscCall(VecGetArray(residual, &f));
  for (int i = 0; i < CELLS && test_rank == 0; i++) {
    f[i] = u[i] - (i == 0);
    if (i > 0 && i < CELLS - 1)
      f[i] = limited_flux(u, i) - limited_flux(u, i - 1) +
             diffusion * (2 * u[i] - u[i - 1] - u[i + 1]);
  }
  PetscCall(VecRestoreArray(residual, &f));
  return VecRestoreArrayRead(x, &u);
}

static PetscErrorCode upwind_matrix(SNES snes, Vec x, Mat A, Mat P, void *context) {
  (void)snes, (void)x, (void)A, (void)context;
  const double row[] = {-1 - diffusion, 1 + 2 * diffusion, -diffusion};
  for (PetscInt i = 0; i < CELLS && test_rank == 0; i++)
    PetscCall(i == 0 || i == CELLS - 1
                  ? MatSetValue(P, i, i, 1, INSERT_VALUES)
                  : MatSetValues(P, 1, &i, 3, (PetscInt[]){i - 1, i, i + 1}, row, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

TEST(newton_judges_the_steps_of_a_differenced_operator) {
  TEMPORARY(SNES, snes);
  TEMPORARY(Mat, P);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, f);
  const PetscInt rows = test_rank == 0 ? CELLS : 0;
  double norm;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, rows, rows, CELLS, CELLS, &P));
  PetscCall(MatCreateVecs(P, &x, &f));
  PetscCall(PetscOptionsInsertString(NULL, "-snes_mf_operator -snes_error_if_not_converged"));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetFunction(snes, NULL, limited_function, NULL));
  PetscCall(SNESSetJacobian(snes, P, P, upwind_matrix, NULL));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, x));
  PetscCall(limited_function(snes, x, f, NULL));
  PetscCall(VecNorm(f, NORM_2, &norm));
  EXPECT_CLOSE(norm, 0, 1e-7);
  return PETSC_SUCCESS;
}

/* With a fresh exact factorisation, each linear solve takes one iteration. */
TEST(the_lag_overrides_a_reused_preconditioner) {
  Cubic cubic;
  PetscInt steps;
  PetscCall(cubic_create(20, "-pc_type lu -ksp_reuse_preconditioner", &cubic));
  PetscCall(cubic_solve(&cubic));
  PetscCall(SNESGetIterationNumber(cubic.snes, &steps));
  EXPECT_GIVES(SNESGetLinearSolveIterations, cubic.snes, PetscInt, steps);
  return cubic_destroy(&cubic);
}

static PetscErrorCode expect_usual_rtol(KSP ksp, PetscInt iteration, PetscReal norm, void *unused) {
  (void)iteration, (void)norm, (void)unused;
  double rtol;
  PetscCall(KSPGetTolerances(ksp, &rtol, NULL, NULL, NULL));
  EXPECT(rtol == 1e-5);
  return PETSC_SUCCESS;
}

TEST(auto_keeps_a_linear_tolerance_that_equals_the_default) {
  Cubic cubic;
  KSP ksp;
  PetscCall(cubic_create(20, "-snes_type auto -ksp_rtol 1e-5", &cubic));
  PetscCall(SNESGetKSP(cubic.snes, &ksp));
  PetscCall(KSPMonitorSet(ksp, expect_usual_rtol, NULL, NULL));
  PetscCall(cubic_solve(&cubic));
  return cubic_destroy(&cubic);
}

static PetscErrorCode interrupt(KSP ksp, PetscInt iteration, PetscReal norm, void *unused) {
  (void)ksp, (void)iteration, (void)norm, (void)unused;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER, "Interrupted");
}

static PetscErrorCode multiply_and_shift(Mat shell, Vec x, Vec y) {
  (void)shell;
  PetscCall(VecCopy(x, y));
  return VecShift(y, 1);
}

/* Under a SNES an operator without entries is not checked, and by itself it is. */
TEST(a_linear_solver_is_its_own_judge_again_after_an_error) {
  Cubic cubic;
  KSP ksp;
  PetscInt rows;
  KSPConvergedReason reason;
  PetscBool solved;
  TEMPORARY(Mat, affine);
  PetscCall(cubic_create(20, "-pc_type none", &cubic));
  PetscCall(SNESGetKSP(cubic.snes, &ksp));
  PetscCall(KSPMonitorSet(ksp, interrupt, NULL, NULL));
  EXPECT_ERROR(cubic_solve(&cubic), "Interrupted");
  PetscCall(KSPMonitorCancel(ksp));
  PetscCall(VecGetLocalSize(cubic.x, &rows));
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, 20, 20, NULL, &affine));
  PetscCall(MatShellSetOperation(affine, MATOP_MULT, multiply_and_shift));
  PetscCall(MatShellSetVecType(affine, test_vec_type));
  PetscCall(KSPSetOperators(ksp, affine, affine));
  PetscCall(KSPSolve(ksp, cubic.b, cubic.x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KrillKSPGetTrueResidual(ksp, NULL, &solved));
  EXPECT(reason < 0 && !solved);
  return cubic_destroy(&cubic);
}
