/* The triangular solves with a grid matrix's factors, x = M^-1 b:

       forward    y_i = D_i^-1 b_i - sum over j < i of (D_i^-1 L_ij) y_j
       backward   x_i = y_i        - sum over j > i of (D_i^-1 U_ij) x_j

   Each node waits for the one before it, so that node's values stay in registers and their product
   is the last thing added. */
#include "sparse/format/quad.h"
#include "stencil/factor_private.h"

/* How many stored numbers ahead to prefetch: a choice. */
enum { FETCH_AHEAD = 512 };

/* The nodes of a sweep from step `begin` to `end`, whose points before `first` lie beyond the box.
 */
typedef struct {
  const Sweep *sweep;
  ptrdiff_t nodes;
  ptrdiff_t line;
  ptrdiff_t begin;
  ptrdiff_t end;
  int first;
  double scale;
  const double *b;
  double *x;
} SweepRange;

/* All of node n's sum but the adjacent node's part, whose coefficient goes to *adjacent. */
KRILL_INLINE double sum_far(const bool forward, const bool single, const int far,
                            const SweepRange *s, ptrdiff_t n, double *adjacent) {
  const void *values = s->sweep->blocks;
  const ptrdiff_t own = n * (s->first + far + 1 + forward), at = own + forward + s->first;
  double sum = forward ? stored_value(values, single, own) * s->scale * s->b[n] : s->x[n];
  for (int p = 0; p < far; p++)
    sum -= stored_value(values, single, at + p) *
           s->x[n + (forward ? -1 : 1) * (ptrdiff_t)s->sweep->distance[s->first + p]];
  *adjacent = stored_value(values, single, at + far);
  return sum;
}

/* Two nodes at a time, both from the one before them, which halves the chain of waits. */
KRILL_INLINE void sweep_scalars(const bool forward, const bool single, const int first,
                                const int far, SweepRange s) {
  s.first = first;
  const ptrdiff_t step = forward ? 1 : -1;
  ptrdiff_t n = forward ? s.begin : s.nodes - 1 - s.begin, count = s.end - s.begin;
  double last = s.begin ? s.x[n - step] : 0, a, next_a;
  for (; count > 1; count -= 2, n += 2 * step) {
    const double sum = sum_far(forward, single, far, &s, n, &a);
    const double next_sum = sum_far(forward, single, far, &s, n + step, &next_a);
    s.x[n] = sum - a * last;
    s.x[n + step] = last = (next_sum - next_a * sum) + (next_a * a) * last;
  }
  if (count) {
    const double sum = sum_far(forward, single, far, &s, n, &a);
    s.x[n] = sum - a * last;
  }
}

/* With two fields a node fills half a Quad, within which values move much faster than across it. */
typedef struct {
  Pair column[2];
} PairBlock;

KRILL_INLINE PairBlock pair_block(const void *values, const bool single, ptrdiff_t block) {
  const Quad all = QUAD_STORED(values, single, 4 * block);
  return (PairBlock){{{all[0], all[1]}, {all[2], all[3]}}};
}

KRILL_INLINE Pair pair_product(PairBlock A, Pair x) {
  return A.column[0] * x[0] + A.column[1] * x[1];
}

/* sum - A x */
KRILL_INLINE Pair less_product(Pair sum, PairBlock A, Pair x) {
  return sum - A.column[0] * x[0] - A.column[1] * x[1];
}

/* As sum_far(), with one far point. */
KRILL_INLINE Pair sum_far_pairs(const bool forward, const bool single, const SweepRange *s,
                                ptrdiff_t n, PairBlock *adjacent) {
  const void *values = s->sweep->blocks;
  const ptrdiff_t own = n * (2 + forward), far = n + (forward ? -1L : 1L) * s->sweep->distance[0];
  Pair sum = PAIR_AT((forward ? s->b : s->x) + 2 * n);
  if (forward)
    sum = pair_product(pair_block(values, single, own), sum) * s->scale;
  *adjacent = pair_block(values, single, own + forward + 1);
  return less_product(sum, pair_block(values, single, own + forward), PAIR_AT(s->x + 2 * far));
}

/* As sweep_scalars(), for the bulk of a five-point star. */
KRILL_INLINE void sweep_pairs(const bool forward, const bool single, SweepRange s) {
  const Sweep sweep = {.distance = {s.sweep->distance[0]}, .blocks = s.sweep->blocks};
  s.sweep = &sweep; /* which no store can change */
  const ptrdiff_t step = forward ? 1 : -1;
  ptrdiff_t n = forward ? s.begin : s.nodes - 1 - s.begin, count = s.end - s.begin;
  Pair *x = (Pair *)s.x, last = x[n - step];
  PairBlock a, next_a;
  for (; count > 1; count -= 2, n += 2 * step) {
    const Pair sum = sum_far_pairs(forward, single, &s, n, &a);
    const Pair next_sum = sum_far_pairs(forward, single, &s, n + step, &next_a);
    const PairBlock both = {{pair_product(next_a, a.column[0]), pair_product(next_a, a.column[1])}};
    x[n] = less_product(sum, a, last);
    x[n + step] = last =
        less_product(next_sum, next_a, sum) + both.column[0] * last[0] + both.column[1] * last[1];
  }
  if (count) {
    const Pair sum = sum_far_pairs(forward, single, &s, n, &a);
    x[n] = less_product(sum, a, last);
  }
}

