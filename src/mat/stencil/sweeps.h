/* The stored form of a stencil's factors, (D + L) inverse(D) (D + U), and the solve with it. */
#pragma once

#include <stdbool.h>

#define MAX_SWEEP_FIELDS 6
#define MAX_SWEEP_POINTS 63

/* One triangle. Each node has a block for each point, column by column, already multiplied by
   inverse(D). The points come ever nearer, and the last is the adjacent node. */
typedef struct {
  int points;
  int distance[MAX_SWEEP_POINTS]; /* in nodes; positive */
  void *blocks;                   /* with room for three more values */
} Sweep;

typedef struct {
  int nodes;
  int fields;
  bool single;
  double scale;
  Sweep forward; /* each node's blocks follow its inverse(D) over `scale` */
  Sweep backward;
} Sweeps;

void sweeps_solve(const Sweeps *sweeps, const double *b, double *x);
