#include "matrices.h"
#include <krillcounters.h>

#define GAMG "-ksp_type cg -pc_type gamg -pc_gamg_coarse_eq_limit 30 -pc_gamg_process_eq_limit 20 "

static PetscErrorCode count_iterations(MPI_Comm comm, Diffusion problem, const char *options,
                                       PetscInt *iterations) {
  Mat A;
  PetscCall(diffusion_matrix(comm, problem, &A));
  PetscCall(solve_with(A, options, 1e-6, iterations));
  return MatDestroy(&A);
}

TEST(gamg_needs_few_iterations) {
  const struct {
    Diffusion problem;
    const char *options;
    int most;
  } cases[] = {
      {{.size = {12, 11, 10}}, GAMG, 13},
      {{.size = {1000}, .scale = -1e200}, GAMG "-ksp_type gmres", 16},
      {{.size = {32, 32}, .weakness = 1e4, .scale = 1e-200}, GAMG "-ksp_type gmres", 14},
      {{.size = {32, 32}, .contrast = 1e8}, GAMG, 18},
      {{.size = {40, 40}, .wind = 10}, GAMG "-ksp_type gmres", 15},
      {{.size = {32, 32}, .neumann = true}, GAMG, 15},
      {{.size = {50, 50}, .reaction = 1e3}, GAMG, 10},
      {{.size = {3}}, GAMG, 1},
      {{.size = {24, 24}}, GAMG "-pc_gamg_agg_nsmooths 0", 28},
      {{.size = {24, 24}}, GAMG "-pc_gamg_agg_nsmooths 2 -pc_gamg_threshold 0.02,0.01", 13},
      {{.size = {24, 24}, .shuffled = true}, GAMG "-pc_gamg_aggressive_coarsening 0", 11},
      {{.size = {24, 24}}, GAMG "-mg_levels_pc_type sor -pc_mg_cycle_type w -pc_mg_levels 3", 10}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    PetscInt iterations;
    PetscCall(count_iterations(PETSC_COMM_WORLD, cases[k].problem, cases[k].options, &iterations));
    PetscCheck(iterations <= cases[k].most, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "Case %zu took %" PetscInt_FMT " iterations", k, iterations);
  }
  return PETSC_SUCCESS;
}

