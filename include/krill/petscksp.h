/* Linear solvers: a Krylov method and its preconditioner. A call that belongs to one type does
   nothing when the KSP has another type. */
#pragma once

#include <petscpc.h>

typedef const char *KSPType;
#define KSPGMRES "gmres"
#define KSPFGMRES "fgmres"
#define KSPCG "cg"
#define KSPPIPECG "pipecg"
#define KSPBCGS "bcgs"
#define KSPBCGSL "bcgsl"
#define KSPFCG "fcg"
#define KSPLGMRES "lgmres"
#define KSPMINRES "minres"
#define KSPGCR "gcr"
#define KSPTFQMR "tfqmr"
#define KSPLSQR "lsqr"
#define KSPRICHARDSON "richardson"
#define KSPCHEBYSHEV "chebyshev"
#define KSPPREONLY "preonly"
#define KSPNONE "none"
/* Not provided: asking for one is an error that names the nearest of ours. */
#define KSPBICG "bicg"
#define KSPCGS "cgs"
#define KSPCGNE "cgne"
#define KSPCR "cr"
#define KSPSYMMLQ "symmlq"

/* The norm that is monitored and tested: of B r, of r, or sqrt(r' B r). */
typedef enum {
  KSP_NORM_DEFAULT = -1,
  KSP_NORM_NONE,
  KSP_NORM_PRECONDITIONED,
  KSP_NORM_UNPRECONDITIONED,
  KSP_NORM_NATURAL
} KSPNormType;
PETSC_EXTERN const char *const *const KSPNormTypes;

/* Positive after success, negative after failure. */
typedef enum {
  KSP_DIVERGED_USER = -12,
  KSP_DIVERGED_PC_FAILED = -11,
  KSP_DIVERGED_PCSETUP_FAILED = -11,
  KSP_DIVERGED_INDEFINITE_MAT = -10,
  KSP_DIVERGED_NANORINF = -9,
  KSP_DIVERGED_INDEFINITE_PC = -8,
  KSP_DIVERGED_NONSYMMETRIC = -7,
  KSP_DIVERGED_BREAKDOWN_BICG = -6,
  KSP_DIVERGED_BREAKDOWN = -5,
  KSP_DIVERGED_DTOL = -4,
  KSP_DIVERGED_ITS = -3,
  KSP_DIVERGED_NULL = -2,
  KSP_CONVERGED_ITERATING = 0,
  KSP_CONVERGED_RTOL_NORMAL_EQUATIONS = 1,
  KSP_CONVERGED_RTOL_NORMAL = 1,
  KSP_CONVERGED_RTOL = 2,
  KSP_CONVERGED_ATOL = 3,
  KSP_CONVERGED_ITS = 4,
  KSP_CONVERGED_NEG_CURVE = 5,
  KSP_CONVERGED_STEP_LENGTH = 6,
  KSP_CONVERGED_HAPPY_BREAKDOWN = 7,
  KSP_CONVERGED_USER = 8,
  KSP_CONVERGED_ATOL_NORMAL_EQUATIONS = 9,
  KSP_CONVERGED_ATOL_NORMAL = 9
} KSPConvergedReason;
PETSC_EXTERN const char *const *const KSPConvergedReasons;

typedef enum {
  KSP_DMACTIVE_OPERATOR = 1,
  KSP_DMACTIVE_RHS = 2,
  KSP_DMACTIVE_INITIAL_GUESS = 4,
  KSP_DMACTIVE_ALL = 7
} KSPDMActive;

typedef PetscErrorCode KSPMonitorFn(KSP ksp, PetscInt iteration, PetscReal norm, void *context);
typedef PetscErrorCode KSPConvergenceTestFn(KSP ksp, PetscInt iteration, PetscReal norm,
                                            KSPConvergedReason *reason, void *context);
typedef PetscErrorCode KSPConvergedReasonViewFn(KSP ksp, void *context);
typedef PetscErrorCode KSPComputeOperatorsFn(KSP ksp, Mat A, Mat P, void *context);
typedef PetscErrorCode KSPComputeRHSFn(KSP ksp, Vec b, void *context);
typedef PetscErrorCode KSPComputeInitialGuessFn(KSP ksp, Vec x, void *context);

