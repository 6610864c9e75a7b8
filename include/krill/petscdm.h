/* A DM describes a grid, and makes vectors and matrices that agree with it and with each other. */
#pragma once

#include <petscmat.h>

typedef const char *DMType;
#define DMDA "da"
#define DMSHELL "shell" /* made of your own functions: see petscdmshell.h */
#define DMCOMPOSITE "composite"
#define DMREDUNDANT "redundant"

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

/* Makes a DM without a type. */
PETSC_EXTERN PetscErrorCode DMCreate(MPI_Comm comm, DM *dm);
/* Sets the type, before DMSetUp(). */
PETSC_EXTERN PetscErrorCode DMSetType(DM dm, DMType type);
/* Gives the type, or NULL if none is set. */
PETSC_EXTERN PetscErrorCode DMGetType(DM dm, DMType *type);
/* Sets the number of space dimensions: 1, 2 or 3. */
PETSC_EXTERN PetscErrorCode DMSetDimension(DM dm, PetscInt dimension);
/* Gives the number of space dimensions. */
PETSC_EXTERN PetscErrorCode DMGetDimension(DM dm, PetscInt *dimension);
/* Sets the prefix of the DM's options. */
PETSC_EXTERN PetscErrorCode DMSetOptionsPrefix(DM dm, const char prefix[]);
/* Extends the prefix of the DM's options. */
PETSC_EXTERN PetscErrorCode DMAppendOptionsPrefix(DM dm, const char prefix[]);
/* Gives the prefix of the DM's options. */
PETSC_EXTERN PetscErrorCode DMGetOptionsPrefix(DM dm, const char *prefix[]);
/* Reads the -dm_ options and, before DMSetUp(), the -da_ options. */
PETSC_EXTERN PetscErrorCode DMSetFromOptions(DM dm);
/* Splits a grid among the ranks. Its description cannot change afterwards. */
PETSC_EXTERN PetscErrorCode DMSetUp(DM dm);
/* Makes the same grid again, without the original's callbacks and hooks. */
PETSC_EXTERN PetscErrorCode DMClone(DM dm, DM *clone);
/* Prints the type and each rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMView(DM dm, PetscViewer viewer);
/* Views the DM if the option `name` is given, with the prefix of `prefix_from` or its own. */
PETSC_EXTERN PetscErrorCode DMViewFromOptions(DM dm, PetscObject prefix_from, const char name[]);
/* Drops a reference to the DM, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode DMDestroy(DM *dm);

/* Stores a pointer to your data, which coarser and finer DMs inherit. */
PETSC_EXTERN PetscErrorCode DMSetApplicationContext(DM dm, void *context);
/* Gives that pointer; `context` is the address of a pointer. */
PETSC_EXTERN PetscErrorCode DMGetApplicationContext(DM dm, void *context);
/* Sets the function that frees the context with the DM. It gets the address of the pointer. */
PETSC_EXTERN PetscErrorCode DMSetApplicationContextDestroy(DM dm, PetscCtxDestroyFn *destroy);

/* Sets the type of the DM's vectors. A device type puts its matrices on the device too. */
PETSC_EXTERN PetscErrorCode DMSetVecType(DM dm, VecType type);
/* Gives the type of the DM's vectors. */
PETSC_EXTERN PetscErrorCode DMGetVecType(DM dm, VecType *type);
/* Sets the type of the DM's matrices. A device type puts its vectors on the device too. */
PETSC_EXTERN PetscErrorCode DMSetMatType(DM dm, MatType type);
/* Gives the type of the DM's matrices. */
PETSC_EXTERN PetscErrorCode DMGetMatType(DM dm, MatType *type);

