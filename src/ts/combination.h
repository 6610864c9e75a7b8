/* Linear combinations of vectors, which is all that a time stepper does between its evaluations and
   solves. A combination is collected term by term, and then costs one pass:

     Combination stage = combination_of(x);
     for (int j = 0; j < i; j++)
       combination_add(&stage, dt * a[i][j], k[j]);
     PetscCall(combination_evaluate(&stage, y, NULL)); */
#pragma once

#include "ts/combination_kernels.h"
#include "vec/vec.h"

/* {0} is the empty sum. It has room for MAX_TERMS different vectors. */
typedef struct {
  int count;
  double factor[MAX_TERMS];
  Vec vector[MAX_TERMS];
} Combination;

Combination combination_of(Vec x);
/* Adds factor * x. If the factor is zero, x is never read and may be NULL. */
void combination_add(Combination *sum, double factor, Vec x);
/* Adds factor * terms. */
void combination_add_all(Combination *sum, double factor, const Combination *terms);
/* y = sum, where y may be one of the terms. If `is_finite` is not NULL, the same pass finds whether
   all of y is finite, on all ranks. */
PetscErrorCode combination_evaluate(const Combination *sum, Vec y, bool *is_finite);

/* How an error e of a solution y is measured. Entry i has the weighted error

     r_i = e_i / (atol_i + rtol_i max(|y_i|, |y_i + e_i|)),

   and the norm is the root mean square of these, or the largest. An entry does not count if its
   denominator is zero, or if |y_i| or |y_i + e_i| is below `ignored_size`. */
typedef struct {
  double atol, rtol;
  Vec atols, rtols; /* if not NULL, they replace the scalars */
  NormType type;    /* NORM_2 or NORM_INFINITY */
  double ignored_size;
} ErrorWeights;

/* y = solution, and *norm is the weighted norm of `error`, in one pass and one reduction. y may be
   one of the terms; a NULL solution says that y holds it already. *norm is NaN if and only if the
   solution or its error is not finite, and infinite if it overflows. */
PetscErrorCode combination_complete(const Combination *solution, const Combination *error,
                                    const ErrorWeights *weights, Vec y, double *norm);
