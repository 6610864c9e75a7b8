/* Many right-hand sides, against manufactured solutions and separate solves. */
#include "systems.h"
#include <krill.h>

enum { COLUMNS = 5 };

/* Column 1 is zero, column 2 repeats column 0, and column 3 is tiny. */
static PetscErrorCode make_columns(const System *s, bool transpose, Mat *exact, Mat *B, Mat *X) {
  static const double factors[COLUMNS] = {1, 0, 1, 1e-100, 7};
  PetscInt first, end, rows;
  PetscCall(MatGetOwnershipRange(s->A, &first, &end));
  PetscCall(MatGetSize(s->A, &rows, NULL));
  PetscCall(MatCreateDenseFromVecType(PETSC_COMM_WORLD, test_vec_type, end - first, PETSC_DECIDE,
                                      rows, COLUMNS, end - first + 3, NULL, exact));
  for (PetscInt i = first; i < end; i++)
    for (int j = 0; j < COLUMNS; j++)
      PetscCall(
          MatSetValue(*exact, i, j, factors[j] * test_random(j == 2 ? 0 : j, i), INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*exact, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*exact, MAT_FINAL_ASSEMBLY));
  PetscCall((transpose ? MatTransposeMatMult : MatMatMult)(s->A, *exact, MAT_INITIAL_MATRIX,
                                                           PETSC_DETERMINE, B));
  return MatDuplicate(*exact, MAT_DO_NOT_COPY_VALUES, X);
}

static PetscErrorCode column_norm(Mat A, int j, double *norm) {
  Vec column;
  PetscCall(MatDenseGetColumnVecRead(A, j, &column));
  PetscCall(VecNorm(column, NORM_2, norm));
  return MatDenseRestoreColumnVecRead(A, j, &column);
}

static PetscErrorCode expect_columns(Mat X, Mat exact, double tolerance) {
  TEMPORARY(Mat, difference);
  PetscCall(MatDuplicate(X, MAT_COPY_VALUES, &difference));
  PetscCall(MatAXPY(difference, -1, exact, SAME_NONZERO_PATTERN));
  for (int j = 0; j < COLUMNS; j++) {
    double size, error;
    PetscCall(column_norm(exact, j, &size));
    PetscCall(column_norm(difference, j, &error));
    PetscCheck(error <= tolerance * size, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "With %s, column %d has an error of %g", last_options, j, error);
  }
  return PETSC_SUCCESS;
}

TEST(columns_are_solved_side_by_side_as_they_are_in_turn) {
  static const char *const solvers[] = {
      "cg -pc_type jacobi", "cg -ksp_norm_type unpreconditioned",
      "gmres -ksp_gmres_restart 4 -ksp_matsolve_batch_size 2", "fgmres -ksp_initial_guess_nonzero",
      "lgmres -ksp_gmres_restart 4 -ksp_pc_side right -pc_type none"};
  System s;
  TEMPORARY(Mat, exact);
  TEMPORARY(Mat, B);
  TEMPORARY(Mat, X);
  PetscCall(system_create((Problem){.side = 4, .shift = 9, .idle_rank = true}, &s));
  PetscCall(make_columns(&s, false, &exact, &B, &X));
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(solvers); m++) {
    PetscInt total[2];
    for (int shared = 0; shared < 2; shared++) {
      PetscInt64 before, after;
      PetscCall(
          system_configure(&s, "-ksp_type %s -fast_path_shared_products %d", solvers[m], shared));
      PetscCall(MatCopy(B, X, SAME_NONZERO_PATTERN));
      PetscCall(KrillFastPathCount("shared_products", &before));
      PetscCall(KSPMatSolve(s.ksp, B, X));
      PetscCall(KrillFastPathCount("shared_products", &after));
      PetscCall(KSPGetConvergedReason(s.ksp, &s.reason));
      EXPECT(s.reason > 0 && after - before == shared);
      PetscCall(expect_columns(X, exact, 1e-7));
      PetscCall(KSPGetTotalIterations(s.ksp, &total[shared]));
    }
    EXPECT(total[0] == total[1]);
  }
  return system_destroy(&s);
}

