/* Preconditioners. A call that belongs to one type does nothing when the PC has another type,
   unless it has to return something. */
#pragma once

#include <petscdm.h>
#include <petscdmshell.h>
#include <petscmat.h>

typedef const char *PCType;
#define PCNONE "none"
#define PCJACOBI "jacobi"
#define PCPBJACOBI "pbjacobi"
#define PCBJACOBI "bjacobi"
#define PCSOR "sor"
#define PCILU "ilu"
#define PCICC "icc"
#define PCLU "lu"
#define PCCHOLESKY "cholesky"
#define PCSVD "svd"
#define PCASM "asm"
#define PCFIELDSPLIT "fieldsplit"
#define PCREDUNDANT "redundant"
#define PCTELESCOPE "telescope"
#define PCKSP "ksp"
#define PCSHELL "shell"
#define PCMAT "mat"
#define PCCOMPOSITE "composite"
#define PCLSC "lsc"
#define PCMG "mg"
#define PCMULTICOLOR "multicolor"
#define PCGAMG "gamg"
#define PCAUTO "auto"
/* One of ours stands in for these. */
#define PCHYPRE "hypre"
#define PCML "ml"
/* Not provided: asking for one is an error that names the nearest of ours. */
#define PCBDDC "bddc"
#define PCGASM "gasm"
#define PCEISENSTAT "eisenstat"
#define PCVPBJACOBI "vpbjacobi"

typedef enum { PC_SIDE_DEFAULT = -1, PC_LEFT, PC_RIGHT, PC_SYMMETRIC } PCSide;
PETSC_EXTERN const char *const *const PCSides;

typedef enum {
  PC_SETUP_ERROR = -1,
  PC_NOERROR,
  PC_FACTOR_STRUCT_ZEROPIVOT,
  PC_FACTOR_NUMERIC_ZEROPIVOT,
  PC_FACTOR_OUTMEMORY,
  PC_FACTOR_OTHER,
  PC_INCONSISTENT_RHS,
  PC_SUBPC_ERROR
} PCFailedReason;
PETSC_EXTERN const char *const *const PCFailedReasons;

/* Makes a preconditioner without a type or operators. */
PETSC_EXTERN PetscErrorCode PCCreate(MPI_Comm comm, PC *pc);
/* Drops the operators and all that was built from them, and keeps the settings. */
PETSC_EXTERN PetscErrorCode PCReset(PC pc);
/* Drops a reference to the PC, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode PCDestroy(PC *pc);

/* Sets the type. Defaults: ilu (icc if symmetric), bjacobi in parallel, none without entries. */
PETSC_EXTERN PetscErrorCode PCSetType(PC pc, PCType type);
/* Gives the type, or NULL if none is set yet. */
PETSC_EXTERN PetscErrorCode PCGetType(PC pc, PCType *type);
/* Adds a type. `create` is given a shell PC, to fill in with the PCShellSet calls. */
PETSC_EXTERN PetscErrorCode PCRegister(const char name[], PetscErrorCode (*create)(PC));
/* A `create` function for PCRegister() that makes a Jacobi preconditioner. */
PETSC_EXTERN PetscErrorCode PCCreate_Jacobi(PC pc);

/* Reads -pc_type and that type's options. Inner solvers then read theirs too. */
PETSC_EXTERN PetscErrorCode PCSetFromOptions(PC pc);
/* Sets the prefix of the PC's options. */
PETSC_EXTERN PetscErrorCode PCSetOptionsPrefix(PC pc, const char prefix[]);
/* Extends the prefix of the PC's options. */
PETSC_EXTERN PetscErrorCode PCAppendOptionsPrefix(PC pc, const char prefix[]);
/* Gives the prefix of the PC's options. */
PETSC_EXTERN PetscErrorCode PCGetOptionsPrefix(PC pc, const char *prefix[]);

