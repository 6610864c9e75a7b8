/* SpMM, Y = A X for a dense X, in the way that suits A's SpMV format.

   - DIA segments are taken in stretches whose values stay in the cache while each column passes.
   - Any other matrix on the host uses its CSR arrays, and a copy of X by rows: an entry a_ik then
     multiplies all of row k with a few SIMD loads.
   - On the device a thread takes a row of A, and X stays as it is, since neighbouring threads read
     neighbouring rows. */
#include "base/simd.h"
#include "sparse/entries.h"
#include "sparse/format/private.h"
#include "sparse/spmm.h"

/* These are choices: a stretch's values fit the second-level cache, and a tile of rows the first.
 */
enum { STRETCH_ENTRIES = 16384, TILE_ROWS = 64 };
/* For fewer columns, copying X costs more than reading A again. */
enum { FEWEST_COLUMNS = 3 };

void dia_segments_spmm(const DiaSegments *segments, const Spmm *product) {
  /* Constant diagonals cost no traffic, and a whole column makes the best use of the cache. */
  const size_t most = segments->values > 0 ? STRETCH_ENTRIES : SIZE_MAX;
  for (int first = 0, end = 0; first < segments->count; first = end) {
    for (size_t entries = 0; end < segments->count && entries < most; end++)
      entries += (size_t)segments->segment[end].rows * segments->segment[end].terms;
    for (int c = 0; c < product->columns; c++) {
      const Product column = spmm_column(product, c);
      dia_segments_spmv(segments, first, end - first, &column);
    }
  }
}

/* Transposes a 4 x 4 block, given where its lines start. */
KRILL_INLINE void transpose_block(const double *const from[4], size_t from_at, double *const to[4],
                                  size_t to_at) {
  for (size_t r = 0; r < 4; r += 2) {
    const size_t at = from_at + r;
    const Quad even = {from[0][at], from[0][at + 1], from[2][at], from[2][at + 1]};
    const Quad odd = {from[1][at], from[1][at + 1], from[3][at], from[3][at + 1]};
    QUAD_AT(to[r] + to_at) = (Quad){even[0], odd[0], even[2], odd[2]};
    QUAD_AT(to[r + 1] + to_at) = (Quad){even[1], odd[1], even[3], odd[3]};
  }
}

/* Copies rows of X, from `first` on, into a tile that has `width` numbers in a row; or the tile
   into those rows of Y. */
KRILL_INLINE void copy_tile(const bool to_y, const Spmm *p, size_t first, size_t rows, double *tile,
                            size_t width) {
  const size_t columns = p->columns;
  const size_t whole_columns = columns - columns % 4, whole_rows = rows - rows % 4;
  for (size_t c = 0; c < whole_columns; c += 4) {
    for (size_t r = 0; r < whole_rows; r += 4) {
      double *at = tile + r * width;
      double *const line[4] = {at, at + width, at + 2 * width, at + 3 * width};
      if (to_y)
        transpose_block((const double *const *)line, c, p->y + c, first + r);
      else
        transpose_block(p->x + c, first + r, line, c);
    }
  }
  for (size_t c = 0; c < (to_y ? columns : width); c++) {
    for (size_t r = c < whole_columns ? whole_rows : 0; r < rows; r++) {
      if (to_y)
        p->y[c][first + r] = tile[r * width + c];
      else
        tile[r * width + c] = c < columns ? p->x[c][first + r] : 0;
    }
  }
}

/* 4 * quads columns of some rows of A X. Both X and the result have `width` numbers in a row. */
KRILL_INLINE void multiply_tile(const size_t quads, const Csr *A, int first, int rows,
                                const double *x, size_t width, double *tile) {
  for (int row = first; row < first + rows; row++, tile += width) {
    Quad sum[4] = {{0}};
    for (int e = A->start[row]; e < A->start[row + 1]; e++) {
      const double *from = x + A->column[e] * width;
      for (size_t q = 0; q < quads; q++)
        sum[q] += A->value[e] * QUAD_AT(from + 4 * q);
    }
    for (size_t q = 0; q < quads; q++)
      QUAD_AT(tile + 4 * q) = sum[q];
  }
}

