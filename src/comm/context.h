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
   must be finished in that order. If several are under way, they must have one length. */
typedef struct {
  int peer;
  int tag;
  void *data;
  size_t bytes;
  bool awaits_pipe;
  void *copy; /* of the data, if that is what MPI sends */
  MPI_Request request;
} Message;
PetscErrorCode message_start(const Context *context, bool sends, Message *message);
/* Takes a message that awaits its pipe, or hands it to MPI if it has come that way. Never waits. */
PetscErrorCode message_look(const Context *context, Message *message);
PetscErrorCode messages_finish(const Context *context, int count, Message *messages);
PetscErrorCode messages_finalize(void);
/* Starts a message from each rank of `in`, and then one to each rank of `out`. */
PetscErrorCode messages_start(const Context *context, int tag, size_t item_bytes,
                              const Parcels *out, const void *source, const Parcels *in,
                              void *target, Message *messages);

/* Short messages within PETSC_COMM_WORLD on one machine go through pipes in shared memory. */
PetscErrorCode pipes_open(Context *world);
void pipes_close(void);
/* False if the message is diverted: the caller must then send it through MPI. */
bool pipe_put(const Message *message);
/* After PIPE_DIVERTED the message may be with MPI. If it is, call pipe_note_diverted(). */
typedef enum { PIPE_EMPTY, PIPE_DELIVERED, PIPE_DIVERTED } PipeAnswer;
PipeAnswer pipe_take(const Message *message);
void pipe_note_diverted(int from);

/* Looks for the messages of all exchanges that have begun, so that their senders need not wait. */
PetscErrorCode halos_catch_up(void);
/* Forgets the exchanges that were never ended. */
void halos_finalize(void);

/* A wait in progress. Call wait_pause() each time that it is not yet over. */
typedef struct {
  MPI_Comm comm; /* holds the ranks that it is for */
  size_t bytes;  /* that are on their way; many excuse a long wait */
  long polls;
  double since;
} Wait;
PetscErrorCode wait_pause(Wait *wait);
PetscErrorCode wait_initialize(void);
PetscErrorCode wait_finalize(void);
