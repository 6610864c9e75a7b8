/* -pc_type mg: geometric multigrid. This file makes the levels and their operators, and mg_cycle.c
   runs the cycles over them.

   With A the operator of a level, P the prolongation to it and R the restriction from it (P^T by
   default), the next coarser operator is one of

       rediscretised   A_c = the program's callback on the coarser DM, at the restricted state
       Galerkin        A_c = R A P
       derived         A_c = R A P as the DM adapts it to its structure (docs/stencils.md)

   The levels come from the PC's DM, through its method table alone, or from the transfers that the
   program has set. Source: the manual page PCMG of PETSc. */
#include "ksp/pc/mg.h"
#include "ksp/pc/multicolor.h"
#include "mat/mat.h"

/* Coarsening stops at this many unknowns. It is a choice, not a measurement: LU of that size costs
   next to nothing, and coarser grids would add latency and resolve the coefficients worse. */
enum { COARSEST_UNKNOWNS = 256 };

typedef struct {
  Hierarchy hierarchy;
  bool from_dm;       /* the levels are the DM's, and not from the program's transfers */
  bool fell_back;     /* to a general Galerkin product, since a matrix did not fit its grid */
  MultigridPlan plan; /* if so, how they are made */
} Multigrid;

static bool asks_galerkin(const Hierarchy *mg) {
  return mg->galerkin < PC_MG_GALERKIN_NONE;
}

bool mg_asks_to_rediscretize(PC pc) {
  const Hierarchy *mg = pc_data(pc, &pc_mg);
  return mg && mg->galerkin == PC_MG_GALERKIN_NONE;
}

/* The DM's own way of making levels, or NULL. */
static const MultigridMethod *dm_multigrid(PC pc) {
  return ((const Multigrid *)pc->data)->from_dm ? pc->dm->method->multigrid : NULL;
}

static Mat fine_matrix(PC pc) {
  const Hierarchy *mg = pc->data;
  return mg->fine ? mg->fine : pc->P;
}

static bool has_transfers(const Hierarchy *mg) {
  for (int l = 0; l < mg->count; l++) {
    if (mg->level[l].interpolation || mg->level[l].restriction)
      return true;
  }
  return false;
}

/* A DM that can derive operators does so by default, since that never calls the program on another
   grid. As in PETSc, the callback is used if the program has fixed the number of levels. */
static PetscErrorCode choose_operators(PC pc, CoarseOperators *operators) {
  const Hierarchy *mg = pc->data;
  const bool can_call = pc->rediscretize.build && !asks_galerkin(mg);
  const bool must_call = mg_asks_to_rediscretize(pc) || !mat_has_entries(pc->P);
  PetscCheck(can_call || !must_call, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Multigrid has no way to make coarse operators. Give it a matrix with entries and "
             "leave -pc_mg_galerkin unset, or give it a callback that works on any grid "
             "(KSPSetComputeOperators, DMDASNESSetFunctionLocal)");
  if (can_call && (must_call || mg->asked || !dm_multigrid(pc)))
    *operators = COARSE_REDISCRETIZED;
  else
    *operators = asks_galerkin(mg) || !dm_multigrid(pc) ? COARSE_GALERKIN : COARSE_DERIVED;
  return PETSC_SUCCESS;
}

/* As in PETSc: one level more than the refinements that led to the DM. */
static int nested_levels(DM dm) {
  return PetscClipInterval(dm->refine_level - dm->coarsen_level + 1, 1, MAX_LEVELS);
}

int mg_expected_levels(PC pc) {
  DM dm = pc->dm;
  const Layout *layout;
  if (pc->method != &pc_mg || !DM_CAN(dm, coarsen))
    return 0;
  if (!dm->method->multigrid)
    return nested_levels(dm);
  if (!dm->is_set_up || dm->method->get_layout(dm, &layout))
    return 0;
  const double halvings = log2((double)layout->global / COARSEST_UNKNOWNS) / dm->dimension;
  return 1 + (int)fmax(ceil(halvings), 1);
}

/* Whether the program has given a smoother settings or operators that no set-up has seen yet. */
static bool has_new_settings(const Level *level) {
  for (int up = 0; up < 2; up++) {
    KSP smoother = level->smoother[up];
    if (smoother && !level->configured[up] &&
        (smoother->pc->method || smoother->pc->P || smoother->settings.type_given ||
         smoother->settings.max_it_given))
      return true;
  }
  return false;
}

/* A program that has configured the expected levels gets no more, or its settings would miss some.
 */
