/* The inside of a dense matrix. */
#pragma once

#include "mat/dense.h"
#include "mat/private.h"

typedef struct {
  Buffer values;
  size_t leading; /* the distance between columns */
  Halo halo;      /* gathers a whole vector; NULL on one rank */
  Buffer whole;
  bool was_lent;        /* so the program may still be looking at the host's copy */
  int readers;          /* arrays that it holds for reading */
  int writers;          /* and for writing */
  const char *site;     /* where the oldest of those was taken */
  uint64_t fingerprint; /* of the values at the last look for changes */
  bool is_placed;       /* `own` is set aside while `values` is the program's array */
  Buffer own;
  size_t own_leading;

  /* The views that the program can take. */
  Vec column;
  bool column_is_out;
  bool column_is_copy;
  bool column_is_writable;
  PetscInt column_index;
  Mat submatrix; /* NULL unless it is out */
} Dense;

static inline Dense *dense_of(Mat A) {
  return A->data;
}

/* Whether the program may write to the values at any time: the array is its own, or it holds it. */
static inline bool dense_is_shared(Mat A) {
  return dense_of(A)->values.borrowed[ON_HOST] || dense_of(A)->writers;
}

/* From A's first local entry to its last. */
size_t dense_bytes(Mat A, size_t leading);
/* dense_create() for values that lie on either side, with any distance between columns. */
PetscErrorCode dense_create_on(Mat A, Place side, double *values, size_t leading);

/* Refuses what is not a dense matrix, and sets it up if that has not happened yet. */
#define CHECK_DENSE(A) PetscCall(dense_check(A))
PetscErrorCode dense_check(Mat A);
