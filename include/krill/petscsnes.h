/* Solvers for nonlinear systems F(x) = b. */
#pragma once

#include "petscdmda.h"
#include "petscksp.h"

typedef struct _p_SNESLineSearch *SNESLineSearch;

typedef const char *SNESType;
#define SNESNEWTONLS "newtonls"
#define SNESNEWTONTR "newtontr"
#define SNESKSPONLY "ksponly"
#define SNESVINEWTONRSLS "vinewtonrsls"
#define SNESNRICHARDSON "nrichardson"
#define SNESNGMRES "ngmres"
#define SNESNGS "ngs"
#define SNESFAS "fas"
#define SNESSHELL "shell"
#define SNESAUTO "auto"
/* Not provided: asking for one is an error that names the nearest of ours. */
#define SNESQN "qn"
#define SNESNCG "ncg"
#define SNESANDERSON "anderson"
#define SNESNASM "nasm"
#define SNESVINEWTONSSLS "vinewtonssls"

typedef enum {
  SNES_CONVERGED_ITERATING = 0,
  SNES_CONVERGED_FNORM_ABS = 2,
  SNES_CONVERGED_FNORM_RELATIVE = 3,
  SNES_CONVERGED_SNORM_RELATIVE = 4,
  SNES_CONVERGED_ITS = 5,
  SNES_BREAKOUT_INNER_ITER = 6,
  SNES_CONVERGED_USER = 7,
  SNES_DIVERGED_FUNCTION_DOMAIN = -1,
  SNES_DIVERGED_FUNCTION_COUNT = -2,
  SNES_DIVERGED_LINEAR_SOLVE = -3,
  SNES_DIVERGED_FUNCTION_NANORINF = -4,
  SNES_DIVERGED_FNORM_NAN = -4,
  SNES_DIVERGED_MAX_IT = -5,
  SNES_DIVERGED_LINE_SEARCH = -6,
  SNES_DIVERGED_INNER = -7,
  SNES_DIVERGED_LOCAL_MIN = -8,
  SNES_DIVERGED_DTOL = -9,
  SNES_DIVERGED_JACOBIAN_DOMAIN = -10,
  SNES_DIVERGED_TR_DELTA = -11,
  SNES_DIVERGED_USER = -12,
  SNES_DIVERGED_OBJECTIVE_DOMAIN = -13,
  SNES_DIVERGED_OBJECTIVE_NANORINF = -14
} SNESConvergedReason;
PETSC_EXTERN const char *const *SNESConvergedReasons;

/* When a solver that does not need the residual's norm computes and tests it. */
typedef enum {
  SNES_NORM_DEFAULT = -1,
  SNES_NORM_NONE,
  SNES_NORM_ALWAYS,
  SNES_NORM_INITIAL_ONLY,
  SNES_NORM_FINAL_ONLY,
  SNES_NORM_INITIAL_FINAL_ONLY
} SNESNormSchedule;
PETSC_EXTERN const char *const *const SNESNormSchedules;

typedef PetscErrorCode SNESFunctionFn(SNES snes, Vec x, Vec f, void *ctx);
typedef PetscErrorCode SNESJacobianFn(SNES snes, Vec x, Mat A, Mat P, void *ctx);
typedef PetscErrorCode SNESObjectiveFn(SNES snes, Vec x, PetscReal *value, void *ctx);
typedef PetscErrorCode SNESNGSFn(SNES snes, Vec x, Vec b, void *ctx);
typedef PetscErrorCode SNESInitialGuessFn(SNES snes, Vec x, void *ctx);
typedef PetscErrorCode SNESUpdateFn(SNES snes, PetscInt step);
typedef PetscErrorCode SNESMonitorFn(SNES snes, PetscInt step, PetscReal fnorm, void *ctx);
typedef PetscErrorCode SNESConvergenceTestFn(SNES snes, PetscInt step, PetscReal xnorm,
                                             PetscReal ynorm, PetscReal fnorm,
                                             SNESConvergedReason *reason, void *ctx);

/* Life cycle. SNESReset frees the vectors and matrices, so that the size may change. */
PETSC_EXTERN PetscErrorCode SNESCreate(MPI_Comm comm, SNES *snes);
PETSC_EXTERN PetscErrorCode SNESDestroy(SNES *snes);
PETSC_EXTERN PetscErrorCode SNESReset(SNES snes);
PETSC_EXTERN PetscErrorCode SNESSetType(SNES snes, SNESType type);
PETSC_EXTERN PetscErrorCode SNESGetType(SNES snes, SNESType *type);
/* Adds a type. `create` starts from a shell solver, and gives it a body with SNESShellSetSolve or
   turns it into another type with SNESSetType. */
