/* The kernels of inverse.c. Dense matrices lie column by column. */
#pragma once

#include "stencil/factor_kernels.h"

typedef struct {
  BoxNeighbor neighbor;
  int fields;
  int rows;
  int first; /* the entry of a block that array[0] holds */
  const double *array[ARRAYS_AT_ONCE];
  double *dense;
} DenseValueArgs;

/* Over the nodes and the arrays: adds coefficients of one point to the dense matrix. */
extern const KrillKernel stencil_add_to_dense;

typedef struct {
  int rows;
  int step;
  const double *original;
  const double *from;
  double *to;
  int *has_failed;
} GaussJordanArgs;

/* Over the rows and the columns. */
extern const KrillKernel gauss_jordan_step;
