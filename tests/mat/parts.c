/* Changes through a matrix's diagonal block, and through its local submatrices. */
#include "reference.h"
#include <petscdmda.h>
#include <petscksp.h>

enum { SIZE = 24 };

/* The diagonal, and one entry in each row that is far from it. */
static Table sparse_table(void) {
  Table table = {.rows = SIZE, .columns = SIZE};
  for (int i = 0; i < SIZE; i++) {
    table.at[i][i] = 10 + i;
    table.at[i][(i + SIZE / 2) % SIZE] = 1;
  }
  return table;
}

/* Rank 0 alone sets an entry in its first row. */
static PetscErrorCode set_in_block(Mat A, int column, bool assembles, Table *table) {
  Mat block;
  table->at[0][column] = 3;
  if (test_rank != 0)
    return PETSC_SUCCESS;
  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(MatSetValue(block, 0, column, 3, INSERT_VALUES));
  return assembles ? assemble(block) : PETSC_SUCCESS;
}

TEST(a_new_entry_in_one_ranks_block_reaches_all_that_is_made_from_the_matrix) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, copy);
  TEMPORARY(Mat, square);
  TEMPORARY(Mat, transposed);
  TEMPORARY(Mat, part);
  TEMPORARY(KSP, ksp);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, b);
  Table table = sparse_table();
  double solution[SIZE];
  for (int i = 0; i < SIZE; i++)
    solution[i] = test_random(1, i);
  PetscCall(table_to_matrix(&table, NULL, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_type preonly -pc_type lu"));
  PetscCall(KSPSetFromOptions(ksp));
  /* Each use in turn is the first after a new entry, and has had time to make its plans. */
  for (int round = 0; round < 9; round++) {
    const MatReuse reuse = round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX;
    if (round >= 4)
      PetscCall(set_in_block(A, round - 3, true, &table));
    PetscCall(expect_entries(A, &table));
    for (int step = 0; step < 5; step++) {
      const int use = (round + step) % 5;
      if (use == 0) {
        const Table expected = table_product(&table, &table);
        PetscCall(MatMatMult(A, A, reuse, PETSC_DETERMINE, &square));
        PetscCall(expect_entries(square, &expected));
      } else if (use == 1) {
        const Table expected = table_transpose(&table);
        PetscCall(MatTranspose(A, reuse, &transposed));
        PetscCall(expect_entries(transposed, &expected));
      } else if (use == 2) {
        PetscCall(MatCreateSubMatrix(A, NULL, NULL, reuse, &part));
        PetscCall(expect_entries(part, &table));
      } else if (use == 3) {
        PetscCall(fill_vector(x, 1));
        PetscCall(MatMult(A, x, b));
        PetscCall(KSPSolve(ksp, b, x));
        PetscCall(expect_vector(x, solution));
      } else {
        PetscCall(MatDestroy(&copy));
        PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
        PetscCall(MatAXPY(copy, 1, A, SAME_NONZERO_PATTERN));
        PetscCall(MatScale(copy, 0.5));
        PetscCall(expect_entries(copy, &table));
      }
    }
  }
  return PETSC_SUCCESS;
}

TEST(assembling_the_matrix_takes_in_the_entries_of_its_block) {
  const MatType types[] = {NULL, MATBAIJ, MATSBAIJ, MATDENSE};
  for (int t = 0; t < 4; t++) {
    TEMPORARY(Mat, A);
    Table table = sparse_table();
    PetscCall(table_to_matrix(&table, types[t], &A));
    for (int column = 1; column <= 2; column++) {
      PetscCall(set_in_block(A, column, column == 1, &table));
      table.at[column][0] = t == 2 ? 3 : 0;
      PetscCall(assemble(A));
      PetscCall(expect_entries(A, &table));
    }
  }
  return PETSC_SUCCESS;
}

TEST(a_block_refuses_what_its_matrix_cannot_take) {
  if (test_ranks == 1)
    return PETSC_SUCCESS;
  TEMPORARY(DM, da);
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, nest);
  Mat block;
  double norm;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, SIZE, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(MatNorm(A, NORM_INFINITY, &norm));
  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(MatShift(block, 2));
  PetscCall(MatNorm(A, NORM_INFINITY, &norm));
  EXPECT(norm == 2);
  PetscCall(MatSetValue(block, 0, 3, 1, INSERT_VALUES));
  EXPECT_ERROR(assemble(block), "change the whole matrix");
  PetscCall(assemble(A));
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &A, &nest));
  PetscCall(MatGetDiagonalBlock(nest, &block));
  EXPECT_ERROR(MatScale(block, 2), "is a copy");
  return PETSC_SUCCESS;
}

