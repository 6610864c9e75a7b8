/* Every method finds the known solution. */
#include "problems.h"
#include <string.h>

static PetscErrorCode solve_cubic(PetscInt size, bool objective) {
  Cubic cubic;
  PetscCall(cubic_create(size, "", &cubic));
  if (objective)
    PetscCall(SNESSetObjective(cubic.snes, cubic_objective, &cubic));
  PetscCall(cubic_solve(&cubic));
  return cubic_destroy(&cubic);
}

/* On four ranks, one is empty. */
static PetscErrorCode solve_cubics(void) {
  return solve_cubic(test_ranks == 4 ? 3 : 9, false);
}

TEST(methods_solve_without_a_grid) {
  static const char *const options[] = {
      "",
      "-snes_linesearch_type basic -snes_linesearch_damping 0.99",
      "-snes_linesearch_type cp",
      "-snes_linesearch_type l2 -snes_linesearch_max_it 3",
      "-snes_linesearch_precheck_picard",
      "-snes_fd",
      "-snes_fd_color",
      "-snes_fd_color -mat_fd_type ds",
      "-snes_mf -mat_mffd_err 1e-7",
      "-snes_mf_operator -mat_mffd_type ds",
      "-snes_ksp_ew -pc_type none",
      "-snes_ksp_ew -snes_ksp_ew_version 1 -pc_type none",
      "-snes_ksp_ew -snes_ksp_ew_version 3 -pc_type none",
      "-snes_type newtontr",
      "-snes_type newtontr -snes_tr_fallback_type dogleg",
      "-snes_type newtontr -snes_tr_fallback_type cauchy",
      "-snes_type nrichardson",
      "-snes_type nrichardson -npc_snes_type newtonls",
      "-snes_type ngmres -snes_ngmres_m 4",
      "-snes_type ngmres -npc_snes_type ngs",
      "-snes_type ngmres -npc_snes_type ngs -snes_npc_side left",
      "-snes_type ngs",
      "-snes_type ngmres -snes_ngmres_restart_type periodic -snes_ngmres_restart 5",
      "-snes_type qn",
      "-snes_type qn -snes_qn_m 2 -snes_qn_scale_type diagonal -snes_linesearch_type bt",
      "-snes_type qn -snes_qn_scale_type jacobian -snes_qn_restart_type periodic -snes_qn_m 3",
      "-snes_type qn -snes_qn_type broyden -snes_qn_scale_type scalar",
      "-snes_type qn -snes_qn_type badbroyden",
      "-snes_type qn -npc_snes_type ngs -snes_npc_side left",
      "-snes_type anderson -snes_anderson_beta 0.3 -snes_anderson_m 5",
      "-snes_type anderson -snes_anderson_restart_type difference -npc_snes_type ngs",
      "-snes_type vinewtonssls",
      "-npc_snes_type nrichardson",
      "-npc_snes_type nrichardson -npc_snes_linesearch_type basic -snes_npc_side left",
      "-snes_type auto",
      NULL};
  return for_each_options(options, solve_cubics);
}

static PetscErrorCode minimise_cubic(void) {
  return solve_cubic(19, true);
}

TEST(methods_minimise_an_objective) {
  static const char *const options[] = {"", "-snes_linesearch_type secant",
                                        "-snes_type newtontr -snes_tr_fallback_type dogleg", NULL};
  return for_each_options(options, minimise_cubic);
}

static PetscErrorCode solve_square(void) {
  SNES snes;
  DM da;
  PetscBool analytic;
  PetscCall(square_create("", &snes, &da));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-analytic", &analytic));
  if (analytic)
    PetscCall(DMDASNESSetJacobianLocal(da, square_jacobian, NULL));
  return square_solve(snes, 14);
}

TEST(methods_solve_on_a_grid) {
  static const char *const options[] = {"",
                                        "-analytic -snes_mf_operator",
                                        "-da_refine 1 -pc_type mg -pc_mg_levels 2",
                                        "-analytic -da_refine 1 -pc_type mg -pc_mg_levels 2",
                                        "-snes_grid_sequence 1",
                                        "-da_refine 1 -snes_type fas -fas_levels_snes_type ngs "
                                        "-snes_fas_smoothup 2 -fas_coarse_pc_type lu",
                                        "-analytic -da_refine 1 -snes_type fas -snes_fas_type full "
                                        "-fas_levels_1_snes_type newtonls -fas_levels_pc_type lu",
                                        NULL};
  return for_each_options(options, solve_square);
}

/* The five-point Laplacian edge by edge: each rank adds to its neighbours' nodes too. */
static PetscErrorCode square_by_edges(DMDALocalInfo *grid, void *state, void *result, void *ctx) {
  (void)ctx;
  const double **u = state;
  double **f = result;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      const double error = u[j][i] - square_solution(grid, i, j);
      f[j][i] += error + error * error * error;
      if (i + 1 < grid->mx) {
        const double flux = u[j][i + 1] - square_solution(grid, i + 1, j) - error;
        f[j][i] -= flux;
        f[j][i + 1] += flux;
      }
    }
  }
  return PETSC_SUCCESS;
}

