/* The numeric phase of ILU, in the IKJ order of Gaussian elimination. For each row i, with
   w = row i of A and S the sparsity pattern that is kept:

       for each p < i with (i, p) in S, ascending:   w_j -= w_p U_pj   for (i, j) in S, j > p
       D_i = w_i,    L_ij = D_i^-1 w_j  for j < i,    U_ij = D_i^-1 w_j  for j > i

   The entries are numbers ("points") or square blocks. SOR skips the first line. The results go
   straight into the arrays that the triangular solves read, in fp32 if sparse/precision.h allows.

   Source: Barrett et al., Templates for the Solution of Linear Systems (SIAM, 1994), on incomplete
   factorisations. */
#include "base/event.h"
#include "base/fast_path.h"
#include "sparse/blocks.h"
#include "sparse/factor/structure.h"
#include "sparse/factor/triangular_private.h"
#include "sparse/precision.h"

/* The rule for fp32 needs the amplification G of rounding errors. It is not computed, but assumed
   to be 10 while cancellation leaves each pivot a thousandth of its diagonal entry and no entry of
   L or U reaches a million. Factors that break either limit are computed again in fp64. The three
   numbers are choices; the tests check that fp32 then costs no iterations. */
static const double ASSUMED_AMPLIFICATION = 10;
static const double SMALLEST_FP32_PIVOT = 1e-3;
static const float LARGEST_FP32_ENTRY = 1e6F;

/* The method's own error E is estimated for this many rows, and this share of them must pass the
   rule. Both are choices: a sample costs little, and rows at a boundary may drop no fill at all. */
enum { SAMPLED_ROWS = 128 };
static const double PASSING_SHARE = 0.8;

/* Rows that are longer than this on average are padded to chunks, which makes the ends of the loops
   over them easier to predict. Measured for CG with ilu on 10,000 to 14,000 rows, the time with
   padding over that without is 1.39 for 5 entries to a row and 1.13 for 9; 1.17 for 13 in a regular
   pattern, 0.70 for about 21 in an irregular one, and 0.87 for 27. */
enum { LONGEST_UNPADDED_ROW = 2 * CHUNK + 1 };

typedef int Ints __attribute__((vector_size(4 * CHUNK), aligned(4), may_alias));

typedef struct {
  Csr A;
  Csr pattern;
  Elimination how;
  Factors F;
  double *row; /* w: points are scattered to their columns; blocks are packed, as in the CSR of A */
  int *slot;   /* for each block column, 1 + its position in w, or 0 if it is not in the pattern */
} Work;

KRILL_INLINE void store(void *values, bool fp32, ptrdiff_t at, double value) {
  if (fp32)
    ((float *)values)[at] = (float)value;
  else
    ((double *)values)[at] = value;
}

/* Factors in fp32 have a stricter limit, at which they are computed again in fp64. */
KRILL_INLINE double pivot_limit(const Work *work, double diagonal, double sum) {
  const double limit = zero_pivot_limit(&work->how.pivots, diagonal, sum);
  return PetscMax(limit, work->F.fp32 ? SMALLEST_FP32_PIVOT * fabs(diagonal) : 0);
}

/* Stores the entries from k to `end` of the pattern, times `scale`, as a row of L or U. */
KRILL_INLINE void store_points(const Work *work, bool upper, int i, int k, int end, double scale) {
  const Factors *F = &work->F;
  const int *column = work->pattern.column;
  const double *row = work->row;
  const bool scattered = work->how.eliminate;
  const int nearest = upper ? k : end - 1;
  double adjacent = 0;
  if (F->storage == ROWS_SCHEDULED) {
    for (ptrdiff_t at = F->start[upper][F->step[upper][i]]; k < end; k++, at++) {
      F->column[at] = column[k];
      store(F->value, F->fp32, at, scale * (scattered ? row[column[k]] : work->A.value[k]));
    }
    return;
  }
  end = work->how.weight[upper] == 0 ? k : end;
  if (k < end) {
    const bool is_adjacent = column[nearest] == (upper ? i + 1 : i - 1);
    adjacent = is_adjacent * scale * (scattered ? row[column[nearest]] : work->A.value[nearest]);
    k += is_adjacent & upper;
    end -= is_adjacent & !upper;
  }
  store(F->adjacent[upper], F->fp32, i, adjacent);

  int *start = F->start[upper] + (upper ? F->nodes - i : i);
  const int step = F->storage == ROWS_CHUNKED ? CHUNK : 1;
  ptrdiff_t next = *start;
  for (; k < end; k += step, next += upper ? -step : step) {
    const ptrdiff_t at = upper ? next - step : next;
    if (F->storage == ROWS_PLAIN) {
      F->column[at] = column[k];
      store(F->value, F->fp32, at, scale * (scattered ? row[column[k]] : work->A.value[k]));
      continue;
    }
    /* A chunk that would run off the arrays starts earlier. Padding gets a harmless column. */
    const int first = PetscMin(k, csr_entries(&work->pattern) - CHUNK);
    const Ints place = (Ints){0, 1, 2, 3} + first;
    const Ints kept = (place >= k) & (place < end);
    const Ints j = (*(const Ints *)(column + first) & kept) | ((upper ? i : column[k]) & ~kept);
    const Quad all =
        scale * (scattered ? QUAD_GATHER(row, column + first) : QUAD_AT(work->A.value + first));
    const Quad value = (Quad)((QuadMask)all & __builtin_convertvector(kept, QuadMask));
    *(Ints *)(F->column + at) = j;
    store_quad(F->value, F->fp32, at, &value);
  }
  start[upper ? -1 : 1] = (int)next;
}

