/* Errors, their handlers, and the end of a job that has failed. */
#include "base/error.h"
#include "base/checks.h"

#include <sys/ioctl.h>
#include <unistd.h>

typedef struct Handler {
  PetscErrorHandlerFn *function;
  void *context;
  struct Handler *below;
} Handler;

static Handler *handlers;
static char last_message[4096];

PetscErrorCode error_raised;
bool error_waits_for_other_messages;
void (*error_before_abort)(void);
/* An error on a communicator is printed by its first rank. This says what became of this rank's. */
static enum { NOTHING_TO_PRINT, LEFT_TO_FIRST_RANK, PRINTED } printing;
static PetscErrorCode exit_code;

/* A program that ignores codes may raise one error a million times, so each line of source is
   printed only so often: as the place of an error, and in the tracebacks of different errors. */
enum { MOST_MESSAGES = 3, MOST_FRAMES = 100, MOST_PLACES = 1024 };
/* Whether the last error was a repeat that has not been printed. */
static bool withheld;

static const char *const meanings[] = {
    [PETSC_SUCCESS] = "No error",
    [PETSC_ERR_MEM] = "Out of memory",
    [PETSC_ERR_SUP] = "Operation not supported",
    [PETSC_ERR_SUP_SYS] = "Operation not supported on this system",
    [PETSC_ERR_ORDER] = "Operations in the wrong order",
    [PETSC_ERR_SIG] = "Signal received",
    [PETSC_ERR_ARG_SIZ] = "Sizes do not match",
    [PETSC_ERR_ARG_IDN] = "Arguments must not be the same object",
    [PETSC_ERR_ARG_WRONG] = "Invalid argument",
    [PETSC_ERR_ARG_OUTOFRANGE] = "Argument out of range",
    [PETSC_ERR_ARG_CORRUPT] = "Corrupt argument",
    [PETSC_ERR_FILE_OPEN] = "Cannot open a file",
    [PETSC_ERR_FILE_READ] = "Cannot read a file",
    [PETSC_ERR_FILE_WRITE] = "Cannot write a file",
    [PETSC_ERR_ARG_BADPTR] = "Invalid pointer",
    [PETSC_ERR_ARG_NOTSAMETYPE] = "Arguments differ in type",
    [PETSC_ERR_POINTER] = "Pointer to invalid memory",
    [PETSC_ERR_MAT_LU_ZRPVT] = "Zero pivot in LU factorization",
    [PETSC_ERR_FP] = "Floating-point exception",
    [PETSC_ERR_ARG_WRONGSTATE] = "Object is in the wrong state",
    [PETSC_ERR_COR] = "Corrupt object",
    [PETSC_ERR_ARG_INCOMP] = "Arguments are incompatible",
    [PETSC_ERR_LIB] = "Error in another library",
    [PETSC_ERR_PLIB] = "Inconsistent internal data",
    [PETSC_ERR_MEMC] = "Corrupt memory",
    [PETSC_ERR_FILE_UNEXPECTED] = "Unexpected data in a file",
    [PETSC_ERR_ARG_NOTSAMECOMM] = "Arguments differ in communicator",
    [PETSC_ERR_MAT_CH_ZRPVT] = "Zero pivot in Cholesky factorization",
    [PETSC_ERR_CONV_FAILED] = "Iteration failed",
    [PETSC_ERR_USER] = "Error in the program's own code",
    [PETSC_ERR_INT_OVERFLOW] = "Integer overflow",
    [PETSC_ERR_ARG_NULL] = "Argument is NULL",
    [PETSC_ERR_ARG_UNKNOWN_TYPE] = "Unknown type",
    [PETSC_ERR_SYS] = "Error in a system call",
    [PETSC_ERR_ARG_TYPENOTSET] = "The object's type is not set",
    [PETSC_ERR_NOT_CONVERGED] = "Solver did not converge",
    [PETSC_ERR_MISSING_FACTOR] = "No such factorization",
    [PETSC_ERR_OPT_OVERWRITE] = "Option cannot be changed",
    [PETSC_ERR_WRONG_MPI_SIZE] = "Wrong number of ranks for this program",
    [PETSC_ERR_USER_INPUT] = "Invalid input",
    [PETSC_ERR_GPU_RESOURCE] = "GPU resources are not available",
    [PETSC_ERR_GPU] = "GPU error",
    [PETSC_ERR_MPI] = "MPI error",
    [PETSC_ERR_RETURN] = "An error handler returned success"};

