/* For the author of a kind of matrix: the method table, and the calls that a kind needs.

   A kind is a way of storing a matrix: general sparse, grid, dense, shell, nest, transpose and so
   on. The interface reaches a kind only through this table. A kind does the operations that are hot
   for it; the interface does the others on the rows that the kind gives as a SplitCsr. */
#pragma once

#include "sparse/csr.h"
#include "sparse/format/format.h"
#include "vec/vec.h"
#include <petscmat.h>

/* y = b + alpha op(A) x. The vectors have been checked. */
typedef struct {
  bool transpose; /* for a kind that has one function for both products */
  Vec x;
  Vec b; /* NULL for zero; may be y */
  double alpha;
  Vec y; /* never x */
  /* If not NULL, a kind may store this rank's x . y in *dot, on its own side, and then sets `dot`
     to NULL. It comes only with b NULL, alpha 1 and no transpose. */
  double *dot;
} MatProductArgs;

struct Spmm;

/* The entries of one call of MatSetValues: m rows, and n runs of `width` consecutive columns. */
typedef struct {
  int m;
  const PetscInt *rows;
  int n;
  const PetscInt *columns; /* the first of each run */
  int width;
  const double *values;
  bool add;
  bool complete; /* it is given row by row and, for an sbaij matrix, with its mirror images */
} MatPatch;

/* Only `name` and `multiply` are required. The interface checks arguments, logs the event and
   raises the state. */
