/* The interface of line searches, and the checks before and after them. */
#include "snes/search.h"
#include "sys/viewer.h"

#define CHECK_SEARCH(search) CHECK_OBJECT(search, search_class)

static PetscErrorCode release(PetscObject object) {
  SNESLineSearch search = (SNESLineSearch)object;
  return DESTROY_ALL(&search->last_y, &search->monitor);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return SNESLineSearchView((SNESLineSearch)object, viewer);
}

const ObjectClass search_class = {"SNESLineSearch", release, view};

PetscErrorCode search_create(SNES snes, SNESLineSearch *search) {
  PetscCall(object_create(snes->object.comm, &search_class, sizeof **search, search));
  **search = (struct _p_SNESLineSearch){.object = (*search)->object,
                                        .snes = snes,
                                        .damping = 1,
                                        .min_lambda = 1e-12,
                                        .max_lambda = 1,
                                        .rtol = 1e-8,
                                        .atol = 1e-15,
                                        .ltol = 1e-8,
                                        .alpha = 1e-4,
                                        .max_it = PETSC_DETERMINE,
                                        .order = SNES_LINESEARCH_ORDER_CUBIC,
                                        .picard_angle = 10,
                                        .lambda = 1};
  return object_adopt(snes, *search, "");
}

static PetscErrorCode find_method(SNESLineSearch search, const char *type) {
  const char *names[8] = {0};
  for (int k = 0; search_methods[k].name; k++)
    names[k] = search_methods[k].name;
  int found;
  PetscCall(type_lookup(search->object.comm, "line search type", type, names, &found));
  search->method = &search_methods[found];
  search->object.type = search->method->name;
  return PETSC_SUCCESS;
}

/* Until the program chooses a type, the search follows the default of the solver's type. */
static PetscErrorCode choose_method(SNESLineSearch search) {
  CHECK_SEARCH(search);
  const SNESMethod *solver = search->snes->method;
  const char *usual = solver && solver->search ? solver->search : SNESLINESEARCHBT;
  const bool is_chosen =
      search->type_given || (search->method && !strcmp(search->method->name, usual));
  return is_chosen ? PETSC_SUCCESS : find_method(search, usual);
}

