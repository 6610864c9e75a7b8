/* Running a program's own kernels (see krillkernel.h) on arrays that Krill lends it. */
#pragma once

#include "krillkernel.h"
#include "petscsys.h"

/* Runs a kernel for 0 <= i < count on the side that `where` names, as VecGetArrayAndMemType()
   gives it. On the device it is queued, in order with Krill's own work. A reduction waits and puts
   this rank's values in `results`, which is NULL for other kernels. */
PETSC_EXTERN PetscErrorCode KrillLaunch(PetscMemType where, const KrillKernel *kernel,
                                        PetscInt count, const void *args, PetscScalar results[]);
/* The same for a kernel over a box of nx by ny by nz indices. */
PETSC_EXTERN PetscErrorCode KrillLaunchGrid(PetscMemType where, const KrillKernel *kernel,
                                            PetscInt nx, PetscInt ny, PetscInt nz,
                                            const void *args);
/* Returns when all queued device work has finished. */
PETSC_EXTERN PetscErrorCode KrillDeviceWait(void);
/* "cuda" or "checked": what runs this program's cuda objects. */
PETSC_EXTERN PetscErrorCode KrillDeviceGetBackend(const char **name);
