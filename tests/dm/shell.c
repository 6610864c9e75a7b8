/* Solvers on a DMShell. Its problem is -u'' + u^3 = f on (0, 1), with u = 0 at both ends, by linear
   finite elements with a lumped mass on 2^k - 1 inner nodes. Nothing here is a DMDA. */
#include "harness.h"

#include <krill.h>
#include <math.h>

static struct {
  bool injects;      /* the shell has an injection */
  bool restricts;    /* and a restriction of its own */
  PetscInt smallest; /* the fewest nodes that a callback has seen */
  int restrictions;  /* made so far */
  int alive;         /* contexts not yet freed */
} line;

typedef struct {
  PetscInt nodes;
} Mesh;

static PetscErrorCode nodes_of(DM dm, PetscInt *nodes) {
  Mesh *mesh;
  PetscCall(DMShellGetContext(dm, &mesh));
  *nodes = mesh->nodes;
  return PETSC_SUCCESS;
}

static PetscErrorCode free_mesh(void *address) {
  line.alive--;
  return PetscFree(*(Mesh **)address);
}

static PetscErrorCode create_vector(PetscInt size, Vec *x) {
  PetscCall(VecCreate(PETSC_COMM_WORLD, x));
  PetscCall(VecSetSizes(*x, PETSC_DECIDE, size));
  return VecSetType(*x, test_vec_type);
}

static PetscErrorCode create_global(DM dm, Vec *x) {
  PetscInt nodes;
  PetscCall(nodes_of(dm, &nodes));
  return create_vector(nodes, x);
}

