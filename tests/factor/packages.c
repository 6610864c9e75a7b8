/* Solvers that are asked for by a package's name: MUMPS, and the stand-ins for missing ones. */
#include "matrices.h"
#include <krill.h>

#ifdef KRILL_HAVE_MUMPS
static const bool has_mumps = true;
#else
static const bool has_mumps = false;
#endif

#define LU "-ksp_type preonly -pc_type lu "
#define MUMPS LU "-pc_factor_mat_solver_type mumps "

static PetscErrorCode get_factors(KSP ksp, Mat *F) {
  PC pc;
  PetscCall(KSPGetPC(ksp, &pc));
  return PCFactorGetMatrix(pc, F);
}

TEST(packages_that_are_missing_have_stand_ins) {
  const char *const cases[][2] = {
      {LU "-pc_factor_mat_solver_type superlu_dist", "Krill's lu stands in for superlu_dist"},
      {LU "-pc_factor_mat_solver_type umfpack", "Krill's lu stands in for umfpack"},
      {"-pc_type cholesky -pc_factor_mat_solver_type mkl_pardiso", "stands in for mkl_pardiso"},
      {"-pc_type ilu -pc_factor_mat_solver_type superlu", "Krill's ilu stands in for superlu"},
      {MUMPS, has_mumps ? "MUMPS LDL'" : "Krill's lu stands in for mumps"},
      {"-pc_type hypre", "Krill's gamg stands in for hypre"},
      {"-pc_type hypre -pc_hypre_type euclid", "Krill's ilu stands in for hypre"},
      {"-pc_type ml", "Krill's gamg stands in for ml"}};
  TEMPORARY(Mat, A);
  PetscBool available;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {9, 8}}, &A));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++)
    PetscCall(expect_solved_with_view(A, cases[k][0], cases[k][1]));
  PetscCall(MatGetFactorAvailable(A, MATSOLVERMUMPS, MAT_FACTOR_LU, &available));
  EXPECT(available == has_mumps);
  PetscCall(MatGetFactorAvailable(A, MATSOLVERUMFPACK, MAT_FACTOR_LU, &available));
  EXPECT(!available);
  PetscCall(MatGetFactorAvailable(A, MATSOLVERPETSC, MAT_FACTOR_ICC, &available));
  EXPECT(available);
  return PETSC_SUCCESS;
}

TEST(the_stand_in_for_hypre_keeps_its_names) {
  TEMPORARY(PC, pc);
  const char *name;
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCHYPRE));
  PetscCall(PCHYPREGetType(pc, &name));
  EXPECT(!strcmp(name, "boomeramg"));
  PetscCall(PCHYPRESetType(pc, "pilut"));
  PetscCall(PCSetType(pc, PCHYPRE));
  PetscCall(PCHYPREGetType(pc, &name));
  EXPECT(!strcmp(name, "pilut"));
  PetscCall(PCGetType(pc, &name));
  EXPECT(!strcmp(name, PCHYPRE));
  EXPECT_ERROR(PCHYPRESetType(pc, "ams"), "boomeramg");
  PetscCall(PCSetType(pc, PCILU));
  PetscCall(PCHYPRESetType(pc, "boomeramg"));
  PetscCall(PCGetType(pc, &name));
  EXPECT(!strcmp(name, PCILU));
  return PETSC_SUCCESS;
}

/* From here on, a test holds for MUMPS and for its stand-in alike, unless it says otherwise. */

static double constrained(PetscInt i, PetscInt j) {
  return i % 3 == 0 && j % 3 == 0 ? 0 : i == j ? 4 : PetscAbs(i - j) <= 2 ? 1.0 / (1 + i + j) : 0;
}

