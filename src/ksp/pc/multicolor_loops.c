/* The host's sweep. Compilers do not vectorise across the nodes of the kernel's own loops. */
#include "ksp/pc/multicolor_kernels.h"
#include "mat/format/quad.h"

#define SPACED(p, step) ((Quad){(p)[0], (p)[step], (p)[2 * (step)], (p)[3 * (step)]})

/* Relaxes four nodes, `step` unknowns apart. With `scalar` couplings, there is one field. */
KRILL_INLINE void relax_four(const SweepArgs *args, bool single, int scalar, Slot slot,
                             ptrdiff_t step) {
  const ColoredMatrix *A = &args->A;
  const int fields = scalar ? 1 : A->fields;
  const ptrdiff_t base = entry_of(slot, A->couplings, 0);
  const double *inverse = A->inverse + entry_of(slot, A->inverses, 0);
  double *x = args->x + slot.node * fields;
  Quad rest[MAX_COLORED_FIELDS];
  for (int f = 0; f < fields; f++) {
    Quad sum = SPACED(args->b + slot.node * fields + f, step);
    const int end = scalar ? scalar : A->first_coupling[f + 1];
    for (ptrdiff_t c = scalar ? 0 : A->first_coupling[f]; c < end; c++) {
      sum -= QUAD_STORED(A->coupling, single, base + c * COLOR_TILE) *
             SPACED(x + A->distance[c], step);
    }
    rest[f] = sum;
  }
  for (int f = 0; f < fields; f++) {
    Quad sum = {0};
    const int end = scalar ? 1 : A->first_inverse[f + 1];
    for (ptrdiff_t e = scalar ? 0 : A->first_inverse[f]; e < end; e++)
      sum += QUAD_OF(inverse + e * COLOR_TILE) * rest[scalar ? 0 : A->inverse_column[e]];
    for (int lane = 0; lane < 4; lane++)
      x[lane * step + f] = sum[lane];
  }
}

KRILL_INLINE void relax_line(const SweepArgs *args, bool single, int scalar, int j, int k) {
  const ColoredMatrix *A = &args->A;
  const int colors = scalar ? 2 : A->colors;
  const ptrdiff_t line_end = ((ptrdiff_t)k * A->size[1] + j + 1) * A->size[0];
  const ptrdiff_t safe_end = (ptrdiff_t)A->size[0] * A->size[1] * A->size[2] - A->reach;
  const ptrdiff_t end = line_end < safe_end ? line_end : safe_end;
  const KrillKernel *one_by_one = single ? &multicolor_sweep_single : &multicolor_sweep_double;
  Slot slot = slot_of_group(A, args->color, 0, j, k);
  for (int group = 0; slot.node >= 0 && slot.node < line_end; group += 4) {
    if (slot.node >= A->reach && slot.node + 3 * colors < end)
      relax_four(args, single, scalar, slot, scalar ? 2 : colors * A->fields);
    else
      one_by_one->host(args, &(KrillRange){{group, j, k}, {group + 4, j + 1, k + 1}}, NULL);
    slot.node += 4 * colors;
    slot.lane = (slot.lane + 4) % COLOR_TILE;
    slot.tile += slot.lane == 0;
  }
}

KRILL_VECTORIZED static void relax_lines(const SweepArgs *given, bool single) {
  const SweepArgs args = *given;
  const int scalar =
      single && args.A.fields == 1 && args.A.colors == 2 ? args.A.first_coupling[1] : 0;
  for (int k = 0; k < args.A.size[2]; k++) {
    for (int j = 0; j < args.A.size[1]; j++) {
      if (scalar == 4)
        relax_line(&args, true, 4, j, k);
      else if (scalar == 6)
        relax_line(&args, true, 6, j, k);
      else if (single)
        relax_line(&args, true, 0, j, k);
      else
        relax_line(&args, false, 0, j, k);
    }
  }
}

void multicolor_sweep_lines(const SweepArgs *args, bool single) {
  relax_lines(args, single);
}
