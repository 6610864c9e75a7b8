/* Assembly from lists of coordinates (COO). */
#include "mat/general/general.h"

typedef struct Coordinates {
  size_t count;
  uint64_t pattern; /* of the matrix, when the slots were found */
  /* Where each value goes, then each that arrives from another rank: its place among the diagonal
     part's values and then the other part's, or -1 if it is not for this rank. */
  int *slot;
  size_t arriving;
  Parcels sent;    /* its items are the values for other ranks */
  size_t *origin;  /* of each of those */
  Parcels arrived; /* its items are the values from other ranks */
} Coordinates;

typedef struct {
  PetscInt row;
  PetscInt column;
  size_t origin;
} Coordinate;

PetscErrorCode mat_drop_coordinates(Mat A) {
  if (!A->coordinates)
    return PETSC_SUCCESS;
  PetscCall(parcels_destroy(&A->coordinates->sent));
  PetscCall(parcels_destroy(&A->coordinates->arrived));
  return PetscFree3(A->coordinates->slot, A->coordinates->origin, A->coordinates);
}

static inline int slot_of(Mat A, PetscInt row, PetscInt column) {
  if (column < 0 || !layout_owns(&A->rows, row))
    return -1;
  const int local = (int)(row - A->rows.first);
  if (layout_owns(&A->columns, column))
    return csr_find(&A->csr.diagonal, local, (int)(column - A->columns.first));
  return csr_entries(&A->csr.diagonal) +
         csr_find(&A->csr.off_diagonal, local, split_find_ghost(&A->csr, column));
}

/* Sends the coordinates of other ranks' rows to them, and remembers where their values lie. */
static PetscErrorCode exchange(Mat A, const PetscInt *rows, const PetscInt *columns,
                               Parcels *arrived) {
  Coordinates *plan = A->coordinates;
  Coordinate *foreign;
  size_t count = 0;
  for (size_t k = 0; k < plan->count && A->object.ranks > 1; k++)
    count += rows[k] >= 0 && columns[k] >= 0 && !layout_owns(&A->rows, rows[k]);
  PetscCall(PetscMalloc2(count, &foreign, count, &plan->origin));
  for (size_t k = 0, at = 0; at < count; k++) {
    if (rows[k] >= 0 && columns[k] >= 0 && !layout_owns(&A->rows, rows[k]))
      foreign[at++] = (Coordinate){rows[k], columns[k], k};
  }
  PetscCall(
      parcels_by_owner(A->object.comm, &A->rows, count, sizeof *foreign, foreign, &plan->sent));
  PetscCall(comm_deliver(A->object.comm, sizeof *foreign, &plan->sent, arrived));
  for (size_t k = 0; k < count; k++)
    plan->origin[k] = ((Coordinate *)plan->sent.items)[k].origin;
  plan->arriving = parcels_items(arrived);
  PetscCall(PetscFree2(foreign, plan->sent.items));
  return PetscMalloc(count * sizeof(double), &plan->sent.items);
}

static inline PetscErrorCode enter(Mat A, PetscInt row, PetscInt column) {
  const int local = (int)(row - A->rows.first);
  if (layout_owns(&A->columns, column) &&
      general_set_quickly(A, local, (int)(column - A->columns.first), 0, true, true))
    return PETSC_SUCCESS;
  return general_set_entry(A, local, column, 0, true, true, NULL);
}

/* Starts the matrix afresh, with zeros at this rank's coordinates and at those that have arrived.
 */
static PetscErrorCode make_pattern(Mat A, const PetscInt *rows, const PetscInt *columns,
                                   const Coordinate *arrived) {
  PetscCall(mat_drop_kind(A));
  PetscCall(general_create(A, NULL));
  A->assemblies = 0;
  for (size_t k = 0; k < A->coordinates->count; k++) {
    if (columns[k] >= 0 && layout_owns(&A->rows, rows[k]))
      PetscCall(enter(A, rows[k], columns[k]));
  }
  for (size_t k = 0; k < A->coordinates->arriving; k++)
    PetscCall(enter(A, arrived[k].row, arrived[k].column));
  PetscCall(mat_finish(A, true));
  int slots;
  return PetscMPIIntCast(
      (PetscInt64)csr_entries(&A->csr.diagonal) + csr_entries(&A->csr.off_diagonal), &slots);
}

