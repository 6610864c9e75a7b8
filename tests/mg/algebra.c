/* Identities that the transfers, the coarse operators and the cycle must satisfy. */
#include "problem.h"

/* Expects y . (apply x) = (apply_transposed y) . x for random x and y. */
static PetscErrorCode expect_adjoint(Mat shape, PC pc, bool symmetric) {
  Vec v[4];
  PetscScalar forward;
  PetscScalar backward;
  PetscCall(MatCreateVecs(shape, &v[0], &v[1]));
  PetscCall(MatCreateVecs(shape, &v[2], &v[3]));
  PetscCall(fill_randomly(2, v[0]));
  PetscCall(fill_randomly(3, v[1]));
  PetscCall(pc ? PCApply(pc, v[0], v[3]) : MatMult(shape, v[0], v[3]));
  PetscCall(!pc         ? MatMultTranspose(shape, v[1], v[2])
            : symmetric ? PCApply(pc, v[1], v[2])
                        : PCApplyTranspose(pc, v[1], v[2]));
  PetscCall(VecDot(v[1], v[3], &forward));
  PetscCall(VecDot(v[2], v[0], &backward));
  EXPECT_CLOSE(forward / backward, 1, pc ? 1e-5 : 1e-11);
  for (int n = 0; n < 4; n++)
    PetscCall(VecDestroy(&v[n]));
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_equal(Vec a, Vec b, double tolerance) {
  PetscReal difference;
  PetscCall(VecAXPY(a, -1, b));
  PetscCall(VecNorm(a, NORM_INFINITY, &difference));
  EXPECT_CLOSE(difference, 0, tolerance);
  return PETSC_SUCCESS;
}

static PetscErrorCode fill_trilinear(DM da, Vec *v) {
  DMDALocalInfo info;
  PetscScalar ***at;
  PetscCall(DMDAGetLocalInfo(da, &info));
  PetscCall(DMCreateGlobalVector(da, v));
  PetscCall(DMDAVecGetArray(da, *v, &at));
  for (PetscInt k = info.zs; k < info.zs + info.zm; k++) {
    for (PetscInt j = info.ys; j < info.ys + info.ym; j++) {
      for (PetscInt i = info.xs; i < info.xs + info.xm; i++)
        at[k][j][i] =
            (1 + i / (info.mx - 1.0)) * (2 - j / (info.my - 1.0)) * (3 + k / (info.mz - 1.0));
    }
  }
  return DMDAVecRestoreArray(da, *v, &at);
}

TEST(transfers_keep_trilinear_functions_nested_or_not) {
  const PetscInt sizes[2][3] = {{5, 4, 4}, {6, 5, 7}};
  for (int s = 0; s < 2; s++) {
    DM fine;
    DM coarse;
    Mat P;
    Mat injection;
    Vec v[4];
    PetscCall(problem_create_grid(&(Problem){3, {9, 10, 7}}, &fine));
    PetscCall(problem_create_grid(&(Problem){3, {sizes[s][0], sizes[s][1], sizes[s][2]}}, &coarse));
    PetscCall(DMCreateInterpolation(coarse, fine, &P, NULL));
    PetscCall(DMCreateInjection(coarse, fine, &injection));
    PetscCall(fill_trilinear(coarse, &v[0]));
    PetscCall(fill_trilinear(fine, &v[1]));
    PetscCall(MatCreateVecs(P, &v[2], &v[3]));
    PetscCall(MatMult(P, v[0], v[3]));
    PetscCall(expect_equal(v[3], v[1], 1e-13));
    PetscCall(MatMult(injection, v[1], v[2]));
    PetscCall(expect_equal(v[2], v[0], 1e-13));
    PetscCall(expect_adjoint(P, NULL, false));
    EXPECT_ERROR(DMCreateInterpolation(fine, coarse, &P, NULL), "more nodes than fine");
    for (int n = 0; n < 4; n++)
      PetscCall(VecDestroy(&v[n]));
    PetscCall(MatDestroy(&P));
    PetscCall(MatDestroy(&injection));
    PetscCall(DMDestroy(&fine));
    PetscCall(DMDestroy(&coarse));
  }
  return PETSC_SUCCESS;
}

/* The products without entries, against those of the matrix with them. */
TEST(interpolation_adds_transposes_and_averages) {
  Problem pairs[][2] = {
      {{2, {5, 7}, .fields = 2}, {2, {33, 7}, .fields = 2}},
      {{3, {4, 6, 4}, WALL_PERIODIC}, {3, {9, 6, 11}, WALL_PERIODIC}},
      {{1, {5}, .cell_centred = true}, {1, {23}, .cell_centred = true}},
      {{3, {5, 6, 4}, .fields = 2}, {3, {9, 11, 7}, .fields = 2}},
      {{1, {16502}, .fields = 2}, {1, {33003}, .fields = 2}},
      {{2, {8250, 3}, .cell_centred = true}, {2, {16500, 3}, .cell_centred = true}}};
  for (size_t p = 0; p < sizeof pairs / sizeof *pairs; p++) {
    DM coarse, fine;
    Mat P[2];
    Vec scale, v[2][3];
    PetscCall(problem_create_grid(&pairs[p][0], &coarse));
    PetscCall(problem_create_grid(&pairs[p][1], &fine));
    PetscCall(DMCreateInterpolation(coarse, fine, &P[0], &scale));
    PetscCall(MatConvert(P[0], test_mat_type, MAT_INITIAL_MATRIX, &P[1]));
    for (int n = 0; n < 3; n++) {
      PetscCall(MatCreateVecs(P[0], &v[0][n], &v[1][n]));
      PetscCall(fill_randomly(n, v[0][n]));
      PetscCall(fill_randomly(n, v[1][n]));
    }
    for (int up = 0; up < 2; up++) {
      for (int stored = 0; stored < 2; stored++)
        PetscCall((up ? MatMultAdd : MatMultTransposeAdd)(P[stored], v[!up][0], v[up][2],
                                                          v[up][1 + stored]));
      PetscCall(expect_equal(v[up][1], v[up][2], 1e-13));
    }
    PetscCall(VecSet(v[1][0], 3));
    PetscCall(VecSet(v[0][1], 3));
    PetscCall(MatRestrict(P[0], v[1][0], v[0][0]));
    PetscCall(VecPointwiseMult(v[0][0], v[0][0], scale));
    PetscCall(expect_equal(v[0][0], v[0][1], 1e-13));
    for (int n = 0; n < 6; n++)
      PetscCall(VecDestroy(&v[n / 3][n % 3]));
    PetscCall(VecDestroy(&scale));
    PetscCall(MatDestroy(&P[0]));
    PetscCall(MatDestroy(&P[1]));
    PetscCall(DMDestroy(&coarse));
    PetscCall(DMDestroy(&fine));
  }
  return PETSC_SUCCESS;
}

TEST(grids_that_do_not_match_have_no_interpolation) {
  DM fine, other;
  Mat P;
  PetscCall(problem_create_grid(&(Problem){2, {9, 9}}, &fine));
  PetscCall(problem_create_grid(&(Problem){2, {5, 5}, .fields = 2}, &other));
  EXPECT_ERROR(DMCreateInterpolation(other, fine, &P, NULL), "same dimension and number of fields");
  PetscCall(DMDestroy(&other));
  PetscCall(problem_create_grid(&(Problem){2, {5, 5}, WALL_PERIODIC}, &other));
  EXPECT_ERROR(DMCreateInjection(other, fine, &P), "periodic along x");
  if (test_on_device) {
    PetscCall(DMSetMatType(other, MATAIJ));
    PetscCall(DMSetVecType(other, VECSTANDARD));
    EXPECT_ERROR(DMCreateInjection(other, fine, &P), "same vector type");
  }
  PetscCall(DMDestroy(&other));
  return DMDestroy(&fine);
}

/* Destroys `expected`. */
static PetscErrorCode expect_operator(PC pc, PetscInt level, Mat expected) {
  KSP solver;
  Mat A, P;
  PetscReal size, difference;
  PetscCall(PCMGGetSmoother(pc, level, &solver));
  PetscCall(KSPGetOperators(solver, &A, &P));
  PetscCall(MatNorm(expected, NORM_INFINITY, &size));
  PetscCall(MatAXPY(expected, -1, A, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatNorm(expected, NORM_INFINITY, &difference));
  EXPECT(A == P);
  EXPECT_CLOSE(difference / size, 0, 1e-14);
  return MatDestroy(&expected);
}

TEST(galerkin_operators_equal_the_product_of_matrices) {
  Problem problems[] = {{2, {22, 19}, .fields = 2, .flow = 9, .contrast = 5},
                        {3, {13, 8, 10}, WALL_PERIODIC, .corners = true, .mass = 1},
                        {2, {22, 19}, .flow = 5000, .unscaled = true},
                        {2, {21, 21}, .flow = 400, .centred = true, .unscaled = true},
                        {1, {33002}, .flow = 1e4, .contrast = 5}};
  for (int p = 0; p < 5; p++) {
    KSP ksp, smoother;
    PC pc;
    Mat A, P, R, expected;
    PetscCall(problem_create_solver(&problems[p], "-pc_mg_levels 3 -pc_mg_galerkin", &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(KSPGetOperators(ksp, &A, NULL));
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &expected));
    PetscCall(expect_operator(pc, 2, expected));
    for (int l = 2; l > 0; l--) {
      PetscCall(PCMGGetSmoother(pc, l, &smoother));
      PetscCall(KSPGetOperators(smoother, &A, NULL));
      PetscCall(PCMGGetInterpolation(pc, l, &P));
      PetscCall(PCMGGetRestriction(pc, l, &R));
      EXPECT(R == P);
      PetscCall(MatPtAP(A, P, MAT_INITIAL_MATRIX, 1, &expected));
      PetscCall(expect_operator(pc, l - 1, expected));
    }
    PetscCall(KSPDestroy(&ksp));
  }
  return PETSC_SUCCESS;
}

TEST(the_operators_of_a_callback_stay_as_it_wrote_them) {
  Problem problem = {2, {21, 21}, .flow = 400, .centred = true, .unscaled = true};
  KSP ksp;
  PC pc;
  PetscCall(problem_create_solver(&problem, "-pc_mg_levels 3", &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  for (int l = 0; l < 3; l++) {
    KSP solver;
    DM grid;
    Mat expected;
    PetscCall(PCMGGetSmoother(pc, l, &solver));
    PetscCall(KSPGetDM(solver, &grid));
    PetscCall(DMCreateMatrix(grid, &expected));
    PetscCall(problem_fill(&problem, grid, expected));
    PetscCall(expect_operator(pc, l, expected));
  }
  return KSPDestroy(&ksp);
}

TEST(the_cycle_is_symmetric_and_transposes) {
  Problem problems[] = {{2, {30, 23}, WALL_ELIMINATED, .contrast = 7},
                        {2, {21, 24}, WALL_PERIODIC, .mass = 1},
                        {2, {21, 18}, .fields = 2, .flow = 30}};
  for (int p = 0; p < 3; p++) {
    KSP ksp;
    PC pc;
    Mat A;
    PetscCall(problem_create_solver(&problems[p], p < 2 ? "" : "-pc_mg_distinct_smoothup", &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(KSPGetOperators(ksp, &A, NULL));
    PetscCall(expect_adjoint(A, pc, p < 2));
    PetscCall(KSPDestroy(&ksp));
  }
  return PETSC_SUCCESS;
}

/* Red-black steps done by whole products, which know nothing of ranks or of the order of a sweep.
 */
TEST(multicolor_equals_gauss_seidel_by_products) {
  Problem problems[] = {{2, {50, 47}, .flow = 20},
                        {3, {20, 8, 6}, WALL_PERIODIC, .mass = 1},
                        {1, {500}, WALL_ELIMINATED}};
  for (int p = 0; p < 3; p++) {
    enum { B, X, EXPECTED, STEP, DIAGONAL, RED, VECTORS };
    KSP ksp;
    DM da;
    Mat A;
    Vec *v;
    Vec like;
    DMDALocalInfo info;
    PetscScalar *red;
    PetscCall(problem_create_solver(&problems[p],
                                    "-pc_type multicolor -ksp_type richardson -ksp_max_it 2 "
                                    "-ksp_norm_type none",
                                    &ksp));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPGetOperators(ksp, &A, NULL));
    PetscCall(KSPGetDM(ksp, &da));
    PetscCall(DMDAGetLocalInfo(da, &info));
    PetscCall(MatCreateVecs(A, &like, NULL));
    PetscCall(VecDuplicateVecs(like, VECTORS, &v));
    PetscCall(VecGetArrayWrite(v[RED], &red));
    for (PetscInt n = 0; n < info.xm * info.ym * info.zm; n++)
      red[n] = (info.xs + n % info.xm + info.ys + n / info.xm % info.ym + info.zs +
                n / info.xm / info.ym) %
                   2 ==
               0;
    PetscCall(VecRestoreArrayWrite(v[RED], &red));
    PetscCall(MatGetDiagonal(A, v[DIAGONAL]));
    PetscCall(VecPointwiseMult(v[B], v[DIAGONAL], v[RED]));
    PetscCall(VecShift(v[B], 1e-3));
    for (int turn = 0; turn < 5; turn++) {
      PetscCall(MatMult(A, v[EXPECTED], v[STEP]));
      PetscCall(VecAYPX(v[STEP], -1, v[B]));
      PetscCall(VecPointwiseDivide(v[STEP], v[STEP], v[DIAGONAL]));
      PetscCall(VecPointwiseMult(v[STEP], v[STEP], v[RED]));
      PetscCall(VecAXPY(v[EXPECTED], 1, v[STEP]));
      PetscCall(VecScale(v[RED], -1));
      PetscCall(VecShift(v[RED], 1));
    }
    PetscCall(KSPSolve(ksp, v[B], v[X]));
    PetscCall(expect_equal(v[X], v[EXPECTED], 1e-6));
    PetscCall(VecDestroyVecs(VECTORS, &v));
    PetscCall(VecDestroy(&like));
    PetscCall(KSPDestroy(&ksp));
  }
  return PETSC_SUCCESS;
}
