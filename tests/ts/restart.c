/* A march that is saved and restarted must end with the bits of one that never stopped. */
#include "../brusselator.h"
#include "../harness.h"

static Brusselator model = {.diffusion = 1};

static PetscErrorCode largest_entry(TS ts, double t, Vec u, double value[], void *context) {
  (void)ts, (void)context;
  value[1] = sin(20 * t + 1);
  PetscCall(VecMax(u, NULL, &value[0]));
  value[0] -= 2.3;
  return PETSC_SUCCESS;
}

static PetscErrorCode damp(TS ts, PetscInt count, PetscInt fired[], double t, Vec u, bool forward,
                           void *context) {
  (void)ts, (void)count, (void)fired, (void)t, (void)forward, (void)context;
  return VecScale(u, 0.99);
}

static PetscErrorCode leave(TS ts, double t, Vec u, Mat A, Mat P, void *context) {
  (void)ts, (void)t, (void)u, (void)A, (void)P, (void)context;
  return PETSC_SUCCESS;
}

/* u' = A u, for diffusion on a line. */
static PetscErrorCode make_linear(bool is_declared, TS *ts) {
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, u);
  PetscInt first, end;
  PetscCall(
      MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, 60, 60, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++)
    PetscCall(MatSetValues(A, 1, &i, 3, (PetscInt[]){i - 1, i, i < 59 ? i + 1 : -1},
                           (double[]){300, -601 - test_random(1, i), 300}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &u, NULL));
  PetscCall(VecSet(u, 1));
  PetscCall(TSCreate(PETSC_COMM_WORLD, ts));
  PetscCall(TSSetProblemType(*ts, TS_LINEAR));
  PetscCall(TSSetRHSFunction(*ts, NULL, TSComputeRHSFunctionLinear, NULL));
  PetscCall(TSSetRHSJacobian(*ts, A, A, is_declared ? TSComputeRHSJacobianConstant : leave, NULL));
  PetscCall(TSSetSolution(*ts, u));
  return TSSetFromOptions(*ts);
}

/* Runs with `options`, and with `option` set to the checkpoint's name, for at most `steps`. */
static PetscErrorCode march(const char *options, const char *option, PetscInt steps, TS *ts) {
  char *usual;
  PetscCall(PetscOptionsGetAll(NULL, &usual));
  PetscCall(PetscOptionsInsertString(NULL, options));
  if (option)
    PetscCall(PetscOptionsSetValue(NULL, option, test_path("saved")));
  PetscCall(strstr(options, "-linear") ? make_linear(!strstr(options, "-linear_undeclared"), ts)
                                       : brusselator_create(&model, ts));
  if (strstr(options, "-event"))
    PetscCall(TSSetEventHandler(*ts, 2, (PetscInt[]){0, 0},
                                (bool[]){false, strstr(options, "-event_ends")}, largest_entry,
                                damp, NULL));
  PetscCall(TSSetMaxSteps(*ts, steps));
  PetscCall(TSSolve(*ts, NULL));
  PetscCall(PetscOptionsClear(NULL));
  PetscCall(PetscOptionsInsertString(NULL, usual));
  return PetscFree(usual);
}

static PetscErrorCode expect_same_end(TS first, TS second, const char *options) {
  TS both[] = {first, second};
  Vec u[2];
  double times[2][2];
  PetscInt counts[2][4];
  for (int k = 0; k < 2; k++) {
    PetscCall(TSGetSolution(both[k], &u[k]));
    PetscCall(TSGetTime(both[k], &times[k][0]));
    PetscCall(TSGetTimeStep(both[k], &times[k][1]));
    PetscCall(TSGetStepNumber(both[k], &counts[k][0]));
    PetscCall(TSGetStepRejections(both[k], &counts[k][1]));
    PetscCall(TSGetSNESIterations(both[k], &counts[k][2]));
    PetscCall(TSGetKSPIterations(both[k], &counts[k][3]));
  }
  bool same;
  PetscInt kept[2];
  Vec *solutions[2];
  PetscCall(VecEqual(u[0], u[1], &same));
  PetscCall(TSGetEvaluationSolutions(first, &kept[0], NULL, &solutions[0]));
  PetscCall(TSGetEvaluationSolutions(second, &kept[1], NULL, &solutions[1]));
  EXPECT(kept[0] == kept[1]);
  for (PetscInt k = 0; k < kept[0] && same; k++)
    PetscCall(VecEqual(solutions[0][k], solutions[1][k], &same));
  PetscCheck(same && times[0][0] == times[1][0] && times[0][1] == times[1][1] &&
                 !memcmp(counts[0], counts[1], sizeof counts[0]),
             PETSC_COMM_WORLD, PETSC_ERR_PLIB, "A restart changes the result of %s", options);
  return PETSC_SUCCESS;
}

