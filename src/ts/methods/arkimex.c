/* Additive Runge-Kutta methods (Kennedy and Carpenter, Appl. Numer. Math. 44, 2003), diagonally
   implicit in F and explicit in G. With at and bt for the coefficients of the implicit part,

     Z_i = u + h sum over j < i of (at_ij k_j + a_ij g_j),
     F(t + ct_i h, Y_i, k_i) = 0   with   k_i = (Y_i - Z_i) / (h at_ii),
     g_i = G(t + c_i h, Y_i),
     u_new = u + h sum of (bt_i k_i + b_i g_i).

   A fully implicit method solves F = G in its stages, and has no g_i. Only the slopes are kept: Z_i
   lies where k_i will be, and each stage starts from the one before, in the same vector. */
#include "sys/report.h"
#include "ts/methods/family.h"
#include "ts/methods/first_slope.h"

static const Family family = {"ARKIMEX type", ADDITIVE_TABLEAU, &ts_arkimex, arkimex_tableaus};

typedef struct {
  Scheme scheme;
  bool is_fully_implicit;
  bool extrapolates; /* the guess for a stage */
  MassKind mass;
  VecList g;
  bool is_split; /* the present attempt has g_i */
} Additive;

static bool has_explicit_first_stage(const Tableau *tableau) {
  return tableau->implicit_part.a[0][0] == 0;
}

static bool is_stiffly_accurate(const Tableau *tableau) {
  return butcher_ends_in_last_stage(&tableau->implicit_part, tableau->stages);
}

static bool first_same_as_last(const Tableau *tableau) {
  return has_explicit_first_stage(tableau) && is_stiffly_accurate(tableau);
}

/* Whether a step's last slope is the next one's first. */
static bool passes_on_slope(const Additive *method) {
  return !method->is_split && first_same_as_last(&method->scheme.tableau);
}

static PetscErrorCode arkimex_setup(TS ts) {
  family_setup(&family, ts);
  return ts_work(ts, ((const Scheme *)ts->data)->tableau.stages);
}

static bool needs_explicit_slope(const Tableau *tableau, int stage) {
  const Butcher *implicit = &tableau->implicit_part;
  return implicit->a[stage][stage] == 0 && butcher_uses_stage(implicit, stage);
}

/* With a mass matrix M, PETSc's manual has G stand for M^-1 g, although for all other methods it is
   g. A program that says nothing may mean either, and PETSc solves the manual's problem. But it
   gives an explicit first stage the slope that the identity would have, and where that is far off,
   it solves neither. Only then is the program refused. */
static PetscErrorCode check_general_mass(TS ts) {
  const Additive *method = ts->data;
  const Tableau *tableau = &method->scheme.tableau;
  static const char *const doubt =
      "dF/du' is a mass matrix M other than the identity, and arkimex adds the right-hand side G "
      "to u', not to M u'. To solve F = G, use -ts_arkimex_fully_implicit or move G into F. If G "
      "includes the inverse of M, say so with TSSetEquationType(ts, TS_EQ_IMPLICIT)";
  for (int i = 1; i < tableau->stages; i++)
    PetscCheck(!needs_explicit_slope(tableau, i), ts->object.comm, PETSC_ERR_SUP,
               "With a mass matrix only the first stage may be explicit, but stage %d of \"%s\" is",
               i, tableau->name);
  if (!method->is_split || ts->settings.equation_type >= TS_EQ_IMPLICIT)
    return PETSC_SUCCESS;
  bool is_near = true;
  if (needs_explicit_slope(tableau, 0))
    PetscCall(identity_slope_is_near(ts, ts->setup.work.at[0], &is_near));
  PetscCheck(is_near, ts->object.comm, PETSC_ERR_ARG_INCOMP, "%s", doubt);
  notice(NOTICE_MASS_MATRIX, "%s.", doubt);
  return PETSC_SUCCESS;
}

/* It is probed once for each TSSolve(), since the program may have changed its equations. */
static PetscErrorCode know_mass(TS ts) {
  Additive *method = ts->data;
  if (method->mass && (ts->run.steps > ts->run.first_step || ts->attempt.retries))
    return PETSC_SUCCESS;
  MassKind mass;
  PetscCall(classify_mass(ts, &mass));
  if (mass == MASS_GENERAL)
    PetscCall(check_general_mass(ts));
  method->mass = mass;
  return PETSC_SUCCESS;
}

/* Gives an explicit first stage its slope, unless `evaluates` says that the stage can find it. */
static PetscErrorCode prepare_first_slope(TS ts, bool *evaluates) {
  Additive *method = ts->data;
  const bool has_slope = passes_on_slope(method) && !ts->run.restart;
  /* A program that has a G need not announce a change of it, so no old slope is trusted there. */
  const bool trusts_slope =
      !ts_equations(ts)->rhs.call || ts->settings.equation_type >= TS_EQ_IMPLICIT;
  *evaluates = method->mass == MASS_IDENTITY ? !(has_slope && trusts_slope)
                                             : method->mass == MASS_SELECTION && method->is_split;
  method->scheme.starts_consistent = !*evaluates && !has_slope;
  if (!method->scheme.starts_consistent)
    return PETSC_SUCCESS;
  PetscCall(PROVIDE_ALL(ts->u, &method->scheme.consistent));
  return solve_for_slope(ts, method->is_split, ts->setup.next, method->scheme.consistent,
                         ts->setup.work.at[0]);
}

