/* What a type of DM can do for -pc_type mg beyond DMCoarsen() and sparse Galerkin products: choose
   coarse grids that suit the operator, and build coarse operators from its structure. A type
   without this table still gets multigrid. */
#pragma once

#include "dm/dm.h"

enum { MAX_LEVELS = 64 };

/* Where the coarse operators come from. A is the finer level's operator, P the interpolation. */
typedef enum {
  COARSE_REDISCRETIZED, /* the program's callback builds each on its own level */
  COARSE_GALERKIN,      /* exactly R A P */
  COARSE_DERIVED        /* R A P as the DM adapts it, or else exactly that */
} CoarseOperators;

/* One hierarchy, as the preconditioner and the DM share it. */
typedef struct {
  CoarseOperators operators;
  bool fixed_levels; /* the program has chosen their number, so every axis is to be coarsened */
  bool anisotropic;  /* set by `analyze`: levels will coarsen an axis of very weak coupling */
  bool outgrown;     /* set by `analyze`: the new matrix calls for other coarse grids */
  void *data;        /* `data_bytes` of the DM's own */
} MultigridPlan;

/* All are required and collective. The DM's own table must have `coarsen` and `get_layout`. */
typedef struct MultigridMethod {
  size_t data_bytes;
  /* Begins each set-up, with the finest matrix. It may make, or refill, *copy: a matrix that takes
     the place of A on the finest level. `is_new` says that the levels are about to be made. */
  PetscErrorCode (*analyze)(DM dm, MultigridPlan *plan, Mat A, bool is_new, Mat *copy);
  /* Makes the next coarser level, or leaves *coarse NULL if there is none. */
  PetscErrorCode (*coarsen)(DM fine, MultigridPlan *plan, DM *coarse, Mat *interpolation);
  /* If there are coarse levels: where smoothers would diverge on A, makes *copy a stable version.
   */
  PetscErrorCode (*stabilize)(DM dm, const MultigridPlan *plan, Mat A, Mat *copy);
  /* Makes or refills the Galerkin or derived *coarse_A, with *restriction if that is not P^T. It
     leaves them alone, and *done false, if A lacks the structure that it needs. */
  PetscErrorCode (*coarse_operator)(DM fine, const MultigridPlan *plan, Mat interpolation, Mat A,
                                    Mat *restriction, Mat *coarse_A, bool *done);
  /* For rediscretised levels: makes or refills *restriction, if another than P^T suits A better. */
  PetscErrorCode (*adapt_restriction)(DM fine, DM coarse, Mat interpolation, Mat A,
                                      Mat *restriction);
  /* For the finest two rediscretised levels: the e for which 2^-e R A P has the size of coarse_A.
   */
  PetscErrorCode (*restriction_exponent)(DM fine, DM coarse, const MultigridPlan *plan,
                                         Mat coarse_A, int *exponent);
} MultigridMethod;
