/* A hierarchy's levels: their solvers, work space, options and view. */
#include "base/fast_path.h"
#include "ksp/pc/mg.h"
#include "ksp/pc/multicolor.h"

/* A choice, not a measurement: up to here LU is cheap for any sparsity pattern. */
enum { LARGEST_SINGLE_LEVEL_TO_FACTOR = 2000 };

const char *const PCMGTypes[] = {"MULTIPLICATIVE", "ADDITIVE", "FULL", "KASKADE",
                                 "PCMGType",       "PC_MG",    NULL};
const char *const PCMGCycleTypes[] = {"invalid", "v", "w", "PCMGCycleType", "PC_MG_CYCLE", NULL};
const char *const PCMGGalerkinTypes[] = {
    "both", "pmat", "mat", "none", "external", "PCMGGalerkinType", "PC_MG_GALERKIN", NULL};

PetscErrorCode hierarchy_create(PC pc) {
  Hierarchy *mg = pc->data;
  mg->type = PC_MG_MULTIPLICATIVE;
  mg->cycle = PC_MG_CYCLE_V;
  mg->repeats = 1;
  mg->galerkin = PC_MG_GALERKIN_EXTERNAL;
  return PETSC_SUCCESS;
}

PetscErrorCode level_reset(Level *level) {
  level->restriction_exponent = 0;
  if (!level->own_vectors)
    PetscCall(DESTROY_ALL(&level->b, &level->x, &level->r));
  if (level->dm)
    PetscCall(DESTROY_ALL(&level->interpolation, &level->restriction));
  PetscCall(state_restriction_destroy(&level->state_restriction));
  return DESTROY_ALL(&level->A, &level->state, &level->dm);
}

PetscErrorCode hierarchy_resize(PC pc, int count) {
  Hierarchy *mg = pc->data;
  /* The coarse solver may be there before any level is. */
  for (Level *level = mg->level + count; level < mg->level + PetscMax(mg->count, 1); level++) {
    PetscCall(level_reset(level));
    PetscCall(DESTROY_ALL(&level->b, &level->x, &level->r, &level->interpolation,
                          &level->restriction, &level->residual_matrix, &level->smoother[0],
                          &level->smoother[1]));
    *level = (Level){0};
  }
  for (; mg->count < count; mg->count++)
    mg->level[mg->count].event = -1;
  mg->count = count;
  return PETSC_SUCCESS;
}

PetscErrorCode hierarchy_destroy(PC pc) {
  stencil_inverse_destroy(&((Hierarchy *)pc->data)->inverse);
  return hierarchy_resize(pc, 0);
}

PetscErrorCode hierarchy_options(PC pc) {
  static const char *const cycles[] = {"v", "w", NULL};
  Hierarchy *mg = pc->data;
  int cycle = (int)mg->cycle - 1;
  PetscInt repeats = mg->repeats;
  PetscCall(option_enum(pc, "-pc_mg_type", "multiplicative, additive, full or kaskade", PCMGTypes,
                        &mg->type, NULL));
  PetscCall(option_choice(pc, "-pc_mg_cycle_type", "v or w", cycles, &cycle, NULL));
  mg->cycle = (PCMGCycleType)(cycle + 1);
  if (mg->type == PC_MG_MULTIPLICATIVE)
    PetscCall(option_int(pc, "-pc_mg_multiplicative_cycles", "Cycles in one application", &repeats,
                         NULL));
  PetscCall(PCMGMultiplicativeSetCycles(pc, repeats));
  return option_bool(pc, "-pc_mg_distinct_smoothup",
                     "Give the way up its own smoothers, with the prefix -mg_levels_up_",
                     &mg->distinct_up, NULL);
}

/* Level 0 is solved directly, unless it is mg's only level and is large or was asked for: that one
   is smoothed, as in PETSc. */
static bool is_coarse_solver(PC pc, int l) {
  const Hierarchy *mg = pc->data;
  const bool large = pc->P && pc->P->rows.global > LARGEST_SINGLE_LEVEL_TO_FACTOR;
  return l == 0 && !(pc->method == &pc_mg && mg->count == 1 && (mg->asked == 1 || large));
}

