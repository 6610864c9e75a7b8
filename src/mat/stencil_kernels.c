#include "mat/stencil_kernels.h"

/* The first link of each node does the work of all its links. */
KRILL_INLINE double add_links(const RimArgs *args, ptrdiff_t first) {
  const int node = args->link[first].node;
  const int fields = args->fields;
  double dot = 0;
  if (first > 0 && args->link[first - 1].node == node)
    return 0;
  for (int f = 0; f < fields; f++) {
    double sum = 0;
    for (ptrdiff_t l = first; l < args->links && args->link[l].node == node; l++) {
      const double *const *plane = args->plane + (args->link[l].point * fields + f) * fields;
      for (int g = 0; g < fields; g++) {
        if (plane[g])
          sum += plane[g][node] * args->x[args->link[l].ghost * fields + g];
      }
    }
    args->y[node * fields + f] += args->alpha * sum;
    if (args->w)
      dot += args->w[node * fields + f] * args->alpha * sum;
  }
  return dot;
}

KRILL_KERNEL(rim_product, RimArgs) {
  add_links(args, i);
}

KRILL_SUM_KERNEL(rim_product_dot, RimArgs, 1) {
  KRILL_RESULT(0) += add_links(args, i);
}

KRILL_KERNEL(rim_product_transpose, RimArgs) {
  const int ghost = args->link[i].ghost;
  const int fields = args->fields;
  if (i > 0 && args->link[i - 1].ghost == ghost)
    return;
  for (int g = 0; g < fields; g++) {
    double sum = 0;
    for (ptrdiff_t l = i; l < args->links && args->link[l].ghost == ghost; l++) {
      const RimLink link = args->link[l];
      for (int f = 0; f < fields; f++) {
        const double *plane = args->plane[(link.point * fields + f) * fields + g];
        if (plane)
          sum += plane[link.node] * args->x[link.node * fields + f];
      }
    }
    args->y[ghost * fields + g] = args->alpha * sum;
  }
}

KRILL_KERNEL(plane_combine, PlaneCombineArgs) {
  double *y = args->y + i * args->stride;
  *y = (args->beta != 0 ? args->beta * *y : 0) + (args->x ? args->alpha * args->x[i] : 0) +
       args->shift;
}
