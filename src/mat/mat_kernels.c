#include "mat/mat_kernels.h"

KRILL_SUM_KERNEL(product_dot, ProductDotArgs, 1) {
  KRILL_RESULT(0) += args->x[i] * args->y[i];
}

KRILL_KERNEL(product_start, ProductStartArgs) {
  args->y[i] = args->b ? args->b[i] : 0.0;
}