static DMDASNESObjectiveFn edge_energy;

static PetscErrorCode edge_energy(DMDALocalInfo *grid, void *state, PetscReal *value, void *ctx) {
  (void)ctx;
  const double **u = state;
  *value = 0;
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      const double error = u[j][i] - square_solution(grid, i, j);
      *value += error * error * (2 + error * error) / 4;
      if (i + 1 < grid->mx)
        *value += PetscSqr(u[j][i + 1] - square_solution(grid, i + 1, j) - error) / 2;
    }
  }
  return PETSC_SUCCESS;
}

TEST(local_function_may_add_to_ghosts_and_have_an_objective) {
  SNES snes;
  DM da;
  PetscCall(square_create("", &snes, &da));
  PetscCall(DMDASNESSetFunctionLocal(da, ADD_VALUES, square_by_edges, NULL));
  PetscCall(DMDASNESSetObjectiveLocal(da, edge_energy, NULL));
  return square_solve(snes, 8);
}

TEST(the_residual_may_be_differenced_from_the_objective) {
  SNES snes;
  DM da;
  Vec x, f, differenced;
  PetscReal size, error;
  PetscCall(square_create("", &snes, &da));
  PetscCall(DMDASNESSetFunctionLocal(da, ADD_VALUES, square_by_edges, NULL));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(VecDuplicate(x, &f));
  PetscCall(VecDuplicate(x, &differenced));
  PetscCall(VecSetRandom(x, NULL));
  PetscCall(SNESComputeFunction(snes, x, f));
  PetscCall(PetscOptionsSetValue(NULL, "-snes_fd_function", NULL));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(DMDASNESSetObjectiveLocal(da, edge_energy, NULL));
  PetscCall(SNESComputeFunction(snes, x, differenced));
  PetscCall(VecNorm(f, NORM_2, &size));
  PetscCall(VecAXPY(f, -1, differenced));
  PetscCall(VecNorm(f, NORM_2, &error));
  EXPECT(error > 0 && error < 1e-9 * size);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&f));
  PetscCall(VecDestroy(&differenced));
  return SNESDestroy(&snes);
}

static PetscErrorCode frozen_matrix(SNES snes, Vec x, Mat A, Mat P, void *context) {
  (void)snes, (void)A;
  Cubic *cubic = context;
  PetscCall(VecPointwiseMult(cubic->work, x, x));
  PetscCall(MatCopy(cubic->K, P, DIFFERENT_NONZERO_PATTERN));
  return MatDiagonalSet(P, cubic->work, ADD_VALUES);
}

static PetscErrorCode solve_by_picard(void) {
  Cubic cubic;
  PetscCall(cubic_create(19, "", &cubic));
  PetscCall(SNESSetPicard(cubic.snes, NULL, NULL, cubic.J, cubic.J, frozen_matrix, &cubic));
  PetscCall(cubic_solve(&cubic));
  return cubic_destroy(&cubic);
}

/* b(u) = J(u) u - F(u), so that Picard's iteration is Newton's. */
static PetscErrorCode square_rest(DMDALocalInfo *grid, void *state, void *result, void *ctx) {
  (void)ctx;
  const double **u = state;
  double **b = result;
  const double area = 1 / (double)((grid->mx - 1) * (grid->my - 1));
  for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
    for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
      const double exact = square_solution(grid, i, j);
      const bool wall = i == 0 || j == 0 || i == grid->mx - 1 || j == grid->my - 1;
      b[j][i] = wall ? exact : area * (2 * pow(u[j][i], 3) + pow(exact, 3) + 3);
    }
  }
  return PETSC_SUCCESS;
}

TEST(picard_iteration) {
  PetscCall(for_each_options((const char *[]){"", "-snes_mf_operator", "-snes_fd_color", NULL},
                             solve_by_picard));
  SNES snes;
  DM da;
  PetscCall(square_create("", &snes, &da));
  PetscCall(DMDASNESSetPicardLocal(da, INSERT_VALUES, square_rest, square_jacobian, NULL));
  return square_solve(snes, 6);
}

static PetscErrorCode box_bounds(SNES snes, Vec lower, Vec upper) {
  (void)snes;
  PetscCall(VecSet(lower, -0.2));
  return VecSet(upper, 0.3);
}

