/* What the files on a matrix's graph share. */
#pragma once

#include "mat/private.h"

/* Collective. This rank's rows of |A| + |A'|, for a square matrix. */
PetscErrorCode graph_symmetrize(Mat A, SplitCsr *graph);

typedef enum {
  COLOR_SMALLEST_LAST,
  COLOR_LARGEST_FIRST,
  COLOR_INCIDENCE_DEGREE,
  COLOR_AS_NUMBERED,
  COLOR_AT_RANDOM
} ColorOrder;

/* Collective. Colours this rank's columns, and gives the number of colours of all ranks. If that
   would be over `most`, it may stop early with a number that is also over it. */
PetscErrorCode graph_color(Mat A, int distance, ColorOrder order, int most, int *color,
                           int *colors);

/* A whole graph on one rank, and the partition that is wanted of it. */
typedef struct {
  Csr graph; /* symmetric and without loops. The edges' weights are its values, or NULL */
  int parts;
  int weights;          /* for each vertex */
  const double *weight; /* NULL for one each */
  const double *share;  /* of each weight, for each part; NULL for equal ones */
} PartitionProblem;

/* Gives each vertex its part. */
PetscErrorCode metis_partition(const PartitionProblem *problem, int *part);
