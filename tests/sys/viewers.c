#include "harness.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Only the first rank is sure to see a file. */
static PetscErrorCode expect_contents(const char *path, const char *expected) {
  if (test_rank)
    return PETSC_SUCCESS;
  char text[1024] = "";
  FILE *file = fopen(path, "r");
  EXPECT(file);
  const size_t length = fread(text, 1, sizeof text - 1, file);
  (void)fclose(file);
  PetscCheck(length == strlen(expected) && !strcmp(text, expected), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "Expected\n%s\nnot\n%s", expected, text);
  return PETSC_SUCCESS;
}

TEST(a_plain_g_shows_whole_numbers_with_a_point) {
  char text[64];
  PetscCall(PetscSNPrintf(text, sizeof text, "%g %g %g %g %3g %%g %g %d", 1.0, -20.0, 0.5, 1e20,
                          2.0, HUGE_VAL, 3));
  EXPECT(!strcmp(text, "1. -20. 0.5 1e+20   2 %g inf 3"));
  PetscCall(PetscSNPrintf(text, 4, "%s", "truncated"));
  EXPECT(!strcmp(text, "tru"));
  return PETSC_SUCCESS;
}

TEST(text_is_indented_and_comes_in_order_of_rank) {
  const char *path = test_path("text");
  PetscViewer viewer;
  PetscViewer part;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerASCIIAddTab(viewer, 2));
  PetscCall(PetscViewerASCIIPrintf(viewer, "once\n"));
  PetscCall(PetscViewerASCIISubtractTab(viewer, 1));
  PetscCall(PetscViewerASCIIPushSynchronized(viewer));
  PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "all %d\n", test_rank));
  PetscCall(PetscViewerASCIIPopSynchronized(viewer));
  PetscCall(PetscViewerGetSubViewer(viewer, PETSC_COMM_SELF, &part));
  PetscCall(PetscViewerASCIIPrintf(part, "sub %d\n", test_rank));
  PetscCall(PetscViewerRestoreSubViewer(viewer, PETSC_COMM_SELF, &part));
  FILE *file;
  PetscCall(PetscViewerASCIIGetPointer(viewer, &file));
  PetscCall(PetscSynchronizedFPrintf(PETSC_COMM_WORLD, file, "  raw %d\n", test_rank));
  PetscCall(PetscSynchronizedFlush(PETSC_COMM_WORLD, file));
  PetscCall(PetscViewerDestroy(&viewer));
  char expected[1024] = "    once\n";
  const char *const words[] = {"all", "sub", "raw"};
  for (int k = 0; k < 3 * test_ranks; k++)
    PetscCall(
        PetscSNPrintf(strchr(expected, 0), 16, "  %s %d\n", words[k / test_ranks], k % test_ranks));
  return expect_contents(path, expected);
}

TEST(an_option_describes_a_viewer) {
  const char *path = test_path("appended");
  char value[2 * PETSC_MAX_PATH_LEN];
  PetscCall(PetscSNPrintf(value, sizeof value, ":%s:ascii_info:append", path));
  PetscCall(PetscOptionsSetValue(NULL, "-show", value));
  PetscViewer viewer;
  PetscViewerFormat format;
  for (int time = 0; time < 2; time++) {
    PetscCall(
        PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-show", &viewer, &format, NULL));
    PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_MATLAB));
    PetscCall(PetscViewerPopFormat(viewer));
    PetscCall(PetscViewerGetFormat(viewer, &format));
    EXPECT(format == PETSC_VIEWER_ASCII_INFO);
    PetscCall(PetscViewerASCIIPrintf(viewer, "%d", time));
    PetscCall(PetscViewerDestroy(&viewer));
  }
  PetscCall(PetscOptionsInsertString(NULL, "-a adios:x.bp -b ::ascii_matlap -c vtk"));
  EXPECT_ERROR(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-a", &viewer, NULL, NULL),
               "nearest that Krill has is hdf5");
  EXPECT_ERROR(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-b", &viewer, NULL, NULL),
               "Did you mean ASCII_MATLAB");
  EXPECT_ERROR(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-c", &viewer, NULL, NULL),
               "name of a file");
  return expect_contents(path, "01");
}

