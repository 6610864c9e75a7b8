/* The DMDASNES callbacks, which work on a rank's part of a grid, and the global ones that call
 * them. */
#include "comm/comm.h"
#include "ksp/pc/mg.h"
#include "snes/snes.h"

/* One call of a local callback: the function, the Jacobian or else the objective. */
typedef struct {
  DMDASNESFunctionFn *function;
  DMDASNESJacobianFn *jacobian;
  DMDASNESObjectiveFn *objective;
  void *context;
  Mat A;
  Mat P;
  double *value;
} Call;

static PetscErrorCode make_call(void *context, DMDALocalInfo *info, void *x, void *rate, void *f) {
  (void)rate;
  const Call *call = context;
  if (call->function)
    return call->function(info, x, f, call->context);
  return call->jacobian ? call->jacobian(info, x, call->A, call->P, call->context)
                        : call->objective(info, x, call->value, call->context);
}

static LocalCallback callback_for(SNES snes, Call *call) {
  return (LocalCallback){make_call, call,
                         call->function ? snes_problem(snes)->local_mode : INSERT_VALUES};
}

static PetscErrorCode call_on_global(SNES snes, Call call, Vec x, Vec f) {
  const LocalCallback callback = callback_for(snes, &call);
  return dmda_call_on_global(snes->dm, &callback, x, NULL, f);
}

/* Define a global callback that leads to one of the problem's local ones. */
#define GLOBAL_FUNCTION(name, local)                                                               \
  static PetscErrorCode name(SNES snes, Vec x, Vec f, __attribute__((unused)) void *ctx) {         \
    const Problem *p = snes_problem(snes);                                                         \
    return call_on_global(snes, (Call){p->local.call, .context = p->local.context}, x, f);         \
  }
#define GLOBAL_JACOBIAN(name, local)                                                               \
  static PetscErrorCode name(SNES snes, Vec x, Mat A, Mat P, __attribute__((unused)) void *ctx) {  \
    const Problem *p = snes_problem(snes);                                                         \
    const Call call = {.jacobian = p->local.call, .context = p->local.context, .A = A, .P = P};    \
    return call_on_global(snes, call, x, NULL);                                                    \
  }
GLOBAL_FUNCTION(grid_function, local_function)
GLOBAL_FUNCTION(grid_picard_rhs, local_picard_rhs)
GLOBAL_JACOBIAN(grid_jacobian, local_jacobian)
GLOBAL_JACOBIAN(grid_picard_matrix, local_picard_matrix)

static PetscErrorCode grid_objective(SNES snes, Vec x, PetscReal *value, void *unused) {
  (void)unused;
  const Problem *p = snes_problem(snes);
  const Call call = {
      .objective = p->local_objective.call, .context = p->local_objective.context, .value = value};
  PetscCall(call_on_global(snes, call, x, NULL));
  return comm_sum(snes->object.comm, 1, value);
}

static PetscErrorCode edit_with_mode(DM da, InsertMode mode, Problem **problem) {
  PetscCall(problem_edit(da, problem));
  PetscCall(local_callback_check_mode(da, mode));
  (*problem)->local_mode = mode;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDASNESSetFunctionLocal(DM da, InsertMode mode, DMDASNESFunctionFn *function,
                                        void *ctx) {
  CHECK_POINTER(function);
  Problem *problem;
  PetscCall(edit_with_mode(da, mode, &problem));
  SET_CALLBACK(problem->local_function, function, ctx);
  problem->function.call = grid_function;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDASNESSetJacobianLocal(DM da, DMDASNESJacobianFn *jacobian, void *ctx) {
  Problem *problem;
  PetscCall(problem_edit(da, &problem));
  SET_CALLBACK(problem->local_jacobian, jacobian, ctx);
  SET_CALLBACK(problem->jacobian, jacobian ? grid_jacobian : NULL, NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode DMDASNESSetObjectiveLocal(DM da, DMDASNESObjectiveFn *objective, void *ctx) {
  Problem *problem;
  PetscCall(problem_edit(da, &problem));
  SET_CALLBACK(problem->local_objective, objective, ctx);
  problem->objective.call = objective ? grid_objective : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode DMDASNESSetPicardLocal(DM da, InsertMode mode, DMDASNESFunctionFn *b,
                                      DMDASNESJacobianFn *matrix, void *ctx) {
  CHECK_POINTER(matrix);
  Problem *problem;
  PetscCall(edit_with_mode(da, mode, &problem));
  SET_CALLBACK(problem->local_picard_rhs, b, ctx);
  SET_CALLBACK(problem->local_picard_matrix, matrix, ctx);
  problem->picard_rhs.call = b ? grid_picard_rhs : NULL;
  problem->picard_matrix.call = grid_picard_matrix;
  problem->function.call = SNESPicardComputeFunction;
  problem->jacobian.call = SNESPicardComputeJacobian;
  return PETSC_SUCCESS;
}

bool snes_has_local_function(SNES snes) {
  return snes_problem(snes)->function.call == grid_function;
}

/* A local callback or a point function is given its grid, and so may be called on any. A callback
   of SNESSetFunction() or SNESSetJacobian() may well hold data of the finest grid. It is called on
   other levels only if the program has asked for that, has made those levels itself, or has given a
   matrix without entries, for which multigrid can mean nothing else. */
static bool allows_global_callbacks(SNES snes) {
  return mg_asks_to_rediscretize(snes->ksp->pc) || snes->dm->object.type == dm_shell.name ||
         !mat_has_entries(snes->P);
}

bool snes_works_on_any_grid(SNES snes) {
  const Problem *p = snes_problem(snes);
  if (!DM_CAN(snes->dm, coarsen))
    return false;
  if (snes->settings.differences || !p->jacobian.call)
    return snes_has_local_function(snes) || snes_has_point_function(snes) ||
           (p->function.call != SNESPicardComputeFunction &&
            (dm_is_grid(snes->dm) ? allows_global_callbacks(snes)
                                  : mg_asks_to_rediscretize(snes->ksp->pc)));
  if (p->jacobian.call == SNESPicardComputeJacobian)
    return p->picard_matrix.call == grid_picard_matrix;
  if (p->jacobian.call == SNESComputeJacobianDefaultColor ||
      p->jacobian.call == MatMFFDComputeJacobian)
    return false;
  return p->jacobian.call == grid_jacobian || allows_global_callbacks(snes);
}

static PetscErrorCode evaluate_ghosted(void *context, Vec ghosted, Vec f) {
  SNES snes = context;
  const Problem *p = snes_problem(snes);
  Call call = {p->local_function.call, .context = p->local_function.context};
  const LocalCallback callback = callback_for(snes, &call);
  return dmda_call_on_ghosted(snes->dm, &callback, ghosted, NULL, f);
}

static PetscErrorCode evaluate_global(void *snes, Vec x, Vec f) {
  return snes_function(snes, x, f, NULL);
}

GridFunction snes_grid_function(SNES snes) {
  const bool is_local = snes_has_local_function(snes);
  return (GridFunction){is_local ? evaluate_ghosted : evaluate_global, snes, .is_local = is_local};
}
