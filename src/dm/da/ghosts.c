/* Ghost updates. Owned nodes are copied as a box, and only the others go through a halo.

   Every rank knows how the grid is split, so it plans its ghost messages without asking the others.
   No Begin therefore waits, not even the first. */
#include "dm/da/private.h"

/* Which nodes of a box a halo fills. Outside `hole` on more than `reach` axes lie the corners that
   a star does not need. */
typedef struct {
  DM grid;
  const Overlay *overlay; /* of that grid on the owners', if they differ */
  const Box *box;
  Box hole;
  int reach;
  bool from_local; /* the owners' arrays have ghost nodes too */
} Selection;

/* The owners' node for a position of the box, or false if there is none. */
static bool find_source(DM da, const Selection *selection, const PetscInt at[3], PetscInt node[3]) {
  const Overlay *overlay = selection->overlay;
  for (int axis = 0; axis < 3; axis++) {
    node[axis] = dmda_axis_image(selection->grid, axis, at[axis]);
    if (node[axis] < 0)
      return false;
    if (overlay)
      node[axis] =
          (PetscInt)fmin(overlay->first[axis] + overlay->step[axis] * (double)node[axis] + 0.5,
                         (double)da->grid->nodes[axis] - 1);
  }
  return true;
}

static bool is_outside(const Box *box, int axis, PetscInt position) {
  return position < box->start[axis] || position >= box->start[axis] + box->size[axis];
}

static int axes_outside(const Box *box, const PetscInt at[3]) {
  return is_outside(box, 0, at[0]) + is_outside(box, 1, at[1]) + is_outside(box, 2, at[2]);
}

/* The nodes that this rank copies, as halo_create() takes them. The three lists are one block. */
typedef struct {
  int *owner;
  int *owner_index;
  int *copy_index;
  int count;
} Copies;

static PetscErrorCode copies_create(size_t most, Copies *copies) {
  PetscCall(PetscMalloc1(3 * most, &copies->owner));
  copies->owner_index = copies->owner + most;
  copies->copy_index = copies->owner_index + most;
  return PETSC_SUCCESS;
}

/* Lists the node that a position stands for, if any, as the source of item `index`. */
static void add_copy(DM da, const Selection *selection, const PetscInt at[3], int index,
                     Copies *copies) {
  PetscInt node[3];
  if (!find_source(da, selection, at, node))
    return;
  const int c = copies->count++;
  dmda_locate(da, node, selection->from_local, &copies->owner[c], &copies->owner_index[c]);
  copies->copy_index[c] = index;
}

