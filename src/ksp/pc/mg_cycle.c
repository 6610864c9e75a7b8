/* The multigrid cycles. Level 0 is the coarsest. Level l has an operator A_l, a smoother S_l, a
   prolongation P_l from level l - 1, and a restriction R_l to it.

   The multiplicative cycle MG(l, b, x), with gamma = 1 for the V cycle and 2 for the W cycle:

       if l = 0:  x = A_0^-1 b
       else:      x = S_l(b, x)                                       pre-smoothing
                  b_c = R_l (b - A_l x),  x_c = 0
                  x_c = MG(l - 1, b_c, x_c), gamma times (once if l = 1)
                  x = x + P_l x_c                                     coarse-grid correction
                  x = S_l(b, x)                                       post-smoothing

   The other types restrict the right-hand side to every level, b_(l-1) = R_l b_l, solve
   x_0 = A_0^-1 b_0, and work upwards:

       full       x_l = MG(l, b_l, P_l x_(l-1))       full multigrid, or nested iteration
       kaskade    x_l = S_l(b_l, P_l x_(l-1))
       additive   x_l = S_l(b_l, 0) + P_l x_(l-1)

   The transposed cycle uses A_l^T, restricts with P_l^T, prolongs with R_l^T, and swaps the two
   smoothers. Sources: U. Ruede's multigrid tutorial on MGNet (mgnet.org/mgnet/tutorials/xwb), and
   the manual page PCMG of PETSc for the four types. */
#include "ksp/pc/mg.h"
#include "ksp/pc/multicolor.h"

typedef struct {
  PC pc;
  Level *level;
  int top;
  int visits; /* to the coarser level: 1 in a V cycle, 2 in a W */
  bool transpose;
  Vec b; /* of the finest level */
  Vec x;
} Cycle;

static Vec rhs_of(const Cycle *cycle, int l) {
  return l == cycle->top ? cycle->b : cycle->level[l].b;
}

static Vec solution_of(const Cycle *cycle, int l) {
  return l == cycle->top ? cycle->x : cycle->level[l].x;
}

/* A transfer may be given either way round, so its shape says whether to transpose it. */
static PetscErrorCode transfer(const Cycle *cycle, int l, bool down, Vec from, Vec base, Vec to) {
  const Level *level = &cycle->level[l];
  const bool by_restriction = level->restriction && down != cycle->transpose;
  Mat T = by_restriction ? level->restriction : level->interpolation;
  const bool square = T->rows.global == T->columns.global;
  const bool transposed = square ? down != by_restriction : T->rows.global != to->layout.global;
  return mat_multiply_add(T, transposed, down ? ldexp(1, -level->restriction_exponent) : 1, from,
                          base, to);
}

static PetscErrorCode restrict_down(const Cycle *cycle, int l, Vec fine) {
  return transfer(cycle, l, true, fine, NULL, rhs_of(cycle, l - 1));
}

static PetscErrorCode interpolate_up(const Cycle *cycle, int l, bool add) {
  Vec x = solution_of(cycle, l);
  return transfer(cycle, l, false, solution_of(cycle, l - 1), add ? x : NULL, x);
}

static KSP smoother_of(const Cycle *cycle, int l, bool up) {
  const Level *level = &cycle->level[l];
  return level->smoother[level->smoother[1] && up != cycle->transpose];
}

static PetscErrorCode solve_level(const Cycle *cycle, int l, bool up, bool zero_guess) {
  StencilInverse *inverse = &((Hierarchy *)cycle->pc->data)->inverse;
  if (l == 0 && inverse->rows)
    return stencil_inverse_apply(inverse, cycle->transpose, rhs_of(cycle, l),
                                 solution_of(cycle, l));
  KSP solver = smoother_of(cycle, l, up);
  solver->settings.nonzero_guess = !zero_guess;
  return pc_inner_solve(cycle->pc, solver, cycle->transpose, rhs_of(cycle, l),
                        solution_of(cycle, l));
}

/* The multicolor PC is a symmetric sweep. Under plain Richardson steps half of it will do: forward
   sweeps before the correction and backward ones after it still make a symmetric cycle. That saved
   20% of a CG solve of the 7-point Poisson problem on 97^3 nodes (0.32 s against 0.39 s, one core).
 */
static bool sweeps_one_way(const Cycle *cycle, int l) {
  const Level *level = &cycle->level[l];
  KSP smoother = level->smoother[0];
  return level->one_way_sweeps && !cycle->transpose && !level->smoother[1] &&
         smoother->pc->P == level->A && smoother->pc->method == &pc_multicolor &&
         ksp_is_plain_relaxation(smoother) && smoother->settings.max_it;
}

static PetscErrorCode smooth(const Cycle *cycle, int l, bool up, bool zero_guess) {
  KSP smoother = cycle->level[l].smoother[0];
  if (!sweeps_one_way(cycle, l))
    return solve_level(cycle, l, up, zero_guess);
  return multicolor_sweep(smoother->pc, up, rhs_of(cycle, l), solution_of(cycle, l),
                          (int)smoother->settings.max_it, zero_guess);
}

