/* Big-endian items, and reading and writing them through a file descriptor. */
#include "comm/comm.h"
#include "sys/output.h"
#include "sys/private.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void big_endian_copy(char *to, const char *from, size_t bytes, size_t width) {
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

PetscErrorCode item_width(MPI_Comm comm, PetscCount count, PetscDataType type, size_t *width) {
  static const size_t widths[] = {[PETSC_DOUBLE] = sizeof(double),
                                  [PETSC_LONG] = sizeof(long),
                                  [PETSC_SHORT] = sizeof(short),
                                  [PETSC_FLOAT] = sizeof(float),
                                  [PETSC_CHAR] = 1,
                                  [PETSC_STRING] = 1,
                                  [PETSC_ENUM] = sizeof(int),
                                  [PETSC_BOOL] = sizeof(bool),
                                  [PETSC_INT] = sizeof(PetscInt),
                                  [PETSC_INT64] = sizeof(int64_t),
                                  [PETSC_COUNT] = sizeof(PetscCount),
                                  [PETSC_INT32] = sizeof(int32_t)};
  *width = (size_t)type < PETSC_STATIC_ARRAY_LENGTH(widths) ? widths[type] : 0;
  PetscCheck(*width && count >= 0, comm, PETSC_ERR_ARG_WRONG,
             "This needs a known data type and a count that is not negative");
  return PETSC_SUCCESS;
}

PetscErrorCode PetscBinaryOpen(const char name[], PetscFileMode mode, int *descriptor) {
  static const int flags[] = {[FILE_MODE_READ] = O_RDONLY,
                              [FILE_MODE_WRITE] = O_WRONLY | O_CREAT | O_TRUNC,
                              [FILE_MODE_APPEND] = O_WRONLY | O_CREAT | O_APPEND};
  CHECK_POINTER(name);
  CHECK_POINTER(descriptor);
  PetscCheck(mode >= FILE_MODE_READ && mode <= FILE_MODE_APPEND, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "The mode must be FILE_MODE_READ, FILE_MODE_WRITE or FILE_MODE_APPEND");
  *descriptor = open(name, flags[mode], DEFFILEMODE);
  return check_file(PETSC_COMM_SELF, *descriptor < 0 ? errno : 0, PETSC_ERR_FILE_OPEN, name);
}

PetscErrorCode PetscBinaryClose(int descriptor) {
  return check_file(PETSC_COMM_SELF, close(descriptor) ? errno : 0, PETSC_ERR_FILE_WRITE,
                    "a binary file");
}

/* These two give errno. */

static int write_items(int descriptor, const char *items, size_t bytes, size_t width) {
  char block[1 << 16];
  int number = 0;
  for (size_t done = 0; done < bytes && !number; done += sizeof block) {
    const size_t length = PetscMin(bytes - done, sizeof block);
    big_endian_copy(block, items + done, length, width);
    number = write_fully(descriptor, block, length, &(off_t){0});
  }
  return number;
}

static int read_items(int descriptor, char *items, size_t bytes, size_t width, size_t *count) {
  size_t done = 0;
  for (ssize_t got = 1; done < bytes && got; done += (size_t)got) {
    got = TEMP_FAILURE_RETRY(read(descriptor, items + done, bytes - done));
    if (got < 0)
      return errno;
  }
  *count = done / width;
  big_endian_copy(items, items, *count * width, width);
  return 0;
}

static PetscErrorCode write_on_first(MPI_Comm comm, int descriptor, const void *data,
                                     PetscCount count, PetscDataType type) {
  size_t width;
  PetscCall(item_width(comm, count, type, &width));
  const int number = comm_rank(comm) ? 0 : write_items(descriptor, data, count * width, width);
  return check_file(comm, number, PETSC_ERR_FILE_WRITE, "a binary file");
}

static PetscErrorCode read_on_first(MPI_Comm comm, int descriptor, void *data, PetscCount count,
                                    PetscInt *got, PetscDataType type) {
  size_t width;
  size_t items = 0;
  CHECK_ARRAY(data, count);
  PetscCall(item_width(comm, count, type, &width));
  const int number =
      comm_rank(comm) ? 0 : read_items(descriptor, data, count * width, width, &items);
  PetscCall(check_file(comm, number, PETSC_ERR_FILE_READ, "a binary file"));
  PetscCall(comm_broadcast(comm, 0, &items, sizeof items));
  PetscCheck(got || items == (size_t)count, comm, PETSC_ERR_FILE_READ,
             "The binary file ends after %zu of %zu items", items, (size_t)count);
  GIVE(got, (PetscInt)items);
  return comm_broadcast(comm, 0, data, items * width);
}

PetscErrorCode PetscBinaryWrite(int descriptor, const void *data, PetscCount count,
                                PetscDataType type) {
  CHECK_ARRAY(data, count);
  return write_on_first(PETSC_COMM_SELF, descriptor, data, count, type);
}

PetscErrorCode PetscBinaryRead(int descriptor, void *data, PetscCount count, PetscInt *got,
                               PetscDataType type) {
  return read_on_first(PETSC_COMM_SELF, descriptor, data, count, got, type);
}

PetscErrorCode PetscBinarySynchronizedWrite(MPI_Comm comm, int descriptor, const void *data,
                                            PetscInt count, PetscDataType type) {
  return write_on_first(comm, descriptor, data, count, type);
}

PetscErrorCode PetscBinarySynchronizedRead(MPI_Comm comm, int descriptor, void *data,
                                           PetscInt count, PetscInt *got, PetscDataType type) {
  return read_on_first(comm, descriptor, data, count, got, type);
}

PetscErrorCode PetscBinarySeek(int descriptor, off_t bytes, PetscBinarySeekType whence,
                               off_t *place) {
  CHECK_POINTER(place);
  *place = lseek(descriptor, bytes,
                 whence == PETSC_BINARY_SEEK_SET   ? SEEK_SET
                 : whence == PETSC_BINARY_SEEK_CUR ? SEEK_CUR
                                                   : SEEK_END);
  return check_file(PETSC_COMM_SELF, *place < 0 ? errno : 0, PETSC_ERR_FILE_READ, "a binary file");
}
