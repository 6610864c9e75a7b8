/* Quasi-Newton methods: x -= lambda H F(x), where H is a limited-memory approximation of the
   inverse Jacobian (solver/quasi_newton.c). It may start from the Jacobian itself, which is then
   formed only at restarts.

   Powell's test restarts when the residual has not fallen along the last one, |F . F_last| >
   gamma |F_last|^2.

   Brune, Knepley, Smith and Tu, "Composing scalable nonlinear algebraic solvers" (2015), as PETSc's
   manual page SNESQN cites it. */
#include "snes/snes.h"
#include "solver/quasi_newton.h"

const char *const SNESQNTypes[] = {"LBFGS",      "BROYDEN",  "BADBROYDEN",
                                   "SNESQNType", "SNES_QN_", NULL};
const char *const SNESQNScaleTypes[] = {
    "DEFAULT", "NONE", "SCALAR", "DIAGONAL", "JACOBIAN", "SNESQNScaleType", "SNES_QN_SCALE_", NULL};
const char *const SNESQNRestartTypes[] = {
    "DEFAULT", "NONE", "POWELL", "PERIODIC", "SNESQNRestartType", "SNES_QN_RESTART_", NULL};

typedef struct {
  SNESQNType type;
  SNESQNScaleType scale;
  SNESQNRestartType restart;
  PetscInt memory;
  double powell_gamma;
  QuasiNewton H;
  PetscInt age; /* steps since the last restart */
  Vec last_x, last_f;
} Qn;

static SNESQNScaleType scale_in_use(const Qn *qn) {
  return qn->scale                   ? qn->scale
         : qn->type == SNES_QN_LBFGS ? SNES_QN_SCALE_SCALAR
                                     : SNES_QN_SCALE_NONE;
}

static SNESQNRestartType restart_in_use(const Qn *qn) {
  return qn->restart                 ? qn->restart
         : qn->type == SNES_QN_LBFGS ? SNES_QN_RESTART_POWELL
                                     : SNES_QN_RESTART_PERIODIC;
}

static PetscErrorCode solve_with_jacobian(void *snes, Vec r, Vec z) {
  return snes_solve_jacobian(snes, r, z);
}

static PetscErrorCode restart(SNES snes, Qn *qn) {
  static const SecantUpdate updates[] = {SECANT_BFGS, SECANT_BROYDEN, SECANT_BAD_BROYDEN};
  const SNESQNScaleType scale = scale_in_use(qn);
  QuasiNewton *H = &qn->H;
  H->update = updates[qn->type];
  H->scaling = scale == SNES_QN_SCALE_SCALAR     ? SCALING_SCALAR
               : scale == SNES_QN_SCALE_DIAGONAL ? SCALING_DIAGONAL
                                                 : SCALING_NONE;
  H->capacity = qn->memory;
  H->apply_first = scale == SNES_QN_SCALE_JACOBIAN ? solve_with_jacobian : NULL;
  H->context = snes;
  quasi_newton_restart(H, snes->run.iteration == 0 ? 1 : H->scale);
  qn->age = 0;
  return H->apply_first ? snes_linearize(snes) : PETSC_SUCCESS;
}

static PetscErrorCode restart_is_due(SNES snes, const Qn *qn, bool *due) {
  *due = snes->run.iteration == 0 ||
         (restart_in_use(qn) == SNES_QN_RESTART_PERIODIC && qn->age >= qn->memory);
  if (*due || restart_in_use(qn) != SNES_QN_RESTART_POWELL || qn->age < 2)
    return PETSC_SUCCESS;
  double dots[2];
  PetscCall(VecMDot(qn->last_f, 2, (Vec[]){snes->f, qn->last_f}, dots));
  *due = fabs(dots[0]) > qn->powell_gamma * dots[1];
  return PETSC_SUCCESS;
}

static PetscErrorCode learn_from_step(SNES snes, Qn *qn) {
  Vec s, y;
  PetscCall(quasi_newton_next_pair(&qn->H, snes->setup.y, &s, &y));
  PetscCall(VecWAXPY(s, -1, qn->last_x, snes->x));
  PetscCall(VecWAXPY(y, -1, qn->last_f, snes->f));
  return quasi_newton_update(&qn->H);
}

static PetscErrorCode advance(SNES snes, Qn *qn) {
  qn->age++;
  if (!snes->run.reason)
    PetscCall(quasi_newton_apply(&qn->H, snes->f, snes->setup.y));
  return snes->run.reason ? PETSC_SUCCESS : snes_search(snes);
}

