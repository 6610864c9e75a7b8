/* Finding where a march goes wrong. None of this runs while it goes well.

   The fastest rate is the spectral radius of J = du'/du, by the power method on D^-1 J D with
   D = diag(u). That matrix has J's eigenvalues, and its products are differences of the slope under
   a small relative change of each unknown, which no unit affects and which keeps every sign. */
#include "comm/comm.h"
#include "ts/io/io.h"

enum { SETTLING_PRODUCTS = 8, MEASURED_PRODUCTS = 4 };
static const double relative_change = 1e-7;

static PetscErrorCode name_row(TS ts, Vec x, int row, RowName name) {
  return name_first_row(x->object.comm, &x->layout, ts_solution_dm(ts), row, name);
}

PetscErrorCode name_largest(TS ts, Vec x, RowName name) {
  const double *entry = vec_read(x, ON_HOST);
  double mine = -1;
  int at = x->layout.local;
  for (int row = 0; row < x->layout.local; row++) {
    if (fabs(entry[row]) > mine) {
      mine = fabs(entry[row]);
      at = row;
    }
  }
  double largest = mine;
  PetscCall(comm_max(x->object.comm, 1, &largest));
  return name_row(ts, x, mine == largest ? at : x->layout.local, name);
}

PetscErrorCode name_fastest_change(TS ts, Vec other, RowName name) {
  const ErrorWeights *weights = &ts->settings.tolerances;
  TEMPORARY(Vec, change);
  PetscCall(VecDuplicate(ts->u, &change));
  PetscCall(VecWAXPY(change, -1, other, ts->u));
  double largest;
  PetscCall(VecNorm(change, NORM_INFINITY, &largest));
  if (largest == 0) /* so only the estimate of the error has met a jump, at the step's end */
    PetscCall(ts_slope(ts, ts->run.time + ts->run.dt, ts->u, change));
  const double *u = vec_read(ts->u, ON_HOST);
  const double *atols = weights->atols ? vec_read(weights->atols, ON_HOST) : NULL;
  const double *rtols = weights->rtols ? vec_read(weights->rtols, ON_HOST) : NULL;
  double *entry = vec_update(change, ON_HOST);
  for (int row = 0; row < change->layout.local; row++)
    entry[row] /= (atols ? atols[row] : weights->atol) +
                  (rtols ? rtols[row] : weights->rtol) * fabs(u[row]) + DBL_MIN;
  return name_largest(ts, change, name);
}

/* NaN spreads over a grid in all directions, so the middle entry lies near its source. */
PetscErrorCode find_non_finite(TS ts, Vec x, double *count, RowName name) {
  const double *entry = vec_read(x, ON_HOST);
  double mine = 0;
  for (int row = 0; row < x->layout.local; row++)
    mine += !isfinite(entry[row]);
  SCRATCH(double, counts, x->object.ranks);
  PetscCall(comm_allgather(x->object.comm, &mine, sizeof mine, counts));
  double passed = 0;
  *count = 0;
  for (int rank = 0; rank < x->object.ranks; rank++) {
    passed += rank < x->object.rank ? counts[rank] : 0;
    *count += counts[rank];
  }
  int row = 0;
  while (row < x->layout.local && (isfinite(entry[row]) || ++passed < *count / 2))
    row++;
  return name ? name_row(ts, x, row, name) : PETSC_SUCCESS;
}

bool has_explicit_part(TS ts) {
  return !ts->method->is_implicit || (ts->attempt.stage.imex && ts_equations(ts)->rhs.call);
}

static PetscErrorCode explicit_slope(TS ts, Vec u, Vec slope) {
  return (ts->method->is_implicit ? TSComputeRHSFunction : ts_slope)(ts, ts->run.time, u, slope);
}

/* v = D^-1 J D v, where `slope` is that of ts->u. */
static PetscErrorCode multiply(TS ts, Vec slope, Vec v, Vec moved) {
  PetscCall(VecPointwiseMult(moved, v, ts->u));
  PetscCall(VecAYPX(moved, relative_change, ts->u));
  PetscCall(explicit_slope(ts, moved, v));
  const double *u = vec_read(ts->u, ON_HOST);
  const double *unmoved = vec_read(slope, ON_HOST);
  double *entry = vec_update(v, ON_HOST);
  for (int row = 0; row < v->layout.local; row++) {
    const double product = (entry[row] - unmoved[row]) / (relative_change * u[row]);
    entry[row] = isfinite(product) ? product : 0;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode find_fastest_rate(TS ts, double *rate, RowName name) {
  TEMPORARY(Vec, slope);
  TEMPORARY(Vec, v);
  TEMPORARY(Vec, moved);
  PetscCall(VecDuplicate(ts->u, &slope));
  PetscCall(VecDuplicate(ts->u, &v));
  PetscCall(VecDuplicate(ts->u, &moved));
  PetscCall(explicit_slope(ts, ts->u, slope));
  double *entry = vec_write(v, ON_HOST);
  for (int row = 0; row < v->layout.local; row++)
    entry[row] = sin(pow((double)((v->layout.first + row) % 100003) + 1, 2)); /* every wavelength */
  *rate = 1;
  for (int k = 0; k < SETTLING_PRODUCTS + MEASURED_PRODUCTS && *rate != 0; k++) {
    double growth;
    PetscCall(multiply(ts, slope, v, moved));
    PetscCall(VecNorm(v, NORM_INFINITY, &growth));
    if (!can_divide_by(growth) || !isfinite(1 / growth))
      *rate = 0;
    else
      PetscCall(VecScale(v, 1 / growth));
    if (k >= SETTLING_PRODUCTS)
      *rate *= pow(growth, 1.0 / MEASURED_PRODUCTS);
  }
  return name_largest(ts, v, name);
}
