/* Minimisation, against known minima and the conditions of Karush, Kuhn and Tucker. */
#include "problems.h"
#include <petsctao.h>

/* f = offset + height R(x / unit), where R is Rosenbrock's function of each pair of unknowns. */
typedef struct {
  double height, unit, offset;
  double second_unit;   /* of each pair's second unknown, if not 0 */
  double gradient_sign; /* 1 if 0 */
  double edge;          /* if not 0, f is NaN beyond it */
  Tao tao;
  Vec x;
  int calls;
} Valley;

static double unit_of(const Valley *v, PetscInt i) {
  return i % 2 && v->second_unit != 0 ? v->second_unit : v->unit;
}

static PetscErrorCode valley(Tao tao, Vec X, PetscReal *f, Vec G, void *context) {
  (void)tao;
  Valley *v = context;
  const double *x;
  double *g, sum = 0;
  const double height = v->height * (v->gradient_sign != 0 ? v->gradient_sign : 1);
  PetscInt n;
  v->calls++;
  PetscCall(VecGetLocalSize(X, &n));
  PetscCall(VecGetArrayRead(X, &x));
  PetscCall(VecGetArray(G, &g));
  for (PetscInt i = 0; i < n; i += 2) {
    const double a = x[i] / v->unit, gap = x[i + 1] / unit_of(v, 1) - a * a;
    sum += v->edge != 0 && a > v->edge ? NAN : 100 * gap * gap + (1 - a) * (1 - a);
    g[i] = height * (-400 * a * gap - 2 * (1 - a)) / v->unit;
    g[i + 1] = height * 200 * gap / unit_of(v, 1);
  }
  PetscCall(VecRestoreArray(G, &g));
  PetscCall(VecRestoreArrayRead(X, &x));
  PetscCallMPI(MPIU_Allreduce(&sum, f, 1, MPIU_REAL, MPI_SUM, PETSC_COMM_WORLD));
  *f = v->offset + v->height * *f;
  return PETSC_SUCCESS;
}

static PetscErrorCode set_pairs(const Valley *v, Vec x, double first, double second) {
  PetscCall(VecStrideSet(x, 0, first * v->unit));
  return VecStrideSet(x, 1, second * unit_of(v, 1));
}

/* With two pairs, a third rank is empty. */
static PetscErrorCode valley_create(const char *options, Valley *v) {
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 2, PETSC_DECIDE, 4, &v->x));
  PetscCall(set_pairs(v, v->x, -1.2, 1));
  PetscCall(TaoCreate(PETSC_COMM_WORLD, &v->tao));
  PetscCall(TaoSetSolution(v->tao, v->x));
  PetscCall(TaoSetObjectiveAndGradient(v->tao, NULL, valley, v));
  return TaoSetFromOptions(v->tao);
}

static PetscErrorCode valley_destroy(Valley *v) {
  PetscCall(TaoDestroy(&v->tao));
  return VecDestroy(&v->x);
}

