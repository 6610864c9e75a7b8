/* Assembly from lists of coordinates (COO). */
#include "mat/general/general.h"

/* A matrix shares it with its duplicates. */
typedef struct Coordinates {
  int references;
  size_t count;
  /* Where each value goes, then each that arrives from another rank: its place among the diagonal
     part's values and then the other part's, or -1 if it is not for this rank. */
  int *slot;
  size_t *origin;  /* of each value that is sent */
  Parcels sent;    /* its items are first the coordinates for other ranks, and later the values */
  Parcels arrived; /* the same from other ranks */
} Coordinates;

PetscErrorCode mat_share_coordinates(Mat from, Mat to) {
  Coordinates *old = to->coordinates;
  const bool current = from && from->coordinates_pattern == from->pattern_state;
  to->coordinates = current ? from->coordinates : NULL;
  to->coordinates_pattern = to->pattern_state;
  if (to->coordinates)
    to->coordinates->references++;
  if (!old || --old->references > 0)
    return PETSC_SUCCESS;
  PetscCall(parcels_destroy(&old->sent));
  PetscCall(parcels_destroy(&old->arrived));
  return PetscFree3(old->slot, old->origin, old);
}

/* Sends the coordinates of other ranks' rows to them, and remembers where their values lie. */
static PetscErrorCode exchange(Mat A, const PetscInt *rows, const PetscInt *columns) {
  Coordinates *plan = A->coordinates;
  SCOPED_BY(entries_destroy) MatEntries foreign = {0};
  for (size_t k = 0; k < plan->count && A->object.ranks > 1; k++) {
    if (rows[k] >= 0 && columns[k] >= 0 && !layout_owns(&A->rows, rows[k]))
      PetscCall(entries_append(&foreign, rows[k], columns[k], (double)k));
  }
  PetscCall(parcels_by_owner(A->object.comm, &A->rows, foreign.count, sizeof(MatEntry),
                             foreign.entry, &plan->sent));
  PetscCall(PetscMalloc1(foreign.count, &plan->origin));
  for (size_t k = 0; k < foreign.count; k++)
    plan->origin[k] = (size_t)((MatEntry *)plan->sent.items)[k].value;
  return comm_deliver(A->object.comm, sizeof(MatEntry), &plan->sent, &plan->arrived);
}

/* Makes entries at the coordinates in this rank's rows, a run of one row at a time. They are not
   zero, which an option might ignore. */
static PetscErrorCode enter(Mat A, size_t count, const PetscInt *rows, const PetscInt *columns) {
  double ones[FEW_KEYS];
  for (int k = 0; k < FEW_KEYS; k++)
    ones[k] = 1;
  for (size_t k = 0; k < count;) {
    MatPatch run = {
        .m = 1, .rows = rows + k, .columns = columns + k, .stride = 1, .width = 1, .values = ones};
    for (; k < count && rows[k] == *run.rows && run.n < FEW_KEYS; k++)
      run.n++;
    if (layout_owns(&A->rows, *run.rows))
      PetscCall(general_set_patch(A, &run));
  }
  return PETSC_SUCCESS;
}

static inline int slot_of(Mat A, PetscInt row, PetscInt column) {
  if (column < 0 || !layout_owns(&A->rows, row))
    return -1;
  const Csr *own = &A->csr.diagonal;
  const int local = (int)(row - A->rows.first);
  if (layout_owns(&A->columns, column))
    return csr_search(own->column, own->start[local], own->start[local + 1],
                      (int)(column - A->columns.first));
  return csr_entries(own) +
         (int)(split_find(&A->csr, &A->columns, local, column) - A->csr.off_diagonal.value);
}

