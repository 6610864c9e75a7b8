/* -log_view: the table of stages and events, and the stacks for a flame graph. */
#include "comm/comm.h"
#include "device/device.h"
#include "sys/log.h"
#include "sys/viewer.h"

#include <errno.h>

/* One line of a report. Ranks number their stages and events differently, so they match by name. */
typedef struct {
  char stage[128];
  char name[1024]; /* an event or a stack; empty for the whole stage */
  int ranks;       /* how many have it */
  Totals sum;
  Totals most;
  Totals least;
} Row;

typedef struct {
  Row *rows;
  int count;
} Table;

static void combine(Row *into, const Row *row) {
  for (int k = 0; k < TOTALS_LENGTH; k++) {
    double *most = (double *)&into->most + k;
    double *least = (double *)&into->least + k;
    ((double *)&into->sum)[k] += ((const double *)&row->sum)[k];
    *most = fmax(*most, ((const double *)&row->most)[k]);
    *least = fmin(*least, ((const double *)&row->least)[k]);
  }
  into->ranks += row->ranks;
}

static PetscErrorCode merge(Table *table, const Row *row) {
  for (Row *known = table->rows; known && known < table->rows + table->count; known++) {
    if (!strcmp(known->name, row->name) && !strcmp(known->stage, row->stage)) {
      combine(known, row);
      return PETSC_SUCCESS;
    }
  }
  PetscCall(GROW(table->rows, table->count + 1));
  table->rows[table->count++] = *row;
  return PETSC_SUCCESS;
}

static PetscErrorCode add(Table *table, const char *stage, const char *name, const Totals *totals) {
  Row row = {.ranks = 1, .sum = *totals, .most = *totals, .least = *totals};
  PetscCall(PetscStrncpy(row.stage, stage, sizeof row.stage));
  PetscCall(PetscStrncpy(row.name, name, sizeof row.name));
  return merge(table, &row);
}

/* Merges all ranks' tables into the first's, along a binary tree. */
static PetscErrorCode gather(MPI_Comm comm, Table *table) {
  const int rank = comm_rank(comm);
  for (int step = 1; step < comm_size(comm); step *= 2) {
    if (rank % (2 * step)) {
      PetscCall(comm_pass(comm, true, rank - step, &table->count, sizeof table->count));
      PetscCall(comm_pass(comm, true, rank - step, table->rows, table->count * sizeof(Row)));
      break;
    }
    if (rank + step >= comm_size(comm))
      continue;
    SCOPED Table theirs = {0};
    PetscCall(comm_pass(comm, false, rank + step, &theirs.count, sizeof theirs.count));
    PetscCall(PetscMalloc1(theirs.count, &theirs.rows));
    PetscCall(comm_pass(comm, false, rank + step, theirs.rows, theirs.count * sizeof(Row)));
    for (int r = 0; r < theirs.count; r++)
      PetscCall(merge(table, &theirs.rows[r]));
  }
  for (int r = 0; r < table->count; r++) {
    if (table->rows[r].ranks < comm_size(comm))
      table->rows[r].least = (Totals){0};
  }
  return PETSC_SUCCESS;
}

/* Adds the time that a call, and each within it, spent outside any deeper one. */
static PetscErrorCode add_stacks(Table *table, const Log *record, int call, const char *outer) {
  char stack[sizeof table->rows->name];
  PetscCall(PetscSNPrintf(stack, sizeof stack, "%s%s%s", outer, call ? ";" : "",
                          record->calls[call].name));
  for (char *at = stack + strnlen(stack, strlen(outer) + 1); (at = strpbrk(at, ";\r\n"));)
    *at = ' ';
  Totals own = {.seconds = record->calls[call].seconds};
  for (int c = record->calls[call].first_child; c; c = record->calls[c].next_sibling) {
    own.seconds -= record->calls[c].seconds;
    PetscCall(add_stacks(table, record, c, stack));
  }
  own.seconds = fmax(own.seconds, 0);
  return add(table, "", stack, &own);
}

/* The first three rows are the whole run and, as bytes, its resident and its allocated memory. */
enum { WHOLE_RUN, RESIDENT, ALLOCATED, FIRST_STAGE };

static PetscErrorCode add_summary(Table *table, const Log *record) {
  Totals whole = {0};
  for (int s = 0; s < record->stage_count; s++) {
    for (int k = 0; k < TOTALS_LENGTH; k++)
      ((double *)&whole)[k] += ((const double *)&record->stages[s].totals)[k];
  }
  PetscCall(add(table, "\n", "whole run", &whole));
  PetscCall(PetscMemoryGetMaximumUsage(&whole.counts.bytes));
  PetscCall(add(table, "\n", "resident", &whole));
  PetscCall(PetscMallocGetMaximumUsage(&whole.counts.bytes));
  PetscCall(add(table, "\n", "allocated", &whole));
  for (const Stage *stage = record->stages; stage < record->stages + record->stage_count; stage++) {
    PetscCall(add(table, stage->name, "", &stage->totals));
    for (int e = 0; e < stage->event_count; e++) {
      if (stage->events[e].calls > 0)
        PetscCall(add(table, stage->name, event_name(e), &stage->events[e]));
    }
  }
  return PETSC_SUCCESS;
}

