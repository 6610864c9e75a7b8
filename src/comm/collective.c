/* Reductions and other operations of all ranks. */
#include "base/event.h"
#include "comm/context.h"

enum { SMALL_BYTES = 1024 };

/* Sends to one rank and receives from another; either may be MPI_PROC_NULL. */
static PetscErrorCode trade(const Context *context, int to, const void *mine, int from,
                            void *theirs, int bytes) {
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (to != MPI_PROC_NULL) {
    counters.messages++;
    counters.message_bytes += bytes;
    PetscCallMPI(MPI_Isend(mine, bytes, MPI_BYTE, to, TAG_REDUCE, context->channel, &requests[0]));
  }
  if (from != MPI_PROC_NULL)
    PetscCallMPI(
        MPI_Irecv(theirs, bytes, MPI_BYTE, from, TAG_REDUCE, context->channel, &requests[1]));
  return comm_wait(2, requests);
}

/* Recursive doubling, which takes half the time of MPI_Iallreduce(). Partners combine their values
   in the same order, so all ranks get the same bits. Ranks beyond a power of two use a deputy. */
static PetscErrorCode reduce_small(const Context *context, void *values, int bytes, int count,
                                   MPI_Datatype type, MPI_Op op) {
  const int rank = context->rank;
  int power = 1;
  while (power <= context->size / 2)
    power *= 2;
  double theirs[SMALL_BYTES / sizeof(double)];
  if (rank >= power) {
    PetscCall(trade(context, rank - power, values, rank - power, theirs, bytes));
    return PetscMemcpy(values, theirs, bytes);
  }
  const int client = rank + power < context->size ? rank + power : MPI_PROC_NULL;
  if (client != MPI_PROC_NULL) {
    PetscCall(trade(context, MPI_PROC_NULL, NULL, client, theirs, bytes));
    PetscCallMPI(MPI_Reduce_local(theirs, values, count, type, op));
  }
  for (int step = 1; step < power; step *= 2) {
    const int partner = rank ^ step;
    PetscCall(trade(context, partner, values, partner, theirs, bytes));
    if (partner < rank) {
      PetscCallMPI(MPI_Reduce_local(theirs, values, count, type, op));
    } else {
      PetscCallMPI(MPI_Reduce_local(values, theirs, count, type, op));
      memcpy(values, theirs, bytes);
    }
  }
  return trade(context, client, values, MPI_PROC_NULL, NULL, bytes);
}

PetscErrorCode comm_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                              MPI_Op op) {
  Context *context;
  PetscCall(context_get(comm, &context));
  if (context->size == 1)
    return PETSC_SUCCESS;
  counters.reductions++;
  MPI_Aint lower_bound;
  MPI_Aint extent;
  PetscCallMPI(MPI_Type_get_extent(type, &lower_bound, &extent));
  if (count > 0 && count * extent <= SMALL_BYTES)
    return reduce_small(context, values, (int)(count * extent), count, type, op);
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

PetscErrorCode comm_sum_begin(MPI_Comm comm, int count, double *values, MPI_Request *request) {
  Context *context;
  PetscCall(context_get(comm, &context));
  *request = MPI_REQUEST_NULL;
  if (context->size == 1)
    return PETSC_SUCCESS;
  counters.reductions++;
  PetscCallMPI(
      MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, context->channel, request));
  return PETSC_SUCCESS;
}

PetscErrorCode comm_split(MPI_Comm comm, int color, MPI_Comm *part) {
  /* MPI spins while it waits, so the ranks first meet in a way that yields. */
  PetscCall(comm_barrier(comm));
  PetscCallMPI(MPI_Comm_split(comm, color, 0, part));
  return PETSC_SUCCESS;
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
