/* Line searches, which choose lambda in x - lambda y. The merit f is the program's objective, or
   else |F|^2 / 2.

     bt      Backtracks until f(lambda) <= f(0) + alpha lambda f'(0), Armijo's condition, each time
   to the minimum of a quadratic or cubic model, within 0.1 to 0.5 of the last lambda. basic   Takes
   the damping as it is. secant  Seeks the minimum of f by Newton's method, with derivatives from
   three points. cp      Seeks the critical point, y.F(x - lambda y) = 0, by the secant method.

   Dennis and Schnabel, Numerical Methods for Unconstrained Optimization and Nonlinear Equations;
   see the KINSOL guide, "Mathematical Considerations". */
#include "comm/comm.h"
#include "snes/search.h"

static double clip(double value, double low, double high) {
  return value > high ? high : value >= low ? value : low;
}

/* The merit is the objective or else half the squared residual norm, in units of the first so that
   it cannot overflow. */
static PetscErrorCode merit_at_start(Line *line, double *merit) {
  *merit = 0.5;
  return line->by_objective ? SNESComputeObjective(line->search->snes, line->x, merit)
                            : PETSC_SUCCESS;
}

static PetscErrorCode merit_at(Line *line, double lambda, double *merit) {
  if (line->by_objective) {
    PetscCall(line_move(line, lambda));
    return SNESComputeObjective(line->search->snes, line->w, merit);
  }
  PetscCall(line_try(line, lambda));
  *merit = line->gnorm == 0 ? 0 : 0.5 * PetscSqr(line->gnorm / line->fnorm);
  return PETSC_SUCCESS;
}

/* Starts at the damping, and halves it until the merit is finite. */
static PetscErrorCode first_merit(Line *line, double *merit) {
  SNESLineSearch search = line->search;
  PetscCall(merit_at(line, search->damping, merit));
  while (!isfinite(*merit) && line->lambda > search->min_lambda)
    PetscCall(merit_at(line, line->lambda / 2, merit));
  if (isfinite(*merit))
    return PETSC_SUCCESS;
  PetscCall(comm_any(search->object.comm, &search->snes->run.outside_domain));
  search->reason = search->snes->run.outside_domain ? SNES_LINESEARCH_FAILED_FUNCTION_DOMAIN
                                                    : SNES_LINESEARCH_FAILED_NANORINF;
  return PETSC_SUCCESS;
}

/* The merit's slope at x, taken to be downhill. */
static PetscErrorCode slope_at_start(Line *line, double *slope) {
  SNES snes = line->search->snes;
  *slope = 1;
  if (line->by_objective) {
    PetscCall(VecDot(line->f, line->y, slope));
  } else if (snes->method->uses_jacobian && !bounds_are_soft(snes)) {
    PetscCall(MatMult(snes->ksp->pc->A, line->y, snes->setup.work[2]));
    PetscCall(snes_weigh(snes, snes->setup.work[2]));
    PetscCall(VecScale(snes->setup.work[2], 1 / line->fnorm));
    PetscCall(snes_weigh(snes, snes->setup.work[2]));
    PetscCall(VecDot(line->f, snes->setup.work[2], slope));
    *slope /= line->fnorm;
  }
  *slope = *slope == 0 ? -1 : -fabs(*slope);
  return PETSC_SUCCESS;
}

/* The minimum of the polynomial with the given slope at 0 that lies above its tangent by
   `excess` lambda^2 at lambda and, if it is a cubic, by `last_excess` last^2 at last. */
static double model_minimum(bool cubic, double slope, double lambda, double excess, double last,
                            double last_excess) {
  const double a = cubic ? (excess - last_excess) / (lambda - last) : 0;
  const double b = excess - a * lambda;
  return a == 0 ? -slope / (2 * b) : (sqrt(fmax(b * b - 3 * a * slope, 0)) - b) / (3 * a);
}