/* Sets the matrix A of the system, and the matrix P that the preconditioner is built from. */
PETSC_EXTERN PetscErrorCode PCSetOperators(PC pc, Mat A, Mat P);
/* Gives A and P. If they were never set, it makes empty ones. */
PETSC_EXTERN PetscErrorCode PCGetOperators(PC pc, Mat *A, Mat *P);
/* Sets whether inner solvers and residuals use A in place of P. */
PETSC_EXTERN PetscErrorCode PCSetUseAmat(PC pc, PetscBool use);
/* Gives whether inner solvers and residuals use A in place of P. */
PETSC_EXTERN PetscErrorCode PCGetUseAmat(PC pc, PetscBool *use);
/* Sets whether the preconditioner is kept as it is when P changes. */
PETSC_EXTERN PetscErrorCode PCSetReusePreconditioner(PC pc, PetscBool reuse);
/* Gives whether the preconditioner is kept as it is when P changes. */
PETSC_EXTERN PetscErrorCode PCGetReusePreconditioner(PC pc, PetscBool *reuse);
/* Sets the DM of the operators, from which mg takes its levels and fieldsplit its fields. */
PETSC_EXTERN PetscErrorCode PCSetDM(PC pc, DM dm);
/* Gives the DM of the operators, or NULL. */
PETSC_EXTERN PetscErrorCode PCGetDM(PC pc, DM *dm);
/* Copies the positions of this rank's nodes, from which gamg makes rigid-body modes. */
PETSC_EXTERN PetscErrorCode PCSetCoordinates(PC pc, PetscInt dimension, PetscInt nodes,
                                             PetscReal coordinates[]);

/* Builds the preconditioner, unless P is unchanged. Inner solvers can still be configured. */
PETSC_EXTERN PetscErrorCode PCSetUp(PC pc);
/* Sets up the inner solvers, which otherwise happens on first use. */
PETSC_EXTERN PetscErrorCode PCSetUpOnBlocks(PC pc);
/* Computes y = B x, where B approximates the inverse of P. */
PETSC_EXTERN PetscErrorCode PCApply(PC pc, Vec x, Vec y);
/* Computes y = B^T x, where B approximates the inverse of P. */
PETSC_EXTERN PetscErrorCode PCApplyTranspose(PC pc, Vec x, Vec y);
/* Computes Y = B X for dense X and Y. */
PETSC_EXTERN PetscErrorCode PCMatApply(PC pc, Mat X, Mat Y);
/* Computes Y = B^T X for dense X and Y. */
PETSC_EXTERN PetscErrorCode PCMatApplyTranspose(PC pc, Mat X, Mat Y);
/* Gives why the last set-up or application failed, or PC_NOERROR. */
PETSC_EXTERN PetscErrorCode PCGetFailedReason(PC pc, PCFailedReason *reason);
/* Records a failure, as from a shell's function, or clears it with PC_NOERROR. */
PETSC_EXTERN PetscErrorCode PCSetFailedReason(PC pc, PCFailedReason reason);
/* Prints the type, its settings and its inner solvers. */
PETSC_EXTERN PetscErrorCode PCView(PC pc, PetscViewer viewer);

/* What jacobi divides each row by: its diagonal entry, its 1-norm with the diagonal's sign, its
   largest magnitude, or its sum. */
typedef enum {
  PC_JACOBI_DIAGONAL,
  PC_JACOBI_ROWL1,
  PC_JACOBI_ROWMAX,
  PC_JACOBI_ROWSUM
} PCJacobiType;
PETSC_EXTERN const char *const PCJacobiTypes[];
/* Sets what jacobi divides each row by. */
PETSC_EXTERN PetscErrorCode PCJacobiSetType(PC pc, PCJacobiType type);
/* Gives what jacobi divides each row by. */
PETSC_EXTERN PetscErrorCode PCJacobiGetType(PC pc, PCJacobiType *type);
/* Sets the weight, from 0 to 1, of the entries off the diagonal in PC_JACOBI_ROWL1. */
PETSC_EXTERN PetscErrorCode PCJacobiSetRowl1Scale(PC pc, PetscReal scale);
/* Gives the weight of the entries off the diagonal in PC_JACOBI_ROWL1. */
PETSC_EXTERN PetscErrorCode PCJacobiGetRowl1Scale(PC pc, PetscReal *scale);
/* Sets whether jacobi takes the diagonal's absolute values, which makes it definite. */
PETSC_EXTERN PetscErrorCode PCJacobiSetUseAbs(PC pc, PetscBool use);
/* Gives whether jacobi takes the diagonal's absolute values. */
PETSC_EXTERN PetscErrorCode PCJacobiGetUseAbs(PC pc, PetscBool *use);