/* Column c has the value `middle` in row 2c + 1, and `side` in the rows next to that. */
static PetscErrorCode create_transfer(DM coarse, double middle, double side, Mat *T) {
  PetscInt nodes;
  PetscCall(nodes_of(coarse, &nodes));
  PetscCall(MatCreate(PETSC_COMM_WORLD, T));
  PetscCall(MatSetSizes(*T, PETSC_DECIDE, PETSC_DECIDE, 2 * nodes + 1, nodes));
  PetscCall(MatSetType(*T, test_mat_type));
  PetscCall(MatSetUp(*T));
  for (PetscInt c = 0; c < nodes && test_rank == 0; c++)
    PetscCall(MatSetValues(*T, 3, (PetscInt[]){2 * c, 2 * c + 1, 2 * c + 2}, 1, &c,
                           (PetscScalar[]){side, middle, side}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*T, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*T, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode create_interpolation(DM coarse, PETSC_UNUSED DM fine, Mat *P, Vec *scale) {
  *scale = NULL;
  return create_transfer(coarse, 1, 0.5, P);
}

static PetscErrorCode create_restriction(DM coarse, PETSC_UNUSED DM fine, Mat *R) {
  TEMPORARY(Mat, P);
  line.restrictions++;
  PetscCall(create_transfer(coarse, 1, 0.5, &P));
  return MatTranspose(P, MAT_INITIAL_MATRIX, R);
}

static PetscErrorCode create_injection(DM coarse, PETSC_UNUSED DM fine, Mat *injection) {
  return create_transfer(coarse, 1, 0, injection);
}

static PetscErrorCode create_line(PetscInt nodes, DM *dm);

static PetscErrorCode coarsen(DM dm, PETSC_UNUSED MPI_Comm comm, DM *coarse) {
  PetscInt nodes;
  PetscCall(nodes_of(dm, &nodes));
  return create_line(nodes / 2, coarse);
}

static PetscErrorCode refine(DM dm, PETSC_UNUSED MPI_Comm comm, DM *fine) {
  PetscInt nodes;
  PetscCall(nodes_of(dm, &nodes));
  return create_line(2 * nodes + 1, fine);
}

static PetscErrorCode create_line(PetscInt nodes, DM *dm) {
  Mesh *mesh;
  PetscCall(PetscNew(&mesh));
  mesh->nodes = nodes;
  line.alive++;
  PetscCall(DMShellCreate(PETSC_COMM_WORLD, dm));
  PetscCall(DMShellSetContext(*dm, mesh));
  PetscCall(DMShellSetDestroyContext(*dm, free_mesh));
  PetscCall(DMShellSetCreateGlobalVector(*dm, create_global));
  PetscCall(DMShellSetCoarsen(*dm, coarsen));
  PetscCall(DMShellSetRefine(*dm, refine));
  PetscCall(DMShellSetCreateRestriction(*dm, line.restricts ? create_restriction : NULL));
  PetscCall(DMShellSetCreateInjection(*dm, line.injects ? create_injection : NULL));
  return DMShellSetCreateInterpolation(*dm, create_interpolation);
}

/* The stiffness matrix, plus the derivative of the cubic term at u unless that is NULL. */
static PetscErrorCode fill(DM dm, Vec u, Mat A) {
  PetscInt nodes, first, end;
  const PetscScalar *value = NULL;
  PetscCall(nodes_of(dm, &nodes));
  line.smallest = PetscMin(line.smallest, nodes);
  const double h = 1.0 / (double)(nodes + 1);
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  if (u)
    PetscCall(VecGetArrayRead(u, &value));
  for (PetscInt i = first; i < end; i++) {
    const double slope = u ? 3 * h * value[i - first] * value[i - first] : 0;
    PetscCall(MatSetValues(A, 1, &i, 3, (PetscInt[]){i - 1, i, i + 1 < nodes ? i + 1 : -1},
                           (PetscScalar[]){-1 / h, 2 / h + slope, -1 / h}, INSERT_VALUES));
  }
  if (u)
    PetscCall(VecRestoreArrayRead(u, &value));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

/* A parabola, for which the discretisation is exact. */
static double exact(PetscInt i, PetscInt nodes) {
  const double x = (double)(i + 1) / (double)(nodes + 1);
  return 8 * x * (1 - x);
}

static PetscErrorCode expect_exact(Vec u) {
  PetscInt nodes, first, end;
  const PetscScalar *value;
  PetscCall(VecGetSize(u, &nodes));
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayRead(u, &value));
  for (PetscInt i = first; i < end; i++)
    EXPECT_CLOSE(value[i - first], exact(i, nodes), 1e-6);
  return VecRestoreArrayRead(u, &value);
}

static PetscErrorCode operators(KSP ksp, PETSC_UNUSED Mat A, Mat P, PETSC_UNUSED void *context) {
  DM dm;
  PetscCall(KSPGetDM(ksp, &dm));
  return fill(dm, NULL, P);
}

static PetscErrorCode load(PETSC_UNUSED KSP ksp, Vec b, PETSC_UNUSED void *context) {
  PetscInt nodes;
  PetscCall(VecGetSize(b, &nodes));
  return VecSet(b, 16.0 / (double)(nodes + 1));
}

static PetscErrorCode residual(SNES snes, Vec u, Vec f, PETSC_UNUSED void *context) {
  DM dm;
  TEMPORARY(Mat, K);
  PetscInt nodes, first, end;
  const PetscScalar *value;
  PetscScalar *result;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(nodes_of(dm, &nodes));
  PetscCall(DMCreateMatrix(dm, &K));
  PetscCall(fill(dm, NULL, K));
  PetscCall(MatMult(K, u, f));
  PetscCall(VecGetOwnershipRange(u, &first, &end));
  PetscCall(VecGetArrayRead(u, &value));
  PetscCall(VecGetArray(f, &result));
  for (PetscInt i = first; i < end; i++)
    result[i - first] +=
        (pow(value[i - first], 3) - pow(exact(i, nodes), 3) - 16) / (double)(nodes + 1);
  PetscCall(VecRestoreArray(f, &result));
  return VecRestoreArrayRead(u, &value);
}

static PetscErrorCode jacobian(SNES snes, Vec u, PETSC_UNUSED Mat A, Mat P,
                               PETSC_UNUSED void *context) {
  DM dm;
  PetscCall(SNESGetDM(snes, &dm));
  return fill(dm, u, P);
}

static PetscErrorCode solve_linear(KSP ksp, DM dm) {
  Vec u;
  PetscInt iterations;
  line.smallest = PETSC_INT_MAX;
  PetscCall(KSPSetDM(ksp, dm));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, NULL, NULL));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  EXPECT(iterations <= 10);
  PetscCall(KSPGetSolution(ksp, &u));
  return expect_exact(u);
}

static PetscErrorCode create_solver(const char *options, KSP *ksp) {
  PetscCall(PetscOptionsInsertString(NULL, "-pc_type mg -ksp_rtol 1e-9"));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetComputeOperators(*ksp, operators, NULL));
  return KSPSetComputeRHS(*ksp, load, NULL);
}

