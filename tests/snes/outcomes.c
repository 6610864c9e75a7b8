/* Reasons, failures, and the program's ways of watching and steering a solve. */
#include "problems.h"
#include <krill.h>
#include <string.h>

static PetscErrorCode inflated_jacobian(SNES snes, Vec x, Mat A, Mat P, void *context) {
  PetscCall(cubic_jacobian(snes, x, A, P, context));
  return MatScale(P, 1e12);
}

static PetscErrorCode stall(void) {
  Cubic cubic;
  SNESConvergedReason reason;
  PetscCall(cubic_create(7, "", &cubic));
  PetscCall(SNESSetJacobian(cubic.snes, NULL, NULL, inflated_jacobian, NULL));
  PetscCall(VecSet(cubic.x, 1));
  PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
  PetscCall(SNESGetConvergedReason(cubic.snes, &reason));
  EXPECT(reason < 0);
  return cubic_destroy(&cubic);
}

TEST(tiny_steps_with_a_large_residual_are_not_convergence) {
  return for_each_options((const char *[]){"", "-snes_linesearch_type basic -snes_max_it 5",
                                           "-snes_type newtontr -snes_max_it 5", NULL},
                          stall);
}

static PetscErrorCode solve_again(void) {
  Cubic cubic;
  PetscCall(cubic_create(30, "", &cubic));
  PetscCall(cubic_solve(&cubic));
  for (int repeat = 0; repeat < 3; repeat++) {
    SNESConvergedReason reason;
    PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
    PetscCall(SNESGetConvergedReason(cubic.snes, &reason));
    EXPECT(reason > 0);
  }
  return cubic_destroy(&cubic);
}

TEST(a_guess_that_is_exact_but_for_rounding_converges) {
  return for_each_options((const char *[]){"", "-snes_linesearch_type basic", "-snes_type newtontr",
                                           "-snes_type auto", NULL},
                          solve_again);
}

static PetscErrorCode do_nothing(SNES snes, Vec x) {
  (void)snes, (void)x;
  return PETSC_SUCCESS;
}

TEST(a_stuck_left_preconditioner_is_not_convergence) {
  Cubic cubic;
  SNES npc;
  PetscCall(cubic_create(7, "-npc_snes_type shell -snes_npc_side left", &cubic));
  PetscCall(SNESGetNPC(cubic.snes, &npc));
  PetscCall(SNESShellSetSolve(npc, do_nothing));
  PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
  PetscCall(expect_reason(cubic.snes, SNES_DIVERGED_INNER));
  return cubic_destroy(&cubic);
}

static PetscErrorCode square_with_hole(DMDALocalInfo *grid, void *state, void *result, void *ctx) {
  PetscCall(square_function(grid, state, result, ctx));
  if (grid->xs <= 3 && 3 < grid->xs + grid->xm && grid->ys <= 4 && 4 < grid->ys + grid->ym)
    ((double **)result)[4][3] = NAN;
  return PETSC_SUCCESS;
}

TEST(nan_is_reported_with_its_place) {
  SNES snes;
  DM da;
  PetscCall(square_create("-snes_error_if_not_converged", &snes, &da));
  PetscCall(DMDASetFieldName(da, 0, "heat"));
  PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, square_with_hole, NULL));
  EXPECT_ERROR(SNESSolve(snes, NULL, NULL), "grid point (3, 4), field heat");
  PetscCall(expect_reason(snes, SNES_DIVERGED_FUNCTION_NANORINF));
  PetscCall(SNESDestroy(&snes));

  Cubic cubic;
  PetscCall(cubic_create(7, "", &cubic));
  PetscCall(VecSetValue(cubic.x, 5, INFINITY, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(cubic.x));
  PetscCall(VecAssemblyEnd(cubic.x));
  EXPECT_ERROR(SNESSolve(cubic.snes, cubic.b, cubic.x), "initial guess has NaN or Inf in row 5");
  return cubic_destroy(&cubic);
}

/* Only the first rank says so. */
static PetscErrorCode fenced_cubic(SNES snes, Vec x, Vec f, void *context) {
  double size;
  PetscCall(VecNorm(x, NORM_INFINITY, &size));
  if (size > 0.61 && test_rank == 0)
    PetscCall(SNESSetFunctionDomainError(snes));
  return cubic_function(snes, x, f, context);
}

