/* Converged means solved, failures name their cause, and auto finds a solver that works. */
#include "systems.h"
#include <petscdmda.h>

/* All but hides the first half of the residual. */
static PetscErrorCode mislead(PC pc, Vec r, Vec z) {
  const double *weight;
  PetscInt first, end;
  PetscScalar *entry;
  PetscCall(PCShellGetContext(pc, &weight));
  PetscCall(VecCopy(r, z));
  PetscCall(VecGetOwnershipRange(z, &first, &end));
  PetscCall(VecGetArray(z, &entry));
  for (PetscInt row = first; row < PetscMin(end, 8); row++)
    entry[row - first] *= *weight;
  return VecRestoreArray(z, &entry);
}

TEST(a_misleading_preconditioner_gives_a_solution_or_a_failure) {
  System s;
  PetscCall(system_create((Problem){.side = 4, .shift = 10}, &s));
  for (int k = 0; k < 4; k++) {
    double weight = k % 2 ? 0 : 1e-6;
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type shell -ksp_rtol 1e-4 -ksp_max_it 200",
                               k / 2 ? "cg" : "gmres"));
    PetscCall(PCShellSetApply(s.pc, mislead));
    PetscCall(PCShellSetContext(s.pc, &weight));
    PetscCall(system_solve(&s));
    if (weight > 0)
      EXPECT(s.reason > 0 && s.residual < 1e-2);
    else
      PetscCall(expect_explanation(&s, k / 2 ? "preconditioner is indefinite"
                                             : "true residual was still"));
  }
  return system_destroy(&s);
}

TEST(a_contrast_of_twelve_orders_is_solved) {
  static const char *const solvers[] = {"-ksp_type cg -pc_type jacobi", "-pc_type bjacobi",
                                        "-pc_type auto", NULL};
  System s;
  PetscCall(system_create((Problem){.contrast = 1e12}, &s));
  for (int k = 0; solvers[k]; k++) {
    PetscCall(system_configure(&s, "%s", solvers[k]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-6);
  }
  return system_destroy(&s);
}

TEST(nan_is_traced_to_its_row) {
  static const char *const solvers[] = {"-pc_type jacobi",
                                        "-ksp_type cg -pc_type none",
                                        "-ksp_type preonly -pc_type lu",
                                        "-ksp_type preonly -pc_type jacobi",
                                        "-pc_type bjacobi",
                                        "-pc_type auto",
                                        NULL};
  for (int k = 0; solvers[k]; k++) {
    System s;
    PetscCall(system_create((Problem){.side = 4}, &s));
    PetscCall(system_configure(&s, "%s", solvers[k]));
    PetscCall(system_set_entry(&s, 13, 13, NAN));
    PetscCall(system_solve(&s));
    PetscCall(expect_explanation(&s, "matrix holds NaN or Inf in row 13"));
    PetscCall(MatMult(s.A, s.exact, s.b));
    PetscCall(system_solve(&s));
    PetscCall(expect_explanation(&s, "matrix holds NaN or Inf in row 13"));
    PetscCall(system_set_entry(&s, 13, 13, 4));
    PetscCall(MatMult(s.A, s.exact, s.b));
    PetscCall(system_solve(&s));
    EXPECT(s.reason > 0);
    PetscCall(VecSetValue(s.b, 9, INFINITY, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(s.b));
    PetscCall(VecAssemblyEnd(s.b));
    PetscCall(system_solve(&s));
    PetscCall(expect_explanation(&s, "right-hand side holds NaN or Inf in row 9"));
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

TEST(nan_on_a_grid_is_traced_to_its_point_and_field) {
  DM da;
  Mat A;
  System s;
  PetscScalar ***entry;
  DMDALocalInfo box;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 5,
                         6, PETSC_DECIDE, PETSC_DECIDE, 2, 1, NULL, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASetFieldName(da, 1, "heat"));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(MatShift(A, 1));
  PetscCall(system_from_matrix(A, &s));
  PetscCall(DMDAGetLocalInfo(da, &box));
  PetscCall(DMDAVecGetArrayDOF(da, s.b, &entry));
  if (box.xs <= 3 && 3 < box.xs + box.xm && box.ys <= 4 && 4 < box.ys + box.ym)
    entry[4][3][1] = NAN;
  PetscCall(DMDAVecRestoreArrayDOF(da, s.b, &entry));
  PetscCall(system_configure(&s, "-pc_type jacobi"));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "grid point (3, 4), field heat"));
  PetscCall(DMDestroy(&da));
  return system_destroy(&s);
}

TEST(empty_rows_and_zero_pivots_are_named) {
  PCFailedReason failure;
  System s;
  PetscCall(system_create((Problem){.side = 4}, &s));
  PetscCall(system_set_entry(&s, 0, 0, 0));
  PetscCall(system_configure(&s, "-pc_type bjacobi"));
  PetscCall(system_solve(&s));
  PetscCall(PCGetFailedReason(s.pc, &failure));
  EXPECT(s.reason == KSP_DIVERGED_PC_FAILED && failure == PC_SUBPC_ERROR);
  PetscCall(expect_explanation(&s, "pivot"));
  PetscCall(KSPSetErrorIfNotConverged(s.ksp, PETSC_TRUE));
  EXPECT_ERROR(KSPSolve(s.ksp, s.b, s.x), "pivot");
  PetscCall(MatZeroRows(s.A, test_rank == 0, (PetscInt[]){11}, 0, NULL, NULL));
  for (int k = 0; k < 3; k++) {
    PetscCall(system_configure(&s, "%s",
                               (const char *[]){"-ksp_type preonly -pc_type lu",
                                                "-pc_type jacobi -ksp_max_it 40",
                                                "-pc_type auto -ksp_max_it 100"}[k]));
    PetscCall(system_solve(&s));
    PetscCall(expect_explanation(&s, "empty row, namely row 11"));
  }
  return system_destroy(&s);
}

TEST(cg_says_when_the_matrix_does_not_suit_it) {
  System s;
  PetscCall(system_create((Problem){.wind = 20}, &s));
  PetscCall(system_configure(&s, "-ksp_type cg -pc_type none -ksp_max_it 30"));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "nonsymmetric"));
  PetscCall(system_destroy(&s));
  PetscCall(system_create((Problem){.shift = -3.3}, &s));
  PetscCall(system_configure(&s, "-ksp_type cg -pc_type none"));
  PetscCall(system_solve(&s));
  EXPECT(s.reason == KSP_DIVERGED_INDEFINITE_MAT);
  PetscCall(expect_explanation(&s, "indefinite"));
  return system_destroy(&s);
}

