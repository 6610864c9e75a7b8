/* The basic types and constants, and the handle of every class. */
#pragma once

#include <inttypes.h>
#include <krillconf.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define MPICH_SKIP_MPICXX 1
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>

/* The release of PETSc whose API this is. */
#define PETSC_VERSION_MAJOR 3
#define PETSC_VERSION_MINOR 26
#define PETSC_VERSION_SUBMINOR 0
#define PETSC_VERSION_RELEASE 1
#define KRILL_API_MINUS_(major, minor, subminor)                                                   \
  ((PETSC_VERSION_MAJOR - (major)) * 10000 + (PETSC_VERSION_MINOR - (minor)) * 100 +               \
   PETSC_VERSION_SUBMINOR - (subminor))
/* Whether the version of the PETSc API is this one. */
#define PETSC_VERSION_EQ(major, minor, subminor) (KRILL_API_MINUS_(major, minor, subminor) == 0)
/* Whether the version of the PETSc API is older than this one. */
#define PETSC_VERSION_LT(major, minor, subminor) (KRILL_API_MINUS_(major, minor, subminor) < 0)
/* Whether the version of the PETSc API is this one or older. */
#define PETSC_VERSION_LE(major, minor, subminor) (KRILL_API_MINUS_(major, minor, subminor) <= 0)
/* Whether the version of the PETSc API is newer than this one. */
#define PETSC_VERSION_GT(major, minor, subminor) (KRILL_API_MINUS_(major, minor, subminor) > 0)
/* Whether the version of the PETSc API is this one or newer. */
#define PETSC_VERSION_GE(major, minor, subminor) (KRILL_API_MINUS_(major, minor, subminor) >= 0)

#define PETSC_USE_REAL_DOUBLE 1
#define PETSC_USE_LOG 1
#ifdef KRILL_HAVE_CUDA
#define PETSC_HAVE_CUDA 1
#endif
#ifdef KRILL_HAVE_HDF5
#define PETSC_HAVE_HDF5 1
#endif

/* PetscDefined(USE_LOG) is 1 if PETSC_USE_LOG is defined as 1, and 0 if it is not defined. */
#define PetscDefined(feature) KRILL_IS_ONE_(PETSC_##feature)
#define KRILL_IS_ONE_(value) KRILL_PROBE_(value)
#define KRILL_PROBE_(value) KRILL_SECOND_(KRILL_SHIFT_IF_##value, 0, 0)
#define KRILL_SHIFT_IF_1 0, 1
#define KRILL_SECOND_(...) KRILL_PICK_SECOND_(__VA_ARGS__)
#define KRILL_PICK_SECOND_(first, second, ...) second

#ifdef __cplusplus
#define PETSC_EXTERN extern "C" __attribute__((visibility("default")))
#define PETSC_INTERN extern "C" __attribute__((visibility("hidden")))
#else
#define PETSC_EXTERN extern __attribute__((visibility("default")))
#define PETSC_INTERN extern __attribute__((visibility("hidden")))
#endif
#define PETSC_UNUSED __attribute__((unused))
#define PETSC_RESTRICT __restrict
#define PETSC_STATIC_INLINE static inline
#define PETSC_NULLPTR NULL
#define PETSC_NULL NULL
#define PETSC_IGNORE NULL
#define PETSC_FUNCTION_NAME __func__
/* Has the compiler check a function's arguments against its printf() format. */
#define PETSC_ATTRIBUTE_FORMAT(text, first) __attribute__((format(printf, text, first)))
/* The number of items in an array whose size the compiler knows. */
#define PETSC_STATIC_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* A macro's value, as a string. */
#define PetscStringize(value) PetscStringize_(value)
/* The argument as it is written, as a string. */
#define PetscStringize_(text) #text
/* A condition, with the hint that it usually holds. */
#define PetscLikely(condition) __builtin_expect(!!(condition), 1)
/* A condition, with the hint that it seldom holds. */
#define PetscUnlikely(condition) __builtin_expect(!!(condition), 0)
#define PetscPragmaSIMD

typedef int PetscErrorCode;
typedef int PetscMPIInt;
typedef int PetscBLASInt;
typedef int PetscClassId;
typedef int32_t PetscInt32;
typedef int64_t PetscInt64;
typedef ptrdiff_t PetscCount;
typedef double PetscReal;
typedef double PetscScalar;
typedef double MatScalar;
typedef double PetscLogDouble;
typedef PetscInt64 PetscObjectId;
typedef PetscInt64 PetscObjectState;

#ifdef PETSC_USE_64BIT_INDICES
typedef int64_t PetscInt;
#define PetscInt_FMT PRId64
#define MPIU_INT MPI_INT64_T
#define PETSC_INT_MAX INT64_MAX
#else
typedef int PetscInt;
#define PetscInt_FMT "d"
#define MPIU_INT MPI_INT
#define PETSC_INT_MAX INT_MAX
#endif
#define PETSC_INT_MIN (-PETSC_INT_MAX - 1)
#define PETSC_MAX_INT PETSC_INT_MAX
#define PETSC_MIN_INT PETSC_INT_MIN
#define PETSC_MPI_INT_MAX INT_MAX
#define PetscInt64_FMT PRId64
#define PetscCount_FMT "td"

typedef bool PetscBool;
#define PETSC_TRUE true
#define PETSC_FALSE false
/* The negation of a PetscBool. */
#define PetscNot(flag) (!(flag))
typedef enum { PETSC_BOOL3_UNKNOWN = -1, PETSC_BOOL3_FALSE, PETSC_BOOL3_TRUE } PetscBool3;
/* Stands for any enumeration. */
typedef enum { ENUM_DUMMY } PetscEnum;

