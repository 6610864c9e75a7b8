/* Bounds lower <= x <= upper, by a reduced-space active-set method. Unknown i is active if
   x_i = lower_i and F_i > 0, or x_i = upper_i and F_i < 0. Newton's step solves J y = F on the free
   unknowns with y = 0 on the active ones, each trial point is projected onto the bounds, and the
   norm of F leaves out the active rows. Those stay in the matrix as rows of the identity, so that
   it remains a grid's matrix, and remains on the device.

   vinewtonssls instead applies Newton's method to a semismooth equation with the same solutions,

       Phi_i = psi(c_i (x_i - lower_i), -psi(c_i (upper_i - x_i), -F_i)) = 0,

   where Fischer and Burmeister's psi(a, b) = a + b - sqrt(a^2 + b^2) is zero if and only if a >= 0,
   b >= 0 and a b = 0. Its Jacobian is diag(free) J + diag(held). c is 1 until the solve turns to
   the equilibrated norm, and then holds the row norms of J, which give x the units of F.

   Benson and Munson (2006). */
#include "comm/comm.h"
#include "snes/snes.h"
#include "snes/snes_kernels.h"

static PetscErrorCode choose_type(SNES snes) {
  snes->setup.is_set_up = false;
  const bool fits = snes->method && snes->method != &snes_newtonls && snes->method->takes_bounds;
  return fits ? PETSC_SUCCESS : SNESSetType(snes, SNESVINEWTONRSLS);
}

PetscErrorCode SNESVISetVariableBounds(SNES snes, Vec lower, Vec upper) {
  CHECK_SNES(snes);
  CHECK_VEC(lower);
  CHECK_VEC(upper);
  CHECK_SAME_LAYOUT(lower, upper);
  PetscCall(object_assign(&snes->lower, lower));
  PetscCall(object_assign(&snes->upper, upper));
  snes->compute_bounds = NULL;
  return choose_type(snes);
}

PetscErrorCode SNESVISetComputeVariableBounds(SNES snes,
                                              PetscErrorCode (*compute)(SNES, Vec, Vec)) {
  CHECK_SNES(snes);
  CHECK_POINTER(compute);
  PetscCall(bounds_reset(snes));
  snes->compute_bounds = compute;
  return choose_type(snes);
}

PetscErrorCode SNESVIGetVariableBounds(SNES snes, Vec *lower, Vec *upper) {
  CHECK_SNES(snes);
  GIVE(lower, snes->lower);
  GIVE(upper, snes->upper);
  return PETSC_SUCCESS;
}

PetscErrorCode bounds_check_order(Vec lower, Vec upper, Vec work) {
  PetscInt row;
  double excess;
  PetscCall(VecWAXPY(work, -1, upper, lower));
  PetscCall(VecMax(work, &row, &excess));
  PetscCheck(!(excess > 0), work->object.comm, PETSC_ERR_ARG_INCOMP,
             "The lower bound of unknown %" PetscInt_FMT " is above its upper bound", row);
  return PETSC_SUCCESS;
}

PetscErrorCode bounds_setup(SNES snes) {
  if (snes->compute_bounds && !snes->lower) {
    PetscCall(PROVIDE_ALL(snes->setup.y, &snes->lower, &snes->upper));
    PetscCall(snes->compute_bounds(snes, snes->lower, snes->upper));
  }
  if (!snes->lower)
    return PETSC_SUCCESS;
  PetscCheck(snes->method->takes_bounds, snes->object.comm, PETSC_ERR_SUP,
             "SNES type %s would ignore the bounds: use vinewtonrsls", snes->object.type);
  PetscCall(bounds_check_order(snes->lower, snes->upper, snes->setup.work[0]));
  Reduced *reduced = &snes->setup.reduced;
  return PROVIDE_ALL(snes->setup.y, &reduced->free, &reduced->held, &reduced->rhs, &reduced->work);
}

PetscErrorCode bounds_reset(SNES snes) {
  Reduced *reduced = &snes->setup.reduced;
  return DESTROY_ALL(&snes->lower, &snes->upper, &reduced->free, &reduced->held, &reduced->rhs,
                     &reduced->work, &reduced->A, &reduced->P);
}

PetscErrorCode bounds_project(SNES snes, Vec x) {
  if (!snes->lower || (bounds_are_soft(snes) && snes->run.evaluations > 0))
    return PETSC_SUCCESS;
  PetscCall(VecPointwiseMax(x, x, snes->lower));
  return VecPointwiseMin(x, x, snes->upper);
}

/* Sets `free`, and `out` to the free entries of f. */
static PetscErrorCode keep_free(SNES snes, Vec x, Vec f, Vec free, Vec out) {
  Place on;
  PLACE_OF_VECS(&on, x, f, snes->lower, snes->upper);
  FreeArgs args = {NULL, vec_read(x, on), vec_read(f, on), vec_read(snes->lower, on),
                   vec_read(snes->upper, on)};
  args.out = vec_write(free, on);
  PetscCall(launch(on, &snes_find_free, x->layout.local, &args));
  return VecPointwiseMult(out, free, f);
}

