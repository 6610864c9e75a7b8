/* Neighbours, layers of ranks, patches and work arrays of a grid. */
#include "grids.h"

TEST(a_patch_holds_its_nodes) {
  for (unsigned seed = 0; seed < 24; seed++) {
    TEMPORARY(DM, da);
    TEMPORARY(Vec, x);
    DMDALocalInfo grid;
    PetscCall(random_grid(seed, 2, &da));
    PetscCall(DMDAGetLocalInfo(da, &grid));
    PetscCall(random_vector(da, seed, &x));
    /* All of x but the first node, one layer of y, all of z. */
    MatStencil lower = {.i = grid.mx > 1, .j = grid.my - 1},
               upper = {.i = grid.mx, .j = grid.my - 1, .k = grid.mz};
    const PetscInt length = grid.mx - lower.i;
    for (int off_rank = 0; off_rank < 2; off_rank++) {
      TEMPORARY(IS, is);
      Vec part;
      PetscInt n, entry = 0;
      const PetscScalar *values;
      PetscCall(DMDACreatePatchIS(da, &lower, &upper, &is, off_rank));
      EXPECT_GIVES(ISGetSize, is, PetscInt, 2 * length * grid.mz * (off_rank ? test_ranks : 1));
      PetscCall(VecGetSubVector(x, is, &part));
      PetscCall(VecGetLocalSize(part, &n));
      PetscCall(VecGetArrayRead(part, &values));
      for (PetscInt node = 0; node < length * grid.mz; node++) {
        const PetscInt at[3] = {lower.i + node % length, lower.j, node / length};
        const bool owned = at[0] >= grid.xs && at[0] < grid.xs + grid.xm && at[1] >= grid.ys &&
                           at[1] < grid.ys + grid.ym && at[2] >= grid.zs &&
                           at[2] < grid.zs + grid.zm;
        for (int f = 0; f < 2 && (owned || off_rank); f++)
          EXPECT(entry < n && values[entry++] == test_random(seed, natural_index(&grid, at, f)));
      }
      PetscCall(VecRestoreArrayRead(part, &values));
      PetscCall(VecRestoreSubVector(x, is, &part));
    }
    for (PetscInt node = 0; node < grid.gxm * grid.gym * grid.gzm; node++) {
      PetscInt at[3], place;
      locate(&grid, true, 2 * node, at);
      PetscCall(DMDAConvertToCell(da, (MatStencil){at[2], at[1], at[0], 1}, &place));
      EXPECT(place == node);
    }
    EXPECT_ERROR(DMDAConvertToCell(da, (MatStencil){.i = grid.gxs - 1}, &(PetscInt){0}),
                 "nor a ghost");
  }
  return PETSC_SUCCESS;
}

TEST(ranks_know_their_neighbours_and_layers) {
  TEMPORARY(DM, da);
  const int m = test_ranks == 4 ? 2 : test_ranks, n = test_ranks / m, a = test_rank % m,
            b = test_rank / m;
  const PetscMPIInt *around;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_GHOSTED,
                         DMDA_STENCIL_STAR, 6, 4, m, n, 1, 1, NULL, NULL, &da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDAGetNeighbors(da, &around));
  for (int k = 0; k < 9; k++) {
    const int row = b + k / 3 - 1;
    EXPECT(around[k] == (row < 0 || row == n ? -1 : row * m + (a + k % 3 - 1 + m) % m));
  }
  MPI_Comm last, row;
  int size;
  PetscCall(DMDAGetProcessorSubset(da, DM_X, 5, &last));
  PetscCall(DMDAGetProcessorSubsets(da, DM_Y, &row));
  EXPECT((last != MPI_COMM_NULL) == (a == m - 1));
  EXPECT(a < m - 1 || (!MPI_Comm_size(last, &size) && size == n && !MPI_Comm_free(&last)));
  EXPECT(!MPI_Comm_size(row, &size) && size == m && !MPI_Comm_free(&row));
  EXPECT_ERROR(DMDAGetProcessorSubset(da, DM_X, 9, &last), "outside");
  EXPECT_ERROR(DMDAGetProcessorSubsets(da, DM_Z, &last), "axis");
  return PETSC_SUCCESS;
}

TEST(work_arrays_are_indexed_like_vectors) {
  TEMPORARY(DM, da);
  DMDALocalInfo grid;
  PetscScalar **a, **b, **first;
  PetscCall(plain_grid(6, 5, 1, 1, &da));
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAGetArray(da, PETSC_TRUE, &a));
  PetscCall(DMDAGetArray(da, PETSC_TRUE, &b));
  for (PetscInt j = grid.gys; j < grid.gys + grid.gym; j++) {
    for (PetscInt i = grid.gxs; i < grid.gxs + grid.gxm; i++) {
      EXPECT(&a[j][i] - &a[grid.gys][grid.gxs] == (j - grid.gys) * grid.gxm + i - grid.gxs);
      a[j][i] = 1;
      EXPECT(b[j][i] == 0);
    }
  }
  first = a;
  PetscCall(DMDARestoreArray(da, PETSC_TRUE, &a));
  PetscCall(DMDAGetArray(da, PETSC_TRUE, &a));
  EXPECT(a == first);
  PetscCall(DMDARestoreArray(da, PETSC_TRUE, &a));
  return DMDARestoreArray(da, PETSC_TRUE, &b);
}

