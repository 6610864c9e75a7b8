/* Solvers on a DMComposite. On (0, 1), with u = v = 0 at both ends,

       -u'' + u^3 + v - s = f,    -v'' - u = g,    s + u(1/2) = 5/4,

   where f and g are such that u = x (1 - x), v = 2 u and s = 1. Differences are exact for these. */
#include "grids.h"

#define WORLD PETSC_COMM_WORLD
enum { U, V, S, PARTS };

static PetscInt fewest_nodes; /* that a callback has seen */

static double parabola(const DMDALocalInfo *grid, PetscInt i) {
  const double x = (double)i / (double)(grid->mx - 1);
  return x * (1 - x);
}

typedef struct {
  DM dm, da;
  DMDALocalInfo grid;
  Vec local[PARTS];
  const PetscScalar *u, *v, *s;
  double h;
} State;

static PetscErrorCode open_state(SNES snes, Vec x, State *at) {
  PetscCall(SNESGetDM(snes, &at->dm));
  PetscCall(DMCompositeGetEntries(at->dm, &at->da, NULL, NULL));
  PetscCall(DMDAGetLocalInfo(at->da, &at->grid));
  fewest_nodes = PetscMin(fewest_nodes, at->grid.mx);
  at->h = 1 / (double)(at->grid.mx - 1);
  PetscCall(DMCompositeGetLocalVectors(at->dm, &at->local[U], &at->local[V], &at->local[S]));
  PetscCall(DMCompositeScatterArray(at->dm, x, at->local));
  PetscCall(DMDAVecGetArrayRead(at->da, at->local[U], &at->u));
  PetscCall(DMDAVecGetArrayRead(at->da, at->local[V], &at->v));
  return VecGetArrayRead(at->local[S], &at->s);
}

static PetscErrorCode close_state(State *at) {
  PetscCall(DMDAVecRestoreArrayRead(at->da, at->local[U], &at->u));
  PetscCall(DMDAVecRestoreArrayRead(at->da, at->local[V], &at->v));
  PetscCall(VecRestoreArrayRead(at->local[S], &at->s));
  return DMCompositeRestoreLocalVectors(at->dm, &at->local[U], &at->local[V], &at->local[S]);
}

static PetscErrorCode residual(SNES snes, Vec x, Vec f, PETSC_UNUSED void *context) {
  State at;
  Vec part[PARTS];
  PetscScalar *fu, *fv;
  PetscCall(open_state(snes, x, &at));
  PetscCall(DMCompositeGetAccessArray(at.dm, f, PARTS, NULL, part));
  PetscCall(DMDAVecGetArray(at.da, part[U], &fu));
  PetscCall(DMDAVecGetArray(at.da, part[V], &fv));
  PetscCall(VecSet(part[S], 0));
  for (PetscInt i = at.grid.xs; i < at.grid.xs + at.grid.xm; i++) {
    const double *u = at.u + i, *v = at.v + i, p = parabola(&at.grid, i), h = at.h;
    const bool wall = i == 0 || i == at.grid.mx - 1;
    fu[i] = wall ? *u
                 : (2 * *u - u[-1] - u[1]) / h +
                       h * (*u * *u * *u + *v - *at.s - (1 + p * p * p + 2 * p));
    fv[i] = wall ? *v : (2 * *v - v[-1] - v[1]) / h - h * (*u + 4 - p);
    if (i == at.grid.mx / 2)
      PetscCall(VecSetValue(part[S], 0, *at.s + *u - 1.25, ADD_VALUES));
  }
  PetscCall(DMDAVecRestoreArray(at.da, part[U], &fu));
  PetscCall(DMDAVecRestoreArray(at.da, part[V], &fv));
  PetscCall(VecAssemblyBegin(part[S]));
  PetscCall(VecAssemblyEnd(part[S]));
  PetscCall(DMCompositeRestoreAccessArray(at.dm, f, PARTS, NULL, part));
  return close_state(&at);
}