KRILL_VECTORIZED static void multiply_by_rows(const Csr A, const Spmm p, size_t width, double *x) {
  for (size_t first = 0; first < (size_t)A.columns; first += TILE_ROWS)
    copy_tile(false, &p, first, PetscMin(TILE_ROWS, A.columns - first), x + first * width, width);
  double tile[TILE_ROWS * MOST_SPMM_COLUMNS];
  for (int first = 0, rows; first < A.rows; first += rows) {
    rows = PetscMin(TILE_ROWS, A.rows - first);
    for (size_t c = 0; c < width; c += 16) {
      if (width - c >= 16)
        multiply_tile(4, &A, first, rows, x + c, width, tile + c);
      else if (width - c == 12)
        multiply_tile(3, &A, first, rows, x + c, width, tile + c);
      else if (width - c == 8)
        multiply_tile(2, &A, first, rows, x + c, width, tile + c);
      else
        multiply_tile(1, &A, first, rows, x + c, width, tile + c);
    }
    copy_tile(true, &p, first, rows, tile, width);
  }
}

static PetscErrorCode multiply_csr_on_host(Format format, const Spmm *product) {
  const Csr A = local_matrix_view(format->matrix);
  const size_t width = (product->columns + 3) / 4 * (size_t)4;
  const size_t bytes = A.columns * width * sizeof(double);
  if (format->x_by_rows.bytes < bytes)
    PetscCall(buffer_resize(&format->x_by_rows, ON_HOST, bytes));
  multiply_by_rows(A, *product, width, buffer_write(&format->x_by_rows, ON_HOST));
  return PETSC_SUCCESS;
}

static PetscErrorCode launch_by_rows(LocalMatrix A, Place on, bool adds, const Spmm *product) {
  CsrArrays csr;
  PetscCall(local_matrix_arrays(A, on, false, &csr));
  const CsrSpmmArgs args = {*product, adds, csr.start, csr.column, csr.value};
  return launch(on, &spmm_by_rows, A->pattern->rows, &args);
}

PetscErrorCode local_matrix_spmm_add(LocalMatrix A, Place on, const Spmm *product) {
  const double entries = A->pattern->entries;
  log_work(on, 2 * entries * product->columns, entries * (12 + 24.0 * product->columns));
  return launch_by_rows(A, on, true, product);
}

/* A row table is one byte for each row, and a dense row needs the many threads of an SpMV. */
static bool suits_single_columns(const SpmvPlan *plan) {
  return plan->format == SPMV_ROW_TABLE || plan->dense.rows;
}

PetscErrorCode format_spmm(Format format, const Spmm *product) {
  Sparsity pattern = format->matrix->pattern;
  if (pattern->entries)
    PetscCall(format_refresh(format));
  const bool has_segments = pattern->entries && format->plan->format == SPMV_DIA_SEGMENTS;
  if (!pattern->entries || suits_single_columns(format->plan) ||
      (product->columns < FEWEST_COLUMNS && !has_segments)) {
    for (int c = 0; c < product->columns; c++) {
      const Product column = spmm_column(product, c);
      PetscCall(format_product(format, &column));
    }
    return PETSC_SUCCESS;
  }
  log_work(format->place, 2.0 * pattern->entries * product->columns,
           (has_segments ? 8 * format->segments.values : 12.0 * pattern->entries) +
               8.0 * product->columns * ((double)pattern->rows + pattern->columns));
  if (format->place == ON_DEVICE)
    return launch_by_rows(format->matrix, ON_DEVICE, false, product);
  if (!has_segments)
    return multiply_csr_on_host(format, product);
  dia_segments_spmm(&format->segments, product);
  return PETSC_SUCCESS;
}
