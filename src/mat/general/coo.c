/* Assembly from lists of coordinates (COO).

   MatSetPreallocationCOO makes the pattern, and a map from each coordinate to its entry, which
   hangs on the pattern. MatSetValuesCOO then only adds values, in the order of the list: on the
   host by scattering them, and on the device by one thread for each entry, which gives the same
   bits. Both calls work where the matrix lives, wherever the program's arrays are. coo_plan.c makes
   the device's map, and coo_pattern_loops.c the host's. */
#include "mat/general/coo_pattern.h"

typedef struct {
  CooPlan plan; /* a map that was made on the host gets its sources when the device needs them */
  /* Of a map that was made on the host. Where each value goes, then each that arrives from another
     rank: its slot. */
  int *slot;
  /* Dense and sbaij matrices have no slots, but set these entries one by one. */
  PetscInt *row;
  PetscInt *column;
} CooMap;

static PetscErrorCode destroy_map(void *data) {
  CooMap *map = data;
  if (!map)
    return PETSC_SUCCESS;
  PetscCall(coo_plan_destroy(&map->plan));
  return PetscFree4(map->slot, map->row, map->column, map);
}

static PetscErrorCode leave_map(CooMap **map) {
  return destroy_map(*map);
}

static const AttachmentKey map_key = {destroy_map};

static CooMap *map_of(Mat A) {
  return A->pattern ? attachment_find(A->pattern->attachments, &map_key, 0) : NULL;
}

bool general_has_coo_map(Mat A) {
  return map_of(A) != NULL;
}

/* Sends the coordinates of other ranks' rows to them. */
static PetscErrorCode exchange(Mat A, CooPlan *plan, const PetscInt *rows, const PetscInt *columns,
                               Parcels *in) {
  SCOPED Coordinate *foreign = NULL;
  int count;
  size_t found = 0, room = 0;
  PetscCall(PetscMPIIntCast((PetscInt64)plan->count, &count));
  for (int k = 0; k < count; k++) {
    if (rows[k] < 0 || columns[k] < 0 || layout_owns(&A->rows, rows[k]))
      continue;
    if (found == room) {
      room = 2 * room + 1024;
      PetscCall(GROW(foreign, room));
    }
    foreign[found++] = (Coordinate){rows[k], columns[k], k};
  }
  return coo_plan_exchange(A->object.comm, &A->rows, found, foreign, plan, in);
}

/* The entry exists, so the search needs no branch. */
KRILL_INLINE int slot_of(const Layout *rows, const Layout *columns, const SplitCsr *csr,
                         PetscInt row, PetscInt column) {
  if (column < 0 || !layout_owns(rows, row))
    return NO_SLOT;
  const int local = (int)(row - rows->first);
  if (!layout_owns(columns, column))
    return csr_entries(&csr->diagonal) + split_find_ghost(csr, local, column);
  const int key = (int)(column - columns->first);
  const int *at = csr->diagonal.column + csr->diagonal.start[local];
  for (unsigned left = csr_row_length(&csr->diagonal, local); left > 1; left -= left / 2)
    at = at[left / 2] <= key ? at + left / 2 : at;
  return (int)(at - csr->diagonal.column);
}

/* Looks up the slots that are not known or, if the pattern has grown since, all. */
static void find_slots(Mat A, const CooLists *lists, bool all, int *slot) {
  const SplitCsr *csr = general_view(A);
  for (int l = 0; l < 2; slot += lists->count[l++]) {
    for (size_t k = 0; k < lists->count[l]; k++) {
      if (all || slot[k] == UNKNOWN_SLOT)
        slot[k] =
            slot_of(&A->rows, &A->columns, csr, lists->index[l].row[k], lists->index[l].column[k]);
    }
  }
}

static PetscErrorCode assemble(Mat A) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

/* NULL values stand for ones. */
static PetscErrorCode set_one_by_one(Mat A, const CooMap *map, const double *values,
                                     InsertMode mode) {
  if (mode == INSERT_VALUES)
    PetscCall(MatZeroEntries(A));
  for (size_t k = 0; k < map->plan.count; k++)
    PetscCall(MatSetValue(A, map->row[k], map->column[k], values ? values[k] : 1, ADD_VALUES));
  return assemble(A);
}