PETSC_EXTERN PetscErrorCode SNESRegister(const char name[], PetscErrorCode (*create)(SNES));
PETSC_EXTERN PetscErrorCode SNESSetOptionsPrefix(SNES snes, const char prefix[]);
PETSC_EXTERN PetscErrorCode SNESAppendOptionsPrefix(SNES snes, const char prefix[]);
PETSC_EXTERN PetscErrorCode SNESGetOptionsPrefix(SNES snes, const char *prefix[]);
PETSC_EXTERN PetscErrorCode SNESSetFromOptions(SNES snes);
PETSC_EXTERN PetscErrorCode SNESSetUp(SNES snes);
/* Solves F(x) = b from the guess in x. b may be NULL for zero, and x too if there is a DM. */
PETSC_EXTERN PetscErrorCode SNESSolve(SNES snes, Vec b, Vec x);
PETSC_EXTERN PetscErrorCode SNESView(SNES snes, PetscViewer viewer);
PETSC_EXTERN PetscErrorCode SNESViewFromOptions(SNES snes, PetscObject object, const char name[]);

/* The solver's parts. Each is made on first request; the DM then has no grid. */
PETSC_EXTERN PetscErrorCode SNESSetDM(SNES snes, DM dm);
PETSC_EXTERN PetscErrorCode SNESGetDM(SNES snes, DM *dm);
PETSC_EXTERN PetscErrorCode SNESGetKSP(SNES snes, KSP *ksp);
PETSC_EXTERN PetscErrorCode SNESGetLineSearch(SNES snes, SNESLineSearch *search);

/* The nonlinear preconditioner N. On the right it improves each iterate; on the left the solver
   works on x - N(x) in place of F(x). */
PETSC_EXTERN PetscErrorCode SNESSetNPC(SNES snes, SNES npc);
PETSC_EXTERN PetscErrorCode SNESGetNPC(SNES snes, SNES *npc);
PETSC_EXTERN PetscErrorCode SNESHasNPC(SNES snes, PetscBool *has);
PETSC_EXTERN PetscErrorCode SNESSetNPCSide(SNES snes, PCSide side);
PETSC_EXTERN PetscErrorCode SNESGetNPCSide(SNES snes, PCSide *side);

/* The problem. A NULL argument leaves that part as it is; vectors and matrices that are not given
   come from the DM. With no Jacobian function, it is formed by coloured differences. */
PETSC_EXTERN PetscErrorCode SNESSetFunction(SNES snes, Vec f, SNESFunctionFn *function, void *ctx);
PETSC_EXTERN PetscErrorCode SNESGetFunction(SNES snes, Vec *f, SNESFunctionFn **function,
                                            void *ctx);
PETSC_EXTERN PetscErrorCode SNESSetJacobian(SNES snes, Mat A, Mat P, SNESJacobianFn *jacobian,
                                            void *ctx);
PETSC_EXTERN PetscErrorCode SNESGetJacobian(SNES snes, Mat *A, Mat *P, SNESJacobianFn **jacobian,
                                            void *ctx);
/* A function whose gradient is F, for line searches and trust regions to minimise. */
PETSC_EXTERN PetscErrorCode SNESSetObjective(SNES snes, SNESObjectiveFn *objective, void *ctx);
PETSC_EXTERN PetscErrorCode SNESGetObjective(SNES snes, SNESObjectiveFn **objective, void *ctx);
/* A function for SNESSetFunction: the gradient of the objective, by differences. It is slow. */
PETSC_EXTERN SNESFunctionFn SNESObjectiveComputeFunctionDefaultFD;
/* Nonlinear Gauss-Seidel sweeps for F(x) = b, where b may be NULL. */
PETSC_EXTERN PetscErrorCode SNESSetNGS(SNES snes, SNESNGSFn *sweep, void *ctx);
PETSC_EXTERN PetscErrorCode SNESGetNGS(SNES snes, SNESNGSFn **sweep, void *ctx);
/* The problem A(x) x = b(x), solved by freezing A and b at each iterate. */
PETSC_EXTERN PetscErrorCode SNESSetPicard(SNES snes, Vec f, SNESFunctionFn *b, Mat A, Mat P,
                                          SNESJacobianFn *matrix, void *ctx);
