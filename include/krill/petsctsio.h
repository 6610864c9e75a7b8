/* Output and checkpoints of a time stepper. */
#pragma once

#include "petscts.h"

/* A series of VTK files, with its index. */
typedef struct _n_TSMonitorVTKCtx *TSMonitorVTKCtx;

/* The monitor of -ts_monitor_solution: views the solution. */
PETSC_EXTERN PetscErrorCode TSMonitorSolution(TS ts, PetscInt step, PetscReal t, Vec u,
                                              PetscViewerAndFormat *output);
/* Starts a series with names such as "u-%03d.vts", which has the index u.pvd. */
PETSC_EXTERN PetscErrorCode TSMonitorSolutionVTKCtxCreate(const char pattern[],
                                                          TSMonitorVTKCtx *series);
/* The monitor of -ts_monitor_solution_vtk: adds the solution to a series. */
PETSC_EXTERN PetscErrorCode TSMonitorSolutionVTK(TS ts, PetscInt step, PetscReal t, Vec u,
                                                 TSMonitorVTKCtx series);
/* Ends a series. */
PETSC_EXTERN PetscErrorCode TSMonitorSolutionVTKDestroy(TSMonitorVTKCtx *series);

/* Makes numbers of the program's own, alike on all ranks, a part of each checkpoint: a restart
   overwrites them. They must last as long as the stepper. */
PETSC_EXTERN PetscErrorCode KrillTSCheckpointAddReals(TS ts, const char name[], PetscInt count,
                                                      PetscReal values[]);
/* The same for a vector, such as a running mean. */
PETSC_EXTERN PetscErrorCode KrillTSCheckpointAddVec(TS ts, const char name[], Vec x);