static PetscErrorCode expect_pairs(const Valley *v, double first, double second) {
  double least[2], most[2];
  for (int k = 0; k < 2; k++) {
    PetscCall(VecStrideMin(v->x, k, NULL, &least[k]));
    PetscCall(VecStrideMax(v->x, k, NULL, &most[k]));
    EXPECT_CLOSE(least[k] / unit_of(v, k), k ? second : first, 1e-5);
    EXPECT_CLOSE(most[k] / unit_of(v, k), k ? second : first, 1e-5);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_minimum(Valley *v, double first, double second) {
  TaoConvergedReason reason;
  PetscCall(TaoSolve(v->tao));
  PetscCall(TaoGetConvergedReason(v->tao, &reason));
  PetscCheck(reason > 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "It ended with %s",
             TaoConvergedReasons[reason]);
  return expect_pairs(v, first, second);
}

static PetscErrorCode descend_valley(void) {
  Valley v = {.height = 1, .unit = 1};
  PetscCall(valley_create("", &v));
  PetscCall(expect_minimum(&v, 1, 1));
  EXPECT_GIVES(TaoGetCurrentFunctionEvaluations, v.tao, PetscInt, v.calls);
  EXPECT(v.calls < 100);
  PetscCall(expect_minimum(&v, 1, 1)); /* from the minimum itself */
  return valley_destroy(&v);
}

TEST(tao_finds_the_minimum_of_rosenbrock) {
  static const char *const options[] = {"", "-tao_type blmvm -tao_blmvm_mat_lmvm_hist_size 20",
                                        "-tao_lmvm_mat_lmvm_scale_type scalar -tao_ls_gtol 0.5",
                                        "-tao_ls_type armijo", NULL};
  return for_each_options(options, descend_valley);
}

/* The default tolerances hold at the guess in most of these. */
TEST(tao_is_as_accurate_in_any_units) {
  Valley cases[] = {{.height = 1e-20, .unit = 1},
                    {.height = 1, .unit = 1e21},
                    {.height = 1e15, .unit = 1e-9},
                    {.height = 1, .unit = 1, .offset = 1e12},
                    {.height = 1, .unit = 1e3, .second_unit = 1e-1},
                    {.height = 1, .unit = 1e21, .second_unit = 1e3},
                    {.height = 1e-10, .unit = 1e-6, .second_unit = 1e9, .offset = 1e-9},
                    {.height = 1, .unit = 1, .edge = 1.001}};
  for (Valley *v = cases; v < cases + PETSC_STATIC_ARRAY_LENGTH(cases); v++) {
    PetscCall(valley_create("", v));
    PetscCall(expect_minimum(v, 1, 1));
    PetscCall(valley_destroy(v));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode first_at_most_a_half(Tao tao, Vec lower, Vec upper, void *context) {
  (void)tao, (void)lower;
  return set_pairs(context, upper, 0.5, INFINITY);
}

TEST(tao_stops_at_a_bound) {
  Valley v = {.height = 1, .unit = 1};
  Vec lower, upper;
  PetscCall(valley_create("", &v));
  PetscCall(TaoSetVariableBoundsRoutine(v.tao, first_at_most_a_half, &v));
  PetscCall(expect_minimum(&v, 0.5, 0.25));
  PetscCall(TaoGetVariableBounds(v.tao, &lower, &upper));
  PetscCall(set_pairs(&v, lower, 1.5, -INFINITY));
  PetscCall(TaoSetVariableBounds(v.tao, lower, NULL));
  EXPECT_ERROR(TaoSolve(v.tao), "above its upper bound");
  PetscCall(TaoSetVariableBoundsRoutine(v.tao, NULL, NULL));
  PetscCall(expect_minimum(&v, 1.5, 2.25));
  return valley_destroy(&v);
}

/* f is NaN just beyond the bound. */
TEST(tao_finds_the_gradient_by_differences) {
  Valley v = {.height = 1e-9, .unit = 1e21, .second_unit = 1e-3, .edge = 0.5 + 1e-12};
  double f;
  PetscCall(valley_create("-tao_fd_gradient", &v));
  PetscCall(TaoSetVariableBoundsRoutine(v.tao, first_at_most_a_half, &v));
  PetscCall(expect_minimum(&v, 0.5, 0.25));
  PetscCall(TaoComputeObjective(v.tao, v.x, &f));
  EXPECT_CLOSE(f / v.height, 0.5, 1e-8);

  TEMPORARY(Vec, g);
  PetscCall(VecDuplicate(v.x, &g));
  PetscCall(set_pairs(&v, v.x, -1, 2));
  PetscCall(TaoDefaultComputeGradient(v.tao, v.x, g, NULL));
  PetscCall(VecStrideMax(g, 0, NULL, &f));
  EXPECT_CLOSE(f * v.unit / v.height, 396, 1e-8);
  return valley_destroy(&v);
}

static PetscErrorCode energy(Tao tao, Vec x, PetscReal *f, void *context) {
  (void)tao;
  Cubic *cubic = context;
  double work;
  PetscCall(cubic_objective(cubic->snes, x, f, cubic));
  PetscCall(VecDot(x, cubic->b, &work));
  *f -= work;
  return PETSC_SUCCESS;
}

static PetscErrorCode energy_gradient(Tao tao, Vec x, Vec g, void *context) {
  (void)tao;
  Cubic *cubic = context;
  PetscCall(cubic_function(cubic->snes, x, g, cubic));
  return VecAXPY(g, -1, cubic->b);
}

/* x is the minimum if and only if it is the projection of x - g into the box. */
TEST(tao_meets_the_conditions_of_optimality_in_random_boxes) {
  for (unsigned seed = 0; seed < 4; seed++) {
    Cubic cubic;
    TEMPORARY(Tao, tao);
    TEMPORARY(Vec, lower);
    TEMPORARY(Vec, upper);
    Vec g;
    double gap;
    PetscCall(cubic_create(10 + 20 * seed, "", &cubic));
    PetscCall(VecDuplicate(cubic.x, &lower));
    PetscCall(VecDuplicate(cubic.x, &upper));
    PetscCall(VecAXPBY(lower, test_random(seed, 0), 0, cubic.b));
    PetscCall(VecCopy(lower, upper));
    PetscCall(VecShift(lower, -0.3 * (seed + 1)));
    PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
    PetscCall(TaoSetType(tao, TAOBLMVM));
    PetscCall(TaoSetSolution(tao, cubic.x));
    PetscCall(TaoSetObjective(tao, energy, &cubic));
    EXPECT_ERROR(TaoSolve(tao), "TaoSetGradient");
    PetscCall(TaoSetGradient(tao, NULL, energy_gradient, &cubic));
    PetscCall(TaoSetHessian(tao, cubic.J, cubic.J, NULL, NULL));
    PetscCall(TaoSetVariableBounds(tao, lower, upper));
    PetscCall(TaoSetTolerances(tao, 1e-11, 0, 0));
    PetscCall(TaoSolve(tao));
    EXPECT_GIVES(TaoGetConvergedReason, tao, TaoConvergedReason, TAO_CONVERGED_GATOL);
    PetscCall(TaoGetGradient(tao, &g, NULL, NULL));
    PetscCall(VecNorm(g, NORM_INFINITY, &gap));
    EXPECT(gap > 0.01);
    PetscCall(TaoComputeObjectiveAndGradient(tao, cubic.x, &gap, cubic.exact));
    PetscCall(VecAYPX(cubic.exact, -1, cubic.x));
    PetscCall(VecPointwiseMax(cubic.exact, cubic.exact, lower));
    PetscCall(VecPointwiseMin(cubic.exact, cubic.exact, upper));
    PetscCall(VecAXPY(cubic.exact, -1, cubic.x));
    PetscCall(VecNorm(cubic.exact, NORM_INFINITY, &gap));
    EXPECT_CLOSE(gap, 0, 1e-10);
    PetscCall(cubic_destroy(&cubic));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode slope(Tao tao, Vec x, PetscReal *f, Vec g, void *context) {
  (void)tao, (void)context;
  PetscCall(VecSet(g, 1));
  return VecSum(x, f);
}

TEST(tao_reports_what_it_cannot_minimise) {
  Valley v = {.height = 1, .unit = 1, .gradient_sign = -1};
  const char *reason;
  PetscCall(valley_create("", &v));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_DIVERGED_LS_FAILURE);
  PetscCall(expect_pairs(&v, -1.2, 1));
  v.edge = -2;
  PetscCall(TaoSolve(v.tao));
  PetscCall(TaoGetConvergedReasonString(v.tao, &reason));
  EXPECT(!strcmp(reason, "DIVERGED_NAN"));
  PetscCall(TaoSetObjectiveAndGradient(v.tao, NULL, slope, NULL));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_DIVERGED_LS_FAILURE);
  EXPECT_ERROR(TaoSetType(v.tao, TAOTRON), "nearest that Krill has is blmvm");
  PetscCall(TaoSetSolution(v.tao, NULL));
  EXPECT_ERROR(TaoSetUp(v.tao), "TaoSetSolution");
  return valley_destroy(&v);
}

static PetscErrorCode expect_descent(Tao tao, void *context) {
  double f, *last = context;
  PetscCall(TaoGetSolutionStatus(tao, NULL, &f, NULL, NULL, NULL, NULL));
  EXPECT(f < *last);
  *last = f;
  return PETSC_SUCCESS;
}

static PetscErrorCode stop_after_three(Tao tao, void *context) {
  PetscInt iteration;
  PetscCall(TaoGetIterationNumber(tao, &iteration));
  return iteration == 3 ? TaoSetConvergedReason(tao, TAO_CONVERGED_USER)
                        : TaoDefaultConvergenceTest(tao, context);
}

TEST(tao_ends_where_the_program_asks) {
  Valley v = {.height = 1, .unit = 1};
  double last = INFINITY, gnorm;
  PetscCall(valley_create("-tao_max_it 2 -tao_fmin 1", &v));
  PetscCall(TaoMonitorSet(v.tao, expect_descent, &last, NULL));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_DIVERGED_MAXITS);
  EXPECT(last < 48.4);
  PetscCall(TaoMonitorCancel(v.tao));
  PetscCall(TaoSetMaximumIterations(v.tao, PETSC_DETERMINE));
  PetscCall(TaoSetMaximumFunctionEvaluations(v.tao, 4));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_DIVERGED_MAXFCN);
  EXPECT_GIVES(TaoGetMaximumIterations, v.tao, PetscInt, 2000);
  EXPECT_GIVES(TaoGetMaximumFunctionEvaluations, v.tao, PetscInt, 4);
  PetscCall(TaoSetMaximumFunctionEvaluations(v.tao, PETSC_UNLIMITED));
  PetscCall(TaoSetConvergenceTest(v.tao, stop_after_three, NULL));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_CONVERGED_USER);
  PetscCall(TaoSetConvergenceTest(v.tao, NULL, NULL));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_CONVERGED_MINF);
  EXPECT_GIVES(TaoGetFunctionLowerBound, v.tao, PetscReal, 1);
  PetscCall(TaoSetFunctionLowerBound(v.tao, -1));
  PetscCall(TaoSetTolerances(v.tao, 0, 0, 1e-3));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetConvergedReason, v.tao, TaoConvergedReason, TAO_CONVERGED_GTTOL);
  PetscCall(TaoSetTolerances(v.tao, 1e3, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(TaoSolve(v.tao));
  EXPECT_GIVES(TaoGetIterationNumber, v.tao, PetscInt, 0);
  PetscCall(TaoGetResidualNorm(v.tao, &gnorm));
  PetscCall(TaoGetTolerances(v.tao, NULL, NULL, &last));
  EXPECT(gnorm > 0 && gnorm < 1 && last == 1e-3);
  return valley_destroy(&v);
}

TEST(tao_prints_as_its_options_ask) {
  Valley v = {.height = 1, .unit = 1};
  TaoLineSearch search;
  const char *path = test_path("monitor"), *reason = test_path("reason"), *view = test_path("view"),
             *name;
  char options[1000];
  void *context;
  PetscCall(valley_create("", &v));
  PetscCall(PetscSNPrintf(options, sizeof options,
                          "-my_own_tao_ls_type unit -my_own_tao_max_it 1 -my_own_tao_monitor :%s "
                          "-my_own_tao_converged_reason :%s -my_own_show :%s",
                          path, reason, view));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(TaoSetOptionsPrefix(v.tao, "my_"));
  PetscCall(TaoAppendOptionsPrefix(v.tao, "own_"));
  PetscCall(TaoSetFromOptions(v.tao));
  PetscCall(TaoGetLineSearch(v.tao, &search));
  PetscCall(TaoLineSearchSetType(search, TAOLINESEARCHARMIJO));
  PetscCall(TaoLineSearchSetFromOptions(search));
  PetscCall(TaoLineSearchSetInitialStepLength(search, 0.25));
  PetscCall(TaoSolve(v.tao));
  PetscCall(TaoViewFromOptions(v.tao, NULL, "-show"));
  double step;
  PetscCall(TaoGetSolutionStatus(v.tao, NULL, NULL, NULL, NULL, &step, NULL));
  PetscCall(TaoLineSearchGetType(search, &name));
  EXPECT(step == 0.25 && !strcmp(name, TAOLINESEARCHUNIT));
  PetscCall(TaoGetType(v.tao, &name));
  EXPECT(!strcmp(name, TAOLMVM));
  PetscCall(TaoGetOptionsPrefix(v.tao, &name));
  EXPECT(!strcmp(name, "my_own_"));
  PetscCall(TaoSetApplicationContext(v.tao, &v));
  PetscCall(TaoGetApplicationContext(v.tao, &context));
  EXPECT(context == &v);
  EXPECT_GIVES(TaoGetSolution, v.tao, Vec, v.x);
  PetscViewer viewer;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, test_path("direct"), &viewer));
  PetscCall(TaoLineSearchView(search, viewer));
  PetscCall(TaoView(v.tao, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT_PRINTED(test_path("direct"), "TaoLineSearch Object", "gtol=0.9", "Tao Object");
  EXPECT_GIVES(TaoGetKSP, v.tao, KSP, NULL);
  PetscCall(valley_destroy(&v));
  EXPECT_PRINTED(path, "  0 TAO,  Function value: 48.4,  Residual: 329.3", "  1 TAO,");
  EXPECT_PRINTED(reason, "TAO my_own_ solve did not converge due to DIVERGED_MAXITS iteration 1");
  EXPECT_PRINTED(view, "type: lmvm", "type: unit", "total number of iterations=1",
                 "DIVERGED_MAXITS");
  return PETSC_SUCCESS;
}

enum { UNKNOWNS = 6 };

/* f = height (offset + sum of r^2 / 2 + r^4 / 4), where r = Q (x / unit - 1). */
typedef struct {
  unsigned seed;
  double height, offset, unit[UNKNOWNS];
} Bowl;

static PetscErrorCode bowl(Tao tao, Vec X, PetscReal *f, Vec G, void *context) {
  (void)tao;
  const Bowl *b = context;
  const double *x;
  double *g;
  PetscCall(VecZeroEntries(G));
  PetscCall(VecGetArrayRead(X, &x));
  PetscCall(VecGetArray(G, &g));
  *f = b->height * b->offset;
  for (int k = 0; k < UNKNOWNS; k++) {
    double row[UNKNOWNS], r = 0;
    for (int i = 0; i < UNKNOWNS; i++) {
      row[i] = (i == k) + 0.15 * test_random(b->seed, 10 + k * UNKNOWNS + i);
      r += row[i] * (x[i] / b->unit[i] - 1);
    }
    *f += b->height * r * r * (2 + r * r) / 4;
    for (int i = 0; i < UNKNOWNS; i++)
      g[i] += b->height * r * (1 + r * r) * row[i] / b->unit[i];
  }
  PetscCall(VecRestoreArray(G, &g));
  return VecRestoreArrayRead(X, &x);
}

/* The default tolerances may be below the rounding of the gradient. */
TEST(tao_finds_unknowns_that_have_random_units) {
  for (unsigned seed = test_rank; seed < 12; seed += test_ranks) {
    Bowl b = {seed, pow(10, 12 * test_random(seed, 9)), .offset = seed % 3};
    TEMPORARY(Tao, tao);
    TEMPORARY(Vec, x);
    double *entry;
    PetscCall(VecCreateFromOptions(PETSC_COMM_SELF, NULL, 1, UNKNOWNS, UNKNOWNS, &x));
    PetscCall(VecGetArray(x, &entry));
    for (int i = 0; i < UNKNOWNS; i++) {
      b.unit[i] = pow(10, 12 * test_random(seed, i));
      entry[i] = b.unit[i] * (1.3 + test_random(seed, 100 + i));
    }
    PetscCall(VecRestoreArray(x, &entry));
    PetscCall(TaoCreate(PETSC_COMM_SELF, &tao));
    PetscCall(TaoSetSolution(tao, x));
    PetscCall(TaoSetObjectiveAndGradient(tao, NULL, bowl, &b));
    PetscCall(PetscOptionsSetValue(NULL, "-tao_fd_gradient", seed % 4 ? "0" : "1"));
    PetscCall(TaoSetFromOptions(tao));
    PetscCall(TaoSolve(tao));
    TaoConvergedReason reason;
    PetscCall(TaoGetConvergedReason(tao, &reason));
    EXPECT(reason > 0);
    PetscCall(VecGetArray(x, &entry));
    for (int i = 0; i < UNKNOWNS; i++)
      EXPECT_CLOSE(entry[i] / b.unit[i], 1, 1e-3);
    PetscCall(VecRestoreArray(x, &entry));
  }
  return PETSC_SUCCESS;
}
