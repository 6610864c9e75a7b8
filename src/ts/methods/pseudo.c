/* Pseudo-transient continuation, which seeks a steady state R(u, 0) = 0 of R = F - G by linearly
   implicit Euler steps that grow into Newton's:

       (M / dt + J) y = R(u, 0),    u_next = u - y,    M = dR/du',    J = dR/du.

   The steps follow the residual, by switched evolution relaxation,

       dt *= increment |R(u, 0)| / |R(u_next, 0)|,

   or the defect of the linear model, which also rejects a step if it is large:

       defect = |R(u_next, -y / dt)| / |R(u, 0)|,    dt *= sqrt(target_defect / defect).

   Kelley and Keyes, SIAM J. Numer. Anal. 35 (1998); see PETSc's manual page TSPSEUDO. */
#include "ts/methods/pseudo.h"
#include "ts/adapt.h"

/* These are choices, tried on the driven cavity with Grashof numbers up to 1e6. */
static const double target_defect = 0.8;
static const double worst_defect = 4; /* above which a step is rejected */

enum { BY_RESIDUAL, BY_DEFECT };

typedef PetscErrorCode TimeStepFn(TS, PetscReal *, void *);
typedef PetscErrorCode VerifyFn(TS, Vec, void *, PetscReal *, PetscBool *);

typedef struct {
  int control;
  double increment;
  double max_dt; /* 0 for none */
  bool from_first_dt;
  double atol;
  double rtol;
  CALLBACK_OF(TimeStepFn) time_step;
  CALLBACK_OF(VerifyFn) verify;
  CALLBACK_OF(PseudoSolveFn) solve;

  double first_dt;
  double first_norm; /* after the first step, as in PETSc; 0 until then */
  double last_norm;  /* before the last step */
  double norm;
  double new_norm; /* of the attempt */
  double defect;
} Pseudo;

/* |R(u, shift (u - ts->u))| */
static PetscErrorCode residual_norm(TS ts, double t, Vec u, double shift, double *norm) {
  PetscCall(ts_work(ts, 1));
  PetscCall(PROVIDE_ALL(u, &ts->setup.udot));
  Vec f = ts->setup.work.at[0], rate = ts->setup.udot;
  PetscCall(shift == 0 ? VecSet(rate, 0) : VecWAXPY(rate, -1, ts->u, u));
  if (shift != 0)
    PetscCall(VecScale(rate, shift));
  PetscCall(ts_residual(ts, t, u, rate, f, false));
  return VecNorm(f, NORM_2, norm);
}

static double step_for_defect(double dt, double defect) {
  const double excess = sqrt(defect / target_defect);
  return dt / (excess < 4 ? fmax(excess, 0.1) : 4);
}