TEST(steps_shrink_to_stay_inside_the_domain) {
  Cubic cubic;
  PetscCall(cubic_create(19, "", &cubic));
  PetscCall(SNESSetFunction(cubic.snes, NULL, fenced_cubic, NULL));
  PetscCall(cubic_solve(&cubic));
  PetscCall(VecSet(cubic.x, 1));
  PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
  PetscCall(expect_reason(cubic.snes, SNES_DIVERGED_FUNCTION_DOMAIN));
  return cubic_destroy(&cubic);
}

TEST(limits_end_a_solve_with_their_reasons) {
  Cubic cubic;
  KSP ksp;
  double rtol;
  PetscInt max_it;
  const char *text;
  PetscCall(cubic_create(19, "-pc_type none", &cubic));
  SNES snes = cubic.snes;
  PetscCall(SNESSetTolerances(snes, PETSC_CURRENT, 1e-9, PETSC_CURRENT, 1, PETSC_CURRENT));
  PetscCall(SNESSolve(snes, cubic.b, cubic.x));
  PetscCall(SNESGetConvergedReasonString(snes, &text));
  EXPECT(strcmp(text, "DIVERGED_MAX_IT") == 0);
  PetscCall(
      SNESSetTolerances(snes, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, PETSC_DETERMINE, 2));
  PetscCall(SNESGetTolerances(snes, NULL, &rtol, NULL, &max_it, NULL));
  EXPECT(rtol == 1e-9 && max_it == 50);
  PetscCall(SNESSolve(snes, cubic.b, cubic.x));
  PetscCall(expect_reason(snes, SNES_DIVERGED_FUNCTION_COUNT));
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPSetTolerances(ksp, 1e-12, PETSC_CURRENT, PETSC_CURRENT, 1));
  PetscCall(SNESSolve(snes, cubic.b, cubic.x));
  PetscCall(expect_reason(snes, SNES_DIVERGED_LINEAR_SOLVE));
  PetscCall(SNESSetErrorIfNotConverged(snes, PETSC_TRUE));
  EXPECT_ERROR(SNESSolve(snes, cubic.b, cubic.x), "DIVERGED_LINEAR_SOLVE");
  return cubic_destroy(&cubic);
}

TEST(mistakes_are_refused) {
  Cubic cubic;
  Cubic other;
  SNES bare;
  PetscCall(cubic_create(7, "", &cubic));
  PetscCall(cubic_create(8, "", &other));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &bare));
  EXPECT_ERROR(SNESSetUp(bare), "does not know its size");
  EXPECT_ERROR(SNESSolve(bare, NULL, cubic.x), "has no function");
  EXPECT_ERROR(SNESSolve((SNES)cubic.x, NULL, cubic.x), "snes");
  EXPECT_ERROR(SNESSolve(cubic.snes, cubic.x, cubic.x), "different vectors");
  EXPECT_ERROR(SNESSetTolerances(bare, -0.5, 0, 0, 1, 1), "atol must not be negative");
  EXPECT_ERROR(SNESSetTolerances(bare, 0, 2, 0, 1, 1), "less than 1");
  PetscCall(cubic_solve(&cubic));
  EXPECT_ERROR(SNESSolve(cubic.snes, NULL, other.x), "the function's vector");
  PetscCall(SNESSetGridSequence(other.snes, 1));
  EXPECT_ERROR(SNESSolve(other.snes, NULL, other.x), "needs a DMDA");
  PetscCall(SNESDestroy(&bare));
  PetscCall(cubic_destroy(&other));
  return cubic_destroy(&cubic);
}

TEST(options_out_of_range_are_refused) {
  const char *const wrong[][2] = {{"-snes_grid_sequence", "-1"},
                                  {"-snes_linesearch_order", "7"},
                                  {"-mat_fd_coloring_err", "0"}};
  SNES snes;
  DM da;
  for (int n = 0; n < 3; n++) {
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(PetscOptionsSetValue(NULL, wrong[n][0], wrong[n][1]));
    EXPECT_ERROR(SNESSetFromOptions(snes), wrong[n][0]);
    PetscCall(PetscOptionsClearValue(NULL, wrong[n][0]));
    PetscCall(SNESDestroy(&snes));
  }
  PetscCall(square_create("-snes_type fas -snes_fas_levels 4", &snes, &da));
  EXPECT_ERROR(SNESSetUp(snes), "too small for -snes_fas_levels");
  return SNESDestroy(&snes);
}

