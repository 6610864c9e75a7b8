/* What a KSP and a PC keep, print and refuse. */
#include "systems.h"
#include <krill.h>

static const PetscInt keep = PETSC_CURRENT;

TEST(settings_can_be_read_back) {
  System s;
  const char *prefix;
  void *context;
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(system_configure(&s, "-ksp_pc_side right -ksp_reuse_preconditioner"));
  EXPECT_GIVES(KSPGetNormType, s.ksp, KSPNormType, KSP_NORM_UNPRECONDITIONED);
  EXPECT_GIVES(KSPGetReusePreconditioner, s.ksp, PetscBool, true);
  EXPECT_GIVES(PCGetReusePreconditioner, s.pc, PetscBool, true);
  EXPECT_GIVES(KSPGetInitialGuessNonzero, s.ksp, PetscBool, false);
  EXPECT_GIVES(KSPGetErrorIfNotConverged, s.ksp, PetscBool, false);
  EXPECT_GIVES(KSPGetComputeSingularValues, s.ksp, PetscBool, false);
  EXPECT_GIVES(KSPGMRESGetRestart, s.ksp, PetscInt, 30);
  EXPECT_GIVES(PCGetDM, s.pc, DM, NULL);
  PetscCall(PCSetUseAmat(s.pc, PETSC_TRUE));
  EXPECT_GIVES(PCGetUseAmat, s.pc, PetscBool, true);
  PetscCall(KSPSetApplicationContext(s.ksp, &s));
  PetscCall(KSPGetApplicationContext(s.ksp, &context));
  EXPECT(context == &s);
  PetscCall(KSPSetOptionsPrefix(s.ksp, "mine_"));
  PetscCall(KSPGetOptionsPrefix(s.ksp, &prefix));
  EXPECT(!strcmp(prefix, "mine_"));
  PetscCall(PCGetOptionsPrefix(s.pc, &prefix));
  EXPECT(!strcmp(prefix, "mine_"));
  return system_destroy(&s);
}

TEST(bad_settings_are_refused) {
  static const char *const cases[][2] = {
      {"-ksp_atol -0.5", "atol must not be negative"},
      {"-ksp_divtol -0.5", "dtol must not be negative"},
      {"-ksp_max_it -7", "max_it must not be negative"},
      {"-ksp_type gcr -ksp_gcr_restart 0", "at least 1"},
      {"-ksp_type chebyshev -ksp_chebyshev_eigenvalues 1", "takes 2 numbers"},
      {"-ksp_type chebyshev -ksp_chebyshev_eigenvalues -1,1", "one side of zero"},
      {"-pc_type bjacobi -pc_bjacobi_blocks 0", "at least one block"},
      {"-pc_type asm -pc_asm_overlap -1", "must not be negative"},
      {"-pc_type asm -pc_asm_local_blocks 0", "at least one subdomain"},
      {"-pc_type asm -pc_asm_blocks 0", "needs a subdomain"},
      {"-pc_type fieldsplit -pc_fieldsplit_type special", "no special type"},
      {"-pc_type fieldsplit -pc_fieldsplit_block_size 0", "must be positive"},
  };
  System s;
  PetscCall(system_create((Problem){.side = 3}, &s));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++)
    EXPECT_ERROR(system_configure(&s, "%s", cases[k][0]), cases[k][1]);
  return system_destroy(&s);
}

static PetscErrorCode meddle(KSP ksp, PetscInt iteration, PetscReal norm, void *context) {
  const System *s = context;
  (void)iteration, (void)norm;
  EXPECT_ERROR(KSPSolve(ksp, s->b, s->x), "middle of a solve");
  EXPECT_ERROR(KSPSetType(ksp, KSPGMRES), "middle of a solve");
  EXPECT_ERROR(KSPBuildSolution(ksp, s->x, NULL), "solution vector itself");
  return PETSC_SUCCESS;
}