static int most_levels(PC pc) {
  const Hierarchy *mg = pc->data;
  if (mg->asked)
    return mg->asked;
  for (int l = 1; l < mg->count; l++) {
    if (has_new_settings(&mg->level[l]))
      return mg->count;
  }
  return dm_multigrid(pc) ? MAX_LEVELS : nested_levels(pc->dm);
}

/* The levels from the finest down, each with its transfers to the next, while they are being made.
 */
typedef struct {
  int count;
  DM dm[MAX_LEVELS];
  Mat interpolation[MAX_LEVELS];
  Mat restriction[MAX_LEVELS];
} NewLevels;

static PetscErrorCode new_levels_destroy(NewLevels *levels) {
  for (int k = 0; k < MAX_LEVELS; k++)
    PetscCall(DESTROY_ALL(&levels->dm[k], &levels->interpolation[k], &levels->restriction[k]));
  return PETSC_SUCCESS;
}

/* Makes the DM below the k-th from the top, unless there is no coarser one. */
static PetscErrorCode coarsen(PC pc, NewLevels *levels, int k) {
  Multigrid *self = pc->data;
  DM fine = levels->dm[k];
  DM *coarse = &levels->dm[k + 1];
  if (dm_multigrid(pc))
    return dm_multigrid(pc)->coarsen(fine, &self->plan, coarse, &levels->interpolation[k]);
  PetscCall(DMCoarsen(fine, MPI_COMM_NULL, coarse));
  PetscCall(DMCreateInterpolation(*coarse, fine, &levels->interpolation[k], NULL));
  if (DM_CAN(*coarse, create_restriction))
    PetscCall(DMCreateRestriction(*coarse, fine, &levels->restriction[k]));
  return PETSC_SUCCESS;
}

