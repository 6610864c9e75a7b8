/* Time steppers for F(t, u, u') = G(t, u). Without an implicit function F is u', and without a
   right-hand side G is zero. */
#pragma once

#include "petscsnes.h"

typedef struct _p_TS *TS;
typedef struct _p_TSAdapt *TSAdapt;

typedef const char *TSType;
#define TSEULER "euler"
#define TSRK "rk"
#define TSSSP "ssp"
#define TSBEULER "beuler"
#define TSCN "cn"
#define TSTHETA "theta"
#define TSBDF "bdf"
#define TSARKIMEX "arkimex"
#define TSROSW "rosw"
#define TSPSEUDO "pseudo"
/* Not provided: asking for one is an error that lists ours. */
#define TSALPHA "alpha"
#define TSGLEE "glee"
#define TSGLLE "glle"
#define TSSUNDIALS "sundials"

typedef const char *TSAdaptType;
#define TSADAPTNONE "none"
#define TSADAPTBASIC "basic"
#define TSADAPTDSP "dsp"
#define TSADAPTTSPSEUDO "tspseudo"

typedef enum { TS_LINEAR, TS_NONLINEAR } TSProblemType;

typedef enum {
  TS_EQ_UNSPECIFIED = -1,
  TS_EQ_EXPLICIT = 0,
  TS_EQ_ODE_EXPLICIT = 1,
  TS_EQ_DAE_SEMI_EXPLICIT_INDEX1 = 100,
  TS_EQ_DAE_SEMI_EXPLICIT_INDEX2 = 200,
  TS_EQ_DAE_SEMI_EXPLICIT_INDEX3 = 300,
  TS_EQ_DAE_SEMI_EXPLICIT_INDEXHI = 500,
  TS_EQ_IMPLICIT = 1000,
  TS_EQ_ODE_IMPLICIT = 1001,
  TS_EQ_DAE_IMPLICIT_INDEX1 = 1100,
  TS_EQ_DAE_IMPLICIT_INDEX2 = 1200,
  TS_EQ_DAE_IMPLICIT_INDEX3 = 1300,
  TS_EQ_DAE_IMPLICIT_INDEXHI = 1500
} TSEquationType;

typedef enum {
  TS_CONVERGED_ITERATING = 0,
  TS_CONVERGED_TIME = 1,
  TS_CONVERGED_ITS = 2,
  TS_CONVERGED_USER = 3,
  TS_CONVERGED_EVENT = 4,
  TS_CONVERGED_PSEUDO_FATOL = 5,
  TS_CONVERGED_PSEUDO_FRTOL = 6,
  TS_DIVERGED_NONLINEAR_SOLVE = -1,
  TS_DIVERGED_STEP_REJECTED = -2
} TSConvergedReason;
PETSC_EXTERN const char *const *TSConvergedReasons;

/* What the last step does about the final time. */
typedef enum {
  TS_EXACTFINALTIME_UNSPECIFIED,
  TS_EXACTFINALTIME_STEPOVER,
  TS_EXACTFINALTIME_INTERPOLATE,
  TS_EXACTFINALTIME_MATCHSTEP
} TSExactFinalTimeOption;
PETSC_EXTERN const char *const TSExactFinalTimeOptions[];

typedef PetscErrorCode TSRHSFunctionFn(TS ts, PetscReal t, Vec u, Vec g, void *ctx);
typedef PetscErrorCode TSRHSJacobianFn(TS ts, PetscReal t, Vec u, Mat A, Mat P, void *ctx);
typedef PetscErrorCode TSIFunctionFn(TS ts, PetscReal t, Vec u, Vec udot, Vec f, void *ctx);
typedef PetscErrorCode TSIJacobianFn(TS ts, PetscReal t, Vec u, Vec udot, PetscReal shift, Mat A,
                                     Mat P, void *ctx);
typedef PetscErrorCode TSSolutionFn(TS ts, PetscReal t, Vec u, void *ctx);
typedef PetscErrorCode TSMonitorFn(TS ts, PetscInt step, PetscReal t, Vec u, void *ctx);
/* The older names, which are pointers. */
typedef TSRHSFunctionFn *TSRHSFunction;
typedef TSRHSJacobianFn *TSRHSJacobian;
typedef TSIFunctionFn *TSIFunction;
typedef TSIJacobianFn *TSIJacobian;
typedef TSSolutionFn *TSSolutionFunction;

