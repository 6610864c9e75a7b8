/* A viewer holds the file; the class that is viewed writes the contents. */
#pragma once

#include "base/text.h"
#include "sys/object.h"
#include "sys/output.h"

typedef enum {
  VIEWER_ASCII,
  VIEWER_BINARY,
  VIEWER_VTK,
  VIEWER_PNG,
  VIEWER_DRAW,
  VIEWER_STRING,
  VIEWER_HDF5
} ViewerKind;

enum { MAX_PUSHED_FORMATS = 32 };

struct _p_PetscViewer {
  struct _p_PetscObject object;
  ViewerKind kind;
  PetscViewerFormat format;
  PetscFileMode mode;
  char *path;
  FILE *file;        /* on the first rank only */
  Output *output;    /* likewise, if it writes a file; a sub-viewer borrows it */
  bool skips_header; /* of binary vectors and index sets */
  /* The rest is private to sys/. */
  PetscViewerFormat pushed[MAX_PUSHED_FORMATS];
  int pushed_count;
  PetscInt tabs;
  bool continues_line;
  bool mode_given;
  bool is_open;
  bool has_failed;
  bool continues_file; /* opens it as OUTPUT_CONTINUE */
  Text queued;         /* this rank's synchronized text */
  bool holds_back;     /* a sub-viewer, which prints to `held` until it is restored */
  Text held;
  char *string; /* the program's array, of a string viewer */
  size_t string_size;
  struct Hdf5File *hdf5;
};

extern const ObjectClass viewer_class;

/* The first call of every XView(): checks *viewer, and replaces NULL by the object's standard
   output. For a draw viewer it prints the one notice; the caller then has nothing to do. */
PetscErrorCode viewer_prepare(const void *object, PetscViewer *viewer);
/* Whether the viewer takes no object's contents: a draw or a string viewer. */
static inline bool viewer_shows_nothing(PetscViewer viewer) {
  return viewer->kind == VIEWER_DRAW || viewer->kind == VIEWER_STRING;
}
/* What a solver shows on a string viewer: " KSPType: gmres   ". On others it does nothing. */
PetscErrorCode viewer_print_type(PetscViewer viewer, const void *object);
/* Prints "Vec Object: name (prefix) 2 MPI processes" and "  type: mpi". */
PetscErrorCode viewer_print_header(PetscViewer viewer, const void *object);

/* Gives the error code of a call that writes `object` to the viewer. What it writes reaches the
   file when it returns, or not at all if it fails. A failure of the file is an error on all ranks;
   if `object` is NULL or has other ranks than the viewer, that waits for a later collective call.
 */
#define WHOLE_OBJECT(viewer, object, call)                                                         \
  (viewer_begin_object(viewer), viewer_end_object(viewer, object, call))
void viewer_begin_object(PetscViewer viewer);
PetscErrorCode viewer_end_object(PetscViewer viewer, const void *object, PetscErrorCode code);

/* Binary, VTK and PNG files. All of these are collective, and a failure is an error on every rank.
   Items of `width` 2, 4 or 8 bytes are big-endian in the file; width 1 copies bytes as they are. */

/* Opens the file if need be, and refuses one that is open for the other direction. */
PetscErrorCode viewer_check_direction(PetscViewer viewer, bool reads);
/* Writes the first rank's items. */
PetscErrorCode viewer_write(PetscViewer viewer, const void *items, size_t count, size_t width);
/* Writes the items of all ranks in order of rank, through a buffer of bounded size. */
PetscErrorCode viewer_write_all(PetscViewer viewer, const void *items, size_t count, size_t width);
/* Gives the next items to every rank. */
PetscErrorCode viewer_read(PetscViewer viewer, void *items, size_t count, size_t width);
/* Gives each rank, in order of rank, the next `count` items. */
PetscErrorCode viewer_read_all(PetscViewer viewer, void *items, size_t count, size_t width);
/* How many bytes are still to be read. */
PetscErrorCode viewer_bytes_left(PetscViewer viewer, PetscInt64 *bytes);
