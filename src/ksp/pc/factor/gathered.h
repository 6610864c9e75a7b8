/* A system that rank 0 solves for all the ranks, as lu, cholesky and svd do. */
#pragma once

#include "ksp/pc/factor/factor.h"

typedef struct {
  Mat whole; /* on rank 0 of several */
  Halo halo;
  Buffer b;
  Buffer x;
  Place place;    /* where solves run; the same on all ranks */
  Buffer inverse; /* on rank 0, if it is used: the dense inverse, by columns */
} Gathered;

/* Collective. Gives pc->P on rank 0, until gathered_release(), and NULL on the others. */
PetscErrorCode gathered_matrix(PC pc, Gathered *gathered, const Csr **A);
PetscErrorCode gathered_release(PC pc, Gathered *gathered);
/* Multiplies by the inverse if there is one, and else has `solve` do the work on the host. */
PetscErrorCode gathered_apply(PC pc, Gathered *gathered, bool transpose, Vec r, Vec z,
                              PetscErrorCode (*solve)(PC pc, bool transpose, const double *b,
                                                      double *x));
PetscErrorCode gathered_destroy(Gathered *gathered);
