/* Products of distributed matrices. */
#include "device/vendor.h"
#include "mat/private.h"

#include <cblas.h>

static PetscErrorCode upload(const Csr *A, Buffer buffer[3], DeviceCsr *copy) {
  const size_t entries = csr_entries(A);
  PetscCall(buffer_create_from(&buffer[0], ON_DEVICE, (A->rows + 1) * sizeof(int), A->start));
  PetscCall(buffer_create_from(&buffer[1], ON_DEVICE, entries * sizeof(int), A->column));
  PetscCall(buffer_create_from(&buffer[2], ON_DEVICE, entries * sizeof(double), A->value));
  *copy = (DeviceCsr){A->rows,
                      A->columns,
                      (int)entries,
                      buffer_read(&buffer[0], ON_DEVICE),
                      buffer_read(&buffer[1], ON_DEVICE),
                      buffer_read(&buffer[2], ON_DEVICE)};
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_on_device(const Csr *A, const Csr *B, Csr *C) {
  Buffer buffer[9] = {0};
  DeviceCsr left;
  DeviceCsr right;
  int entries;
  PetscCall(upload(A, buffer, &left));
  PetscCall(upload(B, buffer + 3, &right));
  PetscCall(device_csr_multiply(&left, &right, &entries, &buffer[6], &buffer[7], &buffer[8]));
  PetscCall(csr_create(A->rows, B->columns, entries, C));
  PetscCall(PetscArraycpy(C->start, buffer_read(&buffer[6], ON_HOST), A->rows + 1));
  PetscCall(PetscArraycpy(C->column, buffer_read(&buffer[7], ON_HOST), entries));
  PetscCall(PetscArraycpy(C->value, buffer_read(&buffer[8], ON_HOST), entries));
  for (int b = 0; b < 9; b++)
    buffer_destroy(&buffer[b]);
  return PETSC_SUCCESS;
}

/* A[0] B[0] + A[1] B[1], where the second term is small, and may be empty. */
static PetscErrorCode multiply_sum(Place on, int terms, const Csr *A, const Csr *B, Csr *C) {
  if (terms == 2 && (!csr_entries(&A[1]) || !csr_entries(&B[1])))
    terms = 1;
  if (terms == 1 && (!csr_entries(A) || !csr_entries(B)))
    return csr_create_empty(A->rows, B->columns, C);
  if (on == ON_HOST)
    return csr_multiply_sum(terms, A, B, false, C);
  if (terms == 1)
    return multiply_on_device(A, B, C);
  Csr part[2];
  PetscCall(multiply_sum(ON_DEVICE, 1, &A[0], &B[0], &part[0]));
  PetscCall(csr_multiply(&A[1], &B[1], &part[1]));
  PetscCall(csr_add(&part[0], 1, &part[1], C));
  PetscCall(csr_destroy(&part[0]));
  return csr_destroy(&part[1]);
}

/* With R for the rows of B that A's ghost columns name, each part of A B is the sum of A's diagonal
   part times that part of B, and A's other part times that part of R.
 With `refill`, the diagonal part of C has its pattern already. */
static PetscErrorCode product(Mat A, Mat B, bool refill, SplitCsr *C) {
  const SplitCsr *a;
  const SplitCsr *b;
  GlobalCsr fetched;
  SplitCsr remote;
  Csr off[2];
  PetscCall(mat_get_csr(A, &a));
  PetscCall(mat_get_csr(B, &b));
  PetscCall(mat_fetch_rows(B, a->off_diagonal.columns, a->ghost_column, &fetched));
  PetscCall(split_from_global(&B->columns, &fetched, true, &remote));
  PetscCall(split_share_ghosts(b, &remote, off, &C->ghost_column));
  const Csr left[] = {a->diagonal, a->off_diagonal};
  const Csr right[] = {b->diagonal, remote.diagonal};
  PetscCall(refill ? csr_multiply_sum(1 + (left[1].columns > 0), left, right, true, &C->diagonal)
                   : multiply_sum(A->place, 2, left, right, &C->diagonal));
  PetscCall(multiply_sum(ON_HOST, 2, left, off, &C->off_diagonal));
  PetscCall(PetscFree2(off[0].column, off[1].column));
  PetscCall(split_csr_destroy(&remote));
  return split_trim_ghosts(C);
}

/* One part of A, transposed, times the rows b. The ghosts of the result are those of b. */
static PetscErrorCode transposed_part_times(Place on, const Csr *part, const SplitCsr *b,
                                            SplitCsr *C) {
  Csr transposed;
  PetscCall(csr_transpose(part, &transposed));
  PetscCall(multiply_sum(on, 1, &transposed, &b->diagonal, &C->diagonal));
  PetscCall(multiply_sum(ON_HOST, 1, &transposed, &b->off_diagonal, &C->off_diagonal));
  PetscCall(PetscMalloc1(b->off_diagonal.columns, &C->ghost_column));
  PetscCall(PetscArraycpy(C->ghost_column, b->ghost_column, b->off_diagonal.columns));
  return csr_destroy(&transposed);
}

/* A^T B. A's ghost columns give rows for others. */
static PetscErrorCode transposed_product(Mat A, Mat B, SplitCsr *C) {
  const Layout *columns = &B->columns;
  const SplitCsr *a;
  const SplitCsr *b;
  PetscCall(mat_get_csr(B, &b));
  PetscCall(mat_get_csr(A, &a));
  PetscCall(transposed_part_times(B->place, &a->diagonal, b, C));
  if (A->object.ranks == 1)
    return PETSC_SUCCESS;
  SplitCsr foreign;
  MatEntries list = {0};
  PetscCall(transposed_part_times(ON_HOST, &a->off_diagonal, b, &foreign));
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(&foreign, which);
    for (int i = 0; i < part->rows; i++) {
      for (int k = part->start[i]; k < part->start[i + 1]; k++) {
        const PetscInt column =
            which ? foreign.ghost_column[part->column[k]] : columns->first + part->column[k];
        PetscCall(entries_append(&list, a->ghost_column[i], column, part->value[k]));
      }
    }
  }
  PetscCall(split_csr_destroy(&foreign));
  PetscCall(entries_route(A->object.comm, &A->columns, &list));
  PetscCall(split_add_entries(&A->columns, columns, &list, true, C));
  return split_trim_ghosts(C);
}

