/* MatGetFactor, MatSolve and their kin, and MatSOR. */
#include "matrices.h"

static const Diffusion windy = {.size = {7, 5}, .wind = 2};

static PetscErrorCode expect_equal(Vec x, Vec expected) {
  TEMPORARY(Vec, difference);
  double error;
  PetscCall(VecDuplicate(x, &difference));
  PetscCall(VecWAXPY(difference, -1, expected, x));
  PetscCall(VecNorm(difference, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, 1e-11);
  return PETSC_SUCCESS;
}

/* Each of the four solves with F must undo a product with A. */
static PetscErrorCode expect_inverse(Mat F, Mat A) {
  TEMPORARY(Vec, exact);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, y);
  TEMPORARY(Vec, b);
  PetscCall(MatCreateVecs(A, &exact, &b));
  PetscCall(MatCreateVecs(A, &x, &y));
  for (int transpose = 0; transpose < 2; transpose++) {
    PetscCall(fill_randomly(exact, 3));
    PetscCall((transpose ? MatMultTranspose : MatMult)(A, exact, b));
    PetscCall((transpose ? MatSolveTranspose : MatSolve)(F, b, x));
    PetscCall(expect_equal(x, exact));
    PetscCall((transpose ? MatSolveTransposeAdd : MatSolveAdd)(F, b, x, y));
    PetscCall((transpose ? MatSolveTransposeAdd : MatSolveAdd)(F, b, y, y));
    PetscCall(VecScale(exact, 3));
    PetscCall(expect_equal(y, exact));
  }
  return PETSC_SUCCESS;
}

TEST(own_factors_and_mumps_solve_and_take_new_values) {
  const MatSolverType packages[] = {MATSOLVERPETSC, MATSOLVERKLU, MATSOLVERMUMPS, MATSOLVERUMFPACK};
  for (size_t k = 0; k < 2 * PETSC_STATIC_ARRAY_LENGTH(packages); k++) {
    const bool cholesky = k % 2;
    const MatFactorType type = cholesky ? MAT_FACTOR_CHOLESKY : MAT_FACTOR_LU;
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, copy);
    TEMPORARY(Mat, F);
    TEMPORARY(IS, rows);
    TEMPORARY(IS, columns);
    MatFactorInfo info;
    MatSolverType name;
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, cholesky ? (Diffusion){{7, 5}} : windy, &A));
    PetscCall(MatFactorInfoInitialize(&info));
    PetscCall(MatGetOrdering(A, MATORDERINGND, &rows, &columns));
    PetscCall(MatGetFactor(A, packages[k / 2], type, &F));
    PetscCall(cholesky ? MatCholeskyFactorSymbolic(F, A, rows, &info)
                       : MatLUFactorSymbolic(F, A, rows, columns, &info));
    PetscCall((cholesky ? MatCholeskyFactorNumeric : MatLUFactorNumeric)(F, A, &info));
    EXPECT_GIVES(MatFactorGetError, F, MatFactorError, MAT_FACTOR_NOERROR);
    EXPECT_GIVES(MatGetFactorType, F, MatFactorType, type);
    EXPECT_GIVES(MatGetFactorType, A, MatFactorType, MAT_FACTOR_NONE);
    PetscCall(MatFactorGetSolverType(F, &name));
    EXPECT(!strcmp(name, packages[k / 2]));

    /* The factors are those of the last numeric phase, whatever becomes of the matrix. */
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
    PetscCall(MatScale(A, 3));
    PetscCall(expect_inverse(F, copy));
    PetscCall(MatShift(copy, 1));
    PetscCall(MatLUFactorNumeric(F, copy, NULL));
    PetscCall(expect_inverse(F, copy));
    PetscCall(MatLUFactorNumeric(F, A, NULL));
    PetscCall(MatCopy(A, copy, SAME_NONZERO_PATTERN));
    PetscCall(MatDestroy(&A));
    PetscCall(expect_inverse(F, copy));
  }
  return PETSC_SUCCESS;
}

TEST(a_numeric_phase_may_have_another_pattern) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, B);
  TEMPORARY(Mat, F);
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, windy, &A));
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){{5, 7}, .shuffled = true}, &B));
  PetscCall(MatGetFactor(A, NULL, MAT_FACTOR_LU, &F));
  PetscCall(MatLUFactorSymbolic(F, A, NULL, NULL, NULL));
  PetscCall(MatLUFactorNumeric(F, A, NULL));
  PetscCall(MatLUFactorNumeric(F, B, NULL));
  return expect_inverse(F, B);
}

