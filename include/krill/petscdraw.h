/* Drawing, as in a PETSc that was built without X: there are no windows, so these calls check their
   objects and show nothing. A vector on a grid can be viewed as png:FILE.png instead. */
#pragma once

#include <petscsys.h>

typedef struct _p_PetscDraw *PetscDraw;
typedef struct _p_PetscDrawLG *PetscDrawLG;
typedef struct _p_PetscDrawAxis *PetscDrawAxis;

enum {
  PETSC_DRAW_WHITE,
  PETSC_DRAW_BLACK,
  PETSC_DRAW_RED,
  PETSC_DRAW_GREEN,
  PETSC_DRAW_CYAN,
  PETSC_DRAW_BLUE,
  PETSC_DRAW_MAGENTA
};
enum { PETSC_DRAW_FULL_SIZE = -3, PETSC_DRAW_HALF_SIZE = -4 };

/* Makes a drawing context without a window. The first prints a notice. */
PETSC_EXTERN PetscErrorCode PetscDrawCreate(MPI_Comm comm, const char display[], const char title[],
                                            int x, int y, int width, int height, PetscDraw *draw);
/* Releases a drawing context, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PetscDrawDestroy(PetscDraw *draw);
/* Says that the context has no window. */
PETSC_EXTERN PetscErrorCode PetscDrawIsNull(PetscDraw draw, PetscBool *is_null);
/* Records the time that PetscDrawPause() would wait. */
PETSC_EXTERN PetscErrorCode PetscDrawSetPause(PetscDraw draw, PetscReal seconds);
/* Gives that time. */
PETSC_EXTERN PetscErrorCode PetscDrawGetPause(PetscDraw draw, PetscReal *seconds);
/* Makes a line graph in a drawing context. */
PETSC_EXTERN PetscErrorCode PetscDrawLGCreate(PetscDraw draw, PetscInt curves, PetscDrawLG *graph);
/* Releases a line graph, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PetscDrawLGDestroy(PetscDrawLG *graph);
/* Gives a line graph's drawing context. */
PETSC_EXTERN PetscErrorCode PetscDrawLGGetDraw(PetscDrawLG graph, PetscDraw *draw);
/* Gives a line graph's axes, which it keeps. */
PETSC_EXTERN PetscErrorCode PetscDrawLGGetAxis(PetscDrawLG graph, PetscDrawAxis *axis);
/* Gives the drawing context of a draw viewer, which keeps it. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawGetDraw(PetscViewer viewer, PetscInt window,
                                                   PetscDraw *draw);
/* Gives the line graph of a draw viewer, which keeps it. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawGetDrawLG(PetscViewer viewer, PetscInt window,
                                                     PetscDrawLG *graph);

/* Would read options. */
PETSC_EXTERN PetscErrorCode PetscDrawSetFromOptions(PetscDraw draw);
/* Would keep a second buffer. */
PETSC_EXTERN PetscErrorCode PetscDrawSetDoubleBuffer(PetscDraw draw);
/* Would set the title. */
PETSC_EXTERN PetscErrorCode PetscDrawSetTitle(PetscDraw draw, const char title[]);
/* Would resize the window. */
PETSC_EXTERN PetscErrorCode PetscDrawResizeWindow(PetscDraw draw, int width, int height);
/* Would follow the window's size. */
PETSC_EXTERN PetscErrorCode PetscDrawCheckResizedWindow(PetscDraw draw);
/* Would set the coordinates of the corners. */
PETSC_EXTERN PetscErrorCode PetscDrawSetCoordinates(PetscDraw draw, PetscReal x0, PetscReal y0,
                                                    PetscReal x1, PetscReal y1);
/* Would choose a part of the window. */
PETSC_EXTERN PetscErrorCode PetscDrawSetViewPort(PetscDraw draw, PetscReal x0, PetscReal y0,
                                                 PetscReal x1, PetscReal y1);
/* Would clear the window. */
PETSC_EXTERN PetscErrorCode PetscDrawClear(PetscDraw draw);
/* Would show what was drawn. */
PETSC_EXTERN PetscErrorCode PetscDrawFlush(PetscDraw draw);
/* Would wait for the user. */
PETSC_EXTERN PetscErrorCode PetscDrawPause(PetscDraw draw);
/* Would save the picture. */
PETSC_EXTERN PetscErrorCode PetscDrawSave(PetscDraw draw);
/* Would draw a point. */
PETSC_EXTERN PetscErrorCode PetscDrawPoint(PetscDraw draw, PetscReal x, PetscReal y, int color);
/* Would draw a line. */
PETSC_EXTERN PetscErrorCode PetscDrawLine(PetscDraw draw, PetscReal x0, PetscReal y0, PetscReal x1,
                                          PetscReal y1, int color);
/* Would draw an arrow. */
PETSC_EXTERN PetscErrorCode PetscDrawArrow(PetscDraw draw, PetscReal x0, PetscReal y0, PetscReal x1,
                                           PetscReal y1, int color);
/* Would draw text. */
PETSC_EXTERN PetscErrorCode PetscDrawString(PetscDraw draw, PetscReal x, PetscReal y, int color,
                                            const char text[]);
/* Would read options. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSetFromOptions(PetscDrawLG graph);
/* Would set the number of curves. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSetDimension(PetscDrawLG graph, PetscInt curves);
/* Would name the curves. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSetLegend(PetscDrawLG graph, const char *const names[]);
/* Would colour the curves. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSetColors(PetscDrawLG graph, const int colors[]);
/* Would mark the points. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSetUseMarkers(PetscDrawLG graph, PetscBool use);
/* Would set the ranges of the axes. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSetLimits(PetscDrawLG graph, PetscReal x0, PetscReal x1,
                                                 PetscReal y0, PetscReal y1);
/* Would add a point to each curve. */
PETSC_EXTERN PetscErrorCode PetscDrawLGAddPoint(PetscDrawLG graph, const PetscReal x[],
                                                const PetscReal y[]);
/* Would drop the points. */
PETSC_EXTERN PetscErrorCode PetscDrawLGReset(PetscDrawLG graph);
/* Would draw the curves. */
PETSC_EXTERN PetscErrorCode PetscDrawLGDraw(PetscDrawLG graph);
/* Would save the picture. */
PETSC_EXTERN PetscErrorCode PetscDrawLGSave(PetscDrawLG graph);
/* Would label the axes. */
PETSC_EXTERN PetscErrorCode PetscDrawAxisSetLabels(PetscDrawAxis axis, const char top[],
                                                   const char x[], const char y[]);
/* Would colour the axes. */
PETSC_EXTERN PetscErrorCode PetscDrawAxisSetColors(PetscDrawAxis axis, int axes, int ticks,
                                                   int text);
/* Would resize the viewer's windows. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawResize(PetscViewer viewer, int width, int height);
/* Would set each field's range. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawSetBounds(PetscViewer viewer, PetscInt count,
                                                     const PetscReal bounds[]);
/* Would set the time to wait after each picture. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawSetPause(PetscViewer viewer, PetscReal seconds);
/* Would keep earlier pictures. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawSetHold(PetscViewer viewer, PetscBool hold);
/* Would set the title. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawSetTitle(PetscViewer viewer, const char title[]);
/* Would clear the viewer's windows. */
PETSC_EXTERN PetscErrorCode PetscViewerDrawClear(PetscViewer viewer);
