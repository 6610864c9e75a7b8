#include "dm/da/patches.h"
#include "base/fast_path.h"

/* Nodes for each rank, by Place, from which an interior pays. Both are choices: below them a whole
   copy stays in the host's cache, or takes a GPU less time than launching the slabs does. */
static const double LEAST_NODES_FOR_INTERIOR[] = {[ON_HOST] = 1e4, [ON_DEVICE] = 1e6};

static bool needs_ghosts(DM da) {
  return da->object.ranks > 1 || box_nodes(&da->grid->ghosted) > box_nodes(&da->grid->owned);
}

/* Moves up to `thickness` layers from one end of an axis of `rest` to a new patch. */
static void cut_slab(DM da, int axis, bool is_high, int thickness, Box *rest, Patches *patches) {
  Box slab = *rest;
  slab.size[axis] = PetscMin(thickness, rest->size[axis]);
  rest->size[axis] -= slab.size[axis];
  if (is_high)
    slab.start[axis] += rest->size[axis];
  else
    rest->start[axis] += slab.size[axis];
  if (!box_nodes(&slab))
    return;
  patches->box[patches->count] = slab;
  patches->source[patches->count++] = dmda_with_ghosts(da, slab);
}

void patches_plan(DM da, bool copies_all, Patches *patches) {
  const Box *owned = &da->grid->owned;
  const Box *ghosted = &da->grid->ghosted;
  const PetscInt *size = da->grid->nodes;
  const double share = (double)size[0] * (double)size[1] * (double)size[2] / da->object.ranks;
  *patches = (Patches){.count = 1, .box = {*owned}, .source = {*ghosted}};
  patches->has_interior =
      !copies_all && (!needs_ghosts(da) ||
                      fast_path("point_in_place", share >= LEAST_NODES_FOR_INTERIOR[da->place]));
  if (!patches->has_interior)
    return;
  patches->source[0] = *owned;
  /* The last axis first, so that the slabs with whole lines are the large ones. */
  for (int axis = da->dimension - 1; axis >= 0; axis--) {
    const PetscInt below = owned->start[axis] - ghosted->start[axis];
    const PetscInt above = ghosted->size[axis] - owned->size[axis] - below;
    cut_slab(da, axis, false, below > 0 ? da->grid->width : 0, &patches->box[0], patches);
    cut_slab(da, axis, true, above > 0 ? da->grid->width : 0, &patches->box[0], patches);
  }
}

/* Positions that stand for no node, beyond a ghosted boundary, stay zero. */
static PetscErrorCode plan_copies(DM da, const Patches *patches, Place on, PatchValues *values) {
  const int fields = values->grid->grid->fields;
  size_t bytes = 0;
  for (int p = patches->has_interior; p < patches->count; p++)
    bytes += sizeof(double) * fields * box_nodes(&patches->source[p]);
  PetscCall(buffer_resize(&values->copies, on, bytes));
  memory_zero(on, buffer_write(&values->copies, on), bytes);
  if (values->is_sampled) {
    const Overlay overlay = dmda_overlay(da, values->grid);
    PetscCall(dmda_sample_halo(values->grid, da, &overlay, patches->source, fields, &values->halo));
  } else if (patches->has_interior) {
    PetscCall(dmda_boxes_halo(da, patches->count - 1, patches->source + 1, fields, &values->halo));
  }
  values->is_planned = true;
  return PETSC_SUCCESS;
}

PetscErrorCode patch_values_fill(DM da, const Patches *patches, Place on, Vec x,
                                 PatchValues *values) {
  const double *global = values->of_patch[0] = vec_read(x, on);
  if (patches->has_interior && !needs_ghosts(da))
    return PETSC_SUCCESS;
  if (!values->is_planned)
    PetscCall(plan_copies(da, patches, on, values));
  double *copies = buffer_update(&values->copies, on);
  ptrdiff_t first = 0;
  for (int p = patches->has_interior; p < patches->count; p++) {
    values->of_patch[p] = copies + first;
    first += (ptrdiff_t)values->grid->grid->fields * box_nodes(&patches->source[p]);
  }
  if (!values->halo)
    return dmda_fill_ghosted(values->grid, on, INSERT_VALUES, global, copies);
  PetscCall(halo_begin(values->halo, HALO_TO_COPIES, on, global));
  return halo_end(values->halo, INSERT_VALUES, copies);
}

PetscErrorCode patch_values_destroy(PatchValues *values) {
  buffer_destroy(&values->copies);
  return halo_destroy(&values->halo);
}
