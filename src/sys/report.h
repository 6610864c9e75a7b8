/* What Krill tells the user on stderr without being asked. */
#pragma once

#include <petscsys.h>

/* Records that an outermost solve failed: what, why, and what to try. Unless the failure is
   acknowledged first, the text is printed when the solver fails again or is destroyed, or at the
   end, and the program then exits with a non-zero status. Call it on all of the solver's ranks. */
PetscErrorCode failure_record(void *solver, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);
/* The program has read or printed the reason. Cheap; one rank's call is enough. */
void failure_acknowledge(void *solver);

/* Uses of the API that work, but are slow or may be mistakes. */
typedef enum {
  NOTICE_HELD_ARRAY,
  NOTICE_UNASSEMBLED_ARRAY,
  NOTICE_STIFF,
  NOTICE_MASS_MATRIX,
  NOTICE_INEXACT_STAGE,
  NOTICE_FIXED_STEPS,
  NOTICE_TINY_SOLUTION,
  NOTICE_TINY_INDICATOR,
  NOTICE_PARTITIONER_STAND_IN,
  NOTICE_PC_STAND_IN,
  NOTICE_FACTOR_STAND_IN,
  NOTICE_KINDS
} NoticeKind;
/* A run prints the first notice of each kind, once for all ranks: rank 0's at once, or else that of
   the lowest rank at the end. Not collective. */
void notice(NoticeKind kind, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);
/* The notice for a "vector" or a "matrix" that is used while its array is held. */
void notice_held_array(const char *what, const char *site);

/* The "file:line" of the program's present call for an array, or NULL if it is not known. */
static inline const char *take_call_site(void) {
  const char *site = KrillCallSite;
  KrillCallSite = NULL;
  return site;
}

/* Call once for each iteration of an outermost solve. On a terminal, a solve that has run for a
   few seconds shows a line that is rewritten in place; otherwise this costs a test of a flag. */
void progress_update(const void *solver, PetscInt iteration, double residual_norm);
/* The same for a time stepper, which has done this share of its work, or 0 if it cannot tell. */
void progress_update_time(const void *solver, PetscInt step, double time, double step_size,
                          double share);
void progress_end(const void *solver);
/* Takes the line away, so that other text can be printed. */
void progress_erase(void);
