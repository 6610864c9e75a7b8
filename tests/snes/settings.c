/* What a SNES and its line search keep, print and refuse. */
#include "problems.h"

#define EXPECT_KEPT(Class, Name, object, Type, value)                                              \
  PetscCall(Class##Set##Name(object, value));                                                      \
  EXPECT_GIVES(Class##Get##Name, object, Type, value)

static const PetscInt keep = PETSC_CURRENT;

TEST(settings_can_be_read_back) {
  Cubic c;
  SNESLineSearch search;
  SNESLineSearchType type;
  SNESJacobianFn *jacobian;
  SNESNGSFn *sweep;
  Mat A, P;
  PetscBool flags[2];
  PetscReal atol, stol;
  PetscInt most;
  PetscCall(cubic_create(7, "-snes_ksp_ew -snes_error_if_not_converged", &c));
  SNES snes = c.snes;
  EXPECT_KEPT(SNES, DivergenceTolerance, snes, PetscReal, 7);
  EXPECT_KEPT(SNES, MaxNonlinearStepFailures, snes, PetscInt, 3);
  EXPECT_KEPT(SNES, MaxLinearSolveFailures, snes, PetscInt, 4);
  EXPECT_KEPT(SNES, LagJacobian, snes, PetscInt, 5);
  EXPECT_KEPT(SNES, LagPreconditioner, snes, PetscInt, 6);
  EXPECT_KEPT(SNES, GridSequence, snes, PetscInt, 2);
  EXPECT_KEPT(SNES, ForceIteration, snes, PetscBool, true);
  EXPECT_KEPT(SNES, NormSchedule, snes, SNESNormSchedule, SNES_NORM_NONE);
  EXPECT_KEPT(SNES, ConvergedReason, snes, SNESConvergedReason, SNES_CONVERGED_USER);
  EXPECT_KEPT(SNES, NPCSide, snes, PCSide, PC_LEFT);
  EXPECT_KEPT(SNESNGS, Sweeps, snes, PetscInt, 9);
  EXPECT_GIVES(SNESKSPGetUseEW, snes, PetscBool, true);
  EXPECT_GIVES(SNESGetErrorIfNotConverged, snes, PetscBool, true);
  EXPECT_GIVES(SNESHasNPC, snes, PetscBool, false);
  PetscCall(SNESSetUseMatrixFree(snes, PETSC_TRUE, PETSC_FALSE));
  PetscCall(SNESGetUseMatrixFree(snes, &flags[0], &flags[1]));
  EXPECT(flags[0] && flags[1]);
  PetscCall(SNESNGSSetTolerances(snes, 0.25, keep, 0.5, 3));
  PetscCall(SNESNGSGetTolerances(snes, &atol, NULL, &stol, &most));
  EXPECT(atol == 0.25 && stol == 0.5 && most == 3);
  PetscCall(SNESGetJacobian(snes, &A, &P, &jacobian, NULL));
  PetscCall(SNESGetNGS(snes, &sweep, NULL));
  EXPECT(A == c.J && P == c.J && jacobian == cubic_jacobian && !sweep);
  PetscCall(SNESGetLineSearch(snes, &search));
  EXPECT_KEPT(SNESLineSearch, Damping, search, PetscReal, 0.5);
  EXPECT_KEPT(SNESLineSearch, Order, search, PetscInt, 2);
  EXPECT_KEPT(SNESLineSearch, Reason, search, SNESLineSearchReason, SNES_LINESEARCH_FAILED_REDUCT);
  PetscCall(SNESSetType(snes, SNESNRICHARDSON));
  PetscCall(SNESLineSearchGetType(search, &type));
  EXPECT(!strcmp(type, SNESLINESEARCHSECANT));
  return cubic_destroy(&c);
}

TEST(calls_that_make_no_sense_are_refused) {
  Cubic c;
  SNES bare;
  Mat J;
  DM da;
  double value;
  PetscCall(cubic_create(7, "", &c));
  EXPECT_ERROR(SNESSetNPC(c.snes, c.snes), "its own preconditioner");
  EXPECT_ERROR(SNESSetNPCSide(c.snes, PC_SYMMETRIC), "left or on the right");
  EXPECT_ERROR(SNESSetNormSchedule(c.snes, (SNESNormSchedule)9), "names nothing");
  EXPECT_ERROR(SNESSetConvergedReason(c.snes, (SNESConvergedReason)-99), "names nothing");
  EXPECT_ERROR(SNESKSPSetParametersEW(c.snes, 4, keep, keep, keep, keep, keep, keep),
               "version 1, 2 or 3");
  EXPECT_ERROR(SNESPicardComputeJacobian(c.snes, c.x, c.J, c.J, NULL), "SNESSetPicard");
  EXPECT_ERROR(SNESComputeObjective(c.snes, c.x, &value), "SNESSetObjective");
  EXPECT_ERROR(SNESObjectiveComputeFunctionDefaultFD(c.snes, c.x, c.work, NULL),
               "SNESSetObjective");
  EXPECT_ERROR(SNESComputeNGS(c.snes, NULL, c.x), "SNESSetNGS");
  PetscCall(SNESSetFunction(c.snes, c.work, NULL, NULL));
  EXPECT_ERROR(SNESSolve(c.snes, c.b, c.work), "neither the solution nor b");
  PetscCall(PetscOptionsInsertString(NULL, "-snes_type fas -snes_fas_levels 2"));
  PetscCall(SNESSetFromOptions(c.snes));
  EXPECT_ERROR(SNESSetUp(c.snes), "needs a DMDA");
  PetscCall(PetscOptionsInsertString(NULL, "-snes_type ngmres -snes_ngmres_m 0"));
  EXPECT_ERROR(SNESSetFromOptions(c.snes), "from 1 to");
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &bare));
  EXPECT_ERROR(MatCreateSNESMF(bare, &J), "SNESSetFunction");
  PetscCall(SNESGetDM(bare, &da));
  EXPECT_ERROR(DMDASNESSetFunctionLocal(da, MAX_VALUES, square_function, NULL), "INSERT_VALUES or");
  PetscCall(SNESDestroy(&bare));
  return cubic_destroy(&c);
}

