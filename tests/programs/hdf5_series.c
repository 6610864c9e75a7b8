/* Writes the steps -first to -last of a series to -file, or with -read checks them. At step s the
   fields are s + x and s times the last coordinate. -stretch squares the coordinates. */
#include <petsc.h>
#include <petscviewerhdf5.h>

static PetscErrorCode evaluate(DM da, PetscInt dimension, PetscInt step, Vec x) {
  Vec coordinates;
  PetscInt count;
  PetscScalar *value;
  const PetscScalar *at;
  PetscCall(DMGetCoordinates(da, &coordinates));
  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(VecGetArray(x, &value));
  PetscCall(VecGetArrayRead(coordinates, &at));
  for (PetscInt n = 0; n < count / 2; n++) {
    value[2 * n] = (double)step + at[n * dimension];
    value[2 * n + 1] = (double)step * at[(n + 1) * dimension - 1];
  }
  PetscCall(VecRestoreArrayRead(coordinates, &at));
  return VecRestoreArray(x, &value);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  char path[PETSC_MAX_PATH_LEN] = "series.h5";
  PetscInt dimension = 2;
  PetscInt first = 0;
  PetscInt last = 2;
  PetscInt failing = -1;
  PetscBool reads = PETSC_FALSE;
  PetscBool stretches = PETSC_FALSE;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-file", path, sizeof path, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-dimension", &dimension, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first", &first, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-last", &last, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-fail_at", &failing, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-read", &reads, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-stretch", &stretches, NULL));

  DM da;
  Vec coordinates;
  PetscCall(DMDACreate(PETSC_COMM_WORLD, &da));
  PetscCall(DMSetDimension(da, dimension));
  PetscCall(DMDASetSizes(da, 13, dimension > 1 ? 7 : 1, dimension > 2 ? 5 : 1));
  PetscCall(DMDASetDof(da, 2));
  PetscCall(DMDASetStencilWidth(da, 1));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASetUniformCoordinates(da, 1, 4, 0, 1.5, 0, 4));
  PetscCall(DMDASetFieldName(da, 0, "a<b & \"c\""));
  PetscCall(DMGetCoordinates(da, &coordinates));
  if (stretches)
    PetscCall(VecPointwiseMult(coordinates, coordinates, coordinates));

  Vec x;
  Vec loaded;
  PetscViewer viewer;
  const PetscFileMode mode = reads ? FILE_MODE_READ : first ? FILE_MODE_APPEND : FILE_MODE_WRITE;
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(VecDuplicate(x, &loaded));
  PetscCall(PetscObjectSetName((PetscObject)x, "u"));
  PetscCall(PetscObjectSetName((PetscObject)loaded, "u"));
  PetscCall(PetscViewerHDF5Open(PETSC_COMM_WORLD, path, mode, &viewer));
  PetscCall(PetscViewerHDF5PushGroup(viewer, "flow"));
  PetscCall(PetscViewerHDF5PushTimestepping(viewer));
  for (PetscInt step = first; step <= last; step++) {
    PetscBool equal;
    PetscCheck(step != failing, PETSC_COMM_WORLD, PETSC_ERR_USER, "The program fails");
    PetscCall(PetscViewerHDF5SetTimestep(viewer, step));
    PetscCall(evaluate(da, dimension, step, x));
    PetscCall(reads ? VecLoad(loaded, viewer) : VecView(x, viewer));
    PetscCall(VecEqual(x, loaded, &equal));
    PetscCheck(equal || !reads, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "The file holds other values");
  }
  if (reads) {
    char *unit;
    PetscCall(PetscViewerHDF5ReadAttribute(viewer, "u", "unit", PETSC_STRING, NULL, (void *)&unit));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "unit %s\n", unit));
    PetscCall(PetscFree(unit));
  } else {
    PetscCall(PetscViewerHDF5WriteAttribute(viewer, "u", "unit", PETSC_STRING, "m/s"));
  }
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(VecDestroy(&loaded));
  PetscCall(VecDestroy(&x));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