TEST(binary_files_are_big_endian_and_read_back) {
  const char *path = test_path("binary");
  const PetscInt32 word = 0x61626364;
  PetscViewer viewer;
  PetscCall(PetscViewerCreate(PETSC_COMM_WORLD, &viewer));
  PetscCall(PetscViewerSetType(viewer, PETSCVIEWERBINARY));
  PetscCall(PetscViewerFileSetName(viewer, path));
  EXPECT_ERROR(PetscViewerBinaryWrite(viewer, &word, 1, PETSC_INT32), "PetscViewerFileSetMode");
  PetscCall(PetscViewerFileSetMode(viewer, FILE_MODE_WRITE));
  PetscCall(PetscViewerBinaryWrite(viewer, &word, 1, PETSC_INT32));
  PetscCall(PetscViewerFlush(viewer));
  PetscCall(expect_contents(path, "abcd"));
  const PetscReal half = 0.5;
  PetscCall(PetscViewerBinaryWrite(viewer, &half, 1, PETSC_REAL));
  PetscCall(PetscViewerDestroy(&viewer));

  PetscInt32 read;
  PetscReal all[64];
  PetscInt got;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &viewer));
  PetscCall(PetscViewerBinaryRead(viewer, &read, 1, NULL, PETSC_INT32));
  PetscCall(PetscViewerBinaryRead(viewer, all, 64, &got, PETSC_REAL));
  EXPECT(read == word && got == 1 && all[0] == half);
  EXPECT_ERROR(PetscViewerBinaryRead(viewer, all, 1, NULL, PETSC_REAL), "ends too soon");
  EXPECT_ERROR(PetscViewerBinaryWrite(viewer, all, 1, PETSC_REAL), "FILE_MODE_WRITE");
  return PetscViewerDestroy(&viewer);
}

TEST(a_failed_write_leaves_the_old_file_whole) {
  const char *path = test_path("precious");
  PetscViewer viewer;
  EXPECT_ERROR(
      PetscViewerVTKOpen(PETSC_COMM_WORLD, test_path("no/folder.vts"), FILE_MODE_WRITE, &viewer),
      "Cannot open");
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &viewer));
  PetscCall(PetscViewerBinaryWrite(viewer, "old", 3, PETSC_CHAR));
  PetscCall(PetscViewerDestroy(&viewer));

  static const char zeros[1 << 20];
  struct rlimit limit;
  EXPECT(!getrlimit(RLIMIT_FSIZE, &limit) && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  EXPECT(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof zeros / 2, limit.rlim_max}));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &viewer));
  EXPECT_ERROR(PetscViewerBinaryWrite(viewer, zeros, sizeof zeros, PETSC_CHAR), "too large");
  EXPECT_ERROR(PetscViewerBinaryWrite(viewer, "end", 3, PETSC_CHAR), "earlier write");
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT(!setrlimit(RLIMIT_FSIZE, &limit));
  glob_t drafts;
  EXPECT(test_rank || glob(test_path("precious.*"), 0, NULL, &drafts) == GLOB_NOMATCH);
  return expect_contents(path, "old");
}

TEST(text_replaces_an_old_file_only_if_it_is_all_written) {
  const char *path = test_path("text");
  struct rlimit limit;
  EXPECT(!getrlimit(RLIMIT_FSIZE, &limit) && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  PetscViewer viewer;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerASCIIPrintf(viewer, "old"));
  PetscCall(PetscViewerDestroy(&viewer));

  EXPECT(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 19, limit.rlim_max}));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "%*s", 1 << 20, "new"));
  EXPECT_ERROR(PetscViewerFlush(viewer), "too large");
  EXPECT_ERROR(PetscViewerASCIIPrintf(viewer, "end"), "earlier write");
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT(!setrlimit(RLIMIT_FSIZE, &limit));
  PetscCall(expect_contents(path, "old"));

  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  return expect_contents(path, "");
}

TEST(a_folder_in_the_place_of_a_file_is_an_error) {
  const char *path = test_path("taken");
  PetscViewer viewer;
  EXPECT(test_rank || !mkdir(path, S_IRWXU));
  EXPECT_ERROR(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &viewer),
               "Is a directory");
  EXPECT_ERROR(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer), "Is a directory");
  EXPECT_ERROR(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, path, PETSC_FALSE), "Is a directory");
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &viewer));
  EXPECT_ERROR(PetscViewerBinaryRead(viewer, &(char){0}, 1, NULL, PETSC_CHAR), "Is a directory");
  EXPECT(test_rank || !remove(path));
  return PetscViewerDestroy(&viewer);
}

TEST(a_file_may_be_read_while_its_writer_is_open) {
  const char *path = test_path("shared");
  TEMPORARY(PetscViewer, writer);
  TEMPORARY(PetscViewer, reader);
  short number = 0x6162;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &writer));
  PetscCall(PetscViewerBinaryWrite(writer, &number, 1, PETSC_SHORT));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &reader));
  number = 0;
  PetscCall(PetscViewerBinaryRead(reader, &number, 1, NULL, PETSC_SHORT));
  EXPECT(number == 0x6162);
  return expect_contents(path, "ab");
}

