/* The asm and fieldsplit preconditioners, against the same formulas on dense tables. */
#include "reference.h"
#include <petscksp.h>

enum { SIZE = 36 };

static Table dominant_table(void) {
  Table table = {.rows = SIZE, .columns = SIZE};
  for (int i = 0; i < SIZE; i++) {
    for (int j = PetscMax(i - 2, 0); j <= PetscMin(i + 2, SIZE - 1); j++)
      table.at[i][j] = test_random(1, i * SIZE + j) + 5 * (i == j);
  }
  return table;
}

/* The inverse of the part of A with these rows and columns, and zero elsewhere. */
static Table partial_inverse(const Table *A, const bool *in) {
  Table B = {.rows = SIZE, .columns = SIZE};
  for (int i = 0; i < SIZE; i++) {
    for (int j = 0; j < SIZE; j++)
      B.at[i][j] = in[i] && in[j] ? A->at[i][j] : 0;
  }
  for (int k = 0; k < SIZE; k++) {
    if (!in[k])
      continue;
    const double pivot = B.at[k][k];
    B.at[k][k] = 1;
    for (int j = 0; j < SIZE; j++)
      B.at[k][j] /= pivot;
    for (int i = 0; i < SIZE; i++) {
      const double factor = i == k ? 0 : B.at[i][k];
      B.at[i][k] -= factor;
      for (int j = 0; j < SIZE; j++)
        B.at[i][j] -= factor * B.at[k][j];
    }
  }
  return B;
}

static void add(Table *Y, double alpha, Table X) {
  for (int i = 0; i < SIZE; i++) {
    for (int j = 0; j < SIZE; j++)
      Y->at[i][j] += alpha * X.at[i][j];
  }
}

static Table triple(const Table *A, const Table *B, const Table *C) {
  const Table AB = table_product(A, B);
  return table_product(&AB, C);
}

static PetscErrorCode apply(Mat shell, Vec x, Vec y) {
  PC pc;
  PetscCall(MatShellGetContext(shell, &pc));
  return PCApply(pc, x, y);
}

static PetscErrorCode apply_transpose(Mat shell, Vec x, Vec y) {
  PC pc;
  PetscCall(MatShellGetContext(shell, &pc));
  return PCApplyTranspose(pc, x, y);
}

/* Also doubles the matrix, which must halve the preconditioner. Destroys both. */
static PetscErrorCode expect_preconditioner(PC *pc, Mat *A, Table B) {
  Mat shell;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, local_share(SIZE), local_share(SIZE), SIZE, SIZE, *pc,
                           &shell));
  PetscCall(MatShellSetVecType(shell, test_vec_type));
  PetscCall(MatShellSetOperation(shell, MATOP_MULT, apply));
  PetscCall(MatShellSetOperation(shell, MATOP_MULT_TRANSPOSE, apply_transpose));
  PetscCall(expect_action(shell, &B));
  PetscCall(MatScale(*A, 2));
  add(&B, -0.5, B);
  PetscCall(expect_action(shell, &B));
  PetscCall(MatDestroy(&shell));
  PetscCall(MatDestroy(A));
  return PCDestroy(pc);
}

static PetscErrorCode make_preconditioner(const Table *table, const char *options, Mat *A, PC *pc) {
  PetscCall(table_to_matrix(table, NULL, A));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PCCreate(PETSC_COMM_WORLD, pc));
  PetscCall(PCSetOperators(*pc, *A, *A));
  return PCSetFromOptions(*pc);
}

/* Adds the solve on rows `first` to `end`, widened by `reach`. */
static void add_subdomain(Table *B, const Table *A, PCASMType type, int first, int end, int reach) {
  bool wide[SIZE];
  for (int i = 0; i < SIZE; i++)
    wide[i] = first < end && i >= first - reach && i < end + reach;
  const Table inverse = partial_inverse(A, wide);
  for (int i = 0; i < SIZE; i++) {
    for (int j = 0; j < SIZE; j++) {
      const bool written = (type & PC_ASM_INTERPOLATE) || (i >= first && i < end);
      const bool read = (type & PC_ASM_RESTRICT) || (j >= first && j < end);
      B->at[i][j] += written * read * inverse.at[i][j];
    }
  }
}