TEST(options_print_what_they_say) {
  static const char *const cases[][3] = {
      {"-snes_monitor_solution", "Vec Object"},
      {"-snes_monitor_residual", "Vec Object"},
      {"-snes_type newtontr -snes_tr_fallback_type dogleg -snes_tr_delta0 0.45 -snes_view",
       "delta_0=0.45", "fallback=dogleg"},
      {"-snes_type auto -snes_view", "from 0 coarser grids; 0 pseudo"},
      {"-snes_lag_jacobian 2 -snes_ksp_ew -snes_view", "lag of the Jacobian=2", "(version 2)"},
  };
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    Cubic c;
    char options[1000];
    const char *path = test_path("printed");
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscSNPrintf(options, sizeof options, "-mat_type %s %s ascii:%s", test_mat_type,
                            cases[k][0], path));
    PetscCall(cubic_create(7, options, &c));
    PetscCall(SNESSetFromOptions(c.snes));
    PetscCall(cubic_solve(&c));
    PetscCall(cubic_destroy(&c));
    EXPECT_PRINTED(path, cases[k][1], cases[k][2]);
  }
  return PETSC_SUCCESS;
}

/* The right-hand side pushes every unknown up, and x starts at its lower bound. */
TEST(the_monitor_of_bounds_counts_them) {
  Cubic c;
  Vec upper;
  const char *path = test_path("bounds");
  char options[1000];
  PetscCall(PetscSNPrintf(options, sizeof options, "-snes_vi_monitor ascii:%s", path));
  PetscCall(cubic_create(7, options, &c));
  PetscCall(VecDuplicate(c.x, &upper));
  PetscCall(VecSet(upper, 0.5));
  PetscCall(VecSet(c.exact, 0));
  PetscCall(VecSet(c.b, 10));
  PetscCall(SNESVISetVariableBounds(c.snes, c.exact, upper));
  PetscCall(SNESSolve(c.snes, c.b, c.x));
  PetscCall(VecDestroy(&upper));
  PetscCall(cubic_destroy(&c));
  EXPECT_PRINTED(
      path, "  0 SNES VI Function norm 26.4575 Active lower constraints 0/7 upper constraints 0/0 ",
      "  1 SNES VI Function norm 0. Active lower constraints 0/0 upper constraints 7/7 Percent of "
      "total 1. Percent of bounded 1.\n");
  return PETSC_SUCCESS;
}

