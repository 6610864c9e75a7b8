/* The options database: filling it, looking names up, and telling what was never read. */
#include "comm/comm.h"
#include "sys/options.h"
#include "sys/sys.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
  char *name; /* with its hyphen */
  char *value;
  bool used;
} Option;

enum { MAX_NESTING = 16 };

static struct {
  Option *list; /* sorted by name */
  int count;
  int capacity;
  char prefix[PETSC_MAX_OPTION_NAME];
  size_t prefix_lengths[MAX_NESTING];
  int prefixes;
} database;

bool options_want_help;
/* The names that have been asked for, among which a misspelt one finds its nearest. */
static void *asked;
/* Words that were neither an option nor its value, one to a line. */
static Text strays;

/* Finds the option, or the place where it belongs. */
static bool locate(const char *name, int *place) {
  int low = 0;
  for (int high = database.count; low < high;) {
    *place = (low + high) / 2;
    const int order = strcasecmp(database.list[*place].name, name);
    if (!order)
      return true;
    if (order < 0)
      low = *place + 1;
    else
      high = *place;
  }
  *place = low;
  return false;
}

/* -1, -.5 and -inf are values. */
static bool is_name(const char *word) {
  if (word[0] != '-' || !strcasecmp(word, "-inf") || !strcasecmp(word, "-infinity"))
    return false;
  return isalpha((unsigned char)word[word[1] == '-' ? 2 : 1]) || word[1] == '_';
}

static PetscErrorCode full_name(const char *prefix, const char *name, OptionName *full) {
  CHECK_POINTER(name);
  prefix = prefix ? prefix : "";
  PetscCheck(name[0] == '-' && prefix[0] != '-', PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "An option's name ('%s') must start with a hyphen, and its prefix ('%s') must not",
             name, prefix);
  PetscCheck(strlen(prefix) + strlen(name) < sizeof full->text, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The name of the option %.40s... has more than %zu characters", name,
             sizeof full->text - 1);
  stpcpy(stpcpy(stpcpy(full->text, "-"), prefix), name + 1);
  return PETSC_SUCCESS;
}

static int compare_names(const void *a, const void *b) {
  return strcasecmp(a, b);
}

static void remember_asked(const char *name) {
  if (tfind(name, &asked, compare_names))
    return;
  char *copy = strdup(name);
  if (copy && !tsearch(copy, &asked, compare_names))
    free(copy);
}

