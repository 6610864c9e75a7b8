/* Host memory and strings. */
#pragma once

#include <petscerror.h>
#include <string.h>

#define PETSC_MEMALIGN 64

/* What the macros below call. `result` and `pointer` are the address of any pointer. */
PETSC_EXTERN PetscErrorCode KrillAllocate(size_t count, size_t item_bytes, PetscBool clear,
                                          void *result);
PETSC_EXTERN PetscErrorCode KrillReallocate(size_t bytes, void *pointer);
PETSC_EXTERN void KrillRelease(const void *memory);
static inline PetscErrorCode KrillReleased(void *pointer) {
  void *memory;
  memcpy(&memory, pointer, sizeof memory);
  KrillRelease(memory);
  memset(pointer, 0, sizeof memory);
  return PETSC_SUCCESS;
}

/* Allocate n items for each pointer, aligned to PETSC_MEMALIGN. Calloc and New give zeros. */
#define PetscMalloc(bytes, p) KrillAllocate((size_t)(bytes), 1, PETSC_FALSE, p)
#define PetscCalloc(bytes, p) KrillAllocate((size_t)(bytes), 1, PETSC_TRUE, p)
#define PetscRealloc(bytes, p) KrillReallocate((size_t)(bytes), p)
#define PetscNew(p) PetscCalloc1(1, p)
#define PetscMalloc1(n, p) KrillAllocate((size_t)(n), sizeof **(p), PETSC_FALSE, p)
#define PetscCalloc1(n, p) KrillAllocate((size_t)(n), sizeof **(p), PETSC_TRUE, p)
#define KRILL_ALLOCATE_BOTH_(first, rest) ((first) || (rest) ? PETSC_ERR_MEM : PETSC_SUCCESS)
#define PetscMalloc2(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc1(__VA_ARGS__))
#define PetscMalloc3(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc2(__VA_ARGS__))
#define PetscMalloc4(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc3(__VA_ARGS__))
#define PetscMalloc5(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc4(__VA_ARGS__))
#define PetscMalloc6(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc5(__VA_ARGS__))
#define PetscMalloc7(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc6(__VA_ARGS__))
#define PetscCalloc2(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc1(__VA_ARGS__))
#define PetscCalloc3(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc2(__VA_ARGS__))
#define PetscCalloc4(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc3(__VA_ARGS__))
#define PetscCalloc5(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc4(__VA_ARGS__))
#define PetscCalloc6(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc5(__VA_ARGS__))
#define PetscCalloc7(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc6(__VA_ARGS__))

/* Free each pointer, which may be NULL, and set it to NULL. */
#define PetscFree(p) KrillReleased((void *)&(p))
#define PetscFree2(p, q) ((void)PetscFree(p), PetscFree(q))
#define PetscFree3(p, ...) ((void)PetscFree(p), PetscFree2(__VA_ARGS__))
#define PetscFree4(p, ...) ((void)PetscFree(p), PetscFree3(__VA_ARGS__))
#define PetscFree5(p, ...) ((void)PetscFree(p), PetscFree4(__VA_ARGS__))
#define PetscFree6(p, ...) ((void)PetscFree(p), PetscFree5(__VA_ARGS__))
#define PetscFree7(p, ...) ((void)PetscFree(p), PetscFree6(__VA_ARGS__))

/* As the C library's functions, but a pointer may be NULL when there are no bytes. */
static inline PetscErrorCode PetscMemcpy(void *to, const void *from, size_t bytes) {
  if (bytes && to != from)
    memcpy(to, from, bytes);
  return PETSC_SUCCESS;
}
static inline PetscErrorCode PetscMemmove(void *to, const void *from, size_t bytes) {
  if (bytes)
    memmove(to, from, bytes);
  return PETSC_SUCCESS;
}
static inline PetscErrorCode PetscMemzero(void *memory, size_t bytes) {
  if (bytes)
    memset(memory, 0, bytes);
  return PETSC_SUCCESS;
}
static inline PetscErrorCode PetscMemcmp(const void *a, const void *b, size_t bytes,
                                         PetscBool *same) {
  *same = !bytes || !memcmp(a, b, bytes);
  return PETSC_SUCCESS;
}
#define PetscArraycpy(to, from, n) PetscMemcpy(to, from, (size_t)(n) * sizeof *(to))
#define PetscArraymove(to, from, n) PetscMemmove(to, from, (size_t)(n) * sizeof *(to))
#define PetscArrayzero(array, n) PetscMemzero(array, (size_t)(n) * sizeof *(array))
#define PetscArraycmp(a, b, n, same) PetscMemcmp(a, b, (size_t)(n) * sizeof *(a), same)
#define PetscSafePointerPlusOffset(p, offset) ((p) ? (p) + (offset) : NULL)

/* This process's resident memory in bytes, now and at its peak. */
PETSC_EXTERN PetscErrorCode PetscMemoryGetCurrentUsage(PetscLogDouble *bytes);
PETSC_EXTERN PetscErrorCode PetscMemoryGetMaximumUsage(PetscLogDouble *bytes);
/* The bytes held through PetscMalloc() and its kin, now and at their peak. */
PETSC_EXTERN PetscErrorCode PetscMallocGetCurrentUsage(PetscLogDouble *bytes);
PETSC_EXTERN PetscErrorCode PetscMallocGetMaximumUsage(PetscLogDouble *bytes);

/* Comparisons give PETSC_TRUE for a match. NULL matches only NULL, and has length 0. */
PETSC_EXTERN PetscErrorCode PetscStrcmp(const char a[], const char b[], PetscBool *same);
PETSC_EXTERN PetscErrorCode PetscStrcasecmp(const char a[], const char b[], PetscBool *same);
PETSC_EXTERN PetscErrorCode PetscStrncmp(const char a[], const char b[], size_t n, PetscBool *same);
PETSC_EXTERN PetscErrorCode PetscStrlen(const char text[], size_t *length);
/* Copies always end in a zero byte; `size` is that of the whole buffer. */
PETSC_EXTERN PetscErrorCode PetscStrcpy(char to[], const char from[]);
PETSC_EXTERN PetscErrorCode PetscStrncpy(char to[], const char from[], size_t size);
PETSC_EXTERN PetscErrorCode PetscStrlcat(char to[], const char from[], size_t size);
/* A copy to be freed with PetscFree(); NULL gives NULL. */
PETSC_EXTERN PetscErrorCode PetscStrallocpy(const char from[], char *copy[]);