TEST(singular_systems_need_their_null_spaces) {
  static const char *const solvers[] = {
      "-ksp_type cg -pc_type jacobi",
      "-ksp_type fgmres -pc_type jacobi",
      "-pc_type auto",
      "-ksp_type pipecg -pc_type none -ksp_norm_type unpreconditioned",
      "-ksp_type chebyshev -pc_type jacobi",
      NULL};
  MatNullSpace constants;
  System s;
  PetscCall(system_create((Problem){.side = 4, .neumann = true}, &s));
  PetscCall(VecShift(s.b, 1));
  PetscCall(system_configure(&s, "-pc_type jacobi -ksp_max_it 40"));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "no null space attached"));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(s.A, constants));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "outside its range"));
  PetscCall(MatSetTransposeNullSpace(s.A, constants));
  PetscCall(MatNullSpaceRemove(constants, s.exact));
  for (int k = 0; solvers[k]; k++) {
    PetscCall(system_configure(&s, "%s", solvers[k]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-8);
  }
  PetscCall(MatNullSpaceDestroy(&constants));
  return system_destroy(&s);
}

TEST(auto_starts_afresh_after_a_failed_solve) {
  char choice[300];
  System s;
  PetscCall(system_create((Problem){.side = 3, .neumann = true}, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_max_it 60"));
  PetscCall(VecShift(s.b, 1));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "singular"));
  PetscCall(MatShift(s.A, 1));
  PetscCall(system_solve(&s));
  PetscCall(KrillKSPDescribe(s.ksp, choice, sizeof choice));
  EXPECT(s.residual < 1e-10 && strstr(choice, "-pc_type lu"));
  return system_destroy(&s);
}

