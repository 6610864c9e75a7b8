/* lu, cholesky and svd. */
#include "matrices.h"
#include <krill.h>

static PetscErrorCode expect_direct(Mat A, const char *more, const char *method) {
  char options[200];
  KSP ksp;
  PetscCall(PetscSNPrintf(options, sizeof options, "-ksp_type preonly -pc_type lu %s", more));
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(expect_solved(ksp, false, 1e-11, NULL));
  PetscCall(expect_solved(ksp, true, 1e-11, NULL));
  if (method)
    PetscCall(expect_in_view(ksp, method));
  return KSPDestroy(&ksp);
}

TEST(each_direct_method_solves) {
  const struct {
    Diffusion problem;
    const char *options;
    const char *method;
  } cases[] = {
      {{.size = {7, 6, 6}}, "-pc_type cholesky", "multifrontal Cholesky"},
      {{.size = {7, 6, 6}, .reaction = -3}, "-pc_type cholesky", "multifrontal LU"},
      {{.size = {50, 45}, .wind = 3, .shuffled = true}, "", "multifrontal LU"},
      {{.size = {7, 6, 6}, .scale = 1e200}, "-pc_factor_mat_ordering_type nd", "Cholesky"},
      {{.size = {7, 6, 6}, .scale = -1e-200}, "-pc_factor_mat_ordering_type rcm", "Cholesky"},
      {{.size = {7, 6, 6}, .contrast = 1e12}, "", NULL},
      {{.size = {16, 16}, .wind = 1}, "-pc_factor_mat_solver_type klu", "KLU"},
      {{.size = {14, 14, 14}, .wind = 1}, "", "multifrontal LU"},
      {{.size = {14, 14, 14}, .reaction = -2}, "", NULL},
      {{.size = {300}}, "", "Cholesky"},
      {{.size = {2}}, "", "Cholesky"},
      {{.size = {2}}, "-pc_factor_mat_solver_type klu", "KLU"},
      {{.size = {1}, .reaction = 1}, "", "Cholesky"}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    Mat A;
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, cases[k].problem, &A));
    PetscCall(expect_direct(A, cases[k].options, cases[k].method));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* Solves for an x whose entries are of the size 1 / units, or 1 if `units` is NULL. */
static PetscErrorCode expect_accurate(KSP ksp, Mat A, bool transpose, Vec units) {
  TEMPORARY(Vec, exact);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, b);
  double error;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(x, &exact));
  PetscCall(fill_randomly(exact, 7));
  PetscCall(units ? VecPointwiseDivide(x, exact, units) : VecCopy(exact, x));
  PetscCall((transpose ? MatMultTranspose : MatMult)(A, x, b));
  PetscCall((transpose ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
  if (units)
    PetscCall(VecPointwiseMult(x, x, units));
  PetscCall(VecAXPY(x, -1, exact));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, 1e-10);
  return PETSC_SUCCESS;
}

TEST(the_units_of_rows_and_columns_do_not_matter) {
  for (int side = 0; side < 2; side++) {
    Mat A;
    Vec units;
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {30, 30}}, &A));
    PetscCall(MatCreateVecs(A, &units, NULL));
    PetscCall(fill_randomly(units, 1));
    PetscCall(VecScale(units, 40));
    PetscCall(VecExp(units));
    PetscCall(MatDiagonalScale(A, side ? NULL : units, side ? units : NULL));
    TEMPORARY(KSP, ksp);
    PetscCall(solver_with(A, "-ksp_type preonly -pc_type lu -ksp_error_if_not_converged", &ksp));
    PetscCall(expect_accurate(ksp, A, false, side ? units : NULL));
    PetscCall(expect_accurate(ksp, A, true, side ? NULL : units));
    PetscCall(expect_in_view(ksp, "multifrontal"));
    PetscCall(VecDestroy(&units));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* Tridiagonal, with a dominant diagonal of both signs, in units that differ by up to 1e40. */
