/* Grid operators whose coefficients are a formula, so that any rank knows any entry. */
#pragma once

#include "harness.h"
#include <petscdmda.h>

typedef enum {
  VALUES_RANDOM,    /* every coefficient differs, and the diagonal dominates */
  VALUES_SYMMETRIC, /* the same, but symmetric; with no wrapping */
  VALUES_UNCOUPLED, /* random, but zero between different fields */
  VALUES_CONSTANT,  /* the same at every node */
  VALUES_MIXED      /* some entries are zero, some constant, some vary, some are on one face */
} Values;

typedef struct {
  int dimension;
  PetscInt size[3];
  PetscInt fields;
  PetscInt width;
  bool box;
  bool periodic;
  Values values;
} Grid;

typedef struct {
  PetscInt count;
  MatStencil column[125 * 20];
  double value[125 * 20];
} GridRow;

/* Leaves *da NULL if the grid is too small for the ranks. */
PetscErrorCode grid_create(const Grid *grid, DM *da);
/* The unknown that is this rank's row `local`. */
MatStencil grid_unknown(DM da, PetscInt local);
/* Its number in the natural ordering, after wrapping around. */
PetscInt grid_number(const Grid *grid, MatStencil unknown);
void grid_row(const Grid *grid, MatStencil row, GridRow *entries);
/* Adds the operator to A, with MatSetValuesStencil, and assembles it. */
PetscErrorCode grid_fill(const Grid *grid, DM da, Mat A);
/* A matrix of the general kind with A's entries and pattern. */
PetscErrorCode general_copy(Mat A, Mat *B);
/* Entry n of the natural ordering is test_random(seed, n). */
PetscErrorCode grid_vector(const Grid *grid, DM da, unsigned seed, Vec *x);
PetscErrorCode expect_same_vectors(Vec actual, Vec expected, double tolerance);
/* Runs a check with a fast path forced off and then on. If it `applies`, it must have been taken.
 */
PetscErrorCode check_with_and_without(const char *path, bool applies,
                                      PetscErrorCode (*check)(void));
