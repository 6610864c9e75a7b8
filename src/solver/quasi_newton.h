/* Limited-memory approximations H of an inverse Jacobian or Hessian, from steps s and the changes y
   that they made in the residual or gradient. Each update makes H y = s. */
#pragma once

#include "solver/work.h"

enum { MOST_SECANT_PAIRS = 256 }; /* with the spare */

typedef enum { SECANT_BFGS, SECANT_BROYDEN, SECANT_BAD_BROYDEN } SecantUpdate;
/* How H0, which the updates start from, follows the pairs. */
typedef enum { SCALING_NONE, SCALING_SCALAR, SCALING_DIAGONAL } SecantScaling;

/* Fill in the settings of a zeroed one, and call quasi_newton_restart. */
typedef struct {
  SecantUpdate update;
  SecantScaling scaling;
  PetscInt capacity;
  /* z = H0 r, where `scaling` is none. If it is NULL, H0 is `scale` or `diagonal`. */
  PetscErrorCode (*apply_first)(void *context, Vec r, Vec z);
  void *context;

  int count;
  double scale;
  Vec diagonal;
  bool has_diagonal;
  VecList s, y;                      /* the oldest first, and then a spare */
  double (*dots)[MOST_SECANT_PAIRS]; /* dots[j][i] = s_i . y_j for i <= j */
  Vec work;
} QuasiNewton;

/* Forgets the pairs, and makes H0 this multiple of the identity. */
void quasi_newton_restart(QuasiNewton *H, double scale);
/* Forgets the pairs, and makes H0 the diagonal factor x_i^2, except where that is 0. */
PetscErrorCode quasi_newton_scale_like(QuasiNewton *H, Vec x, double factor);
/* Gives two vectors like `model`, for the caller to fill with the next pair. */
PetscErrorCode quasi_newton_next_pair(QuasiNewton *H, Vec model, Vec *s, Vec *y);
/* Updates H with them, unless that would make it singular or, for BFGS, indefinite. A full BFGS
   drops its oldest pair, and a full Broyden all of them. */
PetscErrorCode quasi_newton_update(QuasiNewton *H);
/* z = H r, for distinct vectors. */
PetscErrorCode quasi_newton_apply(QuasiNewton *H, Vec r, Vec z);
/* Frees the vectors, and keeps the settings. */
PetscErrorCode quasi_newton_reset(QuasiNewton *H);
