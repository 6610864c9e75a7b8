/* The HDF5 viewer. scripts/hdf5.sh checks its files with h5py. */
#include "support.h"

#include <petscviewerhdf5.h>

#ifdef KRILL_HAVE_HDF5

static PetscErrorCode open_hdf5(const char *name, PetscFileMode mode, PetscViewer *viewer) {
  PetscCall(PetscViewerDestroy(viewer));
  return PetscViewerHDF5Open(WORLD, test_path(name), mode, viewer);
}

/* Entry k of a plain vector, or of a grid's in natural order, is test_random(seed, k). */
static PetscErrorCode fill(Vec x, unsigned seed) {
  DM da;
  TEMPORARY(Vec, natural);
  PetscInt first;
  PetscInt end;
  PetscCall(VecGetDM(x, &da));
  PetscCall(da ? DMDACreateNaturalVector(da, &natural) : VecDuplicate(x, &natural));
  PetscCall(VecGetOwnershipRange(natural, &first, &end));
  for (PetscInt k = first; k < end; k++)
    PetscCall(VecSetValue(natural, k, test_random(seed, k), INSERT_VALUES));
  PetscCall(VecAssemblyBegin(natural));
  PetscCall(VecAssemblyEnd(natural));
  if (!da)
    return VecCopy(natural, x);
  PetscCall(DMDANaturalToGlobalBegin(da, natural, INSERT_VALUES, x));
  return DMDANaturalToGlobalEnd(da, natural, INSERT_VALUES, x);
}

static PetscErrorCode expect_filled(Vec x, unsigned seed, double tolerance) {
  TEMPORARY(Vec, expected);
  double error;
  PetscCall(VecDuplicate(x, &expected));
  PetscCall(fill(expected, seed));
  PetscCall(VecAXPY(expected, -1, x));
  PetscCall(VecNorm(expected, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, tolerance);
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_loads(Vec x, PetscViewer viewer, unsigned seed) {
  PetscCall(VecLoad(x, viewer));
  return expect_filled(x, seed, 0);
}

static PetscErrorCode save(Vec x, unsigned seed, PetscViewer viewer) {
  PetscCall(fill(x, seed));
  return VecView(x, viewer);
}

static PetscErrorCode plain_vector(PetscInt block, PetscInt size, Vec *x) {
  PetscCall(VecCreateFromOptions(WORLD, NULL, block, PETSC_DECIDE, size, x));
  return PetscObjectSetName((PetscObject)*x, "u");
}

static PetscErrorCode grid_vector(PetscInt dimension, const PetscInt nodes[3], PetscInt fields,
                                  Vec *x) {
  TEMPORARY(DM, da);
  PetscCall(DMDACreate(WORLD, &da));
  PetscCall(DMSetDimension(da, dimension));
  PetscCall(DMDASetSizes(da, nodes[0], nodes[1], nodes[2]));
  PetscCall(DMDASetDof(da, fields));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateGlobalVector(da, x));
  return PetscObjectSetName((PetscObject)*x, "u");
}

/* The ranks' ranges in the two vectors start and end anywhere in the grid's rows and planes. */
TEST(hdf5_holds_grids_in_natural_order) {
  TEMPORARY(PetscViewer, viewer);
  for (unsigned seed = 0; seed < 6; seed++) {
    const PetscInt dimension = 1 + (PetscInt)seed % 3;
    const PetscInt fields = seed < 3 ? 1 : 3;
    PetscInt nodes[3];
    PetscInt size;
    for (int axis = 0; axis < 3; axis++)
      nodes[axis] = 7 + (PetscInt)(3 * test_random(seed, axis));
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, flat);
    PetscCall(grid_vector(dimension, nodes, fields, &x));
    PetscCall(VecGetSize(x, &size));
    PetscCall(plain_vector(1, size, &flat));
    PetscCall(open_hdf5("grid.h5", FILE_MODE_WRITE, &viewer));
    PetscCall(PetscViewerHDF5SetCollective(viewer, seed % 2));
    PetscCall(PetscViewerHDF5SetCompress(viewer, seed == 4));
    PetscCall(save(x, seed, viewer));
    PetscCall(open_hdf5("grid.h5", FILE_MODE_READ, &viewer));
    PetscCall(VecZeroEntries(x));
    PetscCall(expect_loads(x, viewer, seed));
    PetscCall(expect_loads(flat, viewer, seed));
  }
  return PetscViewerDestroy(&viewer);
}

