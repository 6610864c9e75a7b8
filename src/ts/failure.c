/* Saying why a march failed, and what to try. */
#include "sys/report.h"
#include "ts/ts.h"

PetscErrorCode ts_report_failure(TS ts) {
  const char *reason = TSConvergedReasons[ts->run.reason];
  PetscCheck(!ts->settings.error_if_step_fails, ts->object.comm, PETSC_ERR_NOT_CONVERGED,
             "The step from time %g failed: %s", ts->run.time, reason);
  return failure_record(ts, "The step from time %g failed: %s", ts->run.time, reason);
}