/* Every rank's local indices are all of the global ones, backwards. */
static PetscErrorCode create_numbered(PetscInt rows, PetscInt columns, Mat *A) {
  TEMPORARY(ISLocalToGlobalMapping, row_map);
  TEMPORARY(ISLocalToGlobalMapping, column_map);
  PetscInt index[SIZE];
  for (int k = 0; k < SIZE; k++)
    index[k] = SIZE - 1 - k;
  PetscCall(ISLocalToGlobalMappingCreate(PETSC_COMM_WORLD, 1, rows, index + SIZE - rows,
                                         PETSC_COPY_VALUES, &row_map));
  PetscCall(ISLocalToGlobalMappingCreate(PETSC_COMM_WORLD, 1, columns, index + SIZE - columns,
                                         PETSC_COPY_VALUES, &column_map));
  PetscCall(create_matrix(NULL, rows, columns, A));
  return MatSetLocalToGlobalMapping(*A, row_map, column_map);
}

TEST(a_local_submatrix_sets_entries_of_its_matrix) {
  TEMPORARY(Mat, A);
  TEMPORARY(IS, odd);
  TEMPORARY(IS, pairs);
  TEMPORARY(IS, tail);
  Mat sub, inner;
  ISLocalToGlobalMapping map;
  PetscInt rows, columns, global;
  Table table = {.rows = SIZE, .columns = SIZE};
  PetscCall(create_numbered(SIZE, SIZE, &A));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 5, 1, 2, &odd));
  PetscCall(ISCreateBlock(PETSC_COMM_SELF, 2, 2, (PetscInt[]){7, 3}, PETSC_COPY_VALUES, &pairs));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 2, 2, 1, &tail));
  PetscCall(MatGetLocalSubMatrix(A, odd, pairs, &sub));
  PetscCall(MatGetLocalSize(sub, &rows, &columns));
  EXPECT(rows == 5 && columns == 4);
  PetscCall(MatGetLocalToGlobalMapping(sub, &map, NULL));
  PetscCall(ISLocalToGlobalMappingApply(map, 1, (PetscInt[]){4}, &global));
  EXPECT(global == 14);
  PetscCall(MatSetValuesLocal(sub, 2, (PetscInt[]){-1, 4}, 1, (PetscInt[]){1}, (double[]){9, 1},
                              ADD_VALUES));
  PetscCall(MatSetValuesBlockedLocal(sub, 1, (PetscInt[]){0}, 1, (PetscInt[]){1}, (double[]){2, 3},
                                     ADD_VALUES));
  EXPECT_ERROR(MatSetValueLocal(sub, 5, 0, 1, ADD_VALUES), "out of range");
  PetscCall(MatGetLocalSubMatrix(sub, tail, tail, &inner));
  PetscCall(MatSetValueLocal(inner, 0, 1, 4, ADD_VALUES));
  PetscCall(MatRestoreLocalSubMatrix(sub, tail, tail, &inner));
  PetscCall(MatRestoreLocalSubMatrix(A, odd, pairs, &sub));
  PetscCall(MatGetLocalSubMatrix(A, odd, pairs, &sub));
  PetscCall(MatSetStencil(sub, 1, (PetscInt[]){2}, (PetscInt[]){3}, 2));
  PetscCall(MatSetValuesStencil(sub, 1, &(MatStencil){.i = 3}, 1, &(MatStencil){.i = 4, .c = 1},
                                (double[]){5}, ADD_VALUES));
  PetscCall(MatSetValuesBlockedStencil(sub, 1, &(MatStencil){.i = 3}, 1, &(MatStencil){.i = 4},
                                       (double[]){0, 1, 0, 0}, ADD_VALUES));
  PetscCall(assemble(sub));
  PetscCall(MatRestoreLocalSubMatrix(A, odd, pairs, &sub));
  EXPECT(!sub);
  PetscCall(assemble(A));
  table.at[14][8] = test_ranks;
  table.at[22][17] = 2 * test_ranks;
  table.at[22][16] = 9 * test_ranks;
  table.at[18][16] = 4 * test_ranks;
  return expect_entries(A, &table);
}

TEST(the_local_submatrices_of_a_nest_are_its_blocks) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, first);
  TEMPORARY(Mat, coupling);
  TEMPORARY(Mat, second);
  TEMPORARY(IS, low);
  TEMPORARY(IS, high);
  TEMPORARY(IS, wrong);
  Mat sub;
  double value;
  PetscCall(create_numbered(7, 7, &first));
  PetscCall(create_numbered(7, 5, &coupling));
  PetscCall(create_numbered(5, 5, &second));
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL,
                          (Mat[]){first, coupling, NULL, second}, &A));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 7, 0, 1, &low));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 5, 7, 1, &high));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 5, 0, 1, &wrong));
  PetscCall(MatGetLocalSubMatrix(A, high, low, &sub));
  EXPECT(!sub);
  PetscCall(MatRestoreLocalSubMatrix(A, high, low, &sub));
  EXPECT_ERROR(MatGetLocalSubMatrix(A, wrong, low, &sub), "one of the nest's blocks");
  PetscCall(MatGetLocalSubMatrix(A, low, high, &sub));
  EXPECT(sub == coupling);
  PetscCall(MatSetValueLocal(sub, 6, 0, 2, ADD_VALUES));
  PetscCall(MatRestoreLocalSubMatrix(A, low, high, &sub));
  PetscCall(assemble(A));
  PetscCall(MatNorm(A, NORM_1, &value));
  EXPECT(value == 2 * test_ranks);
  return PETSC_SUCCESS;
}
