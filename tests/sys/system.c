/* The program's surroundings, small utilities, and drawing without windows. */
#include "harness.h"

#include <pwd.h>
#include <time.h>
#include <unistd.h>

#define WORLD PETSC_COMM_WORLD

TEST(a_program_learns_of_its_surroundings) {
  char text[PETSC_MAX_PATH_LEN], expected[PETSC_MAX_PATH_LEN], **argv;
  int argc;
  PetscInt major, minor;
  EXPECT(PetscGlobalRank == test_rank && PetscGlobalSize == test_ranks);
  PetscCall(PetscGetArgs(&argc, &argv));
  PetscCall(PetscGetProgramName(text, sizeof text));
  EXPECT(argc > 0 && !strcmp(text, argv[0]));
  PetscCall(PetscGetArchType(text, sizeof text));
  EXPECT(!*text);
  PetscCall(PetscGetHostName(text, sizeof text));
  EXPECT(!gethostname(expected, sizeof expected) && !strcmp(text, expected));
  PetscCall(PetscGetWorkingDirectory(text, sizeof text));
  EXPECT(!strcmp(text, getcwd(expected, sizeof expected)));
  PetscCall(PetscGetDate(text, sizeof text));
  struct tm date = {.tm_isdst = -1};
  EXPECT(strptime(text, "%a %b %d %T %Y", &date) &&
         fabs(difftime(mktime(&date), time(NULL))) < 4000);
  PetscCall(PetscGetVersionNumber(&major, &minor, NULL, NULL));
  EXPECT(major == 3 && !strcmp(PetscStringize(PETSC_VERSION_MINOR), "26") && minor == 26);
  PetscCall(PetscPopSignalHandler());
  return PetscMemorySetGetMaximumUsage();
}

TEST(ranks_take_turns_in_a_folder) {
  const char *folder = test_path("turns"), *log = test_path("turns/log");
  PetscBool is_file, is_folder;
  PetscCall(PetscMkdir(folder));
  PetscCall(PetscTestFile(folder, 'r', &is_file));
  PetscCall(PetscTestDirectory(folder, 'w', &is_folder));
  EXPECT(is_folder && !is_file);
  PetscCall(PetscSequentialPhaseBegin(WORLD, 1));
  FILE *file = fopen(log, "a");
  EXPECT(file && ftell(file) == test_rank && fputc('.', file) > 0 && !fclose(file));
  PetscCall(PetscSequentialPhaseEnd(WORLD, 1));
  PetscCall(PetscTestFile(log, 0, &is_file));
  EXPECT(is_file);
  PetscCall(PetscTestFile(log, 'x', &is_file));
  EXPECT(!is_file);
  EXPECT_ERROR(PetscTestFile(log, 'q', &is_file), "mode");
  EXPECT_ERROR(PetscMkdir(log), "File exists");
  PetscCall(PetscBarrier(NULL));
  EXPECT(test_rank || (!remove(log) && !remove(folder)));
  return PETSC_SUCCESS;
}

TEST(strings_are_searched) {
  const char *path = "a/b/c.dat";
  char *found;
  PetscBool begins, ends;
  PetscCall(PetscStrstr(path, "b/", &found));
  EXPECT(found == path + 2);
  PetscCall(PetscStrchr(path, '/', &found));
  EXPECT(found == path + 1);
  PetscCall(PetscStrrchr(path, '/', &found));
  EXPECT(found == path + 4);
  PetscCall(PetscStrrchr(path, ':', &found));
  EXPECT(found == path);
  PetscCall(PetscStrbeginswith(path, "a/", &begins));
  PetscCall(PetscStrendswith(path, ".dat", &ends));
  EXPECT(begins && ends);
  PetscCall(PetscStrbeginswith(path, "b", &begins));
  PetscCall(PetscStrendswith("at", path, &ends));
  EXPECT(!begins && !ends);
  return PETSC_SUCCESS;
}

