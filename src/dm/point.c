/* Running the kernels of a point function (krillpoint.h) over a grid. */
#include "dm/grid.h"
#include "mat/stencil/stencil.h"
#include <string.h>

enum { MAX_ARGUMENT_BYTES = 4000 };

/* What the user set. Grids made from the author's share it. */
struct PointFunction {
  int references;
  uint64_t author;
  uint64_t version;
  KrillPointFunction code;
  Vec auxiliary;
  DM auxiliary_grid; /* a bare grid that the vector fits */
  union {
    KrillPointGrid grid; /* set anew for each launch; the parameters follow */
    _Alignas(max_align_t) char bytes[MAX_ARGUMENT_BYTES];
  } args;
};

/* What each grid keeps for it. */
struct PointWork {
  uint64_t checked_version;
  Vec ghosted;
  uint64_t auxiliary_grid; /* the id of the one that the next two were made for */
  Buffer auxiliary;
  Halo auxiliary_halo;
  int points;
  int *stencil_point; /* the matrix's number for each of the kernel's points */
  Buffer offset;
  Buffer plane;
  Buffer flags;
};

static PetscErrorCode drop_function(DM da) {
  struct PointFunction *function = da->point_function;
  da->point_function = NULL;
  if (!function || --function->references > 0)
    return PETSC_SUCCESS;
  PetscCall(VecDestroy(&function->auxiliary));
  PetscCall(DMDestroy(&function->auxiliary_grid));
  return PetscFree(function);
}

PetscErrorCode point_function_destroy(DM dm) {
  struct PointWork *work = dm->cache->point_work;
  if (work) {
    PetscCall(VecDestroy(&work->ghosted));
    PetscCall(halo_destroy(&work->auxiliary_halo));
    buffer_destroy(&work->auxiliary);
    buffer_destroy(&work->offset);
    buffer_destroy(&work->plane);
    buffer_destroy(&work->flags);
    PetscCall(PetscFree2(work->stencil_point, dm->cache->point_work));
  }
  return drop_function(dm);
}

void point_function_inherit(DM from, DM to) {
  to->point_function = from->point_function;
  if (to->point_function)
    to->point_function->references++;
}

static PetscErrorCode edit_function(DM da) {
  const struct PointFunction *shared = da->point_function;
  if (!shared || shared->author != da->object.id) {
    struct PointFunction *own;
    PetscCall(PetscNew(&own));
    if (shared) {
      *own = *shared;
      PetscCall(PetscObjectReference((PetscObject)own->auxiliary));
      PetscCall(PetscObjectReference((PetscObject)own->auxiliary_grid));
    }
    own->references = 1;
    own->author = da->object.id;
    PetscCall(drop_function(da));
    da->point_function = own;
  }
  da->point_function->version++;
  return PETSC_SUCCESS;
}

PetscErrorCode KrillDMDASetPointFunction(DM da, const KrillPointFunction *function,
                                         const void *parameters) {
  CHECK_GRID(da);
  CHECK_POINTER(function);
  CHECK_POINTER(parameters);
  PetscCheck(function->fields == da->fields, da->object.comm, PETSC_ERR_ARG_INCOMP,
             "The point function has %d fields, but the grid has %d", function->fields, da->fields);
  PetscCheck(function->residual->args_bytes <= MAX_ARGUMENT_BYTES, da->object.comm,
             PETSC_ERR_ARG_SIZ,
             "The parameters take %zu bytes, more than %zu: put data for each node in an auxiliary "
             "vector",
             function->parameter_bytes, MAX_ARGUMENT_BYTES - function->parameter_offset);
  PetscCall(edit_function(da));
  da->point_function->code = *function;
  memcpy(da->point_function->args.bytes + function->parameter_offset, parameters,
         function->parameter_bytes);
  return PETSC_SUCCESS;
}

