/* Drawing contexts and line graphs, none of which has a window. */
#include "sys/viewer.h"

struct _p_PetscDraw {
  struct _p_PetscObject object;
  double pause;
};

struct _p_PetscDrawAxis {
  struct _p_PetscObject object;
};

struct _p_PetscDrawLG {
  struct _p_PetscObject object;
  PetscDraw draw;
  PetscDrawAxis axis;
};

static PetscErrorCode release_graph(PetscObject object) {
  return DESTROY_ALL(&((PetscDrawLG)object)->draw, &((PetscDrawLG)object)->axis);
}

static const ObjectClass draw_class = {.name = "PetscDraw"};
static const ObjectClass axis_class = {.name = "PetscDrawAxis"};
static const ObjectClass graph_class = {.name = "PetscDrawLG", .release = release_graph};

PetscErrorCode PetscDrawCreate(MPI_Comm comm, const char display[], const char title[], int x,
                               int y, int width, int height, PetscDraw *draw) {
  TEMPORARY(PetscViewer, viewer);
  PetscCall(PetscViewerDrawOpen(PETSC_COMM_SELF, display, title, x, y, width, height, &viewer));
  PetscCall(viewer_prepare(viewer, &viewer)); /* for its notice */
  PetscCall(object_create(comm, &draw_class, sizeof **draw, (void *)draw));
  (*draw)->object.type = "null";
  return PETSC_SUCCESS;
}

PetscErrorCode PetscDrawDestroy(PetscDraw *draw) {
  return object_destroy(&draw_class, (void *)draw);
}

CHECKED_GETTER(PetscDrawIsNull, PetscDraw, draw, CHECK_OBJECT(draw, draw_class), PetscBool, true)
SETTER(PetscDrawSetPause, PetscDraw, draw_class, PetscReal, pause)
GETTER(PetscDrawGetPause, PetscDraw, draw_class, PetscReal, pause)

PetscErrorCode PetscDrawLGCreate(PetscDraw draw, PETSC_UNUSED PetscInt curves, PetscDrawLG *graph) {
  CHECK_OBJECT(draw, draw_class);
  PetscCall(object_create(draw->object.comm, &graph_class, sizeof **graph, (void *)graph));
  PetscCall(object_create(draw->object.comm, &axis_class, sizeof *(*graph)->axis,
                          (void *)&(*graph)->axis));
  return object_assign((void *)&(*graph)->draw, draw);
}

PetscErrorCode PetscDrawLGDestroy(PetscDrawLG *graph) {
  return object_destroy(&graph_class, (void *)graph);
}

GETTER(PetscDrawLGGetDraw, PetscDrawLG, graph_class, PetscDraw, draw)
GETTER(PetscDrawLGGetAxis, PetscDrawLG, graph_class, PetscDrawAxis, axis)

static PetscErrorCode drop_graph(void *graph) {
  return object_destroy(&graph_class, (void *)&graph);
}

