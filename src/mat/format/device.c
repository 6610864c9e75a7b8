/* The forms that a Csr takes on the device. */
#include "mat/format/inside.h"

#include <string.h>

/* In our own kernels one thread sums a whole row, so rows must be short, or many for their length.
 */
enum { LONGEST_OF_FEW_ROWS = 64, SLICED_ROWS_PER_LENGTH = 500 };

static PetscErrorCode upload(Buffer *buffer, size_t bytes, const void *host) {
  if (buffer->bytes != bytes) {
    buffer_destroy(buffer);
    return buffer_create_from(buffer, ON_DEVICE, bytes, host);
  }
  memory_copy(ON_DEVICE, buffer_write(buffer, ON_DEVICE), ON_HOST, host, bytes);
  device_wait();
  return PETSC_SUCCESS;
}

/* Lists the diagonals, unless whole ones would take more memory than the Csr does. */
static bool find_diagonals(Format format) {
  const Csr *A = &format->A;
  const int most = (int)PetscMin(1.5 * csr_entries(A) / A->rows, MAX_PLANE_TERMS);
  int *diagonal = format->diagonal;
  int count = 0;
  for (int row = 0; row < A->rows; row++) {
    for (int e = A->start[row], d = 0; e < A->start[row + 1]; e++) {
      const int offset = A->column[e] - row;
      while (d < count && diagonal[d] < offset)
        d++;
      if (d < count && diagonal[d] == offset)
        continue;
      if (count == most)
        return false;
      memmove(diagonal + d + 1, diagonal + d, (size_t)(count++ - d) * sizeof *diagonal);
      diagonal[d] = offset;
    }
  }
  format->diagonals = count;
  return true;
}

static PetscErrorCode fill_diagonals(Format format) {
  const Csr *A = &format->A;
  const size_t count = (size_t)format->diagonals * A->rows;
  if (!format->value.bytes)
    PetscCall(buffer_create(&format->value, ON_HOST, count * sizeof(double)));
  double *values = buffer_write(&format->value, ON_HOST);
  memory_zero(ON_HOST, values, format->value.bytes);
  for (int row = 0; row < A->rows; row++) {
    for (int e = A->start[row], d = 0; e < A->start[row + 1]; e++) {
      while (format->diagonal[d] != A->column[e] - row)
        d++;
      values[(size_t)d * A->rows + row] = A->value[e];
    }
  }
  return PETSC_SUCCESS;
}

static bool has_few_rows(Format format) {
  const Csr *A = &format->A;
  format->filled_rows = 0;
  for (int row = 0; row < A->rows; row++) {
    if (csr_row_length(A, row) > LONGEST_OF_FEW_ROWS)
      return false;
    format->filled_rows += A->start[row + 1] > A->start[row];
  }
  return format->filled_rows < A->rows / 2;
}

static PetscErrorCode upload_filled_rows(Format format) {
  const Csr *A = &format->A;
  const size_t count = (size_t)format->filled_rows;
  int *row;
  PetscCall(PetscMalloc1(2 * count + 1, &row));
  int *start = row + count;
  for (int r = 0, filled = 0; r < A->rows; r++) {
    if (A->start[r + 1] > A->start[r]) {
      row[filled] = r;
      start[filled++] = A->start[r];
    }
  }
  start[count] = csr_entries(A);
  PetscCall(upload(&format->row, count * sizeof(int), row));
  PetscCall(upload(&format->start, (count + 1) * sizeof(int), start));
  return PetscFree(row);
}

static PetscErrorCode try_slices(Format format) {
  const Csr *A = &format->A;
  Slices *slices = &format->slices;
  PetscCall(slices_plan(A, SLICE_ROWS, slices));
  if (slices->longest <= PetscMin(A->rows / SLICED_ROWS_PER_LENGTH, LONGEST_SLICED_ROW) &&
      (double)slices->entries <= 1.25 * csr_entries(A))
    format->form = FORM_SLICES;
  else
    slices_destroy(slices);
  return PETSC_SUCCESS;
}

