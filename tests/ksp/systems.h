/* Linear systems with known solutions, for the tests of solvers. */
#pragma once

#include "../harness.h"
#include <petscksp.h>

/* Five-point convection and diffusion on a square, times `scale`. */
typedef struct {
  PetscInt side;   /* 7 if 0 */
  double wind;     /* 0 makes it symmetric */
  double shift;    /* added to the diagonal */
  double contrast; /* between the coefficients of the two halves; 0 for none */
  double scale;    /* 1 if 0 */
  bool neumann;    /* no boundary term, so constants are in the null space */
  bool idle_rank;  /* of several ranks, the last owns nothing */
  PetscInt block;
} Problem;

typedef struct {
  Mat A;
  Vec exact;
  Vec b;
  Vec x;
  KSP ksp;
  PC pc;
  KSPConvergedReason reason;
  PetscInt iterations;
  double error;    /* relative to the exact solution */
  double residual; /* relative to b */
} System;

PetscErrorCode system_create(Problem problem, System *system);
/* Takes over an assembled matrix. */
PetscErrorCode system_from_matrix(Mat A, System *system);
PetscErrorCode system_destroy(System *system);
/* Replaces the KSP by a new one with these options. */
PetscErrorCode system_configure(System *system, const char *format, ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);
/* Solves, and fills in the outcome. */
PetscErrorCode system_solve(System *system);
PetscErrorCode system_set_entry(System *system, PetscInt row, PetscInt column, double value);
/* The last solve must have failed, with an explanation that holds `words`. */
PetscErrorCode expect_explanation(System *system, const char *words);

#define EXPECT_SOLVED(system, tolerance)                                                           \
  PetscCheck((system).reason > 0 && (system).error < (tolerance), PETSC_COMM_SELF, PETSC_ERR_PLIB, \
             "%s ended with %s and an error of %g", last_options,                                  \
             KSPConvergedReasons[(system).reason], (system).error)
extern char last_options[500];
