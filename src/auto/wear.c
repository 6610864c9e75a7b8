#include "auto/wear.h"

/* About what a set-up of gamg costs, in iterations. */
static const double setup_cost = 15;
/* A choice: right-hand sides and tolerances alone move the rate of convergence by this factor. */
static const double usual_spread = 1.25;

bool wear_is_possible(KSP ksp) {
  PC pc = ksp->pc;
  return pc->built.keeps_old_parts && !pc->reuse && !pc->frozen && pc_is_current(pc);
}

static double spent(KSP ksp) {
  return (double)(ksp->run.iterations - ksp->run.pass_start);
}

/* From the pass's first norm down to this one. */
static double digits(KSP ksp, double norm) {
  return fmin(fmax(log10(ksp->run.first_norm / norm), 0.1), 16);
}

static double extra_iterations(KSP ksp, double norm) {
  return spent(ksp) - 1 - usual_spread * ksp->pc->wear.iterations_per_digit * digits(ksp, norm);
}

bool wear_stops_pass(KSP ksp) {
  return extra_iterations(ksp, ksp_target(ksp)) > setup_cost;
}

bool wear_is_due(KSP ksp) {
  return wear_is_possible(ksp) && ksp->pc->wear.extra_iterations > setup_cost;
}

void wear_record(KSP ksp) {
  Wear *wear = &ksp->pc->wear;
  if (spent(ksp) == 0 || ksp->setup.norm_type == KSP_NORM_NONE || !pc_is_current(ksp->pc))
    return;
  if (ksp->pc->built.keeps_old_parts)
    wear->extra_iterations = fmax(wear->extra_iterations + extra_iterations(ksp, ksp->run.norm), 0);
  else if (wear->setup != ksp->pc->built.count)
    *wear = (Wear){ksp->pc->built.count, spent(ksp) / digits(ksp, ksp->run.norm), 0};
}