/* The second stop is of a run that was itself restarted. */
static PetscErrorCode expect_same_bits(const char *options, PetscInt stop) {
  TEMPORARY(TS, whole);
  TEMPORARY(TS, first);
  TEMPORARY(TS, second);
  TEMPORARY(TS, third);
  char again[512];
  PetscCall(PetscSNPrintf(again, sizeof again, "%s -ts_checkpoint %s", options, test_path("next")));
  PetscCall(march(options, NULL, stop + 4, &whole));
  PetscCall(march(options, "-ts_checkpoint", stop, &first));
  PetscCall(march(again, "-ts_restart", stop + 1, &second));
  PetscCall(PetscSNPrintf(again, sizeof again, "%s -ts_restart %s", options, test_path("next")));
  PetscCall(march(again, NULL, stop + 4, &third));
  return expect_same_end(whole, third, options);
}

/* One rank tries all cases. The parallel runs, which are slow, share them out. */
static const size_t parallel_stride = 4;
#define FOR_CASES(k, cases)                                                                        \
  for (size_t k = test_ranks == 1 ? 0 : (size_t)(test_ranks + test_on_device) % parallel_stride;   \
       k < PETSC_STATIC_ARRAY_LENGTH(cases); k += test_ranks == 1 ? 1 : parallel_stride)

TEST(restart_keeps_the_bits_of_each_method) {
  static const char *const methods[] = {
      "-ts_type euler -ts_time_step 0.03",
      "-ts_type beuler",
      "-ts_type cn -ts_adapt_type basic",
      "-ts_type theta -ts_theta_initial_guess_extrapolate",
      "-ts_type rk",
      "-ts_type rk -ts_rk_type 5f",
      "-ts_type rk -ts_rk_type 5dp -ts_time_step 1",
      "-ts_type ssp",
      "-ts_type arkimex",
      "-ts_type arkimex -ts_arkimex_type 4 -ts_arkimex_initial_guess_extrapolate",
      "-ts_type arkimex -ts_arkimex_type ars443 -ts_arkimex_fully_implicit",
      "-ts_type rosw",
      "-ts_type bdf",
      "-ts_type bdf -ts_bdf_order 5 -ts_adapt_type none",
      "-ts_type bdf -ts_bdf_order 3 -ts_adapt_type dsp -ts_eval_times 0.01,0.02",
      "-ts_type rk -ts_time_span 0,0.01,0.02,0.1,1",
      "-ts_type rk -event -ts_event_post_event_step 0.01 -ts_event_post_event_second_step 0.02",
      "-ts_type bdf -event -ts_adapt_type none",
      "-ts_type euler -event_ends",
      "-ts_type pseudo -ts_time_step 0.01",
  };
  FOR_CASES(k, methods)
  PetscCall(expect_same_bits(methods[k], 1 + (PetscInt)(k + (size_t)test_ranks) % 4));
  return PETSC_SUCCESS;
}

