#include "ksp/krylov_kernels.h"

KRILL_KERNEL(cg_direction, CgDirectionArgs) {
  const double p = args->p[i];
  const double weight = args->diagonal ? args->diagonal[i] : args->scale;
  args->x[i] += args->alpha * p;
  args->p[i] = weight * args->z[i] + args->beta * p;
}

/* The arguments after `alpha` are what KRILL_RESULT() uses. */
KRILL_INLINE void update_residual(const CgResidualArgs *args, ptrdiff_t i, double alpha,
                                  double *krill_results_, int krill_stride_) {
  const double r = args->r[i] - alpha * args->w[i];
  const double z = (args->diagonal ? args->diagonal[i] : args->scale) * r;
  args->r[i] = r;
  KRILL_RESULT(0) += r * z;
  KRILL_RESULT(1) += z * z;
  KRILL_RESULT(2) += r * r;
}

KRILL_SUM_KERNEL(cg_residual, CgResidualArgs, 3) {
  update_residual(args, i, args->alpha, krill_results_, krill_stride_);
}

KRILL_SUM_KERNEL(cg_residual_from_curvature, CgResidualArgs, 3) {
  update_residual(args, i, cg_step_length(args->alpha, *args->curvature), krill_results_,
                  krill_stride_);
}

KRILL_SUM_KERNEL(pipecg_update, PipecgArgs, 4) {
  const double z = args->z[i] = args->n[i] + args->beta * args->z[i];
  const double q = args->q[i] = args->m[i] + args->beta * args->q[i];
  const double s = args->s[i] = args->w[i] + args->beta * args->s[i];
  const double p = args->p[i] = args->u[i] + args->beta * args->p[i];
  const double r = args->r[i] -= args->alpha * s;
  const double u = args->u[i] -= args->alpha * q;
  const double w = args->w[i] -= args->alpha * z;
  args->x[i] += args->alpha * p;
  KRILL_RESULT(0) += r * u;
  KRILL_RESULT(1) += u * u;
  KRILL_RESULT(2) += r * r;
  KRILL_RESULT(3) += w * u;
}

KRILL_SUM_KERNEL(bcgs_update, BcgsArgs, 2) {
  const double s = args->r[i];
  const double r = s - args->omega * args->t[i];
  args->x[i] += args->alpha * args->p[i] + args->omega * s;
  args->r[i] = r;
  KRILL_RESULT(0) += r * r;
  KRILL_RESULT(1) += r * args->shadow[i];
}

KRILL_KERNEL(krylov_advance, AdvanceArgs) {
  const double d = args->a * args->d[i] + args->b * args->u[i] + args->c * args->v[i];
  args->d[i] = d;
  args->x[i] += args->step * d;
}

KRILL_KERNEL(polynomial_update, PolynomialArgs) {
  double d = args->gain * (args->diagonal ? args->diagonal[i] * args->z[i] : args->z[i]);
  if (args->keep != 0)
    d += args->keep * args->d[i];
  if (args->remember)
    args->d[i] = d;
  args->x[i] = args->from_zero ? d : args->x[i] + d;
}

KRILL_KERNEL(scale_by_weights, RowScaleArgs) {
  const double factor = args->gain * args->weight[i];
  args->out[i] = args->undo ? args->in[i] / factor : args->in[i] * factor;
}

KRILL_MAX_KERNEL(invert_diagonal, InvertArgs, 2) {
  const double entry = args->absolute ? fabs(args->diagonal[i]) : args->diagonal[i];
  const double inverse = 1 / (entry + (entry == 0 ? 1.0 : 0.0));
  args->diagonal[i] = inverse;
  KRILL_RESULT(0) = KrillLarger(KRILL_RESULT(0), inverse);
  KRILL_RESULT(1) = KrillLarger(KRILL_RESULT(1), -inverse);
}

KRILL_KERNEL(widen_diagonal, RowL1Args) {
  const double entry = args->diagonal[i];
  const double rest = args->weight * (args->row_norm[i] - fabs(entry));
  args->diagonal[i] = entry + (entry < 0 ? -rest : rest);
}