TEST(gamg_does_not_mind_the_partition) {
  for (int shuffled = 0; shuffled < 2 && test_ranks > 1; shuffled++) {
    const Diffusion problem = {.size = {36, 36}, .shuffled = shuffled};
    PetscInt alone, together;
    PetscCall(count_iterations(PETSC_COMM_SELF, problem, GAMG, &alone));
    PetscCall(count_iterations(PETSC_COMM_WORLD, problem, GAMG, &together));
    EXPECT(PetscAbs(together - alone) <= 0.2 * alone);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode level_operator(PC pc, PetscInt level, Mat *A) {
  KSP smoother;
  PetscCall(PCMGGetSmoother(pc, level, &smoother));
  return KSPGetOperators(smoother, A, NULL);
}

/* Each coarse operator must act as P' A P does. */
static PetscErrorCode expect_galerkin(KSP ksp) {
  PC pc;
  PetscInt levels;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  EXPECT(levels >= 3);
  for (PetscInt l = 1; l < levels; l++) {
    Mat A, P, coarse;
    Vec x, y, fine, product;
    double size, error;
    PetscCall(level_operator(pc, l, &A));
    PetscCall(level_operator(pc, l - 1, &coarse));
    PetscCall(PCMGGetInterpolation(pc, l, &P));
    PetscCall(MatCreateVecs(P, &x, &fine));
    PetscCall(MatCreateVecs(P, &y, &product));
    PetscCall(fill_randomly(fine, 1));
    PetscCall(MatMultTranspose(P, fine, x));
    PetscCall(MatMult(P, x, fine));
    PetscCall(MatMult(A, fine, product));
    PetscCall(MatMultTranspose(P, product, y));
    PetscCall(VecNorm(y, NORM_2, &size));
    PetscCall(VecScale(y, -1));
    PetscCall(MatMultAdd(coarse, x, y, y));
    PetscCall(VecNorm(y, NORM_2, &error));
    EXPECT_CLOSE(error / size, 0, 1e-11);
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
    PetscCall(VecDestroy(&fine));
    PetscCall(VecDestroy(&product));
  }
  return PETSC_SUCCESS;
}

TEST(gamg_keeps_its_interpolation_when_values_change) {
  Mat A, before, after;
  KSP ksp;
  PC pc;
  double threshold = 0.01;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD,
                             (Diffusion){.size = {25, 25}, .wind = 0.2, .shuffled = true}, &A));
  PetscCall(solver_with(A, GAMG "-ksp_type gmres", &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCGAMGSetThreshold(pc, &threshold, 1));
  PetscCall(expect_solved(ksp, true, 1e-6, NULL));
  for (int reuse = 1; reuse >= 0; reuse--) {
    PetscCall(PCGAMGSetReuseInterpolation(pc, reuse));
    PetscCall(PCMGGetInterpolation(pc, 1, &before));
    PetscCall(PetscObjectReference((PetscObject)before));
    PetscCall(MatShift(A, 0.01));
    PetscCall(expect_solved(ksp, false, 1e-6, NULL));
    PetscCall(expect_galerkin(ksp));
    PetscCall(PCMGGetInterpolation(pc, 1, &after));
    EXPECT((before == after) == reuse);
    PetscCall(MatDestroy(&before));
  }
  EXPECT_ERROR(PCGAMGSetNSmooths(pc, -1), "0 or more");
  EXPECT_ERROR(PCGAMGSetType(pc, "classical"), "agg");
  PetscCall(KSPDestroy(&ksp));
  return MatDestroy(&A);
}

/* Solves `first`, then `next` several times in the same matrix. Gives the iterations of each. */
static PetscErrorCode solve_changed(Diffusion first, Diffusion next, const char *options, int count,
                                    PetscInt iterations[]) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, values);
  TEMPORARY(KSP, ksp);
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, first, &A));
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, next, &values));
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(expect_solved(ksp, false, 1e-6, NULL));
  for (int k = 0; k < count; k++) {
    PetscCall(MatCopy(values, A, SAME_NONZERO_PATTERN));
    PetscCall(expect_solved(ksp, false, 1e-6, &iterations[k]));
  }
  return PETSC_SUCCESS;
}

TEST(gamg_is_rebuilt_when_its_levels_stop_serving) {
  const struct {
    Diffusion first, next;
    const char *options;
  } cases[] = {
      {{.reaction = 1e3}, {.reaction = 1e-4}, GAMG},
      {{.weakness = 1e3}, {.weakness = -0.999}, GAMG},
      {{.reaction = 0}, {.wind = 100}, GAMG "-ksp_type gmres"},
      {{.reaction = 0}, {.wind = 100}, GAMG "-ksp_type bcgs"},
      /* The jumps make auto start with multigrid. */
      {{.weakness = 1e3, .contrast = 1e4}, {.weakness = -0.999, .contrast = 1e4}, "-pc_type auto"},
      {{.reaction = 1e3},
       {.reaction = 1e-4},
       "-pc_type ksp -ksp_ksp_type preonly -ksp_pc_type gamg"}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    Diffusion first = cases[k].first, next = cases[k].next;
    PetscInt fresh, reused[2];
    first.size[0] = first.size[1] = next.size[0] = next.size[1] = 48;
    PetscCall(count_iterations(PETSC_COMM_WORLD, next, cases[k].options, &fresh));
    PetscCall(solve_changed(first, next, cases[k].options, 2, reused));
    PetscCheck(reused[0] <= fresh + 35 && reused[1] <= fresh + 1, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "Case %zu took %" PetscInt_FMT " and %" PetscInt_FMT
               " iterations, not %" PetscInt_FMT,
               k, reused[0], reused[1], fresh);
  }
  return PETSC_SUCCESS;
}

