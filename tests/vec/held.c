/* Vectors that are used while the program holds their arrays. */
#include "support.h"

#include <petscdmda.h>
#include <petscksp.h>

enum { LENGTH = 23 };

/* An array that the program holds, on either side. */
typedef struct {
  double *entry;
  PetscMemType where;
  PetscInt count;
} Held;

static PetscErrorCode hold(Vec x, bool at_home, bool writable, Held *held) {
  const double **seen = (const double **)&held->entry;
  held->where = PETSC_MEMTYPE_HOST;
  PetscCall(VecGetLocalSize(x, &held->count));
  if (at_home)
    return writable ? VecGetArrayAndMemType(x, &held->entry, &held->where)
                    : VecGetArrayReadAndMemType(x, seen, &held->where);
  return writable ? VecGetArray(x, &held->entry) : VecGetArrayRead(x, seen);
}

/* A second vector on the same memory, which the first knows nothing of. */
static PetscErrorCode wrap(const Held *held, Vec *alias) {
  return (PetscMemTypeHost(held->where) ? VecCreateSeqWithArray : VecCreateSeqCUDAWithArray)(
      PETSC_COMM_SELF, 1, held->count, held->entry, alias);
}

static PetscErrorCode write_through(const Held *held, double shift) {
  TEMPORARY(Vec, alias);
  PetscCall(wrap(held, &alias));
  return VecShift(alias, shift);
}

