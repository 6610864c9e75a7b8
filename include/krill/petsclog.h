/* Timing: stages and events, which -log_view, -log_timeline and NVTX tools show. */
#pragma once

#include <petscerror.h>

typedef int PetscLogEvent;
typedef int PetscLogStage;

/* Seconds on a clock that never goes back. */
PETSC_EXTERN PetscErrorCode PetscTime(PetscLogDouble *seconds);
/* Subtracts PetscTime() from a sum, at the start of what it times. */
PETSC_EXTERN PetscErrorCode PetscTimeSubtract(PetscLogDouble *seconds);
/* Adds PetscTime() to a sum, at the end of what it times. */
PETSC_EXTERN PetscErrorCode PetscTimeAdd(PetscLogDouble *seconds);
/* Gives the processor time that this process has used. */
PETSC_EXTERN PetscErrorCode PetscGetCPUTime(PetscLogDouble *seconds);

/* Starts recording, as -log_view does. */
PETSC_EXTERN PetscErrorCode PetscLogDefaultBegin(void);
#define PetscLogNestedBegin PetscLogDefaultBegin
/* Prints the summary, or the stacks of PETSC_VIEWER_ASCII_FLAMEGRAPH. Collective. */
PETSC_EXTERN PetscErrorCode PetscLogView(PetscViewer viewer);

/* Makes a stage, which -log_view reports apart. A name that is registered twice is one stage. */
PETSC_EXTERN PetscErrorCode PetscLogStageRegister(const char name[], PetscLogStage *stage);
/* Gives the stage of this name, or -1. */
PETSC_EXTERN PetscErrorCode PetscLogStageGetId(const char name[], PetscLogStage *stage);
/* Charges the work from now on to this stage. */
PETSC_EXTERN PetscErrorCode PetscLogStagePush(PetscLogStage stage);
/* Goes back to the stage before the last PetscLogStagePush(). */
PETSC_EXTERN PetscErrorCode PetscLogStagePop(void);

/* An event's class is not used. */
enum { PETSC_OBJECT_CLASSID, PETSC_VIEWER_CLASSID, IS_CLASSID, VEC_CLASSID, MAT_CLASSID };
enum { DM_CLASSID = MAT_CLASSID + 1, PC_CLASSID, KSP_CLASSID, SNES_CLASSID };
/* Gives a new class number for PetscLogEventRegister(). */
PETSC_EXTERN PetscErrorCode PetscClassIdRegister(const char name[], PetscClassId *id);
/* Makes an event, which -log_view times. A name that is registered twice is one event. */
PETSC_EXTERN PetscErrorCode PetscLogEventRegister(const char name[], PetscClassId id,
                                                  PetscLogEvent *event);
/* Gives the event of this name, or -1. */
PETSC_EXTERN PetscErrorCode PetscLogEventGetId(const char name[], PetscLogEvent *event);
/* Starts timing an event. The four objects are not used. */
#define PetscLogEventBegin(event, a, b, c, d) KrillLogEventBegin(event)
/* Stops timing an event. The four objects are not used. */
#define PetscLogEventEnd(event, a, b, c, d) KrillLogEventEnd(event)
/* What PetscLogEventBegin() calls. */
PETSC_EXTERN PetscErrorCode KrillLogEventBegin(PetscLogEvent event);
/* What PetscLogEventEnd() calls. */
PETSC_EXTERN PetscErrorCode KrillLogEventEnd(PetscLogEvent event);

/* An event's totals on this rank in one stage (PETSC_DETERMINE: the current one). */
typedef struct {
  int count;
  PetscLogDouble time;
  PetscLogDouble flops;
  PetscLogDouble numMessages;
  PetscLogDouble messageLength;
  PetscLogDouble numReductions;
} PetscEventPerfInfo;
/* Gives an event's totals on this rank, in a stage or (PETSC_DETERMINE) the current one. */
PETSC_EXTERN PetscErrorCode PetscLogEventGetPerfInfo(PetscLogStage stage, PetscLogEvent event,
                                                     PetscEventPerfInfo *info);

/* Adds to this rank's count of floating-point operations. */
PETSC_EXTERN PetscErrorCode PetscLogFlops(PetscLogDouble flops);
/* Adds to this rank's count of floating-point operations, as done on the device. */
PETSC_EXTERN PetscErrorCode PetscLogGpuFlops(PetscLogDouble flops);
/* Gives this rank's count of floating-point operations. */
PETSC_EXTERN PetscErrorCode PetscGetFlops(PetscLogDouble *flops);
/* Does nothing, since device time is always taken for whole events. */
#define PetscLogGpuTimeBegin() PETSC_SUCCESS
/* Does nothing, since device time is always taken for whole events. */
#define PetscLogGpuTimeEnd() PETSC_SUCCESS