TEST(small_losses_of_old_levels_add_up) {
  const Diffusion first = {.size = {48, 48}}, next = {.size = {48, 48}, .weakness = 30};
  PetscInt fresh, kept[4], renewed[4];
  PetscCall(count_iterations(PETSC_COMM_WORLD, next, GAMG, &fresh));
  PetscCall(solve_changed(first, next, GAMG "-pc_gamg_reuse_interpolation", 4, kept));
  PetscCall(solve_changed(first, next, GAMG, 4, renewed));
  EXPECT(kept[3] > 3 * fresh / 2 && renewed[0] == kept[0] && renewed[3] <= fresh + 1);
  return PETSC_SUCCESS;
}

TEST(gamg_starts_afresh_for_another_block_size) {
  TEMPORARY(Mat, A);
  TEMPORARY(KSP, ksp);
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {24, 24}}, &A));
  PetscCall(solver_with(A, GAMG, &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(MatSetBlockSize(A, 3));
  PetscCall(MatScale(A, 2));
  PetscCall(expect_solved(ksp, false, 1e-6, NULL));
  return expect_galerkin(ksp);
}

TEST(gamg_starts_afresh_for_quite_other_coefficients) {
  Mat A, B;
  KSP ksp;
  PetscInt kept, fresh;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {25, 25}}, &A));
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {25, 25}, .contrast = 1e4}, &B));
  PetscCall(solver_with(A, GAMG, &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(MatCopy(B, A, SAME_NONZERO_PATTERN));
  PetscCall(expect_solved(ksp, false, 1e-6, &kept));
  PetscCall(solve_with(B, GAMG, 1e-6, &fresh));
  EXPECT(kept == fresh);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  return MatDestroy(&B);
}

/* A beam of springs between neighbouring nodes, diagonal ones too, that is held at one end. */
static PetscErrorCode truss(int dimension, Mat *A, Vec *coordinates) {
  const int size[3] = {dimension == 2 ? 100 : 40, dimension == 2 ? 6 : 3, dimension == 2 ? 1 : 3};
  PetscInt first, end;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, dimension, PETSC_DECIDE, PETSC_DECIDE,
                                 dimension * size[0] * size[1] * size[2],
                                 dimension * size[0] * size[1] * size[2], A));
  PetscCall(MatCreateVecs(*A, coordinates, NULL));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt node = first / dimension; node < end / dimension; node++) {
    const PetscInt line = node / size[2];
    const PetscInt layer = line / size[1];
    const double at[3] = {layer, line % size[1], node % size[2]};
    PetscCall(VecSetValuesBlocked(*coordinates, 1, &node, at, INSERT_VALUES));
    for (int link = 0; link < 27; link++) {
      const int step[3] = {link / 9 - 1, link / 3 % 3 - 1, link % 3 - 1};
      bool inside = at[0] + step[0] < size[0];
      double own[9], other[9];
      for (int axis = 1; axis < 3; axis++)
        inside &= at[axis] + step[axis] >= 0 && at[axis] + step[axis] < size[axis];
      for (int k = 0; k < dimension * dimension; k++) {
        const int row = k / dimension;
        own[k] = step[row] * step[k % dimension];
        other[k] = -own[k];
      }
      const PetscInt neighbour = node + (step[0] * size[1] + step[1]) * size[2] + step[2];
      if (inside)
        PetscCall(MatSetValuesBlocked(*A, 1, &node, 1, &node, own, ADD_VALUES));
      if (inside && at[0] + step[0] >= 0)
        PetscCall(MatSetValuesBlocked(*A, 1, &node, 1, &neighbour, other, ADD_VALUES));
    }
  }
  PetscCall(VecAssemblyBegin(*coordinates));
  PetscCall(VecAssemblyEnd(*coordinates));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY);
}

