/* Making viewers, and their types and formats. */
#include "sys/viewer.h"
#include "comm/comm.h"
#include "sys/hdf5/hdf5.h"
#include "sys/options.h"
#include "sys/private.h"

#include <petscviewerhdf5.h>
#include <strings.h>

/* clang-format off */
const char *const PetscViewerFormats[] = {
    "DEFAULT", "ASCII_MATLAB", "ASCII_IMPL", "ASCII_INFO", "ASCII_INFO_DETAIL", "ASCII_COMMON",
    "ASCII_INDEX", "ASCII_DENSE", "ASCII_MATRIXMARKET", "ASCII_FLAMEGRAPH", "DRAW_BASIC", "DRAW_LG",
    "DRAW_CONTOUR", "VTK_VTS", "VTK_VTR", "NATIVE", "NOFORMAT", "FAILED",
    "ASCII_SYMMODU", "HDF5_PETSC", "HDF5_XDMF",
    "PetscViewerFormat", "PETSC_VIEWER_", NULL};
/* clang-format on */
const char *const PetscFileModes[] = {"READ",          "WRITE",         "APPEND",     "UPDATE",
                                      "APPEND_UPDATE", "PetscFileMode", "FILE_MODE_", NULL};

/* In the order of ViewerKind. */
static const char *const types[] = {
    PETSCVIEWERASCII, PETSCVIEWERBINARY, PETSCVIEWERVTK,  KRILLVIEWERPNG,
    PETSCVIEWERDRAW,  PETSCVIEWERSTRING, PETSCVIEWERHDF5, NULL};

static const char default_binary[] = "binaryoutput";

static PetscErrorCode release(PetscObject object) {
  PetscViewer viewer = (PetscViewer)object;
  const PetscErrorCode code = viewer_close(viewer);
  PetscCall(hdf5_destroy(viewer));
  PetscCall(PetscFree3(viewer->path, viewer->queued.data, viewer->held.data));
  return code;
}

const ObjectClass viewer_class = {.name = "PetscViewer", .release = release};

PetscErrorCode PetscViewerCreate(MPI_Comm comm, PetscViewer *viewer) {
  PetscCall(object_create(comm, &viewer_class, sizeof **viewer, (void *)viewer));
  (*viewer)->mode = FILE_MODE_WRITE;
  return PetscViewerSetType(*viewer, PETSCVIEWERASCII);
}

PetscErrorCode PetscViewerDestroy(PetscViewer *viewer) {
  return object_destroy(&viewer_class, (void *)viewer);
}

PetscErrorCode PetscViewerSetType(PetscViewer viewer, PetscViewerType type) {
  CHECK_OBJECT(viewer, viewer_class);
  int kind;
  PetscCall(type_lookup(viewer->object.comm, "viewer type", type, types, &kind));
  if (viewer->object.type == types[kind])
    return PETSC_SUCCESS;
  PetscCall(viewer_close(viewer));
  PetscCall(hdf5_destroy(viewer));
  if (kind == VIEWER_HDF5)
    PetscCall(hdf5_create(viewer));
  viewer->kind = (ViewerKind)kind;
  viewer->object.type = types[kind];
  /* A binary file is as likely to be read as written, so a guess could destroy it. */
  if ((kind == VIEWER_BINARY || kind == VIEWER_HDF5) && !viewer->mode_given)
    viewer->mode = FILE_MODE_UNDEFINED;
  viewer->file = kind == VIEWER_ASCII && !viewer->object.rank ? PETSC_STDOUT : NULL;
  return PETSC_SUCCESS;
}

GETTER(PetscViewerGetType, PetscViewer, viewer_class, PetscViewerType, object.type)
GETTER(PetscViewerFileGetMode, PetscViewer, viewer_class, PetscFileMode, mode)
GETTER(PetscViewerFileGetName, PetscViewer, viewer_class, const char *, path)
GETTER(PetscViewerGetFormat, PetscViewer, viewer_class, PetscViewerFormat, format)
SETTER(PetscViewerSetFormat, PetscViewer, viewer_class, PetscViewerFormat, format)

PetscErrorCode PetscViewerFileSetMode(PetscViewer viewer, PetscFileMode mode) {
  CHECK_OBJECT(viewer, viewer_class);
  const PetscFileMode last = viewer->kind == VIEWER_HDF5 ? FILE_MODE_UPDATE : FILE_MODE_APPEND;
  PetscCheck(mode >= FILE_MODE_READ && mode <= last, viewer->object.comm, PETSC_ERR_SUP,
             "A viewer's mode must be FILE_MODE_READ, FILE_MODE_WRITE or FILE_MODE_APPEND");
  if (mode != viewer->mode && viewer->kind != VIEWER_ASCII)
    PetscCall(viewer_close(viewer));
  viewer->mode = mode;
  viewer->mode_given = true;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerFileSetName(PetscViewer viewer, const char name[]) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(name && *name, viewer->object.comm, PETSC_ERR_ARG_NULL,
             "A %s viewer needs the name of a file", viewer->object.type);
  PetscCall(viewer_close(viewer));
  PetscCall(string_join(&viewer->path, name, NULL));
  return viewer->mode == FILE_MODE_UNDEFINED ? PETSC_SUCCESS : viewer_open(viewer);
}

