#include "ksp/pc/multicolor_kernels.h"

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

KRILL_INLINE Slot slot_of_node(const ColoredMatrix *A, int i, int j, int k) {
  const int group = A->colors == 2 ? i / 2 : i / A->colors;
  const int color = line_color(A, j, k) + i - group * A->colors;
  return slot_of_group(A, color - (color >= A->colors ? A->colors : 0), group, j, k);
}

KRILL_INLINE ptrdiff_t entry_of(Slot slot, int entries, int entry) {
  return (slot.tile * entries + entry) * COLOR_TILE + slot.lane;
}

/* Gauss-Jordan elimination with row pivoting. Returns false if the block is singular. */
KRILL_INLINE bool invert_in_place(int n, double *block) {
  int pivot_row[MAX_COLORED_FIELDS];
  for (int c = 0; c < n; c++) {
    int best = c;
    for (int r = c + 1; r < n; r++)
      best = fabs(block[r * n + c]) > fabs(block[best * n + c]) ? r : best;
    pivot_row[c] = best;
    const double reciprocal = 1 / block[best * n + c];
    if (!(fabs(reciprocal) < HUGE_VAL))
      return false;
    block[best * n + c] = 1;
    for (int e = 0; e < n; e++) {
      const double value = block[best * n + e] * reciprocal;
      block[best * n + e] = block[c * n + e];
      block[c * n + e] = value;
    }
    for (int r = 0; r < n; r++) {
      const double factor = block[r * n + c];
      if (r == c || factor == 0)
        continue;
      block[r * n + c] = 0;
      for (int e = 0; e < n; e++)
        block[r * n + e] -= factor * block[c * n + e];
    }
  }
  for (int c = n - 1; c >= 0; c--) {
    for (int r = 0; r < n && pivot_row[c] != c; r++) {
      const double value = block[r * n + c];
      block[r * n + c] = block[r * n + pivot_row[c]];
      block[r * n + pivot_row[c]] = value;
    }
  }
  return true;
}

/* What rounding takes from a coupling goes to the diagonal. The rows' sums, on which the smoothest
   modes depend, then stay exact, and each coupling changes only relative to itself. */
KRILL_INLINE void setup_node(const ColorSetupArgs *args, int n, int i, int j, int k) {
  const ColoredMatrix *A = &args->A;
  const Slot slot = slot_of_node(A, i, j, k);
  double block[MAX_COLORED_FIELDS * MAX_COLORED_FIELDS];
  for (int e = 0; e < n * n; e++)
    block[e] = args->centre[e] ? args->centre[e][slot.node] : 0;
  for (int c = 0; c < A->couplings; c++) {
    const CouplingSource *source = &args->source[c];
    const bool inside = ((unsigned)(i + source->offset[0]) < (unsigned)A->size[0]) &
                        ((unsigned)(j + source->offset[1]) < (unsigned)A->size[1]) &
                        ((unsigned)(k + source->offset[2]) < (unsigned)A->size[2]);
    const double value = inside ? source->plane[slot.node] : 0;
    if (!args->single) {
      ((double *)A->coupling)[entry_of(slot, A->couplings, c)] = value;
      continue;
    }
    ((float *)A->coupling)[entry_of(slot, A->couplings, c)] = (float)value;
    const double lost = value - (float)value;
    const int row = n == 1 ? 0 : source->field * n;
    if (fabs(lost) > 1e-6 * fabs(value) && fabs(lost) > 1e-20 * fabs(block[row + source->field]))
      args->trouble->needs_double = 1;
    if (args->centre[row + source->column_field])
      block[n == 1 ? 0 : row + source->column_field] += lost;
  }
  if (!invert_in_place(n, block))
    args->trouble->singular_node = (int)slot.node + 1;
  for (int f = 0; f < n; f++) {
    for (int e = A->first_inverse[f]; e < A->first_inverse[f + 1]; e++)
      A->inverse[entry_of(slot, A->inverses, e)] = block[f * n + A->inverse_column[e]];
  }
}

KRILL_GRID_KERNEL(multicolor_setup, ColorSetupArgs) {
  if (args->A.fields == 1)
    setup_node(args, 1, (int)i, (int)j, (int)k);
  else
    setup_node(args, args->A.fields, (int)i, (int)j, (int)k);
}

KRILL_KERNEL(multicolor_rim_setup, RimSetupArgs) {
  const int entries = args->fields * args->fields;
  for (int e = 0; e < entries; e++) {
    const double *plane = args->plane[args->link[i].point * entries + e];
    args->block[i * entries + e] = plane ? plane[args->link[i].node] : 0;
  }
}

KRILL_INLINE double coupling_at(const ColoredMatrix *A, bool single, ptrdiff_t entry) {
  return single ? ((const float *)A->coupling)[entry] : ((const double *)A->coupling)[entry];
}

