/* The verdict on a solve, and its accuracy, do not depend on the units of the equations. */
#include "systems.h"
#include <petscdmda.h>

typedef enum { SINGLY, IN_BLOCKS, BY_FIELD, SCALINGS } Scaling;

/* Multiplies the equations by powers of ten from 10^-most to 10^most. */
static PetscErrorCode scale_rows(System *s, Scaling scaling, int most, unsigned seed) {
  TEMPORARY(Vec, factors);
  PetscInt first, end, rows;
  PetscScalar *factor;
  PetscCall(VecDuplicate(s->b, &factors));
  PetscCall(VecGetSize(factors, &rows));
  PetscCall(VecGetOwnershipRange(factors, &first, &end));
  PetscCall(VecGetArray(factors, &factor));
  for (PetscInt row = first; row < end; row++) {
    const PetscInt group = scaling == SINGLY ? row : scaling == BY_FIELD ? row % 3 : 5 * row / rows;
    factor[row - first] = pow(10, round(most * test_random(seed, group)));
  }
  PetscCall(VecRestoreArray(factors, &factor));
  PetscCall(MatDiagonalScale(s->A, factors, NULL));
  return VecPointwiseMult(s->b, s->b, factors);
}

static PetscErrorCode check_scalings(Problem problem, const char *const solvers[], double error) {
  for (Scaling scaling = SINGLY; scaling < SCALINGS; scaling++) {
    for (unsigned seed = 0; seed < (test_on_device ? 1U : 3U); seed++) {
      System s;
      problem.idle_rank = seed == 1;
      PetscCall(system_create(problem, &s));
      PetscCall(scale_rows(&s, scaling, (int[]){12, 3, 30}[seed], seed + 1));
      for (int k = 0; solvers[k]; k++) {
        PetscCall(system_configure(&s, "-ksp_rtol 1e-7 %s", solvers[k]));
        PetscCall(system_solve(&s));
        EXPECT_SOLVED(s, error);
      }
      PetscCall(system_destroy(&s));
    }
  }
  return PETSC_SUCCESS;
}

TEST(each_family_of_solvers_is_as_accurate_in_any_units) {
  static const char *const solvers[] = {
      "",
      "-pc_type jacobi",
      "-pc_type asm",
      "-ksp_type bcgs -pc_type sor",
      "-ksp_type tfqmr -pc_type jacobi",
      "-ksp_type bcgsl -pc_type jacobi",
      "-ksp_type bcgsl -ksp_pc_side right",
      "-ksp_type lgmres -ksp_gmres_restart 10 -ksp_pc_side right",
      "-ksp_type richardson -pc_type sor",
      "-ksp_type richardson -pc_type sor -ksp_norm_type unpreconditioned",
      "-ksp_pc_side right -pc_type jacobi",
      "-ksp_type fgmres",
      "-ksp_type gcr -pc_type sor",
      "-ksp_type bcgs -ksp_pc_side right",
      "-ksp_type tfqmr -ksp_pc_side right",
      "-ksp_type preonly -pc_type lu",
      "-pc_type auto",
      NULL};
  return check_scalings((Problem){.side = 9, .wind = 0.5, .shift = 0.2}, solvers, 2e-5);
}

TEST(auto_is_as_accurate_in_any_units_when_it_iterates) {
  if (test_on_device && test_ranks > 1)
    return PETSC_SUCCESS; /* a simulated device takes seconds over it */
  return check_scalings((Problem){.side = 46, .shift = 0.1},
                        (const char *[]){"-pc_type auto", NULL}, 2e-5);
}

