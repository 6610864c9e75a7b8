/* The values of options, as Booleans, numbers, words and lists. */
#include "sys/sys.h"

#include <errno.h>
#include <strings.h>

const char *const PetscBools[] = {"FALSE", "TRUE", "PetscBool", "PETSC_", NULL};

typedef struct {
  const char *expected;
  size_t bytes;
  bool (*parse)(const char *text, void *value);
} Kind;

static bool is_among(const char *text, const char *words) {
  char word[32];
  return snprintf(word, sizeof word, " %s ", text) < (int)sizeof word && !strchr(text, ' ') &&
         strcasestr(words, word);
}

static bool parse_bool(const char *text, void *value) {
  const bool yes = is_among(text, " true yes on 1 ");
  if (!yes && !is_among(text, " false no off 0 "))
    return false;
  *(bool *)value = yes;
  return true;
}

static bool parse_real(const char *text, void *value) {
  double number;
  if (is_among(text, " petsc_decide decide petsc_determine determine ")) {
    number = PETSC_DECIDE;
  } else if (is_among(text, " petsc_default default petsc_current current ")) {
    number = PETSC_CURRENT;
  } else if (is_among(text, " petsc_unlimited unlimited ")) {
    number = PETSC_UNLIMITED;
  } else {
    char copy[128];
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
      return false;
    char *end;
    (void)strtod(copy, &end);
    if (*end == 'd' || *end == 'D') /* Fortran's exponent */
      *end = 'e';
    errno = 0;
    number = strtod(copy, &end);
    if (end == copy || *end || isnan(number) || (errno && isinf(number)))
      return false;
  }
  *(double *)value = number;
  return true;
}

/* 1e6 is an integer too. */
static bool parse_int(const char *text, void *value) {
  char *end;
  errno = 0;
  long long number = strtoll(text, &end, 10);
  if (end == text || *end || errno) {
    double real;
    if (!parse_real(text, &real) || real != floor(real) || fabs(real) > 0x1p53)
      return false;
    number = (long long)real;
  }
  if (number != (PetscInt)number)
    return false;
  *(PetscInt *)value = (PetscInt)number;
  return true;
}

static bool parse_string(const char *text, void *value) {
  return !PetscStrallocpy(text, (char **)value);
}

static const Kind booleans = {"true or false", sizeof(bool), parse_bool};
static const Kind integers = {"an integer that fits a PetscInt", sizeof(PetscInt), parse_int};
static const Kind reals = {"a number", sizeof(double), parse_real};
static const Kind strings = {"a word", sizeof(char *), parse_string};

/* *text is NULL only if the option was not given. */
static PetscErrorCode find_value(PetscOptions options, const char *prefix, const char *name,
                                 const Kind *kind, OptionName *full, const char **text,
                                 bool *given) {
  bool found;
  PetscCall(options_find(options, prefix, name, full, text, &found));
  if (given)
    *given = found;
  if (found && !*text && kind == &booleans)
    *text = "true";
  PetscCheck(!found || *text, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "Option %s needs a value: %s",
             full->text, kind->expected);
  return PETSC_SUCCESS;
}

