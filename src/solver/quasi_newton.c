/* Limited-memory secant updates of an inverse Jacobian H:

       BFGS           H+ = (I - s y' / s.y) H (I - y s' / s.y) + s s' / s.y
       Broyden        H+ = (I + u s') H,      u = (s - H y) / s.H y
       bad Broyden    H+ = H + u y',          u = (s - H y) / y.y

   BFGS is applied by the two-loop recursion. The inner products among the pairs are kept, so each
   loop is one pass of dots and one of sums, and the reductions do not grow with the memory.

   H0 is s.y / y.y times the identity, or a diagonal: the inverse of the diagonal of the BFGS update
   of its own inverse, which is first scaled so that y.H0 y = s.y.

   Nocedal (1980), Broyden (1965), and Gilbert and Lemarechal (1989). */
#include "solver/quasi_newton.h"
#include "base/sort.h"
#include "comm/comm.h"
#include "solver/quasi_newton_kernels.h"

void quasi_newton_restart(QuasiNewton *H, double scale) {
  H->count = 0;
  H->scale = scale;
  H->has_diagonal = false;
}

static PetscErrorCode use_diagonal(QuasiNewton *H, Vec model) {
  if (H->has_diagonal)
    return PETSC_SUCCESS;
  PetscCall(PROVIDE_ALL(model, &H->diagonal));
  H->has_diagonal = true;
  return VecSet(H->diagonal, H->scale);
}

PetscErrorCode quasi_newton_scale_like(QuasiNewton *H, Vec x, double factor) {
  H->count = 0;
  PetscCall(use_diagonal(H, x));
  const ScaleLikeArgs args = {vec_update(H->diagonal, x->place), vec_read(x, x->place), factor};
  return launch(x->place, &secant_scale_like, x->layout.local, &args);
}

PetscErrorCode quasi_newton_next_pair(QuasiNewton *H, Vec model, Vec *s, Vec *y) {
  PetscCall(vec_list_grow(&H->s, model, model->place, H->count + 1));
  PetscCall(vec_list_grow(&H->y, model, model->place, H->count + 1));
  *s = H->s.at[H->count];
  *y = H->y.at[H->count];
  return PETSC_SUCCESS;
}

static PetscErrorCode apply_first(const QuasiNewton *H, Vec r, Vec z) {
  if (H->apply_first)
    return H->apply_first(H->context, r, z);
  return H->has_diagonal ? VecPointwiseMult(z, H->diagonal, r) : VecAXPBY(z, H->scale, 0, r);
}

static PetscErrorCode apply_bfgs(QuasiNewton *H, Vec r, Vec z) {
  const int n = H->count;
  double first[MOST_SECANT_PAIRS], second[MOST_SECANT_PAIRS];
  PetscCall(VecMDot(r, n, H->s.at, first));
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i + 1; j < n; j++)
      first[i] += first[j] * H->dots[j][i];
    first[i] /= -H->dots[i][i];
  }
  PetscCall(VecCopy(r, H->work));
  PetscCall(VecMAXPY(H->work, n, first, H->y.at));
  PetscCall(apply_first(H, H->work, z));
  PetscCall(VecMDot(z, n, H->y.at, second));
  for (int j = 0; j < n; j++) {
    for (int i = 0; i < j; i++)
      second[j] += second[i] * H->dots[j][i];
    second[j] = -first[j] - second[j] / H->dots[j][j];
  }
  return VecMAXPY(z, n, second, H->s.at);
}

/* Broyden's updates keep the row, s or y, in the list `y`, and u in the list `s`. */
static PetscErrorCode apply_broyden(const QuasiNewton *H, Vec r, Vec z) {
  const bool is_product = H->update == SECANT_BROYDEN;
  double weight[MOST_SECANT_PAIRS];
  PetscCall(apply_first(H, r, z));
  PetscCall(VecMDot(is_product ? z : r, H->count, H->y.at, weight));
  for (int j = 0; j < H->count && is_product; j++)
    for (int i = 0; i < j; i++)
      weight[j] += weight[i] * H->dots[j][i];
  return VecMAXPY(z, H->count, weight, H->s.at);
}

