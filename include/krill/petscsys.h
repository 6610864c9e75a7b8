/* Starting and ending, printing, and what all objects have in common. */
#pragma once

#include <petscbinary.h>
#include <petscerror.h>
#include <petsclog.h>
#include <petscmath.h>
#include <petscmemory.h>
#include <petscoptions.h>
#include <petscrandom.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The ranks that use the library: all, unless the program sets this before PetscInitialize(). */
PETSC_EXTERN MPI_Comm PETSC_COMM_WORLD;
#define PETSC_COMM_SELF MPI_COMM_SELF
/* This rank's number in PETSC_COMM_WORLD, and the number of ranks. */
PETSC_EXTERN PetscMPIInt PetscGlobalRank;
PETSC_EXTERN PetscMPIInt PetscGlobalSize;

/* Starts the library, and MPI unless the program has. Options come from `file` (may be NULL), then
   PETSC_OPTIONS, then the command line. -help prints `help`. */
PETSC_EXTERN PetscErrorCode PetscInitialize(int *argc, char ***argv, const char file[],
                                            const char help[]);
/* PetscInitialize() without a command line. */
PETSC_EXTERN PetscErrorCode PetscInitializeNoArguments(void);
/* Prints the reports that options ask for, and ends MPI if PetscInitialize() started it. */
PETSC_EXTERN PetscErrorCode PetscFinalize(void);
/* Says whether PetscInitialize() has been called, and PetscFinalize() not since. */
PETSC_EXTERN PetscErrorCode PetscInitialized(PetscBool *initialized);
/* Says whether PetscFinalize() has been called, and PetscInitialize() not since. */
PETSC_EXTERN PetscErrorCode PetscFinalized(PetscBool *finalized);
/* Has PetscFinalize() call a function; the last registered is called first. */
PETSC_EXTERN PetscErrorCode PetscRegisterFinalize(PetscErrorCode (*function)(void));
/* Writes Krill's version, and that of the PETSc API, into a buffer of `size` bytes. */
PETSC_EXTERN PetscErrorCode PetscGetVersion(char version[], size_t size);
/* Gives the version of the PETSc API. Any result may be NULL. */
PETSC_EXTERN PetscErrorCode PetscGetVersionNumber(PetscInt *major, PetscInt *minor,
                                                  PetscInt *subminor, PetscInt *release);
/* Gives the command line that PetscInitialize() was given. */
PETSC_EXTERN PetscErrorCode PetscGetArgs(int *argc, char ***argv);
/* Writes the name by which the program was started. */
PETSC_EXTERN PetscErrorCode PetscGetProgramName(char name[], size_t size);
/* Writes the PETSC_ARCH of the library, which is empty, as in an installed PETSc. */
PETSC_EXTERN PetscErrorCode PetscGetArchType(char name[], size_t size);
/* Writes the name of this rank's machine. */
PETSC_EXTERN PetscErrorCode PetscGetHostName(char name[], size_t size);
/* Gives the name of the user who runs the program, or "Unknown". */
PETSC_EXTERN PetscErrorCode PetscGetUserName(char name[], size_t size);
/* Makes a path absolute, without looking for the file. */
PETSC_EXTERN PetscErrorCode PetscGetFullPath(const char path[], char full[], size_t size);
/* Flushes a file, unless it is NULL. */
PETSC_EXTERN PetscErrorCode PetscFFlush(FILE *file);
/* Gives the least of all ranks' first numbers, and the greatest of their second. Collective. */
PETSC_EXTERN PetscErrorCode PetscGlobalMinMaxInt(MPI_Comm comm, const PetscInt own[2],
                                                 PetscInt all[2]);
/* PetscGlobalMinMaxInt() for real numbers. */
PETSC_EXTERN PetscErrorCode PetscGlobalMinMaxReal(MPI_Comm comm, const PetscReal own[2],
                                                  PetscReal all[2]);