TEST(mg_rediscretizes_on_a_shell_or_takes_galerkin_products) {
  for (int variant = 0; variant < 4; variant++) {
    const bool galerkin = variant / 2;
    TEMPORARY(DM, dm);
    TEMPORARY(KSP, ksp);
    line.restricts = variant % 2;
    line.restrictions = 0;
    PetscCall(create_line(255, &dm));
    PetscCall(create_solver(galerkin ? "-pc_mg_galerkin both" : "-pc_mg_levels 7", &ksp));
    PetscCall(solve_linear(ksp, dm));
    EXPECT(line.smallest == (galerkin ? 255 : 3));
    EXPECT(line.restrictions == (line.restricts ? 6 : 0));
  }
  EXPECT(line.alive == 0);
  return PETSC_SUCCESS;
}

TEST(a_refined_shell_inherits_the_callbacks_and_gives_mg_its_levels) {
  TEMPORARY(DM, coarsest);
  TEMPORARY(KSP, first);
  TEMPORARY(KSP, second);
  DM finer[4];
  PC pc;
  PetscCall(create_line(7, &coarsest));
  PetscCall(create_solver("", &first));
  PetscCall(solve_linear(first, coarsest));
  PetscCall(DMRefineHierarchy(coarsest, 4, finer));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &second));
  PetscCall(solve_linear(second, finer[3]));
  PetscCall(KSPGetPC(second, &pc));
  EXPECT_GIVES(PCMGGetLevels, pc, PetscInt, 5);
  EXPECT(line.smallest == 7);
  for (int l = 0; l < 4; l++)
    PetscCall(DMDestroy(&finer[l]));
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_nonlinear(const char *options, PetscInt most) {
  PetscCall(PetscOptionsInsertString(NULL, options));
  for (int variant = 0; variant < 2; variant++) {
    TEMPORARY(DM, dm);
    TEMPORARY(SNES, snes);
    TEMPORARY(Vec, u);
    PetscInt iterations;
    line.injects = line.restricts = variant;
    line.smallest = PETSC_INT_MAX;
    PetscCall(create_line(63, &dm));
    PetscCall(DMCreateGlobalVector(dm, &u));
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetDM(snes, dm));
    PetscCall(SNESSetFunction(snes, NULL, residual, NULL));
    PetscCall(SNESSetJacobian(snes, NULL, NULL, jacobian, NULL));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(SNESSolve(snes, NULL, u));
    PetscCall(SNESGetIterationNumber(snes, &iterations));
    EXPECT(iterations <= most && line.smallest == 7);
    PetscCall(expect_exact(u));
  }
  return PETSC_SUCCESS;
}

TEST(newton_with_mg_restricts_the_state_on_a_shell) {
  return solve_nonlinear("-pc_type mg -pc_mg_levels 4 -ksp_max_it 8", 6);
}

TEST(mg_takes_finite_differences_on_each_level_of_a_shell) {
  return solve_nonlinear("-snes_fd -pc_type mg -pc_mg_levels 4 -pc_mg_galerkin none -ksp_max_it 8",
                         6);
}

