/* The files of viewers. Only the first rank touches them, so no shared file system is needed.

   A new file is a draft beside its target until it is flushed or closed. Text that replaces no
   older file is written in place, where it can be followed as it grows. */
#include "base/error.h"
#include "comm/comm.h"
#include "sys/sys.h"
#include "sys/viewer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 18 };

static PetscViewer drafting;

static void forget_draft(PetscViewer viewer) {
  PetscViewer *link = &drafting;
  while (*link && *link != viewer)
    link = &(*link)->next_drafting;
  if (*link)
    *link = viewer->next_drafting;
  free(viewer->draft);
  free(viewer->target);
  viewer->draft = viewer->target = NULL;
}

/* The static functions that return an int give errno, on the first rank. */
static int open_draft(PetscViewer viewer) {
  struct stat old;
  const bool exists = !stat(viewer->path, &old);
  if (exists ? !S_ISREG(old.st_mode) : viewer->kind == VIEWER_ASCII) {
    viewer->file = fopen(viewer->path, "w");
    return viewer->file ? 0 : errno;
  }
  if (exists && access(viewer->path, W_OK))
    return errno;
  viewer->target = exists ? realpath(viewer->path, NULL) : strdup(viewer->path);
  char *draft;
  if (viewer->target &&
      asprintf(&draft, "%s.%d-%" PRIu64 ".part", viewer->target, getpid(), viewer->object.id) > 0) {
    viewer->draft = draft;
    viewer->file = fopen(draft, "wx");
  }
  if (!viewer->file) {
    const int number = errno;
    forget_draft(viewer);
    return number;
  }
  viewer->next_drafting = drafting;
  drafting = viewer;
  if (exists)
    (void)fchmod(fileno(viewer->file), old.st_mode & ALLPERMS);
  return 0;
}

static int open_file(PetscViewer viewer) {
  viewer->file = NULL;
  if (viewer->mode == FILE_MODE_WRITE)
    return open_draft(viewer);
  viewer->file = fopen(viewer->path, viewer->mode == FILE_MODE_READ ? "r" : "a");
  return viewer->file ? 0 : errno;
}

/* A stream does not remember why it failed, but one more byte usually fails in the same way. */
static int flush(FILE *file) {
  errno = EIO;
  if (ferror(file))
    (void)fputc('\n', file);
  return fflush(file) || ferror(file) ? errno : 0;
}

static int commit(PetscViewer viewer) {
  if (!viewer->file || viewer->mode == FILE_MODE_READ)
    return 0;
  const int number = flush(viewer->file);
  if (number)
    return number;
  /* Only for text is nothing at all a result, which should take the place of the old one. */
  if (!viewer->draft ||
      (viewer->kind != VIEWER_ASCII && ftell(viewer->file) == 0 && !access(viewer->target, F_OK)))
    return 0;
  if (rename(viewer->draft, viewer->target))
    return errno;
  forget_draft(viewer);
  return 0;
}

void viewer_discard(PetscViewer viewer) {
  if (!viewer->is_open)
    return;
  if (viewer->file)
    (void)fclose(viewer->file);
  if (viewer->draft)
    (void)remove(viewer->draft);
  forget_draft(viewer);
  viewer->file = NULL;
  viewer->is_open = false;
}

static PetscErrorCode check_writing(PetscViewer viewer, int number) {
  const PetscErrorCode code =
      check_file(viewer->object.comm, number, PETSC_ERR_FILE_WRITE, viewer->path);
  if (code) {
    viewer_discard(viewer);
    viewer->has_failed = true;
  }
  return code;
}

/* A program may open a file that another of its viewers is still writing. */
static PetscErrorCode commit_others(const char *path) {
  for (PetscViewer viewer = drafting, next; viewer; viewer = next) {
    next = viewer->next_drafting;
    const int number = strcmp(path, viewer->path) == 0 ? commit(viewer) : 0;
    PetscCheck(!number, PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write %s: %s", path,
               strerror(number));
  }
  return PETSC_SUCCESS;
}

void viewer_abandon_all(bool after_error) {
  while (drafting) {
    PetscViewer viewer = drafting;
    const int number = after_error && viewer->kind != VIEWER_ASCII ? 0 : commit(viewer);
    if (number && !after_error) {
      (void)fprintf(stderr, "Krill: cannot write %s: %s\n", viewer->path, strerror(number));
      error_fail_at_exit(PETSC_ERR_FILE_WRITE);
    }
    if (viewer->draft)
      (void)remove(viewer->draft);
    forget_draft(viewer);
  }
}

