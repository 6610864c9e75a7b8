/* Built with -ffast-math, which also makes the whole process flush tiny numbers to zero. */
#include <petscksp.h>

enum { N = 40 };

#define EXPECT(condition)                                                                          \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s", #condition)

/* Solves a 1-D Laplacian times `scale` for a solution of ones, with `first` as the first entry of
   the right-hand side. */
static PetscErrorCode solve(double scale, double first, KSPConvergedReason *reason, double *error) {
  Mat A;
  Vec x;
  Vec b;
  KSP ksp;
  PetscInt begin;
  PetscInt end;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, N, N, &A));
  PetscCall(MatSetUp(A));
  PetscCall(MatGetOwnershipRange(A, &begin, &end));
  for (PetscInt i = begin; i < end; i++) {
    const PetscInt columns[] = {i - 1, i, i + 1 < N ? i + 1 : -1};
    const double values[] = {-scale, 2 * scale, -scale};
    PetscCall(MatSetValues(A, 1, &i, 3, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSetValue(b, 0, first, INSERT_VALUES));
  PetscCall(VecSetValue(b, N - 1, scale, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(b));
  PetscCall(VecAssemblyEnd(b));
  double norm;
  PetscCall(VecNorm(b, NORM_2, &norm));
  EXPECT(PetscIsInfOrNanReal(first) ? PetscIsInfOrNanScalar(norm)
                                    : PetscIsCloseAtTol(norm, PETSC_SQRT2 * scale, 1e-14, 0));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, reason));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, error));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  volatile double tiny = DBL_MIN;
  tiny /= 4;
  EXPECT(tiny == 0);
  const double scales[] = {1, 1e-200, 1e200};
  KSPConvergedReason reason;
  double error;
  for (int s = 0; s < 3; s++) {
    PetscCall(solve(scales[s], scales[s], &reason, &error));
    PetscCheck(reason > 0 && PetscIsCloseAtTol(error, 0, 0, 1e-6), PETSC_COMM_WORLD, PETSC_ERR_PLIB,
               "At scale %g the reason is %d and the error %g", scales[s], reason, error);
  }
  const double not_a_number = strtod("nan", NULL);
  EXPECT(PetscIsNanReal(not_a_number) && PetscIsInfReal(strtod("inf", NULL)));
  PetscCall(solve(1, not_a_number, &reason, &error));
  EXPECT(reason == KSP_DIVERGED_NANORINF);
  PetscCall(PetscFinalize());
  return 0;
}
