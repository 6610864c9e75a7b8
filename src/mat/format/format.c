/* The choice of a form for a Csr's products, and the forms of the host. */
#include "mat/format/inside.h"

#include <string.h>

enum {
  SHORTEST_RUN = 4,
  LONGEST_RUN = 4112, /* long streams, which start at different places in a page */
  LEAST_FORMATTED_ENTRIES = 100,
  LEAST_ROUNDED_ENTRIES = 30000
};

PetscErrorCode format_create(const Csr *A, Place place, bool single, Format *format) {
  PetscCall(PetscNew(format));
  (*format)->A = *A;
  (*format)->place = place;
  (*format)->single = single;
  return PETSC_SUCCESS;
}

static PetscErrorCode drop_transpose(Format format) {
  PetscCall(format_destroy(&format->transposed_format));
  return csr_destroy(&format->transposed);
}

PetscErrorCode format_destroy(Format *handle) {
  Format format = *handle;
  if (!format)
    return PETSC_SUCCESS;
  PetscCall(drop_transpose(format));
  PetscCall(runs_destroy(&format->runs));
  PetscCall(row_index_destroy(&format->index));
  PetscCall(PetscFree3(format->term, format->packed, format->rounded));
  slices_destroy(&format->slices);
  row_lists_destroy(&format->lists);
  sparse_plan_destroy(&format->plan);
  buffer_destroy(&format->row);
  buffer_destroy(&format->start);
  buffer_destroy(&format->column);
  buffer_destroy(&format->value);
  return PetscFree(*handle);
}

void format_values_changed(Format format) {
  if (!format)
    return;
  format->is_current = false;
  PetscCallAbort(PETSC_COMM_SELF, drop_transpose(format));
}

void format_values_in_flux(Format format) {
  format->in_flux = true;
  format_values_changed(format);
}

/* How many rows from `first` on have their entries on the same diagonals. */
static int run_rows(const Csr *A, int first) {
  const int length = A->start[first + 1] - A->start[first];
  const int most = PetscMin(LONGEST_RUN, A->rows - first);
  int rows = 1;
  for (; rows < most && A->start[first + rows + 1] - A->start[first + rows] == length; rows++) {
    const int *column = A->column + A->start[first + rows];
    for (int e = 0; e < length; e++) {
      if (column[e] != column[e - length] + 1)
        return rows;
    }
  }
  return rows;
}

bool csr_suits_runs(const Csr *A) {
  int allowance = csr_entries(A) / 4; /* of entries outside runs */
  int empty_rows = 0;
  for (int row = 0, rows; row < A->rows && allowance >= 0; row += rows) {
    rows = run_rows(A, row);
    const int entries = A->start[row + rows] - A->start[row];
    allowance -= rows < SHORTEST_RUN ? entries : 0;
    empty_rows += entries ? 0 : rows;
  }
  return allowance >= 0 && empty_rows <= A->rows / 2;
}

