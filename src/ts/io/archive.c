/* Writing and reading the file of a checkpoint. Only the first rank touches it. */
#include "ts/io/archive.h"
#include "base/encode.h"
#include "comm/comm.h"
#include "sys/viewer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>
#include <zlib.h>

enum { VERSION = 1, PREAMBLE_BYTES = 91, NAME_BYTES = PETSC_MAX_PATH_LEN + 64 };
static const char magic[] = "Krill checkpoint ";

#define REFUSE_UNLESS(condition, archive, format, ...)                                             \
  PetscCheck(condition, (archive)->comm, PETSC_ERR_FILE_UNEXPECTED,                                \
             "Cannot restart from %s: " format, (archive)->path, ##__VA_ARGS__)

/* The first lines of the file, which are of fixed length. */
typedef struct {
  int64_t version; /* 0 if the file is no checkpoint */
  int64_t file_bytes;
  int64_t header_bytes;
  uint32_t checksum; /* of all that follows the preamble */
} Preamble;

void archive_free(Archive *archive) {
  (void)PetscViewerDestroy(&archive->viewer);
  for (int k = 0; k < archive->vector_count; k++)
    (void)VecDestroy(&archive->vectors[k]);
  (void)PetscFree2(archive->header.data, archive->vectors);
}

/* The static functions that return an int give errno, or 0. */

static int measure_file(int descriptor, int64_t *bytes, uint32_t *checksum) {
  unsigned char block[1 << 16];
  *checksum = 0;
  *bytes = PREAMBLE_BYTES;
  for (ssize_t got; (got = pread(descriptor, block, sizeof block, *bytes)) != 0; *bytes += got) {
    if (got < 0)
      return errno;
    *checksum = (uint32_t)crc32(*checksum, block, (uInt)got);
  }
  return 0;
}

/* Fills in the preamble. The data must be on the disk before the name is, or a power cut could
   leave the name on an empty file. */
static int seal(const char *draft, size_t header_bytes) {
  const int descriptor = open(draft, O_RDWR | O_CLOEXEC);
  if (descriptor < 0)
    return errno;
  Preamble preamble;
  int number = measure_file(descriptor, &preamble.file_bytes, &preamble.checksum);
  char text[2 * PREAMBLE_BYTES];
  (void)snprintf(text, sizeof text,
                 "%s%d\nfile bytes: %016" PRId64 "\nheader bytes: %012zu\ncrc32: %08" PRIx32 "\n",
                 magic, VERSION, preamble.file_bytes, header_bytes, preamble.checksum);
  errno = EIO;
  if (!number &&
      (pwrite(descriptor, text, PREAMBLE_BYTES, 0) != PREAMBLE_BYTES || fsync(descriptor)))
    number = errno;
  return close(descriptor) && !number ? errno : number;
}

/* A checkpoint whose name is a link is written where the link leads. */
typedef struct {
  char target[PATH_MAX];
  char draft[PATH_MAX + 8];
} Paths;

static int prepare_draft(const char *path, Paths *paths) {
  if (!realpath(path, paths->target))
    (void)snprintf(paths->target, sizeof paths->target, "%s", path);
  (void)snprintf(paths->draft, sizeof paths->draft, "%s.part", paths->target);
  struct stat old;
  const bool exists = !stat(paths->target, &old);
  if (exists && !S_ISREG(old.st_mode))
    return S_ISDIR(old.st_mode) ? EISDIR : ESPIPE;
  (void)unlink(paths->draft); /* of a run that was killed */
  const int descriptor =
      open(paths->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
           exists ? (old.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR : DEFFILEMODE);
  return descriptor < 0 || close(descriptor) ? errno : 0;
}

static int publish(Paths *paths, size_t header_bytes) {
  const int number = seal(paths->draft, header_bytes);
  if (number || rename(paths->draft, paths->target))
    return number ? number : errno;
  /* Not every file system can force a folder to the disk; either name is then of a whole file. */
  const int folder = open(dirname(paths->target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) {
    (void)fsync(folder);
    (void)close(folder);
  }
  return 0;
}

PetscErrorCode archive_check_writable(MPI_Comm comm, const char *path) {
  Paths paths;
  int number = 0;
  if (comm_rank(comm) == 0 && !(number = prepare_draft(path, &paths)))
    (void)unlink(paths.draft);
  PetscCall(comm_broadcast(comm, 0, &number, sizeof number));
  PetscCheck(!number, comm, PETSC_ERR_FILE_OPEN, "Cannot write the checkpoint %s: %s", path,
             number == ESPIPE ? "it is not a regular file" : strerror(number));
  PetscCheck(!names_gzip(path), comm, PETSC_ERR_SUP,
             "A checkpoint is not compressed: give %s a name that does not end in .gz", path);
  return PETSC_SUCCESS;
}

static PetscErrorCode write_draft(const Archive *archive, const char *draft) {
  TEMPORARY(PetscViewer, viewer);
  PetscCall(PetscViewerBinaryOpen(archive->comm, draft, FILE_MODE_WRITE, &viewer));
  viewer->skips_header = false;
  PetscCall(viewer_write(viewer, (char[PREAMBLE_BYTES]){0}, PREAMBLE_BYTES, 1));
  PetscCall(viewer_write(viewer, archive->header.data, archive->header.length, 1));
  for (int k = 0; k < archive->vector_count; k++)
    PetscCall(VecView(archive->vectors[k], viewer));
  return PetscViewerDestroy(&viewer);
}

/* A failure of the file is the same on all ranks, so the run can go on after it. */
static PetscErrorCode keep_file_errors(MPI_Comm comm, int line, const char *function,
                                       const char *file, PetscErrorCode code, PetscErrorType type,
                                       const char *message, void *context) {
  Text *failure = context;
  if (code != PETSC_ERR_FILE_WRITE && code != PETSC_ERR_FILE_OPEN)
    return PetscTraceBackErrorHandler(comm, line, function, file, code, type, message, NULL);
  if (type == PETSC_ERROR_INITIAL && !failure->length)
    (void)text_append(failure, "%s", message);
  return code;
}

PetscErrorCode archive_save(Archive *archive, Text *failure) {
  const bool is_first = comm_rank(archive->comm) == 0;
  struct {
    Paths paths;
    int number;
  } draft = {0};
  if (is_first)
    draft.number = prepare_draft(archive->path, &draft.paths);
  PetscCall(comm_broadcast(archive->comm, 0, &draft, sizeof draft));
  PetscErrorCode code = PETSC_SUCCESS;
  if (!draft.number) {
    PetscCall(PetscPushErrorHandler(keep_file_errors, failure));
    code = write_draft(archive, draft.paths.draft);
    PetscCall(PetscPopErrorHandler());
  }
  if (is_first && !draft.number && !code)
    draft.number = publish(&draft.paths, archive->header.length);
  if (is_first && (draft.number || code))
    (void)unlink(draft.paths.draft);
  if (code)
    return failure->length ? PETSC_SUCCESS : code;
  PetscCall(comm_broadcast(archive->comm, 0, &draft.number, sizeof draft.number));
  return draft.number
             ? text_append(failure, "Cannot write %s: %s", archive->path, strerror(draft.number))
             : PETSC_SUCCESS;
}

static int64_t number_after(const char *text, const char *label, int base) {
  const char *found = strstr(text, label);
  return found ? strtoll(found + strlen(label), NULL, base) : 0;
}

/* Gives what the file says of itself, and what it is. */
static int inspect(int descriptor, Preamble *said, Preamble *found) {
  char text[PREAMBLE_BYTES + 1] = {0};
  const ssize_t got = pread(descriptor, text, PREAMBLE_BYTES, 0);
  if (got < 0)
    return errno;
  if (strncmp(text, magic, PetscMin((size_t)got, strlen(magic))) != 0)
    return 0;
  if (got < PREAMBLE_BYTES) {
    *said = (Preamble){.version = VERSION, .file_bytes = PREAMBLE_BYTES};
    found->file_bytes = got;
    return 0;
  }
  *said = (Preamble){number_after(text, magic, 10), number_after(text, "file bytes: ", 10),
                     number_after(text, "header bytes: ", 10),
                     (uint32_t)number_after(text, "crc32: ", 16)};
  return measure_file(descriptor, &found->file_bytes, &found->checksum);
}

PetscErrorCode archive_open(Archive *archive) {
  archive->reads = true;
  PetscCall(PetscViewerBinaryOpen(archive->comm, archive->path, FILE_MODE_READ, &archive->viewer));
  archive->viewer->skips_header = false;
  struct {
    Preamble said;
    Preamble found;
    int number;
  } file = {0};
  if (archive->viewer->file)
    file.number = inspect(fileno(archive->viewer->file), &file.said, &file.found);
  PetscCall(comm_broadcast(archive->comm, 0, &file, sizeof file));
  const Preamble *said = &file.said;
  REFUSE_UNLESS(!file.number, archive, "%s", strerror(file.number));
  REFUSE_UNLESS(said->version > 0, archive, "it is not a file that -ts_checkpoint has written");
  REFUSE_UNLESS(said->version <= VERSION, archive,
                "it has version %" PRId64 " of the format, and this Krill reads up to version %d. "
                "Use a newer Krill",
                said->version, VERSION);
  REFUSE_UNLESS(file.found.file_bytes >= said->file_bytes, archive,
                "it is truncated, to %" PRId64 " of at least %" PRId64 " bytes. Copy it again",
                file.found.file_bytes, said->file_bytes);
  REFUSE_UNLESS(file.found.file_bytes == said->file_bytes &&
                    file.found.checksum == said->checksum && said->header_bytes > 0 &&
                    said->header_bytes <= said->file_bytes - PREAMBLE_BYTES,
                archive, "it is damaged, for its checksum is wrong. Copy it again, in binary mode");
  Text *header = &archive->header;
  header->length = (size_t)said->header_bytes;
  PetscCall(PetscCalloc1(header->length + 1, &header->data));
  PetscCall(viewer_read(archive->viewer, (char[PREAMBLE_BYTES]){0}, PREAMBLE_BYTES, 1));
  return viewer_read(archive->viewer, header->data, header->length, 1);
}

/* A name or a fact may hold a user's text, which must stay on its line. */
static void one_line(const char *text, char line[NAME_BYTES]) {
  (void)snprintf(line, NAME_BYTES, "%s", text);
  for (char *at = line; (at = strchr(at, '\n'));)
    *at = ' ';
}

/* What follows the colon of an entry, or NULL. */
static const char *find(const Archive *archive, const char *name) {
  char line[NAME_BYTES];
  one_line(name, line);
  const size_t length = strlen(line);
  for (const char *at = archive->header.data; at && *at; at = strchr(at, '\n'), at += !!at) {
    if (!strncmp(at, line, length) && at[length] == ':')
      return at + length + 1;
  }
  return NULL;
}

bool archive_has(const Archive *archive, const char *name) {
  return find(archive, name);
}

static const char *cure_of(const Archive *archive) {
  return archive->cure ? archive->cure : "Run the program that wrote it, with the same options";
}

/* Starts a line of the header or, when reading, finds its value. */
static PetscErrorCode begin_entry(Archive *archive, const char *name, const char **value) {
  char line[NAME_BYTES];
  one_line(name, line);
  *value = "";
  if (!archive->reads)
    return text_append(&archive->header, "%s:", line);
  const char *found = find(archive, name);
  REFUSE_UNLESS(found, archive, "it has no entry '%s'. %s", line, cure_of(archive));
  *value = found;
  return PETSC_SUCCESS;
}

PetscErrorCode archive_reals(Archive *archive, const char *name, PetscInt count, double *values) {
  const char *at;
  PetscCall(begin_entry(archive, name, &at));
  if (!archive->reads) {
    for (PetscInt k = 0; k < count; k++) {
      PetscCall(text_append(&archive->header, " "));
      PetscCall(text_append_exact(&archive->header, values[k]));
    }
    return text_append(&archive->header, "\n");
  }
  PetscInt given = 0;
  for (const char *space = at; *space && *space != '\n'; space++)
    given += *space == ' ';
  REFUSE_UNLESS(given == count, archive,
                "its entry '%s' has %" PetscInt_FMT " numbers, but this run has %" PetscInt_FMT
                ". %s",
                name, given, count, cure_of(archive));
  for (PetscInt k = 0; k < count; k++) {
    char *end;
    values[k] = string_to_double(at, &end);
    at = end;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode archive_ints(Archive *archive, const char *name, PetscInt count, PetscInt *values) {
  SCRATCH(double, reals, count);
  for (PetscInt k = 0; k < count; k++)
    reals[k] = archive->reads ? 0 : (double)values[k];
  PetscCall(archive_reals(archive, name, count, reals));
  for (PetscInt k = 0; k < count && archive->reads; k++)
    values[k] = fabs(reals[k]) < (double)PETSC_INT_MAX ? (PetscInt)reals[k] : PETSC_INT_MAX;
  return PETSC_SUCCESS;
}

PetscErrorCode archive_flags(Archive *archive, const char *name, PetscInt count, bool *flags) {
  SCRATCH(double, reals, count);
  for (PetscInt k = 0; k < count; k++)
    reals[k] = flags[k];
  PetscCall(archive_reals(archive, name, count, reals));
  for (PetscInt k = 0; k < count; k++)
    flags[k] = reals[k] != 0;
  return PETSC_SUCCESS;
}

PetscErrorCode archive_fact(Archive *archive, const char *name, const char *fact) {
  char line[NAME_BYTES];
  const char *said;
  one_line(fact, line);
  PetscCall(begin_entry(archive, name, &said));
  if (!archive->reads)
    return text_append(&archive->header, " %s\n", line);
  said += *said == ' ';
  const size_t length = strcspn(said, "\n");
  REFUSE_UNLESS(length == strlen(line) && !strncmp(said, line, length), archive,
                "it was written for another %s. The file has '%.*s', and this run has '%s'. %s",
                name, (int)PetscMin(length, 200), said, line, cure_of(archive));
  return PETSC_SUCCESS;
}

PetscErrorCode archive_vector(Archive *archive, const char *name, Vec x) {
  char label[40];
  (void)snprintf(label, sizeof label, "vector %d", archive->vector_count);
  PetscCall(archive_fact(archive, label, name));
  PetscCall(GROW(archive->vectors, archive->vector_count + 1));
  Vec *held = &archive->vectors[archive->vector_count++];
  *held = NULL;
  return archive->reads ? VecLoad(x, archive->viewer) : object_assign(held, x);
}
