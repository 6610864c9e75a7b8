/* Line searches, which choose alpha for phi(alpha) = f(P(x - alpha d)).

   `armijo` shortens the step until phi(alpha) <= phi(0) + ftol alpha phi'(0). `more-thuente` also
   wants |phi'(alpha)| <= gtol |phi'(0)|. It lengthens the step until an interval holds such points,
   and then shrinks that by cubic, quadratic and secant models. Where a bound has bent the path,
   the first condition is enough.

   Near a minimum, the change of f is lost in its rounding while the gradient still has digits. It
   is then taken from the slopes at both ends, by the trapezoidal rule.

   More and Thuente (1994), and Hager and Zhang (2005) for the trapezoidal rule. */
#include "sys/viewer.h"
#include "tao/tao.h"
#include "tao/tao_kernels.h"

static const char *const names[] = {TAOLINESEARCHMT, TAOLINESEARCHARMIJO, TAOLINESEARCHUNIT, NULL};

typedef struct {
  double step;
  double change; /* of f */
  double slope;
  double predicted; /* change, from the first gradient */
  bool is_bent;
} Trial;

typedef struct {
  Tao tao;
  double f, slope; /* at the start */
  Trial best;      /* the lowest that fell enough, or the start */
  Trial other;     /* the other end of the interval */
  bool is_bracketed;
  double growth; /* the most that the next step may be of the last, without an interval */
} Search;

static PetscErrorCode try_step(const Search *s, double step, Trial *trial) {
  Tao tao = s->tao;
  double sums[4];
  PetscCall(VecWAXPY(tao->x, -step, tao->setup.direction, tao->setup.last_x));
  PetscCall(tao_evaluate(tao));
  if (tao->setup.lower) {
    PetscCall(tao_run_kernel(tao, &tao_path_slopes, NULL, sums));
  } else {
    PetscCall(VecDot(tao->g, tao->setup.direction, &sums[0]));
    sums[1] = 0;
    sums[2] = step * s->slope;
    sums[3] = -step * sums[0];
  }
  *trial = (Trial){step, tao->run.f - s->f, -sums[0], sums[2], sums[1] > 0};
  const double noise = objective_noise * fabs(s->f), trapezoid = (sums[2] + sums[3]) / 2;
  if (fabs(trial->change) <= noise && fabs(trapezoid) <= noise)
    trial->change = trapezoid;
  if (!tao->search->monitor)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(tao->search->monitor,
                                "    LS  Function value: %g,  Step length: %g\n", tao->run.f, step);
}

static bool is_finite(const Trial *t) {
  return isfinite(t->change) && isfinite(t->slope);
}

/* The local minimum of the cubic with the values and slopes of a and b, or NaN if it has none. */
static double cubic_minimum(const Trial *a, const Trial *b) {
  const double width = b->step - a->step;
  const double theta = a->slope + b->slope - 3 * (b->change - a->change) / width;
  const double size = fmax(fabs(theta), fmax(fabs(a->slope), fabs(b->slope)));
  const double root =
      copysign(size, width) * sqrt(PetscSqr(theta / size) - a->slope / size * (b->slope / size));
  return a->step + width * (root + theta - a->slope) / (2 * root + b->slope - a->slope);
}

static double nearer(double to, double a, double b) {
  return fabs(a - to) < fabs(b - to) ? a : b;
}

/* The step that the models propose after trial t, by the four cases of More and Thuente. */
static double propose(const Search *s, const Trial *t, bool is_better) {
  const Trial *b = &s->best;
  const double width = t->step - b->step, cubic = cubic_minimum(b, t);
  const double secant = b->step + width * b->slope / (b->slope - t->slope);
  if (!is_better) {
    const double quadratic =
        b->step + width / 2 * b->slope / (b->slope - (t->change - b->change) / width);
    return isnan(cubic) ? quadratic : nearer(b->step, cubic, (cubic + quadratic) / 2);
  }
  if (t->slope * width > 0)
    return nearer(t->step, cubic, secant) == secant && !isnan(cubic) ? cubic : secant;
  if (fabs(t->slope) >= fabs(b->slope))
    return s->is_bracketed ? cubic_minimum(t, &s->other) : INFINITY;
  if (!((cubic - t->step) * width > 0))
    return secant;
  return s->is_bracketed ? nearer(t->step, cubic, secant) : fmax(cubic, secant);
}

/* Takes a trial into the interval, and gives the next step. */
static double next_step(Search *s, const Trial *t, bool is_better) {
  const double proposed = propose(s, t, is_better);
  if (!is_better || t->slope * (t->step - s->best.step) > 0) {
    s->other = is_better ? s->best : *t;
    s->is_bracketed = true;
  }
  if (is_better)
    s->best = *t;
  const double from = s->best.step;
  if (!s->is_bracketed) {
    s->growth *= 2;
    return fmin(fmax(proposed, 2 * from), s->growth * from);
  }
  /* A wild value at the far end would make the models propose no step at all. */
  const double width = s->other.step - from, share = (proposed - from) / width;
  return from + width * (!is_finite(&s->other) ? 0.1
                         : share > 0           ? PetscClipInterval(share, 1e-3, 0.66)
                                               : 0.5);
}

static bool is_acceptable(const Search *s, const Trial *t) {
  TaoLineSearch search = s->tao->search;
  return search->method != SEARCH_MORE_THUENTE || t->is_bent || t->step >= search->max_step ||
         s->tao->run.f <= s->tao->settings.fmin || fabs(t->slope) <= -search->gtol * s->slope;
}

