/* The adaptor as an object: its settings, by call and by option, and its view. */
#include "sys/viewer.h"
#include "ts/adapt.h"

/* clang-format off */
static const char *const filter_names[] = {
    "PI42", "basic", "PI30", "PI33", "PI34", "PC11", "PC47", "PC36", "H0211", "H211b", "H211PI",
    "H0312", "H312b", "H312PID", "H0321", "H321", NULL};
/* clang-format on */
static const Filter filters[] = {{{0.6, -0.2}, {0}},
                                 {{1}, {0}},
                                 {{1. / 3}, {0}},
                                 {{2. / 3, -1. / 3}, {0}},
                                 {{0.7, -0.4}, {0}},
                                 {{2, -1}, {-1}},
                                 {{1.1, -0.7}, {-1}},
                                 {{0.9, -0.6}, {-1}},
                                 {{0.5, 0.5}, {0.5}},
                                 {{0.25, 0.25}, {0.25}},
                                 {{1. / 6, 1. / 6}, {0}},
                                 {{0.25, 0.5, 0.25}, {0.75, 0.25}},
                                 {{0.125, 0.25, 0.125}, {0.375, 0.125}},
                                 {{1. / 18, 1. / 9, 1. / 18}, {0}},
                                 {{1.25, 0.5, -0.75}, {-0.25, -0.75}},
                                 {{1. / 3, 1. / 18, -5. / 18}, {-5. / 6, -1. / 6}}};

static const struct _p_TSAdapt usual = {.safety = 0.9,
                                        .reject_safety = 0.5,
                                        .least_factor = 0.1,
                                        .failure_factor = 0.25,
                                        .dt_min = DEFAULT_DT_MIN,
                                        .dt_max = 1e20,
                                        .errors = {1, 1},
                                        .ratios = {1, 1}};

static PetscErrorCode release(PetscObject object) {
  return PetscViewerDestroy(&((TSAdapt)object)->monitor);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return TSAdaptView((TSAdapt)object, viewer);
}

const ObjectClass adapt_class = {"TSAdapt", release, view};

PetscErrorCode adapt_create(TS ts, TSAdapt *adapt) {
  PetscCall(object_create(ts->object.comm, &adapt_class, sizeof **adapt, adapt));
  const struct _p_PetscObject header = (*adapt)->object;
  **adapt = usual;
  (*adapt)->object = header;
  (*adapt)->ts = ts;
  (*adapt)->filter = filters[0];
  return object_adopt(ts, *adapt, "");
}

PetscErrorCode TSAdaptSetType(TSAdapt adapt, TSAdaptType type) {
  static const char *const names[] = {TSADAPTNONE, TSADAPTBASIC, TSADAPTDSP, TSADAPTTSPSEUDO, NULL};
  CHECK_ADAPT(adapt);
  CHECK_POINTER(type);
  int k;
  PetscCall(type_lookup(adapt->object.comm, "TSAdapt type", type, names, &k));
  if (adapt->object.type == names[k])
    return PETSC_SUCCESS;
  adapt->object.type = names[k];
  if (adapt_is(adapt, TSADAPTDSP))
    adapt->reject_safety = 1;
  return PETSC_SUCCESS;
}

CHECKED_GETTER(TSAdaptGetType, TSAdapt, adapt, CHECK_ADAPT(adapt), TSAdaptType, adapt_type(adapt))

/* Takes a number from `least` to `most`, or PETSC_CURRENT, or PETSC_DETERMINE for `standard`. */
static PetscErrorCode take_within(const char *name, double given, double least, double most,
                                  double standard, double *value) {
  const bool is_special = given == PETSC_CURRENT || given == PETSC_DETERMINE;
  PetscCheck(is_special || (given >= least && given <= most), PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "The %s must be from %g to %g, but is %g", name, least, most,
             given);
  return take_tolerance(name, given, standard, value);
}

PetscErrorCode TSAdaptSetStepLimits(TSAdapt adapt, PetscReal least, PetscReal most) {
  CHECK_ADAPT(adapt);
  double low = adapt->dt_min, high = adapt->dt_max;
  PetscCall(take_within("shortest step", least, 0, HUGE_VAL, usual.dt_min, &low));
  PetscCall(take_within("longest step", most, fmax(low, DBL_MIN), HUGE_VAL, usual.dt_max, &high));
  adapt->dt_min = low;
  adapt->dt_max = high;
  return PETSC_SUCCESS;
}

