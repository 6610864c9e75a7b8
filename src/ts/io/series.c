#include "ts/io/series.h"
#include "base/encode.h"
#include "comm/comm.h"
#include "sys/viewer.h"

static const char opening[] = "<?xml version=\"1.0\"?>\n"
                              "<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n";
static const char ending[] = "</Collection>\n</VTKFile>\n";

struct _n_TSMonitorVTKCtx {
  PetscViewerType type;
  /* A frame's name is `before`, the step's number, and `after`. */
  Text before;
  Text after;
  int width;
  bool pads_with_zeros;
  size_t folder; /* the length of the part of `before` that is the index's folder */

  Text index_path; /* empty for pictures */
  PetscViewer index;
  PetscInt listed; /* frames that the file lists, or 0 if it has to be written anew */
  PetscInt count;
  PetscInt *steps;
  double *times;
};

/* The pattern is a user's text, and never reaches printf(). */
static PetscErrorCode parse_pattern(Series *series, const char *pattern) {
  Text *part = &series->before;
  bool is_valid = true;
  PetscCall(text_append(&series->before, "%s", ""));
  PetscCall(text_append(&series->after, "%s", ""));
  for (const char *at = pattern; *at && is_valid; at++) {
    if (*at != '%' || *++at == '%') {
      PetscCall(text_append(part, "%c", *at));
      continue;
    }
    series->pads_with_zeros = *at == '0' || *at == '.';
    at += *at == '.';
    const size_t digits = strspn(at, "0123456789");
    series->width = (int)PetscMin(digits ? strtol(at, NULL, 10) : 0, 20);
    at += digits;
    at += strspn(at, "l");
    is_valid = part == &series->before && *at && strchr("diD", *at);
    part = &series->after;
    at -= !*at;
  }
  PetscCheck(is_valid && part == &series->after, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The name '%s' needs one place for the step's number, as in u-%%03d.%s", pattern,
             strcmp(series->type, PETSCVIEWERVTK) ? "png" : "vts");
  return PETSC_SUCCESS;
}

/* out/u-%03d.vts has the index out/u.pvd. */
static PetscErrorCode name_index(Series *series, const char *pattern) {
  const char *before = series->before.data;
  const char *after = series->after.data;
  const char *suffix = strrchr(after, '.');
  PetscCheck(suffix && !strcasecmp(suffix, ".vts"), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "VTK output is a structured grid, so the name %s must end in .vts", pattern);
  const char *slash = strrchr(before, '/');
  series->folder = slash ? (size_t)(slash - before) + 1 : 0;
  size_t stem = series->before.length;
  while (stem > series->folder && strchr("-_. ", before[stem - 1]))
    stem--;
  Text *path = &series->index_path;
  PetscCall(text_append(path, "%.*s%s%.*s.pvd", (int)stem, before,
                        stem > series->folder ? "" : "solution", (int)(suffix - after), after));
  for (char *at = path->data + series->folder; (at = strchr(at, '/'));)
    *at = '-';
  return PETSC_SUCCESS;
}

