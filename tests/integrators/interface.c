/* Choosing methods, users' tables, hooks, views, and what a step costs. */
#include "methods.h"
#include "system.h"

#include <krillcounters.h>

static void decay(double t, const double u[], double rate[]) {
  rate[0] = t - u[0] * u[0];
}

static void wave(double t, const double u[], double rate[]) {
  rate[0] = sin(t * u[0]);
}

static const System plain = {1, NULL, decay, NULL, {1}, 1}, split = {1, decay, wave, NULL, {1}, 1};

static PetscErrorCode expect_same(const System *system, const char *options, const char *other) {
  double u, expected;
  PetscCall(system_solve(system, options, &u));
  PetscCall(system_solve(system, other, &expected));
  EXPECT_CLOSE(u, expected, 1e-12);
  return PETSC_SUCCESS;
}

static const double heun[] = {0, 0, 1, 0}, halves[] = {0.5, 0.5}, first[] = {1, 0};

TEST(a_registered_table_steps_as_the_built_in_one_does) {
  const double trapezoid[] = {0, 0, 0.5, 0.5}, last[] = {0, 1}, gamma = 0.5;
  PetscCall(TSRKRegister("mine", 2, 2, heun, halves, NULL, first, 2, (double[]){1, -0.5, 0, 0.5}));
  PetscCall(expect_same(&plain, "-ts_type rk -ts_rk_type mine", "-ts_type rk -ts_rk_type 2a"));
  PetscCall(TSARKIMEXRegister("mine", 2, 2, trapezoid, NULL, NULL, heun, NULL, NULL, last, last, 0,
                              NULL, NULL));
  PetscCall(expect_same(&split, "-ts_type arkimex -ts_arkimex_type mine",
                        "-ts_type arkimex -ts_arkimex_type a2"));
  PetscCall(TSRosWRegister("mine", 2, 1, (double[]){0}, &gamma, first, NULL, 0, NULL));
  return expect_same(&split, "-ts_type rosw -ts_rosw_type mine",
                     "-ts_type rosw -ts_rosw_type theta2");
}

TEST(inconsistent_tables_are_refused) {
#define RK_TABLE(order, s, A, b, embedded)                                                         \
  TSRKRegister("bad", order, s, A, b, NULL, embedded, 0, NULL)
  EXPECT_ERROR(RK_TABLE(2, 2, ((double[]){0, 1, 0, 0}), halves, NULL), "row by row");
  EXPECT_ERROR(RK_TABLE(2, 2, heun, ((double[]){0.5, 0.6}), NULL), "weights sum to 1.1");
  EXPECT_ERROR(RK_TABLE(2, 2, heun, halves, ((double[]){0.5, -0.5})), "embedded weights sum to 0");
  EXPECT_ERROR(RK_TABLE(2, 2, heun, halves, halves), "estimate of the error would always be 0");
  EXPECT_ERROR(RK_TABLE(2, 2, heun, ((double[]){NAN, 0.5}), NULL), "not finite");
  EXPECT_ERROR(RK_TABLE(2, 2, NULL, halves, NULL), "matrix is NULL");
  EXPECT_ERROR(RK_TABLE(2, 99, heun, halves, NULL), "stages");
  EXPECT_ERROR(RK_TABLE(0, 2, heun, halves, NULL), "order must be");
  EXPECT_ERROR(TSRKRegister("", 2, 2, heun, halves, NULL, NULL, 0, NULL), "needs a name");
  EXPECT_ERROR(TSRKRegister("bad", 2, 2, heun, halves, NULL, NULL, 1, first), "dense output");
  EXPECT_ERROR(TSRosWRegister("bad", 2, 2, heun, ((double[]){1, 0, 0, 2}), halves, NULL, 0, NULL),
               "diagonal");
  TEMPORARY(TS, ts);
  EXPECT_ERROR(system_stepper(&plain, "-ts_type rk -ts_rk_type bad", &ts), "3bs");
  return PETSC_SUCCESS;
}

