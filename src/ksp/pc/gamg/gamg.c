/* gamg: algebraic multigrid by smoothed aggregation. This file builds the levels, and mg.c runs the
   cycle. From an operator A with diagonal D and near null space B, the next level comes in five
   steps:

   1. Strength of connection (strength_kernels.h): which edges of A's block graph are strong.
   2. Aggregation (aggregate.c): the nodes are gathered along strong edges into disjoint aggregates,
      each of which becomes one coarse node.
   3. Tentative prolongator (prolongator.c): P0 and the coarse near null space Bc, with P0 Bc = B.
   4. Prolongator smoothing (prolongator.c): P = (I - omega inv(D) A) P0, where
      omega = 1.4 / rho(inv(D) A) (spectral_radius.c).
   5. Galerkin product (MatPtAP): Ac = P' A P.

   Every step runs where A lives. The files named *_device.c hold the forms of steps 2 to 4 for a
   device. When only A's values change, the prolongators stay and step 5 runs its numeric phase.

   Source: P. Vanek, J. Mandel and M. Brezina, "Algebraic multigrid by smoothed aggregation for
   second and fourth order elliptic problems", Computing, 1996, as PETSc's manual pages PCGAMGAGG
   and PCGAMGSetUseSAEstEig cite and describe it. */
#include "base/choices.h"
#include "base/sort.h"
#include "comm/comm.h"
#include "ksp/ksp.h"
#include "ksp/pc/factor/factor.h"
#include "ksp/pc/gamg/level_kernels.h"
#include "ksp/pc/gamg/private.h"
#include "ksp/pc/mg.h"
#include "stencil/general_copy.h"
#include "stencil/stencil.h"

enum { MOST_LEVELS = 30 };

/* The next four are choices: no measurement of them is on record. */

/* omega times the estimate of rho(inv(D) A). The textbook value, for the exact radius, is 4/3. */
static const double DAMPING = 1.4;
/* Coarsening stops at a level that would keep this share of the rows, ... */
static const double STALLED = 0.9;
/* ... and before one with fewer aggregates than this, if the last is cheap to factor. */
enum { FEWEST_AGGREGATES = 4, CHEAP_TO_FACTOR = 2000 };

/* The prolongators are rebuilt when the contrast changes by this factor. Measured on a diffusion
   problem whose contrast rose by 1e4: old prolongators took 49 iterations, and new ones 15. The
   factor itself is a choice below that. */
static const double STALE_CONTRAST = 100;

static const char *const types[] = {PCGAMGAGG, NULL};

typedef struct {
  Hierarchy hierarchy;
  double threshold[MOST_LEVELS];
  PetscInt thresholds; /* how many were given */
  double threshold_scale;
  PetscInt smoothing_steps;
  PetscInt aggressive_levels; /* or PETSC_DECIDE */
  PetscInt most_levels;
  PetscInt coarse_rows; /* coarsening stops at this many rows */
  PetscInt rank_rows;   /* the fewest rows, on average, for each rank that has a part of a level */
  PetscBool3 reuse;     /* of the prolongators; unknown: while they serve */
  bool steps_given;
  /* The matrix, as it was when the prolongators were made. */
  double contrast; /* max |a_ii| / min |a_ii| */
  bool symmetric;
  GeneralCopy copy; /* of a grid's matrix on the device, which has no column indices */
} Gamg;

/* How many unknowns of the finest level make a node. */
static int node_size(PC pc) {
  return pc->P->rows.block <= MOST_NEAR_NULL_VECTORS ? pc->P->rows.block : 1;
}

/* The coarse layout. Each group of 1, 2, 4, ... consecutive ranks gives its aggregates to the first
   of them, so that a small level does not consist of messages alone. */
static PetscErrorCode agglomerate_ranks(PC pc, const Layout *aggregates, int width,
                                        Layout *coarse) {
  const Gamg *gamg = pc->data;
  const int ranks = pc->object.ranks;
  const int rank = pc->object.rank;
  const double rows = (double)aggregates->global * width;
  int group = 1;
  while (group < ranks && rows * group / ranks < (double)gamg->rank_rows)
    group *= 2;
  const PetscInt *range = aggregates->range;
  const PetscInt nodes = rank % group ? 0 : range[PetscMin(rank + group, ranks)] - range[rank];
  return layout_create(pc->object.comm, nodes * width, PETSC_DECIDE, width, coarse);
}

