/* The backward differentiation formulas of orders 1 to 6, with variable coefficients. With p_k the
   polynomial through the new state U and the last k states, at their own times, a step solves

       F(t + dt, U, p_k'(t + dt)) = G(t + dt, U),    where p_k'(t + dt) = shift (U - z).

   The guess is the polynomial through the last k + 1 states, and the error is estimated as
   (p_k' - p_{k+1}') / shift, which grows as dt^(k+1).

   A march starts with half a step of backward Euler, and gains one order with each step. That first
   error is of second order, so it would hide a higher order unless the adaptor shortens the step.
   With fixed steps, orders above 2 therefore start by Richardson extrapolation of backward Euler:
   with T_j the result of j substeps,

       U = sum over j < order of T_j prod over i != j of j / (j - i).

   If the first state of a DAE does not meet its constraints, they jump in the first step, and the
   estimate does not fall with dt. The step then starts from a state that meets them.

   See PETSc's manual page TSBDF. */
#include "ts/methods/first_slope.h"

enum { MAX_ORDER = 6, MAX_NODES = MAX_ORDER + 2, RETRIES_BEFORE_JUMP = 2 };

/* The states before ts->u are ts->setup.work.at[0] to [count - 1]. There is room for order + 1, so
   that a step can be taken back. */
typedef struct {
  PetscInt order;
  bool extrapolates; /* the guess */
  PetscInt count;
  double age[MAX_ORDER + 1]; /* how long before run.time each of them was */
  Vec z;
  Vec substep;
  double last_error; /* of the attempt before this one */
  bool has_jump;
  bool starts_consistent; /* this attempt takes `consistent` for ts->u */
  Vec consistent;
} Bdf;

/* States with their times, which are counted from run.time. */
typedef struct {
  int count;
  double time[MAX_NODES];
  Vec state[MAX_NODES];
} Nodes;

/* Where the attempt starts, if `u` is the state before it. */
static Vec start_of(const Bdf *bdf, Vec u) {
  return bdf->starts_consistent ? bdf->consistent : u;
}

/* The new state, unless it is NULL, then the present one and the earlier ones. */
static Nodes nodes_of(TS ts, Vec next) {
  const Bdf *bdf = ts->data;
  Nodes nodes = {.count = next != NULL, .time = {ts->run.dt}, .state = {next}};
  for (int j = -1; j < PetscMin(bdf->count, bdf->order); j++) {
    nodes.time[nodes.count] = j < 0 ? 0 : -bdf->age[j];
    nodes.state[nodes.count++] = j < 0 ? start_of(bdf, ts->u) : ts->setup.work.at[j];
  }
  return nodes;
}

/* Lagrange's polynomial through the first `count` nodes. */
static Combination value_at(const Nodes *nodes, int count, double t) {
  Combination sum = {0};
  for (int j = 0; j < count; j++) {
    double weight = 1;
    for (int i = 0; i < count; i++)
      weight *= i == j ? 1 : (t - nodes->time[i]) / (nodes->time[j] - nodes->time[i]);
    combination_add(&sum, weight, nodes->state[j]);
  }
  return sum;
}

/* Its derivative at the first node, whose own weight *shift is left out. */
static Combination derivative(const Nodes *nodes, int count, double *shift) {
  const double *time = nodes->time;
  Combination sum = {0};
  *shift = 0;
  for (int j = 1; j < count; j++) {
    double weight = 1 / (time[j] - time[0]);
    *shift -= weight;
    for (int i = 1; i < count; i++)
      weight *= i == j ? 1 : (time[0] - time[i]) / (time[j] - time[i]);
    combination_add(&sum, weight, nodes->state[j]);
  }
  return sum;
}

/* From the guess in u. */
static PetscErrorCode solve(TS ts, double t, double shift, Vec z, Vec u) {
  PetscCall(ts_stage_begin(ts, t));
  PetscCall(ts_solve_stage(ts, &(Stage){.time = t, .shift = shift, .z = z}, u));
  return ts_stage_end(ts, t, 0, &u);
}

