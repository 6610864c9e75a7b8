/* Preconditioned conjugate gradients, for symmetric definite A and B. With z = B r:

       beta = r.z / (r.z of the last iteration)      p = z + beta p
       alpha = r.z / p.Ap                            x += alpha p,  r -= alpha A p

   An iteration takes three passes over the vectors. The update of x waits for the next iteration's
   pass over p, and a diagonal preconditioner is applied on the way, so z is never stored for it.

   Hestenes and Stiefel (1952); see Ginkgo's manual, gko::solver::Cg. */
#include "base/lapack.h"
#include "comm/comm.h"
#include "ksp/krylov_kernels.h"
#include "ksp/ksp.h"
#include "vec/vec_kernels.h"

enum { R, P, W, VECTORS }; /* W holds A p and B r in turn */

typedef struct {
  double rz;
  double zz;
  double rr;
  double curvature; /* p . A p */
} Sums;

typedef struct {
  bool fused;
  Vec diagonal;
  double scale;
  double pending; /* the step along p that x has yet to take */
  Buffer sums;    /* on the device */
  Sums now, before;
  double beta;
  int steps;
  struct {
    double alpha, beta;
  } * lanczos;
} Cg;

static PetscErrorCode add_pending(KSP ksp, Vec x) {
  const Cg *cg = ksp->data;
  return cg->pending != 0 ? VecAXPY(x, cg->pending, ksp->setup.work.at[P]) : PETSC_SUCCESS;
}

static const double *diagonal_of(KSP ksp, const Cg *cg) {
  return cg->diagonal ? vec_read(cg->diagonal, ksp->setup.place) : NULL;
}

/* x += alpha p for the last iteration's alpha, then p = z + beta p. */
static PetscErrorCode turn(KSP ksp, Cg *cg, double beta) {
  LOG_EVENT("VecAYPX");
  const Vec *work = ksp->setup.work.at;
  const CgDirectionArgs args = {.x = vec_update(ksp->run.x, ksp->setup.place),
                                .p = vec_update(work[P], ksp->setup.place),
                                .z = vec_read(work[cg->fused ? R : W], ksp->setup.place),
                                .diagonal = diagonal_of(ksp, cg),
                                .scale = cg->scale,
                                .alpha = cg->pending,
                                .beta = beta};
  cg->pending = 0;
  ksp_log_pass(ksp, 5, cg->diagonal ? 6 : 5);
  return launch(ksp->setup.place, &cg_direction, ksp->run.x->layout.local, &args);
}

static CgResidualArgs descent(KSP ksp, const Cg *cg, double alpha) {
  ksp_log_pass(ksp, 9, cg->diagonal ? 4 : 3);
  return (CgResidualArgs){.r = vec_update(ksp->setup.work.at[R], ksp->setup.place),
                          .w = vec_read(ksp->setup.work.at[W], ksp->setup.place),
                          .diagonal = diagonal_of(ksp, cg),
                          .scale = cg->scale,
                          .alpha = alpha};
}

static bool keeps_sums_on_device(KSP ksp) {
  return ksp->setup.place == ON_DEVICE && !ksp->run.transpose;
}

static PetscErrorCode update_residual_on_device(KSP ksp, Cg *cg, Sums *sums) {
  LOG_EVENT("VecAXPY");
  CgResidualArgs args = descent(ksp, cg, sums->rz);
  if (ksp->object.ranks > 1) {
    PetscCall(buffer_prepare(&cg->sums, ON_HOST, true));
    sums->curvature = ((const Sums *)buffer_read(&cg->sums, ON_HOST))->curvature;
    PetscCall(comm_sum(ksp->object.comm, 1, &sums->curvature));
    args.alpha = cg_step_length(sums->rz, sums->curvature);
  }
  Sums *there = buffer_write(&cg->sums, ON_DEVICE);
  args.curvature = &there->curvature;
  const KrillKernel *kernel = ksp->object.ranks > 1 ? &cg_residual : &cg_residual_from_curvature;
  return launch_reduction_in_place(ON_DEVICE, kernel, ksp->run.x->layout.local, &args, &there->rz);
}

static PetscErrorCode precondition_on_device(KSP ksp, Sums *there) {
  const Vec *work = ksp->setup.work.at;
  PetscCall(ksp_precondition(ksp, work[R], work[W]));
  LOG_EVENT("VecDotNorm2");
  const VecArgs args = {.x = vec_read(work[R], ON_DEVICE), .y = vec_read(work[W], ON_DEVICE)};
  ksp_log_pass(ksp, 4, 2);
  return launch_reduction_in_place(ON_DEVICE, &vec_dot_and_square, ksp->run.x->layout.local, &args,
                                   &there->rz);
}

/* The sums stay on the device until the end of the iteration, so the host waits once. On several
   ranks it also waits for the curvature. */
