/* A first nonlinear solve: Bratu's problem -u'' = lambda exp(u) on (0, 1), with u = 0 at both ends.
   Krill differences the Jacobian.

     mpiexec -n 2 build/examples/nonlinear -lambda 3 -da_refine 3 -snes_monitor [-snes_type auto] */
#include <petscsnes.h>

/* This rank's part of the residual. u also holds the neighbours' nodes. */
static PetscErrorCode residual(DMDALocalInfo *grid, void *state, void *result, void *context) {
  const PetscScalar *u = state;
  PetscScalar *f = result;
  const PetscReal lambda = *(PetscReal *)context;
  const PetscReal h = 1 / (PetscReal)(grid->mx - 1);
  for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
    if (i == 0 || i == grid->mx - 1)
      f[i] = 2 * u[i] / h;
    else
      f[i] = (2 * u[i] - u[i - 1] - u[i + 1]) / h - h * lambda * PetscExpScalar(u[i]);
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv) {
  PetscReal lambda = 1;
  PetscCall(PetscInitialize(&argc, &argv, NULL, "Solves Bratu's problem, for -lambda < 3.51.\n"));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-lambda", &lambda, NULL));

  DM da;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 33, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, residual, &lambda));

  /* With no vector given, the solver starts from zero. */
  SNES snes;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, da));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, NULL));

  Vec u;
  PetscReal peak;
  PetscCall(SNESGetSolution(snes, &u));
  PetscCall(VecMax(u, NULL, &peak));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "u(1/2) = %.5f\n", peak));

  PetscCall(SNESDestroy(&snes));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
