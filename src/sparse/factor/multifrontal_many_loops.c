/* The triangular solves of the multifrontal method for several right-hand sides, in one pass over
   the factors. The SIMD lanes run across those, where a single solve has them run down the rows. */
#include "base/simd.h"
#include "base/sort.h"
#include "sparse/factor/multifrontal_private.h"

enum { QUADS = COLUMNS_AT_ONCE / 4 };
/* One row of all right-hand sides. */
typedef struct {
  Quad part[QUADS];
} Row;

KRILL_INLINE void subtract_multiple(Row *to, double factor, const Row *from) {
  UNROLLED for (int q = 0; q < QUADS; q++) to->part[q] -= factor * from->part[q];
}

/* The entry of a panel of this width, in row r and column c. */
#define ENTRY(r, c) panel[((r) & ~3) * width + 4 * (c) + ((r)&3)]

/* Forward substitution with a panel, and backward substitution with its transpose. */
KRILL_INLINE void solve_forward(int width, int height, const int *rows, const double *panel,
                                Row *x) {
  Row own[4];
  UNROLLED for (int c = 0; c < width; c++) {
    own[c] = x[rows[c]];
    UNROLLED for (int e = 0; e < c; e++) subtract_multiple(&own[c], ENTRY(c, e), &own[e]);
    x[rows[c]] = own[c];
  }
  for (ptrdiff_t r = width; r < height; r++) {
    Row sum = x[rows[r]];
    UNROLLED for (int c = 0; c < width; c++) subtract_multiple(&sum, ENTRY(r, c), &own[c]);
    x[rows[r]] = sum;
  }
}

KRILL_INLINE void solve_backward(int width, int height, const int *rows, const double *panel,
                                 Row *x) {
  Row own[4];
  UNROLLED for (int c = 0; c < width; c++) own[c] = x[rows[c]];
  for (ptrdiff_t r = height - 1; r >= width; r--) {
    UNROLLED for (int c = 0; c < width; c++) subtract_multiple(&own[c], ENTRY(r, c), &x[rows[r]]);
  }
  UNROLLED for (int c = width - 1; c >= 0; c--) {
    UNROLLED for (int r = width - 1; r > c; r--) subtract_multiple(&own[c], ENTRY(r, c), &own[r]);
    x[rows[c]] = own[c];
  }
}

KRILL_VECTORIZED static void solve_lanes(const Fronts *F, bool transpose, Row *b, Row *x) {
  for (int p = 0; p < F->rows; p++)
    x[p] = b[F->order[p]];
  const double *panel = F->triangle[transpose && !F->symmetric];
  for (const Front *front = F->front + 1; front < F->front + F->count; front++) {
    const int *rows = F->list + front->rows;
    for (int c = 0; front->swapped && !transpose && c < front->width; c++)
      SWAP(x[*rows + c], x[*rows + F->swaps[*rows + c]]);
    for (int c = 0; c < front->width; c += 4) {
      FOR_WIDTH(front->width - c, solve_forward, front->height - c, rows + c, panel, x);
      panel += (size_t)in_strips(front->height - c) * PetscMin(4, front->width - c);
    }
  }
  for (int p = 0; p < F->rows; p++) {
    UNROLLED for (int q = 0; q < QUADS; q++) x[p].part[q] *= F->inverse[p];
  }
  panel = F->triangle[!transpose && !F->symmetric] + F->entries;
  for (const Front *front = F->front + F->count - 1; front > F->front; front--) {
    const int *rows = F->list + front->rows;
    for (int c = in_strips(front->width) - 4; c >= 0; c -= 4) {
      panel -= (size_t)in_strips(front->height - c) * PetscMin(4, front->width - c);
      FOR_WIDTH(front->width - c, solve_backward, front->height - c, rows + c, panel, x);
    }
    for (int c = front->width - 1; front->swapped && transpose && c >= 0; c--)
      SWAP(x[*rows + c], x[*rows + F->swaps[*rows + c]]);
  }
  for (int p = 0; p < F->rows; p++)
    b[F->order[p]] = x[p];
}

void fronts_solve_many(const Fronts *F, bool transpose, double *x, double *work) {
  solve_lanes(F, transpose, (Row *)x, (Row *)work);
}
