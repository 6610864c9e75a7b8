/* The Euler and theta methods. */
#include "problems.h"

TEST(euler_and_theta_methods_have_their_orders) {
  static const struct {
    const char *options;
    int order;
  } cases[] = {{"-ts_type euler", 1},
               {"-ts_type beuler", 1},
               {"-ts_type cn", 2},
               {"-ts_type theta", 2},
               {"-ts_type theta -ts_theta_theta 0.8", 1}};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    for (Form form = AS_RHS; form <= AS_SPLIT; form++) {
      double order;
      PetscCall(observed_order(form, cases[k].options, 0.1, &order));
      EXPECT_CLOSE(order - cases[k].order, 0, 0.15);
    }
  }
  return PETSC_SUCCESS;
}
