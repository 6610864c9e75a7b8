/* What the files of the Mat interface share among themselves. */
#pragma once

#include "mat/query_kernels.h"
#include "mat/split.h"
#include "sparse/entries.h"

#define UNUSED __attribute__((unused))
#define PRINT(...) PetscCall(PetscViewerASCIIPrintf(viewer, __VA_ARGS__))

enum { ROWS, COLUMNS };

static inline Layout *mat_layout(Mat A, int side) {
  return side == ROWS ? &A->rows : &A->columns;
}

#define CHECK_ANY_MAT(A) CHECK_OBJECT(A, mat_class)
/* Refuses what is not a matrix, and sets it up if that has not happened yet. */
#define CHECK_MAT_SET_UP(A)                                                                        \
  do {                                                                                             \
    CHECK_OBJECT(A, mat_class);                                                                    \
    if (!(A)->kind || !(A)->columns.range)                                                         \
      PetscCall(MatSetUp(A));                                                                      \
  } while (0)

PetscErrorCode mat_check_square(Mat A, const char *operation);
PetscErrorCode mat_check_same_shape(Mat A, Mat B);
PetscErrorCode mat_check_mode(InsertMode mode);
/* Refuses a vector that does not fit the rows, or the columns. */
#define CHECK_FITS_SIDE(x, A, side)                                                                \
  CHECK_VEC_FITS(x, A, mat_layout(A, side),                                                        \
                 (side) == ROWS ? "the rows of the matrix" : "the columns of the matrix")
/* Refuses rows or columns that are too large; negative ones pass. */
PetscErrorCode mat_check_indices(Mat A, int side, size_t count, const PetscInt *index);
/* Refuses all but a set of rows or columns that A has. */
PetscErrorCode mat_check_set(Mat A, int side, IS set);
/* Leaves in *B the matrix to refill: NULL for a new one, or `in_place` if that is allowed. */
PetscErrorCode mat_check_reuse(MatReuse reuse, Mat in_place, Mat *B);
/* Collective. mat_from_split() for a result that takes its type from `like`. */
PetscErrorCode mat_result(Mat like, MPI_Comm comm, const Layout *rows, const Layout *columns,
                          SplitCsr *csr, Mat *result);
/* Passes what is known of A's symmetry to a principal part of it. */
void mat_inherit_symmetry(Mat A, Mat part);

/* Has the grid give the matrix its local numbering, unless it has one. */
PetscErrorCode mat_number(Mat A);
/* The global index of a grid point's field, or -1. `strict` refuses a point out of reach. */
PetscErrorCode mat_grid_index(Mat A, const MatStencil *point, bool strict, PetscInt *index);
/* A work vector that A keeps. */
PetscErrorCode mat_work_vector(Mat A, int side, Vec *work);
/* MatView without the user's function. */
PetscErrorCode mat_view_default(Mat A, PetscViewer viewer);
PetscErrorCode mat_view_binary(Mat A, PetscViewer viewer);
/* Sets object.type from the family, the place and the number of ranks. */
void mat_name_type(Mat A);
/* Collective. Frees the kind's data, and all that was made from it. */
PetscErrorCode mat_drop_kind(Mat A);
/* Collective. The same, after which A is as if it had never had an entry. */
PetscErrorCode mat_forget_entries(Mat A);
/* Destroys a matrix that shares one block of another, which no longer hears of its changes. */
PetscErrorCode mat_drop_part(Mat *part);
/* Refuses to change the pattern of such a matrix. */
PetscErrorCode mat_check_not_part(Mat A);
/* Passes a change of such a matrix's values on to the whole. */
PetscErrorCode mat_part_changed(Mat part);
/* Counts a change of A's values, on this rank. */
void mat_record_change(Mat A);
PetscErrorCode mat_free_further_rows(Mat A);
/* The sum of a function over the matrices that A is made of, if any. */
static inline uint64_t mat_sum_over_inner(Mat A, uint64_t (*term)(Mat)) {
  return A->kind && A->kind->sum_over_inner ? A->kind->sum_over_inner(A, term) : 0;
}
/* The user's function for an operation, or NULL. */
static inline void *mat_user_operation(Mat A, MatOperation operation) {
  return A->kind && A->kind->user_operation ? A->kind->user_operation(A, operation) : NULL;
}

/* What hangs on the sparsity pattern of a distributed matrix, which its duplicates share. What
   needs only one rank's block hangs on that block's Sparsity instead. */