/* Collective. Gives an empty general matrix its pattern, and the map its slots. */
static PetscErrorCode make_slots(Mat A, CooMap *map, const PetscInt *rows,
                                 const PetscInt *columns) {
  SCOPED_BY(parcels_destroy) Parcels in = {0};
  if (A->object.ranks > 1)
    PetscCall(exchange(A, &map->plan, rows, columns, &in));
  const size_t arriving = map->plan.arriving;
  SCRATCH(PetscInt, arrived, 2 * arriving);
  coo_unpack(&in, arriving, arrived);
  const CooLists lists = {{{rows, columns}, {arrived, arrived + arriving}},
                          {map->plan.count, arriving}};
  SCOPED_BY(split_csr_destroy) SplitCsr made = {0};
  PetscCall(PetscMalloc1(map->plan.count + arriving, &map->slot));
  PetscCall(coo_pattern_on_host(&A->rows, &A->columns, &lists, &made, map->slot));
  const int own_entries = csr_entries(&made.diagonal);
  PetscCall(general_replace(A, &made));
  PetscCall(mat_finish(A, false)); /* which fills up the blocks of baij */
  const SplitCsr *csr = general_view(A);
  PetscCall(PetscMPIIntCast((PetscInt64)split_entries(csr), &(int){0}));
  find_slots(A, &lists, csr_entries(&csr->diagonal) != own_entries, map->slot);
  return PETSC_SUCCESS;
}

/* Collective. */
static PetscErrorCode make_map_on_host(Mat A, CooIndices index, CooMap *map) {
  const size_t count = map->plan.count;
  if (A->family == MAT_DENSE) {
    PetscCall(mat_new_pattern(A));
  } else {
    PetscCall(mat_forget_entries(A));
    PetscCall(general_create(A, NULL));
  }
  if (A->family == MAT_DENSE || A->family == MAT_SBAIJ) {
    PetscCall(PetscMalloc2(count, &map->row, count, &map->column));
    PetscCall(PetscArraycpy(map->row, index.row, count));
    PetscCall(PetscArraycpy(map->column, index.column, count));
    PetscCall(set_one_by_one(A, map, NULL, INSERT_VALUES));
  } else {
    PetscCall(make_slots(A, map, index.row, index.column));
  }
  PetscCall(A->kind->zero(A));
  if (A->kind->changed)
    A->kind->changed(A);
  A->object.state++;
  return PETSC_SUCCESS;
}

/* Collective. A keeps its old entries until the new ones have their memory. */
static PetscErrorCode make_map_on_device(Mat A, CooIndices index, CooMap *map) {
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  PetscCall(coo_plan_on_device(A->object.comm, &A->rows, &A->columns, (int)map->plan.count, index,
                               &map->plan, &blocks));
  PetscCall(mat_forget_entries(A));
  PetscCall(general_create_from_blocks(A, &blocks));
  return mat_finish(A, false);
}

static Place side_of_assembly(Mat A) {
  return A->family == MAT_AIJ || A->family == MAT_SELL ? A->place : ON_HOST;
}

/* The program's array, wherever it lies, on side `on` for as long as the buffer lives. */
static PetscErrorCode read_array(const void *array, size_t bytes, Place on, Buffer *buffer,
                                 const void **copy) {
  buffer_borrow(buffer, device_owns(array) ? ON_DEVICE : ON_HOST, bytes, (void *)array);
  PetscCall(buffer_prepare(buffer, on, true));
  *copy = buffer_read(buffer, on);
  return PETSC_SUCCESS;
}

KRILL_VECTORIZED static PetscInt largest_index(size_t count, const PetscInt *index) {
  PetscInt largest = -1;
#pragma omp simd reduction(max : largest)
  for (size_t k = 0; k < count; k++)
    largest = PetscMax(largest, index[k]);
  return largest;
}

