/* A grid's point functions (krillpoint.h): keeping them, and running their kernels over the patches
   of a rank's nodes. */
#include "dm/da/point_private.h"
#include <string.h>

/* CUDA passes at most 4 kB of arguments to a kernel. */
enum { MAX_ARGUMENT_BYTES = 4000 };

/* What the user set. The data of da->point_function is one for each role, and it holds these two.
 */
enum { AUXILIARY_VEC, AUXILIARY_GRID /* a bare one that the vector fits */ };
typedef struct {
  KrillPointFunction code; /* zeros until it is set */
  union {
    KrillPointGrid grid; /* set anew for each launch; the parameters follow */
    _Alignas(max_align_t) char bytes[MAX_ARGUMENT_BYTES];
  } args;
} PointFunction;

/* What each grid keeps for them. */
typedef struct {
  uint64_t auxiliary_grid; /* the id of the one that all below was made for, or 0 */
  Patches patches;
  PatchValues x;
  PatchValues auxiliary;
  const KrillKernel *checked[POINT_ROLES]; /* the function whose reads have passed */
  Buffer flags;
} Work;

static PointFunction *function_of(DM da, PointRole role) {
  return (PointFunction *)da->grid->point_function->data + role;
}

bool dmda_has_point_function(DM dm, PointRole role) {
  return dm_is_grid(dm) && dm->grid->point_function && function_of(dm, role)->code.residual;
}

static PetscErrorCode destroy_work(void *data) {
  SCOPED Work *work = data;
  buffer_destroy(&work->flags);
  PetscCall(patch_values_destroy(&work->x));
  return patch_values_destroy(&work->auxiliary);
}

static PetscErrorCode edit_function(DM da) {
  return shared_edit(da, POINT_ROLES * sizeof(PointFunction), &da->grid->point_function);
}

PetscErrorCode dmda_set_point_function(DM da, PointRole role, const KrillPointFunction *function,
                                       const void *parameters) {
  CHECK_GRID(da);
  CHECK_POINTER(function);
  CHECK_POINTER(parameters);
  PetscCheck(function->fields == da->grid->fields, da->object.comm, PETSC_ERR_ARG_INCOMP,
             "The point function has %d fields, but the grid has %d", function->fields,
             da->grid->fields);
  PetscCheck(function->residual->args_bytes <= MAX_ARGUMENT_BYTES, da->object.comm,
             PETSC_ERR_ARG_SIZ,
             "The parameters take %zu bytes, more than %zu: put data for each node in an auxiliary "
             "vector",
             function->parameter_bytes, MAX_ARGUMENT_BYTES - function->parameter_offset);
  PetscCall(edit_function(da));
  function_of(da, role)->code = *function;
  memcpy(function_of(da, role)->args.bytes + function->parameter_offset, parameters,
         function->parameter_bytes);
  return PETSC_SUCCESS;
}

PetscErrorCode KrillDMDASetPointFunction(DM da, const KrillPointFunction *function,
                                         const void *parameters) {
  return dmda_set_point_function(da, POINT_STEADY, function, parameters);
}

static bool same_shape(DM a, DM b) {
  for (int axis = 0; axis < 3; axis++) {
    if (a->grid->ranks[axis] != b->grid->ranks[axis] ||
        memcmp(a->grid->count[axis], b->grid->count[axis],
               a->grid->ranks[axis] * sizeof(PetscInt)) != 0)
      return false;
  }
  return true;
}

PetscErrorCode KrillDMDASetAuxiliaryVec(DM da, Vec auxiliary) {
  CHECK_GRID(da);
  PetscCall(edit_function(da));
  void **held = da->grid->point_function->held;
  if (!auxiliary)
    return DESTROY_ALL(&held[AUXILIARY_VEC], &held[AUXILIARY_GRID]);
  CHECK_VEC(auxiliary);
  DM owner = (DM)auxiliary->grid;
  PetscCheck(dm_is_grid(owner) && owner->is_set_up && same_shape(owner, da), da->object.comm,
             PETSC_ERR_ARG_INCOMP,
             "Argument auxiliary must be a global vector of this grid, or of one from "
             "DMDACreateCompatibleDMDA()");
  CHECK_GRID_VEC(owner, auxiliary, false);
  DM *grid = (DM *)&held[AUXILIARY_GRID];
  if (!*grid || (*grid)->grid->fields != owner->grid->fields || !same_shape(*grid, da)) {
    PetscCall(DMDestroy(grid));
    PetscCall(dmda_create_bare(da, owner->grid->fields, grid));
  }
  if (owner->grid->point_function) { /* the vector and its grid would keep each other alive */
    TEMPORARY(DM, clone);
    PetscCall(DMClone(owner, &clone));
    PetscCall(VecSetDM(auxiliary, clone));
  }
  return object_assign(&held[AUXILIARY_VEC], auxiliary);
}

