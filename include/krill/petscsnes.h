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
#define SNESQN "qn"
#define SNESANDERSON "anderson"
#define SNESVINEWTONSSLS "vinewtonssls"
#define SNESNGS "ngs"
#define SNESFAS "fas"
#define SNESSHELL "shell"
#define SNESAUTO "auto"
/* Not provided: asking for one is an error that names the nearest of ours. */
#define SNESNCG "ncg"
#define SNESNASM "nasm"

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

/* Makes a nonlinear solver. */
PETSC_EXTERN PetscErrorCode SNESCreate(MPI_Comm comm, SNES *snes);
/* Releases a solver, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode SNESDestroy(SNES *snes);
/* Drops the vectors, matrices and work space, and keeps the settings and callbacks. */
PETSC_EXTERN PetscErrorCode SNESReset(SNES snes);
/* Chooses the method; it is newtonls unless set. */
PETSC_EXTERN PetscErrorCode SNESSetType(SNES snes, SNESType type);
/* Gives the name of the method. */
PETSC_EXTERN PetscErrorCode SNESGetType(SNES snes, SNESType *type);
/* Adds a type. `create` starts from a shell solver, and gives it a body with SNESShellSetSolve or
   turns it into another type with SNESSetType. */
PETSC_EXTERN PetscErrorCode SNESRegister(const char name[], PetscErrorCode (*create)(SNES));
/* Sets the prefix of the options of the solver and its parts. */
PETSC_EXTERN PetscErrorCode SNESSetOptionsPrefix(SNES snes, const char prefix[]);
/* Adds to the end of that prefix. */
PETSC_EXTERN PetscErrorCode SNESAppendOptionsPrefix(SNES snes, const char prefix[]);
/* Gives the prefix of the solver's options, or NULL. */
PETSC_EXTERN PetscErrorCode SNESGetOptionsPrefix(SNES snes, const char *prefix[]);
/* Reads the options of the solver, its line search and its linear solver. */
PETSC_EXTERN PetscErrorCode SNESSetFromOptions(SNES snes);
/* Makes the work space and the matrices now, and not in the next solve. */
PETSC_EXTERN PetscErrorCode SNESSetUp(SNES snes);
/* Solves F(x) = b from the guess in x. b may be NULL for zero, and x too if there is a DM. */
PETSC_EXTERN PetscErrorCode SNESSolve(SNES snes, Vec b, Vec x);
/* Prints the solver's settings. A NULL viewer is standard output. */
PETSC_EXTERN PetscErrorCode SNESView(SNES snes, PetscViewer viewer);
/* Prints them if the option `name` is given. */
PETSC_EXTERN PetscErrorCode SNESViewFromOptions(SNES snes, PetscObject object, const char name[]);

/* Sets the DM that gives vectors, matrices and coarser grids, and that holds the callbacks. */
PETSC_EXTERN PetscErrorCode SNESSetDM(SNES snes, DM dm);
/* Gives the DM, which has no grid unless one was set. */
PETSC_EXTERN PetscErrorCode SNESGetDM(SNES snes, DM *dm);
/* Gives the linear solver. */
PETSC_EXTERN PetscErrorCode SNESGetKSP(SNES snes, KSP *ksp);
/* Gives the line search. */
PETSC_EXTERN PetscErrorCode SNESGetLineSearch(SNES snes, SNESLineSearch *search);

/* The nonlinear preconditioner N. On the right it improves each iterate; on the left the solver
   works on x - N(x) in place of F(x). */
PETSC_EXTERN PetscErrorCode SNESSetNPC(SNES snes, SNES npc);
/* Gives the nonlinear preconditioner, and makes one if there is none. */
PETSC_EXTERN PetscErrorCode SNESGetNPC(SNES snes, SNES *npc);
/* Tells whether there is a nonlinear preconditioner. */
PETSC_EXTERN PetscErrorCode SNESHasNPC(SNES snes, PetscBool *has);
/* Chooses the side of the nonlinear preconditioner. */
PETSC_EXTERN PetscErrorCode SNESSetNPCSide(SNES snes, PCSide side);
/* Gives the side of the nonlinear preconditioner. */
PETSC_EXTERN PetscErrorCode SNESGetNPCSide(SNES snes, PCSide *side);

