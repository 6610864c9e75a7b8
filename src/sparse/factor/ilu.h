/* Incomplete factorisation with levels of fill, ILU(k) and ICC(k), of a local matrix. */
#pragma once

#include "sparse/factor/ordering.h"
#include "sparse/factor/pivots.h"
#include "sparse/factor/triangular.h"

/* With the sparsity pattern of A, these determine that of the factors. */
typedef struct {
  int levels;
  OrderingType ordering;
  const int *order; /* if not NULL, it replaces `ordering`; only the symbolic phase reads it */
  bool symmetric;   /* ICC: the lower triangle of A is taken to mirror the upper one */
} FillRule;

/* The result of the symbolic phase. It serves every matrix with the same sparsity pattern, so it
 is counted, and changes only by gaining plans. */
typedef struct {
  int references;
  FillRule rule;
  int *order;         /* NULL for the natural ordering */
  bool is_renumbered; /* `order` only serves locality, and the factors are the natural ordering's */
  int block_size;     /* the largest, up to LARGEST_BLOCK, for which A consists of full blocks */
  Csr fill; /* the blocks that are kept, without values; zeroed if they are A's own entries */
  DevicePlan plan[2]; /* by points and by blocks; each is made when it is first needed */
} IluPattern;

typedef struct {
  BadPivot bad;
  double shift; /* that was added to the diagonal */
} IluOutcome;

/* The symbolic phase. Its result does not depend on A's values. */
PetscErrorCode ilu_symbolic(FactorInput input, FillRule rule, IluPattern **pattern);
/* Gives up a reference, and sets the handle to NULL. A NULL handle is fine. */
PetscErrorCode ilu_pattern_release(IluPattern **handle);

/* The numeric phase. *solver is NULL, or comes from a call with the same `pattern` and lends its
   memory. It is NULL after a bad pivot. `may_round` allows the host fp32 where precision.h does. */
PetscErrorCode ilu_numeric(FactorInput input, IluPattern *pattern, PivotRule pivots, bool may_round,
                           TriangularSolver *solver, IluOutcome *outcome);