static PetscErrorCode find_work(DM da, Work **found) {
  DM from = da->grid->point_function->held[AUXILIARY_GRID];
  const uint64_t auxiliary_grid = from ? from->object.id : 0;
  Work *work = *found = object_attached(da, "point function");
  if (work && work->auxiliary_grid == auxiliary_grid)
    return PETSC_SUCCESS;
  PetscCall(PetscNew(found));
  work = *found;
  PetscCall(object_attach(da, "point function", work, destroy_work));
  work->auxiliary_grid = auxiliary_grid;
  work->x = (PatchValues){.grid = da};
  work->auxiliary = (PatchValues){.grid = from, .is_sampled = from && !same_shape(from, da)};
  patches_plan(da, work->auxiliary.is_sampled, &work->patches);
  return PETSC_SUCCESS;
}

static void describe_grid(DM da, KrillPointGrid *grid) {
  *grid = (KrillPointGrid){.fields = da->grid->fields,
                           .dimension = da->dimension,
                           .width = da->grid->width,
                           .is_star = da->grid->stencil == DMDA_STENCIL_STAR};
  const bool uniform = coordinates_uniform_here(da, grid->origin, grid->spacing);
  for (int axis = 0; axis < 3; axis++) {
    if (axis < da->dimension && da->grid->boundary[axis] != DM_BOUNDARY_PERIODIC)
      grid->walls |= 3U << 2 * axis;
    grid->mirrors |= (unsigned)(da->grid->boundary[axis] == DM_BOUNDARY_MIRROR) << axis;
    grid->owned[axis] = da->grid->owned.size[axis];
    grid->size[axis] = da->grid->nodes[axis];
    if (!uniform)
      grid->origin[axis] = grid->spacing[axis] = NAN;
  }
}

