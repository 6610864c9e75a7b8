/* The drivers of a linear solve. They sit above KSP, and ask it for one pass of its method after
   another: verify.c until the solution is accepted, and linear.c with one solver after another. */
#pragma once

#include "ksp/ksp.h"

/* The least norm of the present pass: now, and when its progress was last looked at. */
typedef struct {
  double best;
  double earlier_best;
} Progress;

/* Follows the norm after each iteration. Returns true every `window` iterations of the pass, and
   the caller then compares the two norms. */
bool progress_is_due(Progress *progress, KSP ksp, int window);

/* How a driver wants a solve verified. */
typedef struct {
  bool strict; /* the true residual gets no slack */
  /* Even the first pass tests the equilibrated residual. It is set, for the driver's next solver,
     if the plain residual has misled this one. */
  bool equilibrated;
  /* If not NULL, it decides when a pass is given up, in place of dtol. It is cleared for the pass
     that resolves a field of tiny values. */
  KSPWatchFn *watch;
  void *watch_context;
} VerifyPolicy;

/* Runs the method until the criterion accepts x, or x stops improving. */
PetscErrorCode solve_and_verify(KSP ksp, VerifyPolicy *policy);
