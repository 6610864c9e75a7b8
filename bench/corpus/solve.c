/* Solves the system in the PETSc binary file -f, and prints the processor seconds of set-up and
   solve, the iterations, and the solver. It is killed after -seconds of those. */
#include <krill.h>
#include <sys/time.h>
#include <time.h>

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  char text[PETSC_MAX_PATH_LEN] = "";
  PetscReal limit = 0;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-f", text, sizeof text, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-seconds", &limit, NULL));
  Mat A;
  Vec x;
  Vec b;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetFromOptions(A));
  PetscCall(KrillMatReadFile(A, text));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(KrillVecReadFile(b, text));

  const struct itimerval timer = {.it_value = {(time_t)limit, (suseconds_t)(1e6 * fmod(limit, 1))}};
  (void)setitimer(ITIMER_PROF, &timer, NULL);
  const clock_t start = clock();
  KSP ksp;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  (void)setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);

  KSPConvergedReason reason;
  PetscInt iterations;
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KrillKSPDescribe(ksp, text, sizeof text));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%g %" PetscInt_FMT " %s\n",
                        reason > 0 ? seconds : INFINITY, iterations, text));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
