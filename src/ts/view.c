/* Monitors, reasons and views. */
#include "sys/report.h"
#include "sys/viewer.h"
#include "ts/ts.h"

/* clang-format off */
static const char *const reason_names[] = {
    "DIVERGED_STEP_REJECTED", "DIVERGED_NONLINEAR_SOLVE", "CONVERGED_ITERATING", "CONVERGED_TIME",
    "CONVERGED_ITS", "CONVERGED_USER", "CONVERGED_EVENT", "CONVERGED_PSEUDO_FATOL",
    "CONVERGED_PSEUDO_FRTOL", "TSConvergedReason", "TS_", NULL};
/* clang-format on */
const char *const *TSConvergedReasons = reason_names - TS_DIVERGED_STEP_REJECTED;

REASON_GETTERS(TS, ts_class)
CALLBACK_CANCELLER(TSMonitorCancel, TS, ts_class, monitors)

PetscErrorCode TSMonitorSet(TS ts, TSMonitorFn *monitor, void *ctx, PetscCtxDestroyFn *destroy) {
  CHECK_TS(ts);
  ts->has_own_monitor = true;
  return callback_add(&ts->monitors, (PetscVoidFn *)monitor, ctx, destroy);
}

PetscErrorCode TSMonitor(TS ts, PetscInt step, PetscReal t, Vec u) {
  CHECK_TS(ts);
  CALL_EACH(TSMonitorFn, ts->monitors, ts, step, t, u);
  return PETSC_SUCCESS;
}

static PetscErrorCode monitor_time(TS ts, PetscInt step, PetscReal t, Vec u, void *context) {
  (void)u;
  PetscViewer viewer = context;
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  if (step < 0)
    return PetscViewerASCIIPrintf(viewer,
                                  "%*sInterpolated solution at time %g between steps %" PetscInt_FMT
                                  " and %" PetscInt_FMT "\n",
                                  2 * ts->object.tab_level, "", t, ts->run.steps - 1,
                                  ts->run.steps);
  return PetscViewerASCIIPrintf(viewer, "%*s%" PetscInt_FMT " TS dt %g time %g\n",
                                2 * ts->object.tab_level, "", step, ts->run.dt, t);
}

PetscErrorCode TSMonitorDefault(TS ts, PetscInt step, PetscReal t, Vec u,
                                PetscViewerAndFormat *output) {
  CHECK_TS(ts);
  CHECK_POINTER(output);
  return monitor_time(ts, step, t, u, output->viewer);
}

static PetscErrorCode monitor_extremes(TS ts, PetscInt step, PetscReal t, Vec u, void *viewer) {
  double least, most;
  PetscCall(VecMin(u, NULL, &least));
  PetscCall(VecMax(u, NULL, &most));
  return PetscViewerASCIIPrintf(viewer, "%*s%" PetscInt_FMT " TS dt %g time %g max %g min %g\n",
                                2 * ts->object.tab_level, "", step, ts->run.dt, t, most, least);
}

static PetscErrorCode monitor_error(TS ts, PetscInt step, PetscReal t, Vec u, void *viewer) {
  (void)step;
  PetscCheck(ts_equations(ts)->solution.call, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "-ts_monitor_error needs the exact solution: call TSSetSolutionFunction()");
  TEMPORARY(Vec, error);
  double norm;
  PetscCall(VecDuplicate(u, &error));
  PetscCall(TSComputeSolutionFunction(ts, t, error));
  PetscCall(VecAXPY(error, -1, u));
  PetscCall(VecNorm(error, NORM_2, &norm));
  return PetscViewerASCIIPrintf(viewer, "2-norm of error %g\n", norm);
}

PetscErrorCode ts_monitor_options(TS ts) {
  bool cancels = false;
  PetscCall(option_bool(ts, "-ts_monitor_cancel", "Remove the program's monitors", &cancels, NULL));
  if (cancels)
    PetscCall(TSMonitorCancel(ts));
  PetscCall(option_callback(ts, "-ts_monitor", "Print each step's size and time", &ts->monitors,
                            monitor_time));
  PetscCall(option_callback(ts, "-ts_monitor_extreme",
                            "Print the solution's largest and least entry at each step",
                            &ts->monitors, monitor_extremes));
  return option_callback(ts, "-ts_monitor_error",
                         "Print the distance from the exact solution at each step", &ts->monitors,
                         monitor_error);
}

PetscErrorCode ts_view_outcome(TS ts) {
  PetscCall(option_view(ts, "-ts_view", "Describe the stepper after each solve", ts));
  return option_view(ts, "-ts_view_solution", "View the solution after each solve", ts->u);
}

