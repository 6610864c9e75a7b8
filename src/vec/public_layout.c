/* PetscLayout: a Layout as programs see it. */
#include "vec/private.h"

typedef struct {
  struct _n_PetscLayout shown;
  Layout layout;
  int references;
} Published;

static Published *inside(PetscLayout map) {
  return (Published *)map;
}

static PetscErrorCode check_set_up(PetscLayout map) {
  CHECK_POINTER(map);
  PetscCheck(map->range, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The layout has no ranges yet: call PetscLayoutSetUp()");
  return PETSC_SUCCESS;
}

static void show(PetscLayout map, const Layout *layout) {
  layout_copy(layout, &inside(map)->layout);
  map->n = layout->local;
  map->N = layout->global;
  map->rstart = layout->first;
  map->rend = layout->first + layout->local;
  map->range = layout->range;
  map->bs = layout->block;
}

PetscErrorCode PetscLayoutCreate(MPI_Comm comm, PetscLayout *map) {
  CHECK_POINTER(map);
  Published *made;
  PetscCall(PetscNew(&made));
  made->shown = (struct _n_PetscLayout){comm, comm_size(comm), PETSC_DECIDE, PETSC_DECIDE, .bs = 1};
  made->references = 1;
  *map = &made->shown;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLayoutCreateFromSizes(MPI_Comm comm, PetscInt n, PetscInt N, PetscInt bs,
                                          PetscLayout *map) {
  SCOPED_BY(layout_destroy) Layout layout = {0};
  PetscCall(layout_create(comm, n, N, bs < 0 ? 1 : bs, &layout));
  PetscCall(PetscLayoutCreate(comm, map));
  show(*map, &layout);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLayoutDestroy(PetscLayout *map) {
  CHECK_POINTER(map);
  Published *dropped = inside(*map);
  *map = NULL;
  if (!dropped || --dropped->references)
    return PETSC_SUCCESS;
  layout_destroy(&dropped->layout);
  return PetscFree(dropped);
}

PetscErrorCode PetscLayoutReference(PetscLayout map, PetscLayout *other) {
  CHECK_POINTER(map);
  CHECK_POINTER(other);
  inside(map)->references++;
  PetscCall(PetscLayoutDestroy(other));
  *other = map;
  return PETSC_SUCCESS;
}

static PetscErrorCode set_size(PetscLayout map, bool is_local, PetscInt size) {
  CHECK_POINTER(map);
  PetscInt *kept = is_local ? &map->n : &map->N;
  PetscCheck(!map->range || size == *kept || size == PETSC_DECIDE, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE,
             "The sizes of a layout cannot change after PetscLayoutSetUp()");
  *kept = map->range ? *kept : size;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLayoutSetLocalSize(PetscLayout map, PetscInt n) {
  return set_size(map, true, n);
}

PetscErrorCode PetscLayoutSetSize(PetscLayout map, PetscInt N) {
  return set_size(map, false, N);
}

PetscErrorCode PetscLayoutSetBlockSize(PetscLayout map, PetscInt bs) {
  CHECK_POINTER(map);
  PetscCall(layout_set_block(&inside(map)->layout, bs));
  map->bs = bs;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLayoutSetUp(PetscLayout map) {
  CHECK_POINTER(map);
  if (map->range)
    return PETSC_SUCCESS;
  SCOPED_BY(layout_destroy) Layout layout = {0};
  PetscCall(layout_create(map->comm, map->n, map->N, map->bs, &layout));
  show(map, &layout);
  return PETSC_SUCCESS;
}

CHECKED_GETTER(PetscLayoutGetLocalSize, PetscLayout, map, CHECK_POINTER(map), PetscInt, map->n)
CHECKED_GETTER(PetscLayoutGetSize, PetscLayout, map, CHECK_POINTER(map), PetscInt, map->N)
CHECKED_GETTER(PetscLayoutGetBlockSize, PetscLayout, map, CHECK_POINTER(map), PetscInt, map->bs)
CHECKED_GETTER(PetscLayoutGetRanges, PetscLayout, map, PetscCall(check_set_up(map)),
               const PetscInt *, map->range)

PetscErrorCode PetscLayoutGetRange(PetscLayout map, PetscInt *begin, PetscInt *end) {
  PetscCall(check_set_up(map));
  GIVE(begin, map->rstart);
  GIVE(end, map->rend);
  return PETSC_SUCCESS;
}

/* The index N counts as the last rank's. */
PetscErrorCode PetscLayoutFindOwnerIndex(PetscLayout map, PetscInt index, PetscMPIInt *owner,
                                         PetscInt *local) {
  PetscCall(check_set_up(map));
  PetscCheck(index >= 0 && index <= map->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The index %" PetscInt_FMT " lies outside a layout of size %" PetscInt_FMT, index,
             map->N);
  const int rank = layout_owner(&inside(map)->layout, index);
  GIVE(owner, rank);
  GIVE(local, index - map->range[rank]);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLayoutFindOwner(PetscLayout map, PetscInt index, PetscMPIInt *owner) {
  return PetscLayoutFindOwnerIndex(map, index, owner, NULL);
}

PetscErrorCode PetscLayoutCompare(PetscLayout a, PetscLayout b, PetscBool *same) {
  CHECK_POINTER(a);
  CHECK_POINTER(b);
  GIVE(same, a->range && b->range && layout_equal(&inside(a)->layout, &inside(b)->layout));
  return PETSC_SUCCESS;
}

static PetscErrorCode drop_published(void *map) {
  return PetscLayoutDestroy(&(PetscLayout){map});
}

PetscErrorCode layout_publish(void *object, const char *key, const Layout *layout,
                              PetscLayout *map) {
  CHECK_POINTER(map);
  *map = object_attached(object, key);
  if (!*map || !layout_equal(&inside(*map)->layout, layout)) {
    PetscCall(PetscLayoutCreate(PetscObjectComm(object), map));
    PetscCall(object_attach(object, key, *map, drop_published));
  }
  show(*map, layout);
  return PETSC_SUCCESS;
}

PetscErrorCode ISGetLayout(IS is, PetscLayout *map) {
  CHECK_IS(is);
  return layout_publish(is, "layout", &is->layout, map);
}

PetscErrorCode VecGetLayout(Vec x, PetscLayout *map) {
  CHECK_VEC_SIZED(x);
  return layout_publish(x, "layout", &x->layout, map);
}

PetscErrorCode VecSetLayout(Vec x, PetscLayout map) {
  CHECK_POINTER(map);
  PetscCall(VecSetBlockSize(x, map->bs));
  return VecSetSizes(x, map->n, map->N);
}
