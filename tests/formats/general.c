/* Products with general matrices of each sort of pattern, against the formula of their entries. */
#include "grids.h"
#include "spmv_formats.h"

typedef enum { CONSTANT_BAND, VARYING_BAND, BLOCKS, SCATTERED, SKEWED, FEW_ROWS } Pattern;

typedef struct {
  Pattern pattern;
  PetscInt rows;
  PetscInt columns;
  int row_block;
  int column_block;
} Sample;

static const Sample samples[] = {
    {CONSTANT_BAND, 1500, 1500, 1, 1}, {CONSTANT_BAND, 300, 200, 1, 1},
    {VARYING_BAND, 1100, 1100, 1, 1},  {VARYING_BAND, 200, 300, 1, 1},
    {BLOCKS, 600, 600, 3, 3},          {BLOCKS, 300, 600, 6, 3},
    {BLOCKS, 300, 120, 3, 6},          {BLOCKS, 280, 280, 7, 7},
    {BLOCKS, 100, 100, 2, 2},          {BLOCKS, 100, 100, 4, 1},
    {BLOCKS, 100, 100, 5, 5},          {SCATTERED, 700, 700, 1, 1},
    {SCATTERED, 5600, 70000, 1, 1},    {SCATTERED, 5600, 900, 1, 1},
    {SCATTERED, 3, 2, 1, 1},           {SKEWED, 600, 600, 1, 1},
    {SKEWED, 1200, 300, 1, 1},         {FEW_ROWS, 900, 500, 1, 1},
};

enum { LONGEST_ROW = 600 };

static PetscInt pick(unsigned seed, PetscInt index, PetscInt count) {
  return (PetscInt)((test_random(seed, index) + 1) / 2 * (double)count);
}

/* A column may repeat, and its values then add up. */
static int columns_of(const Sample *s, PetscInt row, PetscInt *column) {
  static const int band[] = {-50, -1, 0, 1, 50};
  const PetscInt group = row / s->row_block;
  int count = 0;
  if (s->pattern == CONSTANT_BAND || s->pattern == VARYING_BAND) {
    for (int d = row % 50 ? 0 : 2; d < 5; d++) {
      column[count] = row + band[d];
      count += column[count] >= 0 && column[count] < s->columns;
    }
  } else if (s->pattern == SKEWED && row % 250 == 7) {
    for (; count < s->columns; count++)
      column[count] = count;
  } else if (s->pattern != FEW_ROWS || row % 9 == 0) {
    for (PetscInt b = pick(2, group, 12); b > 0; b--) {
      const PetscInt first = pick(3, 12 * group + b, s->columns / s->column_block);
      for (int c = 0; c < s->column_block; c++)
        column[count++] = first * s->column_block + c;
    }
  }
  return count;
}

/* In round 1 a constant band starts to vary. */
static double value_of(const Sample *s, int round, PetscInt row, PetscInt column) {
  const bool is_constant = s->pattern == CONSTANT_BAND ? round != 1 : column == row + 1;
  return test_random(4 + round, is_constant ? column - row + s->rows : row * 31 + column);
}

/* Adds this rank's rows to A, and their parts of A x and of transpose(A) w to the vectors. */
static PetscErrorCode fill(const Sample *s, int round, Mat A, Vec Ax, Vec Atw) {
  PetscInt first, end, column[LONGEST_ROW];
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(VecZeroEntries(Ax));
  PetscCall(VecZeroEntries(Atw));
  for (PetscInt row = first; row < end; row++) {
    const int count = columns_of(s, row, column);
    for (int e = 0; e < count; e++) {
      const double value = value_of(s, round, row, column[e]);
      PetscCall(MatSetValue(A, row, column[e], value, ADD_VALUES));
      PetscCall(VecSetValue(Ax, row, value * test_random(8, column[e]), ADD_VALUES));
      PetscCall(VecSetValue(Atw, column[e], value * test_random(8, row), ADD_VALUES));
    }
  }
  PetscCall(VecAssemblyBegin(Ax));
  PetscCall(VecAssemblyEnd(Ax));
  PetscCall(VecAssemblyBegin(Atw));
  PetscCall(VecAssemblyEnd(Atw));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode set_random(Vec x) {
  PetscInt first, end;
  double *array;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArray(x, &array));
  for (PetscInt i = first; i < end; i++)
    array[i - first] = test_random(8, i);
  return VecRestoreArray(x, &array);
}

static PetscErrorCode check_sample(const Sample *s) {
  Mat A;
  Vec by_column[3], by_row[3]; /* each: the input, a result, and the expected result */
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, s->rows, s->columns));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSetUp(A));
  for (int v = 0; v < 3; v++) {
    PetscCall(MatCreateVecs(A, &by_column[v], &by_row[v]));
    PetscCall(set_random(by_column[v]));
    PetscCall(set_random(by_row[v]));
  }
  for (int round = 0; round < 3; round++) {
    PetscCall(fill(s, round, A, by_row[2], by_column[2]));
    PetscCall(MatMult(A, by_column[0], by_row[1]));
    PetscCall(expect_same_vectors(by_row[1], by_row[2], 1e-13));
    PetscCall(MatMultTranspose(A, by_row[0], by_column[1]));
    PetscCall(expect_same_vectors(by_column[1], by_column[2], 1e-13));
    PetscCall(MatResidual(A, by_row[0], by_column[0], by_row[1]));
    PetscCall(MatMultAdd(A, by_column[0], by_row[1], by_row[1]));
    PetscCall(expect_same_vectors(by_row[1], by_row[0], 1e-13));
    PetscCall(MatZeroEntries(A));
  }
  for (int v = 0; v < 3; v++) {
    PetscCall(VecDestroy(&by_column[v]));
    PetscCall(VecDestroy(&by_row[v]));
  }
  return MatDestroy(&A);
}

TEST(general_products_follow_the_formula_as_values_change) {
  const size_t step = test_on_device && test_ranks > 1 ? 4 : 1;
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(samples); s += step) {
    const PetscErrorCode code = check_sample(&samples[s]);
    PetscCheck(!code, PETSC_COMM_SELF, code, "Sample %zu failed", s);
  }
  return PETSC_SUCCESS;
}

TEST(each_spmv_format_takes_every_sort_of_pattern) {
  static const int chosen[] = {1, 3, 6, 14, 16, 17};
  for (int format = 0; format < SPMV_FORMATS; format++) {
    PetscInt64 before[SPMV_PATHS];
    PetscCall(force_spmv_format(format, before));
    for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(chosen); s++) {
      const PetscErrorCode code = check_sample(&samples[chosen[s]]);
      PetscCheck(!code, PETSC_COMM_SELF, code, "Sample %d failed in format %d", chosen[s], format);
    }
    PetscCall(expect_spmv_format(format, before));
  }
  return PETSC_SUCCESS;
}

TEST(renumbered_products_follow_the_formula) {
  PetscInt64 before[SPMV_PATHS], renumbered[2];
  if (test_on_device)
    return PETSC_SUCCESS;
  PetscCall(force_spmv_format(2, before));
  PetscCall(
      PetscOptionsInsertString(NULL, "-fast_path_renumbering_search 1 -fast_path_renumbering 1"));
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(samples); s++) {
    if (samples[s].rows != samples[s].columns)
      continue;
    PetscCall(KrillFastPathCount("renumbering", &renumbered[0]));
    PetscCall(check_sample(&samples[s]));
    PetscCall(KrillFastPathCount("renumbering", &renumbered[1]));
    EXPECT(renumbered[1] > renumbered[0]);
  }
  return PETSC_SUCCESS;
}
