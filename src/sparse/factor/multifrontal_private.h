/* The multifrontal method, on the sparsity pattern of A + A'.

   In the elimination tree, the parent of column j is the first row below the diagonal in column j
   of L. A supernode is a chain of columns of that tree with (nearly) the same rows. Its frontal
   matrix, or front, is the dense matrix on those rows, split into the pivots (1) and the rest (2):

       F = [F11 F12]  =  the pivots' rows and columns of A  +  the children's update matrices.
           [F21 F22]

   A partial factorisation of F gives the supernode's part of the factors, and its update matrix:

       P F11 = L11 U11,   L21 = F21 U11^-1,   U12 = L11^-1 P F12,   update = F22 - L21 U12.

   In a postorder of the tree, the children's updates are always at the top of a stack. All the
   arithmetic is dense, but P exchanges only rows of F11, so the caller must test LU's accuracy.

   Source: "The Multifrontal Method", https://inria.hal.science/hal-00787015 (its definition). */
#pragma once

#include "sparse/factor/direct_private.h"

/* Rows come in strips of four, for SIMD. The padding of the last strip points at this many spare
   entries of the vector in turn; with just one, each front would wait for the one before. */
enum { SPARE_ROWS = 32 };

/* A supernode and the shape of its front. */
typedef struct {
  int width;     /* the number of pivots, which are consecutive in the ordering */
  int height;    /* the number of rows, those of the pivots included */
  int below;     /* the front under it on the stack; those that were above that are its children */
  bool swapped;  /* whether pivoting has exchanged any rows */
  size_t rows;   /* where its row numbers start in Fronts.list */
  size_t update; /* where its update matrix starts on the stack */
} Front;

typedef struct {
  /* The symbolic phase. */
  int rows;
  int *order;    /* the given ordering, changed to a postorder of the elimination tree */
  int *position; /* the inverse of `order` */
  int count;
  Front *front;      /* in postorder; the first is empty, and stays at the bottom of the stack */
  int *list;         /* the rows of all fronts, ascending in each and padded to whole strips */
  size_t entries;    /* of one triangle, with padding */
  size_t stack_size; /* the most numbers that it holds */
  double flops;      /* of LU */

  /* The numeric phase: P A = L D U, or A = L D L' if `symmetric`. */
  bool symmetric;
  /* L and U', front by front. A front's columns lie in panels of up to four, and a panel strip by
     strip from the diagonal down, with zeros on and above the diagonal. */
  double *triangle[2];
  double *pivot;   /* D */
  double *inverse; /* D^-1 */
  int *swaps;      /* row c of a front was exchanged with this one of its rows, as in LAPACK */
  double *work;
} Fronts;

/* Rounds up to whole strips. */
static inline int in_strips(int rows) {
  return (rows + 3) & ~3;
}

/* Calls function(width, ...) with a constant from 1 to 4. */
#define FOR_WIDTH(width, function, ...)                                                            \
  ((width) >= 4   ? function(4, __VA_ARGS__)                                                       \
   : (width) == 1 ? function(1, __VA_ARGS__)                                                       \
   : (width) == 2 ? function(2, __VA_ARGS__)                                                       \
                  : function(3, __VA_ARGS__))

/* LU of A or, if `transpose` is NULL, Cholesky. *done is false if it met a pivot that is zero or,
   for Cholesky, negative. LU lets a zero pivot pass in a root of the tree, where A is singular. */
PetscErrorCode fronts_factor(Fronts *F, const Csr *A, const Csr *transpose, bool *done);
/* x = A^-1 x, or the same with A'. */
void fronts_solve(const Fronts *F, bool transpose, double *x);
/* DirectMethod.solve_many. */
void fronts_solve_many(const Fronts *F, bool transpose, double *x, double *work);
