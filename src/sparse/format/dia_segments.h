/* DIA segments: stretches of consecutive rows whose entries lie on the same diagonals, so that they
   need no column indices. Row r of a segment is

     y[output + r] = sum over its terms t of a_t(r) x[input + offset_t + r].

   A diagonal that is constant along the segment needs no array a_t either, and a zero one is left
   out. General matrices (dia.c) and grid matrices both build lists of segments. */
#pragma once

#include "sparse/format/format.h"
#include "sparse/format/format_kernels.h"

/* One diagonal. Row r of a segment adds x[input + offset + r] times `constant` or values[position +
 * shift + r]. */
typedef struct {
  const double *values;
  double constant;
  int offset;
  int shift;
} DiaTerm;

typedef struct {
  int rows;
  int output;
  int input;
  int position;
  int terms;
  int first_term; /* segments with equal terms mostly share them */
  int packed; /* if not 0: so many diagonals lie one after another, and then the next segment's */
} DiaSegment;

/* A zeroed DiaSegments is empty. */
typedef struct {
  int count;
  DiaSegment *segment;
  int terms;
  DiaTerm *term;
  int distinct; /* lists of terms, of which `recent` holds the last in a ring */
  ListedRow recent[MAX_ROW_LISTS];
  double entries;
  double values; /* how many a product reads from memory, as counted by who adds the segments */
  /* On the device, where all terms must be constant, each row names its list of terms. */
  Buffer list_of_row;
  Buffer lists;
} DiaSegments;

/* Gives room for the terms of the segment that is appended next. */
PetscErrorCode dia_segments_reserve(DiaSegments *segments, int terms, DiaTerm **term);
PetscErrorCode dia_segments_append(DiaSegments *segments, DiaSegment segment);
/* Empties the list but keeps its memory. */
void dia_segments_clear(DiaSegments *segments);
PetscErrorCode dia_segments_destroy(DiaSegments *segments);

/* Whether values[0], values[stride] and so on are all equal. */
static inline bool values_are_constant(const double *values, int count, ptrdiff_t stride) {
  for (int r = 1; r < count; r++) {
    if (values[r * stride] != values[0])
      return false;
  }
  return true;
}

/* The product's rows for `count` segments from `first` on. */
void dia_segments_spmv(const DiaSegments *segments, int first, int count, const Product *product);
/* y += alpha transpose(A) x. */
void dia_segments_spmv_transpose(const DiaSegments *segments, const Product *product);

/* Makes the device's row table from segments that cover the rows once, with input equal to output.
   It declines if some values vary or too many rows differ. */
PetscErrorCode dia_segments_make_row_table(DiaSegments *segments, int rows, bool *done);
PetscErrorCode dia_segments_spmv_device(DiaSegments *segments, const Product *product);

/* Copies `nodes` groups of `fields` values to arrays, `stride` apart, of one field each. */
void fields_separate(int nodes, int fields, const double *x, int stride, double *separate);
/* Finishes `nodes` nodes of a product, from row `first` on, whose A x is held by field. The stride
   is a multiple of 4, and `separate` has room for 2 * fields + 4 of them. */
void fields_merge(int nodes, int fields, double *separate, int stride, int first,
                  const Product *product);
