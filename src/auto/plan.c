/* Which solvers suit an operator, and what each should cost. The work of a set-up or an iteration
   is fitted to timings, and the numbers of iterations to the tuning half of bench/corpus. Those
   numbers err on the low side, since choice.c soon corrects them. */
#include "auto/linear.h"

enum {
  FEW_ROWS = 2000 /* a factorisation is as cheap as any set-up, and a dense SVD is possible */
};

/* clang-format off */
const Solver auto_solvers[SOLVERS] = {
    [CG_JACOBI] = {&ksp_cg, PCJACOBI, .why = "it needs no set-up"},
    [MINRES_JACOBI] = {&ksp_minres, PCJACOBI, .why = "it needs no set-up, and allows an indefinite matrix"},
    [BCGS_JACOBI] = {&ksp_bcgs, PCJACOBI, .why = "it needs no set-up"},
    [GMRES_JACOBI] = {&ksp_gmres, PCJACOBI, 30, .why = "there is nothing else to build on"},
    [CG_ICC] = {&ksp_cg, PCICC, .shift = true, .why = "incomplete factors are cheap to make"},
    [BCGS_ILU] = {&ksp_bcgs, PCILU, .shift = true, .why = "incomplete factors follow a flow"},
    [BCGS_FILLED_ILU] = {&ksp_bcgs, PCILU, 0, 1, true, "a level of fill gives constraints their pivots"},
    [CG_MG] = {&ksp_cg, PCMG, .why = "the operator lives on a grid"},
    [GMRES_MG] = {&ksp_gmres, PCMG, 30, .why = "the operator lives on a grid"},
    [CG_GAMG] = {&ksp_cg, PCGAMG, .why = "multigrid needs only the entries"},
    [GMRES_GAMG] = {&ksp_gmres, PCGAMG, 30, .why = "multigrid needs only the entries"},
    [GMRES_SCHUR] = {&ksp_gmres, PCFIELDSPLIT, 30, .why = "the zeros on the diagonal mark a saddle point"},
    [DIRECT] = {&ksp_gmres, PCLU, 30, .why = "factors cost less than iterating"},
    [GMRES_ILU] = {&ksp_gmres, PCILU, 100, 1, true, "incomplete factors cope with strong convection"},
    [PINNED_DIRECT] = {&ksp_gmres, PCLU, 30, 0, true, "the matrix may be singular"},
    [SVD] = {&ksp_gmres, PCSVD, 30, .why = "the matrix seems singular"},
    [LONG_GMRES] = {&ksp_gmres, PCNONE, 200, .why = "every other solver failed"},
    [LSQR] = {&ksp_lsqr, PCNONE, .why = "it has only a least-squares solution"}};
/* clang-format on */

/* The work of one iteration, where a product and the preconditioner together take `applied`. */
static double iteration_work(const Solver *solver, double rows, double applied) {
  if (solver->method == &ksp_bcgs)
    return 2 * applied + 4 * rows;
  if (solver->method == &ksp_gmres)
    return applied + (2 + solver->restart / 4.0) * rows;
  return applied + (solver->method == &ksp_minres ? 3 : 1.2) * rows;
}

static void add(Plan *plan, const Properties *found, SolverIndex solver, double setup, double apply,
                double iterations) {
  const double iteration =
      iteration_work(&auto_solvers[solver], found->rows, found->product + apply);
  plan->of[solver] = (Estimate){setup, iteration, iterations, 0};
}

/* CG with Jacobi. Each iteration carries the solution one coupling further, so it takes about as
   many as the radius, unless the diagonal dominates: a row sum s gives a condition number of 2 / s.
   The rows at a wall have such sums too, but are few.

   On a mesh, coefficients that jump leave smooth errors that such a method hardly lowers, and that
   the residual hardly shows. So it is then left for last, for the sake of accuracy too. */
static double plain_iterations(const Properties *found) {
  const double inner_dominance = found->dominance - 3 / found->radius;
  const bool has_jumps = found->contrast > 1e3 && !found->is_network;
  return fmin((20 + 1.5 * found->radius) * (has_jumps ? 100 : 1),
              13 / sqrt(fmax(inner_dominance, 1e-12)));
}

/* A wave equation has negative row sums, and a constraint a zero on the diagonal. */
static bool may_be_definite(const Properties *found) {
  return found->one_sign && found->zeros == 0 && (!found->symmetric || found->dominance > -1e-3);
}

static void add_one_level(Plan *plan, const Properties *found, bool on_device) {
  const double rows = found->rows, entries = found->entries;
  const double plain = plain_iterations(found), doubt = may_be_definite(found) ? 1 : 4;
  /* A GPU is slow at triangular solves. */
  const double sweeps = (1.2 * entries + 4 * rows) * (on_device ? 10 : 1);
  const double factors = 12 * entries * sqrt(entries / rows / 7);
  if (found->symmetric && found->one_sign)
    add(plan, found, CG_JACOBI, 0, 0, (found->dominance > -1e-3 ? 1 : 4) * plain);
  if (found->symmetric)
    add(plan, found, MINRES_JACOBI, 0, 0,
        may_be_definite(found) ? 4 * plain : fmin(plain, 100 + plain / 10));
  else
    add(plan, found, BCGS_JACOBI, 0, 0, doubt * doubt * plain);
  if (found->symmetric && may_be_definite(found))
    add(plan, found, CG_ICC, factors, sweeps, plain / 9);
  if (!found->symmetric && found->zeros == 0)
    add(plan, found, BCGS_ILU, factors, sweeps, doubt * fmax(1.6 * sqrt(plain), plain / 30));
  if (!found->symmetric || found->zeros > 0)
    add(plan, found, BCGS_FILLED_ILU, 4 * factors, 2 * sweeps, plain);
  add(plan, found, GMRES_ILU, 6 * factors, 2 * sweeps, fmax(300, plain));
}