static double ratio(double a, double b) {
  return b > 0 ? a / b : 0;
}

static PetscErrorCode print_spread(Text *text, const char *label, const Row *row, size_t offset,
                                   int ranks, bool has_total) {
  const size_t k = offset / sizeof(double);
  const double most = ((const double *)&row->most)[k];
  const double sum = ((const double *)&row->sum)[k];
  PetscCall(text_append(text, "%-21s %5.3e   %7.3f   %5.3e", label, most,
                        ratio(most, ((const double *)&row->least)[k]), sum / ranks));
  return has_total ? text_append(text, "  %5.3e\n", sum) : text_append(text, "\n");
}

static PetscErrorCode print_run(Text *text, const Row *rows, int ranks) {
  const Row *run = &rows[WHOLE_RUN];
  PetscCall(text_append(text,
                        "\n---------------------------------------------- Krill Performance "
                        "Summary: ----------------------------------------------\n\n"
                        "%s with %d process%s, Krill %s, device: %s\n\n"
                        "                         Max       Max/Min     Avg       Total\n",
                        program_invocation_name, ranks, ranks > 1 ? "es" : "", KRILL_VERSION,
                        device_backend_name() ? device_backend_name() : "none"));
  static const struct {
    const char *label;
    int row;
    size_t offset;
  } lines[] = {{"Time (sec):", WHOLE_RUN, offsetof(Totals, seconds)},
               {"Flops:", WHOLE_RUN, offsetof(Totals, counts.flops)},
               {"Memory (bytes):", RESIDENT, offsetof(Totals, counts.bytes)},
               {"Allocated (bytes):", ALLOCATED, offsetof(Totals, counts.bytes)},
               {"MPI Msg Count:", WHOLE_RUN, offsetof(Totals, counts.messages)},
               {"MPI Msg Len (bytes):", WHOLE_RUN, offsetof(Totals, counts.message_bytes)}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(lines); k++)
    PetscCall(
        print_spread(text, lines[k].label, &rows[lines[k].row], lines[k].offset, ranks, k > 0));
  PetscCall(print_spread(text, "MPI Reductions:", run, offsetof(Totals, counts.reductions), ranks,
                         false));
  return text_append(text, "%-21s %5.3e\n",
                     "Flops/sec:", ratio(run->sum.counts.flops, run->most.seconds));
}

enum { TIME, FLOPS, MESSAGES, LENGTHS, REDUCTIONS, SHARES };

static void percentages(const Row *part, const Row *whole, double shares[SHARES]) {
  shares[TIME] = 100 * ratio(part->sum.seconds, whole->sum.seconds);
  shares[FLOPS] = 100 * ratio(part->sum.counts.flops, whole->sum.counts.flops);
  shares[MESSAGES] = 100 * ratio(part->sum.counts.messages, whole->sum.counts.messages);
  shares[LENGTHS] = 100 * ratio(part->sum.counts.message_bytes, whole->sum.counts.message_bytes);
  shares[REDUCTIONS] = 100 * ratio(part->sum.counts.reductions, whole->sum.counts.reductions);
}

static PetscErrorCode print_stage(Text *text, int number, const Row *stage, const Row *run,
                                  int ranks) {
  const KrillCounters *sum = &stage->sum.counts;
  double shares[SHARES];
  percentages(stage, run, shares);
  return text_append(
      text,
      "%2d: %15s: %6.4e %5.1f%%  %6.4e %5.1f%%  %5.3e %5.1f%%  %5.3e      %5.1f%%  %5.3e %5.1f%%\n",
      number, stage->stage, stage->sum.seconds / ranks, shares[TIME], sum->flops / ranks,
      shares[FLOPS], sum->messages, shares[MESSAGES], ratio(sum->message_bytes, sum->messages),
      shares[LENGTHS], sum->reductions / ranks, shares[REDUCTIONS]);
}

static PetscErrorCode print_event(Text *text, const Row *event, const Row *stage, const Row *run,
                                  int ranks) {
  const Totals *most = &event->most;
  const KrillCounters *sum = &event->sum.counts;
  PetscCall(text_append(text, "%-16s %7.0f %3.1f %5.4e %3.1f %3.2e %3.1f %2.1e %2.1e %2.1e",
                        event->name, most->calls, ratio(most->calls, event->least.calls),
                        most->seconds, ratio(most->seconds, event->least.seconds),
                        most->counts.flops, ratio(most->counts.flops, event->least.counts.flops),
                        sum->messages, ratio(sum->message_bytes, sum->messages),
                        sum->reductions / ranks));
  for (int within_stage = 0; within_stage < 2; within_stage++) {
    double shares[SHARES];
    percentages(event, within_stage ? stage : run, shares);
    PetscCall(text_append(text, " %3.0f %2.0f %2.0f %2.0f %2.0f", shares[TIME], shares[FLOPS],
                          shares[MESSAGES], shares[LENGTHS], shares[REDUCTIONS]));
  }
  const double seconds = fmax(most->seconds, most->device_seconds);
  PetscCall(text_append(text, " %7.0f %7.1f", 1e-6 * ratio(sum->flops, seconds),
                        1e-9 * ratio(sum->bytes, seconds)));
  if (run->sum.counts.launches + run->sum.counts.uploads > 0)
    PetscCall(text_append(text, " %5.4e %6.0f %3.2e %6.0f %3.2e %3.0f", most->device_seconds,
                          sum->uploads, 1e-6 * sum->upload_bytes, sum->downloads,
                          1e-6 * sum->download_bytes, 100 * ratio(sum->device_flops, sum->flops)));
  return text_append(text, "\n");
}

