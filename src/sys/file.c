/* The files of viewers. Only the first rank touches them, so no shared file system is needed. HDF5
 * files are the exception. */
#include "comm/comm.h"
#include "sys/hdf5/hdf5.h"
#include "sys/private.h"
#include "sys/viewer.h"

#include <errno.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 18 };

/* The static functions that return an int give errno, on the first rank. */

/* Readers look ahead in a file, so they get an unpacked copy. One that is cut short is unpacked as
   far as it goes, which keeps its complete objects readable. */
static int open_unpacked(const char *path, FILE **file) {
  gzFile packed = gzopen(path, "rbe");
  if (!packed)
    return errno;
  *file = tmpfile();
  int number = *file ? 0 : errno;
  char block[1 << 16];
  for (int got; !number && (got = gzread(packed, block, sizeof block)) != 0;) {
    int code;
    (void)gzerror(packed, &code);
    if (got < 0)
      number = code == Z_ERRNO ? errno : EILSEQ;
    else if (fwrite(block, 1, got, *file) < (size_t)got)
      number = errno;
  }
  if (!number && fseeko(*file, 0, SEEK_SET))
    number = errno;
  if (number && *file) {
    (void)fclose(*file);
    *file = NULL;
  }
  (void)gzclose(packed);
  return number;
}

static int open_for_reading(PetscViewer viewer) {
  struct stat about;
  if (!stat(viewer->path, &about))
    output_note_reader(&about);
  if (names_gzip(viewer->path))
    return open_unpacked(viewer->path, &viewer->file);
  viewer->file = fopen(viewer->path, "re");
  return viewer->file ? 0 : errno;
}

static int open_file(PetscViewer viewer) {
  viewer->file = NULL;
  viewer->output = NULL;
  if (viewer->mode == FILE_MODE_READ)
    return open_for_reading(viewer);
  const bool can_append = viewer->kind == VIEWER_ASCII || viewer->kind == VIEWER_BINARY;
  const OutputMode mode = !can_append                        ? OUTPUT_REPLACE
                          : viewer->mode == FILE_MODE_APPEND ? OUTPUT_APPEND
                          : viewer->continues_file           ? OUTPUT_CONTINUE
                                                             : OUTPUT_REPLACE;
  const int number = output_open(viewer->path, mode, viewer->kind == VIEWER_ASCII, &viewer->output);
  viewer->file = number ? NULL : output_stream(viewer->output);
  return number;
}

static int close_file(PetscViewer viewer, bool went_wrong) {
  if (!viewer->is_open)
    return 0;
  const int number = viewer->output ? output_close(viewer->output, went_wrong) : 0;
  if (viewer->file && !viewer->output)
    (void)fclose(viewer->file);
  viewer->file = NULL;
  viewer->output = NULL;
  viewer->is_open = false;
  return number;
}

void viewer_discard(PetscViewer viewer) {
  (void)close_file(viewer, true);
}

void viewer_abandon_all(bool after_error) {
  output_abandon_all(after_error);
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
  if (viewer->kind == VIEWER_HDF5)
    return hdf5_open(viewer);
  /* Through the program's own stream, so that the text keeps its place among what else it prints.
   */
  FILE *stream = standard_stream(viewer->path + (strncmp(viewer->path, "/dev/", 5) == 0 ? 5 : 0));
  if (viewer->kind == VIEWER_ASCII && stream) {
    viewer->file = viewer->object.rank ? NULL : stream;
    return PETSC_SUCCESS;
  }
  PetscCall(check_file(comm, viewer->object.rank ? 0 : open_file(viewer), PETSC_ERR_FILE_OPEN,
                       viewer->path));
  viewer->is_open = true;
  return PETSC_SUCCESS;
}

PetscErrorCode viewer_close(PetscViewer viewer) {
  if (!viewer->is_open)
    return PETSC_SUCCESS;
  if (viewer->kind == VIEWER_HDF5)
    return hdf5_close(viewer);
  /* Synchronized text that was never flushed is not lost. */
  const bool has_text = viewer->kind == VIEWER_ASCII && !viewer->has_failed;
  const PetscErrorCode code = has_text ? PetscViewerFlush(viewer) : PETSC_SUCCESS;
  const bool was_told = viewer->has_failed;
  const int number = close_file(viewer, was_told);
  viewer->has_failed = false;
  return code || was_told
             ? code
             : check_file(viewer->object.comm, number, PETSC_ERR_FILE_WRITE, viewer->path);
}

