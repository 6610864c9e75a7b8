/* Gray-Scott patterns: two chemicals diffuse and react on a periodic square,

     du/dt = Du lap u - u v^2 + feed (1 - u)
     dv/dt = Dv lap v + u v^2 - (feed + kill) v.

   Spots of v grow and divide until they fill it. A larger grid is a larger square, with the same
   spacing and a seed in each tile of 128 by 128 nodes.

     mpiexec -n 4 gray_scott -ts_max_time 5000 -ts_view_solution png:spots.png

   The march is explicit. With -imex, diffusion is the implicit part and the reaction the explicit
   one. Add -dm_vec_type cuda to march on the GPU. */
#include <krill.h>

static const char help[] = "Grows Gray-Scott patterns.\n";

enum { U, V, FIELDS };
enum { TILE = 128 };
static const double SPACING = 0.01;

typedef struct {
  double diffusivity[FIELDS];
  double feed;
  double kill;
} Chemistry;

/* The cells are square. */
KRILL_INLINE double laplacian(const KrillPoint *point, int field) {
  const double scale = 1 / (point->spacing[0] * point->spacing[1]);
  const double around = KrillValue(point, field, -1, 0, 0) + KrillValue(point, field, 1, 0, 0) +
                        KrillValue(point, field, 0, -1, 0) + KrillValue(point, field, 0, 1, 0);
  return scale * (around - 4 * KrillValue(point, field, 0, 0, 0));
}

KRILL_INLINE void add_reaction(const KrillPoint *point, const Chemistry *chemistry, double *f) {
  const double u = KrillValue(point, U, 0, 0, 0);
  const double v = KrillValue(point, V, 0, 0, 0);
  f[U] += chemistry->feed * (1 - u) - u * v * v;
  f[V] += u * v * v - (chemistry->feed + chemistry->kill) * v;
}

/* The whole right-hand side. */
KRILL_POINT_FUNCTION(whole, Chemistry, FIELDS) {
  f[U] = parameters->diffusivity[U] * laplacian(point, U);
  f[V] = parameters->diffusivity[V] * laplacian(point, V);
  add_reaction(point, parameters, f);
}

/* The same equations, split as F(u, u') = G(u). */
KRILL_POINT_FUNCTION(diffusion, Chemistry, FIELDS) {
  f[U] = KrillRate(point, U) - parameters->diffusivity[U] * laplacian(point, U);
  f[V] = KrillRate(point, V) - parameters->diffusivity[V] * laplacian(point, V);
}

KRILL_POINT_FUNCTION(reaction, Chemistry, FIELDS) {
  add_reaction(point, parameters, f);
}

typedef struct {
  double *x;
  PetscInt first[2], width; /* of this rank's part of the grid */
  PetscInt tile;
} SeedArgs;

KRILL_GRID_KERNEL(seed, SeedArgs) {
  const double across = (double)((args->first[0] + i) % args->tile) - (double)args->tile / 2;
  const double up = (double)((args->first[1] + j) % args->tile) - (double)args->tile / 2;
  const double v = exp(-across * across / 55 - up * up / 40) / 2;
  double *node = args->x + (j * args->width + i) * FIELDS;
  node[U] = 1 - v;
  node[V] = v;
}

static PetscErrorCode create_grid(DM *da, Vec *x) {
  DMDALocalInfo grid;
  PetscMemType where;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC,
                         DMDA_STENCIL_STAR, TILE, TILE, PETSC_DECIDE, PETSC_DECIDE, FIELDS, 1, NULL,
                         NULL, da));
  PetscCall(DMSetFromOptions(*da));
  PetscCall(DMSetUp(*da));
  PetscCall(DMDAGetLocalInfo(*da, &grid));
  PetscCall(DMDASetUniformCoordinates(*da, 0, SPACING * (double)grid.mx, 0,
                                      SPACING * (double)grid.my, 0, 0));
  PetscCall(DMDASetFieldName(*da, U, "u"));
  PetscCall(DMDASetFieldName(*da, V, "v"));
  PetscCall(DMCreateGlobalVector(*da, x));
  SeedArgs args = {NULL, {grid.xs, grid.ys}, grid.xm, PetscMin(TILE, PetscMin(grid.mx, grid.my))};
  PetscCall(VecGetArrayWriteAndMemType(*x, &args.x, &where));
  PetscCall(KrillLaunchGrid(where, &seed, grid.xm, grid.ym, 1, &args));
  return VecRestoreArrayWriteAndMemType(*x, &args.x);
}

/* The speed of memory, to hold that of the march against. */
static PetscErrorCode time_copy(Vec x) {
  const int copies = 10;
  Vec y;
  PetscCall(VecDuplicate(x, &y));
  PetscCall(VecCopy(x, y));
  PetscCall(KrillDeviceWait());
  const double began = MPI_Wtime();
  for (int copy = 0; copy < copies; copy++)
    PetscCall(VecCopy(x, y));
  PetscCall(KrillDeviceWait());
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "a copy of the state takes %.4e s\n",
                        (MPI_Wtime() - began) / copies));
  return VecDestroy(&y);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  Chemistry chemistry = {{2e-5, 1e-5}, 0.03, 0.062};
  PetscBool imex = PETSC_FALSE, wants_time = PETSC_FALSE;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Gray-Scott", NULL);
  PetscCall(PetscOptionsReal("-feed", "Rate at which u is fed", NULL, chemistry.feed,
                             &chemistry.feed, NULL));
  PetscCall(PetscOptionsReal("-kill", "Rate at which v decays", NULL, chemistry.kill,
                             &chemistry.kill, NULL));
  PetscCall(PetscOptionsBool("-imex", "Treat diffusion implicitly", NULL, imex, &imex, NULL));
  PetscCall(PetscOptionsBool("-time", "Print how long the march takes", NULL, wants_time,
                             &wants_time, NULL));
  PetscOptionsEnd();

  DM da;
  Vec x;
  PetscCall(create_grid(&da, &x));
  PetscCall(KrillDMDATSSetRHSPointFunction(da, imex ? &reaction : &whole, &chemistry));
  if (imex)
    PetscCall(KrillDMDATSSetIPointFunction(da, &diffusion, &chemistry));

  TS ts;
  PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
  PetscCall(TSSetDM(ts, da));
  PetscCall(TSSetType(ts, imex ? TSARKIMEX : TSRK));
  PetscCall(TSSetTimeStep(ts, 0.5));
  PetscCall(TSSetMaxTime(ts, 200));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(TSSetFromOptions(ts));
  if (wants_time)
    PetscCall(time_copy(x));

  PetscReal time, total;
  PetscInt steps, rejections, unknowns;
  const double began = MPI_Wtime();
  PetscCall(TSSolve(ts, x));
  PetscCall(KrillDeviceWait());
  if (wants_time)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solved in %.4f s\n", MPI_Wtime() - began));
  PetscCall(TSGetSolveTime(ts, &time));
  PetscCall(TSGetStepNumber(ts, &steps));
  PetscCall(TSGetStepRejections(ts, &rejections));
  PetscCall(VecStrideNorm(x, V, NORM_1, &total));
  PetscCall(VecGetSize(x, &unknowns));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "t = %g after %" PetscInt_FMT " steps and %" PetscInt_FMT
                        " rejections\nmean of v = %.6g\n",
                        time, steps, rejections, total * (double)FIELDS / (double)unknowns));

  PetscCall(TSDestroy(&ts));
  PetscCall(VecDestroy(&x));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
