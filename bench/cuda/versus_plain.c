/* Krill on a GPU beside the plain code that a user would write on cuSPARSE CSR and cuBLAS. Each
   pair of answers is compared. One rank; -n sets the grid's nodes along each axis. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <krill.h>
#include <stdlib.h>

#define VENDOR(call) PetscCheck((call) == 0, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s failed", #call)

/* Sets `seconds` to the best time of one run of a statement. */
#define TIME(seconds, statement)                                                                   \
  for (int trial = 0; trial < 4; trial++) {                                                        \
    PetscLogDouble start;                                                                          \
    PetscLogDouble end;                                                                            \
    VENDOR(cudaDeviceSynchronize());                                                               \
    PetscCall(PetscTime(&start));                                                                  \
    for (int repeat = 0; repeat < repeats; repeat++)                                               \
      statement;                                                                                   \
    VENDOR(cudaDeviceSynchronize());                                                               \
    PetscCall(PetscTime(&end));                                                                    \
    (seconds) = fmin(trial ? (seconds) : HUGE_VAL, (end - start) / repeats);                       \
  }

static int repeats = 10;
static cusparseHandle_t sparse;
static cublasHandle_t blas;

typedef struct {
  int rows;
  void *arrays[4];
  cusparseSpMatDescr_t A;
  cusparseDnVecDescr_t x;
  cusparseDnVecDescr_t y;
} PlainMatrix;

static PetscErrorCode upload(const void *host, size_t bytes, void **device) {
  VENDOR(cudaMalloc(device, bytes));
  VENDOR(cudaMemcpy(*device, host, bytes, cudaMemcpyHostToDevice));
  return PETSC_SUCCESS;
}

/* Zeros of the declared pattern are left out, which favours the plain code. */
static PetscErrorCode plain_create(Mat A, PlainMatrix *plain) {
  MatInfo info;
  PetscInt rows;
  int *start;
  int *column;
  double *value;
  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  PetscCall(
      PetscMalloc3(rows + 1, &start, (size_t)info.nz_used, &column, (size_t)info.nz_used, &value));
  int entries = start[0] = 0;
  for (PetscInt row = 0; row < rows; row++) {
    PetscInt count;
    const PetscInt *columns;
    const PetscScalar *values;
    PetscCall(MatGetRow(A, row, &count, &columns, &values));
    for (PetscInt e = 0; e < count; e++) {
      column[entries] = (int)columns[e];
      value[entries] = values[e];
      entries += values[e] != 0;
    }
    start[row + 1] = entries;
    PetscCall(MatRestoreRow(A, row, &count, &columns, &values));
  }
  *plain = (PlainMatrix){.rows = (int)rows};
  PetscCall(upload(start, sizeof(int) * (rows + 1), &plain->arrays[0]));
  PetscCall(upload(column, sizeof(int) * entries, &plain->arrays[1]));
  PetscCall(upload(value, sizeof(double) * entries, &plain->arrays[2]));
  VENDOR(cusparseCreateCsr(&plain->A, rows, rows, entries, plain->arrays[0], plain->arrays[1],
                           plain->arrays[2], CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                           CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  return PetscFree3(start, column, value);
}

static PetscErrorCode plain_multiply(PlainMatrix *plain, double *x, double *y) {
  const double one = 1;
  const double zero = 0;
  if (!plain->x) {
    size_t bytes;
    VENDOR(cusparseCreateDnVec(&plain->x, plain->rows, x, CUDA_R_64F));
    VENDOR(cusparseCreateDnVec(&plain->y, plain->rows, y, CUDA_R_64F));
    VENDOR(cusparseSpMV_bufferSize(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, plain->A,
                                   plain->x, &zero, plain->y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT,
                                   &bytes));
    VENDOR(cudaMalloc(&plain->arrays[3], bytes + 1));
  }
  VENDOR(cusparseDnVecSetValues(plain->x, x));
  VENDOR(cusparseDnVecSetValues(plain->y, y));
  VENDOR(cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, plain->A, plain->x, &zero,
                      plain->y, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, plain->arrays[3]));
  return PETSC_SUCCESS;
}

static PetscErrorCode plain_destroy(PlainMatrix *plain) {
  for (int a = 0; a < 4; a++)
    VENDOR(cudaFree(plain->arrays[a]));
  VENDOR(cusparseDestroyDnVec(plain->x));
  VENDOR(cusparseDestroyDnVec(plain->y));
  VENDOR(cusparseDestroySpMat(plain->A));
  return PETSC_SUCCESS;
}

enum { B, X, INVERSE_DIAGONAL, R, Z, P, Q, PLAIN_VECTORS, STEPS = 100 };

static PetscErrorCode plain_cg(PlainMatrix *plain, double *const v[]) {
  const int n = plain->rows;
  const double one = 1;
  double previous = 0;
  VENDOR(cudaMemset(v[X], 0, sizeof(double) * n));
  VENDOR(cudaMemset(v[P], 0, sizeof(double) * n));
  VENDOR(cublasDcopy(blas, n, v[B], 1, v[R], 1));
  for (int step = 0; step < STEPS; step++) {
    double rz;
    double pq;
    double norm;
    VENDOR(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, v[R], n, v[INVERSE_DIAGONAL], 1, v[Z], n));
    VENDOR(cublasDnrm2(blas, n, v[Z], 1, &norm));
    VENDOR(cublasDdot(blas, n, v[R], 1, v[Z], 1, &rz));
    const double beta = step ? rz / previous : 0;
    VENDOR(cublasDscal(blas, n, &beta, v[P], 1));
    VENDOR(cublasDaxpy(blas, n, &one, v[Z], 1, v[P], 1));
    PetscCall(plain_multiply(plain, v[P], v[Q]));
    VENDOR(cublasDdot(blas, n, v[P], 1, v[Q], 1, &pq));
    const double alpha[] = {rz / pq, -rz / pq};
    VENDOR(cublasDaxpy(blas, n, &alpha[0], v[P], 1, v[X], 1));
    VENDOR(cublasDaxpy(blas, n, &alpha[1], v[Q], 1, v[R], 1));
    previous = rz;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode report(const char *work, const char *name, double plain, double ours,
                             Vec expected, Vec got) {
  PetscReal size;
  PetscReal error;
  PetscCall(VecNorm(expected, NORM_2, &size));
  PetscCall(VecAXPY(got, -1, expected));
  PetscCall(VecNorm(got, NORM_2, &error));
  PetscCheck(error < 1e-8 * size, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The answers differ by %g",
             error / size);
  return PetscPrintf(PETSC_COMM_SELF, "%-13s %-22s plain %7.3f ms  Krill %7.3f ms  %5.2fx\n", work,
                     name, 1e3 * plain, 1e3 * ours, plain / ours);
}

static PetscErrorCode create_cg(Mat A, KSP *ksp) {
  PC pc;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, KSPCG));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, PCJACOBI));
  return KSPSetTolerances(*ksp, 0, 0, PETSC_CURRENT, STEPS);
}

