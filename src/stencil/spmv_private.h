/* The SpMV within a rank's box: what its host and device forms share. spmv.c has the overview. */
#pragma once

#include "sparse/spmm.h"
#include "stencil/private.h"

/* A stencil entry that has an array, as A or its transpose uses it. Row (node, row_field) adds
   array[node + shift] * x(node + distance, column_field), if that neighbour is in the box. */
typedef struct {
  int entry;
  int row_field;
  int column_field;
  int offset[3];
  int distance;
  const double *array;
  int shift; /* 0 for A; the transpose takes the coefficient from the neighbour's row */
  /* The array of the opposite entry, or NULL. If A is symmetric, it has the same coefficient at
     node + distance - shift. */
  const double *opposite;
  bool varies; /* along the last segment that was looked at */
} SpmvEntry;

/* How to multiply by the box's part of A, or of its transpose, on one side. */
typedef struct SpmvPlan {
  MatStamp stamp;
  int entries;
  SpmvEntry *entry;
  DiaSegments segments;

  /* On the device. */
  bool uses_row_table;
  int arrays_read;
  bool *was_unsymmetric; /* for each stencil entry; it is then not compared again */
  SpmvEntry **candidate; /* work space for that comparison */
  double *unequal;

  /* On the host, with several fields. The window is a copy of part of x with the fields apart. It
     moves `step` nodes at a time, and extends `reach` nodes further each way. */
  int reach;
  int step;
  double *window;
  int windows;  /* one for each column of the widest product so far */
  double *sums; /* A x for one strip, with the fields apart */
  int stride;   /* between those fields */
} SpmvPlan;

/* spmv.c: lists the entries by row field, with their arrays on side `on`. */
void spmv_list_entries(const Stencil *stencil, bool transpose, Place on, SpmvPlan *plan);

/* spmv_host.c and spmv_device.c */
PetscErrorCode spmv_host_plan(const Stencil *stencil, bool transpose, SpmvPlan *plan);
void spmv_host(const Stencil *stencil, const SpmvPlan *plan, const Product *product);
PetscErrorCode spmm_host(const Stencil *stencil, SpmvPlan *plan, const Spmm *product);
PetscErrorCode spmm_device(const Stencil *stencil, SpmvPlan *plan, const Spmm *product);
PetscErrorCode spmv_device_plan(const Stencil *stencil, bool transpose, SpmvPlan *plan);
PetscErrorCode spmv_device(const Stencil *stencil, SpmvPlan *plan, const Product *product);

/* What a product reads and writes of the vectors. */
static inline double spmv_vector_bytes(const Stencil *stencil, const Product *product) {
  return (product->b ? 24.0 : 16.0) * stencil->nodes * stencil->shape.fields;
}
