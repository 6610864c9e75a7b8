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
  return PetscViewerASCIIPrintf(viewer, "%*s%" PetscInt_FMT " TS dt %g time %g\n",
                                2 * ts->object.tab_level, "", step, ts->run.dt, t);
}

PetscErrorCode TSMonitorDefault(TS ts, PetscInt step, PetscReal t, Vec u,
                                PetscViewerAndFormat *output) {
  CHECK_TS(ts);
  CHECK_POINTER(output);
  return monitor_time(ts, step, t, u, output->viewer);
}

PetscErrorCode ts_monitor_options(TS ts) {
  return option_callback(ts, "-ts_monitor", "Print each step's size and time", &ts->monitors,
                         monitor_time);
}

PetscErrorCode ts_view_outcome(TS ts) {
  PetscCall(option_view(ts, "-ts_view", "Describe the stepper after each solve", ts));
  return option_view(ts, "-ts_view_solution", "View the solution after each solve", ts->u);
}

static PetscErrorCode view_stepper(TS ts, PetscViewer viewer) {
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, ts));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  if (ts->method && ts->method->view)
    PetscCall(ts->method->view(ts, viewer));
  if (ts->method && ts->method->is_implicit && ts->snes)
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
