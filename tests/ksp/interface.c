/* The KSP and PC objects: settings, callbacks, composite preconditioners, and refused input. */
#include "systems.h"
#include <petscdmda.h>

typedef struct {
  System *system;
  int calls;
  int destroyed;
} Tally;

static PetscErrorCode count_destruction(void *context) {
  (*(Tally **)context)->destroyed++;
  return PETSC_SUCCESS;
}

/* With the unpreconditioned norm, the iterate that a monitor builds must have that residual. */
static PetscErrorCode check_iterate(KSP ksp, PetscInt iteration, PetscReal norm, void *context) {
  Tally *tally = context;
  Vec x, r;
  double true_norm;
  EXPECT(iteration == tally->calls++);
  PetscCall(KSPBuildSolution(ksp, NULL, &x));
  PetscCall(VecDuplicate(x, &r));
  PetscCall(MatMult(tally->system->A, x, r));
  PetscCall(VecAXPY(r, -1, tally->system->b));
  PetscCall(VecNorm(r, NORM_2, &true_norm));
  EXPECT_CLOSE(true_norm, norm, 1e-10);
  return VecDestroy(&r);
}

static PetscErrorCode count_view(KSP ksp, void *context) {
  const char *reason;
  PetscCall(KSPGetConvergedReasonString(ksp, &reason));
  ((Tally *)context)->calls += 1000 * (strcmp(reason, "CONVERGED_RTOL") == 0);
  return PETSC_SUCCESS;
}

TEST(monitors_and_the_history_see_each_iteration_once) {
  static const char *const types[] = {
      "gmres -ksp_gmres_restart 3", "fgmres", "cg", "bcgs", "richardson", NULL};
  System s;
  PetscCall(system_create((Problem){.side = 4, .shift = 8}, &s));
  for (int k = 0; types[k]; k++) {
    Tally tally = {.system = &s};
    const PetscReal *norms;
    PetscInt count;
    double last;
    PetscCall(system_configure(
        &s, "-ksp_type %s -pc_type jacobi -ksp_norm_type unpreconditioned -ksp_rtol 1e-5",
        types[k]));
    PetscCall(KSPMonitorSet(s.ksp, check_iterate, &tally, count_destruction));
    PetscCall(KSPConvergedReasonViewSet(s.ksp, count_view, &tally, count_destruction));
    PetscCall(KSPSetResidualHistory(s.ksp, NULL, PETSC_DECIDE, PETSC_TRUE));
    PetscCall(system_solve(&s));
    PetscCall(KSPGetResidualHistory(s.ksp, &norms, &count));
    PetscCall(KSPGetResidualNorm(s.ksp, &last));
    EXPECT(count == s.iterations + 1 && tally.calls == 1000 + count && norms[count - 1] == last);
    PetscCall(KSPDestroy(&s.ksp));
    EXPECT(tally.destroyed == 2);
  }
  return system_destroy(&s);
}

static PetscErrorCode stop_at_three(KSP ksp, PetscInt iteration, PetscReal norm,
                                    KSPConvergedReason *reason, void *context) {
  PetscCall(KSPConvergedDefault(ksp, iteration, norm, reason, context));
  if (iteration == 3)
    *reason = KSP_CONVERGED_ITS;
  return PETSC_SUCCESS;
}