/* These may fail on rows that are scaled at random, but must not be wrong. */
TEST(solvers_that_depend_on_the_units_are_right_or_say_so) {
  static const char *const solvers[] = {"-pc_type none",
                                        "-pc_type gamg -pc_gamg_coarse_eq_limit 10",
                                        "-ksp_type cg -pc_type jacobi",
                                        "-ksp_type minres",
                                        "-ksp_type pipecg -ksp_norm_type unpreconditioned",
                                        "-ksp_type lsqr -pc_type none",
                                        "-pc_type svd"};
  for (Scaling scaling = SINGLY; scaling < SCALINGS; scaling++) {
    System s;
    PetscCall(system_create((Problem){.shift = 0.2}, &s));
    PetscCall(scale_rows(&s, scaling, 12, 5));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); k++) {
      PetscCall(system_configure(&s, "-ksp_rtol 1e-7 -ksp_max_it 150 %s", solvers[k]));
      PetscCall(system_solve(&s));
      if (s.reason > 0)
        EXPECT_SOLVED(s, 2e-5);
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

/* Diffusion on a grid whose boundary is held at 1 + x, which is then the solution. The boundary's
   rows are `boundary` times the identity or, with `penalty`, have that added. */
static PetscErrorCode create_held_square(PetscInt side, double coefficient, double boundary,
                                         bool penalty, System *s) {
  TEMPORARY(DM, da);
  DMDALocalInfo box;
  Mat A;
  PetscScalar **exact, **b;
  PetscCall(PetscOptionsClear(NULL));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                         side, side, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &da));
  PetscCall(DMSetMatType(da, test_mat_type));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(system_from_matrix(A, s));
  PetscCall(DMDAGetLocalInfo(da, &box));
  PetscCall(DMDAVecGetArray(da, s->exact, &exact));
  PetscCall(DMDAVecGetArray(da, s->b, &b));
  for (PetscInt j = box.ys; j < box.ys + box.ym; j++) {
    for (PetscInt i = box.xs; i < box.xs + box.xm; i++) {
      const MatStencil row = {.i = i, .j = j};
      const MatStencil around[] = {
          {.i = i - 1, .j = j}, {.i = i + 1, .j = j}, {.i = i, .j = j - 1}, {.i = i, .j = j + 1}};
      const bool is_held = i % (side - 1) == 0 || j % (side - 1) == 0;
      const double diagonal = is_held ? boundary : 4 * coefficient, beside = -coefficient;
      PetscCall(MatSetValuesStencil(A, 1, &row, 1, &row, &diagonal, INSERT_VALUES));
      for (int k = 0; k < 4 && (penalty || !is_held); k++) {
        if (around[k].i >= 0 && around[k].i < side && around[k].j >= 0 && around[k].j < side)
          PetscCall(MatSetValuesStencil(A, 1, &row, 1, &around[k], &beside, INSERT_VALUES));
      }
      exact[j][i] = 1 + (double)i / (double)(side - 1);
      b[j][i] = is_held ? boundary * exact[j][i] : 0;
    }
  }
  PetscCall(DMDAVecRestoreArray(da, s->b, &b));
  PetscCall(DMDAVecRestoreArray(da, s->exact, &exact));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

