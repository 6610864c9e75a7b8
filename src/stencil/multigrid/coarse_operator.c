/* The coarse operator of a grid matrix, from the matrix alone, built where it lives.

   The Galerkin product. A_c = R A P, where P is the prolongation (transfer.c) and R is either P^T
   (RAP_EXACT) or the restriction of boundary.c (RAP_DERIVED). Write a(m, d) for the
   coupling of fine node m to node m + d, and a_c(n, D) likewise. Then

       a_c(n, D) = sum over m and d of  R(n, m) a(m, d) P(m + d, n + D).

   R and P are products of one-dimensional steps, so this sum is taken along one axis at a time. The
   result is a box stencil as wide as A's: a 7-point star becomes 27 points.

   RAP_DERIVED makes four changes.

   1. The collapse onto a star. If A couples only nearest neighbours along the axes, so does A_c. A
      row of A is its row sum times u_m, plus couplings times differences:

          (A u)_m = sum(m) u_m + sum over d != 0 of a(m, d) (u_(m+d) - u_m).

      The part of one axis is coarsened by the Galerkin product, and each of the entries that this
      gives off that axis is added to the entry with the same offset along it. The row sums are
      restricted like a residual, and the diagonal makes up for them. For d and D = +-1 along one
      axis, with p the prolongation along that axis alone:

          a_c(n, D) = sum over m and d of  R(n, m) a(m, d) (p(m + d, n + D) - p(m, n + D))
          sum_c(n)  = sum over m of  R(n, m) sum(m)
          a_c(n, 0) = sum_c(n) - the other a_c(n, D)

      So A_c 1 = R A 1, as for the Galerkin product, and constants stay in the null space of a
      singular A. The 5-point Laplacian (-1, -1, 4, -1, -1) gives itself again. With several fields,
      each pair of fields is treated in this way. hypre's PFMG has an operator of this kind, which
      it calls non-Galerkin; these formulas are Krill's own.

   2. Dirichlet rows elsewhere. A row without couplings along the axes fixes its unknown, say at a
      pinned node or inside an obstacle, and its diagonal may have any size and sign. R adds it to
      its neighbours' rows, so for the product its diagonal is replaced by minus the sum of the
      neighbours' couplings to it, unless that sum is zero. For a node on the boundary only the
      neighbours on the boundary count, so a whole Dirichlet face keeps its rows.

   3. Eliminated Dirichlet values, on a star. If the program has moved a boundary value to the
      right-hand side, the row next to the boundary has a10 = 0, and the missing coupling shows in
      its row sum. The coarse row next to the boundary inherits that row sum, so its own coupling to
      the boundary is set to zero too, or it would count twice. The exception is an inflow boundary,
      known by |a21| >= 2 |a12|. The 2 is a choice.

   4. Upwinding, which is a separate step that the caller takes afterwards (upwind.c).

   Sources: the Galerkin product is the usual one, and the sum above only writes it out. Changes 1
   to 3 are Krill's own, and follow no publication. upwind.c names the source of change 4. */
#include "comm/comm.h"
#include "stencil/multigrid/private.h"

/* The coefficients of a partly coarsened operator, for one offset and one pair of fields. */
typedef struct {
  bool present;   /* on any rank */
  double *values; /* NULL while it is zero on this one */
} StageArray;

/* Stage a is the operator after the steps along axis a and the later axes. It has `count` coarse
   offsets along those axes, and for each an array for each pair of fields. So stage 0 is the
   result. */
typedef struct {
  int count;
  StageArray *array;
  size_t nodes;
  double *memory; /* NULL for stage 0 if its arrays are the coarse matrix's */
} Stage;

/* One product. To save memory it works on one field of the columns, and one coarse offset along the
   last axis, at a time. Where launches are batched it takes all fields of the columns at once. */
typedef struct {
  GridTransfer *transfer;
  Stencil *fine;
  Stencil *coarse;
  Place place;
  const int *present; /* for each fine stencil entry: whether any rank has an array */
  bool is_derived;    /* RAP_DERIVED */
  bool collapses;     /* onto a star */
  int width[3];       /* of the coarse stencil */
  int first_column;   /* the first field of the columns */
  int pairs;          /* of fields; that of the rows varies fastest */
  int slice;          /* the coarse offset along the last axis */
  Stage stage[4];     /* that beyond the last axis holds the fine arrays of one offset */
  Batch batch;        /* each function that uses it flushes it */
} Coarsening;

static int row_field(const Coarsening *job, int pair) {
  return pair % job->fine->shape.fields;
}