TEST(hdf5_gives_an_unsized_vector_its_size_and_block) {
  TEMPORARY(PetscViewer, viewer);
  for (PetscInt size = 0; size <= 12; size += 6) {
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, y);
    PetscCall(plain_vector(3, size, &x));
    PetscCall(open_hdf5("plain.h5", FILE_MODE_WRITE, &viewer));
    PetscCall(save(x, 1, viewer));
    PetscCall(VecCreate(WORLD, &y));
    PetscCall(PetscObjectSetName((PetscObject)y, "u"));
    PetscCall(open_hdf5("plain.h5", FILE_MODE_READ, &viewer));
    PetscCall(expect_loads(y, viewer, 1));
    EXPECT_GIVES(VecGetSize, y, PetscInt, size);
    EXPECT_GIVES(VecGetBlockSize, y, PetscInt, 3);
  }
  return PetscViewerDestroy(&viewer);
}

TEST(hdf5_names_an_unnamed_vector_alike_on_all_ranks) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(Vec, local);
  TEMPORARY(Vec, x);
  const char *name;
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, 1, &local));
  if (!test_rank)
    PetscCall(PetscObjectGetName((PetscObject)local, &name));
  PetscCall(VecCreateFromOptions(WORLD, NULL, 1, PETSC_DECIDE, 9, &x));
  PetscCall(open_hdf5("unnamed.h5", FILE_MODE_WRITE, &viewer));
  PetscCall(save(x, 1, viewer));
  PetscCall(open_hdf5("unnamed.h5", FILE_MODE_READ, &viewer));
  PetscCall(VecZeroEntries(x));
  return expect_loads(x, viewer, 1);
}

TEST(hdf5_holds_index_sets) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(IS, is);
  TEMPORARY(IS, read);
  TEMPORARY(IS, all);
  const PetscInt *index;
  PetscCall(
      ISCreateBlock(WORLD, 2, test_rank ? 0 : 3, (PetscInt[]){5, 0, 2}, PETSC_COPY_VALUES, &is));
  PetscCall(PetscObjectSetName((PetscObject)is, "set"));
  PetscCall(open_hdf5("set.h5", FILE_MODE_WRITE, &viewer));
  PetscCall(ISView(is, viewer));
  PetscCall(ISCreate(WORLD, &read));
  PetscCall(PetscObjectSetName((PetscObject)read, "set"));
  PetscCall(open_hdf5("set.h5", FILE_MODE_READ, &viewer));
  PetscCall(ISLoad(read, viewer));
  EXPECT_GIVES(ISGetSize, read, PetscInt, 6);
  EXPECT_GIVES(ISGetBlockSize, read, PetscInt, 2);
  PetscCall(ISAllGather(read, &all));
  PetscCall(ISGetIndices(all, &index));
  EXPECT(!memcmp(index, (PetscInt[]){10, 11, 0, 1, 4, 5}, 6 * sizeof *index));
  return ISRestoreIndices(all, &index);
}

TEST(hdf5_takes_a_sequential_vector_that_every_rank_has) {
  for (int on_grid = 0; on_grid < 2; on_grid++) {
    TEMPORARY(PetscViewer, viewer);
    TEMPORARY(DM, da);
    TEMPORARY(Vec, x);
    PetscCall(DMDACreate1d(PETSC_COMM_SELF, DM_BOUNDARY_NONE, 5, 1, 1, NULL, &da));
    PetscCall(DMSetUp(da));
    PetscCall(on_grid ? DMCreateGlobalVector(da, &x) : VecCreateSeq(PETSC_COMM_SELF, 5, &x));
    PetscCall(PetscObjectSetName((PetscObject)x, "times"));
    PetscCall(open_hdf5("copies.h5", FILE_MODE_WRITE, &viewer));
    PetscCall(save(x, 1, viewer));
    if (test_ranks > 1)
      EXPECT_ERROR(save(x, test_rank, viewer), "overwrite each other");
    PetscCall(open_hdf5("copies.h5", FILE_MODE_READ, &viewer));
    PetscCall(VecZeroEntries(x));
    PetscCall(expect_loads(x, viewer, 1));
  }
  return PETSC_SUCCESS;
}