TEST(calls_out_of_turn_are_refused) {
  System s;
  PC bare;
  Mat wide;
  Vec r;
  PetscViewer binary;
  PetscInt count;
  double value;
  char text[8];
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(system_configure(&s, "-ksp_type cg -pc_type none"));
  EXPECT_ERROR(KSPBuildResidual(s.ksp, NULL, NULL, &r), "call KSPSolve first");
  EXPECT_ERROR(KSPGMRESGetRestart(s.ksp, &count), "not gmres");
  EXPECT_ERROR(KrillKSPDescribe(s.ksp, text, 0), "needs room");
  PetscCall(KSPSetComputeEigenvalues(s.ksp, PETSC_TRUE));
  PetscCall(KSPMonitorSet(s.ksp, meddle, &s, NULL));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-9);
  EXPECT_ERROR(KSPBuildSolution(s.ksp, NULL, NULL), "or ask for one");
  EXPECT_ERROR(KSPComputeEigenvalues(s.ksp, 1, &value, &value, &count), "room for only 1");
  EXPECT_ERROR(PCSetCoordinates(s.pc, 4, 0, NULL), "4 dimensions");
  EXPECT_ERROR(PCBJacobiSetLocalBlocks(s.pc, 1, (PetscInt[]){0}), "positive length");
  EXPECT_ERROR(PCASMSetTotalSubdomains(s.pc, 9, (IS[]){NULL}, NULL), "PCASMSetLocalSubdomains");
  EXPECT_ERROR(PCASMCreateSubdomains2D(2, 2, 3, 1, 1, 0, &count, &(IS *){NULL}, &(IS *){NULL}),
               "Cannot cut");
  EXPECT_ERROR(PCFieldSplitSetFields(s.pc, "a", 0, NULL, NULL), "at least one field");
  EXPECT_ERROR(PCFieldSplitSetFields(s.pc, "a", 1, (PetscInt[]){0}, (PetscInt[]){1}),
               "same fields");
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, test_path("pc"), FILE_MODE_WRITE, &binary));
  EXPECT_ERROR(PetscObjectView((PetscObject)s.pc, binary), "only as text");
  PetscCall(PetscViewerDestroy(&binary));

  PetscCall(PCCreate(PETSC_COMM_WORLD, &bare));
  PetscCall(PCSetType(bare, PCJACOBI));
  EXPECT_ERROR(PCSetUp(bare), "has no matrix");
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, 1, 2, PETSC_DECIDE, PETSC_DECIDE, NULL, &wide));
  PetscCall(PCSetOperators(bare, wide, wide));
  EXPECT_ERROR(PCSetUp(bare), "square matrix");
  PetscCall(PCSetType(s.pc, PCSHELL));
  EXPECT_ERROR(PCApply(s.pc, s.b, s.x), "PCShellSetApply");
  EXPECT_ERROR(PCApplyTranspose(s.pc, s.b, s.x), "PCShellSetApplyTranspose");
  PetscCall(MatDestroy(&wide));
  PetscCall(PCDestroy(&bare));
  return system_destroy(&s);
}

