/* A breadth-first search through a sparsity pattern, a step at a time. */
#pragma once

#include <krillkernel.h>

typedef struct {
  const int *start;
  const int *column;
  int *level;   /* for each row: 1 + the step that first reached it, or 0 */
  int *reached; /* for each row: 1 once any step has reached it, or else 0 */
  int step;
  int longest; /* row from which the search goes on */
} SearchArgs;

/* Gives the rows that have been reached, and have no level, that of this step. */
extern const KrillKernel search_take_reached;
/* Reaches the neighbours of the rows that have this step's level. */
extern const KrillKernel search_reach_neighbors;
/* Reduction: how many rows have been reached by this step, and how many in all. */
extern const KrillKernel search_count_levels;
