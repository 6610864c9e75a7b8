/* The functions F and G: keeping the user's callbacks, and calling them. */
#include "ts/ts.h"

static const DMSlotKey equations_key = {sizeof(Equations)};

const Equations *ts_equations(TS ts) {
  static const Equations none;
  const Equations *equations = dm_slot(ts->dm, &equations_key);
  return equations ? equations : &none;
}

PetscErrorCode equations_edit(DM dm, Equations **equations) {
  CHECK_DM(dm);
  return dm_slot_edit(dm, &equations_key, equations);
}

PetscErrorCode ts_edit_equations(TS ts, Equations **equations) {
  DM dm;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(TSRestartStep(ts));
  return equations_edit(dm, equations);
}

/* The vector tells the SNES its size, which a program may need before the first step. */
static PetscErrorCode set_residual_vector(TS ts, Vec r) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  return r == ts->u ? PETSC_SUCCESS : SNESSetFunction(snes, r, NULL, NULL);
}

static PetscErrorCode get_residual_vector(TS ts, Vec *r) {
  SNES snes;
  PetscCall(TSGetSNES(ts, &snes));
  if (r && ts->u)
    PetscCall(PROVIDE_ALL(ts->u, &snes->f));
  return SNESGetFunction(snes, r, NULL, NULL);
}

#define SET_AND_GET(Name, callback)                                                                \
  PetscErrorCode TSSet##Name(TS ts, Vec r, TS##Name##Fn *function, void *ctx) {                    \
    Equations *equations;                                                                          \
    PetscCall(ts_edit_equations(ts, &equations));                                                  \
    KEEP(equations->callback, function, ctx);                                                      \
    return set_residual_vector(ts, r);                                                             \
  }                                                                                                \
  PetscErrorCode TSGet##Name(TS ts, Vec *r, TS##Name##Fn **function, void *ctx) {                  \
    PetscCall(get_residual_vector(ts, r));                                                         \
    TELL(ts_equations(ts)->callback, function, ctx);                                               \
    return PETSC_SUCCESS;                                                                          \
  }
SET_AND_GET(RHSFunction, rhs)
SET_AND_GET(IFunction, implicit)

PetscErrorCode TSSetSolutionFunction(TS ts, TSSolutionFn *function, void *ctx) {
  Equations *equations;
  PetscCall(ts_edit_equations(ts, &equations));
  KEEP(equations->solution, function, ctx);
  return PETSC_SUCCESS;
}

PetscErrorCode TSComputeSolutionFunction(TS ts, PetscReal t, Vec u) {
  CHECK_TS(ts);
  CHECK_VEC_WRITABLE(u);
  const Equations *equations = ts_equations(ts);
  return equations->solution.call ? equations->solution.call(ts, t, u, equations->solution.context)
                                  : PETSC_SUCCESS;
}

static PetscErrorCode check_has_equations(TS ts) {
  PetscCheck(ts_equations(ts)->rhs.call || ts_equations(ts)->implicit.call, ts->object.comm,
             PETSC_ERR_ARG_WRONGSTATE,
             "The TS has no equations: call TSSetRHSFunction() or TSSetIFunction()");
  return PETSC_SUCCESS;
}

PetscErrorCode TSComputeRHSFunction(TS ts, PetscReal t, Vec u, Vec g) {
  CHECK_TS(ts);
  CHECK_VEC(u);
  CHECK_VEC_WRITABLE(g);
  PetscCall(check_has_equations(ts));
  const Equations *equations = ts_equations(ts);
  if (!equations->rhs.call)
    return VecSet(g, 0);
  LOG_EVENT("TSFunctionEval");
  ts->run.rhs_calls.function++;
  return equations->rhs.call(ts, t, u, g, equations->rhs.context);
}

/* f -= G. On another grid than the solution's, the work vector is that grid's. */
static PetscErrorCode subtract_rhs(TS ts, double t, Vec u, Vec f) {
  const bool is_usual =
      !ts->u || !DM_CAN(ts->dm, create_global_vector) || f->layout.global == ts->u->layout.global;
  Vec g;
  PetscCall(is_usual ? PROVIDE_ALL(f, &ts->setup.g) : DMGetGlobalVector(ts->dm, &g));
  g = is_usual ? ts->setup.g : g;
  PetscCall(TSComputeRHSFunction(ts, t, u, g));
  PetscCall(VecAXPY(f, -1, g));
  return is_usual ? PETSC_SUCCESS : DMRestoreGlobalVector(ts->dm, &g);
}

PetscErrorCode ts_residual(TS ts, double t, Vec u, Vec udot, Vec f, bool imex) {
  const Equations *equations = ts_equations(ts);
  if (!equations->implicit.call && imex)
    return VecCopy(udot, f);
  /* A callback may never write some entries, such as those of a fixed boundary. */
  if (!ts_has_point_function(ts))
    PetscCall(VecSet(f, 0));
  if (!equations->implicit.call) {
    PetscCall(TSComputeRHSFunction(ts, t, u, f));
    return VecAYPX(f, -1, udot);
  }
  {
    LOG_EVENT("TSFunctionEval");
    ts->run.implicit_calls.function++;
    PetscCall(equations->implicit.call(ts, t, u, udot, f, equations->implicit.context));
  }
  return imex || !equations->rhs.call ? PETSC_SUCCESS : subtract_rhs(ts, t, u, f);
}

PetscErrorCode TSComputeIFunction(TS ts, PetscReal t, Vec u, Vec udot, Vec f, PetscBool imex) {
  CHECK_TS(ts);
  CHECK_VEC(u);
  CHECK_VEC(udot);
  CHECK_VEC_WRITABLE(f);
  PetscCall(check_has_equations(ts));
  return ts_residual(ts, t, u, udot, f, imex);
}

PetscErrorCode ts_slope(TS ts, double t, Vec u, Vec slope) {
  if (!ts_equations(ts)->implicit.call)
    return TSComputeRHSFunction(ts, t, u, slope);
  PetscCall(PROVIDE_ALL(u, &ts->setup.udot));
  PetscCall(VecSet(ts->setup.udot, 0));
  PetscCall(ts_residual(ts, t, u, ts->setup.udot, slope, false));
  return VecScale(slope, -1);
}
