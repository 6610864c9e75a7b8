/* Where the nodes of a fine grid lie on a coarser one, which is all that defines the prolongation.
 */
#include "base/fast_path.h"
#include "stencil/multigrid/private.h"

/* A choice: at 3 TB/s, a pass over arrays of this length takes about as long as a launch. */
enum { MOST_BATCHED_NODES = 300000 };

/* The position of fine node m, in units of the coarse nodes of the whole axis, which has N fine
   cells and N_c coarse ones. Beyond the ends it goes on around a periodic axis, and else stays at
   the end.

   - Nested grids (last_cell > 0): m / 2, and in the last coarse cell the fraction of its length.
   - Uniform vertex-centred grids: m N_c / N.
   - Cell-centred grids: the coarse cell in which the fine one starts, plus the fraction of the fine
     cell that lies in the next. So the prolongation is piecewise constant. */
static double position_of(const GridTransfer *transfer, int a, double last_cell,
                          PetscInt fine_node) {
  const double cells = (double)partitioned_grid_cells(&transfer->fine, a);
  const double coarse_cells = (double)partitioned_grid_cells(&transfer->coarse, a);
  const bool periodic = transfer->fine.periodic[a];
  const double turns = periodic ? floor((double)fine_node / cells) : 0;
  const double start = turns * coarse_cells;
  const double node =
      PetscClipInterval((double)fine_node - turns * cells, 0, (double)transfer->fine.nodes[a] - 1);
  if (cells == coarse_cells)
    return start + node;
  if (last_cell > 0) {
    const double regular = 2 * (coarse_cells - 1);
    const double in_last = node == cells ? 1 : (node - regular) / (cells - 1 + last_cell - regular);
    return start + (node <= regular ? node / 2 : coarse_cells - 1 + in_last);
  }
  const double position = node * coarse_cells / cells;
  if (!transfer->fine.cell_centered)
    return start + position;
  const double beyond = (node + 1) * coarse_cells - (floor(position) + 1) * cells;
  return start + floor(position) + fmax(beyond, 0) / coarse_cells;
}

PetscErrorCode grid_transfer_add_table(GridTransfer *transfer, size_t bytes, size_t *table) {
  const size_t length = (bytes + sizeof(double) - 1) / sizeof(double);
  *table = transfer->tables.bytes / sizeof(double);
  PetscCall(GROW(transfer->host_tables, *table + length));
  buffer_destroy(&transfer->tables);
  buffer_borrow(&transfer->tables, ON_HOST, (*table + length) * sizeof(double),
                transfer->host_tables);
  return PetscArrayzero(transfer->host_tables + *table, length);
}

/* Along x the bands are as long as the axis, so on a one-dimensional grid they would be larger than
   the vectors. Measured with CG and multigrid on a million nodes, on one AMD EPYC core, the solve
   takes twice the time and 440 MB in place of 240 MB if the bands are whole. The length at which
   this starts is a choice. */
static int count_repeats(const double *position, int count) {
  bool is_regular = count >= 4 * REPEATED_NODES;
  for (int m = REPEATED_NODES / 2; is_regular && m < count - REPEATED_NODES / 2; m++)
    is_regular = position[m + 2] == position[m] + 1;
  if (!is_regular || !fast_path("transfer_repeated_weights", count >= 8 * REPEATED_NODES))
    return 0;
  return count / REPEATED_NODES - 3;
}

static PetscErrorCode plan_axis(GridTransfer *transfer, int a, double last_cell) {
  TransferAxis *axis = &transfer->axis[a];
  const PartitionedGrid *fine = &transfer->fine;
  const PetscInt first = fine->owned.start[a];
  const int count = fine->owned.size[a];
  const double start = floor(position_of(transfer, a, last_cell, first));
  axis->margin = PetscMax(fine->stencil_width, 2);
  PetscCall(PetscMalloc1(count + 2 * axis->margin, &axis->position));
  double *position = axis->position + axis->margin;
  for (int m = -axis->margin; m < count + axis->margin; m++)
    position[m] = position_of(transfer, a, last_cell, first + m) - start;
  const int work = (int)ceil(position[count - 1]) + 1;
  transfer->work.start[a] = (PetscInt)start;
  transfer->work.size[a] = work;
  axis->repeats = a ? 0 : count_repeats(position, count);

  const int on_faces = a > 0 || fine->dimension > 1 ? work : 0;
  PetscCall(grid_transfer_add_table(transfer, sizeof(int) * on_faces, &axis->nearest));
  for (int n = 0, m = 0; n < on_faces; n++) {
    while (m < count - 1 && position[m] < n)
      m++;
    ((int *)(transfer->host_tables + axis->nearest))[n] = m;
  }
  const bool has_boundary = axis->coarsens && count > 1 && !fine->periodic[a];
  axis->has_boundary[0] = has_boundary && first == 0;
  axis->has_boundary[1] = has_boundary && first + count == fine->nodes[a];
  return PETSC_SUCCESS;
}

PetscErrorCode grid_transfer_plan(MPI_Comm comm, const PartitionedGrid *coarse,
                                  const PartitionedGrid *fine, const double *last_cell,
                                  GridTransfer *transfer) {
  PetscCall(partitioned_grid_copy(fine, &transfer->fine));
  PetscCall(partitioned_grid_copy(coarse, &transfer->coarse));
  transfer->fine.cell_centered = transfer->coarse.cell_centered =
      !last_cell && coarse->cell_centered;
  const double nodes = (double)fine->nodes[0] * (double)fine->nodes[1] * (double)fine->nodes[2];
  int ranks;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  transfer->batches =
      fine->place == ON_DEVICE && fast_path("mg_batches", nodes / ranks <= MOST_BATCHED_NODES);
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
  }
  const Box shared = box_overlap(&transfer->work, &coarse->owned);
  transfer->in_place = box_nodes(&shared) == box_nodes(&transfer->work) &&
                       box_nodes(&shared) == box_nodes(&coarse->owned);
  return partitioned_grid_halo(comm, coarse, &transfer->work, fine->fields, &transfer->halo);
}

PetscErrorCode grid_transfer_destroy(GridTransfer *transfer) {
  for (TransferAxis *axis = transfer->axis; axis < transfer->axis + 3; axis++) {
    buffer_destroy(&axis->values);
    buffer_destroy(&axis->boundary_factor);
    PetscCall(PetscFree2(axis->position, axis->band));
  }
  PetscCall(halo_destroy(&transfer->halo));
  PetscCall(halo_destroy(&transfer->scalar_halo));
  PetscCall(partitioned_grid_destroy(&transfer->fine));
  PetscCall(partitioned_grid_destroy(&transfer->coarse));
  buffer_destroy(&transfer->has_factor_memory);
  buffer_destroy(&transfer->tables);
  buffer_destroy(&transfer->product_work.present);
  buffer_destroy(&transfer->product_work.arrays);
  buffer_destroy(&transfer->product_work.values);
  return PetscFree2(transfer->host_tables, transfer);
}
