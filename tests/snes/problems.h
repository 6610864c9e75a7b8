/* Problems with known solutions. */
#pragma once

#include "harness.h"
#include <petscsnes.h>

/* K x + x^3 = b without a grid, where K is sparse, scattered and positive definite. */
typedef struct {
  SNES snes;
  Mat K;
  Mat J;
  Vec exact;
  Vec b;
  Vec x;
  Vec work;
  int functions; /* calls so far */
  int jacobians;
} Cubic;

SNESFunctionFn cubic_function;
SNESJacobianFn cubic_jacobian;
SNESObjectiveFn cubic_objective;
/* Gives the SNES the function and the Jacobian. `options` go into the database. */
PetscErrorCode cubic_create(PetscInt size, const char *options, Cubic *cubic);
/* Solves from zero, and expects the exact solution. */
PetscErrorCode cubic_solve(Cubic *cubic);
PetscErrorCode cubic_destroy(Cubic *cubic);

/* -lap u + u^3 = g on the unit square. The solution is a quadratic, so it is exact on any grid. */
DMDASNESFunctionFn square_function;
DMDASNESJacobianFn square_jacobian;
double square_solution(const DMDALocalInfo *grid, PetscInt i, PetscInt j);
/* A solver, with the function, on a grid of 5 x 5 before -da_refine. */
PetscErrorCode square_create(const char *options, SNES *snes, DM *da);
/* Solves from zero, expects the exact solution within `most_steps`, and destroys the solver. */
PetscErrorCode square_solve(SNES snes, PetscInt most_steps);

PetscErrorCode expect_reason(SNES snes, SNESConvergedReason expected);
/* Runs `check` with each of a NULL-ended list of options, which it then removes. */
PetscErrorCode for_each_options(const char *const options[], PetscErrorCode (*check)(void));
