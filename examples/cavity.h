/* The driven cavity, which cavity.c solves for its steady state and cavity_start.c marches in time.

   The flow in the unit square is driven by a moving lid and by buoyancy. Its steady equations, in
   velocity (u, v), vorticity w and temperature T, are

     -lap u - dw/dy = 0        -lap w + u dw/dx + v dw/dy - Gr dT/dx = 0
     -lap v + dw/dx = 0        -lap T + Pr (u dT/dx + v dT/dy) = 0

   The left wall is cold, the right one hot, and the others insulated. Advection is upwind. */
#pragma once

#include <krill.h>

enum { U, V, OMEGA, TEMPERATURE, FIELDS };

typedef struct {
  double lid;
  double prandtl;
  double grashof;
} Flow;

/* One field at a node and at its four neighbours. */
typedef struct {
  double here, west, east, south, north;
} Star;

KRILL_INLINE Star star_of(const KrillPoint *point, int field) {
  const Star star = {KrillValue(point, field, 0, 0, 0), KrillValue(point, field, -1, 0, 0),
                     KrillValue(point, field, 1, 0, 0), KrillValue(point, field, 0, -1, 0),
                     KrillValue(point, field, 0, 1, 0)};
  return star;
}

/* The terms of the equations are multiplied by the area of a cell, hx hy. */
KRILL_INLINE double diffusion(Star q, double hx, double hy) {
  return (2 * q.here - q.west - q.east) * (hy / hx) + (2 * q.here - q.south - q.north) * (hx / hy);
}

KRILL_INLINE double upwind(double velocity, double before, double here, double after) {
  const double forward = (velocity + fabs(velocity)) / 2;
  return forward * (here - before) + (velocity - forward) * (after - here);
}

KRILL_INLINE double advection(Star q, double u, double v, double hx, double hy) {
  return upwind(u, q.west, q.here, q.east) * hy + upwind(v, q.south, q.here, q.north) * hx;
}

/* Corners belong to the side walls. */
KRILL_INLINE void wall_conditions(const KrillPoint *point, const Flow *flow, double *f) {
  for (int field = 0; field < FIELDS; field++)
    f[field] = KrillValue(point, field, 0, 0, 0);
  if (point->walls & (KRILL_WALL_X_LOW | KRILL_WALL_X_HIGH)) {
    const int inward = point->walls & KRILL_WALL_X_LOW ? 1 : -1;
    f[OMEGA] -= (KrillValue(point, V, inward, 0, 0) - f[V]) * inward / point->spacing[0];
    if (inward < 0 && flow->grashof > 0)
      f[TEMPERATURE] -= 1;
  } else {
    const int inward = point->walls & KRILL_WALL_Y_LOW ? 1 : -1;
    f[OMEGA] += (KrillValue(point, U, 0, inward, 0) - f[U]) * inward / point->spacing[1];
    f[TEMPERATURE] -= KrillValue(point, TEMPERATURE, 0, inward, 0);
    if (inward < 0)
      f[U] -= flow->lid;
  }
}

KRILL_INLINE void steady_residual(const KrillPoint *point, const Flow *flow, double *f) {
  if (point->walls) {
    wall_conditions(point, flow, f);
    return;
  }
  const double hx = point->spacing[0];
  const double hy = point->spacing[1];
  const Star u = star_of(point, U);
  const Star v = star_of(point, V);
  const Star w = star_of(point, OMEGA);
  const Star t = star_of(point, TEMPERATURE);
  f[U] = diffusion(u, hx, hy) - (w.north - w.south) * hx / 2;
  f[V] = diffusion(v, hx, hy) + (w.east - w.west) * hy / 2;
  f[OMEGA] = diffusion(w, hx, hy) + advection(w, u.here, v.here, hx, hy) -
             flow->grashof * (t.east - t.west) * hy / 2;
  f[TEMPERATURE] = diffusion(t, hx, hy) + flow->prandtl * advection(t, u.here, v.here, hx, hy);
}

