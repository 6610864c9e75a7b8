/* Interpolation, restriction and injection between two grids, as matrices without entries. */
#include "dm/transfer_plan.h"
#include "mat/private.h"

#include <string.h>

static const MatKind interpolation_kind;

PetscInt axis_cells(DM da, int axis, bool cell_centred) {
  return da->nodes[axis] - !(cell_centred || da->boundary[axis] == DM_BOUNDARY_PERIODIC);
}

/* How one axis of the fine grid lies on that of the coarse one. */
typedef struct {
  PetscInt nodes;
  PetscInt cells;
  PetscInt coarse_cells;
  bool periodic;
  bool cell_centred;
  double last_cell; /* 0 between uniform grids */
} AxisMap;

/* A fine node takes 1 - |position - n| of each coarse node n nearby. */
static double position_inside(const AxisMap *map, PetscInt node) {
  const double cells = (double)map->cells;
  const double coarse_cells = (double)map->coarse_cells;
  if (map->cells == map->coarse_cells)
    return (double)node;
  if (map->last_cell > 0) {
    const double regular = 2 * (coarse_cells - 1);
    if ((double)node <= regular)
      return (double)node / 2;
    if (node == map->cells)
      return coarse_cells;
    return coarse_cells - 1 + ((double)node - regular) / (cells - 1 + map->last_cell - regular);
  }
  const double position = (double)node * coarse_cells / cells;
  if (!map->cell_centred)
    return position;
  const double beyond = (double)(node + 1) * coarse_cells - (floor(position) + 1) * cells;
  return floor(position) + fmax(beyond, 0) / coarse_cells;
}

static double position_of(const AxisMap *map, PetscInt node) {
  if (!map->periodic)
    return position_inside(map, PetscClipInterval(node, 0, map->nodes - 1));
  const double turns = floor((double)node / (double)map->nodes);
  return position_inside(map, node - (PetscInt)turns * map->nodes) +
         turns * (double)map->coarse_cells;
}

static void find_supports(const AxisMap *map, const Transfer *transfer, int a,
                          const double *position, Support *support, int *span) {
  const Box *fine = &transfer->fine->owned;
  const bool has_walls = !map->periodic && !map->cell_centred && map->cells != map->coarse_cells;
  for (int n = 0; n < transfer->work.size[a]; n++) {
    const PetscInt coarse = transfer->work.start[a] + n;
    const int wall = !has_walls ? -1 : coarse == 0 ? 0 : coarse == map->coarse_cells ? 1 : -1;
    support[n] = (Support){0, 0, wall, (int)((wall == 1 ? map->cells : 0) - fine->start[a])};
  }
  for (int m = 0; m < fine->size[a]; m++) {
    for (int n = (int)position[m]; n <= (int)ceil(position[m]); n++) {
      if (support[n].count++ == 0)
        support[n].first = m;
      *span = PetscMax(*span, support[n].count);
    }
  }
}

static double weight_of(const AxisMap *map, Weights kind, double distance) {
  if (kind == WEIGHTS_TRANSPOSED || map->cells == map->coarse_cells)
    return 1 - distance;
  const double ratio = (double)map->cells / (double)map->coarse_cells;
  if (map->cell_centred)
    return (1 - distance) / ratio;
  return distance * ratio < 1 - 1e-9 ? 1 - distance * ratio : 0;
}