typedef struct {
  int monitors;
  int views;
  int checks;
  int destroyed;
  double norm;
} Calls;

static PetscErrorCode count_monitor(SNES snes, PetscInt step, PetscReal fnorm, void *context) {
  Calls *calls = context;
  PetscCall(SNESGetFunctionNorm(snes, &calls->norm));
  EXPECT(step == calls->monitors++ && fnorm == calls->norm);
  return PETSC_SUCCESS;
}

static PetscErrorCode count_view(SNES snes, void *context) {
  ((Calls *)context)->views++;
  return expect_reason(snes, SNES_CONVERGED_USER);
}

static PetscErrorCode count_destroy(void *context) {
  (*(Calls **)context)->destroyed++;
  return PETSC_SUCCESS;
}

static PetscErrorCode stop_at_three(SNES snes, PetscInt step, PetscReal xnorm, PetscReal ynorm,
                                    PetscReal fnorm, SNESConvergedReason *reason, void *context) {
  (void)snes, (void)xnorm, (void)ynorm, (void)fnorm, (void)context;
  *reason = step == 3 ? SNES_CONVERGED_USER : SNES_CONVERGED_ITERATING;
  return PETSC_SUCCESS;
}

static PetscErrorCode halve_step(SNESLineSearch search, Vec x, Vec y, PetscBool *changed,
                                 void *ctx) {
  (void)x, (void)ctx;
  SNES snes;
  Calls *calls;
  PetscCall(SNESLineSearchGetSNES(search, &snes));
  PetscCall(SNESGetApplicationContext(snes, &calls));
  calls->checks++;
  *changed = PETSC_TRUE;
  return VecScale(y, 0.5);
}

TEST(callbacks_watch_and_steer) {
  Cubic cubic;
  Calls calls = {0};
  SNESLineSearch search;
  double norms[8];
  PetscInt recorded;
  PetscCall(cubic_create(7, "", &cubic));
  SNES snes = cubic.snes;
  PetscCall(SNESSetApplicationContext(snes, &calls));
  PetscCall(SNESMonitorSet(snes, count_monitor, &calls, count_destroy));
  PetscCall(SNESConvergedReasonViewSet(snes, count_view, &calls, count_destroy));
  PetscCall(SNESSetConvergenceTest(snes, stop_at_three, &calls, count_destroy));
  PetscCall(SNESSetConvergenceHistory(snes, norms, NULL, 8, PETSC_TRUE));
  PetscCall(SNESGetLineSearch(snes, &search));
  PetscCall(SNESLineSearchSetType(search, SNESLINESEARCHBASIC));
  PetscCall(SNESLineSearchSetPreCheck(search, halve_step, NULL));
  PetscCall(SNESSolve(snes, cubic.b, cubic.x));
  PetscCall(SNESGetConvergenceHistory(snes, NULL, NULL, &recorded));
  EXPECT(calls.monitors == 4 && calls.views == 1 && calls.checks == 3 && recorded == 4);
  EXPECT(norms[3] == calls.norm);
  EXPECT_CLOSE(norms[3] / norms[2], 0.5, 0.05);
  PetscCall(cubic_destroy(&cubic));
  EXPECT(calls.destroyed == 3);
  return PETSC_SUCCESS;
}

static PetscErrorCode make_grid_context(SNES snes, void *handle) {
  DM da;
  DMDALocalInfo **grid = handle;
  PetscCall(SNESGetDM(snes, &da));
  PetscCall(PetscNew(grid));
  return DMDAGetLocalInfo(da, *grid);
}

static PetscErrorCode check_grid_context(SNES snes, PetscInt step, PetscReal fnorm, void *context) {
  (void)step, (void)fnorm;
  DMDALocalInfo *grid;
  PetscCall(SNESGetApplicationContext(snes, &grid));
  *(PetscInt *)context = grid->mx;
  return PETSC_SUCCESS;
}

static PetscErrorCode guess_ones(SNES snes, Vec x, void *context) {
  (void)snes;
  ++*(int *)context;
  return VecSet(x, 1);
}

