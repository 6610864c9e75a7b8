/* Where one grid lies on a coarser one, and the steps between the two along each axis. */
#include "dm/transfer_plan.h"

#include <string.h>

/* The matrix of a step. Every row has as many terms, of which some may be zero. */
typedef struct Band {
  struct Band *next;
  Weights weights;
  int rows;
  int terms;
  bool is_zero;
  Buffer table; /* WeighArgs' `weight`, and then its `first` */
} Band;

PetscInt axis_cells(DM da, int axis, bool cell_centred) {
  return da->nodes[axis] - !(cell_centred || da->boundary[axis] == DM_BOUNDARY_PERIODIC);
}

/* Where a fine node, which may lie beyond the ends, is among the coarse nodes of the whole axis. */
static double position_of(const Transfer *transfer, int a, double last_cell, PetscInt fine_node) {
  const double cells = (double)axis_cells(transfer->fine, a, transfer->cell_centred);
  const double coarse_cells = (double)axis_cells(transfer->coarse, a, transfer->cell_centred);
  const bool periodic = transfer->fine->boundary[a] == DM_BOUNDARY_PERIODIC;
  const double turns = periodic ? floor((double)fine_node / cells) : 0;
  const double start = turns * coarse_cells;
  const double node =
      PetscClipInterval((double)fine_node - turns * cells, 0, (double)transfer->fine->nodes[a] - 1);
  if (cells == coarse_cells)
    return start + node;
  if (last_cell > 0) {
    const double regular = 2 * (coarse_cells - 1);
    const double in_last = node == cells ? 1 : (node - regular) / (cells - 1 + last_cell - regular);
    return start + (node <= regular ? node / 2 : coarse_cells - 1 + in_last);
  }
  const double position = node * coarse_cells / cells;
  if (!transfer->cell_centred)
    return start + position;
  const double beyond = (node + 1) * coarse_cells - (floor(position) + 1) * cells;
  return start + floor(position) + fmax(beyond, 0) / coarse_cells;
}

static PetscErrorCode plan_axis(Transfer *transfer, int a, double last_cell) {
  TransferAxis *axis = &transfer->axis[a];
  DM fine = transfer->fine;
  const PetscInt first = fine->owned.start[a];
  const int count = fine->owned.size[a];
  const double start = floor(position_of(transfer, a, last_cell, first));
  axis->margin = PetscMax(fine->width, 2);
  PetscCall(PetscMalloc1(count + 2 * axis->margin, &axis->position));
  double *position = axis->position + axis->margin;
  for (int m = -axis->margin; m < count + axis->margin; m++)
    position[m] = position_of(transfer, a, last_cell, first + m) - start;
  const int work = (int)ceil(position[count - 1]) + 1;
  transfer->work.start[a] = (PetscInt)start;
  transfer->work.size[a] = work;

  PetscCall(buffer_create(&axis->nearest, ON_HOST, sizeof(int) * work));
  int *nearest = buffer_write(&axis->nearest, ON_HOST);
  for (int n = 0, m = 0; n < work; n++) {
    while (m < count - 1 && position[m] < n)
      m++;
    nearest[n] = m;
  }
  const bool has_walls = axis->coarsens && count > 1 && fine->boundary[a] != DM_BOUNDARY_PERIODIC;
  axis->has_wall[0] = has_walls && first == 0;
  axis->has_wall[1] = has_walls && first + count == fine->nodes[a];
  return PETSC_SUCCESS;
}

PetscErrorCode transfer_plan(DM coarse, DM fine, const double *last_cell, Transfer **made) {
  PetscCall(PetscNew(made));
  Transfer *transfer = *made;
  PetscCall(object_assign(&transfer->fine, fine));
  PetscCall(object_assign(&transfer->coarse, coarse));
  transfer->cell_centred = !last_cell && coarse->interpolation == DMDA_Q0;
  transfer->steps = 1;
  for (int a = 2, layers = 1; a >= 0; layers *= transfer->work.size[a--]) {
    TransferAxis *axis = &transfer->axis[a];
    axis->coarsens = fine->nodes[a] != coarse->nodes[a];
    if (axis->coarsens)
      transfer->steps = PetscMax(transfer->steps, a + 1);
    if (!box_nodes(&fine->owned))
      continue;
    PetscCall(plan_axis(transfer, a, last_cell ? last_cell[a] : 0));
    axis->inner = (int)box_stride(&fine->owned, a);
    axis->layers = layers;
    const size_t nodes = (size_t)axis->inner * transfer->work.size[a] * layers;
    if (a < transfer->steps)
      PetscCall(buffer_create(&axis->values, fine->place, sizeof(double) * fine->fields * nodes));
  }
  return dmda_rim_halo(coarse, &transfer->work, fine->fields, &transfer->halo);
}

