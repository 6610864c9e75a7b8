/* GMRES with its basis in single precision converges as it does in double. */
#include "systems.h"
#include <krill.h>

static PetscErrorCode solve_counting(System *s, const char *options, bool on, PetscInt64 *cycles) {
  PetscInt64 before;
  PetscCall(system_configure(s, "%s -fast_path_gmres_fp32 %d", options, on));
  PetscCall(KrillFastPathCount("gmres_fp32", &before));
  PetscCall(system_solve(s));
  PetscCall(KrillFastPathCount("gmres_fp32", cycles));
  *cycles -= before;
  return PETSC_SUCCESS;
}

TEST(a_compressed_basis_costs_no_iterations_and_no_accuracy) {
  static const char *const options[] = {
      "-ksp_rtol 1e-13 -pc_type jacobi -ksp_gmres_restart 4",
      "-ksp_rtol 1e-13 -pc_type none -ksp_gmres_restart 19",
      "-ksp_rtol 1e-13 -pc_type jacobi -ksp_gmres_restart 9 -ksp_pc_side right",
      "-ksp_rtol 1e-13 -pc_type jacobi -ksp_gmres_restart 10 -ksp_type fgmres"};
  static const double scales[] = {1, 1e-25, 1e25};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(options) && !test_on_device; k++) {
    System s;
    PetscInt64 cycles;
    PetscCall(system_create(
        (Problem){.side = 13, .wind = 0.2, .scale = scales[k % 3], .idle_rank = k % 2}, &s));
    PetscCall(solve_counting(&s, options[k], false, &cycles));
    const PetscInt in_double = s.iterations;
    PetscCall(solve_counting(&s, options[k], true, &cycles));
    EXPECT(cycles > 0);
    EXPECT(PetscAbs(s.iterations - in_double) <= 1 + in_double / 20);
    EXPECT_SOLVED(s, 1e-11);
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode compare_with_truth(KSP ksp, PetscInt iteration, double norm, void *worst) {
  TEMPORARY(Vec, r);
  double truth;
  (void)iteration;
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &r));
  PetscCall(VecNorm(r, NORM_2, &truth));
  *(double *)worst = fmax(*(double *)worst, truth / (norm + 1e-13)); /* less rounding */
  return PETSC_SUCCESS;
}

TEST(a_compressed_basis_never_claims_a_residual_that_it_has_not_reached) {
  for (int restart = 4; restart < 16 && !test_on_device; restart++) {
    System s;
    double worst = 0;
    PetscCall(system_create((Problem){.side = 5, .wind = 1}, &s));
    PetscCall(system_configure(
        &s, "-pc_type none -ksp_rtol 1e-11 -ksp_gmres_restart %d -fast_path_gmres_fp32 1",
        restart));
    PetscCall(KSPMonitorSet(s.ksp, compare_with_truth, &worst, NULL));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-9);
    EXPECT_CLOSE(worst, 1, 0.01);
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

TEST(asking_for_precision_keeps_the_basis_in_double) {
  static const char *const options[] = {
      "-pc_type jacobi -ksp_gmres_restart 5 -pc_precision double",
      "-pc_type jacobi -ksp_gmres_restart 5 -ksp_gmres_modifiedgramschmidt",
      "-pc_type jacobi -ksp_gmres_restart 5 -ksp_gmres_cgs_refinement_type refine_ifneeded"};
  System s;
  PetscInt64 cycles;
  PetscCall(system_create((Problem){.side = 6}, &s));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(options); k++) {
    PetscCall(solve_counting(&s, options[k], true, &cycles));
    EXPECT(cycles == 0 && s.iterations > 5);
  }
  return system_destroy(&s);
}

TEST(restarts_put_no_part_of_the_null_space_into_x) {
  System s;
  TEMPORARY(MatNullSpace, constants);
  PetscInt64 cycles;
  PetscCall(system_create((Problem){.side = 8, .neumann = true}, &s));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(s.A, constants));
  PetscCall(MatNullSpaceRemove(constants, s.exact));
  PetscCall(
      solve_counting(&s, "-pc_type jacobi -ksp_gmres_restart 6 -ksp_rtol 1e-14", true, &cycles));
  EXPECT_SOLVED(s, 1e-12);
  return system_destroy(&s);
}