static PetscErrorCode plan_axis(Transfer *transfer, int a, const AxisMap *map) {
  AxisPlan *plan = &transfer->axis[a];
  const PetscInt first = transfer->fine->owned.start[a];
  const int count = transfer->fine->owned.size[a];
  const PetscInt start = (PetscInt)position_of(map, first);
  const int work = (int)((PetscInt)ceil(position_of(map, first + count - 1)) - start) + 1;
  transfer->work.start[a] = start;
  transfer->work.size[a] = work;
  plan->margin = PetscMax(transfer->fine->width, 2);

  PetscCall(buffer_create(&plan->position, ON_HOST, sizeof(double) * (count + 2 * plan->margin)));
  double *position = (double *)buffer_write(&plan->position, ON_HOST) + plan->margin;
  for (int m = -plan->margin; m < count + plan->margin; m++)
    position[m] = position_of(map, first + m) - (double)start;

  PetscCall(buffer_create(&plan->neighbour, ON_HOST, sizeof(int) * 2 * count));
  int *neighbour = buffer_write(&plan->neighbour, ON_HOST);
  for (int m = 0; m < count; m++) {
    neighbour[2 * m] = (int)position[m];
    neighbour[2 * m + 1] = (int)ceil(position[m]);
  }

  PetscCall(buffer_create(&plan->support, ON_HOST, sizeof(Support) * work));
  Support *support = buffer_write(&plan->support, ON_HOST);
  find_supports(map, transfer, a, position, support, &plan->span);

  for (int kind = 0; kind < WEIGHT_KINDS; kind++) {
    PetscCall(buffer_create(&plan->weight[kind], ON_HOST, sizeof(double) * work * plan->span));
    double *weight = buffer_write(&plan->weight[kind], ON_HOST);
    for (int n = 0; n < work; n++, weight += plan->span) {
      for (int t = 0; t < support[n].count; t++)
        weight[t] = weight_of(map, kind, fabs(position[support[n].first + t] - n));
    }
  }
  return PETSC_SUCCESS;
}

void transfer_axes(Transfer *transfer, Weights weights, bool with_walls, TransferAxis axis[3]) {
  const Place on = transfer->fine->place;
  for (int a = 0; a < 3; a++) {
    AxisPlan *plan = &transfer->axis[a];
    const double *position = buffer_read(&plan->position, on);
    axis[a] = (TransferAxis){.fine = transfer->fine->owned.size[a],
                             .work = transfer->work.size[a],
                             .position = position ? position + plan->margin : NULL,
                             .neighbour = buffer_read(&plan->neighbour, on),
                             .support = buffer_read(&plan->support, on),
                             .weight = buffer_read(&plan->weight[weights], on),
                             .span = plan->span,
                             .wall_share = with_walls ? buffer_read(&plan->wall_share, on) : NULL};
  }
}

bool transfer_works_in_place(const Transfer *transfer) {
  const Box *owned = &transfer->coarse->owned;
  return !memcmp(owned->start, transfer->work.start, sizeof owned->start) &&
         !memcmp(owned->size, transfer->work.size, sizeof owned->size);
}

static bool box_holds(const Box *outer, const Box *inner) {
  for (int a = 0; a < 3; a++) {
    if (inner->start[a] < outer->start[a] ||
        inner->start[a] + inner->size[a] > outer->start[a] + outer->size[a])
      return false;
  }
  return true;
}

PetscErrorCode transfer_collect(const Transfer *transfer, Halo halo, int width, const double *work,
                                double *owned) {
  const Place on = transfer->fine->place;
  const Box *box = &transfer->coarse->owned;
  PetscCall(halo_begin(halo, HALO_TO_OWNERS, on, work));
  if (work != owned) {
    if (!box_holds(&transfer->work, box))
      memory_zero(on, owned, sizeof(double) * width * box_nodes(box));
    PetscCall(box_copy(on, width, &transfer->work, work, box, owned));
  }
  return halo_end(halo, ADD_VALUES, owned);
}

static void log_transfer(const Transfer *transfer, double passes) {
  const double fine = (double)box_nodes(&transfer->fine->owned) * transfer->fine->fields;
  log_work(transfer->fine->place, 2 * pow(1.5, transfer->fine->dimension) * fine,
           8 * passes * fine + (double)transfer->on_work.bytes);
}

static PetscErrorCode to_coarse(Transfer *transfer, Weights weights, bool with_walls, Vec fine,
                                Vec coarse) {
  const Place on = transfer->fine->place;
  GridTransferArgs args = {.fields = transfer->fine->fields, .from = vec_read(fine, on)};
  double *owned = vec_write(coarse, on);
  args.to = transfer_works_in_place(transfer) ? owned : buffer_write(&transfer->on_work, on);
  transfer_axes(transfer, weights, with_walls, args.axis);
  PetscCall(launch_grid(on, &restrict_to_work, transfer->work.size, &args));
  log_transfer(transfer, 1);
  return transfer_collect(transfer, transfer->halo, args.fields, args.to, owned);
}

