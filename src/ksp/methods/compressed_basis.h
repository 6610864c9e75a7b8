/* A Krylov basis whose vectors are stored in fp32, on the host. All arithmetic is fp64.

   It has no memory of its own: each vector of `room` holds two of its vectors. */
#pragma once

#include "vec/vec.h"

static inline int compressed_basis_room(int vectors) {
  return (vectors + 1) / 2;
}

/* Scales v, rounds it to fp32, and stores it as vector j. So v is left equal to what is stored. */
PetscErrorCode compressed_basis_store(const Vec room[], int j, double scale, Vec v);
/* Collective. vec_orthogonalize() against the first `count` vectors. */
PetscErrorCode compressed_basis_orthogonalize(const Vec room[], int count, Vec w, double *h,
                                              double *norm);
/* x += the sum of y[k] times vector k. */
PetscErrorCode compressed_basis_add(const Vec room[], int count, const double *y, Vec x);
