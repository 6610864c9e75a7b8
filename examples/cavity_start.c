/* The driven cavity of cavity.h, started from rest. Vorticity and temperature gain time
   derivatives,

     dw/dt - lap w + ... = 0        Pr dT/dt - lap T + ... = 0,

   and the velocity follows from the vorticity at each instant, so this is a DAE of index 1. The lid
   comes up to speed as tanh(t / ramp).

     mpiexec -n 4 cavity_start -da_refine 5 -pc_type mg -ts_monitor

   Add -dm_vec_type cuda to march on the GPU, and -ts_monitor_solution png:cavity.png to look. */
#include "cavity.h"

static const char help[] = "Marches the driven cavity from rest.\n";

typedef struct {
  Flow flow;
  double ramp;
} Start;

KRILL_POINT_FUNCTION(cavity, Start, FIELDS) {
  Flow flow = parameters->flow;
  if (point->walls) {
    flow.lid *= tanh(point->time / parameters->ramp);
    wall_conditions(point, &flow, f);
    return;
  }
  const double area = point->spacing[0] * point->spacing[1];
  steady_residual(point, &flow, f);
  f[OMEGA] += area * KrillRate(point, OMEGA);
  f[TEMPERATURE] += area * flow.prandtl * KrillRate(point, TEMPERATURE);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));

  DM da;
  Vec x;
  Start start = {{100, 1, 1e3}, 0.01};
  PetscBool wants_report, wants_time;
  PetscCall(create_grid(&da));
  PetscCall(read_options(&start.flow, &wants_report, &wants_time));
  PetscCall(KrillDMDATSSetIPointFunction(da, &cavity, &start));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(set_to_rest(da, &start.flow, x));

  TS ts;
  PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
  PetscCall(TSSetDM(ts, da));
  PetscCall(TSSetType(ts, TSBDF));
  PetscCall(TSSetEquationType(ts, TS_EQ_DAE_IMPLICIT_INDEX1));
  PetscCall(TSSetTimeStep(ts, 1e-4));
  PetscCall(TSSetMaxTime(ts, 0.1));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(TSSetTolerances(ts, 1e-2, NULL, 1e-2, NULL));
  PetscCall(TSSetFromOptions(ts));
  const double began = MPI_Wtime();
  PetscCall(TSSolve(ts, x));
  if (wants_time)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solved in %.4f s\n", MPI_Wtime() - began));

  PetscReal time;
  PetscInt steps, iterations;
  PetscCall(TSGetSolveTime(ts, &time));
  PetscCall(TSGetStepNumber(ts, &steps));
  PetscCall(TSGetKSPIterations(ts, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "t = %g after %" PetscInt_FMT " steps and %" PetscInt_FMT
                        " linear iterations\n",
                        time, steps, iterations));
  if (wants_report)
    PetscCall(report(&start.flow, x));

  PetscCall(TSDestroy(&ts));
  PetscCall(VecDestroy(&x));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
