/* A stage's matrix that is the same as the last one, as it is for a linear problem until the step
   changes. If it is known to be constant, it is not made again. Otherwise the callbacks run, for
   they may depend on the time; but the preconditioner stays if the matrix times a fixed random
   vector gives the same bits as before. */
#include "base/sort.h"
#include "ts/ts.h"

enum { MOST_CHANGES = 3 }; /* in a row at one shift, after which a matrix is no longer compared */

static bool is_constant(TS ts, bool imex) {
  const Equations *equations = ts_equations(ts);
  return ts->settings.has_constant_jacobian ||
         ((!equations->implicit.call ||
           equations->implicit_jacobian.call == TSComputeIJacobianConstant) &&
          (imex || !equations->rhs.call ||
           equations->rhs_jacobian.call == TSComputeRHSJacobianConstant));
}

/* The stage's matrices, and those that they are made from. */
static PetscErrorCode take_stamps(TS ts, MatStamp stamps[STAMPED_MATRICES]) {
  const Mat matrices[STAMPED_MATRICES] = {ts->snes->A, ts->snes->P, ts->rhs_A, ts->rhs_P, ts->mass};
  for (int k = 0; k < STAMPED_MATRICES; k++) {
    if (matrices[k] && matrices[k]->assembled)
      PetscCall(mat_look_for_changes(matrices[k]));
    stamps[k] = matrices[k] && matrices[k]->assembled ? mat_stamp(matrices[k]) : (MatStamp){0};
  }
  return PETSC_SUCCESS;
}

PetscErrorCode linear_matrix_serves(TS ts, bool *serves) {
  const StageMatrix *last = &ts->setup.matrix;
  const Stage *stage = &ts->attempt.stage;
  MatStamp stamps[STAMPED_MATRICES];
  *serves = last->is_constant && last->shift == stage->shift && last->imex == stage->imex;
  if (!*serves)
    return PETSC_SUCCESS;
  PetscCall(take_stamps(ts, stamps));
  *serves = !memcmp(stamps, last->stamps, sizeof stamps);
  return PETSC_SUCCESS;
}

PetscErrorCode linear_note_solve(TS ts) {
  StageMatrix *last = &ts->setup.matrix;
  SNES snes = ts->snes;
  if (snes->run.reason < 0)
    last->is_constant = last->has_product = false;
  if (snes->run.reason < 0 || snes->run.iteration == 0 || snes->keeps_jacobian)
    return PETSC_SUCCESS;
  return linear_note_matrix(ts);
}

PetscErrorCode linear_note_matrix(TS ts) {
  StageMatrix *last = &ts->setup.matrix;
  const Stage *stage = &ts->attempt.stage;
  SNES snes = ts->snes;
  /* What a shell does may change without a sign. */
  last->is_constant = is_constant(ts, stage->imex) && snes->method->uses_jacobian &&
                      !snes_has_lags(snes) && !snes->lower && mat_has_entries(snes->A) &&
                      mat_has_entries(snes->P);
  last->shift = stage->shift;
  last->imex = stage->imex;
  return last->is_constant ? take_stamps(ts, last->stamps) : PETSC_SUCCESS;
}

PetscErrorCode linear_compare_matrix(TS ts, SNES snes, Mat P) {
  StageMatrix *last = &ts->setup.matrix;
  if (snes != ts->snes || P != snes->P || !snes->ksp || last->changes >= MOST_CHANGES)
    return PETSC_SUCCESS;
  const PC pc = snes->ksp->pc;
  if (snes->A != P || !P->assembled || !mat_has_entries(P) || snes_has_lags(snes) || snes->lower ||
      pc->method == &pc_none || pc->method == &pc_shell)
    return PETSC_SUCCESS;
  Vec noise = ts->setup.udot; /* which the Jacobian no longer needs */
  PetscCall(PROVIDE_ALL(noise, &last->product[0], &last->product[1]));
  PetscCall(vec_fill_noise(noise, 1));
  SWAP(last->product[0], last->product[1]);
  PetscCall(MatMult(P, noise, last->product[0]));
  if (last->has_product && last->product_shift == ts->attempt.stage.shift) {
    PetscBool is_same;
    PetscCall(VecEqual(last->product[0], last->product[1], &is_same));
    snes->run.keeps_preconditioner |= is_same && pc->P == P;
    last->changes = is_same ? 0 : last->changes + 1;
  }
  last->has_product = true;
  last->product_shift = ts->attempt.stage.shift;
  return last->changes < MOST_CHANGES ? PETSC_SUCCESS
                                      : DESTROY_ALL(&last->product[0], &last->product[1]);
}

PetscErrorCode linear_reset(TS ts) {
  StageMatrix *last = &ts->setup.matrix;
  PetscCall(DESTROY_ALL(&last->product[0], &last->product[1]));
  *last = (StageMatrix){0};
  return PETSC_SUCCESS;
}
