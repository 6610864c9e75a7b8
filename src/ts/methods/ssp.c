/* Strong-stability-preserving Runge-Kutta methods (Ketcheson, Highly efficient strong
   stability-preserving Runge-Kutta methods with low-storage implementations, SIAM J. Sci. Comput.
   30, 2008).

   Each stage is a forward Euler step of h / C, or a convex combination of that and earlier states.
   So whatever bound Euler's method keeps with steps up to h_E, these keep with steps up to C h_E:

     rks2    s stages, order 2, C = s - 1
     rks3    n^2 stages, order 3, C = n^2 - n
     rk104   10 stages, order 4, C = 6

   The work space is one slope and at most one saved state, however many stages there are. */
#include "ts/combination.h"
#include "ts/ts.h"

enum { RKS2, RKS3, RK104 };
static const char *const names[] = {TSSSPRKS2, TSSSPRKS3, TSSSPRK104, NULL};
static const PetscInt usual_stages[] = {5, 9, 10};

typedef struct {
  int type;
  PetscInt stages;
} SSP;

/* A state within the step, and the fraction of the step that it has reached. */
typedef struct {
  Vec u;
  double c;
} State;

/* The Euler step from `from`, as a sum that is not yet formed. */
static PetscErrorCode euler_step(TS ts, State from, double fraction, Combination *sum) {
  const double t = ts->run.time + from.c * ts->run.dt;
  Vec slope = ts->setup.work.at[0];
  PetscCall(ts_stage_begin(ts, t));
  PetscCall(ts_slope(ts, t, from.u, slope));
  *sum = combination_of(from.u);
  combination_add(sum, fraction * ts->run.dt, slope);
  return PETSC_SUCCESS;
}

/* Takes `count` Euler steps. The states go to `to`. */
static PetscErrorCode advance(TS ts, State *state, PetscInt count, double fraction, Vec to) {
  for (PetscInt i = 0; i < count; i++) {
    Combination sum;
    PetscCall(euler_step(ts, *state, fraction, &sum));
    PetscCall(combination_evaluate(&sum, to, NULL));
    *state = (State){to, state->c + fraction};
  }
  return PETSC_SUCCESS;
}

/* Adds `weight` times the Euler step from `from`. */
static PetscErrorCode add_euler_step(TS ts, Combination *sum, double weight, State from,
                                     double fraction) {
  Combination step;
  PetscCall(euler_step(ts, from, fraction, &step));
  combination_add_all(sum, weight, &step);
  return PETSC_SUCCESS;
}

/* Each of these leaves the last sum of the step in `solution`. */

static PetscErrorCode second_order(TS ts, PetscInt s, Combination *solution) {
  const double fraction = 1.0 / (s - 1);
  State state = {ts->u, 0};
  PetscCall(advance(ts, &state, s - 1, fraction, ts->setup.next));
  combination_add(solution, 1.0 / s, ts->u);
  return add_euler_step(ts, solution, 1 - 1.0 / s, state, fraction);
}

static PetscErrorCode third_order(TS ts, PetscInt s, Combination *solution) {
  const PetscInt n = (PetscInt)lround(sqrt(s));
  const double fraction = 1.0 / (s - n), weight = n / (2.0 * n - 1);
  State state = {ts->u, 0};
  PetscCall(advance(ts, &state, (n - 1) * (n - 2) / 2, fraction, ts->setup.work.at[1]));
  const State saved = state;
  PetscCall(advance(ts, &state, 2 * n - 2, fraction, ts->setup.next));

  Combination mean = {0};
  combination_add(&mean, weight, saved.u);
  PetscCall(add_euler_step(ts, &mean, 1 - weight, state, fraction));
  PetscCall(combination_evaluate(&mean, state.u, NULL));
  state.c = weight * saved.c + (1 - weight) * (state.c + fraction);

  PetscCall(advance(ts, &state, n * (n - 1) / 2 - 1, fraction, state.u));
  return add_euler_step(ts, solution, 1, state, fraction);
}

static PetscErrorCode fourth_order(TS ts, Combination *solution) {
  const double fraction = 1.0 / 6;
  State fifth = {ts->u, 0};
  PetscCall(advance(ts, &fifth, 5, fraction, ts->setup.work.at[1]));

  State state = {ts->setup.next, 0.4 * fifth.c};
  PetscCall(combination_evaluate(&(Combination){2, {0.6, 0.4}, {ts->u, fifth.u}}, state.u, NULL));
  PetscCall(advance(ts, &state, 4, fraction, state.u));

  combination_add(solution, 0.04, ts->u);
  combination_add(solution, 0.36, fifth.u);
  return add_euler_step(ts, solution, 0.6, state, fraction);
}

