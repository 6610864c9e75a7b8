/* The checked back end: a device without a GPU. */
#pragma once

#include "device/backend.h"

extern const Backend checked_backend;

/* With a seed other than 0, work starts and ends at random moments. */
void checked_set_delays(unsigned seed);

/* Queues a call of `run` on a copy of `args`. Device memory is open to it. */
Fault checked_enqueue(Fault (*run)(void *args), const void *args, size_t bytes);
Fault checked_wait(void);

/* Plain loops in place of cuSPARSE and cuBLAS. */
Fault checked_csr_product(SparsePlan *plan, const DeviceCsr *A, double alpha, const double *x,
                          double beta, double *y);
Fault checked_triangular_solve(SparsePlan *plan, const DeviceCsr *A, Triangle triangle,
                               const double *b, double *x);
Fault checked_multiply_begin(SparsePlan *plan, const DeviceCsr *A, const DeviceCsr *B, int *start,
                             int64_t *entries);
Fault checked_multiply_end(SparsePlan plan, int *column, double *value);
void checked_destroy_plan(SparsePlan plan);
Fault checked_dense_product(bool transpose, int rows, int columns, double alpha, const double *A,
                            int leading, const double *x, double beta, double *y);