typedef struct MatPattern {
  int references;
  Halo halo;              /* for the ghost columns */
  bool has_full_diagonal; /* it is known that no rank lacks a diagonal entry */
  int refill_plans;       /* how many have been made from it */
  Attachments attachments;
} MatPattern;

PetscErrorCode mat_get_pattern(Mat A, MatPattern **pattern);
/* Call it on every rank when the pattern has changed on any. No messages. */
PetscErrorCode mat_new_pattern(Mat A);
/* Gives a new duplicate the pattern of its source. */
PetscErrorCode mat_share_pattern(Mat from, Mat to);

/* y = beta y + alpha x on one side, where beta is 0 (y is not read) or 1. x may be y. */
PetscErrorCode values_update(Place on, int count, double beta, double alpha, const double *x,
                             double *y);

/* The rows of any matrix with entries. */

/* mat_get_csr() for a caller who reads only these local rows. */
PetscErrorCode mat_get_csr_rows(Mat A, int first, int count, const SplitCsr **csr);
/* The diagonal and the off-diagonal part, for kernels to read. */
typedef struct {
  CsrArrays part[2];
  int entries[2];
} MatArrays;

MatArrays split_arrays(const SplitCsr *csr);
/* mat_get_csr() on the host; for a general matrix, also on the device. */
PetscErrorCode mat_get_arrays(Mat A, Place on, MatArrays *arrays);
/* The same with the ghost columns, whose copy on that side *ghosts holds. */
PetscErrorCode mat_get_global_rows(Mat A, Place on, Buffer *ghosts, GlobalRows *rows);
/* MatGetDiagonal for any layouts, by a search in each row. */
PetscErrorCode mat_read_diagonal(Mat A, Vec diagonal);
/* The sum of the magnitudes in each row, or their largest. */
PetscErrorCode mat_measure_rows(Mat A, Place on, bool largest, double *size);
/* Collective. Folds each column that this rank owns into one number, on side `on`. */
PetscErrorCode mat_fold_columns(Mat A, Place on, ColumnFold fold, double *result);
/* Collective. The diagonal of A' A. */
PetscErrorCode mat_square_columns(Mat A, Vec squares);
/* A power of two for the terms, which brings a sum of squares that has overflowed, or underflowed,
   into range. */
static inline double scale_for_squares(double sum) {
  return sum > 1e280 ? 0x1p-600 : sum < 1e-280 ? 0x1p600 : 1;
}
/* The global columns of the off-diagonal part, which A keeps. A general matrix moves nothing. */
PetscErrorCode mat_get_ghost_columns(Mat A, int *count, const PetscInt **column);
/* How many entries this rank has. It sends no messages. */
PetscErrorCode mat_count_entries(Mat A, double *count);
/* Those of this rank's rows that have these global numbers, or the first `count` if NULL. */
PetscErrorCode mat_copy_rows(Mat A, int count, const PetscInt *row, GlobalCsr *rows);
/* Collective. `count` rows from `first` on, whoever owns them. Columns ascend in both. */
PetscErrorCode mat_fetch_run(Mat A, PetscInt first, int count, GlobalCsr *rows);
/* Makes, or refills, A's diagonal block, which takes over the arrays. */
PetscErrorCode mat_block_from_csr(Mat A, Csr *csr, Mat *block);
/* Collective. Given an item for each owned column, makes *ghosts, with one for each ghost. */
PetscErrorCode mat_column_values(Mat A, const void *own, size_t item_bytes, void *ghosts);
/* Collective. Makes this rank's rows of the transpose. */
PetscErrorCode split_transpose(Mat A, SplitCsr *T);

/* Names a choice of a matrix's entries: two choices are the same if their lists are. */
typedef struct {
  size_t count;
  PetscInt *index;
} Selection;

/* Collective. For each index of `own` that this rank owns, sets number[] to its place in all ranks'
   sets, whose layout is `chosen`. The others stay negative, as all must be at first. */
PetscErrorCode number_chosen(MPI_Comm comm, const Layout *own, IS set, const Layout *chosen,
                             PetscInt *number, bool *repeated);

/* Collective. These surround the making, or refilling, of results that hold some of A's entries.
   The selection may be left empty for new results. The caller selects from *source, of which it
   gets a reference. If that stays NULL, the results have been refilled, and refill_end() is not
   needed. */
PetscErrorCode refill_begin(Mat A, Selection selection, int count, const Mat *results, Mat *source);
PetscErrorCode refill_end(Mat A, Selection selection, int count, const Mat *results, Mat source);

