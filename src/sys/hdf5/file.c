/* An HDF5 viewer's file and settings. All ranks open the file, through MPI-IO. */
#include "sys/hdf5/private.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <petscviewerhdf5.h>
#include <unistd.h>

const Hdf5Library *hdf5;

static PetscErrorCode load_library(MPI_Comm comm) {
#ifdef KRILL_HAVE_HDF5
  void *library = hdf5 ? NULL : dlopen("libkrillhdf5.so." KRILL_VERSION, RTLD_NOW | RTLD_LOCAL);
  hdf5 = library ? dlsym(library, "KrillHdf5Library") : hdf5;
  bool is_missing = !hdf5;
  PetscCall(comm_any(comm, &is_missing));
  PetscCheck(!is_missing, comm, PETSC_ERR_LIB, "HDF5 was asked for, but does not load: %s",
             hdf5 ? "another rank lacks it" : dlerror());
  return PETSC_SUCCESS;
#else
  SETERRQ(
      comm, PETSC_ERR_SUP,
      "HDF5 was asked for, but this Krill was built without it (./configure --with-hdf5 adds it)");
#endif
}

PetscErrorCode hdf5_check(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(viewer->kind == VIEWER_HDF5, viewer->object.comm, PETSC_ERR_ARG_WRONG,
             "This needs an HDF5 viewer, not one of type %s", viewer->object.type);
  return PETSC_SUCCESS;
}

PetscErrorCode hdf5_agree(MPI_Comm comm, PetscViewer viewer, int64_t status, PetscErrorCode code,
                          const char *path) {
  int first = status < 0 ? comm_rank(comm) : INT_MAX;
  PetscCall(comm_allreduce(comm, &first, 1, MPI_INT, MPI_MIN));
  if (first == INT_MAX)
    return PETSC_SUCCESS;
  char cause[256];
  PetscCall(PetscStrncpy(cause, hdf5->failure(), sizeof cause));
  PetscCall(comm_broadcast(comm, first, cause, sizeof cause));
  SETERRQ(comm, code, "Cannot %s %s%s%s: %s",
          code == PETSC_ERR_FILE_OPEN   ? "open the HDF5 file"
          : code == PETSC_ERR_FILE_READ ? "read"
                                        : "write",
          path ? path : "", path ? " in " : "", viewer->path, cause);
}

PetscErrorCode hdf5_create(PetscViewer viewer) {
  PetscCall(PetscNew(&viewer->hdf5));
  *viewer->hdf5 = (Hdf5File){.id = -1, .time = NAN, .has_index = true};
  return PETSC_SUCCESS;
}

PetscErrorCode hdf5_destroy(PetscViewer viewer) {
  while (viewer->hdf5 && viewer->hdf5->group) {
    Group *group = viewer->hdf5->group;
    viewer->hdf5->group = group->outer;
    PetscCall(PetscFree2(group->path, group));
  }
  return PetscFree(viewer->hdf5);
}

PetscErrorCode hdf5_read_options(PetscViewer viewer) {
  Hdf5File *file = viewer->hdf5;
  PetscCall(option_bool(viewer, "-viewer_hdf5_base_dimension2",
                        "Give an HDF5 dataset an axis for the block, even of size 1",
                        &file->keeps_block_axis, NULL));
  PetscCall(option_bool(viewer, "-viewer_hdf5_sp_output", "Write HDF5 datasets in single precision",
                        &file->is_single, NULL));
  PetscCall(option_bool(viewer, "-viewer_hdf5_collective",
                        "Let MPI-IO merge the ranks' reads and writes of HDF5 datasets",
                        &file->together, NULL));
  PetscCall(option_bool(viewer, "-viewer_hdf5_compress", "Compress HDF5 datasets",
                        &file->compresses, NULL));
  PetscCall(option_bool(viewer, "-viewer_hdf5_default_timestepping",
                        "Take an HDF5 dataset without the attribute timestepping for a time series",
                        &file->assumes_steps, NULL));
  return option_bool(viewer, "-viewer_hdf5_xdmf",
                     "Write FILE.xmf beside an HDF5 file, for ParaView (true)", &file->has_index,
                     NULL);
}

static PetscErrorCode open_file(PetscViewer viewer, PetscFileMode mode) {
  viewer->hdf5->id = hdf5->open(viewer->object.comm, viewer->path, mode);
  return hdf5_agree(viewer->object.comm, viewer, viewer->hdf5->id, PETSC_ERR_FILE_OPEN, NULL);
}