TEST(restart_keeps_the_bits_of_solvers_that_remember) {
  static const char *const solvers[] = {
      "-snes_lag_jacobian 5 -snes_lag_jacobian_persists",
      "-snes_lag_preconditioner 4 -snes_lag_preconditioner_persists",
      "-snes_lag_jacobian -2",
      "-pc_type lu",
      "-pc_type gamg -pc_gamg_coarse_eq_limit 10",
      "-pc_type mg -da_refine 1 -fast_path_ts_reuse 1",
      "-pc_type auto",
      "-linear -pc_type gamg -pc_gamg_coarse_eq_limit 10",
      "-linear_undeclared -pc_type gamg -pc_gamg_coarse_eq_limit 10",
      "-linear -pc_type lu -ts_adapt_type basic",
      "-snes_type auto",
      "-snes_mf_operator -snes_ksp_ew",
      "-ksp_type chebyshev -pc_type jacobi",
  };
  FOR_CASES(k, solvers) {
    char options[256];
    PetscCall(PetscSNPrintf(options, sizeof options, "-ts_type cn %s", solvers[k]));
    PetscCall(expect_same_bits(options, 2));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode add_to_mean(TS ts, PetscInt step, double t, Vec u, void *mean) {
  (void)ts, (void)step;
  return VecAXPY(mean, t, u);
}

TEST(restart_keeps_a_vector_of_the_programs) {
  double sums[3];
  const char *const options[] = {"-unused", "-ts_checkpoint", "-ts_restart"};
  for (int k = 0; k < 3; k++) {
    TEMPORARY(TS, ts);
    TEMPORARY(Vec, mean);
    Vec u;
    if (k)
      PetscCall(PetscOptionsSetValue(NULL, options[k], test_path("saved")));
    PetscCall(brusselator_create(&model, &ts));
    PetscCall(PetscOptionsClearValue(NULL, options[k]));
    PetscCall(TSGetSolution(ts, &u));
    PetscCall(VecDuplicate(u, &mean));
    PetscCall(KrillTSCheckpointAddVec(ts, "mean: of\nthe state", mean));
    PetscCall(TSMonitorSet(ts, add_to_mean, mean, NULL));
    PetscCall(TSSetMaxSteps(ts, k == 1 ? 3 : 6));
    PetscCall(TSSolve(ts, NULL));
    PetscCall(VecSum(mean, &sums[k]));
  }
  EXPECT(sums[0] == sums[2] && sums[1] < sums[2]);
  return PETSC_SUCCESS;
}

TEST(public_monitors_write_frames_and_an_index) {
  TEMPORARY(TS, ts);
  TEMPORARY(PetscViewer, viewer);
  TSMonitorVTKCtx series;
  PetscViewerAndFormat *output;
  EXPECT_ERROR(TSMonitorSolutionVTKCtxCreate("u-%s.vts", &series), "needs one place");
  EXPECT_ERROR(TSMonitorSolutionVTKCtxCreate("u-%d-%d.vts", &series), "needs one place");
  EXPECT_ERROR(TSMonitorSolutionVTKCtxCreate("u-%d.vtu", &series), "must end in .vts");
  PetscCall(brusselator_create(&model, &ts));
  PetscCall(TSMonitorSolutionVTKCtxCreate(test_path("a&b-%02d.vts"), &series));
  PetscCall(TSMonitorSet(ts, (TSMonitorFn *)TSMonitorSolutionVTK, series,
                         (PetscCtxDestroyFn *)TSMonitorSolutionVTKDestroy));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, test_path("frames"), &viewer));
  PetscCall(PetscViewerAndFormatCreate(viewer, PETSC_VIEWER_DEFAULT, &output));
  PetscCall(TSMonitorSet(ts, (TSMonitorFn *)TSMonitorSolution, output,
                         (PetscCtxDestroyFn *)PetscViewerAndFormatDestroy));
  PetscCall(TSSetMaxSteps(ts, 2));
  PetscCall(TSSolve(ts, NULL));
  EXPECT_PRINTED(test_path("a&b.pvd"), "timestep=\"0\"", "a&#38;b-00.vts", "timestep=\"0.125\"",
                 "a&#38;b-02.vts", "</VTKFile>");
  EXPECT_PRINTED(test_path("a&b-02.vts"), "StructuredGrid");
  EXPECT_PRINTED(test_path("frames"), "Vec Object", "Vec Object", "Vec Object");
  return PETSC_SUCCESS;
}
