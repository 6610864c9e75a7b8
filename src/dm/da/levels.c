/* Grids made from other grids: finer, coarser, or with other fields. */
#include "dm/da/private.h"
#include <limits.h>

/* How many more nodes than cells an axis has. */
static int extra_node(DM da, int axis) {
  return da->grid->interpolation == DMDA_Q1 && da->grid->boundary[axis] != DM_BOUNDARY_PERIODIC;
}

PetscErrorCode dmda_refined_nodes(DM da, int axis, PetscInt *nodes) {
  const int extra = extra_node(da, axis);
  PetscCheck(da->grid->nodes[axis] <= PETSC_INT_MAX / da->grid->refine_factor[axis],
             da->object.comm, PETSC_ERR_INT_OVERFLOW,
             "The finer grid has more nodes than a PetscInt can count");
  *nodes = (da->grid->nodes[axis] - extra) * da->grid->refine_factor[axis] + extra;
  return PETSC_SUCCESS;
}

Overlay dmda_overlay(DM da, DM on) {
  Overlay overlay;
  for (int axis = 0; axis < 3; axis++) {
    const int extra = extra_node(on, axis);
    overlay.step[axis] = (double)(on->grid->nodes[axis] - extra) /
                         (double)PetscMax(da->grid->nodes[axis] - extra, 1);
    overlay.first[axis] = on->grid->interpolation == DMDA_Q0 ? (overlay.step[axis] - 1) / 2 : 0;
  }
  return overlay;
}

/* A grid like `da`, but without its field names, coordinates and callbacks. */
static PetscErrorCode create_bare(DM da, const PetscInt nodes[3], PetscInt *const count[3],
                                  PetscInt fields, DM *bare) {
  PetscCall(dm_create_like(da, bare));
  DM like = *bare;
  like->grid->width = da->grid->width;
  like->grid->stencil = da->grid->stencil;
  like->grid->interpolation = da->grid->interpolation;
  like->grid->element = da->grid->element;
  for (int axis = 0; axis < 3; axis++) {
    like->grid->boundary[axis] = da->grid->boundary[axis];
    like->grid->ranks[axis] = da->grid->ranks[axis];
    like->grid->refine_factor[axis] = da->grid->refine_factor[axis];
    like->grid->overlap[axis] = da->grid->overlap[axis];
  }
  PetscCall(DMDASetDof(*bare, fields));
  PetscCall(DMDASetSizes(*bare, nodes[0], nodes[1], nodes[2]));
  PetscCall(DMDASetOwnershipRanges(*bare, count[0], count[1], count[2]));
  return dmda_partition(*bare);
}

static PetscErrorCode copy_fields(DM from, DM to) {
  for (int field = 0; field < from->grid->fields; field++)
    PetscCall(DMDASetFieldName(to, field, from->grid->field_names[field]));
  return fills_inherit(from, to);
}

PetscErrorCode dmda_create_bare(DM da, int fields, DM *bare) {
  return create_bare(da, da->grid->nodes, da->grid->count, fields, bare);
}

PetscErrorCode DMDACreateCompatibleDMDA(DM da, PetscInt dof, DM *compatible) {
  CHECK_GRID(da);
  PetscCall(create_bare(da, da->grid->nodes, da->grid->count, dof, compatible));
  return coordinates_inherit(da, *compatible);
}

PetscErrorCode dmda_clone(DM da, DM *clone) {
  PetscCall(DMDACreateCompatibleDMDA(da, da->grid->fields, clone));
  return copy_fields(da, *clone);
}

PetscErrorCode dmda_create_like(DM da, const PetscInt nodes[3], PetscInt *const count[3],
                                DM *like) {
  PetscCall(create_bare(da, nodes, count, da->grid->fields, like));
  const double growth = (double)nodes[0] * (double)nodes[1] * (double)nodes[2] -
                        (double)(da->grid->nodes[0] * da->grid->nodes[1] * da->grid->nodes[2]);
  (*like)->refine_level += growth > 0;
  (*like)->coarsen_level += growth < 0;
  PetscCall(copy_fields(da, *like));
  PetscCall(dm_share_slots(da, *like));
  (*like)->grid->point_function = shared_again(da->grid->point_function);
  return coordinates_inherit(da, *like);
}

/* Partitions a resized axis as evenly as it can while each cut between ranks stays within one
   coarse cell of the old cut, so that transfers need only the nearest ghost nodes. */
static void follow_split(DM da, int axis, PetscInt nodes, PetscInt *count) {
  const int ranks = da->grid->ranks[axis];
  const double ratio = (double)nodes / (double)da->grid->nodes[axis];
  const double slack = PetscMax(ratio, 1);
  PetscInt previous = 0;
  for (int p = 1; p <= ranks; p++) {
    const double old = ratio * (double)da->grid->start[axis][p];
    const PetscInt even = p * (nodes / ranks) + PetscMin(p, nodes % ranks);
    const PetscInt cut =
        (PetscInt)PetscClipInterval((double)even, ceil(old - slack), floor(old + slack));
    count[p - 1] = cut - previous;
    previous = cut;
  }
}

static PetscErrorCode resize(DM dm, MPI_Comm comm, bool finer, DM *resized) {
  CHECK_GRID(dm);
  int same;
  PetscCallMPI(MPI_Comm_compare(comm, dm->object.comm, &same));
  PetscCheck(same == MPI_IDENT || same == MPI_CONGRUENT, dm->object.comm, PETSC_ERR_ARG_NOTSAMECOMM,
             "Argument comm must be MPI_COMM_NULL or the communicator of dm");
  PetscInt nodes[3] = {1, 1, 1};
  for (int axis = 0; axis < dm->dimension; axis++) {
    const int extra = extra_node(dm, axis);
    nodes[axis] =
        PetscMax((dm->grid->nodes[axis] - extra) / dm->grid->refine_factor[axis] + extra, 1);
    if (finer)
      PetscCall(dmda_refined_nodes(dm, axis, &nodes[axis]));
  }
  SCRATCH(PetscInt, counts, dm->grid->ranks[0] + dm->grid->ranks[1] + dm->grid->ranks[2]);
  PetscInt *count[3] = {counts, counts + dm->grid->ranks[0],
                        counts + dm->grid->ranks[0] + dm->grid->ranks[1]};
  for (int axis = 0; axis < 3; axis++)
    follow_split(dm, axis, nodes[axis], count[axis]);
  return dmda_create_like(dm, nodes, count, resized);
}

PetscErrorCode dmda_refine(DM da, MPI_Comm comm, DM *fine) {
  return resize(da, comm, true, fine);
}

PetscErrorCode dmda_coarsen(DM da, MPI_Comm comm, DM *coarse) {
  return resize(da, comm, false, coarse);
}

/* Each axis of more than one node must keep a cell. */
int dmda_max_coarsenings(DM da) {
  int most = INT_MAX;
  for (int axis = 0; axis < da->dimension; axis++) {
    const int factor = da->grid->refine_factor[axis];
    if (da->grid->nodes[axis] <= 1 || factor == 1)
      continue;
    int times = 0;
    for (PetscInt cells = da->grid->nodes[axis] - 1; cells >= factor; cells /= factor)
      times++;
    most = PetscMin(most, times);
  }
  return most;
}
