/* The files that output.h describes. A new file that replaces an old one starts as a draft beside
   it, which is renamed or copied over the old one when its first object is complete. */
#include "sys/output.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16, LONGEST_LOG_ENTRY = 4096 };

struct Output {
  Output *next;
  int references;
  char *path; /* absolute and without links, where there is such a path */
  FILE *stream;
  int target;
  struct stat about; /* of the target, when it was opened */
  bool is_regular;   /* not a device, a pipe or a standard stream: it can be cut and replaced */
  bool is_text;
  bool continues;
  bool holds_old;   /* the target's contents are still to be replaced */
  bool keeps_inode; /* others hold the target, so a draft must be copied into it */
  bool went_wrong;
  int failure;
  bool is_acknowledged;
  bool compresses;
  z_stream gzip;
  void *state;
  PetscErrorCode (*destroy_state)(void *state);
  /* The object in progress. */
  int depth;
  off_t written;
  int draft;        /* or -1 */
  char *draft_path; /* NULL if it has no name */
  const char *ending;
};

static Output *outputs;

/* A file that this run has closed, and whose next opening depends on that. */
typedef struct Closed {
  struct Closed *next;
  bool holds_old; /* it was to be replaced, but no object came; otherwise it is to be continued */
  struct stat about;
  char path[];
} Closed;

static Closed *closed;