TEST(mumps_solves_with_any_symmetry_and_empty_ranks) {
  const Diffusion problems[] = {{{6, 5, 4}},
                                {{6, 5, 4}, .wind = 3, .shuffled = true},
                                {{6, 5, 4}, .reaction = -3},
                                {{6, 5, 4}, .scale = 1e-30, .contrast = 1e6},
                                {{2}},
                                {{1}, .reaction = 1}};
  const size_t count = PETSC_STATIC_ARRAY_LENGTH(problems);
  for (size_t k = 0; k <= count; k++) {
    TEMPORARY(Mat, A);
    TEMPORARY(KSP, ksp);
    TEMPORARY(Vec, scales);
    PetscCall(k < count ? diffusion_matrix(PETSC_COMM_WORLD, problems[k], &A)
                        : small_matrix(30, 1, constrained, &A));
    PetscCall(solver_with(A, k % 2 ? MUMPS : MUMPS "-pc_factor_mat_ordering_type nd", &ksp));
    PetscCall(expect_solved(ksp, false, 1e-12, NULL));
    PetscCall(MatScale(A, 2));
    PetscCall(expect_solved(ksp, false, 1e-12, NULL));
    /* This ends the symmetry. */
    PetscCall(MatCreateVecs(A, NULL, &scales));
    PetscCall(fill_randomly(scales, 1));
    PetscCall(VecExp(scales));
    PetscCall(MatDiagonalScale(A, scales, NULL));
    PetscCall(expect_solved(ksp, false, 1e-12, NULL));
    PetscCall(expect_solved(ksp, true, 1e-12, NULL));
  }
  return PETSC_SUCCESS;
}

static double has_empty_row(PetscInt i, PetscInt j) {
  return i == j && i != 3;
}

static double has_nan(PetscInt i, PetscInt j) {
  return i == 7 && j == 0 ? NAN : i == j;
}

TEST(mumps_reports_or_solves_singular_matrices) {
  TEMPORARY(Mat, empty_row);
  TEMPORARY(Mat, not_finite);
  TEMPORARY(Mat, A);
  TEMPORARY(MatNullSpace, constants);
  PetscCall(small_matrix(8, 1, has_empty_row, &empty_row));
  PetscCall(expect_failure(empty_row, MUMPS, PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(solve_with(empty_row, MUMPS "-mat_mumps_icntl_24 1", 1e-12, NULL));
  PetscCall(small_matrix(8, 1, has_nan, &not_finite));
  PetscCall(expect_failure(not_finite, MUMPS, PC_FACTOR_OTHER));
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{6, 5, 4}, .neumann = true}, &A));
  PetscCall(solve_with(A, MUMPS "-mat_mumps_icntl_24 1", 1e-11, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(A, constants));
  return expect_solved_with_view(A, MUMPS, "1 unknowns pinned");
}

TEST(controls_of_mumps_are_kept_and_its_results_read) {
  TEMPORARY(Mat, A);
  TEMPORARY(KSP, ksp);
  Mat F;
  PetscInt whole;
  double real, all;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{6, 5}, .reaction = -1}, &A));
  PetscCall(solver_with(A, MUMPS, &ksp));
  PetscCall(get_factors(ksp, &F));
  PetscCall(MatMumpsSetIcntl(F, 14, 55));
  PetscCall(MatMumpsSetIcntl(F, 13, 1));
  PetscCall(MatMumpsSetIcntl(F, 20, 1)); /* a sparse b, which MUMPS is not given */
  PetscCall(MatMumpsSetCntl(F, 1, 0.25));
  EXPECT_ERROR(MatMumpsSetIcntl(F, 61, 1), "1 to 60");
  PetscCall(expect_solved(ksp, false, 1e-12, NULL));
  PetscCall(MatMumpsGetIcntl(F, 14, &whole));
  PetscCall(MatMumpsGetCntl(F, 1, &real));
  EXPECT(whole == 55 && real == 0.25);
  PetscCall(MatMumpsGetInfo(F, 1, &whole));
  EXPECT(whole == 0);
  if (!has_mumps) {
    EXPECT_ERROR(MatMumpsGetInfog(F, 12, &whole), "--with-mumps");
    EXPECT_ERROR(MatMumpsGetRinfog(F, 3, &real), "--with-mumps");
    return PETSC_SUCCESS;
  }
  /* Of the eigenvalues 3 - 2 cos(i pi / 7) - 2 cos(j pi / 6), only the first is negative. */
  PetscCall(MatMumpsGetInfog(F, 12, &whole));
  EXPECT(whole == 1);
  PetscCall(MatMumpsGetRinfo(F, 3, &real));
  PetscCall(MatMumpsGetRinfog(F, 3, &all));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
  EXPECT(all > 0);
  EXPECT_CLOSE(real, all, 1e-12);
  return PETSC_SUCCESS;
}