/* Each option that prints, on a system of four rows with the eigenvalues 2, 4, 4 and 6. */
TEST(options_print_what_they_say) {
  static const char *const cases[][4] = {
      {"-pc_type none -ksp_view_eigenvalues", "computed eigenvalues\n2. + 0.i\n4. + 0.i\n6. + 0.i"},
      {"-pc_type none -ksp_view_singularvalues", "max 6. min 2. max/min 3."},
      {"-ksp_view_mat", "row 3:", "(3, 4.)"},
      {"-ksp_view_rhs", "Vec Object"},
      {"-ksp_view_solution", "Vec Object"},
      {"-ksp_type preonly -pc_type lu -ksp_monitor", "  0 KSP Residual norm", "  1 KSP Residual"},
      {"-ksp_type gcr -ksp_gcr_restart 7 -ksp_view", "restart = 7"},
      {"-ksp_type richardson -ksp_richardson_scale 0.5 -ksp_view", "damping factor=0.5"},
      {"-ksp_type chebyshev -pc_type none -ksp_chebyshev_esteig 0.25,1.5 -ksp_view",
       "targets used: min 1.5, max 9.", "via gmres: min 2., max 6."},
      {"-ksp_type chebyshev -pc_type none -ksp_chebyshev_esteig 1,0,0,1 -ksp_view",
       "targets used: min 2., max 6."},
      {"-pc_type ksp -ksp_ksp_rtol 1e-12 -ksp_view", "KSP preconditioner follow",
       "KSP Object: (ksp_)"},
      {"-pc_type ksp -ksp_ksp_monitor", "Residual norms for ksp_ solve.\n    0 KSP Residual"},
      {"-pc_type telescope -pc_telescope_reduction_factor 2 -ksp_view", "reduction factor = 2",
       "PC Object: (telescope_)"},
      {"-pc_type redundant -ksp_view", "First (color=0)", "PC Object: (redundant_) 1 MPI"},
      {"-pc_type asm -pc_asm_blocks 4 -ksp_view", "blocks = 4, amount of overlap = 1",
       "type - RESTRICT", "(sub_)"},
      {"-pc_type fieldsplit -pc_fieldsplit_block_size 2 -ksp_view", "total splits = 2",
       "Split number 1, named 1"},
  };
  System s;
  PetscCall(system_create((Problem){.side = 2, .block = 2}, &s));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    const char *path = test_path("printed");
    PetscCall(system_configure(&s, "%s ascii:%s", cases[k][0], path));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-8);
    PetscCall(KSPDestroy(&s.ksp));
    EXPECT_PRINTED(path, cases[k][1], cases[k][2], cases[k][3]);
  }
  return system_destroy(&s);
}

TEST(a_report_ends_when_options_are_read_again_without_it) {
  System s;
  const char *path = test_path("reports");
  PetscCall(system_create((Problem){.side = 2}, &s));
  PetscCall(
      system_configure(&s, "-pc_type lu -ksp_converged_reason :%s -ksp_monitor :%s", path, path));
  PetscCall(system_solve(&s));
  PetscCall(KSPSetOptionsPrefix(s.ksp, "adjoint_"));
  PetscCall(KSPSetFromOptions(s.ksp));
  PetscCall(system_solve(&s));
  PetscCall(system_destroy(&s));
  EXPECT_PRINTED(path, "Linear solve converged", "Residual norms for adjoint_ solve");
  if (test_rank == 0)
    EXPECT_ERROR(test_printed(path, (const char *[]){"adjoint_ solve converged", NULL}),
                 "adjoint_");
  return PETSC_SUCCESS;
}

TEST(a_solver_has_no_type_until_something_has_chosen_one) {
  System s;
  KSPType type;
  PetscCall(system_create((Problem){.side = 2}, &s));
  for (int way = 0; way < 3; way++) {
    TEMPORARY(KSP, ksp);
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, s.A, s.A));
    PetscCall(KSPGetType(ksp, &type));
    EXPECT(!type);
    if (way == 0)
      PetscCall(KSPSetType(ksp, KSPGMRES));
    else
      PetscCall(way == 1 ? KSPSetFromOptions(ksp) : KSPSetUp(ksp));
    PetscCall(KSPGetType(ksp, &type));
    EXPECT(type && !strcmp(type, KSPGMRES));
  }
  return system_destroy(&s);
}

static PetscErrorCode count(KSP ksp, PetscInt iteration, PetscReal norm, void *calls) {
  (void)ksp, (void)iteration, (void)norm;
  ++*(int *)calls;
  return PETSC_SUCCESS;
}

static PetscErrorCode count_end(void *calls) {
  ++**(int **)calls;
  return PETSC_SUCCESS;
}

