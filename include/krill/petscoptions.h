/* The options database. There is one, so pass NULL for it. A name starts with '-', and a prefix,
   which may be NULL, goes between the two. Letter case does not matter. */
#pragma once

#include <petscerror.h>

/* Sets an option, and replaces any earlier value. The value may be NULL. */
PETSC_EXTERN PetscErrorCode PetscOptionsSetValue(PetscOptions options, const char name[],
                                                 const char value[]);
/* Removes an option. */
PETSC_EXTERN PetscErrorCode PetscOptionsClearValue(PetscOptions options, const char name[]);
/* Removes all options. */
PETSC_EXTERN PetscErrorCode PetscOptionsClear(PetscOptions options);
/* Adds options written as on a command line; quotes keep a value with spaces together. */
PETSC_EXTERN PetscErrorCode PetscOptionsInsertString(PetscOptions options, const char text[]);
/* Adds the options in a file, which only the first rank reads; '#' starts a comment. */
PETSC_EXTERN PetscErrorCode PetscOptionsInsertFile(MPI_Comm comm, PetscOptions options,
                                                   const char file[], PetscBool required);
/* Reads options again from where PetscInitialize() does. Any argument may be NULL. Collective. */
PETSC_EXTERN PetscErrorCode PetscOptionsInsert(PetscOptions options, int *argc, char ***argv,
                                               const char file[]);
/* Puts a prefix before the names that are set until the matching Pop. */
PETSC_EXTERN PetscErrorCode PetscOptionsPrefixPush(PetscOptions options, const char prefix[]);
/* Ends the last PetscOptionsPrefixPush(). */
PETSC_EXTERN PetscErrorCode PetscOptionsPrefixPop(PetscOptions options);

/* Says whether an option was given, whatever its value. */
PETSC_EXTERN PetscErrorCode PetscOptionsHasName(PetscOptions options, const char prefix[],
                                                const char name[], PetscBool *given);
/* Says whether -help was given. */
PETSC_EXTERN PetscErrorCode PetscOptionsHasHelp(PetscOptions options, PetscBool *given);

/* The getters leave the value alone unless the option was given; `given` may be NULL. A missing or
   malformed value is an error, but a Boolean or a string needs none. */

/* Reads true, false, yes, no, on, off, 1 or 0, if the option was given. No value means true. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetBool(PetscOptions options, const char prefix[],
                                                const char name[], PetscBool *value,
                                                PetscBool *given);
/* Reads an integer, such as 1000 or 1e3, if the option was given. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetInt(PetscOptions options, const char prefix[],
                                               const char name[], PetscInt *value,
                                               PetscBool *given);
/* Reads a number, with a decimal point in any locale, if the option was given. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetReal(PetscOptions options, const char prefix[],
                                                const char name[], PetscReal *value,
                                                PetscBool *given);
#define PetscOptionsGetScalar PetscOptionsGetReal
/* Reads a string into a buffer of `size` bytes, if the option was given. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetString(PetscOptions options, const char prefix[],
                                                  const char name[], char value[], size_t size,
                                                  PetscBool *given);
/* Reads one of `count` words, if the option was given, and gives its position. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetEList(PetscOptions options, const char prefix[],
                                                 const char name[], const char *const words[],
                                                 PetscInt count, PetscInt *value, PetscBool *given);
/* Reads a value of an enumeration, if the option was given. `words` holds the names of the values,
   the name of the type, their common prefix, and NULL. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetEnum(PetscOptions options, const char prefix[],
                                                const char name[], const char *const words[],
                                                PetscEnum *value, PetscBool *given);
/* Reads integers separated by commas; 2-5 means 2,3,4 and 2-9:3 means 2,5,8. *count is the capacity
   on entry, and the length on return. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetIntArray(PetscOptions options, const char prefix[],
                                                    const char name[], PetscInt values[],
                                                    PetscInt *count, PetscBool *given);
/* PetscOptionsGetIntArray() for a list of Booleans. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetBoolArray(PetscOptions options, const char prefix[],
                                                     const char name[], PetscBool values[],
                                                     PetscInt *count, PetscBool *given);
/* Raises an error, with the message if there is one, if the option was given. */
PETSC_EXTERN PetscErrorCode PetscOptionsReject(PetscOptions options, const char prefix[],
                                               const char name[], const char message[]);
