/* Which solver to run, and for how long. The rule is always the same: take the one that is expected
   to finish with the least work from now on. A running solver's rate of convergence gives its
   estimate. One that is given up keeps that estimate, and gets another turn if all others prove
   dearer, so the budgets grow geometrically. */
#include "auto/linear.h"
#include <float.h>

/* These are fitted to the tuning half of bench/corpus. */

/* A solver is first judged when it has done this share of its rival's work, and as much
   as its set-up was. */
static const double trial_share = 0.08;
/* Estimates err on the low side by about this factor. */
static const double optimism = 1.5;
/* Incomplete factors save at most about this factor in iterations, against Jacobi. */
static const double gain_of_factors = 6;
/* A solver that is given up is expected to need at most this many times its iterations so far. */
static const double most_growth = 30;
/* The share of a multigrid set-up that new values repeat. */
static const double refresh_share = 0.4;

enum {
  MOST_REFINEMENTS = 30, /* with exact factors */
  LAST_CHANCE = 300,     /* after those have failed */
  FEW_ITERATIONS = 40    /* a preconditioner that needs no more is good by itself */
};
/* A factor that puts a solver behind all others, without ruling it out. */
static const double last_resort = 1e9;

static bool is_exact(SolverIndex solver) {
  return is_factorization(solver) || solver == SVD;
}

static bool is_one_level(SolverIndex solver) {
  return !is_multilevel(solver) && !is_exact(solver);
}

bool auto_share_pc(SolverIndex first, SolverIndex second) {
  const Solver *a = &auto_solvers[first], *b = &auto_solvers[second];
  return strcmp(a->pc, b->pc) == 0 && a->fill == b->fill && a->shift == b->shift;
}

static double expected_work(const Plan *plan, const Situation *now, SolverIndex solver) {
  const Estimate *of = &plan->of[solver];
  const bool is_built = now->built != SOLVERS && auto_share_pc(solver, now->built);
  const double work =
      (is_built ? 0 : fmax(of->setup - of->credit, 0)) + of->iteration * of->iterations;
  /* Many cheap iterations must not use up those that the program allows. */
  const bool fits = now->iterations_left >= 0
                        ? 3 * of->iterations <= now->iterations_left
                        : solver <= BCGS_JACOBI && of->iterations <= FEW_ITERATIONS;
  return is_one_level(solver) && !fits ? last_resort * work : work;
}

SolverIndex auto_cheapest(const Plan *plan, const Situation *now, SolverIndex except,
                          double *work) {
  SolverIndex best = SOLVERS;
  *work = INFINITY;
  for (SolverIndex solver = 0; solver < SOLVERS; solver++) {
    const double expected = solver == except ? INFINITY : expected_work(plan, now, solver);
    if (expected < *work) {
      best = solver;
      *work = expected;
    }
  }
  return best;
}

/* For how many times its estimated iterations a solver's residuals say little, since they may rise
   or stand still at first. A flow converges only once the iterations have crossed the mesh. Where
   icc is nearly exact, that shows at once. */
static double patience(KSP ksp, SolverIndex solver) {
  if (ksp->method == &ksp_bcgs)
    return 4;
  if (ksp->method == &ksp_cg)
    return solver == CG_ICC ? 0.3 : 1;
  return solver == GMRES_SCHUR ? 0.7 : 0;
}

Trial auto_begin_trial(KSP ksp, const Plan *plan, const Situation *now) {
  const SolverIndex solver = (SolverIndex)plan->at;
  const Estimate *of = &plan->of[solver];
  /* Another method with the same preconditioner is there in case this one breaks down. */
  Plan others = *plan;
  for (SolverIndex twin = 0; twin < SOLVERS && plan->has_entries != 0; twin++) {
    if (auto_share_pc(solver, twin))
      others.of[twin].iterations = INFINITY;
  }
  double rival;
  (void)auto_cheapest(&others, now, solver, &rival);
  Trial trial = {
      .start = ksp->run.iterations, .budget = optimism * rival / of->iteration, .most = INFINITY};
  if (is_one_level(solver) && isfinite(rival))
    trial.most = now->iterations_left / 2;
  if (plan->is_doomed != 0 && solver != LONG_GMRES)
    trial.budget = fmin(trial.budget, LAST_CHANCE);
  if (is_exact(solver))
    trial.budget = trial.most = MOST_REFINEMENTS;
  trial.budget = fmin(trial.budget, trial.most);
  trial.least = fmax(trial_share * trial.budget, of->setup / of->iteration);
  trial.least = fmax(trial.least, fmin(patience(ksp, solver) * of->iterations, trial.budget / 2));
  trial.least = fmin(trial.least, trial.budget);
  /* The program's own method may stand still for long and yet converge. */
  trial.cycle = ksp->settings.type_given ? 0 : auto_solvers[solver].restart;
  return trial;
}