/* Gives the coarse vector's values on the work box. */
static PetscErrorCode fetch_work(Transfer *transfer, Vec coarse, const double **values) {
  const Place on = transfer->fine->place;
  const double *owned = vec_read(coarse, on);
  double *work = buffer_write(&transfer->on_work, on);
  PetscCall(halo_begin(transfer->halo, HALO_TO_COPIES, on, owned));
  *values = transfer_works_in_place(transfer) ? owned : work;
  if (*values == work)
    PetscCall(box_copy(on, transfer->fine->fields, &transfer->coarse->owned, owned, &transfer->work,
                       work));
  return halo_end(transfer->halo, INSERT_VALUES, work);
}

static PetscErrorCode interpolate(Mat P, MatProductArgs *product) {
  Transfer *transfer = transfer_of(P);
  const Place on = transfer->fine->place;
  const int *fine = transfer->fine->owned.size;
  const int *work = transfer->work.size;
  GridTransferArgs args = {.fields = transfer->fine->fields, .alpha = product->alpha};
  transfer_axes(transfer, WEIGHTS_TRANSPOSED, false, args.axis);
  PetscCall(fetch_work(transfer, product->x, &args.from));
  args.to = buffer_write(&transfer->on_lines, on);
  PetscCall(launch_grid(on, &interpolate_along_x, (int[]){fine[0], work[1], work[2]}, &args));
  args.from = args.to;
  args.base = product->b ? vec_read(product->b, on) : NULL;
  args.to = vec_write(product->y, on);
  log_transfer(transfer, 2);
  return launch_grid(on, &interpolate_across_lines,
                     (int[]){fine[0] * args.fields, fine[1], fine[2]}, &args);
}

static PetscErrorCode interpolate_transposed(Mat P, MatProductArgs *product) {
  Vec plain = product->y;
  if (product->b || product->alpha != 1)
    PetscCall(VecDuplicate(product->y, &plain));
  PetscCall(to_coarse(transfer_of(P), WEIGHTS_TRANSPOSED, false, product->x, plain));
  if (plain == product->y)
    return PETSC_SUCCESS;
  if (product->b)
    PetscCall(VecAYPX(plain, product->alpha, product->b));
  else
    PetscCall(VecScale(plain, product->alpha));
  PetscCall(VecCopy(plain, product->y));
  return VecDestroy(&plain);
}

/* Appends the entries of the interpolation's rows for one fine node. */
static void export_node(Transfer *transfer, const int at[3], GlobalCsr *rows, int *row) {
  const int fields = transfer->fine->fields;
  PetscInt column[8];
  double weight[8];
  int count = 0;
  for (unsigned corner = 0; corner < 8; corner++) {
    PetscInt coarse[3];
    weight[count] = 1;
    for (int a = 0; a < 3; a++) {
      AxisPlan *plan = &transfer->axis[a];
      const double position =
          ((const double *)buffer_read(&plan->position, ON_HOST))[plan->margin + at[a]];
      const int node = (int)position + (int)(corner >> a & 1U);
      weight[count] *= 1 - fabs(position - node);
      coarse[a] = dmda_axis_image(transfer->coarse, a, transfer->work.start[a] + node);
    }
    if (weight[count] > 0)
      column[count++] = dmda_node_number(transfer->coarse, coarse) * fields;
  }
  for (int f = 0; f < fields; f++, (*row)++) {
    rows->start[*row + 1] = rows->start[*row] + count;
    for (int e = 0; e < count; e++) {
      rows->column[rows->start[*row] + e] = column[e] + f;
      rows->value[rows->start[*row] + e] = weight[e];
    }
  }
}

static PetscErrorCode export_interpolation(Mat P, SplitCsr *csr) {
  Transfer *transfer = transfer_of(P);
  const int *size = transfer->fine->owned.size;
  GlobalCsr rows;
  int row = 0;
  PetscCall(
      global_csr_create(P->rows.local, (size_t)P->rows.local << transfer->fine->dimension, &rows));
  for (int k = 0; k < size[2]; k++) {
    for (int j = 0; j < size[1]; j++) {
      for (int i = 0; i < size[0]; i++)
        export_node(transfer, (int[]){i, j, k}, &rows, &row);
    }
  }
  return split_from_global(&P->columns, &rows, true, csr);
}

