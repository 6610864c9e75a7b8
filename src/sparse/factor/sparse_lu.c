/* The sparse direct solver: P (R A C) Q = L U, with scalings R and C (equilibrate.c), a
   fill-reducing ordering, and the first method of the list below that gives accurate factors.

   The orderings and the fast methods expect pivots on the diagonal. So the rows first get the order
   that puts large entries there (matching.c), where the pattern shows that equations and unknowns
   are numbered differently, or once those methods have failed.

   The fast methods restrict their pivoting, so their factors are tested: they must solve a system
   whose solution has entries of about 1 with a backward error |b - A x| / |A| <= 2e-14, in the
   maximum norm, after at most three steps of iterative refinement,

       x <- x + (L U)^-1 (b - A x).

   Every later solve takes as many steps as that one needed.

   A singular matrix may be "pinned": adding 1 to the entry at which a zero pivot arose makes it
   regular, and picks from the solutions of a consistent system the one that is 0 in that column. */
#include "sparse/factor/sparse_lu.h"
#include "base/blas.h"
#include "base/event.h"
#include "base/fast_path.h"
#include "device/device.h"
#include "sparse/factor/direct_private.h"
#include "sparse/factor/matching.h"
#include "sparse/factor/structure.h"

#include <unistd.h>

/* From the fastest to the safest. Measured on grids of 10,000 unknowns, set-up included, Cholesky
   takes 0.76 (2D) and 0.68 (3D) of the time of multifrontal LU, which takes 0.85 (1D), 0.34 (2D)
   and 0.12 (3D) of the time of KLU. */
enum { CHOLESKY, LU, FIRST_KLU, METHODS = 5 };
static const DirectMethod *const methods[METHODS] = {&multifrontal_cholesky, &multifrontal_lu,
                                                     &klu_old_pivots, &klu_threshold_pivoting,
                                                     &klu_partial_pivoting};

/* These are choices. The backward error is a hundred roundings. The shift is about the square root
   of one rounding, which balances the change to A against the growth of the errors. */
enum { MOST_REFINEMENTS = 3, MOST_PINNING_ROUNDS = 50 };
static const double SMALL_BACKWARD_ERROR = 2e-14;
static const double SINGULAR_SHIFT = 1e-8;

/* Nested dissection is tried if LU in the AMD ordering takes more flops than this for each entry of
   the graph, so that the savings may repay METIS. Measured for one Cholesky solve on a cube of n^3
   nodes, trying it takes 2.4 (n = 22), 1.5 (30) and 0.83 (36) times as long as AMD alone. LU and
   repeated factorisations repay it sooner. */
static const double FLOPS_FOR_DISSECTION = 2e4;

/* Since KLU takes 3 to 8 times as long for a flop, a matching that spares it may cost that many. */
static const double MOST_FLOPS_FOR_MATCHING = 8;

/* In place of a zero pivot's position: no method that was tried gave factors. */
enum { ALL_DECLINED = FACTORS_TOO_LARGE - 1 };

struct SparseLU {
  int rows;
  SparseLUOptions options; /* the analysis fills in the ordering that it chose */

  /* The analysis. The members after the first number the rows in its order. */
  Matching matching;
  int analysed_entries; /* of the matrix, to which pinning may add; -1 if there is no analysis */
  int *order;           /* NULL if KLU is left to choose */
  DirectCost cost;
  int method;  /* the latest that was tried */
  void *state; /* of that method; NULL until it has made its own analysis */

  /* The factorisation. */
  double *scale[2]; /* R and C */
  Csr A;            /* scaled and pinned; kept only if solves need refinement */
  Pivots pivots;
  int refinements;
  int pinned;
  double *work[2];
};

/* Moves each row with a zero on the diagonal, such as a constraint, behind the other rows that it
   is coupled to: by then its pivot has filled in. It does not wait for dense rows, of more than
   10 sqrt(n) entries as in AMD, which come last. */
