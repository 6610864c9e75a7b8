/* Monitors, histories, and what is printed about a solver. */
#include "ksp/ksp.h"
#include "sys/viewer.h"
#include <ctype.h>

CALLBACK_ADDER(KSPMonitorSet, KSP, ksp_class, KSPMonitorFn, monitors)
CALLBACK_ADDER(KSPConvergedReasonViewSet, KSP, ksp_class, KSPConvergedReasonViewFn, reason_views)
CALLBACK_CANCELLER(KSPMonitorCancel, KSP, ksp_class, monitors)
CALLBACK_CANCELLER(KSPConvergedReasonViewCancel, KSP, ksp_class, reason_views)

PetscErrorCode KSPSetResidualHistory(KSP ksp, PetscReal norms[], PetscCount room,
                                     PetscBool reset_at_each_solve) {
  CHECK_OBJECT(ksp, ksp_class);
  return history_start(&ksp->history, norms, NULL, room, reset_at_each_solve);
}

PetscErrorCode KSPGetResidualHistory(KSP ksp, const PetscReal *norms[], PetscInt *count) {
  CHECK_OBJECT(ksp, ksp_class);
  GIVE(norms, ksp->history.norms);
  GIVE(count, ksp->history.count);
  return PETSC_SUCCESS;
}

/* Prints a monitor's line in one piece, so that a file never holds half of it. */
static PetscErrorCode print_iteration(KSP ksp, PetscViewer viewer, PetscInt iteration,
                                      const char *norms) {
  const int indent = 2 * ksp->object.tab_level;
  if (iteration == 0 && ksp->object.prefix)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%*s  Residual norms for %s solve.\n", indent, "",
                                     ksp->object.prefix));
  return PetscViewerASCIIPrintf(viewer, "%*s%3" PetscInt_FMT " KSP %s\n", indent, "", iteration,
                                norms);
}

static PetscErrorCode monitor_norm(KSP ksp, PetscInt iteration, PetscReal norm, void *viewer) {
  char norms[64];
  (void)snprintf(norms, sizeof norms, "Residual norm %14.12e", norm);
  return print_iteration(ksp, viewer, iteration, norms);
}

PetscErrorCode KSPMonitorResidual(KSP ksp, PetscInt iteration, PetscReal norm,
                                  PetscViewerAndFormat *output) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(output);
  return monitor_norm(ksp, iteration, norm, output->viewer);
}

static PetscErrorCode true_norm(KSP ksp, double *norm) {
  TEMPORARY(Vec, r);
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &r));
  return VecNorm(r, NORM_2, norm);
}

static PetscErrorCode monitor_true_norm(KSP ksp, PetscInt iteration, PetscReal norm, void *viewer) {
  char name[20] = {0};
  double residual, b_norm;
  for (int k = 0; KSPNormTypes[ksp->setup.norm_type][k]; k++)
    name[k] = (char)tolower(KSPNormTypes[ksp->setup.norm_type][k]);
  if (ksp->run.pass.weights && ksp->setup.norm_type == KSP_NORM_UNPRECONDITIONED)
    PetscCall(PetscStrncpy(name, "equilibrated", sizeof name));
  PetscCall(true_norm(ksp, &residual));
  PetscCall(VecNorm(ksp->run.b, NORM_2, &b_norm));
  char norms[160];
  (void)snprintf(norms, sizeof norms,
                 "%s resid norm %14.12e true resid norm %14.12e ||r(i)||/||b|| %14.12e", name, norm,
                 residual, residual / (b_norm * ksp->run.scale));
  return print_iteration(ksp, viewer, iteration, norms);
}

static PetscErrorCode monitor_singular_values(KSP ksp, PetscInt iteration, PetscReal norm,
                                              void *viewer) {
  double largest, smallest;
  PetscCall(KSPComputeExtremeSingularValues(ksp, &largest, &smallest));
  char norms[160];
  (void)snprintf(norms, sizeof norms,
                 "Residual norm %14.12e %% max %14.12e min %14.12e max/min %14.12e", norm, largest,
                 smallest, largest / smallest);
  return print_iteration(ksp, viewer, iteration, norms);
}

PetscErrorCode KSPConvergedReasonView(KSP ksp, PetscViewer viewer) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(viewer_prepare(ksp, &viewer));
  PetscCall(view_outcome(ksp, viewer, "Linear", ksp->run.reason, KSPConvergedReasons,
                         ksp->run.iterations));
  if (ksp->run.reason != KSP_DIVERGED_PC_FAILED || viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(viewer, "%*sPC failed due to %s\n", 2 * ksp->object.tab_level + 17,
                                "", PCFailedReasons[ksp->pc->failure]);
}

static PetscErrorCode view_settings(KSP ksp, PetscViewer viewer) {
  PetscCall(ksp_choose_norm_and_side(ksp, false));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  maximum iterations=%" PetscInt_FMT ", %s\n", ksp->settings.max_it,
      ksp->settings.nonzero_guess ? "nonzero initial guess" : "initial guess is zero"));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  tolerances: relative=%g, absolute=%g, divergence=%g\n",
                                   ksp->settings.rtol, ksp->settings.atol, ksp->settings.dtol));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  %s preconditioning\n",
                                   ksp->setup.side == PC_LEFT ? "left" : "right"));
  if (ksp->setup.norm_type == KSP_NORM_NONE)
    return PetscViewerASCIIPrintf(viewer, "  not checking for convergence\n");
  return PetscViewerASCIIPrintf(viewer, "  using %s norm type for convergence test\n",
                                KSPNormTypes[ksp->setup.norm_type]);
}

