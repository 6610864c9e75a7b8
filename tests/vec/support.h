#pragma once

#include "harness.h"
#include <krillcounters.h>
#include <petscao.h>
#include <petscvec.h>

#define WORLD PETSC_COMM_WORLD

/* Entry i is test_random(seed, i). The second rank, if there are three or more, owns nothing. */
PetscErrorCode random_vector(unsigned seed, PetscInt block, PetscInt blocks, Vec *x);
/* Gives every rank all the entries, in memory that lasts until the next call. */
PetscErrorCode all_entries(Vec x, const double **entries, PetscInt *size);

/* Each entry of x must equal the expression, in which i is its global index. */
#define EXPECT_ENTRIES(x, expected)                                                                \
  do {                                                                                             \
    const double *entries_;                                                                        \
    PetscInt size_;                                                                                \
    PetscCall(all_entries(x, &entries_, &size_));                                                  \
    for (PetscInt i = 0; i < size_; i++)                                                           \
      EXPECT_CLOSE(entries_[i], expected, 1e-13);                                                  \
  } while (0)

#define R(seed, i) test_random(seed, i)
