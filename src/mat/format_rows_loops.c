/* The host's products with groups and batches of rows. */
#include "mat/format_quad.h"
#include "mat/format_rows.h"

typedef int64_t QuadMask __attribute__((vector_size(32)));

static const QuadMask first_lanes[4] = {{-1}, {-1, -1}, {-1, -1, -1}, {-1, -1, -1, -1}};

/* Sorted rows, and rows read side by side, defeat the hardware's own prefetching. */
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
    const Quad x = (Quad)((QuadMask)QUAD_AT(p->x + chunk[c] / 4) & first_lanes[last_lane]);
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

KRILL_INLINE double x_at(const bool narrow, const double *x, const void *column, ptrdiff_t e) {
  return x[narrow ? ((const uint16_t *)column)[e] : ((const int *)column)[e]];
}

KRILL_INLINE double row_sum(const bool single, const bool narrow, const void *values, ptrdiff_t at,
                            ptrdiff_t length, const void *column, const double *x) {
  double sum = 0;
  ptrdiff_t e = 0;
  if (length >= 4) {
    Quad part = {0};
    for (; e + 4 <= length; e += 4) {
      const Quad gathered = {x_at(narrow, x, column, e), x_at(narrow, x, column, e + 1),
                             x_at(narrow, x, column, e + 2), x_at(narrow, x, column, e + 3)};
      part += QUAD_STORED(values, single, at + e) * gathered;
    }
    sum = QUAD_SUM(part);
  }
  if (length & 2) {
    sum += stored_value(values, single, at + e) * x_at(narrow, x, column, e);
    sum += stored_value(values, single, at + e + 1) * x_at(narrow, x, column, e + 1);
    e += 2;
  }
  if (length & 1)
    sum += stored_value(values, single, at + e) * x_at(narrow, x, column, e);
  return sum;
}

KRILL_INLINE void multiply_batches(const bool single, const RowIndex *index, const Csr *A,
                                   const void *values, const Product *p, double *dot) {
  const int *row = index->batched_row;
  const int *start = A->start;
  const uint16_t *narrow = index->narrow;
  for (int b = 0; b < index->batches; b++) {
    const RowBatch batch = index->batch[b];
    const int *end = row + batch.rows;
    for (; row < end && batch.base >= 0; row++, narrow += batch.length) {
      const double sum =
          row_sum(single, true, values, start[*row], batch.length, narrow, p->x + batch.base);
      finish_row(p, *row, sum, dot);
    }
    for (; row < end; row++) {
      const int at = start[*row];
      finish_row(p, *row, row_sum(single, false, values, at, batch.length, A->column + at, p->x),
                 dot);
    }
  }
}

KRILL_VECTORIZED static void multiply(const RowIndex *index, const Csr *A, const void *values,
                                      bool single, const Product *product) {
  const Product p = *product;
  double dot = 0;
  if (single) {
    multiply_groups(true, index, A, values, &p, &dot);
    multiply_batches(true, index, A, values, &p, &dot);
  } else {
    multiply_groups(false, index, A, values, &p, &dot);
    multiply_batches(false, index, A, values, &p, &dot);
  }
  if (p.dot)
    *p.dot += dot;
}

void row_index_product(const RowIndex *index, const Csr *A, const void *values, bool single,
                       const Product *product) {
  multiply(index, A, values, single, product);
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
