/* Reductions and other operations of all ranks. */
#include "base/event.h"
#include "comm/context.h"

#include <krillkernel.h>

enum { SMALL_BYTES = 1024 };

typedef struct {
  void *values;
  int count;
  size_t bytes;
  MPI_Datatype type;
  MPI_Op op;
} Reduction;

/* Sends the values to a rank, or takes that rank's, or both. */
static PetscErrorCode trade(const Context *context, int peer, const Reduction *reduction,
                            bool sends, void *theirs) {
  Message messages[2] = {
      {peer, TAG_REDUCE, theirs, .bytes = theirs ? reduction->bytes : 0},
      {peer, TAG_REDUCE, reduction->values, .bytes = sends ? reduction->bytes : 0}};
  PetscCall(message_start(context, true, &messages[1]));
  PetscCall(message_start(context, false, &messages[0]));
  return messages_finish(context, 2, messages);
}

/* Both partners must get the same bits, though the larger of two zeros or NaNs depends on their
   order. */
static PetscErrorCode join(const Reduction *reduction, const double *theirs, bool theirs_first) {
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

/* Recursive doubling, which takes half the time of MPI_Iallreduce(). Ranks beyond a power of two
   use a deputy. */
static PetscErrorCode reduce(const Context *context, Reduction reduction) {
  const int rank = context->rank;
  int power = 1;
  while (power <= context->size / 2)
    power *= 2;
  double nearby[SMALL_BYTES / sizeof(double)];
  SCOPED double *room = NULL;
  if (reduction.bytes > sizeof nearby)
    PetscCall(PetscMalloc(reduction.bytes, &room));
  double *theirs = room ? room : nearby;
  if (rank >= power) {
    PetscCall(trade(context, rank - power, &reduction, true, theirs));
    return PetscMemcpy(reduction.values, theirs, reduction.bytes);
  }
  const bool is_deputy = rank + power < context->size;
  if (is_deputy) {
    PetscCall(trade(context, rank + power, &reduction, false, theirs));
    PetscCall(join(&reduction, theirs, false));
  }
  for (int step = 1; step < power; step *= 2) {
    PetscCall(trade(context, rank ^ step, &reduction, true, theirs));
    PetscCall(join(&reduction, theirs, rank & step));
  }
  return is_deputy ? trade(context, rank + power, &reduction, true, NULL) : PETSC_SUCCESS;
}

PetscErrorCode comm_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                              MPI_Op op) {
  Context *context;
  PetscCall(context_get(comm, &context));
  if (context->size == 1)
    return PETSC_SUCCESS;
  counters.reductions++;
  MPI_Aint extent = sizeof(double);
  if (type != MPI_DOUBLE)
    PetscCallMPI(MPI_Type_get_extent(type, &(MPI_Aint){0}, &extent));
  return reduce(context, (Reduction){values, count, count * extent, type, op});
}

PetscErrorCode comm_sum(MPI_Comm comm, int count, double *values) {
  return comm_allreduce(comm, values, count, MPI_DOUBLE, MPI_SUM);
}

PetscErrorCode comm_max(MPI_Comm comm, int count, double *values) {
  return comm_allreduce(comm, values, count, MPI_DOUBLE, MPI_MAX);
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
  return comm_wait(comm, &request, items * sizeof(double));
}

PetscErrorCode comm_barrier(MPI_Comm comm) {
  Context *context;
  PetscCall(context_get(comm, &context));
  return reduce(context, (Reduction){&(char){0}, 1, 1, MPI_BYTE, MPI_BOR});
}

PetscErrorCode comm_allreduce_begin(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                                    MPI_Op op, MPI_Request *request) {
  Context *context;
  PetscCall(context_get(comm, &context));
  *request = MPI_REQUEST_NULL;
  if (context->size == 1)
    return PETSC_SUCCESS;
  counters.reductions++;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, context->channel, request));
  return PETSC_SUCCESS;
}

/* The choice does not depend on the pipes, so neither do the bits of the sum. */
PetscErrorCode comm_sum_begin(MPI_Comm comm, int count, double *values, MPI_Request *request) {
  if (machine.uses_network || comm != PETSC_COMM_WORLD)
    return comm_allreduce_begin(comm, values, count, MPI_DOUBLE, MPI_SUM, request);
  *request = MPI_REQUEST_NULL;
  return comm_sum(comm, count, values);
}

PetscErrorCode comm_split(MPI_Comm comm, int color, MPI_Comm *part) {
  /* MPI spins while it waits, so the ranks first meet in a way that yields. */
  PetscCall(comm_barrier(comm));
  PetscCallMPI(MPI_Comm_split(comm, color, 0, part));
  return PETSC_SUCCESS;
}

/* Along a binomial tree, in which a rank hears from the one that lacks its lowest bit. */
PetscErrorCode comm_broadcast(MPI_Comm comm, int root, void *data, size_t bytes) {
  const int ranks = comm_size(comm);
  const int place = (comm_rank(comm) + ranks - root) % ranks;
  int step = 1;
  while (step < ranks && !(place & step))
    step *= 2;
  if (place)
    PetscCall(comm_pass(comm, false, (place - step + root) % ranks, data, bytes));
  while (step /= 2) {
    if (place + step < ranks)
      PetscCall(comm_pass(comm, true, (place + step + root) % ranks, data, bytes));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode comm_allgather(MPI_Comm comm, const void *mine, int bytes, void *all) {
  Context *context;
  PetscCall(context_get(comm, &context));
  const size_t total = (size_t)bytes * context->size;
  if (context->size == 1 || context->longest_piped) {
    memset(all, 0, total);
    memcpy((char *)all + (size_t)context->rank * bytes, mine, bytes);
    return reduce(context, (Reduction){all, (int)total, total, MPI_BYTE, MPI_BOR});
  }
  MPI_Request request;
  PetscCallMPI(
      MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, context->channel, &request));
  return comm_wait(comm, &request, total);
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