/* Dennis and Schnabel, "Numerical methods for unconstrained optimization", algorithm A6.3.1. */
static PetscErrorCode backtrack(Line *line) {
  SNESLineSearch search = line->search;
  SNES snes = search->snes;
  double start;
  double merit;
  double slope;
  PetscCall(merit_at_start(line, &start));
  PetscCall(first_merit(line, &merit));
  /* A Newton step's slope is about -1, so a clear fall needs no product with the Jacobian. */
  if (search->reason || (!line->by_objective && merit <= start - 10 * search->alpha * line->lambda))
    return PETSC_SUCCESS;
  PetscCall(slope_at_start(line, &slope));
  PetscCall(VecNorm(line->x, NORM_2, &snes->run.xnorm));
  /* Near a minimum, the objective's fall is lost in its rounding. */
  const double noise = line->by_objective ? 100 * DBL_EPSILON * fabs(start) : 0;
  double last = 0;
  double last_excess = 0;
  for (PetscInt tries = 0; !(merit <= start + search->alpha * line->lambda * slope + noise);
       tries++) {
    const double lambda = line->lambda;
    if (snes->run.evaluations >= snes->settings.limit.max_funcs)
      search->reason = SNES_LINESEARCH_FAILED_FUNCTION;
    else if (tries > line->max_it || lambda <= search->min_lambda ||
             snes->run.ynorm < snes->settings.limit.stol * snes->run.xnorm)
      search->reason = SNES_LINESEARCH_FAILED_REDUCT;
    if (search->reason)
      break;
    const double excess = (merit - start - lambda * slope) / (lambda * lambda);
    const bool cubic = tries > 0 && search->order >= SNES_LINESEARCH_ORDER_CUBIC;
    double next = lambda / 2;
    if (search->order > SNES_LINESEARCH_ORDER_LINEAR)
      next =
          clip(model_minimum(cubic, slope, lambda, excess, last, last_excess), lambda / 10, next);
    last = lambda;
    last_excess = excess;
    PetscCall(merit_at(line, next, &merit));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode full_step(Line *line) {
  return line_end(line, line->search->damping);
}

/* Newton's method on the merit, with derivatives from three points. */
static PetscErrorCode secant(Line *line) {
  SNESLineSearch search = line->search;
  double last = 0;
  double last_merit;
  double merit;
  PetscCall(merit_at_start(line, &last_merit));
  PetscCall(first_merit(line, &merit));
  double lambda = line->lambda;
  for (PetscInt k = 0; k < line->max_it && !search->reason; k++) {
    double middle;
    if (k > 0)
      PetscCall(merit_at(line, lambda, &merit));
    PetscCall(merit_at(line, (lambda + last) / 2, &middle));
    const double width = lambda - last;
    const double slope = (3 * merit - 4 * middle + last_merit) / width;
    const double curvature = 4 * (merit - 2 * middle + last_merit) / (width * width);
    double next = lambda - slope / fabs(curvature);
    if (next < search->min_lambda)
      next = (lambda + last) / 2;
    if (!isfinite(next) || next > search->max_lambda || fabs(slope) <= search->atol)
      break;
    last = lambda;
    last_merit = merit;
    lambda = next;
    if (fabs(lambda - last) < search->ltol)
      break;
  }
  return line_end(line, lambda);
}

/* The secant method for a zero of y . F, where the energy whose gradient F is has its minimum. */
static PetscErrorCode critical_point(Line *line) {
  SNESLineSearch search = line->search;
  double first_slope;
  PetscCall(VecDot(line->f, line->y, &first_slope));
  double last = 0;
  double last_slope = first_slope;
  double lambda = search->damping;
  for (PetscInt k = 0; k < line->max_it && fabs(lambda - last) >= search->ltol; k++) {
    double slope;
    PetscCall(line_try(line, lambda));
    PetscCall(VecDot(line->g, line->y, &slope));
    if (fabs(slope) <
        fmax(search->rtol * fabs(first_slope), search->atol * search->snes->run.ynorm))
      return PETSC_SUCCESS;
    const double change = slope / fabs((slope - last_slope) / (lambda - last));
    const double next = lambda + change < search->min_lambda ? lambda - change : lambda + change;
    if (!isfinite(next) || next > search->max_lambda)
      return PETSC_SUCCESS;
    last = lambda;
    last_slope = slope;
    lambda = next;
  }
  return line_end(line, lambda);
}

const SearchMethod search_methods[] = {{SNESLINESEARCHBT, 40, backtrack},
                                       {SNESLINESEARCHBASIC, 1, full_step},
                                       {SNESLINESEARCHNONE, 1, full_step},
                                       {SNESLINESEARCHSECANT, 1, secant},
                                       {SNESLINESEARCHL2, 1, secant},
                                       {SNESLINESEARCHCP, 1, critical_point},
                                       {NULL, 0, NULL}};
