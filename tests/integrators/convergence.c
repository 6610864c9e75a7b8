/* The orders that the methods show on manufactured solutions, all of which depend on time. */
#include "methods.h"
#include "system.h"

/* With the next two, u = (sin t, cos 2t). */
static void stiff_part(double t, const double u[], double rate[]) {
  rate[0] = -(u[0] - sin(t)) + 0.5 * (u[1] - cos(2 * t)) + 0.5 * cos(t);
  rate[1] = -0.5 * (u[1] * u[0] - cos(2 * t) * sin(t));
}

static void other_part(double t, const double u[], double rate[]) {
  rate[0] = 0.5 * cos(t);
  rate[1] = -2 * sin(2 * t) + u[0] * u[0] - sin(t) * sin(t);
}

static void both_parts(double t, const double u[], double rate[]) {
  double other[2];
  stiff_part(t, u, rate);
  other_part(t, u, other);
  rate[0] += other[0];
  rate[1] += other[1];
}

static const double full_mass[] = {0.7, 0.3, 0.3, 0.7}; /* its rows sum to 1, like the identity's */

static void times_mass(double rate[]) {
  const double first = rate[0];
  rate[0] = full_mass[0] * first + full_mass[1] * rate[1];
  rate[1] = full_mass[2] * first + full_mass[3] * rate[1];
}

static void both_times_mass(double t, const double u[], double rate[]) {
  both_parts(t, u, rate);
  times_mass(rate);
}

static void stiff_times_mass(double t, const double u[], double rate[]) {
  stiff_part(t, u, rate);
  times_mass(rate);
}

/* The second equation is a constraint, in which cos 2t appears as 1 - 2 u_0^2. */
static void constrained(double t, const double u[], double rate[]) {
  rate[0] = cos(t) - (u[0] - sin(t)) + 0.5 * (u[1] - cos(2 * t));
  rate[1] = u[1] - 1 + 2 * u[0] * u[0];
}

static const double first_only[] = {1, 0, 0, 0};