PetscErrorCode hierarchy_get_smoother(PC pc, int level, bool up, KSP *smoother) {
  Hierarchy *mg = pc->data;
  KSP *held = &mg->level[level].smoother[up];
  if (!*held) {
    char suffix[40] = "mg_coarse_";
    if (!is_coarse_solver(pc, level))
      (void)snprintf(suffix, sizeof suffix, "mg_levels_%d_%s", level,
                     up && mg->distinct_up ? "up_" : "");
    PetscCall(pc_inner_create(pc, pc->object.comm, suffix, held));
    if (!is_coarse_solver(pc, level)) {
      (*held)->settings.type_given = false;
      PetscCall(KSPSetNormType(*held, KSP_NORM_NONE));
      PetscCall(KSPSetConvergenceTest(*held, KSPConvergedSkip, NULL, NULL));
    }
  }
  *smoother = *held;
  return PETSC_SUCCESS;
}

/* The shift lets a singular operator through, whether or not the program has said that it is. */
static PetscErrorCode choose_coarse_solver(PC pc, KSP solver) {
  if (solver->pc->method)
    return PETSC_SUCCESS;
  PetscCall(PCSetType(solver->pc, PCLU));
  /* The pivot that should be zero holds the rounding errors of all the Galerkin products above.
     The tolerance is a choice that leaves room for those. */
  if (has_null_space(pc))
    PetscCall(PCFactorSetZeroPivot(solver->pc, 1e-10));
  return PCFactorSetShiftType(solver->pc, MAT_SHIFT_INBLOCKS);
}

static PetscErrorCode choose_smoother(PC pc, KSP smoother) {
  const Hierarchy *mg = pc->data;
  const bool steps_given = smoother->settings.max_it_given;
  if (mg->choose_smoother)
    PetscCall(mg->choose_smoother(pc, smoother));
  if (!smoother->pc->method)
    PetscCall(PCSetType(smoother->pc, PCJACOBI));
  if (!smoother->settings.type_given)
    PetscCall(KSPSetType(smoother, KSPCHEBYSHEV));
  if ((mg->steps && !steps_given) || !smoother->settings.max_it_given)
    PetscCall(KSPSetTolerances(smoother, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT,
                               mg->steps ? mg->steps : 2));
  return PETSC_SUCCESS;
}

static PetscErrorCode prepare_solver(PC pc, int l, bool up, Mat P) {
  Level *level = &((Hierarchy *)pc->data)->level[l];
  KSP solver = NULL;
  PetscCall(hierarchy_get_smoother(pc, l, up, &solver));
  PetscCall(KSPSetOperators(solver, level->A, P));
  if (level->dm)
    PetscCall(PCSetDM(solver->pc, level->dm));
  /* The matrix may have outgrown its stencil since the smoother was chosen. */
  if (level->configured[up] && solver->pc->method == &pc_multicolor && !multicolor_takes(P))
    PetscCall(PCSetType(solver->pc, PCSOR));
  if (level->configured[up])
    return PETSC_SUCCESS;
  level->configured[up] = true;
  PetscCall(is_coarse_solver(pc, l) ? choose_coarse_solver(pc, solver)
                                    : choose_smoother(pc, solver));
  return pc->from_options ? KSPSetFromOptions(solver) : PETSC_SUCCESS;
}

static PetscErrorCode fit_vector(const Level *level, Vec *v) {
  Mat A = level->A;
  if (*v && level->own_vectors)
    return vec_check_layout(*v, "of PCMGSetRhs(), PCMGSetX() or PCMGSetR()", A, &A->rows,
                            "the level's operator");
  if (*v && layout_equal(&(*v)->layout, &A->rows) && (*v)->place == A->vec_place)
    return PETSC_SUCCESS;
  PetscCall(VecDestroy(v));
  return MatCreateVecs(A, NULL, v);
}

static PetscErrorCode check_transfer(PC pc, int l, Mat T) {
  const Level *level = &((Hierarchy *)pc->data)->level[l];
  const Layout *fine = &level->A->rows;
  const Layout *coarse = &level[-1].A->rows;
  CHECK_MAT(T);
  PetscCheck((layout_equal(&T->rows, fine) && layout_equal(&T->columns, coarse)) ||
                 (layout_equal(&T->rows, coarse) && layout_equal(&T->columns, fine)),
             pc->object.comm, PETSC_ERR_ARG_SIZ,
             "A transfer of level %d is %" PetscInt_FMT " by %" PetscInt_FMT
             ", and does not fit the layouts of the operators, which have %" PetscInt_FMT
             " and %" PetscInt_FMT " rows",
             l, T->rows.global, T->columns.global, fine->global, coarse->global);
  return PETSC_SUCCESS;
}

