/* Monitors that show the solution: on a viewer, or as a series of files. */
#include "sys/viewer.h"
#include "ts/io/hdf5_frames.h"
#include "ts/io/io.h"
#include "ts/io/series.h"

/* A monitor that an option has asked for. It has a viewer or a series. */
typedef struct {
  PetscViewer viewer;
  Series *series;
  Hdf5Frames frames; /* if the viewer is one of HDF5 */
  PetscInt interval;
  bool skips_initial;
} SolutionMonitor;

/* The last step is always shown, unless the interval is 0. */
static bool is_shown(TS ts, PetscInt step, PetscInt interval) {
  if (ts_is_catching_up(ts))
    return false;
  return (interval > 0 && step % interval == 0) || (interval && ts->run.reason);
}

PetscErrorCode TSMonitorSolution(TS ts, PetscInt step, PetscReal t, Vec u,
                                 PetscViewerAndFormat *shown) {
  (void)t;
  CHECK_TS(ts);
  CHECK_POINTER(shown);
  if (!is_shown(ts, step, shown->view_interval))
    return PETSC_SUCCESS;
  PetscCall(PetscViewerPushFormat(shown->viewer, shown->format));
  const PetscErrorCode code = VecView(u, shown->viewer);
  PetscCall(PetscViewerPopFormat(shown->viewer));
  return code;
}

PetscErrorCode TSMonitorSolutionVTKCtxCreate(const char pattern[], TSMonitorVTKCtx *series) {
  CHECK_POINTER(pattern);
  CHECK_POINTER(series);
  return series_create(pattern, PETSCVIEWERVTK, series);
}

PetscErrorCode TSMonitorSolutionVTKDestroy(TSMonitorVTKCtx *series) {
  CHECK_POINTER(series);
  return series_destroy(series);
}

PetscErrorCode TSMonitorSolutionVTK(TS ts, PetscInt step, PetscReal t, Vec u,
                                    TSMonitorVTKCtx series) {
  CHECK_TS(ts);
  CHECK_VEC(u);
  CHECK_POINTER(series);
  return step >= 0 && is_shown(ts, step, 1) ? series_add(series, step, t, u) : PETSC_SUCCESS;
}

static PetscErrorCode show_solution(TS ts, PetscInt step, PetscReal t, Vec u, void *context) {
  SolutionMonitor *monitor = context;
  /* Step -1 is interpolated, so its time is before the last frame's. */
  const bool has_times = monitor->series || monitor->viewer->kind == VIEWER_HDF5;
  if (!is_shown(ts, step, monitor->interval) || (step < 0 && has_times) ||
      (monitor->skips_initial && step == ts->run.first_step))
    return PETSC_SUCCESS;
  if (monitor->series)
    return series_add(monitor->series, step, t, u);
  if (monitor->viewer->kind == VIEWER_HDF5)
    return hdf5_frames_add(&monitor->frames, monitor->viewer, step, t, u);
  return VecView(u, monitor->viewer);
}

/* A function of its own, so that the list of monitors tells the two options apart. */
static PetscErrorCode show_vtk(TS ts, PetscInt step, PetscReal t, Vec u, void *context) {
  return show_solution(ts, step, t, u, context);
}

static PetscErrorCode destroy_monitor(void *handle) {
  SCOPED SolutionMonitor *monitor = *(SolutionMonitor **)handle;
  if (!monitor)
    return PETSC_SUCCESS;
  PetscCall(series_destroy(&monitor->series));
  return PetscViewerDestroy(&monitor->viewer);
}

static PetscErrorCode add_monitor(TS ts, TSMonitorFn *function, SolutionMonitor monitor) {
  SolutionMonitor *kept;
  PetscCall(PetscNew(&kept));
  *kept = monitor;
  return callback_add(&ts->monitors, (PetscVoidFn *)function, kept, destroy_monitor);
}

/* A picture holds one frame, so png:u.png stands for png:u-%04d.png. */
static PetscErrorCode picture_series(const char *file, Series **series) {
  const size_t length = strlen(file);
  const size_t suffix = strlen(".png");
  const size_t stem =
      length >= suffix && !strcasecmp(file + length - suffix, ".png") ? length - suffix : length;
  SCOPED Text pattern = {0};
  PetscCall(strchr(file, '%') ? text_append(&pattern, "%s", file)
            : stem            ? text_append(&pattern, "%.*s-%%04d.png", (int)stem, file)
                              : text_append(&pattern, "solution-%%04d.png"));
  return series_create(pattern.data, KRILLVIEWERPNG, series);
}