/* Sets what the type mat does with P: MATOP_MULT or MATOP_MULT_TRANSPOSE. */
PETSC_EXTERN PetscErrorCode PCMatSetApplyOperation(PC pc, MatOperation operation);
/* Gives what the type mat does with P. */
PETSC_EXTERN PetscErrorCode PCMatGetApplyOperation(PC pc, MatOperation *operation);

/* Sets the number of blocks on all ranks together, and their lengths (NULL for equal ones). */
PETSC_EXTERN PetscErrorCode PCBJacobiSetTotalBlocks(PC pc, PetscInt blocks,
                                                    const PetscInt lengths[]);
/* Sets the number of blocks on this rank, and their lengths (NULL for equal ones). */
PETSC_EXTERN PetscErrorCode PCBJacobiSetLocalBlocks(PC pc, PetscInt blocks,
                                                    const PetscInt lengths[]);
/* Gives this rank's block solvers, after the set-up, and the global number of the first. */
PETSC_EXTERN PetscErrorCode PCBJacobiGetSubKSP(PC pc, PetscInt *count, PetscInt *first, KSP *ksp[]);

/* Gives the inner solver of the type redundant. */
PETSC_EXTERN PetscErrorCode PCRedundantGetKSP(PC pc, KSP *ksp);
/* Makes one rank in `factor` solve, for the type telescope. The default is 1. */
PETSC_EXTERN PetscErrorCode PCTelescopeSetReductionFactor(PC pc, PetscInt factor);
/* Gives that factor. */
PETSC_EXTERN PetscErrorCode PCTelescopeGetReductionFactor(PC pc, PetscInt *factor);
/* Gives the inner solver of the type telescope, after the set-up; NULL on ranks that wait. */
PETSC_EXTERN PetscErrorCode PCTelescopeGetKSP(PC pc, KSP *ksp);
/* Gives the inner solver of the type ksp. */
PETSC_EXTERN PetscErrorCode PCKSPGetKSP(PC pc, KSP *ksp);
/* Replaces the inner solver of the type ksp. */
PETSC_EXTERN PetscErrorCode PCKSPSetKSP(PC pc, KSP ksp);

/* Sets the function with which a shell computes y = B x. */
PETSC_EXTERN PetscErrorCode PCShellSetApply(PC pc, PetscErrorCode (*apply)(PC, Vec, Vec));
/* Sets the function with which a shell computes y = B^T x. */
PETSC_EXTERN PetscErrorCode PCShellSetApplyTranspose(PC pc, PetscErrorCode (*apply)(PC, Vec, Vec));
/* Sets the function with which a shell computes Y = B X for all columns at once. */
PETSC_EXTERN PetscErrorCode PCShellSetMatApply(PC pc, PetscErrorCode (*apply)(PC, Mat, Mat));
/* Sets the function with which a shell computes Y = B^T X for all columns at once. */
PETSC_EXTERN PetscErrorCode PCShellSetMatApplyTranspose(PC pc,
                                                        PetscErrorCode (*apply)(PC, Mat, Mat));
