/* DMDA: a box of nodes in 1, 2 or 3 dimensions, split into one smaller box for each rank.
   Of several outputs, those that are not wanted may be NULL. */
#pragma once

#include <petscao.h>
#include <petscdm.h>

/* A star reaches along the axes; a box also reaches diagonally. */
typedef enum { DMDA_STENCIL_STAR, DMDA_STENCIL_BOX } DMDAStencilType;
/* Values belong to cells (Q0) or to vertices (Q1, the default). */
typedef enum { DMDA_Q0, DMDA_Q1 } DMDAInterpolationType;
/* Elements are triangles and tetrahedra (P1), or quadrilaterals and hexahedra (Q1, the default). */
typedef enum { DMDA_ELEMENT_P1, DMDA_ELEMENT_Q1 } DMDAElementType;

/* In the a[k][j][i] of DMDAVecGetArray(), `a` has one star for each dimension, and points to a
   scalar or to a struct of the fields, such as these two for coordinates. */
typedef struct {
  PetscScalar x, y;
} DMDACoor2d;

typedef struct {
  PetscScalar x, y, z;
} DMDACoor3d;

/* What a callback needs to know about the grid and this rank's part of it. */
typedef struct {
  DM da;
  PetscInt dim, dof, sw;  /* dimensions, fields, stencil width */
  PetscInt mx, my, mz;    /* nodes of the whole grid */
  PetscInt xs, ys, zs;    /* the first owned node */
  PetscInt xm, ym, zm;    /* owned nodes */
  PetscInt gxs, gys, gzs; /* the same with ghost nodes */
  PetscInt gxm, gym, gzm;
  DMBoundaryType bx, by, bz;
  DMDAStencilType st;
} DMDALocalInfo;

/* Describes a line of M nodes with `dof` fields. lx lists each rank's nodes, or is NULL. */
PETSC_EXTERN PetscErrorCode DMDACreate1d(MPI_Comm comm, DMBoundaryType bx, PetscInt M, PetscInt dof,
                                         PetscInt width, const PetscInt lx[], DM *da);
/* Describes M x N nodes on m x n ranks, or PETSC_DECIDE. NULL lx and ly split them evenly. */
PETSC_EXTERN PetscErrorCode DMDACreate2d(MPI_Comm comm, DMBoundaryType bx, DMBoundaryType by,
                                         DMDAStencilType stencil, PetscInt M, PetscInt N,
                                         PetscInt m, PetscInt n, PetscInt dof, PetscInt width,
                                         const PetscInt lx[], const PetscInt ly[], DM *da);
/* Describes M x N x P nodes on m x n x p ranks, as DMDACreate2d() does in two dimensions. */
PETSC_EXTERN PetscErrorCode DMDACreate3d(MPI_Comm comm, DMBoundaryType bx, DMBoundaryType by,
                                         DMBoundaryType bz, DMDAStencilType stencil, PetscInt M,
                                         PetscInt N, PetscInt P, PetscInt m, PetscInt n, PetscInt p,
                                         PetscInt dof, PetscInt width, const PetscInt lx[],
                                         const PetscInt ly[], const PetscInt lz[], DM *da);
/* Makes a DMDA, to be described by DMSetDimension() and the DMDASet calls before DMSetUp(). */
PETSC_EXTERN PetscErrorCode DMDACreate(MPI_Comm comm, DM *da);
/* Sets the number of nodes along each axis. */
PETSC_EXTERN PetscErrorCode DMDASetSizes(DM da, PetscInt M, PetscInt N, PetscInt P);
/* Sets the number of ranks along each axis, or PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode DMDASetNumProcs(DM da, PetscInt m, PetscInt n, PetscInt p);
/* Sets the number of nodes of each rank along each axis. NULL leaves an axis as it is. */
PETSC_EXTERN PetscErrorCode DMDASetOwnershipRanges(DM da, const PetscInt lx[], const PetscInt ly[],
                                                   const PetscInt lz[]);
/* Sets what lies beyond the ends of each axis. */
PETSC_EXTERN PetscErrorCode DMDASetBoundaryType(DM da, DMBoundaryType bx, DMBoundaryType by,
                                                DMBoundaryType bz);
/* Sets the number of fields at each node. */
PETSC_EXTERN PetscErrorCode DMDASetDof(DM da, PetscInt dof);
/* Sets whether a node is coupled only along the axes (star), or diagonally too (box). */
PETSC_EXTERN PetscErrorCode DMDASetStencilType(DM da, DMDAStencilType stencil);
/* Sets how many nodes the stencil reaches, which is also the width of the ghost layer. */
PETSC_EXTERN PetscErrorCode DMDASetStencilWidth(DM da, PetscInt width);
/* Makes the same grid, already set up, with another number of fields. */
PETSC_EXTERN PetscErrorCode DMDACreateCompatibleDMDA(DM da, PetscInt dof, DM *compatible);

