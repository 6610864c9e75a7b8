/* Block ILU(0) and symmetric SOR of a grid matrix, in the natural ordering. A block couples the
   fields of two nodes. Both preconditioners have the form

       M = (D + L) D^-1 (D + U).

   ILU(0) is Gaussian elimination that drops all fill outside the stencil. For each node i in turn,
   and each of its lower neighbours k in ascending order,

       a_ij -= a_ik D_k^-1 a_kj    for each j > k in the stencils of both i and k,

   and then D_i = a_ii, and L and U are the rest of the row. On a star only the pivot changes.

   Symmetric SOR eliminates nothing: L and U are A's own, D = diag(A) / omega, and M^-1 has the
   further factor 2 - omega.

   Source: Meijerink and van der Vorst (1977), as described in the NAG Library's manual page for
   f11dtf.

   On the host the factors are computed in fp64 and stored in fp32 if the rule of sparse/precision.h
   allows. Its G and E are estimated during the elimination, and if the rule fails that is run
   again. */
#include "sparse/blocks.h"
#include "sparse/precision.h"
#include "stencil/factor_private.h"
#include "stencil/private.h"

#include <string.h>

/* Both are choices. Rows are loaded BATCH nodes at a time, and the dropped fill is summed over one
   node in SAMPLE_STEP. */
enum { BATCH = 32, SAMPLE_STEP = 7 };
_Static_assert((int)MAX_FIELDS == (int)LARGEST_UNROLLED_BLOCK, "Each number of fields is unrolled");

/* What the rule for fp32 needs. Only ratios within a field count, so units do not. */
typedef struct {
  double dropped;   /* the sum of the fill that the factors leave out, relative to the pivots */
  double growth;    /* how much a sweep can amplify an error */
  double condition; /* of the pivot blocks */
  double smallest;  /* on the diagonals of their inverses, of which none may underflow */
  double squares;   /* the sum, over all that is stored */
} RoundingEstimate;

/* The state of a factorisation. Blocks lie column by column, and with several fields each column is
   padded to whole SIMD vectors. */
typedef struct {
  const Stencil *stencil;
  double omega;
  double worst_condition; /* of a pivot that is accepted */
  double gain;            /* by which D^-1 is stored */
  FactorPattern pattern;
  const double **array; /* for each stencil entry of those points, or NULL */
  double *rows;         /* of a batch */
  /* For each of the last `kept` nodes, a power of two: D^-1 U, then the growth of both sweeps
     by field. */
  int kept;
  double *history;
  int next_lower_wrap;
  int next_upper_wrap;
  RoundingEstimate estimate;
} Elimination;

KRILL_INLINE ptrdiff_t column_room(const int n) {
  return n == 1 ? 1 : (n + 3) / 4 * 4;
}

KRILL_INLINE ptrdiff_t history_room(const int n, int side) {
  return (side * n + 2) * column_room(n);
}

KRILL_INLINE double *history_of(const int n, const int side, const Elimination *e, int node) {
  return e->history + (node & (e->kept - 1)) * history_room(n, side);
}

/* C -= A B or, without `update`, C = A B. */
KRILL_INLINE void multiply_blocks(const int n, const bool update, const double *restrict A,
                                  const double *restrict B, double *restrict C) {
  const ptrdiff_t room = column_room(n);
  if (n == 1) {
    *C = update ? *C - *A * *B : *A * *B;
    return;
  }
  UNROLLED for (int j = 0; j < n; j++) {
    UNROLLED for (int i = 0; i < n; i += 4) {
      Quad sum = QUAD_AT(A + i) * B[j * room];
      for (int k = 1; k < n; k++)
        sum += QUAD_AT(A + k * room + i) * B[j * room + k];
      if (update)
        sum = QUAD_AT(C + j * room + i) - sum;
      QUAD_AT(C + j * room + i) = sum;
    }
  }
}

/* Gives omega times the inverse, or false at a pivot that is zero or is lost in the rounding of
   `original`. */
