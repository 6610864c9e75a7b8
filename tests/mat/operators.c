/* Products in steps, normal matrices, columns and random values, against dense tables. */
#include "reference.h"
#include <petscdmda.h>
#include <petscksp.h>

static Table expected_product(MatProductType type, const Table *A, const Table *B, const Table *C) {
  const Table At = table_transpose(A), Bt = table_transpose(B);
  if (type == MATPRODUCT_AtB)
    return table_product(&At, B);
  const Table AB = table_product(A, type == MATPRODUCT_ABt || type == MATPRODUCT_RARt ? &Bt : B);
  if (type == MATPRODUCT_PtAP || type == MATPRODUCT_RARt)
    return table_product(type == MATPRODUCT_PtAP ? &Bt : B, &AB);
  return type == MATPRODUCT_ABC ? table_product(&AB, C) : AB;
}

static const char *dense_type(void) {
  return test_on_device ? MATDENSECUDA : MATDENSE;
}

/* Bit k of `dense` says whether factor k is. */
static PetscErrorCode check_steps(MatProductType type, unsigned dense) {
  /* The rows and columns of A and of B. */
  static const int sizes[][4] = {{0},          {7, 9, 9, 5}, {9, 7, 9, 5}, {7, 9, 5, 9},
                                 {9, 9, 9, 5}, {9, 9, 5, 9}, {7, 9, 9, 5}};
  const int *size = sizes[type];
  Table table[] = {table_random(1, size[0], size[1], 1), table_random(2, size[2], size[3], 1),
                   table_random(3, 5, 8, 1)};
  TEMPORARY(Mat, D);
  TEMPORARY(Mat, other);
  Mat factor[3], lent;
  PetscBool is_dense;
  for (unsigned k = 0; k < 3; k++)
    PetscCall(table_to_matrix(&table[k], dense >> k & 1U ? dense_type() : NULL, &factor[k]));
  PetscCall(MatProductCreate(factor[0], factor[1], type == MATPRODUCT_ABC ? factor[2] : NULL, &D));
  PetscCall(MatProductSetType(D, type));
  PetscCall(MatProductSetAlgorithm(D, MATPRODUCTALGORITHMDEFAULT));
  PetscCall(MatProductSetFill(D, 2));
  PetscCall(MatProductSetFromOptions(D));
  PetscCall(MatProductSymbolic(D));
  EXPECT_GIVES(MatProductGetType, D, MatProductType, type);
  PetscCall(PetscObjectTypeCompareAny((PetscObject)D, &is_dense, MATSEQDENSE, MATMPIDENSE,
                                      MATSEQDENSECUDA, MATMPIDENSECUDA, ""));
  EXPECT(is_dense == (dense != 0));
  EXPECT_GIVES(MatBoundToCPU, D, PetscBool, !test_on_device);
  for (int round = 0; round < 3; round++) {
    if (round == 1) {
      PetscCall(MatScale(factor[0], 2));
      for (int k = 0; k < MOST * MOST; k++)
        table[0].at[k / MOST][k % MOST] *= 2;
    } else if (round == 2) {
      table[1] = table_random(4, size[2], size[3], 1);
      PetscCall(table_to_matrix(&table[1], NULL, &other));
      PetscCall(MatProductReplaceMats(NULL, other, NULL, D));
      for (int k = 0; k < 3; k++)
        PetscCall(MatDestroy(&factor[k]));
    }
    PetscCall(MatProductNumeric(D));
    const Table expected = expected_product(type, &table[0], &table[1], &table[2]);
    PetscCall(expect_entries(D, &expected));
  }
  PetscCall(MatProductGetMats(D, NULL, &lent, NULL));
  EXPECT(lent == other);
  PetscCall(MatProductClear(D));
  EXPECT_ERROR(MatProductNumeric(D), "MatProductCreate");
  return PETSC_SUCCESS;
}

