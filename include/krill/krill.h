/* What Krill adds to PETSc's API. */
#pragma once

#include <krillcounters.h>
#include <krilldevice.h>
#include <krillfile.h>
#include <krillpoint.h>
#include <petsc.h>
