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
  PetscCall(dmda_create_like(da, nodes, (const PetscInt *const *)count, coarse));
  return PetscFree3(count[0], count[1], count[2]);
}

static PetscErrorCode create_coarse_solver(SNES snes, SNES *coarse) {
  DM whole = snes->users_grid ? snes->users_grid : snes->dm;
  DM grid = NULL;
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
  if (snes->from_options)
    PetscCall(SNESSetFromOptions(*coarse));
  return DMDestroy(&grid);
}

/* Interpolation leaves a large but rough residual, which one Newton step removes. So a guess that
   is not far worse goes on probation, with the program's own kept in reserve. */
static PetscErrorCode propose(SNES snes, Mat interpolation, Vec coarse, Sequence *sequence,
                              bool *taken) {
  double fnorm;
  PetscCall(MatMult(interpolation, coarse, snes->work[0]));
  PetscCall(snes_evaluate(snes, snes->work[0], snes->work[1], &fnorm));
  *taken = snes->is_guide ? isfinite(fnorm) : fnorm < 100 * snes->fnorm;
  if (!*taken)
    return PETSC_SUCCESS;
  if (!snes->is_guide) {
    PetscCall(VecDuplicate(snes->x, &sequence->reserve));
    PetscCall(VecCopy(snes->x, sequence->reserve));
  }
  snes->fnorm = fnorm;
  PetscCall(VecCopy(snes->work[0], snes->x));
  return VecCopy(snes->work[1], snes->f);
}

PetscErrorCode end_probation(SNES snes, Sequence *sequence) {
  if (sequence->reserve && (snes->reason < 0 || !(snes->fnorm < 10 * snes->first_fnorm))) {
    PetscCall(VecCopy(sequence->reserve, snes->x));
    sequence->grids = 0;
    snes->reason = SNES_CONVERGED_ITERATING;
    snes->f_is_current = false;
    snes->xnorm = 0;
  }
  return VecDestroy(&sequence->reserve);
}

PetscErrorCode guess_from_coarser_grid(SNES snes, Sequence *sequence) {
  *sequence = (Sequence){0};
  SNES coarse = NULL;
  if (!snes->b && !snes->lower && !snes->npc && !snes->update && !snes_has_objective(snes) &&
      snes->grid_sequence == 0)
    PetscCall(create_coarse_solver(snes, &coarse));
  if (!coarse)
    return PETSC_SUCCESS;
  Mat interpolation;
  PetscCall(DMCreateInterpolation(coarse->dm, snes->dm, &interpolation, NULL));
  PetscCall(transfer_sample(interpolation, snes->x, coarse->x));
  const PetscInt linear_iterations = snes->linear_iterations;
  PetscCall(snes_inner_solve(snes, coarse, NULL, coarse->x, NULL));
  snes->linear_iterations = linear_iterations;
  snes->reason = SNES_CONVERGED_ITERATING;
  const Sequence *below = auto_sequence(coarse);
  /* The function does not work there, or Newton's method needs no help. */
  sequence->hopeless = below->grids == 0 && coarse->iteration <= FEW_STEPS;
  bool taken = false;
  if (coarse->reason > 0 && !sequence->hopeless)
    PetscCall(propose(snes, interpolation, coarse->x, sequence, &taken));
  sequence->grids = taken ? below->grids + 1 : 0;

  /* The program's function last saw another state, and may have kept something of it. */
  snes->f_is_current = taken;
  PetscCall(MatDestroy(&interpolation));
  return SNESDestroy(&coarse);
}
