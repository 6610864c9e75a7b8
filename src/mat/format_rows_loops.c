/* The host's products with groups and batches of rows. */
#include "mat/format_quad.h"
#include "mat/format_rows.h"

static const QuadMask first_lanes[5] = {{0}, {-1}, {-1, -1}, {-1, -1, -1}, {-1, -1, -1, -1}};
static const QuadMask kept_lanes[2] = {{-1, -1, -1, -1}, {0}};

/* How many values ahead the matrix is fetched. */
enum { FETCH_AHEAD = 512 };

KRILL_INLINE void multiply_group(const int rows, const bool single, int first_row, const Csr *A,
                                 const void *values, const uint32_t *chunk, int chunks,
                                 const Product *p, double *dot) {
  ptrdiff_t at = A->start[first_row];
  const ptrdiff_t length = A->start[first_row + 1] - at;
  ptrdiff_t ahead = at + rows * length + FETCH_AHEAD;
  Quad sum[4] = {{0}};
  for (int c = 0; c < chunks; c++) {
    const uint32_t last_lane = chunk[c] % 4;
    const Quad x = (Quad)((QuadMask)QUAD_AT(p->x + chunk[c] / 4) & first_lanes[last_lane + 1]);
    for (int r = 0; r < rows; r++)
      sum[r] += QUAD_STORED(values, single, at + r * length) * x;
    stored_prefetch(values, single, ahead);
    if (rows > 2 && !single)
      stored_prefetch(values, single, ahead + 8);
    at += last_lane + 1;
    ahead += rows * (ptrdiff_t)(last_lane + 1);
  }
  for (int r = 0; r < rows; r++)
    finish_row(p, first_row + r, QUAD_SUM(sum[r]), dot);
}

KRILL_INLINE void multiply_groups(const bool single, const RowIndex *index, const Csr *A,
                                  const void *values, const Product *p, double *dot) {
  const uint32_t *chunk = index->chunk;
  for (int g = 0; g < index->groups; g++) {
    const RowGroup group = index->group[g];
    for (int row = group.first_row, rows, left = group.rows; left; row += rows, left -= rows) {
      rows = left > 4 ? 3 : left;
      if (rows == 3)
        multiply_group(3, single, row, A, values, chunk, group.chunks, p, dot);
      else if (rows == 4)
        multiply_group(4, single, row, A, values, chunk, group.chunks, p, dot);
      else if (rows == 2)
        multiply_group(2, single, row, A, values, chunk, group.chunks, p, dot);
      else
        multiply_group(1, single, row, A, values, chunk, group.chunks, p, dot);
    }
    chunk += group.chunks;
  }
}

/* Leaves each row's sum spread over the lanes of a quad. */
KRILL_INLINE void walk_batch(const bool single, const bool is_narrow, const uint8_t *step,
                             int steps, const void *values, const void *columns, const double *x,
                             Quad *sums) {
  const uint16_t *narrow = columns;
  const int *wide = columns;
  Quad sum = {0};
  ptrdiff_t at = 0;
  for (const uint8_t *end = step + steps; step < end; step++) {
    const size_t width = *step % STEP_ENDS_ROW, ends_row = *step / STEP_ENDS_ROW;
    Quad part = QUAD_STORED(values, single, at);
    if (is_narrow)
      part *= (Quad){x[narrow[at]], x[narrow[at + 1]], x[narrow[at + 2]], x[narrow[at + 3]]};
    else
      part *= (Quad){x[wide[at]], x[wide[at + 1]], x[wide[at + 2]], x[wide[at + 3]]};
    stored_prefetch(values, single, at + FETCH_AHEAD);
    if (!is_narrow)
      __builtin_prefetch(wide + at + FETCH_AHEAD);
    sum += (Quad)((QuadMask)part & first_lanes[width]);
    *sums = sum;
    sum = (Quad)((QuadMask)sum & kept_lanes[ends_row]);
    sums += ends_row;
    at += (ptrdiff_t)width;
  }
}

