/* Ghost updates. Owned nodes are copied as a box, and only the others go through a halo. */
#include "dm/grid.h"
#include "dm/transfer_kernels.h"

/* Which nodes of a box a halo fills. Outside `hole` on more than `reach` axes lie the corners that
   a star does not need. */
typedef struct {
  DM grid;
  const Overlay *overlay; /* of that grid on the owners', if they differ */
  const Box *box;
  Box hole;
  int reach;
  bool from_local; /* the owners' arrays have ghost nodes too */
  int copies;      /* receives their number */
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
                         (double)da->nodes[axis] - 1);
  }
  return true;
}

static PetscErrorCode create_halo(DM da, Selection *selection, int width, Halo *halo) {
  const Box *box = selection->box;
  const Box hole = box_overlap(box, &selection->hole);
  const size_t most = box_nodes(box) - box_nodes(&hole);
  SCRATCH(int, rank, 3 * most);
  int *index = rank + most;
  int *copy = index + most;
  int count = 0;
  for (int n = 0; n < box_nodes(box); n++) {
    PetscInt at[3], node[3];
    int away = 0;
    box_position(box, n, at);
    for (int axis = 0; axis < 3; axis++)
      away += at[axis] < hole.start[axis] || at[axis] >= hole.start[axis] + hole.size[axis];
    if (away == 0) {
      n += hole.size[0] - 1;
    } else if (away <= selection->reach && find_source(da, selection, at, node)) {
      dmda_locate(da, node, selection->from_local, &rank[count], &index[count]);
      copy[count++] = n;
    }
  }
  selection->copies = count;
  return halo_create(da->object.comm, width, count, rank, index, copy, halo);
}

PetscErrorCode dmda_sample_halo(DM da, DM grid, const Overlay *overlay, const Box *box, int width,
                                Halo *halo) {
  return create_halo(da, &(Selection){grid, overlay, box, .reach = 3}, width, halo);
}

PetscErrorCode dmda_rim_halo(DM da, const Box *box, int width, Halo *halo) {
  return create_halo(da, &(Selection){da, NULL, box, da->owned, .reach = 3}, width, halo);
}

