#include "mat/format_kernels.h"

/* A GPU hides the wait for memory only if a thread asks for several values at once. */
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll 4")
#else
#define UNROLLED
#endif

KRILL_KERNEL(product_by_row_lists, RowListArgs) {
  const ListedRun list = args->table->list[args->list_of_row[i]];
  const double *x = args->to.x + i;
  double sum = 0;
  UNROLLED
  for (int t = 0; t < list.terms; t++) {
    const ListedTerm term = args->table->term[list.first_term + t];
    sum += term.constant * x[term.offset];
  }
  args->to.y[i] = (args->to.b ? args->to.b[i] : 0) + args->to.alpha * sum;
}

KRILL_GRID_KERNEL(product_by_planes, PlaneArgs) {
  const int node = ((int)k * args->size[1] + (int)j) * args->size[0] + (int)i;
  const int first_row = node * args->fields;
  int begin = 0;
  for (int s = 0; s < args->sums; s++) {
    const int end = args->sum[s].end;
    double sum = 0;
    UNROLLED
    for (int t = begin; t < end; t++) {
      const PlaneTerm term = args->term[t];
      const int inside = ((unsigned)i + term.offset_i < (unsigned)args->size[0]) &
                         ((unsigned)j + term.offset_j < (unsigned)args->size[1]) &
                         ((unsigned)k + term.offset_k < (unsigned)args->size[2]);
      const double coefficient = term.plane[inside ? node + term.shift : node];
      const double value = args->to.x[inside ? first_row + term.input : 0];
      sum += inside ? coefficient * value : 0;
    }
    begin = end;
    const int row = first_row + args->sum[s].field;
    const double *b = args->sum[s].resumed ? args->to.y : args->to.b;
    args->to.y[row] = (b ? b[row] : 0) + args->to.alpha * sum;
  }
}

KRILL_INLINE double slice_sum(const SliceArgs *args, int is_narrow, int is_single, ptrdiff_t i) {
  const Slice slice = args->slice[i / SLICE_ROWS];
  const double *x = args->to.x + slice.base;
  double sum = 0;
  UNROLLED
  for (int e = 0; e < slice.length; e++) {
    const ptrdiff_t at = (ptrdiff_t)slice.start + i % SLICE_ROWS + (ptrdiff_t)e * SLICE_ROWS;
    const int column =
        is_narrow ? ((const uint16_t *)args->column)[at] : ((const int *)args->column)[at];
    sum += (is_single ? ((const float *)args->value)[at] : ((const double *)args->value)[at]) *
           x[column];
  }
  return sum;
}

KRILL_KERNEL(product_by_slices, SliceArgs) {
  const ptrdiff_t row = i - i % SLICE_WINDOW + args->row[i];
  double sum;
  if (args->is_narrow)
    sum = args->is_single ? slice_sum(args, 1, 1, i) : slice_sum(args, 1, 0, i);
  else
    sum = args->is_single ? slice_sum(args, 0, 1, i) : slice_sum(args, 0, 0, i);
  args->to.y[row] = (args->to.b ? args->to.b[row] : 0) + args->to.alpha * sum;
}

KRILL_KERNEL(product_by_few_rows, FewRowsArgs) {
  double sum = 0;
  for (int e = args->start[i]; e < args->start[i + 1]; e++)
    sum += args->value[e] * args->to.x[args->column[e]];
  args->to.y[args->row[i]] += args->to.alpha * sum;
}