/* The array must have the sum of this rank's entries of `model`. */
static PetscErrorCode expect_seen(const Held *held, Vec model) {
  TEMPORARY(Vec, alias);
  const double *entry;
  double seen, expected = 0;
  PetscCall(wrap(held, &alias));
  PetscCall(VecSum(alias, &seen));
  PetscCall(VecGetArrayRead(model, &entry));
  for (PetscInt i = 0; i < held->count; i++)
    expected += entry[i];
  PetscCall(VecRestoreArrayRead(model, &entry));
  EXPECT_CLOSE(seen, expected, 1e-11);
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_same(Vec x, Vec model) {
  TEMPORARY(Vec, difference);
  double norm;
  PetscCall(VecDuplicate(model, &difference));
  PetscCall(VecWAXPY(difference, -1, x, model));
  PetscCall(VecNorm(difference, NORM_INFINITY, &norm));
  EXPECT_CLOSE(norm, 0, 1e-11);
  return PETSC_SUCCESS;
}

static PetscErrorCode twice_the_identity(Vec x, Mat *A) {
  PetscInt first, end;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(MatCreateFromOptions(WORLD, NULL, 1, end - first, end - first, LENGTH, LENGTH, A));
  for (PetscInt i = first; i < end; i++)
    PetscCall(MatSetValue(*A, i, i, 2, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode solve(Mat A, Vec b, Vec x) {
  TEMPORARY(KSP, ksp);
  PetscCall(KSPCreate(WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  return KSPSolve(ksp, b, x);
}

/* Scales this rank's entries but the first, through a sub-vector. */
static PetscErrorCode scale_part(Vec x) {
  TEMPORARY(IS, is);
  Vec part;
  PetscInt first, end;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(ISCreateStride(WORLD, PetscMax(end - first - 1, 0), first + 1, 1, &is));
  PetscCall(VecGetSubVector(x, is, &part));
  PetscCall(VecScale(part, -0.5));
  return VecRestoreSubVector(x, is, &part);
}

static PetscErrorCode scatter(Vec from, Vec to, InsertMode mode) {
  TEMPORARY(IS, is);
  TEMPORARY(VecScatter, mirror);
  PetscInt first, end;
  PetscCall(VecGetOwnershipRange(from, &first, &end));
  PetscCall(ISCreateStride(WORLD, end - first, LENGTH - 1 - first, -1, &is));
  PetscCall(VecScatterCreate(from, NULL, to, is, &mirror));
  PetscCall(VecScatterBegin(mirror, from, to, mode, SCATTER_FORWARD));
  return VecScatterEnd(mirror, from, to, mode, SCATTER_FORWARD);
}

static PetscErrorCode copy_through_file(Vec from, Vec to) {
  PetscViewer viewer;
  const char *path = test_path("held");
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_WRITE, &viewer));
  PetscCall(VecView(from, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_READ, &viewer));
  PetscCall(VecLoad(to, viewer));
  return PetscViewerDestroy(&viewer);
}

enum { OPERATIONS = 20 };

/* Each reads or writes x in another way. */
static PetscErrorCode operate(int operation, Mat A, Vec x, Vec y) {
  switch (operation) {
  case 0:
    return VecAXPY(x, 0.5, y);
  case 1:
    return VecAXPBY(y, 0.5, 0.5, x);
  case 2:
    return VecCopy(y, x);
  case 3:
    return VecSwap(x, y);
  case 4:
    return VecMAXPY(x, 2, (double[]){0.5, -1}, (Vec[]){y, y});
  case 5:
    return VecAXPBYPCZ(x, 1, -0.5, 0.5, y, y);
  case 6:
    return VecStrideScale(x, 0, -1);
  case 7:
    return VecStrideScatter(y, 0, x, ADD_VALUES);
  case 8:
    PetscCall(VecSetValue(x, LENGTH - 1, 1, ADD_VALUES));
    PetscCall(VecAssemblyBegin(x));
    return VecAssemblyEnd(x);
  case 9:
    PetscCall(VecSetPreallocationCOO(x, 2, (PetscInt[]){0, LENGTH - 1}));
    return VecSetValuesCOO(x, (double[]){1, 2}, ADD_VALUES);
  case 10:
    return MatMult(A, y, x);
  case 11:
    return MatGetDiagonal(A, x);
  case 12:
    return solve(A, y, x);
  case 13:
    return solve(A, x, y);
  case 14:
    return scale_part(x);
  case 15:
    return scatter(y, x, INSERT_VALUES);
  case 16:
    return scatter(y, x, ADD_VALUES);
  case 17:
    return scatter(x, y, INSERT_VALUES);
  case 18:
    return copy_through_file(y, x);
  default:
    return VecNormalize(x, NULL);
  }
}

/* The model goes through the same steps, and its array is never held. */
TEST(a_held_array_and_its_vector_see_each_others_changes) {
  for (unsigned way = 0; way < 4; way++) {
    const bool at_home = way / 2, writable = way % 2;
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, y);
    TEMPORARY(Vec, model_x);
    TEMPORARY(Vec, model_y);
    TEMPORARY(Mat, A);
    Held held;
    PetscCall(random_vector(1, 1, LENGTH, &x));
    PetscCall(random_vector(1, 1, LENGTH, &model_x));
    PetscCall(random_vector(2, 1, LENGTH, &y));
    PetscCall(random_vector(2, 1, LENGTH, &model_y));
    PetscCall(twice_the_identity(x, &A));
    PetscCall(hold(x, at_home, writable, &held));
    for (int step = 0; step < 3 * OPERATIONS; step++) {
      const int operation = step < OPERATIONS ? step : (int)((R(way, step) + 1) / 2 * OPERATIONS);
      if (writable) {
        PetscCall(write_through(&held, R(9, step)));
        PetscCall(VecShift(model_x, R(9, step)));
      }
      PetscCall(operate(operation, A, x, y));
      PetscCall(operate(operation, A, model_x, model_y));
      PetscCall(expect_seen(&held, model_x));
      PetscCall(expect_same(x, model_x));
      PetscCall(expect_same(y, model_y));
    }
  }
  return PETSC_SUCCESS;
}

TEST(arrays_may_be_taken_twice_and_restored_twice) {
  TEMPORARY(Vec, x);
  Held first, second, seen;
  double norm;
  PetscCall(random_vector(1, 1, LENGTH, &x));
  PetscCall(hold(x, false, false, &seen));
  PetscCall(hold(x, false, true, &first));
  PetscCall(write_through(&first, 1));
  PetscCall(hold(x, true, true, &second));
  PetscCall(write_through(&second, 2));
  PetscCall(VecRestoreArrayAndMemType(x, &(double *){second.entry}));
  PetscCall(write_through(&first, 4));
  PetscCall(VecRestoreArray(x, &(double *){first.entry}));
  PetscCall(VecNorm(x, NORM_2, &norm));
  PetscCall(write_through(&first, 8));
  PetscCall(VecRestoreArrayRead(x, NULL));
  PetscCall(VecRestoreArray(x, &(double *){first.entry}));
  PetscCall(VecScale(x, 2));
  EXPECT_ENTRIES(x, 2 * (R(1, i) + 15));
  return PETSC_SUCCESS;
}

TEST(copies_end_when_the_array_is_restored) {
  TEMPORARY(Vec, x);
  KrillCounters before, after;
  double *entry;
  PetscCall(random_vector(1, 1, LENGTH, &x));
  PetscCall(VecGetArray(x, &entry));
  PetscCall(VecScale(x, 2));
  PetscCall(VecRestoreArray(x, &entry));
  PetscCall(VecScale(x, 2));
  PetscCall(KrillGetCounters(&before));
  PetscCall(VecScale(x, 2));
  PetscCall(KrillGetCounters(&after));
  EXPECT(after.uploads == before.uploads && after.downloads == before.downloads);
  EXPECT_ENTRIES(x, 8 * R(1, i));
  return PETSC_SUCCESS;
}

TEST(a_sub_vector_may_be_restored_with_its_array_held) {
  for (int way = 0; way < 3; way++) {
    const PetscInt first = way == 1, step = way == 2 ? 2 : 1;
    TEMPORARY(Vec, x);
    TEMPORARY(IS, is);
    Vec part;
    Held held;
    PetscCall(VecCreateFromOptions(PETSC_COMM_SELF, NULL, 1, 8, 8, &x));
    PetscCall(ISCreateStride(PETSC_COMM_SELF, 3, first, step, &is));
    PetscCall(VecGetSubVector(x, is, &part));
    PetscCall(hold(part, false, true, &held));
    PetscCall(write_through(&held, 1));
    PetscCall(VecScale(part, 3));
    PetscCall(write_through(&held, 1));
    PetscCall(VecRestoreSubVector(x, is, &part));
    PetscCall(VecScale(x, 2));
    EXPECT_ENTRIES(x, i >= first && i < first + 3 * step && i % step == 0 ? 8 : 0);
  }
  return PETSC_SUCCESS;
}

TEST(a_held_local_form_follows_its_vector) {
  TEMPORARY(Vec, x);
  Vec local;
  double sum, *entry;
  PetscCall(VecCreateFromOptions(WORLD, NULL, 1, 2, PETSC_DECIDE, &x));
  PetscCall(VecMPISetGhost(x, 1, (PetscInt[]){0}));
  PetscCall(VecGhostGetLocalForm(x, &local));
  PetscCall(VecGetArray(local, &entry));
  for (int round = 1; round <= 2; round++) {
    entry[0] = round;
    PetscCall(VecShift(x, 10));
    EXPECT(entry[0] == round + 10 && entry[1] == 10 * round);
    PetscCall(VecSum(x, &sum));
    EXPECT(sum == test_ranks * (11 * round + 10));
    PetscCall(VecGhostUpdateBegin(x, INSERT_VALUES, SCATTER_FORWARD));
    entry[1] += 1;
    PetscCall(VecGhostUpdateEnd(x, INSERT_VALUES, SCATTER_FORWARD));
    EXPECT(entry[1] == 10 * round + 1 && entry[2] == round + 10);
    entry[1] -= 1;
  }
  PetscCall(VecRestoreArray(local, &entry));
  return VecGhostRestoreLocalForm(x, &local);
}

TEST(a_grids_array_may_be_held) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, x);
  PetscInt first;
  double sum, *node;
  PetscCall(DMDACreate1d(WORLD, DM_BOUNDARY_NONE, 8, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDAGetCorners(da, &first, NULL, NULL, NULL, NULL, NULL));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(DMDAVecGetArray(da, x, &node));
  PetscCall(VecSet(x, 1));
  node[first] += 2;
  PetscCall(VecSum(x, &sum));
  EXPECT(sum == 8 + 2 * test_ranks);
  PetscCall(DMDAVecRestoreArray(da, x, &node));
  return DMDAVecRestoreArray(da, x, &node);
}

TEST(a_grids_updates_reach_held_arrays) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, global);
  TEMPORARY(Vec, local);
  PetscInt first, count;
  double *owned, *ghosted;
  PetscCall(DMDACreate1d(WORLD, DM_BOUNDARY_PERIODIC, 8, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDAGetCorners(da, &first, NULL, NULL, &count, NULL, NULL));
  PetscCall(DMCreateGlobalVector(da, &global));
  PetscCall(DMCreateLocalVector(da, &local));
  PetscCall(DMDAVecGetArray(da, global, &owned));
  PetscCall(DMDAVecGetArray(da, local, &ghosted));
  for (int round = 1; round <= 2; round++) {
    for (PetscInt i = first; i < first + count; i++)
      owned[i] = round;
    PetscCall(DMGlobalToLocalBegin(da, global, INSERT_VALUES, local));
    PetscCall(DMGlobalToLocalEnd(da, global, INSERT_VALUES, local));
    EXPECT(ghosted[first - 1] == round && ghosted[first] == round);
    ghosted[first + count] = 10;
    PetscCall(DMLocalToGlobal(da, local, ADD_VALUES, global));
    EXPECT(owned[first] == 2 * round + 10);
  }
  return PETSC_SUCCESS;
}

TEST(a_scatter_takes_longer_vectors) {
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, longer);
  TEMPORARY(VecScatter, gather);
  PetscCall(random_vector(1, 1, LENGTH, &x));
  PetscCall(VecScatterCreateToAll(x, &gather, NULL));
  PetscCall(VecCreateFromOptions(PETSC_COMM_SELF, NULL, 1, LENGTH + 2, LENGTH + 2, &longer));
  PetscCall(VecScatterBegin(gather, x, longer, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(gather, x, longer, INSERT_VALUES, SCATTER_FORWARD));
  EXPECT_ENTRIES(longer, i < LENGTH ? R(1, i) : 0);
  return PETSC_SUCCESS;
}

TEST(coo_values_may_change_as_soon_as_the_call_returns) {
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, values);
  KrillCounters before, after;
  Held held;
  PetscCall(random_vector(1, 1, LENGTH, &x));
  PetscCall(VecCreateFromOptions(PETSC_COMM_SELF, NULL, 1, 2, 2, &values));
  PetscCall(VecSetPreallocationCOO(x, 2, (PetscInt[]){0, LENGTH - 1}));
  for (int at_home = 0; at_home < 2; at_home++) {
    PetscCall(VecSet(values, 1));
    PetscCall(hold(values, at_home, true, &held));
    PetscCall(KrillGetCounters(&before));
    PetscCall(VecSetValuesCOO(x, held.entry, INSERT_VALUES));
    PetscCall(KrillGetCounters(&after));
    /* Without a wait, only work on Krill's own stream could safely reuse a device array. */
    EXPECT(!test_on_device || !at_home || after.device_waits > before.device_waits);
    PetscCall(write_through(&held, 5));
    PetscCall(VecRestoreArray(values, &held.entry));
    EXPECT_ENTRIES(x, i % (LENGTH - 1) ? 0 : test_ranks);
  }
  return PETSC_SUCCESS;
}

