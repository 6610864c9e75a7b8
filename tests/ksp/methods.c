/* The Krylov methods, against manufactured solutions and known spectra. */
#include "systems.h"
#include <krill.h>

static const char *const general[] = {
    "gmres",
    "gmres -ksp_pc_side right",
    "gmres -ksp_gmres_restart 5 -ksp_gmres_modifiedgramschmidt",
    "gmres -ksp_gmres_cgs_refinement_type refine_always",
    "fgmres -ksp_gmres_restart 6",
    "bcgs",
    "bcgs -ksp_pc_side right",
    "bcgsl",
    "bcgsl -ksp_bcgsl_ell 4 -ksp_pc_side right -ksp_bcgsl_xres 0.01",
    "bcgsl -ksp_bcgsl_ell 3 -ksp_bcgsl_cxpoly -ksp_bcgsl_xres 0.01",
    "lgmres -ksp_gmres_restart 4",
    "lgmres -ksp_gmres_restart 4 -ksp_pc_side right -ksp_lgmres_constant",
    "tfqmr",
    "tfqmr -ksp_pc_side right",
    "gcr -ksp_gcr_restart 6",
    "richardson",
    "chebyshev",
    "lsqr",
    NULL};
static const char *const symmetric[] = {
    "cg",
    "cg -ksp_norm_type natural",
    "cg -ksp_norm_type unpreconditioned",
    "pipecg",
    "pipecg -ksp_norm_type natural",
    "minres",
    "fcg",
    "fcg -ksp_fcg_mmax 2 -ksp_norm_type unpreconditioned",
    "fcg -ksp_fcg_mmax 3 -ksp_fcg_truncation_type standard -ksp_norm_type natural",
    NULL};
static const char *const one_of_each[] = {"gmres",  "fgmres", "bcgs",      "tfqmr",  "gcr",
                                          "lsqr",   "cg",     "pipecg",    "minres", "bcgsl",
                                          "lgmres", "fcg",    "chebyshev", NULL};

TEST(methods_solve_nonsymmetric_systems_from_any_guess) {
  System s;
  PetscCall(system_create((Problem){.side = 5, .wind = 0.3, .shift = 8, .idle_rank = true}, &s));
  for (int m = 0; general[m]; m++) {
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type jacobi", general[m]));
    PetscCall(KSPSetInitialGuessNonzero(s.ksp, m % 2));
    PetscCall(VecSet(s.x, m % 2 ? 3 : NAN));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-8);
  }
  return system_destroy(&s);
}

TEST(symmetric_methods_solve_with_fused_and_general_preconditioners) {
  System s;
  PetscCall(system_create((Problem){.side = 5, .shift = 3, .contrast = 5}, &s));
  for (int m = 0; symmetric[m]; m++) {
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type jacobi", symmetric[m]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-8);
    const PetscInt fused = s.iterations;
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type pbjacobi", symmetric[m]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-8);
    EXPECT(s.iterations == fused);
  }
  return system_destroy(&s);
}

TEST(minres_solves_indefinite_systems) {
  System s;
  PetscCall(system_create((Problem){.side = 5, .shift = -1.5}, &s));
  PetscCall(system_configure(&s, "-ksp_type minres -pc_type jacobi"));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-7);
  return system_destroy(&s);
}

TEST(transposed_solves_invert_the_transpose) {
  static const char *const solvers[] = {"gmres -pc_type bjacobi", "bcgs -pc_type pbjacobi",
                                        "lsqr -pc_type none", "preonly -pc_type redundant", NULL};
  System s;
  PetscCall(system_create((Problem){.side = 4, .wind = 2, .shift = 3, .block = 2}, &s));
  PetscCall(MatMultTranspose(s.A, s.exact, s.b));
  for (int m = 0; solvers[m]; m++) {
    PetscCall(system_configure(&s, "-ksp_type %s", solvers[m]));
    PetscCall(KSPSolveTranspose(s.ksp, s.b, s.x));
    PetscCall(VecAXPY(s.x, -1, s.exact));
    PetscCall(VecNorm(s.x, NORM_2, &s.error));
    EXPECT(s.error < 1e-7);
  }
  return system_destroy(&s);
}

