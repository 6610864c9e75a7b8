/* The PCMG calls: levels, transfers, operators and work space that the program brings. */
#include "problem.h"
#include <string.h>

/* A solver without a grid, for the finer of two matrices. */
typedef struct {
  DM grid[2];
  Mat A[2];
  Mat interpolation;
  Mat restriction;
  KSP ksp;
  PC pc;
} TwoLevels;

static PetscErrorCode create_levels(TwoLevels *two) {
  Problem problem = {2, {25, 25}, WALL_INSULATED, .mass = 5};
  Mat geometric;
  PetscCall(problem_create_grid(&problem, &two->grid[1]));
  PetscCall(DMCoarsen(two->grid[1], PETSC_COMM_WORLD, &two->grid[0]));
  for (int l = 0; l < 2; l++) {
    PetscCall(DMCreateMatrix(two->grid[l], &two->A[l]));
    PetscCall(problem_fill(&problem, two->grid[l], two->A[l]));
  }
  PetscCall(DMCreateInterpolation(two->grid[0], two->grid[1], &geometric, NULL));
  PetscCall(MatConvert(geometric, test_mat_type, MAT_INITIAL_MATRIX, &two->interpolation));
  PetscCall(MatTranspose(two->interpolation, MAT_INITIAL_MATRIX, &two->restriction));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &two->ksp));
  PetscCall(KSPSetOperators(two->ksp, two->A[1], two->A[1]));
  PetscCall(KSPSetTolerances(two->ksp, 1e-9, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPGetPC(two->ksp, &two->pc));
  PetscCall(PCSetType(two->pc, PCMG));
  return MatDestroy(&geometric);
}

static PetscErrorCode destroy_levels(TwoLevels *two) {
  for (int l = 0; l < 2; l++) {
    PetscCall(MatDestroy(&two->A[l]));
    PetscCall(DMDestroy(&two->grid[l]));
  }
  PetscCall(MatDestroy(&two->interpolation));
  PetscCall(MatDestroy(&two->restriction));
  return KSPDestroy(&two->ksp);
}

TEST(transfers_may_come_either_way_round_and_one_serves_for_both) {
  TwoLevels two;
  Mat copy, got;
  PetscCall(create_levels(&two));
  PetscCall(MatDuplicate(two.interpolation, MAT_COPY_VALUES, &copy));
  Mat up = two.interpolation;
  Mat down = two.restriction;
  const Mat pairs[][2] = {{up, NULL}, {down, NULL}, {NULL, down}, {up, down}, {up, copy}};
  for (size_t n = 0; n < sizeof pairs / sizeof *pairs; n++) {
    PetscCall(PCMGSetLevels(two.pc, 3, NULL));
    PetscCall(PCMGSetLevels(two.pc, 2, NULL));
    EXPECT_ERROR(PCMGGetRestriction(two.pc, 1, &got), "no transfer yet");
    if (pairs[n][0])
      PetscCall(PCMGSetInterpolation(two.pc, 1, pairs[n][0]));
    if (pairs[n][1])
      PetscCall(PCMGSetRestriction(two.pc, 1, pairs[n][1]));
    PetscCall(PCMGGetRestriction(two.pc, 1, &got));
    EXPECT(got == (pairs[n][1] ? pairs[n][1] : pairs[n][0]));
    PetscCall(expect_solves(two.ksp, 8));
    PetscCall(MatScale(two.A[1], 30));
    PetscCall(expect_solves(two.ksp, 8));
  }
  PetscCall(MatDestroy(&copy));
  return destroy_levels(&two);
}

static int residuals;

static PetscErrorCode count_residual(Mat A, Vec b, Vec x, Vec r) {
  residuals++;
  return PCMGResidualDefault(A, b, x, r);
}

TEST(a_program_may_bring_operators_residuals_and_vectors) {
  TwoLevels two;
  Vec b, x, r, fine_b, check;
  PetscReal norm, error;
  PetscCall(create_levels(&two));
  PetscCall(MatCreateVecs(two.A[0], &x, &b));
  PetscCall(MatCreateVecs(two.A[1], &r, &fine_b));
  PetscCall(VecDuplicate(b, &check));
  PetscCall(PCMGSetLevels(two.pc, 2, NULL));
  PetscCall(PCMGSetInterpolation(two.pc, 1, two.interpolation));
  PetscCall(PCMGSetOperators(two.pc, 0, two.A[0], two.A[0]));
  PetscCall(PCMGSetResidual(two.pc, 1, count_residual, two.A[1]));
  PetscCall(PCMGSetRhs(two.pc, 0, b));
  PetscCall(PCMGSetX(two.pc, 0, x));
  PetscCall(PCMGSetR(two.pc, 1, r));
  PetscCall(expect_solves(two.ksp, 10));
  PetscCall(VecNorm(b, NORM_2, &norm));
  EXPECT(residuals > 0 && norm > 0);
  PetscCall(MatResidual(two.A[0], b, x, check));
  PetscCall(VecNorm(check, NORM_2, &error));
  EXPECT_CLOSE(error / norm, 0, 1e-9);
  PetscCall(MatResidual(two.restriction, b, r, check));
  PetscCall(VecNorm(check, NORM_2, &error));
  EXPECT_CLOSE(error / norm, 0, 1e-12);

  Vec fine_x;
  PetscCall(VecDuplicate(r, &fine_x));
  EXPECT_ERROR(PCApplyTranspose(two.pc, fine_b, fine_x), "PCMGSetResidual");
  PetscCall(PCMGSetResidual(two.pc, 1, NULL, NULL));
  PetscCall(PCApplyTranspose(two.pc, fine_b, fine_x));
  PetscCall(PCMGSetType(two.pc, PC_MG_FULL));
  EXPECT_ERROR(PCApplyTranspose(two.pc, fine_b, fine_x), "multiplicative or additive");
  PetscCall(PCMGSetX(two.pc, 0, fine_x));
  EXPECT_ERROR(KSPSolve(two.ksp, fine_b, fine_x), "PCMGSetX");
  Vec *made[] = {&b, &x, &r, &fine_b, &fine_x, &check};
  for (int n = 0; n < 6; n++)
    PetscCall(VecDestroy(made[n]));
  return destroy_levels(&two);
}

