/* The natural ordering, in which files are written: the whole grid with x fastest. */
#include "dm/da/private.h"

static PetscInt natural_number(DM da, const PetscInt position[3]) {
  return (position[2] * da->grid->nodes[1] + position[1]) * da->grid->nodes[0] + position[0];
}

bool dmda_is_natural(DM da) {
  return da->grid->ranks[da->dimension - 1] == da->object.ranks;
}

/* Collective the first time. */
static PetscErrorCode need_scatter(DM da, Vec model) {
  if (da->grid->to_natural)
    return PETSC_SUCCESS;
  const int count = box_nodes(&da->grid->owned);
  SCRATCH(PetscInt, number, count);
  for (int n = 0; n < count; n++) {
    PetscInt position[3];
    box_position(&da->grid->owned, n, position);
    number[n] = natural_number(da, position);
  }
  TEMPORARY(IS, natural);
  PetscCall(
      ISCreateBlock(da->object.comm, da->grid->fields, count, number, PETSC_COPY_VALUES, &natural));
  return VecScatterCreate(model, NULL, model, natural, &da->grid->to_natural);
}

/* The scatter is made here, so that the first Begin need not wait for the other ranks. */
PetscErrorCode DMDACreateNaturalVector(DM da, Vec *natural) {
  CHECK_GRID(da);
  PetscCall(dmda_create_unbound(da, false, natural));
  return need_scatter(da, *natural);
}

static PetscErrorCode begin_reordering(DM da, ScatterMode direction, Vec from, InsertMode mode,
                                       Vec to) {
  CHECK_GRID(da);
  CHECK_GRID_VEC(da, from, false);
  CHECK_GRID_VEC(da, to, false);
  PetscCall(need_scatter(da, from));
  return VecScatterBegin(da->grid->to_natural, from, to, mode, direction);
}

static PetscErrorCode end_reordering(DM da, ScatterMode direction, Vec from, InsertMode mode,
                                     Vec to) {
  CHECK_GRID(da);
  PetscCheck(da->grid->to_natural, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "No reordering has begun: call the matching Begin function first");
  return VecScatterEnd(da->grid->to_natural, from, to, mode, direction);
}

PetscErrorCode DMDAGlobalToNaturalBegin(DM da, Vec global, InsertMode mode, Vec natural) {
  return begin_reordering(da, SCATTER_FORWARD, global, mode, natural);
}

PetscErrorCode DMDAGlobalToNaturalEnd(DM da, Vec global, InsertMode mode, Vec natural) {
  return end_reordering(da, SCATTER_FORWARD, global, mode, natural);
}

PetscErrorCode DMDANaturalToGlobalBegin(DM da, Vec natural, InsertMode mode, Vec global) {
  return begin_reordering(da, SCATTER_REVERSE, natural, mode, global);
}

PetscErrorCode DMDANaturalToGlobalEnd(DM da, Vec natural, InsertMode mode, Vec global) {
  return end_reordering(da, SCATTER_REVERSE, natural, mode, global);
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
  const PetscInt node = index / da->grid->fields;
  const PetscInt line = node / da->grid->nodes[0];
  PetscInt position[3] = {node % da->grid->nodes[0], line % da->grid->nodes[1],
                          line / da->grid->nodes[1]};
  if (to_natural)
    dmda_node_position(da, node, position);
  const PetscInt number =
      to_natural ? natural_number(da, position) : dmda_node_number(da, position);
  return number * da->grid->fields + index % da->grid->fields;
}

PetscErrorCode DMDAGetAO(DM da, AO *ao) {
  CHECK_GRID(da);
  CHECK_POINTER(ao);
  if (!da->grid->ao) {
    TEMPORARY(DM, own); /* since the user may keep the AO longer than the grid */
    PetscCall(dmda_create_bare(da, da->grid->fields, &own));
    PetscCall(
        ao_create(da->object.comm,
                  da->grid->nodes[0] * da->grid->nodes[1] * da->grid->nodes[2] * da->grid->fields,
                  renumber, &own, sizeof(DM), &da->grid->ao));
    PetscCall(PetscObjectCompose((PetscObject)da->grid->ao, "grid", &own->object));
  }
  *ao = da->grid->ao;
  return PETSC_SUCCESS;
}

static PetscErrorCode create_scatter_with_all(DM da, bool to_all, VecScatter *scatter) {
  TEMPORARY(Vec, global);
  TEMPORARY(Vec, all);
  TEMPORARY(IS, rows);
  TEMPORARY(IS, numbers);
  AO ao;
  PetscCall(DMDAGetAO(da, &ao));
  PetscCall(DMCreateGlobalVector(da, &global));
  const Layout *layout = &global->layout;
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, layout->global, &all));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, to_all ? layout->global : layout->local,
                           to_all ? 0 : layout->first, 1, &rows));
  PetscCall(ISDuplicate(rows, &numbers));
  PetscCall(AOPetscToApplicationIS(ao, numbers));
  return to_all ? VecScatterCreate(global, rows, all, numbers, scatter)
                : VecScatterCreate(all, numbers, global, rows, scatter);
}

PetscErrorCode DMDAGlobalToNaturalAllCreate(DM da, VecScatter *scatter) {
  return create_scatter_with_all(da, true, scatter);
}

PetscErrorCode DMDANaturalAllToGlobalCreate(DM da, VecScatter *scatter) {
  return create_scatter_with_all(da, false, scatter);
}
