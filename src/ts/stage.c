/* The stages of a step: the program's hooks around each, and the solve of an implicit one. */
#include "comm/comm.h"
#include "ts/adapt.h"

PetscErrorCode ts_stage_begin(TS ts, double t) {
  if (!ts->pre_stage)
    return PETSC_SUCCESS;
  ts->attempt.rhs_matrix = (RhsMatrix){0};
  return ts->pre_stage(ts, t);
}

PetscErrorCode TSFunctionDomainError(TS ts, PetscReal t, Vec u, PetscBool *allowed) {
  CHECK_TS(ts);
  CHECK_POINTER(allowed);
  *allowed = PETSC_TRUE;
  if (!ts->domain_check)
    return PETSC_SUCCESS;
  PetscCall(ts->domain_check(ts, t, u, allowed));
  bool refused = !*allowed;
  PetscCall(comm_any(ts->object.comm, &refused));
  *allowed = !refused;
  return PETSC_SUCCESS;
}

PetscErrorCode ts_check_domain(TS ts, double t, Vec u) {
  bool allowed = true;
  if (!ts_has_failed(ts))
    PetscCall(TSFunctionDomainError(ts, t, u, &allowed));
  if (!ts_has_failed(ts) && allowed && ts->adapt->check_stage) {
    PetscCall(ts->adapt->check_stage(ts->adapt, ts, t, u, &allowed));
    bool refused = !allowed;
    PetscCall(comm_any(ts->object.comm, &refused));
    allowed = !refused;
  }
  if (!allowed)
    ts->attempt.outcome = ATTEMPT_OUTSIDE_DOMAIN;
  return PETSC_SUCCESS;
}

PetscErrorCode ts_stage_end(TS ts, double t, int index, Vec stages[]) {
  if (ts->post_stage && !ts_has_failed(ts))
    PetscCall(ts->post_stage(ts, t, index, stages));
  return ts_check_domain(ts, t, stages[index]);
}

/* U' of the stage. The difference comes first, since it is exact where U is near z. */
static PetscErrorCode stage_rate(const Stage *stage, Vec u, Vec udot) {
  PetscCall(VecWAXPY(udot, -1, stage->z, u));
  return stage->udot ? VecAYPX(udot, stage->shift, stage->udot) : VecScale(udot, stage->shift);
}

/* Before the first step, a program may ask for differences to learn the Jacobian's pattern. It gets
   the stage of backward Euler. */
static PetscErrorCode provide_stage(TS ts) {
  CHECK_TS(ts);
  if (ts->attempt.stage.z)
    return PETSC_SUCCESS;
  PetscCheck(ts->u, ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The SNES of a TS has no equations before the TS has a state: call TSSetSolution()");
  ts->attempt.stage =
      (Stage){.time = ts->run.time + ts->run.dt, .shift = 1 / ts->run.dt, .z = ts->u};
  return PROVIDE_ALL(ts->u, &ts->setup.udot);
}

PetscErrorCode SNESTSFormFunction(SNES snes, Vec u, Vec f, void *stepper) {
  TS ts = stepper;
  PetscCall(provide_stage(ts));
  SCOPED_BY(ts_leave_grid) GridVisit visit = {0};
  PetscCall(ts_enter_grid(ts, snes, u, &visit));
  const Stage *stage = &ts->attempt.stage;
  PetscCall(stage_rate(stage, u, ts->setup.udot));
  return ts_residual(ts, stage->time, u, ts->setup.udot, f, stage->imex);
}

PetscErrorCode SNESTSFormJacobian(SNES snes, Vec u, Mat A, Mat P, void *stepper) {
  TS ts = stepper;
  PetscCall(provide_stage(ts));
  SCOPED_BY(ts_leave_grid) GridVisit visit = {0};
  PetscCall(ts_enter_grid(ts, snes, u, &visit));
  const Stage *stage = &ts->attempt.stage;
  if (ts_keeps_jacobian(ts, snes, u, P))
    return PETSC_SUCCESS;
  if (!ts_has_jacobian(ts) && !ts_grid_has_jacobian(ts))
    return snes_difference_jacobian(snes, u, A, P);
  PetscCall(stage_rate(stage, u, ts->setup.udot));
  if (ts_grid_has_jacobian(ts))
    return ts_grid_jacobian(ts, snes, u, ts->setup.udot, A, P);
  PetscCall(
      TSComputeIJacobian(ts, stage->time, u, ts->setup.udot, stage->shift, A, P, stage->imex));
  return linear_compare_matrix(ts, snes, P);
}

PetscErrorCode ts_prepare_stage(TS ts, const Stage *stage, Vec u) {
  ts->attempt.stage = *stage;
  ts->setup.stages++;
  PetscCall(PROVIDE_ALL(u, &ts->setup.udot));
  PetscCall(ts_prepare_jacobian(ts, u));
  PetscCall(linear_matrix_serves(ts, &ts->snes->keeps_jacobian));
  ts->snes->keeps_jacobian |= stage->keeps_jacobian;
  ts->snes->step_is_judged = ts->method->solves_once && ts->attempt.wants_error;
  return PETSC_SUCCESS;
}

PetscErrorCode ts_solve_stage(TS ts, const Stage *stage, Vec u) {
  SNES snes = ts->snes;
  PetscCall(ts_prepare_stage(ts, stage, u));
  ts_reuse_begin(ts);
  PetscCall(SNESSolve(snes, stage->b, u));
  ts->run.nonlinear_iterations += snes->run.iteration;
  ts->run.linear_iterations += snes->run.linear_iterations;
  if (snes->run.reason < 0)
    ts->attempt.outcome = ATTEMPT_SOLVE_FAILED;
  return linear_note_solve(ts);
}

PetscErrorCode ts_linear_stage(TS ts, const Stage *stage, Vec y) {
  PetscCall(PROVIDE_ALL(y, &ts->setup.unknown));
  PetscCall(VecCopy(stage->z, ts->setup.unknown));
  PetscCall(ts_solve_stage(ts, stage, ts->setup.unknown));
  /* The solver's own step has digits that the difference would lose. */
  return ts->snes->method == &snes_ksponly ? VecAXPBY(y, -1, 0, ts->snes->setup.y)
                                           : VecWAXPY(y, -1, stage->z, ts->setup.unknown);
}
