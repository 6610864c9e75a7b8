/* Setting entries by index, from any rank. */
#include "sys/options.h"
#include "vec/private.h"

#define CHECK_INSERTING(mode)                                                                      \
  PetscCheck((mode) == INSERT_VALUES || (mode) == ADD_VALUES, PETSC_COMM_SELF,                     \
             PETSC_ERR_ARG_OUTOFRANGE, "Argument mode must be INSERT_VALUES or ADD_VALUES")

static PetscErrorCode open_stash(Vec x) {
  return x->stash ? PETSC_SUCCESS : PetscNew(&x->stash);
}

/* The checks that a series of calls in one mode needs only once. This rank's own entries are set
   at once and in order, so the mode may change unless values for other ranks are waiting. */
static PetscErrorCode start_setting(Vec x, InsertMode mode) {
  CHECK_VEC_SIZED(x);
  CHECK_INSERTING(mode);
  PetscCheck(!x->stashes || x->stash->mode == mode, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "INSERT_VALUES and ADD_VALUES cannot be mixed while values for other ranks are "
             "waiting: call VecAssemblyBegin() and VecAssemblyEnd() between them");
  PetscCall(vec_check_unlocked(x, "x"));
  const int earlier_modes = x->earlier_modes | (x->insert_mode != mode) << x->insert_mode;
  PetscCall(vec_prepare(x, ON_HOST, true));
  x->settable = vec_update(x, ON_HOST);
  x->earlier_modes = earlier_modes;
  x->insert_mode = mode;
  return PETSC_SUCCESS;
}

static inline PetscErrorCode keep_setting(Vec x, InsertMode mode) {
  if (!x || x->object.class_of != &vec_class || !x->settable || x->insert_mode != mode || x->owner)
    return start_setting(x, mode);
  x->object.state++;
  return PETSC_SUCCESS;
}

static PetscErrorCode set_elsewhere(Vec x, PetscInt index, double value) {
  if (index < 0 && x->ignore_negative)
    return PETSC_SUCCESS;
  PetscCall(vec_check_index(x, index));
  if (x->ignore_off_rank)
    return PETSC_SUCCESS;
  PetscCall(open_stash(x));
  struct Stash *stash = x->stash;
  PetscCall(GROW(stash->entry, stash->count + 1));
  x->stashes = true;
  stash->mode = x->insert_mode;
  stash->entry[stash->count++] = (Entry){index, value};
  return PETSC_SUCCESS;
}

static inline PetscErrorCode set_entry(Vec x, PetscInt index, double value) {
  if (!layout_owns(&x->layout, index))
    return set_elsewhere(x, index, value);
  double *entry = &x->settable[index - x->layout.first];
  *entry = x->insert_mode == ADD_VALUES ? *entry + value : value;
  return PETSC_SUCCESS;
}

PetscErrorCode VecSetValue(Vec x, PetscInt index, PetscScalar value, InsertMode mode) {
  PetscCall(keep_setting(x, mode));
  return set_entry(x, index, value);
}

