#include "system.h"

#include <string.h>

PetscErrorCode read_entries(Vec v, double entries[]) {
  PetscInt n;
  const double *array;
  PetscCall(VecGetLocalSize(v, &n));
  PetscCall(VecGetArrayRead(v, &array));
  PetscCall(PetscArraycpy(entries, array, n));
  return VecRestoreArrayRead(v, &array);
}

static double mass_entry(const System *system, int i, int j) {
  return system->mass ? system->mass[i * system->n + j] : i == j;
}

static PetscErrorCode right_side(TS ts, double t, Vec state, Vec g, void *context) {
  (void)ts;
  const System *system = context;
  double u[MOST_UNKNOWNS], *rate;
  PetscCall(read_entries(state, u));
  PetscCall(VecGetArrayWrite(g, &rate));
  system->g(t, u, rate);
  return VecRestoreArrayWrite(g, &rate);
}

static PetscErrorCode left_side(TS ts, double t, Vec state, Vec rate, Vec f, void *context) {
  (void)ts;
  const System *system = context;
  double u[MOST_UNKNOWNS], udot[MOST_UNKNOWNS], *residual;
  PetscCall(read_entries(state, u));
  PetscCall(read_entries(rate, udot));
  PetscCall(VecGetArrayWrite(f, &residual));
  system->f(t, u, residual);
  for (int i = 0; i < system->n; i++) {
    residual[i] = -residual[i];
    for (int j = 0; j < system->n; j++)
      residual[i] += mass_entry(system, i, j) * udot[j];
  }
  return VecRestoreArrayWrite(f, &residual);
}

/* P = shift M + sign * d rates / du. Central differences are exact for the quadratic systems. */
static PetscErrorCode fill(const System *system, Rates *rates, double sign, double shift, double t,
                           Vec state, Mat P) {
  double u[MOST_UNKNOWNS], above[MOST_UNKNOWNS], below[MOST_UNKNOWNS];
  for (int j = 0; j < system->n; j++) {
    PetscCall(read_entries(state, u));
    const double middle = u[j], step = 1e-5 * (1e-2 + fabs(middle));
    u[j] = middle + step;
    rates(t, u, above);
    u[j] = middle - step;
    rates(t, u, below);
    for (int i = 0; i < system->n; i++)
      PetscCall(MatSetValue(
          P, i, j, shift * mass_entry(system, i, j) + sign * (above[i] - below[i]) / (2 * step),
          INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode right_jacobian(TS ts, double t, Vec u, Mat A, Mat P, void *context) {
  (void)ts, (void)A;
  const System *system = context;
  return fill(system, system->g, 1, 0, t, u, P);
}

static PetscErrorCode left_jacobian(TS ts, double t, Vec u, Vec rate, double shift, Mat A, Mat P,
                                    void *context) {
  (void)ts, (void)rate, (void)A;
  const System *system = context;
  return fill(system, system->f, -1, shift, t, u, P);
}

PetscErrorCode configure(TS ts, const char *options) {
  char words[512];
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(TSSetFromOptions(ts));
  PetscCall(PetscStrncpy(words, options, sizeof words));
  for (const char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
    if (word[0] == '-' && word[1] >= 'a')
      PetscCall(PetscOptionsClearValue(NULL, word));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode system_stepper(const System *system, const char *options, TS *ts) {
  TEMPORARY(Vec, u);
  double *start;
  PetscCall(VecCreate(PETSC_COMM_SELF, &u));
  PetscCall(VecSetSizes(u, system->n, system->n));
  PetscCall(VecSetFromOptions(u));
  PetscCall(VecGetArrayWrite(u, &start));
  PetscCall(PetscArraycpy(start, system->start, system->n));
  PetscCall(VecRestoreArrayWrite(u, &start));
  PetscCall(TSCreate(PETSC_COMM_SELF, ts));
  PetscCall(TSSetSolution(*ts, u));
  void *context = (void *)system;
  if (system->g) {
    PetscCall(TSSetRHSFunction(*ts, NULL, right_side, context));
    PetscCall(TSSetRHSJacobian(*ts, NULL, NULL, right_jacobian, context));
  }
  if (system->f) {
    PetscCall(TSSetIFunction(*ts, NULL, left_side, context));
    PetscCall(TSSetIJacobian(*ts, NULL, NULL, left_jacobian, context));
  }
  PetscCall(TSSetMaxTime(*ts, system->end_time));
  PetscCall(TSSetExactFinalTime(*ts, TS_EXACTFINALTIME_MATCHSTEP));
  return configure(*ts, options);
}

PetscErrorCode system_solve(const System *system, const char *options, double u[]) {
  TEMPORARY(TS, ts);
  Vec state;
  PetscCall(system_stepper(system, options, &ts));
  PetscCall(TSSolve(ts, NULL));
  EXPECT_GIVES(TSGetConvergedReason, ts, TSConvergedReason, TS_CONVERGED_TIME);
  PetscCall(TSGetSolution(ts, &state));
  return read_entries(state, u);
}