/* Makes a linear solver. */
PETSC_EXTERN PetscErrorCode KSPCreate(MPI_Comm comm, KSP *ksp);
/* Drops the operators and the work space, and keeps the settings. */
PETSC_EXTERN PetscErrorCode KSPReset(KSP ksp);
/* Releases a solver, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode KSPDestroy(KSP *ksp);

/* Chooses the Krylov method; it is gmres unless set. */
PETSC_EXTERN PetscErrorCode KSPSetType(KSP ksp, KSPType type);
/* Gives the name of the Krylov method; NULL until a type is set, options are read or it is set up.
 */
PETSC_EXTERN PetscErrorCode KSPGetType(KSP ksp, KSPType *type);
/* Adds a type. `create` may choose and configure a built-in type, or call KrillKSPSetStep. */
PETSC_EXTERN PetscErrorCode KSPRegister(const char name[], PetscErrorCode (*create)(KSP));
/* Makes `step` the method. It improves x, whose residual is r; Krill monitors and tests. */
PETSC_EXTERN PetscErrorCode KrillKSPSetStep(KSP ksp, PetscErrorCode (*step)(KSP ksp, Vec r, Vec x));

/* Reads the -ksp_ and -pc_ options. */
PETSC_EXTERN PetscErrorCode KSPSetFromOptions(KSP ksp);
/* Sets the prefix of the solver's options, and of its preconditioner's. */
PETSC_EXTERN PetscErrorCode KSPSetOptionsPrefix(KSP ksp, const char prefix[]);
/* Adds to the end of that prefix. */
PETSC_EXTERN PetscErrorCode KSPAppendOptionsPrefix(KSP ksp, const char prefix[]);
/* Gives the prefix of the solver's options, or NULL. */
PETSC_EXTERN PetscErrorCode KSPGetOptionsPrefix(KSP ksp, const char *prefix[]);

/* Gives the preconditioner. */
PETSC_EXTERN PetscErrorCode KSPGetPC(KSP ksp, PC *pc);
/* Replaces the preconditioner, and with it the operators. */
PETSC_EXTERN PetscErrorCode KSPSetPC(KSP ksp, PC pc);
/* Sets the matrix A of the system, and the matrix P that the preconditioner is built from. */
PETSC_EXTERN PetscErrorCode KSPSetOperators(KSP ksp, Mat A, Mat P);
/* Gives the two matrices, and makes them if there are none. */
PETSC_EXTERN PetscErrorCode KSPGetOperators(KSP ksp, Mat *A, Mat *P);
/* Sets whether the preconditioner is kept when the matrix changes. */
PETSC_EXTERN PetscErrorCode KSPSetReusePreconditioner(KSP ksp, PetscBool reuse);
/* Tells whether the preconditioner is kept when the matrix changes. */
PETSC_EXTERN PetscErrorCode KSPGetReusePreconditioner(KSP ksp, PetscBool *reuse);

/* Sets the DM on which callbacks fill in the system. The KSP makes the matrix and vectors. */
PETSC_EXTERN PetscErrorCode KSPSetDM(KSP ksp, DM dm);
/* Gives the DM; inside a callback, that of the level being built. */
PETSC_EXTERN PetscErrorCode KSPGetDM(KSP ksp, DM *dm);
/* Sets which parts of the system come from the DM. An inactive DM only informs the
   preconditioner. */
PETSC_EXTERN PetscErrorCode KSPSetDMActive(KSP ksp, KSPDMActive parts, PetscBool active);
/* Older programs leave out the parts, and mean all. */
#define KRILL_PICK_THIRD_(first, second, third, ...) third
#define KRILL_ALL_PARTS_(active) KSP_DMACTIVE_ALL, active
#define KRILL_SOME_PARTS_(parts, active) parts, active
#define KSPSetDMActive(ksp, ...)                                                                   \
  KSPSetDMActive(                                                                                  \
      ksp, KRILL_PICK_THIRD_(__VA_ARGS__, KRILL_SOME_PARTS_, KRILL_ALL_PARTS_, 0)(__VA_ARGS__))