KRILL_INLINE bool invert_pivot(const int n, const Elimination *e, const double *original,
                               const double *pivot, double *inverse, RoundingEstimate *estimate) {
  const ptrdiff_t room = column_room(n);
  double tight[MAX_FIELDS * MAX_FIELDS];
  for (int j = 0; j < n; j++)
    memcpy(tight + j * n, pivot + j * room, n * sizeof(double));
  if (n == 1)
    *tight = 1 / *pivot;
  else if (!invert_block(n, tight))
    return false;
  UNROLLED for (int f = 0; f < n; f++) {
    const double condition = pivot_condition(n, f, tight, original + f * room, pivot + f * room);
    if (!(condition < e->worst_condition))
      return false;
    estimate->condition = PetscMax(estimate->condition, condition / 2);
    for (int g = 0; g < room; g++)
      inverse[f * room + g] = g < n ? e->omega * tight[f * n + g] : 0;
  }
  return true;
}

/* Writes over the BLOCK_PADDING values that follow. */
KRILL_INLINE void store_block(const int n, const double *block, double scale, StencilFactor factor,
                              void *blocks, size_t position, RoundingEstimate *estimate) {
  const bool single = factor->single;
  if (n == 1 || factor->uncoupled) {
    UNROLLED for (int f = 0; f < n; f++) {
      const double value = block[f * column_room(n) + f] * scale;
      if (single)
        ((float *)blocks)[position * n + f] = (float)value;
      else
        ((double *)blocks)[position * n + f] = value;
      estimate->squares += value * value;
    }
    return;
  }
  Quad squares = {0};
  UNROLLED for (int j = 0; j < n; j++) {
    UNROLLED for (int i = 0; i < n; i += 4) {
      const Quad value = QUAD_AT(block + j * column_room(n) + i) * scale;
      squares += value * value;
      store_quad(blocks, single, (position * n + j) * n + i, &value);
    }
  }
  if (single)
    estimate->squares += QUAD_SUM(squares);
}

/* Takes in the block `lower` of D^-1 L, at point p. A sweep magnifies an error by at most
   growth_i = 1 + sum over k of |D_i^-1 L_ik| growth_k, and likewise with U. Each product
   (D_i^-1 L_ik) (D_k^-1 U_kj) that falls outside the stencil is dropped fill. */
KRILL_INLINE void estimate_growth_and_fill(const int n, const int side, const Elimination *e,
                                           int node, int p, const double *lower, double *growth,
                                           RoundingEstimate *estimate) {
  const ptrdiff_t room = column_room(n), block = n * room;
  const double *earlier = history_of(n, side, e, node + e->pattern.distance[p]);
  const double *earlier_growth = earlier + side * block;
  UNROLLED for (int f = 0; f < n; f++) {
    const double size = fabs(lower[f * room + f]), *upper = earlier + f * room + f;
    growth[f] += size * earlier_growth[f];
    growth[n + f] += fabs(upper[(side - 1 - p) * block]) * earlier_growth[n + f];
    for (int q = 0; (unsigned)node % SAMPLE_STEP == 0 && q < side; q++)
      estimate->dropped +=
          e->pattern.kept_fill[p] >> q & 1 ? 0 : SAMPLE_STEP * size * fabs(upper[q * block]);
  }
}

KRILL_INLINE void eliminate_row(const int n, const int side, const Elimination *e, int node,
                                double *row) {
  const ptrdiff_t block = n * column_room(n);
  for (int u = 0; u < e->pattern.updates; u++) {
    const FillUpdate update = e->pattern.update[u];
    const double *earlier = history_of(n, side, e, node + e->pattern.distance[update.lower]);
    multiply_blocks(n, true, row + update.lower * block, earlier + update.upper * block,
                    row + update.target * block);
  }
}

