#include "grids.h"

#include <krill.h>

/* Each rank takes a slab of the last axis or, on four ranks, a quarter of the first two. */
PetscErrorCode grid_create(const Grid *grid, DM *da) {
  const DMBoundaryType boundary = grid->periodic ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_NONE;
  PetscInt ranks[3] = {1, 1, 1};
  if (test_ranks == 4 && grid->dimension > 1)
    ranks[0] = ranks[1] = 2;
  else
    ranks[grid->dimension - 1] = test_ranks;
  *da = NULL;
  for (int axis = 0; axis < grid->dimension; axis++) {
    if (grid->size[axis] < ranks[axis] * grid->width)
      return PETSC_SUCCESS;
  }
  PetscCall(DMDACreate(PETSC_COMM_WORLD, da));
  PetscCall(DMSetDimension(*da, grid->dimension));
  PetscCall(DMDASetSizes(*da, grid->size[0], grid->size[1], grid->size[2]));
  PetscCall(DMDASetNumProcs(*da, ranks[0], ranks[1], ranks[2]));
  PetscCall(DMDASetBoundaryType(*da, boundary, grid->dimension > 1 ? boundary : DM_BOUNDARY_NONE,
                                grid->dimension > 2 ? boundary : DM_BOUNDARY_NONE));
  PetscCall(DMDASetDof(*da, grid->fields));
  PetscCall(DMDASetStencilType(*da, grid->box ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR));
  PetscCall(DMDASetStencilWidth(*da, grid->width));
  PetscCall(DMSetFromOptions(*da));
  return DMSetUp(*da);
}

MatStencil grid_unknown(DM da, PetscInt local) {
  DMDALocalInfo info;
  PetscCallAbort(PETSC_COMM_SELF, DMDAGetLocalInfo(da, &info));
  const PetscInt node = local / info.dof;
  return (MatStencil){.i = info.xs + node % info.xm,
                      .j = info.ys + node / info.xm % info.ym,
                      .k = info.zs + node / info.xm / info.ym,
                      .c = local % info.dof};
}

PetscInt grid_number(const Grid *grid, MatStencil at) {
  const PetscInt *size = grid->size;
  const PetscInt line = (at.k + size[2]) % size[2] * size[1] + (at.j + size[1]) % size[1];
  return (line * size[0] + (at.i + size[0]) % size[0]) * grid->fields + at.c;
}

static double coefficient(const Grid *grid, MatStencil row, MatStencil to, unsigned entry) {
  if (grid->values == VALUES_SYMMETRIC)
    return test_random(2, grid_number(grid, row) + grid_number(grid, to));
  const double constant = test_random(1, entry);
  const double varying = test_random(entry, grid_number(grid, row));
  if (grid->values == VALUES_UNCOUPLED)
    return row.c == to.c ? varying : 0;
  if (grid->values != VALUES_MIXED)
    return grid->values == VALUES_RANDOM ? varying : constant;
  const double choices[] = {0, constant, varying, row.i == 0 ? varying : 0,
                            row.j % 2 ? constant : varying};
  return choices[entry % 7 % 5];
}

void grid_row(const Grid *grid, MatStencil row, GridRow *entries) {
  const int width = (int)grid->width, span = 2 * width + 1;
  const int points = span * (grid->dimension > 1 ? span : 1) * (grid->dimension > 2 ? span : 1);
  entries->count = 0;
  for (int p = 0; p < points; p++) {
    const int di = p % span - width, dj = grid->dimension > 1 ? p / span % span - width : 0;
    const int dk = grid->dimension > 2 ? p / span / span - width : 0;
    MatStencil to = {.i = row.i + di, .j = row.j + dj, .k = row.k + dk};
    const bool inside = to.i >= 0 && to.i < grid->size[0] && to.j >= 0 && to.j < grid->size[1] &&
                        to.k >= 0 && to.k < grid->size[2];
    if ((!grid->box && !!di + !!dj + !!dk > 1) || (!inside && !grid->periodic))
      continue;
    for (to.c = 0; to.c < grid->fields; to.c++) {
      const unsigned entry = (unsigned)((p * grid->fields + row.c) * grid->fields + to.c);
      const bool is_diagonal = p == points / 2 && to.c == row.c;
      const double dominance = (grid->box ? points : 3.0 * span) * (double)grid->fields / 2;
      entries->column[entries->count] = to;
      entries->value[entries->count++] =
          coefficient(grid, row, to, entry) + is_diagonal * dominance;
    }
  }
}

PetscErrorCode grid_fill(const Grid *grid, DM da, Mat A) {
  PetscInt rows;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  for (PetscInt r = 0; r < rows; r++) {
    const MatStencil row = grid_unknown(da, r);
    GridRow entries;
    grid_row(grid, row, &entries);
    PetscCall(
        MatSetValuesStencil(A, 1, &row, entries.count, entries.column, entries.value, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode general_copy(Mat A, Mat *B) {
  PetscInt first, end;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatCreate(PETSC_COMM_WORLD, B));
  PetscCall(MatSetSizes(*B, end - first, end - first, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetFromOptions(*B));
  PetscCall(MatSetUp(*B));
  for (PetscInt row = first; row < end; row++) {
    PetscInt count;
    const PetscInt *column;
    const double *value;
    PetscCall(MatGetRow(A, row, &count, &column, &value));
    PetscCall(MatSetValues(*B, 1, &row, count, column, value, INSERT_VALUES));
    PetscCall(MatRestoreRow(A, row, &count, &column, &value));
  }
  PetscCall(MatAssemblyBegin(*B, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*B, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode grid_vector(const Grid *grid, DM da, unsigned seed, Vec *x) {
  PetscInt rows;
  double *array;
  PetscCall(DMCreateGlobalVector(da, x));
  PetscCall(VecGetLocalSize(*x, &rows));
  PetscCall(VecGetArray(*x, &array));
  for (PetscInt r = 0; r < rows; r++)
    array[r] = test_random(seed, grid_number(grid, grid_unknown(da, r)));
  return VecRestoreArray(*x, &array);
}

PetscErrorCode expect_same_vectors(Vec actual, Vec expected, double tolerance) {
  PetscInt rows;
  const double *a, *e;
  double size = 0;
  PetscCall(VecGetLocalSize(actual, &rows));
  PetscCall(VecGetArrayRead(actual, &a));
  PetscCall(VecGetArrayRead(expected, &e));
  for (PetscInt r = 0; r < rows; r++)
    size = PetscMax(size, fabs(e[r]));
  size = size > 0 ? size : 1;
  for (PetscInt r = 0; r < rows; r++)
    EXPECT_CLOSE(a[r] / size, e[r] / size, tolerance);
  PetscCall(VecRestoreArrayRead(actual, &a));
  PetscCall(VecRestoreArrayRead(expected, &e));
  return PETSC_SUCCESS;
}

PetscErrorCode check_with_and_without(const char *path, bool applies,
                                      PetscErrorCode (*check)(void)) {
  char option[80];
  PetscCall(PetscSNPrintf(option, sizeof option, "-fast_path_%s", path));
  for (int on = 0; on < 2; on++) {
    PetscInt64 before, after;
    PetscCall(PetscOptionsSetValue(NULL, option, on ? "1" : "0"));
    PetscCall(KrillFastPathCount(path, &before));
    PetscCall(check());
    PetscCall(KrillFastPathCount(path, &after));
    PetscCheck((after > before) == (on && applies), PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "With %s %d, the path was taken %d times", option, on, (int)(after - before));
  }
  return PetscOptionsClearValue(NULL, option);
}
