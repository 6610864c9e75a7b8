/* Monitors, histories, and what is printed about a solver. */
#include "ksp/ksp.h"
#include "sys/viewer.h"
#include <ctype.h>

PetscErrorCode destroy_viewer(void *viewer) {
  return PetscViewerDestroy(viewer);
}

PetscErrorCode callback_add(Callback **list, Callback callback) {
  /* Reading the options again gives a new viewer for the same function. */
  const bool from_options = callback.destroy == destroy_viewer;
  for (; *list; list = &(*list)->next) {
    if ((*list)->view == callback.view && (from_options || (*list)->context == callback.context))
      return from_options ? destroy_viewer(&callback.context) : PETSC_SUCCESS;
  }
  PetscCall(PetscNew(list));
  **list = callback;
  return PETSC_SUCCESS;
}

PetscErrorCode callbacks_clear(Callback **list) {
  while (*list) {
    Callback *first = *list;
    *list = first->next;
    if (first->destroy)
      PetscCall(first->destroy(&first->context));
    PetscCall(PetscFree(first));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode KSPMonitorSet(KSP ksp, KSPMonitorFn *monitor, void *context,
                             PetscCtxDestroyFn *destroy) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(monitor);
  return callback_add(&ksp->monitors, (Callback){.monitor = monitor, context, destroy, NULL});
}

PetscErrorCode KSPMonitorCancel(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  return callbacks_clear(&ksp->monitors);
}

PetscErrorCode KSPConvergedReasonViewSet(KSP ksp, KSPConvergedReasonViewFn *view, void *context,
                                         PetscCtxDestroyFn *destroy) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(view);
  return callback_add(&ksp->reason_views, (Callback){.view = view, context, destroy, NULL});
}

PetscErrorCode KSPConvergedReasonViewCancel(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  return callbacks_clear(&ksp->reason_views);
}

PetscErrorCode KSPSetResidualHistory(KSP ksp, PetscReal norms[], PetscCount room,
                                     PetscBool reset_at_each_solve) {
  CHECK_OBJECT(ksp, ksp_class);
  if (ksp->history.owned)
    PetscCall(PetscFree(ksp->history.norms));
  ksp->history.wanted = true;
  ksp->history.grows = room < 0;
  ksp->history.owned = !norms || room < 0;
  ksp->history.resets = reset_at_each_solve;
  ksp->history.count = 0;
  ksp->history.room = (size_t)PetscMax(room, 0);
  ksp->history.norms = norms;
  return ksp->history.owned ? PetscMalloc1(ksp->history.room, &ksp->history.norms) : PETSC_SUCCESS;
}

PetscErrorCode KSPGetResidualHistory(KSP ksp, const PetscReal *norms[], PetscInt *count) {
  CHECK_OBJECT(ksp, ksp_class);
  if (norms)
    *norms = ksp->history.norms;
  if (count)
    *count = (PetscInt)ksp->history.count;
  return PETSC_SUCCESS;
}

static PetscErrorCode print_progress(KSP ksp, PetscViewer viewer, PetscInt iteration,
                                     const char *text) {
  const int indent = 2 * ksp->object.tab_level;
  if (iteration == 0 && ksp->object.prefix)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%*s  Residual norms for %s solve.\n", indent, "",
                                     ksp->object.prefix));
  return PetscViewerASCIIPrintf(viewer, "%*s%3" PetscInt_FMT " KSP %s\n", indent, "", iteration,
                                text);
}

static PetscErrorCode monitor_norm(KSP ksp, PetscInt iteration, PetscReal norm, void *viewer) {
  char text[64];
  PetscCall(PetscSNPrintf(text, sizeof text, "Residual norm %14.12e", norm));
  return print_progress(ksp, viewer, iteration, text);
}

PetscErrorCode KSPMonitorResidual(KSP ksp, PetscInt iteration, PetscReal norm,
                                  PetscViewerAndFormat *output) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(output);
  return monitor_norm(ksp, iteration, norm, output->viewer);
}

static PetscErrorCode true_norm(KSP ksp, double *norm) {
  Vec r;
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &r));
  PetscCall(VecNorm(r, NORM_2, norm));
  return VecDestroy(&r);
}

