/* Marches on a periodic grid, with the equation given in each of the ways that a DMDA offers:

       u' = lap u + s(t, x) - u^2,

   where the source s makes u = exp(-t) (2 + sin 2 pi x cos 2 pi y) the exact solution of the
   five-point scheme. The first term is the stiff part, and the others are the slow part. */
#include "harness.h"
#include <krill.h>

enum { NODES = 12 };
#define DIFFUSIVITY 0.05

/* The weights of the terms in one side of the equation. */
typedef struct {
  double rate, stiff, slow;
} Side;

KRILL_INLINE double wave(PetscInt i, PetscInt j, PetscInt nodes) {
  return sin(2 * PETSC_PI * (double)i / (double)nodes) *
         cos(2 * PETSC_PI * (double)j / (double)nodes);
}

KRILL_INLINE double terms(const Side *side, double t, PetscInt i, PetscInt j, PetscInt nodes,
                          double u, double around) {
  const double scale = DIFFUSIVITY * (double)(nodes * nodes);
  const double exact = exp(-t) * (2 + wave(i, j, nodes));
  const double exact_stiff =
      scale * 4 * (cos(2 * PETSC_PI / (double)nodes) - 1) * exp(-t) * wave(i, j, nodes);
  const double source = -exact - exact_stiff + exact * exact;
  return side->stiff * scale * (around - 4 * u) + side->slow * (source - u * u);
}

KRILL_POINT_FUNCTION(point_side, Side, 1) {
  const double around = KrillValue(point, 0, -1, 0, 0) + KrillValue(point, 0, 1, 0, 0) +
                        KrillValue(point, 0, 0, -1, 0) + KrillValue(point, 0, 0, 1, 0);
  f[0] = terms(parameters, point->time, point->index[0], point->index[1], point->size[0],
               KrillValue(point, 0, 0, 0, 0), around);
  if (parameters->rate != 0)
    f[0] += parameters->rate * KrillRate(point, 0);
}

static PetscErrorCode left_side(DMDALocalInfo *grid, PetscReal t, void *state, void *rate,
                                void *result, void *context) {
  const Side *side = (const Side *)context;
  double **u = (double **)state, **udot = (double **)rate, **f = (double **)result;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++)
      f[j][i] = terms(side, t, i, j, grid->mx, u[j][i],
                      u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i]) +
                (udot ? side->rate * udot[j][i] : 0);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode right_side(DMDALocalInfo *grid, PetscReal t, void *u, void *g, void *side) {
  return left_side(grid, t, u, NULL, g, side);
}

/* Each node computes its eastern neighbour's rate term, so ghosts of both udot and f are used. */
static PetscErrorCode left_side_added(DMDALocalInfo *grid, PetscReal t, void *u, void *rate,
                                      void *result, void *side) {
  PetscCall(left_side(grid, t, u, NULL, result, side));
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs + 1; i <= grid->xs + grid->xm; i++)
      ((double **)result)[j][i] += ((const Side *)side)->rate * ((double **)rate)[j][i];
  }
  return PETSC_SUCCESS;
}

static int jacobian_calls;

