/* Options that -help lists: those of a program's groups, and the library's own. */
#include "sys/options.h"
#include "sys/sys.h"

#include <search.h>

/* The lines that have been printed; many objects read the same options. */
static void *described;

static PetscErrorCode forget_described(void) {
  tdestroy(described, free);
  described = NULL;
  return PETSC_SUCCESS;
}

static int compare_lines(const void *a, const void *b) {
  return strcmp(a, b);
}

static PetscErrorCode print_once(const char *key, const char *line) {
  if (tfind(key, &described, compare_lines))
    return PETSC_SUCCESS;
  char *copy = strdup(key);
  if (copy && !tsearch(copy, &described, compare_lines))
    free(copy);
  PetscCall(PetscRegisterFinalize(forget_described));
  return PetscPrintf(PETSC_COMM_WORLD, "%s\n", line);
}

/* Prints "  -name <current>: text (one of) words". */
static PetscErrorCode describe(PetscOptionItems group, const char *name, const char *text,
                               const char *current, const char *const words[], PetscInt count) {
  if (!options_want_help)
    return PETSC_SUCCESS;
  CHECK_POINTER(name);
  Text key = {0};
  Text line = {0};
  PetscCall(text_append(&key, "-%s%s", group->prefix ? group->prefix : "", name + 1));
  PetscCall(
      text_append(&line, "  %s <%s>: %s", key.data, current ? current : "", text ? text : ""));
  for (PetscInt w = 0; w < count; w++)
    PetscCall(text_append(&line, "%s %s", w ? "" : " (one of)", words[w]));
  PetscCall(print_once(key.data, line.data));
  return PetscFree2(key.data, line.data);
}

static PetscErrorCode describe_number(PetscOptionItems group, const char *name, const char *text,
                                      double current) {
  char number[32] = "";
  if (options_want_help)
    (void)snprintf(number, sizeof number, "%.12g", current);
  return describe(group, name, text, number, NULL, 0);
}

static PetscInt count_words(const char *const words[]) {
  PetscInt count = 0;
  while (words[count])
    count++;
  return count;
}

PetscErrorCode KrillOptionsTitle(PetscOptionItems group, const char title[]) {
  (void)group;
  return options_want_help && title ? print_once(title, title) : PETSC_SUCCESS;
}

PetscErrorCode KrillOptionsName(PetscOptionItems group, const char name[], const char text[],
                                PetscBool *given) {
  PetscCall(describe(group, name, text, NULL, NULL, 0));
  return PetscOptionsHasName(NULL, group->prefix, name, given);
}

PetscErrorCode KrillOptionsBool(PetscOptionItems group, const char name[], const char text[],
                                PetscBool current, PetscBool *value, PetscBool *given) {
  PetscCall(describe(group, name, text, current ? "true" : "false", NULL, 0));
  return PetscOptionsGetBool(NULL, group->prefix, name, value, given);
}

PetscErrorCode KrillOptionsRangeInt(PetscOptionItems group, const char name[], const char text[],
                                    PetscInt current, PetscInt *value, PetscBool *given,
                                    PetscInt least, PetscInt most) {
  PetscCall(describe_number(group, name, text, (double)current));
  PetscInt read = least;
  bool found;
  PetscCall(PetscOptionsGetInt(NULL, group->prefix, name, &read, &found));
  PetscCheck(read >= least && read <= most, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Option %s takes a value from %" PetscInt_FMT " to %" PetscInt_FMT
             ", not %" PetscInt_FMT,
             name, least, most, read);
  if (found)
    *value = read;
  if (given)
    *given = found;
  return PETSC_SUCCESS;
}

PetscErrorCode KrillOptionsBoundedInt(PetscOptionItems group, const char name[], const char text[],
                                      PetscInt current, PetscInt *value, PetscBool *given,
                                      PetscInt least) {
  return KrillOptionsRangeInt(group, name, text, current, value, given, least, PETSC_INT_MAX);
}

PetscErrorCode KrillOptionsInt(PetscOptionItems group, const char name[], const char text[],
                               PetscInt current, PetscInt *value, PetscBool *given) {
  return KrillOptionsBoundedInt(group, name, text, current, value, given, PETSC_INT_MIN);
}

PetscErrorCode KrillOptionsReal(PetscOptionItems group, const char name[], const char text[],
                                PetscReal current, PetscReal *value, PetscBool *given) {
  PetscCall(describe_number(group, name, text, current));
  return PetscOptionsGetReal(NULL, group->prefix, name, value, given);
}

PetscErrorCode KrillOptionsString(PetscOptionItems group, const char name[], const char text[],
                                  const char current[], char value[], size_t size,
                                  PetscBool *given) {
  PetscCall(describe(group, name, text, current, NULL, 0));
  return PetscOptionsGetString(NULL, group->prefix, name, value, size, given);
}

PetscErrorCode KrillOptionsFList(PetscOptionItems group, const char name[], const char text[],
                                 PetscFunctionList list, const char current[], char value[],
                                 size_t size, PetscBool *given) {
  (void)list;
  return KrillOptionsString(group, name, text, current, value, size, given);
}

PetscErrorCode KrillOptionsEList(PetscOptionItems group, const char name[], const char text[],
                                 const char *const words[], PetscInt count, const char current[],
                                 PetscInt *value, PetscBool *given) {
  PetscCall(describe(group, name, text, current, words, count));
  return PetscOptionsGetEList(NULL, group->prefix, name, words, count, value, given);
}