PetscErrorCode viewer_check_usable(PetscViewer viewer) {
  PetscCheck(!viewer->has_failed, viewer->object.comm, PETSC_ERR_FILE_WRITE,
             "An earlier write to %s has failed", viewer->path);
  return PETSC_SUCCESS;
}

PetscErrorCode viewer_open(PetscViewer viewer) {
  MPI_Comm comm = viewer->object.comm;
  PetscCheck(viewer->path && viewer->mode != FILE_MODE_UNDEFINED, comm, PETSC_ERR_ORDER,
             "The viewer has no file: call PetscViewerFileSetMode() and PetscViewerFileSetName()");
  PetscCall(viewer_check_usable(viewer));
  /* These may lead to a regular file, which a draft must not replace. */
  FILE *stream = standard_stream(viewer->path + (strncmp(viewer->path, "/dev/", 5) == 0 ? 5 : 0));
  if (viewer->kind == VIEWER_ASCII && stream) {
    viewer->file = viewer->object.rank ? NULL : stream;
    return PETSC_SUCCESS;
  }
  PetscCall(commit_others(viewer->path));
  PetscCall(check_file(comm, viewer->object.rank ? 0 : open_file(viewer), PETSC_ERR_FILE_OPEN,
                       viewer->path));
  viewer->is_open = true;
  return PETSC_SUCCESS;
}

PetscErrorCode viewer_commit(PetscViewer viewer) {
  return viewer->is_open ? check_writing(viewer, commit(viewer)) : PETSC_SUCCESS;
}

PetscErrorCode viewer_close(PetscViewer viewer) {
  const PetscErrorCode code = viewer_commit(viewer);
  viewer_discard(viewer);
  viewer->has_failed = false;
  return code;
}

static PetscErrorCode check_direction(PetscViewer viewer, bool reads) {
  PetscCall(PetscViewerSetUp(viewer));
  PetscCheck(viewer->is_open && reads == (viewer->mode == FILE_MODE_READ), viewer->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "The viewer has no file open for %s",
             reads ? "reading: use FILE_MODE_READ" : "writing: use FILE_MODE_WRITE");
  return PETSC_SUCCESS;
}

PetscErrorCode viewer_restart(PetscViewer viewer) {
  PetscCall(check_direction(viewer, false));
  viewer_discard(viewer);
  viewer->mode = FILE_MODE_WRITE;
  return viewer_open(viewer);
}

PetscErrorCode viewer_check_written(PetscViewer viewer, bool failed) {
  const int number = viewer->file ? flush(viewer->file) : 0;
  return check_writing(viewer, failed && !number ? EIO : number);
}

/* Copies items between this machine's byte order and big-endian; `to` may be `from`. */
static void reorder(char *to, const char *from, size_t bytes, size_t width) {
  if (width == 1 || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) {
    PetscMemcpy(to, from, bytes);
    return;
  }
#define REVERSE(bits)                                                                              \
  for (size_t at = 0; 8 * width == (bits) && at < bytes; at += (bits) / 8) {                       \
    uint##bits##_t item;                                                                           \
    memcpy(&item, from + at, sizeof item);                                                         \
    item = __builtin_bswap##bits(item);                                                            \
    memcpy(to + at, &item, sizeof item);                                                           \
  }
  REVERSE(16)
  REVERSE(32)
  REVERSE(64)
}

/* Moves the items of the first `ranks` ranks to or from the file. After a failure, whose errno it
   gives, it still passes all messages, so that no rank is left waiting. */
