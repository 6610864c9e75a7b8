/* Starting and ending. */
#include "base/blas.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/pool.h"
#include "comm/comm.h"
#include "device/device.h"
#include "sys/launcher.h"
#include "sys/options.h"
#include "sys/private.h"

static struct {
  bool running;
  bool ended;
  bool owns_mpi;
  int argc;
  char **argv;
  PetscErrorCode (**finalizers)(void);
  int finalizer_count;
} program;

PetscMPIInt PetscGlobalRank = -1;
PetscMPIInt PetscGlobalSize = -1;

static PetscErrorCode start_mpi(int *argc, char ***argv) {
  int started;
  int ended;
  PetscCallMPI(MPI_Initialized(&started));
  PetscCallMPI(MPI_Finalized(&ended));
  PetscCheck(!ended, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "MPI has ended and cannot start again. To start Krill more than once, call MPI_Init() "
             "before the first time");
  program.owns_mpi = !started;
  if (!started) {
    int provided;
    PetscCallMPI(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided));
  }
  if (PETSC_COMM_WORLD == MPI_COMM_NULL)
    PETSC_COMM_WORLD = MPI_COMM_WORLD;
  return launcher_check();
}

static PetscErrorCode read_global_options(const char *help) {
  bool wants_version = false;
  bool aborts = false;
  if (options_want_help && help)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s", help));
  PetscCall(option_bool(NULL, "-version", "Print the version", &wants_version, NULL));
  char version[128];
  PetscCall(PetscGetVersion(version, sizeof version));
  if (wants_version)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s\n", version));
  PetscCall(option_bool(NULL, "-on_error_abort", "Call abort() at the first error, for a debugger",
                        &aborts, NULL));
  if (aborts)
    PetscCall(PetscPushErrorHandler(PetscAbortErrorHandler, NULL));
  /* These ask for what Krill does anyway. */
  static const char *const satisfied[] = {"-nox",
                                          "-nox_warning",
                                          "-no_signal_handler",
                                          "-viewer_binary_skip_info",
                                          "-log_view_gpu_time",
                                          "-log_nvtx"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(satisfied); k++)
    PetscCall(PetscOptionsHasName(NULL, NULL, satisfied[k], &(bool){false}));
  return PETSC_SUCCESS;
}

static void end_by_error(void) {
  report_abandon();
  viewer_abandon_all(true);
}

static void end_without_finalize(void) {
  report_abandon();
  viewer_abandon_all(false);
}

PetscErrorCode PetscInitialize(int *argc, char ***argv, const char file[], const char help[]) {
  if (program.running)
    return PETSC_SUCCESS;
  if (!error_before_abort)
    (void)atexit(end_without_finalize);
  error_before_abort = end_by_error;
  PETSC_STDOUT = PETSC_STDOUT ? PETSC_STDOUT : stdout;
  PETSC_STDERR = PETSC_STDERR ? PETSC_STDERR : stderr;
  PetscCall(blas_initialize());
  PetscCall(start_mpi(argc, argv));
  int node_rank;
  const KrillCounters at_start = counters;
  PetscCall(comm_initialize(&node_rank));
  PetscGlobalRank = comm_rank(PETSC_COMM_WORLD);
  PetscGlobalSize = comm_size(PETSC_COMM_WORLD);
  program.running = true;
  program.ended = false;
  program.argc = argc && argv ? *argc : 0;
  program.argv = argv ? *argv : NULL;
  PetscCall(options_initialize(program.argc, program.argv, file));
  PetscCall(read_global_options(help));
  memory_initialize();
  PetscCall(report_initialize());
  PetscCall(device_initialize(node_rank));
  PetscCall(log_initialize(&at_start));
  return comm_configure();
}

PetscErrorCode PetscInitializeNoArguments(void) {
  return PetscInitialize(NULL, NULL, NULL, NULL);
}

PetscErrorCode PetscGetArgs(int *argc, char ***argv) {
  GIVE(argc, program.argc);
  GIVE(argv, program.argv);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscRegisterFinalize(PetscErrorCode (*function)(void)) {
  CHECK_POINTER(function);
  for (int f = 0; f < program.finalizer_count; f++) {
    if (program.finalizers[f] == function)
      return PETSC_SUCCESS;
  }
  PetscCall(GROW(program.finalizers, program.finalizer_count + 1));
  program.finalizers[program.finalizer_count++] = function;
  return PETSC_SUCCESS;
}

static PetscErrorCode run_finalizers(void) {
  while (program.finalizer_count)
    PetscCall(program.finalizers[--program.finalizer_count]());
  return PetscFree(program.finalizers);
}

PetscErrorCode PetscFinalize(void) {
  PetscCheck(program.running, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "PetscFinalize() needs a PetscInitialize() before it");
  int ended;
  PetscCallMPI(MPI_Finalized(&ended));
  PetscCheck(!ended, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Call PetscFinalize() before MPI_Finalize()");
  PetscCall(comm_meet_at_end());
  PetscCall(run_finalizers());
  PetscCall(report_finalize());
  PetscCall(options_report_unused());
  bool printed = error_was_printed();
  PetscCall(comm_any(PETSC_COMM_WORLD, &printed));
  PetscCall(log_finalize()); /* after the last message, so that it counts them all */
  PetscCall(viewer_finalize());
  PetscCall(run_finalizers());
  const PetscErrorCode device_code = device_finalize(); /* a late fault must not stop the rest */
  PetscCall(options_finalize());
  print_finalize();
  error_finalize(printed);
  PetscCall(comm_finalize());
  pool_empty();
  program.running = false;
  program.ended = true;
  if (program.owns_mpi)
    PetscCallMPI(MPI_Finalize());
  return device_code;
}

PetscErrorCode PetscInitialized(PetscBool *initialized) {
  *initialized = program.running;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscFinalized(PetscBool *finalized) {
  *finalized = program.ended;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscGetVersion(char version[], size_t size) {
  return PetscSNPrintf(version, size, "Krill %s, with the API of PETSc %d.%d", KRILL_VERSION,
                       PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR);
}
