/* A Jacobian by coloured differences of a callback. For one field at a time, the callback runs once
   for each colour; then one pass turns those results into that field's planes of the stencil. */
#include "dm/coloring.h"
#include "dm/difference_loops.h"
#include "dm/grid.h"
#include "mat/stencil/stencil.h"
#include <string.h>

/* What a grid keeps from one Jacobian to the next. */
struct DifferenceWork {
  int *by_tint;    /* the ghosted box's x positions, grouped by tint */
  int *tint_start; /* where each group starts */
  int largest_group;
  double *saved; /* the perturbed unknowns' values: that many for each line */
  Vec *result;   /* for each colour */
  const double **line;
  double *change;
  double *scale;
  uint64_t *nonzero;
  double **plane; /* for each stencil point and field; NULL while the term has been zero */
};

typedef struct {
  DM da;
  const Coloring *coloring;
  struct DifferenceWork *work;
  const GridFunction *function;
  KrillPointStep step;
  const Box *box; /* of the function's argument */
  Vec original;   /* the argument, unperturbed */
  Vec shifted;
  Vec ghosted; /* x as a local vector, if that is needed */
  Vec base;    /* F(x), unless the caller gave it */
  int color;   /* what is perturbed now */
  int field;
  bool checked;
  bool scribbles; /* the function writes to its argument */
} Differences;

PetscErrorCode difference_work_destroy(DM dm) {
  struct DifferenceWork *work = dm->cache->difference_work;
  if (work) {
    PetscCall(PetscFree4(work->by_tint, work->tint_start, work->result, work->line));
    PetscCall(PetscFree5(work->saved, work->change, work->scale, work->nonzero, work->plane));
  }
  return PetscFree(dm->cache->difference_work);
}

static PetscErrorCode create_work(DM da, const Coloring *coloring, int points) {
  const int colors = coloring->colors;
  const int length = da->ghosted.size[0];
  PetscCall(PetscNew(&da->cache->difference_work));
  struct DifferenceWork *work = da->cache->difference_work;
  PetscCall(PetscCalloc4(length, &work->by_tint, colors + 1, &work->tint_start, colors,
                         &work->result, 2 * colors, &work->line));
  PetscCall(PetscMalloc4(length * da->fields, &work->change, length, &work->scale, da->fields,
                         &work->nonzero, points * da->fields, &work->plane));
  int listed = 0;
  for (int tint = 0; tint < colors; tint++) {
    for (int i = 0; i < length; i++) {
      if (coloring->tint[0][i] == tint)
        work->by_tint[listed++] = i;
    }
    work->tint_start[tint + 1] = listed;
    work->largest_group = PetscMax(work->largest_group, listed - work->tint_start[tint]);
  }
  return PetscMalloc1(work->largest_group * da->ghosted.size[1] * da->ghosted.size[2],
                      &work->saved);
}

PetscErrorCode differencing_step(const Differencing *differencing, Vec x, KrillPointStep *step) {
  *step = (KrillPointStep){differencing->by_entry, differencing->error, differencing->least};
  double norm = 0;
  if (!differencing->by_entry)
    PetscCall(VecNorm(x, NORM_2, &norm));
  step->size *= sqrt(1 + norm);
  return PETSC_SUCCESS;
}

/* Visits one unknown of each node of a tint in a line: to perturb it, keeping its value in `saved`,
   or to put that back. */
static void shift_line(const Differences *d, int tint, bool perturb, double *values,
                       double *saved) {
  const KrillPointStep step = d->step;
  const ptrdiff_t fields = d->da->fields;
  const int length = d->box->size[0];
  const int margin = (int)(d->box->start[0] - d->da->ghosted.start[0]);
  const int *end = d->work->by_tint + d->work->tint_start[tint + 1];
  for (const int *at = d->work->by_tint + d->work->tint_start[tint]; at < end; at++, saved++) {
    const int i = *at - margin;
    if (i < 0 || i >= length)
      continue;
    double *value = &values[i * fields];
    __builtin_prefetch(value + length * fields);
    if (perturb)
      *saved = *value;
    *value = perturb ? *saved + KrillPointStepAt_(&step, *saved) : *saved;
  }
}

