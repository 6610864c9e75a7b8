/* BiCGStab(l), for matrices whose eigenvalues lie far from the real axis, where BiCGStab stalls.
   With M = B A or A B, a cycle takes l steps of BiCG, which also give r_j = M^j r_0 and
   u_j = M^j u_0 for the residual r_0 and the direction u_0. It then applies the polynomial

       r_0 -= sum of gamma_j r_j,    u_0 -= sum of gamma_j u_j,    x += sum of gamma_j r_j-1

   that minimises |r_0|. The convex variant enlarges gamma_l where it would be small, which keeps
   the coefficients of BiCG accurate. Each step of BiCG counts as an iteration.

   Sleijpen and Fokkema (1993), and Sleijpen and van der Vorst (1995). */
#include "ksp/ksp.h"
#include "solver/least_squares.h"

enum { MOST_DEGREE = 16, STRIDE = MOST_DEGREE + 1 };
enum { WORK, SHADOW, FIRST_RESIDUAL };

typedef struct {
  PetscInt degree;
  bool convex;
  bool regularize;
  double refresh; /* the fall after which the residual is computed anew */
} Settings;

typedef struct {
  int degree;
  Vec x;
  Vec *r;
  Vec *u;
  double gain; /* M is multiplied by it, so that its powers stay in range; 0 until known */
  double rho;
  double alpha;
  double norm;    /* of r_0 */
  double highest; /* norm since the residual was last computed from x */
} Cycle;

static PetscErrorCode apply_operator(KSP ksp, Cycle *c, Vec x, Vec y) {
  PetscCall(ksp_apply_both(ksp, x, y, ksp->setup.work.at[WORK]));
  if (c->gain == 0) { /* x is the first residual */
    double length;
    PetscCall(VecNorm(y, NORM_2, &length));
    const double ratio = c->norm / length;
    c->gain =
        can_divide_by(ratio) && !is_moderate(pow(ratio, c->degree)) ? ldexp(1, ilogb(ratio)) : 1;
  }
  return c->gain == 1 ? PETSC_SUCCESS : VecScale(y, c->gain);
}

static PetscErrorCode bicg_step(KSP ksp, Cycle *c, int j) {
  Vec shadow = ksp->setup.work.at[SHADOW];
  double rho, projection;
  PetscCall(VecDot(c->r[j], shadow, &rho));
  const double beta = c->alpha * (rho / c->rho);
  if (!can_divide_by(rho) || !isfinite(beta))
    return ksp_break_down(ksp, rho, KSP_DIVERGED_BREAKDOWN);
  c->rho = rho;
  for (int i = 0; i <= j; i++)
    PetscCall(VecAYPX(c->u[i], -beta, c->r[i]));
  PetscCall(apply_operator(ksp, c, c->u[j], c->u[j + 1]));
  PetscCall(VecDot(c->u[j + 1], shadow, &projection));
  if (!can_divide_by(projection))
    return ksp_break_down(ksp, projection, KSP_DIVERGED_BREAKDOWN);
  c->alpha = rho / projection;
  PetscCall(VecAXPY(c->x, c->alpha * c->gain, c->u[0]));
  PetscCall(vec_combine_norm(c->r[0], 1, 1, &(double){-c->alpha}, &c->u[1], &c->norm));
  for (int i = 1; i <= j; i++)
    PetscCall(VecAXPY(c->r[i], -c->alpha, c->u[i + 1]));
  if (j + 1 < c->degree) {
    /* The residuals of BiCG have peaks, which are no divergence. */
    const bool ignores_dtol = ksp->run.pass.ignores_dtol;
    ksp->run.pass.ignores_dtol = true;
    PetscCall(ksp_step(ksp, c->norm));
    ksp->run.pass.ignores_dtol = ignores_dtol;
  }
  return ksp->run.reason ? PETSC_SUCCESS : apply_operator(ksp, c, c->r[j], c->r[j + 1]);
}

/* Finds gamma_1 to gamma_l. With p and q the parts of r_0 and r_l that are orthogonal to the
   residuals between them, the new residual is p - gamma_l q. */
static bool find_polynomial(const Settings *settings, int l, double gram[][STRIDE], double *gamma) {
  double of_first[STRIDE], of_last[STRIDE];
  for (int i = 1; i < l; i++) {
    of_first[i] = gram[i][0];
    of_last[i] = gram[l][i];
  }
  if (!solve_normal_equations(l - 1, &gram[1][1], STRIDE, settings->regularize, of_first + 1) ||
      !solve_normal_equations(l - 1, &gram[1][1], STRIDE, settings->regularize, of_last + 1))
    return false;
  double pp = gram[0][0], pq = gram[l][0], qq = gram[l][l];
  for (int i = 1; i < l; i++) {
    pp -= of_first[i] * gram[i][0];
    pq -= of_first[i] * gram[l][i];
    qq -= of_last[i] * gram[l][i];
  }
  if (settings->regularize)
    qq = fmax(qq, 1e-12 * gram[l][l]);
  const double least_cosine = settings->convex && pp > 0 ? 0.7 : 0;
  gamma[l] = qq > 0 ? copysign(fmax(fabs(pq / qq), least_cosine * sqrt(fabs(pp / qq))), pq) : 0;
  for (int i = 1; i < l; i++)
    gamma[i] = of_first[i] - gamma[l] * of_last[i];
  return true;
}