/* Makes a time stepper. */
PETSC_EXTERN PetscErrorCode TSCreate(MPI_Comm comm, TS *ts);
/* Releases a stepper, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode TSDestroy(TS *ts);
/* Drops the vectors, matrices and work space, and keeps the settings, callbacks and time. */
PETSC_EXTERN PetscErrorCode TSReset(TS ts);
/* Chooses the method. Unless set, it is beuler if there is an implicit function, or else euler. */
PETSC_EXTERN PetscErrorCode TSSetType(TS ts, TSType type);
/* Gives the name of the method. */
PETSC_EXTERN PetscErrorCode TSGetType(TS ts, TSType *type);
/* Sets the prefix of the options of the stepper and its solvers. */
PETSC_EXTERN PetscErrorCode TSSetOptionsPrefix(TS ts, const char prefix[]);
/* Adds to the end of that prefix. */
PETSC_EXTERN PetscErrorCode TSAppendOptionsPrefix(TS ts, const char prefix[]);
/* Gives the prefix of the stepper's options, or NULL. */
PETSC_EXTERN PetscErrorCode TSGetOptionsPrefix(TS ts, const char *prefix[]);
/* Reads the options of the stepper, its adaptor and its solvers. */
PETSC_EXTERN PetscErrorCode TSSetFromOptions(TS ts);
/* Makes the work space now, and not in the next step. */
PETSC_EXTERN PetscErrorCode TSSetUp(TS ts);
/* Marches u from the present time to the final time or step. u may be NULL after TSSetSolution. */
PETSC_EXTERN PetscErrorCode TSSolve(TS ts, Vec u);
/* Takes one step, with no monitors, events or step hooks. */
PETSC_EXTERN PetscErrorCode TSStep(TS ts);
/* Takes back the last step. */
PETSC_EXTERN PetscErrorCode TSRollBack(TS ts);
/* Tells whether the last step has been taken back. */
PETSC_EXTERN PetscErrorCode TSGetStepRollBack(TS ts, PetscBool *was_taken_back);
/* Makes the next step forget earlier ones, as it must after a jump in the equations. */
PETSC_EXTERN PetscErrorCode TSRestartStep(TS ts);
/* Gives the solution at a time within the last step. */
PETSC_EXTERN PetscErrorCode TSInterpolate(TS ts, PetscReal t, Vec u);
/* Prints the stepper's settings and counts. A NULL viewer is standard output. */
PETSC_EXTERN PetscErrorCode TSView(TS ts, PetscViewer viewer);
/* Prints them if the option `name` is given. */
PETSC_EXTERN PetscErrorCode TSViewFromOptions(TS ts, PetscObject object, const char name[]);

/* Sets the DM that gives vectors, matrices and coarser grids, and that holds the callbacks. */
PETSC_EXTERN PetscErrorCode TSSetDM(TS ts, DM dm);
/* Gives the DM, which has no grid unless one was set. */
PETSC_EXTERN PetscErrorCode TSGetDM(TS ts, DM *dm);
/* Gives the nonlinear solver of the implicit stages. */
PETSC_EXTERN PetscErrorCode TSGetSNES(TS ts, SNES *snes);
/* Gives its linear solver. */
PETSC_EXTERN PetscErrorCode TSGetKSP(TS ts, KSP *ksp);
/* Gives the adaptor, which chooses the steps. */
PETSC_EXTERN PetscErrorCode TSGetAdapt(TS ts, TSAdapt *adapt);
/* Keeps a pointer for the program's callbacks. */
PETSC_EXTERN PetscErrorCode TSSetApplicationContext(TS ts, void *ctx);
/* Gives that pointer. */
PETSC_EXTERN PetscErrorCode TSGetApplicationContext(TS ts, void *ctx);

/* Sets the callback for G(t, u). The vector r, which may be NULL, serves as work space. */
PETSC_EXTERN PetscErrorCode TSSetRHSFunction(TS ts, Vec r, TSRHSFunctionFn *function, void *ctx);
/* Gives that vector, the callback and its context. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TSGetRHSFunction(TS ts, Vec *r, TSRHSFunctionFn **function, void *ctx);
/* Sets the callback for dG/du, and its matrices, which the stepper itself never changes. */
PETSC_EXTERN PetscErrorCode TSSetRHSJacobian(TS ts, Mat A, Mat P, TSRHSJacobianFn *jacobian,
                                             void *ctx);
