/* A grid's vectors: their layouts, and the a[k][j][i] views of their arrays. */
#include "dm/da/private.h"

/* The row pointers through which DMDAVecGetArray() shows one array. */
typedef struct ArrayView {
  struct ArrayView *next;
  const Box *box;
  bool by_field;
  const double *data;
  void *handle; /* what the user gets */
  int loans;
  double *work; /* the entries of DMDAGetArray(), if the view has its own */
  void *pointers[];
} ArrayView;

static PetscErrorCode find_layout(DM da, bool is_local, const Layout **layout) {
  Layout *kept = &da->grid->layout[is_local];
  *layout = kept;
  if (kept->range)
    return PETSC_SUCCESS;
  const int ranks = is_local ? 1 : da->object.ranks;
  SCRATCH(PetscInt, sizes, ranks);
  for (int r = 0; r < ranks; r++) {
    const Box box = is_local ? da->grid->ghosted : dmda_owned_box(da, r);
    sizes[r] = (PetscInt)box_nodes(&box) * da->grid->fields;
  }
  return layout_create_known(is_local ? PETSC_COMM_SELF : da->object.comm, sizes, da->grid->fields,
                             kept);
}

PetscErrorCode dmda_get_layout(DM da, const Layout **layout) {
  CHECK_GRID(da);
  return find_layout(da, false, layout);
}

PetscErrorCode dmda_create_unbound(DM da, bool is_local, Vec *x) {
  const Layout *layout;
  PetscCall(find_layout(da, is_local, &layout));
  return vec_create_like(is_local ? PETSC_COMM_SELF : da->object.comm, layout, da->place, x);
}

PetscErrorCode dmda_check_vec(DM da, Vec x, bool is_local, const char *argument) {
  PetscCall(vec_check(x, false, argument));
  const int wanted = box_nodes(is_local ? &da->grid->ghosted : &da->grid->owned) * da->grid->fields;
  PetscCheck(x->layout.local == wanted, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "Argument %s has %d entries on this rank, but the grid's vectors have %d: make it "
             "with DMCreate%sVector()",
             argument, x->layout.local, wanted, is_local ? "Local" : "Global");
  return PETSC_SUCCESS;
}

PetscErrorCode dmda_destroy_views(DM da) {
  while (da->grid->views) {
    SCOPED ArrayView *view = da->grid->views;
    da->grid->views = view->next;
    PetscCall(PetscFree(view->work));
  }
  return PETSC_SUCCESS;
}

/* Builds the tiers of pointers from the entries outwards, each one indexing the one before. */
static void point_view_at(DM da, ArrayView *view, const double *data) {
  const Box *box = view->box;
  const char *items = (const char *)data;
  size_t item_bytes = sizeof(double) * (size_t)da->grid->fields;
  size_t count = (size_t)box_nodes(box);
  void **next = view->pointers;
  for (int axis = view->by_field ? -1 : 0; axis < da->dimension; axis++) {
    const size_t length = axis < 0 ? 1 : (size_t)box->size[axis];
    const PetscInt start = axis < 0 ? 0 : box->start[axis];
    view->handle = rebased(items, start, item_bytes);
    count /= PetscMax(length, 1);
    for (size_t n = 0; n < count; n++)
      next[n] = rebased(items + n * length * item_bytes, start, item_bytes);
    items = (const char *)next;
    item_bytes = sizeof *next;
    next += count;
  }
  view->data = data;
}

/* Views are kept, so that a solve allocates none and seldom has to point one elsewhere. */
static PetscErrorCode find_view(DM da, const Box *box, bool by_field, const double *data,
                                ArrayView **found) {
  ArrayView *idle = NULL;
  for (ArrayView *view = da->grid->views; view; view = view->next) {
    if (view->box != box || view->by_field != by_field || view->work)
      continue;
    if (view->data == data) {
      *found = view;
      return PETSC_SUCCESS;
    }
    idle = idle || view->loans ? idle : view;
  }
  if (!idle) {
    const size_t count = (by_field ? (size_t)box_nodes(box) : 0) +
                         ((size_t)box->size[1] + 1) * (size_t)box->size[2] + 1;
    PetscCall(PetscMalloc(sizeof *idle + count * sizeof(void *), &idle));
    *idle = (ArrayView){.next = da->grid->views, .box = box, .by_field = by_field};
    da->grid->views = idle;
  }
  point_view_at(da, idle, data);
  *found = idle;
  return PETSC_SUCCESS;
}

