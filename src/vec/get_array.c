/* VecGetArray() and its kin. An array that the program has got and not yet restored is a loan.

   The vector stays usable while the array is held. Two rules keep the two sides in step:
   - While an array is lent for writing, the other side's copy is made anew for each use, since the
     program may have written in between (vec_read_fully).
   - An operation that writes the vector ends by copying it to the sides that are lent
     (vec_refresh_held_arrays).
   A window shows its owner's memory, so its loans count for the owner too. */
#include "device/replay.h"
#include "sys/report.h"
#include "vec/private.h"

static int *counts_of(Vec x, bool writable) {
  return writable ? x->loans.writers : x->loans.readers;
}

KRILL_INLINE void count_loan(Vec x, Place side, bool writable, const char *site) {
  int *count = counts_of(x, writable);
  if (!(count[ON_HOST] | count[ON_DEVICE]))
    x->loans.site[writable] = site;
  if (writable)
    x->loans.written_on = side;
  count[side]++;
  x->loans.count++;
  if (side == ON_DEVICE)
    replay_count_shared_arrays(1);
}

static void close_loans(Vec x, Place side, bool writable, int closed) {
  for (; x; x = vec_shown(x)) {
    int *count = counts_of(x, writable);
    const int open = PetscMin(closed, count[side]); /* the owner may have ended them already */
    count[side] -= open;
    x->loans.count -= open;
    if (side == ON_DEVICE)
      replay_count_shared_arrays(-open);
    if (writable && !count[side] && count[!side])
      x->loans.written_on = !side;
  }
}

static PetscErrorCode lend_fully(Vec x, Place side, bool writable, const PetscScalar *array[]) {
  const char *site = take_call_site();
  CHECK_VEC_SIZED(x);
  CHECK_POINTER(array);
  if (writable)
    PetscCall(vec_check_unlocked(x, "x"));
  if (side == ON_DEVICE)
    PetscCall(device_require());
  if (x->stashes)
    notice(NOTICE_UNASSEMBLED_ARRAY,
           "the array taken at %s lacks the values that were set for other ranks' entries, until "
           "VecAssemblyBegin() and VecAssemblyEnd() are called. Later cases are not shown.",
           site ? site : "an unknown line");
  PetscCall(vec_prepare(x, side, true));
  *array = writable ? vec_update(x, side) : vec_read(x, side);
  for (; x; x = vec_shown(x))
    count_loan(x, side, writable, site);
  return PETSC_SUCCESS;
}

/* Whether x is a vector with entries of its own, which are up to date on this side. */
KRILL_INLINE bool is_at_hand(Vec x, Place side) {
  return x && x->object.class_of == &vec_class && x->buffer.valid[side] && !x->owner;
}

KRILL_INLINE PetscErrorCode lend(Vec x, Place side, bool writable, const PetscScalar *array[]) {
  if (PetscUnlikely(!is_at_hand(x, side) || !array || x->stashes || (writable && x->locks)))
    return lend_fully(x, side, writable, array);
  count_loan(x, side, writable, take_call_site());
  *array = writable ? vec_update(x, side) : vec_read(x, side);
  return PETSC_SUCCESS;
}

/* Programs mix up the forms of Restore. This finds the open loan that is most like the one named.
 */
static bool find_loan(Vec x, Place *side, bool *writable) {
  for (int k = 0; k < 4; k++) {
    const Place tried_side = k < 2 ? *side : !*side;
    const bool tried_writable = k % 2 ? !*writable : *writable;
    if (counts_of(x, tried_writable)[tried_side]) {
      *side = tried_side;
      *writable = tried_writable;
      return true;
    }
  }
  return false;
}

static PetscErrorCode take_back_fully(Vec x, Place side, bool writable) {
  CHECK_VEC_SIZED(x);
  if (!find_loan(x, &side, &writable)) {
    /* A second Restore says that the program has written through the pointer again. */
    if (writable && vec_storage(x)->valid[side])
      vec_update(x, side);
    return PETSC_SUCCESS;
  }
  if (writable)
    vec_update(x, x->loans.written_on);
  close_loans(x, side, writable, 1);
  if (writable)
    PetscCall(vec_refresh_held_arrays(x));
  return PETSC_SUCCESS;
}

KRILL_INLINE PetscErrorCode take_back(Vec x, Place side, bool writable) {
  if (PetscUnlikely(!is_at_hand(x, side) || x->loans.count != 1 || !counts_of(x, writable)[side]))
    return take_back_fully(x, side, writable);
  counts_of(x, writable)[side] = x->loans.count = 0;
  if (side == ON_DEVICE)
    replay_count_shared_arrays(-1);
  if (writable)
    vec_update(x, side);
  return PETSC_SUCCESS;
}

PetscErrorCode vec_end_loans(Vec x) {
  const bool was_written = vec_is_lent_for_writing(x);
  if (was_written)
    vec_update(x, x->loans.written_on);
  for (Place side = ON_HOST; side <= ON_DEVICE; side++) {
    close_loans(x, side, false, x->loans.readers[side]);
    close_loans(x, side, true, x->loans.writers[side]);
  }
  return was_written ? vec_refresh_held_arrays(x) : PETSC_SUCCESS;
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
  DEFINE_RETURN(restore, Array, side, writable)

#define DEFINE_HOME_LOAN(get, restore, Array, writable)                                            \
  PetscErrorCode get(Vec x, Array array, PetscMemType *type) {                                     \
    return lend_at_home(x, writable, (const PetscScalar **)array, type);                           \
  }                                                                                                \
  DEFINE_RETURN(restore, Array, x ? x->place : ON_HOST, writable)

#define DEFINE_RETURN(restore, Array, side, writable)                                              \
  PetscErrorCode restore(Vec x, Array array) {                                                     \
    GIVE(array, NULL);                                                                             \
    return take_back(x, side, writable);                                                           \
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

PetscErrorCode VecGetArrays(const Vec x[], PetscInt count, PetscScalar **arrays[]) {
  CHECK_ARRAY(x, count);
  CHECK_POINTER(arrays);
  PetscCall(PetscCalloc1(count, arrays));
  for (PetscInt k = 0; k < count; k++)
    PetscCall(VecGetArray(x[k], &(*arrays)[k]));
  return PETSC_SUCCESS;
}

PetscErrorCode VecRestoreArrays(const Vec x[], PetscInt count, PetscScalar **arrays[]) {
  CHECK_ARRAY(x, count);
  CHECK_POINTER(arrays);
  for (PetscInt k = 0; k < count; k++)
    PetscCall(VecRestoreArray(x[k], NULL));
  return PetscFree(*arrays);
}