static PetscErrorCode view_solver(KSP ksp, PetscViewer viewer) {
  PetscCall(viewer_print_type(viewer, ksp));
  if (viewer->kind == VIEWER_ASCII) {
    PetscCall(viewer_print_header(viewer, ksp));
    PetscCall(PetscViewerASCIIAddTab(viewer, 2));
    if (ksp->method->view)
      PetscCall(ksp->method->view(ksp, viewer));
    PetscCall(PetscViewerASCIISubtractTab(viewer, 2));
    PetscCall(view_settings(ksp, viewer));
  }
  return PCView(ksp->pc, viewer);
}

PetscErrorCode KSPView(KSP ksp, PetscViewer viewer) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(viewer_prepare(ksp, &viewer));
  return WHOLE_OBJECT(viewer, ksp, view_solver(ksp, viewer));
}

PetscErrorCode KSPViewFromOptions(KSP ksp, PetscObject prefixed, const char name[]) {
  CHECK_OBJECT(ksp, ksp_class);
  return PetscObjectViewFromOptions(&ksp->object, prefixed, name);
}

static PetscErrorCode report_reason(KSP ksp, void *viewer) {
  return KSPConvergedReasonView(ksp, viewer);
}

static PetscErrorCode report_solver(KSP ksp, void *viewer) {
  return KSPView(ksp, viewer);
}

static PetscErrorCode report_eigenvalues(KSP ksp, void *viewer) {
  const PetscInt room = ksp->run.iterations + 1;
  PetscInt count;
  SCRATCH(double, real, 2 * room);
  double *imaginary = real + room;
  PetscCall(KSPComputeEigenvalues(ksp, room, real, imaginary, &count));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Iteratively computed eigenvalues\n"));
  for (PetscInt k = 0; k < count; k++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%g %c %gi\n", real[k], imaginary[k] < 0 ? '-' : '+',
                                     fabs(imaginary[k])));
  return PETSC_SUCCESS;
}

static PetscErrorCode report_singular_values(KSP ksp, void *viewer) {
  double largest, smallest;
  PetscCall(KSPComputeExtremeSingularValues(ksp, &largest, &smallest));
  return PetscViewerASCIIPrintf(
      viewer, "Iteratively computed extreme singular values: max %g min %g max/min %g\n", largest,
      smallest, largest / smallest);
}

static PetscErrorCode report_residual(KSP ksp, void *viewer) {
  double norm;
  PetscCall(true_norm(ksp, &norm));
  PetscCall(VecDestroy(&ksp->setup.iterate));
  return PetscViewerASCIIPrintf(viewer, "KSP final norm of residual %g\n", norm);
}

static PetscErrorCode report_matrix(KSP ksp, void *viewer) {
  return MatView(ksp->pc->A, viewer);
}

static PetscErrorCode report_rhs(KSP ksp, void *viewer) {
  return VecView(ksp->setup.given_b, viewer);
}

static PetscErrorCode report_solution(KSP ksp, void *viewer) {
  return VecView(ksp->setup.given_x, viewer);
}

static PetscErrorCode reports_from_options(KSP ksp) {
  Callback **list = &ksp->reports;
  bool cancel = false;
  PetscCall(option_bool(ksp, "-ksp_converged_reason_view_cancel", "Do not print how solves end",
                        &cancel, NULL));
  PetscCall(option_callback(ksp, "-ksp_converged_reason", "Print how each solve ended",
                            cancel ? NULL : list, report_reason));
  if (cancel)
    PetscCall(KSPConvergedReasonViewCancel(ksp));
  PetscCall(option_callback(ksp, "-ksp_view_eigenvalues",
                            "Print estimates of the preconditioned operator's eigenvalues", list,
                            report_eigenvalues));
  PetscCall(option_callback(ksp, "-ksp_view_singularvalues",
                            "Print estimates of its extreme singular values", list,
                            report_singular_values));
  PetscCall(option_callback(ksp, "-ksp_view_final_residual",
                            "Print the norm of b - A x after each solve", list, report_residual));
  PetscCall(
      option_callback(ksp, "-ksp_view", "Print the solver after each solve", list, report_solver));
  PetscCall(option_callback(ksp, "-ksp_view_mat", "View A after each solve", list, report_matrix));
  PetscCall(option_callback(ksp, "-ksp_view_rhs", "View b after each solve", list, report_rhs));
  return option_callback(ksp, "-ksp_view_solution", "View x after each solve", list,
                         report_solution);
}

PetscErrorCode ksp_output_from_options(KSP ksp) {
  Callback **list = &ksp->monitors;
  bool cancel = false;
  PetscCall(
      option_bool(ksp, "-ksp_monitor_cancel", "Remove the program's own monitors", &cancel, NULL));
  if (cancel)
    PetscCall(KSPMonitorCancel(ksp));
  PetscCall(
      option_callback(ksp, "-ksp_monitor", "Print each iteration's norm", list, monitor_norm));
  PetscCall(
      option_callback(ksp, "-ksp_monitor_short", "The same as -ksp_monitor", list, monitor_norm));
  PetscCall(option_callback(ksp, "-ksp_monitor_true_residual",
                            "Print each iteration's true residual norm too", list,
                            monitor_true_norm));
  PetscCall(option_callback(ksp, "-ksp_monitor_singular_value",
                            "Print each iteration's estimate of the extreme singular values", list,
                            monitor_singular_values));
  PetscCall(reports_from_options(ksp));
  ksp->settings.keeps_spectrum |=
      callbacks_hold(ksp->monitors, (PetscVoidFn *)monitor_singular_values) ||
      callbacks_hold(ksp->reports, (PetscVoidFn *)report_eigenvalues) ||
      callbacks_hold(ksp->reports, (PetscVoidFn *)report_singular_values);
  return PETSC_SUCCESS;
}
