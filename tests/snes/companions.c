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

static PetscErrorCode halve_step(SNESLineSearch search, Vec x, Vec y, PetscBool *changed,
                                 void *ctx) {
  (void)search, (void)x, (void)ctx;
  *changed = PETSC_TRUE;
  return VecScale(y, 0.5);
}

TEST(a_program_may_run_the_pre_check_and_the_short_monitor) {
  TEMPORARY(SNES, snes);
  TEMPORARY(Vec, y);
  SNESLineSearch search;
  PetscViewerAndFormat output = {0};
  PetscBool changed;
  double sum;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESGetLineSearch(snes, &search));
  PetscCall(SNESLineSearchSetPreCheck(search, halve_step, NULL));
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, 4, &y));
  PetscCall(VecSet(y, 1));
  PetscCall(SNESLineSearchPreCheck(search, y, y, &changed));
  PetscCall(VecSum(y, &sum));
  EXPECT(changed && sum == 2);
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, test_path("short"), &output.viewer));
  PetscCall(SNESMonitorDefaultShort(snes, 2, 1.0 / 3, &output));
  PetscCall(PetscViewerDestroy(&output.viewer));
  EXPECT_PRINTED(test_path("short"), "  2 SNES Function norm 3.33333");
  return PETSC_SUCCESS;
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

static PetscErrorCode expect_start(const char *path, const char *start) {
  char text[256] = "";
  if (test_rank)
    return PETSC_SUCCESS;
  FILE *file = fopen(path, "r");
  EXPECT(file);
  const size_t length = fread(text, 1, strlen(start), file);
  EXPECT(!fclose(file) && length && !strcmp(text, start));
  return PETSC_SUCCESS;
}

TEST(a_matrix_keeps_the_grid_that_it_is_given) {
  DM da, kept;
  Mat A;
  PetscViewer viewer;
  const char *path = test_path("grid.txt");
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 8, 1, 1, NULL, &da));
  PetscCall(DMSetUp(da));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetDM(A, da));
  PetscCall(DMDestroy(&da));
  PetscCall(MatGetDM(A, &kept));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(DMView(kept, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(expect_start(path, "DM Object: "));
  PetscCall(MatSetDM(A, NULL));
  PetscCall(MatGetDM(A, &kept));
  EXPECT(!kept);
  return MatDestroy(&A);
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
  PetscCall(expect_start(path, "  3 KSP Residual norm 5.000000000000e-01\n"));
  return KSPDestroy(&ksp);
}