static int column_field(const Coarsening *job, int pair) {
  return job->first_column + pair / job->fine->shape.fields;
}

static StarArrays star_of_pair(const Coarsening *job, const Stencil *stencil, int pair) {
  return star_arrays(stencil, row_field(job, pair), column_field(job, pair), job->place);
}

static int entry_of_pair(const Coarsening *job, const Stencil *stencil, int point, int pair) {
  return stencil_entry(stencil, point, row_field(job, pair), column_field(job, pair));
}

static int width_of(const Stencil *stencil, int a) {
  return PetscMax(stencil->reach[a], stencil->shape.grid_size[a] > 1);
}

bool stencil_can_coarsen(const PartitionedGrid *grid, Mat A) {
  const Stencil *stencil = mat_stencil(A);
  double points = 1;
  bool fits = stencil && stencil->shape.fields == grid->fields && A->place == grid->place;
  for (int a = 0; a < 3 && fits; a++) {
    points *= 2 * width_of(stencil, a) + 1;
    fits = stencil->shape.grid_size[a] == grid->nodes[a] &&
           stencil->shape.periodic[a] == grid->periodic[a] &&
           stencil->reach[a] <= PetscMax(grid->stencil_width, 2);
  }
  return fits && points <= MOST_COARSENED_POINTS;
}

/* The offset that an array of stage 0 has in the coarse stencil. */
static void find_offset(const Coarsening *job, const StageArray *array, int offset[3]) {
  const int point = (int)(array - job->stage[0].array) / job->pairs;
  const int span = 2 * job->width[0] + 1;
  offset[0] = point % span - job->width[0];
  offset[1] = point / span - job->width[1];
  offset[2] = 0;
  offset[job->transfer->fine.dimension - 1] = job->slice;
}

static PetscErrorCode find_coarse_array(Coarsening *job, const StageArray *array, double **values) {
  int offset[3];
  find_offset(job, array, offset);
  const int pair = (int)(array - job->stage[0].array) % job->pairs;
  const int entry = entry_of_pair(job, job->coarse, stencil_find_point(job->coarse, offset), pair);
  return stencil_array_write(job->coarse, entry, job->place, values);
}

/* Gives memory to an array that has none: with any contents, or with zeros. */
static PetscErrorCode give_memory(Coarsening *job, Stage *stage, StageArray *array, bool zeros) {
  if (array->values || !stage->nodes)
    return PETSC_SUCCESS;
  if (stage->memory)
    array->values = stage->memory + (array - stage->array) * stage->nodes;
  else
    PetscCall(find_coarse_array(job, array, &array->values));
  if (zeros)
    memory_zero(job->place, array->values, stage->nodes * sizeof(double));
  return PETSC_SUCCESS;
}

/* sum = centre + factor * sides */
static PetscErrorCode add_sides(Batch *batch, const Stencil *stencil, const StarArrays *star,
                                double factor, double *sum) {
  const Place on = batch->on;
  StarSumArgs args = {.array = {star->center}, .factor = {star->center != NULL}, .sum = sum};
  const double *any = star->center;
  for (int side = 0; side < 6 && factor != 0; side++) {
    args.array[1 + side] = star->side[side / 2][side % 2];
    args.factor[1 + side] = args.array[1 + side] ? factor : 0;
    any = any ? any : args.array[1 + side];
  }
  for (int p = 0; p < 7; p++) {
    log_work(on, 2.0 * stencil->nodes, 8.0 * stencil->nodes * (!p + !!args.array[p]));
    args.array[p] = args.array[p] ? args.array[p] : any;
  }
  if (any)
    return batch_launch(batch, (Batchable)BATCHABLE(sum_star), (int[]){stencil->nodes, 1, 1}, &args,
                        sum);
  memory_zero(on, sum, stencil->nodes * sizeof *sum);
  return PETSC_SUCCESS;
}

/* Change 2 above. */
static PetscErrorCode rescale_dirichlet(Batch *batch, const PartitionedGrid *grid,
                                        const StarArrays *star, double *center) {
  DirichletRowArgs args = {.star = *star, .diagonal = center};
  for (int a = 0; a < 3; a++) {
    const bool has_boundary = !grid->periodic[a] && grid->nodes[a] > 1;
    args.size[a] = grid->owned.size[a];
    args.boundary[a][0] = has_boundary && grid->owned.start[a] == 0 ? 0 : -1;
    args.boundary[a][1] = has_boundary && grid->owned.start[a] + args.size[a] == grid->nodes[a]
                              ? args.size[a] - 1
                              : -1;
  }
  return batch_launch(batch, (Batchable)BATCHABLE(rescale_dirichlet_rows), args.size, &args,
                      center);
}