static PetscErrorCode descend_on_device(KSP ksp, Cg *cg, bool preconditions, Sums *sums) {
  const Vec *work = ksp->setup.work.at;
  PetscCall(buffer_resize(&cg->sums, ON_DEVICE, sizeof(Sums)));
  Sums *there = buffer_write(&cg->sums, ON_DEVICE);
  PetscCall(mat_multiply_dot(ksp->run.A, work[P], work[W], ON_DEVICE, &there->curvature));
  PetscCall(update_residual_on_device(ksp, cg, sums));
  if (preconditions)
    PetscCall(precondition_on_device(ksp, there));
  PetscCall(buffer_prepare(&cg->sums, ON_HOST, true));
  const Sums *found = buffer_read(&cg->sums, ON_HOST);
  *sums = (Sums){found->rz, found->zz, found->rr,
                 ksp->object.ranks > 1 ? sums->curvature : found->curvature};
  return comm_sum(ksp->object.comm, 3, &sums->rz);
}

/* r -= alpha w, given w = A p and p . w. Without a fused preconditioner only r . r is right. */
static PetscErrorCode descend(KSP ksp, Cg *cg, Sums *sums) {
  const Vec *work = ksp->setup.work.at;
  const double alpha = sums->rz / sums->curvature;
  if (!cg->fused && ksp->setup.norm_type != KSP_NORM_UNPRECONDITIONED)
    return VecAXPY(work[R], -alpha, work[W]);
  LOG_EVENT("VecAXPY");
  const CgResidualArgs args = descent(ksp, cg, alpha);
  return ksp_reduce(ksp, &cg_residual, &args, &sums->rz);
}

/* Whether another iteration will follow the coming one, to judge by the last rate of convergence.
   The margin is a choice. A wrong yes wastes an application of B, and a wrong no only a wait. */
static bool is_far_from_end(KSP ksp, double earlier_norm) {
  const double margin = 4;
  const double rate = earlier_norm > 0 ? fmin(ksp->run.norm / earlier_norm, 1) : 0;
  return !ksp->test && ksp->run.iterations + 1 < ksp->settings.max_it &&
         rate * ksp->run.norm > margin * ksp_target(ksp);
}

static PetscErrorCode precondition(KSP ksp, Sums *sums) {
  const Vec *work = ksp->setup.work.at;
  PetscCall(ksp_precondition(ksp, work[R], work[W]));
  return VecDotNorm2(work[R], work[W], &sums->rz, &sums->zz);
}

static PetscErrorCode measure(KSP ksp, const Cg *cg, const Sums *sums, double *norm) {
  const Vec *work = ksp->setup.work.at;
  *norm = sqrt(fabs(sums->rz));
  if (ksp->setup.norm_type == KSP_NORM_UNPRECONDITIONED)
    return ksp_measure_from_square(ksp, work[R], sums->rr, norm);
  if (ksp->setup.norm_type != KSP_NORM_PRECONDITIONED)
    return PETSC_SUCCESS;
  /* A sum of squares that is out of range is taken again with scaling, which needs z itself. */
  if (cg->fused && !(sums->zz > 1e-150 && sums->zz < 1e150))
    PetscCall(ksp_precondition(ksp, work[R], work[W]));
  return vec_norm_from_square(work[W], sums->zz, norm);
}

static PetscErrorCode remember(Cg *cg, double alpha, double beta) {
  PetscCall(GROW(cg->lanczos, cg->steps + 1));
  cg->lanczos[cg->steps].alpha = alpha;
  cg->lanczos[cg->steps++].beta = beta;
  return PETSC_SUCCESS;
}

static bool same_sign(double value, double before) {
  return can_divide_by(value) && (before == 0 || (value > 0) == (before > 0));
}

/* If the tested norm does not need B r, that can wait, and the last one is saved. */
static bool tests_first(KSP ksp) {
  return ksp->setup.norm_type == KSP_NORM_UNPRECONDITIONED;
}

static PetscErrorCode begin_pass(KSP ksp, Cg *cg) {
  PetscCall(ksp_work(ksp, VECTORS));
  const Vec *work = ksp->setup.work.at;
  double norm;
  cg->fused = ksp_is_diagonal(ksp, &cg->diagonal, &cg->scale);
  cg->pending = cg->steps = 0;
  cg->now = cg->before = (Sums){0};
  PetscCall(VecZeroEntries(work[P]));
  PetscCall(ksp_first_residual(ksp, work[R]));
  PetscCall(precondition(ksp, &cg->now));
  PetscCall(tests_first(ksp) || ksp->setup.norm_type == KSP_NORM_NONE
                ? ksp_measure(ksp, work[R], NULL, &norm)
                : measure(ksp, cg, &cg->now, &norm));
  return ksp_begin(ksp, norm);
}

