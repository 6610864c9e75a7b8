/* Seeded grids of every kind, and values on them that any rank can work out. */
#pragma once

#include "harness.h"
#include <krill.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any dimension, boundaries and stencil. Every third has uneven boxes, some of them empty. */
PetscErrorCode random_grid(unsigned seed, PetscInt fields, DM *da);
/* A star of width 1 without ghost nodes at its walls; nz = 1 makes it 2-D. */
PetscErrorCode plain_grid(PetscInt nx, PetscInt ny, PetscInt nz, PetscInt fields, DM *da);

/* Where entry `entry` of a global or local vector lies. Returns its field. */
PetscInt locate(const DMDALocalInfo *grid, bool is_local, PetscInt entry, PetscInt at[3]);
/* The natural index of a field of the node that a position stands for, or -1. */
PetscInt natural_index(const DMDALocalInfo *grid, const PetscInt at[3], PetscInt field);
/* A global vector that holds test_random(seed, natural index). */
PetscErrorCode random_vector(DM da, unsigned seed, Vec *x);
PetscErrorCode expect_same(Vec actual, Vec expected, double tolerance);

#ifdef __cplusplus
}
#endif
