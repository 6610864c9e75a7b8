/* Short messages between the ranks of one machine. A ring of slots in shared memory takes a
   fraction of the time that MPI does, and small solves consist of little else.

   A sender never waits. When its ring is full it diverts messages through MPI, and goes on doing so
   until all of those have arrived, so that what is in the ring is always the older. */
#include "comm/context.h"

#include <stdatomic.h>
#include <sys/shm.h>
#include <unistd.h>

/* Only the pages that are used take memory, but address space grows with the square of the ranks.
 */
enum { SLOTS = 8, MOST_RANKS = 128 };
/* Keeps what different ranks write out of one pair of cache lines. */
#define APART _Alignas(128)

typedef struct {
  APART atomic_uint number; /* of the message, counted from 1; written last */
  int tag;
  size_t bytes;
  char data[LONGEST_PIPED];
} Slot;

typedef struct {
  APART unsigned filled;
  unsigned known_emptied;
  APART atomic_uint emptied;
  unsigned taken_early; /* a bit for each slot from the first that is not yet emptied */
  APART atomic_uint diverted;
  atomic_uint diverted_arrived;
  Slot slot[SLOTS];
} Pipe;

static Pipe *pipes;
static size_t rank;
static size_t ranks;

PetscErrorCode pipes_open(Context *world) {
  rank = world->rank;
  ranks = world->size;
  if (ranks == 1 || ranks > MOST_RANKS)
    return PETSC_SUCCESS;
  const size_t bytes = ranks * ranks * sizeof(Pipe);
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
  world->has_pipes = !failed;
  return PETSC_SUCCESS;
}

void pipes_close(void) {
  if (pipes)
    shmdt(pipes);
  pipes = NULL;
}

bool pipe_put(const Message *message) {
  Pipe *pipe = &pipes[rank * ranks + message->peer];
  if (pipe->filled - pipe->known_emptied == SLOTS)
    pipe->known_emptied = pipe->emptied;
  if (pipe->filled - pipe->known_emptied == SLOTS || pipe->diverted != pipe->diverted_arrived) {
    pipe->diverted++;
    return false;
  }
  Slot *slot = &pipe->slot[pipe->filled++ % SLOTS];
  memcpy(slot->data, message->data, message->bytes);
  slot->tag = message->tag;
  slot->bytes = message->bytes;
  atomic_store_explicit(&slot->number, pipe->filled, memory_order_release);
  return true;
}

PipeAnswer pipe_take(const Message *message) {
  Pipe *pipe = &pipes[message->peer * ranks + rank];
  /* Read first: all that was put before a diversion can then be seen. */
  const bool diverts = pipe->diverted != pipe->diverted_arrived;
  unsigned first = pipe->emptied;
  for (unsigned k = 0; k < SLOTS && pipe->slot[(first + k) % SLOTS].number == first + k + 1; k++) {
    const Slot *slot = &pipe->slot[(first + k) % SLOTS];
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
  pipes[from * ranks + rank].diverted_arrived++;
}
