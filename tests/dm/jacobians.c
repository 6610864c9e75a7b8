/* Difference Jacobians of callbacks and of point functions, against derivatives worked by hand.

   F[f] sums weight(offset, f, g) * x[g]^2 over the stencil, so J v sums weight * 2 x[g] v[g]. */
#include "grids.h"

enum { FIELDS = 2, SEEDS = 36 };

typedef struct {
  int reach[3];
  int is_star;
  int has_ghosts[3];
} Shape;

KRILL_INLINE double weight(const Shape *shape, const int to[3], int f, int g) {
  if (shape->is_star && !!to[0] + !!to[1] + !!to[2] > 1)
    return 0;
  return (30 + to[0] + 3 * to[1] + 7 * to[2] + f + 2 * g) % 4 / 4.0;
}

KRILL_INLINE int count_points(const Shape *shape) {
  return (2 * shape->reach[0] + 1) * (2 * shape->reach[1] + 1) * (2 * shape->reach[2] + 1);
}

KRILL_INLINE void find_offset(const Shape *shape, int point, int to[3]) {
  for (int axis = 0; axis < 3; axis++) {
    to[axis] = point % (2 * shape->reach[axis] + 1) - shape->reach[axis];
    point /= 2 * shape->reach[axis] + 1;
  }
}

KRILL_POINT_FUNCTION(squares, Shape, FIELDS) {
  for (int n = 0; n < count_points(parameters) * FIELDS * FIELDS; n++) {
    int to[3];
    find_offset(parameters, n / FIELDS / FIELDS, to);
    double factor = weight(parameters, to, n % FIELDS, n / FIELDS % FIELDS);
    for (int axis = 0; axis < 3; axis++) {
      const PetscInt index = point->index[axis] + to[axis];
      factor *= parameters->has_ghosts[axis] || (index >= 0 && index < point->size[axis]);
    }
    const double x = factor ? KrillValue(point, n / FIELDS % FIELDS, to[0], to[1], to[2]) : 0;
    f[n % FIELDS] += factor * x * x;
  }
}

static Shape shape_of(const DMDALocalInfo *grid) {
  const int width = (int)grid->sw;
  const Shape shape = {
      {width, grid->dim > 1 ? width : 0, grid->dim > 2 ? width : 0},
      grid->st == DMDA_STENCIL_STAR,
      {grid->bx != DM_BOUNDARY_NONE, grid->by != DM_BOUNDARY_NONE, grid->bz != DM_BOUNDARY_NONE}};
  return shape;
}

/* Sums weight * x * y, with both read from `local` if it is given, else from seeds 1 and 2. */
static void sum_products(const DMDALocalInfo *grid, const double *local, double *result) {
  const Shape shape = shape_of(grid);
  for (PetscInt row = 0; row < grid->xm * grid->ym * grid->zm * FIELDS; row++) {
    PetscInt at[3];
    const int f = (int)locate(grid, false, row, at);
    result[row] = 0;
    for (int n = 0; n < count_points(&shape) * FIELDS; n++) {
      int to[3];
      find_offset(&shape, n / FIELDS, to);
      const double factor = weight(&shape, to, f, n % FIELDS);
      const PetscInt there[3] = {at[0] + to[0], at[1] + to[1], at[2] + to[2]};
      const PetscInt index = factor ? natural_index(grid, there, n % FIELDS) : -1;
      const PetscInt line = (there[2] - grid->gzs) * grid->gym + there[1] - grid->gys;
      const PetscInt entry = (line * grid->gxm + there[0] - grid->gxs) * FIELDS + n % FIELDS;
      if (index >= 0)
        result[row] += factor * (local ? local[entry] * local[entry]
                                       : 2 * test_random(1, index) * test_random(2, index));
    }
  }
}

typedef struct {
  int calls;
  bool scribbles;
} Record;

static double *first_entry(void *array, PetscInt dimension, PetscInt i, PetscInt j, PetscInt k) {
  if (dimension == 3)
    array = ((void **)array)[k];
  if (dimension > 1)
    array = ((void **)array)[j];
  return (double *)array + i * FIELDS;
}

static PetscErrorCode local_squares(DMDALocalInfo *grid, void *x, void *f, void *context) {
  Record *record = (Record *)context;
  record->calls++;
  if (grid->xm == 0)
    return PETSC_SUCCESS;
  double *local = first_entry(x, grid->dim, grid->gxs, grid->gys, grid->gzs);
  sum_products(grid, local, first_entry(f, grid->dim, grid->xs, grid->ys, grid->zs));
  for (PetscInt n = 0; record->scribbles && n < grid->gxm * grid->gym * grid->gzm * FIELDS; n++)
    local[n] += 1;
  return PETSC_SUCCESS;
}