/* Gives those matrices, the callback and its context. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TSGetRHSJacobian(TS ts, Mat *A, Mat *P, TSRHSJacobianFn **jacobian,
                                             void *ctx);
/* Asks that the callback find dG/du as it left it, which it always does. */
PETSC_EXTERN PetscErrorCode TSRHSJacobianSetReuse(TS ts, PetscBool reuse);
/* Sets the callback for F(t, u, u'). The vector r, which may be NULL, serves as work space. */
PETSC_EXTERN PetscErrorCode TSSetIFunction(TS ts, Vec r, TSIFunctionFn *function, void *ctx);
/* Gives that vector, the callback and its context. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TSGetIFunction(TS ts, Vec *r, TSIFunctionFn **function, void *ctx);
/* Sets the callback for dF/du + shift dF/du', and its matrices. */
PETSC_EXTERN PetscErrorCode TSSetIJacobian(TS ts, Mat A, Mat P, TSIJacobianFn *jacobian, void *ctx);
/* Gives those matrices, the callback and its context. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TSGetIJacobian(TS ts, Mat *A, Mat *P, TSIJacobianFn **jacobian,
                                           void *ctx);
/* Sets the callback for an exact solution, with which -ts_monitor_error compares. */
PETSC_EXTERN PetscErrorCode TSSetSolutionFunction(TS ts, TSSolutionFn *function, void *ctx);
/* Calls it, if there is one. */
PETSC_EXTERN PetscErrorCode TSComputeSolutionFunction(TS ts, PetscReal t, Vec u);
/* Evaluates G(t, u). */
PETSC_EXTERN PetscErrorCode TSComputeRHSFunction(TS ts, PetscReal t, Vec u, Vec g);
/* Evaluates dG/du. */
PETSC_EXTERN PetscErrorCode TSComputeRHSJacobian(TS ts, PetscReal t, Vec u, Mat A, Mat P);
/* Evaluates F - G or, with `imex`, F alone. */
PETSC_EXTERN PetscErrorCode TSComputeIFunction(TS ts, PetscReal t, Vec u, Vec udot, Vec f,
                                               PetscBool imex);
/* Evaluates the shifted Jacobian of F - G or, with `imex`, of F alone. */
PETSC_EXTERN PetscErrorCode TSComputeIJacobian(TS ts, PetscReal t, Vec u, Vec udot, PetscReal shift,
                                               Mat A, Mat P, PetscBool imex);
/* A callback for G = A(t) u, where A is the matrix of TSSetRHSJacobian. */
PETSC_EXTERN PetscErrorCode TSComputeRHSFunctionLinear(TS ts, PetscReal t, Vec u, Vec g, void *ctx);
/* A callback for a dG/du that the program has assembled already. */
PETSC_EXTERN PetscErrorCode TSComputeRHSJacobianConstant(TS ts, PetscReal t, Vec u, Mat A, Mat P,
                                                         void *ctx);
/* A callback for F = M u', where M is the matrix of TSSetIJacobian at a shift of 1. */
PETSC_EXTERN PetscErrorCode TSComputeIFunctionLinear(TS ts, PetscReal t, Vec u, Vec udot, Vec f,
                                                     void *ctx);
/* A callback for F = M u', where the program has assembled M already. */
PETSC_EXTERN PetscErrorCode TSComputeIJacobianConstant(TS ts, PetscReal t, Vec u, Vec udot,
                                                       PetscReal shift, Mat A, Mat P, void *ctx);
/* A callback that asks for coloured finite differences. */
PETSC_EXTERN PetscErrorCode TSComputeIJacobianDefaultColor(TS ts, PetscReal t, Vec u, Vec udot,
                                                           PetscReal shift, Mat A, Mat P,
                                                           void *ctx);
/* The residual of the present stage, as a callback of its SNES. The context is the TS. */
PETSC_EXTERN PetscErrorCode SNESTSFormFunction(SNES snes, Vec u, Vec f, void *ts);
/* Its Jacobian. */
PETSC_EXTERN PetscErrorCode SNESTSFormJacobian(SNES snes, Vec u, Mat A, Mat P, void *ts);
/* Says whether the equations are linear in u, so that a stage needs one linear solve. */
PETSC_EXTERN PetscErrorCode TSSetProblemType(TS ts, TSProblemType type);
/* Gives what was said. */
PETSC_EXTERN PetscErrorCode TSGetProblemType(TS ts, TSProblemType *type);
/* Says that the Jacobians depend neither on t nor on u, so that they are made again only for a new
   shift, or after TSRestartStep or a new TSSolve. */
