/* The theta methods, of order 2 for theta = 1/2 and otherwise of order 1. With R = F - G, the form
   with a stage between the step's ends is

       R(t + theta dt, U, (U - u) / (theta dt)) = 0,    u_next = u + (U - u) / theta,

   and the endpoint form, for an R that is linear in u', is

       R(t + dt, u_next, (u_next - u) / (theta dt)) = (1 - 1 / theta) R(t, u, 0).

   Backward Euler is theta = 1, and Crank-Nicolson is the endpoint form with theta = 1/2. The error
   is estimated as that of backward Euler, dt^2 u'' / 2, from the last three states.

   See PETSc's manual page TSTHETA. */
#include "ts/ts.h"

typedef struct {
  double theta;
  bool endpoint;
  bool extrapolates; /* the guess for a stage, from the last step */
  Vec older;         /* the state before the last step, if it is needed */
  Vec b;
} Theta;

static Theta *theta_of(TS ts) {
  return ts->method == &ts_theta || ts->method == &ts_cn || ts->method == &ts_beuler ? ts->data
                                                                                     : NULL;
}

static bool has_estimate(TS ts) {
  (void)ts;
  return true;
}

static PetscErrorCode setup(TS ts) {
  Theta *method = ts->data;
  return ts_is_adaptive(ts) || method->extrapolates ? PROVIDE_ALL(ts->u, &method->older)
                                                    : PETSC_SUCCESS;
}

static PetscErrorCode estimate_error(TS ts, Vec older) {
  const double a = 1 + ts->run.previous_dt / ts->run.dt;
  Combination error = {0};
  combination_add(&error, 1 / a, ts->setup.next);
  combination_add(&error, -1 / (a - 1), ts->u);
  combination_add(&error, 1 / (a * (a - 1)), older);
  ts->attempt.order = 2;
  return combination_complete(NULL, &error, &ts->settings.tolerances, ts->setup.next,
                              &ts->attempt.error);
}

static PetscErrorCode step(TS ts) {
  Theta *method = ts->data;
  const double theta = method->theta, t = ts->run.time, dt = ts->run.dt;
  const double reach = method->endpoint ? dt : theta * dt;
  Vec older = ts->run.restart ? NULL : method->older, next = ts->setup.next;
  Stage stage = {.time = t + reach, .shift = 1 / (theta * dt), .z = ts->u};
  PetscCall(ts_stage_begin(ts, stage.time));
  if (method->endpoint && theta < 1) {
    PetscCall(PROVIDE_ALL(next, &method->b));
    PetscCall(VecSet(next, 0));
    PetscCall(ts_residual(ts, t, ts->u, next, method->b, false));
    PetscCall(VecScale(method->b, 1 - 1 / theta));
    stage.b = method->b;
  }
  const double ahead = older && method->extrapolates ? reach / ts->run.previous_dt : 0;
  Combination guess = {0};
  combination_add(&guess, 1 + ahead, ts->u);
  combination_add(&guess, -ahead, older);
  PetscCall(combination_evaluate(&guess, next, NULL));
  PetscCall(ts_solve_stage(ts, &stage, next));
  PetscCall(ts_stage_end(ts, stage.time, 0, &next));
  if (ts_has_failed(ts))
    return PETSC_SUCCESS;
  if (reach != dt)
    PetscCall(VecAXPBY(next, 1 - 1 / theta, 1 / theta, ts->u));
  return ts->attempt.wants_error && older ? estimate_error(ts, older) : PETSC_SUCCESS;
}

static PetscErrorCode accept(TS ts) {
  Theta *method = ts->data;
  PetscCall(setup(ts)); /* the program may have turned to adaptive steps */
  return method->older ? VecCopy(ts_previous(ts), method->older) : PETSC_SUCCESS;
}

static void carry(TS ts, CarriedList *list) {
  Theta *method = ts->data;
  if (method->older)
    CARRY(list, "theta_older", &method->older, 1);
}

static PetscErrorCode reset(TS ts) {
  Theta *method = ts->data;
  return DESTROY_ALL(&method->older, &method->b);
}

PetscErrorCode TSThetaSetTheta(TS ts, PetscReal theta) {
  CHECK_TS(ts);
  PetscCheck(theta > 0 && theta <= 1, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Theta must be above 0 and at most 1, but is %g", theta);
  Theta *method = theta_of(ts);
  if (!method)
    return PETSC_SUCCESS;
  PetscCheck(ts->method == &ts_theta || theta == method->theta, ts->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "The TS type %s has theta = %g: use the type theta for %g",
             ts->object.type, method->theta, theta);
  method->theta = theta;
  return PETSC_SUCCESS;
}

PetscErrorCode TSThetaSetEndpoint(TS ts, PetscBool endpoint) {
  CHECK_TS(ts);
  if (theta_of(ts))
    theta_of(ts)->endpoint = endpoint;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_is_theta(TS ts) {
  CHECK_TS(ts);
  PetscCheck(theta_of(ts), ts->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The TS type must be theta, cn or beuler");
  return PETSC_SUCCESS;
}

CHECKED_GETTER(TSThetaGetTheta, TS, ts, PetscCall(check_is_theta(ts)), PetscReal,
               ((Theta *)ts->data)->theta)
CHECKED_GETTER(TSThetaGetEndpoint, TS, ts, PetscCall(check_is_theta(ts)), PetscBool,
               ((Theta *)ts->data)->endpoint)

static PetscErrorCode options(TS ts) {
  Theta *method = ts->data;
  double theta = method->theta;
  PetscCall(
      option_real(ts, "-ts_theta_theta", "theta: the weight of the step's end", &theta, NULL));
  PetscCall(TSThetaSetTheta(ts, theta));
  PetscCall(option_bool(ts, "-ts_theta_endpoint", "theta: weigh the step's two ends, as cn does",
                        &method->endpoint, NULL));
  return option_bool(ts, "-ts_theta_initial_guess_extrapolate",
                     "theta, cn, beuler: extrapolate the guess from the last step",
                     &method->extrapolates, NULL);
}

static PetscErrorCode view(TS ts, PetscViewer viewer) {
  const Theta *method = ts->data;
  if (ts->method != &ts_theta)
    return PETSC_SUCCESS;
  return ts_view_lines(viewer, "Theta=%g\nExtrapolation=%s\n", method->theta,
                       method->extrapolates ? "yes" : "no");
}

#define THETA_METHOD(...)                                                                          \
  {                                                                                                \
    .data_bytes = sizeof(Theta), .defaults = &(const Theta){__VA_ARGS__}, .is_implicit = true,     \
    .carries_only_states = true, .has_estimate = has_estimate, .options = options, .setup = setup, \
    .step = step, .accept = accept, .carry = carry, .view = view, .reset = reset                   \
  }

const TSMethod ts_theta = THETA_METHOD(.theta = 0.5);
const TSMethod ts_cn = THETA_METHOD(.theta = 0.5, .endpoint = true);
const TSMethod ts_beuler = THETA_METHOD(.theta = 1);
