#include "ts/methods/first_slope.h"

/* Sets `probe` to numbers between s and 2 s, where s is large enough to show in F beside its other
   terms. A constant would not tell a matrix whose rows sum to 1 from the identity. */
static PetscErrorCode make_probe(TS ts, double force, Vec probe) {
  double size;
  PetscCall(VecNorm(ts->u, NORM_INFINITY, &size));
  const double scale = fmax(force, size / fabs(ts->run.dt));
  PetscCall(VecSetRandom(probe, NULL));
  PetscCall(VecShift(probe, 1));
  return VecScale(probe, scale > 0 ? scale : 1);
}

PetscErrorCode classify_mass(TS ts, MassKind *kind) {
  const double tolerance = 1e-7;
  *kind = MASS_IDENTITY;
  if (!ts_equations(ts)->implicit.call)
    return PETSC_SUCCESS;
  TEMPORARY(Vec, ratio);
  PetscCall(PROVIDE_ALL(ts->u, &ts->setup.udot, &ratio));
  Vec probe = ts->setup.udot, at_rest = ts->setup.next;
  PetscCall(VecSet(probe, 0));
  PetscCall(ts_residual(ts, ts->run.time, ts->u, probe, at_rest, true));
  double force;
  PetscCall(VecNorm(at_rest, NORM_INFINITY, &force));
  if (!isfinite(force)) /* the step will fail, and name that as the cause */
    return PETSC_SUCCESS;
  PetscCall(make_probe(ts, force, probe));
  PetscCall(ts_residual(ts, ts->run.time, ts->u, probe, ratio, true));
  PetscCall(VecAXPY(ratio, -1, at_rest));
  PetscCall(VecPointwiseDivide(ratio, ratio, probe));

  /* A tiny mass is not a zero one. Its ratio times 1 / |ratio| is 1, where that of zero is 0. */
  double from_identity, from_selection;
  Vec defect = at_rest, is_nonzero = probe;
  PetscCall(VecCopy(ratio, defect));
  PetscCall(VecShift(defect, -1));
  PetscCall(VecNorm(defect, NORM_INFINITY, &from_identity));
  PetscCall(VecCopy(ratio, is_nonzero));
  PetscCall(VecReciprocal(is_nonzero));
  PetscCall(VecPointwiseMult(is_nonzero, is_nonzero, ratio));
  PetscCall(VecPointwiseMult(defect, defect, is_nonzero));
  PetscCall(VecNorm(defect, NORM_INFINITY, &from_selection));
  *kind = from_identity < tolerance    ? MASS_IDENTITY
          : from_selection < tolerance ? MASS_SELECTION
                                       : MASS_GENERAL;
  return PETSC_SUCCESS;
}

PetscErrorCode evaluate_slope(TS ts, double t, Vec u, bool imex, Vec slope) {
  if (!imex)
    return ts_slope(ts, t, u, slope);
  PetscCall(PROVIDE_ALL(u, &ts->setup.udot));
  PetscCall(VecSet(ts->setup.udot, 0));
  PetscCall(ts_residual(ts, t, u, ts->setup.udot, slope, true));
  return VecScale(slope, -1);
}

PetscErrorCode identity_slope_is_near(TS ts, Vec slope, bool *is_near) {
  double size, defect;
  PetscCall(evaluate_slope(ts, ts->run.time, ts->u, true, slope));
  PetscCall(ts_residual(ts, ts->run.time, ts->u, slope, ts->setup.next, true));
  PetscCall(VecNorm(slope, NORM_2, &size));
  PetscCall(VecNorm(ts->setup.next, NORM_2, &defect));
  *is_near = defect <= 0.1 * size;
  return PETSC_SUCCESS;
}

/* Three backward Euler steps of d give U_1, U_2 and U_3, which satisfy the constraints whether or
   not u does. They lie on a smooth curve that starts at u, and its parabola gives

     start = 3 U_1 - 3 U_2 + U_3 + O(d^3),    slope = (start - U_{-1}) / d + O(d^2),

   where U_{-1} = 6 U_1 - 8 U_2 + 3 U_3. With d = dt / 1000, the errors of rounding and of the
   parabola both stay far below that of the step. */
PetscErrorCode solve_for_slope(TS ts, bool imex, Vec work, Vec start, Vec slope) {
  const double d = 1e-3 * ts->run.dt;
  Vec states[] = {ts->u, work, start, slope};
  for (int n = 1; n <= 3 && !ts_has_failed(ts); n++) {
    const Stage stage = {
        .time = ts->run.time + n * d, .shift = 1 / d, .z = states[n - 1], .imex = imex};
    PetscCall(VecCopy(stage.z, states[n]));
    PetscCall(ts_solve_stage(ts, &stage, states[n]));
  }
  /* In differences, which are exact: slope = (3 (U_2 - U_1) - 2 (U_3 - U_2)) / d. */
  PetscCall(VecAXPY(slope, -1, start));
  PetscCall(VecAXPY(start, -1, work));
  PetscCall(VecAXPBY(slope, 3 / d, -2 / d, start));
  return VecAXPBYPCZ(start, 1, -d / 2, -0.5, work, slope);
}
