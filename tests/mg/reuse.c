/* Multigrid under the calls, and the changes between solves, that programs make. */
#include "problem.h"

static PetscErrorCode expect_type(KSP ksp, PCType type) {
  PC pc;
  PetscBool same;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, type, &same));
  EXPECT(same);
  return PETSC_SUCCESS;
}

static PetscErrorCode set_type(KSP ksp, PCType type) {
  PC pc;
  PetscCall(KSPGetPC(ksp, &pc));
  return PCSetType(pc, type);
}

TEST(levels_can_be_configured_before_the_set_up_and_outlast_a_reset) {
  Problem problem = {2, {60, 23}, WALL_ELIMINATED};
  KSP ksp;
  KSP inner;
  PC pc;
  PetscInt levels;
  PetscCall(problem_create_solver(&problem, "", &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetCoarseSolve(pc, &inner));
  PetscCall(set_type(inner, PCSVD));
  PetscCall(PCMGGetLevels(pc, &levels));
  EXPECT(levels == 3);
  for (PetscInt l = 1; l < levels; l++) {
    PetscCall(PCMGGetSmoother(pc, l, &inner));
    PetscCall(set_type(inner, PCSOR));
  }
  for (int pass = 0; pass < 2; pass++) {
    PetscCall(expect_solves(ksp, 14));
    for (PetscInt l = 0; l < levels; l++) {
      PetscCall(PCMGGetSmoother(pc, l, &inner));
      PetscCall(expect_type(inner, l ? PCSOR : PCSVD));
    }
    PetscCall(KSPReset(ksp));
  }
  EXPECT(problem.smallest == 60);
  return KSPDestroy(&ksp);
}

TEST(a_new_grid_gets_the_levels_that_the_old_one_had_no_room_for) {
  Problem problem = {2, {5, 5}};
  KSP ksp;
  PC pc;
  DM larger;
  PetscInt levels;
  PetscCall(problem_create_solver(&problem, "-pc_mg_levels 4", &ksp));
  PetscCall(expect_solves(ksp, 10));
  PetscCall(problem_create_grid(&(Problem){2, {33, 33}}, &larger));
  PetscCall(KSPSetDM(ksp, larger));
  PetscCall(expect_solves(ksp, 10));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  EXPECT(levels == 4 && problem.smallest == 3);
  PetscCall(DMDestroy(&larger));
  return KSPDestroy(&ksp);
}

TEST(a_late_up_smoother_does_not_freeze_its_level) {
  Problem problem = {2, {33, 33}, WALL_ELIMINATED};
  KSP ksp;
  KSP up;
  PC pc;
  Mat A;
  PetscCall(problem_create_solver(&problem, "", &ksp));
  PetscCall(expect_solves(ksp, 10));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetSmootherUp(pc, 1, &up));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MatScale(A, 1000));
  PetscCall(expect_solves(ksp, 10));
  return KSPDestroy(&ksp);
}