TEST(systems_of_extreme_scale_are_solved) {
  const double scales[][2] = {{1e200, 1},  {1e-200, 1},     {1, 1e200},
                              {1, 1e-200}, {1e200, 1e-200}, {1e-200, 1e200}};
  for (int k = 0; k < 6; k++) {
    System s;
    PetscCall(system_create((Problem){.side = 3, .shift = 20, .scale = scales[k][0]}, &s));
    PetscCall(VecScale(s.exact, scales[k][1]));
    PetscCall(VecScale(s.b, scales[k][1]));
    /* One rank tries every pair of scale and method; several try a share of them. */
    for (int m = k % (2 * test_ranks - 1); m < 13; m += 2 * test_ranks - 1) {
      for (int pc = 0; pc < 2 - (strcmp(one_of_each[m], "lsqr") == 0); pc++) {
        PetscCall(system_configure(&s, "-ksp_type %s -ksp_rtol 1e-6 -pc_type %s -case %d",
                                   one_of_each[m], pc ? "jacobi" : "none", k));
        PetscCall(system_solve(&s));
        EXPECT_SOLVED(s, 1e-5);
      }
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

TEST(a_zero_right_hand_side_takes_no_iteration) {
  System s;
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(VecZeroEntries(s.b));
  PetscCall(VecZeroEntries(s.exact));
  for (int m = 0; one_of_each[m]; m++) {
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type jacobi", one_of_each[m]));
    PetscCall(VecSet(s.x, 1));
    PetscCall(system_solve(&s));
    EXPECT(s.reason == KSP_CONVERGED_ATOL && s.iterations == 0 && s.error == 0);
  }
  return system_destroy(&s);
}

TEST(the_identity_takes_one_iteration) {
  System s;
  PetscCall(system_create((Problem){.side = 1, .shift = -3}, &s));
  for (int m = 0; strcmp(one_of_each[m], "chebyshev") != 0; m++) {
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type none", one_of_each[m]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-14);
    EXPECT(s.iterations == 1);
  }
  return system_destroy(&s);
}

TEST(lsqr_fits_a_line) {
  const double heights[] = {1, 2, 2, 5}; /* the least-squares line is 0.7 + 1.2 t */
  Mat A;
  System s;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, 4, 2, &A));
  for (PetscInt t = 0; t < 4 && test_rank == 0; t++)
    PetscCall(
        MatSetValues(A, 1, &t, 2, (PetscInt[]){0, 1}, (double[]){1, (double)t}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(system_from_matrix(A, &s));
  PetscCall(VecSetValues(s.b, 4, (PetscInt[]){0, 1, 2, 3}, heights, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(s.b));
  PetscCall(VecAssemblyEnd(s.b));
  PetscCall(VecSetValues(s.exact, 2, (PetscInt[]){0, 1}, (double[]){0.7, 1.2}, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(s.exact));
  PetscCall(VecAssemblyEnd(s.exact));
  for (int automatic = 0; automatic < 2; automatic++) {
    PetscCall(system_configure(&s, "%s", automatic ? "-pc_type auto" : "-ksp_type lsqr"));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-10);
  }
  PetscCall(system_configure(&s, "-ksp_type gmres"));
  EXPECT_ERROR(KSPSolve(s.ksp, s.b, s.x), "lsqr takes any shape");
  return system_destroy(&s);
}

TEST(spectra_match_those_of_the_laplacian) {
  const double gap = 4 * cos(PETSC_PI / 5);
  System s;
  PetscCall(system_create((Problem){.side = 4}, &s));
  for (int m = 0; m < 2; m++) {
    double largest, smallest, real[16], imaginary[16];
    PetscInt count;
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type none", m ? "cg" : "gmres"));
    EXPECT_ERROR(KSPComputeExtremeSingularValues(s.ksp, &largest, &smallest), "before the solve");
    PetscCall(KSPSetComputeSingularValues(s.ksp, PETSC_TRUE));
    PetscCall(system_solve(&s));
    PetscCall(KSPComputeExtremeSingularValues(s.ksp, &largest, &smallest));
    EXPECT_CLOSE(largest, 4 + gap, 1e-8);
    EXPECT_CLOSE(smallest, 4 - gap, 1e-8);
    PetscCall(KSPComputeEigenvalues(s.ksp, 16, real, imaginary, &count));
    EXPECT(count == 9); /* the distinct ones */
    EXPECT_CLOSE(real[4], 4, 1e-8);
  }
  return system_destroy(&s);
}

/* On a 1 x 1 system with eigenvalue 4, the error after k steps is the method's polynomial at 4. */
TEST(smoothers_apply_their_polynomials_without_a_reduction) {
  const struct {
    const char *options;
    double error;
  } cases[] = {
      {"richardson -ksp_richardson_scale 0.1", 0.6 * 0.6 * 0.6},
      {"chebyshev -ksp_chebyshev_eigenvalues 1,5", cos(3 * acos(-0.5)) / cosh(3 * acosh(1.5))},
  };
  System s;
  PetscCall(system_create((Problem){.side = 1}, &s));
  for (int k = 0; k < 4; k++) {
    PetscCall(system_configure(&s, "-ksp_type %s -pc_type none -ksp_max_it 3 -ksp_norm_type %s",
                               cases[k / 2].options, k % 2 ? "none" : "natural"));
    PetscCall(system_solve(&s));
    EXPECT(s.iterations == 3 && s.reason == (k % 2 ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS));
    EXPECT_CLOSE(s.error, fabs(cases[k / 2].error), 1e-12);
  }
  KrillCounters before, after;
  PetscCall(KrillGetCounters(&before));
  PetscCall(KSPSolve(s.ksp, s.b, s.x));
  PetscCall(KrillGetCounters(&after));
  EXPECT(after.reductions - before.reductions <= 1); /* an outer solve looks for NaN at its end */
  return system_destroy(&s);
}

TEST(a_second_solve_allocates_nothing_and_repeats_the_bits) {
  System s;
  PetscCall(system_create((Problem){.side = 4, .shift = 9}, &s));
  for (int m = 0; one_of_each[m]; m++) {
    KrillCounters before, after;
    PetscBool same;
    PetscCall(
        system_configure(&s, "-ksp_type %s -pc_type bjacobi -sub_pc_type jacobi", one_of_each[m]));
    PetscCall(KSPSolve(s.ksp, s.b, s.exact));
    PetscCall(VecSet(s.x, 1));
    PetscCall(KrillGetCounters(&before));
    PetscCall(KSPSolve(s.ksp, s.b, s.x));
    PetscCall(KrillGetCounters(&after));
    EXPECT(after.host_allocations == before.host_allocations);
    EXPECT(after.device_allocations == before.device_allocations);
    PetscCall(VecEqual(s.x, s.exact, &same));
    EXPECT(same);
  }
  return system_destroy(&s);
}

TEST(cg_with_jacobi_waits_for_the_device_once_an_iteration) {
  System s;
  KrillCounters counts[3];
  if (!test_on_device || test_ranks > 1)
    return PETSC_SUCCESS;
  PetscCall(system_create((Problem){.side = 12, .contrast = 3}, &s));
  PetscCall(system_configure(&s, "-ksp_type cg -pc_type jacobi -ksp_max_it 1"));
  for (int k = 0; k < 3; k++) {
    PetscCall(KSPSolve(s.ksp, s.b, s.x));
    PetscCall(KrillGetCounters(&counts[k]));
    PetscCall(KSPSetTolerances(s.ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, 10 * (k + 1)));
  }
  EXPECT(counts[2].device_waits - 2 * counts[1].device_waits + counts[0].device_waits == 10);
  EXPECT(counts[2].launches - 2 * counts[1].launches + counts[0].launches <= 40);
  EXPECT(counts[2].uploads == counts[0].uploads);
  return system_destroy(&s);
}

static PetscErrorCode count_iterations(System *s, const char *options, PetscInt *iterations) {
  PetscCall(
      system_configure(s, "-pc_type none -ksp_rtol 1e-9 -ksp_max_it 400 -ksp_type %s", options));
  PetscCall(system_solve(s));
  *iterations = s->reason > 0 && s->error < 1e-6 ? s->iterations : PETSC_INT_MAX;
  return PETSC_SUCCESS;
}

TEST(lgmres_recovers_what_restarts_lose) {
  System s;
  PetscInt plain, none, augmented;
  PetscCall(system_create((Problem){.side = 12}, &s));
  PetscCall(count_iterations(&s, "gmres -ksp_gmres_restart 6", &plain));
  PetscCall(count_iterations(&s, "lgmres -ksp_gmres_restart 6 -ksp_lgmres_augment 0", &none));
  PetscCall(count_iterations(&s, "lgmres -ksp_gmres_restart 6 -ksp_lgmres_augment 1", &augmented));
  EXPECT(none == plain && augmented < 0.7 * (double)plain);
  PetscCall(KSPLGMRESSetConstant(s.ksp));
  EXPECT_ERROR(KSPLGMRESSetAugDim(s.ksp, -1), "must not be negative");
  return system_destroy(&s);
}

/* Central differences of pure convection, with eigenvalues near the imaginary axis. */
TEST(bcgsl_converges_where_bcgs_does_not) {
  enum { SIZE = 30 };
  System s;
  Mat A;
  PetscInt first_degree, second_degree;
  PetscCall(
      MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, SIZE, SIZE, &A));
  for (PetscInt i = 0; i < SIZE && test_rank == 0; i++)
    PetscCall(MatSetValues(A, 1, &i, 3, (PetscInt[]){i - 1, i, i + 1 < SIZE ? i + 1 : -1},
                           (double[]){-1, 0.01, 1}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(system_from_matrix(A, &s));
  PetscCall(count_iterations(&s, "bcgs -ksp_max_it 100", &first_degree));
  PetscCall(count_iterations(&s, "bcgsl", &second_degree));
  EXPECT(first_degree > 100 && second_degree <= 2 * SIZE);
  PetscCall(KSPBCGSLSetPol(s.ksp, PETSC_TRUE));
  PetscCall(KSPBCGSLSetUsePseudoinverse(s.ksp, PETSC_FALSE));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-6);
  EXPECT_GIVES(KSPGetTotalIterations, s.ksp, PetscInt, second_degree + s.iterations);
  EXPECT_ERROR(KSPBCGSLSetXRes(s.ksp, -0.5), "must not be negative");
  EXPECT_ERROR(KSPBCGSLSetEll(s.ksp, 0), "from 1 to 16");
  return system_destroy(&s);
}

TEST(fcg_is_cg_until_the_preconditioner_varies) {
  System s;
  PetscInt plain, flexible;
  PetscCall(system_create((Problem){.side = 6, .contrast = 3}, &s));
  PetscCall(count_iterations(&s, "cg", &plain));
  PetscCall(count_iterations(&s, "fcg -ksp_fcg_mmax 1 -ksp_fcg_nprealloc 1", &flexible));
  EXPECT(PetscAbsInt(plain - flexible) <= 1 && plain < 40);
  PetscCall(KSPFCGSetMmax(s.ksp, 4));
  PetscCall(KSPFCGSetNprealloc(s.ksp, 2));
  EXPECT_GIVES(KSPFCGGetMmax, s.ksp, PetscInt, 4);
  EXPECT_GIVES(KSPFCGGetNprealloc, s.ksp, PetscInt, 2);
  PetscCall(KSPFCGSetTruncationType(s.ksp, KSP_FCD_TRUNC_TYPE_STANDARD));
  EXPECT_GIVES(KSPFCGGetTruncationType, s.ksp, KSPFCDTruncationType, KSP_FCD_TRUNC_TYPE_STANDARD);
  PetscCall(count_iterations(
      &s, "fcg -pc_type ksp -ksp_ksp_type cg -ksp_ksp_max_it 3 -ksp_pc_type jacobi", &flexible));
  EXPECT(flexible < plain);
  return system_destroy(&s);
}

TEST(lgmres_is_gmres_until_its_first_restart_whatever_the_limit) {
  System s;
  double error[2];
  PetscCall(system_create((Problem){.side = 12, .wind = 0.3}, &s));
  for (int augmented = 0; augmented < 2; augmented++) {
    PetscCall(system_configure(&s, "-ksp_type %sgmres -pc_type none -ksp_max_it 10",
                               augmented ? "l" : ""));
    PetscCall(system_solve(&s));
    error[augmented] = s.error;
  }
  EXPECT_CLOSE(error[1] / error[0], 1, 1e-10);
  return system_destroy(&s);
}