/* Whether any rank has an array for a pair of fields, at one point or anywhere in the row. */
static bool is_present(const Coarsening *job, int point, int pair, bool whole_row) {
  bool present = false;
  for (int p = 0; p < job->fine->shape.points; p++)
    present |= (whole_row || p == point) && job->present[entry_of_pair(job, job->fine, p, pair)];
  return present;
}

/* Puts the fine arrays of one offset into the last stage. For the collapse, the row sums stand in
   for the centre. */
static PetscErrorCode load_fine_arrays(Coarsening *job, const int offset[3]) {
  const PartitionedGrid *grid = &job->transfer->fine;
  Stage *stage = &job->stage[grid->dimension];
  const int point = stencil_find_point(job->fine, offset);
  const bool is_center = point == job->fine->center;
  const bool sums = is_center && job->collapses;
  const bool rescales = is_center && job->is_derived;
  for (int pair = 0; pair < job->pairs && point >= 0; pair++) {
    StageArray *array = &stage->array[pair];
    const bool is_own = row_field(job, pair) == column_field(job, pair);
    array->present = is_present(job, point, pair, sums);
    if (!array->present || !(sums || (rescales && is_own))) {
      array->values = (double *)stencil_array_read(
          job->fine, entry_of_pair(job, job->fine, point, pair), job->place);
      continue;
    }
    const StarArrays star = star_of_pair(job, job->fine, pair);
    PetscCall(give_memory(job, stage, array, false));
    PetscCall(add_sides(&job->batch, job->fine, &star, sums, array->values));
  }
  for (int pair = 0; pair < job->pairs && rescales; pair++) {
    if (row_field(job, pair) != column_field(job, pair) || !stage->array[pair].present)
      continue;
    const StarArrays star = star_of_pair(job, job->fine, pair);
    PetscCall(rescale_dirichlet(&job->batch, grid, &star, stage->array[pair].values));
  }
  return batch_flush(&job->batch);
}

/* Adds what the arrays `from` of all pairs give to the arrays `to`, in the step along axis a. */
static PetscErrorCode add_step(Coarsening *job, int a, Weights weights, const StageArray *from,
                               StageArray *to) {
  GridTransfer *transfer = job->transfer;
  Stage *stage = &job->stage[a];
  for (int pair = 0; pair < job->pairs; pair++) {
    to[pair].present |= from[pair].present;
    if (!from[pair].values)
      continue;
    const double *base = to[pair].values;
    PetscCall(give_memory(job, stage, &to[pair], false));
    PetscCall(
        step_apply(transfer, &job->batch, a, weights, 1, from[pair].values, base, to[pair].values));
  }
  for (int h = 0; h < transfer->fine.fields && job->is_derived; h++) {
    for (int pair = 0; pair < job->pairs; pair++) {
      const int f = row_field(job, pair);
      const StageArray *interior = &from[pair - f + h];
      if (!interior->present || !boundary_has_factor(transfer, a, f, h))
        continue;
      to[pair].present = true;
      if (!interior->values)
        continue;
      PetscCall(give_memory(job, stage, &to[pair], true));
      PetscCall(boundary_add_interior(transfer, &job->batch, a, weights, f, h, interior->values,
                                      to[pair].values));
    }
  }
  return batch_flush(&job->batch);
}

/* Gives the weights between a fine and a coarse offset along an axis, if they may not be zero. */
static bool find_weights(const Coarsening *job, int a, int fine, int coarse, Weights *weights) {
  const bool collapses = job->collapses;
  *weights =
      (Weights){collapses ? WEIGHTS_COLLAPSED : WEIGHTS_GALERKIN, .fits_boundary = job->is_derived,
                .fields = 1, .fine_offset = fine, .coarse_offset = coarse};
  return job->transfer->axis[a].coarsens ? !collapses || !fine == !coarse : fine == coarse;
}