PetscErrorCode TSAdaptSetSafety(TSAdapt adapt, PetscReal safety, PetscReal after_rejection) {
  CHECK_ADAPT(adapt);
  PetscCall(take_within("safety factor", safety, DBL_EPSILON, 1, usual.safety, &adapt->safety));
  return take_within("safety factor after a rejection", after_rejection, DBL_EPSILON, 1,
                     usual.reject_safety, &adapt->reject_safety);
}

PetscErrorCode TSAdaptSetClip(TSAdapt adapt, PetscReal least, PetscReal most) {
  CHECK_ADAPT(adapt);
  PetscCall(
      take_within("least factor of a step", least, 0, 1, usual.least_factor, &adapt->least_factor));
  return take_within("greatest factor of a step", most, 1, HUGE_VAL, 0, &adapt->most_factor);
}

#define PAIR_GETTER(name, first_value, second_value)                                               \
  PetscErrorCode name(TSAdapt adapt, PetscReal *first, PetscReal *second) {                        \
    CHECK_ADAPT(adapt);                                                                            \
    GIVE(first, first_value);                                                                      \
    GIVE(second, second_value);                                                                    \
    return PETSC_SUCCESS;                                                                          \
  }
PAIR_GETTER(TSAdaptGetStepLimits, adapt->dt_min, adapt->dt_max)
PAIR_GETTER(TSAdaptGetSafety, adapt->safety, adapt->reject_safety)
PAIR_GETTER(TSAdaptGetClip, adapt->least_factor, adapt_most_factor(adapt))

PetscErrorCode TSAdaptSetScaleSolveFailed(TSAdapt adapt, PetscReal factor) {
  CHECK_ADAPT(adapt);
  return take_within("factor after a failed solve", factor, DBL_EPSILON, 1, usual.failure_factor,
                     &adapt->failure_factor);
}

SETTER(TSAdaptSetAlwaysAccept, TSAdapt, adapt_class, PetscBool, always_accept)
SETTER(TSAdaptSetTimeStepIncreaseDelay, TSAdapt, adapt_class, PetscInt, increase_delay)
SETTER(TSAdaptSetMaxIgnore, TSAdapt, adapt_class, PetscReal, ts->settings.tolerances.ignored_size)
SETTER(TSAdaptSetCheckStage, TSAdapt, adapt_class, StageCheck *, check_stage)

PetscErrorCode TSAdaptSetMonitor(TSAdapt adapt, PetscBool on) {
  CHECK_ADAPT(adapt);
  return object_assign(&adapt->monitor, on ? PETSC_VIEWER_STDOUT_(adapt->object.comm) : NULL);
}

PetscErrorCode TSAdaptDSPSetFilter(TSAdapt adapt, const char name[]) {
  CHECK_ADAPT(adapt);
  CHECK_POINTER(name);
  int k;
  PetscCall(type_lookup(adapt->object.comm, "filter", name, filter_names, &k));
  adapt->filter = filters[k];
  return PETSC_SUCCESS;
}

PetscErrorCode TSAdaptDSPSetPID(TSAdapt adapt, PetscReal i, PetscReal p, PetscReal d) {
  CHECK_ADAPT(adapt);
  adapt->filter = (Filter){{i + p + d, -p - 2 * d, d}, {0}};
  return PETSC_SUCCESS;
}

static PetscErrorCode filter_options(TSAdapt adapt) {
  const char *name = NULL;
  double gains[3] = {1, 0, 0};
  PetscInt count = 3;
  PetscCall(option_string(adapt, "-ts_adapt_dsp_filter",
                          "dsp: the filter, such as PI42, PC11, H211b or H312PID", &name, NULL));
  if (name)
    PetscCall(TSAdaptDSPSetFilter(adapt, name));
  PetscCall(option_reals(adapt, "-ts_adapt_dsp_pid",
                         "dsp: the integral, proportional and derivative gains", gains, &count));
  return count ? TSAdaptDSPSetPID(adapt, gains[0], gains[1], gains[2]) : PETSC_SUCCESS;
}

