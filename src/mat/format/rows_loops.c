/* The host's products with groups, loose rows and slices. */
#include "mat/format/quad.h"
#include "mat/format/rows.h"
#include "mat/format/slices.h"

static const QuadMask first_lanes[4] = {{-1}, {-1, -1}, {-1, -1, -1}, {-1, -1, -1, -1}};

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

KRILL_INLINE void multiply_loose_rows(const bool single, const RowIndex *index, const Csr *A,
                                      const void *values, const Product *p, double *dot) {
  for (int r = 0; r < index->loose_rows; r++) {
    const int row = index->loose_row[r];
    const ptrdiff_t end = A->start[row + 1];
    ptrdiff_t e = A->start[row];
    const int *column = A->column;
    const double *x = p->x;
    Quad part = {0};
    for (; e + 4 <= end; e += 4)
      part += QUAD_STORED(values, single, e) *
              (Quad){x[column[e]], x[column[e + 1]], x[column[e + 2]], x[column[e + 3]]};
    double sum = 0;
    for (int left = 0; left < 3 && e < end; left++, e++)
      sum += stored_value(values, single, e) * x[column[e]];
    sum += QUAD_SUM(part);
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
    multiply_loose_rows(true, index, A, values, &p, &dot);
  } else {
    multiply_groups(false, index, A, values, &p, &dot);
    multiply_loose_rows(false, index, A, values, &p, &dot);
  }
  if (p.dot)
    *p.dot += dot;
}

void row_index_product(const RowIndex *index, const Csr *A, const void *values, bool single,
                       const Product *product) {
  multiply(index, *A, values, single, product);
}

KRILL_INLINE void multiply_slice(const bool single, const bool is_narrow, const SliceArgs *args,
                                 Slice slice, const uint8_t *row, double *sums) {
  const double *x = args->to.x + slice.base;
  const ptrdiff_t end = (ptrdiff_t)slice.start + (ptrdiff_t)slice.length * HOST_SLICE_ROWS;
  Quad sum[HOST_SLICE_ROWS / 4] = {{0}};
  for (ptrdiff_t at = (ptrdiff_t)slice.start; at < end; at += HOST_SLICE_ROWS) {
    for (int q = 0; q < HOST_SLICE_ROWS / 4; q++) {
      const uint16_t *narrow = (const uint16_t *)args->column + at + 4 * q;
      const int *wide = (const int *)args->column + (is_narrow ? 0 : at + 4 * q);
      const Quad gathered = is_narrow
                                ? (Quad){x[narrow[0]], x[narrow[1]], x[narrow[2]], x[narrow[3]]}
                                : (Quad){x[wide[0]], x[wide[1]], x[wide[2]], x[wide[3]]};
      sum[q] += QUAD_STORED(args->value, single, at + 4 * q) * gathered;
    }
    stored_prefetch(args->value, single, at + FETCH_AHEAD);
    if (!is_narrow)
      __builtin_prefetch((const int *)args->column + at + FETCH_AHEAD);
  }
  for (int r = 0; r < HOST_SLICE_ROWS; r++)
    sums[row[r]] = sum[r / 4][r % 4];
}

KRILL_VECTORIZED static void multiply_slices(const SliceArgs args, ptrdiff_t rows,
                                             const Product p) {
  double sums[SLICE_WINDOW];
  for (ptrdiff_t first = 0; first < rows; first += SLICE_WINDOW) {
    const ptrdiff_t end = PetscMin(first + SLICE_WINDOW, rows);
    for (ptrdiff_t position = first; position < end; position += HOST_SLICE_ROWS) {
      const Slice slice = args.slice[position / HOST_SLICE_ROWS];
      if (args.is_narrow && args.is_single)
        multiply_slice(true, true, &args, slice, args.row + position, sums);
      else if (args.is_narrow)
        multiply_slice(false, true, &args, slice, args.row + position, sums);
      else if (args.is_single)
        multiply_slice(true, false, &args, slice, args.row + position, sums);
      else
        multiply_slice(false, false, &args, slice, args.row + position, sums);
    }
    finish_rows(&p, first, end - first, sums);
  }
}

void slices_product(const SliceArgs *args, int rows, const Product *product) {
  multiply_slices(*args, rows, *product);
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