static PetscErrorCode read_options(PetscViewer viewer) {
  if (viewer->kind == VIEWER_HDF5)
    return hdf5_read_options(viewer);
  if (viewer->kind != VIEWER_BINARY)
    return PETSC_SUCCESS;
  PetscCall(option_bool(viewer, "-viewer_binary_skip_info", "Write no .info file, as is always so",
                        &(bool){true}, NULL));
  return option_bool(viewer, "-viewer_binary_skip_header",
                     "Save and load vectors and index sets without their class number and size",
                     &viewer->skips_header, NULL);
}

PetscErrorCode PetscViewerSetFromOptions(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  const char *type = viewer->object.type;
  PetscCall(option_string(viewer, "-viewer_type",
                          "The type of a viewer made by PetscViewerCreate()", &type, NULL));
  PetscCall(PetscViewerSetType(viewer, type));
  return read_options(viewer);
}

PetscErrorCode PetscViewerSetUp(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  const bool needs_file = viewer->kind != VIEWER_ASCII && !viewer_shows_nothing(viewer);
  return needs_file && !viewer->is_open ? viewer_open(viewer) : PETSC_SUCCESS;
}

/* With `continues`, a file that such a viewer has written earlier in this run is appended to. */
static PetscErrorCode open_viewer(MPI_Comm comm, const char *type, const char *name,
                                  PetscFileMode mode, bool continues, PetscViewer *viewer) {
  TEMPORARY(PetscViewer, made);
  CHECK_POINTER(viewer);
  *viewer = NULL;
  PetscCall(PetscViewerCreate(comm, &made));
  PetscCall(PetscViewerSetType(made, type));
  PetscCall(PetscViewerFileSetMode(made, mode));
  PetscCall(read_options(made));
  made->continues_file = continues;
  if (!viewer_shows_nothing(made) && (made->kind != VIEWER_ASCII || (name && *name)))
    PetscCall(PetscViewerFileSetName(made, name));
  made->continues_file = false;
  return object_assign(viewer, made);
}

PetscErrorCode PetscViewerASCIIOpen(MPI_Comm comm, const char name[], PetscViewer *viewer) {
  return open_viewer(comm, PETSCVIEWERASCII, name, FILE_MODE_WRITE, false, viewer);
}

PetscErrorCode PetscViewerBinaryOpen(MPI_Comm comm, const char name[], PetscFileMode mode,
                                     PetscViewer *viewer) {
  return open_viewer(comm, PETSCVIEWERBINARY, name, mode, false, viewer);
}

PetscErrorCode PetscViewerHDF5Open(MPI_Comm comm, const char name[], PetscFileMode mode,
                                   PetscViewer *viewer) {
  return open_viewer(comm, PETSCVIEWERHDF5, name, mode, false, viewer);
}

PetscErrorCode PetscViewerVTKOpen(MPI_Comm comm, const char name[], PetscFileMode mode,
                                  PetscViewer *viewer) {
  return open_viewer(comm, PETSCVIEWERVTK, name, mode, false, viewer);
}

PetscErrorCode PetscViewerDrawOpen(MPI_Comm comm, const char display[], const char title[], int x,
                                   int y, int width, int height, PetscViewer *viewer) {
  (void)display, (void)title, (void)x, (void)y, (void)width, (void)height;
  return open_viewer(comm, PETSCVIEWERDRAW, NULL, FILE_MODE_WRITE, false, viewer);
}

