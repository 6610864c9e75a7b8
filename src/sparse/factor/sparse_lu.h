/* The sparse direct solver for a local matrix. It chooses its method, and tests its own factors. */
#pragma once

#include "sparse/factor/ordering.h"

typedef struct SparseLU *SparseLU;

typedef struct {
  bool ordering_given; /* if not, the solver chooses */
  OrderingType ordering;
  bool only_klu;
} SparseLUOptions;

/* The symbolic phase: the ordering, and the sparsity pattern of the factors. A has at least one
   row. The result serves any values on A's pattern. All that it takes from the present ones is
   hints for the ordering: which diagonal entries are zero, and which entries could replace them. */
PetscErrorCode sparse_lu_analyse(const Csr *A, SparseLUOptions options, SparseLU *lu);

/* What the symbolic phase predicts. */
typedef struct {
  double flops; /* of LU; 0 if it cannot tell */
  bool fits;    /* in this machine's memory */
  /* The solver keeps these arrays. */
  const int *order;       /* the symmetric ordering; NULL if KLU is left to choose */
  const int *matched_row; /* for each column, the row that has its pivot; NULL for the diagonal */
} SparseLUForecast;

SparseLUForecast sparse_lu_forecast(SparseLU lu);

/* In place of a bad row: the factors would not fit in memory. */
enum { FACTORS_TOO_LARGE = -2 };

/* The numeric phase, for finite values on the pattern that was analysed. A is singular if a pivot
   of the scaled matrix is at most `zero`. Then, if `may_pin`, one unknown for each such pivot is
   fixed at 0. If not, *bad_row is the pivot's row; after success it is -1. */
PetscErrorCode sparse_lu_factor(SparseLU lu, const Csr *A, double zero, bool may_pin, int *bad_row);

/* Solves A x = b or A' x = b. b may be x. */
void sparse_lu_solve(SparseLU lu, bool transpose, const double *b, double *x);
/* The same for `count` columns, `pitch` apart, which it overwrites. */
PetscErrorCode sparse_lu_solve_many(SparseLU lu, bool transpose, int count, ptrdiff_t pitch,
                                    double *X);
/* Fills in the dense inverse of A, by columns. It loses accuracy as A nears singularity. */
PetscErrorCode sparse_lu_invert(SparseLU lu, const Csr *A, double *inverse, bool *accurate);
/* Gives the pivot that belongs to each row of A. */
void sparse_lu_pivots(SparseLU lu, double *pivot);

/* Entry i of the solution of a test problem. Its sign is either, and its size from 0.5 to 1. */
static inline double probe_entry(uint32_t i) {
  uint32_t bits = (i + 1) * 2654435761U;
  bits = (bits ^ bits >> 15) * 2246822519U;
  return ((int)(bits >> 19 & 2) - 1) * (0.5 + bits / 8589934592.0);
}

typedef struct {
  const char *method;
  OrderingType ordering;
  double entries;  /* of the factors */
  int refinements; /* steps of iterative refinement in each solve */
  int pinned;      /* unknowns */
  bool matched;    /* whether rows were moved, to put large entries on the diagonal */
} SparseLUSummary;

SparseLUSummary sparse_lu_summary(SparseLU lu);
PetscErrorCode sparse_lu_destroy(SparseLU *lu);
