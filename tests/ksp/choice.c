/* What -pc_type auto chooses, and how soon. */
#include "systems.h"
#include <krill.h>

static PetscErrorCode expect_choice(KSP ksp, const char *words) {
  char choice[600];
  PetscCall(KrillKSPDescribe(ksp, choice, sizeof choice));
  PetscCheck(strstr(choice, words), PETSC_COMM_SELF, PETSC_ERR_PLIB, "Chose %s", choice);
  return PETSC_SUCCESS;
}

static PetscErrorCode create_matrix(PetscInt rows, Mat *A) {
  return MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, rows, rows, A);
}

static PetscErrorCode add_edge(Mat A, PetscInt i, PetscInt j, double weight) {
  const PetscInt ends[] = {i, j};
  return MatSetValues(A, 2, ends, 2, ends, (double[]){weight, -weight, -weight, weight},
                      ADD_VALUES);
}

static PetscErrorCode finish_system(Mat A, System *s) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  return system_from_matrix(A, s);
}

TEST(auto_moves_to_multigrid_once_many_solves_would_repay_it) {
  System s;
  if (test_on_device)
    return PETSC_SUCCESS; /* whose products have other costs */
  PetscCall(system_create((Problem){.side = 100, .contrast = 3}, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-8"));
  for (int k = 0; k < 12; k++) {
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-5);
    EXPECT(k > 0 || s.iterations > 50); /* the first solve does without multigrid */
  }
  PetscCall(expect_choice(s.ksp, "gamg"));
  return system_destroy(&s);
}

TEST(auto_needs_few_iterations_where_few_are_allowed) {
  static const char *const options[] = {
      "-pc_type auto -ksp_max_it 20",
      "-pc_type ksp -ksp_ksp_type preonly -ksp_pc_type auto -ksp_type cg -ksp_max_it 20"};
  System s;
  PetscCall(system_create((Problem){.side = 46}, &s));
  for (int k = 0; k < 2; k++) {
    PetscCall(system_configure(&s, "-ksp_rtol 1e-8 %s", options[k]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-6);
  }
  return system_destroy(&s);
}

TEST(auto_proves_soon_that_sources_out_of_balance_have_no_solution) {
  System s;
  PetscCall(system_create((Problem){.side = 46, .neumann = true}, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-8"));
  PetscCall(system_solve(&s));
  EXPECT(s.reason > 0 && s.residual <= 1e-8);
  PetscCall(VecShift(s.b, 1e-3));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-8"));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "do not sum to zero"));
  EXPECT(s.iterations < 400);
  return system_destroy(&s);
}

/* Scaled rows hide the constant from the proof. */
TEST(auto_ends_soon_on_other_systems_without_a_solution) {
  System s;
  if (test_on_device)
    return PETSC_SUCCESS; /* the plan is the same, and a simulated device takes seconds over it */
  PetscCall(system_create((Problem){.side = 46, .neumann = true}, &s));
  PetscCall(VecShift(s.exact, 2));
  PetscCall(MatDiagonalScale(s.A, s.exact, NULL));
  PetscCall(VecSet(s.b, 1));
  PetscCall(system_configure(&s, "-pc_type auto"));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "singular"));
  PetscCheck(s.iterations < 3000, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Took %" PetscInt_FMT,
             s.iterations);
  return system_destroy(&s);
}

TEST(auto_makes_no_set_up_for_a_network_with_hubs_and_an_empty_row) {
  enum { NODES = 8000, LINKS = 4 };
  Mat A;
  System s;
  PetscCall(create_matrix(NODES + 1, &A));
  for (PetscInt k = LINKS + test_rank; k < LINKS * NODES; k += test_ranks) {
    const PetscInt node = k / LINKS;
    PetscCall(
        add_edge(A, node, (PetscInt)((double)node * pow(fabs(test_random(1, k)), 3)) % node, 1));
  }
  PetscCall(finish_system(A, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-8"));
  PetscCall(system_solve(&s));
  EXPECT(s.reason > 0 && s.residual <= 1e-8 && s.iterations < 40);
  PetscCall(expect_choice(s.ksp, "jacobi"));
  return system_destroy(&s);
}

/* A stiff block floats between weak layers, and a stiff one at the wall drives all. One-level
   methods meet the tolerance long before the floating block has moved. The solution is 1. */
TEST(auto_is_accurate_where_coefficients_jump) {
  enum { SIDE = 48, ROWS = SIDE * SIDE };
  Mat A;
  System s;
  PetscCall(create_matrix(ROWS, &A));
  for (PetscInt k = test_rank; k < ROWS; k += test_ranks) {
    const double weight = k / SIDE / (SIDE / 4) % 2 ? 1 : 1e5;
    PetscCall(k % SIDE ? add_edge(A, k, k - 1, weight) : PETSC_SUCCESS);
    PetscCall(k >= SIDE ? add_edge(A, k, k - SIDE, weight)
                        : MatSetValue(A, k, k, weight, ADD_VALUES));
  }
  PetscCall(finish_system(A, &s));
  PetscCall(VecSet(s.exact, 1));
  PetscCall(MatMult(A, s.exact, s.b));
  PetscCall(system_configure(&s, "-pc_type auto"));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-2);
  return system_destroy(&s);
}

/* Each constraint ties two neighbours of a weighted grid. */
TEST(auto_splits_a_saddle_point_and_says_how) {
  enum { SIDE = 20, NODES = SIDE * SIDE * SIDE, CONSTRAINTS = NODES / 8 };
  char choice[600];
  Mat A;
  System s;
  if (test_on_device && test_ranks != 2)
    return PETSC_SUCCESS;
  PetscCall(create_matrix(NODES + CONSTRAINTS, &A));
  for (PetscInt k = test_rank; k < NODES; k += test_ranks) {
    for (PetscInt step = 1; step < NODES; step *= SIDE)
      PetscCall(k / step % SIDE ? add_edge(A, k, k - step, 1)
                                : MatSetValue(A, k, k, 1e4, ADD_VALUES));
    for (PetscInt end = 0; end < 2 && k < CONSTRAINTS; end++) {
      PetscCall(MatSetValue(A, NODES + k, 8 * k + end, end ? -1 : 1, ADD_VALUES));
      PetscCall(MatSetValue(A, 8 * k + end, NODES + k, end ? -1 : 1, ADD_VALUES));
    }
  }
  PetscCall(finish_system(A, &s));
  PetscCall(system_configure(&s, "-pc_type auto -ksp_rtol 1e-10"));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-5);
  PetscCall(expect_choice(s.ksp, "fieldsplit"));
  PetscCall(system_solve(&s));
  const PetscInt iterations = s.iterations;
  PetscCall(KrillKSPDescribe(s.ksp, choice, sizeof choice));
  PetscCall(system_configure(&s, "-ksp_rtol 1e-10 -ksp_strict %s", choice));
  PetscCall(system_solve(&s));
  EXPECT(s.reason > 0 && s.iterations == iterations);
  return system_destroy(&s);
}
