/* Messages between pairs of ranks, through a pipe or through MPI. */
#include "base/event.h"
#include "comm/context.h"

enum { LOOKS_BETWEEN_PAUSES = 32, PIECE_BYTES = 1 << 30 };

static bool suits_pipe(const Context *context, const Message *message) {
  return message->bytes <= context->longest_piped &&
         (message->tag < FIRST_HALO_TAG || !machine.mpi_takes_device_memory);
}

/* MPI counts in an int, so a very long message is one item of a type of its own. */
static PetscErrorCode create_long_type(size_t bytes, MPI_Datatype *type) {
  MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE};
  const int counts[2] = {(int)(bytes / PIECE_BYTES), (int)(bytes % PIECE_BYTES)};
  PetscCallMPI(MPI_Type_contiguous(PIECE_BYTES, MPI_BYTE, &parts[0]));
  PetscCallMPI(
      MPI_Type_create_struct(2, counts, (MPI_Aint[]){0, (MPI_Aint)bytes - counts[1]}, parts, type));
  PetscCallMPI(MPI_Type_commit(type));
  PetscCallMPI(MPI_Type_free(&parts[0]));
  return PETSC_SUCCESS;
}

static PetscErrorCode hand_to_mpi(const Context *context, bool sends, Message *m) {
  MPI_Datatype type = MPI_BYTE;
  const int count = m->bytes > INT_MAX ? 1 : (int)m->bytes;
  if (m->bytes > INT_MAX)
    PetscCall(create_long_type(m->bytes, &type));
  if (sends)
    PetscCallMPI(MPI_Isend(m->data, count, type, m->peer, m->tag, context->channel, &m->request));
  else
    PetscCallMPI(MPI_Irecv(m->data, count, type, m->peer, m->tag, context->channel, &m->request));
  if (m->bytes > INT_MAX)
    PetscCallMPI(MPI_Type_free(&type));
  return PETSC_SUCCESS;
}

PetscErrorCode message_start(const Context *context, bool sends, Message *message) {
  message->request = MPI_REQUEST_NULL;
  if (!message->bytes)
    return PETSC_SUCCESS;
  if (sends) {
    counters.messages++;
    counters.message_bytes += (double)message->bytes;
  }
  message->awaits_pipe = !sends && suits_pipe(context, message);
  if (message->awaits_pipe || (suits_pipe(context, message) && pipe_put(message)))
    return PETSC_SUCCESS;
  return hand_to_mpi(context, sends, message);
}

/* Without this rest, a rank's looks delay the very write that it waits for. */
static void relax(void) {
#if defined(__x86_64__)
  __asm__ volatile("pause");
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static PetscErrorCode await_pipe(const Context *context, Message *message, size_t bytes) {
  Wait wait = {.bytes = bytes};
  PipeAnswer answer;
  message->awaits_pipe = false;
  for (unsigned looks = 1; (answer = pipe_take(message)) == PIPE_EMPTY; looks++) {
    relax();
    if (looks % LOOKS_BETWEEN_PAUSES && !machine.is_crowded)
      continue;
    /* The other rank may first need a message that MPI has yet to move for this one. */
    PetscCallMPI(
        MPI_Iprobe(message->peer, TAG_NOTICE, context->channel, &(int){0}, MPI_STATUS_IGNORE));
    PetscCall(wait_pause(&wait));
  }
  if (answer == PIPE_DELIVERED)
    return PETSC_SUCCESS;
  PetscCall(hand_to_mpi(context, false, message));
  PetscCall(wait_for(&message->request, bytes));
  pipe_note_diverted(message->peer);
  return PETSC_SUCCESS;
}

PetscErrorCode messages_finish(const Context *context, int count, Message *messages) {
  size_t bytes = 0;
  for (int m = 0; m < count; m++)
    bytes += messages[m].bytes;
  for (int m = 0; m < count; m++) {
    if (messages[m].awaits_pipe)
      PetscCall(await_pipe(context, &messages[m], bytes));
    else if (messages[m].request != MPI_REQUEST_NULL)
      PetscCall(wait_for(&messages[m].request, bytes));
  }
  return PETSC_SUCCESS;
}

static Message message_of(const Parcels *parcels, int m, int tag, size_t item_bytes,
                          const char *items) {
  const size_t bytes = parcel_length(parcels, m) * item_bytes;
  return (Message){.peer = parcels->rank[m],
                   .tag = tag,
                   .data = bytes ? (char *)items + parcels->start[m] * item_bytes : NULL,
                   .bytes = bytes,
                   .request = MPI_REQUEST_NULL};
}

PetscErrorCode messages_start(const Context *context, int tag, size_t item_bytes,
                              const Parcels *out, const void *source, const Parcels *in,
                              void *target, Message *messages) {
  void *own = NULL;
  for (int m = 0; m < in->count; m++, messages++) {
    *messages = message_of(in, m, tag, item_bytes, target);
    if (messages->peer == context->rank)
      own = messages->data;
    else
      PetscCall(message_start(context, false, messages));
  }
  for (int m = 0; m < out->count; m++, messages++) {
    *messages = message_of(out, m, tag, item_bytes, source);
    if (messages->peer != context->rank)
      PetscCall(message_start(context, true, messages));
    else if (own)
      PetscCall(PetscMemcpy(own, messages->data, messages->bytes));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode comm_pass(MPI_Comm comm, bool sends, int peer, void *data, size_t bytes) {
  Context *context;
  PetscCall(context_get(comm, &context));
  Message message = {.peer = peer, .tag = TAG_DIRECT, .data = data, .bytes = bytes};
  PetscCall(message_start(context, sends, &message));
  return messages_finish(context, 1, &message);
}

PetscErrorCode comm_take_turn(MPI_Comm comm, int rank, size_t *bytes) {
  const bool is_first = comm_rank(comm) == 0;
  if (!rank)
    return PETSC_SUCCESS;
  PetscCall(comm_pass(comm, is_first, is_first ? rank : 0, &(char){0}, 1));
  return comm_pass(comm, !is_first, is_first ? rank : 0, bytes, sizeof *bytes);
}
