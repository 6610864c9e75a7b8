/* A viewer holds the file; the class that is viewed writes the contents. */
#pragma once

#include "base/text.h"
#include "sys/object.h"

typedef enum { VIEWER_ASCII, VIEWER_BINARY, VIEWER_VTK, VIEWER_PNG, VIEWER_DRAW } ViewerKind;

enum { MAX_PUSHED_FORMATS = 32 };

struct _p_PetscViewer {
  struct _p_PetscObject object;
  ViewerKind kind;
  PetscViewerFormat format;
  PetscFileMode mode;
  char *path;
  FILE *file; /* on the first rank only */
  /* The rest is private to sys/. */
  PetscViewerFormat pushed[MAX_PUSHED_FORMATS];
  int pushed_count;
  PetscInt tabs;
  bool continues_line;
  bool mode_given;
  bool is_open;
  bool has_failed;
  char *draft; /* the file being written, which will take the place of `target` */
  char *target;
  Text queued;     /* this rank's synchronized text */
  bool holds_back; /* a sub-viewer: what it prints goes to `held` */
  Text held;
  PetscViewer next_drafting;
};

extern const ObjectClass viewer_class;

/* The first call of every XView(): checks *viewer, and replaces NULL by the object's standard
   output. For a draw viewer it prints the one notice; the caller then has nothing to do. */
PetscErrorCode viewer_prepare(const void *object, PetscViewer *viewer);
/* Prints "Vec Object: name (prefix) 2 MPI processes" and "  type: mpi". */
PetscErrorCode viewer_print_header(PetscViewer viewer, const void *object);

/* Binary, VTK and PNG files. All of these are collective, and a failure is an error on every rank.
   Items of `width` 2, 4 or 8 bytes are big-endian in the file; width 1 copies bytes as they are. */

/* Drops what has been written, and begins the file anew. */
PetscErrorCode viewer_restart(PetscViewer viewer);
/* Writes the first rank's items. */
PetscErrorCode viewer_write(PetscViewer viewer, const void *items, size_t count, size_t width);
/* Writes the items of all ranks in order of rank, through a buffer of bounded size. */
PetscErrorCode viewer_write_all(PetscViewer viewer, const void *items, size_t count, size_t width);
/* Ends an object that the first rank wrote straight to viewer->file. `failed` may be true on any
   rank; it, or an error on the stream, discards the new file and keeps the old one. */
PetscErrorCode viewer_check_written(PetscViewer viewer, bool failed);
/* Gives the next items to every rank. */
PetscErrorCode viewer_read(PetscViewer viewer, void *items, size_t count, size_t width);
/* Gives each rank, in order of rank, the next `count` items. */
PetscErrorCode viewer_read_all(PetscViewer viewer, void *items, size_t count, size_t width);
/* How many bytes are still to be read. */
PetscErrorCode viewer_bytes_left(PetscViewer viewer, PetscInt64 *bytes);
