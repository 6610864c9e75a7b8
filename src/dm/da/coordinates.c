/* Node coordinates. Uniform ones stay a formula until someone asks for their vector. */
#include "dm/da/private.h"

struct Coordinates {
  bool has_formula; /* which holds until the program changes the entries of `global` */
  double origin[3];
  double spacing[3];
  uint64_t compared_state; /* in which `global` was last compared with the formula */
  bool follows_formula;
  Vec global;
  Vec local;
};

PetscErrorCode coordinates_destroy(DM dm) {
  if (dm->grid->coordinates)
    PetscCall(DESTROY_ALL(&dm->grid->coordinates->global, &dm->grid->coordinates->local));
  return PetscFree(dm->grid->coordinates);
}

/* All ranks make the coordinate DM now, so that any of them can get the vector by itself later. */
static PetscErrorCode replace(DM dm, struct Coordinates coordinates) {
  PetscCall(DMGetCoordinateDM(dm, &(DM){NULL}));
  PetscCall(coordinates_destroy(dm));
  PetscCall(PetscNew(&dm->grid->coordinates));
  *dm->grid->coordinates = coordinates;
  return PETSC_SUCCESS;
}

static double intervals(DM da, int axis) {
  return (double)PetscMax(
      da->grid->nodes[axis] - (da->grid->boundary[axis] != DM_BOUNDARY_PERIODIC), 1);
}

static double by_formula(const struct Coordinates *set, int axis, PetscInt position) {
  return set->origin[axis] + (double)position * set->spacing[axis];
}

/* The vector's state also rises when the program borrows its array only to read it. */
static bool follows_formula(DM da, struct Coordinates *set) {
  if (set->compared_state == set->global->object.state)
    return set->follows_formula;
  const double *value = vec_read(set->global, ON_HOST);
  set->compared_state = set->global->object.state;
  set->follows_formula = true;
  for (int n = 0; n < box_nodes(&da->grid->owned) && set->follows_formula; n++) {
    PetscInt at[3];
    box_position(&da->grid->owned, n, at);
    for (int axis = 0; axis < da->dimension; axis++)
      set->follows_formula &= *value++ == by_formula(set, axis, at[axis]);
  }
  return set->follows_formula;
}

bool coordinates_uniform_here(DM da, double origin[3], double spacing[3]) {
  struct Coordinates *set = da->grid->coordinates;
  for (int axis = 0; axis < 3; axis++) {
    const bool cells = da->grid->interpolation == DMDA_Q0 && axis < da->dimension;
    const double unit = 1 / (cells ? (double)da->grid->nodes[axis] : intervals(da, axis));
    spacing[axis] = set ? set->spacing[axis] : unit;
    origin[axis] = set ? set->origin[axis] : cells ? unit / 2 : 0;
  }
  return !set || (set->has_formula && (!set->global || follows_formula(da, set)));
}

bool coordinates_uniform(DM da, double origin[3], double spacing[3]) {
  bool is_irregular = !coordinates_uniform_here(da, origin, spacing);
  PetscCallAbort(da->object.comm, comm_any(da->object.comm, &is_irregular));
  return !is_irregular;
}

PetscErrorCode DMDASetUniformCoordinates(DM da, PetscReal xmin, PetscReal xmax, PetscReal ymin,
                                         PetscReal ymax, PetscReal zmin, PetscReal zmax) {
  CHECK_GRID(da);
  const double bounds[3][2] = {{xmin, xmax}, {ymin, ymax}, {zmin, zmax}};
  struct Coordinates uniform = {.has_formula = true, .spacing = {1, 1, 1}};
  for (int axis = 0; axis < da->dimension; axis++) {
    PetscCheck(bounds[axis][1] >= bounds[axis][0], da->object.comm, PETSC_ERR_ARG_INCOMP,
               "Argument %cmax must not be less than %cmin", "xyz"[axis], "xyz"[axis]);
    uniform.origin[axis] = bounds[axis][0];
    uniform.spacing[axis] = (bounds[axis][1] - bounds[axis][0]) / intervals(da, axis);
  }
  return replace(da, uniform);
}

PetscErrorCode DMGetCoordinateDM(DM dm, DM *coordinate_dm) {
  CHECK_GRID(dm);
  CHECK_POINTER(coordinate_dm);
  if (!dm->grid->coordinate_dm)
    PetscCall(dmda_create_bare(dm, dm->dimension, &dm->grid->coordinate_dm));
  *coordinate_dm = dm->grid->coordinate_dm;
  return PETSC_SUCCESS;
}

