/* The direct package that calls MUMPS. Each rank gives it its own rows, and keeps a part of the
   factors. The right-hand side and the solution pass through rank 0, as MUMPS's refinement needs.

   A matrix that is symmetric up to rounding gets L D L' factors, and any other L U. As in
   sparse/factor/sparse_lu.c, the factors must solve a test problem, which also shows how many steps
   of iterative refinement the solves need. */
#include "ksp/pc/factor/mumps.h"

#ifdef KRILL_HAVE_MUMPS
#include "base/blas.h"
#include "sparse/factor/structure.h"

#include <dlfcn.h>
#include <dmumps_c.h>

#define ICNTL(index) (M->id.icntl[(index)-1])
#define CNTL(index) (M->id.cntl[(index)-1])
#define INFO(index) (M->id.info[(index)-1])
#define INFOG(index) (M->id.infog[(index)-1])

typedef enum { JOB_END = -2, JOB_START = -1, JOB_ANALYSE = 1, JOB_FACTOR = 2, JOB_SOLVE = 3 } Job;

/* Indices of ICNTL, */
enum {
  ERROR_STREAM = 1,
  DIAGNOSTIC_STREAM = 2,
  STATISTICS_STREAM = 3,
  VERBOSITY = 4,
  ORDERING = 7,
  SOLVES_PLAIN = 9,
  REFINEMENT = 10,
  SERIAL_ROOT = 13,
  SPARE_PERCENT = 14,
  THREADS = 16,
  MATRIX_DISTRIBUTION = 18,
  FINDS_NULL_PIVOTS = 24,
  NULL_VECTOR = 25,
  DISCARDS_FACTORS = 31,
  LOW_RANK = 35
};
/* of CNTL, */
enum { NULL_PIVOT_SIZE = 3, STATIC_PIVOT_SIZE = 4 };
/* and of INFO and INFOG. */
enum { STATUS = 1, DETAIL = 2, OWN_ENTRIES = 27, NULL_PIVOTS = 28 };

/* These are choices. The errors are backward errors of the test problem, row by row. */
enum { MOST_REFINEMENTS = 3, MOST_RETRIES = 10, MOST_COLUMNS = 32 };
static const double SMALL_BACKWARD_ERROR = 1e-13;
static const double USELESS_BACKWARD_ERROR = 1e-8;

typedef struct {
  DMUMPS_STRUC_C id;
  bool started;
  MPI_Comm comm;       /* held, if there is a halo */
  Halo halo;           /* to rank 0 */
  double *whole;       /* on rank 0: b, and then x */
  MUMPS_INT *position; /* on rank 0: of each row in the ordering that was given, or NULL */
  const MumpsControls *controls;
  MUMPS_INT spare_percent; /* of work space, that retries have found to be needed */
  MatStamp loaded_from;

  /* After a matching (sparse/factor/matching.h), MUMPS has the rows in another order. Else NULL. */
  Halo row_halo; /* to rank 0, in that order */
  int *new_row;  /* of each of this rank's rows */
  bool *omits;   /* for each of them, whether a zero on its old diagonal is left out */

  /* This rank's entries, numbered from 1; of a symmetric matrix, only the upper triangle. */
  bool symmetric;
  size_t entries;
  MUMPS_INT *row;
  MUMPS_INT *column;
  double *value;
} Mumps;

static void (*entry_point)(DMUMPS_STRUC_C *id);
static char load_error[400] = "it is missing on another rank";

