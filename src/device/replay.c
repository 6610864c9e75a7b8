/* Graph replay. A launch takes the host longer than a small kernel takes the GPU, and a CUDA graph
   launches many kernels for the price of one.

   Inside a REPLAY_SCOPE host code runs as always, but Krill's own launches, zeroings and copies
   within the device are only appended to a list. The list is flushed when the scope ends, and
   before anything else reaches the back end or the program. It is then compared with the last list
   of the same shape, that is, with the same kernels and sizes. A run of steps whose arguments have
   stayed the same, byte for byte, becomes a graph; the other steps are launched one by one. So the
   device does exactly what the host has just asked for, and no caller promises anything. */
#include "device/replay.h"
#include "base/fast_path.h"
#include "device/backend.h"

/* All of these are choices. Making a graph is taken to cost as much as launching its steps twice,
   and giving it new arguments as much as once. So a graph that has paid gets new arguments at once,
   as after a new set-up. One that is outdated sooner goes, and the next of its shape waits for
   twice as many repeats. A large step runs for longer than its launch takes, so it starts at once
   and hides the host's work on the next list. */
enum { SHORTEST_GRAPH = 8, REPLAYS_THAT_PAY = 3, MOST_PATIENCE = 1024 };
enum { LARGE_LAUNCH = 1 << 20, LARGE_COPY = 8 << 20 };
enum { MOST_STEPS = 1024, MOST_ARGS_BYTES = 1 << 20, MOST_SHAPES = 128 };

/* What is remembered of one step of a shape. */
typedef struct {
  Step step;
  void (*clear_padding)(void *args); /* may be NULL */
  int repeats;                       /* how often in a row it has come again unchanged */
  Graph graph;                       /* that starts here, or NULL */
  int graph_steps;
  int replays;
} PastStep;

typedef struct {
  uint64_t hash;
  uint64_t last_use;
  int count;    /* of steps; 0 for an empty slot */
  int patience; /* the repeats that a new graph waits for */
  PastStep *past;
  char *args;
} Shape;

static struct {
  bool is_allowed;
  bool is_open;
  int shared_arrays;
  uint64_t flushes;
  Shape shapes[MOST_SHAPES];
} replay;

static struct {
  int count;
  uint64_t hash; /* of its shape */
  Step steps[MOST_STEPS];
  size_t args_start[MOST_STEPS + 1];
  _Alignas(max_align_t) char args[MOST_ARGS_BYTES];
} list;

static size_t args_bytes(const Step *step) {
  return step->kernel ? step->kernel->args_bytes : 0;
}

static Fault start_step(const Step *step, const void *args) {
  if (step->kernel)
    return backend->launch(step->kernel, step->size, args, step->to);
  return step->from ? backend->copy(step->to, step->from, step->bytes)
                    : backend->zero(step->to, step->bytes);
}

static char *args_of(int s) {
  return list.args + list.args_start[s];
}

static void run_steps(int first, int count) {
  for (int s = first; s < first + count; s++) {
    counters.launches += list.steps[s].kernel != NULL;
    if (!device_has_faulted())
      device_note_fault(start_step(&list.steps[s], args_of(s)));
  }
}

/* Shapes */

static bool look_alike(const Step *a, const Step *b) {
  return a->kernel == b->kernel && a->size[0] == b->size[0] && a->size[1] == b->size[1] &&
         a->size[2] == b->size[2] && a->bytes == b->bytes;
}

static bool fits_list(const Shape *shape) {
  bool fits = shape->hash == list.hash && shape->count == list.count;
  for (int s = 0; fits && s < list.count; s++)
    fits = look_alike(&shape->past[s].step, &list.steps[s]);
  return fits;
}

static void forget_shape(Shape *shape) {
  for (int s = 0; s < shape->count; s++) {
    if (shape->past[s].graph)
      backend->destroy_graph(shape->past[s].graph);
  }
  free(shape->past);
  free(shape->args);
  *shape = (Shape){0};
}

