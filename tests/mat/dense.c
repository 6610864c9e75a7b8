/* Dense matrices as blocks of vectors: views of them, and products with them. */
#include "reference.h"
#include <krillcounters.h>
#include <petscdmda.h>

static MatType dense_type(void) {
  return test_on_device ? MATDENSECUDA : MATDENSE;
}

static Table full_table(unsigned seed, PetscInt rows, PetscInt columns) {
  Table table = {.rows = rows, .columns = columns};
  for (int k = 0; k < rows * columns; k++)
    table.at[k / columns][k % columns] = test_random(seed, k);
  return table;
}

static PetscErrorCode pad(Mat A, PetscInt gap) {
  PetscInt rows;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatDenseSetLDA(A, rows + gap));
  EXPECT_GIVES(MatDenseGetLDA, A, PetscInt, rows + gap);
  return PETSC_SUCCESS;
}

TEST(any_matrix_times_a_dense_one) {
  const int widths[] = {1, 2, 3, 8, 13, 37};
  for (int w = 0; w < 6; w++) {
    for (int kind = 0; kind < 3; kind++) {
      TEMPORARY(Mat, A);
      TEMPORARY(Mat, X);
      TEMPORARY(Mat, Y);
      TEMPORARY(Mat, Z);
      Table a = table_random(w, 41, 47, 1);
      for (int k = 0; kind == 1 && k < 41 * 47; k++)
        a.at[k / 47][k % 47] = abs(k / 47 - k % 47) <= 3 ? test_random(w, k) : 0;
      const Table x = full_table(w + 10, 47, widths[w]), transposed = table_transpose(&a);
      const Table y = table_product(&a, &x), z = table_product(&transposed, &y);
      PetscCall(table_to_matrix(&a, kind == 2 ? dense_type() : NULL, &A));
      PetscCall(table_to_matrix(&x, dense_type(), &X));
      PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &Y));
      PetscCall(expect_action(Y, &y));
      PetscCall(pad(X, test_rank + 1));
      PetscCall(pad(Y, 3));
      PetscCall(MatScale(Y, 7));
      PetscCall(MatMatMult(A, X, MAT_REUSE_MATRIX, PETSC_DETERMINE, &Y));
      PetscCall(expect_entries(Y, &y));
      PetscCall(MatTransposeMatMult(A, Y, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &Z));
      PetscCall(expect_action(Z, &z));
      EXPECT_ERROR(MatMatMult(A, X, MAT_REUSE_MATRIX, PETSC_DETERMINE, &Z), "matrix to reuse");
    }
  }
  return PETSC_SUCCESS;
}

/* Each column of A X against a product with a vector, and the cost of a repeated product. */
static PetscErrorCode expect_one_pass(Mat A, PetscInt width) {
  TEMPORARY(Mat, X);
  TEMPORARY(Mat, Y);
  TEMPORARY(Vec, expected);
  Vec x, y;
  PetscInt rows;
  double error;
  KrillCounters start, single, block;
  PetscCall(MatCreateVecs(A, NULL, &expected));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatCreateDenseFromVecType(PETSC_COMM_WORLD, test_vec_type, rows, PETSC_DECIDE,
                                      PETSC_DETERMINE, width, PETSC_DECIDE, NULL, &X));
  for (PetscInt j = 0; j < width; j++) {
    PetscCall(MatDenseGetColumnVecWrite(X, j, &x));
    PetscCall(fill_vector(x, j));
    PetscCall(MatDenseRestoreColumnVecWrite(X, j, &x));
  }
  PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &Y));
  for (PetscInt j = 0; j < width; j++) {
    PetscCall(MatDenseGetColumnVecRead(X, j, &x));
    PetscCall(MatDenseGetColumnVecRead(Y, j, &y));
    PetscCall(KrillGetCounters(&start));
    PetscCall(MatMult(A, x, expected));
    PetscCall(KrillGetCounters(&single));
    PetscCall(VecAXPY(expected, -1, y));
    PetscCall(VecNorm(expected, NORM_INFINITY, &error));
    EXPECT(error < 1e-13);
    PetscCall(MatDenseRestoreColumnVecRead(X, j, &x));
    PetscCall(MatDenseRestoreColumnVecRead(Y, j, &y));
  }
  const double messages = single.messages - start.messages;
  PetscCall(KrillGetCounters(&start));
  PetscCall(MatMatMult(A, X, MAT_REUSE_MATRIX, PETSC_DETERMINE, &Y));
  PetscCall(KrillGetCounters(&block));
  EXPECT(block.messages - start.messages == messages && block.reductions == start.reductions);
  EXPECT(block.device_allocations == start.device_allocations);
  EXPECT(test_on_device || block.host_allocations == start.host_allocations);
  EXPECT(test_ranks > 1 || (block.uploads == start.uploads && block.downloads == start.downloads));
  return PETSC_SUCCESS;
}

static PetscErrorCode fill_stencil(Mat A, bool varies) {
  TEMPORARY(Mat, pattern);
  PetscInt first, end, count;
  const PetscInt *column;
  double value[27 * 3];
  PetscCall(MatDuplicate(A, MAT_DO_NOT_COPY_VALUES, &pattern));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(MatGetRow(pattern, i, &count, &column, NULL));
    for (PetscInt k = 0; k < count; k++)
      value[k] = varies ? test_random(5, i * 100 + k) : column[k] == i ? 6 : -1;
    PetscCall(MatSetValues(A, 1, &i, count, column, value, INSERT_VALUES));
    PetscCall(MatRestoreRow(pattern, i, &count, &column, NULL));
  }
  return assemble(A);
}