PetscErrorCode mumps_load(MPI_Comm comm, bool *loaded) {
  if (!entry_point) {
    void *library = dlopen(MUMPS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    entry_point = library ? dlsym(library, "dmumps_c") : NULL;
    if (!entry_point)
      PetscCall(PetscStrncpy(load_error, dlerror(), sizeof load_error));
    else
      comm_throttle_if_crowded();
  }
  bool missing = !entry_point;
  PetscCall(comm_any(comm, &missing));
  *loaded = !missing;
  return PETSC_SUCCESS;
}

double mumps_get(const void *data, MumpsArray array, int index) {
  const DMUMPS_STRUC_C *id = &((const Mumps *)data)->id;
  const MUMPS_INT *const integers[] = {[MUMPS_ICNTL] = id->icntl,
                                       [MUMPS_INFO] = id->info,
                                       [MUMPS_INFOG] = id->infog,
                                       [MUMPS_RINFOG] = NULL};
  const double *const reals[] = {
      [MUMPS_CNTL] = id->cntl, [MUMPS_RINFO] = id->rinfo, [MUMPS_RINFOG] = id->rinfog};
  return integers[array] ? integers[array][index - 1] : reals[array][index - 1];
}

static bool is_given(const Mumps *M, int index) {
  return M->controls->given[MUMPS_ICNTL][index];
}

/* The program's controls override ours, but for spare work space that has proved too small. */
void mumps_apply_controls(void *data) {
  Mumps *M = data;
  const MumpsControls *controls = M->controls;
  const bool prints = controls->value[MUMPS_ICNTL][VERBOSITY] > 0;
  ICNTL(ERROR_STREAM) = ICNTL(STATISTICS_STREAM) = prints ? 6 : 0; /* Fortran's standard output */
  for (int index = 1; index <= MUMPS_INTEGER_CONTROLS; index++) {
    if (is_given(M, index))
      ICNTL(index) = (MUMPS_INT)controls->value[MUMPS_ICNTL][index];
  }
  for (int index = 1; index <= MUMPS_REAL_CONTROLS; index++) {
    if (controls->given[MUMPS_CNTL][index])
      CNTL(index) = controls->value[MUMPS_CNTL][index];
  }
  ICNTL(SPARE_PERCENT) = PetscMax(ICNTL(SPARE_PERCENT), M->spare_percent);
}

static void call_mumps(void *id) {
  ON_ONE_THREAD(entry_point(id));
}

/* MUMPS waits by spinning, and for ever. So the ranks first meet in a wait of ours, which yields
   the processor and detects a rank that has gone another way. */
static PetscErrorCode run(Mumps *M, Job job) {
  PetscCall(comm_barrier(M->comm));
  M->id.job = job;
  if (job >= JOB_ANALYSE)
    mumps_apply_controls(M);
  if (job == JOB_ANALYSE)
    shield_from_metis(call_mumps, &M->id);
  else
    call_mumps(&M->id);
  return PETSC_SUCCESS;
}

typedef enum { SUCCEEDED, LACKS_WORK_SPACE, LACKS_MEMORY, IS_SINGULAR, HAS_OTHER_ERROR } Status;

/* The same on all ranks. */
static Status status_of(const Mumps *M) {
  switch (INFOG(STATUS)) {
  case -8:
  case -9:
  case -17:
  case -20:
    return LACKS_WORK_SPACE;
  case -5:
  case -7:
  case -13:
  case -19:
    return LACKS_MEMORY;
  case -6:
  case -10:
    return IS_SINGULAR;
  default:
    return INFOG(STATUS) < 0 ? HAS_OTHER_ERROR : SUCCEEDED;
  }
}

static PetscErrorCode check_status(const Mumps *M, const char *phase) {
  PetscCheck(status_of(M) == SUCCEEDED, M->comm,
             status_of(M) == LACKS_MEMORY ? PETSC_ERR_MEM : PETSC_ERR_LIB,
             "MUMPS failed in its %s%s, with INFOG(1) = %d and INFOG(2) = %d; -mat_mumps_icntl_4 2 "
             "shows more",
             phase, status_of(M) == LACKS_MEMORY ? " for want of memory" : "", (int)INFOG(STATUS),
             (int)INFOG(DETAIL));
  return PETSC_SUCCESS;
}

/* Factorises, with twice the spare work space each time that pivoting has outgrown it. */
static PetscErrorCode run_with_retries(Mumps *M) {
  PetscCall(run(M, JOB_FACTOR));
  for (int retry = 0; retry < MOST_RETRIES && status_of(M) == LACKS_WORK_SPACE; retry++) {
    M->spare_percent = 2 * PetscMax(ICNTL(SPARE_PERCENT), 20);
    PetscCall(run(M, JOB_FACTOR));
  }
  return PETSC_SUCCESS;
}

/* Whether each entry of a block differs from that of T by no more than rounding, as measured by
   itself or by the diagonal entry of its row in D. */
static bool blocks_agree(const Csr *A, const Csr *T, const Csr *D) {
  if (!csr_same_pattern(A, T))
    return false;
  for (int i = 0; i < A->rows; i++) {
    const int at = csr_find(D, i, i);
    const double diagonal = at >= 0 ? fabs(D->value[at]) : 0;
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      if (!(fabs(A->value[k] - T->value[k]) <= 1e-15 * fmax(diagonal, 4 * fabs(A->value[k]))))
        return false;
    }
  }
  return true;
}

