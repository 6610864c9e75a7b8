/* How the indices 0 ... global - 1 are shared among ranks: each owns one contiguous range. */
#pragma once

#include "comm/comm.h"
#include "comm/halo.h"
#include <petsclayout.h>

/* Held by value, but copied only by layout_copy(). A zeroed Layout is unset and may be destroyed.
 */
typedef struct {
  int local; /* how many this rank owns */
  int block; /* divides every rank's count */
  PetscInt first;
  PetscInt global;
  int ranks;
  PetscInt *range;    /* ranks + 1 starts, shared among copies; NULL while unset */
  uint64_t signature; /* a hash of the range */
} Layout;

/* Collective. One of the sizes may be PETSC_DECIDE. Sizes that disagree are refused on all ranks.
 */
PetscErrorCode layout_create(MPI_Comm comm, PetscInt local, PetscInt global, PetscInt block,
                             Layout *layout);
/* The same without messages, when each rank knows the local sizes of all. */
PetscErrorCode layout_create_known(MPI_Comm comm, const PetscInt *sizes, PetscInt block,
                                   Layout *layout);
/* Frees what `to` held, and shares the range. The copy's block may then be changed. */
void layout_copy(const Layout *from, Layout *to);
void layout_destroy(Layout *layout);
/* Refuses, on all ranks, a block size that does not divide every rank's count. */
PetscErrorCode layout_set_block(Layout *layout, PetscInt block);

/* The rank that owns an index, which must be in range. */
int layout_owner(const Layout *layout, PetscInt index);

/* Also gives the index's place among that rank's. */
static inline void layout_locate(const Layout *layout, PetscInt index, int *owner, int *local) {
  *owner = layout_owner(layout, index);
  *local = (int)(index - layout->range[*owner]);
}

static inline bool layout_owns(const Layout *layout, PetscInt index) {
  return index >= layout->first && index < layout->first + layout->local;
}

/* The answer is the same on every rank. Block sizes do not count. */
static inline bool layout_equal(const Layout *a, const Layout *b) {
  return a->signature == b->signature;
}

/* Collective. A halo whose copy c is the `width` entries from global index item[c] * width on. */
PetscErrorCode layout_create_halo(MPI_Comm comm, const Layout *layout, int width, int count,
                                  const PetscInt *item, Halo *halo);

/* Sorts items that start with a PetscInt into parcels for the owners of those indices. */
PetscErrorCode parcels_by_owner(MPI_Comm comm, const Layout *layout, size_t count,
                                size_t item_bytes, const void *items, Parcels *parcels);
/* Collective. Also delivers them. */
PetscErrorCode layout_route(MPI_Comm comm, const Layout *layout, size_t count, size_t item_bytes,
                            const void *items, Parcels *in);

/* Gives a PetscLayout that shows one of an object's layouts, and that it keeps under `key`. */
PetscErrorCode layout_publish(void *object, const char *key, const Layout *layout,
                              PetscLayout *map);