/* Makes a parallel vector in which each rank holds the nodes that it owns. */
PETSC_EXTERN PetscErrorCode DMCreateGlobalVector(DM dm, Vec *global);
/* Makes a sequential vector of this rank's owned and ghost nodes. */
PETSC_EXTERN PetscErrorCode DMCreateLocalVector(DM dm, Vec *local);
/* Borrows a global work vector, which holds whatever was last left in it. */
PETSC_EXTERN PetscErrorCode DMGetGlobalVector(DM dm, Vec *global);
/* Returns a vector from DMGetGlobalVector(). */
PETSC_EXTERN PetscErrorCode DMRestoreGlobalVector(DM dm, Vec *global);
/* Borrows a local work vector, which holds whatever was last left in it. */
PETSC_EXTERN PetscErrorCode DMGetLocalVector(DM dm, Vec *local);
/* Returns a vector from DMGetLocalVector(). */
PETSC_EXTERN PetscErrorCode DMRestoreLocalVector(DM dm, Vec *local);
/* Frees the work vectors that are not lent or named, global and local ones alike. */
PETSC_EXTERN PetscErrorCode DMClearGlobalVectors(DM dm);
#define DMClearLocalVectors DMClearGlobalVectors
/* Borrows the global vector that the DM keeps under `name`, and makes it on first use. */
PETSC_EXTERN PetscErrorCode DMGetNamedGlobalVector(DM dm, const char *name, Vec *global);
/* Returns a vector from DMGetNamedGlobalVector(). It keeps its values. */
PETSC_EXTERN PetscErrorCode DMRestoreNamedGlobalVector(DM dm, const char *name, Vec *global);
/* Borrows the local vector that the DM keeps under `name`, and makes it on first use. */
PETSC_EXTERN PetscErrorCode DMGetNamedLocalVector(DM dm, const char *name, Vec *local);
/* Returns a vector from DMGetNamedLocalVector(). It keeps its values. */
PETSC_EXTERN PetscErrorCode DMRestoreNamedLocalVector(DM dm, const char *name, Vec *local);
/* Says whether the DM keeps a global vector under `name`. */
PETSC_EXTERN PetscErrorCode DMHasNamedGlobalVector(DM dm, const char *name, PetscBool *has);
/* Says whether the DM keeps a local vector under `name`. */
PETSC_EXTERN PetscErrorCode DMHasNamedLocalVector(DM dm, const char *name, PetscBool *has);
/* Makes a matrix for the DM: for a DMDA, an assembled zero matrix with the stencil's pattern. */
PETSC_EXTERN PetscErrorCode DMCreateMatrix(DM dm, Mat *A);
/* Does nothing: a DM's matrices take entries outside their pattern anyway. */
PETSC_EXTERN PetscErrorCode DMSetMatrixPreallocateOnly(DM dm, PetscBool only);
/* Gives the number of fields at each node of a DMDA, and 1 for other DMs. */
PETSC_EXTERN PetscErrorCode DMGetBlockSize(DM dm, PetscInt *fields);
/* Gives the global index of each entry of a local vector; negative beyond a ghosted boundary. */
PETSC_EXTERN PetscErrorCode DMGetLocalToGlobalMapping(DM dm, ISLocalToGlobalMapping *map);
/* Colours the unknowns so that no row of the grid's matrix holds two of one colour. */
PETSC_EXTERN PetscErrorCode DMCreateColoring(DM dm, ISColoringType type, ISColoring *coloring);

/* Gives the DM that a vector came from or was given, or NULL. */
PETSC_EXTERN PetscErrorCode VecGetDM(Vec x, DM *dm);
/* Attaches a DM, or NULL, to a vector. */
PETSC_EXTERN PetscErrorCode VecSetDM(Vec x, DM dm);
/* Gives the DM that a matrix came from or was given, or NULL. */
PETSC_EXTERN PetscErrorCode MatGetDM(Mat A, DM *dm);
/* Attaches a DM, or NULL, to a matrix. */
PETSC_EXTERN PetscErrorCode MatSetDM(Mat A, DM dm);

