/* DMShell: a DM made of your own functions, which gives mg, fas and fieldsplit a discretisation
   that is not a DMDA. The Set calls do nothing to a DM of another type. */
#pragma once

#include <petscdm.h>

/* Makes a shell that can do nothing yet but carry a context and callbacks. */
PETSC_EXTERN PetscErrorCode DMShellCreate(MPI_Comm comm, DM *dm);
/* Stores a pointer to your data in the shell. Coarser and finer shells do not inherit it. */
PETSC_EXTERN PetscErrorCode DMShellSetContext(DM dm, void *context);
/* Gives that pointer; `context` is the address of a pointer. */
PETSC_EXTERN PetscErrorCode DMShellGetContext(DM dm, void *context);
/* Sets the function that frees the context with the shell. It gets the address of the pointer. */
PETSC_EXTERN PetscErrorCode DMShellSetDestroyContext(DM dm, PetscCtxDestroyFn *destroy);

/* Sets the function behind DMCreateGlobalVector(). */
PETSC_EXTERN PetscErrorCode DMShellSetCreateGlobalVector(DM dm,
                                                         PetscErrorCode (*function)(DM, Vec *));
/* Sets the function behind DMCreateLocalVector(). */
PETSC_EXTERN PetscErrorCode DMShellSetCreateLocalVector(DM dm,
                                                        PetscErrorCode (*function)(DM, Vec *));
/* Sets the function behind DMCreateMatrix(), which otherwise fits the global vectors. */
PETSC_EXTERN PetscErrorCode DMShellSetCreateMatrix(DM dm, PetscErrorCode (*function)(DM, Mat *));
/* Gives a vector for DMCreateGlobalVector() to duplicate, if it has no function. */
PETSC_EXTERN PetscErrorCode DMShellSetGlobalVector(DM dm, Vec model);
/* Gives a vector for DMCreateLocalVector() to duplicate, if it has no function. */
PETSC_EXTERN PetscErrorCode DMShellSetLocalVector(DM dm, Vec model);
/* Gives a matrix for DMCreateMatrix() to duplicate without values, if it has no function. */
PETSC_EXTERN PetscErrorCode DMShellSetMatrix(DM dm, Mat model);

/* Sets the functions behind DMGlobalToLocalBegin() and DMGlobalToLocalEnd(). */
PETSC_EXTERN PetscErrorCode
DMShellSetGlobalToLocal(DM dm, PetscErrorCode (*begin)(DM, Vec, InsertMode, Vec),
                        PetscErrorCode (*end)(DM, Vec, InsertMode, Vec));
/* Makes DMGlobalToLocalBegin() and DMGlobalToLocalEnd() apply a scatter, forwards. */
PETSC_EXTERN PetscErrorCode DMShellSetGlobalToLocalVecScatter(DM dm, VecScatter scatter);
/* Sets the functions behind DMLocalToGlobalBegin() and DMLocalToGlobalEnd(). */
PETSC_EXTERN PetscErrorCode
DMShellSetLocalToGlobal(DM dm, PetscErrorCode (*begin)(DM, Vec, InsertMode, Vec),
                        PetscErrorCode (*end)(DM, Vec, InsertMode, Vec));
/* Makes DMLocalToGlobalBegin() and DMLocalToGlobalEnd() apply a scatter, forwards. */
PETSC_EXTERN PetscErrorCode DMShellSetLocalToGlobalVecScatter(DM dm, VecScatter scatter);
/* Sets the functions behind DMLocalToLocalBegin() and DMLocalToLocalEnd(). */
PETSC_EXTERN PetscErrorCode DMShellSetLocalToLocal(DM dm,
                                                   PetscErrorCode (*begin)(DM, Vec, InsertMode,
                                                                           Vec),
                                                   PetscErrorCode (*end)(DM, Vec, InsertMode, Vec));
/* Makes DMLocalToLocalBegin() and DMLocalToLocalEnd() apply a scatter, forwards. */
PETSC_EXTERN PetscErrorCode DMShellSetLocalToLocalVecScatter(DM dm, VecScatter scatter);

/* Sets the function behind DMCoarsen(). It must give the new DM its functions too. */
PETSC_EXTERN PetscErrorCode DMShellSetCoarsen(DM dm,
                                              PetscErrorCode (*function)(DM, MPI_Comm, DM *));
/* Sets the function behind DMRefine(). It must give the new DM its functions too. */
PETSC_EXTERN PetscErrorCode DMShellSetRefine(DM dm, PetscErrorCode (*function)(DM, MPI_Comm, DM *));
/* Sets the function behind DMCreateInterpolation() from this shell. It may leave the scale out. */
PETSC_EXTERN PetscErrorCode DMShellSetCreateInterpolation(DM dm,
                                                          PetscErrorCode (*function)(DM, DM, Mat *,
                                                                                     Vec *));
/* Sets the function behind DMCreateRestriction() to this shell, which mg and fas then use. */
PETSC_EXTERN PetscErrorCode DMShellSetCreateRestriction(DM dm,
                                                        PetscErrorCode (*function)(DM, DM, Mat *));
/* Sets the function behind DMCreateInjection() to this shell, which then restricts states. */
PETSC_EXTERN PetscErrorCode DMShellSetCreateInjection(DM dm,
                                                      PetscErrorCode (*function)(DM, DM, Mat *));

/* Sets the function behind DMCreateFieldDecomposition(), which gives fieldsplit its splits. */
PETSC_EXTERN PetscErrorCode DMShellSetCreateFieldDecomposition(
    DM dm, PetscErrorCode (*function)(DM, PetscInt *, char ***, IS **, DM **));
/* Sets the function behind DMCreateSubDM(), which gives a split of several fields its DM. */
PETSC_EXTERN PetscErrorCode DMShellSetCreateSubDM(
    DM dm, PetscErrorCode (*function)(DM, PetscInt, const PetscInt[], IS *, DM *));

/* Gives the shell's own duplicate of the vector of DMShellSetGlobalVector(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetGlobalVector(DM dm, Vec *model);
/* Gives the function of DMShellSetCoarsen(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetCoarsen(DM dm,
                                              PetscErrorCode (**function)(DM, MPI_Comm, DM *));
/* Gives the function of DMShellSetRefine(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetRefine(DM dm,
                                             PetscErrorCode (**function)(DM, MPI_Comm, DM *));
/* Gives the function of DMShellSetCreateInterpolation(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetCreateInterpolation(DM dm,
                                                          PetscErrorCode (**function)(DM, DM, Mat *,
                                                                                      Vec *));
/* Gives the function of DMShellSetCreateRestriction(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetCreateRestriction(DM dm,
                                                        PetscErrorCode (**function)(DM, DM, Mat *));
/* Gives the function of DMShellSetCreateInjection(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetCreateInjection(DM dm,
                                                      PetscErrorCode (**function)(DM, DM, Mat *));
/* Gives the function of DMShellSetCreateSubDM(), or NULL. */
PETSC_EXTERN PetscErrorCode DMShellGetCreateSubDM(
    DM dm, PetscErrorCode (**function)(DM, PetscInt, const PetscInt[], IS *, DM *));
