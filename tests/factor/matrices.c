#include "matrices.h"

static PetscErrorCode create_square(MPI_Comm comm, PetscInt size, PetscInt block, Mat *A) {
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, size, size));
  PetscCall(MatSetBlockSize(*A, block));
  PetscCall(MatSetType(*A, test_mat_type));
  return MatSetUp(*A);
}

static PetscErrorCode assemble(Mat A) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode small_matrix(PetscInt size, PetscInt block, EntryFn *entry, Mat *A) {
  PetscInt first, end;
  PetscCall(create_square(PETSC_COMM_WORLD, size, block, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    for (PetscInt j = 0; j < size; j++) {
      if (entry(i, j) != 0)
        PetscCall(MatSetValue(*A, i, j, entry(i, j), INSERT_VALUES));
    }
  }
  return assemble(*A);
}

static double resistance(const Diffusion *problem, const PetscInt at[3]) {
  for (int axis = 0; axis < 3; axis++) {
    if (4 * at[axis] + 2 < problem->size[axis] || 4 * at[axis] > 3 * problem->size[axis])
      return 1;
  }
  return 1 / (1 + problem->contrast);
}

/* Puts 0 to size - 1 in order, but for the first `count`, which it shuffles. */
static void shuffle(unsigned seed, PetscInt size, PetscInt count, PetscInt *number) {
  for (PetscInt i = 0; i < size; i++) {
    const PetscInt j = i < count ? (PetscInt)((test_random(seed, i) + 1) / 2 * (i + 1)) : i;
    number[i] = j < i ? number[j] : i;
    number[j] = i;
  }
}

PetscErrorCode diffusion_matrix(MPI_Comm comm, Diffusion problem, Mat *A) {
  PetscInt *size = problem.size;
  size[1] = PetscMax(size[1], 1);
  size[2] = PetscMax(size[2], 1);
  const PetscInt nodes = size[0] * size[1] * size[2];
  const PetscInt stride[3] = {1, size[0], size[0] * size[1]};
  const double scale = problem.scale != 0 ? problem.scale : 1;
  PetscInt *number, *equation;
  PetscCall(PetscMalloc2(nodes, &number, nodes, &equation));
  shuffle(1, nodes, problem.shuffled ? nodes : 0, number);
  shuffle(2, nodes, problem.moved_rows, equation);
  PetscInt first, end;
  PetscCall(create_square(comm, nodes, 1, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = 0; i < nodes; i++) {
    const PetscInt row = equation[number[i]];
    if (row < first || row >= end)
      continue;
    if (row != number[i])
      PetscCall(MatSetValue(*A, row, row, 0, INSERT_VALUES));
    PetscInt column[7] = {number[i]};
    double value[7] = {scale * problem.reaction};
    int count = 1;
    for (int side = 0; side < 6; side++) {
      const int axis = side / 2;
      const int step = side % 2 ? 1 : -1;
      PetscInt at[3] = {i % size[0], i / size[0] % size[1], i / stride[2]};
      const double here = resistance(&problem, at);
      at[axis] += step;
      const bool inside = at[axis] >= 0 && at[axis] < size[axis];
      double coupling = 2 / (here + resistance(&problem, at)) / (axis ? 1 : 1 + problem.weakness);
      coupling = scale * (coupling + (side == 0 ? problem.wind : 0));
      value[0] += inside || (!problem.neumann && size[axis] > 1) ? coupling : 0;
      if (inside) {
        column[count] = number[i + step * stride[axis]];
        value[count++] = -coupling;
      }
    }
    PetscCall(MatSetValues(*A, 1, &row, count, column, value, INSERT_VALUES));
  }
  PetscCall(PetscFree2(number, equation));
  return assemble(*A);
}

PetscErrorCode solver_with(Mat A, const char *options, KSP *ksp) {
  static int solvers;
  char prefix[16];
  char prefixed[512];
  PetscCall(PetscSNPrintf(prefix, sizeof prefix, "s%d_", solvers++));
  PetscCall(
      PetscSNPrintf(prefixed, sizeof prefixed, "-prefix_push %s %s -prefix_pop", prefix, options));
  PetscCall(PetscOptionsInsertString(NULL, prefixed));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)A), ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetTolerances(*ksp, 1e-8, 0, PETSC_CURRENT, 500));
  return KSPSetFromOptions(*ksp);
}

PetscErrorCode fill_randomly(Vec x, unsigned seed) {
  PetscInt first, end;
  double *entry;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArrayWrite(x, &entry));
  for (PetscInt i = first; i < end; i++)
    entry[i - first] = 0.5 + test_random(seed, i);
  return VecRestoreArrayWrite(x, &entry);
}

PetscErrorCode expect_solved(KSP ksp, bool transpose, double tolerance, PetscInt *iterations) {
  Mat A;
  Vec x, b, r;
  double size, error;
  KSPConvergedReason reason;
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(fill_randomly(x, 7));
  PetscCall((transpose ? MatMultTranspose : MatMult)(A, x, b));
  PetscCall((transpose ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCheck(reason > 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s", KSPConvergedReasons[reason]);
  PetscCall((transpose ? MatMultTranspose : MatMult)(A, x, r));
  PetscCall(VecAXPY(r, -1, b));
  PetscCall(VecNorm(b, NORM_2, &size));
  PetscCall(VecNorm(r, NORM_2, &error));
  EXPECT_CLOSE(error / size, 0, tolerance);
  if (iterations)
    PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return VecDestroy(&r);
}

PetscErrorCode solve_with(Mat A, const char *options, double tolerance, PetscInt *iterations) {
  KSP ksp;
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(expect_solved(ksp, false, tolerance, iterations));
  return KSPDestroy(&ksp);
}

PetscErrorCode expect_failure(Mat A, const char *options, PCFailedReason expected) {
  KSP ksp;
  PC pc;
  PCFailedReason reason;
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCGetFailedReason(pc, &reason));
  EXPECT(reason == expected);
  return KSPDestroy(&ksp);
}

PetscErrorCode expect_in_view(KSP ksp, const char *words) {
  const char *path = test_path("view.txt");
  PetscViewer viewer;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(KSPView(ksp, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  if (test_rank != 0)
    return PETSC_SUCCESS;
  static char text[1 << 15];
  FILE *file = fopen(path, "r");
  EXPECT(file);
  text[fread(text, 1, sizeof text - 1, file)] = 0;
  EXPECT(fclose(file) == 0);
  PetscCheck(strstr(text, words), PETSC_COMM_SELF, PETSC_ERR_PLIB, "No '%s' in %s", words, text);
  return PETSC_SUCCESS;
}

PetscErrorCode expect_solved_with_view(Mat A, const char *options, const char *words) {
  KSP ksp;
  PetscCall(solver_with(A, options, &ksp));
  PetscCall(expect_solved(ksp, false, 1e-6, NULL));
  PetscCall(expect_in_view(ksp, words));
  return KSPDestroy(&ksp);
}
