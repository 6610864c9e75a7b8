/* The Jacobian of a point function by finite differences. Each node perturbs the values of its own
   stencil one by one,

       J_ij = (F_i(x + h_j e_j, x' + shift h_j e_j) - F_i(x, x')) / h_j,

   so it needs no colouring and no stored results. The steps are those of difference.c. */
#include "base/fast_path.h"
#include "dm/da/grid_matrix.h"
#include "dm/da/point_private.h"
#include <string.h>

/* What each grid keeps: the kernel's lists, in its order of the stencil's points. */
typedef struct {
  Buffer offset;
  Buffer array;
  Buffer flags;
} Work;

static PetscErrorCode destroy_work(void *data) {
  SCOPED Work *work = data;
  buffer_destroy(&work->offset);
  buffer_destroy(&work->array);
  buffer_destroy(&work->flags);
  return PETSC_SUCCESS;
}

/* Lists the stencil's points in the kernels' order: the narrowest star first. */
static PetscErrorCode order_points(DM da, const StencilShape *shape, Work *work) {
  const size_t entries = stencil_entries(shape);
  PetscCall(buffer_resize(&work->array, ON_HOST, entries * sizeof(double *)));
  memory_zero(ON_HOST, buffer_write(&work->array, ON_HOST), work->array.bytes);
  PetscCall(buffer_resize(&work->flags, ON_HOST, entries * sizeof(int)));
  PetscCall(buffer_resize(&work->offset, ON_HOST, shape->points * sizeof *shape->offset));
  int(*ordered)[3] = buffer_write(&work->offset, ON_HOST);
  for (int point = 0, next = 2 * da->dimension + 1; point < shape->points; point++) {
    const int *to = shape->offset[point];
    const int length = abs(to[0]) + abs(to[1]) + abs(to[2]);
    const int axis = abs(to[1]) + 2 * abs(to[2]);
    const int slot = length == 0 ? 0 : length == 1 ? 1 + 2 * axis + (to[axis] > 0) : next++;
    memcpy(ordered[slot], to, sizeof *ordered);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode find_work(DM da, const StencilShape *shape, Work **found) {
  *found = object_attached(da, "point Jacobian");
  if (!*found) {
    PetscCall(PetscNew(found));
    PetscCall(object_attach(da, "point Jacobian", *found, destroy_work));
  }
  return (*found)->offset.bytes ? PETSC_SUCCESS : order_points(da, shape, *found);
}

/* Points the kernel at the coefficient arrays that exist, and at new ones for the entries that it
   flagged. A list that has not changed is not copied to the device again. */
static PetscErrorCode list_arrays(const PointRun *run, Work *work, Stencil *stencil,
                                  const int *flags, int *count) {
  const int fields = stencil->shape.fields;
  const int(*offset)[3] = buffer_read(&work->offset, ON_HOST);
  double *const *listed = buffer_read(&work->array, ON_HOST);
  *count = 0;
  for (int n = 0; n < stencil_entries(&stencil->shape); n++) {
    const int point = stencil_find_point(stencil, offset[n / fields / fields]);
    const int entry = stencil_entry(stencil, point, n % fields, n / fields % fields);
    double *array = NULL;
    if (stencil_has_array(stencil, entry) || (flags && flags[n]))
      PetscCall(stencil_array_write(stencil, entry, run->on, &array));
    if (array != listed[n])
      ((double **)buffer_update(&work->array, ON_HOST))[n] = array;
    *count += array != NULL;
  }
  run->grid->coefficients = buffer_read(&work->array, run->on);
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_point_jacobian(DM da, const PointState *state, const Differencing *differencing,
                                   Mat J) {
  LOG_EVENT("MatFDColorApply");
  Vec x = state->x;
  CHECK_GRID_VEC(da, x, false);
  PLACE_FOLLOWS(da, da->place, x);
  PointRun run;
  PetscCall(point_run_prepare(da, state, &run));
  KrillPointGrid *grid = run.grid;
  PetscCall(differencing_step(differencing, x, &grid->step));
  grid->inverse_step = 1 / grid->step.size;
  /* Measured on the cavity at 385^2 with multigrid, on one AMD EPYC core, a run takes 72% longer
     without the unrolled star of krillpoint.h. */
  if (!grid->step.by_entry && da->grid->width > 0 && (!grid->mirrors || da->grid->width == 1) &&
      fast_path("point_jacobian_star", true))
    grid->star_points = 2 * da->dimension + 1;
  TEMPORARY(Mat, target);
  PetscCall(dmda_jacobian_begin(da, J, &target));
  Stencil *stencil = mat_stencil(target);
  Work *work;
  PetscCall(find_work(da, &stencil->shape, &work));
  grid->points = stencil->shape.points;
  grid->offset = buffer_read(&work->offset, run.on);

  /* A pass that finds a stencil entry which has been zero until now must be repeated. On a large
     grid, a few lines are tried first, since they show most such entries. Without that, the same
     run takes 12% longer. The size is a choice. */
  int *flags = NULL;
  int count;
  if (da->dimension > 1 &&
      fast_path("point_jacobian_trial", box_nodes(&da->grid->owned) > 100000)) {
    PetscCall(list_arrays(&run, work, stencil, NULL, &count));
    PetscCall(point_run_flagging(&run, run.code->jacobian, 3, &work->flags, &flags));
  }
  for (int written = -1;;) {
    PetscCall(list_arrays(&run, work, stencil, flags, &count));
    if (count == written)
      break;
    PetscCall(point_run_flagging(&run, run.code->jacobian, INT_MAX, &work->flags, &flags));
    log_work(run.on, 0, 8.0 * box_nodes(&da->grid->owned) * (da->grid->fields + count));
    written = count;
  }
  return dmda_jacobian_end(J, target);
}