/* Reads numbers separated by commas. *count is the capacity on entry, and the length on return. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetRealArray(PetscOptions options, const char prefix[],
                                                     const char name[], PetscReal values[],
                                                     PetscInt *count, PetscBool *given);
#define PetscOptionsGetScalarArray PetscOptionsGetRealArray
/* Reads words separated by commas, each to be freed with PetscFree(). *count is the capacity on
   entry, and the length on return. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetStringArray(PetscOptions options, const char prefix[],
                                                       const char name[], char *values[],
                                                       PetscInt *count, PetscBool *given);

/* Prints all options. */
PETSC_EXTERN PetscErrorCode PetscOptionsView(PetscOptions options, PetscViewer viewer);
/* Makes one string of all options and their values, to be freed with PetscFree(). */
PETSC_EXTERN PetscErrorCode PetscOptionsGetAll(PetscOptions options, char *text[]);
/* Prints the options that have not been read. */
PETSC_EXTERN PetscErrorCode PetscOptionsLeft(PetscOptions options);
/* Counts the options that have not been read. */
PETSC_EXTERN PetscErrorCode PetscOptionsAllUsed(PetscOptions options, PetscInt *unused);
/* The options never read: their names, without the hyphen, and their values. Either list may be
   NULL. They last until they are given back, or the database changes. */
PETSC_EXTERN PetscErrorCode PetscOptionsLeftGet(PetscOptions options, PetscInt *count,
                                                char **names[], char **values[]);
/* Returns the lists from PetscOptionsLeftGet(). */
PETSC_EXTERN PetscErrorCode PetscOptionsLeftRestore(PetscOptions options, PetscInt *count,
                                                    char **names[], char **values[]);

/* A group of options that -help lists, each with its text and current value:

     PetscOptionsBegin(comm, prefix, "Title", NULL);
     PetscCall(PetscOptionsInt("-n", "Number of cells", NULL, n, &n, NULL));
     PetscOptionsEnd(); */
typedef struct {
  MPI_Comm comm;
  const char *prefix;
} KrillOptionGroup;
typedef KrillOptionGroup *PetscOptionItems;
/* Opens a group of options, which -help lists under a title. */
#define PetscOptionsBegin(comm, prefix, title, manual)                                             \
  {                                                                                                \
    KrillOptionGroup krill_group_ = {comm, prefix};                                                \
    PetscOptionItems PetscOptionsObject = &krill_group_;                                           \
    PetscOptionsHeadBegin(PetscOptionsObject, title)
/* Closes the group that PetscOptionsBegin() has opened. */
#define PetscOptionsEnd()                                                                          \
  }                                                                                                \
  (void)0
