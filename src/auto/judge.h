/* The criterion of solver/criterion.h, applied to the system that a KSP is solving. */
#pragma once

#include "ksp/ksp.h"

typedef struct {
  Verdict verdict;               /* which may accept x in the least-squares sense alone */
  double least_squares_residual; /* if the method is of that kind and x solves no system */
} Judgement;

/* Brings ksp->setup.rows, the weights W, up to date. */
PetscErrorCode judge_update_weights(KSP ksp);
/* The present x as the criterion sees it. `r` is its residual. */
Candidate judge_candidate(KSP ksp, Vec r, double tolerance);
/* The reduction that was asked for: rtol, or what atol amounts to in the norm that was tested. */
PetscErrorCode judge_asked_reduction(KSP ksp, double *reduction);
/* Judges the present x with the present weights, and records that in ksp->run.true_residual. It
   leaves the residual in the vector of ksp_spare_residual. `is_claimed` says whether the method
   has met its own test. */
PetscErrorCode judge_solution(KSP ksp, double tolerance, bool is_claimed, Judgement *judgement);
