/* The Jacobian of a callback F on a grid, by finite differences with colouring.

   The nodes are coloured so that no stencil holds two nodes of one colour (coloring.c). All
   unknowns j of one field and one colour are perturbed at once, and then each row i is affected by
   only one of them:

       J_ij = (F_i(x + sum over that colour of h_j e_j) - F_i(x)) / h_j

   That takes colours times fields evaluations. The step is h_j = error * sqrt(1 + ||x||) or, with
   -mat_fd_type ds, error * x_j, where |x_j| is taken to be at least umin. Source: PETSc's manual
   page for MatFDColoringSetParameters.

   An implicit residual F(t, x, x') has x' perturbed by shift times as much as x, which gives
   dF/dx + shift dF/dx'.

   For one field at a time, the callback runs once for each colour. One pass then turns those
   results into that field's coefficient arrays. */
#include "dm/da/difference_loops.h"
#include "dm/da/grid_matrix.h"

/* The grid keeps this memory from one Jacobian to the next. */
typedef struct {
  int *first;  /* for each colour along x: its first position in the ghosted box */
  int *next;   /* for each position: the next one with its colour */
  Vec *result; /* for each colour */
  const double *
      *values; /* of the results, twice over, since the axes' colours add modulo their number */
  double *change;
  double *scale;
  uint64_t *nonzero;
  double **array; /* for each stencil point and field; NULL while the entry has been zero */
} Work;

typedef struct {
  DM da;
  Work *work;
  const GridFunction *function;
  KrillPointStep step;
  Vec original; /* the function's argument, unperturbed */
  Vec perturbed;
  Vec ghosted; /* x as a local vector, if that is needed */
  Vec rate;    /* the function's rate as a local vector, unperturbed */
  Vec base;    /* F(x), unless the caller gave it */
  int color;   /* what is perturbed now; negative for nothing */
  int field;
  bool checked;
  bool overwrites_input; /* the function writes to its argument */
} FiniteDifferences;

static PetscErrorCode destroy_work(void *data) {
  SCOPED Work *work = data;
  PetscCall(PetscFree4(work->first, work->next, work->result, work->values));
  return PetscFree4(work->change, work->scale, work->nonzero, work->array);
}

static PetscErrorCode find_work(DM da, int points, Work **found) {
  *found = object_attached(da, "finite differences");
  if (*found)
    return PETSC_SUCCESS;
  PetscCall(dmda_need_coloring(da));
  PetscCall(PetscNew(found));
  Work *work = *found;
  const int colors = da->grid->coloring->colors;
  const int length = da->grid->ghosted.size[0];
  PetscCall(PetscCalloc4(colors, &work->first, length, &work->next, colors, &work->result,
                         2 * colors, &work->values));
  PetscCall(PetscMalloc4(length * da->grid->fields, &work->change, length, &work->scale,
                         da->grid->fields, &work->nonzero, points * da->grid->fields,
                         &work->array));
  for (int color_x = 0; color_x < colors; color_x++)
    work->first[color_x] = length;
  for (int i = length - 1; i >= 0; i--) {
    const int color_x = da->grid->coloring->tint[0][i];
    if (color_x >= 0) {
      work->next[i] = work->first[color_x];
      work->first[color_x] = i;
    }
  }
  return object_attach(da, "finite differences", work, destroy_work);
}

PetscErrorCode differencing_step(const Differencing *differencing, Vec x, KrillPointStep *step) {
  *step = (KrillPointStep){differencing->by_entry, differencing->error, differencing->least};
  double norm = 0;
  if (!differencing->by_entry)
    PetscCall(VecNorm(x, NORM_2, &norm));
  step->size *= sqrt(1 + norm);
  return PETSC_SUCCESS;
}

