/* A preconditioner made of the user's functions. */
#include "ksp/ksp.h"

typedef PetscErrorCode StageFn(PC);
typedef PetscErrorCode ApplyFn(PC, Vec, Vec);
typedef PetscErrorCode ApplyManyFn(PC, Mat, Mat);
typedef PetscErrorCode ViewFn(PC, PetscViewer);

typedef struct {
  StageFn *setup;
  ApplyFn *apply;
  ApplyFn *apply_transpose;
  ApplyManyFn *apply_many;
  ApplyManyFn *apply_many_transpose;
  ViewFn *view;
  StageFn *destroy;
  void *context;
  char *name;
} Shell;

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  const Shell *shell = pc->data;
  return shell->setup ? shell->setup(pc) : PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  const Shell *shell = pc->data;
  PetscCheck(transpose || shell->apply, pc->object.comm, PETSC_ERR_USER,
             "The shell PC has nothing to apply: call PCShellSetApply");
  PetscCheck(!transpose || shell->apply_transpose, pc->object.comm, PETSC_ERR_USER,
             "The shell PC has no transpose: call PCShellSetApplyTranspose");
  return (transpose ? shell->apply_transpose : shell->apply)(pc, r, z);
}

static PetscErrorCode apply_many(PC pc, bool transpose, Mat R, Mat Z) {
  const Shell *shell = pc->data;
  ApplyManyFn *function = transpose ? shell->apply_many_transpose : shell->apply_many;
  return function ? function(pc, R, Z) : pc_apply_columns(pc, transpose, R, Z);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Shell *shell = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s\n", shell->name ? shell->name : "no name"));
  return shell->view ? shell->view(pc, viewer) : PETSC_SUCCESS;
}

static PetscErrorCode destroy(PC pc) {
  Shell *shell = pc->data;
  if (shell->destroy)
    PetscCall(shell->destroy(pc));
  return PetscFree(shell->name);
}

const PCMethod pc_shell = {
    .name = PCSHELL,
    .data_bytes = sizeof(Shell),
    .setup = setup,
    .apply = apply,
    .apply_many = apply_many,
    .view = view,
    .destroy = destroy,
};

PC_SETTER(PCShellSetApply, pc_shell, Shell, ApplyFn *, apply)
PC_SETTER(PCShellSetApplyTranspose, pc_shell, Shell, ApplyFn *, apply_transpose)
PC_SETTER(PCShellSetMatApply, pc_shell, Shell, ApplyManyFn *, apply_many)
PC_SETTER(PCShellSetMatApplyTranspose, pc_shell, Shell, ApplyManyFn *, apply_many_transpose)
PC_SETTER(PCShellSetSetUp, pc_shell, Shell, StageFn *, setup)
PC_SETTER(PCShellSetView, pc_shell, Shell, ViewFn *, view)
PC_SETTER(PCShellSetDestroy, pc_shell, Shell, StageFn *, destroy)
PC_SETTER(PCShellSetContext, pc_shell, Shell, void *, context)
PC_GETTER(PCShellGetName, pc_shell, Shell, const char *, name)
CONTEXT_GETTER(PCShellGetContext, PC, pc_class,
               self->method == &pc_shell ? ((Shell *)self->data)->context : NULL)

PetscErrorCode PCShellSetName(PC pc, const char name[]) {
  TO_SET(Shell, shell, pc, pc_data(pc, &pc_shell));
  if (shell->name == name)
    return PETSC_SUCCESS;
  PetscCall(PetscFree(shell->name));
  return PetscStrallocpy(name, &shell->name);
}
