/* A second, lighter index to a Csr's values, for the host's products with irregular matrices.

   Rows that share a pattern, or whose columns come in stretches, form groups, which read x in
   chunks of up to four entries. Other rows form batches, which are walked in steps of up to four
   entries with no branch at the end of a row, and have 16-bit columns where those suffice. */
#pragma once

#include "mat/format.h"

#define MAX_GROUP_ROWS 6
#define BATCH_ROWS 120 /* a multiple of the usual block sizes */

/* A step is its width, plus this if it ends a row. */
#define STEP_ENDS_ROW 8

typedef struct {
  int first_row;
  int rows;
  int chunks;
} RowGroup;

typedef struct {
  int first_row;
  int rows;
  int steps;
  int base; /* of the narrow columns, or -1 if the Csr's own are used */
} RowBatch;

typedef struct {
  int groups;
  RowGroup *group;
  size_t chunks;
  uint32_t *chunk; /* four times the first column, plus the width less one */
  int batches;
  RowBatch *batch;
  size_t steps;
  uint8_t *step;
  size_t narrows;
  uint16_t *narrow; /* each batch's columns, and four more to read past its end */
  int loose_rows;
  int *loose_row; /* taken one by one */
  bool omits_empty_rows;
  double index_bytes;
} RowIndex;

PetscErrorCode row_index_create(const Csr *A, RowIndex *index);
PetscErrorCode row_index_destroy(RowIndex *index);

/* `values` lie as A's do, and are floats if `single`. If the index omits empty rows, b must be y.
 */
void row_index_product(const RowIndex *index, const Csr *A, const void *values, bool single,
                       const Product *product);
/* The largest magnitude, ignoring NaN. */
double values_largest(int count, const double *values);
void values_round(int count, const double *values, double factor, float *rounded);
/* y += alpha transpose(A) x. */
void csr_add_transpose_product(const Csr *A, double alpha, const double *x, double *y);