/* Moves the perturbation to another colour and field in one pass. */
static void perturb(FiniteDifferences *d, int color, int field) {
  const Box *ghosted = &d->da->grid->ghosted;
  const Box box = d->function->is_local ? *ghosted : d->da->grid->owned;
  const Coloring *coloring = d->da->grid->coloring;
  const KrillPointStep step = d->step;
  const ptrdiff_t fields = d->da->grid->fields;
  const int margin = (int)(box.start[0] - ghosted->start[0]);
  const double *original = vec_read(d->original, ON_HOST);
  double *perturbed = vec_update(d->perturbed, ON_HOST);
  const double shift = d->function->shift;
  const double *rate = d->rate ? vec_read(d->rate, ON_HOST) : NULL;
  double *perturbed_rate = d->rate ? vec_update(d->function->perturbed_rate, ON_HOST) : NULL;
  for (int line = 0; box.size[0] > 0 && line < box.size[1] * box.size[2]; line++) {
    const int y = coloring->tint[1][box.start[1] - ghosted->start[1] + line % box.size[1]];
    const int z = coloring->tint[2][box.start[2] - ghosted->start[2] + line / box.size[1]];
    for (int perturbs = d->color < 0; perturbs <= (color >= 0) && y >= 0 && z >= 0; perturbs++) {
      const int color_x =
          (2 * coloring->colors + (perturbs ? color : d->color) - y - z) % coloring->colors;
      const ptrdiff_t start =
          (line * box.size[0] - margin) * fields + (perturbs ? field : d->field);
      for (int i = d->work->first[color_x]; i < margin + box.size[0]; i = d->work->next[i]) {
        if (i < margin)
          continue;
        const ptrdiff_t at = start + i * fields;
        const double value = original[at];
        perturbed[at] = perturbs ? value + KrillPointStepAt_(&step, value) : value;
        if (rate)
          perturbed_rate[at] =
              perturbs ? rate[at] + shift * KrillPointStepAt_(&step, value) : rate[at];
      }
    }
  }
  d->color = color;
  d->field = field;
}

static void copy_on_host(Vec from, Vec to) {
  memory_copy(ON_HOST, vec_write(to, ON_HOST), ON_HOST, vec_read(from, ON_HOST),
              from->layout.local * sizeof(double));
}

static bool differ(Vec a, Vec b) {
  return memcmp(vec_read(a, ON_HOST), vec_read(b, ON_HOST), a->layout.local * sizeof(double)) != 0;
}

static void copy_original(FiniteDifferences *d) {
  copy_on_host(d->original, d->perturbed);
  if (d->rate)
    copy_on_host(d->rate, d->function->perturbed_rate);
  d->color = -1;
}

/* A callback may use its local array as scratch space; the first evaluation shows if it does. */
static PetscErrorCode evaluate(FiniteDifferences *d, int color, int field, Vec result) {
  perturb(d, color, field);
  PetscCall(d->function->evaluate(d->function->context, d->perturbed, result));
  if (!d->checked && d->original->layout.local > 0) {
    perturb(d, -1, 0);
    d->overwrites_input = differ(d->perturbed, d->original) ||
                          (d->rate && differ(d->function->perturbed_rate, d->rate));
  }
  d->checked = true;
  if (d->overwrites_input)
    copy_original(d);
  return PETSC_SUCCESS;
}

/* Sets `line` up for the neighbours at `offset`, unless another offset stands for those nodes. So a
   reflected node counts where it really lies, and one on a short periodic axis once. */
static void select_neighbors(const FiniteDifferences *d, const int offset[3], int field,
                             QuotientLine *line) {
  DM da = d->da;
  PetscInt neighbor[3];
  int color_yz = 0;
  box_position(&da->grid->owned, (int)line->node, neighbor);
  line->first = line->end = 0;
  for (int axis = 2; axis >= 0; axis--) {
    const PetscInt nodes = da->grid->nodes[axis];
    const bool periodic = da->grid->boundary[axis] == DM_BOUNDARY_PERIODIC;
    const PetscInt at = neighbor[axis] += offset[axis];
    if (periodic ? offset[axis] < -(nodes - 1) / 2 || offset[axis] > nodes / 2
                 : axis > 0 && (at < 0 || at >= nodes))
      return;
    line->color_x = da->grid->coloring->tint[axis] + (at - da->grid->ghosted.start[axis]);
    color_yz += axis > 0 ? *line->color_x : 0;
  }
  const bool periodic = da->grid->boundary[0] == DM_BOUNDARY_PERIODIC;
  line->first = periodic ? 0 : (int)PetscClipInterval(-neighbor[0], 0, line->length);
  line->end = periodic ? line->length
                       : (int)PetscClipInterval(da->grid->nodes[0] - neighbor[0], line->first,
                                                line->length);
  line->perturbed = d->work->values + color_yz % da->grid->coloring->colors;
  const double *x = d->step.by_entry ? vec_read(d->ghosted, ON_HOST) : NULL;
  const ptrdiff_t node = box_index(&da->grid->ghosted, neighbor);
  for (int i = line->first; x && i < line->end; i++)
    d->work->scale[i] = 1 / KrillPointStepAt_(&d->step, x[(node + i) * da->grid->fields + field]);
}