/* A chain whose nodes are numbered at random has no fill in the ordering rcm, and a grid has none
   that 35 levels leave out. */
TEST(incomplete_factors_follow_their_levels_and_ordering) {
  for (int k = 0; k < 4; k++) {
    const bool icc = k % 2, ordered = k / 2;
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, F);
    TEMPORARY(IS, rows);
    TEMPORARY(IS, columns);
    const MatFactorInfo info = {.levels = ordered ? 0 : 35, .fill = 1};
    const Diffusion problem = {{7, ordered ? 1 : 5}, .wind = icc ? 0 : 2, .shuffled = true};
    PetscCall(diffusion_matrix(PETSC_COMM_SELF, problem, &A));
    PetscCall(MatGetOrdering(A, ordered ? MATORDERINGRCM : MATORDERINGNATURAL, &rows, &columns));
    PetscCall(MatGetFactor(A, MATSOLVERPETSC, icc ? MAT_FACTOR_ICC : MAT_FACTOR_ILU, &F));
    EXPECT_ERROR(MatLUFactorNumeric(F, A, &info), "MatILUFactorSymbolic");
    PetscCall(icc ? MatICCFactorSymbolic(F, A, rows, &info)
                  : MatILUFactorSymbolic(F, A, rows, columns, &info));
    PetscCall(MatLUFactorNumeric(F, A, &info));
    PetscCall(expect_inverse(F, A));
  }
  return PETSC_SUCCESS;
}

TEST(a_matrix_is_factorised_in_place) {
  for (int k = 0; k < 8; k++) {
    const MatFactorType type = MAT_FACTOR_LU + k % 4;
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, F);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, b);
    PetscCall(diffusion_matrix(PETSC_COMM_SELF, (Diffusion){{9}, .wind = k % 2 ? 0 : 2}, &A));
    PetscCall(MatConvert(A, k < 4 ? MATSAME : MATDENSE, MAT_INITIAL_MATRIX, &F));
    PetscCall(type == MAT_FACTOR_LU         ? MatLUFactor(F, NULL, NULL, NULL)
              : type == MAT_FACTOR_CHOLESKY ? MatCholeskyFactor(F, NULL, NULL)
              : type == MAT_FACTOR_ILU      ? MatILUFactor(F, NULL, NULL, NULL)
                                            : MatICCFactor(F, NULL, NULL));
    EXPECT_GIVES(MatGetFactorType, F, MatFactorType, type);
    PetscCall(expect_inverse(F, A));
    PetscCall(MatSetUnfactored(F));
    PetscCall(MatCreateVecs(A, &x, &b));
    EXPECT_ERROR(MatSolve(F, b, x), "holds no factors");
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_many_solved(Mat F, Mat A, PetscInt columns) {
  TEMPORARY(Mat, exact);
  TEMPORARY(Mat, X);
  PetscInt rows;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatCreateDense(PetscObjectComm((PetscObject)A), rows, PETSC_DECIDE, PETSC_DECIDE,
                           columns, NULL, &exact));
  for (PetscInt j = 0; j < columns; j++) {
    Vec column;
    PetscCall(MatDenseGetColumnVecWrite(exact, j, &column));
    PetscCall(fill_randomly(column, (unsigned)j));
    PetscCall(MatDenseRestoreColumnVecWrite(exact, j, &column));
  }
  PetscCall(MatDuplicate(exact, MAT_DO_NOT_COPY_VALUES, &X));
  for (int k = 0; k < 4; k++) {
    const bool transpose = k % 2;
    TEMPORARY(Mat, B);
    double error;
    PetscCall((transpose ? MatTransposeMatMult : MatMatMult)(A, exact, MAT_INITIAL_MATRIX,
                                                             PETSC_DETERMINE, &B));
    Mat result = k < 2 ? X : B;
    PetscCall((transpose ? MatMatSolveTranspose : MatMatSolve)(F, B, result));
    PetscCall(MatAXPY(result, -1, exact, SAME_NONZERO_PATTERN));
    PetscCall(MatNorm(result, NORM_FROBENIUS, &error));
    EXPECT_CLOSE(error, 0, 1e-10);
  }
  return PETSC_SUCCESS;
}