/* Makes the next direction or, if the pass is over, brings x up to date. */
static PetscErrorCode open_iteration(KSP ksp, Cg *cg) {
  if (!ksp->run.reason && !same_sign(cg->now.rz, cg->before.rz))
    PetscCall(ksp_break_down(ksp, cg->now.rz, KSP_DIVERGED_INDEFINITE_PC));
  if (ksp->run.reason)
    return add_pending(ksp, ksp->run.x);
  cg->beta = cg->before.rz == 0 ? 0 : cg->now.rz / cg->before.rz;
  cg->before = cg->now;
  return turn(ksp, cg, cg->beta);
}

/* Follows the update of r. `has_z` says whether B r is known already. */
static PetscErrorCode close_iteration(KSP ksp, Cg *cg, bool has_z) {
  double norm;
  if (!same_sign(cg->now.curvature, cg->before.curvature)) {
    ksp->run.iterations++;
    return ksp_break_down(ksp, cg->now.curvature, KSP_DIVERGED_INDEFINITE_MAT);
  }
  cg->pending = cg->before.rz / cg->now.curvature;
  if (ksp->settings.keeps_spectrum)
    PetscCall(remember(cg, cg->pending, cg->beta));
  if (!has_z && !tests_first(ksp))
    PetscCall(precondition(ksp, &cg->now));
  PetscCall(measure(ksp, cg, &cg->now, &norm));
  PetscCall(ksp_step(ksp, norm));
  return !has_z && tests_first(ksp) && !ksp->run.reason ? precondition(ksp, &cg->now)
                                                        : PETSC_SUCCESS;
}

static PetscErrorCode solve(KSP ksp) {
  Cg *cg = ksp->data;
  PetscCall(begin_pass(ksp, cg));
  PetscCall(open_iteration(ksp, cg));
  const Vec *work = ksp->setup.work.at;
  for (double earlier_norm = 0; !ksp->run.reason;) {
    const bool runs_ahead = !cg->fused && keeps_sums_on_device(ksp) &&
                            (!tests_first(ksp) || is_far_from_end(ksp, earlier_norm));
    earlier_norm = ksp->run.norm;
    if (keeps_sums_on_device(ksp)) {
      PetscCall(descend_on_device(ksp, cg, runs_ahead, &cg->now));
    } else {
      PetscCall(ksp_multiply_dot(ksp, work[P], work[W], &cg->now.curvature));
      PetscCall(descend(ksp, cg, &cg->now));
    }
    PetscCall(close_iteration(ksp, cg, cg->fused || runs_ahead));
    PetscCall(open_iteration(ksp, cg));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode resume(KSP ksp) {
  Cg *cg = ksp->data;
  if (!ksp->run.wanted.x) {
    PetscCall(begin_pass(ksp, cg));
    ksp->run.wanted.x = ksp->setup.work.at[P];
    ksp->run.wanted.y = ksp->setup.work.at[W];
  } else {
    PetscCall(VecDot(ksp->run.wanted.x, ksp->run.wanted.y, &cg->now.curvature));
    PetscCall(descend(ksp, cg, &cg->now));
    PetscCall(close_iteration(ksp, cg, cg->fused));
  }
  return open_iteration(ksp, cg);
}

/* The eigenvalues of the Lanczos matrix, which the step lengths define. */
static PetscErrorCode spectrum(KSP ksp, bool singular, int *count, double *real,
                               double *imaginary) {
  const Cg *cg = ksp->data;
  double *beside = imaginary;
  int info = 0;
  *count = cg->steps;
  for (int j = 0; j < cg->steps; j++) {
    real[j] = 1 / cg->lanczos[j].alpha;
    if (j > 0) {
      real[j] += cg->lanczos[j].beta / cg->lanczos[j - 1].alpha;
      beside[j - 1] = sqrt(cg->lanczos[j].beta) / cg->lanczos[j - 1].alpha;
    }
  }
  dsterf_(count, real, beside, &info);
  PetscCheck(info == 0, PETSC_COMM_SELF, PETSC_ERR_LIB,
             "LAPACK found no spectrum for the Lanczos matrix (code %d)", info);
  for (int j = 0; j < cg->steps; j++) {
    real[j] = singular ? fabs(real[j]) : real[j];
    imaginary[j] = 0;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode reset(KSP ksp) {
  Cg *cg = ksp->data;
  buffer_destroy(&cg->sums);
  PetscCall(PetscFree(cg->lanczos));
  *cg = (Cg){0};
  return PETSC_SUCCESS;
}

const KSPMethod ksp_cg = {
    .name = KSPCG,
    .data_bytes = sizeof(Cg),
    .norms = {[PC_LEFT] = ANY_NORM},
    .symmetric = true,
    .solve = solve,
    .resume = resume,
    .add_pending = add_pending,
    .spectrum = spectrum,
    .reset = reset,
};