static PetscErrorCode error_at_end(const System *system, const char *options, double *error) {
  double u[2];
  PetscCall(system_solve(system, options, u));
  *error = hypot(u[0] - sin(system->end_time), u[1] - cos(2 * system->end_time));
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_order(const System *system, const Method *method, const char *more) {
  double error[2];
  for (int k = 0; k < 2; k++) {
    char options[256];
    PetscCall(PetscSNPrintf(options, sizeof options, "%s %s -ts_adapt_type none -ts_dt %g %s",
                            method->options, more, 0.0625 / (1 + k),
                            method->is_implicit ? "-snes_rtol 1e-12" : ""));
    PetscCall(error_at_end(system, options, &error[k]));
  }
  const double order = log2(error[0] / error[1]);
  EXPECT_OF(method->options, order > method->order - 0.3 && error[1] < 0.1, order);
  return PETSC_SUCCESS;
}

static bool is_additive(const Method *method) {
  return strstr(method->options, "arkimex");
}

TEST(each_method_has_its_order_in_each_form) {
  static const System right = {2, NULL, both_parts, NULL, {0, 1}, 1},
                      left = {2, both_parts, NULL, NULL, {0, 1}, 1},
                      split = {2, stiff_part, other_part, NULL, {0, 1}, 1};
  EACH_OF_MY(k, methods) {
    PetscCall(expect_order(&right, &methods[k], ""));
    if (methods[k].is_implicit) {
      PetscCall(expect_order(&left, &methods[k], ""));
      PetscCall(expect_order(&split, &methods[k], ""));
    }
    if (is_additive(&methods[k]))
      PetscCall(expect_order(&split, &methods[k],
                             "-ts_arkimex_fully_implicit -ts_arkimex_initial_guess_extrapolate"));
  }
  return PETSC_SUCCESS;
}

TEST(a_mass_matrix_costs_no_order) {
  static const System system = {2, both_times_mass, NULL, full_mass, {0, 1}, 1};
  EACH_OF_MY(k, methods) {
    if (methods[k].is_implicit)
      PetscCall(expect_order(&system, &methods[k], ""));
  }
  return PETSC_SUCCESS;
}

TEST(a_constraint_costs_no_order) {
  static const System system = {2, constrained, NULL, first_only, {0, 1}, 1};
  EACH_OF_MY(k, methods) {
    if (methods[k].takes_dae)
      PetscCall(expect_order(&system, &methods[k], ""));
  }
  return PETSC_SUCCESS;
}

TEST(a_march_starts_from_a_state_that_breaks_its_constraint) {
  static const System system = {2, constrained, NULL, first_only, {0, 5}, 1};
  double error;
  PetscCall(error_at_end(&system, "-ts_type arkimex -ts_rtol 1e-7 -ts_atol 1e-7", &error));
  EXPECT_CLOSE(error, 0, 2e-6);
  PetscCall(error_at_end(&system, "-ts_type rosw -ts_rtol 1e-7 -ts_atol 1e-7", &error));
  EXPECT_CLOSE(error, 0, 2e-6);
  return PETSC_SUCCESS;
}

TEST(no_result_keeps_a_broken_constraint) {
  static const System system = {2, constrained, NULL, first_only, {0, 2}, 0.01};
  double u[2];
  PetscCall(system_solve(&system, "-ts_type rosw -ts_rosw_type ra3pw", u));
  EXPECT_CLOSE(u[1], 1 - 2 * u[0] * u[0], 1e-4);
  return PETSC_SUCCESS;
}

TEST(an_extrapolated_guess_saves_iterations) {
  static const System system = {2, both_parts, NULL, NULL, {0, 1}, 1};
  PetscInt iterations[2];
  for (int k = 0; k < 2; k++) {
    TEMPORARY(TS, ts);
    PetscCall(system_stepper(&system, "-ts_type arkimex -ts_adapt_type none -snes_atol 1e-5", &ts));
    PetscCall(configure(ts, k ? "-ts_arkimex_initial_guess_extrapolate" : ""));
    PetscCall(TSSolve(ts, NULL));
    PetscCall(TSGetSNESIterations(ts, &iterations[k]));
  }
  EXPECT(iterations[1] < iterations[0]);
  return PETSC_SUCCESS;
}

static const double nearly_identity[] = {0.98, 0.02, 0.02, 0.98};

static void nearly_stiff_part(double t, const double u[], double rate[]) {
  stiff_part(t, u, rate);
  const double exchange = 0.02 * (rate[1] - rate[0]);
  rate[0] += exchange;
  rate[1] -= exchange;
}

TEST(a_split_problem_whose_mass_matrix_is_nearly_the_identity_runs) {
  static const System system = {2, nearly_stiff_part, other_part, nearly_identity, {0, 1}, 1};
  double error;
  PetscCall(error_at_end(&system, "-ts_type arkimex -ts_rtol 1e-7 -ts_atol 1e-7", &error));
  EXPECT_CLOSE(error, 0, 2e-6);
  return PETSC_SUCCESS;
}

TEST(a_split_problem_with_a_mass_matrix_must_say_what_it_means) {
  static const System system = {2, stiff_times_mass, other_part, full_mass, {0, 1}, 1};
  TEMPORARY(TS, ts);
  Vec state;
  double u[2];
  PetscCall(system_stepper(&system, "-ts_type arkimex -ts_rtol 1e-7 -ts_atol 1e-7", &ts));
  EXPECT_ERROR(TSSolve(ts, NULL), "-ts_arkimex_fully_implicit");
  PetscCall(TSSetEquationType(ts, TS_EQ_ODE_IMPLICIT));
  PetscCall(TSSolve(ts, NULL));
  PetscCall(TSGetSolution(ts, &state));
  PetscCall(read_entries(state, u));
  EXPECT_CLOSE(u[0], sin(1), 2e-6);
  EXPECT_CLOSE(u[1], cos(2), 2e-6);
  return PETSC_SUCCESS;
}

TEST(explicit_methods_take_an_implicit_function_only_without_a_mass_matrix) {
  static const System plain = {2, stiff_part, other_part, NULL, {0, 1}, 1},
                      with_mass = {2, both_times_mass, NULL, full_mass, {0, 1}, 1},
                      dae = {2, constrained, NULL, first_only, {0, 1}, 1};
  double error;
  PetscCall(error_at_end(&plain, "-ts_type rk -ts_rk_type 4", &error));
  EXPECT_CLOSE(error, 0, 1e-4);
  EXPECT_ERROR(error_at_end(&with_mass, "-ts_type rk", &error), "mass matrix");
  EXPECT_ERROR(error_at_end(&dae, "-ts_type euler", &error), "without a time derivative");
  return PETSC_SUCCESS;
}

static void rotation(double t, const double u[], double rate[]) {
  (void)t;
  rate[0] = u[1];
  rate[1] = -u[0];
}

TEST(no_estimate_is_blind_to_a_linear_problem) {
  static const System system = {2, NULL, rotation, NULL, {0, 1}, 5};
  EACH_OF_MY(k, methods) {
    double u[2];
    if (methods[k].estimate_order < 2)
      continue;
    PetscCall(system_solve(&system, methods[k].options, u));
    const double error = hypot(u[0] - sin(5), u[1] - cos(5));
    EXPECT_OF(methods[k].options, error < 1e-2, error);
  }
  return PETSC_SUCCESS;
}

static void switched_on(double t, const double u[], double rate[]) {
  rate[0] = (t > 0) - u[0];
}

TEST(a_jump_in_the_forcing_does_not_throw_a_rosenbrock_method) {
  static const System system = {1, switched_on, NULL, NULL, {0}, 1};
  double u;
  PetscCall(system_solve(&system,
                         "-ts_type rosw -ts_rosw_type rodas3 -ts_adapt_type none -ts_dt 0.01", &u));
  EXPECT_CLOSE(u, 1 - exp(-1), 0.01);
  return PETSC_SUCCESS;
}

static void rapid_rotation(double t, const double u[], double rate[]) {
  rotation(t, u, rate);
  rate[0] *= 1e24;
  rate[1] *= 1e24;
}

TEST(the_error_is_controlled_on_any_time_scale) {
  static const System system = {2, NULL, rapid_rotation, NULL, {0, 1}, 5e-24};
  double u[2];
  PetscCall(system_solve(&system, "-ts_type rk", u));
  EXPECT_CLOSE(u[0], sin(5), 1e-2);
  return PETSC_SUCCESS;
}
