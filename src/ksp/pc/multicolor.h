/* -pc_type multicolor: what multigrid uses of it beside the PC interface. */
#pragma once

#include "ksp/pc/pc.h"

/* Whether the type can work on this matrix. */
bool multicolor_takes(Mat A);
/* Sweeps `steps` times through the colours, then puts b - P x in r. */
PetscErrorCode multicolor_forward(PC pc, Vec b, Vec x, int steps, bool zero_guess, Vec r);
/* Sweeps through them in the opposite order, which makes a cycle symmetric. */
PetscErrorCode multicolor_backward(PC pc, Vec b, Vec x, int steps);
