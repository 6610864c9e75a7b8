/* The DM as an object: its life, options, placement and what it carries for others. */
#include "dm/grid.h"
#include "sys/options.h"
#include <string.h>

const char *const DMBoundaryTypes[] = {"NONE",  "GHOSTED",        "MIRROR",       "PERIODIC",
                                       "TWIST", "DMBoundaryType", "DM_BOUNDARY_", NULL};

struct Callbacks {
  int references;
  uint64_t author; /* the id of the DM that may edit it in place */
  max_align_t data[];
};

static PetscErrorCode callbacks_drop(struct Callbacks **callbacks) {
  if (*callbacks && --(*callbacks)->references == 0)
    PetscCall(PetscFree(*callbacks));
  *callbacks = NULL;
  return PETSC_SUCCESS;
}

const void *dm_callbacks(DM dm) {
  return dm->callbacks ? dm->callbacks->data : NULL;
}

PetscErrorCode dm_callbacks_edit(DM dm, size_t bytes, void *handle) {
  const struct Callbacks *shared = dm->callbacks;
  if (!shared || shared->author != dm->object.id) {
    struct Callbacks *own;
    PetscCall(PetscCalloc(sizeof *own + bytes, &own));
    own->references = 1;
    own->author = dm->object.id;
    if (shared)
      memcpy(own->data, shared->data, bytes);
    PetscCall(callbacks_drop(&dm->callbacks));
    dm->callbacks = own;
  }
  *(void **)handle = dm->callbacks->data;
  return PETSC_SUCCESS;
}

void dm_callbacks_share(DM from, DM to) {
  if (from->callbacks && !to->callbacks) {
    to->callbacks = from->callbacks;
    to->callbacks->references++;
  }
}

static PetscErrorCode release_cache(DM dm) {
  struct DMCache *cache = dm->cache;
  PetscCall(point_function_destroy(dm));
  PetscCall(coordinates_destroy(dm));
  PetscCall(coloring_destroy(dm));
  PetscCall(difference_work_destroy(dm));
  PetscCall(dm_drop_spares(dm, true));
  while (cache->views) {
    ArrayView *view = cache->views;
    cache->views = view->next;
    PetscCall(PetscFree(view));
  }
  layout_destroy(&cache->layout[0]);
  layout_destroy(&cache->layout[1]);
  PetscCall(halo_destroy(&cache->ghost_halo[0]));
  PetscCall(halo_destroy(&cache->ghost_halo[1]));
  PetscCall(halo_destroy(&cache->natural_halo));
  PetscCall(ISLocalToGlobalMappingDestroy(&cache->mapping));
  PetscCall(AODestroy(&cache->ao));
  PetscCall(DMDestroy(&cache->coordinate_dm));
  PetscCall(PetscFree2(cache->asked_mat_type, cache->elements));
  return PetscFree(dm->cache);
}

static PetscErrorCode release(PetscObject object) {
  DM dm = (DM)object;
  if (dm->destroy_context && dm->context)
    PetscCall(dm->destroy_context(&dm->context));
  PetscCall(release_cache(dm));
  PetscCall(callbacks_drop(&dm->callbacks));
  for (int axis = 0; axis < 3; axis++)
    PetscCall(PetscFree2(dm->count[axis], dm->start[axis]));
  for (int field = 0; dm->field_names && field < dm->fields; field++)
    PetscCall(PetscFree(dm->field_names[field]));
  return PetscFree(dm->field_names);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return DMView((DM)object, viewer);
}

const ObjectClass dm_class = {.name = "DM", .release = release, .view = view};