static PetscErrorCode left_jacobian(DMDALocalInfo *grid, PetscReal t, void *state, void *rate,
                                    PetscReal shift, Mat A, Mat P, void *context) {
  (void)t, (void)rate, (void)A;
  const Side *side = (const Side *)context;
  const double c = side->stiff * DIFFUSIVITY * (double)(grid->mx * grid->mx);
  jacobian_calls++;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      const MatStencil at[] = {
          {0, j, i, 0}, {0, j, i - 1, 0}, {0, j, i + 1, 0}, {0, j - 1, i, 0}, {0, j + 1, i, 0}};
      const double value[] = {
          shift * side->rate - 4 * c - 2 * side->slow * ((double **)state)[j][i], c, c, c, c};
      PetscCall(MatSetValuesStencil(P, 1, at, 5, at, value, INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode right_jacobian(DMDALocalInfo *grid, PetscReal t, void *u, Mat A, Mat P,
                                     void *side) {
  return left_jacobian(grid, t, u, NULL, 0, A, P, side);
}

typedef enum { ABSENT, CALLBACK, WITH_JACOBIAN, ADDED, POINT } Way;

static PetscErrorCode set_equation(DM da, Way left_way, Way right_way) {
  static Side left, right;
  left.rate = 1, left.stiff = -1, left.slow = right_way ? 0 : -1;
  right.stiff = left_way ? 0 : 1, right.slow = 1;
  if (left_way == POINT)
    PetscCall(KrillDMDATSSetIPointFunction(da, &point_side, &left));
  else if (left_way == ADDED)
    PetscCall(DMDATSSetIFunctionLocal(da, ADD_VALUES, left_side_added, &left));
  else if (left_way)
    PetscCall(DMDATSSetIFunctionLocal(da, INSERT_VALUES, left_side, &left));
  if (right_way == POINT)
    PetscCall(KrillDMDATSSetRHSPointFunction(da, &point_side, &right));
  else if (right_way)
    PetscCall(DMDATSSetRHSFunctionLocal(da, right_way == ADDED ? ADD_VALUES : INSERT_VALUES,
                                        right_side, &right));
  if (left_way == WITH_JACOBIAN)
    PetscCall(DMDATSSetIJacobianLocal(da, left_jacobian, &left));
  if (right_way == WITH_JACOBIAN)
    PetscCall(DMDATSSetRHSJacobianLocal(da, right_jacobian, &right));
  return PETSC_SUCCESS;
}

/* u += factor times the solution at time t. */
static PetscErrorCode add_solution(DM da, double factor, double t, Vec u) {
  DMDALocalInfo grid;
  double **node;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAVecGetArray(da, u, &node));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++) {
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++)
      node[j][i] += factor * exp(-t) * (2 + wave(i, j, grid.mx));
  }
  return DMDAVecRestoreArray(da, u, &node);
}

static PetscErrorCode create_march(const char *options, DM *da, Vec *u, TS *ts) {
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC,
                         DMDA_STENCIL_STAR, NODES, NODES, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL,
                         NULL, da));
  PetscCall(DMSetFromOptions(*da));
  PetscCall(DMSetUp(*da));
  PetscCall(DMCreateGlobalVector(*da, u));
  PetscCall(TSCreate(PETSC_COMM_WORLD, ts));
  PetscCall(TSSetDM(*ts, *da));
  PetscCall(TSSetTimeStep(*ts, 0.02));
  PetscCall(TSSetMaxTime(*ts, 0.06));
  PetscCall(TSSetExactFinalTime(*ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(PetscOptionsSetValue(NULL, "-ts_adapt_type", "none"));
  return TSSetFromOptions(*ts);
}

static PetscErrorCode expect_solution(const char *options, Way left, Way right, double tolerance) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, u);
  TEMPORARY(TS, ts);
  PetscReal error;
  PetscCall(create_march(options, &da, &u, &ts));
  PetscCall(set_equation(da, left, right));
  PetscCall(add_solution(da, 1, 0, u));
  PetscCall(TSSolve(ts, u));
  PetscCall(add_solution(da, -1, 0.06, u));
  PetscCall(VecNorm(u, NORM_INFINITY, &error));
  PetscCheck(error < tolerance, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "An error of %g with %s, in ways %d and %d", error, options, left, right);
  return PETSC_SUCCESS;
}

TEST(explicit_methods_march_on_a_grid) {
  for (int way = CALLBACK; way <= POINT; way++) {
    PetscCall(expect_solution("-ts_type rk -ts_rk_type 5dp", ABSENT, (Way)way, 1e-6));
    PetscCall(expect_solution("-ts_type rk -ts_rk_type 5dp -fast_path_point_in_place 1", (Way)way,
                              (Way)way, 1e-6));
  }
  return PETSC_SUCCESS;
}