KRILL_INLINE bool factor_node(const int n, const int side, const bool single, Elimination *e,
                              StencilFactor factor, int node, double *row,
                              RoundingEstimate *estimate) {
  enum { ROOM = 8 * MAX_FIELDS };
  const ptrdiff_t block = n * column_room(n);
  double *pivot = row + side * block, *mine = history_of(n, side, e, node);
  double original[ROOM], inverse[ROOM], lower[ROOM], growth[2 * MAX_FIELDS], size = 0;
  for (int entry = 0; entry < block; entry++)
    original[entry] = pivot[entry];
  eliminate_row(n, side, e, node, row);
  Wraps *lower_wraps = &factor->forward.wraps, *upper_wraps = &factor->backward.wraps;
  for (int w = e->next_lower_wrap; is_wrap_of(lower_wraps, w, node) && e->pattern.updates; w++)
    wraps_update_pivot(e->stencil, factor, w, (int)column_room(n), pivot);
  if (!invert_pivot(n, e, original, pivot, inverse, estimate))
    return false;
  while (is_wrap_of(lower_wraps, e->next_lower_wrap, node))
    wraps_store(e->stencil, lower_wraps, e->next_lower_wrap++, (int)column_room(n), inverse);
  while (is_wrap_of(upper_wraps, e->next_upper_wrap, node))
    wraps_store(e->stencil, upper_wraps, e->next_upper_wrap++, (int)column_room(n), inverse);
  for (int f = 0; f < n; f++) {
    const double diagonal = fabs(inverse[f * column_room(n) + f]);
    size = PetscMax(size, diagonal);
    estimate->smallest = PetscMin(estimate->smallest, diagonal);
    growth[f] = growth[n + f] = 1;
  }
  if (node == 0) {
    factor->scale = single ? ldexp(1, PetscMax(PetscMin(ilogb(size), 1000), -1000)) : 1;
    e->gain = (2 - e->omega) / factor->scale;
  }
  const size_t forward = (size_t)node * (side + 1), backward = (size_t)node * side;
  store_block(n, inverse, e->gain, factor, factor->forward.blocks, forward, estimate);
  for (int p = 0; p < side; p++) {
    double *upper = mine + (side - 1 - p) * block;
    multiply_blocks(n, false, inverse, pivot + (side - p) * block, upper);
    store_block(n, upper, 1, factor, factor->backward.blocks, backward + p, estimate);
    multiply_blocks(n, false, inverse, row + p * block, lower);
    store_block(n, lower, 1, factor, factor->forward.blocks, forward + 1 + p, estimate);
    if (single)
      estimate_growth_and_fill(n, side, e, node, p, lower, growth, estimate);
  }
  for (int f = 0; f < 2 * n && single; f++) {
    mine[side * block + f] = growth[f];
    estimate->growth = PetscMax(estimate->growth, growth[f]);
  }
  return true;
}

KRILL_INLINE bool line_reaches(const Elimination *e, const int at[3], int p) {
  const int *offset = e->stencil->shape.offset[e->pattern.point[p]];
  return neighbor_is_in_box(e->stencil->shape.size, at, (int[]){0, offset[1], offset[2]});
}

/* Copies the rows of `count` nodes of a line, with zeros for the blocks that leave the box, and
   factorises them. */
KRILL_INLINE bool factor_batch(const int n, const bool single, Elimination *e, StencilFactor factor,
                               int node, const int at[3], int count, RoundingEstimate *estimate) {
  const StencilShape *shape = &e->stencil->shape;
  const ptrdiff_t room = column_room(n), row_room = e->pattern.points * n * room;
  memset(e->rows, 0, count * row_room * sizeof(double));
  for (int p = 0; p < e->pattern.points; p++) {
    const int to = at[0] + shape->offset[e->pattern.point[p]][0];
    const ptrdiff_t end = line_reaches(e, at, p) ? PetscMin(shape->size[0] - to, count) : 0;
    for (int t = 0; t < n * n; t++) {
      const double *array = e->array[p * n * n + t];
      double *entry = e->rows + (p * n + t % n) * room + t / n;
      if (!array)
        continue;
#pragma GCC unroll 1
      for (ptrdiff_t r = PetscMax(-to, 0); r < end; r++)
        entry[r * row_room] = array[node + r];
    }
  }
  for (int r = 0; r < count; r++) {
    if (!factor_node(n, e->pattern.side, single, e, factor, node + r, e->rows + r * row_room,
                     estimate))
      return false;
  }
  return true;
}

