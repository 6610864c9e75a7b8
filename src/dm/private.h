/* What the files of this folder share with each other. */
#pragma once

#include "dm/dm.h"

/* Refuses a DM that lacks a function of the table. A DMShell would get it from `setter`. */
#define CHECK_DM_CAN(dm, function, setter)                                                         \
  do {                                                                                             \
    CHECK_DM(dm);                                                                                  \
    PetscCheck((dm)->method->function, (dm)->object.comm, PETSC_ERR_SUP,                           \
               "Argument %s has no grid, and no function for this: make it with DMDACreate1d(), "  \
               "2d() or 3d()%s",                                                                   \
               #dm, *(setter) ? ", or call " setter "() on a DMShell" : "");                       \
  } while (0)

PetscErrorCode dm_destroy_slots(DM dm);
PetscErrorCode dm_destroy_hooks(DM dm);
/* The `end` of a GhostUpdate whose `begin` does it all. */
PetscErrorCode dm_update_is_done(DM dm, Vec from, InsertMode mode, Vec to);
/* Frees the work vectors that are neither lent nor named or, with `all`, every one. */
PetscErrorCode dm_drop_work_vectors(DM dm, bool all);

/* Makes x a global or a local vector of `dm`, which may be NULL. */
PetscErrorCode dm_attach(Vec x, DM dm, bool is_global);
/* Makes A a matrix of `dm`, which gives it a local numbering when it first needs one. */
PetscErrorCode dm_adopt_matrix(DM dm, Mat A);
PetscErrorCode dm_create_empty_matrix(DM dm, const Layout *rows, const Layout *columns,
                                      MatType type, Mat *A);
