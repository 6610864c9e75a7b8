#include "comm/halo.h"
#include "comm/context.h"
#include "comm/transfer.h"

/* This rank as an owner, or as a holder of copies. */
typedef struct {
  Parcels peers; /* whom its messages go to or come from; without items */
  Transfer pack; /* from its array to all those messages, laid end to end */
  int direct;    /* where the messages can lie in the array itself, or -1 */
} Role;

/* In the order of HaloDirection, which so names the sender. */
enum { OWNER, HOLDER };

/* Message space for one role. */
typedef struct {
  Buffer packed;   /* never mirrored: each side's copy is used by itself */
  double *staging; /* stands between the device's copy and MPI */
} Mailbox;

typedef struct Exchange {
  struct Exchange *next;
  const void *key;
  HaloDirection direction;
  Place on;
  const double *source;
  bool unpacks; /* what arrives, which does not land in the target by itself */
  Mailbox mailbox[2];
  Message messages[];
} Exchange;

struct Halo {
  Context *context;
  int tag;
  int width;
  Role role[2];
  Transfer local;      /* from owners to copies on this rank */
  Exchange *under_way; /* the oldest first */
  Exchange *spare;
};

/* Turns the items of the role's parcels, which are places in its array, into its transfer. */
static PetscErrorCode build_pack(Role *role, int width) {
  const int *place = role->peers.items;
  const size_t count = parcels_items(&role->peers);
  PetscCheck(count <= (size_t)(INT_MAX / width), PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "One rank cannot exchange more than %d values at once. Use more ranks", INT_MAX);
  role->direct = count ? place[0] : -1;
  for (int k = 1; k < (int)count && role->direct >= 0; k++)
    role->direct = place[k] == place[0] + k ? place[0] : -1;
  PetscCall(transfer_build(&(MoveList){.count = (int)count, .place = {place}}, width, &role->pack));
  return PetscFree(role->peers.items);
}

