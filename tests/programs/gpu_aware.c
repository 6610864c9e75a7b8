/* Gathers a vector on every rank, under an MPI that says whether it takes device pointers as the
   variable CLAIM_GPU_SUPPORT tells it to, and prints how many copies that took. */
#include <krill.h>

#ifdef MPIX_GPU_SUPPORT_CUDA
int MPIX_GPU_query_support(int gpu_type, int *is_supported) {
  (void)gpu_type;
  *is_supported = getenv("CLAIM_GPU_SUPPORT") != NULL;
  return MPI_SUCCESS;
}
#endif

int main(int argc, char **argv) {
  Vec x;
  Vec all;
  VecScatter scatter;
  KrillCounters before;
  KrillCounters after;
  PetscScalar sum;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, 100, &x));
  PetscCall(VecScatterCreateToAll(x, &scatter, &all));
  for (int round = 1; round <= 3; round++) {
    PetscCall(VecSet(x, round));
    PetscCall(KrillGetCounters(&before));
    PetscCall(VecScatterBegin(scatter, x, all, ADD_VALUES, SCATTER_FORWARD));
    PetscCall(VecScatterEnd(scatter, x, all, ADD_VALUES, SCATTER_FORWARD));
    PetscCall(KrillGetCounters(&after));
  }
  PetscCall(VecSum(all, &sum));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "sum %.0f copies %.0f\n", sum,
                        after.uploads - before.uploads + after.downloads - before.downloads));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(VecDestroy(&all));
  PetscCall(VecDestroy(&x));
  PetscCall(PetscFinalize());
  return 0;
}
