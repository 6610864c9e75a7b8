static const char help[] =
    "Stokes flow on the unit square, with a Schur complement preconditioner.\n"
    "  -n CELLS  cells along each side (default 32)\n"
    "Try -pc_fieldsplit_schur_fact_type diag, or -fieldsplit_velocity_pc_type lu.\n\n";

/* -laplace(u) + grad(p) = f and div(u) = 0, with u = 0 on the walls, on a staggered grid: the
   pressure lies in the cells, and each velocity component on the faces that it crosses. The force
   is made to give a known flow, so the program can print its error. */
#include <petscksp.h>

static PetscInt n = 32;

/* Component `axis` lies on face `along` (0 ... n) of the row of cells `across`. Walls give -1. */
static PetscInt face(PetscInt axis, PetscInt along, PetscInt across) {
  if (along <= 0 || along >= n || across < 0 || across >= n)
    return -1;
  return (across * (n - 1) + along - 1) * 2 + axis;
}

static PetscInt cell(PetscInt axis, PetscInt along, PetscInt across) {
  return axis == 0 ? across * n + along : along * n + across;
}

/* The flow of the stream function sin(pi x)^2 sin(pi y)^2, and the force that drives it against
   the pressure cos(pi x) cos(pi y). */
static void known_flow(PetscInt axis, PetscReal along, PetscReal across, PetscReal *u,
                       PetscReal *f) {
  const PetscReal pi = PETSC_PI;
  const PetscReal amplitude = (axis == 0 ? pi : -pi) * sin(2 * pi * across);
  *u = amplitude * PetscSqr(sin(pi * along));
  *f = amplitude * 2 * pi * pi * (1 - 2 * cos(2 * pi * along)) -
       pi * sin(pi * along) * cos(pi * across);
}

/* Sets one face's rows of the viscous and gradient blocks, and its force and exact velocity. */
static PetscErrorCode set_face(PetscInt row, Mat viscous, Mat gradient, Vec force, Vec exact) {
  const PetscInt axis = row % 2;
  const PetscInt along = row / 2 % (n - 1) + 1;
  const PetscInt across = row / 2 / (n - 1);
  const PetscReal k = (PetscReal)n * n;
  /* Beside a wall, the velocity beyond it is the mirror image of this one. */
  const PetscReal centre = (4 + (across == 0) + (across == n - 1)) * k;
  const PetscInt faces[] = {row, face(axis, along - 1, across), face(axis, along + 1, across),
                            face(axis, along, across - 1), face(axis, along, across + 1)};
  const PetscScalar friction[] = {centre, -k, -k, -k, -k};
  PetscCall(MatSetValues(viscous, 1, &row, 5, faces, friction, INSERT_VALUES));
  const PetscInt cells[] = {cell(axis, along - 1, across), cell(axis, along, across)};
  const PetscScalar slope[] = {-(PetscReal)n, (PetscReal)n};
  PetscCall(MatSetValues(gradient, 1, &row, 2, cells, slope, INSERT_VALUES));
  PetscReal u, f;
  known_flow(axis, (PetscReal)along / n, (across + 0.5) / n, &u, &f);
  PetscCall(VecSetValue(force, row, f, INSERT_VALUES));
  PetscCall(VecSetValue(exact, row, u, INSERT_VALUES));
  return PETSC_SUCCESS;
}

/* Makes the blocks of [viscous gradient; gradient' 0]. */
static PetscErrorCode assemble(Mat block[4], Vec *force, Vec *exact) {
  const PetscInt faces = 2 * n * (n - 1);
  PetscInt start, end;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, faces,
                                 faces, &block[0]));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, faces,
                                 n * n, &block[1]));
  PetscCall(MatSetUp(block[0]));
  PetscCall(MatSetUp(block[1]));
  PetscCall(MatCreateVecs(block[0], exact, force));
  PetscCall(MatGetOwnershipRange(block[0], &start, &end));
  for (PetscInt row = start; row < end; row++)
    PetscCall(set_face(row, block[0], block[1], *force, *exact));
  for (int k = 0; k < 2; k++) {
    PetscCall(MatAssemblyBegin(block[k], MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(block[k], MAT_FINAL_ASSEMBLY));
    PetscCall(VecAssemblyBegin(k ? *force : *exact));
    PetscCall(VecAssemblyEnd(k ? *force : *exact));
  }
  block[3] = NULL;
  return MatTranspose(block[1], MAT_INITIAL_MATRIX, &block[2]);
}

/* The pressure is fixed only up to a constant. */
static PetscErrorCode attach_null_space(Mat A, IS pressure) {
  Vec constant, part;
  MatNullSpace space;
  PetscCall(MatCreateVecs(A, &constant, NULL));
  PetscCall(VecGetSubVector(constant, pressure, &part));
  PetscCall(VecSet(part, 1.0 / n));
  PetscCall(VecRestoreSubVector(constant, pressure, &part));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &constant, &space));
  PetscCall(MatSetNullSpace(A, space));
  PetscCall(MatNullSpaceDestroy(&space));
  return VecDestroy(&constant);
}

/* The Schur complement of Stokes flow is close to minus the identity, so it needs no solve; one
   multigrid cycle stands in for that of the velocity. The command line may say otherwise. */
static PetscErrorCode configure(KSP ksp, const IS fields[2]) {
  static const char *const defaults[][2] = {{"-fieldsplit_velocity_ksp_type", "preonly"},
                                            {"-fieldsplit_velocity_pc_type", "gamg"},
                                            {"-fieldsplit_pressure_ksp_type", "preonly"},
                                            {"-fieldsplit_pressure_pc_type", "none"}};
  for (int k = 0; k < 4; k++) {
    PetscBool given;
    PetscCall(PetscOptionsHasName(NULL, NULL, defaults[k][0], &given));
    if (!given)
      PetscCall(PetscOptionsSetValue(NULL, defaults[k][0], defaults[k][1]));
  }
  PC pc;
  PetscCall(KSPSetType(ksp, KSPFGMRES));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCFIELDSPLIT));
  PetscCall(PCFieldSplitSetIS(pc, "velocity", fields[0]));
  PetscCall(PCFieldSplitSetIS(pc, "pressure", fields[1]));
  PetscCall(PCFieldSplitSetType(pc, PC_COMPOSITE_SCHUR));
  PetscCall(PCFieldSplitSetSchurFactType(pc, PC_FIELDSPLIT_SCHUR_FACT_UPPER));
  return KSPSetFromOptions(ksp);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCheck(n >= 2, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-n must be at least 2");

  Mat A, block[4];
  Vec force, exact, b, x, part;
  IS fields[2];
  PetscCall(assemble(block, &force, &exact));
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, block, &A));
  PetscCall(MatNestGetISs(A, fields, NULL));
  PetscCall(attach_null_space(A, fields[1]));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecGetSubVector(b, fields[0], &part));
  PetscCall(VecCopy(force, part));
  PetscCall(VecRestoreSubVector(b, fields[0], &part));

  KSP ksp;
  PetscInt iterations;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(configure(ksp, fields));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));

  PetscReal error;
  PetscCall(VecGetSubVector(x, fields[0], &part));
  PetscCall(VecAXPY(exact, -1, part));
  PetscCall(VecRestoreSubVector(x, fields[0], &part));
  PetscCall(VecNorm(exact, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Iterations %" PetscInt_FMT ", velocity error %.2e\n",
                        iterations, error));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  for (int k = 0; k < 4; k++)
    PetscCall(MatDestroy(&block[k]));
  PetscCall(VecDestroy(&force));
  PetscCall(VecDestroy(&exact));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  return PetscFinalize();
}