/* Couplings that leave the box are stored as zeros, so only the array's ends need a test. */
KRILL_INLINE double coupled_sum(const ColoredMatrix *A, bool single, Slot slot, int f,
                                const double *x) {
  const ptrdiff_t nodes = (ptrdiff_t)A->size[0] * A->size[1] * A->size[2];
  const ptrdiff_t base = entry_of(slot, A->couplings, 0);
  const double *here = x + slot.node * A->fields;
  const bool near_end = slot.node < A->reach || slot.node >= nodes - A->reach;
  const ptrdiff_t end = A->first_coupling[f + 1];
  ptrdiff_t c = A->first_coupling[f];
  double even = 0;
  double odd = 0;
  for (; !near_end && c + 1 < end; c += 2) {
    even += coupling_at(A, single, base + c * COLOR_TILE) * here[A->distance[c]];
    odd += coupling_at(A, single, base + (c + 1) * COLOR_TILE) * here[A->distance[c + 1]];
  }
  for (; c < end; c++) {
    if ((size_t)(slot.node * A->fields + A->distance[c]) < (size_t)(nodes * A->fields))
      even += coupling_at(A, single, base + c * COLOR_TILE) * here[A->distance[c]];
  }
  return even + odd;
}

KRILL_INLINE double inverse_times(const ColoredMatrix *A, Slot slot, int f, const double *v) {
  double sum = 0;
  for (int e = A->first_inverse[f]; e < A->first_inverse[f + 1]; e++)
    sum += A->inverse[entry_of(slot, A->inverses, e)] * v[A->inverse_column[e]];
  return sum;
}

KRILL_INLINE void sweep_group(const SweepArgs *args, bool single, ptrdiff_t i, ptrdiff_t j,
                              ptrdiff_t k) {
  const ColoredMatrix *A = &args->A;
  const Slot slot = slot_of_group(A, args->color, i, j, k);
  if (slot.node < 0)
    return;
  if (A->fields == 1) {
    args->x[slot.node] = A->inverse[entry_of(slot, 1, 0)] *
                         (args->b[slot.node] - coupled_sum(A, single, slot, 0, args->x));
    return;
  }
  double rest[MAX_COLORED_FIELDS];
  for (int f = 0; f < A->fields; f++)
    rest[f] = args->b[slot.node * A->fields + f] - coupled_sum(A, single, slot, f, args->x);
  for (int f = 0; f < A->fields; f++)
    args->x[slot.node * A->fields + f] = inverse_times(A, slot, f, rest);
}

KRILL_GRID_KERNEL(multicolor_sweep_double, SweepArgs) {
  sweep_group(args, false, i, j, k);
}

KRILL_GRID_KERNEL(multicolor_sweep_single, SweepArgs) {
  sweep_group(args, true, i, j, k);
}

KRILL_GRID_KERNEL(multicolor_start, SweepArgs) {
  const ColoredMatrix *A = &args->A;
  const Slot slot = slot_of_group(A, args->color, i, j, k);
  const ptrdiff_t line = (k * A->size[1] + j) * A->size[0];
  const ptrdiff_t end = (i + 1) * A->colors < A->size[0] ? (i + 1) * A->colors : A->size[0];
  for (ptrdiff_t row = (line + i * A->colors) * A->fields; row < (line + end) * A->fields; row++)
    args->x[row] = 0;
  for (int f = 0; f < A->fields && slot.node >= 0; f++)
    args->x[slot.node * A->fields + f] = inverse_times(A, slot, f, args->b + slot.node * A->fields);
}

KRILL_GRID_KERNEL(multicolor_add_transposed, SweepArgs) {
  const ColoredMatrix *A = &args->A;
  const Slot slot = slot_of_group(A, args->color, i, j, k);
  for (int f = 0; f < A->fields && slot.node >= 0; f++) {
    for (int e = A->first_inverse[f]; e < A->first_inverse[f + 1]; e++)
      args->x[slot.node * A->fields + A->inverse_column[e]] +=
          A->inverse[entry_of(slot, A->inverses, e)] * args->b[slot.node * A->fields + f];
  }
}

KRILL_KERNEL(multicolor_rim, SweepArgs) {
  const ColoredMatrix *A = &args->A;
  const RimNode *rim = &args->rim[i];
  const Slot slot = slot_of_node(A, rim->at[0], rim->at[1], rim->at[2]);
  const ptrdiff_t n = A->fields;
  double part[MAX_COLORED_FIELDS];
  for (int f = 0; f < n; f++) {
    part[f] = 0;
    for (int link = rim->first_link; link <= rim->last_link; link++) {
      for (int g = 0; g < n; g++)
        part[f] +=
            args->block[(link * n + f) * n + g] * args->ghost[args->link[link].ghost * n + g];
    }
  }
  for (int f = 0; f < n; f++)
    args->x[slot.node * n + f] -= inverse_times(A, slot, f, part);
}