TEST(hdf5_series_grow_across_viewers_and_groups) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(Vec, x);
  PetscCall(grid_vector(2, (PetscInt[]){5, 4, 1}, 2, &x));
  for (PetscInt run = 0; run < 2; run++) {
    PetscCall(open_hdf5("series.h5", FILE_MODE_APPEND, &viewer));
    PetscCall(PetscViewerHDF5PushGroup(viewer, "flow"));
    PetscCall(PetscViewerHDF5PushGroup(viewer, "fields"));
    PetscCall(PetscViewerHDF5PushTimestepping(viewer));
    EXPECT_GIVES(PetscViewerHDF5IsTimestepping, viewer, PetscBool, PETSC_TRUE);
    PetscCall(PetscViewerHDF5SetTimestep(viewer, 2 * run));
    for (PetscInt step = 2 * run; step < 2 * run + 2; step++) {
      EXPECT_GIVES(PetscViewerHDF5GetTimestep, viewer, PetscInt, step);
      PetscCall(save(x, (unsigned)step, viewer));
      PetscCall(PetscViewerHDF5IncrementTimestep(viewer));
    }
    PetscCall(PetscViewerHDF5PopTimestepping(viewer));
    PetscCall(PetscViewerHDF5PopGroup(viewer));
    PetscCall(save(x, 10 + (unsigned)run, viewer));
  }
  PetscCall(open_hdf5("series.h5", FILE_MODE_READ, &viewer));
  EXPECT_ERROR(VecLoad(x, viewer), "there is no dataset /u");
  PetscCall(PetscViewerHDF5PushGroup(viewer, "/flow"));
  PetscCall(expect_loads(x, viewer, 11));
  PetscCall(PetscViewerHDF5PushGroup(viewer, "fields"));
  EXPECT_ERROR(VecLoad(x, viewer), "is a time series");
  PetscCall(PetscViewerHDF5PushTimestepping(viewer));
  for (PetscInt step = 3; step >= 0; step--) {
    PetscCall(PetscViewerHDF5SetTimestep(viewer, step));
    PetscCall(expect_loads(x, viewer, (unsigned)step));
  }
  PetscCall(PetscViewerHDF5SetTimestep(viewer, 4));
  EXPECT_ERROR(VecLoad(x, viewer), "has 4 time steps");
  EXPECT_ERROR(PetscViewerHDF5PushTimestepping(viewer), "time stepping already");
  PetscCall(PetscViewerHDF5PopTimestepping(viewer));
  EXPECT_ERROR(PetscViewerHDF5SetTimestep(viewer, 1), "is not time stepping");
  return PetscViewerDestroy(&viewer);
}

TEST(hdf5_keeps_groups_and_attributes) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(Vec, x);
  PetscBool has[6];
  const char *path;
  char *text;
  double time;
  PetscInt count;
  int64_t id;
  PetscCall(plain_vector(1, 3, &x));
  PetscCall(open_hdf5("marks.h5", FILE_MODE_WRITE, &viewer));
  EXPECT_ERROR(PetscViewerHDF5PopGroup(viewer), "no group to pop");
  EXPECT_ERROR(PetscViewerHDF5WriteObjectAttribute(viewer, (PetscObject)x, "a", PETSC_STRING, ""),
               "View the object first");
  PetscCall(PetscViewerHDF5WriteGroup(viewer, "empty"));
  PetscCall(PetscViewerHDF5PushGroup(viewer, "a/b"));
  PetscCall(save(x, 1, viewer));
  PetscCall(PetscViewerHDF5WriteObjectAttribute(viewer, (PetscObject)x, "unit", PETSC_STRING, "m"));
  PetscCall(
      PetscViewerHDF5WriteObjectAttribute(viewer, (PetscObject)x, "unit", PETSC_STRING, "m/s"));
  PetscCall(PetscViewerHDF5WriteAttribute(viewer, NULL, "time", PETSC_REAL, &(double){0.1}));
  PetscCall(PetscViewerHDF5GetFileId(viewer, &id));
  EXPECT(id > 0);

  PetscCall(open_hdf5("marks.h5", FILE_MODE_READ, &viewer));
  PetscCall(PetscViewerHDF5ReadAttribute(viewer, "/a/b", "time", PETSC_REAL, NULL, &time));
  PetscCall(PetscViewerHDF5ReadAttribute(viewer, "a", "n", PETSC_INT, &(PetscInt){7}, &count));
  EXPECT(time == 0.1 && count == 7);
  EXPECT_ERROR(PetscViewerHDF5ReadAttribute(viewer, "a", "n", PETSC_INT, NULL, &count),
               "/a has no attribute n");
  EXPECT_ERROR(PetscViewerHDF5ReadAttribute(viewer, "a/b/u", "unit", PETSC_INT, NULL, &count),
               "a string, not a number");
  PetscCall(PetscViewerHDF5PushGroup(viewer, "a/b"));
  PetscCall(PetscViewerHDF5GetGroup(viewer, "c", &path));
  PetscCall(PetscViewerHDF5ReadObjectAttribute(viewer, (PetscObject)x, "unit", PETSC_STRING, NULL,
                                               (void *)&text));
  EXPECT(!strcmp(path, "/a/b/c") && !strcmp(text, "m/s"));
  PetscCall(PetscFree2(path, text));
  PetscCall(PetscViewerHDF5HasGroup(viewer, "/empty", &has[0]));
  PetscCall(PetscViewerHDF5HasObject(viewer, (PetscObject)x, &has[1]));
  PetscCall(PetscViewerHDF5HasObjectAttribute(viewer, (PetscObject)x, "unit", &has[2]));
  PetscCall(PetscViewerHDF5HasGroup(viewer, "u", &has[3]));
  PetscCall(PetscViewerHDF5HasDataset(viewer, "/no/such", &has[4]));
  PetscCall(PetscViewerHDF5HasAttribute(viewer, "/no/such", "time", &has[5]));
  EXPECT(has[0] && has[1] && has[2] && !has[3] && !has[4] && !has[5]);
  return PetscViewerDestroy(&viewer);
}

