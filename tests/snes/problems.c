#include "problems.h"
#include <string.h>

PetscErrorCode cubic_function(SNES snes, Vec x, Vec f, void *context) {
  (void)snes;
  Cubic *cubic = context;
  cubic->functions++;
  PetscCall(VecPointwiseMult(f, x, x));
  PetscCall(VecPointwiseMult(f, f, x));
  return MatMultAdd(cubic->K, x, f, f);
}

PetscErrorCode cubic_jacobian(SNES snes, Vec x, Mat A, Mat P, void *context) {
  (void)snes, (void)A;
  Cubic *cubic = context;
  cubic->jacobians++;
  PetscCall(VecPointwiseMult(cubic->work, x, x));
  PetscCall(VecScale(cubic->work, 3));
  PetscCall(MatCopy(cubic->K, P, DIFFERENT_NONZERO_PATTERN));
  return MatDiagonalSet(P, cubic->work, ADD_VALUES);
}

PetscErrorCode cubic_objective(SNES snes, Vec x, PetscReal *value, void *context) {
  (void)snes;
  Cubic *cubic = context;
  double quadratic;
  double quartic;
  PetscCall(MatMult(cubic->K, x, cubic->work));
  PetscCall(VecDot(cubic->work, x, &quadratic));
  PetscCall(VecPointwiseMult(cubic->work, x, x));
  PetscCall(VecDot(cubic->work, cubic->work, &quartic));
  *value = quadratic / 2 + quartic / 4;
  return PETSC_SUCCESS;
}

PetscErrorCode cubic_create(PetscInt size, const char *options, Cubic *cubic) {
  *cubic = (Cubic){0};
  PetscInt begin;
  PetscInt end;
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, size, size,
                                 &cubic->K));
  PetscCall(MatCreateVecs(cubic->K, &cubic->exact, &cubic->b));
  PetscCall(VecGetOwnershipRange(cubic->b, &begin, &end));
  for (PetscInt i = begin; i < end; i++) {
    const PetscInt pair[2] = {i, (PetscInt)((test_random(1, i) + 1) / 2 * (double)size)};
    PetscCall(MatSetValue(cubic->K, i, i, 1, ADD_VALUES));
    PetscCall(
        MatSetValues(cubic->K, 2, pair, 2, pair, (double[]){0.2, -0.2, -0.2, 0.2}, ADD_VALUES));
    PetscCall(VecSetValue(cubic->exact, i, 0.6 * test_random(2, i), INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(cubic->K, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(cubic->K, MAT_FINAL_ASSEMBLY));
  PetscCall(VecAssemblyBegin(cubic->exact));
  PetscCall(VecAssemblyEnd(cubic->exact));
  PetscCall(VecDuplicate(cubic->b, &cubic->x));
  PetscCall(VecDuplicate(cubic->b, &cubic->work));
  PetscCall(MatDuplicate(cubic->K, MAT_COPY_VALUES, &cubic->J));
  PetscCall(cubic_function(NULL, cubic->exact, cubic->b, cubic));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &cubic->snes));
  PetscCall(SNESSetFunction(cubic->snes, NULL, cubic_function, cubic));
  PetscCall(SNESSetJacobian(cubic->snes, cubic->J, cubic->J, cubic_jacobian, cubic));
  return SNESSetFromOptions(cubic->snes);
}

