/* Minimisation of a smooth function, with or without bounds. See docs/optimization.md. */
#pragma once

#include <petscsnes.h>

typedef struct _p_Tao *Tao;
typedef struct _p_TaoLineSearch *TaoLineSearch;

typedef const char *TaoType;
#define TAOLMVM "lmvm"
#define TAOBLMVM "blmvm"
/* Not provided: asking for one is an error that names the nearest of ours. */
#define TAOCG "cg"
#define TAONLS "nls"
#define TAONTR "ntr"
#define TAOBNLS "bnls"
#define TAOBQNLS "bqnls"
#define TAOTRON "tron"

typedef const char *TaoLineSearchType;
#define TAOLINESEARCHMT "more-thuente"
#define TAOLINESEARCHARMIJO "armijo"
#define TAOLINESEARCHUNIT "unit"

typedef enum {
  TAO_CONTINUE_ITERATING = 0,
  TAO_CONVERGED_GATOL = 3,
  TAO_CONVERGED_GRTOL = 4,
  TAO_CONVERGED_GTTOL = 5,
  TAO_CONVERGED_STEPTOL = 6,
  TAO_CONVERGED_MINF = 7,
  TAO_CONVERGED_USER = 8,
  TAO_DIVERGED_MAXITS = -2,
  TAO_DIVERGED_NAN = -4,
  TAO_DIVERGED_MAXFCN = -5,
  TAO_DIVERGED_LS_FAILURE = -6,
  TAO_DIVERGED_TR_REDUCTION = -7,
  TAO_DIVERGED_USER = -8
} TaoConvergedReason;
PETSC_EXTERN const char *const *TaoConvergedReasons;

/* Makes a minimiser, of type lmvm. */
PETSC_EXTERN PetscErrorCode TaoCreate(MPI_Comm comm, Tao *tao);
/* Drops a reference, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode TaoDestroy(Tao *tao);
/* Chooses the method. */
PETSC_EXTERN PetscErrorCode TaoSetType(Tao tao, TaoType type);
/* Gives the method. */
PETSC_EXTERN PetscErrorCode TaoGetType(Tao tao, TaoType *type);
/* Reads the options that start with -tao_. */
PETSC_EXTERN PetscErrorCode TaoSetFromOptions(Tao tao);
/* Sets the prefix of its options. */
PETSC_EXTERN PetscErrorCode TaoSetOptionsPrefix(Tao tao, const char prefix[]);
/* Adds to the prefix of its options. */
PETSC_EXTERN PetscErrorCode TaoAppendOptionsPrefix(Tao tao, const char prefix[]);
/* Gives the prefix of its options. */
PETSC_EXTERN PetscErrorCode TaoGetOptionsPrefix(Tao tao, const char *prefix[]);
/* Keeps a pointer for the program. */
PETSC_EXTERN PetscErrorCode TaoSetApplicationContext(Tao tao, void *ctx);
/* Gives that pointer; `ctx` is the address of one. */
PETSC_EXTERN PetscErrorCode TaoGetApplicationContext(Tao tao, void *ctx);

/* Sets the vector that holds the guess, and then the solution. */
PETSC_EXTERN PetscErrorCode TaoSetSolution(Tao tao, Vec x);
/* Gives the vector that holds the solution. */
PETSC_EXTERN PetscErrorCode TaoGetSolution(Tao tao, Vec *x);
/* Sets the function that computes f(x), the same on all ranks, and its gradient. `g` may be NULL.
 */
PETSC_EXTERN PetscErrorCode TaoSetObjectiveAndGradient(
    Tao tao, Vec g, PetscErrorCode (*function)(Tao, Vec, PetscReal *, Vec, void *), void *ctx);
/* Sets a function that computes only f(x). */
PETSC_EXTERN PetscErrorCode
TaoSetObjective(Tao tao, PetscErrorCode (*function)(Tao, Vec, PetscReal *, void *), void *ctx);
/* Sets a function that computes only the gradient. `g` may be NULL. */
PETSC_EXTERN PetscErrorCode TaoSetGradient(Tao tao, Vec g,
                                           PetscErrorCode (*function)(Tao, Vec, Vec, void *),
                                           void *ctx);
/* Gives the gradient at the solution, and what TaoSetGradient set. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TaoGetGradient(Tao tao, Vec *g,
                                           PetscErrorCode (**function)(Tao, Vec, Vec, void *),
                                           void *ctx);
/* Offers a Hessian, which lmvm and blmvm do not use. */
PETSC_EXTERN PetscErrorCode TaoSetHessian(Tao tao, Mat H, Mat P,
                                          PetscErrorCode (*function)(Tao, Vec, Mat, Mat, void *),
                                          void *ctx);
/* Calls the program's objective at x. */
PETSC_EXTERN PetscErrorCode TaoComputeObjective(Tao tao, Vec x, PetscReal *f);
/* A function for TaoSetGradient: central differences, with two evaluations for each unknown. */
PETSC_EXTERN PetscErrorCode TaoDefaultComputeGradient(Tao tao, Vec x, Vec g, void *unused);
/* Calls the program's functions at x. */
PETSC_EXTERN PetscErrorCode TaoComputeObjectiveAndGradient(Tao tao, Vec x, PetscReal *f, Vec g);
/* Keeps x between two vectors. Either may be NULL, and entries may be infinite. */
PETSC_EXTERN PetscErrorCode TaoSetVariableBounds(Tao tao, Vec lower, Vec upper);
/* Sets a function that fills in the bounds before each solve. */
PETSC_EXTERN PetscErrorCode
TaoSetVariableBoundsRoutine(Tao tao, PetscErrorCode (*function)(Tao, Vec, Vec, void *), void *ctx);
/* Gives the bounds, or NULL for those that there are not. */
PETSC_EXTERN PetscErrorCode TaoGetVariableBounds(Tao tao, Vec *lower, Vec *upper);