static PetscErrorCode test_distributed_symmetry(Mat A, bool *symmetric) {
  TEMPORARY(Mat, transpose);
  const SplitCsr *a, *t;
  PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(mat_get_csr(A, &a));
  PetscCall(mat_get_csr(transpose, &t));
  bool differs = !blocks_agree(&a->diagonal, &t->diagonal, &a->diagonal) ||
                 !blocks_agree(&a->off_diagonal, &t->off_diagonal, &a->diagonal);
  for (int g = 0; g < a->off_diagonal.columns && !differs; g++)
    differs = a->ghost_column[g] != t->ghost_column[g];
  PetscCall(comm_any(A->object.comm, &differs));
  *symmetric = !differs;
  return PETSC_SUCCESS;
}

static void add_entry(Mumps *M, PetscInt row, PetscInt column, double value) {
  if (M->symmetric && column < row)
    return;
  M->row[M->entries] = (MUMPS_INT)row + 1;
  M->column[M->entries] = (MUMPS_INT)column + 1;
  M->value[M->entries++] = value;
}

/* Copies this rank's rows. Each gets a diagonal entry, so that an empty row is a null pivot. */
static PetscErrorCode load_entries(Mumps *M, Mat A) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  const Csr *D = &csr->diagonal;
  const Csr *O = &csr->off_diagonal;
  const size_t most = (size_t)csr_entries(D) + csr_entries(O) + D->rows + 1;
  const PetscInt first = A->rows.first;
  if (!M->row)
    PetscCall(PetscMalloc3(most, &M->row, most, &M->column, most, &M->value));
  M->entries = 0;
  for (int i = 0; i < D->rows; i++) {
    const PetscInt row = M->row_halo ? M->new_row[i] : first + i;
    const int diagonal = csr_find(D, i, i);
    if (M->row_halo)
      M->omits[i] &= diagonal >= 0 && D->value[diagonal] == 0;
    else if (diagonal < 0)
      add_entry(M, row, row, 0);
    for (int k = D->start[i]; k < D->start[i + 1]; k++) {
      if (k != diagonal || !M->row_halo || !M->omits[i])
        add_entry(M, row, first + D->column[k], D->value[k]);
    }
    for (int k = O->start[i]; k < O->start[i + 1]; k++)
      add_entry(M, row, csr->ghost_column[O->column[k]], O->value[k]);
  }
  M->loaded_from = mat_stamp(A);
  return PETSC_SUCCESS;
}

static PetscErrorCode stop(Mumps *M) {
  if (M->started)
    PetscCall(run(M, JOB_END));
  M->started = false;
  return PETSC_SUCCESS;
}