static PetscErrorCode delay_zero_pivots(const Csr *A, const Csr *graph, int *order) {
  const double dense = 10 * sqrt(A->rows);
  SCRATCH(int, position, A->rows);
  SCRATCH(int, key, A->rows);
  for (int p = 0; p < A->rows; p++) {
    const int k = csr_find(A, order[p], order[p]);
    position[order[p]] = k >= 0 && A->value[k] != 0 ? p : -1;
  }
  for (int p = 0; p < A->rows; p++) {
    const int i = order[p];
    key[p] = p;
    for (int k = graph->start[i]; k < graph->start[i + 1] && position[i] < 0; k++) {
      const int j = graph->column[k];
      if (csr_row_length(graph, j) < dense)
        key[p] = PetscMax(key[p], position[j] + 1);
    }
    key[p] = 2 * key[p] + (position[i] >= 0);
  }
  return sort_ints_with(A->rows, key, order, sizeof(int));
}

static PetscErrorCode destroy_state(SparseLU lu) {
  void *state = lu->state;
  lu->state = NULL;
  return state ? methods[lu->method]->destroy(state) : PETSC_SUCCESS;
}

/* Keeps this ordering, and its multifrontal analysis, if it is the first or needs fewer flops. */
static PetscErrorCode try_ordering(SparseLU lu, const Csr *A, const Csr *graph, OrderingType type) {
  SCRATCH(int, order, lu->rows);
  PetscCall(ordering_of_graph(graph, type, order));
  PetscCall(delay_zero_pivots(A, graph, order));
  void *state = NULL;
  DirectCost cost;
  const PetscErrorCode status =
      methods[LU]->analyse(&(DirectInput){.A = A, .graph = graph, .order = order}, &state, &cost);
  if (!status && (!lu->order || cost.flops < lu->cost.flops)) {
    SWAP(order, lu->order);
    SWAP(state, lu->state);
    lu->cost = cost;
    lu->options.ordering = type;
  }
  if (state)
    PetscCall(methods[LU]->destroy(state));
  return status;
}

/* Whether KLU does better on its own than any ordering of A + A'. Half of the entries then have no
   mirror image. Besides, half of the diagonal is missing, or A is block triangular with no block of
   over a tenth of the rows. The shares are choices. */
static PetscErrorCode suits_only_klu(const Csr *A, const Csr *graph, bool *suits) {
  int diagonal = 0;
  for (int i = 0; i < A->rows; i++)
    diagonal += csr_find(A, i, i) >= 0;
  *suits = csr_entries(graph) > 1.5 * (csr_entries(A) - diagonal);
  if (!*suits || 2.0 * diagonal < A->rows)
    return PETSC_SUCCESS;
  void *state = NULL;
  DirectCost cost;
  PetscCall(methods[FIRST_KLU]->analyse(&(DirectInput){.transpose = A}, &state, &cost));
  *suits = 10.0 * cost.largest_block <= A->rows;
  return methods[FIRST_KLU]->destroy(state);
}

static PetscErrorCode analyse(SparseLU lu, const Csr *A) {
  LOG_EVENT("MatLUFactorSym");
  lu->analysed_entries = -1;
  PetscCall(destroy_state(lu));
  PetscCall(PetscFree(lu->order));
  lu->cost = (DirectCost){0};
  lu->method = LU;
  const bool chooses = !lu->options.ordering_given;
  if (chooses)
    lu->options.ordering = ORDERING_AMD;
  SCOPED_BY(csr_destroy) Csr graph = {0};
  PetscCall(adjacency_graph(A, &graph));
  bool left_to_klu = false;
  if (chooses)
    PetscCall(suits_only_klu(A, &graph, &left_to_klu));
  if (!chooses || !fast_path("direct_colamd", left_to_klu)) {
    PetscCall(try_ordering(lu, A, &graph, lu->options.ordering));
    if (chooses &&
        fast_path("direct_dissection", lu->cost.flops > FLOPS_FOR_DISSECTION * csr_entries(&graph)))
      PetscCall(try_ordering(lu, A, &graph, ORDERING_ND));
  }
  if (!lu->order || lu->options.only_klu || !fast_path("direct_multifrontal", true)) {
    PetscCall(destroy_state(lu));
    lu->method = FIRST_KLU;
  }
  lu->analysed_entries = csr_entries(A);
  return PETSC_SUCCESS;
}

