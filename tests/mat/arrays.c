/* The program's access to a matrix's CSR arrays, where this run's matrices live. */
#include "coordinates.h"
#include <krilldevice.h>
#include <petscksp.h>

typedef struct {
  const PetscInt *start;
  const PetscInt *column;
  double *value;
  int first_row;
  double factor;
} RowArgs;

/* Weights each entry by its row. */
KRILL_KERNEL(weight_rows, RowArgs) {
  for (PetscInt at = args->start[i]; at < args->start[i + 1]; at++)
    args->value[at] *= args->factor * (double)(args->first_row + i + 1);
}

typedef struct {
  const int *index;
  double *copy;
} IndexArgs;

KRILL_KERNEL(copy_indices, IndexArgs) {
  args->copy[i] = args->index[i];
}

static Table dominant_table(void) {
  Table table = table_random(1, 18, 18, 1);
  for (int i = 0; i < 18; i++)
    table.at[i][i] = 10;
  return table;
}

static void weight_table(Table *table, double factor) {
  for (int k = 0; k < 18 * 18; k++)
    table->at[k / 18][k % 18] *= factor * (double)(int)(k / 18 + 1);
}

/* Jacobi's preconditioner, which may have been set up before, must divide by the table's diagonal.
 */
static PetscErrorCode expect_jacobi(Mat A, const Table *table, PC *pc) {
  TEMPORARY(Vec, r);
  TEMPORARY(Vec, z);
  double expected[MOST];
  if (!*pc) {
    PetscCall(PCCreate(PETSC_COMM_WORLD, pc));
    PetscCall(PCSetType(*pc, PCJACOBI));
    PetscCall(PCSetOperators(*pc, A, A));
  }
  for (int i = 0; i < table->rows; i++)
    expected[i] = 1 / table->at[i][i];
  PetscCall(MatCreateVecs(A, &r, &z));
  PetscCall(VecSet(r, 1));
  PetscCall(PCSetUp(*pc));
  PetscCall(PCApply(*pc, r, z));
  PetscCall(expect_vector(z, expected));
  return expect_action(A, table);
}

static PetscErrorCode weight_block(Mat block, PetscInt first, double factor) {
  RowArgs args = {NULL, NULL, NULL, (int)first, factor};
  PetscMemType where;
  PetscInt rows;
  PetscCall(MatGetSize(block, &rows, NULL));
  PetscCall(MatSeqAIJGetCSRAndMemType(block, &args.start, &args.column, NULL, &where));
  EXPECT(PetscMemTypeDevice(where) == test_on_device);
  PetscCall((test_on_device ? MatSeqAIJCUSPARSEGetArray : MatSeqAIJGetArray)(block, &args.value));
  PetscCall(KrillLaunch(where, &weight_rows, rows, &args, NULL));
  return (test_on_device ? MatSeqAIJCUSPARSERestoreArray : MatSeqAIJRestoreArray)(block,
                                                                                  &args.value);
}