PetscErrorCode series_create(const char *pattern, PetscViewerType type, Series **series) {
  SCOPED_BY(series_destroy) Series *made = NULL;
  PetscCall(PetscNew(&made));
  made->type = type;
  PetscCall(parse_pattern(made, pattern));
  if (!strcmp(type, PETSCVIEWERVTK))
    PetscCall(name_index(made, pattern));
  *series = made;
  made = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode series_destroy(Series **series) {
  SCOPED Series *old = *series;
  *series = NULL;
  if (!old)
    return PETSC_SUCCESS;
  PetscCall(PetscFree3(old->before.data, old->after.data, old->index_path.data));
  PetscCall(PetscFree2(old->steps, old->times));
  return PetscViewerDestroy(&old->index);
}

static PetscErrorCode name_frame(const Series *series, PetscInt step, Text *name) {
  return text_append(name,
                     series->pads_with_zeros ? "%s%0*" PetscInt_FMT "%s" : "%s%*" PetscInt_FMT "%s",
                     series->before.data, series->width, step, series->after.data);
}

static PetscErrorCode list_frame(const Series *series, PetscInt frame, Text *text) {
  SCOPED Text name = {0};
  PetscCall(name_frame(series, series->steps[frame], &name));
  PetscCall(text_append(text, "<DataSet timestep=\""));
  PetscCall(text_append_exact(text, series->times[frame]));
  PetscCall(text_append(text, "\" part=\"0\" file=\""));
  PetscCall(text_append_xml(text, name.data + series->folder));
  return text_append(text, "\"/>\n");
}

/* A new frame overwrites the index's ending, in one write. */
static PetscErrorCode write_entries(Series *series) {
  SCOPED Text text = {0};
  PetscCall(text_append(&text, "%s", series->listed ? "" : opening));
  for (PetscInt frame = series->listed; frame < series->count; frame++)
    PetscCall(list_frame(series, frame, &text));
  PetscCall(text_append(&text, "%s", ending));
  Output *output = series->index->output;
  if (output && series->listed)
    output_reopen(output, ending);
  else if (output)
    output_restart(output);
  series->listed = series->count;
  return viewer_write(series->index, text.data, text.length, 1);
}

static PetscErrorCode update_index(Series *series, MPI_Comm comm) {
  if (series->listed == series->count)
    return PETSC_SUCCESS;
  if (!series->index)
    PetscCall(PetscViewerVTKOpen(comm, series->index_path.data, FILE_MODE_WRITE, &series->index));
  return WHOLE_OBJECT(series->index, series->index, write_entries(series));
}

static PetscErrorCode reserve(Series *series, PetscInt count) {
  PetscCall(GROW(series->steps, count));
  PetscCall(GROW(series->times, count));
  series->count = count;
  return PETSC_SUCCESS;
}

static PetscErrorCode write_frame(const Series *series, PetscInt step, Vec u) {
  SCOPED Text name = {0};
  TEMPORARY(PetscViewer, viewer);
  PetscCall(name_frame(series, step, &name));
  PetscCall(PetscViewerCreate(u->object.comm, &viewer));
  PetscCall(PetscViewerSetType(viewer, series->type));
  PetscCall(PetscViewerFileSetName(viewer, name.data));
  PetscCall(VecView(u, viewer));
  return PetscViewerDestroy(&viewer);
}

PetscErrorCode series_add(Series *series, PetscInt step, double time, Vec u) {
  PetscCall(write_frame(series, step, u));
  if (!series->index_path.length)
    return PETSC_SUCCESS;
  PetscInt kept = series->count;
  while (kept && series->steps[kept - 1] >= step)
    kept--;
  /* A solve that goes on from the last one shows its last frame again. */
  const bool repeats =
      kept + 1 == series->count && series->steps[kept] == step && series->times[kept] == time;
  if (kept < series->count && !repeats)
    series->listed = 0;
  PetscCall(reserve(series, kept + 1));
  series->steps[kept] = step;
  series->times[kept] = time;
  return update_index(series, u->object.comm);
}

PetscErrorCode series_archive(Series *series, Archive *archive) {
  if (!series->index_path.length)
    return PETSC_SUCCESS;
  char names[3][PETSC_MAX_PATH_LEN];
  for (int k = 0; k < 3; k++)
    PetscCall(PetscSNPrintf(names[k], sizeof names[k], "%s of %s",
                            (const char *[]){"frames", "steps", "times"}[k],
                            series->index_path.data));
  if (archive->reads && !archive_has(archive, names[0]))
    return PETSC_SUCCESS;
  PetscInt count = series->count;
  PetscCall(archive_int(archive, names[0], &count));
  PetscCall(reserve(series, count));
  PetscCall(archive_ints(archive, names[1], count, series->steps));
  PetscCall(archive_reals(archive, names[2], count, series->times));
  if (!archive->reads)
    return PETSC_SUCCESS;
  series->listed = 0;
  return update_index(series, archive->comm);
}
