/* Choosing steps, and recovering from attempts that fail. */
#include "problems.h"

static PetscErrorCode count_steps(March *march, PetscInt *steps, double *error) {
  PetscCall(TSSolve(march->ts, NULL));
  PetscCall(TSGetStepNumber(march->ts, steps));
  return march_error(march->u, 1, error);
}

TEST(each_adaptor_follows_the_tolerance) {
  static const char *const options[] = {
      "-ts_type rk -ts_adapt_type basic",
      "-ts_type cn -ts_adapt_type basic",
      "-ts_type rk -ts_adapt_type dsp",
      "-ts_type bdf -ts_bdf_order 3 -ts_adapt_type dsp -ts_adapt_dsp_filter H211b",
      "-ts_type rk -ts_adapt_type dsp -ts_adapt_dsp_pid 0.3,0.4,0",
      "-ts_type rk -ts_adapt_type basic -ts_adapt_wnormtype infinity"};
  PetscCall(PetscOptionsSetValue(NULL, "-ts_dt", "1e-3"));
  EACH_CASE(k, PETSC_STATIC_ARRAY_LENGTH(options)) {
    double errors[2];
    for (int tight = 0; tight < 2; tight++) {
      MARCH(march);
      PetscInt steps;
      const double tolerance = tight ? 1e-5 : 1e-3;
      PetscCall(march_create(&march, AS_RHS, true, options[k]));
      PetscCall(TSSetTolerances(march.ts, tolerance, NULL, tolerance, NULL));
      PetscCall(count_steps(&march, &steps, &errors[tight]));
      EXPECT(errors[tight] < 20 * tolerance);
    }
    EXPECT(errors[1] < errors[0] / 10);
  }
  return PETSC_SUCCESS;
}