PetscErrorCode ts_view_lines(PetscViewer viewer, const char *format, ...) {
  SCOPED Text text = {0};
  PetscCall(WITH_ARGUMENTS(format, text_append_list(&text, format, arguments)));
  for (const char *line = text.data; *line;) {
    const size_t length = strcspn(line, "\n");
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %.*s\n", (int)length, line));
    line += length + (line[length] != 0);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode view_limits(TS ts, PetscViewer viewer) {
  const TSSettings *settings = &ts->settings;
  PetscCall(PetscViewerASCIIPrintf(viewer, "initial time step=%g\n",
                                   ts->run.first_dt > 0 ? ts->run.first_dt : ts->run.dt));
  if (settings->max_steps < PETSC_INT_MAX)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "maximum steps=%" PetscInt_FMT "\n", settings->max_steps));
  if (settings->max_time < PETSC_MAX_REAL)
    PetscCall(PetscViewerASCIIPrintf(viewer, "maximum time=%g\n", settings->max_time));
  if (settings->max_rejections < PETSC_INT_MAX)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "maximum number of step rejections=%" PetscInt_FMT "\n", settings->max_rejections));
  const PetscInt failures = ts_most_solve_failures(ts);
  return failures < PETSC_INT_MAX
             ? PetscViewerASCIIPrintf(
                   viewer, "maximum number of SNES failures allowed=%" PetscInt_FMT "\n", failures)
             : PETSC_SUCCESS;
}

static PetscErrorCode view_counts(TS ts, bool is_implicit, PetscViewer viewer) {
  const TSRun *run = &ts->run;
  const struct {
    const char *name;
    PetscInt64 count;
    bool is_always_shown;
  } counts[] = {{"I function evaluations", run->implicit_calls.function, false},
                {"I Jacobian evaluations", run->implicit_calls.jacobian, false},
                {"RHS function evaluations", run->rhs_calls.function, false},
                {"RHS Jacobian evaluations", run->rhs_calls.jacobian, false},
                {"nonlinear solver iterations", run->nonlinear_iterations, is_implicit},
                {"linear solver iterations", run->linear_iterations, is_implicit},
                {"nonlinear solve failures", run->solve_failures, is_implicit},
                {"rejected steps", run->rejections, true}};
  for (size_t k = 0; k < sizeof counts / sizeof *counts; k++)
    if (counts[k].count || counts[k].is_always_shown)
      PetscCall(PetscViewerASCIIPrintf(viewer, "total number of %s=%" PetscInt64_FMT "\n",
                                       counts[k].name, counts[k].count));
  return PETSC_SUCCESS;
}

static PetscErrorCode describe_tolerance(Text *text, const char *kind, double value, Vec values) {
  return values ? text_append(text, "using vector of %s error tolerances", kind)
                : text_append(text, "using %s error tolerance of %g", kind, value);
}

static PetscErrorCode view_stepper(TS ts, PetscViewer viewer) {
  const bool is_implicit = ts->method && ts->method->is_implicit && ts->snes;
  const ErrorWeights *tolerances = &ts->settings.tolerances;
  PetscCall(viewer_print_type(viewer, ts));
  if (viewer->kind != VIEWER_ASCII)
    return viewer->kind == VIEWER_STRING && is_implicit ? SNESView(ts->snes, viewer)
                                                        : PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, ts));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  if (ts->method && ts->method->view)
    PetscCall(ts->method->view(ts, viewer));
  PetscCall(view_limits(ts, viewer));
  PetscCall(view_counts(ts, is_implicit, viewer));
  SCOPED Text relative = {0}, absolute = {0};
  PetscCall(describe_tolerance(&relative, "relative", tolerances->rtol, tolerances->rtols));
  PetscCall(describe_tolerance(&absolute, "absolute", tolerances->atol, tolerances->atols));
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s, %s\n", relative.data, absolute.data));
  PetscCall(TSAdaptView(ts->adapt, viewer));
  if (is_implicit)
    PetscCall(SNESView(ts->snes, viewer));
  return PetscViewerASCIIPopTab(viewer);
}

PetscErrorCode TSView(TS ts, PetscViewer viewer) {
  CHECK_TS(ts);
  PetscCall(viewer_prepare(ts, &viewer));
  return WHOLE_OBJECT(viewer, ts, view_stepper(ts, viewer));
}

PetscErrorCode TSViewFromOptions(TS ts, PetscObject object, const char name[]) {
  CHECK_TS(ts);
  return PetscObjectViewFromOptions(&ts->object, object, name);
}
