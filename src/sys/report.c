#include "sys/report.h"
#include "base/event.h"
#include "comm/comm.h"
#include "sys/options.h"
#include "sys/sys.h"

#include <unistd.h>

enum { MAX_FAILURES_PRINTED = 5 };
static const char failure_key[] = "unseen failure";

typedef struct Failure {
  struct Failure *next;
  MPI_Comm comm;
  bool acknowledged;
  bool settled;
  Text text;
} Failure;

static Failure *pending;
static long unseen_failures;

/* Collective: a failure has been seen if any rank looked at it. */
static PetscErrorCode settle(Failure *failure) {
  if (failure->settled)
    return PETSC_SUCCESS;
  failure->settled = true;
  Failure **link = &pending;
  while (*link != failure)
    link = &(*link)->next;
  *link = failure->next;
  PetscCall(comm_any(failure->comm, &failure->acknowledged));
  if (!failure->acknowledged && unseen_failures++ < MAX_FAILURES_PRINTED)
    PetscCall(PetscFPrintf(failure->comm, stderr, "Krill: %s\n", failure->text.data));
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy_failure(void *data) {
  Failure *failure = data;
  PetscCall(settle(failure));
  return PetscFree2(failure->text.data, failure);
}

PetscErrorCode failure_record(void *solver, const char *format, ...) {
  Failure *failure;
  PetscCall(PetscNew(&failure));
  failure->comm = PetscObjectComm(solver);
  failure->next = pending;
  pending = failure;
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = text_append_list(&failure->text, format, arguments);
  va_end(arguments);
  PetscCall(code);
  return object_attach(solver, failure_key, failure, destroy_failure);
}

void failure_acknowledge(void *solver) {
  Failure *failure = pending ? object_attached(solver, failure_key) : NULL;
  if (failure)
    failure->acknowledged = true;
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

/* Under mpiexec stderr is a pipe to the launcher, whose own stderr says where the text goes. */
static bool stderr_reaches_terminal(void) {
  if (isatty(STDERR_FILENO))
    return true;
  char path[64];
  char target[64] = "";
  (void)snprintf(path, sizeof path, "/proc/%d/fd/2", getppid());
  const bool is_launched = getenv("PMI_RANK") || getenv("PMIX_RANK");
  return is_launched && lseek(STDERR_FILENO, 0, SEEK_CUR) < 0 &&
         readlink(path, target, sizeof target - 1) > 0 &&
         (!strncmp(target, "/dev/pts/", strlen("/dev/pts/")) ||
          !strncmp(target, "/dev/tty", strlen("/dev/tty")));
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

PetscErrorCode report_finalize(bool *failed) {
  while (pending)
    PetscCall(settle(pending));
  if (unseen_failures > MAX_FAILURES_PRINTED)
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, stderr, "Krill: %ld more solves failed.\n",
                           unseen_failures - MAX_FAILURES_PRINTED));
  *failed = unseen_failures > 0;
  return comm_any(PETSC_COMM_WORLD, failed);
}

void progress_update(const void *solver, PetscInt iteration, double residual_norm) {
  if (!progress.wanted || (progress.solver && progress.solver != solver))
    return;
  const double now = seconds_now();
  if (!progress.solver) {
    progress.solver = solver;
    progress.start = now;
    progress.due = now + seconds_before_progress;
  }
  if (now < progress.due)
    return;
  progress.due = now + seconds_between_updates;
  progress.shown = true;
  (void)fprintf(stderr, "%s iteration %" PetscInt_FMT ", residual %.2e, %.0f s\033[K\r",
                ((const struct _p_PetscObject *)solver)->class_of->name, iteration, residual_norm,
                now - progress.start);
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
