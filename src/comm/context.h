/* What comm/ keeps for each communicator that it has seen, and the messages that it sends there. */
#pragma once

#include "comm/comm.h"

enum { TAG_DIRECT, TAG_REDUCE, TAG_ITEMS, TAG_NOTICE, TAG_OTHER_NOTICE, FIRST_HALO_TAG };

typedef struct Context {
  struct Context *next;
  MPI_Comm user;    /* MPI_COMM_NULL once the user has freed it */
  MPI_Comm held;    /* what objects hold, and show to the user */
  MPI_Comm channel; /* carries all of our traffic */
  bool owns_held;
  size_t longest_piped; /* 0 without pipes */
  int references;
  int rank;
  int size;
  unsigned halos;
  unsigned deliveries;
} Context;

/* Collective the first time that it sees a communicator. */
PetscErrorCode context_get(MPI_Comm comm, Context **context);
PetscErrorCode context_duplicate(MPI_Comm comm, MPI_Comm *copy);

/* What comm_initialize() and comm_configure() have found. */
extern struct Machine {
  bool is_crowded;   /* ranks share processors */
  bool uses_network; /* some messages leave the machine, or act as if they did */
  bool mpi_takes_device_memory;
  unsigned halo_tags;
} machine;

/* Both ends of a message know its length. Those with one tag arrive in the order of sending, and
   must be finished in that order. */
typedef struct {
  int peer;
  int tag;
  void *data;
  size_t bytes;
  bool awaits_pipe;
  MPI_Request request;
} Message;
PetscErrorCode message_start(const Context *context, bool sends, Message *message);
PetscErrorCode messages_finish(const Context *context, int count, Message *messages);
/* Starts a message from each rank of `in`, and then one to each rank of `out`. */
PetscErrorCode messages_start(const Context *context, int tag, size_t item_bytes,
                              const Parcels *out, const void *source, const Parcels *in,
                              void *target, Message *messages);

/* Short messages within PETSC_COMM_WORLD on one machine go through pipes in shared memory. */
PetscErrorCode pipes_open(Context *world);
void pipes_close(void);
/* False if the message is diverted: the caller must then send it through MPI. */
bool pipe_put(const Message *message);
/* After PIPE_DIVERTED, receive the message through MPI and then call pipe_note_diverted(). */
typedef enum { PIPE_EMPTY, PIPE_DELIVERED, PIPE_DIVERTED } PipeAnswer;
PipeAnswer pipe_take(const Message *message);
void pipe_note_diverted(int from);

/* A wait in progress; starts zeroed. Call wait_pause() each time that it is not yet over. */
typedef struct {
  size_t bytes; /* that are on their way; many excuse a long wait */
  long polls;
  double since;
} Wait;
PetscErrorCode wait_pause(Wait *wait);
PetscErrorCode wait_for(MPI_Request *request, size_t bytes);
PetscErrorCode wait_initialize(void);
PetscErrorCode wait_finalize(void);
