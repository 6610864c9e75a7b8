/* The order conditions of every tableau, through the stepper itself. In the system

       y_v' = product of y_w over the children w of v,    y(0) = 0,

   which has an unknown for each vertex of a rooted tree, y_v = t^order / density of v's subtree.
   One step of 1 gives this value exactly if and only if the subtree's order condition holds. For an
   implicit method, each vertex's equation is put in turn on the left and on the right. */
#include "methods.h"
#include "system.h"

enum { MOST_VERTICES = 5 * 24 * 32 };

typedef struct {
  int count;
  int tree_size;
  int parent[MOST_VERTICES]; /* an earlier vertex, or -1 */
  bool is_stiff[MOST_VERTICES];
  int order[MOST_VERTICES];
  double density[MOST_VERTICES];
} Forest;

/* All trees of this size, of which some occur more than once. */
static void plant(Forest *forest, int size, bool with_stiff) {
  int shapes = 1;
  for (int v = 1; v < size; v++)
    shapes *= v;
  forest->tree_size = size;
  forest->count = size * (shapes << (with_stiff ? size : 0));
  for (int tree = 0; tree * size < forest->count; tree++) {
    const int root = tree * size;
    for (int v = 0, shape = tree % shapes; v < size; shape /= PetscMax(v, 1), v++) {
      forest->parent[root + v] = v ? root + shape % v : -1;
      forest->is_stiff[root + v] = tree / shapes >> v & 1;
      forest->order[root + v] = 1;
      forest->density[root + v] = 1;
    }
  }
  for (int v = forest->count - 1; v >= 0; v--) {
    forest->density[v] *= forest->order[v];
    if (forest->parent[v] >= 0) {
      forest->order[forest->parent[v]] += forest->order[v];
      forest->density[forest->parent[v]] *= forest->density[v];
    }
  }
}

static double product_of_children(const Forest *forest, const double *y, int v, int but) {
  double product = 1;
  for (int w = v + 1; w % forest->tree_size; w++)
    product *= forest->parent[w] == v && w != but ? y[w] : 1;
  return product;
}

static PetscErrorCode rates(const Forest *forest, bool stiff, Vec u, Vec f) {
  const double *y;
  double *rate;
  PetscCall(VecGetArrayRead(u, &y));
  PetscCall(VecGetArrayWrite(f, &rate));
  for (int v = 0; v < forest->count; v++)
    rate[v] = forest->is_stiff[v] == stiff ? product_of_children(forest, y, v, -1) : 0;
  PetscCall(VecRestoreArrayWrite(f, &rate));
  return VecRestoreArrayRead(u, &y);
}

static PetscErrorCode right_side(TS ts, double t, Vec u, Vec g, void *forest) {
  (void)ts, (void)t;
  return rates(forest, false, u, g);
}

static PetscErrorCode left_side(TS ts, double t, Vec u, Vec udot, Vec f, void *forest) {
  (void)ts, (void)t;
  PetscCall(rates(forest, true, u, f));
  return VecAYPX(f, -1, udot);
}

static PetscErrorCode left_jacobian(TS ts, double t, Vec u, Vec udot, double shift, Mat A, Mat P,
                                    void *context) {
  (void)ts, (void)t, (void)udot, (void)A;
  const Forest *forest = context;
  const double *y;
  PetscCall(VecGetArrayRead(u, &y));
  for (int w = 0; w < forest->count; w++) {
    const int v = forest->parent[w];
    PetscCall(MatSetValue(P, w, w, shift, INSERT_VALUES));
    if (v >= 0 && forest->is_stiff[v])
      PetscCall(MatSetValue(P, v, w, -product_of_children(forest, y, v, w), INSERT_VALUES));
  }
  PetscCall(VecRestoreArrayRead(u, &y));
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

/* Takes a step of 1, or with `adapts` less if the estimate of its error is above 1e-9. */
static PetscErrorCode step_through(const Method *method, Forest *forest, int size, bool adapts,
                                   TS *ts) {
  TEMPORARY(Vec, u);
  const bool is_rosenbrock = strstr(method->options, "rosw");
  plant(forest, size, method->is_implicit && !is_rosenbrock);
  for (int v = 0; is_rosenbrock && v < forest->count; v++)
    forest->is_stiff[v] = true;
  PetscCall(VecCreate(PETSC_COMM_SELF, &u));
  PetscCall(VecSetSizes(u, forest->count, forest->count));
  PetscCall(VecSetFromOptions(u));
  PetscCall(TSCreate(PETSC_COMM_SELF, ts));
  PetscCall(TSSetSolution(*ts, u));
  PetscCall(TSSetRHSFunction(*ts, NULL, right_side, forest));
  if (method->is_implicit) {
    PetscCall(TSSetIFunction(*ts, NULL, left_side, forest));
    PetscCall(TSSetIJacobian(*ts, NULL, NULL, left_jacobian, forest));
  }
  char options[256];
  PetscCall(PetscSNPrintf(options, sizeof options, "%s -ts_dt 1 -ts_rtol 0 -ts_atol 1e-9 %s %s",
                          method->options, adapts ? "-ts_max_reject 99" : "-ts_adapt_type none",
                          method->is_implicit ? "-snes_rtol 1e-14 -snes_atol 1e-13" : ""));
  PetscCall(configure(*ts, options));
  return TSStep(*ts);
}

/* The largest error at time t of the trees up to an order. */
static PetscErrorCode defect(TS ts, const Forest *forest, double t, int order, double *largest) {
  static double y[MOST_VERTICES];
  TEMPORARY(Vec, between);
  Vec u;
  PetscCall(TSGetSolution(ts, &u));
  PetscCall(VecDuplicate(u, &between));
  PetscCall(TSInterpolate(ts, t, between));
  PetscCall(read_entries(between, y));
  *largest = 0;
  for (int v = 0; v < forest->count; v++) {
    const double error = fabs(y[v] - pow(t, forest->order[v]) / forest->density[v]);
    if (forest->order[v] <= order && !(error <= *largest))
      *largest = error;
  }
  return PETSC_SUCCESS;
}

static Forest forest;

TEST(tableaus_and_their_dense_output_meet_the_order_conditions) {
  EACH_OF_MY(k, methods) {
    const Method *method = &methods[k];
    TEMPORARY(TS, ts);
    double error;
    PetscCall(step_through(method, &forest, PetscMin(method->order + 1, 5), false, &ts));
    PetscCall(defect(ts, &forest, 1, method->order, &error));
    EXPECT_OF(method->options, error < 1e-12, error);
    PetscCall(defect(ts, &forest, 1, method->order + 1, &error));
    EXPECT_OF(method->options, error > 1e-5 || method->order == 5, error);
    PetscCall(defect(ts, &forest, 0.3, method->dense_order, &error));
    EXPECT_OF(method->options, error < 1e-12, error);
  }
  return PETSC_SUCCESS;
}

TEST(an_estimate_sees_the_first_error_that_its_order_leaves) {
  EACH_OF_MY(k, methods) {
    const int order = methods[k].estimate_order;
    for (int size = order; order && size <= order + 1; size++) {
      TEMPORARY(TS, ts);
      double time;
      PetscCall(step_through(&methods[k], &forest, size, true, &ts));
      PetscCall(TSGetTime(ts, &time));
      EXPECT_OF(methods[k].options, (time == 1) == (size == order), time);
    }
  }
  return PETSC_SUCCESS;
}