/* Collective. Refuses, on all ranks, an index beyond the matrix or, if `local`, its maps. */
static PetscErrorCode check_coordinates(Mat A, Place on, bool local, size_t count,
                                        CooIndices index) {
  double largest[2];
  if (on == ON_DEVICE) {
    PetscCall(launch_reduction(on, &coo_largest_indices, (int)count, &index, largest));
  } else {
    largest[ROWS] = (double)largest_index(count, index.row);
    largest[COLUMNS] = (double)largest_index(count, index.column);
  }
  for (int side = 0; side < 2; side++) {
    const double size = local ? (double)A->mapping[side]->blocks * A->mapping[side]->block
                              : (double)mat_layout(A, side)->global;
    largest[side] = largest[side] >= size ? largest[side] : -1;
  }
  PetscCall(comm_max(A->object.comm, 2, largest));
  const int side = largest[ROWS] >= 0 ? ROWS : COLUMNS;
  PetscCheck(!local || largest[side] < 0, A->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Local %s %.0f is out of range for the local-to-global map of the rank that names it",
             side == ROWS ? "row" : "column", largest[side]);
  PetscCheck(largest[side] < 0, A->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "%s %.0f is out of range: the matrix is %" PetscInt_FMT " by %" PetscInt_FMT,
             side == ROWS ? "Row" : "Column", largest[side], A->rows.global, A->columns.global);
  return PETSC_SUCCESS;
}

/* Replaces local indices, which the buffer holds on side `on`, by global ones. */
static PetscErrorCode make_global(ISLocalToGlobalMapping map, Place on, Buffer *buffer,
                                  const PetscInt **index) {
  SCOPED_BY(buffer_destroy) Buffer table = {0};
  SCOPED_BY(buffer_destroy) Buffer global = {0};
  int count;
  PetscCall(PetscMPIIntCast((PetscInt64)(buffer->bytes / sizeof **index), &count));
  PetscCall(buffer_create(&global, on, buffer->bytes));
  CooLocalArgs args = {.local = *index, .block = map->block, .global = buffer_write(&global, on)};
  PetscCall(read_array(map->global_block, map->blocks * sizeof **index, on, &table,
                       (const void **)&args.global_block));
  PetscCall(launch(on, &coo_make_global, count, &args));
  *index = args.global;
  SWAP(*buffer, global);
  return PETSC_SUCCESS;
}

static PetscErrorCode preallocate(Mat A, bool local, PetscCount count, const PetscInt *rows,
                                  const PetscInt *columns) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(A->family != MAT_OTHER, A->object.comm, PETSC_ERR_SUP,
             "Assembly from coordinates needs a sparse or a dense matrix, not one of type %s",
             A->object.type);
  PetscCheck(count == 0 || (count > 0 && rows && columns), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Arguments rows and columns must hold the coordinates");
  LOG_EVENT("MatSetPreallCOO");
  const Place on = side_of_assembly(A);
  if (on == ON_DEVICE)
    PetscCall(coo_check_count(A->object.comm, count, &(int){0}));
  SCOPED_BY(buffer_destroy) Buffer row_buffer = {0};
  SCOPED_BY(buffer_destroy) Buffer column_buffer = {0};
  const size_t bytes = count * sizeof *rows;
  CooIndices index;
  PetscCall(read_array(rows, bytes, on, &row_buffer, (const void **)&index.row));
  PetscCall(read_array(columns, bytes, on, &column_buffer, (const void **)&index.column));
  if (local) {
    PetscCall(mat_number(A));
    PetscCall(check_coordinates(A, on, true, count, index));
    PetscCall(make_global(A->mapping[ROWS], on, &row_buffer, &index.row));
    PetscCall(make_global(A->mapping[COLUMNS], on, &column_buffer, &index.column));
  }
  PetscCall(check_coordinates(A, on, false, count, index));
  SCOPED_BY(leave_map) CooMap *map = NULL;
  PetscCall(PetscNew(&map));
  map->plan.count = count;
  PetscCall((on == ON_DEVICE ? make_map_on_device : make_map_on_host)(A, index, map));
  Attachments *list;
  PetscCall(mat_pattern_attachments(A, &list));
  CooMap *made = map;
  map = NULL;
  return attachment_set(list, &map_key, 0, made);
}

PetscErrorCode MatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[],
                                      PetscInt columns[]) {
  return preallocate(A, false, count, rows, columns);
}

PetscErrorCode MatSetPreallocationCOOLocal(Mat A, PetscCount count, PetscInt rows[],
                                           PetscInt columns[]) {
  return preallocate(A, true, count, rows, columns);
}

