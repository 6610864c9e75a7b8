/* Operations on many vectors at once: inner products, linear combinations and Gram-Schmidt. */
#include "vec/private.h"
#include "vec/vec_kernels.h"

#include <string.h>

static const KrillKernel *const dots_of[VEC_GROUP] = {&vec_dots_1, &vec_dots_2, &vec_dots_3,
                                                      &vec_dots_4, &vec_dots_5, &vec_dots_6,
                                                      &vec_dots_7, &vec_dots_8};
static const KrillKernel *const combination_of[VEC_GROUP] = {
    &vec_combine_1, &vec_combine_2, &vec_combine_3, &vec_combine_4,
    &vec_combine_5, &vec_combine_6, &vec_combine_7, &vec_combine_8};

/* The host takes this many entries at a time, so the vector that every group shares stays cached.
 */
enum { STRIP = 16384 };

/* Where the device gathers the results of several launches, for one transfer. */
static Buffer tally;

static PetscErrorCode free_tally(void) {
  buffer_destroy(&tally);
  return PETSC_SUCCESS;
}

static PetscErrorCode open_tally(int count, double **results) {
  if (tally.bytes < count * sizeof(double)) {
    if (!tally.bytes)
      PetscCall(PetscRegisterFinalize(free_tally));
    buffer_destroy(&tally);
    PetscCall(buffer_create(&tally, ON_DEVICE, PetscMax(2 * count, 64) * sizeof(double)));
    buffer_write(&tally, ON_HOST);
  }
  *results = buffer_write(&tally, ON_DEVICE);
  return PETSC_SUCCESS;
}

static void read_tally(int count, double *results) {
  Buffer used = tally;
  used.bytes = count * sizeof(double);
  memcpy(results, buffer_read(&used, ON_HOST), used.bytes);
}

/* Splits what is left into groups of nearly equal size, and points at the next one's entries. */
static int next_group(int left, const Vec x[], Place on, int offset, GroupArgs *args) {
  const int groups = (left + VEC_GROUP - 1) / VEC_GROUP;
  const int size = (left + groups - 1) / groups;
  for (int k = 0; k < size; k++)
    args->x[k] = vec_read(x[k], on) + offset;
  return size;
}

static int strip_length(Vec y, int count, Place on) {
  return on == ON_HOST && count > VEC_GROUP ? STRIP : y->layout.local;
}

static PetscErrorCode place_of_group(Vec y, int count, const Vec x[], Place *on) {
  for (int k = 0; k < count; k++) {
    if (x[k]->place != y->place)
      return place_choose(NULL, ON_HOST, (Vec[]){y, x[k]}, 2, on);
  }
  *on = y->place;
  return PETSC_SUCCESS;
}

PetscErrorCode vec_local_dots(Vec y, int count, const Vec x[], double *dots) {
  Place on;
  PetscCall(place_of_group(y, count, x, &on));
  const int n = y->layout.local;
  const int strip = strip_length(y, count, on);
  log_passes(y, on, 2 * count, count + 1);
  for (int k = 0; k < count; k++)
    dots[k] = 0;
  double *on_device = NULL;
  if (on == ON_DEVICE && count > VEC_GROUP && n)
    PetscCall(open_tally(count, &on_device));
  for (int offset = 0; offset < n; offset += PetscMin(strip, n - offset)) {
    const int length = PetscMin(strip, n - offset);
    GroupArgs args;
    args.y = vec_read(y, on) + offset;
    for (int done = 0, size; done < count; done += size) {
      double part[VEC_GROUP];
      size = next_group(count - done, x + done, on, offset, &args);
      if (on_device) {
        PetscCall(
            launch_reduction_in_place(on, dots_of[size - 1], length, &args, on_device + done));
        continue;
      }
      PetscCall(launch_reduction(on, dots_of[size - 1], length, &args, part));
      for (int k = 0; k < size; k++)
        dots[done + k] += part[k];
    }
  }
  if (on_device)
    read_tally(count, dots);
  return PETSC_SUCCESS;
}

/* One strip of y = beta y + sign * sum of alpha[k] x[k]. `square` is memory on side `on`. */
static PetscErrorCode combine_strip(Vec y, double beta, double sign, int count, const double *alpha,
                                    const Vec x[], Place on, int offset, int length,
                                    double *square) {
  GroupArgs args;
  /* With nothing to keep of y, the first term takes its role. */
  int done = beta == 0 && count > 1;
  args.y = vec_read(beta == 0 ? x[0] : y, on) + offset;
  args.b = done ? sign * alpha[0] : beta;
  args.w = vec_write(y, on) + offset;
  for (int size; done < count; done += size) {
    size = next_group(count - done, x + done, on, offset, &args);
    for (int k = 0; k < size; k++)
      args.a[k] = sign * alpha[done + k];
    PetscCall(launch_reduction_in_place(on, combination_of[size - 1], length, &args, square));
    args.y = args.w;
    args.b = 1;
  }
  return PETSC_SUCCESS;
}