PetscErrorCode quasi_newton_apply(QuasiNewton *H, Vec r, Vec z) {
  if (H->count == 0)
    return apply_first(H, r, z);
  return H->update == SECANT_BFGS ? apply_bfgs(H, r, z) : apply_broyden(H, r, z);
}

static PetscErrorCode update_diagonal(QuasiNewton *H, Vec s, Vec y, double sy) {
  const Place on = s->place;
  PetscCall(use_diagonal(H, s));
  DiagonalUpdateArgs args = {vec_update(H->diagonal, on), vec_read(s, on), vec_read(y, on),
                             .sy = sy};
  PetscCall(launch_reduction(on, &secant_weighted_squares, s->layout.local, &args, args.squares));
  PetscCall(comm_sum(s->object.comm, 2, args.squares));
  return launch(on, &secant_update_diagonal, s->layout.local, &args);
}

static PetscErrorCode rescale(QuasiNewton *H, Vec s, Vec y, double sy) {
  double length;
  if (H->scaling == SCALING_NONE || !(sy > 0))
    return PETSC_SUCCESS;
  if (!H->has_diagonal) {
    PetscCall(VecNorm(y, NORM_2, &length));
    H->scale = sy / length / length;
  }
  return H->scaling == SCALING_DIAGONAL ? update_diagonal(H, s, y, sy) : PETSC_SUCCESS;
}

static void drop_oldest(QuasiNewton *H) {
  H->count--;
  for (int j = 0; j < H->count; j++) {
    SWAP(H->s.at[j], H->s.at[j + 1]);
    SWAP(H->y.at[j], H->y.at[j + 1]);
    memcpy(H->dots[j], H->dots[j + 1] + 1, (j + 1) * sizeof(double));
  }
}

static PetscErrorCode update_bfgs(QuasiNewton *H) {
  const int n = H->count;
  double dots[MOST_SECANT_PAIRS];
  PetscCall(VecMDot(H->y.at[n], n + 1, H->s.at, dots));
  if (!(dots[n] > 0 && isnormal(dots[n])))
    return PETSC_SUCCESS;
  PetscCall(PetscArraycpy(H->dots[n], dots, n + 1));
  PetscCall(rescale(H, H->s.at[n], H->y.at[n], dots[n]));
  if (++H->count > H->capacity)
    drop_oldest(H);
  return PETSC_SUCCESS;
}

static PetscErrorCode update_broyden(QuasiNewton *H) {
  if (H->count >= H->capacity) {
    SWAP(H->s.at[0], H->s.at[H->count]);
    SWAP(H->y.at[0], H->y.at[H->count]);
    H->count = 0;
  }
  const int n = H->count;
  const bool is_product = H->update == SECANT_BROYDEN;
  Vec s = H->s.at[n], y = H->y.at[n];
  double divisor;
  if (n == 0) { /* each u depends on H0 */
    PetscCall(VecDot(s, y, &divisor));
    PetscCall(rescale(H, s, y, divisor));
  }
  PetscCall(quasi_newton_apply(H, y, H->work));
  PetscCall(is_product ? VecDot(s, H->work, &divisor) : VecDot(y, y, &divisor));
  if (!isnormal(divisor))
    return PETSC_SUCCESS;
  if (is_product) {
    PetscCall(VecCopy(s, y));
    PetscCall(VecMDot(y, n, H->s.at, H->dots[n]));
  }
  H->count++;
  return VecAXPBY(s, -1 / divisor, 1 / divisor, H->work);
}

PetscErrorCode quasi_newton_update(QuasiNewton *H) {
  PetscCall(GROW(H->dots, H->count + 1));
  PetscCall(PROVIDE_ALL(H->s.at[0], &H->work));
  return H->update == SECANT_BFGS ? update_bfgs(H) : update_broyden(H);
}

PetscErrorCode quasi_newton_reset(QuasiNewton *H) {
  quasi_newton_restart(H, 1);
  PetscCall(vec_list_clear(&H->s));
  PetscCall(vec_list_clear(&H->y));
  PetscCall(DESTROY_ALL(&H->diagonal, &H->work));
  return PetscFree(H->dots);
}
