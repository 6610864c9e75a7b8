#include "sparse/spmm_kernels.h"

/* A thread keeps the sums of this many columns in registers. For further columns it reads its row
   again, which is then in the cache. */
enum { SUMS = 8 };

KRILL_KERNEL(spmm_gather_rows, GatherRowsArgs) {
  const Spmm *from = &args->from;
  for (int c = 0; c < from->columns; c++)
    args->gathered[i * from->columns + c] = from->x[c][args->row[i]];
}

KRILL_INLINE void add_term(const Spmm *to, int first, double coefficient, ptrdiff_t row,
                           double *sum) {
  GPU_UNROLLED
  for (int c = 0; c < SUMS; c++)
    sum[c] += first + c < to->columns ? coefficient * to->x[first + c][row] : 0;
}

KRILL_INLINE void store_sums(const Spmm *to, int first, int adds, ptrdiff_t row,
                             const double *sum) {
  GPU_UNROLLED
  for (int c = 0; c < SUMS; c++) {
    if (first + c < to->columns) {
      double *y = to->y[first + c] + row;
      *y = adds ? *y + sum[c] : sum[c];
    }
  }
}

KRILL_KERNEL(spmm_by_rows, CsrSpmmArgs) {
  const int begin = args->start[i], end = args->start[i + 1];
  for (int first = 0; first < args->to.columns && (begin < end || !args->adds); first += SUMS) {
    double sum[SUMS] = {0};
    for (int e = begin; e < end; e++)
      add_term(&args->to, first, args->value[e], args->column[e], sum);
    store_sums(&args->to, first, args->adds, i, sum);
  }
}

KRILL_GRID_KERNEL(spmm_by_diagonals, DiagonalSpmmArgs) {
  const int *size = args->size;
  const ptrdiff_t node = (k * size[1] + j) * size[0] + i, first_row = node * args->fields;
  for (int first = 0; first < args->to.columns; first += SUMS) {
    double sum[SUMS] = {0};
    for (int t = 0; t < args->terms; t++) {
      const DiagonalTerm *term = &args->term[t];
      if ((size_t)(i + term->offset_i) < (size_t)size[0] &&
          (size_t)(j + term->offset_j) < (size_t)size[1] &&
          (size_t)(k + term->offset_k) < (size_t)size[2])
        add_term(&args->to, first, term->values[node + term->shift], first_row + term->input, sum);
    }
    store_sums(&args->to, first, args->adds, first_row + args->field, sum);
  }
}
