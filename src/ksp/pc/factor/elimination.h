/* Incomplete factorisation of one rank's block, by points or by small dense blocks. */
#pragma once

#include "ksp/pc/factor/triangles.h"
#include <petscmat.h>

/* The most consecutive rows, up to `limit`, that have the same columns as `row`, counting it. */
int rows_alike(const Csr *A, int row, int limit);
/* Whether A consists of aligned full blocks; and the largest such size up to LARGEST_BLOCK. */
bool has_full_blocks(const Csr *A, int size);
int full_block_size(const Csr *A);

/* The blocks that ILU(levels) keeps, without values. Left zeroed if they are just A's entries. */
PetscErrorCode fill_pattern(const Csr *A, int size, int levels, Csr *pattern);
/* Gives F the pattern, or A's if that is zeroed, and new memory for values. */
PetscErrorCode factors_create(const Csr *A, int size, const Csr *pattern, Factors *F);

typedef struct {
  bool eliminate; /* without elimination, the factors are those of symmetric Gauss-Seidel */
  MatFactorShiftType shift_type;
  double tolerance; /* for zero pivots */
  double shift;     /* added to the diagonal */
  double amount;    /* for MAT_SHIFT_INBLOCKS, added to each bad pivot */
} Elimination;

/* Fills F from A. *bad_row is the row of the pivot that stopped it, or -1. */
PetscErrorCode factors_compute(const Csr *A, const Elimination *how, Factors *F, int *bad_row);
