/* The part of a grid matrix's factors that crosses a periodic boundary to this rank's own nodes.

   On a star of width one, with four nodes or more around the axis, no three nodes are all
   neighbours. So these couplings meet no fill in ILU(0): like the others, they only change the
   pivots, D_i -= a_ik D_k^-1 a_ki. They are few, and are kept as lists beside the sweeps' arrays.
 */
#include "stencil/factor_private.h"
#include "stencil/private.h"

bool wraps_are_supported(const Stencil *stencil) {
  const StencilShape *shape = &stencil->shape;
  bool supported = stencil->has_width_one && shape->points == 2 * stencil->axes + 1;
  for (int axis = 0; axis < stencil->axes; axis++)
    supported &= !shape->periodic[axis] || shape->grid_size[axis] >= 4;
  return supported;
}

static int compare_wraps(const void *left, const void *right) {
  const Wrap *a = left, *b = right;
  return a->node != b->node ? a->node - b->node : a->other - b->other;
}

PetscErrorCode wraps_list(Mat A, StencilFactor factor) {
  const Stencil *stencil = mat_stencil(A);
  OffProcess *off = stencil->off_process;
  const OffProcessCoupling *coupling = buffer_read(&off->couplings, ON_HOST);
  const int n = stencil->shape.fields;
  Wraps *lower = &factor->forward.wraps, *upper = &factor->backward.wraps;
  lower->count = upper->count = 0;
  for (int c = 0; off->wraps && c < off->count; c++) {
    const PetscInt other = off->ghost_node[coupling[c].ghost] - A->rows.first / n;
    if (other < 0 || other >= stencil->nodes)
      continue;
    Wraps *list = other < coupling[c].node ? lower : upper;
    PetscCall(GROW(list->at, list->count + 1));
    list->at[list->count++] = (Wrap){coupling[c].node, (int)other, coupling[c].point};
  }
  for (Wraps *list = lower; list; list = list == lower ? upper : NULL) {
    if (!list->count)
      continue;
    qsort(list->at, list->count, sizeof(Wrap), compare_wraps);
    PetscCall(GROW(list->blocks, (size_t)list->count * n * n));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode wraps_destroy(StencilFactor factor) {
  Wraps *lower = &factor->forward.wraps, *upper = &factor->backward.wraps;
  PetscCall(PetscFree(lower->at));
  PetscCall(PetscFree(upper->at));
  PetscCall(PetscFree(lower->blocks));
  return PetscFree(upper->blocks);
}

static double coefficient(const Stencil *stencil, const Wrap *wrap, int f, int g) {
  const double *array =
      stencil_array_read(stencil, stencil_entry(stencil, wrap->point, f, g), ON_HOST);
  return array ? array[wrap->node] : 0;
}

void wraps_update_pivot(const Stencil *stencil, StencilFactor factor, int index, int room,
                        double *pivot) {
  const ptrdiff_t n = factor->fields;
  const Wraps *upper = &factor->backward.wraps;
  const Wrap *wrap = &factor->forward.wraps.at[index], key = {wrap->other, wrap->node, 0};
  const Wrap *back = bsearch(&key, upper->at, upper->count, sizeof key, compare_wraps);
  const double *block = upper->blocks + (back - upper->at) * n * n;
  for (int f = 0; f < n; f++) {
    for (int k = 0; k < n; k++) {
      const double a = coefficient(stencil, wrap, f, k);
      for (int g = 0; g < n; g++)
        pivot[g * room + f] -= a * block[g * n + k];
    }
  }
}

void wraps_store(const Stencil *stencil, Wraps *wraps, int index, int room, const double *inverse) {
  const ptrdiff_t n = stencil->shape.fields;
  double *block = wraps->blocks + index * n * n;
  memory_zero(ON_HOST, block, n * n * sizeof(double));
  for (int k = 0; k < n; k++) {
    for (int g = 0; g < n; g++) {
      const double a = coefficient(stencil, &wraps->at[index], k, g);
      for (int f = 0; f < n; f++)
        block[g * n + f] += inverse[k * room + f] * a;
    }
  }
}