PetscErrorCode cubic_solve(Cubic *cubic) {
  SNESConvergedReason reason;
  double error;
  PetscCall(VecSet(cubic->x, 0));
  PetscCall(SNESSolve(cubic->snes, cubic->b, cubic->x));
  PetscCall(SNESGetConvergedReason(cubic->snes, &reason));
  EXPECT(reason > 0);
  PetscCall(VecWAXPY(cubic->work, -1, cubic->exact, cubic->x));
  PetscCall(VecNorm(cubic->work, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, 1e-6);
  return PETSC_SUCCESS;
}

PetscErrorCode cubic_destroy(Cubic *cubic) {
  PetscCall(SNESDestroy(&cubic->snes));
  PetscCall(MatDestroy(&cubic->K));
  PetscCall(MatDestroy(&cubic->J));
  PetscCall(VecDestroy(&cubic->exact));
  PetscCall(VecDestroy(&cubic->b));
  PetscCall(VecDestroy(&cubic->x));
  return VecDestroy(&cubic->work);
}

double square_solution(const DMDALocalInfo *grid, PetscInt i, PetscInt j) {
  const double x = (double)i / (double)(grid->mx - 1);
  const double y = (double)j / (double)(grid->my - 1);
  return 1 + 2 * x * (1 - x) + y * y / 2;
}

static bool on_wall(const DMDALocalInfo *grid, PetscInt i, PetscInt j) {
  return i == 0 || j == 0 || i == grid->mx - 1 || j == grid->my - 1;
}

PetscErrorCode square_function(DMDALocalInfo *grid, void *state, void *result, void *context) {
  (void)context;
  const double **u = state;
  double **f = result;
  const double area = 1 / (double)((grid->mx - 1) * (grid->my - 1));
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      const double exact = square_solution(grid, i, j);
      const double reaction = u[j][i] * u[j][i] * u[j][i] - exact * exact * exact - 3;
      f[j][i] = on_wall(grid, i, j) ? u[j][i] - exact
                                    : 4 * u[j][i] - u[j][i - 1] - u[j][i + 1] - u[j - 1][i] -
                                          u[j + 1][i] + area * reaction;
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode square_jacobian(DMDALocalInfo *grid, void *state, Mat A, Mat P, void *context) {
  (void)A, (void)context;
  const double **u = state;
  const double area = 1 / (double)((grid->mx - 1) * (grid->my - 1));
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      const MatStencil star[] = {{.j = j, .i = i},
                                 {.j = j, .i = i - 1},
                                 {.j = j, .i = i + 1},
                                 {.j = j - 1, .i = i},
                                 {.j = j + 1, .i = i}};
      const bool wall = on_wall(grid, i, j);
      const double value[] = {wall ? 1 : 4 + 3 * area * u[j][i] * u[j][i], -1, -1, -1, -1};
      PetscCall(MatSetValuesStencil(P, 1, star, wall ? 1 : 5, star, value, INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode square_create(const char *options, SNES *snes, DM *da) {
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 5,
                         5, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, da));
  PetscCall(DMSetFromOptions(*da));
  PetscCall(DMSetUp(*da));
  PetscCall(DMDASNESSetFunctionLocal(*da, INSERT_VALUES, square_function, NULL));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, snes));
  PetscCall(SNESSetDM(*snes, *da));
  PetscCall(PetscObjectDereference((PetscObject)*da));
  return SNESSetFromOptions(*snes);
}

PetscErrorCode square_solve(SNES snes, PetscInt most_steps) {
  SNESConvergedReason reason;
  PetscInt steps;
  PetscCall(SNESSolve(snes, NULL, NULL));
  PetscCall(SNESGetConvergedReason(snes, &reason));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  EXPECT(reason > 0);
  EXPECT(steps <= most_steps);
  DM da;
  Vec x;
  DMDALocalInfo grid;
  const double **u;
  PetscCall(SNESGetDM(snes, &da));
  PetscCall(SNESGetSolution(snes, &x));
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAVecGetArrayRead(da, x, &u));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++)
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++)
      EXPECT_CLOSE(u[j][i], square_solution(&grid, i, j), 1e-5);
  PetscCall(DMDAVecRestoreArrayRead(da, x, &u));
  return SNESDestroy(&snes);
}

PetscErrorCode expect_reason(SNES snes, SNESConvergedReason expected) {
  SNESConvergedReason reason;
  PetscCall(SNESGetConvergedReason(snes, &reason));
  PetscCheck(reason == expected, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s, not %s",
             SNESConvergedReasons[expected], SNESConvergedReasons[reason]);
  return PETSC_SUCCESS;
}

PetscErrorCode for_each_options(const char *const options[], PetscErrorCode (*check)(void)) {
  for (; *options; options++) {
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsSetValue(NULL, "-mat_type", test_mat_type));
    PetscCall(PetscOptionsSetValue(NULL, "-dm_vec_type", test_vec_type));
    if (!strstr(*options, "-snes_mf -")) /* Direct solves keep the suite short. */
      PetscCall(PetscOptionsSetValue(NULL, "-pc_type", "lu"));
    PetscCall(PetscOptionsInsertString(NULL, *options));
    const PetscErrorCode code = check();
    PetscInt unused;
    PetscCall(PetscOptionsClearValue(NULL, "-mat_type"));
    PetscCall(PetscOptionsClearValue(NULL, "-pc_type"));
    PetscCall(PetscOptionsClearValue(NULL, "-dm_vec_type"));
    PetscCall(PetscOptionsAllUsed(NULL, &unused));
    PetscCheck(!code && !unused, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: %s",
               code ? "Failed with" : "An option is unused in", *options);
  }
  return PETSC_SUCCESS;
}