/* Sets the callback for F(x), and a vector for its value. A NULL argument leaves that part as it
   is. */
PETSC_EXTERN PetscErrorCode SNESSetFunction(SNES snes, Vec f, SNESFunctionFn *function, void *ctx);
/* Gives the vector of F(x), the callback and its context. Any may be NULL. */
PETSC_EXTERN PetscErrorCode SNESGetFunction(SNES snes, Vec *f, SNESFunctionFn **function,
                                            void *ctx);
/* Sets the Jacobian A, the matrix P for its preconditioner, and the callback that fills them.
   Without a callback, finite differences do. */
PETSC_EXTERN PetscErrorCode SNESSetJacobian(SNES snes, Mat A, Mat P, SNESJacobianFn *jacobian,
                                            void *ctx);
/* Gives the two matrices, the callback and its context. Any may be NULL. */
PETSC_EXTERN PetscErrorCode SNESGetJacobian(SNES snes, Mat *A, Mat *P, SNESJacobianFn **jacobian,
                                            void *ctx);
/* A function whose gradient is F, for line searches and trust regions to minimise. */
PETSC_EXTERN PetscErrorCode SNESSetObjective(SNES snes, SNESObjectiveFn *objective, void *ctx);
/* Gives the objective and its context. */
PETSC_EXTERN PetscErrorCode SNESGetObjective(SNES snes, SNESObjectiveFn **objective, void *ctx);
/* A function for SNESSetFunction: the gradient of the objective, by differences. It is slow. */
PETSC_EXTERN SNESFunctionFn SNESObjectiveComputeFunctionDefaultFD;
/* Nonlinear Gauss-Seidel sweeps for F(x) = b, where b may be NULL. */
PETSC_EXTERN PetscErrorCode SNESSetNGS(SNES snes, SNESNGSFn *sweep, void *ctx);
/* Gives the Gauss-Seidel callback and its context. */
PETSC_EXTERN PetscErrorCode SNESGetNGS(SNES snes, SNESNGSFn **sweep, void *ctx);
/* The problem A(x) x = b(x), solved by freezing A and b at each iterate. */
PETSC_EXTERN PetscErrorCode SNESSetPicard(SNES snes, Vec f, SNESFunctionFn *b, Mat A, Mat P,
                                          SNESJacobianFn *matrix, void *ctx);
/* The function that SNESSetPicard installs: A(x) x - b(x). */
PETSC_EXTERN SNESFunctionFn SNESPicardComputeFunction;
/* The Jacobian callback that SNESSetPicard installs: A(x). */
PETSC_EXTERN SNESJacobianFn SNESPicardComputeJacobian;
/* Sets a callback that fills in x at the start of each solve. */
PETSC_EXTERN PetscErrorCode SNESSetComputeInitialGuess(SNES snes, SNESInitialGuessFn *guess,
                                                       void *ctx);
/* Sets a function that is called at the start of each step. */
PETSC_EXTERN PetscErrorCode SNESSetUpdate(SNES snes, SNESUpdateFn *update);
/* Keeps a pointer for the program. An inner solver that has none sees that of the outer one. */
PETSC_EXTERN PetscErrorCode SNESSetApplicationContext(SNES snes, void *ctx);
/* Gives the program's pointer back. */
PETSC_EXTERN PetscErrorCode SNESGetApplicationContext(SNES snes, void *ctx);
/* Sets a function that makes that pointer at set-up, anew on each grid of a sequence. */
PETSC_EXTERN PetscErrorCode SNESSetComputeApplicationContext(
    SNES snes, PetscErrorCode (*compute)(SNES, void *), PetscCtxDestroyFn *destroy);