PetscErrorCode box_move(Place on, InsertMode mode, int width, const Box *part, const Box *from_box,
                        const double *from, const Box *to_box, double *to) {
  Box shared = box_overlap(part, to_box);
  if (!box_nodes(&shared) || (from == to && mode == INSERT_VALUES))
    return PETSC_SUCCESS;
  const BoxArgs args = {
      .from = from + box_index(from_box, shared.start) * width,
      .to = to + box_index(to_box, shared.start) * width,
      .from_stride = {box_stride(from_box, 1) * width, box_stride(from_box, 2) * width},
      .to_stride = {box_stride(to_box, 1) * width, box_stride(to_box, 2) * width},
      .sign = (mode == MAX_VALUES) - (mode == MIN_VALUES)};
  int *size = shared.size;
  size[0] *= width;
  /* Lines that follow each other in both arrays move as one. */
  for (int axis = 1; axis < 3; axis++) {
    if (args.from_stride[axis - 1] != size[0] || args.to_stride[axis - 1] != size[0])
      break;
    size[0] *= size[axis];
    size[axis] = 1;
  }
  log_work(on, 0, (mode == INSERT_VALUES ? 16.0 : 24.0) * box_nodes(&shared));
  if (mode != INSERT_VALUES || size[1] * size[2] > 1)
    return launch_grid(on, mode == INSERT_VALUES ? &box_insert : &box_combine, size, &args);
  memory_copy(on, args.to, on, args.from, size[0] * sizeof(double));
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_exchange(DM da, const Box *box, int width, Halo halo, HaloDirection direction,
                             Place on, InsertMode mode, const double *from, double *to) {
  const bool gathers = direction == HALO_TO_OWNERS;
  const Box shared = box_overlap(box, &da->owned);
  PetscCall(halo_begin(halo, direction, on, from));
  if (gathers && mode == INSERT_VALUES && box_nodes(&shared) < box_nodes(&da->owned))
    memory_zero(on, to, sizeof(double) * width * box_nodes(&da->owned));
  PetscCall(box_move(on, mode, width, &shared, gathers ? box : &da->owned, from,
                     gathers ? &da->owned : box, to));
  return halo_end(halo, gathers && mode == INSERT_VALUES ? ADD_VALUES : mode, to);
}

static PetscErrorCode need_ghost_halo(DM da, bool from_local) {
  if (da->ghost_halo[from_local])
    return PETSC_SUCCESS;
  const int reach = da->stencil == DMDA_STENCIL_STAR ? 1 : 3;
  Selection selection = {da, NULL, &da->ghosted, da->owned, reach, .from_local = from_local};
  PetscCall(create_halo(da, &selection, da->fields, &da->ghost_halo[from_local]));
  da->fills_all_ghosts = selection.copies + box_nodes(&da->owned) == box_nodes(&da->ghosted);
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_fill_ghosted(DM da, Place on, InsertMode mode, const double *global,
                                 double *local) {
  PetscCall(need_ghost_halo(da, false));
  return dmda_exchange(da, &da->ghosted, da->fields, da->ghost_halo[0], HALO_TO_COPIES, on, mode,
                       global, local);
}

static PetscErrorCode check_mode(InsertMode mode) {
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES || mode == MAX_VALUES ||
                 mode == MIN_VALUES,
             PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument mode must be INSERT_VALUES, ADD_VALUES, MAX_VALUES or MIN_VALUES");
  return PETSC_SUCCESS;
}

static PetscErrorCode check_update(DM dm, Vec global, InsertMode mode, Vec local, Place *on) {
  CHECK_GRID(dm);
  CHECK_GRID_VEC(dm, global, false);
  CHECK_GRID_VEC(dm, local, true);
  CHECK_DISTINCT(global, local);
  PetscCall(check_mode(mode));
  PLACE_OF_VECS(on, global, local);
  return need_ghost_halo(dm, false);
}

PetscErrorCode DMGlobalToLocal(DM dm, Vec global, InsertMode mode, Vec local) {
  LOG_EVENT("DMGlobalToLocal");
  Place on;
  PetscCall(check_update(dm, global, mode, local, &on));
  CHECK_VEC_WRITABLE(local);
  const bool overwrites = mode == INSERT_VALUES && dm->fills_all_ghosts;
  return dmda_fill_ghosted(dm, on, mode, vec_read(global, on),
                           overwrites ? vec_write(local, on) : vec_update(local, on));
}

PetscErrorCode DMLocalToGlobal(DM dm, Vec local, InsertMode mode, Vec global) {
  LOG_EVENT("DMLocalToGlobal");
  Place on;
  PetscCall(check_update(dm, global, mode, local, &on));
  CHECK_VEC_WRITABLE(global);
  const double *from = vec_read(local, on);
  if (mode == INSERT_VALUES)
    return box_move(on, mode, dm->fields, &dm->owned, &dm->ghosted, from, &dm->owned,
                    vec_write(global, on));
  return dmda_exchange(dm, &dm->ghosted, dm->fields, dm->ghost_halo[0], HALO_TO_OWNERS, on, mode,
                       from, vec_update(global, on));
}

/* A Begin does all the work, so any number of updates may be open at once and end in any order. */
PetscErrorCode DMGlobalToLocalEnd(DM dm, Vec from, InsertMode mode, Vec to) {
  CHECK_GRID(dm);
  CHECK_OBJECT(from, vec_class);
  CHECK_OBJECT(to, vec_class);
  PetscCall(check_mode(mode));
  PetscCheck(dm->open_updates > 0, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "This End of an update has no Begin before it");
  dm->open_updates--;
  return PETSC_SUCCESS;
}

ALIAS(DMLocalToGlobalEnd, DMGlobalToLocalEnd);
ALIAS(DMLocalToLocalEnd, DMGlobalToLocalEnd);
ALIAS(DMDAGlobalToNaturalEnd, DMGlobalToLocalEnd);
ALIAS(DMDANaturalToGlobalEnd, DMGlobalToLocalEnd);

PetscErrorCode DMGlobalToLocalBegin(DM dm, Vec global, InsertMode mode, Vec local) {
  PetscCall(DMGlobalToLocal(dm, global, mode, local));
  dm->open_updates++;
  return PETSC_SUCCESS;
}

PetscErrorCode DMLocalToGlobalBegin(DM dm, Vec local, InsertMode mode, Vec global) {
  PetscCall(DMLocalToGlobal(dm, local, mode, global));
  dm->open_updates++;
  return PETSC_SUCCESS;
}

PetscErrorCode DMLocalToLocalBegin(DM dm, Vec from, InsertMode mode, Vec to) {
  LOG_EVENT("DMLocalToLocal");
  CHECK_GRID(dm);
  CHECK_GRID_VEC(dm, from, true);
  CHECK_GRID_VEC(dm, to, true);
  CHECK_VEC_WRITABLE(to);
  PetscCall(check_mode(mode));
  Place on;
  PLACE_OF_VECS(&on, from, to);
  PetscCall(need_ghost_halo(dm, true));
  const double *source = vec_read(from, on);
  double *target = vec_update(to, on);
  PetscCall(halo_begin(dm->ghost_halo[1], HALO_TO_COPIES, on, source));
  PetscCall(halo_end(dm->ghost_halo[1], mode, target));
  dm->open_updates++;
  return box_move(on, mode, dm->fields, &dm->owned, &dm->ghosted, source, &dm->ghosted, target);
}

PetscErrorCode DMGetLocalToGlobalMapping(DM dm, ISLocalToGlobalMapping *map) {
  CHECK_GRID(dm);
  CHECK_POINTER(map);
  if (!dm->mapping) {
    const int count = box_nodes(&dm->ghosted);
    PetscInt *number;
    PetscCall(PetscMalloc1(count, &number));
    for (int n = 0; n < count; n++) {
      PetscInt at[3], node[3];
      box_position(&dm->ghosted, n, at);
      number[n] =
          find_source(dm, &(Selection){.grid = dm}, at, node) ? dmda_node_number(dm, node) : -1;
    }
    PetscCall(ISLocalToGlobalMappingCreate(dm->object.comm, dm->fields, count, number,
                                           PETSC_OWN_POINTER, &dm->mapping));
  }
  *map = dm->mapping;
  return PETSC_SUCCESS;
}
