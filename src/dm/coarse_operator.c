/* Coarse operators from a stencil matrix alone, built where it lives. */
#include "comm/comm.h"
#include "dm/transfer_plan.h"
#include "mat/stencil/stencil.h"
#include "mat/stencil/stencil_kernels.h"

#include <stdlib.h>
#include <string.h>

enum { STRENGTH_SAMPLES = 4000 };

static int term_of(const Stencil *stencil, int point, int f, int g) {
  return (point * stencil->shape.fields + f) * stencil->shape.fields + g;
}

/* The point `step` nodes along an axis, or -1. */
static int point_along(const Stencil *stencil, int axis, int step) {
  int offset[3] = {0, 0, 0};
  offset[axis] = step;
  for (int p = 0; p < stencil->shape.points; p++) {
    if (!memcmp(stencil->shape.offset[p], offset, sizeof offset))
      return p;
  }
  return -1;
}

static const double *read_plane(Stencil *stencil, int point, int f, int g) {
  return point < 0 ? NULL
                   : buffer_read(&stencil->plane[term_of(stencil, point, f, g)], stencil->place);
}

static StarPlanes read_star(Stencil *stencil, int f, int g) {
  StarPlanes planes = {.centre = read_plane(stencil, point_along(stencil, 0, 0), f, g)};
  for (int a = 0; a < 3; a++) {
    for (int end = 0; end < 2; end++)
      planes.side[a][end] = read_plane(stencil, point_along(stencil, a, 2 * end - 1), f, g);
  }
  return planes;
}

PetscErrorCode stencil_survey(Mat A, StencilSurvey *survey) {
  Stencil *stencil = mat_stencil(A);
  const int *size = stencil->shape.size;
  /* A step that shares a factor with the lines' length would sample the same few columns. */
  int step = stencil->nodes / STRENGTH_SAMPLES + 1;
  while (step > 1 && size[0] % step == 0)
    step++;
  double total[4] = {0};
  for (int f = 0; f < stencil->shape.fields; f++) {
    const StrengthArgs args = {read_star(stencil, f, f), step};
    double sums[4];
    PetscCall(
        launch_reduction(stencil->place, &sum_axis_strengths, stencil->nodes / step, &args, sums));
    for (int n = 0; n < 4; n++)
      total[n] += sums[n] * step;
  }
  PetscCall(comm_sum(A->object.comm, 4, total));
  *survey = (StencilSurvey){{total[0], total[1], total[2]}, total[3] > 0};
  return PETSC_SUCCESS;
}