/* Changes to any matrix with entries. */

/* Passes on the code of a step that cannot be undone. If that has run out of memory, A may have
   lost entries or taken only some, and refuses every later use. */
static inline PetscErrorCode mat_irreversible(Mat A, PetscErrorCode code) {
  if (PetscUnlikely(code == PETSC_ERR_MEM)) {
    A->is_incomplete = true;
    A->assembled = false;
  }
  return code;
}
PetscErrorCode mat_check_complete(Mat A);

/* Sets row i of a patch, in the runs from `first` to `end`, an entry at a time as the options say.
 */
PetscErrorCode mat_set_singly(Mat A, const MatPatch *patch, int i, int first, int end);
/* Collective. Makes sure that entries of A can be set. */
PetscErrorCode mat_make_settable(Mat A);
/* Sets an entry of a local row, whatever the options say. mat_finish() must follow on all ranks. */
PetscErrorCode mat_set_entry(Mat A, int row, PetscInt column, double value, bool add);
/* The same for alpha times all the entries of these rows. */
PetscErrorCode mat_set_rows(Mat A, double alpha, const SplitCsr *csr, bool add);
/* Whether MAT_IGNORE_ZERO_ENTRIES keeps a value from making a new entry. */
static inline bool mat_ignores_entry(Mat A, PetscInt row, PetscInt column, double value) {
  return A->option[MAT_IGNORE_ZERO_ENTRIES] && value == 0 && row != column;
}
/* Sets an entry of one of this rank's rows, by global indices, as the options on new entries say.
 */
PetscErrorCode mat_set_own_entry(Mat A, PetscInt row, PetscInt column, double value, bool add);
/* Collective. Sets diagonal entry i to value[i * stride], one entry at a time, and assembles. */
PetscErrorCode mat_set_diagonal_entries(Mat A, const double *value, size_t stride, bool add);
/* Collective. Ends a final assembly, once the stash holds only this rank's rows. */
PetscErrorCode mat_finish(Mat A, bool add);

/* What has been preallocated for each row of a general matrix that has no entry yet, or NULL. */
const int *general_reserved(Mat A);
/* Whether this rank's rows of two general matrices have the same entries. */
PetscErrorCode general_compare_patterns(Mat A, Mat B, bool *equal);

/* Changes to a general matrix that are made on the device. They are collective. */

/* A = diag(left) A diag(right), where either vector may be NULL. */
PetscErrorCode general_scale_on_device(Mat A, Vec left, Vec right);

/* What MatZeroRows and MatZeroRowsColumns ask of one rank. */
typedef struct {
  int count;
  const int *row; /* local and ascending, on the host */
  bool columns;
  bool drops_zeros; /* from the pattern */
  double diagonal;
  Vec x; /* NULL unless there is also b */
  Vec b;
} ZeroedRows;

/* Unless `diagonal` is 0, A's rows and columns have one layout. */
PetscErrorCode general_zero_rows_on_device(Mat A, const ZeroedRows *zeroed);
/* MatCreateSubMatrix for sets that have been checked. It may take over the selection. If an index
   is named twice it leaves *done false. */
PetscErrorCode general_submatrix_on_device(Mat A, IS rows, IS columns, Selection *selection, Mat *B,
                                           bool *done);

/* Each of these gives a kind to a matrix that has none. */

/* It takes over `csr`, or starts empty if that is NULL. */
PetscErrorCode general_create(Mat A, SplitCsr *csr);
PetscErrorCode dense_create(Mat A, double *values);
PetscErrorCode shell_create(Mat A);

/* Collective. Turns any matrix with entries into a general one. */
PetscErrorCode mat_make_general(Mat A);
/* Collective. Makes any matrix a general one that takes over new rows; mat_finish() follows. */
PetscErrorCode general_replace(Mat A, SplitCsr *csr);
/* Has a new general matrix share the values of the compressed rows that it was made from. */
PetscErrorCode general_share_values(Mat A, const PetscInt *start, const PetscInt *column,
                                    double *values);
/* The matrix that MatCreateTranspose made A from, or NULL. */
Mat transpose_source(Mat A);
/* Whether A is a view that MatGetLocalSubMatrix has made. */
bool is_local_submatrix(Mat A);
/* MatSetValuesLocal or MatSetValuesBlockedLocal for such a view. */
PetscErrorCode local_submatrix_set(Mat A, bool blocked, PetscInt m, const PetscInt *rows,
                                   PetscInt n, const PetscInt *columns, const double *values,
                                   InsertMode mode);