TEST(a_permutation_sorts_without_moving) {
  enum { N = 40 };
  PetscInt integers[N], order[2][N], sum = 0;
  PetscReal reals[N];
  for (int k = 0; k < N; k++) {
    reals[k] = (double)(integers[k] = (PetscInt)(9 * test_random(3, k)));
    order[0][k] = order[1][k] = k;
  }
  PetscCall(PetscSortIntWithPermutation(N, integers, order[0]));
  PetscCall(PetscSortRealWithPermutation(N, reals, order[1]));
  for (int k = 0; k < N; sum += order[0][k++])
    EXPECT(order[0][k] == order[1][k] && (!k || reals[order[0][k - 1]] <= reals[order[0][k]]));
  int bytes;
  PetscCallMPI(MPI_Type_size(MPIU_2INT, &bytes));
  EXPECT(sum == N * (N - 1) / 2 && bytes == 2 * sizeof(PetscInt));
  return PETSC_SUCCESS;
}

TEST(options_are_inserted_and_listed) {
  char *words[] = {"program", "-zz_flag", "-zz_count", "3"}, **argv = words, *all;
  PetscCall(PetscOptionsInsert(NULL, &(int){4}, &argv, NULL));
  PetscCall(PetscOptionsGetAll(NULL, &all));
  EXPECT(strstr(all, "-zz_count 3 -zz_flag "));
  return PetscFree(all);
}

static int lines_printed;
static PetscErrorCode count_lines(PETSC_UNUSED const char format[], ...) {
  lines_printed++;
  return PETSC_SUCCESS;
}

TEST(errors_are_printed_through_a_pointer) {
  EXPECT(PetscErrorPrintf == PetscErrorPrintfDefault);
  PetscErrorPrintf = count_lines;
  PetscCall(PetscErrorPrintf("one"));
  PetscErrorPrintf = PetscErrorPrintfNone;
  PetscCall(PetscErrorPrintf("none"));
  PetscErrorPrintf = PetscErrorPrintfDefault;
  EXPECT(lines_printed == 1);
  return PETSC_SUCCESS;
}

TEST(an_object_names_itself) {
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(PetscRandom, random);
  const char *path = test_path("header"), *name;
  PetscObjectId id[2];
  PetscCall(PetscViewerASCIIOpen(WORLD, path, &viewer));
  PetscCall(PetscRandomCreate(WORLD, &random));
  PetscCall(PetscObjectSetOptionsPrefix((PetscObject)random, "noise_"));
  PetscCall(PetscObjectGetClassName((PetscObject)random, &name));
  PetscCall(PetscObjectGetId((PetscObject)random, &id[0]));
  PetscCall(PetscObjectGetId((PetscObject)viewer, &id[1]));
  EXPECT(!strcmp(name, "PetscRandom") && id[0] != id[1]);
  EXPECT_GIVES(PetscObjectGetReference, (PetscObject)random, PetscInt, 1);
  PetscCall(PetscObjectPrintClassNamePrefixType((PetscObject)random, viewer));
  PetscCall(PetscViewerFlush(viewer));
  EXPECT_PRINTED(path, "PetscRandom Object: (noise_)", "  type");
  return PETSC_SUCCESS;
}