static PetscErrorCode global_squares(SNES snes, Vec x, Vec f, void *context) {
  DM da;
  Vec local;
  DMDALocalInfo grid;
  void *in, *out;
  PetscCall(SNESGetDM(snes, &da));
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMGetLocalVector(da, &local));
  PetscCall(DMGlobalToLocal(da, x, INSERT_VALUES, local));
  PetscCall(DMDAVecGetArray(da, local, &in));
  PetscCall(DMDAVecGetArray(da, f, &out));
  PetscCall(local_squares(&grid, in, out, context));
  PetscCall(DMDAVecRestoreArray(da, local, &in));
  PetscCall(DMDAVecRestoreArray(da, f, &out));
  return DMRestoreLocalVector(da, &local);
}

typedef enum { LOCAL_CALLBACK, GLOBAL_CALLBACK, POINT_FUNCTION } Way;

static PetscErrorCode expect_jacobian(DM da, Way way, bool plain_matrix, Record *record) {
  DMDALocalInfo grid;
  SNES snes;
  Mat J;
  Vec x, v, actual, expected;
  PetscScalar *result;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  const Shape shape = shape_of(&grid);
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, da));
  if (way == LOCAL_CALLBACK)
    PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, local_squares, record));
  else if (way == GLOBAL_CALLBACK)
    PetscCall(SNESSetFunction(snes, NULL, global_squares, record));
  else
    PetscCall(KrillDMDASetPointFunction(da, &squares, &shape));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSetUp(snes));
  const PetscInt rows = grid.xm * grid.ym * grid.zm * FIELDS;
  if (plain_matrix)
    PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, rows, rows, PETSC_DETERMINE,
                                   PETSC_DETERMINE, &J));
  else
    PetscCall(DMCreateMatrix(da, &J));
  PetscCall(random_vector(da, 1, &x));
  PetscCall(random_vector(da, 2, &v));
  PetscCall(VecDuplicate(x, &actual));
  PetscCall(VecDuplicate(x, &expected));
  PetscCall(SNESComputeJacobian(snes, x, J, J));
  PetscCall(MatMult(J, v, actual));
  PetscCall(VecGetArray(expected, &result));
  sum_products(&grid, NULL, result);
  PetscCall(VecRestoreArray(expected, &result));
  PetscCall(expect_same(actual, expected, 1e-3));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&v));
  PetscCall(VecDestroy(&actual));
  PetscCall(VecDestroy(&expected));
  PetscCall(MatDestroy(&J));
  return SNESDestroy(&snes);
}

TEST(jacobians_are_right_on_any_grid) {
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    PetscCall(PetscOptionsSetValue(NULL, "-mat_fd_type", seed % 4 == 1 ? "ds" : "wp"));
    PetscCall(PetscOptionsSetValue(NULL, "-mat_fd_coloring_err", "1e-6"));
    for (int way = seed % 2; way <= POINT_FUNCTION; way += 2 - seed % 2) {
      DM da;
      Record record = {0, seed % 8 == 2};
      PetscCall(random_grid(seed, FIELDS, &da));
      PetscCall(expect_jacobian(da, (Way)way, seed % 7 == 3, &record));
      PetscCall(DMDestroy(&da));
    }
  }
  return PETSC_SUCCESS;
}

TEST(point_jacobians_are_right_on_each_path) {
  static const char *const options[] = {"-fast_path_point_jacobian_star",
                                        "-fast_path_point_jacobian_trial"};
  PetscCall(PetscOptionsSetValue(NULL, "-mat_fd_coloring_err", "1e-6"));
  for (int run = 0; run < 4; run++) {
    const char *option = options[run / 2], *path = option + strlen("-fast_path_");
    PetscInt64 before, after;
    PetscCall(PetscOptionsSetValue(NULL, option, run % 2 ? "1" : "0"));
    PetscCall(KrillFastPathCount(path, &before));
    for (unsigned seed = 0; seed < 6; seed++) {
      TEMPORARY(DM, da);
      PetscCall(random_grid(seed, FIELDS, &da));
      PetscCall(expect_jacobian(da, POINT_FUNCTION, false, NULL));
    }
    PetscCall(KrillFastPathCount(path, &after));
    EXPECT((after > before) == run % 2);
  }
  return PETSC_SUCCESS;
}

