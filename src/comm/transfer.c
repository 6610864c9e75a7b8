#include "comm/transfer.h"

#include <stdlib.h>
#include <string.h>

/* In doubles. Shorter runs move faster one by one; longer ones are cut to suit a launch. */
enum { SHORTEST_RUN = 16, LONGEST_RUN = 1024 };

PetscErrorCode transfer_add_run(Transfer *transfer, Run run) {
  if (transfer->runs == transfer->capacity) {
    transfer->capacity += transfer->capacity / 2 + 4;
    PetscCall(PetscRealloc((size_t)transfer->capacity * sizeof(Run), &transfer->run));
  }
  transfer->run[transfer->runs++] = run;
  return PETSC_SUCCESS;
}

PetscErrorCode transfer_destroy(Transfer *transfer) {
  for (Schedule *schedule = transfer->schedule; schedule < transfer->schedule + 2; schedule++) {
    buffer_destroy(&schedule->run);
    buffer_destroy(&schedule->single_from);
    buffer_destroy(&schedule->single_to);
    buffer_destroy(&schedule->crowd_start);
    buffer_destroy(&schedule->crowd_from);
    buffer_destroy(&schedule->crowd_to);
  }
  return PetscFree(transfer->run);
}

static Run oriented(const Transfer *transfer, int which, bool backwards) {
  const Run run = transfer->run[which];
  return backwards ? (Run){run.to, run.from, run.length} : run;
}

static PetscErrorCode create_ints(Buffer *buffer, int count, int **ints) {
  PetscCall(buffer_create(buffer, ON_HOST, (size_t)count * sizeof(int)));
  *ints = buffer_write(buffer, ON_HOST);
  return PETSC_SUCCESS;
}

/* Schedules moves whose targets all differ. */
static PetscErrorCode schedule_distinct(const Transfer *moves, bool backwards, Schedule *schedule) {
  const int width = moves->width;
  for (int r = 0; r < moves->runs; r++) {
    const int length = moves->run[r].length * width;
    if (length < SHORTEST_RUN)
      schedule->singles += length;
    else
      schedule->runs += (length - 1) / LONGEST_RUN + 1;
  }
  int *from;
  int *to;
  PetscCall(create_ints(&schedule->single_from, schedule->singles, &from));
  PetscCall(create_ints(&schedule->single_to, schedule->singles, &to));
  PetscCall(buffer_create(&schedule->run, ON_HOST, (size_t)schedule->runs * sizeof(Run)));
  Run *piece = buffer_write(&schedule->run, ON_HOST);
  for (int r = 0; r < moves->runs; r++) {
    const Run run = oriented(moves, r, backwards);
    const int length = run.length * width;
    const int step =
        length < SHORTEST_RUN ? 1 : (length - 1) / ((length - 1) / LONGEST_RUN + 1) + 1;
    for (int done = 0; done < length; done += PetscMin(step, length - done)) {
      if (step == 1) {
        *from++ = run.from * width + done;
        *to++ = run.to * width + done;
      } else {
        *piece++ =
            (Run){run.from * width + done, run.to * width + done, PetscMin(step, length - done)};
        schedule->longest = PetscMax(schedule->longest, step);
      }
    }
  }
  return PETSC_SUCCESS;
}

/* Groups moves by their target, among `targets` items, keeping their order within a group. */
static PetscErrorCode schedule_crowds(const Transfer *moves, int targets, Schedule *schedule) {
  const int width = moves->width;
  int *next;
  PetscCall(PetscCalloc1((size_t)targets * width, &next));
  int members = 0;
  for (const Run *run = moves->run; run < moves->run + moves->runs; run++) {
    for (int k = 0; k < run->length * width; k++)
      schedule->crowds += !next[run->to * width + k]++;
    members += run->length * width;
  }
  int *start;
  int *from;
  int *to;
  PetscCall(create_ints(&schedule->crowd_start, schedule->crowds + 1, &start));
  PetscCall(create_ints(&schedule->crowd_from, members, &from));
  PetscCall(create_ints(&schedule->crowd_to, schedule->crowds, &to));
  start[0] = 0;
  for (int target = 0, crowd = 0; crowd < schedule->crowds; target++) {
    if (!next[target])
      continue;
    to[crowd] = target;
    start[crowd + 1] = start[crowd] + next[target];
    next[target] = start[crowd++];
  }
  for (const Run *run = moves->run; run < moves->run + moves->runs; run++) {
    for (int k = 0; k < run->length * width; k++)
      from[next[run->to * width + k]++] = run->from * width + k;
  }
  return PetscFree(next);
}

