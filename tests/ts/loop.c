/* The loop over steps: its times, hooks, monitors and view. */
#include "problems.h"

TEST(the_last_step_meets_passes_or_interpolates_the_final_time) {
  static const char *const methods[] = {"-ts_type rk", "-ts_type cn",
                                        "-ts_type bdf -ts_bdf_order 3"};
  for (int k = 0; k < 9; k++) {
    MARCH(march);
    const TSExactFinalTimeOption option = (TSExactFinalTimeOption)(1 + k % 3);
    double t, error;
    PetscCall(PetscOptionsInsertString(NULL, "-ts_adapt_type none -ts_time_step 0.06"));
    PetscCall(march_create(&march, AS_RHS, true, methods[k / 3]));
    PetscCall(TSSetExactFinalTime(march.ts, option));
    EXPECT_GIVES(TSGetExactFinalTime, march.ts, TSExactFinalTimeOption, option);
    PetscCall(TSSolve(march.ts, march.u));
    PetscCall(TSGetSolveTime(march.ts, &t));
    EXPECT_CLOSE(t, option == TS_EXACTFINALTIME_STEPOVER ? 1.02 : 1, option > 1 ? 0 : 1e-15);
    EXPECT_GIVES(TSGetStepNumber, march.ts, PetscInt, 17);
    PetscCall(march_error(march.u, t, &error));
    EXPECT(error < 5e-4);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode at_rest(TS ts, double t, Vec u, Vec g, void *context) {
  (void)ts, (void)t, (void)u, (void)context;
  return VecSet(g, 0);
}

/* A plain sum is off by 1e-7 by then, and would take a sliver of one more step. */
TEST(the_time_does_not_drift_over_many_steps) {
  const PetscInt steps = test_ranks == 1 && !test_on_device ? 2000000 : 1000;
  TEMPORARY(TS, ts);
  TEMPORARY(Vec, u);
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, 1, &u));
  PetscCall(TSCreate(PETSC_COMM_SELF, &ts));
  PetscCall(TSSetRHSFunction(ts, NULL, at_rest, NULL));
  PetscCall(TSSetTimeStep(ts, 0.001));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
  EXPECT_ERROR(TSSolve(ts, u), "Nothing ends the march");
  PetscCall(TSSetMaxTime(ts, steps / 1000.0));
  PetscCall(TSSolve(ts, u));
  EXPECT_GIVES(TSGetTime, ts, double, steps / 1000.0);
  EXPECT_GIVES(TSGetTimeStepNumber, ts, PetscInt, steps);
  PetscCall(TSSetTimeStep(ts, -1));
  EXPECT_ERROR(TSStep(ts), "must be positive");
  PetscCall(TSSetMaxTime(ts, 0));
  EXPECT_ERROR(TSSolve(ts, u), "Time runs only forward");
  return PETSC_SUCCESS;
}

