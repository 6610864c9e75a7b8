/* Raising errors and passing them up, with a traceback. */
#pragma once

#include <petscsystypes.h>

enum {
  PETSC_SUCCESS = 0,
  PETSC_ERR_MIN_VALUE = 54,
  PETSC_ERR_MEM = 55,
  PETSC_ERR_SUP = 56,
  PETSC_ERR_SUP_SYS = 57,
  PETSC_ERR_ORDER = 58,
  PETSC_ERR_SIG = 59,
  PETSC_ERR_ARG_SIZ = 60,
  PETSC_ERR_ARG_IDN = 61,
  PETSC_ERR_ARG_WRONG = 62,
  PETSC_ERR_ARG_OUTOFRANGE = 63,
  PETSC_ERR_ARG_CORRUPT = 64,
  PETSC_ERR_FILE_OPEN = 65,
  PETSC_ERR_FILE_READ = 66,
  PETSC_ERR_FILE_WRITE = 67,
  PETSC_ERR_ARG_BADPTR = 68,
  PETSC_ERR_ARG_NOTSAMETYPE = 69,
  PETSC_ERR_POINTER = 70,
  PETSC_ERR_MAT_LU_ZRPVT = 71,
  PETSC_ERR_FP = 72,
  PETSC_ERR_ARG_WRONGSTATE = 73,
  PETSC_ERR_COR = 74,
  PETSC_ERR_ARG_INCOMP = 75,
  PETSC_ERR_LIB = 76,
  PETSC_ERR_PLIB = 77,
  PETSC_ERR_MEMC = 78,
  PETSC_ERR_FILE_UNEXPECTED = 79,
  PETSC_ERR_ARG_NOTSAMECOMM = 80,
  PETSC_ERR_MAT_CH_ZRPVT = 81,
  PETSC_ERR_CONV_FAILED = 82,
  PETSC_ERR_USER = 83,
  PETSC_ERR_INT_OVERFLOW = 84,
  PETSC_ERR_ARG_NULL = 85,
  PETSC_ERR_ARG_UNKNOWN_TYPE = 86,
  PETSC_ERR_SYS = 88,
  PETSC_ERR_ARG_TYPENOTSET = 89,
  PETSC_ERR_NOT_CONVERGED = 91,
  PETSC_ERR_MISSING_FACTOR = 92,
  PETSC_ERR_OPT_OVERWRITE = 93,
  PETSC_ERR_WRONG_MPI_SIZE = 94,
  PETSC_ERR_USER_INPUT = 95,
  PETSC_ERR_GPU_RESOURCE = 96,
  PETSC_ERR_GPU = 97,
  PETSC_ERR_MPI = 98,
  PETSC_ERR_RETURN = 99,
  PETSC_ERR_MAX_VALUE = 102
};

/* A handler is called where an error is raised, and again by each caller that passes it up. */
typedef enum { PETSC_ERROR_INITIAL, PETSC_ERROR_REPEAT, PETSC_ERROR_IN_CXX } PetscErrorType;
typedef PetscErrorCode PetscErrorHandlerFn(MPI_Comm comm, int line, const char *function,
                                           const char *file, PetscErrorCode code,
                                           PetscErrorType type, const char *message, void *context);

/* Hands an error to the current handler and returns its code. All ranks of `comm` raise it. */
PETSC_EXTERN PetscErrorCode PetscError(MPI_Comm comm, int line, const char *function,
                                       const char *file, PetscErrorCode code, PetscErrorType type,
                                       const char *format, ...) PETSC_ATTRIBUTE_FORMAT(7, 8)
    __attribute__((cold));
/* The meaning of a code, and the message of the last error. Either result may be NULL. */
PETSC_EXTERN PetscErrorCode PetscErrorMessage(PetscErrorCode code, const char *text[],
                                              const char *specific[]);

/* Makes `handler` receive errors, until the matching PetscPopErrorHandler(). */
PETSC_EXTERN PetscErrorCode PetscPushErrorHandler(PetscErrorHandlerFn *handler, void *context);
/* Goes back to the previous error handler. */
PETSC_EXTERN PetscErrorCode PetscPopErrorHandler(void);
/* The default: prints the message and the traceback, and ends the job if they reach main(). */
PETSC_EXTERN PetscErrorHandlerFn PetscTraceBackErrorHandler;
/* An error handler that prints nothing, and lets the caller see the code. */
PETSC_EXTERN PetscErrorHandlerFn PetscReturnErrorHandler;
#define PetscIgnoreErrorHandler PetscReturnErrorHandler
/* An error handler that prints the message and calls abort(), for a debugger. */
PETSC_EXTERN PetscErrorHandlerFn PetscAbortErrorHandler;

