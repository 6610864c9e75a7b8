/* Part of the machinery of krillpoint.h that kernels without MPI need too. */
#pragma once

#include "krillkernel.h"

/* How far a difference Jacobian perturbs a value. */
typedef struct {
  int by_entry;
  double size;
  double least;
} KrillPointStep;

KRILL_INLINE double KrillPointStepAt_(const KrillPointStep *step, double value) {
  if (!step->by_entry)
    return step->size;
  return step->size * (fabs(value) >= step->least ? value : value < 0 ? -step->least : step->least);
}
