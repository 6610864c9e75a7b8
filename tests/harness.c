#include "harness.h"

#include <math.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TESTS = 512, MAX_PATHS = 8 };

const char *test_vec_type = "standard";
const char *test_mat_type = "aij";
bool test_on_device;
int test_rank;
int test_ranks;

static struct {
  const char *name;
  PetscErrorCode (*run)(void);
} tests[MAX_TESTS];
static int test_count;
static char folder[PETSC_MAX_PATH_LEN] = "/tmp";
static char caught[4096];

void test_register(const char *name, PetscErrorCode (*run)(void)) {
  if (test_count == MAX_TESTS)
    abort();
  tests[test_count].name = name;
  tests[test_count++].run = run;
}

double test_random(unsigned seed, PetscInt64 index) {
  uint64_t bits = ((uint64_t)seed << 40U) + (uint64_t)index + 1;
  for (int round = 0; round < 3; round++) {
    bits *= 0x9e3779b97f4a7c15U;
    bits ^= bits >> 29U;
  }
  return ldexp((double)(bits >> 11U), -52) - 1;
}

const char *test_path(const char *name) {
  static char paths[MAX_PATHS][2 * PETSC_MAX_PATH_LEN];
  static int next;
  char *path = paths[next++ % MAX_PATHS];
  (void)snprintf(path, sizeof paths[0], "%s/%s", folder, name);
  return path;
}

PetscErrorCode test_close(double actual, double expected, double tolerance, const char *what) {
  PetscCheck(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)), PETSC_COMM_SELF,
             PETSC_ERR_PLIB, "Expected %s to be %.17g, not %.17g", what, expected, actual);
  return PETSC_SUCCESS;
}

static PetscErrorCode keep_message(MPI_Comm comm, int line, const char *function, const char *file,
                                   PetscErrorCode code, PetscErrorType type, const char *message,
                                   void *context) {
  (void)comm, (void)line, (void)function, (void)file, (void)context;
  if (type == PETSC_ERROR_INITIAL)
    (void)snprintf(caught, sizeof caught, "%s", message);
  return code;
}

PetscErrorCode test_printed(const char *path, const char *const pieces[]) {
  static char text[1 << 16];
  if (test_rank > 0)
    return PETSC_SUCCESS;
  FILE *file = fopen(path, "r");
  EXPECT(file);
  text[fread(text, 1, sizeof text - 1, file)] = 0;
  EXPECT(fclose(file) == 0);
  for (const char *rest = text; *pieces; pieces++) {
    rest = strstr(rest, *pieces);
    PetscCheck(rest, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected '%s' in:\n%s", *pieces, text);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode test_catch_begin(void) {
  caught[0] = '\0';
  return PetscPushErrorHandler(keep_message, NULL);
}

PetscErrorCode test_catch_end(PetscErrorCode code, const char *words, const char *call) {
  PetscCall(PetscPopErrorHandler());
  PetscCheck(code != PETSC_SUCCESS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s to fail", call);
  PetscCheck(strstr(caught, words), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "Expected '%s' in the message of %s: %s", words, call, caught);
  return PETSC_SUCCESS;
}

static PetscErrorCode reset_options(void) {
  PetscCall(PetscOptionsClear(NULL));
  if (test_on_device)
    PetscCall(PetscOptionsInsertString(
        NULL, "-vec_type cuda -dm_vec_type cuda -mat_type aijcusparse -dm_mat_type aijcusparse"));
  return PETSC_SUCCESS;
}

/* MPI_Barrier would spin against ranks that share its core. */
static PetscErrorCode meet(void) {
  MPI_Request request;
  PetscCallMPI(MPI_Ibarrier(PETSC_COMM_WORLD, &request));
  for (int done = 0; !done; sched_yield())
    PetscCallMPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return PETSC_SUCCESS;
}

int main(int argc, char **argv) {
  char only[256] = "";
  for (int a = 1; a + 1 < argc; a++) {
    if (!strcmp(argv[a], "-test_backend") && strcmp(argv[a + 1], "host") != 0) {
      argv[a] = "-device_backend";
      test_on_device = true;
      test_vec_type = "cuda";
      test_mat_type = "aijcusparse";
    }
  }
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &test_rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &test_ranks));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-test_folder", folder, sizeof folder, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-test_only", only, sizeof only, NULL));
  for (int t = 0; t < test_count; t++) {
    if (!strstr(tests[t].name, only))
      continue;
    PetscCall(reset_options());
    PetscCall(tests[t].run());
    PetscCall(meet());
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "pass %s\n", tests[t].name));
  }
  PetscCall(PetscOptionsClear(NULL));
  PetscCall(PetscFinalize());
  return 0;
}