static PetscErrorCode viewer_option(TS ts) {
  const char *value = NULL;
  bool given;
  char text[PETSC_MAX_PATH_LEN];
  PetscCall(PetscOptionsGetString(NULL, prefix_of(ts), "-ts_monitor_solution", text, sizeof text,
                                  &given));
  SolutionMonitor monitor = {.interval = 1};
  if (given || options_want_help) {
    PetscCall(option_int(ts, "-ts_monitor_solution_interval",
                         "Steps between those solutions; -1 for the last one only",
                         &monitor.interval, NULL));
    PetscCall(option_bool(ts, "-ts_monitor_solution_skip_initial", "Leave out the initial state",
                          &monitor.skips_initial, NULL));
  }
  if (callbacks_hold(ts->monitors, (PetscVoidFn *)show_solution))
    return PETSC_SUCCESS;
  char *file = text;
  value = given ? strsep(&file, ":") : "";
  file = given && file ? strsep(&file, ":") : NULL;
  if (!strcasecmp(value, KRILLVIEWERPNG))
    PetscCall(picture_series(file ? file : "", &monitor.series));
  else if (!strcasecmp(value, PETSCVIEWERVTK) && file && strchr(file, '%'))
    PetscCall(series_create(file, PETSCVIEWERVTK, &monitor.series));
  else
    PetscCall(option_viewer(ts, "-ts_monitor_solution",
                            "Show the solution at each step; png:u.png writes numbered frames",
                            &monitor.viewer));
  return monitor.series || monitor.viewer ? add_monitor(ts, show_solution, monitor) : PETSC_SUCCESS;
}

static PetscErrorCode vtk_option(TS ts) {
  const char *pattern = NULL;
  SolutionMonitor monitor = {.interval = 1};
  PetscCall(option_string(ts, "-ts_monitor_solution_vtk",
                          "Write each step to a file such as u-%03d.vts, with the index u.pvd",
                          &pattern, NULL));
  if (pattern || options_want_help)
    PetscCall(option_int(ts, "-ts_monitor_solution_vtk_interval",
                         "Steps between those files; -1 for the last one only", &monitor.interval,
                         NULL));
  if (!pattern || callbacks_hold(ts->monitors, (PetscVoidFn *)show_vtk))
    return PETSC_SUCCESS;
  PetscCall(series_create(pattern, PETSCVIEWERVTK, &monitor.series));
  return add_monitor(ts, show_vtk, monitor);
}

PetscErrorCode solution_monitor_options(TS ts) {
  PetscCall(viewer_option(ts));
  return vtk_option(ts);
}

/* What the first run wrote after its checkpoint is cut off, for it will be written again. */
static PetscErrorCode archive_viewer(PetscViewer viewer, Archive *archive) {
  if (!viewer || !viewer->is_open || !viewer->path)
    return PETSC_SUCCESS;
  char name[PETSC_MAX_PATH_LEN];
  PetscCall(PetscSNPrintf(name, sizeof name, "bytes of %s", viewer->path));
  if (archive->reads && !archive_has(archive, name))
    return PETSC_SUCCESS;
  PetscCheck(!archive->reads || viewer->kind == VIEWER_ASCII || viewer->kind == VIEWER_BINARY,
             archive->comm, PETSC_ERR_SUP,
             "A restart cannot add to %s, and would replace it. Give the monitor another file, or "
             "use -ts_monitor_solution_vtk",
             viewer->path);
  double bytes = viewer->output ? (double)output_length(viewer->output) : 0;
  PetscCall(archive_real(archive, name, &bytes));
  if (archive->reads && viewer->output)
    output_resume(viewer->output, (off_t)bytes);
  return PETSC_SUCCESS;
}

static PetscErrorCode archive_monitor(TS ts, const Callback *entry, Archive *archive) {
  PetscVoidFn *function = entry->function;
  if (function == (PetscVoidFn *)TSMonitorSolutionVTK)
    return series_archive(entry->context, archive);
  if (function == (PetscVoidFn *)TSMonitorSolution)
    return archive_viewer(((PetscViewerAndFormat *)entry->context)->viewer, archive);
  if (function != (PetscVoidFn *)show_solution && function != (PetscVoidFn *)show_vtk)
    return archive_viewer(callback_viewer(entry), archive);
  SolutionMonitor *monitor = entry->context;
  if (monitor->series)
    return series_archive(monitor->series, archive);
  if (monitor->viewer->kind == VIEWER_HDF5)
    return hdf5_frames_archive(&monitor->frames, monitor->viewer, ts->u, archive);
  return archive_viewer(monitor->viewer, archive);
}

PetscErrorCode monitors_archive(TS ts, Archive *archive) {
  for (const Callback *entry = ts->monitors; entry; entry = entry->next)
    PetscCall(archive_monitor(ts, entry, archive));
  return PETSC_SUCCESS;
}