/* Sets the function that a shell runs in each set-up. */
PETSC_EXTERN PetscErrorCode PCShellSetSetUp(PC pc, PetscErrorCode (*setup)(PC));
/* Sets the function that PCView() runs for a shell. */
PETSC_EXTERN PetscErrorCode PCShellSetView(PC pc, PetscErrorCode (*view)(PC, PetscViewer));
/* Sets the function that frees a shell's data. */
PETSC_EXTERN PetscErrorCode PCShellSetDestroy(PC pc, PetscErrorCode (*destroy)(PC));
/* Stores a pointer to your data in a shell. */
PETSC_EXTERN PetscErrorCode PCShellSetContext(PC pc, void *context);
/* Gives that pointer; `context` is the address of a pointer. */
PETSC_EXTERN PetscErrorCode PCShellGetContext(PC pc, void *context);
/* Sets the name that PCView() shows for a shell. */
PETSC_EXTERN PetscErrorCode PCShellSetName(PC pc, const char name[]);
/* Gives a shell's name. */
PETSC_EXTERN PetscErrorCode PCShellGetName(PC pc, const char *name[]);

/* Chooses what stands in for hypre: gamg for boomeramg, ilu for euclid, pilut and ilu, and jacobi
   for parasails. */
PETSC_EXTERN PetscErrorCode PCHYPRESetType(PC pc, const char name[]);
/* Gives the name of the part of hypre that was asked for; NULL for a PC of another type. */
PETSC_EXTERN PetscErrorCode PCHYPREGetType(PC pc, const char *name[]);

/* Gives the factors of ilu, icc, lu or cholesky, for MatSolve(), the MatMumps calls and
   MatGetDiagonal(), which gives the pivots. The PC keeps the matrix. */
PETSC_EXTERN PetscErrorCode PCFactorGetMatrix(PC pc, Mat *factors);
/* Sets the level of fill k of ILU(k) and ICC(k). */
PETSC_EXTERN PetscErrorCode PCFactorSetLevels(PC pc, PetscInt levels);
/* Gives the level of fill k of ILU(k) and ICC(k). */
PETSC_EXTERN PetscErrorCode PCFactorGetLevels(PC pc, PetscInt *levels);
/* Names the package that is to factorise the matrix. */
PETSC_EXTERN PetscErrorCode PCFactorSetMatSolverType(PC pc, MatSolverType type);
/* Gives the name of the package that factorises the matrix; NULL for a PC that makes no factors. */
PETSC_EXTERN PetscErrorCode PCFactorGetMatSolverType(PC pc, MatSolverType *type);
/* Sets the ordering: by default natural for ilu and icc, and that of least fill otherwise. */
PETSC_EXTERN PetscErrorCode PCFactorSetMatOrderingType(PC pc, MatOrderingType type);
/* Sets how zero pivots are treated. With any shift, lu and cholesky take a singular matrix. */
PETSC_EXTERN PetscErrorCode PCFactorSetShiftType(PC pc, MatFactorShiftType type);
/* Gives how zero pivots are treated. */
PETSC_EXTERN PetscErrorCode PCFactorGetShiftType(PC pc, MatFactorShiftType *type);
/* Sets the size of the shift for a zero pivot. */
PETSC_EXTERN PetscErrorCode PCFactorSetShiftAmount(PC pc, PetscReal amount);
/* Gives the size of the shift for a zero pivot. */
PETSC_EXTERN PetscErrorCode PCFactorGetShiftAmount(PC pc, PetscReal *amount);
/* A pivot will count as zero if cancellation leaves less than the share `tolerance` of it. */
PETSC_EXTERN PetscErrorCode PCFactorSetZeroPivot(PC pc, PetscReal tolerance);
/* Gives the tolerance below which a pivot counts as zero. */
PETSC_EXTERN PetscErrorCode PCFactorGetZeroPivot(PC pc, PetscReal *tolerance);
/* Has no effect, since Krill counts the fill exactly. */
PETSC_EXTERN PetscErrorCode PCFactorSetFill(PC pc, PetscReal ratio);
/* Has no effect, since the diagonal is always in the factors' sparsity pattern. */
PETSC_EXTERN PetscErrorCode PCFactorSetAllowDiagonalFill(PC pc, PetscBool allow);
/* Has no effect, since an ordering lasts as long as the sparsity pattern does. */
PETSC_EXTERN PetscErrorCode PCFactorSetReuseOrdering(PC pc, PetscBool reuse);
/* Has no effect, since the symbolic factorisation lasts as long as the pattern does. */
PETSC_EXTERN PetscErrorCode PCFactorSetReuseFill(PC pc, PetscBool reuse);
/* Has no effect, since the factors are made by the set-up. */
PETSC_EXTERN PetscErrorCode PCFactorSetUpMatSolverType(PC pc);

