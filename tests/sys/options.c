#include "harness.h"

#define GIVEN(text) PetscCall(PetscOptionsInsertString(NULL, text))

TEST(numbers_are_read_in_every_spelling) {
  GIVEN("-a 12 -B -3 -c 1e3 -d PETSC_DECIDE -e unlimited -x -.5 -y 1.5D-2 -z -inf -a 13");
  const char *const names[] = {"-a", "-b", "-C", "-d", "-e", "-absent"};
  const PetscInt expected[] = {13, -3, 1000, PETSC_DECIDE, PETSC_UNLIMITED, 7};
  for (int k = 0; k < 6; k++) {
    PetscInt value = 7;
    PetscBool given;
    PetscCall(PetscOptionsGetInt(NULL, NULL, names[k], &value, &given));
    EXPECT(value == expected[k] && given == (k < 5));
  }
  PetscReal x;
  PetscScalar y;
  PetscReal z;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-x", &x, NULL));
  PetscCall(PetscOptionsGetScalar(NULL, NULL, "-y", &y, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-z", &z, NULL));
  EXPECT(x == -0.5 && y == 0.015 && z == -INFINITY);
  return PETSC_SUCCESS;
}

TEST(bad_values_are_refused_by_name) {
  GIVEN("-none -word abc -half 1.5 -huge 99999999999999999999 -comma 1,5 -nan nan -vast 1e999");
  PetscInt n = 2;
  PetscInt list[2];
  PetscReal x;
  PetscBool flag;
  char word[3];
  EXPECT_ERROR(PetscOptionsGetInt(NULL, NULL, "-none", &n, NULL), "-none needs a value");
  EXPECT_ERROR(PetscOptionsGetReal(NULL, NULL, "-none", &x, NULL), "-none needs a value");
  EXPECT_ERROR(PetscOptionsGetInt(NULL, NULL, "-word", &n, NULL), "not 'abc'");
  EXPECT_ERROR(PetscOptionsGetInt(NULL, NULL, "-half", &n, NULL), "takes an integer");
  EXPECT_ERROR(PetscOptionsGetInt(NULL, NULL, "-huge", &n, NULL), "fits a PetscInt");
  EXPECT_ERROR(PetscOptionsGetReal(NULL, NULL, "-comma", &x, NULL), "-comma takes a number");
  EXPECT_ERROR(PetscOptionsGetReal(NULL, NULL, "-nan", &x, NULL), "takes a number");
  EXPECT_ERROR(PetscOptionsGetReal(NULL, NULL, "-vast", &x, NULL), "takes a number");
  EXPECT_ERROR(PetscOptionsGetBool(NULL, NULL, "-word", &flag, NULL), "true or false");
  EXPECT_ERROR(PetscOptionsGetString(NULL, NULL, "-word", word, sizeof word, NULL), "too long");
  EXPECT_ERROR(PetscOptionsGetInt(NULL, NULL, "word", &n, NULL), "hyphen");
  EXPECT_ERROR(PetscOptionsInsertString(NULL, "-title 'open"), "quote");
  n = 1;
  EXPECT_ERROR(PetscOptionsGetIntArray(NULL, NULL, "-comma", list, &n, NULL), "at most 1 values");
  return PETSC_SUCCESS;
}

TEST(lists_and_ranges_are_expanded) {
  GIVEN("-i -1,2-5,10-20:4 -r 1,.5e1,-2 -s \"a b,c\"");
  PetscInt integers[9];
  PetscInt count = 9;
  PetscBool same;
  PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-i", integers, &count, NULL));
  PetscCall(PetscArraycmp(integers, ((PetscInt[]){-1, 2, 3, 4, 10, 14, 18}), 7, &same));
  EXPECT(count == 7 && same);
  PetscReal reals[7];
  PetscCall(PetscOptionsGetRealArray(NULL, NULL, "-r", reals, &count, NULL));
  EXPECT(count == 3 && reals[0] == 1 && reals[1] == 5 && reals[2] == -2);
  char *words[3];
  PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-s", words, &count, NULL));
  EXPECT(count == 2 && !strcmp(words[0], "a b") && !strcmp(words[1], "c"));
  PetscCall(PetscFree2(words[0], words[1]));
  PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-absent", integers, &count, NULL));
  EXPECT(count == 0);
  return PETSC_SUCCESS;
}

TEST(a_numbered_prefix_falls_back_on_the_general_one) {
  GIVEN("-prefix_push levels_ -sub_n 1 -prefix_pop -levels_2_sub_n 2");
  PetscInt n = 0;
  PetscCall(PetscOptionsGetInt(NULL, "levels_2_sub_", "-n", &n, NULL));
  EXPECT(n == 2);
  PetscCall(PetscOptionsGetInt(NULL, "levels_13_sub_", "-n", &n, NULL));
  EXPECT(n == 1);
  PetscCall(PetscOptionsClearValue(NULL, "-levels_sub_n"));
  PetscBool given;
  PetscCall(PetscOptionsHasName(NULL, "levels_13_sub_", "-n", &given));
  EXPECT(!given);
  return PETSC_SUCCESS;
}

static PetscErrorCode save(const char *path, const char *text) {
  FILE *file;
  PetscCall(PetscFOpen(PETSC_COMM_WORLD, path, "w", &file));
  PetscCall(PetscFPrintf(PETSC_COMM_WORLD, file, "%s", text));
  return PetscFClose(PETSC_COMM_WORLD, file);
}

TEST(files_are_read_as_editors_save_them) {
  const char *path = test_path("options");
  PetscCall(
      save(path, "\xEF\xBB\xBF-n 3# it's three\r\n\r\n# -n 4\r\n\t-title \"a # b\"\r\n-flag"));
  PetscCall(PetscOptionsClear(NULL));
  PetscCall(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, path, PETSC_TRUE));
  PetscInt n;
  char title[8];
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-title", title, sizeof title, NULL));
  EXPECT(n == 3 && !strcmp(title, "a # b"));
  PetscCall(PetscOptionsAllUsed(NULL, &n));
  EXPECT(n == 1);
  PetscBool flag = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-flag", &flag, NULL));
  EXPECT(flag);

  PetscCall(save(path, ""));
  PetscCall(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, path, PETSC_TRUE));
  PetscCall(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, test_path("missing"), PETSC_FALSE));
  EXPECT_ERROR(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, test_path("missing"), PETSC_TRUE),
               "missing: No such file");
  PetscCall(save(path, "-weights 1, 2\n"));
  EXPECT_ERROR(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, path, PETSC_TRUE), "The word '2' in");
  char loop[2 * PETSC_MAX_PATH_LEN];
  PetscCall(PetscSNPrintf(loop, sizeof loop, "-options_file '%s'", path));
  PetscCall(save(path, loop));
  EXPECT_ERROR(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, path, PETSC_TRUE), "includes itself");
  return PETSC_SUCCESS;
}

