/* Making slices, and the host's products with them. */
#include "mat/format/inside.h"
#include "mat/format/quad.h"

#include <string.h>

enum { FETCH_AHEAD = 512, LEAST_ROUNDED_ENTRIES = 30000 };

static int slice_rows(Format format) {
  return format->place == ON_HOST ? HOST_SLICE_ROWS : SLICE_ROWS;
}

static int sliced_length(const Csr *A, int64_t row) {
  const int length = row < A->rows ? csr_row_length(A, (int)row) : 0;
  return length > LONGEST_SLICED_ROW ? 0 : length;
}

/* Sorts by counting. The last window is filled up with empty rows, which stay at its end. */
static void sort_window(const Csr *A, int64_t first, uint8_t *order) {
  int place[LONGEST_SLICED_ROW + 2] = {0};
  for (int r = 0; r < SLICE_WINDOW; r++)
    place[LONGEST_SLICED_ROW - sliced_length(A, first + r) + 1]++;
  for (int key = 0; key <= LONGEST_SLICED_ROW; key++)
    place[key + 1] += place[key];
  for (int r = 0; r < SLICE_WINDOW; r++)
    order[place[LONGEST_SLICED_ROW - sliced_length(A, first + r)]++] = (uint8_t)r;
}

static int64_t row_at(const uint8_t *order, int64_t position) {
  return (position & -SLICE_WINDOW) + order[position];
}

PetscErrorCode slices_plan(Format format) {
  const Csr *A = &format->A;
  const int height = slice_rows(format);
  const size_t windows = (A->rows - 1) / SLICE_WINDOW + 1, slices = (A->rows - 1) / height + 1;
  PetscCall(buffer_create(&format->order, ON_HOST, windows * SLICE_WINDOW));
  PetscCall(buffer_create(&format->start, ON_HOST, slices * sizeof(Slice)));
  uint8_t *order = buffer_write(&format->order, ON_HOST);
  Slice *slice = buffer_write(&format->start, ON_HOST);
  format->is_narrow = true;
  for (int64_t first = 0; first < A->rows; first += height) {
    if (first % SLICE_WINDOW == 0)
      sort_window(A, first, order + first);
    int low = A->columns - 1, high = 0;
    for (int64_t position = first; position < PetscMin(first + height, A->rows); position++) {
      const int row = (int)row_at(order, position);
      if (sliced_length(A, row)) {
        low = PetscMin(low, A->column[A->start[row]]);
        high = PetscMax(high, A->column[A->start[row + 1] - 1]);
      }
    }
    *slice = (Slice){format->padded, sliced_length(A, row_at(order, first)), low};
    format->padded += (size_t)slice++->length * height;
    format->is_narrow &= high - low <= UINT16_MAX;
  }
  return PETSC_SUCCESS;
}

/* Copies four rows to the slice from `at` on. Padding is zero times the slice's base column. */
KRILL_INLINE void copy_rows(const bool single, Format format, const uint8_t *order,
                            int64_t position, int base, size_t at, void *columns, void *values) {
  const Csr A = format->A;
  const ptrdiff_t height = slice_rows(format);
  const double factor = single ? 1 / format->scale : 1;
  ptrdiff_t start[4], length[4], e = 0;
  for (int r = 0; r < 4; r++) {
    const int64_t row = row_at(order, position + r);
    length[r] = sliced_length(&A, row);
    start[r] = length[r] ? A.start[row] : 0;
  }
  for (; e < length[3]; e++) {
    const Quad value = QUAD_GATHER(A.value + e, start) * factor;
    store_quad(values, single, at + e * height, &value);
  }
  for (; e < length[0]; e++) {
    Quad value;
    for (int r = 0; r < 4; r++)
      value[r] = A.value[start[r] + (e < length[r] ? e : 0)] * factor;
    value = (Quad)((QuadMask)value & ((QuadMask){length[0], length[1], length[2], length[3]} > e));
    store_quad(values, single, at + e * height, &value);
  }
  for (int r = 0; r < 4 && columns; r++) {
    for (e = 0; e < length[r]; e++) {
      if (format->is_narrow)
        ((uint16_t *)columns)[at + e * height + r] = (uint16_t)(A.column[start[r] + e] - base);
      else
        ((int *)columns)[at + e * height + r] = A.column[start[r] + e] - base;
    }
  }
}

/* `columns` may be NULL. */
KRILL_VECTORIZED static void interleave(Format format, void *columns, void *values) {
  const uint8_t *order = buffer_read(&format->order, ON_HOST);
  const Slice *slice = buffer_read(&format->start, ON_HOST);
  const int height = slice_rows(format);
  for (int64_t first = 0; first < format->A.rows; first += height, slice++) {
    for (int r = 0; r < height; r += 4) {
      if (format->scale != 0)
        copy_rows(true, format, order, first + r, slice->base, slice->start + r, columns, values);
      else
        copy_rows(false, format, order, first + r, slice->base, slice->start + r, columns, values);
    }
  }
}

static bool has_row_below(const Csr *A, double bound) {
  for (int row = 0; row < A->rows; row++) {
    double size = 0;
    for (int e = A->start[row]; e < A->start[row + 1] && size < bound; e++)
      size += fabs(A->value[e]);
    if (size > 0 && size < bound)
      return true;
  }
  return false;
}

KRILL_VECTORIZED static double largest_magnitude(int count, const double *values) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (int e = 0; e < count; e++)
    largest = fabs(values[e]) > largest ? fabs(values[e]) : largest;
  return largest;
}

