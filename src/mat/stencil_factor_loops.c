/* ILU(0) and symmetric SOR of a stencil, block by block, as (D + L) inverse(D) (D + U). */
#include "mat/stencil_factor.h"
#include "mat/stencil_inside.h"
#include "mat/stencil_sweeps.h"

#include <float.h>
#include <string.h>

/* Factors smaller than this stay in cache, where fp32 gains nothing. */
enum { LEAST_ROUNDED_BYTES = 400000, MAX_POINTS = 2 * MAX_SWEEP_POINTS + 1 };

struct StencilFactor {
  Sweeps sweeps;
  size_t bytes;
  bool needs_double; /* an earlier matrix did */
};

/* Where the product of a lower and an upper block falls in the row: at a point, or DROPPED. */
enum { DROPPED = -1 };

typedef struct {
  const double *plane;
  int position; /* in the row of blocks */
} Source;

typedef struct {
  const Stencil *stencil;
  bool is_ilu;
  double omega;
  int points; /* that can lie in the box */
  int centre;
  int point[MAX_POINTS];
  int distance[MAX_POINTS];
  signed char target[MAX_SWEEP_POINTS][MAX_SWEEP_POINTS];
  int sources;
  Source *source;
  double *row; /* the blocks of the node in hand, column by column */
  /* For each of the last `kept` nodes: inverse(D) U, then the growth of both sweeps by field. */
  int kept;
  double *history;

  /* What decides whether fp32 is safe. Only ratios within a field count, so units do not. */
  double dropped;   /* the sum of the fill that the factors leave out, relative to the pivots */
  double growth;    /* how much a sweep can amplify an error */
  double condition; /* of the pivot blocks */
  bool out_of_range;
} Elimination;

/* C -= A B. */
KRILL_INLINE void subtract_product(const int n, const double *restrict A, const double *restrict B,
                                   double *restrict C) {
  for (int j = 0; j < n; j++) {
    for (int k = 0; k < n; k++) {
      for (int i = 0; i < n; i++)
        C[j * n + i] -= A[k * n + i] * B[j * n + k];
    }
  }
}

/* Gives false at a pivot that is zero, or is lost in the rounding of `original`. */
KRILL_INLINE bool invert_pivot(const int n, Elimination *e, const double *original,
                               const double *pivot, double *inverse) {
  memcpy(inverse, pivot, (size_t)n * n * sizeof(double));
  if (n == 1)
    *inverse = 1 / *pivot;
  else if (!invert_block(n, inverse))
    return false;
  for (int f = 0; f < n; f++) {
    double condition = 0;
    for (int g = 0; g < n; g++)
      condition += fabs(inverse[g * n + f]) * (fabs(original[f * n + g]) + fabs(pivot[f * n + g]));
    if (!(condition < 1e12))
      return false;
    e->condition = PetscMax(e->condition, condition / 2);
  }
  return true;
}

KRILL_INLINE void store_block(const int n, const double *block, double scale, bool single,
                              void *blocks, size_t position, Elimination *e) {
  if (!single) {
    for (int i = 0; i < n * n; i++)
      ((double *)blocks)[position * n * n + i] = block[i] * scale;
    return;
  }
  int out_of_range = 0;
  for (int i = 0; i < n * n; i++) {
    out_of_range |= !(fabs(block[i] * scale) < 1e20);
    ((float *)blocks)[position * n * n + i] = (float)(block[i] * scale);
  }
  e->out_of_range |= out_of_range;
}

KRILL_INLINE double *history_of(const int n, const Elimination *e, int slot) {
  const size_t values = (size_t)(e->points - e->centre - 1) * n * n + 2 * (size_t)n;
  return e->history + (size_t)(slot < 0 ? slot + e->kept : slot) * values;
}

