/* KLU, from SuiteSparse: left-looking sparse LU, P A Q = L U, one column at a time and without
   dense kernels. It may take any remaining row as a pivot, so it is slower than the multifrontal
   methods but succeeds where they do not. KLU takes a matrix by columns, which are the rows of A'.

   Source: Davis and Palamadai Natarajan, User Guide for KLU and BTF. */
#include "base/choices.h"
#include "base/fast_path.h"
#include "sparse/factor/direct_private.h"

#include <klu.h>

/* Threshold pivoting keeps the diagonal entry if it is at least this share of the largest in its
   column. It is KLU's default. */
static const double PIVOT_THRESHOLD = 1e-3;
/* Old pivots are given up if they let a column of U grow by more than this. It is a choice, which
   only saves time: the test solve has the last word. */
static const double LARGEST_PIVOT_GROWTH = 1e4;

typedef struct {
  int rows;
  klu_common common;
  klu_symbolic *symbolic; /* NULL if memory ran out, as is `numeric` */
  klu_numeric *numeric;
  bool has_old_pivots;
} Klu;

/* Without a given ordering, KLU permutes to block triangular form and orders each block by COLAMD,
   which limits the fill whatever rows pivoting takes. */
static PetscErrorCode analyse(const DirectInput *input, void **state, DirectCost *cost) {
  enum { COLAMD = 1, NO_SCALING = -1 };
  const Csr *T = input->transpose;
  int *order = (int *)input->order;
  PetscCall(PetscCalloc(sizeof(Klu), state));
  Klu *klu = *state;
  klu->rows = T->rows;
  klu_defaults(&klu->common);
  klu->common.scale = NO_SCALING;
  klu->common.halt_if_singular = false;
  klu->common.btf = !order;
  klu->common.ordering = COLAMD;
  klu->symbolic = order
                      ? klu_analyze_given(T->rows, T->start, T->column, order, order, &klu->common)
                      : klu_analyze(T->rows, T->start, T->column, &klu->common);
  *cost = (DirectCost){.largest_block = klu->symbolic ? klu->symbolic->maxblock : T->rows};
  return PETSC_SUCCESS;
}

/* With the previous factorisation's pivots, the pattern of the factors is known too. For ten
   factorisations of a band matrix of 10,000 rows, that takes 0.64 to 0.72 of the time. */
static PetscErrorCode factor_with_old_pivots(void *state, const DirectInput *input, bool *done) {
  Klu *klu = state;
  const Csr *T = input->transpose;
  klu->has_old_pivots = true;
  *done = klu->numeric && fast_path("direct_refactor", true) &&
          klu_refactor(T->start, T->column, T->value, klu->symbolic, klu->numeric, &klu->common) &&
          klu_rgrowth(T->start, T->column, T->value, klu->symbolic, klu->numeric, &klu->common) &&
          klu->common.rgrowth > 1 / LARGEST_PIVOT_GROWTH;
  return PETSC_SUCCESS;
}

static bool factor_anew(Klu *klu, const Csr *T, double threshold) {
  klu_free_numeric(&klu->numeric, &klu->common);
  klu->has_old_pivots = false;
  lasting_choices++;
  klu->common.tol = threshold;
  if (klu->symbolic)
    klu->numeric = klu_factor(T->start, T->column, T->value, klu->symbolic, &klu->common);
  return klu->numeric != NULL;
}

static PetscErrorCode factor_by_threshold(void *state, const DirectInput *input, bool *done) {
  *done = factor_anew(state, input->transpose, PIVOT_THRESHOLD);
  return PETSC_SUCCESS;
}

static PetscErrorCode factor_by_largest(void *state, const DirectInput *input, bool *done) {
  *done = factor_anew(state, input->transpose, 1);
  return PETSC_SUCCESS;
}

static void solve(void *state, bool transpose, double *x) {
  Klu *klu = state;
  (transpose ? klu_tsolve : klu_solve)(klu->symbolic, klu->numeric, klu->rows, 1, x, &klu->common);
}

static void get_pivots(void *state, Pivots *pivots) {
  const Klu *klu = state;
  const klu_numeric *numeric = klu->numeric;
  pivots->value = numeric->Udiag;
  memcpy(pivots->row, numeric->Pnum, klu->rows * sizeof(int));
  pivots->column = klu->symbolic->Q;
  pivots->unrestricted = klu->has_old_pivots ? 1 : klu->rows;
  pivots->entries = (double)numeric->lnz + numeric->unz + numeric->nzoff - klu->rows;
}

static PetscErrorCode destroy(void *state) {
  Klu *klu = state;
  klu_free_numeric(&klu->numeric, &klu->common);
  klu_free_symbolic(&klu->symbolic, &klu->common);
  return PetscFree(klu);
}

#define SHARED_PARTS                                                                               \
  .name = "KLU", .needs_transpose = true, .bytes_per_entry = 12, .analyse = analyse,               \
  .solve = solve, .get_pivots = get_pivots, .destroy = destroy

const DirectMethod klu_old_pivots = {SHARED_PARTS, .factor = factor_with_old_pivots,
                                     .may_decline = true};
const DirectMethod klu_threshold_pivoting = {SHARED_PARTS, .factor = factor_by_threshold};
const DirectMethod klu_partial_pivoting = {SHARED_PARTS, .factor = factor_by_largest};
