/* Grid sequencing for a program that did not ask for it. Its function may hold data of the fine
   grid, so a coarse solution is only a proposal, which the fine residual accepts or refuses. */
#include "dm/transfer.h"
#include "snes/snes.h"

enum { SMALLEST_AXIS = 6, FEW_STEPS = 2 };

/* Halves the axes that are long enough, or returns false if none is. */
static bool halve(DM da, PetscInt nodes[3]) {
  bool changed = false;
  for (int axis = 0; axis < da->dimension; axis++) {
    const PetscInt half = (nodes[axis] + 1) / 2;
    if (half >= SMALLEST_AXIS && half > 2 * da->width) {
      nodes[axis] = half;
      changed = true;
    }
  }
  return changed;
}

/* The largest coarser grid that fits inside the first rank's part of the program's grid, and lies
   on that rank alone. Whatever data a rank holds for its own nodes then covers its coarse nodes. */
static PetscErrorCode create_corner_grid(DM da, DM whole, DM *coarse) {
  PetscInt nodes[3] = {da->nodes[0], da->nodes[1], da->nodes[2]};
  *coarse = NULL;
  do {
    if (!halve(da, nodes))
      return PETSC_SUCCESS;
  } while (nodes[0] > whole->count[0][0] || nodes[1] > whole->count[1][0] ||
           nodes[2] > whole->count[2][0]);
  PetscInt *count[3];
  PetscCall(
      PetscCalloc3(da->ranks[0], &count[0], da->ranks[1], &count[1], da->ranks[2], &count[2]));
  for (int axis = 0; axis < 3; axis++)
    count[axis][0] = nodes[axis];
  PetscCall(dmda_create_like(da, nodes, count, coarse));
  return PetscFree3(count[0], count[1], count[2]);
}

static PetscErrorCode create_coarse_solver(SNES snes, SNES *coarse) {
  DM whole = snes->users_grid ? snes->users_grid : snes->dm;
  TEMPORARY(DM, grid);
  PetscInt nodes[3] = {snes->dm->nodes[0], snes->dm->nodes[1], snes->dm->nodes[2]};
  *coarse = NULL;
  if (snes_has_local_function(snes))
    PetscCall(create_corner_grid(snes->dm, whole, &grid));
  else if (snes_has_point_function(snes) && halve(snes->dm, nodes))
    PetscCall(dmda_halve(snes->dm, &grid));
  if (!grid)
    return PETSC_SUCCESS;
  PetscCall(snes_inner_create(snes, grid, "coarse_", coarse));
  PetscCall(SNESSetType(*coarse, SNESAUTO));
  PetscCall(SNESSetTolerances(*coarse, PETSC_CURRENT, 1e-4, PETSC_CURRENT, 200, PETSC_CURRENT));
  PetscCall(DMCreateGlobalVector(grid, &(*coarse)->x));
  (*coarse)->users_grid = snes_has_local_function(snes) ? whole : NULL;
  (*coarse)->is_guide = true;
  (*coarse)->differences = SNESComputeJacobianDefaultColor;
  return snes->from_options ? SNESSetFromOptions(*coarse) : PETSC_SUCCESS;
}

/* Whether the function is the same problem on the coarse grid: its residual there has the shape of
   the fine one. Data that belongs to the fine grid spoils that. */
static PetscErrorCode is_same_problem(SNES snes, Mat interpolation, SNES coarse, bool *same) {
  Vec sampled = coarse->work[0];
  Vec f = coarse->work[1];
  double dot[3];
  PetscCall(transfer_sample(interpolation, snes->f, sampled));
  PetscCall(snes_function(coarse, coarse->x, f, NULL));
  PetscCall(vec_dots(3, (Vec[]){f, f, sampled}, (Vec[]){sampled, f, sampled}, dot));
  *same = dot[0] > 0.7 * sqrt(dot[1]) * sqrt(dot[2]);
  return PETSC_SUCCESS;
}

/* Interpolation leaves a large but rough residual, which one Newton step removes. */
static PetscErrorCode propose(SNES snes, Mat interpolation, Vec coarse, bool *taken) {
  double fnorm;
  PetscCall(MatMult(interpolation, coarse, snes->work[0]));
  PetscCall(snes_evaluate(snes, snes->work[0], snes->work[1], &fnorm));
  *taken = fnorm < 1000 * snes->fnorm;
  return *taken ? snes_accept(snes, fnorm) : PETSC_SUCCESS;
}

PetscErrorCode guess_from_coarser_grid(SNES snes, Sequence *sequence) {
  *sequence = (Sequence){0};
  TEMPORARY(SNES, coarse);
  if (!snes->b && !snes->lower && !snes->npc && !snes->update && !snes_has_objective(snes) &&
      snes->grid_sequence == 0)
    PetscCall(create_coarse_solver(snes, &coarse));
  if (!coarse)
    return PETSC_SUCCESS;
  TEMPORARY(Mat, interpolation);
  bool same;
  bool taken = false;
  PetscCall(DMCreateInterpolation(coarse->dm, snes->dm, &interpolation, NULL));
  PetscCall(transfer_sample(interpolation, snes->x, coarse->x));
  PetscCall(SNESSetUp(coarse));
  PetscCall(is_same_problem(snes, interpolation, coarse, &same));
  if (same)
    PetscCall(SNESSolve(coarse, NULL, coarse->x));
  const int below = auto_sequence(coarse)->grids;
  sequence->needless = same && below == 0 && coarse->reason > 0 && coarse->iteration <= FEW_STEPS;
  if (coarse->reason > 0 && !sequence->needless)
    PetscCall(propose(snes, interpolation, coarse->x, &taken));
  sequence->grids = taken ? below + 1 : 0;
  /* Otherwise the function last saw another state, and may have kept something of it. */
  snes->f_is_current = taken;
  return PETSC_SUCCESS;
}
