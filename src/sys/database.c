/* The options database: filling it, and looking names up. */
#include "comm/comm.h"
#include "sys/options.h"
#include "sys/private.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_NESTING = 16, BUCKETS = 1021 };

/* Entries last until the end. Names that were only asked for are those among which a misspelt one
   finds its nearest. */
static struct {
  Option *bucket[BUCKETS];
  int entries;
  bool has_options;
  char prefix[PETSC_MAX_OPTION_NAME];
  size_t prefix_lengths[MAX_NESTING];
  int prefixes;
} database;

bool options_want_help;
Text options_strays;

PetscErrorCode options_entry(const char *name, Option **entry) {
  unsigned hash = 0;
  for (const char *at = name; *at; at++)
    hash = 9 * hash + ((unsigned)*at | ('a' - 'A'));
  Option **link = &database.bucket[hash % BUCKETS];
  while (*link && strcasecmp((*link)->name, name) != 0)
    link = &(*link)->next;
  if (!*link) {
    /* Not PetscMalloc(): looking for an option is not an allocation by the solver. */
    *link = calloc(1, sizeof(Option) + strlen(name) + 1);
    PetscCheck(*link, PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory for the option %s", name);
    stpcpy((*link)->name, name);
    database.entries++;
  }
  *entry = *link;
  return PETSC_SUCCESS;
}

static int compare_names(const void *a, const void *b) {
  return strcasecmp((*(Option *const *)a)->name, (*(Option *const *)b)->name);
}

PetscErrorCode options_list(Option ***list) {
  PetscCall(PetscCalloc((database.entries + 1) * sizeof(Option *), list));
  for (int b = 0, k = 0; b < BUCKETS; b++) {
    for (Option *option = database.bucket[b]; option; option = option->next)
      (*list)[k++] = option;
  }
  qsort((void *)*list, database.entries, sizeof(Option *), compare_names);
  return PETSC_SUCCESS;
}

/* -1, -.5 and -inf are values. */
static bool is_name(const char *word) {
  if (word[0] != '-' || !strcasecmp(word, "-inf") || !strcasecmp(word, "-infinity"))
    return false;
  return isalpha((unsigned char)word[word[1] == '-' ? 2 : 1]) || word[1] == '_';
}

static PetscErrorCode full_name(const char *prefix, const char *name, char *full) {
  CHECK_POINTER(name);
  prefix = prefix ? prefix : "";
  PetscCheck(name[0] == '-' && prefix[0] != '-', PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "An option's name ('%s') must start with a hyphen, and its prefix ('%s') must not",
             name, prefix);
  PetscCheck(strlen(prefix) + strlen(name) < PETSC_MAX_OPTION_NAME, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ, "The name of the option %.40s... has more than %d characters", name,
             PETSC_MAX_OPTION_NAME - 1);
  stpcpy(stpcpy(stpcpy(full, "-"), prefix), name + 1);
  return PETSC_SUCCESS;
}

static PetscErrorCode ask_for(const char *name, const Option **found) {
  Option *option;
  PetscCall(options_entry(name, &option));
  option->was_asked_for = option->is_used = true;
  *found = option->is_set ? option : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode options_find(const char *prefix, const char *name, const Option **found,
                            bool *given) {
  char full[PETSC_MAX_OPTION_NAME];
  PetscCall(full_name(prefix, name, full));
  *found = NULL;
  GIVE(given, false);
  if (!database.has_options && !options_strays.length)
    return PETSC_SUCCESS;
  PetscCall(ask_for(full, found));
  /* -mg_levels_ksp_type serves for -mg_levels_3_ksp_type. */
  for (const char *part = prefix; !*found && part && (part = strchr(part, '_'));) {
    const char *after = ++part;
    while (*after >= '0' && *after <= '9')
      after++;
    if (after == part || *after != '_')
      continue;
    char general[PETSC_MAX_OPTION_NAME];
    stpcpy(mempcpy(general, full, 1 + (part - prefix)), full + 2 + (after - prefix));
    PetscCall(ask_for(general, found));
  }
  GIVE(given, *found != NULL);
  return PETSC_SUCCESS;
}

static PetscErrorCode change(const char *prefix, const char *name, bool sets, const char *value) {
  char full[PETSC_MAX_OPTION_NAME];
  Option *option;
  PetscCall(full_name(prefix, name, full));
  PetscCall(options_entry(full, &option));
  if (!option->is_set) {
    stpcpy(option->name, full); /* in the user's letter case */
    option->is_used = false;
  }
  option->is_set = sets;
  database.has_options |= sets;
  return string_join(&option->value, value, NULL);
}

PetscErrorCode PetscOptionsSetValue(PetscOptions options, const char name[], const char value[]) {
  (void)options;
  return change(database.prefix, name, true, value);
}

PetscErrorCode PetscOptionsClearValue(PetscOptions options, const char name[]) {
  (void)options;
  return change(NULL, name, false, NULL);
}

PetscErrorCode PetscOptionsClear(PetscOptions options) {
  for (int b = 0; b < BUCKETS; b++) {
    for (const Option *option = database.bucket[b]; option; option = option->next) {
      if (option->is_set)
        PetscCall(PetscOptionsClearValue(options, option->name));
    }
  }
  database.has_options = false;
  database.prefix[0] = '\0';
  database.prefixes = 0;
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
      PetscCall(text_append(&options_strays, "%s\n", name));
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
  SCOPED char *copy = NULL;
  PetscCall(PetscStrallocpy(text, &copy));
  SCRATCH(char *, words, strlen(text) / 2 + 1);
  const int count = split_words(copy, file, words);
  PetscCheck(count >= 0, comm, PETSC_ERR_USER_INPUT, "A quote is not closed in the options %s",
             file ? file : text);
  depth++;
  const PetscErrorCode code = insert_words(comm, count, words, file);
  depth--;
  return code;
}

PetscErrorCode PetscOptionsInsertString(PetscOptions options, const char text[]) {
  (void)options;
  return text ? insert_text(PETSC_COMM_SELF, text, NULL) : PETSC_SUCCESS;
}

/* Gives errno. A zero byte, as UTF-16 has, is an illegal sequence. */
static int read_text(const char *path, Text *text) {
  FILE *file = fopen(path, "r");
  if (!file)
    return errno;
  char *read = NULL;
  const ssize_t length = getdelim(&read, &(size_t){0}, '\0', file);
  int number = ferror(file) ? errno : 0;
  if (length > 0 && !read[length - 1])
    number = EILSEQ;
  else if (length > 0 && text_append(text, "%s", read))
    number = ENOMEM;
  free(read);
  (void)fclose(file);
  return number;
}

PetscErrorCode PetscOptionsInsertFile(MPI_Comm comm, PetscOptions options, const char file[],
                                      PetscBool required) {
  (void)options;
  CHECK_POINTER(file);
  SCOPED Text text = {0};
  int number = comm_rank(comm) ? 0 : read_text(file, &text);
  PetscCall(comm_broadcast(comm, 0, &number, sizeof number));
  if (number == ENOENT && !required)
    return PETSC_SUCCESS;
  PetscCheck(!number, comm, PETSC_ERR_FILE_READ, "Cannot read %s: %s", file,
             number == EILSEQ ? "it is not plain text. Save it as UTF-8" : strerror(number));
  PetscCall(text_broadcast(comm, &text));
  const bool has_byte_order_mark = !strncmp(text.data, "\xEF\xBB\xBF", 3);
  return insert_text(comm, text.data + (has_byte_order_mark ? 3 : 0), file);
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

PetscErrorCode PetscOptionsInsert(PetscOptions options, int *argc, char ***argv,
                                  const char file[]) {
  (void)options;
  return options_initialize(argc && argv ? *argc : 0, argv ? *argv : NULL, file);
}

PetscErrorCode PetscOptionsGetAll(PetscOptions options, char *text[]) {
  (void)options;
  CHECK_POINTER(text);
  SCOPED Option **all = NULL;
  SCOPED Text line = {0};
  PetscCall(options_list(&all));
  for (Option **o = all; *o; o++) {
    if ((*o)->is_set)
      PetscCall(text_append(&line, "%s %s%s", (*o)->name, (*o)->value ? (*o)->value : "",
                            (*o)->value ? " " : ""));
  }
  return PetscStrallocpy(line.length ? line.data : "", text);
}

PetscErrorCode options_finalize(void) {
  for (int b = 0; b < BUCKETS; b++) {
    for (Option *option = database.bucket[b], *next; option; option = next) {
      next = option->next;
      PetscCall(PetscFree(option->value));
      free(option);
    }
  }
  memset(&database, 0, sizeof database);
  options_strays.length = 0;
  options_want_help = false;
  return PetscFree(options_strays.data);
}