/* Gives the grid's description, with the numbers of ranks that DMSetUp() chose. */
PETSC_EXTERN PetscErrorCode DMDAGetInfo(DM da, PetscInt *dim, PetscInt *M, PetscInt *N, PetscInt *P,
                                        PetscInt *m, PetscInt *n, PetscInt *p, PetscInt *dof,
                                        PetscInt *width, DMBoundaryType *bx, DMBoundaryType *by,
                                        DMBoundaryType *bz, DMDAStencilType *stencil);
/* Gives the number of nodes of each rank along each axis. The DM keeps the arrays. */
PETSC_EXTERN PetscErrorCode DMDAGetOwnershipRanges(DM da, const PetscInt *lx[],
                                                   const PetscInt *ly[], const PetscInt *lz[]);
/* Gives what lies beyond the ends of each axis. */
PETSC_EXTERN PetscErrorCode DMDAGetBoundaryType(DM da, DMBoundaryType *bx, DMBoundaryType *by,
                                                DMBoundaryType *bz);
/* Gives the number of fields at each node. */
PETSC_EXTERN PetscErrorCode DMDAGetDof(DM da, PetscInt *dof);
/* Gives whether the stencil is a star or a box. */
PETSC_EXTERN PetscErrorCode DMDAGetStencilType(DM da, DMDAStencilType *stencil);
/* Gives how many nodes the stencil reaches. */
PETSC_EXTERN PetscErrorCode DMDAGetStencilWidth(DM da, PetscInt *width);

/* Gives the first node that this rank owns, and how many it owns along each axis. */
PETSC_EXTERN PetscErrorCode DMDAGetCorners(DM da, PetscInt *x, PetscInt *y, PetscInt *z,
                                           PetscInt *m, PetscInt *n, PetscInt *p);
/* Gives this rank's first node and its number of nodes along each axis, ghosts included. */
PETSC_EXTERN PetscErrorCode DMDAGetGhostCorners(DM da, PetscInt *x, PetscInt *y, PetscInt *z,
                                                PetscInt *m, PetscInt *n, PetscInt *p);
/* Gives the grid's description and this rank's corners in one struct. */
PETSC_EXTERN PetscErrorCode DMDAGetLocalInfo(DM da, DMDALocalInfo *info);
/* Gives the 3, 9 or 27 ranks around this one, itself included and x fastest; -1 past a boundary. */
PETSC_EXTERN PetscErrorCode DMDAGetNeighbors(DM da, const PetscMPIInt *ranks[]);
/* Makes a communicator of the ranks that own this position of an axis. Others get MPI_COMM_NULL. */
PETSC_EXTERN PetscErrorCode DMDAGetProcessorSubset(DM da, DMDirection axis, PetscInt position,
                                                   MPI_Comm *comm);
/* Makes, for each rank, a communicator of those that own the same positions of an axis. */
PETSC_EXTERN PetscErrorCode DMDAGetProcessorSubsets(DM da, DMDirection axis, MPI_Comm *comm);
/* Gives the place of a node among this rank's owned and ghost nodes. */
PETSC_EXTERN PetscErrorCode DMDAConvertToCell(DM da, MatStencil node, PetscInt *place);
/* Gives the global index of each field at a node that is owned or a ghost, and -1 for other nodes.
 */
PETSC_EXTERN PetscErrorCode DMDAMapMatStencilToGlobal(DM da, PetscInt count,
                                                      const MatStencil points[], PetscInt rows[]);
/* Says which fields couple, within a node and between nodes: dof by dof flags by rows, or NULL for
 * all. If under a quarter do, later aij matrices have only those entries. */
PETSC_EXTERN PetscErrorCode DMDASetBlockFills(DM da, const PetscInt *same_node,
                                              const PetscInt *other_nodes);
/* Makes the set of the unknowns of the nodes from `lower` up to, but without, `upper`; equal bounds
 * mean one layer. With `off_rank` it has other ranks' too, and wraps around the grid. */
PETSC_EXTERN PetscErrorCode DMDACreatePatchIS(DM da, MatStencil *lower, MatStencil *upper, IS *is,
                                              PetscBool off_rank);

