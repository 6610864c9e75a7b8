/* A copy of an irregular matrix whose rows are taken several at a time. Rows are sorted by length
   within windows and cut into slices, whose entries are interleaved and padded with zeros. */
#pragma once

#include "mat/format/format.h"
#include "mat/format/format_kernels.h"

#define HOST_SLICE_ROWS 8
#define LONGEST_SLICED_ROW 255

typedef struct {
  int height;
  int longest;    /* of the rows; those past LONGEST_SLICED_ROW count as empty in the slices */
  size_t entries; /* with the padding */
  bool is_narrow; /* columns have 16 bits */
  Buffer row;     /* uint8_t: the rows of each window, in sorted order */
  Buffer slice;
  Buffer column;
  Buffer value;
} Slices;

PetscErrorCode slices_plan(const Csr *A, int height, Slices *slices);
/* Copies A's columns, if that has not been done, and its values: in fp32 and over `scale`, unless
   that is 0. */
PetscErrorCode slices_fill(Slices *slices, const Csr *A, double scale);
SliceArgs slices_args(Slices *slices, Place place, const Product *product);
void slices_destroy(Slices *slices);

/* The product on the host. */
void slices_product(const SliceArgs *args, int rows, const Product *product);
