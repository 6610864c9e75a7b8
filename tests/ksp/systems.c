#include "systems.h"
#include <stdarg.h>

char last_options[500];

static double conductivity(const Problem *problem, PetscInt i) {
  return problem->contrast != 0 && 2 * i >= problem->side ? problem->contrast : 1;
}

static PetscErrorCode set_row(const Problem *problem, Mat A, PetscInt row) {
  const PetscInt n = problem->side, i = row % n, j = row / n;
  const PetscInt steps[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
  double diagonal = problem->shift;
  for (int k = 0; k < 4; k++) {
    const PetscInt a = i + steps[k][0], b = j + steps[k][1];
    const bool inside = a >= 0 && a < n && b >= 0 && b < n;
    const double weight =
        fmin(conductivity(problem, i), conductivity(problem, a)) + (k % 2 ? 0 : problem->wind);
    if (inside || !problem->neumann)
      diagonal += weight;
    if (inside)
      PetscCall(MatSetValue(A, row, b * n + a, -weight * problem->scale, INSERT_VALUES));
  }
  return MatSetValue(A, row, row, diagonal * problem->scale, INSERT_VALUES);
}

PetscErrorCode system_create(Problem problem, System *system) {
  problem.side = problem.side ? problem.side : 7;
  problem.scale = problem.scale != 0 ? problem.scale : 1;
  problem.block = problem.block ? problem.block : 1;
  const PetscInt rows = problem.side * problem.side, nodes = rows / problem.block;
  const int owners = test_ranks - (problem.idle_rank && test_ranks > 1);
  const PetscInt local =
      test_rank < owners ? problem.block * (nodes / owners + (test_rank < nodes % owners)) : 0;
  PetscInt first, end;
  Mat A;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, local, local, rows, rows));
  PetscCall(MatSetBlockSize(A, problem.block));
  PetscCall(MatSetType(A, test_mat_type));
  PetscCall(MatSetUp(A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++)
    PetscCall(set_row(&problem, A, row));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  return system_from_matrix(A, system);
}

PetscErrorCode system_from_matrix(Mat A, System *system) {
  PetscInt first, end;
  PetscScalar *entry;
  *system = (System){.A = A};
  PetscCall(MatCreateVecs(A, &system->exact, &system->b));
  PetscCall(VecDuplicate(system->exact, &system->x));
  PetscCall(VecGetOwnershipRange(system->exact, &first, &end));
  PetscCall(VecGetArray(system->exact, &entry));
  for (PetscInt row = first; row < end; row++)
    entry[row - first] = test_random(7, row);
  PetscCall(VecRestoreArray(system->exact, &entry));
  return MatMult(A, system->exact, system->b);
}

PetscErrorCode system_destroy(System *system) {
  PetscCall(KSPDestroy(&system->ksp));
  PetscCall(VecDestroy(&system->exact));
  PetscCall(VecDestroy(&system->b));
  PetscCall(VecDestroy(&system->x));
  return MatDestroy(&system->A);
}

PetscErrorCode system_configure(System *system, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(last_options, sizeof last_options, format, arguments);
  va_end(arguments);
  PetscCall(PetscOptionsClear(NULL));
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_rtol 1e-10"));
  PetscCall(PetscOptionsInsertString(NULL, last_options));
  PetscCall(KSPDestroy(&system->ksp));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &system->ksp));
  PetscCall(KSPSetOperators(system->ksp, system->A, system->A));
  PetscCall(KSPGetPC(system->ksp, &system->pc));
  return KSPSetFromOptions(system->ksp);
}

static PetscErrorCode distance(Vec difference, Vec from, double *relative) {
  double size;
  PetscCall(VecAXPY(difference, -1, from));
  PetscCall(VecNorm(difference, NORM_2, relative));
  PetscCall(VecNorm(from, NORM_2, &size));
  *relative /= size > 0 ? size : 1;
  return VecDestroy(&difference);
}

PetscErrorCode system_solve(System *system) {
  Vec copy;
  PetscCall(KSPSolve(system->ksp, system->b, system->x));
  PetscCall(KSPGetConvergedReason(system->ksp, &system->reason));
  PetscCall(KSPGetIterationNumber(system->ksp, &system->iterations));
  PetscCall(VecDuplicate(system->x, &copy));
  PetscCall(VecCopy(system->x, copy));
  PetscCall(distance(copy, system->exact, &system->error));
  PetscCall(VecDuplicate(system->b, &copy));
  PetscCall(MatMult(system->A, system->x, copy));
  return distance(copy, system->b, &system->residual);
}

PetscErrorCode system_set_entry(System *system, PetscInt row, PetscInt column, double value) {
  if (test_rank == 0)
    PetscCall(MatSetValue(system->A, row, column, value, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(system->A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(system->A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode expect_explanation(System *system, const char *words) {
  char text[1200];
  PetscCall(KrillKSPExplainFailure(system->ksp, text, sizeof text));
  PetscCheck(system->reason < 0 && strstr(text, words), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "With %s, expected a failure with '%s', not '%s'", last_options, words, text);
  return PETSC_SUCCESS;
}
