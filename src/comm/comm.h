/* Everything that waits for other ranks. Waiting yields the processor, so ranks may share cores.

   Each function takes a user's or an object's communicator. No message that it sends can match a
   receive of the user's. */
#pragma once

#include "base/checks.h"
#include "base/scratch.h"

int comm_rank(MPI_Comm comm);
int comm_size(MPI_Comm comm);

/* Whether this rank shares its processors with more ranks than there are processors. */
bool comm_is_crowded(void);
/* If so, has MPICH's own waits sleep, for a library that uses them. Not every MPI can. */
void comm_throttle_if_crowded(void);
/* Gives this rank's place among those of its machine. */
PetscErrorCode comm_initialize(int *node_rank);
/* Decides whether MPI is given device pointers, once the options can be read. */
PetscErrorCode comm_configure(void);
/* Waits until all ranks have come here, or raises an error if some never can. */
PetscErrorCode comm_meet_at_end(void);
PetscErrorCode comm_finalize(void);

/* Gives Krill's duplicate of a communicator, which lasts until its last holder drops it, even if
   the user frees `comm`. Collective if it has no holder yet. */
PetscErrorCode comm_hold(MPI_Comm comm, MPI_Comm *held);
PetscErrorCode comm_drop(MPI_Comm held);
/* Whether the user has freed a communicator, and only one holder is left. */
bool comm_is_abandoned(MPI_Comm held);

/* In-place reductions, with the same result on every rank. Short ones follow a fixed order. */
PetscErrorCode comm_sum(MPI_Comm comm, int count, double *values);
PetscErrorCode comm_max(MPI_Comm comm, int count, double *values); /* NaN, if any rank has it */
PetscErrorCode comm_any(MPI_Comm comm, bool *flag);
PetscErrorCode comm_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type, MPI_Op op);
/* The sums of the values of all lower ranks. */
PetscErrorCode comm_sum_before(MPI_Comm comm, int count, const PetscInt *values, PetscInt *sums);

/* Starts a reduction, for comm_wait() to finish. Its order of summation is MPI's. */
PetscErrorCode comm_allreduce_begin(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                                    MPI_Op op, MPI_Request *request);
PetscErrorCode comm_sum_begin(MPI_Comm comm, int count, double *values, MPI_Request *request);
/* Waits for a request among the ranks of `comm`, which moves so many bytes. */
PetscErrorCode comm_wait(MPI_Comm comm, MPI_Request *request, size_t bytes);
/* A new communicator of the ranks with the same colour, in their order. */
PetscErrorCode comm_split(MPI_Comm comm, int color, MPI_Comm *part);

PetscErrorCode comm_barrier(MPI_Comm comm);
PetscErrorCode comm_broadcast(MPI_Comm comm, int root, void *data, size_t bytes);
PetscErrorCode comm_allgather(MPI_Comm comm, const void *mine, int bytes, void *all);

/* Sends to one rank, or receives from it. Messages arrive in the order of sending. The
   communicator must be held, or have been given to comm_barrier(). */
PetscErrorCode comm_pass(MPI_Comm comm, bool sends, int peer, void *data, size_t bytes);
/* Called by `rank` and by rank 0. Rank 0 tells `rank` to start sending, and receives its `bytes`.
 */
PetscErrorCode comm_take_turn(MPI_Comm comm, int rank, size_t *bytes);

/* Lists of items for, or from, several ranks, stored like the rows of a CSR matrix: those of
 * rank[m] are items start[m] to start[m + 1]. */
typedef struct {
  int count;
  int *rank; /* ascending; may include this rank */
  size_t *start;
  void *items;
} Parcels;

static inline size_t parcels_items(const Parcels *parcels) {
  return parcels->count ? parcels->start[parcels->count] : 0;
}

static inline size_t parcel_length(const Parcels *parcels, int m) {
  return parcels->start[m + 1] - parcels->start[m];
}

/* Sorts items into parcels, keeping the order of those that share a rank. Item k goes to rank[k],
   or nowhere if that is negative. */
PetscErrorCode parcels_group(MPI_Comm comm, size_t count, const int *rank, size_t item_bytes,
                             const void *items, Parcels *parcels);
/* Delivers parcels to ranks that do not know who will write to them, with no all-to-all step. */
PetscErrorCode comm_deliver(MPI_Comm comm, size_t item_bytes, const Parcels *out, Parcels *in);
/* Groups and delivers items in one step. */
PetscErrorCode comm_route(MPI_Comm comm, size_t count, const int *rank, size_t item_bytes,
                          const void *items, Parcels *in);
/* Sends each rank of `asked` its answer to a delivery: `answers` holds one item for each item of
   `asked`, and `replies` receives one for each item of `sent`. */
PetscErrorCode comm_reply(MPI_Comm comm, size_t item_bytes, const Parcels *asked,
                          const void *answers, const Parcels *sent, void *replies);
PetscErrorCode parcels_destroy(Parcels *parcels);
