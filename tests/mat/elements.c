/* Random elements in matrices of every type, with any options, between other changes. */
#include "reference.h"
#include <petscdmda.h>

enum { SIZE = MOST, MOST_NODES = 4, MOST_BLOCK = 4, WIDEST = MOST_NODES * MOST_BLOCK };

typedef struct {
  Mat A;
  Table table;
  int block;
  bool symmetric;
  bool by_columns;
} Model;

static PetscErrorCode create_on_line(int fields, Mat *A) {
  TEMPORARY(DM, da);
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, SIZE / fields, fields, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  return DMCreateMatrix(da, A);
}

static PetscErrorCode start(unsigned trial, Model *model) {
  const MatType types[] = {test_mat_type, MATBAIJ, MATSBAIJ, MATDENSE, NULL};
  const MatType type = types[trial % 5];
  *model = (Model){.table = {.rows = SIZE, .columns = SIZE},
                   .block = 1 + (int)trial % MOST_BLOCK,
                   .symmetric = trial % 5 == 2,
                   .by_columns = pick(trial, 0, 4) == 0};
  if (type) {
    PetscInt room[SIZE];
    for (int i = 0; i < SIZE; i++)
      room[i] = pick(trial, 10 + i, 12);
    PetscCall(MatCreate(PETSC_COMM_WORLD, &model->A));
    PetscCall(MatSetSizes(model->A, PETSC_DECIDE, PETSC_DECIDE, SIZE, SIZE));
    PetscCall(MatSetType(model->A, type));
    PetscCall(MatXAIJSetPreallocation(model->A, model->block, pick(trial, 1, 2) ? room : NULL, NULL,
                                      NULL, NULL));
  } else {
    PetscCall(create_on_line(model->block, &model->A));
  }
  PetscCall(MatSetOption(model->A, MAT_ROW_ORIENTED, !model->by_columns));
  return MatSetOption(model->A, MAT_IGNORE_ZERO_ENTRIES, pick(trial, 2, 3) == 0);
}

/* Nodes may repeat, or be negative. A third of the values are zero. */
static PetscErrorCode set_element(Model *model, unsigned seed, int speaker, InsertMode mode) {
  const int block = pick(seed, 0, 12) ? model->block : 1;
  const int nodes = 1 + pick(seed, 1, MOST_NODES);
  const int size = nodes * block;
  PetscInt node[MOST_NODES], index[WIDEST];
  double values[WIDEST * WIDEST];
  for (int k = 0; k < size; k++) {
    node[k / block] = pick(seed, 10 + k / block, SIZE / block + 1) - 1;
    index[k] = node[k / block] * block + k % block;
  }
  for (int k = 0; k < size * size; k++) {
    const PetscInt i = index[k / size], j = index[k % size];
    const double value = pick(seed, 100 + k, 3) ? test_random(seed, 400 + k) : 0;
    values[model->by_columns ? k % size * size + k / size : k] = value;
    if (i < 0 || j < 0 || (model->symmetric && i > j))
      continue;
    model->table.at[i][j] = value + (mode == ADD_VALUES ? model->table.at[i][j] : 0);
    if (model->symmetric)
      model->table.at[j][i] = model->table.at[i][j];
  }
  if (speaker != test_rank)
    return PETSC_SUCCESS;
  return block == model->block && pick(seed, 2, 2)
             ? MatSetValuesBlocked(model->A, nodes, node, nodes, node, values, mode)
             : MatSetValues(model->A, size, index, size, index, values, mode);
}

static PetscErrorCode change(Model *model, unsigned seed) {
  const int which = pick(seed, 0, 6);
  const PetscInt row = pick(seed, 1, SIZE);
  const bool zeroes_column = which == 2 || (which == 1 && model->symmetric);
  for (int i = 0; i < SIZE; i++) {
    for (int j = 0; j < SIZE; j++) {
      double *entry = &model->table.at[i][j];
      *entry += which == 3 && i == j;
      if (which == 0 || (which < 3 && i == row) || (zeroes_column && j == row))
        *entry = 0;
    }
  }
  if (which == 0)
    return MatZeroEntries(model->A);
  if (which < 3)
    return (zeroes_column ? MatZeroRowsColumns : MatZeroRows)(model->A, 1, &row, 0, NULL, NULL);
  if (which == 3)
    return MatShift(model->A, 1);
  Mat old = model->A;
  PetscCall(MatDuplicate(old, MAT_COPY_VALUES, &model->A));
  return MatDestroy(&old);
}

