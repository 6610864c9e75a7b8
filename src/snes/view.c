/* Monitors, reasons and views. */
#include "snes/snes.h"
#include "sys/report.h"
#include "sys/viewer.h"

/* clang-format off */
static const char *const reason_names[] = {
    "DIVERGED_OBJECTIVE_NANORINF", "DIVERGED_OBJECTIVE_DOMAIN", "DIVERGED_USER",
    "DIVERGED_TR_DELTA", "DIVERGED_JACOBIAN_DOMAIN", "DIVERGED_DTOL", "DIVERGED_LOCAL_MIN",
    "DIVERGED_INNER", "DIVERGED_LINE_SEARCH", "DIVERGED_MAX_IT", "DIVERGED_FUNCTION_NANORINF",
    "DIVERGED_LINEAR_SOLVE", "DIVERGED_FUNCTION_COUNT", "DIVERGED_FUNCTION_DOMAIN",
    "CONVERGED_ITERATING", "UNUSED", "CONVERGED_FNORM_ABS", "CONVERGED_FNORM_RELATIVE",
    "CONVERGED_SNORM_RELATIVE", "CONVERGED_ITS", "BREAKOUT_INNER_ITER", "CONVERGED_USER",
    "SNESConvergedReason", "SNES_", NULL};
/* clang-format on */
const char *const *SNESConvergedReasons = reason_names - SNES_DIVERGED_OBJECTIVE_NANORINF;

typedef PetscErrorCode ReasonViewFn(SNES, void *);

CALLBACK_ADDER(SNESMonitorSet, SNES, snes_class, SNESMonitorFn, monitors)
CALLBACK_ADDER(SNESConvergedReasonViewSet, SNES, snes_class, ReasonViewFn, reason_views)
CALLBACK_CANCELLER(SNESMonitorCancel, SNES, snes_class, monitors)

PetscErrorCode SNESMonitor(SNES snes, PetscInt step, PetscReal fnorm) {
  CHECK_SNES(snes);
  CALL_EACH(SNESMonitorFn, snes->monitors, snes, step, fnorm);
  return PETSC_SUCCESS;
}

static PetscErrorCode monitor_norm(SNES snes, PetscInt step, PetscReal fnorm, void *output) {
  PetscViewer viewer = output;
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(viewer, "%*s%3" PetscInt_FMT " SNES Function norm %14.12e\n",
                                2 * snes->object.tab_level, "", step, fnorm);
}

PetscErrorCode SNESMonitorDefault(SNES snes, PetscInt step, PetscReal fnorm,
                                  PetscViewerAndFormat *output) {
  CHECK_SNES(snes);
  CHECK_POINTER(output);
  return monitor_norm(snes, step, fnorm, output->viewer);
}

PetscErrorCode SNESMonitorDefaultShort(SNES snes, PetscInt step, PetscReal fnorm,
                                       PetscViewerAndFormat *output) {
  return SNESMonitorDefault(snes, step, fnorm, output);
}

static PetscErrorCode monitor_solution(SNES snes, PetscInt step, PetscReal fnorm, void *viewer) {
  (void)step, (void)fnorm;
  return VecView(snes->x, viewer);
}

static PetscErrorCode monitor_residual(SNES snes, PetscInt step, PetscReal fnorm, void *viewer) {
  (void)step, (void)fnorm;
  return VecView(snes->f, viewer);
}

PetscErrorCode snes_monitor_options(SNES snes) {
  Callback **list = &snes->monitors;
  PetscCall(option_callback(snes, "-snes_monitor", "Print each step's residual norm", list,
                            monitor_norm));
  PetscCall(option_callback(snes, "-snes_monitor_short", "The same as -snes_monitor", list,
                            monitor_norm));
  PetscCall(
      option_callback(snes, "-snes_monitor_solution", "View each iterate", list, monitor_solution));
  PetscCall(option_callback(snes, "-snes_monitor_residual", "View each residual", list,
                            monitor_residual));
  return option_callback(snes, "-snes_vi_monitor", "Print how many bounds are active at each step",
                         list, bounds_monitor);
}

PetscErrorCode SNESSetConvergenceHistory(SNES snes, PetscReal norms[], PetscInt its[],
                                         PetscInt size, PetscBool reset) {
  CHECK_SNES(snes);
  return history_start(&snes->history, norms, its, size, reset);
}

PetscErrorCode SNESGetConvergenceHistory(SNES snes, PetscReal *norms[], PetscInt *its[],
                                         PetscInt *count) {
  CHECK_SNES(snes);
  GIVE(norms, snes->history.norms);
  GIVE(its, snes->history.its);
  GIVE(count, snes->history.count);
  return PETSC_SUCCESS;
}

