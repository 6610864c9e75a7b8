/* Waiting for other ranks, and noticing a wait that can never end.

   A rank that has waited long, or has reached PetscFinalize(), joins a census on a communicator of
   its own. A census ends only when all have joined it. If several in a row find some ranks at the
   end and all others still in the same wait, those wait for ranks that will never answer. So do
   ranks that all stay in one wait after one of them has ignored an error and skipped a step. */
#include "base/error.h"
#include "base/event.h"
#include "comm/context.h"

#include <sched.h>

enum { POLLS_BEFORE_YIELDING = 200, CENSUSES_BEFORE_GIVING_UP = 10 };
static const double seconds_between_censuses = 0.5;

/* The entries of a census; each ends as the largest of all ranks'. */
enum { AT_WORK, MOVED_ON, RANK_AT_END, RANK_IN_ERROR, ENTRIES };

static struct {
  MPI_Comm comm;
  MPI_Request request;
  int entries[ENTRIES];
  bool moved_on; /* whether this rank has begun a new wait since it last joined */
  int stalls;
} census = {.comm = MPI_COMM_NULL, .request = MPI_REQUEST_NULL};

static long polls_before_yielding;

PetscErrorCode wait_initialize(bool crowded) {
  polls_before_yielding = crowded ? 0 : POLLS_BEFORE_YIELDING;
  if (comm_size(PETSC_COMM_WORLD) == 1)
    return PETSC_SUCCESS;
  MPI_Comm comm;
  MPI_Request request;
  PetscCallMPI(MPI_Comm_idup(PETSC_COMM_WORLD, &comm, &request));
  PetscCall(comm_wait(1, &request));
  census.comm = comm;
  return PETSC_SUCCESS;
}

PetscErrorCode wait_finalize(void) {
  if (census.comm != MPI_COMM_NULL)
    PetscCallMPI(MPI_Comm_free(&census.comm));
  return PETSC_SUCCESS;
}

static PetscErrorCode census_join(bool at_end) {
  census.entries[AT_WORK] = !at_end;
  census.entries[MOVED_ON] = census.moved_on;
  census.entries[RANK_AT_END] = at_end ? comm_rank(PETSC_COMM_WORLD) : -1;
  census.entries[RANK_IN_ERROR] = error_raised ? comm_rank(PETSC_COMM_WORLD) : -1;
  census.moved_on = false;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, census.entries, ENTRIES, MPI_INT, MPI_MAX, census.comm,
                              &census.request));
  return PETSC_SUCCESS;
}

static PetscErrorCode census_poll(void) {
  int done;
  PetscCallMPI(MPI_Test(&census.request, &done, MPI_STATUS_IGNORE));
  if (!done)
    return PETSC_SUCCESS;
  const bool has_cause = census.entries[RANK_AT_END] >= 0 || census.entries[RANK_IN_ERROR] >= 0;
  const bool stalled = has_cause && census.entries[AT_WORK] && !census.entries[MOVED_ON];
  census.stalls = stalled ? census.stalls + 1 : 0;
  PetscCheckAbort(census.stalls < CENSUSES_BEFORE_GIVING_UP || census.entries[RANK_IN_ERROR] < 0,
                  PETSC_COMM_WORLD, PETSC_ERR_ORDER,
                  "Rank %d went on after an error, and now the ranks wait for each other. Wrap "
                  "each call in PetscCall()",
                  census.entries[RANK_IN_ERROR]);
  PetscCheck(census.stalls < CENSUSES_BEFORE_GIVING_UP, PETSC_COMM_WORLD, PETSC_ERR_ORDER,
             "Rank %d has called PetscFinalize() while other ranks wait for it in a collective "
             "operation. All ranks of an object must make the same calls on it",
             census.entries[RANK_AT_END]);
  return PETSC_SUCCESS;
}

PetscErrorCode wait_pause(Wait *wait) {
  if (census.stalls == CENSUSES_BEFORE_GIVING_UP)
    KrillAbort(PETSC_ERR_ORDER); /* the program has ignored that error */
  if (!wait->polls)
    census.moved_on = true;
  if (wait->polls++ < polls_before_yielding)
    return PETSC_SUCCESS;
  sched_yield();
  if (census.comm == MPI_COMM_NULL)
    return PETSC_SUCCESS;
  if (census.request != MPI_REQUEST_NULL)
    return census_poll();
  const double now = seconds_now();
  if (wait->since == 0)
    wait->since = now;
  if (now - wait->since < seconds_between_censuses)
    return PETSC_SUCCESS;
  wait->since = now;
  return census_join(false);
}

PetscErrorCode comm_wait(int count, MPI_Request *requests) {
  Wait wait = {0};
  for (int r = 0; r < count;) {
    int done = 1;
    if (requests[r] != MPI_REQUEST_NULL)
      PetscCallMPI(MPI_Test(&requests[r], &done, MPI_STATUS_IGNORE));
    if (done)
      r++;
    else
      PetscCall(wait_pause(&wait));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode comm_meet_at_end(void) {
  if (census.comm == MPI_COMM_NULL)
    return PETSC_SUCCESS;
  do {
    if (census.request == MPI_REQUEST_NULL)
      PetscCall(census_join(true));
    for (; census.request != MPI_REQUEST_NULL; sched_yield())
      PetscCall(census_poll());
  } while (census.entries[AT_WORK]);
  return PETSC_SUCCESS;
}
