/* A march's solutions as a series in one HDF5 file, beside a dataset of their times. */
#pragma once

#include "ts/io/archive.h"

typedef struct {
  PetscInt count;
  PetscInt last_step;
  double last_time;
} Hdf5Frames;

/* Both are collective. */
PetscErrorCode hdf5_frames_add(Hdf5Frames *frames, PetscViewer viewer, PetscInt step, double time,
                               Vec u);
/* Carries the series over a restart, which drops the frames after the checkpoint. */
PetscErrorCode hdf5_frames_archive(Hdf5Frames *frames, PetscViewer viewer, Vec u, Archive *archive);
