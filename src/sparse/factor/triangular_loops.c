/* Forward and backward substitution on the host, for M = D (I + L) (I + U):

       y_i = D_i^-1 b_i - sum_{j < i} L_ij y_j,   for i = 0, 1, ...
       x_i = y_i - sum_{j > i} U_ij x_j,          for i = n - 1, n - 2, ...

   The flags come as constants, so that the compiler makes a loop for each combination. */
#include "sparse/factor/triangular_private.h"

/* The adjacent entry multiplies the result of the previous row, which stays in a register. So each
   row waits for the previous one for just one multiply-add. */
KRILL_INLINE void solve_points(Factors F, bool upper, bool fp32, RowStorage storage,
                               const double *b, double *x) {
  const bool chunked = storage == ROWS_CHUNKED;
  F.storage = storage;
  const int *start = F.start[upper];
  double last = 0;
  ptrdiff_t k = *start;
  for (ptrdiff_t step = 0; step < F.nodes; step++) {
    const ptrdiff_t i = factors_row_at(&F, upper, step);
    const ptrdiff_t end = start[step + 1];
    double sum = upper ? x[i] : F.inverse[i] * b[i];
    if (chunked) {
      Pair sums[2] = {{0}, {0}};
      for (; k != end; k += CHUNK) {
        const int *j = F.column + k;
        const Quad value = QUAD_STORED(F.value, fp32, k);
        sums[0] += (Pair){value[0], value[1]} * (Pair){x[j[0]], x[j[1]]};
        sums[1] += (Pair){value[2], value[3]} * (Pair){x[j[2]], x[j[3]]};
      }
      const Pair half = sums[0] + sums[1];
      sum -= half[0] + half[1];
    }
    for (; k != end && !chunked; k++)
      sum -= stored_value(F.value, fp32, k) * x[F.column[k]];
    last = storage == ROWS_SCHEDULED ? sum : sum - stored_value(F.adjacent[upper], fp32, i) * last;
    x[i] = last;
  }
}

KRILL_INLINE void solve_blocks(int size, Factors F, bool upper, bool fp32, const double *b,
                               double *x) {
  const int *start = F.start[upper];
  ptrdiff_t k = *start;
  for (ptrdiff_t row = 0; row < F.nodes; row++) {
    const ptrdiff_t i = (upper ? F.nodes - 1 - row : row) * size;
    Quad sum[2] = {{0}, {0}};
    if (!upper)
      add_block_product(sum, 1, size, F.inverse, false, i * size, b + i, 1);
    for (const ptrdiff_t end = start[row + 1]; k < end; k++)
      add_block_product(sum, -1, size, F.value, fp32, k * size * size,
                        x + (ptrdiff_t)F.column[k] * size, 1);
    for (int r = 0; r < size; r++)
      x[i + r] = upper ? x[i + r] + sum[r / 4][r % 4] : sum[r / 4][r % 4];
  }
}

KRILL_INLINE void solve_triangle(const Factors *F, bool upper, bool fp32, const double *b,
                                 double *x) {
  if (upper && !F->has_upper)
    return;
  if (F->storage == ROWS_CHUNKED)
    solve_points(*F, upper, fp32, ROWS_CHUNKED, b, x);
  else if (F->storage == ROWS_SCHEDULED)
    solve_points(*F, upper, fp32, ROWS_SCHEDULED, b, x);
  else if (F->block_size == 1)
    solve_points(*F, upper, fp32, ROWS_PLAIN, b, x);
  else if (F->block_size <= LARGEST_UNROLLED_BLOCK)
    UNROLL_BLOCK(solve_blocks, F->block_size, *F, upper, fp32, b, x);
  else
    solve_blocks(F->block_size, *F, upper, fp32, b, x);
}

KRILL_VECTORIZED static void solve_both(const Factors *F, const double *b, double *x) {
  if (F->fp32) {
    solve_triangle(F, false, true, b, x);
    solve_triangle(F, true, true, b, x);
  } else {
    solve_triangle(F, false, false, b, x);
    solve_triangle(F, true, false, b, x);
  }
}

void factors_solve(const Factors *F, const double *b, double *x) {
  solve_both(F, b, x);
}