bool names_gzip(const char *path) {
  const char *suffix = strrchr(path, '.');
  return suffix && !strcmp(suffix, ".gz");
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static Output *find_open(const struct stat *file) {
  Output *output = outputs;
  while (output && (output->failure || !is_same_file(&output->about, file)))
    output = output->next;
  return output;
}

static void fail(Output *output, int number) {
  output->failure = output->failure ? output->failure : number;
}

int write_fully(int descriptor, const char *bytes, size_t count, off_t *total) {
  while (count) {
    const ssize_t done = TEMP_FAILURE_RETRY(write(descriptor, bytes, count));
    if (done < 0)
      return errno;
    bytes += done;
    count -= (size_t)done;
    *total += done;
  }
  return 0;
}

static int copy_range(int from, off_t offset, off_t bytes, int to, off_t *total) {
  char block[BLOCK_BYTES];
  int number = 0;
  for (off_t done = 0; done < bytes && !number;) {
    const ssize_t got =
        pread(from, block, (size_t)PetscMin(bytes - done, BLOCK_BYTES), offset + done);
    if (got <= 0)
      return got ? errno : ENODATA;
    number = write_fully(to, block, (size_t)got, total);
    done += got;
  }
  return number;
}

/* The draft lies beside the target, to be renamed; if that folder takes no new file, it is a
   temporary file, to be copied. */
static int open_draft(Output *output) {
  static const char suffix[] = ".part";
  if (asprintf(&output->draft_path, "%s.XXXXXX%s", output->path, suffix) < 0) {
    output->draft_path = NULL;
    return ENOMEM;
  }
  output->draft = mkostemps(output->draft_path, sizeof suffix - 1, O_CLOEXEC);
  if (output->draft >= 0)
    return 0;
  free(output->draft_path);
  output->draft_path = NULL;
  FILE *temporary = tmpfile();
  if (!temporary)
    return errno;
  output->draft = fcntl(fileno(temporary), F_DUPFD_CLOEXEC, 0);
  const int number = output->draft < 0 ? errno : 0;
  (void)fclose(temporary);
  return number;
}

static void drop_draft(Output *output) {
  if (output->draft >= 0)
    (void)close(output->draft);
  if (output->draft_path)
    (void)unlink(output->draft_path);
  free(output->draft_path);
  output->draft_path = NULL;
  output->draft = -1;
}

/* Renaming is atomic and copies nothing, but whoever else holds the old file would keep it: another
   hard link, a reader, or `tail -f` on a log. */
static bool rename_draft(Output *output) {
  struct stat old;
  const bool is_log = output->is_text && output->written <= LONGEST_LOG_ENTRY;
  if (!output->draft_path || output->keeps_inode || is_log || fstat(output->target, &old) ||
      old.st_nlink > 1 || fchown(output->draft, old.st_uid, old.st_gid) ||
      fchmod(output->draft, old.st_mode & ALLPERMS) || rename(output->draft_path, output->path))
    return false;
  free(output->draft_path);
  output->draft_path = NULL;
  const int replaced = output->target;
  output->target = output->draft;
  output->draft = replaced;
  (void)fstat(output->target, &output->about);
  return true;
}

static int copy_draft(Output *output) {
  /* Take the room first, so that a full disk leaves the old contents whole. */
  if (fallocate(output->target, FALLOC_FL_KEEP_SIZE, 0, output->written) &&
      (errno == ENOSPC || errno == EDQUOT))
    return errno;
  if (lseek(output->target, 0, SEEK_SET))
    return errno;
  const int number = copy_range(output->draft, 0, output->written, output->target, &(off_t){0});
  return number ? number : ftruncate(output->target, output->written) ? errno : 0;
}

/* The descriptor that the object in progress goes to. */
static int destination(Output *output) {
  if (output->holds_old && output->draft < 0 && !output->failure)
    fail(output, open_draft(output));
  return output->holds_old ? output->draft : output->target;
}

static void put_plain(Output *output, const char *bytes, size_t count) {
  const int descriptor = destination(output);
  if (!output->failure)
    fail(output, write_fully(descriptor, bytes, count, &output->written));
}

static void put_compressed(Output *output, const char *bytes, size_t count, int flush) {
  char block[BLOCK_BYTES];
  z_stream *gzip = &output->gzip;
  gzip->next_in = (const Bytef *)bytes;
  gzip->avail_in = (uInt)count;
  do {
    gzip->next_out = (Bytef *)block;
    gzip->avail_out = sizeof block;
    (void)deflate(gzip, flush);
    put_plain(output, block, sizeof block - gzip->avail_out);
  } while (!gzip->avail_out);
}

static void take_back(Output *output) {
  output->went_wrong = true;
  if (output->holds_old || !output->is_regular || !(output->written || output->ending))
    return;
  const off_t start = lseek(output->target, -output->written, SEEK_CUR);
  fail(output, start < 0 || ftruncate(output->target, start) ? errno : 0);
  if (output->ending)
    fail(output, write_fully(output->target, output->ending, strlen(output->ending), &(off_t){0}));
}

static void finish_object(Output *output, bool is_complete) {
  if (output->compresses && output->gzip.total_in) {
    if (is_complete)
      put_compressed(output, NULL, 0, Z_FINISH);
    (void)deflateReset(&output->gzip);
  }
  if (is_complete && !output->failure && output->draft >= 0) {
    fail(output, rename_draft(output) ? 0 : copy_draft(output));
    output->holds_old = output->failure;
  }
  if (!is_complete || output->failure)
    take_back(output);
  drop_draft(output);
  output->written = 0;
  output->ending = NULL;
}

static ssize_t stream_write(void *cookie, const char *bytes, size_t count) {
  Output *output = cookie;
  const size_t piece = 1U << 30U; /* zlib counts in 32 bits */
  for (size_t done = 0; done < count && !output->failure; done += piece) {
    if (output->compresses)
      put_compressed(output, bytes + done, PetscMin(count - done, piece), Z_NO_FLUSH);
    else
      put_plain(output, bytes + done, PetscMin(count - done, piece));
  }
  if (!output->depth)
    finish_object(output, true);
  errno = output->failure ? output->failure : errno;
  return output->failure ? 0 : (ssize_t)count;
}

static int stream_seek(void *cookie, off64_t *offset, int whence) {
  const Output *output = cookie;
  *offset = output->holds_old ? output->written : lseek(output->target, *offset, whence);
  return *offset < 0 ? -1 : 0;
}

void output_begin(Output *output) {
  if (!output->depth)
    (void)fflush(output->stream); /* what the program has written by itself */
  output->depth++;
}

void output_end(Output *output, bool is_complete) {
  if (output->depth == 1) {
    if (is_complete)
      (void)fflush(output->stream);
    __fpurge(output->stream);
    finish_object(output, is_complete);
  }
  output->depth -= output->depth > 0;
}

void output_restart(Output *output) {
  output->holds_old = output->is_regular && lseek(output->target, 0, SEEK_END) > 0;
}

void output_copy_old(Output *output, off_t offset, off_t bytes) {
  (void)fflush(output->stream);
  const int to = destination(output);
  const int from = output->is_regular ? open(output->path, O_RDONLY | O_CLOEXEC) : -1;
  fail(output, !output->is_regular ? ESPIPE : from < 0 ? errno : 0);
  if (!output->failure)
    fail(output, copy_range(from, offset, bytes, to, &output->written));
  if (from >= 0)
    (void)close(from);
}

void output_reopen(Output *output, const char *ending) {
  if (!output->failure && lseek(output->target, -(off_t)strlen(ending), SEEK_CUR) < 0)
    fail(output, errno);
  output->ending = output->failure ? NULL : ending;
}

void output_patch(Output *output, off_t offset, const char *text) {
  (void)fflush(output->stream);
  const ssize_t length = (ssize_t)strlen(text);
  errno = EIO;
  if (!output->failure && pwrite(destination(output), text, (size_t)length, offset) != length)
    fail(output, errno);
}

off_t output_length(Output *output) {
  (void)fflush(output->stream);
  return output->is_regular && !output->holds_old ? lseek(output->target, 0, SEEK_END) : 0;
}

void output_resume(Output *output, off_t bytes) {
  if (!output->is_regular || bytes <= 0)
    return;
  output->holds_old = false;
  if (output_length(output) > bytes &&
      (ftruncate(output->target, bytes) || lseek(output->target, 0, SEEK_END) < 0))
    fail(output, errno);
}

void **output_state(Output *output, PetscErrorCode (*destroy)(void *state)) {
  output->destroy_state = destroy;
  return &output->state;
}

FILE *output_stream(const Output *output) {
  return output->stream;
}

int output_descriptor(Output *output, int *descriptor) {
  (void)fflush(output->stream);
  if (output->holds_old && ftruncate(output->target, 0))
    return errno;
  output->holds_old = false;
  *descriptor = output->target;
  return 0;
}

int output_failure(const Output *output) {
  return output->failure;
}

void output_acknowledge(Output *output) {
  output->is_acknowledged = true;
}

void output_note_reader(const struct stat *file) {
  Output *output = find_open(file);
  if (output) {
    (void)fflush(output->stream);
    output->keeps_inode = true;
  }
}

/* Opening a binary file for writing, closing it and then appending is a way to start it afresh. */
static OutputMode recall(Output *output, OutputMode mode) {
  Closed **link = &closed;
  while (*link && strcmp((*link)->path, output->path) != 0)
    link = &(*link)->next;
  Closed *entry = *link;
  if (!entry)
    return mode;
  const bool is_untouched = entry->about.st_size == output->about.st_size &&
                            entry->about.st_mtim.tv_sec == output->about.st_mtim.tv_sec &&
                            entry->about.st_mtim.tv_nsec == output->about.st_mtim.tv_nsec;
  if (entry->holds_old && is_untouched) {
    mode = OUTPUT_REPLACE;
  } else if (!entry->holds_old && mode != OUTPUT_REPLACE) {
    mode = OUTPUT_APPEND;
    output->continues = true;
  }
  *link = entry->next;
  free(entry);
  return mode;
}

static void remember(Output *output) {
  Closed *entry = malloc(sizeof *entry + strlen(output->path) + 1);
  if (!entry) {
    fail(output, ENOMEM);
    return;
  }
  *entry = (Closed){closed, output->holds_old, output->about};
  stpcpy(entry->path, output->path);
  closed = entry;
}

/* Standard output or error, if it leads to this file; else -1. */
static int standard_descriptor(const struct stat *file) {
  struct stat standard;
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    if (!fstat(descriptor, &standard) && is_same_file(&standard, file))
      return descriptor;
  }
  return -1;
}