PETSC_EXTERN SNESFunctionFn SNESPicardComputeFunction;
PETSC_EXTERN SNESJacobianFn SNESPicardComputeJacobian;
PETSC_EXTERN PetscErrorCode SNESSetComputeInitialGuess(SNES snes, SNESInitialGuessFn *guess,
                                                       void *ctx);
/* Called at the start of each step. */
PETSC_EXTERN PetscErrorCode SNESSetUpdate(SNES snes, SNESUpdateFn *update);
/* The user's data. `compute` makes it at set-up, anew on each grid of a sequence. An inner solver
   that has none of its own sees that of the outer one. */
PETSC_EXTERN PetscErrorCode SNESSetApplicationContext(SNES snes, void *ctx);
PETSC_EXTERN PetscErrorCode SNESGetApplicationContext(SNES snes, void *ctx);
PETSC_EXTERN PetscErrorCode SNESSetComputeApplicationContext(
    SNES snes, PetscErrorCode (*compute)(SNES, void *), PetscCtxDestroyFn *destroy);
/* For a callback to say, on any rank, that x lies outside its domain. */
PETSC_EXTERN PetscErrorCode SNESSetFunctionDomainError(SNES snes);
PETSC_EXTERN PetscErrorCode SNESSetObjectiveDomainError(SNES snes);
PETSC_EXTERN PetscErrorCode SNESSetJacobianDomainError(SNES snes);

/* Callbacks on a rank's part of a grid, as arrays indexed by grid position. x has its ghosts; with
   ADD_VALUES f has too, and what is written there is added to the owners' values. */
typedef PetscErrorCode DMDASNESFunctionFn(DMDALocalInfo *info, void *x, void *f, void *ctx);
typedef PetscErrorCode DMDASNESJacobianFn(DMDALocalInfo *info, void *x, Mat A, Mat P, void *ctx);
typedef PetscErrorCode DMDASNESObjectiveFn(DMDALocalInfo *info, void *x, PetscReal *value,
                                           void *ctx);
typedef DMDASNESFunctionFn *DMDASNESFunction;
typedef DMDASNESJacobianFn *DMDASNESJacobian;
typedef DMDASNESObjectiveFn *DMDASNESObjective;
PETSC_EXTERN PetscErrorCode DMDASNESSetFunctionLocal(DM da, InsertMode mode,
                                                     DMDASNESFunctionFn *function, void *ctx);
PETSC_EXTERN PetscErrorCode DMDASNESSetJacobianLocal(DM da, DMDASNESJacobianFn *jacobian,
                                                     void *ctx);
PETSC_EXTERN PetscErrorCode DMDASNESSetObjectiveLocal(DM da, DMDASNESObjectiveFn *objective,
                                                      void *ctx);
PETSC_EXTERN PetscErrorCode DMDASNESSetPicardLocal(DM da, InsertMode mode, DMDASNESFunctionFn *b,
                                                   DMDASNESJacobianFn *matrix, void *ctx);

/* Run the callbacks. The function's value has the right-hand side subtracted. */
PETSC_EXTERN PetscErrorCode SNESComputeFunction(SNES snes, Vec x, Vec f);
PETSC_EXTERN PetscErrorCode SNESComputeJacobian(SNES snes, Vec x, Mat A, Mat P);
PETSC_EXTERN PetscErrorCode SNESComputeObjective(SNES snes, Vec x, PetscReal *value);
PETSC_EXTERN PetscErrorCode SNESComputeNGS(SNES snes, Vec b, Vec x);

/* Jacobians by differences: column by column, or by colours. The second takes a MatFDColoring as
   its context or, given NULL, colours the DM's grid or else P's pattern. */
PETSC_EXTERN SNESJacobianFn SNESComputeJacobianDefault;
PETSC_EXTERN SNESJacobianFn SNESComputeJacobianDefaultColor;
/* A matrix-free Jacobian of the solver's function, and a Jacobian callback that does no more. */
PETSC_EXTERN PetscErrorCode MatCreateSNESMF(SNES snes, Mat *J);
PETSC_EXTERN SNESJacobianFn MatMFFDComputeJacobian;
/* Matrix-free products, with the preconditioner built as before (mf_operator) or with none (mf). */
PETSC_EXTERN PetscErrorCode SNESSetUseMatrixFree(SNES snes, PetscBool mf_operator, PetscBool mf);
PETSC_EXTERN PetscErrorCode SNESGetUseMatrixFree(SNES snes, PetscBool *mf_operator, PetscBool *mf);