/* Values are rounded only if one power of two brings all rows well within the range of fp32. */
static void choose_scale(Format format) {
  const Csr *A = &format->A;
  format->scale = 0;
  if (!format->single || csr_entries(A) < LEAST_ROUNDED_ENTRIES)
    return;
  const double largest = largest_magnitude(csr_entries(A), A->value);
  if (largest > 1e-280 && largest < 1e280 && !has_row_below(A, 1e-20 * largest))
    format->scale = ldexp(1, ilogb(largest));
}

static PetscErrorCode resize_with_zeros(Buffer *buffer, size_t bytes) {
  const bool is_new = buffer->bytes != bytes;
  PetscCall(buffer_resize(buffer, ON_HOST, bytes));
  if (is_new)
    memory_zero(ON_HOST, buffer_write(buffer, ON_HOST), bytes);
  return PETSC_SUCCESS;
}

PetscErrorCode slices_fill(Format format) {
  const bool is_new = !format->column.bytes;
  choose_scale(format);
  PetscCall(resize_with_zeros(&format->column, format->padded * (format->is_narrow ? 2 : 4)));
  PetscCall(resize_with_zeros(&format->value, format->padded * (format->scale != 0 ? 4 : 8)));
  interleave(format, is_new ? buffer_write(&format->column, ON_HOST) : NULL,
             buffer_write(&format->value, ON_HOST));
  return PETSC_SUCCESS;
}

SliceArgs slices_args(Format format, const Product *product) {
  SliceArgs args = {.to = PRODUCT_ARGS(product),
                    .row = buffer_read(&format->order, format->place),
                    .slice = buffer_read(&format->start, format->place),
                    .column = buffer_read(&format->column, format->place),
                    .value = buffer_read(&format->value, format->place),
                    .is_narrow = format->is_narrow,
                    .is_single = format->scale != 0};
  args.to.alpha *= args.is_single ? format->scale : 1;
  return args;
}

/* `by_row` has a value for each row of the window: its sum or, if transposed, its factor. */
KRILL_INLINE void multiply_slice(const bool transpose, const bool single, const bool is_narrow,
                                 const SliceArgs *args, ptrdiff_t position, double *by_row) {
  const Slice slice = args->slice[position / HOST_SLICE_ROWS];
  const uint8_t *row = args->row + position;
  const ptrdiff_t end = (ptrdiff_t)slice.start + (ptrdiff_t)slice.length * HOST_SLICE_ROWS;
  Quad quad[2] = {{0}};
  for (int q = 0; q < 2 && transpose; q++)
    quad[q] += QUAD_GATHER(by_row, row + 4 * q);
  for (ptrdiff_t at = (ptrdiff_t)slice.start; at < end; at += HOST_SLICE_ROWS) {
    UNROLLED for (int q = 0; q < 2; q++) {
      const Quad value = QUAD_STORED(args->value, single, at + 4 * q);
      ptrdiff_t column[4];
      for (int r = 0; r < 4; r++)
        column[r] = is_narrow ? ((const uint16_t *)args->column)[at + 4 * q + r]
                              : ((const int *)args->column)[at + 4 * q + r];
      if (transpose) {
        const Quad part = value * quad[q];
        UNROLLED for (int r = 0; r < 4; r++)(args->to.y + slice.base)[column[r]] += part[r];
      } else {
        quad[q] += value * QUAD_GATHER(args->to.x + slice.base, column);
      }
    }
    stored_prefetch(args->value, single, at + FETCH_AHEAD);
    if (!is_narrow)
      __builtin_prefetch((const int *)args->column + at + FETCH_AHEAD);
  }
  if (transpose)
    return;
  UNROLLED for (int r = 0; r < HOST_SLICE_ROWS; r++) by_row[row[r]] = quad[r / 4][r % 4];
}

KRILL_INLINE void multiply_window(const bool transpose, const SliceArgs *args, ptrdiff_t first,
                                  ptrdiff_t rows, double *by_row) {
  for (ptrdiff_t position = first; position < first + rows; position += HOST_SLICE_ROWS) {
    if (args->is_narrow && args->is_single)
      multiply_slice(transpose, true, true, args, position, by_row);
    else if (args->is_narrow)
      multiply_slice(transpose, false, true, args, position, by_row);
    else if (args->is_single)
      multiply_slice(transpose, true, false, args, position, by_row);
    else
      multiply_slice(transpose, false, false, args, position, by_row);
  }
}

KRILL_VECTORIZED static void multiply_slices(const SliceArgs args, bool transpose,
                                             ptrdiff_t all_rows, Product p) {
  double by_row[SLICE_WINDOW + HOST_SLICE_ROWS];
  p.alpha = args.to.alpha;
  for (ptrdiff_t first = 0; first < all_rows; first += SLICE_WINDOW) {
    const ptrdiff_t rows = PetscMin(SLICE_WINDOW, all_rows - first);
    if (transpose) {
      for (ptrdiff_t r = 0; r < rows; r++)
        by_row[r] = p.alpha * p.x[first + r];
      memset(by_row + rows, 0, HOST_SLICE_ROWS * sizeof(double));
      multiply_window(true, &args, first, rows, by_row);
    } else {
      multiply_window(false, &args, first, rows, by_row);
      finish_rows(&p, first, rows, by_row);
    }
  }
}

void slices_product(Format format, bool transpose, const Product *product) {
  multiply_slices(slices_args(format, product), transpose, format->A.rows, *product);
}