static PetscErrorCode count_step(SNES snes, PetscInt step) {
  int *steps;
  PetscCall(SNESGetApplicationContext(snes, &steps));
  EXPECT(step == (*steps)++);
  return PETSC_SUCCESS;
}

TEST(a_solve_leaves_its_figures) {
  static const SNESType types[] = {SNESNEWTONLS, SNESKSPONLY};
  for (int k = 0; k < 2; k++) {
    Cubic c;
    int steps = 0;
    double *norms, size;
    PetscInt *its, count;
    PetscViewer viewer;
    PetscViewerAndFormat *output;
    const char *path = test_path("figures");
    PetscCall(cubic_create(7, "-snes_max_it 2 -snes_rtol 0.9 -pc_type lu", &c));
    PetscCall(SNESSetType(c.snes, types[k]));
    PetscCall(SNESSetConvergenceTest(c.snes, NULL, NULL, NULL));
    PetscCall(SNESSetApplicationContext(c.snes, &steps));
    PetscCall(SNESSetUpdate(c.snes, count_step));
    PetscCall(SNESSetConvergenceHistory(c.snes, NULL, NULL, PETSC_DECIDE, PETSC_TRUE));
    PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
    PetscCall(PetscViewerAndFormatCreate(viewer, PETSC_VIEWER_DEFAULT, &output));
    PetscCall(
        SNESMonitorSet(c.snes, (SNESMonitorFn *)(PetscVoidFn *)SNESMonitorDefault, output, NULL));
    PetscCall(SNESSolve(c.snes, c.b, c.x));
    PetscCall(expect_reason(c.snes, SNES_CONVERGED_ITS));
    PetscCall(SNESGetConvergenceHistory(c.snes, &norms, &its, &count));
    EXPECT(steps == 2 - k && count == steps + 1 && its[0] == 0 && its[1] == 1 &&
           norms[1] < norms[0]);
    EXPECT_GIVES(SNESGetRhs, c.snes, Vec, c.b);
    EXPECT_GIVES(SNESGetNumberFunctionEvals, c.snes, PetscInt, c.functions - 1);
    EXPECT_GIVES(SNESGetLinearSolveFailures, c.snes, PetscInt, 0);
    EXPECT_GIVES(SNESGetNonlinearStepFailures, c.snes, PetscInt, 0);
    Vec y;
    PetscCall(SNESGetSolutionUpdate(c.snes, &y));
    PetscCall(VecNorm(y, NORM_2, &size));
    EXPECT_GIVES(SNESGetUpdateNorm, c.snes, PetscReal, size);
    PetscCall(VecNorm(c.x, NORM_2, &size));
    EXPECT_GIVES(SNESGetSolutionNorm, c.snes, PetscReal, size);
    PetscCall(SNESMonitorCancel(c.snes));
    PetscCall(PetscViewerAndFormatDestroy(&output));
    PetscCall(PetscViewerDestroy(&viewer));
    EXPECT_PRINTED(path, "  0 SNES Function norm", "  1 SNES Function norm");
    PetscCall(cubic_destroy(&c));
  }
  return PETSC_SUCCESS;
}

/* Halves the step: through y, or with a context through the new point itself. */
static PetscErrorCode halve_step(SNESLineSearch search, Vec x, Vec y, Vec w, PetscBool *changed_y,
                                 PetscBool *changed_w, void *context) {
  (void)search;
  *(context ? changed_w : changed_y) = PETSC_TRUE;
  return context ? VecWAXPY(w, -0.5, y, x) : VecScale(y, 0.5);
}