static PetscErrorCode try_row_lists(Format format) {
  PetscCall(format_find_runs(format));
  PetscCall(row_lists_fill(&format->lists, &format->runs, format->A.rows));
  if (format->lists.rows)
    return PETSC_SUCCESS;
  row_lists_destroy(&format->lists);
  PetscCall(runs_destroy(&format->runs));
  return PetscFree(format->packed);
}

/* Chooses among the forms that depend on the pattern alone, and uploads that. */
static PetscErrorCode upload_pattern(Format format) {
  const Csr *A = &format->A;
  if (find_diagonals(format)) {
    format->form = FORM_DIAGONALS;
    return PETSC_SUCCESS;
  }
  format->form = has_few_rows(format) ? FORM_FEW_ROWS : FORM_VENDOR;
  PetscCall(format->form == FORM_FEW_ROWS ? upload_filled_rows(format) : try_slices(format));
  if (format->form == FORM_SLICES)
    return PETSC_SUCCESS;
  if (format->form == FORM_VENDOR)
    PetscCall(upload(&format->start, ((size_t)A->rows + 1) * sizeof(int), A->start));
  return upload(&format->column, (size_t)csr_entries(A) * sizeof(int), A->column);
}

/* Row lists depend on the values, and are given up for good when those first vary. */
PetscErrorCode format_prepare_device(Format format) {
  const Csr *A = &format->A;
  if (format->form == FORM_ROW_LISTS || (format->form == FORM_UNCHOSEN && csr_suits_runs(A))) {
    PetscCall(try_row_lists(format));
    format->form = format->lists.rows ? FORM_ROW_LISTS : FORM_UNCHOSEN;
  }
  if (format->form == FORM_ROW_LISTS)
    return PETSC_SUCCESS;
  if (format->form == FORM_UNCHOSEN)
    PetscCall(upload_pattern(format));
  if (format->form == FORM_DIAGONALS) {
    PetscCall(fill_diagonals(format));
  } else if (format->form == FORM_SLICES) {
    format_choose_scale(format);
    PetscCall(slices_fill(&format->slices, A, format->scale));
  } else {
    PetscCall(upload(&format->value, (size_t)csr_entries(A) * sizeof(double), A->value));
  }
  format_count_work(format);
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_diagonals(Format format, const Product *product) {
  const double *values = buffer_read(&format->value, ON_DEVICE);
  PlaneArgs args = {.to = PRODUCT_ARGS(product),
                    .size = {format->A.columns, 1, 1},
                    .fields = 1,
                    .sums = 1,
                    .terms = format->diagonals};
  for (int d = 0; d < format->diagonals; d++)
    args.term[d] = (PlaneTerm){.plane = values + (size_t)d * format->A.rows,
                               .input = format->diagonal[d],
                               .offset_i = format->diagonal[d]};
  return launch(ON_DEVICE, &product_by_planes, format->A.rows, &args);
}

PetscErrorCode format_multiply_device(Format format, const Product *product) {
  if (format->form == FORM_ROW_LISTS)
    return row_lists_product(&format->lists, product);
  if (format->form == FORM_DIAGONALS)
    return multiply_diagonals(format, product);
  if (format->form == FORM_SLICES) {
    const SliceArgs args = slices_args(&format->slices, ON_DEVICE, product);
    return launch(ON_DEVICE, &product_by_slices, format->A.rows, &args);
  }
  const DeviceCsr A = {.rows = format->A.rows,
                       .columns = format->A.columns,
                       .entries = csr_entries(&format->A),
                       .start = buffer_read(&format->start, ON_DEVICE),
                       .column = buffer_read(&format->column, ON_DEVICE),
                       .value = buffer_read(&format->value, ON_DEVICE)};
  if (format->form == FORM_VENDOR)
    return device_csr_product(&format->plan, &A, product->alpha, product->x, product->b ? 1 : 0,
                              product->y);
  const FewRowsArgs args = {PRODUCT_ARGS(product), buffer_read(&format->row, ON_DEVICE), A.start,
                            A.column, A.value};
  return launch(ON_DEVICE, &product_by_few_rows, format->filled_rows, &args);
}
