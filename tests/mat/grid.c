/* The calls that name grid points, on a grid's own matrix and on a general one. */
#include "reference.h"
#include <petscdmda.h>

enum { POINTS = 12, FIELDS = 2, SIZE = POINTS * FIELDS };

static PetscErrorCode set_points(Mat A, DM da, Table *table) {
  PetscInt first, count;
  PetscCall(DMDAGetCorners(da, &first, NULL, NULL, &count, NULL, NULL));
  for (PetscInt i = 0; i < POINTS; i++) {
    /* Each point also adds to its left neighbour's rows, which may be another rank's. */
    const MatStencil points[] = {{.i = i}, {.i = i - 1}};
    const MatStencil second = {.i = i, .c = 1};
    double values[16];
    for (int k = 0; k < 16; k++) {
      const PetscInt row = points[k / 8].i * FIELDS + k / 4 % 2;
      const PetscInt column = points[k % 4 / 2].i * FIELDS + k % 2;
      values[k] = test_random(1, i * 16 + k);
      if (row >= 0 && column >= 0)
        table->at[row][column] += values[k];
    }
    table->at[i * FIELDS + 1][i * FIELDS] += values[0];
    if (i >= first && i < first + count) {
      PetscCall(MatSetValuesBlockedStencil(A, 2, points, 2, points, values, ADD_VALUES));
      PetscCall(MatSetValuesStencil(A, 1, &second, 1, points, values, ADD_VALUES));
    }
  }
  return assemble(A);
}

static void zero_row(Table *table, int row, bool column) {
  for (int k = 0; k < SIZE; k++) {
    table->at[row][k] = 0;
    table->at[k][row] *= !column;
  }
  table->at[row][row] = 3;
}

TEST(grid_points_name_entries_before_and_after_leaving_the_stencil) {
  DM da;
  Mat A, B;
  Table table = {.rows = SIZE, .columns = SIZE};
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, POINTS, FIELDS, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscInt entries;
  PetscCall(count_entries(A, &entries));
  EXPECT(entries == (3 * POINTS - 2) * FIELDS * FIELDS);
  for (int round = 0; round < 2; round++) {
    PetscCall(set_points(A, da, &table));
    PetscCall(expect_entries(A, &table));
    PetscCall(MatZeroRowsStencil(A, 1, &(MatStencil){.i = 11, .c = 1}, 3, NULL, NULL));
    zero_row(&table, 23, false);
    PetscCall(MatZeroRowsColumnsStencil(A, 1, &(MatStencil){.i = 6}, 3, NULL, NULL));
    zero_row(&table, 12, true);
    PetscCall(MatZeroRowsColumns(A, test_rank == 0, (PetscInt[]){17}, 3, NULL, NULL));
    zero_row(&table, 17, true);
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &B));
    PetscCall(expect_entries(B, &table));
    PetscCall(MatDestroy(&B));
    if (test_rank == test_ranks - 1)
      PetscCall(MatSetValue(A, 1, 20, 4, ADD_VALUES));
    table.at[1][20] += 4;
    PetscCall(assemble(A));
    PetscCall(expect_entries(A, &table));
  }
  const MatStencil beyond = {.i = POINTS};
  EXPECT_ERROR(MatSetValuesStencil(A, 1, &beyond, 1, &beyond, (double[]){1}, ADD_VALUES),
               "out of range");
  PetscCall(MatDestroy(&A));
  return DMDestroy(&da);
}