TEST(a_grids_matrix_times_a_dense_one_takes_one_exchange_and_no_set_up) {
  for (int trial = 0; trial < 4; trial++) {
    TEMPORARY(DM, da);
    TEMPORARY(Mat, A);
    TEMPORARY(Mat, general);
    const DMBoundaryType boundary = trial % 2 ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_NONE;
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, boundary, DM_BOUNDARY_NONE, boundary,
                           trial == 1 ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR, 19, 9, 7,
                           PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, trial < 2 ? 1 : trial, 1, NULL,
                           NULL, NULL, &da));
    PetscCall(DMSetFromOptions(da));
    PetscCall(DMSetUp(da));
    PetscCall(DMCreateMatrix(da, &A));
    PetscCall(fill_stencil(A, trial > 0));
    PetscCall(expect_one_pass(A, 2));
    PetscCall(expect_one_pass(A, 9));
    PetscCall(MatConvert(A, test_mat_type, MAT_INITIAL_MATRIX, &general));
    PetscCall(expect_one_pass(general, 5));
  }
  return PETSC_SUCCESS;
}

TEST(views_of_a_dense_matrix_share_its_entries) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, copy);
  Table table = full_table(1, 13, 6), part = {.rows = 7, .columns = 3};
  Mat sub;
  Vec v, other;
  double *values;
  PetscCall(table_to_matrix(&table, dense_type(), &A));
  for (int j = 0; j < 2; j++) {
    PetscCall(MatDenseGetColumnVec(A, j, &v));
    EXPECT_ERROR(MatDenseGetColumnVecRead(A, 2, &other), "still out");
    PetscCall(VecScale(v, 2));
    PetscCall(MatDenseRestoreColumnVec(A, j, &v));
    for (int i = 0; i < 13; i++)
      table.at[i][j] *= 2;
  }
  EXPECT_ERROR(MatDenseRestoreColumnVec(A, 0, &v), "No column");
  EXPECT_ERROR(MatDenseGetColumnVec(A, 6, &v), "out of range");
  PetscCall(MatDenseGetColumnVecRead(A, 3, &v));
  EXPECT_ERROR(VecScale(v, 2), "locked");
  PetscCall(MatDenseRestoreColumnVecRead(A, 3, &v));
  PetscCall(MatDenseGetSubMatrix(A, 4, 11, 3, PETSC_DECIDE, &sub));
  PetscCall(MatScale(sub, -3));
  for (int k = 0; k < 21; k++)
    part.at[k / 3][k % 3] = table.at[4 + k / 3][3 + k % 3] *= -3;
  PetscCall(expect_entries(sub, &part));
  PetscCall(MatDenseRestoreSubMatrix(A, &sub));
  PetscCall(MatDenseGetSubMatrix(A, PETSC_DECIDE, 2, 0, 2, &sub));
  PetscCall(MatZeroEntries(sub));
  PetscCall(MatDenseRestoreSubMatrix(A, &sub));
  table.at[0][0] = table.at[0][1] = table.at[1][0] = table.at[1][1] = 0;
  EXPECT_ERROR(MatDenseGetSubMatrix(A, 0, 14, 0, 1, &sub), "out of range");
  PetscCall(MatDenseGetColumn(A, 5, &values));
  if (test_rank == 0)
    values[0] = 8;
  table.at[0][5] = 8;
  PetscCall(MatDenseRestoreColumn(A, &values));
  PetscCall(pad(A, 2));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(expect_entries(copy, &table));
  return expect_entries(A, &table);
}

TEST(the_programs_array_keeps_its_gaps) {
  enum { LEADING = 20, GAP = 77 };
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, X);
  TEMPORARY(Mat, Y);
  const Table a = table_random(1, 13, 13, 1), x = full_table(2, 13, 4), y = table_product(&a, &x);
  const PetscInt rows = local_share(13);
  double array[2][4 * LEADING];
  PetscInt first;
  PetscCall(table_to_matrix(&a, NULL, &A));
  PetscCall(table_to_matrix(&x, dense_type(), &X));
  PetscCall(MatGetOwnershipRange(A, &first, NULL));
  PetscCall(create_matrix(dense_type(), 13, 4, &Y));
  EXPECT_ERROR(MatDenseSetLDA(Y, rows - 1), "cannot hold");
  PetscCall(MatDenseSetLDA(Y, LEADING));
  PetscCall(MatMPIDenseSetPreallocation(Y, array[0]));
  for (int which = 0; which < 2; which++) {
    for (int k = 0; k < 4 * LEADING; k++)
      array[which][k] = GAP;
    if (which)
      PetscCall(MatDensePlaceArray(Y, array[1]));
    PetscCall(MatZeroEntries(Y));
    PetscCall(MatMatMult(A, X, MAT_REUSE_MATRIX, PETSC_DETERMINE, &Y));
    for (int k = 0; k < 4 * LEADING; k++)
      EXPECT_CLOSE(array[which][k],
                   k % LEADING < rows ? y.at[first + k % LEADING][k / LEADING] : GAP, 1e-13);
  }
  PetscCall(MatScale(Y, 2));
  PetscCall(MatDenseResetArray(Y));
  return expect_entries(Y, &y);
}
