#include "comm/group.h"

#include <string.h>

PetscErrorCode parcels_group(MPI_Comm comm, size_t count, const int *rank, size_t item_bytes,
                             const void *items, Parcels *parcels) {
  const int ranks = comm_size(comm);
  size_t *next;
  int addressed = 0;
  PetscCall(PetscCalloc1(ranks, &next));
  for (size_t k = 0; k < count; k++)
    addressed += rank[k] >= 0 && !next[rank[k]]++;
  *parcels = (Parcels){0};
  PetscCall(PetscMalloc1(addressed, &parcels->rank));
  PetscCall(PetscCalloc1(addressed + 1, &parcels->start));
  for (int r = 0; r < ranks; r++) {
    if (!next[r])
      continue;
    const int m = parcels->count++;
    parcels->rank[m] = r;
    parcels->start[m + 1] = parcels->start[m] + next[r];
    next[r] = parcels->start[m];
  }
  PetscCall(PetscMalloc(parcels_items(parcels) * item_bytes, &parcels->items));
  for (size_t k = 0; k < count; k++) {
    if (rank[k] >= 0 && item_bytes == sizeof(int))
      ((int *)parcels->items)[next[rank[k]]++] = ((const int *)items)[k];
    else if (rank[k] >= 0)
      memcpy((char *)parcels->items + next[rank[k]]++ * item_bytes,
             (const char *)items + k * item_bytes, item_bytes);
  }
  return PetscFree(next);
}

PetscErrorCode comm_route(MPI_Comm comm, size_t count, const int *rank, size_t item_bytes,
                          const void *items, Parcels *in) {
  Parcels out;
  PetscCall(parcels_group(comm, count, rank, item_bytes, items, &out));
  PetscCall(comm_deliver(comm, item_bytes, &out, in));
  return parcels_destroy(&out);
}