TEST(monitors_tests_and_histories_can_be_replaced) {
  System s;
  int calls = 0, ends = 0;
  double few[3];
  const double *norms;
  PetscInt length;
  void *context;
  PetscCtxDestroyFn *destroy;
  KSPConvergedReason reason;
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(system_configure(&s,
                             "-ksp_monitor_cancel -ksp_convergence_test skip -ksp_type richardson "
                             "-pc_type none -ksp_richardson_scale 1e-3 -ksp_max_it 1100"));
  PetscCall(KSPMonitorSet(s.ksp, count, &calls, NULL));
  PetscCall(KSPSetConvergenceTest(s.ksp, KSPConvergedDefault, &ends, count_end));
  PetscCall(KSPGetConvergenceTest(s.ksp, NULL, &context, &destroy));
  EXPECT(context == &ends && destroy == count_end);
  PetscCall(KSPSetFromOptions(s.ksp));
  PetscCall(KSPSetResidualHistory(s.ksp, NULL, PETSC_DECIDE, PETSC_FALSE));
  PetscCall(system_solve(&s));
  PetscCall(KSPGetResidualHistory(s.ksp, &norms, &length));
  EXPECT(s.reason == KSP_CONVERGED_ITS && calls == 0 && ends == 1);
  EXPECT(length == 1101 && norms[1100] < norms[1000] && norms[1000] < norms[0]);
  PetscCall(KSPSetResidualHistory(s.ksp, few, 3, PETSC_TRUE));
  PetscCall(KSPSetTolerances(s.ksp, keep, keep, keep, 5));
  PetscCall(system_solve(&s));
  PetscCall(KSPGetResidualHistory(s.ksp, &norms, &length));
  EXPECT(length == 3 && norms == few && few[2] < few[1]);
  PetscCall(KSPConvergedDefaultCreate(&context));
  PetscCall(KSPConvergedDefault(s.ksp, 1, NAN, &reason, context));
  EXPECT(reason == KSP_DIVERGED_NANORINF);
  PetscCall(KSPConvergedDefaultDestroy(&context));
  return system_destroy(&s);
}

TEST(the_tolerance_may_be_relative_to_the_first_residual) {
  System s;
  PetscCall(system_create((Problem){.side = 4}, &s));
  for (int to_first = 0; to_first < 2; to_first++) {
    PetscCall(system_configure(&s, "-ksp_initial_guess_nonzero -ksp_rtol 1e-4 "
                                   "-ksp_gmres_cgs_refinement_type refine_ifneeded"));
    if (to_first) {
      PetscCall(KSPConvergedDefaultSetUIRNorm(s.ksp));
      PetscCall(KSPGMRESSetCGSRefinementType(s.ksp, KSP_GMRES_CGS_REFINE_IFNEEDED));
    }
    PetscCall(VecAXPBY(s.x, 1 + 1e-6, 0, s.exact));
    PetscCall(system_solve(&s));
    EXPECT(s.reason > 0 && (s.iterations > 0) == to_first && (s.error < 1e-9) == to_first);
  }
  PetscCall(VecSet(s.b, 0));
  PetscCall(system_solve(&s));
  PetscCall(VecNorm(s.x, NORM_INFINITY, &s.error));
  EXPECT(s.reason > 0 && s.error < 1e-3);
  return system_destroy(&s);
}

static PetscErrorCode halve(PC pc, Vec r, Vec z) {
  (void)pc;
  return VecAXPBY(z, 0.5, 0, r);
}

static PetscErrorCode give_up(PC pc, Vec r, Vec z) {
  (void)r, (void)z;
  return test_rank == test_ranks - 1 ? PCSetFailedReason(pc, PC_FACTOR_OTHER) : PETSC_SUCCESS;
}

static PetscErrorCode sign(PC pc, PetscViewer viewer) {
  (void)pc;
  return PetscViewerASCIIPrintf(viewer, "my view\n");
}