/* Whether a row has a zero on the diagonal, and mirror images for under half of its other entries.
   The constraints of a saddle point have them all. */
static bool has_misplaced_row(const Csr *A) {
  for (int i = 0; i < A->rows; i++) {
    const int diagonal = csr_find(A, i, i);
    if (diagonal >= 0 && A->value[diagonal] != 0)
      continue;
    int balance = 0;
    for (int k = A->start[i]; k < A->start[i + 1]; k++)
      balance += k == diagonal ? 0 : csr_find(A, A->column[k], i) >= 0 ? 1 : -1;
    if (balance < 0)
      return true;
  }
  return false;
}

static PetscErrorCode count_edges(const Csr *A, int *edges) {
  SCOPED_BY(csr_destroy) Csr graph = {0};
  PetscCall(adjacency_graph(A, &graph));
  *edges = csr_entries(&graph);
  return PETSC_SUCCESS;
}

/* A matching is kept unless it makes the pattern less symmetric. */
static PetscErrorCode match_and_analyse(SparseLU lu, const Csr *A) {
  if (fast_path("direct_matching", has_misplaced_row(A)))
    PetscCall(matching_find(A, &lu->matching));
  if (!lu->matching.row)
    return analyse(lu, A);
  SCOPED_BY(csr_destroy) Csr matched = {0};
  int before, after;
  PetscCall(matching_apply(&lu->matching, A, &matched, &(bool){false}));
  PetscCall(count_edges(A, &before));
  PetscCall(count_edges(&matched, &after));
  if (after > before)
    PetscCall(matching_destroy(&lu->matching));
  return analyse(lu, lu->matching.row ? &matched : A);
}

PetscErrorCode sparse_lu_analyse(const Csr *A, SparseLUOptions options, SparseLU *made) {
  const int rows = A->rows;
  SCOPED_BY(sparse_lu_destroy) SparseLU lu = NULL;
  PetscCall(PetscNew(&lu));
  lu->rows = rows;
  lu->options = options;
  PetscCall(PetscMalloc5(rows, &lu->scale[0], rows, &lu->scale[1], rows, &lu->work[0], rows,
                         &lu->work[1], rows, &lu->pivots.row));
  PetscCall(match_and_analyse(lu, A));
  *made = lu;
  lu = NULL;
  return PETSC_SUCCESS;
}

/* r -= op(A) x. */
static void subtract_product(const Csr *A, bool transpose, const double *x, double *r) {
  for (int i = 0; i < A->rows; i++) {
    double sum = 0;
    for (int k = A->start[i], end = A->start[i + 1]; k < end; k++) {
      if (transpose)
        r[A->column[k]] -= A->value[k] * x[i];
      else
        sum += A->value[k] * x[A->column[k]];
    }
    r[i] -= sum;
  }
}

/* Makes a test problem, b = -A x. The entries of x are of about the given sizes, or 1 for NULL. */
static void make_probe(const Csr *A, const double *size, double *x, double *b) {
  for (int i = 0; i < A->rows; i++) {
    x[i] = size ? size[i] * probe_entry(i) : probe_entry(i);
    b[i] = 0;
  }
  subtract_product(A, false, x, b);
}

static void solve_once(SparseLU lu, bool transpose, double *x) {
  methods[lu->method]->solve(lu->state, transpose, x);
}

/* One step of iterative refinement: x += (L U)^-1 r, and then r = b - A x. */
static void refine(SparseLU lu, bool transpose, const double *b, double *r, double *x) {
  solve_once(lu, transpose, r);
  for (int i = 0; i < lu->rows; i++) {
    x[i] += r[i];
    r[i] = b[i];
  }
  subtract_product(&lu->A, transpose, x, r);
}