/* Conjugate gradients where the matrix may be definite, with GMRES to fall back on. */
static void add_multilevel(Plan *plan, const Properties *found, SolverIndex with_cg, double setup,
                           double cycle, double iterations) {
  if (found->symmetric && may_be_definite(found))
    add(plan, found, with_cg, setup, cycle, iterations);
  add(plan, found, with_cg + 1, setup, cycle, (may_be_definite(found) ? 1.5 : 3) * iterations);
}

static void add_iterative(Plan *plan, const Properties *found, bool on_device) {
  const double entries = found->entries;
  add_one_level(plan, found, on_device);
  if (found->on_grid)
    add_multilevel(plan, found, CG_MG, 8 * entries, 4 * found->product + 5 * found->rows, 8);
  const double setup = 50 * entries + 200 * found->rows, cycle = 3 * entries + 15 * found->rows;
  if (found->zeros == 0)
    add_multilevel(plan, found, CG_GAMG, setup, cycle, found->on_grid ? 20 : 18);
  else if (found->one_sign && found->zeros > found->rows / 20 && found->zeros < found->rows / 2)
    add(plan, found, GMRES_SCHUR, 0.6 * setup, 0.6 * cycle, 30);
}

static double factorization_work(const Plan *plan, double rows, double entries, double flops) {
  return plan->work_per_flop * (flops + 2000 * entries + 15000 * rows);
}

double auto_factorization_work(PC pc, const Plan *plan, double flops) {
  const double rows = (double)pc->P->rows.global;
  return factorization_work(plan, rows, 0, flops);
}

/* Nested dissection takes about 10 s^3 flops, for a separator of s rows. A network that seems to
   have none may yet factor cheaply, so the guess is limited, and the symbolic phase decides. */
static void add_direct(PC pc, Plan *plan, const Properties *found) {
  /* A tree has three entries in a row, and no fill. */
  const double separator =
      fmin(found->rows / found->radius, fmax(found->entries - 3 * found->rows, 0) / 10);
  const double least = factorization_work(plan, found->rows, found->entries, 0);
  const double work = fmin(least + plan->work_per_flop * 10 * pow(separator, 3), 30 * least);
  const bool singular = pc->A->null_space || pc->P->null_space;
  const bool small = found->rows <= FEW_ROWS || pc->P->family == MAT_DENSE;
  if (!singular)
    add(plan, found, DIRECT, small ? 0 : work, 0, small ? 0 : 1);
  add(plan, found, PINNED_DIRECT, 2 * work, 0, 1);
}

static void plan_for_entries(PC pc, Plan *plan, const Properties *found) {
  const bool on_device = pc->P->place == ON_DEVICE;
  /* One host core factors the matrix, while the others, or a GPU, would all iterate. */
  plan->work_per_flop *= pc->object.ranks * (on_device ? 10 : 1);
  add_iterative(plan, found, on_device);
  add_direct(pc, plan, found);
  const double last = 2 * plan->of[PINNED_DIRECT].setup;
  if (found->rows <= FEW_ROWS)
    add(plan, found, SVD, last + 5 * pow(found->rows, 3), 0, 1);
  else
    add(plan, found, LONG_GMRES, last, 0, 2000);
}

/* The early residuals of plain CG say little of the later ones, and nothing else is faster. */
static void plan_for_products(PC pc, Plan *plan) {
  const Properties found = {.rows = 1, .product = 20};
  if (pc->A->symmetric == PETSC_BOOL3_TRUE)
    add(plan, &found, CG_JACOBI, 0, 0, 1);
  const double rival = pc->A->symmetric == PETSC_BOOL3_TRUE ? 1e6 : 0;
  add(plan, &found, GMRES_JACOBI, rival, 0, 100);
  add(plan, &found, BCGS_JACOBI, rival, 0, 200);
  add(plan, &found, LONG_GMRES, rival, 0, 2000);
}

PetscErrorCode auto_plan(PC pc, Plan *plan, char *description, size_t size) {
  Mat P = pc->P;
  *plan = (Plan){.work_per_flop = 1 / 30.0, .has_diagonal = true};
  for (int solver = 0; solver < SOLVERS; solver++)
    plan->of[solver] = (Estimate){.iteration = 1, .iterations = INFINITY};
  if (!layout_equal(&P->rows, &P->columns)) {
    plan->of[LSQR].iterations = 1;
    return PetscStrncpy(description, "not square", size);
  }
  if (!mat_has_entries(P) || P->rows.global == 0) {
    PetscBool has_diagonal;
    PetscCall(MatHasOperation(P, MATOP_GET_DIAGONAL, &has_diagonal));
    plan->has_diagonal = has_diagonal;
    plan_for_products(pc, plan);
    return PetscStrncpy(description, "given by its products alone", size);
  }
  Properties found;
  plan->has_entries = true;
  PetscCall(auto_examine(pc, &found));
  plan_for_entries(pc, plan, &found);
  const char *symmetry = found.symmetric ? ", symmetric" : ", not symmetric";
  return PetscSNPrintf(description, size,
                       "%" PetscInt_FMT " rows in blocks of %d%s%s, with %s, on the %s",
                       P->rows.global, P->rows.block, found.on_grid ? " on a grid" : "",
                       found.symmetric || pc->A == P ? symmetry : "",
                       found.zeros > 0  ? "zeros on the diagonal"
                       : found.one_sign ? "a diagonal of one sign"
                                        : "a diagonal of both signs",
                       P->place == ON_DEVICE ? "device" : "host");
}
