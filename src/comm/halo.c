#include "comm/halo.h"
#include "base/event.h"
#include "comm/group.h"
#include "comm/transfer.h"

#include <limits.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* This rank as an owner, or as a holder of copies. */
typedef struct {
  Parcels peers; /* whom its messages go to or come from; without items */
  Transfer pack; /* from its array to all those messages, laid end to end */
} Role;

enum { OWNER, HOLDER };

/* Message space for one role. */
typedef struct {
  Buffer packed;   /* never mirrored: each side's copy is used by itself */
  double *staging; /* stands between the device's copy and MPI */
} Mailbox;

/* An exchange that is under way, or the space of a finished one. */
typedef struct Exchange {
  struct Exchange *next;
  bool active;
  const void *key;
  HaloDirection direction;
  Place on;
  const double *source;
  Mailbox mailbox[2];
  MPI_Request requests[];
} Exchange;

struct Halo {
  MPI_Comm comm;
  int tag;
  int width;
  Role role[2];
  Transfer local; /* from owners to copies on this rank */
  Exchange *exchanges;
};

static bool mpi_takes_device_memory;

PetscErrorCode halo_initialize(MPI_Comm comm) {
  int able = 0;
#if defined(MPIX_GPU_SUPPORT_CUDA)
  PetscCallMPI(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &able));
#elif defined(OMPI_HAVE_MPI_EXT_CUDA)
  able = MPIX_Query_cuda_support();
#endif
  PetscBool wanted = PETSC_TRUE;
  PetscBool given = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-use_gpu_aware_mpi", &wanted, &given));
  bool staged = !able || !wanted;
  PetscCall(comm_any(comm, &staged));
  PetscCheck(!(given && wanted && staged), comm, PETSC_ERR_SUP_SYS,
             "-use_gpu_aware_mpi 1 was given, but this MPI cannot take device pointers on every "
             "rank. Leave the option out to stage messages through the host");
  mpi_takes_device_memory = !staged;
  return PETSC_SUCCESS;
}

/* Tells the owners which of their items this rank copies. */
static PetscErrorCode meet_owners(Halo halo, MPI_Comm comm, size_t count, const int *owner,
                                  const int *owner_index, const int *copy_index) {
  Role *holder = &halo->role[HOLDER];
  Role *mine = &halo->role[OWNER];
  Parcels places;
  PetscCall(parcels_group(comm, count, owner, sizeof(int), copy_index, &places));
  for (size_t k = 0; k < count; k++)
    PetscCall(transfer_add(&holder->pack, ((int *)places.items)[k], (int)k));
  PetscCall(parcels_destroy(&places));

  PetscCall(parcels_group(comm, count, owner, sizeof(int), owner_index, &holder->peers));
  PetscCall(comm_deliver(comm, sizeof(int), &holder->peers, &mine->peers));
  const size_t asked = parcels_items(&mine->peers);
  PetscCheck(PetscMax(asked, count) <= (size_t)(INT_MAX / halo->width), PETSC_COMM_SELF,
             PETSC_ERR_INT_OVERFLOW,
             "One rank cannot exchange more than %d values at once. Use more ranks", INT_MAX);
  for (size_t k = 0; k < asked; k++)
    PetscCall(transfer_add(&mine->pack, ((int *)mine->peers.items)[k], (int)k));
  PetscCall(PetscFree(holder->peers.items));
  return PetscFree(mine->peers.items);
}

PetscErrorCode halo_create(MPI_Comm comm, int width, int copies, const int *owner,
                           const int *owner_index, const int *copy_index, Halo *halo) {
  const int rank = comm_rank(comm);
  Halo made;
  PetscCall(PetscNew(&made));
  *halo = made;
  made->width = made->local.width = made->role[OWNER].pack.width = made->role[HOLDER].pack.width =
      width;
  for (int c = 0; c < copies; c++)
    made->local.capacity += owner[c] == rank && (!c || owner_index[c] != owner_index[c - 1] + 1);
  PetscCall(PetscMalloc1(made->local.capacity, &made->local.run));
  size_t remote = 0;
  for (int c = 0; c < copies; c++) {
    if (owner[c] == rank)
      PetscCall(transfer_add(&made->local, owner_index[c], copy_index ? copy_index[c] : c));
    else
      remote++;
  }
  if (comm_size(comm) == 1)
    return PETSC_SUCCESS;

  int *ranks;
  int *theirs;
  int *ours;
  PetscCall(PetscMalloc3(remote, &ranks, remote, &theirs, remote, &ours));
  for (size_t c = 0, k = 0; k < remote; c++) {
    if (owner[c] == rank)
      continue;
    ranks[k] = owner[c];
    theirs[k] = owner_index[c];
    ours[k++] = copy_index ? copy_index[c] : (int)c;
  }
  PetscCall(comm_channel(comm, &made->comm, &made->tag));
  PetscCall(meet_owners(made, comm, remote, ranks, theirs, ours));
  return PetscFree3(ranks, theirs, ours);
}

