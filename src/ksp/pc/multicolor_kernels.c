#include "ksp/pc/multicolor_kernels.h"

KRILL_INLINE Slot slot_of_node(const ColoredMatrix *A, int i, int j, int k) {
  const int group = A->colors == 2 ? i / 2 : i / A->colors;
  const int color = line_color(A, j, k) + i - group * A->colors;
  return slot_of_group(A, color - (color >= A->colors ? A->colors : 0), group, j, k);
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
  const int at[3] = {i, j, k};
  bool on_face = false;
  bool fits = true;
  for (int a = 0; a < 3; a++)
    on_face |= at[a] < args->width[a] || at[a] >= A->size[a] - args->width[a];
  for (ptrdiff_t c = 0, entry = entry_of(slot, A->couplings, 0); c < A->couplings;
       c++, entry += COLOR_TILE) {
    const CouplingSource *source = &args->source[c];
    double value = source->plane[slot.node];
#ifndef __CUDACC__
    __builtin_prefetch(source->plane + slot.node + 24); /* too many streams for the hardware */
#endif
    for (int a = 0; a < 3 && on_face; a++)
      value = (unsigned)(at[a] + source->offset[a]) < (unsigned)A->size[a] ? value : 0;
    if (!args->single) {
      ((double *)A->coupling)[entry] = value;
      continue;
    }
    ((float *)A->coupling)[entry] = (float)value;
    const double lost = value - (float)value;
    if (fabs(lost) > 1e-6 * fabs(value))
      fits &= fabs(lost) <= 1e-20 * fabs(block[n == 1 ? 0 : source->diagonal]);
    if (source->centre >= 0)
      block[n == 1 ? 0 : source->centre] += lost;
  }
  if (!fits)
    args->trouble->needs_double = 1;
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