static double indefinite_entry(PetscInt i, PetscInt j) {
  const double plain = i == j ? (i % 3 ? 3 : -3) : PetscAbs(i - j) == 1;
  return plain * (pow(10, 20 * test_random(5, i)) * pow(10, 20 * test_random(5, j)));
}

TEST(units_do_not_make_an_indefinite_matrix_singular) {
  TEMPORARY(Mat, A);
  PetscCall(small_matrix(100, 1, indefinite_entry, &A));
  TEMPORARY(Vec, units);
  TEMPORARY(KSP, ksp);
  PetscCall(MatCreateVecs(A, &units, NULL));
  PetscCall(MatGetDiagonal(A, units));
  PetscCall(VecSqrtAbs(units));
  PetscCall(solver_with(A, "-ksp_type preonly -pc_type lu -ksp_error_if_not_converged", &ksp));
  PetscCall(expect_accurate(ksp, A, false, units));
  PetscCall(expect_accurate(ksp, A, true, units));
  return expect_in_view(ksp, "0 unknowns pinned");
}

/* In its natural order, an arrow that points up fills in entirely. */
TEST(factors_beyond_any_memory_are_refused) {
  Mat A;
  const PetscInt rows = 1000000;
  if (test_ranks > 1 || test_on_device)
    return PETSC_SUCCESS;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, rows, rows, 2, NULL, &A));
  for (PetscInt i = 0; i < rows; i++)
    PetscCall(MatSetValues(A, 1, &i, 2, (PetscInt[]){0, i}, (double[]){1, 2}, ADD_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(
      expect_failure(A, "-pc_type lu -pc_factor_mat_ordering_type natural", PC_FACTOR_OUTMEMORY));
  return MatDestroy(&A);
}

enum { N = 240 };
static unsigned seed;

/* Nothing on the diagonal, and rows of very different sizes. */
static double unsymmetric(PetscInt i, PetscInt j) {
  const bool present = j == (i + 7) % N || (i != j && test_random(seed, i * N + j) > 0.97);
  return present ? (2 + test_random(seed + 1, i * N + j)) * pow(10, (double)(i % 5)) : 0;
}

/* A symmetric pattern whose diagonal is of no use. */
static double needs_pivots(PetscInt i, PetscInt j) {
  const bool present = test_random(seed, PetscMin(i, j) * N + PetscMax(i, j)) > 0.9;
  return i == j ? 1e-9 : present ? test_random(seed + 1, i * N + j) : 0;
}

/* Every third row is a constraint. */
static double saddle(PetscInt i, PetscInt j) {
  const PetscInt distance = PetscAbs(i - j);
  if (i % 3 == 0 && j % 3 == 0)
    return 0;
  return i == j ? 8
         : distance <= 2 || distance == 30 || distance == 31
             ? test_random(seed, i + j + distance * N)
             : 0;
}

TEST(lu_pivots) {
  EntryFn *const kinds[] = {unsymmetric, needs_pivots, saddle};
  for (seed = 0; seed < 6; seed++) {
    Mat A;
    PetscCall(small_matrix(N, 1, kinds[seed % 3], &A));
    PetscCall(expect_direct(A, "", kinds[seed % 3] == saddle ? "multifrontal" : NULL));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* A random graph, from sparse to dense by the seed. For an odd seed the rows of each pair of
   twins are exchanged, so that pivots must be sought. */
static double random_graph(PetscInt i, PetscInt j) {
  i ^= seed & 1;
  const PetscInt low = PetscMin(i, j), high = PetscMax(i, j);
  const double draw = test_random(seed, low / 2 * N + high / 2);
  const bool present = low / 2 == high / 2 || draw > 1 - 0.05 * (1 + (seed & ~1U));
  return i == j ? N : present ? test_random(seed + 1, low * N + high) : 0;
}

TEST(fronts_need_no_refinement_on_any_graph) {
  for (seed = 0; seed < 12; seed++) {
    Mat A;
    PetscCall(small_matrix(N, 2, random_graph, &A));
    PetscCall(expect_direct(A, "", seed % 2 ? "multifrontal LU" : "multifrontal Cholesky"));
    PetscCall(expect_direct(A, "-pc_factor_mat_ordering_type natural", " 0 steps of refinement"));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

TEST(equations_may_be_numbered_unlike_their_unknowns) {
  const Diffusion problems[] = {{{7, 6, 6}, .moved_rows = 252},
                                {{7, 6, 6}, .moved_rows = 20, .contrast = 1e3},
                                {{7, 6, 6}, .moved_rows = 252, .wind = 3, .shuffled = true}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(problems); k++) {
    TEMPORARY(Mat, A);
    TEMPORARY(KSP, ksp);
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, problems[k], &A));
    PetscCall(solver_with(A, "-ksp_type preonly -pc_type lu", &ksp));
    PetscCall(expect_accurate(ksp, A, false, NULL));
    PetscCall(expect_accurate(ksp, A, true, NULL));
    PetscCall(expect_in_view(ksp, "rows permuted"));
    PetscCall(expect_in_view(ksp, problems[k].wind ? "multifrontal LU" : "multifrontal Cholesky"));
    /* The zeros that the diagonal stores get values. */
    PetscCall(MatShift(A, 0.01));
    PetscCall(expect_accurate(ksp, A, false, NULL));
  }
  TEMPORARY(Mat, A);
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD,
                             (Diffusion){{7, 6}, .moved_rows = 42, .neumann = true}, &A));
  PetscCall(expect_failure(A, "-pc_type lu", PC_FACTOR_NUMERIC_ZEROPIVOT));
  return expect_solved_with_view(A, "-ksp_type preonly -pc_type lu -pc_factor_shift_type nonzero",
                                 "1 unknowns pinned");
}

/* With row i as row 7 i mod N, this is diagonally dominant, but in units that hide it. In any other
   order, the pattern is not symmetric, so the factors take other work. */
static double hidden_diagonal(PetscInt i, PetscInt j) {
  i = seed % 2 ? 7 * i % N : i;
  const bool present = test_random(seed / 2, PetscMin(i, j) * N + PetscMax(i, j)) > 0.97;
  return (i == j ? 30 : present) * pow(10, 3 * test_random(8, i) + 3 * test_random(9, j));
}

TEST(the_matching_does_not_depend_on_units) {
  PetscLogDouble flops[2];
  for (seed = 0; seed < 8; seed++) {
    TEMPORARY(Mat, A);
    TEMPORARY(KSP, ksp);
    PetscLogDouble before;
    PetscCall(small_matrix(N, 1, hidden_diagonal, &A));
    PetscCall(solver_with(A, "-ksp_type preonly -pc_type lu", &ksp));
    PetscCall(PetscGetFlops(&before));
    PetscCall(KSPSetUp(ksp));
    PetscCall(PetscGetFlops(&flops[seed % 2]));
    flops[seed % 2] -= before;
    PetscCall(expect_solved(ksp, false, 1e-12, NULL));
    EXPECT(test_rank > 0 || flops[0] > 0);
    EXPECT_CLOSE(flops[seed % 2], flops[0], 1e-6);
  }
  return PETSC_SUCCESS;
}

/* [0 L; L 0] for a chain's L. The pattern is symmetric, so only a failure shows what is wrong. */
static double crossed_fields(PetscInt i, PetscInt j) {
  const PetscInt distance = PetscAbs(i % (N / 2) - j % (N / 2));
  return (i < N / 2) == (j < N / 2) ? 0 : distance == 0 ? 3 : -(distance == 1);
}

/* A triangular matrix, whose rows an odd seed shuffles. */
static double triangular(PetscInt i, PetscInt j) {
  i = seed % 2 ? 7 * i % N : i;
  return i == j ? 9 : j < i && test_random(3, i * N + j) > 0.95;
}

TEST(a_matching_spares_klu_where_that_pays) {
  TEMPORARY(Mat, crossed);
  PetscCall(small_matrix(N, 1, crossed_fields, &crossed));
  PetscCall(expect_direct(crossed, "", "multifrontal Cholesky"));
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_direct_rematching", "0"));
  PetscCall(expect_direct(crossed, "", "KLU"));
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_direct_matching", "1"));
  PetscCall(expect_direct(crossed, "", "multifrontal Cholesky"));
  for (seed = 0; seed < 2; seed++) {
    TEMPORARY(Mat, A);
    PetscCall(small_matrix(N, 1, triangular, &A));
    PetscCall(expect_direct(A, "", "KLU"));
  }
  return PETSC_SUCCESS;
}

TEST(refactoring_notices_that_old_pivots_have_gone_bad) {
  const char *const options[] = {"-ksp_type preonly -pc_type lu",
                                 "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type klu"};
  for (int k = 0; k < 2; k++) {
    Mat A;
    KSP ksp;
    seed = 1;
    PetscCall(small_matrix(N, 1, needs_pivots, &A));
    PetscCall(solver_with(A, options[k], &ksp));
    const double shifts[] = {64, -32, -32, 16};
    for (int step = 0; step < 4; step++) {
      PetscCall(MatShift(A, shifts[step]));
      PetscCall(expect_solved(ksp, false, 1e-11, NULL));
    }
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* Two chains with free ends, and two empty rows. */
static double four_null_vectors(PetscInt i, PetscInt j) {
  if (i >= 10 || i / 5 != j / 5)
    return 0;
  return i == j ? (i % 5 > 0) + (i % 5 < 4) : -(PetscAbs(i - j) == 1);
}

TEST(singular_matrices_are_reported_or_solved) {
  const char *const shifted = "-ksp_type preonly -pc_type lu -pc_factor_shift_type nonzero";
  Mat A;
  PetscCall(small_matrix(12, 1, four_null_vectors, &A));
  PetscCall(expect_failure(A, "-pc_type lu", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(solve_with(A, shifted, 1e-12, NULL));
  PetscCall(solve_with(A, "-ksp_type preonly -pc_type svd", 1e-12, NULL));
  PetscCall(expect_solved_with_view(A, "-pc_type svd -pc_svd_monitor", "8 kept"));
  PetscCall(MatDestroy(&A));

  MatNullSpace constants;
  PetscCall(
      diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {7, 6, 6}, .neumann = true}, &A));
  PetscCall(expect_failure(A, "-pc_type cholesky", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(solve_with(A, shifted, 1e-11, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(A, constants));
  PetscCall(solve_with(A, "-ksp_type preonly -pc_type lu", 1e-11, NULL));
  PetscCall(MatNullSpaceDestroy(&constants));
  return MatDestroy(&A);
}

TEST(svd_gives_the_shortest_solution) {
  Mat A;
  KSP ksp;
  Vec x, b;
  double sum;
  const Diffusion problem = {.size = {5, 4}, .neumann = true, .wind = 2, .scale = 1e-30};
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, problem, &A));
  PetscCall(solver_with(A, "-ksp_type preonly -pc_type svd", &ksp));
  PetscCall(expect_solved(ksp, true, 1e-12, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(fill_randomly(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecSum(x, &sum));
  EXPECT_CLOSE(sum, 0, 1e-12);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(KSPDestroy(&ksp));
  return MatDestroy(&A);
}

TEST(applications_stay_on_the_device_and_allocate_nothing) {
  const char *const types[] = {"-pc_type lu", "-pc_type svd", "-pc_type ilu", "-pc_type sor",
                               "-pc_type gamg -pc_gamg_coarse_eq_limit 20"};
  Mat A;
  Vec x, b;
  PetscCall(diffusion_matrix(PETSC_COMM_SELF, (Diffusion){.size = {9, 9}}, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) {
    KSP ksp;
    PC pc;
    KrillCounters before, after;
    PetscCall(solver_with(A, types[k], &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCApply(pc, b, x));
    PetscCall(KrillGetCounters(&before));
    PetscCall(PCApply(pc, b, x));
    PetscCall(KrillGetCounters(&after));
    EXPECT(after.uploads == before.uploads && after.downloads == before.downloads);
    EXPECT(after.host_allocations == before.host_allocations);
    EXPECT(after.device_allocations == before.device_allocations);
    PetscCall(KSPDestroy(&ksp));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}