TEST(a_vector_of_tolerances_counts_for_each_unknown) {
  PetscInt steps[3];
  double error;
  for (int k = 0; k < 3; k++) {
    MARCH(march);
    TEMPORARY(Vec, atol);
    Vec given;
    PetscCall(march_create(&march, AS_RHS, true, "-ts_type rk"));
    PetscCall(VecDuplicate(march.u, &atol));
    PetscCall(VecSet(atol, k == 2 ? 1 : 1e-7));
    PetscCall(VecSetValue(atol, 2, 1e-7, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(atol));
    PetscCall(VecAssemblyEnd(atol));
    PetscCall(TSSetTolerances(march.ts, k ? 1 : 1e-7, k ? atol : NULL, 0, NULL));
    PetscCall(TSGetTolerances(march.ts, NULL, &given, NULL, NULL));
    EXPECT(given == (k ? atol : NULL));
    PetscCall(count_steps(&march, &steps[k], &error));
  }
  EXPECT(steps[1] == steps[0] && steps[2] < steps[0] && steps[2] > steps[0] / 2);
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_next_step(TS ts, double expected) {
  double dt;
  PetscCall(TSStep(ts));
  PetscCall(TSGetTimeStep(ts, &dt));
  EXPECT_CLOSE(dt / expected, 1, 1e-12);
  return PETSC_SUCCESS;
}

TEST(the_adaptors_settings_do_what_they_say) {
  MARCH(march);
  TSAdapt adapt;
  TSAdaptType type;
  double low, high;
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type rk -ts_dt 1e-6 -ts_adapt_clip 0.5,3"));
  TS ts = march.ts;
  PetscCall(TSGetAdapt(ts, &adapt));
  PetscCall(TSAdaptGetType(adapt, &type));
  EXPECT(!strcmp(type, TSADAPTBASIC));
  PetscCall(TSAdaptGetClip(adapt, &low, &high));
  EXPECT(low == 0.5 && high == 3);
  PetscCall(expect_next_step(ts, 3e-6));
  PetscCall(TSAdaptSetStepLimits(adapt, 2e-6, 5e-6));
  PetscCall(TSAdaptGetStepLimits(adapt, &low, &high));
  EXPECT(low == 2e-6 && high == 5e-6);
  PetscCall(expect_next_step(ts, 5e-6));
  PetscCall(TSAdaptSetSafety(adapt, 1e-12, PETSC_CURRENT));
  PetscCall(TSAdaptGetSafety(adapt, &low, &high));
  EXPECT(low == 1e-12 && high == 0.5);
  PetscCall(TSAdaptSetStepLimits(adapt, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(TSSetTimeStep(ts, 0.01));
  PetscCall(expect_next_step(ts, 0.005));
  PetscCall(TSAdaptSetSafety(adapt, PETSC_DETERMINE, PETSC_CURRENT));
  PetscCall(TSSetTolerances(ts, 1e-30, NULL, 0, NULL));
  PetscCall(TSAdaptSetAlwaysAccept(adapt, PETSC_TRUE));
  PetscCall(expect_next_step(ts, 0.0025));
  PetscCall(TSAdaptSetMaxIgnore(adapt, 2));
  PetscCall(expect_next_step(ts, 0.0075));
  EXPECT_GIVES(TSGetStepRejections, ts, PetscInt, 0);
  EXPECT_ERROR(TSAdaptSetClip(adapt, 2, 3), "from 0 to 1");
  EXPECT_ERROR(TSAdaptSetStepLimits(adapt, 2, 1), "longest step");
  EXPECT_ERROR(TSAdaptDSPSetFilter(adapt, "PI43"), "PI42");
  return PETSC_SUCCESS;
}

/* Only the last rank objects. */
static PetscErrorCode refuse_long_steps(TS ts, double t, Vec u, PetscBool *allowed) {
  (void)t, (void)u;
  double dt;
  PetscCall(TSGetTimeStep(ts, &dt));
  *allowed = dt < 0.06 || test_rank < test_ranks - 1;
  return PETSC_SUCCESS;
}

static PetscErrorCode refuse_long_stages(TSAdapt adapt, TS ts, double t, Vec u,
                                         PetscBool *allowed) {
  (void)adapt;
  return refuse_long_steps(ts, t, u, allowed);
}

TEST(a_step_that_leaves_the_domain_is_tried_shorter) {
  static const char *const types[] = {TSEULER, TSBEULER, TSSSP, TSBDF, TSRK, TSARKIMEX, TSROSW};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) {
    MARCH(march);
    TSAdapt adapt;
    double error;
    PetscCall(march_create(&march, AS_SPLIT, true, "-ts_adapt_type none -ts_max_steps 2"));
    PetscCall(TSSetType(march.ts, types[k]));
    PetscCall(TSGetAdapt(march.ts, &adapt));
    PetscCall(TSAdaptSetScaleSolveFailed(adapt, 0.5));
    PetscCall(k % 2 ? TSSetFunctionDomainError(march.ts, refuse_long_steps)
                    : TSAdaptSetCheckStage(adapt, refuse_long_stages));
    PetscCall(TSSolve(march.ts, NULL));
    EXPECT_GIVES(TSGetStepRejections, march.ts, PetscInt, 1);
    EXPECT_GIVES(TSGetTime, march.ts, double, 0.1);
    PetscCall(march_error(march.u, 0.1, &error));
    EXPECT(error < 3e-3);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode fail_if_long(SNES snes, PetscInt step, double xnorm, double ynorm,
                                   double fnorm, SNESConvergedReason *reason, void *ts) {
  double dt;
  PetscCall(TSGetTimeStep(ts, &dt));
  PetscCall(SNESConvergedDefault(snes, step, xnorm, ynorm, fnorm, reason, NULL));
  *reason = dt > 0.06 ? SNES_DIVERGED_LINE_SEARCH : *reason;
  return PETSC_SUCCESS;
}

static PetscErrorCode create_failing(March *march, const char *options) {
  SNES snes;
  PetscCall(march_create(march, AS_IMPLICIT, true, options));
  PetscCall(TSGetSNES(march->ts, &snes));
  return SNESSetConvergenceTest(snes, fail_if_long, march->ts, NULL);
}

/* The suite's exit status shows that no failure is left to be reported. */
TEST(an_adaptive_march_recovers_from_failed_solves) {
  PetscInt failures[2], steps;
  for (int k = 0; k < 2; k++) {
    MARCH(march);
    TSAdapt adapt;
    double error;
    PetscCall(create_failing(&march, "-ts_type bdf -ts_rtol 1e-2 -ts_atol 1e-2"));
    PetscCall(TSGetAdapt(march.ts, &adapt));
    PetscCall(TSAdaptSetTimeStepIncreaseDelay(adapt, k ? 10 : 0));
    PetscCall(count_steps(&march, &steps, &error));
    PetscCall(TSGetSNESFailures(march.ts, &failures[k]));
    EXPECT(error < 1e-3 && failures[k] > 1);
  }
  EXPECT(failures[1] < failures[0] / 2);
  return PETSC_SUCCESS;
}

TEST(fixed_steps_are_shortened_for_a_failed_solve_only_on_request) {
  MARCH(march);
  double error;
  PetscCall(create_failing(&march, "-ts_type beuler"));
  EXPECT_ERROR(TSSolve(march.ts, NULL), "DIVERGED_NONLINEAR_SOLVE");
  PetscCall(march_error(march.u, 0, &error));
  EXPECT(error == 0);
  PetscCall(TSSetMaxSNESFailures(march.ts, PETSC_UNLIMITED));
  PetscCall(TSSetMaxStepRejections(march.ts, 0));
  PetscCall(TSSetErrorIfStepFails(march.ts, PETSC_FALSE));
  PetscCall(TSSolve(march.ts, NULL));
  EXPECT_GIVES(TSGetConvergedReason, march.ts, TSConvergedReason, TS_DIVERGED_STEP_REJECTED);
  PetscCall(TSSetMaxStepRejections(march.ts, 1));
  PetscCall(TSSolve(march.ts, NULL));
  EXPECT_GIVES(TSGetConvergedReason, march.ts, TSConvergedReason, TS_CONVERGED_TIME);
  EXPECT_GIVES(TSGetStepNumber, march.ts, PetscInt, 40);
  return PETSC_SUCCESS;
}

/* u' = 1 - u, with an error of 1e-9 that differs in each call, as from an inner iteration. */
static PetscErrorCode noisy(TS ts, double t, Vec u, Vec g, void *march) {
  (void)ts, (void)t;
  PetscCall(VecSet(g, 1 + 1e-9 * test_random(1, ((March *)march)->evaluations++)));
  return VecAXPY(g, -1, u);
}

static PetscErrorCode minus_identity(TS ts, double t, Vec u, Mat A, Mat P, void *context) {
  (void)ts, (void)t, (void)A, (void)context;
  TEMPORARY(Vec, diagonal);
  PetscCall(VecDuplicate(u, &diagonal));
  PetscCall(VecSet(diagonal, -1));
  return MatDiagonalSet(P, diagonal, INSERT_VALUES);
}

TEST(a_march_goes_on_at_a_steady_state_where_its_residual_is_noise) {
  MARCH(march);
  PetscInt iterations;
  double largest;
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type beuler -ts_dt 5 -ts_max_time 150"));
  PetscCall(TSSetRHSFunction(march.ts, NULL, noisy, &march));
  PetscCall(TSSetRHSJacobian(march.ts, NULL, NULL, minus_identity, NULL));
  PetscCall(TSSolve(march.ts, NULL));
  PetscCall(VecMax(march.u, NULL, &largest));
  EXPECT_CLOSE(largest, 1, 1e-8);
  PetscCall(TSGetSNESIterations(march.ts, &iterations));
  EXPECT(iterations < 3 * 30);
  return PETSC_SUCCESS;
}

static PetscErrorCode hide_first_row(PC pc, Vec x, Vec y) {
  (void)pc;
  PetscCall(VecCopy(x, y));
  if (test_rank == 0)
    PetscCall(VecSetValue(y, 0, 0, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(y));
  return VecAssemblyEnd(y);
}

/* This preconditioner hides the first equation, so only the true residual shows that it fails. */
static PetscErrorCode solve_with_hidden_row(March *march) {
  KSP ksp;
  PC pc;
  PetscCall(TSGetKSP(march->ts, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetApply(pc, hide_first_row));
  return TSSolve(march->ts, NULL);
}

TEST(a_single_solve_that_misses_an_equation_fails_its_stage) {
  static const char *const methods[] = {"-ts_type beuler -snes_type ksponly", "-ts_type rosw"};
  for (int k = 0; k < 2; k++) {
    MARCH(march);
    PetscCall(march_create(&march, AS_RHS, true, methods[k]));
    PetscCall(TSSetMaxStepRejections(march.ts, 3));
    EXPECT_ERROR(solve_with_hidden_row(&march), "true residual");
  }
  return PETSC_SUCCESS;
}

/* At the time pi / 2, the first unknown is nearly at rest. */
TEST(a_march_goes_on_where_the_true_residual_objects_a_little) {
  MARCH(march);
  PetscCall(march_create(&march, AS_RHS, true,
                         "-ts_type beuler -snes_type ksponly -ts_max_steps 2 -ts_dt 0.001 "
                         "-ts_init_time 1.55 -ts_max_time 2"));
  PetscCall(TSComputeSolutionFunction(march.ts, 1.55, march.u));
  PetscCall(solve_with_hidden_row(&march));
  EXPECT_GIVES(TSGetSNESFailures, march.ts, PetscInt, 0);
  EXPECT_GIVES(TSGetStepNumber, march.ts, PetscInt, 2);
  return PETSC_SUCCESS;
}

TEST(bounds_hold_in_each_stage) {
  MARCH(march);
  TEMPORARY(Vec, lower);
  TEMPORARY(Vec, upper);
  double largest;
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type beuler -snes_type vinewtonrsls"));
  PetscCall(VecDuplicate(march.u, &lower));
  PetscCall(VecDuplicate(march.u, &upper));
  PetscCall(VecSet(lower, -1));
  PetscCall(VecSet(upper, 0.5));
  PetscCall(TSVISetVariableBounds(march.ts, lower, upper));
  PetscCall(TSSolve(march.ts, NULL));
  PetscCall(VecMax(march.u, NULL, &largest));
  EXPECT_CLOSE(largest, 0.5, 1e-12);
  return PETSC_SUCCESS;
}

TEST(a_rejected_step_gets_a_new_jacobian_although_that_lags) {
  MARCH(march);
  PetscInt rejections;
  double t, error;
  PetscCall(march_create(&march, AS_IMPLICIT, true,
                         "-ts_type rosw -ts_dt 1e-3 -snes_lag_jacobian 50 "
                         "-snes_lag_jacobian_persists -ts_max_steps 3"));
  PetscCall(TSSolve(march.ts, NULL));
  PetscCall(TSGetStepRejections(march.ts, &rejections));
  EXPECT(rejections > 0 && march.jacobians == 1 + rejections);
  PetscCall(TSGetTime(march.ts, &t));
  PetscCall(march_error(march.u, t, &error));
  EXPECT(error < 1e-3);
  return PETSC_SUCCESS;
}

TEST(tolerances_that_cannot_serve_are_refused) {
  MARCH(march);
  TEMPORARY(Vec, too_short);
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type rk -ts_atol 0 -ts_rtol 0"));
  EXPECT_ERROR(TSStep(march.ts), "both are zero");
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, 1, &too_short));
  PetscCall(TSSetTolerances(march.ts, 1, too_short, 1, NULL));
  EXPECT_ERROR(TSStep(march.ts), "the solution");
  return PETSC_SUCCESS;
}
