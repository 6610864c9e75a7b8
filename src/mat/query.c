/* Reading a matrix's entries and properties. */
#include "mat/general/general.h"
#include "mat/stencil/inside.h"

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

PetscErrorCode MatGetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                            const PetscInt columns[], PetscScalar values[]) {
  CHECK_MAT(A);
  if (m <= 0 || n <= 0)
    return PETSC_SUCCESS;
  CHECK_POINTER(rows);
  CHECK_POINTER(columns);
  CHECK_POINTER(values);
  for (PetscInt i = 0; i < m; i++) {
    if (rows[i] < 0)
      continue;
    const SplitCsr *csr;
    PetscCall(check_own_row(A, rows[i]));
    PetscCall(mat_get_csr_rows(A, (int)(rows[i] - A->rows.first), 1, &csr));
    for (PetscInt j = 0; j < n; j++) {
      PetscCheck(columns[j] < A->columns.global, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
                 "Column %" PetscInt_FMT " is out of range: the matrix has %" PetscInt_FMT,
                 columns[j], A->columns.global);
      const double *stored =
          split_find(csr, &A->columns, (int)(rows[i] - A->rows.first), columns[j]);
      if (columns[j] >= 0)
        values[(size_t)i * n + j] = stored ? *stored : 0;
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetValue(Mat A, PetscInt row, PetscInt column, PetscScalar *value) {
  return MatGetValues(A, 1, &row, 1, &column, value);
}

PetscErrorCode MatGetRow(Mat A, PetscInt row, PetscInt *count, const PetscInt *columns[],
                         const PetscScalar *values[]) {
  CHECK_MAT(A);
  PetscCall(check_own_row(A, row));
  PetscCheck(!A->row_loan.out, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A row is already on loan: call MatRestoreRow first");
  const SplitCsr *csr;
  const int local = (int)(row - A->rows.first);
  PetscCall(mat_get_csr_rows(A, local, 1, &csr));
  const int length = split_row_length(csr, local);
  const PetscInt *column = (void *)(csr->diagonal.column + csr->diagonal.start[local]);
  const double *value = csr->diagonal.value + csr->diagonal.start[local];
  if (A->object.ranks > 1 || sizeof(PetscInt) != sizeof(int) || A->kind != &general_kind) {
    if (length >= A->row_loan.capacity) {
      PetscCall(PetscFree2(A->row_loan.column, A->row_loan.value));
      PetscCall(PetscMalloc2(length + 1, &A->row_loan.column, length + 1, &A->row_loan.value));
      A->row_loan.capacity = length + 1;
    }
    split_get_row(csr, A->columns.first, local, A->row_loan.column, A->row_loan.value);
    column = A->row_loan.column;
    value = A->row_loan.value;
  }
  int skipped = 0;
  while (A->family == MAT_SBAIJ && skipped < length && column[skipped] < row - row % A->rows.block)
    skipped++;
  A->row_loan.out = true;
  if (count)
    *count = length - skipped;
  if (columns)
    *columns = column + skipped;
  if (values)
    *values = value + skipped;
  return PETSC_SUCCESS;
}

PetscErrorCode MatRestoreRow(Mat A, PetscInt row, PetscInt *count, const PetscInt *columns[],
                             const PetscScalar *values[]) {
  CHECK_OBJECT(A, mat_class);
  PetscCheck(A->row_loan.out, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Row %" PetscInt_FMT " is not on loan: MatGetRow must come first", row);
  A->row_loan.out = false;
  if (count)
    *count = 0;
  if (columns)
    *columns = NULL;
  if (values)
    *values = NULL;
  return PETSC_SUCCESS;
}

/* Checks the arguments of a function that gives one value for each row. */
static PetscErrorCode check_row_vector(Mat A, Vec result) {
  CHECK_MAT(A);
  CHECK_VEC_WRITABLE(result);
  CHECK_VEC_FITS(result, A, &A->rows, "the rows of the matrix");
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetDiagonal(Mat A, Vec diagonal) {
  PetscCall(check_row_vector(A, diagonal));
  LOG_EVENT("MatGetDiagonal");
  if (A->kind->get_diagonal) {
    PetscCall(A->kind->get_diagonal(A, diagonal));
    vec_settle(diagonal);
    return PETSC_SUCCESS;
  }
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  double *value = vec_write(diagonal, ON_HOST);
  const int *at;
  PetscCall(general_find_diagonal(A, &at));
  const Csr own = csr->diagonal;
  for (int i = 0; i < own.rows; i++) {
    const double *stored =
        at && at[i] >= 0 ? &own.value[at[i]] : split_find(csr, &A->columns, i, A->rows.first + i);
    value[i] = stored ? *stored : 0;
  }
  vec_settle(diagonal);
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetRowSum(Mat A, Vec sums) {
  PetscCall(check_row_vector(A, sums));
  Vec ones;
  PetscCall(MatCreateVecs(A, &ones, NULL));
  PetscCall(VecSet(ones, 1));
  PetscCall(MatMult(A, ones, sums));
  return VecDestroy(&ones);
}

PetscErrorCode MatGetRowMaxAbs(Mat A, Vec largest, PetscInt columns[]) {
  PetscCall(check_row_vector(A, largest));
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  double *value = vec_write(largest, ON_HOST);
  for (int i = 0; i < A->rows.local; i++) {
    PetscInt where = 0;
    value[i] = 0;
    for (int which = 0; which < 2; which++) {
      const Csr *part = split_part(csr, which);
      for (int k = part->start[i]; k < part->start[i + 1]; k++) {
        const PetscInt column =
            which ? csr->ghost_column[part->column[k]] : A->columns.first + part->column[k];
        const double size = fabs(part->value[k]);
        where = size > value[i] || (size == value[i] && column < where) ? column : where;
        value[i] = KrillLarger(value[i], size);
      }
    }
    if (columns)
      columns[i] = where;
  }
  vec_settle(largest);
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetTrace(Mat A, PetscScalar *trace) {
  CHECK_MAT(A);
  Vec diagonal;
  PetscCall(mat_work_vector(A, ROWS, &diagonal));
  PetscCall(MatGetDiagonal(A, diagonal));
  return VecSum(diagonal, trace);
}

static double largest_magnitude(int count, const double *value, double largest) {
  for (int k = 0; k < count; k++)
    largest = KrillLarger(largest, fabs(value[k]));
  return largest;
}

static double largest_entry(const SplitCsr *csr) {
  const double own = largest_magnitude(csr_entries(&csr->diagonal), csr->diagonal.value, 0);
  return largest_magnitude(csr_entries(&csr->off_diagonal), csr->off_diagonal.value, own);
}

static double sum_of_squares(const SplitCsr *csr, double scale) {
  double sum = 0;
  for (int which = 0; which < 2; which++) {
    const double *value = split_part(csr, which)->value;
    const int entries = csr_entries(split_part(csr, which));
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < entries; k++)
      sum += (scale * value[k]) * (scale * value[k]);
  }
  return sum;
}

static PetscErrorCode frobenius_norm(MPI_Comm comm, const SplitCsr *csr, double *norm) {
  double sum = sum_of_squares(csr, 1);
  PetscCall(comm_sum(comm, 1, &sum));
  /* A power of two brings squares that overflowed, or underflowed, into range. */
  const double scale = sum > 1e280 ? 0x1p-600 : sum < 1e-280 ? 0x1p600 : 1;
  if (scale != 1) {
    sum = sum_of_squares(csr, scale);
    PetscCall(comm_sum(comm, 1, &sum));
  }
  *norm = sqrt(sum) / scale;
  return PETSC_SUCCESS;
}

static double largest_row_sum(const SplitCsr *csr) {
  double largest = 0;
  for (int i = 0; i < csr->diagonal.rows; i++) {
    double sum = 0;
    for (int which = 0; which < 2; which++) {
      const Csr *part = split_part(csr, which);
      for (int k = part->start[i]; k < part->start[i + 1]; k++)
        sum += fabs(part->value[k]);
    }
    largest = KrillLarger(largest, sum);
  }
  return largest;
}

static PetscErrorCode largest_column_sum(Mat A, const SplitCsr *csr, double *largest) {
  double *sum[2];
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(csr, which);
    PetscCall(PetscCalloc1(part->columns, &sum[which]));
    for (int k = 0; k < csr_entries(part); k++)
      sum[which][part->column[k]] += fabs(part->value[k]);
  }
  Halo halo;
  PetscCall(mat_get_halo(A, &halo));
  PetscCall(halo_begin(halo, HALO_TO_OWNERS, ON_HOST, sum[1]));
  PetscCall(halo_end(halo, ADD_VALUES, sum[0]));
  *largest = largest_magnitude(A->columns.local, sum[0], 0);
  return PetscFree2(sum[0], sum[1]);
}

PetscErrorCode MatNorm(Mat A, NormType type, PetscReal *norm) {
  CHECK_MAT(A);
  CHECK_POINTER(norm);
  PetscErrorCode (*user)(Mat, NormType, PetscReal *) = (void *)shell_function(A, MATOP_NORM);
  if (user && shell_is_plain(A))
    return user(A, type, norm);
  PetscCheck(type == NORM_1 || type == NORM_INFINITY || type == NORM_FROBENIUS, A->object.comm,
             PETSC_ERR_SUP, "The norm of a matrix must be NORM_1, NORM_INFINITY or NORM_FROBENIUS");
  LOG_EVENT("MatNorm");
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  if (type == NORM_FROBENIUS)
    return frobenius_norm(A->object.comm, csr, norm);
  if (type == NORM_1)
    PetscCall(largest_column_sum(A, csr, norm));
  else
    *norm = largest_row_sum(csr);
  return comm_max(A->object.comm, 1, norm);
}

/* How many entries PETSc would say this rank stores: of an sbaij matrix, the upper blocks. */
static double stored_entries(Mat A, const SplitCsr *csr) {
  double count = (double)csr_entries(&csr->diagonal) + csr_entries(&csr->off_diagonal);
  for (int i = 0; A->family == MAT_SBAIJ && i < A->rows.local; i++) {
    const Csr *own = &csr->diagonal;
    const Csr *off = &csr->off_diagonal;
    count -= csr_search(own->column, own->start[i], own->start[i + 1], i - i % A->rows.block) -
             own->start[i];
    for (int k = off->start[i]; k < off->start[i + 1]; k++)
      count -= csr->ghost_column[off->column[k]] < A->columns.first;
  }
  return count;
}

/* A stencil's entries are counted without listing them, as a view of a large one must. */
static PetscErrorCode count_entries(Mat A, double *count) {
  const Stencil *stencil = mat_stencil(A);
  if (stencil && !stencil->aliased && A->family != MAT_SBAIJ) {
    const StencilShape *shape = &stencil->shape;
    double couplings = stencil->links;
    for (int p = 0; p < shape->points; p++) {
      double nodes = 1;
      for (int axis = 0; axis < 3; axis++)
        nodes *= PetscMax(shape->size[axis] - abs(shape->offset[p][axis]), 0);
      couplings += nodes;
    }
    *count = couplings * shape->fields * shape->fields;
    return PETSC_SUCCESS;
  }
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  *count = stored_entries(A, csr);
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetInfo(Mat A, MatInfoType type, MatInfo *info) {
  CHECK_MAT_SET_UP(A);
  CHECK_POINTER(info);
  double count;
  PetscCall(count_entries(A, &count));
  if (type != MAT_LOCAL)
    PetscCall((type == MAT_GLOBAL_SUM ? comm_sum : comm_max)(A->object.comm, 1, &count));
  *info = (MatInfo){.block_size = A->rows.block,
                    .nz_allocated = count,
                    .nz_used = count,
                    .assemblies = A->assemblies};
  return PETSC_SUCCESS;
}

/* Whether no entry of A - B exceeds the tolerance. Uses up B. */
static PetscErrorCode within(Mat A, SplitCsr *B, double tolerance, PetscBool *close) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(split_accumulate(B, -1, csr));
  bool differs = !(largest_entry(B) <= tolerance);
  PetscCall(split_csr_destroy(B));
  PetscCall(comm_any(A->object.comm, &differs));
  *close = !differs;
  return PETSC_SUCCESS;
}

PetscErrorCode MatEqual(Mat A, Mat B, PetscBool *equal) {
  CHECK_MAT(A);
  CHECK_MAT(B);
  CHECK_POINTER(equal);
  PetscCall(mat_check_same_shape(A, B));
  const SplitCsr *csr;
  SplitCsr copy;
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(mat_get_csr(B, &csr));
  PetscCall(split_copy(csr, &copy));
  return within(A, &copy, 0, equal);
}

PetscErrorCode MatIsSymmetric(Mat A, PetscReal tolerance, PetscBool *symmetric) {
  CHECK_MAT(A);
  CHECK_POINTER(symmetric);
  *symmetric = A->symmetric == PETSC_BOOL3_TRUE;
  if (*symmetric || !layout_equal(&A->rows, &A->columns))
    return PETSC_SUCCESS;
  SplitCsr transposed;
  PetscCall(split_transpose(A, &transposed));
  return within(A, &transposed, tolerance, symmetric);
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
  const bool had_rows = A->csr.diagonal.start;
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  const Csr *own = &csr->diagonal;
  const int size = A->rows.block;
  PetscCall(PetscArrayzero(blocks, (size_t)own->rows * size));
  for (int i = 0; i < own->rows; i++) {
    const int first = i - i % size;
    const int end = own->start[i + 1];
    for (int k = csr_search(own->column, own->start[i], end, first);
         k < end && own->column[k] < first + size; k++)
      blocks[(size_t)i * size + own->column[k] - first] = own->value[k];
  }
  return had_rows ? PETSC_SUCCESS : mat_release_csr(A);
}
