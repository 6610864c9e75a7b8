/* The ways to a vector's entries: for the library's kernels, and on loan to the user. */
#include "vec/private.h"

static bool is_window(Vec x) {
  return x->owner && !x->copied;
}

/* Any access ends a series of VecSetValues() calls. */
static void touch(Vec x) {
  x->insert_mode = NOT_SET_VALUES;
  x->settable = NULL;
}

const double *vec_read_fully(Vec x, Place on) {
  touch(x);
  if (is_window(x)) {
    const double *all = vec_read(x->owner, on);
    return all ? all + x->offset : NULL;
  }
  if (vec_is_fresh(x))
    memory_zero(on, buffer_write(&x->buffer, on), x->buffer.bytes);
  return buffer_read(&x->buffer, on);
}

const Buffer *vec_storage(Vec x) {
  return is_window(x) ? vec_storage(x->owner) : &x->buffer;
}

/* Marks the other side stale, taking for granted that side `on` will be whole. */
static double *claim(Vec x, Place on) {
  touch(x);
  x->object.state++;
  double *all = is_window(x) ? claim(x->owner, on) : buffer_write(&x->buffer, on);
  return all && is_window(x) ? all + x->offset : all;
}

double *vec_claim_fully(Vec x, Place on, bool keeps) {
  if (keeps || vec_storage(x)->bytes != (size_t)x->layout.local * sizeof(double))
    vec_read(x, on);
  return claim(x, on);
}

void vec_settle(Vec x) {
  if (vec_storage(x)->borrowed[x->place])
    vec_read(x, x->place);
}

PetscErrorCode vec_window_open(Vec window, Vec owner, int offset) {
  PetscCheck(!window->owner, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "This vector stands for another one already: restore it first");
  PetscCall(object_assign(&window->owner, owner));
  if (window->place != owner->place)
    vec_move(window, owner->place);
  window->offset = offset;
  window->buffer.valid[ON_HOST] = window->buffer.valid[ON_DEVICE] = false;
  /* The vendor's libraries need 16-byte alignment. */
  window->copied = owner->place == ON_DEVICE && offset % 2 && window->layout.local;
  if (window->copied)
    memory_copy(ON_DEVICE, claim(window, ON_DEVICE), ON_DEVICE, vec_read(owner, ON_DEVICE) + offset,
                window->buffer.bytes);
  window->opened_state = ++window->object.state;
  return PETSC_SUCCESS;
}

PetscErrorCode vec_window_close(Vec window) {
  if (window->copied && window->object.state != window->opened_state)
    memory_copy(ON_DEVICE, vec_update(window->owner, ON_DEVICE) + window->offset, ON_DEVICE,
                vec_read(window, ON_DEVICE), window->buffer.bytes);
  touch(window);
  window->copied = false;
  window->buffer.valid[ON_HOST] = window->buffer.valid[ON_DEVICE] = false;
  return VecDestroy(&window->owner);
}

/* Several loans of one array may be open at once. */
static PetscErrorCode lend(Vec x, Place side, bool writable, const PetscScalar *array[]) {
  PetscCall(vec_check_ready(x, writable, "x"));
  CHECK_POINTER(array);
  PetscCheck(!(x->writers || (writable && x->readers)) || x->lent_on == side, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE, "The %s array of vector x was not restored",
             side == ON_HOST ? "device" : "host");
  if (side == ON_DEVICE)
    PetscCall(device_require());
  *array = writable ? vec_update(x, side) : vec_read(x, side);
  x->lent_on = side;
  x->writers += writable;
  x->readers += !writable;
  return PETSC_SUCCESS;
}

/* Programs mix up the forms of Restore, and no harm comes of it. */
static PetscErrorCode take_back(Vec x, bool writable, const PetscScalar *array[]) {
  CHECK_VEC_SIZED(x);
  if (x->writers && (writable || !x->readers)) {
    x->writers--;
    claim(x, x->lent_on);
  } else if (x->readers) {
    x->readers--;
  }
  GIVE(array, NULL);
  return PETSC_SUCCESS;
}

static PetscErrorCode lend_at_home(Vec x, bool writable, const PetscScalar *array[],
                                   PetscMemType *type) {
  CHECK_VEC_SIZED(x);
  GIVE(type, x->place == ON_DEVICE ? PETSC_MEMTYPE_CUDA : PETSC_MEMTYPE_HOST);
  return lend(x, x->place, writable, array);
}