/* Sets the relaxation factor of sor. */
PETSC_EXTERN PetscErrorCode PCSORSetOmega(PC pc, PetscReal omega);
/* Gives the relaxation factor of sor. */
PETSC_EXTERN PetscErrorCode PCSORGetOmega(PC pc, PetscReal *omega);
/* Sets whether sor sweeps forwards, backwards or both ways. */
PETSC_EXTERN PetscErrorCode PCSORSetSymmetric(PC pc, MatSORType sweep);
/* Gives whether sor sweeps forwards, backwards or both ways. */
PETSC_EXTERN PetscErrorCode PCSORGetSymmetric(PC pc, MatSORType *sweep);
/* Sets sor's iterations. Each exchanges values between ranks, then makes `local` sweeps. */
PETSC_EXTERN PetscErrorCode PCSORSetIterations(PC pc, PetscInt iterations, PetscInt local);
/* Gives sor's iterations, and the local sweeps in each. */
PETSC_EXTERN PetscErrorCode PCSORGetIterations(PC pc, PetscInt *iterations, PetscInt *local);

/* gamg, which also takes the PCMG calls. Its one type is smoothed aggregation. */
typedef const char *PCGAMGType;
#define PCGAMGAGG "agg"
/* Sets the kind of algebraic multigrid. The only one is smoothed aggregation, PCGAMGAGG. */
PETSC_EXTERN PetscErrorCode PCGAMGSetType(PC pc, PCGAMGType type);
/* Sets whether the prolongators are kept when only the matrix's values change. */
PETSC_EXTERN PetscErrorCode PCGAMGSetReuseInterpolation(PC pc, PetscBool reuse);
/* Sets the a_ij / sqrt(a_ii a_jj) that is weak, finest level first. Negative: row-relative. */
PETSC_EXTERN PetscErrorCode PCGAMGSetThreshold(PC pc, PetscReal thresholds[], PetscInt count);
/* Sets the ratio of each level's threshold to the one before, beyond those that were given. */
PETSC_EXTERN PetscErrorCode PCGAMGSetThresholdScale(PC pc, PetscReal scale);
/* Sets the number of Jacobi steps that smooth each prolongator. */
PETSC_EXTERN PetscErrorCode PCGAMGSetNSmooths(PC pc, PetscInt steps);
/* Sets how many levels, from the finest, have aggregates of radius 2 and not 1. */
PETSC_EXTERN PetscErrorCode PCGAMGSetAggressiveLevels(PC pc, PetscInt levels);
/* Sets the largest number of levels. */
PETSC_EXTERN PetscErrorCode PCGAMGSetNlevels(PC pc, PetscInt levels);
/* Sets the number of rows at which coarsening stops. */
PETSC_EXTERN PetscErrorCode PCGAMGSetCoarseEqLim(PC pc, PetscInt rows);
/* Sets the rows for each rank below which a level moves onto fewer ranks. */
PETSC_EXTERN PetscErrorCode PCGAMGSetProcEqLim(PC pc, PetscInt rows);

/* asm: a solver, with the prefix -sub_, for each of some overlapping subdomains. The type says
   which of the two transfers uses the overlap: the restriction, the interpolation, or both (basic).
 */
typedef enum { PC_ASM_NONE, PC_ASM_RESTRICT, PC_ASM_INTERPOLATE, PC_ASM_BASIC } PCASMType;
PETSC_EXTERN const char *const PCASMTypes[];
/* Sets whether the restriction, the prolongation, both (basic) or neither use the overlap. */
PETSC_EXTERN PetscErrorCode PCASMSetType(PC pc, PCASMType type);
/* Gives which transfers of asm use the overlap. */
PETSC_EXTERN PetscErrorCode PCASMGetType(PC pc, PCASMType *type);
/* Sets the layers of neighbours that widen each subdomain: by default 1, or 0 if it was given. */
PETSC_EXTERN PetscErrorCode PCASMSetOverlap(PC pc, PetscInt overlap);
/* Sets this rank's subdomains and their parts without overlap. Either array may be NULL. */
PETSC_EXTERN PetscErrorCode PCASMSetLocalSubdomains(PC pc, PetscInt count, IS overlapping[],
                                                    IS inner[]);
