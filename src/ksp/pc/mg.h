/* The hierarchy of levels, and the cycles over it, that the types mg and gamg share. Their data
   begins with a Hierarchy, so the PCMG calls and the -pc_mg_ and -mg_ options serve both. */
#pragma once

#include "dm/multigrid.h"
#include "ksp/ksp.h"
#include "stencil/inverse.h"

/* A level holds a reference to each of its objects: set them with object_assign(). */
typedef struct {
  Mat A;                    /* the operator; hierarchy_connect() sets the finest level's */
  Mat interpolation;        /* the prolongation P, to this level from the next coarser */
  Mat restriction;          /* R; NULL for P^T */
  int restriction_exponent; /* residuals are restricted by 2^-exponent R */
  DM dm;                    /* NULL for an algebraic level */

  KSP smoother[2];     /* pre and post, NULL if it is the same; on level 0, the coarse solver */
  bool configured[2];  /* the solver has its defaults, and has read its options */
  bool one_way_sweeps; /* Gauss-Seidel may sweep only forwards before, and only backwards after */
  Vec b;
  Vec x;
  Vec r;
  bool own_vectors;         /* the program gave some of them */
  PCMGResidualFn *residual; /* these two are the program's, or NULL */
  Mat residual_matrix;
  PetscLogEvent event;
  uint64_t given_matrix; /* the id of the matrix that the hierarchy last gave the smoother */
  bool own_operator;     /* the program gave it another */

  /* On a rediscretised level: the point of linearisation, and how it comes from the finer level. */
  Vec state;
  StateRestriction state_restriction;
} Level;

typedef struct {
  int count;
  int asked;               /* the program's count, or 0; the DM may allow fewer */
  Level level[MAX_LEVELS]; /* level 0 is the coarsest */
  Mat fine;                /* if not NULL, the smoothers' copy of the PC's matrix */
  StencilInverse inverse;  /* if it has rows, it stands in for the coarse solver's lu */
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

/* The number of levels that mg expects to make from its DM, before it has seen the matrix. It is 0
   for another type of PC, or without such a DM. */
int mg_expected_levels(PC pc);
/* Whether the PC is mg, and the program has asked for its callback on every level. */
bool mg_asks_to_rediscretize(PC pc);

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
