/* The hierarchy of levels, and the cycles over it, that the types mg and gamg share. Their data
   begins with a Hierarchy, so the PCMG calls and the -pc_mg_ and -mg_ options serve both. */
#pragma once

#include "ksp/ksp.h"

enum { MAX_LEVELS = 64 };

/* A level holds a reference to each of its objects: set them with object_assign(). */
typedef struct {
  Mat A;             /* the operator; the finest level's is set for you */
  Mat interpolation; /* to this level from the next coarser */
  Mat restriction;   /* the reverse; NULL for the transpose of the interpolation */
  DM grid;           /* NULL for an algebraic level */

  KSP smoother[2];    /* down and up, NULL if it is the same; on level 0, the coarse solver */
  bool configured[2]; /* the solver has its defaults, and has read its options */
  Vec b;
  Vec x;
  Vec r;
  bool own_vectors;         /* the program gave some of them */
  PCMGResidualFn *residual; /* these two are the program's, or NULL */
  Mat residual_matrix;
  int excess; /* the restricted residual is 2 to this power too large */
  PetscLogEvent event;
  uint64_t given;    /* the id of the matrix that the smoother last got from us */
  bool own_operator; /* the program gave it another */
  Vec state;         /* the point of linearisation, on a rediscretised level */
} Level;

typedef struct {
  int count;
  int asked;               /* the program's count, or 0; the grid may allow fewer */
  int foretold;            /* the count that it was told before the set-up, or 0 */
  Level level[MAX_LEVELS]; /* level 0 is the coarsest */
  Mat fine;                /* if not NULL, the smoothers' copy of the PC's matrix */
  PCMGType type;
  PCMGCycleType cycle;
  PetscInt repeats; /* cycles in one application */
  PetscBool distinct_up;
  PetscInt steps;            /* of every smoother; 0 leaves each its default */
  PCMGGalerkinType galerkin; /* PC_MG_GALERKIN_EXTERNAL: the type chooses */
  /* Gives a smoother, whose operator is set, the type's defaults where the program has chosen
     nothing. If NULL: two steps of Chebyshev with Jacobi. The coarse solver's default is lu. */
  PetscErrorCode (*choose_smoother)(PC pc, KSP smoother);
} Hierarchy;

static inline bool has_null_space(PC pc) {
  return pc->A->null_space || pc->P->null_space;
}

/* Frees what a set-up gave the level; its solvers, and a program's transfers, stay. */
PetscErrorCode level_reset(Level *level);
/* Drops the levels from `count` on. The others keep their solvers, with the program's settings. */
PetscErrorCode hierarchy_resize(PC pc, int count);

/* For a program that asks about the levels of mg before they exist: makes about as many as its grid
   will get. If it `needs_two`, a small grid that was set up on one level is set up again. */
PetscErrorCode multigrid_foretell(PC pc, bool needs_two);

/* The level's smoother or, with `up`, a separate one for the way up; made on first request. */
PetscErrorCode hierarchy_get_smoother(PC pc, int level, bool up, KSP *smoother);

/* Ends a type's `setup`: gives the solvers their operators, defaults and options, which the program
   may still change. */
PetscErrorCode hierarchy_connect(PC pc);

/* These fit a PCMethod. `hierarchy_setup` is its setup_inner: by then each level but the finest
   needs its A, and each but the coarsest its interpolation. A level's rows may lie on any of the
   communicator's ranks. */
PetscErrorCode hierarchy_create(PC pc);
PetscErrorCode hierarchy_options(PC pc);
PetscErrorCode hierarchy_setup(PC pc);
PetscErrorCode hierarchy_apply(PC pc, bool transpose, Vec b, Vec x);
PetscErrorCode hierarchy_view(PC pc, PetscViewer viewer);
PetscErrorCode hierarchy_destroy(PC pc);
