/* Minimisation by Tao: a membrane under a load, which -bounded holds below a ceiling. */
#include "operations.h"

#include <petsctao.h>

typedef struct {
  Mat A;
  Vec load;
} Energy;

/* f = x . A x / 2 - load . x */
static PetscErrorCode energy(Tao tao, Vec x, PetscReal *f, Vec gradient, void *context) {
  const Energy *given = context;
  PetscScalar stored, work;
  (void)tao;
  PetscCall(MatMult(given->A, x, gradient));
  PetscCall(VecDot(x, gradient, &stored));
  PetscCall(VecDot(x, given->load, &work));
  *f = stored / 2 - work;
  return VecAXPY(gradient, -1, given->load);
}

static PetscErrorCode minimize(Energy *given, Vec x, const Vec bound[2]) {
  Tao tao;
  TaoConvergedReason reason;
  PetscCall(VecSet(x, 0));
  PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
  PetscCall(TaoSetSolution(tao, x));
  PetscCall(TaoSetObjectiveAndGradient(tao, NULL, energy, given));
  if (option_given("-bounded"))
    PetscCall(TaoSetVariableBounds(tao, bound[0], bound[1]));
  PetscCall(TaoSetTolerances(tao, 0, 0, 1e-5));
  PetscCall(TaoSetFromOptions(tao));
  PetscCall(TaoSolve(tao));
  PetscCall(TaoGetConvergedReason(tao, &reason));
  PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "%s",
             TaoConvergedReasons[reason]);
  return TaoDestroy(&tao);
}

PetscErrorCode time_minimization(void) {
  Problem problem;
  Energy given;
  Vec x, bound[2];
  PetscCall(problem_assemble(&problem, &given.load, &x));
  given.A = problem.A;
  PetscCall(MatShift(given.A, 0.05));
  for (int k = 0; k < 2; k++) {
    PetscCall(VecDuplicate(x, &bound[k]));
    PetscCall(VecSet(bound[k], k ? 0.5 : -100));
  }
  TIME PetscCall(minimize(&given, x, bound));
  PetscCall(report("first", x, true));
  PetscCall(VecDestroy(&bound[0]));
  PetscCall(VecDestroy(&bound[1]));
  return problem_destroy(&problem, &given.load, &x);
}
