/* Reductions and other operations of all ranks. */
#include "base/event.h"
#include "comm/context.h"

PetscErrorCode comm_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                              MPI_Op op) {
  Context *context;
  PetscCall(context_get(comm, &context));
  if (context->size == 1)
    return PETSC_SUCCESS;
  counters.reductions++;
  MPI_Request request;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, context->channel, &request));
  return comm_wait(1, &request);
}

PetscErrorCode comm_sum(MPI_Comm comm, int count, double *values) {
  return comm_allreduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

/* Turns doubles into integers of the same order, with NaN the largest, and back again. */
static void toggle_ordered_bits(int count, double *values) {
  for (int k = 0; k < count; k++) {
    int64_t bits;
    memcpy(&bits, &values[k], sizeof bits);
    bits ^= bits < 0 ? INT64_MAX : 0;
    memcpy(&values[k], &bits, sizeof bits);
  }
}

PetscErrorCode comm_max(MPI_Comm comm, int count, double *values) {
  for (int k = 0; k < count; k++)
    values[k] = isnan(values[k]) ? fabs(values[k]) : values[k];
  toggle_ordered_bits(count, values);
  PetscCall(comm_allreduce(comm, values, count, MPI_INT64_T, MPI_MAX));
  toggle_ordered_bits(count, values);
  return PETSC_SUCCESS;
}

PetscErrorCode comm_any(MPI_Comm comm, bool *flag) {
  int any = *flag;
  PetscCall(comm_allreduce(comm, &any, 1, MPI_INT, MPI_MAX));
  *flag = any;
  return PETSC_SUCCESS;
}

int KrillAllreduce(const void *mine, void *result, PetscCount count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm) {
  int items;
  PetscCall(PetscMPIIntCast(count, &items));
  counters.reductions += comm_size(comm) > 1;
  MPI_Request request;
  PetscCallMPI(MPI_Iallreduce(mine, result, items, type, op, comm, &request));
  return comm_wait(1, &request);
}

PetscErrorCode comm_barrier(MPI_Comm comm) {
  Context *context;
  PetscCall(context_get(comm, &context));
  MPI_Request request = MPI_REQUEST_NULL;
  if (context->size > 1)
    PetscCallMPI(MPI_Ibarrier(context->channel, &request));
  return comm_wait(1, &request);
}

PetscErrorCode comm_broadcast(MPI_Comm comm, int root, void *data, size_t bytes) {
  Context *context;
  PetscCall(context_get(comm, &context));
  for (size_t done = 0; context->size > 1 && done < bytes; done += INT_MAX) {
    MPI_Request request;
    PetscCallMPI(MPI_Ibcast((char *)data + done, (int)PetscMin(bytes - done, (size_t)INT_MAX),
                            MPI_BYTE, root, context->channel, &request));
    PetscCall(comm_wait(1, &request));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode comm_allgather(MPI_Comm comm, const void *mine, size_t bytes, void *all) {
  Context *context;
  PetscCall(context_get(comm, &context));
  PetscCall(PetscMemmove((char *)all + context->rank * bytes, mine, bytes));
  if (context->size == 1)
    return PETSC_SUCCESS;
  int count;
  PetscCall(PetscMPIIntCast((PetscInt64)bytes, &count));
  MPI_Request request;
  PetscCallMPI(
      MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, count, MPI_BYTE, context->channel, &request));
  return comm_wait(1, &request);
}

PetscErrorCode PetscSplitOwnershipBlock(MPI_Comm comm, PetscInt block, PetscInt *local,
                                        PetscInt *global) {
  PetscCheck(*local != PETSC_DECIDE || *global != PETSC_DECIDE, comm, PETSC_ERR_ARG_INCOMP,
             "The local and the global size cannot both be PETSC_DECIDE");
  const PetscInt given = *local == PETSC_DECIDE ? *global : *local;
  PetscCheck(block > 0 && given >= 0 && given % block == 0, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The size %" PetscInt_FMT
             " is negative, or no multiple of the block size %" PetscInt_FMT,
             given, block);
  if (*local == PETSC_DECIDE) {
    const PetscInt blocks = *global / block;
    *local = block * (blocks / comm_size(comm) + (comm_rank(comm) < blocks % comm_size(comm)));
  } else if (*global == PETSC_DECIDE) {
    PetscInt64 sum = *local;
    PetscCall(comm_allreduce(comm, &sum, 1, MPI_INT64_T, MPI_SUM));
    PetscCall(PetscIntCast(sum, global));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSplitOwnership(MPI_Comm comm, PetscInt *local, PetscInt *global) {
  return PetscSplitOwnershipBlock(comm, 1, local, global);
}

PetscErrorCode PetscSequentialPhaseBegin(MPI_Comm comm, int group) {
  PetscCheck(group > 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "A group needs at least one rank");
  char token;
  PetscCall(comm_barrier(comm));
  if (comm_rank(comm) >= group)
    PetscCall(comm_receive(comm, comm_rank(comm) - group, &token, 1));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSequentialPhaseEnd(MPI_Comm comm, int group) {
  if (comm_rank(comm) + group < comm_size(comm))
    PetscCall(comm_send(comm, comm_rank(comm) + group, "", 1));
  return comm_barrier(comm);
}
