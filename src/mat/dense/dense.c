/* Dense matrices: each rank's rows, with all their columns, stored column by column. */
#include "device/vendor.h"
#include "mat/dense/private.h"
#include "sys/report.h"

static const MatKind dense_kind;

static size_t entry_count(Mat A) {
  return (size_t)A->rows.local * A->columns.global;
}

size_t dense_bytes(Mat A, size_t leading) {
  return entry_count(A) ? ((A->columns.global - 1) * leading + A->rows.local) * sizeof(double) : 0;
}

DenseArray dense_read(Mat A, Place on) {
  Dense *dense = A->data;
  if (dense->writers)
    buffer_update(&dense->values, ON_HOST);
  return (DenseArray){(double *)buffer_read(&dense->values, on), dense->leading};
}

DenseArray dense_update(Mat A, Place on) {
  Dense *dense = A->data;
  /* The gaps between the columns of the program's array may hold newer values than the device's. */
  if (dense_is_shared(A))
    buffer_update(&dense->values, ON_HOST);
  return (DenseArray){buffer_update(&dense->values, on), dense->leading};
}

DenseArray dense_write(Mat A, Place on) {
  Dense *dense = A->data;
  if (dense->leading != (size_t)A->rows.local)
    return dense_update(A, on);
  return (DenseArray){buffer_write(&dense->values, on), dense->leading};
}

PetscErrorCode dense_end_write(Mat A) {
  PetscCall(mat_changed(A));
  return deferred_error();
}

/* The program's pointer always shows the values. */
static void changed(Mat A) {
  Dense *dense = A->data;
  if (dense_is_shared(A) || dense->readers)
    buffer_read(&dense->values, ON_HOST);
}

static double *entry_at(DenseArray array, size_t row, size_t column) {
  return array.at + column * array.leading + row;
}

/* Where A's values can be changed without moving them. */
static Place side_of(Mat A) {
  return dense_of(A)->values.valid[ON_HOST] ? ON_HOST : A->place;
}

static PetscErrorCode zero(Mat A) {
  const Dense *dense = A->data;
  const Place on = dense->was_lent || dense_is_shared(A) ? ON_HOST : A->place;
  const DenseArray array = dense_write(A, on);
  if (array.leading == (size_t)A->rows.local) {
    memory_zero(on, array.at, dense->values.bytes);
    return PETSC_SUCCESS;
  }
  for (PetscInt j = 0; j < A->columns.global && A->rows.local; j++)
    memory_zero(on, entry_at(array, 0, j), A->rows.local * sizeof(double));
  return PETSC_SUCCESS;
}

PetscErrorCode dense_create_on(Mat A, Place side, double *values, size_t leading) {
  PetscCheck(A->columns.global == (int)A->columns.global, A->object.comm, PETSC_ERR_INT_OVERFLOW,
             "A dense matrix cannot have %" PetscInt_FMT " columns", A->columns.global);
  Buffer buffer = {0};
  if (values) {
    buffer_borrow(&buffer, side, dense_bytes(A, leading), values);
  } else {
    PetscCall(buffer_create(&buffer, A->place, dense_bytes(A, leading)));
    memory_zero(A->place, buffer_write(&buffer, A->place), buffer.bytes);
  }
  PetscCall(PetscCalloc(sizeof(Dense), &A->data));
  dense_of(A)->values = buffer;
  dense_of(A)->leading = leading;
  A->kind = &dense_kind;
  A->assembled = true;
  return PETSC_SUCCESS;
}

PetscErrorCode dense_create(Mat A, double *values) {
  return dense_create_on(A, ON_HOST, values, A->rows.local);
}

PetscErrorCode mat_create_dense(MPI_Comm comm, const Layout *rows, const Layout *columns,
                                Place place, Mat *A) {
  PetscCall(mat_create_kind(comm, NULL, NULL, place == ON_DEVICE ? MATDENSECUDA : MATDENSE, rows,
                            columns, A));
  return dense_create(*A, NULL);
}

static PetscErrorCode destroy(Mat A) {
  Dense *dense = A->data;
  PetscCall(DESTROY_ALL(&dense->column, &dense->submatrix));
  buffer_destroy(&dense->values);
  buffer_destroy(&dense->own);
  buffer_destroy(&dense->whole);
  PetscCall(halo_destroy(&dense->halo));
  return PetscFree(A->data);
}

static PetscErrorCode prepare_halo(Mat A) {
  Dense *dense = A->data;
  if (dense->halo || A->object.ranks == 1)
    return PETSC_SUCCESS;
  const int count = (int)A->columns.global;
  SCRATCH(PetscInt, all, count);
  for (int j = 0; j < count; j++)
    all[j] = j;
  PetscCall(layout_create_halo(A->object.comm, &A->columns, 1, count, all, &dense->halo));
  return buffer_create(&dense->whole, A->place, count * sizeof(double));
}

static PetscErrorCode multiply(Mat A, MatProductArgs *args) {
  const bool transpose = args->transpose;
  Dense *dense = A->data;
  const Place on = A->place;
  const int rows = A->rows.local;
  PetscCall(prepare_halo(A));
  const DenseArray array = dense_read(A, on);
  const double *x = vec_read(args->x, on);
  PetscCall(args->b ? VecCopy(args->b, args->y) : VecZeroEntries(args->y));
  double *y = vec_update(args->y, on);
  double *whole = dense->halo ? buffer_write(&dense->whole, on) : NULL;
  if (dense->halo && !transpose) {
    PetscCall(halo_begin(dense->halo, HALO_TO_COPIES, on, x));
    PetscCall(halo_end(dense->halo, INSERT_VALUES, whole));
    x = whole;
  }
  const bool scattering = dense->halo && transpose;
  if (scattering)
    memory_zero(on, whole, dense->whole.bytes);
  if (entry_count(A))
    PetscCall(dense_product(on, transpose, rows, (int)A->columns.global, args->alpha, array.at,
                            (int)array.leading, x, 1, scattering ? whole : y));
  log_work(on, 2.0 * entry_count(A), 8.0 * entry_count(A));
  if (!scattering)
    return PETSC_SUCCESS;
  PetscCall(halo_begin(dense->halo, HALO_TO_OWNERS, on, whole));
  return halo_end(dense->halo, ADD_VALUES, y);
}

