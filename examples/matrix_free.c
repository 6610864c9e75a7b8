/* Solves -u'' = 2 on the unit interval, with u = 0 at both ends and no stored matrix. The operator
   is a kernel of this program's own, which runs wherever the vectors live.

     mpiexec -n 2 matrix_free -da_grid_x 200 -dm_vec_type cuda */
#include <krill.h>

typedef struct {
  const double *u; /* with one ghost value before the first */
  double *result;
  double scale;
} LaplaceArgs;

KRILL_KERNEL(second_difference, LaplaceArgs) {
  args->result[i] = args->scale * (2 * args->u[i + 1] - args->u[i] - args->u[i + 2]);
}

typedef struct {
  DM da;
  Vec ghosted; /* its values beyond the ends stay 0 */
  double h;
} Operator;

static PetscErrorCode apply(Mat A, Vec u, Vec result) {
  Operator *op;
  PetscInt count;
  PetscMemType where;
  PetscCall(MatShellGetContext(A, &op));
  PetscCall(DMGlobalToLocal(op->da, u, INSERT_VALUES, op->ghosted));
  LaplaceArgs args = {NULL, NULL, 1 / (op->h * op->h)};
  PetscCall(VecGetLocalSize(result, &count));
  PetscCall(VecGetArrayReadAndMemType(op->ghosted, &args.u, &where));
  PetscCall(VecGetArrayAndMemType(result, &args.result, NULL));
  PetscCall(KrillLaunch(where, &second_difference, count, &args, NULL));
  PetscCall(VecRestoreArrayAndMemType(result, &args.result));
  return VecRestoreArrayReadAndMemType(op->ghosted, &args.u);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  Operator op;
  DMDALocalInfo grid;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_GHOSTED, 99, 1, 1, NULL, &op.da));
  PetscCall(DMSetFromOptions(op.da));
  PetscCall(DMSetUp(op.da));
  PetscCall(DMDAGetLocalInfo(op.da, &grid));
  PetscCall(DMCreateLocalVector(op.da, &op.ghosted));
  op.h = 1 / ((double)grid.mx + 1);

  Mat A;
  VecType type;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, grid.xm, grid.xm, grid.mx, grid.mx, &op, &A));
  PetscCall(MatShellSetOperation(A, MATOP_MULT, (void (*)(void))apply));
  PetscCall(DMGetVecType(op.da, &type));
  PetscCall(MatShellSetVecType(A, type));

  KSP ksp;
  Vec u;
  Vec b;
  PetscReal largest;
  PetscCall(MatCreateVecs(A, &u, &b));
  PetscCall(VecSet(b, 2));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, u));
  PetscCall(VecMax(u, NULL, &largest));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "largest u = %.4f; x (1 - x) peaks at 0.25\n", largest));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&op.ghosted));
  PetscCall(DMDestroy(&op.da));
  return PetscFinalize();
}
