/* Ghost updates. Owned nodes are copied as a box, and only the others go through a halo. */
#include "dm/box_kernels.h"
#include "dm/grid.h"

/* Which nodes of an array a halo fills. Outside `hole` on more than `reach` axes lie the corners
   that a star does not need. */
typedef struct {
  const int *size;
  PetscInt *const *source;
  int hole[3][2];
  int reach;
  bool from_local; /* the owners' arrays have ghost nodes too */
} Selection;

static bool outside_hole(const Selection *selection, int axis, int index) {
  return index < selection->hole[axis][0] || index >= selection->hole[axis][1];
}

/* Counts the nodes and, if `copy` is not NULL, lists them. */
static int list_nodes(DM da, const Selection *selection, int *rank, int *index, int *copy) {
  const int *size = selection->size;
  PetscInt *const *source = selection->source;
  int count = 0;
  for (int line = 0; line < size[1] * size[2]; line++) {
    const int j = line % size[1];
    const int k = line / size[1];
    const int away = outside_hole(selection, 1, j) + outside_hole(selection, 2, k);
    for (int i = 0; i < size[0]; i++) {
      const int distance = away + outside_hole(selection, 0, i);
      if (distance == 0) {
        i = selection->hole[0][1] - 1;
        continue;
      }
      const PetscInt node[3] = {source[0][i], source[1][j], source[2][k]};
      if (distance > selection->reach || node[0] < 0 || node[1] < 0 || node[2] < 0)
        continue;
      if (copy) {
        dmda_locate(da, node, selection->from_local, &rank[count], &index[count]);
        copy[count] = line * size[0] + i;
      }
      count++;
    }
  }
  return count;
}

static PetscErrorCode create_halo(DM da, const Selection *selection, int width, Halo *halo,
                                  int *copies) {
  const int count = list_nodes(da, selection, NULL, NULL, NULL);
  int *rank;
  int *index;
  int *copy;
  PetscCall(PetscMalloc3(count, &rank, count, &index, count, &copy));
  list_nodes(da, selection, rank, index, copy);
  PetscCall(halo_create(da->object.comm, width, count, rank, index, copy, halo));
  GIVE(copies, count);
  return PetscFree3(rank, index, copy);
}

PetscErrorCode dmda_sample_halo(DM da, const int size[3], PetscInt *const source[3], int width,
                                Halo *halo) {
  return create_halo(da, &(Selection){.size = size, .source = source, .reach = 3}, width, halo,
                     NULL);
}

static PetscErrorCode create_rim_halo(DM da, const Box *box, Selection selection, int width,
                                      Halo *halo, int *copies) {
  PetscInt *source[3];
  PetscCall(
      PetscMalloc3(box->size[0], &source[0], box->size[1], &source[1], box->size[2], &source[2]));
  selection.size = box->size;
  selection.source = source;
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < box->size[axis]; i++)
      source[axis][i] = dmda_axis_image(da, axis, box->start[axis] + i);
    const PetscInt first = da->owned.start[axis] - box->start[axis];
    const PetscInt end = first + da->owned.size[axis];
    selection.hole[axis][0] = (int)PetscClipInterval(first, 0, box->size[axis]);
    selection.hole[axis][1] = (int)PetscClipInterval(end, 0, box->size[axis]);
  }
  PetscCall(create_halo(da, &selection, width, halo, copies));
  return PetscFree3(source[0], source[1], source[2]);
}

PetscErrorCode dmda_rim_halo(DM da, const Box *box, int width, Halo *halo) {
  return create_rim_halo(da, box, (Selection){.reach = 3}, width, halo, NULL);
}

