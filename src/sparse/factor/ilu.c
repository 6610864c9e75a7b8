/* ILU(k) and ICC(k): Gaussian elimination that drops all entries outside a sparsity pattern S,

       M = D (I + L) (I + U),   with M(i, j) = A(i, j) for each (i, j) in S.

   The symbolic phase orders A and finds S (level_of_fill.c). The numeric phase eliminates
   (elimination_loops.c, or device_factors.c), and shifts the diagonal if a pivot is bad. ICC is ILU
   of the symmetric matrix that has A's upper triangle: M is the same as with L D L', and both
   triangular solves read by rows. If A consists of full blocks, they are the entries. That too
   gives the same M, and halves the time of a solve (0.55 for CG on 16^3 nodes with 3 x 3 blocks and
   27 points).

   Source: Barrett et al., Templates for the Solution of Linear Systems (SIAM, 1994), on incomplete
   factorisations. For the shift: Manteuffel, Shifted incomplete Cholesky factorization (1979), as
   PETSc's manual page PCICC describes and cites it. */
#include "base/event.h"
#include "base/fast_path.h"
#include "sparse/factor/device_private.h"
#include "sparse/factor/structure.h"
#include "sparse/locality.h"
#include "sparse/spgemm/block_rows.h"

/* Makes the symmetric matrix S that has A's upper triangle. */
static PetscErrorCode mirror_upper(const Csr *A, Csr *S) {
  SCOPED_BY(csr_destroy) Csr upper = {0};
  SCOPED_BY(csr_destroy) Csr lower = {0};
  PetscCall(csr_create(A->rows, A->rows, csr_entries(A), &upper));
  for (int i = 0, next = 0; i < A->rows; i++) {
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      upper.column[next] = A->column[k];
      upper.value[next] = A->column[k] == i ? A->value[k] / 2 : A->value[k];
      next += A->column[k] >= i;
    }
    upper.start[i + 1] = next;
  }
  PetscCall(csr_transpose(&upper, &lower));
  return csr_add(&lower, 1, &upper, S);
}

/* These two point *A at `copy` if they have to change the matrix. The first goes by the sparsity
   pattern alone unless `by_values`. */
static PetscErrorCode symmetrize(const Csr **A, bool by_values, Csr *copy) {
  bool symmetric;
  PetscCall(by_values ? test_symmetry(*A, &symmetric) : test_pattern_symmetry(*A, &symmetric));
  if (symmetric)
    return PETSC_SUCCESS;
  PetscCall(mirror_upper(*A, copy));
  *A = copy;
  return PETSC_SUCCESS;
}

static PetscErrorCode reorder(const Csr **A, const int *order, Csr *copy) {
  SCOPED_BY(csr_destroy) Csr permuted = {0};
  PetscCall(permute_symmetrically(*A, order, &permuted));
  SWAP(permuted, *copy);
  *A = copy;
  return PETSC_SUCCESS;
}

/* Points *A at a matrix on the host that has the input's sparsity pattern. For an input on the
   device that is `copy`, whose values are zero. */
static PetscErrorCode pattern_on_host(FactorInput input, const Csr **A, Csr *copy) {
  *A = input.host ? input.host : copy;
  if (input.host)
    return PETSC_SUCCESS;
  Sparsity pattern = input.device->pattern;
  PetscCall(buffer_prepare(&pattern->start, ON_HOST, true));
  PetscCall(buffer_prepare(&pattern->column, ON_HOST, true));
  PetscCall(csr_create(pattern->rows, pattern->columns, pattern->entries, copy));
  memory_copy(ON_HOST, copy->start, ON_HOST, buffer_read(&pattern->start, ON_HOST),
              (pattern->rows + 1UL) * sizeof(int));
  memory_copy(ON_HOST, copy->column, ON_HOST, buffer_read(&pattern->column, ON_HOST),
              pattern->entries * sizeof(int));
  return PetscArrayzero(copy->value, pattern->entries);
}

/* Makes IluPattern.fill for a matrix that is in its final order. */
static PetscErrorCode find_fill(const Csr *A, int block_size, int levels, Csr *fill) {
  SCOPED_BY(csr_destroy) Csr blocks = {0};
  if (block_size > 1)
    PetscCall(block_pattern(A, block_size, block_size, &blocks));
  if (levels > 0)
    return fill_pattern(block_size > 1 ? &blocks : A, PetscMin(levels, A->rows), fill);
  SWAP(blocks, *fill);
  return PETSC_SUCCESS;
}

