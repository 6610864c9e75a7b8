/* A first vector: the midpoint rule for pi, the integral of 4 / (1 + t^2) from 0 to 1.

     mpiexec -n 2 build/examples/vector -n 1000000 [-vec_type cuda] */
#include <petscvec.h>

int main(int argc, char **argv) {
  PetscInt n = 1000;
  PetscCall(PetscInitialize(&argc, &argv, NULL, "Integrates with -n points.\n"));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));

  /* Each rank sets the points that it owns. */
  Vec t;
  PetscInt begin;
  PetscInt end;
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, n, &t));
  PetscCall(VecGetOwnershipRange(t, &begin, &end));
  for (PetscInt i = begin; i < end; i++)
    PetscCall(VecSetValue(t, i, ((PetscReal)i + 0.5) / (PetscReal)n, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(t));
  PetscCall(VecAssemblyEnd(t));

  /* The algebra runs wherever the vectors live. */
  Vec f;
  PetscScalar mean;
  PetscCall(VecDuplicate(t, &f));
  PetscCall(VecPointwiseMult(f, t, t));
  PetscCall(VecShift(f, 1));
  PetscCall(VecReciprocal(f));
  PetscCall(VecMean(f, &mean));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "pi is about %.12f\n", 4 * mean));

  PetscCall(VecDestroy(&f));
  PetscCall(VecDestroy(&t));
  PetscCall(PetscFinalize());
  return 0;
}