static PetscErrorCode make_levels(PC pc) {
  Hierarchy *mg = pc->data;
  const int most = most_levels(pc);
  const bool stops_by_size = dm_multigrid(pc) && !mg->asked;
  SCOPED_BY(new_levels_destroy) NewLevels levels = {.count = 1};
  PetscCall(object_assign(&levels.dm[0], pc->dm));
  while (levels.count < most) {
    const int k = levels.count - 1;
    PetscCall(coarsen(pc, &levels, k));
    if (!levels.dm[k + 1])
      break;
    levels.count++;
    if (stops_by_size && levels.interpolation[k]->columns.global <= COARSEST_UNKNOWNS)
      break;
  }
  PetscCall(hierarchy_resize(pc, levels.count));
  for (int k = 0; k < levels.count; k++) {
    Level *level = &mg->level[levels.count - 1 - k];
    PetscCall(object_assign(&level->dm, levels.dm[k]));
    PetscCall(object_assign(&level->interpolation, levels.interpolation[k]));
    PetscCall(object_assign(&level->restriction, levels.restriction[k]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode analyze(PC pc, bool is_new) {
  Multigrid *self = pc->data;
  if (!dm_multigrid(pc))
    return PETSC_SUCCESS;
  return dm_multigrid(pc)->analyze(pc->dm, &self->plan, pc->P, is_new, &self->hierarchy.fine);
}

static PetscErrorCode build_from_dm(PC pc) {
  Multigrid *self = pc->data;
  self->plan.fixed_levels = self->hierarchy.asked;
  PetscCall(choose_operators(pc, &self->plan.operators));
  if (DM_CAN(pc->dm, get_layout)) {
    const Layout *layout = NULL;
    PetscCall(pc->dm->method->get_layout(pc->dm, &layout));
    PetscCheck(
        layout_equal(layout, &pc->P->rows), pc->object.comm, PETSC_ERR_ARG_SIZ,
        "The matrix does not have the layout of the solver's DM: make it with DMCreateMatrix()");
  }
  if (dm_multigrid(pc))
    PetscCall(PetscCalloc(dm_multigrid(pc)->data_bytes, &self->plan.data));
  PetscCall(analyze(pc, true));
  return make_levels(pc);
}

/* Has the program's callback build the operator below `fine`, whose own is A. */
static PetscErrorCode rediscretize(PC pc, Level *fine, Mat A) {
  const Multigrid *self = pc->data;
  const MultigridMethod *method = dm_multigrid(pc);
  Level *coarse = fine - 1;
  const bool is_finest = fine->dm == pc->dm;
  Vec state = is_finest ? pc->rediscretize.state : fine->state;
  if (method)
    PetscCall(method->adapt_restriction(fine->dm, coarse->dm, fine->interpolation, A,
                                        &fine->restriction));
  if (state && !coarse->state)
    PetscCall(DMCreateGlobalVector(coarse->dm, &coarse->state));
  PetscCall(dm_restrict_state(fine->dm, coarse->dm, fine->interpolation, &coarse->state_restriction,
                              state, coarse->state));
  if (!coarse->A)
    PetscCall(DMCreateMatrix(coarse->dm, &coarse->A));
  PetscCall(pc->rediscretize.build(pc->rediscretize.context, coarse->dm, coarse->state, coarse->A));
  if (method && is_finest)
    return method->restriction_exponent(fine->dm, coarse->dm, &self->plan, coarse->A,
                                        &fine->restriction_exponent);
  fine->restriction_exponent = is_finest ? 0 : fine[1].restriction_exponent;
  return PETSC_SUCCESS;
}

/* R A P by SpGEMM. The program may have given either transfer transposed. */
static PetscErrorCode galerkin_product(Level *fine, Mat A, bool new_pattern) {
  Mat *product = &fine[-1].A;
  Mat P = fine->interpolation;
  Mat R = fine->restriction == P ? NULL : fine->restriction;
  TEMPORARY(Mat, flipped);
  TEMPORARY(Mat, half);
  if (P->rows.global != A->rows.global)
    PetscCall(MatTranspose(P, MAT_INITIAL_MATRIX, &flipped));
  if (new_pattern || flipped || R)
    PetscCall(MatDestroy(product));
  P = flipped ? flipped : P;
  if (!R)
    return MatPtAP(A, P, *product ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, 1, product);
  PetscCall(MatMatMult(A, P, MAT_INITIAL_MATRIX, 1, &half));
  return (R->columns.global == A->rows.global ? MatMatMult : MatTransposeMatMult)(
      R, half, MAT_INITIAL_MATRIX, 1, product);
}

/* Notes whether the program has put operators of its own on the level's smoother. */
static PetscErrorCode adopt_operator(Level *level, bool galerkin) {
  PC inner = level->smoother[0] ? level->smoother[0]->pc : NULL;
  level->own_operator |=
      !galerkin && inner && inner->P && inner->P->object.id != level->given_matrix;
  return level->own_operator ? object_assign(&level->A, inner->A) : PETSC_SUCCESS;
}

/* Makes the operator of the level below level l, whose own is A. */
static PetscErrorCode build_operator(PC pc, int l, Mat A, bool new_pattern) {
  Multigrid *self = pc->data;
  Level *fine = &self->hierarchy.level[l];
  Level *coarse = fine - 1;
  if (!fine->interpolation) {
    PetscCheck(fine->restriction, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
               "Level %d has no interpolation: call PCMGSetInterpolation(), or give the solver a "
               "DM that can be coarsened with KSPSetDM(), or use -pc_type gamg",
               l);
    PetscCall(object_assign(&fine->interpolation, fine->restriction));
  }
  PetscCall(adopt_operator(coarse, asks_galerkin(&self->hierarchy)));
  if (coarse->own_operator)
    return PETSC_SUCCESS;
  if (self->from_dm && self->plan.operators == COARSE_REDISCRETIZED)
    return rediscretize(pc, fine, A);
  if (dm_multigrid(pc)) {
    bool done;
    PetscCall(dm_multigrid(pc)->coarse_operator(fine->dm, &self->plan, fine->interpolation, A,
                                                &fine->restriction, &coarse->A, &done));
    if (done)
      return PETSC_SUCCESS;
    PetscCall(MatDestroy(&fine->restriction)); /* it was adapted to an earlier matrix */
    self->fell_back = true;
  }
  return galerkin_product(fine, A, new_pattern);
}

static PetscErrorCode reset(PC pc) {
  Multigrid *self = pc->data;
  Hierarchy *mg = &self->hierarchy;
  for (int l = 0; l < mg->count; l++)
    PetscCall(level_reset(&mg->level[l]));
  PetscCall(PetscFree(self->plan.data));
  self->plan = (MultigridPlan){0};
  self->from_dm = false;
  return MatDestroy(&mg->fine);
}

/* Whether the program has given a coarse level an operator or vectors, which fit only its grid. */
static bool has_own_level_data(const Hierarchy *mg) {
  for (int l = 0; l < mg->count - 1; l++) {
    if (mg->level[l].own_operator || mg->level[l].own_vectors || mg->level[l].residual)
      return true;
  }
  return false;
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Multigrid *self = pc->data;
  Hierarchy *mg = &self->hierarchy;
  const bool new_dm = self->from_dm && (!mg->count || mg->level[mg->count - 1].dm != pc->dm);
  if (!new_pattern && !new_dm)
    PetscCall(analyze(pc, false));
  if (new_pattern || new_dm || (self->plan.outgrown && !has_own_level_data(mg))) {
    PetscCall(reset(pc));
    self->from_dm = DM_CAN(pc->dm, coarsen) && !has_transfers(mg);
    PetscCall(self->from_dm ? build_from_dm(pc) : hierarchy_resize(pc, PetscMax(mg->count, 1)));
  }
  if (dm_multigrid(pc) && mg->count > 1)
    PetscCall(dm_multigrid(pc)->stabilize(pc->dm, &self->plan, pc->P, &mg->fine));
  PetscCall(adopt_operator(&mg->level[mg->count - 1], false));
  self->fell_back = false;
  for (int l = mg->count - 1; l > 0; l--)
    PetscCall(
        build_operator(pc, l, l == mg->count - 1 ? fine_matrix(pc) : mg->level[l].A, new_pattern));
  return hierarchy_connect(pc);
}

/* Multicolour Gauss-Seidel where the matrix allows it, except on the host's anisotropic levels. */
static PetscErrorCode choose_smoother(PC pc, KSP smoother) {
  const Multigrid *self = pc->data;
  Mat P = smoother->pc->P;
  if (!smoother->pc->method) {
    const char *type = !mat_has_entries(P) ? PCJACOBI : P->place == ON_HOST ? PCSOR : PCPBJACOBI;
    if (multicolor_takes(P) && !(P->place == ON_HOST && self->plan.anisotropic))
      type = PCMULTICOLOR;
    if (pc->from_options)
      PetscCall(option_string(smoother->pc, "-pc_type", "The preconditioner", &type, NULL));
    PetscCall(PCSetType(smoother->pc, type));
  }
  if (smoother->pc->method != &pc_multicolor || smoother->settings.type_given)
    return PETSC_SUCCESS;
  /* In time steps a second sweep does not pay. On the cavity, with steps from 1e-5 to 0.1, it saved
     at most 12% of the cycles; on Gray-Scott it saved 28%, which is what it costs. */
  if (pc->serves_time_steps && !smoother->settings.max_it_given)
    PetscCall(KSPSetTolerances(smoother, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, 1));
  return KSPSetType(smoother, KSPRICHARDSON);
}

static PetscErrorCode create(PC pc) {
  ((Hierarchy *)pc->data)->choose_smoother = choose_smoother;
  pc->use_A = PETSC_TRUE;
  return hierarchy_create(pc);
}

static PetscErrorCode options(PC pc) {
  static const char *const words[] = {"both",  "pmat", "mat", "none", "true",
                                      "false", "1",    "0",   NULL};
  static const PCMGGalerkinType meaning[] = {
      PC_MG_GALERKIN_BOTH, PC_MG_GALERKIN_PMAT, PC_MG_GALERKIN_MAT,  PC_MG_GALERKIN_NONE,
      PC_MG_GALERKIN_BOTH, PC_MG_GALERKIN_NONE, PC_MG_GALERKIN_BOTH, PC_MG_GALERKIN_NONE};
  PetscInt levels = 0;
  char word[16] = "";
  bool given = false;
  PetscCall(option_int(pc, "-pc_mg_levels", "How many levels; by default Krill chooses", &levels,
                       &given));
  if (given)
    PetscCall(PCMGSetLevels(pc, levels, NULL));
  int choice = 0;
  PetscCall(
      PetscOptionsGetString(NULL, pc->object.prefix, "-pc_mg_galerkin", word, sizeof word, &given));
  if (!given || word[0])
    PetscCall(option_choice(pc, "-pc_mg_galerkin",
                            "Coarse operators are products R A P (both), or the callback's (none)",
                            words, &choice, NULL));
  if (given)
    PetscCall(PCMGSetGalerkin(pc, meaning[choice]));
  return hierarchy_options(pc);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  static const char *const sources[] = {
      [COARSE_REDISCRETIZED] = "Rediscretizing on each grid",
      [COARSE_GALERKIN] = "Using Galerkin computed coarse grid matrices",
      [COARSE_DERIVED] = "Deriving coarse grid matrices from the fine stencil"};
  const Multigrid *self = pc->data;
  const char *source = sources[self->fell_back ? COARSE_GALERKIN : self->plan.operators];
  if (pc->built.done)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s\n",
                                     self->from_dm ? source : "Using the program's transfers"));
  return hierarchy_view(pc, viewer);
}

const PCMethod pc_mg = {.name = PCMG,
                        .data_bytes = sizeof(Multigrid),
                        .create = create,
                        .options = options,
                        .setup = setup,
                        .setup_inner = hierarchy_setup,
                        .apply = hierarchy_apply,
                        .view = view,
                        .reset = reset,
                        .destroy = hierarchy_destroy};