/* Sets the callback that fills in the matrices on a DM. */
PETSC_EXTERN PetscErrorCode KSPSetComputeOperators(KSP ksp, KSPComputeOperatorsFn *compute,
                                                   void *context);
/* Sets the callback that fills in b on a DM. */
PETSC_EXTERN PetscErrorCode KSPSetComputeRHS(KSP ksp, KSPComputeRHSFn *compute, void *context);
/* Sets the callback that fills in the first x on a DM. */
PETSC_EXTERN PetscErrorCode KSPSetComputeInitialGuess(KSP ksp, KSPComputeInitialGuessFn *compute,
                                                      void *context);
/* Keeps a pointer for the program. */
PETSC_EXTERN PetscErrorCode KSPSetApplicationContext(KSP ksp, void *context);
/* Gives the program's pointer back. */
PETSC_EXTERN PetscErrorCode KSPGetApplicationContext(KSP ksp, void *context);

/* A solve ends when the norm falls below rtol times that of b, or below atol; it fails when the
   norm has grown by dtol, or after max_it iterations. PETSC_CURRENT and PETSC_DEFAULT keep a value,
   and PETSC_DETERMINE restores the default. */
PETSC_EXTERN PetscErrorCode KSPSetTolerances(KSP ksp, PetscReal rtol, PetscReal atol,
                                             PetscReal dtol, PetscInt max_it);
/* Gives the tolerances and the limit on iterations. Any may be NULL. */
PETSC_EXTERN PetscErrorCode KSPGetTolerances(KSP ksp, PetscReal *rtol, PetscReal *atol,
                                             PetscReal *dtol, PetscInt *max_it);
/* Chooses the norm of the residual that the method tests. */
PETSC_EXTERN PetscErrorCode KSPSetNormType(KSP ksp, KSPNormType type);
/* Gives the norm that the method tests. */
PETSC_EXTERN PetscErrorCode KSPGetNormType(KSP ksp, KSPNormType *type);
/* Chooses left or right preconditioning. */
PETSC_EXTERN PetscErrorCode KSPSetPCSide(KSP ksp, PCSide side);
/* Gives the side on which the preconditioner is applied. */
PETSC_EXTERN PetscErrorCode KSPGetPCSide(KSP ksp, PCSide *side);
/* Sets whether a solve starts from the contents of x, not from zero. */
PETSC_EXTERN PetscErrorCode KSPSetInitialGuessNonzero(KSP ksp, PetscBool nonzero);
/* Tells whether a solve starts from the contents of x. */
PETSC_EXTERN PetscErrorCode KSPGetInitialGuessNonzero(KSP ksp, PetscBool *nonzero);
/* Sets whether a failed solve raises an error. */
PETSC_EXTERN PetscErrorCode KSPSetErrorIfNotConverged(KSP ksp, PetscBool raise);
/* Tells whether a failed solve raises an error. */
PETSC_EXTERN PetscErrorCode KSPGetErrorIfNotConverged(KSP ksp, PetscBool *raise);

/* Replaces the test on the tolerances. `destroy`, if not NULL, frees the context. */
PETSC_EXTERN PetscErrorCode KSPSetConvergenceTest(KSP ksp, KSPConvergenceTestFn *test,
                                                  void *context, PetscCtxDestroyFn *destroy);
/* Gives the convergence test, its context and the function that frees it. */
PETSC_EXTERN PetscErrorCode KSPGetConvergenceTest(KSP ksp, KSPConvergenceTestFn **test,
                                                  void *context, PetscCtxDestroyFn **destroy);