/* Uncoupled fields are independent scalar sweeps, side by side, as for the diffusion of species. */
KRILL_INLINE void sweep_uncoupled(const int fields, const bool forward, const bool single,
                                  const int far, SweepRange s) {
  const void *values = s.sweep->blocks;
  const ptrdiff_t step = forward ? fields : -fields, stride = s.sweep->points + forward;
  ptrdiff_t n = (forward ? s.begin : s.nodes - 1 - s.begin) * fields;
  double last[LARGEST_UNROLLED_BLOCK], sum[LARGEST_UNROLLED_BLOCK];
  UNROLLED for (int f = 0; f < fields; f++) last[f] = s.begin ? s.x[n - step + f] : 0;
  for (ptrdiff_t count = s.end - s.begin; count > 0; count--, n += step) {
    ptrdiff_t at = n * stride;
    UNROLLED for (int f = 0; f < fields; f++) {
      sum[f] = forward ? stored_value(values, single, at + f) * s.scale * s.b[n + f] : s.x[n + f];
    }
    at += (ptrdiff_t)(forward + s.first) * fields;
    for (int p = 0; p < far; p++, at += fields) {
      const double *other = s.x + n - step * s.sweep->distance[s.first + p];
      UNROLLED for (int f = 0; f < fields; f++) {
        sum[f] -= stored_value(values, single, at + f) * other[f];
      }
    }
    UNROLLED for (int f = 0; f < fields; f++) {
      s.x[n + f] = last[f] = sum[f] - stored_value(values, single, at + f) * last[f];
    }
  }
}

KRILL_INLINE double field_or_zero(const int fields, const double *x, int f) {
  return f < fields ? x[f] : 0;
}

#define FIELDS_FROM(f, x)                                                                          \
  ((Quad){field_or_zero(fields, x, f), field_or_zero(fields, x, (f) + 1),                          \
          field_or_zero(fields, x, (f) + 2), field_or_zero(fields, x, (f) + 3)})

/* Solves for the node of step t. `last` holds the values of the one before it, and then its own.
   Lanes past the last field hold the next column's values, and are never stored. */
KRILL_INLINE void sweep_node(const int fields, const bool forward, const bool single,
                             const SweepRange *s, ptrdiff_t t, Quad last[2]) {
  const void *values = s->sweep->blocks;
  const int quads = (fields + 3) / 4, block = fields * fields, nearest = s->sweep->points - 1;
  const ptrdiff_t step = forward ? 1 : -1, stride = (ptrdiff_t)(nearest + 1 + forward) * block;
  const ptrdiff_t n = forward ? t : s->nodes - 1 - t;
  double *x = s->x + n * fields;
  ptrdiff_t at = n * stride;
  Quad sum[2] = {{0}}, other[2] = {{0}};
  if (forward) {
    add_block_product(sum, 1, fields, values, single, at, s->b + n * fields, 1);
    stored_prefetch(values, single, at + FETCH_AHEAD);
    for (int q = 0; q < quads; q++)
      sum[q] *= s->scale;
  } else {
    for (int q = 0; q < quads; q++)
      sum[q] = FIELDS_FROM(4 * q, x);
  }
  at += (ptrdiff_t)(forward + s->first) * block;
  for (int p = s->first; p < nearest; p++, at += block) {
    add_block_product(sum, -1, fields, values, single, at,
                      x - step * fields * s->sweep->distance[p], 1);
    stored_prefetch(values, single, at + step * FETCH_AHEAD);
  }
  stored_prefetch(values, single, at + step * FETCH_AHEAD);
  UNROLLED for (int g = 0; g < fields; g++) {
    for (int q = 0; q < quads; q++) {
      const Quad column = QUAD_STORED(values, single, at + g * fields + 4 * q);
      if (g % 2 == 0)
        sum[q] -= column * last[g / 4][g % 4];
      else
        other[q] += column * last[g / 4][g % 4];
    }
  }
  for (int q = 0; q < quads; q++)
    last[q] = sum[q] - other[q];
  store_fields(fields, last, x);
}

/* On a star, a node needs only the one before it and those in the same place of earlier lines. So
   two lines can go side by side, the second a few nodes behind, and each fills the other's waits.
 */
