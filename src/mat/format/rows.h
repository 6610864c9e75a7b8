/* A second, lighter index to a Csr's own values, for products on the host. Rows that share a
   pattern, or whose columns come in stretches, form groups, which read x in chunks of up to four
   entries. Loose rows are taken one by one. */
#pragma once

#include "mat/format/format.h"

typedef struct {
  int first_row;
  int rows;
  int chunks;
} RowGroup;

typedef struct {
  int groups;
  RowGroup *group;
  size_t chunks;
  uint32_t *chunk; /* four times the first column, plus the width less one */
  int loose_rows;
  int *loose_row;
} RowIndex;

/* Indexes every row or, if groups would not pay, none. */
PetscErrorCode row_index_create_groups(const Csr *A, RowIndex *index);
/* Indexes only the rows that have at least `length` entries, as loose ones. */
PetscErrorCode row_index_create_loose(const Csr *A, int length, RowIndex *index);
PetscErrorCode row_index_destroy(RowIndex *index);

/* The indexed rows of a product. `values` lie as A's do, and are floats if `single`. */
void row_index_product(const RowIndex *index, const Csr *A, const void *values, bool single,
                       const Product *product);
/* The largest magnitude, ignoring NaN. */
double values_largest(int count, const double *values);
void values_round(int count, const double *values, double factor, float *rounded);
/* y += alpha transpose(A) x. */
void csr_add_transpose_product(const Csr *A, double alpha, const double *x, double *y);
