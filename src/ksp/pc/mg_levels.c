/* A hierarchy's levels: their solvers, work space, options and view. */
#include "ksp/ksp.h"
#include "ksp/pc/mg.h"
#include "ksp/pc/multicolor.h"
#include "mat/mat.h"
#include "sys/options.h"

#include <stdio.h>

/* A pseudo-inverse costs the cube of its size, and a factorisation more than its size. */
enum { LARGEST_PSEUDO_INVERSE = 600, LARGEST_LONE_LEVEL_TO_FACTOR = 2000 };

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
  PetscCall(MatDestroy(&level->A));
  PetscCall(VecDestroy(&level->b));
  PetscCall(VecDestroy(&level->x));
  PetscCall(VecDestroy(&level->r));
  PetscCall(VecDestroy(&level->correction));
  PetscCall(VecDestroy(&level->state));
  if (level->grid) {
    PetscCall(MatDestroy(&level->interpolation));
    PetscCall(MatDestroy(&level->restriction));
  }
  return DMDestroy(&level->grid);
}

PetscErrorCode hierarchy_resize(PC pc, int count) {
  Hierarchy *mg = pc->data;
  if (count == mg->count)
    return PETSC_SUCCESS;
  for (Level *level = mg->level; level && level < mg->level + mg->count; level++) {
    PetscCall(level_reset(level));
    PetscCall(MatDestroy(&level->interpolation));
    PetscCall(MatDestroy(&level->restriction));
    PetscCall(KSPDestroy(&level->smoother));
    PetscCall(KSPDestroy(&level->smoother_up));
  }
  PetscCall(PetscFree(mg->level));
  mg->count = 0;
  if (count)
    PetscCall(PetscCalloc1(count, &mg->level));
  mg->count = count;
  for (int l = 0; l < count; l++) {
    mg->level[l].event = -1;
    (void)snprintf(mg->level[l].name, sizeof mg->level[l].name, "MG Level %d", l);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode hierarchy_destroy(PC pc) {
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

static bool is_coarse_solver(PC pc, int l) {
  const Hierarchy *mg = pc->data;
  return l == 0 && (mg->count > 1 ||
                    (!mg->count_given && pc->P &&
                     (pc->dm || pc->P->rows.global <= LARGEST_LONE_LEVEL_TO_FACTOR)) ||
                    pc->method != &pc_mg);
}

PetscErrorCode hierarchy_get_smoother(PC pc, int level, bool up, KSP *smoother) {
  Hierarchy *mg = pc->data;
  KSP *held = up ? &mg->level[level].smoother_up : &mg->level[level].smoother;
  if (!*held) {
    char suffix[40] = "mg_coarse_";
    if (!is_coarse_solver(pc, level))
      (void)snprintf(suffix, sizeof suffix, "mg_levels_%d_%s", level, up ? "up_" : "");
    PetscCall(pc_inner_create(pc, pc->object.comm, suffix, held));
    if (!is_coarse_solver(pc, level)) {
      (*held)->type_given = false;
      PetscCall(KSPSetNormType(*held, KSP_NORM_NONE));
      PetscCall(KSPSetConvergenceTest(*held, KSPConvergedSkip, NULL, NULL));
    }
  }
  *smoother = *held;
  return PETSC_SUCCESS;
}

static PetscErrorCode choose_coarse_solver(PC pc, KSP solver) {
  if (!solver->pc->method) {
    const bool singular = pc->P->null_space || pc->A->null_space;
    const bool small = solver->pc->P->rows.global <= LARGEST_PSEUDO_INVERSE;
    PetscCall(PCSetType(solver->pc, singular && small ? PCSVD : PCLU));
    PetscCall(PCFactorSetShiftType(solver->pc, MAT_SHIFT_INBLOCKS));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode choose_smoother(PC pc, const Level *level, KSP smoother) {
  const Hierarchy *mg = pc->data;
  const bool steps_given = smoother->max_it_given;
  if (mg->choose_smoother)
    PetscCall(mg->choose_smoother(pc, level, smoother));
  if (!smoother->pc->method)
    PetscCall(PCSetType(smoother->pc, PCJACOBI));
  if (!smoother->type_given)
    PetscCall(KSPSetType(smoother, KSPCHEBYSHEV));
  if ((mg->steps && !steps_given) || !smoother->max_it_given)
    PetscCall(KSPSetTolerances(smoother, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT,
                               mg->steps ? mg->steps : 2));
  return PETSC_SUCCESS;
}

static PetscErrorCode prepare_solver(PC pc, int l, bool up) {
  Level *level = &((Hierarchy *)pc->data)->level[l];
  KSP solver = NULL;
  PetscCall(hierarchy_get_smoother(pc, l, up, &solver));
  Mat P = level->own_operator ? level->smoother->pc->P : level->A;
  if (l == ((Hierarchy *)pc->data)->count - 1 && !level->own_operator)
    P = pc->P;
  PetscCall(KSPSetOperators(solver, level->A, P));
  if (level->grid)
    PetscCall(PCSetDM(solver->pc, level->grid));
  if (!level->configured) {
    PetscCall(is_coarse_solver(pc, l) ? choose_coarse_solver(pc, solver)
                                      : choose_smoother(pc, level, solver));
    if (pc->from_options)
      PetscCall(KSPSetFromOptions(solver));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode fit_vector(Mat A, Vec *v) {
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
  if (!top->own_operator)
    PetscCall(object_assign(&top->A, pc->use_A ? pc->A : pc->P));
  for (int l = mg->count - 1; l >= 0; l--) {
    Level *level = &mg->level[l];
    if (l > 0)
      PetscCall(check_transfer(pc, l, level->interpolation));
    if (l > 0 && level->restriction)
      PetscCall(check_transfer(pc, l, level->restriction));
    PetscCall(fit_vector(level->A, &level->r));
    if (level != top) {
      PetscCall(fit_vector(level->A, &level->b));
      PetscCall(fit_vector(level->A, &level->x));
    }
    PetscCall(prepare_solver(pc, l, false));
    if (l > 0 && (mg->distinct_up || level->smoother_up))
      PetscCall(prepare_solver(pc, l, true));
    level->configured = true;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode hierarchy_setup(PC pc) {
  const Hierarchy *mg = pc->data;
  PetscCall(hierarchy_connect(pc));
  for (int l = mg->count - 1; l >= 0; l--) {
    PetscCall(pc_inner_setup(pc, mg->level[l].smoother));
    if (mg->level[l].smoother_up)
      PetscCall(pc_inner_setup(pc, mg->level[l].smoother_up));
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
  for (int l = 0; l < mg->count && mg->level[l].configured; l++) {
    const Level *level = &mg->level[l];
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s level %d -------------------------------\n",
                                     l ? "Down solver (pre-smoother) on" : "Coarse grid solver --",
                                     l));
    PetscCall(pc_inner_view(pc, level->smoother, viewer));
    if (level->smoother_up) {
      PetscCall(PetscViewerASCIIPrintf(
          viewer, "Up solver (post-smoother) on level %d -------------------------------\n", l));
      PetscCall(pc_inner_view(pc, level->smoother_up, viewer));
    } else if (l > 0) {
      PetscCall(PetscViewerASCIIPrintf(
          viewer, "Up solver (post-smoother) same as down solver (pre-smoother)\n"));
    }
  }
  return PETSC_SUCCESS;
}
