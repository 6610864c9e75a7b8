/* A direct solver for a distributed Mat, behind a table of analyse, factor and solve. It knows no
   PC: lu, cholesky and svd are thin interfaces to it.

   To add a package, write one DirectPackage and list it in packages.c. */
#pragma once

#include "mat/mat.h"
#include "sparse/factor/pseudoinverse.h"
#include "sparse/factor/sparse_lu.h"

/* Why a factorisation has failed. */
typedef struct {
  enum {
    FACTOR_SUCCEEDED,
    FACTOR_NOT_FINITE,
    FACTOR_EMPTY_ROW,
    FACTOR_ZERO_PIVOT,
    FACTOR_SINGULAR, /* a zero pivot whose row is not known */
    FACTOR_INACCURATE,
    FACTOR_OUT_OF_MEMORY,
    FACTOR_SVD_DIVERGED
  } cause;
  PetscInt row; /* global, for the three causes that have one */
} FactorFailure;

/* The failure for a bad pivot in a row whose sum_j |a_ij| is `magnitude`. */
FactorFailure failure_of_pivot(PetscInt row, double magnitude);
/* The failure for the first row with a NaN or Inf, of rows that are numbered from `first` on;
 * zeroed if there is none. */
FactorFailure failure_unless_finite(const Csr *A, PetscInt first);

typedef struct {
  bool ordering_given;
  OrderingType ordering;
  double zero;        /* the relative size at which a pivot or singular value counts as zero */
  bool may_pin;       /* a singular matrix is no failure: some unknowns are fixed at 0 */
  PetscInt most_rank; /* of the SVD; 0 for no limit */
  /* For MUMPS. */
  const int *order;       /* on rank 0: an ordering that has been found already, or NULL */
  const int *matched_row; /* on rank 0: the order of the rows that it is meant for, or NULL */
  struct MumpsControls *controls; /* they outlive the solver, and may change between its calls */
  const char *prefix;             /* of its options */
} DirectSettings;

/* What the latest factorisation found. Only the ranks that did the work know it; on the others it
   is zeroed. A failure is no error: the caller tells the other ranks, and must not solve. */
typedef struct {
  FactorFailure failure;
  SparseLUSummary lu; /* its `method` is NULL if there is none */
  SvdSummary svd;
  double largest_share; /* of distributed factors, that one rank holds */
} DirectOutcome;

/* `data` starts zeroed. All functions are collective on the matrix. */
typedef struct {
  size_t data_bytes;
  /* The symbolic phase. It runs once, before `factor` is first called with the same matrix. */
  PetscErrorCode (*analyse)(void *data, Mat A, const DirectSettings *settings);
  /* The numeric phase, for any values on the sparsity pattern that was analysed. */
  PetscErrorCode (*factor)(void *data, Mat A, const DirectSettings *settings,
                           DirectOutcome *outcome);
  /* Solves A x = b or A' x = b, from the factors alone. The vectors are distinct. */
  PetscErrorCode (*solve)(void *data, bool transpose, Vec b, Vec x);
  /* The same for `count` columns on the host, `pitch` apart, which it overwrites. NULL for svd. */
  PetscErrorCode (*solve_many)(void *data, bool transpose, int count, ptrdiff_t pitch, double *X);
  /* Gives the pivot of each row. NULL if the package has none. */
  PetscErrorCode (*get_pivots)(void *data, Vec pivots);
  /* Frees what `data` holds, also after an error in any other function. */
  PetscErrorCode (*destroy)(void *data);
} DirectPackage;

/* These gather the matrix on rank 0 (gathered.c). The first chooses among multifrontal Cholesky,
   multifrontal LU and KLU. */
extern const DirectPackage gathered_lu;
extern const DirectPackage gathered_klu;
extern const DirectPackage gathered_svd;
/* What the analysis of gathered_lu has found; zeroed on all ranks but 0. */
SparseLUForecast gathered_forecast(const void *data);

/* Collective. Makes a halo in which rank 0 has a copy of every entry of A's vectors, in the order
 * that it gives, or in their own for NULL. */
PetscErrorCode create_gathering_halo(Mat A, const int *order, Halo *halo);

/* Zeroed until it has been analysed. */
typedef struct {
  const DirectPackage *package;
  void *data;
  DirectOutcome outcome;
  double flops;    /* that each working rank will do, where rank 0 has analysed the matrix */
  bool may_gather; /* MUMPS is our own choice, and the factors would fit on rank 0 as well */
} DirectSolver;

/* Drops what the solver held, and runs this package's symbolic phase. A is square. */
PetscErrorCode direct_analyse(DirectSolver *solver, const DirectPackage *package, Mat A,
                              const DirectSettings *settings);
PetscErrorCode direct_factor(DirectSolver *solver, Mat A, const DirectSettings *settings);
PetscErrorCode direct_solve(DirectSolver *solver, bool transpose, Vec b, Vec x);
PetscErrorCode direct_destroy(DirectSolver *solver);