TEST(types_are_set_and_told) {
  TEMPORARY(TS, ts);
  const char *name;
  PetscCall(system_stepper(&plain, "-ts_type rk", &ts));
  EXPECT_GIVES(TSRKGetOrder, ts, PetscInt, 3);
  PetscCall(TSStep(ts));
  PetscCall(TSRKSetType(ts, TSRK5DP));
  PetscCall(TSARKIMEXSetType(ts, TSARKIMEX4));
  PetscCall(TSRKGetType(ts, &name));
  EXPECT(!strcmp(name, "5dp"));
  EXPECT_ERROR(TSRosWGetType(ts, &name), "has no Rosenbrock type");
  PetscCall(TSStep(ts));

  PetscCall(TSSetType(ts, TSSSP));
  PetscCall(TSSSPSetType(ts, TSSSPRKS3));
  PetscCall(TSSSPGetType(ts, &name));
  EXPECT(!strcmp(name, "rks3"));
  EXPECT_GIVES(TSSSPGetNumStages, ts, PetscInt, 9);
  PetscCall(TSSSPSetNumStages(ts, 5));
  EXPECT_ERROR(TSStep(ts), "square number");

  PetscCall(TSSetType(ts, TSARKIMEX));
  PetscCall(TSARKIMEXGetType(ts, &name));
  EXPECT(!strcmp(name, "3"));
  PetscCall(TSARKIMEXSetFullyImplicit(ts, PETSC_TRUE));
  EXPECT_GIVES(TSARKIMEXGetFullyImplicit, ts, PetscBool, PETSC_TRUE);
  PetscCall(TSStep(ts));

  PetscCall(TSSetType(ts, TSROSW));
  PetscCall(TSRosWSetType(ts, TSROSWRODAS3));
  PetscCall(TSRosWGetType(ts, &name));
  EXPECT(!strcmp(name, "rodas3"));
  return TSStep(ts);
}