/* Ends a solve when the gradient's norm is at most gatol, grtol |f|, or gttol times its first. */
PETSC_EXTERN PetscErrorCode TaoSetTolerances(Tao tao, PetscReal gatol, PetscReal grtol,
                                             PetscReal gttol);
/* Gives the tolerances. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TaoGetTolerances(Tao tao, PetscReal *gatol, PetscReal *grtol,
                                             PetscReal *gttol);
/* Ends a solve when f is at most this. */
PETSC_EXTERN PetscErrorCode TaoSetFunctionLowerBound(Tao tao, PetscReal fmin);
/* Gives the f at which a solve ends. */
PETSC_EXTERN PetscErrorCode TaoGetFunctionLowerBound(Tao tao, PetscReal *fmin);
/* Sets the most iterations (2000). */
PETSC_EXTERN PetscErrorCode TaoSetMaximumIterations(Tao tao, PetscInt count);
/* Gives the most iterations. */
PETSC_EXTERN PetscErrorCode TaoGetMaximumIterations(Tao tao, PetscInt *count);
/* Sets the most evaluations of f (4000). */
PETSC_EXTERN PetscErrorCode TaoSetMaximumFunctionEvaluations(Tao tao, PetscInt count);
/* Gives the most evaluations of f. */
PETSC_EXTERN PetscErrorCode TaoGetMaximumFunctionEvaluations(Tao tao, PetscInt *count);
/* Replaces the test that follows each iteration. It ends a solve with TaoSetConvergedReason. */
PETSC_EXTERN PetscErrorCode TaoSetConvergenceTest(Tao tao, PetscErrorCode (*test)(Tao, void *),
                                                  void *ctx);
/* The test that a program's own replaces, and may call. */
PETSC_EXTERN PetscErrorCode TaoDefaultConvergenceTest(Tao tao, void *unused);
/* Adds a function that runs at the guess and after each iteration. */
PETSC_EXTERN PetscErrorCode TaoMonitorSet(Tao tao, PetscErrorCode (*monitor)(Tao, void *),
                                          void *ctx, PetscCtxDestroyFn *destroy);
/* Removes all monitors. */
PETSC_EXTERN PetscErrorCode TaoMonitorCancel(Tao tao);

/* Checks the problem, and makes the work vectors. TaoSolve calls it. */
PETSC_EXTERN PetscErrorCode TaoSetUp(Tao tao);
/* Minimises f from the guess. A failed solve leaves the best x that it found. */
PETSC_EXTERN PetscErrorCode TaoSolve(Tao tao);
/* Gives how the last solve ended. A program that reads this takes charge of a failure. */
PETSC_EXTERN PetscErrorCode TaoGetConvergedReason(Tao tao, TaoConvergedReason *reason);
/* The same as text. */
PETSC_EXTERN PetscErrorCode TaoGetConvergedReasonString(Tao tao, const char *reason[]);
/* Lets a test or a monitor end the solve. */
PETSC_EXTERN PetscErrorCode TaoSetConvergedReason(Tao tao, TaoConvergedReason reason);
/* Gives the state of the present or the last solve: `cnorm` is 0, and `step` is the last length
   that the line search chose. Any may be NULL. */
PETSC_EXTERN PetscErrorCode TaoGetSolutionStatus(Tao tao, PetscInt *iterations, PetscReal *f,
                                                 PetscReal *gnorm, PetscReal *cnorm,
                                                 PetscReal *step, TaoConvergedReason *reason);
/* Gives the iterations of the present or the last solve. */
PETSC_EXTERN PetscErrorCode TaoGetIterationNumber(Tao tao, PetscInt *count);
/* Gives the evaluations of f in the present or the last solve. */
PETSC_EXTERN PetscErrorCode TaoGetCurrentFunctionEvaluations(Tao tao, PetscInt *count);
/* Gives the norm of the gradient, without the unknowns that are pressed against a bound. */
PETSC_EXTERN PetscErrorCode TaoGetResidualNorm(Tao tao, PetscReal *norm);
/* Gives NULL, since lmvm and blmvm solve no linear systems. */
PETSC_EXTERN PetscErrorCode TaoGetKSP(Tao tao, KSP *ksp);
/* Prints the settings, and how the last solve ended. */
PETSC_EXTERN PetscErrorCode TaoView(Tao tao, PetscViewer viewer);
/* Views it if the option `name` is given, with the prefix of `object` or else its own. */
PETSC_EXTERN PetscErrorCode TaoViewFromOptions(Tao tao, PetscObject object, const char name[]);

/* Gives the line search, which belongs to the minimiser. */
PETSC_EXTERN PetscErrorCode TaoGetLineSearch(Tao tao, TaoLineSearch *search);
/* Chooses the line search. */
PETSC_EXTERN PetscErrorCode TaoLineSearchSetType(TaoLineSearch search, TaoLineSearchType type);
/* Gives the type of the line search. */
PETSC_EXTERN PetscErrorCode TaoLineSearchGetType(TaoLineSearch search, TaoLineSearchType *type);
/* Sets the first step length that each search tries (1). */
PETSC_EXTERN PetscErrorCode TaoLineSearchSetInitialStepLength(TaoLineSearch search,
                                                              PetscReal length);
/* Reads the options that start with -tao_ls_. */
PETSC_EXTERN PetscErrorCode TaoLineSearchSetFromOptions(TaoLineSearch search);
/* Prints its settings. */
PETSC_EXTERN PetscErrorCode TaoLineSearchView(TaoLineSearch search, PetscViewer viewer);
