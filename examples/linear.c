/* Solves -u'' = 1 on (0, 1) with u = 0 at both ends, and compares with u = x (1 - x) / 2.

     mpiexec -n 2 build/examples/linear -n 1000 -pc_type auto -ksp_view */
#include <petscksp.h>

int main(int argc, char **argv) {
  PetscInt n = 99, first, end, iterations;
  PetscReal peak;
  Mat A;
  Vec u, f;
  KSP ksp;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  const PetscReal h = 1.0 / (n + 1);

  /* Each rank fills its own rows. Negative columns are skipped. */
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, n, n, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - 1, i, i + 1 < n ? i + 1 : -1};
    const PetscScalar values[] = {-1, 2, -1};
    PetscCall(MatSetValues(A, 1, &i, 3, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &u, &f));
  PetscCall(VecSet(f, h * h));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, f, u));

  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecMax(u, NULL, &peak));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "Peak %.4f (exactly 0.125) after %" PetscInt_FMT " iterations\n", peak,
                        iterations));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&f));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
