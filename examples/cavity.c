/* Steady flow in a square cavity, driven by a moving lid and by buoyancy. cavity.h has the
   equations.

     mpiexec -n 4 cavity -da_refine 6 -lidvelocity 100 -grashof 1e3 -pc_type mg -snes_monitor

   Add -dm_vec_type cuda to solve on the GPU, and -snes_view_solution png:cavity.png to look. */
#include "cavity.h"

static const char help[] = "Solves the driven cavity with buoyancy.\n";

KRILL_POINT_FUNCTION(cavity, Flow, FIELDS) {
  steady_residual(point, parameters, f);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));

  DM da;
  DMDALocalInfo grid;
  PetscCall(create_grid(&da));
  PetscCall(DMDAGetLocalInfo(da, &grid));
  Flow flow = {1 / ((double)grid.mx * (double)grid.my), 1, 1};
  PetscBool wants_report, wants_time;
  PetscCall(read_options(&flow, &wants_report, &wants_time));
  PetscCall(KrillDMDASetPointFunction(da, &cavity, &flow));

  SNES snes;
  Vec guess;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, da));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(DMCreateGlobalVector(da, &guess));
  PetscCall(set_to_rest(da, &flow, guess));
  const double start = MPI_Wtime();
  PetscCall(SNESSolve(snes, NULL, guess));
  if (wants_time)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solved in %.4f s\n", MPI_Wtime() - start));

  Vec solution; /* which -snes_grid_sequence leaves on a finer grid */
  PetscInt iterations;
  PetscCall(SNESGetSolution(snes, &solution));
  PetscCall(SNESGetIterationNumber(snes, &iterations));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "Number of SNES iterations = %" PetscInt_FMT "\n", iterations));
  if (wants_report)
    PetscCall(report(&flow, solution));

  PetscCall(VecDestroy(&guess));
  PetscCall(SNESDestroy(&snes));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