KRILL_INLINE bool factor_nodes(const int n, Elimination *e, StencilFactor factor) {
  const int *size = e->stencil->shape.size;
  RoundingEstimate estimate = {.smallest = HUGE_VAL};
  bool regular = true; /* no pivot has failed */
  for (int node = 0, at[3], count; node < factor->nodes && regular; node += count) {
    position_of_node(size, node, at);
    count = PetscMin(size[0] - at[0], BATCH);
    regular = factor_batch(n, factor->single, e, factor, node, at, count, &estimate);
  }
  e->estimate = estimate;
  return regular;
}

KRILL_VECTORIZED static bool factor_all(Elimination *e, StencilFactor factor) {
  if (factor->fields > 1)
    return UNROLL_BLOCK(factor_nodes, factor->fields, e, factor);
  return factor_nodes(1, e, factor);
}

/* The square root of `squares` bounds every stored number, and the smallest diagonal entry of D^-1
   bounds from below those that matter. */
static bool rounding_is_safe(const RoundingEstimate *estimate, StencilFactor factor) {
  return fp32_holds(sqrt(estimate->squares), 0) &&
         fp32_holds(estimate->smallest / factor->scale, 0) &&
         fp32_error_is_small(estimate->growth * estimate->condition,
                             estimate->dropped / factor->nodes / factor->fields);
}

/* The work space is kept for the next factorisation. */
static PetscErrorCode prepare_work(Elimination *e, StencilFactor factor, int *arrays) {
  const int n = factor->fields, entries = e->pattern.points * n * n;
  for (e->kept = 1; e->kept <= -e->pattern.distance[0];)
    e->kept *= 2;
  const size_t rows = BATCH * e->pattern.points * n * column_room(n);
  const size_t history = e->kept * history_room(n, e->pattern.side);
  PetscCall(buffer_resize(&factor->work, ON_HOST, (rows + history + entries) * sizeof(double)));
  e->rows = buffer_write(&factor->work, ON_HOST);
  e->history = memset(e->rows + rows, 0, history * sizeof(double));
  e->array = (const double **)(e->history + history);
  *arrays = 0;
  factor->uncoupled = n > 1;
  for (int t = 0; t < entries; t++) {
    e->array[t] = stencil_array_read(e->stencil,
                                     e->pattern.point[t / (n * n)] * n * n + t % (n * n), ON_HOST);
    *arrays += e->array[t] != NULL;
    factor->uncoupled &= !e->array[t] || t / n % n == t % n;
  }
  return PETSC_SUCCESS;
}