/* Writes the local date and time, as in "Mon Jan  4 09:30:00 2027". */
PETSC_EXTERN PetscErrorCode PetscGetDate(char date[], size_t size);
/* Writes the path of the current folder. */
PETSC_EXTERN PetscErrorCode PetscGetWorkingDirectory(char path[], size_t size);
/* Says whether this rank finds a file that it may read ('r'), write ('w'), run ('x') or at all (0).
 */
PETSC_EXTERN PetscErrorCode PetscTestFile(const char path[], char mode, PetscBool *found);
/* PetscTestFile() for a folder. */
PETSC_EXTERN PetscErrorCode PetscTestDirectory(const char path[], char mode, PetscBool *found);
/* Makes a folder, unless it exists. */
PETSC_EXTERN PetscErrorCode PetscMkdir(const char path[]);
/* Does nothing, since Krill handles no signals unless it is asked to. */
#define PetscPopSignalHandler() PETSC_SUCCESS
/* Pauses this rank. */
PETSC_EXTERN PetscErrorCode PetscSleep(PetscReal seconds);

/* Works out whichever of the local and the global size is PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode PetscSplitOwnership(MPI_Comm comm, PetscInt *local, PetscInt *global);
/* PetscSplitOwnership(), with local sizes that are multiples of `block`. */
PETSC_EXTERN PetscErrorCode PetscSplitOwnershipBlock(MPI_Comm comm, PetscInt block, PetscInt *local,
                                                     PetscInt *global);
/* Waits for all ranks of an object, or of PETSC_COMM_WORLD for NULL. */
PETSC_EXTERN PetscErrorCode PetscBarrier(PetscObject object);
/* Lets the ranks pass in their order, `group` at a time, up to PetscSequentialPhaseEnd(). */
PETSC_EXTERN PetscErrorCode PetscSequentialPhaseBegin(MPI_Comm comm, PetscMPIInt group);
/* Lets the next ranks pass PetscSequentialPhaseBegin(). */
PETSC_EXTERN PetscErrorCode PetscSequentialPhaseEnd(MPI_Comm comm, PetscMPIInt group);
/* Gives the duplicate of a communicator that its objects share, and a fresh tag unless that is
   NULL. Messages on it match neither Krill's nor those on the original. */
PETSC_EXTERN PetscErrorCode PetscCommDuplicate(MPI_Comm comm, MPI_Comm *duplicate,
                                               PetscMPIInt *first_tag);
/* Gives back what PetscCommDuplicate() gave. */
PETSC_EXTERN PetscErrorCode PetscCommDestroy(MPI_Comm *duplicate);
/* A fresh tag for messages on such a duplicate. All of its ranks must ask. */
PETSC_EXTERN PetscErrorCode PetscCommGetNewTag(MPI_Comm comm, PetscMPIInt *tag);
/* A fresh tag for messages on an object's communicator. All of its ranks must ask. */
PETSC_EXTERN PetscErrorCode PetscObjectGetNewTag(PetscObject object, PetscMPIInt *tag);
/* MPI_Allreduce(), counted in -log_view. Other ranks may call MPI_Allreduce() itself. */
PETSC_EXTERN int KrillAllreduce(const void *mine, void *result, PetscCount count, MPI_Datatype type,
                                MPI_Op op, MPI_Comm comm);
#define MPIU_Allreduce KrillAllreduce
/* The MPI type of two PetscInts. With 64-bit indices it does not serve for MPI_MAXLOC. */
PETSC_EXTERN MPI_Datatype KrillIntPairType(void);
#define MPIU_2INT KrillIntPairType()

/* Converts to a PetscInt, and refuses a value that does not fit. */
PETSC_EXTERN PetscErrorCode PetscIntCast(PetscInt64 value, PetscInt *result);
/* Converts to an int, and refuses a value that does not fit. */
PETSC_EXTERN PetscErrorCode PetscMPIIntCast(PetscInt64 value, PetscMPIInt *result);
#define PetscBLASIntCast PetscMPIIntCast

