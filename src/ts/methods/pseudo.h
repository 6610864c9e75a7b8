/* For a nonlinear solver that turns to pseudo-transient continuation. */
#pragma once

#include "ts/ts.h"

/* Sets next = u - (M / dt + J)^-1 R(u, 0), with the stepper's u and dt, or clears *solved. */
typedef PetscErrorCode PseudoSolveFn(TS ts, Vec next, bool *solved, void *context);

/* Makes a stepper of type pseudo whose steps follow the defect, and whose stages are solved by
   `solve` and not by a SNES. It raises no error when a step fails. */
PetscErrorCode pseudo_create(MPI_Comm comm, TSIFunctionFn *residual, PseudoSolveFn *solve,
                             void *context, TS *ts);
