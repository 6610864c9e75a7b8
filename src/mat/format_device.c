/* The forms that a Csr takes on the device. */
#include "mat/format_inside.h"

#include <string.h>

/* One thread sums a whole row of a matrix with few rows. */
enum { LONGEST_OF_FEW_ROWS = 64 };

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

static PetscErrorCode upload_diagonals(Format format) {
  const Csr *A = &format->A;
  const size_t count = (size_t)format->diagonals * A->rows;
  double *values;
  PetscCall(PetscCalloc1(count, &values));
  for (int row = 0; row < A->rows; row++) {
    for (int e = A->start[row], d = 0; e < A->start[row + 1]; e++) {
      while (format->diagonal[d] != A->column[e] - row)
        d++;
      values[(size_t)d * A->rows + row] = A->value[e];
    }
  }
  PetscCall(upload(&format->value, count * sizeof(double), values));
  format->entries = (double)count;
  format->bytes = 8.0 * (double)count;
  return PetscFree(values);
}

static bool has_few_rows(Format format) {
  const Csr *A = &format->A;
  format->filled_rows = 0;
  for (int row = 0; row < A->rows; row++) {
    if (A->start[row + 1] - A->start[row] > LONGEST_OF_FEW_ROWS)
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

static PetscErrorCode try_row_lists(Format format) {
  PetscCall(format_find_runs(format));
  PetscCall(row_lists_fill(&format->lists, &format->runs, format->A.rows));
  PetscCall(runs_destroy(&format->runs));
  return PetscFree(format->packed);
}

/* Row lists depend on the values, and are given up for good when those first vary. */
PetscErrorCode format_prepare_device(Format format) {
  const Csr *A = &format->A;
  const size_t entries = (size_t)csr_entries(A);
  if (format->form == FORM_ROW_LISTS || (format->form == FORM_UNCHOSEN && csr_suits_runs(A))) {
    PetscCall(try_row_lists(format));
    format->form = format->lists.rows ? FORM_ROW_LISTS : FORM_UNCHOSEN;
  }
  if (format->form == FORM_UNCHOSEN && find_diagonals(format))
    format->form = FORM_DIAGONALS;
  if (format->form == FORM_UNCHOSEN) {
    format->form = has_few_rows(format) ? FORM_FEW_ROWS : FORM_VENDOR;
    if (format->form == FORM_FEW_ROWS)
      PetscCall(upload_filled_rows(format));
    else
      PetscCall(upload(&format->start, ((size_t)A->rows + 1) * sizeof(int), A->start));
    PetscCall(upload(&format->column, entries * sizeof(int), A->column));
  }
  if (format->form == FORM_ROW_LISTS)
    return PETSC_SUCCESS;
  if (format->form == FORM_DIAGONALS)
    return upload_diagonals(format);
  format->entries = (double)entries;
  format->bytes = 12.0 * (double)entries + (double)format->start.bytes;
  return upload(&format->value, entries * sizeof(double), A->value);
}

static PetscErrorCode multiply_diagonals(Format format, const Product *product) {
  const double *values = buffer_read(&format->value, ON_DEVICE);
  PlaneArgs args = {.to = PRODUCT_ARGS(product),
                    .size = {format->A.columns, 1, 1},
                    .fields = 1,
                    .sums = 1,
                    .sum = {{.end = format->diagonals}}};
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
