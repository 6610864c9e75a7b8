/* Objects as HDF5 datasets, laid out as PETSc's are. */
#include "sys/hdf5/private.h"

#include <petscviewerhdf5.h>

#define REFUSE_UNLESS(condition, format, ...)                                                      \
  PetscCheck(condition, viewer->object.comm, PETSC_ERR_FILE_UNEXPECTED, "%s: " format,             \
             viewer->path, __VA_ARGS__)

static const char series_mark[] = "timestepping";

void hdf5_add_block_axis(PetscViewer viewer, int block, Hdf5Shape *shape) {
  if (block > 1 || viewer->hdf5->keeps_block_axis)
    shape->size[shape->axes++] = block;
}

PetscInt64 hdf5_count_items(const Hdf5Shape *shape) {
  PetscInt64 count = 1;
  for (int axis = 0; axis < shape->axes; axis++) {
    if (__builtin_mul_overflow(count, shape->size[axis], &count))
      return INT64_MAX;
  }
  return count;
}

/* The shape of one step of a series, or the whole shape of another dataset. */
static Hdf5Shape one_step(const Hdf5Shape *whole, bool is_series) {
  Hdf5Shape shape = {0};
  for (int axis = is_series; axis < whole->axes; axis++)
    shape.size[shape.axes++] = whole->size[axis];
  return shape;
}

/* "3 x 4", without the axes of size 1. */
static PetscErrorCode spell_shape(const Hdf5Shape *shape, Text *text) {
  for (int axis = 0; axis < shape->axes; axis++) {
    if (shape->size[axis] != 1)
      PetscCall(
          text_append(text, "%s%" PetscInt64_FMT, text->length ? " x " : "", shape->size[axis]));
  }
  return text->length ? PETSC_SUCCESS : text_append(text, "1");
}

static PetscErrorCode check_shape(PetscViewer viewer, const char *path, const Hdf5Shape *found,
                                  const Hdf5Shape *needed) {
  SCOPED Text has = {0};
  SCOPED Text needs = {0};
  PetscCall(spell_shape(found, &has));
  PetscCall(spell_shape(needed, &needs));
  REFUSE_UNLESS(
      !strcmp(has.data, needs.data),
      "the dataset %s has the shape %s, but the object has %s. It belongs to another grid or size",
      path, has.data, needs.data);
  return PETSC_SUCCESS;
}

PetscErrorCode hdf5_check_shape(PetscViewer viewer, void *object, const Hdf5Shape *found,
                                const Hdf5Shape *needed) {
  SCOPED Text path = {0};
  PetscCall(hdf5_object_path(viewer, object, &path));
  return check_shape(viewer, path.data, found, needed);
}

/* Refuses a dataset whose items do not fit `type`, or that is a series when none is expected. */
static PetscErrorCode examine(PetscViewer viewer, const char *path, PetscDataType type,
                              bool wants_series, Hdf5Dataset *dataset) {
  const Hdf5File *file = viewer->hdf5;
  const Hdf5Kind kind = hdf5_kind(viewer, path);
  REFUSE_UNLESS(kind != HDF5_ABSENT,
                "there is no dataset %s. PetscObjectSetName() and PetscViewerHDF5PushGroup() say "
                "which to read",
                path);
  REFUSE_UNLESS(kind == HDF5_DATASET, "%s is a group, not a dataset", path);
  PetscCall(hdf5_agree(viewer->object.comm, viewer, hdf5->describe(file->id, path, dataset),
                       PETSC_ERR_FILE_READ, path));
  PetscBool is_complex = PETSC_FALSE;
  PetscBool is_series = file->assumes_steps;
  PetscCall(
      PetscViewerHDF5ReadAttribute(viewer, path, "complex", PETSC_BOOL, &is_complex, &is_complex));
  PetscCall(
      PetscViewerHDF5ReadAttribute(viewer, path, series_mark, PETSC_BOOL, &is_series, &is_series));
  REFUSE_UNLESS(!is_complex && dataset->type && (type != PETSC_INT || dataset->type == PETSC_INT),
                "the dataset %s does not hold %s", path,
                type == PETSC_INT ? "integers" : "real numbers");
  REFUSE_UNLESS(!is_series || wants_series,
                "the dataset %s is a time series: call PetscViewerHDF5PushTimestepping()", path);
  REFUSE_UNLESS(
      !wants_series || (is_series && dataset->shape.axes),
      "the dataset %s is not marked as a time series. Call PetscViewerHDF5PopTimestepping(), or "
      "give -viewer_hdf5_default_timestepping if it is one",
      path);
  return PETSC_SUCCESS;
}