static PetscErrorCode factor_options(TSAdapt adapt) {
  double safety = PETSC_CURRENT, after_rejection = PETSC_CURRENT, after_failure = PETSC_CURRENT;
  double clip[2] = {PETSC_CURRENT, PETSC_CURRENT}, least = PETSC_CURRENT, most = PETSC_CURRENT;
  PetscInt count = 2;
  PetscCall(option_real(adapt, "-ts_adapt_safety", "The share of the predicted step that is taken",
                        &safety, NULL));
  PetscCall(option_real(adapt, "-ts_adapt_reject_safety", "A further factor after two rejections",
                        &after_rejection, NULL));
  PetscCall(TSAdaptSetSafety(adapt, safety, after_rejection));
  PetscCall(option_reals(adapt, "-ts_adapt_clip",
                         "The least and the greatest factor from one step to the next", clip,
                         &count));
  PetscCall(TSAdaptSetClip(adapt, clip[0], clip[1]));
  PetscCall(option_real(adapt, "-ts_adapt_dt_min", "The shortest adaptive step", &least, NULL));
  PetscCall(option_real(adapt, "-ts_adapt_dt_max", "The longest adaptive step", &most, NULL));
  PetscCall(TSAdaptSetStepLimits(adapt, least, most));
  PetscCall(option_int(adapt, "-ts_adapt_time_step_increase_delay",
                       "Steps after a failed solve that may not grow", &adapt->increase_delay,
                       NULL));
  PetscCall(option_real(adapt, "-ts_adapt_scale_solve_failed",
                        "The factor of a step whose solve failed, or that left the domain",
                        &after_failure, NULL));
  return TSAdaptSetScaleSolveFailed(adapt, after_failure);
}

PetscErrorCode adapt_options(TSAdapt adapt) {
  ErrorWeights *weights = &adapt->ts->settings.tolerances;
  const char *type = NULL;
  PetscCall(option_string(adapt, "-ts_adapt_type", "How steps are chosen: none, basic or dsp",
                          &type, NULL));
  if (type)
    PetscCall(TSAdaptSetType(adapt, type));
  if (adapt_is(adapt, TSADAPTDSP))
    PetscCall(filter_options(adapt));
  PetscCall(factor_options(adapt));
  PetscCall(option_bool(adapt, "-ts_adapt_always_accept", "Never reject a step for its error",
                        &adapt->always_accept, NULL));
  PetscCall(option_real(adapt, "-ts_adapt_max_ignore",
                        "Leave smaller entries of the solution out of the error",
                        &weights->ignored_size, NULL));
  int norm = weights->type == NORM_INFINITY;
  PetscCall(option_choice(adapt, "-ts_adapt_wnormtype", "The norm of the weighted error",
                          (const char *const[]){"2", "infinity", NULL}, &norm, NULL));
  weights->type = norm ? NORM_INFINITY : NORM_2;
  bool monitors = adapt->monitor;
  PetscCall(option_bool(adapt, "-ts_adapt_monitor", "Print the verdict on each attempt at a step",
                        &monitors, NULL));
  return TSAdaptSetMonitor(adapt, monitors);
}

static PetscErrorCode view_adaptor(TSAdapt adapt, PetscViewer viewer) {
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  struct _p_PetscObject header = adapt->object;
  header.type = adapt_type(adapt);
  PetscCall(viewer_print_header(viewer, &header));
  if (!ts_is_adaptive(adapt->ts))
    return PETSC_SUCCESS;
  const double *beta = adapt->filter.beta, *alpha = adapt->filter.alpha;
  PetscCall(ts_view_lines(
      viewer,
      "safety factor %g\nextra safety factor after step rejection %g\nclip fastest increase %g\n"
      "clip fastest decrease %g\nmaximum allowed timestep %g\nminimum allowed timestep %g\n"
      "maximum solution absolute value to be ignored %g\n",
      adapt->safety, adapt->reject_safety, adapt_most_factor(adapt), adapt->least_factor,
      adapt->dt_max, adapt->dt_min, adapt->ts->settings.tolerances.ignored_size));
  if (adapt_is(adapt, TSADAPTDSP))
    PetscCall(ts_view_lines(viewer, "filter parameters kBeta=[%g,%g,%g] Alpha=[%g,%g]\n", beta[0],
                            beta[1], beta[2], alpha[0], alpha[1]));
  return PETSC_SUCCESS;
}

PetscErrorCode TSAdaptView(TSAdapt adapt, PetscViewer viewer) {
  CHECK_ADAPT(adapt);
  PetscCall(viewer_prepare(adapt, &viewer));
  return WHOLE_OBJECT(viewer, adapt, view_adaptor(adapt, viewer));
}