/* One rank speaks for all while values are inserted, since they have no order among ranks. */
TEST(elements_follow_a_dense_model_whatever_the_type_and_options) {
  static Model model;
  for (unsigned trial = 0; trial < 40U * count_rounds(); trial++) {
    PetscCall(start(trial, &model));
    for (unsigned round = 0; round < 5; round++) {
      const unsigned seed = 1000 * trial + 100 * round + 7;
      const InsertMode mode = pick(seed, 3, 2) ? ADD_VALUES : INSERT_VALUES;
      for (int k = pick(seed, 4, 30); k > 0; k--)
        PetscCall(set_element(&model, seed + k,
                              pick(seed, 5 + (mode == ADD_VALUES) * k, test_ranks), mode));
      const bool flush = round < 4 && pick(seed, 2, 3) == 0;
      PetscCall(MatAssemblyBegin(model.A, flush ? MAT_FLUSH_ASSEMBLY : MAT_FINAL_ASSEMBLY));
      PetscCall(MatAssemblyEnd(model.A, flush ? MAT_FLUSH_ASSEMBLY : MAT_FINAL_ASSEMBLY));
      if (flush)
        continue;
      PetscCall(expect_action(model.A, &model.table));
      PetscCall(change(&model, seed));
    }
    PetscCall(expect_entries(model.A, &model.table));
    PetscCall(MatDestroy(&model.A));
  }
  return PETSC_SUCCESS;
}

TEST(an_ignored_zero_cancels_an_entry_outside_the_stencil) {
  TEMPORARY(Mat, A);
  Table table = {.rows = SIZE, .columns = SIZE};
  PetscInt entries;
  PetscCall(create_on_line(1, &A));
  PetscCall(MatSetOption(A, MAT_IGNORE_ZERO_ENTRIES, PETSC_TRUE));
  for (int k = 0; k < 4 && test_rank == 0; k++)
    PetscCall(MatSetValue(A, k % 2 * 40, 20, k < 2, INSERT_VALUES));
  PetscCall(assemble(A));
  PetscCall(count_entries(A, &entries));
  EXPECT(entries == 3 * SIZE - 2);
  return expect_entries(A, &table);
}

TEST(a_conversion_in_place_to_baij_fills_out_the_blocks) {
  TEMPORARY(Mat, A);
  const Table table = {.rows = 12, .columns = 12, .at = {[1][10] = 1, [5][3] = 2}};
  PetscInt entries;
  PetscCall(table_to_matrix(&table, NULL, &A));
  PetscCall(MatSetBlockSize(A, 3));
  PetscCall(MatConvert(A, MATBAIJ, MAT_INPLACE_MATRIX, &A));
  PetscCall(count_entries(A, &entries));
  EXPECT(entries == 18);
  return expect_entries(A, &table);
}

TEST(coordinates_outlast_a_move_to_the_host) {
  TEMPORARY(Mat, A);
  PetscCall(create_matrix(NULL, 12, 12, &A));
  PetscCall(MatSetPreallocationCOO(A, 1, (PetscInt[]){11}, (PetscInt[]){2}));
  PetscCall(MatBindToCPU(A, PETSC_TRUE));
  PetscCall(MatSetValuesCOO(A, (double[]){1}, INSERT_VALUES));
  return expect_entries(A, &(Table){.rows = 12, .columns = 12, .at[11][2] = test_ranks});
}

TEST(a_sequential_submatrix_may_repeat_rows_and_columns) {
  const PetscInt index[] = {7, 0, 7, 11, 3, 0, 7, 11};
  Table table = table_random(1, 12, 12, 3);
  Table part = {.rows = 8, .columns = 8};
  TEMPORARY(Mat, A);
  TEMPORARY(IS, set);
  Mat *parts;
  PetscCall(table_to_matrix(&table, NULL, &A));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, 8, index, PETSC_COPY_VALUES, &set));
  for (int round = 0; round < 5; round++) {
    PetscCall(MatShift(A, 1));
    for (int k = 0; k < 64; k++)
      part.at[k / 8][k % 8] =
          table.at[index[k / 8]][index[k % 8]] + (round + 1) * (index[k / 8] == index[k % 8]);
    PetscCall(MatCreateSubMatrices(A, 1, &set, &set, round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX,
                                   &parts));
    PetscCall(expect_entries(*parts, &part));
  }
  PetscCall(MatDestroy(&A));
  return MatDestroySubMatrices(1, &parts);
}

TEST(a_dense_product_ignores_what_its_result_held) {
  const Table table = table_random(1, 12, 12, 1);
  for (int k = 0; k < 4; k++) {
    TEMPORARY(Mat, A);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, y);
    double norm;
    PetscCall(table_to_matrix(
        &table, k / 2 && strcmp(test_mat_type, MATAIJ) != 0 ? MATDENSECUDA : MATDENSE, &A));
    PetscCall(MatCreateVecs(A, &x, &y));
    PetscCall(VecSet(y, NAN));
    PetscCall((k % 2 ? MatMultTranspose : MatMult)(A, x, y));
    PetscCall(VecNorm(y, NORM_1, &norm));
    EXPECT(norm == 0);
  }
  return PETSC_SUCCESS;
}
