/* The plan of an assembly from coordinates, made on the device. Each block's pattern comes from a
   stable sort of its coordinates, which also says which values make up each entry. The host sees
   only the coordinates of other ranks' rows, and the ghost columns. */
#include "mat/general/coo_plan.h"

PetscErrorCode coo_plan_destroy(CooPlan *plan) {
  entry_sources_destroy(&plan->sources[DIAGONAL]);
  entry_sources_destroy(&plan->sources[OFF_DIAGONAL]);
  buffer_destroy(&plan->arrived);
  return halo_destroy(&plan->halo);
}

PetscErrorCode coo_plan_exchange(MPI_Comm comm, const Layout *rows, size_t count,
                                 const Coordinate *foreign, CooPlan *plan, Parcels *arrived) {
  PetscCall(layout_route(comm, rows, count, sizeof *foreign, foreign, arrived));
  PetscCall(PetscMPIIntCast((PetscInt64)parcels_items(arrived), &plan->arriving));
  SCRATCH(int, owner, plan->arriving);
  SCRATCH(int, origin, plan->arriving);
  for (int m = 0; m < arrived->count; m++) {
    for (size_t k = arrived->start[m]; k < arrived->start[m + 1]; k++) {
      owner[k] = arrived->rank[m];
      origin[k] = (int)((Coordinate *)arrived->items)[k].position;
    }
  }
  return halo_create(comm, 1, plan->arriving, owner, origin, NULL, &plan->halo);
}

void coo_unpack(const Parcels *arrived, size_t count, PetscInt *index) {
  const Coordinate *coordinate = arrived->items;
  for (size_t k = 0; k < count; k++) {
    index[k] = coordinate[k].row;
    index[count + k] = coordinate[k].column;
  }
}

/* Lists the positions of those among the first `count` coordinates that have a target. */
static PetscErrorCode choose(const CooList *list, int count, CooTarget target, Buffer *chosen,
                             int *found) {
  DEVICE_SCRATCH(int, flag, (size_t)count + 1);
  PetscCall(launch(ON_DEVICE, &coo_flag_target, count, &(CooFlagArgs){*list, target, flag}));
  return list_flagged(count, flag, chosen, found);
}

/* Collective. Adds to the list what the other ranks have for this one, which `arrived` holds. */
static PetscErrorCode exchange_on_device(MPI_Comm comm, const Layout *rows, CooList *list,
                                         CooPlan *plan, Buffer *arrived) {
  SCOPED_BY(buffer_destroy) Buffer chosen = {0};
  SCOPED_BY(parcels_destroy) Parcels in = {0};
  int count;
  PetscCall(choose(list, list->given_count, COO_OTHER_RANK, &chosen, &count));
  DEVICE_SCRATCH(Coordinate, foreign, count);
  PetscCall(launch(ON_DEVICE, &coo_copy_chosen, count,
                   &(CooCopyArgs){*list, buffer_read(&chosen, ON_DEVICE), foreign}));
  PetscCall(buffer_prepare(&foreign_buffer, ON_HOST, true));
  PetscCall(coo_plan_exchange(comm, rows, count, buffer_read(&foreign_buffer, ON_HOST), plan, &in));
  const size_t arriving = plan->arriving;
  SCRATCH(PetscInt, index, 2 * arriving);
  coo_unpack(&in, arriving, index);
  PetscCall(buffer_create_from(arrived, ON_DEVICE, 2 * arriving * sizeof *index, index));
  list->arrived.row = buffer_read(arrived, ON_DEVICE);
  list->arrived.column = arriving ? list->arrived.row + arriving : NULL;
  return PETSC_SUCCESS;
}

static PetscErrorCode block_from_keys(int rows, int columns, int count, Buffer *keys,
                                      EntrySources *sources, LocalMatrix *block) {
  SCOPED_BY(sparsity_release) Sparsity pattern = NULL;
  PetscCall(sparsity_from_keys(rows, columns, count, keys, sources, &pattern));
  return local_matrix_create_zeros(pattern, block);
}

static PetscErrorCode make_diagonal_block(const CooList *list, int count, EntrySources *sources,
                                          LocalMatrix *block) {
  DEVICE_SCRATCH(uint64_t, key, count);
  const CooKeyArgs args = {*list, key_layout(list->rows, list->columns), .key = key};
  PetscCall(launch(ON_DEVICE, &coo_diagonal_keys, count, &args));
  return block_from_keys(list->rows, list->columns, count, &key_buffer, sources, block);
}

/* The distinct columns of the chosen coordinates, in ascending order. */
static PetscErrorCode find_ghosts(CooKeyArgs keys, int count, PetscInt columns, Buffer *ghost,
                                  int *ghosts) {
  DEVICE_SCRATCH(uint64_t, column, count);
  DEVICE_SCRATCH(int, before, (size_t)count + 1);
  keys.key = column;
  PetscCall(launch(ON_DEVICE, &coo_column_keys, count, &keys));
  PetscCall(device_sort(count, 0, bits_for(columns), &column_buffer, NULL));
  CooGhostArgs args = {.sorted = buffer_read(&column_buffer, ON_DEVICE), .before = before};
  PetscCall(launch(ON_DEVICE, &coo_flag_ghosts, count, &args));
  PetscCall(device_scan(count, before, ghosts));
  PetscCall(buffer_create(ghost, ON_DEVICE, (size_t)*ghosts * sizeof(PetscInt)));
  args.ghost = buffer_write(ghost, ON_DEVICE);
  return launch(ON_DEVICE, &coo_list_ghosts, count, &args);
}

