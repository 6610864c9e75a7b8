#include "mat/format/slices.h"

static int sliced_length(const Csr *A, int64_t row) {
  const int length = row < A->rows ? csr_row_length(A, (int)row) : 0;
  return length > LONGEST_SLICED_ROW ? 0 : length;
}

/* Sorts by counting. The last window is filled up with empty rows, which stay at its end. */
static void sort_window(const Csr *A, int first, uint8_t *sorted) {
  int place[LONGEST_SLICED_ROW + 2] = {0};
  for (int64_t r = 0; r < SLICE_WINDOW; r++)
    place[LONGEST_SLICED_ROW - sliced_length(A, first + r) + 1]++;
  for (int key = 0; key <= LONGEST_SLICED_ROW; key++)
    place[key + 1] += place[key];
  for (int64_t r = 0; r < SLICE_WINDOW; r++)
    sorted[place[LONGEST_SLICED_ROW - sliced_length(A, first + r)]++] = (uint8_t)r;
}

static int row_at(const uint8_t *sorted, size_t position) {
  return (int)(position - position % SLICE_WINDOW + sorted[position]);
}

PetscErrorCode slices_plan(const Csr *A, int height, Slices *slices) {
  const size_t rows = (size_t)A->rows, windows = (rows - 1) / SLICE_WINDOW + 1;
  *slices = (Slices){.height = height, .is_narrow = true};
  PetscCall(buffer_create(&slices->row, ON_HOST, windows * SLICE_WINDOW));
  PetscCall(buffer_create(&slices->slice, ON_HOST, ((rows - 1) / height + 1) * sizeof(Slice)));
  uint8_t *sorted = buffer_write(&slices->row, ON_HOST);
  Slice *slice = buffer_write(&slices->slice, ON_HOST);
  for (size_t first = 0; first < rows; first += height) {
    if (first % SLICE_WINDOW == 0)
      sort_window(A, (int)first, sorted + first);
    int low = A->columns - 1, high = 0;
    for (size_t position = first; position < PetscMin(first + height, rows); position++) {
      const int row = row_at(sorted, position);
      slices->longest = PetscMax(slices->longest, csr_row_length(A, row));
      if (sliced_length(A, row)) {
        low = PetscMin(low, A->column[A->start[row]]);
        high = PetscMax(high, A->column[A->start[row + 1] - 1]);
      }
    }
    *slice = (Slice){slices->entries, sliced_length(A, row_at(sorted, first)), low};
    slices->entries += (size_t)slice++->length * height;
    slices->is_narrow &= high - low <= UINT16_MAX;
  }
  return PETSC_SUCCESS;
}

/* `columns` may be NULL. Padding is zero times the slice's base column. */
static void interleave(Slices *slices, const Csr *A, double scale, void *columns, void *values) {
  const uint8_t *sorted = buffer_read(&slices->row, ON_HOST);
  const Slice *slice = buffer_read(&slices->slice, ON_HOST);
  const size_t height = (size_t)slices->height;
  const double factor = scale != 0 ? 1 / scale : 1;
  for (size_t position = 0; position < (size_t)A->rows; position++) {
    const Slice own = slice[position / height];
    const int row = row_at(sorted, position), length = sliced_length(A, row);
    const int *column = A->column + A->start[row];
    const double *value = A->value + A->start[row];
    for (size_t e = 0, at = own.start + position % height; e < (size_t)length; e++, at += height) {
      if (columns && slices->is_narrow)
        ((uint16_t *)columns)[at] = (uint16_t)(column[e] - own.base);
      else if (columns)
        ((int *)columns)[at] = column[e] - own.base;
      if (scale != 0)
        ((float *)values)[at] = (float)(value[e] * factor);
      else
        ((double *)values)[at] = value[e];
    }
  }
}

static PetscErrorCode create_zeros(Buffer *buffer, size_t bytes) {
  buffer_destroy(buffer);
  PetscCall(buffer_create(buffer, ON_HOST, bytes));
  memory_zero(ON_HOST, buffer_write(buffer, ON_HOST), bytes);
  return PETSC_SUCCESS;
}

PetscErrorCode slices_fill(Slices *slices, const Csr *A, double scale) {
  const bool is_new = !slices->column.bytes;
  const size_t value_bytes = slices->entries * (scale != 0 ? sizeof(float) : sizeof(double));
  if (is_new)
    PetscCall(create_zeros(&slices->column, slices->entries * (slices->is_narrow ? 2 : 4)));
  if (slices->value.bytes != value_bytes)
    PetscCall(create_zeros(&slices->value, value_bytes));
  interleave(slices, A, scale, is_new ? buffer_write(&slices->column, ON_HOST) : NULL,
             buffer_write(&slices->value, ON_HOST));
  return PETSC_SUCCESS;
}

SliceArgs slices_args(Slices *slices, Place place, const Product *product) {
  return (SliceArgs){.to = PRODUCT_ARGS(product),
                     .row = buffer_read(&slices->row, place),
                     .slice = buffer_read(&slices->slice, place),
                     .column = buffer_read(&slices->column, place),
                     .value = buffer_read(&slices->value, place),
                     .is_narrow = slices->is_narrow,
                     .is_single = slices->value.bytes == slices->entries * sizeof(float)};
}

void slices_destroy(Slices *slices) {
  buffer_destroy(&slices->row);
  buffer_destroy(&slices->slice);
  buffer_destroy(&slices->column);
  buffer_destroy(&slices->value);
  *slices = (Slices){0};
}