/* Gives false as soon as a target is reached twice. */
static bool mark_targets(const Transfer *transfer, bool backwards, bool *reached) {
  for (int r = 0; r < transfer->runs; r++) {
    const Run run = oriented(transfer, r, backwards);
    for (int to = run.to; to < run.to + run.length; to++) {
      if (reached[to])
        return false;
      reached[to] = true;
    }
  }
  return true;
}

/* The first move to each target keeps its run. Later ones follow in a kernel of their own. */
static PetscErrorCode schedule_build(const Transfer *transfer, bool backwards, Schedule *schedule) {
  bool ascending = true;
  int targets = 0;
  for (int r = 0; r < transfer->runs; r++) {
    const Run run = oriented(transfer, r, backwards);
    ascending = ascending && run.to >= targets;
    targets = PetscMax(targets, run.to + run.length);
  }
  schedule->built = true;
  if (ascending)
    return schedule_distinct(transfer, backwards, schedule);

  bool *reached;
  PetscCall(PetscCalloc1(targets, &reached));
  if (mark_targets(transfer, backwards, reached)) {
    PetscCall(PetscFree(reached));
    return schedule_distinct(transfer, backwards, schedule);
  }
  Transfer first = {.width = transfer->width};
  Transfer later = first;
  PetscCall(PetscArrayzero(reached, targets));
  for (int r = 0; r < transfer->runs; r++) {
    const Run run = oriented(transfer, r, backwards);
    for (int k = 0; k < run.length; k++) {
      PetscCall(transfer_add(reached[run.to + k] ? &later : &first, run.from + k, run.to + k));
      reached[run.to + k] = true;
    }
  }
  PetscCall(PetscFree(reached));
  PetscCall(schedule_distinct(&first, false, schedule));
  if (later.runs)
    PetscCall(schedule_crowds(&later, targets, schedule));
  PetscCall(transfer_destroy(&first));
  return transfer_destroy(&later);
}

static PetscErrorCode apply_runs(Schedule *schedule, Place on, TransferArgs *args) {
  args->run = buffer_read(&schedule->run, on);
  if (on == ON_DEVICE)
    return launch_grid(on, &transfer_runs, (int[]){schedule->longest, schedule->runs, 1}, args);
  for (int r = 0; r < schedule->runs; r++, args->run++) {
    const Run run = *args->run;
    if (args->meeting == MEET_REPLACE)
      memmove(args->target + run.to, args->source + run.from, (size_t)run.length * sizeof(double));
    else
      PetscCall(launch(on, &transfer_runs, run.length, args));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode transfer_apply(Transfer *transfer, bool backwards, Place on, Meeting meeting,
                              const double *source, double *target) {
  Schedule *schedule = &transfer->schedule[backwards];
  if (!schedule->built)
    PetscCall(schedule_build(transfer, backwards, schedule));
  TransferArgs args = {.source = source, .meeting = meeting};
  args.target = target;
  if (schedule->runs)
    PetscCall(apply_runs(schedule, on, &args));
  if (schedule->singles) {
    args.from = buffer_read(&schedule->single_from, on);
    args.to = buffer_read(&schedule->single_to, on);
    PetscCall(launch(on, &transfer_singles, schedule->singles, &args));
  }
  if (schedule->crowds) {
    args.start = buffer_read(&schedule->crowd_start, on);
    args.from = buffer_read(&schedule->crowd_from, on);
    args.to = buffer_read(&schedule->crowd_to, on);
    PetscCall(launch(on, &transfer_crowds, schedule->crowds, &args));
  }
  return PETSC_SUCCESS;
}

void transfer_bytes(const Transfer *transfer, bool backwards, size_t item_bytes, const void *source,
                    void *target) {
  for (int r = 0; r < transfer->runs; r++) {
    const Run run = oriented(transfer, r, backwards);
    memmove((char *)target + run.to * item_bytes, (const char *)source + run.from * item_bytes,
            run.length * item_bytes);
  }
}