static PetscErrorCode make_off_diagonal_block(const CooList *list, int all, const Layout *columns,
                                              EntrySources *sources, MatBlocks *blocks) {
  SCOPED_BY(buffer_destroy) Buffer chosen = {0};
  SCOPED_BY(buffer_destroy) Buffer ghost = {0};
  int count = 0;
  if (columns->local < columns->global)
    PetscCall(choose(list, all, COO_OFF_DIAGONAL, &chosen, &count));
  if (count == 0)
    return local_matrix_create_empty(list->rows, 0, ON_DEVICE, &blocks->block[OFF_DIAGONAL]);
  CooKeyArgs args = {.list = *list, .chosen = buffer_read(&chosen, ON_DEVICE)};
  PetscCall(find_ghosts(args, count, columns->global, &ghost, &args.ghosts));
  DEVICE_SCRATCH(uint64_t, key, count);
  args.layout = key_layout(list->rows, args.ghosts);
  args.ghost = buffer_read(&ghost, ON_DEVICE);
  args.key = key;
  PetscCall(launch(ON_DEVICE, &coo_off_diagonal_keys, count, &args));
  PetscCall(block_from_keys(list->rows, args.ghosts, count, &key_buffer, sources,
                            &blocks->block[OFF_DIAGONAL]));
  int *source = buffer_update(&sources->source, ON_DEVICE);
  PetscCall(launch(ON_DEVICE, &gather_ints, count, &(GatherIntsArgs){source, args.chosen, source}));
  PetscCall(PetscMalloc1(args.ghosts, &blocks->ghost_column));
  return device_download(blocks->ghost_column, args.ghost, ghost.bytes);
}

PetscErrorCode coo_plan_on_device(MPI_Comm comm, const Layout *rows, const Layout *columns,
                                  int count, CooIndices indices, CooPlan *plan, MatBlocks *blocks) {
  SCOPED_BY(buffer_destroy) Buffer arrived = {0};
  CooList list = {.given = indices,
                  .given_count = count,
                  .first_row = rows->first,
                  .first_column = columns->first,
                  .rows = rows->local,
                  .columns = columns->local};
  plan->count = count;
  if (rows->ranks > 1)
    PetscCall(exchange_on_device(comm, rows, &list, plan, &arrived));
  int all;
  PetscCall(coo_check_count(comm, (PetscInt64)count + plan->arriving, &all));
  PetscCall(make_diagonal_block(&list, all, &plan->sources[DIAGONAL], &blocks->block[DIAGONAL]));
  return make_off_diagonal_block(&list, all, columns, &plan->sources[OFF_DIAGONAL], blocks);
}

PetscErrorCode coo_check_count(MPI_Comm comm, PetscInt64 count, int *narrow) {
  double most = (double)count;
  PetscCall(comm_max(comm, 1, &most));
  PetscCheck(most < INT_MAX, comm, PETSC_ERR_SUP,
             "One rank would have %.0f coordinates on its device, and the limit is %d: use more "
             "ranks",
             most, INT_MAX - 1);
  *narrow = (int)count;
  return PETSC_SUCCESS;
}

PetscErrorCode coo_plan_send(CooPlan *plan, Place on, const double *values) {
  if (!plan->halo)
    return PETSC_SUCCESS;
  PetscCall(buffer_resize(&plan->arrived, on, plan->arriving * sizeof(double)));
  PetscCall(halo_begin(plan->halo, HALO_TO_COPIES, on, values));
  return halo_end(plan->halo, INSERT_VALUES, buffer_write(&plan->arrived, on));
}

PetscErrorCode coo_plan_sum(CooPlan *plan, Place on, const double *values, bool add,
                            LocalMatrix *block) {
  /* All memory is found first, so that a lack of it leaves the values as they were. */
  for (int which = 0; which < 2; which++) {
    PetscCall(buffer_prepare(&plan->sources[which].start, on, true));
    PetscCall(buffer_prepare(&plan->sources[which].source, on, true));
    PetscCall(buffer_prepare(&block[which]->values, on, add));
  }
  double entries = 0;
  for (int which = 0; which < 2; which++) {
    const CooArgs args = {.entry = (add ? buffer_update : buffer_write)(&block[which]->values, on),
                          .start = buffer_read(&plan->sources[which].start, on),
                          .source = buffer_read(&plan->sources[which].source, on),
                          .given = values,
                          .arrived = buffer_read(&plan->arrived, on),
                          .given_count = (int)plan->count,
                          .add = add};
    PetscCall(launch(on, &coo_gather, block[which]->pattern->entries, &args));
    entries += block[which]->pattern->entries;
  }
  const double terms = (double)plan->count + plan->arriving;
  log_work(on, terms, 12 * terms + (add ? 20 : 12) * entries);
  return PETSC_SUCCESS;
}
