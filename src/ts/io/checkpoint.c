/* When a march is saved, and where a restarted program takes it up. */
#include "base/error.h"
#include "base/event.h"
#include "comm/comm.h"
#include "sys/report.h"
#include "ts/io/io.h"
#include "ts/io/signals.h"

#include <errno.h>
#include <sys/stat.h>

static const double default_seconds = 600;
/* The ranks compare their signals and clocks about this often, and at least every so many steps. */
static const double seconds_between_polls = 0.01;
enum { MOST_STEPS_BETWEEN_POLLS = 16 };

typedef struct {
  PetscInt solves;
  PetscInt restart_solve; /* the one that is to resume; 0 if none, negative until that is known */
  double first_dt;        /* of the first solve */
} Count;

/* A program is restarted from its beginning, so a checkpoint says which TSSolve wrote it. All
   steppers with one prefix read the same options, and so count their solves together. */
typedef struct Tally {
  struct Tally *next;
  int first_rank; /* in MPI_COMM_WORLD */
  bool is_first_rank;
  Count count; /* that of the first rank holds */
  char *restart_path;
  char prefix[];
} Tally;

static Tally *tallies;
/* A solve inside another one's callback is a part of that one's step. */
static TS outermost;

typedef struct Checkpoints {
  char *path;
  char *restart_path;
  PetscInt interval;
  double seconds;
  bool saves_at_end;
  bool restart_is_optional;
  bool skips_solves;
  bool takes_solution_only;
  ProgramState *own;
  int first_rank;

  bool holds_signals;
  bool is_catching_up;
  PetscInt solve;
  double first_dt;
  double saved_at; /* on the clock; 0 before the first solve */
  double polled_at;
  int poll_stride;
  int steps_to_poll;
} Checkpoints;

static PetscErrorCode provide(TS ts) {
  if (ts->checkpoints)
    return PETSC_SUCCESS;
  PetscCall(PetscNew(&ts->checkpoints));
  *ts->checkpoints = (Checkpoints){.seconds = default_seconds, .saves_at_end = true};
  return PETSC_SUCCESS;
}

/* Groups of ranks that march side by side have the same options, but need a file each. */
static PetscErrorCode take_path(TS ts, const char *given, char **path) {
  int first = comm_rank(MPI_COMM_WORLD);
  PetscCall(comm_broadcast(ts->object.comm, 0, &first, sizeof first));
  ts->checkpoints->first_rank = first;
  char suffix[16] = "";
  if (first)
    PetscCall(PetscSNPrintf(suffix, sizeof suffix, ".%d", first));
  return string_join(path, given, suffix);
}

static PetscErrorCode saving_options(TS ts, Checkpoints *checkpoints) {
  PetscCall(option_int(ts, "-ts_checkpoint_interval", "Steps between checkpoints; 0 for no limit",
                       &checkpoints->interval, NULL));
  PetscCall(option_real(ts, "-ts_checkpoint_seconds",
                        "Seconds of wall time between checkpoints; 0 for no limit",
                        &checkpoints->seconds, NULL));
  PetscCall(option_bool(ts, "-ts_checkpoint_final", "Write a checkpoint at the end of each solve",
                        &checkpoints->saves_at_end, NULL));
  PetscCheck(checkpoints->interval >= 0 && checkpoints->seconds >= 0, ts->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE,
             "-ts_checkpoint_interval and -ts_checkpoint_seconds cannot be negative");
  return PETSC_SUCCESS;
}

static PetscErrorCode restart_options(TS ts, Checkpoints *checkpoints) {
  PetscCall(option_bool(ts, "-ts_restart_optional",
                        "Start from the beginning if that file does not exist",
                        &checkpoints->restart_is_optional, NULL));
  PetscCall(option_bool(ts, "-ts_restart_solution_only",
                        "Take only the solution, its time and its step, as for another method",
                        &checkpoints->takes_solution_only, NULL));
  return option_bool(ts, "-ts_restart_skip_solves",
                     "Do not repeat the solves before the one that wrote that file",
                     &checkpoints->skips_solves, NULL);
}

PetscErrorCode checkpoint_options(TS ts) {
  const char *path = NULL;
  PetscCall(option_string(ts, "-ts_checkpoint",
                          "Save the march in this file: at intervals, on SIGTERM and on SIGUSR1",
                          &path, NULL));
  if (path || options_want_help) {
    PetscCall(provide(ts));
    PetscCall(path ? take_path(ts, path, &ts->checkpoints->path) : PETSC_SUCCESS);
    PetscCall(saving_options(ts, ts->checkpoints));
  }
  if (path && !ts->checkpoints->holds_signals) {
    signals_hold();
    ts->checkpoints->holds_signals = true;
  }
  path = NULL;
  PetscCall(option_string(ts, "-ts_restart", "Go on from this checkpoint", &path, NULL));
  if (path || options_want_help) {
    PetscCall(provide(ts));
    PetscCall(path ? take_path(ts, path, &ts->checkpoints->restart_path) : PETSC_SUCCESS);
    PetscCall(restart_options(ts, ts->checkpoints));
  }
  return PETSC_SUCCESS;
}