TEST(settings_are_kept_and_shown) {
  Problem problem = {2, {33, 33}};
  KSP ksp, down, up;
  PC pc;
  PCMGType type;
  PCMGGalerkinType galerkin;
  PetscInt steps;
  PetscViewer viewer;
  const char *path = test_path("mg.txt");
  PetscCall(problem_create_solver(&problem, "", &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGSetType(pc, PC_MG_FULL));
  PetscCall(PCMGSetCycleType(pc, PC_MG_CYCLE_W));
  PetscCall(PCMGSetGalerkin(pc, PC_MG_GALERKIN_PMAT));
  PetscCall(PCMGSetDistinctSmoothUp(pc));
  PetscCall(PCMGGetSmootherDown(pc, 1, &down));
  PetscCall(PCMGSetNumberSmooth(pc, 5));
  PetscCall(expect_solves(ksp, 4));
  PetscCall(PCMGGetType(pc, &type));
  PetscCall(PCMGGetGalerkin(pc, &galerkin));
  EXPECT(type == PC_MG_FULL && galerkin == PC_MG_GALERKIN_PMAT);
  for (PetscInt l = 1; l < 3; l++) {
    PetscCall(PCMGGetSmootherUp(pc, l, &up));
    PetscCall(KSPGetTolerances(up, NULL, NULL, NULL, &steps));
    EXPECT(steps == 5 && up != down);
  }
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PCView(pc, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT_PRINTED(path, "Using Galerkin", "type is FULL, levels=3 cycles=w",
                 "Up solver (post-smoother) on level 2");
  return KSPDestroy(&ksp);
}

TEST(bad_settings_are_refused) {
  TwoLevels two;
  PCMGType type;
  KSP smoother;
  PetscCall(create_levels(&two));
  PC pc = two.pc;
  EXPECT_ERROR(PCMGGetSmoother(pc, 1, &smoother), "PCMGSetLevels");
  EXPECT_ERROR(PCMGSetLevels(pc, 0, NULL), "from 1 to 64");
  EXPECT_ERROR(PCMGSetLevels(pc, 2, &PETSC_COMM_WORLD), "comms must be NULL");
  EXPECT_ERROR(PCMGSetType(pc, (PCMGType)9), "names nothing");
  EXPECT_ERROR(PCMGSetCycleType(pc, (PCMGCycleType)0), "names nothing");
  EXPECT_ERROR(PCMGSetGalerkin(pc, (PCMGGalerkinType)9), "names nothing");
  EXPECT_ERROR(PCMGMultiplicativeSetCycles(pc, 0), "at least 1");
  EXPECT_ERROR(PCMGSetNumberSmooth(pc, 0), "at least 1");
  PetscCall(
      expect_solves(two.ksp, 1)); /* with no levels and no grid, it is small enough to factor */
  PetscCall(PCMGSetLevels(pc, 2, NULL));
  EXPECT_ERROR(PCMGSetInterpolation(pc, 2, two.interpolation), "must be from 1 to 1");
  EXPECT_ERROR(PCSetUp(pc), "Level 1 has no interpolation");
  PetscCall(PCMGSetOperators(pc, 0, two.A[0], two.A[0]));
  PetscCall(PCMGSetInterpolation(pc, 1, two.A[0]));
  EXPECT_ERROR(PCSetUp(pc), "does not fit the layouts");
  PetscCall(PCMGSetLevels(pc, 3, NULL));
  PetscCall(PCSetDM(pc, two.grid[0]));
  EXPECT_ERROR(PCSetUp(pc), "layout of the solver's DM");
  PetscCall(PCMGSetGalerkin(pc, PC_MG_GALERKIN_NONE));
  EXPECT_ERROR(PCSetUp(pc), "no way to make coarse operators");
  PetscCall(PCSetType(pc, PCJACOBI));
  EXPECT_ERROR(PCMGGetType(pc, &type), "PCSetType(pc, PCMG)");
  return destroy_levels(&two);
}

TEST(a_solver_without_a_grid_has_a_shell) {
  KSP ksp;
  DM dm;
  DMType type;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPGetDM(ksp, &dm));
  PetscCall(DMGetType(dm, &type));
  EXPECT(strcmp(type, DMSHELL) == 0);
  return KSPDestroy(&ksp);
}

TEST(coarse_stencils_widen_when_the_matrix_gains_corners) {
  Problem problem = {2, {33, 30}, WALL_ELIMINATED, .corners = true};
  KSP ksp;
  DM da;
  Mat A;
  PetscCall(problem_create_solver(&problem, "", &ksp));
  problem.corners = false;
  PetscCall(expect_solves(ksp, 10));
  problem.corners = true;
  PetscCall(KSPGetDM(ksp, &da));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(problem_fill(&problem, da, A));
  PetscCall(expect_solves(ksp, 10));
  return KSPDestroy(&ksp);
}
