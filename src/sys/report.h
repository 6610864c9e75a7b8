/* What solvers tell the user on stderr without being asked. */
#pragma once

#include <petscsys.h>

/* Records that an outermost solve failed: what, why, and what to try. Unless the failure is
   acknowledged first, the text is printed when the solver fails again or is destroyed, or at the
   end, and the program then exits with a non-zero status. Call it on all of the solver's ranks. */
PetscErrorCode failure_record(void *solver, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);
/* The program has read or printed the reason. Cheap; one rank's call is enough. */
void failure_acknowledge(void *solver);

/* Call once for each iteration of an outermost solve. On a terminal, a solve that has run for a
   few seconds shows a line that is rewritten in place; otherwise this costs a test of a flag. */
void progress_update(const void *solver, PetscInt iteration, double residual_norm);
void progress_end(const void *solver);
/* Takes the line away, so that other text can be printed. */
void progress_erase(void);