static bool has_whole_diagonal(const Csr *pattern) {
  for (int i = 0; i < pattern->rows; i++) {
    if (csr_find(pattern, i, i) < 0)
      return false;
  }
  return true;
}

PetscErrorCode ilu_symbolic(FactorInput input, FillRule rule, IluPattern **pattern) {
  LOG_EVENT("MatILUFactorSym");
  SCOPED_BY(ilu_pattern_release) IluPattern *made = NULL;
  SCOPED_BY(csr_destroy) Csr copy = {0};
  SCOPED_BY(csr_destroy) Csr given = {0};
  const Csr *A;
  PetscCall(pattern_on_host(input, &A, &given));
  PetscCall(PetscNew(&made));
  made->references = 1;
  made->rule = rule;
  if (rule.symmetric)
    PetscCall(symmetrize(&A, false, &copy));
  if (rule.order || rule.ordering != ORDERING_NATURAL) {
    PetscCall(PetscMalloc1(A->rows, &made->order));
    PetscCall(rule.order ? PetscArraycpy(made->order, rule.order, A->rows)
                         : ordering_of_matrix(A, rule.ordering, made->order));
    PetscCall(reorder(&A, made->order, &copy));
  }
  made->block_size = LARGEST_BLOCK;
  while (!csr_is_blocked(A, made->block_size, made->block_size))
    made->block_size--;
  if (input.host && !made->order && rule.levels == 0 && made->block_size == 1) {
    PetscCall(locality_order(A, true, &made->order));
    made->is_renumbered = made->order;
  }
  PetscCall(find_fill(A, made->block_size, rule.levels, &made->fill));
  if (made->block_size > 1 && !has_whole_diagonal(&made->fill)) {
    made->block_size = 1;
    PetscCall(csr_destroy(&made->fill));
    PetscCall(find_fill(A, 1, rule.levels, &made->fill));
  }
  *pattern = made;
  made = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode ilu_pattern_release(IluPattern **handle) {
  IluPattern *pattern = *handle;
  *handle = NULL;
  if (!pattern || --pattern->references > 0)
    return PETSC_SUCCESS;
  PetscCall(device_plan_release(&pattern->plan[0]));
  PetscCall(device_plan_release(&pattern->plan[1]));
  PetscCall(csr_destroy(&pattern->fill));
  PetscCall(PetscFree(pattern->order));
  return PetscFree(pattern);
}

/* A numeric phase, which may take several attempts. */
typedef struct {
  FactorInput input; /* on the host it is already symmetrized and reordered */
  IluPattern *pattern;
  Csr point_fill; /* on the host, once a pattern of blocks has been given up */
  Elimination how;
  TriangularSolver T;
  BadPivot bad;   /* of the latest attempt; its row is in the order of the factors */
  double deficit; /* max_i (sum_{j != i} |a_ij| - a_ii), if a positive shift is needed */
} Factorisation;

static PetscErrorCode make_plan(const Factorisation *f, int size, DevicePlan *plan) {
  const IluPattern *pattern = f->pattern;
  SCOPED_BY(csr_destroy) Csr given = {0};
  SCOPED_BY(csr_destroy) Csr copy = {0};
  SCOPED_BY(csr_destroy) Csr point_fill = {0};
  PlanRequest request = {.matrix = f->input.device->pattern,
                         .order = pattern->order,
                         .symmetric = pattern->rule.symmetric,
                         .block_size = size,
                         .kept = &pattern->fill};
  if (size == pattern->block_size && pattern->fill.start)
    return device_plan_create(&request, plan);
  const Csr *A;
  PetscCall(pattern_on_host(f->input, &A, &given));
  if (pattern->rule.symmetric)
    PetscCall(symmetrize(&A, false, &copy));
  if (pattern->order)
    PetscCall(reorder(&A, pattern->order, &copy));
  PetscCall(find_fill(A, 1, pattern->rule.levels, &point_fill));
  request.kept = point_fill.start ? &point_fill : A;
  return device_plan_create(&request, plan);
}

/* Factorises once, with blocks of this size. */
static PetscErrorCode attempt(Factorisation *f, int size) {
  IluPattern *pattern = f->pattern;
  f->T->block_size = size;
  if (f->input.device) {
    DevicePlan *plan = &pattern->plan[size > 1];
    if (!*plan)
      PetscCall(make_plan(f, size, plan));
    return device_factors_compute(f->input.device, *plan, &f->how, &f->T->device, &f->bad,
                                  &f->deficit);
  }
  const Csr *A = f->input.host;
  if (size != pattern->block_size && !f->point_fill.start)
    PetscCall(find_fill(A, 1, pattern->rule.levels, &f->point_fill));
  PetscCall(factors_compute(A, size, size != pattern->block_size ? &f->point_fill : &pattern->fill,
                            &f->how, &f->T->factors, &f->bad.row));
  if (f->bad.row >= 0)
    f->bad.magnitude = row_magnitude(A, f->bad.row);
  return PETSC_SUCCESS;
}

static double largest_deficit(const Csr *A, const PivotRule *rule) {
  double largest = 0;
  for (int i = 0; i < A->rows; i++) {
    double deficit = 0;
    for (int k = A->start[i]; k < A->start[i + 1]; k++)
      deficit += dominance_deficit(rule, A->column[k] == i, A->value[k]);
    largest = fmax(largest, deficit);
  }
  return largest;
}

/* Manteuffel's shift. A + s I is diagonally dominant, and so has positive pivots, for

       s = 1.1 max_i (sum_{j != i} |a_ij| - a_ii).

   A smaller shift gives a better preconditioner, so bisection tries fractions of s. ILU takes all
   five steps, and ICC the first fraction that works, which gives PETSc's numbers of iterations. */
static PetscErrorCode shift_until_positive(Factorisation *f) {
  if (f->input.host)
    f->deficit = largest_deficit(f->input.host, &f->how.pivots);
  double low = 0;
  double high = 1.1 * f->deficit;
  for (int step = 0; step < 5; step++) {
    f->how.shift = (low + high) / 2;
    PetscCall(attempt(f, 1));
    if (f->bad.row < 0 && f->pattern->rule.symmetric)
      return PETSC_SUCCESS;
    *(f->bad.row < 0 ? &high : &low) = f->how.shift;
  }
  f->how.shift = high;
  return f->bad.row < 0 ? PETSC_SUCCESS : attempt(f, 1);
}

static PetscErrorCode shift_until_nonzero(Factorisation *f) {
  const PivotRule *rule = &f->how.pivots;
  for (int step = 0; step < 100 && f->bad.row >= 0; step++) {
    const double limit = rule->tolerance * f->bad.magnitude;
    f->how.shift = fmax(2 * f->how.shift, fmax(rule->shift_amount, limit));
    PetscCall(attempt(f, 1));
  }
  return PETSC_SUCCESS;
}

/* Only point factors can be shifted, or name the very row of a bad pivot. So a block factorisation
   that fails is repeated by points, and later ones for the same solver start there. */
static PetscErrorCode eliminate(Factorisation *f) {
  LOG_EVENT("MatLUFactorNum");
  if (f->pattern->block_size > 1 && f->T->block_size != 1 && fast_path("factor_blocks", true)) {
    PetscCall(attempt(f, f->pattern->block_size));
    if (f->bad.row < 0)
      return PETSC_SUCCESS;
  }
  PetscCall(attempt(f, 1));
  if (f->bad.row >= 0 && f->how.pivots.shift_type == SHIFT_UNTIL_POSITIVE)
    return shift_until_positive(f);
  if (f->bad.row >= 0 && f->how.pivots.shift_type == SHIFT_UNTIL_NONZERO)
    return shift_until_nonzero(f);
  return PETSC_SUCCESS;
}

PetscErrorCode ilu_numeric(FactorInput input, IluPattern *pattern, PivotRule pivots, bool may_round,
                           TriangularSolver *solver, IluOutcome *outcome) {
  SCOPED_BY(csr_destroy) Csr copy = {0};
  if (input.host && pattern->rule.symmetric)
    PetscCall(symmetrize(&input.host, true, &copy));
  if (input.host && pattern->order)
    PetscCall(reorder(&input.host, pattern->order, &copy));
  PetscCall(triangular_begin(solver));
  Factorisation f = {.input = input,
                     .pattern = pattern,
                     .how = {.eliminate = true,
                             .weight = {1, 1},
                             .diagonal_weight = 1,
                             .may_round = may_round,
                             .is_renumbered = pattern->is_renumbered,
                             .pivots = pivots},
                     .T = *solver};
  const PetscErrorCode code = eliminate(&f);
  PetscCall(csr_destroy(&f.point_fill));
  PetscCall(code);
  PetscCall(csr_destroy(&copy));
  *outcome = (IluOutcome){.bad = f.bad, .shift = f.how.shift};
  if (f.bad.row < 0)
    return input.host ? triangular_finish(*solver, pattern->order) : PETSC_SUCCESS;
  if (pattern->order)
    outcome->bad.row = pattern->order[f.bad.row];
  return triangular_destroy(solver);
}
