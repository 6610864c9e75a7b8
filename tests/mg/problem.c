#include "problem.h"

PetscErrorCode problem_create_grid(const Problem *problem, DM *da) {
  const DMBoundaryType edge =
      problem->walls == WALL_PERIODIC ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_NONE;
  const PetscInt *n = problem->nodes;
  const int d = problem->dimension;
  PetscCall(DMDACreate(PETSC_COMM_WORLD, da));
  PetscCall(DMSetDimension(*da, d));
  PetscCall(DMDASetSizes(*da, n[0], d > 1 ? n[1] : 1, d > 2 ? n[2] : 1));
  PetscCall(DMDASetBoundaryType(*da, edge, d > 1 ? edge : DM_BOUNDARY_NONE,
                                d > 2 ? edge : DM_BOUNDARY_NONE));
  PetscCall(DMDASetDof(*da, PetscMax(problem->fields, 1)));
  PetscCall(DMDASetStencilWidth(*da, 1));
  PetscCall(DMDASetStencilType(*da, problem->corners ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR));
  PetscCall(DMSetFromOptions(*da));
  PetscCall(DMDASetInterpolationType(*da, problem->cell_centred ? DMDA_Q0 : DMDA_Q1));
  return DMSetUp(*da);
}

typedef struct {
  const Problem *problem;
  Mat A;
  PetscInt n[3];
  double h[3];
  double volume;
} Filling;

static bool is_outside(const Filling *job, const PetscInt at[3], PetscInt margin) {
  for (int a = 0; a < job->problem->dimension; a++) {
    if (job->problem->walls != WALL_PERIODIC && (at[a] < margin || at[a] >= job->n[a] - margin))
      return true;
  }
  return false;
}

static double coefficient(const Filling *job, const PetscInt from[3], const PetscInt to[3]) {
  const double middle = job->problem->middle > 0 ? job->problem->middle : 0.25;
  for (int a = 0; a < job->problem->dimension; a++) {
    if (fabs(0.5 * (double)(from[a] + to[a]) * job->h[a] - 0.5) > middle)
      return 1;
  }
  return job->problem->contrast > 0 ? job->problem->contrast : 1;
}

static PetscErrorCode add(const Filling *job, const PetscInt row[3], int f,
                          const PetscInt column[3], int g, double value) {
  const MatStencil r = {.i = row[0], .j = row[1], .k = row[2], .c = f};
  const MatStencil c = {.i = column[0], .j = column[1], .k = column[2], .c = g};
  value *= job->problem->scale > 0 ? job->problem->scale : 1;
  return MatSetValuesStencil(job->A, 1, &r, 1, &c, &value, ADD_VALUES);
}

