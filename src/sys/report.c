/* Messages on stderr that no option asks for: failed solves whose reason the program never read,
   notices, and the progress line. */
#include "sys/report.h"
#include "base/error.h"
#include "base/event.h"
#include "comm/comm.h"
#include "sys/options.h"
#include "sys/private.h"

#include <unistd.h>

enum { MAX_FAILURES_PRINTED = 5 };
static const char failure_key[] = "unseen failure";

typedef struct Failure {
  struct Failure *next;
  MPI_Comm comm;
  bool acknowledged;
  Text text;
} Failure;

static Failure *pending;
static long unseen_failures;

static void print_failure(const Failure *failure) {
  if (failure->acknowledged)
    return;
  error_fail_at_exit(PETSC_ERR_NOT_CONVERGED);
  if (unseen_failures++ < MAX_FAILURES_PRINTED && comm_rank(failure->comm) == 0)
    (void)fprintf(stderr, "Krill: %s\n", failure->text.data);
}

/* Collective: a failure has been seen if any rank looked at it. */
static PetscErrorCode report_if_unseen(Failure *failure) {
  Failure **link = &pending;
  while (*link && *link != failure)
    link = &(*link)->next;
  if (!*link)
    return PETSC_SUCCESS;
  *link = failure->next;
  PetscCall(comm_any(failure->comm, &failure->acknowledged));
  print_failure(failure);
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy_failure(void *data) {
  Failure *failure = data;
  PetscCall(report_if_unseen(failure));
  return PetscFree2(failure->text.data, failure);
}

PetscErrorCode failure_record(void *solver, const char *format, ...) {
  Failure *failure;
  PetscCall(PetscNew(&failure));
  failure->comm = PetscObjectComm(solver);
  failure->next = pending;
  pending = failure;
  PetscCall(WITH_ARGUMENTS(format, text_append_list(&failure->text, format, arguments)));
  return object_attach(solver, failure_key, failure, destroy_failure);
}

void failure_acknowledge(void *solver) {
  Failure *failure = pending ? object_attached(solver, failure_key) : NULL;
  if (failure)
    failure->acknowledged = true;
}

const char *KrillCallSite;
static char notices[NOTICE_KINDS][1024];

static void print_notice(NoticeKind kind) {
  (void)fprintf(stderr, "Krill: %s\n", notices[kind]);
}

void notice(NoticeKind kind, const char *format, ...) {
  if (*notices[kind])
    return;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(notices[kind], sizeof notices[kind], format, arguments);
  va_end(arguments);
  if (comm_rank(PETSC_COMM_WORLD) == 0)
    print_notice(kind);
}

void notice_held_array(const char *what, const char *site) {
  notice(NOTICE_HELD_ARRAY,
         "a %s is used while its array, taken at %s, is still held. This works, but on a device "
         "each use copies the array: restore it first. Later cases are not shown.",
         what, site ? site : "an unknown line");
}

/* Collective. Prints the notices that rank 0 has not had. */
static PetscErrorCode print_other_ranks_notices(void) {
  const int rank = comm_rank(PETSC_COMM_WORLD);
  int lowest[NOTICE_KINDS];
  for (int kind = 0; kind < NOTICE_KINDS; kind++)
    lowest[kind] = *notices[kind] ? rank : INT_MAX;
  PetscCall(comm_allreduce(PETSC_COMM_WORLD, lowest, NOTICE_KINDS, MPI_INT, MPI_MIN));
  for (int kind = 0; kind < NOTICE_KINDS; kind++) {
    if (rank > 0 && lowest[kind] == rank)
      print_notice(kind);
  }
  return PETSC_SUCCESS;
}

static struct {
  bool wanted;
  bool shown;
  const void *solver; /* the outermost one at work */
  double start;
  double due;
} progress;

static const double seconds_before_progress = 2;
static const double seconds_between_updates = 0.2;

/* Gives the parent of a process, and whether the process is an MPI launcher. */
static long parent_of(long process, bool *is_launcher) {
  char text[256];
  (void)snprintf(text, sizeof text, "/proc/%ld/stat", process);
  FILE *file = fopen(text, "r");
  if (!file)
    return 0;
  const char *after_name = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
  (void)fclose(file);
  *is_launcher = strstr(text, "(mpiexec") || strstr(text, "(mpirun");
  return after_name ? strtol(after_name + strlen(") S"), NULL, 10) : 0;
}

/* Under mpiexec stderr is a pipe to the launcher, whose own stderr says where the text goes. */
static bool stderr_reaches_terminal(void) {
  if (isatty(STDERR_FILENO))
    return true;
  const bool is_pipe = lseek(STDERR_FILENO, 0, SEEK_CUR) < 0;
  bool is_launcher = false;
  long process = 0;
  for (long next = getppid(); is_pipe && next > 1 && !is_launcher;) {
    process = next;
    next = parent_of(process, &is_launcher);
  }
  char path[64];
  char target[64] = "";
  (void)snprintf(path, sizeof path, "/proc/%ld/fd/2", process);
  return is_launcher && readlink(path, target, sizeof target - 1) > 0 &&
         (strstr(target, "/dev/pts/") == target || strstr(target, "/dev/tty") == target);
}

PetscErrorCode report_initialize(void) {
  unseen_failures = 0;
  progress.wanted = stderr_reaches_terminal();
  PetscCall(option_bool(NULL, "-progress",
                        "Show a line on stderr during long solves (the default on a terminal)",
                        &progress.wanted, NULL));
  progress.wanted = progress.wanted && comm_rank(PETSC_COMM_WORLD) == 0;
  return PETSC_SUCCESS;
}

PetscErrorCode report_finalize(void) {
  while (pending)
    PetscCall(report_if_unseen(pending));
  PetscCall(print_other_ranks_notices());
  long most = unseen_failures;
  PetscCall(comm_allreduce(PETSC_COMM_WORLD, &most, 1, MPI_LONG, MPI_MAX));
  if (most > MAX_FAILURES_PRINTED)
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, stderr, "Krill: %ld more solves failed.\n",
                           most - MAX_FAILURES_PRINTED));
  if (most)
    error_fail_at_exit(PETSC_ERR_NOT_CONVERGED);
  return PETSC_SUCCESS;
}

