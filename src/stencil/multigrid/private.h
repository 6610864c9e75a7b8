/* The inside of a grid transfer.

   A transfer is a product of steps along one axis each: x, y and then z for the prolongation, and
   the reverse for the restriction. So in the step along an axis, the axes before it are fine and
   those after it are coarse. A step sees an array as [layer][node on the axis][inner].

   The coarse end of those steps is the rank's work box: the coarse nodes that its fine nodes lie
   between, whoever owns them. One exchange connects the work box with the coarse grid's owners. */
#pragma once

#include "mat/mat.h"
#include "stencil/multigrid/batch.h"
#include "stencil/multigrid/multigrid.h"
#include "stencil/multigrid/operator_kernels.h"
#include "stencil/multigrid/transfer_kernels.h"

/* The weight between fine node m and coarse node n of one axis, where P is the one-dimensional
   prolongation, d the fine offset and D the coarse offset. */
typedef enum {
  WEIGHTS_INTERPOLATION, /* P(m, n) */
  WEIGHTS_INJECTION,     /* a coarse node's value, or a coarse cell's average */
  WEIGHTS_GALERKIN,      /* P(m, n) P(m + d, n + D) */
  WEIGHTS_COLLAPSED      /* P(m, n) (P(m + d, n + D) - P(m, n + D)), or P(m, n) if d = 0 */
} WeightRule;

/* Names the weights of a step. They are compared as bytes, so all members are ints. */
typedef struct {
  WeightRule rule;
  int to_fine; /* the step goes from the coarse side to the fine one */
  /* The weights between a coarse boundary node and interior nodes are left out here, and
     boundary_add_interior() adds them with their factors. */
  int fits_boundary;
  int fields; /* values for each node */
  int fine_offset;
  int coarse_offset;
} Weights;

/* The banded matrix of a step. Each row has `width` weights, of which some may be zero. */
typedef struct {
  Weights weights;
  int rows;
  int width;
  bool is_zero;
  size_t table; /* where its BandRows' `weight`, and then `first`, lie among the tables */
} Band;

/* The weights in the middle of a long x axis repeat, so its bands hold this many fine nodes of that
   middle, once. */
enum { REPEATED_NODES = 1024 };

typedef struct {
  bool coarsens;
  /* For each end: this rank has the boundary there, and a layer of nodes next to it. */
  bool has_boundary[2];
  /* The position of each fine node, and of `margin` more at each end, in units of coarse nodes from
     the first of the work box. P(m, n) = max(0, 1 - |position[margin + m] - n|). */
  double *position;
  int margin;
  size_t nearest; /* the table of the fine node at each coarse one */
  int repeats;    /* how many times the bands leave out REPEATED_NODES */
  int bands;
  Band *band;
  int inner; /* nodes along the axes before this one, and layers along those after it */
  int layers;
  Buffer values;          /* on the coarse side of the step; made on first use */
  Buffer boundary_factor; /* arrays over the two faces, by boundary_index() */
} TransferAxis;

/* The work space of coarse_operator.c, which a march or Newton's method needs again and again. */
typedef struct {
  Buffer present;
  Buffer arrays;
  Buffer values;
} ProductWork;

/* The data of a prolongation, which its restriction and injection use too. */
typedef struct {
  PartitionedGrid fine;
  PartitionedGrid coarse;
  Box work;
  bool in_place; /* the work box is the coarse grid's owned box, so one array serves for both */
  int steps;     /* the axes beyond are not coarsened */
  bool batches;  /* its launches; the same on all ranks */
  TransferAxis axis[3];
  double *host_tables;
  Buffer tables;    /* borrows those, so that many go to the device in one copy */
  Halo halo;        /* from the coarse grid's owned nodes to the rest of the work box */
  Halo scalar_halo; /* the same for one double a node; made on first use */
  /* By axis and boundary_index(): whether that factor is nonzero anywhere, on any rank. */
  int *has_factor;
  Buffer has_factor_memory;
  ProductWork product_work;
} GridTransfer;

/* Declares a batch for a transfer's launches. */
#define TRANSFER_BATCH(name, transfer)                                                             \
  Batch name;                                                                                      \
  batch_begin(&name, (transfer)->fine.place, (transfer)->batches)

static inline double hat(double distance) {
  return PetscMax(1 - fabs(distance), 0);
}

/* The nodes on the coarse side of the step along axis a. */
static inline size_t step_coarse_nodes(const GridTransfer *transfer, int a) {
  return (size_t)transfer->axis[a].inner * transfer->work.size[a] * transfer->axis[a].layers;
}

/* transfer_plan.c */
/* Collective. The arguments are those of grid_prolongation_create(), and `transfer` is zeroed. */
PetscErrorCode grid_transfer_plan(MPI_Comm comm, const PartitionedGrid *coarse,
                                  const PartitionedGrid *fine, const double *last_cell,
                                  GridTransfer *transfer);
PetscErrorCode grid_transfer_destroy(GridTransfer *transfer);
/* Makes room for a table, which starts as zeros. This outdates pointers to the others. */
PetscErrorCode grid_transfer_add_table(GridTransfer *transfer, size_t bytes, size_t *table);
static inline const double *grid_transfer_table(GridTransfer *transfer, size_t table) {
  return (const double *)buffer_read(&transfer->tables, transfer->fine.place) + table;
}

/* transfer.c: a matrix for the restriction, whose factors grid_restriction_fit() finds. */
PetscErrorCode grid_restriction_create(Mat P, Mat *R);

/* transfer_axis.c */
/* The weight between fine node m of the rank's box and coarse node n of the work box. */
double step_weight(const GridTransfer *transfer, int a, const Weights *weights, int m, int n);
/* The band of a step, made on first request. Its width is 0 on a rank without nodes. */
PetscErrorCode step_band(GridTransfer *transfer, int a, Weights weights, Band *band);
/* The step along axis a: to = base + alpha W from. */
PetscErrorCode step_apply(GridTransfer *transfer, Batch *batch, int a, Weights weights,
                          double alpha, const double *from, const double *base, double *to);

/* boundary.c */
/* Whether, at either end of axis a, field f's boundary rows take from field h's interior rows. */
bool boundary_has_factor(const GridTransfer *transfer, int a, int f, int h);
/* Adds what they take or, to the fine side, the transpose of that. The pointers lead to those
   fields of the first node. */
PetscErrorCode boundary_add_interior(GridTransfer *transfer, Batch *batch, int a, Weights weights,
                                     int f, int h, const double *from, double *to);
/* The face at one end of axis a. Its nodes are coarse along the axes from `first_coarse_axis` on.
 */
Face boundary_face(GridTransfer *transfer, int a, int end, int first_coarse_axis);

/* The arrays, on side `on`, of the centre and its six nearest points, for one pair of fields. */
static inline StarArrays star_arrays(const Stencil *stencil, int f, int g, Place on) {
  StarArrays star = {
      .center = stencil_array_read(stencil, stencil_entry(stencil, stencil->center, f, g), on)};
  for (int side = 0; side < 6; side++) {
    int offset[3] = {0, 0, 0};
    offset[side / 2] = side % 2 ? 1 : -1;
    const int point = stencil_find_point(stencil, offset);
    if (point >= 0)
      star.side[side / 2][side % 2] =
          stencil_array_read(stencil, stencil_entry(stencil, point, f, g), on);
  }
  return star;
}