typedef PetscErrorCode KrillPrintfFn(const char format[], ...);
/* Prints errors and tracebacks. A program may call it, or set it to a function of its own. */
PETSC_EXTERN KrillPrintfFn *PetscErrorPrintf;
/* The first value of PetscErrorPrintf: prints this rank's number and the text on stderr. */
PETSC_EXTERN KrillPrintfFn PetscErrorPrintfDefault;
/* A value for PetscErrorPrintf that prints nothing. */
PETSC_EXTERN KrillPrintfFn PetscErrorPrintfNone;

/* Adds a line to an error's traceback; PetscCall() calls it. */
PETSC_EXTERN PetscErrorCode KrillPassError(PetscErrorCode code, int line, const char *function,
                                           const char *file) __attribute__((cold));
/* Raises an error with MPI's text for one of its codes; PetscCallMPI() calls it. */
PETSC_EXTERN PetscErrorCode KrillMPIError(int code, int line, const char *function,
                                          const char *file) __attribute__((cold));
/* Ends all ranks, with an exit status made from the code. */
PETSC_EXTERN void KrillAbort(PetscErrorCode code) __attribute__((noreturn));
/* Tells compilers and analysers that a raised error is never success. */
static inline PetscErrorCode KrillFailure(PetscErrorCode code) {
  return code ? code : PETSC_ERR_RETURN;
}
#define KRILL_HERE_ __LINE__, __func__, __FILE__
/* The calls that lend an array are also macros, which pass their first argument through this. So
   the notice about an array that is still held can name the line that took it. */
PETSC_EXTERN const char *KrillCallSite;
/* Records the "file:line" of the call that is about to take an array. */
static inline void KrillNoteCallSite(const char *site) {
  KrillCallSite = site;
}
#define KRILL_QUOTE_(text) #text
#define KRILL_SITE_(line) __FILE__ ":" KRILL_QUOTE_(line)
#define KRILL_NOTED_(argument) (KrillNoteCallSite(KRILL_SITE_(__LINE__)), argument)
/* No parentheses: some programs put two statements in one call. */
#define KRILL_ON_ERROR_(action, ...)                                                               \
  do {                                                                                             \
    PetscErrorCode krill_code_;                                                                    \
    krill_code_ = __VA_ARGS__;                                                                     \
    if (PetscUnlikely(krill_code_))                                                                \
      action;                                                                                      \
  } while (0)

/* Raises an error, with a message in the manner of printf(), and returns from the function. */
#define SETERRQ(comm, code, ...)                                                                   \
  return KrillFailure(PetscError(comm, KRILL_HERE_, code, PETSC_ERROR_INITIAL, __VA_ARGS__))
/* Raises an error as SETERRQ() does, and ends the job. */
#define SETERRABORT(comm, code, ...)                                                               \
  KrillAbort(PetscError(comm, KRILL_HERE_, code, PETSC_ERROR_INITIAL, __VA_ARGS__))
/* Older programs count the arguments of the message. */
#define SETERRQ1 SETERRQ
#define SETERRQ2 SETERRQ
#define SETERRQ3 SETERRQ
#define SETERRQ4 SETERRQ
#define SETERRQ5 SETERRQ
#define SETERRQ6 SETERRQ
#define SETERRQ7 SETERRQ
#define SETERRQ8 SETERRQ
#define SETERRQ9 SETERRQ
/* Ends the job with an error code. */
#define PETSCABORT(comm, code) KrillAbort(code)

/* Raises an error unless the condition holds. */
#define PetscCheck(condition, comm, code, ...)                                                     \
  do {                                                                                             \
    if (PetscUnlikely(!(condition)))                                                               \
      SETERRQ(comm, code, __VA_ARGS__);                                                            \
  } while (0)
/* Raises an error and ends the job, unless the condition holds. */
#define PetscCheckAbort(condition, comm, code, ...)                                                \
  do {                                                                                             \
    if (PetscUnlikely(!(condition)))                                                               \
      SETERRABORT(comm, code, __VA_ARGS__);                                                        \
  } while (0)
/* PetscCheck(), but only in a program compiled with PETSC_USE_DEBUG. */
#define PetscAssert(condition, ...) PetscCheck(!PetscDefined(USE_DEBUG) || (condition), __VA_ARGS__)

/* Makes a call. If it fails, adds this line to the traceback and returns the code. */
#define PetscCall(...)                                                                             \
  KRILL_ON_ERROR_(return KrillFailure(KrillPassError(krill_code_, KRILL_HERE_)), __VA_ARGS__)