/* Looks a word up in a table of names, which ends with two that are not values. */
static PetscErrorCode lookup_enum(MPI_Comm comm, const char *kind, const char *word,
                                  const char *const names[], int *value) {
  return word && *word ? word_lookup(comm, kind, word, names, count_words(names) - 2, value)
                       : PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsCreateViewer(MPI_Comm comm, PetscOptions options, const char prefix[],
                                        const char name[], PetscViewer *viewer,
                                        PetscViewerFormat *format, PetscBool *given) {
  (void)options;
  const Option *option;
  PetscCall(options_find(prefix, name, &option, given));
  GIVE(format, PETSC_VIEWER_DEFAULT);
  GIVE(viewer, NULL);
  if (!option || !viewer)
    return PETSC_SUCCESS;
  char description[2 * PETSC_MAX_PATH_LEN];
  PetscCall(PetscStrncpy(description, option->value, sizeof description));
  char *rest = description;
  const char *type = strsep(&rest, ":");
  const char *file = strsep(&rest, ":");
  int chosen = PETSC_VIEWER_DEFAULT;
  int mode = FILE_MODE_WRITE;
  PetscCall(lookup_enum(comm, "viewer format", strsep(&rest, ":"), PetscViewerFormats, &chosen));
  PetscCall(lookup_enum(comm, "file mode", rest, PetscFileModes, &mode));
  /* A log outlives the solver that writes it, and the default binary file collects all objects. */
  const bool is_log = strstr(name, "monitor") || strstr(name, "converged_reason");
  const bool is_default = !strcasecmp(type, PETSCVIEWERBINARY) && !(file && *file);
  const bool has_mode = rest && *rest;
  PetscCall(open_viewer(comm, *type ? type : PETSCVIEWERASCII, is_default ? default_binary : file,
                        (PetscFileMode)mode, (is_log || is_default) && !has_mode, viewer));
  (*viewer)->format = (PetscViewerFormat)chosen;
  GIVE(format, (PetscViewerFormat)chosen);
  return PETSC_SUCCESS;
}

/* The viewers that the library keeps, one of each kind for a communicator. */
typedef struct Kept {
  struct Kept *next;
  const char *name;
  PetscViewer viewer;
} Kept;
static Kept *kept;

/* MPI allows only so many communicators, and each viewer keeps one alive. */
static PetscErrorCode drop_kept(bool all) {
  for (Kept **link = &kept; *link;) {
    Kept *entry = *link;
    if (!all && !comm_is_abandoned(entry->viewer->object.comm)) {
      link = &entry->next;
      continue;
    }
    *link = entry->next;
    if (!all)
      viewer_discard(entry->viewer); /* its other ranks may not be here */
    PetscCall(PetscViewerDestroy(&entry->viewer));
    PetscCall(PetscFree(entry));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode get_kept(MPI_Comm comm, const char *type, const char *name,
                               PetscViewer *viewer) {
  CHECK_POINTER(viewer);
  MPI_Comm held;
  PetscCall(comm_hold(comm, &held));
  Kept *entry = kept;
  while (entry && (entry->viewer->object.comm != held || strcmp(entry->name, name) != 0))
    entry = entry->next;
  if (!entry) {
    PetscCall(drop_kept(false));
    PetscCall(PetscNew(&entry));
    PetscCall(open_viewer(held, type, name, FILE_MODE_WRITE, true, &entry->viewer));
    entry->name = name;
    entry->next = kept;
    kept = entry;
  }
  *viewer = entry->viewer;
  return comm_drop(held);
}

PetscErrorCode viewer_finalize(void) {
  PetscCall(drop_kept(true));
  output_finalize();
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerASCIIGetStdout(MPI_Comm comm, PetscViewer *viewer) {
  return get_kept(comm, PETSCVIEWERASCII, "stdout", viewer);
}

PetscErrorCode PetscViewerASCIIGetStderr(MPI_Comm comm, PetscViewer *viewer) {
  return get_kept(comm, PETSCVIEWERASCII, "stderr", viewer);
}

static PetscViewer kept_or_abort(MPI_Comm comm, const char *type, const char *name) {
  PetscViewer viewer;
  PetscCallVoid(get_kept(comm, type, name, &viewer));
  return viewer;
}

PetscViewer PETSC_VIEWER_STDOUT_(MPI_Comm comm) {
  return kept_or_abort(comm, PETSCVIEWERASCII, "stdout");
}

PetscViewer PETSC_VIEWER_STDERR_(MPI_Comm comm) {
  return kept_or_abort(comm, PETSCVIEWERASCII, "stderr");
}

PetscViewer PETSC_VIEWER_BINARY_(MPI_Comm comm) {
  return kept_or_abort(comm, PETSCVIEWERBINARY, default_binary);
}

PetscViewer PETSC_VIEWER_DRAW_(MPI_Comm comm) {
  return kept_or_abort(comm, PETSCVIEWERDRAW, "window");
}

PetscErrorCode viewer_prepare(const void *object, PetscViewer *viewer) {
  static bool told;
  if (!*viewer)
    PetscCall(PetscViewerASCIIGetStdout(PetscObjectComm((PetscObject)object), viewer));
  PetscCall(PetscViewerSetUp(*viewer));
  PetscCall(viewer_check_usable(*viewer));
  if ((*viewer)->kind == VIEWER_DRAW && !told) {
    told = true;
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, stderr,
                           "Krill: there are no windows to draw in. A vector on a grid can be "
                           "viewed as png:FILE.png\n"));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerPushFormat(PetscViewer viewer, PetscViewerFormat format) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(viewer->pushed_count < MAX_PUSHED_FORMATS, viewer->object.comm, PETSC_ERR_ORDER,
             "Too many formats are pushed: a PetscViewerPopFormat() is missing");
  viewer->pushed[viewer->pushed_count++] = viewer->format;
  viewer->format = format;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerPopFormat(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  if (viewer->pushed_count)
    viewer->format = viewer->pushed[--viewer->pushed_count];
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerAndFormatCreate(PetscViewer viewer, PetscViewerFormat format,
                                          PetscViewerAndFormat **pair) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCall(PetscNew(pair));
  (*pair)->format = format;
  (*pair)->view_interval = 1;
  return object_assign((void *)&(*pair)->viewer, viewer);
}

PetscErrorCode PetscViewerAndFormatDestroy(PetscViewerAndFormat **pair) {
  if (*pair)
    PetscCall(PetscViewerDestroy(&(*pair)->viewer));
  return PetscFree(*pair);
}