TEST(a_shell_is_transposed_viewed_and_may_fail) {
  System s;
  const char *name, *path = test_path("shell");
  double mean;
  PetscCall(system_create((Problem){.side = 3}, &s));
  PetscCall(system_configure(&s, "-pc_type shell -show ascii:%s", path));
  PetscCall(PCShellSetApply(s.pc, give_up));
  PetscCall(PCShellSetApplyTranspose(s.pc, halve));
  PetscCall(PCShellSetView(s.pc, sign));
  PetscCall(PCShellSetName(s.pc, "half"));
  PetscCall(PCShellGetName(s.pc, &name));
  PetscCall(KSPViewFromOptions(s.ksp, NULL, "-show"));
  EXPECT_PRINTED(path, "has not been set up", name, "my view");
  PetscCall(VecSet(s.b, 3));
  PetscCall(PCApplyTranspose(s.pc, s.b, s.x));
  PetscCall(VecMean(s.x, &mean));
  EXPECT_CLOSE(mean, 1.5, 1e-15);
  PetscCall(system_solve(&s));
  EXPECT(s.reason == KSP_DIVERGED_PC_FAILED);
  PetscCall(expect_explanation(&s, "called PCSetFailedReason"));
  return system_destroy(&s);
}

TEST(auto_passes_on_coordinates_and_transposes) {
  System s;
  PetscInt rows;
  double coordinates[9] = {0};
  PetscCall(system_create((Problem){.side = 3, .wind = 2}, &s));
  PetscCall(system_configure(&s, "-pc_type auto"));
  PetscCall(VecGetLocalSize(s.x, &rows));
  PetscCall(PCSetCoordinates(s.pc, 1, rows, coordinates));
  PetscCall(MatMultTranspose(s.A, s.exact, s.b));
  PetscCall(KSPSolveTranspose(s.ksp, s.b, s.x));
  PetscCall(VecAXPY(s.x, -1, s.exact));
  PetscCall(VecNorm(s.x, NORM_2, &s.error));
  EXPECT_CLOSE(s.error, 0, 1e-12);
  return system_destroy(&s);
}

TEST(vectors_on_the_host_serve_a_matrix_anywhere) {
  System s;
  PetscCall(system_create((Problem){.side = 3, .wind = 2}, &s));
  PetscCall(VecSetType(s.x, VECSTANDARD));
  PetscCall(VecSetType(s.b, VECSTANDARD));
  PetscCall(MatMult(s.A, s.exact, s.b));
  PetscCall(system_configure(&s, "-pc_type jacobi"));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-8);
  return system_destroy(&s);
}

static PetscErrorCode watch_once(KSP ksp, PetscInt iteration, PetscReal norm, void *calls) {
  (void)iteration, (void)norm;
  ++*(int *)calls;
  return KSPMonitorCancel(ksp);
}

static PetscErrorCode test_once(KSP ksp, PetscInt iteration, PetscReal norm,
                                KSPConvergedReason *reason, void *calls) {
  (void)iteration, (void)norm;
  ++*(int *)calls;
  *reason = KSP_CONVERGED_ITERATING;
  return KSPSetConvergenceTest(ksp, KSPConvergedDefault, NULL, NULL);
}

TEST(callbacks_may_remove_themselves) {
  System s;
  int calls[3] = {0};
  PetscCall(system_create((Problem){0}, &s));
  PetscCall(system_configure(&s, "-pc_type jacobi"));
  PetscCall(KSPMonitorSet(s.ksp, watch_once, &calls[0], NULL));
  PetscCall(KSPMonitorSet(s.ksp, watch_once, &calls[1], NULL));
  PetscCall(KSPSetConvergenceTest(s.ksp, test_once, &calls[2], NULL));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-6);
  EXPECT(calls[0] == 1 && calls[1] == 0 && calls[2] == 1);
  return system_destroy(&s);
}

TEST(a_richardson_step_is_the_scaled_residual) {
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, b);
  TEMPORARY(Vec, x);
  TEMPORARY(KSP, ksp);
  PetscScalar sum;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 3, 3, 1, NULL, 0, NULL, &A));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatShift(A, 2));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 8));
  PetscCall(PetscOptionsInsertString(
      NULL, "-ksp_type richardson -pc_type none -ksp_max_it 1 -ksp_convergence_test skip"));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPRichardsonSetScale(ksp, 0.25));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecSum(x, &sum));
  EXPECT_CLOSE(sum, 3 * 0.25 * 8, 1e-15);
  return PETSC_SUCCESS;
}
