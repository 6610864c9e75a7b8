/* The values of options, as Booleans, numbers, words and lists. */
#include "sys/private.h"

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
    (void)string_to_double(copy, &end);
    if (*end == 'd' || *end == 'D') /* Fortran's exponent */
      *end = 'e';
    errno = 0;
    number = string_to_double(copy, &end);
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

/* As options_find(), but only a Boolean may lack its value. */
static PetscErrorCode find_value(const char *prefix, const char *name, const Kind *kind,
                                 const Option **option, bool *given) {
  PetscCall(options_find(prefix, name, option, given));
  PetscCheck(!*option || (*option)->value || kind == &booleans, PETSC_COMM_SELF,
             PETSC_ERR_USER_INPUT, "Option %s needs a value: %s", (*option)->name, kind->expected);
  return PETSC_SUCCESS;
}

static PetscErrorCode parse(const Kind *kind, const Option *option, const char *text, void *value) {
  PetscCheck(kind->parse(text, value), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Option %s takes %s, not '%s'", option->name, kind->expected, text);
  return PETSC_SUCCESS;
}

static PetscErrorCode get_one(PetscOptions options, const char *prefix, const char *name,
                              const Kind *kind, void *value, bool *given) {
  (void)options;
  const Option *option;
  PetscCall(find_value(prefix, name, kind, &option, given));
  if (!option)
    return PETSC_SUCCESS;
  return parse(kind, option, option->value ? option->value : "true", value ? value : &(double){0});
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
  (void)options;
  CHECK_POINTER(count);
  const Option *option;
  PetscCall(find_value(prefix, name, kind, &option, given));
  const char *text = option ? option->value : NULL;
  const PetscInt capacity = *count;
  for (*count = 0; text && *(text += strspn(text, ", ")); text += strcspn(text, ",")) {
    char item[PETSC_MAX_PATH_LEN];
    PetscCall(PetscStrncpy(item, text, PetscMin(sizeof item, strcspn(text, ",") + 1)));
    long long range[3] = {0};
    const bool is_range = kind == &integers && parse_range(item, range);
    do {
      PetscCheck(*count < capacity, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
                 "Option %s takes at most %" PetscInt_FMT " values", option->name, capacity);
      if (is_range)
        ((PetscInt *)values)[*count] = (PetscInt)range[0];
      else
        PetscCall(parse(kind, option, item, (char *)values + *count * kind->bytes));
      ++*count;
    } while (is_range && (range[0] += range[2]) < range[1]);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsHasName(PetscOptions options, const char prefix[], const char name[],
                                   PetscBool *given) {
  (void)options;
  CHECK_POINTER(given);
  return options_find(prefix, name, &(const Option *){NULL}, given);
}

PetscErrorCode PetscOptionsHasHelp(PetscOptions options, PetscBool *given) {
  return PetscOptionsHasName(options, NULL, "-help", given);
}

PetscErrorCode PetscOptionsReject(PetscOptions options, const char prefix[], const char name[],
                                  const char message[]) {
  PetscBool given;
  PetscCall(PetscOptionsHasName(options, prefix, name, &given));
  PetscCheck(!given, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "This program does not take the option -%s%s. %s", prefix ? prefix : "", name + 1,
             message ? message : "");
  return PETSC_SUCCESS;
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

PetscErrorCode PetscOptionsGetBoolArray(PetscOptions options, const char prefix[],
                                        const char name[], PetscBool values[], PetscInt *count,
                                        PetscBool *given) {
  return get_list(options, prefix, name, &booleans, values, count, given);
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
  (void)options;
  CHECK_POINTER(value);
  const Option *option;
  PetscCall(options_find(prefix, name, &option, given));
  PetscCheck(!option || !option->value || strlen(option->value) < size, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ,
             "The value of %s is too long for the %zu bytes that the program has for it",
             option->name, size);
  return option ? PetscStrncpy(value, option->value, size) : PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsGetEList(PetscOptions options, const char prefix[], const char name[],
                                    const char *const words[], PetscInt count, PetscInt *value,
                                    PetscBool *given) {
  (void)options;
  const Option *option;
  PetscCall(find_value(prefix, name, &strings, &option, given));
  if (!option)
    return PETSC_SUCCESS;
  char kind[PETSC_MAX_OPTION_NAME + 16];
  stpcpy(stpcpy(kind, option->name), " value");
  int index;
  PetscCall(word_lookup(PETSC_COMM_SELF, kind, option->value, words, (int)count, &index));
  *value = index;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsGetEnum(PetscOptions options, const char prefix[], const char name[],
                                   const char *const words[], PetscEnum *value, PetscBool *given) {
  const int count = count_words(words);
  PetscCheck(count > 2, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The words for %s must end with the name of the type, a prefix and NULL", name);
  PetscInt index = -1;
  PetscCall(PetscOptionsGetEList(options, prefix, name, words, count - 2, &index, given));
  const int narrow = (int)index;
  return index < 0 ? PETSC_SUCCESS : PetscMemcpy(value, &narrow, sizeof narrow);
}
