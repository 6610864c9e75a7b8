/* What Krill adds to PETSc's API. */
#pragma once

#include <krillcounters.h>
#include <petsc.h>