TEST(own_factors_and_mumps_solve_many_right_hand_sides) {
  const MatSolverType packages[] = {MATSOLVERPETSC, MATSOLVERKLU, MATSOLVERMUMPS};
  const Diffusion problems[] = {windy,
                                {{6, 5, 4}},
                                {{6, 5, 4}, .reaction = -4},
                                {{7, 5}, .wind = 2, .moved_rows = 35},
                                {{2}}};
  for (size_t k = 0; k < 3 * PETSC_STATIC_ARRAY_LENGTH(problems); k++) {
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, F);
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, problems[k / 3], &A));
    PetscCall(MatGetFactor(A, packages[k % 3], MAT_FACTOR_LU, &F));
    PetscCall(MatLUFactorNumeric(F, A, NULL));
    PetscCall(expect_many_solved(F, A, k < 3 ? 37 : 9));
    EXPECT_ERROR(MatMatSolve(F, A, A), "dense");
  }
  TEMPORARY(Mat, chain);
  TEMPORARY(Mat, F);
  PetscCall(diffusion_matrix(PETSC_COMM_SELF, (Diffusion){{9}, .wind = 2}, &chain));
  PetscCall(MatGetFactor(chain, NULL, MAT_FACTOR_ILU, &F));
  PetscCall(MatILUFactorSymbolic(F, chain, NULL, NULL, NULL));
  PetscCall(MatLUFactorNumeric(F, chain, NULL));
  return expect_many_solved(F, chain, 3);
}

TEST(the_factors_of_a_pc_outlast_it_and_precondition_another) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, F);
  TEMPORARY(KSP, ksp);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, b);
  PC pc;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, windy, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(solver_with(A, "-pc_type lu", &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFactorSetUpMatSolverType(pc));
  PetscCall(PCFactorGetMatrix(pc, &F));
  PetscCall(PetscObjectReference((PetscObject)F));
  EXPECT_ERROR(MatSolve(F, b, x), "not set up");
  PetscCall(KSPSetUp(ksp));
  PetscCall(expect_inverse(F, A));
  PetscCall(expect_many_solved(F, A, 5));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(expect_inverse(F, A));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, F));
  PetscCall(fill_randomly(b, 1));
  PetscCall(KSPSolve(ksp, b, x));
  EXPECT_GIVES(KSPGetIterationNumber, ksp, PetscInt, 1);
  return PETSC_SUCCESS;
}

/* Those of a tridiagonal matrix in its own order have no fill. */
TEST(factors_count_their_entries) {
  enum { ROWS = 24 };
  static const PCType types[] = {PCLU, PCILU, PCICC};
  for (int k = 0; k < 6; k++) {
    TEMPORARY(Mat, A);
    TEMPORARY(PC, pc);
    Mat F;
    MatInfo info;
    PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {ROWS}}, &A));
    PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
    PetscCall(PCSetOperators(pc, A, A));
    PetscCall(PCSetType(pc, types[k / 2]));
    PetscCall(PCFactorSetLevels(pc, k % 2));
    PetscCall(PCSetUp(pc));
    PetscCall(PCFactorGetMatrix(pc, &F));
    PetscCall(MatGetInfo(F, MAT_GLOBAL_SUM, &info));
    EXPECT_CLOSE(info.fill_ratio_needed, info.nz_used / (3 * ROWS - 2), 1e-14);
    if (k < 2)
      EXPECT(info.nz_used >= 2 * ROWS - 1 && info.nz_used <= ROWS * ROWS);
    else
      EXPECT(info.nz_used == ROWS + (k < 4 ? 2 : 1) * (ROWS - test_ranks));
  }
  return PETSC_SUCCESS;
}

static double ones(PETSC_UNUSED PetscInt i, PETSC_UNUSED PetscInt j) {
  return 1;
}

