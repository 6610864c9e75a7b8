/* SELL-C-sigma (sliced ELLPACK): making it, and SpMV with it, on the host.

   Within windows of sigma = SLICE_WINDOW rows, the rows are sorted by length and cut into slices of
   C rows: 8 on the host and 32 on the device. A slice is padded with zeros to its longest row and
   stored column by column, so that for its row r, with s for its start,

     y_r = sum over e of value[s + e C + r] x[base + column[s + e C + r]],

   and SIMD lanes or threads take one row each. Columns count from the slice's base, and have 16
   bits if all slices allow it. Rows longer than LONGEST_SLICED_ROW count as empty; the CSR loop
   takes them. If the matrix is numbered badly, the slices hold it in a better numbering, and a
   product copies its vectors there and back.

   Kreutzer et al., "A unified sparse matrix data format for efficient general SpMV on modern
   processors with wide SIMD units", SIAM J. Sci. Comput., 2014, as described and cited in the
   documentation of the crate scirs2-sparse (docs.rs, formats/sell). */
#include "base/fast_path.h"
#include "sparse/format/private.h"
#include "sparse/format/quad.h"
#include "sparse/locality.h"

#include <string.h>

/* Values are prefetched one page ahead. */
enum { FETCH_AHEAD = 512 };

/* A matrix as the slices see it. */
typedef struct {
  Csr A;
  const int *old_number;
  const int *new_number;
} Source;

static Source source_of(const Csr *A, const SellIndices *sell) {
  return (Source){*A, sell->old_number, sell->new_number};
}

/* Where a row's entries start in the CSR arrays, and how many the slices take. */
typedef struct {
  int start;
  int length;
} Span;

KRILL_INLINE Span span_of(const Source *source, int64_t row) {
  if (row >= source->A.rows)
    return (Span){0};
  const int *start = source->A.start + (source->old_number ? source->old_number[row] : row);
  return (Span){start[0], start[1] - start[0] > LONGEST_SLICED_ROW ? 0 : start[1] - start[0]};
}

KRILL_INLINE int column_of(const Source *source, int k) {
  return source->new_number ? source->new_number[source->A.column[k]] : source->A.column[k];
}

/* Finds a window's rows, and starts to fetch what they have in `array`, which may lie anywhere. */
KRILL_INLINE void find_spans(const Source *source, int64_t first, const void *array, size_t bytes,
                             Span span[SLICE_WINDOW]) {
  for (int r = 0; r < SLICE_WINDOW; r++)
    span[r] = span_of(source, first + r);
  for (int r = 0; r < SLICE_WINDOW && source->old_number; r++) {
    __builtin_prefetch((const char *)array + span[r].start * bytes);
    __builtin_prefetch((const char *)array + ((size_t)span[r].start + span[r].length) * bytes);
  }
}

/* Sorts by counting. The last window is filled up with empty rows, which stay at its end. */
static void sort_window(const Span span[SLICE_WINDOW], uint8_t *order) {
  int place[LONGEST_SLICED_ROW + 2] = {0};
  for (int r = 0; r < SLICE_WINDOW; r++)
    place[LONGEST_SLICED_ROW - span[r].length + 1]++;
  for (int key = 0; key <= LONGEST_SLICED_ROW; key++)
    place[key + 1] += place[key];
  for (int r = 0; r < SLICE_WINDOW; r++)
    order[place[LONGEST_SLICED_ROW - span[r].length]++] = (uint8_t)r;
}

/* In A's own numbering a row's columns ascend, so its ends are enough. */
KRILL_INLINE void widen_range(const Source *source, Span span, int *low, int *high) {
  const int step = source->new_number ? 1 : PetscMax(span.length - 1, 1);
  for (int e = 0; e < span.length; e += step) {
    const int column = column_of(source, span.start + e);
    *low = PetscMin(*low, column);
    *high = PetscMax(*high, column);
  }
}