/* A name that is given again takes the place of the old one. */
static PetscErrorCode add_own(TS ts, const char *name, ProgramState **added) {
  PetscCall(provide(ts));
  ProgramState **link = &ts->checkpoints->own;
  while (*link && strcmp((*link)->name, name) != 0)
    link = &(*link)->next;
  if (!*link) {
    PetscCall(PetscCalloc(sizeof **link + strlen(name) + 1, link));
    stpcpy((*link)->name, name);
  }
  *added = *link;
  return PETSC_SUCCESS;
}

PetscErrorCode KrillTSCheckpointAddReals(TS ts, const char name[], PetscInt count,
                                         PetscReal values[]) {
  CHECK_TS(ts);
  CHECK_POINTER(name);
  CHECK_POINTER(values);
  PetscCheck(count >= 0, ts->object.comm, PETSC_ERR_ARG_OUTOFRANGE, "Argument count is negative");
  ProgramState *added;
  PetscCall(add_own(ts, name, &added));
  added->values = values;
  added->count = count;
  return VecDestroy(&added->vector);
}

PetscErrorCode KrillTSCheckpointAddVec(TS ts, const char name[], Vec x) {
  CHECK_TS(ts);
  CHECK_POINTER(name);
  CHECK_OBJECT(x, vec_class);
  CHECK_SAME_COMM(ts, x);
  ProgramState *added;
  PetscCall(add_own(ts, name, &added));
  return object_assign(&added->vector, x);
}

PetscErrorCode checkpoint_destroy(TS ts) {
  Checkpoints *checkpoints = ts->checkpoints;
  if (!checkpoints)
    return PETSC_SUCCESS;
  if (checkpoints->holds_signals)
    signals_release();
  while (checkpoints->own) {
    SCOPED ProgramState *first = checkpoints->own;
    checkpoints->own = first->next;
    PetscCall(VecDestroy(&first->vector));
  }
  return PetscFree3(checkpoints->path, checkpoints->restart_path, ts->checkpoints);
}

#define TELL_USER(ts, ...)                                                                         \
  (progress_erase(), PetscFPrintf((ts)->object.comm, stderr, "Krill: " __VA_ARGS__))