/* Tells the owners on other ranks which of their items this rank copies. */
static PetscErrorCode meet_owners(Halo halo, const MoveList *moves) {
  MPI_Comm comm = halo->context->held;
  Role *holder = &halo->role[HOLDER];
  size_t remote = 0;
  for (int c = 0; c < moves->count; c++)
    remote += moves->rank[c] != moves->wanted;
  SCRATCH(int, owner, remote);
  SCRATCH(int, theirs, remote);
  SCRATCH(int, ours, remote);
  for (int c = 0, k = 0; k < (int)remote; c++) {
    owner[k] = moves->rank[c];
    theirs[k] = move_place(moves, OWNER, c);
    ours[k] = move_place(moves, HOLDER, c);
    k += owner[k] != moves->wanted;
  }
  PetscCall(comm_route(comm, remote, owner, sizeof(int), theirs, &halo->role[OWNER].peers));
  PetscCall(build_pack(&halo->role[OWNER], halo->width));
  PetscCall(parcels_group(comm, remote, owner, sizeof(int), ours, &holder->peers));
  PetscCall(build_pack(holder, halo->width));
  /* A message that lands on a local move's target would race with it. */
  for (int c = 0; c < moves->count && holder->direct >= 0; c++) {
    if (moves->rank[c] == moves->wanted &&
        (size_t)(move_place(moves, HOLDER, c) - holder->direct) < remote)
      holder->direct = -1;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode halo_create(MPI_Comm comm, int width, int copies, const int *owner,
                           const int *owner_index, const int *copy_index, Halo *halo) {
  Context *context;
  PetscCall(context_get(comm, &context));
  PetscCall(PetscNew(halo));
  (*halo)->context = context;
  (*halo)->tag = FIRST_HALO_TAG + (int)(context->halos++ % machine.halo_tags);
  (*halo)->width = width;
  const MoveList moves = {
      copies, {owner_index, copy_index}, context->size > 1 ? owner : NULL, context->rank};
  PetscCall(transfer_build(&moves, width, &(*halo)->local));
  return context->size > 1 ? meet_owners(*halo, &moves) : PETSC_SUCCESS;
}

static int message_count(Halo halo) {
  return halo->role[OWNER].peers.count + halo->role[HOLDER].peers.count;
}

static PetscErrorCode destroy_exchanges(Halo halo, Exchange *exchange) {
  for (Exchange *next; exchange; exchange = next) {
    next = exchange->next;
    PetscCall(messages_finish(halo->context, message_count(halo), exchange->messages));
    for (int role = OWNER; role <= HOLDER; role++) {
      buffer_destroy(&exchange->mailbox[role].packed);
      staging_destroy(exchange->mailbox[role].staging);
    }
    PetscCall(PetscFree(exchange));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode halo_destroy(Halo *halo) {
  if (!*halo)
    return PETSC_SUCCESS;
  PetscCall(destroy_exchanges(*halo, (*halo)->under_way));
  PetscCall(destroy_exchanges(*halo, (*halo)->spare));
  for (int role = OWNER; role <= HOLDER; role++) {
    PetscCall(parcels_destroy(&(*halo)->role[role].peers));
    transfer_destroy(&(*halo)->role[role].pack);
  }
  transfer_destroy(&(*halo)->local);
  return PetscFree(*halo);
}

static PetscErrorCode add_spare(Halo halo) {
  PetscCall(PetscCalloc(sizeof(Exchange) + message_count(halo) * sizeof(Message), &halo->spare));
  for (int m = 0; m < message_count(halo); m++)
    halo->spare->messages[m].request = MPI_REQUEST_NULL;
  for (int role = OWNER; role <= HOLDER; role++)
    halo->spare->mailbox[role].packed.bytes =
        parcels_items(&halo->role[role].peers) * halo->width * sizeof(double);
  return PETSC_SUCCESS;
}

/* The memory that kernels pack or unpack, and the memory that MPI sees. */
static PetscErrorCode mailbox_open(Mailbox *mailbox, Place on, double **packed, double **mailed) {
  const bool direct = on == ON_HOST || machine.mpi_takes_device_memory;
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

/* Gives the memory from which messages are sent. */
static PetscErrorCode pack(Halo halo, Exchange *exchange, const double **outgoing) {
  const Place on = exchange->on;
  Role *role = &halo->role[exchange->direction];
  Mailbox *mailbox = &exchange->mailbox[exchange->direction];
  const double *whole =
      role->direct >= 0 ? exchange->source + (size_t)role->direct * halo->width : NULL;
  *outgoing = whole;
  if (whole && on == ON_HOST)
    return PETSC_SUCCESS;
  double *packed;
  double *mailed;
  PetscCall(mailbox_open(mailbox, on, &packed, &mailed));
  if (!whole || packed == mailed) {
    PetscCall(transfer_apply(&role->pack, false, on, MEET_REPLACE, exchange->source, packed));
    whole = packed;
  }
  memory_copy(ON_HOST, mailed, on, whole, mailbox->packed.bytes);
  /* The wait also frees the incoming space from the previous exchange. */
  if (on == ON_DEVICE)
    device_wait();
  *outgoing = mailed;
  return PETSC_SUCCESS;
}

static PetscErrorCode start_messages(Halo halo, Exchange *exchange, double *inserted) {
  const Role *receiver = &halo->role[!exchange->direction];
  const double *outgoing;
  double *packed;
  double *incoming;
  PetscCall(pack(halo, exchange, &outgoing));
  const bool lands_directly = inserted && exchange->on == ON_HOST &&
                              exchange->direction == HALO_TO_COPIES && receiver->direct >= 0;
  exchange->unpacks = receiver->peers.count && !lands_directly;
  if (lands_directly)
    incoming = inserted + (size_t)receiver->direct * halo->width;
  else
    PetscCall(
        mailbox_open(&exchange->mailbox[!exchange->direction], exchange->on, &packed, &incoming));
  return messages_start(halo->context, halo->tag, halo->width * sizeof(double),
                        &halo->role[exchange->direction].peers, outgoing, &receiver->peers,
                        incoming, exchange->messages);
}

static Exchange **find_exchange(Halo halo, const void *key) {
  Exchange **link = &halo->under_way;
  while (*link && (*link)->key != key)
    link = &(*link)->next;
  return link;
}

PetscErrorCode halo_begin_for(Halo halo, const void *key, HaloDirection direction, Place on,
                              const double *source, double *inserted, bool is_local) {
  Exchange **link = find_exchange(halo, key);
  PetscCheck(
      !*link, PETSC_COMM_SELF, PETSC_ERR_ORDER,
      "An exchange into this vector has begun already: call the matching End function first");
  if (!halo->spare)
    PetscCall(add_spare(halo));
  Exchange *exchange = *link = halo->spare;
  halo->spare = exchange->next;
  exchange->next = NULL;
  exchange->key = key;
  exchange->direction = direction;
  exchange->on = on;
  exchange->source = source;
  exchange->unpacks = false;
  return message_count(halo) && !is_local ? start_messages(halo, exchange, inserted)
                                          : PETSC_SUCCESS;
}

PetscErrorCode halo_end_for(Halo halo, const void *key, InsertMode mode, double *target) {
  Exchange **link = find_exchange(halo, key);
  Exchange *exchange = *link;
  PetscCheck(exchange, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "No exchange into this vector has begun: call the matching Begin function first");
  const Place on = exchange->on;
  const int role = !exchange->direction;
  const Meeting meeting = meeting_of(mode);
  PetscCall(transfer_apply(&halo->local, role == OWNER, on, meeting, exchange->source, target));
  for (Exchange *older = halo->under_way; older != exchange->next; older = older->next)
    PetscCall(messages_finish(halo->context, message_count(halo), older->messages));
  *link = exchange->next;
  exchange->next = halo->spare;
  halo->spare = exchange;
  if (!exchange->unpacks)
    return PETSC_SUCCESS;
  double *packed;
  double *incoming;
  PetscCall(mailbox_open(&exchange->mailbox[role], on, &packed, &incoming));
  memory_copy(on, packed, ON_HOST, incoming, exchange->mailbox[role].packed.bytes);
  return transfer_apply(&halo->role[role].pack, true, on, meeting, packed, target);
}

PetscErrorCode halo_begin(Halo halo, HaloDirection direction, Place on, const double *source) {
  return halo_begin_for(halo, NULL, direction, on, source, NULL, false);
}

PetscErrorCode halo_end(Halo halo, InsertMode mode, double *target) {
  return halo_end_for(halo, NULL, mode, target);
}

PetscErrorCode halo_move(Halo halo, HaloDirection direction, size_t item_bytes, const void *source,
                         void *target) {
  Role *out = &halo->role[direction];
  Role *in = &halo->role[!direction];
  SCRATCH(char, outgoing, parcels_items(&out->peers) * item_bytes);
  SCRATCH(char, incoming, parcels_items(&in->peers) * item_bytes);
  transfer_bytes(&out->pack, false, item_bytes, source, outgoing);
  transfer_bytes(&halo->local, direction == HALO_TO_OWNERS, item_bytes, source, target);
  PetscCall(
      comm_reply(halo->context->held, item_bytes, &out->peers, outgoing, &in->peers, incoming));
  transfer_bytes(&in->pack, true, item_bytes, incoming, target);
  return PETSC_SUCCESS;
}