static PetscErrorCode set_coordinates(DM dm, Vec coordinates, bool is_local) {
  DM coordinate_dm;
  PetscCall(DMGetCoordinateDM(dm, &coordinate_dm));
  CHECK_GRID_VEC(coordinate_dm, coordinates, is_local);
  struct Coordinates given = {.has_formula = false};
  PetscCall(object_assign(is_local ? &given.local : &given.global, coordinates));
  if (coordinates->grid == &dm->object) /* or the two would keep each other alive */
    PetscCall(VecSetDM(coordinates, coordinate_dm));
  return replace(dm, given);
}

PetscErrorCode DMSetCoordinates(DM dm, Vec global) {
  return set_coordinates(dm, global, false);
}

PetscErrorCode DMSetCoordinatesLocal(DM dm, Vec local) {
  return set_coordinates(dm, local, true);
}

static PetscErrorCode create_vector(DM da, Vec *global) {
  DM coordinate_dm;
  PetscCall(DMGetCoordinateDM(da, &coordinate_dm));
  return DMCreateGlobalVector(coordinate_dm, global);
}

static void evaluate_formula(DM da, struct Coordinates *set) {
  double *value = vec_write(set->global, ON_HOST);
  for (int n = 0; n < box_nodes(&da->grid->owned); n++) {
    PetscInt at[3];
    box_position(&da->grid->owned, n, at);
    for (int axis = 0; axis < da->dimension; axis++)
      *value++ = by_formula(set, axis, at[axis]);
  }
  set->compared_state = set->global->object.state;
  set->follows_formula = true;
}

