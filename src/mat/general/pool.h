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

/* Entries for one row, in runs of `width`: the run from the ascending column[k] on takes its
   values from source[k] on. */
typedef struct {
  int count;
  int width;
  const int *column;
  const int *source;
  int *position; /* receives where each run lies, or belongs */
  int *missing;  /* receives the k of each run that the row lacks */
} RowUpdate;

PetscErrorCode pool_open(RowPool *pool, int rows);
/* Lays out empty rows of `block` times as many entries as per_row[row / block], or `each_row`. */
PetscErrorCode pool_reserve(RowPool *pool, int columns, int block, PetscInt each_row,
                            const PetscInt *per_row);
/* Makes room for a row of `length` entries. */
PetscErrorCode pool_widen(RowPool *pool, int row, int length);
/* Inserts the missing runs at their positions. */
PetscErrorCode pool_insert(RowPool *pool, int row, const RowUpdate *update, int missing,
                           const double *value);
/* Turns the pool into a Csr, and closes it. */
PetscErrorCode pool_close(RowPool *pool, int columns, Csr *A);
PetscErrorCode pool_destroy(RowPool *pool);
