/* Proof that a system has no solution. If A' y = 0, then y . r = y . b for every residual r, and so

       |W r| >= |y . b| / |y / W|.

   The y that is tried is the constant: the equations of a conservation law with closed boundaries
   sum to zero, and so must their sources. */
#include "auto/judge.h"
#include "auto/linear.h"

/* What rounding may leave of a column's sum, as a share of its diagonal entry. */
static const double rounding = 1e-14;

PetscErrorCode auto_proves_no_solution(KSP ksp, bool *proves) {
  const KSPRun *run = &ksp->run;
  *proves = false;
  if (!mat_has_entries(run->A) || ksp->method->least_squares || run->null_space ||
      run->left_null_space)
    return PETSC_SUCCESS;
  TEMPORARY(Vec, work);
  TEMPORARY(Vec, sums);
  double excess, source, spread, reference, reduction;
  PetscCall(MatCreateVecs(run->A, &work, &sums));
  PetscCall(VecSet(work, 1));
  PetscCall(mat_multiply(run->A, !run->transpose, work, sums));
  PetscCall(MatGetDiagonal(run->A, work));
  PetscCall(VecAbs(work));
  PetscCall(VecAbs(sums));
  PetscCall(VecAXPY(sums, -rounding, work));
  PetscCall(VecMax(sums, NULL, &excess));
  if (!(excess <= 0))
    return PETSC_SUCCESS;
  PetscCall(judge_update_weights(ksp));
  PetscCall(judge_asked_reduction(ksp, &reduction));
  Vec weights = ksp->setup.rows.weights;
  PetscCall(weighted_norm(weights, run->b, &reference));
  reference = fmax(reference, run->true_residual.of_guess / run->scale);
  PetscCall(VecSum(run->b, &source));
  PetscCall(VecCopy(weights, work));
  PetscCall(VecReciprocal(work));
  PetscCall(VecNorm(work, NORM_2, &spread));
  *proves = fabs(source) / spread > fmax(reduction, 1e-10) * reference;
  return PETSC_SUCCESS;
}