static PetscErrorCode get_diagonal(Mat A, Vec diagonal) {
  const DenseArray array = dense_read(A, ON_HOST);
  double *value = vec_write(diagonal, ON_HOST);
  for (int i = 0; i < A->rows.local; i++) {
    const PetscInt column = A->rows.first + i;
    value[i] = column < A->columns.global ? *entry_at(array, i, column) : 0;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode export_csr(Mat A, SplitCsr *csr) {
  const DenseArray array = dense_read(A, ON_HOST);
  GlobalCsr rows;
  PetscCall(global_csr_create(A->rows.local, entry_count(A), &rows));
  for (int i = 0, at = 0; i < rows.rows; i++) {
    for (PetscInt j = 0; j < A->columns.global; j++) {
      rows.column[at] = j;
      rows.value[at++] = *entry_at(array, i, j);
    }
    rows.start[i + 1] = at;
  }
  return split_from_global(&A->columns, &rows, true, csr);
}

static int set_row(Mat A, int row, int count, const PetscInt *column, const double *value,
                   bool add) {
  const DenseArray array = dense_update(A, ON_HOST);
  int k = 0;
  for (; k < count && column[k] >= 0; k++) {
    double *stored = entry_at(array, row, column[k]);
    *stored = add ? *stored + value[k] : value[k];
  }
  return k;
}

static PetscErrorCode zero_rows(Mat A, int count, const int *row, double diagonal) {
  const DenseArray array = dense_update(A, ON_HOST);
  for (PetscInt j = 0; j < A->columns.global; j++) {
    for (int r = 0; r < count; r++)
      *entry_at(array, row[r], j) = A->rows.first + row[r] == j ? diagonal : 0;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode combine(Mat Y, double beta, double alpha, Mat X, bool *done) {
  const Place on = side_of(X) == ON_DEVICE ? Y->place : side_of(Y);
  const DenseArray x = dense_read(X, on);
  const DenseArray y = beta == 0 ? dense_write(Y, on) : dense_update(Y, on);
  const size_t rows = Y->rows.local, columns = rows ? Y->columns.global : 0;
  /* Columns without gaps are taken together, as far as an int counts. */
  const size_t step = rows && x.leading == rows && y.leading == rows ? INT_MAX / rows : 1;
  for (size_t j = 0; j < columns; j += step)
    PetscCall(values_update(on, (int)(PetscMin(step, columns - j) * rows), beta, alpha,
                            entry_at(x, 0, j), entry_at(y, 0, j)));
  GIVE(done, true);
  return PETSC_SUCCESS;
}

static PetscErrorCode scale(Mat A, double factor) {
  return combine(A, 0, factor, A, NULL);
}

static PetscErrorCode duplicate(Mat A, bool values, Mat B) {
  PetscCall(dense_create(B, NULL));
  PetscCall(mat_share_pattern(A, B));
  return values ? combine(B, 0, 1, A, NULL) : PETSC_SUCCESS;
}

static bool refresh_export(Mat A, int first, int count, const SplitCsr *csr) {
  if (!dense_is_shared(A))
    return false;
  const DenseArray array = dense_read(A, ON_HOST);
  for (int i = first; i < first + count; i++) {
    int at[2] = {csr->diagonal.start[i], csr->off_diagonal.start[i]};
    for (PetscInt j = 0; j < A->columns.global; j++) {
      const int part = !layout_owns(&A->columns, j);
      split_part(csr, part)->value[at[part]++] = *entry_at(array, i, j);
    }
  }
  return true;
}

static double count_entries(Mat A) {
  return (double)entry_count(A);
}

static void note_use(Mat A) {
  const Dense *dense = A->data;
  if (dense->writers)
    notice_held_array("matrix", dense->site);
}

/* A copy to compare with would double the memory. */
static uint64_t fingerprint_of(Mat A) {
  const DenseArray array = dense_read(A, ON_HOST);
  uint64_t hash = 1;
  for (PetscInt j = 0; j < A->columns.global; j++) {
    for (int i = 0; i < A->rows.local; i++) {
      uint64_t bits;
      memcpy(&bits, entry_at(array, i, j), sizeof bits);
      hash = ((hash << 23U | hash >> 41U) + bits) * 0x9e3779b97f4a7c15U + 1;
      hash ^= hash >> 31U;
    }
  }
  return hash;
}

static bool has_changed_unnoticed(Mat A) {
  Dense *dense = A->data;
  const uint64_t before = dense->fingerprint;
  if (dense->writers)
    dense->fingerprint = fingerprint_of(A);
  return dense->fingerprint != before;
}

static const MatKind dense_kind = {
    .name = MATDENSE,
    .multiply = multiply,
    .multiply_transpose = multiply,
    .get_diagonal = get_diagonal,
    .export_csr = export_csr,
    .count_entries = count_entries,
    .set_row = set_row,
    .changed = changed,
    .zero = zero,
    .scale = scale,
    .zero_rows = zero_rows,
    .duplicate = duplicate,
    .combine = combine,
    .refresh_export = refresh_export,
    .note_use = note_use,
    .has_changed_unnoticed = has_changed_unnoticed,
    .destroy = destroy,
};