TEST(asm_sums_the_solves_on_its_subdomains) {
  const Table table = dominant_table();
  for (PCASMType type = PC_ASM_NONE; type <= PC_ASM_BASIC; type++) {
    const int count = 1 + type % 2, overlap = 1 + type / 2;
    Mat A;
    PC pc;
    KSP *solvers;
    PetscInt local, first;
    const PetscInt *range;
    PetscCall(make_preconditioner(&table, "-pc_type asm -sub_pc_type lu", &A, &pc));
    PetscCall(PCASMSetType(pc, type));
    PetscCall(PCASMSetOverlap(pc, overlap));
    PetscCall(PCASMSetLocalSubdomains(pc, count, NULL, NULL));
    EXPECT_ERROR(PCASMGetSubKSP(pc, NULL, NULL, &solvers), "PCSetUp");
    PetscCall(PCSetUp(pc));
    PetscCall(PCASMGetSubKSP(pc, &local, &first, &solvers));
    EXPECT(local == count && first == count * test_rank);
    PetscCall(MatGetOwnershipRanges(A, &range));
    Table B = {.rows = SIZE, .columns = SIZE};
    for (int k = 0; k < count * test_ranks; k++) {
      const int length = (int)(range[k / count + 1] - range[k / count]) / count;
      const int begin = (int)range[k / count] + k % count * length;
      add_subdomain(&B, &table, type, begin, begin + length, 2 * overlap);
    }
    PetscCall(expect_preconditioner(&pc, &A, B));
  }
  return PETSC_SUCCESS;
}

TEST(asm_takes_the_users_subdomains) {
  const Table table = dominant_table();
  Mat A;
  PC pc;
  IS *wide, *inner;
  PetscInt count;
  PetscCall(make_preconditioner(&table, "-pc_type asm -sub_pc_type lu", &A, &pc));
  PetscCall(PCASMCreateSubdomains2D(3, 12, 1, test_ranks, 1, 1, &count, &wide, &inner));
  PetscCall(PCASMSetLocalSubdomains(pc, 1, wide + test_rank, inner + test_rank));
  PetscCall(PCASMDestroySubdomains(count, &wide, &inner));
  Table B = {.rows = SIZE, .columns = SIZE};
  for (int k = 0; k < test_ranks; k++)
    add_subdomain(&B, &table, PC_ASM_RESTRICT, k * SIZE / test_ranks, (k + 1) * SIZE / test_ranks,
                  3);
  return expect_preconditioner(&pc, &A, B);
}

static Table field_inverse(const Table *A, unsigned fields) {
  bool in[SIZE];
  for (int i = 0; i < SIZE; i++)
    in[i] = fields >> i % 3 & 1;
  return partial_inverse(A, in);
}

TEST(fieldsplit_relaxes_over_the_fields) {
  static const int order[] = {0, 1, 2, 1, 0};
  const Table table = dominant_table();
  for (PCCompositeType type = 0; type <= PC_COMPOSITE_SYMMETRIC_MULTIPLICATIVE; type++) {
    Mat A;
    PC pc;
    PetscCall(make_preconditioner(
        &table, "-pc_type fieldsplit -pc_fieldsplit_block_size 3 -fieldsplit_pc_type lu", &A, &pc));
    PetscCall(PCFieldSplitSetType(pc, type));
    Table B = {.rows = SIZE, .columns = SIZE};
    for (int step = 0; step < (type == PC_COMPOSITE_SYMMETRIC_MULTIPLICATIVE ? 5 : 3); step++) {
      const Table inverse = field_inverse(&table, 1 << order[step]);
      add(&B, type == PC_COMPOSITE_ADDITIVE ? 0 : -1, triple(&inverse, &table, &B));
      add(&B, 1, inverse);
    }
    PetscCall(expect_preconditioner(&pc, &A, B));
  }
  return PETSC_SUCCESS;
}

static const char exact_schur[] =
    "-pc_type fieldsplit -pc_fieldsplit_type schur -pc_fieldsplit_block_size 3 "
    "-pc_fieldsplit_0_fields 0,2 -pc_fieldsplit_1_fields 1 -fieldsplit_ksp_type preonly "
    "-fieldsplit_pc_type lu";

