/* Stages. The recording of events follows. */
#include "sys/sys.h"

PetscErrorCode log_initialize(void) {
  return PETSC_SUCCESS;
}

PetscErrorCode log_finalize(void) {
  return PETSC_SUCCESS;
}

PetscErrorCode PetscLogStageRegister(const char name[], PetscLogStage *stage) {
  return PetscLogEventRegister(name, 0, stage);
}

PetscErrorCode PetscLogStagePush(PetscLogStage stage) {
  return KrillLogEventBegin(stage);
}

PetscErrorCode PetscLogStagePop(void) {
  return PETSC_SUCCESS;
}