/* Makes the dataset, or the step of a series, unless it exists. Gives the type that it stores. */
static PetscErrorCode make_room(PetscViewer viewer, const char *path, const Hdf5Shape *shape,
                                bool is_series, PetscDataType *stored) {
  Hdf5File *file = viewer->hdf5;
  const PetscDataType type = *stored;
  Hdf5Dataset dataset = {.type = type, .is_extensible = is_series};
  int status = 0;
  file->was_new = hdf5_kind(viewer, path) == HDF5_ABSENT;
  if (file->was_new) {
    if (is_series)
      dataset.shape.size[dataset.shape.axes++] = file->step + 1;
    for (int axis = 0; axis < shape->axes; axis++)
      dataset.shape.size[dataset.shape.axes++] = shape->size[axis];
    status = hdf5->create_dataset(file->id, path, &dataset, file->compresses);
    if (is_series && status >= 0)
      status = hdf5->write_attribute(file->id, path, series_mark, PETSC_BOOL, &is_series);
  } else {
    PetscCall(examine(viewer, path, type, is_series, &dataset));
    REFUSE_UNLESS(type == PETSC_INT || dataset.type != PETSC_INT,
                  "the dataset %s holds integers, so a vector cannot replace it", path);
    const Hdf5Shape found = one_step(&dataset.shape, is_series);
    PetscCall(check_shape(viewer, path, &found, shape));
    file->was_new = is_series && file->step >= dataset.shape.size[0];
    if (file->was_new) {
      dataset.shape.size[0] = file->step + 1;
      status = hdf5->resize(file->id, path, &dataset.shape);
    }
  }
  *stored = dataset.type;
  return hdf5_agree(viewer->object.comm, viewer, status, PETSC_ERR_FILE_WRITE, path);
}

static PetscErrorCode write_dataset(PetscViewer viewer, const char *path, const Hdf5Shape *shape,
                                    bool is_series, Hdf5Range range) {
  const Hdf5File *file = viewer->hdf5;
  PetscCall(hdf5_begin_change(viewer));
  PetscDataType stored = range.type == PETSC_DOUBLE && file->is_single ? PETSC_FLOAT : range.type;
  PetscCall(make_room(viewer, path, shape, is_series, &stored));
  /* HDF5 cannot both convert and compress in parallel. */
  SCRATCH(float, single, stored == PETSC_FLOAT ? range.count : 0);
  if (stored == PETSC_FLOAT) {
    for (PetscInt64 k = 0; k < range.count; k++)
      single[k] = (float)((const double *)range.items)[k];
    range.type = PETSC_FLOAT;
    range.items = single;
  }
  range.first += is_series ? file->step * hdf5_count_items(shape) : 0;
  return hdf5_end_change(viewer, hdf5->transfer(file->id, path, true, file->together, &range),
                         path);
}

/* Each rank numbers unnamed objects by itself, but all must mean one dataset. */
static PetscErrorCode agree_on_name(PetscViewer viewer, PetscObject object) {
  const char *name;
  PetscCall(PetscObjectGetName(object, &name));
  size_t bytes = strlen(name) + 1;
  PetscCall(comm_broadcast(viewer->object.comm, 0, &bytes, sizeof bytes));
  SCRATCH(char, first, bytes);
  PetscCall(PetscStrncpy(first, name, bytes));
  PetscCall(comm_broadcast(viewer->object.comm, 0, first, bytes));
  return strcmp(first, name) == 0 ? PETSC_SUCCESS : PetscObjectSetName(object, first);
}

/* Every rank has a sequential object. They mean one dataset, so they must be copies. */
static PetscErrorCode leave_to_first_rank(PetscViewer viewer, const Hdf5Shape *shape,
                                          Hdf5Range *range) {
  MPI_Comm comm = viewer->object.comm;
  Hdf5Shape first_shape = *shape;
  size_t bytes;
  PetscCall(comm_broadcast(comm, 0, &first_shape, sizeof first_shape));
  PetscCall(item_width(comm, 1, range->type, &bytes));
  bytes *= hdf5_count_items(&first_shape);
  SCRATCH(char, first, bytes);
  if (viewer->object.rank == 0)
    PetscCall(PetscArraycpy(first, (char *)range->items, bytes));
  PetscCall(comm_broadcast(comm, 0, first, bytes));
  bool differs = first_shape.axes != shape->axes ||
                 memcmp(first_shape.size, shape->size, shape->axes * sizeof *shape->size) != 0 ||
                 (bytes && memcmp(first, range->items, bytes) != 0);
  PetscCall(comm_any(comm, &differs));
  PetscCheck(!differs, comm, PETSC_ERR_ARG_NOTSAMECOMM,
             "%s: the ranks' sequential objects differ, so they would overwrite each other. View a "
             "distributed one, or give each rank a file of its own",
             viewer->path);
  range->count = viewer->object.rank == 0 ? range->count : 0;
  return PETSC_SUCCESS;
}