/* Coarsening is aggressive on every level, with one exception. Where ranks meet, the aggregates of
   the finest level are irregular, and with rigid body modes large aggregates of those cost
   iterations. Measured on an elastic beam: 13 on eight ranks, against 10 on one, and 10 on both
   when only the finest level is aggressive. */
static bool is_aggressive(PC pc, int depth, const NearNullSpace *near_null) {
  const Gamg *gamg = pc->data;
  if (gamg->aggressive_levels != PETSC_DECIDE)
    return depth < gamg->aggressive_levels;
  return depth == 0 || pc->object.ranks == 1 || !near_null->is_given || near_null->count == 1;
}

static const struct {
  AggregateFn *aggregate;
  TentativeFn *tentative_prolongator;
  SmoothFn *smooth_prolongator;
} steps_on[] = {
    [ON_HOST] = {aggregate_on_host, tentative_prolongator_on_host, smooth_prolongator_on_host},
    [ON_DEVICE] = {aggregate_on_device, tentative_prolongator_on_device,
                   smooth_prolongator_on_device}};

/* Steps 1 to 4. Leaves *P NULL if A is best left to the coarse solver. */
static PetscErrorCode make_prolongator(PC pc, int depth, Mat A, int size, NearNullSpace *near_null,
                                       Mat *P) {
  const Gamg *gamg = pc->data;
  /* Levels after the last given threshold multiply it by threshold_scale, once for each. */
  const int given = (int)PetscMin(depth, gamg->thresholds - 1);
  const double threshold =
      given < 0 ? -1 : gamg->threshold[given] * pow(gamg->threshold_scale, depth - given);
  const double radius = A->jacobi_radius;
  const Place on = A->place;
  SCOPED_BY(block_graph_destroy) BlockGraph graph = {0};
  SCOPED_BY(buffer_destroy) Buffer strength_memory = {0};
  SCOPED_BY(buffer_destroy) Buffer membership = {0};
  SCOPED_BY(layout_destroy) Layout aggregates = {0};
  SCOPED_BY(layout_destroy) Layout coarse = {0};
  PetscCall(block_graph_create(A, size, &graph));
  PetscCall(buffer_create(&membership, on, graph.graph.nodes * sizeof(int64_t)));
  int64_t *member_of = buffer_write(&membership, on);
  const Coarsening coarsening = {is_aggressive(pc, depth, near_null), depth == 0};
  Strength strength;
  PetscCall(strength_create(&graph, threshold, &strength_memory, &strength));
  PetscCall(steps_on[on].aggregate(&graph, &strength, coarsening, member_of, &aggregates));
  PetscCall(agglomerate_ranks(pc, &aggregates, near_null->count, &coarse));

  /* The coarse level of a singular matrix needs more than its null space, or it is mere noise. */
  const PetscInt rows = A->rows.global;
  const bool too_few = aggregates.global < FEWEST_AGGREGATES && rows <= CHEAP_TO_FACTOR;
  /* Filtering keeps row sums, so it keeps A B only if B is the constant. */
  const bool filter = size == 1 && !near_null->is_given;
  *P = NULL;
  if (!too_few && (double)coarse.global < STALLED * (double)rows)
    PetscCall(steps_on[on].tentative_prolongator(&graph, member_of, &coarse, near_null, P));
  buffer_destroy(&membership);

  /* Smoothing makes the coarse operators of coupled convective systems unstable. */
  const bool smooths = gamg->steps_given || gamg->symmetric || pc->P->rows.block == 1;
  if (smooths && gamg->smoothing_steps > 0 && *P && radius > 0)
    PetscCall(steps_on[on].smooth_prolongator(&graph, &strength, filter, DAMPING / radius,
                                              gamg->smoothing_steps, P));
  return PETSC_SUCCESS;
}

/* A near null vector that an aggregate has dropped leaves a zero column in P, and so a zero row and
   column in P' A P, which smoothers would refuse. Its diagonal gets the value of an earlier row,
   which is in the right units. */