TEST(a_write_to_the_arrays_of_the_blocks_reaches_the_matrix_and_its_solver) {
  for (int from_coordinates = 0; from_coordinates < 2; from_coordinates++) {
    Table table = dominant_table();
    TEMPORARY(Mat, A);
    TEMPORARY(PC, pc);
    Mat block[2];
    PetscInt first;
    PetscCall(from_coordinates ? table_from_coordinates(&table, true, &A)
                               : table_to_matrix(&table, NULL, &A));
    PetscCall(MatGetOwnershipRange(A, &first, NULL));
    PetscCall(MatMPIAIJGetSeqAIJ(A, &block[0], &block[1], NULL));
    PetscCall(expect_jacobi(A, &table, &pc));
    for (int round = 0; round < 2; round++) {
      const double before = downloaded();
      PetscCall(weight_block(block[0], first, 0.125));
      PetscCall(weight_block(block[1], first, 0.125));
      EXPECT(downloaded() == before);
      weight_table(&table, 0.125);
      PetscCall(expect_jacobi(A, &table, &pc));
      PetscCall(expect_no_host_copy(A));
      PetscCall(expect_entries(A, &table));
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode write_on_one_rank(bool nested) {
  Table table = dominant_table();
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, nest);
  TEMPORARY(PC, pc);
  Mat block = NULL;
  const PetscInt *range;
  PetscCall(table_from_coordinates(&table, true, &A));
  PetscCall(MatGetOwnershipRanges(A, &range));
  if (nested)
    PetscCall(MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &A, &nest));
  if (test_rank == 0)
    PetscCall(MatMPIAIJGetSeqAIJ(A, &block, NULL, NULL));
  PetscCall(expect_jacobi(nested ? nest : A, &table, &pc));
  if (test_rank == 0)
    PetscCall(MatScale(block, 2));
  for (PetscInt k = 0; k < range[1] * range[1]; k++)
    table.at[k / range[1]][k % range[1]] *= 2;
  return expect_jacobi(nested ? nest : A, &table, &pc);
}

TEST(a_write_on_one_rank_renews_the_solver_on_all) {
  PetscCall(write_on_one_rank(false));
  return write_on_one_rank(true);
}

TEST(an_array_that_is_never_restored_stays_the_truth) {
  Table table = dominant_table();
  TEMPORARY(Mat, A);
  TEMPORARY(PC, pc);
  Mat block[2];
  RowArgs args[2];
  PetscMemType where;
  PetscInt first, end;
  PetscCall(table_from_coordinates(&table, false, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &block[0], &block[1], NULL));
  for (int k = 0; k < 2; k++) {
    args[k].first_row = (int)first;
    args[k].factor = 0.125;
    PetscCall(MatSeqAIJGetCSRAndMemType(block[k], &args[k].start, &args[k].column, &args[k].value,
                                        &where));
  }
  for (int round = 0; round < 3; round++) {
    for (int k = 0; k < 2; k++)
      PetscCall(KrillLaunch(where, &weight_rows, end - first, &args[k], NULL));
    weight_table(&table, 0.125);
    if (round == 2) {
      PetscCall(MatSetValue(A, 17, 17, 1, ADD_VALUES));
      table.at[17][17] += test_ranks;
    }
    PetscCall(assemble(A));
    PetscCall(expect_jacobi(A, &table, &pc));
    PetscCall(expect_entries(A, &table));
    PetscCall(MatShift(A, 2));
    for (int i = 0; i < 18; i++)
      table.at[i][i] += 2;
    PetscCall(expect_entries(A, &table));
  }
  return PETSC_SUCCESS;
}

TEST(the_blocks_and_the_ghost_columns_make_up_the_rows) {
  const Table table = dominant_table();
  TEMPORARY(Mat, A);
  Mat block[2];
  const PetscInt *ghost;
  PetscInt first, end, ghosts;
  PetscCall(table_from_coordinates(&table, true, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &block[0], &block[1], &ghost));
  PetscCall(MatGetSize(block[1], NULL, &ghosts));
  for (PetscInt i = first; i < end; i++) {
    double row[MOST] = {0};
    for (PetscInt j = first; j < end; j++)
      PetscCall(MatGetValue(block[0], i - first, j - first, &row[j]));
    for (PetscInt g = 0; g < ghosts; g++)
      PetscCall(MatGetValue(block[1], i - first, g, &row[ghost[g]]));
    for (int j = 0; j < 18; j++)
      EXPECT(row[j] == table.at[i][j]);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_indices(const int *index, int count, const double *expected) {
  TEMPORARY(Vec, copy);
  IndexArgs args = {index, NULL};
  PetscCall(VecCreateSeqCUDA(PETSC_COMM_SELF, count, &copy));
  PetscCall(VecCUDAGetArrayWrite(copy, &args.copy));
  PetscCall(KrillLaunch(PETSC_MEMTYPE_CUDA, &copy_indices, count, &args, NULL));
  PetscCall(VecCUDARestoreArrayWrite(copy, &args.copy));
  return expect_vector(copy, expected);
}

TEST(the_indices_are_lent_with_or_without_empty_rows) {
  TEMPORARY(Mat, A);
  const int *start, *column;
  const double *value;
  PetscInt rows[] = {3, 1, 1}, columns[] = {0, 2, 1};
  double values[] = {7, 6, 5}, *writable;
  PetscCall(MatCreateFromOptions(PETSC_COMM_SELF, NULL, 1, 5, 3, 5, 3, &A));
  PetscCall(MatSetPreallocationCOO(A, 3, rows, columns));
  PetscCall(MatSetValuesCOO(A, values, INSERT_VALUES));
  PetscCall(MatSeqAIJGetArrayRead(A, &value));
  EXPECT(value[0] == 5 && value[1] == 6 && value[2] == 7);
  PetscCall(MatSeqAIJRestoreArrayRead(A, &value));
  EXPECT_ERROR(MatSeqAIJRestoreArray(A, &writable), "each Restore needs its own Get");
  if (!test_on_device) {
    EXPECT_ERROR(MatSeqAIJCUSPARSEGetIJ(A, PETSC_FALSE, &start, &column), "type aijcusparse");
    return PETSC_SUCCESS;
  }
  const double all[] = {0, 0, 2, 2, 3, 3}, filled[] = {0, 2, 3}, sorted[] = {1, 2, 0};
  for (int compressed = 0; compressed < 2; compressed++) {
    PetscCall(MatSeqAIJCUSPARSEGetIJ(A, (PetscBool)compressed, &start, &column));
    PetscCall(expect_indices(start, compressed ? 3 : 6, compressed ? filled : all));
    PetscCall(expect_indices(column, 3, sorted));
    PetscCall(MatSeqAIJCUSPARSERestoreIJ(A, (PetscBool)compressed, &start, &column));
  }
  PetscCall(MatSeqAIJCUSPARSEGetArrayWrite(A, &writable));
  EXPECT_ERROR(MatSeqAIJGetArray(A, &writable), "cannot be written on both sides");
  return MatSeqAIJCUSPARSERestoreArrayWrite(A, &writable);
}

TEST(arrays_are_refused_where_they_would_mislead) {
  Table table = dominant_table();
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, dense);
  Mat block;
  double *value;
  for (int i = 0; i < 18; i++)
    table.at[i][i] = 0;
  PetscCall(table_to_matrix(&table, MATDENSE, &dense));
  EXPECT_ERROR(MatSeqAIJGetArray(dense, &value), "not stored as compressed rows");
  if (test_ranks == 1)
    return PETSC_SUCCESS;
  PetscCall(table_from_coordinates(&table, true, &A));
  EXPECT_ERROR(MatSeqAIJGetArray(A, &value), "MatMPIAIJGetSeqAIJ");
  PetscCall(MatMPIAIJGetSeqAIJ(A, &block, NULL, NULL));
  EXPECT_ERROR(MatTranspose(block, MAT_INPLACE_MATRIX, &block), "change the whole matrix");
  /* New entries of the diagonal block are no such change. */
  PetscCall(MatShift(block, 1));
  for (int i = 0; i < 18; i++)
    table.at[i][i] = 1;
  return expect_entries(A, &table);
}