/* The default convergence test, on the tolerances. It needs no context. */
PETSC_EXTERN KSPConvergenceTestFn KSPConvergedDefault;
/* A convergence test that only counts iterations. */
PETSC_EXTERN KSPConvergenceTestFn KSPConvergedSkip;
/* Gives a context for KSPConvergedDefault, which is NULL. */
PETSC_EXTERN PetscErrorCode KSPConvergedDefaultCreate(void **context);
/* Frees that context, and so does nothing. */
PETSC_EXTERN PetscCtxDestroyFn KSPConvergedDefaultDestroy;
/* Makes rtol relative to the first residual, not to b. */
PETSC_EXTERN PetscErrorCode KSPConvergedDefaultSetUIRNorm(KSP ksp);

/* Builds the preconditioner now, and not in the next solve. */
PETSC_EXTERN PetscErrorCode KSPSetUp(KSP ksp);
/* Also builds the solvers inside a block preconditioner. */
PETSC_EXTERN PetscErrorCode KSPSetUpOnBlocks(KSP ksp);
/* Solves A x = b, after any set-up that is due. b and x may be one vector, and may be NULL when
   the KSP has a DM. */
PETSC_EXTERN PetscErrorCode KSPSolve(KSP ksp, Vec b, Vec x);
/* Solves A' x = b. */
PETSC_EXTERN PetscErrorCode KSPSolveTranspose(KSP ksp, Vec b, Vec x);
/* Solves A X = B for dense B and X. Each column is judged as in KSPSolve. The reason and the
   iterations are those of the first column that failed, or else of the slowest. */
PETSC_EXTERN PetscErrorCode KSPMatSolve(KSP ksp, Mat B, Mat X);
/* Solves A' X = B. */
PETSC_EXTERN PetscErrorCode KSPMatSolveTranspose(KSP ksp, Mat B, Mat X);
/* Sets the most columns that KSPMatSolve works on at once, or PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode KSPSetMatSolveBatchSize(KSP ksp, PetscInt columns);
/* Gives what KSPSetMatSolveBatchSize set. */
PETSC_EXTERN PetscErrorCode KSPGetMatSolveBatchSize(KSP ksp, PetscInt *columns);

/* Gives how the last solve ended. A program that reads this takes charge of a failure. */
PETSC_EXTERN PetscErrorCode KSPGetConvergedReason(KSP ksp, KSPConvergedReason *reason);
/* Gives the name of that reason. */
PETSC_EXTERN PetscErrorCode KSPGetConvergedReasonString(KSP ksp, const char *reason[]);
/* Holds the row-equilibrated true residual to rtol itself, whatever the method (-ksp_strict). */
PETSC_EXTERN PetscErrorCode KrillKSPSetStrict(KSP ksp, PetscBool strict);
/* Collective. The last solve's row-equilibrated residual |W (b - A x)| / |W b|, and whether x is
   accepted as a solution of A x = b. Either may be NULL. */
PETSC_EXTERN PetscErrorCode KrillKSPGetTrueResidual(KSP ksp, PetscReal *residual,
                                                    PetscBool *solved);
/* Collective. What went wrong and what to try; "" after success. */
PETSC_EXTERN PetscErrorCode KrillKSPExplainFailure(KSP ksp, char text[], size_t size);
/* The solver in use, as options: "-ksp_type cg -pc_type gamg". For auto, its latest choice. */
PETSC_EXTERN PetscErrorCode KrillKSPDescribe(KSP ksp, char text[], size_t size);
/* Gives the iterations of the present or the last solve. */
PETSC_EXTERN PetscErrorCode KSPGetIterationNumber(KSP ksp, PetscInt *iterations);
/* Gives the iterations of all solves so far. */
PETSC_EXTERN PetscErrorCode KSPGetTotalIterations(KSP ksp, PetscInt *iterations);
/* Gives the last norm that the method tested. */
PETSC_EXTERN PetscErrorCode KSPGetResidualNorm(KSP ksp, PetscReal *norm);
/* Gives the b of the present or the last solve. */
PETSC_EXTERN PetscErrorCode KSPGetRhs(KSP ksp, Vec *b);
/* Gives the x of the present or the last solve. */
PETSC_EXTERN PetscErrorCode KSPGetSolution(KSP ksp, Vec *x);

/* Gives the present iterate, inside a monitor or a test. It goes into `into` if that is given;
   otherwise *x belongs to the KSP. */
