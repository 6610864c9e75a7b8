/* Preconditioners and Schur complements, against their formulas on small dense arrays. */
#include "systems.h"

enum { N = 4, M = 2 };

static const double a00[N][N] = {{4, -1, 0, 0.5}, {-2, -6, 1, 0}, {0, 1, 5, -7}, {1, 0, 2, 8}};
static const double a01[N][M] = {{1, 0}, {2, -1}, {0, 3}, {1, 1}};
static const double a10[M][N] = {{1, 1, 0, 2}, {0, -1, 2, 1}};
static const double a11[M][M] = {{3, 1}, {0, 2}};

static PetscErrorCode from_array(PetscInt rows, PetscInt columns, const double *entries, Mat *A) {
  const PetscInt all[] = {0, 1, 2, 3, 4, 5};
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, rows, columns));
  PetscCall(MatSetBlockSizes(*A, rows == N ? 2 : 1, columns == N ? 2 : 1));
  PetscCall(MatSetType(*A, test_mat_type));
  if (test_rank == 0)
    PetscCall(MatSetValues(*A, rows, all, columns, all, entries, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY);
}

/* C = A B, where C is rows x columns. */
static void multiply(int rows, int inner, int columns, const double *A, const double *B,
                     double *C) {
  for (int k = 0; k < rows * columns; k++) {
    C[k] = 0;
    for (int l = 0; l < inner; l++)
      C[k] += A[k / columns * inner + l] * B[l * columns + k % columns];
  }
}

/* Gauss and Jordan's elimination, in place. */
static void invert(int n, double *A) {
  for (int p = 0; p < n; p++) {
    const double pivot = A[p * n + p];
    A[p * n + p] = 1;
    for (int j = 0; j < n; j++)
      A[p * n + j] /= pivot;
    for (int i = 0; i < n; i++) {
      const double factor = i == p ? 0 : A[i * n + p];
      A[i * n + p] -= factor;
      for (int j = 0; j < n; j++)
        A[i * n + j] -= factor * A[p * n + j];
    }
  }
}

