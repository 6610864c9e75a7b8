/* All of the API that Krill shares with PETSc. */
#pragma once

#include <petscdmda.h>
#include <petscdt.h>
#include <petscsnes.h>
#include <petscts.h>