PetscErrorCode box_move(Place on, InsertMode mode, int width, const Box *part, const Box *from_box,
                        const double *from, const Box *to_box, double *to) {
  Box shared = box_overlap(part, to_box);
  if (!box_nodes(&shared))
    return PETSC_SUCCESS;
  const BoxArgs args = {
      .from = from + box_index(from_box, shared.start) * width,
      .to = to + box_index(to_box, shared.start) * width,
      .from_stride = {box_stride(from_box, 1) * width, box_stride(from_box, 2) * width},
      .to_stride = {box_stride(to_box, 1) * width, box_stride(to_box, 2) * width},
      .operation = mode == MAX_VALUES   ? BOX_MAX
                   : mode == MIN_VALUES ? BOX_MIN
                                        : BOX_ADD};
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

static PetscErrorCode need_ghost_halo(DM da, bool from_local) {
  if (da->cache->ghost_halo[from_local])
    return PETSC_SUCCESS;
  const Selection selection = {.reach = da->stencil == DMDA_STENCIL_STAR ? 1 : 3,
                               .from_local = from_local};
  int copies;
  PetscCall(create_rim_halo(da, &da->ghosted, selection, da->fields,
                            &da->cache->ghost_halo[from_local], &copies));
  da->cache->fills_all_ghosts = copies + box_nodes(&da->owned) == box_nodes(&da->ghosted);
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_fill_ghosted(DM da, Place on, InsertMode mode, const double *global,
                                 double *local) {
  PetscCall(need_ghost_halo(da, false));
  PetscCall(halo_begin(da->cache->ghost_halo[0], HALO_TO_COPIES, on, global));
  PetscCall(box_move(on, mode, da->fields, &da->owned, &da->owned, global, &da->ghosted, local));
  return halo_end(da->cache->ghost_halo[0], mode, local);
}

PetscErrorCode dm_check_mode(InsertMode mode) {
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
  PetscCall(dm_check_mode(mode));
  PLACE_OF_VECS(on, global, local);
  return need_ghost_halo(dm, false);
}

PetscErrorCode DMGlobalToLocal(DM dm, Vec global, InsertMode mode, Vec local) {
  LOG_EVENT("DMGlobalToLocal");
  Place on;
  PetscCall(check_update(dm, global, mode, local, &on));
  CHECK_VEC_WRITABLE(local);
  const bool overwrites = mode == INSERT_VALUES && dm->cache->fills_all_ghosts;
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
  double *to = vec_update(global, on);
  PetscCall(halo_begin(dm->cache->ghost_halo[0], HALO_TO_OWNERS, on, from));
  PetscCall(box_move(on, mode, dm->fields, &dm->owned, &dm->ghosted, from, &dm->owned, to));
  return halo_end(dm->cache->ghost_halo[0], mode, to);
}

/* A Begin does all the work, so any number of updates may be open at once and end in any order. */
PetscErrorCode dm_update_begun(DM dm) {
  dm->cache->open_updates++;
  return PETSC_SUCCESS;
}

PetscErrorCode dm_update_end(DM dm, Vec from, InsertMode mode, Vec to) {
  CHECK_GRID(dm);
  CHECK_OBJECT(from, vec_class);
  CHECK_OBJECT(to, vec_class);
  PetscCall(dm_check_mode(mode));
  PetscCheck(dm->cache->open_updates > 0, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "This End of an update has no Begin before it");
  dm->cache->open_updates--;
  return PETSC_SUCCESS;
}

PetscErrorCode DMGlobalToLocalBegin(DM dm, Vec global, InsertMode mode, Vec local) {
  PetscCall(DMGlobalToLocal(dm, global, mode, local));
  return dm_update_begun(dm);
}

PetscErrorCode DMGlobalToLocalEnd(DM dm, Vec global, InsertMode mode, Vec local) {
  return dm_update_end(dm, global, mode, local);
}

PetscErrorCode DMLocalToGlobalBegin(DM dm, Vec local, InsertMode mode, Vec global) {
  PetscCall(DMLocalToGlobal(dm, local, mode, global));
  return dm_update_begun(dm);
}

PetscErrorCode DMLocalToGlobalEnd(DM dm, Vec local, InsertMode mode, Vec global) {
  return dm_update_end(dm, local, mode, global);
}

PetscErrorCode DMLocalToLocalBegin(DM dm, Vec from, InsertMode mode, Vec to) {
  LOG_EVENT("DMLocalToLocal");
  CHECK_GRID(dm);
  CHECK_GRID_VEC(dm, from, true);
  CHECK_GRID_VEC(dm, to, true);
  CHECK_VEC_WRITABLE(to);
  PetscCall(dm_check_mode(mode));
  Place on;
  PLACE_OF_VECS(&on, from, to);
  PetscCall(need_ghost_halo(dm, true));
  const double *source = vec_read(from, on);
  double *target = vec_update(to, on);
  PetscCall(halo_begin(dm->cache->ghost_halo[1], HALO_TO_COPIES, on, source));
  PetscCall(halo_end(dm->cache->ghost_halo[1], mode, target));
  if (from != to || mode != INSERT_VALUES)
    PetscCall(
        box_move(on, mode, dm->fields, &dm->owned, &dm->ghosted, source, &dm->ghosted, target));
  return dm_update_begun(dm);
}

PetscErrorCode DMLocalToLocalEnd(DM dm, Vec from, InsertMode mode, Vec to) {
  return dm_update_end(dm, from, mode, to);
}

PetscErrorCode DMGetLocalToGlobalMapping(DM dm, ISLocalToGlobalMapping *map) {
  CHECK_GRID(dm);
  CHECK_POINTER(map);
  if (!dm->cache->mapping) {
    const int count = box_nodes(&dm->ghosted);
    PetscInt *number;
    PetscCall(PetscMalloc1(count, &number));
    for (int n = 0; n < count; n++) {
      PetscInt at[3];
      box_position(&dm->ghosted, n, at);
      for (int axis = 0; axis < dm->dimension; axis++)
        at[axis] = dmda_axis_image(dm, axis, at[axis]);
      number[n] = at[0] < 0 || at[1] < 0 || at[2] < 0 ? -1 : dmda_node_number(dm, at);
    }
    PetscCall(ISLocalToGlobalMappingCreate(dm->object.comm, dm->fields, count, number,
                                           PETSC_OWN_POINTER, &dm->cache->mapping));
  }
  *map = dm->cache->mapping;
  return PETSC_SUCCESS;
}