TEST(schur_applies_the_chosen_factors) {
  const Table table = dominant_table();
  const Table first = field_inverse(&table, 5);
  Table complement = table;
  add(&complement, -1, triple(&table, &first, &table));
  const Table second = field_inverse(&complement, 2);
  for (int trial = 0; trial < 5; trial++) {
    const PCFieldSplitSchurFactType factors = PetscMin(trial, PC_FIELDSPLIT_SCHUR_FACT_FULL);
    Mat A;
    PC pc;
    if (trial == 4)
      PetscCall(PetscOptionsInsertString(
          NULL, "-fieldsplit_1_upper_pc_type lu -fieldsplit_1_inner_pc_type lu"));
    PetscCall(make_preconditioner(&table, exact_schur, &A, &pc));
    PetscCall(PCFieldSplitSetSchurPre(pc, PC_FIELDSPLIT_SCHUR_PRE_FULL, NULL));
    PetscCall(PCFieldSplitSetSchurFactType(pc, factors));
    Table B = first;
    add(&B, factors == PC_FIELDSPLIT_SCHUR_FACT_DIAG ? -1 : 1, second);
    if (factors == PC_FIELDSPLIT_SCHUR_FACT_LOWER)
      add(&B, -1, triple(&second, &table, &first));
    if (factors == PC_FIELDSPLIT_SCHUR_FACT_UPPER)
      add(&B, -1, triple(&first, &table, &second));
    PetscCall(expect_preconditioner(
        &pc, &A, factors == PC_FIELDSPLIT_SCHUR_FACT_FULL ? field_inverse(&table, 7) : B));
  }
  return PETSC_SUCCESS;
}

TEST(a_saddle_point_is_found_and_solved) {
  Table table = dominant_table();
  for (int i = 0; i < SIZE; i++) {
    for (int j = 0; j < SIZE; j++)
      table.at[i][j] *= i == j ? i % 3 != 1 : (i % 3 == 1) != (j % 3 == 1);
  }
  /* With a diagonal A00, selfp is exact. */
  Mat A;
  PC pc;
  Vec x, b, solved;
  KSP *solvers;
  PetscInt count;
  double error;
  PetscCall(make_preconditioner(&table,
                                "-pc_type fieldsplit -pc_fieldsplit_detect_saddle_point "
                                "-pc_fieldsplit_schur_precondition selfp",
                                &A, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCFieldSplitGetSubKSP(pc, &count, &solvers));
  EXPECT(count == 2);
  PetscCall(KSPSetTolerances(solvers[1], 1e-13, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetTolerances(solvers[0], 1e-13, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(PetscFree(solvers));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(x, &solved));
  PetscCall(fill_vector(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(PCApply(pc, b, solved));
  PetscCall(VecAXPY(solved, -1, x));
  PetscCall(VecNorm(solved, NORM_INFINITY, &error));
  EXPECT(error < 1e-9);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&solved));
  PetscCall(MatDestroy(&A));
  return PCDestroy(&pc);
}

TEST(a_lone_split_gets_its_complement_and_bad_splits_are_refused) {
  const Table table = dominant_table();
  Mat A;
  PC pc;
  IS set;
  PetscInt start, end;
  PetscCall(make_preconditioner(&table,
                                "-pc_type fieldsplit -pc_fieldsplit_type additive "
                                "-fieldsplit_u_pc_type lu -fieldsplit_1_pc_type lu",
                                &A, &pc));
  EXPECT_ERROR(PCSetUp(pc), "two splits");
  PetscCall(MatGetOwnershipRange(A, &start, &end));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - start) / 3, start, 3, &set));
  PetscCall(PCFieldSplitSetIS(pc, "u", set));
  PetscCall(ISDestroy(&set));
  Table B = field_inverse(&table, 1);
  add(&B, 1, field_inverse(&table, 6));
  PetscCall(expect_preconditioner(&pc, &A, B));

  PetscCall(make_preconditioner(&table, "-pc_fieldsplit_block_size 3 -pc_fieldsplit_type schur", &A,
                                &pc));
  EXPECT_ERROR(PCSetUp(pc), "needs two splits");
  PetscCall(PCFieldSplitSetFields(pc, "a", 1, (PetscInt[]){0}, NULL));
  PetscCall(PCFieldSplitSetFields(pc, "b", 1, (PetscInt[]){1}, NULL));
  EXPECT_ERROR(PCSetUp(pc), "in no split");
  PetscCall(MatDestroy(&A));
  return PCDestroy(&pc);
}