static PetscErrorCode monitor_true_norm(KSP ksp, PetscInt iteration, PetscReal norm, void *viewer) {
  char text[160], name[20] = {0};
  double residual, b_norm;
  for (int k = 0; KSPNormTypes[ksp->norm_type][k]; k++)
    name[k] = (char)tolower(KSPNormTypes[ksp->norm_type][k]);
  PetscCall(true_norm(ksp, &residual));
  PetscCall(VecNorm(ksp->b, NORM_2, &b_norm));
  PetscCall(PetscSNPrintf(text, sizeof text,
                          "%s resid norm %14.12e true resid norm %14.12e ||r(i)||/||b|| %14.12e",
                          name, norm, residual, residual / (b_norm * ksp->scale)));
  return print_progress(ksp, viewer, iteration, text);
}

static PetscErrorCode monitor_singular_values(KSP ksp, PetscInt iteration, PetscReal norm,
                                              void *viewer) {
  char text[160];
  double largest, smallest;
  PetscCall(KSPComputeExtremeSingularValues(ksp, &largest, &smallest));
  PetscCall(PetscSNPrintf(text, sizeof text,
                          "Residual norm %14.12e %% max %14.12e min %14.12e max/min %14.12e", norm,
                          largest, smallest, largest / smallest));
  return print_progress(ksp, viewer, iteration, text);
}

PetscErrorCode KSPConvergedReasonView(KSP ksp, PetscViewer viewer) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(viewer_prepare(ksp, &viewer));
  if (viewer->kind != VIEWER_ASCII || (ksp->reason > 0 && viewer->format == PETSC_VIEWER_FAILED))
    return PETSC_SUCCESS;
  const int indent = 2 * (ksp->object.tab_level + 1);
  const char *prefix = ksp->object.prefix;
  KSPConvergedReason reason;
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "%*sLinear %s%ssolve %s due to %s iterations %" PetscInt_FMT "\n", indent, "",
      prefix ? prefix : "", prefix ? " " : "", reason > 0 ? "converged" : "did not converge",
      KSPConvergedReasons[ksp->reason], ksp->iterations));
  if (ksp->reason != KSP_DIVERGED_PC_FAILED)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(viewer, "%*sPC failed due to %s\n", indent + 15, "",
                                PCFailedReasons[ksp->pc->failure]);
}

static PetscErrorCode view_settings(KSP ksp, PetscViewer viewer) {
  PetscCall(ksp_settle_variant(ksp));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  maximum iterations=%" PetscInt_FMT ", %s\n", ksp->max_it,
      ksp->nonzero_guess ? "nonzero initial guess" : "initial guess is zero"));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  tolerances: relative=%g, absolute=%g, divergence=%g\n",
                                   ksp->rtol, ksp->atol, ksp->dtol));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  %s preconditioning\n",
                                   ksp->side == PC_LEFT ? "left" : "right"));
  if (ksp->norm_type == KSP_NORM_NONE)
    return PetscViewerASCIIPrintf(viewer, "  not checking for convergence\n");
  return PetscViewerASCIIPrintf(viewer, "  using %s norm type for convergence test\n",
                                KSPNormTypes[ksp->norm_type]);
}

PetscErrorCode KSPView(KSP ksp, PetscViewer viewer) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCall(viewer_prepare(ksp, &viewer));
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

PetscErrorCode KSPViewFromOptions(KSP ksp, PetscObject prefixed, const char name[]) {
  CHECK_OBJECT(ksp, ksp_class);
  return PetscObjectViewFromOptions(&ksp->object, prefixed, name);
}

static PetscErrorCode report_reason(KSP ksp, void *viewer) {
  return KSPConvergedReasonView(ksp, viewer);
}

static PetscErrorCode report_eigenvalues(KSP ksp, void *viewer) {
  const PetscInt room = ksp->iterations + 1;
  PetscInt count;
  double *real;
  PetscCall(PetscMalloc1(2 * room, &real));
  double *imaginary = real + room;
  PetscCall(KSPComputeEigenvalues(ksp, room, real, imaginary, &count));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Iteratively computed eigenvalues\n"));
  for (PetscInt k = 0; k < count; k++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%g %c %gi\n", real[k], imaginary[k] < 0 ? '-' : '+',
                                     fabs(imaginary[k])));
  return PetscFree(real);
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
  PetscCall(vec_list_clear(&ksp->iterate));
  return PetscViewerASCIIPrintf(viewer, "KSP final norm of residual %g\n", norm);
}

