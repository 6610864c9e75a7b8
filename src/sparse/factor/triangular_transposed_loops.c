/* Substitution on the host with the transpose, M' = (I + U') (I + L') D'. A stored row is then a
   column: once x_i is finished, x_j -= U_ij' x_i for each entry of row i, and likewise for L. */
#include "sparse/factor/triangular_private.h"

/* The adjacent entry's part of the next row stays in a register. */
KRILL_INLINE void solve_points(Factors F, bool upper, bool fp32, double *x) {
  const int *start = F.start[upper];
  double passed = 0;
  for (ptrdiff_t row = F.nodes - 1; row >= 0; row--) {
    const ptrdiff_t i = factors_row_at(&F, upper, row);
    const double finished = x[i] - passed;
    passed = stored_value(F.adjacent[upper], fp32, i) * finished;
    for (ptrdiff_t k = start[row], end = start[row + 1]; k < end; k++)
      x[F.column[k]] -= stored_value(F.value, fp32, k) * finished;
    x[i] = upper ? finished : F.inverse[i] * finished;
  }
}

KRILL_INLINE void solve_blocks(int size, Factors F, bool upper, bool fp32, double *x) {
  const int *start = F.start[upper];
  for (ptrdiff_t row = F.nodes - 1; row >= 0; row--) {
    const ptrdiff_t i = (upper ? F.nodes - 1 - row : row) * size;
    double finished[LARGEST_BLOCK];
    for (int r = 0; r < size; r++)
      finished[r] = x[i + r];
    for (ptrdiff_t k = start[row], end = start[row + 1]; k < end; k++)
      apply_transposed_block(size, true, F.value, fp32, k * size * size, finished,
                             x + (ptrdiff_t)F.column[k] * size);
    if (!upper)
      apply_transposed_block(size, false, F.inverse, false, i * size, finished, x + i);
  }
}

KRILL_INLINE void solve_triangle(const Factors *F, bool upper, bool fp32, double *x) {
  if (upper && !F->has_upper)
    return;
  if (F->block_size == 1)
    solve_points(*F, upper, fp32, x);
  else if (F->block_size <= LARGEST_UNROLLED_BLOCK)
    UNROLL_BLOCK(solve_blocks, F->block_size, *F, upper, fp32, x);
  else
    solve_blocks(F->block_size, *F, upper, fp32, x);
}

KRILL_VECTORIZED static void solve_both_transposed(const Factors *F, double *x) {
  if (F->fp32) {
    solve_triangle(F, true, true, x);
    solve_triangle(F, false, true, x);
  } else {
    solve_triangle(F, true, false, x);
    solve_triangle(F, false, false, x);
  }
}

void factors_solve_transposed(const Factors *F, double *x) {
  solve_both_transposed(F, x);
}
