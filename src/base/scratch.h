/* The idioms of every layer: work arrays, checks on arguments, and synonyms. */
#pragma once

#include <petscsys.h>

/* Marks a pointer, NULL or from PetscMalloc, to be freed when its block ends, even by an error.
   A struct that starts with such a pointer will do too. */
#define SCOPED __attribute__((cleanup(scratch_leave)))
static inline void scratch_leave(void *pointer) {
  (void)KrillReleased(pointer);
}

/* The same for a variable that `function` empties, given its address: a Layout or Parcels, say. */
#define SCOPED_BY(function) __attribute__((cleanup(function)))

/* Declare `name` and allocate `count` items for it: with any contents, or with zeros. */
#define SCRATCH(Type, name, count)                                                                 \
  SCOPED Type *name = NULL;                                                                        \
  PetscCall(PetscMalloc1(count, &name))
#define SCRATCH_ZEROS(Type, name, count)                                                           \
  SCOPED Type *name = NULL;                                                                        \
  PetscCall(PetscCalloc1(count, &name))

/* Makes room for `count` items in an array that is NULL or from PetscMalloc, and keeps its items.
   The room doubles, so appending one at a time is cheap. */
#define GROW(array, count) memory_reserve((size_t)(count) * sizeof *(array), (void *)&(array))
PetscErrorCode memory_reserve(size_t bytes, void *pointer);

/* A memcpy() of one item, with no call for the usual sizes. */
static inline void copy_item(void *to, size_t to_index, const void *from, size_t from_index,
                             size_t bytes) {
  if (bytes == sizeof(int))
    memmove((int *)to + to_index, (const int *)from + from_index, sizeof(int));
  else if (bytes == sizeof(double))
    memmove((double *)to + to_index, (const double *)from + from_index, sizeof(double));
  else
    memmove((char *)to + to_index * bytes, (const char *)from + from_index * bytes, bytes);
}

#define CHECK_POINTER(argument)                                                                    \
  PetscCheck(argument, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "Argument %s must not be NULL",        \
             #argument)

/* Refuses a value that an enumeration does not have. */
#define CHECK_ENUM(value, first, last)                                                             \
  PetscCheck((int)(value) >= (first) && (int)(value) <= (last), PETSC_COMM_SELF,                   \
             PETSC_ERR_ARG_OUTOFRANGE, "Argument %s is %d, which names nothing", #value,           \
             (int)(value))

/* Refuses a NULL array, unless it has no items. */
#define CHECK_ARRAY(argument, count)                                                               \
  PetscCheck((argument) || (count) <= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,                      \
             "Argument %s must not be NULL", #argument)

/* Stores a result that the caller may decline by passing NULL. */
#define GIVE(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

/* Defines a public function as another name for one of this file. */
#define ALIAS(name, original) __typeof__(original) name __attribute__((alias(#original)))
