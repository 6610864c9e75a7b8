/* The methods among which sparse_lu.c chooses. Each is one table of analyse, factor and solve. */
#pragma once

#include "sparse/csr.h"

enum { COLUMNS_AT_ONCE = 8 };

typedef struct {
  const Csr *A;
  const Csr *transpose; /* A', which is A by columns; only for methods that ask for it */
  const Csr *graph;     /* of A + A'; only for the analysis of the multifrontal methods */
  const int *order;     /* a symmetric fill-reducing ordering; NULL leaves KLU to find its own */
} DirectInput;

/* What an analysis predicts for LU without pivoting; zeros if it cannot tell. */
typedef struct {
  double flops;
  double entries;    /* of one triangle */
  int largest_block; /* of the block triangular form, which only KLU looks for */
} DirectCost;

/* The factors as P A Q = L U. The arrays have an item for each pivot, in the order of elimination.
 */
typedef struct {
  const double *value;
  int *row; /* the caller's array, which is filled */
  const int *column;
  int unrestricted; /* how many pivots, at the end, were chosen among all the remaining rows */
  double entries;   /* of the factors */
} Pivots;

/* Methods with the same `analyse` function share its result, `state`. */
typedef struct {
  const char *name;
  bool needs_transpose;
  bool is_stable;      /* whatever the matrix, so its factors need no test solve */
  bool may_decline;    /* if not, factors that are not `done` have run out of memory */
  int bytes_per_entry; /* that a solve reads */
  /* The symbolic phase, which reads no values. Makes *state, to be destroyed even after an error.
   */
  PetscErrorCode (*analyse)(const DirectInput *input, void **state, DirectCost *cost);
  /* The numeric phase. *done is false if there are no factors. */
  PetscErrorCode (*factor)(void *state, const DirectInput *input, bool *done);
  /* x = A^-1 x, or the same with A'. */
  void (*solve)(void *state, bool transpose, double *x);
  /* The same for COLUMNS_AT_ONCE vectors, whose entries alternate, with as much work space. It may
   * be NULL. */
  void (*solve_many)(void *state, bool transpose, double *x, double *work);
  void (*get_pivots)(void *state, Pivots *pivots);
  PetscErrorCode (*destroy)(void *state);
} DirectMethod;

extern const DirectMethod multifrontal_cholesky;
extern const DirectMethod multifrontal_lu;
extern const DirectMethod klu_old_pivots;
extern const DirectMethod klu_threshold_pivoting;
extern const DirectMethod klu_partial_pivoting;

/* Finds the scalings R and C, and puts the values of R A C in `scaled`, which has A's pattern. */
PetscErrorCode equilibrate(const Csr *A, double *row, double *column, Csr *scaled);
