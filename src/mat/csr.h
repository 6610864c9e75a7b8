/* Compressed sparse rows on the host: the form in which general algorithms see a matrix. */
#pragma once

#include <petscsys.h>

/* Indices are local, so they stay narrow whatever PetscInt is. Columns ascend in each row. */
typedef struct {
  int rows;
  int columns;
  int *start; /* rows + 1 */
  int *column;
  double *value;
} Csr;

/* Allocates the arrays, and refuses more entries than an int counts. Only start[0] is set. */
PetscErrorCode csr_create(int rows, int columns, size_t entries, Csr *A);
PetscErrorCode csr_destroy(Csr *A);

/* One rank's rows of a distributed matrix. */
typedef struct {
  Csr diagonal;           /* the columns that this rank owns */
  Csr off_diagonal;       /* the others, numbered as in ghost_column */
  PetscInt *ghost_column; /* global, ascending; off_diagonal.columns of them */
} SplitCsr;
