/* The numeric phase of the multifrontal method, and its triangular solves. The formulas are in
   multifrontal_private.h. */
#include "base/event.h"
#include "base/fast_path.h"
#include "base/lapack.h"
#include "base/scratch.h"
#include "base/sort.h"
#include "sparse/factor/multifrontal_private.h"
#include "sparse/format/quad.h"

/* A front of up to this many multiplications, and rows, is eliminated by our own loops, since calls
   of the BLAS would cost more than the arithmetic. The limits are choices. With them, a Cholesky
   solve on a grid of 100^2 takes 0.73 of the time that it takes with the BLAS alone. */
enum { SMALL_WORK = 16384, SMALL_HEIGHT = 128 };

/* A frontal matrix, by columns that are `pitch` apart. Cholesky uses only its lower triangle. */
typedef struct {
  int width;
  int height;
  ptrdiff_t pitch;
  bool symmetric;
  double *entry;
  double *pivot;
  int *swaps;
} Frontal;

/* The lanes of the strip at row r that lie below row c. */
#define BELOW(quad, r, c) ((Quad)((QuadMask)(quad) & ((QuadMask){0, 1, 2, 3} > (c) - (r))))

/* Copies the pivots' rows of A, from the diagonal on, to the front. local[p] is the front's number
   for row p of the factors. The strides say whether they become its rows or, for A', its columns.
 */
KRILL_INLINE void assemble_entries(const Fronts *F, int first, const Csr *A, const int *local,
                                   ptrdiff_t along, ptrdiff_t across, Frontal S) {
  for (int c = 0; c < S.width; c++) {
    const int node = F->order[first + c];
    for (int k = A->start[node], end = A->start[node + 1]; k < end; k++) {
      const int p = F->position[A->column[k]];
      if (p >= first + c)
        S.entry[c * across + local[p] * along] = A->value[k];
    }
  }
}

/* Adds a child's update matrix, whose row k is the front's row target[k]. */
KRILL_INLINE void extend_add(int count, const int *target, const double *update, Frontal S) {
  for (int c = 0; c < count; c++, update += count) {
    double *column = S.entry + target[c] * S.pitch;
    for (int r = S.symmetric ? c : 0; r < count; r++)
      column[target[r]] += update[r];
  }
}

/* Right-looking elimination of the pivots. This and eliminate_by_blas() leave the update matrix in
   F22, and L and U up to a scaling of their columns and rows, which store_panels() removes. */
KRILL_INLINE void eliminate_by_columns(Frontal S) {
  for (int c = 0; c < S.width; c++) {
    const double *column = S.entry + c * S.pitch;
    int best = c;
    for (int r = c + 1; r < S.width && !S.symmetric; r++)
      best = fabs(column[r]) > fabs(column[best]) ? r : best;
    S.swaps[c] = best;
    for (ptrdiff_t j = 0; j < S.height && best != c; j++)
      SWAP(S.entry[j * S.pitch + c], S.entry[j * S.pitch + best]);
    S.pivot[c] = column[c];
    const double inverse = column[c] != 0 ? 1 / column[c] : 0;
    Quad lower[SMALL_HEIGHT / 4];
    for (int r = (c + 1) & ~3; r < S.height; r += 4)
      lower[r / 4] = BELOW(inverse * QUAD_AT(column + r), r, c);
    for (ptrdiff_t j = c + 1; j < S.height; j++) {
      const double upper = S.symmetric ? column[j] : S.entry[j * S.pitch + c];
      for (ptrdiff_t r = (S.symmetric ? j : c + 1) & ~3; r != S.pitch; r += 4)
        QUAD_AT(S.entry + j * S.pitch + r) -= upper * lower[(size_t)r / 4];
    }
  }
}

