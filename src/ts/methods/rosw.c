/* Rosenbrock methods and W-methods for R(t, u, u') = F - G = 0, in the form that needs no product
   with the Jacobian (Hairer and Wanner, Solving Ordinary Differential Equations II, IV.7). With
   J = dR/du' / (h gamma) + dR/du at the start of the step, each stage is one linear solve:

     J y_i = -R(t + c_i h, u + sum of (A Gamma^-1)_ij y_j, sum of (Gamma^-1)_ij y_j / h)
             - h (sum of Gamma_ij) dR/dt,

   where the sums within R are over j < i. Then u_new = u + sum of (b Gamma^-1)_i y_i. A W-method
   has its order with any matrix for dR/du, and so without the term in dR/dt. */
#include "ts/methods/family.h"
#include "ts/methods/first_slope.h"

static const Family family = {"Rosenbrock type", ROSENBROCK_TABLEAU, &ts_rosw, rosw_tableaus};

typedef struct {
  Scheme scheme; /* the weights of its explicit part are those of the y_i */
  double gamma_inverse[MAX_STAGES][MAX_STAGES];
  bool recomputes_jacobian;
  Vec rate;            /* u' of a stage */
  Vec time_derivative; /* h dR/dt */
  Vec forcing;         /* a stage's multiple of that */
} Rosenbrock;

static int all_stages(const Tableau *tableau) {
  return tableau->stages + tableau->has_spare_stage;
}

/* row = row Gamma^-1 */
static void divide_by_gamma(const Tableau *tableau, double row[MAX_STAGES]) {
  for (int j = all_stages(tableau) - 1; j >= 0; j--) {
    for (int i = j + 1; i < all_stages(tableau); i++)
      row[j] -= row[i] * tableau->implicit_part.a[i][j];
    row[j] /= tableau->implicit_part.a[j][j];
  }
}

static PetscErrorCode rosw_setup(TS ts) {
  Rosenbrock *method = ts->data;
  Tableau *tableau = &method->scheme.tableau;
  Butcher *table = &tableau->explicit_part;
  family_setup(&family, ts);
  for (int i = 0; i < all_stages(tableau); i++) {
    for (int j = 0; j < all_stages(tableau); j++)
      method->gamma_inverse[i][j] = i == j;
    divide_by_gamma(tableau, method->gamma_inverse[i]);
    divide_by_gamma(tableau, table->a[i]);
  }
  divide_by_gamma(tableau, table->b);
  divide_by_gamma(tableau, table->embedded);
  for (int q = 0; q < MAX_DENSE_DEGREE; q++)
    divide_by_gamma(tableau, table->dense[q]);
  PetscCall(PROVIDE_ALL(ts->u, &method->rate));
  if (!tableau->is_w_method)
    PetscCall(PROVIDE_ALL(ts->u, &method->time_derivative, &method->forcing));
  return ts_work(ts, all_stages(tableau));
}

/* Finds h dR/dt from the polynomial through as many times as the method's order. They are spread
   over the step, so that a jump in the forcing gives no huge quotient, and irrationally, so that
   two equal values mean that R does not depend on time. */