#define DEFINE_LOAN(get, restore, Array, side, writable)                                           \
  PetscErrorCode get(Vec x, Array array) {                                                         \
    return lend(x, side, writable, (const PetscScalar **)array);                                   \
  }                                                                                                \
  DEFINE_RETURN(restore, Array, writable)

#define DEFINE_HOME_LOAN(get, restore, Array, writable)                                            \
  PetscErrorCode get(Vec x, Array array, PetscMemType *type) {                                     \
    return lend_at_home(x, writable, (const PetscScalar **)array, type);                           \
  }                                                                                                \
  DEFINE_RETURN(restore, Array, writable)

#define DEFINE_RETURN(restore, Array, writable)                                                    \
  PetscErrorCode restore(Vec x, Array array) {                                                     \
    return take_back(x, writable, (const PetscScalar **)array);                                    \
  }

DEFINE_LOAN(VecGetArray, VecRestoreArray, PetscScalar **, ON_HOST, true)
DEFINE_LOAN(VecGetArrayWrite, VecRestoreArrayWrite, PetscScalar **, ON_HOST, true)
DEFINE_LOAN(VecGetArrayRead, VecRestoreArrayRead, const PetscScalar **, ON_HOST, false)
DEFINE_LOAN(VecCUDAGetArray, VecCUDARestoreArray, PetscScalar **, ON_DEVICE, true)
DEFINE_LOAN(VecCUDAGetArrayWrite, VecCUDARestoreArrayWrite, PetscScalar **, ON_DEVICE, true)
DEFINE_LOAN(VecCUDAGetArrayRead, VecCUDARestoreArrayRead, const PetscScalar **, ON_DEVICE, false)
DEFINE_HOME_LOAN(VecGetArrayAndMemType, VecRestoreArrayAndMemType, PetscScalar **, true)
DEFINE_HOME_LOAN(VecGetArrayWriteAndMemType, VecRestoreArrayWriteAndMemType, PetscScalar **, true)
DEFINE_HOME_LOAN(VecGetArrayReadAndMemType, VecRestoreArrayReadAndMemType, const PetscScalar **,
                 false)

static PetscErrorCode place_array(Vec x, Place side, const PetscScalar array[]) {
  CHECK_VEC_WRITABLE(x);
  CHECK_ARRAY(array, x->layout.local);
  PetscCheck(!x->placed, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Vector x has a placed array already: call VecResetArray() first");
  PetscCheck(!x->owner, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Vector x stands for part of another vector: place the array in that one");
  if (side == ON_DEVICE)
    PetscCall(device_require());
  x->own = x->buffer;
  x->placed = true;
  buffer_borrow(&x->buffer, side, x->own.bytes, (void *)array);
  claim(x, side);
  return PETSC_SUCCESS;
}

PetscErrorCode VecPlaceArray(Vec x, const PetscScalar array[]) {
  return place_array(x, ON_HOST, array);
}

PetscErrorCode VecCUDAPlaceArray(Vec x, const PetscScalar array[]) {
  return place_array(x, ON_DEVICE, array);
}

PetscErrorCode VecResetArray(Vec x) {
  CHECK_VEC_WRITABLE(x);
  if (!x->placed)
    return PETSC_SUCCESS;
  vec_update(x, x->buffer.borrowed[ON_HOST] ? ON_HOST : ON_DEVICE);
  buffer_destroy(&x->buffer);
  x->buffer = x->own;
  x->own = (Buffer){0};
  x->placed = false;
  return PETSC_SUCCESS;
}

ALIAS(VecCUDAResetArray, VecResetArray);

PetscErrorCode VecGetOffloadMask(Vec x, PetscOffloadMask *mask) {
  CHECK_VEC_SIZED(x);
  CHECK_POINTER(mask);
  const Buffer *buffer = vec_storage(x);
  if (buffer->valid[ON_DEVICE])
    *mask = buffer->valid[ON_HOST] ? PETSC_OFFLOAD_BOTH : PETSC_OFFLOAD_GPU;
  else
    *mask = buffer->valid[ON_HOST] || x->place == ON_HOST ? PETSC_OFFLOAD_CPU : PETSC_OFFLOAD_GPU;
  return PETSC_SUCCESS;
}

PetscErrorCode VecLockReadPush(Vec x) {
  CHECK_OBJECT(x, vec_class);
  touch(x);
  x->locks++;
  return PETSC_SUCCESS;
}

PetscErrorCode VecLockReadPop(Vec x) {
  CHECK_OBJECT(x, vec_class);
  PetscCheck(x->locks > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Vector x is not locked");
  x->locks--;
  return PETSC_SUCCESS;
}
