/* What a Krylov method is made of. A type is one file with one KSPMethod, and one line in the list
   in types.c. */
#pragma once

#include "ksp/pc/pc.h"

typedef struct KSPMethod KSPMethod;

struct _p_KSP {
  struct _p_PetscObject object;
  const KSPMethod *method;
  void *data;
  PC pc;
  bool inner; /* part of a preconditioner: no checks on the true residual, no report of failure */
  bool owner_reports; /* a SNES answers for failures; the true residual is still checked */

  double rtol;
  double atol;
  double dtol;
  PetscInt max_it;
  bool max_it_given;
  PetscBool nonzero_guess;

  /* The outcome of the last solve. */
  KSPConvergedReason reason;
  PetscInt iterations;
  double norm;
  char cause[CAUSE_LENGTH];
};

extern const ObjectClass ksp_class;

/* After a failed solve, collectively: what went wrong and what to try, for a message. The text
   belongs to the KSP. */
PetscErrorCode ksp_explain_failure(KSP ksp, const char **text);
