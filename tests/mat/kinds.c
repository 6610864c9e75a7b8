/* Shells, nests and transposes: matrices that are made of functions or of other matrices. */
#include "reference.h"

#define WORLD PETSC_COMM_WORLD

static const Table small = {2, 2, {{4, 1}, {2, -3}}};

/* The context of a shell that passes everything on to a matrix, and counts the other calls. */
typedef struct {
  Mat A;
  int calls;
} Context;

static Context *context_of(Mat S) {
  Context *context;
  PetscCallAbort(WORLD, MatShellGetContext(S, &context));
  return context;
}

static PetscErrorCode multiply_add(Mat S, Vec x, Vec y, Vec z) {
  return MatMultAdd(context_of(S)->A, x, y, z);
}

static PetscErrorCode multiply_transpose_add(Mat S, Vec x, Vec y, Vec z) {
  return MatMultTransposeAdd(context_of(S)->A, x, y, z);
}

static PetscErrorCode create_vectors(Mat S, Vec *right, Vec *left) {
  return MatCreateVecs(context_of(S)->A, right, left);
}

static PetscErrorCode duplicate(Mat S, MatDuplicateOption option, Mat *B) {
  return MatDuplicate(context_of(S)->A, option, B);
}

static PetscErrorCode norm(Mat S, NormType type, PetscReal *value) {
  return MatNorm(context_of(S)->A, type, value);
}

static PetscErrorCode zero(Mat S) {
  return MatZeroEntries(context_of(S)->A);
}

static PetscErrorCode count_call(Mat S) {
  context_of(S)->calls++;
  return PETSC_SUCCESS;
}

static PetscErrorCode count_assembly(Mat S, MatAssemblyType type) {
  return type == MAT_FINAL_ASSEMBLY ? count_call(S) : PETSC_SUCCESS;
}

static PetscErrorCode destroy_context(void *address) {
  return MatDestroy(&(*(Context **)address)->A);
}

static PetscErrorCode create_shell(const Table *table, Context *context, Mat *S) {
  void *const functions[MATOP_COUNT] = {[MATOP_MULT_ADD] = multiply_add,
                                        [MATOP_MULT_TRANSPOSE_ADD] = multiply_transpose_add,
                                        [MATOP_CREATE_VECS] = create_vectors,
                                        [MATOP_DUPLICATE] = duplicate,
                                        [MATOP_NORM] = norm,
                                        [MATOP_ZERO_ENTRIES] = zero,
                                        [MATOP_SET_FROM_OPTIONS] = count_call,
                                        [MATOP_ASSEMBLY_BEGIN] = count_assembly,
                                        [MATOP_ASSEMBLY_END] = count_assembly};
  PetscCall(table_to_matrix(table, NULL, &context->A));
  PetscCall(create_matrix(MATSHELL, table->rows, table->columns, S));
  PetscCall(MatShellSetContext(*S, context));
  PetscCall(MatShellSetContextDestroy(*S, destroy_context));
  for (int operation = 0; operation < MATOP_COUNT; operation++)
    PetscCall(MatShellSetOperation(*S, operation, functions[operation]));
  PetscCall(MatShellSetVecType(*S, test_vec_type));
  return MatSetUp(*S);
}

TEST(a_shell_calls_each_of_its_functions) {
  Context context = {0};
  Mat S, B;
  double value;
  PetscBool has;
  PetscCall(create_shell(&small, &context, &S));
  PetscCall(MatSetFromOptions(S));
  PetscCall(assemble(S));
  EXPECT(context.calls == 3);
  PetscCall(expect_action(S, &small));
  PetscCall(MatNorm(S, NORM_1, &value));
  EXPECT(value == 6);
  PetscCall(MatDuplicate(S, MAT_COPY_VALUES, &B));
  PetscCall(expect_entries(B, &small));
  PetscCall(MatHasOperation(B, MATOP_GET_DIAGONAL, &has));
  EXPECT(has);
  PetscCall(MatHasOperation(S, MATOP_GET_DIAGONAL, &has));
  EXPECT(!has);
  PetscCall(MatHasOperation(S, MATOP_VIEW, &has));
  EXPECT(has);
  PetscCall(MatDestroy(&B));
  PetscCall(MatShift(S, 1));
  PetscCall(expect_action(S, &(Table){2, 2, {{5, 1}, {2, -2}}}));
  EXPECT_ERROR(MatNorm(S, NORM_1, &value), "needs the entries");
  EXPECT_ERROR(MatDuplicate(S, MAT_COPY_VALUES, &B), "copied only to a shell");
  PetscCall(MatDestroy(&B));
  PetscCall(MatZeroEntries(S));
  PetscCall(expect_action(S, &(Table){.rows = 2, .columns = 2}));
  PetscCall(MatDestroy(&S));
  EXPECT(!context.A);
  return PETSC_SUCCESS;
}

TEST(a_sum_of_shells_follows_the_added_one) {
  Context context[2] = {0};
  TEMPORARY(Mat, added);
  TEMPORARY(Mat, S);
  TEMPORARY(Mat, T);
  PetscCall(create_shell(&small, &context[0], &S));
  PetscCall(create_shell(&small, &context[1], &added));
  PetscCall(MatAXPY(S, 2, added, UNKNOWN_NONZERO_PATTERN));
  PetscCall(MatScale(added, -1));
  PetscCall(MatCreateTranspose(S, &T));
  PetscCall(MatScale(T, -2));
  return expect_action(T, &(Table){2, 2, {{8, 4}, {2, -6}}});
}

