/* Small systems M u' = f(t, u) + g(t, u) on one rank, of which f is the stiff part. */
#pragma once

#include "../harness.h"
#include <petscts.h>

enum { MOST_UNKNOWNS = 3 };
typedef void Rates(double t, const double u[], double rate[]);

typedef struct {
  int n;
  Rates *f;           /* NULL for none */
  Rates *g;           /* NULL for none */
  const double *mass; /* row by row; NULL for the identity */
  double start[MOST_UNKNOWNS];
  double end_time;
} System;

/* Makes a stepper that holds its solution vector, and reads the options, which it then clears. */
PetscErrorCode system_stepper(const System *system, const char *options, TS *ts);
/* Gives the entries of a vector on one rank. */
PetscErrorCode read_entries(Vec v, double entries[]);
/* The state at the end time. */
PetscErrorCode system_solve(const System *system, const char *options, double u[]);
/* Reads these options into a stepper, and leaves none of them in the database. */
PetscErrorCode configure(TS ts, const char *options);

/* Cases that run on one rank are dealt out among the ranks. */
#define EACH_OF_MY(k, cases)                                                                       \
  for (size_t k = test_rank; k < PETSC_STATIC_ARRAY_LENGTH(cases); k += test_ranks)

/* Names the case in the message if it fails. */
#define EXPECT_OF(name, condition, value)                                                          \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s: expected %s, with %s = %g", name,    \
             #condition, #value, (double)(value))
