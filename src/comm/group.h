#pragma once

#include "comm/comm.h"

/* Sorts items into parcels for comm_deliver(), keeping the order of those that share a rank. Item k
   goes to rank[k], or nowhere if that is negative. */
PetscErrorCode parcels_group(MPI_Comm comm, size_t count, const int *rank, size_t item_bytes,
                             const void *items, Parcels *parcels);
/* Groups and delivers items in one step. */
PetscErrorCode comm_route(MPI_Comm comm, size_t count, const int *rank, size_t item_bytes,
                          const void *items, Parcels *in);

static inline size_t parcels_items(const Parcels *parcels) {
  return parcels->count ? parcels->start[parcels->count] : 0;
}
