/* The parts of PETSc's binary format that vectors, index sets and matrices share. An object is a
   class number, its sizes and its arrays, all big-endian. Integers take 4 or 8 bytes. */
#pragma once

#include "sys/viewer.h"

enum { BINARY_VEC = 1211214, BINARY_MAT = 1211216, BINARY_IS = 1211218 };

typedef struct {
  PetscViewer viewer;
  int width; /* of the file's integers */
  PetscInt64 size[3];
} BinaryObject;

#define BINARY_CHECK(read, condition, format, ...)                                                 \
  PetscCheck(condition, (read)->viewer->object.comm, PETSC_ERR_FILE_UNEXPECTED, "%s: " format,     \
             (read)->viewer->path, ##__VA_ARGS__)

/* Reads the class number, which must be `kind`, and `sizes` sizes. All but the third are checked.
 */
PetscErrorCode binary_open(PetscViewer viewer, int kind, int sizes, BinaryObject *object);
/* Refuses a file that cannot hold this many more integers and reals. */
PetscErrorCode binary_expect(const BinaryObject *object, double integers, double reals);
/* Gives each rank, in order, the next `count` integers. */
PetscErrorCode binary_read_integers(const BinaryObject *object, size_t count, PetscInt *integers);