/* Rebuild every `lag` steps; -1 is never, and -2 is once more and then never. The count starts
   afresh in each solve unless it persists. */
PETSC_EXTERN PetscErrorCode SNESSetLagJacobian(SNES snes, PetscInt lag);
PETSC_EXTERN PetscErrorCode SNESGetLagJacobian(SNES snes, PetscInt *lag);
PETSC_EXTERN PetscErrorCode SNESSetLagPreconditioner(SNES snes, PetscInt lag);
PETSC_EXTERN PetscErrorCode SNESGetLagPreconditioner(SNES snes, PetscInt *lag);
PETSC_EXTERN PetscErrorCode SNESSetLagJacobianPersists(SNES snes, PetscBool persists);
PETSC_EXTERN PetscErrorCode SNESSetLagPreconditionerPersists(SNES snes, PetscBool persists);
/* Eisenstat and Walker's choice of the linear tolerance. */
PETSC_EXTERN PetscErrorCode SNESKSPSetUseEW(SNES snes, PetscBool use);
PETSC_EXTERN PetscErrorCode SNESKSPGetUseEW(SNES snes, PetscBool *use);
PETSC_EXTERN PetscErrorCode SNESKSPSetParametersEW(SNES snes, PetscInt version, PetscReal rtol_0,
                                                   PetscReal rtol_max, PetscReal gamma,
                                                   PetscReal alpha, PetscReal alpha2,
                                                   PetscReal threshold);
/* Refines the DM this many times, solving on each grid. SNESGetSolution then gives the result. */
PETSC_EXTERN PetscErrorCode SNESSetGridSequence(SNES snes, PetscInt steps);
PETSC_EXTERN PetscErrorCode SNESGetGridSequence(SNES snes, PetscInt *steps);

/* When to stop. PETSC_CURRENT keeps a value, and PETSC_DETERMINE restores the type's default. */
PETSC_EXTERN PetscErrorCode SNESSetTolerances(SNES snes, PetscReal atol, PetscReal rtol,
                                              PetscReal stol, PetscInt max_it, PetscInt max_funcs);
PETSC_EXTERN PetscErrorCode SNESGetTolerances(SNES snes, PetscReal *atol, PetscReal *rtol,
                                              PetscReal *stol, PetscInt *max_it,
                                              PetscInt *max_funcs);
PETSC_EXTERN PetscErrorCode SNESSetDivergenceTolerance(SNES snes, PetscReal divtol);
PETSC_EXTERN PetscErrorCode SNESGetDivergenceTolerance(SNES snes, PetscReal *divtol);
PETSC_EXTERN PetscErrorCode SNESSetForceIteration(SNES snes, PetscBool force);
PETSC_EXTERN PetscErrorCode SNESGetForceIteration(SNES snes, PetscBool *force);
PETSC_EXTERN PetscErrorCode SNESSetMaxNonlinearStepFailures(SNES snes, PetscInt count);
PETSC_EXTERN PetscErrorCode SNESGetMaxNonlinearStepFailures(SNES snes, PetscInt *count);
PETSC_EXTERN PetscErrorCode SNESSetMaxLinearSolveFailures(SNES snes, PetscInt count);
PETSC_EXTERN PetscErrorCode SNESGetMaxLinearSolveFailures(SNES snes, PetscInt *count);
PETSC_EXTERN PetscErrorCode SNESSetNormSchedule(SNES snes, SNESNormSchedule schedule);
PETSC_EXTERN PetscErrorCode SNESGetNormSchedule(SNES snes, SNESNormSchedule *schedule);
PETSC_EXTERN PetscErrorCode SNESSetErrorIfNotConverged(SNES snes, PetscBool error);
PETSC_EXTERN PetscErrorCode SNESGetErrorIfNotConverged(SNES snes, PetscBool *error);
PETSC_EXTERN PetscErrorCode SNESSetConvergenceTest(SNES snes, SNESConvergenceTestFn *test,
                                                   void *ctx, PetscCtxDestroyFn *destroy);
PETSC_EXTERN SNESConvergenceTestFn SNESConvergedDefault;
PETSC_EXTERN SNESConvergenceTestFn SNESConvergedSkip;

/* Watching a solve. */
PETSC_EXTERN PetscErrorCode SNESMonitorSet(SNES snes, SNESMonitorFn *monitor, void *ctx,
                                           PetscCtxDestroyFn *destroy);
