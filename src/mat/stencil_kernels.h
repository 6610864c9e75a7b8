/* Kernels over a stencil's planes and its rim. */
#pragma once

#include <krillkernel.h>

/* A coupling from a node of the box to a node outside it. */
typedef struct {
  int node;
  int point;
  int ghost; /* the outside node's position among the ghost nodes */
} RimLink;

/* Launched over the links, where those that share a target stand together. */
typedef struct {
  int links;
  const RimLink *link;
  int fields;
  const double *const *plane; /* NULL for a term that has none */
  double alpha;
  const double *x;
  double *y;
  const double *w;
} RimArgs;

/* Adds to the box's y the products with the ghosts' x. The second also gives w . (what it adds). */
extern const KrillKernel rim_product;
extern const KrillKernel rim_product_dot;
/* Sets the ghosts' y from the box's x. */
extern const KrillKernel rim_product_transpose;

/* y[i * stride] = beta y[i * stride] + alpha x[i] + shift. x may be NULL; y is unread if beta is 0.
 */
typedef struct {
  double *y;
  int stride;
  double beta;
  double alpha;
  const double *x;
  double shift;
} PlaneCombineArgs;

extern const KrillKernel plane_combine;
