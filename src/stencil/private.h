/* What the files of the stencil kind share among themselves. */
#pragma once

#include "base/fast_path.h"
#include "mat/mat.h"
#include "stencil/stencil.h"
#include "stencil/stencil_kernels.h"

/* The coefficient arrays, which a matrix shares with its diagonal block, and what is cached from
   them. A cache is rebuilt at its next use if its stamp is not the values'. */
typedef struct StencilValues {
  int references;
  /* The id is that of the matrix that made the arrays. The state is their own, since they are also
     written between assemblies and through the block: it rises whenever one may be written. */
  MatStamp stamp;
  Buffer *coefficients;
  double **open; /* for each entry: its host array, from the first MatSetValues to the assembly */
  int spares;
  Buffer *spare; /* the memory of dropped arrays, for the next ones */

  struct SpmvPlan *spmv[2][2]; /* by Place, and then plain and transposed */
  Buffer addresses[2];         /* by Place: the arrays' addresses on that side, for kernels */
  MatStamp addresses_stamp[2];
} StencilValues;

static inline bool stamp_is_current(const StencilValues *values, MatStamp stamp) {
  return stamp.id == values->stamp.id && stamp.state == values->stamp.state;
}

/* The couplings that leave the box. They depend only on the pattern and never change, so a matrix
   shares them with its duplicates and its smoothers. */
typedef struct OffProcess {
  int references;
  int count;
  Buffer couplings; /* OffProcessCoupling, ascending by node */
  Buffer by_ghost;  /* their indices, ascending by ghost; made on first use */
  int ghosts;
  PetscInt *ghost_node; /* global node numbers, ascending */
  bool wraps;           /* some ghost node is this rank's own, across a periodic boundary */
  Halo halo;            /* fills `ghost_values` from a vector's array */
  Buffer ghost_values;  /* work space: all fields of each ghost node */
} OffProcess;

/* Positions within a box of `size` nodes, counted from its first node. */

static inline bool neighbor_is_in_box(const int size[3], const int at[3], const int offset[3]) {
  return (unsigned)(at[0] + offset[0]) < (unsigned)size[0] &&
         (unsigned)(at[1] + offset[1]) < (unsigned)size[1] &&
         (unsigned)(at[2] + offset[2]) < (unsigned)size[2];
}

static inline int node_at(const int size[3], const int at[3]) {
  return (at[2] * size[1] + at[1]) * size[0] + at[0];
}

static inline void position_of_node(const int size[3], int node, int at[3]) {
  const int line = node / size[0];
  at[0] = node % size[0];
  at[1] = line % size[1];
  at[2] = line / size[1];
}

static inline void advance_position(const int size[3], int at[3]) {
  for (int axis = 0; axis < 3 && ++at[axis] == size[axis]; axis++)
    at[axis] = 0;
}

/* off_process.c */
/* Collective. Gives the stencil its off-process couplings. */
PetscErrorCode off_process_create(MPI_Comm comm, const PartitionedGrid *grid, Stencil *stencil);
OffProcess *off_process_share(OffProcess *off_process);
PetscErrorCode off_process_release(OffProcess **off_process);
/* The index of a node's first coupling, or else that of the next node that has any. */
int off_process_first(OffProcess *off_process, int node);
PetscErrorCode off_process_by_ghost(OffProcess *off_process, Place on, const int **order);
/* Fills in the couplings, the fields and the coefficients of a kernel that runs on side `on`. */
PetscErrorCode off_process_args(Stencil *stencil, Place on, OffProcessArgs *args);

/* spmv.c */
PetscErrorCode spmv_plan_destroy(struct SpmvPlan **plan);

/* algebra.c: Y = beta Y + alpha X, where X may be NULL. */
PetscErrorCode stencil_combine_arrays(Place on, Stencil *Y, double beta, double alpha,
                                      const Stencil *X);

/* The members of the MatKind. */
PetscErrorCode stencil_zero(Mat A);
PetscErrorCode stencil_scale(Mat A, double factor);
PetscErrorCode stencil_shift(Mat A, double shift);
PetscErrorCode stencil_combine(Mat Y, double beta, double alpha, Mat X, bool *done);
PetscErrorCode stencil_get_diagonal(Mat A, Vec diagonal);
PetscErrorCode stencil_row_norms(Mat A, Vec norms);
PetscErrorCode stencil_set_diagonal(Mat A, Vec diagonal, bool add, bool *done);
PetscErrorCode stencil_point_blocks(Mat A, double *blocks, bool *done);
PetscErrorCode stencil_diagonal_scale(Mat A, Vec left, Vec right);
PetscErrorCode stencil_zero_rows(Mat A, int count, const int *row, double diagonal);
PetscErrorCode stencil_multiply(Mat A, MatProductArgs *args);
PetscErrorCode stencil_multiply_transpose(Mat A, MatProductArgs *args);
PetscErrorCode stencil_multiply_dense(Mat A, const struct Spmm *product);
PetscErrorCode stencil_export_csr(Mat A, SplitCsr *csr);
PetscErrorCode stencil_get_row(Mat A, int row, int *count, PetscInt *column, double *value);
int stencil_longest_row(Mat A);
int stencil_set_row(Mat A, int row, int count, const PetscInt *column, const double *value,
                    bool add);
int stencil_set_stencil_row(Mat A, const MatStencil *row, int count, const MatStencil *column,
                            const double *value, bool add);
