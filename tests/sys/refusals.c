/* Small helpers of the interface, and what they refuse. */
#include "harness.h"

#include <krilldevice.h>
#include <petscdt.h>

TEST(bad_arguments_are_named) {
  char long_name[PETSC_MAX_OPTION_NAME + 1] = "-";
  PetscInt n = PETSC_DECIDE, N = PETSC_DECIDE;
  PetscEventPerfInfo info;
  PetscContainer container;
  PetscEnum choice;
  memset(long_name + 1, 'a', sizeof long_name - 2);
  EXPECT_ERROR(PetscOptionsSetValue(NULL, long_name, NULL), "more than 511 characters");
  EXPECT_ERROR(PetscOptionsInsertString(NULL, "-prefix_push"), "needs a prefix");
  EXPECT_ERROR(PetscOptionsInsertString(NULL, "-prefix_pop"), "no -prefix_push");
  EXPECT_ERROR(PetscOptionsInsertString(NULL, "-options_file"), "needs a value");
  EXPECT_ERROR(PetscOptionsGetEnum(NULL, NULL, "-e", (const char *[]){"a", NULL}, &choice, NULL),
               "must end with");
  EXPECT_ERROR(PetscSplitOwnership(PETSC_COMM_WORLD, &n, &N), "cannot both be");
  EXPECT_ERROR(PetscMPIIntCast((PetscInt64)1 << 31U, NULL), "does not fit an int");
  if (sizeof(PetscInt) == 4)
    EXPECT_ERROR(PetscIntCast((PetscInt64)1 << 31U, NULL), "--with-64-bit-indices");
  EXPECT_ERROR(PetscSNPrintf(long_name, 9, "%ls", (wchar_t[]){-2, 0}), "Cannot format '%ls'");
  EXPECT_ERROR(PetscSortInt(-1, &n), "Cannot sort -1");
  EXPECT_ERROR(PetscDTGaussQuadrature(0, 0, 1, NULL, NULL), "at least one point");
  EXPECT_ERROR(PetscLogFlops(-1), "cannot be -1");
  EXPECT_ERROR(PetscLogStagePush(99), "no stage 99");
  EXPECT_ERROR(PetscLogEventGetPerfInfo(0, -5, &info), "no event -5");
  EXPECT_ERROR(PetscLogEventRegister(NULL, 0, NULL), "name must not be NULL");
  EXPECT_ERROR(PetscPushErrorHandler(NULL, NULL), "handler must not be NULL");
  EXPECT_ERROR(PetscContainerCreate(PETSC_COMM_WORLD, NULL), "place for the new PetscContainer");
  EXPECT_ERROR(PetscContainerCreate(MPI_COMM_NULL, &container), "MPI_COMM_NULL");
  EXPECT_ERROR(KrillLaunch(PETSC_MEMTYPE_HOST, NULL, 1, &n, NULL), "kernel must not be NULL");
  for (int depth = 0; depth < 256; depth++)
    PetscCall(PetscLogStagePush(0));
  EXPECT_ERROR(PetscLogStagePush(0), "256 stages and events are open");
  for (int depth = 0; depth < 256; depth++)
    PetscCall(PetscLogStagePop());
  return PETSC_SUCCESS;
}

TEST(strings_and_functions_are_found) {
  PetscFunctionList list = NULL;
  double (*found)(double);
  PetscBool same;
  size_t length;
  const char *backend;
  PetscCall(PetscStrcasecmp("Ab", "aB", &same));
  PetscCall(PetscStrlen(NULL, &length));
  PetscCall(KrillDeviceGetBackend(&backend));
  EXPECT(same && length == 0 && (test_on_device || !strcmp(backend, "cuda")));
  PetscCall(PetscFunctionListAdd(&list, "f", sin));
  PetscCall(PetscFunctionListAdd(&list, "g", sin));
  PetscCall(PetscFunctionListAdd(&list, "g", cos));
  PetscCall(PetscFunctionListFind(list, "g", &found));
  EXPECT(found(0) == 1);
  PetscCall(PetscFunctionListFind(list, "h", &found));
  PetscCall(PetscFunctionListDestroy(&list));
  EXPECT(!found && !list);
  return KrillDeviceWait();
}

TEST(a_key_is_found_or_placed_in_a_list_of_any_length) {
  const PetscInt list[] = {1, 3, 3, 5, 7, 7, 7, 9, 11};
  for (int count = 0; count <= 9; count++) {
    for (PetscInt key = 0, below = 0, found; key < 13; key++) {
      while (below < count && list[below] < key)
        below++;
      PetscCall(PetscFindInt(key, count, list, &found));
      EXPECT(found == (below < count && list[below] == key ? below : -below - 1));
    }
  }
  return PETSC_SUCCESS;
}

TEST(a_group_reads_a_list_of_words) {
  char *words[3];
  PetscInt count = 3;
  PetscCall(PetscOptionsSetValue(NULL, "-p_words", "a,bc"));
  PetscOptionsBegin(PETSC_COMM_WORLD, "p_", "Words", NULL);
  PetscCall(PetscOptionsStringArray("-words", "Some words", NULL, words, &count, NULL));
  PetscOptionsEnd();
  EXPECT(count == 2 && !strcmp(words[0], "a") && !strcmp(words[1], "bc"));
  return PetscFree2(words[0], words[1]);
}

TEST(a_generator_tells_its_settings) {
  PetscRandom random;
  PetscRandomType type;
  PetscInt64 seed;
  double low, high;
  PetscCall(PetscRandomCreate(PETSC_COMM_WORLD, &random));
  PetscCall(PetscOptionsSetValue(NULL, "-random_type", NULL));
  EXPECT_ERROR(PetscRandomSetFromOptions(random), "-random_type needs a value");
  PetscCall(PetscOptionsInsertString(NULL, "-random_type RAND -random_seed 7"));
  PetscCall(PetscRandomSetFromOptions(random));
  PetscCall(PetscRandomSetInterval(random, -2, 3));
  EXPECT_ERROR(PetscRandomSetInterval(random, 1, 0), "is empty");
  EXPECT_ERROR(PetscRandomGetValues(random, 1, NULL), "values must not be NULL");
  PetscCall(PetscRandomGetType(random, &type));
  PetscCall(PetscRandomGetSeed(random, &seed));
  PetscCall(PetscRandomGetInterval(random, &low, &high));
  EXPECT(!strcmp(type, PETSCRAND) && seed == 7 && low == -2 && high == 3);
  return PetscRandomDestroy(&random);
}

TEST(reallocation_keeps_contents_and_alignment) {
  static const int counts[] = {5, 20000, 600000, 2000000, 700001, 30000, 900000, 3};
  int *items = NULL;
  double before, held;
  PetscCall(PetscMallocGetCurrentUsage(&before));
  for (int step = 0, filled = 0; step < 8; filled = counts[step++]) {
    PetscCall(PetscRealloc(counts[step] * sizeof *items, &items));
    PetscCall(PetscMallocGetCurrentUsage(&held));
    EXPECT((size_t)items % PETSC_MEMALIGN == 0 && held - before == 4.0 * counts[step]);
    for (int k = 0; k < counts[step]; k++) {
      EXPECT(k >= filled || items[k] == k);
      items[k] = k;
    }
  }
  return PetscFree(items);
}
