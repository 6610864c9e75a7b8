/* Events, on a ball that falls from a height of 1 under a gravity of 2, and so lands at time 1. */
#include "problems.h"

enum { MOST_EVENTS = 8 };

/* The last rank holds the ball and the indicators. */
typedef struct {
  TS ts;
  Vec u;
  double rebound;
  double alarm; /* the time at which a second indicator jumps */
  int count;
  double times[MOST_EVENTS];
  PetscInt which[MOST_EVENTS];
} Ball;

static void ball_destroy(Ball *ball) {
  PetscCallVoid(TSDestroy(&ball->ts));
  PetscCallVoid(VecDestroy(&ball->u));
}
#define BALL(name, ...) __attribute__((cleanup(ball_destroy))) Ball name = {__VA_ARGS__}

static bool holds_ball(void) {
  return test_rank == test_ranks - 1;
}

static PetscErrorCode fall(TS ts, double t, Vec u, Vec g, void *context) {
  (void)ts, (void)t, (void)context;
  const double *x;
  double *rate;
  PetscCall(VecGetArrayRead(u, &x));
  PetscCall(VecGetArrayWrite(g, &rate));
  if (holds_ball()) {
    rate[0] = x[1];
    rate[1] = -2;
  }
  PetscCall(VecRestoreArrayWrite(g, &rate));
  return VecRestoreArrayRead(u, &x);
}

static PetscErrorCode indicate(TS ts, double t, Vec u, double values[], void *context) {
  (void)ts;
  const Ball *ball = context;
  const double *x;
  PetscCall(VecGetArrayRead(u, &x));
  if (holds_ball()) {
    values[0] = x[0];
    values[1] = isnan(ball->alarm) ? NAN : t < ball->alarm ? -1 : 1;
  }
  return VecRestoreArrayRead(u, &x);
}

static PetscErrorCode bounce(TS ts, PetscInt count, PetscInt which[], double t, Vec u,
                             PetscBool forward, void *context) {
  (void)ts;
  Ball *ball = context;
  double *x;
  EXPECT(forward && count == holds_ball() && ball->count < MOST_EVENTS);
  ball->which[ball->count] = count ? which[0] : -1;
  ball->times[ball->count++] = t;
  if (!count || which[0] == 1)
    return PETSC_SUCCESS;
  PetscCall(VecGetArray(u, &x));
  x[1] *= -ball->rebound;
  return VecRestoreArray(u, &x);
}

static PetscErrorCode ball_create(Ball *ball, PetscInt direction, const char *options) {
  const PetscInt n = holds_ball() ? 2 : 0;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &ball->u));
  PetscCall(VecSetSizes(ball->u, n, 2));
  PetscCall(VecSetFromOptions(ball->u));
  PetscCall(VecSetValue(ball->u, 0, 1, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(ball->u));
  PetscCall(VecAssemblyEnd(ball->u));
  PetscCall(TSCreate(PETSC_COMM_WORLD, &ball->ts));
  PetscCall(TSSetSolution(ball->ts, ball->u));
  PetscCall(TSSetRHSFunction(ball->ts, NULL, fall, NULL));
  PetscCall(TSSetMaxTime(ball->ts, 2.7));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(TSSetFromOptions(ball->ts));
  PetscCall(TSSetEventHandler(ball->ts, n, (PetscInt[]){direction, 1},
                              (PetscBool[]){PETSC_FALSE, PETSC_TRUE}, indicate, bounce, ball));
  EXPECT_GIVES(TSGetNumEvents, ball->ts, PetscInt, n);
  return PETSC_SUCCESS;
}

