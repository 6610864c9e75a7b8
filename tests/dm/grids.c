#include "grids.h"

static int pick(unsigned seed, int which, int choices) {
  return (int)((test_random(seed, which) + 1) / 2 * choices);
}

PetscErrorCode random_grid(unsigned seed, PetscInt fields, DM *da) {
  const int dimension = 1 + pick(seed, 0, 3);
  PetscInt ranks[3] = {1, 1, 1};
  for (int left = test_ranks, n = 1; left > 1; n++) {
    const int factor = left % 2 ? left : 2;
    ranks[pick(seed, n, dimension)] *= factor;
    left /= factor;
  }
  PetscInt nodes[3];
  PetscInt counts[3][64];
  DMBoundaryType boundary[3];
  for (int axis = 0; axis < 3; axis++) {
    nodes[axis] = ranks[axis] + pick(seed, 10 + axis, dimension == 3 ? 5 : 12);
    boundary[axis] = (DMBoundaryType)pick(seed, 20 + axis, 4);
    for (PetscInt p = 0, left = nodes[axis]; p < ranks[axis]; left -= counts[axis][p++])
      counts[axis][p] = p + 1 < ranks[axis] ? pick(seed, 30 + (int)p, (int)left + 1) : left;
  }
  PetscCall(DMDACreate(PETSC_COMM_WORLD, da));
  PetscCall(DMSetDimension(*da, dimension));
  PetscCall(DMDASetSizes(*da, nodes[0], nodes[1], nodes[2]));
  PetscCall(DMDASetNumProcs(*da, ranks[0], ranks[1], ranks[2]));
  if (seed % 3 == 0)
    PetscCall(DMDASetOwnershipRanges(*da, counts[0], counts[1], counts[2]));
  PetscCall(DMDASetBoundaryType(*da, boundary[0], boundary[1], boundary[2]));
  PetscCall(DMDASetDof(*da, fields));
  const DMDAStencilType stencil = pick(seed, 40, 2) ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR;
  const bool may_be_wide = dimension < 3 || stencil == DMDA_STENCIL_STAR;
  PetscCall(DMDASetStencilType(*da, stencil));
  PetscCall(DMDASetStencilWidth(*da, seed % 11 == 0 ? 0 : 1 + may_be_wide * pick(seed, 41, 2)));
  PetscCall(DMSetFromOptions(*da));
  return DMSetUp(*da);
}

PetscErrorCode plain_grid(PetscInt nx, PetscInt ny, PetscInt nz, PetscInt fields, DM *da) {
  const DMBoundaryType none = DM_BOUNDARY_NONE;
  const PetscInt any = PETSC_DECIDE;
  if (nz == 1)
    PetscCall(DMDACreate2d(PETSC_COMM_WORLD, none, none, DMDA_STENCIL_STAR, nx, ny, any, any,
                           fields, 1, NULL, NULL, da));
  else
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, none, none, none, DMDA_STENCIL_STAR, nx, ny, nz, any,
                           any, any, fields, 1, NULL, NULL, NULL, da));
  PetscCall(DMSetFromOptions(*da));
  return DMSetUp(*da);
}

PetscInt locate(const DMDALocalInfo *grid, bool is_local, PetscInt entry, PetscInt at[3]) {
  const PetscInt node = entry / grid->dof;
  const PetscInt nx = is_local ? grid->gxm : grid->xm;
  const PetscInt ny = is_local ? grid->gym : grid->ym;
  at[0] = (is_local ? grid->gxs : grid->xs) + node % nx;
  at[1] = (is_local ? grid->gys : grid->ys) + node / nx % ny;
  at[2] = (is_local ? grid->gzs : grid->zs) + node / nx / ny;
  return entry % grid->dof;
}

PetscInt natural_index(const DMDALocalInfo *grid, const PetscInt at[3], PetscInt field) {
  const PetscInt nodes[3] = {grid->mx, grid->my, grid->mz};
  const DMBoundaryType boundary[3] = {grid->bx, grid->by, grid->bz};
  PetscInt index = 0;
  for (int axis = 2; axis >= 0; axis--) {
    const PetscInt n = nodes[axis];
    PetscInt i = at[axis];
    while (i < 0 || i >= n) {
      if (boundary[axis] == DM_BOUNDARY_PERIODIC)
        i += i < 0 ? n : -n;
      else if (boundary[axis] == DM_BOUNDARY_MIRROR)
        i = n == 1 ? 0 : i < 0 ? -i : 2 * (n - 1) - i;
      else
        return -1;
    }
    index = index * n + i;
  }
  return index * grid->dof + field;
}

PetscErrorCode random_vector(DM da, unsigned seed, Vec *x) {
  DMDALocalInfo grid;
  PetscScalar *value;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMCreateGlobalVector(da, x));
  PetscCall(VecGetArray(*x, &value));
  for (PetscInt n = 0; n < grid.xm * grid.ym * grid.zm * grid.dof; n++) {
    PetscInt at[3];
    const PetscInt field = locate(&grid, false, n, at);
    value[n] = test_random(seed, natural_index(&grid, at, field));
  }
  return VecRestoreArray(*x, &value);
}

PetscErrorCode expect_same(Vec actual, Vec expected, double tolerance) {
  const PetscScalar *a;
  const PetscScalar *b;
  PetscInt count;
  PetscCall(VecGetLocalSize(actual, &count));
  PetscCall(VecGetArrayRead(actual, &a));
  PetscCall(VecGetArrayRead(expected, &b));
  for (PetscInt n = 0; n < count; n++)
    EXPECT_CLOSE(a[n], b[n], tolerance);
  PetscCall(VecRestoreArrayRead(actual, &a));
  return VecRestoreArrayRead(expected, &b);
}
