/* The dense inverse of a small grid matrix, made and applied on the device. */
#pragma once

#include "device/device.h"
#include <petscmat.h>

/* It starts as zeros. */
typedef struct {
  int rows; /* 0 if there is no inverse */
  Buffer memory;
  Buffer has_failed;
} StencilInverse;

/* Whether A is a grid matrix on one device, and small enough. */
bool stencil_inverse_takes(Mat A);
/* Leaves no inverse if A needs pivoting, or is singular. It waits once. */
PetscErrorCode stencil_inverse_compute(Mat A, StencilInverse *inverse);
PetscErrorCode stencil_inverse_apply(StencilInverse *inverse, bool transpose, Vec b, Vec x);
void stencil_inverse_destroy(StencilInverse *inverse);