#define MPIU_INT64 MPI_INT64_T
#define MPIU_COUNT MPI_AINT
#define MPIU_REAL MPI_DOUBLE
#define MPIU_SCALAR MPI_DOUBLE
#define MPIU_PETSCLOGDOUBLE MPI_DOUBLE
#define MPIU_BOOL MPI_C_BOOL
#define MPIU_ENUM MPI_INT
#define MPIU_SUM MPI_SUM
#define MPIU_MAX MPI_MAX
#define MPIU_MIN MPI_MIN

/* In place of a size or a tolerance: let the library choose, keep the present value, no limit. */
#define PETSC_DECIDE (-1)
#define PETSC_DETERMINE PETSC_DECIDE
#define PETSC_CURRENT (-2)
#define PETSC_DEFAULT PETSC_CURRENT
#define PETSC_UNLIMITED (-3)

#define PETSC_MAX_PATH_LEN 4096
#define PETSC_MAX_OPTION_NAME 512

typedef enum {
  NOT_SET_VALUES,
  INSERT_VALUES,
  ADD_VALUES,
  MAX_VALUES,
  MIN_VALUES,
  INSERT_ALL_VALUES,
  ADD_ALL_VALUES,
  INSERT_BC_VALUES,
  ADD_BC_VALUES
} InsertMode;

/* What becomes of an array handed to an object: copied, freed by the object, or only used. */
typedef enum { PETSC_COPY_VALUES, PETSC_OWN_POINTER, PETSC_USE_POINTER } PetscCopyMode;

typedef enum {
  PETSC_MEMTYPE_HOST = 0,
  PETSC_MEMTYPE_DEVICE = 1,
  PETSC_MEMTYPE_CUDA = 1
} PetscMemType;
/* Whether a PetscMemType is host memory. */
#define PetscMemTypeHost(type) ((type) == PETSC_MEMTYPE_HOST)
/* Whether a PetscMemType is device memory. */
#define PetscMemTypeDevice(type) ((type) == PETSC_MEMTYPE_DEVICE)
/* Whether a PetscMemType is CUDA memory. */
#define PetscMemTypeCUDA(type) ((type) == PETSC_MEMTYPE_CUDA)

/* Which side holds an object's current values. */
typedef enum {
  PETSC_OFFLOAD_UNALLOCATED,
  PETSC_OFFLOAD_CPU,
  PETSC_OFFLOAD_GPU,
  PETSC_OFFLOAD_BOTH
} PetscOffloadMask;

typedef enum {
  FILE_MODE_UNDEFINED = -1,
  FILE_MODE_READ,
  FILE_MODE_WRITE,
  FILE_MODE_APPEND,
  FILE_MODE_UPDATE,
  FILE_MODE_APPEND_UPDATE
} PetscFileMode;

typedef enum {
  PETSC_DATATYPE_UNKNOWN = 0,
  PETSC_DOUBLE = 1,
  PETSC_LONG = 3,
  PETSC_SHORT = 4,
  PETSC_FLOAT = 5,
  PETSC_CHAR = 6,
  PETSC_ENUM = 8,
  PETSC_BOOL = 9,
  PETSC_STRING = 13,
  PETSC_INT = 16,
  PETSC_INT64 = 17,
  PETSC_COUNT = 18,
  PETSC_INT32 = 19
} PetscDataType;
#define PETSC_REAL PETSC_DOUBLE
#define PETSC_SCALAR PETSC_DOUBLE

/* A user's context, and the address of a variable that holds one. */
typedef void *PetscCtx;
typedef void *PetscCtxRt;
/* Frees a context; it is given the address of the pointer. */
typedef PetscErrorCode PetscCtxDestroyFn(PetscCtxRt);
/* What a function of any type is cast to, for tables of operations. */
typedef PetscErrorCode PetscErrorCodeFn(void);
typedef void PetscVoidFn(void);
typedef PetscVoidFn *PetscVoidFunction;
typedef PetscErrorCodeFn *PetscErrorCodeFunction;

typedef struct _p_PetscObject *PetscObject;
typedef struct _p_PetscContainer *PetscContainer;
typedef struct _p_PetscViewer *PetscViewer;
typedef struct _p_PetscRandom *PetscRandom;
typedef struct _n_PetscOptions *PetscOptions;
typedef struct _n_PetscFunctionList *PetscFunctionList;
typedef struct _p_IS *IS;
typedef struct _p_AO *AO;
typedef struct _p_ISLocalToGlobalMapping *ISLocalToGlobalMapping;
typedef struct _p_Vec *Vec;
typedef struct _p_Mat *Mat;
typedef struct _p_MatNullSpace *MatNullSpace;
typedef struct _p_MatFDColoring *MatFDColoring;
typedef struct _p_DM *DM;
typedef struct _p_PC *PC;
typedef struct _p_KSP *KSP;
typedef struct _p_SNES *SNES;

/* Two MPIs have different handles, so such a program would crash. `make install` sets the macro. */
#if defined(KRILL_BUILT_ON_OPEN_MPI) && KRILL_BUILT_ON_OPEN_MPI != defined(OPEN_MPI)
#error "This mpi.h is not of the MPI that Krill was built on: compile with $PETSC_DIR/bin/mpicc"
#endif

/* C++ programs rely on these, and on what they include in turn, since PETSc's headers bring them.
 */
#if defined(__cplusplus) && (!defined(KRILL_BUILT_IN) || !KRILL_BUILT_IN)
extern "C++" {
#include <cerrno>
#include <complex>
#include <stdexcept>
#include <type_traits>
}
#endif
