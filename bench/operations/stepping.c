/* Whole marches in time, of a reaction-diffusion equation with u = 0 beyond the grid:

       du/dt = D lap u + u - u^3,

   which sharpens a random state into patches of 1 and -1 (Allen and Cahn). D is 1 in units of the
   spacing, so the problem is equally stiff at every size. */
#include "operations.h"
#include <petscts.h>

/* Weights of the equation's two terms. */
typedef struct {
  double diffusion;
  double reaction;
} Terms;

static inline double slope(const Terms terms, const PetscScalar **u, PetscInt i, PetscInt j) {
  const double around = u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i];
  return terms.diffusion * (around - 4 * u[j][i]) +
         terms.reaction * u[j][i] * (1 - u[j][i] * u[j][i]);
}

static PetscErrorCode right_side(DMDALocalInfo *grid, PetscReal t, void *u, void *result,
                                 void *context) {
  const Terms terms = *(Terms *)context;
  PetscScalar **g = result;
  (void)t;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++)
      g[j][i] = slope(terms, u, i, j);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode left_side(DMDALocalInfo *grid, PetscReal t, void *u, void *rate, void *result,
                                void *context) {
  const Terms terms = *(Terms *)context;
  const PetscScalar **udot = rate;
  PetscScalar **f = result;
  (void)t;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++)
      f[j][i] = udot[j][i] - slope(terms, u, i, j);
  }
  return PETSC_SUCCESS;
}

/* -implicit names the terms of the left side: diffusion, both, or none if it is not given. */
static PetscErrorCode march(DM da, Vec u) {
  const bool has_left = option_given("-implicit");
  const bool has_right = strcmp(option_word("-implicit"), "both") != 0;
  Terms left = {1, !has_right};
  Terms right = {!has_left, 1};
  TS ts;
  TSConvergedReason reason;
  PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
  PetscCall(TSSetDM(ts, da));
  if (has_left)
    PetscCall(DMDATSSetIFunctionLocal(da, INSERT_VALUES, left_side, &left));
  if (has_right)
    PetscCall(DMDATSSetRHSFunctionLocal(da, INSERT_VALUES, right_side, &right));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(TSSetTimeStep(ts, 0.1));
  PetscCall(TSSetMaxTime(ts, has_left ? 0.5 : 3));
  PetscCall(TSSetFromOptions(ts));
  PetscCall(TSSolve(ts, u));
  PetscCall(TSGetConvergedReason(ts, &reason));
  PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "%s",
             TSConvergedReasons[reason]);
  return TSDestroy(&ts);
}

PetscErrorCode time_march(void) {
  DM da = NULL;
  Vec u = NULL;
  PetscCall(PetscOptionsSetValue(NULL, "-da_bd_all", "ghosted"));
  TIME {
    PetscCall(VecDestroy(&u));
    PetscCall(DMDestroy(&da));
    PetscCall(create_grid(2, 1, &da));
    PetscCall(DMCreateGlobalVector(da, &u));
    PetscCall(fill_vector(u, 1));
    PetscCall(VecShift(u, -1));
    PetscCall(march(da, u));
  }
  PetscCall(report("first", u, true));
  PetscCall(VecDestroy(&u));
  return DMDestroy(&da);
}