/* op(A) B for a dense B, into a dense C. A may be any operator. */
static PetscErrorCode times_dense(Mat A, bool transpose, Mat B, Mat C) {
  const int height = C->rows.local;
  const int width = (int)B->columns.global;
  if (A->kind == &dense_kind && !transpose) {
    GlobalCsr whole;
    const int inner = (int)B->rows.global;
    PetscCall(mat_fetch_run(B, 0, inner, &whole));
    if (height && width)
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, height, width, inner, 1,
                  buffer_read(dense_values(A), ON_HOST), height, whole.value, width, 0,
                  buffer_write(dense_values(C), ON_HOST), height);
    log_work(ON_HOST, 2.0 * height * width * inner, 0);
    return global_csr_destroy(&whole);
  }
  Vec x;
  Vec y;
  PetscCall(transpose ? MatCreateVecs(A, &y, &x) : MatCreateVecs(A, &x, &y));
  const double *b = buffer_read(dense_values(B), ON_HOST);
  double *c = buffer_write(dense_values(C), ON_HOST);
  for (size_t j = 0; j < (size_t)width; j++) {
    PetscCall(PetscArraycpy(vec_write(x, ON_HOST), PetscSafePointerPlusOffset(b, j * B->rows.local),
                            B->rows.local));
    PetscCall(mat_multiply(A, transpose, x, y));
    PetscCall(
        PetscArraycpy(PetscSafePointerPlusOffset(c, j * height), vec_read(y, ON_HOST), height));
  }
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

static PetscErrorCode check_factors(Mat A, int side, Mat B, int other_side, MatReuse reuse, Mat *C,
                                    Mat *result) {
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
  PetscCall(mat_result_for(reuse, NULL, C, result));
  PetscCheck(*result != A && *result != B, A->object.comm, PETSC_ERR_ARG_IDN,
             "The result of a product must be a different matrix from its factors");
  return PETSC_SUCCESS;
}

/* What a result remembers, so that new values in its factors cost no work on patterns. */
typedef struct {
  uint64_t key[5]; /* the factors' identities and pattern states, and its own */
  Mat inner;       /* A P, once a triple product has been reused */
} Memory;

static PetscErrorCode forget(void *data) {
  PetscCall(MatDestroy(&((Memory *)data)->inner));
  return PetscFree(data);
}

static PetscErrorCode memory_of(Mat C, Memory **memory) {
  *memory = object_attached(C, "product");
  if (*memory)
    return PETSC_SUCCESS;
  PetscCall(PetscNew(memory));
  return object_attach(C, "product", *memory, forget);
}