PETSC_EXTERN PetscErrorCode KSPBuildSolution(KSP ksp, Vec into, Vec *x);
/* Gives the present iterate's residual. It goes into `into` if that is given; otherwise the
   caller destroys *r. */
PETSC_EXTERN PetscErrorCode KSPBuildResidual(KSP ksp, Vec work, Vec into, Vec *r);

/* Adds a function that is called at each iteration. */
PETSC_EXTERN PetscErrorCode KSPMonitorSet(KSP ksp, KSPMonitorFn *monitor, void *context,
                                          PetscCtxDestroyFn *destroy);
/* Removes all monitors. */
PETSC_EXTERN PetscErrorCode KSPMonitorCancel(KSP ksp);
/* Adds a function that is called after each solve. */
PETSC_EXTERN PetscErrorCode KSPConvergedReasonViewSet(KSP ksp, KSPConvergedReasonViewFn *view,
                                                      void *context, PetscCtxDestroyFn *destroy);
/* Removes the functions that are called after each solve. */
PETSC_EXTERN PetscErrorCode KSPConvergedReasonViewCancel(KSP ksp);
/* The monitor of -ksp_monitor, which prints the iteration and its norm. */
PETSC_EXTERN PetscErrorCode KSPMonitorResidual(KSP ksp, PetscInt iteration, PetscReal norm,
                                               PetscViewerAndFormat *output);
/* Records each iteration's norm, in the caller's array or, if that is NULL, in the KSP's. */
PETSC_EXTERN PetscErrorCode KSPSetResidualHistory(KSP ksp, PetscReal norms[], PetscCount room,
                                                  PetscBool reset_at_each_solve);
/* Gives the recorded norms, and their number. */
PETSC_EXTERN PetscErrorCode KSPGetResidualHistory(KSP ksp, const PetscReal *norms[],
                                                  PetscInt *count);

/* Prints the solver's settings. A NULL viewer is standard output. */
PETSC_EXTERN PetscErrorCode KSPView(KSP ksp, PetscViewer viewer);
/* Prints them if the option `name` is given. */
PETSC_EXTERN PetscErrorCode KSPViewFromOptions(KSP ksp, PetscObject prefixed, const char name[]);
/* Prints how the last solve ended. */
PETSC_EXTERN PetscErrorCode KSPConvergedReasonView(KSP ksp, PetscViewer viewer);
/* The older name of KSPConvergedReasonView. */
#define KSPReasonView KSPConvergedReasonView

/* Sets whether cg, gmres and fgmres keep what estimates of the spectrum need. Call it before the
   solve. */
PETSC_EXTERN PetscErrorCode KSPSetComputeSingularValues(KSP ksp, PetscBool compute);
/* Tells whether solves keep what estimates of the spectrum need. */
PETSC_EXTERN PetscErrorCode KSPGetComputeSingularValues(KSP ksp, PetscBool *compute);
/* Another name for KSPSetComputeSingularValues. */
PETSC_EXTERN PetscErrorCode KSPSetComputeEigenvalues(KSP ksp, PetscBool compute);
/* Estimates the extreme singular values of the preconditioned operator, from the last solve. */
PETSC_EXTERN PetscErrorCode KSPComputeExtremeSingularValues(KSP ksp, PetscReal *largest,
                                                            PetscReal *smallest);
/* Estimates eigenvalues of the preconditioned operator, from the last solve, in ascending order
   of real part. */
PETSC_EXTERN PetscErrorCode KSPComputeEigenvalues(KSP ksp, PetscInt room, PetscReal real[],
                                                  PetscReal imaginary[], PetscInt *count);

/* When gmres and fgmres repeat classical Gram-Schmidt. */
typedef enum {
  KSP_GMRES_CGS_REFINE_NEVER,
  KSP_GMRES_CGS_REFINE_IFNEEDED,
  KSP_GMRES_CGS_REFINE_ALWAYS,
  KSP_ORTHOGONALIZATION_CGS_REFINE_NEVER = 0,
  KSP_ORTHOGONALIZATION_CGS_REFINE_IFNEEDED,
  KSP_ORTHOGONALIZATION_CGS_REFINE_ALWAYS
} KSPGMRESCGSRefinementType,
    KSPOrthogonalizationCGSRefinementType;