TEST(mg_colours_each_level_of_a_shell) {
  return solve_nonlinear(
      "-snes_fd_color -pc_type mg -pc_mg_levels 4 -pc_mg_galerkin none -ksp_max_it 8", 6);
}

TEST(a_shell_gives_back_what_it_was_given) {
  TEMPORARY(DM, dm);
  TEMPORARY(Vec, x);
  Vec model;
  line.injects = line.restricts = true;
  PetscCall(create_line(7, &dm));
  line.injects = line.restricts = false;
  EXPECT_GIVES(DMShellGetCoarsen, dm, __typeof__(&coarsen), coarsen);
  EXPECT_GIVES(DMShellGetRefine, dm, __typeof__(&refine), refine);
  EXPECT_GIVES(DMShellGetCreateInterpolation, dm, __typeof__(&create_interpolation),
               create_interpolation);
  EXPECT_GIVES(DMShellGetCreateRestriction, dm, __typeof__(&create_restriction),
               create_restriction);
  EXPECT_GIVES(DMShellGetCreateInjection, dm, __typeof__(&create_injection), create_injection);
  EXPECT_GIVES(DMShellGetCreateSubDM, dm, __typeof__(&DMCreateSubDM), NULL);
  PetscCall(create_vector(7, &x));
  PetscCall(DMShellSetGlobalVector(dm, x));
  PetscCall(DMShellGetGlobalVector(dm, &model));
  EXPECT_GIVES(VecGetSize, model, PetscInt, 7);
  return PETSC_SUCCESS;
}

TEST(fas_runs_on_a_shell) {
  /* The smoother is damped nonlinear Jacobi, so only the coarse grids can make this converge. */
  return solve_nonlinear("-snes_type fas -snes_fas_levels 4 -fas_levels_snes_type newtonls "
                         "-fas_levels_snes_linesearch_type basic -fas_levels_ksp_type richardson "
                         "-fas_levels_pc_type jacobi -fas_levels_ksp_richardson_scale 0.67 "
                         "-fas_levels_ksp_max_it 2 -fas_levels_ksp_norm_type none "
                         "-fas_levels_ksp_convergence_test skip",
                         14);
}

static PetscErrorCode count_interpolation(PETSC_UNUSED DM coarse, Mat P, PETSC_UNUSED DM fine,
                                          void *count) {
  *(int *)count += P != NULL;
  return PETSC_SUCCESS;
}

TEST(grid_sequencing_refines_a_shell_and_runs_its_hooks) {
  TEMPORARY(DM, dm);
  TEMPORARY(SNES, snes);
  Vec u;
  int count = 0;
  PetscCall(PetscOptionsInsertString(NULL, "-snes_grid_sequence 2 -pc_type mg -snes_rtol 1e-9"));
  PetscCall(create_line(15, &dm));
  PetscCall(DMRefineHookAdd(dm, NULL, count_interpolation, &count));
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, dm));
  PetscCall(SNESSetFunction(snes, NULL, residual, NULL));
  PetscCall(SNESSetJacobian(snes, NULL, NULL, jacobian, NULL));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, NULL));
  PetscCall(SNESGetSolution(snes, &u));
  EXPECT_GIVES(VecGetSize, u, PetscInt, 63);
  EXPECT(count == 1);
  return expect_exact(u);
}

enum { PAIR_NODES = 31 };

/* Two lines, one after the other. */
static PetscErrorCode decompose(DM dm, PetscInt *count, char ***names, IS **rows, DM **dms) {
  PetscInt *start;
  PetscCall(DMShellGetContext(dm, &start));
  *count = 2;
  PetscCall(PetscMalloc1(2, names));
  PetscCall(PetscMalloc1(2, rows));
  PetscCall(PetscMalloc1(2, dms));
  for (int f = 0; f < 2; f++) {
    PetscCall(PetscStrallocpy(f ? "heat" : "wave", &(*names)[f]));
    PetscCall(
        ISCreateStride(PETSC_COMM_WORLD, start[1], 2 * start[0] + f * start[1], 1, &(*rows)[f]));
    PetscCall(create_line(PAIR_NODES, &(*dms)[f]));
  }
  return PETSC_SUCCESS;
}