/* Stage i starts from the one before or, on request, from its Z_i and that one's slope. */
static PetscErrorCode guess_stage(TS ts, int i, const Stage *stage) {
  const Additive *method = ts->data;
  const Tableau *tableau = &method->scheme.tableau;
  const Vec *y = method->scheme.stage;
  if (method->extrapolates && i > 0 &&
      (tableau->implicit_part.a[i - 1][i - 1] != 0 || needs_explicit_slope(tableau, i - 1)))
    return VecWAXPY(y[i], 1 / stage->shift, ts->setup.work.at[i - 1], stage->z);
  Vec last = i > 0 ? y[i - 1] : start_of(ts, ts->u);
  return last == y[i] ? PETSC_SUCCESS : VecCopy(last, y[i]);
}

static PetscErrorCode take_stage(TS ts, int i, bool evaluates_slope) {
  Additive *method = ts->data;
  const Butcher *implicit = &method->scheme.tableau.implicit_part;
  const Butcher *explicit = &method->scheme.tableau.explicit_part;
  const double h = ts->run.dt, t = ts->run.time + implicit->c[i] * h;
  Vec *k = ts->setup.work.at, *y = method->scheme.stage, start = start_of(ts, ts->u);
  Combination z = combination_of(start);
  add_weighted(&z, h, implicit->a[i], k, i);
  if (method->is_split)
    add_weighted(&z, h, explicit->a[i], method->g.at, i);
  PetscCall(ts_stage_begin(ts, t));

  const bool is_trivial = method->is_split && !ts_equations(ts)->implicit.call;
  if (implicit->a[i][i] == 0 || is_trivial) {
    if (i == 0 && y[0] == ts->setup.next)
      y[0] = start;
    else
      PetscCall(combination_evaluate(&z, y[i], NULL));
    if (is_trivial)
      PetscCall(VecSet(k[i], 0));
    else if (evaluates_slope)
      PetscCall(evaluate_slope(ts, t, y[i], method->is_split, k[i]));
  } else {
    const Stage stage = {
        .time = t, .shift = 1 / (h * implicit->a[i][i]), .z = k[i], .imex = method->is_split};
    PetscCall(combination_evaluate(&z, stage.z, NULL));
    PetscCall(guess_stage(ts, i, &stage));
    PetscCall(ts_solve_stage(ts, &stage, y[i]));
    PetscCall(VecAXPBY(k[i], stage.shift, -stage.shift, y[i]));
  }
  PetscCall(ts_stage_end(ts, t, i, y));
  if (ts_has_failed(ts) || !method->is_split || !butcher_uses_stage(explicit, i))
    return PETSC_SUCCESS;
  return TSComputeRHSFunction(ts, ts->run.time + explicit->c[i] * h, y[i], method->g.at[i]);
}

static PetscErrorCode arkimex_step(TS ts) {
  Additive *method = ts->data;
  const Tableau *tableau = &method->scheme.tableau;
  const Butcher *implicit = &tableau->implicit_part;
  const int stages = tableau->stages;
  ts->attempt.scheme = tableau->name;
  method->is_split = ts_equations(ts)->rhs.call && !method->is_fully_implicit;
  method->scheme.starts_consistent = false;
  if (method->is_split)
    PetscCall(vec_list_grow(&method->g, ts->u, ts->u->place, stages));
  PetscCall(know_mass(ts));
  PetscCall(family_place_stages(ts));

  for (int i = 0; i < stages; i++) {
    bool evaluates_slope = needs_explicit_slope(tableau, i);
    if (evaluates_slope && i == 0)
      PetscCall(prepare_first_slope(ts, &evaluates_slope));
    if (!ts_has_failed(ts))
      PetscCall(take_stage(ts, i, evaluates_slope));
    if (ts_has_failed(ts))
      return PETSC_SUCCESS;
  }
  Combination solution = combination_of(start_of(ts, ts->u)), error = {0};
  add_completion(implicit, ts->run.dt, ts->setup.work.at, stages, &solution, &error);
  if (method->is_split)
    add_completion(&tableau->explicit_part, ts->run.dt, method->g.at, stages, &solution, &error);
  const bool is_there = !method->is_split && is_stiffly_accurate(tableau) &&
                        method->scheme.stage[stages - 1] == ts->setup.next;
  return family_finish(ts, is_there ? NULL : &solution, &error);
}

static PetscErrorCode arkimex_accept(TS ts) {
  if (passes_on_slope(ts->data))
    exchange_end_slopes(ts, ts->setup.work.at);
  return PETSC_SUCCESS;
}

