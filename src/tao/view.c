/* Monitors, reasons and views. */
#include "sys/report.h"
#include "sys/viewer.h"
#include "tao/tao.h"

/* clang-format off */
static const char *const reason_names[] = {
    "DIVERGED_USER", "DIVERGED_TR_REDUCTION", "DIVERGED_LS_FAILURE", "DIVERGED_MAXFCN",
    "DIVERGED_NAN", "", "DIVERGED_MAXITS", "", "CONTINUE_ITERATING", "", "", "CONVERGED_GATOL",
    "CONVERGED_GRTOL", "CONVERGED_GTTOL", "CONVERGED_STEPTOL", "CONVERGED_MINF", "CONVERGED_USER"};
/* clang-format on */
const char *const *TaoConvergedReasons = reason_names - TAO_DIVERGED_USER;

REASON_GETTERS(Tao, tao_class)
ENUM_SETTER(TaoSetConvergedReason, Tao, tao_class, TaoConvergedReason, run.reason,
            TAO_DIVERGED_USER, TAO_CONVERGED_USER)
CALLBACK_ADDER(TaoMonitorSet, Tao, tao_class, TaoWatchFn, monitors)
CALLBACK_CANCELLER(TaoMonitorCancel, Tao, tao_class, monitors)

PetscErrorCode TaoGetSolutionStatus(Tao tao, PetscInt *iterations, PetscReal *f, PetscReal *gnorm,
                                    PetscReal *cnorm, PetscReal *step, TaoConvergedReason *reason) {
  CHECK_TAO(tao);
  GIVE(iterations, tao->run.iteration);
  GIVE(f, tao->run.f);
  GIVE(gnorm, tao->run.gnorm);
  GIVE(cnorm, 0);
  GIVE(step, tao->run.step);
  return reason ? TaoGetConvergedReason(tao, reason) : PETSC_SUCCESS;
}

static PetscErrorCode monitor_values(Tao tao, void *viewer) {
  if (((PetscViewer)viewer)->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(viewer,
                                "%3" PetscInt_FMT " TAO,  Function value: %g,  Residual: %g \n",
                                tao->run.iteration, tao->run.f, tao->run.gnorm);
}

static PetscErrorCode monitor_solution(Tao tao, void *viewer) {
  return VecView(tao->x, viewer);
}

static PetscErrorCode monitor_gradient(Tao tao, void *viewer) {
  return VecView(tao->g, viewer);
}

PetscErrorCode tao_monitor_options(Tao tao) {
  Callback **list = &tao->monitors;
  PetscCall(option_callback(tao, "-tao_monitor", "Print each step's objective and gradient norm",
                            list, monitor_values));
  PetscCall(option_callback(tao, "-tao_monitor_short", "An older name of -tao_monitor", list,
                            monitor_values));
  PetscCall(
      option_callback(tao, "-tao_monitor_solution", "View each iterate", list, monitor_solution));
  return option_callback(tao, "-tao_monitor_gradient", "View each gradient", list,
                         monitor_gradient);
}

static const char *cause_of_failure(Tao tao) {
  switch (tao->run.reason) {
  case TAO_DIVERGED_NAN:
    return "The objective or its gradient is NaN or Inf. Check the function, or start from another "
           "guess.";
  case TAO_DIVERGED_MAXITS:
    return "The steps ran out. Raise -tao_max_it, or scale the unknowns alike.";
  case TAO_DIVERGED_MAXFCN:
    return "The objective was evaluated too often. Raise -tao_max_funcs.";
  case TAO_DIVERGED_LS_FAILURE:
    return tao->run.is_unbounded
               ? "The objective seems to fall without bound. Check its sign, or set bounds."
               : "No step lowers the objective: the gradient may be wrong, or too inexact for the "
                 "tolerance.";
  default:
    return "The program ended the solve.";
  }
}

/* A program may ask for a tolerance out of reach, so as to get all the digits that there are. */
static bool is_expected_failure(Tao tao) {
  const TaoConvergedReason reason = tao->run.reason;
  return (reason == TAO_DIVERGED_MAXITS && tao->settings.max_it_given) ||
         (reason == TAO_DIVERGED_MAXFCN && tao->settings.max_funcs_given) ||
         (reason == TAO_DIVERGED_LS_FAILURE && tao->run.has_fallen);
}

PetscErrorCode tao_report(Tao tao) {
  const TaoRun *run = &tao->run;
  TEMPORARY(PetscViewer, viewer);
  if (run->reason < 0 && !is_expected_failure(tao))
    PetscCall(failure_record(tao,
                             "TaoSolve() did not converge: %s after %" PetscInt_FMT
                             " steps, with objective %g and gradient norm %g. %s",
                             TaoConvergedReasons[run->reason], run->iteration, run->f, run->gnorm,
                             cause_of_failure(tao)));
  PetscCall(option_viewer(tao, "-tao_converged_reason", "Print why each solve ended", &viewer));
  if (viewer && viewer->kind == VIEWER_ASCII) {
    failure_acknowledge(tao);
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "TAO %s%ssolve %s due to %s iteration%s %" PetscInt_FMT "\n", prefix_of(tao),
        *prefix_of(tao) ? " " : "", run->reason > 0 ? "converged" : "did not converge",
        TaoConvergedReasons[run->reason], run->reason > 0 ? "s" : "", run->iteration));
  }
  PetscCall(option_view(tao, "-tao_view", "Describe the minimiser after each solve", tao));
  return option_view(tao, "-tao_view_solution", "View the solution after each solve", tao->x);
}

