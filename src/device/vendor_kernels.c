#include "device/vendor_kernels.h"

KRILL_KERNEL(scale_or_clear, ScaleOrClearArgs) {
  args->y[i] = args->beta == 0 ? 0 : args->beta * args->y[i];
}
