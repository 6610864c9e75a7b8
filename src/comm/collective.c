/* Collective operations. They are MPI's non-blocking ones, so that waiting can yield the processor.

   Only short reductions are our own. They use recursive doubling, which combines the ranks' values
   in an order that depends on nothing but the number of ranks. So a run repeats bit for bit with
   any MPI and on any network, and all ranks get the same bits, NaN included. */
#include "base/event.h"
#include "comm/private.h"

#include <krillkernel.h>

enum { SHORT_REDUCTION_DOUBLES = SHORT_REDUCTION_BYTES / sizeof(double) };

typedef struct {
  void *values;
  int count;
  size_t bytes;
  MPI_Datatype type;
  MPI_Op op;
} Reduction;

/* Sends the values to a rank if `sends`, and receives that rank's if `theirs` is not NULL. */
static PetscErrorCode exchange(const Context *context, int peer, const Reduction *reduction,
                               bool sends, void *theirs) {
  const int tag = FIRST_REDUCTION_TAG + (int)reduction->bytes;
  Message messages[2] = {{peer, tag, reduction->values, .bytes = sends ? reduction->bytes : 0},
                         {peer, tag, theirs, .bytes = theirs ? reduction->bytes : 0}};
  PetscCall(message_start(context, true, &messages[0]));
  PetscCall(message_start(context, false, &messages[1]));
  return messages_finish(context, 2, messages);
}

/* Both partners must get the same bits, though the larger of two zeros or NaNs depends on their
   order. */
static PetscErrorCode combine(const Reduction *reduction, const double *theirs, bool theirs_first) {
  const MPI_Op op = reduction->op;
  double *mine = reduction->values;
  if (reduction->type != MPI_DOUBLE || (op != MPI_SUM && op != MPI_MAX)) {
    PetscCallMPI(MPI_Reduce_local(theirs, mine, reduction->count, reduction->type, op));
    return PETSC_SUCCESS;
  }
  const double *first = theirs_first ? theirs : mine;
  const double *second = theirs_first ? mine : theirs;
  for (int k = 0; k < reduction->count; k++)
    mine[k] = KrillReductionJoin_(op == MPI_MAX, first[k], second[k]);
  return PETSC_SUCCESS;
}

/* Recursive doubling among the first p ranks, where p is a power of two: in step s, rank r combines
   its values with those of rank r XOR 2^s. Each further rank p + r first gives its values to rank
   r, and in the end gets the result from it. */
static PetscErrorCode reduce_in_fixed_order(const Context *context, const Reduction *reduction) {
  const int rank = context->rank;
  int power = 1;
  while (power <= context->size / 2)
    power *= 2;
  double theirs[SHORT_REDUCTION_DOUBLES];
  if (rank >= power) {
    PetscCall(exchange(context, rank - power, reduction, true, theirs));
    return PetscMemcpy(reduction->values, theirs, reduction->bytes);
  }
  const bool has_extra_rank = rank + power < context->size;
  if (has_extra_rank) {
    PetscCall(exchange(context, rank + power, reduction, false, theirs));
    PetscCall(combine(reduction, theirs, false));
  }
  for (int step = 1; step < power; step *= 2) {
    PetscCall(exchange(context, rank ^ step, reduction, true, theirs));
    PetscCall(combine(reduction, theirs, rank & step));
  }
  return has_extra_rank ? exchange(context, rank + power, reduction, true, NULL) : PETSC_SUCCESS;
}

/* Gives the communicator for one of MPI's collectives, or MPI_COMM_NULL if this rank is alone. One
   without objects is not duplicated for this, since a collective matches no receive. */
static PetscErrorCode find_channel(MPI_Comm comm, MPI_Comm *channel) {
  Context *context;
  PetscCall(context_find(comm, &context));
  *channel = context ? context->channel : comm_size(comm) > 1 ? comm : MPI_COMM_NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode comm_allreduce_begin(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                                    MPI_Op op, MPI_Request *request) {
  MPI_Comm channel;
  PetscCall(find_channel(comm, &channel));
  *request = MPI_REQUEST_NULL;
  if (channel == MPI_COMM_NULL)
    return PETSC_SUCCESS;
  counters.reductions++;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, channel, request));
  return PETSC_SUCCESS;
}

PetscErrorCode comm_sum_begin(MPI_Comm comm, int count, double *values, MPI_Request *request) {
  return comm_allreduce_begin(comm, values, count, MPI_DOUBLE, MPI_SUM, request);
}

