/* Solves with M = D (I + L) (I + U): x = (I + U)^-1 (I + L)^-1 D^-1 b. The host's loops are in
   triangular_loops.c, and the device's work in device_factors.c. */
#include "base/event.h"
#include "sparse/factor/device_private.h"
#include "sparse/locality.h"

int factors_entry(const Factors *F, bool upper, int i, int e, double *block) {
  const int area = F->block_size * F->block_size;
  const ptrdiff_t step = factors_step_of(F, upper, i);
  if (e < 0) {
    memset(block, 0, area * sizeof *block);
    *block = area == 1 ? stored_value(F->adjacent[upper], F->fp32, i) : 0;
    return *block == 0 ? i : upper ? i + 1 : i - 1;
  }
  const ptrdiff_t k = F->start[upper][step] + e;
  if (k >= F->start[upper][step + 1])
    return -1;
  for (int at = 0; at < area; at++)
    block[at] = stored_value(F->value, F->fp32, k * area + at);
  return F->column[k];
}

PetscErrorCode factors_destroy(Factors *F) {
  PetscCall(PetscFree4(F->start[0], F->start[1], F->column, F->inverse));
  PetscCall(PetscFree3(F->value, F->adjacent[0], F->adjacent[1]));
  PetscCall(PetscFree4(F->row[0], F->row[1], F->step[0], F->step[1]));
  *F = (Factors){0};
  return PETSC_SUCCESS;
}

static size_t stored_blocks(const Factors *F) {
  return (size_t)F->start[0][F->nodes] + F->start[1][F->nodes] - F->start[1][0];
}

PetscErrorCode triangular_finish(TriangularSolver T, const int *order) {
  const Factors *F = &T->factors;
  T->rows = F->nodes * F->block_size;
  T->block_size = F->block_size;
  if (T->rows == 0)
    return PETSC_SUCCESS;
  const double area = F->block_size * F->block_size;
  const double blocks = (double)stored_blocks(F);
  const bool has_adjacent = F->block_size == 1 && F->storage != ROWS_SCHEDULED;
  const double values = blocks * area + (has_adjacent ? 2.0 * F->nodes : 0);
  T->flops = 2 * (values + area * F->nodes);
  T->bytes = values * (F->fp32 ? 4 : 8) + 4 * blocks + 8 * (1 + area) * F->nodes + 32.0 * T->rows;
  if (T->scaling.rows)
    PetscCall(format_create(&T->scaling, ON_HOST, &T->scaling_format));
  if (order) {
    PetscCall(buffer_create(&T->order, ON_HOST, 2 * sizeof(int) * T->rows));
    int *both = memcpy(buffer_write(&T->order, ON_HOST), order, T->rows * sizeof *order);
    invert_order(T->rows, order, both + T->rows);
    PetscCall(buffer_create(&T->work[0], ON_HOST, T->rows * sizeof(double)));
  }
  return PETSC_SUCCESS;
}

/* Frees all that was derived from the factors. */
static PetscErrorCode clear(TriangularSolver T) {
  PetscCall(format_destroy(&T->scaling_format));
  PetscCall(csr_destroy(&T->scaling));
  buffer_destroy(&T->work[0]);
  buffer_destroy(&T->work[1]);
  buffer_destroy(&T->order);
  return PETSC_SUCCESS;
}

PetscErrorCode triangular_begin(TriangularSolver *solver) {
  return *solver ? clear(*solver) : PetscNew(solver);
}

PetscErrorCode triangular_destroy(TriangularSolver *solver) {
  if (!*solver)
    return PETSC_SUCCESS;
  PetscCall(clear(*solver));
  PetscCall(factors_destroy(&(*solver)->factors));
  PetscCall(device_factors_destroy(&(*solver)->device));
  return PetscFree(*solver);
}

bool triangular_is_fp32(TriangularSolver T) {
  return T->factors.fp32;
}

int triangular_inverse_block(TriangularSolver T, int node, double *block) {
  if (T->device)
    return device_factors_inverse_block(T->device, node, block);
  const size_t area = (size_t)T->block_size * T->block_size;
  memcpy(block, T->factors.inverse + node * area, area * sizeof *block);
  return T->block_size;
}

/* For vectors in the ordering of the factors. b may be x, except with T->scaling. */
static PetscErrorCode solve_in_order(TriangularSolver T, const double *b, double *x) {
  if (T->scaling.rows)
    PetscCall(format_product(T->scaling_format, &(Product){.x = b, .alpha = 1, .y = x}));
  factors_solve(&T->factors, T->scaling.rows ? x : b, x);
  return PETSC_SUCCESS;
}

/* M' = (I + U') (I + L') D', so the scaling comes last. b may be x. */
static PetscErrorCode solve_transposed_in_order(TriangularSolver T, const double *b, double *x) {
  const size_t bytes = T->rows * sizeof(double);
  double *unscaled = x;
  if (T->scaling.rows) {
    PetscCall(buffer_resize(&T->work[1], ON_HOST, bytes));
    unscaled = buffer_write(&T->work[1], ON_HOST);
  }
  memory_copy(ON_HOST, unscaled, ON_HOST, b, bytes);
  factors_solve_transposed(&T->factors, unscaled);
  if (!T->scaling.rows)
    return PETSC_SUCCESS;
  return format_product_transpose(T->scaling_format, &(Product){.x = unscaled, .alpha = 1, .y = x});
}

PetscErrorCode triangular_solve(TriangularSolver T, bool transpose, const double *b, double *x) {
  if (T->device)
    return device_factors_solve(T->device, transpose, b, x);
  if (T->rows == 0)
    return PETSC_SUCCESS;
  log_work(ON_HOST, T->flops, T->bytes);
  PetscErrorCode (*solve)(TriangularSolver, const double *, double *) =
      transpose ? solve_transposed_in_order : solve_in_order;
  if (!T->order.bytes)
    return solve(T, b, x);
  const int *order = buffer_read(&T->order, ON_HOST);
  double *work = buffer_write(&T->work[0], ON_HOST);
  gather_vector(T->rows, order, b, work);
  PetscCall(solve(T, work, work));
  gather_vector(T->rows, order + T->rows, work, x);
  return PETSC_SUCCESS;
}