TEST(a_point_function_that_reads_in_place_gives_what_a_callback_gives) {
  PetscInt64 before, after;
  PetscCall(
      PetscOptionsInsertString(NULL, "-fast_path_point_in_place 1 -mat_fd_coloring_err 1e-6"));
  PetscCall(KrillFastPathCount("point_in_place", &before));
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    TEMPORARY(DM, da);
    TEMPORARY(SNES, snes);
    TEMPORARY(Vec, x);
    TEMPORARY(Vec, actual);
    TEMPORARY(Vec, expected);
    Record record = {0, false};
    PetscCall(random_grid(seed, FIELDS, &da));
    PetscCall(expect_jacobian(da, POINT_FUNCTION, false, NULL));
    PetscCall(random_vector(da, 3, &x));
    PetscCall(VecDuplicate(x, &actual));
    PetscCall(VecDuplicate(x, &expected));
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetDM(snes, da));
    PetscCall(global_squares(snes, x, expected, &record));
    PetscCall(KrillDMDAComputePointFunction(da, x, actual));
    PetscCall(expect_same(actual, expected, 1e-13));
  }
  PetscCall(KrillFastPathCount("point_in_place", &after));
  EXPECT(after > before);
  return PETSC_SUCCESS;
}

TEST(stars_take_the_fewest_evaluations) {
  static const struct {
    PetscInt nodes[3];
    const char *boundary;
    int colors;
  } cases[] = {{{9, 8, 1}, "none", 5},
               {{5, 4, 4}, "none", 7},
               {{10, 5, 1}, "periodic", 5},
               {{8, 8, 1}, "periodic", 8},
               {{13, 11, 1}, "periodic", 9}};
  for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
    DM da;
    Record record = {0, false};
    PetscCall(PetscOptionsSetValue(NULL, "-da_bd_all", cases[n].boundary));
    PetscCall(plain_grid(cases[n].nodes[0], cases[n].nodes[1], cases[n].nodes[2], FIELDS, &da));
    PetscCall(expect_jacobian(da, LOCAL_CALLBACK, false, &record));
    EXPECT(record.calls <= cases[n].colors * FIELDS + 1);
    PetscCall(DMDestroy(&da));
  }
  return PETSC_SUCCESS;
}

typedef struct {
  int field;
  int to[3];
  int reads_auxiliary;
  unsigned skipped_walls;
} Read;

/* One read, plus the node's x. */
KRILL_POINT_FUNCTION(reader, Read, 1) {
  const int *to = parameters->to;
  if (point->walls & parameters->skipped_walls)
    return;
  f[0] = point->position[0] + (parameters->reads_auxiliary
                                   ? KrillAuxiliary(point, parameters->field, to[0], to[1], to[2])
                                   : KrillValue(point, parameters->field, to[0], to[1], to[2]));
}

/* The grid has `stride` times fewer cells than the one of the auxiliary vector. */
static PetscErrorCode expect_auxiliary_read(DM da, DM fine, PetscInt stride, double scale) {
  DMDALocalInfo grid, fine_grid;
  Vec x, f;
  const PetscScalar *value;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAGetLocalInfo(fine, &fine_grid));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(VecDuplicate(x, &f));
  PetscCall(KrillDMDAComputePointFunction(da, x, f));
  PetscCall(VecGetArrayRead(f, &value));
  for (PetscInt n = 0; n < grid.xm * grid.ym; n++) {
    PetscInt at[3];
    locate(&grid, false, n, at);
    const PetscInt above[3] = {stride * at[0], stride * (at[1] + 1), 0};
    const PetscInt index = natural_index(&fine_grid, above, fine_grid.dof - 1);
    EXPECT_CLOSE(
        value[n],
        index < 0 ? 0 : 3.0 * (double)at[0] / (double)(grid.mx - 1) + scale * test_random(5, index),
        1e-14);
  }
  PetscCall(VecRestoreArrayRead(f, &value));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&f);
}