static PetscErrorCode fill_zero_diagonal(Mat A) {
  const Place on = A->place;
  TEMPORARY(Vec, diagonal);
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  PetscCall(vec_create_like(A->object.comm, &A->rows, on, &diagonal));
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(mat_get_blocks(A, &blocks));
  LocalMatrix own = blocks.block[0];
  const DiagonalArgs args = {buffer_read(&own->pattern->start, on),
                             buffer_read(&own->pattern->column, on),
                             buffer_update(&own->values, on), vec_read(diagonal, on)};
  PetscCall(launch(on, &gamg_fill_diagonal, A->rows.local, &args));
  return mat_changed(A);
}

/* Makes or refills the Galerkin operator P' A P. */
static PetscErrorCode make_coarse_operator(Mat A, Mat P, Mat *coarse) {
  PetscCall(MatPtAP(A, P, *coarse ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, 1, coarse));
  (*coarse)->spd = A->spd;
  return P->columns.block > 1 ? fill_zero_diagonal(*coarse) : PETSC_SUCCESS;
}

static PetscErrorCode find_symmetry(Mat A, bool *symmetric) {
  *symmetric = A->symmetric == PETSC_BOOL3_TRUE;
  if (*symmetric)
    return PETSC_SUCCESS;
  TEMPORARY(Vec, inverse);
  PetscCall(MatCreateVecs(A, NULL, &inverse));
  PetscCall(MatGetDiagonal(A, inverse));
  PetscCall(VecReciprocal(inverse));
  return mat_seems_symmetric(A, inverse, symmetric);
}

/* A nonsymmetric matrix gets SOR in place of Chebyshev, whose polynomials amplify the complex
   eigenvalues that convection brings. */
static PetscErrorCode prefer_sor(PC pc, KSP smoother) {
  const char *type = NULL;
  if (pc->from_options)
    PetscCall(option_string(smoother->pc, "-pc_type", "The preconditioner", &type, NULL));
  if (type && strcasecmp(type, PCSOR) != 0)
    return PETSC_SUCCESS;
  PetscCall(PCSetType(smoother->pc, PCSOR));
  return smoother->settings.type_given ? PETSC_SUCCESS : KSPSetType(smoother, KSPRICHARDSON);
}

static PetscErrorCode choose_smoother(PC pc, KSP smoother) {
  const Gamg *gamg = pc->data;
  return gamg->symmetric || smoother->pc->method ? PETSC_SUCCESS : prefer_sor(pc, smoother);
}

/* For a matrix that is no longer symmetric. The smoothers then read their options again. */
static PetscErrorCode replace_default_smoothers(PC pc) {
  Hierarchy *hierarchy = pc->data;
  for (Level *level = hierarchy->level + 1; level < hierarchy->level + hierarchy->count; level++) {
    for (int up = 0; up < 2; up++) {
      KSP smoother = level->smoother[up];
      if (!smoother || smoother->method != &ksp_chebyshev || smoother->pc->method != &pc_jacobi)
        continue;
      level->configured[up] = smoother->settings.type_given = false;
      PetscCall(prefer_sor(pc, smoother));
    }
  }
  return PETSC_SUCCESS;
}

/* The levels under construction, from the finest on. P[d] prolongs from A[d + 1] to A[d]. */
typedef struct {
  Mat A[MOST_LEVELS];
  Mat P[MOST_LEVELS];
} NewLevels;

static PetscErrorCode new_levels_destroy(NewLevels *levels) {
  for (int d = 0; d < MOST_LEVELS; d++)
    PetscCall(DESTROY_ALL(&levels->A[d], &levels->P[d]));
  return PETSC_SUCCESS;
}