static PetscErrorCode start_and_analyse(Mumps *M, Mat A, const DirectSettings *settings) {
  enum { UNSYMMETRIC = 0, SYMMETRIC = 2, GIVEN = 1, CENTRALISED = 0, BY_RANKS = 3 };
  LOG_EVENT("MatLUFactorSym");
  PetscCall(stop(M));
  PetscCall(load_entries(M, A));
  M->id = (DMUMPS_STRUC_C){.sym = M->symmetric ? SYMMETRIC : UNSYMMETRIC,
                           .par = 1,
                           .comm_fortran = MPI_Comm_c2f(M->comm)};
  PetscCall(run(M, JOB_START));
  PetscCall(check_status(M, "start"));
  PetscCheck(!strncmp(M->id.version_number, MUMPS_VERSION, strlen(MUMPS_VERSION)), M->comm,
             PETSC_ERR_LIB,
             "Krill was built for MUMPS " MUMPS_VERSION ", but " MUMPS_LIBRARY
             " is now another version: configure and build Krill again");
  M->started = true;
  ICNTL(DIAGNOSTIC_STREAM) = ICNTL(VERBOSITY) = 0;
  ICNTL(THREADS) = 1;
  /* Only in a centralised matrix does MUMPS match large entries to the diagonal. */
  ICNTL(MATRIX_DISTRIBUTION) = A->object.ranks > 1 ? BY_RANKS : CENTRALISED;
  if (M->position)
    ICNTL(ORDERING) = GIVEN;
  /* ScaLAPACK, which would factorise the last front, finds no null pivots. */
  ICNTL(SERIAL_ROOT) =
      settings->zero > 0 || M->controls->value[MUMPS_ICNTL][FINDS_NULL_PIVOTS] == 1;
  M->id.n = (MUMPS_INT)A->rows.global;
  M->id.nnz = M->id.nnz_loc = (MUMPS_INT8)M->entries;
  M->id.irn = M->id.irn_loc = M->row;
  M->id.jcn = M->id.jcn_loc = M->column;
  M->id.a = M->id.a_loc = M->value;
  M->id.perm_in = M->position;
  M->id.lrhs = M->id.n;
  PetscCall(run(M, JOB_ANALYSE));
  return check_status(M, "analysis");
}

/* Tells each rank where its rows go, if rank 0 has a matching. */
static PetscErrorCode take_matching(Mumps *M, Mat A, int rows, const int *matched_row) {
  bool is_matched = matched_row;
  PetscCall(comm_any(M->comm, &is_matched));
  if (!is_matched)
    return PETSC_SUCCESS;
  SCRATCH(int, number, rows);
  for (int j = 0; j < rows; j++)
    number[j] = j;
  PetscCall(create_gathering_halo(A, matched_row, &M->row_halo));
  PetscCall(PetscMalloc2(A->rows.local, &M->new_row, A->rows.local, &M->omits));
  for (int i = 0; i < A->rows.local; i++)
    M->omits[i] = true;
  return halo_move(M->row_halo, HALO_TO_OWNERS, sizeof(int), number, M->new_row);
}

static PetscErrorCode analyse(void *data, Mat A, const DirectSettings *settings) {
  Mumps *M = data;
  MPI_Comm comm = A->object.comm;
  bool loaded;
  PetscCheck(A->rows.global < INT32_MAX, comm, PETSC_ERR_INT_OVERFLOW,
             "MUMPS takes under 2^31 rows, not %" PetscInt_FMT, A->rows.global);
  M->controls = settings->controls;
  PetscCall(mumps_load(comm, &loaded));
  PetscCheck(loaded, comm, PETSC_ERR_LIB,
             "MUMPS does not load: %s. Install it again, or use -pc_factor_mat_solver_type petsc",
             load_error);
  PetscCall(mumps_read_options(settings->controls, settings->prefix));
  PetscCall(create_gathering_halo(A, NULL, &M->halo));
  PetscCall(comm_hold(comm, &M->comm));
  const int rows = A->object.rank == 0 ? (int)A->rows.global : 0;
  if (settings->order) {
    PetscCall(PetscMalloc1(rows, &M->position));
    for (int p = 0; p < rows; p++)
      M->position[settings->order[p]] = p + 1;
  }
  PetscCall(take_matching(M, A, rows, settings->matched_row));
  if (!M->row_halo)
    PetscCall(test_distributed_symmetry(A, &M->symmetric));
  return start_and_analyse(M, A, settings);
}

/* The halo for vectors that belong to the rows of the matrix, or to its columns. */
static Halo halo_for(const Mumps *M, bool rows) {
  return rows && M->row_halo ? M->row_halo : M->halo;
}

