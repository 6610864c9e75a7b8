/* What fieldsplit needs of the matrix kind schurcomplement. */
#pragma once

#include "ksp/ksp.h"

typedef struct {
  Mat A00;
  Mat P00; /* preconditions A00 */
  Mat A01;
  Mat A10;
  Mat A11; /* NULL for zero */
} SchurBlocks;

/* Makes *S, or gives it these blocks. `solver` is an inner solver of `owner`, and has its
   operators. */
PetscErrorCode schur_complement_for_pc(PC owner, const SchurBlocks *blocks, KSP solver, Mat *S);
/* The owner lets go of S, whose products are errors from then on. */
void schur_complement_disown(Mat S);
/* Makes or refills *P = A11 - A10 inv(D) A01, where D stands for P00 as the settings of S say. */
PetscErrorCode schur_complement_approximate(Mat S, Mat A11, Mat *P);
