/* Factorisations and relaxation, without a KSP. */
#pragma once

#include <petscvec.h>

/* petsc is Krill's own solver. For a package that is missing, Krill's own choice stands in. */
typedef const char *MatSolverType;
#define MATSOLVERPETSC "petsc"
#define MATSOLVERKLU "klu"
#define MATSOLVERCUSPARSE "cusparse"
#define MATSOLVERMUMPS "mumps"
#define MATSOLVERCHOLMOD "cholmod"
#define MATSOLVERMKL_CPARDISO "mkl_cpardiso"
#define MATSOLVERMKL_PARDISO "mkl_pardiso"
#define MATSOLVERPASTIX "pastix"
#define MATSOLVERSTRUMPACK "strumpack"
#define MATSOLVERSUPERLU "superlu"
#define MATSOLVERSUPERLU_DIST "superlu_dist"
#define MATSOLVERUMFPACK "umfpack"

/* What kind of factors a matrix holds. */
typedef enum {
  MAT_FACTOR_NONE,
  MAT_FACTOR_LU,
  MAT_FACTOR_CHOLESKY,
  MAT_FACTOR_ILU,
  MAT_FACTOR_ICC
} MatFactorType;
PETSC_EXTERN const char *const MatFactorTypes[];

/* What an incomplete factorisation does about a bad pivot: fail, shift the whole diagonal until no
   pivot is zero or until all are positive, or shift that pivot alone. */
typedef enum {
  MAT_SHIFT_NONE,
  MAT_SHIFT_NONZERO,
  MAT_SHIFT_POSITIVE_DEFINITE,
  MAT_SHIFT_INBLOCKS
} MatFactorShiftType;
PETSC_EXTERN const char *const MatFactorShiftTypes[];

/* Why a factorisation has failed. */
typedef enum {
  MAT_FACTOR_NOERROR,
  MAT_FACTOR_STRUCT_ZEROPIVOT,
  MAT_FACTOR_NUMERIC_ZEROPIVOT,
  MAT_FACTOR_OUTMEMORY,
  MAT_FACTOR_OTHER
} MatFactorError;

/* The settings of a factorisation. The first four mean what the PCFactor calls of those names
   set; Krill needs none of the others. */
typedef struct {
  PetscReal levels;
  PetscReal zeropivot;
  PetscReal shifttype;
  PetscReal shiftamount;
  PetscReal fill;
  PetscReal diagonal_fill;
  PetscReal pivotinblocks;
  PetscReal usedt;
  PetscReal dt;
  PetscReal dtcol;
  PetscReal dtcount;
  PetscBool factoronhost;
  PetscBool solveonhost;
} MatFactorInfo;

/* Zeroes the settings: no levels of fill, no shift, and only an exact zero is a zero pivot. */
PETSC_EXTERN PetscErrorCode MatFactorInfoInitialize(MatFactorInfo *info);
/* Makes a matrix to hold factors of A. A NULL `package` leaves the choice to Krill. */
PETSC_EXTERN PetscErrorCode MatGetFactor(Mat A, MatSolverType package, MatFactorType type, Mat *F);
/* Says whether MatGetFactor() would use this very package, and no stand-in. */
PETSC_EXTERN PetscErrorCode MatGetFactorAvailable(Mat A, MatSolverType package, MatFactorType type,
                                                  PetscBool *available);
/* Gives the kind of factors that a matrix holds, which for most is MAT_FACTOR_NONE. */
PETSC_EXTERN PetscErrorCode MatGetFactorType(Mat F, MatFactorType *type);
/* Gives the name of the package that makes the factors. */
PETSC_EXTERN PetscErrorCode MatFactorGetSolverType(Mat F, MatSolverType *package);

/* Prepares F for the LU factors of matrices with A's pattern. Krill chooses the ordering. */
PETSC_EXTERN PetscErrorCode MatLUFactorSymbolic(Mat F, Mat A, IS rows, IS columns,
                                                const MatFactorInfo *info);
/* The same for Cholesky factors. */
PETSC_EXTERN PetscErrorCode MatCholeskyFactorSymbolic(Mat F, Mat A, IS order,
                                                      const MatFactorInfo *info);
/* The same for ILU(k) of each rank's block, in the given ordering of both rows and columns. */
PETSC_EXTERN PetscErrorCode MatILUFactorSymbolic(Mat F, Mat A, IS rows, IS columns,
                                                 const MatFactorInfo *info);
/* The same for ICC(k). */
PETSC_EXTERN PetscErrorCode MatICCFactorSymbolic(Mat F, Mat A, IS order, const MatFactorInfo *info);
/* Computes LU or ILU factors. A zero pivot is no error: ask MatFactorGetError(). */
PETSC_EXTERN PetscErrorCode MatLUFactorNumeric(Mat F, Mat A, const MatFactorInfo *info);
/* The same for Cholesky or ICC factors. */
PETSC_EXTERN PetscErrorCode MatCholeskyFactorNumeric(Mat F, Mat A, const MatFactorInfo *info);
/* Says why the last factorisation failed. A failure that nobody asks about is reported at the end.
 */