TEST(a_post_check_may_change_the_step) {
  for (int k = 0; k < 4; k++) {
    Cubic c;
    SNESLineSearch search;
    Vec f, y;
    double error;
    PetscCall(cubic_create(7, k / 2 ? "-snes_linesearch_type basic" : "", &c));
    PetscCall(cubic_solve(&c));
    PetscCall(SNESGetLineSearch(c.snes, &search));
    PetscCall(SNESLineSearchSetTolerances(search, 1e-3, keep, keep, keep, keep, 5));
    PetscCall(SNESLineSearchSetPostCheck(search, halve_step, k % 2 ? &c : NULL));
    PetscCall(SNESGetFunction(c.snes, &f, NULL, NULL));
    PetscCall(SNESGetSolutionUpdate(c.snes, &y));
    PetscCall(VecSet(c.x, 0));
    PetscCall(SNESComputeFunction(c.snes, c.x, f));
    PetscCall(VecAXPBY(y, -1, 0, c.exact));
    PetscCall(SNESLineSearchApply(search, c.x, f, NULL, y));
    EXPECT_GIVES(SNESLineSearchGetLambda, search, PetscReal, 1);
    PetscCall(SNESComputeFunction(c.snes, c.x, y));
    PetscCall(VecAXPY(y, -1, f));
    PetscCall(VecNorm(y, NORM_2, &error));
    EXPECT_CLOSE(error, 0, 1e-15);
    PetscCall(VecAXPY(c.x, -0.5, c.exact));
    PetscCall(VecNorm(c.x, NORM_2, &error));
    EXPECT_CLOSE(error, 0, 1e-15);
    PetscCall(cubic_destroy(&c));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode only_at_zero(SNES snes, Vec x, Vec f, void *cubic) {
  double size;
  PetscCall(VecNorm(x, NORM_2, &size));
  if (size > 0 && test_rank == 0)
    PetscCall(SNESSetFunctionDomainError(snes));
  return cubic_function(snes, x, f, cubic);
}

static PetscErrorCode never_defined(SNES snes, Vec x, Mat A, Mat P, void *cubic) {
  if (test_rank == 0)
    PetscCall(SNESSetJacobianDomainError(snes));
  return cubic_jacobian(snes, x, A, P, cubic);
}

static PetscErrorCode uphill(SNES snes, Vec x, Mat A, Mat P, void *cubic) {
  PetscCall(cubic_jacobian(snes, x, A, P, cubic));
  return MatScale(P, -1);
}

TEST(each_failure_names_its_cure) {
  static const struct {
    const char *options, *words;
    SNESFunctionFn *function;
    SNESJacobianFn *jacobian;
  } cases[] = {
      {"", "DIVERGED_FUNCTION_DOMAIN after 0", only_at_zero},
      {"-snes_linesearch_type basic", "DIVERGED_FUNCTION_DOMAIN", only_at_zero},
      {"", "DIVERGED_JACOBIAN_DOMAIN", NULL, never_defined},
      {"-snes_max_it 1", "Raise -snes_max_it"},
      {"-snes_max_funcs 3", "Raise -snes_max_funcs", NULL, uphill},
      {"-snes_linesearch_type basic", "grew without bound", NULL, uphill},
      {"-npc_snes_type newtonls", "An inner solver failed", NULL, never_defined},
  };
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    Cubic c;
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsSetValue(NULL, "-mat_type", test_mat_type));
    PetscCall(cubic_create(7, cases[k].options, &c));
    PetscCall(SNESSetFunction(c.snes, NULL, cases[k].function, NULL));
    PetscCall(SNESSetJacobian(c.snes, NULL, NULL, cases[k].jacobian, NULL));
    PetscCall(SNESSetErrorIfNotConverged(c.snes, PETSC_TRUE));
    EXPECT_ERROR(SNESSolve(c.snes, c.b, c.x), cases[k].words);
    PetscCall(cubic_destroy(&c));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode linear_part(SNES snes, Vec x, Vec f, void *cubic) {
  (void)snes;
  return MatMult(((Cubic *)cubic)->K, x, f);
}

/* One step on K x = b, from any x, must end at its solution. */
TEST(a_programs_own_preconditioner_may_solve_another_problem) {
  Cubic c;
  SNES npc;
  const char *prefix;
  double error;
  PetscCall(cubic_create(7,
                         "-snes_type nrichardson -snes_linesearch_type basic -snes_max_it 1 "
                         "-my_npc_snes_type ksponly -my_npc_pc_type lu",
                         &c));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &npc));
  PetscCall(SNESSetFunction(npc, NULL, linear_part, &c));
  PetscCall(SNESSetNPC(c.snes, npc));
  PetscCall(SNESSetOptionsPrefix(c.snes, "my_"));
  PetscCall(SNESGetOptionsPrefix(npc, &prefix));
  EXPECT(!strcmp(prefix, "my_npc_"));
  PetscCall(SNESSetFromOptions(npc));
  PetscCall(VecSet(c.x, 1));
  PetscCall(SNESSolve(c.snes, c.b, c.x));
  PetscCall(MatResidual(c.K, c.b, c.x, c.work));
  PetscCall(VecNorm(c.work, NORM_2, &error));
  EXPECT_CLOSE(error, 0, 1e-6);
  PetscCall(SNESDestroy(&npc));
  return cubic_destroy(&c);
}

