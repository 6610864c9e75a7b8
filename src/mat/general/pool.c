#include "mat/general/pool.h"

#include "base/sort.h"

#include <limits.h>

PetscErrorCode pool_open(RowPool *pool, int rows) {
  *pool = (RowPool){.rows = rows, .opened = 1};
  return PetscCalloc3(rows, &pool->row, 0, &pool->column, 0, &pool->value);
}

PetscErrorCode pool_destroy(RowPool *pool) {
  return PetscFree4(pool->row, pool->column, pool->value, pool->reserved);
}

static PetscErrorCode resize(RowPool *pool, size_t capacity) {
  PetscCheck(capacity <= UINT_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "The matrix has too many entries for one rank: preallocate it, or use more ranks");
  PetscCall(PetscRealloc(capacity * sizeof *pool->column, &pool->column));
  PetscCall(PetscRealloc(capacity * sizeof *pool->value, &pool->value));
  pool->capacity = capacity;
  return PETSC_SUCCESS;
}

PetscErrorCode pool_reserve(RowPool *pool, int rows, int columns, int block, PetscInt each_row,
                            const PetscInt *per_row) {
  PetscInt64 total = 0;
  PetscCall(pool_destroy(pool));
  PetscCall(pool_open(pool, rows));
  PetscCall(PetscMalloc1(rows, &pool->reserved));
  for (int i = 0, row = 0; row < pool->rows; i++) {
    const PetscInt64 asked =
        PetscMin((PetscInt64)block * (per_row ? per_row[i] : each_row), columns);
    for (const int end = row + block; row < end; row++) {
      pool->reserved[row] = (int)PetscMin(asked, INT_MAX - total);
      total += pool->reserved[row];
    }
  }
  return resize(pool, total);
}

/* Memory that is never touched costs nothing, so aim at once at the size that the rows so far
   foretell, within reason. */
static PetscErrorCode grow(RowPool *pool, size_t needed) {
  const double foretold = 1.25 * (double)needed * pool->rows / pool->opened;
  const double limit = 16.0 * PetscMax(needed, (size_t)pool->rows);
  const double wanted = PetscMin(PetscMax(PetscMin(foretold, limit), 1.5 * needed), UINT_MAX);
  return resize(pool, PetscMax((size_t)wanted, needed));
}

static inline void move_row(RowPool *pool, PoolRow *slot, size_t offset) {
  if (slot->length && offset != slot->offset) {
    memmove(pool->column + offset, pool->column + slot->offset, slot->length * sizeof(int));
    memmove(pool->value + offset, pool->value + slot->offset, slot->length * sizeof(double));
  }
  slot->offset = (unsigned)offset;
}

/* Gives packed rows, and those still to come, the room that was reserved for them. */
static PetscErrorCode spread(RowPool *pool) {
  size_t end = 0;
  for (int i = 0; i < pool->rows; i++) {
    pool->row[i].capacity = PetscMax(pool->row[i].length, pool->reserved[i]);
    end += pool->row[i].capacity;
  }
  if (end > pool->capacity)
    PetscCall(resize(pool, end));
  for (int i = pool->rows - 1; i >= 0; i--) {
    end -= pool->row[i].capacity;
    move_row(pool, &pool->row[i], end);
  }
  pool->last = pool->rows - 1;
  pool->last_room = pool->row[pool->last].capacity;
  pool->opened = pool->rows;
  return PetscFree(pool->reserved);
}

/* The room for a row that has to move. New rows start larger when more than one in eight does. */
static int choose_room(RowPool *pool, const PoolRow *slot, int length) {
  if (slot->length == 0) {
    pool->opened += pool->opened < pool->rows;
    pool->pressure -= pool->pressure > 0;
    return pool->first_capacity;
  }
  pool->pressure += 8;
  if (pool->pressure > 256) {
    const int larger = PetscMin(length, 2 * pool->first_capacity + 8);
    pool->first_capacity = PetscMax(pool->first_capacity, larger);
    pool->pressure = 0;
  }
  return length <= pool->first_capacity ? pool->first_capacity
                                        : (int)PetscMin(1.5 * length + 2, INT_MAX);
}

PetscErrorCode pool_widen(RowPool *pool, int row, int length) {
  PoolRow *slot = &pool->row[row];
  if (pool->reserved && row < pool->last) {
    PetscCall(spread(pool));
    if (length <= slot->capacity)
      return PETSC_SUCCESS;
  }
  size_t offset = slot->offset;
  if (row != pool->last) {
    PoolRow *last = &pool->row[pool->last];
    last->capacity = PetscMax(last->length, pool->last_room);
    offset = (size_t)last->offset + last->capacity;
    pool->last = row;
    pool->last_room = choose_room(pool, slot, length);
  }
  const size_t needed = offset + PetscMax(length, pool->last_room);
  if (needed > pool->capacity)
    PetscCall(grow(pool, needed));
  move_row(pool, slot, offset);
  slot->capacity = (int)PetscMin(pool->capacity - offset, INT_MAX);
  return PETSC_SUCCESS;
}

PetscErrorCode pool_close(RowPool *pool, int columns, Csr *A) {
  size_t entries = 0;
  size_t reached = 0;
  bool in_place = true;
  for (int i = 0; i < pool->rows; i++) {
    const PoolRow slot = pool->row[i];
    if (slot.length) {
      in_place &= slot.offset >= reached;
      reached = (size_t)slot.offset + slot.length;
      entries += slot.length;
    }
  }
  PetscCall(csr_create(pool->rows, columns, in_place && entries <= INT_MAX ? 0 : entries, A));
  const int *column = pool->column;
  const double *value = pool->value;
  if (in_place) {
    SWAP(A->column, pool->column);
    SWAP(A->value, pool->value);
  }
  for (int i = 0, at = 0; i < pool->rows; i++) {
    const PoolRow slot = pool->row[i];
    if (slot.length && (!in_place || slot.offset != (unsigned)at)) {
      memmove(A->column + at, column + slot.offset, slot.length * sizeof *column);
      memmove(A->value + at, value + slot.offset, slot.length * sizeof *value);
    }
    at += slot.length;
    A->start[i + 1] = at;
  }
  /* Room that lay between the rows has been touched, so it is worth giving back. */
  if (in_place && reached > entries + entries / 4) {
    PetscCall(PetscRealloc(entries * sizeof *A->column, &A->column));
    PetscCall(PetscRealloc(entries * sizeof *A->value, &A->value));
  }
  return pool_destroy(pool);
}
