/* -log_timeline: Chrome's trace format, with a process for each rank. */
#include "comm/comm.h"
#include "device/device.h"
#include "sys/log.h"
#include "sys/viewer.h"

enum { MAX_SPANS = 1 << 16 };

typedef struct {
  const char *name;
  double begin;
  double seconds;
  bool on_device;
} Span;

static struct {
  PetscViewer viewer;
  Span *spans;
  int count;
  double origin;
  double shortest; /* of the spans that are kept */
} timeline;

PetscErrorCode timeline_start(const char *path) {
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &timeline.viewer));
  PetscCall(PetscMalloc1(MAX_SPANS, &timeline.spans));
  PetscCall(comm_barrier(PETSC_COMM_WORLD));
  timeline.origin = seconds_now();
  timeline.count = 0;
  timeline.shortest = 0;
  return PETSC_SUCCESS;
}

/* A full record loses its shortest spans, so a long run keeps its outline from start to end. */
void timeline_add(const char *name, bool on_device, double begin, double end) {
  if (!timeline.spans || end - begin < timeline.shortest)
    return;
  timeline.spans[timeline.count++] = (Span){name, begin, end - begin, on_device};
  while (timeline.count == MAX_SPANS) {
    timeline.shortest = fmax(2 * timeline.shortest, 1e-7);
    timeline.count = 0;
    for (int s = 0; s < MAX_SPANS; s++) {
      if (timeline.spans[s].seconds >= timeline.shortest)
        timeline.spans[timeline.count++] = timeline.spans[s];
    }
  }
}

/* The length of the well-formed UTF-8 sequence of several bytes that starts here, or 0. */
static int sequence_length(const unsigned char *at) {
  if (at[0] < 0xC2 || at[0] > 0xF4)
    return 0;
  const int length = at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
  const int least = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
  const int most = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
  for (int k = 1; k < length; k++) {
    if (at[k] < (k == 1 ? least : 0x80) || at[k] > (k == 1 ? most : 0xBF))
      return 0;
  }
  return length;
}

/* Bytes that are not UTF-8 are taken as Latin-1. */
static PetscErrorCode append_escaped(Text *json, const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at;) {
    int length = sequence_length(at);
    while (at[length] >= ' ' && at[length] <= '~' && at[length] != '"' && at[length] != '\\')
      length++;
    PetscCall(length ? text_append(json, "%.*s", length, at) : text_append(json, "\\u%04x", *at));
    at += length ? length : 1;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode append_tracks(Text *json, int rank) {
  PetscCall(text_append(
      json,
      "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank %d\"}}",
      rank ? "," : "{\"traceEvents\":[", rank, rank));
  if (timeline.shortest > 0)
    PetscCall(text_append(json,
                          ",\n{\"ph\":\"M\",\"name\":\"process_labels\",\"pid\":%d,\"args\":{"
                          "\"labels\":\"without spans under %.1f us\"}}",
                          rank, 1e6 * timeline.shortest));
  for (int track = 0; track < (device_backend_name() ? 2 : 1); track++)
    PetscCall(text_append(json,
                          ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
                          "\"args\":{\"name\":\"%s\"}}",
                          rank, 2 * rank + track + 1, track ? "device" : "host"));
  return PETSC_SUCCESS;
}

PetscErrorCode timeline_finish(void) {
  if (!timeline.viewer)
    return PETSC_SUCCESS;
  const int rank = timeline.viewer->object.rank;
  SCOPED Text json = {0};
  PetscCall(append_tracks(&json, rank));
  for (const Span *span = timeline.spans; span < timeline.spans + timeline.count; span++) {
    /* Whole nanoseconds, so that no locale puts a comma in a number. */
    const long long begin = llround(1e9 * (span->begin - timeline.origin));
    const long long length = llround(1e9 * span->seconds);
    PetscCall(text_append(
        &json,
        ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%lld.%03lld,\"dur\":%lld.%03lld,\"name\":\"",
        rank, 2 * rank + span->on_device + 1, begin / 1000, begin % 1000, length / 1000,
        length % 1000));
    PetscCall(append_escaped(&json, span->name));
    PetscCall(text_append(&json, "\"}"));
  }
  if (rank == timeline.viewer->object.ranks - 1)
    PetscCall(text_append(&json, "\n]}\n"));
  PetscCall(viewer_write_all(timeline.viewer, json.data, json.length, 1));
  PetscCall(PetscFree(timeline.spans));
  return PetscViewerDestroy(&timeline.viewer);
}
