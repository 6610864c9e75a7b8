/* Messages between pairs of ranks, and deliveries to ranks that do not expect them. */
#include "base/event.h"
#include "base/sort.h"
#include "comm/context.h"

/* MPI counts bytes in an int, so a long message goes in pieces. */
enum { PIECE_BYTES = 1 << 30 };

static int pieces(size_t bytes) {
  return (int)((bytes + PIECE_BYTES - 1) / PIECE_BYTES);
}

/* Starts to send or to receive, and advances *next past the requests that it takes. */
static PetscErrorCode start(const Context *context, bool sends, int peer, int tag, const void *data,
                            size_t bytes, MPI_Request **next) {
  for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
    char *piece = (char *)data + done;
    const int length = (int)PetscMin(bytes - done, (size_t)PIECE_BYTES);
    if (sends) {
      counters.messages++;
      counters.message_bytes += length;
      PetscCallMPI(MPI_Isend(piece, length, MPI_BYTE, peer, tag, context->channel, (*next)++));
    } else {
      PetscCallMPI(MPI_Irecv(piece, length, MPI_BYTE, peer, tag, context->channel, (*next)++));
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode pass(MPI_Comm comm, bool sends, int peer, const void *data, size_t bytes) {
  Context *context;
  PetscCall(context_get(comm, &context));
  for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
    MPI_Request request;
    MPI_Request *next = &request;
    PetscCall(start(context, sends, peer, TAG_DIRECT, (const char *)data + done,
                    PetscMin(bytes - done, (size_t)PIECE_BYTES), &next));
    PetscCall(comm_wait(1, &request));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode comm_send(MPI_Comm comm, int to, const void *data, size_t bytes) {
  return pass(comm, true, to, data, bytes);
}

PetscErrorCode comm_receive(MPI_Comm comm, int from, void *data, size_t bytes) {
  return pass(comm, false, from, data, bytes);
}

static size_t length_of(const Parcels *parcels, int m) {
  return parcels->start[m + 1] - parcels->start[m];
}

/* Moves items from the ranks and places that `out` describes to those that `in` does. */
static PetscErrorCode exchange(const Context *context, size_t item_bytes, const Parcels *out,
                               const char *source, const Parcels *in, char *target) {
  size_t most = 0;
  for (int m = 0; m < in->count; m++)
    most += pieces(length_of(in, m) * item_bytes);
  for (int m = 0; m < out->count; m++)
    most += pieces(length_of(out, m) * item_bytes);
  MPI_Request *requests;
  PetscCall(PetscMalloc(most * sizeof(MPI_Request), &requests));
  MPI_Request *next = requests;
  size_t own_start = 0;
  for (int m = 0; m < in->count; m++) {
    if (in->rank[m] == context->rank)
      own_start = in->start[m];
    else if (length_of(in, m))
      PetscCall(start(context, false, in->rank[m], TAG_ITEMS, target + in->start[m] * item_bytes,
                      length_of(in, m) * item_bytes, &next));
  }
  for (int m = 0; m < out->count; m++) {
    const size_t bytes = length_of(out, m) * item_bytes;
    if (!bytes)
      continue;
    const char *items = source + out->start[m] * item_bytes;
    if (out->rank[m] == context->rank)
      memcpy(target + own_start * item_bytes, items, bytes);
    else
      PetscCall(start(context, true, out->rank[m], TAG_ITEMS, items, bytes, &next));
  }
  PetscCall(comm_wait((int)(next - requests), requests));
  return PetscFree(requests);
}

/* Adds a sender; until all are known, start[m + 1] holds only the length of parcel m. */
static PetscErrorCode add_sender(Parcels *in, int rank, size_t length) {
  if (!(in->count & (in->count - 1))) {
    PetscCall(PetscRealloc((2 * (size_t)in->count + 1) * sizeof *in->rank, &in->rank));
    PetscCall(PetscRealloc((2 * (size_t)in->count + 2) * sizeof *in->start, &in->start));
  }
  in->rank[in->count++] = rank;
  in->start[in->count] = length;
  return PETSC_SUCCESS;
}

/* Hoefler's non-blocking consensus: a rank enters a barrier once all its notices have been
   received, and takes notices until the barrier is complete. */
static PetscErrorCode hear_notices(const Context *context, int tag, int count, MPI_Request *notices,
                                   Parcels *in) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  Wait wait = {0};
  for (int taken = 0, done = 0; !done;) {
    int found;
    MPI_Status status;
    PetscCallMPI(MPI_Iprobe(MPI_ANY_SOURCE, tag, context->channel, &found, &status));
    if (found) {
      size_t length;
      MPI_Request request;
      PetscCallMPI(MPI_Irecv(&length, sizeof length, MPI_BYTE, status.MPI_SOURCE, tag,
                             context->channel, &request));
      PetscCall(comm_wait(1, &request));
      PetscCall(add_sender(in, status.MPI_SOURCE, length));
    } else if (taken < count) {
      PetscCallMPI(MPI_Test(&notices[taken], &found, MPI_STATUS_IGNORE));
      taken += found;
    } else if (barrier == MPI_REQUEST_NULL) {
      PetscCallMPI(MPI_Ibarrier(context->channel, &barrier));
    } else {
      PetscCallMPI(MPI_Test(&barrier, &done, MPI_STATUS_IGNORE));
    }
    if (!found && !done)
      PetscCall(wait_pause(&wait));
  }
  return PETSC_SUCCESS;
}

/* Finds who sends here, and how much. */
static PetscErrorCode find_senders(Context *context, const Parcels *out, Parcels *in) {
  /* A fast rank may begin the next delivery while a slow one still listens for this one. */
  const int tag = context->deliveries++ % 2 ? TAG_NOTICE : TAG_OTHER_NOTICE;
  size_t *lengths;
  MPI_Request *notices;
  PetscCall(PetscMalloc1(out->count, &lengths));
  PetscCall(PetscMalloc(out->count * sizeof(MPI_Request), &notices));
  int sent = 0;
  for (int m = 0; m < out->count; m++) {
    lengths[m] = length_of(out, m);
    if (out->rank[m] == context->rank) {
      PetscCall(add_sender(in, context->rank, lengths[m]));
      continue;
    }
    counters.messages++;
    counters.message_bytes += sizeof *lengths;
    PetscCallMPI(MPI_Issend(&lengths[m], sizeof *lengths, MPI_BYTE, out->rank[m], tag,
                            context->channel, &notices[sent++]));
  }
  if (context->size > 1)
    PetscCall(hear_notices(context, tag, sent, notices, in));
  return PetscFree2(lengths, notices);
}

PetscErrorCode comm_deliver(MPI_Comm comm, size_t item_bytes, const Parcels *out, Parcels *in) {
  Context *context;
  PetscCall(context_get(comm, &context));
  *in = (Parcels){0};
  PetscCall(PetscCalloc2(1, &in->rank, 1, &in->start));
  PetscCall(find_senders(context, out, in));
  PetscCall(sort_ints_with(in->count, in->rank, in->start + 1, sizeof *in->start));
  for (int m = 0; m < in->count; m++)
    in->start[m + 1] += in->start[m];
  PetscCall(PetscMalloc(in->start[in->count] * item_bytes, &in->items));
  return exchange(context, item_bytes, out, out->items, in, in->items);
}

PetscErrorCode comm_reply(MPI_Comm comm, size_t item_bytes, const Parcels *asked,
                          const void *answers, const Parcels *sent, void *replies) {
  Context *context;
  PetscCall(context_get(comm, &context));
  return exchange(context, item_bytes, asked, answers, sent, replies);
}

PetscErrorCode parcels_destroy(Parcels *parcels) {
  parcels->count = 0;
  return PetscFree3(parcels->rank, parcels->start, parcels->items);
}