static PetscErrorCode build_levels(PC pc, Mat finest) {
  Gamg *gamg = pc->data;
  const bool was_symmetric = gamg->symmetric;
  PetscCall(find_symmetry(pc->P, &gamg->symmetric));
  if (was_symmetric && !gamg->symmetric)
    PetscCall(replace_default_smoothers(pc));
  SCOPED_BY(new_levels_destroy) NewLevels levels = {0};
  SCOPED_BY(near_null_space_destroy) NearNullSpace near_null = {0};
  Mat *A = levels.A;
  Mat *P = levels.P;
  PetscCall(object_assign(&A[0], finest));
  int size = node_size(pc);
  int depth = 0;
  const PetscInt most = PetscMin(gamg->most_levels, MOST_LEVELS);
  for (; depth + 1 < most && A[depth]->rows.global > gamg->coarse_rows; depth++) {
    /* This comes first, so that the rest can use the memory of its vectors. */
    PetscCall(estimate_jacobi_radius(A[depth]));
    if (depth == 0)
      PetscCall(near_null_space_create(pc, size, &near_null));
    PetscCall(make_prolongator(pc, depth, A[depth], size, &near_null, &P[depth]));
    if (!P[depth])
      break;
    PetscCall(make_coarse_operator(A[depth], P[depth], &A[depth + 1]));
    PetscCall(mat_release_csr(A[depth]));
    size = near_null.count;
  }
  PetscCall(hierarchy_resize(pc, depth + 1));
  for (int d = 0; d < depth; d++) {
    Level *level = &gamg->hierarchy.level[depth - d];
    SWAP(level->interpolation, P[d]);
    SWAP(level[-1].A, A[d + 1]);
    PetscCall(MatDestroy(&level->restriction));
  }
  return PETSC_SUCCESS;
}

/* New coarse operators from the old prolongators. */
static PetscErrorCode refresh_operators(PC pc, Mat finest) {
  Hierarchy *hierarchy = pc->data;
  Mat A = finest;
  for (Level *level = hierarchy->level + hierarchy->count - 1; level > hierarchy->level; level--) {
    PetscCall(estimate_jacobi_radius(A));
    PetscCall(make_coarse_operator(A, level->interpolation, &level[-1].A));
    PetscCall(mat_release_csr(A));
    A = level[-1].A;
  }
  return PETSC_SUCCESS;
}

/* The largest entry of the diagonal over the least. */
static PetscErrorCode find_contrast(Mat A, double *contrast) {
  TEMPORARY(Vec, diagonal);
  double least;
  PetscCall(MatCreateVecs(A, NULL, &diagonal));
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(VecAbs(diagonal));
  PetscCall(VecMin(diagonal, NULL, &least));
  PetscCall(VecMax(diagonal, NULL, contrast));
  *contrast /= least;
  return PETSC_SUCCESS;
}

static bool keeps_prolongators(const Gamg *gamg, double contrast) {
  if (gamg->reuse != PETSC_BOOL3_UNKNOWN)
    return gamg->reuse == PETSC_BOOL3_TRUE;
  return !(contrast > STALE_CONTRAST * gamg->contrast ||
           gamg->contrast > STALE_CONTRAST * contrast);
}

/* The coarsest level is solved by LU, which shifts zero pivots. If the matrix is singular and
   nobody has said so, the pivot that should be zero holds the rounding errors of all n fine rows,
   so the tolerance grows with n. The 1e-14 n, up to 1e-8, is a choice. */
static PetscErrorCode choose_coarse_solver(PC pc) {
  KSP solver;
  PetscCall(hierarchy_get_smoother(pc, 0, false, &solver));
  if (solver->pc->method || pc->P->null_space || pc->A->null_space)
    return PETSC_SUCCESS;
  PetscCall(PCSetType(solver->pc, PCLU));
  PetscCall(PCFactorSetShiftType(solver->pc, MAT_SHIFT_INBLOCKS));
  return PCFactorSetZeroPivot(solver->pc, fmin(1e-14 * (double)pc->P->rows.global, 1e-8));
}