/* Prints a title inside a group of options, under -help. */
#define PetscOptionsHeadBegin(group, title) PetscCall(KrillOptionsTitle(group, title))
/* Closes what PetscOptionsHeadBegin() has opened. */
#define PetscOptionsHeadEnd() ((void)0)
/* Says whether an option of the open group was given, and lists it for -help. */
#define PetscOptionsName(name, text, manual, ...)                                                  \
  KrillOptionsName(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetBool() for an option of the open group, which -help lists with its text. */
#define PetscOptionsBool(name, text, manual, ...)                                                  \
  KrillOptionsBool(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetInt() for an option of the open group, which -help lists with its text. */
#define PetscOptionsInt(name, text, manual, ...)                                                   \
  KrillOptionsInt(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsInt(), which also refuses a value below a bound. */
#define PetscOptionsBoundedInt(name, text, manual, ...)                                            \
  KrillOptionsBoundedInt(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsInt(), which also refuses a value outside two bounds. */
#define PetscOptionsRangeInt(name, text, manual, ...)                                              \
  KrillOptionsRangeInt(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetReal() for an option of the open group, which -help lists with its text. */
#define PetscOptionsReal(name, text, manual, ...)                                                  \
  KrillOptionsReal(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetString() for an option of the open group, which -help lists with its text. */
#define PetscOptionsString(name, text, manual, ...)                                                \
  KrillOptionsString(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetEList() for an option of the open group, which -help lists with its text. */
#define PetscOptionsEList(name, text, manual, ...)                                                 \
  KrillOptionsEList(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetEnum() for an option of the open group, which -help lists with its text. */
#define PetscOptionsEnum(name, text, manual, ...)                                                  \
  KrillOptionsEnum(PetscOptionsObject, name, text, __VA_ARGS__)
/* Reads the name of a function of a list, for an option of the open group. */
#define PetscOptionsFList(name, text, manual, ...)                                                 \
  KrillOptionsFList(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetIntArray() for an option of the open group, which -help lists with its text. */
#define PetscOptionsIntArray(name, text, manual, ...)                                              \
  KrillOptionsIntArray(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetRealArray() for an option of the open group, which -help lists with its text. */
#define PetscOptionsRealArray(name, text, manual, ...)                                             \
  KrillOptionsRealArray(PetscOptionsObject, name, text, __VA_ARGS__)
/* PetscOptionsGetStringArray() for an option of the open group, which -help lists with its text. */
#define PetscOptionsStringArray(name, text, manual, ...)                                           \
  KrillOptionsStringArray(PetscOptionsObject, name, text, __VA_ARGS__)
#define PetscOptionsScalar PetscOptionsReal
#define PetscOptionsScalarArray PetscOptionsRealArray
#define PetscOptionsHead PetscOptionsHeadBegin
#define PetscOptionsTail PetscOptionsHeadEnd

/* What PetscOptionsHeadBegin() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsTitle(PetscOptionItems group, const char title[]);
/* What PetscOptionsName() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsName(PetscOptionItems group, const char name[],
                                             const char text[], PetscBool *given);
/* What PetscOptionsBool() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsBool(PetscOptionItems group, const char name[],
                                             const char text[], PetscBool current, PetscBool *value,
                                             PetscBool *given);
/* What PetscOptionsInt() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsInt(PetscOptionItems group, const char name[],
                                            const char text[], PetscInt current, PetscInt *value,
                                            PetscBool *given);
/* What PetscOptionsBoundedInt() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsBoundedInt(PetscOptionItems group, const char name[],
                                                   const char text[], PetscInt current,
                                                   PetscInt *value, PetscBool *given,
                                                   PetscInt least);
/* What PetscOptionsRangeInt() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsRangeInt(PetscOptionItems group, const char name[],
                                                 const char text[], PetscInt current,
                                                 PetscInt *value, PetscBool *given, PetscInt least,
                                                 PetscInt most);
/* What PetscOptionsReal() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsReal(PetscOptionItems group, const char name[],
                                             const char text[], PetscReal current, PetscReal *value,
                                             PetscBool *given);
/* What PetscOptionsString() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsString(PetscOptionItems group, const char name[],
                                               const char text[], const char current[],
                                               char value[], size_t size, PetscBool *given);
/* What PetscOptionsEList() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsEList(PetscOptionItems group, const char name[],
                                              const char text[], const char *const words[],
                                              PetscInt count, const char current[], PetscInt *value,
                                              PetscBool *given);
/* What PetscOptionsEnum() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsEnum(PetscOptionItems group, const char name[],
                                             const char text[], const char *const words[],
                                             PetscEnum current, PetscEnum *value, PetscBool *given);
/* What PetscOptionsFList() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsFList(PetscOptionItems group, const char name[],
                                              const char text[], PetscFunctionList list,
                                              const char current[], char value[], size_t size,
                                              PetscBool *given);
/* What PetscOptionsIntArray() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsIntArray(PetscOptionItems group, const char name[],
                                                 const char text[], PetscInt values[],
                                                 PetscInt *count, PetscBool *given);
/* What PetscOptionsRealArray() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsRealArray(PetscOptionItems group, const char name[],
                                                  const char text[], PetscReal values[],
                                                  PetscInt *count, PetscBool *given);
/* What PetscOptionsStringArray() calls. */
PETSC_EXTERN PetscErrorCode KrillOptionsStringArray(PetscOptionItems group, const char name[],
                                                    const char text[], char *values[],
                                                    PetscInt *count, PetscBool *given);
