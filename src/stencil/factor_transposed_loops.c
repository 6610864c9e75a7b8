/* Solves with the transpose of a grid matrix's factors,

       M^-T = D^-T (I + D^-1 L)^-T (I + D^-1 U)^-T.

   A node's stored blocks are then a column, so each finished node is subtracted from those that it
   is coupled to. */
#include "sparse/format/quad.h"
#include "stencil/factor_private.h"

/* As apply_transposed_block(), for a block of a sweep. */
KRILL_INLINE void apply_stored(const int fields, const bool subtracts, StencilFactor factor,
                               const void *values, const bool single, ptrdiff_t at, const double *x,
                               double *y) {
  if (fields == 1 || !factor->uncoupled) {
    apply_transposed_block(fields, subtracts, values, single, at, x, y);
    return;
  }
  for (int f = 0; f < fields; f++)
    apply_transposed_block(1, subtracts, values, single, at + f, x + f, y + f);
}

KRILL_INLINE void sweep_transposed(const int fields, const bool single, const bool upper,
                                   StencilFactor factor, double *x) {
  const Sweep *sweep = upper ? &factor->backward : &factor->forward;
  const ptrdiff_t nodes = factor->nodes, area = stored_block_size(factor);
  const int points = sweep->points, leading = !upper; /* D^-1 comes before the blocks of L */
  const double scale = factor->scale;
  const Wraps *wraps = &sweep->wraps;
  int w = upper ? 0 : wraps->count - 1;
  for (ptrdiff_t step = 0; step < nodes; step++) {
    const ptrdiff_t node = upper ? step : nodes - 1 - step, at = node * (points + leading) * area;
    double finished[LARGEST_UNROLLED_BLOCK];
    for (int f = 0; f < fields; f++)
      finished[f] = x[node * fields + f];
    for (int p = points - 1; p >= 0 && sweep->distance[p] < nodes - step; p--)
      apply_stored(fields, true, factor, sweep->blocks, single, at + (leading + p) * area, finished,
                   x + (node + (upper ? 1L : -1L) * sweep->distance[p]) * fields);
    for (; is_wrap_of(wraps, w, node); w += upper ? 1 : -1)
      apply_transposed_block(fields, true, wraps->blocks, false, (ptrdiff_t)w * fields * fields,
                             finished, x + (ptrdiff_t)wraps->at[w].other * fields);
    if (upper)
      continue;
    for (int f = 0; f < fields; f++)
      finished[f] *= scale;
    apply_stored(fields, false, factor, sweep->blocks, single, at, finished, x + node * fields);
  }
}

KRILL_INLINE void sweep_both_ways(const int fields, StencilFactor factor, double *x) {
  if (factor->single) {
    sweep_transposed(fields, true, true, factor, x);
    sweep_transposed(fields, true, false, factor, x);
  } else {
    sweep_transposed(fields, false, true, factor, x);
    sweep_transposed(fields, false, false, factor, x);
  }
}

KRILL_VECTORIZED static void run_transposed_sweeps(StencilFactor factor, double *x) {
  if (factor->fields == 1)
    sweep_both_ways(1, factor, x);
  else
    UNROLL_BLOCK(sweep_both_ways, factor->fields, factor, x);
}

void stencil_sweeps_transposed(StencilFactor factor, const double *b, double *x) {
  memory_copy(ON_HOST, x, ON_HOST, b, sizeof(double) * factor->nodes * factor->fields);
  run_transposed_sweeps(factor, x);
}

int stencil_factor_inverse(StencilFactor factor, int node, double *block) {
  const ptrdiff_t area = stored_block_size(factor);
  const ptrdiff_t at = node * (factor->forward.points + 1L) * area;
  const ptrdiff_t spacing = factor->uncoupled ? factor->fields + 1 : 1;
  memory_zero(ON_HOST, block, sizeof(double) * factor->fields * factor->fields);
  if (factor->device)
    grid_factors_inverse(factor, node, block);
  for (int e = 0; e < area && !factor->device; e++)
    block[e * spacing] =
        factor->scale * stored_value(factor->forward.blocks, factor->single, at + e);
  return factor->fields;
}
