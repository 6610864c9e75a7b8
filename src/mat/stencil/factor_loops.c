/* ILU(0) and symmetric SOR of a stencil, block by block, as (D + L) inverse(D) (D + U). */
#include "mat/format/quad.h"
#include "mat/stencil/factor.h"
#include "mat/stencil/inside.h"
#include "mat/stencil/sweeps.h"

#include <float.h>
#include <string.h>

/* Factors smaller than this stay in cache, where fp32 gains nothing. */
enum { LEAST_ROUNDED_BYTES = 400000, MAX_POINTS = 2 * MAX_SWEEP_POINTS + 1 };

struct StencilFactor {
  Sweeps sweeps;
  size_t bytes;
  Buffer work[3];    /* an elimination's planes, row and history */
  bool needs_double; /* an earlier matrix did */
};

/* Where the product of a lower and an upper block falls in the row: at a point, or DROPPED. */
enum { DROPPED = -1 };
/* The dropped fill is summed over one node in so many. */
enum { SAMPLE_STEP = 7, BLOCK_ROOM = MAX_SWEEP_FIELDS * MAX_SWEEP_FIELDS + 3 };

/* What decides whether fp32 is safe. Only ratios within a field count, so units do not. */
typedef struct {
  double dropped;   /* the sum of the fill that the factors leave out, relative to the pivots */
  double growth;    /* how much a sweep can amplify an error */
  double condition; /* of the pivot blocks */
  bool out_of_range;
} Risk;

typedef struct {
  const Stencil *stencil;
  bool is_ilu;
  double omega;
  int points; /* that can lie in the box */
  int centre;
  int point[MAX_POINTS];
  int distance[MAX_POINTS];
  signed char target[MAX_SWEEP_POINTS][MAX_SWEEP_POINTS];
  bool is_star; /* every target is the centre or DROPPED */
  int planes;
  const double **plane; /* for each term of those points, or NULL */
  double *row;          /* the blocks of the node in hand, column by column */
  /* For each of the last `kept` nodes: inverse(D) U, then the growth of both sweeps by field. */
  int kept;
  double *history;
  Risk risk;
} Elimination;

/* C -= A B or, without `update`, C = A B. Blocks are read past their ends, by up to three values.
 */
KRILL_INLINE void multiply_blocks(const int n, const bool update, const double *A, const double *B,
                                  double *C) {
  if (n == 1) {
    *C = update ? *C - *A * *B : *A * *B;
    return;
  }
  UNROLLED for (int j = 0; j < n; j++) {
    UNROLLED for (int i = 0; i < n; i += 4) {
      Quad sum = QUAD_AT(A + i) * B[j * n];
      UNROLLED for (int k = 1; k < n; k++) sum += QUAD_AT(A + k * n + i) * B[j * n + k];
      if (update)
        sum = QUAD_AT(C + j * n + i) - sum;
      memcpy(C + j * n + i, &sum, PetscMin(n - i, 4) * sizeof(double));
    }
  }
}

/* Gives false at a pivot that is zero, or is lost in the rounding of `original`. */
KRILL_INLINE bool invert_pivot(const int n, Risk *risk, const double *original, const double *pivot,
                               double *inverse) {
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
    risk->condition = PetscMax(risk->condition, condition / 2);
  }
  return true;
}

KRILL_INLINE void store_block(const int n, const double *block, double scale, bool single,
                              void *blocks, size_t position, Risk *risk) {
  int out_of_range = 0;
  if (single) {
#pragma omp simd reduction(| : out_of_range)
    for (int i = 0; i < n * n; i++) {
      const float value = (float)(block[i] * scale);
      out_of_range |= !(fabsf(value) < 1e20F);
      ((float *)blocks)[position * n * n + i] = value;
    }
  } else {
    for (int i = 0; i < n * n; i++)
      ((double *)blocks)[position * n * n + i] = block[i] * scale;
  }
  risk->out_of_range |= out_of_range;
}

KRILL_INLINE double *history_of(const int n, const int side, const Elimination *e, int slot) {
  return e->history + (size_t)(slot < 0 ? slot + e->kept : slot) * (side * n * n + 2 * n);
}