TEST(a_group_reads_every_kind_with_its_prefix) {
  static const char *const colours[] = {"RED", "GREEN", "Colour", "COLOUR_", NULL};
  GIVEN("-my_b -my_i 4 -my_r 2.5 -my_s word -my_e green -my_l 1,2 -my_typo gren");
  PetscCall(PetscOptionsSetValue(NULL, "-my_name", NULL));
  PetscBool flag = PETSC_FALSE;
  PetscBool named;
  PetscInt i = 0;
  PetscInt index = 0;
  PetscInt list[3];
  PetscInt count = 3;
  PetscReal r = 0;
  PetscScalar untouched = 8;
  PetscEnum colour = ENUM_DUMMY;
  char word[8] = "";
  char function[8] = "";
  PetscOptionsBegin(PETSC_COMM_WORLD, "my_", "Title", NULL);
  PetscCall(PetscOptionsBool("-b", "", NULL, flag, &flag, NULL));
  PetscCall(PetscOptionsName("-name", "", NULL, &named));
  PetscCall(PetscOptionsInt("-i", "", NULL, i, &i, NULL));
  PetscCall(PetscOptionsReal("-r", "", NULL, r, &r, NULL));
  PetscCall(PetscOptionsScalar("-absent", "", NULL, 1, &untouched, NULL));
  PetscCall(PetscOptionsString("-s", "", NULL, word, word, sizeof word, NULL));
  PetscCall(PetscOptionsFList("-s", "", NULL, NULL, "", function, sizeof function, NULL));
  PetscCall(PetscOptionsEnum("-e", "", NULL, colours, colour, &colour, NULL));
  PetscCall(PetscOptionsEList("-e", "", NULL, colours, 2, "RED", &index, NULL));
  PetscCall(PetscOptionsIntArray("-l", "", NULL, list, &count, NULL));
  EXPECT_ERROR(PetscOptionsEnum("-typo", "", NULL, colours, colour, &colour, NULL),
               "Did you mean GREEN?");
  EXPECT_ERROR(PetscOptionsRangeInt("-i", "", NULL, i, &i, NULL, 0, 3), "from 0 to 3, not 4");
  PetscOptionsEnd();
  EXPECT(flag && named && i == 4 && r == 2.5 && untouched == 8 && (int)colour == 1 && index == 1);
  EXPECT(!strcmp(word, "word") && !strcmp(function, "word") && count == 2 && list[1] == 2);
  return PETSC_SUCCESS;
}
