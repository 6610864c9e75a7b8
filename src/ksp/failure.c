/* Looks for the cause of a failed solve, and puts it into words. Each search is collective, and
   gives the same text on all ranks; the first that finds something ends the inquiry. */
#include "comm/comm.h"
#include "dm/dm.h"
#include "ksp/ksp.h"
#include "sys/report.h"
#include <stdarg.h>

typedef struct {
  KSP ksp;
  size_t length;
  bool only_numbers; /* an empty row does not count */
  bool found;
} Inquiry;

__attribute__((format(printf, 2, 3))) static void say(Inquiry *inquiry, const char *format, ...) {
  char *text = inquiry->ksp->cause;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text + inquiry->length, sizeof inquiry->ksp->cause - inquiry->length, format,
                  arguments);
  va_end(arguments);
  inquiry->length = strlen(text);
  inquiry->found = true;
}

static void say_row(Inquiry *inquiry, PetscInt row) {
  DM dm = inquiry->ksp->pc->dm ? inquiry->ksp->pc->dm : (DM)inquiry->ksp->A->grid;
  PetscInt at[3];
  say(inquiry, "row %" PetscInt_FMT, row);
  if (!dm || !dm->is_grid || !dm->is_set_up ||
      dm->fields * dm->nodes[0] * dm->nodes[1] * dm->nodes[2] != inquiry->ksp->A->rows.global)
    return;
  const int field = (int)(row % dm->fields);
  dmda_node_position(dm, row / dm->fields, at);
  for (int axis = 0; axis < dm->dimension; axis++)
    say(inquiry, "%s%" PetscInt_FMT, axis == 0 ? " (grid point (" : ", ", at[axis]);
  if (dm->field_names && dm->field_names[field])
    say(inquiry, "), field %s)", dm->field_names[field]);
  else
    say(inquiry, "), field %d)", field);
}

