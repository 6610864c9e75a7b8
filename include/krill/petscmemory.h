/* Host memory and strings. */
#pragma once

#include <petscerror.h>
#include <string.h>

#define PETSC_MEMALIGN 64

/* What PetscMalloc() and its kin call. `result` is the address of any pointer. */
PETSC_EXTERN PetscErrorCode KrillAllocate(size_t count, size_t item_bytes, PetscBool clear,
                                          void *result);
/* What PetscRealloc() calls. `pointer` is the address of any pointer. */
PETSC_EXTERN PetscErrorCode KrillReallocate(size_t bytes, void *pointer);
/* Frees memory from KrillAllocate(). */
PETSC_EXTERN void KrillRelease(const void *memory);
/* What PetscFree() calls: frees the pointer at this address, and sets it to NULL. */
static inline PetscErrorCode KrillReleased(void *pointer) {
  void *memory;
  memcpy(&memory, pointer, sizeof memory);
  KrillRelease(memory);
  memset(pointer, 0, sizeof memory);
  return PETSC_SUCCESS;
}

/* Sets *p to `bytes` bytes of new memory, aligned to PETSC_MEMALIGN. */
#define PetscMalloc(bytes, p) KrillAllocate((size_t)(bytes), 1, PETSC_FALSE, p)
/* Sets *p to `bytes` bytes of zeroed memory, aligned to PETSC_MEMALIGN. */
#define PetscCalloc(bytes, p) KrillAllocate((size_t)(bytes), 1, PETSC_TRUE, p)
/* Changes the size of the memory at *p, and keeps its contents. */
#define PetscRealloc(bytes, p) KrillReallocate((size_t)(bytes), p)
/* Sets *p to one zeroed item of its type. */
#define PetscNew(p) PetscCalloc1(1, p)
/* Sets *p to a new array of n items of its type. */
#define PetscMalloc1(n, p) KrillAllocate((size_t)(n), sizeof **(p), PETSC_FALSE, p)
/* Sets *p to a zeroed array of n items of its type. */
#define PetscCalloc1(n, p) KrillAllocate((size_t)(n), sizeof **(p), PETSC_TRUE, p)
#define KRILL_ALLOCATE_BOTH_(first, rest) ((first) || (rest) ? PETSC_ERR_MEM : PETSC_SUCCESS)
/* PetscMalloc1() for two arrays, each given as a count and a pointer. */
#define PetscMalloc2(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc1(__VA_ARGS__))
/* PetscMalloc1() for three arrays, each given as a count and a pointer. */
#define PetscMalloc3(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc2(__VA_ARGS__))
/* PetscMalloc1() for four arrays, each given as a count and a pointer. */
#define PetscMalloc4(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc3(__VA_ARGS__))
/* PetscMalloc1() for five arrays, each given as a count and a pointer. */
#define PetscMalloc5(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc4(__VA_ARGS__))
/* PetscMalloc1() for six arrays, each given as a count and a pointer. */
#define PetscMalloc6(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc5(__VA_ARGS__))
/* PetscMalloc1() for seven arrays, each given as a count and a pointer. */
#define PetscMalloc7(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscMalloc1(n, p), PetscMalloc6(__VA_ARGS__))
/* PetscCalloc1() for two arrays, each given as a count and a pointer. */
#define PetscCalloc2(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc1(__VA_ARGS__))
/* PetscCalloc1() for three arrays, each given as a count and a pointer. */
#define PetscCalloc3(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc2(__VA_ARGS__))
/* PetscCalloc1() for four arrays, each given as a count and a pointer. */
#define PetscCalloc4(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc3(__VA_ARGS__))
/* PetscCalloc1() for five arrays, each given as a count and a pointer. */
#define PetscCalloc5(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc4(__VA_ARGS__))
/* PetscCalloc1() for six arrays, each given as a count and a pointer. */
#define PetscCalloc6(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc5(__VA_ARGS__))
/* PetscCalloc1() for seven arrays, each given as a count and a pointer. */
#define PetscCalloc7(n, p, ...) KRILL_ALLOCATE_BOTH_(PetscCalloc1(n, p), PetscCalloc6(__VA_ARGS__))

/* Frees a pointer, which may be NULL, and sets it to NULL. */
#define PetscFree(p) KrillReleased((void *)&(p))
/* PetscFree() for two pointers. */
#define PetscFree2(p, q) ((void)PetscFree(p), PetscFree(q))
/* PetscFree() for three pointers. */
#define PetscFree3(p, ...) ((void)PetscFree(p), PetscFree2(__VA_ARGS__))
/* PetscFree() for four pointers. */
#define PetscFree4(p, ...) ((void)PetscFree(p), PetscFree3(__VA_ARGS__))
/* PetscFree() for five pointers. */
#define PetscFree5(p, ...) ((void)PetscFree(p), PetscFree4(__VA_ARGS__))
/* PetscFree() for six pointers. */
#define PetscFree6(p, ...) ((void)PetscFree(p), PetscFree5(__VA_ARGS__))
/* PetscFree() for seven pointers. */
#define PetscFree7(p, ...) ((void)PetscFree(p), PetscFree6(__VA_ARGS__))