static PetscErrorCode fit_wall(Transfer *transfer, Stencil *stencil, int a, int end,
                               double *share) {
  const int *size = stencil->shape.size;
  const int fields = stencil->shape.fields;
  const int inward = point_along(stencil, a, end ? -1 : 1);
  const int outward = point_along(stencil, a, end ? 1 : -1);
  for (int pair = 0; pair < fields * fields; pair++) {
    const int f = pair / fields;
    const int h = pair % fields;
    const WallShareArgs args = {.size = {size[0], size[1], size[2]},
                                .axis = a,
                                .end = end,
                                .fields = fields,
                                .wall_field = f,
                                .field = h,
                                .given = read_plane(stencil, inward, f, h),
                                .inward = read_plane(stencil, inward, h, h),
                                .outward = read_plane(stencil, outward, h, h),
                                .share = share};
    double nonzero = 0;
    if (args.given || f == h)
      PetscCall(launch_reduction(stencil->place, &find_wall_share, stencil->nodes / size[a], &args,
                                 &nonzero));
    transfer->takes[pair] |= nonzero > 0;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode fit_axis(Transfer *transfer, Stencil *stencil, int a) {
  const Box *box = &transfer->fine->owned;
  const Place on = stencil->place;
  const int fields = stencil->shape.fields;
  const int face = stencil->nodes / box->size[a];
  const size_t count = (size_t)face * fields * fields;
  Buffer *shares = &transfer->axis[a].wall_share;
  if (!shares->bytes)
    PetscCall(buffer_create(shares, on, 2 * count * sizeof(double)));
  double *share = buffer_write(shares, on);
  memory_zero(on, share, shares->bytes);
  for (int f = 0; f < fields; f++) {
    const PlaneCombineArgs ones = {
        .y = share + f * fields + f, .stride = fields * fields, .shift = 1};
    PetscCall(launch(on, &plane_combine, 2 * face, &ones));
  }
  if (box->size[a] > 1 && box->start[a] == 0)
    PetscCall(fit_wall(transfer, stencil, a, 0, share));
  if (box->size[a] > 1 && box->start[a] + box->size[a] == transfer->fine->nodes[a])
    PetscCall(fit_wall(transfer, stencil, a, 1, share + count));
  return PETSC_SUCCESS;
}

PetscErrorCode transfer_fit_restriction(Mat interpolation, Mat A, Mat *restriction) {
  Transfer *transfer = transfer_of(interpolation);
  DM fine = transfer->fine;
  const int pairs = fine->fields * fine->fields;
  if (!transfer->takes)
    PetscCall(PetscMalloc1(pairs, &transfer->takes));
  PetscCall(PetscArrayzero(transfer->takes, pairs));
  for (int a = 0; a < 3 && box_nodes(&fine->owned); a++) {
    if (fine->boundary[a] != DM_BOUNDARY_PERIODIC && fine->nodes[a] != transfer->coarse->nodes[a])
      PetscCall(fit_axis(transfer, mat_stencil(A), a));
  }
  PetscCall(comm_allreduce(A->object.comm, transfer->takes, pairs, MPI_INT, MPI_MAX));
  return *restriction ? PETSC_SUCCESS : transfer_create_restriction(interpolation, restriction);
}

/* Gives the widths of the stencil, and returns how many points a box of them has. */
static double enclosing_box(const StencilShape *shape, int width[3]) {
  double points = 1;
  for (int a = 0; a < 3; a++) {
    width[a] = shape->grid_size[a] > 1;
    for (int p = 0; p < shape->points; p++)
      width[a] = PetscMax(width[a], abs(shape->offset[p][a]));
    points *= 2 * width[a] + 1;
  }
  return points;
}

bool transfer_takes_operator(Mat A) {
  const Stencil *stencil = mat_stencil(A);
  int width[3];
  return stencil && enclosing_box(&stencil->shape, width) <= MAX_GALERKIN_POINTS;
}

typedef struct {
  Transfer *transfer;
  Stencil *fine;
  Stencil *coarse;
  const int *present; /* for each fine term, whether any rank has its plane */
  bool with_walls;
  Buffer scratch;  /* a plane over the work box for each coarse point */
  Buffer diagonal; /* if it has any bytes, it stands in for that of the field at hand */
} Coarsening;

static double *scratch_plane(Coarsening *job, int point) {
  double *scratch = buffer_write(&job->scratch, job->fine->place);
  return scratch ? scratch + (size_t)point * box_nodes(&job->transfer->work) : NULL;
}

/* Where a kernel is to write a coarse term on the work box. */
static PetscErrorCode open_term(Coarsening *job, int point, int f, int g, double **plane) {
  if (transfer_works_in_place(job->transfer))
    return stencil_plane_write(job->coarse, term_of(job->coarse, point, f, g), job->fine->place,
                               plane);
  *plane = scratch_plane(job, point);
  return PETSC_SUCCESS;
}

static PetscErrorCode close_term(Coarsening *job, int point, int f, int g, const double *work) {
  const int term = term_of(job->coarse, point, f, g);
  double *plane = NULL;
  PetscCall(stencil_plane_write(job->coarse, term, job->fine->place, &plane));
  return transfer_collect(job->transfer, job->transfer->plane_halo, 1, work, plane);
}

static const double *fine_plane(Coarsening *job, int point, int f, int h, int g) {
  const bool stands_in = job->diagonal.bytes && h == f && point == job->fine->shape.points / 2;
  return stands_in ? buffer_read(&job->diagonal, job->fine->place)
                   : read_plane(job->fine, point, h, g);
}

static bool takes_from(const Coarsening *job, int f, int h) {
  return f == h || (job->with_walls && job->transfer->takes[f * job->fine->shape.fields + h]);
}

/* Whether the coarse term (f, g) gets anything from this fine point. */
static bool is_present(const Coarsening *job, int point, int f, int g) {
  for (int h = 0; h < job->fine->shape.fields && point >= 0; h++) {
    if (takes_from(job, f, h) && job->present[term_of(job->fine, point, h, g)])
      return true;
  }
  return false;
}

static PetscErrorCode coarsen_on_star(Coarsening *job, int f, int g) {
  const Place on = job->fine->place;
  const int centre = point_along(job->coarse, 0, 0);
  StarOperatorArgs args = {.fields = job->fine->shape.fields, .row_field = f, .column_field = g};
  bool coupled[3];
  transfer_axes(job->transfer, WEIGHTS_TRANSPOSED, job->with_walls, args.axis);
  PetscCall(open_term(job, centre, f, g, &args.centre));
  for (int a = 0; a < 3; a++) {
    coupled[a] = is_present(job, point_along(job->fine, a, -1), f, g) ||
                 is_present(job, point_along(job->fine, a, 1), f, g);
    for (int end = 0; end < 2 && coupled[a]; end++)
      PetscCall(open_term(job, point_along(job->coarse, a, 2 * end - 1), f, g, &args.side[a][end]));
  }
  for (int turn = 0; turn < args.fields; turn++) {
    args.fine_row_field = (f + turn) % args.fields;
    args.fine = read_star(job->fine, args.fine_row_field, g);
    args.fine.centre = fine_plane(job, job->fine->shape.points / 2, f, args.fine_row_field, g);
    if (takes_from(job, f, args.fine_row_field))
      PetscCall(launch_grid(on, &coarsen_star, job->transfer->work.size, &args));
  }

  for (int a = 0; a < 3; a++) {
    for (int end = 0; end < 2 && coupled[a]; end++)
      PetscCall(close_term(job, point_along(job->coarse, a, 2 * end - 1), f, g, args.side[a][end]));
  }
  return close_term(job, centre, f, g, args.centre);
}

static PetscErrorCode coarsen_on_box(Coarsening *job, int f, int g) {
  const Place on = job->fine->place;
  const StencilShape *shape = &job->fine->shape;
  BoxOperatorArgs args = {.fields = shape->fields, .row_field = f};
  const int points = (int)enclosing_box(shape, args.width);
  transfer_axes(job->transfer, WEIGHTS_TRANSPOSED, job->with_walls, args.axis);
  for (int p = 0; p < points; p++) {
    PetscCall(open_term(job, p, f, g, &args.coarse[p]));
    memory_zero(on, args.coarse[p], sizeof(double) * box_nodes(&job->transfer->work));
  }
  for (int h = 0; h < shape->fields; h++) {
    args.fine_row_field = h;
    args.points = 0;
    for (int p = 0; p < shape->points && takes_from(job, f, h); p++) {
      args.fine[args.points] = fine_plane(job, p, f, h, g);
      for (int a = 0; a < 3; a++)
        args.offset[args.points][a] = (signed char)shape->offset[p][a];
      args.points += args.fine[args.points] != NULL;
    }
    if (args.points)
      PetscCall(launch_grid(on, &coarsen_box, job->transfer->work.size, &args));
  }
  for (int p = 0; p < points; p++)
    PetscCall(close_term(job, p, f, g, args.coarse[p]));
  return PETSC_SUCCESS;
}

/* Rows that pin a node, or mask an obstacle, come in any scale and sign. Added as they are to their
   neighbours' rows, they would not hold the coarse grid fixed. */
static PetscErrorCode rescale_fixed(Coarsening *job, int f) {
  DM grid = job->transfer->fine;
  const Place on = job->fine->place;
  FixedNodeArgs args = {.planes = read_star(job->fine, f, f)};
  for (int a = 0; a < 3; a++) {
    const bool has_walls = grid->boundary[a] != DM_BOUNDARY_PERIODIC && grid->nodes[a] > 1;
    args.size[a] = grid->owned.size[a];
    args.wall[a][0] = has_walls && grid->owned.start[a] == 0 ? 0 : -1;
    args.wall[a][1] =
        has_walls && grid->owned.start[a] + args.size[a] == grid->nodes[a] ? args.size[a] - 1 : -1;
  }
  double count = 0;
  PetscCall(launch_reduction(on, &rescale_fixed_nodes, job->fine->nodes, &args, &count));
  if (count == 0)
    return PETSC_SUCCESS;
  PetscCall(buffer_create(&job->diagonal, on, sizeof(double) * job->fine->nodes));
  args.centre = buffer_write(&job->diagonal, on);
  return launch_reduction(on, &rescale_fixed_nodes, job->fine->nodes, &args, &count);
}

PetscErrorCode stencil_upwind(Mat A) {
  Stencil *stencil = mat_stencil(A);
  UpwindArgs args = {.points = stencil->shape.points};
  for (int f = 0; f < stencil->shape.fields; f++) {
    for (int p = 0; p < args.points; p++) {
      args.plane[p] = buffer_update(&stencil->plane[term_of(stencil, p, f, f)], stencil->place);
      for (int a = 0; a < 3; a++)
        args.offset[p][a] = (signed char)stencil->shape.offset[p][a];
    }
    if (args.plane[args.points / 2])
      PetscCall(launch(stencil->place, &upwind_couplings, stencil->nodes, &args));
  }
  return mat_stencil_changed(A);
}

static PetscErrorCode coarsen_pair(Coarsening *job, int f, int g) {
  bool present = false;
  for (int p = 0; p < job->fine->shape.points; p++)
    present |= is_present(job, p, f, g);
  if (!present)
    return PETSC_SUCCESS;
  if (f == g && job->with_walls)
    PetscCall(rescale_fixed(job, f));
  PetscCall(job->transfer->lumps ? coarsen_on_star(job, f, g) : coarsen_on_box(job, f, g));
  buffer_destroy(&job->diagonal);
  return PETSC_SUCCESS;
}

/* Finds the terms that any rank has, and whether all of them lie on a star of width 1. */
static PetscErrorCode survey_terms(Mat A, int **present, bool *on_star) {
  const Stencil *stencil = mat_stencil(A);
  const int block = stencil->shape.fields * stencil->shape.fields;
  const int terms = stencil->shape.points * block;
  PetscCall(PetscMalloc1(terms, present));
  for (int t = 0; t < terms; t++)
    (*present)[t] = stencil->plane[t].bytes > 0;
  PetscCall(comm_allreduce(A->object.comm, *present, terms, MPI_INT, MPI_MAX));
  *on_star = true;
  for (int t = 0; t < terms; t++) {
    const int *offset = stencil->shape.offset[t / block];
    *on_star &= !(*present)[t] || abs(offset[0]) + abs(offset[1]) + abs(offset[2]) <= 1;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode prepare_matrix(Transfer *transfer, Mat A, bool lumps, Mat *coarse) {
  int width[3];
  enclosing_box(&mat_stencil(A)->shape, width);
  for (int a = 0; a < 3 && lumps; a++)
    width[a] = PetscMin(width[a], 1);
  if (*coarse && (lumps != transfer->lumps || !mat_stencil(*coarse)))
    PetscCall(MatDestroy(coarse));
  transfer->lumps = lumps;
  if (!transfer->plane_halo)
    PetscCall(dmda_rim_halo(transfer->coarse, &transfer->work, 1, &transfer->plane_halo));
  if (*coarse)
    return MatZeroEntries(*coarse);
  return dmda_create_stencil_matrix(transfer->coarse, lumps ? DMDA_STENCIL_STAR : DMDA_STENCIL_BOX,
                                    width, coarse);
}

PetscErrorCode transfer_operator(Mat interpolation, Mat restriction, Mat A, Mat *coarse) {
  LOG_EVENT("MatPtAP");
  Transfer *transfer = transfer_of(interpolation);
  int *present = NULL;
  bool on_star = false;
  PetscCall(survey_terms(A, &present, &on_star));
  PetscCall(prepare_matrix(transfer, A, restriction && on_star, coarse));
  Coarsening job = {.transfer = transfer,
                    .fine = mat_stencil(A),
                    .coarse = mat_stencil(*coarse),
                    .present = present,
                    .with_walls = restriction != NULL};
  if (!transfer_works_in_place(transfer))
    PetscCall(
        buffer_create(&job.scratch, A->place,
                      sizeof(double) * job.coarse->shape.points * box_nodes(&transfer->work)));
  const int fields = job.fine->shape.fields;
  for (int pair = 0; pair < fields * fields; pair++)
    PetscCall(coarsen_pair(&job, pair / fields, pair % fields));
  buffer_destroy(&job.scratch);
  PetscCall(PetscFree(present));
  return restriction ? stencil_upwind(*coarse) : mat_stencil_changed(*coarse);
}