static PetscErrorCode stabilize(KSP ksp, Cycle *c) {
  const int l = c->degree;
  double gram[STRIDE][STRIDE], gamma[STRIDE], weight[STRIDE];
  gram[0][0] = c->norm * c->norm;
  for (int j = 1; j <= l; j++)
    PetscCall(VecMDot(c->r[j], j + 1, c->r, gram[j]));
  if (!find_polynomial(ksp->data, l, gram, gamma))
    return ksp_break_down(ksp, gram[l][l], KSP_DIVERGED_BREAKDOWN);
  for (int j = 0; j < l; j++)
    weight[j] = c->gain * gamma[j + 1];
  PetscCall(VecMAXPY(c->x, l, weight, c->r));
  for (int j = 0; j < l; j++)
    weight[j] = -gamma[j + 1];
  PetscCall(VecMAXPY(c->u[0], l, weight, c->u + 1));
  PetscCall(vec_combine_norm(c->r[0], 1, l, weight, c->r + 1, &c->norm));
  c->rho *= -gamma[l];
  return ksp_step(ksp, c->norm);
}

/* Replaces the recurrence's residual, which has the rounding errors of its largest forerunner. */
static PetscErrorCode refresh_residual(KSP ksp, Cycle *c) {
  if (c->x != ksp->run.x) {
    PetscCall(ksp_add_sided(ksp, ksp->run.x));
    PetscCall(VecZeroEntries(c->x));
  }
  ksp->run.zero_guess = false;
  PetscCall(ksp_begin_sided(ksp, c->r[0], ksp->setup.work.at[WORK], &c->norm));
  c->highest = c->norm;
  return PETSC_SUCCESS;
}

static PetscErrorCode iterate(KSP ksp, Vec x) {
  const Settings *settings = ksp->data;
  Vec *work = ksp->setup.work.at;
  Cycle c = {(int)settings->degree, x, work + FIRST_RESIDUAL, .rho = 1};
  c.u = c.r + c.degree + 1;
  PetscCall(ksp_begin_sided(ksp, c.r[0], work[WORK], &c.norm));
  PetscCall(VecCopy(c.r[0], work[SHADOW]));
  PetscCall(VecZeroEntries(c.u[0]));
  while (!ksp->run.reason) {
    c.highest = fmax(c.highest, c.norm);
    for (int j = 0; j < c.degree && !ksp->run.reason; j++)
      PetscCall(bicg_step(ksp, &c, j));
    if (!ksp->run.reason)
      PetscCall(stabilize(ksp, &c));
    if (!ksp->run.reason && c.norm < settings->refresh * c.highest)
      PetscCall(refresh_residual(ksp, &c));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode solve(KSP ksp) {
  const Settings *settings = ksp->data;
  return ksp_iterate_sided(ksp, FIRST_RESIDUAL + 2 * ((int)settings->degree + 1), iterate);
}

static PetscErrorCode options(KSP ksp) {
  Settings *settings = ksp->data;
  Settings asked = *settings;
  bool minimal = false;
  PetscCall(option_int(ksp, "-ksp_bcgsl_ell", "The degree of the stabilising polynomial",
                       &asked.degree, NULL));
  PetscCall(option_bool(ksp, "-ksp_bcgsl_cxpoly",
                        "Blend the minimal residual polynomial with the orthogonal one",
                        &asked.convex, NULL));
  PetscCall(
      option_bool(ksp, "-ksp_bcgsl_mrpoly", "Do not blend them (the default)", &minimal, NULL));
  PetscCall(option_real(ksp, "-ksp_bcgsl_xres",
                        "Compute the residual anew when it has fallen by this factor",
                        &asked.refresh, NULL));
  PetscCall(option_bool(ksp, "-ksp_bcgsl_pinv", "Go on when the residuals are linearly dependent",
                        &settings->regularize, NULL));
  settings->convex = asked.convex && !minimal;
  PetscCall(KSPBCGSLSetXRes(ksp, asked.refresh));
  return KSPBCGSLSetEll(ksp, asked.degree);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  const Settings *settings = ksp->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "Ell = %" PetscInt_FMT "\n", settings->degree));
  return PetscViewerASCIIPrintf(viewer, "Delta = %g\n", settings->refresh);
}

const KSPMethod ksp_bcgsl = {
    .name = KSPBCGSL,
    .data_bytes = sizeof(Settings),
    .defaults = &(const Settings){.degree = 2, .regularize = true},
    .norms = {[PC_LEFT] = PRECONDITIONED, [PC_RIGHT] = UNPRECONDITIONED},
    .options = options,
    .solve = solve,
    .add_pending = ksp_add_sided,
    .view = view,
};

PetscErrorCode KSPBCGSLSetEll(KSP ksp, PetscInt degree) {
  KSP_TO_SET(Settings, settings, ksp, ksp_bcgsl);
  PetscCheck(degree >= 1 && degree <= MOST_DEGREE, ksp->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The degree of bcgsl must be from 1 to %d, not %" PetscInt_FMT, MOST_DEGREE, degree);
  settings->degree = degree;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPBCGSLSetXRes(KSP ksp, PetscReal factor) {
  KSP_TO_SET(Settings, settings, ksp, ksp_bcgsl);
  return take_tolerance("of -ksp_bcgsl_xres", factor, 0, &settings->refresh);
}

PetscErrorCode KSPBCGSLSetPol(KSP ksp, PetscBool convex) {
  KSP_TO_SET(Settings, settings, ksp, ksp_bcgsl);
  settings->convex = convex;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPBCGSLSetUsePseudoinverse(KSP ksp, PetscBool use) {
  KSP_TO_SET(Settings, settings, ksp, ksp_bcgsl);
  settings->regularize = use;
  return PETSC_SUCCESS;
}