/* Fills a local vector, ghost nodes included, from a global one. */
PETSC_EXTERN PetscErrorCode DMGlobalToLocal(DM dm, Vec global, InsertMode mode, Vec local);
/* Starts DMGlobalToLocal(), without waiting for other ranks. */
PETSC_EXTERN PetscErrorCode DMGlobalToLocalBegin(DM dm, Vec global, InsertMode mode, Vec local);
/* Completes DMGlobalToLocalBegin(), with the same arguments. */
PETSC_EXTERN PetscErrorCode DMGlobalToLocalEnd(DM dm, Vec global, InsertMode mode, Vec local);
/* Copies the owned nodes to a global vector. ADD_VALUES also adds ghost nodes to their owners. */
PETSC_EXTERN PetscErrorCode DMLocalToGlobal(DM dm, Vec local, InsertMode mode, Vec global);
/* Starts DMLocalToGlobal(), without waiting for other ranks. */
PETSC_EXTERN PetscErrorCode DMLocalToGlobalBegin(DM dm, Vec local, InsertMode mode, Vec global);
/* Completes DMLocalToGlobalBegin(), with the same arguments. */
PETSC_EXTERN PetscErrorCode DMLocalToGlobalEnd(DM dm, Vec local, InsertMode mode, Vec global);
/* Starts to fill `to`, ghost nodes included, from the owned nodes of `from`; they may be one. */
PETSC_EXTERN PetscErrorCode DMLocalToLocalBegin(DM dm, Vec from, InsertMode mode, Vec to);
/* Completes DMLocalToLocalBegin(), with the same arguments. */
PETSC_EXTERN PetscErrorCode DMLocalToLocalEnd(DM dm, Vec from, InsertMode mode, Vec to);

/* Makes the next coarser DM. `comm` is MPI_COMM_NULL or the DM's own. */
PETSC_EXTERN PetscErrorCode DMCoarsen(DM dm, MPI_Comm comm, DM *coarse);
/* Makes the next finer DM. `comm` is MPI_COMM_NULL or the DM's own. */
PETSC_EXTERN PetscErrorCode DMRefine(DM dm, MPI_Comm comm, DM *fine);
/* Makes `count` coarser DMs, each from the one before. */
PETSC_EXTERN PetscErrorCode DMCoarsenHierarchy(DM dm, PetscInt count, DM coarse[]);
/* Makes `count` finer DMs, each from the one before. */
PETSC_EXTERN PetscErrorCode DMRefineHierarchy(DM dm, PetscInt count, DM fine[]);
/* Gives the number of refinements that led to this DM. */
PETSC_EXTERN PetscErrorCode DMGetRefineLevel(DM dm, PetscInt *level);
/* Sets that number. By default fas, and mg without a DMDA, take one level more. */
PETSC_EXTERN PetscErrorCode DMSetRefineLevel(DM dm, PetscInt level);
/* Gives the number of coarsenings that led to this DM. */
PETSC_EXTERN PetscErrorCode DMGetCoarsenLevel(DM dm, PetscInt *level);
/* Makes the interpolation P from `coarse` to `fine` and, unless `scale` is NULL, 1 / (P^T 1). */
PETSC_EXTERN PetscErrorCode DMCreateInterpolation(DM coarse, DM fine, Mat *interpolation,
                                                  Vec *scale);
/* Makes the vector 1 / (P^T 1), whose entries turn P^T x into a weighted mean of x. */
PETSC_EXTERN PetscErrorCode DMCreateInterpolationScale(DM coarse, DM fine, Mat interpolation,
                                                       Vec *scale);
/* Makes the restriction of residuals from `fine` to `coarse`, for a shell that has its own. */
PETSC_EXTERN PetscErrorCode DMCreateRestriction(DM coarse, DM fine, Mat *restriction);
/* Makes the matrix that samples a vector of `fine` at the nodes of `coarse`. */
PETSC_EXTERN PetscErrorCode DMCreateInjection(DM coarse, DM fine, Mat *injection);