TEST(columns_are_solved_by_any_solver_and_transposed) {
  static const char *const solvers[] = {"-ksp_type bcgs", "-ksp_type preonly -pc_type lu",
                                        "-pc_type auto"};
  System s;
  PetscCall(system_create((Problem){.side = 3, .wind = 1, .shift = 9}, &s));
  for (int k = 0; k < 6; k++) {
    TEMPORARY(Mat, exact);
    TEMPORARY(Mat, B);
    TEMPORARY(Mat, X);
    PetscCall(make_columns(&s, k % 2, &exact, &B, &X));
    PetscCall(system_configure(&s, "%s", solvers[k / 2]));
    PetscCall((k % 2 ? KSPMatSolveTranspose : KSPMatSolve)(s.ksp, B, X));
    PetscCall(expect_columns(X, exact, 1e-7));
  }
  return system_destroy(&s);
}

TEST(a_failed_column_is_reported_and_spares_the_others) {
  System s;
  TEMPORARY(Mat, exact);
  TEMPORARY(Mat, B);
  TEMPORARY(Mat, X);
  Vec column;
  PetscCall(system_create((Problem){.side = 3, .shift = 9}, &s));
  PetscCall(make_columns(&s, false, &exact, &B, &X));
  PetscCall(MatDenseGetColumnVecWrite(B, 1, &column));
  PetscCall(VecSet(column, NAN));
  PetscCall(MatDenseRestoreColumnVecWrite(B, 1, &column));
  PetscCall(system_configure(&s, "-ksp_type cg -fast_path_shared_products 1"));
  PetscCall(KSPMatSolve(s.ksp, B, X));
  PetscCall(KSPGetConvergedReason(s.ksp, &s.reason));
  PetscCall(expect_explanation(&s, "NaN"));
  PetscCall(expect_columns(X, exact, 1e-7));
  EXPECT_ERROR(KSPMatSolve(s.ksp, B, B), "must be different");
  EXPECT_ERROR(KSPMatSolve(s.ksp, s.A, X), "must be a dense matrix");
  EXPECT_ERROR(KSPSetMatSolveBatchSize(s.ksp, 0), "must be positive");
  EXPECT_GIVES(KSPGetMatSolveBatchSize, s.ksp, PetscInt, PETSC_DECIDE);
  return system_destroy(&s);
}

static PetscErrorCode multiply_columns(PC pc, Mat X, Mat Y) {
  Mat P;
  PetscCall(PCGetOperators(pc, NULL, &P));
  return MatMatMult(P, X, MAT_REUSE_MATRIX, PETSC_DETERMINE, &Y);
}

static PetscErrorCode multiply_columns_transposed(PC pc, Mat X, Mat Y) {
  Mat P;
  PetscCall(PCGetOperators(pc, NULL, &P));
  return MatTransposeMatMult(P, X, MAT_REUSE_MATRIX, PETSC_DETERMINE, &Y);
}

TEST(preconditioners_apply_to_all_columns) {
  System s;
  PetscCall(system_create((Problem){.side = 3, .wind = 1}, &s));
  for (int transpose = 0; transpose < 2; transpose++) {
    TEMPORARY(Mat, exact);
    TEMPORARY(Mat, B);
    TEMPORARY(Mat, X);
    PetscErrorCode (*apply)(PC, Mat, Mat) = transpose ? PCMatApplyTranspose : PCMatApply;
    PetscCall(make_columns(&s, transpose, &exact, &B, &X));
    PetscCall(system_configure(&s, "-pc_type redundant"));
    PetscCall(apply(s.pc, B, X));
    PetscCall(expect_columns(X, exact, 1e-12));
    PetscCall(system_configure(&s, "-pc_type mat"));
    PetscCall(PCMatSetApplyOperation(s.pc, transpose ? MATOP_MULT_TRANSPOSE : MATOP_MULT));
    EXPECT_GIVES(PCMatGetApplyOperation, s.pc, MatOperation,
                 transpose ? MATOP_MULT_TRANSPOSE : MATOP_MULT);
    PetscCall(PCMatApply(s.pc, exact, X));
    PetscCall(expect_columns(X, B, 1e-13));
    PetscCall(system_configure(&s, "-ksp_type preonly -pc_type shell"));
    PetscCall(PCShellSetMatApply(s.pc, multiply_columns));
    PetscCall(PCShellSetMatApplyTranspose(s.pc, multiply_columns_transposed));
    PetscCall(MatZeroEntries(X));
    PetscCall((transpose ? KSPMatSolveTranspose : KSPMatSolve)(s.ksp, exact, X));
    PetscCall(expect_columns(X, B, 1e-13));
  }
  return system_destroy(&s);
}
