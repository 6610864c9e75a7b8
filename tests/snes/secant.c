/* What theory says of the secant methods on a linear problem. */
#include "problems.h"

enum { SIZE = 8 };

static PetscErrorCode linear_function(SNES snes, Vec x, Vec f, void *context) {
  (void)snes;
  return MatMult(((Cubic *)context)->K, x, f);
}

static PetscErrorCode linear_create(const char *options, Cubic *cubic) {
  PetscCall(cubic_create(SIZE, options, cubic));
  PetscCall(SNESSetFunction(cubic->snes, NULL, linear_function, cubic));
  PetscCall(SNESSetTolerances(cubic->snes, 0, 1e-9, 0, 100, PETSC_CURRENT));
  return MatMult(cubic->K, cubic->exact, cubic->b);
}

static PetscErrorCode expect_solved_within(Cubic *cubic, PetscInt most_steps) {
  PetscInt steps;
  PetscCall(cubic_solve(cubic));
  PetscCall(SNESGetIterationNumber(cubic->snes, &steps));
  PetscCheck(steps <= most_steps, PETSC_COMM_SELF, PETSC_ERR_PLIB, "It took %d steps, not %d",
             (int)steps, (int)most_steps);
  return PETSC_SUCCESS;
}

/* With exact searches L-BFGS is CG, whatever its memory. Broyden's methods end in 2 n steps. */
TEST(quasi_newton_methods_end_in_finitely_many_steps) {
  Cubic cubic;
  SNESLineSearch search;
  PetscCall(linear_create("-snes_type qn -snes_qn_m 2 -snes_linesearch_maxlambda 100", &cubic));
  PetscCall(SNESQNSetRestartType(cubic.snes, SNES_QN_RESTART_NONE));
  PetscCall(expect_solved_within(&cubic, SIZE));
  PetscCall(PetscOptionsSetValue(NULL, "-snes_qn_m", "20"));
  PetscCall(SNESSetFromOptions(cubic.snes));
  PetscCall(SNESGetLineSearch(cubic.snes, &search));
  PetscCall(SNESLineSearchSetType(search, SNESLINESEARCHBASIC));
  for (int bad = 0; bad < 2; bad++) {
    PetscCall(SNESQNSetType(cubic.snes, bad ? SNES_QN_BADBROYDEN : SNES_QN_BROYDEN));
    PetscCall(expect_solved_within(&cubic, 2 * SIZE));
  }
  return cubic_destroy(&cubic);
}

TEST(quasi_newton_forms_one_jacobian_between_restarts) {
  Cubic cubic;
  PetscCall(cubic_create(SIZE, "-snes_type qn -snes_qn_restart_type none", &cubic));
  PetscCall(cubic_solve(&cubic));
  EXPECT(cubic.jacobians == 0);
  PetscCall(SNESQNSetScaleType(cubic.snes, SNES_QN_SCALE_JACOBIAN));
  PetscCall(cubic_solve(&cubic));
  EXPECT(cubic.jacobians == 1);
  PetscCall(PetscOptionsSetValue(NULL, "-snes_qn_m", "0"));
  EXPECT_ERROR(SNESSetFromOptions(cubic.snes), "from 1 to");
  return cubic_destroy(&cubic);
}

/* Step k + 1 of Anderson's method is a step of Richardson's from step k of GMRES. */
TEST(anderson_mixing_follows_gmres) {
  Cubic cubic;
  TEMPORARY(KSP, ksp);
  TEMPORARY(Vec, expected);
  double error;
  PetscCall(linear_create("-snes_type anderson -snes_anderson_beta 0.5 -snes_anderson_restart 2 "
                          "-ksp_max_it 3 -pc_type none",
                          &cubic));
  PetscCall(expect_solved_within(&cubic, SIZE + 2));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, cubic.K, cubic.K));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(VecDuplicate(cubic.x, &expected));
  PetscCall(KSPSolve(ksp, cubic.b, expected));
  PetscCall(MatResidual(cubic.K, cubic.b, expected, cubic.work));
  PetscCall(VecAXPY(expected, 0.5, cubic.work));
  PetscCall(SNESSetTolerances(cubic.snes, 0, 0, 0, 4, PETSC_CURRENT));
  for (int restarts = 0; restarts < 2; restarts++) {
    PetscCall(SNESNGMRESSetRestartType(cubic.snes, restarts ? SNES_NGMRES_RESTART_PERIODIC
                                                            : SNES_NGMRES_RESTART_NONE));
    PetscCall(VecZeroEntries(cubic.x));
    PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
    PetscCall(VecAXPY(cubic.x, -1, expected));
    PetscCall(VecNorm(cubic.x, NORM_2, &error));
    EXPECT(restarts ? error > 1e-4 : error < 1e-9);
  }
  return cubic_destroy(&cubic);
}

/* As in a march that has reached a steady state: no step can lower the residual by 1e-8. */
static PetscErrorCode solve_from_solution(void) {
  Cubic cubic;
  PetscInt steps;
  double error;
  PetscCall(cubic_create(30, "", &cubic));
  PetscCall(VecScale(cubic.b, 1 + 1e-13));
  PetscCall(VecCopy(cubic.exact, cubic.x));
  PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
  SNESConvergedReason reason;
  PetscCall(SNESGetConvergedReason(cubic.snes, &reason));
  EXPECT(reason > 0);
  PetscCall(SNESGetIterationNumber(cubic.snes, &steps));
  PetscCall(VecAXPY(cubic.x, -1, cubic.exact));
  PetscCall(VecNorm(cubic.x, NORM_INFINITY, &error));
  EXPECT(steps < 60 && error < 1e-11);
  return cubic_destroy(&cubic);
}

TEST(secant_methods_stop_at_the_level_of_rounding) {
  return for_each_options((const char *[]){"-snes_type qn", "-snes_type qn -snes_qn_type broyden",
                                           "-snes_type anderson", NULL},
                          solve_from_solution);
}