static bool is_uncompressed(const char *path) {
  gzFile file = gzopen(path, "rb");
  const bool is_plain = file && gzdirect(file);
  if (file)
    (void)gzclose(file);
  return is_plain;
}

/* The file is made now, if need be, so that a bad path is known at once. */
static int open_target(Output *output, const char *path, OutputMode mode, int standard) {
  output->target = standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                                 : open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  if (output->target < 0 || fstat(output->target, &output->about))
    return errno;
  output->path = realpath(path, NULL);
  output->path = output->path ? output->path : strdup(path);
  if (!output->path)
    return ENOMEM;
  output->is_regular = standard < 0 && S_ISREG(output->about.st_mode);
  output->keeps_inode = strstr(path, "/dev/fd/") == path || strstr(path, "/proc/") == path;
  output->continues = mode == OUTPUT_CONTINUE;
  const bool appends = recall(output, mode) == OUTPUT_APPEND && output->is_regular;
  const bool has_contents = output->is_regular && output->about.st_size > 0;
  output->holds_old = has_contents && !appends;
  if (appends &&
      (fcntl(output->target, F_SETFL, O_APPEND) || lseek(output->target, 0, SEEK_END) < 0))
    return errno;
  output->compresses = names_gzip(path) && !(appends && has_contents && is_uncompressed(path));
  enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
  if (output->compresses && deflateInit2(&output->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                         GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    return ENOMEM;
  output->stream =
      fopencookie(output, "w", (cookie_io_functions_t){.write = stream_write, .seek = stream_seek});
  return output->stream ? 0 : errno;
}

static int destroy(Output *output) {
  if (output->stream)
    (void)fclose(output->stream);
  if (output->target >= 0 && close(output->target))
    fail(output, errno);
  if (output->compresses)
    (void)deflateEnd(&output->gzip);
  if (output->state)
    (void)output->destroy_state(output->state);
  const int number = output->failure;
  free(output->path);
  free(output);
  return number;
}

int output_open(const char *path, OutputMode mode, bool is_text, Output **output) {
  struct stat file;
  const bool exists = !stat(path, &file);
  *output = exists ? find_open(&file) : NULL;
  if (*output) {
    (*output)->references++;
    (*output)->continues |= mode == OUTPUT_CONTINUE;
    return 0;
  }
  Output *made = malloc(sizeof *made);
  if (!made)
    return ENOMEM;
  *made = (Output){.next = outputs, .references = 1, .is_text = is_text, .draft = -1};
  fail(made, open_target(made, path, mode, exists ? standard_descriptor(&file) : -1));
  if (made->failure)
    return destroy(made);
  *output = outputs = made;
  return 0;
}

/* Only for text is nothing at all a result, which should take the place of the old one. */
static void finish_file(Output *output) {
  (void)fflush(output->stream);
  if (output->holds_old && output->is_text && !output->went_wrong) {
    fail(output, ftruncate(output->target, 0) ? errno : 0);
    output->holds_old = false;
  }
}

int output_close(Output *output, bool went_wrong) {
  output->went_wrong |= went_wrong;
  (void)fflush(output->stream);
  if (--output->references)
    return output->failure;
  finish_file(output);
  if (output->holds_old ? !output->went_wrong : output->continues)
    remember(output);
  Output **link = &outputs;
  while (*link && *link != output)
    link = &(*link)->next;
  if (*link)
    *link = output->next;
  return destroy(output);
}

void output_abandon_all(bool after_error) {
  for (Output *output = outputs; output; output = output->next) {
    while (output->depth)
      output_end(output, false);
    (void)fflush(output->stream);
    if (output->failure && !output->is_acknowledged && !after_error) {
      (void)fprintf(stderr, "Krill: cannot write %s: %s\n", output->path,
                    strerror(output->failure));
      error_fail_at_exit(PETSC_ERR_FILE_WRITE);
    }
  }
}

void output_finalize(void) {
  for (Output *output = outputs; output; output = output->next)
    finish_file(output);
  output_abandon_all(false);
  outputs = NULL;
  while (closed) {
    Closed *entry = closed;
    closed = entry->next;
    free(entry);
  }
}
