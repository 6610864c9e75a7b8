/* The forward and backward sweeps on the host. */
#include "ksp/pc/factor/triangles.h"
#include "mat/format/quad.h"
#include <string.h>

KRILL_INLINE ptrdiff_t distance_at(const Sweep *sweep, size_t k, bool narrow) {
  return narrow ? ((const uint16_t *)sweep->distance)[k] : ((const int *)sweep->distance)[k];
}

/* The last result stays in a register, so rows wait on each other for just one multiply-add. */
KRILL_INLINE void sweep_points(const Sweeps *all, bool forward, bool single, bool narrow,
                               const double *b, double *x) {
  const Sweep sweep = forward ? all->lower : all->upper;
  const double *inverse = all->inverse;
  const ptrdiff_t rows = all->nodes;
  const ptrdiff_t back = forward ? -1 : 1;
  double last = 0;
  ptrdiff_t k = 0;
  for (ptrdiff_t row = 0; row < rows; row++) {
    const ptrdiff_t i = forward ? row : rows - 1 - row;
    const ptrdiff_t end = k + sweep.count[row];
    double sum = forward ? inverse[i] * b[i] : x[i];
    for (; k + ROW_CHUNK <= end; k += ROW_CHUNK) {
      double term[ROW_CHUNK];
      for (int e = 0; e < ROW_CHUNK; e++)
        term[e] = stored_value(sweep.value, single, k + e) *
                  x[i + back * distance_at(&sweep, k + e, narrow)];
      sum -= (term[0] + term[1]) + (term[2] + term[3]);
    }
    for (int left = 1; left < ROW_CHUNK && k < end; left++, k++)
      sum -= stored_value(sweep.value, single, k) * x[i + back * distance_at(&sweep, k, narrow)];
    last = sum - stored_value(sweep.adjacent, single, row) * last;
    x[i] = last;
  }
}

/* sum += sign * block * x. Lanes past the size of a block hold rubbish, from the next column. */
KRILL_INLINE void add_product(Quad sum[2], double sign, const void *values, size_t first, int size,
                              bool single, const double *x) {
  for (int half = 0; 4 * half < size; half++) {
    Quad part = {0};
    for (int c = 0; c < size; c++) {
      const size_t k = first + c * size + 4 * half;
      const Quad column = QUAD_STORED(values, single, k);
      part = c ? part + column * x[c] : column * x[c];
    }
    sum[half] += sign * part;
  }
}

KRILL_INLINE void sweep_blocks(const Sweeps *all, bool forward, bool single, int size,
                               const double *b, double *x) {
  const Sweep sweep = forward ? all->lower : all->upper;
  const ptrdiff_t nodes = all->nodes;
  const ptrdiff_t back = forward ? -size : size;
  ptrdiff_t k = 0;
  for (ptrdiff_t row = 0; row < nodes; row++) {
    const ptrdiff_t i = (forward ? row : nodes - 1 - row) * size;
    Quad sum[2] = {{0}, {0}};
    if (forward)
      add_product(sum, 1, all->inverse, i * size, size, false, b + i);
    for (const ptrdiff_t end = k + sweep.count[row]; k < end; k++)
      add_product(sum, -1, sweep.value, k * size * size, size, single,
                  x + i + back * distance_at(&sweep, k, false));
    for (int r = 0; r < size; r++)
      x[i + r] = forward ? sum[r / 4][r % 4] : x[i + r] + sum[r / 4][r % 4];
  }
}

KRILL_INLINE void sweep(const Sweeps *all, bool forward, bool single, const double *b, double *x) {
  if (all->size == 1 && all->narrow)
    sweep_points(all, forward, single, true, b, x);
  else if (all->size == 1)
    sweep_points(all, forward, single, false, b, x);
  else if (all->size == 2)
    sweep_blocks(all, forward, single, 2, b, x);
  else if (all->size == 3)
    sweep_blocks(all, forward, single, 3, b, x);
  else if (all->size == 4)
    sweep_blocks(all, forward, single, 4, b, x);
  else
    sweep_blocks(all, forward, single, all->size, b, x);
}

KRILL_VECTORIZED static void run(const Sweeps *all, const double *b, double *x) {
  const bool backward = all->upper.count != NULL;
  if (all->single) {
    sweep(all, true, true, b, x);
    if (backward)
      sweep(all, false, true, b, x);
  } else {
    sweep(all, true, false, b, x);
    if (backward)
      sweep(all, false, false, b, x);
  }
}

void sweeps_run(const Sweeps *sweeps, const double *b, double *x) {
  run(sweeps, b, x);
}