/* Says whether values belong to cells or to vertices, for coarsening and interpolation. */
PETSC_EXTERN PetscErrorCode DMDASetInterpolationType(DM da, DMDAInterpolationType type);
/* Gives whether values belong to cells or to vertices. */
PETSC_EXTERN PetscErrorCode DMDAGetInterpolationType(DM da, DMDAInterpolationType *type);
/* Sets each axis's factor in DMRefine() and DMCoarsen(). One below 1 leaves it as it is. */
PETSC_EXTERN PetscErrorCode DMDASetRefinementFactor(DM da, PetscInt x, PetscInt y, PetscInt z);
/* Gives each axis's factor in DMRefine() and DMCoarsen(). */
PETSC_EXTERN PetscErrorCode DMDAGetRefinementFactor(DM da, PetscInt *x, PetscInt *y, PetscInt *z);
/* Records an overlap for your own domain decomposition. Krill does not use it. */
PETSC_EXTERN PetscErrorCode DMDASetOverlap(DM da, PetscInt x, PetscInt y, PetscInt z);
/* Gives the overlap that DMDASetOverlap() recorded. */
PETSC_EXTERN PetscErrorCode DMDAGetOverlap(DM da, PetscInt *x, PetscInt *y, PetscInt *z);

/* Names a field, for output, messages and the prefixes of -pc_type fieldsplit. */
PETSC_EXTERN PetscErrorCode DMDASetFieldName(DM da, PetscInt field, const char name[]);
/* Gives a field's name, or NULL if it has none. */
PETSC_EXTERN PetscErrorCode DMDAGetFieldName(DM da, PetscInt field, const char *name[]);
/* Names the fields from a list that ends in NULL. */
PETSC_EXTERN PetscErrorCode DMDASetFieldNames(DM da, const char *const names[]);
/* Gives the fields' names, in a list that ends in NULL. The DM keeps it. */
PETSC_EXTERN PetscErrorCode DMDAGetFieldNames(DM da, const char *const **names);

/* Shows a global or local vector as a[k][j][i], by global node indices. Pass &a as `array`. */
PETSC_EXTERN PetscErrorCode DMDAVecGetArray(DM da, Vec x, void *array);
/* Ends the access that DMDAVecGetArray() began. */
PETSC_EXTERN PetscErrorCode DMDAVecRestoreArray(DM da, Vec x, void *array);
/* Does what DMDAVecGetArray() does, for reading only. */
PETSC_EXTERN PetscErrorCode DMDAVecGetArrayRead(DM da, Vec x, void *array);
/* Ends the access that DMDAVecGetArrayRead() began. */
PETSC_EXTERN PetscErrorCode DMDAVecRestoreArrayRead(DM da, Vec x, void *array);
/* Does what DMDAVecGetArray() does; the old values stay readable. */
PETSC_EXTERN PetscErrorCode DMDAVecGetArrayWrite(DM da, Vec x, void *array);
/* Ends the access that DMDAVecGetArrayWrite() began. */
PETSC_EXTERN PetscErrorCode DMDAVecRestoreArrayWrite(DM da, Vec x, void *array);
/* Shows a global or local vector as a[k][j][i][field], by global node indices. */
PETSC_EXTERN PetscErrorCode DMDAVecGetArrayDOF(DM da, Vec x, void *array);
/* Ends the access that DMDAVecGetArrayDOF() began. */
PETSC_EXTERN PetscErrorCode DMDAVecRestoreArrayDOF(DM da, Vec x, void *array);
/* Does what DMDAVecGetArrayDOF() does, for reading only. */
PETSC_EXTERN PetscErrorCode DMDAVecGetArrayDOFRead(DM da, Vec x, void *array);
/* Ends the access that DMDAVecGetArrayDOFRead() began. */
PETSC_EXTERN PetscErrorCode DMDAVecRestoreArrayDOFRead(DM da, Vec x, void *array);
/* Does what DMDAVecGetArrayDOF() does; the old values stay readable. */
PETSC_EXTERN PetscErrorCode DMDAVecGetArrayDOFWrite(DM da, Vec x, void *array);
/* Ends the access that DMDAVecGetArrayDOFWrite() began. */
PETSC_EXTERN PetscErrorCode DMDAVecRestoreArrayDOFWrite(DM da, Vec x, void *array);
/* Borrows a work array a[k][j][i] of the owned nodes, or with ghost nodes. Pass &a as `array`. */
PETSC_EXTERN PetscErrorCode DMDAGetArray(DM da, PetscBool ghosted, void *array);
/* Returns an array from DMDAGetArray(). */
PETSC_EXTERN PetscErrorCode DMDARestoreArray(DM da, PetscBool ghosted, void *array);

/* Makes a vector for the natural ordering: the whole grid with x fastest, whatever the ranks. */
PETSC_EXTERN PetscErrorCode DMDACreateNaturalVector(DM da, Vec *natural);
/* Starts to copy a global vector into the natural ordering. */
PETSC_EXTERN PetscErrorCode DMDAGlobalToNaturalBegin(DM da, Vec global, InsertMode mode,
                                                     Vec natural);