/* Makes a call in a function that returns no code. If it fails, the job ends. */
#define PetscCallVoid(...)                                                                         \
  KRILL_ON_ERROR_(KrillAbort(KrillPassError(krill_code_, KRILL_HERE_)), __VA_ARGS__)
/* Makes a call. If it fails, the job ends. */
#define PetscCallAbort(comm, ...) PetscCallVoid(__VA_ARGS__)
/* Makes a call. If it fails, adds this line to the traceback and goes on. */
#define PetscCallContinue(...)                                                                     \
  KRILL_ON_ERROR_((void)KrillPassError(krill_code_, KRILL_HERE_), __VA_ARGS__)
/* Makes an MPI call. If it fails, raises PETSC_ERR_MPI and returns. */
#define PetscCallMPI(...)                                                                          \
  KRILL_ON_ERROR_(return KrillFailure(KrillMPIError(krill_code_, KRILL_HERE_)), __VA_ARGS__)
/* Makes an MPI call. If it fails, the job ends. */
#define PetscCallMPIAbort(comm, ...)                                                               \
  KRILL_ON_ERROR_(KrillAbort(KrillMPIError(krill_code_, KRILL_HERE_)), __VA_ARGS__)
/* Makes a call of the CUDA runtime, whose header the program includes. If it fails, raises
   PETSC_ERR_GPU and returns. */
#define PetscCallCUDA(...)                                                                         \
  KRILL_ON_ERROR_(SETERRQ(PETSC_COMM_SELF, PETSC_ERR_GPU, "CUDA error %d (%s): %s", krill_code_,   \
                          cudaGetErrorName((cudaError_t)krill_code_),                              \
                          cudaGetErrorString((cudaError_t)krill_code_)),                           \
                  __VA_ARGS__)
/* Calls a function of another library. If it does not return 0, raises PETSC_ERR_LIB and returns.
 */
#define PetscCallExternal(function, ...)                                                           \
  KRILL_ON_ERROR_(SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "%s() returned the error code %d",       \
                          #function, krill_code_),                                                 \
                  (PetscErrorCode)function(__VA_ARGS__))
#ifdef __cplusplus
/* Makes a call in C++. If it fails, throws a std::runtime_error with the error's message. */
#define PetscCallThrow(...)                                                                        \
  do {                                                                                             \
    const char *krill_message_ = "";                                                               \
    const PetscErrorCode krill_thrown_ = __VA_ARGS__;                                              \
    if (PetscUnlikely(krill_thrown_)) {                                                            \
      (void)PetscErrorMessage(krill_thrown_, NULL, &krill_message_);                               \
      throw std::runtime_error(krill_message_);                                                    \
    }                                                                                              \
  } while (0)
/* The older name of PetscCallThrow(). */
#define CHKERRXX(...) PetscCallThrow(__VA_ARGS__)
/* Runs C++ code. If it throws a std::exception, raises PETSC_ERR_LIB and returns. */
#define PetscCallCXX(...)                                                                          \
  do {                                                                                             \
    try {                                                                                          \
      __VA_ARGS__;                                                                                 \
    } catch (const std::exception &krill_caught_) {                                                \
      SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", krill_caught_.what());                         \
    }                                                                                              \
  } while (0)
#endif
/* PetscCall() for a callback; the name is not used. */
#define PetscCallBack(name, ...) PetscCall(__VA_ARGS__)
/* The older name of PetscCall(). */
#define CHKERRQ(...) PetscCall(__VA_ARGS__)
/* The older name of PetscCallVoid(). */
#define CHKERRV(...) PetscCallVoid(__VA_ARGS__)
/* The older name of PetscCallMPI(). */
#define CHKERRMPI(...) PetscCallMPI(__VA_ARGS__)
/* The older name of PetscCallCUDA(). */
#define CHKERRCUDA(...) PetscCallCUDA(__VA_ARGS__)
/* The older name of PetscCallAbort(). */
#define CHKERRABORT(comm, ...) PetscCallAbort(comm, __VA_ARGS__)
/* The older name of PetscCallContinue(). */
#define CHKERRCONTINUE(...) PetscCallContinue(__VA_ARGS__)

/* Tracebacks need no stack of their own, so these only mark a function's start and end. */
#define PetscFunctionBegin ((void)0)
#define PetscFunctionBeginUser ((void)0)
#define PetscFunctionBeginHot ((void)0)
/* Returns a value from a function. */
#define PetscFunctionReturn(...) return __VA_ARGS__
/* Returns from a function that has no value. */
#define PetscFunctionReturnVoid() return
#define CHKMEMQ ((void)0)
