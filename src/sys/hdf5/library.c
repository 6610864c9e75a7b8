/* The only file that calls HDF5. */
#include "sys/hdf5/library.h"

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Large enough to be written at a disk's speed, and small enough to be compressed in memory. */
enum { CHUNK_ITEMS = 1 << 21, DEFLATE_LEVEL = 6 };

static char last_failure[256];

static const char *failure(void) {
  return last_failure;
}

static int fail(const char *cause) {
  (void)snprintf(last_failure, sizeof last_failure, "%s", cause);
  return -1;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *unused) {
  (void)unused;
  if (!depth && !*last_failure)
    (void)fail(error->desc);
  return 0;
}

static herr_t keep_failure(hid_t stack, void *unused) {
  return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, unused);
}

/* The program may use HDF5 too, so its way of reporting errors is put back after each call. */
typedef struct {
  H5E_auto2_t report;
  void *context;
} Reporting;

static Reporting begin_keeping(void) {
  Reporting before = {0};
  *last_failure = 0;
  (void)H5Eget_auto2(H5E_DEFAULT, &before.report, &before.context);
  (void)H5Eset_auto2(H5E_DEFAULT, keep_failure, NULL);
  return before;
}

static void end_keeping(const Reporting *before) {
  (void)H5Eset_auto2(H5E_DEFAULT, before->report, before->context);
}

static void release(const hid_t *id) {
  if (*id >= 0)
    (void)H5Idec_ref(*id);
}

#define KEEP_FAILURES()                                                                            \
  __attribute__((cleanup(end_keeping), unused)) const Reporting reporting = begin_keeping()
#define TRY(call)                                                                                  \
  do {                                                                                             \
    if ((call) < 0)                                                                                \
      return -1;                                                                                   \
  } while (0)
/* Declares an identifier that is released when its block ends. */
#define OPEN(name, call)                                                                           \
  __attribute__((cleanup(release))) const hid_t name = (call);                                     \
  TRY(name)

static hid_t native_type(PetscDataType type) {
  switch (type) {
  case PETSC_DOUBLE:
    return H5T_NATIVE_DOUBLE;
  case PETSC_FLOAT:
    return H5T_NATIVE_FLOAT;
  case PETSC_INT:
    return sizeof(PetscInt) == sizeof(int64_t) ? H5T_NATIVE_INT64 : H5T_NATIVE_INT32;
  case PETSC_INT32:
  case PETSC_ENUM:
    return H5T_NATIVE_INT32;
  case PETSC_INT64:
  case PETSC_COUNT:
    return H5T_NATIVE_INT64;
  case PETSC_LONG:
    return H5T_NATIVE_LONG;
  case PETSC_SHORT:
    return H5T_NATIVE_SHORT;
  case PETSC_CHAR:
    return H5T_NATIVE_CHAR;
  case PETSC_BOOL:
    return H5T_NATIVE_UINT8;
  default:
    return fail("the data type is unknown");
  }
}

static int64_t open_file(MPI_Comm comm, const char *name, PetscFileMode mode) {
  /* Closing a file is collective, so a rank that exits by itself must not try. */
  (void)H5dont_atexit();
  KEEP_FAILURES();
  OPEN(access, H5Pcreate(H5P_FILE_ACCESS));
  TRY(H5Pset_fapl_mpio(access, comm, MPI_INFO_NULL));
  return mode == FILE_MODE_WRITE
             ? H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access)
             : H5Fopen(name, mode == FILE_MODE_READ ? H5F_ACC_RDONLY : H5F_ACC_RDWR, access);
}

static int flush_file(int64_t file) {
  KEEP_FAILURES();
  return H5Fflush(file, H5F_SCOPE_LOCAL);
}

static int close_file(int64_t file) {
  KEEP_FAILURES();
  return H5Fclose(file);
}

static int kind(int64_t file, const char *path) {
  KEEP_FAILURES();
  __attribute__((cleanup(release))) const hid_t object = H5Oopen(file, path, H5P_DEFAULT);
  return object < 0 ? HDF5_ABSENT : H5Iget_type(object) == H5I_GROUP ? HDF5_GROUP : HDF5_DATASET;
}

static int describe(int64_t file, const char *path, Hdf5Dataset *dataset) {
  KEEP_FAILURES();
  OPEN(data, H5Dopen2(file, path, H5P_DEFAULT));
  OPEN(space, H5Dget_space(data));
  OPEN(type, H5Dget_type(data));
  hsize_t size[HDF5_MAX_AXES];
  hsize_t largest[HDF5_MAX_AXES];
  const int axes = H5Sget_simple_extent_dims(space, size, largest);
  TRY(axes);
  *dataset =
      (Hdf5Dataset){.shape.axes = axes, .is_extensible = axes && largest[0] == H5S_UNLIMITED};
  for (int axis = 0; axis < axes; axis++)
    dataset->shape.size[axis] = (PetscInt64)size[axis];
  if (H5Tget_class(type) == H5T_INTEGER)
    dataset->type = PETSC_INT;
  if (H5Tget_class(type) == H5T_FLOAT)
    dataset->type = H5Tget_size(type) == sizeof(float) ? PETSC_FLOAT : PETSC_DOUBLE;
  return 0;
}

