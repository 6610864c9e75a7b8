/* A DM describes a grid, and makes vectors and matrices that agree with it and with each other. */
#pragma once

#include <petscmat.h>

typedef const char *DMType;
#define DMDA "da"
#define DMSHELL "shell" /* no grid: it only carries a context and a solver's callbacks */

/* What lies beyond the end of an axis: nothing, ghost nodes that the user fills, the reflection of
   the grid about its last node, or its other end. DM_BOUNDARY_TWIST is refused. */
typedef enum {
  DM_BOUNDARY_NONE,
  DM_BOUNDARY_GHOSTED,
  DM_BOUNDARY_MIRROR,
  DM_BOUNDARY_PERIODIC,
  DM_BOUNDARY_TWIST
} DMBoundaryType;
PETSC_EXTERN const char *const DMBoundaryTypes[];
typedef enum { DM_X, DM_Y, DM_Z } DMDirection;

/* Life cycle. Describe the grid, call DMSetFromOptions() if wanted, then DMSetUp(). */
PETSC_EXTERN PetscErrorCode DMCreate(MPI_Comm comm, DM *dm);
PETSC_EXTERN PetscErrorCode DMShellCreate(MPI_Comm comm, DM *dm);
PETSC_EXTERN PetscErrorCode DMSetType(DM dm, DMType type);
PETSC_EXTERN PetscErrorCode DMGetType(DM dm, DMType *type);
PETSC_EXTERN PetscErrorCode DMSetDimension(DM dm, PetscInt dimension);
PETSC_EXTERN PetscErrorCode DMGetDimension(DM dm, PetscInt *dimension);
PETSC_EXTERN PetscErrorCode DMSetOptionsPrefix(DM dm, const char prefix[]);
PETSC_EXTERN PetscErrorCode DMAppendOptionsPrefix(DM dm, const char prefix[]);
PETSC_EXTERN PetscErrorCode DMGetOptionsPrefix(DM dm, const char *prefix[]);
PETSC_EXTERN PetscErrorCode DMSetFromOptions(DM dm);
PETSC_EXTERN PetscErrorCode DMSetUp(DM dm);
/* Makes the same grid again, without the solver callbacks of the original. */
PETSC_EXTERN PetscErrorCode DMClone(DM dm, DM *clone);
PETSC_EXTERN PetscErrorCode DMView(DM dm, PetscViewer viewer);
PETSC_EXTERN PetscErrorCode DMViewFromOptions(DM dm, PetscObject prefix_from, const char name[]);
PETSC_EXTERN PetscErrorCode DMDestroy(DM *dm);

/* The user's data, which coarser and finer grids inherit. `context` of the Get is the address of a
   pointer. `destroy` gets such an address too, when the DM goes. */
PETSC_EXTERN PetscErrorCode DMSetApplicationContext(DM dm, void *context);
PETSC_EXTERN PetscErrorCode DMGetApplicationContext(DM dm, void *context);
PETSC_EXTERN PetscErrorCode DMSetApplicationContextDestroy(DM dm, PetscCtxDestroyFn *destroy);

/* A DM has one placement: a device type for either vectors or matrices puts both on the device. */
PETSC_EXTERN PetscErrorCode DMSetVecType(DM dm, VecType type);
PETSC_EXTERN PetscErrorCode DMGetVecType(DM dm, VecType *type);
PETSC_EXTERN PetscErrorCode DMSetMatType(DM dm, MatType type);
PETSC_EXTERN PetscErrorCode DMGetMatType(DM dm, MatType *type);

/* A global vector holds each rank's own nodes; a local one also holds its ghost nodes. */
PETSC_EXTERN PetscErrorCode DMCreateGlobalVector(DM dm, Vec *global);
PETSC_EXTERN PetscErrorCode DMCreateLocalVector(DM dm, Vec *local);
/* Borrows and returns a work vector, whose contents are whatever was last left in it. */
PETSC_EXTERN PetscErrorCode DMGetGlobalVector(DM dm, Vec *global);
PETSC_EXTERN PetscErrorCode DMRestoreGlobalVector(DM dm, Vec *global);
PETSC_EXTERN PetscErrorCode DMGetLocalVector(DM dm, Vec *local);
PETSC_EXTERN PetscErrorCode DMRestoreLocalVector(DM dm, Vec *local);
/* Makes an assembled zero matrix with room for the grid's stencil. */
PETSC_EXTERN PetscErrorCode DMCreateMatrix(DM dm, Mat *A);
PETSC_EXTERN PetscErrorCode DMGetBlockSize(DM dm, PetscInt *fields);
/* The global index of each entry of a local vector; negative beyond a ghosted boundary. */
PETSC_EXTERN PetscErrorCode DMGetLocalToGlobalMapping(DM dm, ISLocalToGlobalMapping *map);
/* Colours the unknowns so that no row of the grid's matrix holds two of one colour. */
PETSC_EXTERN PetscErrorCode DMCreateColoring(DM dm, ISColoringType type, ISColoring *coloring);

