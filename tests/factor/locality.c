/* Renumbering for locality and the scheduling of rows change no product and no preconditioner. */
#include "matrices.h"
#include <krill.h>

static PetscErrorCode force_all(const char *value) {
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_renumbering_search", value));
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_renumbering", value));
  return PetscOptionsSetValue(NULL, "-fast_path_factor_schedule", value);
}

static PetscInt64 taken(const char *path) {
  PetscInt64 count = 0;
  (void)KrillFastPathCount(path, &count);
  return count;
}

enum { PRODUCT, INVERSE, TRANSPOSED_INVERSE, PIVOTS, RESULTS };

/* Of a new matrix, since analyses stay with a pattern. Each set-up is the second for its solver. */
static PetscErrorCode find_results(Diffusion problem, const char *options, Vec result[RESULTS]) {
  TEMPORARY(Mat, A);
  TEMPORARY(KSP, ksp);
  TEMPORARY(Vec, b);
  PC pc;
  Mat factors;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, problem, &A));
  PetscCall(MatCreateVecs(A, NULL, &b));
  PetscCall(fill_randomly(b, 1));
  for (int k = 0; k < RESULTS; k++)
    PetscCall(VecDuplicate(b, &result[k]));
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(MatMult(A, b, result[PRODUCT]));
  PetscCall(MatShift(A, 0.25));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(MatMult(A, b, result[PRODUCT]));
  PetscCall(PCApply(pc, b, result[INVERSE]));
  PetscCall(PCApplyTranspose(pc, b, result[TRANSPOSED_INVERSE]));
  if (strstr(options, "sor"))
    return VecSet(result[PIVOTS], 1);
  PetscCall(PCFactorGetMatrix(pc, &factors));
  return MatGetDiagonal(factors, result[PIVOTS]);
}

static PetscErrorCode expect_same_results(Vec result[2][RESULTS], double tolerance) {
  for (int k = 0; k < RESULTS; k++) {
    double size, error;
    PetscCall(VecNorm(result[0][k], NORM_INFINITY, &size));
    PetscCall(VecAXPY(result[1][k], -1, result[0][k]));
    PetscCall(VecNorm(result[1][k], NORM_INFINITY, &error));
    EXPECT_CLOSE(error / size, 0, tolerance);
    PetscCall(VecDestroy(&result[0][k]));
    PetscCall(VecDestroy(&result[1][k]));
  }
  return PETSC_SUCCESS;
}

TEST(renumbered_and_scheduled_factors_are_the_natural_ones) {
  static const char *const options[] = {"-pc_type ilu",
                                        "-pc_type icc",
                                        "-pc_type ilu -pc_factor_levels 1",
                                        "-pc_type sor -pc_sor_omega 1.3",
                                        "-pc_type sor -pc_sor_forward",
                                        "-pc_type sor -pc_sor_backward"};
  const Diffusion problem = {.size = {9, 8, 7}, .contrast = 5, .wind = 0.5, .shuffled = true};
  if (test_on_device)
    return PETSC_SUCCESS;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(options); k++) {
    Vec result[2][RESULTS];
    const PetscInt64 renumbered = taken("renumbering"), scheduled = taken("factor_schedule");
    for (int on = 0; on < 2; on++) {
      PetscCall(force_all(on ? "1" : "0"));
      PetscCall(find_results(problem, options[k], result[on]));
    }
    EXPECT(taken("renumbering") - renumbered == (strstr(options[k], "levels") ? 1 : 2));
    EXPECT(taken("factor_schedule") > scheduled || strstr(options[k], "backward"));
    PetscCall(expect_same_results(result, 1e-13));
  }
  return PETSC_SUCCESS;
}

TEST(only_a_large_shuffled_matrix_is_renumbered) {
  if (test_on_device || test_ranks > 1)
    return PETSC_SUCCESS;
  Vec result[2][RESULTS];
  const Diffusion problem = {.size = {250, 125, 2}, .contrast = 5, .shuffled = true};
  const PetscInt64 renumbered = taken("renumbering"), scheduled = taken("factor_schedule");
  TEMPORARY(Mat, in_order);
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {250, 125, 2}, .reaction = 10},
                             &in_order));
  PetscCall(solve_with(in_order, "-pc_type icc", 1e-7, NULL));
  EXPECT(taken("renumbering") == renumbered && taken("factor_schedule") == scheduled);
  PetscCall(find_results(problem, "-pc_type icc", result[1]));
  EXPECT(taken("renumbering") == renumbered + 2 && taken("factor_schedule") > scheduled);
  PetscCall(force_all("0"));
  PetscCall(find_results(problem, "-pc_type icc", result[0]));
  return expect_same_results(result, 1e-6); /* the factors are rounded to fp32 */
}

/* The search reaches 2 first, and nothing in row 2 says that row 1 must come before it. */
static double one_way_coupling(PetscInt i, PetscInt j) {
  return i == j ? 4 : (i == 0 && j == 2) || (i == 1 && j == 2) ? -1 : 0;
}

TEST(renumbering_never_moves_an_entry_across_the_diagonal) {
  TEMPORARY(Mat, A);
  PetscInt iterations;
  PetscCall(force_all("1"));
  PetscCall(small_matrix(3 * test_ranks, 1, one_way_coupling, &A));
  /* A backward sweep solves an upper triangular system exactly. */
  PetscCall(solve_with(A, "-pc_type sor -pc_sor_backward", 1e-14, &iterations));
  EXPECT(iterations == 1);
  return PETSC_SUCCESS;
}
