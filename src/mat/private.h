/* What the files of the Mat interface share among themselves. */
#pragma once

#include "mat/mat.h"

enum { ROWS, COLUMNS };

static inline Layout *mat_layout(Mat A, int side) {
  return side == ROWS ? &A->rows : &A->columns;
}

/* Refuses what is not a matrix, and sets it up if that has not happened yet. */
#define CHECK_MAT_SET_UP(A)                                                                        \
  do {                                                                                             \
    CHECK_OBJECT(A, mat_class);                                                                    \
    if (!(A)->kind || !(A)->columns.range)                                                         \
      PetscCall(MatSetUp(A));                                                                      \
  } while (0)

PetscErrorCode mat_check_square(Mat A, const char *operation);
PetscErrorCode mat_check_same_shape(Mat A, Mat B);
/* Checks `reuse`, and gives the matrix to refill: NULL for a new one, or `in_place` if allowed. */
PetscErrorCode mat_result_for(MatReuse reuse, Mat in_place, Mat *B, Mat *result);
/* Has the grid give the matrix its local numbering, unless it has one. */
PetscErrorCode mat_number(Mat A);
/* The global index of a grid point's field, or -1. `strict` refuses a point out of reach. */
PetscErrorCode mat_grid_index(Mat A, const MatStencil *point, PetscInt field, bool strict,
                              PetscInt *index);
/* A work vector that A keeps. */
PetscErrorCode mat_work_vector(Mat A, int side, Vec *work);
/* MatView without the user's function. */
PetscErrorCode mat_view_default(Mat A, PetscViewer viewer);
/* Sets object.type from the family, the place and the number of ranks. */
void mat_name_type(Mat A);
/* Collective. Frees the kind's data, and all that was made from it. */
PetscErrorCode mat_drop_kind(Mat A);

/* Collective. Given an item for each owned column, makes *ghosts, with one for each ghost. */
PetscErrorCode mat_column_values(Mat A, const void *own, size_t item_bytes, void *ghosts);
/* Collective. mat_from_split() for a result that takes its type from `like`. */
PetscErrorCode mat_result(Mat like, const Layout *rows, const Layout *columns, SplitCsr *csr,
                          Mat *result);
PetscErrorCode split_transpose(Mat A, SplitCsr *T);
/* Passes what is known of A's symmetry to a principal part of it. */
void mat_inherit_symmetry(Mat A, Mat part);

/* Lists of entries. */

PetscErrorCode entries_grow(MatEntries *list);
static inline PetscErrorCode entries_append(MatEntries *list, PetscInt row, PetscInt column,
                                            double value) {
  if (list->count == list->capacity)
    PetscCall(entries_grow(list));
  list->entry[list->count++] = (MatEntry){row, column, value};
  return PETSC_SUCCESS;
}
PetscErrorCode entries_destroy(MatEntries *list);
/* Collective. Replaces the list by the entries, from all ranks, of this rank's rows. */
PetscErrorCode entries_route(MPI_Comm comm, const Layout *rows, MatEntries *list);

/* Conversions. Repeated entries are summed or, without `add`, the last one counts. */

/* Uses up the list. */
PetscErrorCode split_from_entries(const Layout *rows, const Layout *columns, MatEntries *list,
                                  bool add, SplitCsr *csr);
/* Adds the list's entries to `csr`, and uses the list up too. */
PetscErrorCode split_add_entries(const Layout *rows, const Layout *columns, MatEntries *list,
                                 bool add, SplitCsr *csr);
PetscErrorCode csr_create_empty(int rows, int columns, Csr *A);
PetscErrorCode split_copy(const SplitCsr *A, SplitCsr *B);
void split_scale(const SplitCsr *A, double factor);
/* A += beta B, in new arrays. */
PetscErrorCode split_accumulate(SplitCsr *A, double beta, const SplitCsr *B);
bool split_same_pattern(const SplitCsr *A, const SplitCsr *B);
/* Drops the ghost columns that no entry uses. */
PetscErrorCode split_trim_ghosts(SplitCsr *csr);
/* Copies of A's and B's off-diagonal parts that number their columns alike, by `ghost`. They share
   all but their `column` arrays with the originals. */
PetscErrorCode split_share_ghosts(const SplitCsr *A, const SplitCsr *B, Csr shared[2],
                                  PetscInt **ghost);
/* Removes a part's zeros, but for those in column row + `diagonal`; only in marked rows, if given.
 */
void csr_drop_zeros(Csr *A, PetscInt diagonal, const bool *chosen);
/* Where an entry's value lies, or NULL. `column` is global. */
double *split_find(const SplitCsr *csr, const Layout *columns, int row, PetscInt column);
/* The position of a global column among the ghosts, or -1. */
int split_find_ghost(const SplitCsr *csr, PetscInt column);
int split_longest_row(const SplitCsr *csr);
/* Writes out one row, with ascending global columns, and returns its length. */
int split_get_row(const SplitCsr *csr, PetscInt first_column, int row, PetscInt *column,
                  double *value);