TEST(a_grid_keeps_names_and_takes_any_entry) {
  TEMPORARY(DM, da);
  TEMPORARY(Mat, A);
  const char *name;
  PetscBool global, local;
  PetscReal norm;
  Vec x;
  PetscCall(plain_grid(6, 5, 1, 1, &da));
  PetscCall(DMDASetCoordinateName(da, 1, "depth"));
  PetscCall(DMDAGetCoordinateName(da, 1, &name));
  PetscCall(DMGetNamedGlobalVector(da, "old", &x));
  PetscCall(DMRestoreNamedGlobalVector(da, "old", &x));
  PetscCall(DMHasNamedGlobalVector(da, "old", &global));
  PetscCall(DMHasNamedLocalVector(da, "old", &local));
  EXPECT(!strcmp(name, "depth") && global && !local);
  PetscCall(DMSetMatrixPreallocateOnly(da, PETSC_TRUE));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(MatSetValue(A, 0, 29, 1, ADD_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatNorm(A, NORM_1, &norm));
  EXPECT(norm == test_ranks);
  return PETSC_SUCCESS;
}

TEST(every_rank_gets_a_whole_grid_and_its_rows) {
  for (unsigned seed = 0; seed < 9; seed++) {
    TEMPORARY(DM, da);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, back);
    TEMPORARY(Vec, all);
    TEMPORARY(VecScatter, there);
    TEMPORARY(VecScatter, home);
    DMDALocalInfo grid;
    PetscInt size, first, at[3], rows[2];
    const PetscScalar *values;
    PetscCall(random_grid(seed, 2, &da));
    PetscCall(DMDASetBlockFills(da, (PetscInt[]){1, 1, 1, 1}, (PetscInt[]){1, 0, 0, 1}));
    PetscCall(random_vector(da, seed, &x));
    PetscCall(VecDuplicate(x, &back));
    PetscCall(VecGetSize(x, &size));
    PetscCall(VecCreateSeq(PETSC_COMM_SELF, size, &all));
    PetscCall(DMDAGlobalToNaturalAllCreate(da, &there));
    PetscCall(DMDANaturalAllToGlobalCreate(da, &home));
    PetscCall(VecScatterBegin(there, x, all, INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecScatterEnd(there, x, all, INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecGetArrayRead(all, &values));
    for (PetscInt i = 0; i < size; i++)
      EXPECT(values[i] == test_random(seed, i));
    PetscCall(VecRestoreArrayRead(all, &values));
    PetscCall(VecScatterBegin(home, all, back, ADD_VALUES, SCATTER_FORWARD));
    PetscCall(VecScatterEnd(home, all, back, ADD_VALUES, SCATTER_FORWARD));
    PetscCall(expect_same(back, x, 0));

    PetscCall(DMDAGetLocalInfo(da, &grid));
    PetscCall(VecGetOwnershipRange(x, &first, NULL));
    for (PetscInt entry = 0; entry < 2 * grid.xm * grid.ym * grid.zm; entry++) {
      const PetscInt field = locate(&grid, false, entry, at);
      PetscCall(DMDAMapMatStencilToGlobal(
          da, 2, (MatStencil[]){{at[2], at[1], at[0], field}, {.i = grid.gxs - 1}}, rows));
      EXPECT(rows[0] == first + entry && rows[1] == -1);
    }
  }
  return PETSC_SUCCESS;
}

TEST(a_grid_lists_its_fields_and_frees_its_work_vectors) {
  TEMPORARY(DM, da);
  PetscInt count;
  IS *rows;
  Vec work;
  PetscCall(plain_grid(6, 5, 1, 2, &da));
  PetscCall(DMCreateFieldIS(da, &count, NULL, &rows));
  EXPECT(count == 2);
  for (int field = 0; field < 2; field++) {
    EXPECT_GIVES(ISGetSize, rows[field], PetscInt, 30);
    PetscCall(ISDestroy(&rows[field]));
    PetscCall(DMGetGlobalVector(da, &work));
    EXPECT_GIVES(VecSum, work, PetscScalar, 0);
    PetscCall(VecSet(work, 1));
    PetscCall(DMRestoreGlobalVector(da, &work));
    PetscCall(DMClearGlobalVectors(da));
  }
  PetscCall(DMClearLocalVectors(da));
  return PetscFree(rows);
}
