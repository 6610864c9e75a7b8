/* Adds a host vector to a device vector. */
#include <petscvec.h>

int main(int argc, char **argv) {
  Vec left;
  Vec right;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(VecCreateMPICUDA(PETSC_COMM_WORLD, PETSC_DECIDE, 4, &left));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, 4, &right));
  PetscCall(PetscObjectSetName((PetscObject)right, "right"));
  PetscCall(VecAXPY(left, 1, right));
  PetscCall(VecDestroy(&left));
  PetscCall(VecDestroy(&right));
  PetscCall(PetscFinalize());
  return 0;
}