/* Both sweeps lie in one allocation. */
static PetscErrorCode lay_out(const Elimination *e, StencilFactor factor) {
  const size_t point_bytes =
      (size_t)factor->nodes * stored_block_size(factor) * (factor->single ? 4 : 8);
  const size_t padding = BLOCK_PADDING * sizeof(double);
  PetscCall(buffer_resize(&factor->blocks, ON_HOST, point_bytes * e->pattern.points + 2 * padding));
  factor->forward.blocks = buffer_write(&factor->blocks, ON_HOST);
  factor->backward.blocks =
      (char *)factor->forward.blocks + point_bytes * (e->pattern.side + 1) + padding;
  factor->forward.points = factor->backward.points = e->pattern.side;
  for (int p = 0; p < e->pattern.side; p++) {
    factor->forward.distance[p] = -e->pattern.distance[p];
    factor->backward.distance[p] = e->pattern.distance[e->pattern.points - 1 - p];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode eliminate(Elimination *e, bool may_round, StencilFactor factor, bool *done) {
  const int n = factor->fields = e->stencil->shape.fields;
  factor->line = e->stencil->shape.size[0];
  const double values = (double)(factor->nodes = e->stencil->nodes) * e->pattern.points * n * n;
  int arrays;
  /* On a single grid line the factors are exact, which the rule for fp32 would refuse. */
  factor->single = may_round && !factor->needs_double &&
                   e->stencil->shape.size[0] < factor->nodes &&
                   fast_path("stencil_factor_fp32", fp32_pays(values));
  PetscCall(prepare_work(e, factor, &arrays));
  PetscCall(lay_out(e, factor));
  e->next_lower_wrap = e->next_upper_wrap = 0;
  *done = factor_all(e, factor);
  log_work(ON_HOST, 3.0 * n * values, 8.0 * arrays * factor->nodes + (double)factor->blocks.bytes);
  if (!*done || !factor->single || rounding_is_safe(&e->estimate, factor))
    return PETSC_SUCCESS;
  factor->needs_double = true;
  return eliminate(e, false, factor, done);
}

/* Measured with CG and ILU(0) on one AMD EPYC core, a solve through CSR takes 37% longer on 100^2
   nodes, and 15% longer on 40^3. */
static PetscErrorCode factorise(Mat A, bool is_ilu, double omega, double zero_pivot, bool may_round,
                                StencilFactor *factor) {
  /* PETSc relaxes at most five rows together. */
  const int most_fields = is_ilu ? MAX_FIELDS : omega == 1 ? 5 : 1;
  const Stencil *stencil = mat_stencil(A);
  Elimination e; /* too large to clear for a small grid */
  e.stencil = stencil;
  e.omega = omega;
  e.worst_condition = 1 / fmax(zero_pivot, 1e-12);
  if (!stencil || stencil->shape.fields > most_fields ||
      (stencil->off_process->wraps && (A->place == ON_DEVICE || !wraps_are_supported(stencil))) ||
      !factor_pattern_find(stencil, is_ilu, &e.pattern) || !fast_path("stencil_factor", true))
    return stencil_factor_destroy(factor);
  if (!*factor)
    PetscCall(PetscNew(factor));
  PetscCall(wraps_list(A, *factor));
  bool done = false;
  const PetscErrorCode code =
      A->place == ON_DEVICE
          ? grid_factors_compute(stencil, &e.pattern, omega, e.worst_condition, *factor, &done)
          : eliminate(&e, may_round, *factor, &done);
  if (code || !done)
    PetscCall(stencil_factor_destroy(factor));
  return code;
}

PetscErrorCode stencil_factor_ilu(Mat A, double zero_pivot, bool may_round, StencilFactor *factor) {
  return factorise(A, true, 1, zero_pivot, may_round, factor);
}

PetscErrorCode stencil_factor_sor(Mat A, double omega, bool may_round, StencilFactor *factor) {
  return factorise(A, false, omega, 0, may_round, factor);
}

PetscErrorCode stencil_factor_solve(StencilFactor factor, bool transpose, const double *b,
                                    double *x) {
  if (factor->device)
    return grid_factors_solve(factor, transpose, b, x);
  (transpose ? stencil_sweeps_transposed : stencil_sweeps)(factor, b, x);
  const double bytes = (double)factor->blocks.bytes;
  log_work(ON_HOST, bytes / (factor->single ? 2 : 4),
           bytes + 32.0 * factor->nodes * factor->fields);
  return PETSC_SUCCESS;
}

bool stencil_factor_is_rounded(StencilFactor factor) {
  return factor->single;
}

PetscErrorCode stencil_factor_destroy(StencilFactor *factor) {
  if (!*factor)
    return PETSC_SUCCESS;
  PetscCall(grid_factors_destroy(&(*factor)->device));
  PetscCall(wraps_destroy(*factor));
  buffer_destroy(&(*factor)->work);
  buffer_destroy(&(*factor)->blocks);
  return PetscFree(*factor);
}
