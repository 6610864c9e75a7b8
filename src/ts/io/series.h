/* Numbered frames of a solution, as .vts or .png files. The .vts files get an index in ParaView's
   .pvd format, which can be read after every frame. */
#pragma once

#include "ts/io/archive.h"

typedef struct _n_TSMonitorVTKCtx Series;

/* `pattern` has one place for the step's number, such as %03d, and %% for a percent sign. */
PetscErrorCode series_create(const char *pattern, PetscViewerType type, Series **series);
PetscErrorCode series_destroy(Series **series);
/* Collective. Frames from this step on that the index lists, as of an earlier solve, leave it. */
PetscErrorCode series_add(Series *series, PetscInt step, double time, Vec u);
/* Carries the list of frames over a restart. */
PetscErrorCode series_archive(Series *series, Archive *archive);