/* Solves a test problem to learn how much refinement solves need, and whether that is enough. */
static PetscErrorCode test_factors(SparseLU lu, bool *accurate) {
  double *b = lu->work[0];
  double *r = lu->work[1];
  double norm = 0;
  SCRATCH_ZEROS(double, x, lu->rows);
  make_probe(&lu->A, NULL, r, b);
  for (int i = 0; i < lu->rows; i++) {
    const double sum = row_magnitude(&lu->A, i);
    norm = PetscMax(norm, sum);
    r[i] = b[i];
  }
  for (lu->refinements = 0;; lu->refinements++) {
    refine(lu, false, b, r, x);
    *accurate = true;
    for (int i = 0; i < lu->rows; i++)
      *accurate &= fabs(r[i]) <= SMALL_BACKWARD_ERROR * norm;
    if (*accurate || lu->refinements == MOST_REFINEMENTS)
      return PETSC_SUCCESS;
  }
}

/* The position of the first pivot that counts as zero, or -1. */
static int find_zero_pivot(SparseLU lu, double zero) {
  for (int k = 0; k < lu->rows; k++) {
    if (!(fabs(lu->pivots.value[k]) > zero))
      return k;
  }
  return -1;
}

/* Factorises lu->A by one method. *transpose is made if that needs it and it is still zeroed. */
static PetscErrorCode factor_by(SparseLU lu, int number, Csr *transpose, bool *done) {
  const DirectMethod *method = methods[number];
  const DirectInput input = {.A = &lu->A, .transpose = transpose, .order = lu->order};
  if (method->needs_transpose && !transpose->start)
    PetscCall(csr_transpose(&lu->A, transpose));
  if (method->analyse != methods[lu->method]->analyse)
    PetscCall(destroy_state(lu));
  lu->method = number;
  if (!lu->state)
    PetscCall(method->analyse(&input, &lu->state, &(DirectCost){0}));
  return method->factor(lu->state, &input, done);
}

/* Tries the methods before `end` in turn. Once the multifrontal ones have failed on a pattern,
   later values start with KLU. A zero pivot is believed only if no other row could have done
   better. */
static PetscErrorCode factor_by_best(SparseLU lu, int end, double zero, int *zero_pivot) {
  LOG_EVENT("MatLUFactorNum");
  SCOPED_BY(csr_destroy) Csr transpose = {0};
  int number = FIRST_KLU;
  if (lu->method < FIRST_KLU) {
    bool symmetric;
    PetscCall(test_symmetry(&lu->A, &symmetric));
    number = symmetric && fast_path("direct_cholesky", true) ? CHOLESKY : LU;
  }
  for (bool done = false; !done && number < METHODS; number++) {
    const DirectMethod *method = methods[number];
    lu->refinements = 0;
    *zero_pivot = ALL_DECLINED;
    if (number == end)
      break;
    *zero_pivot = FACTORS_TOO_LARGE;
    PetscCall(factor_by(lu, number, &transpose, &done));
    if (!done && !method->may_decline)
      break;
    if (!done)
      continue;
    method->get_pivots(lu->state, &lu->pivots);
    *zero_pivot = find_zero_pivot(lu, zero);
    if (method->is_stable)
      break;
    if (*zero_pivot >= 0)
      done = *zero_pivot >= lu->rows - lu->pivots.unrestricted;
    else
      PetscCall(test_factors(lu, &done));
  }
  return PETSC_SUCCESS;
}

/* Whether L, U and as much again as one of them, for work space, fit in 0.8 of the machine. */
static bool fits_in_memory(DirectCost cost) {
  const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return 3 * sizeof(double) * cost.entries <= 0.8 * memory;
}

SparseLUForecast sparse_lu_forecast(SparseLU lu) {
  return (SparseLUForecast){lu->cost.flops, fits_in_memory(lu->cost), lu->order, lu->matching.row};
}

/* Factorises lu->A by a method before `end`. Gives the position of a zero pivot, -1 if there is
   none, FACTORS_TOO_LARGE or ALL_DECLINED. */
