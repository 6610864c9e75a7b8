/* The Runge-Kutta families on all ranks. tests/integrators has each of their tableaus. */
#include "problems.h"

TEST(adaptive_families_meet_their_tolerance_at_and_between_steps) {
  static const struct {
    const char *options;
    Form form;
  } cases[] = {{"-ts_type rk", AS_RHS},
               {"-ts_type arkimex", AS_SPLIT},
               {"-ts_type arkimex -ts_arkimex_type 4", AS_IMPLICIT},
               {"-ts_type rosw -ts_rosw_type rodas3", AS_SPLIT}};
  PetscCall(PetscOptionsInsertString(NULL, "-ts_rtol 1e-5 -ts_atol 1e-5"));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    MARCH(march);
    TEMPORARY(Vec, between);
    double error, previous;
    PetscCall(march_create(&march, cases[k].form, true, cases[k].options));
    PetscCall(TSSolve(march.ts, NULL));
    PetscCall(march_error(march.u, 1, &error));
    EXPECT_CLOSE(error, 0, 2e-4);
    PetscCall(TSGetPrevTime(march.ts, &previous));
    PetscCall(VecDuplicate(march.u, &between));
    PetscCall(TSInterpolate(march.ts, (previous + 1) / 2, between));
    PetscCall(march_error(between, (previous + 1) / 2, &error));
    EXPECT_CLOSE(error, 0, 2e-4);
  }
  return PETSC_SUCCESS;
}