/* Extrapolates the rate of the last half of the pass. */
static double iterations_to_go(KSP ksp, const Trial *trial, double spent) {
  const KSPSettings *settings = &ksp->settings;
  const double target = fmax(fmax(settings->rtol, DBL_EPSILON) * ksp->run.reference,
                             settings->atol_given ? settings->atol : 0);
  const Milestone *from = &trial->milestones[0];
  return (spent - from->iterations) * fmax(log(trial->best / target), 0.1) /
         log(from->best / trial->best);
}

PetscErrorCode auto_watch(KSP ksp, void *context) {
  Trial *trial = context;
  const PetscInt in_pass = ksp->run.iterations - ksp->run.pass_start;
  const double spent = (double)(ksp->run.iterations - trial->start);
  if (in_pass == 1) { /* the first iteration often raises the residual */
    trial->best = trial->best_before_cycle = ksp->run.norm;
    trial->milestones[0] = trial->milestones[1] = (Milestone){spent, trial->best};
  }
  trial->best = fmin(trial->best, ksp->run.norm);
  if (trial->cycle && in_pass % trial->cycle == 0) {
    if (trial->best > 0.9999 * trial->best_before_cycle)
      ksp->run.reason = KSP_DIVERGED_BREAKDOWN;
    trial->best_before_cycle = trial->best;
  }
  if (spent < 1.3 * trial->milestones[1].iterations + 2 && spent < trial->most)
    return PETSC_SUCCESS;
  trial->to_go = iterations_to_go(ksp, trial, spent);
  trial->milestones[0] = trial->milestones[1];
  trial->milestones[1] = (Milestone){spent, trial->best};
  /* A forecast that has been wrong for long is trusted less. */
  const double allowed = spent > 1.5 * trial->budget ? trial->budget / 3 : trial->budget;
  if (!ksp->run.reason && isfinite(allowed) &&
      (spent >= trial->most || (spent >= trial->least && !(trial->to_go <= allowed))))
    ksp->run.reason = KSP_DIVERGED_ITS;
  return PETSC_SUCCESS;
}

void auto_learn_from_failure(KSP ksp, const Trial *trial, Plan *plan) {
  const SolverIndex failed = (SolverIndex)plan->at;
  const KSPConvergedReason reason = ksp->run.reason;
  const double spent = (double)(ksp->run.iterations - trial->start);
  const double expected = plan->of[failed].iterations;
  const double needed = fmax(2 * spent, fmin(trial->to_go, most_growth * spent));
  for (SolverIndex solver = 0; solver < SOLVERS; solver++) {
    Estimate *of = &plan->of[solver];
    if (reason == KSP_DIVERGED_ITS && auto_share_pc(solver, failed) &&
        (plan->has_entries != 0 || solver == failed))
      of->iterations = fmax(of->iterations, needed);
    if (reason == KSP_DIVERGED_ITS && failed == CG_JACOBI && solver == CG_ICC)
      of->iterations = fmax(of->iterations, needed / gain_of_factors);
    if (reason == KSP_DIVERGED_ITS && failed == BCGS_ILU && solver == BCGS_JACOBI)
      of->iterations = fmax(of->iterations, needed * gain_of_factors);
    if (reason == KSP_DIVERGED_INDEFINITE_MAT && auto_solvers[solver].method == &ksp_cg)
      of->iterations = INFINITY;
    if (reason == KSP_DIVERGED_INDEFINITE_MAT && failed == CG_JACOBI && solver == MINRES_JACOBI)
      of->iterations = fmin(of->iterations, expected);
  }
  /* Where even exact factors have failed, no solver gets a second turn. */
  plan->is_doomed = plan->is_doomed != 0 || is_exact(failed);
  if (reason != KSP_DIVERGED_ITS || plan->is_doomed != 0 || spent == 0)
    plan->of[failed].iterations = INFINITY;
}

/* Multigrid earns its set-up over many solves, by what it would have saved in each. */
void auto_learn_from_success(KSP ksp, const Trial *trial, bool had_new_values, Plan *plan) {
  const SolverIndex used = (SolverIndex)plan->at;
  Estimate *own = &plan->of[used];
  const double spent = (double)(ksp->run.iterations - trial->start);
  const double share_of_digits = fmin(fmax(-log10(ksp->settings.rtol) / 8, 0.25), 1.5);
  if (spent > 0 && !is_exact(used))
    own->iterations = spent;
  for (SolverIndex solver = 0; solver < SOLVERS && is_one_level(used); solver++) {
    Estimate *of = &plan->of[solver];
    const double saved = spent * own->iteration - share_of_digits * of->iterations * of->iteration +
                         (had_new_values ? own->setup - refresh_share * of->setup : 0);
    if (is_multilevel(solver) && saved > 0)
      of->credit += saved;
  }
}
