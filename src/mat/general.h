/* The general sparse kind. Its entries are A->csr. */
#pragma once

#include "mat/format.h"
#include "mat/pool.h"
#include "mat/private.h"

/* The columns of one call of MatSetValues, sorted once for all of its rows. */
typedef struct {
  int capacity;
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
  bool new_pattern; /* on this rank, since the last general_finish() */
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
/* Tells the matrices that share storage with A that its values have changed. */
void general_changed(Mat A);

/* The vectors' arrays on side `on`. On the host the product also takes over the dot. */
Product mat_product_arrays(MatProductArgs *args, Place on);
