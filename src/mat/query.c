/* Reading a matrix's entries and properties. */
#include "mat/private.h"

static PetscErrorCode check_own_row(Mat A, PetscInt row) {
  PetscCheck(layout_owns(&A->rows, row), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Row %" PetscInt_FMT
             " is out of range: this rank can read only its own rows, %" PetscInt_FMT
             " to %" PetscInt_FMT,
             row, A->rows.first, A->rows.first + A->rows.local - 1);
  PetscCheck(!A->kind->collective_export || A->object.ranks == 1, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Rows of a parallel matrix of type %s cannot be read: use MatConvert", A->object.type);
  return PETSC_SUCCESS;
}

/* Copies a local row into `copy`, with global columns in ascending order. */
static PetscErrorCode copy_row(Mat A, int row, RowLoan *copy, int *length) {
  const SplitCsr *csr = NULL;
  if (!A->kind->get_row)
    PetscCall(mat_get_csr_rows(A, row, 1, &csr));
  const int room = csr ? split_row_length(csr, row) : A->kind->longest_row(A);
  PetscCall(GROW(copy->column, room + 1));
  PetscCall(GROW(copy->value, room + 1));
  if (!csr)
    return A->kind->get_row(A, row, length, copy->column, copy->value);
  *length = split_get_row(csr, A->columns.first, row, copy->column, copy->value);
  return PETSC_SUCCESS;
}

/* The entries of a local row in `n` columns, `stride` apart in `values`. */
static PetscErrorCode get_values_of_row(Mat A, int row, PetscInt n, const PetscInt *columns,
                                        size_t stride, double *values) {
  const SplitCsr *csr = NULL;
  RowLoan *copy = &A->row_copy;
  int length = 0;
  PetscCall(A->kind->get_row ? copy_row(A, row, copy, &length) : mat_get_csr_rows(A, row, 1, &csr));
  for (PetscInt j = 0; j < n; j++) {
    if (columns[j] < 0)
      continue;
    PetscInt at = -1;
    if (!csr)
      PetscCall(PetscFindInt(columns[j], length, copy->column, &at));
    const double *stored = csr       ? split_find(csr, &A->columns, row, columns[j])
                           : at >= 0 ? copy->value + at
                                     : NULL;
    values[j * stride] = stored ? *stored : 0;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                            const PetscInt columns[], PetscScalar values[]) {
  CHECK_MAT(A);
  if (m <= 0 || n <= 0)
    return PETSC_SUCCESS;
  CHECK_POINTER(rows);
  CHECK_POINTER(columns);
  CHECK_POINTER(values);
  PetscCall(mat_check_indices(A, COLUMNS, n, columns));
  const bool by_rows = A->option[MAT_ROW_ORIENTED];
  for (PetscInt i = 0; i < m; i++) {
    if (rows[i] < 0)
      continue;
    PetscCall(check_own_row(A, rows[i]));
    PetscCall(get_values_of_row(A, (int)(rows[i] - A->rows.first), n, columns, by_rows ? 1 : m,
                                values + (by_rows ? (size_t)i * n : (size_t)i)));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetValue(Mat A, PetscInt row, PetscInt column, PetscScalar *value) {
  return MatGetValues(A, 1, &row, 1, &column, value);
}

/* Rows that are out together each need a copy of their own. */
static PetscErrorCode find_row_loan(Mat A, int row, RowLoan **loan) {
  if (A->row_loan.out && !A->further_row_loans)
    PetscCall(PetscCalloc1(A->rows.local, &A->further_row_loans));
  *loan = A->row_loan.out ? &A->further_row_loans[row] : &A->row_loan;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_free_further_rows(Mat A) {
  for (int row = 0; A->further_row_loans && row < A->rows.local; row++)
    PetscCall(PetscFree2(A->further_row_loans[row].column, A->further_row_loans[row].value));
  return PetscFree(A->further_row_loans);
}

PetscErrorCode MatGetRow(Mat A, PetscInt row, PetscInt *count, const PetscInt *columns[],
                         const PetscScalar *values[]) {
  CHECK_MAT(A);
  PetscCall(check_own_row(A, row));
  const int local = (int)(row - A->rows.first);
  int length;
  const PetscInt *column;
  const double *value;
  if (A->object.ranks == 1 && sizeof(PetscInt) == sizeof(int) && A->kind->view_csr) {
    const SplitCsr *csr;
    PetscCall(mat_get_csr_rows(A, local, 1, &csr));
    length = split_row_length(csr, local);
    column = (void *)(csr->diagonal.column + csr->diagonal.start[local]);
    value = csr->diagonal.value + csr->diagonal.start[local];
  } else {
    RowLoan *loan;
    PetscCall(find_row_loan(A, local, &loan));
    PetscCall(copy_row(A, local, loan, &length));
    loan->out++;
    column = loan->column;
    value = loan->value;
  }
  int skipped = 0;
  while (A->family == MAT_SBAIJ && skipped < length && column[skipped] < row - row % A->rows.block)
    skipped++;
  GIVE(count, length - skipped);
  GIVE(columns, column + skipped);
  GIVE(values, value + skipped);
  return PETSC_SUCCESS;
}

PetscErrorCode MatRestoreRow(Mat A, PetscInt row, PetscInt *count, const PetscInt *columns[],
                             const PetscScalar *values[]) {
  CHECK_OBJECT(A, mat_class);
  RowLoan *further = A->further_row_loans && layout_owns(&A->rows, row)
                         ? &A->further_row_loans[row - A->rows.first]
                         : NULL;
  if (further && further->out)
    further->out--;
  else
    A->row_loan.out = 0;
  GIVE(count, 0);
  GIVE(columns, NULL);
  GIVE(values, NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode mat_read_diagonal(Mat A, Vec diagonal) {
  const Place on = mat_entries_side(A);
  SCOPED_BY(buffer_destroy) Buffer ghosts = {0};
  GlobalDiagonalArgs args;
  PetscCall(mat_get_global_rows(A, on, &ghosts, &args.A));
  args.diagonal = vec_write(diagonal, on);
  return launch(on, &read_global_diagonal, A->rows.local, &args);
}

PetscErrorCode MatGetDiagonal(Mat A, Vec diagonal) {
  CHECK_MAT(A);
  CHECK_VEC_WRITABLE(diagonal);
  /* A sequential vector may take this rank's part. */
  if (diagonal->object.ranks > 1 || diagonal->layout.local != A->rows.local ||
      A->family == MAT_OTHER)
    CHECK_FITS_SIDE(diagonal, A, ROWS);
  LOG_EVENT("MatGetDiagonal");
  PetscCall(A->kind->get_diagonal ? A->kind->get_diagonal(A, diagonal)
                                  : mat_read_diagonal(A, diagonal));
  return vec_refresh_held_arrays(diagonal);
}

PetscErrorCode MatGetRowSum(Mat A, Vec sums) {
  CHECK_MAT(A);
  CHECK_VEC_WRITABLE(sums);
  CHECK_FITS_SIDE(sums, A, ROWS);
  TEMPORARY(Vec, ones);
  PetscCall(MatCreateVecs(A, &ones, NULL));
  PetscCall(VecSet(ones, 1));
  return MatMult(A, ones, sums);
}

PetscErrorCode MatGetTrace(Mat A, PetscScalar *trace) {
  CHECK_MAT(A);
  Vec diagonal;
  PetscCall(mat_work_vector(A, ROWS, &diagonal));
  PetscCall(MatGetDiagonal(A, diagonal));
  return VecSum(diagonal, trace);
}

PetscErrorCode mat_count_entries(Mat A, double *count) {
  *count = A->kind->count_entries ? A->kind->count_entries(A) : -1;
  if (*count >= 0)
    return PETSC_SUCCESS;
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  *count = split_entries(csr);
  return PETSC_SUCCESS;
}

/* How many entries PETSc would say this rank stores: of an sbaij matrix, the upper blocks. */
static PetscErrorCode count_entries(Mat A, double *count) {
  PetscCall(mat_count_entries(A, count));
  if (A->family != MAT_SBAIJ)
    return PETSC_SUCCESS;
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(csr, which);
    for (int i = 0; i < part->rows; i++) {
      for (int k = part->start[i]; k < part->start[i + 1]; k++)
        *count -= split_column(csr, &A->columns, which, k) < A->rows.first + i - i % A->rows.block;
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetInfo(Mat A, MatInfoType type, MatInfo *info) {
  CHECK_MAT_SET_UP(A);
  CHECK_POINTER(info);
  Mat source = A->kind->factored_matrix ? A->kind->factored_matrix(A) : NULL;
  double count[2] = {0};
  PetscCall(count_entries(A, &count[0]));
  if (source)
    PetscCall(count_entries(source, &count[1]));
  if (type != MAT_LOCAL)
    PetscCall((type == MAT_GLOBAL_SUM ? comm_sum : comm_max)(A->object.comm, 2, count));
  *info = (MatInfo){.block_size = A->rows.block,
                    .nz_allocated = count[0],
                    .nz_used = count[0],
                    .fill_ratio_needed = count[1] > 0 ? count[0] / count[1] : 0,
                    .assemblies = A->assemblies};
  return PETSC_SUCCESS;
}

static PetscErrorCode report(PetscBool3 property, PetscBool *known, PetscBool *holds) {
  CHECK_POINTER(known);
  CHECK_POINTER(holds);
  *known = property != PETSC_BOOL3_UNKNOWN;
  *holds = property == PETSC_BOOL3_TRUE;
  return PETSC_SUCCESS;
}

PetscErrorCode MatIsSymmetricKnown(Mat A, PetscBool *known, PetscBool *symmetric) {
  CHECK_OBJECT(A, mat_class);
  return report(A->symmetric, known, symmetric);
}

PetscErrorCode MatIsSPDKnown(Mat A, PetscBool *known, PetscBool *spd) {
  CHECK_OBJECT(A, mat_class);
  return report(A->spd, known, spd);
}

PetscErrorCode mat_get_point_blocks(Mat A, double *blocks) {
  bool done = false;
  if (A->kind->point_blocks)
    PetscCall(A->kind->point_blocks(A, blocks, &done));
  if (done)
    return PETSC_SUCCESS;
  const bool had_rows = A->exported.diagonal.start;
  const Place on = mat_entries_side(A);
  MatArrays arrays;
  PetscCall(mat_get_arrays(A, on, &arrays));
  const PointBlockArgs args = {arrays.part[0], A->rows.block, blocks};
  PetscCall(launch(on, &copy_point_blocks, A->rows.local, &args));
  return had_rows ? PETSC_SUCCESS : mat_release_csr(A);
}
