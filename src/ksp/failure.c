/* Looks for the cause of a failed solve, and puts it into words. Each search is collective, and
   gives the same text on all ranks; the first that finds something ends the inquiry. */
#include "dm/dm.h"
#include "ksp/ksp.h"
#include "sys/report.h"

/* A search that finds something says so in ksp->cause. */
#define SAY(ksp, ...) append_text((ksp)->cause, sizeof(ksp)->cause, __VA_ARGS__)

static DM grid_of(KSP ksp) {
  return ksp->pc->dm ? ksp->pc->dm : (DM)ksp->run.A->grid;
}

static PetscErrorCode search_vector(KSP ksp, Vec x, const char *name, const char *cure) {
  RowName row;
  PetscCall(name_non_finite(x, grid_of(ksp), row));
  if (*row)
    SAY(ksp, "The %s holds NaN or Inf in %s. %s", name, row, cure);
  return PETSC_SUCCESS;
}

static double largest_in_row(const Csr *A, int row, double largest) {
  for (int k = A->start[row]; k < A->start[row + 1]; k++)
    largest = KrillLarger(largest, fabs(A->value[k]));
  return largest;
}

static PetscErrorCode search_matrix(KSP ksp, Mat A, bool for_empty_rows) {
  const SplitCsr *csr;
  int bad = INT_MAX, empty = INT_MAX;
  if (*ksp->cause || !mat_has_entries(A))
    return PETSC_SUCCESS;
  PetscCall(mat_get_csr(A, &csr));
  for (int row = A->rows.local - 1; row >= 0; row--) {
    const double largest =
        largest_in_row(&csr->off_diagonal, row, largest_in_row(&csr->diagonal, row, 0));
    if (!isfinite(largest))
      bad = row;
    else if (largest == 0 && for_empty_rows)
      empty = row;
  }
  PetscCall(mat_release_csr(A));
  RowName bad_name, empty_name;
  PetscCall(name_first_row(A->object.comm, &A->rows, grid_of(ksp), bad, bad_name));
  PetscCall(name_first_row(A->object.comm, &A->rows, grid_of(ksp), empty, empty_name));
  if (*bad_name)
    SAY(ksp, "The matrix holds NaN or Inf in %s. Check the code that assembles it.", bad_name);
  else if (*empty_name)
    SAY(ksp,
        "The matrix is singular: it has an empty row, namely %s. Give that unknown an equation, "
        "such as a 1 on the diagonal.",
        empty_name);
  return PETSC_SUCCESS;
}

