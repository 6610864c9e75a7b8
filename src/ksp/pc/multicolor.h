/* -pc_type multicolor: what multigrid uses of it beside the PC interface. */
#pragma once

#include "ksp/pc/pc.h"

/* Whether the type can work on this matrix. */
bool multicolor_takes(Mat A);
/* Sweeps `steps` times through the colours, one way only. */
PetscErrorCode multicolor_sweep(PC pc, bool backward, Vec b, Vec x, int steps, bool zero_guess);
