/* Records stages and events as they begin and end. */
#include "sys/log.h"
#include "device/device.h"
#include "sys/options.h"

enum { MAX_DEPTH = 256, MAX_CALLS = 1 << 14, BOUNDARIES_BETWEEN_LOOKS = 256, NO_EVENT = -1 };

/* A stage or an event that has begun. */
typedef struct {
  const char *name;
  PetscLogEvent event;
  int stage;
  int call;
  bool is_recorded;
  bool is_outermost; /* an event within itself counts once */
  double start;
  KrillCounters counts;
} Frame;

/* The beginning or the end of a frame, on its way through the device's queue. */
typedef struct {
  DeviceMark mark; /* NULL if nothing has been queued since the last one */
  double seconds;  /* when the host passed it */
  const char *name;
  int position;
  int frames_above;
  PetscLogEvent event;
  int stage;
  bool begins;
  bool has_device_work;
} Boundary;

static struct {
  Log record;
  PetscViewer viewer;
  Frame frames[MAX_DEPTH];
  int depth;
  int stage;
  double stage_start;
  KrillCounters stage_counts;
} state;

/* The device is timed by marks in its queue, which are read once it has passed them. */
static struct {
  Boundary *queue;
  int count;
  double work_at_mark;
  double reached;
  double starts[MAX_DEPTH];
} timing;

/* Lengthens an array with zeros. Recording must not count as allocation by a solver. */
static void extend(void *array, int *length, int needed, size_t item_bytes) {
  if (needed <= *length)
    return;
  const double allocations = counters.host_allocations;
  char *items;
  PetscCallVoid(memory_reserve(needed * item_bytes, array));
  memcpy((void *)&items, array, sizeof items);
  memset(items + *length * item_bytes, 0, (needed - *length) * item_bytes);
  *length = needed;
  counters.host_allocations = allocations;
}

static void add_since(Totals *totals, double seconds, const KrillCounters *before) {
  totals->seconds += seconds;
  for (size_t k = 0; k < sizeof counters / sizeof(double); k++)
    ((double *)&totals->counts)[k] += ((double *)&counters)[k] - ((const double *)before)[k];
}

static double device_work(const KrillCounters *counts) {
  return counts->launches + counts->uploads + counts->downloads + counts->device_flops;
}

static void time_on_device(const Boundary *boundary) {
  double *start = &timing.starts[boundary->position];
  if (boundary->begins) {
    *start = fmax(timing.reached, boundary->seconds);
    return;
  }
  if (boundary->has_device_work && timing.reached > *start) {
    if (boundary->event != NO_EVENT)
      state.record.stages[boundary->stage].events[boundary->event].device_seconds +=
          timing.reached - *start;
    timeline_add(boundary->name, true, *start, timing.reached);
  }
  memmove(start, start + 1, boundary->frames_above * sizeof *start);
}

static void collect_boundaries(void) {
  int passed = 0;
  for (; passed < timing.count; passed++) {
    const Boundary *boundary = &timing.queue[passed];
    if (boundary->mark && !device_mark_collect(boundary->mark, &timing.reached))
      break;
    time_on_device(boundary);
  }
  timing.count -= passed;
  if (passed)
    PetscArraymove(timing.queue, timing.queue + passed, timing.count);
}

static void pass_boundary(int position, bool begins, double now) {
  const Frame *frame = &state.frames[position];
  if (!device_backend_name()) {
    timing.starts[position] = now;
    return;
  }
  if (timing.count % BOUNDARIES_BETWEEN_LOOKS == 0)
    collect_boundaries();
  extend((void *)&timing.queue, &timing.count, timing.count + 1, sizeof(Boundary));
  const double work = device_work(&counters);
  timing.queue[timing.count - 1] =
      (Boundary){.mark = work != timing.work_at_mark ? device_mark() : NULL,
                 .seconds = now,
                 .name = frame->name,
                 .position = position,
                 .frames_above = state.depth - 1 - position,
                 .event = frame->is_outermost ? frame->event : NO_EVENT,
                 .stage = frame->stage,
                 .begins = begins,
                 .has_device_work = frame->is_recorded && work != device_work(&frame->counts)};
  timing.work_at_mark = work;
}