static PetscErrorCode extrapolated_step(TS ts) {
  Bdf *bdf = ts->data;
  PetscCall(PROVIDE_ALL(ts->u, &bdf->substep));
  for (int j = 1; j < bdf->order; j++) {
    const double h = ts->run.dt / j;
    double weight = 1;
    PetscCall(VecCopy(ts->u, bdf->substep));
    for (int s = 1; s <= j && !ts_has_failed(ts); s++) {
      PetscCall(VecCopy(bdf->substep, bdf->z));
      PetscCall(solve(ts, ts->run.time + s * h, 1 / h, bdf->z, bdf->substep));
    }
    for (int i = 1; i < bdf->order; i++)
      weight *= i == j ? 1 : (double)j / (j - i);
    Combination sum = {0};
    combination_add(&sum, j > 1, ts->setup.next);
    combination_add(&sum, weight, bdf->substep);
    PetscCall(combination_evaluate(&sum, ts->setup.next, NULL));
  }
  return PETSC_SUCCESS;
}

/* Its result counts as the oldest state, and so is the first to be dropped. */
static PetscErrorCode half_step(TS ts) {
  Bdf *bdf = ts->data;
  const double h = ts->run.dt / 2;
  bdf->count = 1;
  bdf->age[0] = -h;
  if (bdf->starts_consistent) {
    PetscCall(PROVIDE_ALL(ts->u, &bdf->consistent));
    PetscCall(solve_for_slope(ts, false, ts->setup.next, bdf->consistent, bdf->z));
  }
  Vec start = start_of(bdf, ts->u);
  PetscCall(VecCopy(start, ts->setup.work.at[0]));
  return ts_has_failed(ts) ? PETSC_SUCCESS
                           : solve(ts, ts->run.time + h, 1 / h, start, ts->setup.work.at[0]);
}

/* After a first step's estimate: decides where its next attempt starts, if it has one. */
static void look_for_jump(TS ts) {
  Bdf *bdf = ts->data;
  const double error = ts->attempt.error;
  bdf->has_jump |= ts_equations(ts)->implicit.call && ts->attempt.retries >= RETRIES_BEFORE_JUMP &&
                   error > 0.9 * bdf->last_error;
  bdf->last_error = error;
}

static PetscErrorCode estimate_error(TS ts, const Nodes *nodes) {
  double shift, higher_shift;
  const Combination used = derivative(nodes, nodes->count - 1, &shift);
  const Combination higher = derivative(nodes, nodes->count, &higher_shift);
  Combination error = {0};
  combination_add(&error, 1 - higher_shift / shift, ts->setup.next);
  combination_add_all(&error, 1 / shift, &used);
  combination_add_all(&error, -1 / shift, &higher);
  ts->attempt.order = nodes->count - 1;
  return combination_complete(NULL, &error, &ts->settings.tolerances, ts->setup.next,
                              &ts->attempt.error);
}

static PetscErrorCode step(TS ts) {
  static const char *const names[] = {"", "1", "2", "3", "4", "5", "6"};
  Bdf *bdf = ts->data;
  Vec next = ts->setup.next;
  if (ts->run.restart)
    bdf->count = 0;
  bdf->has_jump &= ts->attempt.retries > 0;
  bdf->starts_consistent = bdf->has_jump;
  if (!ts->attempt.wants_error && bdf->order > 2 && bdf->count + 1 < bdf->order)
    return extrapolated_step(ts);
  if (bdf->count == 0 && bdf->order > 1)
    PetscCall(half_step(ts));
  if (ts_has_failed(ts))
    return PETSC_SUCCESS;
  const Nodes known = nodes_of(ts, NULL), all = nodes_of(ts, next);
  const int order = PetscMin(bdf->order, known.count);
  ts->attempt.scheme = names[order];
  double shift;
  const Combination history = derivative(&all, order + 1, &shift);
  const Combination guess = value_at(&known, bdf->extrapolates ? known.count : 1, ts->run.dt);
  Combination z = {0};
  combination_add_all(&z, -1 / shift, &history);
  PetscCall(combination_evaluate(&z, bdf->z, NULL));
  PetscCall(combination_evaluate(&guess, next, NULL));
  PetscCall(solve(ts, ts->run.time + ts->run.dt, shift, bdf->z, next));
  if (!ts->attempt.wants_error || ts_has_failed(ts) || known.count == 1)
    return PETSC_SUCCESS;
  PetscCall(estimate_error(ts, &all));
  if (ts->run.restart)
    look_for_jump(ts);
  return PETSC_SUCCESS;
}

