/* Gauss-Seidel on the nodes of one colour of a grid. A node's colour is i + shift[1] j +
   shift[2] k + shift[0], modulo `colors`. Kernels run over groups of `colors` nodes along x, each
   of which holds at most one node of a colour. */
#pragma once

#include "mat/stencil_kernels.h"
#include <stdbool.h>

enum { MAX_COLORED_FIELDS = 8, COLOR_TILE = 32 };

/* A plane of the matrix that couples a node to another. */
typedef struct {
  const double *plane;
  int field;
  int column_field;
  int offset[3];
} CouplingSource;

/* Couplings and inverse diagonal blocks are kept by colour, in tiles of COLOR_TILE groups, so that
   a sweep reads one stream. Only the entries that can be nonzero are kept. */
typedef struct {
  int size[3];
  int fields;
  int colors;
  int shift[3];
  int groups; /* along x */
  int tiles;  /* of one colour */
  int reach;  /* nodes this near the ends of the array have neighbours outside it */
  int couplings;
  int first_coupling[MAX_COLORED_FIELDS + 1];
  const int *distance; /* for each coupling: from the node's first unknown to the one coupled */
  void *coupling;      /* float or double */
  int inverses;
  int first_inverse[MAX_COLORED_FIELDS + 1];
  unsigned char inverse_column[MAX_COLORED_FIELDS * MAX_COLORED_FIELDS];
  double *inverse;
} ColoredMatrix;

typedef struct {
  int singular_node; /* one more than some such node, or 0 */
  int needs_double;
} ColoringTrouble;

typedef struct {
  ColoredMatrix A;
  bool single;
  const CouplingSource *source;
  const double *centre[MAX_COLORED_FIELDS * MAX_COLORED_FIELDS];
  ColoringTrouble *trouble;
} ColorSetupArgs;

/* Over the nodes. */
extern const KrillKernel multicolor_setup;

/* A node with couplings to other ranks, or across a periodic boundary. */
typedef struct {
  int at[3];
  int first_link;
  int last_link;
} RimNode;

typedef struct {
  int fields;
  const RimLink *link;
  const double *const *plane; /* for each term */
  double *block;
} RimSetupArgs;

/* Over the links. */
extern const KrillKernel multicolor_rim_setup;

typedef struct {
  ColoredMatrix A;
  int color;
  const double *b;
  double *x;
  /* For the rim alone. */
  const RimNode *rim;
  const RimLink *link;
  const double *block;
  const double *ghost;
} SweepArgs;

/* x = inverse (b - couplings x) on the colour. */
extern const KrillKernel multicolor_sweep_double;
extern const KrillKernel multicolor_sweep_single;
/* x = inverse b on the colour, and zero elsewhere. */
extern const KrillKernel multicolor_start;
/* x += transposed inverse b on the colour. */
extern const KrillKernel multicolor_add_transposed;
/* Over the rim nodes of the colour: takes the links' part from x. */
extern const KrillKernel multicolor_rim;
