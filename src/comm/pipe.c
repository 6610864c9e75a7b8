/* Short messages between the ranks of one machine. A ring of slots in shared memory takes a
   fraction of the time that MPI does, and small solves consist of little else.

   A sender never waits. When its ring is full it diverts messages through MPI, and goes on doing so
   until all of those have been found, so that what is in the ring is always the older. */
#include "comm/context.h"

#include <stdatomic.h>
#include <sys/shm.h>
#include <unistd.h>

/* There is a pipe for each pair of ranks, so more ranks have shorter slots. Only the pages that are
   used take memory. */
enum { SLOTS = 8, LONGEST_SLOT = 1 << 16, SHORTEST_SLOT = 256, ALL_SLOTS_BYTES = 1 << 28 };
/* Keeps what different ranks write out of one pair of cache lines. */
#define APART _Alignas(128)

typedef struct {
  APART atomic_uint number; /* of the message, counted from 1; written last */
  int tag;
  size_t bytes;
  char data[];
} Slot;

typedef struct {
  APART unsigned filled;
  unsigned known_emptied;
  APART atomic_uint emptied;
  unsigned taken_early; /* a bit for each slot from the first that is not yet emptied */
  APART atomic_uint diverted;
  atomic_uint diverted_arrived;
  APART char slots[];
} Pipe;

static char *pipes;
static size_t rank;
static size_t ranks;
static size_t slot_bytes;

static Pipe *pipe_between(size_t from, size_t to) {
  return (Pipe *)(pipes + (from * ranks + to) * (sizeof(Pipe) + SLOTS * slot_bytes));
}

static Slot *slot_of(Pipe *pipe, unsigned position) {
  return (Slot *)(pipe->slots + position % SLOTS * slot_bytes);
}

PetscErrorCode pipes_open(Context *world) {
  rank = world->rank;
  ranks = world->size;
  const size_t longest = PetscMin(ALL_SLOTS_BYTES / (ranks * ranks * SLOTS), (size_t)LONGEST_SLOT);
  if (ranks == 1 || longest < SHORTEST_SLOT)
    return PETSC_SUCCESS;
  slot_bytes = (longest / sizeof(Slot) + 2) * sizeof(Slot);
  const size_t bytes = ranks * ranks * (sizeof(Pipe) + SLOTS * slot_bytes);
  struct {
    int id;
    pid_t maker;
  } segment = {rank ? -1 : shmget(IPC_PRIVATE, bytes, SHM_NORESERVE | 0600), getpid()};
  void *memory = rank ? NULL : shmat(segment.id, NULL, 0);
  /* Linux keeps it until the last rank has left, however the job ends. */
  if (!rank)
    shmctl(segment.id, IPC_RMID, NULL);
  PetscCall(comm_broadcast(world->user, 0, &segment, sizeof segment));
  /* In another container, the number may stand for something else. */
  struct shmid_ds about;
  if (rank && !shmctl(segment.id, IPC_STAT, &about) && about.shm_cpid == segment.maker &&
      about.shm_segsz == bytes)
    memory = shmat(segment.id, NULL, 0);
  pipes = (intptr_t)memory == -1 ? NULL : memory;
  bool failed = !pipes;
  PetscCall(comm_any(world->user, &failed));
  if (failed)
    pipes_close();
  world->longest_piped = failed ? 0 : longest;
  return PETSC_SUCCESS;
}

void pipes_close(void) {
  if (pipes)
    shmdt(pipes);
  pipes = NULL;
}

bool pipe_put(const Message *message) {
  Pipe *pipe = pipe_between(rank, message->peer);
  if (pipe->filled - pipe->known_emptied == SLOTS)
    pipe->known_emptied = pipe->emptied;
  if (pipe->filled - pipe->known_emptied == SLOTS || pipe->diverted != pipe->diverted_arrived) {
    pipe->diverted++;
    return false;
  }
  Slot *slot = slot_of(pipe, pipe->filled++);
  memcpy(slot->data, message->data, message->bytes);
  slot->tag = message->tag;
  slot->bytes = message->bytes;
  atomic_store_explicit(&slot->number, pipe->filled, memory_order_release);
  return true;
}

PipeAnswer pipe_take(const Message *message) {
  Pipe *pipe = pipe_between(message->peer, rank);
  /* Read first: all that was put before a diversion can then be seen. */
  const bool diverts = pipe->diverted != pipe->diverted_arrived;
  unsigned first = pipe->emptied;
  for (unsigned k = 0; k < SLOTS && slot_of(pipe, first + k)->number == first + k + 1; k++) {
    const Slot *slot = slot_of(pipe, first + k);
    if (pipe->taken_early >> k & 1U || slot->tag != message->tag || slot->bytes != message->bytes)
      continue;
    memcpy(message->data, slot->data, message->bytes);
    for (pipe->taken_early |= 1U << k; pipe->taken_early & 1U; pipe->taken_early >>= 1U)
      first++;
    atomic_store_explicit(&pipe->emptied, first, memory_order_release);
    return PIPE_DELIVERED;
  }
  return diverts ? PIPE_DIVERTED : PIPE_EMPTY;
}

void pipe_note_diverted(int from) {
  pipe_between(from, rank)->diverted_arrived++;
}
