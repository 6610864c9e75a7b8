/* The slope u' at the start of a step, which an explicit first stage needs although the equations
   give it only implicitly. With `imex` they are F = 0, and otherwise F = G. */
#pragma once

#include "ts/ts.h"

/* What the mass matrix dF/du' is. */
typedef enum {
  MASS_UNKNOWN,
  MASS_IDENTITY,
  MASS_SELECTION, /* the identity with some rows of zeros, such as Dirichlet rows */
  MASS_GENERAL
} MassKind;

/* Finds out from two values of F at ts->u. It overwrites setup.next. */
PetscErrorCode classify_mass(TS ts, MassKind *kind);
/* The slope if the mass matrix is the identity. */
PetscErrorCode evaluate_slope(TS ts, double t, Vec u, bool imex, Vec slope);
/* Whether that slope at ts->u, which goes to `slope`, meets F = 0 to within a tenth. It overwrites
   setup.next. */
PetscErrorCode identity_slope_is_near(TS ts, Vec slope, bool *is_near);
/* The slope at ts->u for any mass matrix. `start` becomes ts->u, but with algebraic unknowns that
   satisfy their equations. This takes three solves, which may fail the attempt. */
PetscErrorCode solve_for_slope(TS ts, bool imex, Vec work, Vec start, Vec slope);