static PetscErrorCode check_has_function(DM da) {
  CHECK_GRID(da);
  PetscCheck(da->point_function, da->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Call KrillDMDASetPointFunction() first");
  return PETSC_SUCCESS;
}

static bool same_shape(DM a, DM b) {
  for (int axis = 0; axis < 3; axis++) {
    if (a->ranks[axis] != b->ranks[axis] ||
        memcmp(a->count[axis], b->count[axis], a->ranks[axis] * sizeof(PetscInt)) != 0)
      return false;
  }
  return true;
}

PetscErrorCode KrillDMDASetAuxiliaryVec(DM da, Vec auxiliary) {
  PetscCall(check_has_function(da));
  if (!auxiliary) {
    PetscCall(edit_function(da));
    PetscCall(DMDestroy(&da->point_function->auxiliary_grid));
    return VecDestroy(&da->point_function->auxiliary);
  }
  CHECK_VEC(auxiliary);
  DM owner = (DM)auxiliary->grid;
  PetscCheck(owner && owner->is_set_up && same_shape(owner, da), da->object.comm,
             PETSC_ERR_ARG_INCOMP,
             "Argument auxiliary must be a global vector of this grid, or of one from "
             "DMDACreateCompatibleDMDA()");
  CHECK_GRID_VEC(owner, auxiliary, false);
  PetscCall(edit_function(da));
  struct PointFunction *function = da->point_function;
  DM *grid = &function->auxiliary_grid;
  if (!*grid || (*grid)->fields != owner->fields || !same_shape(*grid, da)) {
    PetscCall(DMDestroy(grid));
    PetscCall(dmda_create_bare(da, owner->fields, grid));
  }
  if (owner->point_function) { /* the vector and its grid would keep each other alive */
    DM clone;
    PetscCall(DMClone(owner, &clone));
    PetscCall(VecSetDM(auxiliary, clone));
    PetscCall(DMDestroy(&clone));
  }
  return object_assign(&function->auxiliary, auxiliary);
}

/* Lists the stencil's points in the kernels' order: the narrowest star first. */
static PetscErrorCode create_work(DM da) {
  PetscCall(PetscNew(&da->cache->point_work));
  struct PointWork *work = da->cache->point_work;
  int(*offset)[3];
  PetscCall(dmda_stencil_offsets(da, da->stencil, (int[]){da->width, da->width, da->width},
                                 &work->points, &offset));
  const size_t terms = (size_t)work->points * da->fields * da->fields;
  PetscCall(PetscMalloc1(work->points, &work->stencil_point));
  PetscCall(buffer_create(&work->offset, ON_HOST, work->points * sizeof *offset));
  PetscCall(buffer_create(&work->plane, ON_HOST, terms * sizeof(double *)));
  PetscCall(buffer_create(&work->flags, ON_HOST, PetscMax(terms, KRILL_BAD_KINDS_) * sizeof(int)));
  int(*ordered)[3] = buffer_write(&work->offset, ON_HOST);
  int next = 2 * da->dimension + 1;
  for (int point = 0; point < work->points; point++) {
    const int *to = offset[point];
    const int length = abs(to[0]) + abs(to[1]) + abs(to[2]);
    const int axis = abs(to[1]) + 2 * abs(to[2]);
    const int slot = length == 0 ? 0 : length == 1 ? 1 + 2 * axis + (to[axis] > 0) : next++;
    work->stencil_point[slot] = point;
    memcpy(ordered[slot], to, sizeof *offset);
  }
  return PetscFree(offset);
}

static PetscErrorCode prepare_auxiliary(DM da, DM from, Place on) {
  struct PointWork *work = da->cache->point_work;
  const Box *box = &da->ghosted;
  work->auxiliary_grid = from->object.id;
  PetscCall(halo_destroy(&work->auxiliary_halo));
  buffer_destroy(&work->auxiliary);
  PetscCall(buffer_create(&work->auxiliary, on, sizeof(double) * box_nodes(box) * from->fields));
  memory_zero(on, buffer_write(&work->auxiliary, on), work->auxiliary.bytes);
  if (same_shape(from, da))
    return PETSC_SUCCESS;
  PetscInt *nearest[3];
  for (int axis = 0; axis < 3; axis++) {
    double first;
    double step;
    dmda_axis_overlay(from, da, axis, &first, &step);
    PetscCall(PetscMalloc1(box->size[axis], &nearest[axis]));
    for (int i = 0; i < box->size[axis]; i++) {
      const PetscInt node = dmda_axis_image(da, axis, box->start[axis] + i);
      const PetscInt rounded = (PetscInt)(first + step * (double)node + 0.5);
      nearest[axis][i] = node < 0 ? -1 : PetscMin(rounded, from->nodes[axis] - 1);
    }
  }
  PetscCall(dmda_sample_halo(from, box->size, nearest, from->fields, &work->auxiliary_halo));
  return PetscFree3(nearest[0], nearest[1], nearest[2]);
}

/* On one rank without ghost nodes, a global vector serves as the local one. */
static bool needs_ghosts(DM da) {
  return da->object.ranks > 1 || box_nodes(&da->ghosted) > box_nodes(&da->owned);
}

static PetscErrorCode gather_auxiliary(DM da, Place on, KrillPointGrid *grid) {
  struct PointWork *work = da->cache->point_work;
  Vec auxiliary = da->point_function->auxiliary;
  DM from = da->point_function->auxiliary_grid;
  CHECK_VEC(auxiliary);
  const double *owned = grid->auxiliary = vec_read(auxiliary, on);
  grid->auxiliary_fields = from->fields;
  if (!needs_ghosts(da) && same_shape(from, da))
    return PETSC_SUCCESS;
  if (work->auxiliary_grid != from->object.id)
    PetscCall(prepare_auxiliary(da, from, on));
  double *ghosted = buffer_update(&work->auxiliary, on);
  grid->auxiliary = ghosted;
  if (!work->auxiliary_halo)
    return dmda_fill_ghosted(from, on, INSERT_VALUES, owned, ghosted);
  PetscCall(halo_begin(work->auxiliary_halo, HALO_TO_COPIES, on, owned));
  return halo_end(work->auxiliary_halo, INSERT_VALUES, ghosted);
}

static void describe_grid(DM da, KrillPointGrid *grid) {
  *grid = (KrillPointGrid){.fields = da->fields,
                           .dimension = da->dimension,
                           .width = da->width,
                           .is_star = da->stencil == DMDA_STENCIL_STAR,
                           .points = da->cache->point_work->points};
  const bool uniform = coordinates_uniform(da, grid->origin, grid->spacing);
  for (int axis = 0; axis < 3; axis++) {
    if (axis < da->dimension && da->boundary[axis] != DM_BOUNDARY_PERIODIC)
      grid->walls |= 3U << 2 * axis;
    grid->mirrors |= (unsigned)(da->boundary[axis] == DM_BOUNDARY_MIRROR) << axis;
    grid->owned[axis] = da->owned.size[axis];
    grid->ghosted[axis] = da->ghosted.size[axis];
    grid->margin[axis] = (int)(da->owned.start[axis] - da->ghosted.start[axis]);
    grid->start[axis] = da->owned.start[axis];
    grid->size[axis] = da->nodes[axis];
    if (!uniform)
      grid->origin[axis] = grid->spacing[axis] = NAN;
  }
}

/* Runs a kernel that raises flags, and brings them to the host. */
static PetscErrorCode launch_flagging(DM da, Place on, const KrillKernel *kernel, const int size[3],
                                      const int **flags) {
  Buffer *buffer = &da->cache->point_work->flags;
  KrillPointGrid *grid = &da->point_function->args.grid;
  grid->flags = buffer_write(buffer, on);
  memory_zero(on, grid->flags, buffer->bytes);
  PetscCall(launch_grid(on, kernel, size, grid));
  *flags = buffer_read(buffer, ON_HOST);
  return PETSC_SUCCESS;
}

/* A read outside the stencil would give stale values and a wrong Jacobian, so each new function is
   first run with its reads checked. */
static PetscErrorCode check_reads(DM da, Place on) {
  static const char *const faults[KRILL_BAD_KINDS_] = {
      "a field that the grid does not have",
      "an auxiliary field that it was not given: see KrillDMDASetAuxiliaryVec()",
      "a node outside the grid's stencil: make the grid with a wider one, or DMDA_STENCIL_BOX",
      "beyond a wall: test point->walls, or make the boundary periodic, mirrored or ghosted"};
  const int *flags;
  int found[KRILL_BAD_KINDS_];
  PetscCall(launch_flagging(da, on, da->point_function->code.check, da->owned.size, &flags));
  memcpy(found, flags, sizeof found);
  PetscCall(comm_allreduce(da->object.comm, found, KRILL_BAD_KINDS_, MPI_INT, MPI_MAX));
  for (int kind = 0; kind < KRILL_BAD_KINDS_; kind++)
    PetscCheck(!found[kind], da->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
               "The point function reads %s", faults[kind]);
  da->cache->point_work->checked_version = da->point_function->version;
  return PETSC_SUCCESS;
}

/* Fills in the kernels' arguments for the state x. Without CUDA code they run on the host. */
static PetscErrorCode prepare(DM da, Vec x, Place *on) {
  struct PointFunction *function = da->point_function;
  *on = da->place == ON_DEVICE && device_has_kernel(function->code.residual) ? ON_DEVICE : ON_HOST;
  if (!da->cache->point_work)
    PetscCall(create_work(da));
  struct PointWork *work = da->cache->point_work;
  KrillPointGrid *grid = &function->args.grid;
  describe_grid(da, grid);
  grid->x = vec_read(x, *on);
  if (needs_ghosts(da)) {
    if (!work->ghosted)
      PetscCall(dmda_create_unbound(da, true, &work->ghosted));
    double *ghosted = vec_update(work->ghosted, *on);
    PetscCall(dmda_fill_ghosted(da, *on, INSERT_VALUES, grid->x, ghosted));
    grid->x = ghosted;
  }
  if (function->auxiliary)
    PetscCall(gather_auxiliary(da, *on, grid));
  return work->checked_version == function->version ? PETSC_SUCCESS : check_reads(da, *on);
}

PetscErrorCode KrillDMDAComputePointFunction(DM da, Vec x, Vec f) {
  PetscCall(check_has_function(da));
  CHECK_GRID_VEC(da, x, false);
  CHECK_GRID_VEC(da, f, false);
  CHECK_VEC_WRITABLE(f);
  CHECK_DISTINCT(x, f);
  CHECK_DISTINCT(f, da->point_function->auxiliary);
  PLACE_FOLLOWS(da, da->place, x, f, da->point_function->auxiliary);
  Place on;
  PetscCall(prepare(da, x, &on));
  KrillPointGrid *grid = &da->point_function->args.grid;
  grid->f = vec_write(f, on);
  log_work(on, 0, 8.0 * box_nodes(&da->owned) * (2 * da->fields + grid->auxiliary_fields));
  return launch_grid(on, da->point_function->code.residual, da->owned.size, grid);
}

/* Points the kernel at the planes that exist, and at new ones for the terms that it flagged. */
static PetscErrorCode list_planes(DM da, Place on, Stencil *stencil, const int *flags, int *count) {
  struct PointWork *work = da->cache->point_work;
  const int fields = da->fields;
  double **plane = buffer_write(&work->plane, ON_HOST);
  *count = 0;
  for (int n = 0; n < work->points * fields * fields; n++) {
    const int point = work->stencil_point[n / fields / fields];
    const int term = (point * fields + n % fields) * fields + n / fields % fields;
    plane[n] = NULL;
    if (stencil->plane[term].bytes || (flags && flags[n]))
      PetscCall(stencil_plane_write(stencil, term, on, &plane[n]));
    *count += plane[n] != NULL;
  }
  da->point_function->args.grid.plane = buffer_read(&work->plane, on);
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_point_jacobian(DM da, const Differencing *differencing, Vec x, Mat J) {
  LOG_EVENT("MatFDColorApply");
  PetscCall(check_has_function(da));
  CHECK_GRID_VEC(da, x, false);
  PLACE_FOLLOWS(da, da->place, x);
  Place on;
  PetscCall(prepare(da, x, &on));
  KrillPointGrid *grid = &da->point_function->args.grid;
  PetscCall(differencing_step(differencing, x, &grid->step));
  grid->inverse_step = 1 / grid->step.size;
  if (!grid->step.by_entry && da->width > 0 && (!grid->mirrors || da->width == 1))
    grid->star_points = 2 * da->dimension + 1;
  grid->offset = buffer_read(&da->cache->point_work->offset, on);
  Mat planes;
  PetscCall(dmda_jacobian_begin(da, J, &planes));

  /* A pass that finds a term which has been zero until now must be repeated. On a large grid, a few
     lines are tried first, since they show most such terms. */
  const KrillKernel *kernel = da->point_function->code.jacobian;
  const int *size = da->owned.size;
  const int *flags = NULL;
  int count;
  if (da->dimension > 1 && box_nodes(&da->owned) > 100000) {
    PetscCall(list_planes(da, on, mat_stencil(planes), NULL, &count));
    PetscCall(launch_flagging(
        da, on, kernel, (int[]){size[0], PetscMin(size[1], 3), PetscMin(size[2], 3)}, &flags));
  }
  for (int written = -1;;) {
    PetscCall(list_planes(da, on, mat_stencil(planes), flags, &count));
    if (count == written)
      break;
    PetscCall(launch_flagging(da, on, kernel, size, &flags));
    log_work(on, 0, 8.0 * box_nodes(&da->owned) * (da->fields + count));
    written = count;
  }
  return dmda_jacobian_end(J, &planes);
}
