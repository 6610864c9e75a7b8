/* Differences against exact Jacobians, and lags. */
#include "problems.h"

static PetscErrorCode expect_same_action(Mat A, Mat B, Vec v) {
  Vec product[2];
  double gap;
  PetscCall(VecDuplicate(v, &product[0]));
  PetscCall(VecDuplicate(v, &product[1]));
  PetscCall(MatMult(A, v, product[0]));
  PetscCall(MatResidual(B, product[0], v, product[1]));
  PetscCall(VecNorm(product[1], NORM_INFINITY, &gap));
  EXPECT_CLOSE(gap, 0, 1e-5);
  PetscCall(VecDestroy(&product[0]));
  return VecDestroy(&product[1]);
}

TEST(differences_match_the_exact_jacobian) {
  SNESJacobianFn *const ways[] = {SNESComputeJacobianDefault, SNESComputeJacobianDefaultColor};
  for (int way = 0; way < 2; way++) {
    Cubic cubic;
    Mat differenced;
    PetscCall(cubic_create(way ? 300 : 11, "", &cubic));
    PetscCall(cubic_jacobian(NULL, cubic.exact, cubic.J, cubic.J, &cubic));
    PetscCall(MatDuplicate(cubic.K, MAT_DO_NOT_COPY_VALUES, &differenced));
    PetscCall(ways[way](cubic.snes, cubic.exact, differenced, differenced, NULL));
    EXPECT(cubic.functions < 25);
    PetscCall(expect_same_action(cubic.J, differenced, cubic.b));
    PetscCall(MatDestroy(&differenced));
    PetscCall(cubic_destroy(&cubic));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode plain_cubic(void *context, Vec x, Vec f) {
  return cubic_function(NULL, x, f, context);
}

TEST(matrix_free_products_match_the_exact_jacobian) {
  Cubic cubic;
  Mat J;
  double h;
  PetscCall(cubic_create(11, "", &cubic));
  PetscCall(cubic_jacobian(NULL, cubic.exact, cubic.J, cubic.J, &cubic));
  PetscCall(MatCreateMFFD(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 11, 11, &J));
  EXPECT_ERROR(MatMult(J, cubic.b, cubic.x), "MatMFFDSetBase");
  EXPECT_ERROR(MatMFFDSetBase(cubic.J, cubic.x, NULL), "MatCreateMFFD");
  PetscCall(MatMFFDSetFunction(J, plain_cubic, &cubic));
  PetscCall(MatMFFDSetBase(J, cubic.exact, cubic.b));
  PetscCall(expect_same_action(cubic.J, J, cubic.b));
  PetscCall(MatMFFDSetType(J, MATMFFD_DS));
  PetscCall(MatMFFDSetFunctionError(J, 1e-7));
  PetscCall(expect_same_action(cubic.J, J, cubic.exact));
  PetscCall(MatMFFDGetH(J, &h));
  EXPECT_CLOSE(h * 1e7, 1, 1e-12);
  PetscCall(expect_same_action(cubic.J, J, cubic.x));
  PetscCall(MatDestroy(&J));

  PetscCall(SNESSetSolution(cubic.snes, cubic.x));
  PetscCall(MatCreateSNESMF(cubic.snes, &J));
  PetscCall(SNESSetJacobian(cubic.snes, J, J, MatMFFDComputeJacobian, NULL));
  PetscCall(MatDestroy(&J));
  PetscCall(cubic_solve(&cubic));
  return cubic_destroy(&cubic);
}

static PetscErrorCode square_on_ghosted(SNES snes, Vec ghosted, Vec f, void *context) {
  (void)snes;
  DM da = context;
  DMDALocalInfo grid;
  void *in;
  void *out;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAVecGetArrayRead(da, ghosted, &in));
  PetscCall(DMDAVecGetArray(da, f, &out));
  PetscCall(square_function(&grid, in, out, NULL));
  PetscCall(DMDAVecRestoreArray(da, f, &out));
  return DMDAVecRestoreArrayRead(da, ghosted, &in);
}

static PetscErrorCode square_on_global(SNES snes, Vec x, Vec f, void *context) {
  (void)context;
  return SNESComputeFunction(snes, x, f);
}

TEST(programs_own_colouring) {
  for (int local = 0; local < 2; local++) {
    SNES snes;
    DM da;
    Mat J;
    ISColoring colors;
    MatFDColoring fd;
    PetscCall(square_create("", &snes, &da));
    PetscCall(DMCreateMatrix(da, &J));
    PetscCall(DMCreateColoring(da, local ? IS_COLORING_LOCAL : IS_COLORING_GLOBAL, &colors));
    PetscCall(MatFDColoringCreate(J, colors, &fd));
    if (local)
      PetscCall(MatFDColoringUseDM(J, fd));
    PetscCall(MatFDColoringSetFunction(fd, local ? square_on_ghosted : square_on_global, da));
    PetscCall(MatFDColoringSetType(fd, MATMFFD_WP));
    PetscCall(MatFDColoringSetFromOptions(fd));
    PetscCall(MatFDColoringSetUp(J, colors, fd));
    PetscCall(ISColoringDestroy(&colors));
    PetscCall(SNESSetJacobian(snes, J, J, SNESComputeJacobianDefaultColor, fd));
    PetscCall(square_solve(snes, 5));
    PetscCall(MatFDColoringDestroy(&fd));
    PetscCall(MatDestroy(&J));
  }
  return PETSC_SUCCESS;
}

TEST(colouring_that_does_not_fit_is_refused) {
  Cubic cubic;
  PetscInt rows;
  ISColoring colors;
  MatFDColoring fd;
  PetscCall(cubic_create(11, "", &cubic));
  PetscCall(VecGetLocalSize(cubic.x, &rows));
  PetscCall(ISColoringCreate(PETSC_COMM_WORLD, 1, rows, (ISColoringValue[11]){0}, PETSC_COPY_VALUES,
                             &colors));
  PetscCall(MatFDColoringCreate(cubic.J, colors, &fd));
  EXPECT_ERROR(MatFDColoringApply(cubic.J, fd, cubic.x, NULL), "no function");
  PetscCall(MatFDColoringSetFunction(fd, cubic_function, &cubic));
  EXPECT_ERROR(MatFDColoringApply(cubic.J, fd, cubic.x, NULL), "share a row");
  PetscCall(MatFDColoringDestroy(&fd));
  PetscCall(ISColoringDestroy(&colors));
  return cubic_destroy(&cubic);
}

TEST(lags_say_how_often_the_jacobian_is_made) {
  Cubic cubic;
  PetscInt steps;
  PetscCall(cubic_create(11, "-pc_type lu", &cubic));
  EXPECT_ERROR(SNESSetLagJacobian(cubic.snes, 0), "A lag must be");
  PetscCall(SNESSetLagJacobian(cubic.snes, 2));
  PetscCall(cubic_solve(&cubic));
  PetscCall(SNESGetIterationNumber(cubic.snes, &steps));
  EXPECT(steps > 2 && cubic.jacobians == (steps + 1) / 2);
  cubic.jacobians = 0;
  PetscCall(SNESSetLagJacobian(cubic.snes, -2));
  PetscCall(cubic_solve(&cubic));
  EXPECT(cubic.jacobians == 1);

  PetscInt linear;
  PetscCall(SNESSetLagJacobian(cubic.snes, 1));
  for (PetscInt lag = 3; lag > 0; lag -= 2) {
    PetscCall(SNESSetLagPreconditioner(cubic.snes, lag));
    PetscCall(cubic_solve(&cubic));
    PetscCall(SNESGetIterationNumber(cubic.snes, &steps));
    PetscCall(SNESGetLinearSolveIterations(cubic.snes, &linear));
    EXPECT(lag == 1 ? linear == steps : linear > steps);
  }
  return cubic_destroy(&cubic);
}

TEST(forcing_terms_save_linear_iterations) {
  PetscInt linear[2];
  for (int use = 0; use < 2; use++) {
    Cubic cubic;
    PetscCall(cubic_create(40, "-pc_type none", &cubic));
    PetscCall(SNESKSPSetUseEW(cubic.snes, use));
    PetscCall(cubic_solve(&cubic));
    PetscCall(SNESGetLinearSolveIterations(cubic.snes, &linear[use]));
    PetscCall(cubic_destroy(&cubic));
  }
  EXPECT(linear[1] < linear[0]);
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_with_pattern_only(void) {
  Cubic cubic;
  SNES snes;
  PetscCall(cubic_create(11, "", &cubic));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetFunction(snes, NULL, cubic_function, &cubic));
  PetscCall(SNESSetJacobian(snes, cubic.J, cubic.J, NULL, NULL));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESDestroy(&cubic.snes));
  cubic.snes = snes;
  PetscCall(cubic_solve(&cubic));
  return cubic_destroy(&cubic);
}

TEST(a_matrix_alone_is_enough_for_differences) {
  return for_each_options(
      (const char *[]){"", "-mat_type dense", "-mat_type dense -snes_fd_color", NULL},
      solve_with_pattern_only);
}
