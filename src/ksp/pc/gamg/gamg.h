/* The steps of smoothed aggregation. They see a matrix by nodes: a Csr in which each entry is a
   small dense block. The values lie as those of the rows of points do, so they need no copy. */
#pragma once

#include "mat/split.h"

enum { MOST_MODES = 32 };

typedef struct {
  double *value;
  size_t stride; /* from one of its rows to the next */
} Block;

/* Entry k of B, which is in row i. */
static inline Block block_at(const Csr *B, int i, int k, int height, int width) {
  const size_t first = B->start[i];
  return (Block){B->value + (first * height + (k - first)) * width,
                 (B->start[i + 1] - first) * width};
}

/* Collective. A halo of `width` numbers for each node, which is `size` rows of the layout. */
PetscErrorCode node_halo_create(MPI_Comm comm, const Layout *layout, int size, int width, int count,
                                const PetscInt *node, Halo *halo);

/* A level's operator. The ghost nodes are numbered after this rank's own. */
typedef struct {
  Mat A;
  int size; /* the unknowns of a node */
  int nodes;
  int ghosts;
  PetscInt *ghost; /* their global numbers */
  Csr part[2];     /* the columns of this rank's nodes, and of the ghosts, each from 0 */
  bool owned[2];   /* whether a part has its own values, because A lacks entries of its blocks */
  Halo halo;       /* of one number for each node */
} Nodal;

/* Collective. It borrows A's rows for as long as it lives. */
PetscErrorCode nodal_create(Mat A, int size, Nodal *nodal);
PetscErrorCode nodal_destroy(Nodal *nodal);

/* An interpolation's rows for the nodes of a Nodal, ghosts included. */
typedef struct {
  Mat P;
  int width;   /* the unknowns of a coarse node */
  int own;     /* coarse nodes; the others that the rows reach are numbered after them */
  int columns; /* all of those */
  Neighborhood rows;
  Csr part[2][2]; /* by blocks: the rows of nodes and of ghosts, in own columns and in the others */
} Spread;

/* Collective. It borrows P's rows for as long as it lives. */
PetscErrorCode spread_create(const Nodal *A, Mat P, Spread *spread);
PetscErrorCode spread_destroy(Spread *spread);

typedef enum {
  NODE_ORDINARY,
  NODE_ISOLATED, /* the smoother alone deals with it */
  NODE_HUB       /* it has so many neighbours that it stays a node of its own on the next level */
} NodeRole;

typedef struct {
  uint8_t *weight[2]; /* of each entry: 0 if it is weak or diagonal, 255 for a row's strongest */
  uint8_t *role;      /* of each node and ghost */
  double *scale;      /* 1 / sqrt|a_ii|, with the sign of a_ii, for each unknown; ghosts too */
} Strength;

/* Collective. A negative threshold asks for the default, which is relative to each row. */
PetscErrorCode strength_create(const Nodal *A, double threshold, Strength *strength);
PetscErrorCode strength_destroy(Strength *strength);

/* Collective. Gives each node the global number of its aggregate, or -1, and makes the aggregates'
   layout. Roots lie three edges apart if `wide`, and else two. */
PetscErrorCode aggregate(const Nodal *A, const Strength *strength, bool wide, PetscInt *member_of,
                         Layout *aggregates);

/* The vectors that interpolation must reproduce. */
typedef struct {
  int count;
  double *value; /* `count` for each row; NULL for the constants of each field */
} Modes;

/* Collective. The modes cut into pieces by the aggregates. They are replaced by the coarse ones. */
PetscErrorCode tentative_interpolation(const Nodal *A, const PetscInt *member_of,
                                       const Layout *coarse, Modes *modes, Mat *P);

/* Collective. Multiplies P by I - damping inv(D) A. `filter` moves weak entries to the diagonal. */
PetscErrorCode smooth_interpolation(const Nodal *A, const Strength *strength, bool filter,
                                    double damping, Mat *P);
/* Collective. Makes or refills P' A P. */
PetscErrorCode galerkin_product(const Nodal *A, Mat P, Mat *coarse);

/* Collective. Estimates the spectral radius of inv(D) A, and leaves it in A->jacobi_radius. */
PetscErrorCode estimate_jacobi_radius(Mat A);