TEST(grid_sequence_remakes_the_context_and_guesses_once) {
  SNES snes;
  DM da;
  PetscInt nodes = 0;
  int guesses = 0;
  PetscCall(square_create("", &snes, &da));
  PetscCall(SNESSetOptionsPrefix(snes, "my_"));
  PetscCall(PetscOptionsSetValue(NULL, "-my_snes_grid_sequence", "2"));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSetComputeApplicationContext(snes, make_grid_context, PetscCtxDestroyDefault));
  PetscCall(SNESSetComputeInitialGuess(snes, guess_ones, &guesses));
  PetscCall(SNESMonitorSet(snes, check_grid_context, &nodes, NULL));
  PetscCall(square_solve(snes, 3));
  EXPECT(nodes == 17 && guesses == 1);
  return PETSC_SUCCESS;
}

TEST(a_second_solve_allocates_nothing) {
  SNES snes;
  DM da;
  Vec x;
  KrillCounters before;
  KrillCounters after;
  PetscCall(square_create("-da_refine 1 -pc_type jacobi", &snes, &da));
  PetscCall(DMCreateGlobalVector(da, &x));
  for (int solve = 0; solve < 3; solve++) {
    PetscCall(VecSet(x, 0));
    PetscCall(KrillGetCounters(&before));
    PetscCall(SNESSolve(snes, NULL, x));
    PetscCall(KrillGetCounters(&after));
  }
  EXPECT(after.host_allocations == before.host_allocations);
  EXPECT(after.device_allocations == before.device_allocations);
  PetscCall(VecDestroy(&x));
  return SNESDestroy(&snes);
}

TEST(view_names_the_parts) {
  Cubic cubic;
  PetscViewer viewer;
  char text[8000] = "";
  const char *path = test_path("view.txt");
  PetscCall(cubic_create(7, "-snes_mf_operator -npc_snes_type ngmres", &cubic));
  PetscCall(cubic_solve(&cubic));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(SNESView(cubic.snes, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  if (test_rank == 0) {
    FILE *file = fopen(path, "r");
    EXPECT(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    EXPECT(strstr(text, "type: newtonls") && strstr(text, "applied matrix-free"));
    EXPECT(strstr(text, "SNES Object: (npc_)") && strstr(text, "type: bt"));
  }
  return cubic_destroy(&cubic);
}

/* The steps y and y / 2 belong to a series whose remaining sum is y. */
TEST(picard_pre_check_sums_a_geometric_series) {
  Cubic cubic;
  SNESLineSearch search;
  PetscBool changed;
  double angle = 10;
  double mean;
  PetscCall(cubic_create(7, "", &cubic));
  PetscCall(SNESGetLineSearch(cubic.snes, &search));
  for (PetscInt step = 0; step < 2; step++) {
    PetscCall(SNESSetIterationNumber(cubic.snes, step));
    PetscCall(VecSet(cubic.work, step ? 0.5 : 1));
    PetscCall(SNESLineSearchPreCheckPicard(search, cubic.x, cubic.work, &changed, &angle));
    EXPECT(changed == (step == 1));
  }
  PetscCall(VecMean(cubic.work, &mean));
  EXPECT_CLOSE(mean, 1, 1e-14);
  return cubic_destroy(&cubic);
}

static PetscErrorCode square_below_one(DMDALocalInfo *grid, void *state, void *result, void *snes) {
  if (grid->xs == 0 && grid->ys == 0 && ((const double **)state)[0][0] > 0.5)
    PetscCall(SNESSetFunctionDomainError(snes));
  return square_function(grid, state, result, NULL);
}

static PetscErrorCode solve_outside_the_domain(void) {
  TEMPORARY(SNES, snes);
  DM da;
  PetscCall(square_create("-da_refine 1", &snes, &da));
  PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, square_below_one, snes));
  PetscCall(SNESSolve(snes, NULL, NULL));
  return expect_reason(snes, SNES_DIVERGED_FUNCTION_DOMAIN);
}

TEST(a_domain_error_counts_though_an_inner_solver_called) {
  static const char *const options[] = {"-snes_type fas",
                                        "-snes_type ngmres -npc_snes_type newtonls", NULL};
  return for_each_options(options, solve_outside_the_domain);
}
