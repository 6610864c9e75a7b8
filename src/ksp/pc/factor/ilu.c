/* ilu and icc: incomplete factorisation, with levels of fill, of each rank's diagonal block. */
#include "ksp/pc/factor/elimination.h"
#include "ksp/pc/factor/factor.h"

/* In place of a block size: it is still to be found, or blocks are not wanted. */
enum { UNKNOWN_SIZE = 0, BY_POINTS = -1 };

typedef struct {
  FactorSettings settings;
  BlockInverse inverse;
  int *order;  /* NULL for the natural ordering */
  int size;    /* of the blocks of `pattern` */
  Csr pattern; /* of the factors */
  double shift;
} Ilu;

/* The symmetric matrix that has A's upper triangle. */
static PetscErrorCode mirror_upper(const Csr *A, Csr *S) {
  int *next;
  PetscCall(PetscCalloc1(A->rows, &next));
  size_t entries = 0;
  for (int i = 0; i < A->rows; i++) {
    for (int k = A->start[i + 1] - 1; k >= A->start[i] && A->column[k] >= i; k--) {
      next[i]++;
      next[A->column[k]] += A->column[k] > i;
    }
    entries += next[i];
  }
  PetscCall(csr_create(A->rows, A->rows, entries, S));
  for (int i = 0; i < A->rows; i++) {
    S->start[i + 1] = S->start[i] + next[i];
    next[i] = S->start[i];
  }
  for (int i = 0; i < A->rows; i++) {
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      const int j = A->column[k];
      if (j >= i) {
        S->column[next[i]] = j;
        S->value[next[i]++] = A->value[k];
      }
      if (j > i) {
        S->column[next[j]] = i;
        S->value[next[j]++] = A->value[k];
      }
    }
  }
  return PetscFree(next);
}

/* Points *A at the matrix to be factorised: P's block itself, or else `copy`. */
static PetscErrorCode prepare(PC pc, bool transpose, Csr *copy, const Csr **A) {
  Ilu *ilu = pc->data;
  const SplitCsr *csr;
  PetscCall(mat_get_csr(pc->P, &csr));
  *A = &csr->diagonal;
  *copy = (Csr){0};
  if (transpose || (pc->method == &pc_icc && pc->P->symmetric != PETSC_BOOL3_TRUE)) {
    PetscCall(transpose ? csr_transpose(*A, copy) : mirror_upper(*A, copy));
    *A = copy;
  }
  if (ilu->settings.ordering == ORDER_NATURAL)
    return PETSC_SUCCESS;
  if (!ilu->order) {
    PetscCall(PetscMalloc1((*A)->rows, &ilu->order));
    PetscCall(csr_order(*A, ilu->settings.ordering, ilu->order));
  }
  Csr permuted;
  PetscCall(csr_permute(*A, ilu->order, &permuted));
  PetscCall(csr_destroy(copy));
  *copy = permuted;
  *A = copy;
  return PETSC_SUCCESS;
}

/* Manteuffel's remedy: shifts by a fraction of what would make A diagonally dominant. ilu seeks
   the least fraction by bisection, and icc takes the first that works, as in PETSc. */
static PetscErrorCode shift_until_positive(PC pc, const Csr *A, Elimination *how, Factors *F,
                                           int *bad_row) {
  double top = 0;
  for (int i = 0; i < A->rows; i++) {
    double lack = 0;
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      const double size = fabs(A->value[k]);
      lack += (A->column[k] == i ? -A->value[k] : size) + 4 * how->tolerance * size;
    }
    top = fmax(top, 1.1 * lack);
  }
  double low = 0;
  double high = top;
  for (int step = 0; step < 5; step++) {
    how->shift = (low + high) / 2;
    PetscCall(factors_compute(A, how, F, bad_row));
    if (*bad_row < 0 && pc->method == &pc_icc)
      return PETSC_SUCCESS;
    *(*bad_row < 0 ? &high : &low) = how->shift;
  }
  how->shift = high;
  return *bad_row < 0 ? PETSC_SUCCESS : factors_compute(A, how, F, bad_row);
}

static PetscErrorCode shift_until_nonzero(const Csr *A, Elimination *how, Factors *F,
                                          int *bad_row) {
  for (int step = 0; step < 100 && *bad_row >= 0; step++) {
    double limit = 0;
    for (int k = A->start[*bad_row]; k < A->start[*bad_row + 1]; k++)
      limit += how->tolerance * fabs(A->value[k]);
    how->shift = fmax(2 * how->shift, fmax(how->amount, limit));
    PetscCall(factors_compute(A, how, F, bad_row));
  }
  return PETSC_SUCCESS;
}

/* Makes the pattern, unless *size says that it is there, and F, whose values are NULL on failure.
   Bad pivots are dealt with by points. */