typedef struct {
  double *x;
  PetscInt first, width; /* of this rank's part of a grid line */
  double cells;          /* along the whole line */
  int heated;
} RestArgs;

/* At rest, with the temperature that conduction alone gives. */
KRILL_KERNEL(rest, RestArgs) {
  const PetscInt along = args->first + (PetscInt)(i / FIELDS) % args->width;
  args->x[i] = i % FIELDS == TEMPERATURE && args->heated ? (double)along / args->cells : 0;
}

static PetscErrorCode set_to_rest(DM da, const Flow *flow, Vec x) {
  DMDALocalInfo grid;
  PetscMemType where;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  RestArgs args = {NULL, grid.xs, grid.xm, (double)(grid.mx - 1), flow->grashof > 0};
  PetscCall(VecGetArrayWriteAndMemType(x, &args.x, &where));
  PetscCall(KrillLaunch(where, &rest, FIELDS * grid.xm * grid.ym, &args, NULL));
  return VecRestoreArrayWriteAndMemType(x, &args.x);
}

/* Prints what the literature tabulates: the centre node, and the largest u on x = 1/2. */
static PetscErrorCode report(const Flow *flow, Vec x) {
  DM da;
  DMDALocalInfo grid;
  const PetscScalar(**node)[FIELDS];
  double centre[FIELDS] = {0};
  double largest = -HUGE_VAL;
  PetscCall(VecGetDM(x, &da));
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAVecGetArrayRead(da, x, &node));
  const PetscInt i = grid.mx / 2;
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym && i >= grid.xs && i < grid.xs + grid.xm; j++) {
    largest = fmax(largest, node[j][i][U]);
    if (j == grid.my / 2)
      PetscCall(PetscArraycpy(centre, node[j][i], FIELDS));
  }
  PetscCall(DMDAVecRestoreArrayRead(da, x, &node));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, centre, FIELDS, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "centre: u = %.8g, v = %.8g, omega = %.8g, T = %.7g\n",
                        centre[U], centre[V], centre[OMEGA], centre[TEMPERATURE]));
  if (flow->lid != 0)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "u/lid at the centre = %.5f\n", centre[U] / flow->lid));
  return PetscPrintf(PETSC_COMM_WORLD, "largest u Pr on x = 1/2 = %.5g\n", largest * flow->prandtl);
}

static PetscErrorCode create_grid(DM *da) {
  static const char *const names[] = {"x_velocity", "y_velocity", "Omega", "temperature", NULL};
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 4,
                         4, PETSC_DECIDE, PETSC_DECIDE, FIELDS, 1, NULL, NULL, da));
  PetscCall(DMSetFromOptions(*da));
  PetscCall(DMSetUp(*da));
  return DMDASetFieldNames(*da, names);
}

/* `flow` brings its defaults. */
static PetscErrorCode read_options(Flow *flow, PetscBool *wants_report, PetscBool *wants_time) {
  *wants_report = *wants_time = PETSC_FALSE;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Cavity", NULL);
  PetscCall(
      PetscOptionsReal("-lidvelocity", "Speed of the lid", NULL, flow->lid, &flow->lid, NULL));
  PetscCall(
      PetscOptionsReal("-prandtl", "Prandtl number", NULL, flow->prandtl, &flow->prandtl, NULL));
  PetscCall(
      PetscOptionsReal("-grashof", "Grashof number", NULL, flow->grashof, &flow->grashof, NULL));
  PetscCall(PetscOptionsBool("-report", "Print the flow on the centre line", NULL, *wants_report,
                             wants_report, NULL));
  PetscCall(PetscOptionsBool("-time", "Print how long the solve takes", NULL, *wants_time,
                             wants_time, NULL));
  PetscOptionsEnd();
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "lid velocity = %g, prandtl # = %g, grashof # = %g\n",
                        flow->lid, flow->prandtl, flow->grashof));
  return PETSC_SUCCESS;
}
