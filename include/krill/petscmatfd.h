/* Jacobians by finite differences: assembled, one colour of columns at a time, or matrix-free.
   petscmat.h includes this file at its end. */
#pragma once

#include "petscmat.h"

/* How the step is chosen: from the norm of the state (wp) or from each entry's size (ds). */
typedef const char *MatMFFDType;
#define MATMFFD_WP "wp"
#define MATMFFD_DS "ds"

typedef PetscErrorCode MatFDColoringFn(void *snes, Vec x, Vec y, void *ctx);

/* Differences for the pattern of the assembled matrix J. Columns of one colour share no row. */
PETSC_EXTERN PetscErrorCode MatFDColoringCreate(Mat J, ISColoring colors, MatFDColoring *fd);
PETSC_EXTERN PetscErrorCode MatFDColoringSetUp(Mat J, ISColoring colors, MatFDColoring fd);
PETSC_EXTERN PetscErrorCode MatFDColoringDestroy(MatFDColoring *fd);
PETSC_EXTERN PetscErrorCode MatFDColoringSetFunction(MatFDColoring fd, MatFDColoringFn *function,
                                                     void *ctx);
PETSC_EXTERN PetscErrorCode MatFDColoringGetFunction(MatFDColoring fd, MatFDColoringFn **function,
                                                     void **ctx);
/* Older programs cast their function to PetscErrorCode (*)(void). */
#define MatFDColoringSetFunction(fd, function, ctx)                                                \
  MatFDColoringSetFunction(fd, (MatFDColoringFn *)(void (*)(void))(function), ctx)
PETSC_EXTERN PetscErrorCode MatFDColoringSetType(MatFDColoring fd, MatMFFDType type);
/* The relative step, and the least size of an entry that it is taken relative to. */
PETSC_EXTERN PetscErrorCode MatFDColoringSetParameters(MatFDColoring fd, PetscReal error,
                                                       PetscReal umin);
PETSC_EXTERN PetscErrorCode MatFDColoringSetFromOptions(MatFDColoring fd);
/* The function takes ghosted local vectors of J's DM, and the colouring is a local one. */
PETSC_EXTERN PetscErrorCode MatFDColoringUseDM(Mat J, MatFDColoring fd);
/* Gives the function's value at the x of the next MatFDColoringApply, to save an evaluation. */
PETSC_EXTERN PetscErrorCode MatFDColoringSetF(MatFDColoring fd, Vec f);
/* Fills J with the Jacobian at x. `snes` is passed on as the function's first argument. */
PETSC_EXTERN PetscErrorCode MatFDColoringApply(Mat J, MatFDColoring fd, Vec x, void *snes);

typedef PetscErrorCode MatMFFDFn(void *ctx, Vec x, Vec y);

/* A matrix whose product with v is (F(u + h v) - F(u)) / h. */
PETSC_EXTERN PetscErrorCode MatCreateMFFD(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M,
                                          PetscInt N, Mat *J);
PETSC_EXTERN PetscErrorCode MatMFFDSetFunction(Mat J, MatMFFDFn *function, void *ctx);
/* Sets u, which is copied, and F(u), which is computed if f is NULL. */
PETSC_EXTERN PetscErrorCode MatMFFDSetBase(Mat J, Vec u, Vec f);
PETSC_EXTERN PetscErrorCode MatMFFDSetType(Mat J, MatMFFDType type);
/* The square root of the relative error in F. */
PETSC_EXTERN PetscErrorCode MatMFFDSetFunctionError(Mat J, PetscReal error);
PETSC_EXTERN PetscErrorCode MatMFFDDSSetUmin(Mat J, PetscReal umin);
/* The step of the last product. */
PETSC_EXTERN PetscErrorCode MatMFFDGetH(Mat J, PetscScalar *h);