KRILL_INLINE void sweep_blocks(const int fields, const bool forward, const bool single,
                               SweepRange s) {
  enum { LAG = 4 };
  const int points = s.sweep->points;
  const bool goes_in_pairs =
      fields <= 4 && s.line > LAG && points > 1 && s.sweep->distance[points - 2] == s.line;
  Quad last[2] = {{0}};
  for (int q = 0; 4 * q < fields && s.begin; q++)
    last[q] = FIELDS_FROM(4 * q, s.x + (forward ? s.begin - 1 : s.nodes - s.begin) * fields);
  ptrdiff_t t = s.begin;
  for (; goes_in_pairs && t % s.line == 0 && t + 2 * s.line <= s.end; t += 2 * s.line) {
    Quad second[2] = {{0}};
    for (ptrdiff_t i = 0; i < s.line + LAG; i++) {
      if (i < s.line)
        sweep_node(fields, forward, single, &s, t + i, last);
      if (i >= LAG)
        sweep_node(fields, forward, single, &s, t + s.line + i - LAG, second);
    }
  }
  /* The first node of a line is not coupled to the one before it, so `last` does not matter. */
  for (; t < s.end; t++)
    sweep_node(fields, forward, single, &s, t, last);
}

/* The same for the bulk of a five-point star, whose loops over the points unroll. With the pairs of
   lines, that saves 11% of the cavity's solve at 97^2 with bcgs, and 7% with gmres. */
KRILL_INLINE void sweep_star_blocks(const int fields, const bool forward, const bool single,
                                    SweepRange s) {
  const Sweep sweep = {.points = 2, .distance = {s.sweep->distance[0]}, .blocks = s.sweep->blocks};
  s.sweep = &sweep;
  s.first = 0;
  sweep_blocks(fields, forward, single, s);
}

KRILL_INLINE void sweep_range(const bool forward, const bool single, StencilFactor factor,
                              SweepRange s) {
  const int fields = factor->fields;
  const int far = s.sweep->points - 1 - s.first;
  if (factor->uncoupled && fields == 2 && far == 1)
    sweep_uncoupled(2, forward, single, 1, s);
  else if (factor->uncoupled)
    UNROLL_BLOCK(sweep_uncoupled, fields, forward, single, far, s);
  else if (fields == 2 && s.first == 0 && far == 1)
    sweep_pairs(forward, single, s);
  else if (fields == 3 && s.first == 0 && far == 1)
    sweep_star_blocks(3, forward, single, s);
  else if (fields == 4 && s.first == 0 && far == 1)
    sweep_star_blocks(4, forward, single, s);
  else if (fields > 1)
    UNROLL_BLOCK(sweep_blocks, fields, forward, single, s);
  else if (s.first == 0 && far == 1)
    sweep_scalars(forward, single, 0, 1, s);
  else if (s.first == 0 && far == 2)
    sweep_scalars(forward, single, 0, 2, s);
  else if (s.first == 1 && far == 1)
    sweep_scalars(forward, single, 1, 1, s);
  else
    sweep_scalars(forward, single, s.first, far, s);
}

KRILL_INLINE void subtract_wrap(const Wraps *wraps, ptrdiff_t index, ptrdiff_t fields, double *x) {
  const double *block = wraps->blocks + index * fields * fields;
  const Wrap wrap = wraps->at[index];
  for (int g = 0; g < fields; g++) {
#pragma GCC unroll 1
    for (int f = 0; f < fields; f++)
      x[wrap.node * fields + f] -= block[g * fields + f] * x[wrap.other * fields + g];
  }
}

/* A point comes into play once the sweep has gone as far as its distance. The sweep also pauses
   after each node that has couplings across a periodic boundary. */
KRILL_INLINE void run_sweep(StencilFactor factor, const bool forward, const double *b, double *x) {
  const Sweep *sweep = forward ? &factor->forward : &factor->backward;
  const Wraps *wraps = &sweep->wraps;
  SweepRange s = {.sweep = sweep,
                  .nodes = factor->nodes,
                  .line = factor->line,
                  .scale = factor->scale,
                  .b = b,
                  .x = x};
  int w = forward ? 0 : wraps->count - 1;
  for (s.first = sweep->points - 1; s.first >= 0;) {
    const ptrdiff_t last = s.first ? sweep->distance[s.first - 1] : s.nodes;
    s.begin = s.end;
    s.end = last;
    if (w >= 0 && w < wraps->count)
      s.end = PetscMin(last, forward ? wraps->at[w].node + 1 : s.nodes - wraps->at[w].node);
    if (factor->single)
      sweep_range(forward, true, factor, s);
    else
      sweep_range(forward, false, factor, s);
    for (; is_wrap_of(wraps, w, forward ? s.end - 1 : s.nodes - s.end); w += forward ? 1 : -1)
      subtract_wrap(wraps, w, factor->fields, x);
    s.first -= s.end == last;
  }
}

KRILL_VECTORIZED static void run_sweeps(StencilFactor factor, const double *b, double *x) {
  run_sweep(factor, true, b, x);
  run_sweep(factor, false, b, x);
}

void stencil_sweeps(StencilFactor factor, const double *b, double *x) {
  run_sweeps(factor, b, x);
}