TEST(hdf5_settings_come_from_options) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(Vec, x);
  PetscCall(plain_vector(1, 5, &x));
  PetscCall(PetscOptionsInsertString(
      NULL, "-viewer_hdf5_sp_output -viewer_hdf5_base_dimension2 -viewer_hdf5_collective "
            "-viewer_hdf5_compress -viewer_hdf5_default_timestepping"));
  PetscCall(open_hdf5("single.h5", FILE_MODE_WRITE, &viewer));
  EXPECT_GIVES(PetscViewerHDF5GetSPOutput, viewer, PetscBool, PETSC_TRUE);
  EXPECT_GIVES(PetscViewerHDF5GetBaseDimension2, viewer, PetscBool, PETSC_TRUE);
  EXPECT_GIVES(PetscViewerHDF5GetCollective, viewer, PetscBool, PETSC_TRUE);
  EXPECT_GIVES(PetscViewerHDF5GetCompress, viewer, PetscBool, PETSC_TRUE);
  EXPECT_GIVES(PetscViewerHDF5GetDefaultTimestepping, viewer, PetscBool, PETSC_TRUE);
  PetscCall(save(x, 1, viewer));
  PetscCall(PetscViewerHDF5SetSPOutput(viewer, PETSC_FALSE));
  PetscCall(PetscViewerHDF5SetBaseDimension2(viewer, PETSC_FALSE));
  PetscCall(PetscViewerHDF5SetDefaultTimestepping(viewer, PETSC_FALSE));
  PetscCall(VecLoad(x, viewer));
  double rounded[5];
  for (int k = 0; k < 5; k++)
    rounded[k] = (float)test_random(1, k);
  return expect_vector(x, 5, rounded);
}

TEST(hdf5_refuses_what_does_not_fit_and_overwrites_nothing) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, turned);
  TEMPORARY(Vec, longer);
  TEMPORARY(IS, is);
  PetscCall(grid_vector(2, (PetscInt[]){6, 4, 1}, 1, &x));
  PetscCall(grid_vector(2, (PetscInt[]){4, 6, 1}, 1, &turned));
  PetscCall(plain_vector(1, 25, &longer));
  PetscCall(ISCreate(WORLD, &is));
  PetscCall(PetscObjectSetName((PetscObject)is, "u"));
  PetscCall(open_hdf5("kept.h5", FILE_MODE_WRITE, &viewer));
  PetscCall(save(x, 1, viewer));
  EXPECT_ERROR(save(turned, 2, viewer), "has the shape 4 x 6, but the object has 6 x 4");
  PetscCall(open_hdf5("kept.h5", FILE_MODE_READ, &viewer));
  EXPECT_ERROR(VecLoad(turned, viewer), "another grid");
  PetscCall(expect_filled(turned, 2, 0));
  EXPECT_ERROR(VecLoad(longer, viewer), "kept.h5");
  EXPECT_ERROR(ISLoad(is, viewer), "does not hold integers");
  EXPECT_ERROR(save(x, 3, viewer), "use FILE_MODE_WRITE");
  PetscCall(expect_loads(x, viewer, 1));

  EXPECT_ERROR(open_hdf5("none.h5", FILE_MODE_READ, &viewer), "none.h5");
  EXPECT_ERROR(open_hdf5("no/folder.h5", FILE_MODE_WRITE, &viewer), "folder.h5");
  PetscCall(write_file(test_path("text.h5"), "some notes", 10));
  EXPECT_ERROR(open_hdf5("text.h5", FILE_MODE_READ, &viewer), "text.h5");
  EXPECT_ERROR(open_hdf5("text.h5", FILE_MODE_APPEND, &viewer), "text.h5");
  EXPECT_PRINTED(test_path("text.h5"), "some notes");
  return PETSC_SUCCESS;
}

#else

TEST(a_missing_hdf5_is_named_with_its_flag) {
  TEMPORARY(PetscViewer, viewer);
  EXPECT_ERROR(PetscViewerHDF5Open(WORLD, test_path("a.h5"), FILE_MODE_WRITE, &viewer),
               "--with-hdf5");
  return PETSC_SUCCESS;
}

#endif
