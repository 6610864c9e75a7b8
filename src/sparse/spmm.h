/* The product Y = A X of a local sparse matrix with a dense one (SpMM), which reads A from memory
   once for all columns. */
#pragma once

#include "sparse/format/dia_segments.h"
#include "sparse/local_matrix.h"
#include "sparse/spmm_kernels.h"

/* The SpMV of one column. */
static inline Product spmm_column(const Spmm *product, int column) {
  return (Product){.x = product->x[column], .alpha = 1, .y = product->y[column]};
}

/* The arrays are memory on the format's side. */
PetscErrorCode format_spmm(Format format, const Spmm *product);
/* Y += A X, for a matrix whose rows are mostly empty. */
PetscErrorCode local_matrix_spmm_add(LocalMatrix A, Place on, const Spmm *product);
/* On the host, for segments that cover the rows once. */
void dia_segments_spmm(const DiaSegments *segments, const Spmm *product);