KRILL_INLINE void load_row(const int n, const int side, const Elimination *e, int node,
                           const int position[3], double *row) {
  const StencilShape *shape = &e->stencil->shape;
  const int *reach = e->stencil->inside->reach;
  for (int p = 0; p <= 2 * side; p++) {
    const double *const *plane = e->plane + p * n * n;
    double *block = row + p * n * n;
    UNROLLED for (int j = 0; j < n; j++) {
      UNROLLED for (int i = 0; i < n; i++) block[j * n + i] =
          plane[i * n + j] ? plane[i * n + j][node] : 0;
    }
  }
  if (box_holds(shape->size, position, reach) &&
      box_holds(shape->size, position, (int[]){-reach[0], -reach[1], -reach[2]}))
    return;
  for (int p = 0; p <= 2 * side; p++) {
    if (!box_holds(shape->size, position, shape->offset[e->point[p]]))
      memset(row + p * n * n, 0, (size_t)n * n * sizeof(double));
  }
}

/* Follows the block `lower` of inverse(D) L, at point p, back to the node that it leads to. */
KRILL_INLINE void assess_lower(const int n, const int side, const Elimination *e, int p,
                               bool sampled, const double *lower, const double *earlier,
                               double *growth, Risk *risk) {
  const double *earlier_growth = earlier + side * n * n;
  for (int f = 0; f < n; f++) {
    const double size = fabs(lower[f * n + f]);
    growth[f] += size * earlier_growth[f];
    growth[n + f] += fabs(earlier[((side - 1 - p) * n + f) * n + f]) * earlier_growth[n + f];
    for (int q = 0; q < side && sampled; q++) {
      if (e->target[p][q] == DROPPED || !e->is_ilu)
        risk->dropped += SAMPLE_STEP * size * fabs(earlier[(q * n + f) * n + f]);
    }
  }
}

/* Eliminates the row's lower blocks. On a plain star that changes only the pivot. */
KRILL_INLINE void eliminate_row(const int n, const int side, const bool is_star,
                                const Elimination *e, int slot, double *row) {
  for (int p = 0; p < side; p++) {
    const double *earlier = history_of(n, side, e, slot + e->distance[p]);
    for (int q = is_star ? side - 1 - p : 0; q < (is_star ? side - p : side); q++) {
      const int target = is_star ? side : e->target[p][q];
      if (target != DROPPED)
        multiply_blocks(n, true, row + p * n * n, earlier + q * n * n, row + target * n * n);
    }
  }
}

KRILL_INLINE bool factor_node(const int n, const int side, const bool is_star, const Elimination *e,
                              Sweeps *sweeps, size_t node, int slot, double *row, Risk *risk) {
  const int block = n * n;
  const bool single = sweeps->single;
  double *pivot = row + side * block, *mine = history_of(n, side, e, slot);
  double original[BLOCK_ROOM], inverse[BLOCK_ROOM], lower[BLOCK_ROOM], growth[2 * MAX_SWEEP_FIELDS];
  memcpy(original, pivot, (size_t)block * sizeof(double));
  memset(inverse + block, 0, 3 * sizeof(double));
  if (e->is_ilu)
    eliminate_row(n, side, is_star, e, slot, row);
  if (!invert_pivot(n, risk, original, pivot, inverse))
    return false;
  for (int i = 0; i < block; i++)
    inverse[i] *= e->omega;
  double size = 0;
  for (int i = 0; i < n; i++)
    size += fabs(inverse[i]);
  if (node == 0 && single)
    sweeps->scale = ldexp(1, PetscMax(PetscMin(ilogb(size), 1000), -1000));
  risk->out_of_range |= size < 1e-20 * sweeps->scale;
  store_block(n, inverse, (2 - e->omega) / sweeps->scale, single, sweeps->forward.blocks,
              node * (side + 1), risk);
  for (int f = 0; f < 2 * n; f++)
    growth[f] = 1;
  for (int p = 0; p < side; p++) {
    multiply_blocks(n, false, inverse, row + p * block, lower);
    store_block(n, lower, 1, single, sweeps->forward.blocks, node * (side + 1) + 1 + p, risk);
    if (single)
      assess_lower(n, side, e, p, node % SAMPLE_STEP == 0, lower,
                   history_of(n, side, e, slot + e->distance[p]), growth, risk);
    multiply_blocks(n, false, inverse, pivot + (p + 1) * block, mine + p * block);
    store_block(n, mine + p * block, 1, single, sweeps->backward.blocks,
                node * side + (side - 1 - p), risk);
  }
  for (int f = 0; f < 2 * n; f++) {
    mine[side * block + f] = growth[f];
    risk->growth = PetscMax(risk->growth, growth[f]);
  }
  return true;
}

