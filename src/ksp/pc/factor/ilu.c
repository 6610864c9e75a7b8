/* The preconditioners ilu and icc: ILU(k) and ICC(k) of each rank's diagonal block, so in parallel
   block Jacobi with those factors. The method is in sparse/factor/ilu.c. */
#include "sparse/factor/ilu.h"
#include "ksp/pc/factor/private.h"
#include "mat/order.h"

typedef struct {
  FactorSettings settings;
  IluPattern *pattern; /* the symbolic phase; NULL until sparse factors are needed */
  LocalFactors factors;
  double shift; /* that the latest factorisation added to the diagonal */
} Ilu;

static PivotRule pivot_rule(const FactorSettings *settings) {
  static const ShiftType meaning[] = {[MAT_SHIFT_NONE] = SHIFT_NEVER,
                                      [MAT_SHIFT_NONZERO] = SHIFT_UNTIL_NONZERO,
                                      [MAT_SHIFT_POSITIVE_DEFINITE] = SHIFT_UNTIL_POSITIVE,
                                      [MAT_SHIFT_INBLOCKS] = SHIFT_EACH_PIVOT};
  return (PivotRule){.shift_type = meaning[settings->shift_type],
                     .shift_amount = settings->shift_amount,
                     .tolerance = settings->zero_pivot};
}

static PetscErrorCode release_attachment(void *data) {
  IluPattern *pattern = data;
  return ilu_pattern_release(&pattern);
}

/* Gives a reference to the symbolic phase for A, the diagonal block of P. That hangs on P's
   sparsity pattern, so other PCs for P or its duplicates need not repeat it. Only the latest one
   stays there: a program that tries several levels of fill does not keep them all. */
static PetscErrorCode get_pattern(Mat P, FactorInput A, FillRule rule, IluPattern **pattern) {
  static const AttachmentKey key = {.destroy = release_attachment};
  if (rule.order)
    return ilu_symbolic(A, rule, pattern);
  Attachments *attachments;
  PetscCall(mat_pattern_attachments(P, &attachments));
  IluPattern *latest = attachment_find(*attachments, &key, 0);
  if (!latest || latest->rule.levels != rule.levels || latest->rule.ordering != rule.ordering ||
      latest->rule.symmetric != rule.symmetric) {
    PetscCall(ilu_symbolic(A, rule, &latest));
    PetscCall(attachment_set(attachments, &key, 0, latest));
  }
  latest->references++;
  *pattern = latest;
  return PETSC_SUCCESS;
}

static PetscErrorCode factor_sparse(PC pc) {
  Ilu *ilu = pc->data;
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  FactorInput A;
  PetscCall(local_factors_get_input(pc, &blocks, &A));
  const FillRule rule = {.levels = (int)PetscMin(ilu->settings.levels, pc->P->rows.local),
                         .ordering = ilu->settings.ordering,
                         .order = ilu->settings.order,
                         .symmetric = pc->method == &pc_icc};
  if (!ilu->pattern)
    PetscCall(get_pattern(pc->P, A, rule, &ilu->pattern));
  IluOutcome outcome;
  PetscCall(ilu_numeric(A, ilu->pattern, pivot_rule(&ilu->settings), pc_may_round(pc),
                        &ilu->factors.sparse, &outcome));
  ilu->shift = outcome.shift;
  return local_factors_end(pc, outcome.bad);
}

static PetscErrorCode forget_pattern(Ilu *ilu) {
  PetscCall(ilu_pattern_release(&ilu->pattern));
  return local_factors_destroy(&ilu->factors);
}

/* A grid matrix has an ILU(0) of its own, which needs no indices. Where that declines, as it does
   at a bad pivot, the sparse factorisation takes over. */
static PetscErrorCode setup(PC pc, bool new_pattern) {
  Ilu *ilu = pc->data;
  const FactorSettings *settings = &ilu->settings;
  PetscCall(factor_begin(pc));
  ilu->shift = 0;
  if (new_pattern)
    PetscCall(forget_pattern(ilu));
  if (pc->method == &pc_ilu && settings->levels == 0 && settings->ordering == ORDERING_NATURAL &&
      !settings->order && settings->shift_type != MAT_SHIFT_POSITIVE_DEFINITE) {
    LOG_EVENT("MatLUFactorNum");
    PetscCall(
        stencil_factor_ilu(pc->P, settings->zero_pivot, pc_may_round(pc), &ilu->factors.stencil));
  }
  return ilu->factors.stencil ? triangular_destroy(&ilu->factors.sparse) : factor_sparse(pc);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  Ilu *ilu = pc->data;
  if (!transpose || pc->method == &pc_icc) {
    LOG_EVENT("MatSolve");
    return local_factors_solve(pc, &ilu->factors, false, r, z);
  }
  LOG_EVENT("MatSolveTranspos");
  return local_factors_solve(pc, &ilu->factors, true, r, z);
}

static PetscErrorCode get_pivots(PC pc, Vec pivots) {
  const Ilu *ilu = pc->data;
  const int rows = pivots->layout.local;
  const int *order =
      ilu->factors.sparse && ilu->pattern->is_renumbered ? ilu->pattern->order : NULL;
  double *pivot = vec_write(pivots, ON_HOST);
  SCRATCH(double, renumbered, order ? rows : 0);
  local_factors_get_pivots(&ilu->factors, rows, order ? renumbered : pivot);
  for (int i = 0; order && i < rows; i++)
    pivot[order[i]] = renumbered[i];
  return PETSC_SUCCESS;
}

static double count_entries(PC pc) {
  const IluPattern *pattern = ((Ilu *)pc->data)->pattern;
  Mat block;
  MatInfo own = {0};
  if (pattern && pattern->fill.start)
    own.nz_used = (double)csr_entries(&pattern->fill) * PetscSqr(pattern->block_size);
  else if (MatGetDiagonalBlock(pc->P, &block) == PETSC_SUCCESS)
    (void)MatGetInfo(block, MAT_LOCAL, &own);
  const bool has_both_triangles = (pattern && pattern->fill.start) || pc->P->family != MAT_SBAIJ;
  return pc->method == &pc_icc && has_both_triangles ? (own.nz_used + pc->P->rows.local) / 2
                                                     : own.nz_used;
}

static PetscErrorCode create(PC pc) {
  Ilu *ilu = pc->data;
  ilu->settings.count_entries = count_entries;
  ilu->settings.get_pivots = get_pivots;
  return factor_create(pc);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Ilu *ilu = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "%" PetscInt_FMT " level%s of fill\n",
                                   ilu->settings.levels, ilu->settings.levels == 1 ? "" : "s"));
  PetscCall(factor_view(pc, ilu->settings.order ? "given" : ordering_names[ilu->settings.ordering],
                        viewer));
  if (ilu->shift != 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "diagonal shifted by %g\n", ilu->shift));
  return local_factors_view(&ilu->factors, viewer);
}

static PetscErrorCode reset(PC pc) {
  return forget_pattern(pc->data);
}

#define INCOMPLETE_METHOD(type)                                                                    \
  {                                                                                                \
    .name = (type), .data_bytes = sizeof(Ilu), .create = create, .options = factor_options,        \
    .setup = setup, .apply = apply, .view = view, .reset = reset, .destroy = factor_destroy        \
  }

const PCMethod pc_ilu = INCOMPLETE_METHOD(PCILU);
const PCMethod pc_icc = INCOMPLETE_METHOD(PCICC);
