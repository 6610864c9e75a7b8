/* Solves A x = b from files, with any of the library's solvers. */
#include <krill.h>

static const char help[] =
    "Usage: krill-solve A.mtx [-rhs b.mtx] [-o x.mtx] [-info_only] [solver options]\n"
    "\n"
    "Solves A x = b. Files are Matrix Market, plain or gzipped, or PETSc binary.\n"
    "  -rhs FILE        the right-hand side (default: A times ones)\n"
    "  -o FILE          write x as a Matrix Market array\n"
    "  -info_only       print the matrix's shape, sum and norm, and stop\n"
    "  -ksp_rtol R      exit with 0 only if |b - A x| <= R |b| (default 1e-8)\n"
    "  -pc_type TYPE    auto (default), lu, ilu, gamg, asm, jacobi, ...\n"
    "  -ksp_type TYPE   gmres, cg, bcgs, ...\n"
    "  -ksp_view        say what was chosen, and why\n"
    "  -mat_type aijcusparse   solve on the GPU\n";

enum { MOST_ROUNDS = 10 };

static PetscErrorCode times_ones(Mat A, Vec *product) {
  Vec ones;
  PetscCall(MatCreateVecs(A, &ones, product));
  PetscCall(VecSet(ones, 1));
  PetscCall(MatMult(A, ones, *product));
  return VecDestroy(&ones);
}

static PetscErrorCode print_summary(Mat A) {
  PetscInt rows;
  PetscInt columns;
  PetscScalar sum;
  PetscReal norm;
  Vec row_sums;
  PetscCall(MatGetSize(A, &rows, &columns));
  PetscCall(times_ones(A, &row_sums));
  PetscCall(VecSum(row_sums, &sum));
  PetscCall(VecDestroy(&row_sums));
  PetscCall(MatNorm(A, NORM_FROBENIUS, &norm));
  return PetscPrintf(PETSC_COMM_WORLD,
                     "rows %" PetscInt_FMT " columns %" PetscInt_FMT " sum %.17g frobenius %.17g\n",
                     rows, columns, sum, norm);
}

static PetscErrorCode print_properties(Mat A, const char *path) {
  PetscInt rows;
  PetscInt columns;
  MatInfo info;
  PetscCall(MatGetSize(A, &rows, &columns));
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "matrix      %s: %" PetscInt_FMT " x %" PetscInt_FMT ", %.0f entries", path,
                        rows, columns, info.nz_used));
  if (rows != columns)
    return PetscPrintf(PETSC_COMM_WORLD, "\n");
  PetscBool symmetric;
  PetscScalar nonzeros;
  Vec diagonal;
  Vec inverse;
  PetscCall(MatIsSymmetric(A, 0, &symmetric));
  PetscCall(MatCreateVecs(A, NULL, &diagonal));
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(VecDuplicate(diagonal, &inverse));
  PetscCall(VecCopy(diagonal, inverse));
  PetscCall(VecReciprocal(inverse));
  PetscCall(VecDot(diagonal, inverse, &nonzeros));
  PetscCall(VecDestroy(&inverse));
  PetscCall(VecDestroy(&diagonal));
  return PetscPrintf(PETSC_COMM_WORLD, ", %s, %.0f zeros on the diagonal\n",
                     symmetric ? "symmetric" : "not symmetric", fabs((double)rows - nonzeros));
}

typedef struct {
  PetscReal tolerance;
  PetscReal residual; /* the true one, relative to b */
  PetscInt iterations;
  KSPConvergedReason reason;
} Outcome;

/* A solver stops on its own measure of the residual. So it is run again on the true residual, for
   as long as that is too large and still falls. */
static PetscErrorCode solve(KSP ksp, Mat A, Vec b, Vec x, Outcome *outcome) {
  PetscInt allowed;
  PetscReal scale;
  PetscReal previous = PETSC_INFINITY;
  Vec residual;
  Vec correction;
  PetscCall(KSPGetTolerances(ksp, &outcome->tolerance, NULL, NULL, &allowed));
  PetscCall(VecNorm(b, NORM_2, &scale));
  if (scale == 0)
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR,
                           "krill-solve: the right-hand side is zero, so x = 0 will do and no "
                           "solver is put to the test. Give another with -rhs\n"));
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(VecDuplicate(x, &correction));
  for (int round = 0; round < MOST_ROUNDS; round++) {
    PetscInt iterations;
    PetscCall(VecZeroEntries(correction));
    PetscCall(KSPSolve(ksp, round ? residual : b, correction));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(KSPGetConvergedReason(ksp, &outcome->reason));
    PetscCall(VecAXPY(x, 1, correction));
    PetscCall(MatResidual(A, b, x, residual));
    PetscCall(VecNorm(residual, NORM_2, &outcome->residual));
    outcome->residual /= scale > 0 ? scale : 1;
    outcome->iterations += iterations;
    if (outcome->residual <= outcome->tolerance || outcome->reason < 0 ||
        outcome->iterations >= allowed || !(outcome->residual < previous / 2))
      break;
    previous = outcome->residual;
    PetscCall(KSPSetTolerances(ksp, outcome->tolerance / outcome->residual / 10, PETSC_CURRENT,
                               PETSC_CURRENT, allowed - outcome->iterations));
  }
  PetscCall(VecDestroy(&residual));
  return VecDestroy(&correction);
}