PetscErrorCode hdf5_write(PetscViewer viewer, void *object, const Hdf5Shape *shape,
                          Hdf5Range range) {
  SCOPED Text path = {0};
  const int ranks = ((PetscObject)object)->ranks;
  PetscCheck(ranks == 1 || ranks == viewer->object.ranks, viewer->object.comm,
             PETSC_ERR_ARG_NOTSAMECOMM,
             "The object and the HDF5 viewer of %s must be on the same ranks", viewer->path);
  if (ranks < viewer->object.ranks)
    PetscCall(leave_to_first_rank(viewer, shape, &range));
  PetscCall(agree_on_name(viewer, object));
  PetscCall(hdf5_object_path(viewer, object, &path));
  return write_dataset(viewer, path.data, shape, viewer->hdf5->is_stepping, range);
}

PetscErrorCode hdf5_cut_series(PetscViewer viewer, void *object, PetscInt steps) {
  SCOPED Text path = {0};
  Hdf5Dataset dataset;
  PetscCall(hdf5_object_path(viewer, object, &path));
  if (viewer->hdf5->id < 0 || hdf5_kind(viewer, path.data) == HDF5_ABSENT)
    return PETSC_SUCCESS;
  PetscCall(examine(viewer, path.data, PETSC_DOUBLE, true, &dataset));
  dataset.shape.size[0] = PetscMin(dataset.shape.size[0], steps);
  PetscCall(hdf5_begin_change(viewer));
  return hdf5_end_change(viewer, hdf5->resize(viewer->hdf5->id, path.data, &dataset.shape),
                         path.data);
}

PetscErrorCode hdf5_find(PetscViewer viewer, void *object, PetscDataType type, Hdf5Shape *shape) {
  const Hdf5File *file = viewer->hdf5;
  SCOPED Text path = {0};
  Hdf5Dataset dataset;
  PetscCall(PetscViewerSetUp(viewer));
  PetscCall(hdf5_object_path(viewer, object, &path));
  PetscCall(examine(viewer, path.data, type, file->is_stepping, &dataset));
  REFUSE_UNLESS(!file->is_stepping || file->step < dataset.shape.size[0],
                "the dataset %s has %" PetscInt64_FMT
                " time steps, so none has the number %" PetscInt_FMT,
                path.data, dataset.shape.size[0], file->step);
  *shape = one_step(&dataset.shape, file->is_stepping);
  REFUSE_UNLESS(hdf5_count_items(shape) <= PETSC_INT_MAX,
                "the size of %s is past the index type. Configure --with-64-bit-indices",
                path.data);
  return PETSC_SUCCESS;
}

PetscErrorCode hdf5_read(PetscViewer viewer, void *object, Hdf5Range range) {
  const Hdf5File *file = viewer->hdf5;
  SCOPED Text path = {0};
  Hdf5Shape shape;
  PetscCall(hdf5_find(viewer, object, range.type, &shape));
  PetscCall(hdf5_object_path(viewer, object, &path));
  range.first += file->is_stepping ? file->step * hdf5_count_items(&shape) : 0;
  return hdf5_agree(viewer->object.comm, viewer,
                    hdf5->transfer(file->id, path.data, false, file->together, &range),
                    PETSC_ERR_FILE_READ, path.data);
}

const char *hdf5_find_coordinates(PetscViewer viewer, const void *coordinates) {
  const struct _p_PetscObject *object = coordinates;
  const Hdf5File *file = viewer->hdf5;
  return object->id == file->coordinates_id && object->state == file->coordinates_state
             ? file->coordinates
             : NULL;
}

PetscErrorCode hdf5_write_coordinates(PetscViewer viewer, const void *coordinates,
                                      const Hdf5Shape *shape, Hdf5Range range) {
  const struct _p_PetscObject *object = coordinates;
  Hdf5File *file = viewer->hdf5;
  PetscInt count = 0;
  file->coordinates_id = 0;
  PetscCall(PetscViewerHDF5ReadAttribute(viewer, "/xdmf", "grids", PETSC_INT, &count, &count));
  PetscCall(PetscSNPrintf(file->coordinates, sizeof file->coordinates,
                          "/xdmf/coordinates%" PetscInt_FMT, count++));
  PetscCall(PetscViewerHDF5WriteAttribute(viewer, "/xdmf", "grids", PETSC_INT, &count));
  const bool object_was_new = file->was_new;
  PetscCall(write_dataset(viewer, file->coordinates, shape, false, range));
  file->was_new = object_was_new;
  file->coordinates_id = object->id;
  file->coordinates_state = object->state;
  return PETSC_SUCCESS;
}