TEST(settings_are_kept_and_obeyed) {
  System s;
  double rtol, atol, dtol;
  PetscInt max_it;
  KSPType type;
  PCSide side;
  Vec b, x;
  Mat A;
  PetscCall(system_create((Problem){0}, &s));
  PetscCall(system_configure(&s, "-ab_ksp_type bcgs -ab_ksp_atol 1e-30 -ab_pc_type none"));
  PetscCall(KSPSetOptionsPrefix(s.ksp, "a"));
  PetscCall(KSPAppendOptionsPrefix(s.ksp, "b_"));
  PetscCall(KSPSetFromOptions(s.ksp));
  PetscCall(KSPSetTolerances(s.ksp, PETSC_DETERMINE, PETSC_DEFAULT, 50, 77));
  PetscCall(KSPGetTolerances(s.ksp, &rtol, &atol, &dtol, &max_it));
  EXPECT(rtol == 1e-5 && atol == 1e-30 && dtol == 50 && max_it == 77);
  PetscCall(KSPGetType(s.ksp, &type));
  EXPECT(strcmp(type, KSPBCGS) == 0);
  PetscCall(PCGetType(s.pc, &type));
  EXPECT(strcmp(type, PCNONE) == 0);
  PetscCall(KSPSetNormType(s.ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPGetPCSide(s.ksp, &side));
  EXPECT(side == PC_RIGHT);
  PetscCall(KSPSetConvergenceTest(s.ksp, stop_at_three, NULL, NULL));
  PetscCall(system_solve(&s));
  EXPECT(s.reason == KSP_CONVERGED_ITS && s.iterations == 3);
  PetscViewer viewer;
  char text[2000] = "";
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, test_path("solver"), &viewer));
  PetscCall(KSPConvergedReasonView(s.ksp, viewer));
  PetscCall(KSPView(s.ksp, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  if (test_rank == 0) {
    FILE *file = fopen(test_path("solver"), "r");
    EXPECT(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    EXPECT(strstr(text, "Linear ab_ solve converged due to CONVERGED_ITS iterations 3"));
    EXPECT(strstr(text, "maximum iterations=77") && strstr(text, "right preconditioning"));
  }
  PetscCall(KSPGetRhs(s.ksp, &b));
  PetscCall(KSPGetSolution(s.ksp, &x));
  PetscCall(KSPGetOperators(s.ksp, &A, NULL));
  EXPECT(b == s.b && x == s.x && A == s.A);
  return system_destroy(&s);
}

TEST(mistakes_are_refused) {
  System s, other;
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(system_create((Problem){.side = 4}, &other));
  PetscCall(system_configure(&s, "-ksp_type cg -pc_type jacobi"));
  EXPECT_ERROR(KSPSetType(s.ksp, "gmers"), "gmres");
  EXPECT_ERROR(PCSetType(s.pc, "bddc"), "gamg");
  EXPECT_ERROR(KSPSetTolerances(s.ksp, 2, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT), "below 1");
  EXPECT_ERROR(KSPGMRESSetRestart(s.ksp, 0), "at least 1");
  EXPECT_ERROR(KSPSolve(s.ksp, other.b, s.x), "rows of the KSP's matrix");
  EXPECT_ERROR(KSPSolve(s.ksp, s.b, NULL), "x");
  EXPECT_ERROR(KSPSolve((KSP)s.A, s.b, s.x), "KSP");
  EXPECT_ERROR(PCApply(s.pc, s.x, s.x), "different vectors");
  EXPECT_ERROR(PCBJacobiGetSubKSP(s.pc, NULL, NULL, NULL), "needs bjacobi");
  PetscCall(KSPSetPCSide(s.ksp, PC_RIGHT));
  EXPECT_ERROR(KSPSolve(s.ksp, s.b, s.x), "does not support side RIGHT");
  PetscCall(KSPSetPCSide(s.ksp, PC_LEFT));
  PetscCall(KSPSetOperators(s.ksp, s.A, other.A));
  EXPECT_ERROR(KSPSetUp(s.ksp), "as many");
  PetscCall(KSPReset(s.ksp));
  EXPECT_ERROR(KSPSolve(s.ksp, s.b, s.x), "KSPSetOperators");
  PetscCall(system_destroy(&other));
  return system_destroy(&s);
}

TEST(one_solver_serves_two_sizes_and_solves_in_place) {
  System small, s;
  PetscCall(system_create((Problem){.side = 3}, &small));
  PetscCall(system_create((Problem){.side = 5}, &s));
  PetscCall(system_configure(&s, "-pc_type bjacobi"));
  PetscCall(system_solve(&s));
  PetscCall(KSPSetOperators(s.ksp, small.A, small.A));
  PetscCall(KSPSolve(s.ksp, small.b, small.b));
  PetscCall(VecAXPY(small.b, -1, small.exact));
  PetscCall(VecNorm(small.b, NORM_2, &small.error));
  EXPECT(small.error < 1e-8);
  PetscCall(system_destroy(&small));
  return system_destroy(&s);
}

static PetscErrorCode count_setup(PC pc) {
  Tally *tally;
  PetscCall(PCShellGetContext(pc, &tally));
  tally->calls++;
  return PETSC_SUCCESS;
}

static PetscErrorCode count_shell_destruction(PC pc) {
  Tally *tally;
  PetscCall(PCShellGetContext(pc, &tally));
  return count_destruction(&tally);
}

static PetscErrorCode copy(__attribute__((unused)) PC pc, Vec r, Vec z) {
  return VecCopy(r, z);
}

TEST(set_up_is_redone_only_for_a_changed_matrix) {
  System s;
  KSP *blocks;
  PC inner;
  PetscCall(system_create((Problem){.side = 3}, &s));
  Tally tally = {.system = &s};
  PetscCall(system_configure(&s, "-pc_type bjacobi -sub_pc_type shell"));
  PetscCall(KSPSetUp(s.ksp));
  PetscCall(PCBJacobiGetSubKSP(s.pc, NULL, NULL, &blocks));
  PetscCall(KSPGetPC(blocks[0], &inner));
  PetscCall(PCShellSetContext(inner, &tally));
  PetscCall(PCShellSetName(inner, "counter"));
  PetscCall(PCShellSetSetUp(inner, count_setup));
  PetscCall(PCShellSetApply(inner, copy));
  PetscCall(PCShellSetDestroy(inner, count_shell_destruction));
  const int expected[] = {1, 1, 2, 2, 3};
  for (int step = 0; step < 5; step++) {
    PetscCall(KSPSetReusePreconditioner(s.ksp, step == 3));
    if (step == 2 || step == 3)
      PetscCall(MatShift(s.A, 1));
    PetscCall(system_solve(&s));
    EXPECT(s.residual < 1e-9 && tally.calls == expected[step]);
  }
  PetscCall(system_destroy(&s));
  EXPECT(tally.destroyed == 1);
  return PETSC_SUCCESS;
}

TEST(composite_preconditioners_solve_and_follow_new_values) {
  const struct {
    const char *options;
    bool exact;
  } cases[] = {
      {"bjacobi -pc_bjacobi_blocks 1 -sub_pc_type redundant", true},
      {"bjacobi -pc_bjacobi_blocks 2 -sub_pc_type jacobi", false},
      {"bjacobi -pc_bjacobi_blocks 7 -sub_pc_type lu", false},
      {"bjacobi -pc_bjacobi_local_blocks 2", false},
      {"redundant", true},
      {"ksp -ksp_type fgmres -ksp_ksp_rtol 1e-13 -ksp_pc_type jacobi", true},
      {"jacobi -pc_jacobi_abs", false},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    System s;
    PetscCall(system_create((Problem){.side = 5, .wind = 1, .shift = 6, .idle_rank = k % 2}, &s));
    PetscCall(system_configure(&s, "-pc_type %s", cases[k].options));
    for (int pass = 0; pass < 2; pass++) {
      PetscCall(system_solve(&s));
      EXPECT_SOLVED(s, 1e-8);
      EXPECT((s.iterations == 1) == cases[k].exact);
      PetscCall(MatShift(s.A, 5));
      PetscCall(MatMult(s.A, s.exact, s.b));
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

TEST(point_blocks_are_blocks_of_bjacobi) {
  for (PetscInt block = 2; block <= 6; block += block == 4 ? 2 : 1) {
    PetscInt lengths[18];
    System s;
    PC pc;
    PetscCall(system_create((Problem){.side = 6, .wind = 1, .block = block}, &s));
    PetscCall(system_configure(&s, "-pc_type bjacobi -sub_pc_type lu"));
    for (int k = 0; k < 18; k++)
      lengths[k] = block;
    PetscCall(PCBJacobiSetTotalBlocks(s.pc, 36 / block - 1, lengths));
    EXPECT_ERROR(PCSetUp(s.pc), "add up");
    PetscCall(PCBJacobiSetTotalBlocks(s.pc, 36 / block, lengths));
    PetscCall(PCApply(s.pc, s.b, s.exact));
    PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
    PetscCall(PCSetOperators(pc, s.A, s.A));
    PetscCall(PCSetFromOptions(pc));
    PetscCall(PCSetType(pc, PCPBJACOBI));
    PetscCall(PCApply(pc, s.b, s.x));
    PetscCall(VecAXPY(s.x, -1, s.exact));
    PetscCall(VecNorm(s.x, NORM_2, &s.error));
    EXPECT(s.error < 1e-13);
    PetscCall(PCDestroy(&pc));
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode small_step(__attribute__((unused)) KSP ksp, Vec r, Vec x) {
  return VecAXPY(x, 1.0 / 24, r);
}

static PetscErrorCode create_stepper(KSP ksp) {
  return KrillKSPSetStep(ksp, small_step);
}

static PetscErrorCode create_copier(PC pc) {
  return PCShellSetApply(pc, copy);
}

TEST(users_register_their_own_types) {
  System s;
  KSPType type;
  PetscCall(KSPRegister("stepper", create_stepper));
  PetscCall(PCRegister("copier", create_copier));
  PetscCall(PCRegister("myjacobi", PCCreate_Jacobi));
  PetscCall(system_create((Problem){.side = 3, .shift = 20}, &s));
  for (int k = 0; k < 3; k++) {
    PetscCall(system_configure(
        &s, "%s",
        (const char *[]){"-pc_type copier", "-pc_type myjacobi", "-ksp_type stepper"}[k]));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-9);
  }
  PetscCall(KSPGetType(s.ksp, &type));
  EXPECT(strcmp(type, "stepper") == 0);
  return system_destroy(&s);
}

static PetscErrorCode fill_matrix(KSP ksp, __attribute__((unused)) Mat A, Mat P, void *context) {
  DM da, of_matrix;
  PetscCall(KSPGetDM(ksp, &da));
  PetscCall(MatGetDM(P, &of_matrix));
  EXPECT(da == of_matrix);
  ++*(int *)context;
  return MatShift(P, 2);
}

static PetscErrorCode fill_vector(__attribute__((unused)) KSP ksp, Vec x, void *value) {
  return VecSet(x, *(double *)value);
}

TEST(callbacks_fill_in_the_system_on_a_grid) {
  DM da;
  KSP ksp;
  Vec x;
  int fillings = 0;
  double rhs = 6, guess = 3, sum;
  PetscInt iterations;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 10, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetComputeOperators(ksp, fill_matrix, &fillings));
  PetscCall(KSPSetDM(ksp, da));
  PetscCall(DMDestroy(&da));
  EXPECT_ERROR(KSPSolve(ksp, NULL, NULL), "KSPSetComputeRHS");
  PetscCall(KSPSetComputeRHS(ksp, fill_vector, &rhs));
  PetscCall(KSPSetComputeInitialGuess(ksp, fill_vector, &guess));
  for (int pass = 0; pass < 2; pass++, rhs += 2) {
    PetscCall(KSPSolve(ksp, NULL, NULL));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(KSPGetSolution(ksp, &x));
    PetscCall(VecSum(x, &sum));
    EXPECT(fillings == 1 && iterations == pass);
    EXPECT_CLOSE(sum, 5 * rhs, 1e-6);
  }
  return KSPDestroy(&ksp);
}
