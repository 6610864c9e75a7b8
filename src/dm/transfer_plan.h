/* The inside of a grid transfer, shared by transfer.c, coarse_grid.c and coarse_operator.c. */
#pragma once

#include "dm/transfer.h"
#include "dm/transfer_kernels.h"
#include "mat/mat.h"

typedef enum { WEIGHTS_TRANSPOSED, WEIGHTS_SAMPLING, WEIGHT_KINDS } Weights;

typedef struct {
  int margin; /* how far `position` goes on beyond the fine box */
  int span;
  Buffer position;
  Buffer neighbour;
  Buffer support;
  Buffer weight[WEIGHT_KINDS];
  Buffer wall_share;
} AxisPlan;

typedef struct {
  DM fine;
  DM coarse;
  Box work;
  AxisPlan axis[3];
  Halo halo;       /* from the coarse grid's owned nodes to the rest of the work box */
  Halo plane_halo; /* the same for one double a node; made on first use */
  Buffer on_work;
  Buffer on_lines; /* between the two steps of an interpolation */
  int *takes;      /* [f][h]: whether, on any rank, walls of field f take from field h */
  bool lumps;      /* whether coarse operators stay on a star */
} Transfer;

/* Collective. `last_cell` is NULL between uniform grids, else as for dmda_thin(). */
PetscErrorCode transfer_create(DM coarse, DM fine, const double *last_cell, Mat *interpolation);

static inline Transfer *transfer_of(Mat interpolation) {
  return interpolation->data;
}

/* What the kernels need of the three axes. */
void transfer_axes(Transfer *transfer, Weights weights, bool with_walls, TransferAxis axis[3]);
/* Whether the work box is the coarse grid's owned box, so that one array serves for both. */
bool transfer_works_in_place(const Transfer *transfer);
/* Collective. Sums what all ranks hold on their work boxes into `owned`. */
PetscErrorCode transfer_collect(const Transfer *transfer, Halo halo, int width, const double *work,
                                double *owned);
/* The Mat for transfer_fit_restriction(). */
PetscErrorCode transfer_create_restriction(Mat interpolation, Mat *restriction);

/* The cells of an axis: one fewer than its nodes, unless they are the cells or it is periodic. */
PetscInt axis_cells(DM da, int axis, bool cell_centred);