static void eliminate_by_blas(Frontal S) {
  const int width = S.width;
  const int pitch = (int)S.pitch;
  const int rest = S.height - width;
  double *L = S.entry + width;
  double *U = S.entry + width * S.pitch;
  int info;
  if (S.symmetric) {
    dpotrf_("L", &width, S.entry, &pitch, &info, 1);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rest, width, 1,
                S.entry, pitch, L, pitch);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, rest, width, -1, L, pitch, 1, U + width,
                pitch);
  } else {
    dgetrf_(&width, &width, S.entry, &pitch, S.swaps, &info);
    for (int c = 0; c < width; c++) {
      if (S.swaps[c] - 1 != c)
        cblas_dswap(rest, U + c, pitch, U + S.swaps[c] - 1, pitch);
    }
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, rest, width, 1,
                S.entry, pitch, L, pitch);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, width, rest, 1,
                S.entry, pitch, U, pitch);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rest, rest, width, -1, L, pitch, U,
                pitch, 1, U + width, pitch);
  }
  for (ptrdiff_t c = 0; c < width; c++) {
    double *diagonal = S.entry + c * pitch + c;
    S.swaps[c] = S.symmetric ? (int)c : S.swaps[c] - 1;
    S.pivot[c] = !S.symmetric ? *diagonal : info == 0 ? *diagonal * *diagonal : 0;
    if (!S.symmetric)
      *diagonal = 1;
  }
}

/* Copies L and U' to the panels from `at` on, and returns where those end. */
KRILL_INLINE size_t store_panels(Frontal S, const double *inverse, double *const triangle[2],
                                 size_t at) {
  for (ptrdiff_t first = 0; first < S.width; first += 4) {
    const int width = (int)PetscMin(4, S.width - first);
    for (ptrdiff_t c = first; c < first + width; c++) {
      const double *column = S.entry + c * S.pitch;
      const double scale = 1 / column[c];
      for (ptrdiff_t r = first; r < S.height; r += 4) {
        const size_t to = at + (r - first) * width + 4 * (c - first);
        const double *U = S.entry + r * S.pitch + c;
        QUAD_AT(triangle[0] + to) = BELOW(scale * QUAD_AT(column + r), r, c);
        if (!S.symmetric)
          QUAD_AT(triangle[1] + to) =
              BELOW(inverse[c] * ((Quad){*U, U[S.pitch], U[2 * S.pitch], U[3 * S.pitch]}), r, c);
      }
    }
    at += (S.pitch - first) * width;
  }
  return at;
}

KRILL_VECTORIZED static bool factor_fronts(Fronts *F, const Csr *A, const Csr *transpose,
                                           double *stack, int *local, int *target, bool own_loops) {
  double *top = stack;
  size_t stored = 0;
  for (int f = 1, first = 0; f < F->count; first += F->front[f++].width) {
    Front *front = F->front + f;
    const Frontal S = {front->width, front->height,    in_strips(front->height), !transpose,
                       top,          F->pivot + first, F->swaps + first};
    const ptrdiff_t rest = S.height - S.width;
    memset(S.entry, 0, S.pitch * S.pitch * sizeof(double));
    for (int r = 0; r < S.height; r++)
      local[F->list[front->rows + r]] = r;
    assemble_entries(F, first, transpose ? transpose : A, local, 1, S.pitch, S);
    if (transpose)
      assemble_entries(F, first, A, local, S.pitch, 1, S);
    for (const Front *child = front - 1; child != F->front + front->below;
         child = F->front + child->below) {
      for (int r = child->width; r < child->height; r++)
        target[r - child->width] = local[F->list[child->rows + r]];
      extend_add(child->height - child->width, target, stack + child->update, S);
    }

    if (own_loops && S.height <= SMALL_HEIGHT && S.width * S.height * S.height <= SMALL_WORK)
      eliminate_by_columns(S);
    else
      eliminate_by_blas(S);
    front->swapped = false;
    for (int c = 0; c < S.width; c++) {
      if (S.symmetric ? !(S.pivot[c] > 0) : S.pivot[c] == 0 && rest > 0)
        return false;
      F->inverse[first + c] = 1 / S.pivot[c];
      front->swapped |= S.swaps[c] != c;
    }
    stored = store_panels(S, F->inverse + first, F->triangle, stored);
    top = stack + front->update;
    for (ptrdiff_t c = S.width; c < S.height; c++, top += rest)
      memmove(top, S.entry + c * S.pitch + S.width, rest * sizeof(double));
  }
  return true;
}

