/* The fused passes of the Krylov methods. Where a kernel takes `diagonal` and `scale`, it applies a
   diagonal preconditioner on the way: that vector or, if it is NULL, that number. */
#pragma once

#include <krillkernel.h>

/* x += alpha p, then p = B z + beta p. */
typedef struct {
  double *x;
  double *p;
  const double *z;
  const double *diagonal;
  double scale;
  double alpha;
  double beta;
} CgDirectionArgs;
extern const KrillKernel cg_direction;

/* On a device B is applied to the new residual before a breakdown is seen, so that must be finite.
 */
KRILL_INLINE double cg_step_length(double rz, double curvature) {
  return curvature == 0 ? 0 : rz / curvature;
}

/* r -= alpha w, giving r.z, z.z and r.r for z = B r. The second kernel first divides alpha by
   what `curvature` points to; one kernel for both would not vectorise on the host. */
typedef struct {
  double *r;
  const double *w;
  const double *diagonal;
  const double *curvature;
  double scale;
  double alpha;
} CgResidualArgs;
extern const KrillKernel cg_residual;
extern const KrillKernel cg_residual_from_curvature;

/* All the recurrences of pipelined CG, giving r.u, u.u, r.r and w.u. */
typedef struct {
  double *x, *r, *u, *w, *z, *q, *s, *p;
  const double *m, *n;
  double alpha;
  double beta;
} PipecgArgs;
extern const KrillKernel pipecg_update;

/* x += alpha p + omega r, then r -= omega t, giving r.r and r.shadow. */
typedef struct {
  double *x;
  double *r;
  const double *p;
  const double *t;
  const double *shadow;
  double alpha;
  double omega;
} BcgsArgs;
extern const KrillKernel bcgs_update;

/* d = a d + b u + c v, then x += step d. */
typedef struct {
  double *x, *d;
  const double *u, *v;
  double step, a, b, c;
} AdvanceArgs;
extern const KrillKernel krylov_advance;

/* d = keep d + gain B z, then x += d. d is not read if keep is 0, nor written unless `remember`;
   x is not read if `from_zero`. */
typedef struct {
  double *x;
  double *d;
  const double *z;
  const double *diagonal;
  double keep;
  double gain;
  int remember;
  int from_zero;
} PolynomialArgs;
extern const KrillKernel polynomial_update;

/* out = gain weight in or, with `undo`, in / (gain weight). out may be in. */
typedef struct {
  const double *in;
  const double *weight;
  double gain;
  int undo;
  double *out;
} RowScaleArgs;
extern const KrillKernel scale_by_weights;

/* Inverts a diagonal, with 1 for each zero. Gives the largest inverse, and minus the smallest. */
typedef struct {
  double *diagonal;
  int absolute;
} InvertArgs;
extern const KrillKernel invert_diagonal;

/* Adds to the magnitude of each diagonal entry `weight` times the rest of its row's norm. */
typedef struct {
  double *diagonal;
  const double *row_norm;
  double weight;
} RowL1Args;
extern const KrillKernel widen_diagonal;