static inline int split_row_length(const SplitCsr *csr, int row) {
  const int *start = csr->diagonal.start;
  const int *off_start = csr->off_diagonal.start;
  return start[row + 1] - start[row] + off_start[row + 1] - off_start[row];
}

/* Part 0 is the diagonal one, and part 1 the other. */
static inline const Csr *split_part(const SplitCsr *csr, int part) {
  return part ? &csr->off_diagonal : &csr->diagonal;
}

/* The general kind. */

extern const MatKind general_kind;
/* Makes A, which has no kind, a general matrix that takes over `csr`, or an empty one if NULL. */
PetscErrorCode general_create(Mat A, SplitCsr *csr);
/* Collective. Turns any matrix with entries into a general one. */
PetscErrorCode mat_make_general(Mat A);
/* Takes over new rows, on this rank alone; general_finish() must follow on all. */
PetscErrorCode general_replace(Mat A, SplitCsr *csr);
/* Collective. Merges new entries into the pattern, and agrees on whether that has changed. */
PetscErrorCode general_finish(Mat A);
PetscErrorCode general_reserve(Mat A, int block, PetscInt each_row, const PetscInt *per_row);
/* Uses the caller's array, which equals the values of a sequential matrix, in their stead. */
PetscErrorCode general_borrow_values(Mat A, double *values);
/* Sets one entry in a local row. Without `create`, *missing says that it has no place. */
PetscErrorCode general_set_entry(Mat A, int row, PetscInt column, double value, bool add,
                                 bool create, bool *missing);
/* MatSetValues for the rows that this rank owns. The columns are in range, or negative. */
PetscErrorCode general_set_block(Mat A, int m, const PetscInt *rows, int n, const PetscInt *columns,
                                 const double *values, bool add);
/* Y += alpha X or, if beta is 0, Y = X, whose rows are at hand. general_finish() must follow. */
PetscErrorCode general_combine(Mat Y, double beta, double alpha, Mat X);

/* Changes to any matrix with entries. */

/* Collective. Makes sure that entries of A can be set. */
PetscErrorCode mat_make_settable(Mat A);
/* Collective. Sets diagonal entry i to value[i * stride], in the chosen rows or in all. */
PetscErrorCode mat_set_diagonal(Mat A, const double *value, int stride, const bool *chosen,
                                bool add);
/* Sets entries of a local row, whatever the options say. mat_finish() must follow on all ranks. */
PetscErrorCode mat_set_row(Mat A, int row, int count, const PetscInt *column, const double *value,
                           bool add);
/* The same for alpha times all of these rows, or those that `chosen` marks. */
PetscErrorCode mat_set_rows(Mat A, double alpha, const SplitCsr *csr, const bool *chosen, bool add);
/* Collective. Ends a final assembly, once the stash holds only this rank's rows. */
PetscErrorCode mat_finish(Mat A, bool add);
/* Collective. Between these calls the values of the rows may be changed. */
PetscErrorCode mat_edit_begin(Mat A, const SplitCsr **csr);
/* `changed` says which rows were, or is NULL for all. */
PetscErrorCode mat_edit_end(Mat A, const bool *changed);
PetscErrorCode mat_drop_coordinates(Mat A);

/* The other kinds. */

extern const MatKind dense_kind;
/* A program may write to an array that it lent at any time, so its exported rows are read anew. */
void dense_refresh_rows(Mat A, int first, int count);
/* mat_get_csr() for a caller who reads only these local rows. */
PetscErrorCode mat_get_csr_rows(Mat A, int first, int count, const SplitCsr **csr);
extern const MatKind shell_kind;
extern const MatKind nest_kind;
PetscErrorCode dense_create(Mat A, double *values);
/* The local rows, column by column. */
Buffer *dense_values(Mat A);
PetscErrorCode shell_create(Mat A);
/* The user's function for an operation, if A is a shell that has one. */
void (*shell_function(Mat A, MatOperation operation))(void);
/* Whether a shell is just what its functions say: not scaled, shifted or added to. */
bool shell_is_plain(Mat A);
/* The user's MatDuplicate, or a twin, with the changes that A has undergone. */
PetscErrorCode shell_duplicate(Mat A, MatDuplicateOption option, Mat *B);
PetscErrorCode shell_add(Mat Y, double alpha, Mat X);
/* The block that the index sets name, if there is one; else *block is left alone. */
PetscErrorCode nest_find_block(Mat A, IS rows, IS columns, Mat *block);
/* The matrix that MatCreateTranspose made A from, or NULL. */
Mat transpose_source(Mat A);
bool nest_has_entries(Mat A);
PetscErrorCode nest_view(Mat A, PetscViewer viewer);
