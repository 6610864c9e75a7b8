/* Reading PETSc's binary format, and detecting files that are cut short or hold another scalar type
   than real doubles. */
#include "vec/binary.h"
#include "comm/comm.h"
#include "sys/options.h"
#include "vec/float_pairs.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *class_name(PetscInt64 kind) {
  return kind == BINARY_VEC   ? "a vector"
         : kind == BINARY_MAT ? "a matrix"
         : kind == BINARY_IS  ? "an index set"
                              : NULL;
}

static int count_sizes(int kind) {
  return kind == BINARY_MAT ? 3 : 1;
}

PetscErrorCode binary_open(PetscViewer viewer, int kind, BinaryObject *object) {
  PetscCheck(viewer->kind == VIEWER_BINARY, viewer->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument viewer must be binary: open it with PetscViewerBinaryOpen()");
  *object = (BinaryObject){.viewer = viewer, .kind = kind, .width = sizeof(int32_t)};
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
  for (int k = 0; k < count_sizes(kind); k++) {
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

/* The bytes of an object's integers, after its header, and the number of its values. */
static void measure(const BinaryObject *object, double *integer_bytes, double *values) {
  const double rows = (double)object->size[0];
  const double entries = (double)object->size[2];
  if (object->kind == BINARY_MAT) {
    *integer_bytes = entries < 0 ? 0 : (rows + entries) * object->width;
    *values = entries < 0 ? rows * (double)object->size[1] : entries;
  } else {
    *integer_bytes = object->kind == BINARY_IS ? rows * object->width : 0;
    *values = object->kind == BINARY_IS ? 0 : rows;
  }
}

/* A regular file, which the first rank looks through without moving the viewer. */
typedef struct {
  int descriptor;
  off_t here;
  off_t end;
} Lookahead;

static bool look_ahead(PetscViewer viewer, Lookahead *file) {
  struct stat about;
  if (!viewer->file || fstat(fileno(viewer->file), &about) || !S_ISREG(about.st_mode))
    return false;
  *file = (Lookahead){fileno(viewer->file), ftello(viewer->file), about.st_size};
  return true;
}

static PetscInt64 decode(const unsigned char *bytes, int width) {
  uint64_t value = 0;
  for (int k = 0; k < width; k++)
    value = value << 8U | bytes[k];
  return width == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
}

/* Gives the length of the header at this place, or 0 if no object begins there. */
static int peek_header(const Lookahead *file, off_t at, BinaryObject *object) {
  unsigned char bytes[4 * sizeof(int64_t)] = {0};
  const ssize_t got = pread(file->descriptor, bytes, sizeof bytes, at);
  const int width = decode(bytes, sizeof(int32_t)) ? sizeof(int32_t) : sizeof(int64_t);
  const PetscInt64 kind = decode(bytes, width);
  if (!class_name(kind))
    return 0;
  *object = (BinaryObject){.kind = (int)kind, .width = width};
  const int sizes = count_sizes(object->kind);
  for (int k = 0; k < sizes; k++)
    object->size[k] = decode(bytes + (size_t)(k + 1) * width, width);
  const int length = (sizes + 1) * width;
  return got >= length && object->size[0] >= 0 && object->size[1] >= 0 ? length : 0;
}

static bool is_boundary(const Lookahead *file, off_t at) {
  return at == file->end || (at < file->end && peek_header(file, at, &(BinaryObject){0}));
}

/* Whether an object with as many rows or columns as `like` begins from `first` to `last`. With its
   size, a header is too long a pattern to turn up among values by chance. */
static bool finds_similar(const Lookahead *file, off_t first, off_t last,
                          const BinaryObject *like) {
  enum { STRIDE = 1 << 15 };
  const int width = like->width;
  const unsigned char mark[] = {0, (unsigned)BINARY_VEC >> 16U, (unsigned)BINARY_VEC >> 8U & 0xffU};
  unsigned char bytes[STRIDE + 2 * sizeof(int64_t)];
  for (off_t at = first; at <= last; at += STRIDE) {
    const size_t wanted = (size_t)PetscMin(last - at, STRIDE - 1) + 2 * (size_t)width;
    const ssize_t got = pread(file->descriptor, bytes, wanted, at);
    for (const unsigned char *word = bytes; word - bytes + 2L * width <= got; word++) {
      if (memcmp(word + width - sizeof(int32_t), mark, sizeof mark) != 0 ||
          !class_name(decode(word, width)))
        continue;
      const PetscInt64 size = decode(word + width, width);
      if (size > 0 && (size == like->size[0] || size == like->size[1]))
        return true;
    }
  }
  return false;
}

typedef enum {
  VALUES_DOUBLE,
  VALUES_SINGLE,
  VALUES_INTERRUPTED,
  VALUES_LONGER,
  VALUES_FLOAT_PAIRS
} ScalarType;

/* The format does not name its scalar type, so this tries each size of a scalar. For the right one,
   the values end where the file does or the next object begins, perhaps after a few bytes that the
   program has written itself, such as a time. */
static ScalarType detect_scalar_type(const Lookahead *file, const BinaryObject *object, off_t first,
                                     off_t count) {
  enum { MOST_OWN_BYTES = 4096 };
  const off_t single_end = first + count * (off_t)sizeof(float);
  const off_t double_end = first + count * (off_t)sizeof(double);
  BinaryObject next;
  if (peek_header(file, single_end, &next) && next.width == object->width && next.size[0] > 0 &&
      next.size[0] < file->end)
    return VALUES_SINGLE;
  if (finds_similar(file, single_end, PetscMin(single_end + MOST_OWN_BYTES, double_end - 1),
                    object))
    return VALUES_SINGLE;
  if (is_boundary(file, double_end))
    return VALUES_DOUBLE;
  if (finds_similar(file, file->here, double_end - 1, object))
    return VALUES_INTERRUPTED;
  if (finds_similar(file, double_end, double_end + PetscMin(MOST_OWN_BYTES, 8 * count - 1), object))
    return VALUES_DOUBLE;
  return is_boundary(file, first + 16 * count) || is_boundary(file, first + 32 * count)
             ? VALUES_LONGER
             : VALUES_DOUBLE;
}

/* Judges by runs of values from all over the object. */
static bool holds_float_pairs(const Lookahead *file, off_t first, off_t count) {
  enum { RUNS = 16, RUN = 128 };
  uint64_t word[RUNS * RUN];
  unsigned char bytes[RUN * sizeof *word];
  const off_t stride = PetscMax(count / RUNS, RUN);
  int sampled = 0;
  for (off_t at = 0; at < count && at < RUNS * stride; at += stride) {
    const ssize_t got = pread(file->descriptor, bytes, PetscMin(count - at, RUN) * sizeof *word,
                              first + at * (off_t)sizeof *word);
    for (ssize_t k = 0; k + (ssize_t)sizeof *word <= got; k += sizeof *word)
      word[sampled++] = (uint64_t)decode(bytes + k, sizeof *word);
  }
  return are_float_pairs(sampled, word);
}

/* A build with 32-bit indices writes a larger count of entries as the largest that it can hold. */
static void recount_entries(const Lookahead *file, off_t lengths, BinaryObject *object) {
  if (object->kind != BINARY_MAT || object->width != sizeof(int32_t) ||
      object->size[2] != INT32_MAX)
    return;
  unsigned char bytes[1 << 14];
  object->size[2] = 0;
  for (off_t left = object->size[0] * object->width; left > 0;) {
    const ssize_t got =
        pread(file->descriptor, bytes, (size_t)PetscMin(left, (off_t)sizeof bytes), lengths);
    if (got <= 0)
      return;
    for (ssize_t k = 0; k + object->width <= got; k += object->width)
      object->size[2] += PetscMax(decode(bytes + k, object->width), 0);
    left -= got;
    lengths += got;
  }
}

PetscErrorCode binary_check_contents(BinaryObject *object) {
  PetscViewer viewer = object->viewer;
  bool trusts = false;
  PetscCall(option_bool(viewer, "-viewer_binary_assume_double",
                        "Read a binary file's values as real doubles, whatever follows them",
                        &trusts, NULL));
  struct {
    PetscInt64 entries;
    double needed;
    double left;
    ScalarType values;
  } found = {.entries = object->size[2]};
  Lookahead file;
  if (look_ahead(viewer, &file)) {
    double integer_bytes;
    double count;
    recount_entries(&file, file.here, object);
    measure(object, &integer_bytes, &count);
    found.entries = object->size[2];
    found.needed = integer_bytes + count * sizeof(double);
    found.left = (double)(file.end - file.here);
    if (!trusts && count > 0 && integer_bytes + count * sizeof(float) <= found.left) {
      const off_t first = file.here + (off_t)integer_bytes;
      found.values = detect_scalar_type(&file, object, first, (off_t)count);
      if (found.values == VALUES_DOUBLE && holds_float_pairs(&file, first, (off_t)count))
        found.values = VALUES_FLOAT_PAIRS;
    }
  }
  PetscCall(comm_broadcast(viewer->object.comm, 0, &found, sizeof found));
  object->size[2] = found.entries;
  BINARY_CHECK(object, found.values != VALUES_SINGLE,
               "the values of %s take half the room of doubles, so they are in single precision "
               "and cannot be read, or their writing was cut short before more was appended",
               class_name(object->kind));
  BINARY_CHECK(object, found.needed <= found.left,
               "the header promises %.0f bytes, but only %.0f follow. The file is truncated, "
               "as by a run that was killed while writing, or in single precision",
               found.needed, found.left);
  BINARY_CHECK(object, found.values != VALUES_INTERRUPTED,
               "another object begins inside %s. Its writing was cut short before more was "
               "appended, or it is not in double precision",
               class_name(object->kind));
  BINARY_CHECK(object, found.values != VALUES_FLOAT_PAIRS,
               "the values of %s have the bits of complex numbers in single precision, and cannot "
               "be read. If they are real doubles, give -viewer_binary_assume_double",
               class_name(object->kind));
  BINARY_CHECK(object, found.values != VALUES_LONGER,
               "the values of %s take more room than doubles, so they are complex or in quadruple "
               "precision, and cannot be read. If they are doubles that the program's own data "
               "follows, give -viewer_binary_assume_double",
               class_name(object->kind));
  return PETSC_SUCCESS;
}

PetscErrorCode binary_write_header(PetscViewer viewer, int kind, PetscInt length) {
  return viewer_write(viewer, (PetscInt[]){kind, length}, viewer->skips_header ? 0 : 2,
                      sizeof length);
}

PetscErrorCode binary_read_header(PetscViewer viewer, int kind, PetscInt length,
                                  BinaryObject *object) {
  if (!viewer->skips_header) {
    PetscCall(binary_open(viewer, kind, object));
    return binary_check_contents(object);
  }
  *object =
      (BinaryObject){.viewer = viewer, .kind = kind, .width = sizeof length, .size = {length}};
  BINARY_CHECK(object, length >= 0, "without a header, %s must have its size before it is loaded",
               class_name(kind));
  double integer_bytes;
  double values;
  PetscInt64 left;
  measure(object, &integer_bytes, &values);
  PetscCall(viewer_bytes_left(viewer, &left));
  BINARY_CHECK(object, integer_bytes + values * sizeof(double) <= (double)left,
               "the file is too short for %s of %" PetscInt_FMT " entries", class_name(kind),
               length);
  return PETSC_SUCCESS;
}

PetscErrorCode binary_find(PetscViewer viewer, int kind, bool *found) {
  Lookahead file;
  *found = false;
  if (look_ahead(viewer, &file)) {
    off_t at = file.here;
    BinaryObject object;
    for (int header; (header = peek_header(&file, at, &object));) {
      if (object.kind == kind) {
        *found = !fseeko(viewer->file, at, SEEK_SET);
        break;
      }
      double integer_bytes;
      double count;
      recount_entries(&file, at + header, &object);
      measure(&object, &integer_bytes, &count);
      at += header + (off_t)fmin(integer_bytes + count * sizeof(double), (double)file.end);
    }
  }
  return comm_any(viewer->object.comm, found);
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
