/* ILU(0) and SOR on stencils, against the same on compressed rows. */
#include "grids.h"

#include <petscksp.h>

static PetscErrorCode precondition(Mat A, const char *options, Vec b, Vec x) {
  PC pc;
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCApply(pc, b, x));
  if (strstr(options, "ilu")) {
    TEMPORARY(Vec, other);
    TEMPORARY(Vec, y);
    double forward, transposed;
    PetscCall(VecDuplicate(x, &other));
    PetscCall(VecDuplicate(x, &y));
    PetscCall(VecPointwiseMult(other, b, b));
    PetscCall(PCApplyTranspose(pc, other, y));
    PetscCall(VecDot(other, x, &forward));
    PetscCall(VecDot(y, b, &transposed));
    EXPECT_CLOSE(transposed / forward, 1, 1e-10);
  }
  return PCDestroy(&pc);
}

static PetscErrorCode expect_as_general(const Grid *grid, double scale, const char *options,
                                        double tolerance) {
  DM da;
  Mat A, general;
  Vec b, x, expected;
  PetscCall(grid_create(grid, &da));
  if (!da)
    return PETSC_SUCCESS;
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(grid_fill(grid, da, A));
  PetscCall(MatScale(A, scale));
  PetscCall(general_copy(A, &general));
  PetscCall(grid_vector(grid, da, 3, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(VecDuplicate(b, &expected));
  PetscCall(precondition(A, options, b, x));
  PetscCall(precondition(general, "-pc_precision double", b, expected));
  PetscCall(PetscOptionsClearValue(NULL, "-pc_precision"));
  PetscCall(expect_same_vectors(x, expected, tolerance));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&expected));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&general));
  return DMDestroy(&da);
}

static const Grid small_grids[] = {
    {1, {50, 1, 1}, 1, 2, false, false, VALUES_RANDOM},
    {2, {13, 9, 1}, 1, 1, false, false, VALUES_RANDOM},
    {2, {9, 8, 1}, 4, 1, false, false, VALUES_MIXED},
    {2, {8, 9, 1}, 3, 1, true, false, VALUES_RANDOM},
    {2, {11, 9, 1}, 2, 2, true, false, VALUES_RANDOM},
    {2, {6, 5, 1}, 5, 1, false, true, VALUES_RANDOM},
    {2, {6, 5, 1}, 5, 1, false, false, VALUES_RANDOM},
    {2, {2, 6, 1}, 6, 1, false, false, VALUES_RANDOM},
    {2, {3, 6, 1}, 1, 1, true, false, VALUES_RANDOM},
    {2, {1, 9, 1}, 1, 1, false, false, VALUES_RANDOM},
    {2, {75, 5, 1}, 1, 1, false, false, VALUES_RANDOM},
    {3, {1, 6, 5}, 1, 1, false, false, VALUES_RANDOM},
    {3, {6, 1, 5}, 1, 1, false, false, VALUES_RANDOM},
    {3, {6, 5, 4}, 1, 1, false, false, VALUES_MIXED},
    {3, {6, 4, 4}, 1, 1, true, false, VALUES_RANDOM},
    {2, {9, 7, 1}, 2, 1, false, false, VALUES_RANDOM},
    {2, {9, 8, 1}, 2, 1, false, true, VALUES_RANDOM},
    {2, {4, 9, 1}, 1, 1, false, true, VALUES_RANDOM},
    {2, {3, 9, 1}, 1, 1, false, true, VALUES_RANDOM},
    {1, {12, 1, 1}, 2, 1, false, true, VALUES_RANDOM},
    {3, {5, 4, 6}, 1, 1, false, true, VALUES_MIXED},
    {3, {4, 5, 4}, 2, 1, false, true, VALUES_RANDOM},
    {2, {9, 8, 1}, 2, 1, false, true, VALUES_UNCOUPLED},
    {2, {7, 8, 1}, 3, 1, true, false, VALUES_UNCOUPLED},
    {3, {5, 4, 4}, 2, 1, false, false, VALUES_UNCOUPLED},
    {3, {11, 3, 4}, 3, 1, false, false, VALUES_RANDOM},
    {3, {12, 1, 7}, 2, 1, false, false, VALUES_RANDOM},
    {2, {12, 11, 1}, 4, 2, false, false, VALUES_RANDOM},
};

TEST(stencil_ilu_is_ilu_of_the_declared_pattern) {
  for (size_t g = 0; g < PETSC_STATIC_ARRAY_LENGTH(small_grids); g++)
    PetscCall(expect_as_general(&small_grids[g], 1, "-pc_type bjacobi -sub_pc_type ilu", 1e-13));
  return PETSC_SUCCESS;
}