static PetscErrorCode destroy_transfer(Mat P) {
  Transfer *transfer = transfer_of(P);
  for (int a = 0; a < 3; a++) {
    AxisPlan *plan = &transfer->axis[a];
    buffer_destroy(&plan->position);
    buffer_destroy(&plan->neighbour);
    buffer_destroy(&plan->support);
    buffer_destroy(&plan->wall_share);
    for (int kind = 0; kind < WEIGHT_KINDS; kind++)
      buffer_destroy(&plan->weight[kind]);
  }
  buffer_destroy(&transfer->on_work);
  buffer_destroy(&transfer->on_lines);
  PetscCall(PetscFree(transfer->takes));
  PetscCall(halo_destroy(&transfer->halo));
  PetscCall(halo_destroy(&transfer->plane_halo));
  PetscCall(DMDestroy(&transfer->fine));
  PetscCall(DMDestroy(&transfer->coarse));
  return PetscFree(P->data);
}

static const MatKind interpolation_kind = {.name = "interpolation",
                                           .multiply = interpolate,
                                           .multiply_transpose = interpolate_transposed,
                                           .export_csr = export_interpolation,
                                           .destroy = destroy_transfer};

static PetscErrorCode create_between(const MatKind *kind, void *data, DM to, DM from, Mat *A) {
  const Layout *rows = NULL;
  const Layout *columns = NULL;
  PetscCall(dmda_get_layout(to, &rows));
  PetscCall(dmda_get_layout(from, &columns));
  PetscCall(mat_create_kind(to->object.comm, kind, data, NULL, rows, columns, A));
  (*A)->place = (*A)->vec_place = to->place;
  return PETSC_SUCCESS;
}

PetscErrorCode transfer_create(DM coarse, DM fine, const double *last_cell, Mat *interpolation) {
  const bool cell_centred = !last_cell && coarse->interpolation == DMDA_Q0;
  Transfer *transfer = NULL;
  PetscCall(PetscNew(&transfer));
  PetscCall(object_assign(&transfer->fine, fine));
  PetscCall(object_assign(&transfer->coarse, coarse));
  for (int a = 0; a < 3 && box_nodes(&fine->owned); a++) {
    const AxisMap map = {.nodes = fine->nodes[a],
                         .cells = axis_cells(fine, a, cell_centred),
                         .coarse_cells = axis_cells(coarse, a, cell_centred),
                         .periodic = fine->boundary[a] == DM_BOUNDARY_PERIODIC,
                         .cell_centred = cell_centred,
                         .last_cell = last_cell ? last_cell[a] : 0};
    PetscCall(plan_axis(transfer, a, &map));
  }
  const size_t layer =
      sizeof(double) * fine->fields * transfer->work.size[1] * transfer->work.size[2];
  PetscCall(buffer_create(&transfer->on_work, fine->place, layer * transfer->work.size[0]));
  PetscCall(buffer_create(&transfer->on_lines, fine->place, layer * fine->owned.size[0]));
  PetscCall(dmda_rim_halo(coarse, &transfer->work, fine->fields, &transfer->halo));
  return create_between(&interpolation_kind, transfer, fine, coarse, interpolation);
}

/* A restriction or an injection holds the interpolation that it comes from. */

static PetscErrorCode release_interpolation(Mat A) {
  return MatDestroy((Mat *)&A->data);
}

static PetscErrorCode restrict_residual(Mat R, MatProductArgs *product) {
  return to_coarse(transfer_of(R->data), WEIGHTS_TRANSPOSED, true, product->x, product->y);
}

static PetscErrorCode restrict_residual_transposed(Mat R, MatProductArgs *product) {
  Transfer *transfer = transfer_of(R->data);
  const Place on = transfer->fine->place;
  GridTransferArgs args = {.fields = transfer->fine->fields};
  transfer_axes(transfer, WEIGHTS_TRANSPOSED, true, args.axis);
  PetscCall(fetch_work(transfer, product->x, &args.from));
  args.to = vec_write(product->y, on);
  log_transfer(transfer, 1);
  return launch_grid(on, &restrict_transposed, transfer->fine->owned.size, &args);
}

