/* Keeps a matrix's SpMV format in step with its values, and runs the products. */
#include "base/scratch.h"
#include "sparse/format/private.h"

PetscErrorCode format_open(LocalMatrix A, Place place, Format *format) {
  PetscCall(PetscNew(format));
  **format = (struct Format){.matrix = A, .place = place};
  return PETSC_SUCCESS;
}

PetscErrorCode format_close(Format *handle) {
  Format format = *handle;
  if (!format)
    return PETSC_SUCCESS;
  PetscCall(local_matrix_release(&format->transposed));
  PetscCall(dia_segments_destroy(&format->segments));
  buffer_destroy(&format->values);
  buffer_destroy(&format->x_by_rows);
  buffer_destroy(&format->renumbered);
  return PetscFree(*handle);
}

Place format_place(Format format) {
  return format->place;
}

PetscErrorCode format_create(const Csr *A, Place place, Format *format) {
  SCOPED_BY(local_matrix_release) LocalMatrix matrix = NULL;
  PetscCall(local_matrix_borrow_csr(A, &matrix));
  PetscCall(local_matrix_format(matrix, place, format));
  local_matrix_retain(matrix);
  return PETSC_SUCCESS;
}

PetscErrorCode format_destroy(Format *format) {
  LocalMatrix matrix = *format ? (*format)->matrix : NULL;
  *format = NULL;
  return local_matrix_release(&matrix);
}

void format_values_changed(Format format) {
  if (format)
    local_matrix_changed(format->matrix);
}

static PetscErrorCode refresh_host(Format format) {
  const Csr A = local_matrix_view(format->matrix);
  const SpmvCase values = format->matrix->values_are_volatile ? VALUES_IN_PLACE : VALUES_COPIED;
  PetscCall(spmv_plan(format->matrix, ON_HOST, values, &format->plan));
  if (format->plan->format == SPMV_DIA_SEGMENTS)
    return dia_find_segments(&A, &format->segments, &format->values);
  if (format->plan->format != SPMV_SELL)
    return PETSC_SUCCESS;
  SellIndices *sell = &format->plan->sell;
  if (!format->values.bytes) {
    PetscCall(buffer_create(&format->values, ON_HOST, sell->padded * sizeof(double)));
    memory_zero(ON_HOST, buffer_write(&format->values, ON_HOST), format->values.bytes);
  }
  if (sell->old_number)
    PetscCall(buffer_resize(&format->renumbered, ON_HOST, 2 * sizeof(double) * A.rows));
  sell_copy_values(&A, sell, buffer_write(&format->values, ON_HOST));
  return PETSC_SUCCESS;
}

/* The one place where a format is rebuilt: when the matrix's state is not the one it was made from.
 */
PetscErrorCode format_refresh(Format format) {
  if (format->state == format->matrix->state)
    return PETSC_SUCCESS;
  PetscCall(format->place == ON_HOST ? refresh_host(format) : format_refresh_device(format));
  format->state = format->matrix->state;
  return PETSC_SUCCESS;
}

/* Records a product that reads `inputs` values and writes, or `adds` to, `outputs` values. */
static void log_product(Format format, double inputs, int outputs, bool adds) {
  const SpmvPlan *plan = format->plan;
  Sparsity pattern = format->matrix->pattern;
  double entries = pattern->entries;
  double bytes = (double)format->values.bytes;
  if (plan->format == SPMV_DIA_SEGMENTS || plan->format == SPMV_ROW_TABLE) {
    entries = format->segments.entries;
    bytes = 8 * format->segments.values;
  } else if (plan->format == SPMV_SELL) {
    bytes += (double)(plan->sell.slices.bytes + plan->sell.column.bytes) +
             12 * PetscMax(entries - (double)plan->sell.padded, 0);
  } else if (plan->format == SPMV_INODES) {
    bytes = 8 * entries + 4.0 * plan->chunks;
  } else if (plan->format == SPMV_BLOCKS) {
    bytes = 12 * entries - 4.0 * plan->blocks.entries +
            (double)(plan->blocks.start.bytes + plan->blocks.column.bytes);
  } else if (plan->format != SPMV_DIAGONALS) {
    bytes = 12 * entries + (plan->format == SPMV_CSR ? (double)pattern->start.bytes : 0);
  }
  log_work(format->place, 2 * entries,
           bytes + 8.0 * inputs + (adds ? 16 : 8) * PetscMin(outputs, entries));
}

/* Makes y equal to b, for a product that then adds to it. */
static void start_from_b(Place on, int rows, Product *product) {
  if (product->b)
    memory_copy(on, product->y, on, product->b, (size_t)rows * sizeof(double));
  else
    memory_zero(on, product->y, (size_t)rows * sizeof(double));
  product->b = product->y;
}

PetscErrorCode format_product(Format format, const Product *given) {
  Sparsity pattern = format->matrix->pattern;
  Product product = *given;
  if (!pattern->entries) {
    start_from_b(format->place, pattern->rows, &product);
    return PETSC_SUCCESS;
  }
  PetscCall(format_refresh(format));
  log_product(format, pattern->columns, pattern->rows, product.b);
  const SpmvFormat chosen = format->plan->format;
  if (chosen == SPMV_CSR_ROWS)
    start_from_b(format->place, pattern->rows, &product);
  if (format->place == ON_DEVICE)
    return format_multiply_device(format, &product);
  if (chosen == SPMV_DIA_SEGMENTS)
    dia_segments_spmv(&format->segments, 0, format->segments.count, &product);
  if (chosen == SPMV_SELL) {
    sell_spmv(format, false, &product);
    product.b = product.y;
  }
  if (chosen == SPMV_INODES || format->plan->listed_rows) {
    const Csr A = local_matrix_view(format->matrix);
    csr_spmv(&A, format->plan, &product);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode transpose_for_device(Format format) {
  Format transposed;
  PetscCall(local_matrix_transpose_on_device(format->matrix, &format->transposed));
  PetscCall(local_matrix_format(format->transposed, ON_DEVICE, &transposed));
  format->transposed_state = format->matrix->state;
  return PETSC_SUCCESS;
}

/* The host scatters each row into y. The device multiplies by an explicit transpose, since sums
   that are scattered by many threads would not repeat bit for bit. */
PetscErrorCode format_product_transpose(Format format, const Product *given) {
  Sparsity pattern = format->matrix->pattern;
  if (format->place == ON_DEVICE && pattern->entries) {
    if (format->transposed_state != format->matrix->state)
      PetscCall(transpose_for_device(format));
    return format_product(format->transposed->format, given);
  }
  Product product = *given;
  start_from_b(format->place, pattern->columns, &product);
  if (!pattern->entries)
    return PETSC_SUCCESS;
  PetscCall(format_refresh(format));
  /* y is written once before the sums, and then read and written again. */
  log_product(format, (double)pattern->rows + pattern->columns, pattern->columns, true);
  SpmvPlan *plan = format->plan;
  const Csr A = local_matrix_view(format->matrix);
  if (plan->format == SPMV_DIA_SEGMENTS) {
    dia_segments_spmv_transpose(&format->segments, &product);
  } else if (plan->format == SPMV_CSR_ROWS || plan->sell.serves_transpose) {
    if (plan->format == SPMV_SELL)
      sell_spmv(format, true, &product);
    csr_spmv_transpose(&A, plan->listed_rows, buffer_read(&plan->listed, ON_HOST), &product);
  } else {
    csr_spmv_transpose(&A, A.rows, NULL, &product);
  }
  return PETSC_SUCCESS;
}
