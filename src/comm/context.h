/* What comm/ keeps for each communicator that it has seen. */
#pragma once

#include "comm/comm.h"

enum { TAG_DIRECT, TAG_REDUCE, TAG_ITEMS, TAG_NOTICE, TAG_OTHER_NOTICE, FIRST_CHANNEL_TAG };

typedef struct Context {
  struct Context *next;
  MPI_Comm user;    /* MPI_COMM_NULL once the user has freed it */
  MPI_Comm held;    /* what objects hold, and show to the user */
  MPI_Comm channel; /* carries all of our traffic */
  bool owns_held;
  int references;
  int rank;
  int size;
  unsigned channels;
  unsigned deliveries;
} Context;

/* Collective the first time that it sees a communicator. */
PetscErrorCode context_get(MPI_Comm comm, Context **context);

/* Whether the user has freed a communicator, and only one holder is left. */
bool context_is_abandoned(MPI_Comm held);

/* A wait in progress; starts zeroed. Call wait_pause() each time that it is not yet over. */
typedef struct {
  long polls;
  double since;
} Wait;
PetscErrorCode wait_pause(Wait *wait);
PetscErrorCode wait_initialize(bool crowded);
PetscErrorCode wait_finalize(void);