static PetscErrorCode factor(SparseLU lu, int end, double zero, int *zero_pivot) {
  if (lu->analysed_entries != csr_entries(&lu->A))
    PetscCall(analyse(lu, &lu->A));
  *zero_pivot = FACTORS_TOO_LARGE;
  return fits_in_memory(lu->cost) ? factor_by_best(lu, end, zero, zero_pivot) : PETSC_SUCCESS;
}

/* lu->A = R A C, with the rows in the order of the matching. */
static PetscErrorCode load(SparseLU lu, const Csr *A) {
  SCOPED_BY(csr_destroy) Csr matched = {0};
  bool grew = false;
  lu->pinned = 0;
  PetscCall(csr_destroy(&lu->A));
  if (lu->matching.row) {
    PetscCall(matching_apply(&lu->matching, A, &matched, &grew));
    A = &matched;
  }
  if (grew)
    lu->analysed_entries = -1;
  PetscCall(csr_copy(A, &lu->A));
  return equilibrate(A, lu->scale[0], lu->scale[1], &lu->A);
}

static PetscErrorCode exchange_matching(SparseLU lu, const Csr *A, Matching *other) {
  SWAP(lu->matching, *other);
  PetscCall(load(lu, A));
  return analyse(lu, &lu->A);
}

/* After the multifrontal methods have failed, they get another try with a matching for the present
   values. If that does not help, KLU takes the rows as they were. */
static PetscErrorCode factor_after_failure(SparseLU lu, const Csr *A, double zero,
                                           int *zero_pivot) {
  SCOPED_BY(matching_destroy) Matching other = {0};
  const double most_flops = MOST_FLOPS_FOR_MATCHING * lu->cost.flops;
  bool is_new = false;
  if (fast_path("direct_rematching", true))
    PetscCall(matching_find(A, &other));
  for (int j = 0; j < lu->rows && (other.row || lu->matching.row); j++)
    is_new |= matched_row(&other, j) != matched_row(&lu->matching, j);
  if (is_new) {
    PetscCall(exchange_matching(lu, A, &other));
    if (lu->cost.flops <= most_flops && fits_in_memory(lu->cost))
      PetscCall(factor(lu, FIRST_KLU, zero, zero_pivot));
    if (*zero_pivot != ALL_DECLINED)
      return PETSC_SUCCESS;
    PetscCall(exchange_matching(lu, A, &other));
  }
  PetscCall(destroy_state(lu));
  lu->method = FIRST_KLU;
  return factor(lu, METHODS, zero, zero_pivot);
}

/* Adds `value` to entry (i, column[i]) of lu->A, for each row i whose column is not negative. */
static PetscErrorCode add_to_entries(SparseLU lu, const int *column, double value) {
  SCOPED_BY(csr_destroy) Csr added = {0};
  SCOPED_BY(csr_destroy) Csr sum = {0};
  PetscCall(csr_create(lu->rows, lu->rows, lu->rows, &added));
  for (int i = 0, next = 0; i < lu->rows; i++) {
    added.column[next] = column[i];
    added.value[next] = value;
    next += column[i] >= 0;
    added.start[i + 1] = next;
  }
  PetscCall(csr_add(&lu->A, 1, &added, &sum));
  SWAP(sum, lu->A);
  return PETSC_SUCCESS;
}

/* Whether the factors of the pinned matrix solve a consistent system with A itself. */
static PetscErrorCode test_pins(SparseLU lu, const Csr *A, bool *exact) {
  SCRATCH(double, x, lu->rows);
  SCRATCH(double, r, lu->rows);
  make_probe(A, lu->scale[1], x, r);
  sparse_lu_solve(lu, false, r, x);
  subtract_product(A, false, x, r);
  *exact = true;
  for (int i = 0; i < A->rows; i++)
    *exact &= fabs(lu->scale[0][i] * r[matched_row(&lu->matching, i)]) <= SINGULAR_SHIFT;
  return PETSC_SUCCESS;
}

