/* Dense matrices as blocks of vectors: their arrays, and products with them. */
#pragma once

#include "mat/mat.h"

/* This rank's rows: entry (i, j) is at[i + j * leading]. `at` may be NULL if there are none. */
typedef struct {
  double *at;
  size_t leading;
} DenseArray;

/* A matrix of zeros. It needs no messages. */
PetscErrorCode mat_create_dense(MPI_Comm comm, const Layout *rows, const Layout *columns,
                                Place place, Mat *A);

/* As vec_read() and its kin. After a write or an update, call dense_end_write() on every rank. */
DenseArray dense_read(Mat A, Place on);
DenseArray dense_write(Mat A, Place on);
DenseArray dense_update(Mat A, Place on);
PetscErrorCode dense_end_write(Mat A);
/* Copy column j to or from a vector that fits A's rows. The second is an update. */
void dense_get_column(Mat A, PetscInt j, Vec v);
void dense_set_column(Mat A, PetscInt j, Vec v);

/* Collective. Y = op(A) X for any operator A, and dense X and Y that have been checked. */
PetscErrorCode mat_multiply_dense(Mat A, bool transpose, Mat X, Mat Y);
/* Collective. y[k] = A x[k] in the same way, for vectors that have been checked. */
PetscErrorCode mat_multiply_many(Mat A, int count, const Vec x[], const Vec y[]);

/* For a kind's multiply_dense: the ghost rows of X, which come in one exchange. */
typedef struct DenseHalo *DenseHalo;

/* Collective. Starts to fetch the `width` rows from item[g] * width on, for each of the ghosts,
   which must depend only on A's pattern. The plan hangs on that. */
PetscErrorCode dense_halo_begin(Mat A, int ghosts, const PetscInt *item, int width,
                                const struct Spmm *product, DenseHalo *halo);
/* Makes product->x point at the ghost rows, on A's side. They last until the next exchange. */
PetscErrorCode dense_halo_end(DenseHalo halo, Place on, struct Spmm *product);