/* memcpy(), but a pointer may be NULL when there are no bytes. */
static inline PetscErrorCode PetscMemcpy(void *to, const void *from, size_t bytes) {
  if (bytes && to != from)
    memcpy(to, from, bytes);
  return PETSC_SUCCESS;
}
/* memmove(), but a pointer may be NULL when there are no bytes. */
static inline PetscErrorCode PetscMemmove(void *to, const void *from, size_t bytes) {
  if (bytes)
    memmove(to, from, bytes);
  return PETSC_SUCCESS;
}
/* Sets bytes to zero. */
static inline PetscErrorCode PetscMemzero(void *memory, size_t bytes) {
  if (bytes)
    memset(memory, 0, bytes);
  return PETSC_SUCCESS;
}
/* Says whether two ranges of memory hold the same bytes. */
static inline PetscErrorCode PetscMemcmp(const void *a, const void *b, size_t bytes,
                                         PetscBool *same) {
  *same = !bytes || !memcmp(a, b, bytes);
  return PETSC_SUCCESS;
}
/* Copies n items between arrays that do not overlap. */
#define PetscArraycpy(to, from, n) PetscMemcpy(to, from, (size_t)(n) * sizeof *(to))
/* Copies n items between arrays that may overlap. */
#define PetscArraymove(to, from, n) PetscMemmove(to, from, (size_t)(n) * sizeof *(to))
/* Sets n items to zero. */
#define PetscArrayzero(array, n) PetscMemzero(array, (size_t)(n) * sizeof *(array))
/* Says whether two arrays hold the same n items, byte for byte. */
#define PetscArraycmp(a, b, n, same) PetscMemcmp(a, b, (size_t)(n) * sizeof *(a), same)
/* p + offset, or NULL if p is NULL. */
#define PetscSafePointerPlusOffset(p, offset) ((p) ? (p) + (offset) : NULL)

/* Gives this process's resident memory, in bytes. */
PETSC_EXTERN PetscErrorCode PetscMemoryGetCurrentUsage(PetscLogDouble *bytes);
/* Gives the peak of this process's resident memory, in bytes. */
PETSC_EXTERN PetscErrorCode PetscMemoryGetMaximumUsage(PetscLogDouble *bytes);
/* Does nothing, since the peak is always known. */
#define PetscMemorySetGetMaximumUsage() PETSC_SUCCESS
/* Gives the bytes that this rank holds through PetscMalloc() and its kin. */
PETSC_EXTERN PetscErrorCode PetscMallocGetCurrentUsage(PetscLogDouble *bytes);
/* Gives the peak of PetscMallocGetCurrentUsage(). */
PETSC_EXTERN PetscErrorCode PetscMallocGetMaximumUsage(PetscLogDouble *bytes);

/* Says whether two strings are the same. NULL matches only NULL. */
PETSC_EXTERN PetscErrorCode PetscStrcmp(const char a[], const char b[], PetscBool *same);
/* Says whether two strings are the same, in any letter case. NULL matches only NULL. */
PETSC_EXTERN PetscErrorCode PetscStrcasecmp(const char a[], const char b[], PetscBool *same);
/* Says whether the first n characters of two strings are the same. */
PETSC_EXTERN PetscErrorCode PetscStrncmp(const char a[], const char b[], size_t n, PetscBool *same);
/* Gives the length of a string; that of NULL is 0. */
PETSC_EXTERN PetscErrorCode PetscStrlen(const char text[], size_t *length);
/* Turns a string's ASCII letters into lower case. */
PETSC_EXTERN PetscErrorCode PetscStrtolower(char text[]);
/* Turns a string's ASCII letters into upper case. */
PETSC_EXTERN PetscErrorCode PetscStrtoupper(char text[]);
/* Appends to a string, which must have room. */
PETSC_EXTERN PetscErrorCode PetscStrcat(char text[], const char more[]);
/* Copies a string, with its closing zero byte. */
PETSC_EXTERN PetscErrorCode PetscStrcpy(char to[], const char from[]);
/* Copies what fits of a string into a buffer of `size` bytes, and always ends it with a zero
   byte. */
PETSC_EXTERN PetscErrorCode PetscStrncpy(char to[], const char from[], size_t size);
/* Appends what fits of a string to a buffer of `size` bytes, and always ends it with a zero
   byte. */
PETSC_EXTERN PetscErrorCode PetscStrlcat(char to[], const char from[], size_t size);
/* Makes a copy of a string, to be freed with PetscFree(). NULL gives NULL. */
PETSC_EXTERN PetscErrorCode PetscStrallocpy(const char from[], char *copy[]);
/* Gives the first place of `part` in a string, or NULL. */
PETSC_EXTERN PetscErrorCode PetscStrstr(const char text[], const char part[], char *found[]);
/* Gives the first place of a character in a string, or NULL. */
PETSC_EXTERN PetscErrorCode PetscStrchr(const char text[], char letter, char *found[]);
/* Gives what follows the last such character in a string, or the whole string if it has none. */
PETSC_EXTERN PetscErrorCode PetscStrrchr(const char text[], char letter, char *rest[]);
/* Says whether a string begins with another. */
PETSC_EXTERN PetscErrorCode PetscStrbeginswith(const char text[], const char start[],
                                               PetscBool *does);
/* Says whether a string ends with another. */
PETSC_EXTERN PetscErrorCode PetscStrendswith(const char text[], const char end[], PetscBool *does);