static PetscErrorCode list_copies(DM da, const Selection *selection, Copies *copies) {
  const Box *box = selection->box;
  const Box hole = box_overlap(box, &selection->hole);
  PetscCall(copies_create(box_nodes(box) - box_nodes(&hole), copies));
  for (int n = 0; n < box_nodes(box); n++) {
    PetscInt at[3];
    box_position(box, n, at);
    const int away = axes_outside(&hole, at);
    if (away == 0)
      n += hole.size[0] - 1;
    else if (away <= selection->reach)
      add_copy(da, selection, at, n, copies);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode create_halo(DM da, const Selection *selection, int width, Halo *halo) {
  SCOPED Copies copies = {0};
  PetscCall(list_copies(da, selection, &copies));
  return halo_create(da->object.comm, width, copies.count, copies.owner, copies.owner_index,
                     copies.copy_index, halo);
}

PetscErrorCode dmda_sample_halo(DM da, DM grid, const Overlay *overlay, const Box *box, int width,
                                Halo *halo) {
  return create_halo(da, &(Selection){grid, overlay, box, .reach = 3}, width, halo);
}

static int stencil_reach(DM da) {
  return da->grid->stencil == DMDA_STENCIL_STAR ? 1 : 3;
}

PetscErrorCode dmda_boxes_halo(DM da, int count, const Box boxes[], int width, Halo *halo) {
  size_t most = 0;
  for (int b = 0; b < count; b++)
    most += box_nodes(&boxes[b]);
  SCOPED Copies copies = {0};
  PetscCall(copies_create(most, &copies));
  for (int b = 0, first = 0; b < count; first += box_nodes(&boxes[b++])) {
    for (int n = 0; n < box_nodes(&boxes[b]); n++) {
      PetscInt at[3];
      box_position(&boxes[b], n, at);
      if (axes_outside(&da->grid->owned, at) <= stencil_reach(da))
        add_copy(da, &(Selection){.grid = da}, at, first + n, &copies);
    }
  }
  return halo_create(da->object.comm, width, copies.count, copies.owner, copies.owner_index,
                     copies.copy_index, halo);
}

/* Another rank's boxes. */
typedef struct {
  Box owned;
  Box ghosted;
} Neighbour;

/* Moves `at` forward along an axis of the neighbour's ghosted box, to a position whose image lies
   in this rank's range. Returns false if none is left. */
static bool find_shared(DM da, const Neighbour *neighbour, int axis, PetscInt *at) {
  const Box *owned = &neighbour->owned;
  while (!is_outside(&neighbour->ghosted, axis, *at)) {
    if (!is_outside(&da->grid->owned, axis, dmda_axis_image(da, axis, *at)))
      return true;
    /* The ranges of two ranks are equal or disjoint. */
    *at = is_outside(owned, axis, *at) ? *at + 1 : owned->start[axis] + owned->size[axis];
  }
  return false;
}

/* This rank's nodes that other ranks hold as ghosts, in the order in which each lists them. */
typedef struct {
  int *rank;
  int *index;
  size_t count;
} Copied;

static PetscErrorCode copied_destroy(Copied *copied) {
  return PetscFree2(copied->rank, copied->index);
}

static PetscErrorCode list_copied_by(DM da, const Selection *selection, int rank, Copied *copied) {
  const Box owned = dmda_owned_box(da, rank);
  const Neighbour neighbour = {owned, dmda_with_ghosts(da, owned)};
  PetscInt first[3];
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = neighbour.ghosted.start[axis];
    if (!find_shared(da, &neighbour, axis, &first[axis]))
      return PETSC_SUCCESS;
  }
  PetscInt at[3];
  for (at[2] = first[2]; find_shared(da, &neighbour, 2, &at[2]); at[2]++) {
    for (at[1] = first[1]; find_shared(da, &neighbour, 1, &at[1]); at[1]++) {
      for (at[0] = first[0]; find_shared(da, &neighbour, 0, &at[0]); at[0]++) {
        PetscInt node[3];
        if (axes_outside(&owned, at) > selection->reach || !find_source(da, selection, at, node))
          continue;
        PetscCall(GROW(copied->rank, copied->count + 1));
        PetscCall(GROW(copied->index, copied->count + 1));
        copied->rank[copied->count] = rank;
        copied->index[copied->count++] =
            (int)box_index(selection->from_local ? &da->grid->ghosted : &da->grid->owned, node);
      }
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode need_ghost_halo(DM da, bool from_local) {
  if (da->grid->ghost_halo[from_local])
    return PETSC_SUCCESS;
  MPI_Comm comm = da->object.comm;
  const Selection selection = {
      da, NULL, &da->grid->ghosted, da->grid->owned, stencil_reach(da), .from_local = from_local};
  SCOPED Copies copies = {0};
  PetscCall(list_copies(da, &selection, &copies));
  da->grid->fills_all_ghosts =
      copies.count + box_nodes(&da->grid->owned) == box_nodes(&da->grid->ghosted);

  SCOPED_BY(copied_destroy) Copied copied = {0};
  SCOPED_BY(parcels_destroy) Parcels by_rank = {0};
  for (int rank = 0; rank < da->object.ranks; rank++) {
    if (rank != da->object.rank)
      PetscCall(list_copied_by(da, &selection, rank, &copied));
  }
  PetscCall(parcels_group(comm, copied.count, copied.rank, sizeof(int), copied.index, &by_rank));
  return halo_create_known(comm, da->grid->ghost_tags[from_local], da->grid->fields, copies.count,
                           copies.owner, copies.owner_index, copies.copy_index, &by_rank,
                           &da->grid->ghost_halo[from_local]);
}

PetscErrorCode dmda_fill_ghosted(DM da, Place on, InsertMode mode, const double *global,
                                 double *local) {
  PetscCall(need_ghost_halo(da, false));
  return box_exchange(&da->grid->owned, &da->grid->ghosted, da->grid->fields,
                      da->grid->ghost_halo[0], HALO_TO_COPIES, on, mode, global, local);
}

static PetscErrorCode check_mode(InsertMode mode) {
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES || mode == MAX_VALUES ||
                 mode == MIN_VALUES,
             PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument mode must be INSERT_VALUES, ADD_VALUES, MAX_VALUES or MIN_VALUES");
  return PETSC_SUCCESS;
}

/* An update from one of the grid's vectors to another. */
typedef struct {
  Vec from;
  bool from_local;
  InsertMode mode;
  Vec to;
  bool to_local;
} Update;

/* Checks the arguments, and gives the halo and the side on which the update runs. */
static PetscErrorCode prepare(DM dm, const Update *update, Halo *halo, Place *on) {
  CHECK_GRID(dm);
  const bool is_between_locals = update->from_local && update->to_local;
  if (is_between_locals) {
    PetscCall(dmda_check_vec(dm, update->from, true, "from"));
    PetscCall(dmda_check_vec(dm, update->to, true, "to"));
  } else {
    Vec global = update->from_local ? update->to : update->from;
    Vec local = update->from_local ? update->from : update->to;
    CHECK_GRID_VEC(dm, global, false);
    CHECK_GRID_VEC(dm, local, true);
    CHECK_DISTINCT(global, local);
  }
  PetscCall(check_mode(update->mode));
  PLACE_OF_VECS(on, update->from, update->to);
  PetscCall(need_ghost_halo(dm, is_between_locals));
  *halo = dm->grid->ghost_halo[is_between_locals];
  return PETSC_SUCCESS;
}

/* Sends the messages, and makes all moves within this rank. The source is not needed after that. */
static PetscErrorCode begin(DM dm, const Update *update) {
  Halo halo;
  Place on;
  PetscCall(prepare(dm, update, &halo, &on));
  PetscCall(vec_check(update->to, true, update->to_local ? "local" : "global"));
  const bool inserts = update->mode == INSERT_VALUES;
  const HaloStart start = {.key = {update->from, update->to},
                           .direction = update->to_local ? HALO_TO_COPIES : HALO_TO_OWNERS,
                           .on = on,
                           .source = vec_read(update->from, on),
                           .is_local = inserts && !update->to_local, /* ghosts are not inserted */
                           .is_buffered = true};
  const bool overwrites =
      start.is_local || (inserts && !update->from_local && dm->grid->fills_all_ghosts);
  double *target = overwrites ? vec_write(update->to, on) : vec_update(update->to, on);
  PetscCall(halo_begin_for(halo, &start));
  /* Between local vectors the two may be one, and ghosts must get the nodes' old values. */
  if (update->to_local)
    PetscCall(halo_apply_local(halo, &start, update->mode, target));
  PetscCall(box_move(on, update->mode, dm->grid->fields, &dm->grid->owned,
                     update->from_local ? &dm->grid->ghosted : &dm->grid->owned, start.source,
                     update->to_local ? &dm->grid->ghosted : &dm->grid->owned, target));
  if (!update->to_local && !inserts)
    PetscCall(halo_apply_local(halo, &start, update->mode, target));
  return vec_refresh_held_arrays(update->to);
}

static PetscErrorCode end(DM dm, const Update *update) {
  Halo halo;
  Place on;
  PetscCall(prepare(dm, update, &halo, &on));
  PetscCall(halo_end_for(halo, (HaloKey){update->from, update->to}, update->mode,
                         vec_update(update->to, on)));
  return vec_refresh_held_arrays(update->to);
}

PetscErrorCode dmda_global_to_local_begin(DM da, Vec from, InsertMode mode, Vec to) {
  return begin(da, &(Update){from, false, mode, to, true});
}

PetscErrorCode dmda_global_to_local_end(DM da, Vec from, InsertMode mode, Vec to) {
  return end(da, &(Update){from, false, mode, to, true});
}

PetscErrorCode dmda_local_to_global_begin(DM da, Vec from, InsertMode mode, Vec to) {
  return begin(da, &(Update){from, true, mode, to, false});
}

PetscErrorCode dmda_local_to_global_end(DM da, Vec from, InsertMode mode, Vec to) {
  return end(da, &(Update){from, true, mode, to, false});
}

PetscErrorCode dmda_local_to_local_begin(DM da, Vec from, InsertMode mode, Vec to) {
  return begin(da, &(Update){from, true, mode, to, true});
}

PetscErrorCode dmda_local_to_local_end(DM da, Vec from, InsertMode mode, Vec to) {
  return end(da, &(Update){from, true, mode, to, true});
}

PetscErrorCode dmda_get_mapping(DM dm, ISLocalToGlobalMapping *map) {
  CHECK_GRID(dm);
  if (!dm->grid->mapping) {
    const int count = box_nodes(&dm->grid->ghosted);
    PetscInt *number;
    PetscCall(PetscMalloc1(count, &number));
    for (int n = 0; n < count; n++) {
      PetscInt at[3], node[3];
      box_position(&dm->grid->ghosted, n, at);
      number[n] =
          find_source(dm, &(Selection){.grid = dm}, at, node) ? dmda_node_number(dm, node) : -1;
    }
    PetscCall(ISLocalToGlobalMappingCreate(dm->object.comm, dm->grid->fields, count, number,
                                           PETSC_OWN_POINTER, &dm->grid->mapping));
  }
  *map = dm->grid->mapping;
  return PETSC_SUCCESS;
}
