/* What a program may ask of its surroundings: names, dates, files, and turns among the ranks. */
#include "comm/comm.h"

#include <errno.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

PetscErrorCode PetscGetVersionNumber(PetscInt *major, PetscInt *minor, PetscInt *subminor,
                                     PetscInt *release) {
  GIVE(major, PETSC_VERSION_MAJOR);
  GIVE(minor, PETSC_VERSION_MINOR);
  GIVE(subminor, PETSC_VERSION_SUBMINOR);
  GIVE(release, PETSC_VERSION_RELEASE);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscGetProgramName(char name[], size_t size) {
  return PetscStrncpy(name, program_invocation_name, size);
}

PetscErrorCode PetscGetArchType(char name[], size_t size) {
  return PetscStrncpy(name, "", size);
}

PetscErrorCode PetscGetHostName(char name[], size_t size) {
  struct utsname machine;
  PetscCheck(!uname(&machine), PETSC_COMM_SELF, PETSC_ERR_SYS, "Cannot name the machine: %s",
             strerror(errno));
  return PetscStrncpy(name, machine.nodename, size);
}

PetscErrorCode PetscGetUserName(char name[], size_t size) {
  const struct passwd *user = getpwuid(getuid());
  return PetscStrncpy(name, user ? user->pw_name : "Unknown", size);
}

PetscErrorCode PetscGetCPUTime(PetscLogDouble *seconds) {
  GIVE(seconds, (double)clock() / CLOCKS_PER_SEC);
  return PETSC_SUCCESS;
}

static PetscErrorCode add_time(double sign, PetscLogDouble *seconds) {
  CHECK_POINTER(seconds);
  double now;
  PetscCall(PetscTime(&now));
  *seconds += sign * now;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscTimeSubtract(PetscLogDouble *seconds) {
  return add_time(-1, seconds);
}

PetscErrorCode PetscTimeAdd(PetscLogDouble *seconds) {
  return add_time(1, seconds);
}

PetscErrorCode PetscGetDate(char date[], size_t size) {
  char text[64] = "";
  (void)strftime(text, sizeof text, "%a %b %e %T %Y",
                 localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
  return PetscStrncpy(date, text, size);
}

PetscErrorCode PetscGetWorkingDirectory(char path[], size_t size) {
  CHECK_POINTER(path);
  PetscCheck(getcwd(path, size), PETSC_COMM_SELF, PETSC_ERR_SYS,
             "Cannot name the current folder: %s", strerror(errno));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscGetFullPath(const char path[], char full[], size_t size) {
  CHECK_POINTER(path);
  CHECK_POINTER(full);
  char folder[PETSC_MAX_PATH_LEN] = "";
  const bool at_home = !strncmp(path, "~/", 2) && getenv("HOME");
  if (*path != '/')
    PetscCall(at_home ? PetscStrncpy(folder, getenv("HOME"), sizeof folder)
                      : PetscGetWorkingDirectory(folder, sizeof folder));
  path += at_home || !strncmp(path, "./", 2) ? 2 : 0;
  PetscCheck((size_t)snprintf(full, size, "%s%s%s", folder, *folder ? "/" : "", path) < size,
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The full path of %s does not fit in %zu bytes",
             path, size);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscFFlush(FILE *file) {
  PetscCheck(!file || !fflush(file), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE,
             "Cannot write a file: %s", strerror(errno));
  return PETSC_SUCCESS;
}

static PetscErrorCode test_path(const char *path, mode_t kind, char mode, PetscBool *found) {
  CHECK_POINTER(found);
  PetscCheck(strchr("rwx", mode), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Argument mode must be 'r', 'w', 'x' or 0");
  const int rights = (mode == 'r') * R_OK + (mode == 'w') * W_OK + (mode == 'x') * X_OK;
  struct stat status;
  *found =
      path && !stat(path, &status) && (status.st_mode & S_IFMT) == kind && !access(path, rights);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscTestFile(const char path[], char mode, PetscBool *found) {
  return test_path(path, S_IFREG, mode, found);
}

PetscErrorCode PetscTestDirectory(const char path[], char mode, PetscBool *found) {
  return test_path(path, S_IFDIR, mode, found);
}

PetscErrorCode PetscMkdir(const char path[]) {
  CHECK_POINTER(path);
  const int number = mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO) ? errno : 0;
  PetscBool exists;
  PetscCall(PetscTestDirectory(path, 0, &exists));
  PetscCheck(exists, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED, "Cannot make the folder %s: %s",
             path, strerror(number));
  return PETSC_SUCCESS;
}

/* Each group has its turn between two barriers. This waits out the turns before its own, or the
 * rest. */
static PetscErrorCode wait_for_turns(MPI_Comm comm, int group, bool earlier) {
  PetscCheck(group > 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "Argument group must be at least 1");
  const int mine = comm_rank(comm) / group;
  const int last = (comm_size(comm) - 1) / group;
  for (int turns = earlier ? mine + 1 : last - mine + 1; turns > 0; turns--)
    PetscCall(comm_barrier(comm));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSequentialPhaseBegin(MPI_Comm comm, PetscMPIInt group) {
  return wait_for_turns(comm, group, true);
}

PetscErrorCode PetscSequentialPhaseEnd(MPI_Comm comm, PetscMPIInt group) {
  return wait_for_turns(comm, group, false);
}

static MPI_Datatype wide_pair = MPI_DATATYPE_NULL;

static PetscErrorCode free_wide_pair(void) {
  PetscCallMPI(MPI_Type_free(&wide_pair));
  return PETSC_SUCCESS;
}

MPI_Datatype KrillIntPairType(void) {
  if (!PetscDefined(USE_64BIT_INDICES))
    return MPI_2INT;
  if (wide_pair == MPI_DATATYPE_NULL) {
    PetscCallMPIAbort(PETSC_COMM_SELF, MPI_Type_contiguous(2, MPIU_INT, &wide_pair));
    PetscCallMPIAbort(PETSC_COMM_SELF, MPI_Type_commit(&wide_pair));
    PetscCallVoid(PetscRegisterFinalize(free_wide_pair));
  }
  return wide_pair;
}

/* The complement ~n reverses the order of integers, and unlike -n it cannot overflow. */
PetscErrorCode PetscGlobalMinMaxInt(MPI_Comm comm, const PetscInt own[2], PetscInt all[2]) {
  PetscInt most[2] = {~own[0], own[1]};
  PetscCall(comm_allreduce(comm, most, 2, MPIU_INT, MPI_MAX));
  all[0] = ~most[0];
  all[1] = most[1];
  return PETSC_SUCCESS;
}

PetscErrorCode PetscGlobalMinMaxReal(MPI_Comm comm, const PetscReal own[2], PetscReal all[2]) {
  double most[2] = {-own[0], own[1]};
  PetscCall(comm_allreduce(comm, most, 2, MPI_DOUBLE, MPI_MAX));
  all[0] = -most[0];
  all[1] = most[1];
  return PETSC_SUCCESS;
}