static PetscErrorCode solve_many(void *data, bool transpose, int count, ptrdiff_t pitch,
                                 double *X) {
  Mumps *M = data;
  const size_t rows = comm_rank(M->comm) == 0 ? M->id.n : 0;
  /* MUMPS refines only a single solution. */
  const int at_once = ICNTL(REFINEMENT) ? 1 : PetscMin(count, MOST_COLUMNS);
  PetscCall(GROW(M->whole, rows * at_once + 1));
  M->id.rhs = M->whole;
  ICNTL(SOLVES_PLAIN) = !transpose;
  for (int first = 0; first < count; first += at_once) {
    M->id.nrhs = PetscMin(at_once, count - first);
    for (int c = 0; c < M->id.nrhs; c++)
      PetscCall(halo_move(halo_for(M, !transpose), HALO_TO_COPIES, sizeof(double),
                          X + (first + c) * pitch, M->whole + c * rows));
    PetscCall(run(M, JOB_SOLVE));
    PetscCall(check_status(M, "solve"));
    for (int c = 0; c < M->id.nrhs; c++)
      PetscCall(halo_move(halo_for(M, transpose), HALO_TO_OWNERS, sizeof(double),
                          M->whole + c * rows, X + (first + c) * pitch));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode solve(void *data, bool transpose, Vec b, Vec x) {
  const double *from = vec_read(b, ON_HOST);
  double *to = vec_write(x, ON_HOST);
  PetscCall(PetscArraycpy(to, from, x->layout.local));
  return solve_many(data, transpose, 1, 0, to);
}

/* Gives the largest |b - A x|_i / sum_j |a_ij|; NaN if there is one. */
static PetscErrorCode backward_error(Mat A, Vec b, Vec x, Vec r, double *error) {
  const SplitCsr *csr;
  PetscCall(mat_multiply_add(A, false, -1, x, b, r));
  PetscCall(mat_get_csr(A, &csr));
  const double *residual = vec_read(r, ON_HOST);
  *error = 0;
  for (int i = 0; i < A->rows.local && !isnan(*error); i++) {
    const double size = row_magnitude(&csr->diagonal, i) + row_magnitude(&csr->off_diagonal, i);
    if (!(fabs(residual[i]) <= *error * size))
      *error = fabs(residual[i]) / size;
  }
  return comm_max(A->object.comm, 1, error);
}

/* Solves a test problem with ever more refinement, for as long as that is needed and helps. */
static PetscErrorCode test_factors(Mumps *M, Mat A, DirectOutcome *outcome) {
  TEMPORARY(Vec, b);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, r);
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  double *entry = vec_write(x, ON_HOST);
  for (int i = 0; i < A->rows.local; i++)
    entry[i] = probe_entry((uint32_t)(A->rows.first + i));
  PetscCall(mat_multiply(A, false, x, b));
  double least = INFINITY;
  for (int steps = 0; steps <= MOST_REFINEMENTS && least > SMALL_BACKWARD_ERROR; steps++) {
    double error;
    ICNTL(REFINEMENT) = -steps; /* a negative number is a fixed one */
    PetscCall(solve(M, false, b, x));
    PetscCall(backward_error(A, b, x, r, &error));
    if (!(error < least / 2))
      break;
    least = error;
    outcome->lu.refinements = steps;
  }
  ICNTL(REFINEMENT) = -outcome->lu.refinements;
  if (least > USELESS_BACKWARD_ERROR)
    outcome->failure.cause = FACTOR_INACCURATE;
  return PETSC_SUCCESS;
}

/* Whether the program has left the accuracy of the solves to us. */
static bool is_meant_to_be_exact(const Mumps *M) {
  return !is_given(M, REFINEMENT) && !ICNTL(LOW_RANK) && !ICNTL(DISCARDS_FACTORS) &&
         !ICNTL(NULL_VECTOR) && CNTL(STATIC_PIVOT_SIZE) < 0;
}

static PetscErrorCode summarise(const Mumps *M, DirectOutcome *outcome) {
  /* A negative count is in millions. */
  double all = INFO(OWN_ENTRIES) < 0 ? -1e6 * INFO(OWN_ENTRIES) : INFO(OWN_ENTRIES);
  double most = all;
  PetscCall(comm_sum(M->comm, 1, &all));
  PetscCall(comm_max(M->comm, 1, &most));
  outcome->largest_share = all > 0 ? most / all : 0;
  outcome->lu = (SparseLUSummary){.method = M->symmetric ? "MUMPS LDL'" : "MUMPS LU",
                                  .entries = all,
                                  .pinned = INFOG(NULL_PIVOTS),
                                  .matched = M->row_halo};
  return PETSC_SUCCESS;
}

/* Sets the failure on the ranks that have a NaN or Inf, and *found on all. */
static PetscErrorCode look_for_non_finite(Mat A, FactorFailure *failure, bool *found) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  *failure = failure_unless_finite(&csr->diagonal, A->rows.first);
  if (!failure->cause)
    *failure = failure_unless_finite(&csr->off_diagonal, A->rows.first);
  *found = failure->cause;
  return comm_any(A->object.comm, found);
}