PETSC_EXTERN PetscErrorCode SNESMonitorCancel(SNES snes);
PETSC_EXTERN PetscErrorCode SNESMonitor(SNES snes, PetscInt step, PetscReal fnorm);
PETSC_EXTERN PetscErrorCode SNESMonitorDefault(SNES snes, PetscInt step, PetscReal fnorm,
                                               PetscViewerAndFormat *output);
PETSC_EXTERN PetscErrorCode SNESConvergedReasonView(SNES snes, PetscViewer viewer);
PETSC_EXTERN PetscErrorCode SNESConvergedReasonViewSet(SNES snes,
                                                       PetscErrorCode (*view)(SNES, void *),
                                                       void *ctx, PetscCtxDestroyFn *destroy);
/* Records up to `size` residual norms and linear iteration counts in the caller's arrays, or in
   arrays of its own if `norms` is NULL. With `reset`, each solve starts the record again. */
PETSC_EXTERN PetscErrorCode SNESSetConvergenceHistory(SNES snes, PetscReal norms[], PetscInt its[],
                                                      PetscInt size, PetscBool reset);
PETSC_EXTERN PetscErrorCode SNESGetConvergenceHistory(SNES snes, PetscReal *norms[],
                                                      PetscInt *its[], PetscInt *count);

/* The state of the present or the last solve. */
PETSC_EXTERN PetscErrorCode SNESGetConvergedReason(SNES snes, SNESConvergedReason *reason);
PETSC_EXTERN PetscErrorCode SNESSetConvergedReason(SNES snes, SNESConvergedReason reason);
PETSC_EXTERN PetscErrorCode SNESGetConvergedReasonString(SNES snes, const char *reason[]);
PETSC_EXTERN PetscErrorCode SNESSetSolution(SNES snes, Vec x);
PETSC_EXTERN PetscErrorCode SNESGetSolution(SNES snes, Vec *x);
PETSC_EXTERN PetscErrorCode SNESGetSolutionUpdate(SNES snes, Vec *y);
PETSC_EXTERN PetscErrorCode SNESGetRhs(SNES snes, Vec *b);
PETSC_EXTERN PetscErrorCode SNESSetIterationNumber(SNES snes, PetscInt its);
PETSC_EXTERN PetscErrorCode SNESGetIterationNumber(SNES snes, PetscInt *its);
PETSC_EXTERN PetscErrorCode SNESGetFunctionNorm(SNES snes, PetscReal *norm);
PETSC_EXTERN PetscErrorCode SNESGetUpdateNorm(SNES snes, PetscReal *norm);
PETSC_EXTERN PetscErrorCode SNESGetSolutionNorm(SNES snes, PetscReal *norm);
PETSC_EXTERN PetscErrorCode SNESGetLinearSolveIterations(SNES snes, PetscInt *its);
PETSC_EXTERN PetscErrorCode SNESGetLinearSolveFailures(SNES snes, PetscInt *count);
PETSC_EXTERN PetscErrorCode SNESGetNonlinearStepFailures(SNES snes, PetscInt *count);
PETSC_EXTERN PetscErrorCode SNESGetNumberFunctionEvals(SNES snes, PetscInt *count);

/* What an SNESNGSFn should do: its sweeps, and the tolerances of its solve at each point. */
PETSC_EXTERN PetscErrorCode SNESNGSSetSweeps(SNES snes, PetscInt sweeps);
PETSC_EXTERN PetscErrorCode SNESNGSGetSweeps(SNES snes, PetscInt *sweeps);
PETSC_EXTERN PetscErrorCode SNESNGSSetTolerances(SNES snes, PetscReal atol, PetscReal rtol,
                                                 PetscReal stol, PetscInt max_it);
PETSC_EXTERN PetscErrorCode SNESNGSGetTolerances(SNES snes, PetscReal *atol, PetscReal *rtol,
                                                 PetscReal *stol, PetscInt *max_it);

/* A solver whose body is the user's. */
PETSC_EXTERN PetscErrorCode SNESShellSetSolve(SNES snes, PetscErrorCode (*solve)(SNES, Vec));
PETSC_EXTERN PetscErrorCode SNESShellSetContext(SNES snes, void *ctx);
PETSC_EXTERN PetscErrorCode SNESShellGetContext(SNES snes, void *ctx);