static PetscErrorCode make_plan(Mat A, PetscCount count, const PetscInt *rows,
                                const PetscInt *columns) {
  for (PetscCount k = 0; k < count; k++)
    PetscCheck(rows[k] < A->rows.global && columns[k] < A->columns.global, PETSC_COMM_SELF,
               PETSC_ERR_ARG_OUTOFRANGE,
               "Entry (%" PetscInt_FMT ", %" PetscInt_FMT
               ") is out of range: the matrix is %" PetscInt_FMT " by %" PetscInt_FMT,
               rows[k], columns[k], A->rows.global, A->columns.global);
  LOG_EVENT("MatSetPreallCOO");
  PetscCall(mat_drop_coordinates(A));
  PetscCall(PetscNew(&A->coordinates));
  Coordinates *plan = A->coordinates;
  plan->count = count;
  Parcels arrived;
  PetscCall(exchange(A, rows, columns, &arrived));
  const Coordinate *other = arrived.items;

  PetscCall(make_pattern(A, rows, columns, other));
  PetscCall(PetscMalloc1(plan->count + plan->arriving, &plan->slot));
  for (PetscCount k = 0; k < count; k++)
    plan->slot[k] = slot_of(A, rows[k], columns[k]);
  for (size_t k = 0; k < plan->arriving; k++)
    plan->slot[plan->count + k] = slot_of(A, other[k].row, other[k].column);
  plan->pattern = A->pattern_state;
  plan->arrived = arrived;
  PetscCall(PetscFree(plan->arrived.items));
  return PetscMalloc(plan->arriving * sizeof(double), &plan->arrived.items);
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
  Buffer given[2];
  const PetscErrorCode status =
      make_plan(A, count, read_on_host(rows, count * sizeof *rows, &given[ROWS]),
                read_on_host(columns, count * sizeof *columns, &given[COLUMNS]));
  buffer_destroy(&given[ROWS]);
  buffer_destroy(&given[COLUMNS]);
  return status;
}

static void accumulate(Mat A, size_t count, const int *slot, const double *values) {
  double *own = A->csr.diagonal.value;
  double *off = A->csr.off_diagonal.value;
  const int own_count = csr_entries(&A->csr.diagonal);
  for (size_t k = 0; k < count; k++) {
    if ((unsigned)slot[k] < (unsigned)own_count)
      own[slot[k]] += values[k];
    else if (slot[k] >= 0)
      off[slot[k] - own_count] += values[k];
  }
}

PetscErrorCode MatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  const Coordinates *plan = A->coordinates;
  PetscCheck(plan && plan->pattern == A->pattern_state, A->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "MatSetPreallocationCOO must come first, and again after the pattern changes");
  CHECK_MAT(A);
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The mode must be INSERT_VALUES or ADD_VALUES");
  if (plan->count > 0)
    CHECK_POINTER(values);
  LOG_EVENT("MatSetValuesCOO");
  Buffer given;
  values = read_on_host(values, plan->count * sizeof *values, &given);
  if (mode == INSERT_VALUES)
    PetscCall(A->kind->zero(A));
  accumulate(A, plan->count, plan->slot, values);
  if (A->object.ranks > 1) {
    for (size_t k = 0; k < parcels_items(&plan->sent); k++)
      ((double *)plan->sent.items)[k] = values[plan->origin[k]];
    PetscCall(comm_reply(A->object.comm, sizeof *values, &plan->sent, plan->sent.items,
                         &plan->arrived, plan->arrived.items));
    accumulate(A, plan->arriving, plan->slot + plan->count, plan->arrived.items);
  }
  buffer_destroy(&given);
  return mat_changed(A);
}
