/* ILU(0) and symmetric SOR of a grid matrix's diagonal block, on the side where it lives.
   factor_loops.c has the formulas. */
#pragma once

#include "sparse/local_matrix.h"
#include <petscmat.h>
#include <stdbool.h>

typedef struct StencilFactor *StencilFactor;

/* These make *factor, or reuse its memory if it is not NULL. They decline, leaving NULL, if A is
   no grid matrix, if a periodic axis wraps around onto this rank (but for a star on the host), or
   at a zero or tiny pivot: the CSR code then does the work, or reports the pivot. `may_round` lets
   the host store fp32 where that is safe. */

/* ILU(0) of the whole stencil with full blocks, in the natural ordering. A pivot is tiny if
   cancellation may have left under `zero_pivot` of it. */
PetscErrorCode stencil_factor_ilu(Mat A, double zero_pivot, bool may_round, StencilFactor *factor);
/* One symmetric sweep from a zero guess. A node's fields relax together if omega is 1; any other
   omega is declined unless there is one field. */
PetscErrorCode stencil_factor_sor(Mat A, double omega, bool may_round, StencilFactor *factor);

/* Applies the preconditioner, or its transpose, to arrays on its side. b may be x. */
PetscErrorCode stencil_factor_solve(StencilFactor factor, bool transpose, const double *b,
                                    double *x);
/* Gives a node's block of inverse(D), column by column, and returns its size. */
int stencil_factor_inverse(StencilFactor factor, int node, double *block);
/* Whether the factors are held in fp32. */
bool stencil_factor_is_rounded(StencilFactor factor);
PetscErrorCode stencil_factor_destroy(StencilFactor *factor);

/* Makes a copy of a grid matrix's diagonal block on the device, for the CSR code. Only its indices
   pass through the host, once for a sparsity pattern. */
PetscErrorCode stencil_block_on_device(Mat A, LocalMatrix *block);