static PetscErrorCode search_data(KSP ksp, bool for_empty_rows) {
  /* The matrix comes first, since a right-hand side is often computed with it. */
  PetscCall(search_matrix(ksp, ksp->run.A, for_empty_rows));
  if (!*ksp->cause)
    PetscCall(
        search_vector(ksp, ksp->run.b, "right-hand side", "Check the code that computes it."));
  if (ksp->pc->P != ksp->run.A)
    PetscCall(search_matrix(ksp, ksp->pc->P, for_empty_rows));
  if (!*ksp->cause && ksp->settings.nonzero_guess && ksp->run.iterations == 0 && !ksp->pc->failure)
    PetscCall(search_vector(ksp, ksp->run.x, "initial guess", "Set it, or start from zero."));
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_data_is_bad(KSP ksp, bool *bad) {
  PetscCall(search_data(ksp, false));
  *bad = *ksp->cause;
  *ksp->cause = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode search_null_space(KSP ksp) {
  bool annihilates;
  Vec r;
  double before, outside;
  if (ksp->method->least_squares || ksp->run.left_null_space ||
      !layout_equal(&ksp->run.A->rows, &ksp->run.A->columns))
    return PETSC_SUCCESS;
  if (!ksp->run.null_space) {
    PetscCall(mat_annihilates_constants(ksp->run.A, &annihilates));
    if (annihilates)
      SAY(ksp,
          "The matrix is singular, for it takes constants to zero, and has no null space attached. "
          "Sources that do not sum to zero then leave it without a solution. "
          "Call MatSetNullSpace and MatSetTransposeNullSpace, or fix the solution at one point.");
    return PETSC_SUCCESS;
  }
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(VecCopy(ksp->run.b, r));
  PetscCall(VecNorm(r, NORM_2, &before));
  PetscCall(MatNullSpaceRemove(ksp->run.null_space, r));
  PetscCall(vec_combine_norm(r, 1, 1, &(double){-1}, &ksp->run.b, &outside));
  if (outside > fmax(ksp->settings.rtol, 1e-12) * before)
    SAY(ksp,
        "The matrix is singular and the right-hand side seems to lie outside its range: %.2g of it "
        "is in the null space. Call MatSetTransposeNullSpace, or MatNullSpaceRemove on it.",
        outside / before);
  return PETSC_SUCCESS;
}

static PetscErrorCode search_method(KSP ksp) {
  bool symmetric = true;
  if (ksp->pc->failure) {
    SAY(ksp, "The preconditioner %s failed: %s. ", ksp->pc->object.type, ksp->pc->cause);
    if (!ksp->pc->method->drive && !ksp->pc->method->direct)
      SAY(ksp, "-pc_type auto looks for one that works.");
    return PETSC_SUCCESS;
  }
  if (ksp->method->symmetric)
    PetscCall(mat_seems_symmetric(ksp->run.A, NULL, &symmetric));
  if (!symmetric)
    SAY(ksp,
        "The matrix is nonsymmetric, and %s needs a symmetric one. Try -ksp_type gmres or "
        "-ksp_type bcgs.",
        ksp->method->name);
  else if (ksp->run.reason == KSP_DIVERGED_INDEFINITE_MAT)
    SAY(ksp,
        "The matrix is indefinite or singular, and %s needs a definite one. Try -ksp_type minres "
        "or -ksp_type gmres.",
        ksp->method->name);
  else if (ksp->run.reason == KSP_DIVERGED_INDEFINITE_PC)
    SAY(ksp,
        "The preconditioner is indefinite, perhaps because the matrix is, and %s needs a definite "
        "one. Try -ksp_type gmres, or -pc_factor_shift_type positive_definite.",
        ksp->method->name);
  return PETSC_SUCCESS;
}

static PetscErrorCode describe_symptom(KSP ksp) {
  Vec r;
  if (ksp->run.reason == KSP_DIVERGED_NANORINF) {
    PetscCall(ksp_spare_residual(ksp, &r));
    PetscCall(ksp_residual(ksp, ksp->run.x, r));
    PetscCall(search_vector(ksp, r, "residual", ""));
    SAY(ksp, "The operator or the preconditioner gave NaN or Inf, or the iteration overflowed. ");
  } else if (ksp->run.true_residual.refutes_method && ksp->run.true_residual.verdict.too_large) {
    SAY(ksp, "The solution is so large that rounding errors decide it: the matrix is singular to "
             "working precision, and the system may have no solution. ");
  } else if (ksp->run.true_residual.refutes_method) {
    SAY(ksp,
        "The method saw convergence, but the true residual was still %.2g times the right-hand "
        "side, with the rows weighted: the matrix or the preconditioner is singular or badly "
        "conditioned. ",
        ksp->run.true_residual.verdict.residual);
  } else if (ksp->run.first_norm > 0) {
    SAY(ksp,
        "The residual norm went from %.2g to %.2g: the preconditioner does not suit the matrix, or "
        "the system is singular with a right-hand side outside the range. ",
        ksp->run.first_norm, ksp->run.norm);
  }
  if (ksp->pc->method->drive || ksp->pc->method->direct)
    SAY(ksp, "If it is singular, attach its null space, or try -ksp_type lsqr -pc_type none.");
  else
    SAY(ksp, "Try -pc_type auto, or -pc_type lu if the system is small enough.");
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_explain_failure(KSP ksp, const char **text) {
  *text = ksp->cause;
  if (*ksp->cause || ksp->run.reason >= 0 || !ksp->run.x || ksp->run.A != ksp->pc->A)
    return PETSC_SUCCESS;
  PetscCall(search_data(ksp, !ksp->method->least_squares));
  PetscErrorCode (*const searches[])(KSP) = {search_null_space, search_method, describe_symptom};
  for (int k = 0; !*ksp->cause; k++)
    PetscCall(searches[k](ksp));
  char found[sizeof ksp->cause];
  PetscCall(PetscStrncpy(found, ksp->cause, sizeof found));
  return PetscSNPrintf(
      ksp->cause, sizeof ksp->cause,
      "The linear solve (-%sksp_type %s -%spc_type %s) failed with %s after %" PetscInt_FMT
      " iterations. %s",
      prefix_of(ksp), ksp->object.type, prefix_of(ksp), ksp->pc->object.type,
      KSPConvergedReasons[ksp->run.reason], ksp->run.iterations, found);
}

PetscErrorCode KrillKSPExplainFailure(KSP ksp, char text[], size_t size) {
  const char *cause;
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(text);
  if (ksp->run.reason < 0)
    failure_acknowledge(ksp);
  PetscCall(ksp_explain_failure(ksp, &cause));
  return PetscStrncpy(text, cause, size);
}