PetscErrorCode SNESLineSearchSetType(SNESLineSearch search, SNESLineSearchType type) {
  CHECK_SEARCH(search);
  CHECK_POINTER(type);
  PetscCall(find_method(search, type));
  search->type_given = true;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchGetType(SNESLineSearch search, SNESLineSearchType *type) {
  PetscCall(choose_method(search));
  return PetscObjectGetType(&search->object, type);
}

GETTER(SNESLineSearchGetSNES, SNESLineSearch, search_class, SNES, snes)
GETTER(SNESLineSearchGetLambda, SNESLineSearch, search_class, PetscReal, lambda)
GETTER(SNESLineSearchGetDamping, SNESLineSearch, search_class, PetscReal, damping)
SETTER(SNESLineSearchSetDamping, SNESLineSearch, search_class, PetscReal, damping)
GETTER(SNESLineSearchGetOrder, SNESLineSearch, search_class, PetscInt, order)
ENUM_SETTER(SNESLineSearchSetOrder, SNESLineSearch, search_class, PetscInt, order, 1, 3)
GETTER(SNESLineSearchGetReason, SNESLineSearch, search_class, SNESLineSearchReason, reason)
SETTER(SNESLineSearchSetReason, SNESLineSearch, search_class, SNESLineSearchReason, reason)

PetscErrorCode SNESLineSearchSetTolerances(SNESLineSearch search, PetscReal min_lambda,
                                           PetscReal max_lambda, PetscReal rtol, PetscReal atol,
                                           PetscReal ltol, PetscInt max_it) {
  CHECK_SEARCH(search);
  search->min_lambda = min_lambda < 0 ? search->min_lambda : min_lambda;
  search->max_lambda = max_lambda < 0 ? search->max_lambda : max_lambda;
  search->rtol = rtol < 0 ? search->rtol : rtol;
  search->atol = atol < 0 ? search->atol : atol;
  search->ltol = ltol < 0 ? search->ltol : ltol;
  search->max_it = max_it == PETSC_CURRENT ? search->max_it : max_it;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchSetPreCheck(SNESLineSearch search, SNESLineSearchPreCheckFn *check,
                                         void *ctx) {
  CHECK_SEARCH(search);
  SET_CALLBACK(search->pre_check, check, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchGetPreCheck(SNESLineSearch search, SNESLineSearchPreCheckFn **check,
                                         void *ctx) {
  CHECK_SEARCH(search);
  TELL(search->pre_check, check, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchSetPostCheck(SNESLineSearch search, SNESLineSearchPostCheckFn *check,
                                          void *ctx) {
  CHECK_SEARCH(search);
  SET_CALLBACK(search->post_check, check, ctx);
  return PETSC_SUCCESS;
}

/* Hindmarsh and Payne, "Time-step limits for stable solutions of the ice-sheet equation" (1996). */
PetscErrorCode SNESLineSearchPreCheckPicard(SNESLineSearch search, Vec x, Vec y, PetscBool *changed,
                                            void *ctx) {
  (void)x;
  CHECK_SEARCH(search);
  CHECK_POINTER(ctx);
  *changed = PETSC_FALSE;
  const bool first = !search->last_y || search->snes->run.iteration == 0;
  if (!search->last_y)
    PetscCall(VecDuplicate(y, &search->last_y));
  Vec last = search->last_y;
  double scale = 1;
  if (!first) {
    double dot[3];
    PetscCall(vec_dots(3, (Vec[]){y, y, last}, (Vec[]){last, y, last}, dot));
    const double limit = cos(*(const double *)ctx * PETSC_PI / 180);
    const double gap = dot[1] - 2 * dot[0] + dot[2];
    *changed = fabs(dot[0]) > limit * sqrt(dot[1] * dot[2]) && gap > 0;
    scale = sqrt(dot[2] / gap);
  }
  PetscCall(VecCopy(y, last));
  return *changed ? VecScale(y, scale) : PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchSetFromOptions(SNESLineSearch search) {
  CHECK_SEARCH(search);
  SNES snes = search->snes;
  const char *type = NULL;
  bool picard = false;
  TEMPORARY(PetscViewer, monitor);
  PetscCall(option_string(snes, "-snes_linesearch_type", "bt, basic (none), cp or secant (l2)",
                          &type, NULL));
  if (type)
    PetscCall(SNESLineSearchSetType(search, type));
  PetscCall(option_real(snes, "-snes_linesearch_damping", "First step length to try",
                        &search->damping, NULL));
  PetscCall(option_real(snes, "-snes_linesearch_minlambda", "Shortest step length",
                        &search->min_lambda, NULL));
  PetscCall(option_real(snes, "-snes_linesearch_maxlambda", "Longest step length",
                        &search->max_lambda, NULL));
  PetscCall(option_real(snes, "-snes_linesearch_rtol",
                        "cp: stop at this fraction of the first slope", &search->rtol, NULL));
  PetscCall(option_real(snes, "-snes_linesearch_atol", "cp, secant: stop at this slope",
                        &search->atol, NULL));
  PetscCall(option_real(snes, "-snes_linesearch_ltol", "cp, secant: stop at this change of length",
                        &search->ltol, NULL));
  PetscCall(option_real(snes, "-snes_linesearch_alpha",
                        "bt: share of the predicted decrease to ask", &search->alpha, NULL));
  PetscCall(option_int(snes, "-snes_linesearch_max_it", "Most step lengths to try", &search->max_it,
                       NULL));
  PetscCall(option_int(snes, "-snes_linesearch_order", "bt: halve (1), or fit a polynomial (2, 3)",
                       &search->order, NULL));
  PetscCheck(search->order >= 1 && search->order <= 3, snes->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-snes_linesearch_order must be 1, 2 or 3");
  PetscCall(option_bool(snes, "-snes_linesearch_precheck_picard",
                        "Rescale steps that repeat the last one's direction", &picard, NULL));
  if (picard) {
    PetscCall(option_real(snes, "-snes_linesearch_precheck_picard_angle",
                          "Largest angle between such steps, in degrees", &search->picard_angle,
                          NULL));
    PetscCall(
        SNESLineSearchSetPreCheck(search, SNESLineSearchPreCheckPicard, &search->picard_angle));
  }
  PetscCall(option_viewer(snes, "-snes_linesearch_monitor", "Print each length tried", &monitor));
  return monitor ? object_assign(&search->monitor, monitor) : PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchView(SNESLineSearch search, PetscViewer viewer) {
  PetscCall(choose_method(search));
  PetscCall(viewer_prepare(search, &viewer));
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, search));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  damping=%g, maxlambda=%e, minlambda=%e\n",
                                   search->damping, search->max_lambda, search->min_lambda));
  return PetscViewerASCIIPrintf(viewer, "  maximum iterations=%" PetscInt_FMT "\n",
                                search->max_it < 0 ? search->method->max_it : search->max_it);
}

PetscErrorCode line_move(Line *line, double lambda) {
  line->lambda = lambda;
  line->g_is_current = false;
  PetscCall(line->w == line->x ? VecAXPY(line->x, -lambda, line->y)
                               : VecWAXPY(line->w, -lambda, line->y, line->x));
  return bounds_project(line->search->snes, line->w);
}

static PetscErrorCode evaluate(Line *line) {
  SNESLineSearch search = line->search;
  line->g_is_current = true;
  PetscCall(snes_evaluate(search->snes, line->w, line->g, &line->gnorm));
  if (!search->monitor)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(search->monitor, "%*sLine search: lambda=%g, gnorm %14.12e\n",
                                2 * search->object.tab_level + 4, "", line->lambda, line->gnorm);
}

PetscErrorCode line_try(Line *line, double lambda) {
  PetscCall(line_move(line, lambda));
  return evaluate(line);
}

PetscErrorCode line_end(Line *line, double lambda) {
  if (!line->search->post_check.call && !line->search->reason) {
    line->w = line->x;
    line->g = line->f;
  }
  return line_move(line, lambda);
}

PetscErrorCode SNESLineSearchPreCheck(SNESLineSearch search, Vec x, Vec y, PetscBool *changed) {
  CHECK_SEARCH(search);
  CHECK_POINTER(changed);
  *changed = PETSC_FALSE;
  return search->pre_check.call
             ? search->pre_check.call(search, x, y, changed, search->pre_check.context)
             : PETSC_SUCCESS;
}

static PetscErrorCode post_check(Line *line) {
  SNESLineSearch search = line->search;
  PetscBool changed_y = PETSC_FALSE;
  PetscBool changed_w = PETSC_FALSE;
  PetscCall(search->post_check.call(search, line->x, line->y, line->w, &changed_y, &changed_w,
                                    search->post_check.context));
  line->g_is_current &= !changed_w;
  return changed_y && !changed_w ? line_move(line, line->lambda) : PETSC_SUCCESS;
}

PetscErrorCode SNESLineSearchApply(SNESLineSearch search, Vec x, Vec f, PetscReal *fnorm, Vec y) {
  PetscCall(choose_method(search));
  CHECK_VEC_WRITABLE(x);
  CHECK_VEC_WRITABLE(f);
  CHECK_VEC(y);
  SNES snes = search->snes;
  PetscCall(SNESSetUp(snes));
  LOG_EVENT("SNESLineSearch");
  const PetscInt max_it = search->max_it < 0 ? search->method->max_it : search->max_it;
  Line line = {search,
               max_it,
               x,
               f,
               y,
               fnorm ? *fnorm : 0,
               .w = snes->setup.work[0],
               .g = snes->setup.work[1]};
  line.by_objective = snes_has_objective(snes);
  if (!fnorm)
    PetscCall(snes_norm(snes, f, &line.fnorm));
  search->reason = SNES_LINESEARCH_SUCCEEDED;
  PetscCall(SNESLineSearchPreCheck(search, x, y, &(PetscBool){PETSC_FALSE}));
  PetscCall(VecNorm(y, NORM_2, &snes->run.ynorm));
  if (!search->reason)
    PetscCall(search->method->choose(&line));
  search->lambda = line.lambda;
  if (!search->reason && search->post_check.call)
    PetscCall(post_check(&line));
  if (!search->reason) {
    if (!line.g_is_current)
      PetscCall(evaluate(&line));
    PetscCall(VecCopy(line.w, x));
    PetscCall(VecCopy(line.g, f));
    GIVE(fnorm, line.gnorm);
    if (!isfinite(line.gnorm))
      search->reason = SNES_LINESEARCH_FAILED_NANORINF;
  }
  /* Without a linear model, a short step says nothing of the error. */
  snes->run.xnorm = 0;
  return snes->method->uses_jacobian || search->reason ? VecNorm(x, NORM_2, &snes->run.xnorm)
                                                       : PETSC_SUCCESS;
}
