#pragma once

#include <krillkernel.h>

typedef struct {
  double *y;
  double beta;
} ScaleOrClearArgs;

/* y = beta y, without reading y if beta is 0. */
extern const KrillKernel scale_or_clear;
