/* The general sparse kind. Its entries are A->csr. */
#pragma once

#include "mat/format/format.h"
#include "mat/general/pool.h"
#include "mat/private.h"

/* The columns of one call of MatSetValues, sorted once for all of its rows. */
typedef struct {
  size_t capacity;
  PetscInt *global;
  int *local; /* four arrays in one: those of a RowUpdate */
} SortedColumns;

typedef struct {
  /* Entries outside the pattern wait in the pool, if they are in the diagonal part of a matrix that
     has no pattern yet, and otherwise in the list. */
  RowPool pool;
  MatEntries fresh;
  bool adding;     /* how repeats in the list combine */
  bool drop_zeros; /* the list holds zeros that are not to become entries */
  SortedColumns sorted;
  bool new_pattern;     /* on this rank, since the last general_finish() */
  uint64_t pattern_tag; /* two matrices with one tag, other than 0, have one pattern on this rank */
  int *diagonal_at;     /* the position of each diagonal entry, or -1; found when first needed */
  bool borrowed_values;
  Mat whole; /* the matrix whose diagonal part this one shares, if any */

  Format format[2];
  uint64_t format_state;
  Place format_place;
  Buffer ghosts;
} General;

/* Call it before the pattern changes, on this rank. With `keep` false the entries are dropped. */
PetscErrorCode general_unshare(Mat A, bool keep);
/* Merges the waiting entries into the pattern, on this rank. */
PetscErrorCode general_settle(Mat A);
/* The positions of the diagonal of an assembled square matrix; NULL for any other matrix. */
PetscErrorCode general_find_diagonal(Mat A, const int **position);
/* Tells the matrices that share storage with A that its values have changed. */
void general_changed(Mat A);

/* The vectors' arrays on side `on`. On the host the product also takes over the dot. */
Product mat_product_arrays(MatProductArgs *args, Place on);

/* An insertion that would shift more entries than this goes to the list, to be sorted in later. */
enum { LONG_ROW = 2048 };

typedef struct {
  int *column;
  double *value;
  int length;
} OwnRow;

/* A row of the diagonal part, from the pool while that is open. */
KRILL_INLINE OwnRow general_row(Mat A, int row) {
  const RowPool *pool = &((General *)A->data)->pool;
  if (pool->row) {
    const PoolRow slot = pool->row[row];
    return (OwnRow){pool->column + slot.offset, pool->value + slot.offset, slot.length};
  }
  const Csr *own = &A->csr.diagonal;
  const int begin = own->start[row];
  return (OwnRow){own->column + begin, own->value + begin, own->start[row + 1] - begin};
}

/* Sets an entry of the diagonal part, by local indices, unless that needs more room. */
KRILL_INLINE bool general_set_quickly(Mat A, int row, int column, double value, bool add,
                                      bool create) {
  RowPool *pool = &((General *)A->data)->pool;
  PoolRow *slot = pool->row ? &pool->row[row] : NULL;
  const OwnRow own = general_row(A, row);
  const int length = own.length;
  const int at = csr_search(own.column, 0, length, column);
  if (at < length && own.column[at] == column) {
    own.value[at] = add ? own.value[at] + value : value;
    return true;
  }
  if (!slot || !create || length - at >= LONG_ROW)
    return false;
  if (length == slot->capacity) {
    /* Only the last row of the pool can grow where it lies. */
    if (length == 0 || (size_t)slot->offset + length != pool->used || pool->used == pool->capacity)
      return false;
    slot->capacity++;
    pool->used++;
  }
  /* Each entry is carried one place on, which no compiler turns into a call. */
  for (int k = at; k < length; k++) {
    const int next_column = own.column[k];
    const double next_value = own.value[k];
    own.column[k] = column;
    own.value[k] = value;
    column = next_column;
    value = next_value;
  }
  own.column[length] = column;
  own.value[length] = value;
  slot->length++;
  return true;
}
