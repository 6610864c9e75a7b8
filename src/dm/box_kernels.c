#include "dm/box_kernels.h"

KRILL_GRID_KERNEL(box_insert, BoxArgs) {
  args->to[i + j * args->to_stride[0] + k * args->to_stride[1]] =
      args->from[i + j * args->from_stride[0] + k * args->from_stride[1]];
}

KRILL_GRID_KERNEL(box_combine, BoxArgs) {
  const double value = args->from[i + j * args->from_stride[0] + k * args->from_stride[1]];
  double *to = &args->to[i + j * args->to_stride[0] + k * args->to_stride[1]];
  if (args->operation == BOX_ADD)
    *to += value;
  else
    *to = args->operation == BOX_MAX ? KrillLarger(*to, value) : -KrillLarger(-*to, -value);
}
