/* What point.c, which runs point functions, shares with point_jacobian.c. */
#pragma once

#include "dm/da/patches.h"

/* A point function at one state, ready for its kernels to be launched. */
typedef struct {
  DM da;
  Place on;
  const KrillPointFunction *code;
  KrillPointGrid *grid; /* the kernels' arguments, which the parameters follow */
  const Patches *patches;
  const PatchValues *x;
  const PatchValues *auxiliary; /* NULL if there is none */
} PointRun;

/* Collective. Brings the patches their values, and fills in the arguments. */
PetscErrorCode point_run_prepare(DM da, const PointState *state, PointRun *run);
/* Launches a kernel over at most `lines` lines along y and along z of each patch. */
PetscErrorCode point_run_launch(const PointRun *run, const KrillKernel *kernel, int lines);
/* The same for a kernel that raises flags, which it clears first and then brings to the host. */
PetscErrorCode point_run_flagging(const PointRun *run, const KrillKernel *kernel, int lines,
                                  Buffer *flags, int **raised);
