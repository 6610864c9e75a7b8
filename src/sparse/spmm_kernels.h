/* Kernels for the product of a sparse matrix with a dense one (SpMM). */
#pragma once

#include "sparse/format/format_kernels.h"

/* A wider X is taken in panels, which bounds the work space. */
#define MOST_SPMM_COLUMNS 32

/* Y = A X, by the addresses of their columns. */
typedef struct Spmm {
  int columns;
  const double *x[MOST_SPMM_COLUMNS];
  double *y[MOST_SPMM_COLUMNS];
} Spmm;

typedef struct {
  Spmm from;
  const int *row;
  double *gathered;
} GatherRowsArgs;

/* Over a list of rows of X, which it copies one after another. */
extern const KrillKernel spmm_gather_rows;

typedef struct {
  Spmm to;
  int adds;
  const int *start;
  const int *column;
  const double *value;
} CsrSpmmArgs;

/* Over the compressed rows. */
extern const KrillKernel spmm_by_rows;

/* For one field of a box of nodes. The terms' `sum` is not used. */
typedef struct {
  Spmm to;
  int adds;
  int size[3];
  int fields;
  int field;
  int terms;
  DiagonalTerm term[MAX_DIAGONAL_TERMS];
} DiagonalSpmmArgs;

extern const KrillKernel spmm_by_diagonals;