static PetscErrorCode print_summary(Text *text, const Table *table, int ranks) {
  const Row *run = &table->rows[WHOLE_RUN];
  const Row *end = table->rows + table->count;
  const KrillCounters *sum = &run->sum.counts;
  const bool used_device = sum->launches + sum->uploads > 0;
  PetscCall(print_run(text, table->rows, ranks));
  PetscCall(text_append(text, "\nSummary of Stages:   ----- Time ------  ----- Flop ------  --- "
                              "Messages ---  -- Message Lengths --  -- Reductions --\n"
                              "                        Avg     %%Total     Avg     %%Total    "
                              "Count   %%Total     Avg         %%Total    Count   %%Total\n"));
  int number = 0;
  for (const Row *stage = run + FIRST_STAGE; stage < end; stage++) {
    if (!stage->name[0])
      PetscCall(print_stage(text, number++, stage, run, ranks));
  }
  PetscCall(text_append(text,
                        "\nMax is over ranks, and Ratio is Max over Min. An event includes those "
                        "within it. %%T %%F %%M %%L %%R are shares of\n"
                        "time, flops, messages, their length and reductions. Mflop/s and GB/s "
                        "(memory traffic) are summed over ranks.\n\n"
                        "Event                Count      Time (sec)     Flop                       "
                        "       --- Global ---  --- Stage ----  --- Total ----%s\n"
                        "                   Max Ratio  Max     Ratio   Max  Ratio  Mess   AvgLen  "
                        "Reduct  %%T %%F %%M %%L %%R  %%T %%F %%M %%L %%R Mflop/s    GB/s%s\n",
                        used_device ? "     GPU     -- CpuToGpu --  -- GpuToCpu -- GPU" : "",
                        used_device ? " Time (sec)  Count    MB     Count    MB     %F" : ""));
  number = 0;
  for (const Row *stage = run + FIRST_STAGE; stage < end; stage++) {
    if (stage->name[0])
      continue;
    PetscCall(text_append(text, "\n--- Event Stage %d: %s\n\n", number++, stage->stage));
    for (const Row *event = stage + 1; event < end; event++) {
      if (!strcmp(event->stage, stage->stage))
        PetscCall(print_event(text, event, stage, run, ranks));
    }
  }
  PetscCall(
      text_append(text, "\nMessages sent: %.0f (%.0f bytes)\n", sum->messages, sum->message_bytes));
  if (used_device)
    PetscCall(text_append(
        text,
        "Allocations on the host: %.0f  on the device: %.0f\n"
        "Kernel launches: %.0f  waits for the device: %.0f  operations on mixed placements: %.0f\n",
        sum->host_allocations, sum->device_allocations, sum->launches, sum->device_waits,
        sum->mixed_placements));
  return text_append(text, "Copies to device: %.0f (%.0f bytes)  to host: %.0f (%.0f bytes)\n",
                     sum->uploads, sum->upload_bytes, sum->downloads, sum->download_bytes);
}

PetscErrorCode PetscLogView(PetscViewer viewer) {
  viewer = viewer ? viewer : PETSC_VIEWER_STDOUT_WORLD;
  CHECK_OBJECT(viewer, viewer_class);
  MPI_Comm comm = viewer->object.comm;
  PetscCheck(viewer->kind == VIEWER_ASCII, comm, PETSC_ERR_SUP,
             "The log needs an ASCII viewer, as in -log_view :FILE");
  const Log *record = log_current();
  PetscCheck(record->active, comm, PETSC_ERR_ORDER,
             "Nothing has been recorded: call PetscLogDefaultBegin() first, or give -log_view");
  const bool is_flame_graph = viewer->format == PETSC_VIEWER_ASCII_FLAMEGRAPH;
  const int ranks = viewer->object.ranks;
  SCOPED Table table = {0};
  PetscCall(is_flame_graph ? add_stacks(&table, record, 0, "") : add_summary(&table, record));
  PetscCall(gather(comm, &table));
  SCOPED Text text = {0};
  for (int r = 0; is_flame_graph && r < table.count; r++)
    PetscCall(text_append(&text, "%s %.0f\n", table.rows[r].name,
                          1e6 * table.rows[r].sum.seconds / ranks));
  if (!is_flame_graph)
    PetscCall(print_summary(&text, &table, ranks));
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s", text.data));
  return PetscViewerFlush(viewer);
}