static PetscErrorCode get_array(DM da, Vec x, bool by_field, bool read_only, void *array) {
  CHECK_GRID(da);
  CHECK_OBJECT(x, vec_class);
  CHECK_POINTER(array);
  const int owned = box_nodes(&da->grid->owned) * da->grid->fields;
  const int ghosted = box_nodes(&da->grid->ghosted) * da->grid->fields;
  PetscCheck(x->layout.local == owned || x->layout.local == ghosted, PETSC_COMM_SELF,
             PETSC_ERR_ARG_INCOMP,
             "Argument x has %d entries on this rank, but the grid's global and local vectors have "
             "%d and %d",
             x->layout.local, owned, ghosted);
  double *data;
  PetscCall(read_only ? VecGetArrayRead(x, (const double **)&data) : VecGetArray(x, &data));
  ArrayView *view;
  PetscCall(find_view(da, x->layout.local == owned ? &da->grid->owned : &da->grid->ghosted,
                      by_field, data, &view));
  view->loans++;
  *(void **)array = view->handle;
  return PETSC_SUCCESS;
}

static PetscErrorCode return_view(DM da, void *array) {
  CHECK_GRID(da);
  CHECK_POINTER(array);
  ArrayView *view = da->grid->views;
  while (view && !(view->loans && view->handle == *(void **)array))
    view = view->next;
  if (view) /* else it is restored twice, or through another DM */
    view->loans--;
  *(void **)array = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDAVecGetArray(DM da, Vec x, void *array) {
  return get_array(da, x, false, false, array);
}

PetscErrorCode DMDAVecGetArrayRead(DM da, Vec x, void *array) {
  return get_array(da, x, false, true, array);
}

PetscErrorCode DMDAVecGetArrayDOF(DM da, Vec x, void *array) {
  return get_array(da, x, true, false, array);
}

PetscErrorCode DMDAVecGetArrayDOFRead(DM da, Vec x, void *array) {
  return get_array(da, x, true, true, array);
}

PetscErrorCode DMDAVecRestoreArray(DM da, Vec x, void *array) {
  PetscCall(return_view(da, array));
  return VecRestoreArray(x, NULL);
}

PetscErrorCode DMDAVecRestoreArrayRead(DM da, Vec x, void *array) {
  PetscCall(return_view(da, array));
  return VecRestoreArrayRead(x, NULL);
}

ALIAS(DMDAVecGetArrayWrite, DMDAVecGetArray);
ALIAS(DMDAVecGetArrayDOFWrite, DMDAVecGetArrayDOF);
ALIAS(DMDAVecRestoreArrayWrite, DMDAVecRestoreArray);
ALIAS(DMDAVecRestoreArrayDOF, DMDAVecRestoreArray);
ALIAS(DMDAVecRestoreArrayDOFWrite, DMDAVecRestoreArray);
ALIAS(DMDAVecRestoreArrayDOFRead, DMDAVecRestoreArrayRead);

PetscErrorCode DMDAGetArray(DM da, PetscBool ghosted, void *array) {
  CHECK_GRID(da);
  CHECK_POINTER(array);
  const Box *box = ghosted ? &da->grid->ghosted : &da->grid->owned;
  ArrayView *view = da->grid->views;
  while (view && !(view->work && !view->loans && view->box == box))
    view = view->next;
  if (!view) {
    SCRATCH_ZEROS(double, work, (size_t)box_nodes(box) * da->grid->fields);
    PetscCall(find_view(da, box, false, work, &view));
    view->work = work;
    work = NULL;
  }
  view->loans++;
  *(void **)array = view->handle;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDARestoreArray(DM da, PETSC_UNUSED PetscBool ghosted, void *array) {
  return return_view(da, array);
}
