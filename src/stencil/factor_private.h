/* The stored form of a grid matrix's factors, M = (D + L) D^-1 (D + U): D^-1 and D^-1 L for the
   forward sweep, and D^-1 U for the backward one. */
#pragma once

#include "device/device.h"
#include "stencil/factor.h"
#include "stencil/factor_kernels.h"
#include "stencil/stencil.h"

enum { MAX_SWEEP_POINTS = 63, MAX_POINTS = 2 * MAX_SWEEP_POINTS + 1 };

/* The stencil's points that can lie in the box, and what elimination does with them. */
typedef struct {
  int points;
  int side; /* how many of them come before the centre, and after it */
  int point[MAX_POINTS];
  int distance[MAX_POINTS];
  int updates;
  FillUpdate update[MAX_SWEEP_POINTS * MAX_SWEEP_POINTS];
  uint64_t kept_fill[MAX_SWEEP_POINTS]; /* for each lower point, a bit for each of its updates */
} FactorPattern;

/* Gives false if there are too many points, or the box is too narrow. */
bool factor_pattern_find(const Stencil *stencil, bool is_ilu, FactorPattern *pattern);

static inline BoxNeighbor neighbor_rule(const StencilShape *shape, int point) {
  BoxNeighbor rule;
  for (int axis = 0; axis < 3; axis++) {
    rule.size[axis] = shape->size[axis];
    rule.offset[axis] = shape->offset[point][axis];
    rule.period[axis] = shape->periodic[axis] ? shape->grid_size[axis] : 0;
  }
  return rule;
}

typedef struct DeviceGridFactors *DeviceGridFactors;

/* A coupling across a periodic boundary, from a node to another of the same box. */
typedef struct {
  int node;
  int other;
  int point;
} Wrap;

typedef struct {
  int count;
  Wrap *at;       /* ascending by node */
  double *blocks; /* one for each, in the form of a Sweep's */
} Wraps;

/* One triangle on the host. Each node has a block for each point, column by column, already
   multiplied by D^-1. The points come ever nearer, and the last is the adjacent node. */
typedef struct {
  int points;
  int distance[MAX_SWEEP_POINTS]; /* in nodes; positive */
  void *blocks;
  Wraps wraps;
} Sweep;

struct StencilFactor {
  int nodes;
  int line; /* the nodes along the first axis */
  int fields;
  bool uncoupled;    /* no field is coupled to another, so only the blocks' diagonals are stored */
  bool single;       /* the blocks are fp32 */
  bool needs_double; /* fp32 was unsafe for an earlier matrix, so it is not tried again */
  double scale;      /* a power of two that brings D^-1 into the range of fp32 */
  Sweep forward;     /* each node's blocks follow its D^-1 / scale */
  Sweep backward;
  Buffer blocks;
  Buffer work;
  DeviceGridFactors device; /* if not NULL, `blocks` and `work` are laid out for the device */
};

/* How many numbers are stored of a block. */
static inline int stored_block_size(StencilFactor factor) {
  return factor->uncoupled ? factor->fields : factor->fields * factor->fields;
}

/* x = M^-1 b and x = M^-T b on the host. */
void stencil_sweeps(StencilFactor factor, const double *b, double *x);
void stencil_sweeps_transposed(StencilFactor factor, const double *b, double *x);

/* factor_wraps.c. The columns of `pivot` and `inverse` are `room` apart. */
bool wraps_are_supported(const Stencil *stencil);
PetscErrorCode wraps_list(Mat A, StencilFactor factor);
PetscErrorCode wraps_destroy(StencilFactor factor);
/* Eliminates the forward sweep's coupling number `index` from its node's pivot. */
void wraps_update_pivot(const Stencil *stencil, StencilFactor factor, int index, int room,
                        double *pivot);
/* Stores a coupling's block, times the inverse of its node's pivot. */
void wraps_store(const Stencil *stencil, Wraps *wraps, int index, int room, const double *inverse);

static inline bool is_wrap_of(const Wraps *wraps, int index, ptrdiff_t node) {
  return index >= 0 && index < wraps->count && wraps->at[index].node == node;
}

/* factor_device.c */
/* `factor` is zeroed, or comes from a call with the same pattern. *done is false if a pivot's
   condition was not below `worst_condition`. It waits once. */
PetscErrorCode grid_factors_compute(const Stencil *stencil, const FactorPattern *pattern,
                                    double omega, double worst_condition, StencilFactor factor,
                                    bool *done);
PetscErrorCode grid_factors_solve(StencilFactor factor, bool transpose, const double *b, double *x);
void grid_factors_inverse(StencilFactor factor, int node, double *block);
PetscErrorCode grid_factors_destroy(DeviceGridFactors *factors);