PetscErrorCode tao_search(Tao tao, double slope, bool *found) {
  LOG_EVENT("TaoLSApply");
  TaoLineSearch search = tao->search;
  TaoRun *run = &tao->run;
  Search s = {tao, run->f, slope, .best.slope = slope, .growth = 2};
  double step = search->first_step;
  Trial t = {0};
  *found = false;
  for (PetscInt k = 0; k < search->max_funcs && run->evaluations < tao->settings.max_funcs; k++) {
    PetscCall(try_step(&s, PetscClipInterval(step, search->min_step, search->max_step), &t));
    const bool fell = t.change <= search->ftol * t.predicted && t.change < s.best.change;
    const bool is_better = is_finite(&t) && (fell || search->method == SEARCH_UNIT);
    *found = is_better && is_acceptable(&s, &t);
    if (*found)
      break;
    step = next_step(&s, &t, is_better);
    if (s.is_bracketed &&
        (fabs(s.other.step - s.best.step) <= search->rtol * step || t.step <= search->min_step))
      break;
  }
  run->is_unbounded =
      *found && t.step > 1e10 && t.slope <= slope / 2 && t.change < -1e6 * fabs(s.f);
  if (!*found && s.best.change < -objective_noise * fabs(s.f)) {
    *found = true;
    if (t.step != s.best.step)
      PetscCall(try_step(&s, s.best.step, &t));
  }
  run->step = *found ? t.step : 0;
  if (*found)
    return PETSC_SUCCESS;
  run->f = s.f;
  PetscCall(VecCopy(tao->setup.last_x, tao->x));
  return VecCopy(tao->setup.last_g, tao->g);
}

static PetscErrorCode release(PetscObject object) {
  return PetscViewerDestroy(&((TaoLineSearch)object)->monitor);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return TaoLineSearchView((TaoLineSearch)object, viewer);
}

static const ObjectClass line_search_class = {"TaoLineSearch", release, view};

PetscErrorCode tao_search_create(Tao tao, TaoLineSearch *search) {
  PetscCall(object_create(tao->object.comm, &line_search_class, sizeof **search, search));
  **search = (struct _p_TaoLineSearch){(*search)->object, .ftol = 1e-4,    .gtol = 0.9,
                                       .rtol = 1e-10,     .first_step = 1, .min_step = 1e-20,
                                       .max_step = 1e20,  .max_funcs = 30};
  return TaoLineSearchSetType(*search, TAOLINESEARCHMT);
}

PetscErrorCode TaoLineSearchSetType(TaoLineSearch search, TaoLineSearchType type) {
  CHECK_OBJECT(search, line_search_class);
  int k;
  PetscCall(type_lookup(search->object.comm, "Tao line search type", type, names, &k));
  search->method = (TaoSearchMethod)k;
  search->object.type = names[k];
  return PETSC_SUCCESS;
}

GETTER(TaoLineSearchGetType, TaoLineSearch, line_search_class, TaoLineSearchType, object.type)

PetscErrorCode TaoLineSearchSetInitialStepLength(TaoLineSearch search, PetscReal length) {
  CHECK_OBJECT(search, line_search_class);
  PetscCheck(length > 0, search->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The first step length must be positive, not %g", length);
  search->first_step = length;
  return PETSC_SUCCESS;
}

PetscErrorCode TaoLineSearchSetFromOptions(TaoLineSearch search) {
  CHECK_OBJECT(search, line_search_class);
  TEMPORARY(PetscViewer, monitor);
  const char *type = search->object.type;
  PetscCall(option_string(search, "-tao_ls_type", "more-thuente, armijo or unit", &type, NULL));
  PetscCall(TaoLineSearchSetType(search, type));
  struct _p_TaoLineSearch asked = *search;
  PetscCall(option_real(search, "-tao_ls_ftol", "Share of the predicted decrease to ask",
                        &asked.ftol, NULL));
  PetscCall(option_real(search, "-tao_ls_gtol", "Share of the first slope that may be left",
                        &asked.gtol, NULL));
  PetscCall(option_real(search, "-tao_ls_rtol", "Give up at this relative width of the interval",
                        &asked.rtol, NULL));
  PetscCall(
      option_real(search, "-tao_ls_stepinit", "First step length to try", &asked.first_step, NULL));
  PetscCall(option_real(search, "-tao_ls_stepmin", "Shortest step length", &asked.min_step, NULL));
  PetscCall(option_real(search, "-tao_ls_stepmax", "Longest step length", &asked.max_step, NULL));
  PetscCall(
      option_int(search, "-tao_ls_max_funcs", "Most step lengths to try", &asked.max_funcs, NULL));
  PetscCheck(asked.ftol >= 0 && asked.ftol < 1 && asked.gtol >= 0 && asked.first_step > 0 &&
                 asked.min_step >= 0 && asked.min_step <= asked.max_step && asked.max_funcs > 0,
             search->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The options -tao_ls_ need 0 <= ftol < 1, gtol >= 0, stepinit > 0, 0 <= stepmin <= "
             "stepmax and max_funcs > 0");
  *search = asked;
  PetscCall(option_viewer(search, "-tao_ls_monitor", "Print each length tried", &monitor));
  return monitor ? object_assign(&search->monitor, monitor) : PETSC_SUCCESS;
}

PetscErrorCode TaoLineSearchView(TaoLineSearch search, PetscViewer viewer) {
  CHECK_OBJECT(search, line_search_class);
  PetscCall(viewer_prepare(search, &viewer));
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, search));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  maximum function evaluations=%" PetscInt_FMT "\n",
                                   search->max_funcs));
  return PetscViewerASCIIPrintf(viewer, "  tolerances: ftol=%g, rtol=%g, gtol=%g\n", search->ftol,
                                search->rtol, search->gtol);
}