PetscErrorCode transfer_unplan(Transfer *transfer) {
  for (TransferAxis *axis = transfer->axis; axis < transfer->axis + 3; axis++) {
    while (axis->bands) {
      SCOPED Band *band = axis->bands;
      axis->bands = band->next;
      buffer_destroy(&band->table);
    }
    buffer_destroy(&axis->nearest);
    buffer_destroy(&axis->values);
    buffer_destroy(&axis->share);
    PetscCall(PetscFree(axis->position));
  }
  PetscCall(halo_destroy(&transfer->halo));
  PetscCall(halo_destroy(&transfer->plane_halo));
  PetscCall(DESTROY_ALL(&transfer->fine, &transfer->coarse));
  buffer_destroy(&transfer->found);
  return PetscFree(transfer);
}

static double hat(double distance) {
  return PetscMax(1 - fabs(distance), 0);
}

/* What coarse node n of the work box takes from fine node m, walls aside. */
static inline double weight_of(const Transfer *transfer, int a, const Weights *weights, int m,
                               int n) {
  const TransferAxis *axis = &transfer->axis[a];
  const double *position = axis->position + axis->margin + m;
  const double own = hat(*position - n);
  if (weights->rule == BY_SAMPLES && axis->coarsens) {
    const double ratio = (double)axis_cells(transfer->fine, a, transfer->cell_centred) /
                         (double)axis_cells(transfer->coarse, a, transfer->cell_centred);
    const double near = hat((*position - n) * ratio);
    return transfer->cell_centred ? own / ratio : near > 1e-9 ? near : 0;
  }
  if (weights->rule < BY_GALERKIN || (weights->rule == BY_LUMPING && !weights->fine_offset))
    return own;
  const double reached = hat(position[weights->fine_offset] - n - weights->coarse_offset);
  if (weights->rule == BY_GALERKIN)
    return own * reached;
  return own * (reached - hat(*position - n - weights->coarse_offset));
}

/* Whether fine node m reaches coarse node n only through a wall's share. */
static bool is_shared(const Transfer *transfer, int a, int m, int n) {
  const bool *has_wall = transfer->axis[a].has_wall;
  return (has_wall[0] && n == 0 && m > 0) ||
         (has_wall[1] && n == transfer->work.size[a] - 1 && m < transfer->fine->owned.size[a] - 1);
}