TEST(solutions_are_kept_at_the_given_times) {
  static const char *const options[] = {"-ts_type rk", "-ts_type bdf -ts_bdf_order 3",
                                        "-ts_type cn -ts_dt 0.03 -ts_exact_final_time stepover"};
  const double given[] = {0.7, 0, 0.1 * 3, 0.3, 0.3001, 1 + 2e-16, 5};
  EACH_CASE(k, PETSC_STATIC_ARRAY_LENGTH(options)) {
    MARCH(march);
    PetscInt count;
    const double *times;
    Vec *solutions;
    PetscCall(march_create(&march, AS_RHS, true, options[k]));
    PetscCall(TSSetEvaluationTimes(march.ts, 7, given));
    PetscCall(TSSetRunSteps(march.ts, 5));
    for (double t = 0; t < 1;) {
      PetscCall(TSSolve(march.ts, NULL));
      PetscCall(TSGetTime(march.ts, &t));
    }
    PetscCall(TSGetEvaluationSolutions(march.ts, &count, &times, &solutions));
    EXPECT(count == 6 && times[0] == 0 && times[4] == 0.7);
    for (PetscInt i = 0; i < count; i++) {
      double error;
      PetscCall(march_error(solutions[i], times[i], &error));
      EXPECT(error < 1e-3);
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_sound_step(TS ts) {
  const double *wanted;
  double before, now;
  PetscCall(TSGetApplicationContext(ts, &wanted));
  PetscCall(TSGetPrevTime(ts, &before));
  PetscCall(TSGetTime(ts, &now));
  EXPECT(now - before < 1.01 * *wanted && now - before > 0.49 * *wanted);
  return PETSC_SUCCESS;
}

TEST(random_times_are_met_exactly_and_without_a_sliver) {
  for (unsigned seed = test_rank; seed < 40; seed += test_ranks) {
    TEMPORARY(TS, ts);
    TEMPORARY(Vec, u);
    double dt = pow(10, 9 * test_random(seed, 0)), times[6] = {1e4 * dt * test_random(seed, 1)};
    PetscInt reached;
    for (int k = 1; k < 6; k++) {
      const double steps = 5 + 3 * test_random(seed, 1 + k);
      times[k] = times[k - 1] + dt * (k % 2 ? round(steps) : steps);
    }
    PetscCall(VecCreateSeq(PETSC_COMM_SELF, 1, &u));
    PetscCall(TSCreate(PETSC_COMM_SELF, &ts));
    PetscCall(TSSetRHSFunction(ts, NULL, at_rest, NULL));
    PetscCall(TSSetTimeStep(ts, dt));
    PetscCall(TSSetTimeSpan(ts, 6, times));
    PetscCall(TSSetApplicationContext(ts, &dt));
    PetscCall(TSSetPostStep(ts, expect_sound_step));
    PetscCall(TSSolve(ts, u));
    PetscCall(TSGetEvaluationSolutions(ts, &reached, NULL, NULL));
    EXPECT(reached == 6);
    EXPECT_GIVES(TSGetTime, ts, double, times[5]);
  }
  return PETSC_SUCCESS;
}

TEST(a_time_span_sets_both_ends) {
  MARCH(march);
  PetscInt count;
  const double *times;
  Vec *solutions;
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type rk -ts_time_span 0.25,0.5,2"));
  EXPECT_GIVES(TSGetTime, march.ts, double, 0.25);
  EXPECT_GIVES(TSGetMaxTime, march.ts, double, 2);
  PetscCall(TSGetTimeSpan(march.ts, &count, &times));
  EXPECT(count == 3 && times[1] == 0.5);
  for (int solves = 0; solves < 2; solves++) {
    PetscCall(TSSetTime(march.ts, 0.25));
    PetscCall(TSSetStepNumber(march.ts, 0));
    PetscCall(TSSolve(march.ts, NULL));
    PetscCall(TSGetTimeSpanSolutions(march.ts, &count, &solutions));
    PetscBool same;
    PetscCall(VecEqual(solutions[2], march.u, &same));
    EXPECT(count == 3 && same);
  }
  EXPECT_ERROR(TSSetTimeSpan(march.ts, 1, times), "at least");
  EXPECT_ERROR(TSSetEvaluationTimes(march.ts, 1, (double[]){NAN}), "not finite");
  return PETSC_SUCCESS;
}

static PetscErrorCode note(TS ts, const char *word) {
  char *trace;
  PetscCall(TSGetApplicationContext(ts, &trace));
  return PetscStrlcat(trace, word, 100);
}

static PetscErrorCode before_step(TS ts) {
  PetscCall(TSSetTimeStep(ts, 0.75)); /* which may not pass the final time */
  return note(ts, "(");
}

static PetscErrorCode before_stage(TS ts, double t) {
  (void)t;
  return note(ts, "[");
}

static PetscErrorCode after_stage(TS ts, double t, PetscInt index, Vec *stages) {
  (void)t;
  EXPECT(stages[index]);
  return note(ts, "]");
}

static PetscErrorCode after_evaluation(TS ts) {
  return note(ts, "e");
}

static PetscErrorCode after_step(TS ts) {
  return note(ts, ")");
}

static PetscErrorCode watch(TS ts, PetscInt step, double t, Vec u, void *context) {
  (void)step, (void)t, (void)u, (void)context;
  return note(ts, "m");
}

TEST(hooks_run_in_petscs_order) {
  MARCH(march);
  char trace[100] = "";
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type bdf -ts_adapt_type none"));
  TS ts = march.ts;
  PetscCall(TSSetApplicationContext(ts, trace));
  PetscCall(TSSetPreStep(ts, before_step));
  PetscCall(TSSetPreStage(ts, before_stage));
  PetscCall(TSSetPostStage(ts, after_stage));
  PetscCall(TSSetPostEvaluate(ts, after_evaluation));
  PetscCall(TSSetPostStep(ts, after_step));
  PetscCall(TSMonitorSet(ts, watch, NULL, NULL));
  PetscCall(TSSolve(ts, NULL));
  EXPECT(!strcmp(trace, "m([][]e)m([]e)m"));
  EXPECT_GIVES(TSGetTime, ts, double, 1);
  EXPECT_GIVES(TSGetPrevTime, ts, double, 0.75);
  PetscCall(TSMonitorCancel(ts));
  PetscCall(TSSolve(ts, NULL));
  EXPECT(strlen(trace) == 15);
  return PETSC_SUCCESS;
}

static PetscErrorCode stop(TS ts) {
  return TSSetConvergedReason(ts, TS_CONVERGED_USER);
}

TEST(a_program_may_drive_the_steps_itself) {
  MARCH(march);
  TEMPORARY(Vec, between);
  PetscInt count;
  double error;
  PetscCall(march_create(&march, AS_RHS, true, "-ts_type bdf -ts_bdf_order 4 -ts_adapt_type none"));
  TS ts = march.ts;
  PetscCall(VecDuplicate(march.u, &between));
  EXPECT_ERROR(TSRollBack(ts), "no step to take back");
  for (int k = 0; k < 5; k++)
    PetscCall(TSStep(ts));
  PetscCall(TSInterpolate(ts, 0.45, between));
  PetscCall(march_error(between, 0.45, &error));
  EXPECT(error < 1e-4);
  EXPECT_ERROR(TSInterpolate(ts, 0.3, between), "not within the last step");
  PetscCall(TSRollBack(ts));
  EXPECT_GIVES(TSGetStepRollBack, ts, PetscBool, PETSC_TRUE);
  PetscCall(march_error(march.u, 0.4, &error));
  EXPECT(error < 1e-4);
  PetscCall(TSSetPostStep(ts, stop));
  PetscCall(TSSolve(ts, NULL));
  EXPECT_GIVES(TSGetConvergedReason, ts, TSConvergedReason, TS_CONVERGED_USER);
  EXPECT_GIVES(TSGetStepNumber, ts, PetscInt, 5);
  PetscCall(TSGetSolutionComponents(ts, &count, NULL));
  PetscCall(TSGetTimeError(ts, 0, &between));
  PetscCall(VecNorm(between, NORM_1, &error));
  EXPECT(count == 0 && error == 0);
  PetscCall(TSReset(ts));
  PetscCall(TSRestartStep(ts));
  PetscCall(TSSetPostStep(ts, NULL));
  PetscCall(TSSolve(ts, march.u));
  PetscCall(march_error(march.u, 1, &error));
  EXPECT(error < 1e-4);
  return PETSC_SUCCESS;
}

static PetscErrorCode print_to(const char *option, const char *path) {
  char value[PETSC_MAX_PATH_LEN];
  PetscCall(PetscSNPrintf(value, sizeof value, "ascii:%s", path));
  return PetscOptionsSetValue(NULL, option, value);
}

TEST(monitors_and_the_view_print_petscs_lines) {
  const char *const names[] = {"-ts_monitor", "-ts_monitor_extreme", "-ts_monitor_error",
                               "-ts_view"};
  const char *paths[4];
  for (int k = 0; k < 4; k++) {
    paths[k] = test_path(names[k] + 1);
    PetscCall(print_to(names[k], paths[k]));
  }
  {
    MARCH(march);
    PetscCall(march_create(&march, AS_SPLIT, true,
                           "-ts_type theta -ts_dt 0.75 -ts_exact_final_time interpolate"));
    PetscCall(TSSolve(march.ts, NULL));
  }
  EXPECT_PRINTED(paths[0], "0 TS dt 0.75 time 0.\n1 TS dt 0.75 time 0.75\n2 TS dt 0.75 time 1.5\n"
                           "Interpolated solution at time 1. between steps 1 and 2\n");
  EXPECT_PRINTED(paths[1], "0 TS dt 0.75 time 0. max 0.909297 min 0.\n");
  EXPECT_PRINTED(paths[2], "2-norm of error 0.\n2-norm of error 0.0");
  EXPECT_PRINTED(paths[3],
                 "  type: theta\n    Theta=0.5\n    Extrapolation=no\n  initial time step=0.75\n",
                 "  maximum time=1.\n", "  total number of I function evaluations=",
                 "  using relative error tolerance of 0.0001, using absolute error tolerance",
                 "  TSAdapt Object:", "    type: none\n  SNES Object:");
  return PETSC_SUCCESS;
}

TEST(the_solvers_options_count_if_the_method_turns_implicit_later) {
  MARCH(march);
  PetscCall(march_create(&march, AS_RHS, true, "-snes_type ksponly -ts_max_steps 2"));
  PetscCall(TSSetType(march.ts, TSBEULER));
  PetscCall(TSSolve(march.ts, NULL));
  EXPECT_GIVES(TSGetSNESIterations, march.ts, PetscInt, 2);
  return PETSC_SUCCESS;
}

TEST(linear_stages_stay_linear_if_the_program_configures_the_solver_first) {
  const TSType types[] = {TSPSEUDO, TSROSW, TSBDF};
  for (int order = 0; order < 6; order++) {
    TEMPORARY(TS, ts);
    SNES snes;
    SNESType type;
    PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
    if (order % 2)
      PetscCall(TSGetSNES(ts, &snes));
    PetscCall(TSSetType(ts, types[order / 2]));
    PetscCall(TSSetProblemType(ts, order / 2 == 2 ? TS_LINEAR : TS_NONLINEAR));
    PetscCall(TSGetSNES(ts, &snes));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(TSSetFromOptions(ts));
    PetscCall(SNESGetType(snes, &type));
    EXPECT(!strcmp(type, SNESKSPONLY));
    PetscCall(TSSetType(ts, TSBDF));
    PetscCall(TSSetProblemType(ts, TS_NONLINEAR));
    PetscCall(SNESGetType(snes, &type));
    EXPECT(!strcmp(type, SNESNEWTONLS));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_alias(TS ts, PetscInt step, double t, Vec u, void *alias) {
  (void)ts, (void)step, (void)t;
  const double *array;
  PetscCall(VecGetArrayRead(u, &array));
  EXPECT(array == alias);
  return VecRestoreArrayRead(u, &array);
}

TEST(the_solution_keeps_its_address_wherever_the_program_can_look) {
  static const char *const methods[] = {"-ts_type euler", "-ts_type rk", "-ts_type bdf"};
  for (int k = 0; k < 3; k++) {
    MARCH(march);
    const double *array;
    double t, error;
    PetscCall(PetscOptionsInsertString(NULL, "-ts_adapt_type none"));
    PetscCall(march_create(&march, AS_RHS, true, methods[k]));
    PetscCall(VecGetArrayRead(march.u, &array));
    void *alias = (void *)array;
    PetscCall(VecRestoreArrayRead(march.u, &array));
    PetscCall(TSSetTimeStep(march.ts, 0.001));
    PetscCall(TSSetRunSteps(march.ts, 3));
    PetscCall(TSSolve(march.ts, NULL));
    PetscCall(expect_alias(march.ts, 0, 0, march.u, alias));
    PetscCall(TSRollBack(march.ts));
    PetscCall(expect_alias(march.ts, 0, 0, march.u, alias));
    PetscCall(TSMonitorSet(march.ts, expect_alias, alias, NULL));
    PetscCall(TSSolve(march.ts, NULL));
    PetscCall(TSGetTime(march.ts, &t));
    PetscCall(march_error(march.u, t, &error));
    EXPECT(error < 2e-5);
  }
  return PETSC_SUCCESS;
}
