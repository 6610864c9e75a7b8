/* One sweep of successive over-relaxation, from a zero guess, with a local matrix. */
#pragma once

#include "sparse/csr.h"
#include "sparse/factor/triangular.h"

/* As a group size: the groups are inodes, runs of consecutive rows that have the same columns. */
enum { SOR_INODES = 0 };

/* The result of the symbolic phase: the groups of consecutive rows that are relaxed together. */
typedef struct {
  int block_size;  /* of all groups, if they also cut A into full blocks; else 0 */
  Csr blocks;      /* the sparsity pattern of those blocks, if block_size > 1 */
  int groups;      /* these two are for block_size 0 */
  int *first;      /* the first row of each group, and then the end */
  int *order;      /* a numbering for locality, or NULL; only for a block_size of 1 */
  DevicePlan plan; /* NULL on the host */
} SorPattern;

typedef struct {
  bool forward;
  bool backward;
  double omega;
  double shift; /* added to the diagonal */
} SorSweep;

/* The symbolic phase, for groups of `group_size` rows. `shifted` says whether there will be a
   shift. It does not read A's values. */
PetscErrorCode sor_symbolic(FactorInput input, int group_size, bool shifted, SorPattern *pattern);
PetscErrorCode sor_pattern_destroy(SorPattern *pattern);

/* The numeric phase. *solver is NULL, or comes from a call with the same `pattern` and lends its
   memory. A singular diagonal block leaves it NULL, and *bad names that block's first row.
   `may_round` allows the host fp32 where precision.h does. */
PetscErrorCode sor_numeric(FactorInput input, const SorPattern *pattern, SorSweep sweep,
                           bool may_round, TriangularSolver *solver, BadPivot *bad);
