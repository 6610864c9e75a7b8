/* The library's ways to a vector's entries: accessors, windows, placed arrays and locks. */
#include "vec/private.h"

static bool is_window(Vec x) {
  return vec_shown(x) != NULL;
}

/* Any other access ends a series of VecSetValues() calls. */
static void end_set_values(Vec x) {
  x->insert_mode = NOT_SET_VALUES;
  x->earlier_modes = 0;
  x->settable = NULL;
}

const double *vec_read_fully(Vec x, Place on) {
  end_set_values(x);
  if (is_window(x)) {
    const double *all = vec_read(x->owner, on);
    return all ? all + x->offset : NULL;
  }
  if (vec_is_fresh(x))
    memory_zero(on, buffer_write(&x->buffer, on), x->buffer.bytes);
  const double *entries = buffer_read(&x->buffer, on);
  /* The program may write to an array that it holds at any time, so a copy serves only once. */
  if (vec_is_lent_for_writing(x) && x->buffer.valid[x->loans.written_on])
    x->buffer.valid[!x->loans.written_on] = false;
  return entries;
}

const Buffer *vec_storage(Vec x) {
  return is_window(x) ? vec_storage(x->owner) : &x->buffer;
}

/* Marks side `on` as the only valid one. The caller has made it so, or will write every entry. */
static double *claim(Vec x, Place on) {
  end_set_values(x);
  x->object.state++;
  double *all = is_window(x) ? claim(x->owner, on) : buffer_write(&x->buffer, on);
  return all && is_window(x) ? all + x->offset : all;
}

double *vec_claim_fully(Vec x, Place on, bool keeps) {
  if (keeps || vec_storage(x)->bytes != (size_t)x->layout.local * sizeof(double))
    vec_read(x, on);
  return claim(x, on);
}

PetscErrorCode vec_prepare_fully(Vec x, Place on, bool keeps) {
  const size_t bytes = (size_t)x->layout.local * sizeof(double);
  while (is_window(x))
    x = x->owner;
  /* A copy of an array that is held for writing serves only once, so the accessor must make it. */
  if (vec_is_lent_for_writing(x) && on != x->loans.written_on) {
    PetscCall(buffer_prepare(&x->buffer, on, false));
    return on == ON_HOST ? device_synchronize() : PETSC_SUCCESS;
  }
  return buffer_prepare(&x->buffer, on, keeps || x->buffer.bytes != bytes);
}

static PetscErrorCode refresh(Vec x, Place side) {
  PetscCall(vec_prepare(x, side, true));
  vec_read_fully(x, side);
  return PETSC_SUCCESS;
}

PetscErrorCode vec_refresh_held_arrays_fully(Vec x) {
  PetscCall(deferred_error());
  if (vec_storage(x)->borrowed[x->place])
    PetscCall(refresh(x, x->place));
  while (is_window(x))
    x = x->owner;
  for (Place side = ON_HOST; side <= ON_DEVICE; side++) {
    if (x->loans.readers[side] || x->loans.writers[side])
      PetscCall(refresh(x, side));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode vec_window_open(Vec window, Vec owner, int offset) {
  if (window->owner)
    PetscCall(vec_window_close(window));
  /* The vendor's libraries need 16-byte alignment. */
  const bool copies = owner->place == ON_DEVICE && offset % 2 && window->layout.local;
  if (copies) {
    PetscCall(vec_prepare(owner, ON_DEVICE, true));
    PetscCall(buffer_prepare(&window->buffer, ON_DEVICE, false));
  }
  PetscCall(object_assign(&window->owner, owner));
  if (window->place != owner->place)
    vec_move(window, owner->place);
  window->offset = offset;
  window->buffer.valid[ON_HOST] = window->buffer.valid[ON_DEVICE] = false;
  window->copied = copies;
  if (window->copied)
    memory_copy(ON_DEVICE, claim(window, ON_DEVICE), ON_DEVICE, vec_read(owner, ON_DEVICE) + offset,
                window->buffer.bytes);
  window->opened_state = ++window->object.state;
  return PETSC_SUCCESS;
}

PetscErrorCode vec_window_close(Vec window) {
  if (window->loans.count)
    PetscCall(vec_end_loans(window));
  if (window->copied && window->object.state != window->opened_state) {
    PetscCall(vec_prepare(window->owner, ON_DEVICE, true));
    memory_copy(ON_DEVICE, vec_update(window->owner, ON_DEVICE) + window->offset, ON_DEVICE,
                vec_read(window, ON_DEVICE), window->buffer.bytes);
    PetscCall(vec_refresh_held_arrays(window->owner));
  }
  end_set_values(window);
  window->copied = false;
  window->buffer.valid[ON_HOST] = window->buffer.valid[ON_DEVICE] = false;
  return VecDestroy(&window->owner);
}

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
  const Place side = x->buffer.borrowed[ON_HOST] ? ON_HOST : ON_DEVICE;
  PetscCall(vec_prepare(x, side, true));
  vec_update(x, side);
  buffer_destroy(&x->buffer);
  x->buffer = x->own;
  x->own = (Buffer){0};
  x->placed = false;
  return PETSC_SUCCESS;
}

ALIAS(VecCUDAResetArray, VecResetArray);

PetscErrorCode VecReplaceArray(Vec x, const PetscScalar array[]) {
  CHECK_VEC_SIZED(x);
  PetscCall(vec_check_unlocked(x, "x"));
  PetscCheck(!x->owner, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Vector x stands for part of another vector: replace the array of that one");
  PetscCall(vec_end_loans(x));
  Buffer *own = x->placed ? &x->own : &x->buffer;
  const size_t bytes = own->bytes;
  if (own->data[ON_HOST] == array)
    own->data[ON_HOST] = NULL;
  buffer_destroy(&x->buffer);
  buffer_destroy(&x->own);
  x->placed = false;
  x->buffer = (Buffer){.data[ON_HOST] = (void *)array, .valid[ON_HOST] = array, .bytes = bytes};
  end_set_values(x);
  x->object.state++;
  return PETSC_SUCCESS;
}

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
  end_set_values(x);
  x->locks++;
  return PETSC_SUCCESS;
}

PetscErrorCode VecLockReadPop(Vec x) {
  CHECK_OBJECT(x, vec_class);
  PetscCheck(x->locks > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Vector x is not locked");
  x->locks--;
  return PETSC_SUCCESS;
}
