/* The direct packages that gather the matrix on rank 0 and factorise it there, with the local
   solvers of sparse/factor. Each solve sends b to rank 0, and x back. */
#include "base/fast_path.h"
#include "comm/comm.h"
#include "device/vendor.h"
#include "ksp/pc/factor/direct_solver.h"
#include "sparse/factor/structure.h"

/* For a matrix on the device with up to this many rows, such as a coarse grid's, a solve is one
   product with the dense inverse, so the vectors need not travel to the host. It is a choice: the
   inverse then takes at most 32 MB. */
enum { MOST_INVERTED_ROWS = 2048 };

typedef struct {
  int rows;    /* that this rank factorises: all on rank 0, and else none */
  Place place; /* where solves run; the same on all ranks */

  /* On several ranks only. */
  Halo halo; /* rank 0 has a copy of every entry of a vector */
  Buffer b;
  Buffer x;
  Mat whole;           /* the gathered matrix, until it has been factorised */
  MatStamp whole_from; /* zeroed while nothing is gathered */

  /* On rank 0. Solves use the dense inverse, by columns, if there is one. */
  SparseLU factors;
  Buffer inverse;
} Gathered;

static PetscErrorCode plan_messages(Gathered *G, Mat A) {
  PetscCheck(A->rows.global < INT32_MAX, A->object.comm, PETSC_ERR_INT_OVERFLOW,
             "This direct solver gathers the matrix on one rank, so it must have under 2^31 rows");
  G->rows = A->object.rank == 0 ? (int)A->rows.global : 0;
  if (A->object.ranks == 1)
    return PETSC_SUCCESS;
  PetscCall(create_gathering_halo(A, NULL, &G->halo));
  PetscCall(buffer_create(&G->b, A->place, G->rows * sizeof(double)));
  return buffer_create(&G->x, A->place, G->rows * sizeof(double));
}

/* Gives all of A on rank 0, and NULL where there are no rows to factorise. The factorisation that
   follows an analysis finds the matrix gathered already. */
static PetscErrorCode gather(Gathered *G, Mat A, const Csr **whole) {
  if (G->halo && !mat_has_stamp(A, G->whole_from)) {
    PetscCall(mat_gather(A, G->rows ? PETSC_COMM_SELF : MPI_COMM_NULL, 0, G->rows, &G->whole));
    G->whole_from = mat_stamp(A);
  }
  *whole = NULL;
  if (G->rows == 0)
    return PETSC_SUCCESS;
  const SplitCsr *csr;
  PetscCall(mat_get_csr(G->halo ? G->whole : A, &csr));
  *whole = &csr->diagonal;
  return PETSC_SUCCESS;
}

/* Drops the gathered matrix, and has the ranks agree where solves run. */
static PetscErrorCode end_factorisation(Gathered *G, Mat A) {
  G->whole_from = (MatStamp){0};
  PetscCall(MatDestroy(&G->whole));
  bool on_device = G->inverse.bytes && A->place == ON_DEVICE;
  if (on_device)
    buffer_read(&G->inverse, ON_DEVICE);
  if (A->place == ON_DEVICE)
    PetscCall(comm_any(A->object.comm, &on_device));
  G->place = on_device ? ON_DEVICE : ON_HOST;
  return mat_release_csr(A);
}

static PetscErrorCode make_room_for_inverse(Gathered *G, double **inverse) {
  PetscCall(buffer_resize(&G->inverse, ON_HOST, sizeof(double) * G->rows * G->rows));
  *inverse = buffer_write(&G->inverse, ON_HOST);
  return PETSC_SUCCESS;
}

static PetscErrorCode analyse_sparse(Gathered *G, Mat A, const DirectSettings *settings,
                                     bool only_klu) {
  const SparseLUOptions options = {settings->ordering_given, settings->ordering, only_klu};
  const Csr *whole;
  PetscCall(plan_messages(G, A));
  PetscCall(gather(G, A, &whole));
  return whole ? sparse_lu_analyse(whole, options, &G->factors) : PETSC_SUCCESS;
}

static PetscErrorCode analyse_lu(void *data, Mat A, const DirectSettings *settings) {
  return analyse_sparse(data, A, settings, false);
}

static PetscErrorCode analyse_klu(void *data, Mat A, const DirectSettings *settings) {
  return analyse_sparse(data, A, settings, true);
}

SparseLUForecast gathered_forecast(const void *data) {
  const Gathered *G = data;
  return G->factors ? sparse_lu_forecast(G->factors) : (SparseLUForecast){0};
}

static PetscErrorCode factor_whole(Gathered *G, const Csr *whole, Place place,
                                   const DirectSettings *settings, DirectOutcome *outcome) {
  int bad_row;
  PetscCall(sparse_lu_factor(G->factors, whole, settings->zero, settings->may_pin, &bad_row));
  outcome->lu = sparse_lu_summary(G->factors);
  if (bad_row >= 0)
    outcome->failure = failure_of_pivot(bad_row, row_magnitude(whole, bad_row));
  else if (bad_row == FACTORS_TOO_LARGE)
    outcome->failure.cause = FACTOR_OUT_OF_MEMORY;
  bool inverted = false;
  if (!outcome->failure.cause && place == ON_DEVICE &&
      fast_path("direct_inverse", G->rows <= MOST_INVERTED_ROWS)) {
    double *inverse;
    PetscCall(make_room_for_inverse(G, &inverse));
    PetscCall(sparse_lu_invert(G->factors, whole, inverse, &inverted));
  }
  if (!inverted)
    buffer_destroy(&G->inverse);
  return PETSC_SUCCESS;
}

