/* Work split in time (a sum that travels while the rank computes) and among ranks. */
#include "base/event.h"
#include "comm/comm.h"

PetscErrorCode comm_sum_begin(MPI_Comm comm, int count, double *values, MPI_Request *request) {
  *request = MPI_REQUEST_NULL;
  if (comm_size(comm) == 1)
    return PETSC_SUCCESS;
  counters.reductions++;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comm, request));
  return PETSC_SUCCESS;
}

PetscErrorCode comm_split(MPI_Comm comm, int color, MPI_Comm *part) {
  /* MPI spins while it waits, so the ranks first meet in a way that yields. */
  PetscCall(comm_barrier(comm));
  PetscCallMPI(MPI_Comm_split(comm, color, 0, part));
  return PETSC_SUCCESS;
}
