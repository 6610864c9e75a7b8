/* The hierarchy of levels, and the cycles over it, that the types mg and gamg share. Their data
   begins with a Hierarchy, so the PCMG calls and the -pc_mg_ and -mg_ options serve both. */
#pragma once

#include "ksp/pc/pc.h"

enum { MAX_LEVELS = 64 };

/* A level holds a reference to each of its objects: set them with object_assign(). */
typedef struct {
  Mat A;             /* the operator; the finest level's is set for you */
  Mat interpolation; /* to this level from the next coarser */
  Mat restriction;   /* the reverse; NULL for the transpose of the interpolation */
  DM grid;           /* NULL for an algebraic level */

  KSP smoother;    /* on level 0, the coarse solver */
  KSP smoother_up; /* NULL if it is the same */
  bool configured; /* the solvers have their defaults, and have read their options */
  Vec b;
  Vec x;
  Vec r;
  Vec correction; /* for a solver that takes no guess */
  char name[24];
  PetscLogEvent event;
  bool own_operator; /* the program gave the smoother its operators */
  Vec state;         /* the point of linearisation, on a rediscretised level */
} Level;

typedef struct {
  int count;
  Level *level; /* level 0 is the coarsest */
  PCMGType type;
  PCMGCycleType cycle;
  PetscInt repeats; /* cycles in one application */
  PetscBool distinct_up;
  PetscInt steps;            /* of every smoother; 0 leaves each its default */
  PCMGGalerkinType galerkin; /* PC_MG_GALERKIN_EXTERNAL: the type chooses */
  bool count_given;          /* by the program, so the levels outlast a reset */
  /* Gives a smoother, whose operator is set, the type's defaults where the program has chosen
     nothing. If NULL: two steps of Chebyshev with Jacobi. The coarse solver's default is lu. */
  PetscErrorCode (*choose_smoother)(PC pc, const Level *level, KSP smoother);
} Hierarchy;

/* Frees what a set-up gave the level; its solvers, and a program's transfers, stay. */
PetscErrorCode level_reset(Level *level);
/* Drops all levels, unless there are `count` already, and makes that many empty ones. */
PetscErrorCode hierarchy_resize(PC pc, int count);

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
PetscErrorCode hierarchy_apply(PC pc, Vec b, Vec x);
PetscErrorCode hierarchy_apply_transpose(PC pc, Vec b, Vec x);
PetscErrorCode hierarchy_view(PC pc, PetscViewer viewer);
PetscErrorCode hierarchy_destroy(PC pc);