static PetscErrorCode compare(const char *name, Mat *A, bool with_cg) {
  PlainMatrix plain;
  Vec b;
  Vec x;
  Vec *held;
  double *v[PLAIN_VECTORS];
  double theirs = 0;
  double ours = 0;
  PetscCall(plain_create(*A, &plain));
  PetscCall(MatCreateVecs(*A, &x, &b));
  PetscCall(VecDuplicateVecs(b, PLAIN_VECTORS, &held));
  PetscCall(VecSetRandom(b, NULL));
  PetscCall(VecCopy(b, held[B]));
  PetscCall(MatGetDiagonal(*A, held[INVERSE_DIAGONAL]));
  PetscCall(VecReciprocal(held[INVERSE_DIAGONAL]));
  for (int n = 0; n < PLAIN_VECTORS; n++) {
    PetscScalar *lent;
    PetscCall(VecCUDAGetArray(held[n], &lent));
    v[n] = lent;
    PetscCall(VecCUDARestoreArray(held[n], &lent));
  }
  repeats = 10;
  TIME(theirs, PetscCall(plain_multiply(&plain, v[B], v[X])))
  TIME(ours, PetscCall(MatMult(*A, b, x)))
  PetscCall(report("product", name, theirs, ours, held[X], x));
  if (with_cg) {
    KSP ksp;
    PetscCall(create_cg(*A, &ksp));
    repeats = 1;
    TIME(theirs, PetscCall(plain_cg(&plain, v)))
    TIME(ours, PetscCall(KSPSolve(ksp, b, x)))
    PetscCall(report("CG iteration", name, theirs / STEPS, ours / STEPS, held[X], x));
    PetscCall(KSPDestroy(&ksp));
  }
  PetscCall(plain_destroy(&plain));
  PetscCall(VecDestroyVecs(PLAIN_VECTORS, &held));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  return MatDestroy(A);
}

/* Diffusion on a seven-point star. With `varies`, every coupling has its own value. Each further
   field is driven by the one before. */
