/* The Brusselator with diffusion on a grid, as F(u, u') = G(u), where G is the reaction:

       u' - d lap u = 1 - 4 u + u^2 v,    v' - d lap v = 3 u - u^2 v.

   The Laplacian is in units of the spacing, and nothing crosses the boundary. */
#pragma once

#include <petscdmda.h>
#include <petscts.h>

typedef struct {
  double diffusion;
  double blow_up; /* adds this times u^3 to u' at grid point (2, 3) */
  double decay;   /* adds -this (v - 1) to v' there */
  double pole;    /* if not 0, adds 1 / (pole - t)^2 to v' there */
  double root;    /* if not 0, adds sqrt(root - t) to v' there */
} Brusselator;

static PetscErrorCode reaction(TS ts, double t, Vec state, Vec rate, void *context) {
  const Brusselator *model = context;
  DM da;
  DMDALocalInfo own;
  const double ***x;
  double ***g;
  PetscCall(TSGetDM(ts, &da));
  PetscCall(DMDAGetLocalInfo(da, &own));
  PetscCall(DMDAVecGetArrayDOFRead(da, state, &x));
  PetscCall(DMDAVecGetArrayDOFWrite(da, rate, &g));
  for (PetscInt j = own.ys; j < own.ys + own.ym; j++) {
    for (PetscInt i = own.xs; i < own.xs + own.xm; i++) {
      const double u = x[j][i][0], v = x[j][i][1];
      g[j][i][0] = 1 - 4 * u + u * u * v;
      g[j][i][1] = 3 * u - u * u * v;
      if (i != 2 || j != 3)
        continue;
      g[j][i][0] += model->blow_up * u * u * u;
      g[j][i][1] += model->decay * (1 - v) + (model->pole ? pow(model->pole - t, -2) : 0) +
                    (model->root ? sqrt(model->root - t) : 0);
    }
  }
  PetscCall(DMDAVecRestoreArrayDOFRead(da, state, &x));
  return DMDAVecRestoreArrayDOFWrite(da, rate, &g);
}

static PetscErrorCode transport(TS ts, double t, Vec state, Vec rate, Vec residual, void *context) {
  (void)t;
  const Brusselator *model = context;
  DM da;
  DMDALocalInfo own;
  Vec local;
  const double ***x;
  double ***f;
  PetscCall(TSGetDM(ts, &da));
  PetscCall(DMDAGetLocalInfo(da, &own));
  PetscCall(DMGetLocalVector(da, &local));
  PetscCall(DMGlobalToLocal(da, state, INSERT_VALUES, local));
  PetscCall(VecCopy(rate, residual));
  PetscCall(DMDAVecGetArrayDOFRead(da, local, &x));
  PetscCall(DMDAVecGetArrayDOF(da, residual, &f));
  for (PetscInt j = own.ys; j < own.ys + own.ym; j++) {
    for (PetscInt i = own.xs; i < own.xs + own.xm; i++) {
      for (int c = 0; c < 2; c++)
        f[j][i][c] -= model->diffusion *
                      (x[j][i - (i > 0)][c] + x[j][i + (i < own.mx - 1)][c] + x[j - (j > 0)][i][c] +
                       x[j + (j < own.my - 1)][i][c] - 4 * x[j][i][c]);
    }
  }
  PetscCall(DMDAVecRestoreArrayDOFRead(da, local, &x));
  PetscCall(DMDAVecRestoreArrayDOF(da, residual, &f));
  return DMRestoreLocalVector(da, &local);
}

/* Makes a stepper with its initial state, for steps of 1/16 up to time 1, and reads the options. */
static PetscErrorCode brusselator_create(Brusselator *model, TS *ts) {
  DM da;
  Vec u;
  DMDALocalInfo own;
  double ***x;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 5,
                         5, PETSC_DECIDE, PETSC_DECIDE, 2, 1, NULL, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASetFieldName(da, 0, "u"));
  PetscCall(DMDASetFieldName(da, 1, "v"));
  PetscCall(DMDAGetLocalInfo(da, &own));
  PetscCall(DMCreateGlobalVector(da, &u));
  PetscCall(PetscObjectSetName((PetscObject)u, "state"));
  PetscCall(DMDAVecGetArrayDOFWrite(da, u, &x));
  for (PetscInt j = own.ys; j < own.ys + own.ym; j++) {
    for (PetscInt i = own.xs; i < own.xs + own.xm; i++) {
      x[j][i][0] = 1 + (double)i / (double)own.mx;
      x[j][i][1] = 2 + (double)(j * i % 3) / 4;
    }
  }
  PetscCall(DMDAVecRestoreArrayDOFWrite(da, u, &x));
  PetscCall(TSCreate(PETSC_COMM_WORLD, ts));
  PetscCall(TSSetDM(*ts, da));
  PetscCall(TSSetType(*ts, TSEULER));
  PetscCall(TSSetRHSFunction(*ts, NULL, reaction, model));
  PetscCall(TSSetIFunction(*ts, NULL, transport, model));
  PetscCall(TSSetSolution(*ts, u));
  PetscCall(TSSetTimeStep(*ts, 0.0625));
  PetscCall(TSSetMaxTime(*ts, 1));
  PetscCall(TSSetExactFinalTime(*ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(VecDestroy(&u));
  PetscCall(DMDestroy(&da));
  return TSSetFromOptions(*ts);
}
