/* The mirrored buffer, and the only code that copies between host and device. */
#include "device/backend.h"

static PetscErrorCode allocate(Buffer *buffer, Place side) {
  if (buffer->data[side] || !buffer->bytes)
    return PETSC_SUCCESS;
  if (side == ON_HOST)
    return PetscMalloc(buffer->bytes, &buffer->data[side]);
  PetscCall(device_require());
  device_check(backend->allocate(buffer->bytes, &buffer->data[side]));
  PetscCheck(buffer->data[side], PETSC_COMM_SELF, PETSC_ERR_MEM,
             "Out of device memory: %zu bytes were asked for, and %zu are free. Use more GPUs or a "
             "smaller problem",
             buffer->bytes, backend->free_bytes());
  counters.device_allocations++;
  return PETSC_SUCCESS;
}

PetscErrorCode buffer_create(Buffer *buffer, Place home, size_t bytes) {
  Buffer made = {.bytes = bytes};
  *buffer = (Buffer){0};
  if (home == ON_DEVICE)
    PetscCall(device_require());
  PetscCall(allocate(&made, home));
  *buffer = made;
  return PETSC_SUCCESS;
}

/* The host's memory is not staging memory, so it is only safe again after a wait. */
static void copy_now(Place to_side, void *to, Place from_side, const void *from, size_t bytes) {
  memory_copy(to_side, to, from_side, from, bytes);
  if (bytes && to_side != from_side)
    device_wait();
}

PetscErrorCode buffer_create_from(Buffer *buffer, Place home, size_t bytes, const void *host) {
  PetscCall(buffer_create(buffer, home, bytes));
  copy_now(home, buffer_write(buffer, home), ON_HOST, host, bytes);
  return PETSC_SUCCESS;
}

PetscErrorCode buffer_resize(Buffer *buffer, Place home, size_t bytes) {
  if (buffer->bytes == bytes)
    return PETSC_SUCCESS;
  buffer_destroy(buffer);
  return buffer_create(buffer, home, bytes);
}

void buffer_borrow(Buffer *buffer, Place side, size_t bytes, void *memory) {
  *buffer = (Buffer){.bytes = bytes};
  buffer->data[side] = memory;
  buffer->valid[side] = true;
  buffer->borrowed[side] = true;
}

void buffer_destroy(Buffer *buffer) {
  if (!buffer->borrowed[ON_HOST])
    (void)PetscFree(buffer->data[ON_HOST]);
  if (!buffer->borrowed[ON_DEVICE] && buffer->data[ON_DEVICE] && backend)
    device_check(backend->release(buffer->data[ON_DEVICE]));
  *buffer = (Buffer){0};
}

void buffer_validate(Buffer *buffer, Place side, bool copies) {
  PetscCallVoid(allocate(buffer, side));
  if (copies && buffer->valid[!side])
    copy_now(side, buffer->data[side], !side, buffer->data[!side], buffer->bytes);
  buffer->valid[side] = true;
}

PetscErrorCode staging_create(size_t bytes, void **memory) {
  PetscCall(device_require());
  *memory = backend->allocate_staging(PetscMax(bytes, 1));
  PetscCheck(*memory, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "Out of pinned host memory: %zu bytes were asked for", bytes);
  counters.host_allocations++;
  return PETSC_SUCCESS;
}

void staging_destroy(void *memory) {
  if (!memory || !backend)
    return;
  device_wait();
  backend->release_staging(memory);
}

void memory_copy(Place to_side, void *to, Place from_side, const void *from, size_t bytes) {
  if (!bytes || to == from)
    return;
  if (to_side == ON_HOST && from_side == ON_HOST) {
    memcpy(to, from, bytes);
    return;
  }
  if (from_side == ON_HOST) {
    counters.uploads++;
    counters.upload_bytes += (double)bytes;
  } else if (to_side == ON_HOST) {
    counters.downloads++;
    counters.download_bytes += (double)bytes;
  }
  device_queued("copy", backend->copy(to, from, bytes));
}

void memory_zero(Place side, void *memory, size_t bytes) {
  if (bytes && side == ON_HOST)
    memset(memory, 0, bytes);
  else if (bytes)
    device_queued("zero", backend->zero(memory, bytes));
}