KRILL_INLINE void finish_batch(const RowBatch *batch, const Quad *sums, const Product *p,
                               double *dot) {
  Quad quad_dot = {0};
  int r = 0;
  for (; r + 4 <= batch->rows; r += 4) {
    Quad lane[4];
    transpose_quads((const double *)(sums + r), 4, lane);
    const Quad sum = (lane[0] + lane[2]) + (lane[1] + lane[3]);
    finish_quad(p, batch->first_row + r, &sum, &quad_dot);
  }
  for (; r < batch->rows; r++)
    finish_row(p, batch->first_row + r, QUAD_SUM(sums[r]), dot);
  *dot += QUAD_SUM(quad_dot);
}

KRILL_INLINE void multiply_batches(const bool single, const RowIndex *index, const Csr *A,
                                   const void *values, const Product *p, double *dot) {
  const uint8_t *step = index->step;
  const uint16_t *narrow = index->narrow;
  _Alignas(32) Quad sums[BATCH_ROWS];
  for (int b = 0; b < index->batches; b++) {
    const RowBatch *batch = &index->batch[b];
    const size_t first = (size_t)A->start[batch->first_row];
    const void *own = (const char *)values + first * (single ? sizeof(float) : sizeof(double));
    if (batch->base >= 0) {
      walk_batch(single, true, step, batch->steps, own, narrow, p->x + batch->base, sums);
      narrow += A->start[batch->first_row + batch->rows] - first + 4;
    } else {
      walk_batch(single, false, step, batch->steps, own, A->column + first, p->x, sums);
    }
    step += batch->steps;
    finish_batch(batch, sums, p, dot);
  }
}

KRILL_INLINE void multiply_loose_rows(const bool single, const RowIndex *index, const Csr *A,
                                      const void *values, const Product *p, double *dot) {
  for (int r = 0; r < index->loose_rows; r++) {
    const int row = index->loose_row[r];
    const ptrdiff_t end = A->start[row + 1];
    ptrdiff_t e = A->start[row];
    Pair pair = {0};
    for (; e + 2 <= end; e += 2)
      pair += (Pair){stored_value(values, single, e), stored_value(values, single, e + 1)} *
              (Pair){p->x[A->column[e]], p->x[A->column[e + 1]]};
    double sum = pair[0] + pair[1];
    if (e < end)
      sum += stored_value(values, single, e) * p->x[A->column[e]];
    finish_row(p, row, sum, dot);
  }
}

KRILL_VECTORIZED static void multiply(const RowIndex *index, const Csr csr, const void *values,
                                      bool single, const Product *product) {
  const Csr *A = &csr;
  const Product p = *product;
  double dot = 0;
  if (single) {
    multiply_groups(true, index, A, values, &p, &dot);
    multiply_batches(true, index, A, values, &p, &dot);
    multiply_loose_rows(true, index, A, values, &p, &dot);
  } else {
    multiply_groups(false, index, A, values, &p, &dot);
    multiply_batches(false, index, A, values, &p, &dot);
    multiply_loose_rows(false, index, A, values, &p, &dot);
  }
  if (p.dot)
    *p.dot += dot;
}

void row_index_product(const RowIndex *index, const Csr *A, const void *values, bool single,
                       const Product *product) {
  multiply(index, *A, values, single, product);
}

KRILL_VECTORIZED static void scatter_rows(const Csr A, double alpha, const double *x, double *y) {
  for (int row = 0; row < A.rows; row++) {
    const double scale = alpha * x[row];
    for (int e = A.start[row], end = A.start[row + 1]; e < end; e++)
      y[A.column[e]] += scale * A.value[e];
  }
}

void csr_add_transpose_product(const Csr *A, double alpha, const double *x, double *y) {
  scatter_rows(*A, alpha, x, y);
}

KRILL_VECTORIZED static double find_largest(int count, const double *values) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (int e = 0; e < count; e++)
    largest = fabs(values[e]) > largest ? fabs(values[e]) : largest;
  return largest;
}

double values_largest(int count, const double *values) {
  return find_largest(count, values);
}

void values_round(int count, const double *values, double factor, float *rounded) {
  for (int e = 0; e < count; e++)
    rounded[e] = (float)(values[e] * factor);
}