TEST(boundary_rows_in_other_units_do_not_mislead) {
  static const struct {
    double coefficient, boundary;
    bool penalty;
  } cases[] = {{1, 1e30, true}, {1e-9, 1, false}, {8e10, 1, false}};
  static const char *const solvers[] = {
      "-pc_type auto",
      "-pc_type mg",
      "-ksp_type fgmres -pc_type mg",
      "-pc_type gamg",
      "-ksp_type fgmres -pc_type gamg",
      "-ksp_type preonly -pc_type lu",
      "-ksp_type cg -pc_type gamg",
      "-ksp_type cg -pc_type jacobi -ksp_norm_type unpreconditioned",
      "-ksp_type minres -pc_type jacobi"};
  for (size_t c = 0; c < PETSC_STATIC_ARRAY_LENGTH(cases); c++) {
    System s;
    PetscCall(create_held_square(test_on_device ? 21 : 49, cases[c].coefficient, cases[c].boundary,
                                 cases[c].penalty, &s));
    /* The last three need a symmetric matrix, which only the penalty gives. */
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers) - (cases[c].penalty ? 0 : 3); k++) {
      PetscCall(system_configure(&s, "-ksp_rtol 1e-9 %s", solvers[k]));
      PetscCall(KSPSetOperators(s.ksp, s.A, s.A));
      PetscCall(system_solve(&s));
      EXPECT_SOLVED(s, 1e-6);
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

typedef double EntryFn(PetscInt row, PetscInt column, PetscInt rows);

/* A matrix whose entries lie within `width` of the diagonal. */
static PetscErrorCode create_banded(PetscInt rows, PetscInt block, PetscInt width, EntryFn *entry,
                                    System *s) {
  PetscInt first, end;
  Mat A;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, rows));
  PetscCall(MatSetBlockSize(A, block));
  PetscCall(MatSetType(A, test_mat_type));
  PetscCall(MatSetUp(A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    for (PetscInt j = PetscMax(i - width, 0); j <= PetscMin(i + width, rows - 1); j++) {
      if (entry(i, j, rows) != 0 || i == j)
        PetscCall(MatSetValue(A, i, j, entry(i, j, rows), INSERT_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  return system_from_matrix(A, s);
}

static PetscErrorCode set_entries(Vec x, double (*value)(PetscInt row, PetscInt rows)) {
  PetscInt first, end, rows;
  PetscScalar *entry;
  PetscCall(VecGetSize(x, &rows));
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArray(x, &entry));
  for (PetscInt row = first; row < end; row++)
    entry[row - first] = value(row, rows);
  return VecRestoreArray(x, &entry);
}

/* A simply supported steel beam: the square of the second difference. */
static double beam(PetscInt row, PetscInt column, PetscInt rows) {
  const bool is_end = row == column && (row == 0 || row == rows - 1);
  return 2.1e11 * ((double[]){6, -4, 1}[PetscAbsInt(row - column)] - is_end);
}

static double sine_wave(PetscInt row, PetscInt rows) {
  return sin(PETSC_PI * (double)(row + 1) / (double)(rows + 1));
}

/* Its condition number is 1e13, so the residual of the best x is far above the tolerance. */
TEST(a_slender_beam_is_solved_to_the_floor_of_rounding) {
  enum { ROWS = 2999 };
  System s;
  PetscCall(create_banded(ROWS, 1, 2, beam, &s));
  PetscCall(set_entries(s.exact, sine_wave));
  PetscCall(VecAXPBY(s.b, 2.1e11 * pow(2 * sin(PETSC_PI / 2 / (ROWS + 1)), 4), 0, s.exact));
  for (int k = 0; k < 2; k++) {
    PetscCall(system_configure(&s, "-ksp_type preonly -pc_type %s", k ? "auto" : "lu"));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 2e-3);
    EXPECT(s.residual > 1e-5);
  }
  return system_destroy(&s);
}

/* Diffusion, whose first ten unknowns have units 1e20 times those of the others. */
static double two_units(PetscInt row, PetscInt column, PetscInt rows) {
  (void)rows;
  return (row == column ? 2 : -1) * (column < 10 ? 1e20 : 1);
}

static double decline(PetscInt row, PetscInt rows) {
  return (double)(rows - row) / 3 * (row < 10 ? 1e-20 : 1);
}

static double source_at_one_end(PetscInt row, PetscInt rows) {
  return row == 0 ? (double)(rows + 1) / 3 : 0;
}

/* Beside the equilibrated b, the rounding errors of the larger unknowns are huge. */
TEST(the_units_of_the_unknowns_do_not_make_x_too_large) {
  System s;
  PetscCall(create_banded(30, 1, 1, two_units, &s));
  PetscCall(set_entries(s.exact, decline));
  PetscCall(set_entries(s.b, source_at_one_end));
  for (int k = 0; k < 2; k++) {
    PetscCall(system_configure(&s, "-ksp_type preonly -pc_type %s", k ? "auto" : "lu"));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-10);
  }
  return system_destroy(&s);
}

static double one_to_nine(PetscInt row, PetscInt column, PetscInt rows) {
  return (double)(row * rows + column + 1);
}

/* An insulated rod with rough conductivities, whose last pivot is rounding error. */
static double insulated_rod(PetscInt row, PetscInt column, PetscInt rows) {
  if (row != column)
    return -2 - test_random(3, PetscMin(row, column));
  return (row > 0 ? 2 + test_random(3, row - 1) : 0) +
         (row < rows - 1 ? 2 + test_random(3, row) : 0);
}

TEST(a_huge_x_does_not_solve_a_system_without_a_solution) {
  static const char *const solvers[] = {"", "-pc_type auto", "-pc_type jacobi -ksp_type bcgs",
                                        "-ksp_type preonly -pc_type lu -pc_factor_zeropivot 0",
                                        "-pc_type lu -pc_factor_zeropivot 0"};
  for (int problem = 0; problem < 4; problem++) {
    System s;
    PetscCall(problem == 0 ? create_banded(3, 1, 2, one_to_nine, &s)
                           : create_banded(20 * problem, 1, 1, insulated_rod, &s));
    /* Outside the range by a whole unit, or only slightly. */
    PetscCall(VecSetValue(s.b, 2, test_rank ? 0 : pow(0.1, problem), ADD_VALUES));
    PetscCall(VecAssemblyBegin(s.b));
    PetscCall(VecAssemblyEnd(s.b));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); k++) {
      PetscCall(system_configure(&s, "-ksp_rtol 1e-8 -ksp_max_it 100 %s", solvers[k]));
      PetscCall(system_solve(&s));
      PetscCheck(s.reason < 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Problem %d converged with %s",
                 problem, last_options);
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

/* A weak preconditioner cannot see that such an x is a null vector. */
TEST(no_weak_preconditioner_passes_a_null_vector_as_a_solution) {
  static const char *const solvers[] = {"-ksp_type cg -pc_type jacobi",
                                        "-ksp_type minres -pc_type none", "-pc_type auto"};
  for (int rows = 10; rows < (test_on_device ? 13 : 40); rows++) {
    System s;
    PetscCall(create_banded(rows, 1, 1, insulated_rod, &s));
    PetscCall(VecSetValue(s.b, 2, test_rank ? 0 : pow(0.1, 1 + rows % 3), ADD_VALUES));
    PetscCall(VecAssemblyBegin(s.b));
    PetscCall(VecAssemblyEnd(s.b));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); k++) {
      PetscCall(
          system_configure(&s, "-ksp_rtol 1e-8 -ksp_divtol 1e300 -ksp_max_it 200 %s", solvers[k]));
      PetscCall(system_solve(&s));
      PetscCheck(s.reason < 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%d rows converged with %s", rows,
                 last_options);
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

/* Two simply supported beams, diag(K, -K), and diag(K, K) to precondition them. */
static double two_beams(PetscInt row, PetscInt column, PetscInt rows) {
  const PetscInt length = rows / 2, at = row % length;
  if (row / length != column / length)
    return 0;
  return row == column ? 6 - (at == 0 || at == length - 1) : PetscAbs(row - column) == 1 ? -4 : 1;
}

static double opposed_beams(PetscInt row, PetscInt column, PetscInt rows) {
  return (row < rows / 2 ? 1 : -1) * two_beams(row, column, rows);
}

/* Here x . b is zero, and the rounding errors are above the tolerance. */
TEST(an_indefinite_system_may_have_a_solution_without_energy) {
  enum { LENGTH = 1000 };
  System s, definite;
  PetscInt first, end;
  PetscCall(create_banded(2 * LENGTH, 1, 2, opposed_beams, &s));
  PetscCall(create_banded(2 * LENGTH, 1, 2, two_beams, &definite));
  const double angle = PETSC_PI / (LENGTH + 1), eigenvalue = pow(2 * sin(angle / 2), 4);
  PetscCall(VecGetOwnershipRange(s.b, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const double mode = sin(angle * (double)(i % LENGTH + 1));
    PetscCall(VecSetValue(s.b, i, eigenvalue * mode, INSERT_VALUES));
    PetscCall(VecSetValue(s.exact, i, i < LENGTH ? mode : -mode, INSERT_VALUES));
  }
  for (int k = 0; k < 2; k++) {
    PetscCall(VecAssemblyBegin(k ? s.b : s.exact));
    PetscCall(VecAssemblyEnd(k ? s.b : s.exact));
  }
  PetscCall(system_configure(&s, "-ksp_type minres -pc_type cholesky -ksp_rtol 1e-7"));
  PetscCall(KSPSetOperators(s.ksp, s.A, definite.A));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-4);
  PetscCall(system_destroy(&definite));
  return system_destroy(&s);
}

/* A rod of five layers, whose conductivities are 1e-6 and 1 by turns, so that the good conductors
   float. Its ends are held at zero, or else insulated. */
static bool is_insulated;
static double layer_conductivity(PetscInt face, PetscInt rows) {
  if (face == 0 || face == rows)
    return is_insulated ? 0 : 1e-6;
  return 5 * face / rows % 2 ? 1 : 1e-6;
}

static double layered_rod(PetscInt row, PetscInt column, PetscInt rows) {
  return row == column ? layer_conductivity(row, rows) + layer_conductivity(row + 1, rows)
                       : -layer_conductivity(PetscMax(row, column), rows);
}

/* The equilibrated residual is small long before the floating layers have reached their level. */
TEST(stiff_layers_between_weak_ones_are_solved_or_refused) {
  static const char *const solvers[] = {"-ksp_type cg -pc_type jacobi", "-pc_type auto",
                                        "-pc_type jacobi", "-ksp_type bcgs -pc_type sor"};
  for (int insulated = 0; insulated < 2; insulated++) {
    System s;
    is_insulated = insulated;
    PetscCall(create_banded(60, 1, 1, layered_rod, &s));
    PetscCall(VecSet(s.b, 1));
    PetscCall(system_configure(&s, "-ksp_type preonly -pc_type svd"));
    PetscCall(system_solve(&s));
    PetscCall(VecCopy(s.x, s.exact));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); k++) {
      PetscCall(system_configure(&s, "-ksp_rtol 1e-5 -ksp_max_it 250 %s", solvers[k]));
      PetscCall(system_solve(&s));
      if (insulated)
        EXPECT(s.reason < 0); /* the heat has nowhere to go */
      else if (k < 2 || s.reason > 0)
        EXPECT_SOLVED(s, 1e-2);
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

/* Second differences over h^2, between Dirichlet rows of 1. */
static double fine_rod(PetscInt row, PetscInt column, PetscInt rows) {
  if (row == 0 || row == rows - 1)
    return row == column;
  return (row == column ? 2.0 : -1.0) * (double)(rows * rows);
}

static double parabola(PetscInt row, PetscInt rows) {
  return (double)(row * (rows - 1 - row));
}

/* Its norm falls by less than half in each of the first hundreds of iterations. */
TEST(a_slow_solve_with_badly_scaled_rows_may_finish) {
  System s;
  if (test_ranks > 1 || test_on_device)
    return PETSC_SUCCESS;
  PetscCall(create_banded(500, 1, 1, fine_rod, &s));
  PetscCall(set_entries(s.exact, parabola));
  PetscCall(MatMult(s.A, s.exact, s.b));
  PetscCall(system_configure(&s, "-ksp_rtol 1e-6 -ksp_type fgmres -pc_type sor"));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-4);
  EXPECT(s.iterations > 300);
  return system_destroy(&s);
}

/* Field 0 is a temperature with a mass matrix, and field 1 a concentration that diffuses. */
static double two_fields(PetscInt row, PetscInt column, PetscInt rows) {
  (void)rows;
  if (row % 2 == 0)
    return row == column;
  return row == column ? 2.01 : PetscAbsInt(row - column) == 2 ? -1 : 0;
}

static double warm_with_a_trace(PetscInt row, PetscInt rows) {
  return (row % 2 ? 1e-9 : 300) * (1 + sine_wave(row, rows));
}

TEST(a_field_of_tiny_values_is_solved_too) {
  static const char *const solvers[] = {"-pc_type jacobi", "-ksp_type cg -pc_type jacobi",
                                        "-ksp_type bcgs -pc_type pbjacobi", "-pc_type auto"};
  System s;
  PetscCall(create_banded(2200, 2, 2, two_fields, &s));
  PetscCall(set_entries(s.exact, warm_with_a_trace));
  PetscCall(MatMult(s.A, s.exact, s.b));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); k++) {
    double error;
    PetscCall(system_configure(&s, "-ksp_rtol 1e-6 %s", solvers[k]));
    PetscCall(system_solve(&s));
    PetscCall(VecAXPY(s.x, -1, s.exact));
    PetscCall(VecStrideNorm(s.x, 1, NORM_INFINITY, &error));
    EXPECT(s.reason > 0);
    EXPECT_CLOSE(error / 1e-9, 0, 1e-2);
  }
  return system_destroy(&s);
}

/* The equilibrated residual of the last solve, from the matrix's entries. */
static PetscErrorCode equilibrated_residual(System *s, double *ratio) {
  TEMPORARY(Vec, r);
  PetscInt first, end, count;
  const PetscScalar *values, *residual, *b;
  double squares[2] = {0, 0};
  PetscCall(VecDuplicate(s->b, &r));
  PetscCall(MatResidual(s->A, s->b, s->x, r));
  PetscCall(MatGetOwnershipRange(s->A, &first, &end));
  PetscCall(VecGetArrayRead(r, &residual));
  PetscCall(VecGetArrayRead(s->b, &b));
  for (PetscInt row = first; row < end; row++) {
    double norm = 0;
    PetscCall(MatGetRow(s->A, row, &count, NULL, &values));
    for (PetscInt k = 0; k < count; k++)
      norm += fabs(values[k]);
    PetscCall(MatRestoreRow(s->A, row, &count, NULL, &values));
    squares[0] += PetscSqr(residual[row - first] / norm);
    squares[1] += PetscSqr(b[row - first] / norm);
  }
  PetscCall(VecRestoreArrayRead(s->b, &b));
  PetscCall(VecRestoreArrayRead(r, &residual));
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
  *ratio = sqrt(squares[0] / squares[1]);
  return PETSC_SUCCESS;
}

/* A step of an interior-point method: a diagonal from 1e-8 to 1e8, and every third row a
 * constraint. */
static double interior_point(PetscInt row, PetscInt column, PetscInt rows) {
  const bool row_constrains = row % 3 == 2, column_constrains = column % 3 == 2;
  if (row == column)
    return row_constrains ? -1e-8 : pow(10, 8 * test_random(4, row));
  return row_constrains == column_constrains
             ? 0
             : test_random(5, PetscMin(row, column) * rows + PetscMax(row, column));
}

TEST(the_true_residual_is_within_its_slack) {
  static const char *const solvers[] = {"", "-pc_type jacobi", "-pc_type asm", "-pc_type auto",
                                        "-ksp_strict"};
  for (int problem = 0; problem < 2; problem++) {
    System s;
    PetscCall(problem ? create_held_square(17, 3, 1, false, &s)
                      : create_banded(120, 1, 7, interior_point, &s));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(solvers); k++) {
      double expected, given;
      PetscBool solved;
      PetscCall(system_configure(&s, "-ksp_rtol 1e-5 -ksp_max_it 300 %s", solvers[k]));
      PetscCall(system_solve(&s));
      PetscCall(equilibrated_residual(&s, &expected));
      PetscCall(KrillKSPGetTrueResidual(s.ksp, &given, &solved));
      EXPECT(s.reason > 0 || (problem == 0 && k != 3));
      EXPECT(s.reason < 0 || (solved && expected <= (k < 3 ? 1e-4 : 1e-5)));
      EXPECT(!isfinite(expected) || fabs(given - expected) <= 1e-10 * expected);
    }
    PetscCall(system_destroy(&s));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_inexactly(Mat shell, Vec x, Vec y) {
  KSP inner;
  PetscCall(MatShellGetContext(shell, &inner));
  return KSPSolve(inner, x, y);
}

/* An operator with an inner solve, as a Schur complement has, is no more exact than that solve. */
static PetscErrorCode check_inexact_operator(double inner_rtol) {
  System s;
  PetscInt rows;
  TEMPORARY(Mat, inverse);
  TEMPORARY(KSP, outer);
  PetscCall(system_create((Problem){.shift = 2}, &s));
  PetscCall(system_configure(&s, "-ksp_type cg -pc_type none -ksp_rtol %g", inner_rtol));
  PetscCall(VecGetLocalSize(s.x, &rows));
  PetscCall(
      MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DECIDE, PETSC_DECIDE, s.ksp, &inverse));
  PetscCall(MatShellSetOperation(inverse, MATOP_MULT, multiply_inexactly));
  PetscCall(MatShellSetVecType(inverse, test_vec_type));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &outer));
  PetscCall(KSPSetOperators(outer, inverse, inverse));
  PetscCall(KSPSetTolerances(outer, 1e-10, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetErrorIfNotConverged(outer, PETSC_TRUE));
  PetscCall(KSPSolve(outer, s.exact, s.x));
  PetscCall(VecAXPY(s.x, -1, s.b));
  PetscCall(VecNorm(s.x, NORM_INFINITY, &s.error));
  EXPECT_CLOSE(s.error, 0, 100 * inner_rtol);
  return system_destroy(&s);
}

TEST(an_inexact_operator_has_a_floor_of_its_own) {
  PetscCall(check_inexact_operator(1e-6));
  return check_inexact_operator(5e-3);
}
