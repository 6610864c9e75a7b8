/* The natural ordering, in which files are written: the whole grid with x fastest. */
#include "dm/grid.h"

static PetscInt natural_number(DM da, const PetscInt position[3]) {
  return (position[2] * da->nodes[1] + position[1]) * da->nodes[0] + position[0];
}

bool dmda_is_natural(DM da) {
  return da->ranks[da->dimension - 1] == da->object.ranks;
}

PetscErrorCode DMDACreateNaturalVector(DM da, Vec *natural) {
  CHECK_GRID(da);
  return dmda_create_unbound(da, false, natural);
}

static PetscErrorCode reorder(DM da, ScatterMode direction, Vec from, InsertMode mode, Vec to) {
  CHECK_GRID(da);
  CHECK_GRID_VEC(da, from, false);
  CHECK_GRID_VEC(da, to, false);
  if (!da->to_natural) {
    const int count = box_nodes(&da->owned);
    SCRATCH(PetscInt, number, count);
    for (int n = 0; n < count; n++) {
      PetscInt position[3];
      box_position(&da->owned, n, position);
      number[n] = natural_number(da, position);
    }
    TEMPORARY(IS, own);
    TEMPORARY(IS, natural);
    PetscCall(ISCreateStride(da->object.comm, from->layout.local, from->layout.first, 1, &own));
    PetscCall(
        ISCreateBlock(da->object.comm, da->fields, count, number, PETSC_COPY_VALUES, &natural));
    PetscCall(VecScatterCreate(from, own, to, natural, &da->to_natural));
  }
  PetscCall(vec_scatter(da->to_natural, from, to, mode, direction));
  da->open_updates++;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDAGlobalToNaturalBegin(DM da, Vec global, InsertMode mode, Vec natural) {
  return reorder(da, SCATTER_FORWARD, global, mode, natural);
}

PetscErrorCode DMDANaturalToGlobalBegin(DM da, Vec natural, InsertMode mode, Vec global) {
  return reorder(da, SCATTER_REVERSE, natural, mode, global);
}

PetscErrorCode dmda_natural_copy(DM da, Vec x, Vec *natural) {
  PetscCall(VecDuplicate(x, natural));
  PetscCall(VecSetDM(*natural, NULL));
  if (dmda_is_natural(da))
    return VecCopy(x, *natural);
  PetscCall(DMDAGlobalToNaturalBegin(da, x, INSERT_VALUES, *natural));
  return DMDAGlobalToNaturalEnd(da, x, INSERT_VALUES, *natural);
}

static PetscInt renumber(const void *context, PetscInt index, bool to_natural) {
  DM da = *(const DM *)context;
  const PetscInt node = index / da->fields;
  const PetscInt line = node / da->nodes[0];
  PetscInt position[3] = {node % da->nodes[0], line % da->nodes[1], line / da->nodes[1]};
  if (to_natural)
    dmda_node_position(da, node, position);
  const PetscInt number =
      to_natural ? natural_number(da, position) : dmda_node_number(da, position);
  return number * da->fields + index % da->fields;
}

PetscErrorCode DMDAGetAO(DM da, AO *ao) {
  CHECK_GRID(da);
  CHECK_POINTER(ao);
  if (!da->ao) {
    TEMPORARY(DM, own); /* since the user may keep the AO longer than the grid */
    PetscCall(dmda_create_bare(da, da->fields, &own));
    PetscCall(ao_create(da->object.comm, da->nodes[0] * da->nodes[1] * da->nodes[2] * da->fields,
                        renumber, &own, sizeof(DM), &da->ao));
    PetscCall(PetscObjectCompose((PetscObject)da->ao, "grid", &own->object));
  }
  *ao = da->ao;
  return PETSC_SUCCESS;
}
