/* ilu, icc and sor against dense textbook versions, and orderings. */
#include "matrices.h"

enum { N = 60 };

static int block;     /* of the next random matrix; 0 for groups of one, two and three rows */
static unsigned seed; /* likewise */

static PetscInt node_of(PetscInt row) {
  return block ? row / block : row / 6 * 3 + (row % 6 > 0) + (row % 6 > 2);
}

static double random_entry(PetscInt i, PetscInt j) {
  const bool present =
      node_of(i) == node_of(j) || test_random(seed, node_of(i) * N + node_of(j)) > 0.7;
  return present ? test_random(seed + 1, i * N + j) + (i == j ? 12 : 0) : 0;
}

static double mirrored_entry(PetscInt i, PetscInt j) {
  return random_entry(PetscMin(i, j), PetscMax(i, j));
}

/* Applies a PC to a random b, and expects `expected`, for the rows of this rank. */
static PetscErrorCode expect_action(KSP ksp, bool transpose, const double *expected) {
  PC pc;
  Mat A;
  Vec b, x;
  PetscInt first, end;
  const double *actual;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(fill_randomly(b, 3));
  PetscCall((transpose ? PCApplyTranspose : PCApply)(pc, b, x));
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArrayRead(x, &actual));
  for (PetscInt i = first; i < end; i++)
    EXPECT_CLOSE(actual[i - first], expected[i], 1e-13);
  PetscCall(VecRestoreArrayRead(x, &actual));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&x);
}

/* Solves with ILU(levels) of the rows and columns order[0], order[1], ... */
static void dense_ilu(EntryFn *entry, bool transpose, int n, const PetscInt *order, int levels,
                      double *x) {
  static double F[N][N];
  static int level[N][N];
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      F[i][j] = transpose ? entry(order[j], order[i]) : entry(order[i], order[j]);
      level[i][j] = F[i][j] != 0 ? 0 : 1000;
    }
    x[order[i]] = 0.5 + test_random(3, order[i]);
    for (int k = 0; k < i; k++) {
      if (level[i][k] > levels)
        continue;
      F[i][k] /= F[k][k];
      x[order[i]] -= F[i][k] * x[order[k]];
      for (int j = k + 1; j < n; j++) {
        if (level[k][j] <= levels) {
          F[i][j] -= F[i][k] * F[k][j];
          level[i][j] = PetscMin(level[i][j], level[i][k] + level[k][j] + 1);
        }
      }
    }
  }
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i + 1; j < n; j++)
      x[order[i]] -= level[i][j] <= levels ? F[i][j] * x[order[j]] : 0;
    x[order[i]] /= F[i][i];
  }
}

static PetscErrorCode compare_with_dense(Mat A, const char *type, int levels,
                                         const char *ordering) {
  char options[200];
  KSP ksp;
  IS rows, columns;
  const PetscInt *order;
  PetscInt n;
  double expected[N];
  PetscCall(PetscSNPrintf(options, sizeof options,
                          "-pc_type %s -pc_factor_levels %d -pc_factor_mat_ordering_type %s", type,
                          levels, ordering));
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(MatGetOrdering(A, ordering, &rows, &columns));
  PetscCall(ISGetLocalSize(rows, &n));
  PetscCall(ISGetIndices(rows, &order));
  for (int transpose = 0; transpose < 2; transpose++) {
    dense_ilu(strcmp(type, PCICC) == 0 ? mirrored_entry : random_entry, transpose, (int)n, order,
              levels, expected);
    PetscCall(expect_action(ksp, transpose, expected));
  }
  PetscCall(ISRestoreIndices(rows, &order));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  return KSPDestroy(&ksp);
}

