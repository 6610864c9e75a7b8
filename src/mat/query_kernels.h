/* Kernels that read a rank's rows by their global columns. */
#pragma once

#include "mat/global_index.h"
#include "sparse/entries_kernels.h"

typedef struct {
  CsrArrays part[2];
  GlobalIndex first_row;
  GlobalIndex first_column;
  int columns; /* of the diagonal part */
  int ghosts;
  const GlobalIndex *ghost_column;
} GlobalRows;

typedef struct {
  GlobalRows A;
  double *diagonal;
} GlobalDiagonalArgs;

/* Over the rows: entry (i, i), in whichever part it lies, or 0. */
extern const KrillKernel read_global_diagonal;

typedef struct {
  GlobalRows A;
  const double *largest;
  GlobalIndex *column;
} LargestColumnArgs;

/* Over the rows: the first global column whose entry has the row's largest magnitude. */
extern const KrillKernel find_largest_column;

typedef struct {
  const int *start;
  int rows;
  int *flag;
} FilledRowsArgs;

/* Over the rows and one more: 0 for an empty row, and else 1. */
extern const KrillKernel flag_filled_rows;

typedef struct {
  const int *narrow;
  GlobalIndex *wide;
} WidenArgs;

extern const KrillKernel widen_indices;

/* What a column's entries are folded into: a sum of some kind, or the largest magnitude. */
typedef enum { FOLD_VALUES, FOLD_MAGNITUDES, FOLD_SQUARES, FOLD_LARGEST } FoldKind;

typedef struct {
  FoldKind what;
  double scale; /* of each entry, before it is squared */
} ColumnFold;

KRILL_INLINE double fold_entry(ColumnFold fold, double so_far, double value) {
  if (fold.what == FOLD_LARGEST)
    return KrillLarger(so_far, fabs(value));
  if (fold.what == FOLD_SQUARES)
    return so_far + (fold.scale * value) * (fold.scale * value);
  return so_far + (fold.what == FOLD_MAGNITUDES ? fabs(value) : value);
}

typedef struct {
  const int *start;    /* of the rows of the transposed pattern */
  const int *position; /* its entry k has the value value[position[k]] */
  const double *value;
  ColumnFold fold;
  double *result;
} FoldColumnsArgs;

/* Over the columns. */
extern const KrillKernel fold_columns;
