/* Big-endian binary files, through a file descriptor. */
#pragma once

#include <petscsystypes.h>
#include <sys/types.h>

typedef enum {
  PETSC_BINARY_SEEK_SET,
  PETSC_BINARY_SEEK_CUR,
  PETSC_BINARY_SEEK_END
} PetscBinarySeekType;
#define PETSC_BINARY_INT_SIZE ((int)sizeof(PetscInt))
#define PETSC_BINARY_DOUBLE_SIZE 8
#define PETSC_BINARY_SCALAR_SIZE 8

/* Whether this machine keeps numbers in the byte order of the files. */
static inline PetscBool PetscBinaryBigEndian(void) {
  return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? PETSC_TRUE : PETSC_FALSE;
}
/* Opens a file on this rank, to read, write or append. */
PETSC_EXTERN PetscErrorCode PetscBinaryOpen(const char name[], PetscFileMode mode, int *descriptor);
/* Closes a file from PetscBinaryOpen(). */
PETSC_EXTERN PetscErrorCode PetscBinaryClose(int descriptor);
/* Writes `count` items. */
PETSC_EXTERN PetscErrorCode PetscBinaryWrite(int descriptor, const void *data, PetscCount count,
                                             PetscDataType type);
/* Reads `count` items. If `got` is not NULL it takes their number, and the end of the file is no
 * error. */
PETSC_EXTERN PetscErrorCode PetscBinaryRead(int descriptor, void *data, PetscCount count,
                                            PetscInt *got, PetscDataType type);
/* Moves by `bytes` from the start, the present place or the end, and gives the new place. */
PETSC_EXTERN PetscErrorCode PetscBinarySeek(int descriptor, off_t bytes, PetscBinarySeekType whence,
                                            off_t *place);
/* PetscBinaryWrite() on the first rank. A failure is an error on all. */
PETSC_EXTERN PetscErrorCode PetscBinarySynchronizedWrite(MPI_Comm comm, int descriptor,
                                                         const void *data, PetscInt count,
                                                         PetscDataType type);
/* PetscBinaryRead() on the first rank, which gives the items to all. */
PETSC_EXTERN PetscErrorCode PetscBinarySynchronizedRead(MPI_Comm comm, int descriptor, void *data,
                                                        PetscInt count, PetscInt *got,
                                                        PetscDataType type);
