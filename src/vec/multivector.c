/* Operations on many vectors at once: inner products, linear combinations, and the classical
   Gram-Schmidt step that is made of the two:

     h[k] = w . v[k] for all k, and then w = w - sum of h[k] v[k].

   A kernel takes up to VEC_GROUP vectors, so the shared vector is read once for each group, and not
   once for each vector. The last pass of a combination also gives the squared norm of its result.
 */
#include "device/algorithms.h"
#include "vec/private.h"
#include "vec/projection_kernels.h"
#include "vec/vec_kernels.h"

static const KrillKernel *const dots_of[VEC_GROUP] = {&vec_dots_1, &vec_dots_2, &vec_dots_3,
                                                      &vec_dots_4, &vec_dots_5, &vec_dots_6,
                                                      &vec_dots_7, &vec_dots_8};
static const KrillKernel *const combination_of[VEC_GROUP] = {
    &vec_combine_1, &vec_combine_2, &vec_combine_3, &vec_combine_4,
    &vec_combine_5, &vec_combine_6, &vec_combine_7, &vec_combine_8};

/* Takes the next group of what is left, such that the last is not a small one. */
static int next_group(int left, const Vec x[], Place on, GroupArgs *args) {
  const int size = left <= VEC_GROUP ? left : PetscMin(VEC_GROUP, (left + 1) / 2);
  for (int k = 0; k < size; k++)
    args->x[k] = vec_read(x[k], on);
  return size;
}

static PetscErrorCode place_of_group(Vec y, int count, const Vec x[], Place *on) {
  for (int k = 0; k < count; k++) {
    if (x[k]->place != y->place)
      return place_choose(NULL, ON_HOST, (Vec[]){y, x[k]}, 2, on);
  }
  *on = y->place;
  return PETSC_SUCCESS;
}