/* Pinning is exact if each zero pivot's row depends on the other rows. Where the test shows that it
   is not, R A C + 1e-8 I is factorised instead, and an outer iteration makes up for the shift. */
static PetscErrorCode factor_singular(SparseLU lu, const Csr *A, double zero, int *zero_pivot) {
  const Pivots *pivots = &lu->pivots;
  SCRATCH(int, column, lu->rows);
  for (int round = 0; *zero_pivot >= 0 && round < MOST_PINNING_ROUNDS; round++) {
    for (int k = 0; k < lu->rows; k++) {
      const bool is_zero = fabs(pivots->value[k]) <= zero;
      column[pivots->row[k]] = is_zero ? pivots->column[k] : -1;
      lu->pinned += is_zero;
    }
    PetscCall(add_to_entries(lu, column, 1));
    PetscCall(factor(lu, METHODS, zero, zero_pivot));
  }
  bool exact = false;
  if (*zero_pivot == -1)
    PetscCall(test_pins(lu, A, &exact));
  if (exact || *zero_pivot == FACTORS_TOO_LARGE)
    return PETSC_SUCCESS;
  for (int i = 0; i < lu->rows; i++)
    column[i] = i;
  PetscCall(load(lu, A));
  PetscCall(add_to_entries(lu, column, SINGULAR_SHIFT));
  PetscCall(analyse(lu, &lu->A));
  return factor(lu, METHODS, 0, zero_pivot);
}

PetscErrorCode sparse_lu_factor(SparseLU lu, const Csr *A, double zero, bool may_pin,
                                int *bad_row) {
  int zero_pivot;
  PetscCall(load(lu, A));
  PetscCall(factor(lu, lu->method < FIRST_KLU ? FIRST_KLU : METHODS, zero, &zero_pivot));
  if (zero_pivot == ALL_DECLINED)
    PetscCall(factor_after_failure(lu, A, zero, &zero_pivot));
  if (zero_pivot >= 0 && may_pin)
    PetscCall(factor_singular(lu, A, zero, &zero_pivot));
  *bad_row = zero_pivot < 0 ? zero_pivot : matched_row(&lu->matching, lu->pivots.row[zero_pivot]);
  return lu->refinements ? PETSC_SUCCESS : csr_destroy(&lu->A);
}

KRILL_VECTORIZED static void scale_entries(int count, const double *scale, const double *from,
                                           double *to) {
#pragma omp simd
  for (int i = 0; i < count; i++)
    to[i] = scale[i] * from[i];
}

void sparse_lu_solve(SparseLU lu, bool transpose, const double *b, double *x) {
  const int *row = lu->matching.row;
  if (row && !transpose) {
    for (int j = 0; j < lu->rows; j++)
      lu->work[1][j] = b[row[j]];
    b = lu->work[1];
  }
  scale_entries(lu->rows, lu->scale[transpose], b, x);
  if (lu->refinements)
    memcpy(lu->work[0], x, lu->rows * sizeof(double));
  solve_once(lu, transpose, x);
  if (lu->refinements)
    subtract_product(&lu->A, transpose, x, memcpy(lu->work[1], lu->work[0], lu->rows * sizeof *x));
  for (int step = 0; step < lu->refinements; step++)
    refine(lu, transpose, lu->work[0], lu->work[1], x);
  scale_entries(lu->rows, lu->scale[!transpose], x, row && transpose ? lu->work[1] : x);
  for (int j = 0; row && transpose && j < lu->rows; j++)
    x[row[j]] = lu->work[1][j];
  const double entries = (1 + lu->refinements) * lu->pivots.entries;
  log_work(ON_HOST, 2 * entries, methods[lu->method]->bytes_per_entry * entries);
}