PetscErrorCode PetscErrorMessage(PetscErrorCode code, const char *text[], const char *specific[]) {
  GIVE(text, (size_t)code < PETSC_STATIC_ARRAY_LENGTH(meanings) ? meanings[code] : NULL);
  GIVE(specific, last_message);
  return PETSC_SUCCESS;
}

static bool mpi_is_running(void) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended;
}

static int rank_in(MPI_Comm comm) {
  int rank = 0;
  if (comm != MPI_COMM_NULL && mpi_is_running())
    MPI_Comm_rank(comm, &rank);
  return rank;
}

PetscErrorCode PetscSleep(PetscReal seconds) {
  if (seconds > 0) {
    sleep((unsigned)seconds);
    usleep((useconds_t)(1e6 * fmod(seconds, 1)));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PetscErrorPrintfDefault(const char format[], ...) {
  char text[sizeof last_message + 256]; /* one write, so that ranks do not mix their lines */
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  (void)fprintf(stderr, "[%d] %s", rank_in(MPI_COMM_WORLD), text);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscErrorPrintfNone(PETSC_UNUSED const char format[], ...) {
  return PETSC_SUCCESS;
}

KrillPrintfFn *PetscErrorPrintf = PetscErrorPrintfDefault;

static void print_message(PetscErrorCode code, const char *message) {
  const int rank = rank_in(MPI_COMM_WORLD);
  const char *meaning;
  PetscErrorMessage(code, &meaning, NULL);
  printing = PRINTED;
  (void)fflush(stdout);
  (void)PetscErrorPrintf("Krill error %d: %s\n[%d] %s\n", code,
                         meaning ? meaning : "raised by the program", rank, message);
}

static void print_frame(int line, const char *function, const char *file) {
  (void)PetscErrorPrintf("  in %s() at %s:%d\n", function, file, line);
}

/* Counts a visit to a line of source, and gives the number of its visits, which stops rising past
   MOST_FRAMES. Lines for which the table has no room share its last entry. */
static int count_visit(const char *file, int line) {
  static struct {
    const char *file;
    int line;
    int visits;
  } places[MOST_PLACES];
  int k = 0;
  while (k < MOST_PLACES - 1 && places[k].file &&
         (places[k].file != file || places[k].line != line))
    k++;
  places[k].file = file;
  places[k].line = line;
  places[k].visits += places[k].visits <= MOST_FRAMES + 1;
  return places[k].visits;
}

/* Whether a line may be printed once more. At the first refusal, it says so. */
static bool may_print(int line, const char *function, const char *file, int most) {
  const int visits = count_visit(file, line);
  if (visits == most + 1)
    (void)PetscErrorPrintf("Krill: further errors in %s() at %s:%d are not shown.\n", function,
                           file, line);
  return visits <= most;
}

/* The error that ends the job is always printed. */
static void print_if_withheld(void) {
  if (withheld)
    print_message(error_raised, last_message);
  withheld = false;
}

/* When all ranks have the same error, one message is enough. Higher ranks wait longer before they
   print, so a lower one has usually ended the job by then. */
static void wait_for_turn(double step) {
  static bool waited;
  if (!waited)
    PetscSleep(step * log2(1 + rank_in(MPI_COMM_WORLD)));
  waited = true;
}

/* If the job outlives this wait, the first rank did not raise the error after all. */
static void print_if_first_rank_has_not(void) {
  if (printing != LEFT_TO_FIRST_RANK)
    return;
  if (mpi_is_running())
    wait_for_turn(2);
  print_message(error_raised, last_message);
}

static int status_of(PetscErrorCode code) {
  return code % 256 ? code % 256 : 1;
}

void KrillAbort(PetscErrorCode code) {
  print_if_withheld();
  print_if_first_rank_has_not();
  if (error_before_abort)
    error_before_abort();
  (void)fflush(NULL);
  if (mpi_is_running()) {
    PetscSleep(error_waits_for_other_messages ? 1.2 : 0);
    /* mpiexec drops the output that it has not yet taken from its pipes. */
    int unread = 1;
    for (int tries = 0; unread && tries < 50; tries++) {
      PetscSleep(0.02);
      if (lseek(STDERR_FILENO, 0, SEEK_CUR) >= 0 || ioctl(STDERR_FILENO, FIONREAD, &unread))
        break;
    }
    MPI_Abort(MPI_COMM_WORLD, status_of(code));
  }
  _exit(status_of(code));
}

void error_abort(PetscErrorCode code, const char *message, const char *why) {
  print_message(code, message);
  (void)fprintf(stderr, "[%d] %s\n", rank_in(MPI_COMM_WORLD), why);
  KrillAbort(code);
}

/* The C library lets a handler call exit(), and still runs the others. */
static void change_status(int status, void *unused) {
  (void)unused;
  print_if_first_rank_has_not();
  if (!status)
    exit(status_of(exit_code));
}

void error_fail_at_exit(PetscErrorCode code) {
  if (exit_code)
    return;
  exit_code = code;
  on_exit(change_status, NULL);
}

bool error_was_printed(void) {
  return printing == PRINTED;
}

PetscErrorCode PetscTraceBackErrorHandler(MPI_Comm comm, int line, const char *function,
                                          const char *file, PetscErrorCode code,
                                          PetscErrorType type, const char *message, void *context) {
  static bool silent;
  (void)context;
  if (type == PETSC_ERROR_INITIAL) {
    error_raised = code;
    error_fail_at_exit(code);
    const bool is_first_rank = rank_in(comm) == 0;
    withheld = is_first_rank && !may_print(line, function, file, MOST_MESSAGES);
    silent = !is_first_rank || withheld;
    if (!silent) {
      wait_for_turn(0.5);
      print_message(code, message);
    } else if (printing != PRINTED) {
      printing = LEFT_TO_FIRST_RANK;
    }
  }
  const bool is_last = !strcmp(function, "main");
  if (is_last) {
    print_if_withheld();
    print_if_first_rank_has_not();
  }
  if (is_last ||
      (!silent && (type == PETSC_ERROR_INITIAL || may_print(line, function, file, MOST_FRAMES))))
    print_frame(line, function, file);
  if (is_last)
    KrillAbort(code);
  return code;
}

PetscErrorCode PetscReturnErrorHandler(MPI_Comm comm, int line, const char *function,
                                       const char *file, PetscErrorCode code, PetscErrorType type,
                                       const char *message, void *context) {
  (void)comm, (void)line, (void)function, (void)file, (void)type, (void)message, (void)context;
  return code;
}

PetscErrorCode PetscAbortErrorHandler(MPI_Comm comm, int line, const char *function,
                                      const char *file, PetscErrorCode code, PetscErrorType type,
                                      const char *message, void *context) {
  (void)comm, (void)type, (void)context;
  print_message(code, message);
  print_frame(line, function, file);
  abort();
}

static PetscErrorCode handle(MPI_Comm comm, int line, const char *function, const char *file,
                             PetscErrorCode code, PetscErrorType type, const char *message) {
  PetscErrorHandlerFn *handler = handlers ? handlers->function : PetscTraceBackErrorHandler;
  return handler(comm, line, function ? function : "?", file ? file : "?", code, type, message,
                 handlers ? handlers->context : NULL);
}

PetscErrorCode PetscError(MPI_Comm comm, int line, const char *function, const char *file,
                          PetscErrorCode code, PetscErrorType type, const char *format, ...) {
  char message[sizeof last_message] = "";
  if (format) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
  }
  if (type == PETSC_ERROR_INITIAL)
    memcpy(last_message, message, sizeof message);
  return handle(comm, line, function, file, code, type, message);
}

PetscErrorCode KrillPassError(PetscErrorCode code, int line, const char *function,
                              const char *file) {
  return handle(PETSC_COMM_SELF, line, function, file, code, PETSC_ERROR_REPEAT, " ");
}

PetscErrorCode KrillMPIError(int code, int line, const char *function, const char *file) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(code, text, &length);
  return PetscError(PETSC_COMM_SELF, line, function, file, PETSC_ERR_MPI, PETSC_ERROR_INITIAL,
                    "MPI reports: %s", text);
}

PetscErrorCode PetscPushErrorHandler(PetscErrorHandlerFn *handler, void *context) {
  CHECK_POINTER(handler);
  Handler *top;
  PetscCall(PetscNew(&top));
  *top = (Handler){handler, context, handlers};
  handlers = top;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscPopErrorHandler(void) {
  Handler *top = handlers;
  if (top)
    handlers = top->below;
  return PetscFree(top);
}

void error_finalize(bool printed_by_any) {
  if (printed_by_any && printing == LEFT_TO_FIRST_RANK)
    printing = NOTHING_TO_PRINT;
  print_if_first_rank_has_not();
  while (handlers)
    PetscPopErrorHandler();
}