/* Lets the function say, on any rank, that x lies outside its domain. */
PETSC_EXTERN PetscErrorCode SNESSetFunctionDomainError(SNES snes);
/* Lets the objective say, on any rank, that x lies outside its domain. */
PETSC_EXTERN PetscErrorCode SNESSetObjectiveDomainError(SNES snes);
/* Lets the Jacobian callback say, on any rank, that x lies outside its domain. */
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
/* Sets a callback for F(x) on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDASNESSetFunctionLocal(DM da, InsertMode mode,
                                                     DMDASNESFunctionFn *function, void *ctx);
/* Sets a callback for the Jacobian's rows on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDASNESSetJacobianLocal(DM da, DMDASNESJacobianFn *jacobian,
                                                     void *ctx);
/* Sets a callback for a rank's share of the objective; the shares are summed. */
PETSC_EXTERN PetscErrorCode DMDASNESSetObjectiveLocal(DM da, DMDASNESObjectiveFn *objective,
                                                      void *ctx);
/* Sets callbacks for b(x) and A(x) of a Picard iteration, on a rank's part of the grid. */
PETSC_EXTERN PetscErrorCode DMDASNESSetPicardLocal(DM da, InsertMode mode, DMDASNESFunctionFn *b,
                                                   DMDASNESJacobianFn *matrix, void *ctx);

/* Evaluates F(x), less the right-hand side. */
PETSC_EXTERN PetscErrorCode SNESComputeFunction(SNES snes, Vec x, Vec f);
/* Fills the two matrices at x. */
PETSC_EXTERN PetscErrorCode SNESComputeJacobian(SNES snes, Vec x, Mat A, Mat P);
/* Evaluates the objective at x. */
PETSC_EXTERN PetscErrorCode SNESComputeObjective(SNES snes, Vec x, PetscReal *value);
/* Runs the program's Gauss-Seidel sweeps on x. */
PETSC_EXTERN PetscErrorCode SNESComputeNGS(SNES snes, Vec b, Vec x);

/* A Jacobian callback that takes finite differences column by column. */
PETSC_EXTERN SNESJacobianFn SNESComputeJacobianDefault;
/* A Jacobian callback that takes finite differences by colours: those of a MatFDColoring given
   as its context, or else of the DM's grid or P's pattern. */
PETSC_EXTERN SNESJacobianFn SNESComputeJacobianDefaultColor;
/* Makes a matrix-free Jacobian of the solver's function. */
PETSC_EXTERN PetscErrorCode MatCreateSNESMF(SNES snes, Mat *J);
/* A Jacobian callback that only moves a matrix-free Jacobian to x. */
PETSC_EXTERN SNESJacobianFn MatMFFDComputeJacobian;
/* Matrix-free products, with the preconditioner built as before (mf_operator) or with none (mf). */
PETSC_EXTERN PetscErrorCode SNESSetUseMatrixFree(SNES snes, PetscBool mf_operator, PetscBool mf);
/* Tells which kind of matrix-free product is in use. */
PETSC_EXTERN PetscErrorCode SNESGetUseMatrixFree(SNES snes, PetscBool *mf_operator, PetscBool *mf);

/* Rebuilds the Jacobian every `lag` steps; -1 is never, and -2 is once more and then never. */
PETSC_EXTERN PetscErrorCode SNESSetLagJacobian(SNES snes, PetscInt lag);
/* Gives how often the Jacobian is rebuilt. */
PETSC_EXTERN PetscErrorCode SNESGetLagJacobian(SNES snes, PetscInt *lag);
/* Rebuilds the preconditioner every `lag` steps; -1 is never, and -2 is once more and then
   never. */