/* Moves the perturbation to another colour and field in one pass; a negative colour ends it. */
static void shift(Differences *d, int color, int field) {
  const Box *box = d->box;
  const Box *ghosted = &d->da->ghosted;
  const int colors = d->coloring->colors;
  const int *tint_y = d->coloring->tint[1] + (box->start[1] - ghosted->start[1]);
  const int *tint_z = d->coloring->tint[2] + (box->start[2] - ghosted->start[2]);
  double *shifted = vec_update(d->shifted, ON_HOST);
  for (ptrdiff_t line = 0; box->size[0] > 0 && line < (ptrdiff_t)box->size[1] * box->size[2];
       line++) {
    const int y = tint_y[line % box->size[1]];
    const int z = tint_z[line / box->size[1]];
    if (y < 0 || z < 0)
      continue;
    double *values = shifted + line * box->size[0] * d->da->fields;
    double *saved = d->work->saved + line * d->work->largest_group;
    if (d->color >= 0)
      shift_line(d, (2 * colors + d->color - y - z) % colors, false, values + d->field, saved);
    if (color >= 0)
      shift_line(d, (2 * colors + color - y - z) % colors, true, values + field, saved);
  }
  d->color = color;
  d->field = field;
}

static size_t argument_bytes(const Differences *d) {
  return (size_t)d->original->layout.local * sizeof(double);
}

static void copy_original(Differences *d) {
  memory_copy(ON_HOST, vec_write(d->shifted, ON_HOST), ON_HOST, vec_read(d->original, ON_HOST),
              argument_bytes(d));
  d->color = -1;
}

/* A callback may use its local array as scratch space; the first evaluation shows if this one does.
 */
static PetscErrorCode evaluate(Differences *d, int color, int field, Vec result) {
  shift(d, color, field);
  PetscCall(d->function->evaluate(d->function->context, d->shifted, result));
  if (!d->checked && argument_bytes(d) > 0) {
    shift(d, -1, 0);
    d->scribbles = memcmp(vec_read(d->shifted, ON_HOST), vec_read(d->original, ON_HOST),
                          argument_bytes(d)) != 0;
  }
  d->checked = true;
  if (d->scribbles)
    copy_original(d);
  return PETSC_SUCCESS;
}

/* The owned positions on an axis whose neighbour at `offset` is a node that no other offset stands
   for. So a reflected node counts where it really lies, and one on a short periodic axis once. */
static void reaching_range(DM da, int axis, int offset, int *first, int *end) {
  const PetscInt nodes = da->nodes[axis];
  const PetscInt start = da->owned.start[axis];
  const int size = da->owned.size[axis];
  if (da->boundary[axis] == DM_BOUNDARY_PERIODIC) {
    *first = 0;
    *end = offset >= -(nodes - 1) / 2 && offset <= nodes / 2 ? size : 0;
  } else {
    *first = (int)PetscClipInterval(-offset - start, 0, size);
    *end = (int)PetscClipInterval(nodes - offset - start, *first, size);
  }
}

/* Finds, for one line of nodes and one stencil point, how the results changed and the scale that
   turns a change into a derivative. Both are set for *first <= i < *end. */
static void differentiate_line(const Differences *d, const double *base, int field, int line,
                               const int offset[3], int *first, int *end) {
  DM da = d->da;
  struct DifferenceWork *work = d->work;
  const int colors = d->coloring->colors;
  const int index[3] = {0, line % da->owned.size[1], line / da->owned.size[1]};
  PetscInt neighbor[3];
  int tint = 0;
  bool reaches = true;
  for (int axis = 2; axis >= 0; axis--) {
    reaching_range(da, axis, offset[axis], first, end);
    neighbor[axis] = da->owned.start[axis] + index[axis] + offset[axis];
    reaches = reaches && (axis == 0 || (index[axis] >= *first && index[axis] < *end));
    if (reaches && axis > 0)
      tint += d->coloring->tint[axis][neighbor[axis] - da->ghosted.start[axis]];
  }
  if (!reaches)
    *end = *first;
  const ptrdiff_t skip = (ptrdiff_t)line * da->owned.size[0] * da->fields;
  for (int color = 0; color < colors; color++)
    work->line[colors + color] = work->line[color] = vec_read(work->result[color], ON_HOST) + skip;
  difference_line(da->fields, *first, *end, work->line + tint % colors,
                  d->coloring->tint[0] + (neighbor[0] - da->ghosted.start[0]), base + skip,
                  work->change, work->nonzero);
  if (!d->step.by_entry)
    return;
  const double *x = vec_read(d->ghosted, ON_HOST);
  const ptrdiff_t node = box_index(&da->ghosted, neighbor);
  for (int i = *first; i < *end; i++)
    work->scale[i] = 1 / KrillPointStepAt_(&d->step, x[(node + i) * da->fields + field]);
}

/* Writes the derivatives with respect to one field. A term gets its plane with its first nonzero.
 */
