/* The preconditioners lu and cholesky: z = P^-1 r, by a direct solver (direct_solver.h). They are
   the same, since the solver finds out itself whether the matrix is symmetric and definite. */
#include "comm/comm.h"
#include "ksp/pc/factor/private.h"
#include "mat/order.h"

#include <float.h>

typedef struct {
  FactorSettings settings;
  DirectSolver solver;
  bool is_analysed; /* for the next set-up, by lu_forecast() */
} Lu;

const DirectSolver *lu_solver(PC pc) {
  return pc->method == &pc_lu || pc->method == &pc_cholesky ? &((const Lu *)pc->data)->solver
                                                            : NULL;
}

/* Rounding leaves of a zero pivot up to about eps for each row that has gone into it. So where a
   singular matrix is allowed, that much counts as zero; a hundred times as much, by choice, if it
   is known that there is such a pivot to be found. The foreign packages stop only at a pivot that
   is exactly zero, and programs that name one rely on that. */
static PetscErrorCode get_settings(PC pc, DirectSettings *direct) {
  FactorSettings *settings = pc->data;
  const NamedPackage *named = settings->solver;
  bool known_singular = pc->P->null_space || pc->A->null_space;
  if (named->package == &mumps_package && !package_serves(named, true))
    PetscCall(mumps_asks_for_null_pivots(&settings->mumps, pc->object.prefix, &known_singular));
  const bool may_pin = known_singular || settings->shift_type != MAT_SHIFT_NONE;
  const double rounding = (known_singular ? 100 : 1) * DBL_EPSILON * (double)pc->P->rows.global;
  *direct = (DirectSettings){.ordering_given = settings->ordering_given,
                             .ordering = settings->ordering,
                             .zero = may_pin             ? fmax(settings->zero_pivot, rounding)
                                     : named->is_foreign ? 0
                                                         : settings->zero_pivot,
                             .may_pin = may_pin,
                             .controls = &settings->mumps,
                             .prefix = pc->object.prefix};
  return PETSC_SUCCESS;
}

PetscErrorCode lu_forecast(PC pc, double *flops) {
  Lu *lu = pc->data;
  DirectSettings settings;
  PetscCall(factor_begin(pc));
  PetscCall(get_settings(pc, &settings));
  PetscCall(package_analyse(&lu->solver, lu->settings.solver, pc->P, &settings));
  lu->is_analysed = true;
  *flops = lu->solver.flops;
  return comm_max(pc->object.comm, 1, flops);
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Lu *lu = pc->data;
  DirectSettings settings;
  PetscCall(factor_begin(pc));
  PetscCall(get_settings(pc, &settings));
  if (new_pattern && !lu->is_analysed)
    PetscCall(package_analyse(&lu->solver, lu->settings.solver, pc->P, &settings));
  lu->is_analysed = false;
  PetscCall(package_factor(&lu->solver, pc->P, &settings));
  factor_report(pc, lu->solver.outcome.failure);
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  Lu *lu = pc->data;
  PLACE_FOLLOWS(pc->P, pc->P->place, r, z);
  return direct_solve(&lu->solver, transpose, r, z);
}

PetscErrorCode lu_apply_many(PC pc, bool transpose, Mat R, Mat Z) {
  LOG_EVENT("MatMatSolve");
  const DirectSolver *solver = lu_solver(pc);
  PetscInt pitch;
  double *entries;
  if (Z != R)
    PetscCall(MatCopy(R, Z, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDenseGetLDA(Z, &pitch));
  PetscCall(MatDenseGetArray(Z, &entries));
  const PetscErrorCode status =
      solver->package->solve_many(solver->data, transpose, (int)Z->columns.global, pitch, entries);
  PetscCall(MatDenseRestoreArray(Z, &entries));
  return status;
}

static PetscErrorCode get_pivots(PC pc, Vec pivots) {
  const Lu *lu = pc->data;
  PetscCheck(lu->solver.package->get_pivots, pc->object.comm, PETSC_ERR_SUP,
             "MUMPS does not give its pivots: use -pc_factor_mat_solver_type petsc");
  return lu->solver.package->get_pivots(lu->solver.data, pivots);
}

/* Rank 0 reports them all. */
static double count_entries(PC pc) {
  return pc->object.rank == 0 ? lu_solver(pc)->outcome.lu.entries : 0;
}

static PetscErrorCode create(PC pc) {
  Lu *lu = pc->data;
  lu->settings.count_entries = count_entries;
  lu->settings.get_pivots = get_pivots;
  lu->settings.ordering = ORDERING_AMD;
  return factor_create(pc);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Lu *lu = pc->data;
  const SparseLUSummary *summary = &lu->solver.outcome.lu;
  const bool by_mumps = lu->solver.package == &mumps_package;
  const OrderingType ordering =
      summary->method && !by_mumps ? summary->ordering : lu->settings.ordering;
  PetscCall(factor_view(
      pc, by_mumps && !lu->settings.ordering_given ? MATORDERINGEXTERNAL : ordering_names[ordering],
      viewer));
  if (pc->object.ranks > 1 && by_mumps)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "distributed: no rank holds more than %.0f%% of the factors\n",
                                     ceil(100 * lu->solver.outcome.largest_share)));
  else if (pc->object.ranks > 1)
    PetscCall(PetscViewerASCIIPrintf(viewer, "gathered on rank 0\n"));
  if (!summary->method || pc->failure)
    return PETSC_SUCCESS;
  if (summary->matched)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "rows permuted to put large entries on the diagonal\n"));
  return PetscViewerASCIIPrintf(
      viewer, "%s: %.0f entries in the factors, %d steps of refinement, %d unknowns pinned\n",
      summary->method, summary->entries, summary->refinements, summary->pinned);
}

static PetscErrorCode reset(PC pc) {
  Lu *lu = pc->data;
  return direct_destroy(&lu->solver);
}

#define LU_METHOD(type)                                                                            \
  {                                                                                                \
    .name = (type), .data_bytes = sizeof(Lu), .direct = true, .create = create,                    \
    .options = factor_options, .setup = setup, .apply = apply, .apply_many = lu_apply_many,        \
    .view = view, .reset = reset, .destroy = factor_destroy                                        \
  }

const PCMethod pc_lu = LU_METHOD(PCLU);
const PCMethod pc_cholesky = LU_METHOD(PCCHOLESKY);
