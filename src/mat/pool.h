/* Sorted rows that grow while a matrix is first assembled. They lie in one pair of arrays, which
   becomes the Csr without a copy if the rows were reserved, or were filled in order. */
#pragma once

#include "mat/csr.h"

typedef struct {
  unsigned offset;
  int length;
  int capacity;
} PoolRow;

typedef struct {
  int rows;
  PoolRow *row; /* NULL while the pool is closed */
  int *column;
  double *value;
  size_t used;
  size_t capacity;
  int opened;         /* rows that have been given room */
  int first_capacity; /* of a new row; it rises while rows often outgrow it */
  int pressure;
} RowPool;

/* Entries for one row: the ascending `column[k]` gets value[source[k]]. */
typedef struct {
  int count;
  const int *column;
  const int *source;
  int *position; /* work space, which keeps the last row's positions as guesses for the next */
  int *missing;  /* receives the k of each entry that the row lacks */
} RowUpdate;

/* Sets those entries that a sorted row has, and returns how many it lacks. */
static inline int row_update(const int *column, double *stored, int length, const RowUpdate *update,
                             const double *value, bool add) {
  int missing = 0;
  for (int k = 0, at = 0, count = update->count; k < count; k++) {
    const int wanted = update->column[k];
    if (at < length && column[at] < wanted) {
      const int guess = update->position[k];
      at = guess < length && column[guess] == wanted ? guess
                                                     : csr_search(column, at + 1, length, wanted);
    }
    update->position[k] = at;
    if (at < length && column[at] == wanted) {
      const double given = value[update->source[k]];
      stored[at] = add ? stored[at] + given : given;
      at++;
    } else {
      update->missing[missing++] = k;
    }
  }
  return missing;
}

PetscErrorCode pool_open(RowPool *pool, int rows);
/* Lays out empty rows of `block` times as many entries as per_row[row / block], or `each_row`. */
PetscErrorCode pool_reserve(RowPool *pool, int columns, int block, PetscInt each_row,
                            const PetscInt *per_row);
/* Makes room for a row of `length` entries. */
PetscErrorCode pool_widen(RowPool *pool, int row, int length);
/* Inserts the entries that row_update() found missing. */
PetscErrorCode pool_insert(RowPool *pool, int row, const RowUpdate *update, int missing,
                           const double *value);
/* Turns the pool into a Csr, and closes it. */
PetscErrorCode pool_close(RowPool *pool, int columns, Csr *A);
PetscErrorCode pool_destroy(RowPool *pool);