static PetscErrorCode write_planes(const Differences *d, const double *base, int field,
                                   Stencil *stencil) {
  struct DifferenceWork *work = d->work;
  const int fields = d->da->fields;
  const int *size = d->da->owned.size;
  const int points = stencil->shape.points;
  PetscCall(PetscArrayzero(work->plane, points * fields));
  for (int i = 0; i < size[0]; i++)
    work->scale[i] = 1 / d->step.size;
  for (int line = 0; size[0] > 0 && line < size[1] * size[2]; line++) {
    for (int point = 0; point < points; point++) {
      int first;
      int end;
      differentiate_line(d, base, field, line, stencil->shape.offset[point], &first, &end);
      for (int f = 0; f < fields; f++) {
        double **plane = &work->plane[point * fields + f];
        if (!*plane && work->nonzero[f]) {
          PetscCall(
              stencil_plane_write(stencil, (point * fields + f) * fields + field, ON_HOST, plane));
          PetscCall(PetscArrayzero(*plane, line * size[0]));
        }
        if (!*plane)
          continue;
        double *values = *plane + (ptrdiff_t)line * size[0];
        memset(values, 0, (size_t)first * sizeof *values);
        difference_store(fields, first, end, work->change + f, work->scale, values);
        memset(values + end, 0, (size_t)(size[0] - end) * sizeof *values);
      }
    }
  }
  for (int row = 0; row < points * fields; row++) {
    if (!work->plane[row])
      stencil_plane_drop(stencil, row * fields + field);
  }
  const double entries = (double)box_nodes(&d->da->owned) * fields;
  log_work(ON_HOST, 2 * entries * points, 8 * entries * (d->coloring->colors + 1 + points));
  return PETSC_SUCCESS;
}

static PetscErrorCode differentiate(Differences *d, Vec x, Vec f, Stencil *stencil) {
  DM da = d->da;
  const bool is_local = d->function->is_local;
  if (is_local || d->step.by_entry) {
    PetscCall(DMGetLocalVector(da, &d->ghosted));
    PetscCall(DMGlobalToLocal(da, x, INSERT_VALUES, d->ghosted));
  }
  d->box = is_local ? &da->ghosted : &da->owned;
  d->original = is_local ? d->ghosted : x;
  PetscCall(is_local ? DMGetLocalVector(da, &d->shifted) : DMGetGlobalVector(da, &d->shifted));
  copy_original(d);
  if (!f) {
    PetscCall(DMGetGlobalVector(da, &d->base));
    PetscCall(evaluate(d, -1, 0, d->base));
  }
  for (int color = 0; color < d->coloring->colors; color++)
    PetscCall(DMGetGlobalVector(da, &d->work->result[color]));
  for (int field = 0; field < da->fields; field++) {
    for (int color = 0; color < d->coloring->colors; color++)
      PetscCall(evaluate(d, color, field, d->work->result[color]));
    PetscCall(write_planes(d, vec_read(f ? f : d->base, ON_HOST), field, stencil));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode give_back(DM da, bool is_local, Vec *vector) {
  if (!*vector)
    return PETSC_SUCCESS;
  return is_local ? DMRestoreLocalVector(da, vector) : DMRestoreGlobalVector(da, vector);
}

PetscErrorCode dmda_difference_jacobian(DM da, const GridFunction *function,
                                        const Differencing *differencing, Vec x, Vec f, Mat J) {
  LOG_EVENT("MatFDColorApply");
  CHECK_GRID(da);
  CHECK_GRID_VEC(da, x, false);
  if (f)
    CHECK_GRID_VEC(da, f, false);
  Differences d = {.da = da, .function = function};
  Mat planes;
  PetscCall(dmda_jacobian_begin(da, J, &planes));
  PetscCall(dmda_coloring(da, &d.coloring));
  if (!da->cache->difference_work)
    PetscCall(create_work(da, d.coloring, mat_stencil(planes)->shape.points));
  d.work = da->cache->difference_work;
  PetscCall(differencing_step(differencing, x, &d.step));

  const PetscErrorCode error = differentiate(&d, x, f, mat_stencil(planes));
  for (int color = 0; color < d.coloring->colors; color++)
    PetscCall(give_back(da, false, &d.work->result[color]));
  PetscCall(give_back(da, false, &d.base));
  PetscCall(give_back(da, function->is_local, &d.shifted));
  PetscCall(give_back(da, true, &d.ghosted));
  if (error && planes != J)
    PetscCall(MatDestroy(&planes));
  PetscCall(error);
  return dmda_jacobian_end(J, &planes);
}