KRILL_INLINE void load_row(const int n, const Elimination *e, int node, const int position[3]) {
  const StencilShape *shape = &e->stencil->shape;
  memset(e->row, 0, (size_t)e->points * n * n * sizeof(double));
  for (int s = 0; s < e->sources; s++)
    e->row[e->source[s].position] = e->source[s].plane[node];
  const int *reach = e->stencil->inside->reach;
  if (box_holds(shape->size, position, reach) &&
      box_holds(shape->size, position, (int[]){-reach[0], -reach[1], -reach[2]}))
    return;
  for (int p = 0; p < e->points; p++) {
    if (!box_holds(shape->size, position, shape->offset[e->point[p]]))
      memset(e->row + (ptrdiff_t)p * n * n, 0, (size_t)n * n * sizeof(double));
  }
}

/* Follows a lower block of inverse(D) L back to the node it leads to. */
KRILL_INLINE void assess_lower(const int n, Elimination *e, int p, const double *lower,
                               const double *earlier, double *growth) {
  const int uppers = e->points - e->centre - 1;
  const double *earlier_growth = earlier + (ptrdiff_t)uppers * n * n;
  double dropped = 0;
  for (int f = 0; f < n; f++) {
    const double size = fabs(lower[f * n + f]);
    growth[f] += size * earlier_growth[f];
    for (int q = 0; q < uppers; q++) {
      const double upper = fabs(earlier[(q * n + f) * n + f]);
      if (e->target[p][q] == e->centre)
        growth[n + f] += upper * earlier_growth[n + f];
      if (e->target[p][q] == DROPPED || !e->is_ilu)
        dropped += size * upper;
    }
  }
  e->dropped += dropped;
}

KRILL_INLINE bool factor_node(const int n, Elimination *e, Sweeps *sweeps, int node, int slot) {
  const ptrdiff_t block = (ptrdiff_t)n * n;
  const int lowers = e->centre, uppers = e->points - lowers - 1;
  double *row = e->row, *pivot = row + lowers * block, *mine = history_of(n, e, slot);
  double original[MAX_SWEEP_FIELDS * MAX_SWEEP_FIELDS],
      inverse[MAX_SWEEP_FIELDS * MAX_SWEEP_FIELDS];
  memcpy(original, pivot, (size_t)block * sizeof(double));
  for (int p = 0; p < lowers && e->is_ilu; p++) {
    const double *earlier = history_of(n, e, slot + e->distance[p]);
    for (int q = 0; q < uppers; q++) {
      if (e->target[p][q] != DROPPED)
        subtract_product(n, row + p * block, earlier + q * block, row + e->target[p][q] * block);
    }
  }
  if (!invert_pivot(n, e, original, pivot, inverse))
    return false;
  double largest = 0;
  for (int i = 0; i < block; i++) {
    largest = PetscMax(largest, fabs(inverse[i]));
    inverse[i] *= -e->omega;
  }
  if (node == 0 && sweeps->single)
    sweeps->scale = ldexp(1, PetscMax(PetscMin(ilogb(largest), 1000), -1000));
  e->out_of_range |= largest < 1e-20 * sweeps->scale;
  const size_t first_lower = (size_t)node * (lowers + 1) + 1;
  store_block(n, inverse, (e->omega - 2) / sweeps->scale, sweeps->single, sweeps->forward.blocks,
              first_lower - 1, e);
  double *growth = mine + uppers * block;
  for (int f = 0; f < 2 * n; f++)
    growth[f] = 1;
  for (int p = 0; p < lowers; p++) {
    double lower[MAX_SWEEP_FIELDS * MAX_SWEEP_FIELDS];
    memset(lower, 0, (size_t)block * sizeof(double));
    subtract_product(n, inverse, row + p * block, lower);
    store_block(n, lower, 1, sweeps->single, sweeps->forward.blocks, first_lower + p, e);
    if (sweeps->single)
      assess_lower(n, e, p, lower, history_of(n, e, slot + e->distance[p]), growth);
  }
  for (int f = 0; f < 2 * n; f++)
    e->growth = PetscMax(e->growth, growth[f]);
  for (int q = 0; q < uppers; q++) {
    double *upper = mine + q * block;
    memset(upper, 0, (size_t)block * sizeof(double));
    subtract_product(n, inverse, pivot + (q + 1) * block, upper);
    store_block(n, upper, 1, sweeps->single, sweeps->backward.blocks,
                (size_t)node * uppers + (uppers - 1 - q), e);
  }
  return true;
}

