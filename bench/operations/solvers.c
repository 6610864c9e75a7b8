/* Preconditioners, Krylov iterations, and whole linear and nonlinear solves. */
#include "operations.h"

/* Makes a solver anew, from the options. */
static PetscErrorCode create_solver(const Problem *problem, KSP *ksp) {
  PetscCall(KSPDestroy(ksp));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  if (problem->da) {
    PetscCall(KSPSetDM(*ksp, problem->da));
    PetscCall(KSPSetDMActive(*ksp, KSP_DMACTIVE_ALL, PETSC_FALSE));
  }
  PetscCall(KSPSetOperators(*ksp, problem->A, problem->A));
  PetscCall(KSPSetTolerances(*ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  return KSPSetFromOptions(*ksp);
}

/* A library may put work off until the first application, so that counts as part of the set-up. */
PetscErrorCode time_preconditioner(void) {
  Problem problem;
  Vec b, x;
  KSP ksp = NULL;
  PC pc = NULL;
  PetscCall(problem_assemble(&problem, &b, &x));
  PetscCall(MatMult(problem.A, b, x));
  TIME {
    PetscCall(disturb_untimed(problem.A));
    PetscCall(create_solver(&problem, &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCApply(pc, b, x));
  }
  const bool comparable = !option_given("-own_algorithm");
  PetscCall(report("set-up", x, comparable));
  TIME PetscCall(PCApply(pc, b, x));
  PetscCall(report("apply", x, comparable));
  PetscCall(KSPDestroy(&ksp));
  return problem_destroy(&problem, &b, &x);
}

/* Solves to the iteration limit. */
PetscErrorCode time_iterations(void) {
  Problem problem;
  Vec b, x;
  KSP ksp = NULL;
  PetscCall(problem_assemble(&problem, &b, &x));
  PetscCall(create_solver(&problem, &ksp));
  PetscCall(KSPSetTolerances(ksp, 0, 0, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSolve(ksp, b, x));
  TIME PetscCall(KSPSolve(ksp, b, x));
  PetscCall(report("iterations", x, true));
  PetscCall(KSPDestroy(&ksp));
  return problem_destroy(&problem, &b, &x);
}

static PetscErrorCode solve(KSP ksp, Vec b, Vec x) {
  KSPConvergedReason reason;
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "%s",
             KSPConvergedReasons[reason]);
  return PETSC_SUCCESS;
}

/* With -stepping it also solves over and over as a time stepper does: with one matrix, and with
   one that changes each time. */
PetscErrorCode time_linear_solve(void) {
  Problem problem;
  Vec b, x;
  KSP ksp = NULL;
  PetscCall(problem_assemble(&problem, &b, &x));
  TIME {
    PetscCall(disturb_untimed(problem.A));
    PetscCall(create_solver(&problem, &ksp));
    PetscCall(solve(ksp, b, x));
  }
  PetscCall(report("first", x, true));
  if (option_given("-stepping")) {
    TIME PetscCall(solve(ksp, b, x));
    PetscCall(report("again", x, true));
    TIME {
      PetscCall(disturb_untimed(problem.A));
      PetscCall(solve(ksp, b, x));
    }
    PetscCall(report("changed", x, true));
  }
  PetscCall(KSPDestroy(&ksp));
  return problem_destroy(&problem, &b, &x);
}

/* Sixteen right-hand sides at once, set-up included. */
PetscErrorCode time_many_solves(void) {
  enum { COLUMNS = 16 };
  Problem problem;
  Vec b, x, column;
  Mat B, X;
  KSP ksp = NULL;
  PetscInt rows;
  PetscCall(problem_assemble(&problem, &b, &x));
  PetscCall(VecGetLocalSize(b, &rows));
  PetscCall(
      MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, COLUMNS, NULL, &B));
  for (int c = 0; c < COLUMNS; c++) {
    PetscCall(MatDenseGetColumnVecWrite(B, c, &column));
    PetscCall(fill_vector(column, c));
    PetscCall(MatDenseRestoreColumnVecWrite(B, c, &column));
  }
  PetscCall(MatAssemblyBegin(B, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(B, MAT_FINAL_ASSEMBLY));
  PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X));
  TIME {
    PetscCall(disturb_untimed(problem.A));
    PetscCall(create_solver(&problem, &ksp));
    PetscCall(KSPMatSolve(ksp, B, X));
  }
  PetscCall(MatGetColumnVector(X, x, COLUMNS - 1));
  PetscCall(report("first", x, true));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&X));
  return problem_destroy(&problem, &b, &x);
}

/* -lap u = 1 + u^2 in the unit square, with u = 0 on its sides. */
static PetscErrorCode residual(DMDALocalInfo *grid, void *state, void *result, void *context) {
  const PetscScalar **u = (const PetscScalar **)state;
  PetscScalar **f = (PetscScalar **)result;
  const double area = 1 / ((double)(grid->mx - 1) * (double)(grid->my - 1));
  (void)context;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      f[j][i] = 4 * u[j][i];
      if (i > 0 && j > 0 && i < grid->mx - 1 && j < grid->my - 1)
        f[j][i] -=
            u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i] + area * (1 + u[j][i] * u[j][i]);
    }
  }
  return PETSC_SUCCESS;
}

/* With -bounded, a ceiling holds the middle of the solution down. */
static PetscErrorCode create_nonlinear_solver(DM da, Vec x, SNES *snes) {
  PetscCall(SNESDestroy(snes));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, snes));
  PetscCall(SNESSetDM(*snes, da));
  PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, residual, NULL));
  PetscCall(SNESSetFromOptions(*snes));
  if (!option_given("-bounded"))
    return PETSC_SUCCESS;
  Vec bound[2];
  for (int k = 0; k < 2; k++) {
    PetscCall(VecDuplicate(x, &bound[k]));
    PetscCall(VecSet(bound[k], k ? 0.05 : -1));
  }
  PetscCall(SNESVISetVariableBounds(*snes, bound[0], bound[1]));
  PetscCall(VecDestroy(&bound[0]));
  return VecDestroy(&bound[1]);
}

static PetscErrorCode solve_from_rest(SNES snes, Vec x) {
  SNESConvergedReason reason;
  PetscCall(VecSet(x, 0));
  PetscCall(SNESSolve(snes, NULL, x));
  PetscCall(SNESGetConvergedReason(snes, &reason));
  PetscCheck(reason > 0 || (reason == SNES_DIVERGED_MAX_IT && option_given("-snes_max_it")),
             PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "%s", SNESConvergedReasons[reason]);
  return PETSC_SUCCESS;
}

PetscErrorCode time_nonlinear_solve(void) {
  DM da = NULL;
  Vec x = NULL;
  SNES snes = NULL;
  TIME {
    PetscCall(VecDestroy(&x));
    PetscCall(DMDestroy(&da));
    PetscCall(create_grid(2, 1, &da));
    PetscCall(DMCreateGlobalVector(da, &x));
    PetscCall(create_nonlinear_solver(da, x, &snes));
    PetscCall(solve_from_rest(snes, x));
  }
  const bool comparable = !option_given("-own_algorithm");
  PetscCall(report("first", x, comparable));
  if (option_given("-stepping")) {
    TIME PetscCall(solve_from_rest(snes, x));
    PetscCall(report("again", x, comparable));
  }
  PetscCall(SNESDestroy(&snes));
  PetscCall(VecDestroy(&x));
  return DMDestroy(&da);
}
