/* LSQR (Paige and Saunders 1982), for least-squares problems. The preconditioner stands for the
   inverse of A' A. */
#include "ksp/ksp.h"

enum { V, Z, W, BACK, VECTORS };
enum { U, FORWARD, ROW_VECTORS };

/* Scales v to length 1 in the inner product of B, and sets z = B v. */
static PetscErrorCode normalize(KSP ksp, Vec v, Vec z, double *length) {
  double square;
  PetscCall(VecNormalize(v, length));
  PetscCall(ksp_precondition(ksp, v, z));
  if (ksp->pc->method == &pc_none || !can_divide_by(*length))
    return PETSC_SUCCESS;
  PetscCall(VecDot(v, z, &square));
  if (square <= 0)
    return ksp_break_down(ksp, square, KSP_DIVERGED_INDEFINITE_PC);
  *length *= sqrt(square);
  PetscCall(VecScale(v, 1 / sqrt(square)));
  return VecScale(z, 1 / sqrt(square));
}

static PetscErrorCode multiply_back(KSP ksp, Vec u, Vec v) {
  return ksp->transpose ? MatMult(ksp->A, u, v) : MatMultTranspose(ksp->A, u, v);
}

/* An inconsistent system is solved when A' r vanishes. `slope` is its length over that of r. */
static void test_normal_equations(KSP ksp, double slope, double matrix_norm) {
  const bool undecided = !ksp->reason || ksp->reason == KSP_DIVERGED_ITS;
  if (!undecided || (slope != 0 && (ksp->test.test || ksp->norm_type == KSP_NORM_NONE)))
    return;
  if (slope == 0 || (ksp->atol_given && slope * ksp->norm < ksp->atol * ksp->strictness))
    ksp->reason = KSP_CONVERGED_ATOL_NORMAL_EQUATIONS;
  else if (slope < ksp->rtol * ksp->strictness * matrix_norm)
    ksp->reason = KSP_CONVERGED_RTOL_NORMAL_EQUATIONS;
  ksp->by_tolerance = ksp->reason > 0;
}

static PetscErrorCode solve(KSP ksp) {
  VecList *rows = &ksp->row_work;
  PetscCall(ksp_work(ksp, VECTORS));
  PetscCall(ksp_grow(ksp, rows, ksp->b, ROW_VECTORS));
  const Vec *w = ksp->work.at;
  Vec u = rows->at[U];
  double alpha, beta, matrix_norm = 0;

  PetscCall(ksp_first_residual(ksp, u));
  PetscCall(VecNormalize(u, &beta));
  PetscCall(ksp_begin(ksp, beta));
  if (ksp->reason)
    return PETSC_SUCCESS;
  PetscCall(multiply_back(ksp, u, w[V]));
  PetscCall(normalize(ksp, w[V], w[Z], &alpha));
  PetscCall(VecCopy(w[Z], w[W]));
  test_normal_equations(ksp, alpha, 0);
  double phi_bar = beta, rho_bar = alpha;
  while (!ksp->reason) {
    PetscCall(ksp_multiply(ksp, w[Z], rows->at[FORWARD]));
    PetscCall(VecAYPX(u, -alpha, rows->at[FORWARD]));
    PetscCall(VecNormalize(u, &beta));
    matrix_norm = hypot(matrix_norm, hypot(alpha, beta));
    PetscCall(multiply_back(ksp, u, w[BACK]));
    PetscCall(VecAYPX(w[V], -beta, w[BACK]));
    PetscCall(normalize(ksp, w[V], w[Z], &alpha));
    if (ksp->reason)
      break;

    const double rho = hypot(rho_bar, beta);
    const double cosine = rho_bar / rho, sine = beta / rho;
    PetscCall(VecAXPY(ksp->x, cosine * phi_bar / rho, w[W]));
    PetscCall(VecAYPX(w[W], -sine * alpha / rho, w[Z]));
    rho_bar = -cosine * alpha;
    phi_bar *= sine;
    PetscCall(ksp_step(ksp, phi_bar));
    test_normal_equations(ksp, fabs(rho_bar), matrix_norm);
  }
  return PETSC_SUCCESS;
}

const KSPMethod ksp_lsqr = {
    .name = KSPLSQR,
    .norms = {[PC_LEFT] = UNPRECONDITIONED},
    .least_squares = true,
    .solve = solve,
};
