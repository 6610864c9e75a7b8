/* Solves -div(k grad u) = s in the unit cube, with u = 0 on its faces and a conductivity
   k = 1 + contrast x y z. The source is made so that u = sin(pi x) sin(pi y) sin(pi z), and the
   error should fall fourfold with each refinement.

     mpiexec -n 4 poisson3d -da_refine 4 -ksp_monitor

   By default it takes one Newton step, by CG with multigrid. -dm_vec_type cuda uses the GPU. */
#include <krill.h>

static const char help[] = "Solves a 3-D Poisson problem with a variable coefficient.\n";

typedef struct {
  double contrast;
} Medium;

KRILL_INLINE double conductivity(const Medium *medium, const double at[3]) {
  return 1 + medium->contrast * at[0] * at[1] * at[2];
}

KRILL_INLINE double exact(const double at[3]) {
  return sin(PETSC_PI * at[0]) * sin(PETSC_PI * at[1]) * sin(PETSC_PI * at[2]);
}

/* -k lap u - grad k . grad u */
static double source(const Medium *medium, const double at[3]) {
  double sum = 3 * PETSC_PI * PETSC_PI * conductivity(medium, at) * exact(at);
  for (int axis = 0; axis < 3; axis++) {
    const double a = at[(axis + 1) % 3];
    const double b = at[(axis + 2) % 3];
    sum -= medium->contrast * a * b * PETSC_PI * cos(PETSC_PI * at[axis]) * sin(PETSC_PI * a) *
           sin(PETSC_PI * b);
  }
  return sum;
}

/* What flows out through one face of a node's cell. A neighbour on a wall counts as its known
   value, zero, which keeps the matrix symmetric. */
KRILL_INLINE double outflow(const KrillPoint *point, const Medium *medium, int axis, int side) {
  double face[3] = {point->position[0], point->position[1], point->position[2]};
  const double h = point->spacing[axis];
  face[axis] += side * h / 2;
  const PetscInt index = point->index[axis] + side;
  const double neighbor =
      KrillValue(point, 0, axis == 0 ? side : 0, axis == 1 ? side : 0, axis == 2 ? side : 0);
  const int on_wall = index == 0 || index == point->size[axis] - 1;
  return conductivity(medium, face) * (KrillValue(point, 0, 0, 0, 0) - (on_wall ? 0 : neighbor)) /
         (h * h);
}

/* The operator alone, times the volume of a cell; the source is the solve's right-hand side. */
KRILL_POINT_FUNCTION(diffusion, Medium, 1) {
  const double *h = point->spacing;
  if (point->walls)
    f[0] = 6 * KrillValue(point, 0, 0, 0, 0) / (h[0] * h[0]);
  else
    f[0] = outflow(point, parameters, 0, -1) + outflow(point, parameters, 0, 1) +
           outflow(point, parameters, 1, -1) + outflow(point, parameters, 1, 1) +
           outflow(point, parameters, 2, -1) + outflow(point, parameters, 2, 1);
  f[0] *= h[0] * h[1] * h[2];
}

static PetscErrorCode manufacture(DM da, const Medium *medium, Vec solution, Vec right_side) {
  DMDALocalInfo grid;
  PetscScalar ***u;
  PetscScalar ***b;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAVecGetArray(da, solution, &u));
  PetscCall(DMDAVecGetArray(da, right_side, &b));
  const double h[3] = {1.0 / (double)(grid.mx - 1), 1.0 / (double)(grid.my - 1),
                       1.0 / (double)(grid.mz - 1)};
  for (PetscInt k = grid.zs; k < grid.zs + grid.zm; k++) {
    for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++) {
      for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++) {
        const double at[3] = {(double)i * h[0], (double)j * h[1], (double)k * h[2]};
        const int on_wall =
            i % (grid.mx - 1) == 0 || j % (grid.my - 1) == 0 || k % (grid.mz - 1) == 0;
        u[k][j][i] = exact(at);
        b[k][j][i] = on_wall ? 0 : source(medium, at) * h[0] * h[1] * h[2];
      }
    }
  }
  PetscCall(DMDAVecRestoreArray(da, solution, &u));
  return DMDAVecRestoreArray(da, right_side, &b);
}

static PetscErrorCode create_solver(DM da, SNES *snes) {
  KSP ksp;
  PC pc;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, snes));
  PetscCall(SNESSetDM(*snes, da));
  PetscCall(SNESSetType(*snes, SNESKSPONLY));
  PetscCall(SNESGetKSP(*snes, &ksp));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCMG));
  return SNESSetFromOptions(*snes);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  Medium medium = {10};
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Poisson", NULL);
  PetscCall(PetscOptionsReal("-contrast", "How much the conductivity rises across the cube", NULL,
                             medium.contrast, &medium.contrast, NULL));
  PetscOptionsEnd();

  DM da;
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         DMDA_STENCIL_STAR, 7, 7, 7, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1,
                         NULL, NULL, NULL, &da));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASetFieldName(da, 0, "u"));
  PetscCall(KrillDMDASetPointFunction(da, &diffusion, &medium));

  SNES snes;
  Vec u;
  Vec solution;
  Vec right_side;
  PetscCall(create_solver(da, &snes));
  PetscCall(DMCreateGlobalVector(da, &u));
  PetscCall(VecDuplicate(u, &solution));
  PetscCall(VecDuplicate(u, &right_side));
  PetscCall(manufacture(da, &medium, solution, right_side));
  PetscCall(SNESSolve(snes, right_side, u));

  PetscInt iterations;
  PetscReal error;
  PetscCall(SNESGetLinearSolveIterations(snes, &iterations));
  PetscCall(VecAXPY(solution, -1, u));
  PetscCall(VecNorm(solution, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " iterations, largest error %.3e\n",
                        iterations, error));

  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&right_side));
  PetscCall(SNESDestroy(&snes));
  PetscCall(DMDestroy(&da));
  return PetscFinalize();
}
