/* Nonlinear GMRES. Each step makes a candidate x, by the nonlinear preconditioner or a step along
   the residual, and mixes it with the last m iterates x_i:

       x + sum_i w_i (x_i - x),    where w minimises |F + sum_i w_i (F_i - F)|.

   The mix is taken unless it is poor, and two poor ones in a row restart the method.

   Washio and Oosterlee, Krylov subspace acceleration for nonlinear multigrid schemes (1997). */
#include "snes/mixing.h"
#include "solver/least_squares.h"

const char *const SNESNGMRESRestartTypes[] = {
    "NONE", "PERIODIC", "DIFFERENCE", "SNESNGMRESRestartType", "SNES_NGMRES_RESTART_", NULL};

/* A mix is also poor if it lies near an earlier iterate, unless its residual has fallen to `excuse`
   times the least so far. */
static const double nearest = 0.1;
static const double excuse = 0.9;

typedef struct {
  MixingRestart restart;
  PetscInt capacity;
  int kept;
  int next;
  VecList x;
  VecList f;
  double (*gram)[MOST_COLUMNS]; /* f[i] . f[j] */
} Mixer;

bool mixing_restart_is_due(SNES snes, MixingRestart *restart) {
  const bool first = snes->run.iteration == 0;
  const bool due =
      first || (restart->type == SNES_NGMRES_RESTART_PERIODIC && restart->age >= restart->period) ||
      (restart->type == SNES_NGMRES_RESTART_DIFFERENCE &&
       restart->poor_steps >= restart->most_poor_steps);
  restart->least_fnorm = first ? snes->run.fnorm : fmin(restart->least_fnorm, snes->run.fnorm);
  if (due)
    restart->age = restart->poor_steps = 0;
  restart->age++;
  return due;
}

PetscErrorCode SNESNGMRESSetRestartType(SNES snes, SNESNGMRESRestartType type) {
  CHECK_SNES(snes);
  CHECK_ENUM(type, SNES_NGMRES_RESTART_NONE, SNES_NGMRES_RESTART_DIFFERENCE);
  if (snes->method == &snes_ngmres || snes->method == &snes_anderson)
    ((MixingRestart *)snes->data)->type = type;
  return PETSC_SUCCESS;
}

static PetscErrorCode options(SNES snes) {
  Mixer *mixer = snes->data;
  PetscCall(option_int(snes, "-snes_ngmres_m", "Iterates to keep", &mixer->capacity, NULL));
  PetscCheck(mixer->capacity >= 1 && mixer->capacity <= MOST_COLUMNS, snes->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE, "-snes_ngmres_m must be from 1 to %d", MOST_COLUMNS);
  PetscCall(option_int(snes, "-snes_ngmres_restart", "Steps between periodic restarts",
                       &mixer->restart.period, NULL));
  PetscCall(option_int(snes, "-snes_ngmres_restart_it", "Poor steps in a row that cause a restart",
                       &mixer->restart.most_poor_steps, NULL));
  return option_enum(snes, "-snes_ngmres_restart_type",
                     "When to restart: none, periodic, or after poor steps (difference)",
                     SNESNGMRESRestartTypes, &mixer->restart.type, NULL);
}

static PetscErrorCode keep_iterate(SNES snes, Mixer *mixer) {
  const int k = mixer->next % (int)mixer->capacity;
  PetscCall(vec_list_grow(&mixer->x, snes->setup.y, snes->setup.y->place, k + 1));
  PetscCall(vec_list_grow(&mixer->f, snes->setup.y, snes->setup.y->place, k + 1));
  PetscCall(GROW(mixer->gram, k + 1));
  PetscCall(VecCopy(snes->x, mixer->x.at[k]));
  PetscCall(VecCopy(snes->f, mixer->f.at[k]));
  mixer->next = k + 1;
  mixer->kept = PetscMax(mixer->kept, k + 1);
  PetscCall(VecMDot(snes->f, mixer->kept, mixer->f.at, mixer->gram[k]));
  for (int i = 0; i < mixer->kept; i++)
    mixer->gram[i][k] = mixer->gram[k][i];
  return PETSC_SUCCESS;
}

