/* The inside of a matrix, for the layers above it. mat/kind.h is for those who write a kind.

   What is cached from a matrix is of two sorts. What depends only on the sparsity pattern hangs on
   the pattern (mat_pattern_attachments), or remembers mat_pattern_id(). What depends on the values
   remembers a MatStamp. Neither is ever invalidated: its owner compares before it uses it. */
#pragma once

#include "mat/kind.h"
#include "sparse/local_matrix.h"

extern const ObjectClass mat_class;
extern const ObjectClass null_space_class;

/* Which matrix, in which state of its values. A zeroed stamp is no matrix's. */
typedef struct {
  uint64_t id;
  uint64_t state;
} MatStamp;

/* What a type's name says besides the placement. */
typedef enum { MAT_AIJ, MAT_BAIJ, MAT_SBAIJ, MAT_SELL, MAT_DENSE, MAT_OTHER } MatFamily;

/* Entries on their way to their owners. */
typedef struct {
  PetscInt row;
  PetscInt column;
  double value;
} MatEntry;

typedef struct {
  MatEntry *entry;
  size_t count;
  size_t capacity;
} MatEntries;

/* A copy of a row, for MatGetRow. */
typedef struct {
  int out; /* how many times it has been lent and not restored */
  PetscInt *column;
  double *value;
} RowLoan;

struct _p_Mat {
  struct _p_PetscObject object; /* object.state rises, on every rank, when values change */
  uint64_t pattern_id;          /* see mat_pattern_id() */
  const MatKind *kind;          /* NULL until set-up */
  void *data;
  Layout rows; /* until it is set up, its sizes and block size are those asked for */
  Layout columns;
  Place place;     /* where its products run */
  Place vec_place; /* of the vectors that it makes */
  MatFamily family;
  bool assembled;
  double jacobi_radius;        /* if not 0, an estimate of the spectral radius of inv(D) A ... */
  MatStamp jacobi_radius_from; /* ... for these values */
  PetscBool3 symmetric;
  PetscBool3 spd;
  MatNullSpace null_space;
  MatNullSpace transpose_null_space;
  MatNullSpace near_null_space;

  /* A grid's matrix holds a reference to it, as its duplicates do. */
  PetscObject grid;
  const struct MatHooks *hooks;

  /* The rest is private to this layer. */
  struct MatPattern *pattern; /* what hangs on the pattern; NULL until something does */
  bool wants_device;
  bool bound_to_host;
  bool option[MAT_OPTION_MAX];
  ISLocalToGlobalMapping mapping[2];
  struct {
    int dimension; /* 0 if the matrix has no grid numbering */
    PetscInt fields;
    PetscInt start[3];
    PetscInt size[3];
  } box;
  InsertMode insert_mode;  /* of the entries set since the last assembly */
  bool is_incomplete;      /* a change ran out of memory when it was half done */
  bool touched;            /* some entry has been set */
  bool assembling;         /* between MatAssemblyBegin and MatAssemblyEnd */
  bool exchange_postponed; /* MatAssemblyBegin has left its messages to MatAssemblyEnd */
  PetscInt *scratch;       /* for the indices of one call */
  MatStencil *points;
  double *patch_values;
  int assemblies;
  uint64_t inner_state; /* the last sum of its inner matrices' states */
  MatEntries stash;     /* other ranks' entries, and those that the kind refused */
  SplitCsr exported;    /* a copy of the rows, if the kind stores no SplitCsr */
  MatStamp exported_from;
  Mat block; /* the diagonal block */
  MatStamp block_from;
  /* The blocks that the program is given are parts, whose changes are changes of the whole. */
  Mat whole;             /* of a part; not a reference */
  bool part_has_changed; /* on this rank, and the other ranks may not know */
  bool part_has_grown;   /* the same for new entries */
  Vec work[2];           /* fit the rows and the columns */
  RowLoan row_copy;      /* for MatGetValues */
  RowLoan row_loan;
  RowLoan *further_row_loans; /* for rows that are taken while that one is out, by local row */
  PetscErrorCode (*user_view)(Mat A, PetscViewer viewer);
};

/* What a grid does for its matrices. Either may be NULL. */
typedef struct MatHooks {
  /* Calls MatSetLocalToGlobalMapping and MatSetStencil, when they are first needed. */
  PetscErrorCode (*number)(Mat A);
  /* Views in the grid's natural ordering, ending in mat_view_plain(). */
  PetscErrorCode (*view)(Mat A, PetscViewer viewer);
} MatHooks;

PetscErrorCode mat_set_grid(Mat A, void *grid, const MatHooks *hooks);
PetscErrorCode mat_view_plain(Mat A, PetscViewer viewer);

/* Refuses what is not an assembled matrix. */
#define CHECK_MAT(A) PetscCall(mat_check(A, #A))
PetscErrorCode mat_check(Mat A, const char *argument);

/* "aij" or "aijcusparse". */
MatType mat_type_for(Place place);
/* Call it on every rank after changing a matrix's values behind the interface. */
PetscErrorCode mat_changed(Mat A);
/* Collective. Raises the state if the program has written through an array that it still holds. */
PetscErrorCode mat_look_for_changes(Mat A);
/* Collective; one reduction. The same if any rank has written to one of A's parts. If that has
   added entries, A also gets a new pattern id, so this comes before any use of a kept plan. */
PetscErrorCode mat_agree_on_parts(Mat A);
/* Collective. Prints what -mat_view and its kin ask for, as after an assembly. */
PetscErrorCode mat_show_assembled(Mat A);
/* object.state, which for a nest or a shell first catches up with the matrices inside it. */
uint64_t mat_state(Mat A);

static inline MatStamp mat_stamp(Mat A) {
  return (MatStamp){A->object.id, mat_state(A)};
}

