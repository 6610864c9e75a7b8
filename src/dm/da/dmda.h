/* What a DMDA offers to solvers beyond the table of dm.h: coarser grids of any size, and Jacobians
   by finite differences that are written straight into a stencil matrix. */
#pragma once

#include "dm/dm.h"
#include <krillpoint.h>
#include <petscdmda.h>

/* Whether `dm`, which may be NULL, is a DMDA. */
static inline bool dm_is_grid(DM dm) {
  return dm && dm->method == &dm_da;
}

/* Refuses anything but a DMDA that has been set up. */
#define CHECK_GRID(argument) PetscCall(dm_check_grid(argument, #argument))
PetscErrorCode dm_check_grid(DM dm, const char *argument);

/* A grid has one point function for each: F(u) = 0, and F(t, u, u') = G(t, u). */
typedef enum { POINT_STEADY, POINT_IMPLICIT, POINT_RHS, POINT_ROLES } PointRole;

PetscErrorCode dmda_set_point_function(DM da, PointRole role, const KrillPointFunction *function,
                                       const void *parameters);
/* Whether `dm`, which may be NULL, is a DMDA with a point function in that role. */
bool dmda_has_point_function(DM dm, PointRole role);

/* The arguments of a point function. All but x may be left 0. */
typedef struct {
  PointRole role;
  Vec x;
  double time;
  Vec rate;
  double shift; /* the Jacobian is dF/dx + shift dF/d(rate) */
} PointState;

/* Collective. Evaluates a point function at every node, where the DM lives. */
PetscErrorCode dmda_point_function(DM da, const PointState *state, Vec f);

/* Collective. A uniform grid with about half the cells along each axis, on which the user's
   callbacks can run, or NULL if `da` is too small. Unlike DMCoarsen(), it takes any size. The hooks
   of DMCoarsenHookAdd() run. */
PetscErrorCode dmda_coarsen_with_hooks(DM da, DM *coarse);

/* A local vector from the grid's pool. Declare it SCOPED_BY(local_vector_restore), as zeros. */
typedef struct {
  DM da;
  Vec vec;
} LocalVector;
/* Collective. Fills it from the global vector, if there is one. */
PetscErrorCode local_vector_get(DM da, Vec global, LocalVector *local);
PetscErrorCode local_vector_restore(LocalVector *local);

/* What leads to a program's callback on arrays. An array is NULL if its vector is. */
typedef struct {
  PetscErrorCode (*call)(void *context, DMDALocalInfo *info, void *x, void *rate, void *f);
  void *context;
  InsertMode mode; /* with ADD_VALUES f has ghosts too, which are added to their owners */
} LocalCallback;

/* Collective. Runs it with the ghosted arrays of x and rate, which are global vectors for the first
   function and filled local ones for the second. f is global. `rate` and f may be NULL. */
PetscErrorCode dmda_call_on_global(DM da, const LocalCallback *callback, Vec x, Vec rate, Vec f);
PetscErrorCode dmda_call_on_ghosted(DM da, const LocalCallback *callback, Vec x, Vec rate, Vec f);
PetscErrorCode local_callback_check_mode(DM da, InsertMode mode);

/* How far to perturb unknown x[i]: by error * sqrt(1 + |x|), or, `by_entry` (-mat_fd_type ds), by
   error * x[i], with x[i] taken to be at least `least` in size. */
typedef struct {
  bool by_entry;
  double error; /* -mat_fd_coloring_err */
  double least; /* -mat_fd_coloring_umin */
} Differencing;

/* Collective. The steps for the entries of x. */
PetscErrorCode differencing_step(const Differencing *differencing, Vec x, KrillPointStep *step);

/* f = F(x), where f is a global vector, and x is one too or, if `is_local`, a filled local one. */
typedef struct {
  PetscErrorCode (*evaluate)(void *context, Vec x, Vec f);
  void *context;
  bool is_local;
  /* A local F may also read a time derivative. It then finds the global vector `rate`, perturbed by
     `shift` times as much as x, in the local vector `perturbed_rate`. */
  Vec rate;
  Vec perturbed_rate;
  double shift;
} GridFunction;

/* Collective. Fills and assembles J with the coloured differences of F at the global vector x. `f`
   is exactly F(x), or NULL to have it computed. Quickest if J came from DMCreateMatrix(). */
PetscErrorCode dmda_difference_jacobian(DM da, const GridFunction *function,
                                        const Differencing *differencing, Vec x, Vec f, Mat J);

/* Collective. The difference Jacobian of a point function, where the DM lives. */
PetscErrorCode dmda_point_jacobian(DM da, const PointState *state, const Differencing *differencing,
                                   Mat J);