/* Sets `out` to Phi and, unless they are NULL, `free` and `held` to its derivatives. */
static PetscErrorCode semismooth_residual(SNES snes, Vec x, Vec f, Vec free, Vec held, Vec out) {
  Place on;
  PLACE_OF_VECS(&on, x, f, snes->lower, snes->upper);
  Vec weights = snes->run.weights;
  SemismoothArgs args = {vec_read(x, on),
                         vec_read(f, on),
                         vec_read(snes->lower, on),
                         vec_read(snes->upper, on),
                         weights ? vec_read(weights, on) : NULL,
                         .gain = snes->run.gain};
  args.out = vec_write(out, on);
  args.by_f = free ? vec_write(free, on) : NULL;
  args.by_x = held ? vec_write(held, on) : NULL;
  return launch(on, &snes_semismooth, x->layout.local, &args);
}

PetscErrorCode bounds_norm(SNES snes, Vec x, Vec f, double *norm) {
  Vec work = snes->setup.reduced.work;
  PetscCall(bounds_are_soft(snes) ? semismooth_residual(snes, x, f, NULL, NULL, work)
                                  : keep_free(snes, x, f, work, work));
  return snes_norm(snes, work, norm);
}

static PetscErrorCode multiply_reduced(Mat shell, Vec x, Vec y) {
  SNES snes;
  PetscCall(MatShellGetContext(shell, &snes));
  const Reduced *reduced = &snes->setup.reduced;
  if (!bounds_are_soft(snes))
    PetscCall(VecPointwiseMult(reduced->work, reduced->free, x));
  PetscCall(MatMult(snes->A, bounds_are_soft(snes) ? x : reduced->work, y));
  PetscCall(VecPointwiseMult(y, reduced->free, y));
  PetscCall(VecPointwiseMult(reduced->work, reduced->held, x));
  return VecAXPY(y, 1, reduced->work);
}

PetscErrorCode bounds_reduce(SNES snes) {
  Reduced *reduced = &snes->setup.reduced;
  const Layout *layout = &snes->x->layout;
  const bool is_soft = bounds_are_soft(snes);
  if (is_soft) {
    PetscCall(
        semismooth_residual(snes, snes->x, snes->f, reduced->free, reduced->held, reduced->rhs));
  } else {
    PetscCall(keep_free(snes, snes->x, snes->f, reduced->free, reduced->rhs));
    PetscCall(VecSet(reduced->held, 1));
    PetscCall(VecAXPY(reduced->held, -1, reduced->free));
  }
  const bool has_entries = mat_has_entries(snes->P);
  if (has_entries) {
    PetscCall(reduced->P ? MatCopy(snes->P, reduced->P, DIFFERENT_NONZERO_PATTERN)
                         : MatDuplicate(snes->P, MAT_COPY_VALUES, &reduced->P));
    PetscCall(MatDiagonalScale(reduced->P, reduced->free, is_soft ? NULL : reduced->free));
    PetscCall(MatDiagonalSet(reduced->P, reduced->held, ADD_VALUES));
  }
  if (!reduced->A && (!has_entries || snes->A != snes->P)) {
    PetscCall(MatCreateShell(snes->object.comm, layout->local, layout->local, layout->global,
                             layout->global, snes, &reduced->A));
    PetscCall(MatShellSetOperation(reduced->A, MATOP_MULT, multiply_reduced));
    PetscCall(MatShellSetVecType(reduced->A, snes->x->object.type));
  }
  return KSPSetOperators(snes->ksp, reduced->A ? reduced->A : reduced->P,
                         has_entries ? reduced->P : reduced->A);
}

PetscErrorCode bounds_monitor(SNES snes, PetscInt step, PetscReal fnorm, void *viewer) {
  enum { HELD_LOW, AT_LOW, HELD_HIGH, AT_HIGH, BOUNDED, COUNTS };
  if (!snes->lower)
    return PETSC_SUCCESS;
  const double *x = vec_read(snes->x, ON_HOST), *f = vec_read(snes->f, ON_HOST);
  const double *lower = vec_read(snes->lower, ON_HOST), *upper = vec_read(snes->upper, ON_HOST);
  double count[COUNTS] = {0};
  for (int i = 0; i < snes->x->layout.local; i++) {
    count[HELD_LOW] += x[i] <= lower[i] && f[i] > 0;
    count[HELD_HIGH] += x[i] >= upper[i] && f[i] < 0;
    count[AT_LOW] += x[i] <= lower[i];
    count[AT_HIGH] += x[i] >= upper[i];
    count[BOUNDED] += lower[i] > PETSC_NINFINITY || upper[i] < PETSC_INFINITY;
  }
  PetscCall(comm_sum(snes->object.comm, COUNTS, count));
  const double held = count[HELD_LOW] + count[HELD_HIGH];
  return PetscViewerASCIIPrintf(
      viewer,
      "%*s%3" PetscInt_FMT " SNES VI Function norm %g Active lower constraints %.0f/%.0f upper "
      "constraints %.0f/%.0f Percent of total %g Percent of bounded %g\n",
      2 * snes->object.tab_level, "", step, fnorm, count[HELD_LOW], count[AT_LOW], count[HELD_HIGH],
      count[AT_HIGH], held / (double)snes->x->layout.global, held / fmax(count[BOUNDED], 1));
}