/* The table of krillkernel.h. It is empty if the compiler cannot clear padding, and stray bytes may
   then keep a launch out of a graph. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
extern const KrillPadding_ __start_krill_padding[] __attribute__((weak, visibility("hidden")));
extern const KrillPadding_ __stop_krill_padding[] __attribute__((weak, visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static PastStep new_past_step(const KrillKernel *kernel) {
  PastStep past = {.repeats = -1};
  for (const KrillPadding_ *entry = __start_krill_padding; entry < __stop_krill_padding; entry++) {
    if (entry->kernel == kernel)
      past.clear_padding = entry->clear;
  }
  return past;
}

/* The list's shape. A new one replaces the one that has been unused for longest. NULL if the host
   has no memory for it. */
static Shape *find_shape(void) {
  Shape *oldest = replay.shapes;
  for (Shape *shape = replay.shapes; shape < replay.shapes + MOST_SHAPES; shape++) {
    if (fits_list(shape))
      return shape;
    if (shape->last_use < oldest->last_use)
      oldest = shape;
  }
  forget_shape(oldest);
  oldest->past = calloc(list.count, sizeof(PastStep));
  oldest->args = calloc(list.args_start[list.count] + 1, 1);
  if (!oldest->past || !oldest->args) {
    forget_shape(oldest);
    return NULL;
  }
  oldest->hash = list.hash;
  oldest->count = list.count;
  oldest->patience = 1;
  for (int s = 0; s < list.count; s++)
    oldest->past[s] = new_past_step(list.steps[s].kernel);
  return oldest;
}

/* Makes the list the shape's latest, and counts the repeats of its steps. */
static void note_repeats(Shape *shape) {
  for (int s = 0; s < list.count; s++) {
    const Step *step = &list.steps[s];
    PastStep *past = &shape->past[s];
    char *past_args = shape->args + list.args_start[s];
    if (past->clear_padding)
      past->clear_padding(args_of(s));
    if (past->repeats >= 0 && past->step.to == step->to && past->step.from == step->from &&
        !memcmp(past_args, args_of(s), args_bytes(step))) {
      past->repeats += past->repeats < MOST_PATIENCE;
      continue;
    }
    past->step = *step;
    past->repeats = 0;
    memcpy(past_args, args_of(s), args_bytes(step));
  }
  shape->last_use = ++replay.flushes;
}

/* Graphs */

/* How many steps from `first` on have come again at least `repeats` times, up to the next graph. */
static int steady_steps(const Shape *shape, int first, int repeats) {
  int end = first;
  while (end < shape->count && shape->past[end].repeats >= repeats &&
         (end == first || !shape->past[end].graph))
    end++;
  return end - first;
}

/* Its steps start anew, so that fragments do not take its place. */
static void drop_graph(PastStep *first) {
  if (first->graph)
    backend->destroy_graph(first->graph);
  first->graph = NULL;
  for (int k = 0; k < first->graph_steps; k++)
    first[k].repeats = 0;
}

/* Makes the graph that starts at `first` do the list's steps. A failure is no fault: it leaves no
   graph, and the steps are launched one by one. */
static void capture(Shape *shape, int first, int count) {
  PastStep *past = &shape->past[first];
  bool is_complete = !device_has_faulted() && backend->begin_graph();
  if (is_complete) {
    for (int s = first; s < first + count && is_complete; s++)
      is_complete = !start_step(&list.steps[s], args_of(s));
    is_complete = backend->end_graph(&past->graph) && is_complete;
  }
  past->graph_steps = count;
  past->replays = 0;
  if (!is_complete) {
    drop_graph(past);
    shape->patience = MOST_PATIENCE;
  }
}