TEST(arrays_are_replaced_and_lent_together) {
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, y);
  PetscScalar *array, **arrays;
  PetscInt n;
  PetscCall(random_vector(1, 1, 7, &x));
  PetscCall(random_vector(2, 1, 7, &y));
  PetscCall(VecGetLocalSize(x, &n));
  PetscCall(VecScale(x, 2));
  PetscCall(PetscMalloc1(n, &array));
  PetscCall(VecGetArrays((Vec[]){x, y}, 2, &arrays));
  for (PetscInt i = 0; i < n; i++)
    array[i] = arrays[1][i] += arrays[0][i];
  PetscCall(VecRestoreArrays((Vec[]){x, y}, 2, &arrays));
  PetscCall(VecReplaceArray(x, array));
  PetscCall(VecAXPY(x, 1, y));
  EXPECT_ENTRIES(x, 4 * R(1, i) + 2 * R(2, i));
  /* A vector without entries of its own, for placed ones. */
  PetscCall(VecReplaceArray(x, NULL));
  PetscCall(VecGetArray(y, &array));
  PetscCall(VecPlaceArray(x, array));
  PetscCall(VecSet(x, 3));
  PetscCall(VecResetArray(x));
  PetscCall(VecRestoreArray(y, &array));
  EXPECT_ENTRIES(y, 3);
  EXPECT_ENTRIES(x, 0);
  return PETSC_SUCCESS;
}