TEST(a_program_that_draws_runs_without_windows) {
  PetscViewer viewer = PETSC_VIEWER_DRAW_WORLD;
  PetscDraw draw, own;
  PetscDrawLG graph;
  PetscDrawAxis axis;
  EXPECT_ERROR(PetscViewerDrawGetDraw(PETSC_VIEWER_STDOUT_WORLD, 0, &draw), "no window");
  PetscCall(PetscViewerDrawGetDraw(viewer, 0, &draw));
  PetscCall(PetscViewerDrawGetDrawLG(viewer, 0, &graph));
  EXPECT_GIVES(PetscDrawLGGetDraw, graph, PetscDraw, draw);
  EXPECT_GIVES(PetscDrawIsNull, draw, PetscBool, true);
  PetscCall(PetscDrawCreate(WORLD, NULL, "title", 0, 0, PETSC_DRAW_HALF_SIZE, 1, &own));
  PetscCall(PetscDrawLGCreate(own, 2, &graph));
  PetscCall(PetscDrawDestroy(&own));
  PetscCall(PetscDrawLGGetAxis(graph, &axis));
  PetscCall(PetscDrawSetPause(draw, -1)); /* a window would wait for a click */
  EXPECT_GIVES(PetscDrawGetPause, draw, PetscReal, -1);
  PetscCall(PetscDrawSetDoubleBuffer(draw));
  PetscCall(PetscDrawSetTitle(draw, ""));
  PetscCall(PetscDrawResizeWindow(draw, 1, 1));
  PetscCall(PetscDrawCheckResizedWindow(draw));
  PetscCall(PetscDrawSetCoordinates(draw, 1, 1, 1, 1));
  PetscCall(PetscDrawSetViewPort(draw, 1, 1, 1, 1));
  PetscCall(PetscDrawClear(draw));
  PetscCall(PetscDrawFlush(draw));
  PetscCall(PetscDrawPause(draw));
  PetscCall(PetscDrawSave(draw));
  PetscCall(PetscDrawPoint(draw, 1, 1, 1));
  PetscCall(PetscDrawLine(draw, 1, 1, 1, 1, 1));
  PetscCall(PetscDrawArrow(draw, 1, 1, 1, 1, 1));
  PetscCall(PetscDrawString(draw, 1, 1, 1, ""));
  PetscCall(PetscDrawLGSetFromOptions(graph));
  PetscCall(PetscDrawLGSetDimension(graph, 1));
  PetscCall(PetscDrawLGSetLegend(graph, NULL));
  PetscCall(PetscDrawLGSetColors(graph, NULL));
  PetscCall(PetscDrawLGSetUseMarkers(graph, 1));
  PetscCall(PetscDrawLGSetLimits(graph, 1, 1, 1, 1));
  PetscCall(PetscDrawLGAddPoint(graph, NULL, NULL));
  PetscCall(PetscDrawLGReset(graph));
  PetscCall(PetscDrawLGDraw(graph));
  PetscCall(PetscDrawLGSave(graph));
  PetscCall(PetscDrawAxisSetLabels(axis, "", "", ""));
  PetscCall(PetscDrawAxisSetColors(axis, 1, 1, 1));
  PetscCall(PetscViewerDrawResize(viewer, 1, 1));
  PetscCall(PetscViewerDrawSetBounds(viewer, 1, NULL));
  PetscCall(PetscViewerDrawSetPause(viewer, 1));
  PetscCall(PetscViewerDrawSetHold(viewer, 1));
  PetscCall(PetscViewerDrawSetTitle(viewer, ""));
  PetscCall(PetscViewerDrawClear(viewer));
  EXPECT_ERROR(PetscDrawFlush(own), "draw");
  return PetscDrawLGDestroy(&graph);
}

TEST(a_program_learns_its_user_paths_and_times) {
  char text[PETSC_MAX_PATH_LEN], expected[PETSC_MAX_PATH_LEN];
  PetscLogDouble taken = 0, start, used;
  PetscCall(PetscTime(&start));
  PetscCall(PetscTimeSubtract(&taken));
  EXPECT(taken <= -start);
  PetscCall(PetscGetUserName(text, sizeof text));
  EXPECT(!getpwuid(getuid()) || getpwnam(text)->pw_uid == getuid());
  PetscCall(PetscGetWorkingDirectory(expected, sizeof expected));
  PetscCall(PetscStrcat(expected, "/a.dat"));
  PetscCall(PetscGetFullPath("./a.dat", text, sizeof text));
  EXPECT(!strcmp(text, expected));
  EXPECT_ERROR(PetscGetFullPath("/a/b", text, 4), "does not fit");
  PetscCall(PetscGetFullPath("/aZ_z", text, sizeof text));
  PetscCall(PetscStrtoupper(text));
  EXPECT(!strcmp(text, "/AZ_Z"));
  PetscCall(PetscStrtolower(text));
  EXPECT(!strcmp(text, "/az_z"));
  FILE *full = fopen("/dev/full", "w");
  EXPECT(full && fputc('.', full) > 0);
  EXPECT_ERROR(PetscFFlush(full), "No space");
  (void)fclose(full);
  PetscCall(PetscTimeAdd(&taken));
  PetscCall(PetscGetCPUTime(&used));
  EXPECT(taken >= 0 && used > 0 && used <= (double)clock() / CLOCKS_PER_SEC);
  return PETSC_SUCCESS;
}