PetscErrorCode comm_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                              MPI_Op op) {
  Context *context;
  PetscCall(context_find(comm, &context));
  if (context && context->size == 1)
    return PETSC_SUCCESS;
  MPI_Aint extent = sizeof(double);
  if (type != MPI_DOUBLE)
    PetscCallMPI(MPI_Type_get_extent(type, &(MPI_Aint){0}, &extent));
  const size_t bytes = count * extent;
  if (context && bytes <= SHORT_REDUCTION_BYTES) {
    counters.reductions++;
    return reduce_in_fixed_order(context, &(Reduction){values, count, bytes, type, op});
  }
  MPI_Request request;
  PetscCall(comm_allreduce_begin(comm, values, count, type, op, &request));
  return comm_wait(comm, &request, bytes);
}

PetscErrorCode comm_sum(MPI_Comm comm, int count, double *values) {
  return comm_allreduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

/* In short pieces, because MPI_MAX gives a NaN to some ranks and a number to others. */
PetscErrorCode comm_max(MPI_Comm comm, int count, double *values) {
  for (int done = 0; done < count; done += SHORT_REDUCTION_DOUBLES)
    PetscCall(comm_allreduce(comm, values + done, PetscMin(count - done, SHORT_REDUCTION_DOUBLES),
                             MPI_DOUBLE, MPI_MAX));
  return PETSC_SUCCESS;
}

PetscErrorCode comm_any(MPI_Comm comm, bool *flag) {
  int any = *flag;
  PetscCall(comm_allreduce(comm, &any, 1, MPI_INT, MPI_MAX));
  *flag = any;
  return PETSC_SUCCESS;
}

/* Another rank may call MPI_Allreduce() itself, and no non-blocking collective matches that. */
int KrillAllreduce(const void *mine, void *result, PetscCount count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm) {
  if (count < 0 || count > INT_MAX)
    return MPI_ERR_COUNT;
  counters.reductions += comm_size(comm) > 1;
  return MPI_Allreduce(mine, result, (int)count, type, op, comm);
}

/* A short reduction, because MPI_Ibarrier() would silently match another rank's different call. */
PetscErrorCode comm_barrier(MPI_Comm comm) {
  Context *context;
  PetscCall(context_get(comm, &context));
  return reduce_in_fixed_order(context, &(Reduction){&(char){0}, 1, 1, MPI_BYTE, MPI_BOR});
}

PetscErrorCode comm_sum_before(MPI_Comm comm, int count, const PetscInt *values, PetscInt *sums) {
  MPI_Comm channel;
  PetscCall(find_channel(comm, &channel));
  if (channel != MPI_COMM_NULL) {
    MPI_Request request;
    PetscCallMPI(MPI_Iexscan(values, sums, count, MPIU_INT, MPI_SUM, channel, &request));
    PetscCall(comm_wait(comm, &request, count * sizeof *sums));
  }
  return PetscArrayzero(sums, comm_rank(comm) ? 0 : count);
}

PetscErrorCode comm_split(MPI_Comm comm, int color, MPI_Comm *part) {
  /* MPI spins while it waits, so the ranks first meet in a way that yields. */
  PetscCall(comm_barrier(comm));
  PetscCallMPI(MPI_Comm_split(comm, color, 0, part));
  return PETSC_SUCCESS;
}

PetscErrorCode comm_broadcast(MPI_Comm comm, int root, void *data, size_t bytes) {
  MPI_Comm channel;
  PetscCall(find_channel(comm, &channel));
  if (channel == MPI_COMM_NULL || !bytes)
    return PETSC_SUCCESS;
  ByteCount length;
  MPI_Request request;
  PetscCall(byte_count_create(bytes, &length));
  PetscCallMPI(MPI_Ibcast(data, length.count, length.type, root, channel, &request));
  PetscCall(comm_wait(comm, &request, bytes));
  return byte_count_destroy(&length);
}

PetscErrorCode comm_allgather(MPI_Comm comm, const void *mine, int bytes, void *all) {
  MPI_Comm channel;
  PetscCall(find_channel(comm, &channel));
  if (channel == MPI_COMM_NULL)
    return PetscMemcpy(all, mine, bytes);
  MPI_Request request;
  PetscCallMPI(MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, channel, &request));
  return comm_wait(comm, &request, (size_t)bytes * comm_size(comm));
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
