/* What the methods of line search share with their interface. */
#pragma once

#include "snes/snes.h"

/* The line x - lambda y, and the last point that was tried on it. */
typedef struct {
  SNESLineSearch search;
  PetscInt max_it;
  Vec x;
  Vec f;
  Vec y;
  double fnorm;
  Vec w;
  Vec g; /* the residual at w */
  double gnorm;
  double lambda;
  bool g_is_current;
  bool by_objective; /* the merit is the objective, not the residual's norm */
} Line;

typedef struct SearchMethod {
  const char *name;
  PetscInt max_it;
  /* Leaves the line at the chosen point, or sets the reason for failure. */
  PetscErrorCode (*choose)(Line *line);
} SearchMethod;

extern const SearchMethod search_methods[]; /* ends with a NULL name */

/* Puts w at lambda; the second also gives it its residual. */
PetscErrorCode line_move(Line *line, double lambda);
PetscErrorCode line_try(Line *line, double lambda);
/* Moves to the chosen length. If no check is to follow, w and g are x and f from then on. */
PetscErrorCode line_end(Line *line, double lambda);
