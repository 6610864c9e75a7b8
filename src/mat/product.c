/* The public products of matrices. They check their arguments and form the transposes. Sparse
   factors go to product_sparse.c or product_device.c, and dense ones to dense/multiply.c. */
#include "base/sort.h"
#include "mat/dense.h"
#include "mat/product_private.h"

static bool is_dense(Mat A) {
  return A->family == MAT_DENSE;
}

/* op(A) B for a dense B, into a dense *C. A may be any operator. */
static PetscErrorCode times_dense(Mat A, bool transpose, Mat B, Mat *C) {
  const Layout *rows = transpose ? &A->columns : &A->rows;
  if (!*C) {
    PetscCall(mat_create_dense(B->object.comm, rows, &B->columns, B->place, C));
    (*C)->vec_place = B->vec_place;
  }
  CHECK_MAT_SET_UP(*C);
  CHECK_MAT(*C);
  CHECK_SAME_COMM(B, *C);
  /* A dense matrix has all its columns on each rank, however they are said to be shared. */
  PetscCheck(layout_equal(&(*C)->rows, rows) && (*C)->columns.global == B->columns.global,
             B->object.comm, PETSC_ERR_ARG_SIZ,
             "The matrix to reuse is %" PetscInt_FMT " by %" PetscInt_FMT
             ", but the result is %" PetscInt_FMT " by %" PetscInt_FMT
             ", or is shared differently among the ranks",
             (*C)->rows.global, (*C)->columns.global, rows->global, B->columns.global);
  return mat_multiply_dense(A, transpose, B, *C);
}

PetscErrorCode product_check_fit(Mat A, int side, Mat B, int other_side) {
  CHECK_MAT(A);
  CHECK_MAT(B);
  CHECK_SAME_COMM(A, B);
  const Layout *left = mat_layout(A, side);
  const Layout *right = mat_layout(B, other_side);
  PetscCheck(layout_equal(left, right), A->object.comm, PETSC_ERR_ARG_SIZ,
             "The factors do not fit: one has %" PetscInt_FMT
             " %s (locally %d), and the other %" PetscInt_FMT " %s (locally %d)",
             left->global, side == ROWS ? "rows" : "columns", left->local, right->global,
             other_side == ROWS ? "rows" : "columns", right->local);
  return PETSC_SUCCESS;
}

/* Leaves in *C the matrix to refill, or NULL. */
static PetscErrorCode check_factors(Mat A, int side, Mat B, int other_side, MatReuse reuse,
                                    Mat *C) {
  PetscCall(product_check_fit(A, side, B, other_side));
  PetscCall(mat_check_reuse(reuse, NULL, C));
  PetscCheck(*C != A && *C != B, A->object.comm, PETSC_ERR_ARG_IDN,
             "The result of a product must be a different matrix from its factors");
  if (is_dense(B) && (!*C || is_dense(*C)))
    return PETSC_SUCCESS;
  PetscCall(mat_agree_on_parts(A));
  PetscCall(mat_agree_on_parts(B));
  return *C ? mat_agree_on_parts(*C) : PETSC_SUCCESS;
}

/* The transpose of a factor. A result keeps it, so that its sparsity pattern stays the
   same one and the next product needs only the numeric phase. */
typedef struct {
  Mat T;
  uint64_t source_pattern;
} KeptTranspose;

static const char TRANSPOSE_KEY[] = "transposed factor";

static PetscErrorCode kept_transpose_destroy(void *data) {
  PetscCall(MatDestroy(&((KeptTranspose *)data)->T));
  return PetscFree(data);
}

/* Collective. Writes A's values into rows that have the pattern of its transpose. */
static PetscErrorCode transpose_values(Mat A, const SplitCsr *T) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  const Csr own = csr->diagonal;
  const Csr off = csr->off_diagonal;
  SCRATCH(int, next, own.columns);
  SCOPED_BY(entries_destroy) MatEntries mirrored = {0};
  PetscCall(PetscArraycpy(next, T->diagonal.start, own.columns));
  for (int k = 0, end = csr_entries(&own); k < end; k++)
    T->diagonal.value[next[own.column[k]]++] = own.value[k];
  for (int i = 0; i < off.rows && csr_entries(&off); i++) {
    for (int k = off.start[i]; k < off.start[i + 1]; k++)
      PetscCall(entries_append(&mirrored, csr->ghost_column[off.column[k]], A->rows.first + i,
                               off.value[k]));
  }
  PetscCall(entries_route(A->object.comm, &A->columns, &mirrored));
  for (size_t k = 0; k < mirrored.count; k++) {
    const MatEntry entry = mirrored.entry[k];
    *split_find(T, &A->rows, (int)(entry.row - A->columns.first), entry.column) = entry.value;
  }
  return PETSC_SUCCESS;
}

/* Collective. Gives a reference to A's transpose: the one that C keeps, if it can be refilled. */
static PetscErrorCode transpose_factor(Mat A, Mat C, Mat *T) {
  const KeptTranspose *kept = C ? object_attached(C, TRANSPOSE_KEY) : NULL;
  const SplitCsr *rows = NULL;
  const bool fits = kept && kept->source_pattern == mat_pattern_id(A) && kept->T->place == A->place;
  if (fits && A->place == ON_DEVICE) {
    PetscCall(object_assign(T, kept->T));
    return MatTranspose(A, MAT_REUSE_MATRIX, T);
  }
  if (fits)
    PetscCall(mat_begin_values(kept->T, &rows));
  if (!rows)
    return MatTranspose(A, MAT_INITIAL_MATRIX, T);
  const PetscErrorCode error = transpose_values(A, rows);
  PetscCall(mat_end_values(kept->T));
  PetscCall(error);
  return object_assign(T, kept->T);
}