REASON_GETTERS(SNES, snes_class)

PetscErrorCode SNESConvergedReasonView(SNES snes, PetscViewer viewer) {
  CHECK_SNES(snes);
  PetscCall(viewer_prepare(snes, &viewer));
  return view_outcome(snes, viewer, "Nonlinear", snes->run.reason, SNESConvergedReasons,
                      snes->run.iteration);
}

static PetscErrorCode report_reason(SNES snes, void *viewer) {
  return SNESConvergedReasonView(snes, viewer);
}

PetscErrorCode snes_view_outcome(SNES snes) {
  bool cancel = false;
  PetscCall(option_bool(snes, "-snes_converged_reason_view_cancel", "Do not print why solves end",
                        &cancel, NULL));
  PetscCall(option_callback(snes, "-snes_converged_reason", "Print why each solve ended",
                            &snes->reason_views, report_reason));
  CALL_EACH(ReasonViewFn, cancel ? NULL : snes->reason_views, snes);
  return PETSC_SUCCESS;
}

static PetscErrorCode view_jacobian(SNES snes, PetscViewer viewer) {
  SNESJacobianFn *source = snes_jacobian_source(snes);
  const char *how = "by the program";
  if (source == SNESComputeJacobianDefault || (!source && snes->setup.has_no_pattern))
    how = "using finite differences one column at a time";
  else if (!source || source == SNESComputeJacobianDefaultColor)
    how = "using colored finite differences";
  if (snes->A && mat_is_matrix_free(snes->A))
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "Jacobian is applied matrix-free with differencing\n"));
  if (!snes->P || !mat_is_matrix_free(snes->P))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Jacobian is built %s\n", how));
  if (snes->settings.jacobian_lag.every != 1 || snes->settings.preconditioner_lag.every != 1)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "lag of the Jacobian=%" PetscInt_FMT ", of the preconditioner=%" PetscInt_FMT "\n",
        snes->settings.jacobian_lag.every, snes->settings.preconditioner_lag.every));
  if (snes->settings.forcing.on)
    PetscCall(PetscViewerASCIIPrintf(
        viewer,
        "Eisenstat-Walker computation of KSP relative tolerance (version %" PetscInt_FMT ")\n",
        snes->settings.forcing.version));
  return PetscViewerASCIIPrintf(viewer,
                                "total number of linear solver iterations=%" PetscInt_FMT "\n",
                                snes->run.linear_iterations);
}

static PetscErrorCode view_solver(SNES snes, PetscViewer viewer) {
  PetscCall(viewer_print_type(viewer, snes));
  if (viewer->kind != VIEWER_ASCII)
    return viewer->kind == VIEWER_STRING && snes->ksp ? KSPView(snes->ksp, viewer) : PETSC_SUCCESS;
  const SNESMethod *method = snes->method ? snes->method : &snes_newtonls;
  const Tolerances *limit = &snes->settings.limit;
  PetscCall(viewer_print_header(viewer, snes));
  PetscCall(PetscViewerASCIIAddTab(viewer, 2));
  if (method->view)
    PetscCall(method->view(snes, viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "maximum iterations=%" PetscInt_FMT
                                   ", maximum function evaluations=%" PetscInt_FMT "\n",
                                   limit->max_it, limit->max_funcs));
  PetscCall(PetscViewerASCIIPrintf(viewer, "tolerances: relative=%g, absolute=%g, solution=%g\n",
                                   limit->rtol, limit->atol, limit->stol));
  if (method->uses_jacobian)
    PetscCall(view_jacobian(snes, viewer));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "total number of function evaluations=%" PetscInt_FMT "\n", snes->run.evaluations));
  PetscCall(PetscViewerASCIIPrintf(viewer, "norm schedule %s\n",
                                   SNESNormSchedules[snes->settings.schedule]));
  if (method->search && snes->search)
    PetscCall(SNESLineSearchView(snes->search, viewer));
  if (snes->npc)
    PetscCall(SNESView(snes->npc, viewer));
  if (method->uses_jacobian && snes->ksp)
    PetscCall(KSPView(snes->ksp, viewer));
  return PetscViewerASCIIPopTab(viewer);
}

PetscErrorCode SNESView(SNES snes, PetscViewer viewer) {
  CHECK_SNES(snes);
  PetscCall(viewer_prepare(snes, &viewer));
  return WHOLE_OBJECT(viewer, snes, view_solver(snes, viewer));
}

PetscErrorCode SNESViewFromOptions(SNES snes, PetscObject object, const char name[]) {
  CHECK_SNES(snes);
  return PetscObjectViewFromOptions(&snes->object, object, name);
}