PetscErrorCode hierarchy_connect(PC pc) {
  Hierarchy *mg = pc->data;
  Level *top = &mg->level[mg->count - 1];
  Mat fine = mg->fine ? mg->fine : pc->P;
  if (!top->own_operator)
    PetscCall(object_assign(&top->A, pc->use_A && !mg->fine ? pc->A : fine));
  for (int l = mg->count - 1; l >= 0; l--) {
    Level *level = &mg->level[l];
    if (l > 0) {
      PetscCall(check_transfer(pc, l, level->interpolation));
      PetscCall(
          check_transfer(pc, l, level->restriction ? level->restriction : level->interpolation));
      PetscCall(fit_vector(level, &level->r));
    }
    if (level != top) {
      PetscCall(fit_vector(level, &level->b));
      PetscCall(fit_vector(level, &level->x));
    }
    Mat P = level->own_operator ? level->smoother[0]->pc->P : level == top ? fine : level->A;
    level->given_matrix = P->object.id;
    PetscCall(prepare_solver(pc, l, false, P));
    if (l > 0 && (mg->distinct_up || level->smoother[1]))
      PetscCall(prepare_solver(pc, l, true, P));
  }
  return PETSC_SUCCESS;
}

/* A march on one device must not visit the host for the factors of each new coarse operator. */
static PetscErrorCode invert_on_device(PC pc) {
  Hierarchy *mg = pc->data;
  KSP solver = mg->level[0].smoother[0];
  Mat A = solver->pc->P;
  mg->inverse.rows = 0;
  const bool suits = mg->count > 1 && !has_null_space(pc) && solver->method == &ksp_preonly &&
                     solver->pc->method == &pc_lu && stencil_inverse_takes(A);
  return suits && fast_path("mg_device_inverse", pc->serves_time_steps)
             ? stencil_inverse_compute(A, &mg->inverse)
             : PETSC_SUCCESS;
}

PetscErrorCode hierarchy_setup(PC pc) {
  Hierarchy *mg = pc->data;
  PetscCall(hierarchy_connect(pc));
  PetscCall(invert_on_device(pc));
  for (int l = mg->count - 1; l >= (mg->inverse.rows > 0); l--) {
    for (int up = 0; up < 2 && mg->level[l].smoother[up]; up++)
      PetscCall(pc_inner_setup(pc, mg->level[l].smoother[up]));
    mg->level[l].one_way_sweeps = mg->level[l].smoother[0]->pc->method == &pc_multicolor &&
                                  fast_path("mg_one_way_sweeps", true);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode hierarchy_view(PC pc, PetscViewer viewer) {
  const Hierarchy *mg = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "type is %s, levels=%d cycles=%s\n", PCMGTypes[mg->type],
                                   mg->count, PCMGCycleTypes[mg->cycle]));
  if (mg->type == PC_MG_MULTIPLICATIVE)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  Cycles per PCApply=%" PetscInt_FMT "\n", mg->repeats));
  for (int l = 0; l < mg->count && mg->level[l].configured[0]; l++) {
    const Level *level = &mg->level[l];
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s level %d -------------------------------\n",
                                     l ? "Down solver (pre-smoother) on" : "Coarse grid solver --",
                                     l));
    PetscCall(l == 0 && mg->inverse.rows
                  ? PetscViewerASCIIPrintf(viewer,
                                           "  A dense inverse of %d rows, made on the device\n",
                                           mg->inverse.rows)
                  : pc_inner_view(pc, level->smoother[0], viewer));
    if (level->smoother[1]) {
      PetscCall(PetscViewerASCIIPrintf(
          viewer, "Up solver (post-smoother) on level %d -------------------------------\n", l));
      PetscCall(pc_inner_view(pc, level->smoother[1], viewer));
    } else if (l > 0) {
      PetscCall(PetscViewerASCIIPrintf(
          viewer, "Up solver (post-smoother) same as down solver (pre-smoother)\n"));
    }
  }
  return PETSC_SUCCESS;
}