PETSC_EXTERN PetscErrorCode KrillTSSetConstantJacobian(TS ts, PetscBool is_constant);
/* Keeps the solution of each implicit stage within bounds. */
PETSC_EXTERN PetscErrorCode TSVISetVariableBounds(TS ts, Vec lower, Vec upper);
/* Says whether the equations have a mass matrix or algebraic constraints. */
PETSC_EXTERN PetscErrorCode TSSetEquationType(TS ts, TSEquationType type);
/* Gives what was said. */
PETSC_EXTERN PetscErrorCode TSGetEquationType(TS ts, TSEquationType *type);

/* Sets the vector that holds the initial state, and that the steps advance. */
PETSC_EXTERN PetscErrorCode TSSetSolution(TS ts, Vec u);
/* Gives that vector. */
PETSC_EXTERN PetscErrorCode TSGetSolution(TS ts, Vec *u);
/* Sets *count to 0, since no method here carries further solutions. u must be NULL. */
PETSC_EXTERN PetscErrorCode TSGetSolutionComponents(TS ts, PetscInt *count, Vec *u);
/* Sets *error to zeros, as PETSc does for methods that do not estimate the global error. */
PETSC_EXTERN PetscErrorCode TSGetTimeError(TS ts, PetscInt which, Vec *error);
/* Sets the present time. */
PETSC_EXTERN PetscErrorCode TSSetTime(TS ts, PetscReal t);
/* Gives the present time. */
PETSC_EXTERN PetscErrorCode TSGetTime(TS ts, PetscReal *t);
/* Gives the time at which the last step began. */
PETSC_EXTERN PetscErrorCode TSGetPrevTime(TS ts, PetscReal *t);
/* Gives the time at which TSSolve ended. */
PETSC_EXTERN PetscErrorCode TSGetSolveTime(TS ts, PetscReal *t);
/* Sets the size of the next step. */
PETSC_EXTERN PetscErrorCode TSSetTimeStep(TS ts, PetscReal dt);
/* Gives the size of the step in progress, or else of the next. */
PETSC_EXTERN PetscErrorCode TSGetTimeStep(TS ts, PetscReal *dt);
/* Sets the count of steps taken. */
PETSC_EXTERN PetscErrorCode TSSetStepNumber(TS ts, PetscInt steps);
/* Gives the count of steps taken. */
PETSC_EXTERN PetscErrorCode TSGetStepNumber(TS ts, PetscInt *steps);
/* Sets the final time. */
PETSC_EXTERN PetscErrorCode TSSetMaxTime(TS ts, PetscReal t);
/* Gives the final time. */
PETSC_EXTERN PetscErrorCode TSGetMaxTime(TS ts, PetscReal *t);
/* Sets the step number at which TSSolve ends. */
PETSC_EXTERN PetscErrorCode TSSetMaxSteps(TS ts, PetscInt steps);
/* Gives that number. */
PETSC_EXTERN PetscErrorCode TSGetMaxSteps(TS ts, PetscInt *steps);
/* Sets how many steps one call of TSSolve may take. */
PETSC_EXTERN PetscErrorCode TSSetRunSteps(TS ts, PetscInt steps);
/* Gives that number. */
PETSC_EXTERN PetscErrorCode TSGetRunSteps(TS ts, PetscInt *steps);
/* Says what the last step does about the final time. Unless set, it is shortened to match. */
PETSC_EXTERN PetscErrorCode TSSetExactFinalTime(TS ts, TSExactFinalTimeOption option);
/* Gives what was said. */
PETSC_EXTERN PetscErrorCode TSGetExactFinalTime(TS ts, TSExactFinalTimeOption *option);
/* The old way to call TSSetMaxSteps and TSSetMaxTime. */
PETSC_EXTERN PetscErrorCode TSSetDuration(TS ts, PetscInt steps, PetscReal t);
/* The old way to call TSSetTime and TSSetTimeStep. */
PETSC_EXTERN PetscErrorCode TSSetInitialTimeStep(TS ts, PetscReal t, PetscReal dt);
/* The old name of TSGetStepNumber. */
PETSC_EXTERN PetscErrorCode TSGetTimeStepNumber(TS ts, PetscInt *steps);

