/* An order of the rows that puts large entries on the diagonal. */
#pragma once

#include "sparse/csr.h"

/* Zeroed, it leaves the rows as they are. */
typedef struct {
  int *row;    /* row[j] has its matched entry in column j, and so becomes row j */
  bool *omits; /* for each old row, whether a zero on its old diagonal is left out of the pattern */
} Matching;

/* Finds the order with the largest product of diagonal entries. The result stays zeroed if that is
   A's own order, if A is structurally singular, or if the search would cost more than it saves. */
PetscErrorCode matching_find(const Csr *A, Matching *matching);
/* Makes B, with the rows of A in an order that was found. *grew says whether a zero that was left
   out so far has got a value, so that B has a new pattern. */
PetscErrorCode matching_apply(Matching *matching, const Csr *A, Csr *B, bool *grew);
PetscErrorCode matching_destroy(Matching *matching);

static inline int matched_row(const Matching *matching, int j) {
  return matching->row ? matching->row[j] : j;
}
