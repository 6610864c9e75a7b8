#pragma once

#include "harness.h"
#include <krill.h>

#define WORLD PETSC_COMM_WORLD

/* The first rank writes the file, gzipped if its name ends in .gz. */
PetscErrorCode write_file(const char *path, const void *bytes, size_t count);
/* Reads a matrix; on failure *A is NULL. */
PetscErrorCode read_matrix(const char *path, Mat *A);
/* `dense` lists the expected entries row by row. Destroys the matrix. */
PetscErrorCode expect_matrix(Mat *A, PetscInt rows, PetscInt columns, const double *dense);
PetscErrorCode expect_vector(Vec x, PetscInt size, const double *values);
/* Damages the bytes in many seeded ways. Each result must be read or refused, on all ranks alike.
 */
PetscErrorCode fuzz(const void *bytes, size_t count, PetscErrorCode (*read)(const char *path));
