#include "stencil/inverse_kernels.h"

/* A pivot this far from its diagonal entry, either way, has lost too many digits, or those before
   it have. The ratio does not depend on the units of rows or columns. The size is a choice. */
#define WORST_PIVOT_RATIO 1e7

KRILL_GRID_KERNEL(stencil_add_to_dense, DenseValueArgs) {
  const ptrdiff_t n = args->fields, entry = args->first + j;
  const int node = box_neighbor(&args->neighbor, (int)i);
  if (node >= 0 && args->array[j])
    args->dense[(node * n + entry % n) * args->rows + i * n + entry / n] += args->array[j][i];
}

KRILL_GRID_KERNEL(gauss_jordan_step, GaussJordanArgs) {
  const ptrdiff_t n = args->rows, p = args->step;
  const double *a = args->from;
  const double pivot = a[p * n + p], in_row = (j == p ? 1 : a[j * n + p]) / pivot;
  args->to[j * n + i] = i == p ? in_row : (j == p ? 0 : a[j * n + i]) - a[p * n + i] * in_row;
  if (i != p || j != p)
    return;
  const double ratio = fabs(pivot / args->original[p * n + p]);
  if (!(ratio > 1 / WORST_PIVOT_RATIO && ratio < WORST_PIVOT_RATIO))
    *args->has_failed = 1;
}
