/* The equations of a TS on a DMDA, as callbacks on a rank's arrays or as point functions, and the
   matrix of a stage by finite differences of those,

       J = (dF/du + shift dF/du') - dG/du.

   Each side is differenced by itself, with no messages; dm/da/difference.c has the formula. */
#include "ts/ts.h"

typedef struct {
  CALLBACK_OF(DMDATSRHSFunctionLocalFn) rhs;
  CALLBACK_OF(DMDATSRHSJacobianLocalFn) rhs_jacobian;
  CALLBACK_OF(DMDATSIFunctionLocalFn) implicit;
  CALLBACK_OF(DMDATSIJacobianLocalFn) implicit_jacobian;
  InsertMode rhs_mode;
  InsertMode implicit_mode;
} LocalEquations;

static const DMSlotKey local_key = {sizeof(LocalEquations)};

/* One call of a local callback. It is of F if there is a rate, and a Jacobian if there is a P. */
typedef struct {
  DM da;
  double time;
  Vec rate;
  double shift;
  Mat A;
  Mat P;
} Call;

static PetscErrorCode make_call(void *context, DMDALocalInfo *info, void *u, void *rate, void *f) {
  const Call *call = context;
  const LocalEquations *local = dm_slot(call->da, &local_key);
  const double t = call->time;
  if (!call->P)
    return call->rate ? local->implicit.call(info, t, u, rate, f, local->implicit.context)
                      : local->rhs.call(info, t, u, f, local->rhs.context);
  if (!call->rate)
    return local->rhs_jacobian.call(info, t, u, call->A, call->P, local->rhs_jacobian.context);
  return local->implicit_jacobian.call(info, t, u, rate, call->shift, call->A, call->P,
                                       local->implicit_jacobian.context);
}

static LocalCallback callback_for(Call *call) {
  const LocalEquations *local = dm_slot(call->da, &local_key);
  const InsertMode mode = call->rate ? local->implicit_mode : local->rhs_mode;
  return (LocalCallback){make_call, call, call->P ? INSERT_VALUES : mode};
}

static PetscErrorCode call_on_global(Call call, Vec u, Vec f) {
  const LocalCallback callback = callback_for(&call);
  return dmda_call_on_global(call.da, &callback, u, call.rate, f);
}

/* The global callbacks that lead to the local ones, or to the point functions. */
static PetscErrorCode local_rhs(TS ts, PetscReal t, Vec u, Vec g, void *unused) {
  (void)unused;
  return call_on_global((Call){ts->dm, .time = t}, u, g);
}

static PetscErrorCode local_implicit(TS ts, PetscReal t, Vec u, Vec udot, Vec f, void *unused) {
  (void)unused;
  return call_on_global((Call){ts->dm, t, .rate = udot}, u, f);
}

static PetscErrorCode local_rhs_jacobian(TS ts, PetscReal t, Vec u, Mat A, Mat P, void *unused) {
  (void)unused;
  return call_on_global((Call){ts->dm, t, .A = A, .P = P}, u, NULL);
}

static PetscErrorCode local_implicit_jacobian(TS ts, PetscReal t, Vec u, Vec udot, PetscReal shift,
                                              Mat A, Mat P, void *unused) {
  (void)unused;
  CHECK_VEC(udot);
  return call_on_global((Call){ts->dm, t, udot, shift, A, P}, u, NULL);
}

static PetscErrorCode point_rhs(TS ts, PetscReal t, Vec u, Vec g, void *unused) {
  (void)unused;
  return dmda_point_function(ts->dm, &(PointState){POINT_RHS, u, .time = t}, g);
}

static PetscErrorCode point_implicit(TS ts, PetscReal t, Vec u, Vec udot, Vec f, void *unused) {
  (void)unused;
  return dmda_point_function(ts->dm, &(PointState){POINT_IMPLICIT, u, t, .rate = udot}, f);
}

static PetscErrorCode edit(DM da, Equations **equations, LocalEquations **local) {
  PetscCall(equations_edit(da, equations));
  return dm_slot_edit(da, &local_key, local);
}

