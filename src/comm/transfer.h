/* A list of moves within one rank, between items of two arrays. It packs and unpacks messages, and
   moves what needs no message. */
#pragma once

#include "comm/transfer_kernels.h"
#include "device/device.h"

/* All moves in one direction, grouped by target. Empty if no target is reached twice. */
typedef struct {
  bool are_known;
  int count;
  Buffer start;
  Buffer from;
  Buffer to;
} Crowds;

/* Places count doubles, and are indexed by the array that they lie in. */
typedef struct {
  int width; /* doubles in an item */
  int runs;
  int longest;
  Buffer run;
  int singles;
  Buffer single[2];
  bool is_dense[2]; /* the singles are consecutive, as they are in a message */
  Crowds crowds[2];
} Transfer;

/* Move k joins item place[0][k] of one array and item place[1][k] of the other; a NULL list stands
   for k itself. If there is a list of ranks, only the moves of `wanted` count. */
typedef struct {
  int count;
  const int *place[2];
  const int *rank;
  int wanted;
} MoveList;

static inline int move_place(const MoveList *moves, int side, int k) {
  return moves->place[side] ? moves->place[side][k] : k;
}

PetscErrorCode transfer_build(const MoveList *moves, int width, Transfer *transfer);
void transfer_destroy(Transfer *transfer);

static inline Meeting meeting_of(InsertMode mode) {
  return mode == ADD_VALUES   ? MEET_ADD
         : mode == MAX_VALUES ? MEET_MAX
         : mode == MIN_VALUES ? MEET_MIN
                              : MEET_REPLACE;
}

/* Makes the moves, from the first array or, backwards, from the second. Items that meet are
   combined in the order of the list. */
PetscErrorCode transfer_apply(Transfer *transfer, bool backwards, Place on, Meeting meeting,
                              const double *source, double *target);
/* The same on the host for items of any type, which replace their targets. */
void transfer_bytes(Transfer *transfer, bool backwards, size_t item_bytes, const void *source,
                    void *target);