/* Sorts integers in place, in ascending order. */
PETSC_EXTERN PetscErrorCode PetscSortInt(PetscCount count, PetscInt values[]);
/* Sorts real numbers in place, in ascending order. */
PETSC_EXTERN PetscErrorCode PetscSortReal(PetscCount count, PetscReal values[]);
/* Sorts integer keys in ascending order, and moves an array of integers along with them. */
PETSC_EXTERN PetscErrorCode PetscSortIntWithArray(PetscCount count, PetscInt keys[],
                                                  PetscInt values[]);
/* Sorts integer keys in ascending order, and moves an array of scalars along with them. */
PETSC_EXTERN PetscErrorCode PetscSortIntWithScalarArray(PetscCount count, PetscInt keys[],
                                                        PetscScalar values[]);
/* Sorts integers, and moves the items of two other arrays with them. */
PETSC_EXTERN PetscErrorCode PetscSortIntWithArrayPair(PetscCount count, PetscInt keys[],
                                                      PetscInt first[], PetscInt second[]);
/* Sorts real numbers, and moves the items of another array with them. */
PETSC_EXTERN PetscErrorCode PetscSortRealWithArrayInt(PetscCount count, PetscReal keys[],
                                                      PetscInt values[]);
/* PetscSortInt() for ranks and other integers of MPI. */
PETSC_EXTERN PetscErrorCode PetscSortMPIInt(PetscCount count, PetscMPIInt values[]);
/* Says whether integers never decrease. */
PETSC_EXTERN PetscErrorCode PetscSortedInt(PetscCount count, const PetscInt values[],
                                           PetscBool *sorted);
/* Sorts `order`, which starts as 0, 1, ..., so that values[order[k]] ascends. */
PETSC_EXTERN PetscErrorCode PetscSortIntWithPermutation(PetscInt count, const PetscInt values[],
                                                        PetscInt order[]);
/* PetscSortIntWithPermutation() for real numbers. */
PETSC_EXTERN PetscErrorCode PetscSortRealWithPermutation(PetscInt count, const PetscReal values[],
                                                         PetscInt order[]);
/* Sorts integers in ascending order, drops repeats, and updates the count. */
PETSC_EXTERN PetscErrorCode PetscSortRemoveDupsInt(PetscInt *count, PetscInt values[]);
/* The position of a key in a sorted array, or -(p + 1) if it is missing and belongs at p. */
PETSC_EXTERN PetscErrorCode PetscFindInt(PetscInt key, PetscCount count, const PetscInt values[],
                                         PetscInt *position);