/* Reports NaN or Inf as a failure. A matrix leaves the device only so that its row can be named. */
static PetscErrorCode check_finite(PC pc) {
  if (pc->P->place == ON_DEVICE && pc->P->kind->row_norms) {
    TEMPORARY(Vec, norms);
    double sum;
    PetscCall(vec_create_like(pc->object.comm, &pc->P->rows, ON_DEVICE, &norms));
    PetscCall(pc->P->kind->row_norms(pc->P, norms));
    PetscCall(VecSum(norms, &sum));
    if (isfinite(sum))
      return PETSC_SUCCESS;
  }
  const SplitCsr *csr;
  PetscCall(mat_get_csr(pc->P, &csr));
  for (int p = 0; p < 2; p++)
    factor_check_finite(pc, split_part(csr, p), pc->P->rows.first);
  return PETSC_SUCCESS;
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Gamg *gamg = pc->data;
  PetscCall(factor_check_matrix(pc));
  PetscCall(mat_send_to_device(pc->P));
  PetscCall(check_finite(pc));
  PetscCall(pc_agree_on_failure(pc));
  if (pc->failure)
    return hierarchy_destroy(pc);
  double contrast;
  PetscCall(find_contrast(pc->P, &contrast));
  const bool needs_copy = pc->P->place == ON_DEVICE && mat_stencil(pc->P);
  PetscCall(needs_copy ? general_copy_update(pc->P, &gamg->copy) : MatDestroy(&gamg->copy.matrix));
  Mat finest = needs_copy ? gamg->copy.matrix : pc->P;
  if (new_pattern || pc->renewing || !gamg->hierarchy.count ||
      !keeps_prolongators(gamg, contrast)) {
    gamg->contrast = contrast;
    lasting_choices++;
    PetscCall(build_levels(pc, finest));
  } else {
    PetscCall(refresh_operators(pc, finest));
    pc->built.keeps_old_parts = gamg->reuse == PETSC_BOOL3_UNKNOWN;
  }
  if (needs_copy && mat_has_stamp(finest, finest->jacobi_radius_from)) {
    pc->P->jacobi_radius = finest->jacobi_radius;
    pc->P->jacobi_radius_from = mat_stamp(pc->P);
  }
  PetscCall(mat_release_csr(pc->P));
  return choose_coarse_solver(pc);
}

static PetscErrorCode reset(PC pc) {
  PetscCall(MatDestroy(&((Gamg *)pc->data)->copy.matrix));
  return hierarchy_destroy(pc);
}

static PetscErrorCode create(PC pc) {
  *(Gamg *)pc->data = (Gamg){.hierarchy.choose_smoother = choose_smoother,
                             .threshold_scale = 1,
                             .smoothing_steps = 1,
                             .aggressive_levels = PETSC_DECIDE,
                             .most_levels = MOST_LEVELS,
                             .coarse_rows = 300,
                             .rank_rows = 1000,
                             .reuse = PETSC_BOOL3_UNKNOWN};
  return hierarchy_create(pc);
}

static PetscErrorCode options(PC pc) {
  Gamg wanted = *(Gamg *)pc->data;
  PetscInt thresholds = MOST_LEVELS;
  int type = 0;
  bool reuse = true;
  bool reuse_given;
  PetscCall(option_choice(pc, "-pc_gamg_type", "Only agg, for aggregation", types, &type, NULL));
  PetscCall(option_reals(pc, "-pc_gamg_threshold",
                         "For each level, the scaled size up to which an entry is weak",
                         wanted.threshold, &thresholds));
  PetscCall(option_real(pc, "-pc_gamg_threshold_scale", "Factor between the later thresholds",
                        &wanted.threshold_scale, NULL));
  PetscCall(option_int(pc, "-pc_gamg_agg_nsmooths", "Smoothing steps for the prolongator",
                       &wanted.smoothing_steps, &wanted.steps_given));
  PetscCall(option_int(pc, "-pc_gamg_square_graph", "The same as -pc_gamg_aggressive_coarsening",
                       &wanted.aggressive_levels, NULL));
  PetscCall(option_int(pc, "-pc_gamg_aggressive_coarsening",
                       "Levels, from the finest, that have large aggregates",
                       &wanted.aggressive_levels, NULL));
  PetscCall(option_int(pc, "-pc_mg_levels", "How many levels; for gamg, the most",
                       &wanted.most_levels, NULL));
  PetscCall(option_int(pc, "-pc_gamg_coarse_eq_limit", "Rows at which coarsening stops",
                       &wanted.coarse_rows, NULL));
  PetscCall(option_int(pc, "-pc_gamg_process_eq_limit", "Fewest rows that keep a rank in a level",
                       &wanted.rank_rows, NULL));
  PetscCall(option_bool(pc, "-pc_gamg_reuse_interpolation",
                        "Keep the prolongators when only the values change", &reuse, &reuse_given));
  if (thresholds)
    PetscCall(PCGAMGSetThreshold(pc, wanted.threshold, thresholds));
  PetscCall(PCGAMGSetThresholdScale(pc, wanted.threshold_scale));
  if (wanted.steps_given)
    PetscCall(PCGAMGSetNSmooths(pc, wanted.smoothing_steps));
  if (wanted.aggressive_levels != PETSC_DECIDE)
    PetscCall(PCGAMGSetAggressiveLevels(pc, wanted.aggressive_levels));
  PetscCall(PCGAMGSetNlevels(pc, wanted.most_levels));
  PetscCall(PCGAMGSetCoarseEqLim(pc, wanted.coarse_rows));
  PetscCall(PCGAMGSetProcEqLim(pc, wanted.rank_rows));
  if (reuse_given)
    PetscCall(PCGAMGSetReuseInterpolation(pc, reuse));
  return hierarchy_options(pc);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Hierarchy *hierarchy = pc->data;
  if (hierarchy->count > 1)
    PetscCall(PetscViewerASCIIPrintf(viewer, "level        rows  ranks  entries in a row\n"));
  for (int l = hierarchy->count - 1; l >= 0 && hierarchy->count > 1; l--) {
    Mat A = l == hierarchy->count - 1 ? pc->P : hierarchy->level[l].A;
    MatInfo info;
    int ranks = 0;
    PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
    for (int rank = 0; rank < pc->object.ranks; rank++)
      ranks += A->rows.range[rank + 1] > A->rows.range[rank];
    PetscCall(PetscViewerASCIIPrintf(viewer, "%5d %11" PetscInt_FMT " %6d %17.1f\n", l,
                                     A->rows.global, ranks,
                                     info.nz_used / (double)PetscMax(A->rows.global, 1)));
  }
  return hierarchy_view(pc, viewer);
}

