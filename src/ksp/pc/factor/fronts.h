/* Multifrontal factorisation on the pattern of A + A'. The arithmetic is dense, and so far faster
   than KLU's when there is much fill, but pivots are sought only within each front's own rows. */
#pragma once

#include "mat/csr.h"

typedef struct Fronts *Fronts;

/* Plans the elimination of a graph in about the given order, and counts LU's arithmetic. */
PetscErrorCode fronts_create(const Csr *graph, const int *order, Fronts *fronts, double *flops);
PetscErrorCode fronts_destroy(Fronts *fronts);
/* LU of the matrix whose rows are A's and whose columns are the rows of `transpose`; Cholesky if
   that is NULL. *done is false if it met a pivot that is zero or, for Cholesky, negative. */
PetscErrorCode fronts_factor(Fronts fronts, const Csr *A, const Csr *transpose, bool *done);
void fronts_solve(Fronts fronts, bool transpose, double *x);
/* The value, row and column of each pivot in turn. Returns how many, at the end, were chosen from
   all the rows that were left. */
int fronts_pivots(Fronts fronts, double *pivot, int *row, int *column);
/* The size of the factors: those of LU, until there has been a factorisation. */
double fronts_entries(Fronts fronts);