PETSC_EXTERN PetscErrorCode SNESSetLagPreconditioner(SNES snes, PetscInt lag);
/* Gives how often the preconditioner is rebuilt. */
PETSC_EXTERN PetscErrorCode SNESGetLagPreconditioner(SNES snes, PetscInt *lag);
/* Sets whether the Jacobian's count of steps goes on from one solve to the next. */
PETSC_EXTERN PetscErrorCode SNESSetLagJacobianPersists(SNES snes, PetscBool persists);
/* Sets whether the preconditioner's count of steps goes on from one solve to the next. */
PETSC_EXTERN PetscErrorCode SNESSetLagPreconditionerPersists(SNES snes, PetscBool persists);
/* Sets whether the linear tolerance follows Eisenstat and Walker's formulas. */
PETSC_EXTERN PetscErrorCode SNESKSPSetUseEW(SNES snes, PetscBool use);
/* Tells whether the linear tolerance follows Eisenstat and Walker's formulas. */
PETSC_EXTERN PetscErrorCode SNESKSPGetUseEW(SNES snes, PetscBool *use);
/* Sets the version and the parameters of those formulas. */
PETSC_EXTERN PetscErrorCode SNESKSPSetParametersEW(SNES snes, PetscInt version, PetscReal rtol_0,
                                                   PetscReal rtol_max, PetscReal gamma,
                                                   PetscReal alpha, PetscReal alpha2,
                                                   PetscReal threshold);
/* Refines the DM this many times, solving on each grid. SNESGetSolution then gives the result. */
PETSC_EXTERN PetscErrorCode SNESSetGridSequence(SNES snes, PetscInt steps);
/* Gives how many times a solve refines the DM. */
PETSC_EXTERN PetscErrorCode SNESGetGridSequence(SNES snes, PetscInt *steps);

/* When to stop. PETSC_CURRENT keeps a value, and PETSC_DETERMINE restores the type's default. */
PETSC_EXTERN PetscErrorCode SNESSetTolerances(SNES snes, PetscReal atol, PetscReal rtol,
                                              PetscReal stol, PetscInt max_it, PetscInt max_funcs);
/* Gives the tolerances and the limits. Any may be NULL. */
PETSC_EXTERN PetscErrorCode SNESGetTolerances(SNES snes, PetscReal *atol, PetscReal *rtol,
                                              PetscReal *stol, PetscInt *max_it,
                                              PetscInt *max_funcs);
/* Sets the growth of the residual's norm at which a solve fails. */
PETSC_EXTERN PetscErrorCode SNESSetDivergenceTolerance(SNES snes, PetscReal divtol);
/* Gives the growth of the residual's norm at which a solve fails. */
PETSC_EXTERN PetscErrorCode SNESGetDivergenceTolerance(SNES snes, PetscReal *divtol);
/* Sets whether a solve takes a step even if the guess meets atol. */
PETSC_EXTERN PetscErrorCode SNESSetForceIteration(SNES snes, PetscBool force);
/* Tells whether a solve always takes a step. */
PETSC_EXTERN PetscErrorCode SNESGetForceIteration(SNES snes, PetscBool *force);
/* Sets how many failed line searches end a solve. */
PETSC_EXTERN PetscErrorCode SNESSetMaxNonlinearStepFailures(SNES snes, PetscInt count);
/* Gives how many failed line searches end a solve. */
PETSC_EXTERN PetscErrorCode SNESGetMaxNonlinearStepFailures(SNES snes, PetscInt *count);
/* Sets how many failed linear solves end a solve. */
PETSC_EXTERN PetscErrorCode SNESSetMaxLinearSolveFailures(SNES snes, PetscInt count);
/* Gives how many failed linear solves end a solve. */
PETSC_EXTERN PetscErrorCode SNESGetMaxLinearSolveFailures(SNES snes, PetscInt *count);
/* Sets at which steps the residual's norm is computed. */
PETSC_EXTERN PetscErrorCode SNESSetNormSchedule(SNES snes, SNESNormSchedule schedule);
/* Gives at which steps the residual's norm is computed. */
PETSC_EXTERN PetscErrorCode SNESGetNormSchedule(SNES snes, SNESNormSchedule *schedule);
/* Sets whether a failed solve raises an error. */
PETSC_EXTERN PetscErrorCode SNESSetErrorIfNotConverged(SNES snes, PetscBool error);
/* Tells whether a failed solve raises an error. */
PETSC_EXTERN PetscErrorCode SNESGetErrorIfNotConverged(SNES snes, PetscBool *error);
/* Replaces the test on the tolerances. `destroy`, if not NULL, frees the context. */
PETSC_EXTERN PetscErrorCode SNESSetConvergenceTest(SNES snes, SNESConvergenceTestFn *test,
                                                   void *ctx, PetscCtxDestroyFn *destroy);