/* The stream that the library prints to; at first stdout. */
PETSC_EXTERN FILE *PETSC_STDOUT;
/* The stream of PETSC_VIEWER_STDERR_(); at first stderr. */
PETSC_EXTERN FILE *PETSC_STDERR;
/* printf() on the first rank. Here and below, a plain %g shows a whole number with a point: "1." */
PETSC_EXTERN PetscErrorCode PetscPrintf(MPI_Comm comm, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);
/* fprintf() on the first rank. */
PETSC_EXTERN PetscErrorCode PetscFPrintf(MPI_Comm comm, FILE *file, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(3, 4);
/* snprintf(), with the %g of PetscPrintf(). */
PETSC_EXTERN PetscErrorCode PetscSNPrintf(char text[], size_t size, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(3, 4);
/* printf() on every rank; the text appears in order of rank at PetscSynchronizedFlush(). */
PETSC_EXTERN PetscErrorCode PetscSynchronizedPrintf(MPI_Comm comm, const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);
/* fprintf() on every rank; the text appears in order of rank at PetscSynchronizedFlush(). */
PETSC_EXTERN PetscErrorCode PetscSynchronizedFPrintf(MPI_Comm comm, FILE *file, const char format[],
                                                     ...) PETSC_ATTRIBUTE_FORMAT(3, 4);
/* Writes the synchronized text of all ranks to the first rank's file. Collective. */
PETSC_EXTERN PetscErrorCode PetscSynchronizedFlush(MPI_Comm comm, FILE *file);
/* The first rank opens the file as fopen() does, and the others get NULL without waiting for it. */
PETSC_EXTERN PetscErrorCode PetscFOpen(MPI_Comm comm, const char name[], const char mode[],
                                       FILE **file);
/* Closes a file from PetscFOpen(), and reports a failed write. */
PETSC_EXTERN PetscErrorCode PetscFClose(MPI_Comm comm, FILE *file);
/* Prints only under -info. The object may be NULL. */
#define PetscInfo(object, ...) KrillInfo(__func__, __VA_ARGS__)
/* What PetscInfo() calls. */
PETSC_EXTERN PetscErrorCode KrillInfo(const char function[], const char format[], ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);

/* The communicator of an object. Here and below, any object may be cast to PetscObject. */
PETSC_EXTERN MPI_Comm PetscObjectComm(PetscObject object);
/* A duplicate of the communicator that the object was created on, which lasts as long as it. */
PETSC_EXTERN PetscErrorCode PetscObjectGetComm(PetscObject object, MPI_Comm *comm);
/* Names an object, for viewers and messages. */
PETSC_EXTERN PetscErrorCode PetscObjectSetName(PetscObject object, const char name[]);
/* Gives an object's name, and makes one up if it has none. */
PETSC_EXTERN PetscErrorCode PetscObjectGetName(PetscObject object, const char *name[]);
/* Gives the name of an object's type, or NULL if that is not set. */
PETSC_EXTERN PetscErrorCode PetscObjectGetType(PetscObject object, const char *type[]);
/* Gives the name of an object's class, such as "Vec". */
PETSC_EXTERN PetscErrorCode PetscObjectGetClassName(PetscObject object, const char *name[]);
/* Gives a number that no other object of this rank ever has. */
PETSC_EXTERN PetscErrorCode PetscObjectGetId(PetscObject object, PetscObjectId *id);
/* Gives the number of references to an object. */
PETSC_EXTERN PetscErrorCode PetscObjectGetReference(PetscObject object, PetscInt *count);
/* Prints the two lines with which the view of an object starts, if the viewer is for text. */
PETSC_EXTERN PetscErrorCode PetscObjectPrintClassNamePrefixType(PetscObject object,
                                                                PetscViewer viewer);
/* Says whether an object has this type. A NULL object has none. */
PETSC_EXTERN PetscErrorCode PetscObjectTypeCompare(PetscObject object, const char type[],
                                                   PetscBool *same);
/* Says whether an object has one of the listed types. The list ends with "". */
PETSC_EXTERN PetscErrorCode PetscObjectTypeCompareAny(PetscObject object, PetscBool *same,
                                                      const char type[], ...);
/* Takes a reference to an object, which lives until the last is dropped. NULL is allowed. */
PETSC_EXTERN PetscErrorCode PetscObjectReference(PetscObject object);
/* Drops a reference to an object. NULL is allowed. */
PETSC_EXTERN PetscErrorCode PetscObjectDereference(PetscObject object);
/* Releases an object of any class, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PetscObjectDestroy(PetscObject *object);
/* Gives the number of tabs by which the object's monitors are indented. */
PETSC_EXTERN PetscErrorCode PetscObjectGetTabLevel(PetscObject object, PetscInt *tabs);
/* Sets the number of tabs by which the object's monitors are indented. */
PETSC_EXTERN PetscErrorCode PetscObjectSetTabLevel(PetscObject object, PetscInt tabs);
/* Indents the object's monitors by `tabs` more than those of `parent`. */
PETSC_EXTERN PetscErrorCode PetscObjectIncrementTabLevel(PetscObject object, PetscObject parent,
                                                         PetscInt tabs);
/* Sets the prefix of the object's options. */
PETSC_EXTERN PetscErrorCode PetscObjectSetOptionsPrefix(PetscObject object, const char prefix[]);
/* Appends to the prefix of the object's options. */
PETSC_EXTERN PetscErrorCode PetscObjectAppendOptionsPrefix(PetscObject object, const char prefix[]);
/* Gives the prefix of the object's options, or NULL. */
PETSC_EXTERN PetscErrorCode PetscObjectGetOptionsPrefix(PetscObject object, const char *prefix[]);
/* Views an object of any class; a NULL viewer is standard output. */
PETSC_EXTERN PetscErrorCode PetscObjectView(PetscObject object, PetscViewer viewer);
/* Views an object if the option is given, with the prefix of `prefixed` or else its own. */
PETSC_EXTERN PetscErrorCode PetscObjectViewFromOptions(PetscObject object, PetscObject prefixed,
                                                       const char name[]);
/* Keeps a reference to `other` on an object, under a name. NULL removes it. */
PETSC_EXTERN PetscErrorCode PetscObjectCompose(PetscObject object, const char name[],
                                               PetscObject other);
/* Gives the object that was composed under this name, or NULL. */
PETSC_EXTERN PetscErrorCode PetscObjectQuery(PetscObject object, const char name[],
                                             PetscObject *other);
/* Keeps a function on an object under a name. NULL removes it. */
#define PetscObjectComposeFunction(object, name, function)                                         \
  KrillObjectComposeFunction(object, name, (PetscVoidFn *)(function))
/* Gives the function of PetscObjectComposeFunction(), or NULL, through the address of a pointer. */
#define PetscObjectQueryFunction(object, name, function)                                           \
  KrillObjectQueryFunction(object, name, (void *)(function))
/* What PetscObjectComposeFunction() calls. */
PETSC_EXTERN PetscErrorCode KrillObjectComposeFunction(PetscObject object, const char name[],
                                                       PetscVoidFn *function);
/* What PetscObjectQueryFunction() calls. */
PETSC_EXTERN PetscErrorCode KrillObjectQueryFunction(PetscObject object, const char name[],
                                                     void *function);

/* Makes an object that holds a user's pointer, so that this can be composed with another object. */
PETSC_EXTERN PetscErrorCode PetscContainerCreate(MPI_Comm comm, PetscContainer *container);
/* Puts a pointer in a container. */
PETSC_EXTERN PetscErrorCode PetscContainerSetPointer(PetscContainer container, void *pointer);
/* Gives a container's pointer; pass the address of a pointer of any type. */
PETSC_EXTERN PetscErrorCode PetscContainerGetPointer(PetscContainer container, PetscCtxRt pointer);
/* Sets the function that frees the pointer when the container is destroyed. */
PETSC_EXTERN PetscErrorCode PetscContainerSetCtxDestroy(PetscContainer container,
                                                        PetscCtxDestroyFn *destroy);
/* Releases a container, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PetscContainerDestroy(PetscContainer *container);
/* A PetscCtxDestroyFn that calls PetscFree(). */
PETSC_EXTERN PetscErrorCode PetscCtxDestroyDefault(PetscCtxRt context);

/* Adds a function to a list under a name, or replaces it. A list starts as NULL. */
#define PetscFunctionListAdd(list, name, function)                                                 \
  KrillFunctionListAdd(list, name, (PetscVoidFn *)(function))
/* Gives the function of this name in a list, or NULL. */
#define PetscFunctionListFind(list, name, function)                                                \
  KrillFunctionListFind(list, name, (void *)(function))
/* What PetscFunctionListAdd() calls. */
PETSC_EXTERN PetscErrorCode KrillFunctionListAdd(PetscFunctionList *list, const char name[],
                                                 PetscVoidFn *function);
/* What PetscFunctionListFind() calls. */
PETSC_EXTERN PetscErrorCode KrillFunctionListFind(PetscFunctionList list, const char name[],
                                                  void *function);
/* Frees a list of functions, and sets it to NULL. */
PETSC_EXTERN PetscErrorCode PetscFunctionListDestroy(PetscFunctionList *list);

/* The names of values, as PetscOptionsEnum() takes them. */
PETSC_EXTERN const char *const PetscBools[];
PETSC_EXTERN const char *const PetscFileModes[];

#include <petscviewer.h>

#include <petscdraw.h>