TEST(rigid_body_modes_help_a_beam_bend) {
  for (int dimension = 2; dimension <= 3; dimension++) {
    Mat A;
    Vec coordinates;
    MatNullSpace modes;
    KSP ksp;
    PC pc;
    PetscInt rows, without, by_coordinates, by_modes;
    double *position;
    PetscCall(truss(dimension, &A, &coordinates));
    PetscCall(solve_with(A, GAMG, 1e-5, &without));

    PetscCall(solver_with(A, GAMG, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(VecGetLocalSize(coordinates, &rows));
    PetscCall(VecGetArray(coordinates, &position));
    PetscCall(PCSetCoordinates(pc, dimension, rows / dimension, position));
    PetscCall(VecRestoreArray(coordinates, &position));
    PetscCall(expect_solved(ksp, false, 1e-5, &by_coordinates));
    PetscCall(expect_galerkin(ksp));
    PetscCall(KSPDestroy(&ksp));

    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
    PetscCall(MatSetNearNullSpace(A, modes));
    PetscCall(solve_with(A, GAMG, 1e-5, &by_modes));
    PetscCheck(PetscAbs(by_modes - by_coordinates) <= 2 && by_modes <= 25 &&
                   by_modes < 0.7 * without,
               PETSC_COMM_SELF, PETSC_ERR_PLIB, "Iterations: %d, %d and %d", (int)without,
               (int)by_coordinates, (int)by_modes);
    PetscCall(MatNullSpaceDestroy(&modes));
    PetscCall(VecDestroy(&coordinates));
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* A chain of nodes with two fields that meet only on their own node, so the blocks are not full.
   The first nodes are cut off, as by a boundary condition. */
static double two_chains(PetscInt i, PetscInt j) {
  if (PetscMin(i, j) < 4)
    return i == j;
  return i == j ? 2.01 : i / 2 == j / 2 ? -0.01 : -(PetscAbs(i - j) == 2);
}

TEST(gamg_takes_partly_filled_blocks_and_dependent_modes) {
  enum { MODES = 33 };
  Mat A;
  Vec mode[MODES];
  KSP ksp;
  PC pc;
  PetscInt iterations;
  PetscCall(small_matrix(400, 2, two_chains, &A));
  PetscCall(solver_with(A, GAMG "-pc_gamg_reuse_interpolation -pc_precision double", &ksp));
  PetscCall(expect_solved(ksp, false, 1e-6, &iterations));
  PetscCall(expect_galerkin(ksp));
  EXPECT(iterations <= 15);
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCGAMGSetNlevels(pc, 5));
  PetscCall(PCSetCoordinates(pc, 2, 1, (double[]){0, 0}));
  EXPECT_ERROR(PCSetUp(pc), "one position for each");
  PetscCall(KSPDestroy(&ksp));

  /* Each of these modes is zero on all the aggregates but one. */
  for (int m = 0; m < MODES; m++) {
    PetscCall(MatCreateVecs(A, &mode[m], NULL));
    PetscCall(VecSetValue(mode[m], 10 + m, 1, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(mode[m]));
    PetscCall(VecAssemblyEnd(mode[m]));
  }
  for (int count = 1; count <= MODES; count += MODES - 1) {
    MatNullSpace space;
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, count, mode, &space));
    PetscCall(MatSetNearNullSpace(A, space));
    PetscCall(solver_with(A, GAMG, &ksp));
    if (count == MODES)
      EXPECT_ERROR(KSPSetUp(ksp), "at most 32");
    else
      PetscCall(expect_solved(ksp, false, 1e-6, NULL));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatNullSpaceDestroy(&space));
  }
  for (int m = 0; m < MODES; m++)
    PetscCall(VecDestroy(&mode[m]));
  return MatDestroy(&A);
}

TEST(a_dense_row_does_not_make_the_levels_dense) {
  Mat A, coarse;
  KSP ksp;
  PC pc;
  MatInfo info;
  PetscInt first, end, levels, iterations;
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {50, 50}}, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = PetscMax(first, 1); i < end; i++) {
    const PetscInt pair[] = {0, i};
    const double spring[] = {0.1, -0.1, -0.1, 0.1};
    PetscCall(MatSetValues(A, 2, pair, 2, pair, spring, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(solver_with(A, GAMG, &ksp));
  PetscCall(expect_solved(ksp, false, 1e-6, &iterations));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  PetscCall(level_operator(pc, levels - 2, &coarse));
  PetscCall(MatGetInfo(coarse, MAT_GLOBAL_SUM, &info));
  EXPECT(info.nz_used < 8000 && iterations <= 15);
  PetscCall(KSPDestroy(&ksp));
  return MatDestroy(&A);
}

/* Solves, changes the values, and solves again, with one fast path forced off and on. */
static PetscErrorCode check_path(const char *path, Mat A, int most_iterations) {
  char option[64];
  PetscCall(PetscSNPrintf(option, sizeof option, "-fast_path_%s", path));
  for (int on = 0; on < 2; on++) {
    TEMPORARY(KSP, ksp);
    PetscInt64 before, after;
    PetscCall(PetscOptionsSetValue(NULL, option, on ? "1" : "0"));
    PetscCall(solver_with(A, GAMG, &ksp));
    PetscCall(KrillFastPathCount(path, &before));
    for (int round = 0; round < 3; round++) {
      PetscInt iterations;
      PetscCall(expect_solved(ksp, false, 1e-5, &iterations));
      EXPECT(iterations <= most_iterations);
      PetscCall(expect_galerkin(ksp));
      PetscCall(MatScale(A, 1.5));
    }
    PetscCall(KrillFastPathCount(path, &after));
    /* cuSPARSE makes the Galerkin products on a device. */
    EXPECT((after > before) == on || test_on_device);
  }
  return PetscOptionsClearValue(NULL, option);
}

TEST(gamg_holds_on_each_fast_path) {
  const char *paths[] = {"spgemm_queue", "spgemm_counting_sort", "spgemm_reuse", "gamg_gershgorin"};
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, beam);
  TEMPORARY(Vec, coordinates);
  TEMPORARY(MatNullSpace, rigid);
  PetscCall(diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {25, 25}}, &A));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(paths); k++)
    PetscCall(check_path(paths[k], A, 15));
  PetscCall(truss(2, &beam, &coordinates));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &rigid));
  PetscCall(MatSetNearNullSpace(beam, rigid));
  PetscCall(check_path("spgemm_blocks", beam, 25));
  return check_path("spgemm_reuse", beam, 25);
}

