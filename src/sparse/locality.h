/* Renumbering for locality, inside a product or a preconditioner: the program never sees it. */
#pragma once

#include "sparse/csr.h"

/* If A is square and large, and its rows fetch their entries of x from all over memory, this makes
   a numbering in which neighbours lie near each other: (*order)[i] is the old number of the new row
   and column i. With `keeps_triangles`, each entry stays on its side of the diagonal, so ILU(0) and
   SOR are the same preconditioners as before. Gives NULL if A is best left as it is. */
PetscErrorCode locality_order(const Csr *A, bool keeps_triangles, int **order);

/* position[order[i]] = i */
void invert_order(int count, const int *order, int *position);
/* to[i] = from[index[i]], on the host. */
void gather_vector(int count, const int *index, const double *from, double *to);