KRILL_INLINE bool factor_nodes(const int n, Elimination *e, Sweeps *sweeps) {
  int position[3] = {0};
  for (int node = 0, slot = 0; node < sweeps->nodes; node++) {
    load_row(n, e, node, position);
    if (!factor_node(n, e, sweeps, node, slot))
      return false;
    slot = slot + 1 < e->kept ? slot + 1 : 0;
    box_advance(e->stencil->shape.size, position);
  }
  return true;
}

KRILL_VECTORIZED static bool factor_all(Elimination *e, Sweeps *sweeps) {
  switch (sweeps->fields) {
  case 1:
    return factor_nodes(1, e, sweeps);
  case 2:
    return factor_nodes(2, e, sweeps);
  case 4:
    return factor_nodes(4, e, sweeps);
  default:
    return factor_nodes(sweeps->fields, e, sweeps);
  }
}

/* Rounding must be small beside the error that the factors have anyway. So an exact or nearly exact
   factorisation stays in fp64. */
static bool rounding_is_safe(const Elimination *e, const Sweeps *sweeps) {
  const double own_error = PetscMin(e->dropped / sweeps->nodes / sweeps->fields, 1);
  return !e->out_of_range && FLT_EPSILON * e->growth * e->condition <= 0.01 * own_error;
}

/* Gives false for a box too thin, or a stencil too odd, for the sweeps. */
static bool choose_points(Elimination *e) {
  const StencilShape *shape = &e->stencil->shape;
  for (int p = 0; p < shape->points; p++) {
    const int *offset = shape->offset[p];
    const int span[3] = {PetscAbs(offset[0]), PetscAbs(offset[1]), PetscAbs(offset[2])};
    const int distance = e->stencil->inside->distance[p];
    if (!box_holds(shape->size, (int[]){0, 0, 0}, span))
      continue;
    if (e->points == MAX_POINTS || (e->points && distance <= e->distance[e->points - 1]))
      return false;
    e->centre += distance < 0;
    e->point[e->points] = p;
    e->distance[e->points++] = distance;
  }
  return e->centre > 0 && e->points == 2 * e->centre + 1 && e->distance[e->centre - 1] == -1 &&
         e->distance[e->centre + 1] == 1;
}