PetscErrorCode KrillOptionsEnum(PetscOptionItems group, const char name[], const char text[],
                                const char *const words[], PetscEnum current, PetscEnum *value,
                                PetscBool *given) {
  const PetscInt count = count_words(words) - 2;
  const int index = (int)current;
  PetscCall(
      describe(group, name, text, index >= 0 && index < count ? words[index] : NULL, words, count));
  return PetscOptionsGetEnum(NULL, group->prefix, name, words, value, given);
}

PetscErrorCode KrillOptionsIntArray(PetscOptionItems group, const char name[], const char text[],
                                    PetscInt values[], PetscInt *count, PetscBool *given) {
  PetscCall(describe(group, name, text, "integer,...", NULL, 0));
  return PetscOptionsGetIntArray(NULL, group->prefix, name, values, count, given);
}

PetscErrorCode KrillOptionsRealArray(PetscOptionItems group, const char name[], const char text[],
                                     PetscReal values[], PetscInt *count, PetscBool *given) {
  PetscCall(describe(group, name, text, "number,...", NULL, 0));
  return PetscOptionsGetRealArray(NULL, group->prefix, name, values, count, given);
}

PetscErrorCode KrillOptionsStringArray(PetscOptionItems group, const char name[], const char text[],
                                       char *values[], PetscInt *count, PetscBool *given) {
  PetscCall(describe(group, name, text, "word,...", NULL, 0));
  return PetscOptionsGetStringArray(NULL, group->prefix, name, values, count, given);
}

static KrillOptionGroup group_of(const void *object) {
  const struct _p_PetscObject *header = object;
  return (KrillOptionGroup){header ? header->comm : PETSC_COMM_WORLD,
                            header ? header->prefix : NULL};
}

PetscErrorCode option_bool(const void *object, const char *name, const char *help, bool *value,
                           bool *given) {
  KrillOptionGroup group = group_of(object);
  return KrillOptionsBool(&group, name, help, *value, value, given);
}

PetscErrorCode option_int(const void *object, const char *name, const char *help, PetscInt *value,
                          bool *given) {
  KrillOptionGroup group = group_of(object);
  return KrillOptionsInt(&group, name, help, *value, value, given);
}

PetscErrorCode option_real(const void *object, const char *name, const char *help, double *value,
                           bool *given) {
  KrillOptionGroup group = group_of(object);
  return KrillOptionsReal(&group, name, help, *value, value, given);
}

PetscErrorCode option_string(const void *object, const char *name, const char *help,
                             const char **value, bool *given) {
  KrillOptionGroup group = group_of(object);
  PetscCall(describe(&group, name, help, *value, NULL, 0));
  OptionName full;
  const char *text;
  bool found;
  PetscCall(options_find(NULL, group.prefix, name, &full, &text, &found));
  PetscCheck(text || !found, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "Option %s needs a value: %s",
             full.text, help);
  if (found)
    *value = text;
  if (given)
    *given = found;
  return PETSC_SUCCESS;
}

PetscErrorCode option_choice(const void *object, const char *name, const char *help,
                             const char *const words[], int *value, bool *given) {
  KrillOptionGroup group = group_of(object);
  const PetscInt count = count_words(words);
  PetscInt index = *value;
  PetscCall(KrillOptionsEList(&group, name, help, words, count,
                              index >= 0 && index < count ? words[index] : NULL, &index, given));
  *value = (int)index;
  return PETSC_SUCCESS;
}

PetscErrorCode option_enum(const void *object, const char *name, const char *help,
                           const char *const words[], void *value, bool *given) {
  KrillOptionGroup group = group_of(object);
  PetscEnum current;
  memcpy(&current, value, sizeof current);
  return KrillOptionsEnum(&group, name, help, words, current, value, given);
}

PetscErrorCode option_ints(const void *object, const char *name, const char *help, PetscInt *values,
                           PetscInt *count) {
  KrillOptionGroup group = group_of(object);
  return KrillOptionsIntArray(&group, name, help, values, count, NULL);
}

PetscErrorCode option_reals(const void *object, const char *name, const char *help, double *values,
                            PetscInt *count) {
  KrillOptionGroup group = group_of(object);
  return KrillOptionsRealArray(&group, name, help, values, count, NULL);
}

static PetscErrorCode find_viewer(KrillOptionGroup *group, const char *name, const char *help,
                                  PetscViewer *viewer) {
  PetscCall(describe(group, name, help, "type:file:format", NULL, 0));
  return PetscOptionsCreateViewer(group->comm, NULL, group->prefix, name, viewer, NULL, NULL);
}

PetscErrorCode option_viewer(const void *object, const char *name, const char *help,
                             PetscViewer *viewer) {
  KrillOptionGroup group = group_of(object);
  return find_viewer(&group, name, help, viewer);
}

PetscErrorCode option_view(const void *object, const char *name, const char *help, void *viewed) {
  KrillOptionGroup group = {PetscObjectComm(viewed), group_of(object).prefix};
  PetscViewer viewer;
  PetscCall(find_viewer(&group, name, help, &viewer));
  if (!viewer)
    return PETSC_SUCCESS;
  const PetscErrorCode code = PetscObjectView(viewed, viewer);
  if (code)
    viewer_discard(viewer);
  PetscCall(PetscViewerDestroy(&viewer));
  return code;
}