static PetscErrorCode sparse_product(Mat A, Mat B, Mat *C) {
  Memory *memory = *C ? object_attached(*C, "product") : NULL;
  (void)mat_state(A);
  (void)mat_state(B);
  uint64_t key[] = {A->object.id, A->pattern_state, B->object.id, B->pattern_state,
                    *C ? (*C)->pattern_state : 0};
  const bool refill = memory && !memcmp(key, memory->key, sizeof key) && A->place == ON_HOST &&
                      (*C)->kind == &general_kind && (*C)->family == MAT_AIJ;
  SplitCsr csr = {0};
  if (refill)
    csr.diagonal = (*C)->csr.diagonal;
  PetscCall(product(A, B, refill, &csr));
  if (refill) {
    PetscCall(PetscArraycpy((*C)->csr.off_diagonal.value, csr.off_diagonal.value,
                            csr_entries(&csr.off_diagonal)));
    csr.diagonal = (Csr){0};
    PetscCall(split_csr_destroy(&csr));
    return mat_changed(*C);
  }
  PetscCall(mat_result(A, &A->rows, &B->columns, &csr, C));
  PetscCall(memory_of(*C, &memory));
  key[4] = (*C)->pattern_state;
  return PetscArraycpy(memory->key, key, 5);
}

/* op(A) B, into *C, which is refilled unless it is NULL. */
static PetscErrorCode multiply(Mat A, bool transpose, Mat B, Mat *C) {
  const Layout *rows = transpose ? &A->columns : &A->rows;
  SplitCsr csr = {0};
  if (B->kind == &dense_kind && (!*C || (*C)->kind == &dense_kind)) {
    PetscCall(csr_create_empty(rows->local, B->columns.local, &csr.diagonal));
    PetscCall(mat_result(B, rows, &B->columns, &csr, C));
    PetscCall(times_dense(A, transpose, B, *C));
    return mat_changed(*C);
  }
  if (!transpose)
    return sparse_product(A, B, C);
  PetscCall(transposed_product(A, B, &csr));
  return mat_result(A->family == MAT_DENSE ? A : B, rows, &B->columns, &csr, C);
}

PetscErrorCode MatMatMult(Mat A, Mat B, MatReuse reuse, PetscReal fill, Mat *C) {
  (void)fill;
  Mat result;
  PetscCall(check_factors(A, COLUMNS, B, ROWS, reuse, C, &result));
  LOG_EVENT("MatMatMultNum");
  PetscCall(multiply(A, false, B, &result));
  *C = result;
  return PETSC_SUCCESS;
}

PetscErrorCode MatTransposeMatMult(Mat A, Mat B, MatReuse reuse, PetscReal fill, Mat *C) {
  (void)fill;
  Mat result;
  PetscCall(check_factors(A, ROWS, B, ROWS, reuse, C, &result));
  LOG_EVENT("MatTrnMatMultNum");
  PetscCall(multiply(A, true, B, &result));
  *C = result;
  return PETSC_SUCCESS;
}

PetscErrorCode MatPtAP(Mat A, Mat P, MatReuse reuse, PetscReal fill, Mat *C) {
  (void)fill;
  Mat result;
  PetscCall(check_factors(A, COLUMNS, P, ROWS, reuse, C, &result));
  PetscCall(mat_check_square(A, "MatPtAP"));
  LOG_EVENT("MatPtAPNumeric");
  Mat temporary = NULL;
  Memory *memory = NULL;
  if (result && A->place == ON_HOST)
    PetscCall(memory_of(result, &memory));
  if (memory && memory->inner && !layout_equal(&memory->inner->rows, &A->rows))
    PetscCall(MatDestroy(&memory->inner));
  Mat *AP = memory ? &memory->inner : &temporary;
  PetscCall(multiply(A, false, P, AP));
  PetscCall(multiply(P, true, *AP, &result));
  if (A->symmetric == PETSC_BOOL3_TRUE)
    result->symmetric = PETSC_BOOL3_TRUE;
  *C = result;
  return MatDestroy(&temporary);
}

/* A product of A with the transpose of B, formed first. */
static PetscErrorCode with_transpose(PetscErrorCode (*multiply_by)(Mat, Mat, MatReuse, PetscReal,
                                                                   Mat *),
                                     Mat A, Mat B, MatReuse reuse, Mat *C) {
  Mat transposed;
  PetscCall(check_factors(A, COLUMNS, B, COLUMNS, reuse, C, &transposed));
  PetscCall(MatTranspose(B, MAT_INITIAL_MATRIX, &transposed));
  const PetscErrorCode status = multiply_by(A, transposed, reuse, PETSC_DETERMINE, C);
  PetscCall(MatDestroy(&transposed));
  return status;
}

PetscErrorCode MatMatTransposeMult(Mat A, Mat B, MatReuse reuse, PetscReal fill, Mat *C) {
  (void)fill;
  return with_transpose(MatMatMult, A, B, reuse, C);
}

PetscErrorCode MatRARt(Mat A, Mat R, MatReuse reuse, PetscReal fill, Mat *C) {
  (void)fill;
  return with_transpose(MatPtAP, A, R, reuse, C);
}