/* If any rank has found a row, names the first, between two pieces of text. */
static PetscErrorCode say_first(Inquiry *inquiry, PetscInt row, const char *before,
                                const char *after) {
  PetscCall(comm_allreduce(inquiry->ksp->object.comm, &row, 1, MPIU_INT, MPI_MIN));
  if (row < PETSC_INT_MAX) {
    say(inquiry, "%s ", before);
    say_row(inquiry, row);
    say(inquiry, "%s", after);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode search_vector(Inquiry *inquiry, Vec x, const char *before,
                                    const char *after) {
  const double *entry = vec_read(x, ON_HOST);
  int row = 0;
  while (row < x->layout.local && isfinite(entry[row]))
    row++;
  return say_first(inquiry, row < x->layout.local ? x->layout.first + row : PETSC_INT_MAX, before,
                   after);
}

static double largest_in_row(const Csr *A, int row, double largest) {
  for (int k = A->start[row]; k < A->start[row + 1]; k++)
    largest = KrillLarger(largest, fabs(A->value[k]));
  return largest;
}

static PetscErrorCode search_matrix(Inquiry *inquiry, Mat A) {
  const SplitCsr *csr;
  PetscInt bad = PETSC_INT_MAX, empty = PETSC_INT_MAX;
  if (!mat_has_entries(A))
    return PETSC_SUCCESS;
  PetscCall(mat_get_csr(A, &csr));
  for (int row = A->rows.local - 1; row >= 0; row--) {
    const double largest =
        largest_in_row(&csr->off_diagonal, row, largest_in_row(&csr->diagonal, row, 0));
    if (!isfinite(largest))
      bad = A->rows.first + row;
    else if (largest == 0 && !inquiry->only_numbers && !inquiry->ksp->method->least_squares)
      empty = A->rows.first + row;
  }
  PetscCall(mat_release_csr(A));
  PetscCall(say_first(inquiry, bad, "The matrix holds NaN or Inf in",
                      ". Check the code that assembles it."));
  if (!inquiry->found)
    PetscCall(say_first(inquiry, empty, "The matrix is singular: it has an empty row, namely",
                        ". Give that unknown an equation, such as a 1 on the diagonal."));
  return PETSC_SUCCESS;
}

static PetscErrorCode search_data(Inquiry *inquiry) {
  KSP ksp = inquiry->ksp;
  /* The matrix comes first, since a right-hand side is often computed with it. */
  PetscCall(search_matrix(inquiry, ksp->A));
  if (!inquiry->found)
    PetscCall(search_vector(inquiry, ksp->b, "The right-hand side holds NaN or Inf in",
                            ". Check the code that computes it."));
  if (!inquiry->found && ksp->pc->P != ksp->A)
    PetscCall(search_matrix(inquiry, ksp->pc->P));
  if (!inquiry->found && ksp->nonzero_guess && ksp->iterations == 0 && !ksp->pc->failure)
    PetscCall(search_vector(inquiry, ksp->x, "The initial guess holds NaN or Inf in",
                            ". Set it, or start from zero."));
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_data_is_bad(KSP ksp, bool *bad) {
  Inquiry inquiry = {.ksp = ksp, .only_numbers = true};
  PetscCall(search_data(&inquiry));
  *bad = inquiry.found;
  ksp->cause[0] = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode search_null_space(Inquiry *inquiry) {
  KSP ksp = inquiry->ksp;
  bool annuls;
  Vec r;
  double before, outside;
  if (ksp->method->least_squares || ksp->left_null_space ||
      !layout_equal(&ksp->A->rows, &ksp->A->columns))
    return PETSC_SUCCESS;
  if (!ksp->null_space) {
    PetscCall(mat_annuls_constants(ksp->A, &annuls));
    if (annuls)
      say(inquiry,
          "The matrix is singular, for it takes constants to zero, and has no null space attached. "
          "Call MatSetNullSpace and MatSetTransposeNullSpace, or fix the solution at one point.");
    return PETSC_SUCCESS;
  }
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(VecCopy(ksp->b, r));
  PetscCall(VecNorm(r, NORM_2, &before));
  PetscCall(MatNullSpaceRemove(ksp->null_space, r));
  PetscCall(vec_combine_norm(r, 1, 1, &(double){-1}, &ksp->b, &outside));
  if (outside > fmax(ksp->rtol, 1e-12) * before)
    say(inquiry,
        "The matrix is singular and the right-hand side seems to lie outside its range: %.2g of it "
        "is in the null space. "
        "Call MatSetTransposeNullSpace, or MatNullSpaceRemove on it.",
        outside / before);
  return PETSC_SUCCESS;
}

static PetscErrorCode search_method(Inquiry *inquiry) {
  KSP ksp = inquiry->ksp;
  bool symmetric = true;
  if (ksp->pc->failure) {
    say(inquiry, "The preconditioner %s failed: %s. ", ksp->pc->object.type, ksp->pc->cause);
    if (ksp->pc->method != &pc_auto && !ksp->pc->method->direct)
      say(inquiry, "-pc_type auto looks for one that works.");
    return PETSC_SUCCESS;
  }
  if (ksp->method->symmetric)
    PetscCall(mat_seems_symmetric(ksp->A, NULL, &symmetric));
  if (!symmetric)
    say(inquiry,
        "The matrix is nonsymmetric, and %s needs a symmetric one. Try -ksp_type gmres or "
        "-ksp_type bcgs.",
        ksp->method->name);
  else if (ksp->reason == KSP_DIVERGED_INDEFINITE_MAT)
    say(inquiry,
        "The matrix is indefinite or singular, and %s needs a definite one. Try -ksp_type minres "
        "or -ksp_type gmres.",
        ksp->method->name);
  else if (ksp->reason == KSP_DIVERGED_INDEFINITE_PC)
    say(inquiry,
        "The preconditioner is indefinite, perhaps because the matrix is, and %s needs a definite "
        "one. "
        "Try -ksp_type gmres, or -pc_factor_shift_type positive_definite.",
        ksp->method->name);
  return PETSC_SUCCESS;
}

static PetscErrorCode describe_symptom(Inquiry *inquiry) {
  KSP ksp = inquiry->ksp;
  Vec r;
  if (ksp->reason == KSP_DIVERGED_NANORINF) {
    PetscCall(ksp_spare_residual(ksp, &r));
    PetscCall(ksp_residual(ksp, ksp->x, r));
    PetscCall(search_vector(inquiry, r, "The residual holds NaN or Inf in", ". "));
    say(inquiry,
        "The operator or the preconditioner gave NaN or Inf, or the iteration overflowed. ");
  } else if (ksp->true_ratio > 0) {
    say(inquiry,
        "The method saw convergence, but the true residual was still %.2g times the right-hand "
        "side: "
        "the matrix or the preconditioner is singular or badly conditioned. ",
        ksp->true_ratio);
  } else if (ksp->first_norm > 0) {
    say(inquiry,
        "The residual norm went from %.2g to %.2g: the preconditioner does not suit the matrix, "
        "or the system is singular with a right-hand side outside the range. ",
        ksp->first_norm, ksp->norm);
  }
  if (ksp->pc->method == &pc_auto || ksp->pc->method->direct)
    say(inquiry, "If it is singular, attach its null space, or try -ksp_type lsqr -pc_type none.");
  else
    say(inquiry, "Try -pc_type auto, or -pc_type lu if the system is small enough.");
  return PETSC_SUCCESS;
}

PetscErrorCode ksp_explain_failure(KSP ksp, const char **text) {
  PetscErrorCode (*const searches[])(Inquiry *) = {search_data, search_null_space, search_method,
                                                   describe_symptom};
  const char *prefix = ksp->object.prefix ? ksp->object.prefix : "";
  Inquiry inquiry = {.ksp = ksp};
  *text = ksp->cause;
  if (ksp->cause[0] || ksp->reason >= 0 || !ksp->x || ksp->A != ksp->pc->A)
    return PETSC_SUCCESS;
  say(&inquiry,
      "The linear solve (-%sksp_type %s -%spc_type %s) failed with %s after %" PetscInt_FMT
      " iterations. ",
      prefix, ksp->object.type, prefix, ksp->pc->object.type, KSPConvergedReasons[ksp->reason],
      ksp->iterations);
  inquiry.found = false;
  for (int k = 0; !inquiry.found; k++)
    PetscCall(searches[k](&inquiry));
  return PETSC_SUCCESS;
}

PetscErrorCode KrillKSPExplainFailure(KSP ksp, char text[], size_t size) {
  const char *cause;
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(text);
  if (ksp->reason < 0)
    failure_acknowledge(ksp);
  PetscCall(ksp_explain_failure(ksp, &cause));
  return PetscStrncpy(text, cause, size);
}