/* w -= w_j U(j, :), and returns the number of products. Positions outside the pattern are updated
   too and never read, which saves a branch that could not be predicted. */
KRILL_INLINE ptrdiff_t subtract_points(const Factors *F, ptrdiff_t j, double *row) {
  const int *column = F->column;
  const int *start = F->start[1] + factors_step_of(F, true, j);
  const ptrdiff_t first = start[0], end = start[1];
  const bool chunked = F->storage == ROWS_CHUNKED;
  const double factor = row[j];
  for (ptrdiff_t k = first; k != end && chunked; k += CHUNK) {
    const Quad rest = QUAD_GATHER(row, column + k) - factor * QUAD_STORED(F->value, F->fp32, k);
    for (int e = 0; e < CHUNK; e++)
      row[column[k + e]] = rest[e];
  }
  for (ptrdiff_t k = first; k != end && !chunked; k++)
    row[column[k]] -= factor * stored_value(F->value, F->fp32, k);
  if (F->storage != ROWS_SCHEDULED)
    row[j + 1] -= factor * stored_value(F->adjacent[1], F->fp32, j);
  return end - first + 1;
}

/* Returns the row of a bad pivot, or -1. The flags come as constants, so that each combination gets
   its own loop. */
KRILL_INLINE int factor_points(Work work, double *products, bool eliminate, bool fp32,
                               RowStorage storage) {
  work.how.eliminate = eliminate;
  work.F.fp32 = fp32;
  work.F.storage = storage;
  const Csr A = work.A;
  const Csr P = work.pattern;
  const Elimination how = work.how;
  double *row = work.row;
  size_t count = 0;
  for (int i = 0; i < A.rows; i++) {
    const int end = P.start[i + 1];
    double sum = 0;
    double diagonal = how.shift;
    if (eliminate) {
      for (int k = P.start[i]; k < end && P.start != A.start; k++)
        row[P.column[k]] = 0;
      row[i] = 0;
      for (int k = A.start[i], last = A.start[i + 1]; k < last; k++)
        sum += fabs(row[A.column[k]] = A.value[k]);
      diagonal = row[i] += how.shift;
    }
    int middle = P.start[i];
    for (; middle < end && P.column[middle] < i; middle++)
      count += eliminate ? subtract_points(&work.F, P.column[middle], row) : 0;
    const bool present = middle < end && P.column[middle] == i;
    double pivot = eliminate ? row[i] : present ? diagonal + A.value[middle] : diagonal;

    const double limit = eliminate ? pivot_limit(&work, diagonal, sum) : 0;
    pivot = fp32 ? pivot : mended_pivot(&how.pivots, limit, pivot);
    if (!pivot_is_good(&how.pivots, limit, pivot))
      return i;
    const double inverse = 1 / pivot;
    store_points(&work, false, i, P.start[i], middle, how.weight[0] * inverse);
    store_points(&work, true, i, middle + present, end, how.weight[1] * inverse);
    work.F.inverse[i] = how.diagonal_weight * inverse;
  }
  *products = (double)count;
  return -1;
}

