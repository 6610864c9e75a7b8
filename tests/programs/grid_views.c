/* Writes two vectors, whose values are functions of the coordinates, to the viewer -view. */
#include <petsc.h>

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscInt dimension = 2;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-dimension", &dimension, NULL));
  DM da;
  PetscCall(DMDACreate(PETSC_COMM_WORLD, &da));
  PetscCall(DMSetDimension(da, dimension));
  PetscCall(DMDASetSizes(da, 13, 7, 5));
  PetscCall(DMDASetDof(da, 2));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASetUniformCoordinates(da, -1, 2, 0, 1.5, 0, 4));
  PetscCall(DMDASetFieldName(da, 0, "a<b & \"c\""));

  Vec x;
  Vec coordinates;
  PetscInt count;
  PetscScalar *value;
  const PetscScalar *at;
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(DMGetCoordinates(da, &coordinates));
  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(VecGetArray(x, &value));
  PetscCall(VecGetArrayRead(coordinates, &at));
  for (PetscInt n = 0; n < count / 2; n++) {
    value[2 * n] = at[n * dimension];
    value[2 * n + 1] = 10 + at[(n + 1) * dimension - 1];
  }
  PetscCall(VecRestoreArrayRead(coordinates, &at));
  PetscCall(VecRestoreArray(x, &value));

  PetscViewer viewer;
  PetscCall(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-view", &viewer, NULL, NULL));
  PetscCall(VecView(x, viewer));
  PetscCall(VecScale(x, 2));
  PetscCall(PetscObjectSetName((PetscObject)x, "twice"));
  PetscCall(VecView(x, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(VecDestroy(&x));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
