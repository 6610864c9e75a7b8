/* The host's sweep. Compilers do not vectorise across the nodes of the kernel's own loops. */
#include "ksp/pc/multicolor_kernels.h"
#include "mat/format/quad.h"

enum { FETCH_AHEAD = 512 };

/* Relaxes the `lanes` nodes of a tile. Unless `couplings` is 0, there is one field with that many.
   Only a `careful` tile may be short, or have neighbours beyond the ends of x. */
KRILL_INLINE void relax_tile(const SweepArgs *args, const bool single, const int couplings,
                             const bool careful, ptrdiff_t slot, int lanes) {
  const ColoredMatrix *A = &args->A;
  const ptrdiff_t fields = couplings ? 1 : A->fields;
  const size_t rows = (size_t)A->size[0] * A->size[1] * A->size[2] * fields;
  ptrdiff_t row[HOST_TILE], entry = slot * A->couplings;
  for (int lane = 0; lane < HOST_TILE; lane++)
    row[lane] = A->node[slot + (careful && lane >= lanes ? 0 : lane)] * fields;
  Quad rest[MAX_COLORED_FIELDS];
  for (int f = 0, c = 0; f < fields; f++) {
    Quad sum = QUAD_GATHER(args->b + f, row), other = {0};
    stored_prefetch(A->coupling, single, entry + FETCH_AHEAD);
    for (; c < (couplings ? couplings : A->first_coupling[f + 1]); c++, entry += HOST_TILE) {
      const ptrdiff_t distance = A->distance[c];
      ptrdiff_t column[HOST_TILE];
      for (int lane = 0; lane < HOST_TILE; lane++)
        column[lane] = (size_t)(row[lane] + distance) < rows ? row[lane] + distance : row[lane];
      const Quad x = careful ? QUAD_GATHER(args->x, column) : QUAD_GATHER(args->x + distance, row);
      /* The two sums take turns, so that neither waits for its last addition. */
      const Quad next = sum - QUAD_STORED(A->coupling, single, entry) * x;
      sum = other;
      other = next;
    }
    rest[f] = sum + other;
  }
  const double *inverse = A->inverse + slot * (couplings ? 1 : A->inverses);
  for (ptrdiff_t f = 0, e = 0; f < fields; f++) {
    Quad sum = {0};
    __builtin_prefetch(inverse + e * HOST_TILE + FETCH_AHEAD);
    for (; e < (couplings ? 1 : A->first_inverse[f + 1]); e++)
      sum += QUAD_AT(inverse + e * HOST_TILE) * rest[couplings ? 0 : A->inverse_column[e]];
    /* Lane 0 comes last, since the lanes that a short tile lacks have its row. */
    for (int lane = HOST_TILE - 1; lane >= 0; lane--)
      args->x[row[lane] + f] = sum[lane];
  }
}

KRILL_INLINE void relax_tiles(const SweepArgs *args, const bool single, const int couplings,
                              int slots) {
  const ColoredMatrix *A = &args->A;
  const int safe_end = A->size[0] * A->size[1] * A->size[2] - A->reach;
  for (int slot = args->first_slot, end = slot + slots; slot < end; slot += HOST_TILE) {
    if (end - slot >= HOST_TILE && A->node[slot] >= A->reach && A->node[slot + 3] < safe_end)
      relax_tile(args, single, couplings, false, slot, HOST_TILE);
    else
      relax_tile(args, single, couplings, true, slot, end - slot);
  }
}

KRILL_VECTORIZED static void relax_color(const SweepArgs args, int slots) {
  const int couplings = args.A.fields == 1 ? args.A.first_coupling[1] : 0;
  if (!args.A.single)
    relax_tiles(&args, false, 0, slots);
  else if (couplings == 4)
    relax_tiles(&args, true, 4, slots);
  else if (couplings == 6)
    relax_tiles(&args, true, 6, slots);
  else if (couplings > 0)
    relax_tiles(&args, true, couplings, slots);
  else
    relax_tiles(&args, true, 0, slots);
}

void multicolor_relax_quads(const SweepArgs *args, int slots) {
  relax_color(*args, slots);
}
