/* Diffusion, perhaps with flow, on the unit box, in several of the ways that programs write it. */
#pragma once

#include "harness.h"

#include <krill.h>

typedef enum {
  WALL_ROWS,       /* identity rows at the walls, whose columns stay */
  WALL_ELIMINATED, /* the walls lie just outside the grid */
  WALL_INSULATED,  /* no flux: singular without `mass` */
  WALL_PERIODIC
} Walls;

typedef struct {
  int dimension;
  PetscInt nodes[3];
  Walls walls;
  int fields; /* 0 means 1; each drives the next */
  bool cell_centred;
  bool corners; /* diagonal couplings too */
  double mass;
  double flow;       /* along x */
  bool centred;      /* differences for the flow, in place of upwind ones */
  double contrast;   /* 0, or the coefficient in the middle */
  double middle;     /* its half width; 0 means 0.25 */
  double hole;       /* the radius of a ball of nodes that small negative diagonals fix */
  bool unscaled;     /* the equations are not multiplied by the cell's volume */
  double scale;      /* 0 means 1 */
  int builds;        /* counts the callback's calls */
  PetscInt smallest; /* and the fewest nodes along x that it saw */
} Problem;

PetscErrorCode problem_create_grid(const Problem *problem, DM *da);
PetscErrorCode problem_fill(Problem *problem, DM da, Mat A);
/* A solver with -pc_type mg and `options`, which gets its matrix through a callback. */
PetscErrorCode problem_create_solver(Problem *problem, const char *options, KSP *ksp);
/* Solves for a known random solution, and expects it within `most` iterations. */
PetscErrorCode expect_solves(KSP ksp, PetscInt most);
PetscErrorCode fill_randomly(unsigned seed, Vec x);
