/* A second, lighter index to a Csr's values, for the host's products with irregular matrices.

   Rows that share a pattern, or whose columns come in stretches, form groups, which read x in
   chunks of up to four entries. Other rows are sorted into batches of equal length, so that their
   loops end predictably, and have 16-bit columns where those suffice. */
#pragma once

#include "mat/format.h"

#define MAX_GROUP_ROWS 6

typedef struct {
  int first_row;
  int rows;
  int chunks;
} RowGroup;

typedef struct {
  int rows;
  int length;
  int base; /* of the narrow columns, or -1 if the Csr's own are used */
} RowBatch;

typedef struct {
  int groups;
  RowGroup *group;
  size_t chunks;
  uint32_t *chunk; /* four times the first column, plus the width less one */
  int batches;
  RowBatch *batch;
  int batched_rows;
  int *batched_row;
  size_t narrows;
  uint16_t *narrow;
  bool omits_empty_rows;
  double index_bytes;
} RowIndex;

PetscErrorCode row_index_create(const Csr *A, RowIndex *index);
PetscErrorCode row_index_destroy(RowIndex *index);

/* `values` lie as A's do, and are floats if `single`. If the index omits empty rows, b must be y.
 */
void row_index_product(const RowIndex *index, const Csr *A, const void *values, bool single,
                       const Product *product);
/* y += alpha transpose(A) x. */
void csr_add_transpose_product(const Csr *A, double alpha, const double *x, double *y);
