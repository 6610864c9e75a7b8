#pragma once

#include "comm/comm.h"
#include "sys/hdf5/hdf5.h"
#include "sys/private.h"

typedef struct Group {
  struct Group *outer;
  char *path;
} Group;

/* An HDF5 viewer's data, viewer->hdf5. */
struct Hdf5File {
  int64_t id; /* negative while a file that is to be replaced is still untouched */
  Group *group;
  bool is_stepping;
  PetscInt step;
  double time; /* NaN unless a frame has one */
  bool steps_for_frame;
  bool was_new; /* the last object took a dataset or a step that did not exist */
  bool assumes_steps;
  bool keeps_block_axis;
  bool is_single;
  bool together;
  bool compresses;
  bool has_index;
  /* The coordinates that were written last. */
  uint64_t coordinates_id;
  uint64_t coordinates_state;
  char coordinates[64];
};
typedef struct Hdf5File Hdf5File;

/* Loaded when the first file is opened. */
extern const Hdf5Library *hdf5;

#define CHECK_HDF5(viewer) PetscCall(hdf5_check(viewer))
PetscErrorCode hdf5_check(PetscViewer viewer);
/* Raises an error on all ranks of `comm` if `status`, from the library, is negative on any. */
PetscErrorCode hdf5_agree(MPI_Comm comm, PetscViewer viewer, int64_t status, PetscErrorCode code,
                          const char *path);
/* Enclose every change of the file. */
PetscErrorCode hdf5_begin_change(PetscViewer viewer);
PetscErrorCode hdf5_end_change(PetscViewer viewer, int status, const char *path);

/* The absolute path of `name`, which may be NULL, or relative to the viewer's group. */
PetscErrorCode hdf5_path(PetscViewer viewer, const char *name, Text *path);
PetscErrorCode hdf5_object_path(PetscViewer viewer, void *object, Text *path);
Hdf5Kind hdf5_kind(PetscViewer viewer, const char *path);

/* Removes the index of a file that is being replaced. */
PetscErrorCode xdmf_remove(PetscViewer viewer);
