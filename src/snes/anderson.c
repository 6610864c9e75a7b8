/* Anderson mixing for the fixed point of G(x) = x - beta d(x), where d is F or, with a nonlinear
   preconditioner N, x - N(x). With the differences of the last m consecutive iterates,

       x = G(x) - sum_i w_i (G_i+1 - G_i),    where w minimises |d - sum_i w_i (d_i+1 - d_i)|.

   A step takes one evaluation of F. On a linear problem it is GMRES, until m steps are kept.

   Anderson (1965), in the form of Walker and Ni (2011). */
#include "snes/mixing.h"
#include "solver/least_squares.h"

typedef struct {
  MixingRestart restart;
  PetscInt capacity;
  double beta;
  int kept;
  int next;
  VecList g_change, d_change;
  Vec last_g, last_d;
  double (*gram)[MOST_COLUMNS]; /* d_change[i] . d_change[j] */
} Anderson;

static PetscErrorCode keep_change(Anderson *a, Vec g, Vec d) {
  const int k = a->next % (int)a->capacity;
  PetscCall(vec_list_grow(&a->g_change, d, d->place, k + 1));
  PetscCall(vec_list_grow(&a->d_change, d, d->place, k + 1));
  PetscCall(GROW(a->gram, k + 1));
  PetscCall(VecWAXPY(a->g_change.at[k], -1, a->last_g, g));
  PetscCall(VecWAXPY(a->d_change.at[k], -1, a->last_d, d));
  a->next = k + 1;
  a->kept = PetscMax(a->kept, k + 1);
  PetscCall(VecMDot(a->d_change.at[k], a->kept, a->d_change.at, a->gram[k]));
  for (int i = 0; i < a->kept; i++)
    a->gram[i][k] = a->gram[k][i];
  return PETSC_SUCCESS;
}

static PetscErrorCode mix(Anderson *a, Vec g, Vec d) {
  double weight[MOST_COLUMNS];
  PetscCall(VecMDot(d, a->kept, a->d_change.at, weight));
  if (!solve_normal_equations(a->kept, a->gram[0], MOST_COLUMNS, true, weight))
    a->kept = a->next = 0;
  for (int i = 0; i < a->kept; i++)
    weight[i] = -weight[i];
  return VecMAXPY(g, a->kept, weight, a->g_change.at);
}

static PetscErrorCode step(SNES snes) {
  Anderson *a = snes->data;
  Vec x = snes->x, d = snes->setup.y;
  PetscCall(snes_fixed_point_direction(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  MixingRestart *restart = &a->restart;
  restart->poor_steps =
      snes->run.fnorm > poor_residual * restart->least_fnorm ? restart->poor_steps + 1 : 0;
  PetscCall(PROVIDE_ALL(d, &a->last_g, &a->last_d));
  PetscCall(VecAXPY(x, -a->beta, d));
  snes->run.f_is_current = false;
  if (mixing_restart_is_due(snes, restart))
    a->kept = a->next = 0;
  else
    PetscCall(keep_change(a, x, d));
  PetscCall(VecCopy(x, a->last_g));
  PetscCall(VecCopy(d, a->last_d));
  return a->kept > 0 ? mix(a, x, d) : PETSC_SUCCESS;
}

static PetscErrorCode options(SNES snes) {
  Anderson *a = snes->data;
  PetscInt capacity = a->capacity;
  PetscCall(option_int(snes, "-snes_anderson_m", "Steps to remember", &capacity, NULL));
  PetscCheck(capacity >= 1 && capacity <= MOST_COLUMNS, snes->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-snes_anderson_m must be from 1 to %d", MOST_COLUMNS);
  a->capacity = capacity;
  PetscCall(option_real(snes, "-snes_anderson_beta", "The length of the step along the residual",
                        &a->beta, NULL));
  PetscCall(option_int(snes, "-snes_anderson_restart", "Steps between periodic restarts",
                       &a->restart.period, NULL));
  PetscCall(option_int(snes, "-snes_anderson_restart_it",
                       "Poor steps in a row that cause a restart", &a->restart.most_poor_steps,
                       NULL));
  return option_enum(snes, "-snes_anderson_restart_type",
                     "When to restart: none, periodic, or after poor steps (difference)",
                     SNESNGMRESRestartTypes, &a->restart.type, NULL);
}

static PetscErrorCode view(SNES snes, PetscViewer viewer) {
  return PetscViewerASCIIPrintf(viewer, "Number of stored past updates: %" PetscInt_FMT "\n",
                                ((const Anderson *)snes->data)->capacity);
}

static PetscErrorCode reset(SNES snes) {
  Anderson *a = snes->data;
  PetscCall(vec_list_clear(&a->g_change));
  PetscCall(vec_list_clear(&a->d_change));
  PetscCall(DESTROY_ALL(&a->last_g, &a->last_d));
  return PetscFree(a->gram);
}

const SNESMethod snes_anderson = {
    .data_bytes = sizeof(Anderson),
    .defaults =
        &(const Anderson){MIXING_RESTART(SNES_NGMRES_RESTART_NONE), .capacity = 30, .beta = 1},
    .applies_left_npc = true,
    .applies_right_npc = true,
    .stops_at_rounding = true,
    .max_it = 10000,
    .max_funcs = 30000,
    .options = options,
    .step = step,
    .view = view,
    .reset = reset};
