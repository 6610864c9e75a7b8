/* Gauss-Jordan elimination without pivoting, with one launch for each unknown. With p = a_kk, step
   k makes

       a_kk = 1 / p,   a_kj = a_kj / p,   a_ik = -a_ik / p,   a_ij = a_ij - a_ik a_kj / p,

   from one copy of the matrix into another, so that no thread waits for another. The last step
   leaves the inverse. */
#include "stencil/inverse.h"
#include "device/vendor.h"
#include "stencil/factor_private.h"
#include "stencil/inverse_kernels.h"
#include "stencil/private.h"
#include "vec/vec.h"

/* As many as multigrid's coarsest grid has by default. */
enum { MOST_ROWS = 256 };

bool stencil_inverse_takes(Mat A) {
  return mat_stencil(A) && A->place == ON_DEVICE && A->object.ranks == 1 && A->rows.local > 0 &&
         A->rows.local <= MOST_ROWS;
}

static PetscErrorCode fill_dense(const Stencil *stencil, double *dense) {
  const int n = stencil->shape.fields, area = n * n;
  const size_t rows = (size_t)stencil->nodes * n;
  DenseValueArgs args = {.fields = n, .rows = (int)rows, .dense = dense};
  memory_zero(ON_DEVICE, dense, rows * rows * sizeof(double));
  for (int p = 0; p < stencil->shape.points; p++) {
    args.neighbor = neighbor_rule(&stencil->shape, p);
    for (args.first = 0; args.first < area; args.first += ARRAYS_AT_ONCE) {
      const int count = PetscMin(area - args.first, ARRAYS_AT_ONCE);
      for (int e = 0; e < count; e++)
        args.array[e] = stencil_array_read(stencil, p * area + args.first + e, ON_DEVICE);
      PetscCall(
          launch_grid(ON_DEVICE, &stencil_add_to_dense, (int[]){stencil->nodes, count, 1}, &args));
    }
  }
  return PETSC_SUCCESS;
}

/* The memory holds the inverse, the other copy, and A. */
PetscErrorCode stencil_inverse_compute(Mat A, StencilInverse *inverse) {
  LOG_EVENT("MatLUFactorNum");
  const int n = A->rows.local;
  const size_t area = (size_t)n * n;
  PetscCall(buffer_resize(&inverse->memory, ON_DEVICE, 3 * area * sizeof(double)));
  PetscCall(buffer_resize(&inverse->has_failed, ON_DEVICE, sizeof(int)));
  double *memory = buffer_write(&inverse->memory, ON_DEVICE), *original = memory + 2 * area;
  GaussJordanArgs args = {n, .original = original, .from = original,
                          .has_failed = buffer_write(&inverse->has_failed, ON_DEVICE)};
  memory_zero(ON_DEVICE, args.has_failed, sizeof(int));
  PetscCall(fill_dense(mat_stencil(A), original));
  for (; args.step < n; args.step++, args.from = args.to) {
    args.to = memory + (n - 1 - args.step) % 2 * area;
    PetscCall(launch_grid(ON_DEVICE, &gauss_jordan_step, (int[]){n, n, 1}, &args));
  }
  log_work(ON_DEVICE, 2.0 * n * n * n, 16.0 * n * n * n);
  inverse->rows = *(const int *)buffer_read(&inverse->has_failed, ON_HOST) ? 0 : n;
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_inverse_apply(StencilInverse *inverse, bool transpose, Vec b, Vec x) {
  LOG_EVENT("MatSolve");
  const int n = inverse->rows;
  return dense_product(ON_DEVICE, transpose, n, n, 1, buffer_read(&inverse->memory, ON_DEVICE), n,
                       vec_read(b, ON_DEVICE), 0, vec_write(x, ON_DEVICE));
}

void stencil_inverse_destroy(StencilInverse *inverse) {
  inverse->rows = 0;
  buffer_destroy(&inverse->memory);
  buffer_destroy(&inverse->has_failed);
}