static PetscErrorCode funnel(PetscViewer viewer, bool reads, int ranks, char *items, size_t count,
                             size_t width, int *number) {
  MPI_Comm comm = viewer->object.comm;
  const int me = viewer->object.rank;
  SCRATCH(char, chunk, CHUNK_BYTES);
  *number = 0;
  for (int rank = me; rank < PetscMin(ranks, me ? me + 1 : ranks); rank++) {
    size_t bytes = count * width;
    PetscCall(comm_take_turn(comm, rank, &bytes));
    for (size_t done = 0; done < bytes; done += CHUNK_BYTES) {
      const size_t length = PetscMin(bytes - done, (size_t)CHUNK_BYTES);
      if (rank == me && !reads)
        reorder(chunk, items + done, length, width);
      if (!me && reads && !*number && fread(chunk, 1, length, viewer->file) < length)
        *number = ferror(viewer->file) ? errno : ENODATA;
      if (rank)
        PetscCall(comm_pass(comm, reads == (me == 0), rank - me, chunk, length));
      if (!me && !reads && !*number && fwrite(chunk, 1, length, viewer->file) < length)
        *number = errno;
      if (rank == me && reads)
        reorder(items + done, chunk, length, width);
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode write_from(PetscViewer viewer, int ranks, const void *items, size_t count,
                                 size_t width) {
  PetscCall(check_direction(viewer, false));
  int number;
  PetscCall(funnel(viewer, false, ranks, (char *)items, count, width, &number));
  if (!number && viewer->file && fflush(viewer->file))
    number = errno;
  return check_writing(viewer, number);
}

PetscErrorCode viewer_write(PetscViewer viewer, const void *items, size_t count, size_t width) {
  return write_from(viewer, 1, items, count, width);
}

PetscErrorCode viewer_write_all(PetscViewer viewer, const void *items, size_t count, size_t width) {
  return write_from(viewer, viewer->object.ranks, items, count, width);
}

static PetscErrorCode read_to(PetscViewer viewer, int ranks, void *items, size_t count,
                              size_t width) {
  PetscCall(check_direction(viewer, true));
  int number;
  PetscCall(funnel(viewer, true, ranks, items, count, width, &number));
  PetscCall(comm_broadcast(viewer->object.comm, 0, &number, sizeof number));
  PetscCheck(!number, viewer->object.comm, PETSC_ERR_FILE_READ, "Cannot read %s: %s", viewer->path,
             number == ENODATA ? "the file ends too soon" : strerror(number));
  return PETSC_SUCCESS;
}

PetscErrorCode viewer_read(PetscViewer viewer, void *items, size_t count, size_t width) {
  PetscCall(read_to(viewer, 1, items, count, width));
  return comm_broadcast(viewer->object.comm, 0, items, count * width);
}

PetscErrorCode viewer_read_all(PetscViewer viewer, void *items, size_t count, size_t width) {
  return read_to(viewer, viewer->object.ranks, items, count, width);
}

PetscErrorCode viewer_bytes_left(PetscViewer viewer, PetscInt64 *bytes) {
  PetscCall(check_direction(viewer, true));
  struct stat status;
  *bytes = INT64_MAX; /* for a pipe */
  if (viewer->file && !fstat(fileno(viewer->file), &status) && S_ISREG(status.st_mode))
    *bytes = status.st_size - ftell(viewer->file);
  return comm_broadcast(viewer->object.comm, 0, bytes, sizeof *bytes);
}

static PetscErrorCode width_of(PetscViewer viewer, PetscInt count, PetscDataType type,
                               size_t *width) {
  static const size_t widths[] = {[PETSC_DOUBLE] = sizeof(double),
                                  [PETSC_LONG] = sizeof(long),
                                  [PETSC_SHORT] = sizeof(short),
                                  [PETSC_FLOAT] = sizeof(float),
                                  [PETSC_CHAR] = 1,
                                  [PETSC_ENUM] = sizeof(int),
                                  [PETSC_BOOL] = sizeof(bool),
                                  [PETSC_INT] = sizeof(PetscInt),
                                  [PETSC_INT64] = sizeof(int64_t),
                                  [PETSC_COUNT] = sizeof(PetscCount),
                                  [PETSC_INT32] = sizeof(int32_t)};
  CHECK_OBJECT(viewer, viewer_class);
  *width = (size_t)type < PETSC_STATIC_ARRAY_LENGTH(widths) ? widths[type] : 0;
  PetscCheck(*width && count >= 0 && viewer->kind == VIEWER_BINARY, viewer->object.comm,
             PETSC_ERR_ARG_WRONG,
             "This needs a binary viewer, a known data type and a count that is not negative");
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerBinaryWrite(PetscViewer viewer, const void *data, PetscInt count,
                                      PetscDataType type) {
  size_t width;
  PetscCall(width_of(viewer, count, type, &width));
  return viewer_write(viewer, data, count, width);
}

PetscErrorCode PetscViewerBinaryRead(PetscViewer viewer, void *data, PetscInt count, PetscInt *got,
                                     PetscDataType type) {
  size_t width;
  PetscCall(width_of(viewer, count, type, &width));
  if (got) {
    PetscInt64 left;
    PetscCall(viewer_bytes_left(viewer, &left));
    *got = count = (PetscInt)PetscMin(count, left / (PetscInt64)width);
  }
  return viewer_read(viewer, data, count, width);
}