static int create_group(int64_t file, const char *path) {
  KEEP_FAILURES();
  OPEN(links, H5Pcreate(H5P_LINK_CREATE));
  TRY(H5Pset_create_intermediate_group(links, true));
  OPEN(group, H5Gcreate2(file, path, links, H5P_DEFAULT, H5P_DEFAULT));
  return 0;
}

static hsize_t divide_up(hsize_t a, hsize_t b) {
  return (a + b - 1) / b;
}

/* Chunks, since PETSc cannot overwrite a dataset that has none. They cut the slowest axes evenly.
 */
static int create_dataset(int64_t file, const char *path, const Hdf5Dataset *dataset,
                          bool compresses) {
  KEEP_FAILURES();
  const int axes = dataset->shape.axes;
  hsize_t size[HDF5_MAX_AXES];
  hsize_t largest[HDF5_MAX_AXES];
  hsize_t chunk[HDF5_MAX_AXES];
  hsize_t room = CHUNK_ITEMS;
  for (int axis = axes - 1; axis >= 0; axis--) {
    const bool grows = !axis && dataset->is_extensible;
    size[axis] = (hsize_t)dataset->shape.size[axis];
    largest[axis] = grows ? H5S_UNLIMITED : size[axis];
    chunk[axis] = grows || !size[axis] ? 1 : divide_up(size[axis], divide_up(size[axis], room));
    room = chunk[axis] < size[axis] ? 1 : room / chunk[axis];
  }
  OPEN(space, H5Screate_simple(axes, size, largest));
  OPEN(links, H5Pcreate(H5P_LINK_CREATE));
  OPEN(layout, H5Pcreate(H5P_DATASET_CREATE));
  TRY(H5Pset_create_intermediate_group(links, true));
  TRY(H5Pset_chunk(layout, axes, chunk));
  /* Filling would write everything twice. */
  TRY(compresses ? H5Pset_deflate(layout, DEFLATE_LEVEL)
                 : H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
  OPEN(data, H5Dcreate2(file, path, native_type(dataset->type), space, links, layout, H5P_DEFAULT));
  return 0;
}

static int resize(int64_t file, const char *path, const Hdf5Shape *shape) {
  KEEP_FAILURES();
  hsize_t size[HDF5_MAX_AXES];
  for (int axis = 0; axis < shape->axes; axis++)
    size[axis] = (hsize_t)shape->size[axis];
  OPEN(data, H5Dopen2(file, path, H5P_DEFAULT));
  return H5Dset_extent(data, size);
}

/* HDF5 would clip an integer that does not fit. */
static H5T_conv_ret_t refuse_overflow(H5T_conv_except_t exception, hid_t from_type, hid_t to_type,
                                      void *from, void *to, void *unused) {
  (void)from_type, (void)from, (void)to, (void)unused;
  if (H5Tget_class(to_type) != H5T_INTEGER ||
      (exception != H5T_CONV_EXCEPT_RANGE_HI && exception != H5T_CONV_EXCEPT_RANGE_LOW))
    return H5T_CONV_UNHANDLED;
  (void)fail("an index is past the index type. Configure --with-64-bit-indices");
  return H5T_CONV_ABORT;
}

typedef struct {
  hid_t data;
  hid_t space;
  hid_t properties;
  bool writes;
  int axes;
  hsize_t size[HDF5_MAX_AXES];
  Hdf5Range rest;
} Transfer;

/* Moves the largest box that starts the rest of the range, is whole along the axes after `axis`,
   and ends with that axis at the latest. An empty one still takes part in a collective transfer. */
static int transfer_box(Transfer *transfer, int axis) {
  hsize_t start[HDF5_MAX_AXES];
  hsize_t count[HDF5_MAX_AXES];
  hsize_t position = (hsize_t)transfer->rest.first;
  hsize_t items = 1;
  for (int k = transfer->axes - 1; k >= 0; k--) {
    start[k] = position % transfer->size[k];
    position /= transfer->size[k];
    count[k] = k > axis ? transfer->size[k] : 1;
    if (k == axis) {
      const hsize_t whole =
          (hsize_t)transfer->rest.first % items ? 0 : (hsize_t)transfer->rest.count / items;
      count[k] = whole < transfer->size[k] - start[k] ? whole : transfer->size[k] - start[k];
    }
    items *= count[k];
  }
  /* With the same shape on both sides, HDF5 maps whole chunks and not single items. */
  OPEN(memory, H5Screate_simple(transfer->axes, count, NULL));
  TRY(items ? H5Sselect_hyperslab(transfer->space, H5S_SELECT_SET, start, NULL, count, NULL)
            : H5Sselect_none(transfer->space));
  const hid_t type = native_type(transfer->rest.type);
  void *where = items ? transfer->rest.items : (void *)start;
  TRY(transfer->writes
          ? H5Dwrite(transfer->data, type, memory, transfer->space, transfer->properties, where)
          : H5Dread(transfer->data, type, memory, transfer->space, transfer->properties, where));
  transfer->rest.first += (PetscInt64)items;
  transfer->rest.count -= (PetscInt64)items;
  if (items)
    transfer->rest.items = (char *)where + items * H5Tget_size(type);
  return 0;
}

/* A range is the end of a row, then the end of a plane and so on; then whole planes, whole rows and
   the start of a row. All ranks make all the calls, even after a failure. */
static int transfer_range(int64_t file, const char *path, bool writes, bool together,
                          const Hdf5Range *range) {
  KEEP_FAILURES();
  OPEN(data, H5Dopen2(file, path, H5P_DEFAULT));
  OPEN(space, H5Dget_space(data));
  OPEN(layout, H5Dget_create_plist(data));
  OPEN(properties, H5Pcreate(H5P_DATASET_XFER));
  if (together || (writes && H5Pget_nfilters(layout) > 0))
    TRY(H5Pset_dxpl_mpio(properties, H5FD_MPIO_COLLECTIVE));
  TRY(H5Pset_type_conv_cb(properties, refuse_overflow, NULL));
  if (!H5Sget_simple_extent_npoints(space))
    return 0;
  Transfer transfer = {data, space, properties, writes, .rest = *range};
  transfer.axes = H5Sget_simple_extent_dims(space, transfer.size, NULL);
  if (transfer.axes < 1)
    return fail("it is a single number, not an array");
  int status = 0;
  for (int step = 1 - transfer.axes; step < transfer.axes; step++)
    status = transfer_box(&transfer, abs(step)) ? -1 : status;
  return status;
}

static int has_attribute(int64_t file, const char *path, const char *name) {
  KEEP_FAILURES();
  return H5Aexists_by_name(file, path, name, H5P_DEFAULT);
}

static int write_attribute(int64_t file, const char *path, const char *name, PetscDataType type,
                           const void *value) {
  KEEP_FAILURES();
  OPEN(object, H5Oopen(file, path, H5P_DEFAULT));
  OPEN(space, H5Screate(H5S_SCALAR));
  OPEN(stored, H5Tcopy(type == PETSC_STRING ? H5T_C_S1 : native_type(type)));
  if (type == PETSC_STRING)
    TRY(H5Tset_size(stored, strlen(value) + 1));
  if (H5Aexists(object, name) > 0)
    TRY(H5Adelete(object, name));
  OPEN(attribute, H5Acreate2(object, name, stored, space, H5P_DEFAULT, H5P_DEFAULT));
  return H5Awrite(attribute, stored, value);
}

/* PETSc writes strings of fixed length, and h5py of variable length. */
static int read_string(hid_t attribute, hid_t stored, char **string) {
  char *variable = NULL;
  if (H5Tis_variable_str(stored) > 0) {
    TRY(H5Aread(attribute, stored, (void *)&variable));
    *string = strdup(variable ? variable : "");
    (void)H5free_memory(variable);
  } else if ((*string = calloc(H5Tget_size(stored) + 1, 1))) {
    return H5Aread(attribute, stored, *string);
  }
  return *string ? 0 : fail("out of memory");
}

static int read_attribute(int64_t file, const char *path, const char *name, PetscDataType type,
                          void *value) {
  KEEP_FAILURES();
  OPEN(attribute, H5Aopen_by_name(file, path, name, H5P_DEFAULT, H5P_DEFAULT));
  OPEN(space, H5Aget_space(attribute));
  OPEN(stored, H5Aget_type(attribute));
  if (H5Sget_simple_extent_npoints(space) != 1)
    return fail("the attribute is an array, not one value");
  if ((type == PETSC_STRING) != (H5Tget_class(stored) == H5T_STRING))
    return fail(type == PETSC_STRING ? "the attribute is not a string"
                                     : "the attribute is a string, not a number");
  if (type == PETSC_STRING)
    return read_string(attribute, stored, (char **)value);
  if (type != PETSC_BOOL)
    return H5Aread(attribute, native_type(type), value);
  int truth;
  TRY(H5Aread(attribute, H5T_NATIVE_INT, &truth));
  *(bool *)value = truth;
  return 0;
}

__attribute__((visibility("default"))) const Hdf5Library KrillHdf5Library = {
    .failure = failure,
    .kind = kind,
    .describe = describe,
    .has_attribute = has_attribute,
    .read_attribute = read_attribute,
    .open = open_file,
    .flush = flush_file,
    .close = close_file,
    .create_group = create_group,
    .create_dataset = create_dataset,
    .resize = resize,
    .write_attribute = write_attribute,
    .transfer = transfer_range,
};
