/* Saying why a nonlinear solve failed, and what to try. */
#include "snes/snes.h"
#include "sys/report.h"

static PetscErrorCode explain_non_finite(SNES snes, Text *cause) {
  const char *const names[] = {"right-hand side", snes->run.iteration ? "iterate" : "initial guess",
                               "residual"};
  const Vec vectors[] = {snes->b, snes->x, snes->f};
  for (int k = 0; k < 3; k++) {
    RowName place = "";
    if (vectors[k])
      PetscCall(name_non_finite(vectors[k], snes->dm, place));
    if (*place)
      return text_append(cause, "The %s has NaN or Inf in %s.%s", names[k], place,
                         k < 2 ? "" : " Check the function there, or start from another guess.");
  }
  return text_append(cause, "The residual's norm overflows. Scale the problem.");
}

static const char *usual_cause(SNESConvergedReason reason) {
  switch (reason) {
  case SNES_DIVERGED_FUNCTION_DOMAIN:
  case SNES_DIVERGED_OBJECTIVE_DOMAIN:
  case SNES_DIVERGED_JACOBIAN_DOMAIN:
    return "A callback said that x is outside its domain. Start from a guess inside it.";
  case SNES_DIVERGED_FUNCTION_COUNT:
    return "The function was evaluated too often. Raise -snes_max_funcs.";
  case SNES_DIVERGED_MAX_IT:
    return "The steps ran out. Raise -snes_max_it, or check the Jacobian with -snes_test_jacobian.";
  case SNES_DIVERGED_LINE_SEARCH:
  case SNES_DIVERGED_TR_DELTA:
    return "No step lowers the residual: the Jacobian may be wrong (-snes_test_jacobian), the "
           "guess too far away, or there may be no solution.";
  case SNES_DIVERGED_DTOL:
    return "The residual grew without bound. Start from a better guess.";
  case SNES_DIVERGED_INNER:
    return "An inner solver failed; -snes_converged_reason with its prefix says how.";
  default:
    return "The program ended the solve.";
  }
}

PetscErrorCode snes_explain_failure(SNES snes, Text *text) {
  if (snes->run.reason == SNES_DIVERGED_FUNCTION_NANORINF)
    return explain_non_finite(snes, text);
  const char *cause = usual_cause(snes->run.reason);
  if (snes->run.reason == SNES_DIVERGED_LINEAR_SOLVE)
    PetscCall(ksp_explain_failure(snes->ksp, &cause));
  return text_append(text, "%s", cause);
}

PetscErrorCode snes_report_failure(SNES snes) {
  const SNESConvergedReason reason = snes->run.reason;
  const bool own_limit =
      (reason == SNES_DIVERGED_MAX_IT && snes->settings.asked.max_it >= 0) ||
      (reason == SNES_DIVERGED_FUNCTION_COUNT && snes->settings.asked.max_funcs >= 0);
  if (reason >= 0 || (own_limit && !snes->settings.error_if_not_converged))
    return PETSC_SUCCESS;
  SCOPED Text cause = {0};
  PetscCall(snes_explain_failure(snes, &cause));
  const bool may_be_hard = reason == SNES_DIVERGED_LINEAR_SOLVE || reason <= SNES_DIVERGED_MAX_IT;
  char message[4 * CAUSE_LENGTH];
  PetscCall(PetscSNPrintf(
      message, sizeof message,
      "SNESSolve() did not converge: %s after %" PetscInt_FMT " steps, with residual norm %g. %s%s",
      SNESConvergedReasons[reason], snes->run.iteration, snes->run.fnorm, cause.data,
      may_be_hard && snes->method != &snes_auto ? " -snes_type auto tries harder." : ""));
  PetscCheck(!snes->settings.error_if_not_converged, snes->object.comm, PETSC_ERR_NOT_CONVERGED,
             "%s", message);
  return failure_record(snes, "%s", message);
}