/* The weights that minimise |f + sum of weight[i] (f[i] - f)|. */
static PetscErrorCode find_weights(SNES snes, const Mixer *mixer, double *weight) {
  const int n = mixer->kept;
  const double square = snes->run.fnorm * snes->run.fnorm;
  double dot[MOST_COLUMNS];
  double gram[MOST_COLUMNS * MOST_COLUMNS];
  PetscCall(VecMDot(snes->f, n, mixer->f.at, dot));
  for (int i = 0; i < n; i++) {
    weight[i] = square - dot[i];
    for (int j = 0; j <= i; j++)
      gram[i * n + j] = mixer->gram[i][j] - dot[i] - dot[j] + square;
  }
  solve_normal_equations(n, gram, n, true, weight);
  return PETSC_SUCCESS;
}

/* Whether the mix is much nearer to an earlier iterate than to the candidate. */
static PetscErrorCode is_stagnant(SNES snes, const Mixer *mixer, Vec mix, bool *stagnant) {
  double moved;
  const double signs[] = {1, -1};
  PetscCall(vec_combine_norm(snes->setup.work[2], 0, 2, signs, (Vec[]){mix, snes->x}, &moved));
  *stagnant = false;
  for (int i = 0; i < mixer->kept && !*stagnant; i++) {
    double distance;
    PetscCall(vec_combine_norm(snes->setup.work[2], 0, 2, signs, (Vec[]){mix, mixer->x.at[i]},
                               &distance));
    *stagnant = distance <= nearest * moved;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode make_candidate(SNES snes) {
  if (snes->npc && !snes_is_left_preconditioned(snes)) {
    PetscCall(snes_improve(snes, snes->npc));
    return snes->run.reason ? PETSC_SUCCESS : snes_refresh(snes);
  }
  PetscCall(VecCopy(snes->f, snes->setup.y));
  return snes_search(snes);
}

static PetscErrorCode step(SNES snes) {
  Mixer *mixer = snes->data;
  MixingRestart *restart = &mixer->restart;
  PetscCall(snes_refresh(snes));
  if (mixing_restart_is_due(snes, restart))
    mixer->kept = mixer->next = 0;
  PetscCall(keep_iterate(snes, mixer));
  if (!snes->run.reason)
    PetscCall(make_candidate(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;

  Vec mix = snes->setup.work[0];
  double weight[MOST_COLUMNS];
  double rest = 1;
  double norm;
  PetscCall(find_weights(snes, mixer, weight));
  for (int i = 0; i < mixer->kept; i++)
    rest -= weight[i];
  PetscCall(VecAXPBY(mix, rest, 0, snes->x));
  PetscCall(VecMAXPY(mix, mixer->kept, weight, mixer->x.at));
  PetscCall(snes_evaluate(snes, mix, snes->setup.work[1], &norm));

  const double least = restart->least_fnorm = fmin(restart->least_fnorm, snes->run.fnorm);
  bool stagnant = false;
  if (!(norm < excuse * least))
    PetscCall(is_stagnant(snes, mixer, mix, &stagnant));
  const bool good = !stagnant && norm < poor_residual * least;
  restart->poor_steps = good ? 0 : restart->poor_steps + 1;
  return good ? snes_accept(snes, norm) : PETSC_SUCCESS;
}

static PetscErrorCode view(SNES snes, PetscViewer viewer) {
  return PetscViewerASCIIPrintf(viewer, "Number of stored past updates: %" PetscInt_FMT "\n",
                                ((const Mixer *)snes->data)->capacity);
}

static PetscErrorCode reset(SNES snes) {
  Mixer *mixer = snes->data;
  PetscCall(vec_list_clear(&mixer->x));
  PetscCall(vec_list_clear(&mixer->f));
  return PetscFree(mixer->gram);
}

const SNESMethod snes_ngmres = {
    .data_bytes = sizeof(Mixer),
    .applies_right_npc = true,
    .search = SNESLINESEARCHBASIC,
    .max_it = 10000,
    .max_funcs = 30000,
    .defaults = &(const Mixer){MIXING_RESTART(SNES_NGMRES_RESTART_DIFFERENCE), .capacity = 30},
    .options = options,
    .step = step,
    .view = view,
    .reset = reset};