/* The default convergence test, on the tolerances. */
PETSC_EXTERN SNESConvergenceTestFn SNESConvergedDefault;
/* A convergence test that only counts steps. */
PETSC_EXTERN SNESConvergenceTestFn SNESConvergedSkip;

/* Adds a function that is called at each step. */
PETSC_EXTERN PetscErrorCode SNESMonitorSet(SNES snes, SNESMonitorFn *monitor, void *ctx,
                                           PetscCtxDestroyFn *destroy);
/* Removes all monitors. */
PETSC_EXTERN PetscErrorCode SNESMonitorCancel(SNES snes);
/* Calls the monitors, for a solver of the program's own. */
PETSC_EXTERN PetscErrorCode SNESMonitor(SNES snes, PetscInt step, PetscReal fnorm);
/* The monitor of -snes_monitor, which prints the step and its norm. */
PETSC_EXTERN PetscErrorCode SNESMonitorDefault(SNES snes, PetscInt step, PetscReal fnorm,
                                               PetscViewerAndFormat *output);
/* The same as SNESMonitorDefault, as it now is in PETSc. */
PETSC_EXTERN PetscErrorCode SNESMonitorDefaultShort(SNES snes, PetscInt step, PetscReal fnorm,
                                                    PetscViewerAndFormat *output);
/* The older name of SNESConvergedReasonView. */
#define SNESReasonView SNESConvergedReasonView
/* Prints how the last solve ended. */
PETSC_EXTERN PetscErrorCode SNESConvergedReasonView(SNES snes, PetscViewer viewer);
/* Adds a function that is called after each solve. */
PETSC_EXTERN PetscErrorCode SNESConvergedReasonViewSet(SNES snes,
                                                       PetscErrorCode (*view)(SNES, void *),
                                                       void *ctx, PetscCtxDestroyFn *destroy);
/* Records up to `size` residual norms and linear iteration counts in the caller's arrays, or in
   arrays of its own if `norms` is NULL. With `reset`, each solve starts the record again. */
PETSC_EXTERN PetscErrorCode SNESSetConvergenceHistory(SNES snes, PetscReal norms[], PetscInt its[],
                                                      PetscInt size, PetscBool reset);
/* Gives the recorded norms and linear iterations, and their number. */
PETSC_EXTERN PetscErrorCode SNESGetConvergenceHistory(SNES snes, PetscReal *norms[],
                                                      PetscInt *its[], PetscInt *count);

/* Gives how the last solve ended. A program that reads this takes charge of a failure. */
PETSC_EXTERN PetscErrorCode SNESGetConvergedReason(SNES snes, SNESConvergedReason *reason);
/* Ends the present solve with this reason. */
PETSC_EXTERN PetscErrorCode SNESSetConvergedReason(SNES snes, SNESConvergedReason reason);
/* Gives the name of the reason. */
PETSC_EXTERN PetscErrorCode SNESGetConvergedReasonString(SNES snes, const char *reason[]);
/* Sets the vector that SNESSolve uses if it is given none. */
PETSC_EXTERN PetscErrorCode SNESSetSolution(SNES snes, Vec x);
/* Gives the x of the present or the last solve. */
PETSC_EXTERN PetscErrorCode SNESGetSolution(SNES snes, Vec *x);
/* Gives the last direction y; the step was along -y. */
PETSC_EXTERN PetscErrorCode SNESGetSolutionUpdate(SNES snes, Vec *y);
/* Gives the b of F(x) = b, or NULL. */
PETSC_EXTERN PetscErrorCode SNESGetRhs(SNES snes, Vec *b);
/* Sets the count of steps, for a solver of the program's own. */
PETSC_EXTERN PetscErrorCode SNESSetIterationNumber(SNES snes, PetscInt its);
/* Gives the steps of the present or the last solve. */
PETSC_EXTERN PetscErrorCode SNESGetIterationNumber(SNES snes, PetscInt *its);
/* Gives the residual's last norm. */
PETSC_EXTERN PetscErrorCode SNESGetFunctionNorm(SNES snes, PetscReal *norm);
/* Gives the norm of the last direction. */
PETSC_EXTERN PetscErrorCode SNESGetUpdateNorm(SNES snes, PetscReal *norm);
/* Gives the norm of x, as last computed. */
PETSC_EXTERN PetscErrorCode SNESGetSolutionNorm(SNES snes, PetscReal *norm);
/* Gives the linear iterations of all steps of the solve. */
PETSC_EXTERN PetscErrorCode SNESGetLinearSolveIterations(SNES snes, PetscInt *its);
/* Gives how many of the solve's linear solves failed. */
PETSC_EXTERN PetscErrorCode SNESGetLinearSolveFailures(SNES snes, PetscInt *count);
/* Gives how many of the solve's steps were rejected. */
PETSC_EXTERN PetscErrorCode SNESGetNonlinearStepFailures(SNES snes, PetscInt *count);
/* Gives how often the solve has evaluated F, finite differences apart. */
PETSC_EXTERN PetscErrorCode SNESGetNumberFunctionEvals(SNES snes, PetscInt *count);