TEST(ranks_find_their_extremes) {
  PetscInt integers[2] = {PETSC_INT_MIN + test_rank, test_rank};
  PetscReal reals[2] = {-test_rank, 0.5 - test_rank};
  PetscCall(PetscGlobalMinMaxInt(WORLD, integers, integers));
  PetscCall(PetscGlobalMinMaxReal(WORLD, reals, reals));
  EXPECT(integers[0] == PETSC_INT_MIN && integers[1] == test_ranks - 1 &&
         reals[0] == 1 - test_ranks && reals[1] == 0.5);
  return PETSC_SUCCESS;
}

TEST(sorts_move_other_arrays_along) {
  enum { N = 70 };
  PetscInt keys[N], first[N], second[N], third[N];
  PetscMPIInt ranks[N];
  PetscReal reals[N];
  PetscBool sorted;
  for (int k = 0; k < N; k++) {
    reals[k] = (double)(keys[k] = ranks[k] = (int)(9 * test_random(3, k)));
    first[k] = second[k] = third[k] = k;
  }
  PetscCall(PetscSortedInt(N, keys, &sorted));
  EXPECT(!sorted);
  PetscCall(PetscSortIntWithArrayPair(N, keys, first, second));
  PetscCall(PetscSortRealWithArrayInt(N, reals, third));
  PetscCall(PetscSortMPIInt(N, ranks));
  PetscCall(PetscSortedInt(N, keys, &sorted));
  for (int k = 0; k < N; k++)
    EXPECT(sorted && keys[k] == (int)(9 * test_random(3, first[k])) && first[k] == second[k] &&
           first[k] == third[k] && keys[k] == ranks[k] && reals[k] == ranks[k]);
  return PETSC_SUCCESS;
}

static PetscErrorCode calls_another_library(int code) {
  PetscCallExternal(abs, code);
  return PETSC_SUCCESS;
}

TEST(objects_keep_functions_and_programs_reject_options) {
  TEMPORARY(PetscRandom, random);
  PetscErrorCode (*kept)(int);
  PetscCall(PetscRandomCreate(WORLD, &random));
  for (int round = 0; round < 3; round++) {
    PetscCall(PetscObjectQueryFunction((PetscObject)random, "call_C", &kept));
    EXPECT(kept == (round == 1 ? calls_another_library : NULL));
    PetscCall(PetscObjectComposeFunction((PetscObject)random, "call_C",
                                         round == 1 ? NULL : calls_another_library));
  }
  PetscCall(calls_another_library(0));
  EXPECT_ERROR(calls_another_library(-7), "abs() returned the error code 7");
  PetscBool flags[3];
  PetscInt count = 3;
  PetscCall(PetscOptionsReject(NULL, "my_", "-flags", NULL));
  PetscCall(PetscOptionsSetValue(NULL, "-my_flags", "no,1"));
  PetscCall(PetscOptionsGetBoolArray(NULL, "my_", "-flags", flags, &count, NULL));
  EXPECT(count == 2 && !flags[0] && flags[1]);
  EXPECT_ERROR(PetscOptionsReject(NULL, "my_", "-flags", "Use -mode"), "-my_flags. Use -mode");
  return PETSC_SUCCESS;
}