static int find_call(int parent, const char *name) {
  Log *record = &state.record;
  int call = record->call_count ? record->calls[parent].first_child : 0;
  while (call && record->calls[call].name != name)
    call = record->calls[call].next_sibling;
  if (call || record->call_count == MAX_CALLS)
    return call;
  call = record->call_count;
  extend((void *)&record->calls, &record->call_count, call + 1, sizeof(Call));
  record->calls[call] = (Call){name, parent, 0, record->calls[parent].first_child, 0};
  record->calls[parent].first_child = call;
  return call;
}

static void begin_frame(const char *name, PetscLogEvent event) {
  nvtx_push(name);
  Frame *frame = &state.frames[state.depth++];
  *frame = (Frame){name, event, state.stage, .is_recorded = state.record.active,
                   .is_outermost = event != NO_EVENT};
  if (!frame->is_recorded)
    return;
  for (const Frame *outer = state.frames; outer < frame; outer++) {
    if (outer->event == event && outer->stage == state.stage)
      frame->is_outermost = false;
  }
  frame->call = find_call(frame > state.frames ? frame[-1].call : 0, name);
  frame->counts = counters;
  frame->start = seconds_now();
  pass_boundary(state.depth - 1, true, frame->start);
}

static void record_frame(int position) {
  const Frame *frame = &state.frames[position];
  const double now = seconds_now();
  if (frame->is_outermost) {
    Stage *stage = &state.record.stages[frame->stage];
    extend((void *)&stage->events, &stage->event_count, frame->event + 1, sizeof(Totals));
    stage->events[frame->event].calls++;
    add_since(&stage->events[frame->event], now - frame->start, &frame->counts);
  }
  if (frame->call)
    state.record.calls[frame->call].seconds += now - frame->start;
  timeline_add(frame->name, false, frame->start, now);
  pass_boundary(position, false, now);
}

/* A program's events may overlap, so the frame need not be the innermost. NVTX ranges must nest. */
static void end_frame(int position) {
  if (state.frames[position].is_recorded)
    record_frame(position);
  for (int f = position; f < state.depth; f++)
    nvtx_pop();
  state.depth--;
  for (int f = position; f < state.depth; f++) {
    state.frames[f] = state.frames[f + 1];
    nvtx_push(state.frames[f].name);
  }
}

static int innermost(PetscLogEvent event) {
  int position = state.depth - 1;
  while (position >= 0 && state.frames[position].event != event)
    position--;
  return position;
}

static void hear_event(PetscLogEvent event, bool begins) {
  if (!begins) {
    const int position = innermost(event);
    if (position >= 0)
      end_frame(position);
  } else if (state.depth < MAX_DEPTH) {
    begin_frame(event_name(event), event);
  }
}

/* Charges the current stage with all that has happened since the last change. */
static void change_stage(int stage) {
  const double now = seconds_now();
  if (state.record.active) {
    add_since(&state.record.stages[state.stage].totals, now - state.stage_start,
              &state.stage_counts);
    state.record.calls[0].seconds += now - state.stage_start;
  }
  state.stage = stage;
  state.stage_start = now;
  state.stage_counts = counters;
}

const Log *log_current(void) {
  if (timing.count)
    device_wait();
  collect_boundaries();
  change_stage(state.stage);
  return &state.record;
}