/* The adaptive methods are exact here, and so would take a whole flight in one step. */
TEST(each_method_finds_each_bounce) {
  static const char *const methods[] = {"-ts_type rk",
                                        "-ts_type rosw",
                                        "-ts_type arkimex",
                                        "-ts_type bdf -ts_bdf_order 3 -ts_rtol 1e-7 -ts_atol 1e-7",
                                        "-ts_type cn -ts_adapt_type none -ts_dt 0.13",
                                        "-ts_type ssp",
                                        "-ts_type bdf -ts_adapt_type none"};
  EACH_CASE(k, PETSC_STATIC_ARRAY_LENGTH(methods)) {
    BALL(ball, .rebound = 0.5, .alarm = 100);
    PetscCall(ball_create(&ball, -1, methods[k]));
    PetscCall(TSSolve(ball.ts, NULL));
    EXPECT_CLOSE(ball.count, 3, 0);
    for (int i = 0; i < 3; i++)
      EXPECT_CLOSE(ball.times[i], 3 - 2 * pow(0.5, i), 1e-5);
    EXPECT_GIVES(TSGetTime, ball.ts, double, 2.7);
  }
  return PETSC_SUCCESS;
}

TEST(an_event_beyond_an_interpolated_final_time_does_not_happen) {
  static const char *const methods[] = {"-ts_type rk", "-ts_type cn -ts_dt 0.07", "-ts_type bdf"};
  EACH_CASE(k, PETSC_STATIC_ARRAY_LENGTH(methods)) {
    BALL(ball, .rebound = 0.5, .alarm = 100);
    double velocity;
    PetscCall(ball_create(&ball, -1, methods[k]));
    PetscCall(TSSetExactFinalTime(ball.ts, TS_EXACTFINALTIME_INTERPOLATE));
    PetscCall(TSSetMaxTime(ball.ts, 0.99));
    PetscCall(TSSolve(ball.ts, NULL));
    PetscCall(VecMin(ball.u, NULL, &velocity));
    EXPECT(ball.count == 0);
    EXPECT_CLOSE(velocity, -1.98, 1e-6);
    EXPECT_GIVES(TSGetTime, ball.ts, double, 0.99);
  }
  return PETSC_SUCCESS;
}

TEST(an_event_counts_only_in_its_direction_and_a_jump_may_end_the_march) {
  BALL(ball, .alarm = 1.234);
  double t;
  PetscCall(ball_create(&ball, 1, "-ts_type rk"));
  PetscCall(TSSolve(ball.ts, NULL));
  EXPECT_GIVES(TSGetConvergedReason, ball.ts, TSConvergedReason, TS_CONVERGED_EVENT);
  PetscCall(TSGetTime(ball.ts, &t));
  EXPECT(t >= ball.alarm && t < ball.alarm + 1e-9);
  EXPECT(ball.count == 1 && ball.which[0] == (holds_ball() ? 1 : -1));
  PetscCall(TSSolve(ball.ts, NULL));
  EXPECT(ball.count == 1);
  EXPECT_GIVES(TSGetTime, ball.ts, double, 2.7);
  return PETSC_SUCCESS;
}

static PetscErrorCode expect_times(TS ts, int count, const double times[]) {
  PetscCall(TSSetRunSteps(ts, 1));
  for (int k = 0; k < count; k++) {
    double t;
    PetscCall(TSSolve(ts, NULL));
    PetscCall(TSGetTime(ts, &t));
    EXPECT_CLOSE(t, times[k], 1e-11);
  }
  return PETSC_SUCCESS;
}

TEST(the_steps_after_an_event_are_the_planned_or_the_given_ones) {
  BALL(planned, .rebound = 1, .alarm = 100);
  BALL(given, .rebound = 1, .alarm = 100);
  PetscCall(ball_create(&planned, 0, "-ts_type ssp -ts_dt 0.4 -ts_event_tol 1e-12"));
  PetscCall(expect_times(planned.ts, 5, (double[]){0.4, 0.8, 1, 1.2, 1.6}));
  PetscCall(ball_create(&given, 0, "-ts_event_tol 1"));
  PetscCall(TSSetEventTolerances(given.ts, PETSC_DECIDE, (double[]){1e-12, 0}));
  PetscCall(TSSetPostEventStep(given.ts, 0.01));
  PetscCall(TSSetPostEventSecondStep(given.ts, 0.1));
  PetscCall(expect_times(given.ts, 6, (double[]){0.4, 0.8, 1, 1.01, 1.11, 1.21}));
  EXPECT_ERROR(TSSetPostEventStep(given.ts, 0), "must be positive");
  given.alarm = NAN;
  EXPECT_ERROR(TSSolve(given.ts, NULL), "indicator is NaN");
  return PETSC_SUCCESS;
}
