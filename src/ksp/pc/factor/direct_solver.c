#include "ksp/pc/factor/direct_solver.h"
#include "sparse/factor/structure.h"

FactorFailure failure_of_pivot(PetscInt row, double magnitude) {
  return (FactorFailure){.cause = !isfinite(magnitude) ? FACTOR_NOT_FINITE
                                  : magnitude == 0     ? FACTOR_EMPTY_ROW
                                                       : FACTOR_ZERO_PIVOT,
                         .row = row};
}

FactorFailure failure_unless_finite(const Csr *A, PetscInt first) {
  double zero = 0; /* 0 * x is NaN if x is NaN or Inf */
#pragma omp simd reduction(+ : zero)
  for (int k = 0; k < csr_entries(A); k++)
    zero += 0 * A->value[k];
  for (int i = 0; i < A->rows && zero != 0; i++) {
    if (!isfinite(row_magnitude(A, i)))
      return failure_of_pivot(first + i, row_magnitude(A, i));
  }
  return (FactorFailure){0};
}

PetscErrorCode create_gathering_halo(Mat A, const int *order, Halo *halo) {
  const int rows = A->object.rank == 0 ? (int)A->rows.global : 0;
  SCRATCH(PetscInt, all, rows);
  for (int i = 0; i < rows; i++)
    all[i] = order ? order[i] : i;
  return layout_create_halo(A->object.comm, &A->rows, 1, rows, all, halo);
}

PetscErrorCode direct_analyse(DirectSolver *solver, const DirectPackage *package, Mat A,
                              const DirectSettings *settings) {
  PetscCall(direct_destroy(solver));
  PetscCall(PetscCalloc(package->data_bytes, &solver->data));
  solver->package = package;
  PetscCall(package->analyse(solver->data, A, settings));
  solver->flops = package == &gathered_lu ? gathered_forecast(solver->data).flops : 0;
  return PETSC_SUCCESS;
}

PetscErrorCode direct_factor(DirectSolver *solver, Mat A, const DirectSettings *settings) {
  solver->outcome = (DirectOutcome){0};
  return solver->package->factor(solver->data, A, settings, &solver->outcome);
}

PetscErrorCode direct_solve(DirectSolver *solver, bool transpose, Vec b, Vec x) {
  LOG_EVENT("MatSolve");
  return solver->package->solve(solver->data, transpose, b, x);
}

PetscErrorCode direct_destroy(DirectSolver *solver) {
  if (solver->package)
    PetscCall(solver->package->destroy(solver->data));
  PetscCall(PetscFree(solver->data));
  *solver = (DirectSolver){0};
  return PETSC_SUCCESS;
}