#define LOCAL_SETTERS(Name, side)                                                                  \
  PetscErrorCode DMDATSSet##Name##FunctionLocal(                                                   \
      DM da, InsertMode mode, DMDATS##Name##FunctionLocalFn *function, void *ctx) {                \
    Equations *equations;                                                                          \
    LocalEquations *local;                                                                         \
    CHECK_POINTER(function);                                                                       \
    PetscCall(edit(da, &equations, &local));                                                       \
    PetscCall(local_callback_check_mode(da, mode));                                                \
    SET_CALLBACK(local->side, function, ctx);                                                      \
    local->side##_mode = mode;                                                                     \
    equations->side.call = local_##side;                                                           \
    equations->edition++;                                                                          \
    return PETSC_SUCCESS;                                                                          \
  }                                                                                                \
  PetscErrorCode DMDATSSet##Name##JacobianLocal(DM da, DMDATS##Name##JacobianLocalFn *jacobian,    \
                                                void *ctx) {                                       \
    Equations *equations;                                                                          \
    LocalEquations *local;                                                                         \
    PetscCall(edit(da, &equations, &local));                                                       \
    SET_CALLBACK(local->side##_jacobian, jacobian, ctx);                                           \
    equations->side##_jacobian.call = jacobian ? local_##side##_jacobian : NULL;                   \
    return PETSC_SUCCESS;                                                                          \
  }
LOCAL_SETTERS(RHS, rhs)
LOCAL_SETTERS(I, implicit)

static PetscErrorCode set_point_function(DM da, PointRole role, const KrillPointFunction *function,
                                         const void *parameters) {
  Equations *equations;
  PetscCall(dmda_set_point_function(da, role, function, parameters));
  PetscCall(equations_edit(da, &equations));
  if (role == POINT_RHS)
    equations->rhs.call = point_rhs;
  else
    equations->implicit.call = point_implicit;
  equations->edition++;
  return PETSC_SUCCESS;
}

PetscErrorCode KrillDMDATSSetRHSPointFunction(DM da, const KrillPointFunction *function,
                                              const void *parameters) {
  return set_point_function(da, POINT_RHS, function, parameters);
}

PetscErrorCode KrillDMDATSSetIPointFunction(DM da, const KrillPointFunction *function,
                                            const void *parameters) {
  return set_point_function(da, POINT_IMPLICIT, function, parameters);
}

bool ts_has_point_function(TS ts) {
  const Equations *equations = ts_equations(ts);
  return equations->rhs.call == point_rhs || equations->implicit.call == point_implicit;
}

static bool stage_has_rhs(TS ts) {
  return ts_equations(ts)->rhs.call && !ts->attempt.stage.imex;
}

bool ts_grid_has_jacobian(TS ts) {
  const Equations *equations = ts_equations(ts);
  TSIFunctionFn *f = equations->implicit.call;
  TSRHSFunctionFn *g = stage_has_rhs(ts) ? equations->rhs.call : NULL;
  if (ts_has_jacobian(ts))
    return g == point_rhs && !equations->rhs_jacobian.call;
  return dm_is_grid(ts->dm) && (!f || f == local_implicit || f == point_implicit) &&
         (!g || g == local_rhs || g == point_rhs);
}

static PetscErrorCode evaluate_ghosted(void *context, Vec u, Vec f) {
  Call *call = context;
  const LocalCallback callback = callback_for(call);
  return dmda_call_on_ghosted(call->da, &callback, u, call->rate, f);
}

/* The Jacobian of the side that `state` names. `value` is that side at the state, or NULL. */
static PetscErrorCode difference(TS ts, SNES snes, const PointState *state, Vec value, Mat J) {
  const Differencing *how = &snes->settings.differencing;
  const Equations *equations = ts_equations(ts);
  if (state->rate ? equations->implicit.call == point_implicit : equations->rhs.call == point_rhs)
    return dmda_point_jacobian(ts->dm, state, how, J);
  SCOPED_BY(local_vector_restore) LocalVector rate = {0};
  if (state->rate)
    PetscCall(local_vector_get(ts->dm, NULL, &rate));
  Call call = {ts->dm, state->time, .rate = rate.vec};
  const GridFunction function = {evaluate_ghosted, &call,    true,
                                 state->rate,      rate.vec, state->shift};
  return dmda_difference_jacobian(ts->dm, &function, how, state->x, value, J);
}

PetscErrorCode ts_grid_jacobian(TS ts, SNES snes, Vec u, Vec udot, Mat A, Mat P) {
  const Stage *stage = &ts->attempt.stage;
  const PointState left = {POINT_IMPLICIT, u, stage->time, udot, stage->shift};
  const PointState right = {POINT_RHS, u, .time = stage->time};
  if (mat_is_matrix_free(P))
    return PETSC_SUCCESS;
  if (ts_has_jacobian(ts)) {
    PetscCall(TSComputeIJacobian(ts, stage->time, u, udot, stage->shift, A, P, PETSC_TRUE));
  } else if (ts_equations(ts)->implicit.call) {
    PetscCall(
        difference(ts, snes, &left, stage_has_rhs(ts) ? NULL : snes_known_function(snes, u), P));
  } else {
    PetscCall(difference(ts, snes, &right, NULL, P));
    PetscCall(MatScale(P, -1));
    PetscCall(MatShift(P, stage->shift));
    return snes_copy_differences(A, P);
  }
  if (!stage_has_rhs(ts))
    return snes_copy_differences(A, P);
  Mat *G = &ts->setup.rhs_differences;
  if (!*G)
    PetscCall(DMCreateMatrix(ts->dm, G));
  PetscCall(difference(ts, snes, &right, NULL, *G));
  PetscCall(MatAXPY(P, -1, *G, UNKNOWN_NONZERO_PATTERN));
  if (ts_has_jacobian(ts))
    return A != P && mat_has_entries(A) ? MatAXPY(A, -1, *G, UNKNOWN_NONZERO_PATTERN)
                                        : PETSC_SUCCESS;
  return snes_copy_differences(A, P);
}
