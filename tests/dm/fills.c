/* DMDASetBlockFills, and the CSR arrays of a grid's matrix. */
#include "harness.h"
#include <petsc.h>

enum { SPECIES = 6, SIDE = 5 };

/* Each species diffuses along x, and decays into the next. */
static PetscErrorCode chain(DMDALocalInfo *info, void *in, void *out, PETSC_UNUSED void *context) {
  double(**u)[SPECIES] = in, (**f)[SPECIES] = out;
  for (PetscInt j = info->ys; j < info->ys + info->ym; j++)
    for (PetscInt i = info->xs; i < info->xs + info->xm; i++)
      for (int c = 0; c < SPECIES; c++)
        f[j][i][c] = 4 * u[j][i][c] - u[j][i - 1][c] - u[j][i + 1][c] - (c ? u[j][i][c - 1] : 2);
  return PETSC_SUCCESS;
}

static PetscErrorCode create_grid(DMDAStencilType stencil, DM *da) {
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_NONE, stencil, SIDE,
                         SIDE, PETSC_DECIDE, PETSC_DECIDE, SPECIES, 1, NULL, NULL, da));
  PetscCall(DMSetFromOptions(*da));
  return DMSetUp(*da);
}

static PetscErrorCode expect_count(Mat A, int side, DMDAStencilType stencil) {
  MatInfo info;
  const int across = 2 * (side - 1) * (stencil == DMDA_STENCIL_BOX ? 3 : 1);
  const int columns = side == SIDE ? SIDE : 2 * SIDE;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  EXPECT(info.nz_used == columns * (side * (4 * SPECIES - 1) + across * SPECIES));
  return PETSC_SUCCESS;
}

TEST(sparse_fills_give_matrices_only_their_entries) {
  PetscInt within[SPECIES][SPECIES] = {{0}}, between[SPECIES][SPECIES] = {{0}};
  for (int c = 0; c < SPECIES; c++)
    between[c][c] = within[c][c] = within[c][PetscMax(c - 1, 0)] = 1;
  for (int box = 0; box < 2; box++) {
    const DMDAStencilType stencil = box ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR;
    TEMPORARY(DM, da);
    TEMPORARY(DM, fine);
    TEMPORARY(Mat, A);
    TEMPORARY(SNES, snes);
    TEMPORARY(Vec, u);
    Mat J;
    double least, most;
    PetscCall(create_grid(stencil, &da));
    PetscCall(DMDASetBlockFills(da, within[0], between[0]));
    PetscCall(DMRefine(da, PETSC_COMM_WORLD, &fine));
    PetscCall(DMCreateMatrix(fine, &A));
    PetscCall(expect_count(A, 2 * SIDE - 1, stencil));

    PetscCall(PetscOptionsInsertString(NULL, "-snes_type ksponly -ksp_type preonly -pc_type lu"));
    PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, chain, NULL));
    PetscCall(DMCreateGlobalVector(da, &u));
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetDM(snes, da));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(SNESSolve(snes, NULL, u));
    PetscCall(SNESGetJacobian(snes, NULL, &J, NULL, NULL));
    PetscCall(expect_count(J, SIDE, stencil));
    PetscCall(VecStrideMin(u, SPECIES - 1, NULL, &least));
    PetscCall(VecStrideMax(u, SPECIES - 1, NULL, &most));
    EXPECT_CLOSE(least, 1.0 / 32, 1e-6);
    EXPECT_CLOSE(most, 1.0 / 32, 1e-6);
  }
  return PETSC_SUCCESS;
}

TEST(a_grid_matrix_lends_its_compressed_rows) {
  TEMPORARY(DM, da);
  TEMPORARY(Mat, A);
  Mat own;
  MatInfo info;
  PetscInt x, y;
  double *value, trace;
  PetscCall(create_grid(DMDA_STENCIL_STAR, &da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(MatShift(A, 1));
  own = A;
  if (test_ranks > 1)
    PetscCall(MatMPIAIJGetSeqAIJ(A, &own, NULL, NULL));
  PetscCall(MatGetInfo(own, MAT_LOCAL, &info));
  PetscCall(MatSeqAIJGetArray(own, &value));
  for (int k = 0; k < (int)info.nz_used; k++)
    value[k] *= 3;
  PetscCall(MatSeqAIJRestoreArray(own, &value));
  PetscCall(DMDAGetCorners(da, &x, &y, NULL, NULL, NULL, NULL));
  const MatStencil corner = {.i = x, .j = y};
  PetscCall(MatSetValuesStencil(A, 1, &corner, 1, &corner, (double[]){1}, ADD_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatGetTrace(A, &trace));
  EXPECT(trace == 3 * SIDE * SIDE * SPECIES + test_ranks);
  return PETSC_SUCCESS;
}