/* NULL values stand for zeros. */
static inline PetscErrorCode set_values(Vec x, bool local, bool blocked, PetscInt n,
                                        const PetscInt indices[], const PetscScalar values[],
                                        InsertMode mode) {
  PetscCall(keep_setting(x, mode));
  CHECK_ARRAY(indices, n);
  ISLocalToGlobalMapping map = NULL;
  if (local)
    PetscCall(VecGetLocalToGlobalMapping(x, &map));
  PetscCheck(map || !local || x->object.ranks == 1, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Vector x has no local numbering: call VecSetLocalToGlobalMapping() first");
  const int width = !blocked ? 1 : map ? map->block : x->layout.block;
  for (PetscInt k = 0; k < n; k++) {
    PetscInt index = indices[k];
    if (map)
      PetscCall((blocked ? ISLocalToGlobalMappingApplyBlock
                         : ISLocalToGlobalMappingApply)(map, 1, &indices[k], &index));
    if (index < 0 && (blocked || (map && indices[k] >= 0)))
      continue;
    if (blocked && index >= x->layout.global / width)
      SETERRQ(PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
              "Block %" PetscInt_FMT " is out of range for a vector of %" PetscInt_FMT " blocks",
              index, x->layout.global / width);
    for (int f = 0; f < width; f++)
      PetscCall(set_entry(x, index * width + f, values ? values[k * width + f] : 0));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode VecSetValues(Vec x, PetscInt n, const PetscInt indices[], const PetscScalar values[],
                            InsertMode mode) {
  return set_values(x, false, false, n, indices, values, mode);
}

PetscErrorCode VecSetValuesBlocked(Vec x, PetscInt n, const PetscInt blocks[],
                                   const PetscScalar values[], InsertMode mode) {
  return set_values(x, false, true, n, blocks, values, mode);
}

PetscErrorCode VecSetValueLocal(Vec x, PetscInt index, PetscScalar value, InsertMode mode) {
  return VecSetValuesLocal(x, 1, &index, &value, mode);
}

PetscErrorCode VecSetValuesLocal(Vec x, PetscInt n, const PetscInt indices[],
                                 const PetscScalar values[], InsertMode mode) {
  return set_values(x, true, false, n, indices, values, mode);
}

PetscErrorCode VecSetValuesBlockedLocal(Vec x, PetscInt n, const PetscInt blocks[],
                                        const PetscScalar values[], InsertMode mode) {
  return set_values(x, true, true, n, blocks, values, mode);
}

static PetscErrorCode deliver_stash(Vec x, InsertMode mode) {
  PetscCall(open_stash(x));
  struct Stash *stash = x->stash;
  Parcels arrived;
  PetscCall(layout_route(x->object.comm, &x->layout, stash->count, sizeof(Entry), stash->entry,
                         &arrived));
  stash->count = 0;
  x->stashes = false;
  const Entry *entry = arrived.items;
  for (size_t k = 0; k < parcels_items(&arrived); k++)
    PetscCall(VecSetValue(x, entry[k].index, entry[k].value, mode));
  return parcels_destroy(&arrived);
}

/* Does all the work, so the vector is ready before VecAssemblyEnd(). */
PetscErrorCode VecAssemblyBegin(Vec x) {
  CHECK_VEC_SIZED(x);
  LOG_EVENT("VecAssemblyBegin");
  /* Sets of modes, over all ranks. Values from other ranks arrive last, so they must have one mode,
     which no rank has left for the other. */
  struct {
    int stashed;
    int earlier;
  } modes = {x->stashes ? 1 << x->stash->mode : 0, x->earlier_modes};
  if (x->object.ranks > 1 && !x->ignore_off_rank)
    PetscCall(comm_allreduce(x->object.comm, &modes, 2, MPI_INT, MPI_BOR));
  const InsertMode mode = modes.stashed & 1 << ADD_VALUES ? ADD_VALUES : INSERT_VALUES;
  const bool mixed = (modes.stashed & ~(1 << mode)) || (modes.stashed & modes.earlier);
  if (modes.stashed && !mixed)
    PetscCall(deliver_stash(x, mode));
  if (x->stashes)
    x->stash->count = 0;
  x->stashes = false;
  x->settable = NULL;
  x->insert_mode = NOT_SET_VALUES;
  x->earlier_modes = 0;
  x->assembling = true;
  PetscCall(vec_refresh_held_arrays(x));
  PetscCheck(!mixed, x->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "INSERT_VALUES and ADD_VALUES cannot be mixed when values go to other ranks, so those "
             "have not been set. Assemble between the two modes");
  return PETSC_SUCCESS;
}

PetscErrorCode VecAssemblyEnd(Vec x) {
  CHECK_VEC_SIZED(x);
  if (!x->assembling)
    PetscCall(VecAssemblyBegin(x));
  x->assembling = false;
  PetscCall(vec_refresh_held_arrays(x));
  return option_view(x, "-vec_view", "View each vector when it is assembled", x);
}

PetscErrorCode VecSetOption(Vec x, VecOption option, PetscBool value) {
  CHECK_OBJECT(x, vec_class);
  if (option == VEC_IGNORE_OFF_PROC_ENTRIES)
    x->ignore_off_rank = value;
  else if (option == VEC_IGNORE_NEGATIVE_INDICES)
    x->ignore_negative = value;
  return PETSC_SUCCESS;
}

PetscErrorCode VecSetLocalToGlobalMapping(Vec x, ISLocalToGlobalMapping map) {
  CHECK_OBJECT(x, vec_class);
  if (map)
    CHECK_OBJECT(map, mapping_class);
  return object_assign(&x->mapping, map);
}

PetscErrorCode VecGetLocalToGlobalMapping(Vec x, ISLocalToGlobalMapping *map) {
  CHECK_OBJECT(x, vec_class);
  CHECK_POINTER(map);
  if (!x->mapping && x->hooks && x->hooks->number)
    PetscCall(x->hooks->number(x));
  *map = x->mapping;
  return PETSC_SUCCESS;
}

PetscErrorCode VecGetValues(Vec x, PetscInt n, const PetscInt indices[], PetscScalar values[]) {
  CHECK_VEC(x);
  CHECK_ARRAY(indices, n);
  CHECK_ARRAY(values, n);
  PetscCall(vec_prepare(x, ON_HOST, true));
  const double *entry = vec_read(x, ON_HOST);
  for (PetscInt k = 0; k < n; k++) {
    if (indices[k] < 0 && x->ignore_negative)
      continue;
    PetscCheck(layout_owns(&x->layout, indices[k]), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Index %" PetscInt_FMT
               " is out of range: this rank can read only its own entries, %" PetscInt_FMT
               " <= i < %" PetscInt_FMT ". A VecScatter fetches others",
               indices[k], x->layout.first, x->layout.first + x->layout.local);
    values[k] = entry[indices[k] - x->layout.first];
  }
  return PETSC_SUCCESS;
}

/* The listed values are copies of entries, so adding them is a halo exchange to the owners. */
PetscErrorCode VecSetPreallocationCOO(Vec x, PetscCount n, const PetscInt indices[]) {
  PetscCall(VecSetUp(x));
  PetscCheck(n >= 0 && n <= INT_MAX && (indices || !n), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument indices must be a list of 0 to %d indices", INT_MAX);
  SCRATCH(int, owner, n);
  SCRATCH(int, owner_index, n);
  SCRATCH(int, position, n);
  int kept = 0;
  for (int k = 0; k < n; k++) {
    if (indices[k] >= 0)
      PetscCall(vec_check_index(x, indices[k]));
    if (indices[k] < 0 || (x->ignore_off_rank && !layout_owns(&x->layout, indices[k])))
      continue;
    layout_locate(&x->layout, indices[k], &owner[kept], &owner_index[kept]);
    position[kept++] = k;
  }
  PetscCall(open_stash(x));
  PetscCall(halo_destroy(&x->stash->coo));
  x->stash->coo_count = (size_t)n;
  return halo_create(x->object.comm, 1, kept, owner, owner_index, position, &x->stash->coo);
}

PetscErrorCode VecSetValuesCOO(Vec x, const PetscScalar values[], InsertMode mode) {
  CHECK_VEC_WRITABLE(x);
  PetscCheck(x->stash && x->stash->coo, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Call VecSetPreallocationCOO() before VecSetValuesCOO()");
  CHECK_INSERTING(mode);
  LOG_EVENT("VecSetValuesCOO");
  if (mode == INSERT_VALUES)
    PetscCall(VecSet(x, 0));
  const size_t bytes = x->stash->coo_count * sizeof(double);
  SCOPED_BY(buffer_destroy) Buffer given = {.bytes = bytes};
  if (values)
    buffer_borrow(&given, device_owns(values) ? ON_DEVICE : ON_HOST, bytes, (void *)values);
  PetscCall(buffer_prepare(&given, x->place, true));
  PetscCall(vec_prepare(x, x->place, true));
  if (!values)
    memory_zero(x->place, buffer_write(&given, x->place), bytes);
  PetscCall(halo_begin(x->stash->coo, HALO_TO_OWNERS, x->place, buffer_read(&given, x->place)));
  PetscCall(halo_end(x->stash->coo, ADD_VALUES, vec_update(x, x->place)));
  /* The caller may reuse its array at once, so no queued kernel may still read it. */
  if (given.borrowed[ON_DEVICE])
    PetscCall(device_synchronize());
  return vec_refresh_held_arrays(x);
}

PetscErrorCode VecStashSetInitialSize(Vec x, PETSC_UNUSED PetscInt entries,
                                      PETSC_UNUSED PetscInt blocks) {
  CHECK_OBJECT(x, vec_class);
  return PETSC_SUCCESS;
}
