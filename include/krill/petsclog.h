/* Timing: stages and events, which -log_view, -log_timeline and NVTX tools show. */
#pragma once

#include <petscerror.h>

typedef int PetscLogEvent;
typedef int PetscLogStage;

/* Seconds on a clock that never goes back. */
PETSC_EXTERN PetscErrorCode PetscTime(PetscLogDouble *seconds);

/* Starts recording, as -log_view does. */
PETSC_EXTERN PetscErrorCode PetscLogDefaultBegin(void);
#define PetscLogNestedBegin PetscLogDefaultBegin
/* Prints the summary, or the stacks of PETSC_VIEWER_ASCII_FLAMEGRAPH. Collective. */
PETSC_EXTERN PetscErrorCode PetscLogView(PetscViewer viewer);

PETSC_EXTERN PetscErrorCode PetscLogStageRegister(const char name[], PetscLogStage *stage);
/* Gives -1 for an unknown name. */
PETSC_EXTERN PetscErrorCode PetscLogStageGetId(const char name[], PetscLogStage *stage);
PETSC_EXTERN PetscErrorCode PetscLogStagePush(PetscLogStage stage);
PETSC_EXTERN PetscErrorCode PetscLogStagePop(void);

/* An event's class is not used. */
enum { PETSC_OBJECT_CLASSID, PETSC_VIEWER_CLASSID, IS_CLASSID, VEC_CLASSID, MAT_CLASSID };
enum { DM_CLASSID = MAT_CLASSID + 1, PC_CLASSID, KSP_CLASSID, SNES_CLASSID };
PETSC_EXTERN PetscErrorCode PetscClassIdRegister(const char name[], PetscClassId *id);
/* A name that is registered twice is one event. */
PETSC_EXTERN PetscErrorCode PetscLogEventRegister(const char name[], PetscClassId id,
                                                  PetscLogEvent *event);
/* Gives -1 for an unknown name. */
PETSC_EXTERN PetscErrorCode PetscLogEventGetId(const char name[], PetscLogEvent *event);
/* The four objects are not used. */
#define PetscLogEventBegin(event, a, b, c, d) KrillLogEventBegin(event)
#define PetscLogEventEnd(event, a, b, c, d) KrillLogEventEnd(event)
PETSC_EXTERN PetscErrorCode KrillLogEventBegin(PetscLogEvent event);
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
PETSC_EXTERN PetscErrorCode PetscLogEventGetPerfInfo(PetscLogStage stage, PetscLogEvent event,
                                                     PetscEventPerfInfo *info);

/* Add to this rank's count of floating-point operations, and read it. */
PETSC_EXTERN PetscErrorCode PetscLogFlops(PetscLogDouble flops);
PETSC_EXTERN PetscErrorCode PetscLogGpuFlops(PetscLogDouble flops);
PETSC_EXTERN PetscErrorCode PetscGetFlops(PetscLogDouble *flops);
/* Device time is always taken for whole events, so these have nothing to do. */
#define PetscLogGpuTimeBegin() PETSC_SUCCESS
#define PetscLogGpuTimeEnd() PETSC_SUCCESS
