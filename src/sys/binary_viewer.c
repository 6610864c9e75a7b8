/* What a program does with a binary viewer besides viewing objects. */
#include "comm/comm.h"
#include "sys/private.h"
#include "sys/viewer.h"

static PetscErrorCode check_binary(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(viewer->kind == VIEWER_BINARY, viewer->object.comm, PETSC_ERR_ARG_WRONG,
             "This needs a binary viewer, not one of type %s", viewer->object.type);
  return PETSC_SUCCESS;
}

static PetscErrorCode width_of(PetscViewer viewer, PetscCount count, PetscDataType type,
                               size_t *width) {
  PetscCall(check_binary(viewer));
  return item_width(viewer->object.comm, count, type, width);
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

/* The ranks' items must follow each other, which is the only layout that a file can pass on. */
static PetscErrorCode check_order(PetscViewer viewer, PetscCount count, PetscCount start) {
  SCRATCH(PetscCount, counts, viewer->object.ranks);
  PetscCall(comm_allgather(viewer->object.comm, &count, sizeof count, counts));
  PetscCount before = 0;
  for (int rank = 0; rank < viewer->object.rank; rank++)
    before += counts[rank];
  bool is_misplaced = count && start != PETSC_DETERMINE && start != before;
  PetscCall(comm_any(viewer->object.comm, &is_misplaced));
  PetscCheck(!is_misplaced, viewer->object.comm, PETSC_ERR_ARG_WRONG,
             "Each rank's items must start where those of the rank before end");
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerBinaryWriteAll(PetscViewer viewer, const void *data, PetscCount count,
                                         PetscCount start, PetscCount total, PetscDataType type) {
  size_t width;
  (void)total;
  PetscCall(width_of(viewer, count, type, &width));
  PetscCall(check_order(viewer, count, start));
  return viewer_write_all(viewer, data, count, width);
}

PetscErrorCode PetscViewerBinaryReadAll(PetscViewer viewer, void *data, PetscCount count,
                                        PetscCount start, PetscCount total, PetscDataType type) {
  size_t width;
  (void)total;
  PetscCall(width_of(viewer, count, type, &width));
  PetscCall(check_order(viewer, count, start));
  return viewer_read_all(viewer, data, count, width);
}

/* Not collective once the file is open: programs ask for it on the first rank alone. */
PetscErrorCode PetscViewerBinaryGetDescriptor(PetscViewer viewer, int *descriptor) {
  PetscCall(check_binary(viewer));
  CHECK_POINTER(descriptor);
  PetscCall(PetscViewerSetUp(viewer));
  *descriptor = -1;
  if (viewer->output) {
    PetscCheck(!names_gzip(viewer->path), PETSC_COMM_SELF, PETSC_ERR_SUP,
               "%s is compressed, so it has no descriptor: use PetscViewerBinaryWrite()",
               viewer->path);
    return check_file(PETSC_COMM_SELF, output_descriptor(viewer->output, descriptor),
                      PETSC_ERR_FILE_WRITE, viewer->path);
  }
  if (viewer->file) {
    /* From now on the stream reads nothing ahead, so both can be used in turn. */
    (void)fflush(viewer->file);
    (void)setvbuf(viewer->file, NULL, _IONBF, 0);
    *descriptor = fileno(viewer->file);
  }
  return PETSC_SUCCESS;
}

SETTER(PetscViewerBinarySetSkipHeader, PetscViewer, viewer_class, PetscBool, skips_header)
GETTER(PetscViewerBinaryGetSkipHeader, PetscViewer, viewer_class, PetscBool, skips_header)
CHECKED_GETTER(PetscViewerBinaryGetUseMPIIO, PetscViewer, viewer,
               CHECK_OBJECT(viewer, viewer_class), PetscBool, PETSC_FALSE)

PetscErrorCode PetscViewerBinarySetUseMPIIO(PetscViewer viewer, PetscBool use) {
  (void)use;
  CHECK_OBJECT(viewer, viewer_class);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerBinarySetSkipInfo(PetscViewer viewer, PetscBool skip) {
  (void)skip;
  CHECK_OBJECT(viewer, viewer_class);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerBinarySetFlowControl(PetscViewer viewer, PetscInt ranks) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(ranks > 1, viewer->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The flow control must be at least 2, not %" PetscInt_FMT, ranks);
  return PETSC_SUCCESS;
}