/* Fills stage `a` from the fine arrays whose offsets along the axes before it are those given. */
static PetscErrorCode fill_stage(Coarsening *job, int a, int offset[3]) {
  const int dimension = job->transfer->fine.dimension;
  const int pairs = job->pairs;
  Stage *stage = &job->stage[a];
  PetscCall(PetscArrayzero(stage->array, stage->count * pairs));
  if (a == dimension)
    return load_fine_arrays(job, offset);
  const int slices = stage->count / stage[1].count;
  const int lowest = a == dimension - 1 ? job->slice : -job->width[a];
  for (offset[a] = -job->width[a]; offset[a] <= job->width[a]; offset[a]++) {
    bool is_filled = false;
    for (int slice = 0; slice < slices; slice++) {
      Weights weights;
      if (!find_weights(job, a, offset[a], lowest + slice, &weights))
        continue;
      if (!is_filled)
        PetscCall(fill_stage(job, a + 1, offset));
      is_filled = true;
      for (ptrdiff_t p = 0; p < stage[1].count; p++)
        PetscCall(add_step(job, a, weights, stage[1].array + p * pairs,
                           stage->array + (p * slices + slice) * pairs));
    }
  }
  return PETSC_SUCCESS;
}

/* Change 3 above, for the coarse couplings `work` at one offset. */
static PetscErrorCode keep_eliminated(Coarsening *job, const int offset[3], int pair,
                                      double *work) {
  GridTransfer *transfer = job->transfer;
  const int a = offset[0] ? 0 : offset[1] ? 1 : 2;
  const int end = offset[a] > 0;
  if (!offset[a] || !transfer->axis[a].has_boundary[end] || transfer->fine.owned.size[a] < 3)
    return PETSC_SUCCESS;
  const StarArrays star = star_of_pair(job, job->fine, pair);
  EliminatedArgs args = {boundary_face(transfer, a, end, 0), .inward = star.side[a][!end],
                         .outward = star.side[a][end]};
  if (!args.outward)
    return PETSC_SUCCESS;
  for (int b = 0; b < 3; b++)
    args.coarse_stride[b] = box_stride(&transfer->work, b);
  args.coarse_outward = work + (end ? transfer->work.size[a] - 2 : 1) * args.coarse_stride[a];
  return batch_launch(&job->batch, (Batchable)BATCHABLE(keep_dirichlet_eliminated), args.face.size,
                      &args, work);
}