/* Sets the Gauss-Seidel sweeps in each step. */
PETSC_EXTERN PetscErrorCode SNESNGSSetSweeps(SNES snes, PetscInt sweeps);
/* Gives the sweeps that a Gauss-Seidel callback should do. */
PETSC_EXTERN PetscErrorCode SNESNGSGetSweeps(SNES snes, PetscInt *sweeps);
/* Sets the tolerances of a Gauss-Seidel callback's solve at each point. */
PETSC_EXTERN PetscErrorCode SNESNGSSetTolerances(SNES snes, PetscReal atol, PetscReal rtol,
                                                 PetscReal stol, PetscInt max_it);
/* Gives the tolerances that a Gauss-Seidel callback should use at each point. */
PETSC_EXTERN PetscErrorCode SNESNGSGetTolerances(SNES snes, PetscReal *atol, PetscReal *rtol,
                                                 PetscReal *stol, PetscInt *max_it);

/* Gives a shell solver its body. */
PETSC_EXTERN PetscErrorCode SNESShellSetSolve(SNES snes, PetscErrorCode (*solve)(SNES, Vec));
/* Keeps a pointer for a shell solver's body. */
PETSC_EXTERN PetscErrorCode SNESShellSetContext(SNES snes, void *ctx);
/* Gives that pointer back. */
PETSC_EXTERN PetscErrorCode SNESShellGetContext(SNES snes, void *ctx);

/* Sets bounds lower <= x <= upper, and selects vinewtonrsls. */
PETSC_EXTERN PetscErrorCode SNESVISetVariableBounds(SNES snes, Vec lower, Vec upper);
/* Gives the bounds, or NULL. */
PETSC_EXTERN PetscErrorCode SNESVIGetVariableBounds(SNES snes, Vec *lower, Vec *upper);
/* Sets a callback that computes the bounds at set-up, and selects vinewtonrsls. */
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
/* Sets a function that may alter the direction before the search. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetPreCheck(SNESLineSearch search,
                                                      SNESLineSearchPreCheckFn *check, void *ctx);
/* Gives that function and its context. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetPreCheck(SNESLineSearch search,
                                                      SNESLineSearchPreCheckFn **check, void *ctx);
/* Sets a function that may alter the direction or the new iterate after the search. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetPostCheck(SNESLineSearch search,
                                                       SNESLineSearchPostCheckFn *check, void *ctx);
/* Rescales a step that is nearly parallel to the last one. ctx points to the angle, in degrees. */
PETSC_EXTERN SNESLineSearchPreCheckFn SNESLineSearchPreCheckPicard;
/* Chooses the line search. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetType(SNESLineSearch search, SNESLineSearchType type);
/* Gives the name of the line search. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetType(SNESLineSearch search, SNESLineSearchType *type);
/* Reads the -snes_linesearch_ options. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetFromOptions(SNESLineSearch search);
/* Prints the line search's settings. */
PETSC_EXTERN PetscErrorCode SNESLineSearchView(SNESLineSearch search, PetscViewer viewer);
/* Gives the solver that the line search belongs to. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetSNES(SNESLineSearch search, SNES *snes);
/* Sets the first lambda to try. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetDamping(SNESLineSearch search, PetscReal damping);
/* Gives the first lambda to try. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetDamping(SNESLineSearch search, PetscReal *damping);
/* Sets the order, 1 to 3, of the model from which bt takes its next lambda. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetOrder(SNESLineSearch search, PetscInt order);
/* Gives the order of that model. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetOrder(SNESLineSearch search, PetscInt *order);
/* Sets the bounds on lambda, the tolerances and the limit on tries. PETSC_CURRENT keeps a value. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetTolerances(SNESLineSearch search, PetscReal min_lambda,
                                                        PetscReal max_lambda, PetscReal rtol,
                                                        PetscReal atol, PetscReal ltol,
                                                        PetscInt max_it);
/* Searches from x, whose residual is f, and updates x, f and *fnorm. */
PETSC_EXTERN PetscErrorCode SNESLineSearchApply(SNESLineSearch search, Vec x, Vec f,
                                                PetscReal *fnorm, Vec y);
