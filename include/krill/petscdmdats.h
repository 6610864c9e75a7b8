/* The callbacks of a TS that work on a rank's part of a grid. */
#pragma once

#include "petscts.h"

/* The arrays are indexed by grid position. u and udot have their ghosts; with ADD_VALUES the result
   has too, and what is written there is added to the owners' values. */
typedef PetscErrorCode DMDATSRHSFunctionLocalFn(DMDALocalInfo *info, PetscReal t, void *u, void *g,
                                                void *ctx);
typedef PetscErrorCode DMDATSRHSJacobianLocalFn(DMDALocalInfo *info, PetscReal t, void *u, Mat A,
                                                Mat P, void *ctx);
typedef PetscErrorCode DMDATSIFunctionLocalFn(DMDALocalInfo *info, PetscReal t, void *u, void *udot,
                                              void *f, void *ctx);
typedef PetscErrorCode DMDATSIJacobianLocalFn(DMDALocalInfo *info, PetscReal t, void *u, void *udot,
                                              PetscReal shift, Mat A, Mat P, void *ctx);
typedef DMDATSRHSFunctionLocalFn *DMDATSRHSFunctionLocal;
typedef DMDATSRHSJacobianLocalFn *DMDATSRHSJacobianLocal;
typedef DMDATSIFunctionLocalFn *DMDATSIFunctionLocal;
typedef DMDATSIJacobianLocalFn *DMDATSIJacobianLocal;

/* Sets a callback for the right-hand side G(t, u) on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDATSSetRHSFunctionLocal(DM da, InsertMode mode,
                                                      DMDATSRHSFunctionLocalFn *function,
                                                      void *ctx);
/* Sets a callback for the rows of dG/du on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDATSSetRHSJacobianLocal(DM da, DMDATSRHSJacobianLocalFn *jacobian,
                                                      void *ctx);
/* Sets a callback for the implicit residual F(t, u, u') on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDATSSetIFunctionLocal(DM da, InsertMode mode,
                                                    DMDATSIFunctionLocalFn *function, void *ctx);
/* Sets a callback for the rows of dF/du + shift dF/du' on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDATSSetIJacobianLocal(DM da, DMDATSIJacobianLocalFn *jacobian,
                                                    void *ctx);