/* Whether the smoother also gives the residual, and holds x until it adds the correction. */
static bool smoother_holds_iterate(const Cycle *cycle, int l) {
  const Level *level = &cycle->level[l];
  return sweeps_one_way(cycle, l) && !level->residual && !level->residual_matrix &&
         multicolor_splits_colors(level->smoother[0]->pc);
}

static PetscErrorCode find_residual(const Cycle *cycle, int l) {
  const Level *level = &cycle->level[l];
  Mat A = level->residual_matrix ? level->residual_matrix : level->A;
  if (level->residual && !cycle->transpose)
    return level->residual(A, rhs_of(cycle, l), solution_of(cycle, l), level->r);
  PetscCheck(!level->residual || level->residual == PCMGResidualDefault, cycle->pc->object.comm,
             PETSC_ERR_SUP, "A transposed solve cannot use the function of PCMGSetResidual()");
  return mat_multiply_add(A, cycle->transpose, -1, solution_of(cycle, l), rhs_of(cycle, l),
                          level->r);
}

static PetscLogEvent enter_level(const Cycle *cycle, int l) {
  char name[24];
  if (!event_listener)
    return -1;
  (void)snprintf(name, sizeof name, "MG Level %d", l);
  return event_enter(&cycle->level[l].event, name);
}

static PetscErrorCode descend(const Cycle *cycle, int l, bool zero_guess) {
  SCOPED_BY(event_leave) PETSC_UNUSED const PetscLogEvent event = enter_level(cycle, l);
  if (l == 0)
    return solve_level(cycle, 0, false, zero_guess);
  if (smoother_holds_iterate(cycle, l)) {
    KSP smoother = cycle->level[l].smoother[0];
    PetscCall(multicolor_descend(smoother->pc, rhs_of(cycle, l), solution_of(cycle, l),
                                 (int)smoother->settings.max_it, zero_guess, cycle->level[l].r));
  } else {
    PetscCall(smooth(cycle, l, false, zero_guess));
    PetscCall(find_residual(cycle, l));
  }
  return restrict_down(cycle, l, cycle->level[l].r);
}

static PetscErrorCode ascend(const Cycle *cycle, int l) {
  SCOPED_BY(event_leave) PETSC_UNUSED const PetscLogEvent event = enter_level(cycle, l);
  KSP smoother = cycle->level[l].smoother[0];
  const bool is_held = smoother_holds_iterate(cycle, l);
  PetscCall(interpolate_up(cycle, l, !is_held));
  if (is_held)
    return multicolor_ascend(smoother->pc, solution_of(cycle, l), (int)smoother->settings.max_it);
  return smooth(cycle, l, true, false);
}

static PetscErrorCode multiplicative(const Cycle *cycle, int l, bool zero_guess) {
  PetscCall(descend(cycle, l, zero_guess));
  if (l == 0)
    return PETSC_SUCCESS;
  for (int visit = 0; visit < (l == 1 ? 1 : cycle->visits); visit++)
    PetscCall(multiplicative(cycle, l - 1, visit == 0));
  return ascend(cycle, l);
}

/* The full, kaskade and additive types. */
static PetscErrorCode from_coarsest(const Cycle *cycle, PCMGType type) {
  for (int l = cycle->top; l > 0; l--)
    PetscCall(restrict_down(cycle, l, rhs_of(cycle, l)));
  PetscCall(descend(cycle, 0, true));
  for (int l = 1; l <= cycle->top; l++) {
    if (type == PC_MG_ADDITIVE)
      PetscCall(solve_level(cycle, l, false, true));
    PetscCall(interpolate_up(cycle, l, type == PC_MG_ADDITIVE));
    if (type == PC_MG_FULL)
      PetscCall(multiplicative(cycle, l, false));
    if (type == PC_MG_KASKADE)
      PetscCall(solve_level(cycle, l, true, false));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode hierarchy_apply(PC pc, bool transpose, Vec b, Vec x) {
  Hierarchy *mg = pc->data;
  PetscCheck(!transpose || mg->type == PC_MG_MULTIPLICATIVE || mg->type == PC_MG_ADDITIVE,
             pc->object.comm, PETSC_ERR_SUP,
             "A transposed solve needs -pc_mg_type multiplicative or additive");
  const Cycle cycle = {pc, mg->level, mg->count - 1, (int)mg->cycle, transpose, b, x};
  if (mg->type != PC_MG_MULTIPLICATIVE)
    return from_coarsest(&cycle, mg->type);
  for (PetscInt repeat = 0; repeat < mg->repeats; repeat++)
    PetscCall(multiplicative(&cycle, cycle.top, repeat == 0));
  return PETSC_SUCCESS;
}