static int message_count(Halo halo) {
  return halo->role[OWNER].peers.count + halo->role[HOLDER].peers.count;
}

PetscErrorCode halo_destroy(Halo *halo) {
  if (!*halo)
    return PETSC_SUCCESS;
  while ((*halo)->exchanges) {
    Exchange *exchange = (*halo)->exchanges;
    (*halo)->exchanges = exchange->next;
    if (exchange->active)
      PetscCall(comm_wait(message_count(*halo), exchange->requests));
    for (int role = OWNER; role <= HOLDER; role++) {
      buffer_destroy(&exchange->mailbox[role].packed);
      staging_destroy(exchange->mailbox[role].staging);
    }
    PetscCall(PetscFree(exchange));
  }
  for (int role = OWNER; role <= HOLDER; role++) {
    PetscCall(parcels_destroy(&(*halo)->role[role].peers));
    PetscCall(transfer_destroy(&(*halo)->role[role].pack));
  }
  PetscCall(transfer_destroy(&(*halo)->local));
  return PetscFree(*halo);
}

static int sender(HaloDirection direction) {
  return direction == HALO_TO_COPIES ? OWNER : HOLDER;
}

/* Posts all receives, then all sends. */
static PetscErrorCode post(Halo halo, HaloDirection direction, size_t item_bytes,
                           const void *outgoing, void *incoming, MPI_Request *request) {
  const Parcels *to = &halo->role[sender(direction)].peers;
  const Parcels *from = &halo->role[!sender(direction)].peers;
  const bool doubles = item_bytes % sizeof(double) == 0;
  const size_t units = doubles ? item_bytes / sizeof(double) : item_bytes;
  MPI_Datatype unit = doubles ? MPI_DOUBLE : MPI_BYTE;
  PetscCheck(PetscMax(parcels_items(to), parcels_items(from)) * units <= INT_MAX, PETSC_COMM_SELF,
             PETSC_ERR_INT_OVERFLOW, "A message is too long for MPI. Use more ranks");
  for (int m = 0; m < from->count; m++)
    PetscCallMPI(MPI_Irecv((char *)incoming + from->start[m] * item_bytes,
                           (int)((from->start[m + 1] - from->start[m]) * units), unit,
                           from->rank[m], halo->tag, halo->comm, request++));
  for (int m = 0; m < to->count; m++)
    PetscCallMPI(MPI_Isend((const char *)outgoing + to->start[m] * item_bytes,
                           (int)((to->start[m + 1] - to->start[m]) * units), unit, to->rank[m],
                           halo->tag, halo->comm, request++));
  counters.messages += to->count;
  counters.message_bytes += (double)(parcels_items(to) * item_bytes);
  return PETSC_SUCCESS;
}

static Exchange *find_exchange(Halo halo, bool active, const void *key) {
  Exchange *exchange = halo->exchanges;
  while (exchange && (exchange->active != active || (active && exchange->key != key)))
    exchange = exchange->next;
  return exchange;
}

static PetscErrorCode add_exchange(Halo halo, Exchange **exchange) {
  PetscCall(PetscCalloc(sizeof(Exchange) + message_count(halo) * sizeof(MPI_Request), exchange));
  for (int role = OWNER; role <= HOLDER; role++)
    (*exchange)->mailbox[role].packed.bytes =
        parcels_items(&halo->role[role].peers) * halo->width * sizeof(double);
  (*exchange)->next = halo->exchanges;
  halo->exchanges = *exchange;
  return PETSC_SUCCESS;
}

/* The memory that kernels pack or unpack, and the memory that MPI sees. */
static PetscErrorCode mailbox_open(Mailbox *mailbox, Place on, double **packed, double **mailed) {
  const bool direct = on == ON_HOST || mpi_takes_device_memory;
  /* The checked back end bars MPI from its memory; staging memory is open to it and to kernels. */
  if (direct && (on == ON_HOST || strcmp(device_backend_name(), "checked") != 0)) {
    *packed = *mailed = buffer_write(&mailbox->packed, on);
    return PETSC_SUCCESS;
  }
  if (!mailbox->staging)
    PetscCall(staging_create(mailbox->packed.bytes, (void **)&mailbox->staging));
  *mailed = mailbox->staging;
  *packed = direct ? *mailed : buffer_write(&mailbox->packed, on);
  return PETSC_SUCCESS;
}

