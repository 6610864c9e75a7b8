/* Geometric multigrid on a DMDA: which coarse grids, and which operators on them. The formulas of
   the transfers and the operators are in docs/stencils.md.

   Rediscretised levels are uniform grids with about half the cells along every axis.

   Galerkin and derived levels use semicoarsening. A point smoother damps oscillating error only
   along the axes of strong coupling, so only those are coarsened. With s_a the mean diffusive
   coupling along axis a, a level coarsens the axes with

       s_a >= 0.45 max_b s_b,

   and each coarsening divides s_a by 4 relative to the other axes, since s_a goes as 1 / h_a^2.
   A later matrix keeps the grids as long as this rule chooses the same axes for it.
   Semicoarsening with a point smoother is also the method of hypre's PFMG: see "PFMG" in hypre's
   manual, which cites Ashby and Falgout (1996). */
#include "dm/multigrid.h"
#include "base/fast_path.h"
#include "dm/da/coarsening.h"
#include "dm/da/private.h"

/* A choice, not a measurement: at a ratio of 1/2, coarsening the weaker axis or leaving it gives
   the next level the same anisotropy, and a little less lets rounding not decide that case. */
static const double STRONG_AXIS = 0.45;

/* If an axis with less than this share of the diffusion is coarsened, red-black Gauss-Seidel needs
   about three times the iterations of Chebyshev with lexicographic SOR. The share, and the cell
   Peclet number up to which a problem counts as diffusion, are choices. */
static const double WEAK_AXIS = 0.03;
static const double LITTLE_CONVECTION = 0.05;

/* Sets of axes, with a bit for each. */
typedef struct {
  unsigned char long_enough;
  unsigned char coarsened;
} AxisChoice;

typedef struct {
  StencilStatistics statistics; /* of the finest matrix; zeros unless that is a stencil matrix */
  /* These two describe the coarsest grid so far, while the levels are being made. */
  double strength[3];
  double last_cell[3]; /* the length of each axis's last cell, relative to the others */
  int choices;         /* that made the present levels, from the finest down */
  AxisChoice choice[MAX_LEVELS];
} GridCoarsening;

static bool coarsens_every_axis(const MultigridPlan *plan) {
  return plan->fixed_levels || plan->operators == COARSE_REDISCRETIZED;
}

static bool has_weak_axis(DM da, const StencilStatistics *statistics) {
  if (!(statistics->log_coupling > 0 && statistics->asymmetry < LITTLE_CONVECTION))
    return false;
  const double *strength = statistics->strength;
  for (int a = 0; a < 3; a++) {
    if (da->grid->nodes[a] > 1 &&
        strength[a] < WEAK_AXIS * (strength[0] + strength[1] + strength[2]))
      return true;
  }
  return false;
}

/* Derived levels need a stencil matrix, so a general one is copied into the grid's stencil. The
   copy is given up if the entries do not fit. For the 5-point Poisson problem on 513^2 nodes it
   halved the time of a whole CG solve, against general Galerkin products (0.12 s against 0.23 s,
   one core). */
static PetscErrorCode copy_into_stencil(DM da, const MultigridPlan *plan, Mat A, bool is_new,
                                        Mat *copy) {
  if (is_new && plan->operators == COARSE_DERIVED && !mat_stencil(A) && A->place == da->place &&
      fast_path("mg_stencil_copy", true)) {
    const int width[3] = {da->grid->width, da->grid->width, da->grid->width};
    PetscCall(dmda_create_stencil_matrix(da, da->grid->stencil, width, copy));
    (*copy)->family = MAT_AIJ;
  }
  if (*copy)
    PetscCall(MatCopy(A, *copy, DIFFERENT_NONZERO_PATTERN));
  return *copy && !mat_stencil(*copy) ? MatDestroy(copy) : PETSC_SUCCESS;
}

/* Chooses among the axes that are long enough, and gives `strength` the next level's values. */
static unsigned choose_axes(unsigned long_enough, double strength[3]) {
  double strongest = 0;
  unsigned coarsened = 0;
  for (int a = 0; a < 3; a++)
    strongest = long_enough >> a & 1 ? fmax(strongest, strength[a]) : strongest;
  for (int a = 0; a < 3; a++) {
    if (long_enough >> a & 1 && !(strength[a] < STRONG_AXIS * strongest)) {
      coarsened |= 1U << a;
      strength[a] /= 4;
    }
  }
  return coarsened;
}

static bool chooses_same_axes(GridCoarsening *self) {
  for (const AxisChoice *made = self->choice; made < self->choice + self->choices; made++) {
    if (choose_axes(made->long_enough, self->strength) != made->coarsened)
      return false;
  }
  return true;
}