TEST(auxiliary_data_reaches_every_level_and_stays_current) {
  for (int run = 0; run < 4; run++) {
    const PetscInt fields = run % 2 ? 3 : 1;
    PetscCall(PetscOptionsSetValue(NULL, "-fast_path_point_in_place", run / 2 ? "1" : "0"));
    DM da, data_grid, coarse[2];
    Vec data;
    const Read read = {(int)fields - 1, {0, 1, 0}, 1, KRILL_WALL_Y_HIGH};
    PetscCall(plain_grid(9, 9, 1, 1, &da));
    PetscCall(DMDASetUniformCoordinates(da, 0, 3, 0, 1, 0, 0));
    PetscCall(DMDACreateCompatibleDMDA(da, fields, &data_grid));
    PetscCall(random_vector(fields == 1 ? da : data_grid, 5, &data));
    PetscCall(KrillDMDASetPointFunction(da, &reader, &read));
    PetscCall(DMCoarsenHierarchy(da, 2, coarse));
    PetscCall(KrillDMDASetAuxiliaryVec(da, data));
    for (int scale = 1; scale <= 2; scale++) {
      PetscCall(VecScale(data, scale));
      PetscCall(expect_auxiliary_read(da, data_grid, 1, scale));
      PetscCall(expect_auxiliary_read(coarse[1], data_grid, 4, scale));
    }
    /* A level that is given its own function leaves the others alone. */
    PetscCall(KrillDMDASetPointFunction(coarse[1], &reader, &read));
    PetscCall(expect_auxiliary_read(coarse[1], data_grid, 4, 2));
    PetscCall(KrillDMDASetAuxiliaryVec(coarse[1], NULL));
    EXPECT_ERROR(KrillDMDASetAuxiliaryVec(coarse[1], data), "global vector of this grid");
    PetscCall(expect_auxiliary_read(coarse[0], data_grid, 2, 2));
    PetscCall(DMDestroy(&da));
    PetscCall(DMDestroy(&data_grid));
    PetscCall(DMDestroy(&coarse[0]));
    PetscCall(DMDestroy(&coarse[1]));
    PetscCall(VecDestroy(&data));
  }
  return PETSC_SUCCESS;
}

TEST(a_point_has_no_position_on_an_irregular_grid) {
  const Read read = {0, {0, 0, 0}, 0, 0};
  DM da;
  Vec coordinates, x, f;
  PetscReal norm;
  PetscCall(plain_grid(6, 6, 1, 1, &da));
  PetscCall(DMDASetUniformCoordinates(da, 0, 1, 0, 1, 0, 0));
  PetscCall(DMGetCoordinates(da, &coordinates));
  PetscCall(VecSqrtAbs(coordinates));
  PetscCall(KrillDMDASetPointFunction(da, &reader, &read));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(VecDuplicate(x, &f));
  PetscCall(KrillDMDAComputePointFunction(da, x, f));
  PetscCall(VecNorm(f, NORM_1, &norm));
  EXPECT(isnan(norm));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&f));
  return DMDestroy(&da);
}

typedef struct {
  double table[600];
} Bulky;

#ifndef __CUDACC__ /* which refuses it too */
KRILL_POINT_FUNCTION(bulky, Bulky, 1) {
  f[0] = parameters->table[point->index[0]];
}

TEST(bulky_parameters_are_refused) {
  static const Bulky parameters;
  DM da;
  PetscCall(plain_grid(6, 6, 1, 1, &da));
  EXPECT_ERROR(KrillDMDASetPointFunction(da, &bulky, &parameters), "auxiliary vector");
  return DMDestroy(&da);
}
#endif

TEST(bad_point_functions_are_refused) {
  static const struct {
    Read read;
    const char *words;
  } cases[] = {{{1, {0, 0, 0}, 0, 0}, "a field that the grid does not have"},
               {{0, {0, 0, 0}, 1, 0}, "KrillDMDASetAuxiliaryVec"},
               {{0, {1, 1, 0}, 0, 15}, "outside the grid's stencil"},
               {{0, {2, 0, 0}, 0, 15}, "outside the grid's stencil"},
               {{0, {-1, 0, 0}, 0, KRILL_WALL_X_HIGH}, "beyond the boundary"}};
  DM da;
  Vec x, f;
  PetscCall(PetscOptionsSetValue(NULL, "-fast_path_point_in_place", test_on_device ? "1" : "0"));
  PetscCall(plain_grid(6, 6, 1, 1, &da));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(VecDuplicate(x, &f));
  EXPECT_ERROR(KrillDMDAComputePointFunction(da, x, f), "KrillDMDASetPointFunction() first");
  EXPECT_ERROR(KrillDMDASetPointFunction(da, &squares, cases), "has 2 fields");
  for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
    PetscCall(KrillDMDASetPointFunction(da, &reader, &cases[n].read));
    EXPECT_ERROR(KrillDMDAComputePointFunction(da, x, f), cases[n].words);
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&f));
  return DMDestroy(&da);
}