/* `dots` is memory on side `on`. */
static PetscErrorCode launch_dots(Vec y, int count, const Vec x[], Place on, double *dots) {
  log_passes(y, on, 2 * count, count + 1);
  GroupArgs args = {0};
  args.y = vec_read(y, on);
  for (int done = 0, size; done < count; done += size) {
    size = next_group(count - done, x + done, on, &args);
    PetscCall(
        launch_reduction_in_place(on, dots_of[size - 1], y->layout.local, &args, dots + done));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode vec_local_dots(Vec y, int count, const Vec x[], double *dots) {
  Place on;
  double *gathered;
  PetscCall(place_of_group(y, count, x, &on));
  PetscCall(results_open(on, count, dots, &gathered));
  PetscCall(launch_dots(y, count, x, on, gathered));
  return results_collect(on, count, dots);
}

/* y = beta y + sign * sum of alpha[k] x[k]. `square` is memory on side `on`, and receives y . y. */
static PetscErrorCode combine_locally(Vec y, double beta, double sign, int count,
                                      const double *alpha, const Vec x[], Place on,
                                      double *square) {
  GroupArgs args = {0};
  /* With nothing to keep of y, the first term takes its role. */
  int done = beta == 0;
  args.y = vec_read(beta == 0 ? x[0] : y, on);
  args.b = done ? sign * alpha[0] : beta;
  args.w = vec_write(y, on);
  for (int size; done < count; done += size) {
    size = next_group(count - done, x + done, on, &args);
    for (int k = 0; k < size; k++)
      args.a[k] = sign * alpha[done + k];
    PetscCall(
        launch_reduction_in_place(on, combination_of[size - 1], y->layout.local, &args, square));
    args.y = args.w;
    args.b = 1;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode combine(Vec y, double beta, double sign, int count, const double *alpha,
                              const Vec x[], double *norm) {
  /* The kernels need two terms, of which y may be one. */
  if (count + (beta != 0) < 2) {
    PetscCall(count ? VecAXPBY(y, sign * alpha[0], 0, x[0]) : VecScale(y, beta));
    return norm ? VecNorm(y, NORM_2, norm) : PETSC_SUCCESS;
  }
  Place on;
  PetscCall(place_of_group(y, count, x, &on));
  double square = 0;
  double *result;
  PetscCall(results_open(on, 1, &square, &result));
  log_passes(y, on, 2 * (count + (norm != NULL)), count + 1 + (beta != 0));
  PetscCall(combine_locally(y, beta, sign, count, alpha, x, on, result));
  if (norm)
    PetscCall(results_collect(on, 1, &square));
  PetscCall(vec_refresh_held_arrays(y));
  if (!norm)
    return PETSC_SUCCESS;
  PetscCall(comm_sum(y->object.comm, 1, &square));
  return vec_norm_from_square(y, square, norm);
}

PetscErrorCode vec_combine_norm(Vec y, double beta, int count, const double *alpha, const Vec x[],
                                double *norm) {
  LOG_EVENT("VecMAXPY");
  return combine(y, beta, 1, count, alpha, x, norm);
}

static PetscErrorCode global_dots(Vec y, int count, const Vec x[], double *dots) {
  LOG_EVENT("VecMDot");
  PetscCall(vec_local_dots(y, count, x, dots));
  return comm_sum(y->object.comm, count, dots);
}

static PetscErrorCode dots_on_device(Vec y, int count, const Vec x[], double **dots) {
  LOG_EVENT("VecMDot");
  PetscCall(device_scalars(count, dots));
  return launch_dots(y, count, x, ON_DEVICE, *dots);
}

/* On one device the coefficients need not visit the host between the passes, so it waits once. */
static PetscErrorCode orthogonalize_on_device(Vec w, int count, const Vec basis[], double *h,
                                              double *norm) {
  double *coefficients;
  double *results; /* h, and then w . w */
  PetscCall(dots_on_device(w, count, basis, &coefficients));
  LOG_EVENT("VecMAXPY");
  PetscCall(results_open(ON_DEVICE, count + 1, NULL, &results));
  log_passes(w, ON_DEVICE, 2 * (count + 1), count + 2);
  for (int done = 0; done < count; done += PROJECTED_AT_ONCE) {
    ProjectionArgs args = {vec_update(w, ON_DEVICE), coefficients + done, results + done,
                           .count = PetscMin(count - done, PROJECTED_AT_ONCE)};
    for (int k = 0; k < args.count; k++)
      args.v[k] = vec_read(basis[done + k], ON_DEVICE);
    PetscCall(launch_reduction_in_place(ON_DEVICE, &vec_project_out, w->layout.local, &args,
                                        results + count));
  }
  PetscCall(results_collect(ON_DEVICE, count, h));
  const double square = results[count];
  PetscCall(vec_refresh_held_arrays(w));
  return vec_norm_from_square(w, square, norm);
}

PetscErrorCode vec_orthogonalize(Vec w, int count, const Vec basis[], double *h, double *norm) {
  if (w->place == ON_DEVICE && w->object.ranks == 1 && count && w->layout.local)
    return orthogonalize_on_device(w, count, basis, h, norm);
  PetscCall(global_dots(w, count, basis, h));
  LOG_EVENT("VecMAXPY");
  return combine(w, 1, -1, count, h, basis, norm);
}

PetscErrorCode vec_dots(int count, const Vec x[], const Vec y[], double *dots) {
  LOG_EVENT("VecMDot");
  Place on;
  double *gathered;
  PetscCall(place_of_group(x[0], count, y, &on));
  PetscCall(results_open(on, count, dots, &gathered));
  for (int k = 0; k < count; k++) {
    const VecArgs args = {.x = vec_read(x[k], on), .y = vec_read(y[k], on)};
    PetscCall(launch_reduction_in_place(on, &vec_dot, x[k]->layout.local, &args, gathered + k));
    log_passes(x[k], on, 2, 2);
  }
  PetscCall(results_collect(on, count, dots));
  return comm_sum(x[0]->object.comm, count, dots);
}

PetscErrorCode vec_check_group(Vec vector, PetscInt count, const Vec vectors[],
                               const void *scalars) {
  CHECK_VEC(vector);
  CHECK_COUNT(count);
  CHECK_ARRAY(vectors, count);
  CHECK_ARRAY(scalars, count);
  for (PetscInt k = 0; k < count; k++) {
    CHECK_VEC(vectors[k]);
    CHECK_SAME_LAYOUT(vectors[k], vector);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode VecMDot(Vec x, PetscInt count, const Vec y[], PetscScalar dots[]) {
  PetscCall(vec_check_group(x, count, y, dots));
  return count ? global_dots(x, (int)count, y, dots) : PETSC_SUCCESS;
}

ALIAS(VecMTDot, VecMDot);

/* The same without the terms whose factor is zero, since 0 * NaN would spoil the sum. */
static PetscErrorCode combine_nonzero_terms(Vec y, double beta, int count, const double *alpha,
                                            const Vec x[]) {
  enum { BATCH = 4 * VEC_GROUP };
  double factors[BATCH];
  Vec terms[BATCH];
  for (int k = 0; k < count; beta = 1) {
    int kept = 0;
    for (; k < count && kept < BATCH; k++) {
      factors[kept] = alpha[k];
      terms[kept] = x[k];
      kept += alpha[k] != 0;
    }
    PetscCall(vec_combine_norm(y, beta, kept, factors, terms, NULL));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode VecMAXPBY(Vec y, PetscInt count, const PetscScalar alpha[], PetscScalar beta,
                         Vec x[]) {
  CHECK_VEC_WRITABLE(y);
  PetscCall(vec_check_group(y, count, x, alpha));
  bool has_zero = false;
  for (PetscInt k = 0; k < count; k++) {
    CHECK_DISTINCT(x[k], y);
    has_zero |= alpha[k] == 0;
  }
  if (has_zero)
    return combine_nonzero_terms(y, beta, (int)count, alpha, x);
  return vec_combine_norm(y, beta, (int)count, alpha, x, NULL);
}

PetscErrorCode VecMAXPY(Vec y, PetscInt count, const PetscScalar alpha[], Vec x[]) {
  return VecMAXPBY(y, count, alpha, 1, x);
}
