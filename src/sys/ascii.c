/* Printing through ASCII viewers. On a viewer of another type these calls do nothing. */
#include "sys/sys.h"
#include "sys/viewer.h"

static PetscErrorCode print(PetscViewer viewer, bool all_ranks, const char *format,
                            va_list arguments) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCall(viewer_check_usable(viewer));
  if (viewer->kind != VIEWER_ASCII || (viewer->object.rank && !all_ranks))
    return PETSC_SUCCESS;
  const int tabs = viewer->continues_line ? 0 : PetscMax(viewer->tabs, 0);
  if (!viewer->object.rank && !viewer->holds_back)
    return print_text(viewer->file, tabs, format, arguments);
  Text *text = viewer->object.rank ? &viewer->queued : &viewer->held;
  PetscCall(text_append(text, "%*s", 2 * tabs, ""));
  return text_append_list(text, format, arguments);
}

PetscErrorCode PetscViewerASCIIPrintf(PetscViewer viewer, const char format[], ...) {
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = print(viewer, false, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode PetscViewerASCIISynchronizedPrintf(PetscViewer viewer, const char format[], ...) {
  va_list arguments;
  va_start(arguments, format);
  const PetscErrorCode code = print(viewer, true, format, arguments);
  va_end(arguments);
  return code;
}

PetscErrorCode PetscViewerFlush(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  if (viewer->kind == VIEWER_ASCII)
    PetscCall(print_in_order(viewer->object.comm, &viewer->queued, viewer->file,
                             viewer->holds_back ? &viewer->held : NULL));
  return viewer_commit(viewer);
}

/* Synchronized printing is always allowed. */
PetscErrorCode PetscViewerASCIIPushSynchronized(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerASCIIPopSynchronized(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  return viewer->kind == VIEWER_ASCII ? PetscViewerFlush(viewer) : PETSC_SUCCESS;
}

PetscErrorCode PetscViewerGetSubViewer(PetscViewer viewer, MPI_Comm comm, PetscViewer *part) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(viewer->kind == VIEWER_ASCII || viewer->kind == VIEWER_DRAW, viewer->object.comm,
             PETSC_ERR_SUP, "Only an ASCII viewer has sub-viewers");
  PetscCall(PetscViewerCreate(comm, part));
  PetscCall(PetscViewerSetType(*part, viewer->object.type));
  (*part)->format = viewer->format;
  (*part)->tabs = viewer->tabs;
  (*part)->file = viewer->file;
  (*part)->holds_back = viewer->object.rank || viewer->holds_back;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerRestoreSubViewer(PetscViewer viewer, MPI_Comm comm, PetscViewer *part) {
  (void)comm;
  CHECK_OBJECT(viewer, viewer_class);
  CHECK_POINTER(part);
  PetscCall(PetscViewerFlush(*part));
  if ((*part)->held.length)
    PetscCall(text_append(&viewer->queued, "%s", (*part)->held.data));
  PetscCall(PetscViewerDestroy(part));
  return PetscViewerFlush(viewer);
}

PetscErrorCode PetscViewerASCIISetTab(PetscViewer viewer, PetscInt tabs) {
  CHECK_OBJECT(viewer, viewer_class);
  viewer->tabs = (int)tabs;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerASCIIGetTab(PetscViewer viewer, PetscInt *tabs) {
  CHECK_OBJECT(viewer, viewer_class);
  *tabs = viewer->tabs;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerASCIIAddTab(PetscViewer viewer, PetscInt tabs) {
  CHECK_OBJECT(viewer, viewer_class);
  viewer->tabs += (int)tabs;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerASCIISubtractTab(PetscViewer viewer, PetscInt tabs) {
  return PetscViewerASCIIAddTab(viewer, -tabs);
}

PetscErrorCode PetscViewerASCIIPushTab(PetscViewer viewer) {
  return PetscViewerASCIIAddTab(viewer, 1);
}

PetscErrorCode PetscViewerASCIIPopTab(PetscViewer viewer) {
  return PetscViewerASCIIAddTab(viewer, -1);
}

PetscErrorCode PetscViewerASCIIUseTabs(PetscViewer viewer, PetscBool use) {
  CHECK_OBJECT(viewer, viewer_class);
  viewer->continues_line = !use;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerASCIIGetPointer(PetscViewer viewer, FILE **file) {
  CHECK_OBJECT(viewer, viewer_class);
  *file = viewer->file;
  return PETSC_SUCCESS;
}

PetscErrorCode viewer_print_header(PetscViewer viewer, const void *object) {
  const struct _p_PetscObject *header = object;
  Text title = {0};
  PetscCall(text_append(&title, "%s Object:", header->class_of->name));
  if (header->name)
    PetscCall(text_append(&title, " %s", header->name));
  if (header->prefix)
    PetscCall(text_append(&title, " (%s)", header->prefix));
  const char *comment = viewer->format == PETSC_VIEWER_ASCII_MATLAB ? "%" : "";
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s%s %d MPI process%s\n", comment, title.data,
                                   header->ranks, header->ranks > 1 ? "es" : ""));
  PetscCall(PetscFree(title.data));
  if (!header->type)
    return PetscViewerASCIIPrintf(viewer, "%s  type not yet set\n", comment);
  return PetscViewerASCIIPrintf(viewer, "%s  type: %s\n", comment, header->type);
}