PetscErrorCode dm_check_dmda(DM dm, const char *argument) {
  PetscCall(object_check(dm, &dm_class, argument));
  PetscCheck(dm->is_grid, dm->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument %s has no grid: make it with DMDACreate1d(), 2d() or 3d()", argument);
  return PETSC_SUCCESS;
}

PetscErrorCode dm_check_grid(DM dm, const char *argument) {
  PetscCall(dm_check_dmda(dm, argument));
  PetscCheck(dm->is_set_up, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Argument %s is not set up: call DMSetUp() first", argument);
  return PETSC_SUCCESS;
}

PetscErrorCode DMCreate(MPI_Comm comm, DM *dm) {
  CHECK_POINTER(dm);
  PetscCall(object_create(comm, &dm_class, sizeof **dm, dm));
  DM made = *dm;
  PetscCall(PetscNew(&made->cache));
  made->fields = 1;
  made->stencil = DMDA_STENCIL_BOX;
  made->interpolation = DMDA_Q1;
  made->element = DMDA_ELEMENT_Q1;
  made->vec_type = VECSTANDARD;
  made->mat_type = MATAIJ;
  for (int axis = 0; axis < 3; axis++) {
    made->nodes[axis] = -1;
    made->ranks[axis] = PETSC_DECIDE;
    made->refine_factor[axis] = 2;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellCreate(MPI_Comm comm, DM *dm) {
  PetscCall(DMCreate(comm, dm));
  return DMSetType(*dm, DMSHELL);
}

PetscErrorCode DMDestroy(DM *dm) {
  return object_destroy(&dm_class, dm);
}

PetscErrorCode DMSetType(DM dm, DMType type) {
  static const char *const known[] = {DMSHELL, DMDA, NULL};
  CHECK_OBJECT(dm, dm_class);
  int index;
  PetscCall(type_lookup(dm->object.comm, "DM type", type, known, &index));
  PetscCheck(!dm->is_set_up || index == dm->is_grid, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The type of dm cannot change after DMSetUp()");
  dm->object.type = known[index];
  dm->is_grid = index;
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetType(DM dm, DMType *type) {
  CHECK_OBJECT(dm, dm_class);
  return PetscObjectGetType(&dm->object, type);
}

PetscErrorCode DMSetDimension(DM dm, PetscInt dimension) {
  CHECK_OBJECT(dm, dm_class);
  PetscCheck(dimension >= 1 && dimension <= 3, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument dimension is %" PetscInt_FMT ", but must be 1, 2 or 3", dimension);
  PetscCheck(!dm->is_set_up || dimension == dm->dimension, dm->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "Call DMSetDimension() before DMSetUp()");
  dm->dimension = (int)dimension;
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetDimension(DM dm, PetscInt *dimension) {
  CHECK_OBJECT(dm, dm_class);
  GIVE(dimension, dm->dimension);
  return PETSC_SUCCESS;
}

PetscErrorCode DMSetOptionsPrefix(DM dm, const char prefix[]) {
  CHECK_OBJECT(dm, dm_class);
  return PetscObjectSetOptionsPrefix(&dm->object, prefix);
}

PetscErrorCode DMAppendOptionsPrefix(DM dm, const char prefix[]) {
  CHECK_OBJECT(dm, dm_class);
  return PetscObjectAppendOptionsPrefix(&dm->object, prefix);
}

PetscErrorCode DMGetOptionsPrefix(DM dm, const char *prefix[]) {
  CHECK_OBJECT(dm, dm_class);
  return PetscObjectGetOptionsPrefix(&dm->object, prefix);
}

PetscErrorCode DMSetApplicationContext(DM dm, void *context) {
  CHECK_OBJECT(dm, dm_class);
  dm->context = context;
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetApplicationContext(DM dm, void *context) {
  CHECK_OBJECT(dm, dm_class);
  CHECK_POINTER(context);
  *(void **)context = dm->context;
  return PETSC_SUCCESS;
}

PetscErrorCode DMSetApplicationContextDestroy(DM dm, PetscCtxDestroyFn *destroy) {
  CHECK_OBJECT(dm, dm_class);
  dm->destroy_context = destroy;
  return PETSC_SUCCESS;
}

static bool names_device_matrix(MatType type) {
  return strcasestr(type, "cusparse") || strcasestr(type, "cuda");
}

/* Derives the one placement, and types that agree with it, from what was asked for. */
static PetscErrorCode settle_types(DM dm) {
  const char *asked = dm->cache->asked_mat_type ? dm->cache->asked_mat_type : MATAIJ;
  const Place before = dm->place;
  dm->place = dm->cache->wants_device || names_device_matrix(asked) ? ON_DEVICE : ON_HOST;
  dm->vec_type = dm->place == ON_DEVICE ? VECCUDA : VECSTANDARD;
  dm->mat_type = asked;
  if (dm->place == ON_DEVICE && !names_device_matrix(asked) && strcasecmp(asked, MATSHELL) != 0)
    dm->mat_type = strcasestr(asked, "dense") ? MATDENSECUDA : MATAIJCUSPARSE;
  return dm->place == before ? PETSC_SUCCESS : dm_drop_spares(dm, false);
}

PetscErrorCode DMSetVecType(DM dm, VecType type) {
  CHECK_OBJECT(dm, dm_class);
  CHECK_POINTER(type);
  Place place;
  PetscCall(vec_type_place(dm->object.comm, type, &place));
  dm->cache->wants_device = place == ON_DEVICE;
  return settle_types(dm);
}

PetscErrorCode DMSetMatType(DM dm, MatType type) {
  CHECK_OBJECT(dm, dm_class);
  CHECK_POINTER(type);
  Mat trial; /* so that a wrong name, or a missing GPU, is reported before any work */
  PetscCall(MatCreate(dm->object.comm, &trial));
  const PetscErrorCode refusal = MatSetType(trial, type);
  PetscCall(MatDestroy(&trial));
  PetscCall(refusal);
  char *copy;
  PetscCall(PetscStrallocpy(type, &copy));
  PetscCall(PetscFree(dm->cache->asked_mat_type));
  dm->cache->asked_mat_type = copy;
  /* A later host matrix type must not strand the device vectors made in between. */
  dm->cache->wants_device |= names_device_matrix(copy);
  return settle_types(dm);
}

PetscErrorCode DMGetVecType(DM dm, VecType *type) {
  CHECK_OBJECT(dm, dm_class);
  GIVE(type, dm->vec_type);
  return PETSC_SUCCESS;
}

PetscErrorCode DMGetMatType(DM dm, MatType *type) {
  CHECK_OBJECT(dm, dm_class);
  GIVE(type, dm->mat_type);
  return PETSC_SUCCESS;
}

static PetscErrorCode read_type_options(DM dm) {
  const char *vec[2] = {NULL, NULL};
  const char *mat[2] = {NULL, NULL};
  PetscCall(option_string(dm, "-vec_type", "Type of vectors", &vec[0], NULL));
  PetscCall(option_string(dm, "-mat_type", "Type of matrices", &mat[0], NULL));
  PetscCall(option_string(dm, "-dm_vec_type", "Type of a DM's vectors", &vec[1], NULL));
  PetscCall(option_string(dm, "-dm_mat_type", "Type of a DM's matrices", &mat[1], NULL));
  bool on_device = false;
  for (int n = 0; n < 2; n++) {
    if (vec[n]) {
      PetscCall(DMSetVecType(dm, vec[n]));
      on_device |= dm->cache->wants_device;
    }
  }
  dm->cache->wants_device |= on_device;
  for (int n = 0; n < 2; n++) {
    if (mat[n])
      PetscCall(DMSetMatType(dm, mat[n]));
  }
  return settle_types(dm);
}

static PetscErrorCode read_boundary_options(DM dm) {
  const char *const *words = DMBoundaryTypes;
  DMBoundaryType *boundary = dm->boundary;
  bool all;
  PetscCall(option_enum(dm, "-da_bd_all", "Boundary of every axis", words, &boundary[0], &all));
  if (all)
    boundary[1] = boundary[2] = boundary[0];
  PetscCall(option_enum(dm, "-da_bd_x", "Boundary of the x axis", words, &boundary[0], NULL));
  if (dm->dimension > 1)
    PetscCall(option_enum(dm, "-da_bd_y", "Boundary of the y axis", words, &boundary[1], NULL));
  if (dm->dimension > 2)
    PetscCall(option_enum(dm, "-da_bd_z", "Boundary of the z axis", words, &boundary[2], NULL));
  return PETSC_SUCCESS;
}

static PetscErrorCode read_axis_options(DM dm) {
  PetscInt nodes[3] = {dm->nodes[0], dm->nodes[1], dm->nodes[2]};
  PetscInt ranks[3] = {dm->ranks[0], dm->ranks[1], dm->ranks[2]};
  PetscInt factor[3] = {dm->refine_factor[0], dm->refine_factor[1], dm->refine_factor[2]};
  PetscCall(option_int(dm, "-da_grid_x", "Nodes along x", &nodes[0], NULL));
  PetscCall(option_int(dm, "-da_processors_x", "Ranks along x", &ranks[0], NULL));
  PetscCall(option_int(dm, "-da_refine_x", "Factor of each refinement of x", &factor[0], NULL));
  if (dm->dimension > 1) {
    PetscCall(option_int(dm, "-da_grid_y", "Nodes along y", &nodes[1], NULL));
    PetscCall(option_int(dm, "-da_processors_y", "Ranks along y", &ranks[1], NULL));
    PetscCall(option_int(dm, "-da_refine_y", "Factor of each refinement of y", &factor[1], NULL));
  }
  if (dm->dimension > 2) {
    PetscCall(option_int(dm, "-da_grid_z", "Nodes along z", &nodes[2], NULL));
    PetscCall(option_int(dm, "-da_processors_z", "Ranks along z", &ranks[2], NULL));
    PetscCall(option_int(dm, "-da_refine_z", "Factor of each refinement of z", &factor[2], NULL));
  }
  PetscCheck(factor[0] > 0 && factor[1] > 0 && factor[2] > 0, dm->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE, "-da_refine_x, _y and _z must be at least 1");
  PetscCall(DMDASetSizes(dm, nodes[0], nodes[1], nodes[2]));
  PetscCall(DMDASetNumProcs(dm, ranks[0], ranks[1], ranks[2]));
  return DMDASetRefinementFactor(dm, factor[0], factor[1], factor[2]);
}

static PetscErrorCode read_refine_option(DM dm) {
  PetscInt times = 0;
  PetscCall(option_int(dm, "-da_refine", "How often to refine the grid", &times, NULL));
  PetscCheck(times >= 0, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-da_refine must not be negative");
  for (; times > 0; times--) {
    for (int axis = 0; axis < dm->dimension; axis++) {
      const int factor = dm->refine_factor[axis];
      PetscCheck(dm->nodes[axis] <= PETSC_INT_MAX / factor, dm->object.comm, PETSC_ERR_INT_OVERFLOW,
                 "-da_refine gives more nodes than a PetscInt can count");
      const PetscInt nodes = dmda_refined_nodes(dm, axis);
      if (dm->count[axis]) {
        for (int p = 0; p < dm->ranks[axis]; p++)
          dm->count[axis][p] *= factor;
        dm->count[axis][dm->ranks[axis] - 1] -= dm->nodes[axis] * factor - nodes;
      }
      dm->nodes[axis] = nodes;
    }
    dm->refine_level++;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMSetFromOptions(DM dm) {
  CHECK_OBJECT(dm, dm_class);
  PetscCall(read_type_options(dm));
  if (!dm->is_grid || dm->is_set_up)
    return PETSC_SUCCESS;
  PetscCall(read_boundary_options(dm));
  PetscCall(read_axis_options(dm));
  return read_refine_option(dm);
}

PetscErrorCode DMSetUp(DM dm) {
  CHECK_OBJECT(dm, dm_class);
  if (dm->is_set_up || !dm->is_grid)
    return PETSC_SUCCESS;
  PetscCall(dmda_partition(dm));
  return option_view(dm, "-dm_view", "Shows a DM when it has been set up", dm);
}

PetscErrorCode DMViewFromOptions(DM dm, PetscObject prefix_from, const char name[]) {
  CHECK_OBJECT(dm, dm_class);
  return PetscObjectViewFromOptions(&dm->object, prefix_from, name);
}

PetscErrorCode dm_describe_like(DM from, DM *like) {
  PetscCall(DMCreate(from->object.comm, like));
  DM to = *like;
  to->object.type = from->object.type;
  PetscCall(DMSetOptionsPrefix(to, from->object.prefix));
  to->is_grid = from->is_grid;
  to->dimension = from->dimension;
  to->fields = from->fields;
  to->width = from->width;
  to->stencil = from->stencil;
  to->interpolation = from->interpolation;
  to->element = from->element;
  for (int axis = 0; axis < 3; axis++) {
    to->boundary[axis] = from->boundary[axis];
    to->nodes[axis] = from->nodes[axis];
    to->ranks[axis] = from->ranks[axis];
    to->refine_factor[axis] = from->refine_factor[axis];
    to->overlap[axis] = from->overlap[axis];
  }
  to->refine_level = from->refine_level;
  to->coarsen_level = from->coarsen_level;
  to->context = from->context;
  to->cache->wants_device = from->cache->wants_device;
  PetscCall(PetscStrallocpy(from->cache->asked_mat_type, &to->cache->asked_mat_type));
  return settle_types(to);
}