/* Completes DMDAGlobalToNaturalBegin(), with the same arguments. */
PETSC_EXTERN PetscErrorCode DMDAGlobalToNaturalEnd(DM da, Vec global, InsertMode mode, Vec natural);
/* Starts to copy a vector in the natural ordering into a global vector. */
PETSC_EXTERN PetscErrorCode DMDANaturalToGlobalBegin(DM da, Vec natural, InsertMode mode,
                                                     Vec global);
/* Completes DMDANaturalToGlobalBegin(), with the same arguments. */
PETSC_EXTERN PetscErrorCode DMDANaturalToGlobalEnd(DM da, Vec natural, InsertMode mode, Vec global);
/* Makes the scatter from a global vector to a sequential one, on each rank, in the natural
 * ordering. */
PETSC_EXTERN PetscErrorCode DMDAGlobalToNaturalAllCreate(DM da, VecScatter *scatter);
/* Makes the scatter by which each rank takes its nodes from its own copy of all, in the natural
 * ordering. */
PETSC_EXTERN PetscErrorCode DMDANaturalAllToGlobalCreate(DM da, VecScatter *scatter);
/* Gives the map from natural (application) indices to global ones. The DM keeps it. */
PETSC_EXTERN PetscErrorCode DMDAGetAO(DM da, AO *ao);

/* Spaces nodes evenly. On a periodic axis the upper bound is the image of the first node. */
PETSC_EXTERN PetscErrorCode DMDASetUniformCoordinates(DM da, PetscReal xmin, PetscReal xmax,
                                                      PetscReal ymin, PetscReal ymax,
                                                      PetscReal zmin, PetscReal zmax);
/* Names an axis: a field of the coordinate DM. */
PETSC_EXTERN PetscErrorCode DMDASetCoordinateName(DM da, PetscInt axis, const char name[]);
/* Gives the name of an axis, or NULL. */
PETSC_EXTERN PetscErrorCode DMDAGetCoordinateName(DM da, PetscInt axis, const char *name[]);
/* Shows the owned nodes' coordinates as DMDAVecGetArray() shows a vector. */
PETSC_EXTERN PetscErrorCode DMDAGetCoordinateArray(DM da, void *array);
/* Ends the access that DMDAGetCoordinateArray() began. */
PETSC_EXTERN PetscErrorCode DMDARestoreCoordinateArray(DM da, void *array);

/* Sets the kind of finite element that DMDAGetElements() lists. */
PETSC_EXTERN PetscErrorCode DMDASetElementType(DM da, DMDAElementType type);
/* Gives the kind of finite element that DMDAGetElements() lists. */
PETSC_EXTERN PetscErrorCode DMDAGetElementType(DM da, DMDAElementType *type);
/* Gives the first corner of this rank's cells, which are those whose last corner it owns. */
PETSC_EXTERN PetscErrorCode DMDAGetElementsCorners(DM da, PetscInt *x, PetscInt *y, PetscInt *z);
/* Gives the number of this rank's cells along each axis. */
PETSC_EXTERN PetscErrorCode DMDAGetElementsSizes(DM da, PetscInt *m, PetscInt *n, PetscInt *p);
/* Lists the `corners` nodes of each of `count` elements, by their places in a local vector. */
PETSC_EXTERN PetscErrorCode DMDAGetElements(DM da, PetscInt *count, PetscInt *corners,
                                            const PetscInt *nodes[]);
/* Ends the access that DMDAGetElements() began. */
PETSC_EXTERN PetscErrorCode DMDARestoreElements(DM da, PetscInt *count, PetscInt *corners,
                                                const PetscInt *nodes[]);

/* These record the line that takes an array, for the message if it is never restored. */
#if !defined(KRILL_BUILT_IN) || !KRILL_BUILT_IN
#define DMDAVecGetArray(da, ...) DMDAVecGetArray(KRILL_NOTED_(da), __VA_ARGS__)
#define DMDAVecGetArrayRead(da, ...) DMDAVecGetArrayRead(KRILL_NOTED_(da), __VA_ARGS__)
#define DMDAVecGetArrayWrite(da, ...) DMDAVecGetArrayWrite(KRILL_NOTED_(da), __VA_ARGS__)
#define DMDAVecGetArrayDOF(da, ...) DMDAVecGetArrayDOF(KRILL_NOTED_(da), __VA_ARGS__)
#define DMDAVecGetArrayDOFRead(da, ...) DMDAVecGetArrayDOFRead(KRILL_NOTED_(da), __VA_ARGS__)
#define DMDAVecGetArrayDOFWrite(da, ...) DMDAVecGetArrayDOFWrite(KRILL_NOTED_(da), __VA_ARGS__)
#define DMDAGetCoordinateArray(da, ...) DMDAGetCoordinateArray(KRILL_NOTED_(da), __VA_ARGS__)
#endif
