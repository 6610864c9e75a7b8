/* What the files of sys/ share among themselves. No other layer needs it. */
#pragma once

#include "base/event.h"
#include "base/text.h"
#include "sys/object.h"
#include "sys/options.h"

/* A name that has been set or asked for. */
typedef struct Option {
  struct Option *next;
  char *value; /* NULL if it has none */
  bool is_set;
  bool is_used; /* since it was set */
  bool was_asked_for;
  bool is_described; /* by -help */
  char name[];       /* with its hyphen and its prefix */
} Option;

/* Gives the option, marked as used, or NULL if it is not set. `given`, which may be NULL, says
 * which. */
PetscErrorCode options_find(const char *prefix, const char *name, const Option **found,
                            bool *given);
/* The entry for a full name, which is made if need be. */
PetscErrorCode options_entry(const char *name, Option **entry);
/* All entries in alphabetical order, and then NULL. The caller frees the list. */
PetscErrorCode options_list(Option ***list);
/* Words that were neither an option nor its value, one to a line. */
extern Text options_strays;
PetscErrorCode options_initialize(int argc, char **argv, const char *file);
/* Prints on stderr the options that no rank has read. Collective. */
PetscErrorCode options_report_unused(void);
PetscErrorCode options_finalize(void);

int count_words(const char *const words[]);
/* type_lookup() among the first `count` words. */
PetscErrorCode word_lookup(MPI_Comm comm, const char *kind, const char *name,
                           const char *const known[], int count, int *index);

/* Prints text at once, with `tabs` double spaces before it. */
PetscErrorCode print_text(FILE *file, int tabs, const char *format, va_list arguments);
/* Collective: empties each rank's text, in order of rank, into `file` or `into` on the first. */
PetscErrorCode print_in_order(MPI_Comm comm, Text *text, FILE *file, Text *into);
/* Collective: gives all ranks the first rank's text. */
PetscErrorCode text_broadcast(MPI_Comm comm, Text *text);
/* Collective: raises an error on all ranks if `number`, an errno on the first rank, is not 0. */
PetscErrorCode check_file(MPI_Comm comm, int number, PetscErrorCode code, const char *path);
/* What "stdout" or "stderr" stands for; NULL for other names. */
FILE *standard_stream(const char *name);
void print_finalize(void);

/* Copies items between this machine's byte order and big-endian; `to` may be `from`. */
void big_endian_copy(char *to, const char *from, size_t bytes, size_t width);
/* The bytes of one item of a type. Refuses an unknown type or a negative count. */
PetscErrorCode item_width(MPI_Comm comm, PetscCount count, PetscDataType type, size_t *width);

/* Open or close the file of a viewer. Collective. */
PetscErrorCode viewer_open(PetscViewer viewer);
PetscErrorCode viewer_close(PetscViewer viewer);
/* Collective: raises an error on all ranks if the first has failed to write. */
PetscErrorCode viewer_check_written(PetscViewer viewer);
/* Raises an error if that has happened before, so that no file goes on with a gap in it. */
PetscErrorCode viewer_check_usable(PetscViewer viewer);
/* Closes the file after an error, without the other ranks. What it holds stays. */
void viewer_discard(PetscViewer viewer);
/* For a program that ends without PetscFinalize(): removes from their files the objects that are
 * half written. */
void viewer_abandon_all(bool after_error);
PetscErrorCode viewer_finalize(void);

PetscErrorCode report_initialize(void);
/* Prints the failures that nobody looked at; they make the exit status non-zero. Collective. */
PetscErrorCode report_finalize(void);
/* The same, for a rank that ends early and cannot ask the others. */
void report_abandon(void);

/* A report also counts the work since the counters were `at_start`. */
PetscErrorCode log_initialize(const KrillCounters *at_start);
/* Prints the reports that were asked for. Collective. */
PetscErrorCode log_finalize(void);