PETSC_EXTERN const char *const KSPGMRESCGSRefinementTypes[];
/* Sets the iterations between restarts of gmres, fgmres and lgmres (30). */
PETSC_EXTERN PetscErrorCode KSPGMRESSetRestart(KSP ksp, PetscInt restart);
/* Gives the iterations between restarts of gmres, fgmres or lgmres. */
PETSC_EXTERN PetscErrorCode KSPGMRESGetRestart(KSP ksp, PetscInt *restart);
/* Sets when classical Gram-Schmidt is done twice. */
PETSC_EXTERN PetscErrorCode KSPGMRESSetCGSRefinementType(KSP ksp, KSPGMRESCGSRefinementType type);
/* Another name for KSPGMRESSetCGSRefinementType. */
#define KSPOrthogonalizationSetCGSRefinementType KSPGMRESSetCGSRefinementType
/* Sets the iterations between restarts of gcr (30). */
PETSC_EXTERN PetscErrorCode KSPGCRSetRestart(KSP ksp, PetscInt restart);

/* Sets how many of a cycle's iterations lgmres spends on earlier corrections (2). */
PETSC_EXTERN PetscErrorCode KSPLGMRESSetAugDim(KSP ksp, PetscInt count);
/* Makes the first cycles of lgmres, which lack earlier corrections, as long as the others. */
PETSC_EXTERN PetscErrorCode KSPLGMRESSetConstant(KSP ksp);

/* Sets the degree of the stabilising polynomial of bcgsl (2), from 1 to 16. */
PETSC_EXTERN PetscErrorCode KSPBCGSLSetEll(KSP ksp, PetscInt degree);
/* Sets whether bcgsl blends the minimal residual polynomial with the orthogonal one. */
PETSC_EXTERN PetscErrorCode KSPBCGSLSetPol(KSP ksp, PetscBool convex);
/* Makes bcgsl compute its residual anew whenever that has fallen by this factor; 0 for never. */
PETSC_EXTERN PetscErrorCode KSPBCGSLSetXRes(KSP ksp, PetscReal factor);
/* Sets whether bcgsl goes on, as by default, when its residuals are linearly dependent. */
PETSC_EXTERN PetscErrorCode KSPBCGSLSetUsePseudoinverse(KSP ksp, PetscBool use);

/* Which earlier directions fcg uses: the last mmax, or the last 1, 2, ..., mmax, 1, 2, ... */
typedef enum { KSP_FCD_TRUNC_TYPE_STANDARD, KSP_FCD_TRUNC_TYPE_NOTAY } KSPFCDTruncationType;
PETSC_EXTERN const char *const KSPFCDTruncationTypes[];
/* Sets the most earlier directions that fcg keeps (30). */
PETSC_EXTERN PetscErrorCode KSPFCGSetMmax(KSP ksp, PetscInt count);
/* Gives the most earlier directions that fcg keeps. */
PETSC_EXTERN PetscErrorCode KSPFCGGetMmax(KSP ksp, PetscInt *count);
/* Sets how many directions fcg allocates before it needs them (0). */
PETSC_EXTERN PetscErrorCode KSPFCGSetNprealloc(KSP ksp, PetscInt count);
/* Gives how many directions fcg allocates before it needs them. */
PETSC_EXTERN PetscErrorCode KSPFCGGetNprealloc(KSP ksp, PetscInt *count);
/* Sets which earlier directions fcg uses; Notay's choice is the default. */
PETSC_EXTERN PetscErrorCode KSPFCGSetTruncationType(KSP ksp, KSPFCDTruncationType type);
/* Gives which earlier directions fcg uses. */
PETSC_EXTERN PetscErrorCode KSPFCGGetTruncationType(KSP ksp, KSPFCDTruncationType *type);