TEST(mistakes_with_factors_are_named) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, other);
  TEMPORARY(Mat, F);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, b);
  double size;
  PetscCall(small_matrix(4, 1, ones, &A));
  PetscCall(small_matrix(5, 1, ones, &other));
  PetscCall(MatCreateVecs(A, &x, &b));
  EXPECT_ERROR(MatGetFactor(A, "mumbs", MAT_FACTOR_LU, &F), "mumps");
  PetscCall(MatGetFactor(A, MATSOLVERPETSC, MAT_FACTOR_LU, &F));
  EXPECT_ERROR(MatSolve(F, b, x), "MatLUFactorNumeric");
  EXPECT_ERROR(MatLUFactorSymbolic(F, other, NULL, NULL, NULL), "4 rows and A has 5");
  PetscCall(MatLUFactorNumeric(F, A, NULL));
  EXPECT_GIVES(MatFactorGetError, F, MatFactorError, MAT_FACTOR_NUMERIC_ZEROPIVOT);
  EXPECT_ERROR(MatMult(F, b, x), "use MatSolve");
  PetscCall(MatSolve(F, b, x));
  PetscCall(VecNorm(x, NORM_INFINITY, &size));
  EXPECT(isinf(size));
  PetscCall(MatShift(A, 1));
  PetscCall(MatLUFactorNumeric(F, A, NULL));
  EXPECT_GIVES(MatFactorGetError, F, MatFactorError, MAT_FACTOR_NOERROR);
  return expect_inverse(F, A);
}

enum { ROWS = 11 };
/* No two rows have the same columns, so none are relaxed together. */
static double dominant(PetscInt i, PetscInt j) {
  return i == j ? 5 : j == i - 1 || j == i + 2 ? test_random(2, i * ROWS + j) : 0;
}

/* The textbook's sweep over the rows from `first` to `end`, which sees `old` in other columns. */
static void sweep(PetscInt first, PetscInt end, bool backward, double omega, double shift,
                  const double *old, double *x) {
  for (PetscInt k = first; k < end; k++) {
    const PetscInt i = backward ? first + end - 1 - k : k;
    double residual = 0.5 + test_random(1, i) - shift * x[i];
    for (PetscInt j = 0; j < ROWS; j++)
      residual -= dominant(i, j) * (j >= first && j < end ? x[j] : old[j]);
    x[i] += omega * residual / (dominant(i, i) + shift);
  }
}

TEST(relaxation_is_that_of_the_textbook) {
  const MatSORType sweeps[] = {SOR_LOCAL_FORWARD_SWEEP, SOR_LOCAL_BACKWARD_SWEEP,
                               SOR_LOCAL_SYMMETRIC_SWEEP};
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, b);
  const PetscInt *range;
  PetscCall(small_matrix(ROWS, 1, dominant, &A));
  PetscCall(MatGetOwnershipRanges(A, &range));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(fill_randomly(b, 1));
  for (int k = 0; k < 24; k++) {
    const MatSORType type = sweeps[k % 3];
    const bool from_zero = k & 1;
    const double omega = k & 4 ? 1.3 : 1, shift = k & 8 ? 0.7 : 0;
    const int outer = 1 + k / 12, inner = 1 + k / 2 % 2;
    double expected[ROWS], old[ROWS];
    for (int i = 0; i < ROWS; i++)
      expected[i] = from_zero ? 0 : 0.5 + test_random(2, i);
    for (int step = 0; step < outer * inner; step++) {
      if (step % inner == 0)
        memcpy(old, expected, sizeof old);
      for (int rank = 0; rank < test_ranks; rank++) {
        if (type & SOR_LOCAL_FORWARD_SWEEP)
          sweep(range[rank], range[rank + 1], false, omega, shift, old, expected);
        if (type & SOR_LOCAL_BACKWARD_SWEEP)
          sweep(range[rank], range[rank + 1], true, omega, shift, old, expected);
      }
    }
    const double *entry;
    PetscCall(fill_randomly(x, 2));
    PetscCall(MatSOR(A, b, omega, type | (from_zero ? SOR_ZERO_INITIAL_GUESS : 0), shift, outer,
                     inner, x));
    PetscCall(VecGetArrayRead(x, &entry));
    for (PetscInt i = range[test_rank]; i < range[test_rank + 1]; i++)
      EXPECT_CLOSE(entry[i - range[test_rank]], expected[i], 1e-13);
    PetscCall(VecRestoreArrayRead(x, &entry));
  }
  EXPECT_ERROR(MatSOR(A, b, 2.5, SOR_FORWARD_SWEEP, 0, 1, 1, x), "between 0 and 2");
  EXPECT_ERROR(MatSOR(A, b, 1, SOR_ZERO_INITIAL_GUESS, 0, 1, 1, x), "symmetric sweep");
  PetscCall(MatZeroEntries(A));
  EXPECT_ERROR(MatSOR(A, b, 1, SOR_LOCAL_FORWARD_SWEEP, 0, 1, 1, x), "zero pivot");
  return PETSC_SUCCESS;
}
