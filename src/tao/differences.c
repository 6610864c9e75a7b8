/* The gradient by central differences, g_i = (f(x + h e_i) - f(x - h e_i)) / 2h.

   h is the cube root of one rounding, which balances truncation against rounding, times the size of
   the unknown. One that has fallen to 0 is given a share of the size that it had in the guess. Both
   points are moved within the bounds. */
#include "tao/tao.h"

#include <float.h>

static const double least_share = 0.01; /* a choice */

static double step_for(Tao tao, double x, double usual) {
  if (tao->settings.difference_step > 0)
    return tao->settings.difference_step;
  return cbrt(DBL_EPSILON) * fmax(fabs(x), least_share * (usual != 0 ? fabs(usual) : 1));
}

/* Collective. The derivative by the global unknown i, on the rank that owns it. */
static PetscErrorCode differentiate(Tao tao, Vec x, PetscInt i, double *slope) {
  const TaoSetup *setup = &tao->setup;
  const bool owns = layout_owns(&x->layout, i);
  const PetscInt own = i - x->layout.first;
  double centre = 0, at[2] = {0, 0}, f[2];
  if (owns) {
    centre = vec_read(x, ON_HOST)[own];
    const double h = step_for(tao, centre, vec_read(setup->usual_x, ON_HOST)[own]);
    const double lower = setup->lower ? vec_read(setup->lower, ON_HOST)[own] : -INFINITY;
    const double upper = setup->lower ? vec_read(setup->upper, ON_HOST)[own] : INFINITY;
    at[0] = PetscClipInterval(centre - h, lower, upper);
    at[1] = PetscClipInterval(centre + h, lower, upper);
  }
  for (int side = 0; side < 2; side++) {
    double *entry = vec_update(x, ON_HOST);
    if (owns)
      entry[own] = at[side];
    PetscCall(TaoComputeObjective(tao, x, &f[side]));
  }
  if (owns) {
    vec_update(x, ON_HOST)[own] = centre;
    slope[own] = at[1] > at[0] ? (f[1] - f[0]) / (at[1] - at[0]) : 0;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode TaoDefaultComputeGradient(Tao tao, Vec x, Vec g, PETSC_UNUSED void *unused) {
  CHECK_TAO(tao);
  CHECK_VEC(x);
  CHECK_VEC_WRITABLE(g);
  CHECK_VEC_FITS(g, x, &x->layout, "the solution");
  Vec *usual = &tao->setup.usual_x;
  if (!*usual) {
    PetscCall(VecDuplicate(x, usual));
    PetscCall(VecCopy(x, *usual));
  }
  CHECK_VEC_FITS(x, tao, &(*usual)->layout, "the solution");
  TEMPORARY(Vec, moved);
  SCRATCH(double, slope, x->layout.local);
  PetscCall(VecDuplicate(x, &moved));
  PetscCall(VecCopy(x, moved));
  for (PetscInt i = 0; i < x->layout.global; i++)
    PetscCall(differentiate(tao, moved, i, slope));
  PetscCall(PetscArraycpy(vec_write(g, ON_HOST), slope, x->layout.local));
  return vec_refresh_held_arrays(g);
}
