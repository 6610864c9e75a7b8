/* Viewers that print into an array of the program's. */
#include "sys/viewer.h"

PetscErrorCode PetscViewerStringOpen(MPI_Comm comm, char string[], size_t size,
                                     PetscViewer *viewer) {
  TEMPORARY(PetscViewer, made);
  CHECK_POINTER(viewer);
  *viewer = NULL;
  PetscCall(PetscViewerCreate(comm, &made));
  PetscCall(PetscViewerSetType(made, PETSCVIEWERSTRING));
  PetscCall(PetscViewerStringSetString(made, string, size));
  return object_assign(viewer, made);
}

PetscErrorCode PetscViewerStringSetString(PetscViewer viewer, char string[], size_t size) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(string && size, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "A string viewer needs an array of at least one character");
  if (viewer->kind != VIEWER_STRING)
    return PETSC_SUCCESS;
  viewer->string = memset(string, 0, size);
  viewer->string_size = size;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerStringGetStringRead(PetscViewer viewer, const char *string[],
                                              size_t *size) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(viewer->kind == VIEWER_STRING, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "This needs a string viewer, not one of type %s", viewer->object.type);
  GIVE(string, viewer->string);
  GIVE(size, viewer->string_size);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerStringSPrintf(PetscViewer viewer, const char format[], ...) {
  CHECK_OBJECT(viewer, viewer_class);
  if (viewer->kind != VIEWER_STRING)
    return PETSC_SUCCESS;
  PetscCheck(viewer->string, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "The viewer has no string: call PetscViewerStringSetString()");
  SCOPED Text text = {0};
  PetscCall(WITH_ARGUMENTS(format, text_append_list(&text, format, arguments)));
  return PetscStrlcat(viewer->string, text.data, viewer->string_size);
}

PetscErrorCode viewer_print_type(PetscViewer viewer, const void *object) {
  const struct _p_PetscObject *header = object;
  return PetscViewerStringSPrintf(viewer, " %sType: %-7.7s", header->class_of->name,
                                  header->type ? header->type : "(null)");
}