/* Multigrid that may take only one iteration fails, and a direct solver takes over. */
TEST(auto_leaves_multigrid_when_that_fails) {
  SNES snes;
  DM da;
  KSP ksp;
  PC pc;
  PCType type;
  PetscCall(square_create(
      "-da_refine 3 -snes_type auto -snes_auto_sequence 0 -ksp_max_it 1 -ksp_rtol 1e-9", &snes,
      &da));
  PetscCall(PetscObjectReference((PetscObject)snes));
  PetscCall(square_solve(snes, 6));
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCGetType(pc, &type));
  EXPECT(!strcmp(type, PCAUTO));
  return SNESDestroy(&snes);
}

TEST(lags_may_count_across_solves) {
  Cubic c;
  PetscCall(
      cubic_create(7, "-snes_lag_jacobian 1000 -snes_lag_preconditioner 1000 -pc_type lu", &c));
  PetscCall(SNESSetLagJacobianPersists(c.snes, PETSC_TRUE));
  PetscCall(SNESSetLagPreconditionerPersists(c.snes, PETSC_TRUE));
  PetscCall(cubic_solve(&c));
  PetscCall(cubic_solve(&c));
  EXPECT(c.jacobians == 1);
  return cubic_destroy(&c);
}

TEST(a_colouring_keeps_its_function_and_must_fit) {
  Cubic c;
  ISColoring colors;
  MatFDColoring fd;
  MatFDColoringFn *function;
  void *context;
  PetscCall(cubic_create(7, "", &c));
  PetscCall(ISColoringCreate(PETSC_COMM_WORLD, 1, 8, (ISColoringValue[8]){0}, PETSC_COPY_VALUES,
                             &colors));
  PetscCall(MatFDColoringCreate(c.J, colors, &fd));
  PetscCall(MatFDColoringSetFunction(fd, cubic_function, &c));
  PetscCall(MatFDColoringGetFunction(fd, &function, &context));
  EXPECT((PetscVoidFn *)function == (PetscVoidFn *)cubic_function && context == &c);
  EXPECT_ERROR(MatFDColoringUseDM(c.J, fd), "DMCreateMatrix");
  EXPECT_ERROR(MatFDColoringApply(c.J, fd, c.x, NULL), "has 8 columns");
  PetscCall(MatFDColoringDestroy(&fd));
  PetscCall(ISColoringDestroy(&colors));
  return cubic_destroy(&c);
}