typedef struct {
  const char *name;

  /* Products with vectors. */

  /* The products ignore b and alpha: the interface sees to them. */
  bool plain_products;
  PetscErrorCode (*multiply)(Mat A, MatProductArgs *product);
  PetscErrorCode (*multiply_transpose)(Mat A, MatProductArgs *product);
  /* Y = A X for several columns, on A's side. NULL means one column at a time. */
  PetscErrorCode (*multiply_dense)(Mat A, const struct Spmm *product);
  PetscErrorCode (*get_diagonal)(Mat A, Vec diagonal);
  /* The 1-norm of each row, without messages. If it is NULL, callers estimate it from products. */
  PetscErrorCode (*row_norms)(Mat A, Vec norms);

  /* Reading entries. A kind that has entries gives view_csr or export_csr. */

  /* For a kind that stores a SplitCsr: the storage itself, on the host, with these local rows up to
     date. The interface may write values into it, and then calls `changed`. */
  PetscErrorCode (*view_csr)(Mat A, int first, int count, const SplitCsr **csr);
  /* Makes a copy of this rank's rows, with the whole declared pattern. */
  PetscErrorCode (*export_csr)(Mat A, SplitCsr *csr);
  bool collective_export; /* so single rows cannot be read */
  /* Whether export_csr can succeed now. NULL means that it always can. */
  bool (*has_entries)(Mat A);
  /* Collective. For an operator whose entries cost too much to be exported unasked: makes a matrix
     with them, for MatConvert. It may decline, by leaving *formed NULL. */
  PetscErrorCode (*form)(Mat A, Mat *formed);
  /* Copies the local row `row` as export_csr would give it, with global columns in ascending order,
     into arrays that hold longest_row() entries. It must cost one row, and send no message. */
  PetscErrorCode (*get_row)(Mat A, int row, int *count, PetscInt *column, double *value);
  /* An upper bound on the length of this rank's rows, in constant time. It comes with get_row. */
  int (*longest_row)(Mat A);
  /* How many entries this rank has, without messages, or -1 if only export_csr can tell. */
  double (*count_entries)(Mat A);
  /* For a factor matrix: the matrix that was factorised, or NULL. */
  Mat (*factored_matrix)(Mat A);
  /* May decline, by setting *done to false on every rank. */
  PetscErrorCode (*point_blocks)(Mat A, double *blocks, bool *done);
  /* Makes a sequential *block that shares A's storage or, if *block is not NULL, brings it up to
     date. A keeps the block, and asks only on several ranks. */
  PetscErrorCode (*diagonal_block)(Mat A, Mat *block);

  /* Setting entries, for a kind whose pattern is fixed. */

  /* Inserts or adds entries of the local row `row`, in order, and returns how many it took. It
     stops before one that it cannot hold, or whose column is negative or too large. If an entry
     in range is refused, the next assembly turns the matrix into the general kind. After an error
     it returns minus the code. */
  int (*set_row)(Mat A, int row, int count, const PetscInt *column, const double *value, bool add);
  /* The same for MatSetValuesStencil. What it does not take, such as another rank's row, comes
     back through the local-to-global map and set_row. */
  int (*set_stencil_row)(Mat A, const MatStencil *row, int count, const MatStencil *column,
                         const double *value, bool add);

  /* Setting entries, for a kind whose pattern grows. It gives all of these, and view_csr. */

  /* Sets aside room in each row: `block` times per_row[row / block], or `each_row`. */
  PetscErrorCode (*reserve)(Mat A, int block, PetscInt each_row, const PetscInt *per_row);
  /* Comes before the next three in each assembly. */
  PetscErrorCode (*begin_setting)(Mat A);
  /* Sets an entry of a local row. If `missing` is not NULL it makes no new one, and says so there.
   */
  PetscErrorCode (*set_entry)(Mat A, int row, PetscInt column, double value, bool add,
                              bool *missing);
  /* Sets a local row in one step if that is easy, and then sets *done. The columns are unchecked.
   */
  PetscErrorCode (*set_whole_row)(Mat A, int row, int count, const PetscInt *column,
                                  const double *value, bool add, bool *done);
  /* Sets a patch that is given row by row, and whose indices are in range or negative. */
  PetscErrorCode (*set_patch)(Mat A, const MatPatch *patch);
  /* Takes the zeros of these ascending local rows out of the pattern. `assemble` follows. */
  PetscErrorCode (*remove_zeros)(Mat A, int count, const int *row);
  /* Y = beta Y + alpha X, where beta is 0 or 1 and X has entries. `assemble` follows. */
  PetscErrorCode (*combine_entries)(Mat Y, double beta, double alpha, Mat X);

  /* Changing values. */

  /* Collective. Ends a final assembly, when all entries have been set. */
  PetscErrorCode (*assemble)(Mat A);
  /* Called after every change of the values, whoever made it. */
  void (*changed)(Mat A);
  PetscErrorCode (*zero)(Mat A);
  PetscErrorCode (*scale)(Mat A, double factor);
  PetscErrorCode (*shift)(Mat A, double shift);
  /* May decline, by setting *done to false on every rank. */
  PetscErrorCode (*set_diagonal)(Mat A, Vec diagonal, bool add, bool *done);
  PetscErrorCode (*diagonal_scale)(Mat A, Vec left, Vec right);
  /* Zeroes local rows, but for `diagonal` on the diagonal. */
  PetscErrorCode (*zero_rows)(Mat A, int count, const int *row, double diagonal);
  /* Y = beta Y + alpha X for two of this kind, where beta is 0 (Y is not read) or 1. It may decline
     by leaving *done false, if it does so on every rank. */
  PetscErrorCode (*combine)(Mat Y, double beta, double alpha, Mat X, bool *done);
  /* Y += alpha X for any operator X, which Y then applies along with itself. */
  PetscErrorCode (*add_operator)(Mat Y, double alpha, Mat X);

  /* For a kind whose values the program can write through an array, without telling us. */

  /* Brings these rows of an export up to date. It returns false, at no cost, if the program has no
     such array now. */
  bool (*refresh_export)(Mat A, int first, int count, const SplitCsr *csr);
  /* Called when an assembly begins, before any entry has been set: the program may have written. */
  void (*take_in_arrays)(Mat A);
  /* Called when A is passed to a public function. */
  void (*note_use)(Mat A);
  /* Whether this rank's values differ from what they were at the last call. */
  bool (*has_changed_unnoticed)(Mat A);

  /* For a kind that is made of other matrices, or of the user's functions. */

  bool is_composite;      /* its entries can be changed only in the matrices that it is made of */
  bool needs_no_assembly; /* it is ready as soon as it has its sizes */
  /* The sum of a function, such as mat_state(), over the matrices that it is made of. */
  uint64_t (*sum_over_inner)(Mat A, uint64_t (*term)(Mat));
  /* Gives a reference to the block that the index sets name, if any; else leaves *block alone. */
  PetscErrorCode (*find_block)(Mat A, IS rows, IS columns, Mat *block);
  /* The same for sets of local indices, without messages. A zero block is NULL. */
  PetscErrorCode (*find_local_block)(Mat A, IS rows, IS columns, Mat *block);
  /* The user's function for an operation, or NULL. */
  void *(*user_operation)(Mat A, MatOperation operation);

  /* The matrix as an object. */

  /* Sets B->data; B has A's kind, layouts and place. Without `values`, the entries are zero. */
  PetscErrorCode (*duplicate)(Mat A, bool values, Mat B);
  /* Does all of MatDuplicate instead, for a duplicate that may be of another kind. */
  PetscErrorCode (*create_duplicate)(Mat A, MatDuplicateOption option, Mat *B);
  /* Collective. Moves the products to `place`, for MatBindToCPU and MatSetType. A->place is still
     the old one. Without it, a sparse matrix is converted to the general kind. */
  PetscErrorCode (*set_place)(Mat A, Place place);
  /* Prints text in place of the rows. */
  PetscErrorCode (*view)(Mat A, PetscViewer viewer);
  /* Frees A->data. */
  PetscErrorCode (*destroy)(Mat A);
} MatKind;

/* An assembled matrix of a kind, which takes over `data`. It needs no messages. `type` is a sparse
   type, from which the family and the place come. If it is NULL, the type is the kind's name and
   the caller may set `place` and `vec_place`. */
PetscErrorCode mat_create_kind(MPI_Comm comm, const MatKind *kind, void *data, MatType type,
                               const Layout *rows, const Layout *columns, Mat *A);
/* The arrays of a product's vectors on side `on`. On the host the product takes over the dot. */
Product mat_product_arrays(MatProductArgs *args, Place on);