/* Sets times on which steps end, and at which TSSolve keeps a copy of the solution. */
PETSC_EXTERN PetscErrorCode TSSetEvaluationTimes(TS ts, PetscInt count, const PetscReal times[]);
/* Gives those times, in ascending order. */
PETSC_EXTERN PetscErrorCode TSGetEvaluationTimes(TS ts, PetscInt *count, const PetscReal *times[]);
/* Gives those that have been reached, with their solutions, which the stepper owns. */
PETSC_EXTERN PetscErrorCode TSGetEvaluationSolutions(TS ts, PetscInt *count,
                                                     const PetscReal *times[], Vec *solutions[]);
/* Sets evaluation times, of which the first is also the initial time and the last the final one. */
PETSC_EXTERN PetscErrorCode TSSetTimeSpan(TS ts, PetscInt count, const PetscReal times[]);
/* The old name of TSGetEvaluationTimes. */
PETSC_EXTERN PetscErrorCode TSGetTimeSpan(TS ts, PetscInt *count, const PetscReal *times[]);
/* The old way to call TSGetEvaluationSolutions. */
PETSC_EXTERN PetscErrorCode TSGetTimeSpanSolutions(TS ts, PetscInt *count, Vec *solutions[]);

/* Makes steps end where one of this rank's `count` indicators reaches zero: rising, falling or
   either, for a direction of 1, -1 or 0. All ranks then call `handler`, if it is not NULL. */
PETSC_EXTERN PetscErrorCode TSSetEventHandler(
    TS ts, PetscInt count, PetscInt direction[], PetscBool terminate[],
    PetscErrorCode (*indicator)(TS, PetscReal, Vec, PetscReal[], void *),
    PetscErrorCode (*handler)(TS, PetscInt, PetscInt[], PetscReal, Vec, PetscBool, void *),
    void *ctx);
/* Sets below what size an indicator is zero: one for all, or one for each if that is not NULL. */
PETSC_EXTERN PetscErrorCode TSSetEventTolerances(TS ts, PetscReal tolerance, PetscReal each[]);
/* Sets the first step after an event; PETSC_DECIDE completes the step that was cut short. */
PETSC_EXTERN PetscErrorCode TSSetPostEventStep(TS ts, PetscReal dt);
/* Sets the second step after an event; PETSC_DECIDE leaves it to the adaptor. */
PETSC_EXTERN PetscErrorCode TSSetPostEventSecondStep(TS ts, PetscReal dt);
/* Gives the count of this rank's indicators. */
PETSC_EXTERN PetscErrorCode TSGetNumEvents(TS ts, PetscInt *count);

/* Sets the tolerances for a step's error. A vector, if not NULL, has one for each unknown. */
PETSC_EXTERN PetscErrorCode TSSetTolerances(TS ts, PetscReal atol, Vec vatol, PetscReal rtol,
                                            Vec vrtol);
/* Gives the tolerances. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TSGetTolerances(TS ts, PetscReal *atol, Vec *vatol, PetscReal *rtol,
                                            Vec *vrtol);
/* Sets how often one step may be tried again; a negative count is no limit. */
PETSC_EXTERN PetscErrorCode TSSetMaxStepRejections(TS ts, PetscInt count);
/* Sets the count of failed stage solves that ends the march; a negative count is no limit. */
PETSC_EXTERN PetscErrorCode TSSetMaxSNESFailures(TS ts, PetscInt count);
/* Says whether a step that fails for good raises an error, as it does unless set. */
PETSC_EXTERN PetscErrorCode TSSetErrorIfStepFails(TS ts, PetscBool raise);
/* Sets a callback that says whether a state is allowed. If it is not, the step is tried shorter. */
PETSC_EXTERN PetscErrorCode TSSetFunctionDomainError(TS ts,
                                                     PetscErrorCode (*check)(TS, PetscReal, Vec,
                                                                             PetscBool *));