/* Adds one entry by the parts' local indices. A nest has no blocks off its diagonal. */
static PetscErrorCode add(Mat P, const IS *sets, int of, PetscInt row, int by, PetscInt column,
                          double value) {
  Mat block;
  PetscCall(MatGetLocalSubMatrix(P, sets[of], sets[by], &block));
  if (block)
    PetscCall(MatSetValuesLocal(block, 1, &row, 1, &column, &value, ADD_VALUES));
  return MatRestoreLocalSubMatrix(P, sets[of], sets[by], &block);
}

/* With u = NULL it inserts only the pattern. */
static PetscErrorCode fill(DM dm, const double *u, Mat P) {
  DM da;
  DMDALocalInfo grid;
  IS *sets;
  PetscCall(DMCompositeGetEntries(dm, &da, NULL, NULL));
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMCompositeGetLocalISs(dm, &sets));
  const double h = 1 / (double)(grid.mx - 1), one = u != NULL;
  for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++) {
    const PetscInt n = i - grid.gxs;
    const bool wall = i == 0 || i == grid.mx - 1;
    for (int field = U; field <= V; field++) {
      for (int d = wall ? 0 : -1; d <= !wall; d++)
        PetscCall(add(P, sets, field, n, field, n + d, one * (wall ? 1 : d ? -1 / h : 2 / h)));
    }
    if (wall)
      continue;
    PetscCall(add(P, sets, U, n, U, n, u ? 3 * h * u[i] * u[i] : 0));
    PetscCall(add(P, sets, U, n, V, n, one * h));
    PetscCall(add(P, sets, U, n, S, 0, -one * h));
    PetscCall(add(P, sets, V, n, U, n, -one * h));
    if (i == grid.mx / 2) {
      PetscCall(add(P, sets, S, 0, S, 0, one));
      PetscCall(add(P, sets, S, 0, U, n, one));
    }
  }
  for (int k = 0; k < PARTS; k++)
    PetscCall(ISDestroy(&sets[k]));
  return PetscFree(sets);
}

