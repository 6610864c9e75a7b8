/* Multigrid on the Jacobian of a point function. nvcc compiles this file, as C++. */
#include "harness.h"

#include <krill.h>

typedef struct {
  double source;
} Heating;

KRILL_POINT_FUNCTION(heating, Heating, 1) {
  f[0] = 4 * KrillValue(point, 0, 0, 0, 0) - KrillValue(point, 0, -1, 0, 0) -
         KrillValue(point, 0, 1, 0, 0) - KrillValue(point, 0, 0, -1, 0) -
         KrillValue(point, 0, 0, 1, 0) - parameters->source;
}

TEST(zeros_beyond_ghosted_walls_hold_the_coarse_grids) {
  const Heating uniform = {1};
  DM da;
  SNES snes;
  PetscInt iterations;
  PetscCall(PetscOptionsInsertString(NULL, "-snes_type ksponly -pc_type mg -ksp_rtol 1e-9"));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_GHOSTED, DM_BOUNDARY_GHOSTED,
                         DMDA_STENCIL_STAR, 65, 50, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL,
                         &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(KrillDMDASetPointFunction(da, &heating, &uniform));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, da));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, NULL));
  PetscCall(SNESGetLinearSolveIterations(snes, &iterations));
  EXPECT(iterations > 0 && iterations <= 9);
  PetscCall(SNESDestroy(&snes));
  return DMDestroy(&da);
}