/* Inverts the pivot block B, or returns false if it is bad. */
KRILL_INLINE bool invert(int size, const PivotRule *rule, const double *limit, double *B) {
  double copy[LARGEST_AREA];
  memcpy(copy, B, sizeof(double) * size * size);
  const bool is_regular = invert_block(size, B);
  return is_regular & pivot_block_is_good(rule, limit, size, copy, B);
}

/* Copies a block that lies by rows to one that lies by columns. */
KRILL_INLINE void copy_block(int size, const double *from, ptrdiff_t stride, double *to) {
  for (int c = 0; c < size; c++) {
    for (int r = 0; r < size; r++)
      to[c * size + r] = from[r * stride + c];
  }
}

/* w = block row i of A, with zeros for the fill. */
KRILL_INLINE void load_blocks(const Work *work, int size, int i, ptrdiff_t stride) {
  const Csr A = work->A;
  const Csr P = work->pattern;
  for (int k = P.start[i], end = P.start[i + 1]; k < end; k++)
    work->slot[P.column[k]] = 1 + k - P.start[i];
  if (csr_row_length(&A, i * size) == stride) {
    memcpy(work->row, A.value + A.start[i * size], size * stride * sizeof(double));
    return;
  }
  memset(work->row, 0, size * stride * sizeof(double));
  for (int r = 0; r < size; r++) {
    for (int k = A.start[i * size + r]; k < A.start[i * size + r + 1]; k += size)
      memcpy(work->row + r * stride + (ptrdiff_t)(work->slot[A.column[k] / size] - 1) * size,
             A.value + k, size * sizeof(double));
  }
}

/* w -= left U(j, :), and returns the number of block products. */
KRILL_INLINE int subtract_blocks(const Work *work, int size, int j, const double *left,
                                 ptrdiff_t stride) {
  const Factors *F = &work->F;
  int products = 0;
  for (ptrdiff_t k = F->start[1][F->nodes - 1 - j], end = F->start[1][F->nodes - j]; k < end; k++) {
    const ptrdiff_t slot = work->slot[F->column[k]];
    for (int c = 0; c < size && slot; c++) {
      double right[LARGEST_BLOCK];
      Quad sum[2] = {{0}, {0}};
      for (int r = 0; r < size; r++)
        right[r] = stored_value(F->value, F->fp32, (k * size + c) * size + r);
      add_block_product(sum, 1, size, left, false, 0, right, 1);
      for (int r = 0; r < size; r++)
        work->row[r * stride + (slot - 1) * size + c] -= sum[r / 4][r % 4];
    }
    products += slot > 0;
  }
  return products;
}

/* Stores `inverse` times `count` blocks as a row of L or U, leaving out those that are zero. */
KRILL_INLINE void store_blocks(const Work *work, int size, bool upper, int i, int count,
                               const int *column, const double *block, ptrdiff_t stride,
                               const double *inverse) {
  const Factors *F = &work->F;
  int *start = F->start[upper] + (upper ? F->nodes - i : i);
  ptrdiff_t next = *start;
  for (int k = 0; k < count && work->how.weight[upper] != 0; k++, block += size) {
    bool zero = true;
    for (int e = 0; e < size * size && zero; e++)
      zero = block[e / size * stride + e % size] == 0;
    if (zero)
      continue;
    const ptrdiff_t at = upper ? --next : next++;
    F->column[at] = column[k];
    for (int c = 0; c < size; c++) {
      Quad sum[2] = {{0}, {0}};
      add_block_product(sum, work->how.weight[upper], size, inverse, false, 0, block + c, stride);
      for (int r = 0; r < size; r++)
        store(F->value, F->fp32, (at * size + c) * size + r, sum[r / 4][r % 4]);
    }
  }
  start[upper ? -1 : 1] = (int)next;
}