#ifdef KRILL_HAVE_MUMPS

TEST(mumps_spreads_its_factors_over_the_ranks) {
  for (int wind = 0; wind < 2 && test_ranks == 4; wind++) {
    TEMPORARY(Mat, A);
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{20, 20, 20}, .wind = wind}, &A));
    PetscCall(PetscOptionsSetValue(NULL, "-fast_path_direct_mumps", "1"));
    for (int named = 0; named < 2; named++) {
      TEMPORARY(KSP, ksp);
      Mat F;
      PetscInt own, all; /* entries of the factors */
      PetscCall(solver_with(A, named ? MUMPS : LU, &ksp));
      PetscCall(expect_solved(ksp, false, 1e-12, NULL));
      PetscCall(get_factors(ksp, &F));
      PetscCall(MatMumpsGetInfo(F, 27, &own));
      PetscCall(MatMumpsGetInfog(F, 29, &all));
      EXPECT(own > 0 && 2 * own <= all);
      PetscCall(expect_in_view(ksp, "distributed: no rank holds more than"));
    }
  }
  return PETSC_SUCCESS;
}

/* The analysis expects pivots on the diagonal, and nearly all of them must be delayed. */
TEST(mumps_gets_more_work_space_when_pivoting_outgrows_it) {
  TEMPORARY(Mat, A);
  TEMPORARY(KSP, ksp);
  Mat F;
  PetscInt percent;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{12, 12, 12}, .wind = 1e-3}, &A));
  PetscCall(solver_with(A, MUMPS "-mat_mumps_icntl_14 0 -mat_mumps_cntl_1 1", &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(MatShift(A, -6));
  PetscCall(expect_solved(ksp, false, 1e-11, NULL));
  PetscCall(get_factors(ksp, &F));
  PetscCall(MatMumpsGetIcntl(F, 14, &percent));
  EXPECT(percent > 0);
  return expect_failure(A, MUMPS "-mat_mumps_icntl_23 1", PC_FACTOR_OUTMEMORY);
}

TEST(mumps_as_our_choice_acts_as_our_own_solver) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, singular);
  TEMPORARY(Mat, moved);
  TEMPORARY(KSP, ksp);
  if (test_ranks == 1)
    return PETSC_SUCCESS;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{6, 5, 4}, .wind = 1}, &A));
  PetscCall(expect_solved_with_view(A, LU, "gathered on rank 0"));
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_direct_mumps", "1"));
  PetscCall(expect_solved_with_view(A, LU, "MUMPS LU"));
  PetscCall(expect_solved_with_view(A, LU "-pc_factor_mat_solver_type superlu_dist", "MUMPS LU"));
  PetscCall(expect_solved_with_view(A, LU "-pc_factor_mat_solver_type petsc", "gathered"));
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{6, 5, 4}, .wind = 1, .moved_rows = 120},
                             &moved));
  PetscCall(solver_with(moved, LU, &ksp));
  for (int step = 0; step < 4; step++) {
    PetscCall(expect_solved(ksp, step % 2, 1e-12, NULL));
    PetscCall(expect_in_view(ksp, "rows permuted"));
    PetscCall(expect_in_view(ksp, "MUMPS LU"));
    PetscCall(step == 1 ? MatShift(moved, 0.01) : MatScale(moved, 2));
  }
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{6, 5, 4}, .neumann = true}, &singular));
  PetscCall(expect_failure(singular, LU, PC_FACTOR_NUMERIC_ZEROPIVOT));
  return solve_with(singular, LU "-pc_factor_shift_type nonzero", 1e-11, NULL);
}

#endif

/* Programs ask whatever the options have chosen, to learn whether to tune a package. */
TEST(any_preconditioner_may_be_asked_for_its_package) {
  TEMPORARY(PC, pc);
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  for (int typed = 0; typed < 2; typed++) {
    const char *package = "", *part = "";
    PetscCall(PCFactorGetMatSolverType(pc, &package));
    PetscCall(PCHYPREGetType(pc, &part));
    EXPECT(!package && !part);
    PetscCall(PCSetType(pc, PCGAMG));
  }
  return PETSC_SUCCESS;
}