static PetscErrorCode ssp_step(TS ts) {
  const SSP *ssp = ts->data;
  Combination solution = {0};
  bool is_finite;
  PetscCall(ssp->type == RKS2   ? second_order(ts, ssp->stages, &solution)
            : ssp->type == RKS3 ? third_order(ts, ssp->stages, &solution)
                                : fourth_order(ts, &solution));
  PetscCall(combination_evaluate(&solution, ts->setup.next, &is_finite));
  if (!is_finite) {
    ts->attempt.outcome = ATTEMPT_NOT_FINITE;
    return PETSC_SUCCESS;
  }
  /* As in PETSc, the hook sees the whole step as one stage. */
  return ts_stage_end(ts, ts->run.time + ts->run.dt, 0, &ts->setup.next);
}

static PetscErrorCode ssp_setup(TS ts) {
  const SSP *ssp = ts->data;
  const PetscInt root = (PetscInt)lround(sqrt(ssp->stages));
  PetscCheck(
      ssp->type != RKS3 || root * root == ssp->stages, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
      "The SSP method rks3 needs 4, 9, 16 or another square number of stages, not %" PetscInt_FMT,
      ssp->stages);
  return ts_work(ts, ssp->type == RKS2 ? 1 : 2);
}

static PetscErrorCode ssp_options(TS ts) {
  const SSP *ssp = ts->data;
  int type = ssp->type;
  PetscCall(option_choice(ts, "-ts_ssp_type", "The SSP method", names, &type, NULL));
  PetscCall(TSSSPSetType(ts, names[type]));
  PetscInt stages = ssp->stages;
  PetscCall(
      option_int(ts, "-ts_ssp_nstages", "An older name of -ts_ssp_num_stages", &stages, NULL));
  PetscCall(option_int(ts, "-ts_ssp_num_stages", "Stages of rks2 and rks3", &stages, NULL));
  return TSSSPSetNumStages(ts, stages);
}

static PetscErrorCode ssp_view(TS ts, PetscViewer viewer) {
  return PetscViewerASCIIPrintf(viewer, "  Scheme: %s\n", names[((const SSP *)ts->data)->type]);
}

const TSMethod ts_ssp = {.data_bytes = sizeof(SSP),
                         .defaults = &(const SSP){RKS2, 5},
                         .options = ssp_options,
                         .setup = ssp_setup,
                         .step = ssp_step,
                         .view = ssp_view};

PetscErrorCode TSSSPSetType(TS ts, TSSSPType type) {
  CHECK_TS(ts);
  CHECK_POINTER(type);
  SSP *ssp = ts_data(ts, &ts_ssp);
  int index;
  PetscCall(type_lookup(ts->object.comm, "SSP type", type, names, &index));
  if (!ssp || ssp->type == index)
    return PETSC_SUCCESS;
  *ssp = (SSP){index, usual_stages[index]};
  return ts_unset(ts);
}

PetscErrorCode TSSSPSetNumStages(TS ts, PetscInt stages) {
  CHECK_TS(ts);
  SSP *ssp = ts_data(ts, &ts_ssp);
  if (!ssp || ssp->type == RK104 || ssp->stages == stages)
    return PETSC_SUCCESS;
  PetscCheck(stages >= 2, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "An SSP method needs 2 stages or more, not %" PetscInt_FMT, stages);
  ssp->stages = stages;
  return ts_unset(ts);
}

static PetscErrorCode check_is_ssp(TS ts) {
  CHECK_TS(ts);
  PetscCheck(ts->method == &ts_ssp, ts->object.comm, PETSC_ERR_ARG_WRONG,
             "The stepper does not have the type ssp");
  return PETSC_SUCCESS;
}

CHECKED_GETTER(TSSSPGetType, TS, ts, PetscCall(check_is_ssp(ts)), TSSSPType,
               names[((const SSP *)ts->data)->type])
CHECKED_GETTER(TSSSPGetNumStages, TS, ts, PetscCall(check_is_ssp(ts)), PetscInt,
               ((const SSP *)ts->data)->stages)