/* A file that is to be replaced stays as it is until something is written, so that a run which
   fails before that loses nothing. The first rank tries the path now, to name a bad one at once. */
PetscErrorCode hdf5_open(PetscViewer viewer) {
  static const int flags[] = {[FILE_MODE_READ] = O_RDONLY,
                              [FILE_MODE_WRITE] = O_RDWR | O_CREAT,
                              [FILE_MODE_APPEND] = O_RDWR | O_CREAT,
                              [FILE_MODE_UPDATE] = O_RDWR};
  MPI_Comm comm = viewer->object.comm;
  PetscCall(load_library(comm));
  struct stat about = {0};
  int number = 0;
  if (!viewer->object.rank) {
    const int descriptor = open(viewer->path, flags[viewer->mode] | O_CLOEXEC, DEFFILEMODE);
    number = descriptor < 0 || fstat(descriptor, &about) || close(descriptor) ? errno : 0;
  }
  PetscCall(check_file(comm, number, PETSC_ERR_FILE_OPEN, viewer->path));
  bool has_contents = about.st_size > 0;
  PetscCall(comm_any(comm, &has_contents));
  viewer->hdf5->coordinates_id = 0;
  if (viewer->mode == FILE_MODE_READ || (has_contents && viewer->mode != FILE_MODE_WRITE))
    PetscCall(open_file(viewer, viewer->mode));
  viewer->is_open = true;
  return PETSC_SUCCESS;
}

/* HDF5 waits by spinning, and no deadlock is detected there, so the ranks meet first. */
PetscErrorCode hdf5_begin_change(PetscViewer viewer) {
  PetscCall(viewer_check_direction(viewer, false));
  PetscCall(comm_barrier(viewer->object.comm));
  if (viewer->hdf5->id >= 0)
    return PETSC_SUCCESS;
  PetscCall(xdmf_remove(viewer));
  return open_file(viewer, FILE_MODE_WRITE);
}

/* The flush leaves a file that can be read if the run is killed later. */
PetscErrorCode hdf5_end_change(PetscViewer viewer, int status, const char *path) {
  PetscCall(hdf5_agree(viewer->object.comm, viewer, status, PETSC_ERR_FILE_WRITE, path));
  return hdf5_agree(viewer->object.comm, viewer, hdf5->flush(viewer->hdf5->id),
                    PETSC_ERR_FILE_WRITE, path);
}

PetscErrorCode hdf5_close(PetscViewer viewer) {
  PetscErrorCode code = viewer->mode == FILE_MODE_READ ? comm_barrier(viewer->object.comm)
                                                       : hdf5_begin_change(viewer);
  if (!code)
    code = hdf5_agree(viewer->object.comm, viewer, hdf5->close(viewer->hdf5->id),
                      PETSC_ERR_FILE_WRITE, NULL);
  viewer->hdf5->id = -1;
  viewer->is_open = false;
  return code;
}

PetscErrorCode PetscViewerHDF5GetFileId(PetscViewer viewer, int64_t *id) {
  CHECK_HDF5(viewer);
  CHECK_POINTER(id);
  PetscCall(PetscViewerSetUp(viewer));
  if (viewer->hdf5->id < 0)
    PetscCall(hdf5_begin_change(viewer));
  *id = viewer->hdf5->id;
  return PETSC_SUCCESS;
}

/* On a viewer of another type a setter does nothing, so that a program can leave the type to an
 * option. */
#define SETTING(Name, field)                                                                       \
  PetscErrorCode PetscViewerHDF5Set##Name(PetscViewer viewer, PetscBool value) {                   \
    CHECK_OBJECT(viewer, viewer_class);                                                            \
    if (viewer->kind == VIEWER_HDF5)                                                               \
      viewer->hdf5->field = value;                                                                 \
    return PETSC_SUCCESS;                                                                          \
  }                                                                                                \
  CHECKED_GETTER(PetscViewerHDF5Get##Name, PetscViewer, viewer, CHECK_HDF5(viewer), PetscBool,     \
                 viewer->hdf5->field)

SETTING(BaseDimension2, keeps_block_axis)
SETTING(SPOutput, is_single)
SETTING(Collective, together)
SETTING(Compress, compresses)
SETTING(DefaultTimestepping, assumes_steps)