static PetscErrorCode jacobian(SNES snes, Vec x, PETSC_UNUSED Mat A, Mat P,
                               PETSC_UNUSED void *context) {
  State at;
  PetscCall(open_state(snes, x, &at));
  PetscCall(MatZeroEntries(P));
  PetscCall(fill(at.dm, at.u, P));
  PetscCall(close_state(&at));
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode couple(DM dm, Mat A, PETSC_UNUSED PetscInt *diagonal,
                             PETSC_UNUSED PetscInt *off_diagonal, PetscInt first_row,
                             PETSC_UNUSED PetscInt rows, PETSC_UNUSED PetscInt first_column,
                             PETSC_UNUSED PetscInt end_column) {
  PetscInt first;
  PetscCall(MatGetOwnershipRange(A, &first, NULL));
  EXPECT(first == first_row);
  return fill(dm, NULL, A);
}

typedef enum { BY_HAND, BY_DIFFERENCES, BY_COUPLED_DIFFERENCES } Jacobian;

/* Solves on 65 nodes, within so many Newton steps, and so many linear iterations for each. */
static PetscErrorCode solves(Jacobian how, const char *options, PetscInt most_steps,
                             PetscInt most_each) {
  TEMPORARY(DM, dm);
  TEMPORARY(DM, u);
  TEMPORARY(DM, v);
  TEMPORARY(DM, s);
  TEMPORARY(SNES, snes);
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(DMDACreate1d(WORLD, DM_BOUNDARY_NONE, 65, 1, 1, NULL, &u));
  PetscCall(DMSetOptionsPrefix(u, "u_"));
  PetscCall(DMSetUp(u));
  PetscCall(DMDACreateCompatibleDMDA(u, 1, &v));
  PetscCall(PetscObjectSetName((PetscObject)v, "v"));
  PetscCall(DMRedundantCreate(WORLD, 0, 1, &s));
  PetscCall(DMCompositeCreate(WORLD, &dm));
  for (int k = 0; k < PARTS; k++)
    PetscCall(DMCompositeAddDM(dm, (DM[]){u, v, s}[k]));
  PetscCall(DMSetFromOptions(dm));
  if (how == BY_COUPLED_DIFFERENCES)
    PetscCall(DMCompositeSetCoupling(dm, couple));
  PetscCall(SNESCreate(WORLD, &snes));
  PetscCall(SNESSetDM(snes, dm));
  PetscCall(SNESSetFunction(snes, NULL, residual, NULL));
  if (how == BY_HAND)
    PetscCall(SNESSetJacobian(snes, NULL, NULL, jacobian, NULL));
  PetscCall(SNESSetTolerances(snes, 1e-11, 0, 0, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(SNESSetFromOptions(snes));
  fewest_nodes = PETSC_INT_MAX;
  PetscCall(SNESSolve(snes, NULL, NULL));
  SNESConvergedReason reason;
  PetscInt steps, iterations;
  PetscCall(SNESGetConvergedReason(snes, &reason));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  PetscCall(SNESGetLinearSolveIterations(snes, &iterations));
  PetscCheck(reason > 0 && steps <= most_steps && iterations <= most_each * steps, WORLD,
             PETSC_ERR_PLIB, "Reason %d after %d steps and %d iterations with %s", reason,
             (int)steps, (int)iterations, options);
  Vec x;
  State at;
  PetscCall(SNESGetSolution(snes, &x));
  PetscCall(open_state(snes, x, &at));
  for (PetscInt i = at.grid.xs; i < at.grid.xs + at.grid.xm; i++) {
    EXPECT_CLOSE(at.u[i], parabola(&at.grid, i), 1e-9);
    EXPECT_CLOSE(at.v[i], 2 * parabola(&at.grid, i), 1e-9);
  }
  EXPECT_CLOSE(*at.s, 1, 1e-9);
  return close_state(&at);
}

TEST(coupled_newton_converges_quadratically) {
  PetscCall(solves(BY_HAND, "-pc_type lu", 4, 1));
  return solves(BY_COUPLED_DIFFERENCES, "-pc_type lu", 4, 1);
}

/* Differences give the diagonal blocks exactly, although the couplings are not in the pattern. */
TEST(coupled_differences_precondition_a_matrix_free_operator) {
  return solves(BY_DIFFERENCES, "-pc_type lu -snes_mf_operator", 5, 7);
}

TEST(coupled_splits_have_their_parts_names_and_grids) {
  PetscCall(solves(BY_HAND,
                   "-pc_type fieldsplit -fieldsplit_u_pc_type mg -fieldsplit_u_pc_mg_levels 4 "
                   "-fieldsplit_v_pc_type lu -fieldsplit_2_pc_type jacobi",
                   5, 11));
  PetscCall(PetscOptionsSetValue(NULL, "-dm_mat_type", "nest"));
  return solves(BY_HAND, "-snes_mf_operator", 5, 10);
}

TEST(coupled_splits_are_split_again) {
  return solves(BY_HAND,
                "-pc_type fieldsplit -pc_fieldsplit_0_fields 0,1 -pc_fieldsplit_1_fields 2 "
                "-fieldsplit_0_pc_type fieldsplit -fieldsplit_0_fieldsplit_u_pc_type lu "
                "-fieldsplit_0_fieldsplit_v_pc_type lu",
                5, 6);
}

TEST(coupled_multigrid_calls_the_program_on_coarse_grids_only_if_asked) {
  PetscCall(solves(BY_HAND, "-pc_type mg -pc_mg_levels 4", 5, 12));
  EXPECT(fewest_nodes == 65);
  PetscCall(solves(BY_HAND, "-pc_mg_galerkin none", 5, 20));
  EXPECT(fewest_nodes == 9);
  return PETSC_SUCCESS;
}

TEST(coupled_grid_sequencing_refines_every_part) {
  return solves(BY_HAND, "-pc_type lu -snes_grid_sequence 1", 3, 1);
}