static PetscErrorCode analyze(DM da, MultigridPlan *plan, Mat A, bool is_new, Mat *copy) {
  GridCoarsening *self = plan->data;
  PetscCall(copy_into_stencil(da, plan, A, is_new, copy));
  Mat fine = *copy ? *copy : A;
  self->statistics = (StencilStatistics){0};
  if (mat_stencil(fine))
    PetscCall(stencil_statistics(fine, &self->statistics));
  plan->anisotropic = coarsens_every_axis(plan) && has_weak_axis(da, &self->statistics);
  for (int a = 0; a < 3; a++) {
    self->strength[a] = mat_stencil(fine) && !plan->fixed_levels ? self->statistics.strength[a] : 1;
    self->last_cell[a] = 1;
  }
  plan->outgrown = mat_stencil(fine) && !chooses_same_axes(self);
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_coarsen_with_hooks(DM da, DM *coarse) {
  PetscCall(dmda_coarsen_uniformly(da, coarse));
  return *coarse ? dm_run_coarsen_hooks(da, *coarse) : PETSC_SUCCESS;
}

/* A semicoarsened grid need not be uniform, so no callback or hook of the program sees it. */
static PetscErrorCode coarsen(DM fine, MultigridPlan *plan, DM *coarse, Mat *interpolation) {
  GridCoarsening *self = plan->data;
  if (plan->operators == COARSE_REDISCRETIZED) {
    PetscCall(dmda_coarsen_with_hooks(fine, coarse));
    return *coarse ? dmda_create_interpolation(*coarse, fine, interpolation, NULL) : PETSC_SUCCESS;
  }
  unsigned long_enough = 0;
  for (int a = 0; a < 3; a++)
    long_enough |= (unsigned)dmda_can_semicoarsen(fine, a) << a;
  if (!long_enough)
    return PETSC_SUCCESS;
  const unsigned coarsened = choose_axes(long_enough, self->strength);
  self->choice[self->choices++] = (AxisChoice){long_enough, coarsened};
  const bool axis[3] = {coarsened & 1, coarsened & 2, coarsened & 4};
  return dmda_semicoarsen(fine, axis, self->last_cell, coarse, interpolation);
}

/* Central differences above a cell Peclet number of 2 make Gauss-Seidel diverge, so the smoother
   and the derived levels start from an upwinded copy. The Krylov method still solves with A. */
static PetscErrorCode stabilize(DM da, const MultigridPlan *plan, Mat A, Mat *copy) {
  const GridCoarsening *self = plan->data;
  if (plan->operators != COARSE_DERIVED || !self->statistics.high_peclet ||
      !dmda_can_coarsen_operator(da, *copy ? *copy : A))
    return PETSC_SUCCESS;
  if (!*copy)
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, copy));
  return stencil_upwind(*copy);
}

/* Against SpGEMM, Galerkin products on the stencil made a whole CG solve of the 7-point Poisson
   problem on 97^3 nodes 2.6 times as fast (0.46 s against 1.2 s, one core). */
static PetscErrorCode coarse_operator(DM fine, const MultigridPlan *plan, Mat interpolation, Mat A,
                                      Mat *restriction, Mat *coarse_A, bool *done) {
  *done = dmda_can_coarsen_operator(fine, A) &&
          (plan->operators == COARSE_DERIVED || fast_path("mg_stencil_galerkin", true));
  if (!*done)
    return PETSC_SUCCESS;
  if (plan->operators == COARSE_GALERKIN)
    return dmda_coarse_operator(interpolation, RAP_EXACT, A, coarse_A);
  PetscCall(grid_restriction_fit(interpolation, A, restriction));
  PetscCall(dmda_coarse_operator(interpolation, RAP_DERIVED, A, coarse_A));
  return stencil_upwind(*coarse_A);
}

static PetscErrorCode adapt_restriction(DM fine, DM coarse, Mat interpolation, Mat A,
                                        Mat *restriction) {
  if (!dmda_can_coarsen_operator(fine, A) || !dmda_nests(coarse, fine))
    return PETSC_SUCCESS;
  return grid_restriction_fit(interpolation, A, restriction);
}

static double nodes_of(DM da) {
  return (double)da->grid->nodes[0] * (double)da->grid->nodes[1] * (double)da->grid->nodes[2];
}

/* R = P^T suits equations that are multiplied by the cell's volume, as finite elements are. In d
   dimensions their couplings c go as h^(d-2). If the spacing grows by 2^k, any other scaling of the
   equations therefore shows as

       e = (d - 2) k + log2(c_fine / c_coarse),

   which is d k for finite differences that are divided by h^2: then 2^-e P^T is full weighting.
   Only the finest two grids resolve the coefficients well enough to be compared. */
static PetscErrorCode restriction_exponent(DM fine, DM coarse, const MultigridPlan *plan,
                                           Mat coarse_A, int *exponent) {
  const double log_coupling = ((const GridCoarsening *)plan->data)->statistics.log_coupling;
  StencilStatistics below = {0};
  if (mat_stencil(coarse_A))
    PetscCall(stencil_statistics(coarse_A, &below));
  const int d = fine->dimension;
  const double k = log2(nodes_of(fine) / nodes_of(coarse)) / d;
  const double e = (d - 2) * k + log_coupling - below.log_coupling;
  const bool known = log_coupling > 0 && below.log_coupling > 0;
  *exponent = known ? (int)lround(PetscClipInterval(e, 0, d * k)) : 0;
  return PETSC_SUCCESS;
}

const MultigridMethod dmda_multigrid = {.data_bytes = sizeof(GridCoarsening),
                                        .analyze = analyze,
                                        .coarsen = coarsen,
                                        .stabilize = stabilize,
                                        .coarse_operator = coarse_operator,
                                        .adapt_restriction = adapt_restriction,
                                        .restriction_exponent = restriction_exponent};
