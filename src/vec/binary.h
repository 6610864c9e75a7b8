/* The parts of PETSc's binary format that vectors, index sets and matrices share. An object is a
   class number, its sizes and its arrays, all big-endian. Integers take 4 or 8 bytes. */
#pragma once

#include "sys/viewer.h"

enum { BINARY_VEC = 1211214, BINARY_MAT = 1211216, BINARY_IS = 1211218 };

typedef struct {
  PetscViewer viewer;
  int kind;
  int width;          /* of the file's integers */
  PetscInt64 size[3]; /* a length, or a matrix's rows, columns and entries (-1 if it is dense) */
} BinaryObject;

#define BINARY_CHECK(read, condition, format, ...)                                                 \
  PetscCheck(condition, (read)->viewer->object.comm, PETSC_ERR_FILE_UNEXPECTED, "%s: " format,     \
             (read)->viewer->path, ##__VA_ARGS__)

/* Reads the class number, which must be `kind`, and the sizes. All but the third are checked. */
PetscErrorCode binary_open(PetscViewer viewer, int kind, BinaryObject *object);
/* Called next: refuses an object that is cut short, or whose values are not real doubles. */
PetscErrorCode binary_check_contents(BinaryObject *object);
/* Begin a vector or an index set. If the viewer skips headers, the reader must know the `length`;
   -1 says that it does not. */
PetscErrorCode binary_write_header(PetscViewer viewer, int kind, PetscInt length);
PetscErrorCode binary_read_header(PetscViewer viewer, int kind, PetscInt length,
                                  BinaryObject *object);
/* Moves on to the next object of this kind. If there is none, the viewer stays where it was. */
PetscErrorCode binary_find(PetscViewer viewer, int kind, bool *found);
/* Gives each rank, in order, the next `count` integers. */
PetscErrorCode binary_read_integers(const BinaryObject *object, size_t count, PetscInt *integers);
