/* Kernels that read and change the entries of a local matrix. */
#pragma once

#include "sparse/device/pattern_kernels.h"

/* The arrays of a local matrix, on the side where the kernel runs. */
typedef struct {
  int rows;
  const int *start;
  const int *column;
  double *value;
} CsrArrays;

/* The position of an entry, or -1 if the pattern lacks it. */
KRILL_INLINE int find_entry(const CsrArrays *A, int row, int column) {
  const int end = A->start[row + 1];
  const int at = lower_bound(A->column, A->start[row], end, column);
  return at < end && A->column[at] == column ? at : -1;
}

KRILL_INLINE int row_of_entry(const CsrArrays *A, ptrdiff_t entry) {
  return segment_of(A->start, A->rows, (int)entry);
}

typedef struct {
  const int *before; /* for each item and one more: how many chosen ones come before it */
  int *list;
} ChosenArgs;

/* Over the items: lists the chosen ones. */
extern const KrillKernel list_chosen;

typedef struct {
  const double *value;
  int *flag;
} FlagZerosArgs;

/* flag[i] is 1 if value[i] is zero, and else 0. */
extern const KrillKernel flag_zeros;

typedef struct {
  int *to;
  const int *from;
  const int *position;
} GatherIntsArgs;

/* to[i] = from[position[i]]. `to` may be `position`. */
extern const KrillKernel gather_ints;

typedef struct {
  const int *a;
  const int *b;
} IntPairArgs;

/* Reduction: how many items differ. */
extern const KrillKernel count_unequal_ints;

typedef struct {
  CsrArrays A;
  int *position;
} DiagonalPositionArgs;

/* Over the rows: the position of each diagonal entry, or -1. */
extern const KrillKernel locate_diagonal;

typedef struct {
  CsrArrays X;
  CsrArrays Y;
  int *position;
} LocateArgs;

/* Reduction over the entries of X: sets their positions in Y, and counts those that Y lacks. */
extern const KrillKernel locate_entries;

typedef struct {
  double *value;
  const int *position; /* no two are equal */
  const double *x;     /* NULL for ones */
  double alpha;
  int add;
} PlaceValuesArgs;

/* value[position[i]] is set to, or increased by, alpha x[i]. */
extern const KrillKernel place_values;

typedef struct {
  KeyLayout layout;
  CsrArrays A;
  uint64_t *key;
} EntryKeyArgs;

/* Over the entries: their keys. */
extern const KrillKernel keys_of_entries;

typedef struct {
  int count;
  const int *row; /* ascending */
  int *start;
} DiagonalStartArgs;

/* Over the rows and one more: the starts of a matrix with a diagonal entry in each listed row. */
extern const KrillKernel starts_of_diagonal;

typedef struct {
  CsrArrays A;
  double *size;  /* one for each row */
  int largest;   /* the largest magnitude, not their sum */
  int continues; /* from what `size` holds */
} RowSizeArgs;

/* Over the rows: the sum of the magnitudes in each, or their largest. A NaN prevails. */
extern const KrillKernel size_rows;

typedef struct {
  CsrArrays A;
  const double *left; /* either may be NULL */
  const double *right;
} ScaleEntriesArgs;

/* Over the entries: a_ij becomes left_i a_ij right_j. */
extern const KrillKernel scale_rows_and_columns;

typedef struct {
  CsrArrays A;
  const double *row_mark;    /* 1 for a row to zero, else 0 */
  const double *column_mark; /* the same, or NULL */
  const double *x;           /* NULL if there is no right-hand side */
  double *b;
  double diagonal; /* what a marked row keeps in the column with its own number */
} ZeroMarkedArgs;

/* Over the rows: zeroes marked rows and columns. In other rows, b_i loses a_ij x_j for marked j. */
extern const KrillKernel zero_marked;

typedef struct {
  const int *row;
  double *b;
  const double *x;
  double diagonal;
} FixRowsArgs;

/* Over a list of rows: b_i = diagonal x_i. */
extern const KrillKernel fix_right_side;

typedef struct {
  CsrArrays A;
  const double *row_mark;
  int keeps_diagonal;
  int *kept;
} KeptEntriesArgs;

/* Over the entries: 0 for those that a marked row loses, and else 1. */
extern const KrillKernel mark_kept_entries;

typedef struct {
  CsrArrays A;
  int size;
  double *blocks;
} PointBlockArgs;

/* Over the rows: copies the diagonal blocks of `size` rows, each row by row. */
extern const KrillKernel copy_point_blocks;