/* Sets the damping factor of richardson. */
PETSC_EXTERN PetscErrorCode KSPRichardsonSetScale(KSP ksp, PetscReal scale);

/* Sets the interval that chebyshev damps. */
PETSC_EXTERN PetscErrorCode KSPChebyshevSetEigenvalues(KSP ksp, PetscReal largest,
                                                       PetscReal smallest);
/* Makes chebyshev estimate the extreme eigenvalues, and damp from a min + b max to c min + d
   max. */
PETSC_EXTERN PetscErrorCode KSPChebyshevEstEigSet(KSP ksp, PetscReal a, PetscReal b, PetscReal c,
                                                  PetscReal d);

/* What stands for A00 in an assembled Schur complement: its diagonal, its row sums, its point
   blocks, or A00 itself. */
typedef enum {
  MAT_SCHUR_COMPLEMENT_AINV_DIAG,
  MAT_SCHUR_COMPLEMENT_AINV_LUMP,
  MAT_SCHUR_COMPLEMENT_AINV_BLOCK_DIAG,
  MAT_SCHUR_COMPLEMENT_AINV_FULL
} MatSchurComplementAinvType;
PETSC_EXTERN const char *const MatSchurComplementAinvTypes[];
/* Makes the operator S = A11 - A10 inv(A00) A01, whose products solve with A00, preconditioned
   from P00. A11 may be NULL. MatSetFromOptions(S) reads that solver's options. */
PETSC_EXTERN PetscErrorCode MatCreateSchurComplement(Mat A00, Mat P00, Mat A01, Mat A10, Mat A11,
                                                     Mat *S);
/* Gives a Schur complement other blocks of the same sizes. */
PETSC_EXTERN PetscErrorCode MatSchurComplementUpdateSubMatrices(Mat S, Mat A00, Mat P00, Mat A01,
                                                                Mat A10, Mat A11);
/* Gives the blocks of a Schur complement. Any may be NULL. */
PETSC_EXTERN PetscErrorCode MatSchurComplementGetSubMatrices(Mat S, Mat *A00, Mat *P00, Mat *A01,
                                                             Mat *A10, Mat *A11);
/* Gives a Schur complement's solver for A00. */
PETSC_EXTERN PetscErrorCode MatSchurComplementGetKSP(Mat S, KSP *ksp);
/* Replaces that solver, and gives the new one A00 and P00. */
PETSC_EXTERN PetscErrorCode MatSchurComplementSetKSP(Mat S, KSP ksp);
/* Sets what stands for A00 in MatSchurComplementGetPmat. It ignores other matrices. */
PETSC_EXTERN PetscErrorCode MatSchurComplementSetAinvType(Mat S, MatSchurComplementAinvType type);
/* Gives what stands for A00 in MatSchurComplementGetPmat. */
PETSC_EXTERN PetscErrorCode MatSchurComplementGetAinvType(Mat S, MatSchurComplementAinvType *type);
/* Assembles an approximation of a Schur complement, to precondition it with. */
PETSC_EXTERN PetscErrorCode MatSchurComplementGetPmat(Mat S, MatReuse reuse, Mat *P);
/* The same from the blocks. A11 may be NULL. */
PETSC_EXTERN PetscErrorCode MatCreateSchurComplementPmat(Mat A00, Mat A01, Mat A10, Mat A11,
                                                         MatSchurComplementAinvType type,
                                                         MatReuse reuse, Mat *P);
/* Forms a Schur complement as a dense matrix, with one solve for each column. */
PETSC_EXTERN PetscErrorCode MatSchurComplementComputeExplicitOperator(Mat S, Mat *dense);
/* Extracts the blocks of A, and gives the Schur complement of the first, its assembled
   approximation, or both. MAT_IGNORE_MATRIX declines one. */
PETSC_EXTERN PetscErrorCode MatGetSchurComplement(Mat A, IS rows0, IS columns0, IS rows1,
                                                  IS columns1, MatReuse reuse, Mat *S,
                                                  MatSchurComplementAinvType type, MatReuse reuse_P,
                                                  Mat *P);