/* Whether A still has the values that it had when the stamp was taken. */
static inline bool mat_has_stamp(Mat A, MatStamp stamp) {
  return stamp.id == A->object.id && stamp.state == mat_state(A);
}

/* The identity of A's sparsity pattern: a number, never 0, that no other pattern ever has. A
   duplicate shares the number, and a matrix that moves to the other side gets a new one. The
   numbers differ between ranks, but two of them are equal on all of A's ranks or on none. No
   messages. */
uint64_t mat_pattern_id(Mat A);
/* The list of what hangs on A's pattern. A's duplicates share it, and it ends with the pattern. */
PetscErrorCode mat_pattern_attachments(Mat A, Attachments **list);
/* Lends this rank's rows so that the caller can write new values, on the host, into the pattern
   that A has; the indices are read-only. *csr is NULL, on every rank, unless A is a general aij or
   sell matrix. Otherwise every rank must call mat_end_values() afterwards. No messages. */
PetscErrorCode mat_begin_values(Mat A, const SplitCsr **csr);
/* The same, but also for baij, whose pattern includes the zeros that fill its blocks. */
PetscErrorCode mat_begin_block_values(Mat A, const SplitCsr **csr);
PetscErrorCode mat_end_values(Mat A);

/* Products, logged but not checked. */
PetscErrorCode mat_multiply(Mat A, bool transpose, Vec x, Vec y);
/* y = b + alpha op(A) x, where b may be NULL or y. */
PetscErrorCode mat_multiply_add(Mat A, bool transpose, double alpha, Vec x, Vec b, Vec y);
/* y = A x, and this rank's part of x . y in *dot, which is memory on side `on`. No wait. */
PetscErrorCode mat_multiply_dot(Mat A, Vec x, Vec y, Place on, double *dot);

/* Whether there is a SplitCsr to be had; shells have none. */
bool mat_has_entries(Mat A);
/* A read-only view of this rank's rows on the host, valid until A changes. Collective if the kind
   says so. */
PetscErrorCode mat_get_csr(Mat A, const SplitCsr **csr);
/* Frees the rows, unless they are A's own storage. */
PetscErrorCode mat_release_csr(Mat A);
/* Collective. A halo of width 1 whose copies are the rows' ghost columns. It hangs on the pattern.
 */
PetscErrorCode mat_get_halo(Mat A, Halo *halo);

/* Collective. Makes a general matrix that takes over the arrays, and zeroes the struct. If *A is
   not NULL it is refilled, and keeps its pattern if the new one is equal. An off_diagonal left
   zeroed is empty. The columns of a GlobalCsr may come in any order; repeats are summed. */
PetscErrorCode mat_from_split(MPI_Comm comm, const Layout *rows, const Layout *columns, Place place,
                              SplitCsr *csr, Mat *A);
PetscErrorCode mat_from_global(MPI_Comm comm, const Layout *rows, const Layout *columns,
                               Place place, GlobalCsr *csr, Mat *A);

/* A rank's rows as two local matrices, whose arrays may be on the device alone. */
typedef struct {
  LocalMatrix block[2];   /* the diagonal block D and the off-diagonal block O */
  PetscInt *ghost_column; /* on the host: the global number of each column of O; they ascend */
} MatBlocks;

/* Where this rank can work on A's entries without moving them: the device, if A is a general matrix
   of the device and the host has no current copy of its values. Ranks may differ. No messages. */
Place mat_entries_side(Mat A);
/* The same for work that changes nothing: the device also if both sides have the values. */
Place mat_reading_side(Mat A);
/* Uploads a general device matrix now, for a caller who is about to read it there many times. */
PetscErrorCode mat_send_to_device(Mat A);
/* Collective. The device if that is the side of any rank's entries, and else the host. */
PetscErrorCode mat_agree_on_side(Mat A, Place *on);
/* Gives references to A's blocks, and a copy of its ghost columns. A general matrix shares its own,
   and nothing moves. Another kind exports its rows, which is collective if the kind says so. */
PetscErrorCode mat_get_blocks(Mat A, MatBlocks *blocks);
PetscErrorCode mat_blocks_destroy(MatBlocks *blocks);
/* mat_from_split() for blocks, which it uses up. O may be NULL if it is empty. A matrix that is
   refilled keeps its pattern id if, on every rank, its blocks have these very Sparsity objects. */
PetscErrorCode mat_from_blocks(MPI_Comm comm, const Layout *rows, const Layout *columns,
                               Place place, MatBlocks *blocks, Mat *A);

/* Splits rows, and uses them up. Repeats are summed or, without `add`, the last one counts. */
PetscErrorCode split_from_global(const Layout *columns, GlobalCsr *rows, bool add, SplitCsr *csr);

/* Collective on A. Moves a square part of A to `comm`, whose ranks name consecutive runs of rows:
   *B is made, or refilled, from those rows and the same columns. So PETSC_COMM_SELF with all rows
   gathers A, and a rank that wants nothing passes MPI_COMM_NULL. */
PetscErrorCode mat_gather(Mat A, MPI_Comm comm, PetscInt first, int count, Mat *B);

/* Fills `blocks`, on mat_entries_side(A), with this rank's diagonal blocks of size rows.block, each
   row by row. */
PetscErrorCode mat_get_point_blocks(Mat A, double *blocks);

struct _p_MatNullSpace {
  struct _p_PetscObject object;
  bool has_constant;
  int count;
  Vec *vectors;
  /* An orthonormal basis of their span, made at the first projection: mostly themselves. */
  Vec *basis;
  int dimension;
  PetscErrorCode (*remove)(MatNullSpace space, Vec x, void *context);
  void *context;
};
