/* The PC types hypre and ml. Krill has neither package, so its own method of the same kind stands
   in: the PC has that method, and keeps the package's name as its type. */
#pragma once

#include "ksp/pc/pc.h"

bool pc_stands_in(PC pc);
/* These do nothing for a PC of any other type. */
PetscErrorCode pc_stand_in_options(PC pc);
void pc_stand_in_notice(PC pc);
PetscErrorCode pc_stand_in_view(PC pc, PetscViewer viewer);