TEST(incomplete_factors_match_dense_ones) {
  const char *const orderings[] = {"rcm", "nd", "amd", "rowlength"};
  for (block = 0; block <= 8; block++) {
    Mat A;
    seed = 10 * block;
    PetscCall(small_matrix(block ? N - N % block : N, PetscMax(block, 1), random_entry, &A));
    PetscCall(compare_with_dense(A, PCILU, 0, "natural"));
    PetscCall(compare_with_dense(A, PCILU, 1 + block % 2, "natural"));
    PetscCall(compare_with_dense(A, PCILU, block % 2, orderings[block % 4]));
    /* A program may call its matrix symmetric, and yet fill in only the upper triangle. */
    PetscCall(MatSetOption(A, MAT_SYMMETRIC, block % 2));
    PetscCall(compare_with_dense(A, PCICC, block % 3, "natural"));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

typedef struct {
  const char *options;
  bool forward, backward;
  double omega, shift;
  int iterations, local;
} Sweeping;

/* Relaxes rows first <= i < end together, by iterating on them until nothing moves. */
static void relax_group(const Sweeping *how, PetscInt first, PetscInt end, double *x) {
  double old[N];
  memcpy(old, x, sizeof old);
  for (int pass = 0; pass < (end - first > 1 ? 20 : 1); pass++) {
    for (PetscInt i = first; i < end; i++) {
      double sum = 0.5 + test_random(3, i);
      for (PetscInt j = 0; j < N; j++)
        sum -= j == i ? 0 : random_entry(i, j) * x[j];
      x[i] = sum / (random_entry(i, i) + how->shift);
    }
  }
  for (PetscInt i = first; i < end; i++)
    x[i] = old[i] + how->omega * (x[i] - old[i]);
}

static void dense_sor(const Sweeping *how, const PetscInt *range, double *x) {
  const bool grouped = how->omega == 1 && how->shift == 0;
  memset(x, 0, N * sizeof *x);
  for (int iteration = 0; iteration < how->iterations; iteration++) {
    double frozen[N];
    memcpy(frozen, x, sizeof frozen);
    for (int rank = 0; rank < test_ranks; rank++) {
      double own[N];
      PetscInt start[N + 1];
      int groups = 0;
      memcpy(own, frozen, sizeof own);
      for (PetscInt i = range[rank]; i < range[rank + 1]; i++) {
        if (i == range[rank] || !grouped || node_of(i) != node_of(i - 1))
          start[groups++] = i;
      }
      start[groups] = range[rank + 1];
      for (int sweep = 0; sweep < how->local; sweep++) {
        for (int g = 0; g < groups && how->forward; g++)
          relax_group(how, start[g], start[g + 1], own);
        for (int g = groups - 1; g >= 0 && how->backward; g--)
          relax_group(how, start[g], start[g + 1], own);
      }
      memcpy(x + range[rank], own + range[rank], (range[rank + 1] - range[rank]) * sizeof *x);
    }
  }
}

/* <B x, y> = <x, B' y> */
static PetscErrorCode expect_adjoint(KSP ksp, Mat A) {
  PC pc;
  Vec x, y, z;
  double left, right;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecDuplicate(x, &z));
  PetscCall(fill_randomly(x, 1));
  PetscCall(fill_randomly(y, 2));
  PetscCall(PCApply(pc, x, z));
  PetscCall(VecDot(z, y, &left));
  PetscCall(PCApplyTranspose(pc, y, z));
  PetscCall(VecDot(x, z, &right));
  EXPECT_CLOSE(left, right, 1e-13);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return VecDestroy(&z);
}

TEST(sor_matches_plain_sweeps) {
  const Sweeping cases[] = {
      {"-pc_type sor", true, true, 1, 0, 1, 1},
      {"-pc_type sor -pc_sor_forward", true, false, 1, 0, 1, 1},
      {"-pc_type sor -pc_sor_local_backward -pc_sor_omega 1.3", false, true, 1.3, 0, 1, 1},
      {"-pc_type sor -pc_sor_omega 0.7 -pc_sor_its 2 -pc_sor_lits 3", true, true, 0.7, 0, 2, 3},
      {"-pc_type sor -pc_sor_diagonal_shift 2 -pc_sor_its 3 -pc_sor_lits 2", true, true, 1, 2, 3,
       2}};
  for (block = 0; block <= 3; block++) {
    Mat A;
    const PetscInt *range;
    seed = 100 + block;
    PetscCall(small_matrix(N, PetscMax(block, 1), random_entry, &A));
    PetscCall(MatGetOwnershipRanges(A, &range));
    for (const Sweeping *how = cases; how < cases + PETSC_STATIC_ARRAY_LENGTH(cases); how++) {
      KSP ksp;
      double expected[N];
      dense_sor(how, range, expected);
      PetscCall(solver_with(A, how->options, &ksp));
      PetscCall(expect_action(ksp, false, expected));
      PetscCall(expect_adjoint(ksp, A));
      PetscCall(KSPDestroy(&ksp));
    }
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* Copies of Kershaw's positive definite matrix, whose last incomplete pivot is -5. */
static double kershaw(PetscInt i, PetscInt j) {
  static const double by_distance[] = {3, -2, 0, 2};
  return i / 4 == j / 4 ? by_distance[PetscAbs(i - j)] : 0;
}

/* The second pivot of each block of 3 cancels, though the block is regular. */
static double cancelling(PetscInt i, PetscInt j) {
  return i / 3 != j / 3 || PetscAbs(i - j) > 1 ? 0 : i % 3 == 2 && i == j ? 3 : 1;
}

static PetscErrorCode expect_pivot(Mat A, const char *options, PetscInt row, double expected) {
  KSP ksp;
  PC pc;
  Mat factors;
  Vec pivots;
  const double *pivot;
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFactorGetMatrix(pc, &factors));
  PetscCall(MatCreateVecs(A, &pivots, NULL));
  PetscCall(MatGetDiagonal(factors, pivots));
  PetscCall(VecGetArrayRead(pivots, &pivot));
  EXPECT_CLOSE(pivot[row], expected, 1e-6);
  PetscCall(VecRestoreArrayRead(pivots, &pivot));
  PetscCall(VecDestroy(&pivots));
  return KSPDestroy(&ksp);
}

TEST(shifts_mend_bad_pivots) {
  Mat A;
  PetscCall(small_matrix(4 * test_ranks, 4, kershaw, &A));
  PetscCall(expect_pivot(A, "-pc_type ilu", 3, -5));
  PetscCall(expect_pivot(A, "-pc_type ilu -pc_factor_shift_type positive_definite", 0, 3.48125));
  PetscCall(expect_pivot(A, "-pc_type icc", 0, 3.55));
  PetscCall(expect_solved_with_view(A, "-pc_type icc", "diagonal shifted by 0.55"));
  PetscCall(expect_pivot(A, "-pc_type lu -pc_factor_mat_ordering_type natural", 1, 5.0 / 3));
  PetscCall(solve_with(A, "-ksp_type cg -pc_type icc", 1e-7, NULL));
  PetscCall(MatDestroy(&A));

  PetscCall(small_matrix(3 * test_ranks, 3, cancelling, &A));
  PetscCall(expect_failure(A, "-pc_type ilu", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(expect_pivot(
      A, "-pc_type ilu -pc_factor_shift_type nonzero -pc_factor_shift_amount 1e-3", 0, 1.001));
  PetscCall(expect_pivot(
      A, "-pc_type ilu -pc_factor_shift_type inblocks -pc_factor_shift_amount 1e-3", 2, -997));
  return MatDestroy(&A);
}

/* Full blocks of 2 whose first has a negative determinant, or none. */
static double corner;
static double pairs(PetscInt i, PetscInt j) {
  return i / 2 != j / 2 ? 0 : i != j ? 2 : i == 0 ? corner : 4;
}

TEST(bad_blocks_are_mended_by_points) {
  Mat A, B;
  corner = 0.5;
  PetscCall(small_matrix(4 * test_ranks, 2, pairs, &A));
  PetscCall(expect_solved_with_view(A, "-pc_type icc", "diagonal shifted by 0.825"));
  corner = 1;
  PetscCall(small_matrix(4 * test_ranks, 2, pairs, &B));
  PetscCall(expect_failure(B, "-pc_type ilu", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(expect_failure(B, "-pc_type sor", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(MatDestroy(&A));
  return MatDestroy(&B);
}

/* Groups of one and two rows, of which the second is singular. */
static double singular_group(PetscInt i, PetscInt j) {
  return i / 3 == j / 3 && (i % 3 > 0) == (j % 3 > 0);
}

static double no_diagonal(PetscInt i, PetscInt j) {
  return PetscAbs(i - j) == 1;
}

static double one_nan(PetscInt i, PetscInt j) {
  return i != j ? 0 : i == 5 ? NAN : 1;
}

TEST(bad_matrices_fail_with_a_reason) {
  Mat A, B;
  PetscCall(small_matrix(14, 1, no_diagonal, &A));
  PetscCall(small_matrix(14, 1, one_nan, &B));
  PetscCall(expect_failure(A, "-pc_type ilu", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(expect_failure(A, "-pc_type sor", PC_FACTOR_NUMERIC_ZEROPIVOT));
  PetscCall(MatDestroy(&A));
  PetscCall(small_matrix(6 * test_ranks, 3, singular_group, &A));
  PetscCall(expect_failure(A, "-pc_type sor", PC_FACTOR_NUMERIC_ZEROPIVOT));
  const char *const all[] = {"-pc_type ilu", "-pc_type icc", "-pc_type sor",
                             "-pc_type lu",  "-pc_type svd", "-pc_type gamg"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(all); k++)
    PetscCall(expect_failure(B, all[k], PC_FACTOR_OTHER));
  PetscCall(MatDestroy(&A));
  return MatDestroy(&B);
}

static PetscErrorCode expect_rounding(Diffusion problem, const char *type, const char *precision) {
  Mat A;
  KSP ksp;
  char options[100];
  PetscInt rounded, exact;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, problem, &A));
  PetscCall(solver_with(A, type, &ksp));
  PetscCall(expect_solved(ksp, false, 1e-6, &rounded));
  PetscCall(expect_in_view(ksp, precision));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(PetscSNPrintf(options, sizeof options, "%s -pc_precision double", type));
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(expect_solved(ksp, false, 1e-6, &exact));
  PetscCall(expect_in_view(ksp, "double precision"));
  EXPECT(rounded <= exact + exact / 20);
  PetscCall(KSPDestroy(&ksp));
  return MatDestroy(&A);
}

TEST(single_precision_costs_no_iterations) {
  if (test_on_device || test_ranks > 1)
    return PETSC_SUCCESS;
  const Diffusion cube = {.size = {18, 18, 18}};
  PetscCall(expect_rounding(cube, "-pc_type ilu", "single precision"));
  PetscCall(expect_rounding((Diffusion){.size = {18, 18, 18}, .scale = 1e200}, "-pc_type sor",
                            "single precision"));
  PetscCall(expect_rounding((Diffusion){.size = {18, 18, 18}, .scale = 1e-200, .shuffled = true},
                            "-pc_type icc", "single precision"));
  /* These factors are nearly exact, and the last reach too far for 16-bit distances. */
  PetscCall(expect_rounding((Diffusion){.size = {20000}}, "-pc_type ilu", "double precision"));
  return expect_rounding((Diffusion){.size = {66000, 2}, .weakness = 1e9}, "-pc_type ilu",
                         "double precision");
}

/* A band of `block` fields on each node, with gaps, large enough to be rounded. */
static double banded_entry(PetscInt i, PetscInt j) {
  const PetscInt low = PetscMin(i, j) / block, high = PetscMax(i, j) / block;
  const bool present = low == high || (high - low < 40 && test_random(seed, low * 40 + high) > 0.4);
  return present ? test_random(seed + 1, i * j + i + j) + (i == j ? 20 * block : 0) : 0;
}

TEST(rounded_factors_act_as_exact_ones_do) {
  const char *const types[] = {"ilu", "ilu -pc_factor_levels 1", "icc", "sor -pc_sor_omega 1.2",
                               "sor", "sor -pc_sor_forward"};
  for (block = 1; block <= 3 && !test_on_device && test_ranks == 1; block += 2) {
    Mat A;
    Vec b, x[2];
    PetscCall(small_matrix(block == 1 ? 1500 : 600, block, banded_entry, &A));
    PetscCall(MatCreateVecs(A, &x[0], &b));
    PetscCall(VecDuplicate(b, &x[1]));
    PetscCall(fill_randomly(b, 1));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) {
      for (int exact = 0; exact < 2; exact++) {
        char options[100];
        KSP ksp;
        PetscCall(PetscSNPrintf(options, sizeof options,
                                "-ksp_type preonly -pc_type %s -pc_precision %s", types[k],
                                exact ? "double" : "auto"));
        PetscCall(solver_with(A, options, &ksp));
        PetscCall(MatScale(A, 2));
        PetscCall(KSPSetUp(ksp));
        PetscCall(MatScale(A, 0.5));
        PetscCall(KSPSolve(ksp, b, x[exact]));
        /* With fill, these factors are so nearly exact that either precision may be chosen. */
        PetscCall(expect_in_view(ksp, exact ? "double prec" : k == 1 ? "prec" : "single prec"));
        PetscCall(KSPDestroy(&ksp));
      }
      double error;
      PetscCall(VecAXPY(x[0], -1, x[1]));
      PetscCall(VecNorm(x[0], NORM_INFINITY, &error));
      EXPECT_CLOSE(error, 0, 1e-8);
    }
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x[0]));
    PetscCall(VecDestroy(&x[1]));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

TEST(factors_follow_new_values_and_settings) {
  Mat A;
  KSP ksp;
  PC pc;
  PetscInt few, many, levels;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {12, 12}, .wind = 1}, &A));
  PetscCall(solver_with(A, "-pc_type ilu", &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(expect_solved(ksp, false, 1e-6, &many));
  PetscCall(PCFactorSetLevels(pc, 3));
  PetscCall(PCFactorGetLevels(pc, &levels));
  PetscCall(expect_solved(ksp, false, 1e-6, &few));
  EXPECT(levels == 3 && (test_ranks == 1 ? few < many : few <= many + 1));
  PetscCall(MatShift(A, 1e9));
  PetscCall(expect_solved(ksp, true, 1e-6, &few));
  EXPECT(few == 1);
  PetscCall(KSPDestroy(&ksp));
  return MatDestroy(&A);
}

static double uncoupled_entry(PetscInt i, PetscInt j) {
  return i == j ? 12 : 0;
}

TEST(a_reused_preconditioner_survives_another_pattern_or_place) {
  const char *const options[] = {"-pc_type sor", "-pc_type ilu -pc_factor_mat_ordering_type rcm",
                                 "-pc_type lu"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(options); k++) {
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, B);
    TEMPORARY(KSP, ksp);
    block = 3;
    PetscCall(small_matrix(N, 3, random_entry, &A));
    PetscCall(small_matrix(N, 3, uncoupled_entry, &B));
    PetscCall(solver_with(A, options[k], &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
    PetscCall(KSPSetOperators(ksp, B, B));
    PetscCall(expect_solved(ksp, true, 1e-6, NULL));
    PetscCall(MatBindToCPU(B, PETSC_TRUE));
    PetscCall(expect_solved(ksp, false, 1e-6, NULL));
  }
  return PETSC_SUCCESS;
}

TEST(settings_are_checked) {
  PC pc;
  Mat factors;
  double omega, amount, zero;
  MatSORType sweep;
  PetscInt iterations, local;
  MatSolverType solver;
  MatFactorShiftType shift;
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCLU));
  PetscCall(PCFactorSetMatSolverType(pc, MATSOLVERKLU));
  PetscCall(PCFactorGetMatSolverType(pc, &solver));
  PetscCall(PCFactorSetShiftType(pc, MAT_SHIFT_NONZERO));
  PetscCall(PCFactorGetShiftType(pc, &shift));
  EXPECT(strcmp(solver, "klu") == 0 && shift == MAT_SHIFT_NONZERO);
  EXPECT_ERROR(PCFactorSetMatSolverType(pc, "mumbs"), "mumps");
  EXPECT_ERROR(PCFactorSetMatOrderingType(pc, "spectral"), "rcm");
  EXPECT_ERROR(PCFactorSetLevels(pc, -1), "0 or more");
  PetscCall(PCFactorSetShiftAmount(pc, 0.5));
  PetscCall(PCFactorSetZeroPivot(pc, 0.25));
  PetscCall(PCFactorSetFill(pc, 2));
  PetscCall(PCFactorSetReuseFill(pc, PETSC_TRUE));
  PetscCall(PCFactorGetShiftAmount(pc, &amount));
  PetscCall(PCFactorGetZeroPivot(pc, &zero));
  EXPECT(amount == 0.5 && zero == 0.25);
  EXPECT_ERROR(PCFactorSetShiftType(pc, 9), "names nothing");
  EXPECT_ERROR(PCFactorSetShiftAmount(pc, -3), "shift must be 0 or more, not -3");
  EXPECT_ERROR(PCFactorSetZeroPivot(pc, NAN), "zero pivots must be 0 or more");
  EXPECT_ERROR(PCFactorSetFill(pc, 0.5), "1 or more");
  EXPECT_ERROR(PCFactorGetMatrix(pc, &factors), "no factors yet");
  EXPECT_ERROR(PCSORGetOmega(pc, &omega), "needs sor");
  PetscCall(PCSetType(pc, PCSOR));
  PetscCall(PCFactorSetLevels(pc, 2));
  PetscCall(PCSORSetIterations(pc, 2, 3));
  PetscCall(PCSORGetIterations(pc, &iterations, &local));
  EXPECT(iterations == 2 && local == 3);
  EXPECT_ERROR(PCSORSetOmega(pc, 2), "between 0 and 2");
  PetscCall(PCSORSetOmega(pc, 1.5));
  PetscCall(PCSORSetSymmetric(pc, SOR_BACKWARD_SWEEP));
  PetscCall(PCSORGetOmega(pc, &omega));
  PetscCall(PCSORGetSymmetric(pc, &sweep));
  EXPECT(omega == 1.5 && sweep == SOR_BACKWARD_SWEEP);
  EXPECT_ERROR(PCSORSetSymmetric(pc, 0), "names nothing");
  EXPECT_ERROR(PCSORSetIterations(pc, 1, 0), "at least one");
  EXPECT_ERROR(PCFactorGetZeroPivot(pc, &zero), "ilu, icc, lu or cholesky");
  return PCDestroy(&pc);
}

static PetscErrorCode expect_refusal(Mat *A, PCType type, const char *words) {
  PC pc;
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, type));
  PetscCall(PCSetOperators(pc, *A, *A));
  EXPECT_ERROR(PCSetUp(pc), words);
  PetscCall(PCDestroy(&pc));
  return MatDestroy(A);
}

TEST(unfit_matrices_are_refused) {
  Mat A, factors;
  Vec pivots;
  KSP ksp;
  PC pc;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, 2, 2, PETSC_DECIDE, PETSC_DECIDE, NULL, &A));
  PetscCall(expect_refusal(&A, PCILU, "needs the entries"));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, 3, 2, PETSC_DECIDE, PETSC_DECIDE, &A));
  PetscCall(expect_refusal(&A, PCSVD, "square"));
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {15001}}, &A));
  PetscCall(expect_refusal(&A, PCSVD, "at most 15000 rows"));

  PetscCall(small_matrix(14, 1, no_diagonal, &A));
  PetscCall(solver_with(A, "-pc_type ilu", &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFactorGetMatrix(pc, &factors));
  PetscCall(MatCreateVecs(A, &pivots, NULL));
  EXPECT_ERROR(MatGetDiagonal(factors, pivots), "not set up");
  PetscCall(VecDestroy(&pivots));
  PetscCall(KSPDestroy(&ksp));
  return MatDestroy(&A);
}

TEST(rcm_finds_the_band_of_a_shuffled_grid) {
  Mat A;
  IS rows, columns;
  const PetscInt *order;
  PetscInt position[300];
  PetscCall(diffusion_matrix(PETSC_COMM_SELF, (Diffusion){.size = {5, 60}, .shuffled = true}, &A));
  PetscCall(MatGetOrdering(A, MATORDERINGRCM, &rows, &columns));
  PetscCall(ISGetIndices(rows, &order));
  for (int p = 0; p < 300; p++)
    position[order[p]] = p;
  for (PetscInt i = 0; i < 300; i++) {
    PetscInt count;
    const PetscInt *column;
    PetscCall(MatGetRow(A, i, &count, &column, NULL));
    for (PetscInt k = 0; k < count; k++)
      EXPECT(PetscAbs(position[i] - position[column[k]]) <= 6);
    PetscCall(MatRestoreRow(A, i, &count, &column, NULL));
  }
  PetscCall(ISRestoreIndices(rows, &order));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  return MatDestroy(&A);
}