/* With one Newton step for each stage, a fault in any term of the Jacobian shows in the answer. */
TEST(shifted_jacobians_are_right_in_each_way_of_giving_the_sides) {
  static const char options[] = "-ts_type cn -snes_type ksponly -ksp_rtol 1e-9";
  for (int left = ABSENT; left <= POINT; left++) {
    for (int right = left ? ABSENT : CALLBACK; right <= POINT; right++) {
      if (left == WITH_JACOBIAN && (right == CALLBACK || right == ADDED))
        continue; /* as in PETSc, the Jacobian of F then stands for that of F - G */
      jacobian_calls = 0;
      PetscCall(expect_solution(options, (Way)left, (Way)right, 2e-4));
      if ((left == WITH_JACOBIAN || !left) && (right == WITH_JACOBIAN || !right))
        EXPECT(jacobian_calls > 0);
    }
  }
  return PETSC_SUCCESS;
}

TEST(multigrid_serves_each_implicit_method_without_hooks) {
  static const struct {
    const char *options;
    double tolerance;
  } methods[] = {{"-ts_type beuler", 3e-3},
                 {"-ts_type theta", 3e-4},
                 {"-ts_type bdf", 1e-3},
                 {"-ts_type arkimex", 1e-4},
                 {"-ts_type rosw", 1e-4}};
  PetscCall(PetscOptionsInsertString(NULL, "-da_refine 1 -pc_type mg -ksp_max_it 8"));
  for (int run = 0; run < 2; run++) {
    for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(methods); m++) {
      const Way way = (run + m) % 2 ? POINT : CALLBACK;
      PetscCall(expect_solution(methods[m].options, way, way, methods[m].tolerance));
    }
    PetscCall(PetscOptionsSetValue(NULL, "-pc_mg_levels", "3"));
  }
  return PETSC_SUCCESS;
}

TEST(coarse_grids_can_evaluate_a_stage_themselves) {
  PetscCall(PetscOptionsInsertString(
      NULL, "-da_refine 1 -pc_type mg -pc_mg_galerkin none -ksp_max_it 8"));
  PetscCall(expect_solution("-ts_type cn", WITH_JACOBIAN, WITH_JACOBIAN, 2e-4));
  PetscCall(expect_solution("-ts_type cn", POINT, CALLBACK, 2e-4));
  return expect_solution(
      "-ts_type theta -snes_type fas -fas_levels_snes_type newtonls -fas_levels_pc_type jacobi",
      CALLBACK, POINT, 3e-4);
}

/* Gives the final state, the Newton and linear iterations, and how often the event happened. */
static PetscErrorCode march_and_count(const char *options, Way right, const char *event, Vec *u,
                                      PetscInt counts[3]) {
  TEMPORARY(DM, da);
  TEMPORARY(TS, ts);
  PetscLogEvent id;
  PetscEventPerfInfo before, after;
  PetscCall(create_march(options, &da, u, &ts));
  PetscCall(set_equation(da, POINT, right));
  PetscCall(add_solution(da, 1, 0, *u));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(PetscLogEventRegister(event, 0, &id));
  PetscCall(PetscLogEventGetPerfInfo(PETSC_DETERMINE, id, &before));
  PetscCall(TSSolve(ts, *u));
  PetscCall(PetscLogEventGetPerfInfo(PETSC_DETERMINE, id, &after));
  counts[2] = after.count - before.count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &counts[2], 1, MPIU_INT, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(TSGetSNESIterations(ts, &counts[0]));
  return TSGetKSPIterations(ts, &counts[1]);
}