KRILL_INLINE int factor_blocks(int size, Work work, double *products) {
  const Elimination how = work.how;
  double block[LARGEST_AREA + BLOCK_PADDING] = {0};
  for (int i = 0; i < work.F.nodes; i++) {
    const int *column = work.pattern.column + work.pattern.start[i];
    const int count = csr_row_length(&work.pattern, i);
    const ptrdiff_t stride = (ptrdiff_t)count * size;
    const ptrdiff_t middle = csr_search(column, 0, count, i);
    if (middle == count || column[middle] != i)
      return i * size;
    if (how.eliminate)
      load_blocks(&work, size, i, stride);
    const double *row = how.eliminate ? work.row : work.A.value + work.A.start[i * size];
    double limit[LARGEST_BLOCK];
    for (int r = 0; r < size; r++)
      limit[r] = pivot_limit(&work, row[r * stride + middle * size + r],
                             how.pivots.shift_type ? row_magnitude(&work.A, i * size + r) : 0);
    for (ptrdiff_t k = 0; k < middle && how.eliminate; k++) {
      copy_block(size, row + k * size, stride, block);
      *products += subtract_blocks(&work, size, column[k], block, stride);
    }
    for (int k = 0; k < count && how.eliminate; k++)
      work.slot[column[k]] = 0;

    copy_block(size, row + middle * size, stride, block);
    if (!invert(size, &how.pivots, limit, block))
      return i * size;
    store_blocks(&work, size, false, i, (int)middle, column, row, stride, block);
    store_blocks(&work, size, true, i, count - (int)middle - 1, column + middle + 1,
                 row + (middle + 1) * size, stride, block);
    for (int e = 0; e < size * size; e++)
      work.F.inverse[(size_t)i * size * size + e] = how.diagonal_weight * block[e];
  }
  return -1;
}

KRILL_INLINE int factor_stored_points(const Work *work, double *products, bool eliminate,
                                      bool fp32) {
  const RowStorage storage = work->F.storage;
  return storage == ROWS_PLAIN ? factor_points(*work, products, eliminate, fp32, ROWS_PLAIN)
         : storage == ROWS_CHUNKED
             ? factor_points(*work, products, eliminate, fp32, ROWS_CHUNKED)
             : factor_points(*work, products, eliminate, fp32, ROWS_SCHEDULED);
}

KRILL_INLINE int factor_points_as(const Work *work, double *products, bool eliminate) {
  return work->F.fp32 ? factor_stored_points(work, products, eliminate, true)
                      : factor_stored_points(work, products, eliminate, false);
}

KRILL_VECTORIZED static int factor(const Work *work, double *products) {
  const int size = work->F.block_size;
  if (size == 1)
    return work->how.eliminate ? factor_points_as(work, products, true)
                               : factor_points_as(work, products, false);
  /* More sizes as constants would take long to compile. */
  return size == 2   ? factor_blocks(2, *work, products)
         : size == 3 ? factor_blocks(3, *work, products)
         : size == 4 ? factor_blocks(4, *work, products)
                     : factor_blocks(size, *work, products);
}

KRILL_VECTORIZED static bool are_in_range(const float *value, size_t first, size_t end) {
  int outside = 0;
  for (size_t k = first; k < end; k++)
    outside |= !(fp32_holds(value[k], 0) & (fabsf(value[k]) < LARGEST_FP32_ENTRY));
  return !outside;
}

/* Applies the rule for fp32 to row i. Its E is the sum of |L_ij U_jk| over the products that M has
   and A has not: for ILU those outside the pattern, and for SOR all. For blocks it takes the trace,
   which does not depend on the units of the fields. Forward SOR lacks all of U, so its E is 1.
   *coupled says whether the row of L has nonzeros. */
static bool row_tolerates_fp32(const Work *work, int i, bool *coupled) {
  const int size = work->F.block_size;
  double left[LARGEST_AREA];
  double right[LARGEST_AREA];
  double dropped = 0;
  *coupled = false;
  for (int e = -1, j; (j = factors_entry(&work->F, false, i, e, left)) >= 0; e++) {
    for (int at = 0; at < size * size; at++)
      *coupled |= left[at] != 0;
    for (int f = -1, k; (k = factors_entry(&work->F, true, j, f, right)) >= 0; f++) {
      double trace = 0;
      for (int at = 0; at < size * size; at++)
        trace += left[at] * right[at % size * size + at / size];
      if (!work->how.eliminate || (k != i && csr_find(&work->pattern, i, k) < 0))
        dropped += fabs(trace);
      if (*coupled && fp32_error_is_small(ASSUMED_AMPLIFICATION, dropped))
        return true;
    }
  }
  return *coupled && !work->F.has_upper;
}

/* Judges factors that have been computed in fp32. Fibonacci hashing spreads the sample, so that it
   does not fall in step with the lines of a grid. */