static void find_targets(Elimination *e) {
  int(*offset)[3] = e->stencil->shape.offset;
  for (int p = 0; p < e->centre; p++) {
    for (int q = 0; q < e->centre; q++) {
      const int *a = offset[e->point[p]], *b = offset[e->point[e->centre + 1 + q]];
      const int sum[3] = {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
      e->target[p][q] = DROPPED;
      for (int r = 0; r < e->points; r++) {
        if (!memcmp(offset[e->point[r]], sum, sizeof sum))
          e->target[p][q] = (signed char)r;
      }
    }
  }
}

static PetscErrorCode list_sources(Elimination *e) {
  const int n = e->stencil->shape.fields;
  PetscCall(PetscMalloc1(e->points * n * n, &e->source));
  for (int p = 0; p < e->points; p++) {
    for (int entry = 0; entry < n * n; entry++) {
      const double *plane = stencil_plane_read(e->stencil, e->point[p] * n * n + entry, ON_HOST);
      if (plane)
        e->source[e->sources++] = (Source){plane, (p * n + entry % n) * n + entry / n};
    }
  }
  return PETSC_SUCCESS;
}

/* Both sweeps lie in one allocation, whose end is padded for loads of four values. */
static PetscErrorCode lay_out(const Elimination *e, bool single, StencilFactor factor) {
  Sweeps *sweeps = &factor->sweeps;
  const int n = e->stencil->shape.fields;
  const size_t point_bytes = (size_t)e->stencil->nodes * n * n * (single ? 4 : 8);
  const size_t bytes = point_bytes * e->points, padding = 3 * sizeof(double);
  if (factor->bytes != bytes) {
    PetscCall(PetscFree(sweeps->forward.blocks));
    PetscCall(PetscMalloc(bytes + padding, &sweeps->forward.blocks));
    memset((char *)sweeps->forward.blocks + bytes, 0, padding);
    factor->bytes = bytes;
  }
  sweeps->backward.blocks = (char *)sweeps->forward.blocks + point_bytes * (e->centre + 1);
  sweeps->nodes = e->stencil->nodes;
  sweeps->fields = n;
  sweeps->single = single;
  sweeps->scale = 1;
  sweeps->forward.points = sweeps->backward.points = e->centre;
  for (int p = 0; p < e->centre; p++) {
    sweeps->forward.distance[p] = -e->distance[p];
    sweeps->backward.distance[p] = e->distance[e->points - 1 - p];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode eliminate(Elimination *e, bool may_round, StencilFactor factor, bool *done) {
  const size_t n = (size_t)e->stencil->shape.fields;
  const double values = (double)e->stencil->nodes * e->points * (double)(n * n);
  const bool single = may_round && !factor->needs_double && 8 * values >= LEAST_ROUNDED_BYTES &&
                      e->stencil->shape.size[0] < e->stencil->nodes;
  e->kept = 1 - e->distance[0];
  PetscCall(lay_out(e, single, factor));
  PetscCall(PetscCalloc1((size_t)e->kept * (e->centre * n * n + 2 * n), &e->history));
  *done = factor_all(e, &factor->sweeps);
  PetscCall(PetscFree(e->history));
  log_work(ON_HOST, 3.0 * (double)n * values,
           8.0 * e->sources * e->stencil->nodes + (double)factor->bytes);
  if (!*done || !single || rounding_is_safe(e, &factor->sweeps))
    return PETSC_SUCCESS;
  factor->needs_double = true;
  return eliminate(e, false, factor, done);
}

static PetscErrorCode factorise(Mat A, bool is_ilu, double omega, bool may_round,
                                StencilFactor *factor) {
  const Stencil *stencil = mat_stencil(A);
  Elimination e = {.stencil = stencil, .is_ilu = is_ilu, .omega = omega};
  if (!stencil || stencil->place != ON_HOST || stencil->inside->wraps ||
      stencil->shape.fields > MAX_SWEEP_FIELDS || !choose_points(&e))
    return stencil_factor_destroy(factor);
  bool done;
  find_targets(&e);
  PetscCall(list_sources(&e));
  PetscCall(PetscMalloc1(stencil_terms(&stencil->shape), &e.row));
  if (!*factor)
    PetscCall(PetscNew(factor));
  PetscCall(eliminate(&e, may_round, *factor, &done));
  PetscCall(PetscFree(e.source));
  PetscCall(PetscFree(e.row));
  return done ? PETSC_SUCCESS : stencil_factor_destroy(factor);
}

PetscErrorCode stencil_factor_ilu(Mat A, bool may_round, StencilFactor *factor) {
  return factorise(A, true, 1, may_round, factor);
}

/* PETSc relaxes at most five rows together. */
PetscErrorCode stencil_factor_sor(Mat A, double omega, bool may_round, StencilFactor *factor) {
  const Stencil *stencil = mat_stencil(A);
  if (stencil && stencil->shape.fields > (omega == 1 ? 5 : 1))
    return stencil_factor_destroy(factor);
  return factorise(A, false, omega, may_round, factor);
}

void stencil_factor_solve(StencilFactor factor, const double *b, double *x) {
  const Sweeps *sweeps = &factor->sweeps;
  sweeps_solve(sweeps, b, x);
  log_work(ON_HOST, (double)factor->bytes / (sweeps->single ? 2 : 4),
           (double)factor->bytes + 32.0 * sweeps->nodes * sweeps->fields);
}

bool stencil_factor_is_rounded(StencilFactor factor) {
  return factor->sweeps.single;
}

PetscErrorCode stencil_factor_destroy(StencilFactor *factor) {
  if (*factor)
    PetscCall(PetscFree((*factor)->sweeps.forward.blocks));
  return PetscFree(*factor);
}
