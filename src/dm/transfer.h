/* Moving values between a grid and a coarser one over the same domain. DMCreateInterpolation()
   works between any two sizes, nested or not, and gives a matrix that stores no entries. */
#pragma once

#include "dm/dm.h"

/* Collective. Gives the coarse grid the fine state's values at its own nodes (on a cell-centred
   grid, the averages over its cells). `interpolation` is from DMCreateInterpolation(). */
PetscErrorCode transfer_sample(Mat interpolation, Vec fine, Vec coarse);

/* Collective. A uniform grid with about half as many cells along each axis, for any size; small
   ones gather onto fewer ranks. *coarse is NULL if the grid is too small to coarsen. */
PetscErrorCode dmda_halve(DM da, DM *coarse);
