/* Random mixtures of all the ways to set entries, in rows long enough for every path. */
#include "reference.h"

enum { SIZE = 420, MOST_ROWS = 3, MOST_COLUMNS = 160 };

typedef struct {
  Mat A;
  int block;
  double value[SIZE][SIZE];
  bool present[SIZE][SIZE];
} Truth;

/* One call, on one rank. Inserted values depend only on their place, since ranks may collide. */
static PetscErrorCode set_patch(Truth *truth, unsigned seed, int row, bool by_points,
                                InsertMode mode) {
  static double values[MOST_ROWS * MOST_COLUMNS * 25];
  PetscInt rows[MOST_ROWS], columns[MOST_COLUMNS], point_rows[MOST_ROWS * 5];
  PetscInt point_columns[MOST_COLUMNS * 5];
  const int block = by_points ? 1 : truth->block, nodes = SIZE / block;
  const int m = pick(seed, 0, 3) ? 1 : MOST_ROWS;
  const int n = 1 + pick(seed, 1, pick(seed, 2, 12) ? 12 : MOST_COLUMNS / block);
  const bool ascending = pick(seed, 3, 2);
  for (int i = 0; i < m; i++)
    rows[i] = i == 0 ? row / block : pick(seed, 4 + i, nodes + 1) - 1;
  for (int j = 0; j < n; j++)
    columns[j] = ascending ? (row / block + j) % nodes : pick(seed, 10 + j, nodes + 1) - 1;
  for (int k = 0; k < m * n * block * block; k++) {
    const int i = k / (n * block), j = k % (n * block);
    const PetscInt r = point_rows[i] = rows[i / block] * block + i % block;
    const PetscInt c = point_columns[j] = columns[j / block] * block + j % block;
    values[k] = mode == ADD_VALUES ? pick(seed, 1000 + k, 9) - 4 : r - c;
    if (r >= 0 && c >= 0) {
      truth->value[r][c] = values[k] + (mode == ADD_VALUES ? truth->value[r][c] : 0);
      truth->present[r][c] = true;
    }
  }
  PetscInt first, end;
  PetscCall(MatGetOwnershipRange(truth->A, &first, &end));
  if (pick(seed, 7, 8) ? row < first || row >= end : pick(seed, 8, test_ranks) != test_rank)
    return PETSC_SUCCESS;
  return block > 1 && pick(seed, 9, 2)
             ? MatSetValuesBlocked(truth->A, m, rows, n, columns, values, mode)
             : MatSetValues(truth->A, m * block, point_rows, n * block, point_columns, values,
                            mode);
}

static PetscErrorCode expect_rows(const Truth *truth) {
  PetscInt first, end, count;
  const PetscInt *column;
  const double *value;
  PetscCall(MatGetOwnershipRange(truth->A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(MatGetRow(truth->A, i, &count, &column, &value));
    PetscInt k = 0;
    for (PetscInt j = 0; j < SIZE; k += truth->present[i][j++])
      EXPECT(!truth->present[i][j] ||
             (k < count && column[k] == j && value[k] == truth->value[i][j]));
    EXPECT(k == count);
    PetscCall(MatRestoreRow(truth->A, i, &count, &column, &value));
  }
  return PETSC_SUCCESS;
}

TEST(any_mixture_of_calls_gives_exactly_its_entries) {
  static Truth truth;
  for (unsigned trial = 0; trial < 16; trial++) {
    memset(&truth, 0, sizeof truth);
    truth.block = (int[]){1, 3, 2, 5}[trial % 4];
    PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, truth.block, PETSC_DECIDE, PETSC_DECIDE,
                                   SIZE, SIZE, &truth.A));
    const PetscInt room = (PetscInt[]){0, 2, 30, 500}[trial / 4];
    PetscCall(MatSeqAIJSetPreallocation(truth.A, room, NULL));
    PetscCall(MatMPIAIJSetPreallocation(truth.A, room, NULL, room, NULL));
    /* Rows in order and then at random; the same again; and then others, between flushes. */
    for (unsigned round = 0; round < 4; round++) {
      for (unsigned call = 0; call < 200; call++) {
        const unsigned seed = 1000 * trial + 300 * (round / 2) + call;
        const int row = call < 100 ? 4 * (int)call : pick(seed, 999, 40) * 10;
        PetscCall(set_patch(&truth, seed, row, trial % 3 == 0 && call % 7 == 3,
                            (trial + round) % 2 ? ADD_VALUES : INSERT_VALUES));
      }
      const MatAssemblyType type = round == 2 ? MAT_FLUSH_ASSEMBLY : MAT_FINAL_ASSEMBLY;
      PetscCall(MatAssemblyBegin(truth.A, type));
      PetscCall(MatAssemblyEnd(truth.A, type));
      if (round != 2)
        PetscCall(expect_rows(&truth));
    }
    PetscCall(MatDestroy(&truth.A));
  }
  return PETSC_SUCCESS;
}

/* Rows that stay packed, and rows that move apart when the first one grows. */
TEST(reserved_rows_may_be_set_in_two_passes) {
  static Truth truth;
  for (int passes = 1; passes <= 2; passes++) {
    memset(&truth, 0, sizeof truth);
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, SIZE, SIZE, 9, NULL, &truth.A));
    for (PetscInt k = 0; k < passes * SIZE; k++) {
      const PetscInt i = k % SIZE, columns[] = {(i + 7 * (k / SIZE)) % SIZE, i / 2, i / 2};
      PetscCall(MatSetValues(truth.A, 1, &i, 3, columns, (double[]){1, 2, 3}, ADD_VALUES));
      for (int j = 0; j < 3; j++) {
        truth.value[i][columns[j]] += j + 1;
        truth.present[i][columns[j]] = true;
      }
    }
    PetscCall(assemble(truth.A));
    PetscCall(expect_rows(&truth));
    PetscCall(MatDestroy(&truth.A));
  }
  return PETSC_SUCCESS;
}

TEST(a_product_with_scattered_columns_is_sorted) {
  enum { ROWS = 100, STEP = 97 };
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, B);
  TEMPORARY(Mat, C);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 1, ROWS, 0, NULL, &A));
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, ROWS, ROWS * STEP, 0, NULL, &B));
  for (PetscInt k = 0; k < ROWS; k++) {
    PetscCall(MatSetValue(A, 0, k, 2, INSERT_VALUES));
    PetscCall(MatSetValue(B, k, k * 7 % ROWS * STEP, k * 7 % ROWS, INSERT_VALUES));
  }
  PetscCall(assemble(A));
  PetscCall(assemble(B));
  PetscCall(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &C));
  PetscInt count;
  const PetscInt *column;
  const double *value;
  PetscCall(MatGetRow(C, 0, &count, &column, &value));
  EXPECT(count == ROWS);
  for (PetscInt k = 0; k < ROWS; k++)
    EXPECT(column[k] == k * STEP && value[k] == 2 * k);
  return MatRestoreRow(C, 0, &count, &column, &value);
}