/* Copies a run's diagonals that vary to format->packed, one after another, from *packed on. */
static PetscErrorCode find_terms(Format format, int row, Run *run, RunTerm *term, int *packed) {
  const Csr *A = &format->A;
  const int length = A->start[row + 1] - A->start[row];
  run->position = *packed;
  for (int e = A->start[row]; e < A->start[row + 1]; e++) {
    const double *value = A->value + e;
    const int offset = A->column[e] - row;
    if (values_are_constant(value, run->rows, length)) {
      if (*value != 0)
        term[run->terms++] = (RunTerm){NULL, *value, offset, 0};
      continue;
    }
    if (!format->packed)
      PetscCall(PetscMalloc1(csr_entries(A), &format->packed));
    term[run->terms++] = (RunTerm){format->packed, 0, offset, *packed - run->position};
    for (ptrdiff_t r = 0; r < run->rows; r++)
      format->packed[*packed + r] = value[r * length];
    *packed += run->rows;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode format_find_runs(Format format) {
  const Csr *A = &format->A;
  int packed = 0;
  runs_clear(&format->runs);
  for (int row = 0; row < A->rows;) {
    Run run = {.rows = run_rows(A, row), .output = row, .input = row};
    if (csr_row_length(A, row) > format->term_room) {
      format->term_room = csr_row_length(A, row);
      PetscCall(PetscRealloc((size_t)format->term_room * sizeof(RunTerm), &format->term));
    }
    PetscCall(find_terms(format, row, &run, format->term, &packed));
    PetscCall(runs_append(&format->runs, run, format->term));
    row += run.rows;
  }
  format->entries = format->runs.entries;
  format->bytes = 8 * format->runs.varying_entries;
  return PETSC_SUCCESS;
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

/* Values are rounded only if one power of two brings all rows well within the range of fp32. */
void format_choose_scale(Format format) {
  const Csr *A = &format->A;
  format->scale = 0;
  if (!format->single || csr_entries(A) < LEAST_ROUNDED_ENTRIES)
    return;
  const double largest = values_largest(csr_entries(A), A->value);
  if (largest > 1e-280 && largest < 1e280 && !has_row_below(A, 1e-20 * largest))
    format->scale = ldexp(1, ilogb(largest));
}

void format_count_work(Format format) {
  const Slices *slices = &format->slices;
  format->entries = csr_entries(&format->A);
  format->bytes = (double)(format->start.bytes + format->column.bytes + format->value.bytes +
                           slices->column.bytes + slices->value.bytes);
  if (format->bytes == 0)
    format->bytes = (format->scale != 0 ? 4 : 8) * format->entries +
                    4 * (format->index.groups ? (double)format->index.chunks : format->entries);
}

static PetscErrorCode choose_host_form(Format format) {
  const Csr *A = &format->A;
  int filled = 0;
  for (int row = 0; row < A->rows; row++)
    filled += csr_row_length(A, row) > 0;
  format->form = FORM_FEW_ROWS;
  if (filled < A->rows / 4 || csr_entries(A) < LEAST_FORMATTED_ENTRIES)
    return row_index_create_loose(A, 1, &format->index);
  format->form = FORM_RUNS;
  if (!format->in_flux && csr_suits_runs(A))
    return PETSC_SUCCESS;
  format->form = FORM_GROUPS;
  PetscCall(row_index_create_groups(A, &format->index));
  if (format->index.group)
    return PETSC_SUCCESS;
  if (format->in_flux)
    return row_index_create_loose(A, 0, &format->index);
  format->form = FORM_SLICES;
  PetscCall(slices_plan(A, HOST_SLICE_ROWS, &format->slices));
  return row_index_create_loose(A, LONGEST_SLICED_ROW + 1, &format->index);
}

static PetscErrorCode prepare_host(Format format) {
  const Csr *A = &format->A;
  if (format->form == FORM_UNCHOSEN)
    PetscCall(choose_host_form(format));
  if (format->form == FORM_RUNS)
    return format_find_runs(format);
  if (format->form != FORM_FEW_ROWS)
    format_choose_scale(format);
  if (format->form == FORM_SLICES) {
    PetscCall(slices_fill(&format->slices, A, format->scale));
  } else if (format->scale != 0) {
    if (!format->rounded)
      PetscCall(PetscMalloc1(csr_entries(A), &format->rounded));
    values_round(csr_entries(A), A->value, 1 / format->scale, format->rounded);
  }
  format_count_work(format);
  return PETSC_SUCCESS;
}

/* Makes y equal to b, for a product that then adds to it. */
static void start_from_b(Place on, int rows, const Product *product) {
  if (product->b)
    memory_copy(on, product->y, on, product->b, (size_t)rows * sizeof(double));
  else
    memory_zero(on, product->y, (size_t)rows * sizeof(double));
}

static void multiply_host(Format format, Product product) {
  if (format->form == FORM_RUNS) {
    runs_product(&format->runs, 0, format->runs.count, &product);
  } else if (format->form == FORM_SLICES) {
    const SliceArgs args = slices_args(&format->slices, ON_HOST, &product);
    slices_product(&args, format->A.rows, &product);
    product.b = product.y;
    product.alpha /= format->scale != 0 ? format->scale : 1;
    row_index_product(&format->index, &format->A, format->A.value, false, &product);
  } else if (format->scale != 0) {
    row_index_product(&format->index, &format->A, format->rounded, true, &product);
  } else {
    row_index_product(&format->index, &format->A, format->A.value, false, &product);
  }
}

PetscErrorCode format_product(Format format, const Product *given) {
  const Csr *A = &format->A;
  if (!A->rows)
    return PETSC_SUCCESS;
  if (!csr_entries(A)) {
    start_from_b(format->place, A->rows, given);
    return PETSC_SUCCESS;
  }
  if (!format->is_current)
    PetscCall(format->place == ON_HOST ? prepare_host(format) : format_prepare_device(format));
  format->is_current = true;
  Product product = *given;
  if (format->form == FORM_FEW_ROWS || (format->form == FORM_VENDOR && product.b)) {
    start_from_b(format->place, A->rows, given);
    product.b = product.y;
  }
  if (format->scale != 0)
    product.alpha *= format->scale;
  const double rows = PetscMin(A->rows, format->entries);
  log_work(format->place, 2 * format->entries,
           format->bytes + 8.0 * A->columns + (product.b ? 16 : 8) * rows);
  if (format->place == ON_DEVICE)
    return format_multiply_device(format, &product);
  multiply_host(format, product);
  return PETSC_SUCCESS;
}

/* The device multiplies by a transposed copy, since scattered sums would not repeat bit for bit. */
PetscErrorCode format_product_transpose(Format format, const Product *product) {
  const Csr *A = &format->A;
  const bool is_empty = !A->rows || !csr_entries(A);
  if (format->place == ON_DEVICE && !is_empty) {
    if (!format->transposed_format) {
      PetscCall(csr_transpose(A, &format->transposed));
      PetscCall(format_create(&format->transposed, ON_DEVICE, false, &format->transposed_format));
    }
    return format_product(format->transposed_format, product);
  }
  start_from_b(format->place, A->columns, product);
  if (is_empty)
    return PETSC_SUCCESS;
  csr_add_transpose_product(A, product->alpha, product->x, product->y);
  log_work(ON_HOST, 2.0 * csr_entries(A),
           12.0 * csr_entries(A) + 12.0 * A->rows + 16.0 * A->columns);
  return PETSC_SUCCESS;
}