/* Calls it; without one, any state is allowed. */
PETSC_EXTERN PetscErrorCode TSFunctionDomainError(TS ts, PetscReal t, Vec u, PetscBool *allowed);
/* Gives why the march ended. */
PETSC_EXTERN PetscErrorCode TSGetConvergedReason(TS ts, TSConvergedReason *reason);
/* Ends the march from a hook or a monitor. */
PETSC_EXTERN PetscErrorCode TSSetConvergedReason(TS ts, TSConvergedReason reason);
/* Gives the count of nonlinear iterations. */
PETSC_EXTERN PetscErrorCode TSGetSNESIterations(TS ts, PetscInt *count);
/* Gives the count of linear iterations. */
PETSC_EXTERN PetscErrorCode TSGetKSPIterations(TS ts, PetscInt *count);
/* Gives the count of rejected steps. */
PETSC_EXTERN PetscErrorCode TSGetStepRejections(TS ts, PetscInt *count);
/* Gives the count of failed stage solves. */
PETSC_EXTERN PetscErrorCode TSGetSNESFailures(TS ts, PetscInt *count);

/* Sets a hook that TSSolve calls before each step. */
PETSC_EXTERN PetscErrorCode TSSetPreStep(TS ts, PetscErrorCode (*hook)(TS));
/* Sets a hook that is called before each stage, with its time. */
PETSC_EXTERN PetscErrorCode TSSetPreStage(TS ts, PetscErrorCode (*hook)(TS, PetscReal));
/* Sets a hook that is called after each stage, with its time, its index and the stages. */
PETSC_EXTERN PetscErrorCode TSSetPostStage(TS ts,
                                           PetscErrorCode (*hook)(TS, PetscReal, PetscInt, Vec *));
/* Sets a hook that TSSolve calls after each step, before it looks for events. */
PETSC_EXTERN PetscErrorCode TSSetPostEvaluate(TS ts, PetscErrorCode (*hook)(TS));
/* Sets a hook that TSSolve calls after each step that stands. */
PETSC_EXTERN PetscErrorCode TSSetPostStep(TS ts, PetscErrorCode (*hook)(TS));
/* Calls the hook of TSSetPreStep, for a program with its own loop. */
PETSC_EXTERN PetscErrorCode TSPreStep(TS ts);
/* Calls the hook of TSSetPostStep, for a program with its own loop. */
PETSC_EXTERN PetscErrorCode TSPostStep(TS ts);
/* Adds a function that sees the first state and that after each step. */
PETSC_EXTERN PetscErrorCode TSMonitorSet(TS ts, TSMonitorFn *monitor, void *ctx,
                                         PetscCtxDestroyFn *destroy);
/* Removes all monitors. */
PETSC_EXTERN PetscErrorCode TSMonitorCancel(TS ts);
/* Calls the monitors. */
PETSC_EXTERN PetscErrorCode TSMonitor(TS ts, PetscInt step, PetscReal t, Vec u);
/* The monitor of -ts_monitor. */
PETSC_EXTERN PetscErrorCode TSMonitorDefault(TS ts, PetscInt step, PetscReal t, Vec u,
                                             PetscViewerAndFormat *output);

/* Chooses how steps are adapted. Unless set, it is basic if the method adapts by default. */
PETSC_EXTERN PetscErrorCode TSAdaptSetType(TSAdapt adapt, TSAdaptType type);
/* Gives the name of the adaptor. */
PETSC_EXTERN PetscErrorCode TSAdaptGetType(TSAdapt adapt, TSAdaptType *type);
/* Sets the shortest and the longest step. */
PETSC_EXTERN PetscErrorCode TSAdaptSetStepLimits(TSAdapt adapt, PetscReal least, PetscReal most);
/* Gives them. Either may be NULL. */
PETSC_EXTERN PetscErrorCode TSAdaptGetStepLimits(TSAdapt adapt, PetscReal *least, PetscReal *most);
/* Sets the share of the predicted step that is taken, and a further factor after two rejections. */
PETSC_EXTERN PetscErrorCode TSAdaptSetSafety(TSAdapt adapt, PetscReal safety,
                                             PetscReal after_rejection);
/* Gives them. Either may be NULL. */
PETSC_EXTERN PetscErrorCode TSAdaptGetSafety(TSAdapt adapt, PetscReal *safety,
                                             PetscReal *after_rejection);
