/* The Gets of some Sets, and older spellings. */
#include "harness.h"
#include <petscsnes.h>

TEST(a_convergence_test_can_be_read_back) {
  KSP ksp;
  KSPConvergenceTestFn *test;
  int mine, *context;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPGetConvergenceTest(ksp, &test, NULL, NULL));
  EXPECT(test == KSPConvergedDefault);
  PetscCall(KSPSetConvergenceTest(ksp, KSPConvergedSkip, &mine, NULL));
  PetscCall(KSPGetConvergenceTest(ksp, &test, &context, NULL));
  EXPECT(test == KSPConvergedSkip && context == &mine);
  EXPECT_ERROR(KSPSetType(ksp, KSPSYMMLQ), "nearest that Krill has is minres");
  return KSPDestroy(&ksp);
}

TEST(a_pre_check_can_be_read_back) {
  SNES snes;
  SNESLineSearch search;
  SNESLineSearchPreCheckFn *check;
  PetscReal angle = 10, *context;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESGetLineSearch(snes, &search));
  PetscCall(SNESLineSearchSetPreCheck(search, SNESLineSearchPreCheckPicard, &angle));
  PetscCall(SNESLineSearchGetPreCheck(search, &check, &context));
  EXPECT(check == SNESLineSearchPreCheckPicard && context == &angle);
  return SNESDestroy(&snes);
}

static PetscErrorCode fill_with_sevens(KSP ksp, Vec b, void *context) {
  (void)ksp;
  (void)context;
  return VecSet(b, 7);
}

TEST(a_grid_is_made_inactive_in_either_spelling) {
  DM da;
  Mat A;
  Vec x, b;
  KSP ksp;
  PetscReal largest;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 8, 1, 1, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(MatShift(A, 1));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetDM(ksp, da));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetComputeRHS(ksp, fill_with_sevens, NULL));
  for (int active = 0; active < 2; active++) {
    PetscCall(active ? KSPSetDMActive(ksp, KSP_DMACTIVE_RHS, PETSC_TRUE)
                     : KSPSetDMActive(ksp, PETSC_FALSE));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(VecMax(x, NULL, &largest));
    EXPECT_CLOSE(largest, active ? 7 : 1, 1e-12);
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return DMDestroy(&da);
}

TEST(the_residual_monitor_prints_to_its_viewer) {
  KSP ksp;
  PetscViewer viewer;
  PetscViewerAndFormat *output;
  const char *path = test_path("monitor.txt");
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerAndFormatCreate(viewer, PETSC_VIEWER_DEFAULT, &output));
  PetscCall(KSPMonitorResidual(ksp, 3, 0.5, output));
  PetscCall(PetscViewerAndFormatDestroy(&output));
  PetscCall(PetscViewerDestroy(&viewer));
  if (test_rank == 0) {
    char text[64] = "";
    FILE *file = fopen(path, "r");
    EXPECT(file && fgets(text, sizeof text, file) && !fclose(file));
    EXPECT(!strcmp(text, "  3 KSP Residual norm 5.000000000000e-01\n"));
  }
  return KSPDestroy(&ksp);
}
