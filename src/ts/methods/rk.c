/* Explicit Runge-Kutta methods (Hairer, Norsett and Wanner, Solving Ordinary Differential Equations
   I, II.1):

     Y_i = u + h sum over j < i of a_ij k_j,
     k_i = f(t + c_i h, Y_i),
     u_new = u + h sum of b_i k_i.

   Only the slopes are kept. If the last stage is the solution, its slope is the next step's first
   ("first same as last"), and accepting a step exchanges the two. */
#include "ts/methods/family.h"

static const Family family = {"RK type", EXPLICIT_TABLEAU, &ts_rk, rk_tableaus};

static bool first_same_as_last(const Tableau *tableau) {
  return tableau->explicit_part.c[0] == 0 &&
         butcher_ends_in_last_stage(&tableau->explicit_part, tableau->stages);
}

static PetscErrorCode rk_setup(TS ts) {
  family_setup(&family, ts);
  return ts_work(ts, ((const Scheme *)ts->data)->tableau.stages);
}

static PetscErrorCode rk_step(TS ts) {
  Scheme *scheme = ts->data;
  const Butcher *table = &scheme->tableau.explicit_part;
  const bool reuses_slope = first_same_as_last(&scheme->tableau);
  const double h = ts->run.dt;
  const Vec *k = ts->setup.work.at;
  ts->attempt.scheme = scheme->tableau.name;
  PetscCall(family_place_stages(ts));
  const bool shares_stages = scheme->stage[0] == ts->setup.next;
  if (shares_stages)
    scheme->stage[0] = ts->u;

  for (int i = 0; i < scheme->tableau.stages; i++) {
    const double t = ts->run.time + table->c[i] * h;
    Combination state = combination_of(ts->u);
    add_weighted(&state, h, table->a[i], k, i);
    PetscCall(ts_stage_begin(ts, t));
    if (scheme->stage[i] != ts->u)
      PetscCall(combination_evaluate(&state, scheme->stage[i], NULL));
    PetscCall(ts_stage_end(ts, t, i, scheme->stage));
    if (ts_has_failed(ts))
      return PETSC_SUCCESS;
    if (i > 0 || !reuses_slope || ts->run.restart)
      PetscCall(ts_slope(ts, t, scheme->stage[i], k[i]));
  }
  Combination solution = combination_of(ts->u), error = {0};
  add_completion(table, h, k, scheme->tableau.stages, &solution, &error);
  return family_finish(ts, reuses_slope && shares_stages ? NULL : &solution, &error);
}

static PetscErrorCode rk_accept(TS ts) {
  if (first_same_as_last(&((const Scheme *)ts->data)->tableau))
    exchange_end_slopes(ts, ts->setup.work.at);
  return PETSC_SUCCESS;
}

static PetscErrorCode rk_interpolate(TS ts, double t, Vec u) {
  const Tableau *tableau = &((const Scheme *)ts->data)->tableau;
  Vec k[MAX_STAGES];
  PetscCall(PetscArraycpy(k, ts->setup.work.at, tableau->stages));
  if (first_same_as_last(tableau))
    exchange_end_slopes(ts, k);
  Combination state = combination_of(ts_previous(ts));
  add_dense_output(ts, t, &tableau->explicit_part, ts->run.previous_dt, k, &state);
  return combination_evaluate(&state, u, NULL);
}

static void rk_carry(TS ts, CarriedList *list) {
  if (first_same_as_last(&((const Scheme *)ts->data)->tableau))
    CARRY(list, "rk_slope", ts->setup.work.at, 1);
}

static bool rk_has_estimate(TS ts) {
  return tableau_has_estimate(family_tableau(&family, ts));
}

static PetscErrorCode rk_options(TS ts) {
  const char *name = family_tableau(&family, ts)->name;
  bool given;
  PetscCall(
      option_string(ts, "-ts_rk_type", "1fe, 2a, 2b, 3, 3bs, 4, 5f, 5dp or 5bs", &name, &given));
  return given ? family_choose(&family, ts, name) : PETSC_SUCCESS;
}

static PetscErrorCode rk_view(TS ts, PetscViewer viewer) {
  Tableau tableau = *family_tableau(&family, ts);
  tableau_complete(family.kind, &tableau);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  RK type %s\n", tableau.name));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  Order: %d\n", tableau.order));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  FSAL property: %s\n",
                                   first_same_as_last(&tableau) ? "yes" : "no"));
  return view_abscissae(viewer, "Abscissa c", tableau.explicit_part.c, tableau.stages);
}

const TSMethod ts_rk = {.data_bytes = sizeof(Scheme),
                        .adapts = true,
                        .has_estimate = rk_has_estimate,
                        .options = rk_options,
                        .setup = rk_setup,
                        .step = rk_step,
                        .accept = rk_accept,
                        .interpolate = rk_interpolate,
                        .carry = rk_carry,
                        .view = rk_view,
                        .reset = family_reset};

FAMILY_TYPE_FUNCTIONS(TSRK)

PetscErrorCode TSRKGetOrder(TS ts, PetscInt *order) {
  const Tableau *tableau;
  CHECK_POINTER(order);
  PetscCall(family_get(&family, ts, &tableau));
  *order = tableau->order;
  return PETSC_SUCCESS;
}

PetscErrorCode TSRKRegister(TSRKType name, PetscInt order, PetscInt s, const PetscReal A[],
                            const PetscReal b[], const PetscReal c[], const PetscReal bembed[],
                            PetscInt p, const PetscReal binterp[]) {
  return family_register(
      &family, &(GivenTableau){name, order, s, p, .explicit_part = {A, b, c, bembed, binterp}});
}