static PetscErrorCode judge_by_defect(TS ts, bool solved) {
  Pseudo *pseudo = ts->data;
  const TSRun *run = &ts->run;
  double before = pseudo->norm, after = HUGE_VAL;
  if (run->restart)
    PetscCall(residual_norm(ts, run->time, ts->u, 0, &before));
  if (solved)
    PetscCall(residual_norm(ts, run->time + run->dt, ts->setup.next, 1 / run->dt, &after));
  pseudo->defect = after == 0 ? 0 : after / before;
  if (!(pseudo->defect < worst_defect)) {
    ts->attempt.outcome = ATTEMPT_INACCURATE;
    ts->attempt.retry_dt = step_for_defect(run->dt, pseudo->defect);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode ask_program(TS ts) {
  const Pseudo *pseudo = ts->data;
  PetscBool is_good = PETSC_TRUE;
  ts->attempt.retry_dt = ts->run.dt;
  PetscCall(pseudo->verify.call(ts, ts->setup.next, pseudo->verify.context, &ts->attempt.retry_dt,
                                &is_good));
  if (is_good)
    ts->attempt.retry_dt = 0;
  else
    ts->attempt.outcome = ATTEMPT_OUTSIDE_DOMAIN;
  return PETSC_SUCCESS;
}

static PetscErrorCode step(TS ts) {
  Pseudo *pseudo = ts->data;
  const Stage stage = {.time = ts->run.time + ts->run.dt, .shift = 1 / ts->run.dt, .z = ts->u};
  Vec next = ts->setup.next;
  bool solved = true;
  PetscCall(ts_stage_begin(ts, stage.time));
  if (pseudo->solve.call) {
    PetscCall(pseudo->solve.call(ts, next, &solved, pseudo->solve.context));
  } else {
    PetscCall(VecCopy(ts->u, next));
    PetscCall(ts_solve_stage(ts, &stage, next));
  }
  PetscCall(ts_stage_end(ts, stage.time, 0, &next));
  if (!ts_has_failed(ts) && pseudo->verify.call)
    PetscCall(ask_program(ts));
  if (!ts_has_failed(ts) && pseudo->control == BY_DEFECT)
    PetscCall(judge_by_defect(ts, solved));
  if (ts_has_failed(ts))
    return PETSC_SUCCESS;
  PetscCall(residual_norm(ts, stage.time, next, 0, &pseudo->new_norm));
  if (!isfinite(pseudo->new_norm))
    ts->attempt.outcome = ATTEMPT_NOT_FINITE;
  return PETSC_SUCCESS;
}

PetscErrorCode TSPseudoTimeStepDefault(TS ts, PetscReal *dt, void *ctx) {
  (void)ctx;
  PetscCall(ts_check_type(ts, &ts_pseudo, TSPSEUDO));
  CHECK_POINTER(dt);
  const Pseudo *pseudo = ts->data;
  const double product = pseudo->from_first_dt ? pseudo->first_dt * pseudo->first_norm
                                               : ts->run.dt * pseudo->last_norm;
  if (pseudo->control == BY_DEFECT)
    *dt = step_for_defect(ts->run.dt, pseudo->defect);
  else
    *dt = pseudo->norm > 0 ? pseudo->increment * product / pseudo->norm : ts->run.dt;
  *dt = fmin(*dt, pseudo->max_dt > 0 ? pseudo->max_dt : ts->adapt->dt_max);
  return PETSC_SUCCESS;
}

static PetscErrorCode accept(TS ts) {
  Pseudo *pseudo = ts->data;
  TSRun *run = &ts->run;
  if (run->steps == 1 || pseudo->first_norm == 0) {
    pseudo->first_dt = run->dt;
    pseudo->first_norm = pseudo->norm = pseudo->new_norm;
  }
  pseudo->last_norm = pseudo->norm;
  pseudo->norm = pseudo->new_norm;
  if (pseudo->norm < pseudo->atol)
    run->reason = TS_CONVERGED_PSEUDO_FATOL;
  else if (pseudo->norm < pseudo->rtol * pseudo->first_norm)
    run->reason = TS_CONVERGED_PSEUDO_FRTOL;
  if (adapt_is(ts->adapt, TSADAPTNONE))
    return PETSC_SUCCESS;
  TimeStepFn *choose = pseudo->time_step.call ? pseudo->time_step.call : TSPseudoTimeStepDefault;
  return choose(ts, &run->wanted_dt, pseudo->time_step.context);
}

static void carry(TS ts, CarriedList *list) {
  Pseudo *pseudo = ts->data;
  CARRY(list, "pseudo_first_dt", &pseudo->first_dt, 1);
  CARRY(list, "pseudo_first_norm", &pseudo->first_norm, 1);
  CARRY(list, "pseudo_norm", &pseudo->norm, 1);
}

PetscErrorCode pseudo_create(MPI_Comm comm, TSIFunctionFn *residual, PseudoSolveFn *solve,
                             void *context, TS *ts) {
  PetscCall(TSCreate(comm, ts));
  PetscCall(TSSetType(*ts, TSPSEUDO));
  Pseudo *pseudo = (*ts)->data;
  pseudo->control = BY_DEFECT;
  SET_CALLBACK(pseudo->solve, solve, context);
  PetscCall(TSSetErrorIfStepFails(*ts, PETSC_FALSE));
  return TSSetIFunction(*ts, NULL, residual, context);
}

/* Defines the body of a setter, which other types ignore. */
#define SET_IF_PSEUDO(assignment)                                                                  \
  CHECK_TS(ts);                                                                                    \
  Pseudo *pseudo = ts_data(ts, &ts_pseudo);                                                        \
  if (pseudo)                                                                                      \
    assignment;                                                                                    \
  return PETSC_SUCCESS

PetscErrorCode TSPseudoSetTimeStep(TS ts, TimeStepFn *choose, void *ctx) {
  SET_IF_PSEUDO(SET_CALLBACK(pseudo->time_step, choose, ctx));
}

PetscErrorCode TSPseudoSetVerifyTimeStep(TS ts, VerifyFn *verify, void *ctx) {
  SET_IF_PSEUDO(SET_CALLBACK(pseudo->verify, verify, ctx));
}

PetscErrorCode TSPseudoSetTimeStepIncrement(TS ts, PetscReal increment) {
  PetscCheck(increment > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The increment must be positive, but is %g", increment);
  SET_IF_PSEUDO(pseudo->increment = increment);
}

PetscErrorCode TSPseudoSetMaxTimeStep(TS ts, PetscReal dt) {
  SET_IF_PSEUDO(pseudo->max_dt = dt);
}

PetscErrorCode TSPseudoIncrementDtFromInitialDt(TS ts) {
  SET_IF_PSEUDO(pseudo->from_first_dt = true);
}

static PetscErrorCode monitor(TS ts, PetscInt step_number, PetscReal t, Vec u, void *viewer) {
  double norm;
  if (ts->method != &ts_pseudo)
    return PETSC_SUCCESS;
  PetscCall(residual_norm(ts, t, u, 0, &norm));
  return PetscViewerASCIIPrintf(viewer, "%*sTS %" PetscInt_FMT " dt %g time %g fnorm %g\n",
                                2 * ts->object.tab_level, "", step_number, ts->run.dt, t, norm);
}

static PetscErrorCode options(TS ts) {
  Pseudo *pseudo = ts->data;
  double increment = pseudo->increment;
  PetscCall(option_choice(ts, "-ts_pseudo_control", "pseudo: what the steps follow",
                          (const char *const[]){"residual", "defect", NULL}, &pseudo->control,
                          NULL));
  PetscCall(option_real(ts, "-ts_pseudo_increment", "pseudo: a further factor for each step",
                        &increment, NULL));
  PetscCall(TSPseudoSetTimeStepIncrement(ts, increment));
  PetscCall(option_bool(ts, "-ts_pseudo_increment_dt_from_initial_dt",
                        "pseudo: scale the first step, and not the last", &pseudo->from_first_dt,
                        NULL));
  PetscCall(
      option_real(ts, "-ts_pseudo_max_dt", "pseudo: the longest step", &pseudo->max_dt, NULL));
  PetscCall(option_real(ts, "-ts_pseudo_fatol", "pseudo: stop at this norm of the steady residual",
                        &pseudo->atol, NULL));
  PetscCall(option_real(ts, "-ts_pseudo_frtol",
                        "pseudo: stop at this share of that norm after the first step",
                        &pseudo->rtol, NULL));
  return option_callback(ts, "-ts_monitor_pseudo", "pseudo: print each step's steady residual",
                         &ts->monitors, monitor);
}

static PetscErrorCode view(TS ts, PetscViewer viewer) {
  const Pseudo *pseudo = ts->data;
  return ts_view_lines(
      viewer,
      "frtol - relative tolerance in function value %g\n"
      "fatol - absolute tolerance in function value %g\ndt_initial - initial timestep %g\n"
      "dt_increment - increase in timestep on successful step %g\ndt_max - maximum time step %g\n",
      pseudo->rtol, pseudo->atol, pseudo->first_dt, pseudo->increment, pseudo->max_dt);
}

const TSMethod ts_pseudo = {.data_bytes = sizeof(Pseudo),
                            .defaults =
                                &(const Pseudo){.increment = 1.1, .atol = 1e-50, .rtol = 1e-12},
                            .is_implicit = true,
                            .solves_once = true,
                            .options = options,
                            .step = step,
                            .accept = accept,
                            .carry = carry,
                            .view = view};