static PetscErrorCode parse(const Kind *kind, const OptionName *full, const char *text,
                            void *value) {
  PetscCheck(kind->parse(text, value), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Option %s takes %s, not '%s'", full->text, kind->expected, text);
  return PETSC_SUCCESS;
}

static PetscErrorCode get_one(PetscOptions options, const char *prefix, const char *name,
                              const Kind *kind, void *value, bool *given) {
  OptionName full;
  const char *text;
  double ignored;
  PetscCall(find_value(options, prefix, name, kind, &full, &text, given));
  return text ? parse(kind, &full, text, value ? value : &ignored) : PETSC_SUCCESS;
}

/* Reads FIRST-END or FIRST-END:STEP. */
static bool parse_range(const char *text, long long range[3]) {
  char *end;
  range[0] = strtoll(text, &end, 10);
  if (end == text || *end != '-')
    return false;
  range[1] = strtoll(end + 1, &end, 10);
  range[2] = *end == ':' ? strtoll(end + 1, &end, 10) : 1;
  for (int k = 0; k < 3; k++) {
    if (range[k] < -INT_MAX || range[k] > INT_MAX)
      return false;
  }
  return !*end && range[1] > range[0] && range[2] > 0;
}

static PetscErrorCode get_list(PetscOptions options, const char *prefix, const char *name,
                               const Kind *kind, void *values, PetscInt *count, bool *given) {
  CHECK_POINTER(count);
  OptionName full;
  const char *text;
  PetscCall(find_value(options, prefix, name, kind, &full, &text, given));
  const PetscInt capacity = *count;
  for (*count = 0; text && *(text += strspn(text, ", ")); text += strcspn(text, ",")) {
    char item[PETSC_MAX_PATH_LEN];
    PetscCall(PetscStrncpy(item, text, PetscMin(sizeof item, strcspn(text, ",") + 1)));
    long long range[3] = {0};
    const bool is_range = kind == &integers && parse_range(item, range);
    do {
      PetscCheck(*count < capacity, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
                 "Option %s takes at most %" PetscInt_FMT " values", full.text, capacity);
      if (is_range)
        ((PetscInt *)values)[*count] = (PetscInt)range[0];
      else
        PetscCall(parse(kind, &full, item, (char *)values + *count * kind->bytes));
      ++*count;
    } while (is_range && (range[0] += range[2]) < range[1]);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsHasName(PetscOptions options, const char prefix[], const char name[],
                                   PetscBool *given) {
  CHECK_POINTER(given);
  OptionName full;
  const char *text;
  return options_find(options, prefix, name, &full, &text, given);
}

PetscErrorCode PetscOptionsHasHelp(PetscOptions options, PetscBool *given) {
  return PetscOptionsHasName(options, NULL, "-help", given);
}

PetscErrorCode PetscOptionsGetBool(PetscOptions options, const char prefix[], const char name[],
                                   PetscBool *value, PetscBool *given) {
  return get_one(options, prefix, name, &booleans, value, given);
}

PetscErrorCode PetscOptionsGetInt(PetscOptions options, const char prefix[], const char name[],
                                  PetscInt *value, PetscBool *given) {
  return get_one(options, prefix, name, &integers, value, given);
}

PetscErrorCode PetscOptionsGetIntArray(PetscOptions options, const char prefix[], const char name[],
                                       PetscInt values[], PetscInt *count, PetscBool *given) {
  return get_list(options, prefix, name, &integers, values, count, given);
}

PetscErrorCode PetscOptionsGetReal(PetscOptions options, const char prefix[], const char name[],
                                   PetscReal *value, PetscBool *given) {
  return get_one(options, prefix, name, &reals, value, given);
}

PetscErrorCode PetscOptionsGetRealArray(PetscOptions options, const char prefix[],
                                        const char name[], PetscReal values[], PetscInt *count,
                                        PetscBool *given) {
  return get_list(options, prefix, name, &reals, values, count, given);
}

PetscErrorCode PetscOptionsGetStringArray(PetscOptions options, const char prefix[],
                                          const char name[], char *values[], PetscInt *count,
                                          PetscBool *given) {
  return get_list(options, prefix, name, &strings, (void *)values, count, given);
}

PetscErrorCode PetscOptionsGetString(PetscOptions options, const char prefix[], const char name[],
                                     char value[], size_t size, PetscBool *given) {
  CHECK_POINTER(value);
  OptionName full;
  const char *text;
  bool found;
  PetscCall(options_find(options, prefix, name, &full, &text, &found));
  if (given)
    *given = found;
  PetscCheck(!text || strlen(text) < size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The value of %s is too long for the %zu bytes that the program has for it", full.text,
             size);
  return found ? PetscStrncpy(value, text, size) : PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsGetEList(PetscOptions options, const char prefix[], const char name[],
                                    const char *const words[], PetscInt count, PetscInt *value,
                                    PetscBool *given) {
  OptionName full;
  const char *text;
  PetscCall(find_value(options, prefix, name, &strings, &full, &text, given));
  if (!text)
    return PETSC_SUCCESS;
  const char **known;
  PetscCall(PetscCalloc1(count + 1, &known));
  PetscCall(PetscArraycpy(known, words, count));
  char kind[sizeof full + 16];
  (void)snprintf(kind, sizeof kind, "%s value", full.text);
  int index = 0;
  const PetscErrorCode code = type_lookup(PETSC_COMM_SELF, kind, text, known, &index);
  PetscCall(PetscFree(known));
  PetscCall(code);
  *value = index;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsGetEnum(PetscOptions options, const char prefix[], const char name[],
                                   const char *const words[], PetscEnum *value, PetscBool *given) {
  PetscInt count = 0;
  while (words[count])
    count++;
  PetscCheck(count > 2, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The words for %s must end with the name of the type, a prefix and NULL", name);
  PetscInt index = -1;
  PetscCall(PetscOptionsGetEList(options, prefix, name, words, count - 2, &index, given));
  const int narrow = (int)index;
  return index < 0 ? PETSC_SUCCESS : PetscMemcpy(value, &narrow, sizeof narrow);
}