static PetscErrorCode fill_band(const Transfer *transfer, int a, Band *band) {
  const TransferAxis *axis = &transfer->axis[a];
  const Weights *weights = &band->weights;
  const int nodes[2] = {transfer->work.size[a], transfer->fine->owned.size[a]};
  const int rows = nodes[weights->upwards];
  const int columns = nodes[!weights->upwards];
  struct Entry {
    int row, column;
    double weight;
  };
  SCRATCH(struct Entry, entry, 2 * (size_t)nodes[1]);
  SCRATCH_ZEROS(int, start, rows);
  size_t entries = 0;
  band->terms = 1;
  for (int m = 0, last_row = -1; m < nodes[1]; m++) {
    const double position = axis->position[axis->margin + m];
    for (int n = (int)position; n - 1 < position; n++) {
      const struct Entry made = {weights->upwards ? m : n, weights->upwards ? n : m,
                                 weight_of(transfer, a, weights, m, n)};
      if (made.weight == 0 || (weights->with_walls && is_shared(transfer, a, m, n)))
        continue;
      entry[entries++] = made;
      for (; last_row < made.row; last_row++)
        start[last_row + 1] = made.column;
      band->terms = PetscMax(band->terms, made.column - start[made.row] + 1);
    }
  }

  /* Along x, each field has its own row. */
  const int copies = a ? 1 : weights->fields;
  band->rows = rows * copies;
  band->is_zero = !entries;
  const size_t slots = (size_t)band->terms * band->rows;
  PetscCall(
      buffer_create(&band->table, ON_HOST, slots * sizeof(double) + band->rows * sizeof(int)));
  double *weight = memset(buffer_write(&band->table, ON_HOST), 0, band->table.bytes);
  int *first = (int *)(weight + slots);
  for (int row = 0; row < rows; row++) {
    start[row] = PetscMin(start[row], columns - band->terms);
    for (int copy = 0; copy < copies; copy++)
      *first++ = start[row] * axis->inner * weights->fields + copy;
  }
  for (const struct Entry *e = entry; e < entry + entries; e++) {
    for (int copy = 0; copy < copies; copy++)
      weight[(size_t)(e->column - start[e->row]) * band->rows + e->row * copies + copy] = e->weight;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode transfer_weigh(Transfer *transfer, int a, Weights weights, double alpha,
                              const double *from, const double *base, double *to) {
  static const KrillKernel *const kernels[2][MOST_TERMS] = {
      {&weigh_1_value, &weigh_2_values, &weigh_3_values, &weigh_4_values},
      {&weigh_1_line, &weigh_2_lines, &weigh_3_lines, &weigh_4_lines}};
  TransferAxis *axis = &transfer->axis[a];
  if (!axis->layers)
    return PETSC_SUCCESS;
  Band **link = &axis->bands;
  while (*link && memcmp(&(*link)->weights, &weights, sizeof weights) != 0)
    link = &(*link)->next;
  if (!*link) {
    PetscCall(PetscNew(link));
    (*link)->weights = weights;
    PetscCall(fill_band(transfer, a, *link));
  }
  if ((*link)->is_zero && base == to)
    return PETSC_SUCCESS;
  const Place on = transfer->fine->place;
  const int rows = (*link)->rows;
  const int terms = (*link)->terms;
  const int inner = axis->inner * weights.fields;
  const int columns = weights.upwards ? transfer->work.size[a] : transfer->fine->owned.size[a];
  const int size[] = {inner, rows, axis->layers, 1};
  WeighArgs args = {.from = from,
                    .base = base,
                    .to = to,
                    .alpha = alpha,
                    .weight = buffer_read(&(*link)->table, on),
                    .rows = rows,
                    .inner = inner,
                    .from_layer = (ptrdiff_t)columns * inner};
  args.first = (const int *)(args.weight + (ptrdiff_t)terms * rows);
  const double values = (double)(a ? inner : 1) * rows * axis->layers;
  log_work(on, 2 * terms * values, 8 * ((1 + !!base) * values + (double)args.from_layer * size[2]));
  for (int left = terms;; left -= MOST_TERMS) {
    const KrillKernel *kernel = kernels[a > 0][PetscMin(left, MOST_TERMS) - 1];
    PetscCall(launch_grid(on, kernel, a ? size : size + 1, &args));
    if (left <= MOST_TERMS)
      return PETSC_SUCCESS;
    args.from += MOST_TERMS * args.inner;
    args.weight += MOST_TERMS * args.rows;
    args.base = to;
  }
}

PetscErrorCode transfer_take(Transfer *transfer, int a, Weights weights, int f, int h,
                             const double *from, double *to) {
  TransferAxis *axis = &transfer->axis[a];
  const Place on = transfer->fine->place;
  const ptrdiff_t inner = axis->inner;
  const int nodes[2] = {transfer->fine->owned.size[a], transfer->work.size[a]};
  const int up = weights.upwards;
  for (int end = 0; end < 2; end++) {
    if (!axis->has_wall[end] || !wall_takes(transfer, a, end, f, h))
      continue;
    const double *share = buffer_read(&axis->share, on);
    const int inwards = end ? -1 : 1;
    int at[2] = {end * (nodes[0] - 1), end * (nodes[1] - 1)}; /* the fine and the coarse node */
    for (at[0] += inwards; at[0] >= 0 && at[0] < nodes[0]; at[0] += inwards) {
      if (hat(axis->position[axis->margin + at[0]] - at[1]) == 0)
        break;
      const TakeArgs args = {.from = from + at[up] * inner * weights.fields,
                             .to = to + at[!up] * inner * weights.fields,
                             .share = share + wall_term(transfer, end, f, h) * inner * axis->layers,
                             .weight = weight_of(transfer, a, &weights, at[0], at[1]),
                             .inner = inner,
                             .stride = weights.fields,
                             .from_layer = nodes[up] * inner,
                             .to_layer = nodes[!up] * inner};
      if (args.weight != 0)
        PetscCall(launch_grid(on, &take_share, (int[]){axis->inner, axis->layers, 1}, &args));
    }
  }
  return PETSC_SUCCESS;
}