void report_abandon(void) {
  for (; pending; pending = pending->next) {
    if (comm_rank(pending->comm) == 0)
      print_failure(pending);
  }
}

/* Whether the line is to be drawn now. If so, gives the seconds since the solve began. */
static bool takes_line(const void *solver, double *seconds) {
  if (!progress.wanted || (progress.solver && progress.solver != solver))
    return false;
  const double now = seconds_now();
  if (!progress.solver) {
    progress.solver = solver;
    progress.start = now;
    progress.due = now + seconds_before_progress;
  }
  if (now < progress.due)
    return false;
  progress.due = now + seconds_between_updates;
  progress.shown = true;
  *seconds = now - progress.start;
  return true;
}

void progress_update(const void *solver, PetscInt iteration, double residual_norm) {
  double seconds;
  if (takes_line(solver, &seconds))
    (void)fprintf(stderr, "%s iteration %" PetscInt_FMT ", residual %.2e, %.0f s\033[K\r",
                  ((const struct _p_PetscObject *)solver)->class_of->name, iteration, residual_norm,
                  seconds);
}

void progress_update_time(const void *solver, PetscInt step, double time, double step_size,
                          double share) {
  double seconds;
  if (!takes_line(solver, &seconds))
    return;
  (void)fprintf(stderr, "TS step %" PetscInt_FMT ", time %.6g, dt %.3g, %.0f s", step, time,
                step_size, seconds);
  if (share > 0) {
    const double left = seconds * fmax(1 - share, 0) / share;
    if (left < 120)
      (void)fprintf(stderr, ", about %.0f s left", left);
    else if (left < 7200)
      (void)fprintf(stderr, ", about %.0f min left", left / 60);
    else
      (void)fprintf(stderr, ", about %.3g h left", left / 3600);
  }
  (void)fputs("\033[K\r", stderr);
}

void progress_erase(void) {
  if (progress.shown)
    (void)fputs("\033[K", stderr);
  progress.shown = false;
}

void progress_end(const void *solver) {
  if (progress.solver != solver)
    return;
  progress_erase();
  progress.solver = NULL;
}