/* Compares a PC or, if that is NULL, the matrix A with an n x n array, and their transposes too. */
static PetscErrorCode expect_operator(PC pc, Mat A, int n, const double *expected) {
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, y);
  PetscInt first, end;
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  for (PetscInt i = first; i < end; i++)
    PetscCall(VecSetValue(x, i, test_random(3, i), INSERT_VALUES));
  PetscCall(VecAssemblyBegin(x));
  PetscCall(VecAssemblyEnd(x));
  for (int transpose = 0; transpose < 2; transpose++) {
    PetscCall(pc ? (transpose ? PCApplyTranspose : PCApply)(pc, x, y)
                 : (transpose ? MatMultTranspose : MatMult)(A, x, y));
    for (PetscInt i = first; i < end; i++) {
      double found, sum = 0;
      for (PetscInt j = 0; j < n; j++)
        sum += expected[transpose ? j * n + i : i * n + j] * test_random(3, j);
      PetscCall(VecGetValues(y, 1, &i, &found));
      EXPECT_CLOSE(found, sum, 1e-10);
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode small_system(System *s) {
  Mat A;
  PetscCall(from_array(N, N, a00[0], &A));
  return system_from_matrix(A, s);
}

TEST(jacobi_divides_by_what_its_type_says) {
  static const double divisors[][N] = {
      {4, -6, 5, 8}, {4.75, -7.5, 9, 9.5}, {4, 6, 7, 8}, {3.5, -7, -1, 11}};
  System s;
  PetscCall(small_system(&s));
  PetscCall(
      system_configure(&s, "-pc_type jacobi -pc_jacobi_type rowsum -pc_jacobi_rowl1_scale 0.5"));
  EXPECT_GIVES(PCJacobiGetType, s.pc, PCJacobiType, PC_JACOBI_ROWSUM);
  EXPECT_GIVES(PCJacobiGetRowl1Scale, s.pc, PetscReal, 0.5);
  for (PCJacobiType type = PC_JACOBI_DIAGONAL; type <= PC_JACOBI_ROWSUM; type++) {
    double B[N][N] = {0};
    for (int i = 0; i < N; i++)
      B[i][i] = 1 / divisors[type][i];
    PetscCall(PCJacobiSetType(s.pc, type));
    PetscCall(expect_operator(s.pc, s.A, N, B[0]));
  }
  EXPECT_ERROR(PCJacobiSetRowl1Scale(s.pc, 2), "from 0 to 1");
  return system_destroy(&s);
}

/* B += C (I - A B) */
static void correct(const double *C, double *B) {
  double rest[N * N], step[N * N];
  multiply(N, N, N, a00[0], B, rest);
  for (int k = 0; k < N * N; k++)
    rest[k] = (k / N == k % N) - rest[k];
  multiply(N, N, N, C, rest, step);
  for (int k = 0; k < N * N; k++)
    B[k] += step[k];
}

TEST(composite_combines_its_parts) {
  System s;
  TEMPORARY(Mat, own);
  TEMPORARY(PC, part);
  PC found;
  double first[N * N] = {0}, second[N * N], B[N * N];
  for (int k = 0; k < N * N; k++) {
    first[k] = k / N == k % N ? 1 / fabs(a00[k / N][k / N]) : 0;
    second[k] = test_random(5, k);
    B[k] = first[k] + second[k];
  }
  PetscCall(small_system(&s));
  PetscCall(system_configure(&s, "-pc_type composite"));
  EXPECT_ERROR(PCSetUp(s.pc), "has no parts");
  PetscCall(
      system_configure(&s, "-pc_type composite -pc_composite_pcs jacobi -sub_0_pc_jacobi_abs"));
  PetscCall(from_array(N, N, second, &own));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &part));
  PetscCall(PCSetType(part, PCMAT));
  PetscCall(PCSetOperators(part, own, own));
  PetscCall(PCCompositeAddPC(s.pc, part));
  EXPECT_GIVES(PCCompositeGetNumberPC, s.pc, PetscInt, 2);
  EXPECT_GIVES(PCCompositeGetType, s.pc, PCCompositeType, PC_COMPOSITE_ADDITIVE);
  PetscCall(PCCompositeGetPC(s.pc, 1, &found));
  EXPECT(found == part);
  EXPECT_ERROR(PCCompositeGetPC(s.pc, 2, &found), "no part 2");
  PetscCall(expect_operator(s.pc, s.A, N, B));
  PetscCall(PetscArraycpy(B, first, N * N));
  for (int back = 0; back < 2; back++) {
    correct(back ? first : second, B);
    PetscCall(PCCompositeSetType(s.pc, back ? PC_COMPOSITE_SYMMETRIC_MULTIPLICATIVE
                                            : PC_COMPOSITE_MULTIPLICATIVE));
    PetscCall(expect_operator(s.pc, s.A, N, B));
  }
  PetscCall(system_configure(
      &s, "-ksp_type preonly -pc_type composite -pc_composite_type multiplicative"));
  PetscCall(PCCompositeAddPCType(s.pc, PCJACOBI));
  PetscCall(PCCompositeAddPCType(s.pc, PCREDUNDANT));
  for (int k = 0; k < 2; k++) { /* the parts follow new values */
    PetscCall(system_set_entry(&s, 0, 0, 9 + k));
    PetscCall(MatMult(s.A, s.exact, s.b));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-13);
  }
  return system_destroy(&s);
}

/* C = A10 middle A01 */
static void project(const double *middle, double *C) {
  double right[N * M];
  multiply(N, N, M, middle, a01[0], right);
  multiply(M, N, M, a10[0], right, C);
}

/* The inverse of what stands for A00. */
static void approximate_inverse(MatSchurComplementAinvType type, double D[N][N]) {
  memset(D, 0, sizeof(double[N][N]));
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) {
      if (type == MAT_SCHUR_COMPLEMENT_AINV_LUMP)
        D[i][i] += a00[i][j];
      else if (i == j || type == MAT_SCHUR_COMPLEMENT_AINV_FULL ||
               (type == MAT_SCHUR_COMPLEMENT_AINV_BLOCK_DIAG && i / 2 == j / 2))
        D[i][j] = a00[i][j];
    }
  }
  invert(N, D[0]);
}

