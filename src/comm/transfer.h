/* A list of moves within one rank, from items of one array to items of another. It packs and
   unpacks messages, and moves what needs no message. */
#pragma once

#include "comm/transfer_kernels.h"
#include "device/device.h"

/* One direction's moves, in doubles, split so that no two indices of a kernel share a target. */
typedef struct {
  bool built;
  int runs;
  int longest;
  Buffer run;
  int singles;
  Buffer single_from;
  Buffer single_to;
  int crowds; /* targets that are reached more than once */
  Buffer crowd_start;
  Buffer crowd_from;
  Buffer crowd_to;
} Schedule;

/* Starts zeroed but for the width. */
typedef struct {
  int width; /* doubles in an item */
  int runs;
  int capacity;
  Run *run; /* in items */
  Schedule schedule[2];
} Transfer;

PetscErrorCode transfer_add_run(Transfer *transfer, Run run);
PetscErrorCode transfer_destroy(Transfer *transfer);

static inline PetscErrorCode transfer_add(Transfer *transfer, int from, int to) {
  Run *last = transfer->runs ? &transfer->run[transfer->runs - 1] : NULL;
  if (!last || from != last->from + last->length || to != last->to + last->length)
    return transfer_add_run(transfer, (Run){from, to, 1});
  last->length++;
  return PETSC_SUCCESS;
}

static inline Meeting meeting_of(InsertMode mode) {
  return mode == ADD_VALUES   ? MEET_ADD
         : mode == MAX_VALUES ? MEET_MAX
         : mode == MIN_VALUES ? MEET_MIN
                              : MEET_REPLACE;
}

/* Makes the moves, or the opposite ones. Items that meet are combined in the order of the list. */
PetscErrorCode transfer_apply(Transfer *transfer, bool backwards, Place on, Meeting meeting,
                              const double *source, double *target);
/* The same on the host for items of any type, which replace their targets. */
void transfer_bytes(const Transfer *transfer, bool backwards, size_t item_bytes, const void *source,
                    void *target);