/* From x = 0 along ones, the step of type ds is the error times umin. */
TEST(a_matrix_free_product_starts_at_the_solvers_solution) {
  Cubic c;
  Mat J;
  double h;
  PetscCall(cubic_create(7, "", &c));
  PetscCall(SNESSetSolution(c.snes, c.x));
  PetscCall(MatCreateSNESMF(c.snes, &J));
  PetscCall(MatMFFDSetType(J, MATMFFD_DS));
  PetscCall(MatMFFDSetFunctionError(J, 1e-6));
  PetscCall(MatMFFDDSSetUmin(J, 0.5));
  PetscCall(VecSet(c.b, 1));
  PetscCall(MatMult(J, c.b, c.work));
  PetscCall(MatMFFDGetH(J, &h));
  EXPECT_CLOSE(1e6 * h, 0.5, 1e-12);
  PetscCall(VecMean(c.work, &h));
  EXPECT_CLOSE(h, 1, 1e-9);
  PetscCall(MatDestroy(&J));
  return cubic_destroy(&c);
}

/* With residuals handed from level to level, the last must still be that of x. */
TEST(fas_ends_with_the_true_residual) {
  static const char *const options[] = {"-snes_fas_cycles 1", "-snes_fas_cycles 2",
                                        "-snes_fas_type full", "-snes_fas_smoothup 0",
                                        "-fas_levels_snes_type ngs"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(options); k++) {
    SNES snes;
    DM da;
    Vec x, f;
    double kept, norm;
    PetscCall(PetscOptionsInsertString(NULL, options[k]));
    PetscCall(square_create("-da_refine 2 -snes_type fas -snes_max_it 2", &snes, &da));
    PetscCall(SNESSolve(snes, NULL, NULL));
    PetscCall(SNESGetFunctionNorm(snes, &kept));
    PetscCall(SNESGetSolution(snes, &x));
    PetscCall(SNESGetFunction(snes, &f, NULL, NULL));
    PetscCall(SNESComputeFunction(snes, x, f));
    PetscCall(VecNorm(f, NORM_2, &norm));
    EXPECT_CLOSE(kept, norm, 1e-14);
    PetscCall(SNESDestroy(&snes));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode shifted_square(SNES snes, Vec x, Vec f, __attribute__((unused)) void *ctx) {
  const double *target;
  PetscCall(SNESGetApplicationContext(snes, &target));
  PetscCall(VecPointwiseMult(f, x, x));
  PetscCall(VecAXPBY(f, 1, 0.1, x));
  return VecShift(f, -(*target + 0.1 * *target * *target));
}

static PetscErrorCode solve_for_two_contexts(void) {
  double targets[] = {0.5, 1}, found;
  TEMPORARY(SNES, snes);
  TEMPORARY(Vec, x);
  DM da;
  PetscCall(square_create("-da_refine 1", &snes, &da));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(SNESSetFunction(snes, NULL, shifted_square, NULL));
  for (int k = 0; k < 2; k++) {
    PetscCall(SNESSetApplicationContext(snes, &targets[k]));
    PetscCall(SNESSolve(snes, NULL, x));
    PetscCall(VecMin(x, NULL, &found));
    EXPECT_CLOSE(found, targets[k], 1e-6);
  }
  return PETSC_SUCCESS;
}

TEST(inner_solvers_follow_a_new_context) {
  static const char *const options[] = {
      "-snes_type fas -fas_levels_snes_type ngs", "-snes_type ngmres -npc_snes_type ngs",
      "-snes_type nrichardson -npc_snes_type newtonls", "-npc_snes_type fas", NULL};
  return for_each_options(options, solve_for_two_contexts);
}

TEST(a_file_of_reasons_holds_every_solve) {
  const char *path = test_path("reasons");
  Cubic c;
  char options[300];
  PetscCall(PetscSNPrintf(options, sizeof options, "-snes_converged_reason ascii:%s", path));
  PetscCall(cubic_create(7, options, &c));
  PetscCall(cubic_solve(&c));
  PetscCall(cubic_solve(&c));
  PetscCall(cubic_destroy(&c));
  EXPECT_PRINTED(path, "solve converged", "\n", "solve converged");
  return PETSC_SUCCESS;
}

TEST(newton_takes_secant_sweeps_on_the_left) {
  SNES snes;
  DM da;
  PetscCall(square_create("-da_refine 1 -npc_snes_type ngs -snes_npc_side left", &snes, &da));
  return square_solve(snes, 6);
}
