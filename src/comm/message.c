/* Messages between pairs of ranks, through a pipe or through MPI. */
#include "base/event.h"
#include "comm/context.h"

enum { LOOKS_BETWEEN_PAUSES = 32, PIECE_BYTES = 1 << 30 };

/* A diverted message is not awaited from the beginning of its exchange, as others are. So its
   sender cannot count on getting rid of it: the receiver may be in an MPI call of the program's
   that waits for the sender. It sends a copy, and leaves that behind after a while. The while grows
   with the number of copies, which keeps a sender from running ahead without end. */
static const double seconds_for_a_copy = 0.005;
static Message *left_behind;
static int left_count;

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
  if (suits_pipe(context, message) && message->tag >= FIRST_HALO_TAG) {
    /* Not PetscMalloc(): like MPI's own buffers, this is not an allocation by the solver. */
    message->copy = malloc(message->bytes);
    PetscCheck(message->copy, PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory for a message");
    message->data = memcpy(message->copy, message->data, message->bytes);
  }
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

PetscErrorCode message_look(const Context *context, Message *message) {
  const PipeAnswer answer = pipe_take(message);
  int found = false;
  if (answer == PIPE_DIVERTED)
    PetscCallMPI(
        MPI_Iprobe(message->peer, message->tag, context->channel, &found, MPI_STATUS_IGNORE));
  message->awaits_pipe = answer != PIPE_DELIVERED && !found;
  if (!found)
    return PETSC_SUCCESS;
  pipe_note_diverted(message->peer);
  return hand_to_mpi(context, false, message);
}

static PetscErrorCode await_pipe(const Context *context, Message *message, size_t bytes) {
  Wait wait = {.comm = context->channel, .bytes = bytes};
  for (unsigned looks = 1; message->awaits_pipe; looks++) {
    PetscCall(message_look(context, message));
    if (!message->awaits_pipe)
      break;
    relax();
    if (looks % LOOKS_BETWEEN_PAUSES && !machine.is_crowded)
      continue;
    /* The other rank may first need a message that MPI has yet to move for this one. */
    PetscCallMPI(
        MPI_Iprobe(message->peer, TAG_NOTICE, context->channel, &(int){0}, MPI_STATUS_IGNORE));
    PetscCall(wait_pause(&wait));
  }
  return PETSC_SUCCESS;
}

/* Frees the copy of a message that has gone. */
static PetscErrorCode test_copy(Message *message) {
  int has_gone;
  PetscCallMPI(MPI_Test(&message->request, &has_gone, MPI_STATUS_IGNORE));
  if (has_gone) {
    free(message->copy);
    message->copy = NULL;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode await_copy(const Context *context, Message *message) {
  for (int k = left_count - 1; k >= 0; k--) {
    PetscCall(test_copy(&left_behind[k]));
    if (!left_behind[k].copy)
      left_behind[k] = left_behind[--left_count];
  }
  Wait wait = {.comm = context->channel};
  for (const double due = seconds_now() + (1 + left_count) * seconds_for_a_copy;
       seconds_now() < due;) {
    PetscCall(test_copy(message));
    if (!message->copy)
      return PETSC_SUCCESS;
    PetscCall(wait_pause(&wait));
  }
  PetscCall(GROW(left_behind, left_count + 1));
  left_behind[left_count++] = *message;
  *message = (Message){.request = MPI_REQUEST_NULL};
  return PETSC_SUCCESS;
}

/* The ranks have met since, so these messages have arrived unless their exchange was never ended.
 */
PetscErrorCode messages_finalize(void) {
  while (left_count) {
    PetscCallMPI(MPI_Request_free(&left_behind[--left_count].request));
    free(left_behind[left_count].copy);
  }
  return PetscFree(left_behind);
}

PetscErrorCode messages_finish(const Context *context, int count, Message *messages) {
  size_t bytes = 0;
  for (int m = 0; m < count; m++)
    bytes += messages[m].bytes;
  for (int m = 0; m < count; m++) {
    if (messages[m].awaits_pipe)
      PetscCall(await_pipe(context, &messages[m], bytes));
    if (messages[m].copy)
      PetscCall(await_copy(context, &messages[m]));
    if (messages[m].request != MPI_REQUEST_NULL)
      PetscCall(comm_wait(context->channel, &messages[m].request, bytes));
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