/* The matrix is (K 0; I K), which one sweep of block Gauss-Seidel solves. */
TEST(fieldsplit_takes_names_rows_and_dms_from_a_shell) {
  TEMPORARY(Vec, part);
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, b);
  TEMPORARY(Vec, truth);
  TEMPORARY(DM, dm);
  TEMPORARY(Mat, A);
  TEMPORARY(KSP, ksp);
  PetscInt own[2], end, row[2][PAIR_NODES]; /* this rank's first node and its count */
  const PetscInt *ranges;
  PetscCall(create_vector(PAIR_NODES, &part));
  PetscCall(VecGetOwnershipRange(part, &own[0], &end));
  PetscCall(VecGetOwnershipRanges(part, &ranges));
  own[1] = end - own[0];
  for (int rank = 0; rank < test_ranks; rank++) {
    for (PetscInt i = ranges[rank]; i < ranges[rank + 1]; i++) {
      row[0][i] = ranges[rank] + i;
      row[1][i] = ranges[rank + 1] + i;
    }
  }
  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  PetscCall(VecSetSizes(x, 2 * own[1], PETSC_DETERMINE));
  PetscCall(VecSetType(x, test_vec_type));
  PetscCall(DMShellCreate(PETSC_COMM_WORLD, &dm));
  PetscCall(DMShellSetContext(dm, own));
  PetscCall(DMShellSetGlobalVector(dm, x));
  PetscCall(DMShellSetCreateFieldDecomposition(dm, decompose));
  PetscCall(DMCreateGlobalVector(dm, &b));
  PetscCall(DMCreateGlobalVector(dm, &truth));
  PetscCall(DMCreateMatrix(dm, &A));
  for (PetscInt i = own[0]; i < end; i++) {
    for (int f = 0; f < 2; f++) {
      const PetscInt columns[] = {i > 0 ? row[f][i - 1] : -1, row[f][i],
                                  i + 1 < PAIR_NODES ? row[f][i + 1] : -1, f ? row[0][i] : -1};
      PetscCall(
          MatSetValues(A, 1, &row[f][i], 4, columns, (PetscScalar[]){-1, 2, -1, 1}, INSERT_VALUES));
      PetscCall(VecSetValue(truth, row[f][i], test_random(f, i), INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecAssemblyBegin(truth));
  PetscCall(VecAssemblyEnd(truth));
  PetscCall(MatMult(A, truth, b));

  PetscCall(PetscOptionsInsertString(
      NULL, "-ksp_type preonly -pc_type fieldsplit -fieldsplit_wave_pc_type lu "
            "-fieldsplit_heat_ksp_type cg -fieldsplit_heat_ksp_rtol 1e-11 "
            "-fieldsplit_heat_pc_type mg -fieldsplit_heat_pc_mg_levels 3"));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetDM(ksp, dm));
  PetscCall(KSPSetDMActive(ksp, PETSC_FALSE));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscReal error;
  PetscCall(VecAXPY(x, -1, truth));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  EXPECT_CLOSE(error, 0, 1e-7);
  PC pc;
  KSP *inner;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFieldSplitGetSubKSP(pc, NULL, &inner));
  PetscCall(KSPGetPC(inner[1], &pc));
  EXPECT_GIVES(PCMGGetLevels, pc, PetscInt, 3);
  return PetscFree(inner);
}