static PetscErrorCode step(SNES snes) {
  Qn *qn = snes->data;
  bool due;
  PetscCall(snes_refresh(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  PetscCall(restart_is_due(snes, qn, &due));
  PetscCall(due ? restart(snes, qn) : learn_from_step(snes, qn));
  PetscCall(PROVIDE_ALL(snes->setup.y, &qn->last_x, &qn->last_f));
  PetscCall(VecCopy(snes->x, qn->last_x));
  PetscCall(VecCopy(snes->f, qn->last_f));
  PetscCall(advance(snes, qn));
  if (snes->run.reason != SNES_DIVERGED_LINE_SEARCH || due)
    return PETSC_SUCCESS;
  /* The updates may be to blame. */
  snes->run.reason = SNES_CONVERGED_ITERATING;
  snes->run.step_failures--;
  PetscCall(restart(snes, qn));
  return advance(snes, qn);
}

static PetscErrorCode options(SNES snes) {
  Qn *qn = snes->data;
  PetscInt memory = qn->memory;
  PetscCall(option_int(snes, "-snes_qn_m", "Steps to remember", &memory, NULL));
  PetscCheck(memory >= 1 && memory < MOST_SECANT_PAIRS, snes->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-snes_qn_m must be from 1 to %d", MOST_SECANT_PAIRS - 1);
  qn->memory = memory;
  PetscCall(option_real(snes, "-snes_qn_powell_gamma",
                        "Restart if this share of the last residual is left", &qn->powell_gamma,
                        NULL));
  PetscCall(option_enum(snes, "-snes_qn_restart_type", "When to restart: none, powell or periodic",
                        SNESQNRestartTypes, &qn->restart, NULL));
  PetscCall(option_enum(snes, "-snes_qn_scale_type",
                        "What the updates start from: none, scalar, diagonal or jacobian",
                        SNESQNScaleTypes, &qn->scale, NULL));
  PetscCall(option_enum(snes, "-snes_qn_type", "The update: lbfgs, broyden or badbroyden",
                        SNESQNTypes, &qn->type, NULL));
  return SNESQNSetType(snes, qn->type);
}

static PetscErrorCode view(SNES snes, PetscViewer viewer) {
  const Qn *qn = snes->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "type is %s, restart type is %s, scale type is %s\n",
                                   SNESQNTypes[qn->type], SNESQNRestartTypes[restart_in_use(qn)],
                                   SNESQNScaleTypes[scale_in_use(qn)]));
  return PetscViewerASCIIPrintf(viewer, "Stored subspace size: %" PetscInt_FMT "\n", qn->memory);
}

static PetscErrorCode reset(SNES snes) {
  Qn *qn = snes->data;
  PetscCall(quasi_newton_reset(&qn->H));
  return DESTROY_ALL(&qn->last_x, &qn->last_f);
}

static const Qn defaults = {.memory = 10, .powell_gamma = 0.9999};

#define QN(line_search, jacobian)                                                                  \
  {                                                                                                \
    .data_bytes = sizeof(Qn), .defaults = &defaults, .uses_jacobian = (jacobian),                  \
    .search = (line_search), .stops_at_rounding = !(jacobian), .max_it = 10000,                    \
    .max_funcs = 30000, .options = options, .step = step, .view = view, .reset = reset             \
  }

const SNESMethod snes_qn = QN(SNESLINESEARCHCP, false);

/* The settings decide the default line search, and whether there is a Jacobian. */
static PetscErrorCode choose_variant(SNES snes, const Qn *qn) {
  static const SNESMethod variants[][2] = {
      [SNES_QN_LBFGS] = {QN(SNESLINESEARCHCP, false), QN(SNESLINESEARCHCP, true)},
      [SNES_QN_BROYDEN] = {QN(SNESLINESEARCHBASIC, false), QN(SNESLINESEARCHBASIC, true)},
      [SNES_QN_BADBROYDEN] = {QN(SNESLINESEARCHSECANT, false), QN(SNESLINESEARCHSECANT, true)}};
  const SNESMethod *variant = &variants[qn->type][qn->scale == SNES_QN_SCALE_JACOBIAN];
  snes->setup.is_set_up &= variant->uses_jacobian == snes->method->uses_jacobian;
  snes->method = variant;
  return PETSC_SUCCESS;
}

/* These do nothing if an option has chosen another type. */
#define QN_SETTER(name, Type, field, last)                                                         \
  PetscErrorCode name(SNES snes, Type type) {                                                      \
    CHECK_SNES(snes);                                                                              \
    CHECK_ENUM(type, 0, last);                                                                     \
    if (!snes->method || snes->method->step != step)                                               \
      return PETSC_SUCCESS;                                                                        \
    ((Qn *)snes->data)->field = type;                                                              \
    return choose_variant(snes, snes->data);                                                       \
  }
QN_SETTER(SNESQNSetType, SNESQNType, type, SNES_QN_BADBROYDEN)
QN_SETTER(SNESQNSetScaleType, SNESQNScaleType, scale, SNES_QN_SCALE_JACOBIAN)
QN_SETTER(SNESQNSetRestartType, SNESQNRestartType, restart, SNES_QN_RESTART_PERIODIC)