TEST(shaped_arrays_index_the_entries_in_row_order) {
  TEMPORARY(Vec, x);
  PetscScalar *a, **b, ***c, ****d;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  const PetscInt m = test_rank == 1 ? 0 : 2;
  PetscCall(VecSetSizes(x, 12 * m, PETSC_DETERMINE));
  PetscCall(VecSetType(x, test_vec_type));
  PetscCall(VecStashSetInitialSize(x, 10, 0));
  EXPECT_ERROR(VecGetArray2d(x, 5, 5, 0, 0, &b), "25 entries");
  PetscCall(VecGetArray4dWrite(x, m, 3, 2, 2, -1, 5, 0, 7, &d));
  for (int n = 0; n < 12 * m; n++)
    d[n / 12 - 1][n / 4 % 3 + 5][n / 2 % 2][n % 2 + 7] = n;
  PetscCall(VecRestoreArray4dWrite(x, m, 3, 2, 2, -1, 5, 0, 7, &d));
  PetscCall(VecGetArray1dWrite(x, 12 * m, 3, &a));
  PetscCall(VecGetArray2dWrite(x, 6, 2 * m, 1, -2, &b));
  PetscCall(VecGetArray3dWrite(x, m, 4, 3, 9, 8, 7, &c));
  for (int n = 0; n < 12 * m; n++)
    EXPECT(a[n + 3]++ == n && b[n / 4 + 1][n % 4 - 2]++ == n + 1 &&
           c[n / 12 + 9][n / 3 % 4 + 8][n % 3 + 7]-- == n + 2);
  PetscCall(VecRestoreArray3dWrite(x, m, 4, 3, 9, 8, 7, &c));
  PetscCall(VecRestoreArray2dWrite(x, 6, 2 * m, 1, -2, &b));
  PetscCall(VecRestoreArray1dWrite(x, 12 * m, 3, &a));
  PetscCall(VecScale(x, 2));
  PetscCall(VecLockReadPush(x));
  PetscCall(VecGetArray1dRead(x, 12 * m, 0, &a));
  PetscCall(VecGetArray2dRead(x, m, 12, 0, 0, &b));
  PetscCall(VecGetArray3dRead(x, 1, m, 12, 0, 0, 0, &c));
  PetscCall(VecGetArray4dRead(x, 1, m, 12, 1, 0, 0, 0, 0, &d));
  EXPECT(!m || (a[13] == 28 && b[1][1] == 28 && c[0][1][1] == 28 && d[0][1][1][0] == 28));
  PetscCall(VecRestoreArray1dRead(x, 12 * m, 0, &a));
  PetscCall(VecRestoreArray2dRead(x, m, 12, 0, 0, &b));
  PetscCall(VecRestoreArray3dRead(x, 1, m, 12, 0, 0, 0, &c));
  PetscCall(VecRestoreArray4dRead(x, 1, m, 12, 1, 0, 0, 0, 0, &d));
  return VecLockReadPop(x);
}