const PCMethod pc_gamg = {.name = PCGAMG,
                          .data_bytes = sizeof(Gamg),
                          .create = create,
                          .options = options,
                          .setup = setup,
                          .setup_inner = hierarchy_setup,
                          .apply = hierarchy_apply,
                          .view = view,
                          .reset = reset};

#define GAMG_TO_SET(pc) TO_SET(Gamg, gamg, pc, pc_data(pc, &pc_gamg))
#define GAMG_SETTER(name, Type, field, what, least)                                                \
  PetscErrorCode name(PC pc, Type value) {                                                         \
    GAMG_TO_SET(pc);                                                                               \
    CHECK_AT_LEAST(pc, what, value, least);                                                        \
    return CHANGE(pc, gamg->field, value);                                                         \
  }

GAMG_SETTER(PCGAMGSetThresholdScale, PetscReal, threshold_scale, "The scale of thresholds", 0)
GAMG_SETTER(PCGAMGSetAggressiveLevels, PetscInt, aggressive_levels, "The number of levels", 0)
GAMG_SETTER(PCGAMGSetNlevels, PetscInt, most_levels, "The number of levels", 1)
GAMG_SETTER(PCGAMGSetCoarseEqLim, PetscInt, coarse_rows, "The number of rows", 1)
GAMG_SETTER(PCGAMGSetProcEqLim, PetscInt, rank_rows, "The number of rows", 1)

PetscErrorCode PCGAMGSetType(PC pc, PCGAMGType type) {
  GAMG_TO_SET(pc);
  CHECK_POINTER(type);
  int index;
  return type_lookup(pc->object.comm, "gamg type", type, types, &index);
}

PetscErrorCode PCGAMGSetThreshold(PC pc, PetscReal thresholds[], PetscInt count) {
  GAMG_TO_SET(pc);
  CHECK_AT_LEAST(pc, "The number of thresholds", count, 0);
  CHECK_ARRAY(thresholds, count);
  PetscCall(CHANGE(pc, gamg->thresholds, PetscMin(count, MOST_LEVELS)));
  for (int l = 0; l < gamg->thresholds; l++)
    PetscCall(CHANGE(pc, gamg->threshold[l], thresholds[l]));
  return PETSC_SUCCESS;
}

PetscErrorCode PCGAMGSetNSmooths(PC pc, PetscInt steps) {
  GAMG_TO_SET(pc);
  CHECK_AT_LEAST(pc, "The number of smoothing steps", steps, 0);
  gamg->steps_given = true;
  return CHANGE(pc, gamg->smoothing_steps, steps);
}

PetscErrorCode PCGAMGSetReuseInterpolation(PC pc, PetscBool reuse) {
  GAMG_TO_SET(pc);
  gamg->reuse = reuse ? PETSC_BOOL3_TRUE : PETSC_BOOL3_FALSE;
  return PETSC_SUCCESS;
}
