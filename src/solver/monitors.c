#include "solver/monitors.h"
#include "solver/solver.h"
#include "sys/viewer.h"

static PetscErrorCode destroy_viewer(void *viewer) {
  return PetscViewerDestroy(viewer);
}

PetscErrorCode callback_add(Callback **list, PetscVoidFn *function, void *context,
                            PetscCtxDestroyFn *destroy) {
  CHECK_POINTER(function);
  for (; *list; list = &(*list)->next) {
    if ((*list)->function == function && (*list)->context == context)
      return PETSC_SUCCESS;
  }
  PetscCall(PetscNew(list));
  **list = (Callback){function, context, destroy, NULL};
  return PETSC_SUCCESS;
}

bool callbacks_hold(const Callback *list, PetscVoidFn *function) {
  return list && (list->function == function || callbacks_hold(list->next, function));
}

PetscErrorCode callbacks_clear(Callback **list) {
  while (*list) {
    SCOPED Callback *first = *list;
    *list = first->next;
    if (first->destroy)
      PetscCall(first->destroy((void *)&first->context));
  }
  return PETSC_SUCCESS;
}

PetscViewer callback_viewer(const Callback *callback) {
  return callback->destroy == destroy_viewer ? callback->context : NULL;
}

static PetscErrorCode remove_printer(Callback **list, PetscVoidFn *function) {
  while ((*list)->function != function)
    list = &(*list)->next;
  Callback *printer = *list;
  *list = printer->next;
  printer->next = NULL;
  return callbacks_clear(&printer);
}

PetscErrorCode callback_from_option(const void *object, const char *name, const char *help,
                                    Callback **list, PetscVoidFn *function) {
  PetscViewer viewer;
  /* When options are read again, a second viewer would empty the file of the first. */
  if (!list || callbacks_hold(*list, function)) {
    PetscBool given;
    PetscCall(PetscOptionsHasName(NULL, prefix_of(object), name, &given));
    /* As in PETSc, a monitor outlasts its option, and a KSP's report on a whole solve does not. */
    const bool lapses = strstr(name, "-ksp_") && !strstr(name, "monitor");
    return list && !given && lapses ? remove_printer(list, function) : PETSC_SUCCESS;
  }
  PetscCall(option_viewer(object, name, help, &viewer));
  return viewer ? callback_add(list, function, viewer, destroy_viewer) : PETSC_SUCCESS;
}

PetscErrorCode history_start(History *history, double *norms, PetscInt *its, PetscCount room,
                             bool resets) {
  PetscCall(history_free(history));
  *history = (History){
      .norms = norms, .its = its, .owned = !norms || room < 0, .grows = room < 0, .resets = resets};
  history->room = room < 0 ? 1000 : (PetscInt)PetscMin(room, PETSC_INT_MAX);
  if (history->owned)
    PetscCall(PetscMalloc2(history->room, &history->norms, history->room, &history->its));
  return PETSC_SUCCESS;
}

PetscErrorCode history_record(History *history, double norm, PetscInt its) {
  if (history->grows && history->count == history->room && history->room < PETSC_INT_MAX / 2) {
    history->room *= 2;
    PetscCall(PetscRealloc(history->room * sizeof(double), &history->norms));
    PetscCall(PetscRealloc(history->room * sizeof(PetscInt), &history->its));
  }
  if (history->count < history->room && history->its)
    history->its[history->count] = its;
  if (history->count < history->room)
    history->norms[history->count++] = norm;
  return PETSC_SUCCESS;
}

PetscErrorCode history_free(History *history) {
  return history->owned ? PetscFree2(history->norms, history->its) : PETSC_SUCCESS;
}
