/* What the files of sys/ share among themselves. */
#pragma once

#include "base/text.h"
#include "sys/object.h"

/* The full name of an option, as in "-sub_pc_type". */
typedef struct {
  char text[PETSC_MAX_OPTION_NAME];
} OptionName;

/* Looks an option up and marks it as used. *value is NULL if it has none. */
PetscErrorCode options_find(PetscOptions options, const char *prefix, const char *name,
                            OptionName *full, const char **value, bool *found);
PetscErrorCode options_initialize(int argc, char **argv, const char *file);
/* Tells on stderr of the options that no rank has read. Collective. */
PetscErrorCode options_report_unused(void);
PetscErrorCode options_finalize(void);
/* Whether -help was given. */
extern bool options_want_help;

/* Prints text at once, with `tabs` double spaces before it. */
PetscErrorCode print_text(FILE *file, int tabs, const char *format, va_list arguments);
/* Collective: empties each rank's text, in order of rank, into `file` or `into` on the first. */
PetscErrorCode print_in_order(MPI_Comm comm, Text *text, FILE *file, Text *into);
/* Collective: raises an error on all ranks if `number`, an errno on the first rank, is not 0. */
PetscErrorCode check_file(MPI_Comm comm, int number, PetscErrorCode code, const char *path);
PetscErrorCode print_initialize(void);
PetscErrorCode print_finalize(void);

/* Opens or closes the file of a viewer. Closing puts a new file in the place of the old one. */
PetscErrorCode viewer_open(PetscViewer viewer);
PetscErrorCode viewer_close(PetscViewer viewer);
PetscErrorCode viewer_commit(PetscViewer viewer);
/* Forgets the unfinished file of a viewer, and keeps the old one. */
void viewer_discard(PetscViewer viewer);
/* Puts in place the files that viewers are still writing to `path`, or to any for NULL. */
PetscErrorCode viewer_commit_all(const char *path);
PetscErrorCode viewer_finalize(void);

PetscErrorCode report_initialize(void);
/* Prints the failures that nobody looked at, and says whether there have been any. Collective. */
PetscErrorCode report_finalize(bool *failed);

PetscErrorCode log_initialize(void);
/* Prints the reports that were asked for. Collective. */
PetscErrorCode log_finalize(void);