static PetscErrorCode make_plan(Mat A, size_t count, const PetscInt *rows,
                                const PetscInt *columns) {
  PetscCall(mat_check_indices(A, ROWS, count, rows));
  PetscCall(mat_check_indices(A, COLUMNS, count, columns));
  LOG_EVENT("MatSetPreallCOO");
  PetscCall(mat_forget_entries(A));
  PetscCall(general_create(A, NULL));
  PetscCall(mat_share_coordinates(NULL, A));
  PetscCall(PetscNew(&A->coordinates));
  Coordinates *plan = A->coordinates;
  *plan = (Coordinates){.references = 1, .count = count};
  PetscCall(exchange(A, rows, columns));
  const MatEntry *other = plan->arrived.items;
  const size_t arriving = parcels_items(&plan->arrived);

  PetscCall(enter(A, count, rows, columns));
  for (size_t k = 0; k < arriving; k++)
    PetscCall(mat_set_entry(A, (int)(other[k].row - A->rows.first), other[k].column, 0, false));
  PetscCall(mat_finish(A, false));
  int slots;
  PetscCall(PetscMPIIntCast((PetscInt64)split_entries(&A->csr), &slots));
  PetscCall(PetscMalloc1(count + arriving, &plan->slot));
  for (size_t k = 0; k < count; k++)
    plan->slot[k] = slot_of(A, rows[k], columns[k]);
  for (size_t k = 0; k < arriving; k++)
    plan->slot[count + k] = slot_of(A, other[k].row, other[k].column);
  A->coordinates_pattern = A->pattern_state;
  return A->kind->zero(A);
}

/* The caller's array, wherever it lies, on the host for as long as the buffer lives. */
static const void *read_on_host(const void *array, size_t bytes, Buffer *buffer) {
  buffer_borrow(buffer, device_owns(array) ? ON_DEVICE : ON_HOST, bytes, (void *)array);
  return buffer_read(buffer, ON_HOST);
}

PetscErrorCode MatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[],
                                      PetscInt columns[]) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(A->family < MAT_DENSE && A->family != MAT_SBAIJ, A->object.comm, PETSC_ERR_SUP,
             "Assembly from coordinates needs type aij, baij, sell or aijcusparse, not %s",
             A->object.type);
  PetscCheck(count == 0 || (count > 0 && rows && columns), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Arguments rows and columns must hold the coordinates");
  SCOPED_BY(buffer_destroy) Buffer row_buffer = {0};
  SCOPED_BY(buffer_destroy) Buffer column_buffer = {0};
  return make_plan(A, count, read_on_host(rows, count * sizeof *rows, &row_buffer),
                   read_on_host(columns, count * sizeof *columns, &column_buffer));
}

static void accumulate(Mat A, size_t count, const int *slot, const double *values) {
  double *own = A->csr.diagonal.value;
  double *off = A->csr.off_diagonal.value;
  const int own_count = csr_entries(&A->csr.diagonal);
  _Pragma("GCC unroll 4") for (size_t k = 0; k < count; k++) {
    if (PetscLikely((unsigned)slot[k] < (unsigned)own_count))
      own[slot[k]] += values[k];
    else if (slot[k] >= 0)
      off[slot[k] - own_count] += values[k];
  }
}

PetscErrorCode MatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  const Coordinates *plan = A->coordinates;
  PetscCheck(plan && A->coordinates_pattern == A->pattern_state, A->object.comm,
             PETSC_ERR_ARG_WRONGSTATE,
             "MatSetPreallocationCOO must come first, and again after the pattern changes");
  CHECK_MAT(A);
  PetscCall(mat_check_mode(mode));
  if (plan->count > 0)
    CHECK_POINTER(values);
  LOG_EVENT("MatSetValuesCOO");
  SCOPED_BY(buffer_destroy) Buffer given = {0};
  values = read_on_host(values, plan->count * sizeof *values, &given);
  if (A->object.ranks > 1) {
    const size_t leaving = parcels_items(&plan->sent);
    for (size_t k = 0; k < leaving; k++)
      ((double *)plan->sent.items)[k] = values[plan->origin[k]];
    PetscCall(comm_reply(A->object.comm, sizeof *values, &plan->sent, plan->sent.items,
                         &plan->arrived, plan->arrived.items));
  }
  if (mode == INSERT_VALUES)
    PetscCall(A->kind->zero(A));
  accumulate(A, plan->count, plan->slot, values);
  accumulate(A, parcels_items(&plan->arrived), plan->slot + plan->count, plan->arrived.items);
  return mat_changed(A);
}
