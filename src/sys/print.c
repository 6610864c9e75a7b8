/* Printing from one rank, or from all in turn. */
#include "comm/comm.h"
#include "sys/options.h"
#include "sys/report.h"
#include "sys/sys.h"

#include <errno.h>

FILE *PETSC_STDOUT;
FILE *PETSC_STDERR;

static Text queued;

PetscErrorCode print_finalize(void) {
  PetscCall(PetscFree(queued.data));
  queued = (Text){0};
  return PETSC_SUCCESS;
}

static PetscErrorCode put(FILE *file, int tabs, const Text *text) {
  CHECK_POINTER(file);
  const bool is_standard = file == stdout || file == stderr;
  if (is_standard)
    progress_erase();
  const int printed = fprintf(file, "%*s%s", 2 * tabs, "", text->length ? text->data : "");
  /* Monitors should be seen as they come, even through a pipe. Any other file keeps its error
     until it is flushed or closed, when all ranks can be told. */
  PetscCheck(!is_standard || (printed >= 0 && !fflush(file)), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE,
             "Cannot write text: %s", strerror(errno));
  return PETSC_SUCCESS;
}

PetscErrorCode print_text(FILE *file, int tabs, const char *format, va_list arguments) {
  Text text = {0};
  PetscCall(text_append_list(&text, format, arguments));
  const PetscErrorCode code = put(file, tabs, &text);
  PetscCall(PetscFree(text.data));
  return code;
}

PetscErrorCode print_in_order(MPI_Comm comm, Text *text, FILE *file, Text *into) {
  PetscCall(comm_barrier(comm));
  if (comm_rank(comm)) {
    char turn;
    PetscCall(comm_receive(comm, 0, &turn, 1));
    PetscCall(comm_send(comm, 0, &text->length, sizeof text->length));
    PetscCall(comm_send(comm, 0, text->data, text->length));
  }
  for (int rank = 0; !comm_rank(comm) && rank < comm_size(comm); rank++) {
    if (rank) {
      PetscCall(comm_send(comm, rank, "", 1));
      PetscCall(comm_receive(comm, rank, &text->length, sizeof text->length));
      PetscCall(PetscFree(text->data));
      PetscCall(PetscCalloc1(text->length + 1, &text->data));
      PetscCall(comm_receive(comm, rank, text->data, text->length));
    }
    if (text->length)
      PetscCall(into ? text_append(into, "%s", text->data) : put(file, 0, text));
  }
  PetscCall(PetscFree(text->data));
  *text = (Text){0};
  return PETSC_SUCCESS;
}

/* The first rank's turn is now; the others queue their text or, without `all_ranks`, drop it. */
static PetscErrorCode print(MPI_Comm comm, bool all_ranks, FILE *file, const char *format,
                            va_list arguments) {
  if (comm_rank(comm))
    return all_ranks ? text_append_list(&queued, format, arguments) : PETSC_SUCCESS;
  PetscCall(print_text(file, 0, format, arguments));
  PetscCheck(!ferror(file), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write text: %s",
             strerror(errno));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscPrintf(MPI_Comm comm, const char format[], ...) {
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code =
      print(comm, false, PETSC_STDOUT ? PETSC_STDOUT : stdout, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode PetscFPrintf(MPI_Comm comm, FILE *file, const char format[], ...) {
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = print(comm, false, file, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode PetscSynchronizedPrintf(MPI_Comm comm, const char format[], ...) {
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = print(comm, true, PETSC_STDOUT, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode PetscSynchronizedFPrintf(MPI_Comm comm, FILE *file, const char format[], ...) {
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = print(comm, true, file, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode PetscSynchronizedFlush(MPI_Comm comm, FILE *file) {
  Text nothing = {0};
  return print_in_order(comm, comm_rank(comm) ? &queued : &nothing, file ? file : PETSC_STDOUT,
                        NULL);
}

PetscErrorCode KrillInfo(const char function[], const char format[], ...) {
  bool wants_info = false;
  PetscCall(
      option_bool(NULL, "-info", "Print the program's PetscInfo() messages", &wants_info, NULL));
  if (!wants_info)
    return PETSC_SUCCESS;
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "[%d] %s(): ", comm_rank(PETSC_COMM_WORLD), function));
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = print_text(PETSC_STDOUT, 0, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode check_file(MPI_Comm comm, int number, PetscErrorCode code, const char *path) {
  PetscCall(comm_allreduce(comm, &number, 1, MPI_INT, MPI_MAX));
  const char *action = code == PETSC_ERR_FILE_OPEN   ? "open"
                       : code == PETSC_ERR_FILE_READ ? "read"
                                                     : "write";
  PetscCheck(!number, comm, code, "Cannot %s %s: %s", action, path, strerror(number));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscFOpen(MPI_Comm comm, const char name[], const char mode[], FILE **file) {
  CHECK_POINTER(mode);
  CHECK_POINTER(file);
  *file = NULL;
  if (comm_rank(comm))
    return check_file(comm, 0, PETSC_ERR_FILE_OPEN, name ? name : "stdout");
  name = name ? name : "stdout";
  if (!strcmp(name, "stdout"))
    *file = PETSC_STDOUT;
  else
    *file = strcmp(name, "stderr") != 0 ? fopen(name, mode) : PETSC_STDERR;
  return check_file(comm, *file ? 0 : errno, PETSC_ERR_FILE_OPEN, name);
}

PetscErrorCode PetscFClose(MPI_Comm comm, FILE *file) {
  const bool is_ours = !comm_rank(comm) && file && file != PETSC_STDOUT && file != PETSC_STDERR;
  const bool has_failed = is_ours && ferror(file);
  PetscCheck(!is_ours || (!fclose(file) && !has_failed), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE,
             "Cannot finish a file: %s", strerror(errno));
  return PETSC_SUCCESS;
}
