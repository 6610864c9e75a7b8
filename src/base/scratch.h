/* Work arrays that are freed when their block ends, also if an error ends it. */
#pragma once

#include <petscsys.h>

/* Marks a pointer, which must start as NULL or as memory from PetscMalloc. */
#define SCOPED __attribute__((cleanup(scratch_leave)))
static inline void scratch_leave(void *pointer) {
  (void)KrillReleased(pointer);
}

/* Declare `name` and allocate `count` items for it: with any contents, or with zeros. */
#define SCRATCH(Type, name, count)                                                                 \
  SCOPED Type *name = NULL;                                                                        \
  PetscCall(PetscMalloc1(count, &name))
#define SCRATCH_ZEROS(Type, name, count)                                                           \
  SCOPED Type *name = NULL;                                                                        \
  PetscCall(PetscCalloc1(count, &name))