/* Runs the function of SNESLineSearchSetPreCheck, if there is one, on the step y from x. */
PETSC_EXTERN PetscErrorCode SNESLineSearchPreCheck(SNESLineSearch search, Vec x, Vec y,
                                                   PetscBool *changed);
/* Gives the lambda of the last search. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetLambda(SNESLineSearch search, PetscReal *lambda);
/* Gives how the last search ended. */
PETSC_EXTERN PetscErrorCode SNESLineSearchGetReason(SNESLineSearch search,
                                                    SNESLineSearchReason *reason);
/* Lets a pre-check or post-check make the search fail. */
PETSC_EXTERN PetscErrorCode SNESLineSearchSetReason(SNESLineSearch search,
                                                    SNESLineSearchReason reason);

/* The update of qn: L-BFGS, which needs a nearly symmetric Jacobian, or one of Broyden's two. */
typedef enum { SNES_QN_LBFGS, SNES_QN_BROYDEN, SNES_QN_BADBROYDEN } SNESQNType;
/* The inverse Jacobian that qn's updates start from. */
typedef enum {
  SNES_QN_SCALE_DEFAULT,
  SNES_QN_SCALE_NONE,
  SNES_QN_SCALE_SCALAR,
  SNES_QN_SCALE_DIAGONAL,
  SNES_QN_SCALE_JACOBIAN
} SNESQNScaleType;
/* When qn forgets its updates. */
typedef enum {
  SNES_QN_RESTART_DEFAULT,
  SNES_QN_RESTART_NONE,
  SNES_QN_RESTART_POWELL,
  SNES_QN_RESTART_PERIODIC
} SNESQNRestartType;
PETSC_EXTERN const char *const SNESQNTypes[];
PETSC_EXTERN const char *const SNESQNScaleTypes[];
PETSC_EXTERN const char *const SNESQNRestartTypes[];
/* Chooses the update of qn. */
PETSC_EXTERN PetscErrorCode SNESQNSetType(SNES snes, SNESQNType type);
/* Chooses the inverse Jacobian that qn's updates start from. */
PETSC_EXTERN PetscErrorCode SNESQNSetScaleType(SNES snes, SNESQNScaleType type);
/* Chooses when qn forgets its updates. */
PETSC_EXTERN PetscErrorCode SNESQNSetRestartType(SNES snes, SNESQNRestartType type);

/* When anderson and ngmres forget their iterates: never, regularly, or after poor steps. */
typedef enum {
  SNES_NGMRES_RESTART_NONE,
  SNES_NGMRES_RESTART_PERIODIC,
  SNES_NGMRES_RESTART_DIFFERENCE
} SNESNGMRESRestartType;
PETSC_EXTERN const char *const SNESNGMRESRestartTypes[];
/* Chooses when anderson or ngmres forgets its iterates. */
PETSC_EXTERN PetscErrorCode SNESNGMRESSetRestartType(SNES snes, SNESNGMRESRestartType type);