static PetscErrorCode factor_finite(Mumps *M, Mat A, const DirectSettings *settings,
                                    DirectOutcome *outcome) {
  if (!mat_has_stamp(A, M->loaded_from)) {
    const bool was_symmetric = M->symmetric;
    const size_t entries = M->entries;
    if (was_symmetric)
      PetscCall(test_distributed_symmetry(A, &M->symmetric));
    PetscCall(load_entries(M, A));
    bool new_pattern = M->symmetric != was_symmetric || M->entries != entries;
    PetscCall(comm_any(M->comm, &new_pattern));
    if (new_pattern)
      PetscCall(start_and_analyse(M, A, settings));
  }
  LOG_EVENT("MatLUFactorNum");
  ICNTL(FINDS_NULL_PIVOTS) = settings->zero > 0;
  CNTL(NULL_PIVOT_SIZE) = settings->zero;
  PetscCall(run_with_retries(M));
  const bool may_pin = settings->may_pin || is_given(M, FINDS_NULL_PIVOTS);
  if (status_of(M) == LACKS_MEMORY || status_of(M) == LACKS_WORK_SPACE)
    outcome->failure.cause = FACTOR_OUT_OF_MEMORY;
  else if (status_of(M) == IS_SINGULAR ||
           (status_of(M) == SUCCEEDED && INFOG(NULL_PIVOTS) > 0 && !may_pin))
    outcome->failure.cause = FACTOR_SINGULAR;
  if (outcome->failure.cause)
    return PETSC_SUCCESS;
  PetscCall(check_status(M, "factorisation"));
  PetscCall(summarise(M, outcome));
  return is_meant_to_be_exact(M) ? test_factors(M, A, outcome) : PETSC_SUCCESS;
}

static PetscErrorCode factor(void *data, Mat A, const DirectSettings *settings,
                             DirectOutcome *outcome) {
  bool has_non_finite;
  PetscCall(look_for_non_finite(A, &outcome->failure, &has_non_finite));
  if (!has_non_finite)
    PetscCall(factor_finite(data, A, settings, outcome));
  return mat_release_csr(A);
}

static PetscErrorCode destroy(void *data) {
  Mumps *M = data;
  PetscCall(stop(M));
  PetscCall(PetscFree5(M->whole, M->position, M->row, M->column, M->value));
  PetscCall(PetscFree2(M->new_row, M->omits));
  PetscCall(halo_destroy(&M->row_halo));
  if (!M->halo)
    return PETSC_SUCCESS;
  PetscCall(halo_destroy(&M->halo));
  return comm_drop(M->comm);
}

const DirectPackage mumps_package = {.data_bytes = sizeof(Mumps),
                                     .analyse = analyse,
                                     .factor = factor,
                                     .solve = solve,
                                     .solve_many = solve_many,
                                     .destroy = destroy};

#else

const DirectPackage mumps_package = {0};

PetscErrorCode mumps_load(PETSC_UNUSED MPI_Comm comm, bool *loaded) {
  *loaded = false;
  return PETSC_SUCCESS;
}

void mumps_apply_controls(PETSC_UNUSED void *data) {
}

double mumps_get(PETSC_UNUSED const void *data, PETSC_UNUSED MumpsArray array,
                 PETSC_UNUSED int index) {
  return NAN;
}

#endif