TEST(a_shell_updates_ghosts_with_a_scatter_and_copies_its_models) {
  TEMPORARY(DM, dm);
  TEMPORARY(Vec, global);
  TEMPORARY(Vec, whole);
  TEMPORARY(VecScatter, to_all);
  TEMPORARY(Mat, model);
  TEMPORARY(Mat, A);
  Vec local;
  PetscReal norm;
  PetscCall(create_line(5, &dm));
  PetscCall(DMCreateGlobalVector(dm, &global));
  EXPECT_GIVES(VecGetDM, global, DM, dm);
  EXPECT_ERROR(DMGetLocalVector(dm, &local), "DMShellSetCreateLocalVector");
  PetscCall(VecScatterCreateToAll(global, &to_all, &whole));
  EXPECT_ERROR(DMGlobalToLocal(dm, global, INSERT_VALUES, whole), "DMShellSetGlobalToLocal");
  PetscCall(DMShellSetLocalVector(dm, whole));
  PetscCall(DMShellSetGlobalToLocalVecScatter(dm, to_all));
  PetscCall(VecSet(global, 2));
  PetscCall(DMGetLocalVector(dm, &local));
  PetscCall(DMGlobalToLocal(dm, global, INSERT_VALUES, local));
  PetscCall(VecNorm(local, NORM_1, &norm));
  EXPECT_CLOSE(norm, 10, 0);
  PetscCall(DMRestoreLocalVector(dm, &local));

  PetscCall(DMCreateMatrix(dm, &model));
  PetscCall(fill(dm, NULL, model));
  PetscCall(DMShellSetMatrix(dm, model));
  PetscCall(DMCreateMatrix(dm, &A));
  PetscCall(MatNorm(A, NORM_FROBENIUS, &norm));
  EXPECT(A != model && norm == 0);
  return PETSC_SUCCESS;
}

static PetscErrorCode create_identity(DM dm, Mat *A) {
  PetscCall(MatCreateFromOptions(PetscObjectComm((PetscObject)dm), NULL, 1, PETSC_DECIDE,
                                 PETSC_DECIDE, 5, 5, A));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  return MatShift(*A, 1);
}

TEST(a_shell_makes_matrices_by_the_programs_function) {
  TEMPORARY(DM, dm);
  TEMPORARY(Mat, A);
  double trace;
  PetscCall(create_line(5, &dm));
  PetscCall(DMShellSetCreateMatrix(dm, create_identity));
  PetscCall(DMCreateMatrix(dm, &A));
  PetscCall(MatGetTrace(A, &trace));
  EXPECT(trace == 5);
  EXPECT_GIVES(MatGetDM, A, DM, dm);
  PetscCall(DMSetRefineLevel(dm, 3));
  EXPECT_GIVES(DMGetRefineLevel, dm, PetscInt, 3);
  return PETSC_SUCCESS;
}

TEST(a_shell_adds_local_vectors_up_with_a_scatter) {
  TEMPORARY(DM, dm);
  TEMPORARY(Vec, global);
  TEMPORARY(Vec, whole);
  TEMPORARY(Vec, other);
  TEMPORARY(IS, all);
  TEMPORARY(VecScatter, home);
  TEMPORARY(VecScatter, across);
  double sum;
  PetscCall(create_line(5, &dm));
  PetscCall(DMCreateGlobalVector(dm, &global));
  PetscCall(VecCreateFromOptions(PETSC_COMM_SELF, NULL, 1, 5, 5, &whole));
  PetscCall(VecDuplicate(whole, &other));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 5, 0, 1, &all));
  PetscCall(VecScatterCreate(whole, all, global, all, &home));
  PetscCall(VecScatterCreate(whole, all, other, all, &across));
  PetscCall(DMShellSetLocalToGlobalVecScatter(dm, home));
  PetscCall(DMShellSetLocalToLocalVecScatter(dm, across));
  PetscCall(VecSet(whole, 2));
  PetscCall(DMLocalToLocalBegin(dm, whole, INSERT_VALUES, other));
  PetscCall(DMLocalToLocalEnd(dm, whole, INSERT_VALUES, other));
  PetscCall(DMLocalToGlobal(dm, other, ADD_VALUES, global));
  PetscCall(VecSum(global, &sum));
  EXPECT(sum == 10 * test_ranks);
  return PETSC_SUCCESS;
}
