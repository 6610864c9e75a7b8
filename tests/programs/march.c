/* A march that is stopped, restarted or spoilt as its options say. It prints where it ended. */
#include "../brusselator.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static PetscInt event_step = -1; /* after which the following happens */
static PetscInt signal_number;   /* to the last rank */
static PetscInt file_limit;      /* in bytes: a full disk, or with -limit_kills a kill in a write */
static bool waits;               /* makes the file "ready", and slows down */
static double sum_of_times;      /* state of the program's own */

static PetscErrorCode after_step(TS ts) {
  PetscInt step;
  double time;
  int rank, ranks;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(TSGetStepNumber(ts, &step));
  PetscCall(TSGetTime(ts, &time));
  sum_of_times += time;
  if (waits && step > event_step)
    usleep(50000);
  if (step != event_step)
    return PETSC_SUCCESS;
  if (signal_number && rank == ranks - 1)
    (void)raise((int)signal_number);
  if (file_limit)
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)file_limit, (rlim_t)file_limit});
  if (waits)
    (void)fclose(fopen("ready", "w"));
  return PETSC_SUCCESS;
}

static void own_handler(int number) {
  (void)number;
  (void)!write(STDOUT_FILENO, "handled\n", 8);
}

static void die(int number) {
  (void)number;
  (void)raise(SIGKILL);
}

static bool has(const char *option) {
  bool given = false;
  PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsGetBool(NULL, NULL, option, &given, NULL));
  return given;
}

static PetscErrorCode faint_indicator(TS ts, double time, Vec u, double value[], void *context) {
  (void)ts, (void)u, (void)context;
  value[0] = time - 3e-7;
  return PETSC_SUCCESS;
}

static PetscErrorCode run(TS ts) {
  PetscInt solves = 1, steps;
  double end;
  Vec u;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-solves", &solves, NULL));
  PetscCall(TSGetMaxTime(ts, &end));
  PetscCall(TSGetSolution(ts, &u));
  if (has("-tiny"))
    PetscCall(VecScale(u, 1e-9));
  if (has("-faint"))
    PetscCall(TSSetEventHandler(ts, 1, (PetscInt[]){0}, (PetscBool[]){PETSC_TRUE}, faint_indicator,
                                NULL, NULL));
  if (has("-own_loop")) {
    for (int step = 0; step < 100; step++)
      PetscCall(TSStep(ts));
  } else {
    for (PetscInt solve = 1; solve <= solves; solve++) {
      PetscCall(TSSetMaxTime(ts, end * (double)solve / (double)solves));
      PetscCall(TSSolve(ts, u));
    }
  }
  double norm;
  PetscCall(VecNorm(u, NORM_2, &norm));
  PetscCall(TSGetTime(ts, &end));
  PetscCall(TSGetStepNumber(ts, &steps));
  return PetscPrintf(PETSC_COMM_WORLD, "step %" PetscInt_FMT " time %g norm %.10f sum %.10f\n",
                     steps, end, norm, sum_of_times);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  Brusselator model = {.diffusion = 1};
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-diffusion", &model.diffusion, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-blow_up", &model.blow_up, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-decay", &model.decay, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-pole", &model.pole, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-root", &model.root, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-at", &event_step, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-signal", &signal_number, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-file_limit", &file_limit, NULL));
  waits = has("-wait");
  (void)signal(SIGXFSZ, has("-limit_kills") ? die : SIG_IGN);
  if (has("-own_handler"))
    (void)signal((int)signal_number, own_handler);
  TS ts;
  PetscCall(brusselator_create(&model, &ts));
  if (!has("-no_hook"))
    PetscCall(TSSetPostStep(ts, after_step));
  PetscCall(KrillTSCheckpointAddReals(ts, "sum of times", 1, &sum_of_times));
  PetscCall(run(ts));
  PetscCall(TSDestroy(&ts));
  PetscCall(PetscFinalize());
  return 0;
}