/* Sets the least and the greatest factor from one step to the next. */
PETSC_EXTERN PetscErrorCode TSAdaptSetClip(TSAdapt adapt, PetscReal least, PetscReal most);
/* Gives them. Either may be NULL. */
PETSC_EXTERN PetscErrorCode TSAdaptGetClip(TSAdapt adapt, PetscReal *least, PetscReal *most);
/* Sets the factor of a step whose solve failed, or that left the domain. */
PETSC_EXTERN PetscErrorCode TSAdaptSetScaleSolveFailed(TSAdapt adapt, PetscReal factor);
/* Sets how many steps after a failed solve may not grow. */
PETSC_EXTERN PetscErrorCode TSAdaptSetTimeStepIncreaseDelay(TSAdapt adapt, PetscInt steps);
/* Says that no step is to be rejected for its error. */
PETSC_EXTERN PetscErrorCode TSAdaptSetAlwaysAccept(TSAdapt adapt, PetscBool always);
/* Leaves entries of the solution that are smaller than this out of the error. */
PETSC_EXTERN PetscErrorCode TSAdaptSetMaxIgnore(TSAdapt adapt, PetscReal size);
/* Sets a second callback like that of TSSetFunctionDomainError. */
PETSC_EXTERN PetscErrorCode TSAdaptSetCheckStage(TSAdapt adapt,
                                                 PetscErrorCode (*check)(TSAdapt, TS, PetscReal,
                                                                         Vec, PetscBool *));
/* Turns the monitor of -ts_adapt_monitor on or off. */
PETSC_EXTERN PetscErrorCode TSAdaptSetMonitor(TSAdapt adapt, PetscBool on);
/* Chooses the filter of the type dsp by its name, such as PI42 or H211b. */
PETSC_EXTERN PetscErrorCode TSAdaptDSPSetFilter(TSAdapt adapt, const char name[]);
/* Makes that filter a controller with these integral, proportional and derivative gains. */
PETSC_EXTERN PetscErrorCode TSAdaptDSPSetPID(TSAdapt adapt, PetscReal i, PetscReal p, PetscReal d);
/* Prints the adaptor's settings. A NULL viewer is standard output. */
PETSC_EXTERN PetscErrorCode TSAdaptView(TSAdapt adapt, PetscViewer viewer);

/* Sets the theta of the theta method, in (0, 1]. */
PETSC_EXTERN PetscErrorCode TSThetaSetTheta(TS ts, PetscReal theta);
/* Gives it. */
PETSC_EXTERN PetscErrorCode TSThetaGetTheta(TS ts, PetscReal *theta);
/* Chooses the form that weighs the step's two ends, in place of the one with a stage between. */
PETSC_EXTERN PetscErrorCode TSThetaSetEndpoint(TS ts, PetscBool endpoint);
/* Tells which form is used. */
PETSC_EXTERN PetscErrorCode TSThetaGetEndpoint(TS ts, PetscBool *endpoint);

/* Sets the order of bdf, from 1 to 6. */
PETSC_EXTERN PetscErrorCode TSBDFSetOrder(TS ts, PetscInt order);
/* Gives it. */
PETSC_EXTERN PetscErrorCode TSBDFGetOrder(TS ts, PetscInt *order);

/* Sets the callback that gives the next step of pseudo, once the last has been taken. */
PETSC_EXTERN PetscErrorCode TSPseudoSetTimeStep(TS ts,
                                                PetscErrorCode (*choose)(TS, PetscReal *, void *),
                                                void *ctx);
/* The usual such callback, by which the step grows as the steady residual falls. */
PETSC_EXTERN PetscErrorCode TSPseudoTimeStepDefault(TS ts, PetscReal *dt, void *ctx);
/* Sets a further factor by which it grows. */
PETSC_EXTERN PetscErrorCode TSPseudoSetTimeStepIncrement(TS ts, PetscReal increment);
/* Sets the longest step that it gives. */
PETSC_EXTERN PetscErrorCode TSPseudoSetMaxTimeStep(TS ts, PetscReal dt);
/* Makes it scale the first step, and not the last. */
PETSC_EXTERN PetscErrorCode TSPseudoIncrementDtFromInitialDt(TS ts);
/* Sets a callback that sees each new state, and may refuse it and give a step to try instead. */
PETSC_EXTERN PetscErrorCode TSPseudoSetVerifyTimeStep(
    TS ts, PetscErrorCode (*verify)(TS, Vec, void *, PetscReal *, PetscBool *), void *ctx);

/* The methods rk, ssp, arkimex and rosw. */
#include "petsctsmethods.h"
/* Output and checkpoints. */
#include "petsctsio.h"
/* Callbacks on a rank's part of a grid. */
#include "petscdmdats.h"