/* The solution is right if and only if it is the projection of x - F(x) into the box. */
static PetscErrorCode solve_in_box(void) {
  Cubic cubic;
  Vec lower;
  Vec upper;
  Vec f;
  double gap;
  PetscCall(cubic_create(19, "", &cubic));
  PetscCall(SNESVISetComputeVariableBounds(cubic.snes, box_bounds));
  PetscCall(VecSet(cubic.x, 1));
  PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
  PetscCall(SNESVIGetVariableBounds(cubic.snes, &lower, &upper));
  PetscCall(SNESGetFunction(cubic.snes, &f, NULL, NULL));
  PetscCall(VecNorm(f, NORM_INFINITY, &gap));
  EXPECT(gap > 0.1);
  PetscCall(VecWAXPY(cubic.work, -1, f, cubic.x));
  PetscCall(VecPointwiseMax(cubic.work, cubic.work, lower));
  PetscCall(VecPointwiseMin(cubic.work, cubic.work, upper));
  PetscCall(VecAXPY(cubic.work, -1, cubic.x));
  PetscCall(VecNorm(cubic.work, NORM_INFINITY, &gap));
  EXPECT_CLOSE(gap, 0, 1e-7);

  PetscCall(SNESSetType(cubic.snes, SNESNGMRES));
  EXPECT_ERROR(SNESSolve(cubic.snes, cubic.b, cubic.x), "would ignore the bounds");
  PetscCall(VecSet(cubic.work, -1));
  PetscCall(SNESVISetVariableBounds(cubic.snes, lower, cubic.work));
  EXPECT_ERROR(SNESSolve(cubic.snes, cubic.b, cubic.x), "above its upper bound");
  return cubic_destroy(&cubic);
}

TEST(bounds_give_the_complementary_solution) {
  return for_each_options((const char *[]){"", "-snes_mf_operator", "-snes_type auto",
                                           "-snes_type vinewtonssls",
                                           "-snes_type vinewtonssls -snes_mf_operator", NULL},
                          solve_in_box);
}

TEST(ksponly_takes_one_newton_step) {
  Cubic cubic;
  double gap;
  PetscCall(cubic_create(19, "-snes_type ksponly -ksp_rtol 1e-12", &cubic));
  PetscCall(SNESSolve(cubic.snes, cubic.b, cubic.x));
  PetscCall(expect_reason(cubic.snes, SNES_CONVERGED_ITS));
  PetscCall(MatResidual(cubic.K, cubic.b, cubic.x, cubic.work));
  PetscCall(VecNorm(cubic.work, NORM_2, &gap));
  EXPECT_CLOSE(gap, 0, 1e-10);
  return cubic_destroy(&cubic);
}

static PetscErrorCode look_up_answer(SNES snes, Vec x) {
  Cubic *cubic;
  PetscCall(SNESShellGetContext(snes, &cubic));
  return VecCopy(cubic->exact, x);
}

static PetscErrorCode create_oracle(SNES snes) {
  return SNESShellSetSolve(snes, look_up_answer);
}

TEST(shell_and_registered_types) {
  Cubic cubic;
  SNESType type;
  SNES npc;
  PetscCall(SNESRegister("oracle", create_oracle));
  PetscCall(cubic_create(7, "-snes_type oracle", &cubic));
  PetscCall(SNESShellSetContext(cubic.snes, &cubic));
  PetscCall(cubic_solve(&cubic));
  PetscCall(SNESGetType(cubic.snes, &type));
  EXPECT(strcmp(type, "oracle") == 0);

  PetscCall(SNESSetType(cubic.snes, SNESNRICHARDSON));
  PetscCall(SNESGetNPC(cubic.snes, &npc));
  PetscCall(SNESSetType(npc, SNESSHELL));
  EXPECT_ERROR(SNESSolve(cubic.snes, NULL, cubic.x), "SNESShellSetSolve");
  PetscCall(SNESShellSetSolve(npc, look_up_answer));
  PetscCall(SNESShellSetContext(npc, &cubic));
  PetscCall(cubic_solve(&cubic));
  EXPECT_ERROR(SNESSetType(cubic.snes, "newton"), "newtonls");
  return cubic_destroy(&cubic);
}

/* Jacobi's sweep, with the diagonal taken as 2. */
static PetscErrorCode cubic_sweep(SNES snes, Vec x, Vec b, void *context) {
  Cubic *cubic = context;
  PetscInt sweeps;
  double rtol;
  PetscCall(SNESNGSGetSweeps(snes, &sweeps));
  PetscCall(SNESNGSGetTolerances(snes, NULL, &rtol, NULL, NULL));
  EXPECT(sweeps == 3 && rtol == 0.25);
  for (PetscInt k = 0; k < sweeps; k++) {
    PetscCall(cubic_function(snes, x, cubic->work, cubic));
    PetscCall(VecAXPBYPCZ(x, -0.5, 0.5, 1, cubic->work, b));
  }
  return PETSC_SUCCESS;
}

TEST(programs_own_sweep_gets_its_settings) {
  Cubic cubic;
  PetscCall(cubic_create(7, "-snes_type ngs -snes_ngs_sweeps 3 -snes_ngs_rtol 0.25", &cubic));
  PetscCall(SNESSetNGS(cubic.snes, cubic_sweep, &cubic));
  PetscCall(cubic_solve(&cubic));
  return cubic_destroy(&cubic);
}