static void renew_outdated_graphs(Shape *shape) {
  bool has_lost = false;
  for (int s = 0; s < shape->count; s++) {
    PastStep *past = &shape->past[s];
    if (!past->graph || steady_steps(shape, s, 1) >= past->graph_steps)
      continue;
    if (fast_path("graph_update", past->replays >= REPLAYS_THAT_PAY)) {
      capture(shape, s, past->graph_steps);
    } else {
      drop_graph(past);
      has_lost = true;
    }
  }
  if (has_lost)
    shape->patience = PetscMin(2 * shape->patience, MOST_PATIENCE);
}

/* Runs the graph or the run of steps that starts at `first`, and gives its length. */
static int run_from(Shape *shape, int first) {
  PastStep *past = &shape->past[first];
  const int count = past->graph ? past->graph_steps : steady_steps(shape, first, shape->patience);
  if (count >= SHORTEST_GRAPH && !device_has_faulted() && fast_path("graph_replay", true)) {
    if (!past->graph)
      capture(shape, first, count);
    if (past->graph) {
      past->replays += past->replays < REPLAYS_THAT_PAY;
      counters.launches++;
      device_note_fault(backend->launch_graph(past->graph));
      return count;
    }
  }
  run_steps(first, PetscMax(count, 1));
  return PetscMax(count, 1);
}

void replay_flush(void) {
  Shape *shape = list.count >= SHORTEST_GRAPH ? find_shape() : NULL;
  if (shape) {
    note_repeats(shape);
    renew_outdated_graphs(shape);
    for (int s = 0; s < list.count;)
      s += run_from(shape, s);
  } else {
    run_steps(0, list.count);
  }
  list.count = 0;
  list.hash = 0;
}

void replay_forget(void) {
  replay_flush();
  for (int s = 0; s < MOST_SHAPES; s++)
    forget_shape(&replay.shapes[s]);
}

/* Recording */

static void append(const Step *step, const void *args) {
  const size_t unit = _Alignof(max_align_t);
  const size_t room = (args_bytes(step) + unit - 1) / unit * unit;
  if (list.count == MOST_STEPS || list.args_start[list.count] + room > MOST_ARGS_BYTES)
    replay_flush();
  const size_t start = list.args_start[list.count];
  if (step->kernel)
    memcpy(list.args + start, args, args_bytes(step));
  list.steps[list.count++] = *step;
  list.args_start[list.count] = start + room;
  list.hash = 1000003 * list.hash + (uintptr_t)step->kernel + (uint64_t)step->size[0] + step->bytes;
}

/* A program's kernel may use memory of which Krill knows nothing. */
static bool may_wait(const Step *step) {
  if (!step->kernel)
    return step->bytes < LARGE_COPY;
  return step->kernel->built_in &&
         (double)step->size[0] * step->size[1] * step->size[2] < LARGE_LAUNCH;
}

void queue_step(const char *name, const Step *step, const void *args) {
  const bool records = replay.is_open && !replay.shared_arrays && may_wait(step);
  if (records) {
    append(step, args);
    device_queued(name, NULL);
    return;
  }
  replay_flush();
  counters.launches += step->kernel != NULL;
  device_queued(name, device_has_faulted() ? NULL : start_step(step, args));
}

/* Profilers and logs attribute each kernel to the range that has launched it. */
bool replay_is_possible(void) {
  return replay.is_allowed && !event_listener && !replay.shared_arrays;
}

bool replay_open(void) {
  if (replay.is_open || !replay_is_possible())
    return false;
  return replay.is_open = true;
}

void replay_close(void) {
  replay_flush();
  replay.is_open = false;
}

void replay_count_shared_arrays(int change) {
  replay_flush();
  replay.shared_arrays += change;
}

/* CUDA finds a profiler through this variable. */
void replay_initialize(bool is_allowed) {
  replay.is_allowed = is_allowed && !getenv("CUDA_INJECTION64_PATH");
}

void replay_finalize(void) {
  replay_forget();
  memset(&replay, 0, sizeof replay);
}
