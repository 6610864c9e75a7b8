/* DMComposite and DMRedundant: a composite does what its parts do on their own. */
#include "grids.h"

#define WORLD PETSC_COMM_WORLD
enum { PARTS = 4 };

/* Two grids, the first of them twice, and three redundant unknowns on the last rank. */
static PetscErrorCode random_composite(unsigned seed, DM *dm, DM part[PARTS]) {
  TEMPORARY(DM, first);
  TEMPORARY(DM, second);
  TEMPORARY(DM, few);
  PetscCall(random_grid(seed, 1, &first));
  PetscCall(random_grid(seed + 1, 2, &second));
  PetscCall(DMRedundantCreate(WORLD, test_ranks - 1, 3, &few));
  PetscCall(DMCompositeCreate(WORLD, dm));
  for (int k = 0; k < PARTS; k++)
    PetscCall(DMCompositeAddDM(*dm, (DM[]){first, few, second, first}[k]));
  return DMCompositeGetEntriesArray(*dm, part);
}

/* Sets each entry to its own global index. */
static PetscErrorCode create_indices(DM dm, Vec *x) {
  PetscInt first, end;
  PetscCall(DMCreateGlobalVector(dm, x));
  PetscCall(VecGetOwnershipRange(*x, &first, &end));
  for (PetscInt i = first; i < end; i++)
    PetscCall(VecSetValue(*x, i, (double)i, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(*x));
  return VecAssemblyEnd(*x);
}

static PetscErrorCode free_sets(IS *sets) {
  for (int k = 0; k < PARTS; k++)
    PetscCall(ISDestroy(&sets[k]));
  return PetscFree(sets);
}

TEST(composite_parts_stand_for_its_entries) {
  for (unsigned seed = 0; seed < 6; seed++) {
    TEMPORARY(DM, dm);
    TEMPORARY(Vec, x);
    DM part[PARTS], third;
    Vec piece[PARTS];
    IS *rows;
    PetscInt next, count, first;
    const PetscScalar *values;
    PetscCall(random_composite(seed, &dm, part));
    EXPECT_GIVES(DMCompositeGetNumberDM, dm, PetscInt, PARTS);
    PetscCall(DMCompositeGetEntries(dm, NULL, NULL, &third, NULL));
    EXPECT(third == part[2]);
    PetscCall(create_indices(dm, &x));
    PetscCall(VecGetOwnershipRange(x, &next, NULL));
    PetscCall(DMCompositeGetGlobalISs(dm, &rows));
    PetscCall(DMCompositeGetAccess(dm, x, &piece[0], &piece[1], &piece[2], &piece[3]));
    for (int k = 0; k < PARTS; k++) {
      EXPECT_GIVES(VecGetDM, piece[k], DM, part[k]);
      PetscCall(VecGetLocalSize(piece[k], &count));
      EXPECT_GIVES(ISGetLocalSize, rows[k], PetscInt, count);
      PetscCall(ISStrideGetInfo(rows[k], &first, NULL));
      EXPECT(first == next);
      PetscCall(VecGetArrayRead(piece[k], &values));
      for (PetscInt i = 0; i < count; i++)
        EXPECT(values[i] == (double)next++);
      PetscCall(VecRestoreArrayRead(piece[k], &values));
      PetscCall(VecSet(piece[k], 0));
    }
    PetscCall(DMCompositeRestoreAccess(dm, x, &piece[0], &piece[1], &piece[2], &piece[3]));
    PetscCall(DMCompositeGetAccessArray(dm, x, 1, (PetscInt[]){1}, piece));
    PetscCall(VecShift(piece[0], 2));
    PetscCall(DMCompositeRestoreAccessArray(dm, x, 1, (PetscInt[]){1}, piece));
    EXPECT_GIVES(VecSum, x, PetscScalar, 6);
    PetscCall(free_sets(rows));
  }
  return PETSC_SUCCESS;
}

/* Each local entry that an update has filled holds the global index that the map gives it. */
static PetscErrorCode expect_mapped(Vec local, ISLocalToGlobalMapping map) {
  const PetscScalar *values;
  const PetscInt *index;
  PetscInt count;
  PetscCall(VecGetLocalSize(local, &count));
  EXPECT_GIVES(ISLocalToGlobalMappingGetSize, map, PetscInt, count);
  PetscCall(ISLocalToGlobalMappingGetIndices(map, &index));
  PetscCall(VecGetArrayRead(local, &values));
  for (PetscInt i = 0; i < count; i++)
    EXPECT(values[i] == -1 || values[i] == (double)index[i]);
  PetscCall(VecRestoreArrayRead(local, &values));
  return ISLocalToGlobalMappingRestoreIndices(map, &index);
}

TEST(composite_ghost_updates_agree_with_its_maps_and_parts) {
  for (unsigned seed = 0; seed < 9; seed++) {
    TEMPORARY(DM, dm);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, sums);
    TEMPORARY(Vec, gathered);
    TEMPORARY(Vec, whole);
    TEMPORARY(Vec, again);
    DM part[PARTS];
    Vec local[PARTS], piece[PARTS];
    ISLocalToGlobalMapping map, *maps;
    PetscCall(random_composite(seed, &dm, part));
    PetscCall(create_indices(dm, &x));
    PetscCall(DMCreateLocalVector(dm, &whole));
    PetscCall(VecSet(whole, -1));
    PetscCall(DMGlobalToLocalBegin(dm, x, INSERT_VALUES, whole));
    PetscCall(DMGlobalToLocalEnd(dm, x, INSERT_VALUES, whole));
    PetscCall(DMGetLocalToGlobalMapping(dm, &map));
    PetscCall(expect_mapped(whole, map));
    PetscCall(VecDuplicate(whole, &again));
    PetscCall(VecSet(again, -1));
    for (int in_place = 0; in_place < 2; in_place++) {
      PetscCall(DMLocalToLocalBegin(dm, in_place ? again : whole, INSERT_VALUES, again));
      PetscCall(DMLocalToLocalEnd(dm, in_place ? again : whole, INSERT_VALUES, again));
      PetscCall(expect_same(again, whole, 0));
    }

    PetscCall(DMCompositeGetLocalVectors(dm, &local[0], &local[1], &local[2], &local[3]));
    for (int k = 0; k < PARTS; k++)
      PetscCall(VecSet(local[k], -1));
    PetscCall(DMCompositeScatter(dm, x, local[0], NULL, local[2], NULL));
    PetscCall(DMCompositeScatterArray(dm, x, (Vec[]){NULL, local[1], NULL, local[3]}));
    PetscCall(DMCompositeGetISLocalToGlobalMappings(dm, &maps));
    PetscCall(DMCompositeGetLocalAccessArray(dm, whole, PARTS, NULL, piece));
    for (int k = 0; k < PARTS; k++) {
      PetscCall(expect_same(piece[k], local[k], 0));
      PetscCall(expect_mapped(local[k], maps[k]));
      PetscCall(ISLocalToGlobalMappingDestroy(&maps[k]));
    }
    PetscCall(PetscFree(maps));
    PetscCall(DMCompositeRestoreLocalAccessArray(dm, whole, PARTS, NULL, piece));

    PetscCall(VecDuplicate(x, &gathered));
    PetscCall(
        DMCompositeGather(dm, INSERT_VALUES, gathered, local[0], local[1], local[2], local[3]));
    PetscCall(expect_same(gathered, x, 0));
    PetscCall(DMCompositeGatherArray(dm, ADD_VALUES, gathered, local));
    PetscCall(create_indices(dm, &sums));
    PetscCall(DMLocalToGlobal(dm, whole, ADD_VALUES, sums));
    PetscCall(expect_same(gathered, sums, 0));
    PetscCall(DMCompositeRestoreLocalVectors(dm, &local[0], &local[1], &local[2], &local[3]));
  }
  return PETSC_SUCCESS;
}

