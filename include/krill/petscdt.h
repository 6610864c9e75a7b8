/* Quadrature. */
#pragma once

#include <petscsys.h>

/* The ascending points and the weights of the Gauss-Legendre rule on [a, b]. */
PETSC_EXTERN PetscErrorCode PetscDTGaussQuadrature(PetscInt count, PetscReal a, PetscReal b,
                                                   PetscReal points[], PetscReal weights[]);