static void accumulate(const SplitCsr *csr, size_t count, const int *slot, const double *values) {
  double *own = csr->diagonal.value;
  double *off = csr->off_diagonal.value;
  const int own_count = csr_entries(&csr->diagonal);
  _Pragma("GCC unroll 4") for (size_t k = 0; k < count; k++) {
    if (PetscLikely((unsigned)slot[k] < (unsigned)own_count))
      own[slot[k]] += values[k];
    else if (slot[k] >= 0)
      off[slot[k] - own_count] += values[k];
  }
}

static void scatter_on_host(Mat A, CooMap *map, const double *values, bool add) {
  for (int which = 0; which < 2 && !add; which++) {
    Buffer *stored = &general_of(A)->block[which]->values;
    memory_zero(ON_HOST, buffer_write(stored, ON_HOST), stored->bytes);
  }
  const SplitCsr *csr = general_view(A);
  accumulate(csr, map->plan.count, map->slot, values);
  accumulate(csr, map->plan.arriving, map->slot + map->plan.count,
             buffer_read(&map->plan.arrived, ON_HOST));
}

/* A counting sort, by their slots, of the values for a block whose slots begin at `first`. */
static PetscErrorCode invert_slots(const CooMap *map, int first, size_t entries,
                                   EntrySources *sources) {
  SCOPED_BY(entry_sources_destroy) EntrySources made = {0};
  int values;
  PetscCall(PetscMPIIntCast((PetscInt64)map->plan.count + map->plan.arriving, &values));
  SCRATCH_ZEROS(int, start, entries + 2);
  for (int k = 0; k < values; k++) {
    if ((size_t)map->slot[k] - first < entries)
      start[(size_t)map->slot[k] - first + 2]++;
  }
  for (size_t slot = 0; slot < entries; slot++)
    start[slot + 2] += start[slot + 1];
  SCRATCH(int, source, start[entries + 1]);
  for (int k = 0; k < values; k++) {
    if ((size_t)map->slot[k] - first < entries)
      source[start[map->slot[k] - first + 1]++] = k;
  }
  PetscCall(buffer_create_from(&made.source, ON_DEVICE, start[entries] * sizeof(int), source));
  PetscCall(buffer_create_from(&made.start, ON_DEVICE, (entries + 1) * sizeof(int), start));
  SWAP(*sources, made);
  return PETSC_SUCCESS;
}

static PetscErrorCode gather(Mat A, CooMap *map, Place on, const double *values, bool add) {
  LocalMatrix *block = general_blocks(A);
  for (int which = 0; which < 2 && map->slot; which++) {
    EntrySources *sources = &map->plan.sources[which];
    if (!sources->start.bytes)
      PetscCall(invert_slots(map, which == DIAGONAL ? 0 : block[DIAGONAL]->pattern->entries,
                             block[which]->pattern->entries, sources));
  }
  return coo_plan_sum(&map->plan, on, values, add, block);
}

PetscErrorCode MatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  PetscCall(mat_check_mode(mode));
  /* Values that were set before, on any rank, count first. */
  bool is_pending = map_of(A) && (!A->assembled || A->assembling || A->part_has_grown);
  PetscCall(comm_any(A->object.comm, &is_pending));
  if (is_pending)
    PetscCall(assemble(A));
  CooMap *map = map_of(A);
  PetscCheck(map, A->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "MatSetPreallocationCOO must come first, and again after the pattern changes");
  CHECK_ARRAY(values, map->plan.count);
  LOG_EVENT("MatSetValuesCOO");
  const Place on = map->row ? ON_HOST : side_of_assembly(A);
  SCOPED_BY(buffer_destroy) Buffer given = {0};
  PetscCall(
      read_array(values, map->plan.count * sizeof *values, on, &given, (const void **)&values));
  if (map->row)
    return set_one_by_one(A, map, values, mode);
  PetscCall(coo_plan_send(&map->plan, on, values));
  if (on == ON_HOST && map->slot)
    scatter_on_host(A, map, values, mode == ADD_VALUES);
  else
    PetscCall(gather(A, map, on, values, mode == ADD_VALUES));
  return mat_changed(A);
}