TEST(redundant_unknowns_are_the_owners_or_the_sum) {
  TEMPORARY(DM, dm);
  TEMPORARY(Vec, global);
  TEMPORARY(Vec, local);
  PetscMPIInt owner;
  PetscInt size;
  PetscCall(DMCreate(WORLD, &dm));
  EXPECT_ERROR(DMRedundantSetSize(dm, 0, 2), "not a DMRedundant");
  PetscCall(DMSetType(dm, DMREDUNDANT));
  EXPECT_ERROR(DMRedundantSetSize(dm, test_ranks, 2), "the ranks are");
  PetscCall(DMRedundantSetSize(dm, test_ranks / 2, 2));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMRedundantGetSize(dm, &owner, &size));
  EXPECT(owner == test_ranks / 2 && size == 2);
  PetscCall(DMCreateGlobalVector(dm, &global));
  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(VecSet(local, test_rank + 1));
  PetscCall(DMLocalToGlobal(dm, local, INSERT_VALUES, global));
  EXPECT_GIVES(VecSum, global, PetscScalar, 2 * (owner + 1));
  PetscCall(DMLocalToGlobal(dm, local, ADD_VALUES, global));
  PetscCall(DMGlobalToLocal(dm, global, INSERT_VALUES, local));
  EXPECT_GIVES(VecSum, local, PetscScalar, 2 * (owner + 1) + test_ranks * (test_ranks + 1));
  return PETSC_SUCCESS;
}