static PetscErrorCode expect_complement(Mat S, MatSchurComplementAinvType type, double a11_share) {
  double D[N][N], expected[M * M];
  approximate_inverse(type, D);
  project(D[0], expected);
  for (int k = 0; k < M * M; k++)
    expected[k] = a11_share * a11[k / M][k % M] - expected[k];
  return expect_operator(NULL, S, M, expected);
}

typedef struct {
  Mat A00, A01, A10, A11, S;
} Blocks;

static PetscErrorCode blocks_create(Blocks *b) {
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_type preonly -pc_type redundant"));
  PetscCall(from_array(N, N, a00[0], &b->A00));
  PetscCall(from_array(N, M, a01[0], &b->A01));
  PetscCall(from_array(M, N, a10[0], &b->A10));
  PetscCall(from_array(M, M, a11[0], &b->A11));
  PetscCall(MatCreateSchurComplement(b->A00, b->A00, b->A01, b->A10, b->A11, &b->S));
  return MatSetFromOptions(b->S);
}

static PetscErrorCode blocks_destroy(Blocks *b) {
  Mat *all[] = {&b->A00, &b->A01, &b->A10, &b->A11, &b->S};
  for (int k = 0; k < 5; k++)
    PetscCall(MatDestroy(all[k]));
  return PETSC_SUCCESS;
}

TEST(a_schur_complement_and_its_approximations_follow_their_formulas) {
  const MatSchurComplementAinvType full = MAT_SCHUR_COMPLEMENT_AINV_FULL;
  Blocks b;
  TEMPORARY(Mat, P);
  TEMPORARY(Mat, dense);
  Mat block;
  PetscCall(blocks_create(&b));
  PetscCall(expect_complement(b.S, full, 1));
  for (MatSchurComplementAinvType type = MAT_SCHUR_COMPLEMENT_AINV_DIAG; type <= full; type++) {
    PetscCall(MatSchurComplementSetAinvType(b.S, type));
    EXPECT_GIVES(MatSchurComplementGetAinvType, b.S, MatSchurComplementAinvType, type);
    PetscCall(MatSchurComplementGetPmat(b.S, P ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &P));
    PetscCall(expect_complement(P, type, 1));
  }
  PetscCall(MatCreateSchurComplementPmat(b.A00, b.A01, b.A10, NULL, full, MAT_REUSE_MATRIX, &P));
  PetscCall(expect_complement(P, full, 0));
  PetscCall(MatSchurComplementUpdateSubMatrices(b.S, b.A00, b.A00, b.A01, b.A10, NULL));
  PetscCall(MatSchurComplementGetSubMatrices(b.S, NULL, NULL, NULL, NULL, &block));
  EXPECT(!block);
  PetscCall(MatSchurComplementComputeExplicitOperator(b.S, &dense));
  PetscCall(expect_complement(dense, full, 0));
  EXPECT_ERROR(MatSchurComplementUpdateSubMatrices(b.S, b.A00, b.A00, b.A10, b.A01, NULL),
               "A01 is 2 by 4");
  EXPECT_ERROR(MatSchurComplementGetPmat(b.A00, MAT_INITIAL_MATRIX, &block),
               "must be a Schur complement");
  return blocks_destroy(&b);
}

TEST(a_schur_complement_is_taken_from_a_whole_matrix) {
  Blocks b;
  TEMPORARY(Mat, whole);
  TEMPORARY(Mat, S);
  TEMPORARY(Mat, P);
  IS rows[2];
  KSP solver;
  PetscCall(blocks_create(&b));
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, (Mat[]){b.A00, b.A01, b.A10, b.A11},
                          &whole));
  PetscCall(MatNestGetISs(whole, rows, NULL));
  PetscCall(MatGetSchurComplement(whole, rows[0], rows[0], rows[1], rows[1], MAT_INITIAL_MATRIX, &S,
                                  MAT_SCHUR_COMPLEMENT_AINV_LUMP, MAT_INITIAL_MATRIX, &P));
  PetscCall(MatSchurComplementGetKSP(b.S, &solver));
  PetscCall(MatSchurComplementSetKSP(S, solver));
  PetscCall(expect_complement(S, MAT_SCHUR_COMPLEMENT_AINV_FULL, 1));
  PetscCall(expect_complement(P, MAT_SCHUR_COMPLEMENT_AINV_LUMP, 1));
  return blocks_destroy(&b);
}