/* Adds the finished arrays of stage 0, which lie over the work box, into the coarse matrix. */
static PetscErrorCode store_slice(Coarsening *job) {
  GridTransfer *transfer = job->transfer;
  Stage *stage = &job->stage[0];
  for (int n = 0; n < stage->count * job->pairs; n++) {
    StageArray *work = &stage->array[n];
    int offset[3];
    if (!work->present)
      continue;
    find_offset(job, work, offset);
    PetscCall(give_memory(job, stage, work, true));
    if (job->collapses)
      PetscCall(keep_eliminated(job, offset, n % job->pairs, work->values));
  }
  PetscCall(batch_flush(&job->batch));
  for (int n = 0; n < stage->count * job->pairs; n++) {
    StageArray *work = &stage->array[n];
    double *array;
    if (!work->present)
      continue;
    PetscCall(find_coarse_array(job, work, &array));
    PetscCall(box_exchange(&transfer->coarse.owned, &transfer->work, 1, transfer->scalar_halo,
                           HALO_TO_OWNERS, job->place, INSERT_VALUES, work->values, array));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode coarsen_columns(Coarsening *job) {
  const int width = job->width[job->transfer->fine.dimension - 1];
  for (job->slice = -width; job->slice <= width; job->slice++) {
    PetscCall(fill_stage(job, 0, (int[]){0, 0, 0}));
    PetscCall(store_slice(job));
  }
  /* The centres hold the row sums until now. */
  for (int pair = 0; pair < job->pairs && job->collapses; pair++) {
    const StarArrays star = star_of_pair(job, job->coarse, pair);
    if (star.center)
      PetscCall(add_sides(&job->batch, job->coarse, &star, -1, (double *)star.center));
  }
  return batch_flush(&job->batch);
}

/* Makes the bands of an axis before any is used, those of the cycle too, so that they all go to the
   device in one copy. */
static PetscErrorCode make_bands(Coarsening *job, int a) {
  GridTransfer *transfer = job->transfer;
  Weights weights;
  Band band;
  for (int fine = -job->width[a]; fine <= job->width[a]; fine++) {
    for (int coarse = -job->width[a]; coarse <= job->width[a]; coarse++) {
      if (find_weights(job, a, fine, coarse, &weights))
        PetscCall(step_band(transfer, a, weights, &band));
    }
  }
  for (int up = 0; up < 2 && a < transfer->steps; up++) {
    weights = (Weights){WEIGHTS_INTERPOLATION, up, job->is_derived && !up,
                        .fields = transfer->fine.fields};
    PetscCall(step_band(transfer, a, weights, &band));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode make_stages(Coarsening *job) {
  const PartitionedGrid *grid = &job->transfer->fine;
  const int last = grid->dimension;
  const int first_with_memory = job->transfer->in_place;
  size_t end[5] = {0}, first[5] = {0};
  ProductWork *work = &job->transfer->product_work;
  job->stage[last] = (Stage){.count = 1, .nodes = job->is_derived ? job->fine->nodes : 0};
  for (int a = last - 1, count = 1; a >= 0; a--) {
    count *= a == last - 1 ? 1 : 2 * job->width[a] + 1;
    job->stage[a] = (Stage){.count = count, .nodes = step_coarse_nodes(job->transfer, a)};
    PetscCall(make_bands(job, a));
  }
  for (int a = 0; a <= last; a++) {
    const size_t arrays = (size_t)job->stage[a].count * job->pairs;
    first[a + 1] = first[a] + arrays;
    end[a + 1] = a < first_with_memory ? 0 : end[a] + arrays * job->stage[a].nodes;
  }
  PetscCall(buffer_resize(&work->arrays, ON_HOST, first[last + 1] * sizeof(StageArray)));
  PetscCall(buffer_resize(&work->values, grid->place, end[last + 1] * sizeof(double)));
  for (int a = 0; a <= last; a++) {
    job->stage[a].array = (StageArray *)buffer_write(&work->arrays, ON_HOST) + first[a];
    if (a >= first_with_memory && work->values.bytes)
      job->stage[a].memory = (double *)buffer_write(&work->values, grid->place) + end[a];
  }
  return PETSC_SUCCESS;
}

/* Whether all entries that any rank has are on the 5- or 7-point star. */
static bool is_narrow_star(const StencilShape *shape, const int *present) {
  for (int entry = 0; entry < stencil_entries(shape); entry++) {
    const int *offset = shape->offset[entry / (shape->fields * shape->fields)];
    if (present[entry] && abs(offset[0]) + abs(offset[1]) + abs(offset[2]) > 1)
      return false;
  }
  return true;
}

/* Whether a matrix from an earlier product has the stencil that this one needs. */
static bool has_coarse_stencil(const Coarsening *job, Mat coarse) {
  const Stencil *stencil = mat_stencil(coarse);
  int points = 1;
  bool fits = stencil && coarse->place == job->place;
  for (int a = 0; a < 3 && fits; a++) {
    points += 2 * job->width[a] * (job->collapses ? 1 : points);
    fits = stencil->reach[a] == job->width[a];
  }
  return fits && stencil->shape.points == points;
}

PetscErrorCode stencil_coarse_operator(Mat P, CoarseOperatorForm form, Mat A, MatType type,
                                       Mat *coarse) {
  GridTransfer *transfer = P->data;
  MPI_Comm comm = P->object.comm;
  const bool is_first = !*coarse;
  Coarsening job = {transfer, mat_stencil(A), .place = A->place, .is_derived = form == RAP_DERIVED};
  const StencilShape *shape = &job.fine->shape;
  const int entries = stencil_entries(shape);
  PetscCall(buffer_resize(&transfer->product_work.present, ON_HOST, entries * sizeof(int)));
  int *present = buffer_write(&transfer->product_work.present, ON_HOST);
  for (int entry = 0; entry < entries; entry++)
    present[entry] = stencil_has_array(job.fine, entry);
  PetscCall(comm_allreduce(comm, present, entries, MPI_INT, MPI_MAX));
  job.present = present;
  job.collapses = job.is_derived && is_narrow_star(shape, present);
  for (int a = 0; a < 3; a++)
    job.width[a] = job.collapses ? PetscMin(width_of(job.fine, a), 1) : width_of(job.fine, a);

  if (*coarse && !has_coarse_stencil(&job, *coarse))
    PetscCall(MatDestroy(coarse));
  if (*coarse)
    PetscCall(MatZeroEntries(*coarse));
  else
    PetscCall(mat_create_stencil(comm, type, &transfer->coarse, job.collapses, job.width, coarse));
  job.coarse = mat_stencil(*coarse);
  if (!transfer->scalar_halo)
    PetscCall(
        partitioned_grid_halo(comm, &transfer->coarse, &transfer->work, 1, &transfer->scalar_halo));
  const int columns = transfer->batches ? shape->fields : 1;
  job.pairs = columns * shape->fields;
  batch_begin(&job.batch, job.place, transfer->batches);
  PetscCall(make_stages(&job));
  for (; job.first_column < shape->fields; job.first_column += columns)
    PetscCall(coarsen_columns(&job));
  if (is_first) /* which may be the only one */
    buffer_destroy(&transfer->product_work.values);
  return mat_stencil_changed(*coarse);
}