/* The DM that a vector or matrix came from or was given, or NULL. */
PETSC_EXTERN PetscErrorCode VecGetDM(Vec x, DM *dm);
PETSC_EXTERN PetscErrorCode VecSetDM(Vec x, DM dm);
PETSC_EXTERN PetscErrorCode MatGetDM(Mat A, DM *dm);
PETSC_EXTERN PetscErrorCode MatSetDM(Mat A, DM dm);

/* Fills a local vector, ghost nodes included, from a global one. */
PETSC_EXTERN PetscErrorCode DMGlobalToLocal(DM dm, Vec global, InsertMode mode, Vec local);
PETSC_EXTERN PetscErrorCode DMGlobalToLocalBegin(DM dm, Vec global, InsertMode mode, Vec local);
PETSC_EXTERN PetscErrorCode DMGlobalToLocalEnd(DM dm, Vec global, InsertMode mode, Vec local);
/* INSERT_VALUES copies the owned nodes; ADD_VALUES also adds ghost nodes to their owners. */
PETSC_EXTERN PetscErrorCode DMLocalToGlobal(DM dm, Vec local, InsertMode mode, Vec global);
PETSC_EXTERN PetscErrorCode DMLocalToGlobalBegin(DM dm, Vec local, InsertMode mode, Vec global);
PETSC_EXTERN PetscErrorCode DMLocalToGlobalEnd(DM dm, Vec local, InsertMode mode, Vec global);
/* Fills `to`, ghost nodes included, from the owned nodes of `from`, which may be the same. */
PETSC_EXTERN PetscErrorCode DMLocalToLocalBegin(DM dm, Vec from, InsertMode mode, Vec to);
PETSC_EXTERN PetscErrorCode DMLocalToLocalEnd(DM dm, Vec from, InsertMode mode, Vec to);

/* Makes the next coarser or finer grid. `comm` is MPI_COMM_NULL or the DM's own. */
PETSC_EXTERN PetscErrorCode DMCoarsen(DM dm, MPI_Comm comm, DM *coarse);
PETSC_EXTERN PetscErrorCode DMRefine(DM dm, MPI_Comm comm, DM *fine);
/* Makes `count` of them, each from the one before. */
PETSC_EXTERN PetscErrorCode DMCoarsenHierarchy(DM dm, PetscInt count, DM coarse[]);
PETSC_EXTERN PetscErrorCode DMRefineHierarchy(DM dm, PetscInt count, DM fine[]);
/* How many refinements and coarsenings led to this grid. */
PETSC_EXTERN PetscErrorCode DMGetRefineLevel(DM dm, PetscInt *level);
PETSC_EXTERN PetscErrorCode DMGetCoarsenLevel(DM dm, PetscInt *level);
/* The matrix that interpolates from `coarse` to `fine`. `scale`, if not NULL, receives the factors
   that turn its transpose into an average. */
PETSC_EXTERN PetscErrorCode DMCreateInterpolation(DM coarse, DM fine, Mat *interpolation,
                                                  Vec *scale);
/* The matrix that samples a vector of `fine` at the nodes of `coarse`. */
PETSC_EXTERN PetscErrorCode DMCreateInjection(DM coarse, DM fine, Mat *injection);

/* Node coordinates: a vector of the coordinate DM, which has one field for each axis. The DM keeps
   what the Gets return; the vectors are NULL until coordinates have been set. */
PETSC_EXTERN PetscErrorCode DMGetCoordinateDM(DM dm, DM *coordinate_dm);
PETSC_EXTERN PetscErrorCode DMGetCoordinateDim(DM dm, PetscInt *dimension);
PETSC_EXTERN PetscErrorCode DMSetCoordinates(DM dm, Vec global);
PETSC_EXTERN PetscErrorCode DMGetCoordinates(DM dm, Vec *global);
PETSC_EXTERN PetscErrorCode DMSetCoordinatesLocal(DM dm, Vec local);
PETSC_EXTERN PetscErrorCode DMGetCoordinatesLocal(DM dm, Vec *local);
/* The least and greatest coordinates on each axis; node indices if there are no coordinates. */
PETSC_EXTERN PetscErrorCode DMGetBoundingBox(DM dm, PetscReal least[], PetscReal greatest[]);
PETSC_EXTERN PetscErrorCode DMGetLocalBoundingBox(DM dm, PetscReal least[], PetscReal greatest[]);
