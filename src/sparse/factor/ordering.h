/* Symmetric orderings of a square matrix. order[i] is the old number of the new row and column i.
 */
#pragma once

#include "sparse/csr.h"

typedef enum {
  ORDERING_NATURAL,
  ORDERING_RCM, /* reverse Cuthill-McKee, for a small bandwidth */
  ORDERING_ND,  /* nested dissection, for little fill */
  ORDERING_AMD, /* approximate minimum degree, for little fill */
  ORDERING_ROW_LENGTH
} OrderingType;

/* The graph of A: the sparsity pattern of A + A' without its diagonal. It has no values. */
PetscErrorCode adjacency_graph(const Csr *A, Csr *graph);
PetscErrorCode ordering_of_graph(const Csr *graph, OrderingType type, int *order);
PetscErrorCode ordering_of_matrix(const Csr *A, OrderingType type, int *order);
/* Makes B, with B(i, j) = A(order[i], order[j]). */
PetscErrorCode permute_symmetrically(const Csr *A, const int *order, Csr *B);

/* METIS seeds and draws from rand(), and replaces the handlers of SIGABRT and SIGTERM, which it
   puts back without their flags. This makes a call, and gives the program all that back. */
void shield_from_metis(void (*call)(void *), void *context);
