/* SpMV on the host with DIA segments (see their header for the formula), 16 rows at a time. */
#include "sparse/format/dia_segments.h"
#include "sparse/format/quad.h"

/* How many values ahead a diagonal is fetched: there are more streams than the hardware follows. */
enum { FETCH_AHEAD = 96 };
/* Ahead of a short packed diagonal lies the next one, which is being read already. So a short
   segment fetches the one after it, from front to back. That halves the time of a product with 15
   diagonals in segments of 63 rows. */
enum { LONGEST_FETCHED_WHOLE = 512 };

/* Finishes four rows, of which the first `done` (perhaps all, or fewer than none) were already. */
KRILL_INLINE void finish_quad_again(const Product *p, ptrdiff_t row, ptrdiff_t done,
                                    const Quad *sum, Quad *dot) {
  const Quad fresh = (Quad)((QuadMask)*sum & ((Quad){0, 1, 2, 3} >= (double)done));
  Product without_dot = *p;
  without_dot.dot = NULL;
  if (p->dot)
    *dot += QUAD_AT(p->w + row) * (p->alpha * fresh);
  Quad wanted = *sum;
  if (p->b == p->y)
    wanted = fresh;
  finish_quad(&without_dot, row, &wanted, NULL);
}

/* The rows from r on, the first `done` of them for the second time. */
KRILL_INLINE void segment_quads(const int quads, const bool fetches_whole,
                                const DiaSegment *segment, const DiaTerm *term, ptrdiff_t r,
                                ptrdiff_t done, const Product *p, Quad *dot) {
  Quad sum[4] = {{0}};
  ptrdiff_t fetched = segment->position +
                      PetscMax((ptrdiff_t)segment->rows * segment->packed, 4 * FETCH_AHEAD) +
                      r * segment->packed;
  for (const DiaTerm *end = term + segment->terms; term < end; term++) {
    const double *x = p->x + (segment->input + r + term->offset);
    if (term->values) {
      const double *values = term->values + (segment->position + r + term->shift);
      for (int q = 0; q < quads; q += 2)
        __builtin_prefetch((fetches_whole ? term->values + fetched : values + FETCH_AHEAD) + 4 * q);
      fetched += 4 * quads;
      for (int q = 0; q < quads; q++)
        sum[q] += QUAD_AT(values + 4 * q) * QUAD_AT(x + 4 * q);
    } else {
      for (int q = 0; q < quads; q++)
        sum[q] += term->constant * QUAD_AT(x + 4 * q);
    }
  }
  Quad part = {0};
  for (int q = 0; q < quads; q++) {
    if (done)
      finish_quad_again(p, segment->output + r + 4 * q, done - 4 * q, &sum[q], &part);
    else
      finish_quad(p, segment->output + r + 4 * q, &sum[q], &part);
  }
  *dot += part;
}

KRILL_INLINE void segment_row(const DiaSegment *segment, const DiaTerm *term, ptrdiff_t r,
                              const Product *p, double *dot) {
  double sum = 0;
  for (const DiaTerm *end = term + segment->terms; term < end; term++) {
    const double value =
        term->values ? term->values[segment->position + r + term->shift] : term->constant;
    sum += value * p->x[segment->input + r + term->offset];
  }
  finish_row(p, segment->output + r, sum, dot);
}

KRILL_INLINE void multiply_segment(const bool fetches_whole, const DiaSegment *segment,
                                   const DiaTerm *term, const Product *p, Quad *quad_dot,
                                   double *dot) {
  const ptrdiff_t rows = segment->rows;
  ptrdiff_t r = 0;
  for (; r + 16 <= rows; r += 16)
    segment_quads(4, fetches_whole, segment, term, r, 0, p, quad_dot);
  /* Going back over a few rows is cheaper than taking the rest one by one. */
  if (rows < 4) {
    for (; r < rows; r++)
      segment_row(segment, term, r, p, dot);
  } else if (rows > 16 && rows - r > 4) {
    segment_quads(4, fetches_whole, segment, term, rows - 16, r - (rows - 16), p, quad_dot);
  } else {
    for (; r < rows; r += 4) {
      const ptrdiff_t first = PetscMin(r, rows - 4);
      segment_quads(1, fetches_whole, segment, term, first, r - first, p, quad_dot);
    }
  }
}

KRILL_VECTORIZED static void multiply_segments(const DiaSegment *segments, int count,
                                               const DiaTerm *terms, const Product *product) {
  const Product p = *product;
  Quad quad_dot = {0};
  double dot = 0;
  for (int n = 0; n < count; n++) {
    const DiaSegment segment = segments[n];
    const DiaTerm *term = terms + segment.first_term;
    if (segment.packed && segment.rows <= LONGEST_FETCHED_WHOLE)
      multiply_segment(true, &segment, term, &p, &quad_dot, &dot);
    else
      multiply_segment(false, &segment, term, &p, &quad_dot, &dot);
  }
  if (p.dot)
    *p.dot += QUAD_SUM(quad_dot) + dot;
}