static PetscErrorCode create_grid_matrix(PetscInt n, PetscInt fields, bool varies, Mat *A) {
  DM da;
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         DMDA_STENCIL_STAR, n, n, n, 1, 1, 1, fields, 1, NULL, NULL, NULL, &da));
  PetscCall(DMSetMatType(da, MATAIJCUSPARSE));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, A));
  for (PetscInt row = 0; row < n * n * n * fields; row++) {
    const PetscInt node = row / fields;
    const PetscInt at[3] = {node % n, node / n % n, node / n / n};
    MatStencil column[8] = {{.i = at[0], .j = at[1], .k = at[2], .c = row % fields}};
    PetscScalar value[8] = {0};
    int count = 1;
    for (int side = 0; side < 6; side++) {
      PetscInt to[3] = {at[0], at[1], at[2]};
      to[side / 2] += side % 2 ? 1 : -1;
      const PetscInt edge = 7 * (at[0] + to[0]) + 13 * (at[1] + to[1]) + 29 * (at[2] + to[2]);
      const double coupling = varies ? 1 + (double)(edge % 101) / 101 : 1;
      value[0] += coupling;
      column[count] = (MatStencil){.i = to[0], .j = to[1], .k = to[2], .c = row % fields};
      value[count] = -coupling;
      count += to[side / 2] >= 0 && to[side / 2] < n;
    }
    column[count] = column[0];
    value[count] = 0.25 * value[0];
    count += column[count].c-- > 0;
    PetscCall(MatSetValuesStencil(*A, 1, column, count, column, value, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  return DMDestroy(&da);
}

/* Rows of 8 to 22 entries, at random within a band, as from a mesh in a good ordering. */
static PetscErrorCode create_unstructured_matrix(PetscInt rows, Mat *A) {
  unsigned seed = 1;
  PetscCall(MatCreateSeqAIJCUSPARSE(PETSC_COMM_WORLD, rows, rows, 22, NULL, A));
  for (PetscInt row = 0; row < rows; row++) {
    PetscInt column[22];
    PetscScalar value[22];
    const int count = 8 + rand_r(&seed) % 15;
    for (int e = 0; e < count; e++) {
      column[e] = (row + rows + (e % 3 - 1) * 9000 + (e ? rand_r(&seed) % 200 : 9000)) % rows;
      value[e] = 1 + rand_r(&seed) / (double)RAND_MAX;
    }
    PetscCall(MatSetValues(*A, 1, &row, count, column, value, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode vector_kernels(PetscInt length) {
  static const char *const names[] = {"VecAXPY", "VecWAXPY", "VecPointwiseMult", "VecScale",
                                      "VecDot",  "VecNorm",  "VecMDot of 8",     "VecMAXPY of 8"};
  static const double arrays[] = {3, 3, 3, 2, 2, 1, 9, 10};
  const PetscScalar alpha[8] = {1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 1e-3};
  PetscScalar out[8];
  double seconds[8] = {0};
  double copy = 0;
  Vec y;
  Vec *x;
  PetscCall(VecCreateSeqCUDA(PETSC_COMM_WORLD, length, &y));
  PetscCall(VecDuplicateVecs(y, 8, &x));
  PetscCall(VecSet(y, 1.0 / 3));
  for (int n = 0; n < 8; n++)
    PetscCall(VecSet(x[n], 1.0 / (n + 7)));
  repeats = 10;
  TIME(copy, PetscCall(VecCopy(x[0], y)))
  TIME(seconds[0], PetscCall(VecAXPY(y, 0.5, x[0])))
  TIME(seconds[1], PetscCall(VecWAXPY(y, 0.5, x[0], x[1])))
  TIME(seconds[2], PetscCall(VecPointwiseMult(y, x[0], x[1])))
  TIME(seconds[3], PetscCall(VecScale(y, 1.01)))
  TIME(seconds[4], PetscCall(VecDot(x[0], x[1], out)))
  PetscCheck(fabs(out[0] * 56 / (double)length - 1) < 1e-12, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "Wrong dot");
  TIME(seconds[5], PetscCall(VecNorm(y, NORM_2, out)))
  TIME(seconds[6], PetscCall(VecMDot(y, 8, x, out)))
  TIME(seconds[7], PetscCall(VecMAXPY(y, 8, alpha, x)))
  PetscCall(
      PetscPrintf(PETSC_COMM_SELF, "%-18s %5.0f GB/s\n", "copy", 16e-9 * (double)length / copy));
  for (int n = 0; n < 8; n++)
    PetscCall(PetscPrintf(PETSC_COMM_SELF, "%-18s %5.0f%% of copy\n", names[n],
                          100 * arrays[n] / seconds[n] * copy / 2));
  PetscCall(VecDestroyVecs(8, &x));
  return VecDestroy(&y);
}

int main(int argc, char **argv) {
  PetscInt n = 256;
  Mat A;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCall(vector_kernels(4 * n * n * n));
  VENDOR(cusparseCreate(&sparse));
  VENDOR(cublasCreate(&blas));
  PetscCall(create_grid_matrix(n, 1, false, &A));
  PetscCall(compare("grid, constant", &A, true));
  PetscCall(create_grid_matrix(n, 1, true, &A));
  PetscCall(compare("grid, varying", &A, true));
  PetscCall(create_grid_matrix(5 * n / 8, 4, true, &A));
  PetscCall(compare("grid, 4 fields", &A, false));
  PetscCall(create_unstructured_matrix(n * n * n / 4, &A));
  PetscCall(compare("unstructured", &A, false));
  VENDOR(cusparseDestroy(sparse));
  VENDOR(cublasDestroy(blas));
  PetscCall(PetscFinalize());
  return 0;
}