/* Gives this rank's subdomains and their parts without overlap. */
PETSC_EXTERN PetscErrorCode PCASMGetLocalSubdomains(PC pc, PetscInt *count, IS *overlapping[],
                                                    IS *inner[]);
/* Shares `count` subdomains among the ranks. The arrays must be NULL. */
PETSC_EXTERN PetscErrorCode PCASMSetTotalSubdomains(PC pc, PetscInt count, IS overlapping[],
                                                    IS inner[]);
/* Cuts a sequential m by n grid into M by N subdomains. */
PETSC_EXTERN PetscErrorCode PCASMCreateSubdomains2D(PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                    PetscInt fields, PetscInt overlap,
                                                    PetscInt *count, IS *overlapping[],
                                                    IS *inner[]);
/* Frees the arrays of PCASMCreateSubdomains2D(), with their index sets. */
PETSC_EXTERN PetscErrorCode PCASMDestroySubdomains(PetscInt count, IS *overlapping[], IS *inner[]);
/* Gives this rank's subdomain solvers, after the set-up, and the global number of the first. */
PETSC_EXTERN PetscErrorCode PCASMGetSubKSP(PC pc, PetscInt *count, PetscInt *first, KSP *ksp[]);

/* fieldsplit: a solver, with the prefix -fieldsplit_NAME_, for each group of unknowns. Unless they
   are given, the groups are a DM's fields, a nest's blocks, or the entries of a point block. */
typedef enum {
  PC_COMPOSITE_ADDITIVE,
  PC_COMPOSITE_MULTIPLICATIVE,
  PC_COMPOSITE_SYMMETRIC_MULTIPLICATIVE,
  PC_COMPOSITE_SPECIAL,
  PC_COMPOSITE_SCHUR
} PCCompositeType;
/* What preconditions the Schur complement S = A11 - A10 inv(A00) A01: S itself, S with the diagonal
   of A00, A11, the user's matrix, or S formed column by column. */
typedef enum {
  PC_FIELDSPLIT_SCHUR_PRE_SELF,
  PC_FIELDSPLIT_SCHUR_PRE_SELFP,
  PC_FIELDSPLIT_SCHUR_PRE_A11,
  PC_FIELDSPLIT_SCHUR_PRE_USER,
  PC_FIELDSPLIT_SCHUR_PRE_FULL
} PCFieldSplitSchurPreType;
/* Which parts of the block factorisation are applied. */
typedef enum {
  PC_FIELDSPLIT_SCHUR_FACT_DIAG,
  PC_FIELDSPLIT_SCHUR_FACT_LOWER,
  PC_FIELDSPLIT_SCHUR_FACT_UPPER,
  PC_FIELDSPLIT_SCHUR_FACT_FULL
} PCFieldSplitSchurFactType;
PETSC_EXTERN const char *const PCCompositeTypes[];
PETSC_EXTERN const char *const PCFieldSplitSchurPreTypes[];
PETSC_EXTERN const char *const PCFieldSplitSchurFactTypes[];
/* Adds a split of these rows. A NULL name is its number. A single split gets its complement. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetIS(PC pc, const char name[], IS rows);
/* Adds a split of these fields. `column_fields` must be NULL or the same. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetFields(PC pc, const char name[], PetscInt count,
                                                  const PetscInt fields[],
                                                  const PetscInt column_fields[]);
/* Sets the number of fields that are interlaced in the rows. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetBlockSize(PC pc, PetscInt bs);
/* Gives the rows of a split, or NULL if there is none of that name. */
PETSC_EXTERN PetscErrorCode PCFieldSplitGetIS(PC pc, const char name[], IS *rows);
/* Splits off the rows whose diagonal entry is zero, and chooses the type schur. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetDetectSaddlePoint(PC pc, PetscBool detect);
/* Chooses block Jacobi, block Gauss-Seidel, its symmetric form, or a Schur factorisation. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetType(PC pc, PCCompositeType type);
/* Gives how the splits' solvers are combined. */
PETSC_EXTERN PetscErrorCode PCFieldSplitGetType(PC pc, PCCompositeType *type);
/* Sets the matrix that the Schur complement's preconditioner is built from. P is for USER. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetSchurPre(PC pc, PCFieldSplitSchurPreType type, Mat P);
/* Gives what PCFieldSplitSetSchurPre() set. */
PETSC_EXTERN PetscErrorCode PCFieldSplitGetSchurPre(PC pc, PCFieldSplitSchurPreType *type, Mat *P);
/* Sets which factors of the block LDU factorisation are applied. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetSchurFactType(PC pc, PCFieldSplitSchurFactType type);
/* Sets the factor, -1 by default, of the Schur solve in the diagonal form. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSetSchurScale(PC pc, PetscScalar scale);
/* Gives the Schur complement, as an operator, after the set-up. */
PETSC_EXTERN PetscErrorCode PCFieldSplitSchurGetS(PC pc, Mat *S);
/* Gives the splits' solvers, in an array to PetscFree(). With schur, the second solves S. */
PETSC_EXTERN PetscErrorCode PCFieldSplitGetSubKSP(PC pc, PetscInt *count, KSP *ksp[]);

