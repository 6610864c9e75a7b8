/* On the device a red-black smoother splits the colours, and gives the cycle its residual. That
   must be the cycle that plain sweeps and a product with the matrix make. */
#include "grids.h"

#include <krill.h>

typedef struct {
  PCMGType type;
  PCMGCycleType cycle;
  PetscInt steps;
} CycleChoice;

/* y = M x, where M is a cycle on A; gives the bytes that it moves. */
static PetscErrorCode apply_cycle(DM da, Mat A, CycleChoice choice, bool splits, Vec x, Vec y,
                                  double *bytes) {
  TEMPORARY(PC, pc);
  KrillCounters before, after;
  PetscInt levels;
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_mg_red_black", splits ? "1" : "0"));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCMG));
  PetscCall(PCSetDM(pc, da));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCMGSetType(pc, choice.type));
  PetscCall(PCMGSetCycleType(pc, choice.cycle));
  PetscCall(PCMGSetNumberSmooth(pc, choice.steps));
  PetscCall(PCApply(pc, x, y));
  PetscCall(KrillGetCounters(&before));
  PetscCall(PCApply(pc, x, y));
  PetscCall(KrillGetCounters(&after));
  PetscCall(PCMGGetLevels(pc, &levels));
  EXPECT(levels > 1);
  *bytes = after.bytes - before.bytes;
  return PETSC_SUCCESS;
}

/* Gives the ratio of the bytes with the colours split and without. */
static PetscErrorCode compare_cycles(const Grid *grid, CycleChoice choice, double tolerance,
                                     double *ratio) {
  TEMPORARY(DM, da);
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, plain);
  TEMPORARY(Vec, split);
  double bytes[2];
  *ratio = 0;
  PetscCall(grid_create(grid, &da));
  if (!da)
    return PETSC_SUCCESS;
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(grid_fill(grid, da, A));
  PetscCall(grid_vector(grid, da, 7, &x));
  PetscCall(VecDuplicate(x, &plain));
  PetscCall(VecDuplicate(x, &split));
  PetscCall(apply_cycle(da, A, choice, false, x, plain, &bytes[0]));
  PetscCall(apply_cycle(da, A, choice, true, x, split, &bytes[1]));
  *ratio = bytes[1] / bytes[0];
  return expect_same_vectors(split, plain, tolerance);
}

TEST(split_colors_give_the_same_cycle) {
  static const Grid grids[] = {{1, {601, 1, 1}, 1, 1, false, false, VALUES_RANDOM},
                               {2, {35, 33, 1}, 1, 1, false, false, VALUES_SYMMETRIC},
                               {2, {17, 18, 1}, 4, 1, false, false, VALUES_RANDOM},
                               {2, {28, 20, 1}, 2, 1, false, true, VALUES_MIXED},
                               {2, {15, 12, 1}, 2, 1, false, true, VALUES_RANDOM},
                               {2, {10, 9, 1}, 5, 1, false, false, VALUES_RANDOM},
                               {3, {7, 6, 5}, 3, 1, false, false, VALUES_MIXED}};
  static const CycleChoice choices[] = {{PC_MG_MULTIPLICATIVE, PC_MG_CYCLE_V, 2},
                                        {PC_MG_MULTIPLICATIVE, PC_MG_CYCLE_W, 1},
                                        {PC_MG_FULL, PC_MG_CYCLE_V, 3}};
  double ratio;
  if (!test_on_device)
    return PETSC_SUCCESS;
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_multicolor_fp32", "0"));
  for (size_t g = 0; g < PETSC_STATIC_ARRAY_LENGTH(grids); g++) {
    for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(choices); c++)
      PetscCall(compare_cycles(&grids[g], choices[c], 1e-12, &ratio));
  }
  return PETSC_SUCCESS;
}

TEST(split_colors_move_fewer_bytes_and_differ_only_by_the_rounding_of_the_couplings) {
  const Grid grid = {2, {41, 40, 1}, 2, 1, false, false, VALUES_RANDOM};
  double ratio;
  if (!test_on_device)
    return PETSC_SUCCESS;
  PetscCall(
      compare_cycles(&grid, (CycleChoice){PC_MG_MULTIPLICATIVE, PC_MG_CYCLE_V, 2}, 1e-6, &ratio));
  EXPECT(test_ranks > 1 || ratio < 0.85);
  return PETSC_SUCCESS;
}

TEST(an_inverse_made_on_the_device_gives_the_same_cycle_as_coarse_factors) {
  static const Grid grids[] = {{2, {11, 9, 1}, 3, 1, false, false, VALUES_RANDOM},
                               {2, {16, 12, 1}, 2, 1, true, true, VALUES_MIXED}};
  for (size_t g = 0; g < PETSC_STATIC_ARRAY_LENGTH(grids) && test_on_device && test_ranks == 1;
       g++) {
    TEMPORARY(DM, da);
    TEMPORARY(Mat, A);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, factored);
    TEMPORARY(Vec, inverted);
    const CycleChoice choice = {PC_MG_MULTIPLICATIVE, PC_MG_CYCLE_V, 1};
    double bytes;
    PetscInt64 before, after;
    PetscCall(grid_create(&grids[g], &da));
    PetscCall(DMCreateMatrix(da, &A));
    PetscCall(grid_fill(&grids[g], da, A));
    PetscCall(grid_vector(&grids[g], da, 7, &x));
    PetscCall(VecDuplicate(x, &factored));
    PetscCall(VecDuplicate(x, &inverted));
    PetscCall(PetscOptionsSetValue(NULL, "-fast_path_mg_device_inverse", "0"));
    PetscCall(apply_cycle(da, A, choice, true, x, factored, &bytes));
    PetscCall(PetscOptionsSetValue(NULL, "-fast_path_mg_device_inverse", "1"));
    PetscCall(KrillFastPathCount("mg_device_inverse", &before));
    PetscCall(apply_cycle(da, A, choice, true, x, inverted, &bytes));
    PetscCall(KrillFastPathCount("mg_device_inverse", &after));
    EXPECT(after > before);
    PetscCall(expect_same_vectors(inverted, factored, 1e-12));
  }
  return PETSC_SUCCESS;
}
