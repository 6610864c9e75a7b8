/* Printing through ASCII viewers. On a viewer of another type these calls do nothing. */
#include "sys/private.h"
#include "sys/viewer.h"

static PetscErrorCode print(PetscViewer viewer, bool all_ranks, const char *format,
                            va_list arguments) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCall(viewer_check_usable(viewer));
  if (viewer->kind != VIEWER_ASCII || (viewer->object.rank && !all_ranks))
    return PETSC_SUCCESS;
  const int tabs = viewer->continues_line ? 0 : (int)PetscMax(viewer->tabs, 0);
  if (!viewer->object.rank && !viewer->holds_back)
    return WHOLE_OBJECT(viewer, NULL, print_text(viewer->file, tabs, format, arguments));
  Text *text = viewer->object.rank ? &viewer->queued : &viewer->held;
  PetscCall(text_append(text, "%*s", 2 * tabs, ""));
  return text_append_list(text, format, arguments);
}

PetscErrorCode PetscViewerASCIIPrintf(PetscViewer viewer, const char format[], ...) {
  return WITH_ARGUMENTS(format, print(viewer, false, format, arguments));
}

PetscErrorCode PetscViewerASCIISynchronizedPrintf(PetscViewer viewer, const char format[], ...) {
  return WITH_ARGUMENTS(format, print(viewer, true, format, arguments));
}

PetscErrorCode PetscViewerFlush(PetscViewer viewer) {
  CHECK_OBJECT(viewer, viewer_class);
  if (viewer->kind != VIEWER_ASCII)
    return viewer_check_written(viewer);
  return WHOLE_OBJECT(viewer, viewer,
                      print_in_order(viewer->object.comm, &viewer->queued, viewer->file,
                                     viewer->holds_back ? &viewer->held : NULL));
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
  (*part)->output = viewer->output;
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

GETTER(PetscViewerASCIIGetPointer, PetscViewer, viewer_class, FILE *, file)
GETTER(PetscViewerASCIIGetTab, PetscViewer, viewer_class, PetscInt, tabs)
SETTER(PetscViewerASCIISetTab, PetscViewer, viewer_class, PetscInt, tabs)

PetscErrorCode PetscViewerASCIIAddTab(PetscViewer viewer, PetscInt tabs) {
  CHECK_OBJECT(viewer, viewer_class);
  viewer->tabs += tabs;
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

PetscErrorCode viewer_print_header(PetscViewer viewer, const void *object) {
  const struct _p_PetscObject *header = object;
  const char *comment = viewer->format == PETSC_VIEWER_ASCII_MATLAB ? "%" : "";
  SCOPED Text title = {0};
  PetscCall(text_append(&title, "%s%s Object:", comment, header->class_of->name));
  if (header->name)
    PetscCall(text_append(&title, " %s", header->name));
  if (header->prefix)
    PetscCall(text_append(&title, " (%s)", header->prefix));
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s %d MPI process%s\n", title.data, header->ranks,
                                   header->ranks > 1 ? "es" : ""));
  return PetscViewerASCIIPrintf(viewer, "%s  type%s%s\n", comment,
                                header->type ? ": " : " not yet set",
                                header->type ? header->type : "");
}

PetscErrorCode PetscObjectPrintClassNamePrefixType(PetscObject object, PetscViewer viewer) {
  PetscCall(object_check(object, NULL, "object"));
  CHECK_OBJECT(viewer, viewer_class);
  return viewer->kind == VIEWER_ASCII ? viewer_print_header(viewer, object) : PETSC_SUCCESS;
}

enum { INTEGERS_ON_A_LINE = 20 };

static PetscErrorCode print_numbers(PetscInt count, const PetscInt *integers, const double *reals,
                                    int on_a_line, PetscViewer viewer) {
  for (PetscInt first = 0; first < count; first += on_a_line) {
    SCOPED Text line = {0};
    if (viewer->object.ranks > 1)
      PetscCall(text_append(&line, "[%d] ", viewer->object.rank));
    PetscCall(text_append(&line, "%*" PetscInt_FMT ":", integers ? 0 : 2, first));
    for (PetscInt k = first; k < count && k - first < on_a_line; k++)
      PetscCall(integers ? text_append(&line, " %" PetscInt_FMT, integers[k])
                         : text_append(&line, " %12.4e", reals[k]));
    PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "%s\n", line.data));
  }
  return PetscViewerFlush(viewer);
}

/* A binary viewer takes all ranks' numbers as they are. */
static PetscErrorCode view_numbers(PetscInt count, const PetscInt *integers, const double *reals,
                                   int on_a_line, PetscViewer viewer) {
  const void *numbers = integers ? (const void *)integers : reals;
  CHECK_ARRAY(numbers, count);
  viewer = viewer ? viewer : PETSC_VIEWER_STDOUT_SELF;
  CHECK_OBJECT(viewer, viewer_class);
  if (viewer->kind == VIEWER_BINARY)
    return viewer_write_all(viewer, numbers, PetscMax(count, 0),
                            on_a_line == INTEGERS_ON_A_LINE ? sizeof *integers : sizeof *reals);
  return WHOLE_OBJECT(viewer, viewer, print_numbers(count, integers, reals, on_a_line, viewer));
}

PetscErrorCode PetscIntView(PetscInt count, const PetscInt numbers[], PetscViewer viewer) {
  return view_numbers(count, numbers, NULL, INTEGERS_ON_A_LINE, viewer);
}

PetscErrorCode PetscRealView(PetscInt count, const PetscReal numbers[], PetscViewer viewer) {
  return view_numbers(count, NULL, numbers, 5, viewer);
}

PetscErrorCode PetscScalarView(PetscInt count, const PetscScalar numbers[], PetscViewer viewer) {
  return view_numbers(count, NULL, numbers, 3, viewer);
}
