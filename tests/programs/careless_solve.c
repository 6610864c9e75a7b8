/* Solves a tridiagonal system, with -diagonal on its diagonal, and never asks how that went. */
#include <petscksp.h>

int main(int argc, char **argv) {
  const PetscInt rows = 20;
  PetscReal diagonal = 2;
  PetscInt first, end, solves = 1;
  Mat A;
  Vec x, b;
  KSP ksp;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-diagonal", &diagonal, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-solves", &solves, NULL));
  PetscCall(
      MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, rows, rows, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - 1, i, i + 1 < rows ? i + 1 : -1};
    const PetscScalar values[] = {-1, diagonal, -1};
    PetscCall(MatSetValues(A, 1, &i, 3, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  while (solves--)
    PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