PetscErrorCode options_find(PetscOptions options, const char *prefix, const char *name,
                            OptionName *full, const char **value, bool *found) {
  (void)options;
  PetscCall(full_name(prefix, name, full));
  *value = NULL;
  *found = false;
  if (!database.count && !strays.length)
    return PETSC_SUCCESS;
  remember_asked(full->text);
  int place;
  *found = locate(full->text, &place);
  /* -mg_levels_ksp_type serves for -mg_levels_3_ksp_type. */
  for (const char *part = prefix; !*found && part && (part = strchr(part, '_'));) {
    const size_t digits = strspn(++part, "0123456789");
    if (!digits || part[digits] != '_')
      continue;
    OptionName general = *full;
    stpcpy(general.text + 1 + (part - prefix), full->text + 2 + (part - prefix) + digits);
    remember_asked(general.text);
    *found = locate(general.text, &place);
    if (*found)
      *full = general;
  }
  if (*found) {
    database.list[place].used = true;
    *value = database.list[place].value;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsSetValue(PetscOptions options, const char name[], const char value[]) {
  (void)options;
  OptionName full;
  PetscCall(full_name(database.prefix, name, &full));
  int place;
  if (!locate(full.text, &place)) {
    if (database.count == database.capacity) {
      PetscCall(PetscRealloc((2 * (size_t)database.count + 8) * sizeof(Option), &database.list));
      database.capacity = 2 * database.count + 8;
    }
    Option added = {0};
    PetscCall(PetscStrallocpy(full.text, &added.name));
    PetscCall(
        PetscArraymove(database.list + place + 1, database.list + place, database.count - place));
    database.list[place] = added;
    database.count++;
  }
  return string_join(&database.list[place].value, value, NULL);
}

PetscErrorCode PetscOptionsClearValue(PetscOptions options, const char name[]) {
  (void)options;
  OptionName full;
  PetscCall(full_name(NULL, name, &full));
  int place;
  if (!locate(full.text, &place))
    return PETSC_SUCCESS;
  PetscCall(PetscFree2(database.list[place].name, database.list[place].value));
  database.count--;
  return PetscArraymove(database.list + place, database.list + place + 1, database.count - place);
}

PetscErrorCode PetscOptionsClear(PetscOptions options) {
  (void)options;
  for (int o = 0; o < database.count; o++)
    PetscCall(PetscFree2(database.list[o].name, database.list[o].value));
  PetscCall(PetscFree(database.list));
  memset(&database, 0, sizeof database);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsPrefixPush(PetscOptions options, const char prefix[]) {
  (void)options;
  PetscCheck(prefix && database.prefixes < MAX_NESTING, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "-prefix_push needs a prefix, and nests at most %d deep", MAX_NESTING);
  database.prefix_lengths[database.prefixes++] = strlen(database.prefix);
  return PetscStrlcat(database.prefix, prefix, sizeof database.prefix);
}

PetscErrorCode PetscOptionsPrefixPop(PetscOptions options) {
  (void)options;
  PetscCheck(database.prefixes, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "-prefix_pop has no -prefix_push before it");
  database.prefix[database.prefix_lengths[--database.prefixes]] = '\0';
  return PETSC_SUCCESS;
}

/* Words that are neither a name nor a value are the program's own, unless they are in a file. */
static PetscErrorCode insert_words(MPI_Comm comm, int count, char **words, const char *file) {
  for (int w = 0; w < count; w++) {
    const char *name = words[w];
    if (!is_name(name)) {
      PetscCheck(!file, comm, PETSC_ERR_USER_INPUT,
                 "The word '%s' in the options file %s is neither an option nor its value. A name "
                 "starts with a plain hyphen and a comment with #; quote a value that has spaces",
                 name, file);
      PetscCall(text_append(&strays, "%s\n", name));
      continue;
    }
    const char *value = w + 1 < count && !is_name(words[w + 1]) ? words[++w] : NULL;
    if (!strcasecmp(name, "-options_file")) {
      PetscCheck(value, comm, PETSC_ERR_USER_INPUT, "Option -options_file needs a value: a file");
      PetscCall(PetscOptionsInsertFile(comm, NULL, value, PETSC_TRUE));
    } else if (!strcasecmp(name, "-prefix_push")) {
      PetscCall(PetscOptionsPrefixPush(NULL, value));
    } else if (!strcasecmp(name, "-prefix_pop")) {
      PetscCall(PetscOptionsPrefixPop(NULL));
    } else {
      PetscCall(PetscOptionsSetValue(NULL, name, value));
    }
  }
  return PETSC_SUCCESS;
}

/* Cuts text into words in place. Gives their number, or -1 if a quote is left open. */
static int split_words(char *text, bool has_comments, char **words) {
  int count = 0;
  for (char *at = text; *at;) {
    if (isspace((unsigned char)*at)) {
      at++;
    } else if (has_comments && (*at == '#' || *at == '%' || *at == '!')) {
      at += strcspn(at, "\r\n");
    } else if (*at == '"' || *at == '\'') {
      words[count++] = at + 1;
      at = strchr(at + 1, *at);
      if (!at)
        return -1;
      *at++ = '\0';
    } else {
      words[count++] = at;
      at += strcspn(at, has_comments ? " \t\r\n#" : " \t\r\n");
      const size_t ending = *at == '#' ? strcspn(at, "\r\n") : *at != '\0';
      *at = '\0';
      at += ending;
    }
  }
  return count;
}

static PetscErrorCode insert_text(MPI_Comm comm, const char *text, const char *file) {
  static int depth;
  PetscCheck(depth < MAX_NESTING, comm, PETSC_ERR_USER_INPUT, "The options file %s includes itself",
             file ? file : "");
  char *copy;
  char **words;
  PetscCall(PetscStrallocpy(text, &copy));
  PetscCall(PetscMalloc1(strlen(text) / 2 + 1, &words));
  const int count = split_words(copy, file, words);
  depth++;
  const PetscErrorCode code = insert_words(comm, count, words, file);
  depth--;
  PetscCall(PetscFree2(copy, words));
  PetscCheck(count >= 0, comm, PETSC_ERR_USER_INPUT, "A quote is not closed in the options %s",
             file ? file : text);
  return code;
}

PetscErrorCode PetscOptionsInsertString(PetscOptions options, const char text[]) {
  (void)options;
  return text ? insert_text(PETSC_COMM_SELF, text, NULL) : PETSC_SUCCESS;
}

/* Gives errno. A zero byte, as UTF-16 has, is an illegal sequence. */
static int read_text(const char *path, char **text) {
  FILE *file = fopen(path, "r");
  if (!file)
    return errno;
  size_t capacity = 0;
  const ssize_t length = getdelim(text, &capacity, '\0', file);
  const int number = ferror(file) ? errno : 0;
  (void)fclose(file);
  if (length <= 0 && *text)
    **text = '\0';
  return length > 0 && !(*text)[length - 1] ? EILSEQ : number;
}

PetscErrorCode PetscOptionsInsertFile(MPI_Comm comm, PetscOptions options, const char file[],
                                      PetscBool required) {
  (void)options;
  CHECK_POINTER(file);
  char *read = NULL;
  int number = comm_rank(comm) ? 0 : read_text(file, &read);
  Text text = {0};
  PetscErrorCode code = number ? PETSC_SUCCESS : text_append(&text, "%s", read ? read : "");
  free(read);
  PetscCall(code);
  PetscCall(comm_broadcast(comm, 0, &number, sizeof number));
  if (number)
    PetscCall(PetscFree(text.data));
  if (number == ENOENT && !required)
    return PETSC_SUCCESS;
  PetscCheck(!number, comm, PETSC_ERR_FILE_READ, "Cannot read %s: %s", file,
             number == EILSEQ ? "it is not plain text. Save it as UTF-8" : strerror(number));
  PetscCall(comm_broadcast(comm, 0, &text.length, sizeof text.length));
  PetscCall(PetscRealloc(text.length + 1, &text.data));
  PetscCall(comm_broadcast(comm, 0, text.data, text.length + 1));
  const bool has_byte_order_mark = !strncmp(text.data, "\xEF\xBB\xBF", 3);
  code = insert_text(comm, text.data + (has_byte_order_mark ? 3 : 0), file);
  PetscCall(PetscFree(text.data));
  return code;
}

static PetscErrorCode insert_default_files(void) {
  char in_home[PETSC_MAX_PATH_LEN];
  PetscCall(
      PetscSNPrintf(in_home, sizeof in_home, "%s/.petscrc", getenv("HOME") ? getenv("HOME") : "."));
  const char *const paths[] = {in_home, ".petscrc", "petscrc"};
  for (size_t p = 0; p < PETSC_STATIC_ARRAY_LENGTH(paths); p++) {
    bool exists = comm_rank(PETSC_COMM_WORLD) == 0 && !access(paths[p], F_OK);
    PetscCall(comm_broadcast(PETSC_COMM_WORLD, 0, &exists, sizeof exists));
    if (exists)
      PetscCall(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, paths[p], PETSC_TRUE));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode options_initialize(int argc, char **argv, const char *file) {
  const char *environment = getenv("PETSC_OPTIONS");
  bool skips = environment && strstr(environment, "-skip_petscrc");
  for (int a = 1; a < argc; a++)
    skips = skips || !strcasecmp(argv[a], "-skip_petscrc");
  PetscCall(comm_broadcast(PETSC_COMM_WORLD, 0, &skips, sizeof skips));
  if (!skips)
    PetscCall(insert_default_files());
  if (file && *file)
    PetscCall(PetscOptionsInsertFile(PETSC_COMM_WORLD, NULL, file, PETSC_TRUE));
  PetscCall(PetscOptionsInsertString(NULL, environment));
  if (argc > 1)
    PetscCall(insert_words(PETSC_COMM_WORLD, argc - 1, argv + 1, NULL));
  PetscCall(option_bool(NULL, "-skip_petscrc", "Do not read ~/.petscrc, ./.petscrc and ./petscrc",
                        &skips, NULL));
  return PetscOptionsHasHelp(NULL, &options_want_help);
}

PetscErrorCode options_finalize(void) {
  tdestroy(asked, free);
  asked = NULL;
  PetscCall(PetscFree(strays.data));
  strays = (Text){0};
  options_want_help = false;
  return PetscOptionsClear(NULL);
}

PetscErrorCode PetscOptionsAllUsed(PetscOptions options, PetscInt *unused) {
  (void)options;
  *unused = 0;
  for (int o = 0; o < database.count; o++)
    *unused += !database.list[o].used;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscOptionsView(PetscOptions options, PetscViewer viewer) {
  (void)options;
  viewer = viewer ? viewer : PETSC_VIEWER_STDOUT_WORLD;
  if (!database.count)
    return PetscViewerASCIIPrintf(viewer, "#No PETSc Option Table entries\n");
  PetscCall(PetscViewerASCIIPrintf(viewer, "#PETSc Option Table entries:\n"));
  for (const Option *o = database.list; o < database.list + database.count; o++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s%s%s\n", o->name, o->value ? " " : "",
                                     o->value ? o->value : ""));
  return PetscViewerASCIIPrintf(viewer, "#End of PETSc Option Table entries\n");
}

PetscErrorCode PetscOptionsLeft(PetscOptions options) {
  (void)options;
  for (int o = 0; o < database.count; o++) {
    const Option *option = &database.list[o];
    if (!option->used)
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Option left: name:%s %s%s\n", option->name,
                            option->value ? "value: " : "(no value)",
                            option->value ? option->value : ""));
  }
  return PETSC_SUCCESS;
}

typedef struct {
  const char *misspelt;
  const char *nearest;
  int distance;
  bool has_solver; /* whether any solver has read its options */
} Search;

static void consider(const void *node, VISIT visit, void *context) {
  Search *search = context;
  const char *name = *(const char *const *)node;
  const int distance =
      visit == postorder || visit == leaf ? edit_distance(search->misspelt, name) : INT_MAX;
  if (strstr(name, "ksp_type") || strstr(name, "snes_type"))
    search->has_solver = true;
  if (distance < search->distance) {
    search->distance = distance;
    search->nearest = name;
  }
}

/* An option may be read on some ranks only. Ranks may also hold different options, so the first
   rank's are the ones that are judged. */
static PetscErrorCode share_use(void) {
  int count = database.count;
  PetscCall(comm_broadcast(PETSC_COMM_WORLD, 0, &count, sizeof count));
  const bool is_first = comm_rank(PETSC_COMM_WORLD) == 0;
  OptionName *names;
  int *used;
  PetscCall(PetscCalloc2(count, &names, count, &used));
  for (int o = 0; is_first && o < count; o++)
    PetscCall(PetscStrcpy(names[o].text, database.list[o].name));
  PetscCall(comm_broadcast(PETSC_COMM_WORLD, 0, names, count * sizeof *names));
  for (int o = 0, place; o < count; o++)
    used[o] = locate(names[o].text, &place) && database.list[place].used;
  PetscCall(comm_allreduce(PETSC_COMM_WORLD, used, count, MPI_INT, MPI_MAX));
  for (int o = 0; is_first && o < count; o++)
    database.list[o].used = used[o];
  return PetscFree2(names, used);
}

static PetscErrorCode report_unused(const char *name) {
  Search search = {.misspelt = name, .distance = 2 + (int)strlen(name) / 5};
  twalk_r(asked, consider, &search);
  char advice[PETSC_MAX_OPTION_NAME + 32] = "";
  if (strchr(name, '='))
    PetscCall(PetscStrcpy(advice, " Put a space, not =, before its value."));
  else if (search.nearest && !search.distance)
    PetscCall(PetscStrcpy(advice, " It was set after it had been looked for."));
  else if (!search.has_solver &&
           (strstr(name, "ksp_") || strstr(name, "pc_") || strstr(name, "snes_")))
    PetscCall(
        PetscStrcpy(advice, " Does the program call KSPSetFromOptions() or SNESSetFromOptions()?"));
  else if (search.nearest)
    PetscCall(PetscSNPrintf(advice, sizeof advice, " Did you mean %s?", search.nearest));
  return PetscFPrintf(PETSC_COMM_WORLD, stderr, "Krill: the option %s was not used.%s\n", name,
                      advice);
}

/* Finds options that were typed with no hyphen, or pasted with a typographic dash. */
static PetscErrorCode report_strays(void) {
  for (char *rest = strays.data, *word; (word = strsep(&rest, "\n"));) {
    char name[PETSC_MAX_OPTION_NAME];
    (void)snprintf(name, sizeof name, "-%s", word + strspn(word, "\u2010\u2011\u2013\u2014\u2212"));
    const bool looks_like_option = strchr(word, '_') || strlen(word) >= strlen(name);
    if (looks_like_option && tfind(name, &asked, compare_names))
      PetscCall(PetscFPrintf(PETSC_COMM_WORLD, stderr,
                             "Krill: the word %s is no option. Did you mean %s?\n", word, name));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode options_report_unused(void) {
  bool view = false;
  bool left = true;
  bool given;
  PetscCall(option_bool(NULL, "-options_view", "List all options at the end", &view, NULL));
  PetscCall(option_bool(NULL, "-options_left",
                        "List unused options on stdout; 0 silences the warning", &left, &given));
  PetscCall(share_use());
  if (view || (given && left))
    PetscCall(PetscOptionsView(NULL, NULL));
  if (given && left) {
    PetscInt unused;
    PetscCall(PetscOptionsAllUsed(NULL, &unused));
    if (unused > 1)
      PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                            "There are %" PetscInt_FMT " unused database options. They are:\n",
                            unused));
    else
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, unused
                                                  ? "There is one unused database option. It is:\n"
                                                  : "There are no unused options.\n"));
    PetscCall(PetscOptionsLeft(NULL));
  }
  for (int o = 0; left && o < database.count; o++) {
    if (!database.list[o].used)
      PetscCall(report_unused(database.list[o].name));
  }
  return left ? report_strays() : PETSC_SUCCESS;
}