TEST(arrays_of_numbers_print_as_petscs_do) {
  char name[32];
  PetscViewer viewer;
  PetscInt integers[21] = {-3, [20] = 137}, tabs;
  const double reals[] = {-1, 4 / 3.0, 0, 6};
  PetscCall(PetscSNPrintf(name, sizeof name, "numbers%d", test_rank));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_SELF, test_path(name), &viewer));
  PetscCall(PetscIntView(21, integers, viewer));
  PetscCall(PetscViewerASCIISetTab(viewer, 1));
  PetscCall(PetscViewerASCIIGetTab(viewer, &tabs));
  PetscCall(PetscRealView(4, reals, viewer));
  PetscCall(PetscViewerASCIIUseTabs(viewer, PETSC_FALSE));
  PetscCall(PetscScalarView(4, reals, viewer));
  EXPECT_ERROR(PetscIntView(1, NULL, viewer), "numbers must not be NULL");
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT(tabs == 1);
  PetscCall(expect_contents(test_path(name),
                            "0: -3 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n20: 137\n"
                            "   0:  -1.0000e+00   1.3333e+00   0.0000e+00   6.0000e+00\n"
                            " 0:  -1.0000e+00   1.3333e+00   0.0000e+00\n 3:   6.0000e+00\n"));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, test_path("all"), FILE_MODE_WRITE, &viewer));
  PetscCall(PetscIntView(1, (PetscInt[]){test_rank}, viewer));
  PetscCall(PetscViewerFileSetMode(viewer, FILE_MODE_READ));
  PetscCall(PetscViewerBinaryRead(viewer, integers, test_ranks, NULL, PETSC_INT));
  EXPECT(integers[test_rank] == test_rank);
  EXPECT_ERROR(PetscViewerBinaryRead(viewer, integers, 1, NULL, PETSC_INT), "ends too soon");
  return PetscViewerDestroy(&viewer);
}

TEST(a_viewer_tells_its_settings_and_refuses_misuse) {
  PetscViewer viewer, part;
  PetscViewerType type;
  PetscFileMode mode;
  const char *name;
  FILE *file;
  PetscCall(PetscOptionsSetValue(NULL, "-viewer_type", "binary"));
  PetscCall(PetscViewerCreate(PETSC_COMM_WORLD, &viewer));
  PetscCall(PetscViewerSetFromOptions(viewer));
  PetscCall(PetscViewerFileSetName(viewer, "later"));
  PetscCall(PetscViewerGetType(viewer, &type));
  PetscCall(PetscViewerFileGetMode(viewer, &mode));
  PetscCall(PetscViewerFileGetName(viewer, &name));
  EXPECT(!strcmp(type, "binary") && mode == FILE_MODE_UNDEFINED && !strcmp(name, "later"));
  EXPECT_ERROR(PetscViewerFileSetMode(viewer, FILE_MODE_UPDATE), "mode must be");
  EXPECT_ERROR(PetscViewerGetSubViewer(viewer, PETSC_COMM_SELF, &part), "Only an ASCII viewer");
  EXPECT_ERROR(PetscViewerBinaryWrite(viewer, name, -1, PETSC_CHAR), "not negative");
  EXPECT_ERROR(PetscLogView(viewer), "needs an ASCII viewer");
  EXPECT_ERROR(PetscObjectView((PetscObject)viewer, NULL), "cannot be viewed");
  EXPECT_ERROR(PetscViewerSetType(viewer, NULL), "must not be NULL");
  for (int k = 0; k < 32; k++)
    PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_NATIVE));
  EXPECT_ERROR(PetscViewerPushFormat(viewer, PETSC_VIEWER_NATIVE), "Too many formats");
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(PetscViewerDrawOpen(PETSC_COMM_WORLD, NULL, NULL, 0, 0, 0, 0, &viewer));
  PetscCall(PetscViewerGetType(viewer, &type));
  PetscCall(PetscViewerGetType(PETSC_VIEWER_DRAW_(PETSC_COMM_WORLD), &name));
  EXPECT(!strcmp(type, "draw") && !strcmp(name, "draw"));
  PetscCall(PetscViewerASCIIGetPointer(PETSC_VIEWER_STDERR_(PETSC_COMM_SELF), &file));
  EXPECT(file == stderr);
  PetscCall(PetscFOpen(PETSC_COMM_SELF, NULL, "w", &file));
  EXPECT(file == stdout);
  PetscCall(PetscFOpen(PETSC_COMM_SELF, "/dev/full", "w", &file));
  EXPECT_ERROR(PetscFPrintf(PETSC_COMM_SELF, file, "%99999d", 1), "Cannot write text");
  EXPECT_ERROR(PetscFClose(PETSC_COMM_SELF, file), "Cannot finish a file");
  return PetscViewerDestroy(&viewer);
}