static PetscErrorCode differentiate_in_time(TS ts, bool *depends_on_time) {
  const Rosenbrock *method = ts->data;
  const int degree = PetscMax(method->scheme.tableau.order - 1, 1);
  const double spacing = M_SQRT1_2 / degree;
  Vec u = start_of(ts, ts->u), at_start = method->forcing, later = ts->setup.next,
      sum = method->time_derivative;
  PetscCall(VecSet(method->rate, 0));
  PetscCall(ts_residual(ts, ts->run.time, u, method->rate, at_start, false));
  double binomial = -1; /* (-1)^(k + 1) times degree over k */
  *depends_on_time = true;
  for (int k = 1; k <= degree && *depends_on_time; k++) {
    const double t = ts->run.time + k * spacing * ts->run.dt;
    binomial *= (k - 1.0 - degree) / k;
    PetscCall(ts_residual(ts, t, u, method->rate, later, false));
    PetscCall(VecAXPY(later, -1, at_start));
    if (k == 1) {
      double change;
      PetscCall(VecNorm(later, NORM_INFINITY, &change));
      *depends_on_time = change != 0;
    }
    PetscCall(VecAXPBY(sum, binomial / (k * spacing), k > 1, later));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_stage(TS ts, int i, bool depends_on_time) {
  const Rosenbrock *method = ts->data;
  const Tableau *tableau = &method->scheme.tableau;
  const double h = ts->run.dt, *gamma = tableau->implicit_part.a[i];
  Vec *y = ts->setup.work.at;
  Stage stage = {.time = ts->run.time + tableau->explicit_part.c[i] * h,
                 .shift = 1 / (h * gamma[i]),
                 .z = start_of(ts, ts->u),
                 .keeps_jacobian = i > 0 && !method->recomputes_jacobian};
  const bool is_spare = i == tableau->stages;
  if (!is_spare)
    PetscCall(ts_stage_begin(ts, stage.time));
  Combination state = combination_of(stage.z), rate = {0};
  add_weighted(&state, 1, tableau->explicit_part.a[i], y, i);
  add_weighted(&rate, 1 / h, method->gamma_inverse[i], y, i);
  if (state.count > 1) {
    stage.z = ts->setup.next;
    PetscCall(combination_evaluate(&state, stage.z, NULL));
    PetscCall(ts_check_domain(ts, stage.time, stage.z));
    if (ts_has_failed(ts))
      return PETSC_SUCCESS;
  }
  if (rate.count > 0) {
    stage.udot = method->rate;
    PetscCall(combination_evaluate(&rate, stage.udot, NULL));
  }
  if (depends_on_time) {
    stage.b = method->forcing;
    PetscCall(VecAXPBY(stage.b, -row_sum(gamma), 0, method->time_derivative));
  }
  PetscCall(ts_linear_stage(ts, &stage, y[i]));
  /* As in PETSc, the hook sees the y_i. They are not states, so their domain is not checked. */
  return ts->post_stage && !is_spare && !ts_has_failed(ts) ? ts->post_stage(ts, stage.time, i, y)
                                                           : PETSC_SUCCESS;
}

/* A state that breaks an algebraic equation gives an estimate that no shorter step reduces. So if a
   step is rejected again and again, Newton's method solves a backward Euler step that is too short
   to move the other unknowns. Both counts are choices. */
static PetscErrorCode satisfy_constraints(TS ts) {
  enum { RETRIES_BEFORE = 5, NEWTON_STEPS = 8 };
  Scheme *scheme = ts->data;
  MassKind mass = MASS_IDENTITY;
  if (ts->attempt.retries >= RETRIES_BEFORE)
    PetscCall(classify_mass(ts, &mass));
  scheme->starts_consistent = mass != MASS_IDENTITY;
  if (!scheme->starts_consistent)
    return PETSC_SUCCESS;
  const Stage stage = {.time = ts->run.time, .shift = 1e6 / ts->run.dt, .z = ts->u};
  PetscCall(PROVIDE_ALL(ts->u, &scheme->consistent));
  PetscCall(VecCopy(ts->u, scheme->consistent));
  for (int k = 0; k < NEWTON_STEPS && !ts_has_failed(ts); k++)
    PetscCall(ts_solve_stage(ts, &stage, scheme->consistent));
  return PETSC_SUCCESS;
}

/* The spare stage tells whether the estimate is only blind. The first stands unless the second
   estimate rejects the step or is a thousand times larger. */
static PetscErrorCode check_estimate(TS ts, bool depends_on_time) {
  const Rosenbrock *method = ts->data;
  const int spare = method->scheme.tableau.stages;
  PetscCall(solve_stage(ts, spare, depends_on_time));
  if (ts_has_failed(ts))
    return PETSC_SUCCESS;
  Combination error = {0};
  add_weighted(&error, 1, method->gamma_inverse[spare], ts->setup.work.at, spare + 1);
  add_weighted(&error, -1, method->gamma_inverse[spare - 1], ts->setup.work.at, spare);
  Combination solution = combination_of(start_of(ts, ts->u));
  add_weighted(&solution, 1, method->scheme.tableau.explicit_part.b, ts->setup.work.at, spare);
  const double first = ts->attempt.error;
  PetscCall(family_finish(ts, &solution, &error));
  if (ts->attempt.error < fmin(1000 * first, 1))
    ts->attempt.error = first;
  return PETSC_SUCCESS;
}

/* An estimate that is zero on linear problems may be blind if it is very small. It also misses
   what is left of a broken constraint, which must not reach a result. */
static bool is_doubtful(TS ts) {
  const double error = ts->attempt.error;
  return error < 0.05 || (error <= 1 && ts_equations(ts)->implicit.call && ts_gives_result(ts));
}

static PetscErrorCode rosw_step(TS ts) {
  const Tableau *tableau = &((const Scheme *)ts->data)->tableau;
  bool depends_on_time = false;
  PetscCall(satisfy_constraints(ts));
  if (ts_has_failed(ts))
    return PETSC_SUCCESS;
  ts->attempt.scheme = tableau->name;
  if (!tableau->is_w_method)
    PetscCall(differentiate_in_time(ts, &depends_on_time));
  for (int i = 0; i < tableau->stages; i++) {
    PetscCall(solve_stage(ts, i, depends_on_time));
    if (ts_has_failed(ts))
      return PETSC_SUCCESS;
  }
  Combination solution = combination_of(start_of(ts, ts->u)), error = {0};
  add_completion(&tableau->explicit_part, 1, ts->setup.work.at, tableau->stages, &solution, &error);
  PetscCall(family_finish(ts, &solution, &error));
  return tableau->has_spare_stage && ts->attempt.wants_error && is_doubtful(ts)
             ? check_estimate(ts, depends_on_time)
             : PETSC_SUCCESS;
}

static PetscErrorCode rosw_interpolate(TS ts, double t, Vec u) {
  const Tableau *tableau = &((const Scheme *)ts->data)->tableau;
  Combination state = combination_of(start_of(ts, ts_previous(ts)));
  add_dense_output(ts, t, &tableau->explicit_part, 1, ts->setup.work.at, &state);
  return combination_evaluate(&state, u, NULL);
}

static bool rosw_has_estimate(TS ts) {
  return tableau_has_estimate(family_tableau(&family, ts));
}

static PetscErrorCode rosw_options(TS ts) {
  Rosenbrock *method = ts->data;
  const char *name = family_tableau(&family, ts)->name;
  PetscCall(option_string(ts, "-ts_rosw_type",
                          "ra34pw2, ra3pw, rodas3, sandu3, shamp4, 2m, 2p, theta1 or theta2", &name,
                          NULL));
  PetscCall(family_choose(&family, ts, name));
  return option_bool(ts, "-ts_rosw_recompute_jacobian", "rosw: a new Jacobian in each stage",
                     &method->recomputes_jacobian, NULL);
}

static PetscErrorCode rosw_view(TS ts, PetscViewer viewer) {
  const Tableau *tableau = family_tableau(&family, ts);
  double c[MAX_STAGES], shifted[MAX_STAGES];
  for (int i = 0; i < MAX_STAGES; i++) {
    c[i] = row_sum(tableau->explicit_part.a[i]);
    shifted[i] = c[i] + row_sum(tableau->implicit_part.a[i]);
  }
  PetscCall(PetscViewerASCIIPrintf(viewer, "  Rosenbrock-W %s\n", tableau->name));
  PetscCall(view_abscissae(viewer, "Abscissa of A      ", c, tableau->stages));
  return view_abscissae(viewer, "Abscissa of A+Gamma", shifted, tableau->stages);
}

static PetscErrorCode rosw_reset(TS ts) {
  Rosenbrock *method = ts->data;
  PetscCall(family_reset(ts));
  return DESTROY_ALL(&method->rate, &method->time_derivative, &method->forcing);
}

const TSMethod ts_rosw = {.data_bytes = sizeof(Rosenbrock),
                          .is_implicit = true,
                          .solves_once = true,
                          .adapts = true,
                          .has_estimate = rosw_has_estimate,
                          .options = rosw_options,
                          .setup = rosw_setup,
                          .step = rosw_step,
                          .interpolate = rosw_interpolate,
                          .view = rosw_view,
                          .reset = rosw_reset};

FAMILY_TYPE_FUNCTIONS(TSRosW)

PetscErrorCode TSRosWSetRecomputeJacobian(TS ts, PetscBool recompute) {
  CHECK_TS(ts);
  Rosenbrock *method = ts_data(ts, &ts_rosw);
  if (method)
    method->recomputes_jacobian = recompute;
  return PETSC_SUCCESS;
}

PetscErrorCode TSRosWRegister(TSRosWType name, PetscInt order, PetscInt s, const PetscReal A[],
                              const PetscReal Gamma[], const PetscReal b[],
                              const PetscReal bembed[], PetscInt p, const PetscReal binterp[]) {
  const GivenTableau given = {name, order, s, p, {A, b, NULL, bembed, binterp}, {.a = Gamma}};
  return family_register(&family, &given);
}