TEST(stages_keep_what_serves_at_no_cost_in_iterations_or_accuracy) {
  static const struct {
    const char *options;
    Way right;
    const char *event;
    PetscInt count;
  } cases[] = {{"-ts_type arkimex -pc_type jacobi", POINT, "MatFDColorApply", 3},
               {"-ts_type beuler -pc_type mg -snes_rtol 1e-10", ABSENT, "MatLUFactorNum", 3}};
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++) {
    TEMPORARY(Vec, plain);
    TEMPORARY(Vec, u);
    PetscInt without[3], with[3];
    PetscReal gap;
    PetscCall(PetscOptionsInsertString(NULL, "-da_refine 1 -fast_path_ts_reuse 0"));
    PetscCall(march_and_count(cases[c].options, cases[c].right, cases[c].event, &plain, without));
    PetscCall(PetscOptionsSetValue(NULL, "-fast_path_ts_reuse", "1"));
    PetscCall(march_and_count(cases[c].options, cases[c].right, cases[c].event, &u, with));
    EXPECT(with[0] <= without[0] && with[1] < without[1]);
    EXPECT(with[2] == cases[c].count && without[2] >= 2 * with[2]);
    PetscCall(VecAXPY(u, -1, plain));
    PetscCall(VecNorm(u, NORM_INFINITY, &gap));
    EXPECT(gap < 1e-8);
  }
  return PETSC_SUCCESS;
}

/* u' = -u, whose residual changes its sign within the first step. */
KRILL_POINT_FUNCTION(sudden, Side, 1) {
  const double sign = point->time < 0.015 ? -1 : 1;
  f[0] = sign * (KrillRate(point, 0) + KrillValue(point, 0, 0, 0, 0));
}

TEST(a_stage_that_fails_with_a_kept_jacobian_is_solved_with_a_new_one) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, u);
  TEMPORARY(TS, ts);
  const Side unused = {0, 0, 0};
  PetscReal value;
  PetscCall(
      create_march("-ts_type arkimex -ts_arkimex_type l2 -fast_path_ts_reuse 1", &da, &u, &ts));
  PetscCall(KrillDMDATSSetIPointFunction(da, &sudden, &unused));
  PetscCall(VecSet(u, 1));
  PetscCall(TSSolve(ts, u));
  PetscCall(VecMax(u, NULL, &value));
  EXPECT_CLOSE(value, exp(-0.06), 1e-5);
  return PETSC_SUCCESS;
}

/* A constraint, -lap p = a wave, that leaves a constant in p free. */
KRILL_POINT_FUNCTION(pressure, Side, 1) {
  f[0] = 4 * KrillValue(point, 0, 0, 0, 0) - KrillValue(point, 0, -1, 0, 0) -
         KrillValue(point, 0, 1, 0, 0) - KrillValue(point, 0, 0, -1, 0) -
         KrillValue(point, 0, 0, 1, 0) - wave(point->index[0], point->index[1], point->size[0]);
}

TEST(multigrid_in_a_march_takes_a_singular_matrix) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, u);
  TEMPORARY(TS, ts);
  const Side unused = {0, 0, 0};
  PetscReal least, most;
  PetscCall(create_march("-ts_type beuler -ts_max_steps 1 -da_refine 1 -pc_type mg", &da, &u, &ts));
  PetscCall(KrillDMDATSSetIPointFunction(da, &pressure, &unused));
  PetscCall(TSSolve(ts, u));
  PetscCall(VecMin(u, NULL, &least));
  PetscCall(VecMax(u, NULL, &most));
  EXPECT_CLOSE(most - least, 2 / (4 - 4 * cos(PETSC_PI / (double)NODES)), 1e-6);
  return PETSC_SUCCESS;
}

typedef struct {
  double slope;
} Ramp;

KRILL_POINT_FUNCTION(ramp, Ramp, 1) {
  f[0] = parameters->slope;
}

static PetscErrorCode steepen(TS ts) {
  DM da;
  PetscInt step;
  PetscCall(TSGetDM(ts, &da));
  PetscCall(TSGetStepNumber(ts, &step));
  const Ramp next = {(double)step + 1};
  return KrillDMDATSSetRHSPointFunction(da, &ramp, &next);
}