static PetscErrorCode arkimex_interpolate(TS ts, double t, Vec u) {
  const Additive *method = ts->data;
  const Tableau *tableau = &method->scheme.tableau;
  Vec k[MAX_STAGES];
  PetscCall(PetscArraycpy(k, ts->setup.work.at, tableau->stages));
  if (passes_on_slope(method))
    exchange_end_slopes(ts, k);
  Combination state = combination_of(start_of(ts, ts_previous(ts)));
  add_dense_output(ts, t, &tableau->implicit_part, ts->run.previous_dt, k, &state);
  if (method->is_split)
    add_dense_output(ts, t, &tableau->explicit_part, ts->run.previous_dt, method->g.at, &state);
  return combination_evaluate(&state, u, NULL);
}

static void arkimex_carry(TS ts, CarriedList *list) {
  const Additive *method = ts->data;
  const bool is_split = ts_equations(ts)->rhs.call && !method->is_fully_implicit;
  if (!is_split && first_same_as_last(&method->scheme.tableau))
    CARRY(list, "arkimex_slope", ts->setup.work.at, 1);
}

static bool arkimex_has_estimate(TS ts) {
  return tableau_has_estimate(family_tableau(&family, ts));
}

static PetscErrorCode arkimex_options(TS ts) {
  const char *name = family_tableau(&family, ts)->name;
  Additive *method = ts->data;
  PetscBool fully_implicit = method->is_fully_implicit;
  PetscCall(option_string(ts, "-ts_arkimex_type",
                          "3, 4, 5, 2c, 2d, 2e, 1bee, a2, l2, prssp2, ars122, ars443 or bpr3",
                          &name, NULL));
  PetscCall(family_choose(&family, ts, name));
  PetscCall(option_bool(ts, "-ts_arkimex_fully_implicit",
                        "arkimex: take the right-hand side implicitly too", &fully_implicit, NULL));
  PetscCall(option_bool(ts, "-ts_arkimex_initial_guess_extrapolate",
                        "arkimex: extrapolate the guess from the last stage", &method->extrapolates,
                        NULL));
  return TSARKIMEXSetFullyImplicit(ts, fully_implicit);
}

static PetscErrorCode arkimex_view(TS ts, PetscViewer viewer) {
  Tableau tableau = *family_tableau(&family, ts);
  tableau_complete(family.kind, &tableau);
  const char *const answer[] = {"no", "yes"};
  PetscCall(PetscViewerASCIIPrintf(viewer, "  ARK IMEX %s\n", tableau.name));
  PetscCall(
      view_abscissae(viewer, "Stiff abscissa       ct", tableau.implicit_part.c, tableau.stages));
  PetscCall(ts_view_lines(
      viewer,
      "Fully implicit: %s\nStiffly accurate: %s\nExplicit first stage: %s\nFSAL property: %s\n",
      answer[((const Additive *)ts->data)->is_fully_implicit],
      answer[is_stiffly_accurate(&tableau)], answer[has_explicit_first_stage(&tableau)],
      answer[first_same_as_last(&tableau)]));
  return view_abscissae(viewer, "Nonstiff abscissa     c", tableau.explicit_part.c, tableau.stages);
}

static PetscErrorCode arkimex_reset(TS ts) {
  Additive *method = ts->data;
  method->mass = MASS_UNKNOWN;
  PetscCall(vec_list_clear(&method->g));
  return family_reset(ts);
}

const TSMethod ts_arkimex = {.data_bytes = sizeof(Additive),
                             .is_implicit = true,
                             .adapts = true,
                             .has_estimate = arkimex_has_estimate,
                             .options = arkimex_options,
                             .setup = arkimex_setup,
                             .step = arkimex_step,
                             .accept = arkimex_accept,
                             .interpolate = arkimex_interpolate,
                             .carry = arkimex_carry,
                             .view = arkimex_view,
                             .reset = arkimex_reset};

FAMILY_TYPE_FUNCTIONS(TSARKIMEX)

PetscErrorCode TSARKIMEXSetFullyImplicit(TS ts, PetscBool fully_implicit) {
  CHECK_TS(ts);
  Additive *method = ts_data(ts, &ts_arkimex);
  if (!method || method->is_fully_implicit == fully_implicit)
    return PETSC_SUCCESS;
  method->is_fully_implicit = fully_implicit;
  return ts_unset(ts);
}

PetscErrorCode TSARKIMEXGetFullyImplicit(TS ts, PetscBool *fully_implicit) {
  const Tableau *tableau;
  CHECK_POINTER(fully_implicit);
  PetscCall(family_get(&family, ts, &tableau));
  *fully_implicit = ((const Additive *)ts->data)->is_fully_implicit;
  return PETSC_SUCCESS;
}

PetscErrorCode TSARKIMEXRegister(TSARKIMEXType name, PetscInt order, PetscInt s,
                                 const PetscReal At[], const PetscReal bt[], const PetscReal ct[],
                                 const PetscReal A[], const PetscReal b[], const PetscReal c[],
                                 const PetscReal bembedt[], const PetscReal bembed[], PetscInt p,
                                 const PetscReal binterpt[], const PetscReal binterp[]) {
  const GivenTableau given = {
      name, order, s, p, {A, b, c, bembed, binterp}, {At, bt, ct, bembedt, binterpt}};
  return family_register(&family, &given);
}
