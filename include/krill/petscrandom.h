/* Random numbers, in a different sequence on each rank and the same ones on every run. */
#pragma once

#include <petscerror.h>

typedef const char *PetscRandomType;
#define PETSCRANDER48 "rander48"
#define PETSCRAND48 "rand48"
#define PETSCRAND "rand"

PETSC_EXTERN PetscErrorCode PetscRandomCreate(MPI_Comm comm, PetscRandom *random);
PETSC_EXTERN PetscErrorCode PetscRandomDestroy(PetscRandom *random);
PETSC_EXTERN PetscErrorCode PetscRandomSetType(PetscRandom random, PetscRandomType type);
PETSC_EXTERN PetscErrorCode PetscRandomGetType(PetscRandom random, PetscRandomType *type);
PETSC_EXTERN PetscErrorCode PetscRandomSetFromOptions(PetscRandom random);
/* A seed takes effect at PetscRandomSeed(), which starts the sequence anew. */
PETSC_EXTERN PetscErrorCode PetscRandomSetSeed(PetscRandom random, PetscInt64 seed);
PETSC_EXTERN PetscErrorCode PetscRandomGetSeed(PetscRandom random, PetscInt64 *seed);
PETSC_EXTERN PetscErrorCode PetscRandomSeed(PetscRandom random);
/* Values are uniform in [low, high), at first [0, 1). */
PETSC_EXTERN PetscErrorCode PetscRandomSetInterval(PetscRandom random, PetscScalar low,
                                                   PetscScalar high);
PETSC_EXTERN PetscErrorCode PetscRandomGetInterval(PetscRandom random, PetscScalar *low,
                                                   PetscScalar *high);
PETSC_EXTERN PetscErrorCode PetscRandomGetValueReal(PetscRandom random, PetscReal *value);
PETSC_EXTERN PetscErrorCode PetscRandomGetValuesReal(PetscRandom random, PetscInt count,
                                                     PetscReal values[]);
#define PetscRandomGetValue PetscRandomGetValueReal
#define PetscRandomGetValues PetscRandomGetValuesReal