static PetscErrorCode report_solver(KSP ksp, void *viewer) {
  return KSPView(ksp, viewer);
}

static PetscErrorCode report_matrix(KSP ksp, void *viewer) {
  return MatView(ksp->pc->A, viewer);
}

static PetscErrorCode report_rhs(KSP ksp, void *viewer) {
  return VecView(ksp->given_b, viewer);
}

static PetscErrorCode report_solution(KSP ksp, void *viewer) {
  return VecView(ksp->given_x, viewer);
}

static PetscErrorCode add_monitor(KSP ksp, KSPMonitorFn *monitor, PetscViewer viewer) {
  return viewer ? KSPMonitorSet(ksp, monitor, viewer, destroy_viewer) : PETSC_SUCCESS;
}

static PetscErrorCode add_report(KSP ksp, KSPConvergedReasonViewFn *view, PetscViewer viewer) {
  if (!viewer)
    return PETSC_SUCCESS;
  return callback_add(&ksp->reports, (Callback){.view = view, viewer, destroy_viewer, NULL});
}

static PetscErrorCode monitors_from_options(KSP ksp) {
  PetscViewer viewer;
  bool cancel = false;
  PetscCall(
      option_bool(ksp, "-ksp_monitor_cancel", "Remove the program's own monitors", &cancel, NULL));
  if (cancel)
    PetscCall(KSPMonitorCancel(ksp));
  PetscCall(option_viewer(ksp, "-ksp_monitor", "Print each iteration's norm", &viewer));
  PetscCall(add_monitor(ksp, monitor_norm, viewer));
  PetscCall(option_viewer(ksp, "-ksp_monitor_short", "The same as -ksp_monitor", &viewer));
  PetscCall(add_monitor(ksp, monitor_norm, viewer));
  PetscCall(option_viewer(ksp, "-ksp_monitor_true_residual",
                          "Print each iteration's true residual norm too", &viewer));
  PetscCall(add_monitor(ksp, monitor_true_norm, viewer));
  PetscCall(option_viewer(ksp, "-ksp_monitor_singular_value",
                          "Print each iteration's estimate of the extreme singular values",
                          &viewer));
  ksp->keeps_spectrum |= viewer != NULL;
  return add_monitor(ksp, monitor_singular_values, viewer);
}

PetscErrorCode ksp_output_from_options(KSP ksp) {
  PetscViewer viewer;
  bool cancel = false;
  PetscCall(monitors_from_options(ksp));
  PetscCall(option_bool(ksp, "-ksp_converged_reason_view_cancel", "Do not print how solves end",
                        &cancel, NULL));
  PetscCall(option_viewer(ksp, "-ksp_converged_reason", "Print how each solve ended", &viewer));
  if (cancel) {
    PetscCall(KSPConvergedReasonViewCancel(ksp));
    PetscCall(PetscViewerDestroy(&viewer));
  }
  PetscCall(add_report(ksp, report_reason, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view_eigenvalues",
                          "Print estimates of the preconditioned operator's eigenvalues", &viewer));
  ksp->keeps_spectrum |= viewer != NULL;
  PetscCall(add_report(ksp, report_eigenvalues, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view_singularvalues",
                          "Print estimates of its extreme singular values", &viewer));
  ksp->keeps_spectrum |= viewer != NULL;
  PetscCall(add_report(ksp, report_singular_values, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view_final_residual",
                          "Print the norm of b - A x after each solve", &viewer));
  PetscCall(add_report(ksp, report_residual, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view", "Print the solver after each solve", &viewer));
  PetscCall(add_report(ksp, report_solver, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view_mat", "View A after each solve", &viewer));
  PetscCall(add_report(ksp, report_matrix, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view_rhs", "View b after each solve", &viewer));
  PetscCall(add_report(ksp, report_rhs, viewer));
  PetscCall(option_viewer(ksp, "-ksp_view_solution", "View x after each solve", &viewer));
  return add_report(ksp, report_solution, viewer);
}
