/* A rank's nodes, cut into patches so that a stencil kernel can read a global vector in place.

   The interior patch holds the nodes whose stencils need no ghost, and reads the vector itself.
   What remains is a slab along each face that has ghosts. Only the slabs and their neighbours are
   copied, so the copy grows as the surface of the rank's box. A small box is one patch, copied
   whole. */
#pragma once

#include "dm/da/private.h"

enum { MAX_PATCHES = 7 };

typedef struct {
  int count;
  bool has_interior; /* as patch 0; otherwise there is one patch, whose source is the ghosted box */
  Box box[MAX_PATCHES];
  Box source[MAX_PATCHES]; /* the nodes in the array that the patch reads */
} Patches;

/* All ranks choose alike whether to have an interior. With `copies_all`, they have none. */
void patches_plan(DM da, bool copies_all, Patches *patches);

/* One vector's values over the patches' sources. The owner sets the first two, and zeros the rest.
 */
typedef struct {
  DM grid;         /* the vector's; not held */
  bool is_sampled; /* it is another level, whose nearest nodes are read. That needs `copies_all` */
  const double *of_patch[MAX_PATCHES];
  bool is_planned;
  Buffer copies;
  Halo halo; /* NULL if the grid's own ghost update serves */
} PatchValues;

/* Collective. Brings `of_patch` up to date with the global vector x, on side `on`. */
PetscErrorCode patch_values_fill(DM da, const Patches *patches, Place on, Vec x,
                                 PatchValues *values);
PetscErrorCode patch_values_destroy(PatchValues *values);