void dia_segments_spmv(const DiaSegments *segments, int first, int count, const Product *product) {
  multiply_segments(segments->segment + first, count, segments->term, product);
}

void dia_segments_spmv_transpose(const DiaSegments *segments, const Product *product) {
  for (const DiaSegment *segment = segments->segment; segment < segments->segment + segments->count;
       segment++) {
    for (int t = 0; t < segment->terms; t++) {
      const DiaTerm term = segments->term[segment->first_term + t];
      const double *x = product->x + segment->output, alpha = product->alpha;
      double *y = product->y + (segment->input + term.offset);
      for (int r = 0; r < segment->rows; r++)
        y[r] += (term.values ? term.values[segment->position + term.shift + r] : term.constant) *
                (alpha * x[r]);
    }
  }
}

/* Swaps rows and columns of the 4 x 4 matrix whose rows are `stride` apart. */
KRILL_INLINE void transpose_quads(const double *rows, ptrdiff_t stride, Quad column[4]) {
  const double *a = rows, *b = a + stride, *c = b + stride, *d = c + stride;
  for (int half = 0; half < 4; half += 2) {
    const Quad ac = __builtin_shufflevector(PAIR_AT(a + half), PAIR_AT(c + half), 0, 1, 2, 3);
    const Quad bd = __builtin_shufflevector(PAIR_AT(b + half), PAIR_AT(d + half), 0, 1, 2, 3);
    column[half] = __builtin_shufflevector(ac, bd, 0, 4, 2, 6);
    column[half + 1] = __builtin_shufflevector(ac, bd, 1, 5, 3, 7);
  }
}

KRILL_VECTORIZED static void separate_fields(ptrdiff_t nodes, ptrdiff_t fields, const double *x,
                                             ptrdiff_t stride, double *separate) {
  ptrdiff_t n = 0;
  for (; fields == 2 && n + 4 <= nodes; n += 4) {
    const Quad low = QUAD_AT(x + 2 * n), high = QUAD_AT(x + 2 * n + 4);
    QUAD_AT(separate + n) = (Quad){low[0], low[2], high[0], high[2]};
    QUAD_AT(separate + stride + n) = (Quad){low[1], low[3], high[1], high[3]};
  }
  /* Groups of four fields may reach into the next node, so the last nodes go one by one. */
  for (; n + 5 <= nodes; n += 4) {
    for (ptrdiff_t f = 0; f < fields; f += 4) {
      Quad field[4];
      transpose_quads(x + n * fields + f, fields, field);
      for (int g = 0; g < 4; g++) {
        if (f + g < fields)
          QUAD_AT(separate + (f + g) * stride + n) = field[g];
      }
    }
  }
  for (; n < nodes; n++) {
    for (ptrdiff_t f = 0; f < fields; f++)
      separate[f * stride + n] = x[n * fields + f];
  }
}

void fields_separate(int nodes, int fields, const double *x, int stride, double *separate) {
  separate_fields(nodes, fields, x, stride, separate);
}

KRILL_VECTORIZED static void merge_fields(ptrdiff_t nodes, ptrdiff_t fields, double *separate,
                                          ptrdiff_t stride, ptrdiff_t first,
                                          const Product *product) {
  const Product p = *product;
  const ptrdiff_t padded = (fields + 3) / 4 * 4;
  double *merged = separate + padded * stride;
  ptrdiff_t n = 0;
  for (; fields == 2 && n < nodes; n += 2) {
    const Pair u = PAIR_AT(separate + n), v = PAIR_AT(separate + stride + n);
    PAIR_AT(merged + 2 * n) = (Pair){u[0], v[0]};
    PAIR_AT(merged + 2 * n + 2) = (Pair){u[1], v[1]};
  }
  /* Later stores overwrite the padding that earlier ones spill into the next node. */
  for (; n < nodes; n += 4) {
    for (ptrdiff_t f = padded - 4; f >= 0; f -= 4) {
      Quad node[4];
      transpose_quads(separate + f * stride + n, stride, node);
      for (int m = 0; m < 4; m++)
        QUAD_AT(merged + (n + m) * fields + f) = node[m];
    }
  }
  finish_rows(&p, first, nodes * fields, merged);
}

void fields_merge(int nodes, int fields, double *separate, int stride, int first,
                  const Product *product) {
  merge_fields(nodes, fields, separate, stride, first, product);
}