PETSC_EXTERN PetscErrorCode MatFactorGetError(Mat F, MatFactorError *error);

/* Factorises A, so that MatSolve() takes A itself. It keeps its entries beside the factors. */
PETSC_EXTERN PetscErrorCode MatLUFactor(Mat A, IS rows, IS columns, const MatFactorInfo *info);
/* The same for Cholesky factors. */
PETSC_EXTERN PetscErrorCode MatCholeskyFactor(Mat A, IS order, const MatFactorInfo *info);
/* The same for ILU(k). */
PETSC_EXTERN PetscErrorCode MatILUFactor(Mat A, IS rows, IS columns, const MatFactorInfo *info);
/* The same for ICC(k). */
PETSC_EXTERN PetscErrorCode MatICCFactor(Mat A, IS order, const MatFactorInfo *info);
/* Frees the factors that one of those four calls has made. */
PETSC_EXTERN PetscErrorCode MatSetUnfactored(Mat A);

/* Solves F x = b with the factors. After a failed factorisation, x is infinite. */
PETSC_EXTERN PetscErrorCode MatSolve(Mat F, Vec b, Vec x);
/* Solves F' x = b. */
PETSC_EXTERN PetscErrorCode MatSolveTranspose(Mat F, Vec b, Vec x);
/* x = y + inv(F) b, where y may be x. */
PETSC_EXTERN PetscErrorCode MatSolveAdd(Mat F, Vec b, Vec y, Vec x);
/* x = y + inv(F') b, where y may be x. */
PETSC_EXTERN PetscErrorCode MatSolveTransposeAdd(Mat F, Vec b, Vec y, Vec x);
/* Solves F X = B for a dense X, which may be B. */
PETSC_EXTERN PetscErrorCode MatMatSolve(Mat F, Mat B, Mat X);
/* Solves F' X = B. */
PETSC_EXTERN PetscErrorCode MatMatSolveTranspose(Mat F, Mat B, Mat X);

/* Sets MUMPS's ICNTL(index). Other solvers ignore it, but for ICNTL(24) in a stand-in. */
PETSC_EXTERN PetscErrorCode MatMumpsSetIcntl(Mat F, PetscInt index, PetscInt value);
/* Sets MUMPS's CNTL(index). Other solvers ignore it. */
PETSC_EXTERN PetscErrorCode MatMumpsSetCntl(Mat F, PetscInt index, PetscReal value);
/* Gives ICNTL(index): the value that MUMPS uses or, before it has run, the one that was set. */
PETSC_EXTERN PetscErrorCode MatMumpsGetIcntl(Mat F, PetscInt index, PetscInt *value);
/* The same for CNTL(index). */
PETSC_EXTERN PetscErrorCode MatMumpsGetCntl(Mat F, PetscInt index, PetscReal *value);
/* Gives this rank's INFO(index), after a factorisation. A stand-in has only the status, INFO(1). */
PETSC_EXTERN PetscErrorCode MatMumpsGetInfo(Mat F, PetscInt index, PetscInt *value);
/* The same for INFOG(index), which is alike on all ranks. */
PETSC_EXTERN PetscErrorCode MatMumpsGetInfog(Mat F, PetscInt index, PetscInt *value);
/* Gives this rank's RINFO(index), after a factorisation by MUMPS. */
PETSC_EXTERN PetscErrorCode MatMumpsGetRinfo(Mat F, PetscInt index, PetscReal *value);
/* The same for RINFOG(index). */
PETSC_EXTERN PetscErrorCode MatMumpsGetRinfog(Mat F, PetscInt index, PetscReal *value);

/* The sweeps of SOR. On several ranks all of them are local to each rank's block. */
typedef enum {
  SOR_FORWARD_SWEEP = 1,
  SOR_BACKWARD_SWEEP = 2,
  SOR_SYMMETRIC_SWEEP = 3,
  SOR_LOCAL_FORWARD_SWEEP = 4,
  SOR_LOCAL_BACKWARD_SWEEP = 8,
  SOR_LOCAL_SYMMETRIC_SWEEP = 12,
  SOR_ZERO_INITIAL_GUESS = 16
} MatSORType;

/* Relaxes (A + shift I) x = b, as the PC sor does. x is the guess, unless `flags` says it is zero.
 */
PETSC_EXTERN PetscErrorCode MatSOR(Mat A, Vec b, PetscReal omega, MatSORType flags, PetscReal shift,
                                   PetscInt iterations, PetscInt local, Vec x);