static PetscErrorCode view_outcome_of(Tao tao, PetscViewer viewer) {
  static const char *const tests[] = {[TAO_CONVERGED_GATOL] = "||g(X)|| <= gatol",
                                      [TAO_CONVERGED_GRTOL] = "||g(X)||/|f(X)| <= grtol",
                                      [TAO_CONVERGED_GTTOL] = "||g(X)||/||g(X0)|| <= gttol",
                                      [TAO_CONVERGED_STEPTOL] = "No step lowers f",
                                      [TAO_CONVERGED_MINF] = "Minf -- f < fmin",
                                      [TAO_CONVERGED_USER] = NULL};
  const TaoConvergedReason reason = tao->run.reason;
  if (reason > 0)
    return PetscViewerASCIIPrintf(viewer, "Solution converged:    %s\n",
                                  tests[reason] ? tests[reason] : "User Terminated");
  if (!reason)
    return PETSC_SUCCESS;
  failure_acknowledge(tao);
  return PetscViewerASCIIPrintf(viewer, "Solver terminated: %s. %s\n", TaoConvergedReasons[reason],
                                cause_of_failure(tao));
}

static PetscErrorCode view_solver(Tao tao, PetscViewer viewer) {
  const TaoSettings *limit = &tao->settings;
  const TaoRun *run = &tao->run;
  if (viewer->kind != VIEWER_ASCII)
    return viewer_print_type(viewer, tao);
  PetscCall(viewer_print_header(viewer, tao));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  Max. storage: %" PetscInt_FMT "\n", tao->H.capacity));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  Rescale type: %s\n", tao_scalings[tao->H.scaling]));
  PetscCall(TaoLineSearchView(tao->search, viewer));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "convergence tolerances: gatol=%g,   grtol=%g,   gttol=%g\n",
                                   limit->gatol, limit->grtol, limit->gttol));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Residual in Function/Gradient:=%g\n", run->gnorm));
  if (limit->fmin > PETSC_NINFINITY)
    PetscCall(PetscViewerASCIIPrintf(viewer, "convergence tolerances: function minimum=%g\n",
                                     limit->fmin));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Objective value=%g\n", run->f));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "total number of iterations=%" PetscInt_FMT ",%26s(max: %" PetscInt_FMT ")\n",
      run->iteration, "", limit->max_it));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "total number of function/gradient evaluations=%" PetscInt_FMT
                                   ",      (max: %" PetscInt_FMT ")\n",
                                   run->evaluations, limit->max_funcs));
  PetscCall(view_outcome_of(tao, viewer));
  return PetscViewerASCIIPopTab(viewer);
}

PetscErrorCode TaoView(Tao tao, PetscViewer viewer) {
  CHECK_TAO(tao);
  PetscCall(viewer_prepare(tao, &viewer));
  return WHOLE_OBJECT(viewer, tao, view_solver(tao, viewer));
}

PetscErrorCode TaoViewFromOptions(Tao tao, PetscObject object, const char name[]) {
  CHECK_TAO(tao);
  return PetscObjectViewFromOptions(&tao->object, object, name);
}
