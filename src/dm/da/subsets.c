/* Parts of a grid and of its process grid: neighbours, layers of ranks, and patches of nodes. */
#include "dm/da/private.h"

static void place_in_process_grid(DM da, int place[3]) {
  for (int axis = 0, rest = da->object.rank; axis < 3; rest /= da->grid->ranks[axis++])
    place[axis] = rest % da->grid->ranks[axis];
}

static int neighbor(DM da, int which) {
  int place[3];
  place_in_process_grid(da, place);
  int rank = 0;
  for (int axis = 0, stride = 1; axis < da->dimension; axis++, which /= 3) {
    const int ranks = da->grid->ranks[axis];
    const int at = place[axis] + which % 3 - 1;
    if ((at < 0 || at == ranks) && da->grid->boundary[axis] != DM_BOUNDARY_PERIODIC)
      return -1;
    rank += (at + ranks) % ranks * stride;
    stride *= ranks;
  }
  return rank;
}

static PetscErrorCode free_list(void *list) {
  return PetscFree(list);
}

PetscErrorCode DMDAGetNeighbors(DM da, const PetscMPIInt *ranks[]) {
  CHECK_GRID(da);
  int *list = object_attached(da, "neighbors");
  if (!list) {
    const int count = (int)PetscPowInt(3, da->dimension);
    PetscCall(PetscMalloc1(count, &list));
    for (int which = 0; which < count; which++)
      list[which] = neighbor(da, which);
    PetscCall(object_attach(da, "neighbors", list, free_list));
  }
  GIVE(ranks, list);
  return PETSC_SUCCESS;
}

/* Gives this rank's position along an axis of the process grid. */
static PetscErrorCode find_layer(DM da, DMDirection axis, int *layer) {
  CHECK_GRID(da);
  CHECK_ENUM(axis, DM_X, da->dimension - 1);
  int place[3];
  place_in_process_grid(da, place);
  *layer = place[axis];
  return PETSC_SUCCESS;
}

PetscErrorCode DMDAGetProcessorSubset(DM da, DMDirection axis, PetscInt position, MPI_Comm *comm) {
  int layer;
  PetscCall(find_layer(da, axis, &layer));
  CHECK_POINTER(comm);
  PetscCheck(position >= 0 && position <= da->grid->nodes[axis], da->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE,
             "The position %" PetscInt_FMT " lies outside the %" PetscInt_FMT " nodes along %c",
             position, da->grid->nodes[axis], "xyz"[axis]);
  const PetscInt *start = da->grid->start[axis] + layer;
  return comm_split(da->object.comm,
                    position >= start[0] && position < start[1] ? 0 : MPI_UNDEFINED, comm);
}

PetscErrorCode DMDAGetProcessorSubsets(DM da, DMDirection axis, MPI_Comm *comm) {
  int layer;
  PetscCall(find_layer(da, axis, &layer));
  CHECK_POINTER(comm);
  return comm_split(da->object.comm, layer, comm);
}

/* Returns an axis along which the node lies beyond the ghosts, or -1. */
static int find_position(DM da, MatStencil node, PetscInt at[3]) {
  const Box *box = &da->grid->ghosted;
  for (int axis = 0; axis < 3; axis++) {
    at[axis] = axis < da->dimension ? (PetscInt[]){node.i, node.j, node.k}[axis] : 0;
    if (at[axis] < box->start[axis] || at[axis] >= box->start[axis] + box->size[axis])
      return axis;
  }
  return -1;
}

PetscErrorCode DMDAConvertToCell(DM da, MatStencil node, PetscInt *place) {
  CHECK_GRID(da);
  CHECK_POINTER(place);
  PetscInt at[3];
  const int axis = find_position(da, node, at);
  *place = axis < 0 ? (PetscInt)box_index(&da->grid->ghosted, at) : -1;
  PetscCheck(axis < 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The position %" PetscInt_FMT " along %c is neither owned by this rank nor a ghost",
             at[axis], "xyz"[axis]);
  return PETSC_SUCCESS;
}

PetscErrorCode DMDACreatePatchIS(DM da, MatStencil *lower, MatStencil *upper, IS *is,
                                 PetscBool off_rank) {
  CHECK_GRID(da);
  CHECK_POINTER(lower);
  CHECK_POINTER(upper);
  const PetscInt *bounds[3][2] = {
      {&lower->i, &upper->i}, {&lower->j, &upper->j}, {&lower->k, &upper->k}};
  const int fields = da->grid->fields;
  Box patch = {.size = {1, 1, 1}};
  double unknowns = fields;
  for (int axis = 0; axis < da->dimension; axis++) {
    const double length = (double)*bounds[axis][1] - (double)*bounds[axis][0];
    PetscCheck(length >= 0 && length <= INT_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "The patch has %.0f nodes along %c", length, "xyz"[axis]);
    patch.start[axis] = *bounds[axis][0];
    patch.size[axis] = PetscMax((int)length, 1);
    unknowns *= patch.size[axis];
  }
  PetscCheck(!off_rank || unknowns <= INT_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "The patch has %.0f unknowns, more than one rank can list", unknowns);
  if (!off_rank)
    patch = box_overlap(&patch, &da->grid->owned);
  SCRATCH(PetscInt, index, (size_t)box_nodes(&patch) * fields);
  for (int n = 0; n < box_nodes(&patch); n++) {
    PetscInt at[3];
    box_position(&patch, n, at);
    for (int axis = 0; axis < 3; axis++)
      at[axis] = (at[axis] % da->grid->nodes[axis] + da->grid->nodes[axis]) % da->grid->nodes[axis];
    const PetscInt first = dmda_node_number(da, at) * fields;
    for (int f = 0; f < fields; f++)
      index[n * fields + f] = first + f;
  }
  return ISCreateGeneral(da->object.comm, (PetscInt)box_nodes(&patch) * fields, index,
                         PETSC_COPY_VALUES, is);
}

PetscErrorCode DMDAMapMatStencilToGlobal(DM da, PetscInt count, const MatStencil points[],
                                         PetscInt rows[]) {
  CHECK_GRID(da);
  const int fields = da->grid->fields;
  for (PetscInt n = 0; n < count; n++) {
    PetscInt at[3];
    const PetscInt field = fields > 1 ? points[n].c : 0;
    PetscCheck(field >= 0 && field < fields, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "A point names field %" PetscInt_FMT ", but the grid has fields 0 to %d", field,
               fields - 1);
    rows[n] = find_position(da, points[n], at) < 0
                  ? (PetscInt)box_index(&da->grid->ghosted, at) * fields + field
                  : -1;
  }
  ISLocalToGlobalMapping mapping;
  PetscCall(dmda_get_mapping(da, &mapping));
  return ISLocalToGlobalMappingApply(mapping, count, rows, rows);
}
