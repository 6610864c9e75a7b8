/* Gauss-Seidel on the nodes of one colour of a grid. A node's colour is i + shift[1] j +
   shift[2] k + shift[0], modulo `colors`. Kernels run over groups of `colors` nodes along x, each
   of which holds at most one node of a colour. */
#pragma once

#include "mat/stencil/stencil_kernels.h"
#include <stdbool.h>

enum { MAX_COLORED_FIELDS = 8, COLOR_TILE = 32 };

/* A plane of the matrix that couples a node to another. */
typedef struct {
  const double *plane;
  int diagonal; /* its row's entry in the diagonal block */
  int centre;   /* that block's entry for the same pair of fields, or -1 if it is always zero */
  int offset[3];
} CouplingSource;

/* Couplings and inverse diagonal blocks are kept by colour, in tiles of COLOR_TILE groups, so that
   a sweep reads one stream. Only the entries that can be nonzero are kept. */
typedef struct {
  int size[3];
  int fields;
  int colors;
  int shift[3];
  int groups; /* along x, rounded up to a multiple of 4 */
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

/* Where a node's entries lie. Those of a tile are COLOR_TILE apart. */
typedef struct {
  ptrdiff_t node; /* -1 if the group has none of the colour */
  ptrdiff_t tile;
  ptrdiff_t lane;
} Slot;

KRILL_INLINE int line_color(const ColoredMatrix *A, ptrdiff_t j, ptrdiff_t k) {
  const unsigned sum = (unsigned)(A->shift[0] + A->shift[1] * j + A->shift[2] * k);
  return (int)(A->colors == 2 ? sum % 2 : sum % (unsigned)A->colors);
}

KRILL_INLINE Slot slot_of_group(const ColoredMatrix *A, int color, ptrdiff_t group, ptrdiff_t j,
                                ptrdiff_t k) {
  const int lag = color - line_color(A, j, k);
  const ptrdiff_t i = group * A->colors + lag + (lag < 0 ? A->colors : 0);
  const ptrdiff_t line = k * A->size[1] + j;
  const size_t index = (size_t)(line * A->groups + group);
  const Slot slot = {i < A->size[0] ? line * A->size[0] + i : -1,
                     (ptrdiff_t)color * A->tiles + (ptrdiff_t)(index / COLOR_TILE),
                     (ptrdiff_t)(index % COLOR_TILE)};
  return slot;
}

KRILL_INLINE ptrdiff_t entry_of(Slot slot, int entries, int entry) {
  return (slot.tile * entries + entry) * COLOR_TILE + slot.lane;
}

typedef struct {
  int singular_node; /* one more than some such node, or 0 */
  int needs_double;
} ColoringTrouble;

typedef struct {
  ColoredMatrix A;
  bool single;
  int width[3];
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
/* The same on the host, four nodes at a time. */
void multicolor_sweep_lines(const SweepArgs *args, bool single);
/* x += transposed inverse b on the colour. */
extern const KrillKernel multicolor_add_transposed;
/* Over the rim nodes of the colour: takes the links' part from x. */
extern const KrillKernel multicolor_rim;