TEST(stencil_sor_is_sor_of_the_rows) {
  for (size_t g = 0; g < PETSC_STATIC_ARRAY_LENGTH(small_grids); g++) {
    PetscCall(expect_as_general(&small_grids[g], 1, "-pc_type sor -pc_sor_omega 1", 1e-13));
    PetscCall(expect_as_general(&small_grids[g], 1, "-pc_type sor -pc_sor_omega 1.3", 1e-13));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode check_small_factors(void) {
  static const int chosen[] = {1, 2, 3, 13, 16, 22, 23};
  for (size_t n = 0; n < PETSC_STATIC_ARRAY_LENGTH(chosen); n++) {
    const Grid *grid = &small_grids[chosen[n]];
    PetscCall(expect_as_general(grid, 1, "-pc_type bjacobi -sub_pc_type ilu", 1e-6));
    PetscCall(expect_as_general(grid, 1, "-pc_type sor", 1e-6));
  }
  return PETSC_SUCCESS;
}

TEST(stencil_factors_are_right_on_each_path) {
  if (test_on_device)
    return PETSC_SUCCESS;
  PetscCall(check_with_and_without("stencil_factor", true, check_small_factors));
  return check_with_and_without("stencil_factor_fp32", true, check_small_factors);
}

TEST(rounded_stencil_factors_keep_six_digits_at_any_scale) {
  const Grid grid = {2, {30, 24 * test_ranks, 1}, 4, 1, false, false, VALUES_RANDOM};
  if (test_on_device || test_ranks > 2)
    return PETSC_SUCCESS;
  PetscCall(expect_as_general(&grid, 1e200, "-pc_type bjacobi -sub_pc_type ilu", 1e-6));
  const Grid points = {3, {24, 20, 16 * test_ranks}, 1, 1, false, false, VALUES_RANDOM};
  PetscCall(expect_as_general(&points, 1e-200, "-pc_type bjacobi -sub_pc_type ilu", 1e-6));
  PetscCall(expect_as_general(&grid, 1e-200, "-pc_type sor", 1e-6));
  return expect_as_general(&grid, 1, "-pc_type bjacobi -pc_precision double", 1e-13);
}

TEST(the_units_of_an_equation_do_not_change_stencil_factors) {
  const Grid grid = {2, {30, 24 * test_ranks, 1}, 4, 1, false, false, VALUES_RANDOM};
  for (PetscInt field = 0; field < grid.fields && !test_on_device && test_ranks <= 2; field += 3) {
    TEMPORARY(DM, da);
    TEMPORARY(Mat, A);
    TEMPORARY(Vec, b);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, expected);
    PetscCall(grid_create(&grid, &da));
    PetscCall(DMCreateMatrix(da, &A));
    PetscCall(grid_fill(&grid, da, A));
    PetscCall(grid_vector(&grid, da, 3, &b));
    PetscCall(MatCreateVecs(A, &x, &expected));
    PetscCall(precondition(A, "-pc_type bjacobi -sub_pc_type ilu", b, expected));
    PetscCall(VecSet(x, 1));
    PetscCall(VecStrideScale(x, field, 1e50));
    PetscCall(MatDiagonalScale(A, x, NULL));
    PetscCall(VecPointwiseMult(b, b, x));
    PetscCall(precondition(A, "-pc_type bjacobi -sub_pc_type ilu", b, x));
    PetscCall(expect_same_vectors(x, expected, 1e-6));
  }
  return PETSC_SUCCESS;
}

/* Diffusion on nx by ny nodes. Links across lines have the conductance `across`, and those inside
   every other patch are `contrast` times stronger. */
static PetscErrorCode count_iterations(PetscInt nx, PetscInt ny, double across, double contrast,
                                       const char *precision, PetscInt *iterations) {
  DM da;
  Mat A;
  Vec b, x;
  KSP ksp;
  PetscCall(DMDACreate2d(PETSC_COMM_SELF, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, nx,
                         ny, 1, 1, 1, 1, NULL, NULL, &da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  for (PetscInt node = 0; node < nx * ny; node++) {
    const PetscInt i = node % nx, j = node / nx;
    for (int axis = 0; axis < 2; axis++) {
      const double g = (axis ? across : 1) * (i < nx / 3 && j % 16 < 8 ? contrast : 1);
      const bool at_end = axis ? j == ny - 1 : i == nx - 1;
      const PetscInt ends[2] = {node, at_end ? -1 : node + (axis ? nx : 1)};
      PetscCall(MatSetValues(A, 2, ends, 2, ends, (double[]){g, -g, -g, g}, ADD_VALUES));
    }
    PetscCall(MatSetValue(A, node, node, i == 0 ? contrast : 0, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  if (precision)
    PetscCall(PetscOptionsSetValue(NULL, "-pc_precision", precision));
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_type cg -pc_type ilu -ksp_rtol 1e-8"));
  PetscCall(KSPCreate(PETSC_COMM_SELF, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(PetscOptionsClearValue(NULL, "-pc_precision"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  return DMDestroy(&da);
}

TEST(rounding_of_stencil_factors_costs_no_iterations) {
  const struct {
    PetscInt nx, ny;
    double across, contrast;
  } cases[] = {{104, 104, 1, 1}, {104, 104, 1, 1e12}, {6000, 2, 0, 1}, {104, 104, 1e-10, 1}};
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases) && test_ranks == 1 && !test_on_device;
       c++) {
    PetscInt chosen, exact;
    PetscCall(count_iterations(cases[c].nx, cases[c].ny, cases[c].across, cases[c].contrast, NULL,
                               &chosen));
    PetscCall(count_iterations(cases[c].nx, cases[c].ny, cases[c].across, cases[c].contrast,
                               "double", &exact));
    EXPECT(chosen <= exact + exact / 50);
  }
  return PETSC_SUCCESS;
}

TEST(stencil_ilu_heeds_the_tolerance_for_zero_pivots) {
  const Grid grid = {2, {13, 9, 1}, 1, 1, false, false, VALUES_SYMMETRIC};
  TEMPORARY(DM, da);
  TEMPORARY(Mat, A);
  TEMPORARY(PC, pc);
  Mat block;
  PetscCall(grid_create(&grid, &da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(grid_fill(&grid, da, A));
  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(PCCreate(PETSC_COMM_SELF, &pc));
  PetscCall(PCSetOperators(pc, block, block));
  PetscCall(PCSetType(pc, PCILU));
  PetscCall(PCFactorSetZeroPivot(pc, 1 - 1e-9));
  PetscCall(PCSetUp(pc));
  EXPECT_GIVES(PCGetFailedReason, pc, PCFailedReason, PC_FACTOR_NUMERIC_ZEROPIVOT);
  return PETSC_SUCCESS;
}