PetscErrorCode DMGetCoordinates(DM dm, Vec *global) {
  CHECK_OBJECT(dm, dm_class);
  CHECK_POINTER(global);
  struct Coordinates *set = dm_is_grid(dm) ? dm->grid->coordinates : NULL;
  if (set && !set->global) {
    PetscCall(create_vector(dm, &set->global));
    if (set->has_formula)
      evaluate_formula(dm, set);
    else
      PetscCall(DMLocalToGlobal(dm->grid->coordinate_dm, set->local, INSERT_VALUES, set->global));
  }
  *global = set ? set->global : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetCoordinatesLocal(DM dm, Vec *local) {
  CHECK_POINTER(local);
  Vec global;
  PetscCall(DMGetCoordinates(dm, &global));
  struct Coordinates *set = global ? dm->grid->coordinates : NULL;
  if (set && !set->local) {
    PetscCall(DMCreateLocalVector(dm->grid->coordinate_dm, &set->local));
    PetscCall(DMGlobalToLocal(dm->grid->coordinate_dm, global, INSERT_VALUES, set->local));
  }
  *local = set ? set->local : NULL;
  return PETSC_SUCCESS;
}

static PetscErrorCode lend_coordinates(DM da, PetscErrorCode (*lend)(DM, Vec, void *),
                                       void *array) {
  CHECK_GRID(da);
  PetscCheck(da->grid->coordinates, da->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The grid has no coordinates: call DMDASetUniformCoordinates() first");
  Vec global;
  PetscCall(DMGetCoordinates(da, &global));
  return lend(da->grid->coordinate_dm, global, array);
}

PetscErrorCode DMDAGetCoordinateArray(DM da, void *array) {
  return lend_coordinates(da, DMDAVecGetArray, array);
}

PetscErrorCode DMDARestoreCoordinateArray(DM da, void *array) {
  return lend_coordinates(da, DMDAVecRestoreArray, array);
}

PetscErrorCode DMGetLocalBoundingBox(DM dm, PetscReal least[], PetscReal greatest[]) {
  CHECK_GRID(dm);
  Vec global;
  PetscCall(DMGetCoordinates(dm, &global));
  const double *value = global ? vec_read(global, ON_HOST) : NULL;
  const int nodes = box_nodes(&dm->grid->owned);
  for (int axis = 0; axis < dm->dimension; axis++) {
    const double first = (double)dm->grid->owned.start[axis];
    double low = value || !nodes ? PETSC_MAX_REAL : first;
    double high = value || !nodes ? -PETSC_MAX_REAL : first + dm->grid->owned.size[axis] - 1;
    for (int n = 0; value && n < nodes; n++) {
      low = fmin(low, value[(size_t)n * dm->dimension + axis]);
      high = fmax(high, value[(size_t)n * dm->dimension + axis]);
    }
    if (least)
      least[axis] = low;
    if (greatest)
      greatest[axis] = high;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetBoundingBox(DM dm, PetscReal least[], PetscReal greatest[]) {
  double bounds[6] = {0};
  PetscCall(DMGetLocalBoundingBox(dm, bounds, bounds + 3));
  for (int axis = 0; axis < 3; axis++)
    bounds[axis] = -bounds[axis];
  PetscCall(comm_max(dm->object.comm, 6, bounds));
  for (int axis = 0; axis < dm->dimension; axis++) {
    if (least)
      least[axis] = -bounds[axis];
    if (greatest)
      greatest[axis] = bounds[3 + axis];
  }
  return PETSC_SUCCESS;
}

/* Multilinear interpolation that extrapolates beyond the last node. DMCreateInterpolation() will
   not do: it wraps around a periodic boundary, where coordinates jump. */
static PetscErrorCode interpolate(DM from, DM to, const double *given, double *sum) {
  const Overlay overlay = dmda_overlay(to, from);
  const int width = to->dimension;
  Box box;
  for (int axis = 0; axis < 3; axis++) {
    const double first =
        overlay.first[axis] + overlay.step[axis] * (double)to->grid->owned.start[axis];
    box.start[axis] = PetscMax(PetscMin((PetscInt)first, from->grid->nodes[axis] - 2), 0);
    const double end = fmax(first, 0) + overlay.step[axis] * to->grid->owned.size[axis] + 2;
    box.size[axis] = (int)(PetscMin((PetscInt)end, from->grid->nodes[axis]) - box.start[axis]);
  }
  Halo halo;
  SCRATCH(double, value, (size_t)box_nodes(&box) * width);
  PetscCall(dmda_sample_halo(from, from, NULL, &box, width, &halo));
  PetscCall(halo_move(halo, HALO_TO_COPIES, width * sizeof *value, given, value));
  for (int n = 0; n < box_nodes(&to->grid->owned); n++, sum += width) {
    for (int corner = 0; corner < 1 << width; corner++) {
      PetscInt node[3];
      double weight = 1;
      box_position(&to->grid->owned, n, node);
      for (int axis = 0; axis < width; axis++) {
        const double at = overlay.first[axis] + overlay.step[axis] * (double)node[axis];
        const PetscInt left = PetscMax(PetscMin((PetscInt)at, from->grid->nodes[axis] - 2), 0);
        node[axis] = PetscMin(left + (corner >> axis & 1), from->grid->nodes[axis] - 1);
        weight *= corner >> axis & 1 ? at - (double)left : 1 - (at - (double)left);
      }
      for (int axis = 0; axis < width; axis++)
        sum[axis] += weight * value[box_index(&box, node) * width + axis];
    }
  }
  return halo_destroy(&halo);
}

PetscErrorCode coordinates_inherit(DM from, DM to) {
  if (!from->grid->coordinates)
    return PETSC_SUCCESS;
  struct Coordinates made = {.has_formula = false};
  if (coordinates_uniform(from, made.origin, made.spacing)) {
    const Overlay overlay = dmda_overlay(to, from);
    for (int axis = 0; axis < from->dimension; axis++) {
      made.origin[axis] += overlay.first[axis] * made.spacing[axis];
      made.spacing[axis] *= overlay.step[axis];
    }
    made.has_formula = true;
    return replace(to, made);
  }
  Vec given;
  PetscCall(DMGetCoordinates(from, &given));
  PetscCall(create_vector(to, &made.global));
  PetscCall(interpolate(from, to, vec_read(given, ON_HOST), vec_update(made.global, ON_HOST)));
  return replace(to, made);
}

PetscErrorCode DMDASetCoordinateName(DM da, PetscInt axis, const char name[]) {
  PetscCall(DMGetCoordinateDM(da, &da));
  return DMDASetFieldName(da, axis, name);
}

PetscErrorCode DMDAGetCoordinateName(DM da, PetscInt axis, const char *name[]) {
  PetscCall(DMGetCoordinateDM(da, &da));
  return DMDAGetFieldName(da, axis, name);
}
