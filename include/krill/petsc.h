/* All of the API that Krill shares with PETSc. */
#pragma once

#include <petscdmcomposite.h>
#include <petscdmda.h>
#include <petscdmredundant.h>
#include <petscdmshell.h>
#include <petscdt.h>
#include <petscsnes.h>
#include <petsctao.h>
#include <petscts.h>