/* Adds functions, or NULLs, to run when this DM is coarsened and on each DMRestrict() from it. */
PETSC_EXTERN PetscErrorCode DMCoarsenHookAdd(DM fine, PetscErrorCode (*on_coarsen)(DM, DM, void *),
                                             PetscErrorCode (*on_restrict)(DM, Mat, Vec, Mat, DM,
                                                                           void *),
                                             void *context);
/* Removes what DMCoarsenHookAdd() added with the same arguments, if anything. */
PETSC_EXTERN PetscErrorCode
DMCoarsenHookRemove(DM fine, PetscErrorCode (*on_coarsen)(DM, DM, void *),
                    PetscErrorCode (*on_restrict)(DM, Mat, Vec, Mat, DM, void *), void *context);
/* Runs the `on_restrict` hooks of `fine` with these arguments, in the order of their adding. */
PETSC_EXTERN PetscErrorCode DMRestrict(DM fine, Mat restriction, Vec scale, Mat injection,
                                       DM coarse);
/* Adds functions, or NULLs, to run when this DM is refined and on each DMInterpolate() from it. */
PETSC_EXTERN PetscErrorCode DMRefineHookAdd(DM coarse, PetscErrorCode (*on_refine)(DM, DM, void *),
                                            PetscErrorCode (*on_interpolate)(DM, Mat, DM, void *),
                                            void *context);
/* Removes what DMRefineHookAdd() added with the same arguments, if anything. */
PETSC_EXTERN PetscErrorCode
DMRefineHookRemove(DM coarse, PetscErrorCode (*on_refine)(DM, DM, void *),
                   PetscErrorCode (*on_interpolate)(DM, Mat, DM, void *), void *context);
/* Runs the `on_interpolate` hooks of `coarse` with these arguments, in the order of their adding.
 */
PETSC_EXTERN PetscErrorCode DMInterpolate(DM coarse, Mat interpolation, DM fine);

/* Makes each field's name, rows and DM, in arrays that the caller frees. Any output may be NULL. */
PETSC_EXTERN PetscErrorCode DMCreateFieldDecomposition(DM dm, PetscInt *count, char ***names,
                                                       IS **rows, DM **dms);
/* DMCreateFieldDecomposition() without the DMs. */
PETSC_EXTERN PetscErrorCode DMCreateFieldIS(DM dm, PetscInt *count, char ***names, IS **rows);
/* Makes the rows and the DM of some of the fields. Either output may be NULL. */
PETSC_EXTERN PetscErrorCode DMCreateSubDM(DM dm, PetscInt count, const PetscInt fields[], IS *rows,
                                          DM *sub);

/* Gives the DM of the coordinates, which has one field for each axis. The DM keeps it. */
PETSC_EXTERN PetscErrorCode DMGetCoordinateDM(DM dm, DM *coordinate_dm);
/* Gives the number of coordinates of each node. */
PETSC_EXTERN PetscErrorCode DMGetCoordinateDim(DM dm, PetscInt *dimension);
/* Sets the coordinates of the nodes from a global vector of the coordinate DM. */
PETSC_EXTERN PetscErrorCode DMSetCoordinates(DM dm, Vec global);
/* Gives the owned nodes' coordinates, or NULL if none were set. The DM keeps the vector. */
PETSC_EXTERN PetscErrorCode DMGetCoordinates(DM dm, Vec *global);
/* Sets the coordinates of the nodes from a local vector of the coordinate DM. */
PETSC_EXTERN PetscErrorCode DMSetCoordinatesLocal(DM dm, Vec local);
/* Gives the coordinates with ghost nodes, or NULL. The first call is collective. */
PETSC_EXTERN PetscErrorCode DMGetCoordinatesLocal(DM dm, Vec *local);
/* Gives the least and greatest coordinate on each axis, or node indices if there are none. */
PETSC_EXTERN PetscErrorCode DMGetBoundingBox(DM dm, PetscReal least[], PetscReal greatest[]);
/* Gives the bounding box of the nodes that this rank owns. */
PETSC_EXTERN PetscErrorCode DMGetLocalBoundingBox(DM dm, PetscReal least[], PetscReal greatest[]);
