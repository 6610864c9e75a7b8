/* Checks that the factorising preconditioners share with other ones that read the matrix. */
#pragma once

#include "ksp/pc/pc.h"
#include "mat/mat.h"

#define CHECK_AT_LEAST(pc, what, value, least)                                                     \
  PetscCheck((value) >= (least), (pc)->object.comm, PETSC_ERR_ARG_OUTOFRANGE,                      \
             what " must be " #least " or more, not %g", (double)(value))

/* Collective. Runs the symbolic phase of a PC of type lu ahead of its set-up, and gives the flops
   that the numeric phase will take, or 0 if that cannot be told. */
PetscErrorCode lu_forecast(PC pc, double *flops);

/* Refuses a pc->P that is not square, or has no entries. */
PetscErrorCode factor_check_matrix(PC pc);
/* Fails the PC, and returns false, at a NaN or Inf in rows that are numbered from `first` on. */
bool factor_check_finite(PC pc, const Csr *A, PetscInt first);
/* For a PC that is about to go. If the program holds its factor matrix, that gets the factors. */
PetscErrorCode factor_hand_to_matrix(PC pc);
/* Whether MatSolve takes A. */
bool mat_holds_factors(Mat A);
