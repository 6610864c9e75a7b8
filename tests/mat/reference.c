#include "reference.h"

Table table_random(unsigned seed, PetscInt rows, PetscInt columns, int block) {
  Table table = {.rows = rows, .columns = columns};
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < columns; j++) {
      if (test_random(seed, i / block * MOST + j / block) > 0.5)
        table.at[i][j] = test_random(seed + 1000, i * MOST + j);
    }
  }
  return table;
}

Table table_product(const Table *A, const Table *B) {
  Table C = {.rows = A->rows, .columns = B->columns};
  for (int i = 0; i < C.rows; i++) {
    for (int k = 0; k < A->columns; k++) {
      for (int j = 0; j < C.columns; j++)
        C.at[i][j] += A->at[i][k] * B->at[k][j];
    }
  }
  return C;
}

Table table_transpose(const Table *A) {
  Table T = {.rows = A->columns, .columns = A->rows};
  for (int i = 0; i < A->rows; i++) {
    for (int j = 0; j < A->columns; j++)
      T.at[j][i] = A->at[i][j];
  }
  return T;
}

PetscInt local_share(PetscInt size) {
  const int unit = size % 6 == 0 ? 6 : 1;
  const PetscInt each = size / unit / test_ranks * unit;
  if (test_rank == 0)
    return size - each * (test_ranks - 1 - (test_ranks > 2));
  return test_rank == 1 && test_ranks > 2 ? 0 : each;
}

PetscErrorCode create_matrix(MatType type, PetscInt rows, PetscInt columns, Mat *A) {
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, local_share(rows), local_share(columns), rows, columns));
  return type ? MatSetType(*A, type) : MatSetFromOptions(*A);
}

PetscErrorCode assemble(Mat A) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode table_to_matrix(const Table *table, MatType type, Mat *A) {
  PetscCall(create_matrix(type, table->rows, table->columns, A));
  PetscCall(MatSetUp(*A));
  for (PetscInt j = table->columns - 1; j >= 0; j--) {
    for (PetscInt i = 0; i < table->rows; i++) {
      if (table->at[i][j] != 0 && (i + j) % test_ranks == test_rank)
        PetscCall(MatSetValue(*A, i, j, table->at[i][j], INSERT_VALUES));
    }
  }
  return assemble(*A);
}

PetscErrorCode fill_vector(Vec x, unsigned seed) {
  PetscInt start, end;
  double *value;
  PetscCall(VecGetOwnershipRange(x, &start, &end));
  PetscCall(VecGetArray(x, &value));
  for (PetscInt i = start; i < end; i++)
    value[i - start] = test_random(seed, i);
  return VecRestoreArray(x, &value);
}

PetscErrorCode expect_vector(Vec x, const double *expected) {
  PetscInt start, end;
  const double *value;
  PetscCall(VecGetOwnershipRange(x, &start, &end));
  PetscCall(VecGetArrayRead(x, &value));
  for (PetscInt i = start; i < end; i++)
    EXPECT_CLOSE(value[i - start], expected[i], 1e-12);
  return VecRestoreArrayRead(x, &value);
}

static PetscErrorCode expect_products(Mat A, bool transpose, const Table *table) {
  Vec x, y, z;
  PetscCall(transpose ? MatCreateVecs(A, &y, &x) : MatCreateVecs(A, &x, &y));
  PetscCall(VecDuplicate(y, &z));
  PetscCall(fill_vector(x, 7));
  double expected[3][MOST] = {0};
  for (int i = 0; i < table->rows; i++) {
    for (int j = 0; j < table->columns; j++) {
      for (int times = 0; times < 3; times++)
        expected[times][i] += (times + 1) * table->at[i][j] * test_random(7, j);
    }
  }
  PetscCall((transpose ? MatMultTranspose : MatMult)(A, x, y));
  PetscCall(expect_vector(y, expected[0]));
  PetscCall((transpose ? MatMultTransposeAdd : MatMultAdd)(A, x, y, z));
  PetscCall(expect_vector(z, expected[1]));
  PetscCall((transpose ? MatMultTransposeAdd : MatMultAdd)(A, x, z, z));
  PetscCall(expect_vector(z, expected[2]));
  if (!transpose) {
    PetscCall(MatResidual(A, z, x, y));
    PetscCall(expect_vector(y, expected[1]));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return VecDestroy(&z);
}

PetscErrorCode expect_action(Mat A, const Table *table) {
  PetscInt rows, columns;
  PetscCall(MatGetSize(A, &rows, &columns));
  EXPECT(rows == table->rows && columns == table->columns);
  const Table transposed = table_transpose(table);
  PetscCall(expect_products(A, false, table));
  return expect_products(A, true, &transposed);
}

PetscErrorCode expect_entries(Mat A, const Table *table) {
  PetscCall(expect_action(A, table));
  PetscInt start, end;
  PetscCall(MatGetOwnershipRange(A, &start, &end));
  for (PetscInt i = start; i < end; i++) {
    for (PetscInt j = 0; j < table->columns; j++) {
      double value;
      PetscCall(MatGetValues(A, 1, &i, 1, &j, &value));
      EXPECT_CLOSE(value, table->at[i][j], 1e-12);
    }
    PetscInt count;
    const PetscInt *column;
    const double *value;
    PetscCall(MatGetRow(A, i, &count, &column, &value));
    for (PetscInt k = 0; k < count; k++) {
      EXPECT(k == 0 || column[k - 1] < column[k]);
      EXPECT_CLOSE(value[k], table->at[i][column[k]], 1e-12);
    }
    PetscCall(MatRestoreRow(A, i, &count, &column, &value));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode count_entries(Mat A, PetscInt *count) {
  MatInfo info;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  *count = (PetscInt)info.nz_used;
  return PETSC_SUCCESS;
}