static PetscErrorCode report(KSP ksp, const Outcome *outcome, const PetscLogDouble moment[4]) {
  MPI_Comm comm = PETSC_COMM_WORLD;
  PetscMPIInt ranks;
  char solver[512];
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(KrillKSPDescribe(ksp, solver, sizeof solver));
  PetscCall(
      PetscPrintf(comm, "solver      %s, on %d rank%s\n", solver, ranks, ranks > 1 ? "s" : ""));
  PetscCall(PetscPrintf(comm, "iterations  %" PetscInt_FMT " (%s)\n", outcome->iterations,
                        KSPConvergedReasons[outcome->reason]));
  PetscCall(PetscPrintf(comm, "seconds     read %.3f, set-up %.3f, solve %.3f\n",
                        moment[1] - moment[0], moment[2] - moment[1], moment[3] - moment[2]));
  PetscCall(PetscPrintf(comm, "true relative residual %.3e\n", fabs(outcome->residual)));
  if (outcome->residual <= outcome->tolerance)
    return PETSC_SUCCESS;
  char cause[1500] = "The true residual no longer falls: the matrix is too ill-conditioned for "
                     "this solver and tolerance. Try -pc_type lu, or a larger -ksp_rtol";
  if (outcome->reason == KSP_CONVERGED_RTOL_NORMAL_EQUATIONS ||
      outcome->reason == KSP_CONVERGED_ATOL_NORMAL_EQUATIONS)
    PetscCall(PetscStrcpy(cause, "The system seems to have only a least-squares solution: no x "
                                 "gives a smaller residual"));
  if (outcome->reason < 0)
    PetscCall(KrillKSPExplainFailure(ksp, cause, sizeof cause));
  return PetscFPrintf(comm, PETSC_STDERR, "krill-solve: not solved to -ksp_rtol %g. %s\n",
                      outcome->tolerance, cause);
}

static PetscErrorCode write_solution(Vec x, const char *path) {
  PetscViewer viewer;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerSetFormat(viewer, PETSC_VIEWER_ASCII_MATRIXMARKET));
  PetscCall(VecView(x, viewer));
  return PetscViewerDestroy(&viewer);
}

static PetscErrorCode get_path(const char *option, char path[PETSC_MAX_PATH_LEN]) {
  PetscBool given;
  path[0] = '\0';
  PetscCall(PetscOptionsGetString(NULL, NULL, option, path, PETSC_MAX_PATH_LEN, &given));
  PetscCheck(!given || path[0], PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "Option %s needs a file name", option);
  return PETSC_SUCCESS;
}

static PetscErrorCode run(const char *path, PetscBool *solved) {
  char rhs[PETSC_MAX_PATH_LEN];
  char output[PETSC_MAX_PATH_LEN];
  PetscBool info_only = PETSC_FALSE;
  PetscLogDouble moment[4];
  Mat A;
  PetscCall(get_path("-rhs", rhs));
  PetscCall(get_path("-o", output));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-info_only", &info_only, NULL));
  PetscCall(PetscTime(&moment[0]));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetFromOptions(A));
  PetscCall(KrillMatReadFile(A, path));
  *solved = info_only;
  if (info_only) {
    PetscCall(print_summary(A));
    return MatDestroy(&A);
  }

  Vec b;
  Vec x;
  PetscCall(times_ones(A, &b));
  if (rhs[0])
    PetscCall(KrillVecReadFile(b, rhs));
  PetscCall(MatCreateVecs(A, &x, NULL));
  PetscCall(print_properties(A, path));
  PetscCall(PetscTime(&moment[1]));

  KSP ksp;
  PC pc;
  Outcome outcome = {0};
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-8, 0, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, "auto"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSetUp(ksp));
  PetscCall(PetscTime(&moment[2]));
  PetscCall(solve(ksp, A, b, x, &outcome));
  PetscCall(PetscTime(&moment[3]));
  PetscCall(report(ksp, &outcome, moment));
  *solved = outcome.residual <= outcome.tolerance;
  if (output[0] && *solved)
    PetscCall(write_solution(x, output));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

int main(int argc, char **argv) {
  PetscBool succeeded = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  if (argc > 1 && argv[1][0] != '-') {
    PetscCall(run(argv[1], &succeeded));
  } else {
    PetscCall(PetscOptionsHasName(NULL, NULL, "-help", &succeeded));
    if (!succeeded)
      PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "%s", help));
  }
  PetscCall(PetscFinalize());
  return !succeeded;
}