TEST(products_in_steps_follow_their_factors) {
  for (MatProductType type = MATPRODUCT_AB; type <= MATPRODUCT_ABC; type++) {
    for (unsigned dense = 0; dense < (type == MATPRODUCT_ABC ? 8 : 4); dense++)
      PetscCall(check_steps(type, dense));
  }
  return PETSC_SUCCESS;
}

TEST(a_product_in_steps_fills_the_programs_matrix_and_refuses_misuse) {
  const Table a = table_random(1, 7, 9, 1), b = table_random(2, 9, 5, 1);
  const Table expected = table_product(&a, &b);
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, B);
  TEMPORARY(Mat, D);
  PetscCall(table_to_matrix(&a, NULL, &A));
  PetscCall(table_to_matrix(&b, dense_type(), &B));
  PetscCall(create_matrix(dense_type(), 7, 5, &D));
  EXPECT_ERROR(MatProductCreateWithMat(A, D, NULL, D), "different matrix");
  PetscCall(MatProductCreateWithMat(A, B, NULL, D));
  EXPECT_ERROR(MatProductSymbolic(D), "MatProductSetType");
  PetscCall(MatProductSetType(D, MATPRODUCT_ABC));
  EXPECT_ERROR(MatProductSetFromOptions(D), "third factor");
  PetscCall(MatProductSetType(D, MATPRODUCT_AtB));
  EXPECT_ERROR(MatProductNumeric(D), "do not fit");
  PetscCall(MatProductSetType(D, MATPRODUCT_AB));
  PetscCall(MatProductNumeric(D));
  EXPECT(!strcmp(MatProductTypes[MATPRODUCT_RARt], "RARt"));
  return expect_entries(D, &expected);
}

TEST(a_triple_product_is_reused_for_other_inner_sizes) {
  TEMPORARY(Mat, D);
  for (unsigned round = 0; round < 4; round++) {
    const int inner = 6 + (int)round / 2;
    const Table a = table_random(round, 7, inner, 1), b = table_random(5 + round, inner, 11, 1),
                c = table_random(9, 11, 4, 1);
    const Table expected = expected_product(MATPRODUCT_ABC, &a, &b, &c);
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, B);
    TEMPORARY(Mat, C);
    PetscCall(table_to_matrix(&a, NULL, &A));
    PetscCall(table_to_matrix(&b, NULL, &B));
    PetscCall(table_to_matrix(&c, NULL, &C));
    PetscCall(MatMatMatMult(A, B, C, D ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, 1, &D));
    PetscCall(expect_entries(D, &expected));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_normal(Mat N, const Table *table) {
  TEMPORARY(Mat, formed);
  TEMPORARY(Mat, copy);
  TEMPORARY(Vec, diagonal);
  double expected[MOST];
  for (int i = 0; i < table->rows; i++)
    expected[i] = table->at[i][i];
  PetscCall(expect_action(N, table));
  PetscCall(MatCreateVecs(N, &diagonal, NULL));
  PetscCall(MatGetDiagonal(N, diagonal));
  PetscCall(expect_vector(diagonal, expected));
  PetscCall(MatDuplicate(N, MAT_COPY_VALUES, &copy));
  PetscCall(MatConvert(copy, test_mat_type, MAT_INITIAL_MATRIX, &formed));
  return expect_entries(formed, table);
}

TEST(a_normal_matrix_is_scaled_and_shifted) {
  enum { SIZE = 9 };
  for (int dense = 0; dense < 2; dense++) {
    const Table a = table_random(1, 20, SIZE, 1), at = table_transpose(&a);
    Table table = table_product(&at, &a);
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, N);
    TEMPORARY(Vec, left);
    TEMPORARY(Vec, right);
    PetscCall(table_to_matrix(&a, dense ? dense_type() : NULL, &A));
    PetscCall(MatCreateNormal(A, &N));
    EXPECT_GIVES(MatNormalGetMat, N, Mat, A);
    PetscCall(expect_normal(N, &table));
    PetscCall(MatCreateVecs(N, &right, &left));
    PetscCall(fill_vector(left, 2));
    PetscCall(fill_vector(right, 3));
    PetscCall(MatScale(A, 2));
    PetscCall(MatShift(N, 3));
    PetscCall(MatDiagonalScale(N, left, right));
    PetscCall(MatScale(N, -0.5));
    for (int i = 0; i < SIZE; i++) {
      for (int j = 0; j < SIZE; j++)
        table.at[i][j] =
            -0.5 * test_random(2, i) * (4 * table.at[i][j] + 3 * (i == j)) * test_random(3, j);
    }
    PetscCall(expect_normal(N, &table));
    PetscCall(MatDiagonalSet(N, left, INSERT_VALUES));
    for (int i = 0; i < SIZE; i++)
      table.at[i][i] = test_random(2, i);
    PetscCall(expect_normal(N, &table));
    EXPECT_ERROR(MatNormalGetMat(A, &(Mat){NULL}), "MatCreateNormal");
  }
  return PETSC_SUCCESS;
}