/* A method that kept the last step's final slope would mix two parameters in one step. */
TEST(new_parameters_count_from_the_next_step_and_cost_no_copy) {
  static const char *const methods[] = {"-ts_type rk -ts_rk_type 3bs", "-ts_type cn",
                                        "-ts_type arkimex"};
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(methods); m++) {
    TEMPORARY(DM, da);
    TEMPORARY(Vec, u);
    TEMPORARY(TS, ts);
    KrillCounters before, after;
    PetscReal value;
    PetscCall(create_march(methods[m], &da, &u, &ts));
    PetscCall(steepen(ts));
    PetscCall(TSSetPreStep(ts, steepen));
    PetscCall(TSSolve(ts, u));
    PetscCall(VecMax(u, NULL, &value));
    EXPECT_CLOSE(value, 0.02 * (1 + 2 + 3), 1e-7);

    TEMPORARY(Vec, g);
    PetscCall(VecDuplicate(u, &g));
    PetscCall(TSComputeRHSFunction(ts, 0, u, g));
    double cost[2];
    for (int changes = 0; changes < 2; changes++) {
      PetscCall(KrillGetCounters(&before));
      if (changes)
        PetscCall(steepen(ts));
      PetscCall(TSComputeRHSFunction(ts, 0, u, g));
      PetscCall(KrillGetCounters(&after));
      cost[changes] = after.launches + after.device_waits + after.reductions + after.uploads +
                      after.host_allocations -
                      (before.launches + before.device_waits + before.reductions + before.uploads +
                       before.host_allocations);
    }
    EXPECT(cost[1] == cost[0]);
  }
  return PETSC_SUCCESS;
}

TEST(mistakes_with_a_grids_equation_are_refused) {
  TEMPORARY(DM, da);
  TEMPORARY(Vec, u);
  TEMPORARY(TS, ts);
  const Side with_rate = {1, 1, 1};
  PetscCall(create_march("-ts_type euler", &da, &u, &ts));
  EXPECT_ERROR(DMDATSSetRHSFunctionLocal(da, MAX_VALUES, right_side, NULL),
               "INSERT_VALUES or ADD_VALUES");
  EXPECT_ERROR(DMDATSSetIFunctionLocal(da, INSERT_VALUES, NULL, NULL), "function");
  PetscCall(KrillDMDATSSetRHSPointFunction(da, &point_side, &with_rate));
  EXPECT_ERROR(TSSolve(ts, u), "KrillDMDATSSetIPointFunction");
  return PETSC_SUCCESS;
}

/* u' = -u, except on the first row of the grid, which is left alone. */
static PetscErrorCode decay_inside(DMDALocalInfo *grid, PetscReal t, void *u, void *g,
                                   void *unused) {
  (void)t, (void)unused;
  for (PetscInt j = PetscMax(grid->ys, 1); j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++)
      ((double **)g)[j][i] = -((double **)u)[j][i];
  }
  return PETSC_SUCCESS;
}

TEST(entries_that_a_callback_never_writes_are_zero) {
  static const char *const methods[] = {"-ts_type euler", "-ts_type rk", "-ts_type ssp",
                                        "-ts_type bdf", "-ts_type rosw -ts_rosw_type rodas3"};
  static Side rate_only = {1, 0, 0};
  for (int k = 0; k < 10; k++) {
    TEMPORARY(DM, da);
    TEMPORARY(Vec, u);
    TEMPORARY(TS, ts);
    PetscReal least, most, t;
    PetscCall(create_march(methods[k / 2], &da, &u, &ts));
    PetscCall(DMDATSSetRHSFunctionLocal(da, INSERT_VALUES, decay_inside, NULL));
    if (k % 2)
      PetscCall(DMDATSSetIFunctionLocal(da, INSERT_VALUES, left_side, &rate_only));
    PetscCall(VecSet(u, 1));
    PetscCall(TSSolve(ts, u));
    PetscCall(TSGetTime(ts, &t));
    PetscCall(VecMin(u, NULL, &least));
    PetscCall(VecMax(u, NULL, &most));
    EXPECT_CLOSE(least, exp(-t), 2e-3);
    EXPECT_CLOSE(most, 1, 1e-10);
  }
  return PETSC_SUCCESS;
}
