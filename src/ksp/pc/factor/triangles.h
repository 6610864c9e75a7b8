/* The form that ilu, icc and sor share: M = D (I + L) (I + U), where D is block diagonal, and L and
   U are strictly block triangular. L and U have no units, so they usually fit fp32. */
#pragma once

#include "device/device.h"
#include "mat/csr.h"

/* Long rows of points are padded to whole chunks, so that their loops end more predictably. */
enum { LARGEST_BLOCK = 8, ROW_CHUNK = 4 };

/* L, U and the inverse of D, as a factorisation leaves them: compressed rows of square blocks,
   each stored by columns. Every row has its diagonal block. */
typedef struct {
  int nodes;
  int size; /* of a block */
  const int *start;
  const int *column;
  double *value;
  Csr inverse; /* if it has rows, it stands for the inverse of D, and the diagonal holds ones */
  int rough;   /* the rows in which M differs from the matrix by far more than fp32 would */
} Factors;

typedef struct Triangles *Triangles;

/* Packs the factors for solving. Row i of the factors is entry order[i] of a vector, or entry i if
   `order` is NULL. Takes over F->inverse; nothing else is kept. */
PetscErrorCode triangles_create(Factors *F, const int *order, Place place, bool may_round,
                                Triangles *triangles);
PetscErrorCode triangles_destroy(Triangles *triangles);
/* Solves M x = b, for distinct arrays on the side where the triangles live. */
PetscErrorCode triangles_solve(Triangles triangles, const double *b, double *x);
bool triangles_are_rounded(Triangles triangles);

/* One triangle on the host, with its rows in the order in which a sweep meets them. */
typedef struct {
  int *count;     /* of each row's entries */
  void *distance; /* of each entry from the diagonal, farthest first */
  void *value;
  void *adjacent; /* for blocks of size 1, the entry at distance 1, which is not among the others */
  size_t entries;
} Sweep;

typedef struct {
  int nodes;
  int size;
  bool single; /* values are float, else double */
  bool narrow; /* distances are uint16_t, else int */
  double *inverse;
  Sweep lower;
  Sweep upper;
} Sweeps;

/* b may be x. */
void sweeps_run(const Sweeps *sweeps, const double *b, double *x);