/* Writes the derivatives with respect to one field. An entry's first nonzero gives it an array. */
static PetscErrorCode write_coefficients(const FiniteDifferences *d, Vec base, int field,
                                         Stencil *stencil) {
  Work *work = d->work;
  const int fields = d->da->grid->fields;
  const int colors = d->da->grid->coloring->colors;
  const int points = stencil->shape.points;
  QuotientLine line = {fields,
                       .length = d->da->grid->owned.size[0],
                       .base = vec_read(base, ON_HOST),
                       .scale = work->scale,
                       .change = work->change,
                       .nonzero = work->nonzero};
  for (int color = 0; color < 2 * colors; color++)
    work->values[color] = vec_read(work->result[color % colors], ON_HOST);
  PetscCall(PetscArrayzero(work->array, points * fields));
  for (int i = 0; i < line.length; i++)
    work->scale[i] = 1 / d->step.size;
  for (; line.node < stencil->nodes; line.node += line.length) {
    for (int point = 0; point < points; point++) {
      line.array = work->array + (ptrdiff_t)point * fields;
      select_neighbors(d, stencil->shape.offset[point], field, &line);
      difference_quotients(&line);
      for (int f = 0; f < fields; f++) {
        if (line.array[f] || !work->nonzero[f])
          continue;
        PetscCall(stencil_array_write(stencil, stencil_entry(stencil, point, f, field), ON_HOST,
                                      &line.array[f]));
        PetscCall(PetscArrayzero(line.array[f], line.node));
        difference_quotients(&line);
      }
    }
  }
  for (int row = 0; row < points * fields; row++) {
    if (!work->array[row])
      stencil_array_drop(stencil, row * fields + field);
  }
  const double entries = (double)stencil->nodes * fields;
  log_work(ON_HOST, 2 * entries * points, 8 * entries * (colors + 1 + points));
  return PETSC_SUCCESS;
}

/* A function may never write some entries, such as those of a fixed boundary. */
static PetscErrorCode get_result(DM da, Vec *result) {
  PetscCall(DMGetGlobalVector(da, result));
  return VecSet(*result, 0);
}

static void give_back(FiniteDifferences *d) {
  for (int color = 0; d->work && color < d->da->grid->coloring->colors; color++) {
    if (d->work->result[color])
      (void)DMRestoreGlobalVector(d->da, &d->work->result[color]);
  }
  if (d->base)
    (void)DMRestoreGlobalVector(d->da, &d->base);
  if (d->perturbed)
    (void)(d->function->is_local ? DMRestoreLocalVector : DMRestoreGlobalVector)(d->da,
                                                                                 &d->perturbed);
  if (d->ghosted)
    (void)DMRestoreLocalVector(d->da, &d->ghosted);
  if (d->rate)
    (void)DMRestoreLocalVector(d->da, &d->rate);
}

PetscErrorCode dmda_difference_jacobian(DM da, const GridFunction *function,
                                        const Differencing *differencing, Vec x, Vec f, Mat J) {
  LOG_EVENT("MatFDColorApply");
  CHECK_GRID(da);
  CHECK_GRID_VEC(da, x, false);
  if (f)
    CHECK_GRID_VEC(da, f, false);
  TEMPORARY(Mat, target);
  SCOPED_BY(give_back) FiniteDifferences d = {.da = da, .function = function};
  PetscCall(dmda_jacobian_begin(da, J, &target));
  PetscCall(find_work(da, mat_stencil(target)->shape.points, &d.work));
  PetscCall(differencing_step(differencing, x, &d.step));
  if (function->is_local || d.step.by_entry) {
    PetscCall(DMGetLocalVector(da, &d.ghosted));
    PetscCall(DMGlobalToLocal(da, x, INSERT_VALUES, d.ghosted));
  }
  if (function->rate) {
    PetscCall(DMGetLocalVector(da, &d.rate));
    PetscCall(DMGlobalToLocal(da, function->rate, INSERT_VALUES, d.rate));
  }
  d.original = function->is_local ? d.ghosted : x;
  PetscCall((function->is_local ? DMGetLocalVector : DMGetGlobalVector)(da, &d.perturbed));
  copy_original(&d);
  if (!f) {
    PetscCall(get_result(da, &d.base));
    PetscCall(evaluate(&d, -1, 0, d.base));
  }
  for (int field = 0; field < da->grid->fields; field++) {
    for (int color = 0; color < da->grid->coloring->colors; color++) {
      if (field == 0)
        PetscCall(get_result(da, &d.work->result[color]));
      PetscCall(evaluate(&d, color, field, d.work->result[color]));
    }
    PetscCall(write_coefficients(&d, f ? f : d.base, field, mat_stencil(target)));
  }
  return dmda_jacobian_end(J, target);
}