static PetscErrorCode factorise(PC pc, const Csr *A, int *size, Csr *pattern, Factors *F) {
  Ilu *ilu = pc->data;
  const FactorSettings *settings = &ilu->settings;
  const int levels = (int)PetscMin(settings->levels, A->rows);
  if (*size == UNKNOWN_SIZE || *size == BY_POINTS) {
    LOG_EVENT("MatILUFactorSym");
    *size = *size == BY_POINTS ? 1 : full_block_size(A);
    PetscCall(fill_pattern(A, *size, levels, pattern));
  }
  Elimination how = {.eliminate = true,
                     .shift_type = settings->shift_type,
                     .tolerance = settings->zero_pivot,
                     .amount = settings->shift_amount};
  int bad_row;
  {
    LOG_EVENT("MatLUFactorNum");
    PetscCall(factors_create(A, *size, pattern, F));
    PetscCall(factors_compute(A, &how, F, &bad_row));
    if (bad_row >= 0 && *size == 1 && how.shift_type == MAT_SHIFT_POSITIVE_DEFINITE)
      PetscCall(shift_until_positive(pc, A, &how, F, &bad_row));
    if (bad_row >= 0 && *size == 1 && how.shift_type == MAT_SHIFT_NONZERO)
      PetscCall(shift_until_nonzero(A, &how, F, &bad_row));
  }
  ilu->shift = how.shift;
  if (bad_row < 0)
    return PETSC_SUCCESS;
  PetscCall(PetscFree(F->value));
  if (*size == 1) {
    factor_fail(pc, A, bad_row, pc->P->rows.first + (ilu->order ? ilu->order[bad_row] : bad_row));
    return PETSC_SUCCESS;
  }
  *size = BY_POINTS;
  PetscCall(csr_destroy(pattern));
  return factorise(pc, A, size, pattern, F);
}

static PetscErrorCode build(PC pc, bool transpose) {
  Ilu *ilu = pc->data;
  Csr copy;
  const Csr *A;
  Factors F;
  int size = UNKNOWN_SIZE;
  Csr pattern = {0};
  PetscCall(prepare(pc, transpose, &copy, &A));
  PetscCall(transpose ? factorise(pc, A, &size, &pattern, &F)
                      : factorise(pc, A, &ilu->size, &ilu->pattern, &F));
  if (F.value)
    PetscCall(triangles_create(&F, ilu->order, pc->P->place, !pc->only_double,
                               &ilu->inverse.triangles[transpose]));
  PetscCall(PetscFree(F.value));
  PetscCall(csr_destroy(&pattern));
  PetscCall(csr_destroy(&copy));
  return mat_release_csr(pc->P);
}

static PetscErrorCode forget_pattern(Ilu *ilu) {
  ilu->size = UNKNOWN_SIZE;
  PetscCall(PetscFree(ilu->order));
  PetscCall(csr_destroy(&ilu->pattern));
  return block_inverse_clear(&ilu->inverse, false);
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Ilu *ilu = pc->data;
  const FactorSettings *settings = &ilu->settings;
  PetscCall(factor_check_matrix(pc));
  PetscCall(new_pattern ? forget_pattern(ilu) : block_inverse_clear(&ilu->inverse, true));
  if (pc->method == &pc_ilu && settings->levels == 0 && settings->ordering == ORDER_NATURAL &&
      settings->shift_type != MAT_SHIFT_POSITIVE_DEFINITE) {
    LOG_EVENT("MatLUFactorNum");
    PetscCall(stencil_factor_ilu(pc->P, !pc->only_double, &ilu->inverse.stencil));
  }
  return ilu->inverse.stencil ? PETSC_SUCCESS : build(pc, false);
}

static PetscErrorCode solve_transpose(PC pc, Vec r, Vec z) {
  Ilu *ilu = pc->data;
  if (!ilu->inverse.triangles[true])
    PetscCall(build(pc, true));
  LOG_EVENT("MatSolveTranspos");
  return block_inverse_apply(pc, &ilu->inverse, true, r, z);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  if (transpose && pc->method == &pc_ilu)
    return solve_transpose(pc, r, z);
  LOG_EVENT("MatSolve");
  Ilu *ilu = pc->data;
  return block_inverse_apply(pc, &ilu->inverse, false, r, z);
}

/* The packed factors have no use for the pivots of single rows, so they are worked out anew. */
static PetscErrorCode get_pivots(PC pc, Vec pivots) {
  Csr copy;
  const Csr *A;
  Factors F;
  int size = BY_POINTS;
  Csr pattern = {0};
  PetscCall(prepare(pc, false, &copy, &A));
  PetscCall(factorise(pc, A, &size, &pattern, &F));
  double *pivot = vec_write(pivots, ON_HOST);
  for (int i = 0; i < A->rows; i++)
    pivot[i] = F.value ? 1 / F.value[csr_find(pattern.start ? &pattern : A, i, i)] : 0;
  PetscCall(PetscFree(F.value));
  PetscCall(csr_destroy(&pattern));
  PetscCall(csr_destroy(&copy));
  return mat_release_csr(pc->P);
}

static PetscErrorCode create(PC pc) {
  Ilu *ilu = pc->data;
  ilu->settings.get_pivots = get_pivots;
  return factor_create(pc);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Ilu *ilu = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "%" PetscInt_FMT " level%s of fill\n",
                                   ilu->settings.levels, ilu->settings.levels == 1 ? "" : "s"));
  PetscCall(factor_view(pc, viewer));
  if (ilu->shift != 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "diagonal shifted by %g\n", ilu->shift));
  return block_inverse_view(&ilu->inverse, viewer);
}

static PetscErrorCode reset(PC pc) {
  PetscCall(factor_forget_shown(pc));
  return forget_pattern(pc->data);
}

const PCMethod pc_ilu = {.name = PCILU,
                         .data_bytes = sizeof(Ilu),
                         .create = create,
                         .options = factor_options,
                         .setup = setup,
                         .apply = apply,
                         .view = view,
                         .reset = reset};

const PCMethod pc_icc = {.name = PCICC,
                         .data_bytes = sizeof(Ilu),
                         .create = create,
                         .options = factor_options,
                         .setup = setup,
                         .apply = apply,
                         .view = view,
                         .reset = reset};
