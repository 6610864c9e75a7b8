/* Kernels that move values and operators between a rank's fine box and its work box: the coarse
   nodes that those fine nodes lie between, whoever owns them. */
#pragma once

#include <krillkernel.h>
#include <stdbool.h>

/* The run of fine nodes that contribute to one coarse node of an axis. */
typedef struct {
  int first;
  int count;
  int wall;      /* 0 or 1 if the coarse node is that end of the axis, else -1 */
  int wall_node; /* the fine node there */
} Support;

typedef struct {
  int fine; /* nodes of the two boxes */
  int work;
  /* Of each fine node, in coarse nodes from the start of the work box. It goes on beyond the ends.
   */
  const double *position;
  const int *neighbour; /* the coarse nodes below and above each fine node */
  const Support *support;
  const double *weight; /* `span` for each coarse node */
  int span;
  /* Scales what a wall's equation takes from its neighbours' equations:
     [end][fine node of the face][its field][theirs]. NULL stands for the identity. */
  const double *wall_share;
} TransferAxis;

typedef struct {
  TransferAxis axis[3];
  int fields;
  const double *from;
  double *to;
  const double *base; /* for the last step of an interpolation: to = base + alpha * value */
  double alpha;
} GridTransferArgs;

/* Interpolation in two steps: over fine x by work y by work z, then over all fine unknowns. */
extern const KrillKernel interpolate_along_x;
extern const KrillKernel interpolate_across_lines;
/* Over the work box. */
extern const KrillKernel restrict_to_work;
/* Its transpose, wall shares included, over the fine box. */
extern const KrillKernel restrict_transposed;

/* The planes of a star of width 1 for one pair of fields; NULL where there is none. */
typedef struct {
  const double *centre;
  const double *side[3][2];
} StarPlanes;

typedef struct {
  int size[3];
  int axis;
  int end;
  int fields;
  int wall_field;
  int field;
  const double *given;  /* couples the wall's equation to `field` on the next layer in */
  const double *inward; /* these two couple `field` to itself on the layers beside a node */
  const double *outward;
  double *share;
} WallShareArgs;

/* Over the nodes of one face of the fine box. Counts the shares that are not zero. */
extern const KrillKernel find_wall_share;

typedef struct {
  TransferAxis axis[3];
  int fields;
  int row_field;
  int fine_row_field; /* if it is another, its rows add to those at the walls */
  int column_field;
  StarPlanes fine;
  double *centre;
  double *side[3][2];
} StarOperatorArgs;

/* Over the work box: Galerkin along each coupling's own axis, and lumped across it. */
extern const KrillKernel coarsen_star;

enum { MAX_GALERKIN_POINTS = 125 };

typedef struct {
  TransferAxis axis[3];
  int fields;
  int row_field;
  int fine_row_field; /* if it is another, its rows add to those at the walls */
  int points;
  const double *fine[MAX_GALERKIN_POINTS];
  signed char offset[MAX_GALERKIN_POINTS][3];
  int width[3];
  double *coarse[MAX_GALERKIN_POINTS]; /* the whole box stencil, x fastest */
} BoxOperatorArgs;

/* Over the work box: the Galerkin product. */
extern const KrillKernel coarsen_box;

typedef struct {
  int points;
  double
      *plane[MAX_GALERKIN_POINTS]; /* opposite points are as far from the two ends; may be NULL */
  signed char offset[MAX_GALERKIN_POINTS][3];
} UpwindArgs;

/* Where flow outgrows diffusion, adds the least diffusion that gives opposite couplings one sign.
 */
extern const KrillKernel upwind_couplings;

typedef struct {
  int size[3];
  int wall[3][2]; /* the positions in the box of the grid's ends; -1 if the axis has none */
  StarPlanes planes;
  double *centre; /* NULL to count only */
} FixedNodeArgs;

/* Copies the diagonal, but scales the rows that fix a value, away from the walls that do so, like
   the rows that use it. Counts those rows. */
extern const KrillKernel rescale_fixed_nodes;

typedef struct {
  StarPlanes planes;
  int step; /* between the nodes that are sampled */
} StrengthArgs;

/* Sums each axis's share of the diffusion at a node, and counts the axes along which centred flow
   outgrows it. */
extern const KrillKernel sum_axis_strengths;
