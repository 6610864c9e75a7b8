/* What the time loop calls to save a march, to show it, and to watch over it. */
#pragma once

#include "ts/io/archive.h"
#include "ts/ts.h"

/* checkpoint.c */
PetscErrorCode checkpoint_options(TS ts);
typedef enum {
  SOLVE_BEGINS,
  SOLVE_RESUMES,   /* from a checkpoint, whose state the monitors have already seen */
  SOLVE_IS_SKIPPED /* it ended before the checkpoint was written */
} SolveStart;
/* Enclose the loop of a TSSolve, once the stepper is set up. The second also follows an error. */
PetscErrorCode checkpoint_enter(TS ts, SolveStart *start);
void checkpoint_leave(TS ts);
/* After a step and all that follows it. Saves the state if that is due or the solve has ended. */
PetscErrorCode checkpoint_after_step(TS ts);
/* For a step that the program takes by itself, where no checkpoint can be written or read. */
PetscErrorCode checkpoint_refuse(TS ts);
PetscErrorCode checkpoint_destroy(TS ts);
/* Whether this solve is one that the restarted run had finished, with all of its output. */
bool ts_is_catching_up(TS ts);

/* state.c */
/* The DM of the stepper or, if that has been given none, of its solution. May be NULL. */
DM ts_solution_dm(TS ts);
/* What the program has added to its checkpoints. */
typedef struct ProgramState {
  struct ProgramState *next;
  Vec vector; /* or else: */
  double *values;
  PetscInt count;
  char name[];
} ProgramState;
/* Writes or reads the facts of the problem, the program's own state, and the march or only its
   solution, time and step number. */
PetscErrorCode state_archive(TS ts, const ProgramState *own, bool solution_only, Archive *archive);
/* archive_vector() for a vector like the solution: a grid's is in natural order. */
PetscErrorCode state_archive_vector(TS ts, Archive *archive, const char *name, Vec x);

/* linearizations.c */
/* From now on, keeps the points at which the solver's Jacobian and preconditioner were made. */
PetscErrorCode linearizations_follow(TS ts);
/* Writes those points, or reads them and makes the Jacobian and the preconditioner again. */
PetscErrorCode linearizations_archive(TS ts, Archive *archive);
PetscErrorCode linearizations_destroy(TS ts);

/* solution_monitors.c */
PetscErrorCode solution_monitor_options(TS ts);
/* Carries the monitors' files over a restart. */
PetscErrorCode monitors_archive(TS ts, Archive *archive);

/* watch.c */
PetscErrorCode watch_options(TS ts);
/* Before the first step of a solve. */
PetscErrorCode watch_begin(TS ts);
/* Before a step, when the program has had its say on the last one. Ends a march that has blown up
   or can never finish. */
PetscErrorCode watch_last_step(TS ts);
/* Whether a step with NaN or Inf may stand, as where the program masks entries with them. */
bool watch_allows_non_finite(TS ts);
void watch_show_progress(TS ts);
/* Whether a solution whose largest entry is this has been racing to infinity. */
bool watch_has_exploded(TS ts, double largest);
/* After the last step. */
PetscErrorCode watch_end(TS ts);
/* Collective. Whether the solution is worth saving: it has no new NaN or Inf, and is not blowing
 * up. */
PetscErrorCode watch_is_sound(TS ts, bool *is_sound);

/* diagnosis.c. All are collective. */
/* Names the entry of largest magnitude. */
PetscErrorCode name_largest(TS ts, Vec x, RowName name);
/* Names the entry of ts->u that differs most from `other`, as the tolerances weigh it. */
PetscErrorCode name_fastest_change(TS ts, Vec other, RowName name);
/* Counts the entries that are NaN or Inf and, unless `name` is NULL, names the middle one. */
PetscErrorCode find_non_finite(TS ts, Vec x, double *count, RowName name);
/* Whether the last attempt took all of the equations explicitly, or their right-hand side. */
bool has_explicit_part(TS ts);
/* Estimates the spectral radius of that part's Jacobian at ts->u, and names where that mode is
 * largest. */
PetscErrorCode find_fastest_rate(TS ts, double *rate, RowName name);

/* failure.c */
extern const char implicit_cure[];
/* After a step has failed for good, with ts->attempt as its last try left it: says why. */
PetscErrorCode ts_report_failure(TS ts);
/* Ends the solve because its steps have become too short to move the time. */
PetscErrorCode ts_fail_as_vanishing(TS ts);
/* Ends the solve as failed. Raises an error, or records it for a program that never asks. */
PetscErrorCode ts_fail(TS ts, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);