static PetscErrorCode inject(Mat A, MatProductArgs *product) {
  return transfer_sample(A->data, product->x, product->y);
}

static PetscErrorCode create_from_interpolation(const MatKind *kind, Mat interpolation, Mat *A) {
  const Transfer *transfer = transfer_of(interpolation);
  PetscCall(PetscObjectReference((PetscObject)interpolation));
  return create_between(kind, interpolation, transfer->coarse, transfer->fine, A);
}

PetscErrorCode transfer_create_restriction(Mat interpolation, Mat *restriction) {
  static const MatKind kind = {.name = "restriction",
                               .plain_products = true,
                               .multiply = restrict_residual,
                               .multiply_transpose = restrict_residual_transposed,
                               .destroy = release_interpolation};
  return create_from_interpolation(&kind, interpolation, restriction);
}

PetscErrorCode transfer_sample(Mat interpolation, Vec fine, Vec coarse) {
  PetscCheck(interpolation->kind == &interpolation_kind, interpolation->object.comm,
             PETSC_ERR_ARG_WRONG, "The matrix must come unchanged from DMCreateInterpolation()");
  return to_coarse(transfer_of(interpolation), WEIGHTS_SAMPLING, false, fine, coarse);
}

static PetscErrorCode check_pair(DM coarse, DM fine) {
  CHECK_GRID(coarse);
  CHECK_GRID(fine);
  CHECK_SAME_COMM(coarse, fine);
  MPI_Comm comm = fine->object.comm;
  PetscCheck(coarse->dimension == fine->dimension && coarse->fields == fine->fields, comm,
             PETSC_ERR_ARG_INCOMP,
             "Arguments coarse and fine must have the same dimension and number of fields");
  PetscCheck(coarse->place == fine->place, comm, PETSC_ERR_ARG_INCOMP,
             "Arguments coarse and fine must have the same vector type");
  for (int a = 0; a < 3; a++) {
    PetscCheck((coarse->boundary[a] == DM_BOUNDARY_PERIODIC) ==
                   (fine->boundary[a] == DM_BOUNDARY_PERIODIC),
               comm, PETSC_ERR_ARG_INCOMP, "Only one of coarse and fine is periodic along %c",
               "xyz"[a]);
    PetscCheck(coarse->nodes[a] <= fine->nodes[a], comm, PETSC_ERR_ARG_INCOMP,
               "Argument coarse has more nodes than fine along %c: %" PetscInt_FMT
               " against %" PetscInt_FMT,
               "xyz"[a], coarse -> nodes[a], fine -> nodes[a]);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMCreateInterpolationScale(DM coarse, DM fine, Mat interpolation, Vec *scale) {
  Vec ones = NULL;
  PetscCall(DMCreateGlobalVector(fine, &ones));
  PetscCall(DMCreateGlobalVector(coarse, scale));
  PetscCall(VecSet(ones, 1));
  PetscCall(MatMultTranspose(interpolation, ones, *scale));
  PetscCall(VecReciprocal(*scale));
  return VecDestroy(&ones);
}

PetscErrorCode DMCreateInterpolation(DM coarse, DM fine, Mat *interpolation, Vec *scale) {
  PetscCall(check_pair(coarse, fine));
  CHECK_POINTER(interpolation);
  PetscCall(transfer_create(coarse, fine, NULL, interpolation));
  return scale ? DMCreateInterpolationScale(coarse, fine, *interpolation, scale) : PETSC_SUCCESS;
}

PetscErrorCode DMCreateInjection(DM coarse, DM fine, Mat *injection) {
  static const MatKind kind = {.name = "injection",
                               .plain_products = true,
                               .multiply = inject,
                               .destroy = release_interpolation};
  Mat interpolation = NULL;
  CHECK_POINTER(injection);
  PetscCall(DMCreateInterpolation(coarse, fine, &interpolation, NULL));
  PetscCall(create_from_interpolation(&kind, interpolation, injection));
  return MatDestroy(&interpolation);
}
