/* When a stage's Newton iteration may go on with the Jacobian that Krill last made on a grid, or
   with multigrid's operators. This is the modified Newton method (Hairer and Wanner, Solving
   Ordinary Differential Equations II, IV.8), used only where it should cost no iteration.

   Let rho = |F_k| / |F_k-1| be what the last iteration gained. An iteration with the same matrix
   gains about as much again, so

   - the Jacobian stays if that ends the solve: MARGIN rho |F_k| <= rtol |F_0|;
   - a stage starts with the matrix of the one before, if it has the same shift, and that stage
     needed no second one. So an F that is linear gets one Jacobian for each step;
   - under a new Jacobian, multigrid stays as it is if rho is small, for then little has changed;
   - a later linear solve gains no more than is still needed, rtol |F_0| / |F_k|, times a margin,
     unless the program has given its tolerance.

   Nothing is kept from one step to the next, so a march from a checkpoint repeats bit for bit. */
#include "base/fast_path.h"
#include "ts/ts.h"

/* A choice. Where F is not linear, the old matrix is twice as far from the new point as from the
   middle of the step that gave rho. */
static const double MARGIN = 3;
/* A choice: the matrix has then changed by less than a cycle's own error. */
static const double MULTIGRID_SERVES = 0.05;
/* Choices. The linear solver measures its preconditioned residual, and not F. */
static const double LINEAR_MARGIN = 0.1, LOOSEST_RTOL = 0.01;
/* A choice: smaller problems gain little, and keep PETSc's counts of iterations. */
enum { LEAST_UNKNOWNS = 10000 };

void ts_reuse_begin(TS ts) {
  KeptJacobian *kept = &ts->attempt.kept;
  const Stage *stage = &ts->attempt.stage;
  SNES snes = ts->snes;
  const bool follows = kept->serves && kept->shift == stage->shift && kept->imex == stage->imex &&
                       (snes->run.reason == SNES_CONVERGED_FNORM_RELATIVE ||
                        snes->run.reason == SNES_CONVERGED_FNORM_ABS);
  if (snes->ksp)
    snes->ksp->pc->serves_time_steps = true;
  *kept = (KeptJacobian){stage->shift, stage->imex, .serves = follows};
}

static bool may_reuse(TS ts, SNES snes, Vec u, Mat P) {
  return snes == ts->snes && snes->method == &snes_newtonls && !snes->run.reason && u == snes->x &&
         P == snes->P && !snes->npc && !snes->settings.error_if_not_converged && !snes->test &&
         !snes->run.weights && !snes->lower && !snes->settings.forcing.on &&
         snes->settings.jacobian_lag.every == 1 && snes->settings.preconditioner_lag.every == 1 &&
         !ts->attempt.refuses_reuse && fast_path("ts_reuse", u->layout.global >= LEAST_UNKNOWNS);
}

bool ts_keeps_jacobian(TS ts, SNES snes, Vec u, Mat P) {
  KeptJacobian *kept = &ts->attempt.kept;
  if (!may_reuse(ts, snes, u, P))
    return kept->serves = false;
  SNESRun *run = &snes->run;
  const bool is_first = run->iteration == 0;
  const double rho = is_first ? 1 : run->fnorm / kept->fnorm;
  const double needed = snes->settings.limit.rtol * run->first_fnorm / run->fnorm;
  const bool is_own = !ts_has_jacobian(ts) && ts_grid_has_jacobian(ts);
  const bool keeps = is_own && (is_first ? kept->serves : MARGIN * rho <= needed);
  run->keeps_preconditioner = keeps || (rho <= MULTIGRID_SERVES && snes->ksp->pc->method == &pc_mg);
  if (!is_first && !snes->ksp->settings.rtol_given)
    run->enough_rtol = fmin(LINEAR_MARGIN * needed, LOOSEST_RTOL);
  kept->fnorm = run->fnorm;
  kept->serves = keeps || is_first;
  kept->was_used |= run->keeps_preconditioner || run->enough_rtol > snes->ksp->settings.rtol;
  return keeps;
}