/* Bounds lower <= x <= upper, given or computed at set-up. They select vinewtonrsls. */
PETSC_EXTERN PetscErrorCode SNESVISetVariableBounds(SNES snes, Vec lower, Vec upper);
PETSC_EXTERN PetscErrorCode SNESVIGetVariableBounds(SNES snes, Vec *lower, Vec *upper);
PETSC_EXTERN PetscErrorCode SNESVISetComputeVariableBounds(SNES snes,
                                                           PetscErrorCode (*compute)(SNES, Vec,
                                                                                     Vec));

/* Line searches, which move x to x - lambda y. */
typedef const char *SNESLineSearchType;
#define SNESLINESEARCHBT "bt"
#define SNESLINESEARCHNONE "none"
#define SNESLINESEARCHBASIC "basic"
#define SNESLINESEARCHSECANT "secant"
#define SNESLINESEARCHL2 "l2"
#define SNESLINESEARCHCP "cp"
#define SNES_LINESEARCH_ORDER_LINEAR 1
#define SNES_LINESEARCH_ORDER_QUADRATIC 2
#define SNES_LINESEARCH_ORDER_CUBIC 3

typedef enum {
  SNES_LINESEARCH_SUCCEEDED,
  SNES_LINESEARCH_FAILED_NANORINF,
  SNES_LINESEARCH_FAILED_FUNCTION_DOMAIN,
  SNES_LINESEARCH_FAILED_OBJECTIVE_DOMAIN,
  SNES_LINESEARCH_FAILED_JACOBIAN_DOMAIN,
  SNES_LINESEARCH_FAILED_REDUCT,
  SNES_LINESEARCH_FAILED_USER,
  SNES_LINESEARCH_FAILED_FUNCTION
} SNESLineSearchReason;

/* A pre-check may alter the direction y; a post-check may alter y or the new iterate w. */
typedef PetscErrorCode SNESLineSearchPreCheckFn(SNESLineSearch search, Vec x, Vec y,
                                                PetscBool *changed_y, void *ctx);
typedef PetscErrorCode SNESLineSearchPostCheckFn(SNESLineSearch search, Vec x, Vec y, Vec w,
                                                 PetscBool *changed_y, PetscBool *changed_w,
                                                 void *ctx);
PETSC_EXTERN PetscErrorCode SNESLineSearchSetPreCheck(SNESLineSearch search,
                                                      SNESLineSearchPreCheckFn *check, void *ctx);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetPreCheck(SNESLineSearch search,
                                                      SNESLineSearchPreCheckFn **check, void *ctx);
PETSC_EXTERN PetscErrorCode SNESLineSearchSetPostCheck(SNESLineSearch search,
                                                       SNESLineSearchPostCheckFn *check, void *ctx);
/* Rescales a step that is nearly parallel to the last one. ctx points to the angle, in degrees. */
PETSC_EXTERN SNESLineSearchPreCheckFn SNESLineSearchPreCheckPicard;
PETSC_EXTERN PetscErrorCode SNESLineSearchSetType(SNESLineSearch search, SNESLineSearchType type);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetType(SNESLineSearch search, SNESLineSearchType *type);
PETSC_EXTERN PetscErrorCode SNESLineSearchSetFromOptions(SNESLineSearch search);
PETSC_EXTERN PetscErrorCode SNESLineSearchView(SNESLineSearch search, PetscViewer viewer);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetSNES(SNESLineSearch search, SNES *snes);
/* The first lambda to try, and the order of the model that proposes the next. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetDamping(SNESLineSearch search, PetscReal damping);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetDamping(SNESLineSearch search, PetscReal *damping);
PETSC_EXTERN PetscErrorCode SNESLineSearchSetOrder(SNESLineSearch search, PetscInt order);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetOrder(SNESLineSearch search, PetscInt *order);
PETSC_EXTERN PetscErrorCode SNESLineSearchSetTolerances(SNESLineSearch search, PetscReal min_lambda,
                                                        PetscReal max_lambda, PetscReal rtol,
                                                        PetscReal atol, PetscReal ltol,
                                                        PetscInt max_it);
/* Searches from x, whose residual is f, and updates x, f and *fnorm. */
PETSC_EXTERN PetscErrorCode SNESLineSearchApply(SNESLineSearch search, Vec x, Vec f,
                                                PetscReal *fnorm, Vec y);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetLambda(SNESLineSearch search, PetscReal *lambda);
PETSC_EXTERN PetscErrorCode SNESLineSearchGetReason(SNESLineSearch search,
                                                    SNESLineSearchReason *reason);
PETSC_EXTERN PetscErrorCode SNESLineSearchSetReason(SNESLineSearch search,
                                                    SNESLineSearchReason reason);