TEST(a_normal_matrix_solves_least_squares) {
  const char *const options[] = {"-ksp_type cg -pc_type jacobi", "-ksp_type lsqr -pc_type jacobi",
                                 "-pc_type auto", ""};
  const Table a = table_random(1, 40, 9, 1);
  double solution[MOST];
  for (int j = 0; j < a.columns; j++)
    solution[j] = test_random(2, j);
  for (int k = 0; k < 4; k++) {
    const bool lsqr = k == 1;
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, N);
    TEMPORARY(KSP, ksp);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, b);
    TEMPORARY(Vec, projected);
    PetscCall(table_to_matrix(&a, NULL, &A));
    PetscCall(MatCreateNormal(A, &N));
    PetscCall(MatCreateVecs(A, &x, &b));
    PetscCall(VecDuplicate(x, &projected));
    PetscCall(fill_vector(x, 2));
    PetscCall(MatMult(A, x, b));
    PetscCall(MatMultTranspose(A, b, projected));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, lsqr ? A : N, N));
    PetscCall(KSPSetTolerances(ksp, 1e-13, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
    PetscCall(PetscOptionsClearValue(NULL, "-ksp_type"));
    PetscCall(PetscOptionsClearValue(NULL, "-pc_type"));
    PetscCall(PetscOptionsInsertString(NULL, options[k]));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, lsqr ? b : projected, x));
    PetscCall(expect_vector(x, solution));
  }
  return PETSC_SUCCESS;
}

TEST(columns_have_their_norms_at_any_scale) {
  enum { ROWS = 20, COLUMNS = 9 };
  const Table plain = table_random(1, ROWS, COLUMNS, 1);
  const double scale[] = {1, 1e200, 1e-200};
  Table table = plain;
  for (int k = 0; k < ROWS * COLUMNS; k++)
    table.at[k / COLUMNS][k % COLUMNS] *= scale[k % COLUMNS % 3];
  for (int dense = 0; dense < 2; dense++) {
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, T);
    TEMPORARY(Vec, v);
    double found[5][COLUMNS];
    const Table transposed = table_transpose(&table);
    /* A transpose of a device matrix has its values there alone. */
    PetscCall(table_to_matrix(&transposed, dense ? dense_type() : NULL, &T));
    PetscCall(MatTranspose(T, MAT_INITIAL_MATRIX, &A));
    PetscCall(MatGetColumnNorms(A, NORM_1, found[0]));
    PetscCall(MatGetColumnNorms(A, NORM_2, found[1]));
    PetscCall(MatGetColumnNorms(A, NORM_INFINITY, found[2]));
    PetscCall(MatGetColumnSums(A, found[3]));
    PetscCall(MatGetColumnMeans(A, found[4]));
    for (int j = 0; j < COLUMNS; j++) {
      double expected[5] = {0};
      for (int i = 0; i < ROWS; i++) {
        const double value = plain.at[i][j];
        expected[0] += fabs(value);
        expected[1] = hypot(expected[1], value);
        expected[2] = fmax(expected[2], fabs(value));
        expected[3] += value;
        expected[4] += value / ROWS;
      }
      for (int k = 0; k < 5; k++)
        EXPECT_CLOSE(found[k][j] / scale[j % 3], expected[k], 1e-14);
    }
    PetscCall(MatCreateVecs(A, NULL, &v));
    PetscCall(MatGetColumnVector(A, v, 6));
    PetscCall(expect_vector(v, transposed.at[6]));
    EXPECT_ERROR(MatGetColumnVector(A, v, COLUMNS), "out of range");
    EXPECT_ERROR(MatGetColumnNorms(A, NORM_1_AND_2, found[0]), "must be NORM_1");
  }
  return PETSC_SUCCESS;
}