PetscErrorCode viewer_check_written(PetscViewer viewer) {
  if (!viewer->is_open)
    return PETSC_SUCCESS;
  const int number = viewer->output ? output_failure(viewer->output) : 0;
  if (number)
    output_acknowledge(viewer->output);
  const PetscErrorCode code =
      check_file(viewer->object.comm, number, PETSC_ERR_FILE_WRITE, viewer->path);
  viewer->has_failed = code != PETSC_SUCCESS;
  return code;
}

void viewer_begin_object(PetscViewer viewer) {
  if (viewer->output)
    output_begin(viewer->output);
}

PetscErrorCode viewer_end_object(PetscViewer viewer, const void *object, PetscErrorCode code) {
  code = code ? code : deferred_error();
  if (viewer->output)
    output_end(viewer->output, !code);
  /* One rank may show an object of its own on the viewer of all. */
  const bool all_are_here = object && ((PetscObject)object)->ranks == viewer->object.ranks;
  return code || !all_are_here ? code : viewer_check_written(viewer);
}

PetscErrorCode viewer_check_direction(PetscViewer viewer, bool reads) {
  PetscCall(viewer_check_usable(viewer));
  PetscCall(PetscViewerSetUp(viewer));
  PetscCheck(viewer->is_open && reads == (viewer->mode == FILE_MODE_READ), viewer->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "The viewer has no file open for %s",
             reads ? "reading: use FILE_MODE_READ" : "writing: use FILE_MODE_WRITE");
  return PETSC_SUCCESS;
}

/* Moves the items of the first `ranks` ranks to or from the file. After a failure, whose errno it
   gives, it still passes all messages, so that no rank is left waiting. */
static PetscErrorCode pass_through_first_rank(PetscViewer viewer, bool reads, int ranks,
                                              char *items, size_t count, size_t width,
                                              int *number) {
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
        big_endian_copy(chunk, items + done, length, width);
      if (!me && reads && !*number && fread(chunk, 1, length, viewer->file) < length)
        *number = ferror(viewer->file) ? errno : ENODATA;
      if (rank)
        PetscCall(comm_pass(comm, reads == (me == 0), rank - me, chunk, length));
      if (!me && !reads && !*number && fwrite(chunk, 1, length, viewer->file) < length)
        *number = errno;
      if (rank == me && reads)
        big_endian_copy(items + done, chunk, length, width);
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode write_from(PetscViewer viewer, int ranks, const void *items, size_t count,
                                 size_t width) {
  PetscCall(viewer_check_direction(viewer, false));
  int number; /* the output keeps it too */
  return WHOLE_OBJECT(
      viewer, viewer,
      pass_through_first_rank(viewer, false, ranks, (char *)items, count, width, &number));
}

PetscErrorCode viewer_write(PetscViewer viewer, const void *items, size_t count, size_t width) {
  return write_from(viewer, 1, items, count, width);
}

PetscErrorCode viewer_write_all(PetscViewer viewer, const void *items, size_t count, size_t width) {
  return write_from(viewer, viewer->object.ranks, items, count, width);
}

static PetscErrorCode read_to(PetscViewer viewer, int ranks, void *items, size_t count,
                              size_t width) {
  PetscCall(viewer_check_direction(viewer, true));
  int number;
  if (viewer->file)
    clearerr(viewer->file); /* the file may have grown since its end was met */
  PetscCall(pass_through_first_rank(viewer, true, ranks, items, count, width, &number));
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
  PetscCall(viewer_check_direction(viewer, true));
  struct stat status;
  *bytes = INT64_MAX; /* for a pipe */
  if (viewer->file && !fstat(fileno(viewer->file), &status) && S_ISREG(status.st_mode))
    *bytes = status.st_size - ftell(viewer->file);
  return comm_broadcast(viewer->object.comm, 0, bytes, sizeof *bytes);
}