static PetscErrorCode size_host_slices(const Source source, SellIndices *sell) {
  const int height = HOST_SLICE_ROWS, rows = source.A.rows;
  const size_t windows = (rows - 1) / SLICE_WINDOW + 1, slices = (rows - 1) / height + 1;
  PetscCall(buffer_create(&sell->order, ON_HOST, windows * SLICE_WINDOW));
  PetscCall(buffer_create(&sell->slices, ON_HOST, slices * sizeof(Slice)));
  uint8_t *order = buffer_write(&sell->order, ON_HOST);
  Slice *slice = buffer_write(&sell->slices, ON_HOST);
  Span span[SLICE_WINDOW];
  sell->is_narrow = true;
  for (int64_t first = 0; first < rows; first += height) {
    if (first % SLICE_WINDOW == 0) {
      find_spans(&source, first, source.A.column, sizeof(int), span);
      sort_window(span, order + first);
    }
    int low = source.A.columns - 1, high = 0;
    for (int r = 0; r < height; r++)
      widen_range(&source, span[order[first + r]], &low, &high);
    *slice = (Slice){sell->padded, span[order[first]].length, low};
    sell->padded += (size_t)slice++->length * height;
    sell->is_narrow &= high - low <= UINT16_MAX;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode renumber(const Csr *A, SellIndices *sell) {
  PetscCall(locality_order(A, false, &sell->old_number));
  if (!sell->old_number)
    return PETSC_SUCCESS;
  PetscCall(PetscMalloc1(A->rows, &sell->new_number));
  invert_order(A->rows, sell->old_number, sell->new_number);
  return PETSC_SUCCESS;
}

/* Padding has column 0, which is the slice's base. */
PetscErrorCode sell_create(const Csr *A, SellIndices *sell) {
  PetscCall(renumber(A, sell));
  const Source source = source_of(A, sell);
  PetscCall(size_host_slices(source, sell));
  sell->is_narrow = sell->is_narrow && fast_path("spmv_sell_16_bit", true);
  PetscCall(buffer_create(&sell->column, ON_HOST, sell->padded * (sell->is_narrow ? 2 : 4)));
  void *columns = buffer_write(&sell->column, ON_HOST);
  memory_zero(ON_HOST, columns, sell->column.bytes);
  const uint8_t *order = buffer_read(&sell->order, ON_HOST);
  const Slice *slice = buffer_read(&sell->slices, ON_HOST);
  const int height = HOST_SLICE_ROWS;
  const bool is_narrow = sell->is_narrow;
  Span span[SLICE_WINDOW];
  for (int64_t first = 0; first < A->rows; first += height, slice++) {
    if (first % SLICE_WINDOW == 0)
      find_spans(&source, first, A->column, sizeof(int), span);
    const int base = slice->base;
    for (int r = 0; r < height; r++) {
      const Span row = span[order[first + r]];
      size_t at = slice->start + r;
      for (int k = row.start; k < row.start + row.length; k++, at += height) {
        if (is_narrow)
          ((uint16_t *)columns)[at] = (uint16_t)(column_of(&source, k) - base);
        else
          ((int *)columns)[at] = column_of(&source, k) - base;
      }
    }
  }
  return PETSC_SUCCESS;
}

void sell_destroy(SellIndices *sell) {
  buffer_destroy(&sell->order);
  buffer_destroy(&sell->slices);
  buffer_destroy(&sell->column);
  (void)PetscFree2(sell->old_number, sell->new_number);
}

/* Four rows at a time, of which the last is the shortest. */
KRILL_VECTORIZED static void interleave(const Source source, const uint8_t *order,
                                        const Slice *slice, double *values) {
  const ptrdiff_t height = HOST_SLICE_ROWS;
  const Csr A = source.A;
  Span span[SLICE_WINDOW];
  for (int64_t first = 0; first < A.rows; first += height, slice++) {
    if (first % SLICE_WINDOW == 0)
      find_spans(&source, first, A.value, sizeof(double), span);
    for (ptrdiff_t four = 0; four < height && slice->length; four += 4) {
      double *to = values + slice->start + four;
      ptrdiff_t start[4], length[4];
      for (int r = 0; r < 4; r++) {
        start[r] = span[order[first + four + r]].start;
        length[r] = span[order[first + four + r]].length;
      }
      for (ptrdiff_t e = 0; e < length[3]; e++)
        QUAD_AT(to + e * height) = QUAD_GATHER(A.value + e, start);
      for (int r = 0; r < 3 && length[r] > length[3]; r++) {
        for (ptrdiff_t e = length[3]; e < length[r]; e++)
          to[e * height + r] = A.value[start[r] + e];
      }
    }
  }
}

void sell_copy_values(const Csr *A, SellIndices *sell, double *values) {
  interleave(source_of(A, sell), buffer_read(&sell->order, ON_HOST),
             buffer_read(&sell->slices, ON_HOST), values);
}

SliceArgs sell_args(Format format, const Product *product) {
  SellIndices *sell = &format->plan->sell;
  return (SliceArgs){.to = PRODUCT_ARGS(product),
                     .row = buffer_read(&sell->order, format->place),
                     .slice = buffer_read(&sell->slices, format->place),
                     .column = buffer_read(&sell->column, format->place),
                     .value = buffer_read(&format->values, format->place),
                     .is_narrow = sell->is_narrow};
}

/* One load for four columns, since loads are what the product waits for. */
KRILL_INLINE void unpack_columns(const uint16_t *narrow, ptrdiff_t column[4]) {
  uint64_t word;
  memcpy(&word, narrow, sizeof word);
  for (int r = 0; r < 4; r++)
    column[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? r : 3 - r] = (uint16_t)(word >> 16 * r);
}

/* `by_row` has a value for each row of the window: its sum or, if transposed, its factor. */
KRILL_INLINE void multiply_slice(const bool transpose, const bool is_narrow, const SliceArgs *args,
                                 ptrdiff_t position, double *by_row) {
  const Slice slice = args->slice[position / HOST_SLICE_ROWS];
  const uint8_t *row = args->row + position;
  const ptrdiff_t end = (ptrdiff_t)slice.start + (ptrdiff_t)slice.length * HOST_SLICE_ROWS;
  const double *x = transpose ? NULL : args->to.x + slice.base;
  double *y = transpose ? args->to.y + slice.base : NULL;
  KEEP_AS_BASE(x);
  KEEP_AS_BASE(y);
  Quad quad[2] = {{0}};
  for (int q = 0; q < 2 && transpose; q++)
    quad[q] += QUAD_GATHER(by_row, row + 4 * q);
  for (ptrdiff_t at = (ptrdiff_t)slice.start; at < end; at += HOST_SLICE_ROWS) {
    UNROLLED for (int q = 0; q < 2; q++) {
      const Quad value = QUAD_AT(args->value + at + 4 * q);
      ptrdiff_t column[4];
      if (is_narrow)
        unpack_columns((const uint16_t *)args->column + at + 4 * q, column);
      for (int r = 0; r < 4 && !is_narrow; r++)
        column[r] = ((const int *)args->column)[at + 4 * q + r];
      if (transpose) {
        const Quad part = value * quad[q];
        for (int r = 0; r < 4; r++)
          y[column[r]] += part[r];
      } else {
        quad[q] += value * QUAD_GATHER(x, column);
      }
    }
    __builtin_prefetch(args->value + at + FETCH_AHEAD);
    if (!is_narrow)
      __builtin_prefetch((const int *)args->column + at + FETCH_AHEAD);
  }
  if (!transpose) {
    for (int r = 0; r < HOST_SLICE_ROWS; r++)
      by_row[row[r]] = quad[r / 4][r % 4];
  }
}

KRILL_INLINE void multiply_windows(const bool transpose, const SliceArgs *args, ptrdiff_t all_rows,
                                   const Product *p) {
  double by_row[SLICE_WINDOW];
  for (ptrdiff_t first = 0; first < all_rows; first += SLICE_WINDOW) {
    const ptrdiff_t rows = PetscMin(SLICE_WINDOW, all_rows - first);
    for (ptrdiff_t r = 0; r < SLICE_WINDOW && transpose; r++)
      by_row[r] = r < rows ? p->alpha * p->x[first + r] : 0;
    for (ptrdiff_t position = first; position < first + rows; position += HOST_SLICE_ROWS) {
      if (args->is_narrow)
        multiply_slice(transpose, true, args, position, by_row);
      else
        multiply_slice(transpose, false, args, position, by_row);
    }
    if (!transpose)
      finish_rows(p, first, rows, by_row);
  }
}

KRILL_VECTORIZED static void multiply_slices(const SliceArgs args, bool transpose, int rows,
                                             const Product p) {
  if (transpose)
    multiply_windows(true, &args, rows, &p);
  else
    multiply_windows(false, &args, rows, &p);
}

KRILL_VECTORIZED static void finish_renumbered(int rows, const int *new_number, const double *sums,
                                               const Product p) {
  double by_row[SLICE_WINDOW];
  for (int64_t first = 0; first < rows; first += SLICE_WINDOW) {
    const int count = (int)PetscMin(SLICE_WINDOW, rows - first);
    gather_vector(count, new_number + first, sums, by_row);
    finish_rows(&p, first, count, by_row);
  }
}

void sell_spmv(Format format, bool transpose, const Product *product) {
  const SellIndices *sell = &format->plan->sell;
  const int rows = format->matrix->pattern->rows;
  if (!sell->old_number) {
    multiply_slices(sell_args(format, product), transpose, rows, *product);
    return;
  }
  double *x = buffer_write(&format->renumbered, ON_HOST);
  const Product inner = {.x = x, .alpha = 1, .y = x + rows};
  gather_vector(rows, sell->old_number, product->x, x);
  if (transpose)
    memory_zero(ON_HOST, inner.y, rows * sizeof(double));
  multiply_slices(sell_args(format, &inner), transpose, rows, inner);
  finish_renumbered(rows, sell->new_number, inner.y, *product);
}