static PetscErrorCode count_jacobian(TS ts, double t, Vec u, Mat A, Mat P, void *count) {
  (void)ts, (void)t, (void)u, (void)A;
  ++*(int *)count;
  PetscCall(MatSetValue(P, 0, 0, -2, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

TEST(a_rosenbrock_step_takes_one_jacobian_unless_asked) {
  TEMPORARY(TS, ts);
  int count = 0;
  PetscCall(system_stepper(&plain, "-ts_type rosw -ts_adapt_type none", &ts));
  PetscCall(TSSetRHSJacobian(ts, NULL, NULL, count_jacobian, &count));
  PetscCall(TSStep(ts));
  count = 0;
  PetscCall(TSStep(ts));
  EXPECT(count == 1);
  PetscCall(TSRosWSetRecomputeJacobian(ts, PETSC_TRUE));
  PetscCall(TSStep(ts));
  EXPECT(count == 1 + 4);
  return PETSC_SUCCESS;
}

TEST(views_name_the_method) {
  static const char *const cases[][3] = {
      {"-ts_type rk", "RK type 3bs", "FSAL property: yes"},
      {"-ts_type ssp", "type: ssp", "Scheme: rks2"},
      {"-ts_type arkimex", "ARK IMEX 3", "ct =  0.000000  0.871733  0.600000  1.000000"},
      {"-ts_type rosw", "Rosenbrock-W ra34pw2", "A+Gamma =  0.435867  0.435867  0.318247"}};
  const char *path = test_path("view");
  for (int k = 0; k < 4 && test_ranks == 1; k++) {
    TEMPORARY(TS, ts);
    PetscViewer viewer;
    PetscCall(system_stepper(&plain, cases[k][0], &ts));
    PetscCall(PetscViewerASCIIOpen(PETSC_COMM_SELF, path, &viewer));
    PetscCall(TSView(ts, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    EXPECT_PRINTED(path, cases[k][1], cases[k][2]);
  }
  return PETSC_SUCCESS;
}

/* Looks at all stages so far, which must be different vectors. */
static PetscErrorCode watch_stage(TS ts, double t, PetscInt index, Vec stages[]) {
  (void)t;
  int *calls;
  PetscCall(TSGetApplicationContext(ts, &calls));
  ++*calls;
  for (int i = 0; i < index; i++)
    EXPECT(stages[i] != stages[index]);
  return PETSC_SUCCESS;
}

/* A step that is taken back, or a hook that only looks, leaves the march as it would have been. */
TEST(hooks_and_steps_taken_back_change_nothing) {
  static const System implicit = {1, decay, NULL, NULL, {1}, 1};
  EACH_OF_MY(k, methods) {
    const System *system = !methods[k].is_implicit ? &plain : k % 2 ? &split : &implicit;
    TEMPORARY(TS, ts);
    Vec state;
    double u, expected;
    int calls = 0;
    char options[128];
    PetscCall(PetscSNPrintf(options, sizeof options, "%s -ts_adapt_type none", methods[k].options));
    PetscCall(system_solve(system, options, &expected));
    PetscCall(system_stepper(system, options, &ts));
    PetscCall(TSSetApplicationContext(ts, &calls));
    PetscCall(TSSetPostStage(ts, watch_stage));
    for (int step = 0; step < 11; step++) {
      PetscCall(TSStep(ts));
      if (step == 4)
        PetscCall(TSRollBack(ts));
    }
    PetscCall(TSGetSolution(ts, &state));
    PetscCall(read_entries(state, &u));
    EXPECT_OF(options, fabs(u - expected) < 1e-8 && calls >= 11 && calls % 11 == 0, u - expected);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode minus_u(TS ts, double t, Vec u, Vec g, void *calls) {
  (void)ts, (void)t;
  ++*(int *)calls;
  return VecAXPBY(g, -1, 0, u);
}

TEST(an_explicit_step_allocates_nothing_and_makes_one_pass_a_stage) {
  static const struct {
    const char *options;
    int evaluations, vectors; /* read or written, apart from the evaluations */
  } cases[] = {{"-ts_type rk -ts_rk_type 3bs", 3, 3 + 3 + 5 + 5},
               {"-ts_type rk -ts_rk_type 4", 4, 3 + 3 + 3 + 6},
               {"-ts_type ssp", 5, 4 * 3 + 4}};
  const int exchange = 4; /* since the program may look at the array after each TSStep() */
  const PetscInt n = test_rank == 1 ? 0 : 1000;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    TEMPORARY(TS, ts);
    TEMPORARY(Vec, u);
    KrillCounters before, after;
    int calls = 0;
    double time, largest;
    PetscCall(VecCreate(PETSC_COMM_WORLD, &u));
    PetscCall(VecSetSizes(u, n, PETSC_DECIDE));
    PetscCall(VecSetFromOptions(u));
    PetscCall(VecSet(u, 1));
    PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
    PetscCall(TSSetRHSFunction(ts, NULL, minus_u, &calls));
    PetscCall(TSSetSolution(ts, u));
    PetscCall(configure(ts, cases[k].options));
    for (int step = 0; step < 4; step++) {
      calls = 0;
      PetscCall(KrillGetCounters(&before));
      PetscCall(TSStep(ts));
      PetscCall(KrillGetCounters(&after));
    }
    const double vectors = n ? (after.bytes - before.bytes) / (8.0 * n) - 2 * calls : 0;
    EXPECT_OF(cases[k].options, calls == cases[k].evaluations, calls);
    EXPECT_OF(cases[k].options, vectors <= cases[k].vectors + exchange, vectors);
    EXPECT(after.host_allocations == before.host_allocations);
    EXPECT(after.device_allocations == before.device_allocations);
    EXPECT(after.upload_bytes + after.download_bytes <
           before.upload_bytes + before.download_bytes + 100);
    PetscCall(TSGetTime(ts, &time));
    PetscCall(VecNorm(u, NORM_INFINITY, &largest));
    EXPECT_CLOSE(largest, exp(-time), 1e-3);
  }
  return PETSC_SUCCESS;
}