/* Auto must meet the tolerance itself, and its choice, pasted, must do the same work. */
static PetscErrorCode check_auto(Problem problem, const char *expected) {
  char choice[300];
  System s;
  PetscCall(system_create(problem, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-6"));
  PetscCall(system_solve(&s));
  PetscCall(system_solve(&s));
  PetscCall(KrillKSPDescribe(s.ksp, choice, sizeof choice));
  PetscCheck(s.reason > 0 && s.residual <= 1e-6 && strstr(choice, expected), PETSC_COMM_SELF,
             PETSC_ERR_PLIB, "Chose %s, which left %g", choice, s.residual);
  const PetscInt iterations = s.iterations;
  PetscCall(system_configure(&s, "-ksp_rtol 1e-6 -ksp_strict %s", choice));
  PetscCall(system_solve(&s));
  EXPECT(s.reason > 0 && s.iterations == iterations);
  return system_destroy(&s);
}

TEST(auto_suits_its_choice_to_the_matrix) {
  PetscCall(check_auto((Problem){.shift = -4, .side = 6, .wind = 1}, "-pc_type lu"));
  PetscCall(check_auto((Problem){.side = 46, .shift = 10},
                       "cg -ksp_norm_type unpreconditioned -pc_type jacobi"));
  /* Jumps call for multigrid or factors, and one rank computes the factors. */
  return check_auto((Problem){.side = 46, .contrast = 1e4},
                    test_ranks == 1 && !test_on_device
                        ? "-pc_type lu"
                        : "cg -ksp_norm_type unpreconditioned -pc_type gamg");
}

/* Beside a GPU the host's factors are dearer, so MINRES may finish. */
TEST(auto_escalates_when_multigrid_fails) {
  return check_auto((Problem){.side = 46, .shift = -2.9},
                    test_on_device ? "-pc_type" : "-pc_type lu");
}

/* Pure convection by central differences: singular and skew, with too many rows for svd. */
TEST(auto_solves_a_singular_system_that_has_solutions) {
  const PetscInt side = 46, rows = side * side;
  PetscInt first, end;
  Mat A;
  System s;
  PetscCall(
      MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, rows, rows, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt around[] = {i - side, i % side ? i - 1 : -1, (i + 1) % side ? i + 1 : -1,
                               i + side < rows ? i + side : -1};
    PetscCall(MatSetValues(A, 1, &i, 4, around, (double[]){-1, -1, 1, 1}, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(system_from_matrix(A, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-10"));
  PetscCall(system_solve(&s));
  char choice[300];
  PetscCall(KrillKSPDescribe(s.ksp, choice, sizeof choice));
  EXPECT(s.reason > 0 && s.residual <= 1e-10 && strstr(choice, "lu -pc_factor_shift_type"));
  return system_destroy(&s);
}

/* With a smooth solution of size n^2, rounding alone leaves a residual above the tolerance. */
TEST(auto_stops_at_the_level_of_rounding) {
  const PetscInt rows = 3000;
  PetscInt first, end;
  Mat A;
  System s;
  PetscCall(
      MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, rows, rows, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++)
    PetscCall(MatSetValues(A, 1, &i, 3, (PetscInt[]){i - 1, i, i + 1 < rows ? i + 1 : -1},
                           (double[]){-1, 2, -1}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(system_from_matrix(A, &s));
  PetscCall(VecSet(s.b, 0.3));
  PetscCall(system_configure(&s, "-ksp_type preonly -pc_type auto -ksp_rtol 1e-13"));
  PetscCall(system_solve(&s));
  EXPECT(s.reason > 0 && s.residual < 1e-8 && s.iterations < 60);
  return system_destroy(&s);
}

/* A turn by a right angle takes each vector to one that is orthogonal to it. */
TEST(methods_that_break_down_say_so) {
  static const struct {
    const char *type;
    double turn; /* 0 leaves the zero matrix */
    KSPConvergedReason reason;
  } cases[] = {
      {"bcgs", 1, KSP_DIVERGED_BREAKDOWN},        {"tfqmr", 1, KSP_DIVERGED_BREAKDOWN},
      {"pipecg", 1, KSP_DIVERGED_INDEFINITE_MAT}, {"gcr", 0, KSP_DIVERGED_BREAKDOWN},
      {"minres", 0, KSP_DIVERGED_BREAKDOWN},      {"chebyshev", NAN, KSP_DIVERGED_NANORINF}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    System s;
    PetscCall(system_create((Problem){.side = 2}, &s));
    PetscCall(MatZeroEntries(s.A));
    for (PetscInt row = 0; row < 4; row++)
      PetscCall(system_set_entry(&s, row, row ^ 1, row % 2 ? -cases[k].turn : cases[k].turn));
    PetscCall(VecSet(s.b, 1));
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type none", cases[k].type));
    PetscCall(system_solve(&s));
    EXPECT(s.reason == cases[k].reason);
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_by_context(Mat shell, Vec x, Vec y) {
  Mat A;
  PetscCall(MatShellGetContext(shell, &A));
  return MatMult(A, x, y);
}

static PetscErrorCode hide_entries(System *s) {
  Mat shell;
  PetscInt rows;
  VecType type;
  PetscCall(VecGetLocalSize(s->x, &rows));
  PetscCall(VecGetType(s->x, &type));
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DECIDE, PETSC_DECIDE, s->A, &shell));
  PetscCall(MatShellSetOperation(shell, MATOP_MULT, multiply_by_context));
  PetscCall(MatShellSetVecType(shell, type));
  PetscCall(KSPSetOperators(s->ksp, shell, shell));
  return MatDestroy(&shell);
}

TEST(nan_is_traced_to_a_guess_or_an_operator) {
  System s, other;
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(system_create((Problem){.side = 3}, &other));
  PetscCall(system_configure(&s, "-ksp_initial_guess_nonzero -pc_type jacobi"));
  PetscCall(VecSet(s.x, NAN));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "initial guess holds NaN or Inf in row 0"));
  PetscCall(system_set_entry(&other, 5, 5, NAN));
  PetscCall(system_configure(&s, "-pc_type jacobi"));
  PetscCall(KSPSetOperators(s.ksp, s.A, other.A));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "matrix holds NaN or Inf in row 5"));
  PetscCall(system_configure(&other, "-pc_type none"));
  PetscCall(hide_entries(&other));
  PetscCall(system_solve(&other));
  PetscCall(expect_explanation(&other, "residual holds NaN or Inf in row 5"));
  PetscCall(system_configure(&s, "-ksp_type lsqr -pc_type jacobi"));
  PetscCall(MatScale(s.A, -1));
  PetscCall(system_solve(&s));
  EXPECT(s.reason == KSP_DIVERGED_INDEFINITE_PC);
  PetscCall(system_destroy(&other));
  return system_destroy(&s);
}

TEST(auto_works_from_products_alone_and_tells_what_it_gave_up) {
  const char *path = test_path("auto");
  System s;
  PetscCall(system_create((Problem){.side = 10, .shift = -3.1}, &s));
  PetscCall(
      system_configure(&s, "-pc_type auto -ksp_initial_guess_nonzero -ksp_view ascii:%s", path));
  PetscCall(hide_entries(&s));
  PetscCall(VecSet(s.x, 1));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-7);
  PetscCall(KSPDestroy(&s.ksp));
  EXPECT_PRINTED(path, "products alone", "gave up (too slow): -ksp_type gmres", "chose, because");
  return system_destroy(&s);
}

/* The factors cost about as much as 1,000 iterations of MINRES with Jacobi. */
TEST(auto_factors_a_large_planar_problem_before_it_iterates_long) {
  System s;
  char choice[300];
  if (test_on_device || test_ranks != 2)
    return PETSC_SUCCESS; /* once is enough for 100,000 rows */
  PetscCall(system_create((Problem){.side = 317, .shift = -0.05}, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-6"));
  PetscCall(system_solve(&s));
  PetscCall(KrillKSPDescribe(s.ksp, choice, sizeof choice));
  EXPECT(s.residual < 1e-6 && s.iterations < 2000 && strstr(choice, "-pc_type lu"));
  return system_destroy(&s);
}

/* For a cyclic shift, GMRES gains nothing until its space is the whole. */
TEST(auto_lets_its_last_choice_finish_a_cycle) {
  enum { SIDE = 11, ROWS = SIDE * SIDE };
  System s;
  PetscCall(system_create((Problem){.side = SIDE}, &s));
  PetscCall(MatZeroEntries(s.A));
  for (PetscInt row = 0; row < ROWS && test_rank == 0; row++)
    PetscCall(MatSetValue(s.A, row, (row + 1) % ROWS, 1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(s.A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(s.A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecSet(s.exact, 0));
  PetscCall(VecSetValue(s.exact, 0, 1, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(s.exact));
  PetscCall(VecAssemblyEnd(s.exact));
  PetscCall(MatMult(s.A, s.exact, s.b));
  PetscCall(system_configure(&s, "-pc_type auto"));
  PetscCall(hide_entries(&s));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-10);
  return system_destroy(&s);
}
