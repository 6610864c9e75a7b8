#include "vec/binary.h"
#include "comm/comm.h"

#include <arpa/inet.h>
#include <unistd.h>

static const char *class_name(PetscInt64 kind) {
  return kind == BINARY_VEC   ? "a vector"
         : kind == BINARY_MAT ? "a matrix"
         : kind == BINARY_IS  ? "an index set"
                              : NULL;
}

PetscErrorCode binary_open(PetscViewer viewer, int kind, int sizes, BinaryObject *object) {
  PetscCheck(viewer->kind == VIEWER_BINARY, viewer->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument viewer must be binary: open it with PetscViewerBinaryOpen()");
  *object = (BinaryObject){.viewer = viewer, .width = sizeof(int32_t)};
  PetscInt64 left;
  PetscCall(viewer_bytes_left(viewer, &left));
  BINARY_CHECK(object, left >= 8, "the file ends where %s should begin", class_name(kind));
  int32_t word;
  PetscCall(viewer_read(viewer, &word, 1, sizeof word));
  if (!word) {
    object->width = sizeof(int64_t);
    PetscCall(viewer_read(viewer, &word, 1, sizeof word));
  }
  BINARY_CHECK(object, class_name(word),
               "this is not %s in PETSc's binary format. KrillMatReadFile() and KrillVecReadFile() "
               "also read Matrix Market",
               class_name(kind));
  BINARY_CHECK(object, word == kind, "the next object is %s, not %s", class_name(word),
               class_name(kind));
  for (int k = 0; k < sizes; k++) {
    const bool wide = object->width == sizeof(int64_t);
    PetscCall(viewer_read(viewer, wide ? (void *)&object->size[k] : &word, 1, object->width));
    object->size[k] = wide ? object->size[k] : word;
    BINARY_CHECK(object, k == 2 || object->size[k] >= 0, "the size %" PetscInt64_FMT " is negative",
                 object->size[k]);
    BINARY_CHECK(object, k == 2 || object->size[k] <= PETSC_INT_MAX,
                 "the size %" PetscInt64_FMT
                 " is past the index type. Configure --with-64-bit-indices",
                 object->size[k]);
  }
  return PETSC_SUCCESS;
}

/* Whether an object begins `ahead` bytes from here. */
static bool object_follows(const BinaryObject *object, double ahead) {
  uint32_t word = 0;
  FILE *file = object->viewer->file;
  const off_t at = ftello(file) + (off_t)ahead + object->width - (off_t)sizeof word;
  return pread(fileno(file), &word, sizeof word, at) == sizeof word && class_name(ntohl(word));
}

PetscErrorCode binary_expect(const BinaryObject *object, double integers, double reals) {
  PetscInt64 left;
  PetscCall(viewer_bytes_left(object->viewer, &left));
  const double needed = integers * object->width + reals * sizeof(double);
  BINARY_CHECK(object, needed <= (double)left,
               "the header promises %.0f bytes, but only %" PetscInt64_FMT
               " follow. The file is truncated, or not in double precision",
               needed, left);
  /* The format does not name its scalar type; complex values show by where the object ends. */
  const double if_complex = needed + reals * sizeof(double);
  bool is_complex = reals > 0 && object->viewer->file && if_complex <= (double)left &&
                    !object_follows(object, needed) &&
                    (if_complex == (double)left || object_follows(object, if_complex));
  PetscCall(comm_any(object->viewer->object.comm, &is_complex));
  BINARY_CHECK(
      object, !is_complex,
      "the values take twice their room, so they are complex. Only real values can be read");
  return PETSC_SUCCESS;
}

PetscErrorCode binary_read_integers(const BinaryObject *object, size_t count, PetscInt *integers) {
  if (object->width == sizeof(PetscInt))
    return viewer_read_all(object->viewer, integers, count, sizeof(PetscInt));
  SCRATCH(char, raw, count * object->width);
  PetscCall(viewer_read_all(object->viewer, raw, count, object->width));
  bool overflow = false;
  for (size_t k = 0; k < count; k++) {
    const int64_t value =
        object->width == sizeof(int64_t) ? ((int64_t *)raw)[k] : ((int32_t *)raw)[k];
    integers[k] = (PetscInt)value;
    overflow = overflow || integers[k] != value;
  }
  PetscCall(comm_any(object->viewer->object.comm, &overflow));
  BINARY_CHECK(object, !overflow,
               "an index is past the index type. Configure --with-64-bit-indices");
  return PETSC_SUCCESS;
}
