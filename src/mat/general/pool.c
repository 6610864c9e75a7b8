#include "mat/general/pool.h"

#include <limits.h>

PetscErrorCode pool_open(RowPool *pool, int rows) {
  *pool = (RowPool){.rows = rows};
  PetscCall(PetscCalloc3(rows, &pool->row, 0, &pool->column, 0, &pool->value));
  return PETSC_SUCCESS;
}

PetscErrorCode pool_destroy(RowPool *pool) {
  PetscCall(PetscFree3(pool->row, pool->column, pool->value));
  *pool = (RowPool){0};
  return PETSC_SUCCESS;
}

static PetscErrorCode resize(RowPool *pool, size_t capacity) {
  PetscCall(PetscRealloc(capacity * sizeof *pool->column, &pool->column));
  PetscCall(PetscRealloc(capacity * sizeof *pool->value, &pool->value));
  pool->capacity = capacity;
  return PETSC_SUCCESS;
}

PetscErrorCode pool_reserve(RowPool *pool, int columns, int block, PetscInt each_row,
                            const PetscInt *per_row) {
  size_t used = 0;
  for (int i = 0; i < pool->rows; i++) {
    const PetscInt64 asked = (PetscInt64)block * (per_row ? per_row[i / block] : each_row);
    const int capacity = (int)PetscMin(asked, PetscMin(columns, (PetscInt64)(INT_MAX - used)));
    pool->row[i] = (PoolRow){(unsigned)used, 0, capacity};
    used += capacity;
  }
  pool->used = used;
  pool->opened = pool->rows;
  return resize(pool, used);
}

/* Memory that is never touched costs nothing, so aim at once at the size that the rows so far
   foretell, within reason. */
static PetscErrorCode grow(RowPool *pool, size_t needed) {
  PetscCheck(needed <= UINT_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "The matrix has too many entries for one rank: preallocate it, or use more ranks");
  const double foretold = 1.25 * (double)needed * pool->rows / pool->opened;
  const double limit = 16.0 * PetscMax(needed, (size_t)pool->rows);
  return resize(pool,
                (size_t)PetscMin(PetscMax(PetscMin(foretold, limit), 1.5 * needed), UINT_MAX));
}

/* Lets new rows start larger when more than one in eight has to move. */
static void learn_from_move(RowPool *pool, int length) {
  pool->pressure += 8;
  if (pool->pressure > 256) {
    const int larger = PetscMin(length, 2 * pool->first_capacity + 8);
    pool->first_capacity = PetscMax(pool->first_capacity, larger);
    pool->pressure = 0;
  }
}

PetscErrorCode pool_widen(RowPool *pool, int row, int length) {
  PoolRow *slot = &pool->row[row];
  size_t offset = pool->used;
  size_t capacity = length;
  if (slot->capacity == 0) {
    capacity = PetscMax(length, pool->first_capacity);
    pool->opened++;
    pool->pressure -= pool->pressure > 0;
  } else if (slot->offset + (size_t)slot->capacity == pool->used) {
    offset = slot->offset;
  } else {
    learn_from_move(pool, length);
    capacity = length <= pool->first_capacity ? (size_t)pool->first_capacity
                                              : PetscMin(capacity + capacity / 2 + 2, INT_MAX);
  }
  if (offset + capacity > pool->capacity)
    PetscCall(grow(pool, offset + capacity));
  if (offset != slot->offset) {
    PetscCall(PetscArraycpy(pool->column + offset, pool->column + slot->offset, slot->length));
    PetscCall(PetscArraycpy(pool->value + offset, pool->value + slot->offset, slot->length));
  }
  slot->offset = (unsigned)offset;
  slot->capacity = (int)capacity;
  pool->used = offset + capacity;
  return PETSC_SUCCESS;
}

PetscErrorCode pool_insert(RowPool *pool, int row, const RowUpdate *update, int missing,
                           const double *value) {
  PoolRow *slot = &pool->row[row];
  const int width = update->width;
  int shift = missing * width;
  if (slot->length + shift > slot->capacity)
    PetscCall(pool_widen(pool, row, slot->length + shift));
  int *column = pool->column + slot->offset;
  double *stored = pool->value + slot->offset;
  int end = slot->length;
  slot->length += shift;
  while (missing > 0) {
    const int k = update->missing[--missing];
    const int at = update->position[k];
    if (at < end) {
      memmove(column + at + shift, column + at, (end - at) * sizeof *column);
      memmove(stored + at + shift, stored + at, (end - at) * sizeof *stored);
    }
    end = at;
    shift -= width;
    for (int c = 0; c < width; c++) {
      column[at + shift + c] = update->column[k] + c;
      stored[at + shift + c] = value[update->source[k] + c];
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode pool_close(RowPool *pool, int columns, Csr *A) {
  size_t entries = 0;
  size_t reached = 0;
  bool in_order = true;
  for (int i = 0; i < pool->rows; i++) {
    const PoolRow slot = pool->row[i];
    if (slot.length) {
      in_order &= slot.offset >= reached;
      reached = (size_t)slot.offset + slot.length;
      entries += slot.length;
    }
  }
  const bool in_place = in_order && entries >= reached - reached / 4;
  PetscCall(csr_create(pool->rows, columns, entries, A));
  int *column = in_place ? pool->column : A->column;
  double *value = in_place ? pool->value : A->value;
  for (int i = 0, at = 0; i < pool->rows; i++) {
    const PoolRow slot = pool->row[i];
    if (!in_place || slot.offset != (unsigned)at) {
      for (int k = 0; k < slot.length; k++) {
        column[at + k] = pool->column[(size_t)slot.offset + k];
        value[at + k] = pool->value[(size_t)slot.offset + k];
      }
    }
    at += slot.length;
    A->start[i + 1] = at;
  }
  if (in_place) {
    pool->column = A->column;
    pool->value = A->value;
    A->column = column;
    A->value = value;
  }
  return pool_destroy(pool);
}