/* composite: several preconditioners, with the prefixes -sub_0_, -sub_1_ and so on. */
/* Sets whether the parts are added (the default), applied in turn, or in turn and back again. */
PETSC_EXTERN PetscErrorCode PCCompositeSetType(PC pc, PCCompositeType type);
/* Gives how the parts are combined. */
PETSC_EXTERN PetscErrorCode PCCompositeGetType(PC pc, PCCompositeType *type);
/* Adds a part of this type. */
PETSC_EXTERN PetscErrorCode PCCompositeAddPCType(PC pc, PCType type);
/* Adds a part, which keeps its operators if it has some. */
PETSC_EXTERN PetscErrorCode PCCompositeAddPC(PC pc, PC part);
/* Gives the number of parts. */
PETSC_EXTERN PetscErrorCode PCCompositeGetNumberPC(PC pc, PetscInt *count);
/* Gives a part, counted from 0. */
PETSC_EXTERN PetscErrorCode PCCompositeGetPC(PC pc, PetscInt index, PC *part);

/* mg. Level 0 is the coarsest. */
typedef enum { PC_MG_MULTIPLICATIVE, PC_MG_ADDITIVE, PC_MG_FULL, PC_MG_KASKADE } PCMGType;
typedef enum { PC_MG_CYCLE_V = 1, PC_MG_CYCLE_W = 2 } PCMGCycleType;
typedef enum {
  PC_MG_GALERKIN_BOTH,
  PC_MG_GALERKIN_PMAT,
  PC_MG_GALERKIN_MAT,
  PC_MG_GALERKIN_NONE,
  PC_MG_GALERKIN_EXTERNAL
} PCMGGalerkinType;
PETSC_EXTERN const char *const PCMGTypes[];
PETSC_EXTERN const char *const PCMGCycleTypes[];
PETSC_EXTERN const char *const PCMGGalerkinTypes[];
/* Fixes the number of levels, which Krill otherwise chooses. `comms` must be NULL. */
PETSC_EXTERN PetscErrorCode PCMGSetLevels(PC pc, PetscInt levels, MPI_Comm *comms);
/* Gives the number of levels. Before the set-up, it is an estimate from the DM's size. */
PETSC_EXTERN PetscErrorCode PCMGGetLevels(PC pc, PetscInt *levels);
/* Chooses multiplicative, additive, full or kaskade multigrid. */
PETSC_EXTERN PetscErrorCode PCMGSetType(PC pc, PCMGType type);
/* Gives whether multigrid is multiplicative, additive, full or kaskade. */
PETSC_EXTERN PetscErrorCode PCMGGetType(PC pc, PCMGType *type);
/* Chooses V or W cycles. */
PETSC_EXTERN PetscErrorCode PCMGSetCycleType(PC pc, PCMGCycleType cycle);
/* Sets the number of cycles in one application of the multiplicative type. */
PETSC_EXTERN PetscErrorCode PCMGMultiplicativeSetCycles(PC pc, PetscInt cycles);
/* Sets the number of pre-smoothing and of post-smoothing steps on every level. */
PETSC_EXTERN PetscErrorCode PCMGSetNumberSmooth(PC pc, PetscInt steps);
/* Makes the post-smoothers separate solvers, with the prefix -mg_levels_up_. */
PETSC_EXTERN PetscErrorCode PCMGSetDistinctSmoothUp(PC pc);
/* Sets whether coarse operators are products R A P, or come from your callback (NONE). */
PETSC_EXTERN PetscErrorCode PCMGSetGalerkin(PC pc, PCMGGalerkinType type);
/* Gives what PCMGSetGalerkin() set, or PC_MG_GALERKIN_EXTERNAL if Krill chooses. */
PETSC_EXTERN PetscErrorCode PCMGGetGalerkin(PC pc, PCMGGalerkinType *type);
/* Sets the prolongation to `level` from the one below. It may be given transposed. */
PETSC_EXTERN PetscErrorCode PCMGSetInterpolation(PC pc, PetscInt level, Mat interpolation);
/* Gives the prolongation to `level`, or the restriction if only that was set. */
PETSC_EXTERN PetscErrorCode PCMGGetInterpolation(PC pc, PetscInt level, Mat *interpolation);
/* Sets the restriction from `level`, which is otherwise the transposed prolongation. */
PETSC_EXTERN PetscErrorCode PCMGSetRestriction(PC pc, PetscInt level, Mat restriction);
/* Gives the restriction from `level`, or the prolongation if that serves for both. */
PETSC_EXTERN PetscErrorCode PCMGGetRestriction(PC pc, PetscInt level, Mat *restriction);
/* Does KSPSetOperators() on the level's smoother. */
PETSC_EXTERN PetscErrorCode PCMGSetOperators(PC pc, PetscInt level, Mat A, Mat P);
/* Gives a level a vector of yours for its right-hand side. */
PETSC_EXTERN PetscErrorCode PCMGSetRhs(PC pc, PetscInt level, Vec b);
/* Gives a level a vector of yours for its solution. */
PETSC_EXTERN PetscErrorCode PCMGSetX(PC pc, PetscInt level, Vec x);
/* Gives a level a vector of yours for its residual. */
PETSC_EXTERN PetscErrorCode PCMGSetR(PC pc, PetscInt level, Vec r);
typedef PetscErrorCode PCMGResidualFn(Mat A, Vec b, Vec x, Vec r);
/* Sets how a level computes r = b - A x. NULLs stand for the default and the level's matrix. */
PETSC_EXTERN PetscErrorCode PCMGSetResidual(PC pc, PetscInt level, PCMGResidualFn *residual, Mat A);
/* Computes r = b - A x. */
PETSC_EXTERN PetscErrorCode PCMGResidualDefault(Mat A, Vec b, Vec x, Vec r);
/* Gives a level's smoother, or on level 0 the coarse solver. */
PETSC_EXTERN PetscErrorCode PCMGGetSmoother(PC pc, PetscInt level, KSP *ksp);
/* Gives a level's pre-smoother, which from then on is distinct from its post-smoother. */
PETSC_EXTERN PetscErrorCode PCMGGetSmootherDown(PC pc, PetscInt level, KSP *ksp);
/* Gives a level's post-smoother, which from then on is distinct from its pre-smoother. */
PETSC_EXTERN PetscErrorCode PCMGGetSmootherUp(PC pc, PetscInt level, KSP *ksp);
/* Gives the solver of the coarsest level. */
PETSC_EXTERN PetscErrorCode PCMGGetCoarseSolve(PC pc, KSP *ksp);
