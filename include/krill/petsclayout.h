/* Layouts: how the indices 0 ... N - 1 are shared among the ranks, in one range for each. */
#pragma once

#include <petscsys.h>

/* The fields may be read. */
typedef struct _n_PetscLayout {
  MPI_Comm comm;
  PetscMPIInt size;      /* ranks */
  PetscInt n, N;         /* local and global size */
  PetscInt rstart, rend; /* this rank owns rstart <= i < rend */
  PetscInt *range;       /* size + 1 starts; NULL before PetscLayoutSetUp() */
  PetscInt bs;
} * PetscLayout;

/* Makes a layout that still needs its sizes and PetscLayoutSetUp(). */
PETSC_EXTERN PetscErrorCode PetscLayoutCreate(MPI_Comm comm, PetscLayout *map);
/* Makes a layout and sets it up. One size may be PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode PetscLayoutCreateFromSizes(MPI_Comm comm, PetscInt n, PetscInt N,
                                                       PetscInt bs, PetscLayout *map);
/* Sets the number of indices of this rank. */
PETSC_EXTERN PetscErrorCode PetscLayoutSetLocalSize(PetscLayout map, PetscInt n);
/* Sets the number of indices of all ranks. */
PETSC_EXTERN PetscErrorCode PetscLayoutSetSize(PetscLayout map, PetscInt N);
/* Sets a number that divides each rank's size. */
PETSC_EXTERN PetscErrorCode PetscLayoutSetBlockSize(PetscLayout map, PetscInt bs);
/* Works out the ranges. The sizes cannot change afterwards. Collective. */
PETSC_EXTERN PetscErrorCode PetscLayoutSetUp(PetscLayout map);
/* Releases *other, which may be NULL, and makes it a reference to `map`. */
PETSC_EXTERN PetscErrorCode PetscLayoutReference(PetscLayout map, PetscLayout *other);
/* Releases a layout, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PetscLayoutDestroy(PetscLayout *map);
/* Gives the number of indices of this rank. */
PETSC_EXTERN PetscErrorCode PetscLayoutGetLocalSize(PetscLayout map, PetscInt *n);
/* Gives the number of indices of all ranks. */
PETSC_EXTERN PetscErrorCode PetscLayoutGetSize(PetscLayout map, PetscInt *N);
/* Gives the block size. */
PETSC_EXTERN PetscErrorCode PetscLayoutGetBlockSize(PetscLayout map, PetscInt *bs);
/* Gives the range begin <= i < end that this rank owns. */
PETSC_EXTERN PetscErrorCode PetscLayoutGetRange(PetscLayout map, PetscInt *begin, PetscInt *end);
/* Gives the ranges of all ranks: rank r owns ranges[r] <= i < ranges[r + 1]. */
PETSC_EXTERN PetscErrorCode PetscLayoutGetRanges(PetscLayout map, const PetscInt *ranges[]);
/* Gives the rank that owns an index. */
PETSC_EXTERN PetscErrorCode PetscLayoutFindOwner(PetscLayout map, PetscInt index,
                                                 PetscMPIInt *owner);
/* Gives the rank that owns an index, and its place there. Either may be NULL. */
PETSC_EXTERN PetscErrorCode PetscLayoutFindOwnerIndex(PetscLayout map, PetscInt index,
                                                      PetscMPIInt *owner, PetscInt *local);
/* Says whether two layouts have the same ranges. */
PETSC_EXTERN PetscErrorCode PetscLayoutCompare(PetscLayout a, PetscLayout b, PetscBool *same);
