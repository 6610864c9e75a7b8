#include "auto/search_kernels.h"

KRILL_KERNEL(search_take_reached, SearchArgs) {
  if (args->reached[i] && !args->level[i])
    args->level[i] = args->step + 1;
}

/* Several indices may write one item, but all write the same. */
KRILL_KERNEL(search_reach_neighbors, SearchArgs) {
  if (args->level[i] != args->step + 1 || args->start[i + 1] - args->start[i] > args->longest)
    return;
  for (int at = args->start[i]; at < args->start[i + 1]; at++)
    args->reached[args->column[at]] = 1;
}

KRILL_SUM_KERNEL(search_count_levels, SearchArgs, 2) {
  KRILL_RESULT(0) += args->level[i] && args->level[i] <= args->step + 1 ? 1.0 : 0.0;
  KRILL_RESULT(1) += args->reached[i];
}