static PetscErrorCode factor_sparse(void *data, Mat A, const DirectSettings *settings,
                                    DirectOutcome *outcome) {
  const Csr *whole;
  PetscCall(gather(data, A, &whole));
  if (whole)
    outcome->failure = failure_unless_finite(whole, 0);
  if (whole && !outcome->failure.cause)
    PetscCall(factor_whole(data, whole, A->place, settings, outcome));
  return end_factorisation(data, A);
}

static PetscErrorCode analyse_svd(void *data, Mat A, PETSC_UNUSED const DirectSettings *settings) {
  PetscCheck(A->rows.global <= PSEUDOINVERSE_MOST_ROWS, A->object.comm, PETSC_ERR_ARG_SIZ,
             "PC type svd is dense, and takes at most %d rows, not %" PetscInt_FMT
             ": try -pc_type lu -pc_factor_shift_type nonzero",
             PSEUDOINVERSE_MOST_ROWS, A->rows.global);
  return plan_messages(data, A);
}

static PetscErrorCode factor_svd(void *data, Mat A, const DirectSettings *settings,
                                 DirectOutcome *outcome) {
  const Csr *whole;
  PetscCall(gather(data, A, &whole));
  if (whole)
    outcome->failure = failure_unless_finite(whole, 0);
  if (whole && !outcome->failure.cause) {
    const PetscInt most_rank =
        settings->most_rank > 0 ? PetscMin(settings->most_rank, whole->rows) : whole->rows;
    double *inverse;
    PetscCall(make_room_for_inverse(data, &inverse));
    PetscCall(pseudoinverse(whole, settings->zero, (int)most_rank, inverse, &outcome->svd));
    if (!outcome->svd.converged)
      outcome->failure.cause = FACTOR_SVD_DIVERGED;
  }
  return end_factorisation(data, A);
}

static PetscErrorCode solve(void *data, bool transpose, Vec rhs, Vec solution) {
  Gathered *G = data;
  const Place on = G->place;
  const double *b = vec_read(rhs, on);
  if (G->halo) {
    PetscCall(halo_begin(G->halo, HALO_TO_COPIES, on, b));
    PetscCall(halo_end(G->halo, INSERT_VALUES, buffer_write(&G->b, on)));
    b = buffer_read(&G->b, on);
  }
  double *x = G->halo ? buffer_write(&G->x, on) : vec_write(solution, on);
  if (G->inverse.bytes) {
    const double *inverse = buffer_read(&G->inverse, on);
    PetscCall(dense_product(on, transpose, G->rows, G->rows, 1, inverse, G->rows, b, 0, x));
  } else if (G->factors) {
    sparse_lu_solve(G->factors, transpose, b, x);
  }
  if (!G->halo)
    return PETSC_SUCCESS;
  PetscCall(halo_begin(G->halo, HALO_TO_OWNERS, on, x));
  return halo_end(G->halo, INSERT_VALUES, vec_write(solution, on));
}

static PetscErrorCode solve_many(void *data, bool transpose, int count, ptrdiff_t pitch,
                                 double *X) {
  enum { MOST_COLUMNS = 8 }; /* that rank 0 holds at once */
  Gathered *G = data;
  if (!G->halo)
    return G->factors ? sparse_lu_solve_many(G->factors, transpose, count, pitch, X)
                      : PETSC_SUCCESS;
  SCRATCH(double, whole, (size_t)G->rows *PetscMin(count, MOST_COLUMNS) + 1);
  for (int first = 0; first < count; first += MOST_COLUMNS) {
    const int columns = PetscMin(count - first, MOST_COLUMNS);
    for (ptrdiff_t c = 0; c < columns; c++)
      PetscCall(halo_move(G->halo, HALO_TO_COPIES, sizeof(double), X + (first + c) * pitch,
                          whole + c * G->rows));
    if (G->factors)
      PetscCall(sparse_lu_solve_many(G->factors, transpose, columns, G->rows, whole));
    for (ptrdiff_t c = 0; c < columns; c++)
      PetscCall(halo_move(G->halo, HALO_TO_OWNERS, sizeof(double), whole + c * G->rows,
                          X + (first + c) * pitch));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode get_pivots(void *data, Vec pivots) {
  Gathered *G = data;
  double *pivot = G->halo ? buffer_write(&G->x, ON_HOST) : vec_write(pivots, ON_HOST);
  if (G->factors)
    sparse_lu_pivots(G->factors, pivot);
  if (!G->halo)
    return PETSC_SUCCESS;
  return halo_move(G->halo, HALO_TO_OWNERS, sizeof(double), pivot, vec_write(pivots, ON_HOST));
}

static PetscErrorCode destroy(void *data) {
  Gathered *G = data;
  buffer_destroy(&G->b);
  buffer_destroy(&G->x);
  buffer_destroy(&G->inverse);
  PetscCall(MatDestroy(&G->whole));
  PetscCall(sparse_lu_destroy(&G->factors));
  return halo_destroy(&G->halo);
}

#define SHARED_PARTS .data_bytes = sizeof(Gathered), .solve = solve, .destroy = destroy

const DirectPackage gathered_lu = {.analyse = analyse_lu,
                                   .factor = factor_sparse,
                                   .solve_many = solve_many,
                                   .get_pivots = get_pivots,
                                   SHARED_PARTS};
const DirectPackage gathered_klu = {.analyse = analyse_klu,
                                    .factor = factor_sparse,
                                    .solve_many = solve_many,
                                    .get_pivots = get_pivots,
                                    SHARED_PARTS};
const DirectPackage gathered_svd = {.analyse = analyse_svd, .factor = factor_svd, SHARED_PARTS};