static PetscErrorCode finest_prolongator(Mat A, const char *options, Mat *P) {
  TEMPORARY(KSP, ksp);
  PC pc;
  PetscInt levels;
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  PetscCall(PCMGGetInterpolation(pc, levels - 1, P));
  return PetscObjectReference((PetscObject)*P);
}

/* P0 - P must be omega inv(D) A P0, for an omega near 4 / (3 rho), where rho is almost 2. */
TEST(the_prolongator_is_one_jacobi_step_on_the_tentative_one) {
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, tentative);
  TEMPORARY(Mat, smoothed);
  TEMPORARY(Vec, coarse);
  TEMPORARY(Vec, fine);
  TEMPORARY(Vec, change);
  TEMPORARY(Vec, step);
  double square, omega, error;
  PetscCall(
      diffusion_matrix(PETSC_COMM_WORLD, (Diffusion){.size = {20, 20}, .shuffled = true}, &A));
  PetscCall(finest_prolongator(A, GAMG "-pc_gamg_agg_nsmooths 0", &tentative));
  PetscCall(finest_prolongator(A, GAMG, &smoothed));
  PetscCall(MatCreateVecs(tentative, &coarse, &fine));
  PetscCall(MatCreateVecs(A, &change, &step));
  PetscCall(fill_randomly(coarse, 1));
  PetscCall(MatMult(tentative, coarse, fine));
  PetscCall(MatMult(A, fine, step));
  PetscCall(MatGetDiagonal(A, change));
  PetscCall(VecPointwiseDivide(step, step, change));
  PetscCall(MatMult(smoothed, coarse, change));
  PetscCall(VecAYPX(change, -1, fine));
  PetscCall(VecDot(step, step, &square));
  PetscCall(VecDot(step, change, &omega));
  omega /= square;
  EXPECT(omega > 0.65 && omega < 0.8);
  PetscCall(VecAXPY(change, -omega, step));
  PetscCall(VecNorm(change, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, 1e-13);
  return PETSC_SUCCESS;
}