static PetscErrorCode fill_row(const Filling *job, const PetscInt at[3], int f) {
  const Problem *problem = job->problem;
  if (problem->walls == WALL_ROWS && is_outside(job, at, 1))
    return add(job, at, f, at, f, 1);
  double radius = 0;
  for (int a = 0; a < problem->dimension; a++) {
    const PetscInt centre = 3 * job->n[a] / 7;
    radius = hypot(radius, (double)(at[a] - centre) * job->h[a]);
  }
  if (radius < problem->hole)
    return add(job, at, f, at, f, -1e-4);
  PetscCall(add(job, at, f, at, f, problem->mass * job->volume));
  if (f > 0)
    PetscCall(add(job, at, f, at, f - 1, job->volume));
  const int points = problem->dimension == 1 ? 3 : problem->dimension == 2 ? 9 : 27;
  for (int p = 0; p < points; p++) {
    const int step[3] = {p % 3 - 1, points > 3 ? p / 3 % 3 - 1 : 0, points > 9 ? p / 9 - 1 : 0};
    const PetscInt to[3] = {at[0] + step[0], at[1] + step[1], at[2] + step[2]};
    const int axes = (step[0] != 0) + (step[1] != 0) + (step[2] != 0);
    if (axes == 0 || (axes > 1 && !problem->corners))
      continue;
    double distance = 0;
    for (int a = 0; a < problem->dimension; a++)
      distance += PetscSqr(step[a] * job->h[a]);
    const double share = problem->centred ? -0.5 * step[0] : step[0] < 0;
    const double upwind = axes == 1 ? share * problem->flow / job->h[0] : 0;
    const double coupling = job->volume * (coefficient(job, at, to) / distance + upwind);
    if (!is_outside(job, to, 0))
      PetscCall(add(job, at, f, to, f, -coupling));
    if (!is_outside(job, to, 0) || problem->walls == WALL_ELIMINATED)
      PetscCall(add(job, at, f, at, f, coupling));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode problem_fill(Problem *problem, DM da, Mat A) {
  DMDALocalInfo info;
  PetscCall(DMDAGetLocalInfo(da, &info));
  Filling job = {problem, A, {info.mx, info.my, info.mz}, {1, 1, 1}, 1};
  for (int a = 0; a < problem->dimension; a++) {
    job.h[a] =
        1.0 / (double)(job.n[a] - !(problem->cell_centred || problem->walls == WALL_PERIODIC));
    job.volume *= problem->unscaled ? 1 : job.h[a];
  }
  problem->smallest = problem->builds++ ? PetscMin(problem->smallest, info.mx) : info.mx;
  PetscCall(MatZeroEntries(A));
  for (PetscInt k = info.zs; k < info.zs + info.zm; k++) {
    for (PetscInt j = info.ys; j < info.ys + info.ym; j++) {
      for (PetscInt i = info.xs; i < info.xs + info.xm; i++) {
        for (int f = 0; f < info.dof; f++)
          PetscCall(fill_row(&job, (PetscInt[]){i, j, k}, f));
      }
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  if (problem->walls >= WALL_INSULATED && problem->mass == 0 && problem->hole == 0) {
    MatNullSpace constants;
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
    PetscCall(MatSetNullSpace(A, constants));
    PetscCall(MatNullSpaceDestroy(&constants));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode compute_operators(KSP ksp, Mat A, Mat P, void *problem) {
  DM da;
  (void)A;
  PetscCall(KSPGetDM(ksp, &da));
  return problem_fill(problem, da, P);
}

PetscErrorCode problem_create_solver(Problem *problem, const char *options, KSP *ksp) {
  static int solvers;
  char prefix[32];
  DM da;
  PetscCall(problem_create_grid(problem, &da));
  PetscCall(
      PetscSNPrintf(prefix, sizeof prefix, "s%c%c_", 'a' + solvers / 26 % 26, 'a' + solvers % 26));
  solvers++;
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, "-pc_type mg -ksp_rtol 1e-9 -ksp_max_it 100"));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetDM(*ksp, da));
  PetscCall(KSPSetComputeOperators(*ksp, compute_operators, problem));
  PetscCall(KSPSetFromOptions(*ksp));
  return DMDestroy(&da);
}

PetscErrorCode fill_randomly(unsigned seed, Vec x) {
  PetscInt first;
  PetscInt end;
  PetscScalar *values;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArrayWrite(x, &values));
  for (PetscInt row = first; row < end; row++)
    values[row - first] = test_random(seed, row);
  return VecRestoreArrayWrite(x, &values);
}

PetscErrorCode expect_solves(KSP ksp, PetscInt most) {
  Mat A;
  Vec truth;
  Vec x;
  Vec b;
  MatNullSpace constants;
  KSPConvergedReason reason;
  PetscInt iterations;
  PetscReal error;
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(x, &truth));
  PetscCall(fill_randomly(1, truth));
  PetscCall(VecShift(truth, 3));
  PetscCall(MatMult(A, truth, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecAXPY(x, -1, truth));
  PetscCall(MatGetNullSpace(A, &constants));
  if (constants)
    PetscCall(MatNullSpaceRemove(constants, x));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCheck(reason > 0 && iterations <= most && error < 1e-5, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "Reason %d after %d iterations, of %d allowed, with an error of %g", (int)reason,
             (int)iterations, (int)most, error);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&truth);
}