static PetscErrorCode start_messages(Halo halo, Exchange *exchange) {
  const Place on = exchange->on;
  const int role = sender(exchange->direction);
  Transfer *pack = &halo->role[role].pack;
  double *packed;
  double *incoming;
  double *outgoing;
  PetscCall(mailbox_open(&exchange->mailbox[!role], on, &packed, &incoming));
  const size_t item_bytes = halo->width * sizeof(double);
  const double *whole =
      pack->runs == 1 ? exchange->source + (size_t)pack->run->from * halo->width : NULL;
  if (whole && on == ON_HOST)
    return post(halo, exchange->direction, item_bytes, whole, incoming, exchange->requests);

  PetscCall(mailbox_open(&exchange->mailbox[role], on, &packed, &outgoing));
  if (!whole || packed == outgoing) {
    PetscCall(transfer_apply(pack, false, on, MEET_REPLACE, exchange->source, packed));
    whole = packed;
  }
  memory_copy(ON_HOST, outgoing, on, whole, exchange->mailbox[role].packed.bytes);
  /* The wait also frees the incoming space from the previous exchange. */
  if (on == ON_DEVICE)
    device_wait();
  return post(halo, exchange->direction, item_bytes, outgoing, incoming, exchange->requests);
}

PetscErrorCode halo_begin_for(Halo halo, const void *key, HaloDirection direction, Place on,
                              const double *source) {
  PetscCheck(
      !find_exchange(halo, true, key), PETSC_COMM_SELF, PETSC_ERR_ORDER,
      "An exchange into this vector has begun already: call the matching End function first");
  Exchange *exchange = find_exchange(halo, false, NULL);
  if (!exchange)
    PetscCall(add_exchange(halo, &exchange));
  exchange->key = key;
  exchange->direction = direction;
  exchange->on = on;
  exchange->source = source;
  if (message_count(halo))
    PetscCall(start_messages(halo, exchange));
  exchange->active = true;
  return PETSC_SUCCESS;
}

PetscErrorCode halo_end_for(Halo halo, const void *key, InsertMode mode, double *target) {
  Exchange *exchange = find_exchange(halo, true, key);
  PetscCheck(exchange, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "No exchange into this vector has begun: call the matching Begin function first");
  const Place on = exchange->on;
  const int role = !sender(exchange->direction);
  const Meeting meeting = meeting_of(mode);
  exchange->active = false;
  if (halo->local.runs)
    PetscCall(transfer_apply(&halo->local, role == OWNER, on, meeting, exchange->source, target));
  if (!message_count(halo))
    return PETSC_SUCCESS;
  double *packed;
  double *incoming;
  PetscCall(comm_wait(message_count(halo), exchange->requests));
  PetscCall(mailbox_open(&exchange->mailbox[role], on, &packed, &incoming));
  memory_copy(on, packed, ON_HOST, incoming, exchange->mailbox[role].packed.bytes);
  return transfer_apply(&halo->role[role].pack, true, on, meeting, packed, target);
}

PetscErrorCode halo_begin(Halo halo, HaloDirection direction, Place on, const double *source) {
  return halo_begin_for(halo, NULL, direction, on, source);
}

PetscErrorCode halo_end(Halo halo, InsertMode mode, double *target) {
  return halo_end_for(halo, NULL, mode, target);
}

PetscErrorCode halo_move(Halo halo, HaloDirection direction, size_t item_bytes, const void *source,
                         void *target) {
  const Role *out = &halo->role[sender(direction)];
  const Role *in = &halo->role[!sender(direction)];
  char *outgoing;
  char *incoming;
  MPI_Request *requests;
  PetscCall(PetscMalloc3(parcels_items(&out->peers) * item_bytes, &outgoing,
                         parcels_items(&in->peers) * item_bytes, &incoming, message_count(halo),
                         &requests));
  transfer_bytes(&out->pack, false, item_bytes, source, outgoing);
  PetscCall(post(halo, direction, item_bytes, outgoing, incoming, requests));
  transfer_bytes(&halo->local, direction == HALO_TO_OWNERS, item_bytes, source, target);
  PetscCall(comm_wait(message_count(halo), requests));
  transfer_bytes(&in->pack, true, item_bytes, incoming, target);
  return PetscFree3(outgoing, incoming, requests);
}
