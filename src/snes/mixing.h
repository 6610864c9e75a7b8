/* When anderson and ngmres forget their iterates. */
#pragma once

#include "snes/snes.h"

/* The first member of both types' data. */
typedef struct {
  SNESNGMRESRestartType type;
  PetscInt period;
  PetscInt most_poor_steps; /* in a row */
  PetscInt age;
  PetscInt poor_steps;
  double least_fnorm;
} MixingRestart;

#define MIXING_RESTART(restart_type)                                                               \
  { .type = (restart_type), .period = 30, .most_poor_steps = 2 }

/* A step is poor if its residual is this many times the least so far. */
static const double poor_residual = 2;

/* Call it at the start of each step. */
bool mixing_restart_is_due(SNES snes, MixingRestart *restart);
