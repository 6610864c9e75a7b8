/* The bounds that strong-stability-preserving methods keep. */
#include "system.h"

/* Upwind advection around a ring, which Euler's method keeps in bounds with steps up to 1. */
static void upwind(double t, const double u[], double rate[]) {
  (void)t;
  for (int i = 0; i < 3; i++)
    rate[i] = u[(i + 2) % 3] - u[i];
}

TEST(ssp_methods_keep_bounds_up_to_their_coefficient) {
  static const struct {
    const char *type;
    int stages, coefficient;
  } cases[] = {{"rks2", 2, 1}, {"rks2", 5, 4}, {"rks3", 4, 2}, {"rks3", 9, 6}, {"rk104", 10, 6}};
  EACH_OF_MY(k, cases) {
    const System system = {3, NULL, upwind, NULL, {1, 0, 0}, 3.0 * cases[k].coefficient};
    char options[128];
    double u[3];
    PetscCall(PetscSNPrintf(options, sizeof options,
                            "-ts_type ssp -ts_ssp_type %s -ts_ssp_num_stages %d -ts_dt %d",
                            cases[k].type, cases[k].stages, cases[k].coefficient));
    PetscCall(system_solve(&system, options, u));
    for (int i = 0; i < 3; i++)
      EXPECT_OF(options, u[i] > -1e-14 && u[i] < 1 + 1e-14, u[i]);
    EXPECT_CLOSE(u[0] + u[1] + u[2], 1, 1e-14);
  }
  return PETSC_SUCCESS;
}