TEST(lsc_follows_its_formula) {
  Blocks b;
  PetscCall(blocks_create(&b));
  for (int scales = 0; scales < 2; scales++) {
    System s;
    double Q[N][N] = {0}, half[N * N], middle[N * N], L[M * M], inner[M * M], B[M * M];
    for (int i = 0; i < N; i++)
      Q[i][i] = scales ? 1 / a00[i][i] : 1;
    project(Q[0], L);
    invert(M, L);
    multiply(N, N, N, Q[0], a00[0], half);
    multiply(N, N, N, half, Q[0], middle);
    project(middle, inner);
    multiply(M, M, M, L, inner, half);
    multiply(M, M, M, half, L, B);
    PetscCall(PetscObjectReference((PetscObject)b.S));
    PetscCall(system_from_matrix(b.S, &s));
    PetscCall(
        system_configure(&s, "-pc_type lsc -lsc_pc_type redundant -pc_lsc_scale_diag %d", scales));
    PetscCall(expect_operator(s.pc, b.S, M, B));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-9);
    PetscCall(system_destroy(&s));
  }
  return blocks_destroy(&b);
}

/* Given the identity for L and twice the identity for Q, lsc is A10 A00 A01 / 4. */
TEST(lsc_takes_the_matrices_that_a_program_attaches) {
  Blocks b;
  TEMPORARY(Mat, L);
  TEMPORARY(Mat, Q);
  TEMPORARY(PC, pc);
  double B[M * M];
  PetscCall(blocks_create(&b));
  PetscCall(from_array(M, M, (double[M * M]){1, 0, 0, 1}, &L));
  PetscCall(from_array(N, N, (double[N * N]){[0] = 2, [5] = 2, [10] = 2, [15] = 2}, &Q));
  PetscCall(PetscObjectCompose((PetscObject)b.S, "LSC_L", (PetscObject)L));
  PetscCall(PetscObjectCompose((PetscObject)b.S, "LSC_Qscale", (PetscObject)Q));
  PetscCall(PetscOptionsInsertString(NULL, "-pc_type lsc -pc_lsc_scale_diag"));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetOperators(pc, b.S, b.S));
  PetscCall(PCSetFromOptions(pc));
  project(a00[0], B);
  for (int k = 0; k < M * M; k++)
    B[k] /= 4;
  PetscCall(expect_operator(pc, b.S, M, B));
  return blocks_destroy(&b);
}

TEST(solvers_built_of_others_are_viewed_with_their_settings) {
  static const char *const cases[][3] = {
      {"-ksp_type bcgsl -pc_type composite -pc_composite_pcs mat,jacobi", "Ell = 2",
       "PCApply() == MatMult()"},
      {"-ksp_type fcg -pc_type jacobi -pc_jacobi_type rowl1", "m_max=30", "type ROWL1"},
      {"-ksp_type lgmres -pc_type fieldsplit -pc_fieldsplit_type schur "
       "-pc_fieldsplit_schur_precondition self "
       "-fieldsplit_1_pc_type lsc -fieldsplit_1_lsc_pc_type jacobi",
       "aug. dimension=2", "(fieldsplit_1_lsc_)"}};
  System s;
  PetscCall(system_create((Problem){.side = 2, .shift = 4, .block = 2}, &s));
  for (int k = 0; k < 3; k++) {
    const char *path = test_path("view");
    PetscViewer viewer;
    PetscCall(system_configure(&s, "%s", cases[k][0]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-7);
    PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
    PetscCall(KSPView(s.ksp, viewer));
    PetscCall(KSPReasonView(s.ksp, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    EXPECT_PRINTED(path, cases[k][1], cases[k][2], "Linear solve converged");
  }
  return system_destroy(&s);
}
