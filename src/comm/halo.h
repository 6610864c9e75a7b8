/* A reusable plan that moves values between the ranks that own them and ranks that hold copies.
   Values move in items of `width` doubles, and all indices count items. */
#pragma once

#include "device/device.h"

typedef struct Halo *Halo;

typedef enum { HALO_TO_COPIES, HALO_TO_OWNERS } HaloDirection;

/* Collective. Copy c is item owner_index[c] of rank owner[c], which may be this rank, and lies at
   item copy_index[c] here (at c if copy_index is NULL). The caller keeps the arrays. */
PetscErrorCode halo_create(MPI_Comm comm, int width, int copies, const int *owner,
                           const int *owner_index, const int *copy_index, Halo *halo);
PetscErrorCode halo_destroy(Halo *halo);

/* Starts an exchange from `source`, which is memory on side `on` and must not change before the
   end. Only neighbours wait for each other. */
PetscErrorCode halo_begin(Halo halo, HaloDirection direction, Place on, const double *source);
/* Finishes it into `target`, on the same side, by INSERT_VALUES, ADD_VALUES, MAX_VALUES or
   MIN_VALUES. Items that meet are combined in a fixed order. */
PetscErrorCode halo_end(Halo halo, InsertMode mode, double *target);

/* The same where a user may have several exchanges under way. */
typedef struct {
  const void *key; /* the target vector, say; pairs each end with its beginning */
  HaloDirection direction;
  Place on;
  const double *source;
  size_t copied_bytes; /* all of the source if it is also the target, and else 0 */
  double *inserted;    /* may give the target already, if the end will insert */
  bool is_local;       /* sends no messages */
} HaloStart;
PetscErrorCode halo_begin_for(Halo halo, const HaloStart *start);
PetscErrorCode halo_end_for(Halo halo, const void *key, InsertMode mode, double *target);

/* A whole exchange on the host, for set-up work on items of any type. Items are inserted. */
PetscErrorCode halo_move(Halo halo, HaloDirection direction, size_t item_bytes, const void *source,
                         void *target);
