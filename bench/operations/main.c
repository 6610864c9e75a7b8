static const char help[] =
    "Times the cases of a file, which bench/compare.py writes. A case is one line:\n"
    "  NAME -task TASK OPTION...\n"
    "Each measurement prints: NAME WHAT unknowns seconds bytes_moved peak_memory norm\n"
    "  -cases FILE\n"
    "  -rows N     about how many unknowns\n"
    "  -seconds S  how long to repeat each operation\n";

#include "operations.h"

#include <sys/resource.h>
#ifdef KRILL_VERSION
#include <krillcounters.h>
#endif

PetscInt wanted_rows = 10000;
static PetscReal patience = 0.02;
static const char *case_name;

/* An operation that takes this long is timed once. */
static const double long_seconds = 0.1;

static struct {
  long repeats;
  int trials;
  double began, bytes_before, spent, best, bytes;
} timer;

static double bytes_moved(void) {
#ifdef KRILL_VERSION
  KrillCounters counts;
  PetscCallAbort(PETSC_COMM_WORLD, KrillGetCounters(&counts));
  return counts.bytes;
#else
  return 0;
#endif
}

static long begin_trial(void) {
  timer.bytes_before = bytes_moved();
  MPI_Barrier(PETSC_COMM_WORLD);
  timer.began = MPI_Wtime();
  return timer.repeats;
}

long timer_start(void) {
  memset(&timer, 0, sizeof timer);
  timer.repeats = 1;
  timer.best = HUGE_VAL;
  return begin_trial();
}

long timer_next(void) {
  double seconds = MPI_Wtime() - timer.began;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD);
  timer.best = PetscMin(timer.best, seconds / (double)timer.repeats);
  timer.bytes = (bytes_moved() - timer.bytes_before) / (double)timer.repeats;
  timer.spent += seconds;
  timer.trials++;
  if (timer.spent > (timer.trials < 3 ? long_seconds : patience))
    return 0;
  if (seconds < patience / 16)
    timer.repeats *= 4;
  return begin_trial();
}

PetscErrorCode disturb_untimed(Mat A) {
  const double before = MPI_Wtime();
  PetscCall(MatShift(A, 1e-14));
  timer.began += MPI_Wtime() - before;
  return PETSC_SUCCESS;
}

PetscErrorCode report(const char *what, Vec result, bool comparable) {
  PetscInt rows;
  PetscReal norm = 0;
  double totals[2] = {timer.bytes, 0};
  PetscCall(VecGetSize(result, &rows));
  if (comparable)
    PetscCall(VecNorm(result, NORM_2, &norm));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  totals[1] = 1024.0 * (double)usage.ru_maxrss;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
  return PetscPrintf(PETSC_COMM_WORLD, "%s %s %" PetscInt_FMT " %.4e %.4e %.4e %.10e\n", case_name,
                     what, rows, timer.best, totals[0], totals[1], (double)norm);
}

const char *option_word(const char *name) {
  static char word[64];
  word[0] = 0;
  PetscCallAbort(PETSC_COMM_WORLD,
                 PetscOptionsGetString(NULL, NULL, name, word, sizeof word, NULL));
  return word;
}

bool option_given(const char *name) {
  PetscBool given;
  PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsHasName(NULL, NULL, name, &given));
  return given;
}

static PetscErrorCode run_task(void) {
  static const struct {
    const char *name;
    PetscErrorCode (*run)(void);
  } tasks[] = {
      {"triad", time_triad},           {"vectors", time_vectors},
      {"scatters", time_scatters},     {"ghosts", time_ghosts},
      {"assembly", time_assembly},     {"products", time_products},
      {"algebra", time_algebra},       {"files", time_files},
      {"pc", time_preconditioner},     {"iterations", time_iterations},
      {"solve", time_linear_solve},    {"nonlinear", time_nonlinear_solve},
      {"march", time_march},           {"columns", time_many_solves},
      {"minimize", time_minimization},
  };
  const char *name = option_word("-task");
  for (size_t t = 0; t < PETSC_STATIC_ARRAY_LENGTH(tasks); t++) {
    if (!strcmp(tasks[t].name, name))
      return tasks[t].run();
  }
  SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "Case %s has no known -task", case_name);
}

int main(int argc, char **argv) {
  char path[PETSC_MAX_PATH_LEN] = "/dev/null";
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-rows", &wanted_rows, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-seconds", &patience, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-cases", path, sizeof path, NULL));
  FILE *cases = fopen(path, "r");
  PetscCheck(cases, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "Cannot open %s", path);
  char name[128];
  char options[1024];
  while (fscanf(cases, "%127s %1023[^\n]", name, options) == 2) {
    case_name = name;
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsInsertString(NULL, options));
    PetscCall(run_task());
  }
  (void)fclose(cases);
  return PetscFinalize();
}