static PetscErrorCode accept(TS ts) {
  Bdf *bdf = ts->data;
  Vec *past = ts->setup.work.at, spare = past[bdf->order];
  for (PetscInt j = bdf->order; j > 0; j--) {
    past[j] = past[j - 1];
    bdf->age[j] = bdf->age[j - 1] + ts->run.previous_dt;
  }
  past[0] = spare;
  bdf->age[0] = ts->run.previous_dt;
  bdf->count = PetscMin(bdf->count, bdf->order) + 1;
  PetscCall(VecCopy(start_of(bdf, ts_previous(ts)), spare));
  bdf->starts_consistent = false;
  return PETSC_SUCCESS;
}

static PetscErrorCode roll_back(TS ts) {
  Bdf *bdf = ts->data;
  Vec *past = ts->setup.work.at, spare = past[0];
  for (PetscInt j = 0; j < bdf->order; j++) {
    past[j] = past[j + 1];
    bdf->age[j] = bdf->age[j + 1] - ts->run.previous_dt;
  }
  past[bdf->order] = spare;
  bdf->count--;
  return PETSC_SUCCESS;
}

static PetscErrorCode interpolate(TS ts, double t, Vec u) {
  const Nodes nodes = nodes_of(ts, NULL);
  const Combination state = value_at(&nodes, nodes.count, t - ts->run.time);
  return combination_evaluate(&state, u, NULL);
}

static bool has_estimate(TS ts) {
  (void)ts;
  return true;
}

static PetscErrorCode setup(TS ts) {
  Bdf *bdf = ts->data;
  PetscCall(ts_work(ts, (int)bdf->order + 1));
  return PROVIDE_ALL(ts->u, &bdf->z);
}

static void carry(TS ts, CarriedList *list) {
  Bdf *bdf = ts->data;
  CARRY(list, "bdf_count", &bdf->count, 1);
  CARRY(list, "bdf_ages", bdf->age, (int)bdf->order);
  CARRY(list, "bdf_states", ts->setup.work.at, (int)bdf->order);
}

static PetscErrorCode reset(TS ts) {
  Bdf *bdf = ts->data;
  return DESTROY_ALL(&bdf->z, &bdf->substep, &bdf->consistent);
}

PetscErrorCode TSBDFSetOrder(TS ts, PetscInt order) {
  CHECK_TS(ts);
  PetscCheck(order >= 1 && order <= MAX_ORDER, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The order of BDF must be from 1 to 6, but is %" PetscInt_FMT, order);
  Bdf *bdf = ts_data(ts, &ts_bdf);
  if (!bdf || bdf->order == order)
    return PETSC_SUCCESS;
  bdf->order = order;
  return ts_unset(ts);
}

CHECKED_GETTER(TSBDFGetOrder, TS, ts, PetscCall(ts_check_type(ts, &ts_bdf, TSBDF)), PetscInt,
               ((Bdf *)ts->data)->order)

static PetscErrorCode options(TS ts) {
  Bdf *bdf = ts->data;
  PetscInt order = bdf->order;
  PetscCall(option_int(ts, "-ts_bdf_order", "bdf: the order, from 1 to 6", &order, NULL));
  PetscCall(TSBDFSetOrder(ts, order));
  return option_bool(ts, "-ts_bdf_initial_guess_extrapolate",
                     "bdf: extrapolate the guess from the last steps", &bdf->extrapolates, NULL);
}

static PetscErrorCode view(TS ts, PetscViewer viewer) {
  return ts_view_lines(viewer, "Order=%" PetscInt_FMT "\n", ((Bdf *)ts->data)->order);
}

const TSMethod ts_bdf = {.data_bytes = sizeof(Bdf),
                         .defaults = &(const Bdf){.order = 2, .extrapolates = true},
                         .is_implicit = true,
                         .adapts = true,
                         .carries_only_states = true,
                         .most_growth = 2,
                         .has_estimate = has_estimate,
                         .options = options,
                         .setup = setup,
                         .step = step,
                         .accept = accept,
                         .roll_back = roll_back,
                         .interpolate = interpolate,
                         .carry = carry,
                         .view = view,
                         .reset = reset};