TEST(a_matrix_lends_its_layouts) {
  TEMPORARY(Mat, A);
  PetscLayout rows, columns;
  PetscCall(create_matrix(NULL, 12, 7, &A));
  PetscCall(MatGetLayouts(A, &rows, &columns));
  EXPECT(rows->N == 12 && rows->n == local_share(12) && columns->range[test_ranks] == 7);
  EXPECT(columns->rend - columns->rstart == local_share(7));
  return PETSC_SUCCESS;
}

/* All stored entries lie in [2, 3), and differ from the one before. */
static PetscErrorCode expect_random(Mat A, PetscInt least, PetscInt most) {
  PetscInt start, end, count;
  const double *value;
  PetscCall(MatGetOwnershipRange(A, &start, &end));
  for (PetscInt i = start; i < end; i++) {
    PetscCall(MatGetRow(A, i, &count, NULL, &value));
    for (PetscInt k = 0; k < count; k++)
      EXPECT(value[k] >= 2 && value[k] < 3 && (k == 0 || value[k] != value[k - 1]));
    PetscCall(MatRestoreRow(A, i, &count, NULL, &value));
  }
  PetscCall(count_entries(A, &count));
  EXPECT(count >= least && count <= most);
  return PETSC_SUCCESS;
}

TEST(random_values_fill_the_pattern) {
  const Table table = table_random(1, 24, 24, 1);
  TEMPORARY(PetscRandom, random);
  TEMPORARY(DM, da);
  PetscCall(PetscRandomCreate(PETSC_COMM_WORLD, &random));
  PetscCall(PetscRandomSetInterval(random, 2, 3));
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 24, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  for (int kind = 0; kind < 4; kind++) {
    TEMPORARY(Mat, A);
    PetscInt count;
    PetscBool symmetric;
    PetscCall(kind == 3
                  ? DMCreateMatrix(da, &A)
                  : table_to_matrix(&table, (MatType[]){NULL, MATSBAIJ, dense_type()}[kind], &A));
    PetscCall(count_entries(A, &count));
    PetscCall(MatSetRandom(A, random));
    PetscCall(expect_random(A, count, count));
    PetscCall(MatIsSymmetric(A, 0, &symmetric));
    EXPECT(symmetric == (kind == 1));
  }
  TEMPORARY(Mat, fresh);
  TEMPORARY(Mat, dense);
  double value;
  PetscCall(create_matrix(NULL, 48, 48, &fresh));
  PetscCall(MatSeqAIJSetPreallocation(fresh, 3, NULL));
  PetscCall(MatMPIAIJSetPreallocation(fresh, 3, NULL, 0, NULL));
  PetscCall(MatSetRandom(fresh, random));
  PetscCall(expect_random(fresh, 2 * 48, 3 * 48));
  /* The third number of drand48 from PETSc's seed. */
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, 2, 2, NULL, &dense));
  PetscCall(MatSetRandom(dense, NULL));
  PetscCall(MatGetValue(dense, 0, 1, &value));
  EXPECT_CLOSE(value, 1.0022337819588500e-02, 1e-15);
  return PETSC_SUCCESS;
}
