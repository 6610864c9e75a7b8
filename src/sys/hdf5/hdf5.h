/* The HDF5 viewer, as the classes that it saves and loads see it. An object is a dataset that has
   its name, in the viewer's group. While the viewer is time stepping, the first axis counts the
   steps. All functions are collective. */
#pragma once

#include "sys/hdf5/library.h"
#include "sys/viewer.h"

/* For the viewer's own calls. */
PetscErrorCode hdf5_create(PetscViewer viewer);
PetscErrorCode hdf5_read_options(PetscViewer viewer);
PetscErrorCode hdf5_open(PetscViewer viewer);
PetscErrorCode hdf5_close(PetscViewer viewer);
PetscErrorCode hdf5_destroy(PetscViewer viewer);

/* Ends a shape with the axis of a node's `block` items, which PETSc leaves out if there is one. */
void hdf5_add_block_axis(PetscViewer viewer, int block, Hdf5Shape *shape);
PetscInt64 hdf5_count_items(const Hdf5Shape *shape);

/* Each rank writes its range of the object. A dataset of another shape is refused. */
PetscErrorCode hdf5_write(PetscViewer viewer, void *object, const Hdf5Shape *shape,
                          Hdf5Range range);
/* Gives the shape of the object's dataset, or of one time step. Its items must fit `type`. */
PetscErrorCode hdf5_find(PetscViewer viewer, void *object, PetscDataType type, Hdf5Shape *shape);
/* Refuses a shape from hdf5_find() that differs from `needed`, apart from axes of size 1. */
PetscErrorCode hdf5_check_shape(PetscViewer viewer, void *object, const Hdf5Shape *found,
                                const Hdf5Shape *needed);
/* Each rank reads its range of an object that hdf5_find() has accepted. */
PetscErrorCode hdf5_read(PetscViewer viewer, void *object, Hdf5Range range);

/* Makes what is written next time step `step` of a series, at this time, until hdf5_end_frame(). If
   the program is stepping the viewer by itself, only the time is taken. */
void hdf5_begin_frame(PetscViewer viewer, PetscInt step, double time);
void hdf5_end_frame(PetscViewer viewer);

/* For a run that goes on from a checkpoint. The first gives the place that the index has reached.
   The second keeps the file that was to be replaced, and cuts its index back to that place. */
enum { XDMF_MARK_NUMBERS = 4 };
PetscErrorCode hdf5_mark_index(PetscViewer viewer, double mark[XDMF_MARK_NUMBERS]);
PetscErrorCode hdf5_resume(PetscViewer viewer, const double mark[XDMF_MARK_NUMBERS]);
/* Leaves the object's series, if it has one, at most this many steps. */
PetscErrorCode hdf5_cut_series(PetscViewer viewer, void *object, PetscInt steps);

/* A vector on a structured grid, for the XDMF index. Axes are in the order x, y, z. */
typedef struct {
  PetscInt nodes[3];
  double origin[3];
  double spacing[3];
  const char *coordinates; /* the dataset of a grid that is not uniform, else NULL */
  int fields;
  const char *const *labels;
} XdmfGrid;

bool hdf5_has_index(PetscViewer viewer);
/* Gives the dataset that holds this state of `coordinates`, or NULL if there is none yet. */
const char *hdf5_find_coordinates(PetscViewer viewer, const void *coordinates);
/* Writes three numbers for each node, apart from the program's own groups and time steps. */
PetscErrorCode hdf5_write_coordinates(PetscViewer viewer, const void *coordinates,
                                      const Hdf5Shape *shape, Hdf5Range range);
/* Enters the object that was just written, with this shape, in the index. */
PetscErrorCode hdf5_index(PetscViewer viewer, void *object, const Hdf5Shape *shape,
                          const XdmfGrid *grid);