static bool fp32_is_safe(const Work *work) {
  const Factors *F = &work->F;
  const size_t area = (size_t)F->block_size * F->block_size;
  for (int upper = 0; upper < 2; upper++) {
    if (!are_in_range(F->value, F->start[upper][0] * area, F->start[upper][F->nodes] * area) ||
        !are_in_range(F->adjacent[upper], 0, area == 1 ? F->nodes : 0))
      return false;
  }
  int passed = 0;
  int judged = 0;
  for (uint32_t sample = 1; sample <= SAMPLED_ROWS; sample++) {
    const int i = (int)((uint64_t)(sample * 2654435761U) * F->nodes >> 32);
    bool coupled;
    passed += row_tolerates_fp32(work, i, &coupled);
    judged += coupled;
  }
  return passed > 0 && passed >= PASSING_SHARE * judged;
}

static PetscErrorCode allocate(const Csr *pattern, int size, bool fp32, const Elimination *how,
                               Factors *F) {
  const size_t nodes = pattern->rows;
  const size_t entries = csr_entries(pattern);
  const size_t area = (size_t)size * size;
  const size_t padded = entries + 2 * nodes * (CHUNK - 1);
  bool irregular = false, scheduled = false;
  if (size == 1 && how->weight[0] != 0) {
    PetscCall(schedule_survey(pattern, how->is_renumbered, &irregular, &scheduled));
    scheduled = fast_path("factor_schedule", scheduled);
  }
  const bool chunked =
      size == 1 && !scheduled && entries >= CHUNK && padded <= INT32_MAX &&
      fast_path("factor_chunks", irregular || entries > LONGEST_UNPADDED_ROW * nodes);
  const size_t room = chunked ? padded : entries;
  const size_t bytes = fp32 ? sizeof(float) : sizeof(double);
  const bool needs_fp64 = F->needs_fp64;
  PetscCall(factors_destroy(F));
  *F = (Factors){.nodes = pattern->rows,
                 .block_size = size,
                 .storage = scheduled ? ROWS_SCHEDULED
                            : chunked ? ROWS_CHUNKED
                                      : ROWS_PLAIN,
                 .fp32 = fp32,
                 .needs_fp64 = needs_fp64};
  PetscCall(PetscMalloc3(nodes + 1, &F->start[0], nodes + 1, &F->start[1], room, &F->column));
  PetscCall(PetscMalloc1(nodes * area + BLOCK_PADDING, &F->inverse));
  PetscCall(PetscMalloc((room * area + BLOCK_PADDING) * bytes, &F->value));
  for (int upper = 0; upper < 2 && size == 1; upper++)
    PetscCall(KrillAllocate(nodes, bytes, scheduled, &F->adjacent[upper]));
  if (scheduled)
    return schedule_rows(pattern, F);
  F->start[0][0] = 0;
  F->start[1][nodes] = (int)room;
  return PETSC_SUCCESS;
}

PetscErrorCode factors_compute(const Csr *A, int size, const Csr *pattern, const Elimination *how,
                               Factors *F, int *bad_row) {
  pattern = pattern->start ? pattern : A;
  const size_t area = (size_t)size * size;
  const size_t blocks = csr_entries(pattern);
  /* ILU of three entries to a row drops hardly any fill, so fp32 would be tried in vain. */
  const bool drops_fill = blocks > 3 * (size_t)pattern->rows || !how->eliminate;
  const bool fp32 = how->may_round && !F->needs_fp64 && blocks > 0 &&
                    fast_path("factor_fp32", drops_fill && fp32_pays((double)(blocks * area)));
  if (F->block_size != size || F->fp32 != fp32)
    PetscCall(allocate(pattern, size, fp32, how, F));
  F->has_upper = how->weight[1] != 0;
  int longest = 0;
  for (int i = 0; i < pattern->rows && size > 1; i++)
    longest = PetscMax(longest, csr_row_length(pattern, i));
  SCRATCH_ZEROS(double, row, !how->eliminate ? 0 : size > 1 ? longest * area : A->rows + 1UL);
  SCRATCH_ZEROS(int, slot, size > 1 ? pattern->rows : 0);
  const Work work = {*A, *pattern, *how, *F, row, slot};
  double products = 0;
  *bad_row = factor(&work, &products);
  log_work(ON_HOST, 2 * (products + (double)blocks) * (double)area * size,
           12.0 * csr_entries(A) + 8.0 * (double)(blocks * area));
  if (!fp32 || (*bad_row < 0 && fp32_is_safe(&work)))
    return PETSC_SUCCESS;
  F->needs_fp64 = true;
  return factors_compute(A, size, pattern, how, F, bad_row);
}