KRILL_INLINE bool factor_nodes(const int n, const int side, const bool is_star, Elimination *e,
                               Sweeps *sweeps) {
  int position[3] = {0};
  double star_row[7];
  double *row = is_star ? star_row : e->row;
  Risk risk = {0};
  for (int node = 0, slot = 0; node < sweeps->nodes; node++) {
    load_row(n, side, e, node, position, row);
    if (!factor_node(n, side, is_star, e, sweeps, (size_t)node, slot, row, &risk))
      return false;
    slot = slot + 1 < e->kept ? slot + 1 : 0;
    box_advance(e->stencil->shape.size, position);
  }
  e->risk = risk;
  return true;
}

KRILL_VECTORIZED static bool factor_all(Elimination *e, Sweeps *sweeps) {
  const int side = e->centre;
  switch (sweeps->fields) {
  case 1:
    if (e->is_star && side == 2)
      return factor_nodes(1, 2, true, e, sweeps);
    if (e->is_star && side == 3)
      return factor_nodes(1, 3, true, e, sweeps);
    return factor_nodes(1, side, false, e, sweeps);
  case 2:
    return factor_nodes(2, side, false, e, sweeps);
  case 3:
    return factor_nodes(3, side, false, e, sweeps);
  case 4:
    return factor_nodes(4, side, false, e, sweeps);
  case 5:
    return factor_nodes(5, side, false, e, sweeps);
  default:
    return factor_nodes(6, side, false, e, sweeps);
  }
}

/* Rounding must be small beside the error that the factors have anyway. So an exact or nearly exact
   factorisation stays in fp64. */
static bool rounding_is_safe(const Elimination *e, const Sweeps *sweeps) {
  const double own_error = PetscMin(e->risk.dropped / sweeps->nodes / sweeps->fields, 1);
  return !e->risk.out_of_range &&
         FLT_EPSILON * e->risk.growth * e->risk.condition <= 0.01 * own_error;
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
  e->is_star = true;
  for (int p = 0; p < e->centre; p++) {
    for (int q = 0; q < e->centre; q++) {
      const int *a = offset[e->point[p]], *b = offset[e->point[e->centre + 1 + q]];
      const int sum[3] = {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
      e->target[p][q] = DROPPED;
      for (int r = 0; r < e->points; r++) {
        if (!memcmp(offset[e->point[r]], sum, sizeof sum))
          e->target[p][q] = (signed char)r;
      }
      e->is_star &= e->target[p][q] == (p + q == e->centre - 1 ? e->centre : DROPPED);
    }
  }
}

/* Gives zeroed work space, which a later factorisation uses again. */
static PetscErrorCode work_space(Buffer *work, size_t bytes, void **memory) {
  if (work->bytes != bytes) {
    buffer_destroy(work);
    PetscCall(buffer_create(work, ON_HOST, bytes));
  }
  *memory = memset(buffer_write(work, ON_HOST), 0, bytes);
  return PETSC_SUCCESS;
}

static PetscErrorCode list_planes(Elimination *e, StencilFactor factor) {
  const int block = e->stencil->shape.fields * e->stencil->shape.fields;
  PetscCall(work_space(&factor->work[0], sizeof(double *) * e->points * block, (void **)&e->plane));
  for (int t = 0; t < e->points * block; t++) {
    e->plane[t] = stencil_plane_read(e->stencil, e->point[t / block] * block + t % block, ON_HOST);
    e->planes += e->plane[t] != NULL;
  }
  return work_space(&factor->work[1], sizeof(double) * (e->points * block + 3), (void **)&e->row);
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
  PetscCall(work_space(&factor->work[2],
                       sizeof(double) * (e->kept * (e->centre * n * n + 2 * n) + 3),
                       (void **)&e->history));
  *done = factor_all(e, &factor->sweeps);

  log_work(ON_HOST, 3.0 * (double)n * values,
           8.0 * e->planes * e->stencil->nodes + (double)factor->bytes);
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

  if (!*factor)
    PetscCall(PetscNew(factor));
  PetscCall(list_planes(&e, *factor));
  PetscCall(eliminate(&e, may_round, *factor, &done));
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
  if (!*factor)
    return PETSC_SUCCESS;
  for (size_t w = 0; w < PETSC_STATIC_ARRAY_LENGTH((*factor)->work); w++)
    buffer_destroy(&(*factor)->work[w]);
  PetscCall(PetscFree((*factor)->sweeps.forward.blocks));
  return PetscFree(*factor);
}