/* All windows of a viewer share one graph and its context. */
PetscErrorCode PetscViewerDrawGetDrawLG(PetscViewer viewer, PetscInt window, PetscDrawLG *graph) {
  CHECK_OBJECT(viewer, viewer_class);
  PetscCheck(viewer->kind == VIEWER_DRAW && window >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A viewer of type %s has no window %" PetscInt_FMT ": use PetscViewerDrawOpen()",
             viewer->object.type, window);
  PetscDrawLG kept = object_attached(viewer, "graph");
  if (!kept) {
    TEMPORARY(PetscDraw, draw);
    PetscCall(PetscDrawCreate(viewer->object.comm, NULL, NULL, 0, 0, 0, 0, &draw));
    PetscCall(PetscDrawLGCreate(draw, 1, &kept));
    PetscCall(object_attach(viewer, "graph", kept, drop_graph));
  }
  GIVE(graph, kept);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerDrawGetDraw(PetscViewer viewer, PetscInt window, PetscDraw *draw) {
  PetscDrawLG graph;
  PetscCall(PetscViewerDrawGetDrawLG(viewer, window, &graph));
  GIVE(draw, graph->draw);
  return PETSC_SUCCESS;
}

/* Defines a call whose only effect would be on a window. */
#define NO_WINDOW(name, object, ...)                                                               \
  PetscErrorCode name(__VA_ARGS__) {                                                               \
    return object_check(object, &object##_class, #object);                                         \
  }
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
NO_WINDOW(PetscDrawSetFromOptions, draw, PetscDraw draw)
NO_WINDOW(PetscDrawSetDoubleBuffer, draw, PetscDraw draw)
NO_WINDOW(PetscDrawSetTitle, draw, PetscDraw draw, const char title[])
NO_WINDOW(PetscDrawResizeWindow, draw, PetscDraw draw, int width, int height)
NO_WINDOW(PetscDrawCheckResizedWindow, draw, PetscDraw draw)
NO_WINDOW(PetscDrawSetCoordinates, draw, PetscDraw draw, PetscReal x0, PetscReal y0, PetscReal x1,
          PetscReal y1)
NO_WINDOW(PetscDrawSetViewPort, draw, PetscDraw draw, PetscReal x0, PetscReal y0, PetscReal x1,
          PetscReal y1)
NO_WINDOW(PetscDrawClear, draw, PetscDraw draw)
NO_WINDOW(PetscDrawFlush, draw, PetscDraw draw)
NO_WINDOW(PetscDrawPause, draw, PetscDraw draw)
NO_WINDOW(PetscDrawSave, draw, PetscDraw draw)
NO_WINDOW(PetscDrawPoint, draw, PetscDraw draw, PetscReal x, PetscReal y, int color)
NO_WINDOW(PetscDrawLine, draw, PetscDraw draw, PetscReal x0, PetscReal y0, PetscReal x1,
          PetscReal y1, int color)
NO_WINDOW(PetscDrawArrow, draw, PetscDraw draw, PetscReal x0, PetscReal y0, PetscReal x1,
          PetscReal y1, int color)
NO_WINDOW(PetscDrawString, draw, PetscDraw draw, PetscReal x, PetscReal y, int color,
          const char text[])
NO_WINDOW(PetscDrawLGSetFromOptions, graph, PetscDrawLG graph)
NO_WINDOW(PetscDrawLGSetDimension, graph, PetscDrawLG graph, PetscInt curves)
NO_WINDOW(PetscDrawLGSetLegend, graph, PetscDrawLG graph, const char *const names[])
NO_WINDOW(PetscDrawLGSetColors, graph, PetscDrawLG graph, const int colors[])
NO_WINDOW(PetscDrawLGSetUseMarkers, graph, PetscDrawLG graph, PetscBool use)
NO_WINDOW(PetscDrawLGSetLimits, graph, PetscDrawLG graph, PetscReal x0, PetscReal x1, PetscReal y0,
          PetscReal y1)
NO_WINDOW(PetscDrawLGAddPoint, graph, PetscDrawLG graph, const PetscReal x[], const PetscReal y[])
NO_WINDOW(PetscDrawLGReset, graph, PetscDrawLG graph)
NO_WINDOW(PetscDrawLGDraw, graph, PetscDrawLG graph)
NO_WINDOW(PetscDrawLGSave, graph, PetscDrawLG graph)
NO_WINDOW(PetscDrawAxisSetLabels, axis, PetscDrawAxis axis, const char top[], const char x[],
          const char y[])
NO_WINDOW(PetscDrawAxisSetColors, axis, PetscDrawAxis axis, int axes, int ticks, int text)
NO_WINDOW(PetscViewerDrawResize, viewer, PetscViewer viewer, int width, int height)
NO_WINDOW(PetscViewerDrawSetBounds, viewer, PetscViewer viewer, PetscInt count,
          const PetscReal bounds[])
NO_WINDOW(PetscViewerDrawSetPause, viewer, PetscViewer viewer, PetscReal seconds)
NO_WINDOW(PetscViewerDrawSetHold, viewer, PetscViewer viewer, PetscBool hold)
NO_WINDOW(PetscViewerDrawSetTitle, viewer, PetscViewer viewer, const char title[])
NO_WINDOW(PetscViewerDrawClear, viewer, PetscViewer viewer)
/* NOLINTEND(misc-unused-parameters) */
