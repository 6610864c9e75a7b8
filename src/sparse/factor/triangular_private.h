/* How the factors of M = D (I + L) (I + U) are stored and computed. Each row of L and U has been
   divided by its pivot, so they do not depend on the scale of A's rows, and usually fit fp32. */
#pragma once

#include "sparse/factor/ilu.h"
#include "sparse/format/quad.h"

/* The entries that one SIMD operation takes from a padded row. */
enum { CHUNK = 4 };

/* How the rows of point factors are stored. */
typedef enum {
  ROWS_PLAIN,
  ROWS_CHUNKED,  /* each is padded with zeros to a multiple of CHUNK */
  ROWS_SCHEDULED /* in the order of schedule.c; the adjacent entries are not kept apart */
} RowStorage;

/* L and U in block CSR, with each block stored by columns. A node is a row of blocks; point factors
   have blocks of size 1. L fills `column` and `value` from the front, and U from the back with its
   last row first. So both triangular solves read upwards through memory, and meet last the columns
   whose x they have only just computed. Arrays of two hold L's part and then U's. */
typedef struct {
  int nodes;
  int block_size;
  RowStorage storage;
  bool fp32;       /* `value` and `adjacent` are float, else double */
  bool needs_fp64; /* fp32 was tried on this pattern, and was not safe */
  bool has_upper;  /* false if U = 0, as for forward SOR */
  int *start[2];   /* by step of the solve */
  int *row[2];     /* scheduled rows only: the row of each step, */
  int *step[2];    /* and the step of each row */
  int *column;
  void *value;
  void *adjacent[2]; /* point factors only: L(i, i - 1) and U(i, i + 1), which `value` leaves out */
  double *inverse;   /* D^-1. It and `value` end with BLOCK_PADDING */
} Factors;

KRILL_INLINE ptrdiff_t factors_row_at(const Factors *F, bool upper, ptrdiff_t step) {
  return F->storage == ROWS_SCHEDULED ? F->row[upper][step] : upper ? F->nodes - 1 - step : step;
}

KRILL_INLINE ptrdiff_t factors_step_of(const Factors *F, bool upper, ptrdiff_t i) {
  return F->storage == ROWS_SCHEDULED ? F->step[upper][i] : upper ? F->nodes - 1 - i : i;
}

/* Whether the rows of this pattern's factors differ in length at random, and whether a schedule
   would cure that. */
PetscErrorCode schedule_survey(const Csr *pattern, bool is_renumbered, bool *irregular, bool *pays);
/* Makes F->row and F->step, and fills in F->start. */
PetscErrorCode schedule_rows(const Csr *pattern, Factors *F);

/* Copies entry e of row i of L or U to `block`, where e = -1 is the adjacent entry. Returns its
   column, or -1 after the end of the row. */
int factors_entry(const Factors *F, bool upper, int i, int e, double *block);
/* Solves M x = b on the host. b may be x. */
void factors_solve(const Factors *F, const double *b, double *x);
/* Solves M' x = b on the host, where x holds b at the start. */
void factors_solve_transposed(const Factors *F, double *x);
PetscErrorCode factors_destroy(Factors *F);

typedef struct {
  bool eliminate;         /* true for ILU; false for SOR, which only scales A's own triangles */
  double weight[2];       /* L and U are multiplied by these */
  double diagonal_weight; /* and D^-1 by this */
  double shift;           /* added to A's diagonal; only for point factors */
  bool may_round;         /* to fp32 */
  bool is_renumbered;     /* for locality */
  PivotRule pivots;
} Elimination;

/* Factorises A, which consists of full blocks of this size. `pattern` names the blocks to keep; if
   it is zeroed, the block size is 1 and A's own entries are kept. F starts zeroed, or comes from a
   call with the same pattern. *bad_row is the row of the pivot that stopped it, or -1. */
PetscErrorCode factors_compute(const Csr *A, int size, const Csr *pattern, const Elimination *how,
                               Factors *F, int *bad_row);

typedef struct DeviceFactors *DeviceFactors;

struct TriangularSolver {
  DeviceFactors device; /* if it is not NULL, the rest is unused, but for `block_size` */
  Factors factors;
  Csr scaling; /* D^-1 as a sparse matrix, for blocks of mixed sizes; else zeroed */
  Format scaling_format;
  int rows;
  int block_size;
  double flops; /* of one solve */
  double bytes;
  Buffer order; /* and then its inverse; empty for the natural ordering */
  Buffer work[2];
};

/* These two enclose factors_compute(). The first makes *solver if it is NULL, and otherwise keeps
   only the memory of its factors. Row i of the factors is entry order[i] of a vector, or entry i if
   `order` is NULL. */
PetscErrorCode triangular_begin(TriangularSolver *solver);
PetscErrorCode triangular_finish(TriangularSolver T, const int *order);