static PetscErrorCode expect_walls_carried(PetscInt lines, double tolerance) {
  Problem problem = {2, {65, lines}};
  KSP ksp;
  Mat A;
  Vec x;
  Vec b;
  DM da;
  DMDALocalInfo info;
  MatStencil walls[4 * 65];
  PetscInt count = 0;
  PetscReal error;
  PetscCall(problem_create_solver(&problem, "-ksp_type preonly -pc_mg_type full", &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(KSPGetDM(ksp, &da));
  PetscCall(DMDAGetLocalInfo(da, &info));
  for (PetscInt j = info.ys; j < info.ys + info.ym; j++) {
    for (PetscInt i = info.xs; i < info.xs + info.xm; i++) {
      if (i % (info.mx - 1) == 0 || j % (info.my - 1) == 0)
        walls[count++] = (MatStencil){.i = i, .j = j};
    }
  }
  PetscCall(MatZeroRowsColumnsStencil(A, count, walls, 1, NULL, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, tolerance);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return KSPDestroy(&ksp);
}

TEST(one_full_cycle_carries_wall_values_whose_columns_are_eliminated) {
  PetscCall(expect_walls_carried(65, 5e-3));
  return expect_walls_carried(50, 1e-2);
}

/* Couples the first and the last unknown, which no stencil does. */
static PetscErrorCode add_far_entry(Mat A) {
  PetscInt rows;
  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(A, 0, rows - 1, -0.01, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

/* u - dt (kx u_xx + ky u_yy), in units of the spacing. */
static PetscErrorCode fill_step(DM da, double kx, double ky, Mat A) {
  DMDALocalInfo grid;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++) {
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++) {
      const MatStencil at[] = {
          {0, j, i, 0}, {0, j, i - 1, 0}, {0, j, i + 1, 0}, {0, j - 1, i, 0}, {0, j + 1, i, 0}};
      const double value[] = {1 + 2 * kx + 2 * ky, -kx, -kx, -ky, -ky};
      PetscCall(MatSetValuesStencil(A, 1, at, 5, at, value, INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

/* The first step is so short that its couplings are lost. Later the strong axis turns. */
TEST(coarse_grids_stay_until_the_matrix_calls_for_others) {
  static const struct {
    double kx, ky;
    bool keeps;
  } steps[] = {{0, 0, false},      {1e4, 10, false}, {2e3, 2.1, true},
               {1e-5, 1e-8, true}, {10, 1e4, false}, {1e3, 1e3, false}};
  const Problem problem = {2, {48, 48}, WALL_PERIODIC};
  TEMPORARY(DM, da);
  TEMPORARY(Mat, A);
  TEMPORARY(KSP, ksp);
  TEMPORARY(Mat, last);
  PC pc;
  PetscCall(problem_create_grid(&problem, &da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetDM(pc, da));
  PetscCall(PetscOptionsInsertString(NULL, "-pc_type mg -ksp_rtol 1e-10"));
  PetscCall(KSPSetFromOptions(ksp));
  for (size_t n = 0; n < PETSC_STATIC_ARRAY_LENGTH(steps); n++) {
    Mat P;
    PetscCall(fill_step(da, steps[n].kx, steps[n].ky, A));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(expect_solves(ksp, 12));
    PetscCall(PCMGGetInterpolation(pc, 1, &P));
    EXPECT((P == last) == steps[n].keeps);
    PetscCall(PetscObjectReference((PetscObject)P));
    PetscCall(MatDestroy(&last));
    last = P;
  }
  return PETSC_SUCCESS;
}

TEST(levels_follow_a_flow_that_starts_in_a_symmetric_matrix) {
  static const double flows[] = {0, 100, 3000, 0, -3000};
  Problem problem = {2, {65, 65}, WALL_ELIMINATED};
  TEMPORARY(KSP, ksp);
  PetscCall(problem_create_solver(&problem, "", &ksp));
  for (size_t n = 0; n < PETSC_STATIC_ARRAY_LENGTH(flows); n++) {
    TEMPORARY(KSP, fresh);
    PetscInt iterations;
    DM da;
    Mat A;
    problem.flow = flows[n];
    PetscCall(problem_create_solver(&problem, "", &fresh));
    PetscCall(expect_solves(fresh, 20));
    PetscCall(KSPGetIterationNumber(fresh, &iterations));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPGetDM(ksp, &da));
    PetscCall(KSPGetOperators(ksp, &A, NULL));
    PetscCall(problem_fill(&problem, da, A));
    PetscCall(expect_solves(ksp, iterations + 2));
  }
  return PETSC_SUCCESS;
}

TEST(a_matrix_may_outgrow_its_stencil) {
  Problem problem = {2, {33, 33}, WALL_ELIMINATED};
  KSP ksp;
  Mat A;
  PetscCall(problem_create_solver(&problem, "", &ksp));
  PetscCall(expect_solves(ksp, 10));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(add_far_entry(A));
  PetscCall(expect_solves(ksp, 14));
  return KSPDestroy(&ksp);
}

TEST(a_matrix_need_not_come_from_the_grid) {
  Problem problem = {2, {120, 12}, .flow = 500};
  KSP ksp;
  Mat from_grid;
  Mat A;
  PetscInt rows;
  PetscCall(problem_create_solver(&problem, "", &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetOperators(ksp, &from_grid, NULL));
  PetscCall(MatGetLocalSize(from_grid, &rows, NULL));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(A, test_mat_type));
  PetscCall(MatSetUp(A));
  PetscCall(MatCopy(from_grid, A, DIFFERENT_NONZERO_PATTERN));
  PetscCall(KSPSetDMActive(ksp, PETSC_FALSE));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(expect_solves(ksp, 14));
  PetscCall(MatScale(A, -1000));
  PetscCall(expect_solves(ksp, 14));
  PetscCall(MatDestroy(&A));
  return KSPDestroy(&ksp);
}

/* Like a finite-element code, it visits the cells that touch its nodes, and so reads ghosts even if
   it has no nodes. The equation is -u'' + u + u^3 = 2. */
static PetscErrorCode residual_by_cells(DMDALocalInfo *info, void *state, void *residual,
                                        void *unused) {
  (void)unused;
  PetscScalar **u = state;
  PetscScalar **f = residual;
  const double area = 1.0 / (double)((info->mx - 1) * (info->my - 1));
  for (PetscInt j = info->ys; j < info->ys + info->ym; j++) {
    for (PetscInt i = info->xs; i < info->xs + info->xm; i++)
      f[j][i] = 0;
  }
  for (PetscInt j = PetscMax(info->ys, 1); j <= PetscMin(info->ys + info->ym, info->my - 1); j++) {
    for (PetscInt i = PetscMax(info->xs, 1); i <= PetscMin(info->xs + info->xm, info->mx - 1);
         i++) {
      const volatile double mean = (u[j][i] + u[j - 1][i] + u[j][i - 1] + u[j - 1][i - 1]) / 4;
      for (int corner = 0; corner < 4; corner++) {
        const PetscInt x = i - corner % 2;
        const PetscInt y = j - corner / 2;
        if (x >= info->xs && x < info->xs + info->xm && y >= info->ys && y < info->ys + info->ym)
          f[y][x] += u[y][x] - mean + area * (u[y][x] + PetscPowRealInt(u[y][x], 3) - 2) / 4;
      }
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_by_cells(const char *options) {
  DM da;
  SNES snes;
  Vec u;
  PetscReal error;
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_BOX, 25,
                         33, 1, test_ranks, 1, 1, NULL, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, residual_by_cells, NULL));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, da));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, NULL));
  PetscCall(SNESGetSolution(snes, &u));
  PetscCall(VecShift(u, -1));
  PetscCall(VecNorm(u, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, 1e-6);
  PetscCall(SNESDestroy(&snes));
  return DMDestroy(&da);
}

TEST(a_loop_over_cells_survives_levels_that_leave_ranks_empty) {
  return solve_by_cells("-pc_type mg -pc_mg_levels 6");
}

TEST(a_loop_over_cells_survives_automatic_grid_sequencing) {
  return solve_by_cells("-snes_type auto");
}

TEST(a_matrix_may_come_from_another_grid_with_as_many_unknowns) {
  Problem problem = {1, {300 * test_ranks}, WALL_ELIMINATED, .fields = 2};
  Problem other = {1, {600 * test_ranks}, WALL_ELIMINATED};
  KSP ksp;
  DM da;
  Mat A;
  PetscCall(problem_create_solver(&problem, "", &ksp));
  PetscCall(problem_create_grid(&other, &da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(problem_fill(&other, da, A));
  PetscCall(KSPSetDMActive(ksp, PETSC_FALSE));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(expect_solves(ksp, 30));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&da));
  return KSPDestroy(&ksp);
}