PetscErrorCode point_run_launch(const PointRun *run, const KrillKernel *kernel, int lines) {
  KrillPointGrid *grid = run->grid;
  for (int p = 0; p < run->patches->count; p++) {
    const Box *box = &run->patches->box[p];
    const Box *source = &run->patches->source[p];
    for (int axis = 0; axis < 3; axis++) {
      grid->start[axis] = box->start[axis];
      grid->source[axis] = source->size[axis];
      grid->margin[axis] = (int)(box->start[axis] - source->start[axis]);
    }
    grid->first_row = box_index(&run->da->grid->owned, box->start);
    grid->x = run->x->of_patch[p];
    grid->auxiliary = run->auxiliary ? run->auxiliary->of_patch[p] : NULL;
    const int size[3] = {box->size[0], PetscMin(box->size[1], lines),
                         PetscMin(box->size[2], lines)};
    PetscCall(launch_grid(run->on, kernel, size, grid));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode point_run_flagging(const PointRun *run, const KrillKernel *kernel, int lines,
                                  Buffer *flags, int **raised) {
  run->grid->flags = buffer_write(flags, run->on);
  memory_zero(run->on, run->grid->flags, flags->bytes);
  PetscCall(point_run_launch(run, kernel, lines));
  *raised = buffer_update(flags, ON_HOST);
  return PETSC_SUCCESS;
}

/* A read outside the stencil would give stale values and a wrong Jacobian, so each new function is
   first run with its reads checked. */
static PetscErrorCode check_reads(const PointRun *run, Buffer *flags) {
  static const char *const faults[KRILL_BAD_KINDS_] = {
      "a field that the grid does not have",
      "an auxiliary field that it was not given: see KrillDMDASetAuxiliaryVec()",
      "a node outside the grid's stencil: make the grid with a wider one, or DMDA_STENCIL_BOX",
      "beyond the boundary: test point->walls, or make the boundary periodic, mirrored or ghosted",
      "KrillRate(), so it is no right-hand side: give it to KrillDMDATSSetIPointFunction()"};
  MPI_Comm comm = run->da->object.comm;
  int *found;
  PetscCall(buffer_resize(flags, run->on, KRILL_BAD_KINDS_ * sizeof(int)));
  PetscCall(point_run_flagging(run, run->code->check, INT_MAX, flags, &found));
  PetscCall(comm_allreduce(comm, found, KRILL_BAD_KINDS_, MPI_INT, MPI_MAX));
  for (int kind = 0; kind < KRILL_BAD_KINDS_; kind++)
    PetscCheck(!found[kind], comm, PETSC_ERR_ARG_OUTOFRANGE, "The point function reads %s",
               faults[kind]);
  return PETSC_SUCCESS;
}

static PetscErrorCode check_has_function(DM da, PointRole role) {
  CHECK_GRID(da);
  PetscCheck(dmda_has_point_function(da, role), da->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Call KrillDMDASetPointFunction() first");
  return PETSC_SUCCESS;
}

/* Without CUDA code, the kernels run on the host. */
PetscErrorCode point_run_prepare(DM da, const PointState *state, PointRun *run) {
  PetscCall(check_has_function(da, state->role));
  PetscCall(dmda_check_vec(da, state->x, false, "x"));
  if (state->rate)
    PetscCall(dmda_check_vec(da, state->rate, false, "udot"));
  PointFunction *function = function_of(da, state->role);
  const Place on =
      da->place == ON_DEVICE && device_has_kernel(function->code.residual) ? ON_DEVICE : ON_HOST;
  Work *work;
  PetscCall(find_work(da, &work));
  KrillPointGrid *grid = &function->args.grid;
  *run = (PointRun){da, on, &function->code, grid, &work->patches, &work->x, NULL};
  describe_grid(da, grid);
  grid->time = state->time;
  grid->rate = state->rate ? vec_read(state->rate, on) : NULL;
  grid->rate_shift = state->shift;
  grid->is_right_hand_side = state->role == POINT_RHS;
  PetscCall(patch_values_fill(da, &work->patches, on, state->x, &work->x));
  Vec auxiliary = da->grid->point_function->held[AUXILIARY_VEC];
  if (auxiliary) {
    CHECK_VEC(auxiliary);
    PetscCall(patch_values_fill(da, &work->patches, on, auxiliary, &work->auxiliary));
    run->auxiliary = &work->auxiliary;
    grid->auxiliary_fields = work->auxiliary.grid->grid->fields;
  }
  if (work->checked[state->role] != function->code.check)
    PetscCall(check_reads(run, &work->flags));
  work->checked[state->role] = function->code.check;
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_point_function(DM da, const PointState *state, Vec f) {
  PetscCall(check_has_function(da, state->role));
  Vec x = state->x;
  Vec udot = state->rate;
  Vec auxiliary = da->grid->point_function->held[AUXILIARY_VEC];
  CHECK_GRID_VEC(da, x, false);
  CHECK_GRID_VEC(da, f, false);
  CHECK_VEC_WRITABLE(f);
  CHECK_DISTINCT(x, f);
  CHECK_DISTINCT(f, udot);
  CHECK_DISTINCT(f, auxiliary);
  PLACE_FOLLOWS(da, da->place, x, f, udot, auxiliary);
  PointRun run;
  PetscCall(point_run_prepare(da, state, &run));
  run.grid->f = vec_write(f, run.on);
  const int values = (udot ? 3 : 2) * da->grid->fields + run.grid->auxiliary_fields;
  log_work(run.on, 0, 8.0 * box_nodes(&da->grid->owned) * values);
  PetscCall(point_run_launch(&run, run.code->residual, INT_MAX));
  return vec_refresh_held_arrays(f);
}

PetscErrorCode KrillDMDAComputePointFunction(DM da, Vec x, Vec f) {
  return dmda_point_function(da, &(PointState){POINT_STEADY, .x = x}, f);
}