PetscErrorCode fronts_factor(Fronts *F, const Csr *A, const Csr *transpose, bool *done) {
  F->symmetric = !transpose;
  for (int upper = 0; upper <= !F->symmetric; upper++) {
    if (!F->triangle[upper])
      PetscCall(PetscMalloc1(F->entries, &F->triangle[upper]));
  }
  SCRATCH(double, stack, F->stack_size);
  SCRATCH(int, local, F->rows);
  SCRATCH(int, target, F->rows);
  *done =
      factor_fronts(F, A, transpose, stack, local, target, fast_path("direct_small_fronts", true));
  log_work(ON_HOST, transpose ? F->flops : F->flops / 2, 64.0 * (double)F->entries);
  return PETSC_SUCCESS;
}

/* At -O1, gcc takes a gathered quad that a loop indexes for one that was never set. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/* Forward substitution with a panel, and backward substitution with its transpose. `rows` to `end`
   are its row numbers. Each returns where the next panel in its direction is. */
KRILL_INLINE const Quad *solve_forward(int width, const int *rows, const int *end,
                                       const Quad *panel, double *x) {
  double own[4];
  Quad sum = QUAD_GATHER(x, rows);
  UNROLLED for (int c = 0; c < width; c++) {
    own[c] = sum[c];
    sum -= *panel++ * own[c];
  }
  for (;;) {
    UNROLLED for (int e = 0; e < 4; e++) x[rows[e]] = sum[e];
    rows += 4;
    if (rows == end)
      return panel;
    Quad change = *panel++ * own[0];
    UNROLLED for (int c = 1; c < width; c++) change += *panel++ * own[c];
    sum = QUAD_GATHER(x, rows) - change;
  }
}

KRILL_INLINE const Quad *solve_backward(int width, const int *rows, const int *end,
                                        const Quad *panel, double *x) {
  Quad sum[4];
  UNROLLED for (int c = 0; c < width; c++) sum[c] = (Quad){0};
  for (end -= 4, panel -= width; end != rows; end -= 4, panel -= width) {
    const Quad later = QUAD_GATHER(x, end);
    UNROLLED for (int c = 0; c < width; c++) sum[c] += panel[c] * later;
  }
  double own[4] = {x[rows[0]], x[rows[1]], x[rows[2]], x[rows[3]]};
  UNROLLED for (int c = width - 1; c >= 0; c--) {
    const Pair half = (Pair){sum[c][0], sum[c][1]} + (Pair){sum[c][2], sum[c][3]};
    own[c] -= half[0] + half[1];
    UNROLLED for (int r = 3; r > c; r--) own[c] -= panel[c][r] * own[r];
    x[rows[c]] = own[c];
  }
  return panel;
}

KRILL_VECTORIZED static void solve(const Fronts *F, bool transpose, double *b) {
  double *x = F->work;
  const int *order = F->order;
  for (int p = 0; p < F->rows; p++)
    x[p] = b[order[p]];
  memset(x + F->rows, 0, SPARE_ROWS * sizeof *x);
  const Quad *panel = (const Quad *)F->triangle[transpose && !F->symmetric];
  for (const Front *front = F->front + 1; front < F->front + F->count; front++) {
    const int *rows = F->list + front->rows;
    for (int c = 0; front->swapped && !transpose && c < front->width; c++)
      SWAP(x[*rows + c], x[*rows + F->swaps[*rows + c]]);
    const int *end = rows + in_strips(front->height);
    for (int c = 0; c < front->width; c += 4)
      panel = FOR_WIDTH(front->width - c, solve_forward, rows + c, end, panel, x);
  }
  for (int p = 0; p < F->rows; p++)
    x[p] *= F->inverse[p];
  panel = (const Quad *)(F->triangle[!transpose && !F->symmetric] + F->entries);
  for (const Front *front = F->front + F->count - 1; front > F->front; front--) {
    const int *rows = F->list + front->rows;
    const int *end = rows + in_strips(front->height);
    for (int c = in_strips(front->width) - 4; c >= 0; c -= 4)
      panel = FOR_WIDTH(front->width - c, solve_backward, rows + c, end, panel, x);
    for (int c = front->width - 1; front->swapped && transpose && c >= 0; c--)
      SWAP(x[*rows + c], x[*rows + F->swaps[*rows + c]]);
  }
  for (int p = 0; p < F->rows; p++)
    b[order[p]] = x[p];
}

void fronts_solve(const Fronts *F, bool transpose, double *x) {
  solve(F, transpose, x);
}
