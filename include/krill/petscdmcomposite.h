/* DMComposite: several DMs, its parts, as one, for coupled problems. Each rank's entries of a
   global or a local vector are its entries of the first part, then of the second, and so on.

   A call with `...` takes one argument for each part, and skips a part whose argument is NULL. */
#pragma once

#include <petscdm.h>

/* Makes a composite without parts. */
PETSC_EXTERN PetscErrorCode DMCompositeCreate(MPI_Comm comm, DM *dm);
/* Adds a DM that is set up and has the same ranks, before the composite is first used. */
PETSC_EXTERN PetscErrorCode DMCompositeAddDM(DM dm, DM part);
/* Gives the number of parts. */
PETSC_EXTERN PetscErrorCode DMCompositeGetNumberDM(DM dm, PetscInt *count);
/* Gives the parts, each through a DM *. The composite keeps them. */
PETSC_EXTERN PetscErrorCode DMCompositeGetEntries(DM dm, ...);
/* Gives the parts in an array. */
PETSC_EXTERN PetscErrorCode DMCompositeGetEntriesArray(DM dm, DM parts[]);
/* Sets a function that inserts zeros into a new matrix where parts couple. Its arrays are NULL. */
PETSC_EXTERN PetscErrorCode DMCompositeSetCoupling(
    DM dm, PetscErrorCode (*couple)(DM dm, Mat A, PetscInt *diagonal, PetscInt *off_diagonal,
                                    PetscInt first_row, PetscInt rows, PetscInt first_column,
                                    PetscInt end_column));

/* Gives, each through a Vec *, global vectors of the parts that stand for the entries of `global`.
 */
PETSC_EXTERN PetscErrorCode DMCompositeGetAccess(DM dm, Vec global, ...);
/* Returns the vectors of DMCompositeGetAccess(). `global` then has what was written to them. */
PETSC_EXTERN PetscErrorCode DMCompositeRestoreAccess(DM dm, Vec global, ...);
/* DMCompositeGetAccess() for the `count` parts in `wanted` or, if that is NULL, the first ones. */
PETSC_EXTERN PetscErrorCode DMCompositeGetAccessArray(DM dm, Vec global, PetscInt count,
                                                      const PetscInt wanted[], Vec vectors[]);
/* Returns the vectors of DMCompositeGetAccessArray(). */
PETSC_EXTERN PetscErrorCode DMCompositeRestoreAccessArray(DM dm, Vec global, PetscInt count,
                                                          const PetscInt wanted[], Vec vectors[]);
/* DMCompositeGetAccessArray() for a local vector of the composite. */
PETSC_EXTERN PetscErrorCode DMCompositeGetLocalAccessArray(DM dm, Vec local, PetscInt count,
                                                           const PetscInt wanted[], Vec vectors[]);
/* Returns the vectors of DMCompositeGetLocalAccessArray(). */
PETSC_EXTERN PetscErrorCode DMCompositeRestoreLocalAccessArray(DM dm, Vec local, PetscInt count,
                                                               const PetscInt wanted[],
                                                               Vec vectors[]);

/* Borrows a local work vector of each part, each through a Vec *. */
PETSC_EXTERN PetscErrorCode DMCompositeGetLocalVectors(DM dm, ...);
/* Returns the vectors of DMCompositeGetLocalVectors(). */
PETSC_EXTERN PetscErrorCode DMCompositeRestoreLocalVectors(DM dm, ...);
/* Fills a local vector of each part, ghost nodes included, from a global vector of the composite.
 */
PETSC_EXTERN PetscErrorCode DMCompositeScatter(DM dm, Vec global, ...);
/* DMCompositeScatter() with the local vectors in an array. */
PETSC_EXTERN PetscErrorCode DMCompositeScatterArray(DM dm, Vec global, Vec locals[]);
/* DMLocalToGlobal() from a local vector of each part to a global vector of the composite. */
PETSC_EXTERN PetscErrorCode DMCompositeGather(DM dm, InsertMode mode, Vec global, ...);
/* DMCompositeGather() with the local vectors in an array. */
PETSC_EXTERN PetscErrorCode DMCompositeGatherArray(DM dm, InsertMode mode, Vec global,
                                                   Vec locals[]);

/* Makes each part's indices in a global vector. The caller destroys the sets and frees the array.
 */
PETSC_EXTERN PetscErrorCode DMCompositeGetGlobalISs(DM dm, IS *sets[]);
/* Makes each part's indices in a local vector, for MatGetLocalSubMatrix(). The caller frees them.
 */
PETSC_EXTERN PetscErrorCode DMCompositeGetLocalISs(DM dm, IS *sets[]);
/* Makes each part's map from its local indices to the composite's global ones. The caller frees
 * them. */
PETSC_EXTERN PetscErrorCode DMCompositeGetISLocalToGlobalMappings(DM dm,
                                                                  ISLocalToGlobalMapping *maps[]);