TEST(composite_matrix_has_the_parts_patterns_and_colours) {
  for (unsigned seed = 0; seed < 4; seed++) {
    TEMPORARY(DM, dm);
    TEMPORARY(Mat, A);
    DM part[PARTS];
    MatInfo info;
    ISColoring coloring;
    PetscInt colors = 0, own;
    double entries = 0;
    PetscCall(random_composite(seed, &dm, part));
    for (int k = 0; k < PARTS; k++) {
      TEMPORARY(Mat, block);
      PetscCall(DMCreateMatrix(part[k], &block));
      PetscCall(MatGetInfo(block, MAT_GLOBAL_SUM, &info));
      entries += info.nz_used;
      PetscCall(DMCreateColoring(part[k], IS_COLORING_GLOBAL, &coloring));
      PetscCall(ISColoringGetColors(coloring, NULL, &own, NULL));
      PetscCall(ISColoringDestroy(&coloring));
      colors += own;
    }
    PetscCall(DMCreateMatrix(dm, &A));
    EXPECT_GIVES(MatGetDM, A, DM, dm);
    PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
    EXPECT(info.nz_used == entries);
    PetscCall(DMCreateColoring(dm, IS_COLORING_GLOBAL, &coloring));
    PetscCall(ISColoringGetColors(coloring, NULL, &own, NULL));
    EXPECT(own <= colors && own >= 6);
    PetscCall(ISColoringDestroy(&coloring));
  }
  return PETSC_SUCCESS;
}

TEST(composite_refuses_misuse_and_shows_its_parts) {
  TEMPORARY(DM, dm);
  TEMPORARY(DM, clone);
  TEMPORARY(DM, shell);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, other);
  TEMPORARY(PetscViewer, viewer);
  DM part[PARTS];
  Vec piece;
  PetscCall(random_composite(1, &dm, part));
  EXPECT_ERROR(DMCompositeAddDM(part[0], dm), "not a DMComposite");
  EXPECT_ERROR(DMCompositeAddDM(dm, dm), "own part");
  PetscCall(DMCreateGlobalVector(dm, &x));
  PetscCall(DMCreateGlobalVector(part[0], &other));
  EXPECT_ERROR(DMCompositeAddDM(dm, part[0]), "in use");
  EXPECT_ERROR(DMCompositeGetAccess(dm, other, &piece, NULL, NULL, NULL),
               "sizes of the DMComposite");
  EXPECT_ERROR(DMCompositeGetAccessArray(dm, x, 1, (PetscInt[]){PARTS}, &piece), "no part 4");
  EXPECT_ERROR(DMCompositeRestoreAccess(dm, x, &other, NULL, NULL, NULL), "did not come from");
  PetscCall(VecLockReadPush(x));
  PetscCall(DMCompositeGetAccess(dm, x, &piece, NULL, NULL, NULL));
  EXPECT_ERROR(VecSet(piece, 1), "lock");
  PetscCall(DMCompositeRestoreAccess(dm, x, &piece, NULL, NULL, NULL));
  EXPECT_ERROR(DMCompositeGather(dm, INSERT_VALUES, x, NULL, NULL, other, NULL), "");
  PetscCall(VecLockReadPop(x));

  const char *path = test_path("composite");
  PetscCall(DMClone(dm, &clone));
  PetscCall(PetscViewerASCIIOpen(WORLD, path, &viewer));
  PetscCall(DMView(clone, viewer));
  PetscCall(PetscViewerFlush(viewer));
  EXPECT_PRINTED(path, "type: composite", "contains 4 DMs", "Link 1: DM of type redundant", "N=3");

  /* A composite may hold a composite, and a shell, which has no local numbering. */
  TEMPORARY(DM, outer);
  PetscInt sizes[2];
  PetscCall(DMShellCreate(WORLD, &shell));
  PetscCall(DMShellSetGlobalVector(shell, other));
  PetscCall(DMCompositeCreate(WORLD, &outer));
  PetscCall(DMCompositeAddDM(outer, shell));
  PetscCall(DMCompositeAddDM(outer, dm));
  TEMPORARY(Vec, all);
  TEMPORARY(Mat, A);
  Vec inner;
  PetscCall(DMCreateGlobalVector(outer, &all));
  PetscCall(DMCompositeGetAccess(outer, all, NULL, &inner));
  PetscCall(DMCompositeGetAccess(dm, inner, NULL, &piece, NULL, NULL));
  PetscCall(VecSet(piece, 5));
  PetscCall(DMCompositeRestoreAccess(dm, inner, NULL, &piece, NULL, NULL));
  PetscCall(DMCompositeRestoreAccess(outer, all, NULL, &inner));
  EXPECT_GIVES(VecSum, all, PetscScalar, 15);
  PetscCall(DMCreateMatrix(outer, &A));
  PetscCall(MatGetSize(A, &sizes[0], &sizes[1]));
  EXPECT_GIVES(VecGetSize, all, PetscInt, sizes[0]);
  EXPECT_ERROR(
      MatSetValuesLocal(A, 1, (PetscInt[]){0}, 1, (PetscInt[]){0}, (double[]){1}, ADD_VALUES),
      "no local numbering");
  return PETSC_SUCCESS;
}