static PetscErrorCode keep_transpose(Mat A, Mat T, Mat C) {
  if (is_dense(C))
    return PETSC_SUCCESS;
  SCOPED KeptTranspose *kept = NULL;
  PetscCall(PetscNew(&kept));
  kept->source_pattern = mat_pattern_id(A);
  PetscCall(object_attach(C, TRANSPOSE_KEY, kept, kept_transpose_destroy));
  Mat *slot = &kept->T;
  kept = NULL;
  return object_assign(slot, T);
}

/* op(A) B, into *C, which is refilled unless it is NULL. */
static PetscErrorCode multiply(Mat A, bool transpose, Mat B, Mat *C) {
  if (is_dense(B) && (!*C || is_dense(*C)))
    return times_dense(A, transpose, B, C);
  if (A->place == ON_DEVICE && !is_dense(A) && !is_dense(B))
    return mat_product_on_device(transpose ? DEVICE_ATB : DEVICE_AB, A, B, C);
  if (!transpose)
    return mat_spgemm(A, B, C);
  TEMPORARY(Mat, transposed);
  PetscCall(transpose_factor(A, *C, &transposed));
  PetscCall(mat_spgemm(transposed, B, C));
  return keep_transpose(A, transposed, *C);
}

PetscErrorCode MatMatMult(Mat A, Mat B, MatReuse reuse, UNUSED PetscReal fill, Mat *C) {
  PetscCall(check_factors(A, COLUMNS, B, ROWS, reuse, C));
  LOG_EVENT("MatMatMultNum");
  return multiply(A, false, B, C);
}

PetscErrorCode MatTransposeMatMult(Mat A, Mat B, MatReuse reuse, UNUSED PetscReal fill, Mat *C) {
  PetscCall(check_factors(A, ROWS, B, ROWS, reuse, C));
  LOG_EVENT("MatTrnMatMultNum");
  return multiply(A, true, B, C);
}

PetscErrorCode MatPtAP(Mat A, Mat P, MatReuse reuse, UNUSED PetscReal fill, Mat *C) {
  PetscCall(check_factors(A, COLUMNS, P, ROWS, reuse, C));
  PetscCall(mat_check_square(A, "MatPtAP"));
  LOG_EVENT("MatPtAPNumeric");
  if (is_dense(A) || is_dense(P)) {
    TEMPORARY(Mat, inner);
    PetscCall(multiply(A, false, P, &inner));
    PetscCall(multiply(P, true, inner, C));
  } else if (A->place == ON_HOST && P->place == ON_HOST) {
    PetscCall(mat_ptap(A, P, C));
  } else {
    PetscCall(mat_product_on_device(DEVICE_PTAP, A, P, C));
  }
  if (A->symmetric == PETSC_BOOL3_TRUE)
    (*C)->symmetric = PETSC_BOOL3_TRUE;
  return PETSC_SUCCESS;
}

PetscErrorCode MatMatTransposeMult(Mat A, Mat B, MatReuse reuse, PetscReal fill, Mat *C) {
  TEMPORARY(Mat, transposed);
  PetscCall(check_factors(A, COLUMNS, B, COLUMNS, reuse, C));
  PetscCall(transpose_factor(B, *C, &transposed));
  PetscCall(MatMatMult(A, transposed, reuse, fill, C));
  return keep_transpose(B, transposed, *C);
}

PetscErrorCode MatRARt(Mat A, Mat R, MatReuse reuse, PetscReal fill, Mat *C) {
  TEMPORARY(Mat, transposed);
  PetscCall(check_factors(A, COLUMNS, R, COLUMNS, reuse, C));
  PetscCall(transpose_factor(R, *C, &transposed));
  PetscCall(MatPtAP(A, transposed, reuse, fill, C));
  return keep_transpose(R, transposed, *C);
}

/* The result keeps B C, so that both products repeat only their numeric phases. */
PetscErrorCode MatMatMatMult(Mat A, Mat B, Mat C, MatReuse reuse, PetscReal fill, Mat *D) {
  static const char KEY[] = "Krill's product of the last two factors";
  CHECK_MAT(C);
  PetscCall(check_factors(A, COLUMNS, B, ROWS, reuse, D));
  PetscCheck(*D != C, A->object.comm, PETSC_ERR_ARG_IDN,
             "The result of a product must be a different matrix from its factors");
  TEMPORARY(Mat, inner);
  Mat kept = NULL;
  if (*D)
    PetscCall(PetscObjectQuery(&(*D)->object, KEY, (PetscObject *)&kept));
  if (kept && layout_equal(&kept->rows, &B->rows) && is_dense(kept) == (is_dense(B) || is_dense(C)))
    PetscCall(object_assign(&inner, kept));
  PetscCall(MatMatMult(B, C, inner ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, fill, &inner));
  PetscCall(MatMatMult(A, inner, reuse, fill, D));
  return PetscObjectCompose(&(*D)->object, KEY, &inner->object);
}