PetscErrorCode PetscLogStageGetId(const char name[], PetscLogStage *stage) {
  CHECK_POINTER(name);
  CHECK_POINTER(stage);
  *stage = state.record.stage_count - 1;
  while (*stage >= 0 && strcmp(state.record.stages[*stage].name, name) != 0)
    --*stage;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLogStageRegister(const char name[], PetscLogStage *stage) {
  PetscCall(PetscLogStageGetId(name, stage));
  if (*stage >= 0)
    return PETSC_SUCCESS;
  *stage = state.record.stage_count;
  extend((void *)&state.record.stages, &state.record.stage_count, *stage + 1, sizeof(Stage));
  return PetscStrallocpy(name, &state.record.stages[*stage].name);
}

PetscErrorCode PetscLogStagePush(PetscLogStage stage) {
  PetscCheck(stage >= 0 && stage < state.record.stage_count, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "There is no stage %d. Call PetscLogStageRegister() first",
             stage);
  PetscCheck(state.depth < MAX_DEPTH, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "%d stages and events are open: a PetscLogStagePop() or PetscLogEventEnd() is missing",
             MAX_DEPTH);
  begin_frame(state.record.stages[stage].name, NO_EVENT);
  change_stage(stage);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLogStagePop(void) {
  const int position = innermost(NO_EVENT);
  PetscCheck(position >= 0, PETSC_COMM_SELF, PETSC_ERR_ORDER, "No stage has been pushed");
  change_stage(state.frames[position].stage);
  end_frame(position);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLogEventGetPerfInfo(PetscLogStage stage, PetscLogEvent event,
                                        PetscEventPerfInfo *info) {
  CHECK_POINTER(info);
  stage = stage == PETSC_DETERMINE ? state.stage : stage;
  PetscCheck(stage >= 0 && stage < state.record.stage_count && event_name(event), PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "There is no stage %d, or no event %d", stage, event);
  const Stage *within = &state.record.stages[stage];
  const Totals totals = event < within->event_count ? within->events[event] : (Totals){0};
  *info = (PetscEventPerfInfo){(int)totals.calls,           totals.seconds,
                               totals.counts.flops,         totals.counts.messages,
                               totals.counts.message_bytes, totals.counts.reductions};
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLogDefaultBegin(void) {
  PetscCheck(state.record.stage_count, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Call PetscInitialize() first");
  if (state.record.active)
    return PETSC_SUCCESS;
  find_call(0, state.record.stages[0].name);
  change_stage(state.stage);
  state.record.active = true;
  event_listener = hear_event;
  return PETSC_SUCCESS;
}

PetscErrorCode log_initialize(const KrillCounters *at_start) {
  PetscLogStage main_stage;
  PetscCall(PetscLogStageRegister("Main Stage", &main_stage));
  nvtx_push(state.record.stages[main_stage].name);
  if (nvtx_has_listener())
    event_listener = hear_event;
  const char *timeline = NULL;
  PetscCall(option_viewer(NULL, "-log_view",
                          "Print where the time went; :FILE:ascii_flamegraph gives stacks",
                          &state.viewer));
  PetscCall(option_string(NULL, "-log_timeline",
                          "The file for a Chrome trace of every rank and device", &timeline, NULL));
  if (timeline)
    PetscCall(timeline_start(timeline));
  if (state.viewer || timeline)
    PetscCall(PetscLogDefaultBegin());
  state.stage_counts = *at_start;
  return PETSC_SUCCESS;
}

PetscErrorCode log_finalize(void) {
  while (state.depth)
    end_frame(state.depth - 1);
  event_listener = NULL;
  nvtx_pop();
  log_current();
  if (state.viewer)
    PetscCall(PetscLogView(state.viewer));
  PetscCall(PetscViewerDestroy(&state.viewer));
  PetscCall(timeline_finish());
  for (int s = 0; s < state.record.stage_count; s++)
    PetscCall(PetscFree2(state.record.stages[s].name, state.record.stages[s].events));
  PetscCall(PetscFree3(state.record.stages, state.record.calls, timing.queue));
  memset(&state, 0, sizeof state);
  memset(&timing, 0, sizeof timing);
  return PETSC_SUCCESS;
}