TEST(a_transpose_has_a_diagonal_but_no_rows_on_several_ranks) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, T);
  TEMPORARY(Vec, x);
  PetscCall(table_to_matrix(&small, NULL, &A));
  PetscCall(MatCreateTranspose(A, &T));
  PetscCall(MatScale(T, 2));
  PetscCall(MatCreateVecs(T, &x, NULL));
  PetscCall(MatGetDiagonal(T, x));
  if (test_ranks > 1 && test_rank == 0)
    EXPECT_ERROR(MatGetRow(T, 0, NULL, NULL, NULL), "cannot be read");
  return expect_vector(x, (double[]){8, -6});
}

/* A nest of the even and the odd rows and columns. `absent` has a bit for each block left out. */
static PetscErrorCode create_nest(Table *table, unsigned absent, Mat *nest) {
  TEMPORARY(Mat, A);
  Mat block[4] = {NULL};
  IS sets[2];
  PetscInt first, end;
  for (int k = 0; k < table->rows * table->rows; k++) {
    const int i = k / (int)table->rows, j = k % (int)table->rows;
    table->at[i][j] *= !(absent >> (i % 2 * 2 + j % 2) & 1);
  }
  PetscCall(table_to_matrix(table, NULL, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (int k = 0; k < 2; k++)
    PetscCall(ISCreateStride(WORLD, (end - first) / 2, first + k, 2, &sets[k]));
  for (int b = 0; b < 4; b++) {
    if (!(absent >> b & 1))
      PetscCall(MatCreateSubMatrix(A, sets[b / 2], sets[b % 2], MAT_INITIAL_MATRIX, &block[b]));
  }
  PetscCall(MatCreateNest(WORLD, 2, sets, 2, sets, block, nest));
  for (int b = 0; b < 4; b++)
    PetscCall(MatDestroy(&block[b]));
  PetscCall(ISDestroy(&sets[0]));
  return ISDestroy(&sets[1]);
}

TEST(a_nest_with_index_sets_is_changed_block_by_block) {
  Table table = table_random(1, 24, 24, 1), other = table_random(2, 24, 24, 1);
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, X);
  TEMPORARY(Vec, x);
  PetscCall(create_nest(&table, 12, &A));
  PetscCall(create_nest(&other, 2, &X));
  PetscCall(expect_action(A, &table));
  PetscCall(MatCreateVecs(A, &x, NULL));
  PetscCall(MatGetDiagonal(A, x));
  double diagonal[24];
  for (int i = 0; i < 24; i++)
    diagonal[i] = table.at[i][i];
  PetscCall(expect_vector(x, diagonal));
  PetscCall(fill_vector(x, 3));
  PetscCall(MatDiagonalSet(A, x, ADD_VALUES));
  PetscCall(MatDiagonalScale(A, x, x));
  PetscCall(MatAXPY(A, 2, X, UNKNOWN_NONZERO_PATTERN));
  for (int k = 0; k < 24 * 24; k++) {
    const double left = test_random(3, k / 24), right = test_random(3, k % 24);
    double *entry = &table.at[k / 24][k % 24];
    *entry = (*entry + left * (k % 25 == 0)) * left * right + 2 * other.at[k / 24][k % 24];
  }
  PetscCall(expect_action(A, &table));
  PetscCall(MatCopy(X, A, UNKNOWN_NONZERO_PATTERN));
  PetscCall(expect_action(A, &other));

  Mat block;
  PetscCall(MatNestGetSubMat(X, 1, 0, &block));
  PetscCall(MatSetValue(block, 0, 0, 5, INSERT_VALUES));
  other.at[1][0] = 5;
  PetscCall(assemble(X));
  PetscCall(MatNestSetSubMat(A, 1, 0, block));
  return expect_action(A, &other);
}

TEST(bad_nests_are_refused) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, nest);
  TEMPORARY(IS, far);
  PetscInt columns;
  IS sets[2];
  PetscCall(table_to_matrix(&small, NULL, &A));
  PetscCall(ISCreateStride(WORLD, 1, 99, 1, &far));
  EXPECT_ERROR(MatCreateNest(WORLD, 0, NULL, 1, NULL, &A, &nest), "at least one row");
  EXPECT_ERROR(MatCreateNest(WORLD, 1, NULL, 2, NULL, (Mat[]){A, NULL}, &nest),
               "Column 1 of the nest has no block");
  EXPECT_ERROR(MatCreateNest(WORLD, 1, &far, 1, &far, NULL, &nest), "Index 99 is out of range");
  PetscCall(MatCreateNest(WORLD, 1, NULL, 2, NULL, (Mat[]){A, A}, &nest));
  PetscCall(MatNestGetSize(nest, NULL, &columns));
  PetscCall(MatNestGetISs(nest, NULL, sets));
  EXPECT(columns == 2);
  EXPECT_GIVES(ISGetSize, sets[1], PetscInt, 2);
  EXPECT_ERROR(MatNestSetSubMat(nest, 1, 0, A), "Block (1, 0) is out of range");
  EXPECT_ERROR(MatShift(nest, 1), "split alike");
  return PETSC_SUCCESS;
}