/* Goes from the last strip to the first, to find in the cache what a pass of dots left there. */
static PetscErrorCode combine(Vec y, double beta, double sign, int count, const double *alpha,
                              const Vec x[], double *norm) {
  if (!count) {
    PetscCall(VecScale(y, beta));
    return norm ? VecNorm(y, NORM_2, norm) : PETSC_SUCCESS;
  }
  Place on;
  PetscCall(place_of_group(y, count, x, &on));
  const int strip = on == ON_HOST ? STRIP : y->layout.local;
  double square = 0;
  double part = 0;
  double *result = &part;
  if (on == ON_DEVICE)
    PetscCall(open_tally(1, &result));
  log_passes(y, on, 2 * (count + (norm != NULL)), count + 1 + (beta != 0));
  for (int end = y->layout.local; end > 0;) {
    const int offset = (end - 1) / strip * strip;
    PetscCall(combine_strip(y, beta, sign, count, alpha, x, on, offset, end - offset, result));
    if (on == ON_DEVICE && norm)
      read_tally(1, &part);
    square += part;
    end = offset;
  }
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

PetscErrorCode vec_orthogonalize(Vec w, int count, const Vec basis[], double *h, double *norm) {
  PetscCall(global_dots(w, count, basis, h));
  LOG_EVENT("VecMAXPY");
  return combine(w, 1, -1, count, h, basis, norm);
}

PetscErrorCode vec_dots(int count, const Vec x[], const Vec y[], double *dots) {
  LOG_EVENT("VecMDot");
  Place on;
  PetscCall(place_of_group(x[0], count, y, &on));
  double *results = dots;
  if (on == ON_DEVICE)
    PetscCall(open_tally(count, &results));
  for (int k = 0; k < count; k++) {
    const GroupArgs args = {.x = {vec_read(x[k], on)}, .y = vec_read(y[k], on)};
    PetscCall(launch_reduction_in_place(on, &vec_dots_1, x[k]->layout.local, &args, results + k));
    log_passes(x[k], on, 2, 2);
  }
  if (on == ON_DEVICE)
    read_tally(count, dots);
  return comm_sum(x[0]->object.comm, count, dots);
}

PetscErrorCode vec_check_group(Vec vector, PetscInt count, const Vec vectors[],
                               const void *scalars) {
  CHECK_VEC(vector);
  CHECK_COUNT(count);
  PetscCheck(!count || (vectors && scalars), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "The arrays of vectors and of scalars must not be NULL");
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

PetscErrorCode VecMTDot(Vec x, PetscInt count, const Vec y[], PetscScalar dots[]) {
  return VecMDot(x, count, y, dots);
}

PetscErrorCode VecMAXPBY(Vec y, PetscInt count, const PetscScalar alpha[], PetscScalar beta,
                         Vec x[]) {
  CHECK_VEC_WRITABLE(y);
  PetscCall(vec_check_group(y, count, x, alpha));
  for (PetscInt k = 0; k < count; k++)
    CHECK_DISTINCT(x[k], y);
  return vec_combine_norm(y, beta, (int)count, alpha, x, NULL);
}

PetscErrorCode VecMAXPY(Vec y, PetscInt count, const PetscScalar alpha[], Vec x[]) {
  return VecMAXPBY(y, count, alpha, 1, x);
}

PetscErrorCode VecAXPBYPCZ(Vec z, PetscScalar alpha, PetscScalar beta, PetscScalar gamma, Vec x,
                           Vec y) {
  CHECK_VEC_WRITABLE(z);
  CHECK_VEC(x);
  CHECK_VEC(y);
  CHECK_SAME_LAYOUT(x, z);
  CHECK_SAME_LAYOUT(y, z);
  CHECK_DISTINCT(x, z);
  CHECK_DISTINCT(y, z);
  LOG_EVENT("VecAXPBYCZ");
  if (gamma == 0 || x->place != z->place || y->place != z->place)
    return combine(z, gamma, 1, 2, (double[]){alpha, beta}, (Vec[]){x, y}, NULL);
  const Place on = z->place;
  log_passes(z, on, 5, 4);
  const VecArgs args = {.x = vec_read(x, on),
                        .y = vec_read(y, on),
                        .w = vec_update(z, on),
                        .a = alpha,
                        .b = beta,
                        .c = gamma};
  return launch(on, &vec_axpbypcz, z->layout.local, &args);
}