/* Solves for up to COLUMNS_AT_ONCE columns. `lanes` has room for twice that many. */
static void solve_in_lanes(SparseLU lu, bool transpose, int count, ptrdiff_t pitch, double *X,
                           double *lanes) {
  for (int j = 0; j < lu->rows; j++) {
    const double *from = X + (transpose ? j : matched_row(&lu->matching, j));
    for (int c = 0; c < COLUMNS_AT_ONCE; c++)
      lanes[(size_t)j * COLUMNS_AT_ONCE + c] =
          c < count ? lu->scale[transpose][j] * from[c * pitch] : 0;
  }
  methods[lu->method]->solve_many(lu->state, transpose, lanes,
                                  lanes + (size_t)lu->rows * COLUMNS_AT_ONCE);
  for (int j = 0; j < lu->rows; j++) {
    double *to = X + (transpose ? matched_row(&lu->matching, j) : j);
    for (int c = 0; c < count; c++)
      to[c * pitch] = lu->scale[!transpose][j] * lanes[(size_t)j * COLUMNS_AT_ONCE + c];
  }
  log_work(ON_HOST, 2 * lu->pivots.entries * count,
           methods[lu->method]->bytes_per_entry * lu->pivots.entries);
}

PetscErrorCode sparse_lu_solve_many(SparseLU lu, bool transpose, int count, ptrdiff_t pitch,
                                    double *X) {
  enum { FEWEST_COLUMNS = 4 }; /* that repay the idle lanes */
  int done = 0;
  if (methods[lu->method]->solve_many && !lu->refinements && count >= FEWEST_COLUMNS) {
    SCRATCH(double, lanes, 2 * (size_t)lu->rows * COLUMNS_AT_ONCE);
    for (; count - done >= FEWEST_COLUMNS; done += COLUMNS_AT_ONCE)
      solve_in_lanes(lu, transpose, PetscMin(count - done, COLUMNS_AT_ONCE), pitch,
                     X + done * pitch, lanes);
  }
  for (; done < count; done++)
    sparse_lu_solve(lu, transpose, X + done * pitch, X + done * pitch);
  return PETSC_SUCCESS;
}

PetscErrorCode sparse_lu_invert(SparseLU lu, const Csr *A, double *inverse, bool *accurate) {
  const int n = A->rows;
  memset(inverse, 0, sizeof(double) * n * n);
  for (size_t i = 0; i < (size_t)n; i++)
    inverse[i * n + i] = 1;
  PetscCall(sparse_lu_solve_many(lu, false, n, n, inverse));
  SCRATCH(double, x, n);
  SCRATCH(double, b, n);
  make_probe(A, NULL, x, b);
  const double size = fabs(b[cblas_idamax(n, b, 1)]);
  cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, inverse, n, b, 1, 0, x, 1);
  subtract_product(A, false, x, b);
  *accurate = true;
  for (int i = 0; i < n; i++)
    *accurate &= fabs(b[i]) <= 1e-11 * size;
  return PETSC_SUCCESS;
}

void sparse_lu_pivots(SparseLU lu, double *pivot) {
  for (int k = 0; k < lu->rows; k++) {
    const int i = lu->pivots.row[k];
    pivot[matched_row(&lu->matching, i)] =
        lu->pivots.value[k] / lu->scale[0][i] / lu->scale[1][lu->pivots.column[k]];
  }
}

SparseLUSummary sparse_lu_summary(SparseLU lu) {
  return (SparseLUSummary){.method = methods[lu->method]->name,
                           .ordering = lu->options.ordering,
                           .entries = lu->pivots.entries,
                           .refinements = lu->refinements,
                           .pinned = lu->pinned,
                           .matched = lu->matching.row};
}

PetscErrorCode sparse_lu_destroy(SparseLU *made) {
  SparseLU lu = *made;
  if (!lu)
    return PETSC_SUCCESS;
  PetscCall(destroy_state(lu));
  PetscCall(PetscFree(lu->order));
  PetscCall(matching_destroy(&lu->matching));
  PetscCall(csr_destroy(&lu->A));
  PetscCall(PetscFree5(lu->scale[0], lu->scale[1], lu->work[0], lu->work[1], lu->pivots.row));
  return PetscFree(*made);
}
