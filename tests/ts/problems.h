/* A problem with a known solution, in each of the forms in which a program may give it:

       u_i' = s_i'(t) - k (u_i - s_i) - (u_i^3 - s_i^3),    s_i = sin(t + i),    i = 0 ... 2,

   whose solution is s. The term with k is the implicit part of the split form. Three unknowns leave
   one of four ranks empty. */
#pragma once

#include "../harness.h"
#include <petscts.h>

typedef enum { AS_RHS, AS_IMPLICIT, AS_SPLIT } Form;

typedef struct {
  TS ts;
  Vec u;
  Form form;
  double stiffness; /* k */
  int evaluations;
  int jacobians;
} March;

/* One rank runs all of `count` long cases; the runs on 2, 3 and 4 ranks share them out. */
#define EACH_CASE(k, count)                                                                        \
  for (int k = test_ranks > 1 ? test_ranks - 2 : 0; k<(int)(count); k += test_ranks> 1 ? 3 : 1)

/* Declares a March that is destroyed when its block ends. */
#define MARCH(name) __attribute__((cleanup(march_destroy))) March name = {.stiffness = 1}
void march_destroy(March *march);
/* Makes a stepper that goes from time 0 to exactly 1, and then reads the options that are given. */
PetscErrorCode march_create(March *march, Form form, bool with_jacobians, const char *options);
/* The largest error of u, as the solution at time t. */
PetscErrorCode march_error(Vec u, double t, double *error);
/* The order that the errors at time 1 show, with fixed steps of dt and of half that. */
PetscErrorCode observed_order(Form form, const char *options, double dt, double *order);