static PetscErrorCode forget_tallies(void) {
  while (tallies) {
    SCOPED Tally *first = tallies;
    tallies = first->next;
    (void)PetscFree(first->restart_path);
    if (!first->is_first_rank || first->count.restart_solve <= first->count.solves)
      continue;
    error_fail_at_exit(PETSC_ERR_FILE_UNEXPECTED);
    (void)fprintf(stderr,
                  "Krill: the checkpoint of -%sts_restart was not used. It is of TSSolve() "
                  "number %" PetscInt_FMT ", but this run had only %" PetscInt_FMT ".\n",
                  first->prefix, first->count.restart_solve, first->count.solves);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode count_solve(TS ts, Count **count) {
  const char *prefix = prefix_of(ts);
  const int first_rank = ts->checkpoints->first_rank;
  Tally *found = tallies;
  while (found && (found->first_rank != first_rank || strcmp(found->prefix, prefix) != 0))
    found = found->next;
  if (!found) {
    PetscCall(PetscCalloc(sizeof *found + strlen(prefix) + 1, &found));
    *found = (Tally){.next = tallies,
                     .first_rank = first_rank,
                     .is_first_rank = ts->object.rank == 0,
                     .count.first_dt = ts->run.wanted_dt};
    stpcpy(found->prefix, prefix);
    tallies = found;
    PetscCall(PetscRegisterFinalize(forget_tallies));
  }
  const char *path = ts->checkpoints->restart_path ? ts->checkpoints->restart_path : "";
  if (!found->restart_path || strcmp(found->restart_path, path) != 0) {
    PetscCall(string_join(&found->restart_path, path, NULL));
    found->count.restart_solve = -1;
  }
  *count = &found->count;
  found->count.solves++;
  return comm_broadcast(ts->object.comm, 0, *count, sizeof **count);
}

/* A solve that an event or a steady state has ended stays ended. The limits of time and steps may
   have been raised, and a program that stopped the march may have done so for want of time. */
static PetscErrorCode archive_ending(TS ts, Archive *archive) {
  PetscInt reason = ts->run.reason >= TS_CONVERGED_EVENT ? ts->run.reason : 0;
  PetscCall(archive_int(archive, "final reason", &reason));
  if (archive->reads && reason >= TS_CONVERGED_EVENT && reason <= TS_CONVERGED_PSEUDO_FRTOL)
    ts->run.reason = (TSConvergedReason)reason;
  return PETSC_SUCCESS;
}

/* The first run's -ts_time_step is only where the march began, but another one is meant to be used,
   unless the steps adapt. */
static PetscErrorCode take_new_step_size(TS ts, double dt) {
  bool given[2];
  PetscCall(PetscOptionsHasName(NULL, prefix_of(ts), "-ts_time_step", &given[0]));
  PetscCall(PetscOptionsHasName(NULL, prefix_of(ts), "-ts_dt", &given[1]));
  if (!(given[0] || given[1]) || ts_is_adaptive(ts) || dt == ts->run.wanted_dt)
    return PETSC_SUCCESS;
  PetscCall(TELL_USER(ts, "the step changes from the checkpoint's %g to %g, as the options ask.\n",
                      ts->run.wanted_dt, dt));
  return TSSetTimeStep(ts, dt);
}

static PetscErrorCode archive_march(TS ts, Archive *archive) {
  Checkpoints *checkpoints = ts->checkpoints;
  const double given_dt = ts->run.wanted_dt;
  double first_dt = checkpoints->first_dt;
  PetscCall(archive_fact(archive, "prefix", prefix_of(ts)));
  PetscCall(archive_int(archive, "solve", &checkpoints->solve));
  PetscCall(archive_real(archive, "first step size", &first_dt));
  const bool solution_only = archive->reads && checkpoints->takes_solution_only;
  PetscCall(state_archive(ts, checkpoints->own, solution_only, archive));
  if (!solution_only) {
    PetscCall(archive_ending(ts, archive));
    PetscCall(linearizations_archive(ts, archive));
  }
  if (archive->reads && first_dt != checkpoints->first_dt)
    PetscCall(take_new_step_size(ts, given_dt));
  return monitors_archive(ts, archive);
}

/* A checkpoint that cannot be written does not end the run, which may yet finish without it. */
static PetscErrorCode save(TS ts, bool is_last, bool tells) {
  Checkpoints *checkpoints = ts->checkpoints;
  LOG_EVENT("TSCheckpoint");
  SCOPED Text failure = {0};
  bool is_sound;
  PetscCall(watch_is_sound(ts, &is_sound));
  if (is_sound) {
    ARCHIVE(archive, ts->object.comm, checkpoints->path);
    PetscCall(archive_march(ts, &archive));
    PetscCall(archive_save(&archive, &failure));
  } else {
    PetscCall(text_append(&failure, "The solution is blowing up"));
  }
  checkpoints->saved_at = seconds_now();
  if (failure.length && is_last)
    error_fail_at_exit(PETSC_ERR_FILE_WRITE);
  if (failure.length)
    return TELL_USER(ts, "step %" PetscInt_FMT " was not saved. %s. %s is as it was.\n",
                     ts->run.steps, failure.data, checkpoints->path);
  const char *path = checkpoints->path;
  const size_t given = checkpoints->first_rank ? (size_t)(strrchr(path, '.') - path) : strlen(path);
  if (tells)
    PetscCall(TELL_USER(ts,
                        "saved step %" PetscInt_FMT ", time %g. Go on from there with "
                        "-%sts_restart %.*s\n",
                        ts->run.steps, ts->run.time, prefix_of(ts), (int)given, path));
  return PETSC_SUCCESS;
}

static PetscErrorCode restart_is_missing(TS ts, bool *is_missing) {
  struct stat about;
  *is_missing = ts->object.rank == 0 && ts->checkpoints->restart_is_optional &&
                stat(ts->checkpoints->restart_path, &about) && errno == ENOENT;
  return comm_any(ts->object.comm, is_missing);
}

/* The file is read at the first solve, to refuse a bad one at once, and again at its own. */
static PetscErrorCode try_restart(TS ts, Count *count, SolveStart *start) {
  Checkpoints *checkpoints = ts->checkpoints;
  const bool is_first = count->restart_solve < 0;
  bool is_missing = false;
  if (is_first)
    PetscCall(restart_is_missing(ts, &is_missing));
  if (is_missing)
    count->restart_solve = 0;
  if (is_missing || (!is_first && count->restart_solve != count->solves))
    return PETSC_SUCCESS;
  ARCHIVE(archive, ts->object.comm, checkpoints->restart_path);
  PetscCall(archive_open(&archive));
  PetscCall(archive_fact(&archive, "prefix", prefix_of(ts)));
  PetscCall(archive_int(&archive, "solve", &count->restart_solve));
  if (count->restart_solve > count->solves)
    return checkpoints->skips_solves
               ? PETSC_SUCCESS
               : TELL_USER(ts,
                           "%s is of TSSolve() number %" PetscInt_FMT
                           ", so the earlier ones are repeated. If the program does not need their "
                           "results, give -%sts_restart_skip_solves.\n",
                           archive.path, count->restart_solve, prefix_of(ts));
  *start = SOLVE_RESUMES;
  return archive_march(ts, &archive);
}

static PetscErrorCode begin_saving(TS ts) {
  Checkpoints *checkpoints = ts->checkpoints;
  if (!checkpoints->saved_at) {
    PetscCall(archive_check_writable(ts->object.comm, checkpoints->path));
    checkpoints->saved_at = seconds_now();
  }
  signals_listen();
  checkpoints->polled_at = seconds_now();
  checkpoints->steps_to_poll = checkpoints->poll_stride = 1;
  return PETSC_SUCCESS;
}

static bool has_files(TS ts) {
  return ts->checkpoints && (ts->checkpoints->path || ts->checkpoints->restart_path);
}

static bool is_saving(TS ts) {
  return ts == outermost && ts->checkpoints->path && !ts->checkpoints->is_catching_up;
}

PetscErrorCode checkpoint_enter(TS ts, SolveStart *start) {
  Checkpoints *checkpoints = ts->checkpoints;
  *start = SOLVE_BEGINS;
  if (outermost || !has_files(ts))
    return PETSC_SUCCESS;
  outermost = ts;
  Count *count;
  PetscCall(count_solve(ts, &count));
  checkpoints->solve = count->solves;
  checkpoints->first_dt = count->first_dt;
  if (checkpoints->path)
    PetscCall(begin_saving(ts));
  if (checkpoints->restart_path)
    PetscCall(try_restart(ts, count, start));
  checkpoints->is_catching_up = count->solves < count->restart_solve;
  if (checkpoints->is_catching_up && checkpoints->skips_solves) {
    *start = SOLVE_IS_SKIPPED;
    ts->run.reason = TS_CONVERGED_USER;
  }
  if (is_saving(ts))
    signals_delay_termination();
  return checkpoints->path ? linearizations_follow(ts) : PETSC_SUCCESS;
}

void checkpoint_leave(TS ts) {
  if (ts != outermost)
    return;
  outermost = NULL;
  ts->checkpoints->is_catching_up = false;
  signals_allow_termination();
}

bool ts_is_catching_up(TS ts) {
  return ts->checkpoints && ts->checkpoints->is_catching_up;
}

PetscErrorCode checkpoint_refuse(TS ts) {
  PetscCheck(outermost || !has_files(ts), ts->object.comm, PETSC_ERR_SUP,
             "-ts_checkpoint and -ts_restart cannot take up a loop of the program's own around "
             "TSStep(). Call TSSolve(), with the body of the loop in TSSetPostStep()");
  return PETSC_SUCCESS;
}

/* Any rank may have had a signal. While steps are quick, the ranks ask only now and then. */
static PetscErrorCode poll_ranks(TS ts, SignalRequest *request, bool *is_due) {
  Checkpoints *checkpoints = ts->checkpoints;
  const double now = seconds_now();
  double most[] = {signals_take_request(), now - checkpoints->saved_at,
                   now - checkpoints->polled_at};
  PetscCall(comm_max(ts->object.comm, 3, most));
  *request = (SignalRequest)most[0];
  *is_due |= checkpoints->seconds > 0 && most[1] >= checkpoints->seconds;
  checkpoints->polled_at = now;
  checkpoints->steps_to_poll = checkpoints->poll_stride =
      most[2] > seconds_between_polls
          ? 1
          : PetscMin(2 * checkpoints->poll_stride, MOST_STEPS_BETWEEN_POLLS);
  return PETSC_SUCCESS;
}

PetscErrorCode checkpoint_after_step(TS ts) {
  if (!is_saving(ts) || ts->run.reason < 0)
    return PETSC_SUCCESS;
  Checkpoints *checkpoints = ts->checkpoints;
  const bool ends = ts->run.reason > 0;
  bool is_due = (ends && checkpoints->saves_at_end) ||
                (checkpoints->interval && ts->run.steps % checkpoints->interval == 0);
  SignalRequest request = REQUEST_NONE;
  if (--checkpoints->steps_to_poll <= 0 || ends)
    PetscCall(poll_ranks(ts, &request, &is_due));
  if (is_due || request)
    PetscCall(save(ts, ends || request >= REQUEST_TELL, request != REQUEST_NONE));
  if (request == REQUEST_TERMINATION) {
    (void)fflush(NULL);
    PetscCall(comm_barrier(ts->object.comm)); /* the launcher kills all when the first has gone */
    signals_terminate();
  }
  if (request == REQUEST_TELL) {
    signals_allow_termination();
    signals_delay_termination();
  }
  return PETSC_SUCCESS;
}
