/* Three classic stiff problems: Robertson's, van der Pol's and the Oregonator. SciPy 1.17 gives
   each reference state to all of its digits, with Radau at rtol 1e-10 and with LSODA at 1e-13. */
#include "methods.h"
#include "system.h"

static void robertson(double t, const double y[], double rate[]) {
  (void)t;
  rate[0] = -0.04 * y[0] + 1e4 * y[1] * y[2];
  rate[2] = 3e7 * y[1] * y[1];
  rate[1] = -rate[0] - rate[2];
}

static void robertson_conserved(double t, const double y[], double rate[]) {
  robertson(t, y, rate);
  rate[2] = 1 - y[0] - y[1] - y[2];
}

static void van_der_pol(double t, const double y[], double rate[]) {
  (void)t;
  rate[0] = y[1];
  rate[1] = ((1 - y[0] * y[0]) * y[1] - y[0]) / 1e-6;
}

static void oregonator(double t, const double y[], double rate[]) {
  (void)t;
  rate[0] = 77.27 * (y[1] + y[0] * (1 - 8.375e-6 * y[0] - y[1]));
  rate[1] = (y[2] - (1 + y[0]) * y[1]) / 77.27;
  rate[2] = 0.161 * (y[0] - y[2]);
}

static PetscErrorCode expect_solution(const System *system, const char *tolerances,
                                      const double expected[], double tolerance) {
  static const char *const chosen[] = {
      "-ts_type arkimex -ts_arkimex_type 3", "-ts_type rosw -ts_rosw_type ra34pw2",
      "-ts_type arkimex -ts_arkimex_type 4", "-ts_type rosw -ts_rosw_type rodas3",
      "-ts_type arkimex -ts_arkimex_type 5", "-ts_type bdf -ts_bdf_order 5"};
  /* More ranks would only repeat these runs, which are long on the checked back end. */
  for (size_t k = 0; test_ranks == 1 && k < PETSC_STATIC_ARRAY_LENGTH(chosen); k++) {
    char options[256];
    double y[MOST_UNKNOWNS];
    PetscCall(PetscSNPrintf(options, sizeof options, "%s %s -ts_dt 1e-6", chosen[k], tolerances));
    PetscCall(system_solve(system, options, y));
    for (int i = 0; i < system->n; i++) {
      const double error = fabs(y[i] / expected[i] - 1);
      EXPECT_OF(chosen[k], error < tolerance, error);
    }
  }
  return PETSC_SUCCESS;
}

static const double robertson_at_40[] = {0.7158270687, 0.9185534765e-5, 0.2841637457};

TEST(robertson_reaches_its_reference_state) {
  static const System system = {3, robertson, NULL, NULL, {1, 0, 0}, 40};
  return expect_solution(&system, "-ts_rtol 1e-5 -ts_atol 1e-9", robertson_at_40, 1e-4);
}

TEST(robertson_as_a_dae_reaches_it_too) {
  static const double mass[] = {1, 0, 0, 0, 1, 0, 0, 0, 0};
  static const System system = {3, robertson_conserved, NULL, mass, {1, 0, 0}, 40};
  return expect_solution(&system, "-ts_rtol 1e-5 -ts_atol 1e-9", robertson_at_40, 1e-4);
}

TEST(van_der_pol_reaches_its_reference_state) {
  static const System system = {2, van_der_pol, NULL, NULL, {2, 0}, 2};
  return expect_solution(&system, "-ts_rtol 1e-4 -ts_atol 1e-4",
                         (double[]){1.706167732, -0.8928097010}, 2e-3);
}

TEST(the_oregonator_reaches_its_reference_state) {
  static const System system = {3, oregonator, NULL, NULL, {1, 2, 3}, 360};
  return expect_solution(&system, "-ts_rtol 1e-5 -ts_atol 1e-7",
                         (double[]){1.000814870, 1228.178522, 132.0554943}, 3e-3);
}
