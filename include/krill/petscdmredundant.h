/* DMRedundant: a few unknowns that one rank owns and every rank needs, such as a Lagrange
   multiplier in a DMComposite. A local vector has all of them. */
#pragma once

#include <petscdm.h>

/* Makes and sets up a DM of `size` unknowns, which rank `owner` owns. */
PETSC_EXTERN PetscErrorCode DMRedundantCreate(MPI_Comm comm, PetscMPIInt owner, PetscInt size,
                                              DM *dm);
/* Sets the owner and the number of unknowns, before DMSetUp(). */
PETSC_EXTERN PetscErrorCode DMRedundantSetSize(DM dm, PetscMPIInt owner, PetscInt size);
/* Gives the owner and the number of unknowns. Either may be NULL. */
PETSC_EXTERN PetscErrorCode DMRedundantGetSize(DM dm, PetscMPIInt *owner, PetscInt *size);
