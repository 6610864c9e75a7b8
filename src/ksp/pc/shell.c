/* A preconditioner made of the user's functions. */
#include "ksp/ksp.h"

typedef struct {
  PetscErrorCode (*setup)(PC);
  PetscErrorCode (*apply)(PC, Vec, Vec);
  PetscErrorCode (*apply_transpose)(PC, Vec, Vec);
  PetscErrorCode (*view)(PC, PetscViewer);
  PetscErrorCode (*destroy)(PC);
  void *context;
  char *name;
} Shell;

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  const Shell *shell = pc->data;
  return shell->setup ? shell->setup(pc) : PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, Vec r, Vec z) {
  const Shell *shell = pc->data;
  PetscCheck(shell->apply, pc->object.comm, PETSC_ERR_USER,
             "The shell PC has nothing to apply: call PCShellSetApply");
  return shell->apply(pc, r, z);
}

static PetscErrorCode apply_transpose(PC pc, Vec r, Vec z) {
  const Shell *shell = pc->data;
  PetscCheck(shell->apply_transpose, pc->object.comm, PETSC_ERR_USER,
             "The shell PC has no transpose: call PCShellSetApplyTranspose");
  return shell->apply_transpose(pc, r, z);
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
    .apply_transpose = apply_transpose,
    .view = view,
    .destroy = destroy,
};

PetscErrorCode PCShellSetApply(PC pc, PetscErrorCode (*function)(PC, Vec, Vec)) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (shell)
    shell->apply = function;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellSetApplyTranspose(PC pc, PetscErrorCode (*function)(PC, Vec, Vec)) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (shell)
    shell->apply_transpose = function;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellSetSetUp(PC pc, PetscErrorCode (*function)(PC)) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (shell)
    shell->setup = function;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellSetView(PC pc, PetscErrorCode (*function)(PC, PetscViewer)) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (shell)
    shell->view = function;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellSetDestroy(PC pc, PetscErrorCode (*function)(PC)) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (shell)
    shell->destroy = function;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellSetContext(PC pc, void *context) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (shell)
    shell->context = context;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellGetContext(PC pc, void *context) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_POINTER(context);
  const Shell *shell = pc_data(pc, &pc_shell);
  *(void **)context = shell ? shell->context : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode PCShellSetName(PC pc, const char name[]) {
  CHECK_OBJECT(pc, pc_class);
  Shell *shell = pc_data(pc, &pc_shell);
  if (!shell || shell->name == name)
    return PETSC_SUCCESS;
  PetscCall(PetscFree(shell->name));
  return PetscStrallocpy(name, &shell->name);
}

PetscErrorCode PCShellGetName(PC pc, const char *name[]) {
  PetscCall(pc_check_type(pc, &pc_shell));
  CHECK_POINTER(name);
  *name = ((const Shell *)pc->data)->name;
  return PETSC_SUCCESS;
}
